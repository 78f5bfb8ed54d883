"""One user's session: it takes each request through the stages, and keeps the transaction."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from pathlib import Path

import pyarrow as pa

from tdsim import errors
from tdsim.amps.outages import CatchUp, brought_up, taken_down
from tdsim.amps.pool import DEFAULT_AMPS, MAX_AMPS
from tdsim.amps.reconfiguration import Moves
from tdsim.amps.rows import Rows
from tdsim.binder.ddl.constraints import with_current_checks
from tdsim.binder.ddl.definitions import bind_definition
from tdsim.binder.ddl.triggers import require_disabled
from tdsim.binder.dml.changes import bind_abort, bind_change
from tdsim.binder.dml.fired_triggers import FiredTriggers
from tdsim.binder.locks import bind_locks
from tdsim.binder.macros import blamed_on, invoke, with_using
from tdsim.binder.names import USER, Context, writable
from tdsim.binder.query.queries import bind_query
from tdsim.catalog.tables import Table
from tdsim.datatypes.values import Value
from tdsim.engine.batches import run_batch
from tdsim.engine.dictionary.reports import ObjectSummary, explain_result, report, summaries
from tdsim.engine.loading import Load, TypedRows, bind_load, plan_load
from tdsim.engine.monitor import Monitor
from tdsim.engine.persistence.file import DatabaseFile
from tdsim.engine.result import Activity, Result, ResultColumn, activity_of
from tdsim.engine.snapshot import Snapshot
from tdsim.engine.what_if import Scale, scaled
from tdsim.executor.profile import Profile
from tdsim.executor.steps import Outcome
from tdsim.explain.advice import recommended_statistics, what_if_notice
from tdsim.explain.wording import explain
from tdsim.expressions.build import literal
from tdsim.plan.logical import LockRequest, Output
from tdsim.plan.steps import Plan, Spool
from tdsim.planner.definitions import plan_definition
from tdsim.planner.dml.changes import plan_change
from tdsim.planner.dml.triggers import plan_with_triggers
from tdsim.planner.locks import add_locks
from tdsim.planner.queries import Planner
from tdsim.planner.trace import OptimizerTrace
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse

__all__ = ["ObjectSummary", "Session"]

_PLANNED = ast.Query | ast.Change | ast.Definition | ast.Rollback

MAX_MACRO_STATEMENTS = 4_096
_STACK_FRAMES = 10_000  # enough to walk the deepest expression within the deepest query


class Session:
    def __init__(self, amps: int | None = None) -> None:
        self._chosen_amps = amps  # if there are none, a database file has those that it last had
        amps = DEFAULT_AMPS if amps is None else amps
        _require_amp_count(amps)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK_FRAMES))
        self.current = self._committed = Snapshot.empty(amps)
        self._logon = datetime.now()
        self._depth = 0  # of BT statements not yet ended
        self._after_ddl = False
        self.ansi_mode = False
        self.today: date | None = None  # the simulated date, if it is not the real one
        self.file: DatabaseFile | None = None
        self.scale: Scale | None = None  # EXPLAIN plans as if the system were so much larger
        self.records: OptimizerTrace | None = None  # where EXPLAIN leaves what the planner weighed
        self._helps_statistics = False
        self._monitor = Monitor(amps)

    @property
    def amp_count(self) -> int:
        return self.current.storage.amp_count

    @property
    def database(self) -> str:
        return self.current.database

    @property
    def in_transaction(self) -> bool:
        return self._depth > 0

    def execute(self, sql: str, parameters: Sequence[Value] = ()) -> list[Result]:
        """Run one request, and give a result for each of its statements.

        The parameters are the values of its ? marks, or of its USING fields.
        """
        with self._request(sql):
            return self._results(sql, parse(sql), parameters)

    def execute_many(self, sql: str, rows: Sequence[Sequence[Value]]) -> list[Result]:
        """Run a request for each row of parameters, all in one transaction.

        Each statement's last result comes back, with the total of its activity counts.
        """
        with self._request(sql):
            request = parse(sql)
            run_row = partial(self._results, sql, request)
            return run_batch(partial(self._context, sql), request, rows, run_row, self._load)

    def load(self, table: str, data: TypedRows | pa.Table, definition: str = "") -> Result:
        """Insert rows in bulk, matching columns by name. `definition` creates the table first."""
        with self._request(f"/* A bulk load */ INSERT INTO {table}"):
            if definition:
                self._results(definition, parse(definition), ())
                self._after_ddl = False
            context, name = self._context(""), _table_name(table)
            target = writable(context.find_table(name), "INSERT", name)
            result = self._load(bind_load(context, target, data))
            self._after_ddl = bool(definition)
            return result

    def load_target(self, table: str) -> Table | None:
        """The table that a load would fill, or None if its name is free."""
        context, name = self._context(""), _table_name(table)
        return context.find_table(name) if context.look_up(name) else None

    def open_file(self, path: Path) -> None:
        """Take up what a database file holds, and write each commit to it from now on."""
        self.file = DatabaseFile(path, self._chosen_amps)
        self.current = self._committed = self.file.snapshot

    def close(self) -> None:
        self.rollback()
        if self.file:
            self.file.close()

    def commit_state(self, state: Snapshot) -> None:
        with self._request("/* A restore */"):
            self._monitor.storage(self.current)
            self._monitor.ledger.follow(self.current.catalog, self.current.storage)
            self._monitor.ledger.follow(state.catalog, state.storage, within_limits=True)
            self.current = state

    def rollback(self) -> None:
        self.current, self._depth, self._after_ddl = self._committed, 0, False

    def log_off(self) -> None:
        """End the session and begin a new one on the same system."""
        self.rollback()
        self.current = self._committed = self.current.logged_off()
        self._logon = datetime.now()
        self._monitor.log.session_id += 1
        self._helps_statistics = False
        self.charge_to(USER)

    def charge_to(self, user: str) -> None:
        """Take spool and temporary space from this user's limits."""
        self._monitor.ledger.user = user

    def take_down(self, amp: int) -> None:
        storage = taken_down(self._at_rest().storage, amp)
        self.current = self._committed = replace(self.current, storage=storage)

    def bring_up(self, amp: int) -> CatchUp:
        storage, catch_up = brought_up(self._at_rest().storage, amp)
        self.current = self._committed = replace(self.current, storage=storage)
        return catch_up

    def reconfigure(self, amps: int) -> Moves:
        _require_amp_count(amps)
        state, moves = self._at_rest().with_amps(amps)
        if self.file:
            self.file.save(state)
        self.current = self._committed = state
        return moves

    def _at_rest(self) -> Snapshot:
        if self.in_transaction:
            hint = "End it with ET or ROLLBACK."
            raise errors.MISUSE("The AMPs cannot change while a transaction is open.", hint=hint)
        return self.current

    def scratch(self, state: Snapshot | None = None) -> "Session":
        """A session of its own on the same data, or on `state`. Nothing done there is kept."""
        state = state or self.current
        other = Session(self.amp_count)
        other.current = other._committed = state
        other._depth = self._depth
        other.today, other.ansi_mode = self.today, self.ansi_mode
        other.charge_to(self._monitor.ledger.user)
        return other

    def databases(self) -> list[str]:
        return [database.name for database in self.current.catalog.databases.values()]

    def objects(self) -> list[ObjectSummary]:
        return summaries(self.current.catalog, self.current.storage)

    @contextmanager
    def _request(self, text: str) -> Iterator[None]:
        """In Teradata mode a request commits unless BT is open, and any failure undoes it all."""
        self._monitor.start_request(text, self.current)
        try:
            yield
            if not self.in_transaction:
                self._commit()
        except (Exception, KeyboardInterrupt) as failure:
            self.rollback()
            error = failure if isinstance(failure, errors.Error) else _numbered(failure)
            self._monitor.log.close(error)
            if error is failure:
                raise
            raise error from failure
        self._monitor.log.close(None)

    def _commit(self) -> None:
        state = self.current.committed()
        if self.file:
            self.file.save(state)
        self.current = self._committed = state
        self._after_ddl = False

    def context(self) -> Context:
        return self._context("")

    def _context(self, sql: str) -> Context:
        state = self.current
        context = Context(
            state.catalog,
            state.database,
            sql,
            ansi_dates=state.ansi_dates,
            ansi_mode=self.ansi_mode,
            amp_count=self.amp_count,
            user=self._monitor.ledger.user,
        )
        if self.today:
            context = replace(context, now=datetime.combine(self.today, context.now.time()))
        if state.catalog.checked_by_session:
            self.current = replace(state, catalog=with_current_checks(context))
        return replace(context, catalog=self.current.catalog)

    def _results(self, sql: str, request: ast.Request, parameters: Sequence[Value]) -> list[Result]:
        _require_parameters(request, parameters)
        first = replace(self._context(sql), parameters=parameters)
        if request.using:
            first = with_using(first, request.using, [literal(value) for value in parameters])
        results: list[Result] = []
        for node in request.statements:
            context = replace(first, database=self.database, ansi_dates=self.current.ansi_dates)
            given = self._expanded(context, node, len(results) + 1)
            if isinstance(node, ast.Explain) and len(given) != 1:  # that of a macro
                words = [paragraph for result in given for paragraph in result.explanation]
                given = [explain_result(words, [p for result in given for p in result.explained])]
            results += given
            self._note(given)
        return results

    def _note(self, results: Sequence[Result]) -> None:
        logged = self._monitor.log.current
        for result in results:
            logged.kind = result.activity
            logged.rows += result.count

    def _expanded(self, context: Context, node: ast.Statement, number: int) -> list[Result]:
        """The results of a statement, or of each statement in the macro that it runs."""
        if not isinstance(node, ast.EndTransaction | ast.Rollback):
            self._require_no_ddl(node.span)
        context = replace(context, catalog=self.current.catalog)
        if isinstance(node, ast.Locking) and not isinstance(node.statement, _PLANNED):
            bind_locks(context, node.locks)  # with one session, a lock matters only to a plan
            node = node.statement
        call = node.statement if isinstance(node, ast.Explain) else node
        if not isinstance(call, ast.Execute):
            return [self._statement(context, node, number)]
        if number > MAX_MACRO_STATEMENTS:
            raise errors.TOO_COMPLEX(f"its macros run over {MAX_MACRO_STATEMENTS:,} statements.")
        invocation, results = invoke(context, call), list[Result]()
        with blamed_on(call, invocation.macro):
            for inside, statement in invocation.statements:
                if call is not node:
                    if isinstance(statement, ast.BeginTransaction | ast.EndTransaction):
                        continue
                    statement = ast.Explain(statement, span=statement.span)
                results += self._expanded(inside, statement, number + len(results))
        return results

    def _load(self, load: Load) -> Result:
        self._require_no_ddl(None)
        require_disabled(self.current.catalog, load.insert.table, "A bulk load")
        plan, spools = plan_load(self._planner(), load)
        outcome = self._run(add_locks(plan, self.in_transaction), spools)
        result = Result(Activity.INSERT, outcome.count, (), outcome.profile)
        self._note([result])
        return result

    def _require_no_ddl(self, span: errors.Span | None) -> None:
        if self._after_ddl:
            hint = "Send CREATE, DROP and COLLECT as requests of their own, or just before ET."
            raise errors.STATEMENT_AFTER_DDL(span=span, hint=hint)

    def _statement(self, context: Context, node: ast.Statement, number: int) -> Result:
        match node:
            case ast.BeginTransaction():
                self._depth += 1
            case ast.EndTransaction():
                if not self.in_transaction:
                    hint = "No transaction is open. A failure ends one."
                    raise errors.STRAY_END_TRANSACTION(span=node.span, hint=hint)
                self._depth -= 1
            case ast.SetDatabase(name):
                self.current = replace(self.current, database=context.find_database(name).name)
            case ast.SetDateForm(ansi):
                self.current = replace(self.current, ansi_dates=ansi)
            case ast.SetQueryLogging(on, users):
                if not users or USER in [context.find_database(user).name for user in users]:
                    self._monitor.log.is_on = on
            case ast.SetHelpStatistics(on):
                self._helps_statistics = on
            case ast.NoEffect(what):
                note = f"{what} has no effect in tdsim."
                return Result(Activity.NO_EFFECT, 0, (), Profile(), note=note)
            case (
                ast.Show()
                | ast.Help()
                | ast.HelpStatistics()
                | ast.ShowStatistics()
                | ast.Comment(text=None)
            ):
                return report(context, self.current.storage, node, self._logon)
            case ast.Explain(statement):
                return self._explanation(context, statement, number)
            case _:
                self._monitor.log.current.kind = activity_of(node)
                plan, outputs = self.plan(context, node)
                outcome = self._run(plan)
                done = node.statement if isinstance(node, ast.Locking) else node
                self._after_ddl |= isinstance(done, ast.Definition)
                activity, columns = activity_of(node), _columns(outputs, outcome)
                if isinstance(done, ast.Upsert) and outcome.counts and outcome.counts.inserted:
                    activity = Activity.INSERT
                result = Result(activity, outcome.count, columns, outcome.profile, plan=plan)
                return replace(result, counts=outcome.counts, note=outcome.warning)
        return Result(activity_of(node), 0, (), Profile())

    def _explanation(self, context: Context, node: ast.Statement, number: int) -> Result:
        records = self.records or (OptimizerTrace() if self._helps_statistics else None)
        planner = self._planner(self.scale, records)
        plan, _ = self.plan(replace(context, catalog=planner.catalog), node, planner)
        words = [*([what_if_notice(str(self.scale))] if self.scale else ()), *explain(plan, number)]
        if records:
            records.plans.append(plan)
            words += recommended_statistics(records)
        return explain_result(words, [plan])

    def plan(
        self, context: Context, node: ast.Statement, planner: Planner | None = None
    ) -> tuple[Plan, tuple[Output, ...]]:
        """EXPLAIN and execution both come here, and so get the same steps."""
        planner = planner or self._planner()
        outputs: tuple[Output, ...] = ()
        locks: tuple[LockRequest, ...] = ()
        if isinstance(node, ast.Locking):
            locks, node = bind_locks(context, node.locks), node.statement
        if isinstance(node, ast.Rollback):
            plan = plan_change(planner, bind_abort(context, node))
        elif isinstance(node, ast.Query):
            query = bind_query(context, node)
            plan, outputs = planner.query(query), query.outputs
        elif isinstance(node, ast.Change):
            change, firings = bind_change(context, node), FiredTriggers(context, node)
            plan = plan_with_triggers(planner, change, firings)
        elif isinstance(node, ast.Definition):
            plan = plan_definition(planner, bind_definition(context, node))
        else:
            raise errors.NOT_SIMULATED("EXPLAIN of this statement", span=node.span)
        return add_locks(plan, self.in_transaction, locks), outputs

    def _planner(
        self, scale: Scale | None = None, records: OptimizerTrace | None = None
    ) -> Planner:
        catalog, storage = self.current.catalog, self._monitor.storage(self.current)
        if scale:
            planner = Planner(*scaled(catalog, storage, scale), scale.amps, records)
        else:
            planner = Planner(catalog, storage.sample, self.amp_count, records)
            planner.down = storage.down
        planner.trusts = storage.holds
        return planner

    def _run(self, plan: Plan, spools: Mapping[Spool, Rows] | None = None) -> Outcome:
        outcome = self._monitor.run(plan, self.current, spools)
        self.current = self.current.having(outcome.catalog, outcome.storage)
        return outcome


