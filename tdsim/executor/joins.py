"""The join kernel. Every method gives the same rows, so inside an AMP they share this one.

Keys become small integers, with the AMP number as one more key unless a side is duplicated.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.amps.codes import narrow_span
from tdsim.amps.rows import Ints, Rows, expand
from tdsim.cancellation import check_cancelled
from tdsim.datatypes import selections
from tdsim.datatypes.arrays import to_numpy
from tdsim.datatypes.selections import Lazy, selected, source_of
from tdsim.datatypes.values import comparison_keys
from tdsim.executor.context import ExecutionContext
from tdsim.executor.join_filters import BloomFilter
from tdsim.executor.reading import TableReader, filtered, read
from tdsim.executor.semijoin_pruning import pruned
from tdsim.expressions.nodes import Column, columns_of
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind
from tdsim.plan.sources import Joining, JoinMethod, Source, SpoolSource, TableSource

PAIRS_AT_ONCE = 1 << 21
_DENSE = 4  # keys whose range is under so many times the rows are their own codes
_INDEX_BYTES = 40  # what the kernel itself holds for each result row
# A Bloom filter is no part of the simulated system, so it may not thin rows that are priced.
_PRICED_BY_RIGHT_SIDE = (JoinMethod.HASH, JoinMethod.DYNAMIC_HASH, JoinMethod.SLIDING_WINDOW)
_NO_CODE = pa.scalar(-1, pa.int32())


class _Codes(NamedTuple):
    """A number for each row of each side, below `size`, and equal where rows may be joined."""

    left: Ints
    right: Ints
    size: int

    def partners(self) -> Ints:
        """For each left row, how many right rows have its code."""
        return _counts(self.right, self.size).take(self.left)


def join(context: ExecutionContext, joining: Joining, wanted: frozenset[Column]) -> Rows:
    other = bloom_filter = None
    if isinstance(joining.right, SpoolSource) and joining.kind in (JoinKind.INNER, JoinKind.SEMI):
        other = context.spools[joining.right.spool]
        if joining.method is not JoinMethod.SLIDING_WINDOW:
            bloom_filter = BloomFilter.of(((key.left, key.right) for key in joining.keys), other)
    for _ in range(_passes(context, joining, joining.right)):
        left = read(context, joining.left, columns_read(joining, wanted), other, bloom_filter)
    if joining.route is not None:
        left = context.redistribute(left, context.hashes(joining.route, left))
    return join_to(context, joining, left, wanted)


def _passes(context: ExecutionContext, joining: Joining, other: Source) -> int:
    """A sliding-window join reads a side once for each window of the other's partitions."""
    if joining.method is not JoinMethod.SLIDING_WINDOW or not isinstance(other, TableSource):
        return 1
    return costs.windows(len(TableReader(context, other).partitions()))


def columns_read(joining: Joining, wanted: frozenset[Column]) -> frozenset[Column]:
    keys = [side for key in joining.keys for side in (key.left, key.right)]
    return wanted | columns_of((*joining.conditions, *keys, *joining.on, *(joining.route or ())))


def join_to(
    context: ExecutionContext, joining: Joining, left: Rows, wanted: frozenset[Column]
) -> Rows:
    """As `join`, when the left side has been read."""
    kept, needed = wanted | columns_of(joining.conditions), columns_read(joining, wanted)
    source, driver, bloom_filter = joining.right, None, None
    whole = source.spool if isinstance(source, SpoolSource) and not source.conditions else None
    if joining.kind is not JoinKind.FULL:
        driver = left
        if whole or joining.method not in _PRICED_BY_RIGHT_SIDE:
            bloom_filter = BloomFilter.of(((key.right, key.left) for key in joining.keys), left)
    for _ in range(_passes(context, joining, joining.left)):
        right = read(context, source, needed, driver, bloom_filter)

    def kernel(left: Rows, right: Rows) -> Rows:
        return filtered(
            context, joined_rows(context, joining, left, right, kept), joining.conditions, wanted
        )

    result = context.each_batch(kernel, left, right)
    context.counters.join(joining.method, left, context.spools[whole] if whole else right, result)
    return result


def joined_rows(
    context: ExecutionContext, joining: Joining, left: Rows, right: Rows, kept: frozenset[Column]
) -> Rows:
    codes = _codes(context, joining, left, right)
    if joining.kind in (JoinKind.SEMI, JoinKind.ANTI):
        if joining.on:
            codes = _Codes(*pruned(context, joining, left, right, *codes), codes.size)
            context.spool_guard.compare(int(codes.partners().sum()))
            matched = np.zeros(len(left), bool)
            for lefts, _ in _matches(context, joining, left, right, codes):
                matched[lefts] = True
        else:
            matched = codes.partners() > 0
        return left.only(kept).take(np.flatnonzero(matched == (joining.kind is JoinKind.SEMI)))

    width = _INDEX_BYTES + sum(
        values.nbytes / max(len(values), 1)
        for side in (left, right)
        for values in map(source_of, side.only(kept).lazy.values())
    )
    if joining.on:
        context.spool_guard.compare(int(codes.partners().sum()))
    else:
        context.spool_guard.reserve(float(codes.partners().sum()), width)
    found = [(np.empty(0, np.int64), np.empty(0, np.int64))]
    for pair in _matches(context, joining, left, right, codes):
        if joining.on:
            context.spool_guard.reserve(len(pair[0]), width)
        found.append(pair)
    lefts, rights = (np.concatenate(side) for side in zip(*found, strict=True))
    amps = right.amps[rights] if left.duplicated else left.amps[lefts]

    if pads := joining.kind is not JoinKind.INNER:
        lone_lefts = _unmatched(lefts, len(left))
        lone_rights = (
            _unmatched(rights, len(right)) if joining.kind is JoinKind.FULL else rights[:0]
        )
        amps = np.concatenate([amps, left.amps[lone_lefts], right.amps[lone_rights]])
        lefts = np.concatenate([lefts, lone_lefts, np.full(len(lone_rights), -1)])
        rights = np.concatenate([rights, np.full(len(lone_lefts), -1), lone_rights])
        order = np.argsort(amps, kind="stable")
        amps, lefts, rights = amps[order], lefts[order], rights[order]
    columns = _take(left.only(kept), lefts, pads) | _take(right.only(kept), rights, pads)
    return Rows(amps, columns).in_amp_order()


