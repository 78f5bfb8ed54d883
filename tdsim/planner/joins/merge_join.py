"""Merge join: both sides are in the order of their key's row hash, and are read side by side.

    SELECT ... FROM orders o JOIN customer c ON o.customer = c.id

    RETRIEVE orders into a spool, redistributed by customer and sorted by row hash
    JOIN the spool to customer, which its primary index (id) keeps in that order already

Equal keys have equal hashes, so every match is met in one pass. It needs no memory to speak of,
but any side that is out of order must be spooled and sorted.
"""

from typing import assert_never

from tdsim.plan.steps import Geography, Joining, JoinMethod
from tdsim.planner.candidates import Candidate
from tdsim.planner.joins.geography import Colocation, Duplication, JoinGeography
from tdsim.planner.joins.sides import joined
from tdsim.planner.joins.task import JoinTask
from tdsim.planner.partitions.partition_joins import merge_method


def merge_join(task: JoinTask, geography: JoinGeography) -> Candidate | None:
    if not task.keys:
        return None
    match geography:
        case Colocation(left, right, left_key, right_key):
            ours, theirs = (
                left.hashed_on(left_key, sort=True),
                right.hashed_on(right_key, sort=True),
            )
            distribution = None
        case Duplication(left, right):
            if right.fits_in_memory(1.0):
                return None  # a hash join moves the same rows, and spools and sorts none
            ours = left.spooled(Geography.LOCAL, left.key, sort=True)
            theirs = right.spooled(Geography.DUPLICATED, right.key, sort=True)
            distribution = ours.distribution
        case _:
            assert_never(geography)
    return joined(task, ours, theirs, merge_kind(task, ours, theirs), distribution)


def merge_kind(task: JoinTask, left: Candidate, right: Candidate) -> JoinMethod:
    """Plain, rowkey-based or sliding-window, as the two sides' partitions demand."""
    assert not isinstance(left.pending, Joining) and not isinstance(right.pending, Joining)
    return merge_method(left.pending, right.pending, task.keys)
