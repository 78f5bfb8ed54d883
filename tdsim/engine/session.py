"""A session: one user's mode, settings and temporary tables, and the transaction that is open."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from functools import partial
from itertools import count
from typing import NoReturn, TypeVar

import pyarrow as pa

from tdsim import errors
from tdsim.amps.journal import TableRebuilt
from tdsim.binder.names import Context, writable
from tdsim.binder.procedures.calls import BoundCall
from tdsim.cancellation import CancelToken, cancellable, check_cancelled
from tdsim.catalog.changes import CatalogChange
from tdsim.catalog.dictionary import USER
from tdsim.catalog.objects import Procedure
from tdsim.catalog.tables import Table
from tdsim.datatypes.values import Value
from tdsim.engine.batches import run_batch
from tdsim.engine.cautions import EmptiedTables, with_cautions
from tdsim.engine.dictionary.monitor_data import SessionStatus
from tdsim.engine.dictionary.reports import ObjectSummary, summaries
from tdsim.engine.loading import TypedRows, bind_load
from tdsim.engine.query_log import LogEntry
from tdsim.engine.requests import Diagnostics, Request
from tdsim.engine.result import Result
from tdsim.engine.session_view import NO_CHANGE, SessionView
from tdsim.engine.snapshot import Snapshot
from tdsim.engine.system import System
from tdsim.engine.transaction import Rollback, Savepoint, Settings, StalePlanError, Transaction
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted
from tdsim.syntax.parser import parse

_T = TypeVar("_T")


class Session:
    """Threads that share a session take turns, a request each."""

    def __init__(
        self,
        system: System | int | None = None,
        *,
        name: str | None = None,
        ansi_mode: bool = False,
    ) -> None:
        """It joins a system, or starts one of so many AMPs."""
        self.system = system if isinstance(system, System) else System.start(system)
        self.diagnostics = Diagnostics()
        self.emptied_tables = EmptiedTables()
        self.time_limit: float | None = None  # of each request, in seconds
        self.last_rollback = Rollback(0, 0)  # the work of undoing the last request, if it failed
        self.ansi_mode, self.autocommit = ansi_mode, not ansi_mode
        self.trusted = False  # no right is checked, as in a trial on a private copy
        self.clock: datetime | None = None  # in place of the real one, so that trials agree
        self.transaction: Transaction | None = None
        self._busy = threading.RLock()
        self._token: CancelToken | None = None
        self._text: str | None = None
        self._was_aborted = False
        self._view = SessionView(self.system)
        self._begin(USER, ansi_mode)
        self.name = name or (f"session {self.number}" if self.system.sessions else "main")
        self.system.sessions.append(self)

    def _begin(self, user: str, ansi_mode: bool) -> None:
        self.number, self.logon = next(self.system.session_numbers), datetime.now()
        self.user = user
        self.set_mode(ansi_mode=ansi_mode)
        self._settings = Settings(user)
        self.diagnostics.helps_statistics = False

    # What it sees

    @property
    def current(self) -> Snapshot:
        if transaction := self.transaction:
            return self._view.state(transaction.definitions, transaction.settings, self.number)
        return self._view.state(NO_CHANGE, self._settings, self.number)

    @property
    def inspected(self) -> Snapshot:
        """The same, for looking at tables without locking them."""
        state = self.current
        return replace(state, storage=self.system.without_others_ddl(state.storage, self.number))

    def context(self, sql: str = "") -> Context:
        state, now = self.current, self.clock or datetime.now()
        return Context(
            state.catalog,
            state.database,
            sql,
            now=datetime.combine(self.system.today or now.date(), now.time()),
            ansi_dates=state.ansi_dates,
            time_zone=self.time_zone,
            ansi_mode=self.ansi_mode,
            amp_count=self.amp_count,
            user=self.user,
            role=self.role,
            query_band=self.query_band,
            trusted=self.trusted,
            session_number=self.number,
        )

    @property
    def amp_count(self) -> int:
        return self.system.live.amp_count

    @property
    def settings(self) -> Settings:
        return self.transaction.settings if self.transaction else self._settings

    @property
    def database(self) -> str:
        return self.settings.database

    @property
    def role(self) -> str | None:
        return self.settings.role

    @property
    def time_zone(self) -> tzinfo:
        return self.settings.time_zone

    @property
    def query_band(self) -> str | None:
        return self.settings.query_band

    @property
    def in_transaction(self) -> bool:
        return self.transaction is not None

    @property
    def failure_ends_transaction(self) -> bool:
        """In ANSI mode, a request that fails undoes only itself."""
        return self.autocommit or not self.ansi_mode

    def status(self) -> SessionStatus:
        return SessionStatus(
            self.name,
            self.number,
            self.user,
            self.database,
            self.ansi_mode,
            self.logon,
            self.in_transaction,
            self._text,
            self.role,
            self.query_band,
        )

    def own_tables(self) -> Sequence[Table]:
        return self.current.catalog.temporary_tables

    def databases(self) -> list[str]:
        return [database.name for database in self.current.catalog.databases.values()]

    def objects(self) -> list[ObjectSummary]:
        return summaries(self.current.catalog, self.inspected.storage)

    def load_target(self, table: str) -> Table | None:
        """The table that a load would fill, or None if its name is free."""
        context, name = self.context(), _table_name(table)
        return context.find_table(name) if context.look_up(name) else None

    def procedure_named(self, name: str) -> tuple[str, tuple[str, ...]]:
        """Its name as SQL must spell it, and the modes of its parameters."""
        try:
            found = self.context().find_kind(_table_name(name), ast.ObjectKind.PROCEDURE)
        except errors.Error:
            self.fail_unsent_request()
            raise
        assert isinstance(found, Procedure)
        return f"{quoted(found.database)}.{quoted(found.name)}", found.modes

    def scratch(self, state: Snapshot | None = None) -> "Session":
        """A session on a private copy of what is committed or its own, or of `state`."""
        if state is None:
            storage = self.system.with_changes_of(self.transaction, self.number)
            state = replace(self.current, storage=storage)
        system = System(Snapshot(state.catalog, state.storage))
        system.today, system.session_numbers = self.system.today, count(self.number)
        other = Session(system, name=self.name, ansi_mode=self.ansi_mode)
        other.user, other.autocommit = self.user, True
        other._settings = self._settings_in(state)
        other.trusted, other.clock = self.trusted, self.clock
        if self.transaction and not self.ansi_mode:  # a commit would empty its temporary tables
            other._open_transaction().depth = max(self.transaction.depth, 1)
        return other

    @contextmanager
    def same_clock(self) -> Iterator[None]:
        """The scratch sessions that are made meanwhile all start from one time of day."""
        self.clock = datetime.now()
        try:
            yield
        finally:
            self.clock = None

    def _settings_in(self, state: Snapshot) -> Settings:
        return replace(self.settings, database=state.database, ansi_dates=state.ansi_dates)

    # Requests

    def execute(self, sql: str, parameters: Sequence[Value] = ()) -> list[Result]:
        """Run one request, and give a result for each of its statements.

        The parameters are the values of its ? marks, or of its USING fields.
        """
        return self._with_cautions(sql, lambda request: request.execute(sql, parameters))

    def execute_many(
        self, sql: str, rows: Sequence[Sequence[Value]], *, every_answer: bool = False
    ) -> list[Result]:
        """Run a request for each row of parameters, all in one transaction.

        Each statement's last result comes back, with the total of its activity counts.
        With `every_answer`, a request that has a query gives the results of each row in turn.
        A procedure is called for each row in turn, and keeps its own rules on transactions.
        """

        def run(request: Request) -> list[Result]:
            run_row = partial(request.execute, sql, parsed=(parsed := parse(sql)))
            context = partial(self.context, sql)
            return run_batch(context, parsed, rows, run_row, request.load, every_answer)

        return self._with_cautions(sql, run)

    def load(self, table: str, data: TypedRows | pa.Table, definition: str = "") -> Result:
        """Insert rows in bulk, matching columns by name. `definition` creates the table first."""

        def run(request: Request) -> Result:
            assert self.transaction is not None
            if definition:
                request.execute(definition)
                self.transaction.after_ddl = False
            context, name = self.context(), _table_name(table)
            result = request.load(
                bind_load(context, writable(context.find_table(name), "INSERT", name), data)
            )
            self.transaction.after_ddl = bool(definition)
            return result

        text = f"/* A bulk load */ INSERT INTO {table}"
        return self._with_cautions(text, lambda request: [run(request)])[0]

    def request(self, text: str, work: Callable[[Request], _T]) -> _T:
        with self._turn(text):
            return self.nested_request(text, work)

    @contextmanager
    def _turn(self, text: str) -> Iterator[None]:
        """A request of the client's has one turn and one token, however many a procedure sends."""
        token = CancelToken(self.time_limit)
        with self._busy, cancellable(token), self.system.scheduler.turn():
            if self not in self.system.sessions:
                raise errors.MISUSE("The connection is closed.")
            if self._was_aborted:  # or it would go on, unaware, outside its transaction
                self._was_aborted = False
                raise errors.SESSION_ABORTED(hint="Its transaction was rolled back.")
            self._token, self._text = token, text
            try:
                yield
            finally:
                self._token = self._text = None

    def nested_request(self, text: str, work: Callable[[Request], _T]) -> _T:
        """A failure undoes the whole transaction or, in ANSI mode, only its request."""
        assert self._token is not None
        if self.clock:  # a timestamp may be a key, so it must not stand still
            self.clock += timedelta(milliseconds=1)
        transaction = self.transaction or self._open_transaction()
        transaction.token, self.last_rollback = self._token, Rollback(0, 0)
        logged = self.system.log.open(
            text, self.number, self.user, self.database, self.query_band, self.amp_count
        )
        savepoint = transaction.savepoint()
        try:
            result = self._completed(work, transaction, savepoint, logged)
        except BaseException as failure:
            error = _numbered(failure, self.user)
            if self.transaction and not (self.failure_ends_transaction or error.code in _UNDO_ALL):
                self.last_rollback = transaction.roll_back_to(savepoint)
            else:
                self._roll_back()
            logged.close(error, self.last_rollback.seconds)
            _raise_as(error, failure)
        logged.close(None)
        return result

    def _with_cautions(self, text: str, work: Callable[[Request], list[Result]]) -> list[Result]:
        return with_cautions(lambda: self._with_calls(text, work), lambda: self.current)

    def _with_calls(self, text: str, work: Callable[[Request], list[Result]]) -> list[Result]:
        """A request that may be a CALL. It only binds that, and the procedure runs after it."""

        def run(request: Request) -> tuple[Request, list[Result]]:
            request.calls = []
            return request, work(request)

        with self._turn(text):
            request, results = self.nested_request(text, run)
            for at, call in enumerate(request.calls or ()):  # one for each row of parameters
                try:
                    results = self._call(call)
                except errors.Error as error:
                    request.note_failure(error)
                    error.row = None if error.code in errors.INTERRUPTIONS else at
                    raise
        return results

    def _call(self, call: BoundCall) -> list[Result]:
        """In ANSI mode a procedure is part of one transaction, so autocommit waits for its end."""
        from tdsim.engine.procedures.calls import run_call  # loaded by the first CALL

        commits_after = self.ansi_mode and self.autocommit
        if commits_after:
            self.autocommit = False
        try:
            results = run_call(self, call)
        except BaseException as failure:
            error = _numbered(failure, self.user)
            if commits_after or self.failure_ends_transaction or error.code in _UNDO_ALL:
                self._roll_back()
            _raise_as(error, failure)
        finally:
            if commits_after:
                self.autocommit = True
        if commits_after and self.transaction:
            self.nested_request("COMMIT", lambda _: None)
        return results

    def _completed(
        self,
        work: Callable[[Request], _T],
        transaction: Transaction,
        savepoint: Savepoint,
        logged: LogEntry,
    ) -> _T:
        while True:
            try:
                result = work(request := Request(self, transaction, logged))
            except StalePlanError:
                transaction.roll_back_to(savepoint)  # it keeps its locks, and is planned again
                continue
            check_cancelled()  # past this point a commit stands
            if request.ends_transaction:
                try:
                    self._commit(transaction)
                finally:
                    self._roll_back()  # one that could not commit is undone, in either mode
            return result

    def cancel(self, reason: errors.Error | None = None) -> None:
        """Stop the request that is running or waiting. Any thread may call this."""
        if token := self._token:
            token.cancel(reason)

    # Transactions

    def _open_transaction(self) -> Transaction:
        self.transaction = Transaction(self.system, self.name, self.number, self._settings)
        return self.transaction

    def commit(self) -> None:
        """End the open transaction, if there is one, however deeply BT was nested."""

        def end(request: Request) -> None:
            request.commits = True

        if self.transaction or self._was_aborted:
            self.request("COMMIT" if self.ansi_mode else "END TRANSACTION", end)

    def _commit(self, transaction: Transaction) -> None:
        system, state = self.system, self.current
        for table in state.catalog.temporary_tables:
            if not table.preserve_rows and len(state.storage.stored(table)):
                self._empty(transaction, table)
                self.emptied_tables.emptied(table)
        shared, volatile = self._view.divided(transaction.definitions)
        system.require_unused(shared, system.committed.catalog, self.number)
        catalog = shared.applied_to(system.committed.catalog)
        storage = system.committed.storage
        if transaction.journal:
            storage = system.with_changes_of(transaction, self.number)
        system.commit(
            catalog.numbering_from(system.next_table_id) if shared.new else catalog, storage
        )
        self._view.volatile, self._settings = volatile, transaction.settings
        if self._settings.transaction_band:
            self._settings = replace(self._settings, transaction_band="")
        transaction.end()
        self.transaction = None

    def _empty(self, transaction: Transaction, table: Table) -> None:
        """A temporary table is materialized again, without rows, when it is next wanted."""
        storage = self.current.storage
        transaction.journal.append(TableRebuilt(table, storage))
        transaction.publish(storage.drop(table, None))

    def rollback(self) -> None:
        with self._busy, self.system.scheduler.turn():
            self._was_aborted = False
            self._roll_back()

    def fail_unsent_request(self) -> None:
        """Do to the transaction what a failed request does, for one that was never run."""
        if self.failure_ends_transaction:
            self.rollback()

    def _roll_back(self) -> None:
        if transaction := self.transaction:
            self.last_rollback = transaction.roll_back_to(transaction.start)
            if transaction.logged_errors:  # which are all that it now holds
                transaction.logged_errors.clear()
                try:
                    self._commit(transaction)
                finally:
                    self._roll_back()  # if they could not be saved
                return
            transaction.end()
            self.transaction = None

    def abort(self) -> None:
        """Stop its request and undo its transaction, from another session or thread."""
        self.cancel(reason := errors.SESSION_ABORTED())
        with self.system.scheduler.turn():
            if self.transaction and self._token:  # its own thread rolls it back
                self.cancel(reason)
                if waiter := self.transaction.waiter:
                    waiter.wake()
                self.system.scheduler.give_way()
            elif self.transaction:
                self._roll_back()
                self._was_aborted = True

    def commit_state(self, state: Snapshot) -> None:
        """Take up other definitions and rows altogether, as a restore does."""
        with self._busy, self.system.scheduler.turn():
            self.system.require_at_rest("Nothing can be restored")
            current = self.current
            ledger = self.system.ledger(state, self.user)
            if state.storage.amp_count == self.amp_count:
                ledger.follow(current.catalog, current.storage)
            ledger.follow(state.catalog, state.storage, within_limits=True)
            shared, volatile = self._view.divided(
                CatalogChange.between(current.catalog, state.catalog)
            )
            self.system.require_unused(shared, self.system.committed.catalog, self.number)
            catalog = shared.applied_to(self.system.committed.catalog)
            self.system.replace_state(catalog.numbering_from(state.catalog.next_id), state.storage)
            self._view.volatile, self._settings = volatile, self._settings_in(state)

    # Logging on and off

    def log_on(self, user: str = USER, *, ansi_mode: bool | None = None) -> None:
        """End the session, and begin a new one on the same system."""
        with self._busy, self.system.scheduler.turn():
            self._log_off()
            found = self.current.catalog.databases[user.lower()]
            self._begin(found.name, self.ansi_mode if ansi_mode is None else ansi_mode)
            self._settings = replace(self._settings, role=found.default_role)
            self.use_database(found.default_database or user)

    def set_mode(self, *, ansi_mode: bool) -> None:
        assert self.transaction is None
        self.ansi_mode, self.autocommit = ansi_mode, not ansi_mode

    def use_database(self, name: str) -> None:
        """Set the default database, if there is such a one, without opening a transaction."""
        if found := self.current.catalog.databases.get(name.lower()):
            self._settings = replace(self._settings, database=found.name)

    def _log_off(self) -> None:
        """Its transaction is undone, and its temporary tables go."""
        self.rollback()
        if tables := self.current.catalog.temporary_tables:
            transaction = self._open_transaction()
            self._view.volatile = NO_CHANGE
            for table in tables:
                self._empty(transaction, table)
            self._commit(transaction)

    def close(self) -> None:
        """The last session to leave closes the database file."""
        self.abort()
        with self._busy, self.system.scheduler.turn():
            if self in self.system.sessions:
                self._log_off()
                self.system.sessions.remove(self)
                if self.system.file and not self.system.sessions:
                    self.system.file.close()


_UNDO_ALL = {*errors.INTERRUPTIONS, errors.USER_ABORT.code, errors.ABORT_WITH_MESSAGE.code}


def _table_name(text: str) -> ast.ObjectName:
    match parse(f"SHOW TABLE {text}").statements:
        case (ast.Show(_, name),):
            return name
    raise errors.NO_SUCH_OBJECT(text)


def _raise_as(error: errors.Error, failure: BaseException) -> NoReturn:
    """SystemExit and its like are no failures of the request, and go on as they are."""
    if error is failure or not isinstance(failure, Exception | KeyboardInterrupt):
        raise failure
    raise error from failure


def _numbered(failure: BaseException, user: str) -> errors.Error:
    match failure:
        case errors.Error():
            return failure
        case KeyboardInterrupt():
            return errors.CANCELLED()
        case RecursionError():
            return errors.TOO_COMPLEX("it is nested too deeply.")
        case MemoryError():
            return errors.NO_MORE_SPOOL(user)
    return errors.BUG(f"{type(failure).__name__}: {failure}")
