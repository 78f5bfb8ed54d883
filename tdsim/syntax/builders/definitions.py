"""Databases, views, macros, types and indexes."""

from dataclasses import replace
from typing import Any, NamedTuple

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.queries import Clauses, Items
from tdsim.syntax.builders.rules import node_rule, rule, written
from tdsim.syntax.builders.tables import Options, only_partitioning
from tdsim.syntax.builders.types import attributes
from tdsim.syntax.nodes import (
    Attributes,
    IndexDefinition,
    IndexRole,
    Name,
    ObjectKind,
    ObjectName,
    Ordering,
)
from tdsim.syntax.passwords import masked

Names = tuple[Name, ...]
Indexes = tuple[IndexDefinition | nodes.PartitionBy, ...]


# Databases


@rule
def space_limit(_span: Span, kind: str, size: nodes.Amount) -> tuple[str, nodes.Amount]:
    return "perm" if kind == "PERMANENT" else kind.lower(), size


@rule
def accounts(_span: Span, default: nodes.Constant, *_others: nodes.Constant) -> tuple[str, str]:
    """A session is charged to the first, since a logon cannot name another."""
    return "account", str(default.value)


@rule
def database_options(
    span: Span, *options: tuple[str, nodes.Amount | str] | Name | nodes.RoleChoice | str | None
) -> nodes.DatabaseOptions:
    given: dict[str, Any] = {}
    for option in filter(None, options):
        value: object
        if isinstance(option, str):
            field, value = "fallback", not option.startswith("NO")
        elif isinstance(option, nodes.RoleChoice):
            field, value = "default_role", option
        else:
            field, value = ("default_database", option) if isinstance(option, Name) else option
        if field in given:
            raise errors.SYNTAX(f"{field.upper().replace('_', ' ')} is given twice.", span=span)
        given[field] = value
    return nodes.DatabaseOptions(**given)


@rule
def create_database(
    span: Span, words: str, name: Name, parent: Name | None, options: nodes.DatabaseOptions
) -> nodes.CreateDatabase:
    is_user = _is_user(span, words, options)
    if options.perm is None:
        raise errors.SYNTAX(f"A {'user' if is_user else 'database'} needs one PERM = n.", span=span)
    return nodes.CreateDatabase(name, parent, options, is_user, span=span)


@rule
def modify_database(
    span: Span, kind: str, name: Name, options: nodes.DatabaseOptions
) -> nodes.ModifyDatabase:
    return nodes.ModifyDatabase(name, options, _is_user(span, kind, options), span=span)


def _is_user(span: Span, words: str, options: nodes.DatabaseOptions) -> bool:
    if options.default_database and not words.endswith("USER"):
        raise errors.SYNTAX("Only a user has a DEFAULT DATABASE.", span=span)
    if options.default_role and not words.endswith("USER"):
        raise errors.SYNTAX("Only a user has a DEFAULT ROLE.", span=span)
    return words.endswith("USER")


@rule
def drop_database(span: Span, kind: str, name: Name) -> nodes.DropDatabase:
    return nodes.DropDatabase(name, kind == "USER", span=span)


@rule
def delete_database(span: Span, _kind: str, name: Name) -> nodes.DeleteDatabase:
    return nodes.DeleteDatabase(name, span=span)


# Views, macros and types


class _ViewBody(NamedTuple):
    locks: tuple[nodes.LockRequest, ...]
    query: nodes.Query
    check_option: bool


@rule
def view_body(_span: Span, *parts: Any) -> _ViewBody:
    *locks, query, check_option = parts
    return _ViewBody(tuple(locks), query, bool(check_option))


def _recursion(name: Name, columns: Names, query: nodes.Query) -> nodes.With:
    """A recursive view is WITH RECURSIVE name (columns) AS (query) SELECT columns FROM name."""
    if not columns:
        raise errors.SYNTAX("A recursive view needs a list of its columns.", span=name.span)
    items = tuple(
        nodes.SelectItem(nodes.ColumnName(None, column, span=column.span), None, span=column.span)
        for column in columns
    )
    table = nodes.TableName(ObjectName(None, name, span=name.span), None, span=name.span)
    definition = nodes.NamedQuery(name, columns, query, recursive=True, span=query.span)
    return nodes.With((definition,), nodes.Select(items, (table,), span=name.span), span=query.span)


@rule
def create_view(
    span: Span, words: str, name: ObjectName, columns: Names | None, body: _ViewBody
) -> nodes.CreateView:
    columns, recursive = columns or (), "RECURSIVE" in words
    return nodes.CreateView(
        name,
        columns,
        _recursion(name.name, columns, body.query) if recursive else body.query,
        masked(written(span)),
        replace="REPLACE" in words,
        recursive=recursive,
        locks=body.locks,
        check_option=body.check_option,
        span=span,
    )


