"""The driver's connection and cursor, over a session. A host name only chooses a system.

The engine and Arrow are imported on first use, which keeps the import of the driver quick.
"""

from __future__ import annotations

import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from tdsim import errors
from tdsim.api import dbapi
from tdsim.api.cursors import BaseCursor
from tdsim.api.driver.exceptions import as_the_driver_fails
from tdsim.api.driver.settings import read_logon
from tdsim.api.rows import Row, describe, plain_values, rows_of, sql_text
from tdsim.version import __version__

if TYPE_CHECKING:
    from tdsim.api.driver.escapes import Translation
    from tdsim.engine.result import Result, ResultColumn
    from tdsim.engine.system import System

_ACTIVITY_TYPES = {"SELECT": 1, "INSERT": 2, "UPDATE": 3, "DELETE": 5}
_systems: dict[str, System] = {}
_starting = threading.Lock()


def system_at(host: str) -> System:
    """It starts when its name is first used, and lasts as long as the program."""
    from tdsim.engine.system import System

    with _starting:
        if host.lower() not in _systems:
            _systems[host.lower()] = System.start()
        return _systems[host.lower()]


class TeradataConnection:
    def __init__(self, sConnectParams: str | None = None, **parameters: object) -> None:
        from tdsim.engine.session import Session
        from tdsim.syntax.keywords import quoted

        with as_the_driver_fails(0):
            logon = read_logon(sConnectParams, parameters)
            session = Session(system_at(logon.host), ansi_mode=logon.ansi_mode)
            if (user := session.current.catalog.user_for(logon.user)) != session.user:
                session.log_on(user)
            session.autocommit = True
            try:
                if logon.database:
                    session.execute(f"DATABASE {quoted(logon.database.strip(chr(34)))}")
            except errors.Error:
                session.close()
                raise
        self._own, self._logon, self._number = dbapi.Connection(session), logon, session.number
        self._warnings = ""  # of the last request
        self._busy = threading.Lock()  # threads share the session, but each has its own timeout

    @property
    def autocommit(self) -> bool:
        with self._failing():
            return self._own.autocommit

    @autocommit.setter
    def autocommit(self, on: bool) -> None:
        with self._failing():
            self._own.autocommit = on

    def cursor(self) -> TeradataCursor:
        with self._failing():
            self._own._open_session()
        return TeradataCursor(self)

    def commit(self) -> None:
        with self._failing():
            self._own.commit()

    def rollback(self) -> None:
        with self._failing():
            self._own.rollback()

    def cancel(self) -> None:
        with self._failing():
            self._own.cancel()

    def nativeSQL(self, request: str) -> str:
        """The request as the database would get it."""
        with self._failing():
            return self._translated(request).sql

    def close(self) -> None:
        with self._failing():
            self._own.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _failing(self) -> AbstractContextManager[None]:
        return as_the_driver_fails(self._number)

    def _translated(self, request: str) -> Translation:
        from tdsim.api.driver.escapes import Translation

        return Translation(self._logon.settings, self._connection_function).of(sql_text(request))

    def _connection_function(self, name: str) -> str | None:
        from tdsim.engine.dictionary.facts import RELEASE

        if name == "teradata_connected":
            return str(self._own._session is not None).lower()
        session = self._own._open_session()
        if name in ("teradata_autocommit_on", "teradata_autocommit_off"):
            self._own.autocommit = name.endswith("on")
            return ""
        answers = {
            "amp_count": session.amp_count,
            "autocommit": str(session.autocommit).lower(),
            "database_version": RELEASE,
            "driver_version": __version__,
            "get_errors": "",  # a batch stores all its rows or fails, so none is set aside
            "get_warnings": self._warnings,
            "logon_sequence_number": "",  # only the sessions of a FastLoad or FastExport have one
            "provide(default_connection)": "false",
            "provide(java_charset_name)": "UTF8",
            "provide(original_hostname)": self._logon.host,
            "provide(session_charset_code)": 191,
            "provide(session_charset_name)": "UTF8",
            "provide(transaction_mode)": "ANSI" if session.ansi_mode else "TERA",
            "session_number": session.number,
        }
        answer = answers.get(name.removeprefix("teradata_"))
        return None if answer is None else str(answer)

    def _send(self, request: Translation, rows: Sequence[Row]) -> list[Result]:
        session = self._own._open_session()
        with self._busy:
            session.time_limit, self._warnings = request.settings.timeout or None, ""
            if rows[1:]:
                results = session.execute_many(request.sql, rows, every_answer=True)
            else:
                results = session.execute(request.sql, *rows)
            self._warnings = "\n".join(result.note for result in results if result.note)
        return results


def factory(
    sConnectParams: str | None = None, **parameters: object
) -> Callable[[], TeradataConnection]:
    return partial(TeradataConnection, sConnectParams, **parameters)


