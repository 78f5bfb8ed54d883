"""Static partition elimination: which partitions can hold rows that meet some conditions.

    table   PARTITION BY (RANGE_N(day BETWEEN DATE '2024-01-01' AND DATE '2024-12-31'
                                  EACH INTERVAL '1' MONTH),
                          CASE_N(zone = 1, zone = 2, zone = 3, NO CASE))
    query   WHERE day >= DATE '2024-10-15' AND zone = 2
    read    3 months of 12, times 1 case of 4: 3 partitions of 48

The conditions give a region of values (value_sets.py), and each level says which of its partitions
overlap that region. A row's values decide its partition, so no other partition has a row that
passes. The step still tests the rows that it reads, since October also has days before the 15th.
Conditions on the year and month of a date narrow the region too (months.py).
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from math import prod

import numpy as np
import pyarrow as pa

from tdsim.catalog.partitions import Level, Partitioning
from tdsim.datatypes import arrays
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.types import INTEGER, Kind
from tdsim.datatypes.values import from_integers, limits, to_arrow
from tdsim.errors import DataError
from tdsim.expressions.build import call, is_nullable, negate
from tdsim.expressions.evaluate import evaluate
from tdsim.expressions.library.partitions import cases_of
from tdsim.expressions.nodes import Call, Column, Expr, conjuncts, substitute, transform, walk
from tdsim.expressions.range_n import Ranges, after
from tdsim.plan.blocks import is_repeatable
from tdsim.plan.logical import TableInput
from tdsim.plan.sources import SurvivingPartitions
from tdsim.planner.conditions import Subject
from tdsim.planner.partitions.months import on_months, within_months
from tdsim.planner.partitions.value_sets import (
    ANYTHING,
    HIGHEST,
    LOWEST,
    NOT_NULL,
    Region,
    Values,
    narrowed,
    of_one_subject,
    subject_of,
    tested,
)

MAX_TRIALS = 4096  # combinations of values for which a level's expression is simply computed
MAX_ARMS = 100  # of an OR whose arms are followed one by one


def eliminate(source: TableInput, conditions: Sequence[Expr]) -> SurvivingPartitions | None:
    """None if no partition is ruled out."""
    partitioning = source.table.partitioning
    if partitioning is None:
        return None
    partitioning_columns = source.at(partitioning.positions)
    relevant = [
        t for t in conditions if not t.columns.isdisjoint(partitioning_columns) and is_repeatable(t)
    ]
    if not relevant:
        return None
    grid, own = _grid(partitioning), dict(zip(source.columns, partitioning.columns, strict=True))
    terms = {t: renamed for t in relevant if grid.can_use(renamed := substitute(t, own))}
    possible = grid.possible(list(terms.values()), grid.everywhere)
    if not terms or possible.all():
        return None
    # If every row of the surviving partitions passes, their sizes give the number of rows.
    whole = not any(grid.may_fail(term, possible) for term in terms.values())
    return SurvivingPartitions(tuple((np.flatnonzero(possible) + 1).tolist()), tuple(terms), whole)


@lru_cache(maxsize=64)
def _grid(partitioning: Partitioning) -> "_PartitionGrid":
    return _PartitionGrid(partitioning.levels)


class _PartitionGrid:
    """A flag for each partition, in an array with an axis for each level."""

    def __init__(self, levels: Sequence[Level]) -> None:
        self.levels = levels
        self.shape = tuple(level.count for level in levels)
        self.numbers = [Column("PARTITION", INTEGER, False) for _ in levels]
        self.columns = frozenset[Column]().union(*(level.expr.columns for level in levels))
        self.everywhere: Region = {
            subject_of(column)[0]: NOT_NULL for column in self.columns if not column.nullable
        }

    @cached_property
    def _subjects(self) -> set[Subject]:
        subjects = {subject_of(column)[0] for column in self.columns}
        for level in self.levels:
            match level.expr:
                case Call("RANGE_N", (subject, _)):
                    subjects.add(subject_of(subject)[0])
                case Call("CASE_N", (*conditions, _)):
                    subjects.update(tested(t)[0] for c in conditions for t in _simple_terms(c))
        return subjects

    def can_use(self, term: Expr) -> bool:
        """Whether a condition says anything that the levels could use."""
        if not isinstance(term, Call):
            return False
        if on_months(term):
            return True
        if term.name in ("AND", "OR"):
            return (any if term.name == "AND" else all)(map(self.can_use, term.args))
        return tested(term)[0] in self._subjects or self._on_numbers(term) is not None

    def possible(self, terms: Sequence[Expr], within: Region) -> Vector:
        """The partitions that can hold a row of a region that meets some conditions."""
        region = narrowed(within, terms)
        if region is None:
            return np.zeros(self.shape, bool)
        flags = self._overlapping(region := within_months(region, terms))
        for term in terms:
            if (exact := self._by_number(term)) is not None:
                flags &= exact
            elif isinstance(term, Call) and term.name == "OR" and _is_mixed(term):
                arms = (self.possible(conjuncts(arm), region) for arm in term.args)
                flags &= np.logical_or.reduce(list(arms))
        return flags

    def may_fail(self, term: Expr, among: Vector) -> bool:
        """Whether these partitions can hold a row for which a condition is false or unknown."""
        if self._by_number(term) is not None:
            return False
        if _may_be_unknown(term, {subject_of(c)[0]: NOT_NULL for c in term.columns}):
            return True
        nullable = [column for column in term.columns if column.nullable and is_nullable(term)]
        failures = [call("IS NULL", [column]) for column in nullable]
        # The gaps between many ranges need no negated copy.
        if not on_months(term) and (found := of_one_subject(term)):
            subject, values = found
            gaps = values.gaps()
            if gaps.spans and (self._overlapping({**self.everywhere, subject: gaps}) & among).any():
                return True
        else:
            failures.append(negate(term))
        return any((self.possible(conjuncts(f), self.everywhere) & among).any() for f in failures)

    def _overlapping(self, region: Region) -> Vector:
        flags = np.ones(self.shape, bool)
        for axis, level in enumerate(self.levels):
            flags &= self._along(axis, _overlapping(level, region)[1:])
        return flags

    def _along(self, axis: int, values: Vector) -> Vector:
        """One level's flags, shaped so that they repeat across the other levels."""
        return values.reshape([-1 if at == axis else 1 for at in range(len(self.shape))])

    def _on_numbers(self, term: Expr) -> Expr | None:
        """A condition on PARTITION or PARTITION#Ln, in terms of the levels' numbers alone."""
        numbers = {level.expr: n for level, n in zip(self.levels, self.numbers, strict=True)}
        rewritten = transform(term, numbers.get)
        return rewritten if rewritten.columns.issubset(self.numbers) else None

    def _by_number(self, term: Expr) -> Vector | None:
        """The partitions that pass a condition on PARTITION, found by computing it for each."""
        if (condition := self._on_numbers(term)) is None:
            return None
        sizes = zip(self.shape, self.numbers, strict=True)
        shape = [size if column in condition.columns else 1 for size, column in sizes]
        columns = {
            column: from_integers(numbers.ravel() + 1, None, INTEGER)
            for column, numbers in zip(self.numbers, np.indices(shape), strict=True)
        }
        with suppress(DataError):
            return arrays.truths(evaluate(condition, columns, prod(shape), 1)).reshape(shape)
        return None


