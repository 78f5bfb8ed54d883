"""Plans the steps that need many rows at once: SUM, TOP, window functions and SAMPLE."""

from dataclasses import replace

from tdsim.catalog.tables import row_bytes
from tdsim.expressions.nodes import columns_of, in_order, is_random
from tdsim.plan import costs
from tdsim.plan.logical import Grouping, Sampled, Top, Windowed
from tdsim.plan.steps import (
    AmpScope,
    Estimate,
    Geography,
    Sampling,
    Spool,
    SpoolSource,
    StatFunction,
    Sum,
    TakeTop,
    Target,
)
from tdsim.planner.candidates import (
    Candidate,
    destination,
    from_spool,
    readable,
    retargeted,
    spooled,
)
from tdsim.planner.distribution import ON_ONE_AMP, Distribution
from tdsim.planner.estimation.cardinality import Estimator


def grouped(
    estimator: Estimator, rows: Candidate, grouping: Grouping, estimate: Estimate
) -> Candidate:
    """Each AMP totals its own rows. If a group may span AMPs, those totals are then sent on."""
    keys = [expr for _, expr in grouping.keys]
    used = columns_of([*keys, *(total for _, total in grouping.aggregates)])
    rows, source = readable(estimator, rows, in_order(used))
    width = row_bytes(column.type for column, _ in (*grouping.keys, *grouping.aggregates))
    seconds = rows.cost - rows.finished_cost + rows.busiest * costs.ROW

    is_global = not (
        rows.distribution.keeps_groups_together(keys)
        if keys
        else rows.distribution.amp_scope is AmpScope.ONE
    )
    if not keys:
        distribution = Distribution((), AmpScope.ONE, 1.0)
    elif is_global:
        distribution = destination(estimator, rows, tuple(column for column, _ in grouping.keys))
    else:
        distribution = rows.distribution.through(grouping.keys)
    if is_global:
        # An AMP sends one row for each group that it has, and sorts and adds about as many.
        partial = min(rows.busiest, estimate.rows)
        seconds += 2 * costs.transfer(partial, width) + costs.sort(partial) + partial * costs.ROW
    seconds += costs.scan(distribution.busiest(estimate.rows), width)

    resolved = Grouping(
        tuple((column, rows.resolve(expr)) for column, expr in grouping.keys),
        tuple((column, total.map(rows.resolve)) for column, total in grouping.aggregates),
        exact=grouping.exact,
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
    single = not keys or rows.at_most_one
    groups = from_spool(
        (*rows.steps, step), spool, estimate, distribution, rows.finished_cost + seconds, single
    )
    return groups.where(grouping.having, estimator.filter(estimate, grouping.having))


def deduplicated(
    estimator: Estimator, rows: Candidate, grouping: Grouping, estimate: Estimate
) -> Candidate:
    """DISTINCT by a sort. Every row travels, so this suits columns whose values are many."""
    columns, keys = grouping.columns, [expr for _, expr in grouping.keys]
    if grouping.exact or any(map(is_random, keys)):
        return grouped(estimator, rows, grouping, estimate)
    together = rows.distribution.keeps_groups_together(keys)
    geography = Geography.LOCAL if together else Geography.REDISTRIBUTED
    rows = spooled(estimator, rows.project(grouping.keys), columns, geography, columns, True)
    *steps, last = retargeted(rows, distinct=True).steps
    assert isinstance(rows.pending, SpoolSource)
    finished = (*steps, replace(last, estimate=estimate))
    unique = from_spool(
        finished, rows.pending.spool, estimate, rows.distribution, rows.finished_cost
    )
    return unique.where(grouping.having, estimator.filter(estimate, grouping.having))


def topped(estimator: Estimator, rows: Candidate, top: Top) -> Candidate:
    """Each AMP sends its own first rows to one AMP, which keeps the first of them all."""
    columns = tuple(column for column, _ in top.input.outputs)
    rows = spooled(estimator, rows, columns)
    source = rows.pending
    assert isinstance(source, SpoolSource)
    wanted = rows.estimate.rows * float(top.count) / 100 if top.percent else float(top.count)
    estimate = Estimate(max(min(wanted, rows.estimate.rows), 1), rows.estimate.confidence)
    spool = Spool(AmpScope.ONE, source.spool.row_bytes)
    received = min(rows.estimate.rows, estimate.rows / rows.distribution.share)
    seconds = rows.cost - rows.finished_cost + costs.sort(rows.busiest) + costs.sort(received)
    seconds += costs.transfer(received, spool.row_bytes)
    step = TakeTop(
        source,
        top.order,
        columns,
        top.count,
        top.percent,
        top.with_ties,
        spool,
        amp_scope=rows.amp_scope,
        estimate=estimate,
        seconds=seconds,
    )
    return from_spool(
        (*rows.steps, step), spool, estimate, ON_ONE_AMP, rows.finished_cost + seconds
    )


def windowed(estimator: Estimator, rows: Candidate, node: Windowed) -> Candidate:
    """Each partition is brought to one AMP, unless it is on one already, and sorted there."""
    columns = tuple(column for column, _ in node.input.outputs)
    rows = spooled(estimator, rows, columns)
    assert isinstance(rows.pending, SpoolSource)
    redistributes = not rows.distribution.keeps_groups_together(node.partition)
    distribution = (
        destination(estimator, rows, node.partition) if redistributes else rows.distribution
    )
    received, width = (
        distribution.busiest(rows.estimate.rows),
        row_bytes(c.type for c in node.provides),
    )
    seconds = rows.cost - rows.finished_cost + costs.sort(received) + costs.scan(received, width)
    if redistributes:
        seconds += costs.transfer(rows.busiest + received, rows.pending.spool.row_bytes)
    spool = Spool(distribution.amp_scope, width)
    step = StatFunction(
        rows.pending,
        columns,
        node.partition,
        node.order,
        node.functions,
        redistributes,
        spool,
        amp_scope=rows.amp_scope,
        estimate=rows.estimate,
        seconds=seconds,
    )
    cost = rows.finished_cost + seconds
    return from_spool((*rows.steps, step), spool, rows.estimate, distribution, cost)


def sampled(estimator: Estimator, rows: Candidate, node: Sampled) -> Candidate:
    """Each AMP gives a share of the sample from its own rows, so none moves."""
    columns = tuple(column for column, _ in node.input.outputs)
    rows, source = readable(estimator, rows, columns)
    available = rows.estimate.rows
    each = available / len(node.sizes)
    wanted = sum(s if isinstance(s, int) else float(s) * each for own in node.sizes for s in own)
    count = max(wanted if node.with_replacement else min(wanted, available), 1)
    estimate = Estimate(count, rows.estimate.confidence)
    spool = Spool(rows.distribution.amp_scope, row_bytes(column.type for column in node.provides))
    seconds = rows.cost - rows.finished_cost
    step = Sampling(
        source,
        node.sizes,
        node.with_replacement,
        node.sample_id,
        Target(spool, tuple((column, rows.resolve(column)) for column in columns)),
        node.stratum,
        amp_scope=rows.amp_scope,
        estimate=estimate,
        seconds=seconds,
    )
    cost = rows.finished_cost + seconds
    return from_spool((*rows.steps, step), spool, estimate, rows.distribution, cost)
