"""Where one value's rows are, and what one AMP holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.amps.codes import exact_codes
from tdsim.amps.rows import Ints
from tdsim.amps.segment import AMP_SHIFT, LAST_KEY
from tdsim.amps.storage import hash_of
from tdsim.amps.subtable import Subtable
from tdsim.catalog.tables import ColumnDefinition, SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes import sums
from tdsim.datatypes.hashing import ROWID_SHIFT, amp_of, bucket_of, fallback_map
from tdsim.datatypes.values import Value, comparable, to_python
from tdsim.engine.result import ResultColumn
from tdsim.engine.snapshot import Snapshot
from tdsim.expressions.build import cast
from tdsim.expressions.evaluate import evaluate
from tdsim.expressions.nodes import Column


class RowId(NamedTuple):
    partition: int  # 0 in a table without partitions
    row_hash: int
    uniqueness: int


def row_ids(home: Subtable, rowids: Ints) -> list[RowId]:
    bits = ROWID_SHIFT - home.partition_bits
    return [
        RowId((n >> bits) % (1 << home.partition_bits), n >> ROWID_SHIFT, n % (1 << bits))
        for n in rowids.tolist()
    ]


def _on_amp(subtable: Subtable, amp: int) -> Ints:
    return subtable.between(np.array([amp << AMP_SHIFT]), np.array([((amp + 1) << AMP_SHIFT) - 1]))


@dataclass(frozen=True)
class Location:
    table: Table
    values: tuple[Value, ...]  # in the types of the primary index
    row_hash: int
    bucket: int
    amp: int
    fallback_amp: int | None  # None in a system of one AMP
    amp_count: int
    rows: tuple[RowId, ...]  # that have these values
    synonyms: int  # rows with other values and the same hash


def locate(state: Snapshot, table: Table, given: Sequence[ResultColumn]) -> Location:
    key, amp_count = table.primary_index, state.storage.amp_count
    if not key:
        raise errors.MISUSE(f"{table.name} has no primary index, so no value leads to its rows.")
    if len(given) != len(key):
        hint = f"Give one value for each column of ({', '.join(table.names(key))})."
        few = len(given) < len(key)
        raise (errors.TOO_FEW_VALUES if few else errors.TOO_MANY_VALUES)(hint=hint)
    types = [table.columns[at].type for at in key]
    arrays = []
    for constant, kind in zip(given, types, strict=True):
        column = Column(constant.name, constant.type)
        arrays.append(evaluate(cast(column, kind), {column: constant.values}, 1, amp_count))
    hashes = hash_of(table, key, dict(zip(key, arrays, strict=True)))
    amp, bucket = int(amp_of(hashes, amp_count)[0]), int(bucket_of(hashes)[0])

    subtable = state.storage.stored(table)
    near = _on_amp(subtable, amp)
    stored = dict(zip(key, subtable.values(key, near), strict=True))
    near = near[hash_of(table, key, stored) == hashes[0]]
    values = tuple(to_python(array, kind)[0] for array, kind in zip(arrays, types, strict=True))
    equal = np.ones(len(near), bool)
    for value, array, kind in zip(values, subtable.values(key, near), types, strict=True):
        wanted = comparable(value, kind)
        equal &= np.array([comparable(v, kind) == wanted for v in to_python(array, kind)], bool)
    return Location(
        table,
        values,
        int(hashes[0]),
        bucket,
        amp,
        int(fallback_map(amp_count)[bucket]) if amp_count > 1 else None,
        amp_count,
        tuple(row_ids(subtable, subtable.rowids(near[equal]))),
        int(np.count_nonzero(~equal)),
    )


@dataclass(frozen=True)
class AmpContents:
    """One subtable's share of an AMP, with its first entries.

    A NUSI row has an entry for each row id in its list, and a row of a compressed join index has
    one for each repeating part. `row_numbers` gives the stored row of each entry.
    """

    table: Table
    index: SecondaryIndex | None
    entries: int
    stored_rows: int
    columns: tuple[ResultColumn, ...]
    row_numbers: tuple[int, ...]
    lengths: tuple[int, ...]  # the entries of each of those stored rows, shown or not
    row_ids: tuple[RowId, ...]  # in a secondary index, those of the table's rows
    row_amps: tuple[int, ...]  # where the rows with those ids are
    keys: tuple[int, ...]  # each entry's own hash, unless the subtable is in value order
    pointers: dict[int, list[RowId]]  # by position, the columns that hold another table's ROWID


ENTRIES_A_ROW = 3  # that are shown of one stored row


def amp_contents(
    state: Snapshot, table: Table, amp: int, limit: int | None
) -> Iterator[AmpContents]:
    """The table's own rows and then its secondary indexes, at most `limit` stored rows of each."""
    for index in (None, *table.secondary_indexes):
        yield _subtable_contents(state, table, index, amp, limit)


