"""A rewrite: the learner's statements must do what the original does, at a lower cost.

Both are also run with other values and on changed data, where an answer that has only been
copied from the original's comes out wrong.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from tdsim.catalog.objects import Procedure
from tdsim.classroom.checking import OTHER_DATA, OTHER_VALUES, Attempt, Goals, Verdict, worst
from tdsim.classroom.comparing import deletions, rows_differ, table_differs
from tdsim.classroom.definitions import lost_indexes
from tdsim.classroom.goals import Limit, Measure, Uses
from tdsim.classroom.lesson import Workload
from tdsim.classroom.trials import Trial, worded
from tdsim.classroom.varying import Swaps, vary
from tdsim.engine.result import Activity, Result
from tdsim.engine.session import Session
from tdsim.plan.steps import TakeTop

_SAME = "gives and leaves the same rows"
_ONLY_AS_SHOWN = (
    "right for the values shown, but not with other values ({}). It must hold {} as the task "
    "writes that, and nothing worked out from it by hand, so that it can be replaced"
)


class Rewrite(Attempt):
    @property
    def original(self) -> Workload:
        return self.exercise.workloads[0]

    def goals(self) -> Goals:
        exercise, original = self.exercise, self.original
        goals = (
            self._wording(goal, original.script) for goal in (*original.goals, *exercise.goals)
        )
        shown = original.shown
        if exercise.before or exercise.after:
            scene = exercise.before, "-- Rewrite this:", shown
            shown = "\n".join((*scene, "-- Then comes:" * bool(exercise.after), exercise.after))
        return ((shown.strip(), (_SAME, *goals)),)

    def check(self, answer: str) -> list[Verdict]:
        """An empty answer leaves the original as it is."""
        answer, trials = answer or self.original.script, []
        for swaps in ({}, *self.original.variants):
            other = OTHER_VALUES if swaps else ""
            workload = replace(self.original, script=_varied(self.original.script, swaps))
            if answer == self.original.script:  # which is slow, and has to be run anyway
                got = self._first_run(workload.script)
            else:
                got = self._in_scene(self.start, answer, swaps)
            problem = self._differs(got, self._wanted(swaps), with_example=not swaps)
            if problem and swaps:  # reported only if the first trial had none
                problem = _ONLY_AS_SHOWN.format(problem, ", ".join(self.original.varied))
            trials.append(
                [
                    Verdict.unless(problem, _SAME),
                    *self._judge_own_work(workload, got, other),
                    *(self._judge_storage(goal, got.system) for goal in self.exercise.goals),
                ]
            )
        verdicts = list(worst(trials, 1, replace(self.original, script=answer).shown))
        if all(verdict.met for verdict in verdicts) and self.exercise.knows_rows:
            verdicts[0] = next(self._on_changed_data(answer, verdicts[0]), verdicts[0])
        return verdicts

    def _judge_own_work(self, workload: Workload, got: Trial, other: str) -> Iterator[Verdict]:
        """A procedure's steps are not seen, so a statement could hide from a goal inside one."""
        hides = _calls(got) and not _calls(self._first_run(self.original.script))
        verdicts = self._judge_work(workload, got, bool(got.error), other)
        for goal, verdict in zip(workload.goals, verdicts, strict=True):
            if hides and _is_on_steps(goal):
                problem = f"{goal.name} cannot be seen inside a procedure"
                verdict = Verdict.unless(problem, verdict.goal)
            yield verdict

    def _in_scene(self, system: Session, script: str, swaps: Swaps | None = None) -> Trial:
        """Between @before and @after, which are not measured."""
        before, after = self.exercise.before, self.exercise.after
        trial = self._trial(system, _varied(f"{before}\n{script}\n{after}", swaps or {}))
        first = before.count("\n") + 2
        own = range(first, first + script.count("\n") + 1)
        return replace(trial, measured=[piece for piece in trial.pieces if piece.line in own])

    def _first_run(self, script: str) -> Trial:
        if script not in self._first_runs:
            original = self.original
            swaps = next(
                (s for s in original.variants if _varied(original.script, s) == script), {}
            )
            self._first_runs[script] = self._in_scene(self.start, original.script, swaps)
        return self._first_runs[script]

    @cached_property
    def _reference(self) -> str:
        """What says which rows are right: the original, unless its trouble is to fail or wait."""
        first = self._first_run(self.original.script)
        is_troubled = first.error or any(piece.wait for piece in first.pieces)
        return self.exercise.solution if is_troubled else self.original.script

    def _wanted(self, swaps: Swaps) -> Trial | None:
        if not (self._reference and self.exercise.knows_rows):
            return None
        if self._reference == self.original.script:
            return self._sound(self._first_run(_varied(self._reference, swaps)))
        return self._sound(self._in_scene(self.start, self._reference, swaps))

    def _sound(self, trial: Trial) -> Trial:
        if trial.error:
            raise self._flaw(f"the lesson's own SQL fails with {worded(trial.error)}")
        return trial

    def _differs(
        self, got: Trial, wanted: Trial | None, *, with_example: bool = True
    ) -> str | None:
        if got.error or not wanted:
            return f"it fails with {worded(got.error)}" if got.error else None
        right = _queries(wanted)
        mine = _queries(got)[-len(right) :] if right else []
        if right and not mine:
            return "it has no query"
        if problem := rows_differ(mine, right, with_example=with_example):
            return problem
        if right and _is_sorted(right[-1]) and _is_sorted(mine[-1]) is False:
            return "its rows are not sorted"
        for old in self._tables:
            table = wanted.system.current.catalog.tables.get(old.id)
            names = [column.name for column in table.columns] if table else []
            if table and (problem := table_differs(got.system, wanted.system, table, names)):
                return f"{table.name} differs afterwards" + f": {problem}" * with_example
        if lost := lost_indexes(got.system.current, wanted.system.current, self.start.current):
            return f"{lost[0]} is gone or changed afterwards"
        return self._lost_constraint(got.system, wanted.system)

    def _on_changed_data(self, answer: str, verdict: Verdict) -> Iterator[Verdict]:
        def missed(problem: str) -> Verdict:
            return replace(verdict, met=False, found=problem, shortfall=problem)

        for system, wanted in self._changes:
            if problem := self._differs(self._in_scene(system, answer), wanted):
                yield replace(missed(OTHER_DATA + problem), is_of_variant=True)
        for name, system, wanted in self._deletions:
            problem = self._differs(self._in_scene(system, answer), wanted)
            # The solution may rest on a fact that the deletion has made untrue. So may the answer.
            if problem and not self._differs(self._in_scene(system, self._reference), wanted):
                yield missed(f"after a DELETE on {name}, {problem}")

    @cached_property
    def _changes(self) -> list[tuple[Session, Trial]]:
        changed = [self._sound(self._trial(self.start, c)).system for c in self.exercise.changes]
        return [(each, self._sound(self._in_scene(each, self._reference))) for each in changed]

    @cached_property
    def _deletions(self) -> list[tuple[str, Session, Trial]]:
        """For each table that is read, a system with fewer of its rows, and the solution's run."""
        found = list[tuple[str, Session, Trial]]()
        if not (quickest := self.exercise.solution or self._reference):
            return found
        unchanged = self._in_scene(self.start, quickest)
        read = unchanged.tables_read() | self._first_run(self.original.script).tables_read()
        for table in self._tables:
            # A procedure's steps are not seen, so its text has to tell which tables it reads.
            if table.full_name.lower() not in read and table.name.lower() not in self._routines:
                continue
            for deletion in deletions(table, [column.name for column in table.columns], 2):
                changed = self._trial(self.start, deletion)
                if changed.error or (wanted := self._in_scene(changed.system, quickest)).error:
                    continue
                queries = _queries(wanted)
                if not queries or rows_differ(queries, _queries(unchanged)):
                    found.append((table.name, changed.system, wanted))
                    break
        return found

    @cached_property
    def _routines(self) -> str:
        first = self._first_run(self.original.script)
        lines = (line for result in first.results for line in result.profile.statements)
        called = {line.procedure.rpartition(".")[2].lower() for line in lines}
        others = first.system.current.catalog.others.values()
        texts = (o.text for o in others if isinstance(o, Procedure) and o.name.lower() in called)
        return " ".join(texts).lower()


def _varied(script: str, swaps: Swaps) -> str:
    return vary(script, swaps, loosely=True) if swaps else script


def _is_on_steps(goal: Limit | Uses) -> bool:
    """As against on totals, which take in those of a procedure."""
    if isinstance(goal, Uses):
        return goal.method not in ("wait", "deadlock")
    return goal.measure is Measure.ESTIMATE_ERROR


def _calls(trial: Trial) -> bool:
    return any(result.activity is Activity.CALL for result in trial.results)


def _queries(trial: Trial) -> list[Result]:
    """A CALL's OUT values count as one."""
    return [
        r for r in trial.results if r.columns and r.activity in (Activity.SELECT, Activity.CALL)
    ]


def _is_sorted(result: Result) -> bool | None:
    """None if it makes no difference, or if a procedure has kept the plan to itself."""
    if result.count > 1 and result.plan and result.plan.answer:
        return bool(result.plan.answer.order) or any(type(s) is TakeTop for s in result.plan.steps)
    return None
