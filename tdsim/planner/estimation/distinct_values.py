"""How many different values columns and expressions have, alone and together."""

from collections.abc import Sequence
from math import expm1, log1p, prod

import pyarrow.compute as pc

from tdsim.catalog.statistics import Part
from tdsim.datatypes.types import ROWID
from tdsim.expressions.nodes import Aggregate, Call, Column, Expr, Literal, columns_of, in_order
from tdsim.plan.logical import TableInput
from tdsim.plan.spools import Confidence
from tdsim.planner.conditions import Domain, Restrictions
from tdsim.planner.estimation import histogram_math
from tdsim.planner.estimation.column_estimates import ColumnEstimates, Origin, unconverted
from tdsim.planner.estimation.selectivity import origin_of, selectivity
from tdsim.planner.estimation.table_statistics import DistinctCount, TableFacts

MOST_ROWS = 1e18

_FEW_VALUES = {
    "EXTRACT YEAR": 10,
    "EXTRACT MONTH": 12,
    "EXTRACT DAY": 31,
    "EXTRACT HOUR": 24,
    "EXTRACT MINUTE": 60,
    "SIGN": 3,
}


class ValueCounts(ColumnEstimates):
    def distinct(self, exprs: Sequence[Expr]) -> DistinctCount | None:
        """How many values some expressions have together; None if one of them is unknown."""
        return self._memoized(self._count, tuple(exprs))

    def _count(self, exprs: Sequence[Expr]) -> DistinctCount | None:
        counts: list[DistinctCount | None] = []
        by_table: dict[TableInput, set[Part]] = {}
        pending = list(dict.fromkeys(map(unconverted, exprs)))
        for expr in pending:
            if isinstance(expr, Column) and expr in self.derived:
                counts.append(DistinctCount(self.derived[expr].values, Confidence.LOW))
            elif origin := self.origin(expr):
                by_table.setdefault(origin.occurrence, set()).add(origin.part)
            elif isinstance(expr, Column):
                return None
            elif isinstance(expr, Call):
                few = self.few_values(expr, Domain())
                counts.append(few or DistinctCount(1, Confidence.NO))
                pending += [] if few else [c for c in in_order(expr.columns) if c not in pending]
        for each, parts in by_table.items():
            counts.append(
                _of_column_group(self.facts(each.table), parts) or self._as_defined(each, parts)
            )
        found = [count for count in counts if count]
        if len(found) < len(counts):
            return None
        ceiling = Confidence.LOW if len(found) > 1 else Confidence.HIGH
        values = min(prod(count.values for count in found), MOST_ROWS)
        return DistinctCount(values, min([ceiling, *(count.confidence for count in found)]))

    def _as_defined(self, source: TableInput, parts: set[Part]) -> DistinctCount | None:
        """An index's columns have no more values than the expressions that they hold."""
        query = source.table.query
        items = [
            query.items[part] for part in parts if query and isinstance(part, int) and part >= 0
        ]
        exprs = [item for item in items if not isinstance(item, Aggregate)]
        if query is None or len(exprs) < len(parts):
            return None
        definition = ValueCounts(self.tables)
        for own in query.occurrences:
            base = self.tables.catalog.tables[own.table_id]
            table = TableInput(base, own.alias, own.columns, own.rowid)
            definition = definition.with_table(table, columns_of(exprs) & table.provides)
        if not (count := definition.distinct(exprs)):
            return None
        is_rowid = any(expr.type == ROWID for expr in exprs)
        rows = self.facts(source.table).size.rows
        return DistinctCount(min(count.values, rows), Confidence.LOW if is_rowid else Confidence.NO)

    def few_values(self, expr: Call, domain: Domain) -> DistinctCount | None:
        """An expression's distinct values, if its form or a histogram shows them to be few."""
        by_form = self._values_by_form(expr)
        column, *others = in_order(expr.columns) or (expr,)
        statistic = None if others or not expr.columns else self.statistic(column)
        if (
            statistic
            and (results := histogram_math.evaluated_on_sample(statistic, expr)) is not None
        ):
            keys = statistic.histogram.representatives[0]
            if domain != Domain() and keys:
                results = results.filter([domain.admits(key) for (key,) in keys])
            count: int = pc.count_distinct(results, mode="all").as_py()
            if count and (not statistic.histogram.intervals or count * 2 <= len(results)):
                return DistinctCount(count, by_form.confidence if by_form else Confidence.NO)
        if by_form and (most := self.distinct(in_order(expr.columns))) and expr.columns:
            return by_form._replace(values=min(by_form.values, most.values))
        return by_form

    def _values_by_form(self, expr: Expr) -> DistinctCount | None:
        """A CASE has the values of its branches, and a remainder fewer than its divisor."""
        match expr:
            case Call("CASE" | "VALUED CASE" as name, args):
                results = {*args[1 if name == "CASE" else 2 :: 2], args[-1]}
                found = (self._values_by_form(each) or self.distinct([each]) for each in results)
                counts = list(filter(None, found))
                if len(counts) < len(results):
                    return None
                confidence = min(Confidence.LOW, *(count.confidence for count in counts))
                return DistinctCount(sum(count.values for count in counts), confidence)
            case Call("MOD", (value, Literal(int(divisor)))) if divisor and value.type.is_integer:
                return DistinctCount(abs(divisor), Confidence.NO)
            case Call(name) if name in _FEW_VALUES:
                return DistinctCount(_FEW_VALUES[name], Confidence.NO)
            case Call(_, args):
                # A function of one thing has no more values than that thing.
                varying = [arg for arg in args if arg.columns]
                return self._values_by_form(varying[0]) if len(varying) == 1 else None
        return None

    def rows_behind(self, exprs: Sequence[Expr]) -> float:
        """The rows of the largest table or result that some expressions draw on."""
        rows = 1.0
        for column in (column for expr in exprs for column in expr.columns):
            if derived := self.derived.get(column):
                rows = max(rows, derived.rows)
            elif origin := self.origins.get(column):
                rows = max(rows, origin.facts.size.rows)
        return rows

    def tables_behind(self, exprs: Sequence[Expr]) -> set[TableInput | None]:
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
        return self._memoized(self._values_among, tuple(keys), rows)

    def _values_among(self, keys: Sequence[Expr], rows: float) -> float:
        count = self.distinct(keys)
        return distinct_among_kept(count.values, self.rows_behind(keys), rows) if count else rows

    def rows_read(self, origin: Origin) -> float:
        """How many rows of a column's table pass the conditions on that table alone."""
        return self._memoized(self._rows_read, origin, origin.conditions)

    def _rows_read(self, origin: Origin, conditions: Sequence[Expr]) -> float:
        share = selectivity(self.scanning(origin), conditions).kept
        return max(origin.facts.size.rows * share, 1)


