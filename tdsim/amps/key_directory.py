"""Finds many keys among a segment's sorted ones, in a few reads each.

A binary search of a million keys makes twenty reads, and most miss the processor's cache. But row
hashes are spread evenly, so a hash's leading bits say very nearly where it lies. The directory has,
for each value of those bits, the first key that has them.
"""

import numpy as np

from tdsim.amps.rows import Ints

_HASH_BITS = 32
_MOST_STEPS = 4  # from where the directory points; a key that lies further is searched for


class KeyDirectory:
    """A key's bits above its hash name its AMP and partition, each of which has as many slots."""

    def __init__(self, keys: Ints) -> None:
        firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        self._starts = np.append(firsts, len(keys))
        self._keys = np.append(keys[firsts], np.iinfo(np.int64).max)  # so that every search ends
        self._places = np.unique(self._keys >> _HASH_BITS)
        self._bits = (len(firsts) // len(self._places)).bit_length() + 1
        counts = np.bincount(
            self._slots(self._keys[:-1]), minlength=len(self._places) << self._bits
        )
        self._first_in_slot = (counts.cumsum() - counts).astype(np.int32)

    def _slots(self, keys: Ints) -> Ints:
        places = self._places.searchsorted(prefixes := keys >> _HASH_BITS)
        hashes = (keys & ((1 << _HASH_BITS) - 1)) * (self._places.take(places) == prefixes)
        slots: Ints = (places << self._bits) | (hashes >> (_HASH_BITS - self._bits))
        return slots

    def bounds(self, keys: Ints) -> tuple[Ints, Ints]:
        """Where the rows with each key start and end, or would."""
        at = self._first_in_slot.take(self._slots(keys)).astype(np.int64)
        behind = np.flatnonzero(self._keys.take(at) < keys)
        for _ in range(_MOST_STEPS):
            at[behind] += 1
            behind = behind.compress(self._keys.take(at.take(behind)) < keys.take(behind))
        at[behind] = self._keys.searchsorted(keys[behind])
        return self._starts.take(at), self._starts.take(at + (self._keys.take(at) == keys))
