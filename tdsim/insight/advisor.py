"""Finds changes of design that make a workload cheaper, by trying each on a throw-away copy.

The best proposal is adopted, and the rest are tried again on top of it, until none helps.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import log

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.values import to_python
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import full_name
from tdsim.insight.history import dry_run
from tdsim.insight.profiles import Effort, is_skewed
from tdsim.insight.proposals import Proposal, proposals
from tdsim.insight.skew import skew_factor
from tdsim.insight.space import footprint
from tdsim.insight.statements import PlannedStatement
from tdsim.insight.why import trace_planning
from tdsim.planner.usage import usages
from tdsim.syntax.keywords import quoted

MAX_STATEMENTS = 100
MAX_PROPOSALS = 60  # in one round, for the costliest statements first
MAX_CHANGES = 8

# A trial's gain is log(rows before / rows after) + log(time before / time after), less the prices
# below, which are in the same units. So 0.69 is what halving either the rows or the time earns.
_WORTHWHILE = log(1.25)
_TOLERANCE = 1.1  # neither the rows nor the time may grow by more
_FEW_ROWS = 20  # differences far below this mean nothing
_PRICE_OF_SPACE = 0.5  # the gain that is asked of a proposal that doubles its tables' size
_PRICE_OF_A_STATEMENT = 0.05
_PRICE_OF_RISK = 1.0
_PRICE_OF_SKEW = 0.2
_MUST_RUN = "Advice is measured, so the statement must be able to run. .why needs no run."


@dataclass(frozen=True)
class Upkeep:
    """What a one-row INSERT takes."""

    table: str
    before: Effort
    after: Effort


@dataclass(frozen=True)
class Trial:
    proposal: Proposal
    before: Effort  # of the statements that use its tables
    after: Effort
    space_before: int
    space_after: int
    skewed: tuple[tuple[str, float], ...]  # what it builds unevenly, with the skew factor
    state: Snapshot
    efforts: tuple[Effort, ...]  # of every statement

    @property
    def gain(self) -> float:
        """Rows alone would overlook skew, and time alone hides rows behind each step's overhead."""
        rows = (self.before.rows + _FEW_ROWS) / (self.after.rows + _FEW_ROWS)
        time = self.before.seconds / self.after.seconds if self.after.seconds else 1.0
        if min(rows, time) * _TOLERANCE < 1:
            return 0.0
        growth = (self.space_after - self.space_before) / max(self.space_before, 1)
        price = _PRICE_OF_SPACE * max(growth, 0) + _PRICE_OF_A_STATEMENT * len(self.proposal.ddl)
        price += _PRICE_OF_RISK * self.proposal.risky + _PRICE_OF_SKEW * len(self.skewed)
        return log(rows * time) - price


@dataclass(frozen=True)
class Outcome:
    """A trial without its copy of the database."""

    proposal: Proposal
    before: Effort
    after: Effort
    added_bytes: int
    skewed: tuple[tuple[str, float], ...]
    upkeep: tuple[Upkeep, ...] = ()


@dataclass(frozen=True)
class Advice:
    adopted: tuple[Outcome, ...]  # each measured on top of those before it
    rejected: tuple[Outcome, ...]  # measured on the design as it is, the best first
    before: Effort
    after: Effort
    tried: int


