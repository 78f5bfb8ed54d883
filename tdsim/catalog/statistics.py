"""What COLLECT STATISTICS leaves for the planner."""

from collections.abc import Collection, Iterator
from dataclasses import field, replace
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import TypeAlias

import pyarrow as pa

from tdsim.catalog.histograms import Histogram, from_keys
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType

_NEARLY_UNIQUE = 0.95


@dataclass(frozen=True)
class Formula:
    """An expression over a table's columns. It is kept as SQL, and known again by that text."""

    text: str
    reads: tuple[str, ...] = ()  # the names of its columns


PARTITION = Formula("PARTITION")

Part: TypeAlias = int | Formula  # a number is the position of a column


@dataclass(frozen=True)
class Options:
    """The USING clause. Each option stays in force until a later COLLECT states it again."""

    sample: str | None = None
    sample_percent: Decimal | None = None  # None reads every row
    intervals: int | None = None
    value_length: int | None = None
    change_threshold: str | None = None
    age_threshold: str | None = None

    def __str__(self) -> str:
        intervals = f"MAXINTERVALS {self.intervals}" if self.intervals else None
        length = f"MAXVALUELENGTH {self.value_length}" if self.value_length else None
        thresholds = dict.fromkeys((self.change_threshold, self.age_threshold))
        return " AND ".join(filter(None, (self.sample, *thresholds, intervals, length)))


@dataclass(frozen=True, eq=False)
class Statistic:
    parts: tuple[Part, ...]
    types: tuple[DataType, ...]
    name: str | None = None
    options: Options = Options()
    histogram: Histogram = field(default_factory=Histogram)
    sampled_percent: Decimal | None = None  # of the rows, if the histogram is that of a sample
    collected: datetime = field(default_factory=datetime.now)

    @cached_property
    def representatives(self) -> pa.Array:
        """One value of the first column for each bucket, on which an expression can be tried."""
        keys, _ = self.histogram.representatives
        return from_keys([key[0] for key in keys], self.types[0])

    @property
    def is_nearly_unique(self) -> bool:
        histogram = self.histogram
        return histogram.distinct > _NEARLY_UNIQUE * (histogram.rows - histogram.nulls) > 0

    def distinct_among(self, rows: float) -> float:
        """The distinct values of a table that has grown or shrunk to so many rows.

        A nearly unique column, such as an id, is taken to gain values with rows. Any other keeps
        its own.
        """
        histogram = self.histogram
        if self.is_nearly_unique:
            return histogram.distinct * rows / histogram.rows
        return min(histogram.distinct, rows)


@dataclass(frozen=True)
class Summary:
    """The table's size at the latest COLLECT of any kind."""

    rows: int
    sampled_rows: int | None = None  # what the one-AMP sample made of it then
    collected: datetime = field(default_factory=datetime.now)
    sampled_on: tuple[int, ...] = ()  # the table's id and the number of AMPs, which pick that AMP


@dataclass(frozen=True)
class Statistics:
    summary: Summary | None = None  # None only if there are no statistics at all
    defined: Collection[Statistic] = ()

    def __iter__(self) -> Iterator[Statistic]:
        return iter(self.defined)

    @cached_property
    def by_parts(self) -> dict[frozenset[Part], Statistic]:
        """The order of the columns does not make a statistic a different one."""
        return {frozenset(statistic.parts): statistic for statistic in self}

    def named(self, name: str) -> Statistic | None:
        return next((s for s in self if s.name and s.name.lower() == name.lower()), None)

    def having(self, statistic: Statistic) -> "Statistics":
        """With one more statistic, which replaces any other on the same columns."""
        defined = self.by_parts | {frozenset(statistic.parts): statistic}
        return replace(self, defined=tuple(defined.values()))

    def in_formula(self, column: str) -> bool:
        formulas = (part for each in self for part in each.parts if isinstance(part, Formula))
        return any(column in formula.reads for formula in formulas)

    def without_column(self, gone: int) -> "Statistics":
        """With the positions that follow a dropped column moved down."""

        def moved(part: Part) -> Part:
            return part - (part > gone) if isinstance(part, int) else part

        defined = (replace(each, parts=tuple(map(moved, each.parts))) for each in self)
        return replace(self, defined=tuple(defined))
