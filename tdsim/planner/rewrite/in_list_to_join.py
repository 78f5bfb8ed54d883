"""Turns a long IN or NOT IN list into a join to a spool of its values. Cost-based.

    before  FROM t WHERE k IN (3, 8, ... 2,000 more)
    after   FROM t, (the 2,002 values) AS v WHERE t.k = v.k

The values are all different, so the join repeats no row. A list travels whole to every AMP, and is
searched for each row. A spool is hashed, and can drive a join to an index like any other rows.
"""

from dataclasses import replace

from tdsim.datatypes.types import BIGINT, BOOLEAN, MAX_PRECISION, DataType, Kind, decimal
from tdsim.expressions.build import call
from tdsim.expressions.constant_folding import is_null_literal
from tdsim.expressions.nodes import Call, Column, Literal, is_random
from tdsim.plan import costs
from tdsim.plan.logical import Block, JoinKind, OuterOrSemiJoin, ValueList
from tdsim.planner.conditions import restriction


def long_lists_to_joins(block: Block) -> Block:
    changed = block
    for term in block.conditions:
        if not (costs.long_lists([term]) and isinstance(term, Call)) or is_random(term):
            continue
        test = term.args[0] if term.name == "NOT" else term
        found = restriction(test)
        if not (found and found[1].values and isinstance(test, Call) and test.columns):
            continue
        subject, values = test.args[0], tuple(found[1].values.values())
        if term is not test and any(map(is_null_literal, test.args)):  # it is never true
            continue
        if (kind := _type_to_hold(subject.type, values)) is None:
            continue
        column = Column("Field_1", kind, nullable=False)
        rows, equal = ValueList(frozenset([column]), values), Call("=", (subject, column), BOOLEAN)
        changed = replace(changed, conditions=tuple(t for t in changed.conditions if t is not term))
        if term is test:
            changed = changed.with_input(rows, [equal])
        else:
            changed = changed.with_join(OuterOrSemiJoin(JoinKind.ANTI, rows, (equal,)))
            changed = changed.where([call("IS NOT NULL", [subject])])
    return changed


def _type_to_hold(compared: DataType, values: tuple[Literal, ...]) -> DataType | None:
    """A type that hashes as the compared one does. A constant may be too large for that itself."""
    if compared.is_text:
        length = max(len(str(value.value)) for value in values)
        return replace(compared, kind=Kind.VARCHAR, length=max(length, compared.length))
    if compared.is_integer and all(value.type.is_integer for value in values):
        return BIGINT
    if compared.kind is Kind.DECIMAL and all(v.type.scale == compared.scale for v in values):
        return decimal(MAX_PRECISION, compared.scale)
    return compared if compared.kind is Kind.DATE else None
