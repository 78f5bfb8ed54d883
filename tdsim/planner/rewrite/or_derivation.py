"""Derives a condition on one table from an OR that spans several.

    before  WHERE (t.a = 1 AND u.b = 2) OR (t.a = 3 AND u.b = 4)
    after   the same, AND (t.a = 1 OR t.a = 3) AND (u.b = 2 OR u.b = 4)

A row that satisfies an arm satisfies that arm's terms on t, so the new conditions remove nothing
from the answer. They can be tested before the join, which the original cannot.
"""

from tdsim.expressions.nodes import is_random
from tdsim.plan.logical import Block
from tdsim.planner.conditions import implied_by_or


def derive_filters_from_or(block: Block) -> Block:
    derived = [
        implied
        for term in (block.conditions if block.inputs[1:] else ())
        for source in block.inputs
        if not term.columns <= source.provides
        if (implied := implied_by_or(term, source.provides)) and not is_random(term)
    ]
    known = set(block.conditions) if derived else set()
    return block.where(term for term in derived if term not in known)
