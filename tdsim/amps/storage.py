"""Every subtable in the system, and where a row sorts in each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import lru_cache
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.amps import row_sizes
from tdsim.amps.blocking import Blocking
from tdsim.amps.fallback import copied, copy_keys, with_two_copies
from tdsim.amps.rows import Amps, Ints
from tdsim.amps.segment import LAST_KEY, PARTITION_SHIFT, Segment, storage_keys
from tdsim.amps.subtable import Gap, Subtable, bucket_hashes
from tdsim.catalog.tables import BASE_ROWS, ForeignKey, Lifetime, SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.hashing import amp_of, own_hashes, row_hash
from tdsim.datatypes.types import BIGINT
from tdsim.datatypes.values import integers
from tdsim.expressions.evaluate import evaluate

_VALUE_OFFSET = 1 << 31


def value_order(values: pa.Array) -> Ints:
    """What stands in for the row hash in a value-ordered subtable. NULL sorts first."""
    numbers = integers(values)
    if numbers is None:  # a bound too wide for 64 bits lies beyond every stored value
        numbers = np.array([LAST_KEY if v > 0 else -LAST_KEY for v in values.to_pylist()])
    order = np.clip(numbers, -_VALUE_OFFSET, _VALUE_OFFSET - 1) + _VALUE_OFFSET
    return np.where(np.asarray(values.is_valid()), order, 0)


def hash_of(table: Table, positions: Sequence[int], values: Mapping[int, pa.Array]) -> Ints:
    return row_hash([(values[at], table.columns[at].type) for at in positions])


def row_order(table: Table, index: SecondaryIndex | None, values: Mapping[int, pa.Array]) -> Ints:
    """Where rows with these values sort on their AMP, in the table or in one of its indexes."""
    ordering = (index or table).order_by_values
    if ordering is not None:
        return value_order(values[ordering])
    return hash_of(table, index.hashed_columns if index else table.primary_index, values)


def level_numbers(values: pa.Array, count: int) -> Ints:
    """The partition that a level's values give, or 0 where they give none."""
    numbers = values.fill_null(0).to_numpy()
    return np.where((numbers >= 1) & (numbers <= count), numbers, 0)


def combined(numbers: Sequence[Ints], counts: Sequence[int]) -> Ints:
    """The one partition number that several levels make; 0 if any is."""
    number, *others = numbers
    for own, count in zip(others, counts[1:], strict=True):
        number = np.where((number > 0) & (own > 0), (number - 1) * count + own, 0)
    return number


def row_keys(
    table: Table, amps: Amps, values: Sequence[pa.Array], amp_count: int, rowids: Ints | None = None
) -> Ints:
    """The storage keys of a table's own rows, which may already have ids."""
    if table.primary_index:
        order = row_order(table, None, dict(enumerate(values)))
    else:
        order = own_hashes(amp_count)[amps] if rowids is None else bucket_hashes(rowids)
    if table.partitioning and (levels := table.partitioning.levels):
        columns = dict(zip(table.partitioning.columns, values, strict=False))
        numbers = [
            level_numbers(evaluate(level.expr, columns, len(amps), amp_count), level.count)
            for level in levels
        ]
        for level, own in zip(levels, numbers, strict=True):
            if not own.all():
                hint = f"A row fits no partition of {' '.join(level.text.split())}."
                raise errors.NO_PARTITION(table.full_name, hint=hint)
        order = order | combined(numbers, [level.count for level in levels]) << PARTITION_SHIFT
    return storage_keys(amps, order)


@lru_cache(maxsize=1024)
def _sampled_amp(table_id: int, amp_count: int) -> int:
    return int(amp_of(row_hash([(pa.array([table_id], BIGINT.arrow), BIGINT)]), amp_count)[0])


@dataclass(frozen=True)
class Sample:
    """One AMP's counts for a subtable, multiplied by the number of AMPs; and its size of row."""

    rows: int
    keys: int
    blocking: Blocking


# A table's id and a subtable's number; for a global temporary table, a session's number too.
SubtableKey: TypeAlias = tuple[int, ...]
_Held = TypeVar("_Held")


class Disk(NamedTuple):
    """What an AMP had of a protected subtable when it went down."""

    own: Segment
    copies: Segment


