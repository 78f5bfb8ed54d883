"""Places whole tables by the hash map: when the number of AMPs changes, or a file is opened."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tdsim.amps.reference_index import with_reference_indexes
from tdsim.amps.segment import Segment, rehoused, storage_keys
from tdsim.amps.storage import Storage, hash_of, row_keys, row_order
from tdsim.amps.subtable import Subtable
from tdsim.catalog.tables import SecondaryIndex, Table
from tdsim.datatypes.hashing import ROWID_SHIFT, amp_of


class Moves(NamedTuple):
    """Counts of the rows of tables and join indexes."""

    moved: int
    rows: int


def reconfigured(old: Storage, tables: Iterable[Table], new: Storage) -> tuple[Storage, Moves]:
    """Put the tables' rows into a storage with another number of AMPs."""
    moved = count = 0
    for table in tables:
        subtable = old.stored(table)
        rows = subtable.packed()
        hashes = rows.rowids >> ROWID_SHIFT  # a NoPI row's id has a bucket too
        if table.order_by_values is not None:
            values = {at: rows.column(at) for at in table.primary_index}
            hashes = hash_of(table, table.primary_index, values)
        amps = amp_of(hashes, new.amp_count)
        moved, count = moved + int(np.count_nonzero(amps != rows.amps)), count + len(rows)
        rows = replace(rows, keys=rehoused(rows.keys, amps)).sorted()
        if table.order_by_values is not None:  # such ids are unique only within an AMP
            rows = replace(rows, rowids=subtable.emptied().new_rowids(rows.keys))
        new = new.put(table, None, subtable.holding(rows))
        for index in table.secondary_indexes:
            entries = _entries(table, index, rows, new.amp_count)
            new = new.put(table, index, old.stored(table, index).holding(entries))
        new = with_reference_indexes(new, [table])
    return replace(new, key_faults=old.key_faults, identities=old.identities), Moves(moved, count)


def with_new_table(storage: Storage, table: Table, values: Sequence[pa.Array]) -> Storage:
    """Store a table's rows and build its secondary indexes. No constraint is tested."""
    count, amp_count = len(values[0]), storage.amp_count
    if table.primary_index and count:
        amps = amp_of(hash_of(table, table.primary_index, dict(enumerate(values))), amp_count)
    else:
        amps = (np.arange(count) % amp_count).astype(np.int16)
    types = [column.type for column in table.columns]
    empty = Subtable.empty(types, 0, table.partition_count, not table.primary_index)
    rows = empty.main
    if count:
        keys = row_keys(table, amps, values, amp_count)
        rows = Segment(keys, keys, values).sorted()
        rows = replace(rows, rowids=empty.new_rowids(rows.keys))
    storage = storage.put(table, None, empty.insert(rows))
    for index in table.secondary_indexes:
        entries = Subtable.empty([types[at] for at in index.columns])
        if count:
            entries = entries.insert(_entries(table, index, rows, amp_count))
        storage = storage.put(table, index, entries)
    return storage


def _entries(table: Table, index: SecondaryIndex, rows: Segment, amp_count: int) -> Segment:
    values = {at: rows.column(at) for at in index.columns}
    order = row_order(table, index, values)
    keys = storage_keys(amp_of(order, amp_count) if index.unique else rows.amps, order)
    return Segment(keys, rows.rowids, list(values.values())).sorted()
