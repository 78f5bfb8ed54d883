"""Plans COLLECT STATISTICS.

A histogram is made from the answer to: SELECT columns, COUNT(*) FROM table GROUP BY columns.
"""

from collections.abc import Sequence

from tdsim.binder.ddl.statistics import Collection
from tdsim.catalog.tables import row_bytes
from tdsim.datatypes.types import BIGINT
from tdsim.expressions.nodes import Aggregate, Column, columns_of, unchanged
from tdsim.plan import costs
from tdsim.plan.logical import Block, Grouping, Input, Sampled, TableInput
from tdsim.plan.requests import Plan
from tdsim.plan.steps import SaveStatistics, StatisticToCollect, Step
from tdsim.planner.candidates import cheapest, readable
from tdsim.planner.dml.constraints import validation_steps
from tdsim.planner.queries import Planner


def plan_collection(planner: Planner, collection: Collection) -> Plan:
    """A full scan also gives the summary. A sample needs that first, to be scaled by."""
    targets: list[StatisticToCollect | None] = [*collection.wanted]
    if not targets or collection.wanted[0].options.sample_percent:
        targets.insert(0, None)
    steps = [step for each in targets for step in _collect(planner, collection.source, each)]
    table = collection.source.table
    doubted = [key for key in table.foreign_keys if not planner.trusts(table, key)]
    return Plan((*steps, *validation_steps(planner, table, (), doubted)))


def _collect(
    planner: Planner, table: TableInput, wanted: StatisticToCollect | None
) -> Sequence[Step]:
    values = wanted.values if wanted else ()
    keys = tuple(
        (Column(value.name if isinstance(value, Column) else f"Field_{at}", value.type), value)
        for at, value in enumerate(values, 1)
    )
    count = Column(f"Field_{len(keys) + 1}", BIGINT)
    source: Input = table
    if wanted and (percent := wanted.options.sample_percent):
        read = Block((table,), outputs=unchanged(columns_of(values)))
        source = Sampled(read, ((percent / 100,),), False, Column("SAMPLEID", BIGINT), None)
    columns = (*(key for key, _ in keys), count)
    grouping = Grouping(keys, ((count, Aggregate("COUNT", None)),))
    block = Block((source,), grouping=grouping, outputs=unchanged(columns))
    rows, spool = readable(cheapest(planner.block(block)), columns)
    # One AMP gathers the groups, and sorts them into the histogram's intervals.
    groups, width = rows.estimate.rows, row_bytes(column.type for column in columns)
    seconds = rows.reading_cost + costs.transfer(rows.busiest + groups, width) + costs.sort(groups)
    save = SaveStatistics(
        spool,
        table.table,
        wanted,
        columns,
        amp_scope=rows.amp_scope,
        estimate=rows.estimate,
        seconds=seconds,
    )
    return *rows.steps, save
