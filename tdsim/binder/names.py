"""What a request is bound against, and what the names in it stand for."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import TypeVar

from tdsim import errors
from tdsim.binder.star_expansion import without_stars
from tdsim.binder.stored_text import parsed_as
from tdsim.binder.time_zones import as_written, converted_in_zone
from tdsim.catalog.dictionary import USER, Catalog, Database, Object, gives_way, is_volatile
from tdsim.catalog.objects import (
    TYPE_LIBRARY,
    DistinctType,
    Procedure,
    SqlFunction,
    StoredText,
    View,
)
from tdsim.catalog.tables import Alteration, ColumnDefinition, Lifetime, Positions, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import INTEGER, DataType, Kind, varchar
from tdsim.datatypes.values import Value
from tdsim.expressions.build import cast, clock, literal
from tdsim.expressions.cautions import watch_for_cut
from tdsim.expressions.library import query_bands
from tdsim.expressions.nodes import Expr, Literal, Parameter
from tdsim.plan.locks import LockingModifier, Severity
from tdsim.plan.logical import Query
from tdsim.syntax import nodes as ast
from tdsim.syntax.syntax_errors import type_hint

Stored = TypeVar("Stored", bound=StoredText)

FIRST_SESSION = 1001
_ANY_NAME = replace(varchar(128), unicode=True)
CLOCKS = ("TIME", "CURRENT_TIME", "CURRENT_TIMESTAMP")
SESSION_VALUES = (
    "USER",
    "DATABASE",
    "SESSION",
    "GETQUERYBAND",
    "CURRENT_DATE",
    "ROLE",
    "ACCOUNT",
    "PROFILE",
    *CLOCKS,
)

# One stored row cannot give these a value, so no CHECK, partitioning or statistic may use them.
NOT_OF_ONE_ROW = ast.AnySubquery | ast.AggregateCall | ast.WindowCall | ast.Parameter | ast.Variable
# Teradata's dictionary views. One that tdsim lacks is not simulated, as against misspelt.
_OTHER_DBC_VIEWS = (
    "(TableSize|DiskSpace|AllSpace|AMPUsage|.*Stats|QryLog.*|DBQL.*|SessionInfo|LogOnOff|Users"
    "|Children|Role.*|.*Rights|TVM|Dbase|TVFields|Triggers|JoinIndices|.*Constraints|All_RI_.*"
    "|Databases|Tables|Columns.*|Indices|ResUsage.*|ResS.*View|Profile.*|Zone.*|Functions|Macros"
    "|ObjectUsage|.*UseCount|AccountInfo|TableText|RI_.*|AccessLog|Maps|Software_Event_Log"
    "|Tables[23]|ErrorTbls|ExternalSPs|Show.*Checks|Events.*|Journals|LogonRules|SecurityDefaults"
    "|RestrictedWords|UDT.*)V?X?"
)
_ANSI_DATE = "YYYY-MM-DD"


@dataclass(frozen=True)
class OpenView:
    """A view's query, with the context in which to bind it."""

    name: str
    context: "Context"
    query: ast.Query
    columns: tuple[str, ...]
    check_option: bool
    locks: tuple[ast.LockRequest, ...]

    @property
    def stored(self) -> View:
        view = self.context.within[-1]
        assert isinstance(view, View)
        return view

    @property
    def stored_as(self) -> tuple[str, str]:
        return self.stored.database, self.stored.name


@dataclass(frozen=True)
class ViewLocks:
    """What the views of a statement ask for, gathered as they are opened."""

    asked: list[LockingModifier] = field(default_factory=list)
    read_outside: list[Table] = field(default_factory=list)  # where no view's modifier applies

    def modifiers(self) -> Iterator[LockingModifier]:
        """A table has one lock, so a view's ACCESS must not make another read of it dirty."""
        yield from self.asked
        for table in self.read_outside if self.asked else ():
            if {each.severity for each in self.asked if each.covers(table)} == {Severity.ACCESS}:
                yield LockingModifier(table, Severity.READ, nowait=False, rows_only=True)


@dataclass(frozen=True)
class Consulted:
    """What binding a request has asked for, so that the request cache can tell what spoils it."""

    names: set[str] = field(default_factory=set)  # of objects, in lower case
    session_values: dict[tuple[str, int | None], Expr] = field(default_factory=dict)


