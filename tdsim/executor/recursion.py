"""Keeps a recursive query's rows, and stops one that would never end.

Teradata lets it run out of spool.
"""

from collections.abc import Mapping

from tdsim import errors
from tdsim.amps.rows import Rows, concatenate
from tdsim.executor.context import ExecutionContext
from tdsim.executor.counters import StepCounters
from tdsim.executor.spool_guard import STEP_MEMORY
from tdsim.plan.steps import Repeat, Step

MAX_ROUNDS = 20_000
MAX_ROWS_READ = 200_000_000  # by a recursion of over _DEEP rounds
_DEEP = 100  # more levels than any hierarchy has


class RecursionRounds:
    def __init__(self) -> None:
        self._parts: list[Rows] = []  # put together only at the end, to be copied only once
        self._bytes = 0
        self._spool_rows_read = 0
        self._earlier: Rows | None = None

    def note(
        self, context: ExecutionContext, repeat: Repeat, loop: Mapping[Step, StepCounters]
    ) -> None:
        """A round has ended, and there will be another."""
        (result,) = repeat.back_to.spools_filled()
        self._parts.append(context.spools.pop(result))
        count, rows = len(self._parts), context.spools[repeat.target.spool]
        self._bytes += len(rows) * repeat.target.spool.row_bytes
        spools = {spool for step in loop for spool in step.spools_read()} & context.spools.keys()
        self._spool_rows_read += sum(len(context.spools[spool]) for spool in spools)
        read = self._spool_rows_read + sum(int(counters.read.sum()) for counters in loop.values())
        if self._earlier is not None and self._earlier.columns == rows.columns:
            raise _runaway("keeps making the same rows")
        if count > MAX_ROUNDS:
            raise _runaway(f"has passed {MAX_ROUNDS:,} rounds")
        if count > _DEEP and read > MAX_ROWS_READ:
            raise _runaway(f"has read {MAX_ROWS_READ:,} rows in {count:,} rounds")
        if self._bytes > STEP_MEMORY // 4:
            raise _runaway("makes too many rows")
        if count.bit_count() == 1:  # Brent's method: ever longer waits catch a cycle of any length
            self._earlier = rows

    def end(self, context: ExecutionContext, repeat: Repeat) -> None:
        (result,) = repeat.back_to.spools_filled()
        context.spools[result] = concatenate([*self._parts, context.spools[result]])
        context.spool_guard.hold(result, context.spools[result])


def _runaway(what: str) -> errors.Error:
    hint = f"The recursion {what}. Count its depth in a column, and limit that in WHERE."
    return errors.NO_MORE_SPOOL("DBC", hint=hint)
