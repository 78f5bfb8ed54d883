"""Histograms: how the values of some columns are spread over a table's rows."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import field
from datetime import date
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType, Kind
from tdsim.datatypes.values import comparison_key, from_integers, to_arrow, to_python, whole_numbers

DEFAULT_INTERVALS = 250

Key: TypeAlias = tuple[Any, ...]  # a value for each column, folded so that Python compares as SQL
Counts: TypeAlias = npt.NDArray[np.int64]


@dataclass(frozen=True)
class Interval:
    """One bucket: the values above the previous bucket's, up to `highest`, less the biased ones.

    Its commonest value, the mode, has an exact count. The others are taken to be equally frequent.
    """

    highest: Key
    mode: Key
    mode_rows: int
    fewest_rows: int  # of any one value
    other_values: int  # how many there are besides the mode
    other_rows: int

    @property
    def rows(self) -> int:
        return self.mode_rows + self.other_rows

    def rows_equal(self, key: Key) -> float:
        return self.mode_rows if key == self.mode else self.other_rows / max(self.other_values, 1)


@dataclass(frozen=True)
class Histogram:
    """Frequent ("biased") values are kept exactly; the rest fall into intervals of equal height."""

    rows: int = 0
    nulls: int = 0  # rows with a NULL in any of the columns
    distinct: int = 0  # not counting NULL
    lowest: Key | None = None
    biased: Mapping[Key, int] = field(default_factory=dict)  # in rising order
    intervals: tuple[Interval, ...] = ()

    @cached_property
    def highest(self) -> Key | None:
        return max([*self._biased_keys[-1:], *self._bounds[-1:]], default=None)

    @cached_property
    def mode(self) -> tuple[Key | None, int]:
        """The commonest value, and its rows."""
        modes = [*self.biased.items(), *((each.mode, each.mode_rows) for each in self.intervals)]
        return max(modes, key=lambda mode: mode[1]) if modes else (None, 0)

    @cached_property
    def representatives(self) -> tuple[list[Key], Counts]:
        """The biased values, then one from each interval, with the rows that each stands for."""
        keys = [*self.biased, *(interval.mode for interval in self.intervals)]
        rows = [*self.biased.values(), *(interval.rows for interval in self.intervals)]
        return keys, np.array(rows, np.int64)

    @cached_property
    def _bounds(self) -> list[Key]:
        return [interval.highest for interval in self.intervals]

    @cached_property
    def _biased_keys(self) -> list[Key]:
        return list(self.biased)

    @cached_property
    def _biased_before(self) -> list[int]:
        return [0, *accumulate(self.biased.values())]

    @cached_property
    def _intervals_before(self) -> list[int]:
        return [0, *accumulate(interval.rows for interval in self.intervals)]

    def rows_equal(self, key: Key) -> float:
        if key in self.biased:
            return self.biased[key]
        at = bisect_left(self._bounds, key)
        if self.lowest is None or key < self.lowest or at == len(self.intervals):
            return 0.0
        return self.intervals[at].rows_equal(key)

    def rows_below(self, key: Key, inclusive: bool) -> float:
        if self.lowest is None or key < self.lowest:
            return 0.0
        at = bisect_left(self._bounds, key)
        rows: float = self._biased_before[bisect_left(self._biased_keys, key)]
        rows += self._intervals_before[at]
        if at < len(self.intervals):
            interval = self.intervals[at]
            start = self._bounds[at - 1] if at else self.lowest
            below_highest = interval.rows - interval.rows_equal(interval.highest)
            rows += below_highest * _interpolated(start[0], key[0], interval.highest[0], at > 0)
        return rows + (self.rows_equal(key) if inclusive else 0.0)


def _interpolated(low: Any, value: Any, high: Any, low_is_excluded: bool) -> float:
    """Of an interval's values below `high`, the share that are below `value` too."""
    if value in (low, high):
        return float(value != low)
    if isinstance(value, str):
        skipped = next((at for at, letter in enumerate(low) if letter != high[at]), len(low))
        low, value, high = (_as_number(text[skipped:]) for text in (low, value, high))
    elif type(value) is date:
        low, value, high = low.toordinal(), value.toordinal(), high.toordinal()
    if isinstance(value, date):
        return float((value - low) / (high - low))
    if not isinstance(value, int | float | Decimal):
        return 0.5
    start = float(low + (low_is_excluded and isinstance(low, int)))
    span = float(high) - start
    return min(max((float(value) - start) / span, 0.0), 1.0) if 0 < span < np.inf else 0.5


def _as_number(text: str) -> float:
    return float(int.from_bytes(text.encode()[:4].ljust(4)))


def as_keys(array: pa.Array, kind: DataType) -> list[Any]:
    """Values as a histogram keeps them: text as it compares, and an interval as its length."""
    if kind.kind is Kind.INTERVAL:
        return list(whole_numbers(array).tolist())
    if kind.is_text or kind.is_binary:
        return list(comparison_key(array, kind).to_pylist())
    return to_python(comparison_key(array, kind), kind)


def from_keys(values: Sequence[Any], kind: DataType) -> pa.Array:
    if kind.kind is Kind.INTERVAL:
        return from_integers(np.array(values, np.int64), None, kind)
    return to_arrow(values, kind)
