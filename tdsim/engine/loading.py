"""Bulk loads: rows from outside become the source of an INSERT ... SELECT."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.amps.pool import BATCH_ROWS, threads
from tdsim.amps.rows import Rows
from tdsim.binder.dml.values import whole_row
from tdsim.binder.names import Context, find_columns
from tdsim.binder.rights import require
from tdsim.binder.time_zones import as_written
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import Table, row_bytes
from tdsim.dataclass import dataclass
from tdsim.datatypes.foreign import from_foreign
from tdsim.datatypes.types import DataType
from tdsim.expressions.nodes import Column
from tdsim.plan.logical import Block, InsertRows, Merge, SpoolInput
from tdsim.plan.requests import Plan
from tdsim.plan.spools import AmpScope, Confidence, Estimate, Spool
from tdsim.planner.candidates import from_spool
from tdsim.planner.distribution import scattered
from tdsim.planner.dml.changes import plan_change
from tdsim.planner.queries import Planner
from tdsim.syntax.nodes import Name


@dataclass(frozen=True)
class Load:
    change: InsertRows | Merge
    source: SpoolInput
    values: Mapping[Column, pa.Array]
    count: int


@dataclass(frozen=True)
class TypedRows:
    """Named columns, each held as its type says."""

    columns: Sequence[tuple[str, pa.Array, DataType]]

    def __len__(self) -> int:
        return len(self.columns[0][1])

    def __getitem__(self, rows: slice) -> "TypedRows":
        return TypedRows([(name, values[rows], kind) for name, values, kind in self.columns])


def bind_load(context: Context, table: Table, data: TypedRows | pa.Table) -> Load:
    """This converts as INSERT does. A user's data comes through files/, which loses nothing."""
    if isinstance(data, pa.Table):
        each = threads().map if len(data) > BATCH_ROWS else map
        pairs = zip(data.column_names, each(from_foreign, data.columns), strict=True)
        data = TypedRows([(name, *held) for name, held in pairs])
    names = [Name(name, span=errors.Span(0, len(name))) for name, _, _ in data.columns]
    positions = find_columns(names, table.columns, table.full_name)
    for name in table.names(positions):
        require(context, Privilege.INSERT, table, None, name)
    given, values = {}, {}
    for at, (_, array, kind) in zip(positions, data.columns, strict=True):
        column = Column(table.columns[at].name, kind)
        given[at], values[column] = as_written(column, context.time_zone), array
    source = SpoolInput(frozenset(values))
    rows = Block((source,), outputs=whole_row(context, table, given))
    insert = InsertRows(table, rows, skip_duplicates=not context.ansi_mode)
    return Load(insert, source, values, len(data))


def plan_load(planner: Planner, load: Load) -> tuple[Plan, dict[Spool, Rows]]:
    """The plan, and the spool that it starts from."""
    # As in FastLoad, the rows are dealt out in blocks, and each AMP sends them on by their hash.
    amp_count, count = planner.estimator.amp_count, max(load.count, 1)
    amps = (np.arange(load.count) * amp_count // count).astype(np.int16)
    spool = Spool(AmpScope.ALL, row_bytes(column.type for column in load.values))
    dealt = scattered(amp_count)
    planner.spools[load.source] = from_spool(
        (), spool, Estimate(count, Confidence.HIGH), planner.estimator, dealt, 0
    )
    return plan_change(planner, load.change), {spool: Rows(amps, dict(load.values))}
