"""Answers a query that asks only which partitions have rows, or how many, without reading any.

    before  SELECT PARTITION, COUNT(*) FROM sale GROUP BY 1
    after   SELECT number, SUM(rows) FROM the cylinder index of sale GROUP BY 1

An AMP's cylinder index lists its blocks in row id order, and a row id begins with the partition's
number. So it gives one entry for each partition that has rows on that AMP, with their count. The
totals are then rolled up from those entries, as they are from an aggregate join index.
"""

from dataclasses import replace

from tdsim.datatypes.types import BIGINT, INTEGER
from tdsim.expressions.build import cast
from tdsim.expressions.nodes import Column, Expr, columns_of, is_random, transform
from tdsim.plan import costs
from tdsim.plan.logical import Block, TableInput
from tdsim.plan.sources import PartitionCounts, TableSource
from tdsim.plan.spools import AmpScope, Estimate
from tdsim.planner.aggregation import group_by_sum_step
from tdsim.planner.candidates import Candidate
from tdsim.planner.distribution import scattered
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.partitions.elimination import eliminate
from tdsim.planner.rewrite.roll_ups import ROWS, rolled_up


def by_cylinder_index(
    block: Block, rows: Candidate, groups: Estimate, estimator: Estimator
) -> list[Candidate]:
    """A plan for a block's groups, if there is one. `rows` is another way to read its table."""
    source = block.parts[0] if len(block.parts) == 1 else None
    if not (isinstance(source, TableInput) and source.table.partition_count):
        return []
    table, partitioning = source.table, source.table.partitioning
    assert partitioning is not None
    names = (n for n in range(1, partitioning.depth + 1) if partitioning.row_level(n) is not None)
    levels = tuple(Column(f"PARTITION#L{number}", INTEGER, False) for number in names)
    exprs = partitioning.over(source.columns)
    numbers: dict[Expr, Expr] = {
        expr: cast(level, expr.type) for expr, level in zip(exprs, levels, strict=True)
    }
    entries = block.map_rows(lambda expr: transform(expr, numbers.get))
    used = list(entries.row_expressions())
    if not frozenset() < columns_of(used) <= {*levels} or any(map(is_random, used)):
        return []
    assert entries.grouping is not None
    count, aggregates = Column("Field_1", BIGINT, False), []
    for column, aggregate in entries.grouping.aggregates:
        if (total := rolled_up(aggregate, {ROWS: count}.get, padded=False)) is None:
            return []
        aggregates.append((column, total))

    survivors = eliminate(source, block.conditions)
    partitions = len(survivors.numbers) if survivors else table.partition_count
    amps = estimator.amp_count
    estimate = rows.estimate._replace(rows=max(min(partitions * amps, rows.estimate.rows), 1))
    scan = TableSource(
        table,
        source.alias,
        (),
        PartitionCounts(levels, count),
        conditions=entries.conditions,
        before=source.before,
        partitions=survivors,
        view=source.view,
    )
    known = rows.estimator.with_outputs(tuple(zip(levels, exprs, strict=True)), estimate.rows)
    spread = scattered(amps)
    cost = costs.cylinder_index_scan(spread.busiest(estimate.rows))
    read = Candidate((), scan, estimate, known, spread, AmpScope.ALL, 0.0, cost)
    groups = groups._replace(rows=max(min(groups.rows, partitions), 1))
    return [
        group_by_sum_step(
            read, replace(entries.grouping, aggregates=tuple(aggregates)), groups, estimator
        )
    ]
