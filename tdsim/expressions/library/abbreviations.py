"""Functions that are another way to write something else. EXPLAIN shows what they become."""

from collections.abc import Sequence
from functools import reduce

from tdsim.datatypes.formats import format_of
from tdsim.datatypes.types import INTEGER
from tdsim.datatypes.values import type_of
from tdsim.expressions.function import Builder, Function, Nulls
from tdsim.expressions.nodes import Expr, Literal


def _decode(call: Builder, args: Sequence[Expr]) -> Expr:
    subject, *rest = args
    default = rest.pop() if len(rest) % 2 else Literal(None, INTEGER)

    def matches(sought: Expr) -> Expr:
        if not isinstance(sought, Literal):
            both_null = call("AND", [call("IS NULL", [each]) for each in (subject, sought)])
            return call("OR", [call("=", [subject, sought]), both_null])
        return call("IS NULL", [subject]) if sought.value is None else call("=", [subject, sought])

    rest[::2] = map(matches, rest[::2])
    return call("CASE", [*rest, default])


def _nvl2(call: Builder, args: Sequence[Expr]) -> Expr:
    return call("CASE", [call("IS NOT NULL", args[:1]), *args[1:]])


def _concat(call: Builder, args: Sequence[Expr]) -> Expr:
    return reduce(lambda left, right: call("||", [left, right]), args)


def _format(_call: Builder, args: Sequence[Expr]) -> Expr:
    phrase = format_of(args[0].type)
    return Literal(phrase, type_of(phrase))


def _field(field: str, *synonyms: str) -> Function:
    return Function(
        field,
        (1, 1),
        None,
        None,
        f"{field}(x)",
        f"The same as EXTRACT({field} FROM x)",
        synonyms=synonyms,
        rewrite=lambda call, args: call(f"EXTRACT {field}", args),
    )


# fmt: off
FUNCTIONS = (
    Function("DECODE", (3, None), None, None, "DECODE(x, a, result, ... [, default])",
             "The result after the first value that equals x; NULL matches NULL",
             Nulls.UNRELATED, rewrite=_decode),
    Function("NVL2", (3, 3), None, None,
             "NVL2(x, a, b)", "a, or b if x is NULL", rewrite=_nvl2),
    Function("CONCAT", (2, None), None, None,
             "CONCAT(a, b, ...)", "The strings joined; NULL if any is", rewrite=_concat),
    Function("FORMAT", (1, 1), None, None,
             "FORMAT(x)", "The FORMAT phrase that a value has", rewrite=_format),
    *map(_field, ("YEAR", "MONTH", "HOUR", "MINUTE", "SECOND")),
    _field("DAY", "DAYOFMONTH"),
)
# fmt: on
