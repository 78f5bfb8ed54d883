"""What a join's keys say about the partitions of a table.

    table   sale PARTITION BY RANGE_N(day BETWEEN ... EACH INTERVAL '1' MONTH)
    query   FROM sale JOIN holiday ON sale.day = holiday.day
    read    for each holiday, only the partition RANGE_N(holiday.day BETWEEN ...) of sale

Equal values are in the same partition, so the other side's row can compute where its matches lie.
Dynamic partition elimination and the rowkey-based merge join both rest on that.
"""

from collections.abc import Sequence
from dataclasses import replace

from tdsim.catalog.tables import Table
from tdsim.expressions.nodes import Column, Expr, substitute
from tdsim.plan.sources import JoinKey, JoinMethod, Match, Source, TableSource
from tdsim.plan.spools import Stored
from tdsim.planner.conditions import interchangeable


def matching_levels(
    table: Table, columns: Stored, keys: Sequence[JoinKey]
) -> tuple[Expr | None, ...]:
    """For each level, the partition in which the other side's row must find its matches."""
    if table.partitioning is None:
        return ()
    positions: dict[Expr, int] = dict(columns)
    others: dict[Column, Expr] = {}
    for key in keys:
        for own, other in ((key.left, key.right), (key.right, key.left)):
            if positions.get(own, -1) >= 0 and _can_replace(other, own):
                others[table.partitioning.columns[positions[own]]] = other
    return tuple(
        substitute(level.expr, others) if level.expr.columns <= others.keys() else None
        for level in table.partitioning.levels
    )


def _can_replace(other: Expr, own: Expr) -> bool:
    """Whether a partitioning expression is sure to treat an equal value as it does the column's.

    Text is not: 'Oak' equals 'OAK ', but an expression can tell them apart.
    """
    both_integers = own.type.is_integer and other.type.is_integer
    alike = replace(own.type, format=None) == replace(other.type, format=None)
    return isinstance(own, Column) and interchangeable(own) and (both_integers or alike)


def merge_method(left: Source, right: Source, keys: Sequence[JoinKey]) -> JoinMethod:
    """A partitioned table is in row-hash order only within each partition."""
    tables = [s for s in (left, right) if isinstance(s, TableSource) and spans_partitions(s)]
    if not tables:
        return JoinMethod.MERGE
    if len(tables) == 1:
        by_rowkey = isinstance(tables[0].lookup, Match) and tables[0].lookup.levels
        return JoinMethod.ROWKEY_MERGE if by_rowkey else JoinMethod.SLIDING_WINDOW
    first, second = tables
    assert first.table.partitioning is not None
    own = {first.table.partitioning.columns[at]: column for column, at in first.columns if at >= 0}
    ours = tuple(substitute(level.expr, own) for level in first.table.partitioning.levels)
    alike = ours == matching_levels(second.table, second.columns, keys)
    return JoinMethod.ROWKEY_MERGE if alike else JoinMethod.SLIDING_WINDOW


def spans_partitions(source: TableSource) -> bool:
    count = len(source.partitions.numbers) if source.partitions else source.table.partition_count
    return count > 1 and source.index is None
