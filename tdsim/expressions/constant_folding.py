"""Literals and casts, and constant folding: 2 * 3 becomes 6 before any plan is made."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from tdsim.datatypes.casts import check_conversion, differ_only_in_attributes, may_be_cut
from tdsim.datatypes.formats import check_format
from tdsim.datatypes.types import BOOLEAN, DataType, Kind
from tdsim.datatypes.values import Value, limits, to_arrow, to_python, type_of
from tdsim.errors import SYNTAX, DataError
from tdsim.expressions import cautions
from tdsim.expressions.evaluate import evaluate
from tdsim.expressions.nodes import Call, Expr, Literal
from tdsim.expressions.registry import lookup
from tdsim.expressions.signatures import is_untyped_null

UNKNOWN = Literal(None, BOOLEAN)
# ARGUMENT only stands for a value. TRANSLATE's result is LATIN, and a literal counts as UNICODE.
_NOT_LITERALS = ("ARGUMENT", "TRANSLATE")

_DEFAULT_DATE_FORMAT = "A date became text as YY/MM/DD. Write TO_CHAR(d, 'YYYY-MM-DD') instead."


def literal(value: Value) -> Literal:
    type = type_of(value)
    if isinstance(value, timedelta):
        (value,) = to_python(to_arrow([value], type), type)
    return Literal(value, type)


def is_null_literal(expr: Expr) -> bool:
    return isinstance(expr, Literal) and expr.value is None


def computed(expr: Expr) -> Literal:
    """The value of an expression that reads no column."""
    (value,) = to_python(evaluate(expr, {}, length=1, amp_count=1), expr.type)
    return Literal(value, expr.type)


def folded(call: Call) -> Expr:
    if not all(isinstance(arg, Literal) for arg in call.args) or not lookup(call.name).foldable:
        return call
    if call.name in _NOT_LITERALS:
        return call
    try:
        return computed(call)
    except DataError:
        # It may stand in a branch that no row takes, so it must fail only if it is run.
        return call


def require_value(expr: Expr) -> None:
    if expr.type.kind is Kind.BOOLEAN:
        hint = "Teradata has no BOOLEAN: write CASE WHEN ... THEN 1 ELSE 0 END."
        raise SYNTAX("a condition cannot be used as a value.", hint=hint)


def require_condition(expr: Expr) -> None:
    if expr.type.kind is not Kind.BOOLEAN:
        hint = "Compare it with something, as in x <> 0."
        raise SYNTAX("a value cannot be used as a condition.", hint=hint)


def cast(expr: Expr, type: DataType, *, trim: bool = False, strict: bool = False) -> Expr:
    """With `trim` it is CAST(x AS type). Without, it is x (type), which keeps a number's blanks.

    Text that is too long is cut short, or with `strict` is an error.
    """
    source = expr.type
    if source == type:
        return expr
    if is_untyped_null(expr):
        check_format(type)
        return Literal(None, type)
    require_value(expr)
    if type.is_text and not source.is_text and type.format and "X" not in type.format.upper():
        # In d (FORMAT 'YYYY', CHAR(4)) the format is meant for the value on its way to text.
        expr = cast(expr, replace(source, format=type.format))
        type = replace(type, format=None)
    check_conversion(source, type)
    if type.is_text and (source.element or source).kind is Kind.DATE and not expr.type.format:
        cautions.current().add(_DEFAULT_DATE_FORMAT)
    if differ_only_in_attributes(source, type):
        return folded(Call("RELABEL", (expr,), type))
    return _widened(expr, type) or _converted("CAST" if trim else "CONVERT", expr, type, strict)


def _converted(name: str, expr: Expr, type: DataType, strict: bool) -> Expr:
    if strict and may_be_cut(expr.type, type):
        name = f"STRICT {name}"
    return folded(Call(name, (expr,), type))


def _widened(expr: Expr, type: DataType) -> Literal | None:
    """Nearly every statement has a constant that fits as it is, and Arrow is slow for one value."""
    if not isinstance(expr, Literal):
        return None
    value, source = expr.value, expr.type
    if isinstance(value, str) and source.kind is type.kind is Kind.VARCHAR:
        is_plain = value.isascii() and value.isprintable() and len(value) <= type.length
        return Literal(value, type) if is_plain else None
    if not (isinstance(value, int | Decimal) and source.is_exact and source.scale <= type.scale):
        return None
    if not (type.is_integer or type.kind is Kind.DECIMAL):
        return None
    above, below = value.as_integer_ratio()
    least, greatest = limits(type)
    if not least <= (unscaled := above * 10**type.scale // below) <= greatest:
        return None
    return Literal(unscaled if type.is_integer else Decimal(f"{unscaled}E-{type.scale}"), type)


def try_cast(expr: Expr, type: DataType, *, strict: bool = False) -> Expr:
    """As CAST, but with NULL for a value that does not convert."""
    if is_untyped_null(expr):
        return cast(expr, type)
    require_value(expr)
    check_conversion(expr.type, type)
    return _converted("TRYCAST", expr, type, strict)
