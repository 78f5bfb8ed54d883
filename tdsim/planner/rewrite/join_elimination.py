"""Join elimination: removes a join that neither loses rows nor repeats them, if nothing uses it.

    before  SELECT t.a FROM t LEFT JOIN u ON t.k = u.id      -- u.id is unique
    after   SELECT t.a FROM t

An outer join keeps every row of t, and a unique key matches each at most once.

    before  SELECT t.a FROM t, u WHERE t.k = u.id            -- t.k REFERENCES u (id)
    after   SELECT t.a FROM t WHERE t.k IS NOT NULL

The foreign key promises each row of t exactly one parent, unless its k is NULL.
"""

from dataclasses import replace
from itertools import permutations

from tdsim.catalog.tables import ForeignKey
from tdsim.expressions.build import call, cast
from tdsim.expressions.nodes import columns_of, substitute
from tdsim.plan.logical import Block, JoinKind, TableInput
from tdsim.planner.conditions import interchangeable
from tdsim.planner.rewrite.uniqueness import Trust, matches_once, reference_terms


def eliminate_joins(block: Block, trusts: Trust) -> Block:
    for join in block.outer_or_semi_joins:
        if join.kind is JoinKind.LEFT and matches_once(join.input, join.on):
            rest = block.without_joins(join)
            if columns_of(rest.row_expressions()).isdisjoint(join.input.provides):
                return eliminate_joins(rest, trusts)
    tables = [source for source in block.inputs if isinstance(source, TableInput)]
    if any(source.table.foreign_keys for source in tables):
        for child, parent in permutations(tables, 2):
            for key in child.table.foreign_keys:
                without = _without_parent(block, key, child, parent)
                if without and trusts(child.table, key):
                    return eliminate_joins(without, trusts)
    return block


def _without_parent(
    block: Block, key: ForeignKey, child: TableInput, parent: TableInput
) -> Block | None:
    if not (links := reference_terms(key, child, parent, block.conditions)):
        return None
    own = child.at(key.columns)
    known = [call("IS NOT NULL", [column]) for column in own if column.nullable]
    pairs = zip(parent.at(key.parent_columns), own, strict=True)
    same = {theirs: cast(ours, theirs.type) for theirs, ours in pairs if interchangeable(theirs)}
    rest = replace(
        block,
        inputs=tuple(source for source in block.inputs if source is not parent),
        conditions=(*known, *(term for term in block.conditions if term not in links)),
    ).map_rows(lambda expr: substitute(expr, same))
    return rest if columns_of(rest.row_expressions()).isdisjoint(parent.provides) else None
