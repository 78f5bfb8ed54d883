"""Tables: their columns, constraints, indexes and options, and changes to those."""

from enum import StrEnum
from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.names import Name, Node, ObjectName
from tdsim.syntax.nodes.partitions import PartitionBy
from tdsim.syntax.nodes.queries import Attributes, Expression, Query


@dataclass(frozen=True)
class Identity(Node):
    """GENERATED ... AS IDENTITY."""

    always: bool  # as against BY DEFAULT
    start: int = 1
    increment: int = 1
    minimum: int | None = None
    maximum: int | None = None
    cycle: bool = False


@dataclass(frozen=True)
class ColumnDefinition(Node):
    name: Name
    attributes: Attributes  # with a type or a type's name, unless ALTER TABLE modifies the column
    not_null: bool
    default: Expression | None  # a literal, or USER, CURRENT_DATE and kin; WITH DEFAULT is one too
    uppercase: bool = False
    compress: tuple[Expression, ...] | None = None  # literals; empty for a bare COMPRESS
    identity: Identity | None = None
    # These undo something, so they matter only to ALTER TABLE.
    null: bool = False
    no_compress: bool = False


@dataclass(frozen=True)
class Check(Node):
    name: Name | None
    condition: Expression
    text: str  # the condition as written, without its brackets
    column: Name | None = None  # if it is part of a column's definition


@dataclass(frozen=True)
class ForeignKey(Node):
    name: Name | None
    columns: tuple[Name, ...]
    parent: ObjectName
    parent_columns: tuple[Name, ...]  # none: the parent's primary key
    enforced: bool = True  # False for WITH NO CHECK OPTION
    batch: bool = False  # WITH CHECK OPTION


@dataclass(frozen=True)
class Ordering(Node):
    """ORDER BY [VALUES | HASH] [(columns)] on an index."""

    by_hash: bool
    columns: tuple[Name, ...]


class IndexRole(StrEnum):
    PRIMARY_INDEX = "PRIMARY INDEX"
    INDEX = "INDEX"
    PRIMARY_KEY = "PRIMARY KEY"
    UNIQUE = "UNIQUE"


@dataclass(frozen=True)
class IndexDefinition(Node):
    """An index, or a PRIMARY KEY or UNIQUE constraint, whether on a column or on the table."""

    role: IndexRole
    name: Name | None
    columns: tuple[Name, ...]  # none for NO PRIMARY INDEX
    unique: bool
    with_all: bool = False
    ordering: Ordering | None = None


Constraint: TypeAlias = IndexDefinition | Check | ForeignKey


@dataclass(frozen=True)
class Normalize(Node):
    """The NORMALIZE option of a table. Without a column it is DROP NORMALIZE."""

    column: Name | None
    ignored: tuple[Name, ...] = ()  # ALL BUT
    joins: str = ""  # OVERLAPS, or MEETS OR OVERLAPS


class Lifetime(StrEnum):
    PERMANENT = "PERMANENT"
    VOLATILE = "VOLATILE"
    GLOBAL_TEMPORARY = "GLOBAL TEMPORARY"


@dataclass(frozen=True)
class TableOption(Node):
    """An option of storage, as SHOW TABLE prints it.

    `subject` is JOURNAL, BEFORE JOURNAL, AFTER JOURNAL, JOURNAL TABLE, LOG, CHECKSUM,
    MERGEBLOCKRATIO, MAP, DATABLOCKSIZE, FREESPACE or BLOCKCOMPRESSION.
    """

    subject: str
    text: str  # all of it, such as NO BEFORE JOURNAL or CHECKSUM = DEFAULT


@dataclass(frozen=True)
class CreateTable(Node):
    name: ObjectName
    multiset: bool | None  # None if not said, for then the session's mode decides
    fallback: bool | None  # None leaves it to the database
    columns: tuple[ColumnDefinition, ...]
    indexes: tuple[IndexDefinition, ...]  # in the order written
    lifetime: Lifetime = Lifetime.PERMANENT
    preserve_rows: bool = False  # ON COMMIT PRESERVE ROWS
    options: tuple[TableOption, ...] = ()
    checks: tuple[Check, ...] = ()  # those on a column too
    foreign_keys: tuple[ForeignKey, ...] = ()  # those on a column too
    partitioning: PartitionBy | None = None
    normalize: Normalize | None = None


@dataclass(frozen=True)
class CreateTableAs(Node):
    name: ObjectName
    source: ObjectName | Query
    with_data: bool
    with_statistics: bool = False
    multiset: bool | None = None  # None if not said, for then a copied table decides
    fallback: bool | None = None  # likewise
    columns: tuple[ColumnDefinition, ...] = ()  # new names and attributes, as a rule without types
    indexes: tuple[IndexDefinition, ...] = ()
    lifetime: Lifetime = Lifetime.PERMANENT
    preserve_rows: bool = False
    options: tuple[TableOption, ...] = ()
    checks: tuple[Check, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    partitioning: PartitionBy | None = None
    normalize: Normalize | None = None


@dataclass(frozen=True)
class AddColumn(Node):
    """ADD makes a column, or modifies it if the table has one of that name."""

    column: ColumnDefinition  # its constraints follow as AddConstraint


@dataclass(frozen=True)
class DropColumn(Node):
    name: Name
    identity_only: bool = False  # DROP c IDENTITY keeps the column


@dataclass(frozen=True)
class RenameColumn(Node):
    old: Name
    new: Name


@dataclass(frozen=True)
class AddConstraint(Node):
    constraint: Constraint
    replaces: bool = False  # MODIFY a CHECK


@dataclass(frozen=True)
class DropConstraint(Node):
    """By name or by description. With neither it is DROP CHECK: the unnamed checks."""

    name: Name | None
    described: IndexDefinition | ForeignKey | None = None
    column: Name | None = None  # DROP c CHECK


Alteration: TypeAlias = (
    Normalize | AddColumn | DropColumn | RenameColumn | AddConstraint | DropConstraint
)


@dataclass(frozen=True)
class AlterTable(Node):
    name: ObjectName
    alterations: tuple[Alteration, ...]
    fallback: bool | None = None  # None leaves it as it is
    options: tuple[TableOption, ...] = ()
    preserve_rows: bool | None = None
