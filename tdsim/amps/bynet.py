"""The interconnect: the only way for a row to change AMP."""

from collections.abc import Sequence

import numpy as np

from tdsim.amps.fallback import hand_over
from tdsim.amps.pool import rearranged
from tdsim.amps.rows import Amps, Ints, Rows
from tdsim.datatypes.hashing import amp_of

MAX_BANDS = 32
_POSITION_BITS = 31
_LAST_POSITION = (1 << _POSITION_BITS) - 1


class Bynet:
    def __init__(self, amp_count: int) -> None:
        self.amp_count = amp_count
        self.rows_moved = 0
        # A row id to look up, or an AMP's share of a grand total, is counted apart from rows.
        self.messages = 0
        # Rows by sender and receiver. In a large system, neighbouring AMPs share a band.
        self.bands = min(amp_count, MAX_BANDS)
        self.traffic: Ints | None = None

    def redistribute(self, rows: Rows, hashes: Ints, hash_sorted: bool = False) -> Rows:
        """Send each row to the AMP that owns its hash, which may be the one it is on."""
        receivers = amp_of(hashes, self.amp_count)
        moved = Rows(receivers, rows.lazy)
        if hash_sorted and len(rows) > 1:
            # np.sort is quicker than argsort, so each row's position rides in its hash's low bits.
            order = hashes << _POSITION_BITS
            order |= np.arange(len(rows))
            order.sort()
            order &= _LAST_POSITION
            moved = rearranged(moved, order[np.argsort(receivers[order], kind="stable")])
        elif len(rows) > 1:
            moved = rearranged(moved, np.argsort(receivers, kind="stable"))
        self.send(rows.amps, receivers)
        return moved

    def redistribute_by_value(self, rows: Rows, order: Ints) -> Rows:
        """Give each AMP an equal range of the rows. `order` has their positions, sorted."""
        receivers = (np.arange(len(rows)) * self.amp_count // max(len(rows), 1)).astype(np.int16)
        self.send(rows.amps[order], receivers)
        return Rows(receivers, rearranged(rows, order).lazy)

    def send(self, senders: Amps, receivers: Amps) -> None:
        """Count rows that go from AMP to AMP: a spool's, a USI's or fallback copies."""
        pairs = self._band(senders) * self.bands + self._band(receivers)
        self._count(np.bincount(pairs, minlength=self.bands**2))

    def duplicate(self, rows: Rows) -> Rows:
        copies = Rows(np.zeros(len(rows), np.int16), rows.lazy, duplicated=True)
        senders = np.bincount(self._band(rows.amps), minlength=self.bands)
        receivers = np.bincount(self._band(np.arange(self.amp_count, dtype=np.int16)))
        self._count(np.outer(senders, receivers))
        return copies

    def gather(self, totals: Rows, amp: int) -> Rows:
        self.messages += len(totals)
        return Rows(np.full(len(totals), amp, np.int16), totals.lazy)

    def address(self, hashes: Ints) -> Amps:
        """Send one message for each hash, and say which AMP gets it."""
        self.messages += len(hashes)
        return amp_of(hashes, self.amp_count)

    def hand_over(self, down: Sequence[int]) -> None:
        """Count the traffic of down AMPs on those that stand in for them."""
        if self.traffic is not None and self.bands == self.amp_count:
            hand_over(self.traffic, down)
            hand_over(self.traffic.T, down)

    def _band(self, amps: Amps) -> Amps:
        if self.bands == self.amp_count:
            return amps
        return (amps.astype(np.int32) * self.bands // self.amp_count).astype(np.int16)

    def _count(self, traffic: Ints) -> None:
        traffic = traffic.reshape(self.bands, self.bands)
        self.traffic = traffic if self.traffic is None else self.traffic + traffic
        self.rows_moved += int(traffic.sum())
