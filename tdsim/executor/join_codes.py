"""Turns a join's keys into small whole numbers, and pairs the rows whose numbers are equal.

The AMP number is one more key, unless a side is duplicated. So no AMP sees another's rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.amps.codes import narrow_span
from tdsim.amps.rows import Ints, Rows, expand
from tdsim.datatypes import selections
from tdsim.datatypes.arrays import to_numpy
from tdsim.datatypes.values import comparison_keys
from tdsim.executor.context import ExecutionContext
from tdsim.plan.sources import Joining

PAIRS_AT_ONCE = 1 << 21
_DENSE = 4  # keys whose range is under so many times the rows are their own codes
_SLOTS_PER_ROW = 4  # at least, in a hash table, so that few keys collide
_SMALL_RANGE = 8_192  # codes within it are never worth numbering anew
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: Fibonacci hashing
_NO_CODE = pa.scalar(-1, pa.int32())


class JoinCodes(NamedTuple):
    """A number for each row of each side, below `size`, and equal where rows may be joined.

    A row that can match nothing, as one with a NULL key, may have -1.
    """

    left: Ints
    right: Ints
    size: int

    def swapped(self) -> "JoinCodes":
        return JoinCodes(self.right, self.left, self.size)

    def partners(self) -> Ints:
        """For each left row, how many right rows have its code."""
        return _counts(self.right, self.size).take(self.left)


def _counts(codes: Ints, size: int) -> Ints:
    """How many rows have each code. A 0 is added at the end, which is what code -1 looks up."""
    return np.append(np.bincount(codes + 1, minlength=size + 1)[1:], 0)


def equal_pairs(probe: Ints, build: Ints, size: int) -> Iterator[tuple[Ints, Ints]]:
    """The positions of all pairs of rows with the same code, a bounded number at a time."""
    counts = _counts(build, size)
    if counts.max() <= 1:  # a unique key needs no sort: each code leads straight to its one row
        row_of = np.full(size + 1, -1)
        row_of[build] = np.arange(len(build))
        row_of[-1] = -1
        partners = row_of[probe]
        hits = np.flatnonzero(partners >= 0)
        yield hits, partners[hits]
        return
    order = np.argsort(build, kind="stable")
    starts = np.cumsum(counts) - counts + np.count_nonzero(build < 0)
    matches = counts[probe]
    hits = np.flatnonzero(matches)
    if not len(hits):
        return
    running = np.cumsum(matches[hits])
    cuts = np.unique(running.searchsorted(np.arange(PAIRS_AT_ONCE, running[-1], PAIRS_AT_ONCE)))
    for part in np.split(hits, cuts):
        yield part.repeat(matches[part]), order[expand(starts[probe[part]], matches[part])]


def join_codes(context: ExecutionContext, joining: Joining, left: Rows, right: Rows) -> JoinCodes:
    parts = []
    for key in joining.keys:
        ours, theirs = context.evaluate(key.left, left), context.evaluate(key.right, right)
        if not key.exact or ours.type != theirs.type:
            ours, theirs = comparison_keys(ours, key.left.type, theirs, key.right.type)
        parts.append(_numbered(ours, theirs, key.exact))
    if not (left.duplicated or right.duplicated) and len(left) and len(right):
        first, last = min(left.amps[0], right.amps[0]), max(left.amps[-1], right.amps[-1])
        if first < last:
            ours, theirs = (side.amps.astype(np.int64) - first for side in (left, right))
            parts.append(JoinCodes(ours, theirs, int(last - first) + 1))
    if not parts:
        return JoinCodes(np.zeros(len(left), np.int64), np.zeros(len(right), np.int64), 1)
    lefts, rights, size = parts[0]
    for left_part, right_part, part_size in parts[1:]:
        lefts = np.where((lefts | left_part) < 0, -1, lefts * part_size + left_part)
        rights = np.where((rights | right_part) < 0, -1, rights * part_size + right_part)
        size *= part_size
        if size > _DENSE * (len(left) + len(right)) + _SMALL_RANGE:  # most codes have no row
            ours, theirs = (pa.array(codes, mask=codes < 0) for codes in (lefts, rights))
            lefts, rights, size = _numbered(ours, theirs, nulls_match=False)
    return JoinCodes(lefts, rights, size)


def _numbered(left: pa.Array, right: pa.Array, nulls_match: bool) -> JoinCodes:
    """Number the smaller side's values, and look the other side's up."""
    if len(left) < len(right):
        return _numbered(right, left, nulls_match).swapped()
    if left.null_count or right.null_count or left.type != pa.int64():
        return _by_arrow(left, right, nulls_match)
    if span := narrow_span(right, _DENSE * len(left)):
        first, size = span
        lefts = to_numpy(left) - first  # seen as unsigned, a negative one is out of range too
        return JoinCodes(
            np.where(lefts.view(np.uint64) < size, lefts, -1), to_numpy(right) - first, size
        )
    if len(right) >= selections.MANY_ROWS:
        return _by_hash_table(to_numpy(left), to_numpy(right))
    return _by_arrow(left, right, nulls_match)


def _by_hash_table(probe: Ints, build: Ints) -> JoinCodes:
    """A key's code is the position of a build row that has it.

    Each slot of the table holds the position of one row whose key hashes there. An empty slot
    holds 0, and needs no mark: a probe compares its key with that row's anyway.
    """
    bits = (_SLOTS_PER_ROW * len(build)).bit_length()
    probed, built = (
        (keys.view(np.uint64) * _GOLDEN >> 64 - bits).view(np.int64) for keys in (probe, build)
    )
    table = np.zeros(1 << bits, np.int32)
    table[built] = np.arange(len(build), dtype=np.int32)
    lefts, rights = table.take(probed).astype(np.int64), table.take(built).astype(np.int64)
    is_missed = build.take(lefts) != probe
    # The few keys that collided with another, and lost their slot, are numbered apart.
    losers, is_shared = np.flatnonzero(build.take(rights) != build), np.zeros(len(table), bool)
    is_shared[built[losers]] = True
    again = np.flatnonzero(is_missed & is_shared.take(probed))
    rest = _by_arrow(pa.array(probe[again]), pa.array(build[losers]), nulls_match=False)
    lefts[is_missed] = -1
    lefts[again] = np.where(rest.left < 0, -1, rest.left + len(build))
    rights[losers] = rest.right + len(build)
    return JoinCodes(lefts, rights, len(build) + rest.size)


def _by_arrow(probe: pa.Array, build: pa.Array, nulls_match: bool) -> JoinCodes:
    encoded = pc.dictionary_encode(build, null_encoding="encode" if nulls_match else "mask")
    found = pc.index_in(probe, encoded.dictionary, skip_nulls=not nulls_match)
    lefts, rights = (
        (codes.fill_null(_NO_CODE) if codes.null_count else codes).to_numpy().astype(np.int64)
        for codes in (found, encoded.indices)
    )
    return JoinCodes(lefts, rights, len(encoded.dictionary))
