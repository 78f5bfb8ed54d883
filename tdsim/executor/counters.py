"""What each AMP did in one step, and how long the cost model says that this took."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from tdsim.amps.bynet import Bynet
from tdsim.amps.fallback import hand_over
from tdsim.amps.rows import Amps, Ints, Rows
from tdsim.amps.subtable import Subtable
from tdsim.plan import costs
from tdsim.plan.steps import AmpScope


class StepCounters:
    """Every array has a number for each AMP. A step in a loop adds up all of its rounds."""

    def __init__(self, amp_count: int) -> None:
        self.amp_count = amp_count
        self.bynet = Bynet(amp_count)
        self.busy = np.zeros(amp_count, bool)
        self.read = np.zeros(amp_count, np.int64)  # rows examined in tables and indexes
        self.spooled = np.zeros(amp_count, np.int64)
        self.written = np.zeros(amp_count, np.int64)  # rows stored or removed, index rows too
        self.busy_seconds: npt.NDArray[np.float64] = np.zeros(amp_count)
        self.blocks = np.zeros(amp_count)  # read or written, in tables and spools
        self.dispatch_seconds = 0.0

    @property
    def seconds(self) -> float:
        """A step ends when its busiest AMP does."""
        return self.dispatch_seconds + float(self.busy_seconds.max())

    def dispatch(self, amp_scope: AmpScope) -> None:
        self.dispatch_seconds += costs.DISPATCH[amp_scope]

    def _counts(self, amps: Amps) -> Ints:
        return np.bincount(amps, minlength=self.amp_count)

    def scan(self, subtable: Subtable, row_bytes: float) -> None:
        subtable.require_up(None)
        counts = subtable.rows_per_amp(self.amp_count)
        self.busy[:] = True
        self.read += counts
        self.busy_seconds += costs.ANY_BLOCK
        self._pass(counts, row_bytes)
        self.blocks += counts == 0

    def search(self, subtable: Subtable, searches: Amps, found: Ints, row_bytes: float) -> None:
        """`searches` has the AMP of each place sought, and `found` the positions read there."""
        subtable.require_up(searches)
        counts = self._counts(subtable.amps(found))
        self.busy[searches] = True
        self.read += counts
        self._pass(counts, row_bytes)
        self._seek(subtable, self._counts(searches), row_bytes)

    def write(self, subtable: Subtable, amps: Amps, places: Amps, row_bytes: float) -> None:
        """`amps` has the AMP of each row, and `places` that of each run of neighbouring rows."""
        subtable.require_up(amps)
        counts = self._counts(amps)
        self.busy[amps] = True
        self.written += counts
        self._pass(counts, row_bytes)
        self._seek(subtable, self._counts(places), row_bytes)

    def _pass(self, counts: Ints, row_bytes: float) -> None:
        self.busy_seconds += costs.scan(counts, row_bytes)
        self.blocks += counts * (row_bytes / costs.BLOCK_BYTES)

    def _seek(self, subtable: Subtable, counts: Ints, row_bytes: float) -> None:
        stored = len(subtable) / self.amp_count
        self.busy_seconds += costs.seek(counts, stored, row_bytes)
        self.blocks += np.minimum(counts, 1 + stored * row_bytes // costs.BLOCK_BYTES)

    def spool(self, rows: Rows, row_bytes: float, filled: bool) -> None:
        """A spool that is either filled or read."""
        counts = rows.per_amp(self.amp_count)
        self.busy |= counts > 0
        self._pass(counts, row_bytes)
        if filled:
            self.spooled += counts

    def sort(self, rows: Rows) -> None:
        counts = rows.per_amp(self.amp_count)
        self.busy_seconds += counts * np.log2(counts + 1) * costs.COMPARE

    def product(self, left: Rows, right: Rows) -> None:
        pairs = left.per_amp(self.amp_count) * right.per_amp(self.amp_count)
        self.busy_seconds += pairs * costs.PAIR

    def finish(self, row_bytes: float) -> None:
        """Charge for the rows that have crossed the BYNET since the last call."""
        self.busy_seconds += costs.transfer(self.bynet.take_unpaid(), row_bytes)

    def hand_over(self, down: Sequence[int]) -> None:
        """A down AMP's work was done by the AMP that has its fallback copies."""
        for amounts in vars(self).values() if down else ():
            if isinstance(amounts, np.ndarray):
                hand_over(amounts, down)
        self.bynet.hand_over(down)
