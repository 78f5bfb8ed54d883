"""The join methods. Each offers the plans that it can, and their costs decide between them."""

from collections.abc import Callable, Iterator, Sequence

from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import Candidate
from tdsim.planner.joins.geography import JoinGeography, geographies
from tdsim.planner.joins.hash_join import hash_join
from tdsim.planner.joins.index_joins import nusi_join, primary_index_join, row_id_join, usi_join
from tdsim.planner.joins.merge_join import merge_join
from tdsim.planner.joins.product_join import product_join
from tdsim.planner.joins.sides import PreparedSides, Side
from tdsim.planner.joins.task import JoinTask

# These read both sides. Each is tried under every geography.
JOIN_METHODS: tuple[Callable[[JoinTask, JoinGeography], Candidate | None], ...] = (
    merge_join,
    hash_join,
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
) -> Iterator[Candidate]:
    """Every way to join one of some plans to one of some others. `table` is the right side's."""
    for rows in lefts:
        left = Side(task, rows, True, prepared)
        for right in rights:
            for geography in geographies(left, Side(task, right, False, prepared)):
                yield from filter(None, (method(task, geography) for method in JOIN_METHODS))
        if table:
            for index_method in INDEX_JOIN_METHODS:
                yield from index_method(left, table)
