"""A procedure as one CALL has come to know it: its bound expressions, and what each line cost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import UTC
from typing import Any, TypeVar

from tdsim.binder.names import Context
from tdsim.binder.procedures.calls import definition_of
from tdsim.binder.procedures.scopes import Scope
from tdsim.binder.time_zones import as_written
from tdsim.catalog.objects import Procedure
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import Value
from tdsim.engine.procedures.embedded import Caller, EmbeddedSql
from tdsim.engine.procedures.scalars import Scalar, scalar
from tdsim.engine.result import Result
from tdsim.errors import Span
from tdsim.executor.counters import StepCounters
from tdsim.executor.profile import StatementProfile
from tdsim.expressions.build import cast
from tdsim.expressions.nodes import Expr, Literal, Parameter
from tdsim.syntax import nodes as ast

_T = TypeVar("_T")


def _of_one_value(expr: Expr) -> Scalar:
    return scalar(expr, lambda _: lambda value: value, 1)


class Program:
    """All the activations of a procedure, as in a recursion, share one."""

    def __init__(self, session: Caller, procedure: Procedure, inside: Context) -> None:
        self.procedure = procedure
        self.node = definition_of(procedure)
        self.scope = Scope.of(procedure)
        self.sql = EmbeddedSql(session, inside)
        self.runs = Counter[Span]()  # by the place of each statement
        self.amps = 0
        self.total = StepCounters(session.amp_count)
        self._zone = inside.time_zone
        self._work: dict[Span, Counter[str]] = defaultdict(Counter)
        self._seconds: dict[Span, float] = defaultdict(float)
        self._bound: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """Whatever is bound is bound the first time round a loop, and then kept."""
        try:
            found: _T = self._bound[key]
        except KeyError:
            found = self._bound[key] = make()
        return found

    def converted(self, given: Literal, kind: DataType) -> Any:
        """As an assignment converts it."""
        if given.value is None or given.type == kind:
            return given.value

        def bind() -> Scalar:
            return _of_one_value(self.sql.context().assigned(Parameter("?", given.type), kind))

        return self.once((given.type, kind), bind)(given.value)

    def received(self, row: Sequence[Value], result: Result) -> list[Literal]:
        """An answer shows times in the session's zone, and a variable holds them in UTC."""
        values = [Literal(v, column.type) for v, column in zip(row, result.columns, strict=True)]
        for at, value in enumerate(values):
            if value.type.has_clock and self._zone is not UTC:
                stored = cast(as_written(value, self._zone), value.type)
                values[at] = Literal(_of_one_value(stored)(None), value.type)
        return values

    def line_of(self, span: Span) -> int:
        return 1 + self.procedure.text.count("\n", 0, span.start)

    def text_of(self, span: Span) -> str:
        """The statement's first line."""
        first, *rest = self.procedure.text[slice(*span)].splitlines()
        return " ".join(first.split()) + " ..." * bool(rest)

    def charge(self, node: ast.Node, results: Sequence[Result]) -> None:
        work = self._work[node.span]
        work["requests"] += 1
        work["plans"] += any(result.profile.was_planned for result in results)
        for profile in (result.profile for result in results):
            self.amps = max(self.amps, profile.amps)
            work.update(read=profile.rows_read, moved=profile.rows_moved)
            for step in profile.steps:
                self.total.add(step.work)
                work["written"] += int(step.work.written.sum())
                self._seconds[node.span] += step.work.seconds

    def profiles(self) -> Iterator[StatementProfile]:
        """Of the statements that ran, in the order of the text."""
        for span, runs in sorted(self.runs.items()):
            counts = (self._work[span][name] for name in ("requests", "read", "moved", "written"))
            requests, read, moved, written = counts
            place = self.procedure.name, self.line_of(span), self.text_of(span)
            seconds, plans = self._seconds[span], self._work[span]["plans"]
            yield StatementProfile(*place, runs, requests, read, moved, written, seconds, plans)
