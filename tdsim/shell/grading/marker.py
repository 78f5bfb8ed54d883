"""Marks a class's answers to a lesson's exercises.

A second process replays the lesson once, and tries each answer on a copy of the system as the
exercise found it. If an answer runs out of time or memory, that process is replaced.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

import psutil

from tdsim import errors, sample
from tdsim.classroom.checking import Attempt
from tdsim.dataclass import dataclass
from tdsim.display.parts import Note, Warning
from tdsim.engine.session import Session
from tdsim.shell import files
from tdsim.shell.context import Context, FrontEnd
from tdsim.shell.frontends import Unattended
from tdsim.shell.grading import marks
from tdsim.shell.loop import Script, Shell
from tdsim.shell.teaching import answers, reading
from tdsim.shell.teaching.answers import Mark
from tdsim.startup import keep_pandas_out

_MOST_MEMORY = 2 << 30  # bytes for an answer, beyond what the lesson itself has needed


@dataclass(frozen=True)
class Paper:
    """What is set, and on what system."""

    lesson: Script
    amps: int
    demo: bool
    encoding: str  # of the answers
    exercise: int | None  # from 1; None for all


def grade(paper: Paper, names: Sequence[str], seconds: float, front: FrontEnd, format: str) -> None:
    """With no answers, only the lesson is tested."""
    titles = _titles(paper)
    chosen = {n: title for n, title in titles.items() if paper.exercise in (None, n)}
    marked, marker = list[marks.Marked](), _Marker(paper, seconds)
    try:
        for number in marker.start():
            problem = f"an empty answer passes exercise {number} ({titles[number]})."
            front.show(Warning(problem, stands_apart=True))
        for at, name in enumerate(names, 1):
            with front.working(f"Marking {at:,} of {len(names):,}"):
                marked.append((name, {number: marker.mark(name, number) for number in chosen}))
    finally:
        marker.stop()
    if names:
        for part in marks.parts(marked, chosen, format):
            front.show(part)
        return
    for number, title in chosen.items():
        front.show(Note(f"Exercise {number} ({title}): its solution passes."))
    front.show(Note("There are no answers to mark. Name their files after the lesson."))


def _titles(paper: Paper) -> dict[int, str]:
    name, entries = paper.lesson.name, paper.lesson.entries
    titles = {exercise.number: exercise.title for exercise in reading.exercises(entries)}
    if not titles:
        hint = "The first file is a lesson: it begins with --@lesson, and has an --@exercise."
        hint = next((entry.warning for entry in entries if entry.warning), hint)
        raise errors.MISUSE(f"{name} has no exercise.", hint=hint)
    if paper.exercise is not None and paper.exercise not in titles:
        choices = " or ".join(f"{number} ({title})" for number, title in titles.items())
        raise errors.MISUSE(f"{name} has no exercise {paper.exercise}.", hint=f"Give {choices}.")
    return titles


class _Marker:
    """Our end of the second process."""

    def __init__(self, paper: Paper, seconds: float) -> None:
        self._paper, self._seconds = paper, seconds
        self._process: multiprocessing.process.BaseProcess | None = None

    def start(self) -> list[int]:
        """The numbers of the exercises that an empty answer passes."""
        # Not a fork: Arrow's threads do not survive one, and Windows has none.
        spawning = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawning.Pipe()
        # A copy of the script has only its text: what was read from it cannot all be pickled.
        paper = replace(self._paper, lesson=replace(self._paper.lesson))
        process = spawning.Process(target=_serve, args=(theirs, paper), daemon=True)
        process.start()
        self._process = process
        theirs.close()
        try:
            reply: str | list[int] = self._pipe.recv()
        except (EOFError, OSError):
            reply = "The process that replays the lesson ended early."
        if isinstance(reply, str):
            raise errors.MISUSE(reply)
        return reply

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None

    def mark(self, name: str, number: int) -> Mark:
        try:
            text = files.read_text(files.path(name), self._paper.encoding)
            answer = answers.sections(text, self._paper.lesson.entries).get(number)
        except errors.Error as error:
            return Mark("unreadable", (errors.with_hint(error),))
        if self._process is None:
            self.start()
        try:
            self._pipe.send((answer, number))
            if self._pipe.poll(self._seconds):
                mark: Mark = self._pipe.recv()
                return mark
            why = f"It ran for more than {self._seconds:g} seconds."
        except (EOFError, OSError):
            why = "It took too much memory, or its process was ended."
        self.stop()
        return Mark("stopped", (why,))


def _serve(pipe: Connection, paper: Paper) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the first process answers Ctrl-C for both
    keep_pandas_out()
    with suppress(EOFError, OSError):
        try:
            attempts = posed(paper)
            free = [
                n for n, attempt in attempts.items() if answers.mark(attempt, "").word == "pass"
            ]
        except errors.Error as error:
            pipe.send(error.message)
            return
        threading.Thread(target=_watch_memory, daemon=True).start()
        pipe.send(free)
        while True:
            text, number = pipe.recv()
            try:
                pipe.send(answers.mark(attempts[number], text))
            except Exception as error:
                pipe.send(Mark("stopped", (f"It could not be checked: {error}",)))


def _watch_memory() -> None:
    """End this process before an answer can exhaust the machine, or if the first has gone."""
    own, parent = psutil.Process(), multiprocessing.parent_process()
    limit = own.memory_info().rss + _MOST_MEMORY
    while own.memory_info().rss < limit and parent and parent.is_alive():
        time.sleep(0.05)
    os._exit(1)


def posed(paper: Paper) -> dict[int, Attempt]:
    """Replay the lesson, and see that each exercise's own solution passes."""
    context = Context(Session(paper.amps), Unattended(), "csv")  # so quotes go unchecked
    if paper.demo:
        sample.load(context.session)
    Shell(context).run_to_end(paper.lesson)
    for failure in context.failures:
        if failure.error.code == errors.BAD_LESSON.code:
            raise failure.error
        raise errors.MISUSE(f"{failure.place}: {failure.error.code} {failure.error.message}")
    attempts = context.lesson.attempts
    if [attempt.exercise.number for attempt in attempts] != list(_titles(paper)):
        raise errors.MISUSE(f"{paper.lesson.name} does not reach each of its exercises once.")
    chosen = {n: attempt for n, attempt in enumerate(attempts, 1) if paper.exercise in (None, n)}
    for attempt in chosen.values():
        exercise = attempt.exercise
        if exercise.is_withheld:
            problem = "this is a students' copy, which lacks what it takes to mark an answer"
            raise errors.BAD_LESSON(exercise.source, exercise.line, problem)
        model = answers.mark(attempt, attempt.solution())
        if model.word != "pass":
            problem = f"the @solution does not pass. {' '.join(model.notes).removesuffix('.')}"
            raise errors.BAD_LESSON(exercise.source, exercise.line, problem)
    return chosen
