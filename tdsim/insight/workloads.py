"""A workload: the statements that a design must serve, each with how often it runs."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.engine.query_log import MAX_TEXT, LoggedRequest, ObjectUse
from tdsim.engine.result import CHANGES, Activity, Result
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.history import Run
from tdsim.insight.profiles import Effort
from tdsim.insight.statements import has_statement
from tdsim.syntax.tokens import significant_tokens


@dataclass(frozen=True)
class Statement:
    """One request. It may be of any kind, since a load also makes tables and statistics."""

    sql: str
    weight: int = 1  # how many times it runs
    line: int | None = None  # in its file
    database: str | None = None  # the default one; None leaves it as it is
    variants: tuple[str, ...] = ()  # the texts with other literals, for which it also stands


@dataclass(frozen=True)
class Workload:
    name: str
    statements: tuple[Statement, ...]
    commands: int = 0  # the dot commands of its file, which are left out


@dataclass(frozen=True)
class Measurement:
    """What one statement of a workload did, when it was run once."""

    statement: Statement
    before: Snapshot  # what it ran on
    results: tuple[Result, ...]  # none if it failed
    run: Run
    after: Snapshot
    uses: tuple[ObjectUse, ...]  # of tables and indexes, by a procedure's requests too
    failure: errors.Error | None = None

    @property
    def effort(self) -> Effort:
        """For all the times that it runs."""
        return self.run.effort * self.statement.weight


def measure(
    session: Session, workload: Workload, state: Snapshot | None = None
) -> Iterator[Measurement]:
    """Run the statements in order on one private copy, of `state` or of what the session sees.

    Each finds the changes of those before it. One that fails does not stop the rest.
    """
    scratch = session.scratch(state)
    if all(table.preserve_rows for table in scratch.own_tables()):  # or a commit would empty one
        scratch.rollback()  # ends the copy's transaction, in which DDL would have to come last
    for statement in workload.statements:
        if statement.database:
            scratch.use_database(statement.database)
        before, results, failure = scratch.current, [], None
        logged = scratch.system.log.requests = deque()
        try:
            results = scratch.execute(statement.sql)
        except errors.Error as error:
            reraise_if_fatal(error)
            failure = error
        run = Run(statement.sql, results, scratch.current)
        uses = tuple(dict.fromkeys(use for request in logged for use in request.objects))
        yield Measurement(statement, before, tuple(results), run, scratch.current, uses, failure)


def reraise_if_fatal(error: errors.Error) -> None:
    """A statement may fail on a copy. But a Ctrl-C, or a bug, ends the whole trial."""
    if error.code in (*errors.INTERRUPTIONS, errors.BUG.code):
        raise error


def from_log(requests: Iterable[LoggedRequest]) -> Workload:
    """The queries and changes that ran, or ran out of spool, in the order of their first runs."""
    statements = (
        Statement(request.text, database=request.database)
        for request in requests
        if request.kind in (Activity.SELECT, *CHANGES)
        and request.error_code in (0, errors.NO_MORE_SPOOL.code)
        and len(request.text) < MAX_TEXT  # or the log has only its start
    )
    kept = (each for each in compressed(statements) if has_statement(each.sql))
    return Workload("the query log", tuple(kept))


def compressed(statements: Iterable[Statement]) -> tuple[Statement, ...]:
    """Those that differ only in their literals count as one, for which the latest stands."""
    found: dict[tuple[str | None, ...], Statement] = {}
    texts: dict[tuple[str | None, ...], dict[str, None]] = {}
    for each in statements:
        key = each.database, *_shape(each.sql)
        found[key] = replace(each, weight=found[key].weight + each.weight) if key in found else each
        texts.setdefault(key, {})[each.sql] = None
    return tuple(
        replace(each, variants=tuple(sql for sql in texts[key] if sql != each.sql))
        for key, each in found.items()
    )


def _shape(sql: str) -> Iterator[str]:
    for _, text, _ in significant_tokens(sql):
        if text != ";":
            yield "''" if text[0] == "'" else "0" if text[0].isdigit() else text.upper()
