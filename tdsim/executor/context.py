"""The state of one statement while it runs."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from tdsim.amps.journal import Entry, KeyTested, RowsChanged, TableRebuilt, undone
from tdsim.amps.pool import in_batches
from tdsim.amps.rows import Ints, Rows
from tdsim.amps.segment import Segment
from tdsim.amps.storage import Storage
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import ForeignKey, SecondaryIndex, Table
from tdsim.datatypes.hashing import amp_of, row_hash
from tdsim.datatypes.selections import Lazy
from tdsim.datatypes.values import to_python
from tdsim.errors import DataError
from tdsim.executor.counters import HotValue, StepCounters
from tdsim.executor.deferred_errors import DeferredErrors
from tdsim.executor.locking import Locker, RowLocks
from tdsim.executor.profile import MergeCounts
from tdsim.executor.spool_guard import SpoolGuard
from tdsim.expressions import cautions
from tdsim.expressions.evaluate import evaluate, select
from tdsim.expressions.nodes import Column, Expr, Items, Parameter, has_parameters, transform
from tdsim.plan.locks import LockRequest
from tdsim.plan.requests import Plan
from tdsim.plan.spools import Spool

_FEW_ROWS = 100  # too few for their skew to matter
_LOPSIDED = 1.5  # times the average AMP's rows


class ExecutionContext:
    def __init__(
        self,
        catalog: Catalog,
        storage: Storage,
        spool_guard: SpoolGuard | None = None,
        journal: list[Entry] | None = None,
        locker: Locker | None = None,
        parameters: Callable[[Parameter], Expr] | None = None,
    ) -> None:
        self.catalog = catalog
        self.storage = storage
        self.spool_guard = spool_guard or SpoolGuard(storage.amp_count, storage.down)
        self.journal = [] if journal is None else journal
        self.locker = locker
        self.locks_rows = True
        self.row_locks = RowLocks(None, {})
        self.is_waiting = False  # then its storage is out of date, for others have gone on
        self.parameters = parameters
        self.amp_count = storage.amp_count
        self.spools: dict[Spool, Rows] = {}
        self.worked = np.zeros(self.amp_count, bool)  # the AMPs that any earlier step used
        self.merged: MergeCounts | None = None
        self.warning: str | None = None
        self.generated_keys: dict[int, int] = {}  # the identity of a lone new row, by table id
        self.query_id = 0  # of the request, in the query log
        self.logged_errors: list[tuple[Table, Segment]] = []  # rows that outlast a rollback
        self.transition_row: dict[Expr, Expr] = {}  # for which a row trigger is firing
        self.plan = Plan(())  # a dynamic plan grows as it runs
        self.deferred: DeferredErrors | None = None  # until an expression fails
        self.begin_change()

    def defer_errors(self) -> None:
        self.deferred = DeferredErrors(self.amp_count, self._filled)

    def begin_change(self) -> None:
        """Index upkeep may read tables as they are now, before the change that it follows."""
        self.before, self._unchanged = self.storage, len(self.journal)

    def wait_for(self, request: LockRequest) -> None:
        assert self.locker is not None
        self.is_waiting = True
        self.storage, wait = self.locker.wait(request, self.storage)
        self.is_waiting = False
        self.before = undone(self.storage, self.journal[self._unchanged :])
        self.counters.waits.append(wait)

    # Every change to storage is journaled.

    def insert(
        self, table: Table, index: SecondaryIndex | None, rows: Segment, row_by_row: bool = True
    ) -> None:
        self.storage = self.storage.insert(table, index, rows)
        self.journal.append(RowsChanged(table, index, rows, True, row_by_row))

    def delete(
        self,
        table: Table,
        index: SecondaryIndex | None,
        positions: Ints,
        rows: Segment,
        row_by_row: bool = True,
    ) -> None:
        self.storage = self.storage.delete(table, index, positions)
        self.journal.append(RowsChanged(table, index, rows, False, row_by_row))

    def empty(self, table: Table, index: SecondaryIndex | None) -> None:
        rows = self.storage.stored(table, index).packed()
        self.storage = self.storage.emptied(table, index)
        self.journal.append(RowsChanged(table, index, rows, added=False, row_by_row=False))

    def rebuild(self, table: Table, storage: Storage) -> None:
        """Go on to a storage in which some of a table's subtables are new or gone."""
        self.journal.append(TableRebuilt(table, self.storage))
        self.storage = storage

    def note_test(self, table: Table, key: ForeignKey, failed: bool, every_row: bool) -> None:
        faults = failed - self.storage.faults(table, key) * every_row
        if faults:
            self.storage = self.storage.with_more_faults(table, key, faults)
            self.journal.append(KeyTested(table, key, faults))

    def start_step(self, counters: StepCounters) -> None:
        self.counters = counters
        self.bynet = counters.bynet

    def redistribute(self, rows: Rows, hashes: Ints, hash_sorted: bool = False) -> Rows:
        self.counters.transfer(rows, moved := self.bynet.redistribute(rows, hashes, hash_sorted))
        return moved

    def note_hot_value(self, key: Sequence[Expr], rows: Rows, hashes: Ints, moved: Rows) -> None:
        """After a redistribution, so that a profile can name the cause of a skewed spool."""
        if not key or len(rows) < _FEW_ROWS:
            return
        counts = moved.per_amp(self.amp_count)
        amp = int(counts.argmax())
        if counts[amp] > _LOPSIDED * counts.mean():
            there = np.flatnonzero(amp_of(hashes, self.amp_count) == amp)
            _, firsts, sizes = np.unique(hashes[there], return_index=True, return_counts=True)
            row = rows.take(there[firsts[[sizes.argmax()]]])
            values = tuple(to_python(self.for_routing(part, row), part.type)[0] for part in key)
            self.counters.hot = HotValue(tuple(key), values, int(sizes.max()), amp)

    def redistribute_by_value(self, rows: Rows, order: Ints) -> Rows:
        self.counters.transfer(rows, moved := self.bynet.redistribute_by_value(rows, order))
        return moved

    def duplicate(self, rows: Rows) -> Rows:
        self.counters.transfer(rows, copies := self.bynet.duplicate(rows))
        return copies

    def gather(self, rows: Rows, amp: int) -> Rows:
        self.counters.transfer(rows, gathered := self.bynet.gather(rows, amp))
        return gathered

    def fill(self, spool: Spool, rows: Rows) -> int:
        """Gives the rows that the spool holds, on all AMPs together."""
        self.spools[spool] = rows
        self.counters.spool(spool, rows, filled=True)
        found = cautions.active.get()
        for test, note in found.spool_tests.items() if found is not None else ():
            if test.columns <= rows.columns.keys() and len(self.passing([test], rows)):
                cautions.current().add(note)
        return len(rows) * (self.amp_count if rows.duplicated else 1)

    def each_batch(self, kernel: Callable[..., Rows], *inputs: Rows) -> Rows:
        if self.deferred:  # its list of faults is not for several threads
            return kernel(*inputs)
        return in_batches(kernel, self.amp_count, *inputs)

    def evaluate(self, expr: Expr, rows: Rows) -> pa.Array:
        if isinstance(expr, Column):
            return rows.columns[expr]
        return evaluate(self._filled(expr), rows.lazy, len(rows), self.amp_count)

    def lazily(self, expr: Expr, rows: Rows) -> Lazy:
        return rows.lazy[expr] if isinstance(expr, Column) else self.evaluate(expr, rows)

    def evaluate_each(self, expr: Expr, rows: Rows) -> tuple[pa.Array, Ints]:
        """Each row's value and 0, or else NULL and the number of its error."""
        try:
            return self.evaluate(expr, rows), np.zeros(len(rows), np.int64)
        except DataError:
            return DeferredErrors(self.amp_count, self._filled).with_codes(expr, rows)

    def passing(self, conditions: Sequence[Expr], rows: Rows) -> Ints:
        return select([*map(self._filled, conditions)], rows.lazy, len(rows), self.amp_count)

    def _filled(self, expr: Expr) -> Expr:
        return transform(expr, self._value) if has_parameters(expr) else expr

    def _value(self, part: Expr) -> Expr | None:
        if not isinstance(part, Parameter):
            return None
        return self.transition_row.get(part) or (self.parameters and self.parameters(part))

    def project(self, items: Items, rows: Rows) -> Rows:
        if self.deferred:
            return self.deferred.project(items, rows)
        return Rows(rows.amps, {column: self.lazily(expr, rows) for column, expr in items})

    def hashes(self, key: Sequence[Expr], rows: Rows) -> Ints:
        if not key:
            return np.zeros(len(rows), np.int64)
        value = self.for_routing if self.deferred else self.lazily
        return row_hash([(value(part, rows), part.type) for part in key])

    def for_routing(self, expr: Expr, rows: Rows) -> pa.Array:
        """A value that only says where a row goes. If it fails, so will the step that needs it."""
        if self.deferred and self.deferred.passes_on:
            return self.deferred.evaluate(expr, rows)[0]
        return self.evaluate(expr, rows)