def _take(rows: Rows, positions: Ints, pads: bool = False) -> dict[Column, Lazy]:
    """Position -1 gives the NULLs that pad an outer join."""
    if not (pads and rows.lazy and (padding := positions < 0).any()):
        return selected(rows.lazy, positions)
    indices = pa.array(positions, mask=padding)
    return {column: values.take(indices) for column, values in rows.columns.items()}


def _unmatched(matched: Ints, count: int) -> Ints:
    return np.flatnonzero(np.bincount(matched, minlength=count) == 0)


def _matches(
    context: ExecutionContext, joining: Joining, left: Rows, right: Rows, codes: _Codes
) -> Iterator[tuple[Ints, Ints]]:
    """The positions of the pairs that have the same code, and pass the rest of the ON clause."""
    tested = columns_of(joining.on)
    left, right = left.only(tested), right.only(tested)
    if len(right) > len(left):  # the larger side probes, and the smaller is built on
        swapped = _Codes(codes.right, codes.left, codes.size)
        yield from (pair[::-1] for pair in _matches(context, joining, right, left, swapped))
    elif joining.on and codes.size == 1 and len(left) >= selections.MANY_ROWS:
        yield from _nested_loop(context, joining, left, right, codes)
    else:
        for lefts, rights in _pairs(*codes):
            check_cancelled()
            if joining.on:
                pairs = Rows(left.amps[lefts], _take(left, lefts) | _take(right, rights))
                passing = context.passing(joining.on, pairs)
                lefts, rights = lefts[passing], rights[passing]
            yield lefts, rights


def _nested_loop(
    context: ExecutionContext, joining: Joining, large: Rows, small: Rows, codes: _Codes
) -> Iterator[tuple[Ints, Ints]]:
    """A product join. Each row of one side is tested, as constants, against all of the other."""
    large = large.take(candidates := np.flatnonzero(codes.left == 0))
    columns, constants = dict(large.columns), dict(small.columns)
    for at in np.flatnonzero(codes.right == 0).tolist():
        one = {column: values.slice(at, 1) for column, values in constants.items()}
        if len(passing := context.passing(joining.on, Rows(large.amps, columns | one))):
            yield candidates[passing], np.full(len(passing), at)


def _counts(codes: Ints, size: int) -> Ints:
    """How many rows have each code. A row with code -1 matches nothing, and finds the last 0."""
    return np.append(np.bincount(codes + 1, minlength=size + 1)[1:], 0)


def _pairs(probe: Ints, build: Ints, size: int) -> Iterator[tuple[Ints, Ints]]:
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


def _codes(context: ExecutionContext, joining: Joining, left: Rows, right: Rows) -> _Codes:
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
            parts.append((ours, theirs, int(last - first) + 1))
    if not parts:
        return _Codes(np.zeros(len(left), np.int64), np.zeros(len(right), np.int64), 1)
    lefts, rights, size = parts[0]
    for left_part, right_part, part_size in parts[1:]:
        lefts = np.where((lefts | left_part) < 0, -1, lefts * part_size + left_part)
        rights = np.where((rights | right_part) < 0, -1, rights * part_size + right_part)
        size *= part_size
        if size > 4 * (len(left) + len(right)) + PAIRS_AT_ONCE // 256:
            sparse = (pa.array(codes, mask=codes < 0) for codes in (lefts, rights))
            lefts, rights, size = _numbered(next(sparse), next(sparse), False)
    return _Codes(lefts, rights, size)


def _numbered(left: pa.Array, right: pa.Array, nulls_match: bool) -> tuple[Ints, Ints, int]:
    """Number the smaller side's values, and look the other side's up."""
    swapped = len(left) < len(right)
    small, large = (left, right) if swapped else (right, left)
    if not (small.null_count or large.null_count) and (
        span := narrow_span(small, _DENSE * len(large))
    ):
        first, size = span
        smalls, larges = to_numpy(small) - first, to_numpy(large) - first
        larges = np.where(larges.view(np.uint64) < size, larges, -1)
        return (smalls, larges, size) if swapped else (larges, smalls, size)
    encoded = pc.dictionary_encode(small, null_encoding="encode" if nulls_match else "mask")
    found = pc.index_in(large, encoded.dictionary, skip_nulls=not nulls_match)
    smalls, larges = (
        (codes.fill_null(_NO_CODE) if codes.null_count else codes).to_numpy().astype(np.int64)
        for codes in (encoded.indices, found)
    )
    size = len(encoded.dictionary)
    return (smalls, larges, size) if swapped else (larges, smalls, size)
