"""Removes a DISTINCT or GROUP BY whose groups have one row each.

    before  SELECT DISTINCT id, name FROM t      -- id is a unique index
    after   SELECT id, name FROM t

No two rows agree in id, so there is nothing to merge. The same holds of an aggregate join index
that is read at its own level of detail: each of its rows is already one group's totals.
"""

from dataclasses import replace

from tdsim.expressions.build import is_nullable
from tdsim.expressions.nodes import substitute
from tdsim.plan.blocks import or_zero
from tdsim.plan.logical import Block, CorrelationKey
from tdsim.planner.rewrite.uniqueness import is_unique_on


def eliminate_grouping(block: Block) -> Block:
    grouping = block.grouping
    if not (grouping and grouping.keys and all(total.merging for _, total in grouping.aggregates)):
        return block
    # The domain of dependent_join.py reads the outer query's own tables a second time. Without its
    # grouping it would be folded into a block that already has those columns.
    if any(isinstance(key, CorrelationKey) for key, _ in grouping.keys):
        return block
    if not is_unique_on(block, (expr for _, expr in grouping.keys)):
        return block
    values = dict(grouping.keys)
    for column, aggregate in grouping.aggregates:
        assert aggregate.argument is not None
        padded = aggregate.function == "COUNT" and (
            block.outer_or_semi_joins or is_nullable(aggregate.argument)
        )
        values[column] = or_zero(aggregate.argument) if padded else aggregate.argument
    outputs = tuple((column, substitute(expr, values)) for column, expr in block.outputs)
    block = block.where(substitute(term, values) for term in grouping.having)
    return replace(block, grouping=None, outputs=outputs)
