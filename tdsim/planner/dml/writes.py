"""Brings rows to the AMPs where a step will write them."""

from collections.abc import Sequence

from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column, Expr, transform, unchanged
from tdsim.plan.logical import Block, RowPlacement
from tdsim.plan.sources import Source
from tdsim.plan.spools import Geography
from tdsim.plan.steps import Step
from tdsim.planner.candidates import Candidate, cheapest, placed_on, spooled
from tdsim.planner.queries import Planner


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


def deliver(planner: Planner, block: Block, key: Sequence[int]) -> Delivery:
    """The cheapest way to have a block's rows on the AMPs that own some of its outputs."""
    columns = block.columns
    hash_key = tuple(columns[at] for at in key)
    options = [placed_on(rows, columns, hash_key) for rows in planner.block(block)]
    return Delivery(*min(options, key=lambda option: option[0].cost), columns)


def deliver_as_asked(planner: Planner, block: Block, placement: RowPlacement) -> Delivery:
    """By way of a spool that HASH BY redistributes, and LOCAL ORDER BY sorts on each AMP."""
    columns = block.columns
    row = dict[Expr, Expr](zip(placement.row, columns, strict=True))
    keys = tuple((column, transform(expr, row.get)) for column, expr in placement.keys)
    geography = Geography.REDISTRIBUTED if placement.hash_by else Geography.LOCAL
    kept = (*columns, *dict.fromkeys(key.column for key in placement.order))
    rows = cheapest(
        spooled(rows, kept, geography, placement.hash_by, order=placement.order)
        for rows in planner.block(Block((block,), outputs=unchanged(columns) + keys))
    )
    return Delivery(*placed_on(rows, columns, ()), columns)
