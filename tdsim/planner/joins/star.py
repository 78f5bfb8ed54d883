"""Star join: small tables are joined to each other first, though no condition links them.

    SELECT ... FROM harvest h, farm f, crop c            -- harvest has PRIMARY INDEX (farm, crop)
    WHERE h.farm = f.id AND h.crop = c.id AND f.county = 3 AND c.family = 11

    JOIN the 2 farms to the 2 crops, by a product join
    JOIN the 4 pairs to harvest, by its primary index

Neither small table gives the whole index, so alone each would have the large table scanned. Without
an index the product still saves a spool, since all the filters are applied in one pass. This file
only proposes the products. The join order costs them like any other.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

from tdsim.expressions.nodes import Expr
from tdsim.plan.logical import JoinKind
from tdsim.plan.spools import Confidence
from tdsim.planner.distribution import hash_source
from tdsim.planner.joins.task import Leaf, split_keys

_UNINDEXED_SHARE = 1e-3  # of the large table's rows, that a product may have if no index fits


def star_joins(
    leaves: Mapping[int, Leaf], conditions: Sequence[tuple[Expr, int]]
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each large table, with some small ones, smallest first. Tables are bits, as in order.py."""
    # A product multiplies any mistake, so a table whose size is a guess takes no part.
    rows = {
        bit: leaf.candidates[0].estimate.rows
        for bit, leaf in leaves.items()
        if leaf.kind is JoinKind.INNER and leaf.candidates[0].estimate.confidence > Confidence.NO
    }
    for hub, leaf in leaves.items():
        if leaf.kind is not JoinKind.INNER or not (access := leaf.access):
            continue
        partners = {
            hash_source(key.left): other
            for term, mask in conditions
            if mask & hub and (other := mask ^ hub) in rows
            for key in split_keys([term], leaf.provides, leaves[other].provides)[0]
        }
        size, stars = access.facts.size.rows, []
        for index in (
            access.table.primary_index,
            *(i.columns for i in access.table.secondary_indexes),
        ):
            columns = [c for c in access.occurrence.at(index) if c not in access.constants]
            if partners.keys() >= set(columns):
                stars.append({partners[column] for column in columns})
        smallest = sorted(set(partners.values()), key=lambda bit: (rows[bit], bit))
        while prod(rows[bit] for bit in smallest) > size * _UNINDEXED_SHARE and smallest:
            smallest.pop()
        for small in (*stars, set(smallest)):
            if len(small) > 1 and prod(rows[bit] for bit in small) < size:
                yield hub, tuple(sorted(small, key=lambda bit: (rows[bit], bit)))
