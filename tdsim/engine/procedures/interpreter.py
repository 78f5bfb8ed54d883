"""Walks a procedure's body, statement by statement."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Any, TypeVar, assert_never, cast

from tdsim import errors
from tdsim.binder.names import Context
from tdsim.binder.procedures import statements
from tdsim.binder.procedures.calls import find_procedure, inside_procedure
from tdsim.binder.procedures.scopes import ACTIVITY_COUNT, Cursor, Scope, Variable
from tdsim.cancellation import check_cancelled
from tdsim.catalog.objects import Procedure
from tdsim.catalog.tables import ColumnDefinition
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import varchar
from tdsim.datatypes.values import Value, type_of
from tdsim.engine.procedures.conditions import (
    SUCCESS,
    USER_DEFINED,
    Condition,
    Place,
    handler_for,
    state_of,
)
from tdsim.engine.procedures.cursors import MAX_OPEN, OpenCursor, locators
from tdsim.engine.procedures.embedded import Caller
from tdsim.engine.procedures.frames import Frame
from tdsim.engine.procedures.programs import Program
from tdsim.engine.result import CHANGES, Result
from tdsim.expressions.nodes import Literal
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse
from tdsim.syntax.passwords import masked

_T = TypeVar("_T")

MAX_CALL_DEPTH = 15

_TEXT = replace(varchar(64_000), unicode=True)
_UNCOUNTED = ast.LocalDeclaration | ast.Compound
_LONGEST_SHOWN = 200  # characters of dynamic SQL, in an error's hint
# No user's variable can have these names.
_SUBJECT, _CURRENT = "case subject", "current of"


class UnhandledError(Exception):
    """A condition on its way out of a handler's action, or of the procedure."""

    def __init__(self, condition: Condition, is_signalled: bool = False) -> None:
        self.condition, self.is_signalled = condition, is_signalled


class _Jump(Exception):
    """To the end of a labelled statement, or of the block whose EXIT handler has run."""

    def __init__(self, target: "str | _Block", iterates: bool = False) -> None:
        self.target, self.iterates = target, iterates


@dataclass(frozen=True, eq=False)
class _Block:
    """Where a statement runs: what it can name, and which handlers guard it."""

    scope: Scope
    handlers: Sequence[ast.DeclareHandler] = ()
    outer: "_Block | None" = None  # none around a handler's action, which its block does not guard
    handling: Condition | None = None

    def and_outward(self) -> Iterator["_Block"]:
        block: _Block | None = self
        while block:
            yield block
            block = block.outer

    def naming(self, scope: Scope) -> "_Block":
        return _Block(scope, (), self, self.handling)


@dataclass
class Call:
    """What the procedures of one CALL share."""

    session: Caller
    programs: dict[tuple[Procedure, tuple[str, ...], str], Program] = field(default_factory=dict)
    result_sets: list[Result] = field(default_factory=list)  # for the client
    notes: list[str] = field(default_factory=list)

    def program(self, context: Context, procedure: Procedure) -> Program:
        inside = inside_procedure(context, procedure)
        if (key := (procedure, inside.authorized, inside.database)) not in self.programs:
            self.programs[key] = Program(self.session, procedure, inside)
        return self.programs[key]


