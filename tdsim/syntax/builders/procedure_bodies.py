"""The statements of a stored procedure's body."""

import re
from dataclasses import replace
from typing import Any

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.queries import ordered_query, select
from tdsim.syntax.builders.rules import node_rule, rule, written
from tdsim.syntax.builders.statements import locking
from tdsim.syntax.lexer import Token
from tdsim.syntax.nodes import Body, Branch, Expression, Name, SqlState, Statement, Variable

Assignments = tuple[nodes.Assignment, ...]
Branches = tuple[Branch, ...]
Labelled = nodes.Compound | nodes.Loop | nodes.ForLoop
Values = tuple[Expression, ...]

# SQL


@rule
def embedded(span: Span, *statements: Statement) -> nodes.BodyStatement:
    """EXECUTE s and CALL DBC.SysExecSQL(text) look ordinary, but are dynamic SQL."""
    match statements:
        case (nodes.Execute(name, ()),) if not name.database:
            return nodes.ExecutePrepared(name.name, (), span=span)
        case (nodes.Call(nodes.ObjectName(Name(database), Name(called)), (text,)),) if (
            f"{database}.{called}".lower() == "dbc.sysexecsql"
        ):
            return nodes.ExecuteImmediate(text, span=span)
    return nodes.Embedded(statements, span=span)


@rule
def select_into(span: Span, *parts: Any) -> nodes.SelectInto:
    duplicates, top, items, targets, clauses, order_by = parts
    query: nodes.Query = select(span, duplicates, top, items, clauses)
    if order_by:
        query = ordered_query(span, query, order_by, {})
    return nodes.SelectInto(query, targets, span=span)


@rule
def with_select_into(
    span: Span, definitions: tuple[nodes.NamedQuery, ...], node: nodes.SelectInto
) -> nodes.SelectInto:
    if not isinstance(node.query, nodes.Select):
        raise errors.SYNTAX("expected SELECT after the WITH clause.", span=node.span)
    return replace(node, query=nodes.With(definitions, node.query, span=span), span=span)


@rule
def locked_select_into(
    span: Span, lock: nodes.LockRequest, node: nodes.SelectInto
) -> nodes.SelectInto:
    return replace(node, query=locking(span, lock, node.query), span=span)


@rule
def positioned_update(
    span: Span, table: nodes.TableName, assignments: Assignments, cursor: Name
) -> nodes.Positioned:
    return nodes.Positioned(
        nodes.Update(table, (), assignments, None, span=span), cursor, span=span
    )


@rule
def positioned_delete(span: Span, table: nodes.TableName, cursor: Name) -> nodes.Positioned:
    return nodes.Positioned(nodes.Delete(table, (), None, span=span), cursor, span=span)


@rule
def deallocate(span: Span, name: Name) -> nodes.Prepare:
    return nodes.Prepare(name, None, span=span)


@rule
def execute_prepared(span: Span, name: nodes.ObjectName, values: Values) -> nodes.ExecutePrepared:
    return nodes.ExecutePrepared(name.name, values, span=span)


node_rule("execute_immediate", nodes.ExecuteImmediate)
node_rule("prepare", nodes.Prepare)


# Cursors


@rule
def declare_cursor(
    span: Span,
    name: Name,
    scroll: str | None,
    returned: str | None,
    source: Statement | Name,
    use: str | None,
) -> nodes.DeclareCursor:
    words = (returned or "").split()
    returns_to = "CLIENT" if "CLIENT" in words else "CALLER" if "WITH" in words else None
    for_update = None if use is None else use == "FOR UPDATE"
    return nodes.DeclareCursor(
        name, source, scroll == "SCROLL", returns_to, "ONLY" in words, for_update, span=span
    )


@rule
def open_cursor(span: Span, cursor: Name, values: Values | None) -> nodes.OpenCursor:
    return nodes.OpenCursor(cursor, values or (), span=span)


@rule
def fetch_row(
    span: Span, direction: str | None, cursor: Name, targets: tuple[Variable, ...]
) -> nodes.Fetch:
    return nodes.Fetch(cursor, direction == "FIRST FROM", targets, span=span)


