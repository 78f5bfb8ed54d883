"""Writes each aggregate function in terms of SUM, COUNT, MIN and MAX: AVG(x) is a SUM over a COUNT.

Those four are distributive: partial results can be merged. So they are what AMPs exchange, and what
aggregate join indexes store.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from tdsim import errors
from tdsim.datatypes.types import (
    BIGINT,
    FLOAT,
    FLOAT_SUM,
    INTEGER,
    MAX_LEADING,
    MAX_PRECISION,
    NUMBER_SUM,
    Kind,
    decimal,
)
from tdsim.expressions.build import call, cast, interval_from_ticks, interval_ticks, literal
from tdsim.expressions.library.statistics import STATISTICS
from tdsim.expressions.nodes import Call, Expr

# Gives the expression that stands for the SUM, COUNT, MIN or MAX of an argument.
BasicAggregate: TypeAlias = Callable[[str, Expr | None], Expr]

NAMES = frozenset(("COUNT", "SUM", "AVG", "MIN", "MAX", "REGR_COUNT", *STATISTICS))
ANSI_COUNT = replace(decimal(15, 0), format="-(15)9")


def lower(name: str, args: Sequence[Expr], aggregate: BasicAggregate) -> Expr:
    """COUNT(*) is COUNT with no arguments."""
    if name not in NAMES:
        raise errors.NOT_SIMULATED(f"the function {name}")
    if name == "COUNT" and not args:
        return cast(aggregate("COUNT", None), INTEGER)
    of_pairs = name == "REGR_COUNT" or (name in STATISTICS and STATISTICS[name].is_of_pairs)
    if len(args) != (2 if of_pairs else 1):
        hint = f"Write {name}({'y, x' if of_pairs else 'x'})."
        raise errors.SYNTAX(f"wrong number of arguments for {name}.", hint=hint)
    match name:
        case "COUNT":
            return cast(aggregate("COUNT", args[0]), INTEGER)
        case "MIN" | "MAX":
            return aggregate(name, args[0])
        case "SUM" | "AVG" if args[0].type.kind is Kind.INTERVAL:
            return _of_intervals(name, args[0], aggregate)
        case "SUM":
            return _sum(_number(name, args[0]), aggregate)
        case "AVG":
            return _average(_number(name, args[0]), aggregate)
    return _statistic(name, [_number(name, arg) for arg in args], aggregate)


def in_ansi_mode(name: str, lowered: Expr) -> Expr:
    """There a count is a DECIMAL, since a table can have more rows than an INTEGER holds."""
    if name not in ("COUNT", "REGR_COUNT"):
        return lowered
    assert isinstance(lowered, Call)
    return cast(lowered.args[0], ANSI_COUNT)


def _number(name: str, argument: Expr) -> Expr:
    type = argument.type.base
    if type.kind is Kind.DATE:
        hint = "Count days from a fixed date instead, as in d - DATE '2000-01-01'."
        raise errors.NOT_SIMULATED(f"{name} of dates", hint=hint)
    if type.kind is Kind.INTERVAL:
        raise errors.NOT_SIMULATED(f"{name} of intervals")
    if type.is_temporal:
        raise errors.BAD_DATE_OPERATION(hint=f"{name} does not take a {type.kind}.")
    return cast(cast(argument, type), type if type.is_numeric else FLOAT)


def _of_intervals(name: str, argument: Expr, aggregate: BasicAggregate) -> Expr:
    ticks = interval_ticks(argument)
    summed = aggregate("SUM", ticks)
    if name == "SUM":
        return interval_from_ticks(summed, replace(argument.type.base, precision=MAX_LEADING))
    # A DECIMAL's quotient is rounded, but an interval's is cut short.
    count = aggregate("COUNT", ticks)
    mean = call("/", [call("-", [summed, call("MOD", [summed, count])]), count])
    return interval_from_ticks(mean, argument.type.base)


def _wide_sum(argument: Expr, aggregate: BasicAggregate) -> Expr:
    summed = aggregate("SUM", argument)
    return summed if summed.type.is_exact else call("ROUNDED SUM", [summed])


def _sum(argument: Expr, aggregate: BasicAggregate) -> Expr:
    summed = _wide_sum(argument, aggregate)
    if argument.type.is_integer:
        return cast(summed, BIGINT if argument.type.kind is Kind.BIGINT else INTEGER)
    return (
        cast(summed, decimal(MAX_PRECISION, summed.type.scale)) if summed.type.is_exact else summed
    )


def _average(argument: Expr, aggregate: BasicAggregate) -> Expr:
    # The sum of no values is NULL, so a count of 0 divides nothing.
    return call("/", [cast(_wide_sum(argument, aggregate), FLOAT), aggregate("COUNT", argument)])


def _statistic(name: str, args: Sequence[Expr], aggregate: BasicAggregate) -> Expr:
    """The arguments are (x) or (y, x). A row counts only if none of them is NULL."""
    if any(arg.type.kind is Kind.FLOAT for arg in args):
        args = [cast(arg, FLOAT) for arg in args]
    y, x = args[0], args[-1]
    kind = FLOAT_SUM if x.type.kind is Kind.FLOAT else NUMBER_SUM

    def product(i: int, j: int) -> Expr:
        return Call("EXACT PRODUCT", (x, literal(i), y, literal(j)), kind)

    count = aggregate("COUNT", x if x == y else product(1, 0))
    if name == "REGR_COUNT":
        return cast(count, INTEGER)
    sums = [aggregate("SUM", product(*powers)) for powers in STATISTICS[name].powers]
    return call(f"{name} OF TOTALS", [count, *sums])
