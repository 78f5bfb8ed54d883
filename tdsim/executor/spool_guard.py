"""Watches a request's steps: what each did, and the spool that they hold on each AMP."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import numpy as np

from tdsim import errors
from tdsim.amps.fallback import hand_over
from tdsim.amps.rows import Ints, Rows
from tdsim.catalog.dictionary import CAPACITY, USER
from tdsim.catalog.tables import ROW_OVERHEAD
from tdsim.dataclass import dataclass
from tdsim.datatypes.selections import bytes_before
from tdsim.executor.counters import StepCounters
from tdsim.expressions.nodes import Column
from tdsim.plan.spools import Spool
from tdsim.plan.steps import Join, Retrieve, Step

# Spools are held in memory, so they have limits here whatever the user's SPOOL is.
STEP_MEMORY = 1 << 30  # for the rows that one join makes
REQUEST_MEMORY = 2 * STEP_MEMORY  # for those of all joins whose spools are still held
MAX_PAIRS = 1_000_000_000  # that one join tests, which takes some seconds


@dataclass
class StepRun:
    work: StepCounters
    rows: int | None = None  # that it made or changed
    spool_bytes: int = 0  # that it left in spools


@dataclass(frozen=True)
class _Held:
    bytes: Ints
    memory: float


class SpoolGuard:
    """For one statement. It keeps what it has seen even if a step fails."""

    def __init__(
        self, amp_count: int, down: Sequence[int], user: str = USER, limit: int = CAPACITY
    ) -> None:
        self.amp_count = amp_count
        self.down = down
        self.user = user
        self.bytes_per_amp = limit // amp_count  # of the user's SPOOL, for each AMP
        self.volatile = np.zeros(amp_count, np.int64)  # the bytes that volatile tables take of it
        self.peak = np.zeros(amp_count, np.int64)
        self.steps: dict[Step, StepRun] = {}
        self._held: dict[Spool, _Held] = {}
        self._mutex = threading.Lock()

    def start(self, step: Step, counters: StepCounters) -> None:
        self._step = step
        self._run = self.steps.get(step) or self.steps.setdefault(step, StepRun(counters))
        self._run.work = counters
        self._reserved = 0.0, 0.0  # rows, and their bytes of memory
        self._pairs: list[int] = []

    def compare(self, pairs: int) -> None:
        """Fail before testing more pairs of rows than anyone would wait for."""
        self._pairs.append(pairs)
        if sum(self._pairs) > MAX_PAIRS:
            hint = f"A join tests over {MAX_PAIRS:,} pairs of rows. Look for a missing equality."
            raise errors.NO_MORE_SPOOL(self.user, hint=hint)

    def reserve(self, rows: float, row_memory: float) -> None:
        """Fail before making rows that cannot fit. Batches call this in parallel."""
        with self._mutex:
            count, memory = self._reserved
            count, memory = self._reserved = count + rows, memory + rows * row_memory
        step = self._step
        if isinstance(step, Join) and not (step.joining.conditions or step.target.distinct):
            least = count * _fixed_bytes(column for column, _ in step.target.items)
            if least > self.bytes_per_amp * self.amp_count:
                raise self._full(f"A join makes at least {count:,.0f} rows")
        held = sum(spool.memory for spool in self._held.values())
        if memory > STEP_MEMORY or memory + held > REQUEST_MEMORY:
            hint = (
                f"A step makes {count:,.0f} rows or more, which would take over "
                f"{STEP_MEMORY >> 30 if memory > STEP_MEMORY else REQUEST_MEMORY >> 30} GB of "
                "memory. Look for a product join in the EXPLAIN."
            )
            raise errors.NO_MORE_SPOOL(self.user, hint=hint)

    def finish(self, spools: Mapping[Spool, Rows], rows: int | None) -> None:
        """The spools that a step has read are still held when those that it fills are full."""
        step = self._step
        if rows is not None:
            self._run.rows = (self._run.rows or 0) + rows
        filled = [spool for spool in step.spools_filled() if spool in spools]
        if not filled or (isinstance(step, Retrieve) and step.direct):
            return
        self._held = {spool: held for spool, held in self._held.items() if spool in spools}
        _, memory = self._reserved
        for spool in filled:
            earlier = self._held.get(spool)  # a step may add to a spool
            size = self._bytes(spools[spool])
            self._held[spool] = _Held(size, memory + (earlier.memory if earlier else 0))
            self._run.spool_bytes += int(size.sum())
        used = reduce(np.add, [held.bytes for held in self._held.values()])
        self.peak = np.maximum(self.peak, used)
        used = used + self.volatile
        if used[amp := int(used.argmax())] > self.bytes_per_amp:
            raise self._full(
                f"AMP {amp} needs {used[amp]:,} bytes, and the average AMP {used.mean():,.0f}"
            )

    def hold(self, spool: Spool, rows: Rows) -> None:
        """Count a spool that was put together between steps."""
        self._held[spool] = _Held(self._bytes(rows), 0)

    def _bytes(self, rows: Rows) -> Ints:
        counts = rows.per_amp(self.amp_count)
        sizes = counts * _fixed_bytes(rows.lazy)
        for column, values in rows.lazy.items():
            if column.type.is_variable and len(values):
                last = counts if rows.duplicated else counts.cumsum()
                starts, ends = bytes_before(values, np.array([last - counts, last]))
                sizes += ends - starts
        hand_over(sizes, self.down)
        return sizes

    def _full(self, need: str) -> errors.Error:
        hint = f"{need}. Each AMP's share of the user's SPOOL is {self.bytes_per_amp:,} bytes."
        return errors.NO_MORE_SPOOL(self.user, hint=hint)


def _fixed_bytes(columns: Iterable[Column]) -> int:
    """A spool row, less the contents of its variable columns."""
    return ROW_OVERHEAD + sum(2 if c.type.is_variable else c.type.size for c in columns)
