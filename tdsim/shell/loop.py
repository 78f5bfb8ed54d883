"""The one loop, text in and parts out: for the prompt, scripts, lessons, marking and pages."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path

from tdsim import errors
from tdsim.classroom.trials import PieceRun
from tdsim.dataclass import dataclass
from tdsim.display.parts import (
    Answer,
    Blocked,
    Failure,
    FailureSummary,
    FormatChange,
    Gap,
    Note,
    Part,
    Resumed,
    Statement,
    Warning,
)
from tdsim.display.text import Style
from tdsim.engine.session import Session
from tdsim.explain.layout import counted
from tdsim.shell import parking, registry, requests
from tdsim.shell.agenda import Agenda, Entry
from tdsim.shell.clients import Client, end_waits
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.lesson_state import LESSON_AMPS, LessonState
from tdsim.shell.registry import Needs, needs_of
from tdsim.shell.splitter import Piece, PieceKind
from tdsim.shell.teaching import presenting, reading, recording, working

_NO_SESSION = (Needs.NOTHING, Needs.NO_WAITS)
_ENDS_QUEUE = (errors.SESSION_ABORTED.code, errors.ENDED_BLOCKED.code)
_WHILE_BLOCKED = ".session NAME goes to another session, .locks shows all, and Ctrl-C gives up."


@dataclass(frozen=True)
class Script:
    name: str | None  # None for what was typed at the prompt
    text: str
    always_echo: bool = False

    @cached_property
    def entries(self) -> list[Entry]:
        return reading.entries(self.name, self.text, registry.KnownNames(), self.always_echo)


class Shell:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._statements = 0
        self._failed = 0

    def run(self, script: Script) -> bool:
        """Run a script, and say whether the next one should run."""
        goes_on = self.work_through(Agenda(script.entries))
        self.context.lesson.quotable = None
        return goes_on

    def work_through(self, agenda: Agenda) -> bool:
        """Like `run`, for a front end that chooses the pieces, or takes them a few at a time."""
        context = self.context
        echo = any(entry.echo for entry in agenda)
        context.agenda = agenda
        context.stopping = False
        while not (context.stopping or context.quitting) and context.agenda.advance():
            entry = context.agenda.current
            if context.has_several_sessions:
                self._catch_up()  # in case Ctrl-C cut the last reports short
                if needs_of(entry.piece) is Needs.NO_WAITS:
                    self.end_waits()
            known_failures = len(context.failures)
            is_to_run = self._lead_up_to(entry)
            self._failed += len(context.failures) > known_failures
            if not is_to_run:
                continue
            recording.begin_piece(context, entry)
            self._dispatch(entry)
            if context.job.past_max_error:
                self._stop_at_max_error()
            if (echo or entry.echo or entry.source is None) and not context.quitting:
                context.show(Gap())
            if context.has_several_sessions:
                self._catch_up()
        return not (context.stopping or context.quitting)

    def run_to_end(self, script: Script) -> None:
        """Run a script that nothing follows, and close the sessions that it opened."""
        first = self.context.session
        self.run(script)
        self.end_waits()
        self.context.keep_only(
            next((c for c in self.context.clients if c.session is first), self.context.client)
        )

    def _dispatch(self, entry: Entry) -> None:
        """Run a piece, send it, or queue it. With one session, it just runs."""
        context = self.context
        needs = needs_of(entry.piece) if context.has_several_sessions else Needs.NOTHING
        if needs in (Needs.SESSION, Needs.LOCKS) and context.client.sent:
            context.client.queue.append(entry)
            said = f"Queued: session {context.session.name} is still blocked."
            context.show(Note(said, Style.HINT))
            self._say_what_to_do()
        elif needs is Needs.LOCKS:
            parking.send(context, _attempt)
            self._report(context.client)
        else:
            known_failures = len(context.failures)
            # It keeps the scheduler's turn, so that it ends before any request that it frees runs.
            turn = context.session.system.scheduler.turn()
            with turn if needs is Needs.SESSION else nullcontext():
                error = _attempt(context)
            self._conclude(entry, error, len(context.failures) > known_failures)

    def _conclude(self, entry: Entry, error: errors.Error | None, has_failed: bool) -> None:
        recording.end_piece(self.context, entry, error)
        working.note(self.context, entry, error)
        self._statements += 1
        self._failed += has_failed

    def _report(self, client: Client) -> None:
        """Show what a session's piece has given so far, and what it now waits for."""
        context, sent = self.context, client.sent
        assert sent is not None
        parts, sent.unshown[:] = list(sent.unshown), []
        if sent.ended is None:
            sent.reported_wait = client.waiter
            context.show(*parts, client.blocked())
            if sent.entry is context.agenda.current:
                self._say_what_to_do()
            return
        client.sent, known_failures = None, len(context.failures)
        sent.hand_back()
        self._conclude(sent.entry, sent.error, len(context.failures) > known_failures)
        context.show(*parts)
        if sent.error and sent.error.code in _ENDS_QUEUE:
            self._drop_queue(client)

    def _say_what_to_do(self) -> None:
        if self.context.is_typed and not self.context.agenda:
            self.context.show(Note(_WHILE_BLOCKED, Style.QUIET))

    def _drop_queue(self, client: Client) -> None:
        if client.queue:
            dropped = counted(len(client.queue), "queued statement")
            self.context.show(Note(f"Dropped {dropped} of session {client.name}.", Style.HINT))
        while client.queue.advance():
            recording.end_piece(self.context, client.queue.current, None)

    def _catch_up(self) -> None:
        """Report the parked pieces that have moved on, and run what was queued behind them."""
        context = self.context
        while True:
            parking.settle(context)
            sents = [(client, client.sent) for client in context.clients if client.sent]
            moved = [(c, s) for c, s in sents if c.waiter is not s.reported_wait]
            moved.sort(key=lambda pair: (pair[1].ended is None, pair[1].ended or 0))
            for client, sent in moved:
                context.show(_resumed(client, sent.entry))
                self._report(client)
                context.show(Gap())
            if context.job.past_max_error:
                self._stop_at_max_error()
            if not (ready := next((c for c in context.clients if c.queue and not c.sent), None)):
                return
            if context.stopping:
                self._drop_queue(ready)
            else:
                self._run_queued(ready)

    def _run_queued(self, client: Client) -> None:
        context = self.context
        current, agenda = context.client, context.agenda
        context.switch_to(client)
        context.agenda = client.queue
        try:
            client.queue.advance()
            context.show(_resumed(client, client.queue.current, was_queued=True))
            self._dispatch(client.queue.current)
            context.show(Gap())
        finally:
            context.agenda = agenda
            context.switch_to(current)

    def end_waits(self) -> None:
        """Nothing is left that could free a lock, so each request that is still blocked fails."""
        context = self.context
        if any(client.sent for client in context.clients):
            end_waits(context.clients, "run" if context.at_prompt else "script")
            self._catch_up()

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
            session = "" if needs_of(piece) in _NO_SESSION else context.session.name
            statement = Statement(
                text,
                comments,
                entry.source,
                piece.line,
                echo,
                session,
                context.has_several_sessions,
            )
            context.show(statement)
            if presenter and not presenting.may_run(context, presenter, statement):
                return False
        if piece.kind is PieceKind.COMMENT:
            recording.begin_piece(context, entry)
            recording.end_piece(context, entry, None)
        return piece.kind is not PieceKind.COMMENT

    def sum_up(self) -> None:
        """After the last script, list the failures again."""
        if (failures := self.context.failures) and self._statements != 1:
            self.context.show(FailureSummary(self._failed, self._statements, tuple(failures)))

    def _stop_at_max_error(self) -> None:
        context, job = self.context, self.context.job
        said = f"Stopped: ERRORLEVEL {job.error_level} is beyond MAXERROR {job.max_error}."
        context.show(Note(said, Style.HINT))
        context.stopping, job.past_max_error = True, False
        if not context.at_prompt:
            self.end_waits()
            context.end_job(job.error_level)


