"""OVERLAPS, CONTAINS and their kin, written as comparisons of bounds.

The planner then needs to know nothing of periods to estimate them or to match an index on END(p).
"""

from collections.abc import Callable
from typing import NamedTuple

from tdsim.datatypes.types import BOOLEAN, Kind
from tdsim.expressions.conditions import compare, connect, negate
from tdsim.expressions.constant_folding import UNKNOWN, cast, folded, is_null_literal
from tdsim.expressions.function import WrongArguments
from tdsim.expressions.nodes import Call, Expr
from tdsim.expressions.signatures import common_time_type
from tdsim.expressions.time_signatures import addition, as_moment, bound


class _Bounds(NamedTuple):
    begin: Expr
    end: Expr
    is_instant: bool = False  # a date or time; unlike a period it includes its `end`


def _bounds(value: Expr) -> _Bounds:
    if value.type.is_datetime:
        return _Bounds(value, value, is_instant=True)
    element = bound([value]).result
    begin, end = (folded(Call(name, (value,), element)) for name in ("BEGIN", "END"))
    return _Bounds(begin, end)


def _all(*terms: Expr) -> Expr:
    return connect("AND", terms)


def _any(*terms: Expr) -> Expr:
    return connect("OR", terms)


def _predicate(relate: Callable[[_Bounds, _Bounds], Expr]) -> Callable[[Expr, Expr], Expr]:
    def rule(left: Expr, right: Expr) -> Expr:
        if is_null_literal(left) or is_null_literal(right):
            return UNKNOWN
        p, q = _bounds(left), _bounds(right)
        if (p.is_instant and q.is_instant) or p.begin.type.kind is not q.begin.type.kind:
            raise WrongArguments
        return relate(p, q)

    return rule


def _following(instant: _Bounds) -> Expr:
    return folded(Call("NEXT", (instant.end,), instant.end.type))


@_predicate
def precedes(p: _Bounds, q: _Bounds) -> Expr:
    return compare("<" if p.is_instant else "<=", p.end, q.begin)


def succeeds(left: Expr, right: Expr) -> Expr:
    return precedes(right, left)


@_predicate
def _ends_at(p: _Bounds, q: _Bounds) -> Expr:
    return compare("=", _following(p) if p.is_instant else p.end, q.begin)


def meets(left: Expr, right: Expr) -> Expr:
    return _any(_ends_at(left, right), _ends_at(right, left))


@_predicate
def contains(p: _Bounds, q: _Bounds) -> Expr:
    end = _following(p) if p.is_instant else p.end
    return _all(compare("<=", p.begin, q.begin), compare(">" if q.is_instant else ">=", end, q.end))


def overlaps(*args: Expr) -> Expr:
    """Of two periods, or of two pairs of a start and an end or a length."""
    if len(args) == 2:
        return _all(negate(precedes(*args)), negate(succeeds(*args)))
    if len(args) != 4:
        raise WrongArguments
    (s1, e1), (s2, e2) = _in_order(*args[:2]), _in_order(*args[2:])
    return _any(
        _all(compare(">", s1, s2), _any(compare("<", s1, e2), compare("<", e1, e2))),
        _all(compare(">", s2, s1), _any(compare("<", s2, e1), compare("<", e2, e1))),
        _all(compare("=", s1, s2), _any(compare("=", e1, e2), compare("<>", e1, e2))),
    )


def _in_order(start: Expr, end: Expr) -> tuple[Expr, Expr]:
    """The earlier first, and a NULL last."""
    if is_null_literal(start) or is_null_literal(end):
        return (end, start) if is_null_literal(start) else (start, end)
    start = cast(start, as_moment(start))
    if end.type.kind is Kind.INTERVAL:
        end = folded(Call("+", (start, end), addition([start, end]).result))
    end = cast(end, as_moment(end))
    type = common_time_type([start.type, end.type])
    if type is None:
        raise WrongArguments
    start, end = cast(start, type), cast(end, type)
    swap = _any(folded(Call("IS NULL", (start,), BOOLEAN)), compare("<", end, start))
    first, last = (
        folded(Call("CASE", (swap, *pair), type)) for pair in ((end, start), (start, end))
    )
    return first, last
