"""A system with its sessions, the loop that runs text on it, and the transcript of that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from secrets import token_hex

from tdsim import errors
from tdsim.display.html.figures import draw
from tdsim.display.html.markup import markup
from tdsim.display.parts import Failure, Gap, Part, Warning
from tdsim.display.pictures import locks
from tdsim.engine.session import Session
from tdsim.explain.layout import counted
from tdsim.shell.agenda import Agenda, Entry
from tdsim.shell.clients import Client
from tdsim.shell.commands.amps import describe
from tdsim.shell.completion import Completer, Completion
from tdsim.shell.lesson_state import LessonState
from tdsim.shell.loop import Script, Shell
from tdsim.shell.registry import Handler
from tdsim.workbench.messages import Event, Reply, SessionState, Setup, SpaceName, SpaceState
from tdsim.workbench.worker import context as contexts
from tdsim.workbench.worker.context import WebContext
from tdsim.workbench.worker.kept import Kept
from tdsim.workbench.worker.transcript import Transcript

_MOST_COMPLETIONS = 200
_MOST_FAULTS = 100


class Space:
    context: WebContext

    def __init__(
        self,
        name: SpaceName,
        setup: Setup,
        kept: Kept,
        emit: Callable[[Event], None],
        overrides: Mapping[str, Handler],
    ) -> None:
        self.name, self.setup, self.emit = name, setup, emit
        self.overrides = {**contexts.overrides(setup), **overrides}
        self.transcript = Transcript(name, setup, kept, emit, lambda: self.context.session)
        self.has_started = False
        self._seen: tuple[object, ...] = ()
        self._edition = ""

    def start(self, session: Session, lesson_path: Path | None = None) -> None:
        self.close()
        self.context = WebContext(
            session,
            self.transcript,
            encoding=self.setup.encoding,
            home=session.database,
            overrides=self.overrides,
            keeps_to_uploads=self.setup.is_confined,
            lesson_path=lesson_path,
            lesson=LessonState(progress=self.setup.progress),
        )
        self.has_started = True

    def close(self) -> None:
        if self.has_started:
            self.has_started = False
            self.context.close()

    def run(self, session: str, text: str, cursor: int = -1) -> list[Reply]:
        """Returns where in the text it failed."""
        context, faults = self.context, list[Reply]()
        entries = Script(None, text).entries
        starts = dict(zip(map(id, entries), _starts(text, entries), strict=True))
        if cursor >= 0:
            entries = [entry for entry in entries if entry.piece.text]
            begun = [e for e in entries if _is_reached(text, starts[id(e)], cursor)]
            entries = begun[-1:] or entries[:1]

        agenda, not_run = Agenda(entries), list[Entry]()

        def note_fault(part: Part) -> None:
            entry = context.agenda.current
            is_here = isinstance(part, Failure) and part.statement == entry.piece.text
            if isinstance(part, Failure) and is_here and id(entry) in starts:
                start, end = part.error.span or (0, len(part.statement))
                at, message = starts[id(entry)], f"{part.error.code} {part.error.message}"
                faults.append({"start": at + start, "end": at + end, "message": message})
                if _strands_the_rest(part, agenda):
                    not_run.extend(each for each in agenda if each.piece.text)
                    agenda.clear()

        context.switch_to(self.client(session))
        context.at_prompt, self.transcript.receive = True, note_fault
        try:
            Shell(context).work_through(agenda)
            if not_run:
                rest = counted(len(not_run), "later statement")
                said = f"Stopped before {rest}, which would have run outside the transaction."
                context.show(Warning(said), Gap())
        finally:
            context.at_prompt = context.quitting = False  # .QUIT ends a script, and no more
            self.transcript.receive = lambda part: None
        return faults[:_MOST_FAULTS]

    def client(self, session: str) -> Client:
        """The first, if no name is given."""
        for client in self.context.clients:
            if session in ("", client.name):
                return client
        raise errors.MISUSE(f"Session {session} has been closed.")

    def close_session(self, session: str) -> None:
        context, client = self.context, self.client(session)
        if client is context.clients[0]:
            raise errors.MISUSE("The first session stays open.")
        context.switch_to(context.clients[0])
        if client.session.in_transaction:
            self.run("", f".abort {client.name}")
        client.session.close()
        context.clients.remove(client)

    def complete(self, session: str, before: str, after: str) -> list[Reply]:
        def uploads(begun: str) -> Iterator[Completion]:
            names = sorted(path.name for path in self.setup.uploads.iterdir())
            return (Completion(n, len(begun), n, "uploaded") for n in names if n.startswith(begun))

        names = [client.name for client in self.context.clients]
        words = Completer(self.client(session).session, names, uploads).between(before, after)
        return [asdict(word) for word in islice(words, _MOST_COMPLETIONS)]

    def state(self) -> SpaceState:
        session = self.context.session
        current, held = session.current, session.system.locks
        seen = current.catalog, current.storage, session.database
        if list(map(id, seen)) != list(map(id, self._seen)):
            self._seen, self._edition = seen, token_hex(4)
        drawn = markup(map(draw, locks.figures(held))) if any(held.held()) else ""
        sessions = tuple(map(_session_state, self.context.clients))
        return SpaceState(sessions, describe(session), drawn, self._edition)


def _strands_the_rest(failure: Failure, rest: Agenda) -> bool:
    """What was meant for a transaction that has failed would be committed, piece by piece.

    A script that tests for failure, or plays several sessions against each other, expects that.
    """
    is_accident = failure.rolled_back and failure.error.code != errors.USER_ABORT.code
    return is_accident and not (rest.has("if") or rest.has("session"))


def _session_state(client: Client) -> SessionState:
    name, database = client.name, client.session.database
    if client.sent:
        return SessionState(name, database, "blocked")
    is_open = client.session.in_transaction
    return SessionState(name, database, "in a transaction" if is_open else "idle")


def _starts(text: str, entries: Sequence[Entry]) -> Iterator[int]:
    """Where each piece begins. One whose password was masked is placed at the start of its line."""
    line_ends, end = [-1, *(at for at, mark in enumerate(text + "\n") if mark == "\n")], 0
    for piece in (entry.piece for entry in entries):
        line = min(piece.line, len(line_ends) - 1)
        line_start = line_ends[line - 1] + 1
        earliest = max(end + len(piece.before), line_start)
        found = text.find(piece.text, earliest, line_ends[line] + len(piece.text))
        end = found + len(piece.text + piece.after) if found >= 0 else line_start
        yield found if found >= 0 else line_start


def _is_reached(text: str, start: int, cursor: int) -> bool:
    """The cursor is in or after a statement, or in the indentation before it."""
    line_start = text.rfind("\n", 0, start) + 1
    return cursor > start if text[line_start:start].strip() else cursor >= line_start
