"""Runs a script's pieces in order, whether it came from a file or from the prompt."""

from dataclasses import dataclass
from functools import cached_property

from rich.text import Text

from tdsim import errors
from tdsim.classroom.events import Statement
from tdsim.shell import commands, requests, theme
from tdsim.shell.agenda import Agenda, Entry
from tdsim.shell.context import Context
from tdsim.shell.screen import visible
from tdsim.shell.splitter import Piece, PieceKind
from tdsim.shell.status import counted
from tdsim.shell.teaching import reading, recording

_FAILURES_LISTED = 10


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
            context.output.may_page = context.output.at_prompt and not entry.echo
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
                self._give_up()
            if (echo or entry.echo or entry.source is None) and not context.quitting:
                context.output.separate()
        context.stage.evidence = None
        return not (context.stopping or context.quitting)

    def _lead_up_to(self, entry: Entry) -> bool:
        """Show what comes before a piece, and the piece itself. False if it is not to run."""
        context, piece, stage = self.context, entry.piece, self.context.stage
        if entry.warning:
            context.output.warn(entry.warning)
        if entry.cues or stage.stepping:
            from tdsim.shell.teaching import presenting  # slow to load, and only for lessons

            presenting.present(self, entry)
        asks = stage.stepping or (stage.attended and entry.pauses)
        asks = asks and not stage.waiting and entry.echo and bool(piece.text)
        if context.stopping or context.quitting:
            return False
        is_blank = not (piece.text or piece.before.strip())
        if entry.echo and (context.output.layout.echo or asks) and not is_blank:
            context.output.echo(piece)
        if asks and not presenting.may_run(self, entry):
            return False
        if not is_blank and (context.observers or stage.evidence):
            text, comments = piece.text + piece.after, piece.before
            context.tell(Statement(text, comments.strip(), piece.name, entry.source, piece.line))
        if piece.kind is PieceKind.COMMENT:
            recording.add(context, entry, None)
        return piece.kind is not PieceKind.COMMENT

    def sum_up(self) -> None:
        """List the failures again, since in a long replay they have scrolled away."""
        failures = self.context.failures
        if not failures or self._statements == 1:
            return
        screen = self.context.output.err
        total = counted(self._statements, "statement")
        screen.line(Text(f"{self._failed:,} of {total} failed:", theme.FAILURE))
        for failure in failures[:_FAILURES_LISTED]:
            message = visible(failure.error.message)
            screen.line(f"  {failure.place}: {failure.error.code} {message}")
        if len(failures) > _FAILURES_LISTED:
            screen.line(f"  and {len(failures) - _FAILURES_LISTED:,} more")

    def _attempt(self, piece: Piece) -> errors.Error | None:
        context = self.context
        was_in_transaction = context.session.in_transaction
        try:
            with context.listening(True):
                if piece.kind is PieceKind.COMMAND:
                    commands.run(context, piece)
                else:
                    context.job.last_request = piece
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

    def _give_up(self) -> None:
        context, job = self.context, self.context.job
        context.output.note(
            f"Stopped: ERRORLEVEL {job.error_level} is beyond MAXERROR {job.max_error}.", theme.HINT
        )
        context.stopping, job.past_max_error = True, False
        if not context.output.at_prompt:
            context.end_job(job.error_level)
