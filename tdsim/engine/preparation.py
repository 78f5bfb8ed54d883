"""Binds and plans all of a request's statements before any of them runs."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, TypeAlias, assert_never

from tdsim import errors
from tdsim.binder.columns import chosen_zone
from tdsim.binder.ddl.definitions import Redefined, bind_definition
from tdsim.binder.ddl.grants import chosen_role
from tdsim.binder.dml.changes import bind_abort, bind_change
from tdsim.binder.dml.fired_triggers import FiredTriggers
from tdsim.binder.locks import bind_locks
from tdsim.binder.macros import invoke
from tdsim.binder.names import Context, ViewLocks
from tdsim.binder.query.queries import bind_query
from tdsim.binder.rights import require
from tdsim.binder.stored_text import blamed_on
from tdsim.catalog.dictionary import USER, Catalog
from tdsim.catalog.objects import Macro
from tdsim.catalog.rights import Privilege
from tdsim.dataclass import dataclass
from tdsim.explain.outline import numbered_on
from tdsim.plan.locks import LockingModifier
from tdsim.plan.logical import Change, Output, Query
from tdsim.plan.requests import Incremental, Plan
from tdsim.plan.steps import Step
from tdsim.planner.definitions import plan_definition
from tdsim.planner.dml.changes import plan_change
from tdsim.planner.dml.fast_paths import with_fast_paths
from tdsim.planner.dml.triggers import plan_with_triggers
from tdsim.planner.incremental import THRESHOLD_SECONDS, dynamic_plan, is_eligible
from tdsim.planner.locks import add_locks
from tdsim.planner.queries import Planner
from tdsim.syntax import nodes as ast

MAX_MACRO_STATEMENTS = 4_096

Calls: TypeAlias = tuple[tuple[ast.Execute, Macro], ...]


@dataclass(frozen=True)
class Statement:
    """One statement of a request, or of a macro that it runs."""

    context: Context
    node: ast.Statement
    plan: Plan | None = None  # none for one that the session or the dictionary answers
    outputs: tuple[Output, ...] = ()
    bound: Query | Change | None = None
    calls: Calls = ()  # that led to it
    explained: "tuple[Statement, ...]" = ()  # if it is an EXPLAIN
    incremental: Incremental | None = None  # if it is explained, and is eligible

    def given(self, context: Context) -> "Statement":
        """To be run with another request's parameters, clock and session."""
        own = replace(
            self.context,
            parameters=context.parameters,
            now=context.now,
            session_number=context.session_number,
        )
        return replace(self, context=own, explained=tuple(s.given(context) for s in self.explained))


def steps_of(statements: Sequence[Statement]) -> Iterator[Step]:
    """Those that would run, or be explained."""
    for statement in statements:
        yield from statement.plan.steps if statement.plan else steps_of(statement.explained)


@dataclass
class TransactionState:
    """Where the transaction will stand when the statements so far have run."""

    depth: int
    after_ddl: bool
    autocommit: bool
    commits: bool = False  # by COMMIT, or by an ET for which no BT was needed

    @property
    def ends(self) -> bool:
        return self.commits or (self.autocommit and not self.depth)


