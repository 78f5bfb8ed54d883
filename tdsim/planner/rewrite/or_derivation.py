"""Derives a condition on one table from an OR that spans several.

    before  WHERE (t.a = 1 AND u.b = 2) OR (t.a = 3 AND u.b = 4)
    after   the same, AND (t.a = 1 OR t.a = 3) AND (u.b = 2 OR u.b = 4)

A row that satisfies an arm satisfies that arm's terms on t, so the new conditions remove nothing
from the answer. They can be tested before the join, which the original cannot.
"""

from tdsim.expressions.nodes import Call, conjuncts, is_random
from tdsim.plan.logical import Block
from tdsim.planner.conditions import restriction
from tdsim.planner.rewrite.or_factoring import disjunction


def derive_filters_from_or(block: Block) -> Block:
    derived = []
    for term in block.conditions if block.inputs[1:] else ():
        if isinstance(term, Call) and term.name == "OR" and not is_random(term):
            for source in block.inputs:
                arms = [
                    [t for t in conjuncts(arm) if t.columns <= source.provides and restriction(t)]
                    for arm in term.args
                ]
                if all(arms) and not term.columns <= source.provides:
                    derived.append(disjunction(arms))
    known = set(block.conditions) if derived else set()
    return block.where(term for term in derived if term not in known)
