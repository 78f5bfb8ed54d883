"""A prediction: the learner says what a run will do. The run itself says what is right."""

import re
from functools import cached_property

from tdsim import errors
from tdsim.classroom.checking import Attempt, Goals, Verdict

# A comma may also stand between thousands, so each of these is tried in turn.
_SEPARATORS = (";", r",(?![0-9]{3}\b)", ",", r"\s+")


class Prediction(Attempt):
    verdicts: list[Verdict] | None = None  # on the first answer, which is the one that counts

    @property
    def script(self) -> str:
        return self.exercise.workloads[0].script

    def goals(self) -> Goals:
        return ((self.script, tuple(question.wording for question in self.exercise.questions)),)

    def solution(self) -> str:
        between = "; " if any(", " in answer for answer in self._right) else ", "
        return f".answer {between.join(self._right)}"

    def check(self, answer: str) -> list[Verdict]:
        """Raises an error, and gives nothing away, if the answer cannot be read."""
        verdicts = []
        for question, given, right in zip(
            self.exercise.questions, self._read(answer), self._right, strict=True
        ):
            met = question.accepts(given, right)
            found = f"It is {right}" + f", and you said {given}" * (given.lower() != right.lower())
            shortfall = f"{question.wording} {found}"
            verdicts.append(Verdict(question.wording, met, found, shortfall, 1, self.script))
        return verdicts

    def _read(self, answer: str) -> list[str]:
        questions = self.exercise.questions
        answer = answer.strip().rstrip(".;")
        cuts = [[answer], *(re.split(separator, answer) for separator in _SEPARATORS)]
        if not (answer and (cut := next((c for c in cuts if len(c) == len(questions)), None))):
            wanted = f"{len(questions)} answers, with commas between them"
            raise errors.MISUSE(f"Give {wanted if questions[1:] else 'an answer'}, after .answer.")
        parts = [
            question.in_figures(part.strip().strip("'\""), self.start.amp_count)
            for question, part in zip(questions, cut, strict=True)
        ]
        for question, given in zip(questions, parts, strict=True):
            if not question.understands(given):
                problem = f"'{given}' is not {'a number' if question.is_number else 'a choice'}."
                raise errors.MISUSE(problem, hint=question.wording)
        return parts

    @cached_property
    def _right(self) -> list[str]:
        trial, right = self._first_run(self.script), []
        for question in self.exercise.questions:
            try:
                right.append(question.find(trial))
            except ValueError as error:
                raise self._flaw(f"the @ask has no answer: {error}", question.line) from None
        return right
