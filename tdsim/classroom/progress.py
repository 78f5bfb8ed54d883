"""How one learner has got on with each exercise: for `.lesson`, `.submit` and the workbench.

It is a SQLite file, so that two terminals and a workbench can keep it at once.
"""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tdsim import errors
from tdsim.classroom.checking import Attempt, Verdict
from tdsim.classroom.course import Listed

if TYPE_CHECKING:
    import sqlite3

FILE_NAME = "progress.sqlite"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS standings (
    lesson TEXT, exercise INTEGER, title TEXT, met INTEGER, goals INTEGER, hints INTEGER,
    checks INTEGER, checked_at REAL, passed_at REAL, answer TEXT,
    PRIMARY KEY (lesson, exercise, title))
"""
# Once an exercise is passed, its mark stands, whatever the learner goes on to try.
_RECORD = """
INSERT INTO standings VALUES (:lesson, :number, :title, :met, :goals, :hints, 1, :now, :at, :answer)
ON CONFLICT (lesson, exercise, title) DO UPDATE SET
    met = CASE WHEN passed_at IS NULL THEN :met ELSE met END,
    goals = CASE WHEN passed_at IS NULL THEN :goals ELSE goals END,
    hints = CASE WHEN passed_at IS NULL THEN MAX(hints, :hints) ELSE hints END,
    checks = checks + (passed_at IS NULL), checked_at = :now,
    passed_at = COALESCE(passed_at, :at), answer = COALESCE(:answer, answer)
"""


class Standing(NamedTuple):
    lesson: str  # the name of its file
    exercise: int
    title: str  # so that a pass is not taken for one of another exercise, if the lesson changes
    met: int
    goals: int
    hints: int
    checks: int
    checked_at: float
    passed_at: float | None
    answer: str | None  # the last script that passed


class Progress:
    """Without a path, it lasts only for this run."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._memory: sqlite3.Connection | None = None

    def record(self, attempt: Attempt, verdicts: Sequence[Verdict], answer: str | None) -> None:
        exercise, now = attempt.exercise, time.time()
        met = sum(verdict.met for verdict in verdicts)
        self._execute(
            _RECORD,
            lesson=Path(exercise.source).name,
            number=exercise.number,
            title=exercise.title,
            met=met,
            goals=len(verdicts),
            hints=attempt.hints_given,
            now=now,
            at=now if met == len(verdicts) else None,
            answer=answer,
        )

    def standings(self) -> list[Standing]:
        if self._path and not self._path.exists():
            return []
        rows = self._execute("SELECT * FROM standings ORDER BY lesson, exercise, checked_at")
        return [Standing(*row) for row in rows]

    def _execute(self, sql: str, **values: object) -> list[Any]:
        import sqlite3  # most runs never need it

        def run(connection: sqlite3.Connection) -> list[Any]:
            connection.execute(_SCHEMA)
            return connection.execute(sql, values).fetchall()

        if self._path is None:
            self._memory = self._memory or sqlite3.connect(":memory:", isolation_level=None)
            return run(self._memory)
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, isolation_level=None)) as connection:
                return run(connection)
        except (OSError, UnicodeError, sqlite3.Error) as error:
            raise errors.FILE_PROBLEM("keep your progress in", self._path, error) from error


def of_lesson(lesson: Listed, standings: Sequence[Standing]) -> list[Standing | None]:
    """For each of its exercises. None is one that has not been tried."""
    own = {(each.exercise, each.title): each for each in standings if each.lesson == lesson.key}
    return [own.get(exercise) for exercise in enumerate(lesson.exercises, 1)]


def passed(lesson: Listed, standings: Sequence[Standing]) -> list[bool]:
    return [bool(each and each.passed_at) for each in of_lesson(lesson, standings)]


def coming(lessons: Sequence[Listed], standings: Sequence[Standing]) -> Listed | None:
    """The first with work left, from where the learner last was. A prediction is made only once."""
    keys = [lesson.key for lesson in lessons]
    checked = [
        (each.checked_at, keys.index(each.lesson)) for each in standings if each.lesson in keys
    ]
    _, start = max(checked, default=(0, 0))
    for lesson in (*lessons[start:], *lessons[:start]):
        for number, each in enumerate(of_lesson(lesson, standings), 1):
            if not (each and (each.passed_at or number in lesson.predictions)):
                return lesson
    return None
