"""Plans COLLECT STATISTICS.

A histogram is made from the answer to: SELECT columns, COUNT(*) FROM table GROUP BY columns.
"""

from collections.abc import Sequence

from tdsim.binder.ddl.statistics import Collection
from tdsim.datatypes.types import BIGINT
from tdsim.expressions.nodes import Aggregate, Column, columns_of, unchanged
from tdsim.plan.logical import Block, Grouping, Input, Sampled, TableInput
from tdsim.plan.steps import Plan, SaveStatistics, StatisticToCollect, Step
from tdsim.planner.candidates import cheapest, readable
from tdsim.planner.queries import Planner


def plan_collection(planner: Planner, collection: Collection) -> Plan:
    """A full scan also gives the summary. A sample needs that first, to be scaled by."""
    targets: list[StatisticToCollect | None] = [*collection.wanted]
    if not targets or collection.wanted[0].options.sample_percent:
        targets.insert(0, None)
    return Plan(tuple(s for each in targets for s in _collect(planner, collection.source, each)))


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
    rows, spool = readable(planner.estimator, cheapest(planner.block(block)), columns)
    seconds = rows.cost - rows.finished_cost
    save = SaveStatistics(
        spool, table.table, wanted, columns, amp_scope=rows.amp_scope, seconds=seconds
    )
    return *rows.steps, save
