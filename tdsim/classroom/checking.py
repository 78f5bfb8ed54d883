"""What the three kinds of exercise share: the system that they start from, and verdicts on goals.

Nothing looks at how an answer was written. Every trial is made on a throw-away copy.
"""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, TypeAlias

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.classroom import definitions, measures, methods
from tdsim.classroom.goals import Adds, Goal, Limit, Uses
from tdsim.classroom.lesson import ALSO, Exercise, Workload
from tdsim.classroom.trials import Runner, Trial, worded
from tdsim.dataclass import dataclass
from tdsim.engine.session import Session
from tdsim.insight.names import user_tables

OTHER_VALUES, OTHER_DATA = "with other values, ", "on changed data, "
AS_WRITTEN = "Write the values that vary as the task does, so that they can be replaced."
_NAMING = 50  # characters of a workload that are enough to know it by
_NAMED = 3  # objects, of those that a design has added

Goals: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]  # each workload, or "", and its goals


@dataclass(frozen=True)
class Verdict:
    goal: str
    met: bool
    found: str = ""
    shortfall: str = ""  # what is wrong, in words that stand alone; empty if another verdict says
    run: int = 0  # the workload's number, from 1; 0 for a goal on what is stored
    workload: str = ""
    is_of_variant: bool = False  # what was found is about a hidden @vary or @change
    is_loss: bool = False  # of rows that a table had

    @staticmethod
    def unless(problem: str | None, goal: str, prefix: str = "") -> "Verdict":
        problem = prefix + problem if problem else ""
        return Verdict(goal, not problem, problem, problem)


def shortfalls(verdicts: Sequence[Verdict]) -> Iterator[tuple[str, list[str]]]:
    """Each workload that misses a goal, named by its number and first words, and how it does."""
    missed = (verdict for verdict in verdicts if not verdict.met and verdict.shortfall)
    for (run, workload), group in groupby(missed, lambda each: (each.run, each.workload)):
        start = textwrap.shorten(workload.partition(ALSO)[0], _NAMING, placeholder=" ...")
        yield f"Run {run} ({start})" if run else "The database", [v.shortfall for v in group]


def worst(trials: Sequence[Sequence[Verdict]], run: int, workload: str) -> Iterator[Verdict]:
    """One verdict on each goal. The first trial is of the workload as it is shown."""
    for tried in zip(*trials, strict=True):
        verdict = next((each for each in tried if not each.met), tried[0])
        yield replace(verdict, run=run, workload=workload, is_of_variant=verdict is not tried[0])


class Typed(NamedTuple):
    """A request or a command that a learner gave at an exercise."""

    text: str
    verb: str  # a request's first word; a command has none
    has_failed: bool = False


class Attempt(ABC):
    """An exercise, the system as it was when that was posed, and what the learner has done."""

    def __init__(self, exercise: Exercise, system: Session, run: Runner) -> None:
        self.exercise = exercise
        self.start = system.scratch()
        self.hints_given = 0
        self.typed: list[Typed] = []  # since it was posed, or restarted
        self.is_settled = False  # it has been passed, or its prediction made
        self.run = run
        self._first_runs: dict[str, Trial] = {}

    @abstractmethod
    def goals(self) -> Goals:
        """In words, under the workload that they belong to."""

    def solution(self) -> str:
        """As a learner would hand it in."""
        return self.exercise.solution

    def _flaw(self, problem: str, line: int | None = None) -> errors.Error:
        """A mistake of the lesson's author, as against the learner's."""
        return errors.BAD_LESSON(self.exercise.source, line or self.exercise.line, problem)

    def _trial(self, system: Session, script: str) -> Trial:
        return Trial.of(self.run, system, script)

    def _first_run(self, script: str) -> Trial:
        if script not in self._first_runs:
            self._first_runs[script] = self._trial(self.start, script)
        return self._first_runs[script]

    @cached_property
    def _tables(self) -> list[Table]:
        """Those that there were at the start, without join and hash indexes."""
        return [table for table in user_tables(self.start.current) if not table.query]

    def _before(self, limit: Limit, script: str) -> float:
        """What a percentage is taken of."""
        if not limit.relative:
            return 0
        try:
            if limit.is_of_storage:
                return measures.of_storage(limit, self.start, self.start)
            if error := (first := self._first_run(script)).error:
                raise error
        except errors.Error as error:
            problem = f"a percentage needs a measure at the start, which fails with {worded(error)}"
            raise self._flaw(problem, limit.line) from None
        return measures.of_work(limit.measure, first.last if limit.of_last else first)

    def _wording(self, goal: Goal, script: str = "") -> str:
        if isinstance(goal, Limit):
            return f"{goal.name}: {goal.wanted(self._before(goal, script))}"
        return goal.wording

    def _judge_work(
        self, workload: Workload, trial: Trial, has_failed: bool, other: str
    ) -> Iterator[Verdict]:
        for goal in workload.goals:
            wording = self._wording(goal, workload.script)
            if isinstance(goal, Uses):
                uses = methods.uses(trial)
                use = next(
                    (u for u in uses if u.method == goal.method and u.is_of(goal.table)), None
                )
                if use or not has_failed:
                    found = other + (use.account if use else "there is none")
                    met = bool(use) == goal.is_required
                    yield Verdict(wording, met, "" if met else found, f"{found} (goal: {wording})")
                    continue
            if isinstance(goal, Uses) or has_failed:
                yield Verdict(wording, False, f"{other}not measured")
            else:
                value = measures.of_work(goal.measure, trial.last if goal.of_last else trial)
                yield self._measured(goal, value, workload.script, other)

    def _judge_storage(self, goal: Limit | Adds, design: Session) -> Verdict:
        if isinstance(goal, Adds):
            new = definitions.added(design.current.catalog, self.start.current.catalog)
            names = [f"{kind} {name}" for kind, name in new if kind in goal.kinds]
            more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
            found = f"it adds {', '.join(names[:_NAMED]) or 'none'}{more}"
            met = goal.holds(len(names))
            return Verdict(
                goal.wording, met, "" if met else found, f"{found} (goal: {goal.wording})"
            )
        try:
            return self._measured(goal, measures.of_storage(goal, design, self.start))
        except errors.Error as error:
            problem = error.message.removesuffix(".")
            return Verdict(self._wording(goal), False, problem, f"{goal.name}: {problem}")

    def _measured(self, limit: Limit, value: float, script: str = "", other: str = "") -> Verdict:
        before, figure = self._before(limit, script), limit.measure.figure
        met, gap = limit.holds(value, before), value - limit.bound(before)
        found = figure(value)
        if gap:
            side = "to spare" if met else "over" if gap > 0 else "short"
            found += f", which is {figure(abs(gap))} {side}"
        shortfall = f"{other}{limit.name} {figure(value)} (goal: {limit.wanted(before)})"
        return Verdict(self._wording(limit, script), met, other + found, shortfall)

    def _lost_constraint(self, design: Session, model: Session) -> str | None:
        """A design may give up whatever the model answer does."""
        start = self.start.current.catalog
        lost = definitions.lost_constraints(design.current.catalog, start)
        allowed = definitions.lost_constraints(model.current.catalog, start) if lost else ()
        return next((each for each in lost if each not in allowed), None)
