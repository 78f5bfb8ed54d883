"""Making typed expressions, and asking when they can be NULL."""

from collections.abc import Callable, Sequence
from functools import partial

from tdsim.datatypes.types import DataType, Kind
from tdsim.errors import SYNTAX, Failure, ProgrammingError
from tdsim.expressions import period_predicates, time_literals
from tdsim.expressions.conditions import (
    MIRRORED,
    compare,
    compared_with,
    connect,
    is_in,
    negate,
    same_as,
)
from tdsim.expressions.constant_folding import (
    cast,
    folded,
    literal,
    require_condition,
    require_value,
    try_cast,
)
from tdsim.expressions.function import Function, Nulls, WrongArguments
from tdsim.expressions.nodes import Call, Column, Expr, Literal, Parameter, is_random
from tdsim.expressions.registry import lookup
from tdsim.expressions.signatures import as_number, common_type
from tdsim.expressions.time_literals import clock

__all__ = [
    "call",
    "cast",
    "clock",
    "common_type",
    "interval_from_ticks",
    "interval_ticks",
    "is_nullable",
    "literal",
    "negate",
    "reads_as_text",
    "require_condition",
    "require_value",
    "strict_columns",
    "try_cast",
]

WRONG_ARGUMENTS = Failure(
    9881, ProgrammingError, "Function '{}' called with an invalid number or type of parameters."
)

# Any other function sees a distinct type as the type that it was made from.
_KEEP_DISTINCT_TYPES = frozenset(
    (*MIRRORED, "SAME AS", "BETWEEN", "IN", "IS NULL", "IS NOT NULL", "CASE", "COALESCE", "NVL")
) | {"NULLIF", "HASHROW", "TYPE", "SINGLE VALUE", "VALUED CASE", "ANY OF", "ALL OF"}
# These are written out with their first argument, the subject, repeated in each comparison.
_CHOOSE_BY_SUBJECT = ("NULLIF", "DECODE", "VALUED CASE")
_REPEAT_THEIR_SUBJECT = (*_CHOOSE_BY_SUBJECT, "BETWEEN", "IN", "ANY OF", "ALL OF")
_MOST_REPEATED = 32  # operations; beyond this, nesting choices would double them at each level
_UNTIL_CHANGED = time_literals.until_changed()


def call(name: str, args: Sequence[Expr]) -> Expr:
    """Check the arguments, convert them as the function needs, and fold constants."""
    function = lookup(name)
    _check_arguments(function, args)
    if function.name not in _KEEP_DISTINCT_TYPES:
        args = [cast(arg, arg.type.base) if arg.type.distinct else arg for arg in args]
    if function.name == "PERIOD" and args[-1] == _UNTIL_CHANGED and args[0].type.is_datetime:
        args = [args[0], time_literals.until_changed(args[0].type)]
    if function.name == "LIKE":
        args = [args[0], *(compared_with(args[0], arg) for arg in args[1:])]
    if function.name in _REPEAT_THEIR_SUBJECT and (
        (function.name in _CHOOSE_BY_SUBJECT and args[0].operations > _MOST_REPEATED)
        or is_random(args[0])
    ):
        return _with_subject_once(function.name, args)
    try:
        if function.name in _RULES:
            return _RULES[function.name](*args)
        if function.rewrite:
            return function.rewrite(call, args)
        if function.typing is None:
            raise SYNTAX(f"{name} is not a function.", hint="Write CAST(x AS type).")
        types, result = function.typing(args)
    except WrongArguments:
        given = ", ".join(str(arg.type) for arg in args)
        hint = f"It was given {given}; write {function.usage}."
        raise WRONG_ARGUMENTS(name, hint=hint) from None
    converted = tuple([cast(arg, type) for arg, type in zip(args, types, strict=True)])
    built = folded(Call(function.name, converted, result))
    if function.name == "NEG" and isinstance(built, Literal) and _is_plain_integer(args[0]):
        return literal(built.value)  # -5 is typed as a literal of its own, like 5
    return built


def _with_subject_once(name: str, args: Sequence[Expr]) -> Expr:
    """Keep a subject from being computed, or drawn at random, for each comparison.

    RANDOM(1, 6) BETWEEN 2 AND n is held as its name, a template, and its three arguments:

        WITH SUBJECT('BETWEEN', ARGUMENT(0) >= 2 AND ARGUMENT(0) <= ARGUMENT(2), RANDOM(1, 6), 2, n)
    """
    stand_ins = [
        arg if isinstance(arg, Literal) else Call("ARGUMENT", (literal(at),), arg.type)
        for at, arg in enumerate(args)
    ]
    template = call(name, stand_ins)
    return Call("WITH SUBJECT", (literal(name), template, *args), template.type)


def _is_plain_integer(expr: Expr) -> bool:
    return isinstance(expr, Literal) and expr.type.is_integer and expr == literal(expr.value)


