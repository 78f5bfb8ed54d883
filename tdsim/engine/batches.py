"""Turns one INSERT with many rows of parameters into a single INSERT ... SELECT from a spool.

That is done only where it stores just what the rows would store one at a time.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from types import NoneType

import pyarrow as pa

from tdsim import errors
from tdsim.binder.dml.changes import bind_change
from tdsim.binder.macros import with_using
from tdsim.binder.names import Context
from tdsim.binder.trees import nodes_in, rewritten
from tdsim.datatypes.foreign import from_foreign
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import Value
from tdsim.engine.loading import Load
from tdsim.expressions.build import is_nullable, literal
from tdsim.expressions.nodes import Call, Column, Expr, walk
from tdsim.plan.logical import Block, InsertRow, InsertRows, SpoolInput
from tdsim.syntax import nodes as ast

# Python's classes that can share one column.
_ALIKE = ({int, Decimal}, {int, float}, {str}, {bytes}, {date}, {datetime}, {time})


def as_one_insert(
    context: Context, request: ast.Request, rows: Sequence[Sequence[Value]]
) -> Load | None:
    node, *others = request.statements
    if others or not isinstance(node, ast.InsertValues):
        return None
    if any(isinstance(part, ast.Subquery | ast.Exists | ast.Quantified) for part in nodes_in(node)):
        return None  # it might read the rows before it
    given: list[Expr] = []
    arrays: dict[Column, pa.Array] = {}
    for at, values in enumerate(zip(*rows, strict=True), 1):
        if all(value is None for value in values):
            given.append(literal(None))
        elif held := _held(values):
            given.append(column := Column(f"Field_{at}", held[1]))
            arrays[column] = held[0]
        else:
            return None

    if request.using:
        context = with_using(context, request.using, given)
    else:
        context = replace(context, variables={str(at): value for at, value in enumerate(given)})
    change = bind_change(context, rewritten(node, _as_variable))
    if not arrays or not isinstance(change, InsertRow):
        return None
    if any(trigger.enabled for trigger in context.catalog.triggers_on(change.table)):
        return None  # each row is a statement, whose triggers see the rows before it
    # A field of USING has one type in every row, whatever is done with it afterwards.
    if _minds_width(context.variables.values() if request.using else change.values):
        return None
    source = SpoolInput(frozenset(arrays))
    outputs = tuple(
        (Column(column.name, column.type, is_nullable(value)), value)
        for column, value in zip(change.table.columns, change.values, strict=True)
    )
    insert = InsertRows(
        change.table, Block((source,), outputs=outputs), skip_duplicates=False, within=change.within
    )
    return Load(insert, source, arrays, len(rows))


def _as_variable(node: ast.Node) -> ast.Node:
    if isinstance(node, ast.Parameter):
        return ast.Variable(ast.Name(str(node.position), span=node.span), span=node.span)
    return node


def _held(values: Sequence[Value]) -> tuple[pa.Array, DataType] | None:
    classes = set(map(type, values)) - {NoneType}
    if not any(classes <= alike for alike in _ALIKE):
        return None
    try:
        foreign = pa.array(values)
        array, kind = from_foreign(foreign)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError, errors.Error):
        return None
    return (array, kind) if array.null_count == foreign.null_count else None  # NaN is no NULL here


def _minds_width(values: Iterable[Expr]) -> bool:
    """Alone, 1.5 is a DECIMAL(2,1); beside 1.25 it is 1.50, which prints and divides otherwise."""
    return any(
        isinstance(arg, Column)
        and (arg.type.is_numeric or arg.type.fraction)
        and (part.name not in ("CAST", "CONVERT", "RELABEL") or part.type.is_text)
        for value in values
        for part in walk(value)
        if isinstance(part, Call)
        for arg in part.args
    )
