"""The steps that build a reference index, and keep its counts true."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.amps.reference_index import added_up, references
from tdsim.amps.rows import Amps, Ints, distinct
from tdsim.amps.segment import Segment
from tdsim.catalog.tables import ReferenceIndex, Table
from tdsim.executor import storing
from tdsim.executor.changes import capture, computed
from tdsim.executor.context import ExecutionContext
from tdsim.plan.steps import CountReferences


def count_references(context: ExecutionContext, step: CountReferences) -> int:
    """Gives the number of values that no child row had before."""
    table, index, sent = step.table, step.index, []
    for source, columns, change in step.changes:
        amps, values = computed(context, source, columns)
        sent.append(_sent(context, table, index, amps, values, np.full(len(amps), change)))
    new = _counted(context, table, index, sent)
    capture(context, step.new_values, new)
    return len(new)


def build_reference_index(context: ExecutionContext, table: Table, index: ReferenceIndex) -> int:
    rows = context.storage.get(table)
    context.counters.scan(rows, context.storage.blocking(table))
    context.rebuild(table, context.storage.create(table, index))
    amps, values = rows.amps(rows.every_position), rows.values(index.columns, rows.every_position)
    sent = _sent(context, table, index, amps, values, np.ones(len(rows), np.int64))
    _counted(context, table, index, [sent])
    return len(rows)


def _sent(
    context: ExecutionContext,
    table: Table,
    index: ReferenceIndex,
    amps: Amps,
    values: Sequence[pa.Array],
    changes: Ints,
) -> Segment:
    """Each child row sends its change of 1 or -1 to the AMP that owns its value."""
    rows, known = references(table, index, values, changes, context.amp_count)
    context.counters.send(amps[known], rows.amps, table.entry_bytes(index))
    return rows


def _counted(
    context: ExecutionContext, table: Table, index: ReferenceIndex, sent: Sequence[Segment]
) -> Segment:
    """Add changes to the stored counts. A count of 0 loses its row. Gives the rows that are new."""
    subtable = context.storage.get(table, index)
    keys = distinct(np.concatenate([rows.keys for rows in sent]))
    old = storing.rows_at(subtable, positions := subtable.between(keys, keys))
    rows, firsts = added_up(table, index, [old, *sent])
    counts = rows.columns[-1].to_numpy()
    kept = rows if counts.all() else rows.take(np.flatnonzero(counts))
    storing.replace_rows(context, table, positions, old, kept, rows.keys, index)
    if (counts < 0).any():
        raise errors.BUG(f"a reference index of {table.full_name} lacks a value")
    return rows.take(np.flatnonzero((firsts >= len(old)) & (counts > 0)))
