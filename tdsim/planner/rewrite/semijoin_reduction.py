"""Semijoin reduction: spares an input the rows that the other side will not ask for. Cost-based.

    before  FROM part, (SELECT k, AVG(v) AS a FROM item GROUP BY k) AS d
            WHERE d.k = part.k AND size = 3
    after   the same, with  WHERE k IN (SELECT k FROM part WHERE size = 3)  inside d

Only the groups of parts with size 3 survive the join, so the others need not be computed. That
saves work in the SUM step, but reads part twice.
"""

from dataclasses import replace

from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.nodes import Call, Expr, columns_of, is_random, unchanged
from tdsim.plan.blocks import column_for
from tdsim.plan.logical import Block, Input, JoinKind, OuterOrSemiJoin, TableInput
from tdsim.planner.conditions import equal_pairs, interchangeable
from tdsim.planner.joins.task import split_keys


def reduce_by_semijoins(block: Block) -> Block:
    if len(block.parts) < 2:
        return block
    inputs = tuple(_below_grouping(block, source, block.conditions) for source in block.inputs)
    joins = tuple(
        replace(
            join, input=_through_nusi(block, join) or _below_grouping(block, join.input, join.on)
        )
        for join in block.outer_or_semi_joins
    )
    reduced = replace(block, inputs=inputs, outer_or_semi_joins=joins)
    return block if reduced.parts == block.parts else reduced


def _through_nusi(block: Block, join: OuterOrSemiJoin) -> Block | None:
    """The rows of an outer-joined or excluded table that the other side finds through a NUSI.

    To search a NUSI, the other side is duplicated on all AMPs. An outer or exclusion join cannot
    allow that, since every AMP would report the row as unmatched. So a separate join makes the
    search.
    """
    table = join.input
    if join.kind is JoinKind.SEMI or not (isinstance(table, TableInput) and block.inputs):
        return None
    outer = Block(block.inputs)
    outer = outer.where(term for term in block.conditions if term.columns <= outer.visible)
    keys, _ = split_keys(join.on, outer.visible, table.provides)
    equated = {key.right for key in keys if not key.exact}
    indexes = (index for index in table.table.secondary_indexes if not index.unique)
    if not any(equated.issuperset(table.at(index.hashed_columns)) for index in indexes):
        return None
    if any(map(is_random, outer.conditions)):
        return None
    copies = {key: column_for(key.left) for key in keys if not key.exact}
    wanted = replace(outer, outputs=tuple((copy, key.left) for key, copy in copies.items()))
    on = tuple(Call("=", (key.right, copy), BOOLEAN) for key, copy in copies.items())
    inclusion = OuterOrSemiJoin(JoinKind.SEMI, wanted, on)
    return Block((table,), (inclusion,), outputs=unchanged(table.provides))


def _below_grouping(block: Block, source: Input, terms: tuple[Expr, ...]) -> Input:
    """A grouped input, with only the rows whose group has a partner in a filtered table."""
    if not (isinstance(source, Block) and source.grouping and source.grouping.aggregates):
        return source
    keys = dict[Expr, Expr](source.grouping.keys)
    values = {column: keys[expr] for column, expr in source.outputs if expr in keys}
    for own, outer in equal_pairs(terms):
        holder = next((i for i in block.inputs if outer in i.provides), None)
        if not (own in values and interchangeable(own) and isinstance(holder, TableInput)):
            continue
        if holder not in source.parts and (rows := _filtered(block, holder)):
            copy = column_for(outer)
            on = (Call("=", (values[own], copy), BOOLEAN),)
            wanted = replace(rows, outputs=((copy, outer),))
            return source.with_join(OuterOrSemiJoin(JoinKind.SEMI, wanted, on))
    return source


def _filtered(block: Block, table: Input) -> Block | None:
    """A table with the conditions that concern it alone, if there are any."""
    terms = [term for term in block.conditions if term.columns and term.columns <= table.provides]
    inclusions = tuple(
        join
        for join in block.outer_or_semi_joins
        if join.kind is JoinKind.SEMI and isinstance(join.input, TableInput)
        if columns_of(join.on) <= table.provides | join.input.provides
    )
    if any(map(is_random, (*terms, *(term for inclusion in inclusions for term in inclusion.on)))):
        return None
    return Block((table,), inclusions, tuple(terms)) if terms or inclusions else None
