"""The stored rows of one table or index, on all AMPs.

A Subtable never changes: a write gives a new one that shares the old one's large segment. Small
writes go to a second, small segment and to delete marks, which are merged in now and then. So a
one-row change costs the same however large the table is.

A position counts through the large segment and then the small one.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from tdsim import errors
from tdsim.amps.rows import Amps, Ints, expand, rank_in_runs
from tdsim.amps.segment import (
    AMP_SHIFT,
    LAST_KEY,
    PARTITION_SHIFT,
    Segment,
    amps_of,
    merged,
    partitions_of,
    storage_keys,
)
from tdsim.dataclass import dataclass
from tdsim.datatypes.hashing import BUCKET_BITS, ROWID_SHIFT
from tdsim.datatypes.selections import Lazy, selected
from tdsim.datatypes.types import DataType

BUFFER_ROWS = 1024
BITS_BELOW_BUCKET = 32 - BUCKET_BITS
_NONE = np.empty(0, np.int64)


def bucket_hashes(rowids: Ints) -> Ints:
    """What the rows of a NoPI table sort by: the first hash of the bucket in each row id."""
    return rowids >> (ROWID_SHIFT + BITS_BELOW_BUCKET) << BITS_BELOW_BUCKET


@dataclass(frozen=True)
class Gap:
    """The AMPs that are down, in a table that has no fallback."""

    table: str
    down: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Subtable:
    main: Segment
    recent: Segment
    deleted: Ints  # rising positions in `main`
    fixed: int = 0  # leading columns that row compression stores once
    # A row id is the row hash, then the partition in this many bits, then the uniqueness value.
    partition_bits: int = 0
    # A NoPI row's id has only a hash bucket. The rest of the hash adds to its uniqueness value.
    no_primary_index: bool = False
    gap: Gap | None = None

    @staticmethod
    def empty(
        types: Sequence[DataType],
        fixed: int = 0,
        partitions: int = 0,
        no_primary_index: bool = False,
    ) -> "Subtable":
        nothing = Segment(_NONE, _NONE, [pa.array([], kind.arrow) for kind in types])
        return Subtable(nothing, nothing, _NONE, fixed, partitions.bit_length(), no_primary_index)

    def __len__(self) -> int:
        return len(self.main) - len(self.deleted) + len(self.recent)

    def rows_per_amp(self, amp_count: int) -> Ints:
        before = self.rows_before(np.arange(amp_count + 1) << AMP_SHIFT)
        return before[1:] - before[:-1]

    @property
    def partitions(self) -> Ints:
        """All that have rows, and perhaps some that have lost theirs."""
        return np.union1d(self.main.partitions, self.recent.partitions)

    # Searching

    def require_up(self, amps: Amps | None) -> None:
        """Fail if some AMPs (None is all) include one whose rows cannot be reached."""
        if self.gap:
            for amp in self.gap.down:
                if amps is None or amp in amps:
                    hint = f"The request needs that AMP's rows. .up {amp} brings it back."
                    raise errors.AMP_DOWN(amp, self.gap.table, hint=hint)

    @property
    def _uniqueness_bits(self) -> int:
        return ROWID_SHIFT - self.partition_bits

    @property
    def _spare_hash_bits(self) -> int:
        return BITS_BELOW_BUCKET if self.no_primary_index else 0

    def find(self, amps: Amps, rowids: Ints) -> Ints:
        """As `locate`, for the table's own rows, whose ids say where they sort."""
        partitions = (rowids >> self._uniqueness_bits) & ((1 << self.partition_bits) - 1)
        hashes = bucket_hashes(rowids) if self.no_primary_index else rowids >> ROWID_SHIFT
        order = (partitions << PARTITION_SHIFT) | hashes
        return self.locate(storage_keys(amps, order), rowids)

    @cached_property
    def every_position(self) -> Ints | None:
        """All rows in stored order, or None if that is just the large segment."""
        if not len(self.recent) and not len(self.deleted):
            return None
        kept = np.delete(np.arange(len(self.main)), self.deleted)
        low, high = self.main.bounds(self.recent.keys, self.recent.keys)
        # A row that was updated in place goes back among the older rows with its key.
        for row in np.flatnonzero(low < high):
            low[row] += self.main.rowids[low[row] : high[row]].searchsorted(self.recent.rowids[row])
        recent = len(self.main) + np.arange(len(self.recent))
        return np.insert(kept, low - self.deleted.searchsorted(low), recent)

    def between(self, low: Ints, high: Ints) -> Ints:
        """The positions of the rows with keys in some rising ranges, in key order."""
        start, end = self.main.bounds(low, high)
        found = expand(start, end - start)
        if len(self.deleted):
            found = found[~self._is_deleted(found)]
        if not len(self.recent):
            return found
        start, end = self.recent.bounds(low, high)
        recent = len(self.main) + expand(start, end - start)
        if not len(found) or not len(recent):
            return found if len(found) else recent
        found = np.concatenate([found, recent])
        return found[np.argsort(self.keys(found), kind="stable")]

    def rows_before(self, keys: Ints) -> Ints:
        """How many rows sort before each key, on its AMP and on all earlier ones."""
        main = self.main.keys.searchsorted(keys)
        return main - self.deleted.searchsorted(main) + self.recent.keys.searchsorted(keys)

    def locate(self, keys: Ints, rowids: Ints) -> Ints:
        """Each row's position, or -1 if its AMP does not have it."""
        found = self.main.locate(keys, rowids)
        found[self._is_deleted(found)] = -1
        recent = self.recent.locate(keys, rowids)
        return np.where(recent < 0, found, recent + len(self.main))

    def _is_deleted(self, positions: Ints) -> npt.NDArray[np.bool_]:
        return self.deleted.searchsorted(positions, "right") > self.deleted.searchsorted(positions)

    # Reading

    def keys(self, positions: Ints | None) -> Ints:
        return self._pick(self.main.keys, self.recent.keys, positions)

    def rowids(self, positions: Ints | None) -> Ints:
        return self._pick(self.main.rowids, self.recent.rowids, positions)

    def amps(self, positions: Ints | None) -> Amps:
        if positions is None:
            return self.main.amps
        is_many = len(positions) > BUFFER_ROWS and not len(self.recent)
        return self.main.amps[positions] if is_many else amps_of(self.keys(positions))

    def _pick(self, main: Ints, recent: Ints, positions: Ints | None) -> Ints:
        if positions is None or not len(recent):
            return main if positions is None else main[positions]
        if len(positions) == 1:
            return main[positions] if positions[0] < len(main) else recent[positions - len(main)]
        picked = recent[np.maximum(positions - len(main), 0)]
        old = positions < len(main)
        picked[old] = main[positions[old]]
        return picked

    def values(self, columns: Sequence[int], positions: Ints | None) -> list[pa.Array]:
        if positions is not None and not len(positions):
            return [self.main.columns[column].slice(0, 0) for column in columns]
        if positions is not None and len(positions) == 1:
            at = int(positions[0]) - len(self.main)
            segment, at = (self.recent, at) if at >= 0 else (self.main, int(positions[0]))
            return [segment.value(column, at) for column in columns]
        if positions is None or (old := positions < len(self.main)).all():
            return [self.main.column(column, positions) for column in columns]
        if not old.any():
            return [self.recent.column(column, positions - len(self.main)) for column in columns]
        if len(positions) > len(self) // 2:  # to copy it all is quicker than to pick twice
            from_main = from_recent = None
            order = pa.array(positions)
        else:
            from_main, from_recent = positions[old], positions[~old] - len(self.main)
            order = pa.array(np.where(old, np.cumsum(old), len(from_main) + np.cumsum(~old)) - 1)
        pairs = (
            [self.main.column(column, from_main), self.recent.column(column, from_recent)]
            for column in columns
        )
        return [pa.concat_arrays(pair).take(order) for pair in pairs]

    def selection(self, columns: Sequence[int], positions: Ints | None) -> dict[int, Lazy]:
        """As `values`, but many rows of the large segment are not copied."""
        if positions is not None and (
            len(positions) <= BUFFER_ROWS
            or (len(self.recent) and positions.max() >= len(self.main))
        ):
            return dict(zip(columns, self.values(columns, positions), strict=True))
        whole = {column: self.main.encoded(column) for column in columns}
        return whole if positions is None else selected(whole, positions)

    def sample(self, amp: int) -> tuple[int, int]:
        """One AMP's rows and different keys."""
        ends = self.main.keys.searchsorted((amp << AMP_SHIFT, (amp + 1) << AMP_SHIFT))
        start, end = (ends - self.deleted.searchsorted(ends)).tolist()
        _, keys = self.main.sample(amp)
        recent, recent_keys = self.recent.sample(amp)
        rows = end - start + recent
        return rows, min(rows, keys + recent_keys)

    # Writing

    def new_rowids(self, keys: Ints) -> Ints:
        """Row ids for new rows with sorted keys: the key, then a uniqueness value.

        That is one above the highest present. Once those run out, it is the lowest that is free.
        """
        values = rank_in_runs(keys) + 1
        if len(self.main) or len(self.recent):
            values += self._highest_uniqueness(keys)
        most = (1 << self._uniqueness_bits + self._spare_hash_bits) - 1
        for key in np.unique(keys[values > most]):
            start, end = keys.searchsorted(key), keys.searchsorted(key, "right")
            taken = self._uniqueness(self.rowids(self.between(keys[start:][:1], keys[start:][:1])))
            if (needed := len(taken) + end - start) > most:
                hint = f"With so many partitions, {most:,} rows of one can share a row hash."
                raise errors.NO_MORE_ROW_IDS(hint=hint)
            values[start:end] = np.setdiff1d(np.arange(1, needed + 1), taken)[: end - start]
        bits = self._uniqueness_bits
        rowids: Ints = keys & LAST_KEY
        if self._spare_hash_bits:
            rowids |= values >> bits
            values &= (1 << bits) - 1
        rowids <<= ROWID_SHIFT
        if bits < ROWID_SHIFT:  # the rest of those bits hold the partition
            rowids |= partitions_of(keys) << bits
        rowids |= values
        return rowids

    def _uniqueness(self, rowids: Ints) -> Ints:
        bits = self._uniqueness_bits
        high = (rowids >> ROWID_SHIFT) & ((1 << self._spare_hash_bits) - 1)
        return (high << bits) | (rowids & ((1 << bits) - 1))

    def _highest_uniqueness(self, keys: Ints) -> Ints:
        """Among the rows with each key, or 0 if there are none."""
        highest = np.zeros(len(keys), np.int64)
        for segment in (self.main, self.recent):
            if len(segment):
                start, end = segment.bounds(keys, keys)
                last = self._last_live_before(end) if segment is self.main else end - 1
                found = np.where(last >= start, self._uniqueness(segment.rowids[last]), 0)
                highest = np.maximum(highest, found)
        return highest

    def _last_live_before(self, positions: Ints) -> Ints:
        """The nearest earlier position in `main` that is not marked deleted, or -1."""
        rank = positions - self.deleted.searchsorted(positions) - 1  # of that row, among the live
        live_before_marks = self.deleted - np.arange(len(self.deleted))
        return rank + live_before_marks.searchsorted(rank, "right")

    def insert(self, rows: Segment) -> "Subtable":
        """Add rows, which are in order of key and row id.

        They are compressed only with each other, so changes split a compressed index's rows.
        """
        if not len(rows):
            return self
        return replace(self, recent=merged(self.recent, rows.compressed(self.fixed)))._tidied()

    def delete(self, positions: Ints) -> "Subtable":
        old = positions < len(self.main)
        recent, deleted = self.recent, self.deleted
        if not old.all():
            kept = np.delete(np.arange(len(recent)), positions[~old] - len(self.main))
            recent = recent.take(kept)
        if old.any():
            deleted = np.sort(np.concatenate([deleted, positions[old]]))
        return replace(self, recent=recent, deleted=deleted)._tidied()

    def _tidied(self) -> "Subtable":
        # An empty table has nothing to merge with, so its first rows are packed at once.
        if len(self.main) and max(len(self.recent), len(self.deleted)) <= BUFFER_ROWS:
            return self
        return self.holding(self.packed())

    def packed(self) -> Segment:
        """All rows in one segment."""
        main = self.main
        if len(self.deleted):
            main = main.take(np.delete(np.arange(len(main)), self.deleted))
        return merged(main, self.recent)

    def holding(self, rows: Segment) -> "Subtable":
        """A subtable like this one, with only these rows."""
        return replace(self, main=rows, recent=self.recent.take(_NONE), deleted=_NONE)

    def emptied(self) -> "Subtable":
        return self.holding(self.recent.take(_NONE))
