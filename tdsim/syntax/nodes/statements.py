"""Statements about the session, statements that hold statements, and the request."""

from enum import StrEnum
from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.changes import Change
from tdsim.syntax.nodes.definitions import (
    Comment,
    CreateDatabase,
    CreateErrorTable,
    CreateHashIndex,
    CreateIndex,
    CreateJoinIndex,
    CreateType,
    DeleteDatabase,
    Drop,
    DropDatabase,
    DropErrorTable,
    DropIndex,
    ModifyDatabase,
    ObjectKind,
    ReleaseMload,
    Rename,
)
from tdsim.syntax.nodes.names import Name, Node, ObjectName
from tdsim.syntax.nodes.partitions import AlterPlacement
from tdsim.syntax.nodes.queries import Attributes, Expression, FromItem, Query
from tdsim.syntax.nodes.rights import CreateRole, DropRole, Grant, GrantRoles, SetRole
from tdsim.syntax.nodes.routines import Call, CreateFunction, CreateProcedure, Recompile
from tdsim.syntax.nodes.statistics import (
    CollectStatistics,
    DropStatistics,
    HelpStatistics,
    ShowStatistics,
)
from tdsim.syntax.nodes.tables import AlterTable, CreateTable, CreateTableAs
from tdsim.syntax.nodes.triggers import AlterTrigger, CreateTrigger


@dataclass(frozen=True)
class SetDatabase(Node):
    name: Name


@dataclass(frozen=True)
class SetTimeZone(Node):
    zone: Expression


@dataclass(frozen=True)
class SetQueryBand(Node):
    pairs: Expression | None  # None is NONE
    update: bool  # the pairs that it does not name stay
    for_transaction: bool


@dataclass(frozen=True)
class SetDateForm(Node):
    ansi: bool  # ANSIDATE, as against INTEGERDATE


@dataclass(frozen=True)
class SetQueryLogging(Node):
    on: bool
    users: tuple[Name, ...]  # none: all


@dataclass(frozen=True)
class SetHelpStatistics(Node):
    on: bool  # DIAGNOSTIC HELPSTATS


@dataclass(frozen=True)
class NoEffect(Node):
    """A statement that is accepted and changes nothing."""

    what: str  # such as FLUSH QUERY LOGGING


@dataclass(frozen=True)
class Show(Node):
    kind: ObjectKind
    name: ObjectName
    temporary: bool = False
    by_data_table: bool | None = None  # for ERROR TABLE alone: whether FOR follows


@dataclass(frozen=True)
class ShowRequest(Node):
    """The definitions of all that a statement names."""

    request: Query | Change


class HelpTopic(StrEnum):
    TABLE = "TABLE"
    COLUMN = "COLUMN"
    INDEX = "INDEX"
    CONSTRAINT = "CONSTRAINT"
    VIEW = "VIEW"
    MACRO = "MACRO"
    TRIGGER = "TRIGGER"
    PROCEDURE = "PROCEDURE"
    PROCEDURE_ATTRIBUTES = "PROCEDURE ATTRIBUTES"
    FUNCTION = "FUNCTION"
    SPECIFIC_FUNCTION = "SPECIFIC FUNCTION"
    DATABASE = "DATABASE"
    USER = "USER"
    SESSION = "SESSION"
    JOIN_INDEX = "JOIN INDEX"
    HASH_INDEX = "HASH INDEX"
    TYPE = "TYPE"
    VOLATILE_TABLE = "VOLATILE TABLE"


@dataclass(frozen=True)
class Help(Node):
    topic: HelpTopic
    name: ObjectName | None = None  # the table of a COLUMN, INDEX or CONSTRAINT
    parts: tuple[Name, ...] = ()  # the columns (none for *), or the one constraint
    by_data_table: bool | None = None  # for ERROR TABLE alone: whether FOR follows


@dataclass(frozen=True)
class BeginTransaction(Node):
    pass


@dataclass(frozen=True)
class EndTransaction(Node):
    pass


@dataclass(frozen=True)
class Commit(Node):
    pass


@dataclass(frozen=True)
class NullStatement(Node):
    """What follows a LOCKING modifier that stands alone."""


@dataclass(frozen=True)
class Rollback(Node):
    """ROLLBACK or ABORT."""

    message: str | None = None
    tables: tuple[FromItem, ...] = ()
    where: Expression | None = None


@dataclass(frozen=True)
class LockRequest(Node):
    table: ObjectName | None  # None for LOCKING ROW
    severity: str  # ACCESS, READ, WRITE or EXCLUSIVE
    whole_database: bool = False  # then `table.name` is a database
    nowait: bool = False


@dataclass(frozen=True)
class Locking(Node):
    locks: tuple[LockRequest, ...]
    statement: "Statement"


@dataclass(frozen=True)
class Explain(Node):
    statement: "Statement"
    dynamic: bool = False


@dataclass(frozen=True)
class CreateView(Node):
    name: ObjectName
    columns: tuple[Name, ...]
    query: Query  # for a RECURSIVE VIEW, a With that defines the view's name and selects from it
    text: str  # the whole statement as written, without its semicolon
    replace: bool = False
    recursive: bool = False
    locks: tuple[LockRequest, ...] = ()
    check_option: bool = False


@dataclass(frozen=True)
class Declaration(Node):
    """A macro's parameter, or a field of USING."""

    name: Name
    attributes: Attributes  # with a type or a type's name
    default: Expression | None = None
    not_null: bool = False


@dataclass(frozen=True)
class CreateMacro(Node):
    name: ObjectName
    parameters: tuple[Declaration, ...]
    body: tuple["Statement", ...]
    text: str  # the whole statement as written, without its semicolon
    replace: bool = False


@dataclass(frozen=True)
class Execute(Node):
    """The arguments are all positional, or all named."""

    name: ObjectName
    arguments: tuple[Expression | None, ...] = ()  # None: an empty position
    names: tuple[Name, ...] = ()  # one for each argument, if they are named


Definition: TypeAlias = (
    CreateDatabase
    | ModifyDatabase
    | DropDatabase
    | DeleteDatabase
    | CreateTable
    | CreateIndex
    | DropIndex
    | CreateJoinIndex
    | CreateHashIndex
    | Drop
    | CollectStatistics
    | DropStatistics
    | CreateTableAs
    | CreateErrorTable
    | DropErrorTable
    | ReleaseMload
    | AlterTable
    | AlterPlacement
    | CreateView
    | CreateMacro
    | CreateProcedure
    | Recompile
    | CreateFunction
    | CreateTrigger
    | AlterTrigger
    | CreateType
    | Rename
    | Comment
    | Grant
    | GrantRoles
    | CreateRole
    | DropRole
)
Statement: TypeAlias = (
    Query
    | Change
    | Definition
    | SetDatabase
    | SetDateForm
    | SetQueryBand
    | SetTimeZone
    | SetRole
    | SetQueryLogging
    | SetHelpStatistics
    | NoEffect
    | Execute
    | Call
    | Show
    | ShowRequest
    | Help
    | HelpStatistics
    | ShowStatistics
    | BeginTransaction
    | EndTransaction
    | Commit
    | NullStatement
    | Rollback
    | Locking
    | Explain
)


def must_come_last(node: Statement) -> bool:
    """Only the end of a transaction may follow DDL. tdsim lets anything follow GRANT and REVOKE."""
    return isinstance(node, Definition) and not isinstance(node, Grant | GrantRoles)


@dataclass(frozen=True)
class Request:
    """Statements that are sent together, and succeed or fail together."""

    statements: tuple[Statement, ...]
    parameter_count: int
    using: tuple[Declaration, ...] = ()
