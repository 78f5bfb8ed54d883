"""PEP 249's connection and cursor, over a session.

The engine and Arrow are imported on first use, which keeps `import tdsim` quick.
"""

from __future__ import annotations

import datetime
import os
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tdsim import errors
from tdsim.api.cursors import BaseCursor
from tdsim.api.rows import ColumnDescription, Row, describe, plain_values, rows_of, sql_text

if TYPE_CHECKING:
    import pyarrow as pa

    from tdsim.api.frames import Frame
    from tdsim.api.scripts import Output, ScriptRunner
    from tdsim.engine.result import Result
    from tdsim.engine.session import Session


class _TypeGroup:
    """Equal to each type code in the group."""

    def __init__(self, *codes: type) -> None:
        self._codes = codes

    def __eq__(self, other: object) -> bool:
        return other is self or other in self._codes

    def __hash__(self) -> int:
        return hash(self._codes)


STRING = _TypeGroup(str)
BINARY = _TypeGroup(bytes)
NUMBER = _TypeGroup(int, Decimal, float)
DATETIME = _TypeGroup(datetime.date, datetime.time, datetime.datetime)
ROWID = _TypeGroup()  # no query returns a row id

Binary = bytes
Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
DateFromTicks = datetime.date.fromtimestamp
TimestampFromTicks = datetime.datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()


def connect(
    database: str | os.PathLike[str] | None = None, amps: int | None = None, mode: str = "teradata"
) -> Connection:
    """Start a system of `amps` AMPs, in memory or on a database file, and connect to it.

    Without `amps`, a file has those that it last had, and a new system has 8.
    """
    from tdsim.engine.session import Session
    from tdsim.engine.system import System

    if not isinstance(database, str | os.PathLike | None):
        raise errors.MISUSE(f"The database is a path or None, not {type(database).__name__}.")
    ansi_mode = _is_ansi(mode)
    in_memory = database is None or database == ":memory:"  # sqlite3's spelling of None
    system = System.start(amps, None if in_memory else Path(database or ""))
    for note in system.file.notes if system.file else ():
        warnings.warn(note, stacklevel=2)
    return Connection(Session(system, ansi_mode=ansi_mode))


def _is_ansi(mode: object) -> bool:
    if not isinstance(mode, str) or mode.lower() not in ("teradata", "ansi"):
        raise errors.MISUSE(f"The mode is 'teradata' or 'ansi', not {mode!r}.")
    return mode.lower() == "ansi"


def _log_off_abandoned(session: Session) -> None:
    """Others might wait for ever for the locks of a connection that was dropped unclosed.

    The collector can run in the middle of a request, so this queues for a turn in a new thread.
    """
    if session.transaction and session.system.sessions[1:]:
        threading.Thread(target=session.close, daemon=True).start()


class Connection:
    """One session. Threads that share it take turns, so give each a `session()` of its own."""

    def __init__(self, session: Session) -> None:
        self._session: Session | None = session
        self._runner: ScriptRunner | None = None
        weakref.finalize(self, _log_off_abandoned, session).atexit = False

    def session(self, mode: str | None = None) -> Connection:
        """Another connection to the same system, in this one's mode unless another is given."""
        from tdsim.engine.session import Session

        own = self._open_session()
        return Connection(
            Session(own.system, ansi_mode=own.ansi_mode if mode is None else _is_ansi(mode))
        )

    def copy(self) -> Connection:
        """A connection to a new system, in memory, that starts with all that is committed here."""
        from tdsim.engine.session import Session

        own = self._open_session()
        other = Session(own.system.copy(), ansi_mode=own.ansi_mode)
        other.use_database(own.database)
        return Connection(other)

    def run(self, script: str, *, stop_on_error: bool = True) -> Output:
        """Run SQL and dot commands as the shell does, and give what it would show.

        The first failure is raised, or without `stop_on_error` is only one more thing shown.
        """
        output = self._script_runner().run(sql_text(script), stop_on_error)
        if stop_on_error and output.errors:
            raise output.errors[0]
        return output

    def _script_runner(self) -> ScriptRunner:
        from tdsim.api.scripts import ScriptRunner

        session = self._open_session()
        self._runner = self._runner or ScriptRunner(session)
        return self._runner

    @property
    def autocommit(self) -> bool:
        """Whether each request outside BT ... ET commits. To turn it on commits what is open."""
        return self._open_session().autocommit

    @autocommit.setter
    def autocommit(self, on: bool) -> None:
        session = self._open_session()
        if not isinstance(on, bool):
            raise errors.MISUSE(f"autocommit is True or False, not {on!r}.")
        if on and not session.autocommit:
            session.commit()
        session.autocommit = on

    def cancel(self) -> None:
        """From any thread, stop the request that is running or waiting, with error 3110."""
        self._open_session().cancel()

    def cursor(self) -> Cursor:
        self._open_session()
        return Cursor(self)

    def commit(self) -> None:
        """End the open transaction, if there is one, however deeply BT was nested."""
        self._open_session().commit()

    def rollback(self) -> None:
        """Abandon the open transaction, if there is one."""
        self._open_session().rollback()

    def load(
        self,
        table: str,
        source: Frame | str | os.PathLike[str],
        *,
        delimiter: str | None = None,
        skip: int = 0,
        header: bool | None = None,
        dates: str | None = None,
        decimal: str | None = None,
        null: str | Sequence[str] = (),
        text: str | Sequence[str] = (),
        encoding: str = "UTF-8",
        guard: bool = True,
        blanks: str | None = None,
    ) -> int:
        """Add a data frame's or a file's rows to `table`, and say how many went in.

        The table is created if there is none. Each value is kept, or the load is refused.
        """
        from tdsim.api.frames import from_frame
        from tdsim.engine.files.loads import load
        from tdsim.engine.files.options import Options

        session = self._open_session()
        if not isinstance(table, str):
            raise errors.MISUSE("load() takes the table's name first, and then the source.")
        data = Path(source) if isinstance(source, str | os.PathLike) else from_frame(source)
        null, text = ([given] if isinstance(given, str) else given for given in (null, text))
        options = Options(
            delimiter, skip, header, dates, decimal, null, text, encoding, guard, blanks
        )
        return load(session, table, data, options).result.count

    def close(self) -> None:
        if self._session is not None:
            self._session.close()
        self._session = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_session(self) -> Session:
        if self._session is None:
            raise errors.MISUSE("The connection is closed.")
        return self._session


