"""Where the rows that meet a condition can lie, as a set of values for each thing it tests.

    (x < 5 OR x = 9) AND y IS NULL   gives   x: [lowest, 5) [9, 10);  y: NULL

A region may be larger than the truth, but never smaller.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, total_ordering
from typing import TypeAlias

from tdsim.datatypes.types import Kind
from tdsim.expressions.build import negate
from tdsim.expressions.nodes import TRUE, Call, Expr, Literal
from tdsim.expressions.ranges import DAY, Key, after, key_of


@total_ordering
@dataclass(frozen=True)
class _End:
    """Beyond every key, be it a number or text."""

    is_low: bool

    def __lt__(self, other: object) -> bool:
        return self.is_low and other is not self


LOWEST, HIGHEST = _End(is_low=True), _End(is_low=False)

Span: TypeAlias = tuple[Key, Key]  # from the first up to, but not including, the second


@dataclass(frozen=True)
class Values:
    spans: Sequence[Span]  # rising, and apart
    null: bool = False

    @staticmethod
    def of(spans: Iterable[Span], null: bool = False) -> "Values":
        merged: list[Span] = []
        for start, stop in sorted(spans):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(stop, merged[-1][1])
            else:
                merged.append((start, stop))
        return Values(merged, null)

    def __and__(self, other: "Values") -> "Values":
        shared, at, other_at = [], 0, 0
        while at < len(self.spans) and other_at < len(other.spans):
            own, theirs = self.spans[at], other.spans[other_at]
            start, stop = max(own[0], theirs[0]), min(own[1], theirs[1])
            if start < stop:
                shared.append((start, stop))
            at, other_at = (at + 1, other_at) if own[1] < theirs[1] else (at, other_at + 1)
        return Values(shared, self.null and other.null)

    def gaps(self) -> "Values":
        edges = [LOWEST, *(edge for span in self.spans for edge in span), HIGHEST]
        return Values([(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b])


NOT_NULL = Values([(LOWEST, HIGHEST)])
ANYTHING = Values(NOT_NULL.spans, null=True)
_NULL, _FALSE, _TRUE = Values([], null=True), Values([(0, 1)]), Values([(1, 2)])

# An expression, and whether text is compared with it case-specifically.
Subject: TypeAlias = tuple[Expr, bool]
Region: TypeAlias = dict[Subject, Values]


def subject_of(expr: Expr) -> tuple[Subject, int]:
    """What is really tested, and how many of its keys make one of the expression's.

    A test of a timestamp's date is a test of the timestamp, in whole days.
    """
    if isinstance(expr, Call) and expr.name in ("CAST", "CONVERT"):
        (inner,) = expr.args
        if (inner.type.kind, expr.type.kind) == (Kind.TIMESTAMP, Kind.DATE):
            return (inner, False), DAY
    return (expr, expr.type.case_specific), 1


def narrowed(region: Region | None, term: Expr) -> Region | None:
    """The part of a region in which a condition can be true; None if there is none."""
    if region is None or not isinstance(term, Call):
        return None if isinstance(term, Literal) and term != TRUE else region
    if term.name == "AND":
        for conjunct in term.args:
            region = narrowed(region, conjunct)
        return region
    if term.name == "OR":
        return _around([part for arm in term.args if (part := narrowed(region, arm)) is not None])
    subject, values = tested(term)
    values &= region.get(subject, ANYTHING)
    return region | {subject: values} if values.spans or values.null else None


def _around(parts: Sequence[Region]) -> Region | None:
    if not parts:
        return None
    return {
        subject: Values.of(
            (span for part in parts for span in part[subject].spans),
            any(part[subject].null for part in parts),
        )
        for subject in parts[0]
        if all(subject in part for part in parts)
    }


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
    (expr, sharp), unit = subject_of(term.args[0])
    sharp = sharp or any(arg.type.case_specific for arg in term.args)
    constants = [arg for arg in term.args[1:] if isinstance(arg, Literal)]
    keys = (key_of(constant, sharp) for constant in constants if constant.value is not None)
    spans = [(key * unit, after(key) * unit) for key in keys]
    if term.name in ("<", "<="):
        spans = [(LOWEST, stop if term.name == "<=" else start) for start, stop in spans]
    return (expr, sharp), Values.of(spans)


def _is_ordered(subject: Expr, *others: Expr) -> bool:
    """Whether all the others are constants, with keys that compare with the subject's."""
    kind = subject.type
    has_keys = kind.is_numeric or kind.is_text or kind.kind in (Kind.DATE, Kind.TIMESTAMP)
    return has_keys and all(isinstance(v, Literal) and v.type.scale == kind.scale for v in others)
