"""What is known of the columns of a partial plan: which stored column each one comes from."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

from tdsim.binder.ddl.statistics import formula_text
from tdsim.catalog.statistics import PARTITION, Part, Statistic
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType
from tdsim.expressions.nodes import Aggregate, Call, Column, Expr, columns_of, in_order
from tdsim.plan.logical import TableInput
from tdsim.planner.estimation.table_statistics import StatisticsCatalog, TableFacts

_Answer = TypeVar("_Answer")

_CONVERSIONS = ("CONVERT", "CAST", "RELABEL", "COMPARED AS FLOAT")
_DAYS_IN_A_YEAR = (365, 366)
_EVEN = 1.2  # times the average rows of a value, at most
_MANY_VALUES = 100


@dataclass(frozen=True)
class Origin:
    """The stored column, or the expression with statistics, that some values come from."""

    facts: TableFacts
    occurrence: TableInput
    part: Part
    conditions: tuple[Expr, ...] = field(default=(), compare=False)  # tested as the table is read

    @cached_property
    def statistic(self) -> Statistic | None:
        return self.facts.statistic([self.part])

    @cached_property
    def is_chronological(self) -> bool:
        """Whether it is a column of a calendar that rises with the date, and never comes round.

        Those that come round, such as the month or the day of the month, have few values. The day
        of the year has many, but is known by their number. Weeks, months and years differ from a
        daily measurement in that each has about as many rows as the next.
        """
        if not (self.statistic and self.facts.is_calendar):
            return False
        histogram = self.statistic.histogram
        values = histogram.distinct
        is_even = histogram.mode[1] * values <= histogram.rows * _EVEN
        return is_even and values >= _MANY_VALUES and values not in _DAYS_IN_A_YEAR


class DerivedColumn(NamedTuple):
    """The column of a step's result, with its number of values and the result's rows."""

    values: float
    rows: float
    reduced_by: frozenset[Origin] = frozenset()  # it has only values that these columns had left
    is_guess: bool = False  # nothing says how many values there are, so each row has its own
    is_copy: bool = False  # of a stored column, whose common values and NULLs are as common here


class Total(NamedTuple):
    aggregate: Aggregate
    keys: tuple[Expr, ...]
    rows_per_group: float


@dataclass(frozen=True, eq=False)
class ColumnEstimates:
    """What is known of the columns of one partial plan.

    Two plans for one query have the same output columns, but may know different things of them:
    one reads a table, say, and the other a join index. So each has estimates of its own, and a
    step gives new ones without changing those of its input.
    """

    tables: StatisticsCatalog
    origins: Mapping[Column, Origin] = field(default_factory=dict)
    derived: Mapping[Column, DerivedColumn] = field(default_factory=dict)
    totals: Mapping[Column, Total] = field(default_factory=dict)
    _answers: dict[Hashable, Any] = field(default_factory=dict, compare=False)

    @property
    def amp_count(self) -> int:
        return self.tables.amp_count

    def facts(self, table: Table) -> TableFacts:
        return self.tables.facts(table)

    def _memoized(self, question: Callable[..., _Answer], *args: Hashable) -> _Answer:
        """A method's answer. Each way to make a join asks the same questions again."""
        key = question.__name__, args
        if key not in self._answers:
            self._answers[key] = question(*args)
        answer: _Answer = self._answers[key]
        return answer

    def with_table(
        self, occurrence: TableInput, columns: Iterable[Column], conditions: Sequence[Expr] = ()
    ) -> Self:
        facts, positions = self.facts(occurrence.table), occurrence.positions
        tested = tuple(conditions)
        own = {column: Origin(facts, occurrence, positions[column], tested) for column in columns}
        return type(self)(self.tables, {**self.origins, **own}, self.derived, self.totals)

    def scanning(self, origin: Origin) -> Self:
        """What is known of the columns that are tested as a column's table is read."""
        columns = columns_of(origin.conditions) & origin.occurrence.provides
        return type(self)(self.tables).with_table(origin.occurrence, columns)

    def joined(self, others: Iterable["ColumnEstimates"]) -> Self:
        origins, derived, totals = dict(self.origins), dict(self.derived), dict(self.totals)
        for other in others:
            origins.update(other.origins)
            derived.update(other.derived)
            totals.update(other.totals)
        return type(self)(self.tables, origins, derived, totals)

    def origin(self, expr: Expr) -> Origin | None:
        expr = unconverted(expr)
        if isinstance(expr, Column):
            return self.origins.get(expr)
        origins = [self.origins.get(column) for column in in_order(expr.columns)]
        first = origins[0] if origins else None
        if not first or not (formulas := first.facts.formulas):
            return None
        if not all(origin and origin.occurrence is first.occurrence for origin in origins):
            return None
        table = first.facts.table
        if table.partitioning and expr == table.partitioning.combined(first.occurrence.columns):
            return replace(first, part=PARTITION)

        def name(column: Column) -> str:
            part = self.origins[column].part
            return table.column_name(part) if isinstance(part, int) else part.text

        formula = formulas.get(formula_text(expr, name))
        return replace(first, part=formula) if formula else None

    def frequencies(self, expr: Expr) -> Statistic | None:
        """Its statistic, unless a grouping has evened out how often each value occurs."""
        derived = self.derived.get(expr) if isinstance(expr, Column) else None
        return None if derived and not derived.is_copy else self.statistic(expr)

    def statistic(self, expr: Expr) -> Statistic | None:
        origin = self.origin(expr)
        return origin.statistic if origin else None


def unconverted(expr: Expr) -> Expr:
    """Without the conversions that leave every value as it compares, such as a wider number."""
    while isinstance(expr, Call) and expr.name in _CONVERSIONS:
        old, new = expr.args[0].type, expr.type
        loses = (new.is_exact and (not old.is_exact or new.scale < old.scale)) or (
            new.is_text and new.length < old.length
        )
        if loses or not compare_alike(old, new):
            break
        expr = expr.args[0]
    return expr


def compare_alike(one: DataType, other: DataType) -> bool:
    """Whether the values in a histogram of one type can be looked up in that of the other."""
    if one.is_text:
        return other.is_text and one.case_specific == other.case_specific
    if one.is_numeric:
        return other.is_numeric
    is_alike = (one.kind, one.start, one.end) == (other.kind, other.start, other.end)
    return is_alike and one.zoned == other.zoned
