"""The lists of rewrites. A new rule is one file in this folder, and one line in a list.

Four rewrites are in no list, since they need to know more than the block. planner/queries.py calls
join elimination, grouping elimination and predicate pushdown. The planner of a DELETE or an ABORT
turns inner joins into inclusion joins.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tdsim.expressions.nodes import is_random
from tdsim.plan.logical import Block
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.rewrite.decorrelation import subqueries_to_joins
from tdsim.planner.rewrite.distinct_values_first import distinct_values_first
from tdsim.planner.rewrite.having_to_where import push_having_to_where
from tdsim.planner.rewrite.in_list_to_join import long_lists_to_joins
from tdsim.planner.rewrite.in_to_inner_join import inclusions_to_inner
from tdsim.planner.rewrite.null_safe_join import find_null_safe_keys
from tdsim.planner.rewrite.or_derivation import derive_filters_from_or
from tdsim.planner.rewrite.or_factoring import factor_common_terms
from tdsim.planner.rewrite.outer_to_inner import outer_joins_to_inner
from tdsim.planner.rewrite.partial_group_by import partial_groupings
from tdsim.planner.rewrite.semijoin_reduction import reduce_by_semijoins
from tdsim.planner.rewrite.transitive_closure import (
    derive_transitive_filters,
    derive_transitive_on_filters,
)
from tdsim.planner.rewrite.union_all import push_joins_into_union, totals_in_branches
from tdsim.planner.rewrite.view_folding import merge_derived_tables


class Rule(NamedTuple):
    """A rewrite gives a block with the same answer, or the block itself if it does not apply."""

    name: str
    apply: Callable[[Block], Block]


# These never make a plan worse, so they are applied without costing, in this order.
RULES = (
    Rule("HAVING to WHERE", push_having_to_where),
    Rule("view folding", merge_derived_tables),
    Rule("subqueries to joins", subqueries_to_joins),
    Rule("factoring of OR", factor_common_terms),
    Rule("null-safe join keys", find_null_safe_keys),
    Rule("outer join to inner join", outer_joins_to_inner),
    Rule("filters derived from OR", derive_filters_from_or),
    Rule("transitive closure", derive_transitive_filters),
    Rule("transitive closure into ON", derive_transitive_on_filters),
)

# Each of these gives another form of the block. The planner costs every form, and keeps the best.
COST_BASED_RULES = (
    Rule("IN to inner join", inclusions_to_inner),
    Rule("semijoin reduction", reduce_by_semijoins),
    Rule("long IN list to join", long_lists_to_joins),
    Rule("joins pushed into UNION ALL", push_joins_into_union),
)

# These are tried on the block as written, and on its cheapest form, which may read join indexes.
# They are told what is known of the columns, and may give several forms or none.
GROUPING_RULES: dict[str, Callable[[Block, Estimator], Iterator[Block]]] = {
    "partial GROUP BY": partial_groupings,
    "totals pushed into UNION ALL": totals_in_branches,
    "DISTINCT values grouped first": distinct_values_first,
}


def rewrite(block: Block) -> Block:
    for rule in RULES:
        block = rule.apply(block)
    return block


def alternatives(block: Block) -> dict[str, Block]:
    """The other forms of a rewritten block, by the name of their rule."""
    forms = {rule.name: rule.apply(block) for rule in COST_BASED_RULES}
    return {name: rewrite(form) for name, form in forms.items() if form is not block}


def early_groupings(block: Block, known: Estimator) -> Iterator[tuple[str, Block]]:
    """A value that is drawn at random for each row cannot be drawn once for a subtotal."""
    if block.grouping and not any(map(is_random, block.row_expressions())):
        for name, rule in GROUPING_RULES.items():
            yield from ((name, form) for form in rule(block, known))
