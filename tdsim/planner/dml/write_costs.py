"""Estimates a step that writes rows, operator by operator as executor/storing.py runs it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import TypeVar, assert_never

from tdsim.catalog.tables import SecondaryIndex, Table
from tdsim.expressions.nodes import Expr
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind
from tdsim.plan.steps import (
    Confidence,
    Delete,
    DeleteCopies,
    Insert,
    Merge,
    MergeTotals,
    Probe,
    TableSource,
    Update,
    WritingStep,
)
from tdsim.planner.candidates import Candidate
from tdsim.planner.distribution import busiest
from tdsim.planner.estimation.table_statistics import Count, TableFacts

_Writing = TypeVar("_Writing", bound=WritingStep)


def costed(step: _Writing, rows: Candidate) -> _Writing:
    """A step with its estimates, given the rows that it reads."""
    subtables = _Subtables(rows, step.table)
    seconds = rows.reading_cost + _writing_cost(step, subtables)
    seconds += sum(costs.spool(rows.busiest, each.spool.row_bytes) for each in step.captures())
    return replace(step, amp_scope=rows.amp_scope, estimate=rows.estimate, seconds=seconds)


def rebuilding_cost(rows: Candidate, table: Table, index: SecondaryIndex | None) -> float:
    """Reading all of a table's rows, and filling a new subtable from them."""
    return rows.reading_cost + _Subtables(rows, table, gone=inf).adding_to(index, ())


def _writing_cost(step: WritingStep, subtables: "_Subtables") -> float:
    every = step.table.secondary_indexes
    match step:
        case Insert():
            return subtables.adding(every, step.values)
        case Delete():
            return subtables.removing(every)
        case Update():
            return subtables.updating(step.assignments)
        case DeleteCopies():
            return subtables.finding(step.values) + subtables.removing(every, step.values)
        case MergeTotals():
            replacing = subtables.removing(every, step.values) + subtables.adding(
                every, step.values
            )
            return subtables.finding(step.values) + replacing
        case Merge(search=search):
            rows = subtables.rows
            size = subtables.facts.size
            matched = rows.estimator.join(JoinKind.SEMI, rows.estimate, size, search.keys, (), {})
            share = 1 if step.values is None else matched.rows / rows.estimate.rows
            old = (
                subtables.removing(every) if step.deletes else subtables.updating(step.assignments)
            )
            new = subtables.adding(every, step.values or ())
            changing = old * share * bool(step.deletes or step.assignments) + new * (1 - share)
            joining = costs.join(search.method, rows.busiest, rows.busiest, rows.busiest)
            return subtables.finding(()) + joining + changing
        case _:
            assert_never(step)


@dataclass(frozen=True)
class _Subtables:
    """Prices a change of some rows in a table's own subtable, its indexes' and their fallback."""

    rows: Candidate
    table: Table
    gone: float = 0  # rows that the step has already removed

    @property
    def facts(self) -> TableFacts:
        return self.rows.estimator.facts(self.table)

    def finding(self, values: Sequence[Expr]) -> float:
        return self._search(None, self._places(None, values), self.rows.busiest)

    def removing(self, indexes: Sequence[SecondaryIndex], values: Sequence[Expr] = ()) -> float:
        return sum(self._writing(index, values) for index in (None, *indexes))

    def adding(self, indexes: Sequence[SecondaryIndex], values: Sequence[Expr] = ()) -> float:
        return sum(self.adding_to(index, values) for index in (None, *indexes))

    def adding_to(self, index: SecondaryIndex | None, values: Sequence[Expr]) -> float:
        return self._duplicate_check(index, values) + self._writing(index, values)

    def _duplicate_check(self, index: SecondaryIndex | None, values: Sequence[Expr]) -> float:
        table = self.table
        if index.unique if index else table.unique_primary_index:
            return self._search(index, self._places(index, values), 0)
        if index or table.multiset or table.unique_keys:
            return 0
        # In a SET table, each stored row with a new row's hash is compared with it.
        places, alike = (
            self._places(None, values),
            self.facts.size.rows / self._stored_values(None).values,
        )
        return self._search(None, places, min(places * alike, self._stored))

    def updating(self, assignments: Sequence[tuple[int, Expr]]) -> float:
        changed = {at for at, _ in assignments}
        indexes = [i for i in self.table.secondary_indexes if not changed.isdisjoint(i.columns)]
        # The row is written in place, but an index's entry is removed and added elsewhere.
        after = replace(self, gone=self.rows.estimate.rows)
        seconds = self.removing(indexes) + sum(after.adding_to(index, ()) for index in indexes)
        return seconds + (0 if self.table.unique_keys else after._duplicate_check(None, ()))

    @property
    def _stored(self) -> float:
        return max(self.facts.size.rows - self.gone, 0) / self.rows.estimator.amp_count

    def _search(self, index: SecondaryIndex | None, places: float, rows: float) -> float:
        return costs.search(places, rows, self._stored, self.table.entry_bytes(index))

    def _writing(self, index: SecondaryIndex | None, values: Sequence[Expr]) -> float:
        rows, width = self._busiest(index), self.table.entry_bytes(index)
        seconds = self._search(index, self._places(index, values), rows)
        if self.table.fallback:  # each row is sent to a second AMP, and written again
            seconds += seconds + costs.transfer(2 * rows, width)
        if index and index.unique:
            seconds += costs.transfer(self.rows.busiest + rows, width)
        return seconds

    def _busiest(self, index: SecondaryIndex | None) -> float:
        if index and index.unique:  # its entries go to the AMPs that own their values
            return busiest(self.rows.estimate.rows, 1 / self.rows.estimator.amp_count)
        return self.rows.busiest

    def _stored_values(self, index: SecondaryIndex | None) -> Count:
        positions = index.hashed_columns if index else self.table.primary_index
        return self.facts.distinct(positions) or Count(self.facts.size.rows, Confidence.NO)

    def _places(self, index: SecondaryIndex | None, values: Sequence[Expr]) -> float:
        """Where the busiest AMP writes: rows with one row hash lie together."""
        rows, table, source = self.rows, self.table, self.rows.pending
        if rows.estimate.rows <= 1:
            return rows.busiest
        positions = index.hashed_columns if index else table.primary_index
        if index and index.unique:
            return self._busiest(index)
        if not positions:  # a NoPI table's rows are appended
            return 1
        if values:
            keys = rows.estimator.values_among([values[at] for at in positions], rows.estimate.rows)
        elif (
            isinstance(source, TableSource)
            and isinstance(source.lookup, Probe)
            and source.index == index
        ):
            keys = len(source.lookup.keys)
        else:
            keys = self._stored_values(index).values
        return min(rows.busiest, keys if index else rows.distribution.busiest(keys))