@rule
def create_macro(
    span: Span,
    words: str,
    name: ObjectName,
    parameters: tuple[nodes.Declaration, ...] | None,
    *body: nodes.Statement,
) -> nodes.CreateMacro:
    replace = "REPLACE" in words
    return nodes.CreateMacro(
        name, parameters or (), body, masked(written(span)), replace, span=span
    )


@rule
def create_type(span: Span, name: ObjectName, *phrases: Attributes) -> nodes.CreateType:
    base = attributes(Span(phrases[0].span.start, phrases[-1].span.end), *phrases)
    if base.uppercase:
        raise errors.NOT_SIMULATED("UPPERCASE on a distinct type", span=base.span)
    return nodes.CreateType(name, base, span=span)


# Objects of any kind


@rule
def drop(span: Span, kind: str, name: ObjectName) -> nodes.Drop:
    return nodes.Drop(ObjectKind(kind), name, span=span)


@rule
def drop_temporary(span: Span, name: ObjectName) -> nodes.Drop:
    return nodes.Drop(ObjectKind.TABLE, name, temporary=True, span=span)


@rule
def drop_error_table_for(span: Span, table: ObjectName) -> nodes.DropErrorTable:
    return nodes.DropErrorTable(table, by_data_table=True, span=span)


@rule
def release_mload(span: Span, *tables: ObjectName) -> nodes.ReleaseMload:
    return nodes.ReleaseMload(tables, span=span)


@rule
def rename(span: Span, kind: str, old: ObjectName, new: ObjectName) -> nodes.Rename:
    if kind in ("TYPE", "JOIN INDEX", "HASH INDEX"):
        raise errors.SYNTAX(f"A {kind.lower()} cannot be renamed.", span=span)
    return nodes.Rename(ObjectKind(kind), old, new, span=span)


node_rule("create_error_table", nodes.CreateErrorTable)
node_rule("drop_error_table", nodes.DropErrorTable)


# Indexes


@rule
def ordering(span: Span, kind: str | None, columns: Names | None) -> Ordering:
    return Ordering(kind == "HASH", columns or (), span=span)


@rule
def primary_index(
    span: Span, unique: str | None, name: Name | None, columns: Names
) -> IndexDefinition:
    return IndexDefinition(IndexRole.PRIMARY_INDEX, name, columns, bool(unique), span=span)


@rule
def no_primary_index(span: Span) -> IndexDefinition:
    return primary_index(span, None, None, ())


@rule
def secondary_index(
    span: Span,
    unique: str | None,
    name: Name | None,
    with_all: str | None,
    columns: Names,
    order: Ordering | None,
) -> IndexDefinition:
    return IndexDefinition(
        IndexRole.INDEX, name, columns, bool(unique), bool(with_all), order, span=span
    )


@rule
def create_index(span: Span, index: IndexDefinition, table: ObjectName) -> nodes.CreateIndex:
    return nodes.CreateIndex(table, index, span=span)


@rule
def drop_index(
    span: Span, columns: Names, order: Ordering | None, table: ObjectName
) -> nodes.DropIndex:
    return nodes.DropIndex(table, None, columns, order, span=span)


@rule
def drop_named_index(span: Span, name: Name, table: ObjectName) -> nodes.DropIndex:
    return nodes.DropIndex(table, name, (), None, span=span)


@rule
def create_join_index(
    span: Span, name: ObjectName, options: Options, query: nodes.Query, indexes: Indexes | None
) -> nodes.CreateJoinIndex:
    parts = indexes or ()
    own = tuple(part for part in parts if isinstance(part, IndexDefinition))
    return nodes.CreateJoinIndex(
        name,
        options.fallback,
        query,
        None,
        own,
        only_partitioning(parts),
        options.storage,
        span=span,
    )


@rule
def compressed_select(
    span: Span,
    fixed: Items,
    repeating: Items,
    clauses: Clauses,
    order_by: tuple[nodes.OrderItem, ...] | None,
) -> tuple[nodes.Select, int]:
    query = nodes.Select(fixed + repeating, order_by=order_by or (), span=span, **clauses)
    return query, len(fixed)


@rule
def create_compressed_join_index(
    span: Span,
    name: ObjectName,
    options: Options,
    compressed: tuple[nodes.Select, int],
    indexes: Indexes | None,
) -> nodes.CreateJoinIndex:
    query, fixed_items = compressed
    return replace(create_join_index(span, name, options, query, indexes), fixed_items=fixed_items)


@rule
def create_hash_index(
    span: Span,
    name: ObjectName,
    options: Options,
    columns: Names,
    table: ObjectName,
    by: Names | None,
    order: Ordering | None,
) -> nodes.CreateHashIndex:
    return nodes.CreateHashIndex(
        name, options.fallback, columns, table, by or (), order, options.storage, span=span
    )
