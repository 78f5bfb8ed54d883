"""Takes the terms that every arm of an OR has out of the OR.

    before  WHERE (t.k = u.k AND t.a = 1) OR (t.k = u.k AND u.b = 2)
    after   WHERE t.k = u.k AND (t.a = 1 OR u.b = 2)

AND distributes over OR, also where a value is unknown. Standing alone, t.k = u.k can be the key of
a merge or hash join. Inside the OR, it would need a product join.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tdsim.expressions.conditions import connect
from tdsim.expressions.nodes import Call, Expr, conjuncts
from tdsim.plan.logical import Block


def factor_common_terms(block: Block) -> Block:
    conditions: list[Expr] = []
    for term in block.conditions:
        if isinstance(term, Call) and term.name == "OR":
            arms = [conjuncts(arm) for arm in term.args]
            if common := [part for part in arms[0] if all(part in arm for arm in arms)]:
                rests = [[part for part in arm if part not in common] for arm in arms]
                conditions += common
                if all(rests):
                    conditions.append(disjunction(rests))
                continue
        conditions.append(term)
    same = tuple(conditions) == block.conditions
    return block if same else replace(block, conditions=tuple(conditions))


def disjunction(arms: Iterable[Sequence[Expr]]) -> Expr:
    return connect("OR", [connect("AND", arm) for arm in arms])
