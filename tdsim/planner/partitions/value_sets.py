"""The rows that can meet a condition, as a set of values for each expression that it tests.

    (x < 5 OR x = 9) AND y IS NULL   gives   x: [lowest, 5) [9, 10);  y: NULL

Those sets together are a region. A region may hold rows that fail the condition, which only makes a
step read too much. It never lacks a row that passes.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from datetime import UTC
from functools import lru_cache, total_ordering
from operator import itemgetter
from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.datatypes.times import DAY
from tdsim.datatypes.types import Kind
from tdsim.expressions.build import negate
from tdsim.expressions.nodes import Call, Expr, Literal, conjuncts
from tdsim.expressions.range_n import Key, after, key_of
from tdsim.planner.conditions import Subject


@total_ordering
@dataclass(frozen=True)
class _Infinity:
    """Minus or plus infinity, which compares with a number or with text."""

    is_low: bool

    def __lt__(self, other: object) -> bool:
        return self.is_low and other is not self


LOWEST, HIGHEST = _Infinity(is_low=True), _Infinity(is_low=False)

Span: TypeAlias = tuple[Key, Key]  # from the first up to, but not including, the second


@dataclass(frozen=True)
class Values:
    """A set of values, as half-open intervals of their sort keys."""

    spans: Sequence[Span]  # in rising order, and disjoint
    null: bool = False

    @staticmethod
    def of(spans: Iterable[Span], null: bool = False) -> "Values":
        merged: list[Span] = []
        for start, stop in sorted(spans):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(stop, merged[-1][1])
            elif start < stop:
                merged.append((start, stop))
        return Values(merged, null)

    def __and__(self, other: "Values") -> "Values":
        """Each span of the shorter list finds its part of the longer by binary search."""
        few, many = sorted((self.spans, other.spans), key=len)
        shared: list[Span] = []
        for start, stop in few:
            first = bisect_right(many, start, key=itemgetter(1))
            if part := list(many[first : bisect_left(many, stop, key=itemgetter(0))]):
                part[0] = max(part[0][0], start), part[0][1]
                part[-1] = part[-1][0], min(part[-1][1], stop)
                shared += part
        return Values(shared, self.null and other.null)

    def gaps(self) -> "Values":
        """The complement, without NULL."""
        edges = [LOWEST, *(edge for span in self.spans for edge in span), HIGHEST]
        return Values([(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b])


def _union(sets: Sequence[Values]) -> Values:
    if all(values is sets[0] for values in sets):
        return sets[0]
    return Values.of((s for values in sets for s in values.spans), any(v.null for v in sets))


def _intersection(sets: Sequence[Values]) -> Values:
    """By halves. One at a time, each of a long list of `<>` would copy all the spans so far."""
    if len(sets) == 1:
        return sets[0]
    middle = len(sets) // 2
    return _intersection(sets[:middle]) & _intersection(sets[middle:])


NOT_NULL = Values([(LOWEST, HIGHEST)])
ANYTHING = Values(NOT_NULL.spans, null=True)
_NULL, _FALSE, _TRUE = Values([], null=True), Values([(0, 1)]), Values([(1, 2)])

Region: TypeAlias = dict[Subject, Values]  # a subject that is left out may have any value


def subject_of(expr: Expr) -> tuple[Subject, int]:
    """What is really tested, and how many of its keys make one of the expression's.

    A test of a timestamp's date is a test of the timestamp, in whole days.
    """
    if isinstance(expr, Call) and expr.name in ("CAST", "CONVERT"):
        (inner,) = expr.args
        if (inner.type.kind, expr.type.kind) == (
            Kind.TIMESTAMP,
            Kind.DATE,
        ) and inner.type.zone is UTC:
            return (inner, False), DAY
    return (expr, expr.type.case_specific), 1


def narrowed(region: Region | None, terms: Iterable[Expr]) -> Region | None:
    """The part of a region in which all of some conditions can be true; None if there is none."""
    if region is None:
        return None
    by_subject: dict[Subject, list[Values]] = {}
    mixed: list[Call] = []  # each is an OR that tests several subjects
    for term in (part for whole in terms for part in conjuncts(whole)):
        if isinstance(term, Literal):  # false or unknown
            return None
        if isinstance(term, Call) and (found := of_one_subject(term)):
            by_subject.setdefault(found[0], []).append(found[1])
        elif isinstance(term, Call):
            mixed.append(term)
    result = dict(region)
    for subject, sets in by_subject.items():
        values = result[subject] = _intersection(sets) & region.get(subject, ANYTHING)
        if not (values.spans or values.null):
            return None
    for term in mixed:
        arms = [part for arm in term.args if (part := narrowed(result, [arm])) is not None]
        if not arms:
            return None
        # One region must hold every arm's, so it can limit only the subjects that all of them do.
        shared = (subject for subject in arms[0] if all(subject in arm for arm in arms))
        result = {subject: _union([arm[subject] for arm in arms]) for subject in shared}
    return result


def of_one_subject(term: Expr) -> tuple[Subject, Values] | None:
    """The values that pass a condition, if all of its comparisons test the same thing."""
    if not isinstance(term, Call):
        return None
    if term.name not in ("AND", "OR"):
        return tested(term)
    found = list(filter(None, map(of_one_subject, term.args)))
    if len(found) < len(term.args) or len({subject for subject, _ in found}) > 1:
        return None
    combine = _intersection if term.name == "AND" else _union
    return found[0][0], combine([values for _, values in found])


@lru_cache(maxsize=4096)
def tested(term: Call) -> tuple[Subject, Values]:
    """A condition that is not understood is its own subject, which is true or false."""
    if term.name in ("IS NULL", "IS NOT NULL"):
        return subject_of(term.args[0])[0], _NULL if term.name == "IS NULL" else NOT_NULL
    if term.name in ("NOT", "<>", ">=", ">") and isinstance(opposite := negate(term), Call):
        subject, values = tested(opposite)
        return subject, _FALSE if subject[0] == opposite else values.gaps()
    if term.name not in ("=", "IN", "<", "<=") or not _is_ordered(*term.args):
        return (term, False), _TRUE
    (expr, case_specific), unit = subject_of(term.args[0])
    case_specific = case_specific or any(arg.type.case_specific for arg in term.args)
    constants = [arg for arg in term.args[1:] if isinstance(arg, Literal)]
    keys = (key_of(constant, case_specific) for constant in constants if constant.value is not None)
    spans = [(key * unit, after(key) * unit) for key in keys]
    if term.name in ("<", "<="):
        spans = [(LOWEST, stop if term.name == "<=" else start) for start, stop in spans]
    return (expr, case_specific), Values.of(spans)


def _is_ordered(subject: Expr, *others: Expr) -> bool:
    """Whether all the others are constants, with keys that compare with the subject's."""
    kind = subject.type
    has_keys = kind.is_numeric or kind.is_text or kind.kind in (Kind.DATE, Kind.TIMESTAMP)
    return has_keys and all(isinstance(v, Literal) and v.type.scale == kind.scale for v in others)
