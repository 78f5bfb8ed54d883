"""A lesson under way, on its scratch system.

A lesson replays exactly, so a number of steps says where a learner is. Only what they have changed
themselves needs keeping, and that goes to a database file.
"""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

from tdsim import errors
from tdsim.classroom.lesson import Title
from tdsim.display.html import prose
from tdsim.display.html.markup import markup
from tdsim.display.parts import Gap, Note
from tdsim.display.text import Style
from tdsim.engine.persistence.file import DatabaseFile
from tdsim.engine.session import Session
from tdsim.shell.agenda import Entry
from tdsim.shell.lesson_state import LESSON_AMPS
from tdsim.shell.loop import Script, Shell
from tdsim.workbench.messages import Begin, Coming, Place, Reply
from tdsim.workbench.worker.exercises import Exercises, withheld
from tdsim.workbench.worker.set_aside import SetAside, Work
from tdsim.workbench.worker.space import Space
from tdsim.workbench.worker.steps import Steps, exercise_of

_PUT_BACK = Note("The lesson goes on from its own tables, without your changes.", Style.HINT)
_AS_LEFT = Note("Your tables are as you left them. Start again begins afresh.", Style.HINT)


class Lesson:
    def __init__(self, key: str, path: Path, text: str, space: Space) -> None:
        self.key, self.space, self._path = key, space, path
        with withheld(space.setup):
            self._entries = Script(str(path), text, always_echo=True).entries
        cues = [cue for entry in self._entries for cue in entry.cues]
        titles = [cue.text for cue in cues if isinstance(cue, Title)]
        if space.setup.is_confined and not titles:  # its comments would be shown, secrets and all
            raise errors.MISUSE("This is not a lesson: it must begin with --@lesson and a title.")
        self.title = titles[0] if titles else path.name
        self._exercises = Exercises(space)
        self._visit = token_hex(4)
        self._saved_at = space.setup.folder / "lesson.tdsim"
        self._saved: DatabaseFile | None = None  # None while the system is as the lesson wrote it
        self.set_aside = SetAside(space.setup.folder, key, text)

    @property
    def is_at_exercise(self) -> bool:
        return self._taken > 0 and exercise_of(self._steps.current) is not None

    def step(self) -> bool:
        """False if it was cancelled, or there was none left."""
        if not self._steps:
            return False
        # An exercise starts from the same tables for everyone, or its goals could be bent.
        has_work_left = any(entry.piece.text or exercise_of(entry) for entry in self._steps)
        is_boundary = self.is_at_exercise or exercise_of(self._steps.coming)
        if (self._saved or self._has_typed) and has_work_left and is_boundary:
            if self._saved:
                self.space.context.show(_PUT_BACK, Gap())
            self.rewind(self._taken)
        is_whole = self._take_step()
        if self._saved:
            self._save()
        elif not is_whole:
            self.rewind(self._taken - 1)  # so that the step is offered again
        return is_whole

    def run(self, session: str, text: str, cursor: int) -> list[Reply]:
        """What the learner has typed."""
        self._has_typed = True  # even a setting, such as .REPEAT, can change what a step does
        objects, settings = self._state()
        lesson = self.space.context.lesson
        quotable, lesson.quotable = lesson.quotable, None  # the prose quotes only its own run
        try:
            with self._exercises.kept_in_place():
                return self.space.run(session, text, cursor)
        finally:
            lesson.quotable, lesson.as_written = quotable, False
            objects_now, settings_now = self._state()
            if settings != settings_now or list(map(id, objects)) != list(map(id, objects_now)):
                self._save()

    def rewind(self, steps: int) -> None:
        """Start a new system, and take so many steps on it unseen."""
        self._close_file()
        self._saved_at.unlink(missing_ok=True)
        try:
            self._replay(steps)
        except KeyboardInterrupt:
            self._save()  # it is not as the lesson wrote it
            raise

    def resume(self, bookmark: Begin) -> None:
        """In a new process, take up the lesson where the last one left it."""
        self._visit = bookmark.visit
        self._replay(bookmark.steps)
        self._restore(bookmark.hints_given)

    def leave(self) -> None:
        """Before another is opened, keep whatever the learner has changed."""
        if self._saved:
            self._close_file()
            self.set_aside.keep(Work(self._saved_at, self._taken, self.place().hints_given))

    def come_back(self, work: Work) -> None:
        self._replay(work.steps, is_seen=True)
        work.path.replace(self._saved_at)
        self._restore(work.hints_given)
        self.space.context.show(_AS_LEFT, Gap())

    def _restore(self, hints_given: int) -> None:
        session = self.space.context.session
        if self._saved_at.exists():
            self._saved = DatabaseFile(self._saved_at)
            self.space.context.lesson.as_written = False
            self.space.context.close_other_sessions()
            session.commit_state(replace(self._saved.snapshot, database=session.database))
        if attempt := self._exercises.attempt:
            attempt.hints_given = min(hints_given, len(attempt.exercise.hints))

    def vet(self) -> None:
        """Fail unless it runs as it says, and each exercise's own solution passes."""
        self._replay(len(Steps(self._entries)))
        for failure in self.space.context.failures:
            error = failure.error
            raise errors.MISUSE(f"Line {failure.line}: {error.code} {error.message}")
        self._exercises.vet()

    def place(self) -> Place:
        coming, attempt = self._steps.coming, self._exercises.attempt
        statement = coming.piece.text if coming else ""
        return Place(
            self.key,
            self.title,
            self._visit,
            self._taken,
            self._taken + max(self._steps.left(), bool(coming)),
            _kind_of(coming),
            markup(prose.sql(statement)) if statement else "",
            any(map(exercise_of, self._steps)),
            self._exercises.number if self.is_at_exercise or not coming else 0,
            attempt.exercise.kind.value if attempt else "",
            bool(attempt and attempt.is_settled),
            len(attempt.exercise.hints) if attempt else 0,
            attempt.hints_given if attempt else 0,
        )

    def close(self) -> None:
        self._close_file()
        self.space.close()

    def _replay(self, steps: int, *, is_seen: bool = False) -> None:
        self._steps, self._taken, self._has_typed = Steps(self._entries), 0, False
        with nullcontext() if is_seen else self.space.transcript.muted():
            self.space.start(Session(LESSON_AMPS), self._path)
            self._session = ""  # the one that the lesson's own statements are in
            while self._taken < steps and self._steps:
                if not self._take_step():
                    raise KeyboardInterrupt

    def _take_step(self) -> bool:
        context = self.space.context
        context.switch_to(
            next((c for c in context.clients if c.name == self._session), context.clients[0])
        )
        context.was_cancelled = False
        self._steps.begin_step()
        self._taken += 1
        try:
            Shell(context).work_through(self._steps)
        except KeyboardInterrupt:
            return False
        self._session = context.session.name
        return not context.was_cancelled

    def _state(self) -> tuple[tuple[object, ...], tuple[object, ...]]:
        """What a learner could change: objects that are replaced when they do, and settings."""
        context = self.space.context
        session = context.clients[0].session
        state, system = session.current, session.system
        settings = state.database, state.ansi_dates, session.user, session.role, system.today
        objects = system.committed, state.catalog, state.storage
        return objects, (
            *settings,
            session.ansi_mode,
            len(context.clients),
            len(system.transactions),
        )

    def _save(self) -> None:
        self._saved = self._saved or DatabaseFile(self._saved_at)
        self._saved.save(self.space.context.session.system.committed)

    def _close_file(self) -> None:
        if self._saved:
            self._saved.close()
            self._saved = None


def _kind_of(entry: Entry | None) -> Coming:
    if entry is None:
        return "end"
    return "exercise" if exercise_of(entry) else "statement" if entry.piece.text else "prose"