def _simple_terms(term: Expr) -> Iterator[Call]:
    if isinstance(term, Call) and term.name in ("AND", "OR"):
        yield from (part for arg in term.args for part in _simple_terms(arg))
    elif isinstance(term, Call):
        yield term


def _is_mixed(term: Call) -> bool:
    """One region around (a = 1 AND b = 2) OR (a = 3 AND b = 4) would take in a = 1, b = 4."""
    return len(term.args) <= MAX_ARMS and len({tested(t)[0] for t in _simple_terms(term)}) > 1


def _overlapping(level: Level, region: Region) -> Vector:
    """Which of a level's partitions overlap a region. Flag 0 is for rows that fit no partition."""
    flags = np.ones(level.count + 1, bool)
    match level.expr:
        case Call("RANGE_N", (subject, Ranges() as ranges)):
            flags = _overlapping_ranges(subject, ranges, region)
            if isinstance(subject_of(subject)[0][0], Column):
                return flags
        case Call("CASE_N") as cases:
            flags = _overlapping_cases(cases, level.count, region)
    if np.count_nonzero(flags) > 1 and (numbers := _enumerated(level.expr, region)) is not None:
        found = np.zeros_like(flags)
        found[numbers[(numbers > 0) & (numbers <= level.count)]] = True
        flags &= found
    return flags


