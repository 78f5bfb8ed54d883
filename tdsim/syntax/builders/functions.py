"""Scalar functions, aggregates and window functions."""

import math
from dataclasses import replace
from typing import NamedTuple

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax.builders.rules import rule
from tdsim.syntax.builders.types import fraction
from tdsim.syntax.keywords import PAIRED_AGGREGATES, RESERVED_FUNCTIONS, STATISTICAL_AGGREGATES
from tdsim.syntax.lexer import Token
from tdsim.syntax.nodes import (
    AggregateCall,
    Constant,
    Expression,
    Frame,
    Name,
    Operation,
    OrderItem,
    WindowCall,
)

SortArguments = tuple[tuple[Expression, str | None], ...]  # each with its ASC or DESC

_TRIMS = {"LEADING": "LTRIM", "TRAILING": "RTRIM"}
_BUILT_IN_SYNONYMS = {"DATE": "CURRENT_DATE", "CURRENT_USER": "USER", "CURRENT_ROLE": "ROLE"}
_AGGREGATES = STATISTICAL_AGGREGATES | {"GROUPING", "MEDIAN"}
_PERCENTILES = frozenset({"PERCENTILE_CONT", "PERCENTILE_DISC"})
_RANKINGS = frozenset({"ROW_NUMBER", "DENSE_RANK", "PERCENT_RANK", "CUME_DIST"})
# The functions that fetch a value from another row, with the most arguments that each takes.
_FETCHES = {"LAG": 3, "LEAD": 3, "FIRST_VALUE": 1, "LAST_VALUE": 1}


class _Arguments(NamedTuple):
    values: tuple[Expression, ...] = ()
    duplicates: str | None = None
    null_treatment: str | None = None


class _Call(NamedTuple):
    name: str
    arguments: _Arguments
    span: Span
    database: str | None = None

    def expect(self, least: int, most: int) -> None:
        if not least <= len(self.arguments.values) <= most:
            wanted = f"{least} to {most}" if least < most else str(most or "no")
            noun = "argument" if most == 1 else "arguments"
            raise errors.SYNTAX(f"{self.name} takes {wanted} {noun}.", span=self.span)

    def refuse(self, words: str | None) -> None:
        if words:
            raise errors.SYNTAX(f"{self.name} does not take {words}.", span=self.span)


@rule
def arguments(
    _span: Span, duplicates: str | None, first: Expression, nulls: str | None, *rest: Expression
) -> _Arguments:
    return _Arguments((first, *rest), duplicates, nulls)


@rule
def call(span: Span, name: Token, given: _Arguments | None) -> _Call:
    return _Call(name.upper(), given or _Arguments(), span)


@rule
def qualified_call(span: Span, library: Name, name: Token, given: _Arguments | None) -> _Call:
    return call(span, name, given)._replace(database=library.text)


@rule
def plain_call(span: Span, called: _Call) -> Operation | AggregateCall:
    name, (values, duplicates, null_treatment) = called.name, called.arguments
    if name in _RANKINGS or name in _FETCHES:
        hint = f"Write {name}(...) OVER (ORDER BY ...)."
        raise errors.SYNTAX(f"{name} needs an OVER clause.", span=span, hint=hint)
    if name in _PERCENTILES:
        hint = f"Write {name}(0.9) WITHIN GROUP (ORDER BY x)."
        raise errors.SYNTAX(f"{name} needs a WITHIN GROUP clause.", span=span, hint=hint)
    called.refuse(null_treatment)
    if name in PAIRED_AGGREGATES:
        called.refuse(duplicates)
        called.expect(2, 2)
        return AggregateCall(name, values[0], False, values[1], span=span)
    if name in _AGGREGATES:
        called.expect(1, 1)
        return aggregate(span, name, duplicates, values[0])
    called.refuse(duplicates)
    if name in ("GETQUERYBANDVALUE", "GETQUERYBANDVALUESF"):
        own = () if values[2:] else (Operation("GETQUERYBAND", (), span=span),)
        return Operation("GETQUERYBANDVALUE", (*own, *values), span=span)
    is_built_in = (called.database or "").upper() == "TD_SYSFNLIB"  # their database
    if is_built_in or name == "GETQUERYBAND":
        return Operation(name, values, span=span)
    return Operation(name, values, name not in RESERVED_FUNCTIONS, called.database, span=span)


