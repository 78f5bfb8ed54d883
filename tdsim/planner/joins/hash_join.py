"""Hash join: the right side becomes a hash table in each AMP's memory, so nothing is sorted.

    SELECT ... FROM sale s JOIN item i ON s.item = i.id

    RETRIEVE item into a spool, duplicated on all AMPs
    JOIN sale to that spool: each sale, as it is scanned, looks its item up

Every AMP has every item, so it finds all the matches of its own sales. Teradata calls this form,
in which a table is read where it lies, a dynamic hash join. The classical form joins two spools,
in one partition or, if the right side is too large for memory, in several.
"""

from typing import assert_never

from tdsim.plan import costs
from tdsim.plan.sources import JoinMethod, TableSource
from tdsim.plan.spools import Geography
from tdsim.planner.candidates import Candidate
from tdsim.planner.distribution import HashKey
from tdsim.planner.joins.geography import Colocation, Duplication, JoinGeography
from tdsim.planner.joins.sides import Side, joined
from tdsim.planner.joins.task import JoinTask


def hash_join(task: JoinTask, geography: JoinGeography) -> Candidate | None:
    if not task.keys:
        return None
    match geography:
        case Colocation(left, right, left_key, right_key):
            if not right.fits_in_memory(1 / task.estimator.amp_count):
                return None
            return joined(task, _spool(left, left_key), _spool(right, right_key), JoinMethod.HASH)
        case Duplication(left, right):
            if not right.fits_in_memory(1.0):
                return None
            ours, theirs = left.in_place(), right.spooled(Geography.DUPLICATED)
            is_table = isinstance(ours.pending, TableSource)
            method = JoinMethod.DYNAMIC_HASH if is_table else JoinMethod.HASH
            return joined(task, ours, theirs, method, ours.distribution)
        case _:
            assert_never(geography)


def partitioned_hash_join(task: JoinTask, geography: JoinGeography) -> Candidate | None:
    """Both sides are cut by hash into partitions, of which each pair fits in memory."""
    left, right = geography.left, geography.right
    share = 1 / task.estimator.amp_count if isinstance(geography, Colocation) else 1.0
    count = right.hash_partitions(share)
    if not (task.keys and 1 < count <= costs.MAX_HASH_PARTITIONS):
        return None
    if isinstance(geography, Colocation):
        ours = _fanned_out(left, geography.left_key, count)
        theirs = _fanned_out(right, geography.right_key, count)
        return joined(task, ours, theirs, JoinMethod.PARTITIONED_HASH)
    ours = left.spooled(Geography.LOCAL, partitions=count)
    theirs = right.spooled(Geography.DUPLICATED, partitions=count)
    return joined(task, ours, theirs, JoinMethod.PARTITIONED_HASH, ours.distribution)


def _fanned_out(side: Side, key: HashKey, count: int) -> Candidate:
    stays = side.rows.distribution.is_hashed_on(key)
    return side.spooled(Geography.LOCAL if stays else Geography.REDISTRIBUTED, key, False, count)


def _spool(side: Side, key: HashKey) -> Candidate:
    rows = side.hashed_on(key, sort=False)
    return side.spooled(Geography.LOCAL) if isinstance(rows.pending, TableSource) else rows
