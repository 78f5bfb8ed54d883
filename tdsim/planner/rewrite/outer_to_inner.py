"""Turns an outer join into an inner join when WHERE rejects the rows that it pads with NULLs.

    before  FROM t LEFT JOIN u ON t.k = u.k WHERE u.b = 2
    after   FROM t, u WHERE t.k = u.k AND u.b = 2

The two joins differ only in the unmatched rows of t. In those u.b is NULL, so u.b = 2 is not true.
An inner join may be made in any order, and either of its sides may be duplicated.
"""

from dataclasses import replace

from tdsim.plan.logical import Block, JoinKind
from tdsim.planner.conditions import rejected_nulls
from tdsim.planner.rewrite.decorrelation import subqueries_to_joins
from tdsim.planner.rewrite.view_folding import merge_derived_tables


def outer_joins_to_inner(block: Block) -> Block:
    for join in block.outer_or_semi_joins:
        if join.kind is JoinKind.LEFT and any(
            rejected_nulls(term) & join.input.provides for term in block.conditions
        ):
            inputs, terms = (*block.inputs, join.input), join.on + block.conditions
            inner = replace(block.without_joins(join), inputs=inputs, conditions=terms)
            return outer_joins_to_inner(subqueries_to_joins(merge_derived_tables(inner)))
    return block
