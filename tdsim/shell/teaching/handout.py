"""`--handout`: the students' copy of a lesson, without its solutions and hidden values."""

import re
from collections.abc import Container, Sequence

from tdsim.classroom import lesson
from tdsim.classroom.checking import Attempt
from tdsim.shell import registry
from tdsim.shell.splitter import split
from tdsim.shell.teaching import answers, reading


def students_copy(name: str, text: str, attempts: Sequence[Attempt]) -> str:
    """An exercise whose solution that copy would fail is left to check only its measures."""
    entries = reading.entries(name, _without_secrets(name, text, ()), registry.names(), True)
    unchecked = [
        attempt.exercise.line
        for attempt, copy in zip(attempts, reading.exercises(entries), strict=True)
        if answers.mark(type(attempt)(copy, attempt.start, attempt.run), attempt.solution()).word
        != "pass"
    ]
    return _without_secrets(name, text, unchecked)


def _without_secrets(name: str, text: str, unchecked: Container[int]) -> str:
    lines: dict[int, str] = dict(enumerate(re.split(r"\r\n?|\n", text), 1))
    for piece in split(text, registry.names()):
        comments = reading.comments_above(piece)
        changed = lesson.withheld(comments, name, unchecked)
        for number, old in (comment for comment in comments if comment.line in changed):
            lines[number] = lines[number].partition(old)[0] + changed[number]
            if not lines[number].strip():
                del lines[number]
    return "\n".join(lines.values())
