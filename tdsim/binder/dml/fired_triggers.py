"""Finds the triggers that a change can fire, directly or through others, and binds their text."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeAlias, assert_never

from tdsim import errors
from tdsim.binder.dml.changes import bind_abort, bind_change
from tdsim.binder.dml.targets import Target
from tdsim.binder.dml.values import assigned
from tdsim.binder.expressions import ExpressionBinder
from tdsim.binder.macros import invoke
from tdsim.binder.names import Context, find_columns
from tdsim.binder.query.from_clause import table_relation
from tdsim.binder.query.queries import outermost
from tdsim.binder.scope import Scope
from tdsim.binder.stored_text import blamed_on, in_text_of, parsed_as
from tdsim.binder.trees import rewritten
from tdsim.catalog.objects import Event, Trigger
from tdsim.catalog.tables import Positions, Table
from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column, Expr, Parameter, unchanged
from tdsim.plan import logical as bound
from tdsim.plan.logical import Block, Change, Output, Query, Shared, SpoolInput
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class SetRow:
    """A BEFORE trigger's SET. Its block has one row: the new values for some of the columns."""

    rows: Block
    positions: tuple[int, ...]


Triggered: TypeAlias = Change | SetRow


@dataclass(frozen=True, eq=False)
class Action:
    """A trigger's condition and statements."""

    trigger: Trigger
    watched: Positions  # UPDATE OF
    old: tuple[Column, ...]  # of the transition table; an INSERT has no old ones
    new: tuple[Column, ...]
    table: SpoolInput | None  # the transition table, if REFERENCING names it
    row: Mapping[Expr, Column]  # the values of the transition row, each with its column
    when: Block | None  # has a row if the condition holds
    statements: tuple[Triggered, ...]


class FiredTriggers:
    """Binds each trigger when a request first reaches it, so that a cycle of them ends."""

    def __init__(self, context: Context, request: ast.Node) -> None:
        self._context = context
        self._request = request
        self._actions: dict[Trigger, Action] = {}

    def of(self, change: Change) -> list[Action]:
        """In the order that they fire."""
        if isinstance(change, bound.Abort):
            return []
        if isinstance(change, bound.InsertRow | bound.InsertRows):
            table = change.table
        else:
            table = change.target.table
        triggers = self._context.catalog.triggers_on(table)
        actions = [self._action(t) for t in triggers if t.enabled and t.event in _events(change)]
        return [action for action in actions if _sets_a_listed_column(change, action)]

    def _action(self, trigger: Trigger) -> Action:
        if trigger not in self._actions:
            inside = replace(self._context, within=()).inside(trigger, self._request)
            with in_text_of(f"trigger {trigger.full_name}", self._request):
                self._actions[trigger] = bind_action(inside, trigger, definition_of(trigger))
        return self._actions[trigger]


def definition_of(trigger: Trigger) -> ast.CreateTrigger:
    return parsed_as(ast.CreateTrigger, trigger.text)


def _events(change: Change) -> set[Event]:
    match change:
        case bound.Merge(assignments=assignments, deletes=deletes, values=values):
            parts = {Event.UPDATE: assignments, Event.DELETE: deletes, Event.INSERT: values}
            return {event for event, part in parts.items() if part}
        case bound.Update():
            return {Event.UPDATE}
        case bound.Delete():
            return {Event.DELETE}
        case bound.InsertRow() | bound.InsertRows():
            return {Event.INSERT}
        case bound.Abort():
            return set()
        case _:
            assert_never(change)


def _sets_a_listed_column(change: Change, action: Action) -> bool:
    """UPDATE OF asks what SET names, and not whether a value changes."""
    if not action.watched or not isinstance(change, bound.Update | bound.Merge):
        return True
    return any(at in action.watched for at, _ in change.assignments)


