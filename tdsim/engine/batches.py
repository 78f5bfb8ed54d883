"""Runs one request for many rows of parameters, with just the outcome of one row at a time.

Row by row is slow, so a plain INSERT ... VALUES becomes one INSERT ... SELECT from a spool of the
parameters. That is done only where it cannot differ, which takes three things.

No row may depend on the rows before it, as it can through a subquery, a trigger, or a foreign key
to its own table. Identity numbers are handed out in the order of the rows.

No value may depend on the type that its column was given. Alone, 1.5 is a DECIMAL(2,1); beside
1.25 it is 1.50, which converts to the same number, but prints and divides otherwise.

And the error must be the first bad row's own. So a failure in bulk is never reported: the rows are
halved until that row is alone, and it runs as it would by itself.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, auto
from types import NoneType
from typing import Any

import pyarrow as pa

from tdsim import errors
from tdsim.binder.dml.changes import bind_change
from tdsim.binder.macros import with_using
from tdsim.binder.names import Context
from tdsim.binder.time_zones import as_written
from tdsim.binder.trees import has_subquery, nodes_in, rewritten
from tdsim.catalog.tables import Table
from tdsim.datatypes.foreign import from_foreign
from tdsim.datatypes.types import BIGINT, DataType, Kind
from tdsim.datatypes.values import Value, to_arrow, type_of
from tdsim.engine.bad_rows import in_bulk
from tdsim.engine.loading import Load
from tdsim.engine.result import Result
from tdsim.expressions.build import is_nullable, literal
from tdsim.expressions.nodes import Call, Column, Expr, walk
from tdsim.expressions.signatures import common_time_type
from tdsim.plan.logical import Block, InsertRow, InsertRows, SpoolInput
from tdsim.syntax import nodes as ast

Row = Sequence[Value]

# Python's classes that can share one column.
_ALIKE = ({int, Decimal}, {int, float}, {str}, {bytes}, {date}, {datetime}, {time}, {timedelta})

# What these give depends on the text, and not on the length that was declared for it.
_TEXT_FUNCTIONS = {"||", "UPPER", "LOWER", "TRIM", "LTRIM", "RTRIM", "SUBSTR", "OREPLACE"}
_TEXT_READERS = {"TO_DATE", "TO_TIMESTAMP", "TO_NUMBER"}
# These treat a constant as they do a column, in any place. Many functions do so only in the first.
_OPERATORS = {"+", "-", "*", "/", "MOD", "||", "=", "<>", "<", "<=", ">", ">=", "BETWEEN", "AND"}
_OPERATORS |= {"OR", "CASE", "COALESCE", "NVL", "NULLIF"}
# Of constants, these may give a narrower number than of columns, and it prints otherwise.
_RETYPING = {"CASE", "COALESCE", "NEG"}


class _Typing(Enum):
    """How the type of an expression varies from one row of parameters to the next."""

    CONSTANT = auto()  # it has no parameter
    FIXED = auto()  # USING or a CAST gives it one type
    TEXT = auto()  # it is text, of any length
    BY_VALUE = auto()  # it is the smallest type that holds each value
    UNKNOWN = auto()


def run_batch(
    context: Callable[[], Context],
    request: ast.Request,
    rows: Sequence[Row],
    run_row: Callable[[Row], list[Result]],
    run_load: Callable[[Load], Result],
    every_answer: bool = False,
) -> list[Result]:
    """Each statement's last result, with the total of its counts. An error says its `row`."""
    totals: list[Result] = []

    def add(results: list[Result]) -> None:
        if every_answer and any(result.columns for result in results):
            totals.extend(results)
            return
        pairs = zip(results, [total.count for total in totals] or [0] * len(results), strict=True)
        totals[:] = [replace(result, count=result.count + count) for result, count in pairs]

    def attempt(part: slice) -> None:
        if part.stop - part.start > 1 and (load := _as_one_insert(context(), request, rows[part])):
            add([run_load(load)])
            return
        for at in range(part.start, part.stop):
            try:
                add(run_row(rows[at]))
            except errors.Error as error:
                error.row = None if error.code in errors.INTERRUPTIONS else at
                raise

    in_bulk(attempt, len(rows))
    return totals


def _as_one_insert(context: Context, request: ast.Request, rows: Sequence[Row]) -> Load | None:
    """None if the request must go row by row. An error means that fewer rows may yet do."""
    if len(request.statements) != 1 or not isinstance(
        node := request.statements[0], ast.InsertValues
    ):
        return None
    if has_subquery(node):
        return None
    if set(map(len, rows)) != {len(request.using) + request.parameter_count}:
        raise errors.PARAMETER_COUNT()
    if request.using and request.parameter_count:
        return None
    computes = any(isinstance(part, ast.Operation) for part in nodes_in(node))
    given: list[Expr] = []
    arrays: dict[Column, pa.Array] = {}
    for at, values in enumerate(zip(*rows, strict=True), 1):
        if all(value is None for value in values):
            given.append(literal(None))
        else:
            array, kind = _as_column(values, computes and not request.using)
            kind = replace(kind, case_specific=context.ansi_mode and kind.is_text)
            given.append(column := Column(f"Field_{at}", kind))
            arrays[column] = array

    marks = [_typing_of_mark(value, arrays) for value in given]
    if _Typing.UNKNOWN in (_typing(value, marks) for value in node.values if value):
        return None
    given = [as_written(value, context.time_zone) for value in given]
    if request.using:
        context = with_using(context, request.using, given)
    else:
        context = replace(context, variables={str(at): value for at, value in enumerate(given)})
    change = bind_change(context, rewritten(node, _as_variable))
    if not isinstance(change, InsertRow) or _rows_interact(context, change.table):
        return None
    unlike = {column for column in arrays if column.type.kind is not Kind.DATE}
    if request.using and _prints_unlike(context.variables.values(), unlike):
        return None
    if _prints_unlike(change.values, set() if request.using else unlike):
        return None

    table, arrival = change.table, None
    if not arrays or any(column.identity for column in table.columns):
        arrays[arrival := Column("Row_Number", BIGINT, False)] = pa.arange(0, len(rows))
    source = SpoolInput(frozenset(arrays))
    outputs = tuple(
        (Column(column.name, column.type, is_nullable(value)), value)
        for column, value in zip(table.columns, change.values, strict=True)
    )
    block = Block((source,), outputs=outputs)
    insert = InsertRows(table, block, skip_duplicates=False, arrival=arrival, within=change.within)
    return Load(insert, source, arrays, len(rows))


