"""Plans UNION, recursion and lists of values: the spools that are not filled by one read."""

from collections.abc import Sequence
from dataclasses import replace

from tdsim.catalog.tables import row_bytes
from tdsim.expressions.nodes import Column, unchanged
from tdsim.plan import costs
from tdsim.plan.logical import ValueList
from tdsim.plan.sources import SpoolSource
from tdsim.plan.spools import AmpScope, Confidence, Estimate, Geography, Spool, Target
from tdsim.plan.steps import Repeat, Retrieve, SpoolList, Step
from tdsim.planner.candidates import Candidate, cheapest, from_spool, retargeted, spooled
from tdsim.planner.distribution import Distribution, scattered
from tdsim.planner.estimation.cardinality import Estimator

GUESSED_ROUNDS = 10


def plan_union(
    estimator: Estimator,
    branches: Sequence[Sequence[Candidate]],
    columns: Sequence[Column],
    distinct: bool,
) -> Candidate:
    """UNION ALL leaves rows where they are. UNION brings equal rows together, and drops them."""
    geography, key = (Geography.REDISTRIBUTED, columns) if distinct else (Geography.LOCAL, ())
    parts = [
        cheapest(spooled(rows, columns, geography, tuple(key)) for rows in candidates)
        for candidates in branches
    ]
    estimator = estimator.united([(part.estimator, part.estimate.rows) for part in parts], columns)
    return in_one_spool(parts, estimator, distinct)


def in_one_spool(
    parts: Sequence[Candidate], estimator: Estimator, distinct: bool = False
) -> Candidate:
    """Make the steps that `spooled` has just made fill one spool. Each AMP may drop its repeats."""
    rows = sum(part.estimate.rows for part in parts)
    # Two branches that each use one AMP may not use the same one.
    amp_scope = max(AmpScope.FEW, *(part.distribution.amp_scope for part in parts))
    keys = [
        k for k in parts[0].distribution.keys if all(p.distribution.is_hashed_on(k) for p in parts)
    ]
    distribution = Distribution(
        tuple(keys), amp_scope, min(sum(p.busiest for p in parts) / rows, 1)
    )
    spool = Spool(amp_scope, _spool_of(parts[0]).row_bytes)

    steps: list[Step] = []
    for part in parts:
        adds, ends = part is not parts[0], distinct and part is parts[-1]
        steps += retargeted(part, spool=spool, append=adds, distinct=ends).steps
    sorting = costs.sort(distribution.busiest(rows)) if distinct else 0
    steps[-1] = replace(steps[-1], seconds=steps[-1].seconds + sorting)
    cost = sum(part.finished_cost for part in parts) + sorting
    estimate = Estimate(rows, min(part.estimate.confidence for part in parts))
    return from_spool(tuple(steps), spool, estimate, estimator, distribution, cost)


def last_round(estimator: Estimator, seed: Candidate) -> Candidate:
    """The spool that the seed fills and each round refills, whose distribution is unknown."""

    estimate = Estimate(seed.estimate.rows, Confidence.NO)
    return from_spool((), _spool_of(seed), estimate, estimator, scattered(estimator.amp_count), 0)


def plan_recursion(
    seed: Candidate, previous: Candidate, again: Candidate, columns: Sequence[Column]
) -> Candidate:
    working, items = _spool_of(seed), unchanged(columns)
    result = Spool(AmpScope.ALL, working.row_bytes)
    estimate = Estimate(seed.estimate.rows + again.estimate.rows * GUESSED_ROUNDS, Confidence.NO)
    keep = Retrieve(
        SpoolSource(working),
        Target(result, items, append=True),
        estimate=previous.estimate,
        seconds=previous.reading_cost + costs.spool(previous.busiest, result.row_bytes),
    )
    repeat = Repeat(
        SpoolSource(_spool_of(again)),
        Target(working, items),
        back_to=keep,
        estimate=again.estimate,
        seconds=again.reading_cost + costs.spool(again.busiest, working.row_bytes),
    )
    # What does not depend on the last round is done once, before the loop.
    changing, before, loop = {working}, list[Step](), list[Step]()
    for step in again.steps:
        depends = not changing.isdisjoint(step.spools_read())
        (loop if depends else before).append(step)
        changing.update(step.spools_filled() if depends else ())
    steps = (*seed.steps, *before, keep, *loop, repeat)
    cost = seed.finished_cost + again.cost * GUESSED_ROUNDS
    return from_spool(steps, result, estimate, previous.estimator, previous.distribution, cost)


def _spool_of(rows: Candidate) -> Spool:
    assert isinstance(rows.pending, SpoolSource)
    return rows.pending.spool


def plan_value_list(estimator: Estimator, source: ValueList) -> Candidate:
    """The parsing engine sends each constant of an IN list to the AMP that owns its hash."""
    (column,), count = source.provides, len(source.values)
    spool = Spool(AmpScope.ALL, row_bytes([column.type]))
    estimate = Estimate(count, Confidence.HIGH)
    distribution = Distribution(((column,),), AmpScope.ALL, 1 / estimator.amp_count)
    received = distribution.busiest(count)
    seconds = costs.dispatch(AmpScope.ALL) + costs.transfer(received, spool.row_bytes)
    seconds += costs.spool(received, spool.row_bytes)
    step = SpoolList(column, source.values, spool, estimate=estimate, seconds=seconds)
    known = estimator.with_outputs(((column, Column(column.name, column.type)),), count)
    return from_spool((step,), spool, estimate, known, distribution, seconds)