@dataclass(frozen=True)
class Context:
    catalog: Catalog
    database: str
    text: str = ""
    # A specific plan is given values, and serves those alone. A generic plan is given Parameter
    # nodes, and serves any. A procedure's values come with their types.
    parameters: Sequence[Value | Literal | Parameter] = ()
    peeks: bool = True  # at CURRENT_DATE and the like, which are otherwise Parameter nodes too
    consulted: Consulted | None = None  # if the plan may be cached
    session_number: int = FIRST_SESSION
    view_locks: ViewLocks = field(default_factory=ViewLocks)
    inside_locks: tuple[LockingModifier, ...] = ()  # those of the views that led here
    now: datetime = field(default_factory=datetime.now)  # the system's clock, taken to be in UTC
    ansi_dates: bool = False
    time_zone: tzinfo = UTC
    ansi_mode: bool = False  # text minds case and is never cut, and tables are MULTISET
    in_design: bool = False  # in a join index, a partitioning or a statistic
    lenient: bool = False  # in a definition that an earlier tdsim stored: see strictness.py
    in_check: bool = False
    with_rowids: bool = False  # for an updatable cursor, which finds its row again by ROWID
    amp_count: int = 1  # for HASHAMP() in an amount of space
    user: str = USER  # who is logged on
    role: str | None = None  # the session's current role
    query_band: str | None = None
    owner: str | None = None  # in a view, macro or trigger: its database, whose rights then count
    authorized: tuple[str, ...] = ()  # in a procedure: those whose rights count, if not the user
    trusted: bool = False  # no right is checked: the work is the system's own
    variables: Mapping[str, Expr] = field(default_factory=dict)  # by lower-case name
    bare_variables: bool = False  # in a procedure or function, a variable needs no colon
    within: tuple[StoredText, ...] = ()  # the views and macros that led here
    session_database: str | None = None  # inside those, where `database` is their own
    # In a trigger, by lower-case name. Its transition rows are variables, such as "new_row.price".
    transition_tables: Mapping[str, Callable[[object], Query]] = field(default_factory=dict)

    @property
    def settings(self) -> Hashable:
        """All that can make one text mean two things in one catalog, at the top of a request."""
        rights = self.user, self.role, self.authorized, self.trusted
        modes = self.ansi_mode, self.ansi_dates, self.lenient, self.with_rowids
        return self.database, rights, modes, self.time_zone, str(self.time_zone), self.query_band

    @property
    def today(self) -> date:
        return self._local_now.date()

    @property
    def _local_now(self) -> datetime:
        if self.time_zone is UTC:
            return self.now.replace(tzinfo=UTC)
        local = self.now.replace(tzinfo=UTC).astimezone(self.time_zone)
        return local.replace(tzinfo=timezone(local.utcoffset() or timedelta()))

    @property
    def strict_text(self) -> bool:
        """Whether text that is too long is an error. Physical design never fails a statement."""
        return self.ansi_mode and not self.in_design

    @property
    def in_table_definition(self) -> bool:
        return self.in_design or self.in_check

    @property
    def acting_user(self) -> str:
        """Who creates and grants: in a procedure, not always the user who called it."""
        return self.authorized[0] if self.authorized else self.user

    # Values

    def in_default_case(self, expr: Expr) -> Expr:
        """A constant, or text that was made from other types, minds case as the mode says."""
        if not (self.ansi_mode and expr.type.is_text):
            return expr
        kind = replace(expr.type, case_specific=True)
        return replace(expr, type=kind) if isinstance(expr, Literal) else cast(expr, kind)

    def parameter(self, position: int, name: str = "?") -> Expr:
        """A ? mark, or a field of USING."""
        if position >= len(self.parameters):  # as in a load job, whose fields go by name
            raise errors.PARAMETER_COUNT(hint="Nothing gives this ? a value.")
        value = self._given(position)
        given = replace(value, name=name) if isinstance(value, Parameter) else value
        return as_written(given, self.time_zone)

    def value_of(self, parameter: Parameter) -> Expr:
        """What a generic plan is given when it runs in this context."""
        value = self.current(parameter.name, parameter.number)
        if value is None:
            assert parameter.number is not None
            value = self._given(parameter.number)
        return cast(value, parameter.type)

    def _given(self, position: int) -> Literal | Parameter:
        value = self.parameters[position]
        return value if isinstance(value, Literal | Parameter) else literal(value)

    def session_value(self, node: ast.Operation) -> Expr | None:
        match node.args:
            case ():
                return self._session_value(node.name, None)
            case (ast.Constant(int(precision)),):
                return self._session_value(node.name, precision)
        return None

    def _session_value(self, name: str, precision: int | None) -> Expr | None:
        value = self.current(name, precision)
        if value and self.peeks and self.consulted:
            self.consulted.session_values[name, precision] = value
        if value and value.type.zoned and self.lenient:  # it was written for a clock without a zone
            value = cast(value, replace(value.type, zoned=False))
        if value is None or self.peeks:
            return value
        is_name = value.type.is_text and value.type.length <= _ANY_NAME.length
        return Parameter(name, _ANY_NAME if is_name else value.type, precision)

    def current(self, name: str, precision: int | None) -> Expr | None:
        """The value of one of SESSION_VALUES."""
        match name:
            case "USER" | "DATABASE":
                database = self.session_database or self.database
                return self.in_default_case(literal(self.user if name == "USER" else database))
            case "ROLE":
                return literal(self.role) if self.role else Literal(None, varchar(128))
            case "ACCOUNT":
                account = self.catalog.databases.get(self.user.lower(), Database(USER)).account
                return self.in_default_case(literal(account))
            case "GETQUERYBAND":
                return Literal(self.query_band or "", query_bands.TYPE)
            case "PROFILE":  # no user has one
                return Literal(None, varchar(128))
            case "SESSION":
                return Literal(self.session_number, INTEGER)
            case "CURRENT_DATE":
                return literal(self.today)
            case _ if name in CLOCKS:
                return clock(name, precision, self._local_now)
        return None

    def default_of(self, column: ColumnDefinition) -> Expr | None:
        if wanted := column.session_default:
            precision = wanted.precision
            if wanted.name == "CURRENT_TIMESTAMP" and precision is None and column.type.is_datetime:
                precision = column.type.fraction
            value = self._session_value(wanted.name, precision)
            return value and self.assigned(self.in_date_form(value), column.type)
        return column.default

    def assigned(self, value: Expr, kind: DataType, receiver: str = "what receives it") -> Expr:
        """A value in the type of the column, parameter or variable that receives it."""
        watch_for_cut(value, kind, receiver)
        return cast(converted_in_zone(value, kind, self.time_zone), kind, strict=self.strict_text)

    def variable(self, name: ast.Name) -> Expr:
        if value := self.variables.get(name.text.lower()):
            return value
        hint = errors.near_name(name.text, self.variables)
        hint = hint or ("DECLARE it." if self.bare_variables else None)
        hint = hint or "USING, a macro's parameters, or a load's DEFINE or .FIELD must declare it."
        raise errors.NO_SUCH_PARAMETER(name.text, span=name.span, hint=hint)

    def resolve_type(self, attributes: ast.Attributes) -> ast.Attributes:
        if name := attributes.type_name:
            attributes = replace(attributes, type=self.find_type(name).type, type_name=None)
        kind = attributes.type
        if self.ansi_dates and kind and kind.kind is Kind.DATE and not kind.format:
            attributes = replace(attributes, type=replace(kind, format=_ANSI_DATE))
        if self.ansi_mode and kind and kind.is_text and not kind.distinct:
            attributes = replace(attributes, type=replace(kind, case_specific=True))
        return attributes

    def in_date_form(self, expr: Expr) -> Expr:
        kind = expr.type
        if self.ansi_dates and (kind.element or kind).kind is Kind.DATE and not kind.format:
            return cast(expr, replace(kind, format=_ANSI_DATE))
        return expr

    # Objects

    def alteration(self, of: Table | Database) -> Alteration:
        """What to record when this request changes a definition."""
        return Alteration(self.user, datetime.now(), of.altered.version + 1 if of.altered else 2)

    def find_database(self, name: ast.Name) -> Database:
        found = self.catalog.databases.get(name.text.lower())
        if found is None:
            hint = errors.near_name(name.text, (d.name for d in self.catalog.databases.values()))
            raise errors.NO_SUCH_DATABASE(name.text, span=name.span, hint=hint)
        return found

    def database_of(self, name: ast.ObjectName) -> str:
        return self.find_database(name.database or ast.Name(self.database, span=name.span)).name

    def has_fallback(self, database: str, written: bool | None) -> bool:
        """Whether a new table or index is protected. If it does not say, its database does."""
        return self.catalog.database(database).fallback if written is None else written

    def look_up(self, name: ast.ObjectName) -> Object | None:
        """A name without a database may also be that of a volatile table."""
        text = name.name.text
        if self.consulted:
            self.consulted.names.add(text.lower())
        own = None if name.database else self.catalog.find(self.user, text)
        if own is None or not is_volatile(own):
            return self.catalog.find(self.database_of(name), text)
        if (other := self.catalog.find(self.database, text)) and other is not own:
            if self.within:  # a view or macro means what it meant when it was created
                return other
            hint = f"Write {other.full_name}, or {own.full_name} for the volatile table."
            raise errors.AMBIGUOUS_OBJECT(text, span=name.span, hint=hint)
        return own

    def find_any(self, name: ast.ObjectName, absent: errors.Failure | None = None) -> Object:
        if found := self.look_up(name):
            return found
        database, text = self.database_of(name), name.name.text
        if name.database and database == USER and re.fullmatch(_OTHER_DBC_VIEWS, text, re.I):
            there = f"HELP DATABASE {USER}; lists the views that it has."
            raise errors.NOT_SIMULATED(f"{USER}.{text}", span=name.span, hint=there)
        hint = errors.near_name(text, (other.name for other in self.catalog.objects_in(database)))
        for other in self.catalog.objects():
            if other.name.lower() == text.lower():
                hint = f"Did you mean {other.full_name}?"
        written = f"{database}.{text}" if name.database else text
        raise (absent or errors.NO_SUCH_OBJECT)(written, span=name.span, hint=hint)

    def find_object(self, name: ast.ObjectName) -> Table:
        """A table, join index or hash index."""
        found = self.find_any(name)
        if isinstance(found, View):
            raise errors.READ_ONLY_VIEW(found.name, span=name.span, hint="Name its table.")
        if not isinstance(found, Table):
            raise wrong_kind(found, "table", name)
        return found

    def find_table(self, name: ast.ObjectName) -> Table:
        table = self.find_object(name)
        if table.query:
            hint = "Name its base tables; EXPLAIN shows when the index is used."
            raise errors.INDEX_IS_HIDDEN(table.name, table.kind, span=name.span, hint=hint)
        return table

    def find_global_temporary(self, name: ast.ObjectName) -> Table:
        table = self.find_table(name)
        if table.lifetime is not Lifetime.GLOBAL_TEMPORARY:
            raise wrong_kind(table, "global temporary table", name)
        return table

    def find_kind(self, name: ast.ObjectName, kind: ast.ObjectKind) -> Object:
        if kind is ast.ObjectKind.TYPE:
            return self.find_type(name)
        if kind is ast.ObjectKind.FUNCTION:
            return self.find_function(name)
        found, wanted = self.find_any(name, _ABSENT.get(kind)), kind.lower()
        if found.kind != (wanted := wanted.removeprefix("specific ")):
            raise wrong_kind(found, wanted, name)
        return found

    def find_function(self, name: ast.ObjectName) -> SqlFunction:
        found = self.catalog.functions_called(self.database_of(name), name.name.text)
        if isinstance(name, ast.FunctionSignature):
            types = [self.resolve_type(each).type or INTEGER for each in name.types]
            found = [function for function in found if same_parameters(function, types)]
        if not found:
            raise errors.NO_SUCH_FUNCTION(name.name.text, span=name.span)
        if found[1:]:
            hint = f"Add its parameters' types, or write SPECIFIC FUNCTION {found[0].name}."
            raise errors.AMBIGUOUS_OBJECT(name.name.text, span=name.span, hint=hint)
        return found[0]

    def find_type(self, name: ast.ObjectName) -> DistinctType:
        database = self.database_of(name) if name.database else TYPE_LIBRARY
        found = self.catalog.find(database, name.name.text)
        if isinstance(found, DistinctType):
            return found
        raise unknown_type(name, (other.name for other in self.catalog.objects_in(TYPE_LIBRARY)))

    def find_view(self, name: ast.ObjectName) -> OpenView | None:
        view = self.look_up(name)
        return self.open_view(view, name) if isinstance(view, View) else None

    def open_view(self, view: View, place: ast.Node) -> OpenView:
        node = parsed_as(ast.CreateView, view.text)
        query = without_stars(node.query, lambda table: view.starred.get(table.span.start))
        columns = tuple(column.name for column in view.columns)
        context = self.inside(view, place)
        return OpenView(view.full_name, context, query, columns, node.check_option, node.locks)

    def inside(self, stored: StoredText, place: ast.Node) -> "Context":
        """The context for the text of a view or macro."""
        if any(outer.full_name.lower() == stored.full_name.lower() for outer in self.within):
            raise errors.CIRCULAR(stored.kind, stored.name, span=place.span)
        is_own = self.owner is None and (self.authorized or (self.user,)) == (stored.database,)
        return replace(
            self,
            database=stored.default_database,
            session_database=self.session_database or self.database,
            text=stored.text,
            lenient=stored.lenient,
            parameters=(),
            variables={},
            bare_variables=False,
            with_rowids=False,
            transition_tables={},
            within=(*self.within, stored),
            owner=None if is_own else stored.database,
        )

    def replaced(self, name: ast.ObjectName, kind: type[Stored]) -> Stored | None:
        """What REPLACE would take the place of."""
        old = self.catalog.find(self.database_of(name), name.name.text)
        return old if isinstance(old, kind) else None

    def place_new(self, name: ast.ObjectName, right: str = "CREATE TABLE") -> str:
        """The database for a new object, whose name must be free."""
        database = self.database_of(name)
        open_database = TYPE_LIBRARY if right == "UDTTYPE" else USER
        if (other := self.catalog.find(database, name.name.text)) and not gives_way(other):
            if isinstance(other, Procedure | SqlFunction):
                raise errors.ROUTINE_EXISTS(other.kind, name.name.text, span=name.span)
            failure = _TAKEN.get(other.kind, errors.TABLE_EXISTS)
            built_in = isinstance(other, Table) and other.read_only
            hint = f"{other.full_name} is built in." if built_in else None
            raise failure(name.name.text, span=name.span, hint=hint)
        if self.catalog.database(database).built_in and database != open_database:
            raise errors.NO_ACCESS("The user", right, database, span=name.span)
        return database


