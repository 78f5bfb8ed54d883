"""A transaction: its locks, its transient journal, and its changes to the catalog."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, tzinfo
from typing import NamedTuple

from tdsim import errors
from tdsim.amps.journal import Entry, RowsChanged, undone
from tdsim.amps.segment import Segment
from tdsim.amps.storage import Storage
from tdsim.amps.subtable import Subtable
from tdsim.binder.ddl.dependencies import types_needed
from tdsim.cancellation import CancelToken, check_cancelled
from tdsim.catalog.changes import CatalogChange, CatalogKey
from tdsim.catalog.dictionary import USER, Catalog, Database, Object, is_volatile
from tdsim.catalog.objects import TYPE_LIBRARY
from tdsim.catalog.rights import Grant, Membership
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.lock_manager import LockOwner, Waiter
from tdsim.engine.snapshot import without_monitor_rows
from tdsim.engine.system import System
from tdsim.executor.counters import StepCounters
from tdsim.executor.locking import LockConflictError
from tdsim.expressions.library import query_bands
from tdsim.plan.locks import DICTIONARY, LockRequest, LockTarget, LockWait, Severity
from tdsim.syntax import nodes as ast


class StalePlanError(Exception):
    """While a request waited, something that its plan relied on was changed."""


@dataclass(frozen=True)
class Settings:
    """What SQL can set for a session. A rollback takes them back."""

    database: str
    ansi_dates: bool = False
    role: str | None = None
    time_zone: tzinfo = UTC
    session_band: str = ""  # name=value; pairs that label the work, for the query log
    transaction_band: str = ""

    def with_band(self, node: ast.SetQueryBand, pairs: str) -> "Settings":
        old = self.transaction_band if node.for_transaction else self.session_band
        band = query_bands.updated(old if node.update else "", pairs)
        if node.for_transaction:
            return replace(self, transaction_band=band)
        return replace(self, session_band=band)

    @property
    def query_band(self) -> str | None:
        bands = {"=T> ": self.transaction_band, "=S> ": self.session_band}
        return " ".join(mark + pairs for mark, pairs in bands.items() if pairs) or None


@dataclass(frozen=True)
class Savepoint:
    journaled: int
    definitions: CatalogChange
    settings: Settings
    depth: int
    after_ddl: bool
    storage: Storage
    interleavings: int
    errors_logged: int


class Rollback(NamedTuple):
    """The work of undoing: rows of tables and their indexes, and simulated seconds."""

    rows: int
    seconds: float


class Transaction:
    def __init__(
        self, system: System, session_name: str, session_number: int, settings: Settings
    ) -> None:
        self.system = system
        self.owner = LockOwner(session_name, next(system.transaction_numbers))
        self.session_number = session_number
        self.journal: list[Entry] = []
        self.logged_errors: list[tuple[Table, Segment]] = []  # by LOGGING ERRORS
        self.definitions = CatalogChange()  # which no other session sees until the commit
        self.settings = settings
        self.depth = 0  # of BT statements not yet ended
        self.after_ddl = False
        self.token = CancelToken()  # of the request that is running
        self.waiter: Waiter | None = None
        self._last_seen = system.live
        self._interleavings = 0  # how often another transaction has written since this one began
        self.start = self.savepoint()
        system.transactions.append(self)

    # The rows

    def publish(self, storage: Storage) -> None:
        """Make this transaction's writes the system's, where ACCESS locks can read them."""
        self._note_others()
        self.system.live = self._last_seen = storage

    def _note_others(self) -> None:
        self._interleavings += self.system.live is not self._last_seen
        self._last_seen = self.system.live

    def savepoint(self) -> Savepoint:
        self._note_others()
        return Savepoint(
            len(self.journal),
            self.definitions,
            self.settings,
            self.depth,
            self.after_ddl,
            self.system.live,
            self._interleavings,
            len(self.logged_errors),
        )

    def roll_back_to(self, savepoint: Savepoint) -> Rollback:
        self._note_others()
        entries, live = (
            self.journal[savepoint.journaled :],
            replace(self.system.live, session=self.session_number),
        )
        work = _rollback_work(live, entries) if entries else Rollback(0, 0)
        if self._interleavings == savepoint.interleavings:
            # No one else has written, so a replay of the journal would give just this.
            self.publish(savepoint.storage)
        elif entries:
            self.publish(undone(live, entries))
        del self.journal[savepoint.journaled :]
        self.definitions, self.settings = savepoint.definitions, savepoint.settings
        self.depth, self.after_ddl = savepoint.depth, savepoint.after_ddl
        for table, rows in self.logged_errors[savepoint.errors_logged :]:
            self._log_again(table, rows)
        return work

    def _log_again(self, table: Table, rows: Segment) -> None:
        """Logged errors outlast a rollback, since they say why it was needed."""
        live = self.system.live
        rows = replace(rows, rowids=live.get(table).new_rowids(rows.keys))
        self.journal.append(RowsChanged(table, None, rows, added=True))
        self.publish(live.insert(table, None, rows))

    def end(self) -> None:
        self.system.transactions.remove(self)
        self.system.locks.release(self.owner)

    # What a running plan needs: see executor/locking.py

    def holds(self, request: LockRequest) -> bool:
        return self.system.locks.holds(self.owner, request)

    def lock(self, request: LockRequest) -> None:
        if self.system.locks.try_lock(self.owner, request):
            return
        if not request.nowait:
            raise LockConflictError(request)
        names = " and ".join(
            other.session for other in self.system.locks.in_the_way(self.owner, request)
        )
        raise errors.ALREADY_LOCKED(hint=f"For {request} it would wait behind {names}.")

    def define(self, old: Catalog, new: Catalog) -> None:
        change = CatalogChange.between(old, new)
        for key, *versions in change.pairs(old):
            for target in filter(None, (_definition_target(key, found) for found in versions)):
                self.lock(LockRequest(target, Severity.WRITE))
            for target in _space_moved_by(*versions):
                self.lock(LockRequest(target, Severity.WRITE))
            for target in filter(None, _named_by(new, versions[-1])):
                self.lock(LockRequest(target, Severity.READ))
        self.system.require_unused(change, old, self.session_number)
        self.definitions = self.definitions.then(change)

    def wait(self, request: LockRequest, storage: Storage) -> tuple[Storage, LockWait]:
        system, thread = self.system, threading.current_thread()
        self.publish(without_monitor_rows(storage))
        relied_on = system.committed.catalog, storage.key_faults
        waiter = self.waiter = system.locks.enqueue(
            self.owner, request, lambda: system.scheduler.wake(thread)
        )
        blockers = tuple(other.session for other in system.locks.blockers(waiter))
        patience = CancelToken(system.longest_wait)
        try:
            system.locks.break_deadlocks(waiter)
            if not (waiter.granted or waiter.failure):
                system.scheduler.sleep(self.token, patience)
        finally:
            self.waiter = None
            system.locks.withdraw(waiter)
        if waiter.failure:
            raise waiter.failure
        check_cancelled()
        if patience.is_set and not waiter.granted:
            hint = f"For {request} it waited {system.longest_wait:g} seconds behind "
            raise errors.CANCELLED(
                hint=f"{hint}{' and '.join(blockers)}. Commit or roll back there."
            )
        if system.committed.catalog is not relied_on[0] or system.live.key_faults != relied_on[1]:
            raise StalePlanError
        # The dictionary's views stay as the request first saw them.
        own = {
            key: rows for key, rows in storage.subtables.items() if not isinstance(rows, Subtable)
        }
        now = replace(
            system.live, subtables={**system.live.subtables, **own}, session=storage.session
        )
        return now, LockWait(request, blockers)


def _definition_target(key: CatalogKey, found: object) -> LockTarget | None:
    """Teradata locks a row hash in a dictionary table. The lock is implicit on the database too."""
    if found is None or is_volatile(found):
        return None
    if isinstance(found, Object):
        return LockTarget(found.database, "definitions", DICTIONARY, None, found.full_name.lower())
    owner = found.owner if isinstance(found, Database) else USER
    return LockTarget(owner, "definitions", DICTIONARY, None, str(key.key))


def _space_moved_by(before: object, after: object) -> Iterator[LockTarget]:
    """PERM passes between a database and its owner, and no two sessions may give the same bytes."""
    versions = [found for found in (before, after) if isinstance(found, Database) and found.perm]
    if versions[1:] and len({(found.owner, found.perm) for found in versions}) == 1:
        return
    for name in sorted({name for found in versions for name in (found.name, found.owner)}):
        yield LockTarget(name, "definitions", DICTIONARY, None, f"{name.lower()}'s space")


def _named_by(catalog: Catalog, new: object) -> Iterator[LockTarget | None]:
    """No other session may drop the types, grantee or object that a new definition names."""
    if isinstance(new, Object):
        for name in sorted(types_needed(new)):
            yield _definition_target(CatalogKey("types", name), catalog.find(TYPE_LIBRARY, name))
    if not isinstance(new, Grant | Membership):
        return
    if isinstance(new, Grant) and new.on.name:
        yield _definition_target(CatalogKey("objects", new.on.key), catalog.find(*new.on))
    for name in new.key[:2]:
        found = catalog.databases.get(name) or catalog.roles.get(name)
        yield _definition_target(CatalogKey("names", name), found)


def _rollback_work(storage: Storage, entries: Sequence[Entry]) -> Rollback:
    """What went by a fast path has no rows in the journal, and is undone at once."""
    counters = StepCounters(storage.amp_count, storage.down)
    for entry in entries:
        if (
            isinstance(entry, RowsChanged)
            and entry.row_by_row
            and storage.has(entry.table, entry.index)
        ):
            blocking = storage.blocking(entry.table, entry.index)
            counters.write(
                storage.stored(entry.table, entry.index), entry.rows.keys, blocking, False
            )
    return Rollback(int(counters.written.sum()), counters.seconds)
