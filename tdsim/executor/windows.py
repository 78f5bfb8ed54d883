"""The STAT FUNCTION step: each AMP sorts its partitions, and computes window functions.

If the rows were redistributed by value, a partition may run on from one AMP to the next. Each AMP
then passes its neighbour its running totals, and the rows that a moving frame reaches back for.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.amps.codes import combine, equality_codes
from tdsim.amps.rows import Ints, Rows, rank_in_runs
from tdsim.dataclass import dataclass
from tdsim.datatypes.arrays import text_scalar
from tdsim.executor.aggregates import total
from tdsim.executor.context import ExecutionContext
from tdsim.executor.reading import read
from tdsim.executor.sorting import in_sorted_order, sort
from tdsim.executor.window_frames import frame_totals
from tdsim.expressions.nodes import Aggregate, Column
from tdsim.plan.logical import CorrelationKey, SortKey, WindowFunction, boundary_rows
from tdsim.plan.sources import SpoolSource
from tdsim.plan.spools import AmpScope, Geography
from tdsim.plan.steps import StatFunction


def stat_function(context: ExecutionContext, step: StatFunction) -> Rows:
    rows = read(context, step.source, frozenset(step.columns))
    if step.geography is Geography.REDISTRIBUTED:
        sent, hashes = rows, context.hashes(step.partition, rows)
        rows = context.redistribute(sent, hashes)
        context.note_hot_value(step.partition, sent, hashes, rows)
    elif step.geography is Geography.BY_VALUE:
        context.counters.aggregate(read(context, step.source, frozenset()))  # to find the ranges
        order = (*map(SortKey, step.partition), *step.order)
        positions = in_sorted_order(rows, order, step.columns, across_amps=True)
        rows = context.redistribute_by_value(rows, positions)
    context.fill(step.sorted_spool, rows)
    context.counters.sort(rows)
    rows = read(context, SpoolSource(step.sorted_spool), frozenset(step.columns))
    if step.geography is Geography.BY_VALUE:
        _pass_boundaries(context, rows, step)
        return _computed(context, rows, step, np.zeros(len(rows), np.int64)).in_amp_order()

    def on_own_amps(batch: Rows) -> Rows:
        batch = sort(batch, step.order, step.columns)
        return _computed(context, batch, step, batch.amps.astype(np.int64))

    return context.each_batch(on_own_amps, rows)


def _pass_boundaries(context: ExecutionContext, rows: Rows, step: StatFunction) -> None:
    counts = rows.per_amp(context.amp_count)
    amps = np.flatnonzero(counts).astype(np.int16)
    passed = np.minimum(counts[amps[:-1]], boundary_rows(step.functions))
    context.counters.dispatch(AmpScope.ALL)
    context.counters.send(
        amps[:-1].repeat(passed), amps[1:].repeat(passed), step.sorted_spool.row_bytes
    )


def _codes(rows: Rows, first: tuple[Ints, int], columns: list[Column]) -> tuple[Ints, int]:
    parts = [equality_codes(rows.lazy[c], c.type, isinstance(c, CorrelationKey)) for c in columns]
    return combine([first, *parts], len(rows))


def _computed(context: ExecutionContext, rows: Rows, step: StatFunction, apart: Ints) -> Rows:
    """Of sorted rows. No partition holds two that differ in `apart`."""
    if not len(rows):
        empty = {column: pa.nulls(0, column.type.arrow) for column, _ in step.functions}
        return Rows(rows.amps, {**rows.columns, **empty})
    groups, count = _codes(rows, (apart, context.amp_count), [*step.partition])
    order = np.argsort(groups, kind="stable")
    rows, groups = rows.take(order), groups[order]
    peers, _ = _codes(rows, (groups, count), [key.column for key in step.order])
    places = Places(groups, count, peers)
    results = {
        column: places.compute(
            function, function.argument and context.evaluate(function.argument, rows)
        )
        for column, function in step.functions
    }
    return Rows(rows.amps, {**rows.lazy, **results})


@dataclass
class Places:
    """Where each sorted row stands. Peers are the rows of a partition that tie in its order."""

    groups: Ints
    count: int
    peers: Ints

    def __post_init__(self) -> None:
        self.at = np.arange(len(self.groups))
        self.first = self.at - rank_in_runs(self.groups)
        self.stop = self.first + np.bincount(self.groups)[self.groups]

    def compute(self, function: WindowFunction, values: pa.Array | None) -> pa.Array:
        match function.name:
            case "ROW_NUMBER":
                return pa.array(self.at - self.first + 1)
            case "RANK":
                return pa.array(self.at - rank_in_runs(self.peers) - self.first + 1)
            case "DENSE_RANK":
                return pa.array(self.peers - self.peers[self.first] + 1)
            case "CUME_DIST":  # how many rows come no later than this one
                return pa.array(self.peers.searchsorted(self.peers, "right") - self.first)
            case "XMLAGG":
                assert values is not None and function.argument is not None
                return self._joined(values, function.argument.type.length)
        start, end = function.start, function.end
        low = self.first if start is None else np.clip(self.at + start, self.first, self.stop)
        high = self.stop if end is None else np.clip(self.at + end + 1, low, self.stop)
        if function.name in ("FIRST_VALUE", "LAST_VALUE"):
            assert values is not None
            return _fetched(function, values, low, high)
        aggregate = Aggregate(function.name, function.argument)
        if start is None and end is None:
            return total(aggregate, values, self.groups, self.count).take(self.groups)
        return frame_totals(aggregate, values, low, high)

    def _joined(self, texts: pa.Array, most: int) -> pa.Array:
        """A partition's strings, with blanks between them, in its first row alone."""
        counts = np.bincount(self.groups[np.asarray(texts.is_valid())], minlength=self.count)
        lists = pa.LargeListArray.from_arrays(np.append(0, counts.cumsum()), texts.drop_null())
        joined = pc.utf8_slice_codeunits(pc.binary_join(lists, text_scalar(" ")), 0, most)
        is_shown = (self.at == self.first) & (counts[self.groups] > 0)
        return joined.take(pa.array(self.groups, mask=~is_shown))


def _fetched(function: WindowFunction, values: pa.Array, low: Ints, high: Ints) -> pa.Array:
    if function.nth_known:
        known = np.flatnonzero(np.asarray(values.is_valid()))
        values, low, high = values.drop_null(), known.searchsorted(low), known.searchsorted(high)
    nth = function.nth_known or 1
    chosen = low + nth - 1 if function.name == "FIRST_VALUE" else high - nth
    return values.take(pa.array(chosen, mask=high - low < nth))
