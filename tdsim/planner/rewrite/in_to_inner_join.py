"""Turns an inclusion join into an inner join to the subquery's distinct values. Cost-based.

    before  FROM t WHERE t.k IN (SELECT k FROM u)
    after   FROM t, (SELECT DISTINCT k FROM u) AS d WHERE t.k = d.k

A row of t matches at most one distinct value, so the join repeats none. Removing the duplicates
takes a step, but the values can then drive a search of t's index, or a join index can answer the
whole query.
"""

from collections.abc import Iterable
from dataclasses import replace

from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.build import cast
from tdsim.expressions.nodes import Call, Expr
from tdsim.plan.blocks import column_for, passed_on
from tdsim.plan.logical import Block, Grouping, JoinKind
from tdsim.planner.joins.task import split_keys


def inclusions_to_inner(block: Block) -> Block:
    changed = block
    for join in block.outer_or_semi_joins:
        if join.kind is JoinKind.SEMI:
            source = join.input
            own = tuple(term for term in join.on if term.columns <= source.provides)
            joining = [term for term in join.on if not term.columns <= source.provides]
            keys, others = split_keys(joining, block.visible - source.provides, source.provides)
            if keys and not others and not any(key.exact for key in keys):
                pairs = ((key.left, key.right) for key in keys)
                values, terms = distinct_values(Block((source,), conditions=own), pairs)
                changed = changed.without_joins(join).with_input(values, terms)
    return changed


def distinct_values(
    rows: Block, pairs: Iterable[tuple[Expr, Expr]]
) -> tuple[Block, tuple[Expr, ...]]:
    """Given (outer, own) join keys: the different own values, and the terms that join to them."""
    keys, terms = [], []
    for outer, value in pairs:
        if outer.type.case_specific:  # keys must be distinct as the join compares them
            value = cast(value, replace(value.type, case_specific=True))
        keys.append((column_for(value), value))
        terms.append(Call("=", (outer, keys[-1][0]), BOOLEAN))
    grouping = Grouping(tuple(keys), ())
    return replace(rows, grouping=grouping, outputs=passed_on(grouping.keys)), tuple(terms)