# Scalar functions with a syntax of their own


@rule
def trim(span: Span, text: Expression) -> Operation:
    return Operation("TRIM", (text,), span=span)


@rule
def trim_from(
    span: Span, side: str | None, character: Expression | None, text: Expression
) -> Operation:
    args = (text, character) if character else (text,)
    return Operation(_TRIMS.get(side or "BOTH", "TRIM"), args, span=span)


@rule
def substring(span: Span, *args: Expression) -> Operation:
    return Operation("SUBSTR", args, span=span)


@rule
def position(span: Span, needle: Expression, text: Expression) -> Operation:
    return Operation("POSITION", (needle, text), span=span)


@rule
def extract(span: Span, field: str, moment: Expression) -> Operation:
    return Operation(f"EXTRACT {field}", (moment,), span=span)


@rule
def translate(span: Span, text: Expression, how: Name, with_error: str | None) -> Expression:
    words = (Constant(word, span=how.span) for word in (how.text.upper(), with_error) if word)
    return Operation("TRANSLATE", (text, *words), span=span)


@rule
def translate_check(span: Span, text: Expression, how: Name) -> Operation:
    return Operation("TRANSLATE_CHK", (text, Constant(how.text.upper(), span=how.span)), span=span)


@rule
def period_of(span: Span, bounds: tuple[Expression, ...]) -> Operation:
    return Operation("PERIOD", bounds, span=span)


@rule
def until_changed(span: Span) -> Operation:
    return Operation("UNTIL_CHANGED", (), span=span)


@rule
def built_in_value(span: Span, name: str, precision: Constant | None = None) -> Operation:
    args = (replace(precision, value=fraction(precision)),) if precision else ()
    return Operation(_BUILT_IN_SYNONYMS.get(name, name), args, span=span)


# Aggregates


@rule
def aggregate(span: Span, name: str, duplicates: str | None, argument: Expression) -> AggregateCall:
    return AggregateCall(name, argument, duplicates in ("DISTINCT", "UNIQUE"), span=span)


@rule
def count(span: Span, duplicates: str | None, argument: Expression) -> AggregateCall:
    return aggregate(span, "COUNT", duplicates, argument)


@rule
def count_rows(span: Span) -> AggregateCall:
    return AggregateCall("COUNT", None, distinct=False, span=span)


@rule
def xml_aggregate(
    span: Span, value: Expression, order_by: tuple[OrderItem, ...] | None
) -> AggregateCall:
    return AggregateCall("XMLAGG", value, False, order_by=order_by or (), span=span)


@rule
def qualified_aggregate(span: Span, library: Name, function: AggregateCall) -> AggregateCall:
    if library.text.upper() != "TD_SYSFNLIB":
        raise errors.NOT_SIMULATED("user-defined aggregates", span=span)
    return replace(function, span=span)


@rule
def within_group(span: Span, called: _Call, key: OrderItem) -> AggregateCall:
    name, (values, duplicates, null_treatment) = called.name, called.arguments
    if name not in _PERCENTILES:
        raise errors.NOT_SIMULATED(f"{name} with WITHIN GROUP", span=span)
    called.refuse(duplicates or null_treatment)
    called.expect(1, 1)
    return AggregateCall(name, key.expression, False, values[0], key.descending, span=span)


# Windows


@rule
def unbounded(_span: Span, side: str) -> float:
    return -math.inf if side == "PRECEDING" else math.inf


@rule
def bounded(_span: Span, rows: Constant, side: str) -> int:
    if not isinstance(rows.value, int):
        raise errors.SYNTAX("A window counts whole rows.", span=rows.span)
    return -rows.value if side == "PRECEDING" else rows.value


