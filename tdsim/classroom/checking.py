"""Measures a design against an exercise's goals.

Nothing looks at how the design was made. The right rows are those that the workloads give once
the exercise's own solution has run, and every trial is made on a throw-away copy.
"""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from functools import cached_property
from itertools import groupby
from typing import TypeAlias

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.classroom import measures
from tdsim.classroom.comparing import answers_differ, sql_name, table_differs
from tdsim.classroom.goals import Fails, Limit
from tdsim.classroom.lesson import ALSO, Exercise, Workload
from tdsim.dataclass import dataclass
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.plan.steps import TableSource
from tdsim.syntax.keywords import quoted

_KEPT = "every table keeps its rows"
_FRESH = "the answers follow changes to the data"
_NAMING = 50  # characters of a workload that are enough to know it by
_SAMPLED = 32  # one row in so many is deleted, to see whether the answers notice


@dataclass
class PieceRun:
    """What one request or command of a script gave."""

    line: int
    results: list[Result] = field(default_factory=list)
    error: errors.Error | None = None


Runner: TypeAlias = Callable[[Session, str], list[PieceRun]]


@dataclass(frozen=True)
class Verdict:
    goal: str
    met: bool
    found: str = ""
    shortfall: str = ""  # what is wrong, in words that stand alone; empty if another verdict says
    run: int = 0  # the workload's number, from 1; 0 for a goal on what is stored
    workload: str = ""
    is_of_variant: bool = False  # what was found is about the hidden values of a @vary

    @property
    def is_loss(self) -> bool:
        return self.goal == _KEPT and not self.met


def shortfalls(verdicts: Sequence[Verdict]) -> Iterator[tuple[str, list[str]]]:
    """Each workload that misses a goal, named by its number and first words, and how it does."""
    missed = (verdict for verdict in verdicts if not verdict.met and verdict.shortfall)
    for (run, workload), group in groupby(missed, lambda each: (each.run, each.workload)):
        start = textwrap.shorten(workload.partition(ALSO)[0], _NAMING, placeholder=" ...")
        yield f"Run {run} ({start})" if run else "The database", [v.shortfall for v in group]


