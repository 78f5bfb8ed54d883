"""What Teradata can do, and how an engine's connections come to share one system."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any
from weakref import WeakSet

from sqlalchemy import URL, Engine, Label, Table, case, event, exc, type_coerce, types
from sqlalchemy.sql import compiler, operators

import tdsim
from tdsim import errors
from tdsim.api.alchemy.definitions import LONGEST_TEXT, NOTHING_TO_DO, DDLCompiler, TypeCompiler
from tdsim.api.alchemy.queries import SQLCompiler
from tdsim.api.alchemy.reflection import Reflection
from tdsim.api.dbapi import Connection
from tdsim.engine.dictionary.facts import RELEASE
from tdsim.syntax.keywords import RESERVED, SYNONYMS


class _Preparer(compiler.IdentifierPreparer):
    reserved_words = {word.lower() for word in (*RESERVED, *SYNONYMS)}  # noqa: RUF012


class _Unbounded(types.TypeEngine[Any]):
    """Text or bytes with no length promise to hold any value, but Teradata would cut a long one."""

    length: int | None
    longest = LONGEST_TEXT

    def bind_processor(self, dialect: Any) -> Callable[[Any], Any] | None:
        return self._checked

    def _checked(self, value: Any) -> Any:
        if not self.length and isinstance(value, str | bytes) and len(value) > self.longest:
            raise errors.TEXT_TOO_LONG(hint=f"The longest is {self.longest:,}.")
        return value


class _String(_Unbounded, types.String):
    def _checked(self, value: Any) -> Any:
        """pandas takes Decimals and mixed columns for text. Teradata would pad their numbers."""
        if type(value) in (int, float, Decimal):
            return f"{value:f}" if isinstance(value, Decimal) else str(value)
        return super()._checked(value)


class _Binary(_Unbounded, types.LargeBinary):
    longest = 2 * LONGEST_TEXT


class _Boolean(types.Boolean):
    def column_expression(self, column: Any) -> Any:
        """A condition is no value in Teradata, so it can be selected only through a CASE."""
        inner = column.element if isinstance(column, Label) else column
        operator = getattr(inner, "operator", None)
        if operator is operators.exists:
            return type_coerce(case((inner, 1), else_=0), types.Boolean)
        if operator is operators.inv or (operator and operators.is_boolean(operator)):
            return type_coerce(case((inner, 1), (~inner, 0)), types.Boolean)
        return column


class TdsimDialect(Reflection):
    name = driver = "tdsim"
    statement_compiler = SQLCompiler
    ddl_compiler = DDLCompiler
    type_compiler_cls = TypeCompiler
    preparer = _Preparer
    colspecs = {  # noqa: RUF012
        types.Boolean: _Boolean,
        types.Enum: types.Enum,
        types.LargeBinary: _Binary,
        types.String: _String,
    }
    construct_arguments = [  # noqa: RUF012
        (
            Table,
            {
                "primary_index": None,
                "unique_primary_index": False,
                "partition_by": None,
                "multiset": True,
            },
        )
    ]

    default_paramstyle = "qmark"
    max_identifier_length = 128
    cte_follows_insert = True
    supports_statement_cache = True
    supports_native_decimal = True
    supports_comments = True
    supports_default_values = True
    supports_empty_insert = False
    supports_identity_columns = True
    supports_multivalues_insert = False

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._first: Connection | None = None  # it keeps the system up while the pool is empty
        self._starting = threading.Lock()
        self._undone: WeakSet[Any] = WeakSet()  # sessions whose changes a failure rolled back

    @classmethod
    def import_dbapi(cls) -> Any:
        return tdsim

    @classmethod
    def engine_created(cls, engine: Engine) -> None:
        event.listen(engine, "engine_disposed", cls._free_the_file)

    @staticmethod
    def _free_the_file(engine: Engine) -> None:
        dialect = engine.dialect
        assert isinstance(dialect, TdsimDialect)
        if (first := dialect._first) and first._open_session().system.file:
            dialect._first = None
            first.close()

    def create_connect_args(self, url: URL) -> Any:
        if url.host or url.username or url.port or url.query.keys() - {"amps", "mode"}:
            raise exc.ArgumentError("The URL is tdsim:// or tdsim:///FILE, with ?amps=N&mode=ansi.")
        options: dict[str, Any] = dict(url.query, database=url.database or None)
        if str(options.get("amps")).isdecimal():
            options["amps"] = int(options["amps"])
        return (), options

    def connect(self, *arguments: Any, **options: Any) -> Any:
        with self._starting:
            self._first = self._first or tdsim.connect(*arguments, **options)
            return self._first.session()

    def on_connect(self) -> Callable[[Connection], None]:
        return lambda connection: setattr(connection, "autocommit", False)

    def _get_server_version_info(self, connection: Any) -> tuple[int, ...]:
        return tuple(map(int, RELEASE.split(".")))

    def is_disconnect(self, error: Any, connection: Any, cursor: Any) -> bool:
        return isinstance(error, tdsim.InterfaceError) and "connection is closed" in error.message

    def do_execute(self, cursor: Any, statement: str, parameters: Any, context: Any = None) -> None:
        """Teradata lets nothing follow DDL in a transaction, so DDL commits."""
        if statement == NOTHING_TO_DO:
            return
        with self._noting_rollback(cursor):
            cursor.execute(statement, parameters)
        transaction = cursor.connection._open_session().transaction
        if transaction and transaction.after_ddl:
            self.do_commit(cursor.connection)

    def do_executemany(
        self, cursor: Any, statement: str, parameters: Any, context: Any = None
    ) -> None:
        with self._noting_rollback(cursor):
            cursor.executemany(statement, parameters)

    @contextmanager
    def _noting_rollback(self, cursor: Any) -> Iterator[None]:
        """A failure can undo the whole transaction, which SQLAlchemy believes to be still open."""
        session = cursor.connection._open_session()
        has_changes = bool(session.transaction and session.transaction.journal)
        try:
            yield
        except errors.Error:
            if has_changes and not session.transaction and not session.autocommit:
                self._undone.add(session)
            raise

    def do_commit(self, connection: Any) -> None:
        if connection._session in self._undone:
            self.do_rollback(connection)
            raise exc.InvalidRequestError(
                "Nothing was committed: an earlier failure rolled back this transaction's changes."
            )
        super().do_commit(connection)

    def do_rollback(self, connection: Any) -> None:
        self._undone.discard(connection._open_session())
        super().do_rollback(connection)

    def do_execute_no_params(self, cursor: Any, statement: str, context: Any = None) -> None:
        self.do_execute(cursor, statement, (), context)

    def do_savepoint(self, connection: Any, name: str) -> None:
        raise exc.InvalidRequestError("Teradata has no savepoints.")

    # Locks make every transaction serializable.

    def get_isolation_level_values(self, connection: Any) -> Any:
        return ["SERIALIZABLE", "AUTOCOMMIT"]

    def get_isolation_level(self, connection: Any) -> Any:
        return "SERIALIZABLE"

    def set_isolation_level(self, connection: Any, level: str) -> None:
        connection.autocommit = level == "AUTOCOMMIT"

    def detect_autocommit_setting(self, connection: Any) -> bool:
        return bool(connection.autocommit)
