"""The one table of dot commands, from which come running them, `.help` and completion.

A command is a function that yields parts, and raises an Error to fail:

    @command("greet", usage="NAME", example=".greet Ada")
    def _greet(context: Context, argument: str) -> Parts:
        '''Say hello.'''
        yield Note(f"Hello, {read(context, '[A-Z]+', argument)[0]}.")
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from importlib import import_module

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.display.parts import Part
from tdsim.shell.context import Context
from tdsim.shell.splitter import Piece, PieceKind

Parts = Iterator[Part]
Handler = Callable[[Context, str], Parts | None]  # None from a command that shows nothing


class Takes(Enum):
    """What completion offers after a command, besides its own words."""

    NOTHING = auto()
    PATH = auto()
    TABLE = auto()
    SQL = auto()
    TOPIC = auto()
    SESSION = auto()


class Needs(Enum):
    """What a command needs when there are several sessions, any of which may be blocked."""

    SESSION = auto()  # so it is queued behind a blocked request; the default, to be safe
    LOCKS = auto()  # so it may be blocked itself, as a request may
    NOTHING = auto()
    NO_WAITS = auto()  # it ends the script, so whatever is still blocked fails first


class InAnswers(Enum):
    """What becomes of a command in an exercise, or in an answer that is being marked."""

    REFUSED = auto()  # it could reach a file, or undo the marking; the default, to be safe
    RUNS = auto()
    SKIPPED = auto()  # it only shows something, and nobody is looking


@dataclass(frozen=True)
class Command:
    names: tuple[str, ...]
    usage: str  # what follows the name; a command without one takes no argument
    example: str  # a script that runs on the sample database
    handler: Handler
    words: Sequence[str] = ()
    takes: Takes = Takes.NOTHING
    bteq: bool = False
    short_forms: tuple[str, ...] = ()  # other names that run it, and that are not listed
    in_answers: InAnswers = InAnswers.REFUSED
    recorded: bool = True  # whether .record keeps it
    needs: Needs = Needs.SESSION

    @property
    def description(self) -> str:
        return " ".join((self.handler.__doc__ or "").split())

    @property
    def summary(self) -> str:
        return " ".join((self.handler.__doc__ or "").partition("\n\n")[0].split())


COMMANDS: list[Command] = []

# Known by name, so that a script is told what is missing instead of being offered a spelling.
_NOT_SIMULATED = ("tso", "cms")
_OF_LOAD_JOBS = ("logtable", "begin", "layout", "field", "dml")


def command(
    *names: str,
    usage: str = "",
    example: str,
    words: Sequence[str] = (),
    takes: Takes = Takes.NOTHING,
    bteq: bool = False,
    short_forms: tuple[str, ...] = (),
    in_answers: InAnswers = InAnswers.REFUSED,
    recorded: bool = True,
    needs: Needs = Needs.SESSION,
) -> Callable[[Handler], Handler]:
    """Register a handler. Its docstring is its help, of which the first paragraph is listed."""

    def register(handler: Handler) -> Handler:
        details = words, takes, bteq, short_forms, in_answers, recorded, needs
        COMMANDS.append(Command(names, usage, example, handler, *details))
        return handler

    return register


def _registered() -> list[Command]:
    """The commands are loaded when one is first wanted, so that plain SQL starts sooner."""
    import_module("tdsim.shell.commands")
    return COMMANDS


class KnownNames:
    """`names`, without loading the commands until it is asked about a word."""

    def __contains__(self, name: object) -> bool:
        return name in names()


def names() -> frozenset[str]:
    """The words that, after a dot, end a statement that lacks its semicolon."""
    return frozenset(name for command in _registered() for name in command.names)


def find(name: str) -> Command | None:
    commands = _registered() if name else []
    by_short_form = (c for c in commands if name in c.short_forms)
    return next((c for c in commands if name in c.names), None) or next(by_short_form, None)


def needs_of(piece: Piece) -> Needs:
    if piece.utility:  # a job starts only when no lock is held
        return Needs.NOTHING
    if piece.kind is PieceKind.REQUEST:
        return Needs.LOCKS
    return found.needs if (found := find(piece.name)) else Needs.NOTHING


def run(context: Context, piece: Piece) -> Parts:
    span = errors.Span(0, len(piece.name) + piece.text.startswith("."))
    if found := find(piece.name):
        if context.is_confined and found.in_answers is InAnswers.SKIPPED:
            return
        if context.is_confined and found.in_answers is InAnswers.REFUSED:
            raise errors.MISUSE(f".{piece.name} is not allowed in an exercise or an answer.")
        if piece.argument and not found.usage:
            raise errors.SYNTAX(f".{piece.name} takes no argument.", span=span)
        handler = context.overrides.get(found.names[0], found.handler)
        yield from handler(context, piece.argument) or ()
        return
    if piece.name in _OF_LOAD_JOBS:
        cure = "Save the whole job in a file, and run that. .help MultiLoad has an example."
        raise errors.MISUSE(f".{piece.name} belongs in a load utility's job script.", hint=cure)
    if piece.name in _NOT_SIMULATED:
        raise errors.NOT_SIMULATED(f"BTEQ's .{piece.name.upper()} command", span=span)
    hint = errors.near_name(f".{piece.name}", (f".{name}" for name in names()))
    raise errors.SYNTAX(
        f".{piece.name} is not a command.", span=span, hint=hint or ".help lists the commands."
    )


# Parts of the patterns that `read` is given.
NUMBER = "[0-9]{1,18}"
QUOTED = r"""(?:'(?:[^']|'')*'|"(?:[^"]|"")*")"""
SKIP = rf"(?:[\s,]+SKIP\s*=?\s*(?P<skip>{NUMBER}))?"
FILE = rf"""FILE(?:\s*=\s*|\s+|(?=['"]))(?P<file>{QUOTED}|[^\s'"=].*?)"""


def read(context: Context, pattern: str, argument: str) -> re.Match[str]:
    """Match the current command's argument, or fail with the form that it should have."""
    if match := re.fullmatch(pattern, argument, re.IGNORECASE):
        return match
    name = context.agenda.current.piece.name
    found = find(name)
    assert found is not None
    problem = f"cannot read '{argument}'." if argument else f".{name} needs an argument."
    raise errors.SYNTAX(problem, hint=f"The form is .{found.names[0]} {found.usage}")


@contextmanager
def placed(context: Context, part: str, added: int = 0) -> Iterator[None]:
    """Make an error in part of the command point there. `added` characters were put before it."""
    try:
        yield
    except errors.Error as error:
        piece = context.agenda.current.piece
        start = piece.text.find(part, len(piece.name) + 1) if part else -1
        if error.span and start >= 0:
            error.span = errors.Span(*(max(at - added, 0) + start for at in error.span))
        else:
            error.span = None
        raise


def unquoted(text: str) -> str:
    if not re.fullmatch(QUOTED, text):
        return text
    return text[1:-1].replace(text[0] * 2, text[0])