@dataclass(frozen=True)
class Storage:
    amp_count: int
    # A built-in table is made when it is first read.
    subtables: Mapping[SubtableKey, Subtable | Callable[[], Subtable]] = field(default_factory=dict)
    copies: Mapping[SubtableKey, Subtable] = field(default_factory=dict)  # of those with FALLBACK
    down: tuple[int, ...] = ()
    offline: Mapping[SubtableKey, Mapping[int, Disk]] = field(default_factory=dict)  # by AMP
    # For each soft foreign key, how many tests it has failed since all of its rows last passed.
    key_faults: Mapping[tuple[int, ForeignKey], int] = field(default_factory=dict)

    identities: Mapping[int, int] = field(default_factory=dict)  # numbers issued, by table id
    session: int = 0  # whose rows of global temporary tables are meant

    _samples: dict[tuple[Table, int | None], Sample] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    def _key(self, table: Table, index: SecondaryIndex | None) -> SubtableKey:
        key = table.id, index.number if index else BASE_ROWS
        return (*key, self.session) if table.lifetime is Lifetime.GLOBAL_TEMPORARY else key

    def _keys(self, table: Table) -> list[SubtableKey]:
        session = self._key(table, None)[2:]
        return [key for key in self.subtables if key[0] == table.id and key[2:] == session]

    def has(self, table: Table, index: SecondaryIndex | None = None) -> bool:
        return self._key(table, index) in self.subtables

    def create(self, table: Table, index: SecondaryIndex | None = None) -> "Storage":
        layout = (
            () if index else (table.fixed_columns, table.partition_count, not table.primary_index)
        )
        return self.put(table, index, Subtable.empty(table.types_in(index), *layout))

    def with_table_of(self, other: "Storage", table: Table) -> "Storage":
        """With all of a table's subtables as they are in another storage."""
        left, keys = self.drop(table, None), replace(other, session=self.session)._keys(table)
        return replace(
            left,
            subtables={**left.subtables, **_only(other.subtables, keys)},
            copies={**left.copies, **_only(other.copies, keys)},
            offline={**left.offline, **_only(other.offline, keys)},
        )

    def with_identities(self, table: Table, issued: int) -> "Storage":
        return replace(self, identities={**self.identities, table.id: issued})

    def holds(self, child: Table, key: ForeignKey) -> bool:
        """Whether every child row is known to have its parent."""
        return key.enforced or not self.faults(child, key)

    def faults(self, child: Table, key: ForeignKey) -> int:
        """A key that has never been tested counts as having failed."""
        return self.key_faults.get((child.id, key), 1)

    def with_more_faults(self, child: Table, key: ForeignKey, count: int) -> "Storage":
        return replace(
            self, key_faults={**self.key_faults, (child.id, key): self.faults(child, key) + count}
        )

    def get(self, table: Table, index: SecondaryIndex | None = None) -> Subtable:
        """A subtable as a request finds it. The built-in tables outlast any AMP."""
        found = self.stored(table, index)
        if self.down and not table.read_only and self.copy_of(table, index) is None:
            return replace(found, gap=Gap(table.full_name, self.down))
        return found

    def stored(self, table: Table, index: SecondaryIndex | None = None) -> Subtable:
        found = self.subtables[self._key(table, index)]
        return found if isinstance(found, Subtable) else found()

    def copy_of(self, table: Table, index: SecondaryIndex | None = None) -> Subtable | None:
        return self.copies.get(self._key(table, index))

    def put(self, table: Table, index: SecondaryIndex | None, subtable: Subtable) -> "Storage":
        """Start a subtable afresh, with second copies of its rows if the table has FALLBACK."""
        key = self._key(table, index)
        copies = _without(self.copies, [key])
        if table.fallback:
            copies[key] = subtable.holding(copied(subtable.packed(), self.amp_count, self.down))
        subtables = {**self.subtables, key: subtable}
        return replace(
            self, subtables=subtables, copies=copies, offline=_without(self.offline, [key])
        )

    def insert(self, table: Table, index: SecondaryIndex | None, rows: Segment) -> "Storage":
        if (copy := self.copy_of(table, index)) is not None:
            copy = copy.insert(copied(rows, self.amp_count, self.down))
        return self._changed(self._key(table, index), self.stored(table, index).insert(rows), copy)

    def delete(self, table: Table, index: SecondaryIndex | None, positions: Ints) -> "Storage":
        subtable = self.stored(table, index)
        if (copy := self.copy_of(table, index)) is not None:
            twice = positions[with_two_copies(subtable.amps(positions), self.amp_count, self.down)]
            keys = copy_keys(subtable.keys(twice), self.amp_count)
            if ((found := copy.locate(keys, subtable.rowids(twice))) < 0).any():
                raise errors.BUG(f"a row of {table.full_name} has no fallback copy")
            copy = copy.delete(found)
        return self._changed(self._key(table, index), subtable.delete(positions), copy)

    def emptied(self, table: Table, index: SecondaryIndex | None) -> "Storage":
        copy = self.copy_of(table, index)
        copy = None if copy is None else copy.emptied()
        return self._changed(self._key(table, index), self.stored(table, index).emptied(), copy)

    def _changed(self, key: SubtableKey, subtable: Subtable, copy: Subtable | None) -> "Storage":
        copies = self.copies if copy is None else {**self.copies, key: copy}
        subtables = {**self.subtables, key: subtable}
        return replace(self, subtables=subtables, copies=copies)

    def drop(self, table: Table, index: SecondaryIndex | None) -> "Storage":
        """Drop one index, or a table with all of its indexes."""
        keys = [self._key(table, index)] if index else self._keys(table)
        return replace(
            self,
            subtables=_without(self.subtables, keys),
            copies=_without(self.copies, keys),
            offline=_without(self.offline, keys),
        )

    def sample(self, table: Table, index: SecondaryIndex | None) -> Sample:
        """All that the planner may learn of stored rows. The table's id picks the AMP."""
        if not self.has(table, index):  # the plan itself will create it
            return Sample(0, 0, row_sizes.expected_blocking(table, index))
        if (found := self._samples.get(wanted := (table, index.number if index else None))) is None:
            amps = self.amp_count
            rows, keys = self.stored(table, index).sample(_sampled_amp(table.id, amps))
            found = Sample(rows * amps, keys * amps, self.blocking(table, index))
            self._samples[wanted] = found
        return found

    def blocking(self, table: Table, index: SecondaryIndex | None = None) -> Blocking:
        if table.read_only:  # a built-in table takes no room
            return row_sizes.expected_blocking(table, index)
        return row_sizes.blocking(self.stored(table, index), table, index, self.amp_count)


def _only(
    held: Mapping[SubtableKey, _Held], keys: Sequence[SubtableKey]
) -> dict[SubtableKey, _Held]:
    return {key: held[key] for key in keys if key in held}


def _without(
    held: Mapping[SubtableKey, _Held], keys: Sequence[SubtableKey]
) -> dict[SubtableKey, _Held]:
    kept = dict(held)
    for key in keys:
        kept.pop(key, None)
    return kept