def _check_arguments(function: Function, args: Sequence[Expr]) -> None:
    fewest, most = function.arity
    if len(args) < fewest or (most is not None and len(args) > most):
        amount = "few" if len(args) < fewest else "many"
        hint = f"Write {function.usage}." if function.usage else None
        raise SYNTAX(f"too {amount} arguments for {function.name}.", hint=hint)
    for position, arg in enumerate(args):
        is_when = function.name == "CASE" and position % 2 == 0 and position < len(args) - 1
        is_case = function.name == "CASE_N" and position < len(args) - 1
        if is_when or is_case or function.name in ("AND", "OR", "NOT"):
            require_condition(arg)
        else:
            require_value(arg)


def _null_if(value: Expr, other: Expr) -> Expr:
    return call("CASE", [compare("=", value, other), Literal(None, value.type), value])


def _valued_case(subject: Expr, *parts: Expr) -> Expr:
    """CASE x WHEN a THEN b ... END is CASE WHEN x = a THEN b ... END."""
    *arms, otherwise = parts
    arms[::2] = (call("=", [subject, value]) for value in arms[::2])
    return call("CASE", [*arms, otherwise])


def _zero_if_null(value: Expr) -> Expr:
    number = cast(value, as_number(value))
    return call("COALESCE", [number, cast(literal(0), number.type)])


def _between(value: Expr, low: Expr, high: Expr) -> Expr:
    return connect("AND", [compare(">=", value, low), compare("<=", value, high)])


def _quantified(connective: str, subject: Expr, operator: Literal, *listed: Expr) -> Expr:
    """x > ANY (a, b) is x > a OR x > b. For LIKE ESCAPE, the last in the list is the escape."""
    if operator.value == "LIKE ESCAPE":
        *patterns, escape = listed
        return connect(connective, [call("LIKE", [subject, each, escape]) for each in patterns])
    return connect(connective, [call(str(operator.value), [subject, each]) for each in listed])


def _type_name(value: Expr) -> Expr:
    return literal("BYTE(10)" if value.type.kind is Kind.ROWID else str(value.type))


_RULES: dict[str, Callable[..., Expr]] = {
    **{operator: partial(compare, operator) for operator in MIRRORED},
    "SAME AS": same_as,
    "BETWEEN": _between,
    "IN": lambda subject, *listed: is_in(subject, listed),
    "AND": lambda *terms: connect("AND", terms),
    "OR": lambda *terms: connect("OR", terms),
    "ANY OF": partial(_quantified, "OR"),
    "ALL OF": partial(_quantified, "AND"),
    "NOT": negate,
    "NVL": lambda *values: call("COALESCE", values),
    "NULLIF": _null_if,
    "VALUED CASE": _valued_case,
    "NULLIFZERO": lambda value: call("NULLIF", [cast(value, as_number(value)), literal(0)]),
    "ZEROIFNULL": _zero_if_null,
    "TYPE": _type_name,
    "TIME LITERAL": partial(time_literals.moment_literal, Kind.TIME),
    "TIMESTAMP LITERAL": partial(time_literals.moment_literal, Kind.TIMESTAMP),
    "INTERVAL LITERAL": time_literals.interval_literal,
    "PERIOD LITERAL": time_literals.period_literal,
    "UNTIL_CHANGED": lambda: _UNTIL_CHANGED,
    "OVERLAPS": period_predicates.overlaps,
    "CONTAINS": period_predicates.contains,
    "PRECEDES": period_predicates.precedes,
    "SUCCEEDS": period_predicates.succeeds,
    "MEETS": period_predicates.meets,
}


def reads_as_text(name: str, args: Sequence[Expr], built: Expr) -> bool:
    """Whether the call that was built makes text, or converts some argument to text."""
    if built.type.is_text:
        return True
    typing = lookup(name).typing
    pairs = zip(args, typing(args).arguments, strict=True) if typing else ()
    return any(type.is_text and not arg.type.is_text for arg, type in pairs)


def interval_ticks(interval: Expr) -> Expr:
    """An interval as a BIGINT that can be summed: months, or microseconds."""
    return call("INTERVAL TICKS", [interval])


def interval_from_ticks(ticks: Expr, type: DataType) -> Expr:
    """The reverse, from a number of any type. What is finer than the last field is dropped."""
    return folded(Call("INTERVAL FROM TICKS", (ticks,), type))


def is_nullable(expr: Expr) -> bool:
    """False only if the expression is certain to have a value."""
    if isinstance(expr, Column):
        return expr.nullable
    if isinstance(expr, Literal):
        return expr.value is None
    if isinstance(expr, Parameter):
        return True
    nulls = lookup(expr.name).nulls
    if nulls in (Nulls.NEVER, Nulls.SOMETIMES, Nulls.UNRELATED):
        return nulls is not Nulls.NEVER
    return (all if nulls is Nulls.ALL else any)(map(is_nullable, expr.args))


def strict_columns(expr: Expr) -> frozenset[Column]:
    """The columns of which any one, by being NULL, is certain to make the expression NULL."""
    if not isinstance(expr, Call):
        return expr.columns
    match lookup(expr.name).nulls:
        case Nulls.ANY:
            return frozenset[Column]().union(*map(strict_columns, expr.args))
        case Nulls.FIRST | Nulls.SOMETIMES:
            return strict_columns(expr.args[0])
        case Nulls.ALL | Nulls.LOGIC:
            return expr.columns.intersection(*map(strict_columns, expr.args))
    return frozenset()
