"""Extrapolation: what statistics would say today, if a table has grown as tables usually do.

    collected   20,000 rows, on the 100 days from 1 January
    today       26,000 rows
    so          the 6,000 new rows are on the 30 days that follow

That is the rule for a rolling column: a date, a timestamp, or a nearly unique whole number. Any
other column is static: it keeps its values, and each value keeps its share of the rows.
"""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import pairwise
from random import Random
from typing import Any

from tdsim.catalog.histograms import Interval
from tdsim.catalog.statistics import Statistic, Summary
from tdsim.datatypes.types import BIGINT, DataType, Kind
from tdsim.datatypes.values import limits

_LEAST_SAMPLE = 25  # rows on the sampled AMP; the growth of fewer says little of the other AMPs'
_NOTICED_SHARE = 0.10
_NOTICED_ROWS = 10_000
_NEW_INTERVALS = 100
_SECONDS_A_DAY = 86_400


def current_rows(summary: Summary, sampled: int, table_id: int, amp_count: int) -> int:
    """The sampled AMP may hold more or less than its share, but grows as the table does.

    A smaller sample is not believed, so deleted rows are counted until the next collection.
    """
    if summary.sampled_on != (table_id, amp_count):
        return summary.rows  # that was another AMP's share
    if not summary.sampled_rows or summary.sampled_rows < _LEAST_SAMPLE * amp_count:
        return summary.rows
    rows = round(summary.rows * sampled / summary.sampled_rows)
    is_noticed = rows - summary.rows >= min(summary.rows * _NOTICED_SHARE, _NOTICED_ROWS)
    return rows if is_noticed else summary.rows


def extrapolated(statistic: Statistic, rows: float, today: date) -> Statistic:
    """For a table that now has so many rows."""
    if rows <= statistic.histogram.rows or not _is_rolling(statistic):
        return statistic
    return _with_new_values(statistic, rows, today)


def _is_rolling(statistic: Statistic) -> bool:
    kind, *others = statistic.types
    highest = statistic.histogram.highest
    if others or not (statistic.histogram.distinct and highest):
        return False
    is_whole = (kind.is_exact and not kind.scale) or (
        kind.floating and highest[0] == int(highest[0])
    )
    is_id = is_whole and statistic.is_nearly_unique
    return is_id or kind.kind in (Kind.DATE, Kind.TIMESTAMP)


@lru_cache(maxsize=256)
def _with_new_values(statistic: Statistic, rows: float, today: date) -> Statistic:
    """New values follow the highest, as far apart as the old ones and with as many rows each."""
    old = statistic.histogram
    assert old.lowest and old.highest
    (lowest,), (highest,) = old.lowest, old.highest
    end, last = _position(highest), _last_value(statistic.types[0], today)
    if isinstance(highest, datetime):
        last = last.replace(tzinfo=highest.tzinfo)
    spacing = (end - _position(lowest)) / max(old.distinct - 1, 1) or 1
    # Rows that would fall beyond the last value are spread over all, as a static column's are.
    room = int((_position(last) - end) / spacing)
    values = min(round(old.distinct * (rows / old.rows - 1)), room)
    if values < 1:
        return statistic

    rows_each = (old.rows - old.nulls) / old.distinct
    intervals = list(old.intervals)
    if not intervals or intervals[-1].highest != old.highest:
        intervals.append(Interval(old.highest, old.highest, 0, 0, 0, 0))  # the new ones start here
    count, each = min(values, _NEW_INTERVALS), round(rows_each)
    chance = Random(0)  # picks each interval's mode, so that the modes are a fair sample
    for before, upto in pairwise(values * at // count for at in range(count + 1)):
        places, others = (upto, chance.randint(before + 1, upto)), upto - before - 1
        top, mode = ((min(_after(highest, place * spacing), last),) for place in places)
        intervals.append(Interval(top, mode, each, each, others, round(others * rows_each)))
    growth = 1 + values / old.distinct
    histogram = replace(
        old,
        rows=round(old.rows * growth),
        nulls=round(old.nulls * growth),
        distinct=old.distinct + values,
        intervals=tuple(intervals),
    )
    return replace(statistic, histogram=histogram)


def _last_value(kind: DataType, today: date) -> Any:
    if kind.is_numeric:
        return limits(BIGINT if kind.floating else kind)[1]
    return today if kind.kind is Kind.DATE else datetime.combine(today, time(23, 59, 59))


def _position(value: Any) -> float:
    """Dates and timestamps are measured in days."""
    if isinstance(value, datetime):
        return (value.replace(tzinfo=None) - datetime.min).total_seconds() / _SECONDS_A_DAY + 1
    return value.toordinal() if isinstance(value, date) else float(value)


def _after(value: Any, distance: float) -> Any:
    if isinstance(value, datetime):
        return value + timedelta(seconds=int(distance * _SECONDS_A_DAY))
    if isinstance(value, date):
        return value + timedelta(days=round(distance))
    return value + round(distance)
