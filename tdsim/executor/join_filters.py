"""Drops, before a join, rows of a large side whose key the small side is sure to lack.

This is a Bloom filter with one hash. It only saves time: the join still tests every row it gets.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from tdsim.amps.rows import Rows
from tdsim.dataclass import dataclass
from tdsim.datatypes.arrays import to_numpy
from tdsim.expressions.nodes import Column, Expr

WORTHWHILE_ROWS = 20_000
_MAX_BITS = 23


@dataclass
class BloomFilter:
    column: Column
    wanted: pa.Array

    @staticmethod
    def of(pairs: Iterable[tuple[Expr, Expr]], other: Rows) -> "BloomFilter | None":
        """From the first (own, other) join key that is a plain column of whole numbers."""
        for own, theirs in pairs:
            are_whole = own.type.arrow == theirs.type.arrow == pa.int64()
            if are_whole and isinstance(own, Column) and isinstance(theirs, Column):
                return BloomFilter(own, other.columns[theirs])
        return None

    def suits(self, rows: Rows) -> bool:
        return len(rows) >= max(WORTHWHILE_ROWS, 4 * len(self.wanted))

    @cached_property
    def _marks(self) -> npt.NDArray[np.bool_]:
        marks = np.zeros(1 << min((64 * len(self.wanted)).bit_length(), _MAX_BITS), bool)
        marks[to_numpy(self.wanted) & (len(marks) - 1)] = True
        return marks

    def probed(self, rows: Rows) -> Rows:
        marks = self._marks
        kept = marks.take(to_numpy(rows.columns[self.column]) & (len(marks) - 1))
        return rows.take(np.flatnonzero(kept)) if 2 * np.count_nonzero(kept) < len(rows) else rows
