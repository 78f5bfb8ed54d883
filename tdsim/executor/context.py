"""The state of one statement while it runs."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from tdsim.amps.pool import in_batches
from tdsim.amps.rows import Ints, Rows
from tdsim.amps.storage import Storage
from tdsim.catalog.dictionary import Catalog
from tdsim.datatypes.hashing import row_hash
from tdsim.executor.counters import StepCounters
from tdsim.executor.profile import MergeCounts
from tdsim.executor.spool_guard import SpoolGuard
from tdsim.expressions.evaluate import evaluate, select
from tdsim.expressions.nodes import Column, Expr, Items, transform
from tdsim.plan.steps import Spool


class ExecutionContext:
    def __init__(self, catalog: Catalog, storage: Storage, spool_guard: SpoolGuard) -> None:
        self.spool_guard = spool_guard
        self.catalog = catalog
        self.storage = storage
        self.before = storage
        self.amp_count = storage.amp_count
        self.spools: dict[Spool, Rows] = {}
        self.worked = np.zeros(self.amp_count, bool)  # the AMPs that any earlier step used
        self.merged: MergeCounts | None = None
        self.warning: str | None = None
        self.transition_row: dict[Expr, Expr] = {}  # for which a row trigger is firing

    def start_step(self, counters: StepCounters) -> None:
        self.counters = counters
        self.bynet = counters.bynet

    def redistribute(self, rows: Rows, hashes: Ints, hash_sorted: bool = False) -> Rows:
        self.counters.transfer(rows, moved := self.bynet.redistribute(rows, hashes, hash_sorted))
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
        self.counters.spool(rows, spool.row_bytes, filled=True)
        return len(rows) * (self.amp_count if rows.duplicated else 1)

    def each_batch(self, kernel: Callable[..., Rows], *inputs: Rows) -> Rows:
        return in_batches(kernel, self.amp_count, *inputs)

    def evaluate(self, expr: Expr, rows: Rows) -> pa.Array:
        if isinstance(expr, Column):
            return rows.columns[expr]
        return evaluate(self._filled(expr), rows.columns, len(rows), self.amp_count)

    def passing(self, conditions: Sequence[Expr], rows: Rows) -> Ints:
        return select([*map(self._filled, conditions)], rows.columns, len(rows), self.amp_count)

    def _filled(self, expr: Expr) -> Expr:
        return transform(expr, self.transition_row.get) if self.transition_row else expr

    def project(self, items: Items, rows: Rows) -> Rows:
        return Rows(rows.amps, {column: self.evaluate(expr, rows) for column, expr in items})

    def hashes(self, key: Sequence[Expr], rows: Rows) -> Ints:
        if not key:
            return np.zeros(len(rows), np.int64)
        return row_hash([(self.evaluate(part, rows), part.type) for part in key])
