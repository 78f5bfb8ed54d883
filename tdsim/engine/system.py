"""A system: what all of its sessions share."""

import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from tdsim import errors
from tdsim.amps.journal import Entry, TableRebuilt, redone
from tdsim.amps.outages import CatchUp, brought_up, taken_down
from tdsim.amps.pool import DEFAULT_AMPS, MAX_AMPS
from tdsim.amps.reconfiguration import Moves, reconfigured
from tdsim.amps.storage import Storage, SubtableKey
from tdsim.amps.subtable import Subtable
from tdsim.binder.names import FIRST_SESSION
from tdsim.catalog.changes import CatalogChange, means_the_same
from tdsim.catalog.dictionary import Catalog, Database
from tdsim.catalog.tables import BASE_ROWS, Lifetime, Table
from tdsim.engine.dictionary.dbc import view_rows
from tdsim.engine.dictionary.monitor_data import MonitorData, SessionStatus
from tdsim.engine.dictionary.monitor_views import MONITOR_VIEWS
from tdsim.engine.lock_manager import LockManager, LockOwner
from tdsim.engine.query_log import QueryLog
from tdsim.engine.request_cache import RequestCache
from tdsim.engine.scheduler import Scheduler
from tdsim.engine.snapshot import Snapshot
from tdsim.engine.space import Ledger

if TYPE_CHECKING:
    from tdsim.engine.persistence.file import DatabaseFile

_STACK_FRAMES = 10_000  # enough to walk the deepest expression within the deepest query


class OpenTransaction(Protocol):
    journal: list[Entry]
    owner: LockOwner
    session_number: int


class LoggedOn(Protocol):
    """A session, as the system knows it."""

    def status(self) -> SessionStatus: ...

    def own_tables(self) -> Sequence[Table]: ...

    def abort(self) -> None: ...


