"""What a dot command may act on."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tdsim import errors
from tdsim.classroom.events import Answer, Event, Failed, Observer, Pictured, Printed
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.files import Guard, append
from tdsim.insight.history import History
from tdsim.shell import files
from tdsim.shell.agenda import Agenda
from tdsim.shell.failures import Failure
from tdsim.shell.job import Job
from tdsim.shell.output import Output, first_rows
from tdsim.shell.pictures.canvas import Canvas
from tdsim.shell.pictures.sketch import Sketch
from tdsim.shell.report import Layout
from tdsim.shell.status import counted
from tdsim.shell.teaching.stage import Stage
from tdsim.syntax.keywords import quoted

NO_TABLES = "There are no tables yet. .demo loads the sample database."


class Confinement(NamedTuple):
    """The commands that a script from someone else may use. Any other is refused."""

    run: frozenset[str]
    passed_over: frozenset[str]


def _confirm(question: str) -> bool:
    from tdsim.shell import prompt  # slow to load, and scripts do without it

    return prompt.confirm(question)


@dataclass
class Context:
    session: Session
    output: Output
    encoding: str = "UTF-8"  # of the files that are read
    stop_on_error: bool = False
    home: str | None = None  # the default database of a new session
    agenda: Agenda = field(default_factory=Agenda)
    job: Job = field(default_factory=Job)
    export: Path | None = None
    last_request: str = ""
    last_answer: Result | None = None  # the last result that had columns
    history: History = field(default_factory=History)
    profiling: bool = False  # every statement is followed by its profile
    editing: bool = False  # the next prompt opens the editor
    stopping: bool = False  # the script goes no further
    quitting: bool = False
    return_code: int = 0  # the worst of the jobs that BTEQ's commands have ended
    failures: list[Failure] = field(default_factory=list)  # a slip at the prompt is not one
    was_cancelled: bool = False
    confinement: Confinement | None = None
    guard: Guard = field(default_factory=Guard)
    stage: Stage = field(default_factory=Stage)
    observers: list[Observer] = field(default_factory=list)
    _printed: list[tuple[str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.session.file:
            self.guard.database = self.session.file.path

    def tell(self, event: Event | None = None) -> None:
        """Tell the observers of an event, after whatever a command has printed so far."""
        printed, self._printed = Printed(tuple(self._printed)), []
        for each in filter(None, (printed if printed.text.strip() else None, event)):
            for observer in filter(None, (self.stage.evidence, *self.observers)):
                observer(each)

    @contextmanager
    def listening(self, is_on: bool) -> Iterator[None]:
        """While it is on, what is drawn is gathered for the observers."""
        screen = self.output.messages
        old, is_wanted = screen.listener, is_on and (self.observers or self.stage.evidence)
        screen.listener = (lambda *span: self._printed.append(span)) if is_wanted else None
        try:
            yield
        finally:
            screen.listener = old
            self.tell()

    @property
    def is_typed(self) -> bool:
        """Whether the current piece came from the keyboard, so that a question can be put."""
        return self.output.at_prompt and self.agenda.current.source is None and sys.stdin.isatty()

    def find(self, name: str) -> Path:
        """A file to read: in the current folder, as for BTEQ, or else beside the script."""
        path = files.path(name)
        beside = Path(self.agenda.current.source or "").parent / path
        return beside if files.exists(beside) and not files.exists(path) else path

    def read_text(self, path: Path) -> str:
        self.guard.note_input(path)
        return files.read_text(path, self.encoding)

    def to_write(self, name: str) -> Path:
        """The file that a command is to write. Every such command gets its path from here."""
        entry = self.agenda.current
        # What a learner types while a lesson waits has no source, and is the learner's own.
        if entry.in_lesson or (self.stage.label and entry.source is not None):
            hint = "If it is your own script, take out its --@lesson line and run it with .RUN."
            raise errors.FILE_PROBLEM("write", name, "a lesson may not write files", hint=hint)
        return files.path(name)

    def to_replace(self, name: str, *, backup: bool = False) -> Path:
        """The same, for a file that is written afresh. A script is not asked about an old one."""
        path = self.to_write(name)
        self.guard.allow_replacing(path, _confirm if self.is_typed else None, backup=backup)
        return path

    def show(self, result: Result, seconds: float) -> None:
        """Give a statement's answer, to the open export if it has rows."""
        self.tell(Answer(result, self.output.layout.row_limit))
        with self.listening(False):
            self._show(result, seconds)

    def _show(self, result: Result, seconds: float) -> None:
        if result.columns:
            self.last_answer = result
        if self.export is None or not result.columns:
            self.output.result(result, seconds)
            return
        kept, hidden = first_rows(result, self.output.layout.row_limit)
        if result.count:
            self.output.write_report(kept, self.add_to_export)
        self.output.status(result, seconds)
        self.output.note(
            f"Exported {counted(result.count - hidden, 'row')} to {self.export}."
            + (f" .SET RETLIMIT left out {hidden:,} more." if hidden else "")
        )

    @contextmanager
    def picture(self) -> Iterator[Canvas]:
        """A picture is never paged: it should stay on the screen, to be compared with the next."""
        yield (canvas := (Sketch if self.observers else Canvas)(self.output.messages))
        self.output.separate()
        if isinstance(canvas, Sketch):
            self.tell(Pictured(tuple(canvas.parts)))
        canvas.show()
        self.tell()

    def add_to_export(self, lines: Iterable[str]) -> None:
        assert self.export is not None
        try:
            append(self.export, (f"{line}\n" for line in lines))
        except errors.Error:
            self.export = None
            raise

    def fail(self, error: errors.Error, *, rolled_back: bool = False, shown: bool = True) -> None:
        """Report that the current piece failed."""
        entry, severity = self.agenda.current, self.job.severity(error)
        failure = Failure(error, entry.piece, entry.source, rolled_back)
        if error.code == errors.NO_SUCH_OBJECT.code and not (error.hint or self.session.objects()):
            error.hint = NO_TABLES
        if error.code == entry.expected:
            severity = 0
        if shown:
            self.tell(Failed(error, expected=not severity))
            with self.listening(False):
                self.output.failure(failure, expected=error.code == entry.expected)
        # A script gives severity 0 to a failure that it expects.
        if severity and not self.output.at_prompt:
            self.failures.append(failure)
            self.job.worst_failure = max(self.job.worst_failure, severity)
        by_ctrl_c = error.code in (errors.CANCELLED.code, errors.INTERRUPTED.code)
        self.was_cancelled |= by_ctrl_c
        if by_ctrl_c or (severity and self.stop_on_error):
            self.stopping = True

    def end_job(self, return_code: int) -> None:
        """What .QUIT does to a script file. The next file is a job of its own."""
        self.log_off()
        self.agenda.clear()
        self.job, self.export, self.output.layout = Job(), None, Layout()
        if self.output.at_prompt:
            self.output.note(f"The script ended with return code {return_code}.")
        else:
            self.return_code = max(self.return_code, return_code)

    def log_off(self) -> None:
        if self.session.in_transaction:
            self.output.note("The open transaction was rolled back: it had no ET.")
        self.session.log_off()
        if self.home and self.home.lower() in self.session.current.catalog.databases:
            self.session.execute(f"DATABASE {quoted(self.home)}")
