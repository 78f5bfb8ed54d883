"""The ranges of a RANGE_N, as sorted boundaries among which a value is found by binary search.

A range is half open: it runs from `start` up to, but not including, `stop`. Both are keys, which
order as SQL orders the values: whole numbers, days or microseconds, or text as it is compared.
"""

from collections.abc import Iterator, Sequence
from dataclasses import field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tdsim.dataclass import dataclass
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.dates import month_and_day, month_length, month_start
from tdsim.datatypes.times import DAY, ticks_of
from tdsim.datatypes.types import MAX_FRACTION, DataType, Kind
from tdsim.datatypes.values import comparable, to_arrow, whole_numbers
from tdsim.expressions.nodes import Literal

Key: TypeAlias = Any

LEAST_CHARACTER = "\0"


def key_of(constant: Literal, case_specific: bool = False) -> Key:
    value, type = constant.value, constant.type
    if type.is_text:
        return comparable(value, type, case_specific)
    if type.is_integer or type.kind is Kind.FLOAT:
        return value
    if type.zoned:
        return ticks_of(value, type)
    if type.floating:  # its bytes are in the order of the numbers
        return int.from_bytes(to_arrow([value], type)[0].as_py())
    return int(whole_numbers(to_arrow([value], type))[0])


def granule(type: DataType) -> int:
    """The distance between neighbouring keys."""
    return int(10 ** (MAX_FRACTION - type.fraction)) if type.kind is Kind.TIMESTAMP else 1


def after(key: Key) -> Key:
    """The least key that is greater."""
    if isinstance(key, str):
        return key + LEAST_CHARACTER
    return float(np.nextafter(key, np.inf)) if isinstance(key, float) else key + 1


class Others(NamedTuple):
    """The partition numbers of NO RANGE (or NO CASE) and of UNKNOWN; 0 for one not declared."""

    unlisted: int
    unknown: int

    @staticmethod
    def of(words: str, listed: int) -> "Others":
        unknown = listed + 1 + ("," in words) if "UNKNOWN" in words else 0
        return Others(listed + 1 if words.startswith("NO") else 0, unknown)


@dataclass(frozen=True)
class Series:
    """One range or, with EACH, several in a row. None is an open end."""

    start: Key
    stop: Key
    step: int = 0
    in_months: bool = False
    each: str = ""  # the step as SQL

    def count(self, type: DataType) -> int:
        if self.in_months:
            return len(self.starts(type))
        return int(-((self.start - self.stop) // self.step)) if self.step else 1

    def starts(self, type: DataType) -> list[Key]:
        if not self.step:
            return [self.start]
        if not self.in_months:
            return list(range(self.start, self.stop, self.step))
        unit = DAY if type.kind is Kind.TIMESTAMP else 1
        (first, last), (day, _) = month_and_day(np.array([self.start, self.stop]) // unit)
        months = np.arange(first, last + 1, self.step)
        days = month_start(months) + np.minimum(day, month_length(months)) - 1
        keys = days * unit + self.start % unit
        return list(keys[keys < self.stop].tolist())


@dataclass(frozen=True)
class Ranges(Literal):
    """RANGE_N's second argument. It is compared and hashed by its value, which is its SQL."""

    subject: DataType = field(compare=False)
    series: Sequence[Series] = field(compare=False)
    words: str = field(compare=False)  # NO RANGE and UNKNOWN

    @cached_property
    def listed(self) -> int:
        return sum(series.count(self.subject) for series in self.series)

    @cached_property
    def others(self) -> Others:
        if self.series[0] == Series(None, None):
            return Others(0, 1)  # BETWEEN * AND * takes NULL too
        return Others.of(self.words, self.listed)

    @property
    def count(self) -> int:
        return max(self.listed, *self.others)

    @cached_property
    def pieces(self) -> tuple[Vector, Vector]:
        """The boundaries, and the partition number before, between and after them."""
        cuts: list[Key] = []
        numbers, taken = [self.others.unlisted], 0
        for series in self.series:
            starts = series.starts(self.subject)
            if series.start is None or cuts[-1:] == starts[:1]:  # no gap comes before it
                del cuts[-1:], numbers[-1:]
            cuts += starts if series.start is not None else []
            numbers += range(taken + 1, taken + len(starts) + 1)
            taken += len(starts)
            if series.stop is not None:
                cuts.append(series.stop)
                numbers.append(self.others.unlisted)
        fits = not self.subject.is_text and all(key < 2**63 for key in cuts[-1:])
        return np.array(cuts, np.int64 if fits else object), np.array(numbers, np.int64)

    def bounds(self) -> Iterator[tuple[Key | None, Key | None]]:
        """The start and stop of each range."""
        for series in self.series:
            starts = series.starts(self.subject)
            yield from zip(starts, [*starts[1:], series.stop], strict=True)
