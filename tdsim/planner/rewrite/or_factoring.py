"""Takes the terms that every arm of an OR has out of the OR.

    before  WHERE (t.k = u.k AND t.a = 1) OR (t.k = u.k AND u.b = 2)
    after   WHERE t.k = u.k AND (t.a = 1 OR u.b = 2)

AND distributes over OR, also where a value is unknown. Standing alone, t.k = u.k can be the key of
a merge or hash join. Inside the OR, it would need a product join.
"""

from collections.abc import Sequence

from tdsim.expressions.nodes import Call, Expr, conjuncts
from tdsim.plan.blocks import map_conditions
from tdsim.plan.logical import Block
from tdsim.planner.conditions import canonical, disjunction


def factor_common_terms(block: Block) -> Block:
    return map_conditions(block, _factored)


def _factored(term: Expr) -> Sequence[Expr]:
    if not (isinstance(term, Call) and term.name == "OR"):
        return [term]
    arms = [{canonical(part): part for part in conjuncts(arm)} for arm in term.args]
    common = {key: part for key, part in arms[0].items() if all(key in arm for arm in arms)}
    if not common:
        return [term]
    rests = [[part for key, part in arm.items() if key not in common] for arm in arms]
    # An arm with nothing left is true, and so is the whole OR.
    return [*common.values(), disjunction(rests)] if all(rests) else [*common.values()]
