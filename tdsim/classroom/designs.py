"""A design exercise: the learner changes the system, so that given workloads meet their goals.

The right rows are those that the workloads give once the exercise's own solution has run.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from tdsim import errors
from tdsim.amps.subtable import Subtable
from tdsim.catalog.tables import Table
from tdsim.classroom import measures
from tdsim.classroom.checking import OTHER_DATA, OTHER_VALUES, Attempt, Goals, Verdict, worst
from tdsim.classroom.comparing import answers_differ, deletions, table_differs
from tdsim.classroom.goals import Fails, Limit
from tdsim.classroom.lesson import Workload
from tdsim.classroom.trials import Trial, first_error, worded
from tdsim.classroom.varying import columns_compared, vary
from tdsim.engine.session import Session
from tdsim.expressions.nodes import Literal, walk

_KEPT = "every table keeps its rows and constraints"
_FRESH = "the answers follow changes to the data"
_ANY_VALUE = "serves any value"
_SAMPLED = 32  # one row in so many is deleted, to see whether the answers notice


class Design(Attempt):
    def goals(self) -> Goals:
        listed = [
            (w.shown, (_outcome(w), *(self._wording(goal, w.script) for goal in w.goals)))
            for w in self.exercise.workloads
        ]
        return (*listed, ("", (*map(self._wording, self.exercise.goals), _KEPT)))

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
                model = self._model_runs.get(each.script)
                trial = self._trial(design, each.script)
                other = "" if each is workload else OTHER_VALUES
                trials.append(self._judge(each, design, trial, model, other))
                read |= trial.tables_read()
                # To go on would let the learner narrow the hidden values down, check by check.
                if each is workload and (fitted := self._fitted_index(workload, trial)):
                    trials[0].append(Verdict.unless(fitted, _ANY_VALUE, OTHER_VALUES))
                    break
            verdicts += worst(trials, number, workload.shown)
        self._require_measurable()
        verdicts += (self._judge_storage(goal, design) for goal in self.exercise.goals)
        verdicts.append(self._judge_tables(design))
        if all(verdict.met for verdict in verdicts) and self.exercise.knows_rows:
            verdicts += self._judge_freshness(design, read)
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

    @cached_property
    def _model(self) -> Session:
        """The system as the model solution leaves it. In a students' copy, as it started."""
        solved = self._trial(self.start, self.exercise.solution)
        if solved.error:
            raise self._flaw(f"the @solution fails with {worded(solved.error)}")
        return self._as_posed(solved.system)

    @cached_property
    def _model_runs(self) -> dict[str, Trial]:
        """Those that say which rows are right."""
        runs = {}
        for workload in (each for w in self.exercise.workloads for each in _with_variants(w)):
            trial = self._trial(self._model, workload.script)
            if not (error := _unwanted_error(workload, trial)):
                runs[workload.script] = trial
            elif not self.exercise.is_withheld:
                raise self._flaw(f"after the @solution, a @run fails with {worded(error)}")
        return runs if self.exercise.knows_rows else {}

    def _require_measurable(self) -> None:
        for goal in () if self.exercise.is_withheld else self.exercise.goals:
            if isinstance(goal, Limit):
                model = self._model
                try:
                    measures.of_storage(goal, model, self.start)
                except errors.Error as error:
                    raise self._flaw(f"the goal fails with {worded(error)}", goal.line) from None

    def _judge(
        self, workload: Workload, design: Session, trial: Trial, model: Trial | None, other: str
    ) -> list[Verdict]:
        problem = None
        if error := _unwanted_error(workload, trial):
            problem = f"it fails with {worded(error)}"
        elif workload.fails:
            problem = _wrong_refusal(workload.fails, first_error(trial.pieces[-1:]))
        elif model:  # a row would give away the hidden values
            problem = answers_differ(trial.results, model.results, with_example=not other)
            problem = problem or self._wrong_change(workload, design, trial, model, not other)
        outcome = Verdict.unless(problem, _outcome(workload), other)
        return [outcome, *self._judge_work(workload, trial, bool(error), other)]

    def _wrong_change(
        self, workload: Workload, design: Session, got: Trial, wanted: Trial, with_example: bool
    ) -> str | None:
        """Of the tables that were alike in the design and the model, one that no longer is."""
        for old, columns in self._kept.items():
            table = wanted.system.current.catalog.tables.get(old.id)
            runs = (design, got.system), (self._model, wanted.system)
            if table is None or all(_rows(was, old) is _rows(now, old) for was, now in runs):
                continue
            # Which row gets which identity value depends on the design.
            names = [c.name for c in table.columns if c.name in columns and not c.identity]
            problem = table_differs(got.system, wanted.system, table, names)
            if problem and not table_differs(design, self._model, old, columns):
                # A run that stores the time of day, say, does not even agree with itself.
                again = self._trial(self._model, workload.script)
                if not table_differs(again.system, wanted.system, table, names):
                    return f"{table.name} differs afterwards" + f": {problem}" * with_example
        return None

    def _fitted_index(self, workload: Workload, trial: Trial) -> str | None:
        """A sparse index that was read, and that picks rows by a column whose value varies."""
        if self.exercise.is_withheld:  # the solution may have one too
            return None
        names = {column.name.lower() for table in self._tables for column in table.columns}
        varied = columns_compared(workload.script, workload.varied, names)
        for index in self._model.current.catalog.join_indexes:
            varied -= _picked_by(index).keys()
        for index in trial.sources():
            if columns := [name for key, name in _picked_by(index).items() if key in varied]:
                return f"{index.name} cannot serve: it holds only some values of {columns[0]}"
        return None

    @cached_property
    def _kept(self) -> dict[Table, list[str]]:
        """The model's tables that were there at the start, and the columns that they had then."""
        kept = {}
        for old in self._tables:
            table = self._model.current.catalog.find(old.database, old.name)
            if isinstance(table, Table) and not table.query:
                names = {column.name.lower() for column in old.columns}
                kept[table] = [c.name for c in table.columns if c.name.lower() in names]
        return kept

    def _judge_tables(self, design: Session) -> Verdict:
        if not self.exercise.knows_rows:
            return Verdict(_KEPT, True, "not checked in this copy")
        for table, names in self._kept.items():
            old = self.start.current.catalog.find(table.database, table.name)
            assert isinstance(old, Table)
            problem = table_differs(design, self.start, old, names)
            # Where the solution changes the data, a design may do the same.
            if problem and table_differs(design, self._model, table, names):
                lost = Verdict.unless(f"{table.name} differs: {problem}", _KEPT)
                return replace(lost, is_loss=True)
        return Verdict.unless(self._lost_constraint(design, self._model), _KEPT)

    def _judge_freshness(self, design: Session, read: set[str]) -> Iterator[Verdict]:
        """A design could cheat by answering from a copy of the data that nothing keeps current."""
        for change in self.exercise.changes:
            if problem := self._after_change(design, change):
                yield replace(Verdict.unless(problem, _FRESH, OTHER_DATA), is_of_variant=True)
                return
        # Deleting rows is slow, so it is skipped if the workloads read only the old tables,
        # and neither the design nor the solution has changed any view, macro or trigger.
        others = self.start.current.catalog.others
        same_names = all(s.current.catalog.others == others for s in (design, self._model))
        is_direct = same_names and read <= {table.full_name.lower() for table in self._kept}
        if not is_direct and (stale := next(self._stale_answers(design), "")):
            yield Verdict(_FRESH, False, stale, f"the answers go stale: {stale}")

    def _after_change(self, design: Session, change: str) -> str | None:
        mine, right = self._trial(design, change), self._trial(self._model, change)
        if right.error:
            raise self._flaw(f"after the @solution, a @change fails with {worded(right.error)}")
        if mine.error:
            return f"the change fails with {worded(mine.error)}"
        for workload in (each for each in self.exercise.workloads if not each.fails):
            got, wanted = (self._trial(each.system, workload.script) for each in (mine, right))
            if not wanted.error and (problem := _differs(got, wanted)):
                return problem
        return None

    def _stale_answers(self, design: Session) -> Iterator[str]:
        """Delete rows behind the design's back. Where the model's answers change, so must its."""
        for script, table, wanted in self._telling_deletions:
            if problem := _differs(self._after_deletion(design, script), wanted):
                yield f"after a DELETE on {table.name}, {problem}"

    @cached_property
    def _telling_deletions(self) -> list[tuple[str, Table, Trial]]:
        found = []
        for workload in self.exercise.workloads:
            if workload.fails or not (model := self._model_runs.get(workload.script)):
                continue
            read = self._first_run(workload.script).tables_read() | model.tables_read()
            for table, names in self._kept.items():
                watched = self._model.current.catalog.triggers_on(table)
                if not names or not (watched or table.full_name.lower() in read):
                    continue
                for deletion in deletions(table, names, _SAMPLED):
                    script = f"{deletion}\n{workload.script}"
                    wanted = self._after_deletion(self._model, script)
                    if not wanted.error and _differs(wanted, model):
                        found.append((script, table, wanted))
                        break  # the larger deletion is only for answers that the smaller misses
        return found

    def _after_deletion(self, system: Session, script: str) -> Trial:
        trial = self._trial(system, script)
        return replace(trial, measured=trial.pieces[1:])


def _with_variants(workload: Workload) -> list[Workload]:
    scripts = (vary(workload.script, swaps) for swaps in workload.variants)
    return [workload, *(replace(workload, script=script) for script in scripts)]


def _rows(system: Session, table: Table) -> Subtable | None:
    """Of its table of that name. Any change to the rows makes a new object."""
    found = system.current.catalog.find(table.database, table.name)
    return system.current.storage.stored(found) if isinstance(found, Table) else None


def _picked_by(index: Table) -> dict[str, str]:
    """The columns that a sparse index compares with constants, by their names in lower case."""
    conditions = index.query.conditions if index.query else ()
    sparse = (c for c in conditions if any(isinstance(node, Literal) for node in walk(c)))
    return {column.name.lower(): column.name for each in sparse for column in each.columns}


def _differs(got: Trial, wanted: Trial) -> str | None:
    return worded(got.error) if got.error else answers_differ(got.results, wanted.results)


def _unwanted_error(workload: Workload, trial: Trial) -> errors.Error | None:
    return first_error(trial.pieces[:-1] if workload.fails else trial.pieces)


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
    return "" if is_right else f"it fails for another reason, with {worded(error)}"
