"""Row estimates for filters, groups and joins. They never look at the data."""

from collections.abc import Iterable, Mapping, Sequence
from math import expm1, log1p, prod, sqrt
from typing import Self

import pyarrow.compute as pc

from tdsim.catalog.statistics import Part
from tdsim.datatypes.types import ROWID
from tdsim.expressions.conditions import connect
from tdsim.expressions.nodes import (
    Aggregate,
    Call,
    Column,
    Expr,
    Items,
    columns_of,
    conjuncts,
    in_order,
)
from tdsim.plan.logical import Block, Grouping, JoinKind, TableInput
from tdsim.plan.steps import Confidence, Estimate, JoinKey, SurvivingPartitions
from tdsim.planner.conditions import Domain, Restrictions, equivalence_classes, restriction
from tdsim.planner.distribution import busiest
from tdsim.planner.estimation import histogram_math
from tdsim.planner.estimation.selectivity import (
    EACH_FURTHER,
    EQUALITY,
    known_share,
    origin_of,
    selectivity,
)
from tdsim.planner.estimation.table_statistics import (
    ColumnEstimates,
    Count,
    Derived,
    TableFacts,
    Total,
    compare_alike,
    unconverted,
)

_FEW_VALUES = {"EXTRACT MONTH": 12, "EXTRACT DAY": 31, "EXTRACT YEAR": 10}
_MOST_ROWS = 1e18