def bind_action(context: Context, trigger: Trigger, node: ast.CreateTrigger) -> Action:
    table = context.catalog.tables[trigger.table_id]
    old, new = (
        () if trigger.event is lacking else tuple(Column(c.name, c.type) for c in table.columns)
        for lacking in (Event.INSERT, Event.DELETE)
    )
    spool = SpoolInput(frozenset(old + new))
    everything = Block((spool,), outputs=unchanged(spool.provides))
    variables: dict[str, Expr] = {}
    row: dict[Expr, Column] = {}
    tables = {}
    for item in node.transitions:
        sides = [(name.text, side) for name, side in ((item.old, old), (item.new, new)) if name]
        qualified = {f"{name}.{c.name}": c for name, side in sides for c in side}
        if not item.is_table:
            for label, column in qualified.items():
                value = Parameter(f":{item.name.text}.{column.name}", column.type, column.id)
                variables[label.lower()] = value
                row[value] = column
            continue
        if item.old and item.new:
            node = rewritten(node, partial(_as_paired_column, item))
        columns = qualified if sides[1:] else {column.name: column for column in sides[0][1]}
        tables[item.name.text.lower()] = partial(_transition_table, everything, columns)

    inside = replace(context, variables=variables, transition_tables=tables)
    when = None
    if node.when:
        when = bind_abort(inside, ast.Rollback(None, (), node.when, span=node.when.span)).rows
    statements = tuple(s for part in node.body for s in _statements(inside, table, node, part))
    watched = find_columns(node.columns, table.columns, table.full_name)
    return Action(trigger, watched, old, new, spool if tables else None, row, when, statements)


def _as_paired_column(item: ast.Transition, node: ast.Node) -> ast.Node:
    """The columns of OLD_NEW_TABLE have names such as "before.price" and "after.price"."""
    if isinstance(node, ast.ColumnName) and node.table and not node.table.database:
        side = node.table.name.text
        if side.lower() in (name.text.lower() for name in (item.old, item.new) if name):
            return replace(
                node, table=None, name=replace(node.name, text=f"{side}.{node.name.text}")
            )
    return node


def _transition_table(rows: Block, columns: Mapping[str, Column], _user: object) -> Query:
    items = tuple((Column(name, column.type), column) for name, column in columns.items())
    outputs = tuple(Output(column, column.name, True) for column, _ in items)
    return Query(Block((Shared(rows, items),), outputs=unchanged(c for c, _ in items)), outputs)


def _statements(
    context: Context, table: Table, trigger: ast.CreateTrigger, node: ast.Node
) -> Iterator[Triggered]:
    if isinstance(node, ast.SetRow):
        yield _set_row(context, table, trigger, node)
    elif isinstance(node, ast.Rollback):
        yield bind_abort(context, node)
    elif isinstance(node, ast.Execute):
        invocation = invoke(context, node)
        with blamed_on(node, invocation.macro):
            for inside, statement in invocation.statements:
                yield from _statements(inside, table, trigger, statement)
    elif not isinstance(node, ast.Change):
        raise errors.BAD_TRIGGER("its macro may only change rows, or ABORT.", span=node.span)
    elif trigger.before:
        hint = "Make it an AFTER trigger."
        raise errors.BAD_TRIGGER("a BEFORE trigger cannot change rows.", span=node.span, hint=hint)
    else:
        yield bind_change(context, node)


def _set_row(
    context: Context, table: Table, trigger: ast.CreateTrigger, node: ast.SetRow
) -> SetRow:
    new = [item.name.text.lower() for item in trigger.transitions if item.new]
    for part in node.assignments:
        if not trigger.before or not new or (part.row and part.row.text.lower() not in new):
            rule = "SET changes only the NEW row of a BEFORE trigger."
            raise errors.BAD_TRIGGER(rule, span=part.span)
    source = bound.TableInput.of(table)
    binder = ExpressionBinder(context, Scope(()), outermost(context))
    pairs = assigned(
        binder,
        Target(source, table_relation(source), Block((source,))),
        [ast.Assignment(part.column, part.value, span=part.span) for part in node.assignments],
    )
    outputs = tuple((Column(table.columns[at].name, v.type), v) for at, v in pairs)
    rows = binder.subqueries.joined(Block(()), values=[value for _, value in pairs])
    return SetRow(replace(rows, outputs=outputs), tuple(at for at, _ in pairs))
