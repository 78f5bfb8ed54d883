"""Transitive closure: a condition on a column holds of every column that equals it.

    before  WHERE t.k = u.k AND t.k = 5
    after   WHERE t.k = u.k AND t.k = 5 AND u.k = 5

The new condition follows from the others, so the answer is the same. It lets u be filtered, or read
by an index, before the join.
"""

from dataclasses import replace

from tdsim.expressions.nodes import Column, substitute
from tdsim.plan.logical import Block
from tdsim.planner.conditions import equivalence_classes, own_subject, restriction


def derive_transitive_filters(block: Block) -> Block:
    classes = equivalence_classes(block.conditions)
    if not classes:
        return block
    conditions = dict.fromkeys(block.conditions)
    for term in block.conditions:
        restricted = restriction(term)
        column = restricted and restricted[0][0]
        if restricted and isinstance(column, Column) and restricted[0] == own_subject(column):
            for other in classes.get(column, ()):
                conditions.setdefault(substitute(term, {column: other}))
    return replace(block, conditions=tuple(conditions))