class Estimator(ColumnEstimates):
    def with_outputs(self, items: Items, rows: float) -> Self:
        """With the columns that a step computes for each of so many rows."""
        items = tuple((column, expr) for column, expr in items if column is not expr)
        if not items:
            return self
        origins, derived, totals = dict(self.origins), dict(self.derived), dict(self.totals)
        for column, expr in items:
            if rows <= 1:
                derived[column] = Derived(1, rows)
                continue
            count, origin, plain = self.distinct([expr]), self.origin(expr), unconverted(expr)
            if origin:
                origins[column] = origin
            if isinstance(plain, Column) and plain in self.totals:
                totals[column] = self.totals[plain]
            values = surviving(count.values, self._rows_behind([expr]), rows) if count else rows
            earlier = self.derived.get(plain) if isinstance(plain, Column) else None
            reduced_by = earlier.reduced_by if earlier else frozenset()
            derived[column] = Derived(max(values, 1), rows, reduced_by)
        return type(self)(self.tables, origins, derived, totals)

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

    # Distinct values

    def distinct(self, exprs: Sequence[Expr]) -> Count | None:
        """How many values some expressions have together; None if one of them is unknown."""
        if (key := tuple(exprs)) not in self._counts:  # each way to make a join asks again
            self._counts[key] = self._count(exprs)
        return self._counts[key]

    def _count(self, exprs: Sequence[Expr]) -> Count | None:
        counts: list[Count | None] = []
        by_table: dict[TableInput, set[Part]] = {}
        pending = list(dict.fromkeys(map(unconverted, exprs)))
        for expr in pending:
            if isinstance(expr, Column) and expr in self.derived:
                counts.append(Count(self.derived[expr].values, Confidence.LOW))
            elif origin := self.origin(expr):
                by_table.setdefault(origin.occurrence, set()).add(origin.part)
            elif isinstance(expr, Column):
                return None
            elif isinstance(expr, Call):
                few = self._few_values(expr, Domain())
                counts.append(Count(few or 1, Confidence.NO))
                pending += [] if few else [c for c in in_order(expr.columns) if c not in pending]
        for each, parts in by_table.items():
            counts.append(_together(self.facts(each.table), parts) or self._as_defined(each, parts))
        found = [count for count in counts if count]
        if len(found) < len(counts):
            return None
        ceiling = Confidence.LOW if len(found) > 1 else Confidence.HIGH
        values = min(prod(count.values for count in found), _MOST_ROWS)
        return Count(values, min([ceiling, *(count.confidence for count in found)]))

    def _as_defined(self, source: TableInput, parts: set[Part]) -> Count | None:
        """An index's columns have no more values than the expressions that they hold."""
        query = source.table.query
        items = [
            query.items[part] for part in parts if query and isinstance(part, int) and part >= 0
        ]
        exprs = [item for item in items if not isinstance(item, Aggregate)]
        if query is None or len(exprs) < len(parts):
            return None
        definition = Estimator(self.tables)
        for own in query.occurrences:
            base = self.tables.catalog.tables[own.table_id]
            table = TableInput(base, own.alias, own.columns, own.rowid)
            definition = definition.with_table(table, columns_of(exprs) & table.provides)
        if not (count := definition.distinct(exprs)):
            return None
        is_rowid = any(expr.type == ROWID for expr in exprs)
        rows = self.facts(source.table).size.rows
        return Count(min(count.values, rows), Confidence.LOW if is_rowid else Confidence.NO)

    def _few_values(self, expr: Call, domain: Domain) -> float | None:
        """Those of an expression of one column, if the histogram shows that they repeat."""
        column, *others = in_order(expr.columns) or (expr,)
        statistic = None if others or not expr.columns else self.statistic(column)
        if statistic and (results := histogram_math.tried(statistic, expr)) is not None:
            keys = statistic.histogram.representatives[0]
            if domain != Domain() and keys:
                results = results.filter([domain.admits(key) for (key,) in keys])
            count: int = pc.count_distinct(results, mode="all").as_py()
            if count and (not statistic.histogram.intervals or count * 2 <= len(results)):
                return count
        return _FEW_VALUES.get(expr.name)

    def _rows_behind(self, exprs: Sequence[Expr]) -> float:
        """The rows of the largest table or result that some expressions draw on."""
        rows = 1.0
        for column in (column for expr in exprs for column in expr.columns):
            if derived := self.derived.get(column):
                rows = max(rows, derived.rows)
            elif origin := self.origins.get(column):
                rows = max(rows, origin.facts.size.rows)
        return rows

    def _tables_behind(self, exprs: Sequence[Expr]) -> set[TableInput | None]:
        origins = map(self.origins.get, columns_of(exprs))
        return {origin.occurrence if origin else None for origin in origins}

    def values_left(self, conditions: Sequence[Expr]) -> dict[Expr, float]:
        """How many values conditions leave to each expression that they compare with constants."""
        left: dict[Expr, float] = {}
        for subject, domain in Restrictions.of(conditions).domains.items():
            if domain.values:
                left[subject[0]] = len(domain.values)
            elif (origin := origin_of(self, subject)) and origin.statistic:
                left[subject[0]] = max(
                    histogram_math.values_in(origin.statistic.histogram, domain), 1
                )
        return left

    def values_among(self, keys: Sequence[Expr], rows: float) -> float:
        """How many different keys so many of the rows have. If unknown, each has its own."""
        count = self.distinct(keys)
        return surviving(count.values, self._rows_behind(keys), rows) if count else rows

    def busiest_share(self, keys: Sequence[Expr], rows: float) -> float:
        """The share of some rows that one AMP may get when they are hashed on some keys.

        Rows with one value stay together, so a common value or a few values spread unevenly.
        """
        share = 1 / self.amp_count
        if (count := self.distinct(keys)) and count.values < rows / 2:
            share = busiest(count.values, share) / count.values
        origins = [o for key in keys if key not in self.derived and (o := self.origin(key))]
        one_table = len(origins) == len(keys) and len({o.occurrence for o in origins}) == 1
        if one_table and (statistic := origins[0].facts.statistic(o.part for o in origins)):
            return max(share, min(statistic.histogram.mode[1] / statistic.histogram.rows, 1))
        return max(share, 1 / count.values) if count else share

    # Groups

    def groups(self, rows: Estimate, grouping: Grouping, block: Block) -> tuple[Estimate, Self]:
        """How many there are before HAVING, and the estimates of their columns."""
        keys = tuple(expr for _, expr in grouping.keys)
        groups = self._groups(rows, keys, block.conditions)
        grouped = self.with_outputs(grouping.keys, groups.rows)
        derived, totals = dict(grouped.derived), dict(grouped.totals)
        semijoins = (join for join in block.outer_or_semi_joins if join.kind is JoinKind.SEMI)
        classes = equivalence_classes((*block.conditions, *(t for j in semijoins for t in j.on)))
        for column, key in grouping.keys:
            if column is not key:
                equals = classes.get(key, (key,)) if isinstance(key, Column) else ()
                values = groups.rows if len(keys) == 1 else derived[column].values
                origins = frozenset(filter(None, map(self.origins.get, equals)))
                derived[column] = Derived(values, groups.rows, origins)
        for column, aggregate in grouping.aggregates:
            totals[column] = Total(aggregate, keys, rows.rows / groups.rows)
            if aggregate.function == "COUNT" and keys and not aggregate.merging:
                # k different counts take at least k * k / 2 rows, and most lie near the mean.
                values = min(groups.rows, sqrt(2 * rows.rows), 4 * rows.rows / groups.rows)
                derived[column] = Derived(values, groups.rows)
        return groups, type(self)(self.tables, grouped.origins, derived, totals)

    def _groups(
        self, estimate: Estimate, keys: Sequence[Expr], conditions: Sequence[Expr]
    ) -> Estimate:
        if not keys:
            return Estimate(1, Confidence.HIGH)
        rows, classes = estimate.rows, equivalence_classes(conditions)
        if not (count := self.distinct(keys)):
            tables = self._tables_behind(keys)
            most = prod(self.facts(each.table).size.rows if each else rows for each in tables)
            return Estimate(max(min(rows**EACH_FURTHER, most), 1), Confidence.NO)
        values = surviving(count.values, self._rows_behind(keys), rows)
        if conditions:
            # Of columns that a join has made equal, the one from the smallest table says most.
            equals = [
                classes.get(key, (key,)) if isinstance(key, Column) else (key,) for key in keys
            ]
            chosen = [min(each, key=lambda key: self._rows_behind([key])) for each in equals]
            values = min(values, self._restricted_values(chosen, conditions))
        elif len(keys) == 1 and known_share(self, keys) < 1:
            values += 1  # NULL is a group too
        return Estimate(max(min(values, rows), 1), min(estimate.confidence, count.confidence))

    def _restricted_values(self, keys: Sequence[Expr], conditions: Sequence[Expr]) -> float:
        """At most: each table gives no more keys than its own conditions leave it rows."""
        left, domains = self.values_left(conditions), Restrictions.of(conditions).domains
        by_table: dict[TableInput | None, list[Expr]] = {}
        for key in dict.fromkeys(keys):
            tables = set() if key.columns & self.derived.keys() else self._tables_behind([key])
            by_table.setdefault(tables.pop() if len(tables) == 1 else None, []).append(key)
            if isinstance(key, Call) and len(key.columns) == 1 and key not in left:
                (column,) = key.columns
                domain = domains.get((column, column.type.case_specific))
                if domain and (few := self._few_values(key, domain)):
                    left[key] = few
        values = 1.0
        for table, own in by_table.items():
            free = self.distinct([key for key in own if key not in left])
            count = prod(left.get(key, 1) for key in own) * (free.values if free else _MOST_ROWS)
            if table:
                terms = [t for t in conditions if t.columns and t.columns <= table.provides]
                count = min(count, self.filter(self.facts(table.table).size, terms).rows)
            values *= count
        return values

    # Joins

    def join(
        self,
        kind: JoinKind,
        left: Estimate,
        right: Estimate,
        keys: Sequence[JoinKey],
        on: Sequence[Expr],
        pinned: Mapping[Expr, float],
    ) -> Estimate:
        """`pinned` says how many values conditions have left to some of the keys."""
        share, confidence, _ = selectivity(self, on)
        if kind is JoinKind.INNER:
            share = min(share / prod(map(self._already_tested, on)), 1)
        fixed = [
            key
            for key in keys
            if key.left in pinned and key.right in pinned
            if not any(map(self._is_reduced_by, (key.left, key.right), (key.right, key.left)))
        ]
        free = [key for key in keys if key not in fixed]
        values = prod(max(pinned[key.left], pinned[key.right]) for key in fixed)
        partners, passing = right.rows * share / values, 1.0
        matched = min(partners, 1)  # the share of left rows that have a partner
        if free:
            count = self._key_values(free, min(left.rows, right.rows))
            confidence = min(confidence, count.confidence)
            if kind in (JoinKind.SEMI, JoinKind.ANTI):
                passing = known_share(self, [key.left for key in free])
                matched = self.values_among([key.right for key in free], partners) / count.values
            partners *= self._share_equal(free) or (
                known_share(self, [side for key in free for side in (key.left, key.right)])
                / count.values
            )
        rows = left.rows * partners
        if kind is JoinKind.SEMI:
            rows = left.rows * min(matched, 1) * passing
        elif kind is JoinKind.ANTI:
            rows = left.rows * max(1 - min(matched, 1) * passing, EQUALITY)
        elif kind is not JoinKind.INNER:
            rows = max(rows, left.rows, right.rows if kind is JoinKind.FULL else 0)
        confidence = min(confidence, left.confidence, right.confidence, Confidence.LOW)
        return Estimate(min(max(rows, 1), _MOST_ROWS), confidence)

    def _already_tested(self, term: Expr) -> float:
        """What an OR says of each table alone was applied before the join: see or_derivation.py."""
        share = 1.0
        if isinstance(term, Call) and term.name == "OR":
            for table in dict.fromkeys(
                origin.occurrence for c in in_order(term.columns) if (origin := self.origins.get(c))
            ):
                arms = [
                    [t for t in conjuncts(arm) if t.columns <= table.provides and restriction(t)]
                    for arm in term.args
                ]
                if all(arms):
                    implied = connect("OR", [connect("AND", arm) for arm in arms])
                    own = selectivity(self, [implied])
                    share *= 1 if own.is_guess else own.kept or 1
        return share

    def _share_equal(self, keys: Sequence[JoinKey]) -> float | None:
        """Of all pairs of rows, if two histograms that are still true to size can be compared."""
        if len(keys) > 1:
            return None
        statistics = []
        for side in map(unconverted, (keys[0].left, keys[0].right)):
            origin = None if side in self.derived else self.origin(side)
            if not (origin and (statistic := origin.statistic)):
                return None
            if statistic.distinct_among(origin.facts.size.rows) != statistic.histogram.distinct:
                return None
            statistics.append(statistic)
        one, other = statistics
        if not (one.histogram.biased or other.histogram.biased):
            return None
        return (
            histogram_math.share_equal(one, other)
            if compare_alike(one.types[0], other.types[0])
            else None
        )

    def _is_reduced_by(self, expr: Expr, other: Expr) -> bool:
        """Whether a semijoin has already left one column with only values of the other."""
        derived = self.derived.get(expr) if isinstance(expr, Column) else None
        return bool(
            derived and other not in self.derived and self.origin(other) in derived.reduced_by
        )

    def _key_values(self, keys: Sequence[JoinKey], fallback: float) -> Count:
        """Each row is taken to match one value in this many: the side with fewer has no others."""
        sides = [key.left for key in keys], [key.right for key in keys]
        for own, other in (sides, sides[::-1]):
            if any(map(self._is_reduced_by, own, other)):
                # Groups that were made for the other side's rows are not a random few.
                count, groups = self.distinct(own), self._rows_behind(own)
                return Count(min(count.values, groups) if count else groups, Confidence.LOW)
        found = [(count, side) for side in sides if (count := self.distinct(side))]
        counts = [count.values for count, _ in found]
        if len(keys) > 1:
            # The columns of a key seldom vary freely, so a product of their counts is too high.
            counts = [min(count.values, self._rows_behind(side)) for count, side in found]
            if all(len(self._tables_behind(side)) == 1 for side in sides):
                counts = sorted(counts)[:1]
            counts += (c.values for c, _ in found if c.confidence is Confidence.HIGH)
            singles = (self.distinct([expr]) for side in sides for expr in side)
            counts += (count.values for count in singles if count)
        if not found:
            return Count(max([fallback, 1, *counts]), Confidence.NO)
        if len(found) == 2:
            return Count(max(counts), min(count.confidence for count, _ in found))
        origins = [origin for expr in found[0][1] if (origin := self.origin(expr))]
        indexed = origins and origins[0].facts.is_indexed(origin.part for origin in origins)
        return Count(max(counts), Confidence.INDEX_JOIN if indexed else Confidence.NO)


def surviving(values: float, rows: float, kept: float) -> float:
    """How many of the values in some rows are still there when only `kept` rows are, at random."""
    if kept >= rows:
        return min(values, kept)
    values = min(values, rows)
    return -values * expm1(log1p(-kept / rows) * rows / values)


def _together(facts: TableFacts, parts: set[Part]) -> Count | None:
    """Columns are covered by the widest statistics and indexes that fit, taken as independent."""
    if known := facts.distinct(parts):
        return known
    values, left = 1.0, set(parts)
    wide = sorted((group for group in facts.statistics if len(group) > 1), key=len, reverse=True)
    for group in (*wide, *(frozenset([part]) for part in parts)):
        if group <= left and (count := facts.distinct(group)):
            values, left = values * count.values, left - group
    if left and values < facts.size.rows:
        return None
    return Count(min(values, facts.size.rows), Confidence.LOW)
