"""Checks a procedure's body when it is created, and finds all of its faults at once.

Nothing is kept of this: a procedure is stored as its text, and bound again when it is called.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import assert_never, cast

from tdsim import errors
from tdsim.binder.dml.changes import bind_abort, bind_change
from tdsim.binder.names import Context
from tdsim.binder.procedures import statements
from tdsim.binder.procedures.calls import definition_of, find_procedure, inside_procedure
from tdsim.binder.procedures.scopes import Cursor, Scope, variable_name
from tdsim.binder.query.queries import bind_query
from tdsim.binder.trees import nodes_in
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.objects import Procedure
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType
from tdsim.expressions.build import literal
from tdsim.plan.logical import Output
from tdsim.syntax import nodes as ast

MAX_NESTING = 100  # of blocks and control statements

_MISSING = {e.code for e in (errors.NO_SUCH_OBJECT, errors.NO_SUCH_DATABASE)}
_UNKNOWN = {
    e.code
    for e in (errors.NO_SUCH_COLUMN, errors.NO_SUCH_QUALIFIED_COLUMN, errors.NO_SUCH_PARAMETER)
}
_ORDER = {ast.DeclareVariables: 0, ast.DeclareCondition: 0, ast.DeclareCursor: 1}
_ORDER |= {ast.DeclareHandler: 2}


@dataclass(frozen=True)
class _Place:
    """Where a statement stands."""

    scope: Scope
    labels: tuple[tuple[str, bool], ...] = ()  # each with whether it is a loop's
    in_handler: bool = False
    depth: int = 0


class Compiler:
    """`define` gives the catalog after a definition, so that the body may use tables it makes."""

    def __init__(
        self,
        context: Context,
        procedure: Procedure,
        define: Callable[[Context, ast.Definition], Catalog],
    ) -> None:
        self.errors: list[errors.Error] = []
        self.warnings: list[errors.Error] = []
        self._procedure, self._define = procedure, define
        self._node = definition_of(procedure)
        self._context = inside_procedure(context, procedure)
        # With one user answering for the body, what is missing now may yet be made.
        self._may_be_missing = len(self._context.authorized) < 2
        parts = list(nodes_in(self._node))
        self._prepared = {n.name.text.lower() for n in parts if isinstance(n, ast.Prepare)}
        self._for_cursors = {n.cursor.span for n in parts if isinstance(n, ast.ForLoop)}
        if marks := [n for n in parts if isinstance(n, ast.Parameter)]:
            self.errors.append(
                errors.BAD_BODY("A procedure cannot hold a ? mark.", span=marks[0].span)
            )
        else:
            self._body((cast(ast.BodyStatement, self._node.body),), _Place(Scope.of(procedure)))

    @contextmanager
    def _noting(
        self, node: ast.Node, scope: Scope, warns_of: set[int] | None = None
    ) -> Iterator[None]:
        try:
            yield
        except (errors.ProgrammingError, errors.DataError, errors.IntegrityError) as error:
            fault: errors.Error = error
            fault.span = fault.span or node.span
            for part in nodes_in(node):
                variable = scope.variables.get(variable_name(part) or "")
                is_blamed = (
                    part.span.end == fault.span.end and part.span.start + 1 >= fault.span.start
                )
                if (
                    variable
                    and variable not in scope.readable
                    and is_blamed
                    and fault.code in _UNKNOWN
                ):
                    message = f"The OUT parameter {variable.definition.name} cannot be read."
                    fault = errors.BAD_BODY(message, span=part.span, hint="Make it INOUT.")
            (self.warnings if fault.code in (warns_of or ()) else self.errors).append(fault)

    def _body(self, body: ast.Body, place: _Place, declares: bool = False) -> None:
        stage = 0 if declares else len(_ORDER)
        for node in body:
            own = _ORDER.get(type(node), len(_ORDER))
            if own < stage:
                hint = "A block begins with its variables, then its cursors, and then its handlers."
                self.errors.append(
                    errors.BAD_BODY("DECLARE is out of place.", span=node.span, hint=hint)
                )
            stage = max(stage, own)
            self._statement(node, replace(place, depth=place.depth + 1))

    def _statement(self, node: ast.BodyStatement, place: _Place) -> None:
        if place.depth > MAX_NESTING:
            raise errors.TOO_COMPLEX(f"a procedure's statements nest at most {MAX_NESTING} deep.")
        needs_now = isinstance(node, ast.DeclareCursor | ast.ForLoop) or not self._may_be_missing
        with self._noting(node, place.scope, None if needs_now else _MISSING):
            self._check(node, place)

    def _check(self, node: ast.BodyStatement, place: _Place) -> None:
        scope = place.scope
        match node:
            case ast.Compound(body):
                _require_distinct(body)
                inner = replace(place, scope=scope.in_block(self._context, node))
                self._body(body, _labelled(inner, node.label, is_loop=False), declares=True)
            case ast.Loop(body, while_, until):
                for test in filter(None, (while_, until)):
                    self._expression(test, scope, is_condition=True)
                self._body(body, _labelled(place, node.label, is_loop=True))
            case ast.ForLoop(_, declared, body):
                outputs = self._cursor(cursor := Cursor(declared, scope)) or ()
                if unnamed := [output.title for output in outputs if not output.named]:
                    message = "An expression in a FOR loop's query needs a name."
                    raise errors.BAD_BODY(message, hint=f"Name {unnamed[0]} with AS.")
                row = [(output.column.name, output.column.type) for output in outputs]
                inner = replace(place, scope=scope.in_for_loop(node, cursor, row))
                self._body(body, _labelled(inner, node.label, is_loop=True))
            case ast.Choice(branches, otherwise, subject):
                for branch in branches:
                    test = branch.test
                    test = ast.Operation("=", (subject, test), span=test.span) if subject else test
                    self._expression(test, scope, is_condition=True)
                    self._body(branch.body, place)
                self._body(otherwise or (), place)
            case ast.Jump(label, iterates):
                is_loop = dict(place.labels).get(label.text.lower())
                if is_loop is None or (iterates and not is_loop):
                    what = "loop" if iterates else "loop or block"
                    message = f"No {what} around this statement has the label {label.text}."
                    raise errors.BAD_BODY(message, span=label.span)
            case ast.SetVariable(target, value):
                self._expression(value, scope, scope.target(target).type)
            case ast.DeclareVariables() | ast.DeclareCondition():
                pass  # their block has bound them
            case ast.DeclareCursor():
                if node.returns_to and not self._node.result_sets:
                    message = "Without DYNAMIC RESULT SETS, the cursor's rows are not returned."
                    self.warnings.append(errors.BAD_BODY(message, span=node.span))
                self._cursor(Cursor(node, scope))
            case ast.DeclareHandler(_, conditions, action):
                for name in (each for each in conditions if isinstance(each, ast.Name)):
                    scope.condition(name)
                self._body((action,), _Place(scope, (), True, place.depth))
            case ast.Signal(condition, items, resignals):
                if resignals and not place.in_handler:
                    raise errors.BAD_BODY("RESIGNAL is allowed only in a handler.")
                if isinstance(condition, ast.Name):
                    scope.condition(condition)
                for name, value in items:
                    _require_item(name, statements.SIGNAL_ITEMS)
                    self._expression(value, scope)
            case ast.GetDiagnostics(number, wanted):
                if number:
                    self._expression(number, scope)
                for target, name in wanted:
                    scope.target(target)
                    known = statements.CONDITION_ITEMS if number else statements.STATEMENT_ITEMS
                    _require_item(name, known)
            case ast.OpenCursor(name, values):
                if not isinstance(self._declared(name, scope).node.source, ast.Name) and values:
                    raise errors.BAD_BODY("USING is for the cursor of a prepared statement.")
                for value in values:
                    self._expression(value, scope)
            case ast.Fetch():
                self._fetch(node, scope)
            case ast.CloseCursor(name):
                self._declared(name, scope)
            case ast.Positioned(change, name):
                table = statements.updatable_table(self._context, scope.cursor(name).node)
                if self._context.find_table(change.target.name) is not table:
                    raise errors.BAD_BODY(f"The cursor {name.text} is on {table.name}.")
                self._sql(change, scope)
            case ast.SelectInto(query, targets):
                self._into(targets, None, scope)
                self._into(targets, self._outputs(query, scope), scope)
            case ast.Embedded((ast.Call() as call,)):
                self._call(call, scope)
            case ast.Embedded(request):
                for statement in request:
                    statements.require_allowed(statement)
                    self._sql(statement, scope)
            case ast.ExecuteImmediate(text) | ast.Prepare(_, text):
                if text:
                    self._expression(text, scope)
            case ast.ExecutePrepared(name, values):
                if name.text.lower() not in self._prepared:
                    hint = "EXECUTE takes a prepared statement. A procedure cannot run a macro."
                    raise errors.NOT_IN_PROCEDURE(hint=hint)
                for value in values:
                    self._expression(value, scope)
            case _:
                assert_never(node)

    def _expression(
        self,
        node: ast.Expression,
        scope: Scope,
        kind: DataType | None = None,
        is_condition: bool = False,
    ) -> None:
        with self._noting(node, scope, _MISSING if self._may_be_missing else None):
            if query := statements.as_query(node, is_condition=is_condition):
                self._outputs(query, scope)
            elif is_condition:
                statements.bind_test(scope.over(self._context), node)
            else:
                statements.bind_value(scope.over(self._context), node, kind)

    def _over(self, scope: Scope, node: ast.Node) -> Context:
        """Any number will do to check a TOP :n."""
        context = scope.over(self._context)
        counts = {name: literal(1) for name in statements.top_variables(node) & {*scope.parameters}}
        return replace(context, variables={**context.variables, **counts})

    def _outputs(self, node: ast.Statement, scope: Scope) -> Sequence[Output]:
        statements.require_data_access(self._node.data_access, node)
        query = statements.unlocked(node)
        assert isinstance(query, ast.Query)
        return bind_query(self._over(scope, query), query).outputs

    def _cursor(self, cursor: Cursor) -> Sequence[Output] | None:
        """Its columns, unless its query is yet to be prepared."""
        if cursor.node.for_update:
            statements.updatable_table(self._context, cursor.node)
        source = cursor.node.source
        return None if isinstance(source, ast.Name) else self._outputs(source, cursor.scope)

    def _declared(self, name: ast.Name, scope: Scope) -> Cursor:
        cursor = scope.cursor(name)
        if cursor.node.span in self._for_cursors:
            raise errors.BAD_BODY("FOR opens, fetches and closes its own cursor.", span=name.span)
        return cursor

    def _fetch(self, node: ast.Fetch, scope: Scope) -> None:
        cursor = self._declared(node.cursor, scope)
        if node.first and not cursor.node.scrolls:
            raise errors.BAD_BODY("FETCH FIRST needs a SCROLL cursor.")
        if cursor.node.return_only:
            raise errors.BAD_BODY("A cursor WITH RETURN ONLY cannot be fetched from.")
        try:
            outputs = self._cursor(cursor)
        except errors.ProgrammingError:  # which its declaration has reported
            outputs = None
        self._into(node.targets, outputs, scope)

    def _into(
        self, targets: Sequence[ast.Variable], outputs: Sequence[Output] | None, scope: Scope
    ) -> None:
        for target in targets:
            scope.target(target)
        if outputs is not None and len(outputs) != len(targets):
            raise errors.WRONG_TARGET_COUNT(len(targets), len(outputs))

    def _call(self, node: ast.Call, scope: Scope) -> None:
        catalog = self._context.catalog.with_object(self._procedure)
        is_itself = replace(self._context, catalog=catalog).look_up(node.name) is self._procedure
        with self._noting(node, scope, {errors.NO_SUCH_PROCEDURE.code}):
            # It has no rights on itself until it has been created.
            trusted = self._context.trusted or is_itself
            called = find_procedure(replace(self._context, catalog=catalog, trusted=trusted), node)
            for argument, mode, p in zip(node.arguments, called.modes, called.columns, strict=True):
                if mode != "IN":
                    scope.target(argument)
                if mode != "OUT":
                    self._expression(argument, scope, p.type)

    def _sql(self, statement: ast.Statement, scope: Scope) -> None:
        statements.require_data_access(self._node.data_access, statement)
        node, context = statements.unlocked(statement), self._over(scope, statement)
        if isinstance(node, ast.Change):
            bind_change(context, node)
        elif isinstance(node, ast.Rollback):
            bind_abort(context, node)
        elif isinstance(node, ast.Commit) and not context.ansi_mode:
            raise errors.SYNTAX("COMMIT WORK not allowed for a DBC/SQL session.", hint="Write ET.")
        elif isinstance(node, ast.BeginTransaction | ast.EndTransaction) and context.ansi_mode:
            raise errors.NOT_IN_ANSI_MODE()
        elif isinstance(
            node, ast.CreateTable | ast.CreateTableAs | ast.CreateView | ast.AlterTable
        ):
            self._definition(context, node)

    def _definition(
        self,
        context: Context,
        node: ast.CreateTable | ast.CreateTableAs | ast.CreateView | ast.AlterTable,
    ) -> None:
        """It may well fail now and succeed when it runs, so that is only a warning."""
        try:
            if not isinstance(node, ast.AlterTable) and (old := context.look_up(node.name)):
                context = replace(context, catalog=context.catalog.without([old]))
            self._context = replace(self._context, catalog=self._define(context, node))
        except errors.ProgrammingError as fault:
            fault.span = fault.span or node.span
            self.warnings.append(fault)


def _labelled(place: _Place, label: ast.Name | None, *, is_loop: bool) -> _Place:
    if label is None:
        return place
    if label.text.lower() in dict(place.labels):
        raise errors.BAD_BODY(f"The label {label.text} is already in use.", span=label.span)
    return replace(place, labels=(*place.labels, (label.text.lower(), is_loop)))


def _require_distinct(body: ast.Body) -> None:
    """No block declares a name twice, or has two handlers for one condition."""
    seen: set[tuple[str, str]] = set()
    for node in body:
        declared: Sequence[tuple[str, ast.Name | ast.SqlState | ast.GenericCondition]] = ()
        if isinstance(node, ast.DeclareVariables):
            declared = [("variable", each.name) for each in node.variables]
        elif isinstance(node, ast.DeclareCondition | ast.DeclareCursor):
            declared = [
                ("cursor" if isinstance(node, ast.DeclareCursor) else "condition", node.name)
            ]
        elif isinstance(node, ast.DeclareHandler):
            declared = [("handler for", each) for each in node.conditions]
        for kind, part in declared:
            match part:
                case ast.Name(text) | ast.SqlState(text) | ast.GenericCondition(text):
                    is_status = text.upper() in ("SQLCODE", "SQLSTATE", "ACTIVITY_COUNT")
                    if (kind, text.lower()) in seen or is_status:
                        raise errors.BAD_BODY(f"There is already a {kind} {text}.", span=part.span)
                    seen.add((kind, text.lower()))


def _require_item(name: ast.Name, known: Sequence[str]) -> None:
    if name.text.upper() not in known:
        message, hint = f"{name.text} cannot be used here.", f"Write one of {', '.join(known)}."
        raise errors.BAD_BODY(message, span=name.span, hint=hint)
