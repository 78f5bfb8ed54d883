"""All that the planner knows of the data: collected statistics, and a sample of one AMP."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple, TypeAlias

from tdsim.amps.blocking import Blocking
from tdsim.amps.storage import Sample
from tdsim.binder.ddl.statistics import formula_text
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.extrapolation import current_rows, extrapolated
from tdsim.catalog.statistics import PARTITION, Formula, Part, Statistic
from tdsim.catalog.tables import ROWID_POSITION, SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import Kind
from tdsim.expressions.nodes import Call, Column, in_order
from tdsim.plan.spools import Confidence, Estimate

Sampler: TypeAlias = Callable[[Table, SecondaryIndex | None], Sample]
ByParts: TypeAlias = Mapping[frozenset[Part], Statistic]


class DistinctCount(NamedTuple):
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
    _counts: dict[frozenset[Part], DistinctCount | None] = field(default_factory=dict)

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

    def distinct(self, parts: Iterable[Part]) -> DistinctCount | None:
        """How many values some columns have together, if statistics or an index can tell."""
        if (wanted := frozenset(parts)) not in self._counts:
            self._counts[wanted] = self._count(wanted)
        return self._counts[wanted]

    def _count(self, wanted: frozenset[Part]) -> DistinctCount | None:
        table = self.table
        if statistic := self.statistic(wanted) or self.statistics.get(wanted):
            return DistinctCount(max(statistic.distinct_among(self.size.rows), 1), Confidence.HIGH)
        if ROWID_POSITION in wanted or any(wanted >= set(key) for key in table.unique_keys):
            return DistinctCount(self.size.rows, Confidence.LOW)
        if wanted == set(table.primary_index) and table.order_by_values is None:
            return DistinctCount(max(self.sample(table, None).keys, 1), Confidence.LOW)
        for index in table.secondary_indexes:
            key = (
                index.hashed_columns if index.order_by_values is None else (index.order_by_values,)
            )
            if wanted == set(key):
                # A NUSI's values recur on every AMP, unless they are nearly unique.
                sample = self.sample(table, index)
                copies = self.amp_count if sample.keys * 2 < sample.rows else 1
                return DistinctCount(max(sample.keys / copies, 1), Confidence.LOW)
        return None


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
        if table.query and (places := _positions_in_index(table, self.catalog)):
            base = self.facts(self.catalog.tables[table.query.occurrences[0].table_id])
            shared |= _renumbered(base.statistics, places)
            rows = int(base.size.rows) if rows is None else rows
        for index in () if table.query else self.catalog.join_indexes_on(table):
            if index.statistics.summary and (places := _positions_in_index(index, self.catalog)):
                shared |= _renumbered(index.statistics.by_parts, {b: a for a, b in places.items()})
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


def _positions_in_index(index: Table, catalog: Catalog) -> dict[Part, Part]:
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


def _renumbered(statistics: ByParts, places: Mapping[Part, Part]) -> ByParts:
    moved = (
        replace(statistic, parts=tuple(places[part] for part in statistic.parts))
        for parts, statistic in statistics.items()
        if parts <= places.keys()
    )
    return {frozenset(statistic.parts): statistic for statistic in moved}
