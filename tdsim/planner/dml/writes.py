"""Planning that every write shares: bringing rows to their AMPs, and pricing the step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from tdsim.catalog.tables import Table
from tdsim.expressions.nodes import Column, Expr
from tdsim.plan import costs
from tdsim.plan.logical import Block
from tdsim.plan.steps import AmpScope, Estimate, Probe, Source, Step, TableSource
from tdsim.planner.candidates import Candidate, placed_on
from tdsim.planner.queries import Planner


class Figures(TypedDict):
    amp_scope: AmpScope
    estimate: Estimate
    seconds: float


@dataclass(frozen=True)
class Delivery:
    """Rows, ready for a step to read on the AMPs where it will write them."""

    rows: Candidate
    source: Source
    columns: tuple[Column, ...]

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.rows.steps

    @property
    def values(self) -> tuple[Expr, ...]:
        """The columns, as the reading step computes them."""
        return tuple(map(self.rows.resolve, self.columns))

    def figures(self, planner: Planner, table: Table) -> Figures:
        """What a step that writes these rows to a table and its secondary indexes will take."""
        facts, rows = planner.estimator.facts(table), self.rows
        stored = facts.size.rows / planner.estimator.amp_count
        widths = [table.row_bytes, *map(facts.entry_bytes, table.secondary_indexes)]
        places = [rows.busiest for _ in widths]
        match self.source:
            case TableSource(lookup=Probe(keys), index=None) if self.source.table is table:
                places[0] = min(rows.busiest, len(keys))  # rows with one hash lie together
        writing = sum(
            costs.seek(count, stored, width) + costs.scan(rows.busiest, width)
            for count, width in zip(places, widths, strict=True)
        )
        seconds = rows.cost - rows.finished_cost + writing
        return Figures(amp_scope=rows.amp_scope, estimate=rows.estimate, seconds=seconds)


def deliver(planner: Planner, block: Block, key: Sequence[int]) -> Delivery:
    """The cheapest way to have a block's rows on the AMPs that own some of its outputs."""
    columns = tuple(column for column, _ in block.outputs)
    hash_key = tuple(columns[at] for at in key)
    options = [
        placed_on(planner.estimator, rows, columns, hash_key) for rows in planner.block(block)
    ]
    return Delivery(*min(options, key=lambda option: option[0].cost), columns)
