"""The transient journal: what a transaction has changed, so that it can be undone or made again.

Sessions write to the same subtables, under locks on different rows. To put back a subtable as it
was would erase the others' rows too, so a rollback takes out just the rows that it put in, and puts
back those that it took out.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias, assert_never

from tdsim.amps.segment import Segment
from tdsim.amps.storage import Storage
from tdsim.catalog.tables import ForeignKey, SecondaryIndex, Table
from tdsim.dataclass import dataclass


@dataclass(frozen=True)
class RowsChanged:
    table: Table
    index: SecondaryIndex | None
    rows: Segment
    added: bool  # or else removed
    row_by_row: bool = True  # whether Teradata would undo it so, which a rollback is priced by


@dataclass(frozen=True)
class TableRebuilt:
    """Subtables were created or dropped. That takes an EXCLUSIVE lock, so all of them are ours."""

    table: Table
    before: Storage


@dataclass(frozen=True)
class KeyTested:
    """A change in the number of tests that a soft foreign key has failed."""

    table: Table
    key: ForeignKey
    faults: int


Entry: TypeAlias = RowsChanged | TableRebuilt | KeyTested


def undone(storage: Storage, entries: Sequence[Entry]) -> Storage:
    for entry in reversed(entries):
        match entry:
            case RowsChanged():
                storage = _with_rows(storage, entry, add=not entry.added)
            case TableRebuilt(table, before):
                storage = storage.with_table_of(before, table)
            case KeyTested(table, key, faults):
                storage = storage.with_more_faults(table, key, -faults)
            case _:
                assert_never(entry)
    return storage


def redone(committed: Storage, live: Storage, entries: Sequence[Entry]) -> Storage:
    """The committed rows with one transaction's changes, and without any other's."""
    rebuilt = {entry.table.id: entry.table for entry in entries if isinstance(entry, TableRebuilt)}
    storage = replace(committed, identities=live.identities, session=live.session)
    # No other transaction can have changed these, so they are copied whole.
    private = rebuilt | {e.table.id: e.table for e in entries if e.table.is_temporary}
    for table in private.values():
        storage = storage.with_table_of(live, table)
    for entry in entries:
        if isinstance(entry, KeyTested):
            storage = storage.with_more_faults(entry.table, entry.key, entry.faults)
        elif isinstance(entry, RowsChanged) and entry.table.id not in private:
            storage = _with_rows(storage, entry, add=entry.added)
    return storage


def _with_rows(storage: Storage, entry: RowsChanged, add: bool) -> Storage:
    table, index, rows = entry.table, entry.index, entry.rows
    if add:
        return storage.insert(table, index, rows.sorted())
    return storage.delete(table, index, storage.stored(table, index).locate(rows.keys, rows.rowids))
