"""Statements that change rows."""

from typing import NamedTuple

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.rules import node_rule, rule
from tdsim.syntax.nodes import Expression, FromItem, Name, ObjectName, TableName

_MOST_ERRORS = 16_000_000


class Row(NamedTuple):
    entries: tuple[Expression | None, ...]
    span: Span


@rule
def row(span: Span, *entries: Expression | None) -> Row:
    return Row(entries, span)


def _column_names(columns: Row | None) -> tuple[Name, ...]:
    if columns is None:
        return ()
    names = []
    for entry in columns.entries:
        if not isinstance(entry, nodes.ColumnName) or entry.table:
            raise errors.SYNTAX(
                "expected a column name in the column list of the INSERT.",
                span=entry.span if entry else columns.span,
                hint="Name each column alone. A reserved word, such as DATE, needs double quotes.",
            )
        names.append(entry.name)
    return tuple(names)


@rule
def insert_values(
    span: Span, table: ObjectName, columns: Row | None, values: Row
) -> nodes.InsertValues:
    return nodes.InsertValues(table, _column_names(columns), values.entries, span=span)


@rule
def insert_assignments(
    span: Span, table: ObjectName, assignments: tuple[nodes.Assignment, ...]
) -> nodes.InsertValues:
    columns = tuple(each.column for each in assignments)
    return nodes.InsertValues(table, columns, tuple(each.value for each in assignments), span=span)


@rule
def insert_defaults(span: Span, table: ObjectName) -> nodes.InsertValues:
    return nodes.InsertValues(table, (), (), span=span)


@rule
def default_value(span: Span) -> nodes.Operation:
    return nodes.Operation("DEFAULT", (), span=span)


@rule
def insert_select(
    span: Span,
    table: ObjectName,
    columns: Row | None,
    query: nodes.Query,
    hash_by: tuple[Expression, ...] | None,
    local_order: tuple[nodes.OrderItem, ...] | None,
    logging: nodes.LoggingErrors | None,
) -> nodes.InsertSelect:
    names, placing = _column_names(columns), (hash_by or (), local_order or ())
    return nodes.InsertSelect(table, names, query, logging, *placing, span=span)


@rule
def hash_at_random(span: Span) -> tuple[Expression, ...]:
    bounds = nodes.Constant(1, span=span), nodes.Constant(2_000_000_000, span=span)
    return (nodes.Operation("RANDOM", bounds, span=span),)


@rule
def error_logging(span: Span, limit: str = "10") -> nodes.LoggingErrors:
    if not (limit.isdigit() and len(limit) < 20 and 1 <= int(limit) <= _MOST_ERRORS):
        raise errors.SYNTAX(f"The limit of errors is from 1 to {_MOST_ERRORS:,}.", span=span)
    return nodes.LoggingErrors(int(limit), span=span)


@rule
def unlimited_logging(span: Span) -> nodes.LoggingErrors:
    return nodes.LoggingErrors(None, span=span)


@rule
def update(
    span: Span,
    target: TableName,
    tables: tuple[FromItem, ...] | None,
    assignments: tuple[nodes.Assignment, ...],
    where: Expression | None,
) -> nodes.Update:
    for table in tables or ():
        if isinstance(table, nodes.Join):
            hint = "List the tables with commas, and join them in WHERE."
            raise errors.SYNTAX("An UPDATE takes no JOIN.", span=table.span, hint=hint)
    return nodes.Update(target, tables or (), assignments, where, span=span)


@rule
def delete(
    span: Span, target: TableName, tables: tuple[FromItem, ...] | None, where: Expression | None
) -> nodes.Delete:
    return nodes.Delete(target, tables or (), where, span=span)


class _Matched(NamedTuple):
    assignments: tuple[nodes.Assignment, ...]  # none for DELETE


class _NotMatched(NamedTuple):
    columns: Row | None
    values: Row
    span: Span


@rule
def when_matched(_span: Span, assignments: tuple[nodes.Assignment, ...] = ()) -> _Matched:
    return _Matched(assignments)


@rule
def when_not_matched(span: Span, columns: Row | None, values: Row) -> _NotMatched:
    return _NotMatched(columns, values, span)


@rule
def when_not_matched_assign(span: Span, given: tuple[nodes.Assignment, ...]) -> _NotMatched:
    columns = tuple(nodes.ColumnName(None, each.column, span=each.span) for each in given)
    return _NotMatched(Row(columns, span), Row(tuple(each.value for each in given), span), span)


@rule
def values_table(
    span: Span, values: tuple[Expression, ...], alias: Name, columns: tuple[Name, ...]
) -> nodes.DerivedTable:
    items = tuple(nodes.SelectItem(value, None, span=value.span) for value in values)
    return nodes.DerivedTable(nodes.Select(items, span=span), alias, columns, span=span)


@rule
def merge(
    span: Span,
    target: TableName,
    source: TableName | nodes.DerivedTable,
    on: Expression,
    actions: tuple[_Matched | _NotMatched, ...],
    logging: nodes.LoggingErrors | None,
) -> nodes.Merge:
    if len({type(action) for action in actions}) < len(actions):
        message = "A MERGE has at most one WHEN MATCHED and one WHEN NOT MATCHED."
        raise errors.SYNTAX(message, span=span)
    assignments: tuple[nodes.Assignment, ...] = ()
    deletes, insert = False, None
    for action in actions:
        if isinstance(action, _Matched):
            assignments, deletes = action.assignments, not action.assignments
        else:
            insert = insert_values(action.span, target.name, action.columns, action.values)
    return nodes.Merge(target, source, on, assignments, deletes, insert, logging, span=span)


node_rule("assignment", nodes.Assignment)
node_rule("upsert", nodes.Upsert)
