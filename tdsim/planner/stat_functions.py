"""Plans TOP, window functions and SAMPLE. Each way to do one comes with its name, for `.why`."""

from collections.abc import Iterator
from dataclasses import replace

from tdsim.catalog.tables import row_bytes
from tdsim.plan import costs
from tdsim.plan.logical import Sampled, Top, Windowed, boundary_rows
from tdsim.plan.sources import AllRows, FirstRows, Joining, SpoolSource, TableSource
from tdsim.plan.spools import AmpScope, Estimate, Geography, Spool, Target
from tdsim.plan.steps import Sampling, StatFunction, TakeTop
from tdsim.planner.candidates import (
    Candidate,
    destination,
    followed_by,
    readable,
    spooled,
)
from tdsim.planner.distribution import ON_ONE_AMP, Distribution, scattered
from tdsim.planner.failures import may_fail

SINGLE_AMP_TOP = 5_000  # rows, that one AMP may be asked for


def plan_top(rows: Candidate, top: Top) -> Iterator[tuple[str, Candidate]]:
    """Each AMP sends its own first rows to one AMP, which keeps the first of them all."""
    columns = top.input.columns
    yield "spool every row, and keep the first", _top_step(spooled(rows, columns), top)
    source, count = rows.pending, int(top.count)
    if top.order or top.percent or top.with_ties or not isinstance(source, TableSource):
        return
    if source.lookup != AllRows() or source.index or source.constraint or source.conditions:
        return
    if any(may_fail(rows.resolve(column)) for column in columns):
        return  # the design says which rows are first, and must not say whether the query fails
    # Any rows will do, so an AMP reads only as many as it sends.
    amps, size = rows.estimator.amp_count, rows.estimate.rows
    one_amp = count <= SINGLE_AMP_TOP and 2 * count <= size / amps
    first = replace(
        rows.fewer(min(count / size, 1)),
        pending=replace(source, lookup=FirstRows(count, one_amp)),
        distribution=replace(rows.distribution, share=1.0 if one_amp else 1 / amps),
    )
    whole = rows.estimator.facts(source.table).blocking
    blocking = whole.of_columns(source.table, (at for _, at in source.columns))
    cost = costs.search(1.0, first.busiest, size / amps, blocking)
    yield "read only the first blocks", _top_step(replace(first, pending_cost=cost), top)


def _top_step(rows: Candidate, top: Top) -> Candidate:
    assert not isinstance(rows.pending, Joining)
    items = tuple((column, rows.resolve(column)) for column in top.input.columns)
    wanted = rows.estimate.rows * float(top.count) / 100 if top.percent else float(top.count)
    estimate = Estimate(max(min(wanted, rows.estimate.rows), 1), rows.estimate.confidence)
    spool = Spool(AmpScope.ONE, row_bytes(column.type for column, _ in items))
    received = min(rows.estimate.rows, estimate.rows / rows.distribution.share)
    seconds = rows.reading_cost + costs.sort(rows.busiest) + costs.sort(received)
    seconds += costs.transfer(min(rows.busiest, estimate.rows) + received, spool.row_bytes)
    seconds += costs.spool(estimate.rows, spool.row_bytes)
    step = TakeTop(
        rows.pending,
        top.order,
        items,
        top.count,
        top.percent,
        top.with_ties,
        spool,
        amp_scope=rows.amp_scope,
        estimate=estimate,
        seconds=seconds,
    )
    return followed_by(rows, step, spool, ON_ONE_AMP)


def plan_window(rows: Candidate, node: Windowed) -> Iterator[tuple[str, Candidate]]:
    """Each partition is brought to one AMP, or else spread over several in its order."""
    rows = spooled(rows, node.input.columns)
    if rows.distribution.keeps_groups_together(node.partition):
        yield "in place", _window_step(rows, node, Geography.LOCAL, rows.distribution)
        return
    by_hash = destination(rows, node.partition)
    name = "redistributed by hash" if node.partition else "on one AMP"
    yield name, _window_step(rows, node, Geography.REDISTRIBUTED, by_hash)
    by_value = scattered(rows.estimator.amp_count)
    yield "redistributed by value", _window_step(rows, node, Geography.BY_VALUE, by_value)


def _window_step(
    rows: Candidate, node: Windowed, geography: Geography, distribution: Distribution
) -> Candidate:
    assert isinstance(rows.pending, SpoolSource)
    received, width = distribution.busiest(rows.estimate.rows), rows.pending.spool.row_bytes
    spool = Spool(distribution.amp_scope, row_bytes(column.type for column in node.provides))
    seconds = rows.reading_cost + 2 * costs.spool(received, width)  # filled, and read once sorted
    seconds += costs.sort(received) + costs.spool(received, spool.row_bytes)
    if geography is not Geography.LOCAL:
        seconds += costs.transfer(rows.busiest + received, width)
    if geography is Geography.BY_VALUE:
        # A first pass finds the ranges, and in a last round neighbouring ranges meet.
        seconds += rows.pending_cost + costs.aggregate(rows.busiest)
        passed = min(boundary_rows(node.functions), received)
        seconds += costs.dispatch(AmpScope.ALL) + costs.transfer(2.0 * passed, width)
    step = StatFunction(
        rows.pending,
        node.input.columns,
        node.partition,
        node.order,
        node.functions,
        geography,
        spool,
        Spool(distribution.amp_scope, width),
        amp_scope=AmpScope.ALL if geography is Geography.BY_VALUE else rows.amp_scope,
        estimate=rows.estimate,
        seconds=seconds,
    )
    return followed_by(rows, step, spool, distribution)


def plan_sample(rows: Candidate, node: Sampled) -> Candidate:
    """Each AMP gives a share of the sample from its own rows, so none moves."""
    columns = node.input.columns
    rows, source = readable(rows, columns)
    available = rows.estimate.rows
    each = available / len(node.sizes)
    wanted = sum(s if isinstance(s, int) else float(s) * each for own in node.sizes for s in own)
    count = max(wanted if node.with_replacement else min(wanted, available), 1)
    estimate = Estimate(count, rows.estimate.confidence)
    spool = Spool(rows.distribution.amp_scope, row_bytes(column.type for column in node.provides))
    seconds = rows.reading_cost + costs.spool(rows.distribution.busiest(count), spool.row_bytes)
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
    return followed_by(rows, step, spool, rows.distribution)
