"""The date functions that Teradata took from Oracle."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tdsim.datatypes import exact, floating
from tdsim.datatypes.arrays import Vector, validity
from tdsim.datatypes.dates import month_and_day, month_length, month_start
from tdsim.datatypes.exact import Rounding
from tdsim.datatypes.format_phrases import WEEKDAYS
from tdsim.datatypes.times import DAY, UNITS, fields
from tdsim.datatypes.types import DATE, MAX_LEADING, NUMBER, DataType, Kind, interval
from tdsim.datatypes.values import from_integers, whole_numbers
from tdsim.expressions import signatures as typed
from tdsim.expressions.function import Function, Rows, Signature, Typing
from tdsim.expressions.kernels.numbers import rounder
from tdsim.expressions.kernels.strings import LIBRARY_ERROR, per_option_set
from tdsim.expressions.kernels.zones import on_the_clock
from tdsim.expressions.library.calendar_math import (
    days_and_ticks,
    iso_start,
    last_weekday,
    months,
    period_start,
    year,
)
from tdsim.expressions.nodes import Call, Expr
from tdsim.expressions.signatures import as_date, as_integer, as_text, gives

_UNITS = {
    spelling: spellings[0]
    for spellings in (
        ("CC", "SCC"),
        ("YYYY", "SYYYY", "YEAR", "SYEAR", "YYY", "YY", "Y"),
        ("IYYY", "IYY", "IY", "I"),
        ("Q",),
        ("MM", "MONTH", "MON", "RM"),
        ("WW",),
        ("IW",),
        ("W",),
        ("D", "DAY", "DY"),
        ("DD", "DDD", "J"),
        ("HH", "HH12", "HH24"),
        ("MI",),
    )
    for spelling in spellings
}
# Rounding a time is truncating one that is half a unit later.
_HALVES = {
    **dict.fromkeys(("WW", "IW", "W", "D"), 7 * DAY // 2),
    "DD": DAY // 2,
    "HH": DAY // 48,
    "MI": DAY // 2880,
}


def as_date_or_timestamp(arg: Expr) -> DataType:
    return arg.type if arg.type.kind is Kind.TIMESTAMP else as_date(arg)


def _start(days: Vector, unit: str) -> Vector:
    match unit:
        case "CC":
            return month_start(((year(days) - 1) // 100 * 100 + 1 - 1970) * 12)
        case "YYYY" | "Q" | "MM":
            return period_start(days, {"YYYY": 12, "Q": 3, "MM": 1}[unit])
        case "IYYY":
            return iso_start(days, 12)
        case "WW" | "W":
            return np.asarray(days - (days - period_start(days, 12 if unit == "WW" else 1)) % 7)
        case "IW" | "D":
            return last_weekday(days, 1 if unit == "IW" else 0)
    return days


def _nearest_start(days: Vector, ticks: Vector, unit: str) -> Vector:
    """A year rounds up from 1 July, and a month, or a quarter's middle one, from the 16th."""
    if unit in _HALVES:
        later = days + (ticks + _HALVES[unit]) // DAY
        if unit in ("WW", "W"):  # the weeks are those of the day's own year or month
            return np.asarray(later - (later - _start(days, unit)) % 7)
        return _start(later, unit)
    if unit in ("MM", "Q"):
        return _start(month_start(months(days - 15) + (1 if unit == "MM" else 2)), unit)
    turned = month_start(months(days) + (600 if unit == "CC" else 6))
    return _start(period_start(turned, 12) + 3 if unit == "IYYY" else turned, unit)


def _rounding(name: str, rounding: Rounding, of_numbers: Typing, summary: str) -> Function:
    """One name serves numbers and dates."""
    number_kernel = rounder(rounding)

    def typing(args: Sequence[Expr]) -> Signature:
        by_unit = len(args) > 1 and args[1].type.is_text and typed.is_untyped_null(args[0])
        if by_unit or args[0].type.kind in (Kind.DATE, Kind.TIMESTAMP):
            return gives(DATE, as_date_or_timestamp, as_text)(args)
        return of_numbers(args)

    def kernel(call: Call, rows: Rows) -> pa.Array:
        def to_unit(moments: pa.Array, spelling: str = "DD") -> pa.Array:
            unit = _UNITS.get(spelling.strip().upper())
            if unit is None:
                hint = "The usual ones are 'YYYY', 'Q', 'MM', 'IW', 'D' and 'DD'."
                raise LIBRARY_ERROR(f"'{spelling[:40]}' is not a unit for {name}.", hint=hint)
            days, ticks = days_and_ticks(moments, call.args[0].type)
            starts = _start(days, unit) if name == "TRUNC" else _nearest_start(days, ticks, unit)
            return from_integers(starts, validity(moments), DATE)

        if call.type.kind is not Kind.DATE:
            return number_kernel(call, rows)
        return per_option_set(to_unit, [rows.operand(arg) for arg in call.args], call, rows)

    usage = f"{name}(x [, places]) or {name}(d [, unit])"
    return Function(name, (1, 2), typing, on_the_clock(kernel), usage, summary)


