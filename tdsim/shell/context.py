"""What a dot command may act on, and what the loop asks of a front end."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.display.cells import first_rows
from tdsim.display.parts import (
    Answer,
    Failure,
    Layout,
    Note,
    Outcome,
    Part,
    Plan,
    Verbatim,
    cautions_of,
)
from tdsim.display.status import undone
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.engine.transaction import Rollback
from tdsim.explain.layout import counted
from tdsim.files import Guard, worded
from tdsim.insight.history import History
from tdsim.shell import files
from tdsim.shell.agenda import Agenda
from tdsim.shell.bteq.job import Job
from tdsim.shell.clients import Client, end_waits
from tdsim.shell.failures import failure_of
from tdsim.shell.lesson_state import LessonState
from tdsim.shell.workload_memory import WorkloadMemory

if TYPE_CHECKING:  # these are slow to load, and most scripts need neither
    from tdsim.shell.bteq.exports import Export
    from tdsim.shell.load_job import LoadJob

NO_TABLES = "There are no tables yet. .demo loads the sample database."
PROMPT_ROW_CAP = 100


class Keyboard(Protocol):
    """Someone who is there to be asked."""

    def choose(self, choices: Mapping[str, str]) -> str:
        """Wait for one of the keys, each of which is shown with its meaning."""

    def confirm(self, question: str) -> bool: ...

    def ask(self, label: str, *, secret: bool) -> str: ...

    def edit(self, context: "Context", text: str) -> str | None:
        """Let them change a statement. None if they give up."""

    def interact(self, context: "Context") -> None:
        """Run what they type, until .next or .quit."""


class FrontEnd(Protocol):
    """All that the loop knows of its user: a terminal, a page, a marker or a program."""

    @property
    def keyboard(self) -> Keyboard | None: ...

    def show(self, part: Part, *, may_page: bool = False) -> None:
        """With `may_page`, a long part may be held until the user has read it."""

    def working(self, doing: str, since: float | None = None) -> AbstractContextManager[None]:
        """The block may take long. `since` is by `time.monotonic`, if the work began earlier."""

    def path(self, name: str) -> Path:
        """The file that a command means by a name. A front end may refuse, with an Error."""


@dataclass
class Context:
    session: Session  # the current one
    front: FrontEnd
    format: str = "table"  # as .mode calls it
    encoding: str = "UTF-8"  # of the files that are read
    stop_on_error: bool = False
    home: str | None = None  # the default database of a new session
    guard: Guard = field(default_factory=Guard)
    is_confined: bool = False  # the script is someone else's: see `registry.InAnswers`
    at_prompt: bool = False
    # The commands that this front end does in its own way, by their first names.
    overrides: Mapping[str, Callable[["Context", str], Iterator[Part] | None]] = field(
        default_factory=dict
    )

    layout: Layout = field(default_factory=Layout)
    echo: bool = True  # .SET ECHOREQ
    echoes_failures: bool = False  # ECHOREQ ERRORONLY
    profiling: bool = False  # every statement is followed by its profile
    export: "Export | None" = None
    job: Job = field(default_factory=Job)
    load_job: "LoadJob | None" = None  # while a load utility's script runs
    lesson: LessonState = field(default_factory=LessonState)

    clients: list[Client] = field(init=False)  # one for each session, in the order of opening
    last_request: str = ""
    last_answer: Result | None = None  # the last result that had columns
    history: History = field(default_factory=History)
    workloads: WorkloadMemory = field(default_factory=WorkloadMemory)
    return_code: int = 0  # the worst of the jobs that BTEQ's commands have ended
    failures: list[Failure] = field(default_factory=list)  # a slip at the prompt is not one
    was_cancelled: bool = False

    # By these, a command tells the loop what to do next.
    agenda: Agenda = field(default_factory=Agenda)
    lesson_to_take: tuple[str, str, int] | None = None  # its name, its text and `skips_to`
    editing: bool = False  # the next prompt opens the editor
    stopping: bool = False  # the script goes no further
    quitting: bool = False

    def __post_init__(self) -> None:
        self.clients = [Client(self.session)]
        self._began_in_ansi_mode = self.session.ansi_mode
        if self.session.system.file:
            self.guard.database = self.session.system.file.path

    def show(self, *parts: Part) -> None:
        """Send parts out. A command need not call this: it yields them."""
        for part in parts:
            if self.lesson.quotable:
                self.lesson.quotable.add(part)
            if self.lesson.hides(part):
                continue
            self.front.show(part, may_page=self.at_prompt and not self.agenda.is_replaying)

    @property
    def is_typed(self) -> bool:
        """Whether the current piece came from the keyboard, so that a question can be put."""
        return self.front.keyboard is not None and self.agenda.current.source is None

    def earns_mark(self, source: str) -> bool:
        """Whether the exercises of a script count towards the learner's progress."""
        return True

    def find(self, name: str) -> Path:
        """A file to read: in the current folder, as for BTEQ, or else beside the script.

        A script that was written on Windows has backslashes between its folders.
        """
        folder = Path(self.agenda.current.source or "").parent
        paths = (
            self.front.path(place)
            for spelling in (name, name.replace("\\", "/"))
            for place in (spelling, str(folder / spelling))
        )
        return next(filter(files.exists, paths), self.front.path(name))

    def read_text(self, path: Path) -> str:
        self.guard.note_input(path)
        return files.read_text(path, self.encoding)

    def read_bytes(self, path: Path) -> bytes:
        self.guard.note_input(path)
        with worded("read", path):
            return path.read_bytes()

    def to_write(self, name: str) -> Path:
        """The file that a command is to write. Every such command gets its path from here."""
        entry = self.agenda.current
        # What a learner types while a lesson waits has no source, and is the learner's own.
        if entry.in_lesson or (self.lesson.label and entry.source is not None):
            hint = "If it is your own script, take out its --@lesson line and run it with .RUN."
            raise errors.FILE_PROBLEM("write", name, "a lesson may not write files", hint=hint)
        return self.front.path(name)

    def to_replace(self, name: str, *, backup: bool = False) -> Path:
        """A file to write afresh. At the keyboard, the user is asked before an old one goes."""
        path = self.to_write(name)
        keyboard = self.front.keyboard if self.is_typed else None
        self.guard.allow_replacing(path, keyboard.confirm if keyboard else None, backup=backup)
        return path

    def answer(self, result: Result, seconds: float = 0) -> list[Part]:
        """The parts that give a statement's result. Rows go to the export, if one is open."""
        layout, export = self.layout, self.export
        if result.columns:
            self.last_answer, self.workloads.report = result, None
        if export is None or not result.columns:
            return [self.on_screen(result, seconds), *cautions_of(result)]
        limited = export.limited(layout)
        kept, hidden = first_rows(result, limited.row_limit)
        try:
            warnings = export.add(kept, limited, self.session.current.ansi_dates)
        except errors.Error:
            self.export = None
            raise
        said = f"Exported {counted(result.count - hidden, 'row')} to {export.path}."
        limit = "LIMIT" if export.row_limit else ".SET RETLIMIT"
        said += f" {limit} left out {hidden:,} more." if hidden else ""
        kind = Plan if result.explanation else Answer
        exported = kind(result, layout, seconds, is_exported=True)
        return [*warnings, exported, Note(said), *cautions_of(result)]

    def on_screen(self, result: Result, seconds: float = 0) -> Part:
        layout = self.layout
        if layout.row_limit is None and self.at_prompt:
            layout = replace(layout, row_limit=PROMPT_ROW_CAP)
        if result.explanation:
            return Plan(result, layout, seconds)
        answer = Answer(result, layout, seconds)
        is_hidden = result.columns and (layout.is_quiet or not answer.shown.columns)
        return Outcome(result) if is_hidden else answer

    def fail(
        self,
        error: errors.Error,
        *,
        rolled_back: bool = False,
        undone: Rollback | None = None,
        shown: bool = True,
    ) -> None:
        """Report that the current piece failed."""
        entry, severity = self.agenda.current, self.job.severity(error)
        if error.code == errors.NO_SUCH_OBJECT.code and not (error.hint or self.session.objects()):
            error.hint = NO_TABLES
        if error.code == entry.expected:
            severity = 0
        failure = replace(
            failure_of(error, entry.piece, entry.source),
            rolled_back=rolled_back,
            undone=undone,
            stays_open=undone is not None and self.session.in_transaction,
            is_expected=error.code == entry.expected,
            is_harmless=not severity,
        )
        if shown and self.echoes_failures and entry.echo and not entry.piece.name:
            self.show(Verbatim(tuple(entry.piece.text.split("\n"))))
        if shown:
            self.show(failure)
        # A script gives severity 0 to a failure that it expects.
        if severity and not self.at_prompt:
            self.failures.append(failure)
            self.job.worst_failure = max(self.job.worst_failure, severity)
        by_ctrl_c = error.code in (errors.CANCELLED.code, errors.INTERRUPTED.code)
        self.was_cancelled |= by_ctrl_c
        if by_ctrl_c or (severity and self.stop_on_error):
            self.stopping = True

    def end_job(self, return_code: int) -> None:
        """What .QUIT does to a script file. The next file is a job of its own."""
        self.close_other_sessions()
        if self.job.ansi_mode is not None:
            self.job.ansi_mode = self._began_in_ansi_mode
        self.log_off()
        self.agenda.clear()
        self.job, self.export, self.layout, self.echo = Job(), None, Layout(), True
        self.echoes_failures = False
        if self.at_prompt:
            self.show(Note(f"The script ended with return code {return_code}."))
        else:
            self.return_code = max(self.return_code, return_code)

    def log_off(self) -> None:
        self._roll_back(self.session)
        self.session.log_on(ansi_mode=self.job.ansi_mode)
        if self.home:
            self.session.use_database(self.home)

    def _roll_back(self, session: Session) -> None:
        if not session.in_transaction:
            return
        session.rollback()
        whose = f" of session {session.name}" * self.has_several_sessions
        said = f"The open transaction{whose} was rolled back: it had no {ending_word(session)}."
        self.show(Note(said))
        if session.last_rollback.rows:
            self.show(Note(undone(session.last_rollback)))

    # Several sessions

    @property
    def has_several_sessions(self) -> bool:
        return len(self.clients) > 1

    @property
    def client(self) -> Client:
        return next(client for client in self.clients if client.session is self.session)

    def switch_to(self, client: Client) -> None:
        if client is not self.client:
            self.client.job, self.session = copy(self.job), client.session
            self.job.take_session_state(client.job)

    def require_unblocked(self, what: str) -> None:
        if self.client.sent:
            hint = f"It is {self.client.blocked().reason}."
            raise errors.MISUSE(f"Session {self.session.name} is blocked. {what} yet.", hint=hint)

    def keep_only(self, kept: Client) -> None:
        """Close the other sessions. Whatever is blocked or queued never runs."""
        end_waits(self.clients, "script")
        self.switch_to(kept)
        for client in self.clients:
            if client is not kept:
                client.session.close()
        self.clients = [Client(kept.session)]

    def close_other_sessions(self) -> None:
        """Go back to the first session, and say what is rolled back."""
        end_waits(self.clients, "script")
        for client in self.clients:
            self._roll_back(client.session)
        self.keep_only(self.clients[0])

    def close(self) -> None:
        self.keep_only(self.client)
        self.session.close()


def ending_word(session: Session) -> str:
    """The statement that commits, in a session's mode."""
    return "COMMIT" if session.ansi_mode else "ET"
