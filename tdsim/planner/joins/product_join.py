"""Product join: every row of one side is tested against every row of the other.

    SELECT ... FROM sale s JOIN band b ON s.cents BETWEEN b.low AND b.high

    RETRIEVE band into a spool, duplicated on all AMPs
    JOIN sale to that spool, testing each pair

Without an equality there is nothing to hash on, so each pair must meet on some AMP. It is the only
method that serves such a join, and is not offered for any other.
"""

from typing import assert_never

from tdsim.plan.sources import JoinMethod
from tdsim.plan.spools import Geography
from tdsim.planner.candidates import Candidate
from tdsim.planner.joins.geography import Colocation, Duplication, JoinGeography
from tdsim.planner.joins.sides import joined
from tdsim.planner.joins.task import JoinTask


def product_join(task: JoinTask, geography: JoinGeography) -> Candidate | None:
    if task.keys:
        return None
    match geography:
        case Colocation(left, right, left_key, right_key):  # the empty key: all on one AMP
            ours, theirs = left.hashed_on(left_key, False), right.hashed_on(right_key, False)
            return joined(task, ours, theirs, JoinMethod.PRODUCT)
        case Duplication(left, right):
            ours, theirs = left.in_place(), right.spooled(Geography.DUPLICATED)
            return joined(task, ours, theirs, JoinMethod.PRODUCT, ours.distribution)
        case _:
            assert_never(geography)