_TAKEN = {
    "view": errors.VIEW_EXISTS,
    "macro": errors.MACRO_EXISTS,
    "trigger": errors.TRIGGER_EXISTS,
}


_ABSENT = {
    ast.ObjectKind.MACRO: errors.NO_SUCH_MACRO,
    ast.ObjectKind.PROCEDURE: errors.NO_SUCH_PROCEDURE,
    ast.ObjectKind.SPECIFIC_FUNCTION: errors.NO_SUCH_FUNCTION,
}
_NOT_A = {
    "view": errors.NOT_A_VIEW,
    "macro": errors.NOT_A_MACRO,
    "procedure": errors.NOT_A_PROCEDURE,
}


def same_parameters(function: SqlFunction, types: Sequence[DataType]) -> bool:
    """Lengths and precisions do not tell two functions apart."""
    own = [(parameter.type.kind, parameter.type.distinct) for parameter in function.columns]
    return own == [(each.kind, each.distinct) for each in types]


def wrong_kind(found: Object, wanted: str, name: ast.Node) -> errors.Error:
    failure = _NOT_A.get(wanted)
    hint = f"It is a {found.kind}."
    return (failure or errors.WRONG_KIND_OF_OBJECT)(found.name, wanted, span=name.span, hint=hint)


def unknown_type(name: ast.ObjectName, defined: Iterable[str]) -> errors.Error:
    hint = errors.near_name(name.name.text, defined) or type_hint(name.name.text)
    if name.name.text.upper() in ("VECTOR", "VECTOR32"):  # distinct types that Teradata supplies
        return errors.NOT_SIMULATED(f"the type {name.name.text.upper()}", span=name.span)
    message = f'Data Type "{name.name.text}" does not match a Defined Type name.'
    return errors.SYNTAX(message, span=name.span, hint=hint)


