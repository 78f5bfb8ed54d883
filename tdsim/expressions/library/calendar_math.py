"""Weekdays, weeks, months and years, computed over vectors of days since 1970."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.dates import month_and_day, month_start
from tdsim.datatypes.times import DAY
from tdsim.datatypes.types import DataType, Kind
from tdsim.datatypes.values import whole_numbers

OfDays = Callable[[Vector], Vector]


_FIRST_MONTH = -70 * 12  # Teradata's calendar starts in January 1900
_FIRST_DAY = -25_567


def days_and_ticks(array: pa.Array, type: DataType) -> tuple[Vector, Vector]:
    """The days of a DATE or TIMESTAMP column, and the microseconds since each one's midnight."""
    return np.divmod(whole_numbers(array), 1 if type.kind is Kind.DATE else DAY)


def weekday(days: Vector) -> Vector:
    """Sunday is 0."""
    return np.asarray((days + 4) % 7)


def months(days: Vector) -> Vector:
    return month_and_day(days)[0]


def year(days: Vector) -> Vector:
    return np.asarray(months(days) // 12 + 1970)


def last_weekday(days: Vector, wanted: int) -> Vector:
    """The day itself, if it is such a weekday."""
    return days - weekday(days - wanted)


def period_start(days: Vector, size: int, later: int = 0) -> Vector:
    """The first day of the month, quarter or year, by its size in months, or of a later one."""
    return month_start((months(days) // size + later) * size)


def iso_thursday(days: Vector) -> Vector:
    """An ISO week starts on Monday, and belongs to the month and year that hold its Thursday."""
    return last_weekday(days, 1) + 3


def iso_start(days: Vector, size: int, later: int = 0) -> Vector:
    return last_weekday(period_start(iso_thursday(days), size, later) + 3, 1)


def iso_week(days: Vector, size: int = 12) -> Vector:
    return np.asarray((days - iso_start(days, size)) // 7 + 1)


def _week(days: Vector, start: Vector | int) -> Vector:
    """The days before the first Sunday are week 0."""
    return np.asarray((last_weekday(days, 0) - start + 7) // 7)


# The columns of Sys_Calendar.Calendar, in their order.
COUNTS: dict[str, OfDays] = {
    "day_of_week": lambda days: weekday(days) + 1,
    "day_of_month": lambda days: month_and_day(days)[1],
    "day_of_year": lambda days: days - period_start(days, 12) + 1,
    "day_of_calendar": lambda days: days - _FIRST_DAY + 1,
    "weekday_of_month": lambda days: (days - period_start(days, 1)) // 7 + 1,
    "week_of_month": lambda days: _week(days, period_start(days, 1)),
    "week_of_year": lambda days: _week(days, period_start(days, 12)),
    "week_of_calendar": lambda days: _week(days, _FIRST_DAY),
    "month_of_quarter": lambda days: months(days) % 3 + 1,
    "month_of_year": lambda days: months(days) % 12 + 1,
    "month_of_calendar": lambda days: months(days) - _FIRST_MONTH + 1,
    "quarter_of_year": lambda days: months(days) % 12 // 3 + 1,
    "quarter_of_calendar": lambda days: (months(days) - _FIRST_MONTH) // 3 + 1,
    "year_of_calendar": year,
}
