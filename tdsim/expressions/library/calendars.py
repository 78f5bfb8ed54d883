"""The TD_ calendar functions. Each computes a column of Sys_Calendar.Calendar for any date."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa

from tdsim.datatypes.arrays import Vector, validity
from tdsim.datatypes.format_phrases import WEEKDAYS
from tdsim.datatypes.times import DAY, granule
from tdsim.datatypes.types import INTEGER, Kind
from tdsim.datatypes.values import from_integers
from tdsim.errors import NOT_SIMULATED
from tdsim.expressions.function import Function, Nulls, Rows, Signature, WrongArguments
from tdsim.expressions.kernels.strings import LIBRARY_ERROR
from tdsim.expressions.kernels.zones import on_the_clock
from tdsim.expressions.library.calendar_math import (
    COUNTS,
    OfDays,
    days_and_ticks,
    iso_start,
    iso_thursday,
    iso_week,
    last_weekday,
    period_start,
    weekday,
    year,
)
from tdsim.expressions.library.dates import as_date_or_timestamp
from tdsim.expressions.nodes import Call, Expr, Literal

_CALENDARS = ("TERADATA", "ISO", "COMPATIBLE")

_SUMMARIES = {
    "day_of_week": "From 1 for Sunday to 7",
    "day_of_month": "From 1 to 31",
    "day_of_year": "From 1 to 366",
    "day_of_calendar": "1900-01-01 is day 1",
    "weekday_of_month": "n, if this is the month's nth such weekday",
    "week_of_month": "Weeks start on Sunday, and the days before the first are week 0",
    "week_of_year": "From 0 to 53, counted in the same way",
    "week_of_calendar": "Counted in the same way from 1900",
    "month_of_quarter": "From 1 to 3",
    "month_of_year": "From 1 to 12",
    "month_of_calendar": "January 1900 is month 1",
    "quarter_of_year": "From 1 to 4",
    "quarter_of_calendar": "The first of 1900 is quarter 1",
    "year_of_calendar": "The year",
}
_OTHER_COUNTS: dict[str, dict[str, OfDays]] = {
    "day_of_week": {
        "ISO": lambda days: weekday(days - 1) + 1,
        "COMPATIBLE": lambda days: (days - period_start(days, 12)) % 7 + 1,
    },
    "day_of_year": {"ISO": lambda days: days - iso_start(days, 12) + 1},
    "week_of_month": {"ISO": partial(iso_week, size=1)},
    "week_of_year": {
        "ISO": iso_week,
        "COMPATIBLE": lambda days: (days - period_start(days, 12)) // 7 + 1,
    },
    "month_of_year": {"ISO": lambda days: COUNTS["month_of_year"](iso_thursday(days))},
    "year_of_calendar": {"ISO": lambda days: year(iso_thursday(days))},
}


def _calendar(args: Sequence[Expr]) -> str:
    if len(args) < 2:
        return "TERADATA"
    if not isinstance(args[1], Literal):
        raise WrongArguments
    name = "TERADATA" if args[1].value is None else str(args[1].value).strip().upper()
    if name not in _CALENDARS:
        raise LIBRARY_ERROR("The calendar must be 'Teradata', 'ISO' or 'COMPATIBLE'.")
    return name


def _function(
    name: str, rules: Mapping[str, OfDays], summary: str, synonym: str | None = None
) -> Function:
    """One with a synonym gives a number. The others give a DATE, or a TIMESTAMP for a TIMESTAMP."""

    def typing(args: Sequence[Expr]) -> Signature:
        if _calendar(args) not in rules:
            raise NOT_SIMULATED(f"{name} in the {_calendar(args)} calendar")
        given = as_date_or_timestamp(args[0])
        result = INTEGER if synonym else replace(given, format=None)
        return Signature([given, *(arg.type for arg in args[1:])], result)

    def kernel(call: Call, rows: Rows) -> pa.Array:
        moments = rows.operand(call.args[0])
        values = rules[_calendar(call.args)](days_and_ticks(moments, call.args[0].type)[0])
        if call.type.kind is Kind.TIMESTAMP:
            last_tick = DAY - granule(call.type)
            values = values * DAY + (last_tick if name.endswith("_END") else 0)
        return from_integers(values, validity(moments), call.type)

    others = " | ".join(f"'{calendar}'" for calendar in _CALENDARS[1:] if calendar in rules)
    usage = f"{name}(d [, {others}])" if others else f"{name}(d)"
    synonyms = (synonym,) if synonym else ()
    return Function(
        name, (1, 2), typing, on_the_clock(kernel), usage, summary, Nulls.FIRST, synonyms=synonyms
    )


def _count(column: str) -> Function:
    rules = {"TERADATA": COUNTS[column], **_OTHER_COUNTS.get(column, {})}
    synonym = column.replace("_of", "number_of").replace("weekdaynumber", "dayoccurrence")
    return _function(f"TD_{column.upper()}", rules, _SUMMARIES[column], synonym.upper())


def _bound(unit: str, size: int, end: int) -> Function:
    """The last day of a period is the one before the next period starts."""

    def week(days: Vector, first: int) -> Vector:
        return last_weekday(days, first) + 6 * end

    rules: dict[str, OfDays]
    if unit == "WEEK":
        rules = {"TERADATA": partial(week, first=0), "ISO": partial(week, first=1)}
    else:
        rules = {"TERADATA": lambda days: period_start(days, size, end) - end}
        if unit != "QUARTER":
            rules["ISO"] = lambda days: iso_start(days, size, end) - end
    summary = f"The {'last' if end else 'first'} day of the {unit.lower()}"
    return _function(f"TD_{unit}_{'END' if end else 'BEGIN'}", rules, summary)


def _latest(wanted: int) -> Function:
    rules = dict.fromkeys(_CALENDARS[:2], partial(last_weekday, wanted=wanted))
    summary = f"The last {WEEKDAYS[wanted]} that is not after d"
    return _function(f"TD_{WEEKDAYS[wanted].upper()}", rules, summary)


_UNITS = {"WEEK": 0, "MONTH": 1, "QUARTER": 3, "YEAR": 12}

FUNCTIONS = (
    *map(_count, COUNTS),
    *(_bound(unit, size, end) for unit, size in _UNITS.items() for end in (0, 1)),
    *map(_latest, range(7)),
)