def _as_variable(node: ast.Node) -> ast.Node:
    if isinstance(node, ast.Parameter):
        return ast.Variable(ast.Name(str(node.position), span=node.span), span=node.span)
    return node


def _rows_interact(context: Context, table: Table) -> bool:
    refers_to_itself = any(key.enforced and key.parent_id == table.id for key in table.foreign_keys)
    return refers_to_itself or any(t.enabled for t in context.catalog.triggers_on(table))


def _as_column(values: Sequence[Any], in_functions: bool) -> tuple[pa.Array, DataType]:
    """One parameter's values, if one column holds each just as it is."""
    classes = set(map(type, values)) - {NoneType}
    unlike = errors.BAD_CHARACTER(hint="No one type holds these values.")
    if not any(classes <= alike for alike in _ALIKE):
        raise unlike
    if classes & {datetime, time} and any(value is not None and value.tzinfo for value in values):
        # Arrow would give them all one zone.
        kind = common_time_type([type_of(value) for value in values if value is not None])
        if kind is None or any(value is not None and value.utcoffset() is None for value in values):
            raise unlike
        return to_arrow(values, kind), kind
    try:
        foreign = pa.array(values)
    except (pa.ArrowException, OverflowError, ValueError, TypeError):
        raise unlike from None
    if pa.types.is_decimal256(foreign.type):
        raise unlike  # alone, a Decimal of so many digits is refused or is a NUMBER
    array, kind = from_foreign(foreign)
    if in_functions and kind.unicode and any(_is_accented_latin(text) for text in values if text):
        raise unlike  # alone it would be LATIN, which lacks the capitals of some of its letters
    return array, kind


def _is_accented_latin(text: str) -> bool:
    return not (text.isascii() or type_of(text).unicode)


def _typing_of_mark(value: Expr, arrays: Mapping[Column, pa.Array]) -> _Typing:
    if not isinstance(value, Column):
        return _Typing.CONSTANT
    if value.type.kind is Kind.DATE and not arrays[value].null_count:
        return _Typing.FIXED
    return _Typing.TEXT if value.type.is_text else _Typing.BY_VALUE


def _typing(node: ast.Node, marks: Sequence[_Typing]) -> _Typing:
    match node:
        case ast.Parameter(position):
            return marks[position]
        case ast.Variable():
            return _Typing.FIXED
        case ast.Cast(operand, attributes):
            inner = _typing(operand, marks)
            if inner in (_Typing.CONSTANT, _Typing.FIXED, _Typing.UNKNOWN):
                return inner
            # TRYCAST gives NULL for a whole column whose type has too many digits of a second.
            by_value = inner is _Typing.TEXT or not node.null_on_error
            return _Typing.FIXED if attributes.type and by_value else _Typing.UNKNOWN
        case ast.Operation(name, args):
            return _typing_of_call(name, args, [_typing(arg, marks) for arg in args])
    has_parameter = any(isinstance(part, ast.Parameter | ast.Variable) for part in nodes_in(node))
    return _Typing.UNKNOWN if has_parameter else _Typing.CONSTANT


def _typing_of_call(name: str, args: Sequence[ast.Node], typings: Sequence[_Typing]) -> _Typing:
    varying = set(typings) - {_Typing.CONSTANT}
    if not varying:
        return _Typing.CONSTANT
    if name not in _OPERATORS and set(typings[1:]) - {_Typing.CONSTANT}:
        return _Typing.UNKNOWN
    if varying == {_Typing.FIXED}:
        # CHAR2HEXINT takes a constant to be UNICODE.
        return _Typing.UNKNOWN if name == "CHAR2HEXINT" else _Typing.FIXED
    if name in _TEXT_READERS and varying == {_Typing.TEXT}:
        return _Typing.FIXED
    if name in _TEXT_FUNCTIONS and varying <= {_Typing.FIXED, _Typing.TEXT}:
        return _Typing.TEXT
    if name in ("COALESCE", "NULLIF") and varying == {_Typing.TEXT}:
        # Beside anything but text, a NULL would take that other type.
        strings = (arg for arg in args if isinstance(arg, ast.Constant) and type(arg.value) is str)
        if len(list(strings)) == typings.count(_Typing.CONSTANT):
            return _Typing.TEXT
    return _Typing.UNKNOWN


def _prints_unlike(values: Iterable[Expr], unlike: Set[Column]) -> bool:
    """Whether a value becomes text by a format that follows from a type that it lacks alone."""
    return any(
        arg in unlike or any(isinstance(e, Call) and e.name in _RETYPING for e in walk(arg))
        for value in values
        for part in walk(value)
        if isinstance(part, Call) and part.type.is_text
        for arg in part.args
        if arg.columns and not arg.type.is_text and arg.type.kind is not Kind.BOOLEAN
    )
