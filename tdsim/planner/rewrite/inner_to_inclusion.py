"""Turns inner joins into inclusion joins, where it matters only whether a row has a match.

    before  DELETE FROM t WHERE t.g = u.g
    after   DELETE FROM t WHERE EXISTS (SELECT * FROM u WHERE t.g = u.g)

A row is deleted once, however many rows of u it matches. The inner join would make a row for each
match: 400 million, if 20,000 rows of each table share one g. The inclusion join makes no more than
t has. A table that matches once at most stays inner-joined, which leaves more plans open.

This is not in the list of rules, since a block does not say whether its duplicates matter. The
planner of a DELETE or an ABORT calls it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeAlias

from tdsim.expressions.nodes import Column, Expr, columns_of
from tdsim.plan.logical import Block, Columns, Input, JoinKind, OuterOrSemiJoin
from tdsim.planner.rewrite.rules import rewrite
from tdsim.planner.rewrite.uniqueness import matches_once

Part: TypeAlias = Input | OuterOrSemiJoin


def inner_joins_to_inclusions(block: Block, wanted: Columns) -> Block:
    """The same values of some columns, with fewer duplicates. No other column may be read."""
    if len(block.inputs) < 2 or block.grouping:
        return block
    # Rewriting comes first, so that a constant can still cross the joins.
    folded = rewrite(replace(block, outputs=()))
    changed = _with_inclusions(folded, wanted)
    return block if changed is folded else changed


def _with_inclusions(block: Block, wanted: Columns) -> Block:
    kept = _kept_parts(block, wanted)
    others = [part for part in (*block.inputs, *block.outer_or_semi_joins) if part not in kept]
    if not others:
        return block
    result = _block_of(kept, ())
    hidden = block.visible - result.visible
    result = result.where(term for term in block.conditions if term.columns.isdisjoint(hidden))
    for group in _connected(others, block.conditions):
        own = _provided(group)
        terms = [term for term in block.conditions if not term.columns.isdisjoint(own)]
        subquery = _block_of(group, terms)
        # Inside the subquery, again, only the tables that meet the outer row need their rows.
        uses = [term.columns for term in terms] + list(map(_used, subquery.outer_or_semi_joins))
        outward = frozenset[Column]().union(*(columns for columns in uses if not columns <= own))
        subquery = _with_inclusions(subquery, outward & own)
        result = result.with_join(OuterOrSemiJoin(JoinKind.SEMI, subquery, ()))
    return result


def _kept_parts(block: Block, wanted: Columns) -> list[Part]:
    """The inputs with wanted columns, or else the first, and all that these rows determine."""
    for join in reversed(block.outer_or_semi_joins):
        if join.input.provides & wanted:
            wanted |= _used(join)
    kept: list[Part] = [source for source in block.inputs if source.provides & wanted]
    kept = kept or list(block.inputs[:1])
    while True:
        hidden = block.visible - _provided(kept)
        more: list[Part] = [
            source
            for source in block.inputs
            if source not in kept
            if matches_once(source, _without(block.conditions, hidden - source.provides))
        ]
        more += [
            join
            for join in block.outer_or_semi_joins
            if join not in kept
            if _used(join).isdisjoint(hidden - join.input.provides)
        ]
        if not more:
            return [part for part in (*block.inputs, *block.outer_or_semi_joins) if part in kept]
        kept += more


def _without(terms: Iterable[Expr], columns: Columns) -> Iterator[Expr]:
    return (term for term in terms if term.columns.isdisjoint(columns))


def _connected(parts: list[Part], conditions: Iterable[Expr]) -> list[list[Part]]:
    """Groups that no condition links. Each gets a join of its own, so that none is a product."""
    groups = [[part] for part in parts]
    links: list[tuple[Columns, Part | None]] = [(term.columns, None) for term in conditions]
    links += [(_used(part), part) for part in parts if isinstance(part, OuterOrSemiJoin)]
    for columns, join in links:
        linked = [group for group in groups if join in group or columns & _provided(group)]
        if len(linked) > 1:
            merged = [part for part in parts if any(part in group for group in linked)]
            groups = [merged, *(group for group in groups if group not in linked)]
    return groups


def _used(join: OuterOrSemiJoin) -> Columns:
    return columns_of(join.on) | join.input.free


def _provided(parts: Iterable[Part]) -> Columns:
    return _block_of(list(parts), ()).visible


def _block_of(parts: list[Part], conditions: Iterable[Expr]) -> Block:
    inputs = tuple(part for part in parts if not isinstance(part, OuterOrSemiJoin))
    joins = tuple(part for part in parts if isinstance(part, OuterOrSemiJoin))
    return Block(inputs, joins, tuple(conditions))
