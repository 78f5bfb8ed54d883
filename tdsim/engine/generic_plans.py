"""Decides when one plan may serve all values of a request's parameters.

A specific plan peeks at the values, and so can use histograms and eliminate partitions. A generic
plan has `Parameter` nodes in their place, and can be cached. Teradata times both and keeps the
better. We take the generic plan when it goes straight to its rows, since peeking cannot beat that:

    SELECT * FROM Order_Table WHERE Order_Number = ?     generic: one AMP, whatever the value
    SELECT * FROM Order_Table WHERE Order_Date > ?       specific
"""

from collections.abc import Sequence
from dataclasses import replace

from tdsim.binder.trees import and_terms, nodes_in
from tdsim.datatypes.types import DataType, Kind
from tdsim.datatypes.values import Value, type_of
from tdsim.engine.preparation import Statement, steps_of
from tdsim.expressions.conditions import MIRRORED
from tdsim.expressions.nodes import Call, has_parameters, walk
from tdsim.plan.sources import TableSource
from tdsim.plan.spools import AmpScope
from tdsim.plan.steps import Join
from tdsim.syntax import nodes as ast

_SHORT_TEXT = 255  # characters; all shorter values share a plan


def parameter_type(value: Value) -> DataType | None:
    """A generic plan serves the values of one type. NULL has none."""
    if value is None:
        return None
    kind = type_of(value)
    return replace(kind, length=max(kind.length, _SHORT_TEXT)) if kind.is_text else kind


def only_stores_and_compares(request: ast.Request) -> bool:
    """Anywhere else, a parameter's value may decide a type, a heading or an error."""
    nodes = list(nodes_in(request.statements))
    plain = {id(part) for node in nodes for part in _stored_or_compared(node)}
    return all(id(n) in plain for n in nodes if isinstance(n, ast.Parameter | ast.Variable))


def _stored_or_compared(node: ast.Node) -> Sequence[ast.Node | None]:
    match node:
        case ast.InsertValues(values=values):
            return values
        case ast.Assignment(value=ast.Operation("+" | "-", (ast.ColumnName(), amount))):
            return [amount]
        case ast.Assignment(value=value):
            return [value]
        case ast.Select(where=where) | ast.Update(where=where) | ast.Delete(where=where):
            return [side for term in and_terms(where) for side in _sides(term)]
    return []


def _sides(term: ast.Node) -> Sequence[ast.Node]:
    """Those of a comparison with a column."""
    sides = term.args if isinstance(term, ast.Operation) and term.name in MIRRORED else ()
    return sides if any(isinstance(side, ast.ColumnName) for side in sides) else ()


def scans(statements: Sequence[Statement]) -> bool:
    """A plan that is made in fragments may yet do so."""
    return any(each.plan and each.plan.rest for each in statements) or any(
        step.amp_scope is AmpScope.ALL and any(step.tables_read()) for step in steps_of(statements)
    )


def gains_by_peeking(statements: Sequence[Statement]) -> bool:
    """Whether the generic plan of a client's request should give way to specific ones."""
    return scans(statements) or any(
        isinstance(step, Join) or any(map(_needs_values, step.sources()))
        for step in steps_of(statements)
    )


def _needs_values(source: object) -> bool:
    """To eliminate partitions; or to refuse text that is no number, even if no row is found."""
    if not isinstance(source, TableSource):
        return False
    return bool(source.table.partition_count) or any(
        arg.type.is_text and has_parameters(arg)
        for term in (*source.constraint, *source.conditions)
        for part in walk(term)
        if isinstance(part, Call) and not (part.type.is_text or part.type.kind is Kind.BOOLEAN)
        for arg in part.args
    )