@rule
def current_row(_span: Span) -> int:
    return 0


@rule
def frame(span: Span, start: float, end: float = 0) -> Frame:
    if start > end or start == math.inf or end == -math.inf:
        hint = "Write ROWS BETWEEN the earlier row AND the later row."
        raise errors.SYNTAX("The window ends before it starts.", span=span, hint=hint)
    return Frame(*(None if math.isinf(row) else int(row) for row in (start, end)), span=span)


@rule
def window(
    span: Span,
    partition_by: tuple[Expression, ...] | None,
    order_by: tuple[OrderItem, ...] | None,
    reset_when: Expression | None,
    rows: Frame | None,
) -> WindowCall:
    """A call that still lacks its function."""
    if reset_when and not order_by:
        raise errors.SYNTAX("RESET WHEN needs an ORDER BY before it.", span=reset_when.span)
    return WindowCall("", (), partition_by or (), order_by or (), rows, reset_when, span=span)


@rule
def window_aggregate(span: Span, function: AggregateCall, over: WindowCall) -> WindowCall:
    if function.distinct:
        hint = "Remove the duplicates first, with GROUP BY in a derived table."
        raise errors.SYNTAX("DISTINCT is not allowed with OVER.", span=function.span, hint=hint)
    args = tuple(arg for arg in (function.argument, function.second) if arg)
    return replace(over, name=function.name, args=args, span=span)


@rule
def window_call(span: Span, called: _Call, nulls: str | None, over: WindowCall) -> WindowCall:
    name, (values, duplicates, inner_nulls) = called.name, called.arguments
    nulls = nulls or inner_nulls
    if name in _FETCHES:
        called.expect(1, _FETCHES[name])
    elif name in _RANKINGS:
        called.refuse(nulls)
        called.expect(0, 0)
    else:
        called.refuse(nulls)
        function = plain_call(called.span, called)
        if not isinstance(function, AggregateCall) or name == "GROUPING":
            hint = "Write QUANTILE(n, x), which counts from 0." if name == "NTILE" else None
            raise errors.SYNTAX(f"{name} is not a window function.", span=called.span, hint=hint)
        return window_aggregate(span, function, over)
    called.refuse(duplicates)
    return replace(over, name=name, args=values, ignore_nulls=nulls == "IGNORE NULLS", span=span)


@rule
def rank(span: Span, over: WindowCall) -> WindowCall:
    return replace(over, name=over.name or "RANK", span=span)


@rule
def rank_window(
    span: Span,
    partition_by: tuple[Expression, ...] | None,
    order_by: tuple[OrderItem, ...] | None,
    reset_when: Expression | None,
    ties: str,
) -> WindowCall:
    name = {"WITH TIES LOW": "RANK", "WITH TIES DENSE": "DENSE_RANK"}.get(ties, f"RANK {ties}")
    return replace(window(span, partition_by, order_by, reset_when, None), name=name)


def _sort_keys(keys: SortArguments, default: str) -> tuple[OrderItem, ...]:
    return tuple(
        OrderItem(key, (direction or default) == "DESC", None, span=key.span)
        for key, direction in keys
    )


@rule
def old_rank(span: Span, keys: SortArguments) -> WindowCall:
    return WindowCall("RANK", (), order_by=_sort_keys(keys, "DESC"), old_form=True, span=span)


@rule
def old_window(span: Span, name: str, given: SortArguments) -> WindowCall:
    fixed = {"CSUM": ["value"], "QUANTILE": ["parts"]}.get(name, ["value", "width"])
    args, keys = given[: len(fixed)], given[len(fixed) :]
    if not keys or any(direction for _, direction in args):
        hint = f"Write {name}({', '.join(fixed)}, sort key)."
        raise errors.SYNTAX(f"{name} ends with its sort keys.", span=span, hint=hint)
    values = tuple(value for value, _ in args)
    return WindowCall(name, values, order_by=_sort_keys(keys, "ASC"), old_form=True, span=span)
