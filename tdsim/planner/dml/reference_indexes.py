"""Tests a foreign key through its reference index (amps/reference_index.py).

    INSERT INTO book ...     count the new rows in the index; seek a parent for each new value
    DELETE FROM shelf ...    seek each old key in the index, and not in the table of books

An index row lies on the same AMP as its parent's unique index, so these searches are local.
"""

from collections.abc import Sequence
from dataclasses import replace

from tdsim.catalog.tables import ReferenceIndex, SecondaryIndex, Table, row_bytes
from tdsim.expressions.build import call
from tdsim.expressions.nodes import Column
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind, TableInput
from tdsim.plan.sources import Joining, JoinMethod, SpoolSource, TableSource
from tdsim.plan.spools import AmpScope, Capture, Confidence, Estimate, Spool
from tdsim.plan.steps import ChildRows, CountReferences
from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import Candidate, destination, from_spool, placed_on, spooled
from tdsim.planner.dml.write_costs import counting_cost
from tdsim.planner.join_indexes.maintenance import Delta
from tdsim.planner.joins.task import matching_key, split_keys
from tdsim.planner.queries import Planner


def count_references(
    planner: Planner,
    table: Table,
    index: ReferenceIndex,
    removed: Delta | None,
    added: Delta | None,
    keeps_new_values: bool,
) -> tuple[Candidate, TableInput]:
    """The step that changes the counts, ending in a spool of new values; and their columns."""
    changes, seconds = [], 0.0
    for delta, change in (removed, -1), (added, 1):
        if delta:
            rows, key = planner.spools[delta.spool], delta.rows.at(index.columns)
            assert isinstance(rows.pending, SpoolSource)
            changes.append(ChildRows(rows.pending, key, change))
            seconds += rows.pending_cost
    seconds += counting_cost(rows, table, index, len(changes))

    named = TableInput.of(table)
    key, stored = named.at(index.columns), planner.estimator.tables.sample(table, index).rows
    estimator = planner.estimator.with_table(named, key)
    # A value is taken to be new as often as that of a stored row is the first of its kind.
    share = min(stored / estimator.facts(table).size.rows, 1) if stored else 1
    estimate = Estimate(max(rows.estimate.rows * share, 1), Confidence.NO)
    rows = replace(rows, estimate=estimate, estimator=estimator)
    distribution = destination(rows, key)
    spool = Spool(distribution.amp_scope, row_bytes(column.type for column in key))
    capture = Capture(spool, tuple((column, at) for at, column in enumerate(key)))
    scope = max(rows.amp_scope, AmpScope.TWO)
    step = CountReferences(
        table,
        index,
        tuple(changes),
        capture if keeps_new_values else None,
        amp_scope=scope,
        estimate=estimate if keeps_new_values else None,
        seconds=seconds + costs.dispatch(scope),
    )
    return from_spool((step,), spool, estimate, estimator, distribution, 0, rows.at_most_one), named


def probe_keys(
    rows: Candidate,
    key: Sequence[Column],
    kind: JoinKind,
    target: TableInput,
    positions: Sequence[int],
    index: SecondaryIndex | None,
) -> Candidate | None:
    """A spool of the keys that a unique index has (SEMI) or lacks (ANTI).

    None if the two sides hash differently, as DECIMALs of two scales do.
    """
    theirs, table = target.at(tuple(positions)), target.table
    terms = [call("=", pair) for pair in zip(key, theirs, strict=True)]
    pairs, _ = split_keys(terms, frozenset(key), frozenset(theirs))
    hashed = target.at(index.columns if index else table.primary_index)
    if not (probe := matching_key(hashed, [(pair.right, pair.left) for pair in pairs])):
        return None
    rows, source = placed_on(rows, key, probe)
    access = TableAccess(rows.estimator, target, (), frozenset(theirs))
    found = access.usi_entries(rows, probe, index) if index else access.matching(rows, probe)
    assert isinstance(found.pending, TableSource)
    reading = found.pending_cost
    if index:  # a reference index has far fewer rows than its table
        sample = access.facts.sample(table, index)
        stored = sample.rows / rows.estimator.amp_count
        reading = costs.search(rows.busiest, rows.busiest, stored, sample.blocking)
    join = Joining(source, found.pending, kind, JoinMethod.MERGE, pairs, ())
    failing = Estimate(1, Confidence.NO)
    rows = replace(rows, pending=join, estimate=failing, pending_cost=rows.pending_cost + reading)
    return spooled(rows, key)