def _attempt(context: Context) -> errors.Error | None:
    """Run the current piece, and report its failure, or the lack of one that is expected."""
    session, piece = context.session, context.agenda.current.piece
    was_in_transaction, earlier_rollback = session.in_transaction, session.last_rollback
    try:
        if piece.utility:
            from tdsim.shell.utilities import jobs  # few scripts need the load utilities

            for part in jobs.run(context, piece):
                context.show(part)
        elif piece.kind is PieceKind.COMMAND:
            for part in registry.run(context, piece):
                context.show(part)
            _take_lesson(context)
        else:
            context.job.last_request, context.job.has_begun = piece, True
            requests.run(context, piece.text)
    except errors.Error as raised:
        error = raised
    except KeyboardInterrupt:
        # Ctrl-C during a request comes as an Error. This one came between requests.
        is_open = session.in_transaction and not context.client.waiter
        error = errors.CANCELLED() if is_open else errors.INTERRUPTED()
        if is_open:
            session.rollback()
    except OSError:
        raise  # the output is gone, so there is nowhere to carry on
    except Exception as bug:
        error = errors.BUG(repr(bug))
        error.__cause__ = bug
    else:
        if expected := context.agenda.current.expected:
            problem = f"@error {expected} expects a failure, and there was none"
            context.fail(errors.LESSON_UNTRUE(problem))
        return None
    if piece.kind is PieceKind.REQUEST and error.code != errors.INTERRUPTED.code:
        context.job.failed(error, expected=error.code == context.agenda.current.expected)
    # A request outside a transaction is undone too, but that needs no saying.
    is_news = was_in_transaction or session.in_transaction or error.code in errors.INTERRUPTIONS
    has_undone = is_news and session.last_rollback is not earlier_rollback
    context.fail(
        error,
        rolled_back=was_in_transaction and not session.in_transaction,
        undone=session.last_rollback if has_undone else None,
    )
    if piece.utility:
        from tdsim.shell.utilities import jobs

        jobs.failed(context, error)
    return error


