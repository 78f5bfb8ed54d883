"""Repeatable random-looking columns.

numpy does not promise that its generators give the same numbers in every version, so these come
from plain 64-bit arithmetic: the SplitMix64 finalizer over a column's name and the row's number.
"""

import zlib
from collections.abc import Sequence
from datetime import date

import numpy as np
import numpy.typing as npt
import pyarrow as pa

Integers = npt.NDArray[np.int64]


class RandomColumns:
    """Makes the columns of one table. The same `name` always gives the same values."""

    def __init__(self, table: str, rows: int) -> None:
        self._table = table
        self.rows = rows

    def between(self, name: str, low: int, high: int) -> Integers:
        """Whole numbers from `low` to `high`, both included."""
        seed = zlib.crc32(f"{self._table}.{name}".encode()) << 32
        bits = np.arange(self.rows, dtype=np.uint64) + np.uint64(seed)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        drawn: Integers = (bits % np.uint64(high - low + 1)).astype(np.int64) + low
        return drawn

    def chance(self, name: str, percent: int) -> npt.NDArray[np.bool_]:
        return self.between(name, 1, 100) <= percent

    def pick(self, name: str, choices: Sequence[str]) -> list[str]:
        return [choices[i] for i in self.between(name, 0, len(choices) - 1).tolist()]

    def dates(self, name: str, first: date, last: date) -> npt.NDArray[np.datetime64]:
        days = self.between(name, 0, (last - first).days)
        return (days + (first - date(1970, 1, 1)).days).astype("datetime64[D]")


def money(cents: Integers) -> pa.Array:
    return pa.array(cents).cast(pa.decimal128(19, 0)).view(pa.decimal128(19, 2))