class Interpreter:
    """One activation of a procedure."""

    def __init__(self, call: Call, program: Program, depth: int = 1) -> None:
        self._call, self._program, self._depth = call, program, depth
        self._frame = Frame(program, self._send)
        self._cursors: dict[errors.Span, OpenCursor] = {}  # by their declarations, as opened
        self._left_open: list[OpenCursor] = []  # result sets whose blocks have ended
        self._prepared: dict[str, str] = {}
        self._running: ast.Node = program.node  # the statement that a request is charged to
        self._condition: Condition | None = None  # the diagnostics area
        self._command = ""

    def run(self, arguments: Sequence[Value]) -> list[Value]:
        """Gives the parameters' values at the end."""
        program, values = self._program, self._frame.values
        values |= dict(zip(program.scope.own, arguments, strict=True))
        self._statements([cast(ast.BodyStatement, program.node.body)], _Block(program.scope))
        returned = self._left_open[: program.node.result_sets]
        if len(returned) < len(self._left_open):
            name, most = program.procedure.name, len(returned)
            self._call.notes.append(f"{name} left more result sets open than its {most}.")
        for cursor in returned:
            if self._depth == 1 or cursor.declared.node.returns_to == "CLIENT":
                self._call.result_sets.append(cursor.unread())
        return [values[parameter] for parameter in program.scope.own]

    def _statements(self, body: Sequence[ast.BodyStatement], block: _Block) -> None:
        for node in body:
            try:
                check_cancelled()
                self._statement(node, block)
            except errors.Error as error:
                self._raise(Condition(error, state_of(error), self._place(node)), block)

    def _statement(self, node: ast.BodyStatement, block: _Block) -> None:
        frame, scope = self._frame, block.scope
        if not isinstance(node, _UNCOUNTED):
            self._program.runs[node.span] += 1
        self._running = node
        match node:
            case ast.SetVariable(target, value):
                variable = scope.variables[target.name.text.lower()]
                frame.values[variable] = frame.value(value, scope, variable.type).value
            case ast.Choice():
                self._statements(self._chosen(node, scope), block)
            case ast.Jump(label, iterates):
                raise _Jump(label.text.lower(), iterates)
            case ast.Loop():
                self._loop(node, block)
            case ast.ForLoop():
                self._for_loop(node, block)
            case ast.Compound():
                self._compound(node, block)
            case ast.Embedded((ast.Call() as call,)):
                self._nested_call(call, block)
            case ast.Embedded(request):
                self._completed(frame.run(request, scope)[-1])
            case ast.SelectInto(query, targets):
                self._select_into(frame.run([query], scope)[-1], targets, scope)
            case ast.OpenCursor(name, values):
                given = [frame.value(value, scope) for value in values]
                self._succeeded("OPEN", self._open(scope.cursor(name), given).result.count)
            case ast.Fetch():
                self._fetch(node, scope)
            case ast.CloseCursor(name):
                self._close(self._opened(scope.cursor(name)))
                self._succeeded("CLOSE CURSOR", 0)
            case ast.Positioned():
                self._positioned(node, scope)
            case ast.ExecuteImmediate(text):
                self._completed(self._dynamic(self._text(text, scope), ())[-1])
            case ast.Prepare(name, text):
                self._prepared.pop(name.text.lower(), None)
                if text:
                    parse(sql := self._text(text, scope))
                    self._prepared[name.text.lower()] = sql
                self._succeeded("PREPARE", 0)
            case ast.ExecutePrepared(name, values):
                given = [frame.value(value, scope) for value in values]
                self._completed(self._dynamic(self._prepared_text(name), given)[-1])
            case ast.Signal():
                self._signal(node, block)
            case ast.GetDiagnostics():
                self._get_diagnostics(node, block)
            case (
                ast.DeclareVariables()
                | ast.DeclareCondition()
                | ast.DeclareCursor()
                | ast.DeclareHandler()
            ):
                pass  # their block has seen to them
            case _:
                assert_never(node)

    # Control

    def _compound(self, node: ast.Compound, outer: _Block) -> None:
        scope = self._program.once(
            (outer.scope, node.span),
            lambda: outer.scope.in_block(self._program.sql.context(), node),
        )
        handlers = [each for each in node.body if isinstance(each, ast.DeclareHandler)]
        block = _Block(scope, handlers, outer, outer.handling)
        self._frame.declare(scope)
        try:
            self._statements(node.body, block)
        except _Jump as jump:
            if jump.target not in (block, _label(node)):
                raise
        finally:
            for declared in (each for each in node.body if isinstance(each, ast.DeclareCursor)):
                self._cursors.pop(declared.span, None)

    def _chosen(self, node: ast.Choice, scope: Scope) -> ast.Body:
        tests: Sequence[ast.Expression] = [branch.test for branch in node.branches]
        if node.subject:  # which is computed once, however many tests there are
            subject = self._frame.value(node.subject, scope)
            scope = self._with_values(scope, node, "", {_SUBJECT: subject})
            named = ast.Variable(ast.Name(_SUBJECT, span=node.span), span=node.span)
            tests = [ast.Operation("=", (named, test), span=test.span) for test in tests]
        for test, branch in zip(tests, node.branches, strict=True):
            if self._frame.holds(test, scope):
                return branch.body
        if node.otherwise is None:
            raise errors.CASE_NOT_FOUND(hint="Add an ELSE.")
        return node.otherwise

    def _loop(self, node: ast.Loop, block: _Block) -> None:
        while True:
            self._running = node
            if node.while_ and not self._frame.holds(node.while_, block.scope):
                return
            if jump := self._round(node, block):
                if jump.iterates:  # in Teradata, that passes over REPEAT's test
                    continue
                return
            self._running = node
            if node.until and self._frame.holds(node.until, block.scope):
                return

    def _for_loop(self, node: ast.ForLoop, block: _Block) -> None:
        outer = block.scope
        declared = self._program.once((outer, node.span), lambda: Cursor(node.cursor, outer))
        cursor = self._open(declared, ())
        columns = tuple((c.name, c.type) for c in cursor.result.columns[: cursor.width])
        scope = self._program.once(
            (declared, columns), lambda: outer.in_for_loop(node, declared, columns)
        )
        inner = block.naming(scope)
        try:
            while row := self._opened(declared).fetch():
                values = self._program.received(row, cursor.result)
                self._frame.assign(scope.own, values[: cursor.width])
                if (jump := self._round(node, inner)) and not jump.iterates:
                    return
        finally:
            self._cursors.pop(node.cursor.span, None)

    def _round(self, node: ast.Loop | ast.ForLoop, block: _Block) -> _Jump | None:
        """Gives the LEAVE or ITERATE of this loop that cut the round short."""
        try:
            self._statements(node.body, block)
        except _Jump as jump:
            if jump.target != _label(node):
                raise
            return jump
        return None

    def _with_values(
        self, scope: Scope, node: ast.Node, prefix: str, given: Mapping[str, Literal]
    ) -> Scope:
        """A scope with more variables, for values that the interpreter hands to a statement."""

        def widened() -> Scope:
            variables = [Variable(ColumnDefinition(name, v.type)) for name, v in given.items()]
            return scope.with_variables(variables, [prefix])

        kinds = tuple((name, value.type, value.value is None) for name, value in given.items())
        inner = self._program.once((scope, node.span, kinds), widened)
        self._frame.values |= {v: x.value for v, x in zip(inner.own, given.values(), strict=True)}
        return inner

    def _nested_call(self, node: ast.Call, block: _Block) -> None:
        frame, scope, context = self._frame, block.scope, self._program.sql.context()
        procedure = find_procedure(context, node)
        if self._depth >= MAX_CALL_DEPTH:
            raise errors.CALLS_TOO_DEEP(MAX_CALL_DEPTH)
        given = list(zip(node.arguments, procedure.modes, procedure.columns, strict=True))
        targets = {at: scope.target(arg) for at, (arg, mode, _) in enumerate(given) if mode != "IN"}
        arguments: list[Any] = [
            None if mode == "OUT" else frame.value(argument, scope, parameter.type).value
            for argument, mode, parameter in given
        ]
        called = Interpreter(self._call, self._call.program(context, procedure), self._depth + 1)
        try:
            values = self._watching_cursors(lambda: called.run(arguments))
        except UnhandledError as failure:  # the names of its conditions mean nothing here
            where = (*failure.condition.where, *self._place(node))
            self._raise(replace(failure.condition, where=where, declared=None), block)
            return
        returned = [Literal(values[at], procedure.columns[at].type) for at in targets]
        frame.assign(list(targets.values()), returned)
        self._succeeded("CALL", int(bool(targets)))

    # SQL

    def _send(self, request: Callable[[], list[Result]]) -> list[Result]:
        results = self._watching_cursors(request)
        self._program.charge(self._running, results)
        return results

    def _watching_cursors(self, work: Callable[[], _T]) -> _T:
        """A rollback closes the cursors of its transaction, and a commit the updatable ones."""
        session, has_failed = self._call.session, True
        before = session.transaction
        try:
            outcome, has_failed = work(), False
        finally:
            if before and session.transaction is not before:
                for cursor in list(self._cursors.values()):
                    if cursor.transaction is before and (has_failed or cursor.table):
                        self._close(cursor)
        return outcome

    def _succeeded(self, command: str, count: int) -> None:
        self._frame.set_status(0, SUCCESS, count)
        self._condition, self._command = None, command

    def _completed(self, result: Result) -> None:
        self._succeeded(result.activity, result.count)
        if result.activity in CHANGES and not result.count:
            raise errors.NO_DATA()

    def _select_into(self, result: Result, targets: Sequence[ast.Variable], scope: Scope) -> None:
        self._succeeded("SELECT", result.count)
        if result.count != 1:
            raise errors.SEVERAL_ROWS() if result.count else errors.NO_DATA()
        values = self._program.received(next(result.rows()), result)
        self._frame.assign([scope.target(each) for each in targets], values)

    def _text(self, node: ast.Expression, scope: Scope) -> str:
        if (text := self._frame.value(node, scope).value) is None:
            hint = "Text that is joined to a NULL with || is NULL."
            raise errors.SYNTAX("The text of the dynamic SQL is NULL.", hint=hint)
        if len(sql := str(text).rstrip()) >= _TEXT.length:  # then || may have cut it short
            raise errors.TEXT_TOO_LONG(hint=f"Dynamic SQL has under {_TEXT.length:,} characters.")
        return sql

    def _prepared_text(self, name: ast.Name) -> str:
        if name.text.lower() not in self._prepared:
            raise errors.NOT_PREPARED(name.text)
        return self._prepared[name.text.lower()]

    def _dynamic(self, sql: str, values: Sequence[Literal], is_query: bool = False) -> list[Result]:
        def read(text: str) -> ast.Request:
            request = parse(text)
            if not request.statements or request.using or (is_query and request.statements[1:]):
                raise errors.NOT_IN_PROCEDURE(hint="Give one statement, without USING.")
            if request.parameter_count != len(values):
                counts = f"It takes {request.parameter_count}, and was given {len(values)}."
                raise errors.PARAMETER_COUNT(hint=counts)
            for node in request.statements:
                if not is_query:
                    statements.require_allowed(node)
                elif not isinstance(statements.unlocked(node), ast.Query):
                    raise errors.NOT_IN_PROCEDURE(hint="A cursor's statement must be a query.")
                statements.require_data_access(self._program.node.data_access, node)
            return request

        try:
            return self._send(lambda: self._program.sql.dynamic(sql, read, values))
        except errors.Error as error:
            shown = " ".join(masked(sql).split())
            shown = shown if len(shown) <= _LONGEST_SHOWN else f"{shown[:_LONGEST_SHOWN]} ..."
            error.hint = f"{error.hint or ''} The dynamic SQL was: {shown}".strip()
            raise

    # Cursors

    def _open(self, declared: Cursor, values: Sequence[Literal]) -> OpenCursor:
        node, source, table = declared.node, declared.node.source, None
        if node.span in self._cursors:
            raise errors.CURSOR_IS_OPEN(node.name.text)
        if len({*self._cursors.values(), *self._left_open}) >= MAX_OPEN:
            raise errors.TOO_MANY_CURSORS(MAX_OPEN)
        if isinstance(source, ast.Name):
            results = self._dynamic(self._prepared_text(source), values, is_query=True)
        else:
            if self._program.once(
                declared, lambda: statements.is_updated(node, self._program.node)
            ):
                table = statements.updatable_table(self._program.sql.context(), node)
                source = statements.with_columns(source, locators(table))
            results = self._frame.run([source], declared.scope, with_rowids=table is not None)
        cursor = OpenCursor(declared, results[-1], self._call.session.transaction, table)
        self._cursors[node.span] = cursor
        self._left_open += [cursor] * bool(node.returns_to)
        return cursor

    def _opened(self, declared: Cursor) -> OpenCursor:
        if cursor := self._cursors.get(declared.node.span):
            return cursor
        raise errors.BAD_CURSOR_STATE(declared.node.name.text or "of the FOR loop", "open")

    def _close(self, cursor: OpenCursor) -> None:
        del self._cursors[cursor.declared.node.span]
        self._left_open = [other for other in self._left_open if other is not cursor]

    def _fetch(self, node: ast.Fetch, scope: Scope) -> None:
        cursor = self._opened(scope.cursor(node.cursor))
        if node.first:
            cursor.rewind()
        row = cursor.fetch()
        self._succeeded("FETCH", 1)
        if row is None:
            raise errors.NO_DATA()
        values = self._program.received(row, cursor.result)[: cursor.width]
        self._frame.assign([scope.target(each) for each in node.targets], values)

    def _positioned(self, node: ast.Positioned, scope: Scope) -> None:
        cursor = self._opened(scope.cursor(node.cursor))
        if cursor.current and cursor.table:
            values = self._program.received(cursor.current, cursor.result)[cursor.width :]
            given = dict(zip(locators(cursor.table), values, strict=True))
            scope = self._with_values(scope, node, f"{_CURRENT}.", given)
            change = replace(node.change, where=cursor.at_current_row(node.cursor.span, _CURRENT))
            (result,) = self._frame.run([change], scope, with_rowids=True)
            if isinstance(change, ast.Delete):
                cursor.current = None
            if result.count:
                self._completed(result)
                return
        raise errors.BAD_CURSOR_STATE(node.cursor.text, "on a row")

    # Conditions

    def _place(self, node: ast.Node) -> tuple[Place, ...]:
        return (Place(self._program.procedure.name, self._program.line_of(node.span)),)

    def _raise(self, condition: Condition, block: _Block, is_signalled: bool = False) -> None:
        """Run the nearest handler. If this returns, the procedure goes on at the next statement."""
        exited: _Block | None = None
        for guard in block.and_outward():
            if not (handler := handler_for(condition, guard.handlers, guard.scope)):
                continue
            self._note(condition)
            exited = guard if handler.exits else exited
            try:
                self._statements([handler.action], _Block(guard.scope, handling=condition))
            except UnhandledError as failure:
                if failure.is_signalled or not failure.condition.may_be_handled:
                    condition, is_signalled = failure.condition, True
                else:  # the first condition travels on, and says what befell its handler
                    condition = replace(condition, handler_failure=failure.condition)
                continue
            self._succeeded(self._command, 0)
            break
        else:
            self._note(condition)
            if not condition.is_completion:
                raise UnhandledError(condition, is_signalled)
        if exited:
            raise _Jump(exited)

    def _note(self, condition: Condition) -> None:
        self._frame.set_status(condition.error.code, condition.state, 0)
        self._condition = condition

    def _signal(self, node: ast.Signal, block: _Block) -> None:
        items = {
            name.text.upper(): self._frame.value(value, block.scope, _TEXT).value
            for name, value in node.items
        }
        named = node.condition
        if named is None:
            assert block.handling is not None
            condition = block.handling
        else:
            declared = block.scope.condition(named) if isinstance(named, ast.Name) else None
            given = declared.state if declared else named
            state = given.state if isinstance(given, ast.SqlState) else USER_DEFINED
            what = f"condition {declared.name.text}" if declared else f"SQLSTATE {state}"
            error = errors.SIGNALLED(f"The procedure signalled the {what}.")
            condition = Condition(error, state, self._place(node), declared)
        if (text := items.get("MESSAGE_TEXT")) is not None:
            old = condition.error
            condition = replace(
                condition, error=type(old)(old.code, str(text)[:128], hint=old.hint)
            )
        condition = replace(condition, items={**condition.items, **items})
        if node.resignals:
            raise UnhandledError(condition, is_signalled=True)
        self._raise(condition, block, is_signalled=True)

    def _get_diagnostics(self, node: ast.GetDiagnostics, block: _Block) -> None:
        frame, condition = self._frame, self._condition or block.handling
        names = [name.text.upper() for _, name in node.items]
        if node.number is None:
            about_statement: dict[str, Value] = {
                "COMMAND_FUNCTION": str(self._command),
                "MORE": "N",
                "NUMBER": int(condition is not None),
                "ROW_COUNT": frame.values[ACTIVITY_COUNT],
                "TRANSACTION_ACTIVE": int(self._call.session.transaction is not None),
            }
            row = [about_statement[name] for name in names]
        elif condition and frame.value(node.number, block.scope).value == 1:
            row = [condition.item(name) for name in names]
        else:
            raise errors.NO_SUCH_CONDITION()
        targets = [block.scope.target(target) for target, _ in node.items]
        frame.assign(targets, [Literal(value, type_of(value)) for value in row])


def _label(node: ast.Compound | ast.Loop | ast.ForLoop) -> str | None:
    return node.label.text.lower() if node.label else None
