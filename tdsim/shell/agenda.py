"""The pieces of a script that are still to run. BTEQ's jumps only ever go forward."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tdsim.classroom.lesson import Cue, Expected, Pause
from tdsim.dataclass import dataclass
from tdsim.shell.splitter import Piece


@dataclass(frozen=True)
class Entry:
    piece: Piece
    source: str | None  # the script's name; None at the prompt
    echo: bool
    chain: int = 0  # how many .RUN commands led here
    cues: tuple[Cue, ...] = ()  # what a lesson's comments say before it
    expected: int | None = None  # the error that a lesson says it gives
    warning: str = ""  # on its script, to be given before it runs
    in_lesson: bool = False  # it is part of a lesson, or of a file that a lesson runs

    @property
    def pauses(self) -> bool:
        """A pause just above a statement comes once it is shown, so that one can predict."""
        shown = [cue for cue in self.cues if not isinstance(cue, Expected)]
        return bool(self.piece.text) and shown[-1:] == [Pause()]


class Agenda:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._entries = deque(entries)
        self.current: Entry
        self.is_replaying = False  # the current piece is not one that was just typed, alone

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def append(self, entry: Entry) -> None:
        self._entries.append(entry)

    def advance(self) -> bool:
        if not self._entries:
            return False
        self.current = self._entries.popleft()
        self.is_replaying = self.current.echo
        return True

    def insert(self, pieces: Iterable[Piece], source: str | None = None) -> None:
        """Run these next. They are part of the current piece, and have been shown with it."""
        model = self.current
        entries = [
            Entry(piece, source or model.source, False, model.chain, in_lesson=model.in_lesson)
            for piece in pieces
        ]
        self.put_first(entries)

    def put_first(self, entries: Iterable[Entry]) -> None:
        self._entries.extendleft(reversed(list(entries)))

    def skip_job(self) -> None:
        """Drop what is left of a load utility's job script."""
        while self._entries and self._entries[0].piece.utility:
            self._entries.popleft()

    def chain(self, script: Iterable[Entry]) -> int:
        """Run a .RUN file next. BTEQ never returns to a run file that runs another.

        Returns how many statements of the earlier run file are thus left out.
        """
        given_up = 0
        while self._entries and self._entries[0].chain:
            given_up += bool(self._entries.popleft().piece.text)
        chain, in_lesson = self.current.chain + 1, self.current.in_lesson
        self.put_first(replace(e, chain=chain, in_lesson=in_lesson or e.in_lesson) for e in script)
        return given_up

    def clear(self) -> None:
        self._entries.clear()

    def has(self, command: str) -> bool:
        return any(entry.piece.name == command for entry in self._entries)

    def skip_to_label(self, label: str) -> bool:
        """False, with nothing left to run, if there is no such label."""
        while self._entries:
            piece = self._entries[0].piece
            if piece.name == "label" and piece.argument.lower() == label.lower():
                return True
            self._entries.popleft()
        return False

    def skip_block(self, *ends: str) -> Entry | None:
        """Skip to just after the next of these commands that is not in an inner .IF block."""
        depth = 0
        while self._entries:
            entry = self._entries.popleft()
            if not depth and entry.piece.name in ends:
                return entry
            depth += opens_block(entry.piece) - (entry.piece.name == "endif")
        return None


def opens_block(piece: Piece) -> bool:
    return piece.name == "if" and bool(piece.utility or not piece.text.upper().endswith("THEN"))