def writable(table: Table, right: str, name: ast.Node) -> Table:
    if table.read_only:
        raise errors.NO_ACCESS("The user", right, table.full_name, span=name.span)
    return table


def redefinable(table: Table, statement: str, name: ast.Node) -> Table:
    if table.lifetime is Lifetime.VOLATILE:
        raise errors.NOT_FOR_TEMPORARY(statement, "volatile", span=name.span)
    return writable(table, statement, name)


def find_columns(
    names: Sequence[ast.Name], columns: Sequence[ColumnDefinition], owner: str
) -> Positions:
    """The positions of a list of columns, none of which may be listed twice."""
    known = {column.name.lower(): at for at, column in enumerate(columns)}
    positions: list[int] = []
    for name in names:
        if (at := known.get(name.text.lower())) is None:
            hint = errors.near_name(name.text, (column.name for column in columns))
            raise errors.NO_SUCH_COLUMN(name.text, owner, span=name.span, hint=hint)
        if at in positions:
            raise errors.DUPLICATE_COLUMN(name.text, span=name.span)
        positions.append(at)
    return tuple(positions)


def require_distinct(names: Sequence[ast.Name]) -> None:
    seen = set()
    for name in names:
        if name.text.lower() in seen:
            raise errors.DUPLICATE_COLUMN(name.text, span=name.span)
        seen.add(name.text.lower())
