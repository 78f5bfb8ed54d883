"""An open database file. It knows the snapshot that it holds, and writes only what differs."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from tdsim import errors
from tdsim.amps.pool import DEFAULT_AMPS
from tdsim.amps.storage import Storage
from tdsim.amps.subtable import Subtable
from tdsim.catalog.dictionary import USER, Catalog, Database
from tdsim.catalog.granting import with_unchecked_access
from tdsim.catalog.rights import Grant, Membership, Role
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.persistence import blocks, records
from tdsim.engine.persistence.container import FORMAT, Container, Header
from tdsim.engine.persistence.definitions import TableReader
from tdsim.engine.persistence.entries import (
    Entry,
    Kept,
    entry_of,
    has_own_rows,
    kept_objects,
    named_tables,
)
from tdsim.engine.persistence.rebuilding import rebuilt
from tdsim.engine.snapshot import Snapshot

SMALL_BLOCK_ROWS = 200
MOST_SMALL_BLOCKS = 400  # of one table; then they are joined into an added and a removed one


@dataclass(frozen=True)
class _Stored:
    """One object, as the file has it."""

    number: int
    found: Kept
    entry: Entry
    rows: Subtable | None = None
    removed_rows: int = 0
    small_blocks: int = 0


@contextmanager
def worded_reading(container: Container) -> Iterator[None]:
    """Whatever goes wrong in reading a file, the error names the file."""
    try:
        yield
    except MemoryError as error:
        raise container.problem("open", "it does not fit in memory") from error
    except Exception as error:
        if isinstance(error, errors.Error) and error.code == errors.FILE_PROBLEM.code:
            raise
        reason = f"an object in it cannot be made again ({error})"
        raise container.problem("open", reason, "If a newer tdsim wrote it, upgrade.") from error


class DatabaseFile:
    """`snapshot` is what the file holds, and `notes` says where that falls short of its entries.

    Without `amp_count` it opens on the AMPs that it last had.
    """

    def __init__(self, path: Path, amp_count: int | None = None) -> None:
        self._container = Container(path)
        self.path = self._container.path
        self._stored: dict[Hashable, _Stored] = {}
        self._is_outdated = True
        try:
            with worded_reading(self._container):
                self._read(amp_count or self._container.header.amps or DEFAULT_AMPS)
            if not self._container.format:
                self._commit(self.snapshot)
            elif amp_count:
                with suppress(errors.Error):  # a read-only file can still be looked at
                    self.save(self.snapshot, amps_chosen=True)
        except BaseException:
            self._container.close()
            raise

    def close(self) -> None:
        """A closed file holds no deleted value. If this fails, the next session does it."""
        try:
            if not self._is_outdated:
                self._purge()
        except errors.Error:
            pass
        finally:
            self._is_outdated = True
            self._container.close()

    def _purge(self) -> None:
        container = self._container
        for own in self._stored.values():
            if own.removed_rows and own.rows is not None:
                self._rewrite_rows(own, own.rows)
        if container.in_transaction:
            container.commit(container.header)
        container.erase_deleted()

    # Opening

    def _read(self, amp_count: int) -> None:
        container = self._container
        held = {record.entry.key: record for record in records.read_records(container)}
        state, shortfalls = rebuilt(Snapshot.empty(amp_count), list(held.values()))
        if container.format == 1:
            state = state.having(with_unchecked_access(state.catalog), state.storage)
        self.snapshot, self.notes = state, list(map(str, shortfalls))
        # Such a file is left as it is until something changes, and is then written afresh.
        self._is_outdated = bool(
            container.format < FORMAT or container.header.backup_of or shortfalls
        )
        for found in kept_objects(state.catalog):
            entry = entry_of(state.catalog, found, state.storage)
            record = held.get(entry.key)
            self._is_outdated |= record is None  # a built-in database that is newer than the file
            sizes = container.block_sizes(record.number) if record else []
            self._stored[_key(found)] = _Stored(
                record.number if record else 0,
                found,
                entry,
                _rows(state, found),
                removed_rows=-sum(size for size in sizes if size < 0),
                small_blocks=sum(abs(size) < SMALL_BLOCK_ROWS for size in sizes),
            )

    # Committing

    def save(self, state: Snapshot, *, amps_chosen: bool = False) -> None:
        """When this returns, the state is on the disk. If it fails, the file is as it was."""
        old, header = self.snapshot, self._container.header
        if state.catalog is old.catalog and state.storage is old.storage and not amps_chosen:
            return
        if self._is_outdated and self._holds(state):
            # A backup, or a file with notes, is not altered just for its number of AMPs.
            has_new_amps = state.storage.amp_count != (header.amps or DEFAULT_AMPS)
            if not has_new_amps or self.notes or is_backup(self._container):
                self.snapshot = state
                return
        self._commit(state)

    def _holds(self, state: Snapshot) -> bool:
        """Whether it differs from the file only in what the file does not keep."""
        kept = {_key(found): found for found in kept_objects(state.catalog)}
        if kept.keys() != self._stored.keys():
            return False
        for key, found in kept.items():
            own, rows = self._stored[key], _rows(state, found)
            if found is not own.found and (
                entry_of(state.catalog, found, state.storage) != own.entry
                or _has_new_statistics(found, own.found)
            ):
                return False
            if rows is own.rows or rows is None or own.rows is None:
                continue
            if any(map(len, blocks.change_between(own.rows, rows))):
                return False
        return True

    def _commit(self, state: Snapshot) -> None:
        container, old = self._container, self.snapshot
        stored, committing = {} if self._is_outdated else dict(self._stored), False
        amps = state.storage.amp_count
        try:
            if self._is_outdated:
                container.clear()
            if self._is_outdated or state.catalog is not old.catalog:
                self._save_definitions(stored, state)
            if state.storage.identities is not old.storage.identities:
                self._save_identities(stored, state.storage)
            for key, own in stored.items():
                rows = _rows(state, own.found)
                if rows is not own.rows and rows is not None:
                    stored[key] = self._save_rows(own, self._stored.get(key), rows)
            if container.in_transaction or amps != container.header.amps:
                container.begin()
                committing = True
                container.commit(Header(amps))
            self._stored, self.snapshot, self._is_outdated = stored, state, False
        except BaseException as error:
            if container.in_transaction:
                container.rollback()
            elif committing and isinstance(error, KeyboardInterrupt):
                # Ctrl-C came just too late. The user is told of a rollback, so make it true.
                container.read_header()
                self._stored, self.snapshot, self._is_outdated = stored, state, False
                self.save(old)
            raise

    def _save_identities(self, stored: dict[Hashable, _Stored], storage: Storage) -> None:
        for key, own in stored.items():
            issued = storage.identities.get(own.found.id) if isinstance(own.found, Table) else None
            if issued and issued != own.entry.details["identities_issued"]:
                entry = replace(
                    own.entry, details={**own.entry.details, "identities_issued": issued}
                )
                records.write_entry(self._container, own.number, entry)
                stored[key] = replace(own, entry=entry)

    def _save_definitions(self, stored: dict[Hashable, _Stored], state: Snapshot) -> None:
        container, earlier, catalog = self._container, self.snapshot.catalog, state.catalog
        kept = {_key(found): found for found in kept_objects(catalog)}
        for key in stored.keys() - kept.keys():
            records.remove_record(container, stored.pop(key).number)
        for key, found in kept.items():
            own, named = stored.get(key), named_tables(catalog, found)
            if own and own.found is found and all(earlier.tables.get(t.id) is t for t in named):
                continue
            entry, before = entry_of(catalog, found, state.storage), self._stored.get(key)
            reads_as_before = before and before.entry.sql == entry.sql
            reads_as_before = reads_as_before and all(_columns_kept(earlier, t) for t in named)
            if isinstance(found, Table) and not reads_as_before:
                _require_readable(catalog, found, entry)
            number = own.number if own else None
            if number is None or not own or own.entry != entry:
                number = records.write_entry(container, number, entry)
            if isinstance(found, Table) and _has_new_statistics(found, own.found if own else None):
                records.write_statistics(container, number, found.statistics)
            stored[key] = (
                replace(own, found=found, entry=entry) if own else _Stored(number, found, entry)
            )

    def _save_rows(self, own: _Stored, old: _Stored | None, rows: Subtable) -> _Stored:
        table = own.found
        assert isinstance(table, Table)
        if old and own.rows is not None and _types(old.found) == _types(table):
            removed, added = blocks.change_between(own.rows, rows)
            # Once more rows are dead than alive, it pays to write the table afresh.
            if own.removed_rows + len(removed) <= len(rows):
                own = self._append(own, blocks.plain_rows(table, own.rows, removed), -1)
                own = self._append(own, blocks.plain_rows(table, rows, added), 1)
                own = replace(own, rows=rows, removed_rows=own.removed_rows + len(removed))
                return self._joined(own) if own.small_blocks > MOST_SMALL_BLOCKS else own
        return self._rewrite_rows(own, rows)

    def _rewrite_rows(self, own: _Stored, rows: Subtable) -> _Stored:
        assert isinstance(own.found, Table)
        self._container.delete("blocks", "object = ?", own.number)
        plain = blocks.plain_rows(own.found, rows, blocks.every_row(rows))
        return self._append(replace(own, rows=rows, removed_rows=0, small_blocks=0), plain, 1)

    def _append(self, own: _Stored, rows: pa.Table, sign: int) -> _Stored:
        sizes = records.write_blocks(self._container, own.number, rows, sign)
        small = sum(size < SMALL_BLOCK_ROWS for size in sizes)
        return replace(own, small_blocks=own.small_blocks + small)

    def _joined(self, own: _Stored) -> _Stored:
        for sign in (1, -1):
            where = "object = ? AND rows BETWEEN ? AND ?"
            values = own.number, *sorted((sign, sign * (SMALL_BLOCK_ROWS - 1)))
            if small := [data for *_, data in self._container.read("blocks", where, *values)]:
                self._container.delete("blocks", where, *values)
                self._append(own, blocks.decoded(small), sign)
        return replace(own, small_blocks=0)


def is_backup(container: Container) -> bool:
    """Format 1 has no mark, but there only a backup has objects without the database DBC."""
    if container.format > 1:
        return container.header.backup_of is not None
    names = [name for _, _, name, *_ in container.read("objects", "kind = 'database'")]
    return bool(names) and USER not in names


def _key(found: Kept) -> Hashable:
    """A table stays the same one through a RENAME. A restore may give its number to another."""
    if isinstance(found, Table):
        return found.id, has_own_rows(found)
    if isinstance(found, Grant | Membership):
        return type(found).__name__, found.key
    return found.name if isinstance(found, Database | Role) else (found.database, found.name)


def _rows(state: Snapshot, found: Kept) -> Subtable | None:
    return state.storage.stored(found) if isinstance(found, Table) and has_own_rows(found) else None


def _has_new_statistics(found: Kept, old: Kept | None) -> bool:
    return isinstance(found, Table) and not (
        isinstance(old, Table) and old.statistics is found.statistics
    )


def _columns_kept(earlier: Catalog, table: Table) -> bool:
    return table.id in earlier.tables and earlier.tables[table.id].columns is table.columns


def _types(table: Kept) -> list[str]:
    assert isinstance(table, Table)
    return [str(column.type.base) for column in table.columns]


def _require_readable(catalog: Catalog, table: Table, entry: Entry) -> None:
    """Better to refuse one statement now than to open the file without a part of it tomorrow."""
    try:
        TableReader(catalog.without([table]), entry).table()
    except errors.Error as error:
        raise errors.NOT_KEPT(table.full_name, hint=str(error)) from error