def _next_day(call: Call, rows: Rows) -> pa.Array:
    def after(moments: pa.Array, name: str) -> pa.Array:
        wanted = name.strip().title()
        found = [at for at, day in enumerate(WEEKDAYS) if wanted in (day, day[:3])]
        if not found:
            raise LIBRARY_ERROR(f"'{name[:40]}' is not a day of the week.")
        days, _ = days_and_ticks(moments, call.args[0].type)
        return from_integers(last_weekday(days, found[0]) + 7, validity(moments), DATE)

    return per_option_set(after, [rows.operand(arg) for arg in call.args], call, rows)


def _add_months(call: Call, rows: Rows) -> pa.Array:
    moments, added = (rows.operand(arg) for arg in call.args)
    month, day = month_and_day(days_and_ticks(moments, call.args[0].type)[0])
    target = month + whole_numbers(added)
    last = month_length(target)
    day = np.where(day == month_length(month), last, np.minimum(day, last))
    return from_integers(month_start(target) + day - 1, validity(moments, added), DATE)


def _months_between(call: Call, rows: Rows) -> pa.Array:
    operands = [rows.operand(arg) for arg in call.args]
    (a, a_ticks), (b, b_ticks) = map(days_and_ticks, operands, (arg.type for arg in call.args))
    (a_month, a_day), (b_month, b_day) = month_and_day(a), month_and_day(b)
    at_ends = (a_day == month_length(a_month)) & (b_day == month_length(b_month))
    rest = np.where(at_ends | (a_day == b_day), 0, (a_day - b_day) * DAY + a_ticks - b_ticks)
    ticks = (a_month - b_month) * 31 * DAY + rest
    return floating.quotient(ticks, np.array([31 * DAY]), 0, validity(*operands))


def _to_interval(name: str, start: str, end: str) -> Function:
    type = interval(start, end, MAX_LEADING)
    units = ", ".join(f"'{field}'" for field in fields(type))

    def of_unit(numbers: pa.Array, spelling: str) -> pa.Array:
        unit = spelling.strip().upper()
        if unit not in fields(type):
            raise LIBRARY_ERROR(f"The unit for {name} must be one of {units}.")
        counts, scale = floating.unscaled(numbers)
        ticks = exact.multiply(counts, np.array([UNITS[unit]]))
        rounded = exact.rescale(ticks, -scale, Rounding.HALF_AWAY)
        return from_integers(rounded, validity(numbers), type)

    def kernel(call: Call, rows: Rows) -> pa.Array:
        return per_option_set(of_unit, [rows.operand(arg) for arg in call.args], call, rows)

    typing, summary = gives(type, lambda _: NUMBER, as_text), f"An {type}; the units are {units}"
    return Function(name, (2, 2), typing, kernel, f"{name}(n, unit)", summary)


# fmt: off
FUNCTIONS = (
    _rounding("ROUND", Rounding.HALF_AWAY, typed.rounded_number,
              "Rounded, with halves going away from zero; or the nearest first day of a unit"),
    _rounding("TRUNC", Rounding.TOWARD_ZERO, typed.truncated_number,
              "Rounded toward zero; or the first day of a unit"),
    Function("NEXT_DAY", (2, 2), gives(DATE, as_date_or_timestamp, as_text),
             on_the_clock(_next_day), "NEXT_DAY(d, weekday)", "The first such weekday after d"),
    Function("OADD_MONTHS", (2, 2), gives(DATE, as_date_or_timestamp, as_integer),
             on_the_clock(_add_months),
             "OADD_MONTHS(d, n)", "As ADD_MONTHS, but a month's last day stays a last day"),
    Function("MONTHS_BETWEEN", (2, 2), gives(NUMBER, as_date_or_timestamp, as_date_or_timestamp),
             on_the_clock(_months_between),
             "MONTHS_BETWEEN(a, b)", "The months from b to a; a day left over counts as 1/31"),
    _to_interval("NUMTODSINTERVAL", "DAY", "SECOND"),
    _to_interval("NUMTOYMINTERVAL", "YEAR", "MONTH"),
)
# fmt: on
