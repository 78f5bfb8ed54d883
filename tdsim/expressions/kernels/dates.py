"""Functions of dates, times and intervals, which are worked on as days and ticks."""

import numpy as np
import pyarrow as pa

from tdsim.datatypes import exact, periods, times
from tdsim.datatypes.arrays import Vector, anywhere, validity
from tdsim.datatypes.dates import month_and_day, month_length, month_start
from tdsim.datatypes.exact import Rounding
from tdsim.datatypes.times import DAY, UNITS
from tdsim.datatypes.types import MAX_FRACTION, DataType, Kind
from tdsim.datatypes.values import from_integers, overflow, whole_numbers
from tdsim.errors import INVALID_DATE
from tdsim.expressions.function import Kernel, Rows
from tdsim.expressions.kernels import numbers
from tdsim.expressions.kernels.numbers import vectors
from tdsim.expressions.nodes import Call


def _per_day(type: DataType) -> int:
    return 1 if type.kind is Kind.DATE else DAY


def _count(field: str, ticks: Vector, type: DataType) -> Vector:
    """How many of a field have gone by since the start of 1970."""
    if field in ("YEAR", "MONTH"):
        return np.asarray(month_and_day(ticks // _per_day(type))[0] // UNITS[field])
    return ticks if type.kind is Kind.DATE else ticks // UNITS[field]


def extractor(field: str) -> Kernel:
    def kernel(call: Call, rows: Rows) -> pa.Array:
        (ticks,), valid = vectors(call, rows)
        type = call.args[0].type
        if type.is_datetime and field == "YEAR":
            values = _count(field, ticks, type) + 1970
        elif type.is_datetime and field == "MONTH":
            values = _count(field, ticks, type) % 12 + 1
        elif type.is_datetime and field == "DAY":
            _, values = month_and_day(ticks // _per_day(type))
        else:
            # Each field of a negative interval is negative.
            sign = 1 if type.is_datetime else np.sign(ticks)
            values = ticks * sign
            if field != type.start:
                values %= UNITS[times.FIELDS[times.FIELDS.index(field) - 1]]
            values = values // (UNITS[field] // 10**call.type.scale) * sign
        return from_integers(values, valid, call.type)

    return kernel


def _months_later(
    ticks: Vector, type: DataType, added: Vector, valid: Vector | None, *, clamps: bool
) -> Vector:
    days, time_of_day = np.divmod(ticks, _per_day(type))
    months, day = month_and_day(days)
    months = months + added
    last = month_length(months)
    if not clamps and anywhere(day > last, valid):
        raise INVALID_DATE(hint="That month has no such day; ADD_MONTHS gives its last one.")
    days = month_start(months) + np.minimum(day, last) - 1
    return exact.add(exact.multiply(days, np.array([_per_day(type)])), time_of_day)


def add_months(call: Call, rows: Rows) -> pa.Array:
    (ticks, added), valid = vectors(call, rows)
    later = _months_later(ticks, call.type, added, valid, clamps=True)
    return from_integers(later, valid, call.type)


def last_day(call: Call, rows: Rows) -> pa.Array:
    (days,), valid = vectors(call, rows)
    months, _ = month_and_day(days)
    return from_integers(month_start(months + 1) - 1, valid, call.type)


def _moved(
    ticks: Vector, type: DataType, steps: Vector, step_type: DataType, valid: Vector | None
) -> pa.Array:
    if type.is_datetime and step_type.counts_months:
        moved = _months_later(ticks, type, steps, valid, clamps=False)
    else:
        moved = ticks + (steps // DAY if type.kind is Kind.DATE else steps)
    return from_integers(moved % DAY if type.kind is Kind.TIME else moved, valid, type)


def add_or_subtract(sign: int, of_numbers: Kernel) -> Kernel:
    """+ or -, where an operand may be an interval."""

    def kernel(call: Call, rows: Rows) -> pa.Array:
        subject, step = call.args if call.args[1].type.kind is Kind.INTERVAL else call.args[::-1]
        if step.type.kind is not Kind.INTERVAL:
            return of_numbers(call, rows)
        values, lengths = rows.operand(subject), rows.operand(step)
        steps, valid = sign * whole_numbers(lengths), validity(values, lengths)
        if not call.type.element:
            return _moved(whole_numbers(values), call.type, steps, step.type, valid)
        element = call.type.element
        begins, ends = periods.bounds(values)
        # UNTIL_CHANGED stays where it is.
        is_open = ends == times.tick_limits(periods.element_of(subject.type))[1]
        is_open &= element.kind is not Kind.TIME
        begins, ends = (
            whole_numbers(_moved(ticks, element, steps, step.type, valid))
            for ticks in (begins, np.where(is_open, begins, ends))
        )
        return periods.pack(begins, np.where(is_open, times.tick_limits(element)[1], ends), valid)

    return kernel


def _as_interval(ticks: Vector, valid: Vector | None, type: DataType) -> pa.Array:
    if ticks.dtype == np.float64:
        if anywhere(~(np.abs(ticks) < 2.0**62), valid):
            raise overflow(type)
        ticks = np.rint(np.where(np.abs(ticks) < 2.0**62, ticks, 0)).astype(np.int64)
    return from_integers(times.truncated(ticks, type), valid, type)


def multiply(call: Call, rows: Rows) -> pa.Array:
    if call.type.kind is not Kind.INTERVAL:
        return numbers.multiply(call, rows)
    values, scales, valid = numbers.operands(call, rows)
    if any(arg.type.kind is Kind.FLOAT for arg in call.args):
        with np.errstate(all="ignore"):
            return _as_interval(np.multiply(*values), valid, call.type)
    ticks = exact.rescale(exact.multiply(*values), -sum(scales), Rounding.TOWARD_ZERO)
    return _as_interval(ticks, valid, call.type)


def divide(call: Call, rows: Rows) -> pa.Array:
    if call.type.kind is not Kind.INTERVAL:
        return numbers.divide(call, rows)
    (ticks, divisor), (_, scale), valid = numbers.division_operands(call, rows)
    if call.args[1].type.kind is Kind.FLOAT:
        with np.errstate(all="ignore"):
            return _as_interval(ticks / divisor, valid, call.type)
    ticks = exact.rescale(ticks, scale)
    return _as_interval(exact.divide(ticks, divisor, Rounding.TOWARD_ZERO), valid, call.type)


def from_ticks(call: Call, rows: Rows) -> pa.Array:
    (ticks,), (scale,), valid = numbers.operands(call, rows)
    ticks = exact.rescale(ticks, -scale, Rounding.TOWARD_ZERO)
    return _as_interval(ticks, valid, call.type)


def difference(call: Call, rows: Rows) -> pa.Array:
    """Both are first cut to the last field, so from 23:59 to 00:01 is one DAY."""
    operands = [rows.operand(arg) for arg in call.args[:2]]
    later, earlier = map(whole_numbers, operands)
    field, type = call.type.end, call.args[0].type
    if call.type.fraction == MAX_FRACTION:
        ticks = later - earlier
    else:
        ticks = (_count(field, later, type) - _count(field, earlier, type)) * UNITS[field]
    return from_integers(ticks, validity(*operands), call.type)


def next_or_prior(sign: int) -> Kernel:
    def kernel(call: Call, rows: Rows) -> pa.Array:
        (ticks,), valid = vectors(call, rows)
        return from_integers(ticks + sign * times.granule(call.type), valid, call.type)

    return kernel
