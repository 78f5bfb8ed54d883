"""Bulk loads: a user's Arrow table becomes the source of an INSERT ... SELECT."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.amps.pool import BATCH_ROWS, threads
from tdsim.amps.rows import Rows
from tdsim.binder.dml.changes import whole_row
from tdsim.binder.names import Context, find_columns
from tdsim.catalog.tables import ColumnDefinition, Table, row_bytes
from tdsim.datatypes.foreign import from_foreign
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import comparison_key
from tdsim.expressions.nodes import Column
from tdsim.plan.logical import Block, InsertRows, SpoolInput
from tdsim.plan.steps import AmpScope, Confidence, Estimate, Plan, Spool
from tdsim.planner.candidates import from_spool
from tdsim.planner.distribution import Distribution
from tdsim.planner.dml.changes import plan_change
from tdsim.planner.queries import Planner
from tdsim.syntax.nodes import Name


@dataclass(frozen=True)
class Load:
    insert: InsertRows
    source: SpoolInput
    values: Mapping[Column, pa.Array]
    count: int


def bind_load(context: Context, table: Table, data: pa.Table) -> Load:
    names = [Name(name, span=errors.Span(0, len(name))) for name in data.column_names]
    positions = find_columns(names, table.columns, table.full_name)
    given, values = {}, {}
    each = threads().map if data.num_rows > BATCH_ROWS else map
    for at, (array, kind) in zip(positions, each(from_foreign, data.columns), strict=True):
        _require_fit(array, kind, table.columns[at])
        given[at] = Column(table.columns[at].name, kind)
        values[given[at]] = array
    source = SpoolInput(frozenset(values))
    insert = InsertRows(table, Block((source,), outputs=whole_row(context, table, given)))
    return Load(insert, source, values, data.num_rows)


def plan_load(planner: Planner, load: Load) -> tuple[Plan, dict[Spool, Rows]]:
    """The plan, and the spool that it starts from."""
    # As in FastLoad, the rows are dealt out in blocks, and each AMP sends them on by their hash.
    amp_count, count = planner.estimator.amp_count, max(load.count, 1)
    amps = (np.arange(load.count) * amp_count // count).astype(np.int16)
    spool = Spool(AmpScope.ALL, row_bytes(column.type for column in load.values))
    dealt = Distribution((), AmpScope.ALL, 1 / amp_count)
    planner.spools[load.source] = from_spool((), spool, Estimate(count, Confidence.HIGH), dealt, 0)
    return plan_change(planner, load.insert), {spool: Rows(amps, dict(load.values))}


def _require_fit(array: pa.Array, kind: DataType, column: ColumnDefinition) -> None:
    """INSERT cuts long text silently, as Teradata does. A load must lose nothing."""
    if kind.is_text and column.type.is_text and kind.length > column.type.length:
        lengths = pc.utf8_length(comparison_key(array, kind, case_specific=True))
        row = pc.index(pc.greater(lengths, column.type.length), True).as_py()
        if row >= 0:
            raise errors.TEXT_TOO_LONG(
                hint=f"Row {row + 1} does not fit in {column.name} {column.type}."
            )
