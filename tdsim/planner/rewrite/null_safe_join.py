"""Finds the join key in a condition that lets NULL match NULL.

    before  FROM t JOIN u ON t.k = u.k OR (t.k IS NULL AND u.k IS NULL)
    after   FROM t JOIN u ON t.k SAME AS u.k

SAME AS is standard SQL's IS NOT DISTINCT FROM, which Teradata's SQL lacks. All NULLs have one row
hash, so it can be the key of a merge or hash join, where the OR would need a product join.

The OR is unknown where SAME AS is false, and a join takes both for no match. If every arm of an OR
makes the two values the same, but asks for more too, the key is added and the OR stays.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.build import call
from tdsim.expressions.conditions import connect
from tdsim.expressions.nodes import TRUE, Call, Expr, Literal, conjuncts, is_random
from tdsim.plan.blocks import map_conditions, null_safe_equal
from tdsim.plan.logical import Block, TableInput
from tdsim.planner.conditions import canonical


def find_null_safe_keys(block: Block) -> Block:
    return map_conditions(block, partial(_with_keys, block))


def _with_keys(block: Block, term: Expr) -> Sequence[Expr]:
    condition = _without_case(term)
    if not (isinstance(condition, Call) and condition.name == "OR") or is_random(condition):
        return [term]
    if any(isinstance(part, TableInput) and term.columns <= part.provides for part in block.parts):
        return [term]  # it joins nothing
    arms = [frozenset(map(canonical, _terms_of(arm))) for arm in condition.args]
    keys = []
    for equality in next(filter(None, map(_equalities, condition.args)), ()):
        left, right = equality.args
        equal = canonical(equality)
        both_null = {_test("IS NULL", left), _test("IS NULL", right)}
        if not all(equal in arm or both_null <= arm for arm in arms):
            continue
        only_equal = {equal, _test("IS NOT NULL", left), _test("IS NOT NULL", right)}
        if both_null in arms and any(equal in arm and arm <= only_equal for arm in arms):
            return [null_safe_equal(left, right)]
        if not all(equal in arm for arm in arms):
            keys.append(null_safe_equal(left, right))
    return [*keys, term]


def _equalities(arm: Expr) -> list[Call]:
    """Those that could be the key of a join."""
    return [
        term
        for term in conjuncts(arm)
        if isinstance(term, Call) and term.name == "="
        for left, right in [term.args]
        if left.columns and right.columns and left.columns.isdisjoint(right.columns)
    ]


def _terms_of(arm: Expr) -> Iterator[Expr]:
    """With one spelling for each test of NULL."""
    for term in conjuncts(arm):
        match term:
            case Call("IS NULL", (Call("COALESCE", values),)):
                yield from (_test("IS NULL", value) for value in values)
            case Call("IS NULL" | "IS NOT NULL" as name, (value,)):
                yield _test(name, value)
            case _:
                yield term


def _test(name: str, value: Expr) -> Expr:
    """A comparison may have converted its operand, which is then NULL just when it was before."""
    while isinstance(value, Call) and value.name in ("CAST", "CONVERT", "RELABEL"):
        value = value.args[0]
    return canonical(Call(name, (value,), BOOLEAN))


def _without_case(term: Expr) -> Expr:
    """CASE WHEN p THEN 1 WHEN q THEN 1 ELSE 0 END = 1 is true just when p OR q is. So is DECODE."""
    match term:
        case Call("=" | "<>" as name, (Call("CASE", (*arms, otherwise)), Literal() as wanted)):
            *chosen, last = (call(name, [result, wanted]) for result in (*arms[1::2], otherwise))
            if all(each == TRUE for each in chosen) and last != TRUE and isinstance(last, Literal):
                return connect("OR", arms[::2])
    return term