node_rule("close_cursor", nodes.CloseCursor)


# Conditions


@rule
def sqlstate(span: Span, text: Token) -> SqlState:
    if not re.fullmatch("(?!00)[0-9A-Z]{5}", text.value):
        message = "An SQLSTATE has five digits or capitals, and 00 begins only that of success."
        raise errors.SYNTAX(message, span=span)
    return SqlState(text.value, span=span)


@rule
def generic_condition(span: Span) -> nodes.GenericCondition:
    words = written(span).upper()
    return nodes.GenericCondition("NOT FOUND" if words.startswith("NOT") else words, span=span)


@rule
def declare_handler(
    span: Span,
    kind: str,
    conditions: tuple[Name | SqlState | nodes.GenericCondition, ...],
    action: nodes.BodyStatement,
) -> nodes.DeclareHandler:
    return nodes.DeclareHandler(kind == "EXIT", conditions, action, span=span)


@rule
def signal(
    span: Span, condition: Name | SqlState | None, items: Assignments | None
) -> nodes.Signal:
    pairs = tuple((item.column, item.value) for item in items or ())
    return nodes.Signal(condition, pairs, span=span)


@rule
def resignal(
    span: Span, condition: Name | SqlState | None, items: Assignments | None
) -> nodes.Signal:
    return replace(signal(span, condition, items), resignals=True)


@rule
def diagnostics_item(_span: Span, target: Variable, item: Name) -> tuple[Variable, Name]:
    return target, item


@rule
def keyword_as_name(span: Span) -> Name:
    return Name(written(span), span=span)


node_rule("declare_condition", nodes.DeclareCondition)
node_rule("get_diagnostics", nodes.GetDiagnostics)


# Variables and control


@rule
def declare_variables(span: Span, *parts: Any) -> nodes.DeclareVariables:
    *names, last = parts
    if last.not_null:
        raise errors.SYNTAX("A variable cannot be NOT NULL.", span=last.span)
    return nodes.DeclareVariables((*(replace(last, name=name) for name in names), last), span=span)


@rule
def if_statement(span: Span, branches: Branches, otherwise: Body | None) -> nodes.Choice:
    return nodes.Choice(branches, otherwise or (), span=span)


@rule
def valued_case_statement(
    span: Span, subject: Expression, branches: Branches, otherwise: Body | None
) -> nodes.Choice:
    return nodes.Choice(branches, otherwise, subject, span=span)


@rule
def with_label(span: Span, label: Name | None, node: Labelled, closing: Name | None) -> Labelled:
    if closing and not (label and label.text.lower() == closing.text.lower()):
        message = f"The end label {closing.text} does not match a label at the beginning."
        raise errors.SYNTAX(message, span=closing.span)
    return replace(node, label=label, span=span)


@rule
def compound(span: Span, body: Body | None) -> nodes.Compound:
    return nodes.Compound(body or (), span=span)


@rule
def while_loop(span: Span, test: Expression, body: Body) -> nodes.Loop:
    return nodes.Loop(body, while_=test, span=span)


@rule
def repeat_loop(span: Span, body: Body, test: Expression) -> nodes.Loop:
    return nodes.Loop(body, until=test, span=span)


@rule
def for_loop(
    span: Span, row: Name, cursor: Name | None, query: Statement, use: str | None, body: Body
) -> nodes.ForLoop:
    unnamed = Name("", span=row.span)
    declared = declare_cursor(query.span, cursor or unnamed, None, None, query, use)
    return nodes.ForLoop(row, declared, body, span=span)


@rule
def leave(span: Span, label: Name) -> nodes.Jump:
    return nodes.Jump(label, iterates=False, span=span)


@rule
def iterate(span: Span, label: Name) -> nodes.Jump:
    return nodes.Jump(label, iterates=True, span=span)


node_rule("set_variable", nodes.SetVariable)
node_rule("branch", Branch)
node_rule("searched_case_statement", nodes.Choice)
node_rule("plain_loop", nodes.Loop)
