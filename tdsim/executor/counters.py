"""What each AMP did in one step, and how long the cost model says that this took."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from tdsim.amps.blocking import Blocking
from tdsim.amps.bynet import Bynet
from tdsim.amps.fallback import hand_over
from tdsim.amps.rows import Amps, Ints, Rows
from tdsim.amps.segment import AMP_SHIFT, amps_of, storage_keys
from tdsim.amps.subtable import Subtable
from tdsim.catalog.block_options import DEFAULT_BLOCK
from tdsim.catalog.tables import Table, row_bytes
from tdsim.datatypes.values import Value
from tdsim.expressions.nodes import Expr
from tdsim.plan import costs
from tdsim.plan.locks import LockWait
from tdsim.plan.sources import JoinMethod
from tdsim.plan.spools import AmpScope, Spool


class HotValue(NamedTuple):
    """The commonest key among the rows that went to the fullest AMP."""

    key: tuple[Expr, ...]
    values: tuple[Value, ...]
    rows: int
    amp: int


class StepCounters:
    """Every array has a number for each AMP. A step in a loop adds up all of its rounds.

    Each method counts the rows of one operator, and prices them by its function in plan/costs.py.
    """

    def __init__(self, amp_count: int, down: Sequence[int] = ()) -> None:
        self.amp_count = amp_count
        self.down = down
        self.bynet = Bynet(amp_count)
        self.busy = np.zeros(amp_count, bool)
        self.read = np.zeros(amp_count, np.int64)  # rows examined in tables and indexes
        self.spooled = np.zeros(amp_count, np.int64)
        self.filled: dict[Spool, Ints] = {}  # those same rows, spool by spool
        self.written = np.zeros(amp_count, np.int64)  # rows stored or removed, index rows too
        self.blocks = np.zeros(amp_count)  # read or written, in tables and spools
        self.compared = 0  # of the rows read, those that duplicate checks read
        self.checked = 0  # the new rows that those checks were for, whether stored or not
        self.journaled = 0  # rows of the transient journal
        self.hot: HotValue | None = None  # of a redistribution that left one AMP too many rows
        self.nulls_kept = 0  # rows that were spared a redistribution, for their NULL keys
        self.table_rows: dict[Table, int] = {}  # the size of each table that was read
        self.took_fast_path = False
        self.busy_seconds: npt.NDArray[np.float64] = np.zeros(amp_count)
        self.seconds = 0.0  # from the start of the step to its end
        self.waits: list[LockWait] = []

    def _charge(self, seconds: npt.NDArray[Any]) -> None:
        """An operator ends when its busiest AMP does."""
        hand_over(seconds, self.down)
        self.busy_seconds += seconds
        self.seconds += seconds.item(seconds.argmax())  # quicker than max(), for few AMPs or many

    def _counts(self, amps: Amps) -> Ints:
        return np.bincount(amps, minlength=self.amp_count)

    def dispatch(self, scope: AmpScope) -> None:
        self.seconds += costs.dispatch(scope)

    def _charge_one(self, amp: int, seconds: float) -> None:
        """The same as `_charge`, without an array for all the idle AMPs."""
        self.busy[amp] = True
        self.busy_seconds[amp] += seconds
        self.seconds += seconds

    def add(self, step: "StepCounters") -> None:
        """For a total of many steps, such as a procedure's."""
        self.spooled += step.spooled
        self.written += step.written
        self.blocks += np.ceil(step.blocks)
        self.journaled += step.journaled
        self.busy_seconds += step.busy_seconds
        self.seconds += step.seconds

    @property
    def whole_blocks(self) -> int:
        return int(np.ceil(self.blocks).sum())

    def scan(self, subtable: Subtable, blocking: Blocking, reads_rows: bool = True) -> None:
        """Without `reads_rows`, each AMP only looks up how many it has."""
        subtable.require_up(None)
        counts = subtable.rows_per_amp(self.amp_count) * reads_rows
        self.busy[:] = True
        self.read += counts
        self.blocks += np.maximum(-(-counts // blocking.rows_per_block), 1)
        self._charge(costs.scan(counts, blocking))

    def cylinder_index_scan(self, subtable: Subtable, entries: Amps) -> None:
        """`entries` has the AMP of each entry. No row of the table is read."""
        subtable.require_up(None)
        self.busy[:] = True
        self.blocks += 1
        self._charge(costs.cylinder_index_scan(self._counts(entries)))

    def search(self, subtable: Subtable, places: Amps, found: Ints, blocking: Blocking) -> None:
        """`places` has the AMP of each place sought, and `found` the positions read there."""
        subtable.require_up(places)
        stored, per_block = len(subtable) / self.amp_count, blocking.rows_per_block
        if len(places) == 1 and not self.down:
            amp, count = int(places[0]), len(found)
            self.read[amp] += count
            self.blocks[amp] += max(-(-count // per_block), blocking.column_partitions)
            self._charge_one(amp, costs.search(1.0, float(count), stored, blocking))
            return
        sought, counts = self._counts(places), self._counts(subtable.amps(found))
        self.busy[places] = True
        self.read += counts
        hit = np.rint(costs.blocks_hit(sought, stored, blocking))
        self.blocks += np.maximum(-(-counts // per_block), hit)
        self._charge(costs.search(sought, counts, stored, blocking))

    def write(
        self, subtable: Subtable, keys: Ints, blocking: Blocking, adds: bool, appends: bool = False
    ) -> None:
        """`keys` says where each row lies. Rows that are appended share no block with old ones."""
        stored = 0 if appends else len(subtable) / self.amp_count
        if len(keys) == 1 and not (self.down or subtable.gap):
            amp, blocks = int(keys[0]) >> AMP_SHIFT, blocking.column_partitions
            self.written[amp] += 1
            self.blocks[amp] += blocks * (1 + bool(adds and stored))
            self._charge_one(amp, costs.write(float(blocks), 1.0, stored, blocking, adds))
            return
        subtable.require_up(amps := amps_of(keys))
        counts = self._counts(amps)
        touched = self._blocks_holding(subtable.emptied() if appends else subtable, keys, blocking)
        filled = -(-counts // blocking.rows_per_block)
        self.busy |= counts > 0
        self.written += counts
        if adds and stored:  # they are read, and written back with the new rows
            self.blocks += 2 * touched + counts // blocking.rows_per_block
        else:
            self.blocks += np.maximum(touched, filled)
        self._charge(costs.write(touched, counts, stored, blocking, adds))

    def _blocks_holding(self, subtable: Subtable, keys: Ints, blocking: Blocking) -> Ints:
        """On each AMP, the number of blocks in which some keys lie, or would lie."""
        if not len(subtable):  # as for a load, which then need not search for its million keys
            return np.minimum(self._counts(amps_of(keys)), 1) * blocking.column_partitions
        starts = subtable.rows_before(np.arange(self.amp_count + 1) << AMP_SHIFT)
        amps = amps_of(keys := np.sort(keys, kind="stable"))
        # A key above all of its AMP's rows goes into the last block.
        ranks = np.minimum(subtable.rows_before(keys), starts[amps + 1] - 1) - starts[amps]
        per_block = blocking.rows_per_block * blocking.column_partitions
        blocks = storage_keys(amps, np.maximum(ranks, 0) // per_block)
        is_first = np.diff(blocks, prepend=-1) > 0
        return self._counts(amps[is_first]) * blocking.column_partitions

    def duplicate_check(self, keys: Ints, comparisons: Ints) -> None:
        """Each new row is compared with so many rows of its row hash."""
        if total := int(comparisons.sum()):
            counts = np.bincount(amps_of(keys), comparisons, self.amp_count).astype(np.int64)
            self.read += counts
            self.compared += total
            self.checked += len(keys)
            self._charge(costs.duplicate_check(counts))

    def journal(self, keys: Ints, image_bytes: float) -> None:
        self.journaled += len(keys)
        if len(keys) == 1 and not self.down:
            self._charge_one(int(keys[0]) >> AMP_SHIFT, costs.journal(1.0, image_bytes))
            return
        counts = self._counts(amps_of(keys))
        self.blocks += counts * (costs.JOURNAL_HEADER + image_bytes) // DEFAULT_BLOCK
        self._charge(costs.journal(counts, image_bytes))

    def release(self, subtable: Subtable, counts: Ints, blocking: Blocking) -> None:
        """Each AMP gives up the blocks of so many rows, unread."""
        subtable.require_up(None)
        self.busy[:] = True
        self.blocks += 1
        self.took_fast_path = True
        self._charge(costs.release(counts, blocking))

    def spool(self, spool: Spool, rows: Rows, filled: bool) -> None:
        """A spool that is either filled or read."""
        row_bytes = spool.row_bytes
        counts = rows.per_amp(self.amp_count)
        self.busy |= counts > 0
        self.blocks += counts * (row_bytes / DEFAULT_BLOCK)
        self._charge(costs.spool(counts, row_bytes))
        if filled:
            self.spooled += counts
            self.filled[spool] = self.filled.get(spool, 0) + counts

    def sort(self, rows: Rows) -> None:
        self._charge(costs.sort(rows.per_amp(self.amp_count)))

    def test_list(self, rows: Rows, values: int) -> None:
        self._charge(costs.list_test(rows.per_amp(self.amp_count), values))

    def fan_out(self, rows: Rows, partitions: int) -> None:
        self._charge(costs.fan_out(rows.per_amp(self.amp_count), partitions))

    def aggregate(self, rows: Rows) -> None:
        self._charge(costs.aggregate(rows.per_amp(self.amp_count)))

    def join(self, method: JoinMethod, left: Rows, right: Rows, result: Rows) -> None:
        counts = (rows.per_amp(self.amp_count) for rows in (left, right, result))
        self._charge(costs.join(method, *counts))

    def pair_tests(self, pairs: Ints) -> None:
        self._charge(costs.pair_tests(pairs))

    def transfer(self, sent: Rows, received: Rows) -> None:
        width = row_bytes(column.type for column in sent.columns)
        for rows in sent, received:
            self._charge(costs.transfer(rows.per_amp(self.amp_count), width))

    def receive(self, rows: Rows, row_bytes: float) -> None:
        """Rows that come from the parsing engine."""
        self._charge(costs.transfer(rows.per_amp(self.amp_count), row_bytes))

    def send(self, senders: Amps, receivers: Amps, row_bytes: float) -> None:
        """Rows that go straight into a subtable on another AMP."""
        self.bynet.send(senders, receivers)
        for amps in senders, receivers:
            self._charge(costs.transfer(self._counts(amps), row_bytes))

    def hand_over(self) -> None:
        """A down AMP's work was done by the AMP that has its fallback copies."""
        if self.down:
            for amounts in self.busy, self.read, self.spooled, self.written, self.blocks:
                hand_over(amounts, self.down)
            for rows in self.filled.values():
                hand_over(rows, self.down)
            self.bynet.hand_over(self.down)
