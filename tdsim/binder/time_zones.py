"""Binds AT, and gives the session's time zone to the values that have none of their own.

Times are held in UTC. So after SET TIME ZONE -5, the literal TIMESTAMP '2024-03-09 20:00:00' is
stored as 01:00 on the 10th, and its date is still the 9th to this session. In a session that is in
UTC, as each is at first, nothing here changes an expression.
"""

from collections.abc import Sequence
from datetime import UTC, tzinfo

from tdsim import errors
from tdsim.datatypes.types import DataType, Kind, in_zone
from tdsim.expressions.build import call, cast
from tdsim.expressions.constant_folding import folded
from tdsim.expressions.nodes import Call, Expr

# These never look at a value's fields, so a column stays as the planner knows it.
_ZONE_INDEPENDENT = frozenset(("IS NULL", "IS NOT NULL", "HASHROW"))


def localized(expr: Expr, zone: tzinfo) -> Expr:
    """The same value, whose fields, date and text are now those that it has in a zone."""
    if zone is UTC or not expr.type.has_clock:
        return expr
    return cast(expr, in_zone(expr.type, zone))


def as_written(expr: Expr, zone: tzinfo) -> Expr:
    """A value that came without a zone, as from a literal or a file, is what a local clock read."""
    if zone is UTC or not expr.type.has_clock or expr.type.keeps_zones:
        return expr
    return folded(Call("IN SESSION ZONE", (expr,), in_zone(expr.type, zone)))


def call_in_zone(name: str, args: Sequence[Expr], zone: tzinfo) -> Expr:
    if zone is UTC or name in _ZONE_INDEPENDENT:
        return call(name, args)
    built = call(name, [localized(arg, zone) for arg in args])
    counts_from_1970 = name == "TO_TIMESTAMP" and args[0].type.is_integer
    if counts_from_1970 or any(arg.type.has_clock for arg in args):
        return built
    return as_written(built, zone)  # it was made from text


def converted_in_zone(value: Expr, target: DataType, zone: tzinfo) -> Expr:
    """A value on its way to a column or a variable, with the part done that needs the zone."""
    if zone is UTC or (value.type.code == target.code and not target.distinct):
        return value
    value = localized(value, zone)
    return cast(value, in_zone(target, zone)) if target.has_clock else value


def at_zone(value: Expr, zone: Expr | None, target: DataType) -> Expr:
    """What CAST(value AS target AT zone) goes on to convert. No zone stands for AT SOURCE."""
    source = value.type
    if zone is None and not source.zoned:
        raise errors.BAD_DATE_OPERATION(hint=f"AT SOURCE needs a time zone, which {source} lacks.")
    is_clock = target.kind in (Kind.TIME, Kind.TIMESTAMP)
    if source.kind is Kind.DATE and target.kind is Kind.TIMESTAMP and zone:
        return call("MIDNIGHT AT", [value, zone])
    changes_kind = source.kind is Kind.TIMESTAMP and target.kind in (Kind.DATE, Kind.TIME)
    if not (changes_kind or (is_clock and target.zoned)):
        hint = f"AT has no bearing on a conversion from {source} to {target}."
        raise errors.BAD_DATE_OPERATION(hint=hint)
    if source.is_text:
        value = cast(value, target)
    moved = call("AT TIME ZONE", [value, zone]) if zone else value
    return call("DATE AT SOURCE", [moved]) if target.kind is Kind.DATE else moved
