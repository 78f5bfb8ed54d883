"""Sys_Calendar.Calendar: one row for each day from 1900 to 2100."""

from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cache

import numpy as np
import pyarrow as pa

from tdsim.amps.rows import Ints
from tdsim.amps.subtable import Subtable
from tdsim.catalog.histogram_building import build_histogram
from tdsim.catalog.histograms import DEFAULT_INTERVALS
from tdsim.catalog.statistics import Statistic, Statistics, Summary
from tdsim.catalog.tables import ColumnDefinition, Table
from tdsim.datatypes.types import DATE, INTEGER
from tdsim.engine.dictionary.dbc import placed_rows

_COUNTS = (
    "day_of_week",
    "day_of_month",
    "day_of_year",
    "day_of_calendar",
    "weekday_of_month",
    "week_of_month",
    "week_of_year",
    "week_of_calendar",
    "month_of_quarter",
    "month_of_year",
    "month_of_calendar",
    "quarter_of_year",
    "quarter_of_calendar",
    "year_of_calendar",
)
_FIRST_DAY, _END = np.datetime64("1900-01-01"), np.datetime64("2101-01-01")
_DAYS = int((_END - _FIRST_DAY).astype(np.int64))
_COLLECTED = datetime(2000, 1, 1)  # any time would do, since the rows never change


class _EachColumnsStatistic(Collection[Statistic]):
    """They are built when first wanted, so that a session which reads no calendar starts sooner."""

    def __len__(self) -> int:
        return len(CALENDAR.columns)

    def __iter__(self) -> Iterator[Statistic]:
        return map(_statistic, range(len(self)))

    def __contains__(self, statistic: object) -> bool:
        return any(each is statistic for each in self)


CALENDAR = Table(
    id=1,
    database="Sys_Calendar",
    name="Calendar",
    columns=(
        ColumnDefinition("calendar_date", DATE, nullable=False),
        *(ColumnDefinition(name, INTEGER, nullable=False) for name in _COUNTS),
    ),
    primary_index=(0,),
    unique_primary_index=True,
    read_only=True,
    statistics=Statistics(Summary(_DAYS, None, _COLLECTED), _EachColumnsStatistic()),
)


@cache
def calendar_rows(amp_count: int) -> Subtable:
    return placed_rows(CALENDAR, _columns(), amp_count)


@cache
def _statistic(position: int) -> Statistic:
    values, counts = _columns()[position].value_counts().flatten()
    kind = CALENDAR.columns[position].type
    histogram = build_histogram([(values, kind)], counts.to_numpy(), _DAYS, DEFAULT_INTERVALS)
    return Statistic((position,), (kind,), histogram=histogram, collected=_COLLECTED)


@cache
def _columns() -> list[pa.Array]:
    days = np.arange(_FIRST_DAY, _END)
    # All counted from 0. The first day was a Monday, and weeks begin on Sunday.
    day, months = np.arange(_DAYS), days.astype("datetime64[M]")
    weekday = (day + 1) % 7
    in_month = (days - months).astype(np.int64)
    in_year = (days - days.astype("datetime64[Y]")).astype(np.int64)
    month = (months - np.datetime64("1900-01")).astype(np.int64)

    def week(days_before: Ints) -> Ints:
        return (days_before - weekday + 7) // 7

    counts = {
        "day_of_week": weekday + 1,
        "day_of_month": in_month + 1,
        "day_of_year": in_year + 1,
        "day_of_calendar": day + 1,
        "weekday_of_month": in_month // 7 + 1,
        "week_of_month": week(in_month),
        "week_of_year": week(in_year),
        "week_of_calendar": week(day),
        "month_of_quarter": month % 3 + 1,
        "month_of_year": month % 12 + 1,
        "month_of_calendar": month + 1,
        "quarter_of_year": month % 12 // 3 + 1,
        "quarter_of_calendar": month // 3 + 1,
        "year_of_calendar": month // 12 + 1900,
    }
    return [pa.array(days), *(pa.array(counts[name]) for name in _COUNTS)]
