"""Prices a step that writes rows, operator by operator as executor/storing.py runs it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import TypeVar, assert_never

from tdsim.amps.blocking import Blocking
from tdsim.catalog.tables import ReferenceIndex, SecondaryIndex, Table
from tdsim.datatypes.types import Kind
from tdsim.expressions.build import call, literal
from tdsim.expressions.nodes import Column, Expr, Literal, substitute
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind, TableInput
from tdsim.plan.sources import OneRow, Probe, TableSource
from tdsim.plan.spools import AmpScope
from tdsim.plan.steps import (
    Delete,
    DeleteCopies,
    FastPath,
    Insert,
    LogErrors,
    Merge,
    MergeTotals,
    Update,
    WritePart,
    WritingStep,
)
from tdsim.planner.candidates import Candidate
from tdsim.planner.distribution import busiest
from tdsim.planner.partitions.elimination import eliminate

_Writing = TypeVar("_Writing", bound=WritingStep)


def costed(step: _Writing, rows: Candidate) -> _Writing:
    """A step with its estimates, given the rows that it reads."""
    fast_path = _insert_path(step, rows) if isinstance(step, Insert) else step.fast_path
    write = _Write(rows, step.table, fast_path.expected)
    seconds = _reading_cost(step, write) + sum(write.prices.values())
    seconds += sum(costs.spool(rows.busiest, each.spool.row_bytes) for each in step.captures())
    return replace(
        step,
        amp_scope=rows.amp_scope,
        estimate=rows.estimate,
        seconds=seconds,
        fast_path=fast_path,
        prices=write.prices,
    )


def rebuilding_cost(rows: Candidate, table: Table, index: SecondaryIndex | None) -> float:
    """Reading all of a table's rows, and filling a new subtable from them."""
    write = _Write(rows, table, fast=True)
    write.add(index, ())
    return rows.reading_cost + sum(write.prices.values())


def counting_cost(rows: Candidate, table: Table, index: ReferenceIndex, times: int) -> float:
    """Each row sends its key so many times, and the count of each different value is written."""
    amps, sample = rows.estimator.amp_count, rows.estimator.tables.sample(table, index)
    count, width = rows.estimate.rows, table.entry_bytes(index)
    known = rows.estimator.facts(table).distinct(index.columns)
    values = sample.rows or (known.values if known else count)
    changed = busiest(values * (1 - (1 - 1 / values) ** count), 1 / amps)
    stored = sample.rows / amps
    blocks = costs.blocks_hit(changed, stored, sample.blocking)
    seconds = costs.write(blocks, changed, stored, sample.blocking, adds=False)
    seconds += costs.journal(changed, sample.blocking.row_bytes)
    if table.fallback:
        seconds += seconds + costs.transfer(2 * changed, width)
    return seconds + times * costs.transfer(rows.busiest + busiest(count, 1 / amps), width)


def _insert_path(step: Insert, rows: Candidate) -> FastPath:
    """Only the run can tell that the table is empty. The planner goes by its sample."""
    table = step.table
    is_bulk = rows.amp_scope is AmpScope.ALL and not isinstance(step.source, OneRow)
    if not is_bulk or step.moved or isinstance(step, LogErrors):
        return FastPath()
    has_rows = rows.estimator.tables.sample(table, None).rows
    if any(column.compress is not None for column in table.columns):
        first = "is not empty, and " if has_rows else ""
        return FastPath(obstacle=f"{table.name} {first}has COMPRESS columns")
    if has_rows:
        return FastPath(allowed=True, obstacle=f"{table.name} is not empty")
    return FastPath(expected=True, allowed=True)


def _reading_cost(step: WritingStep, write: "_Write") -> float:
    """What the step spends to find its rows. The prices of changing them are left in `write`."""
    rows, every = write.rows, step.table.secondary_indexes
    match step:
        case Insert():
            for index in (None, *every):
                write.add(index, step.values)
        case Delete() if step.fast_path.allowed:
            is_whole = step.empties_table
            for index in step.table.subtables if is_whole else [None]:
                write.release(index)
            for index in () if is_whole else every:
                write.remove(index)
            if is_whole or not (every or step.removed):
                return costs.dispatch(rows.amp_scope)
        case Delete():
            for index in (None, *every):
                write.remove(index)
        case Update():
            write.update(step.assignments)
        case DeleteCopies() | MergeTotals():
            for index in (None, *every):
                write.remove(index, step.values)
            for index in every if isinstance(step, MergeTotals) else ():
                write.add(index, step.values)
            return rows.reading_cost + write.finding(step.values)
        case Merge(search=search):
            size = write.facts.size
            matched = rows.estimator.join(JoinKind.SEMI, rows.estimate, size, search.keys, (), {})
            write.share = share = 1 if step.values is None else matched.rows / rows.estimate.rows
            for index in (None, *every) if step.deletes else ():
                write.remove(index)
            if step.assignments:
                write.update(step.assignments)
            write.share = 1 - share
            for index in (None, *every) if step.values else ():
                write.add(index, step.values or ())
            joining = costs.join(search.method, rows.busiest, rows.busiest, rows.busiest)
            return rows.reading_cost + write.finding(()) + joining
        case _:
            assert_never(step)
    return rows.reading_cost