def distinct_among_kept(values: float, rows: float, kept: float) -> float:
    """How many of the values in some rows are left, if `kept` of the rows are picked at random.

    A value is lost only if all of its rows / values rows are: (1 - kept / rows) to that power.
    """
    if kept >= rows:
        return min(values, kept)
    values = min(values, rows)
    return -values * expm1(log1p(-kept / rows) * rows / values)


def _of_column_group(facts: TableFacts, parts: set[Part]) -> DistinctCount | None:
    """Columns are covered by the widest statistics and indexes that fit, taken as independent.

    They have no more values than a statistic on more columns has counted.
    """
    if known := facts.distinct(parts):
        return known
    values, left = 1.0, set(parts)
    for group in (*facts.column_groups, *([part] for part in parts)):
        if left.issuperset(group) and (count := facts.distinct(group)):
            values, left = values * count.values, left.difference(group)
    wider = [
        statistic
        for group in facts.column_groups
        if parts.issubset(group) and (statistic := facts.statistic(group))
    ]
    for statistic in wider:
        if not (statistic.histogram.intervals or statistic.histogram.nulls):  # it lists them all
            places = [statistic.parts.index(part) for part in parts]
            listed = {tuple(key[at] for at in places) for key in statistic.histogram.biased}
            return DistinctCount(min(len(listed), facts.size.rows), Confidence.LOW)
    if left and values < facts.size.rows:
        return None
    most = (each.distinct_among(facts.size.rows) + each.histogram.nulls for each in wider)
    return DistinctCount(max(min(values, facts.size.rows, *most), 1), Confidence.LOW)
