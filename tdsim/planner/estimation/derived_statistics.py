"""Derived statistics: how many values a column still has after filters, joins and unions.

    FROM sale JOIN shop ON sale.shop = shop.id WHERE shop.region = 'North' GROUP BY shop.town

The filter leaves 50 of 500 shops. If sales name only 20 shops, the join leaves 20 at most. The
groups are then the towns that 20 shops are likely to have.
"""

from collections.abc import Sequence
from functools import cached_property
from math import prod

from tdsim.expressions.nodes import Call, Column, Expr
from tdsim.plan.logical import Block, JoinKind, TableInput
from tdsim.planner.conditions import Restrictions, equivalence_classes, own_subject
from tdsim.planner.estimation.column_estimates import (
    DerivedColumn,
    Origin,
    compare_alike,
    unconverted,
)
from tdsim.planner.estimation.distinct_values import MOST_ROWS, ValueCounts, distinct_among_kept


class DerivedStatistics:
    """What the conditions and joins of one block leave of the values of its inputs' columns."""

    def __init__(self, known: ValueCounts, block: Block | None) -> None:
        self._known = known
        joins = block.outer_or_semi_joins if block else ()
        inclusions = (term for join in joins if join.kind is JoinKind.SEMI for term in join.on)
        self.conditions = (*block.conditions, *inclusions) if block else ()
        self._rows: dict[TableInput, tuple[float, float]] = {}

    @cached_property
    def classes(self) -> dict[Column, tuple[Column, ...]]:
        return equivalence_classes(self.conditions)

    @cached_property
    def _restrictions(self) -> Restrictions:
        return Restrictions.of(self.conditions)

    @cached_property
    def _pinned(self) -> dict[Expr, float]:
        return self._known.values_left(self.conditions)

    def of(self, exprs: Sequence[Expr]) -> float:
        """At most, together: each table gives no more combinations than it has rows left."""
        if not self.conditions:
            return MOST_ROWS
        known = self._known
        by_table: dict[TableInput | None, list[Expr]] = {}
        for expr in dict.fromkeys(map(self._from_smallest_table, map(unconverted, exprs))):
            tables = set() if expr.columns & known.derived.keys() else known.tables_behind([expr])
            by_table.setdefault(tables.pop() if len(tables) == 1 else None, []).append(expr)
        values = 1.0
        for table, own in by_table.items():
            count = prod(map(self._after_joins, own))
            if len(own) > 1:
                free = known.distinct([expr for expr in own if expr not in self._pinned])
                listed = prod(self._pinned.get(expr, 1) for expr in own)
                count = min(count, listed * free.values if free else MOST_ROWS)
            if table:
                origin = known.origins[next(iter(own[0].columns))]
                count = min(count, self._rows_left(origin)[1])
            values = min(values * count, MOST_ROWS)
        return values

    def _from_smallest_table(self, expr: Expr) -> Expr:
        """Of columns that a join has made equal, the one from the smallest table says most."""
        equals = self.classes.get(expr, (expr,)) if isinstance(expr, Column) else (expr,)
        return min(equals, key=lambda each: self._known.rows_behind([each]))

    def _rows_left(self, origin: Origin) -> tuple[float, float]:
        """A table's rows that pass its filter, and those of them that joins on a key can reach."""
        if origin.occurrence not in self._rows:
            read = reached = self._known.rows_read(origin)
            for column in self.classes.keys() & origin.occurrence.provides:
                count = self._known.distinct([column])
                if count and column not in self._known.derived:
                    others = (each for each in self.classes[column] if each is not column)
                    keys = min(map(self._after_filter, others), default=MOST_ROWS)
                    reached = min(reached, keys * origin.facts.size.rows / count.values)
            self._rows[origin.occurrence] = read, max(reached, 1)
        return self._rows[origin.occurrence]

    def _after_joins(self, expr: Expr) -> float:
        if not isinstance(expr, Column):
            return self._of_expression(expr)
        values = min(map(self._after_filter, self.classes.get(expr, (expr,))))
        origin = None if expr in self._known.derived else self._known.origins.get(expr)
        if origin and values < MOST_ROWS and expr not in self.classes:
            read, reached = self._rows_left(origin)
            if origin.is_chronological and expr in self._pinned:
                return min(values, reached)
            return _thinned(origin, values, read, reached)
        return values

    def _of_expression(self, expr: Expr) -> float:
        known = self._known
        if expr in self._pinned:
            return self._pinned[expr]
        count = known.distinct([expr])
        if isinstance(expr, Call) and len(expr.columns) == 1:
            (column,) = expr.columns
            domain = self._restrictions.domains.get(own_subject(column))
            count = (domain and known.few_values(expr, domain)) or count
        return min(count.values if count else MOST_ROWS, prod(map(self._after_joins, expr.columns)))

    def _after_filter(self, column: Column) -> float:
        """The values among the rows that pass the conditions on the column's own table."""
        known = self._known
        count, origin = known.distinct([column]), known.origins.get(column)
        values = count.values if count else MOST_ROWS
        if column in self._pinned:
            return min(values, self._pinned[column])
        if not (count and origin and origin.conditions) or column in known.derived:
            return values
        values = min(values, self._given_others(origin))
        return _thinned(origin, values, origin.facts.size.rows, known.rows_read(origin))

    def _given_others(self, origin: Origin) -> float:
        """With 500 values of (town, shop) and 20 of town, one town is taken to have 25 shops."""
        facts, values = origin.facts, MOST_ROWS
        if not facts.column_groups:
            return values
        pinned = {
            other.part: count
            for expr, count in self._pinned.items()
            if (other := self._known.origin(expr)) and other.occurrence is origin.occurrence
        }
        for group in facts.column_groups:
            others = set(group) - {origin.part}
            if origin.part in group and others <= pinned.keys():
                whole, given = facts.distinct(group), facts.distinct(others)
                if whole and given:
                    each = whole.values / given.values
                    values = min(values, each * prod(pinned[part] for part in others))
        return values