class TeradataCursor(BaseCursor[list[Any]]):
    """Rows are lists, and a statement without an answer has none to fetch, which is no error."""

    def __init__(self, connection: TeradataConnection) -> None:
        self.connection = connection
        self._take([], [])

    @property
    def description(self) -> list[list[Any]] | None:
        return [list(describe(column)) for column in self._columns] or None

    @property
    def columntypename(self) -> list[str] | None:
        return list(map(_type_name, self._columns)) or None

    @property
    def rowcount(self) -> int:
        return -1 if self._result is None else self._result.count

    @property
    def activityname(self) -> str | None:
        return None if self._result is None else self._result.activity.title()

    @property
    def activitytype(self) -> int | None:
        if self._result is None:
            return None
        with self.connection._failing():
            if (activity := self._result.activity) not in _ACTIVITY_TYPES:
                raise errors.NOT_SIMULATED(f"the activitytype of {activity}")
        return _ACTIVITY_TYPES[activity]

    def execute(
        self, sOperation: str, params: Any = None, ignoreErrors: int | Sequence[int] | None = None
    ) -> Self:
        """The parameters are one row, or a batch of rows."""
        is_listed = isinstance(params, list | tuple)
        if is_listed and params and not isinstance(params[0], list | tuple):
            params = [params]
        return self._execute(sOperation, None if is_listed and not params else params, ignoreErrors)

    def executemany(
        self, sOperation: str, seqOfParams: Any, ignoreErrors: int | Sequence[int] | None = None
    ) -> Self:
        return self._execute(sOperation, seqOfParams, ignoreErrors)

    def callproc(self, sProcName: str, params: Sequence[Any] | None = None) -> Self:
        """The first answer has the INOUT values. A procedure with an OUT one needs `execute`."""
        return self.execute(f"CALL {sProcName}({', '.join('?' * len(params or ()))})", params)

    def fetchmany(self, nDesiredRowCount: int | None = None) -> list[list[Any]]:
        with self.connection._failing():
            return super().fetchmany(nDesiredRowCount)

    def nextset(self) -> bool | None:
        self._fetch(0)
        if not self._later:
            return None
        self._stand_on(*self._later.popleft())
        return True

    def close(self) -> None:
        self._closed = True
        self._take([], [])

    def _execute(self, text: str, batch: Any, ignored: int | Sequence[int] | None) -> Self:
        self._fetch(0)
        self._take([], [])
        with self.connection._failing():
            codes = ignored if isinstance(ignored, list | tuple | set | frozenset) else [ignored]
            if ignored is not None and not all(isinstance(code, int) for code in codes):
                raise errors.MISUSE("ignoreErrors takes an error's number, or a list of them.")
            try:
                self._run(self.connection._translated(text), batch)
            except errors.Error as error:
                if error.code not in codes:
                    raise
        return self

    def _run(self, request: Translation, batch: Any) -> None:
        from tdsim.api.driver import transfer
        from tdsim.engine.result import Activity, Result
        from tdsim.executor.profile import Profile

        if request.is_native:
            nothing = Result(Activity.SELECT, 0, (), Profile())
            results = [transfer.text_result(nothing, "NativeSQL", request.sql)]
        elif (rows := _parameter_rows(request, batch)) or not (batch is not None or request.reads):
            results = self.connection._send(request, rows)
        else:
            results = [Result(Activity.NO_EFFECT, 0, (), Profile())]  # a batch of no rows
        if request.writes:
            answers = [result for result in results if result.columns]
            transfer.write_csv(request.writes, answers, request.settings)
            self._take(results, [replace(result, columns=()) for result in results])
        else:
            self._take(results, [transfer.as_sent(result, request.settings) for result in results])

    def _take(self, results: Sequence[Result], as_sent: Sequence[Result]) -> None:
        self._later = deque(zip(results, as_sent, strict=True))
        self._stand_on(*(self._later.popleft() if results else (None, None)))

    def _stand_on(self, result: Result | None, as_sent: Result | None) -> None:
        """Columns are described by their own types, though some are sent as text."""
        self._result, self._columns = as_sent, result.columns if result else ()
        self._rows: Iterator[Row] = rows_of(as_sent) if as_sent and as_sent.columns else iter(())

    def _fetch(self, most: int | None) -> list[list[Any]]:
        if self._closed or self.connection._own._session is None:
            with self.connection._failing():
                raise errors.MISUSE(f"The {'cursor' if self._closed else 'connection'} is closed.")
        return list(map(list, islice(self._rows, most)))


def _parameter_rows(request: Translation, batch: Any) -> list[Row]:
    from tdsim.api.driver import transfer
    from tdsim.api.frames import from_frame, is_pandas_frame

    if request.reads:
        if batch is not None:
            raise errors.MISUSE("The parameters come from a file or from the program, not both.")
        batch = transfer.read_rows(*request.reads, request.sql, request.settings)
    elif is_pandas_frame(batch):
        batch = transfer.table_rows(from_frame(batch.reset_index(drop=True)))
    elif batch is None:
        return []
    if isinstance(batch, Mapping | str | bytes) or not isinstance(batch, Iterable):
        raise errors.MISUSE("Parameters must be a list of values, or a list of such lists.")
    rows = [tuple(plain_values(row)) for row in batch]
    for at, kind in request.parameter_types.items():
        if kind.upper().startswith("PERIOD"):
            rows = [
                (*r[: at - 1], *map(transfer.period_text, r[at - 1 : at]), *r[at:]) for r in rows
            ]
    return rows


def _type_name(column: ResultColumn) -> str:
    """Without sizes: DECIMAL, INTERVAL DAY TO SECOND, PERIOD(DATE)."""
    return re.sub(r"\([\d*, ]+\)", "", str(column.type))