def _overlapping_ranges(tested_expr: Expr, ranges: Ranges, region: Region) -> Vector:
    subject, unit = subject_of(tested_expr)
    values, (cuts, numbers) = region.get(subject, ANYTHING), ranges.pieces
    flags = np.zeros(ranges.count + 1, bool)
    for start, stop in values.spans:
        if unit > 1:
            start = start if start is LOWEST else start // unit
            stop = stop if stop is HIGHEST else -(-stop // unit)
        first = 0 if start is LOWEST else bisect_right(cuts, start)
        last = len(cuts) if stop is HIGHEST else bisect_left(cuts, stop)
        flags[numbers[first : last + 1]] = True
    flags[ranges.others.unknown] |= values.null
    return flags


def _overlapping_cases(cases: Call, count: int, region: Region) -> Vector:
    """A row goes to the first condition that it meets, so each sees only what the others left."""
    conditions, others = cases_of(cases)
    flags, rest = np.zeros(count + 1, bool), region
    for number, condition in enumerate(conditions, 1):
        flags[number] = narrowed(rest, [condition]) is not None
        flags[others.unknown] |= _may_be_unknown(condition, rest)
        if (passed := narrowed(rest, [negate(condition)])) is None:
            return flags
        rest = passed
    flags[others.unlisted] = True
    return flags


def _may_be_unknown(condition: Expr, region: Region) -> bool:
    def known(expr: Expr) -> Expr | None:
        if region.get(subject_of(expr)[0], ANYTHING).null:
            return None
        return Column("", expr.type, nullable=False)

    return is_nullable(transform(condition, known))


def _enumerated(expr: Expr, region: Region) -> Vector | None:
    """Every value that an expression takes in a region, if that has few enough points."""
    listed = {}
    for column in expr.columns:
        values = region.get(subject_of(column)[0], ANYTHING)
        if (points := _points(column, values, expr)) is None:
            return None
        listed[column] = pa.concat_arrays([points, pa.nulls(int(values.null), points.type)])
    shape = [len(points) for points in listed.values()]
    if prod(shape) > MAX_TRIALS:
        return None
    pairs = zip(listed.items(), np.indices(shape), strict=True)
    columns = {column: arrays.take(points, at.ravel()) for (column, points), at in pairs}
    with suppress(DataError):
        return arrays.to_numpy(evaluate(expr, columns, prod(shape), 1))
    return None


def _points(column: Column, values: Values, expr: Expr) -> pa.Array | None:
    """A column's values in a set, one by one, if they are few."""
    kind = column.type
    if kind.is_text:
        # 'Oak' and 'OAK ' are one point. Only a hash is sure not to tell them apart.
        users = {p.name for p in walk(expr) if isinstance(p, Call) and column in p.args}
        if users != {"HASHROW"} or any(a is LOWEST or b != after(a) for a, b in values.spans):
            return None
        return to_arrow([start for start, _ in values.spans], kind)
    if kind.zoned or not (kind.is_exact or kind.kind in (Kind.DATE, Kind.TIMESTAMP)):
        return None
    least, greatest = limits(kind)
    spans = (values & Values([(least, greatest + 1)])).spans
    if sum(stop - start for start, stop in spans) > MAX_TRIALS:
        return None
    return from_integers(np.array([key for s in spans for key in range(*s)], object), None, kind)
