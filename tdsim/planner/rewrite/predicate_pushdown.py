"""Predicate pushdown: moves a parent's conditions into a derived table that could not be folded.

    before  SELECT k FROM (SELECT k, SUM(v) AS s FROM t GROUP BY k) AS d WHERE k = 3
    after   SELECT k FROM (SELECT k FROM t GROUP BY k HAVING k = 3) AS d

To filter a block's result is the same as to make that filter its last step. The block's own
rewrites then move the condition further down. This is not in the list of rules, because the planner
applies it as it goes from a block down to each of its inputs.
"""

from collections.abc import Iterable
from dataclasses import replace

from tdsim.expressions.nodes import Column, Expr, is_random, substitute
from tdsim.plan.logical import Block
from tdsim.planner.conditions import interchangeable, own_subject, restriction


def push_down(block: Block, conditions: tuple[Expr, ...], wanted: frozenset[Column]) -> Block:
    """A derived table with its parent's conditions pushed into it and its unused outputs gone."""
    definitions = dict(block.outputs)
    pushed = tuple(substitute(term, definitions) for term in conditions)
    outputs = tuple((column, expr) for column, expr in block.outputs if column in wanted)
    if block.grouping is None:
        return replace(block, conditions=block.conditions + pushed, outputs=outputs)
    grouping = replace(block.grouping, having=block.grouping.having + pushed)
    return replace(block, grouping=grouping, outputs=outputs)


def picks_groups(term: Expr, keys: Iterable[Column]) -> bool:
    """Whether a condition keeps either all of a group's rows or none."""
    if not term.columns or not term.columns.issubset(keys) or is_random(term):
        return False
    # One group holds both 'Oak' and 'OAK '. A plain comparison treats them alike, but LENGTH(k) = 3
    # does not.
    restricted = restriction(term)
    plain = restricted and any(restricted[0] == own_subject(c) for c in term.columns)
    return bool(plain) or all(map(interchangeable, term.columns))
