"""All that the planner knows of the data: collected statistics, and a sample of one AMP."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

from tdsim.amps.blocking import Blocking
from tdsim.amps.storage import Sample
from tdsim.binder.ddl.statistics import formula_text
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.extrapolation import current_rows, extrapolated
from tdsim.catalog.statistics import PARTITION, Formula, Part, Statistic
from tdsim.catalog.tables import ROWID_POSITION, SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType, Kind
from tdsim.expressions.nodes import Aggregate, Call, Column, Expr, columns_of, in_order
from tdsim.plan.logical import TableInput
from tdsim.plan.spools import Confidence, Estimate

Sampler: TypeAlias = Callable[[Table, SecondaryIndex | None], Sample]
ByParts: TypeAlias = Mapping[frozenset[Part], Statistic]

_Answer = TypeVar("_Answer")

_CONVERSIONS = ("CONVERT", "CAST", "RELABEL", "COMPARED AS FLOAT")
_DAYS_IN_A_YEAR = (365, 366)
_EVEN = 1.2  # times the average rows of a value, at most
_MANY_VALUES = 100


class Count(NamedTuple):
    values: float
    confidence: Confidence


@dataclass(frozen=True, eq=False)
class TableFacts:
    table: Table
    statistics: ByParts  # its own and those that it inherits
    sample: Sampler
    amp_count: int
    known_rows: int | None  # by statistics
    today: date
    _counts: dict[frozenset[Part], Count | None] = field(default_factory=dict)

    @cached_property
    def size(self) -> Estimate:
        table, count = self.table, self.known_rows
        known = table.statistics.summary or self.statistics
        count = self.sample(table, None).rows if count is None else count
        return Estimate(max(count, 1), Confidence.HIGH if known else Confidence.LOW)

    @cached_property
    def blocking(self) -> Blocking:
        return self.sample(self.table, None).blocking

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        parts = (part for parts in self.statistics for part in parts)
        return {part.text: part for part in parts if isinstance(part, Formula)}

    def statistic(self, parts: Iterable[Part]) -> Statistic | None:
        """One that was collected on no rows says nothing of how values are spread."""
        found = self.statistics.get(frozenset(parts))
        if not (found and found.histogram.rows):
            return None
        return extrapolated(found, self.size.rows, self.today)

    @cached_property
    def is_calendar(self) -> bool:
        """Whether it has one row for each day, as a date dimension does."""
        for each in self.statistics.values():
            if each.types[0].kind is Kind.DATE and len(each.parts) == 1:
                first, last = each.histogram.lowest, each.histogram.highest
                if first and last and (last[0] - first[0]).days + 1 == each.histogram.rows:
                    return each.is_nearly_unique
        return False

    def partition_share(self, numbers: Sequence[int]) -> float | None:
        """The share of rows in some partitions, if there are statistics on PARTITION."""
        if not (statistic := self.statistic([PARTITION])):
            return None
        histogram = statistic.histogram
        has_grown = self.size.rows > histogram.rows
        if has_grown and numbers and histogram.highest and (max(numbers),) > histogram.highest:
            return None  # the new rows may well be in partitions that were empty
        return min(sum(histogram.rows_equal((number,)) for number in numbers) / histogram.rows, 1)

    def is_indexed(self, parts: Iterable[Part]) -> bool:
        table, wanted = self.table, set(parts)
        keys = (table.primary_index, *(index.columns for index in table.secondary_indexes))
        return ROWID_POSITION in wanted or any(key and wanted >= set(key) for key in keys)

    @cached_property
    def column_groups(self) -> list[Sequence[Part]]:
        """The sets of several columns that a statistic or an index spans, widest first."""
        groups: list[Sequence[Part]] = [each.parts for each in self.statistics.values()]
        groups += [self.table.primary_index, *(i.columns for i in self.table.secondary_indexes)]
        return sorted((group for group in groups if len(group) > 1), key=len, reverse=True)

    def distinct(self, parts: Iterable[Part]) -> Count | None:
        """How many values some columns have together, if statistics or an index can tell."""
        if (wanted := frozenset(parts)) not in self._counts:
            self._counts[wanted] = self._count(wanted)
        return self._counts[wanted]

    def _count(self, wanted: frozenset[Part]) -> Count | None:
        table = self.table
        if statistic := self.statistic(wanted) or self.statistics.get(wanted):
            return Count(max(statistic.distinct_among(self.size.rows), 1), Confidence.HIGH)
        if ROWID_POSITION in wanted or any(wanted >= set(key) for key in table.unique_keys):
            return Count(self.size.rows, Confidence.LOW)
        if wanted == set(table.primary_index) and table.order_by_values is None:
            return Count(max(self.sample(table, None).keys, 1), Confidence.LOW)
        for index in table.secondary_indexes:
            key = (
                index.hashed_columns if index.order_by_values is None else (index.order_by_values,)
            )
            if wanted == set(key):
                # A NUSI's values recur on every AMP, unless they are nearly unique.
                sample = self.sample(table, index)
                copies = self.amp_count if sample.keys * 2 < sample.rows else 1
                return Count(max(sample.keys / copies, 1), Confidence.LOW)
        return None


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


class Derived(NamedTuple):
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


class StatisticsCatalog:
    """What is known of each table, worked out once for a statement."""

    def __init__(self, catalog: Catalog, sample: Sampler, amp_count: int) -> None:
        self.catalog = catalog
        self.sample = sample
        self.amp_count = amp_count
        self.today = date.today()  # no later date is extrapolated
        self._tables: dict[Table, TableFacts] = {}

    def facts(self, table: Table) -> TableFacts:
        """A table and an index with one row for each of its rows share their statistics."""
        if table in self._tables:
            return self._tables[table]
        shared: dict[frozenset[Part], Statistic] = {}
        rows = self._current_rows(table)
        if table.query and (places := _places_in(table, self.catalog)):
            base = self.facts(self.catalog.tables[table.query.occurrences[0].table_id])
            shared |= _moved(base.statistics, places)
            rows = int(base.size.rows) if rows is None else rows
        for index in () if table.query else self.catalog.join_indexes_on(table):
            if index.statistics.summary and (places := _places_in(index, self.catalog)):
                shared |= _moved(index.statistics.by_parts, {b: a for a, b in places.items()})
                rows = self._current_rows(index) if rows is None else rows
        shared |= table.statistics.by_parts
        self._tables[table] = TableFacts(
            table, shared, self.sample, self.amp_count, rows, self.today
        )
        return self._tables[table]

    def _current_rows(self, table: Table) -> int | None:
        summary = table.statistics.summary
        if not (summary and summary.sampled_rows):
            return summary.rows if summary else None
        return current_rows(summary, self.sample(table, None).rows, table.id, self.amp_count)

    def note_empty(self, table: Table) -> None:
        """A table that is being created has nothing to sample yet."""
        self._tables[table] = TableFacts(table, {}, self.sample, self.amp_count, 0, self.today)


@dataclass(frozen=True, eq=False)
class ColumnEstimates:
    """What is known of the columns of one partial plan.

    Two plans for one query have the same output columns, but may know different things of them:
    one reads a table, say, and the other a join index. So each has estimates of its own, and a
    step gives new ones without changing those of its input.
    """

    tables: StatisticsCatalog
    origins: Mapping[Column, Origin] = field(default_factory=dict)
    derived: Mapping[Column, Derived] = field(default_factory=dict)
    totals: Mapping[Column, Total] = field(default_factory=dict)
    _answers: dict[Hashable, Any] = field(default_factory=dict, compare=False)

    @property
    def amp_count(self) -> int:
        return self.tables.amp_count

    def facts(self, table: Table) -> TableFacts:
        return self.tables.facts(table)

    def _remembered(self, question: Callable[..., _Answer], *args: Hashable) -> _Answer:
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


def _places_in(index: Table, catalog: Catalog) -> dict[Part, Part]:
    """Where an index has each part of its table, if it has one row for each of the table's."""
    query = index.query
    if not query or len(query.occurrences) > 1 or query.conditions or query.is_aggregate:
        return {}
    (source,) = query.occurrences
    table = catalog.tables[source.table_id]
    positions = {column: at for at, column in enumerate(source.columns)}
    places: dict[Part, Part] = {}
    for at, item in enumerate(query.items):
        if isinstance(item, Column) and item in positions:
            places[positions[item]] = at
        elif isinstance(item, Call) and item.columns <= positions.keys():
            names = {column: table.columns[positions[column]].name for column in item.columns}
            reads = tuple(names[column] for column in in_order(names))
            places[Formula(formula_text(item, names.__getitem__), reads)] = at
    return places


def _moved(statistics: ByParts, places: Mapping[Part, Part]) -> ByParts:
    moved = (
        replace(statistic, parts=tuple(places[part] for part in statistic.parts))
        for parts, statistic in statistics.items()
        if parts <= places.keys()
    )
    return {frozenset(statistic.parts): statistic for statistic in moved}
