"""Rows in flight or in a spool, each on its AMP."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from tdsim.dataclass import dataclass
from tdsim.datatypes.selections import Lazy, Materialized, chained, selected
from tdsim.datatypes.types import BIGINT
from tdsim.expressions.nodes import Column

Ints: TypeAlias = npt.NDArray[np.int64]
Amps: TypeAlias = npt.NDArray[np.int16]


# A hidden column, of rows on which an expression has failed: see executor/deferred_errors.py.
FAULT = Column("Fault", BIGINT)


@dataclass(frozen=True, eq=False)
class Rows:
    amps: Amps  # the AMP that holds each row, never falling
    lazy: Mapping[Column, Lazy]  # the columns, some not yet copied: see datatypes/selections.py
    duplicated: bool = False  # every AMP has every row: stored once, and `amps` means nothing

    def __len__(self) -> int:
        return len(self.amps)

    @property
    def columns(self) -> Mapping[Column, pa.Array]:
        return Materialized(self.lazy)

    def per_amp(self, amp_count: int) -> Ints:
        if self.duplicated:
            return np.full(amp_count, len(self))
        edges = self.amps.searchsorted(np.arange(amp_count + 1, dtype=np.int16))
        return edges[1:] - edges[:-1]

    def only(self, columns: Iterable[Column]) -> "Rows":
        kept = {column: self.lazy[column] for column in (*columns, FAULT) if column in self.lazy}
        return Rows(self.amps, kept, self.duplicated)

    def take(self, positions: Ints) -> "Rows":
        return Rows(self.amps.take(positions), selected(self.lazy, positions), self.duplicated)

    def on_amps(self, first: int, stop: int) -> "Rows":
        if self.duplicated:
            return self
        start, end = np.searchsorted(self.amps, np.array([first, stop], np.int16)).tolist()
        return Rows(self.amps[start:end], selected(self.lazy, range(start, end)))

    def in_amp_order(self) -> "Rows":
        """Restore the rule that each AMP owns one range."""
        if len(self) < 2 or (self.amps[1:] >= self.amps[:-1]).all():
            return self
        return self.take(np.argsort(self.amps, kind="stable"))


def concatenate(parts: Sequence[Rows]) -> Rows:
    first = parts[0]
    if len(parts) == 1:
        return first
    columns = chained([part.lazy for part in parts], [c for c in first.lazy if c is not FAULT])
    if any(FAULT in part.lazy for part in parts):
        faults = [part.columns.get(FAULT, pa.nulls(len(part), pa.int64())) for part in parts]
        columns[FAULT] = pa.concat_arrays(faults)
    amps = np.concatenate([part.amps for part in parts])
    return Rows(amps, columns, first.duplicated).in_amp_order()


def expand(starts: Ints, counts: Ints) -> Ints:
    """The positions in some ranges: starts (4, 9) and counts (2, 3) give 4, 5, 9, 10, 11."""
    if len(starts) == 1:
        return np.arange(starts[0], starts[0] + counts[0])
    ends = np.cumsum(counts)
    total = int(ends[-1]) if len(ends) else 0
    positions: Ints = np.arange(total) + np.repeat(starts - ends + counts, counts)
    return positions


def rank_in_runs(keys: Ints) -> Ints:
    """For sorted keys, how many equal keys come before each."""
    starts = np.ones(len(keys), bool)
    starts[1:] = keys[1:] != keys[:-1]
    if starts.all():
        return np.zeros(len(keys), np.int64)
    positions = np.arange(len(keys))
    return positions - np.maximum.accumulate(positions * starts)


def distinct(numbers: Ints) -> Ints:
    """The different numbers, rising."""
    if len(numbers) < 2:
        return numbers
    ordered = np.sort(numbers)
    return ordered.compress(np.append(True, ordered[1:] != ordered[:-1]))