class Attempt:
    """An exercise, and the system as it was when the exercise was posed."""

    def __init__(self, exercise: Exercise, system: Session, run: Runner) -> None:
        self.exercise = exercise
        self.start = system.scratch()
        self.hints_given = 0
        self._run = run
        self._first_runs: dict[str, list[PieceRun]] = {}

    def goals(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        """In words, under the workload that they belong to."""
        listed = [
            (w.shown, (_outcome(w), *(g.wording(self._before(g, w)) for g in w.limits)))
            for w in self.exercise.workloads
        ]
        stored = (limit.wording(self._before(limit, None)) for limit in self.exercise.limits)
        return (*listed, ("", (*stored, _KEPT)))

    def check(self, system: Session) -> list[Verdict]:
        design = self._as_posed(system)
        if design.amp_count != self.start.amp_count:
            goal = f"the system has {self.start.amp_count:,} AMPs"
            found = f"it has {design.amp_count:,}"
            return [Verdict(goal, False, found, f"{found} AMPs, not {self.start.amp_count:,}")]
        verdicts, read = list[Verdict](), set[str]()
        for number, workload in enumerate(self.exercise.workloads, 1):
            trials = []
            for each in _with_variants(workload):
                ran = self._run(design.scratch(), each.script)
                other = "" if each is workload else "with other values, "
                trials.append(list(self._judge(each, ran, other)))
                read |= _tables_read(ran, design)
            for tried in zip(*trials, strict=True):
                verdict = next((each for each in tried if not each.met), tried[0])
                verdict = replace(verdict, is_of_variant=verdict is not tried[0])
                verdicts.append(replace(verdict, run=number, workload=workload.shown))
        verdicts += (self._judge_storage(limit, design) for limit in self.exercise.limits)
        lost = next(self._losses(design), "")
        verdicts.append(Verdict(_KEPT, not lost, lost, lost))
        # A design could cheat by answering from a copy of the data that nothing keeps current.
        # Testing for that is slow, so it is skipped if the workloads read only the old tables,
        # and neither the design nor the solution has changed any view, macro or trigger.
        others = self.start.current.catalog.others
        same_names = all(s.current.catalog.others == others for s in (design, self._model))
        is_direct = same_names and read <= {table.full_name.lower() for table in self._kept}
        may_be_stale = not is_direct and all(verdict.met for verdict in verdicts)
        if may_be_stale and (stale := next(self._stale_answers(design), "")):
            verdicts.append(Verdict(_FRESH, False, stale, f"the answers go stale: {stale}"))
        return verdicts

    def _as_posed(self, system: Session) -> Session:
        """A copy with the date, default database and down AMPs that the exercise had."""
        copy, start = system.scratch(), self.start.current
        copy.system.today = self.start.system.today
        if start.database.lower() in copy.current.catalog.databases:
            copy = copy.scratch(replace(copy.current, database=start.database))
        if copy.amp_count == self.start.amp_count:
            for amp in set(copy.current.storage.down) - set(start.storage.down):
                copy.system.bring_up(amp)
            for amp in set(start.storage.down) - set(copy.current.storage.down):
                copy.system.take_down(amp)
        return copy

    def _flaw(self, problem: str, line: int | None = None) -> errors.Error:
        """A mistake of the lesson's author, as against the learner's."""
        return errors.BAD_LESSON(self.exercise.source, line or self.exercise.line, problem)

    @cached_property
    def _model(self) -> Session:
        """The system as the exercise's own solution leaves it: the model answer."""
        model = self.start.scratch()
        if error := _first_error(self._run(model, self.exercise.solution)):
            raise self._flaw(f"the @solution fails with {_worded(error)}")
        return self._as_posed(model)

    @cached_property
    def _model_runs(self) -> dict[str, list[PieceRun]]:
        runs = {}
        for workload in (each for w in self.exercise.workloads for each in _with_variants(w)):
            ran = runs[workload.script] = self._run(self._model.scratch(), workload.script)
            if error := _first_error(ran[:-1] if workload.fails else ran):
                raise self._flaw(f"after the @solution, a @run fails with {_worded(error)}")
        return runs

    def _first_run(self, workload: Workload) -> list[PieceRun]:
        if workload.script not in self._first_runs:
            self._first_runs[workload.script] = self._run(self.start.scratch(), workload.script)
        return self._first_runs[workload.script]

    def _before(self, limit: Limit, workload: Workload | None) -> float:
        """What a percentage is taken of."""
        if not limit.relative:
            return 0
        try:
            if workload is None:
                return measures.of_storage(limit, self.start, self.start)
            if error := _first_error(self._first_run(workload)):
                raise error
        except errors.Error as error:
            problem = (
                f"a percentage needs a measure at the start, which fails with {_worded(error)}"
            )
            raise self._flaw(problem, limit.line) from None
        return measures.of_work(limit.measure, _results(self._first_run(workload)))

    def _judge(self, workload: Workload, ran: list[PieceRun], other: str) -> Iterator[Verdict]:
        model, last = self._model_runs[workload.script], ran[-1].error if ran else None
        error = _first_error(ran[:-1] if workload.fails else ran)
        if error:
            problem = f"it fails with {_worded(error)}"
        elif workload.fails:
            problem = _wrong_refusal(workload.fails, last)
        else:
            problem = answers_differ(_results(ran), _results(model)) or ""
        problem = problem and other + problem
        yield Verdict(_outcome(workload), not problem, problem, problem)
        for limit in workload.limits:
            before = self._before(limit, workload)
            if error:
                yield Verdict(limit.wording(before), False, f"{other}not measured")
            else:
                yield _measured(
                    limit, measures.of_work(limit.measure, _results(ran)), before, other
                )

    def _judge_storage(self, limit: Limit, design: Session) -> Verdict:
        before = self._before(limit, None)
        try:
            measures.of_storage(limit, self._model, self.start)
        except errors.Error as error:
            raise self._flaw(f"the goal fails with {_worded(error)}", limit.line) from None
        try:
            return _measured(limit, measures.of_storage(limit, design, self.start), before)
        except errors.Error as error:
            problem = error.message.removesuffix(".")
            return Verdict(limit.wording(before), False, problem, f"{limit.name}: {problem}")

    @cached_property
    def _kept(self) -> dict[Table, list[str]]:
        """The model's tables that were there at the start, and the columns that they had then."""
        kept = {}
        for old in measures.own_tables(self.start):
            table = self._model.current.catalog.find(old.database, old.name)
            if isinstance(table, Table) and not (old.query or table.query):
                names = {column.name.lower() for column in old.columns}
                kept[table] = [c.name for c in table.columns if c.name.lower() in names]
        return kept

    def _losses(self, design: Session) -> Iterator[str]:
        for table, names in self._kept.items():
            old = self.start.current.catalog.find(table.database, table.name)
            assert isinstance(old, Table)
            problem = table_differs(design, self.start, old, names)
            # Where the solution changes the data, a design may do the same.
            if problem and table_differs(design, self._model, table, names):
                yield f"{table.name} differs: {problem}"

    def _stale_answers(self, design: Session) -> Iterator[str]:
        """Delete rows behind the design's back. Where the model's answers change, so must its."""
        for workload in self.exercise.workloads:
            model = self._model_runs[workload.script]
            read = _tables_read(self._first_run(workload), self.start)
            read |= _tables_read(model, self._model)
            for table, names in self._kept.items():
                watched = self._model.current.catalog.triggers_on(table)
                if workload.fails or not names or not (watched or table.full_name.lower() in read):
                    continue
                everything = f"DELETE FROM {sql_name(table)}"
                row_hash = f"HASHROW({', '.join(map(quoted, names[:3]))})"
                for deletion in (
                    f"{everything} WHERE HASHBUCKET({row_hash}) MOD {_SAMPLED} = 0",
                    everything,
                ):
                    script = f"{deletion};\n{workload.script}"
                    wanted = self._run(self._model.scratch(), script)
                    right = _results(wanted[1:])
                    if _first_error(wanted) or not answers_differ(right, _results(model)):
                        continue
                    got = self._run(design.scratch(), script)
                    error = _first_error(got)
                    problem = _worded(error) if error else answers_differ(_results(got[1:]), right)
                    if problem:
                        yield f"after a DELETE on {table.name}, {problem}"
                    break  # the larger deletion is only for answers that the smaller one misses


def _with_variants(workload: Workload) -> list[Workload]:
    return [workload, *(replace(workload, script=script) for script in workload.variants)]


def _outcome(workload: Workload) -> str:
    if workload.fails is None:
        return "succeeds, with the right rows"
    return f"fails with {workload.fails.code}" if workload.fails.code else "fails"


def _wrong_refusal(goal: Fails, error: errors.Error | None) -> str:
    if error is None:
        return "it succeeds, and must not"
    # A statement that cannot even be planned has not met a constraint.
    is_broken = isinstance(error, errors.ProgrammingError | errors.InternalError)
    is_right = error.code == goal.code if goal.code else not is_broken
    return "" if is_right else f"it fails for another reason, with {_worded(error)}"


def _measured(limit: Limit, value: float, before: float, other: str = "") -> Verdict:
    met, gap = limit.holds(value, before), value - limit.bound(before)
    found = limit.figure(value)
    if gap:
        side = "to spare" if met else "over" if gap > 0 else "short"
        found += f", which is {limit.figure(abs(gap))} {side}"
    shortfall = f"{other}{limit.name} {limit.figure(value)} (goal: {limit.wanted(before)})"
    return Verdict(limit.wording(before), met, other + found, shortfall)


def _results(ran: Sequence[PieceRun]) -> list[Result]:
    return [result for each in ran for result in each.results]


def _first_error(ran: Sequence[PieceRun]) -> errors.Error | None:
    return next((each.error for each in ran if each.error), None)


def _worded(error: errors.Error) -> str:
    return f"{error.code} {error.message.removesuffix('.')}"


def _tables_read(ran: Sequence[PieceRun], system: Session) -> set[str]:
    """To read a join index is to read its tables."""
    steps = (step for result in _results(ran) if result.plan for step in result.plan.steps)
    read = [s.table for step in steps for s in step.sources() if isinstance(s, TableSource)]
    known = system.current.catalog.tables
    ids = {o.table_id for table in read if table.query for o in table.query.occurrences}
    tables = [*(known[id_] for id_ in ids if id_ in known), *(t for t in read if not t.query)]
    return {table.full_name.lower() for table in tables if not table.read_only}
