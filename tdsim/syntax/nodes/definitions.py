"""Databases, indexes and types, and what is done to an object of any kind."""

from enum import StrEnum
from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.names import Name, Node, ObjectName
from tdsim.syntax.nodes.partitions import PartitionBy
from tdsim.syntax.nodes.queries import Attributes, Expression, Query
from tdsim.syntax.nodes.rights import RoleChoice
from tdsim.syntax.nodes.tables import IndexDefinition, Ordering, TableOption


class ObjectKind(StrEnum):
    TABLE = "TABLE"
    JOIN_INDEX = "JOIN INDEX"
    HASH_INDEX = "HASH INDEX"
    VIEW = "VIEW"
    MACRO = "MACRO"
    TRIGGER = "TRIGGER"
    PROCEDURE = "PROCEDURE"
    FUNCTION = "FUNCTION"
    SPECIFIC_FUNCTION = "SPECIFIC FUNCTION"
    TYPE = "TYPE"


Amount: TypeAlias = tuple[Expression, ...]  # of bytes: the product of these


@dataclass(frozen=True)
class DatabaseOptions:
    """None stands for an option that was not given."""

    perm: Amount | None = None
    spool: Amount | None = None
    temporary: Amount | None = None
    fallback: bool | None = None
    default_database: Name | None = None
    default_role: RoleChoice | None = None
    account: str | None = None


@dataclass(frozen=True)
class CreateDatabase(Node):
    name: Name
    parent: Name | None
    options: DatabaseOptions
    is_user: bool = False  # CREATE USER, whose password is not kept


@dataclass(frozen=True)
class ModifyDatabase(Node):
    name: Name
    options: DatabaseOptions
    is_user: bool = False


@dataclass(frozen=True)
class DropDatabase(Node):
    name: Name
    is_user: bool = False


@dataclass(frozen=True)
class DeleteDatabase(Node):
    """DELETE DATABASE drops everything in it."""

    name: Name


@dataclass(frozen=True)
class CreateIndex(Node):
    table: ObjectName
    index: IndexDefinition


@dataclass(frozen=True)
class DropIndex(Node):
    table: ObjectName
    name: Name | None
    columns: tuple[Name, ...]
    ordering: Ordering | None


@dataclass(frozen=True)
class CreateJoinIndex(Node):
    name: ObjectName
    fallback: bool | None  # None leaves it to the database
    query: Query
    fixed_items: int | None  # in the compressed form (a, b), (c, d): how many the first part has
    indexes: tuple[IndexDefinition, ...]
    partitioning: PartitionBy | None = None
    options: tuple[TableOption, ...] = ()


@dataclass(frozen=True)
class CreateHashIndex(Node):
    name: ObjectName
    fallback: bool | None  # None leaves it to the database
    columns: tuple[Name, ...]
    table: ObjectName
    by: tuple[Name, ...]
    ordering: Ordering | None
    options: tuple[TableOption, ...] = ()


@dataclass(frozen=True)
class CreateType(Node):
    name: ObjectName
    attributes: Attributes  # always with a type


@dataclass(frozen=True)
class Drop(Node):
    kind: ObjectKind
    name: ObjectName
    temporary: bool = False  # DROP TEMPORARY TABLE: only this session's rows


@dataclass(frozen=True)
class CreateErrorTable(Node):
    name: ObjectName | None
    table: ObjectName


@dataclass(frozen=True)
class DropErrorTable(Node):
    name: ObjectName
    by_data_table: bool = False  # FOR name


@dataclass(frozen=True)
class ReleaseMload(Node):
    tables: tuple[ObjectName, ...]


@dataclass(frozen=True)
class Rename(Node):
    kind: ObjectKind
    old: ObjectName
    new: ObjectName


@dataclass(frozen=True)
class Comment(Node):
    """`kind` is an ObjectKind's value, COLUMN, DATABASE or USER, or None if it was left out."""

    kind: str | None
    name: ObjectName  # for a column, its table; for a database, `name.name`
    column: Name | None
    text: str | None  # None asks for the comment