def _take_lesson(context: Context) -> None:
    """If .lesson has chosen one, run it on a scratch system, with a loop of its own."""
    if not context.lesson_to_take:
        return
    (name, text, exercise), context.lesson_to_take = context.lesson_to_take, None
    scratch = Context(
        Session(LESSON_AMPS),
        context.front,
        context.format,
        context.encoding,
        context.stop_on_error,
        guard=context.guard,
        lesson=LessonState(
            stepping=bool(context.front.keyboard),
            skips_to=exercise,
            label=f"lesson {Path(name).stem}",
            progress=context.lesson.progress,
        ),
    )
    context.show(Gap())
    try:
        Shell(scratch).run_to_end(Script(name, text, always_echo=True))
    finally:
        if scratch.format != context.format:
            context.show(FormatChange(context.format))
    if not context.at_prompt:
        context.failures += scratch.failures
        context.job.worst_failure = max(context.job.worst_failure, scratch.job.worst_failure)
    context.stopping |= scratch.was_cancelled
    context.show(Note("The lesson is over, and you are back on your own system.", Style.HINT))


def _resumed(client: Client, entry: Entry, *, was_queued: bool = False) -> Resumed:
    return Resumed(client.name, entry.piece.text, entry.piece.line, was_queued)


def run_confined(
    session: Session, script: str, *, watch: Callable[[Part], object] | None = None
) -> list[PieceRun]:
    """Run an exercise's script, or an answer: unseen, and with no command that reaches a file."""
    ran: list[PieceRun] = []
    at = -1  # the piece that the next parts are from

    def receive(part: Part) -> None:
        nonlocal at
        if watch:
            watch(part)
        match part:
            case Statement(text, line=line, session=name) if text:
                ran.append(PieceRun(line, text, name))
                at = -1
            case Resumed(_, text, line):
                at = max(
                    (n for n, p in enumerate(ran) if (p.line, p.text) == (line, text)), default=-1
                )
            case Blocked():
                ran[at].wait = ran[at].wait or part.reason
            case Answer(result):
                ran[at].results.append(result)
            case Failure(error, is_harmless=False) if ran:
                ran[at].error = error

    # In a data format, a lesson's quotes go unchecked.
    context = Context(session, Unattended(receive), "csv", is_confined=True)
    Shell(context).run_to_end(Script("the script", script, always_echo=bool(watch)))
    session.rollback()
    if context.was_cancelled:
        raise KeyboardInterrupt
    return ran


def _as_written(piece: Piece) -> str:
    written = (piece.before + piece.text + piece.after).rstrip()
    # Blank lines in front are dropped, but the first line keeps its indentation.
    first_word = len(written) - len(written.lstrip())
    return written[written.rfind("\n", 0, first_word) + 1 :]
