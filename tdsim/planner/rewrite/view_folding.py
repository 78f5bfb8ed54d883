"""View folding: merges a view or derived table into the block that reads it.

    before  SELECT b FROM (SELECT a + 1 AS b FROM t WHERE c = 1) AS d WHERE b > 2
    after   SELECT a + 1 FROM t WHERE c = 1 AND a + 1 > 2

A block without grouping only joins, filters and computes, and those may be done in any order. Once
merged, its tables take part in the choice of a join order, and no spool is needed for it.
"""

from dataclasses import replace

from tdsim.expressions.build import strict_columns
from tdsim.expressions.conditions import refolded
from tdsim.expressions.nodes import Expr, conjuncts
from tdsim.plan.blocks import map_conditions, replaced
from tdsim.plan.logical import Block, Input, OuterOrSemiJoin, TableInput
from tdsim.planner.rewrite.grouping_elimination import eliminate_grouping


def merge_derived_tables(block: Block) -> Block:
    if not any(isinstance(part, Block) for part in block.parts):
        return block
    inputs: list[Input] = []
    joins: list[OuterOrSemiJoin] = []
    conditions: list[Expr] = []
    definitions: dict[Expr, Expr] = {}
    for source in block.inputs:
        if isinstance(source, Block) and source.grouping and not source.grouping.aggregates:
            plain = eliminate_grouping(merge_derived_tables(source))
            source = source if plain.grouping else plain
        if isinstance(source, Block) and source.grouping is None:
            inner = merge_derived_tables(source)
            inputs += inner.inputs
            joins += inner.outer_or_semi_joins
            conditions += inner.conditions
            definitions.update(inner.outputs)
        else:
            inputs.append(source)
    for join in block.outer_or_semi_joins:
        source = join.input
        if (
            isinstance(source, Block)
            and source.grouping is None
            and _is_one_table(inner := merge_derived_tables(source))
        ):
            join = OuterOrSemiJoin(join.kind, inner.inputs[0], inner.conditions + join.on)
            definitions.update(inner.outputs)
        joins.append(join)
    merged = replace(
        block,
        inputs=tuple(inputs),
        outer_or_semi_joins=tuple(joins),
        conditions=(*conditions, *block.conditions),
    )
    merged = replaced(merged, {old: new for old, new in definitions.items() if old is not new})
    if all(value.columns for value in definitions.values()):
        return merged
    # A constant that a view gives can search an index, like one that was written in its place.
    return map_conditions(merged, lambda term: conjuncts(refolded(term)))


def _is_one_table(block: Block) -> bool:
    """Whether the inner side of an outer join can be folded.

    An unmatched row gets NULL for every output. Once folded, the outputs are computed after the
    join, so each must be NULL when the table's columns are: a + 1 is, but COALESCE(a, 0) is not.
    """
    return (
        len(block.inputs) == 1
        and isinstance(block.inputs[0], TableInput)
        and not block.outer_or_semi_joins
        and all(strict_columns(expr) & block.visible for _, expr in block.outputs)
    )
