"""Reads an index that has several rows where the query wants one.

    index   SELECT c.id, c.town, s.cents FROM customer c LEFT JOIN sale s ON s.buyer = c.id
    before  SELECT town FROM customer
    after   SELECT town FROM (SELECT DISTINCT id, town FROM index) AS d

The index has a customer once for each sale. Its copies agree in the customer's unique key, and two
customers never do, so DISTINCT with that key leaves each customer exactly once.

    before  SELECT town FROM customer
            WHERE EXISTS (SELECT * FROM sale WHERE buyer = id AND cents > 5)
    after   SELECT town FROM (SELECT DISTINCT id, town FROM index WHERE cents > 5) AS d

An inclusion join is an inner join without such copies. So it is matched as an inner join, and its
conditions are tested before the copies go.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tdsim.catalog.tables import IndexQuery
from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column, columns_of, is_random, substitute, unchanged
from tdsim.plan.blocks import as_block
from tdsim.plan.logical import Block, Grouping, JoinKind, OuterOrSemiJoin, TableInput
from tdsim.planner.rewrite.uniqueness import matches_once


@dataclass(frozen=True)
class Subqueries:
    """The tables of some inclusion joins, which are being matched as inner joins."""

    tables: tuple[TableInput, ...] = ()
    repeating: tuple[TableInput, ...] = ()  # those of which an outer row may meet several rows


def as_inner_joins(block: Block, query: IndexQuery) -> Iterator[tuple[Block, Subqueries]]:
    """The block with all of its subqueries on an index's tables joined in, and with each alone."""
    joins = [join for join in block.outer_or_semi_joins if _is_within(join, query)]
    if len(joins) > 1:
        yield _joined_in(block, joins)
    for join in joins:
        yield _joined_in(block, [join])


def _is_within(join: OuterOrSemiJoin, query: IndexQuery) -> bool:
    if join.kind is not JoinKind.SEMI or not isinstance(join.input, Block | TableInput):
        return False
    rows = as_block(join.input)
    return (
        0 < len(rows.inputs) < len(query.occurrences)
        and not (rows.grouping or rows.outer_or_semi_joins)
        and all(isinstance(each, TableInput) and query.reads(each.table.id) for each in rows.inputs)
        and not any(map(is_random, (*join.on, *rows.row_expressions())))
    )


def _joined_in(block: Block, joins: Sequence[OuterOrSemiJoin]) -> tuple[Block, Subqueries]:
    tables: list[TableInput] = []
    repeating: list[TableInput] = []
    for join in joins:
        rows = as_block(join.input)
        terms = (*rows.conditions, *(substitute(term, dict(rows.outputs)) for term in join.on))
        own = [table for table in rows.inputs if isinstance(table, TableInput)]
        tables += own
        repeating += own if len(own) > 1 or not matches_once(own[0], terms) else []
        block = block.where(terms)
    block = replace(block.without_joins(*joins), inputs=(*block.inputs, *tables))
    return block, Subqueries(tuple(tables), tuple(repeating))


def ignores_copies(block: Block) -> bool:
    """Whether a block's answer is the same however often a row occurs."""
    return (
        block.grouping is not None
        and all(a.distinct or a.function in ("MIN", "MAX") for _, a in block.grouping.aggregates)
        and not any(map(is_random, block.row_expressions()))
    )


def without_copies(block: Block, index: TableInput, key: Iterable[Column]) -> Block:
    """The block, reading one row of the index for each value of a key."""
    early = [t for t in block.conditions if t.columns <= index.provides and not is_random(t)]
    block = replace(block, conditions=tuple(t for t in block.conditions if t not in early))
    kept = unchanged((columns_of(block.row_expressions()) & index.provides).union(key))
    rows = Block((index,), conditions=tuple(early), grouping=Grouping(kept, ()), outputs=kept)
    return replace(block, inputs=tuple(rows if each is index else each for each in block.inputs))