def _thinned(origin: Origin, values: float, rows: float, kept: float) -> float:
    """The days that a query keeps are a stretch of the calendar. Other rows are kept at random."""
    if origin.is_chronological:
        return max(values * min(kept / rows, 1), 1)
    return max(distinct_among_kept(values, rows, kept), 1)


def united_column(
    branches: Sequence[tuple[ValueCounts, float]], column: Column
) -> tuple[DerivedColumn, Origin | None] | None:
    """A column of a UNION, and the stored column whose histogram stands for every branch's.

    Branches whose histograms cover the same range draw on the same values. Others add their own.
    """
    for known, _ in branches:
        derived = known.derived.get(column)
        if not known.distinct([column]) or (derived and derived.is_guess):
            return None
    total = sum(rows for _, rows in branches)
    largest = max(branches, key=lambda branch: branch[1])[0].origins.get(column)
    shared, own, own_rows = list[float](), 0.0, 0.0
    for known, rows in branches:
        values = max(known.values_among([column], rows), 1)
        if _overlap(largest, known.origins.get(column)):
            shared.append(values)
        else:
            own, own_rows = own + values, own_rows + rows
    if not (largest and largest.statistic and shared):
        return DerivedColumn(own, total), None
    pool = (
        max(shared)
        if largest.is_chronological
        else max(largest.statistic.histogram.distinct, *shared)
    )
    values = own + pool * (1 - prod(1 - each / pool for each in shared))
    return DerivedColumn(values, total), largest if own_rows < total / 10 else None


def _overlap(one: Origin | None, other: Origin | None) -> bool:
    """Whether most of each column's rows lie in the range of the other's values."""
    first, second = (origin.statistic if origin else None for origin in (one, other))
    if not (first and second and compare_alike(first.types[0], second.types[0])):
        return False
    for own, theirs in ((first.histogram, second.histogram), (second.histogram, first.histogram)):
        if not (theirs.lowest and theirs.highest):
            return False
        inside = own.rows_below(theirs.highest, True) - own.rows_below(theirs.lowest, False)
        if inside * 2 < own.rows - own.nulls:
            return False
    return True
