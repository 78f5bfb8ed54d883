"""Runs one request in its session's transaction."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import date, datetime, tzinfo
from functools import cache, partial
from typing import Protocol

from tdsim import errors
from tdsim.amps.rows import Rows
from tdsim.amps.storage import Sample, Storage
from tdsim.binder.columns import chosen_zone
from tdsim.binder.ddl.definitions import Definition
from tdsim.binder.ddl.grants import chosen_role
from tdsim.binder.ddl.triggers import require_disabled
from tdsim.binder.expressions import constant
from tdsim.binder.macros import with_using
from tdsim.binder.names import Consulted, Context
from tdsim.binder.procedures.calls import BoundCall, bind_call, with_out_marks
from tdsim.binder.stored_text import blamed_on
from tdsim.catalog.tables import SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType, in_zone
from tdsim.datatypes.values import Value, clock_readings
from tdsim.engine.cautions import EmptiedTables
from tdsim.engine.dictionary.monitor_views import MONITOR_VIEWS
from tdsim.engine.dictionary.reports import explain_result, report
from tdsim.engine.generic_plans import gains_by_peeking, only_stores_and_compares, parameter_type
from tdsim.engine.loading import Load, plan_load
from tdsim.engine.preparation import (
    Preparation,
    Statement,
    TransactionState,
    after_ddl_error,
    steps_of,
)
from tdsim.engine.query_log import LogEntry
from tdsim.engine.request_cache import SLOW_TO_PLAN, CachedPlan, Samples
from tdsim.engine.result import Activity, Result, ResultColumn, activity_of
from tdsim.engine.snapshot import Snapshot, without_monitor_rows
from tdsim.engine.space import Account, Space, limit
from tdsim.engine.transaction import Transaction
from tdsim.engine.what_if import Scale, scaled
from tdsim.executor.context import ExecutionContext
from tdsim.executor.plans import Outcome, run_plan
from tdsim.executor.profile import PlanOrigin, Profile
from tdsim.executor.spool_guard import SpoolGuard
from tdsim.explain.advice import incremental_notice, recommended_statistics, what_if_notice
from tdsim.explain.wording import explain
from tdsim.expressions import cautions
from tdsim.expressions.constant_folding import computed, literal
from tdsim.expressions.library.query_bands import band_value
from tdsim.expressions.nodes import Parameter
from tdsim.plan import costs
from tdsim.plan.logical import Delete, InsertRows, Output
from tdsim.plan.requests import Plan
from tdsim.plan.spools import Spool
from tdsim.plan.steps import CreateSubtable
from tdsim.planner.definitions import plan_definition
from tdsim.planner.dml.changes import plan_change
from tdsim.planner.estimation.table_statistics import Sampler
from tdsim.planner.locks import add_locks
from tdsim.planner.queries import Planner
from tdsim.planner.trace import OptimizerTrace
from tdsim.planner.usage import missing_statistics
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse


@dataclass
class Diagnostics:
    """What a session has asked of EXPLAIN."""

    scale: Scale | None = None  # it plans as if the system were so much larger
    trace: OptimizerTrace | None = None  # where it leaves what the planner weighed
    helps_statistics: bool = False


class Requester(Protocol):
    """What a request needs of its session."""

    user: str
    autocommit: bool
    logon: datetime
    diagnostics: Diagnostics
    emptied_tables: EmptiedTables

    @property
    def current(self) -> Snapshot: ...

    def context(self, sql: str) -> Context: ...


class Request:
    def __init__(self, session: Requester, transaction: Transaction, logged: LogEntry) -> None:
        self._session, self._transaction, self._logged = session, transaction, logged
        self._system = transaction.system
        self._may_stay_open = not self._session.autocommit or transaction.depth > 0
        self._trace: OptimizerTrace | None = None
        self._monitored: tuple[Snapshot, Storage] | None = None
        self._samples: Samples = {}  # what the planner has been told of stored rows
        self.commits = False
        # The session runs these when the request has ended. None if there is no one to do so.
        self.calls: list[BoundCall] | None = None

    @property
    def ends_transaction(self) -> bool:
        return self._state().ends

    def _state(self) -> TransactionState:
        transaction = self._transaction
        return TransactionState(
            transaction.depth, transaction.after_ddl, self._session.autocommit, self.commits
        )

    # Getting a plan

    def prepare(
        self, sql: str, parameters: Sequence[Value] = (), parsed: ast.Request | None = None
    ) -> list[Statement]:
        """From the request cache if it can. The text is parsed only if it cannot."""
        context = self._session.context(sql)
        if parameters:
            return self._for_parameters(context, parameters, parsed)

        def plan(context: Context) -> list[Statement]:
            return self._plan_request(context, parsed or parse(sql))

        request_cache = self._system.request_cache
        if request_cache.has_room_for(sql):
            recurs = request_cache.has_seen(sql)
            if recurs or len(sql) >= SLOW_TO_PLAN:
                return self.cached(sql, context, plan, PlanOrigin.NEW, recurs)
        return plan(context)

    def _for_parameters(
        self, context: Context, values: Sequence[Value], parsed: ast.Request | None
    ) -> list[Statement]:
        context = replace(context, parameters=values)
        read = cache(lambda: parsed or parse(context.text))
        types: tuple[DataType | None, ...] = ()

        def generic(context: Context) -> list[Statement]:
            if not only_stores_and_compares(read()):
                return []
            marks = [Parameter("?", kind, at) if kind else None for at, kind in enumerate(types)]
            try:
                statements = self._plan_request(replace(context, parameters=marks), read())
            except (errors.ProgrammingError, errors.DataError, errors.NotSupportedError):
                return []  # the specific plan will say why, with the values' own types
            return [] if gains_by_peeking(statements) else statements

        with suppress(errors.Error):  # a value that has no type is refused where it is bound
            types = tuple(map(parameter_type, values))
        if types and self._system.request_cache.has_room_for(context.text):
            key = context.text, types
            if statements := self.cached(key, context, generic, PlanOrigin.GENERIC):
                return statements
        self._logged.request.origin = PlanOrigin.SPECIFIC
        return self._plan_request(context, read())

    def cached(
        self,
        key: Hashable,
        context: Context,
        plan: Callable[[Context], list[Statement]],
        origin: PlanOrigin,
        recurs: bool = True,
    ) -> list[Statement]:
        """What `plan` gave for this key before, if that still holds, or else what it gives now.

        It gives no statements to say that the request needs a specific plan each time.
        """
        request_cache, logged = self._system.request_cache, self._logged.request
        state = self._state()
        key = key, context.settings, state.depth, state.after_ddl, state.autocommit, state.commits
        system_state, sample = self._system.state_for_plans(), self._sampler()
        if kept := request_cache.find(key, context, system_state, sample):
            origin = origin if kept.is_on_trial else PlanOrigin.CACHED
            self._charge_parser(kept.statements, cached=not kept.is_on_trial)
            kept.is_on_trial = False
        else:
            consulted, self._samples = Consulted(), {}
            with cautions.set_apart() as found:
                statements = plan(replace(context, consulted=consulted))
            kept = CachedPlan(
                statements, context.catalog, consulted, self._samples, system_state, found
            )
            self._samples = {}
            kept.is_on_trial = not recurs
            request_cache.offer(key, kept)
        if kept.statements and kept.cautions:
            cautions.current().include(kept.cautions)
        logged.origin = origin if kept.statements else PlanOrigin.SPECIFIC
        return [each.given(context) for each in kept.statements]

    def _plan_request(self, context: Context, request: ast.Request) -> list[Statement]:
        is_explain = bool(request.statements) and isinstance(request.statements[0], ast.Explain)
        match request.statements:
            case (ast.Call() as call,) if len(context.parameters) < request.parameter_count:
                given = with_out_marks(context, call)
                context = replace(context, parameters=given)
        count = len(context.parameters)
        if count or not (is_explain and request.using):
            _require_parameters(request, count)
        if request.using:
            values = [
                context.parameter(at, f":{request.using[at].name.text}") for at in range(count)
            ]
            context = with_using(context, request.using, values)
        return self.plan(context, request.statements)

    def plan(self, context: Context, nodes: Sequence[ast.Statement]) -> list[Statement]:
        diagnostics = self._session.diagnostics
        self._trace = diagnostics.trace or (
            OptimizerTrace() if diagnostics.helps_statistics else None
        )
        explainer = partial(self._planner, diagnostics.scale, self._trace)
        band = self._transaction.settings.query_band
        dynamic_plans = band_value(band, 0, "DynamicPlan") if band else ""
        preparation = Preparation(self._state(), self._planner, explainer, dynamic_plans)
        statements = preparation.prepared(context, nodes)
        self._charge_parser(statements, cached=False)
        return statements

    def _charge_parser(self, statements: Sequence[Statement], cached: bool) -> None:
        logged, steps = self._logged.request, len(list(steps_of(statements)))
        logged.parser_seconds += costs.parsing(len(logged.text), steps, cached=cached)

    # Running it

    def run(self, statements: Sequence[Statement]) -> list[Result]:
        results: list[Result] = []
        self._may_stay_open |= any(
            isinstance(each.node, ast.BeginTransaction) for each in statements
        )
        for statement in statements:
            with (
                blamed_on(statement.calls[0][0], statement.calls[-1][1])
                if statement.calls
                else nullcontext()
            ):
                if result := self._result(statement, len(results) + 1):
                    results.append(self._noted(result))
        return results

    def execute(
        self, sql: str, parameters: Sequence[Value] = (), parsed: ast.Request | None = None
    ) -> list[Result]:
        return self.run(self.prepare(sql, parameters, parsed))

    @contextmanager
    def attempt(self) -> Iterator[Callable[[], object]]:
        """If the block fails, it has changed nothing. It may also undo its work itself."""
        undo = partial(self._transaction.roll_back_to, self._transaction.savepoint())
        try:
            yield undo
        except errors.Error:
            undo()
            raise

    def load(self, load: Load) -> Result:
        """If it fails, it has changed nothing, so that a batch can try fewer rows."""
        context = self._session.context("")
        if self._transaction.after_ddl:
            raise after_ddl_error(context, None)
        assert isinstance(load.change, InsertRows)
        require_disabled(context.catalog, load.change.table, "A bulk load")
        plan, spools = plan_load(self._planner(), load)
        (plan,) = add_locks(context.catalog, [(plan, ())], self.ends_transaction).parts()
        with self.attempt():
            outcome = self._run_plan(plan, context, spools)
        return self._noted(Result(Activity.INSERT, outcome.count, (), outcome.profile))

    def note_failure(self, error: errors.Error) -> None:
        """Of a procedure that it called, which ran after the request itself was logged."""
        self._logged.request.error_code, self._logged.request.error_text = error.code, error.message

    # The load utilities' work, which may reach a table that is marked as being loaded

    def apply(self, load: Load) -> tuple[Result, Rows | None]:
        """With the rows that it rejected, if it logs errors."""
        plan, outcome = self._run_for_utility(*plan_load(self._planner(), load))
        activity = Activity.MERGE if outcome.counts else Activity.INSERT
        count = sum(outcome.counts) if outcome.counts else _rows_of(plan, outcome)
        result = Result(activity, count, (), outcome.profile, None, outcome.counts, plan)
        return self._noted(result), outcome.answer

    def delete(self, change: Delete) -> Result:
        plan, outcome = self._run_for_utility(plan_change(self._planner(), change), {})
        return self._noted(Result(Activity.DELETE, outcome.count, (), outcome.profile, plan=plan))

    def define(self, definition: Definition) -> None:
        self._run_for_utility(plan_definition(self._planner(), definition), {})

    def _run_for_utility(self, plan: Plan, spools: Mapping[Spool, Rows]) -> tuple[Plan, Outcome]:
        context = self._session.context("")
        (plan,) = add_locks(context.catalog, [(plan, ())], False, by_utility=True).parts()
        return plan, self._run_plan(plan, context, spools)

    def _noted(self, result: Result) -> Result:
        self._logged.request.kind = result.activity
        self._logged.request.rows += result.count
        return result

    def _result(self, statement: Statement, number: int) -> Result | None:
        context, node, transaction = statement.context, statement.node, self._transaction
        if statement.plan:
            return self._planned_result(statement, statement.plan)
        match node:
            case ast.BeginTransaction():
                transaction.depth += 1
            case ast.EndTransaction() if transaction.depth:
                transaction.depth -= 1
            case ast.EndTransaction() | ast.Commit():
                self.commits = True
            case ast.SetDatabase(name):
                transaction.settings = replace(
                    transaction.settings, database=context.find_database(name).name
                )
            case ast.SetDateForm(ansi):
                transaction.settings = replace(transaction.settings, ansi_dates=ansi)
            case ast.SetTimeZone():
                zone = chosen_zone(context, node)
                transaction.settings = replace(transaction.settings, time_zone=zone)
            case ast.SetRole(choice):
                role = chosen_role(context, choice, context.user)
                transaction.settings = replace(transaction.settings, role=role)
            case ast.SetQueryBand(pairs):
                given = constant(context, pairs) if pairs else literal(None)
                given = context.value_of(given) if isinstance(given, Parameter) else given
                text = str(computed(given).value or "")
                transaction.settings = transaction.settings.with_band(node, text)
            case ast.SetQueryLogging(on, users):
                self._system.log.switch(on, [context.find_database(user).name for user in users])
            case ast.SetHelpStatistics(on):
                self._session.diagnostics.helps_statistics = on
            case ast.NoEffect(what):
                return Result(
                    Activity.NO_EFFECT, 0, (), Profile(), note=f"{what} has no effect in tdsim."
                )
            case (
                ast.Show()
                | ast.ShowRequest()
                | ast.Help()
                | ast.HelpStatistics()
                | ast.ShowStatistics()
                | ast.Comment(text=None)
            ):
                return report(context, self._session.current.storage, node, self._session.logon)
            case ast.Call():
                if self.calls is None:
                    raise errors.CALL_NOT_ALONE(span=node.span)
                place = statement.calls[0][0] if statement.calls else node
                self.calls.append(replace(bind_call(context, node), span=place.span))
                self._logged.request.kind = Activity.CALL
                return None
            case ast.Explain():
                return self._explanation(statement.explained, number)
            case _:
                raise errors.BUG(f"{type(node).__name__} has no plan")
        return Result(activity_of(node), 0, (), Profile())

    def _planned_result(self, statement: Statement, plan: Plan) -> Result | None:
        node = statement.node
        if isinstance(node, ast.Locking):  # the statement that it stood before follows
            self._run_plan(plan, statement.context)
            return None
        activity = self._logged.request.kind = activity_of(node)
        outcome = self._run_plan(plan, statement.context)
        self._transaction.after_ddl |= ast.must_come_last(node)
        if isinstance(node, ast.Upsert) and outcome.counts and outcome.counts.inserted:
            activity = Activity.INSERT
        origin = self._logged.request.origin
        columns = _columns(statement.outputs, outcome, statement.context.time_zone)
        return Result(
            activity,
            outcome.count,
            columns,
            outcome.profile if origin is PlanOrigin.NEW else replace(outcome.profile, plan=origin),
            outcome.warning,
            outcome.counts,
            outcome.plan,
            generated_key=outcome.generated_key,
        )

    def _explanation(self, statements: Sequence[Statement], first: int) -> Result:
        plans = [
            self._run_plan(plan, each.context, last_fragment=False).plan if plan.rest else plan
            for each in statements
            if (plan := each.plan)
        ]
        notices = [incremental_notice(each.incremental) for each in statements if each.incremental]
        numbers = [number for number, statement in enumerate(statements, first) if statement.plan]
        scale = self._session.diagnostics.scale
        words = [
            *([what_if_notice(str(scale))] if scale else ()),
            *notices,
            *explain(plans, numbers),
        ]
        if self._trace:
            self._trace.plans.extend(plans)
            words += recommended_statistics(missing_statistics(self._trace))
        return explain_result(words, plans)

    def _planner(self, scale: Scale | None = None, trace: OptimizerTrace | None = None) -> Planner:
        state, committed = self._session.current, self._system.committed.storage
        catalog, storage = state.catalog, state.storage
        take, samples = self._sampler(), self._samples

        def sample(table: Table, index: SecondaryIndex | None) -> Sample:
            samples[table, index] = taken = take(table, index)
            return taken

        if scale:
            planner = Planner(
                *scaled(catalog, self._storage_with(state, MONITOR_VIEWS), scale), scale.amps, trace
            )
        else:
            planner = Planner(catalog, sample, storage.amp_count, trace)
            planner.down = storage.down
        planner.estimator.tables.today = self._system.today or date.today()
        # Another transaction's test of a soft key may yet be rolled back.
        planner.trusts = lambda child, key: (
            storage.holds(child, key) and committed.holds(child, key)
        )
        return planner

    def _sampler(self) -> Sampler:
        state = self._session.current
        return lambda table, index: self._storage_with(state, [table]).sample(table, index)

    def _storage_with(self, state: Snapshot, tables: Iterable[Table]) -> Storage:
        """The views of the system at work get rows only if a request reads one of them."""
        if not any(table in MONITOR_VIEWS for table in tables):
            return state.storage
        if self._monitored is None or self._monitored[0] is not state:
            self._monitored = state, self._system.monitored(state, self._session.user)
        return self._monitored[1]

    def _run_plan(
        self,
        plan: Plan,
        context: Context,
        spools: Mapping[Spool, Rows] | None = None,
        last_fragment: bool = True,
    ) -> Outcome:
        """Within the limits on spool and on permanent space."""
        system, transaction, user = self._system, self._transaction, self._session.user
        state = self._session.current
        for step in plan.steps:
            if isinstance(step, CreateSubtable):  # no other session may take the same id
                system.next_table_id = max(system.next_table_id, step.table.id + 1)
        ledger, spool = system.ledger(state, user), Account(Space.SPOOL, user)
        guard = SpoolGuard(
            state.storage.amp_count, state.storage.down, user, limit(state.catalog, spool)
        )
        before = system.without_others_ddl(state.storage, transaction.session_number)
        if state.catalog.temporary_tables:
            self._session.emptied_tables.before(plan, state)
            ledger.follow(state.catalog, before)
            guard.volatile = ledger.use(*spool)
        read = [s.table for step in (plan.static or plan).steps for s in step.tables_read()]
        storage = self._storage_with(state, read)
        journal = transaction.journal
        run = ExecutionContext(
            state.catalog, storage, guard, journal, transaction, context.value_of
        )
        # No one can meet the row locks of a transaction that is alone and ends in this turn.
        run.locks_rows = self._may_stay_open or len(system.transactions) > 1
        run.spools.update(spools or {})
        run.query_id, run.logged_errors = self._logged.request.query_id, transaction.logged_errors
        journaled = len(journal)
        try:
            outcome = run_plan(plan, run, last_fragment)
        finally:
            if len(journal) > journaled and not run.is_waiting:
                transaction.publish(
                    run.storage if storage is state.storage else without_monitor_rows(run.storage)
                )
            self._logged.add(run.plan, guard)
            ledger.note_peak(spool, guard.peak + guard.volatile)
        if len(journal) > journaled or run.catalog is not state.catalog:
            ledger = system.ledger(state, user)
            ledger.follow(state.catalog, before)
            after = system.without_others_ddl(system.live, transaction.session_number)
            ledger.follow(run.catalog, after, within_limits=True)
        return outcome


def _rows_of(plan: Plan, outcome: Outcome) -> int:
    """Those that a change stored. The outcome's own count is of its answer."""
    assert plan.counted is not None
    return outcome.profile.steps[plan.steps.index(plan.counted)].actual_rows or 0


def _require_parameters(request: ast.Request, count: int) -> None:
    if request.using and request.parameter_count:
        raise errors.SYNTAX("A request has either USING or ? marks.", span=request.using[0].span)
    if count != (wanted := len(request.using) or request.parameter_count):
        raise errors.PARAMETER_COUNT(hint=f"It takes {wanted}, and was given {count}.")


def _columns(outputs: Sequence[Output], outcome: Outcome, zone: tzinfo) -> tuple[ResultColumn, ...]:
    if (answer := outcome.answer) is None:
        return ()

    def sent(output: Output) -> ResultColumn:
        column = output.column
        values, kind = answer.columns[column], column.type
        if kind.has_clock and not kind.keeps_zones:  # the user gets it in the session's time zone
            values, kind = clock_readings(values, in_zone(kind, zone))
        return ResultColumn(column.name, output.title, kind, column.nullable, values)

    return tuple(map(sent, outputs))