def _table_name(text: str) -> ast.ObjectName:
    match parse(f"SHOW TABLE {text}").statements:
        case (ast.Show(_, name),):
            return name
    raise errors.NO_SUCH_OBJECT(text)


def _require_amp_count(amps: int) -> None:
    if type(amps) is not int or not 1 <= amps <= MAX_AMPS:
        raise errors.MISUSE(f"The number of AMPs must be from 1 to {MAX_AMPS:,}.")


def _require_parameters(request: ast.Request, parameters: Sequence[Value]) -> None:
    if request.using and request.parameter_count:
        raise errors.SYNTAX("A request has either USING or ? marks.", span=request.using[0].span)
    if len(parameters) != (wanted := len(request.using) or request.parameter_count):
        raise errors.PARAMETER_COUNT(hint=f"It takes {wanted}, and was given {len(parameters)}.")


def _columns(outputs: Sequence[Output], outcome: Outcome) -> tuple[ResultColumn, ...]:
    if outcome.answer is None:
        return ()
    return tuple(
        ResultColumn(
            o.column.name,
            o.title,
            o.column.type,
            o.column.nullable,
            outcome.answer.columns[o.column],
        )
        for o in outputs
    )


def _numbered(failure: BaseException) -> errors.Error:
    match failure:
        case KeyboardInterrupt():
            return errors.CANCELLED()
        case RecursionError():
            return errors.TOO_COMPLEX("it is nested too deeply.")
        case MemoryError():
            return errors.NO_MORE_SPOOL(USER)
    return errors.BUG(f"{type(failure).__name__}: {failure}")
