"""Spares a subquery, or an outer-joined table, the rows that the other side will not ask for.

    FROM part, (SELECT k, AVG(v) AS a FROM item GROUP BY k) AS d WHERE d.k = part.k AND size = 3

Only the groups of parts with size 3 can matter, so an inclusion join to those parts may go below
the SUM. That reads `part` twice, so it is one more form of the block to be costed.
"""

from dataclasses import replace

from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.nodes import Call, Expr, columns_of, is_random, unchanged
from tdsim.plan.blocks import column_for
from tdsim.plan.logical import Block, Input, JoinKind, OuterOrSemiJoin, TableInput
from tdsim.planner.conditions import equal_columns, interchangeable
from tdsim.planner.joins.methods import split_keys


def reduce_by_semijoins(block: Block) -> Block:
    if len(block.parts) < 2:
        return block
    inputs = tuple(_reduced(block, source, block.conditions) for source in block.inputs)
    outer_or_semi_joins = tuple(
        replace(a, input=_searched(block, a) or _reduced(block, a.input, a.on))
        for a in block.outer_or_semi_joins
    )
    reduced = replace(block, inputs=inputs, outer_or_semi_joins=outer_or_semi_joins)
    return block if reduced.parts == block.parts else reduced


def _searched(block: Block, join: OuterOrSemiJoin) -> Block | None:
    """Searching a NUSI duplicates the other side, which a one-way join cannot allow.

    So an inclusion join searches it first, and the one-way join is to the rows that this finds.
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
    test = OuterOrSemiJoin(JoinKind.SEMI, wanted, on)
    return Block((table,), (test,), outputs=unchanged(table.provides))


def _reduced(block: Block, source: Input, terms: tuple[Expr, ...]) -> Input:
    if not (isinstance(source, Block) and source.grouping and source.grouping.aggregates):
        return source
    keys = dict[Expr, Expr](source.grouping.keys)
    values = {column: keys[expr] for column, expr in source.outputs if expr in keys}
    for pair in filter(None, map(equal_columns, terms)):
        for own, outer in (pair, pair[::-1]):
            holder = next((i for i in block.inputs if outer in i.provides), None)
            usable = own in values and interchangeable(own) and isinstance(holder, TableInput)
            if (
                usable
                and holder
                and holder not in source.parts
                and (rows := _chosen(block, holder))
            ):
                copy = column_for(outer)
                on = (Call("=", (values[own], copy), BOOLEAN),)
                wanted = replace(rows, outputs=((copy, outer),))
                return source.attach(OuterOrSemiJoin(JoinKind.SEMI, wanted, on))
    return source


def _chosen(block: Block, table: Input) -> Block | None:
    """A table with the conditions that concern it alone, if there are any."""
    terms = [term for term in block.conditions if term.columns and term.columns <= table.provides]
    tests = tuple(
        a
        for a in block.outer_or_semi_joins
        if a.kind is JoinKind.SEMI and isinstance(a.input, TableInput)
        if columns_of(a.on) <= table.provides | a.input.provides
    )
    if any(map(is_random, (*terms, *(term for test in tests for term in test.on)))):
        return None
    return Block((table,), tests, tuple(terms)) if terms or tests else None
