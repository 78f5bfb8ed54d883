"""Join geography: the ways to bring two sides to the same AMPs, where alone they can be joined.

For `orders.customer = customer.id`, with each table hashed on its own key, they are:

    redistribute orders by customer     customer stays where it is
    duplicate customer on every AMP     orders stays where it is

Duplicating orders is tried too, when the join order has them as the right side.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import prod, sqrt
from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind
from tdsim.plan.sources import AllRows, PartitionMatch, TableSource
from tdsim.plan.spools import AmpScope, Confidence
from tdsim.planner.candidates import Candidate
from tdsim.planner.distribution import HashKey
from tdsim.planner.joins.sides import Side
from tdsim.planner.joins.task import JoinTask, matching_key
from tdsim.planner.partitions.partition_joins import matching_levels


@dataclass(frozen=True)
class Colocation:
    """Both sides go to the AMPs that own a key. A side that is there already stays."""

    left: Side
    right: Side
    left_key: HashKey
    right_key: HashKey


@dataclass(frozen=True)
class Duplication:
    """The left side stays, and every AMP gets all of the right.

    An outer join's preserved side is always the left: copies of it would repeat its unmatched rows.
    """

    left: Side
    right: Side


JoinGeography: TypeAlias = Colocation | Duplication


def least_cost(geography: JoinGeography) -> float:
    """A lower bound for any method: making the sides ready, and a step that only reads them."""
    left, right = geography.left, geography.right
    if isinstance(geography, Duplication):
        scope = min(left.rows.amp_scope, left.rows.distribution.amp_scope)
        return left.least_cost(0.0) + right.least_cost(1.0) + costs.dispatch(scope)
    scopes = (min(s.rows.amp_scope, s.rows.distribution.amp_scope) for s in (left, right))
    is_few = left.rows.at_most_one or right.rows.at_most_one or not geography.left_key
    cost = costs.dispatch(AmpScope.ONE if is_few or min(scopes) < AmpScope.ALL else AmpScope.ALL)
    for side, key in (left, geography.left_key), (right, geography.right_key):
        stays = (
            side.nulls_stay or side.rows.distribution.is_hashed_on(key) or side.skewed_values(key)
        )
        cost += side.least_cost(0.0 if stays else 1 / left.task.estimator.amp_count)
    return cost


def geographies(left: Side, right: Side) -> Iterator[JoinGeography]:
    task, ours, theirs = left.task, left.rows.distribution, right.rows.distribution
    forward = [(key.left, key.right) for key in task.keys]
    backward = [(key.right, key.left) for key in task.keys]
    keys = [(mate, k) for k in theirs.keys if (mate := matching_key(k, backward)) is not None]
    keys += [(k, mate) for k in ours.keys if (mate := matching_key(k, forward)) is not None]
    for left_key, right_key in keys:
        if ours.is_hashed_on(left_key) and theirs.is_hashed_on(right_key):
            yield Colocation(left, right, left_key, right_key)
            return  # nothing need move
    if not keys and (task.keys or task.kind is JoinKind.FULL):
        keys = [(left.key, right.key)]
    yield from (Colocation(left, right, *pair) for pair in dict.fromkeys(keys))

    # Sending many rows to every AMP, for a few that are on one, could never be right.
    lopsided = ours.amp_scope is AmpScope.ONE and left.rows.estimate.rows < right.rows.estimate.rows
    if task.kind is JoinKind.FULL or (task.kind is JoinKind.INNER and lopsided):
        return
    yield Duplication(left, right)
    if fewer := _with_dynamic_elimination(task, left.rows, right):
        yield Duplication(replace(left, rows=fewer), right)


def _with_dynamic_elimination(task: JoinTask, left: Candidate, right: Side) -> Candidate | None:
    """The left table, read only in the partitions that the duplicated rows fall in."""
    source, duplicated = left.pending, right.rows.estimate
    if not (isinstance(source, TableSource) and source.lookup == AllRows() and task.keys):
        return None
    levels = matching_levels(source.table, source.columns, task.keys)
    drops_unmatched = task.kind in (JoinKind.INNER, JoinKind.SEMI)
    if source.index or left.computed or not (drops_unmatched and any(levels)):
        return None
    assert source.table.partitioning is not None
    pairs = zip(source.table.partitioning.levels, levels, strict=True)
    scattered = duplicated.rows / prod(level.count for level, expr in pairs if expr)
    # A few of the keys, such as the days of a month, are taken to lie fairly close together.
    keys = task.estimator.distinct([key.left for key in task.keys])
    share = min(scattered, sqrt(duplicated.rows / (keys.values if keys else left.estimate.rows)))
    if duplicated.confidence is Confidence.NO:  # it is filtered, by no one knows how much
        share = min(share, 0.5)
    if share >= 0.9 or not right.fits_in_memory(1.0):
        return None
    start = costs.ANY_BLOCK
    return replace(
        left,
        pending=replace(source, lookup=PartitionMatch(levels)),
        estimate=left.estimate._replace(rows=max(left.estimate.rows * share, 1)),
        pending_cost=start + (left.pending_cost - start) * share,
    )
