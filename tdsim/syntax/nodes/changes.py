"""Statements that change rows."""

from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.names import Name, Node, ObjectName
from tdsim.syntax.nodes.queries import (
    DerivedTable,
    Expression,
    FromItem,
    OrderItem,
    Query,
    TableName,
)


@dataclass(frozen=True)
class InsertValues(Node):
    table: ObjectName
    columns: tuple[Name, ...]
    values: tuple[Expression | None, ...]  # None: an empty position, or DEFAULT


@dataclass(frozen=True)
class LoggingErrors(Node):
    limit: int | None


@dataclass(frozen=True)
class InsertSelect(Node):
    table: ObjectName
    columns: tuple[Name, ...]
    query: Query
    logging: LoggingErrors | None = None
    hash_by: tuple[Expression, ...] = ()
    local_order: tuple[OrderItem, ...] = ()


@dataclass(frozen=True)
class Assignment(Node):
    column: Name
    value: Expression


@dataclass(frozen=True)
class Update(Node):
    target: TableName  # may name an alias that `tables` declares
    tables: tuple[FromItem, ...]  # UPDATE x FROM ...
    assignments: tuple[Assignment, ...]
    where: Expression | None


@dataclass(frozen=True)
class Delete(Node):
    target: TableName  # may name an alias that `tables` declares
    tables: tuple[FromItem, ...]  # DELETE x FROM ...
    where: Expression | None


@dataclass(frozen=True)
class Upsert(Node):
    """UPDATE ... ELSE INSERT."""

    update: Update
    insert: InsertValues


@dataclass(frozen=True)
class Merge(Node):
    target: TableName
    source: TableName | DerivedTable  # USING VALUES (...) AS s (...) is a SELECT without FROM
    on: Expression
    assignments: tuple[Assignment, ...]  # WHEN MATCHED THEN UPDATE
    deletes: bool  # WHEN MATCHED THEN DELETE
    insert: InsertValues | None  # WHEN NOT MATCHED; its table is the target's name
    logging: LoggingErrors | None = None


Change: TypeAlias = InsertValues | InsertSelect | Update | Delete | Upsert | Merge
