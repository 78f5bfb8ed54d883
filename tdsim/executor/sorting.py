"""ORDER BY and TOP."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil

import numpy as np
import pyarrow as pa

from tdsim.amps.codes import combine, equality_codes
from tdsim.amps.rows import Ints, Rows, rank_in_runs
from tdsim.datatypes.arrays import sort_order
from tdsim.datatypes.values import comparison_key
from tdsim.executor.context import ExecutionContext
from tdsim.executor.reading import read
from tdsim.expressions.nodes import Column, columns_of
from tdsim.plan.logical import SortKey
from tdsim.plan.steps import TakeTop


def sort(rows: Rows, order: Sequence[SortKey], columns: Sequence[Column]) -> Rows:
    """Sort each AMP's rows. Ties go by the other columns, so that no design changes the order."""
    return rows if len(rows) < 2 else rows.take(in_sorted_order(rows, order, columns))


def in_sorted_order(
    rows: Rows, order: Sequence[SortKey], columns: Sequence[Column], across_amps: bool = False
) -> Ints:
    """The rows' positions."""
    keys = [(pa.array(rows.amps * (not across_amps)), False)]
    for key in order:
        values = rows.columns[key.column]
        if values.null_count:
            keys.append((values.is_null(), key.nulls_first))
        keys.append((comparison_key(values, key.column.type), key.descending))
    keys += [(rows.columns[column], False) for column in columns]
    return sort_order([values for values, _ in keys], [descending for _, descending in keys])


def top_step(context: ExecutionContext, step: TakeTop) -> Rows:
    rows = read(context, step.source, columns_of(expr for _, expr in step.items))
    rows, columns = context.project(step.items, rows), [column for column, _ in step.items]
    count = ceil(Fraction(step.count) * len(rows) / 100) if step.percent else int(step.count)
    count = min(count, len(rows))

    def first(rows: Rows) -> Rows:
        rows = sort(rows, step.order, columns)
        amps = rows.amps.astype(np.int64)
        places = rank_in_runs(amps)
        if step.with_ties:
            keys = [equality_codes(rows.lazy[k.column], k.column.type) for k in step.order]
            places -= rank_in_runs(combine([(amps, context.amp_count), *keys], len(rows))[0])
        return rows.take(np.flatnonzero(places < count))

    context.counters.sort(rows)
    rows = context.each_batch(first, rows)
    rows = context.redistribute(rows, context.hashes((), rows))
    context.counters.sort(rows)
    return first(rows)