class System:
    """`committed` is what the database file holds. `live` also has the rows of open transactions.

    Both are immutable, and share all that they have in common. So a private copy of the system,
    for a trial, costs nothing.
    """

    def __init__(self, state: Snapshot, file: "DatabaseFile | None" = None) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK_FRAMES))
        self.committed = state
        self.is_new = False  # it was started empty, and nothing has been committed since
        self.live = state.storage
        self.file = file
        self.next_table_id = state.catalog.next_id
        self.today: date | None = None  # the simulated date, if it is not the real one
        self.longest_wait: float | None = None  # for a lock, in seconds; Teradata has no limit
        self.log = QueryLog()
        self.request_cache = RequestCache()
        self.locks = LockManager()
        self.scheduler = Scheduler()
        self.sessions: list[LoggedOn] = []
        self.transactions: list[OpenTransaction] = []
        self.session_numbers = count(FIRST_SESSION)
        self.transaction_numbers = count(1)
        self._ledger = Ledger(state.storage.amp_count)

    @staticmethod
    def start(amps: int | None = None, path: Path | None = None) -> "System":
        """Without a number of AMPs, a database file has those that it last had."""
        if amps is not None:
            require_amp_count(amps)
        if path is None:
            system = System(Snapshot.empty(amps or DEFAULT_AMPS))
            system.is_new = True
            return system
        from tdsim.engine.persistence.file import DatabaseFile  # a system in memory does without

        file = DatabaseFile(path, amps)
        return System(file.snapshot, file)

    def copy(self) -> "System":
        """A system of its own, in memory, with what is committed here."""
        other = System(Snapshot(self.committed.catalog, self.committed.storage))
        other.today, other.next_table_id = self.today, self.next_table_id
        # Temporary rows are kept by session number, so no number may come again.
        other.session_numbers = count(next(self.session_numbers))
        return other

    def with_changes_of(self, transaction: OpenTransaction | None, session: int) -> Storage:
        """The committed rows, and those of one transaction."""
        if not any(other.journal for other in self.transactions if other is not transaction):
            return self.live
        journal = transaction.journal if transaction else []
        return (
            redone(self.committed.storage, replace(self.live, session=session), journal)
            if journal
            else self.committed.storage
        )

    def without_others_ddl(self, storage: Storage, session: int) -> Storage:
        """For whatever reads rows without a lock, and so by definitions that may be changing.

        A table that another session is rebuilding or dropping is given as it was committed.
        """
        for other in self.transactions:
            for entry in other.journal if other.session_number != session else ():
                if isinstance(entry, TableRebuilt) and not entry.table.is_temporary:
                    storage = storage.with_table_of(self.committed.storage, entry.table)
        return storage

    def commit(self, catalog: Catalog, storage: Storage) -> None:
        """When this returns the state is on the disk. If it fails, nothing has changed."""
        if catalog is self.committed.catalog and storage is self.committed.storage:
            return
        state = Snapshot(catalog, storage)
        if self.file:
            self.file.save(state)
        self.committed, self.is_new = state, False

    def replace_state(self, catalog: Catalog, storage: Storage) -> None:
        """For a change that no journal could undo, while no transaction is open."""
        self.commit(catalog, storage)
        self.live, self.next_table_id = storage, max(self.next_table_id, catalog.next_id)

    def require_unused(self, change: CatalogChange, old: Catalog, session: int) -> None:
        """Refuse to drop another session's user, or to change a temporary table under its rows.

        A session holds no lock on either, so this is asked at the change and again at its commit.
        """
        for _, before, after in change.pairs(old):
            if isinstance(before, Database) and after is None:
                for other in self._other_sessions(session):
                    if other.user == before.name:
                        raise errors.IN_USE(before.name, "dropped", f"the session {other.name}")
            elif isinstance(before, Table) and before.lifetime is Lifetime.GLOBAL_TEMPORARY:
                keeps_layout = isinstance(after, Table) and means_the_same(before, after)
                if not keeps_layout:
                    self._require_no_other_rows(before, session)

    def _require_no_other_rows(self, table: Table, session: int) -> None:
        for other in self._other_sessions(session):
            theirs = replace(self.live, session=other.number)
            if theirs.has(table) and (len(theirs.stored(table)) or other.in_transaction):
                raise errors.IN_USE(table.name, "changed", f"the session {other.name}")

    def _other_sessions(self, session: int) -> list[SessionStatus]:
        statuses = (each.status() for each in self.sessions)
        return [status for status in statuses if status.number != session]

    def require_at_rest(self, what: str) -> None:
        for transaction in self.transactions:
            hint = "End it with ET, COMMIT or ROLLBACK."
            if self.sessions[1:]:
                hint = f"It is that of the session {transaction.owner.session}. {hint}"
            raise errors.MISUSE(f"{what} while a transaction is open.", hint=hint)

    def state_for_plans(self) -> Hashable:
        """What any plan may rely on, besides definitions and samples of rows."""
        live, committed = self.live, self.committed.storage
        faults = tuple(live.key_faults.items()), tuple(committed.key_faults.items())
        return self.today, date.today(), live.amp_count, live.down, faults

    # The AMPs

    def take_down(self, amp: int) -> None:
        with self.scheduler.turn():
            self.require_at_rest("The AMPs cannot change")
            self.replace_state(self.committed.catalog, taken_down(self.live, amp))

    def bring_up(self, amp: int) -> CatchUp:
        with self.scheduler.turn():
            self.require_at_rest("The AMPs cannot change")
            storage, catch_up = brought_up(self.live, amp)
            self.replace_state(self.committed.catalog, storage)
            return catch_up

    def reconfigure(self, amps: int) -> Moves:
        require_amp_count(amps)
        with self.scheduler.turn():
            self.require_at_rest("The AMPs cannot change")
            old, catalog = self.live, self.committed.catalog
            if old.down:
                hint = f"First: .up {old.down[0]}"
                raise errors.MISUSE(
                    "The number of AMPs cannot change while one is down.", hint=hint
                )
            shared = [t for t in catalog.tables.values() if not (t.read_only or t.is_temporary)]
            new, (moved, rows) = reconfigured(old, shared, Snapshot.empty(amps).storage)
            for session in self.sessions:
                own, new = (replace(each, session=session.status().number) for each in (old, new))
                new, moves = reconfigured(own, filter(own.has, session.own_tables()), new)
                moved, rows = moved + moves.moved, rows + moves.rows
            self.replace_state(catalog, new)
            return Moves(moved, rows)

    # Space, and the views that show the system at work

    def ledger(self, state: Snapshot, user: str) -> Ledger:
        """The use of space in a state. `user` is charged for its temporary tables."""
        if len(self._ledger.nothing) != state.storage.amp_count:
            self._ledger = Ledger(state.storage.amp_count)
        self._ledger.user = user
        return self._ledger

    def monitored(self, state: Snapshot, user: str) -> Storage:
        """A state's storage, with rows in the views of space, of the log and of the sessions."""

        made: dict[Table, Subtable] = {}
        measured = self.without_others_ddl(state.storage, state.storage.session)

        def rows(view: Table) -> Subtable:
            if view not in made:
                ledger = self.ledger(state, user)
                ledger.follow(state.catalog, measured)
                sessions = [session.status() for session in self.sessions]
                facts = MONITOR_VIEWS[view](
                    MonitorData(state.catalog, ledger, self.log, sessions, state.storage)
                )
                made[view] = view_rows(view, facts, state.storage.amp_count)
            return made[view]

        views: dict[SubtableKey, Callable[[], Subtable]] = {
            (view.id, BASE_ROWS): partial(rows, view) for view in MONITOR_VIEWS
        }
        return replace(state.storage, subtables={**state.storage.subtables, **views})


def require_amp_count(amps: int) -> None:
    if type(amps) is not int or not 1 <= amps <= MAX_AMPS:
        raise errors.MISUSE(f"The number of AMPs must be from 1 to {MAX_AMPS:,}.")
