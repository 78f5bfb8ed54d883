"""Runs one step, of whatever kind."""

from typing import assert_never

import numpy as np

from tdsim.amps.rows import Rows, concatenate
from tdsim.catalog.tables import ReferenceIndex
from tdsim.datatypes.arrays import truths
from tdsim.datatypes.values import to_arrow
from tdsim.executor import changes, index_upkeep
from tdsim.executor.alter_table import rewrite_rows
from tdsim.executor.context import ExecutionContext
from tdsim.executor.doubtful_joins import doubtful_join
from tdsim.executor.fallback import require_protected_indexes, set_fallback
from tdsim.executor.grouping import group, sum_step
from tdsim.executor.identities import with_identities
from tdsim.executor.joins import join
from tdsim.executor.reading import bit_map, read
from tdsim.executor.references import build_reference_index, count_references
from tdsim.executor.rejects import log_errors
from tdsim.executor.sampling import sampling
from tdsim.executor.sorting import top_step
from tdsim.executor.statistics import save_statistics
from tdsim.executor.table_functions import apply_function
from tdsim.executor.triggers import Dispatcher
from tdsim.executor.windows import stat_function
from tdsim.expressions.nodes import Column, columns_of, unchanged
from tdsim.plan import steps
from tdsim.plan.logical import Grouping
from tdsim.plan.spools import Geography, Target
from tdsim.plan.steps import Step


def run_step(context: ExecutionContext, dispatcher: Dispatcher, step: Step) -> int | None:
    """Returns the number of rows that the step made or changed."""
    if isinstance(step, steps.WritingStep):
        require_protected_indexes(context, step.table)
    match step:
        case steps.Retrieve(source, target):
            return _deliver(context, read(context, source, _needs(target)), target)
        case steps.Join(joining, target) if context.deferred:
            rows = doubtful_join(context, context.deferred, joining, _needs(target))
            return _deliver(context, rows, target)
        case steps.Join(joining, target):
            return _deliver(context, join(context, joining, _needs(target)), target)
        case steps.Sum():
            return context.fill(step.spool, sum_step(context, step))
        case steps.TakeTop():
            return context.fill(step.spool, top_step(context, step))
        case steps.StatFunction():
            return context.fill(step.spool, stat_function(context, step))
        case steps.Sampling():
            return context.fill(step.target.spool, sampling(context, step))
        case steps.ApplyFunction():
            return context.fill(step.target.spool, apply_function(context, step))
        case steps.AbortTest(source, error):
            if len(read(context, source, frozenset())):
                raise error
        case steps.ReferenceTest(source, table, key, every_row):
            context.note_test(table, key, len(read(context, source, frozenset())) > 0, every_row)
        case steps.SpoolList(column, values, spool):
            listed = to_arrow([value.value for value in values], column.type)
            rows = Rows(np.zeros(len(values), np.int16), {column: listed})
            rows = Rows(context.bynet.address(context.hashes([column], rows)), rows.columns)
            context.counters.receive(rows := rows.in_amp_order(), spool.row_bytes)
            return context.fill(spool, rows)
        case steps.BitMap(sources, rowid, spool):
            return context.fill(spool, bit_map(context, sources, rowid))
        case steps.Merge():
            return changes.merge(context, step)
        case steps.LogErrors():
            return log_errors(context, step)
        case steps.Insert():
            return changes.insert(context, step)
        case steps.Update():
            return changes.update(context, step)
        case steps.Delete():
            return changes.delete(context, step)
        case steps.DeleteCopies():
            return index_upkeep.delete_copies(context, step)
        case steps.MergeTotals():
            return index_upkeep.merge_totals(context, step)
        case steps.RewriteRows():
            return rewrite_rows(context, step)
        case steps.CountReferences():
            return count_references(context, step)
        case steps.BuildIndex(table, ReferenceIndex() as index):
            return build_reference_index(context, table, index)
        case steps.BuildIndex():
            return changes.build_index(context, step)
        case steps.CreateSubtable(table):
            for index in table.subtables:
                context.rebuild(table, context.storage.create(table, index))
            for key in table.foreign_keys:
                context.note_test(table, key, failed=False, every_row=True)
        case steps.SetFallback():
            return set_fallback(context, step)
        case steps.DropSubtable(table, index):
            context.rebuild(table, context.storage.drop(table, index))
        case steps.SaveStatistics():
            context.warning = None  # an empty sample of a small table is no news here
            return save_statistics(context, step)
        case steps.UpdateDictionary(catalog, warning):
            context.catalog, context.warning = catalog, warning or context.warning
        case steps.Fire() | steps.When() | steps.SetValues() | steps.EndFiring():
            return dispatcher.run_step(step)
        case steps.Lock(locks, reserved_row_hash):
            for lock in locks if context.locker else ():
                assert context.locker is not None
                context.locker.lock(
                    lock._replace(target=lock.target.proxy) if reserved_row_hash else lock
                )
        case steps.EndFragment():
            pass  # whoever runs the plan asks for the rest of it
        case steps.EndTransaction():
            pass  # it is the last, and the session commits as it ends
        case _:
            assert_never(step)
    return None


def _needs(target: Target) -> frozenset[Column]:
    tests = (split.condition for split in target.splits)
    return columns_of((*target.keys, *tests, *(expr for _, expr in target.items)))


def _deliver(context: ExecutionContext, rows: Rows, target: Target) -> int:
    parts = []
    for split in target.splits:
        chosen = truths(context.for_routing(split.condition, rows))
        parts.append((rows.take(np.flatnonzero(chosen)), split.target))
        rows = rows.take(np.flatnonzero(~chosen))
        if split.target.spool is target.spool:
            context.counters.nulls_kept += len(parts[-1][0])
    return sum(_fill(context, *part) for part in ((rows, target), *parts))


def _fill(context: ExecutionContext, rows: Rows, target: Target) -> int:
    projected = context.project(target.items, rows)
    if target.numbering:
        values = with_identities(context, target.numbering, list(projected.columns.values()))
        projected = Rows(rows.amps, dict(zip(projected.columns, values, strict=True)))
    if target.geography is Geography.REDISTRIBUTED:
        hashes = context.hashes(target.keys, rows)
        projected = context.redistribute(projected, hashes, target.hash_sorted)
        context.note_hot_value(target.keys, rows, hashes, projected)
    elif target.geography is Geography.DUPLICATED:
        projected = context.duplicate(projected)
    kept = context.spools.get(target.spool) if target.append else None
    count = context.fill(target.spool, projected)
    if kept is not None:
        context.spools[target.spool] = concatenate([kept, projected])
    if target.hash_partitions > 1:
        context.counters.fan_out(projected, target.hash_partitions)
    if target.hash_sorted or target.order or target.distinct:
        context.counters.sort(context.spools[target.spool] if target.distinct else projected)
    if target.distinct:
        grouping = Grouping(unchanged(context.spools[target.spool].columns), ())
        unique = context.each_batch(
            lambda batch: group(context, batch, grouping), context.spools[target.spool]
        )
        context.spools[target.spool] = unique
        return len(unique)
    return count
