"""A sorted, immutable run of stored rows."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from tdsim.amps.codes import exact_codes, first_rows
from tdsim.amps.key_directory import KeyDirectory
from tdsim.amps.rows import Amps, Ints
from tdsim.catalog.partitions import MAX_PARTITIONS, PARTITION_BITS
from tdsim.dataclass import dataclass
from tdsim.datatypes.arrays import TEXT
from tdsim.datatypes.selections import Lazy, Selection, dictionary_encoded

PARTITION_SHIFT = 32
AMP_SHIFT = PARTITION_SHIFT + PARTITION_BITS
LAST_KEY = (1 << PARTITION_SHIFT) - 1
_MANY_KEYS = 20_000  # from here on, a search is split into runs for the threads


def storage_keys(amps: Amps, order: Ints | int) -> Ints:
    """Where rows sort: by AMP, then partition, then a row hash or ordering value of 32 bits."""
    return (amps.astype(np.int64) << AMP_SHIFT) | order


def amps_of(keys: Ints) -> Amps:
    return (keys >> AMP_SHIFT).astype(np.int16)


def rehoused(keys: Ints, amps: Amps) -> Ints:
    """The keys that the same rows have on other AMPs."""
    return storage_keys(amps, keys & ((1 << AMP_SHIFT) - 1))


def partitions_of(keys: Ints) -> Ints:
    return (keys >> PARTITION_SHIFT) & MAX_PARTITIONS


@dataclass(frozen=True, eq=False)
class Segment:
    """Rows in order of key and then row id.

    In a row-compressed segment the first `fixed` columns hold one value for each stored row,
    and `heads` says which stored row each logical row stands behind.
    """

    keys: Ints
    rowids: Ints
    columns: Sequence[pa.Array]
    fixed: int = 0
    heads: Ints | None = None

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def amps(self) -> Amps:
        return amps_of(self.keys)

    @cached_property
    def partitions(self) -> Ints:
        """Those that have rows on any AMP."""
        return np.flatnonzero(np.bincount(partitions_of(self.keys)))

    def column(self, position: int, rows: Ints | None = None) -> pa.Array:
        if self.heads is not None and position < self.fixed:
            rows = self.heads if rows is None else self.heads[rows]
        return self.columns[position] if rows is None else self.columns[position].take(rows)

    def encoded(self, position: int) -> Lazy:
        """A column to be read. Text with few different values is encoded the first time."""
        if position not in self._encoded:
            values = self.columns[position]
            if self.heads is not None and position < self.fixed:
                values = Selection(values, self.heads)
            elif values.type == TEXT:
                values = dictionary_encoded(values)
            self._encoded[position] = values
        return self._encoded[position]

    @cached_property
    def _encoded(self) -> dict[int, Lazy]:
        return {}

    def value(self, position: int, row: int) -> pa.Array:
        """One row of a column. A slice copies nothing."""
        if self.heads is not None and position < self.fixed:
            row = int(self.heads[row])
        return self.columns[position].slice(row, 1)

    def take(self, rows: Ints) -> "Segment":
        """Rows that shared a stored row go on sharing it."""
        indices = pa.array(rows)
        columns = [values.take(indices) for values in self.columns[self.fixed :]]
        if self.heads is None:
            return Segment(self.keys[rows], self.rowids[rows], columns)
        used, heads = np.unique(self.heads[rows], return_inverse=True)
        once = [values.take(used) for values in self.columns[: self.fixed]]
        return Segment(self.keys[rows], self.rowids[rows], [*once, *columns], self.fixed, heads)

    def sorted(self) -> "Segment":
        """New rows, put in the order that they are stored in."""
        if len(self) < 2 or (self.keys[1:] > self.keys[:-1]).all():
            return self
        order = stored_order(self.keys, self.rowids)
        return self if (order[1:] > order[:-1]).all() else self.take(order)

    def bounds(self, low: Ints, high: Ints) -> tuple[Ints, Ints]:
        """Where the rows with keys from each `low` to its `high` start, and where they end."""
        if len(low) >= _MANY_KEYS and len(self) and np.array_equal(low, high):
            return self._directory.bounds(low)
        return self.keys.searchsorted(low, "left"), self.keys.searchsorted(high, "right")

    @cached_property
    def _directory(self) -> KeyDirectory:
        return KeyDirectory(self.keys)

    def locate(self, keys: Ints, rowids: Ints) -> Ints:
        """Each row's position, or -1. All the binary searches advance together."""
        if not len(self):
            return np.full(len(keys), -1)
        low, end = self.bounds(keys, keys)
        high, last = end - 1, len(self) - 1
        while (searching := low < high).any():
            middle = np.clip((low + high) >> 1, 0, last)
            beyond = searching & (self.rowids[middle] < rowids)
            low = np.where(beyond, middle + 1, low)
            high = np.where(searching & ~beyond, middle, high)
        return np.where((low < end) & (self.rowids[np.minimum(low, last)] == rowids), low, -1)

    def compressed(self, fixed: int) -> "Segment":
        if not fixed or self.heads is not None:
            return self
        heads, count = exact_codes([pa.array(self.keys), *self.columns[:fixed]], len(self))
        firsts = first_rows(heads, count)
        once = [values.take(firsts) for values in self.columns[:fixed]]
        return Segment(self.keys, self.rowids, [*once, *self.columns[fixed:]], fixed, heads)

    @cached_property
    def measures(self) -> dict[Hashable, object]:
        """Its sizes in bytes, which `row_sizes.py` works out and leaves here."""
        return {}

    @cached_property
    def _samples(self) -> dict[int, tuple[int, int]]:
        return {}

    def sample(self, amp: int) -> tuple[int, int]:
        """How many rows, and how many different keys, one AMP has."""
        if amp not in self._samples:
            start, end = self.keys.searchsorted([amp << AMP_SHIFT, (amp + 1) << AMP_SHIFT])
            own = self.keys[start:end]
            keys = np.count_nonzero(own[1:] != own[:-1]) + bool(len(own))
            self._samples[amp] = len(own), int(keys)
        return self._samples[amp]


def merged(first: Segment, second: Segment) -> Segment:
    """Compressed rows are not joined up, even if their fixed columns are equal."""
    if not len(first) or not len(second):
        return first if len(first) else second
    keys = np.concatenate([first.keys, second.keys])
    rowids = np.concatenate([first.rowids, second.rowids])
    columns = [pa.concat_arrays(pair) for pair in zip(first.columns, second.columns, strict=True)]
    heads = None
    if first.heads is not None and second.heads is not None:
        heads = np.concatenate([first.heads, second.heads + len(first.columns[0])])
    return Segment(keys, rowids, columns, first.fixed, heads).take(stored_order(keys, rowids))


def stored_order(keys: Ints, rowids: Ints) -> Ints:
    # Rows with one key nearly always come in row-id order, and one sort is then enough.
    order = np.argsort(keys, kind="stable")
    placed, ids = keys[order], rowids[order]
    if ((placed[1:] == placed[:-1]) & (ids[1:] < ids[:-1])).any():
        return np.lexsort((rowids, keys))
    return order
