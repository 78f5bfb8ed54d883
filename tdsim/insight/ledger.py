"""The accounts of a workload: what each statement costs, and what each index saves and costs.

An index's worth is found by taking it away: the statements that read it, or write its tables, are
run again on a copy without it. The unit is AMP time, which adds up over statements that run at
once, as elapsed time does not.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.engine.query_log import ObjectUse, objects_used
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.indexes import Index, indexes_on
from tdsim.insight.profiles import Effort
from tdsim.insight.space import families, own_sizes
from tdsim.insight.workloads import Measurement, Statement, Workload, measure, reraise_if_fatal
from tdsim.plan import costs
from tdsim.plan.spools import AmpScope
from tdsim.plan.steps import Step


@dataclass(frozen=True)
class Entry:
    """One statement. Under a scale, its effort has only the estimated AMPs and times."""

    measured: Measurement
    once: Effort | None  # None if it failed, or has no plan to estimate
    uses: tuple[ObjectUse, ...]

    @property
    def effort(self) -> Effort:
        return (self.once or Effort()) * self.measured.statement.weight


@dataclass(frozen=True)
class Account:
    """One index. Statements are numbered from 1, and times are AMP time, for all their runs."""

    index: Index
    readers: tuple[int, ...]
    saved: float
    upkeep: float
    building: float | None
    size: int
    needed_by: tuple[int, ...]  # that fail without it, and so are not in `saved`
    is_referenced: bool  # then nothing is known of life without it


class Ledger:
    def __init__(self, session: Session, workload: Workload, state: Snapshot | None = None) -> None:
        self.session, self.workload, self.scale = session, workload, session.diagnostics.scale
        self.entries = [self._entry(each) for each in measure(session, workload, state)]
        self.state = self.entries[0].measured.before
        self.total = sum((entry.effort for entry in self.entries), Effort())
        self.tables = {
            base.full_name
            for entry in self.entries
            for use in entry.measured.uses
            for base in entry.measured.before.catalog.tables_behind(use.table)
        }

    def _entry(self, measured: Measurement) -> Entry:
        if measured.failure and not (self.scale and _lacked_spool(measured.failure)):
            return Entry(measured, None, ())
        if self.scale is None or not (measured.run.effort.seconds or measured.failure):
            return Entry(measured, measured.run.effort, measured.uses)
        scratch = self.session.scratch(measured.before)
        scratch.diagnostics.scale = self.scale
        try:
            results = scratch.execute(f"EXPLAIN {measured.statement.sql}")
        except errors.Error as error:
            reraise_if_fatal(error)
            return Entry(measured, None, measured.uses)
        plans = [plan for result in results for plan in result.explained]
        efforts = (_estimated(step, self.scale.amps) for plan in plans for step in plan.steps)
        uses = tuple(use for plan in plans for use in objects_used(plan))
        return Entry(measured, sum(efforts, Effort()), uses)

    def _alone(self, statement: Statement, state: Snapshot, trusted: bool = False) -> Entry:
        session = self.session.scratch(state)
        session.trusted |= trusted
        (measured,) = measure(session, Workload("", (statement,)))
        return self._entry(measured)

    def space_of(self, names: Collection[str]) -> int:
        """Of the tables with these full names and their indexes, before the workload runs."""
        members = families(self.state, names)
        return sum(part.size for t in members for part in own_sizes(self.state, t, self.scale))

    def accounts(self) -> Iterator[Account]:
        """Each is measured with all the others in place."""
        return map(self._account, indexes_on(self.state, self.tables))

    def _account(self, index: Index) -> Account:
        readers, needed_by, saved, upkeep = [], [], 0.0, 0.0
        for number, entry in enumerate(self.entries, 1):
            reads, keeps = (any(map(t, entry.uses)) for t in (index.is_read_by, index.is_kept_by))
            readers += [number] * reads
            if (reads or keeps) and (state := index.dropped_from(entry.measured.before)):
                without = self._alone(entry.measured.statement, state)
                gain = without.effort.amp_seconds - entry.effort.amp_seconds
                if without.once is None:
                    needed_by += [number] * (entry.once is not None)
                elif keeps and gain < 0:
                    upkeep -= gain
                else:
                    saved += gain
        building, size = self._building(index), index.size(self.state, self.scale)
        return Account(
            index,
            tuple(readers),
            saved,
            upkeep,
            building,
            size,
            tuple(needed_by),
            index.is_referenced(self.state),
        )

    def _building(self, index: Index) -> float | None:
        if (state := index.dropped_from(self.state)) is None:
            return None
        built = self._alone(Statement(index.definition(self.state)), state, trusted=True)
        return built.once.amp_seconds if built.once else None


def _lacked_spool(error: errors.Error) -> bool:
    return error.code == errors.NO_MORE_SPOOL.code


def _estimated(step: Step, amp_count: int) -> Effort:
    """A step's estimate is its busiest AMP's. The others that it uses are held just as long."""
    if not step.seconds:
        return Effort()
    few = min(round(step.estimate.rows) if step.estimate else 1, amp_count) or 1
    scope = step.amp_scope
    amps = {AmpScope.ONE: 1, AmpScope.TWO: 2, AmpScope.FEW: few, AmpScope.ALL: amp_count}[scope]
    busy = max(step.seconds - costs.dispatch(scope), 0)
    at_once = 1 if scope is AmpScope.TWO else amps  # the second AMP starts when the first ends
    return replace(Effort(amps), seconds=step.seconds, amp_seconds=busy * at_once)
