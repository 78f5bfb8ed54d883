"""A design that only the planner sees, so that it can be estimated without being built.

The planner knows an index by its definition and statistics. The plan of its CREATE gives the
definition and an estimate of its rows, and its histograms are those of the columns that it copies.
"""

from dataclasses import replace

from tdsim import errors
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.statistics import Statistic, Statistics, Summary
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.expressions.nodes import Call
from tdsim.insight.advisor.proposals import RefusedError
from tdsim.insight.why import trace_planning
from tdsim.insight.workloads import reraise_if_fatal
from tdsim.plan.steps import UpdateDictionary, WritingStep


@dataclass(frozen=True)
class WhatIf:
    state: Snapshot  # to plan on, and never to run on: its rows are not as its catalog says
    size: float  # in bytes
    is_sound: bool  # not if it is searched by a computed value, of which no histogram tells


def _created(session: Session, state: Snapshot, create: str) -> tuple[Catalog, Table, int]:
    """The catalog after a CREATE, and what that would make, with its estimated rows."""
    try:
        (plan,) = trace_planning(session.scratch(state), f"EXPLAIN {create}").plans
    except errors.Error as error:
        reraise_if_fatal(error)
        raise RefusedError(error.message) from error
    catalog = next(step.catalog for step in plan.steps if isinstance(step, UpdateDictionary))
    fill = next(step for step in plan.steps if isinstance(step, WritingStep))
    return catalog, fill.table, round(fill.estimate.rows if fill.estimate else 1)


def with_layout(session: Session, state: Snapshot, table: Table, create: str) -> WhatIf:
    """As if a table had the primary index and partitions of the copy that `create` makes."""
    _, copy, _ = _created(session, state, create)
    changed = replace(
        table,
        primary_index=copy.primary_index,
        unique_primary_index=copy.unique_primary_index,
        partitioning=copy.partitioning,
    )
    return WhatIf(replace(state, catalog=state.catalog.with_table(changed)), 0, is_sound=True)


def with_join_index(session: Session, state: Snapshot, create: str) -> WhatIf:
    catalog, index, rows = _created(session, state, create)
    assert index.query is not None
    statistics = Statistics(Summary(rows), _borrowed(catalog, index))
    catalog = catalog.with_table(replace(index, statistics=statistics))
    keys = (at for at in (*index.primary_index, index.order_by_values) if at is not None)
    is_computed = any(isinstance(index.query.items[at], Call) for at in keys)
    return WhatIf(
        replace(state, catalog=catalog, storage=state.storage.create(index)),
        rows * index.row_bytes,
        index.query.is_aggregate or not is_computed,
    )


def _borrowed(catalog: Catalog, index: Table) -> tuple[Statistic, ...]:
    assert index.query is not None
    return tuple(
        replace(found, parts=(index.query.items.index(column),))
        for source in index.query.occurrences
        for at, column in enumerate(source.columns)
        if column in index.query.items
        and (found := catalog.tables[source.table_id].statistics.by_parts.get(frozenset([at])))
    )
