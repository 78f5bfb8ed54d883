"""Computes a query's totals from those that an aggregate index holds."""

from collections.abc import Callable

from tdsim.datatypes.types import BIGINT, BOOLEAN, DataType
from tdsim.datatypes.values import limits
from tdsim.expressions.build import call, cast, is_nullable, literal, strict_columns
from tdsim.expressions.nodes import Aggregate, Call, Column, Expr, Literal

ROWS = Aggregate("COUNT", None)


def rolled_up(
    total: Aggregate, held: Callable[[Aggregate], Column | None], padded: bool
) -> Aggregate | None:
    """Sum the sums and the counts; take the MIN of MINs and the MAX of MAXes.

    If an outer join has `padded` the index, a row of NULLs stands for one row of the query.
    """
    argument, rows = total.argument, held(ROWS)
    assert rows is not None
    weight: Expr = call("COALESCE", [rows, cast(literal(1), BIGINT)]) if padded else rows
    counts = total.function == "COUNT" and not (total.distinct or total.merging)
    if argument is None or (counts and not is_nullable(argument)):
        return Aggregate("COUNT", weight, merging=True)
    if (own := held(total)) and (not padded or strict_columns(argument)):
        return Aggregate(total.function, own, merging=True)
    # What follows is right only if the argument is the same throughout a group of the index.
    # The caller sees to that, by refusing any column that is not a grouping column.
    if total.distinct or total.function in ("MIN", "MAX"):
        return total  # these do not care how often a value occurs
    if counts:
        known = call("CASE", [call("IS NOT NULL", [argument]), weight, Literal(None, BIGINT)])
        return Aggregate("COUNT", known, merging=True)
    if not total.type.is_exact:
        return None  # a product would be rounded, where the sum is exact
    sums = _group_sum(
        argument, total.type, (lambda _: None) if padded or total.merging else held, weight
    )
    return Aggregate(total.function, sums, merging=total.merging)


def _group_sum(
    value: Expr, kind: DataType, held: Callable[[Aggregate], Column | None], weight: Expr
) -> Expr:
    """SUM(CASE WHEN day = 1 THEN x END) is CASE WHEN day = 1 THEN SUM(x) END, within one day."""
    if (own := held(Aggregate("SUM", value))) and own.type.is_exact:
        return cast(own, kind)
    match value:
        case Call("CAST" | "CONVERT" | "RELABEL", (inner,)) if _holds_all(value.type, inner.type):
            return _group_sum(inner, kind, held, weight)
        case Call("COALESCE", (inner, Literal(0))):
            zero = cast(literal(0), kind)
            return Call("COALESCE", (_group_sum(inner, kind, held, weight), zero), kind)
        case Call("CASE", parts):
            arms = (
                part if part.type == BOOLEAN else _group_sum(part, kind, held, weight)
                for part in parts
            )
            return Call("CASE", tuple(arms), kind)
    return cast(call("*", [cast(value, kind), weight]), kind)


def _holds_all(new: DataType, old: DataType) -> bool:
    if not (new.is_exact and old.is_exact and new.scale >= old.scale):
        return False
    factor = 10 ** (new.scale - old.scale)
    (least, most), (old_least, old_most) = limits(new), limits(old)
    return bool(least <= old_least * factor and old_most * factor <= most)
