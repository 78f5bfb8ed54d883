"""Pushes joins and totals into the branches of a UNION ALL, and drops branches that give nothing.

    before  FROM (SELECT * FROM old UNION ALL SELECT * FROM new) AS d JOIN pet ON d.pet = pet.id
    after   FROM (SELECT ... FROM old JOIN pet ON ... UNION ALL SELECT ... FROM new JOIN pet ON ...)

A row's partners do not depend on which branch it came from. Inside a branch, a join can use that
table's indexes, and the union need not spool the rows that the join drops. But pet is read once for
each branch, so the two forms compete on cost. So does totalling each branch before the union.
"""

from collections.abc import Iterator
from dataclasses import replace

from tdsim.expressions.conditions import refolded
from tdsim.expressions.constant_folding import UNKNOWN
from tdsim.expressions.nodes import FALSE, columns_of, conjuncts, is_random, unchanged
from tdsim.plan.logical import Block, Input, JoinKind, Shared, SpoolInput, TableInput, Union
from tdsim.planner.conditions import Restrictions
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.joins.task import split_keys
from tdsim.planner.partitions.elimination import eliminate
from tdsim.planner.rewrite.partial_group_by import grouped_early

MAX_BRANCHES = 16  # each is planned anew


def _union_all(block: Block) -> Union | None:
    unions = (part for part in block.inputs if isinstance(part, Union) and not part.distinct)
    return next((union for union in unions if len(union.branches) <= MAX_BRANCHES), None)


def push_joins_into_union(block: Block) -> Block:
    if not (union := _union_all(block)) or any(map(is_random, block.row_expressions())):
        return block
    others = tuple(
        source
        for source in block.inputs
        if _can_be_read_again(source)
        and split_keys(block.conditions, union.provides, source.provides)[0]
    )
    inside = Block((union, *others)).visible
    inclusions = tuple(
        join
        for join in block.outer_or_semi_joins
        if join.kind is JoinKind.SEMI and _can_be_read_again(join.input)
        if split_keys(join.on, union.provides, join.input.provides)[0]
        if columns_of(join.on) <= inside | join.input.provides
    )
    if not (others or inclusions):
        return block
    rest = replace(
        block.without_joins(*inclusions),
        inputs=tuple(source for source in block.inputs if source not in (union, *others)),
        conditions=tuple(term for term in block.conditions if not term.columns <= inside),
    )
    terms = tuple(term for term in block.conditions if term.columns <= inside)
    outputs = unchanged(columns_of(rest.row_expressions()) & inside)
    branches = (Block((own, *others), inclusions, terms, None, outputs) for own in union.branches)
    return replace(rest, inputs=(replace(union, branches=tuple(branches)), *rest.inputs))


def _can_be_read_again(source: Input) -> bool:
    """Whether two readings are sure to give the same rows, as those of a SAMPLE are not."""
    if isinstance(source, Block):
        exprs = (*source.row_expressions(), *(expr for _, expr in source.outputs))
        return all(map(_can_be_read_again, source.parts)) and not any(map(is_random, exprs))
    return isinstance(source, TableInput | SpoolInput | Shared)


def totals_in_branches(block: Block, _: Estimator) -> Iterator[Block]:
    union = _union_all(block)
    if union and len(block.parts) == 1 and (form := grouped_early(block, [[union]])):
        (subtotals,) = form.inputs
        assert isinstance(subtotals, Block)
        branches = tuple(replace(subtotals, inputs=(branch,)) for branch in union.branches)
        yield replace(form, inputs=(Union(branches),))


def gives_no_rows(block: Block) -> bool:
    """Whether its conditions contradict themselves, or a table's CHECKs or partitions."""
    if block.grouping and not block.grouping.keys:
        return False  # even no rows have a total
    if any(refolded(term) in (FALSE, UNKNOWN) for term in block.conditions if not term.columns):
        return True
    asked = Restrictions.of(block.conditions).domains
    for source in block.inputs if asked else ():
        if not isinstance(source, TableInput):
            continue
        checks = (t for check in source.table.checks for t in conjuncts(check.over(source.columns)))
        allowed = Restrictions.of(checks).domains
        if any(
            (asked[subject] & allowed[subject]).closed(subject[0].type).is_empty
            for subject in asked.keys() & allowed.keys()
        ):
            return True
        own = [term for term in block.conditions if term.columns <= source.provides]
        survivors = eliminate(source, own) if source.table.partition_count else None
        if survivors and not survivors.numbers:
            return True
    return False
