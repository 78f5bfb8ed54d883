"""Tests a HAVING condition on grouping columns before the rows are grouped.

    before  SELECT k, SUM(v) FROM t GROUP BY k HAVING k > 3 AND SUM(v) > 9
    after   SELECT k, SUM(v) FROM t WHERE k > 3 GROUP BY k HAVING SUM(v) > 9

All the rows of a group have the same k. So the condition removes whole groups, and changes no total
of the groups that stay.
"""

from dataclasses import replace

from tdsim.expressions.nodes import substitute
from tdsim.plan.logical import Block
from tdsim.planner.rewrite.predicate_pushdown import picks_groups


def push_having_to_where(block: Block) -> Block:
    grouping = block.grouping
    if grouping is None or not grouping.having:
        return block
    keys = dict(grouping.keys)
    moved = tuple(substitute(t, keys) for t in grouping.having if picks_groups(t, keys))
    kept = tuple(term for term in grouping.having if not picks_groups(term, keys))
    return replace(
        block, conditions=block.conditions + moved, grouping=replace(grouping, having=kept)
    )
