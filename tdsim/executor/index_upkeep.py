"""The steps that take rows out of a join index, and adjust the totals in an aggregate one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.amps.codes import exact_codes, first_rows
from tdsim.amps.rows import Amps, Ints, distinct, rank_in_runs
from tdsim.amps.segment import Segment, amps_of
from tdsim.amps.storage import row_keys
from tdsim.catalog.tables import Table
from tdsim.executor import storing
from tdsim.executor.aggregates import negated, total
from tdsim.executor.changes import capture, computed
from tdsim.executor.context import ExecutionContext
from tdsim.expressions.nodes import Aggregate
from tdsim.plan.locks import Severity
from tdsim.plan.steps import DeleteCopies, MergeTotals


class _IndexMatches:
    """Rows sent to an index, and the stored rows that equal them in some columns."""

    def __init__(
        self,
        context: ExecutionContext,
        index: Table,
        amps: Amps,
        values: Sequence[pa.Array],
        compared: Sequence[int],
    ) -> None:
        subtable = context.storage.get(index)
        self.keys = row_keys(index, amps, values, context.amp_count)
        wanted = distinct(self.keys)
        context.row_locks.rows(index, None, wanted, Severity.WRITE)
        near = subtable.between(wanted, wanted)
        context.counters.search(subtable, amps_of(wanted), near, context.storage.blocking(index))
        columns = [pa.array(np.concatenate([self.keys, subtable.keys(near)]))]
        for at, stored in zip(compared, subtable.values(compared, near), strict=True):
            columns.append(pa.concat_arrays([values[at], stored]))
        codes, _ = exact_codes(columns, len(amps) + len(near))
        # Codes rise by first appearance, so the rows that were sent have the lowest.
        self.sent: Ints = codes[: len(amps)]
        self.count = int(self.sent.max(initial=-1)) + 1
        equal = codes[len(amps) :] < self.count
        self.positions: Ints = near[equal]
        self.stored: Ints = codes[len(amps) :][equal]


def _remove(context: ExecutionContext, index: Table, positions: Ints) -> Segment:
    old = storing.rows_at(context.storage.get(index), positions)
    storing.remove_entries(context, index, index.secondary_indexes, old)
    storing.remove_rows(context, index, positions, old)
    return old


def delete_copies(context: ExecutionContext, step: DeleteCopies) -> int:
    amps, values = computed(context, step.source, step.values)
    met = _IndexMatches(context, step.table, amps, values, range(len(values)))
    if step.every_copy:
        return len(_remove(context, step.table, met.positions))
    order = np.argsort(met.stored, kind="stable")
    codes = met.stored[order]
    doomed = met.positions[order][
        rank_in_runs(codes) < np.bincount(met.sent, minlength=met.count)[codes]
    ]
    if len(doomed) != len(amps):
        raise errors.BUG(f"{step.table.full_name} lacks rows that its tables had")
    return len(_remove(context, step.table, doomed))


def merge_totals(context: ExecutionContext, step: MergeTotals) -> int:
    index = step.table
    assert index.query is not None
    items = index.query.items
    totals = {at: item for at, item in enumerate(items) if isinstance(item, Aggregate)}
    amps, values = computed(context, step.source, step.values)
    met = _IndexMatches(
        context, index, amps, values, [at for at in range(len(items)) if at not in totals]
    )
    old = storing.rows_at(context.storage.get(index), met.positions)
    storing.remove_entries(context, index, index.secondary_indexes, old)

    groups, firsts = np.concatenate([met.sent, met.stored]), first_rows(met.sent, met.count)
    merged = [array.take(firsts) for array in values]
    lost = np.zeros(met.count, bool)
    for at, item in totals.items():
        sent, is_extreme = values[at], item.function in ("MIN", "MAX")
        if step.subtract and not is_extreme:
            sent = negated(sent, item.type)
        merging = Aggregate(item.function, step.values[at], merging=True)
        result = total(merging, pa.concat_arrays([sent, old.columns[at]]), groups, met.count)
        if step.subtract and is_extreme:
            lost |= np.asarray(pc.equal(result, merged[at]).fill_null(False))
        merged[at] = result
    for at, item in totals.items():
        if item.function == "SUM" and (count := Aggregate("COUNT", item.argument)) in items:
            emptied = merged[items.index(count)].to_numpy() == 0
            merged[at] = merged[at].take(pa.array(np.arange(met.count), mask=emptied))

    alive = merged[items.index(Aggregate("COUNT", None))].to_numpy() > 0
    rows = Segment(met.keys[firsts], met.keys[firsts], merged)
    kept = rows.take(np.flatnonzero(alive & ~lost))
    stored = storing.replace_rows(context, index, met.positions, old, kept, rows.keys)
    storing.add_entries(context, index, index.secondary_indexes, stored)
    capture(context, step.lost, rows.take(np.flatnonzero(alive & lost)))
    return met.count
