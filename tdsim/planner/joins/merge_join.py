"""Merge join: both sides are in the order of their key's row hash, and are read side by side.

    SELECT ... FROM orders o JOIN customer c ON o.customer = c.id

    RETRIEVE orders into a spool, redistributed by customer and sorted by row hash
    JOIN the spool to customer, which its primary index (id) keeps in that order already

Equal keys have equal hashes, so every match is met in one pass. It needs no memory to speak of,
but any side that is out of order must be spooled and sorted.

A partitioned table is in hash order only within each partition. It can be sorted like any other.
Or a window can hold a block of each of some partitions, and the other side be read once a window.
"""

from dataclasses import replace
from typing import assert_never

from tdsim.catalog.statistics import PARTITION
from tdsim.plan import costs
from tdsim.plan.sources import Joining, JoinMethod, TableSource
from tdsim.plan.spools import Geography
from tdsim.planner.candidates import Candidate
from tdsim.planner.distribution import Distribution, HashKey
from tdsim.planner.joins.geography import Colocation, Duplication, JoinGeography
from tdsim.planner.joins.sides import Side, joined
from tdsim.planner.joins.task import JoinTask
from tdsim.planner.partitions.partition_joins import merge_method, spans_partitions


def merge_join(task: JoinTask, geography: JoinGeography) -> Candidate | None:
    if not task.keys:
        return None
    match geography:
        case Colocation(left, right, left_key, right_key):
            ours = left.hashed_on(left_key, sort=True)
            theirs = right.hashed_on(right_key, sort=True)
            if _merge_method(task, ours, theirs) is JoinMethod.SLIDING_WINDOW:
                ours = _unpartitioned(left, ours, left_key)
                theirs = _unpartitioned(right, theirs, right_key)
            distribution = None
        case Duplication(left, right):
            if right.fits_in_memory(1.0):
                return None  # a hash join moves the same rows, and spools and sorts none
            ours = left.spooled(Geography.LOCAL, left.key, sort=True)
            theirs = right.spooled(Geography.DUPLICATED, right.key, sort=True)
            distribution = ours.distribution
        case _:
            assert_never(geography)
    return merged(task, ours, theirs, distribution)


def sliding_window_merge_join(task: JoinTask, geography: JoinGeography) -> Candidate | None:
    """A partitioned table is joined where it lies, a few partitions at a time."""
    if not (task.keys and isinstance(geography, Colocation)):
        return None
    left, right = geography.left, geography.right
    if not (_is_partitioned(left.rows) or _is_partitioned(right.rows)):
        return None
    ours = left.hashed_on(geography.left_key, sort=True)
    theirs = right.hashed_on(geography.right_key, sort=True)
    slides = _merge_method(task, ours, theirs) is JoinMethod.SLIDING_WINDOW
    return merged(task, ours, theirs) if slides else None


def merged(
    task: JoinTask,
    left: Candidate,
    right: Candidate,
    distribution: Distribution | None = None,
    unique: bool = False,
) -> Candidate:
    """Plain, rowkey-based or sliding-window, as the two sides' partitions demand."""
    if (method := _merge_method(task, left, right)) is not JoinMethod.SLIDING_WINDOW:
        return joined(task, left, right, method, distribution, unique=unique)
    ours, theirs = _filled_partitions(left), _filled_partitions(right)
    left = replace(left, pending_cost=left.pending_cost * costs.windows(theirs))
    right = replace(right, pending_cost=right.pending_cost * costs.windows(ours))
    rows = joined(task, left, right, method, distribution, unique=unique)
    assert isinstance(rows.pending, Joining)
    contexts = min(ours, costs.WINDOW_PARTITIONS), min(theirs, costs.WINDOW_PARTITIONS)
    return replace(rows, pending=replace(rows.pending, contexts=contexts))


def _filled_partitions(rows: Candidate) -> int:
    """Of a table that is read where it lies. Without statistics on PARTITION, none seems empty."""
    source = rows.pending
    if not (isinstance(source, TableSource) and spans_partitions(source)):
        return 1
    count = len(source.partitions.numbers) if source.partitions else source.table.partition_count
    statistic = rows.estimator.facts(source.table).statistic([PARTITION])
    return min(count, statistic.histogram.distinct) if statistic else count


def _merge_method(task: JoinTask, left: Candidate, right: Candidate) -> JoinMethod:
    assert not isinstance(left.pending, Joining) and not isinstance(right.pending, Joining)
    return merge_method(left.pending, right.pending, task.keys)


def _unpartitioned(side: Side, rows: Candidate, key: HashKey) -> Candidate:
    return side.spooled(Geography.LOCAL, key, sort=True) if _is_partitioned(rows) else rows


def _is_partitioned(rows: Candidate) -> bool:
    return isinstance(rows.pending, TableSource) and spans_partitions(rows.pending)
