"""Sends a procedure's SQL statements, each as a request of its own.

A variable is a Parameter in the plan. A statement that goes straight to its rows has one best
plan whatever the values, so that is kept in the request cache. One that scans is planned each time,
peeking at the variables in its conditions, which may rule out partitions.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

from tdsim import errors
from tdsim.binder.names import Context
from tdsim.binder.procedures.scopes import Scope, variable_name
from tdsim.binder.procedures.statements import top_variables, unlocked
from tdsim.binder.trees import nodes_in
from tdsim.engine.generic_plans import gains_by_peeking, only_stores_and_compares, scans
from tdsim.engine.preparation import Statement
from tdsim.engine.requests import Request
from tdsim.engine.result import Result
from tdsim.engine.transaction import Transaction
from tdsim.executor.profile import PlanOrigin
from tdsim.expressions.nodes import Expr, Literal, Parameter
from tdsim.syntax import nodes as ast

_T = TypeVar("_T")

_MAY_BE_KEPT = ast.Query | ast.Change


class Caller(Protocol):
    """What a procedure needs of its session."""

    transaction: Transaction | None

    @property
    def amp_count(self) -> int: ...

    def context(self, sql: str = "") -> Context: ...

    def nested_request(self, text: str, work: Callable[[Request], _T]) -> _T: ...


class EmbeddedSql:
    """The SQL of one procedure, during one CALL."""

    def __init__(self, session: Caller, inside: Context) -> None:
        self._session, self._inside = session, inside

    def context(self) -> Context:
        """The procedure's own, with the catalog and the clock as they are now."""
        now = self._session.context()
        return replace(
            self._inside,
            catalog=now.catalog,
            now=now.now,
            query_band=now.query_band,
            view_locks=now.view_locks,
        )

    def static(
        self,
        nodes: Sequence[ast.Statement],
        scope: Scope,
        values: Sequence[Literal],
        with_rowids: bool = False,
    ) -> list[Result]:
        """`values` are those of the scope's readable variables."""
        place = nodes[0].span.start, nodes[-1].span.end

        def work(request: Request) -> list[Result]:
            context = replace(self.context(), parameters=values, with_rowids=with_rowids)
            # WHERE CURRENT OF gives one place several trees.
            key = context.text, place, tuple(nodes), tuple(scope.parameters.items())
            generic = partial(_generic, request, nodes, scope)
            return request.run(
                request.cached(key, context, generic, PlanOrigin.GENERIC)
                or request.plan(_peeking(context, nodes, scope, values), nodes)
            )

        return self._session.nested_request(self._inside.text[slice(*place)], work)

    def dynamic(
        self, text: str, read: Callable[[str], ast.Request], values: Sequence[Literal]
    ) -> list[Result]:
        """Its text cannot name variables: `values` are those of its ? marks."""

        def work(request: Request) -> list[Result]:
            context = replace(self.context(), text=text, parameters=values)
            parsed, kept = read(text), None
            if values and only_stores_and_compares(parsed):
                key = self._inside.text, text, tuple(value.type for value in values)
                generic = partial(_generic_for_marks, request, parsed.statements, values)
                kept = request.cached(key, context, generic, PlanOrigin.GENERIC)
            return request.run(kept or request.plan(context, parsed.statements))

        return self._session.nested_request(text, work)


def _generic(
    request: Request, nodes: Sequence[ast.Statement], scope: Scope, context: Context
) -> list[Statement]:
    """None, if each run needs a plan of its own."""
    if top_variables(tuple(nodes)) or not all(isinstance(unlocked(n), _MAY_BE_KEPT) for n in nodes):
        return []
    statements = request.plan(scope.over(context), nodes)
    return [] if scans(statements) else statements


def _generic_for_marks(
    request: Request, nodes: Sequence[ast.Statement], values: Sequence[Literal], context: Context
) -> list[Statement]:
    """The same for dynamic SQL, by the rules for a client's ? marks."""
    if not all(isinstance(unlocked(node), _MAY_BE_KEPT) for node in nodes):
        return []
    marks = [Parameter("?", value.type, at) for at, value in enumerate(values)]
    try:
        statements = request.plan(replace(context, parameters=marks), nodes)
    except (errors.ProgrammingError, errors.DataError, errors.NotSupportedError):
        return []  # the specific plan will say why
    return [] if gains_by_peeking(statements) else statements


def _peeking(
    context: Context, nodes: Sequence[ast.Statement], scope: Scope, values: Sequence[Literal]
) -> Context:
    """A definition is stored, so only the query of CREATE TABLE AS may name a variable."""
    plain = map(unlocked, nodes)
    if any(isinstance(n, ast.Definition) and not isinstance(n, ast.CreateTableAs) for n in plain):
        return context
    parts = list(nodes_in(tuple(nodes)))
    conditions = [n.where for n in parts if isinstance(n, ast.Select | ast.Update | ast.Delete)]
    conditions += [n.on for n in parts if isinstance(n, ast.Join | ast.Merge)]
    tested = {variable_name(part) for part in nodes_in(tuple(conditions))}
    variables: dict[str, Expr] = dict(scope.parameters)
    counts = top_variables(tuple(nodes))
    for name, parameter in scope.parameters.items():
        assert parameter.number is not None
        if name in counts or (name in tested and values[parameter.number].value is not None):
            variables[name] = values[parameter.number]
    return replace(context, variables=variables, bare_variables=True)