class Cursor(BaseCursor[Row]):
    """Runs requests. Rows are tuples."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._count: int
        self._fetched: int
        self._rows: Iterator[Row] | None
        self.lastrowid: int | None  # what an identity column gave to the one row just inserted
        self._take([])

    @property
    def connection(self) -> Connection:
        return self._connection

    @property
    def description(self) -> tuple[ColumnDescription, ...] | None:
        if self._result is None or not self._result.columns:
            return None
        return tuple(map(describe, self._result.columns))

    @property
    def rowcount(self) -> int:
        """The activity count, for SELECT too; -1 if nothing has run."""
        return self._count

    def execute(self, operation: str, parameters: Sequence[Any] | None = None) -> Self:
        """Run one request, with a value in `parameters` for each `?`."""
        session = self._open_session()
        self._take([])
        self._take(session.execute(sql_text(operation), plain_values(parameters)))
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Sequence[Any]]) -> Self:
        """Run a request once for each set of parameters. If one run fails, none takes effect."""
        session = self._open_session()
        self._take([])
        if not isinstance(seq_of_parameters, Iterable):
            raise errors.MISUSE("executemany() takes rows of parameters.")
        rows = list(map(plain_values, seq_of_parameters))
        try:
            self._take(session.execute_many(sql_text(operation), rows))
        except errors.Error as error:
            if error.row is not None:
                error.add_note(f"It came from row {error.row + 1:,} of the parameters.")
            raise
        self._count = max(self.rowcount, 0)
        return self

    def callproc(self, procname: str, parameters: Sequence[Any] = ()) -> Row:
        """CALL a procedure with a value for each parameter; any will do for an OUT one.

        They come back with the new values of the OUT and INOUT ones. The cursor then stands on
        the first result set, if there is one.
        """
        session, values = self._open_session(), list(plain_values(parameters))
        self._take([])
        name, modes = session.procedure_named(sql_text(procname))
        marks = ", ".join("?" * len(values))
        own, *result_sets = session.execute(f"CALL {name}({marks})", values)
        returned = (at for at, mode in enumerate(modes) if mode != "IN")
        for at, value in zip(returned, next(own.rows(), ()), strict=True):
            values[at] = value
        self._take(result_sets or [own])
        return tuple(values)

    def fetch_arrow_table(self) -> pa.Table:
        """The rows that are left, without making Python objects of them."""
        from tdsim.api.frames import to_arrow_table

        self._fetch(0)
        assert self._result is not None
        table = to_arrow_table(self._result).slice(self._fetched)
        self._rows, self._fetched = iter(()), self._fetched + len(table)
        return table

    def nextset(self) -> bool | None:
        """Move to the next statement's result, or a procedure's result set; None at the end."""
        self._open_session()
        if self.rowcount < 0:
            raise errors.MISUSE("There is no next result: no request has succeeded.")
        if not self._later_results:
            return None
        self._stand_on(self._later_results.popleft())
        return True

    def close(self) -> None:
        """The count and the generated key stay, since SQLAlchemy reads them afterwards."""
        self._closed, kept = True, (self._count, self.lastrowid)
        self._take([])
        self._count, self.lastrowid = kept

    def _take(self, results: list[Result]) -> None:
        if results[1:] and results[0].activity == "CALL" and not results[0].columns:
            results = results[1:]  # with no OUT values to fetch, the result sets come first
        self._later_results = deque(results[1:])
        self._stand_on(results[0] if results else None)

    def _stand_on(self, result: Result | None) -> None:
        self._result = result
        self._count = -1 if result is None else result.count
        self.lastrowid = result.generated_key if result and result.count == 1 else None
        self._fetched = 0
        self._rows = rows_of(result) if result and result.columns else None

    def _fetch(self, most: int | None) -> list[Row]:
        self._open_session()
        if self._rows is None:
            raise errors.MISUSE("There is nothing to fetch: the last statement was not a query.")
        rows = list(islice(self._rows, most))
        self._fetched += len(rows)
        return rows

    def _open_session(self) -> Session:
        if self._closed:
            raise errors.MISUSE("The cursor is closed.")
        return self._connection._open_session()