class Preparation:
    """`new_planner` gives a planner for each statement, and `explainer` one for each EXPLAINed."""

    def __init__(
        self,
        state: TransactionState,
        new_planner: Callable[[], Planner],
        explainer: Callable[[], Planner],
        dynamic_plans: str = "",
    ) -> None:
        self.state = state
        self.statements: list[Statement] = []
        self._new_planner, self._explainer = new_planner, explainer
        self._dynamic_plans = dynamic_plans  # the query band's DynamicPlan
        self._is_explained = False
        self._modifiers: list[LockingModifier] = []  # a request's apply to all of its statements
        self._settings: dict[str, Any] = {}  # what DATABASE and SET have changed
        self._granted: Catalog | None = None  # after the request's GRANTs and REVOKEs so far
        self._has_written = False
        self._calls = count(1)

    def prepared(self, context: Context, nodes: Sequence[ast.Statement]) -> list[Statement]:
        """The statements, each with its part of the request's plan."""
        with _without_garbage_collection():
            self._add_all([(context, node) for node in nodes], ())
        for statement in self.statements if self.statements[1:] else ():
            if isinstance(statement.node, ast.Call):  # a procedure sends requests of its own
                place = statement.calls[0][0] if statement.calls else statement.node
                raise errors.CALL_NOT_ALONE(span=place.span, hint="It takes no LOCKING, either.")
        self._plan_incrementally(may_run=True)
        return self._with_request_plan(context.catalog)

    def _plan_incrementally(self, may_run: bool) -> None:
        """Only a request's one statement is: no other's steps may come between its fragments."""
        planned = [at for at, statement in enumerate(self.statements) if statement.plan]
        setting = self._dynamic_plans.upper()
        if len(planned) != 1 or setting == "OFF":
            return
        statement = self.statements[planned[0]]
        static, bound = statement.plan, statement.bound
        assert static is not None
        pays = setting == "SYSTEMX" or sum(s.seconds for s in static.steps) > THRESHOLD_SECONDS
        if not (bound and (pays or self._is_explained) and is_eligible(bound, static)):
            return
        if pays and may_run:
            plan = partial(_planned, statement.context, statement.node)
            dynamic = dynamic_plan(self._new_planner(), bound, static, plan)
            statement = replace(statement, plan=dynamic, incremental=Incremental.DYNAMIC)
        else:
            kind = Incremental.STATIC if pays else Incremental.TOO_QUICK
            statement = replace(statement, incremental=kind)
        self.statements[planned[0]] = statement

    def _with_request_plan(self, catalog: Catalog) -> list[Statement]:
        chosen = iter(with_fast_paths([s.plan for s in self.statements if s.plan], self.state.ends))
        plans = [
            (next(chosen), [*s.context.view_locks.modifiers(), *self._modifiers])
            for s in self.statements
            if s.plan
        ]
        parts = iter(numbered_on(add_locks(catalog, plans, self.state.ends).parts()))
        return [replace(each, plan=next(parts)) if each.plan else each for each in self.statements]

    def _add_all(self, nodes: Sequence[tuple[Context, ast.Statement]], calls: Calls) -> None:
        for at, (context, node) in enumerate(nodes):
            if not calls:
                context = replace(context, **self._settings) if self._settings else context
            if isinstance(node, ast.Explain) and not self._is_explained:
                self.statements.append(
                    Statement(context, node, calls=calls, explained=self._explained(nodes[at:]))
                )
                return
            self._add(context, node.statement if isinstance(node, ast.Explain) else node, calls)

    def _explained(self, nodes: Sequence[tuple[Context, ast.Statement]]) -> tuple[Statement, ...]:
        """EXPLAIN covers the rest of its request, and none of that runs."""
        inner = Preparation(
            replace(self.state), self._explainer, self._explainer, self._dynamic_plans
        )
        inner._is_explained, inner._settings = True, dict(self._settings)
        catalog = self._explainer().catalog
        inner._add_all([(replace(context, catalog=catalog), node) for context, node in nodes], ())
        if not any(statement.plan for statement in inner.statements):
            raise errors.NOT_SIMULATED("EXPLAIN of this statement", span=nodes[0][1].span)
        first = nodes[0][1]
        # A what-if plan is for a system that is not there to run it.
        is_real = self._explainer().catalog is self._new_planner().catalog
        inner._plan_incrementally(isinstance(first, ast.Explain) and first.dynamic and is_real)
        return tuple(inner._with_request_plan(catalog))

    def _add(self, context: Context, node: ast.Statement, calls: Calls) -> None:
        if self._granted:
            context = replace(context, catalog=self._granted)
        if isinstance(node, ast.Locking):
            self._modifiers += bind_locks(context, node.locks)
            node = node.statement
            if not isinstance(node, _PLANNED | ast.Execute):  # the locks need a plan of their own
                self.statements.append(
                    Statement(context, ast.Locking((), node, span=node.span), Plan(()))
                )
        self._follow_transaction(context, node)
        if isinstance(node, ast.Execute):
            if (
                len(self.statements) > MAX_MACRO_STATEMENTS
                or next(self._calls) > MAX_MACRO_STATEMENTS
            ):
                raise errors.TOO_COMPLEX(
                    f"its macros run over {MAX_MACRO_STATEMENTS:,} statements."
                )
            invocation = invoke(context, node)
            with blamed_on(node, invocation.macro):
                self._add_all(invocation.statements, (*calls, (node, invocation.macro)))
            return
        if isinstance(node, ast.SetDatabase):
            self._settings["database"] = context.find_database(node.name).name
        elif isinstance(node, ast.SetDateForm):
            self._settings["ansi_dates"] = node.ansi
        elif isinstance(node, ast.SetTimeZone):
            self._settings["time_zone"] = chosen_zone(context, node)
        elif isinstance(node, ast.SetRole):
            self._settings["role"] = chosen_role(context, node.choice, context.user)
        elif isinstance(node, ast.SetQueryLogging):  # Teradata asks for it on DBC.DBQLAccessMacro
            require(context, Privilege.EXECUTE, context.catalog.databases[USER.lower()], node.span)
        if isinstance(node, _PLANNED) and not _reads_comment(node):
            context = replace(context, view_locks=ViewLocks())
            self.statements.append(Statement(context, node, *self._plan(context, node), calls))
        else:
            self.statements.append(Statement(context, node, calls=calls))

    def _follow_transaction(self, context: Context, node: ast.Statement) -> None:
        """The rules on where BT, ET, COMMIT and DDL may stand."""
        state, span = self.state, node.span
        if state.commits:
            raise errors.SYNTAX(
                "Nothing may follow the end of the transaction in its request.", span=span
            )
        if isinstance(node, ast.BeginTransaction | ast.EndTransaction) and context.ansi_mode:
            hint = "A transaction begins with any request, and ends with COMMIT or ROLLBACK."
            raise errors.NOT_IN_ANSI_MODE(span=span, hint=hint)
        if isinstance(node, ast.Commit) and not context.ansi_mode:
            hint = "In Teradata session mode, a transaction starts with BT and ends with ET."
            raise errors.SYNTAX(
                "COMMIT WORK not allowed for a DBC/SQL session.", span=span, hint=hint
            )
        if state.after_ddl and not isinstance(node, _MAY_FOLLOW_DDL):
            raise after_ddl_error(context, span)
        state.after_ddl |= ast.must_come_last(node) and not _reads_comment(node)
        if isinstance(node, ast.BeginTransaction):
            state.depth += 1
        elif isinstance(node, ast.EndTransaction) and state.depth:
            state.depth -= 1
        elif isinstance(node, ast.EndTransaction) and state.autocommit:
            hint = "No transaction is open. A failure ends one."
            raise errors.STRAY_END_TRANSACTION(span=span, hint=hint)
        else:
            state.commits = isinstance(node, ast.EndTransaction | ast.Commit)

    def _plan(
        self, context: Context, node: "_PLANNED"
    ) -> tuple[Plan, tuple[Output, ...], Query | Change | None]:
        """EXPLAIN and execution both come here, and so get the same steps."""
        planner = self._new_planner()
        if self._has_written:  # an earlier statement may yet break a soft foreign key
            planner.trusts = lambda _, key: key.enforced
        if isinstance(node, ast.Query):
            query = bind_query(context, node)
            return planner.query(query), query.outputs, query
        if isinstance(node, ast.Change):
            self._has_written = True
            change = bind_change(context, node)
            return _planned(context, node, planner, change), (), change
        if isinstance(node, ast.Definition):
            definition = bind_definition(context, node)
            if isinstance(definition, Redefined) and not ast.must_come_last(node):
                self._granted = definition.catalog
            return plan_definition(planner, definition), (), None
        if isinstance(node, ast.Rollback):
            return plan_change(planner, bind_abort(context, node)), (), None
        if isinstance(node, ast.NullStatement):
            return Plan(()), (), None
        assert_never(node)


_PLANNED: TypeAlias = ast.Query | ast.Change | ast.Definition | ast.Rollback | ast.NullStatement
_MAY_FOLLOW_DDL = ast.EndTransaction | ast.Commit | ast.Rollback


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Planning makes many objects that all die together. To trace them meanwhile is wasted work."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _planned(
    context: Context, node: ast.Statement, planner: Planner, bound: Query | Change
) -> Plan:
    if isinstance(bound, Query):
        return planner.query(bound)
    assert isinstance(node, ast.Change)
    return plan_with_triggers(planner, bound, FiredTriggers(context, node))


def _reads_comment(node: ast.Statement) -> bool:
    return isinstance(node, ast.Comment) and node.text is None


def after_ddl_error(context: Context, span: errors.Span | None) -> errors.Error:
    if context.ansi_mode:
        return errors.NEEDS_COMMIT(
            span=span, hint="COMMIT after each CREATE, ALTER, DROP or COLLECT."
        )
    hint = "Send CREATE, DROP and COLLECT as requests of their own, or just before ET."
    return errors.STATEMENT_AFTER_DDL(span=span, hint=hint)
