"""Runs a plan, one step after another."""

from collections import defaultdict

import numpy as np

from tdsim import errors
from tdsim.amps.rows import Rows
from tdsim.cancellation import check_cancelled
from tdsim.dataclass import dataclass
from tdsim.executor.context import ExecutionContext
from tdsim.executor.counters import StepCounters
from tdsim.executor.feedback import finding
from tdsim.executor.locking import LockConflictError, RowLocks
from tdsim.executor.profile import MergeCounts, Profile, StepProfile
from tdsim.executor.recursion import RecursionRounds
from tdsim.executor.sorting import sort
from tdsim.executor.steps import run_step
from tdsim.executor.triggers import Dispatcher
from tdsim.plan import steps
from tdsim.plan.requests import Plan
from tdsim.plan.sources import TableSource
from tdsim.plan.spools import Target
from tdsim.plan.steps import Step


@dataclass(frozen=True)
class Outcome:
    answer: Rows | None
    count: int
    profile: Profile
    counts: MergeCounts | None
    warning: str | None
    plan: Plan  # as it ran, with all of its fragments
    generated_key: int | None = None


def run_plan(plan: Plan, context: ExecutionContext, last_fragment: bool = True) -> Outcome:
    """The context is left with the new storage and catalog.

    DYNAMIC EXPLAIN stops before the last fragment, when the whole plan is known.
    """
    run = _PlanRun(plan, context)
    at = run.run_fragment(0)
    if not last_fragment:
        return Outcome(None, 0, Profile(), None, None, run.plan)
    if at < len(run.plan.steps):
        run.run_fragment(at)
    return run.outcome()


class _PlanRun:
    def __init__(self, plan: Plan, context: ExecutionContext) -> None:
        self.context = context
        context.row_locks = RowLocks(context.locker if context.locks_rows else None, plan.row_locks)
        self.counters: dict[Step, StepCounters] = {}
        self.made: dict[Step, int] = {}
        self._follow(plan)

    def _follow(self, plan: Plan) -> None:
        self.plan = self.context.plan = plan
        self.dispatcher = Dispatcher(self.context, plan.steps)
        self.counters |= {s: self._new_counters() for s in plan.steps if s not in self.counters}
        self._last_uses = plan.last_uses()

    def _new_counters(self) -> StepCounters:
        return StepCounters(self.context.amp_count, self.context.storage.down)

    def run_fragment(self, at: int) -> int:
        """Up to the end of the plan, or of its fragment. Gives the next step's place."""
        context, every = self.context, self.plan.steps
        rounds: dict[Step, RecursionRounds] = defaultdict(RecursionRounds)
        while at < len(every):
            step, rows, at = every[at], self._completed(at), at + 1
            if isinstance(step, steps.Repeat) and not rows and step in rounds:
                rounds.pop(step).end(context, step)
            context.spool_guard.finish(context.spools, rows)
            if rows is not None:
                self.made[step] = self.made.get(step, 0) + rows
            if isinstance(step, steps.Repeat) and rows:
                first = every.index(step.back_to)
                rounds[step].note(
                    context, step, {each: self.counters[each] for each in every[first:at]}
                )
                at = first
                continue
            if isinstance(step, steps.EndFragment):
                self._follow(self.plan.completed({s: finding(context, s) for s in step.spools}))
                for spool, last in self._last_uses.items():
                    if last in every[:at]:
                        context.spools.pop(spool, None)
                break
            for spool in step.spools_read():
                if self._last_uses[spool] is step and not self.plan.rest:
                    context.spools.pop(spool, None)
            at = self.dispatcher.after(step, at)
        return at

    def _completed(self, at: int) -> int | None:
        """Run a step, as often as it takes. Gives the rows that it made or changed."""
        context, step = self.context, self.plan.steps[at]
        self.dispatcher.before(step)
        while True:
            check_cancelled()
            self._start(step)
            catalog, storage, journaled = context.catalog, context.storage, len(context.journal)
            try:
                rows = run_step(context, self.dispatcher, step)
                if context.locker and context.catalog is not catalog:
                    context.locker.define(catalog, context.catalog)
                break
            except LockConflictError as conflict:
                context.catalog, context.storage = catalog, storage
                del context.journal[journaled:]
                context.wait_for(conflict.request)
            except errors.DataError:
                if context.deferred or not self._may_defer(step):
                    raise
                context.defer_errors()
            if step not in self.made:  # in a loop, its earlier rounds stay counted
                waits, self.counters[step] = self.counters[step].waits, self._new_counters()
                self.counters[step].waits = waits
        if step.seconds:
            context.counters.dispatch(step.amp_scope)
        context.counters.hand_over()
        context.worked |= context.counters.busy
        return rows

    def _may_defer(self, step: Step) -> bool:
        """Whether a later step could yet drop a row that this one fails on."""
        if type(step) not in (steps.Retrieve, steps.Feedback, steps.Join, steps.Sum):
            return False
        if isinstance(step, steps.Retrieve | steps.Join) and step.target.numbering:
            return False
        is_read = self._last_uses.keys() & step.spools_filled()
        return bool(is_read) or isinstance(step, steps.Join)

    def _start(self, step: Step) -> None:
        if self.context.deferred:
            self.context.deferred.passes_on = self._may_defer(step)
        self.context.start_step(self.counters[step])
        self.context.spool_guard.start(step, self.counters[step])
        for source in step.sources():
            if isinstance(source, TableSource) and source.table.statistics.defined:
                rows = len(self.context.storage.stored(source.table))
                self.counters[step].table_rows[source.table] = rows

    def outcome(self) -> Outcome:
        context, plan, made = self.context, self.plan, self.made
        profiles = [_profile(step, made.get(step), self.counters[step]) for step in plan.steps]
        count, merged = made.get(plan.counted, 0) if plan.counted else 0, None
        if plan.merged:
            merged = MergeCounts(*(made[step] if step else 0 for step in plan.merged))
            count = sum(merged)
        elif isinstance(plan.counted, steps.Merge):  # any other MERGE was a trigger's
            merged = context.merged
        answer = _returned(context, plan.answer) if plan.answer else None
        profile = Profile(
            int(np.count_nonzero(context.worked)),
            sum(step.rows_read for step in profiles),
            sum(step.rows_moved for step in profiles),
            tuple(profiles),
        )
        count = count if answer is None else len(answer)
        key = None
        if count == 1 and isinstance(plan.counted, steps.Insert):
            key = context.generated_keys.get(plan.counted.table.id)
        return Outcome(answer, count, profile, merged, context.warning, plan, key)


def _profile(step: Step, rows: int | None, counters: StepCounters) -> StepProfile:
    estimated = round(step.estimate.rows) if step.estimate else None
    amps = int(np.count_nonzero(counters.busy))
    read = int(counters.read.sum()) if amps else 0
    return StepProfile(estimated, rows, amps, read, counters.bynet.rows_moved, counters)


def _returned(context: ExecutionContext, answer: Target) -> Rows:
    """The AMPs' sorts and the BYNET's merge of them give the same order as this one sort."""
    if context.deferred:
        context.deferred.passes_on = False
    rows = context.project(answer.items, context.spools[answer.spool])
    if not answer.order:
        return rows
    return sort(context.bynet.gather(rows, 0), answer.order, [column for column, _ in answer.items])
