"""What the planner reads from conditions: equal columns, ranges of values, and rejected NULLs."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import reduce
from operator import and_
from typing import Any, NamedTuple, TypeAlias

from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType, Kind
from tdsim.datatypes.values import comparable
from tdsim.expressions.build import strict_columns
from tdsim.expressions.conditions import connect
from tdsim.expressions.nodes import Call, Column, Expr, Literal, conjuncts

_MIRRORED = {">": "<", ">=": "<="}
_COMMUTATIVE = frozenset(("=", "<>", "+", "*", "AND", "OR"))


class Bound(NamedTuple):
    """One end of a range. It is closed if the value itself is inside."""

    key: Any  # the value, folded so that Python compares it as SQL does
    closed: bool
    literal: Literal


@dataclass(frozen=True)
class Domain:
    """The values that conditions leave to an expression: a list, or else a range.

    x IN (1, 5, 9) AND x > 3 leaves the list 5, 9.
    """

    values: Mapping[Any, Literal] | None = None
    low: Bound | None = None
    high: Bound | None = None

    @property
    def is_empty(self) -> bool:
        if self.values is not None or not (self.low and self.high):
            return self.values == {}
        return not (self.admits(self.low.key) or self.low.key < self.high.key)

    def admits(self, key: Any) -> bool:
        if self.values is not None:
            return key in self.values
        low, high = self.low, self.high
        return (low is None or key > low.key or (low.closed and key == low.key)) and (
            high is None or key < high.key or (high.closed and key == high.key)
        )

    def __and__(self, other: "Domain") -> "Domain":
        for listed, rest in ((self, other), (other, self)):
            if listed.values is not None:
                return Domain({key: v for key, v in listed.values.items() if rest.admits(key)})
        lows = [bound for bound in (self.low, other.low) if bound]
        highs = [bound for bound in (self.high, other.high) if bound]
        return Domain(
            low=max(lows, key=lambda bound: (bound.key, not bound.closed), default=None),
            high=min(highs, key=lambda bound: (bound.key, bound.closed), default=None),
        )

    def closed(self, kind: DataType) -> "Domain":
        """Of whole numbers or dates, > 100 is >= 101."""
        if not (kind.is_integer or kind.kind is Kind.DATE):
            return self
        step = 1 if kind.is_integer else timedelta(days=1)
        low, high = self.low, self.high
        if low and not low.closed and low.key != date.max:
            low = low._replace(key=low.key + step, closed=True)
        if high and not high.closed and high.key != date.min:
            high = high._replace(key=high.key - step, closed=True)
        return Domain(self.values, low, high)

    def within(self, other: "Domain") -> bool:
        if self.values is not None:
            return all(map(other.admits, self.values))
        both = self & other
        ends = zip((both.low, both.high), (self.low, self.high), strict=True)
        return both.values is None and all((a and a[:2]) == (b and b[:2]) for a, b in ends)


# What a condition tests: an expression, and whether it is compared case-specifically.
Subject: TypeAlias = tuple[Expr, bool]


def own_subject(column: Column) -> Subject:
    """A column as its indexes and statistics compare it: by its own rule for case."""
    return column, column.type.case_specific


def restriction(term: Expr) -> tuple[Subject, Domain] | None:
    """What a comparison with constants, an IN list or an OR of equalities says."""
    if not isinstance(term, Call) or not term.args:
        return None
    if term.name == "OR":
        return _listed_by_or(term.args)
    subject, *rest = term.args
    literals = [arg for arg in rest if isinstance(arg, Literal)]
    if term.name not in ("=", "IN", "<", "<=", ">", ">=") or len(literals) < len(rest):
        return None
    case_specific = any(arg.type.case_specific for arg in term.args)
    values = {
        comparable(v.value, v.type, case_specific): v for v in literals if v.value is not None
    }
    if term.name in ("=", "IN") or not values:
        return (subject, case_specific), Domain(values)
    bound = Bound(next(iter(values)), term.name.endswith("="), literals[0])
    domain = Domain(high=bound) if term.name[0] == "<" else Domain(low=bound)
    return (subject, case_specific), domain


def _listed_by_or(arms: Iterable[Expr]) -> tuple[Subject, Domain] | None:
    subjects, values = set(), dict[Any, Literal]()
    for arm in arms:
        found = restriction(arm)
        if found is None or found[1].values is None:
            return None
        subjects.add(found[0])
        values |= found[1].values
    return (subjects.pop(), Domain(values)) if len(subjects) == 1 else None


@dataclass(frozen=True)
class Restrictions:
    """Conditions sorted by what they restrict."""

    domains: dict[Subject, Domain]
    terms: dict[Subject, list[Expr]]
    others: list[Expr]

    @staticmethod
    def of(conditions: Iterable[Expr]) -> "Restrictions":
        found = Restrictions({}, {}, [])
        parts: dict[Subject, list[Domain]] = {}
        for term in conditions:
            if restricted := restriction(term):
                subject, domain = restricted
                parts.setdefault(subject, []).append(domain)
                found.terms.setdefault(subject, []).append(term)
            else:
                found.others.append(term)
        for subject, domains in parts.items():
            # The ranges go first, so that a long list is filtered once and not by each of them.
            domains.sort(key=lambda domain: domain.values is not None)
            found.domains[subject] = reduce(and_, domains)
        return found


def equal_columns(term: Expr) -> tuple[Column, Column] | None:
    """The columns of `a = b`, if whatever is compared with one may be compared with the other."""
    match term:
        case Call("=", (Column() as left, Column() as right)):
            return (left, right) if left.type.case_specific == right.type.case_specific else None
    return None


def equal_pairs(conditions: Iterable[Expr]) -> Iterator[tuple[Column, Column]]:
    """Each `a = b` both ways round: as (a, b), and as (b, a)."""
    for left, right in filter(None, map(equal_columns, conditions)):
        yield from ((left, right), (right, left))


def equivalence_classes(conditions: Iterable[Expr]) -> dict[Column, tuple[Column, ...]]:
    """For each column, those that equal it: a = b AND b = c gives (a, b, c) for all three."""
    classes: dict[Column, deque[Column]] = {}
    for pair in filter(None, map(equal_columns, conditions)):
        left, right = (classes.setdefault(column, deque([column])) for column in pair)
        if left is right:
            continue
        # The smaller class moves into the larger, so that no column moves often.
        if len(left) >= len(right):
            left.extend(right)
            classes |= dict.fromkeys(right, left)
        else:
            right.extendleft(reversed(left))
            classes |= dict.fromkeys(left, right)
    finished = (tuple(members) for first, members in classes.items() if first is members[0])
    return {column: members for members in finished for column in members}


def implied_by_or(term: Expr, columns: frozenset[Column]) -> Expr | None:
    """What an OR says of just some columns, if each of its arms restricts one of them."""
    if not (isinstance(term, Call) and term.name == "OR"):
        return None
    arms = [
        [part for part in conjuncts(arm) if part.columns <= columns and restriction(part)]
        for arm in term.args
    ]
    return disjunction(arms) if all(arms) else None


def disjunction(arms: Iterable[Sequence[Expr]]) -> Expr:
    return connect("OR", [connect("AND", arm) for arm in arms])


def interchangeable(column: Column) -> bool:
    """Whether equal values are identical. 'Oak' and 'OAK ' are equal, but print differently."""
    return not column.type.has_spellings


def rejected_nulls(term: Expr) -> frozenset[Column]:
    """The columns that cannot be NULL where a condition is true."""
    if isinstance(term, Call):
        if term.name == "AND":
            return reduce(frozenset.union, map(rejected_nulls, term.args))
        if term.name == "OR":
            return reduce(frozenset.intersection, map(rejected_nulls, term.args))
        if term.name in ("IS NOT NULL", "IN"):
            return strict_columns(term.args[0])
    return strict_columns(term)


def canonical(expr: Expr) -> Expr:
    """One spelling for `a + b` and `b + a`, or `a > b` and `b < a`. Only for comparing."""
    if not isinstance(expr, Call):
        return expr
    name, args = expr.name, tuple(map(canonical, expr.args))
    if name in _MIRRORED:
        name, args = _MIRRORED[name], args[::-1]
    elif name in _COMMUTATIVE:
        args = tuple(sorted(args, key=hash))
    return Call(name, args, expr.type)
