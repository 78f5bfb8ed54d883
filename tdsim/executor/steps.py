"""Runs a plan, one step after another."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import assert_never

import numpy as np

from tdsim import errors
from tdsim.amps.rows import Rows, concatenate
from tdsim.amps.storage import Storage
from tdsim.catalog.dictionary import Catalog
from tdsim.executor import changes, index_upkeep, storing
from tdsim.executor.alter_table import rewrite_rows
from tdsim.executor.context import ExecutionContext
from tdsim.executor.counters import StepCounters
from tdsim.executor.fallback import require_protected_indexes, set_fallback
from tdsim.executor.grouping import group, sum_step
from tdsim.executor.identities import numbered
from tdsim.executor.joins import join
from tdsim.executor.postponement import postponed
from tdsim.executor.profile import MergeCounts, Profile, StepProfile
from tdsim.executor.reading import bit_map, read
from tdsim.executor.recursion import RecursionRounds
from tdsim.executor.sampling import sampling
from tdsim.executor.sorting import sort, top_step
from tdsim.executor.spool_guard import SpoolGuard
from tdsim.executor.statistics import save_statistics
from tdsim.executor.triggers import Dispatcher
from tdsim.executor.windows import stat_function
from tdsim.expressions.nodes import Column, columns_of, unchanged
from tdsim.plan import steps
from tdsim.plan.logical import Grouping
from tdsim.plan.steps import Geography, Plan, Spool, Step, Target


@dataclass(frozen=True)
class Outcome:
    catalog: Catalog
    storage: Storage
    answer: Rows | None
    count: int
    profile: Profile
    counts: MergeCounts | None
    warning: str | None


def run_plan(
    plan: Plan,
    catalog: Catalog,
    storage: Storage,
    spools: Mapping[Spool, Rows] | None = None,
    spool_guard: SpoolGuard | None = None,
) -> Outcome:
    """The catalog and storage given are left as they were, so a failure changes nothing."""
    spool_guard = spool_guard or SpoolGuard(storage.amp_count, storage.down)
    context, last_uses = ExecutionContext(catalog, storage, spool_guard), plan.last_uses()
    context.spools.update(spools or {})
    counters = {step: StepCounters(context.amp_count, storage.down) for step in plan.steps}
    made: dict[Step, int] = {}
    changed: dict[Step, Step] = {}
    rounds: dict[Step, RecursionRounds] = defaultdict(RecursionRounds)
    dispatcher, at = Dispatcher(context, plan.steps), 0
    while at < len(plan.steps):
        step, at = plan.steps[at], at + 1
        context.start_step(counters[step])
        spool_guard.start(step, counters[step])
        dispatcher.before(step)
        try:
            rows = _run_step(context, dispatcher, changed.get(step, step))
        except errors.DataError:
            if not (later := postponed(plan.steps[at - 1 :], changed)):
                raise
            changed, at = changed | later, at - 1
            continue
        _settle(context, step)
        if isinstance(step, steps.Repeat) and not rows and step in rounds:
            rounds.pop(step).end(context, step)
        spool_guard.finish(context.spools, rows)
        if rows is not None:
            made[step] = made.get(step, 0) + rows
        if isinstance(step, steps.Repeat) and rows:
            first = plan.steps.index(step.back_to)
            rounds[step].note(
                context, step, {each: counters[each] for each in plan.steps[first:at]}
            )
            at = first
            continue
        for spool in step.spools_read():
            if last_uses[spool] is step:
                context.spools.pop(spool, None)
        at = dispatcher.after(step, at)
    profiles = [_profile(step, made.get(step), counters[step]) for step in plan.steps]
    count = made.get(plan.counted) if plan.counted else 0
    if plan.merged:
        context.merged = MergeCounts(*(made[step] if step else 0 for step in plan.merged))
        count = sum(context.merged)
    elif not isinstance(plan.counted, steps.Merge):
        context.merged = None  # any MERGE was a trigger's
    answer = _returned(context, plan.answer) if plan.answer else None
    profile = Profile(
        int(np.count_nonzero(context.worked)),
        sum(step.rows_read for step in profiles),
        sum(step.rows_moved for step in profiles),
        tuple(profiles),
    )
    count = count if answer is None else len(answer)
    return Outcome(
        context.catalog,
        context.storage,
        answer,
        count or 0,
        profile,
        context.merged,
        context.warning,
    )


def _settle(context: ExecutionContext, step: Step) -> None:
    if step.seconds:
        context.counters.dispatch(step.amp_scope)
    context.counters.hand_over()
    context.worked |= context.counters.busy


def _profile(step: Step, rows: int | None, counters: StepCounters) -> StepProfile:
    estimated = round(step.estimate.rows) if step.estimate else None
    amps, read = int(np.count_nonzero(counters.busy)), int(counters.read.sum())
    return StepProfile(estimated, rows, amps, read, counters.bynet.rows_moved, counters)


def _run_step(context: ExecutionContext, dispatcher: Dispatcher, step: Step) -> int | None:
    """Returns the number of rows that the step made or changed."""
    if isinstance(step, steps.WritingStep):
        require_protected_indexes(context, step.table)
    match step:
        case steps.Retrieve(source, target):
            return _deliver(context, read(context, source, _needs(target)), target)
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
        case steps.AbortTest(source, error):
            if len(read(context, source, frozenset())):
                raise error
        case steps.ReferenceTest(source, table, key, every_row):
            earlier = 0 if every_row else context.storage.key_faults.get((table.id, key), 1)
            faults = earlier + bool(len(read(context, source, frozenset())))
            context.storage = context.storage.with_key_faults(table, key, faults)
        case steps.BitMap(sources, rowid, spool):
            return context.fill(spool, bit_map(context, sources, rowid))
        case steps.Merge():
            return changes.merge(context, step)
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
        case steps.BuildIndex():
            return changes.build_index(context, step)
        case steps.CreateSubtable(table):
            for index in (None, *table.secondary_indexes):
                storing.create(context, table, index)
            for key in table.foreign_keys:
                context.storage = context.storage.with_key_faults(table, key, 0)
        case steps.SetFallback():
            return set_fallback(context, step)
        case steps.DropSubtable(table, index):
            context.storage = context.storage.drop(table, index)
        case steps.SaveStatistics():
            return save_statistics(context, step)
        case steps.UpdateDictionary(catalog, warning):
            context.catalog, context.warning = catalog, warning or context.warning
        case steps.Fire() | steps.When() | steps.SetValues() | steps.EndFiring():
            return dispatcher.run_step(step)
        case steps.Lock() | steps.EndTransaction():
            pass
        case _:
            assert_never(step)
    return None


def _needs(target: Target) -> frozenset[Column]:
    return columns_of((*target.keys, *(expr for _, expr in target.items)))


def _deliver(context: ExecutionContext, rows: Rows, target: Target) -> int:
    projected = context.project(target.items, rows)
    if target.numbering:
        values = numbered(context, target.numbering, list(projected.columns.values()))
        projected = Rows(rows.amps, dict(zip(projected.columns, values, strict=True)))
    if target.geography is Geography.REDISTRIBUTED:
        hashes = context.hashes(target.keys, rows)
        projected = context.redistribute(projected, hashes, target.hash_sorted)
    elif target.geography is Geography.DUPLICATED:
        projected = context.duplicate(projected)
    kept = context.spools.get(target.spool) if target.append else None
    count = context.fill(target.spool, projected)
    if kept is not None:
        context.spools[target.spool] = concatenate([kept, projected])
    if target.hash_sorted or target.order or target.distinct:
        context.counters.sort(context.spools[target.spool] if target.distinct else projected)
    if target.distinct:
        grouping = Grouping(unchanged(projected.columns), ())
        unique = context.each_batch(
            lambda batch: group(context, batch, grouping), context.spools[target.spool]
        )
        context.spools[target.spool] = unique
        return len(unique)
    return count


def _returned(context: ExecutionContext, answer: Target) -> Rows:
    """The AMPs' sorts and the BYNET's merge of them give the same order as this one sort."""
    rows = context.project(answer.items, context.spools[answer.spool])
    if not answer.order:
        return rows
    return sort(context.bynet.gather(rows, 0), answer.order, [column for column, _ in answer.items])
