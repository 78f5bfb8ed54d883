"""The join methods. Each offers the plans that it can, and their costs decide between them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import inf

from tdsim.plan.logical import JoinKind
from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import Candidate
from tdsim.planner.joins.geography import JoinGeography, geographies, least_cost
from tdsim.planner.joins.hash_join import hash_join, partitioned_hash_join
from tdsim.planner.joins.index_joins import nusi_join, primary_index_join, row_id_join, usi_join
from tdsim.planner.joins.merge_join import merge_join, sliding_window_merge_join
from tdsim.planner.joins.product_join import product_join
from tdsim.planner.joins.sides import PreparedSides, Side
from tdsim.planner.joins.skew import split_join
from tdsim.planner.joins.task import JoinTask

# These read both sides. Each is tried under every geography.
JOIN_METHODS: tuple[Callable[[JoinTask, JoinGeography], Candidate | None], ...] = (
    merge_join,
    sliding_window_merge_join,
    hash_join,
    partitioned_hash_join,
    split_join,
    product_join,
)

# These search a table for the left side's keys. The index decides the geography.
INDEX_JOIN_METHODS: tuple[Callable[[Side, TableAccess], Iterator[Candidate]], ...] = (
    row_id_join,
    primary_index_join,
    usi_join,
    nusi_join,
)


def join_candidates(
    task: JoinTask,
    lefts: Sequence[Candidate],
    rights: Sequence[Candidate],
    table: TableAccess | None,
    prepared: PreparedSides,
    limit: float = inf,
    margin: float = inf,
) -> Iterator[Candidate]:
    """The ways to join one of some plans to one of some others, less those sure to be too dear.

    That is over the limit, or over the cheapest so far by the margin. `table` is the right side's.
    """
    right_sides = _sides(task, rights, False, prepared)
    for left in _sides(task, lefts, True, prepared):
        for right in right_sides:
            for geography in geographies(left, right):
                if least_cost(geography) <= limit:
                    for found in filter(None, (join(task, geography) for join in JOIN_METHODS)):
                        limit = min(limit, found.cost + margin)
                        yield found
        if table and left.rows.cost <= limit:
            for index_method in INDEX_JOIN_METHODS:
                yield from index_method(left, table)


def _sides(
    task: JoinTask, plans: Sequence[Candidate], is_left: bool, prepared: PreparedSides
) -> list[Side]:
    """A side with many NULL keys is tried twice: with them redistributed, and left in place."""
    sides = [Side(task, rows, is_left, prepared) for rows in plans]
    if task.kind is JoinKind.INNER:
        return sides
    return sides + [replace(s, nulls_stay=True) for s in sides if any(map(s.null_share, s.key))]
