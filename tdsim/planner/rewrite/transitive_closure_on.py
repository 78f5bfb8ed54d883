"""Transitive closure from WHERE into the ON clause of an outer, inclusion or exclusion join.

    before  FROM t LEFT JOIN u ON t.k = u.k WHERE t.k = 5
    after   FROM t LEFT JOIN u ON t.k = u.k AND u.k = 5 WHERE t.k = 5

Only rows of t with k = 5 reach the answer, and they can match only rows of u with k = 5. The new
condition must go in ON: in WHERE it would also reject the unmatched rows of t.
"""

from collections.abc import Iterator
from dataclasses import replace

from tdsim.expressions.nodes import Expr, substitute
from tdsim.plan.logical import Block, OuterOrSemiJoin
from tdsim.planner.conditions import Restrictions, equal_columns, own_subject


def derive_transitive_on_filters(block: Block) -> Block:

    def derived(join: OuterOrSemiJoin) -> Iterator[Expr]:
        for pair in filter(None, map(equal_columns, join.on)):
            for own, outer in (pair, pair[::-1]):
                if own in join.input.provides and outer not in join.input.provides:
                    yield from (
                        substitute(t, {outer: own}) for t in terms.get(own_subject(outer), ())
                    )

    if not block.outer_or_semi_joins:
        return block
    terms = Restrictions.of(block.conditions).terms
    joins = (
        replace(join, on=tuple(dict.fromkeys((*join.on, *derived(join)))))
        for join in block.outer_or_semi_joins
    )
    return replace(block, outer_or_semi_joins=tuple(joins))