def _subtable_contents(
    state: Snapshot, table: Table, index: SecondaryIndex | None, amp: int, limit: int | None
) -> AmpContents:
    subtable, home = state.storage.stored(table, index), state.storage.stored(table)
    positions = _on_amp(subtable, amp)
    row_numbers = _stored_rows(subtable, index, positions)
    lengths = np.bincount(row_numbers)
    order = np.argsort(row_numbers, kind="stable")
    rank = np.arange(len(row_numbers)) - (np.cumsum(lengths) - lengths)[row_numbers[order]]
    kept = order[(row_numbers[order] < limit) & (rank < ENTRIES_A_ROW)] if limit else order
    shown = positions[kept]

    definitions = [table.columns[at] for at in index.columns] if index else table.columns
    arrays = subtable.values(range(len(definitions)), shown)
    columns = tuple(
        shown_column(column, values) for column, values in zip(definitions, arrays, strict=True)
    )
    rowids = subtable.rowids(shown)
    return AmpContents(
        table,
        index,
        len(positions),
        len(lengths),
        columns,
        tuple(row_numbers[kept].tolist()),
        tuple(lengths[: limit or None].tolist()),
        tuple(row_ids(home, rowids)),
        tuple(amp_of(rowids >> ROWID_SHIFT, state.storage.amp_count).tolist()),
        tuple((subtable.keys(shown) & LAST_KEY).tolist()),
        {} if index else dict(_pointers(state, table, arrays)),
    )


def _stored_rows(subtable: Subtable, index: SecondaryIndex | None, positions: Ints) -> Ints:
    """For each entry, the stored row that holds it, numbered as they first appear."""
    if not len(positions):
        return positions
    if index and not index.unique:
        parts = [pa.array(subtable.keys(positions))]
        parts += subtable.values(range(len(index.columns)), positions)
        return exact_codes(parts, len(positions))[0]
    if (packed := subtable.main.heads) is None:
        return np.arange(len(positions))
    # A recent entry has a stored row to itself until the index is packed again.
    old = positions < len(packed)
    row_numbers = np.where(old, packed[np.where(old, positions, 0)], positions)
    return exact_codes([pa.array(row_numbers)], len(positions))[0]


def _pointers(
    state: Snapshot, table: Table, arrays: Sequence[pa.Array]
) -> Iterator[tuple[int, list[RowId]]]:
    for source in table.query.occurrences if table.query else ():
        if table.query and source.rowid in table.query.items:
            at, home = table.query.items.index(source.rowid), state.catalog.tables[source.table_id]
            yield at, row_ids(state.storage.stored(home), arrays[at].fill_null(0).to_numpy())


def shown_column(column: ColumnDefinition, values: pa.Array) -> ResultColumn:
    kind = column.type
    if column.holds_exact_sums:
        with suppress(errors.DataError):  # a total that no number can hold is shown as its bytes
            values, kind = sums.rounded(values, kind), sums.ROUNDED_TYPES[kind]
    return ResultColumn(column.name, column.name, kind, column.nullable, values)
