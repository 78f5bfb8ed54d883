"""Transitive closure: a condition on a column holds of every column that equals it.

    before  WHERE t.k = u.k AND t.k = 5
    after   WHERE t.k = u.k AND t.k = 5 AND u.k = 5

The new condition follows from the others, so the answer is the same. It lets u be filtered, or read
by an index, before the join. It also crosses into the ON of an outer, inclusion or exclusion join:

    before  FROM t LEFT JOIN u ON t.k = u.k WHERE t.k = 5
    after   FROM t LEFT JOIN u ON t.k = u.k AND u.k = 5 WHERE t.k = 5

Only rows of t with k = 5 reach the answer, and they can match only rows of u with k = 5. The new
condition must go in ON: in WHERE it would also reject the unmatched rows of t.
"""

from collections.abc import Iterator
from dataclasses import replace

from tdsim.expressions.nodes import Column, Expr, substitute
from tdsim.plan.logical import Block, OuterOrSemiJoin
from tdsim.planner.conditions import (
    Restrictions,
    equal_pairs,
    equivalence_classes,
    own_subject,
    restriction,
)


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


def derive_transitive_on_filters(block: Block) -> Block:

    def derived(join: OuterOrSemiJoin) -> Iterator[Expr]:
        for own, outer in equal_pairs(join.on):
            if own in join.input.provides and outer not in join.input.provides:
                yield from (substitute(t, {outer: own}) for t in terms.get(own_subject(outer), ()))

    if not block.outer_or_semi_joins:
        return block
    terms = Restrictions.of(block.conditions).terms
    joins = (
        replace(join, on=tuple(dict.fromkeys((*join.on, *derived(join)))))
        for join in block.outer_or_semi_joins
    )
    return replace(block, outer_or_semi_joins=tuple(joins))
