"""The one loop, text in and parts out: for the prompt, scripts, lessons, marking and pages."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tdsim import errors
from tdsim.classroom.checking import Attempt, PieceRun
from tdsim.display.parts import (
    Answer,
    Failure,
    FailureSummary,
    FormatChange,
    Gap,
    Note,
    Part,
    Statement,
    Warning,
)
from tdsim.display.text import Style
from tdsim.engine.session import Session
from tdsim.shell import commands, requests
from tdsim.shell.agenda import Agenda, Entry
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.lesson_state import LESSON_AMPS, LessonState
from tdsim.shell.splitter import Piece, PieceKind
from tdsim.shell.teaching import presenting, reading, recording


@dataclass(frozen=True)
class Script:
    name: str | None  # None for what was typed at the prompt
    text: str
    always_echo: bool = False

    @cached_property
    def entries(self) -> list[Entry]:
        return reading.entries(self.name, self.text, commands.names(), self.always_echo)


class Shell:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._statements = 0
        self._failed = 0

    def run(self, script: Script) -> bool:
        """Run a script, and say whether the next one should run."""
        context = self.context
        echo = any(entry.echo for entry in script.entries)
        context.agenda = Agenda(script.entries)
        context.stopping = False
        while not (context.stopping or context.quitting) and context.agenda.advance():
            entry = context.agenda.current
            known_failures = len(context.failures)
            if not self._lead_up_to(entry):
                self._failed += len(context.failures) > known_failures
                continue
            error = self._attempt(entry.piece)
            if entry.expected and not error:
                problem = f"@error {entry.expected} expects a failure, and there was none"
                context.fail(errors.LESSON_UNTRUE(problem))
            recording.add(context, entry, error)
            self._statements += 1
            self._failed += len(context.failures) > known_failures
            if context.job.past_max_error:
                self._stop_at_max_error()
            if (echo or entry.echo or entry.source is None) and not context.quitting:
                context.show(Gap())
        context.lesson.quotable = None
        return not (context.stopping or context.quitting)

    def _lead_up_to(self, entry: Entry) -> bool:
        """Show what comes before a piece, and the piece itself. False if it is not to run."""
        context, piece = self.context, entry.piece
        if entry.warning:
            context.show(Warning(entry.warning, stands_apart=True))
        presenting.present(context, entry, run_confined)
        if context.stopping or context.quitting:
            return False
        if piece.text or piece.before.strip():
            presenter = presenting.waits_at(context, entry)
            echo = _as_written(piece) if entry.echo and (context.echo or presenter) else ""
            text, comments = piece.text + piece.after, piece.before.strip()
            context.show(statement := Statement(text, comments, entry.source, piece.line, echo))
            if presenter and not presenting.may_run(context, presenter, statement):
                return False
        if piece.kind is PieceKind.COMMENT:
            recording.add(context, entry, None)
        return piece.kind is not PieceKind.COMMENT

    def sum_up(self) -> None:
        """After the last script, list the failures again."""
        if (failures := self.context.failures) and self._statements != 1:
            self.context.show(FailureSummary(self._failed, self._statements, tuple(failures)))

    def _attempt(self, piece: Piece) -> errors.Error | None:
        context = self.context
        was_in_transaction = context.session.in_transaction
        try:
            if piece.kind is PieceKind.COMMAND:
                for part in commands.run(context, piece):
                    context.show(part)
                self._take_lesson()
            else:
                context.job.last_request, context.job.has_begun = piece, True
                requests.run(context, piece.text)
        except errors.Error as raised:
            error = raised
        except KeyboardInterrupt:
            # The engine words a Ctrl-C that stops a request. This one came outside any.
            error = errors.CANCELLED() if context.session.in_transaction else errors.INTERRUPTED()
            context.session.rollback()
        except OSError:
            raise  # the output is gone, so there is nowhere to carry on
        except Exception as bug:
            error = errors.BUG(repr(bug))
            error.__cause__ = bug
        else:
            return None
        if piece.kind is PieceKind.REQUEST and error.code != errors.INTERRUPTED.code:
            context.job.failed(error, expected=error.code == context.agenda.current.expected)
        context.fail(error, rolled_back=was_in_transaction and not context.session.in_transaction)
        return error

    def _take_lesson(self) -> None:
        """If .lesson has chosen one, run it on a scratch system, with a loop of its own."""
        context = self.context
        if not context.lesson_to_take:
            return
        (name, text), context.lesson_to_take = context.lesson_to_take, None
        scratch = Context(
            Session(LESSON_AMPS),
            context.front,
            context.format,
            context.encoding,
            context.stop_on_error,
            guard=context.guard,
            lesson=LessonState(
                stepping=bool(context.front.keyboard), label=f"lesson {Path(name).stem}"
            ),
        )
        context.show(Gap())
        try:
            Shell(scratch).run(Script(name, text, always_echo=True))
        finally:
            if scratch.format != context.format:
                context.show(FormatChange(context.format))
        if not context.at_prompt:
            context.failures += scratch.failures
            context.job.worst_failure = max(context.job.worst_failure, scratch.job.worst_failure)
        context.stopping |= scratch.was_cancelled
        context.show(Note("The lesson is over, and you are back on your own system.", Style.HINT))

    def _stop_at_max_error(self) -> None:
        context, job = self.context, self.context.job
        said = f"Stopped: ERRORLEVEL {job.error_level} is beyond MAXERROR {job.max_error}."
        context.show(Note(said, Style.HINT))
        context.stopping, job.past_max_error = True, False
        if not context.at_prompt:
            context.end_job(job.error_level)


def run_confined(session: Session, script: str, answering: Attempt | None = None) -> list[PieceRun]:
    """Run an exercise's script, or an answer: unseen, and with no command that reaches a file."""
    ran: list[PieceRun] = []

    def receive(part: Part) -> None:
        match part:
            case Statement(text, line=line) if text:
                ran.append(PieceRun(line))
            case Answer(result):
                ran[-1].results.append(result)
            case Failure(error, is_harmless=False) if ran:
                ran[-1].error = error

    # In a data format, a lesson's quotes go unchecked.
    context = Context(session, Unattended(receive), "csv", is_confined=True)
    context.lesson.attempts = [answering] if answering else []
    Shell(context).run(Script("the script", script))
    session.rollback()
    if context.was_cancelled:
        raise KeyboardInterrupt
    return ran


def _as_written(piece: Piece) -> str:
    written = (piece.before + piece.text + piece.after).rstrip()
    # Blank lines in front are dropped, but the first line keeps its indentation.
    first_word = len(written) - len(written.lstrip())
    return written[written.rfind("\n", 0, first_word) + 1 :]
