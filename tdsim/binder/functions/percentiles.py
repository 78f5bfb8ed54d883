"""MEDIAN, PERCENTILE_CONT and PERCENTILE_DISC, as a window function and then an aggregate.

The rows of each group are numbered in order, and the aggregate picks out the one or two that lie at
the wanted place. Each gives the type of its values, so the median of the integers 1 and 2 is 1.
"""

from collections.abc import Sequence
from decimal import Decimal

from tdsim import errors
from tdsim.binder.functions import aggregates
from tdsim.datatypes.types import FLOAT, Kind
from tdsim.expressions.build import call, cast, literal
from tdsim.expressions.nodes import Expr, Literal

NAMES = frozenset(("MEDIAN", "PERCENTILE_CONT", "PERCENTILE_DISC"))


def ranked(name: str, value: Expr) -> Expr:
    """The value to sort by. As in any arithmetic, text stands for a number."""
    kind = value.type.kind
    has_middle = name == "MEDIAN" and kind in (Kind.DATE, Kind.INTERVAL)
    if value.type.is_temporal and name != "PERCENTILE_DISC" and not has_middle:
        raise errors.NOT_SIMULATED(f"{name} of the type {kind}")
    return value if value.type.is_numeric or value.type.is_temporal else cast(value, FLOAT)


def lower(
    name: str, args: Sequence[Expr], place: Expr, count: Expr, aggregate: aggregates.BasicAggregate
) -> Expr:
    """`place` counts from 1 with NULLs last, and `count` leaves NULLs out."""
    value = args[0]
    fraction = literal(Decimal("0.5")) if name == "MEDIAN" else _fraction(name, args[1])
    if name == "PERCENTILE_DISC":
        wanted = call("GREATEST", [call("CEILING", [call("*", [fraction, count])]), literal(1)])
        return aggregate("MIN", _only(call("=", [place, wanted]), value))

    # The wanted place may fall between two rows, which then count by how near they are.
    wanted = call("+", [call("*", [fraction, call("-", [count, literal(1)])]), literal(1)])
    weight = call("-", [literal(1), call("ABS", [call("-", [place, wanted])])])
    near = _only(call(">", [weight, literal(0)]), value)
    if value.type.kind is Kind.DATE:
        first, last = aggregate("MIN", near), aggregate("MAX", near)
        return call("+", [first, call("/", [call("-", [last, first]), literal(2)])])
    if value.type.kind is Kind.INTERVAL:
        return aggregates.lower("AVG", [near], aggregate)
    return cast(aggregates.lower("SUM", [call("*", [near, weight])], aggregate), value.type)


def _only(condition: Expr, value: Expr) -> Expr:
    return call("CASE", [condition, value, literal(None)])


def _fraction(name: str, given: Expr) -> Expr:
    number = given.value if isinstance(given, Literal) else None
    if not (isinstance(number, int | float | Decimal) and 0 <= number <= 1):
        raise errors.SYNTAX(f"{name} takes a constant from 0 to 1.")
    return literal(Decimal(str(number)))