class _Write:
    """Adds up the prices of changing some rows in a table's subtables, and in their fallback."""

    def __init__(self, rows: Candidate, table: Table, fast: bool) -> None:
        self.rows, self.table, self.fast = rows, table, fast
        self.facts = rows.estimator.facts(table)
        self.stored = self.facts.size.rows / rows.estimator.amp_count
        self.share = 1.0  # of the rows, to which the next change applies
        self.prices: dict[WritePart, float] = defaultdict(float)

    def finding(self, values: Sequence[Expr]) -> float:
        places = self._places(None, values)
        return costs.search(places, self.rows.busiest, self.stored, self._blocking(None))

    def add(self, index: SecondaryIndex | None, values: Sequence[Expr]) -> None:
        self._write(index, values, adds=True)
        if index is None and self._checks_duplicates:
            among_new = self._pairs_among(values)
            with_old = 0 if self.fast else self.rows.busiest * self._rows_per_hash
            self._note(WritePart.DUPLICATE_CHECK, costs.duplicate_check(among_new + with_old))

    def remove(self, index: SecondaryIndex | None, values: Sequence[Expr] = ()) -> None:
        self._write(index, values, adds=False)

    def update(self, assignments: Sequence[tuple[int, Expr]]) -> None:
        """The row is written in place, but an index's entry is removed and added elsewhere."""
        self.remove(None)
        for index in self.table.secondary_indexes:
            if any(at in index.columns for at, _ in assignments):
                self.remove(index)
                self.add(index, ())
        if self._checks_duplicates:
            # Two rows that both change are compared once.
            both = min(self.rows.estimate.rows / self.facts.size.rows, 1) / 2
            others = (self._rows_per_hash - 1) * (1 - both)
            self._note(WritePart.DUPLICATE_CHECK, costs.duplicate_check(self.rows.busiest * others))

    def release(self, index: SecondaryIndex | None) -> None:
        seconds = costs.release(self.rows.busiest, self._blocking(index))
        self._note(WritePart.INDEXES if index else WritePart.ROWS, seconds)
        if self.table.fallback:
            self._note(WritePart.FALLBACK, seconds)

    def _note(self, part: WritePart, seconds: float) -> None:
        self.prices[part] += seconds * self.share

    def _blocking(self, index: SecondaryIndex | None) -> Blocking:
        return self.facts.sample(self.table, index).blocking if index else self.facts.blocking

    def _write(self, index: SecondaryIndex | None, values: Sequence[Expr], adds: bool) -> None:
        table, rows, blocking = self.table, self._busiest(index), self._blocking(index)
        stored = 0 if self.fast and adds else self.stored
        near = stored if index or rows <= 1 else stored * self._partitions(values)[1]
        blocks = costs.blocks_hit(self._places(index, values), near, blocking)
        seconds, journaling = costs.write(blocks, rows, stored, blocking, adds), 0.0
        if table.is_journaled(index) and not (self.fast and adds):
            journaling = costs.journal(rows, 0 if adds else blocking.row_bytes)
            self._note(WritePart.JOURNAL, journaling)
        width = table.entry_bytes(index)
        if table.fallback:  # each row is sent to a second AMP, which does the same
            self._note(WritePart.FALLBACK, seconds + journaling + costs.transfer(2 * rows, width))
        if index and index.unique:
            seconds += costs.transfer(self.rows.busiest + rows, width)
        self._note(WritePart.INDEXES if index else WritePart.ROWS, seconds)

    def _busiest(self, index: SecondaryIndex | None) -> float:
        if index and index.unique:  # its entries go to the AMPs that own their values
            return busiest(self.rows.estimate.rows, 1 / self.rows.estimator.amp_count)
        return self.rows.busiest

    # Where the rows go

    def _stored_values(self, index: SecondaryIndex | None) -> float:
        count = self.facts.distinct(index.hashed_columns if index else self.table.primary_index)
        return count.values if count else self.facts.size.rows

    def _places(self, index: SecondaryIndex | None, values: Sequence[Expr]) -> float:
        """Where the busiest AMP writes: rows with one row hash and partition lie together."""
        rows, table, source = self.rows, self.table, self.rows.pending
        if rows.estimate.rows <= 1:
            return rows.busiest
        positions = index.hashed_columns if index else table.primary_index
        if index and index.unique:
            return self._busiest(index)
        partitions = 1 if index else self._partitions(values)[0]
        if not positions:  # a NoPI table's rows are appended
            return min(rows.busiest, partitions)
        if values:
            keys = rows.estimator.values_among([values[at] for at in positions], rows.estimate.rows)
        elif (
            isinstance(source, TableSource)
            and isinstance(source.lookup, Probe)
            and source.index == index
        ):
            keys = len(source.lookup.keys)
        else:
            keys = self._stored_values(index)
        return min(rows.busiest, keys if index else rows.distribution.busiest(keys) * partitions)

    def _partitions(self, values: Sequence[Expr]) -> tuple[float, float]:
        """How many partitions the rows fall in, and those partitions' share of the stored rows."""
        table, source, count = self.table, self.rows.pending, self.table.partition_count
        if not count:
            return 1, 1
        survivors, most = None, float(count)
        if values:
            target = TableInput.of(table)
            survivors = eliminate(target, self._known_of(target, values))
            deciding = [values[at] for at in table.partitioning_columns]
            most = min(self.rows.estimator.values_among(deciding, self.rows.estimate.rows), most)
        elif isinstance(source, TableSource) and source.table is table:
            survivors = source.partitions
        if survivors is None:
            return most, most / count
        share = self.facts.partition_share(survivors.numbers)
        most = max(min(len(survivors.numbers), most), 1)
        return most, most / count if share is None else share

    def _known_of(self, target: TableInput, values: Sequence[Expr]) -> list[Expr]:
        """Conditions that new rows meet: by a constant, by their WHERE, or by their statistics."""
        source, terms = self.rows.pending, list[Expr]()
        for at in self.table.partitioning_columns:
            column, value = target.columns[at], values[at]
            if isinstance(value, Literal):
                terms.append(call("=", [column, value]))
            elif isinstance(value, Column) and value.type == column.type:
                tested = source.conditions
                tested += source.constraint if isinstance(source, TableSource) else ()
                terms += (substitute(t, {value: column}) for t in tested if t.columns == {value})
            statistic = self.rows.estimator.statistic(value)
            if statistic and (column.type.is_integer or column.type.kind is Kind.DATE):
                ends = statistic.histogram.lowest, statistic.histogram.highest
                for name, end in zip((">=", "<="), ends, strict=True):
                    if end and type(end[0]) is (int if column.type.is_integer else date):
                        terms.append(call(name, [column, literal(end[0])]))
        return terms

    # The duplicate-row check

    @property
    def _checks_duplicates(self) -> bool:
        return not (self.table.multiset or self.table.unique_keys)

    @cached_property
    def _rows_per_hash(self) -> float:
        """Among the stored rows of one partition."""
        sample = self.facts.sample(self.table, None)
        if self.table.partition_count or not self.facts.statistic(self.table.primary_index):
            return sample.rows / sample.keys if sample.keys else 1
        return self.facts.size.rows / self._stored_values(None)

    def _pairs_among(self, values: Sequence[Expr]) -> float:
        """On the busiest AMP, the pairs of new rows that have one row hash and partition."""
        rows, count = self.rows, self.rows.estimate.rows
        if count <= 1 or not values:
            return rows.busiest * (self._rows_per_hash - 1) / 2 * (count > 1)
        key = [values[at] for at in self.table.primary_index]
        is_split = not set(self.table.partitioning_columns) <= set(self.table.primary_index)
        partitions = self._partitions(values)[0] if is_split else 1
        alike = count / rows.estimator.values_among(key, count) / partitions
        pairs = rows.busiest * max(alike - 1, 0) / 2
        if len(key) == 1 and (statistic := rows.estimator.statistic(key[0])):
            histogram = statistic.histogram
            commonest = count * max(histogram.mode[1], histogram.nulls) / histogram.rows
            pairs = max(pairs, commonest * (commonest / partitions - 1) / 2)
        return pairs
