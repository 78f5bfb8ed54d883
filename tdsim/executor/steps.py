"""Runs a plan, one step after another."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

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
from tdsim.plan.trigger_steps import TriggerStep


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
    work = {step: StepCounters(context.amp_count) for step in plan.steps}
    made: dict[Step, int] = {}
    rounds: dict[Step, RecursionRounds] = defaultdict(RecursionRounds)
    dispatcher, at = Dispatcher(context, plan.steps), 0
    while at < len(plan.steps):
        step, at = plan.steps[at], at + 1
        context.start_step(work[step])
        spool_guard.start(step, work[step])
        dispatcher.before(step)
        rows = (
            dispatcher.run_step(step) if isinstance(step, TriggerStep) else _run_step(context, step)
        )
        _settle(context, step)
        if isinstance(step, steps.Repeat) and not rows and step in rounds:
            rounds.pop(step).end(context, step)
        spool_guard.finish(context.spools, rows)
        if rows is not None:
            made[step] = made.get(step, 0) + rows
        if isinstance(step, steps.Repeat) and rows:
            first = plan.steps.index(step.back_to)
            rounds[step].note(context, step, {each: work[each] for each in plan.steps[first:at]})
            at = first
            continue
        for spool in step.spools_read():
            if last_uses[spool] is step:
                context.spools.pop(spool, None)
        at = dispatcher.after(step, at)
    profiles = [_profile(step, made.get(step), work[step]) for step in plan.steps]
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
        context.work.dispatch(step.amp_scope)
    if context.bynet.rows_moved:
        context.work.finish(next((spool.row_bytes for spool in step.spools_filled()), 0))
    context.work.hand_over(context.storage.down)
    context.worked |= context.work.busy


def _profile(step: Step, rows: int | None, work: StepCounters) -> StepProfile:
    estimated = round(step.estimate.rows) if step.estimate else None
    amps, read = int(np.count_nonzero(work.busy)), int(work.read.sum())
    return StepProfile(estimated, rows, amps, read, work.bynet.rows_moved, work)


def _run_step(context: ExecutionContext, step: Step) -> int | None:
    """Returns the number of rows that the step made or changed."""
    if isinstance(step, steps.Writing):
        require_protected_indexes(context, step.table)
    match step:
        case steps.Retrieve(source, target):
            return _deliver(context, read(context, source, _needs(target)), target)
        case steps.Join(joining, target):
            return _deliver(context, join(context, joining, _needs(target)), target)
        case steps.Sum():
            return _spool(context, sum_step(context, step), step.spool)
        case steps.TakeTop():
            return _spool(context, top_step(context, step), step.spool)
        case steps.StatFunction():
            return _spool(context, stat_function(context, step), step.spool)
        case steps.Sampling():
            return _spool(context, sampling(context, step), step.target.spool)
        case steps.AbortTest(source, error):
            if len(read(context, source, frozenset())):
                raise error
        case steps.BitMap(sources, rowid, spool):
            return _spool(context, bit_map(context, sources, rowid), spool)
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
        case steps.SetFallback():
            set_fallback(context, step)
        case steps.DropSubtable(table, index):
            context.storage = context.storage.drop(table, index)
        case steps.SaveStatistics():
            save_statistics(context, step)
        case steps.UpdateDictionary(catalog):
            context.catalog = catalog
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
        projected = context.bynet.redistribute(projected, hashes, target.hash_sorted)
    elif target.geography is Geography.DUPLICATED:
        projected = context.bynet.duplicate(projected)
    kept = context.spools.get(target.spool) if target.append else None
    count = _spool(context, projected, target.spool)
    if target.hash_sorted or target.order:
        context.work.sort(projected)
    if kept is not None:
        context.spools[target.spool] = concatenate([kept, projected])
    if target.distinct:
        grouping = Grouping(unchanged(projected.columns), ())
        unique = context.each_batch(
            lambda batch: group(context, batch, grouping), context.spools[target.spool]
        )
        context.work.sort(context.spools[target.spool])
        context.spools[target.spool] = unique
        return len(unique)
    return count


def _spool(context: ExecutionContext, rows: Rows, spool: Spool) -> int:
    context.spools[spool] = rows
    context.work.spool(rows, spool.row_bytes, filled=True)
    return len(rows) * (context.amp_count if rows.duplicated else 1)


def _returned(context: ExecutionContext, answer: Target) -> Rows:
    """The AMPs' sorts and the BYNET's merge of them give the same order as this one sort."""
    rows = context.project(answer.items, context.spools[answer.spool])
    if not answer.order:
        return rows
    return sort(context.bynet.gather(rows, 0), answer.order, [column for column, _ in answer.items])
