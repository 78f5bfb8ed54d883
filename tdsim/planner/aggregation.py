"""Plans GROUP BY and DISTINCT: a SUM step, or a sort that drops duplicates."""

from dataclasses import replace

from tdsim.catalog.tables import row_bytes
from tdsim.expressions.nodes import columns_of, in_order, is_random
from tdsim.plan import costs
from tdsim.plan.logical import Grouping
from tdsim.plan.sources import RowCounts, SpoolSource, TableSource
from tdsim.plan.spools import AmpScope, Estimate, Geography, Spool
from tdsim.plan.steps import Sum
from tdsim.planner.candidates import (
    Candidate,
    destination,
    followed_by,
    from_spool,
    readable,
    retargeted,
    spooled,
)
from tdsim.planner.distribution import Distribution
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.estimation.distinct_values import distinct_among_kept


def group_by_sum_step(
    rows: Candidate, grouping: Grouping, estimate: Estimate, estimator: Estimator
) -> Candidate:
    """Each AMP totals its own rows. If a group may span AMPs, those totals are then sent on."""
    keys = [expr for _, expr in grouping.keys]
    used = columns_of([*keys, *(total for _, total in grouping.aggregates)])
    rows, source = readable(rows, in_order(used))
    width = row_bytes(column.type for column in grouping.columns)
    now = rows.distribution
    is_global = not (now.keeps_groups_together(keys) if keys else now.amp_scope is AmpScope.ONE)
    if not keys:
        distribution = Distribution((), AmpScope.ONE, 1.0)
    elif is_global:
        groups = replace(rows, estimate=estimate, estimator=estimator)
        distribution = destination(groups, tuple(column for column, _ in grouping.keys))
    else:
        distribution = now.through(grouping.keys)

    seconds = rows.reading_cost + costs.spool(distribution.busiest(estimate.rows), width)
    if not (isinstance(source, TableSource) and source.lookup == RowCounts()):
        seconds += costs.aggregate(rows.busiest) * max(len(grouping.distinct_arguments), 1)
    if is_global:
        sent, in_all = _subtotals(rows, grouping, estimate)
        received = in_all * distribution.busiest(estimate.rows) / estimate.rows
        seconds += costs.transfer(sent + received, width)
        seconds += costs.sort(received) + costs.aggregate(received)

    resolved = Grouping(
        tuple((column, rows.resolve(expr)) for column, expr in grouping.keys),
        tuple((column, total.map(rows.resolve)) for column, total in grouping.aggregates),
        exact=grouping.exact,
        partial=grouping.partial,
    )
    spool = Spool(distribution.amp_scope, width)
    step = Sum(
        source,
        resolved,
        is_global,
        spool,
        amp_scope=rows.amp_scope,
        estimate=estimate,
        seconds=seconds,
    )
    groups, single = followed_by(rows, step, spool, distribution), not keys or rows.at_most_one
    return replace(groups, estimator=estimator, at_most_one=single).filtered(grouping.having)


def _subtotals(rows: Candidate, grouping: Grouping, groups: Estimate) -> tuple[float, float]:
    """How many rows the busiest AMP sends on in a global SUM step, and how many all AMPs do.

    An AMP sends one for each group that it has, or for each value of each DISTINCT total.
    """
    total, amps = rows.estimate.rows, min(1 / rows.distribution.share, rows.estimate.rows)
    counts = [
        min(groups.rows * rows.estimator.values_among([argument], total), total)
        for argument in grouping.distinct_arguments
    ] or [groups.rows]
    return (
        sum(distinct_among_kept(values, total, rows.busiest) for values in counts),
        sum(distinct_among_kept(values, total, total / amps) for values in counts) * amps,
    )


def distinct_by_sort(
    rows: Candidate, grouping: Grouping, estimate: Estimate, estimator: Estimator
) -> Candidate:
    """DISTINCT by a sort. Every row travels, so this suits columns whose values are many."""
    columns, keys = grouping.columns, [expr for _, expr in grouping.keys]
    if grouping.exact or any(map(is_random, keys)):
        return group_by_sum_step(rows, grouping, estimate, estimator)
    together = rows.distribution.keeps_groups_together(keys)
    geography = Geography.LOCAL if together else Geography.REDISTRIBUTED
    rows = spooled(rows.project(grouping.keys, estimator), columns, geography, columns, True)
    *steps, last = retargeted(rows, distinct=True).steps
    assert isinstance(rows.pending, SpoolSource)
    finished, spool = (*steps, replace(last, estimate=estimate)), rows.pending.spool
    unique = from_spool(finished, spool, estimate, estimator, rows.distribution, rows.finished_cost)
    return unique.filtered(grouping.having)
