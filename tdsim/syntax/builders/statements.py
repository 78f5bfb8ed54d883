"""The request, and statements about the session."""

from dataclasses import replace

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.changes import Row
from tdsim.syntax.builders.columns import ColumnPart, column_definition
from tdsim.syntax.builders.rules import node_rule, rule
from tdsim.syntax.nodes import Constant, Expression, FromItem, LockRequest, Name, ObjectName

Declarations = tuple[nodes.Declaration, ...]
Statements = tuple[nodes.Statement, ...]

_SEVERITIES = {
    "SHARE": "READ",
    "READ OVERRIDE": "READ",
    "EXCL": "EXCLUSIVE",
    "CHECKSUM": "ACCESS",
    "LOAD COMMITTED": "ACCESS",  # as on a table without load isolation
}


@rule
def request(_span: Span, using: Declarations | None, statements: Statements) -> nodes.Request:
    return nodes.Request(statements, 0, using or ())


@rule
def explain_using(span: Span, using: Declarations, statements: Statements) -> nodes.Request:
    return explain_request(span, "STATIC", using, statements)


@rule
def explain_request(
    span: Span, kind: str, using: Declarations | None, statements: Statements
) -> nodes.Request:
    if not statements:
        raise errors.SYNTAX("expected a statement to explain.", span=span)
    first = explain(Span(span.start, statements[0].span.end), statements[0])
    return request(span, using, (replace(first, dynamic=kind == "DYNAMIC"), *statements[1:]))


@rule
def declaration(span: Span, name: Name, *parts: ColumnPart) -> nodes.Declaration:
    column, constraints = column_definition(span, name, *parts)
    if constraints or column.identity or column.compress is not None:
        raise errors.SYNTAX("A parameter takes no constraint, IDENTITY or COMPRESS.", span=span)
    if column.uppercase:
        raise errors.NOT_SIMULATED("UPPERCASE on a parameter", span=span)
    return nodes.Declaration(name, column.attributes, column.default, column.not_null, span=span)


@rule
def execute(span: Span, macro: ObjectName, given: Row | None) -> nodes.Execute:
    arguments = given.entries if given and given.entries != (None,) else ()
    return nodes.Execute(macro, arguments, span=span)


@rule
def execute_by_name(
    span: Span, macro: ObjectName, given: tuple[nodes.Assignment, ...]
) -> nodes.Execute:
    names = tuple(each.column for each in given)
    return nodes.Execute(macro, tuple(each.value for each in given), names, span=span)


@rule
def table_lock(
    span: Span, table: ObjectName | None, severity: str, nowait: str | None
) -> LockRequest:
    return LockRequest(table, _SEVERITIES.get(severity, severity), nowait=bool(nowait), span=span)


@rule
def row_lock(span: Span, severity: str, nowait: str | None) -> LockRequest:
    return table_lock(span, None, severity, nowait)


@rule
def database_lock(span: Span, name: Name, severity: str, nowait: str | None) -> LockRequest:
    lock = table_lock(span, ObjectName(None, name, span=name.span), severity, nowait)
    return replace(lock, whole_database=True)


@rule
def locking(span: Span, lock: LockRequest, statement: nodes.Statement) -> nodes.Locking:
    if isinstance(statement, nodes.Explain):
        raise errors.SYNTAX("EXPLAIN comes before LOCKING.", span=statement.span)
    if isinstance(statement, nodes.Locking):
        return nodes.Locking((lock, *statement.locks), statement.statement, span=span)
    return nodes.Locking((lock,), statement, span=span)


@rule
def lone_lock(span: Span, lock: LockRequest) -> nodes.Locking:
    if lock.table is None:
        raise errors.ROW_LOCK_ALONE(span=span)
    return locking(span, lock, nodes.NullStatement(span=span))


@rule
def explain(span: Span, statement: nodes.Statement) -> nodes.Explain:
    if isinstance(statement, nodes.Explain):
        raise errors.SYNTAX("An EXPLAIN cannot be explained.", span=statement.span)
    return nodes.Explain(statement, span=span)


@rule
def set_help_statistics(span: Span, switch: str) -> nodes.SetHelpStatistics:
    return nodes.SetHelpStatistics(switch == "ON", span=span)


@rule
def set_date_form(span: Span, form: str) -> nodes.SetDateForm:
    return nodes.SetDateForm(form == "ANSIDATE", span=span)


@rule
def set_query_band(
    span: Span, band: Expression | None, update: str | None, scope: str
) -> nodes.SetQueryBand:
    return nodes.SetQueryBand(band, bool(update and band), scope == "TRANSACTION", span=span)


@rule
def rollback(
    span: Span,
    message: Constant | None,
    tables: tuple[FromItem, ...] | None,
    where: Expression | None,
) -> nodes.Rollback:
    return nodes.Rollback(str(message.value) if message else None, tables or (), where, span=span)


node_rule("set_database", nodes.SetDatabase)
node_rule("set_time_zone", nodes.SetTimeZone)
node_rule("begin_transaction", nodes.BeginTransaction)
node_rule("end_transaction", nodes.EndTransaction)
node_rule("commit", nodes.Commit)
