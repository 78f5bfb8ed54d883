"""Keeps a lesson's exercises in their place, and their secrets from a student.

There are two secrets: the solution, and the values of @vary and @change. A verdict on a run with
those could quote them in an error, and a student's view could even turn one into a count of
rows. So of such a verdict a student learns only that the goal was missed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from tdsim import errors
from tdsim.classroom.checking import AS_WRITTEN, Attempt, Verdict
from tdsim.classroom.rewrites import Rewrite
from tdsim.display.parts import Gap, Hint, Note, Verdicts, Warning
from tdsim.shell.context import Context
from tdsim.shell.registry import Parts
from tdsim.shell.teaching import answers
from tdsim.workbench.messages import Setup
from tdsim.workbench.worker.context import usual
from tdsim.workbench.worker.space import Space

_WITH_OTHER_VALUES = "met as written, but not with other values or data"
_BACK_AT_THE_EXERCISE = "That file's exercise earns no mark. You are back at the lesson's own."


class Exercises:
    def __init__(self, space: Space) -> None:
        self._space = space
        space.overrides |= {name: partial(self._check, name) for name in ("check", "answer")}
        space.overrides["hint"] = self._hint

    @property
    def attempt(self) -> Attempt | None:
        return next(reversed(self._space.context.lesson.attempts), None)

    @property
    def number(self) -> int:
        """0 if there is none, or if it comes from a file that the learner has run."""
        exercise = self.attempt and self.attempt.exercise
        return (
            exercise.number if exercise and self._space.context.earns_mark(exercise.source) else 0
        )

    @contextmanager
    def kept_in_place(self) -> Iterator[None]:
        """A file that the learner runs may pose an exercise, which would hide the marked one."""
        context, was_under_way = self._space.context, bool(self.number)
        before = list(context.lesson.attempts)
        try:
            yield
        finally:
            if was_under_way and len(context.lesson.attempts) > len(before):
                context.lesson.attempts = before
                context.show(Warning(_BACK_AT_THE_EXERCISE), Gap())

    def vet(self) -> None:
        for attempt in self._space.context.lesson.attempts:
            model = answers.mark(attempt, attempt.solution())
            if model.word != "pass":
                missed = f"the @solution does not pass. {' '.join(model.notes)}"
                raise errors.MISUSE(f"Line {attempt.exercise.line}: {missed}")

    def _check(self, name: str, context: Context, argument: str) -> Parts:
        setup = self._space.setup
        with withheld(setup):
            parts = list(usual(name, context, argument))
        for part in parts:
            if isinstance(part, Verdicts) and setup.is_student:
                part = replace(part, verdicts=tuple(map(_discreet, part.verdicts)))
                missed = any(each.is_of_variant for each in part.verdicts)
                if missed and isinstance(self.attempt, Rewrite) and self.attempt.original.varied:
                    yield from (part, Note(AS_WRITTEN))
                    continue
            yield part

    def _hint(self, context: Context, argument: str) -> Parts:
        for part in usual("hint", context, argument):  # after the last, it points to .solution
            is_shown = isinstance(part, Hint) or not self._space.setup.is_student
            yield part if is_shown else Note("There are no more hints.")


def _discreet(verdict: Verdict) -> Verdict:
    if not verdict.is_of_variant:
        return verdict
    return replace(verdict, found=_WITH_OTHER_VALUES, shortfall=_WITH_OTHER_VALUES)


@contextmanager
def withheld(setup: Setup) -> Iterator[None]:
    """A complaint about a lesson may quote its secrets, so a student gets it without details."""
    try:
        yield
    except Exception as error:
        is_harmless = isinstance(error, errors.Error) and (
            error.code in (errors.MISUSE.code, errors.SYNTAX.code)
            or error.code in errors.INTERRUPTIONS
        )
        if is_harmless or not setup.is_student:
            raise
        raise errors.MISUSE("The lesson has a fault.", hint="Tell your teacher.") from None
