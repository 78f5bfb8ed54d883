"""Triggers."""

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.rules import rule, written
from tdsim.syntax.nodes import Constant, Expression, Name, ObjectName, Transition
from tdsim.syntax.passwords import masked

_LAST_ORDER = 32_767


@rule
def create_trigger(
    span: Span,
    words: str,
    name: ObjectName,
    state: str | None,
    time: str,
    event: str | tuple[Name, ...],
    table: ObjectName,
    order: Constant | None,
    transitions: tuple[Transition, ...] | None,
    granularity: str | None,
    when: Expression | None,
    body: tuple[nodes.Node, ...],
) -> nodes.CreateTrigger:
    return nodes.CreateTrigger(
        name,
        state != "DISABLED",
        time == "BEFORE",
        event if isinstance(event, str) else "UPDATE",
        () if isinstance(event, str) else event,
        table,
        _order(order) if order else None,
        transitions or (),
        granularity == "FOR EACH ROW",
        when,
        body,
        masked(written(span)),
        "REPLACE" in words,
        span=span,
    )


def _order(number: Constant) -> int:
    if not isinstance(number.value, int) or not 1 <= number.value <= _LAST_ORDER:
        message = f"ORDER takes a whole number from 1 to {_LAST_ORDER}."
        raise errors.SYNTAX(message, span=number.span)
    return number.value


@rule
def transition(span: Span, kind: str, name: Name) -> Transition:
    old, new = (name, None) if kind.startswith("OLD") else (None, name)
    return Transition(name, kind.endswith("TABLE"), old, new, span=span)


@rule
def paired_transition(span: Span, name: Name, old: Name, new: Name) -> Transition:
    return Transition(name, True, old, new, span=span)


@rule
def row_assignment(span: Span, *parts: Name | Expression) -> nodes.RowAssignment:
    *row, column = (part for part in parts if isinstance(part, Name))
    assert not isinstance(parts[-1], Name)
    return nodes.RowAssignment(row[0] if row else None, column, parts[-1], span=span)


@rule
def set_row(span: Span, *assignments: nodes.RowAssignment) -> nodes.SetRow:
    return nodes.SetRow(assignments, span=span)


@rule
def alter_trigger(span: Span, name: ObjectName, word: str) -> nodes.AlterTrigger:
    return nodes.AlterTrigger(name, None if word == "TIMESTAMP" else word == "ENABLED", span=span)
