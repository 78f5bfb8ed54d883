"""Tries changes on copies of the system, and measures a workload under each.

A statement's cost is its impact, as Teradata's DBAs call it: the time of each step's busiest AMP,
times the AMPs that the step occupies. So it shows skew, which the sum of the AMPs' times hides, and
the gain of a one-AMP plan, which the elapsed time hides.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from tdsim import errors
from tdsim.amps.rows import Ints
from tdsim.amps.sizes import table_bytes
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.query_log import ObjectUse, objects_used
from tdsim.engine.result import CHANGES, Activity, Result
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.advisor.proposals import Cure, Proposal, RefusedError
from tdsim.insight.answers import rows_changed
from tdsim.insight.history import Run, base_tables
from tdsim.insight.profiles import Effort
from tdsim.insight.space import family
from tdsim.insight.statements import has_statement
from tdsim.insight.why import trace_planning
from tdsim.insight.workloads import Measurement, Statement, Workload, measure, reraise_if_fatal
from tdsim.plan.logical import Block
from tdsim.plan.requests import Plan
from tdsim.plan.spools import AmpScope
from tdsim.plan.steps import Step, WritingStep
from tdsim.planner.join_indexes.matching import rewrites_with
from tdsim.planner.trace import OptimizerTrace
from tdsim.planner.usage import Usage, usages

_AMPS_IN = {AmpScope.ONE: 1, AmpScope.TWO: 2, AmpScope.FEW: 3}
_MOST_GROUPS = 0.8  # of an aggregate index, for each row of its largest table
_PRICE_OF_FAILING = 100  # times the estimate, for a statement that runs out of spool


@dataclass(frozen=True)
class Cost:
    """Of one statement, for all the times that it runs."""

    before: Snapshot  # what it ran on
    effort: Effort
    impact: float
    by_table: Counter[str]  # the impact of the steps that read or write each
    changes: bool  # it is not just a query, so later statements may depend on it
    uses: tuple[ObjectUse, ...]
    failure: errors.Error | None
    is_estimated: bool  # a change that has been made already, and cannot be made again
    finds_nothing: bool  # its answer is empty, or one row of NULLs and zeros

    @property
    def written(self) -> set[str]:
        """The full names of the tables that it writes."""
        return {use.table.full_name for use in self.uses if use.writes}

    @property
    def lacks_spool(self) -> bool:
        return self.failure is not None and self.failure.code == errors.NO_MORE_SPOOL.code


@dataclass(frozen=True)
class Design:
    """The system and the workload after some changes, and what each statement then costs."""

    state: Snapshot
    statements: tuple[Statement, ...]
    costs: tuple[Cost, ...]

    @cached_property
    def impact(self) -> float:
        return sum(cost.impact for cost in self.costs)

    @property
    def amp_seconds(self) -> float:
        return sum(cost.effort.amp_seconds for cost in self.costs)


class Bench:
    """`replayed`: the workload's changes have been made already, as those in the query log have."""

    def __init__(self, session: Session, workload: Workload, replayed: bool) -> None:
        self.session = session.scratch()
        self.session.rollback()  # ends the copy's transaction, in which DDL would have to be last
        self._replayed = replayed
        self._traces: dict[tuple[object, ...], OptimizerTrace] = {}
        self.lends_spool = False  # to a change that cannot be made within the user's SPOOL
        self.lent_spool: set[tuple[str, ...]] = set()  # the DDL of those
        self.lacks_room: dict[str, None] = {}  # the errors of changes that PERM did not allow
        self.left_out: list[Measurement] = []  # failures that no design would mend
        self.statements: list[Statement] = []
        self.numbers: list[int] = []  # of each statement, as a ledger has them
        self.runs: list[Run] = []
        self.costs: list[Cost] = []
        self.named: list[frozenset[str]] = []  # the tables of each statement
        for number, measured in enumerate(measure(self.session, workload), 1):
            failure, sql = measured.failure, measured.statement.sql
            is_spool = failure is not None and failure.code == errors.NO_MORE_SPOOL.code
            is_repeat = isinstance(failure, errors.IntegrityError)
            if failure and not ((is_spool or is_repeat) and has_statement(sql)):
                self.left_out.append(measured)
                continue
            self.statements.append(measured.statement)
            self.numbers.append(number)
            self.runs.append(measured.run)
            self.costs.append(cost := self._cost(measured))
            blocks = self.trace(measured.before, sql).blocks
            named = (use.table.full_name for record in blocks for use in usages(record.written))
            self.named.append(frozenset([*named, *cost.by_table]))
        self.original = Design(self.session.current, tuple(self.statements), tuple(self.costs))
        self.tables = frozenset().union(*self.named)
        self.written = frozenset(name for cost in self.costs for name in cost.written)
        self.user_session = self.session.scratch()
        self.session.trusted = True  # the user may run the workload, and a trial changes nothing

    # Estimates

    def trace(self, state: Snapshot, sql: str) -> OptimizerTrace:
        if not has_statement(sql):
            return OptimizerTrace()
        try:
            return trace_planning(self.session.scratch(state), f"EXPLAIN {sql}")
        except errors.Error as error:  # a macro may hold statements that cannot be explained
            reraise_if_fatal(error)
            return OptimizerTrace()

    def records(self, design: Design, at: int) -> OptimizerTrace:
        """What the planner noted of a statement. It is planned again once a table is rebuilt."""
        state, sql = design.costs[at].before, design.statements[at].sql
        tables = (t for t in state.catalog.tables.values() if t.full_name in self.named[at])
        key = at, sql, *((table.id, table.full_name) for table in tables)
        if key not in self._traces:
            self._traces[key] = self.trace(state, sql)
        return self._traces[key]

    def estimate(self, state: Snapshot, statement: Statement) -> float:
        plans = self.trace(state, statement.sql).plans
        return sum(impact for _, impact in self._expected(plans)) * statement.weight

    def _expected(self, plans: Iterable[Plan]) -> Iterator[tuple[Step, float]]:
        amps = self.session.amp_count
        for step in (step for plan in plans for step in plan.steps):
            yield step, step.seconds * min(_AMPS_IN.get(step.amp_scope, amps), amps)

    # Runs

    def _cost(self, measured: Measurement, first: Cost | None = None) -> Cost:
        """`first` is its cost under the original design."""
        statement, effort, amps = measured.statement, measured.effort, self.session.amp_count
        activities = {result.activity for result in measured.results}
        changes = activities != {Activity.SELECT}
        steps = [
            (step, did.work.seconds * int(np.count_nonzero(did.work.busy_seconds)))
            for plan, profile in measured.run.parts
            for step, did in zip(plan.steps, profile.steps, strict=True)
        ]
        found_done = (
            self._replayed and activities <= {*CHANGES} and not rows_changed(measured.results)
        )
        uses = measured.uses
        if is_estimated := bool(measured.failure or found_done):
            state = measured.before
            if first:  # other statistics would change the estimate, though not the work
                state = _with_statistics_of(first.before, state)
            plans = self.trace(state, statement.sql).plans
            steps = list(self._expected(plans))
            uses = tuple(use for plan in plans for use in objects_used(plan))
            seconds, busy = sum(s.seconds for s, _ in steps), sum(impact for _, impact in steps)
            effort = Effort(seconds=seconds, amp_seconds=busy) * statement.weight
            changes = any(isinstance(step, WritingStep) for step, _ in steps)
        is_spool = (
            measured.failure is not None and measured.failure.code == errors.NO_MORE_SPOOL.code
        )
        times = statement.weight * (_PRICE_OF_FAILING if is_spool else 1)
        by_table, catalog = Counter[str](), measured.run.catalog
        for step, impact in steps:
            by_table.update(dict.fromkeys(base_tables(catalog, Plan((step,))), impact * times))
        total = sum(impact for _, impact in steps) * times if steps else effort.seconds * amps
        failure, is_empty = measured.failure, any(map(_finds_nothing, measured.results))
        return Cost(
            measured.before, effort, total, by_table, changes, uses, failure, is_estimated, is_empty
        )

    def measured(self, design: Design, chosen: Collection[int]) -> Design:
        """Run some statements again, with all those on whose changes they may depend."""
        places = [at for at, cost in enumerate(self.costs) if at in chosen or cost.changes]
        workload = Workload("", tuple(design.statements[at] for at in places))
        costs = list(design.costs)
        for at, run in zip(places, measure(self.session, workload, design.state), strict=True):
            first = self.costs[at]
            if run.failure and not (first.failure and first.failure.code == run.failure.code):
                raise RefusedError(f"a statement would fail: {run.failure.message}")
            costs[at] = self._cost(run, first)
            if costs[at].lacks_spool:  # a lower estimate is no gain until it runs
                costs[at] = replace(costs[at], impact=first.impact)
        return replace(design, costs=tuple(costs))

    def built(self, state: Snapshot, ddl: Sequence[str], lending: bool = True) -> Snapshot:
        scratch = self.session.scratch(state)
        try:
            for statement in ddl:
                scratch.execute(statement)
        except errors.Error as error:  # for values that are not unique, say
            reraise_if_fatal(error)
            if error.code == errors.NO_MORE_ROOM.code:
                self.lacks_room[error.message] = None
            if error.code != errors.NO_MORE_SPOOL.code or not (self.lends_spool and lending):
                raise RefusedError(error.message) from error
            after = self.built(with_any_spool(state), ddl, lending=False)
            self.lent_spool.add(tuple(ddl))
            return replace(after, catalog=replace(after.catalog, databases=state.catalog.databases))
        if not ddl:
            raise RefusedError("it changes nothing")
        after = scratch.current
        for index in new_tables(state, after):
            rows = len(after.storage.stored(index))
            if index.query and not rows:
                raise RefusedError("it would be empty")
            if index.query and index.query.is_aggregate:
                most = max(len(after.storage.stored(t)) for t in after.catalog.base_tables(index))
                if rows > _MOST_GROUPS * most:
                    raise RefusedError("it would have nearly as many rows as its table")
        return after

    def tried(self, design: Design, proposal: Proposal, meant_for: Iterable[int] = ()) -> Design:
        """Make a change, and run the statements whose plans it may alter."""
        if (at := proposal.rewrites) is not None:
            statements = list(design.statements)
            statements[at] = replace(statements[at], sql=proposal.definition)
            return self.measured(replace(design, statements=tuple(statements)), [at])
        state = self.built(design.state, proposal.ddl(design.state))
        touched = self.touching(proposal)
        if proposal.cure is Cure.JOIN_INDEX:
            (index,) = new_tables(design.state, state)
            touched = [at for at in touched if self._may_read(design, at, state, index)]
        return self.measured(replace(design, state=state), {*touched, *meant_for})

    def touching(self, proposal: Proposal) -> list[int]:
        return [at for at, tables in enumerate(self.named) if tables & proposal.tables]

    def _may_read(self, design: Design, at: int, state: Snapshot, index: Table) -> bool:
        return any(
            isinstance(result, Block)
            for record in self.records(design, at).blocks
            for result in rewrites_with(state.catalog, lambda *_: True, record.written, index)
        )

    def uses(self, design: Design, at: int) -> Iterator[tuple[Block, Usage]]:
        """Only of the tables that are there before the workload, and that it does not replace."""
        for record in self.records(design, at).blocks:
            for use in usages(record.written):
                if use.table.id in design.state.catalog.tables:
                    yield record.written, use

    def space(self, state: Snapshot) -> Ints:
        """The bytes on each AMP of the workload's tables, with all of their indexes."""
        tables = (t for t in state.catalog.tables.values() if t.full_name in self.tables)
        members = {member.id: member for table in tables for member in family(state, table)}
        sizes = (table_bytes(state.storage, member) for member in members.values())
        return sum(sizes, np.zeros(state.storage.amp_count, np.int64))


def _finds_nothing(result: Result) -> bool:
    return bool(result.columns) and result.count <= 1 and not any(map(any, result.rows()))


def _with_statistics_of(old: Snapshot, state: Snapshot) -> Snapshot:
    known = {table.full_name: table.statistics for table in old.catalog.tables.values()}
    catalog = state.catalog
    for table in state.catalog.tables.values():
        if (statistics := known.get(table.full_name, table.statistics)) is not table.statistics:
            catalog = catalog.with_table(replace(table, statistics=statistics))
    return replace(state, catalog=catalog)


def with_any_spool(state: Snapshot) -> Snapshot:
    databases = {name: replace(each, spool=None) for name, each in state.catalog.databases.items()}
    return replace(state, catalog=replace(state.catalog, databases=databases))


def new_tables(old: Snapshot, new: Snapshot) -> list[Table]:
    return [
        table for number, table in new.catalog.tables.items() if number not in old.catalog.tables
    ]
