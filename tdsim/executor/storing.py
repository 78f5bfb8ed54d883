"""Adds rows to a table and removes them, with its constraints and its secondary indexes.

A row is stored on the AMP that holds it now. Getting it to the right one is the plan's job.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from tdsim import errors
from tdsim.amps.codes import combine, equality_codes, first_rows
from tdsim.amps.fallback import copy_keys, on_fallback_amps, with_two_copies
from tdsim.amps.rows import Amps, Ints, distinct
from tdsim.amps.segment import Segment, amps_of, storage_keys
from tdsim.amps.storage import Storage, row_keys, row_order
from tdsim.amps.subtable import Subtable
from tdsim.catalog.tables import SecondaryIndex, Table
from tdsim.datatypes.arrays import sort_order
from tdsim.datatypes.hashing import amp_of
from tdsim.datatypes.types import DataType
from tdsim.executor.context import ExecutionContext
from tdsim.plan.locks import Severity


def add_rows(
    context: ExecutionContext,
    table: Table,
    amps: Amps,
    values: Sequence[pa.Array],
    skip_duplicates: bool = False,
    rowids: Ints | None = None,
    fast: bool = False,
) -> Segment:
    """Store rows in the table's own subtable, with new ids if they have none.

    By the fast path they fill blocks of their own, and none goes into the transient journal.
    """
    rows = _placed(context, table, amps, values, rowids)
    _reach(context, table, None, rows.keys)
    rows = _without_duplicates(context, table, rows, skip_duplicates)
    if rowids is None:
        rows = replace(rows, rowids=context.storage.get(table).new_rowids(rows.keys))
    _insert(context, table, None, rows, fast)
    return rows


def replace_rows(
    context: ExecutionContext,
    table: Table,
    positions: Ints,
    old: Segment,
    new: Segment,
    touched: Ints,
    index: SecondaryIndex | None = None,
) -> Segment:
    """Put new totals in the place of old ones. `touched` has the key of each row written."""
    _reach(context, table, index, touched)
    _count(context, context.storage, table, index, touched, adds=False)
    context.delete(table, index, positions, old)
    new = new.sorted()
    new = replace(new, rowids=context.storage.get(table, index).new_rowids(new.keys))
    context.insert(table, index, new, row_by_row=len(new) > len(old))
    return new


def update_rows(
    context: ExecutionContext,
    table: Table,
    positions: Ints,
    old: Segment,
    values: Sequence[pa.Array],
) -> Segment:
    """Give stored rows new values. They keep their primary index value, and so their places."""
    rows = _placed(context, table, old.amps, values, old.rowids)
    remove_rows(context, table, positions, old)
    if not table.unique_keys:
        _without_duplicates(context, table, rows, skip=False)
    context.insert(table, None, rows, row_by_row=False)  # each was counted as it was removed
    return rows


def _placed(
    context: ExecutionContext,
    table: Table,
    amps: Amps,
    values: Sequence[pa.Array],
    rowids: Ints | None,
) -> Segment:
    for column, array in zip(table.columns, values, strict=True):
        if array.null_count and not column.nullable:
            raise errors.NULL_IN_NOT_NULL(hint=f"The column is {table.name}.{column.name}.")
    keys = row_keys(table, amps, values, context.amp_count, rowids)
    return Segment(keys, keys if rowids is None else rowids, values).sorted()


def _without_duplicates(
    context: ExecutionContext, table: Table, rows: Segment, skip: bool
) -> Segment:
    """A SET table skips or refuses a row that it has, and a UPI refuses a value that it has."""
    # A unique index rules out duplicate rows by itself, and reports them under its own number.
    whole_rows = not table.multiset and (skip or not table.unique_keys)
    if not (whole_rows or table.unique_primary_index):
        return rows
    subtable, types = context.storage.get(table), [column.type for column in table.columns]
    neighbours, offered, kept = _neighbours(subtable, rows), rows.keys, np.ones(len(rows), bool)
    repeating = partial(repeats, subtable, neighbours)
    if whole_rows and len(repeated := repeating(rows, types, range(len(types)))):
        if not skip:
            hint = "A SET table cannot hold two equal rows; a MULTISET table can."
            raise errors.DUPLICATE_ROW(table.full_name, hint=hint)
        kept[repeated] = False
        rows = rows.take(np.flatnonzero(kept))
    if table.unique_primary_index or not table.unique_keys:  # a USI spares a table this check
        _count_comparisons(context, subtable.keys(neighbours), offered, kept)
    if table.unique_primary_index and len(repeating(rows, types, table.primary_index)):
        raise errors.DUPLICATE_PRIMARY_KEY(table.full_name)
    return rows


def _count_comparisons(
    context: ExecutionContext, stored: Ints, offered: Ints, kept: npt.NDArray[np.bool_]
) -> None:
    """An AMP compares each new row with every row of its row hash, the new ones before it too.

    So n rows of one hash take n(n - 1)/2 comparisons. They are counted here, but not made:
    `repeats` finds the same duplicates by hashing whole rows.
    """
    if len(offered) > 1 or len(stored):
        comparisons = stored.searchsorted(offered, "right") - stored.searchsorted(offered)
        kept_before: Ints = np.cumsum(kept) - kept
        comparisons += kept_before - kept_before[offered.searchsorted(offered)]
        context.counters.duplicate_check(offered, comparisons)


def remove_rows(context: ExecutionContext, table: Table, positions: Ints, old: Segment) -> None:
    _reach(context, table, None, old.keys)
    _count(context, context.storage, table, None, old.keys, adds=False)
    context.delete(table, None, positions, old)


def release(
    context: ExecutionContext, table: Table, index: SecondaryIndex | None, counts: Ints
) -> None:
    """Count the dropping of whole blocks, which hold so many rows on each AMP."""
    subtable, blocking = context.storage.get(table, index), context.storage.blocking(table, index)
    context.counters.release(subtable, counts, blocking)
    if table.fallback:
        context.counters.release(subtable, on_fallback_amps(counts), blocking)


def _reach(
    context: ExecutionContext, table: Table, index: SecondaryIndex | None, keys: Ints
) -> None:
    """Lock the rows that are about to be written, on AMPs that must be up."""
    context.row_locks.rows(table, index, keys, Severity.WRITE)
    if context.storage.down:
        context.storage.get(table, index).require_up(amps_of(keys))


def _insert(
    context: ExecutionContext, table: Table, index: SecondaryIndex | None, rows: Segment, fast: bool
) -> None:
    before = context.storage
    context.insert(table, index, rows, row_by_row=not fast)
    _count(context, before, table, index, rows.keys, adds=True, fast=fast)


def _count(
    context: ExecutionContext,
    before: Storage,
    table: Table,
    index: SecondaryIndex | None,
    keys: Ints,
    adds: bool,
    fast: bool = False,
) -> None:
    """Count the blocks and journal rows of a write. With FALLBACK, a second AMP does as much."""
    counters, blocking = context.counters, context.storage.blocking(table, index)
    copies = [(before.get(table, index), keys)]
    if (copy := before.copy_of(table, index)) is not None:
        keys = keys[with_two_copies(amps_of(keys), context.amp_count, before.down)]
        copies.append((copy, copy_keys(keys, context.amp_count)))
        counters.send(amps_of(keys), amps_of(copies[-1][1]), table.entry_bytes(index))
    for subtable, places in copies:
        counters.write(subtable, places, blocking, adds, appends=fast)
        if table.is_journaled(index) and not fast:
            counters.journal(places, 0 if adds else blocking.row_bytes)


def _neighbours(subtable: Subtable, rows: Segment) -> Ints:
    """The stored rows with the same hashes as some new ones: all that could be duplicates."""
    keys = distinct(rows.keys)
    return subtable.between(keys, keys)


def rows_at(subtable: Subtable, positions: Ints | None) -> Segment:
    values = subtable.values(range(len(subtable.main.columns)), positions)
    return Segment(subtable.keys(positions), subtable.rowids(positions), values)


def repeats(
    subtable: Subtable,
    neighbours: Ints,
    rows: Segment,
    types: Sequence[DataType],
    columns: Sequence[int],
    in_order: bool = False,
) -> Ints:
    """The new rows that equal a stored row, or an earlier new one, in some columns."""
    old_keys = subtable.keys(neighbours)
    crowded = old_keys.searchsorted(rows.keys, "right") > old_keys.searchsorted(rows.keys)
    shared = rows.keys[1:] == rows.keys[:-1]
    crowded[1:] |= shared
    crowded[:-1] |= shared
    suspects = np.flatnonzero(crowded)
    if not len(suspects):
        return suspects
    texts = [rows.column(at, suspects) for at in columns if types[at].has_spellings]
    if texts and not in_order:
        # Of rows that differ only in spelling, the same one must survive under any design.
        suspects = suspects[sort_order(texts)]
    amps = np.concatenate([subtable.amps(neighbours), rows.amps[suspects]]).astype(np.int64)
    parts = [(amps, int(amps.max()) + 1)]
    for at, old in zip(columns, subtable.values(columns, neighbours), strict=True):
        parts.append(equality_codes(pa.concat_arrays([old, rows.column(at, suspects)]), types[at]))
    codes, count = combine(parts, len(amps))
    is_repeat = first_rows(codes, count)[codes] != np.arange(len(codes))
    return suspects.compress(is_repeat[len(neighbours) :])


# An index entry holds a row's values and its row id. Entries for one value lie in row-id order.


def _entries(
    context: ExecutionContext, table: Table, index: SecondaryIndex, rows: Segment
) -> Segment:
    values = {at: rows.columns[at] for at in index.columns}
    order = row_order(table, index, values)
    amps = rows.amps
    if index.unique:  # its entry goes to the AMP that owns the value
        amps = amp_of(order, context.amp_count)
        context.counters.send(rows.amps, amps, table.entry_bytes(index))
    keys = storage_keys(amps, order)
    _reach(context, table, index, keys)
    return Segment(keys, rows.rowids, list(values.values()))


def add_entries(
    context: ExecutionContext,
    table: Table,
    indexes: Sequence[SecondaryIndex],
    rows: Segment,
    fast: bool = False,
) -> None:
    for index in indexes:
        entries = _entries(context, table, index, rows).sorted()
        subtable = context.storage.get(table, index)
        if index.unique:
            types = [table.columns[at].type for at in index.columns]
            neighbours = _neighbours(subtable, entries)
            if len(repeats(subtable, neighbours, entries, types, range(len(types)))):
                hint = f"A value of ({', '.join(table.names(index.columns))}) would occur twice."
                raise errors.DUPLICATE_SECONDARY_KEY(table.full_name, hint=hint)
        _insert(context, table, index, entries, fast)


def remove_entries(
    context: ExecutionContext, table: Table, indexes: Sequence[SecondaryIndex], rows: Segment
) -> None:
    for index in indexes:
        entries, subtable = _entries(context, table, index, rows), context.storage.get(table, index)
        positions = subtable.locate(entries.keys, entries.rowids)
        if (positions < 0).any():
            raise errors.BUG(f"index # {index.number} of {table.full_name} lacks an entry")
        _count(context, context.storage, table, index, entries.keys, adds=False)
        context.delete(table, index, positions, entries)
