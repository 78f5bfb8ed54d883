"""Cardinality estimation: the rows that filters, groups and joins give. No row is looked at.

    FROM sale JOIN shop ON sale.shop = shop.id        20,000 sales, 500 shops, 500 values of shop

A join gives left rows * right rows / the larger number of key values: here 20,000. That takes each
value of the side with fewer to occur on the other side, which the textbook calls containment.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import prod, sqrt
from typing import Self

from tdsim.catalog.statistics import Statistic
from tdsim.expressions.nodes import (
    Call,
    Column,
    Expr,
    Items,
    columns_of,
    in_order,
)
from tdsim.plan.logical import Block, Grouping, JoinKind
from tdsim.plan.sources import JoinKey, SurvivingPartitions
from tdsim.plan.spools import Confidence, Estimate
from tdsim.planner.conditions import Restrictions, implied_by_or
from tdsim.planner.distribution import busiest
from tdsim.planner.estimation import histogram_math
from tdsim.planner.estimation.column_estimates import (
    DerivedColumn,
    Origin,
    Total,
    compare_alike,
    unconverted,
)
from tdsim.planner.estimation.derived_statistics import DerivedStatistics, united_column
from tdsim.planner.estimation.distinct_values import MOST_ROWS, ValueCounts
from tdsim.planner.estimation.key_ranges import share_with_partner
from tdsim.planner.estimation.selectivity import (
    EACH_FURTHER,
    EQUALITY,
    known_share,
    origin_of,
    selectivity,
)
from tdsim.planner.estimation.table_statistics import DistinctCount, TableFacts


class Estimator(ValueCounts):
    def with_outputs(self, items: Items, rows: float, block: Block | None = None) -> Self:
        """With the columns that a step computes for each of so many rows.

        If those rows are a block's, its conditions and joins have left the columns fewer values.
        """
        items = tuple((column, expr) for column, expr in items if column is not expr)
        return (
            self._with_derived(items, rows, DerivedStatistics(self, block), groups=False)
            if items
            else self
        )

    def _with_derived(
        self, items: Items, rows: float, left: DerivedStatistics, groups: bool = True
    ) -> Self:
        origins, derived, totals = dict(self.origins), dict(self.derived), dict(self.totals)
        for column, expr in items:
            if rows <= 1:
                derived[column] = DerivedColumn(1, rows)
                continue
            count, origin, plain = self.distinct([expr]), self.origin(expr), unconverted(expr)
            if origin:
                origins[column] = origin
            if isinstance(plain, Column) and plain in self.totals:
                totals[column] = self.totals[plain]
            values = self.values_among([expr], rows)
            if count and count.values > 1:
                values = min(values, left.of([expr]))
            earlier = self.derived.get(plain) if isinstance(plain, Column) else None
            reduced_by = earlier.reduced_by if earlier else frozenset()
            is_guess = not count or any(
                self.derived[each].is_guess for each in expr.columns if each in self.derived
            )
            is_copy = not groups and self.frequencies(expr) is not None
            derived[column] = DerivedColumn(max(values, 1), rows, reduced_by, is_guess, is_copy)
        return type(self)(self.tables, origins, derived, totals)

    def united(
        self, branches: Sequence[tuple[ValueCounts, float]], columns: Sequence[Column]
    ) -> Self:
        """The estimates of a UNION's columns, from those of each branch and its rows."""
        origins, derived = {}, {}
        for column in columns:
            if found := united_column(branches, column):
                derived[column], origin = found
                if origin:
                    origins[column] = origin
        return type(self)(self.tables, origins, derived)

    def filter(self, estimate: Estimate, conditions: Sequence[Expr]) -> Estimate:
        if not conditions:
            return estimate
        share, confidence, _ = selectivity(self, conditions)
        return Estimate(max(estimate.rows * share, 1), min(estimate.confidence, confidence))

    def in_partitions(
        self, facts: TableFacts, conditions: Sequence[Expr], survivors: SurvivingPartitions | None
    ) -> Estimate:
        """A table's rows that pass. Statistics on PARTITION stand in for those of its columns."""
        estimate = self.filter(facts.size, conditions)
        share = facts.partition_share(survivors.numbers) if survivors else None
        if share is None or not survivors:
            return estimate
        rows = facts.size._replace(rows=max(facts.size.rows * share, 1))
        if survivors.whole and selectivity(self, survivors.terms).confidence is Confidence.NO:
            applied = set(survivors.terms)
            others = [term for term in conditions if term not in applied]
            ceiling = Confidence.LOW if others else Confidence.HIGH
            return self.filter(Estimate(rows.rows, min(rows.confidence, ceiling)), others)
        return estimate._replace(rows=min(estimate.rows, rows.rows))

    def known_share(self, columns: Iterable[Column]) -> float:
        return known_share(self, list(columns))

    def busiest_share(self, keys: Sequence[Expr], rows: float) -> float:
        """The share of some rows that one AMP may get when they are hashed on some keys.

        Rows with one value stay together, so a common value or a few values spread unevenly.
        """
        return self._memoized(self._busiest_share, tuple(keys), rows)

    def _busiest_share(self, keys: Sequence[Expr], rows: float) -> float:
        share = 1 / self.amp_count
        if (count := self.distinct(keys)) and count.values < rows / 2:
            share = busiest(count.values, share) / count.values
        origins = [
            o
            for key in keys
            if (key not in self.derived or self.frequencies(key)) and (o := self.origin(key))
        ]
        one_table = len(origins) == len(keys) and len({o.occurrence for o in origins}) == 1
        if one_table and (statistic := origins[0].facts.statistic(o.part for o in origins)):
            return max(share, min(statistic.histogram.mode[1] / statistic.histogram.rows, 1))
        return max(share, 1 / count.values) if count else share

    # Groups

    def groups(self, rows: Estimate, grouping: Grouping, block: Block) -> tuple[Estimate, Self]:
        """How many there are before HAVING, and the estimates of their columns."""
        keys, left = tuple(expr for _, expr in grouping.keys), DerivedStatistics(self, block)
        groups = self._groups(rows, keys, left)
        renamed = tuple((column, key) for column, key in grouping.keys if column is not key)
        grouped = self._with_derived(renamed, rows.rows, left)
        derived, totals = dict(grouped.derived), dict(grouped.totals)
        for column, key in renamed:
            equals = left.classes.get(key, (key,)) if isinstance(key, Column) else ()
            values = groups.rows if len(keys) == 1 else min(derived[column].values, groups.rows)
            origins = frozenset(filter(None, map(self.origins.get, equals)))
            derived[column] = DerivedColumn(values, groups.rows, origins, derived[column].is_guess)
        for column, aggregate in grouping.aggregates:
            totals[column] = Total(aggregate, keys, rows.rows / groups.rows)
            if aggregate.function == "COUNT" and keys and not aggregate.merging:
                # k different counts take at least k * k / 2 rows, and most lie near the mean.
                values = min(groups.rows, sqrt(2 * rows.rows), 4 * rows.rows / groups.rows)
                derived[column] = DerivedColumn(values, groups.rows)
        return groups, type(self)(self.tables, grouped.origins, derived, totals)

    def _groups(
        self, estimate: Estimate, keys: Sequence[Expr], left: DerivedStatistics
    ) -> Estimate:
        if not keys:
            return Estimate(1, Confidence.HIGH)
        rows = estimate.rows
        if not (count := self.distinct(keys)):
            tables = self.tables_behind(keys)
            most = prod(self.facts(each.table).size.rows if each else rows for each in tables)
            return Estimate(max(min(rows**EACH_FURTHER, most), 1), Confidence.NO)
        values = self.values_among(keys, rows)
        if left.conditions:
            values = min(values, left.of(keys))
        elif len(keys) == 1 and known_share(self, keys) < 1:
            values += 1  # NULL is a group too
        return Estimate(max(min(values, rows), 1), min(estimate.confidence, count.confidence))

    # Joins

    def join(
        self,
        kind: JoinKind,
        left: Estimate,
        right: Estimate,
        keys: Sequence[JoinKey],
        on: Sequence[Expr],
        pinned: Mapping[Expr, float],
        after: Sequence[Expr] = (),
    ) -> Estimate:
        """`pinned` says how many values conditions have left to some of the keys.

        `after` is tested on the result, when an outer join has added its unmatched rows.
        """
        if kind is JoinKind.LEFT and (tests := self._tests_for_no_match(keys, after)):
            kind, after = JoinKind.ANTI, [term for term in after if term not in tests]
        share, confidence, _ = selectivity(self, on)
        if kind is JoinKind.INNER:
            share = min(share / prod(map(self._already_tested, on)), 1)
        by_range = {key: self._share_by_key_range(key, left.rows, right.rows) for key in keys}
        fixed = [
            key
            for key in keys
            if key.left in pinned and key.right in pinned and by_range[key] is None
            if not any(map(self._is_reduced_by, (key.left, key.right), (key.right, key.left)))
        ]
        free = [key for key in keys if key not in fixed]
        values = prod(max(pinned[key.left], pinned[key.right]) for key in fixed)
        partners, passing = right.rows * share / values, 1.0
        matched = min(partners, 1)  # the share of left rows that have a partner
        if free:
            count = self._key_values(free, left.rows, right.rows)
            confidence = min(confidence, count.confidence)
            ranged = by_range[free[0]] if len(free) == 1 else None
            if kind in (JoinKind.SEMI, JoinKind.ANTI):
                passing = known_share(self, [key.left for key in free])
                matched = self.values_among([key.right for key in free], partners)
                matched *= 1 / count.values if ranged is None else ranged
            if ranged is None:
                partners *= self._memoized(self._share_equal, tuple(free), count)
            else:
                partners *= ranged
        rows = left.rows * partners
        if kind is JoinKind.SEMI:
            rows = left.rows * min(matched, 1) * passing
        elif kind is JoinKind.ANTI:
            rows = left.rows * max(1 - min(matched, 1) * passing, EQUALITY)
        elif kind is not JoinKind.INNER:
            rows = max(rows, left.rows, right.rows if kind is JoinKind.FULL else 0)
        confidence = min(confidence, left.confidence, right.confidence, Confidence.LOW)
        return self.filter(Estimate(min(max(rows, 1), MOST_ROWS), confidence), after)

    def _tests_for_no_match(self, keys: Sequence[JoinKey], terms: Sequence[Expr]) -> list[Expr]:
        """The IS NULL tests that only unmatched rows pass, so that the join is an exclusion."""
        joined = columns_of(key.right for key in keys if not key.exact)
        inner = self.tables_behind(list(joined))

        def is_never_null(value: Expr) -> bool:
            origin = self.origins.get(value) if isinstance(value, Column) else None
            if not (origin and origin.occurrence in inner):
                return False
            if origin.statistic:
                return not origin.statistic.histogram.nulls
            defined = enumerate(origin.facts.table.columns)
            return any(at == origin.part and not each.nullable for at, each in defined)

        tests = (term for term in terms if isinstance(term, Call) and term.name == "IS NULL")
        return [test for test in tests if test.args[0] in joined or is_never_null(test.args[0])]

    def _already_tested(self, term: Expr) -> float:
        """What an OR says of each table alone was applied before the join: see or_derivation.py."""
        share = 1.0
        if isinstance(term, Call) and term.name == "OR":
            for table in dict.fromkeys(
                origin.occurrence for c in in_order(term.columns) if (origin := self.origins.get(c))
            ):
                if implied := implied_by_or(term, table.provides):
                    own = selectivity(self, [implied])
                    share *= 1 if own.is_guess else own.kept or 1
        return share

    def _share_by_key_range(self, key: JoinKey, left: float, right: float) -> float | None:
        """A join's selectivity, if one side is a dimension whose filter picks a range of keys."""
        if not (found := self._memoized(self._dimension_filter, key)):
            return None
        dimension, is_left, share = found
        read = self.rows_read(dimension)
        is_joined = dimension.is_chronological and (left if is_left else right) < read / 2
        return None if is_joined else share / read  # an earlier join may have chosen the days

    def _dimension_filter(self, key: JoinKey) -> tuple[Origin, bool, float] | None:
        """The dimension's key, whether it is on the left, and the share of facts that it keeps."""
        for own, other in ((key.left, key.right), (key.right, key.left)):
            dimension, fact = self._stored_origin(own), self.origin(other)
            if not (dimension and fact and dimension.conditions) or fact.is_chronological:
                continue
            share = share_with_partner(self, fact, dimension)
            if share is not None and not self._is_reduced_by(other, own):
                return dimension, own is key.left, share
        return None

    def _stored_origin(self, expr: Expr) -> Origin | None:
        """The origin of values that are still as frequent as its histogram says."""
        return None if unconverted(expr) in self.derived else self.origin(expr)

    def _share_equal(self, keys: Sequence[JoinKey], count: DistinctCount) -> float:
        """An equijoin's selectivity. Current histograms on both sides count skewed values."""
        sides = [key.left for key in keys], [key.right for key in keys]
        (one, order), (other, other_order) = map(self._statistic_on, sides)
        if (
            one
            and other
            and order == other_order
            and (one.histogram.biased or other.histogram.biased)
            and all(map(compare_alike, one.types, other.types))
            and count.values >= max(one.histogram.distinct, other.histogram.distinct)
            and (share := histogram_math.share_equal(one, other))
        ):
            return share
        return known_share(self, [*sides[0], *sides[1]]) / count.values

    def _statistic_on(self, exprs: Sequence[Expr]) -> tuple[Statistic | None, list[int]]:
        """The statistic on just these columns, if it is not stale, and each one's place in it."""
        origins = list(filter(None, map(self._stored_origin, exprs)))
        if len(origins) < len(exprs) or len({origin.occurrence for origin in origins}) > 1:
            return None, []
        facts = origins[0].facts
        found = facts.statistic(origin.part for origin in origins)
        if not found or found.distinct_among(facts.size.rows) != found.histogram.distinct:
            return None, []
        return found, [found.parts.index(origin.part) for origin in origins]

    def _is_reduced_by(self, expr: Expr, other: Expr) -> bool:
        """Whether a semijoin has already left one column with only values of the other."""
        derived = self.derived.get(expr) if isinstance(expr, Column) else None
        return bool(
            derived and other not in self.derived and self.origin(other) in derived.reduced_by
        )

    def _key_values(self, keys: Sequence[JoinKey], left: float, right: float) -> DistinctCount:
        """The divisor of the join formula: the key's distinct values, on the side with more."""
        sides = [key.left for key in keys], [key.right for key in keys]
        for own, other in (sides, sides[::-1]):
            if any(map(self._is_reduced_by, own, other)):
                # Groups that were made for the other side's rows are not a random few.
                count, groups = self.distinct(own), self.rows_behind(own)
                return DistinctCount(min(count.values, groups) if count else groups, Confidence.LOW)
        found = [(count, side) for side in sides if (count := self.distinct(side))]
        counts = [
            count.values * self._share_of_calendar(side[0], left if side is sides[0] else right)
            for count, side in found
        ]
        if len(keys) > 1:
            # The columns of a key seldom vary freely, so a product of their counts is too high.
            counts = [min(count.values, self.rows_behind(side)) for count, side in found]
            if all(len(self.tables_behind(side)) == 1 for side in sides):
                counts = sorted(counts)[:1]
            counts += map(self._values_at_least, sides)
            singles = (self.distinct([expr]) for side in sides for expr in side)
            counts += (count.values for count in singles if count)
        if not found:
            return DistinctCount(max([min(left, right), 1, *counts]), Confidence.NO)
        if len(found) == 2:
            return DistinctCount(max(*counts, 1), min(count.confidence for count, _ in found))
        origins = [origin for expr in found[0][1] if (origin := self.origin(expr))]
        indexed = origins and origins[0].facts.is_indexed(origin.part for origin in origins)
        return DistinctCount(max(*counts, 1), Confidence.INDEX_JOIN if indexed else Confidence.NO)

    def _share_of_calendar(self, key: Expr, rows: float) -> float:
        """The share of a calendar's span that a side of a join still covers; 1 for other tables.

        Queries ask about dates that their rows have, so the other side has values in that span.
        """
        origin = self._stored_origin(key)
        if not (origin and origin.is_chronological):
            return 1
        if rows < self.rows_read(origin) / 2:  # an earlier join has chosen the days
            return rows / origin.facts.size.rows
        return self._memoized(self._share_of_days, origin)

    def _share_of_days(self, origin: Origin) -> float:
        """Between the first day and the last that a calendar's own conditions leave."""
        known = self.scanning(origin)
        restrictions = Restrictions.of(origin.conditions)
        terms = [
            term
            for subject, own in restrictions.terms.items()
            if (column := origin_of(known, subject)) and column.is_chronological
            for term in own
        ]
        return selectivity(known, terms).kept

    def _values_at_least(self, key: Sequence[Expr]) -> float:
        """The most values that a statistic or an index has counted in some of a key's columns."""
        origins = list(filter(None, map(self._stored_origin, key)))
        counts = [1.0]
        for occurrence in {origin.occurrence for origin in origins}:
            facts = self.facts(occurrence.table)
            parts = {origin.part for origin in origins if origin.occurrence is occurrence}
            groups = (group for group in facts.column_groups if parts.issuperset(group))
            counts += (count.values for count in map(facts.distinct, groups) if count)
        return max(counts)
