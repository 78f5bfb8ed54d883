"""The join kernel. Every method gives the same rows, so inside an AMP they share this one."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from tdsim.amps.rows import Ints, Rows
from tdsim.cancellation import check_cancelled
from tdsim.datatypes import selections
from tdsim.datatypes.selections import Lazy, bytes_per_row, selected
from tdsim.executor.context import ExecutionContext
from tdsim.executor.join_codes import JoinCodes, equal_pairs, join_codes
from tdsim.executor.join_filters import BloomFilter
from tdsim.executor.reading import TableReader, filtered, read
from tdsim.executor.semijoin_pruning import pruned
from tdsim.expressions.nodes import Column, columns_of
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind
from tdsim.plan.sources import Joining, JoinMethod, Source, SpoolSource, TableSource

_INDEX_BYTES = 40  # what the kernel itself holds for each result row
# A Bloom filter is no part of the simulated system, so it may not thin rows that are priced.
_PRICED_BY_RIGHT_SIDE = (JoinMethod.HASH, JoinMethod.DYNAMIC_HASH, JoinMethod.SLIDING_WINDOW)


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

    pairs: list[Ints] = []  # from each batch, those that each AMP tests

    def kernel(left: Rows, right: Rows) -> Rows:
        codes = join_codes(context, joining, left, right)
        if joining.keys and joining.on:
            pairs.append(_further_pairs(left, right, codes, context.amp_count))
        rows = joined_rows(context, joining, left, right, kept, codes)
        return filtered(context, rows, joining.conditions, wanted)

    result = context.each_batch(kernel, left, right)
    if pairs:
        context.counters.pair_tests(np.sum(pairs, axis=0))
    context.counters.join(joining.method, left, context.spools[whole] if whole else right, result)
    return result


def _further_pairs(left: Rows, right: Rows, codes: JoinCodes, amp_count: int) -> Ints:
    """On each AMP, the pairs with equal keys, less one for each row of the larger side."""
    partners = codes.partners(), codes.swapped().partners()
    amps, own = (right.amps, partners[1]) if left.duplicated else (left.amps, partners[0])
    share = 1 - max(map(np.count_nonzero, partners)) / max(own.sum(), 1)
    return np.asarray(np.bincount(amps, own, amp_count) * share).astype(np.int64)


def joined_rows(
    context: ExecutionContext,
    joining: Joining,
    left: Rows,
    right: Rows,
    kept: frozenset[Column],
    codes: JoinCodes | None = None,
) -> Rows:
    codes = codes or join_codes(context, joining, left, right)
    if joining.kind in (JoinKind.SEMI, JoinKind.ANTI):
        if joining.on:
            codes = pruned(context, joining, left, right, codes)
            context.spool_guard.compare(int(codes.partners().sum()))
            matched = np.zeros(len(left), bool)
            for lefts, _ in _matches(context, joining, left, right, codes):
                matched[lefts] = True
        else:
            matched = codes.partners() > 0
        return left.only(kept).take(np.flatnonzero(matched == (joining.kind is JoinKind.SEMI)))

    width = _INDEX_BYTES + sum(  # the memory that a result row will take
        bytes_per_row(values) for side in (left, right) for values in side.only(kept).lazy.values()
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
    context: ExecutionContext, joining: Joining, left: Rows, right: Rows, codes: JoinCodes
) -> Iterator[tuple[Ints, Ints]]:
    """The positions of the pairs that have the same code, and pass the rest of the ON clause."""
    tested = columns_of(joining.on)
    left, right = left.only(tested), right.only(tested)
    if len(right) > len(left):  # the larger side probes, and the smaller is built on
        yield from (pair[::-1] for pair in _matches(context, joining, right, left, codes.swapped()))
    elif joining.on and codes.size == 1 and len(left) >= selections.MANY_ROWS:
        yield from _nested_loop(context, joining, left, right, codes)
    else:
        for lefts, rights in equal_pairs(*codes):
            check_cancelled()
            if joining.on:
                pairs = Rows(left.amps[lefts], _take(left, lefts) | _take(right, rights))
                passing = context.passing(joining.on, pairs)
                lefts, rights = lefts[passing], rights[passing]
            yield lefts, rights


def _nested_loop(
    context: ExecutionContext, joining: Joining, large: Rows, small: Rows, codes: JoinCodes
) -> Iterator[tuple[Ints, Ints]]:
    """A product join. Each row of one side is tested, as constants, against all of the other.

    There is only code 0. A column of one row stands for all the rows, so no pairs are made.
    """
    large = large.take(candidates := np.flatnonzero(codes.left == 0))
    columns, constants = dict(large.columns), dict(small.columns)
    for at in np.flatnonzero(codes.right == 0).tolist():
        one = {column: values.slice(at, 1) for column, values in constants.items()}
        if len(passing := context.passing(joining.on, Rows(large.amps, columns | one))):
            yield candidates[passing], np.full(len(passing), at)