class Advisor:
    def __init__(self, session: Session) -> None:
        self._session = session.scratch()
        self._session.rollback()  # ends the copy's transaction, in which DDL would have to be last
        self._statements: list[PlannedStatement] = []
        self._tables: list[frozenset[str]] = []
        self._databases: list[str] = []
        self._efforts: list[Effort] = []

    def set_default_database(self, request: str) -> None:
        """Follow a workload's DATABASE statement, for the statements after it."""
        self._session.execute(request)

    def add(self, statement: PlannedStatement) -> None:
        """Measure a statement as things are. If it fails, so does this."""
        if len(self._statements) == MAX_STATEMENTS:
            hint = "Keep those that matter most."
            raise errors.MISUSE(f"A workload has at most {MAX_STATEMENTS} statements.", hint=hint)
        try:
            run = dry_run(self._session, statement.sql)
        except errors.Error as error:
            if isinstance(error, errors.OperationalError) and error.code != errors.CANCELLED.code:
                error.hint = f"{_MUST_RUN} {error.hint or ''}".rstrip()
            raise
        blocks = trace_planning(self._session, statement.explained).blocks
        named = {use.table.full_name for record in blocks for use in usages(record.written)}
        self._statements.append(statement)
        self._databases.append(self._session.database)
        self._tables.append(run.tables | named)
        self._efforts.append(run.effort)

    def advice(self) -> Advice:
        self._session.trusted = True  # `add` checked the workload, and advice changes nothing
        state, efforts = self._session.current, tuple(self._efforts)
        adopted: list[Outcome] = []
        first: dict[str, tuple[float, Outcome]] = {}
        tried: set[str] = set()
        useless: set[Proposal] = set()
        while len(adopted) < MAX_CHANGES:
            best: Trial | None = None
            for proposal in self._proposals(state, efforts, useless):
                trial = self._try(proposal, state, efforts)
                if trial is None:
                    useless.add(proposal)
                    continue
                tried.add(proposal.title)
                if not adopted:
                    first.setdefault(proposal.title, (trial.gain, _outcome(trial)))
                if trial.gain < _WORTHWHILE:
                    useless.add(proposal)
                elif best is None or trial.gain > best.gain:
                    best = trial
            if best is None:
                break
            adopted.append(_outcome(best, self._upkeep(best.proposal, state, best.state)))
            state, efforts = best.state, best.efforts
        titles = {outcome.proposal.title for outcome in adopted}
        ranked = sorted(first.values(), key=lambda pair: -pair[0])
        rejected = tuple(outcome for _, outcome in ranked if outcome.proposal.title not in titles)
        return Advice(tuple(adopted), rejected, _total(self._efforts), _total(efforts), len(tried))

    def _as_seen_by(self, statement: int, state: Snapshot) -> Snapshot:
        return replace(state, database=self._databases[statement])

    def _proposals(
        self, state: Snapshot, efforts: Sequence[Effort], useless: set[Proposal]
    ) -> list[Proposal]:
        found: dict[Proposal, None] = {}
        for at in sorted(range(len(efforts)), key=lambda at: -efforts[at].seconds):
            if efforts[at].rows > _FEW_ROWS:
                scratch = self._session.scratch(self._as_seen_by(at, state))
                for record in trace_planning(scratch, self._statements[at].explained).blocks:
                    found |= dict.fromkeys(proposals(state, record.written))
        return [proposal for proposal in found if proposal not in useless][:MAX_PROPOSALS]

    def _try(self, proposal: Proposal, state: Snapshot, efforts: Sequence[Effort]) -> Trial | None:
        """None if it changes nothing, or is refused: for values that are not unique, say."""
        touched = [at for at, tables in enumerate(self._tables) if tables & proposal.tables]
        scratch, changed = self._session.scratch(state), list(efforts)
        try:
            for ddl in proposal.ddl:
                scratch.execute(ddl)
            if proposal.refreshes and _statistics(state) == _statistics(scratch.current):
                return None
            for at in touched:
                seen = self._as_seen_by(at, scratch.current)
                changed[at] = dry_run(self._session, self._statements[at].sql, seen).effort
        except errors.Error as error:
            if error.code in (errors.CANCELLED.code, errors.BUG.code):
                raise
            return None
        return Trial(
            proposal,
            _total(efforts[at] for at in touched),
            _total(changed[at] for at in touched),
            footprint(state, proposal.tables),
            footprint(scratch.current, proposal.tables),
            tuple(_newly_skewed(state, scratch.current)),
            scratch.current,
            tuple(changed),
        )

    def _upkeep(self, proposal: Proposal, old: Snapshot, new: Snapshot) -> tuple[Upkeep, ...]:
        found = []
        for table in old.catalog.tables.values():
            if table.full_name in proposal.tables and len(old.storage.stored(table)):
                before, after = (self._insert(old, table, state) for state in (old, new))
                if before and after:
                    found.append(Upkeep(table.name, before, after))
        return tuple(found)

    def _insert(self, old: Snapshot, table: Table, state: Snapshot) -> Effort | None:
        """Take one of a table's rows out, and measure putting it back."""
        subtable = old.storage.stored(table)
        keys = subtable.keys(subtable.every_position)[-1:]
        positions = subtable.between(keys, keys)
        arrays = subtable.values(range(len(table.columns)), positions[:1])
        row = [
            to_python(a, column.type)[0] for a, column in zip(arrays, table.columns, strict=True)
        ]
        known = [at for at, value in enumerate(row) if value is not None]
        tests = " AND ".join(f"{quoted(table.column_name(at))} = ?" for at in known) or "1 = 1"
        scratch, marks = self._session.scratch(state), ", ".join("?" * len(row))
        try:
            scratch.execute(
                f"DELETE FROM {full_name(table)} WHERE {tests}", [row[at] for at in known]
            )
            (result,) = scratch.execute(f"INSERT INTO {full_name(table)} VALUES ({marks})", row)
        except errors.Error as error:  # a foreign key or a trigger may forbid it
            if error.code == errors.CANCELLED.code:
                raise
            return None
        return Effort.of(result.profile)


def _statistics(state: Snapshot) -> dict[int, object]:
    """What the optimizer has been told of each table, without the times of collection."""
    return {
        number: (summary.rows, [each.histogram for each in table.statistics])
        for number, table in state.catalog.tables.items()
        if (summary := table.statistics.summary)
    }


def _newly_skewed(old: Snapshot, new: Snapshot) -> Iterator[tuple[str, float]]:
    for number in new.catalog.tables.keys() - old.catalog.tables.keys():
        table = new.catalog.tables[number]
        if is_skewed(rows := new.storage.stored(table).rows_per_amp(new.storage.amp_count)):
            yield table.name, skew_factor(rows)


def _total(efforts: Iterable[Effort]) -> Effort:
    return sum(efforts, Effort())


def _outcome(trial: Trial, upkeep: tuple[Upkeep, ...] = ()) -> Outcome:
    added = trial.space_after - trial.space_before
    return Outcome(trial.proposal, trial.before, trial.after, added, trial.skewed, upkeep)
