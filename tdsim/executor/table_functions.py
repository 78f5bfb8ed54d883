"""The step that applies a table function. Each AMP makes new rows from its own."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeAlias, assert_never
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.amps.rows import Ints, Rows, rank_in_runs
from tdsim.dataclass import dataclass
from tdsim.datatypes import arrays, periods
from tdsim.datatypes.dates import month_and_day, month_start
from tdsim.datatypes.times import DAY
from tdsim.datatypes.types import Kind
from tdsim.datatypes.values import clock_readings, from_clock_readings, limits
from tdsim.executor.context import ExecutionContext
from tdsim.executor.reading import read
from tdsim.expressions.library.strings import tokens_of
from tdsim.expressions.nodes import Column, columns_of
from tdsim.plan.steps import ApplyFunction
from tdsim.plan.table_functions import Expanding, Series, Splitting, Unpivoting

Columns: TypeAlias = Mapping[Column, pa.Array]
# Given how many rows each row makes, this gives the row that each new one comes from.
Repeat: TypeAlias = Callable[[Ints], Ints]

_SHORT_PIECE = "Warning 9308: EXPAND ON gave a row whose period is shorter than the interval."


def apply_function(context: ExecutionContext, step: ApplyFunction) -> Rows:
    used = columns_of(expr for _, expr in (*step.arguments, *step.target.items))
    rows = read(context, step.source, used)
    given = context.project(step.arguments, rows).columns
    repeated = context.project(step.target.items, rows)
    sizes = sum(values.nbytes for values in repeated.columns.values())

    def repeat(counts: Ints) -> Ints:
        context.spool_guard.reserve(counts.sum(dtype=float), sizes / max(len(rows), 1) + 128)
        return np.repeat(np.arange(len(rows)), counts)

    match function := step.function:
        case Unpivoting(count, number):
            origins = repeat(np.full(len(rows), count))
            made: Columns = {number: pa.array(rank_in_runs(origins))}
        case Splitting():
            origins, made = _split(function, given, repeat)
        case Expanding():
            origins, made = _expanded(context, function, given, repeat)
        case _:
            assert_never(function)
    repeated = repeated.take(origins)
    return Rows(repeated.amps, {**repeated.columns, **made})


def _split(function: Splitting, given: Columns, repeat: Repeat) -> tuple[Ints, Columns]:
    """The rows that share their delimiters are split together."""
    text, delimiters = given[function.text], given[function.delimiters]
    owners, tokens = [np.zeros(0, np.int64)], [pa.array([], arrays.TEXT)]
    for each in delimiters.drop_null().unique():
        rows = np.flatnonzero(arrays.truths(pc.equal(delimiters, each)))
        pieces = tokens_of(text.take(rows), each.as_py())
        found = pieces.flatten()
        kept = arrays.truths(pc.not_equal(found, ""))
        owners.append(rows[pc.list_parent_indices(pieces).to_numpy()][kept])
        tokens.append(found.filter(kept))
    owner = np.concatenate(owners)
    origins = repeat(np.bincount(owner, minlength=len(text)))
    in_order = pa.concat_arrays(tokens).take(np.argsort(owner, kind="stable"))
    return origins, {function.number: pa.array(rank_in_runs(origins) + 1), function.token: in_order}


@dataclass(frozen=True)
class _Moments:
    """A series for each row. Its moment n is `offset` ticks after the step `origin + n * step`."""

    series: Series
    ticks_per_day: int
    origin: Ints
    offset: Ints

    @staticmethod
    def of(series: Series, ticks_per_day: int, begins: Ints) -> "_Moments":
        zeros = np.zeros_like(begins)
        if series.anchor is not None:
            return _Moments(series, ticks_per_day, zeros, zeros + series.anchor)
        if not series.in_months:
            return _Moments(series, ticks_per_day, zeros, begins)
        months, _ = month_and_day(begins // ticks_per_day)
        return _Moments(series, ticks_per_day, months, begins - month_start(months) * ticks_per_day)

    def take(self, rows: Ints) -> "_Moments":
        return replace(self, origin=self.origin[rows], offset=self.offset[rows])

    def at(self, numbers: Ints) -> Ints:
        steps = self.origin + numbers * self.series.step
        ticks = month_start(steps) * self.ticks_per_day if self.series.in_months else steps
        return np.asarray(ticks + self.offset)

    def last_by(self, ticks: Ints) -> Ints:
        """The number of the last moment that is not after each of these."""
        steps = ticks - self.offset
        if self.series.in_months:
            steps, _ = month_and_day(steps // self.ticks_per_day)
        return np.asarray((steps - self.origin) // self.series.step)

    def require_days(self, numbers: Ints, ends: Ints) -> None:
        """A month after 31 January is no day, and that matters if the period is still running."""
        following = month_start(self.origin + numbers * self.series.step + 1) * self.ticks_per_day
        if ((self.at(numbers) >= following) & (ends > following)).any():
            hint = "A step of EXPAND ON falls on a day that its month lacks. Use an ANCHOR."
            raise errors.INVALID_DATE(hint=hint)


def _expanded(
    context: ExecutionContext, function: Expanding, given: Columns, repeat: Repeat
) -> tuple[Ints, Columns]:
    kind, series = function.piece.type, function.series
    element, values = periods.element_of(kind), [given[column] for column in function.reads]
    per_day = 1 if element.kind is Kind.DATE else DAY
    # Days and months start by the local clock. An hour that daylight saving skips has no anchor.
    by_clock = series.in_months or (
        series.anchor is not None and (series.step >= DAY or not isinstance(kind.zone, ZoneInfo))
    )
    bounds = [periods.bounds(clock_readings(v, kind)[0] if by_clock else v) for v in values]
    begins, ends = np.max([b for b, _ in bounds], axis=0), np.min([e for _, e in bounds], axis=0)

    moments = _Moments.of(series, per_day, begins)
    first, last = moments.last_by(begins), moments.last_by(ends - 1)
    if not series.whole_periods:
        first += moments.at(first) < begins
    counts, known = np.where(begins < ends, last - first + 1, 0), arrays.validity(*values)
    origins = repeat(counts if known is None else np.where(known, counts, 1))  # NULL gives NULL

    moments, ends = moments.take(origins), ends[origins]
    numbers = first[origins] + rank_in_runs(origins)
    valid = None if known is None else known[origins]
    starts, stops = moments.at(numbers), moments.at(numbers + 1)
    if series.anchor is None:
        if series.in_months:
            moments.require_days(
                numbers + 1, ends if valid is None else np.where(valid, ends, starts)
            )
        if arrays.anywhere(stops > ends, valid):
            context.warning = _SHORT_PIECE
        stops = np.minimum(stops, ends)
    pieces = periods.pack(starts.clip(*limits(element)), stops.clip(*limits(element)), valid)
    if by_clock and kind.has_clock:
        pieces = from_clock_readings(pieces, kind)
    if kind.keeps_zones:  # each piece is in the zone that its period begins in
        zone, _ = periods.displacements_of(values[0])
        pieces = periods.pack(*periods.bounds(pieces), valid, [zone[origins]] * 2)
    return origins, {function.piece: pieces}
