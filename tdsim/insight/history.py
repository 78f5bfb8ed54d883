"""The statements that ran lately, so that two runs of one can be compared."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property

from tdsim.binder.ddl.required_rights import may_read
from tdsim.catalog.dictionary import Catalog
from tdsim.dataclass import dataclass
from tdsim.engine.result import CHANGES, Activity, Result
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.executor.profile import Profile
from tdsim.insight.profiles import Effort, PlanReport, profiles_of, report
from tdsim.insight.space import footprint
from tdsim.insight.statements import has_statement
from tdsim.plan.requests import Plan
from tdsim.plan.sources import TableSource
from tdsim.plan.steps import WritingStep
from tdsim.syntax.tokens import significant_tokens

_QUERIES_KEPT = 100
_CHANGES_KEPT = 20  # apart from the queries, which a long load would otherwise push out
_ANSWER_BYTES_KEPT = 50 * 2**20  # besides the last answer


def fingerprint(sql: str) -> tuple[str, ...]:
    """The same for requests that differ only in layout, comments, letter case or an EXPLAIN."""
    tokens = (text if "'" in text else text.upper() for _, text, _ in significant_tokens(sql))
    return tuple(token for token in tokens if token not in (";", "DYNAMIC", "STATIC", "EXPLAIN"))


def base_tables(catalog: Catalog, plan: Plan) -> Iterator[str]:
    """The full names of the tables that a plan reads or writes, itself or through an index."""
    for step in plan.steps:
        tables = [source.table for source in step.sources() if isinstance(source, TableSource)]
        for table in [*tables, step.table] if isinstance(step, WritingStep) else tables:
            yield from (t.full_name for t in catalog.tables_behind(table) if not t.read_only)


class Run:
    """One request's plans, counts and answers."""

    def __init__(self, sql: str, results: Sequence[Result], state: Snapshot) -> None:
        self.sql = sql
        self.database = state.database
        self.catalog = state.catalog
        self.amp_count = state.storage.amp_count
        self.parts: list[tuple[Plan, Profile]] = [(r.plan, r.profile) for r in results if r.plan]
        self.results: Sequence[Result] | None = results  # None once they have been forgotten
        self.after: Snapshot | None = None  # what it left on a copy, if the user may see that
        self.clock: datetime | None = None  # that it started from, if not the real one
        self._profiles = profiles_of(results)
        self.tables = frozenset(
            n for plan, _ in self.parts for n in base_tables(self.catalog, plan)
        )
        self.space = footprint(state, self.tables)

    @cached_property
    def reports(self) -> list[PlanReport]:
        return [report(plan, profile) for plan, profile in self.parts]

    @cached_property
    def effort(self) -> Effort:
        return sum(map(Effort.of, self._profiles), Effort())

    @cached_property
    def fingerprint(self) -> tuple[str, ...]:
        return self.database, *fingerprint(self.sql)

    @cached_property
    def written(self) -> frozenset[str]:
        """The full names of the tables that it writes."""
        steps = (step for plan, _ in self.parts for step in plan.steps)
        tables = (step.table for step in steps if isinstance(step, WritingStep))
        return frozenset(table.full_name for table in tables if not table.query)

    @cached_property
    def answer_bytes(self) -> int:
        columns = (column for result in self.results or () for column in result.columns)
        return sum(column.values.get_total_buffer_size() for column in columns)

    def has_design_of(self, state: Snapshot) -> bool:
        return self.catalog is state.catalog and self.amp_count == state.storage.amp_count


def readable(session: Session, names: Collection[str]) -> set[str]:
    """Of the tables with these full names, those whose rows the user may be shown."""
    context = session.context()
    tables = context.catalog.tables_named(names)
    return {table.full_name for table in tables if may_read(context, table)}


def forget_old_answers(latest_first: Iterable[Run]) -> None:
    room = _ANSWER_BYTES_KEPT
    for run in latest_first:
        if (room := room - run.answer_bytes) < 0 and run.answer_bytes:
            run.results = None


def dry_run(session: Session, sql: str, state: Snapshot | None = None) -> Run:
    """Run a request on a throw-away copy."""
    scratch = session.scratch(state)
    run = Run(sql, scratch.execute(sql), scratch.current)
    run.clock = session.clock
    if readable(scratch, run.written) == run.written:
        run.after = scratch.current
    return run


@dataclass(frozen=True)
class Planning:
    """What a request was planned on. A change leaves other rows than it found."""

    before: Snapshot
    after: Catalog  # the first use of a global temporary table adds to it

    def has_design_of(self, state: Snapshot) -> bool:
        amp_count = self.before.storage.amp_count
        return self.after is state.catalog and amp_count == state.storage.amp_count


class History:
    def __init__(self) -> None:
        self.last_sql: str | None = None  # the last query or change, even if only explained
        self.last_planning: Planning | None = None  # of that one, if it is known
        self.last_run: Run | None = None  # None if that one was only explained, or failed
        self.last_failed = False
        self.last_call: tuple[str, Profile] | None = None  # if it is later than those
        self.last_definition: Run | None = None  # likewise, of DDL that had rows to work on
        self._queries: deque[Run] = deque(maxlen=_QUERIES_KEPT)
        self._changes: deque[Run] = deque(maxlen=_CHANGES_KEPT)

    def note(
        self, sql: str, results: Sequence[Result], state: Snapshot, before: Snapshot | None = None
    ) -> None:
        """`state` is what the request left, and `before` what it found."""
        activities = {result.activity for result in results}
        if Activity.CALL in activities:
            self.last_call, self.last_definition = (sql, results[0].profile), None
        elif activities == {Activity.EXPLAIN}:
            if has_statement(sql):
                self.mention(sql, before)
        elif activities & {Activity.SELECT, *CHANGES}:
            self.last_sql, self.last_run, self.last_failed = sql, Run(sql, results, state), False
            self.last_planning = Planning(before, state.catalog) if before else None
            self.last_call = self.last_definition = None
            kept = self._changes if activities.intersection(CHANGES) else self._queries
            forget_old_answers(reversed(kept) if Activity.SELECT in activities else ())
            kept.append(self.last_run)
        elif any(result.profile.rows_read or result.profile.rows_written for result in results):
            self.last_call, self.last_definition = None, Run(sql, results, state)

    def mention(self, sql: str, state: Snapshot | None = None) -> None:
        """Make a request the last one, though it has not run. It was planned on `state`."""
        if not sql:
            return
        self.last_call = self.last_definition = None
        self.last_planning = Planning(state, state.catalog) if state else None
        if not (self.last_run and fingerprint(sql) == fingerprint(self.last_run.sql)):
            self.last_sql, self.last_run, self.last_failed = sql, None, False

    def note_failure(self, sql: str, before: Snapshot) -> None:
        """A slip in a definition must not displace the query that is being tuned."""
        if has_statement(sql):
            self.mention(sql, before)
            self.last_sql, self.last_run, self.last_failed = sql, None, True

    def previous(self, run: Run) -> Run | None:
        """The latest other run of the same request."""
        runs = (*reversed(self._queries), *reversed(self._changes))
        return next((r for r in runs if r is not run and r.fingerprint == run.fingerprint), None)
