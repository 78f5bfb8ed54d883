"""The SUM step: each AMP totals its own rows, and a global step then merges those totals."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa

from tdsim.amps.codes import combine, equality_codes, first_rows, folded_codes, group_codes
from tdsim.amps.rows import FAULT, Ints, Rows, concatenate
from tdsim.datatypes.selections import materialized
from tdsim.executor.aggregates import extreme, total
from tdsim.executor.context import ExecutionContext
from tdsim.executor.deferred_errors import DeferredErrors, faults_of, marked
from tdsim.executor.reading import read
from tdsim.expressions.nodes import Aggregate, Column, Expr, Literal, columns_of
from tdsim.plan.blocks import column_for, passed_on
from tdsim.plan.logical import CorrelationKey, Grouping
from tdsim.plan.sources import RowCounts, TableSource
from tdsim.plan.steps import Sum


def sum_step(context: ExecutionContext, step: Sum) -> Rows:
    grouping = step.grouping
    used = [*(expr for _, expr in grouping.keys), *(item for _, item in grouping.aggregates)]
    rows = read(context, step.source, columns_of(used))
    if not (isinstance(step.source, TableSource) and step.source.lookup == RowCounts()):
        for _ in grouping.distinct_arguments or [None]:
            context.counters.aggregate(rows)
    if context.deferred:
        return _with_faults(context, context.deferred, rows, step)
    return _grouped(context, rows, grouping, step.is_global)


def _with_faults(context: ExecutionContext, errors: DeferredErrors, rows: Rows, step: Sum) -> Rows:
    """A group with a marked row is marked too, and its totals are unknown."""
    keys, totals = step.grouping.keys, step.grouping.aggregates
    values = {total.argument: column_for(total.argument) for _, total in totals if total.argument}
    rows = errors.project((*keys, *((column, expr) for expr, column in values.items())), rows)
    aggregates = [(column, total.map(values.__getitem__)) for column, total in totals]
    aggregates.append((FAULT, Aggregate("MAX", FAULT)))
    grouping = replace(step.grouping, keys=passed_on(keys), aggregates=tuple(aggregates))
    groups = _grouped(context, marked(rows, faults_of(rows)), grouping, step.is_global)
    unknown = frozenset(column for column, _ in totals)
    return marked(groups, errors.changed(faults_of(groups), lambda fault: fault.unknown | unknown))


def _grouped(context: ExecutionContext, rows: Rows, grouping: Grouping, is_global: bool) -> Rows:
    if is_global:
        subtotals, grouping = _two_phases(grouping)
        rows = concatenate(
            [context.each_batch(partial(group, context, grouping=each), rows) for each in subtotals]
        )
        if subtotals[0].keys:
            key = [column for column, _ in grouping.keys]
            rows = context.redistribute(rows, context.hashes(key, rows))
        else:
            rows = context.gather(rows, _busy_amp(context, rows))
        context.counters.sort(rows)
        context.counters.aggregate(rows)
    if grouping.keys:
        return context.each_batch(lambda batch: group(context, batch, grouping), rows)
    # Without GROUP BY there is one row, even if there are none to total.
    amps = np.array([_busy_amp(context, rows)], np.int16)
    return Rows(amps, _totals(context, rows, grouping, np.zeros(len(rows), np.int64), 1))


def _busy_amp(context: ExecutionContext, rows: Rows) -> int:
    return int(rows.amps[0] if len(rows) else (context.counters.busy | context.worked).argmax())


def _two_phases(grouping: Grouping) -> tuple[list[Grouping], Grouping]:
    """The groupings that each AMP makes of its own rows, and the one that merges them all.

    A DISTINCT total cannot be merged, so its argument travels as one more grouping key. Several
    travel apart, each with NULL for the others: together they would make a row for each pair.
    """
    carried = {
        argument: Column("Distinct", argument.type) for argument in grouping.distinct_arguments
    }
    mergeable, final = [], []
    for column, item in grouping.aggregates:
        if item.distinct and item.argument is not None:
            final.append((column, replace(item, argument=carried[item.argument])))
        else:
            mergeable.append((column, item))
            final.append((column, Aggregate(item.function, column, merging=True)))
    local = []
    for own in carried or [None]:
        values = (
            (c, expr if expr is own else Literal(None, c.type)) for expr, c in carried.items()
        )
        local.append(replace(grouping, keys=(*grouping.keys, *values), aggregates=tuple(mergeable)))
        # Only the first counts the rows towards the other totals.
        mergeable = [(c, Aggregate("MIN", Literal(None, item.type))) for c, item in mergeable]
    return local, replace(grouping, keys=passed_on(grouping.keys), aggregates=tuple(final))


def group(context: ExecutionContext, rows: Rows, grouping: Grouping) -> Rows:
    """One row for each group on each AMP."""
    keys = {column: context.lazily(expr, rows) for column, expr in grouping.keys}
    coded = {
        column: folded_codes(
            values, column.type, grouping.exact or isinstance(column, CorrelationKey)
        )
        for column, values in keys.items()
    }
    first, last = (int(rows.amps[0]), int(rows.amps[-1])) if len(rows) else (0, 0)
    amps = rows.amps.astype(np.int64) - first, last - first + 1
    groups, count = group_codes([amps, *(code[:2] for code in coded.values())])
    firsts = first_rows(groups, count)
    result = Rows(rows.amps, keys).take(firsts)
    columns = dict(result.lazy)
    for column, key in keys.items():
        if coded[column][2]:  # show the lowest spelling, not whichever this design met first
            values = materialized(key)
            known = groups[np.asarray(values.is_valid())]
            columns[column] = extreme(values.drop_null(), column.type, known, count, largest=False)
    return Rows(result.amps, {**columns, **_totals(context, rows, grouping, groups, count)})


def _totals(
    context: ExecutionContext, rows: Rows, grouping: Grouping, groups: Ints, count: int
) -> Mapping[Column, pa.Array]:
    columns, arguments = {}, dict[Expr, pa.Array]()
    sizes = cache(lambda: total(Aggregate("COUNT", None), None, groups, count))
    for column, item in grouping.aggregates:
        values, members = None, groups
        if item.argument is not None:
            if item.argument not in arguments:
                arguments[item.argument] = context.evaluate(item.argument, rows)
            values = arguments[item.argument]
            if item.distinct:
                parts = [(groups, count), equality_codes(values, item.argument.type)]
                firsts = first_rows(*combine(parts, len(rows)))
                values, members = values.take(firsts), groups[firsts]
        counts = item.function == "COUNT" and not (item.merging or item.distinct)
        counts_all = counts and (values is None or not values.null_count)
        columns[column] = sizes() if counts_all else total(item, values, members, count)
    return columns
