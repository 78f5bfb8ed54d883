"""What a learner types at an exercise, kept so that it can be checked and handed in."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from tdsim import errors
from tdsim.classroom.checking import Typed
from tdsim.shell import registry
from tdsim.shell.agenda import Entry
from tdsim.shell.context import Context
from tdsim.shell.registry import InAnswers
from tdsim.shell.splitter import Piece, PieceKind, starts_statement
from tdsim.syntax.tokens import significant_tokens

_LOOKS = {"EXPLAIN", "DYNAMIC", "STATIC", "SHOW", "HELP"}
_QUERIES = {"SEL", "SELECT", "WITH"}
_NESTING = {"BT": -1, "BEGIN TRANSACTION": -1, "ET": 1, "END TRANSACTION": 1}


def note(context: Context, entry: Entry, error: errors.Error | None) -> None:
    attempts, command = context.lesson.attempts, registry.find(entry.piece.name)
    if not attempts or entry.in_lesson or context.is_confined:
        return
    # Of a command such as .IF or .RUN, what it leads to is kept.
    is_kept = command and command.in_answers is InAnswers.RUNS and not command.bteq
    if entry.piece.name == "restart" and not error:
        attempts[-1].typed.clear()
    elif entry.piece.kind is PieceKind.REQUEST or is_kept or entry.piece.name == "repeat":
        attempts[-1].typed.append(as_typed(entry.piece)._replace(has_failed=error is not None))


def note_statements(context: Context, statements: Iterable[str]) -> None:
    """Those that a command has run for the learner."""
    if attempts := context.lesson.attempts:
        attempts[-1].typed += (as_typed(Piece(PieceKind.REQUEST, text, 1)) for text in statements)


def as_typed(piece: Piece) -> Typed:
    is_profiled = piece.name == "profile" and starts_statement(piece.argument)
    if piece.kind is not PieceKind.REQUEST and not is_profiled:
        return Typed(piece.text, "")
    text = piece.argument if is_profiled else piece.text
    tokens = list(significant_tokens(text))
    return Typed(text[: tokens[-1].end] + ";" * (tokens[-1].text != ";"), tokens[0].text.upper())


def statements(typed: Iterable[Typed]) -> list[str]:
    """Those that could be a rewrite."""
    return [each.text for each in typed if each.verb and each.verb not in _LOOKS]


def last(statements: Sequence[str], count: int = 0) -> Sequence[str]:
    """Those that .check tries. With no count: the last, or the whole transaction that it ends."""
    if count:
        return statements[-count:]
    unmatched = 0  # ETs, since transactions nest
    for at in reversed(range(len(statements))):
        words = [token.text.upper() for token in significant_tokens(statements[at])]
        unmatched += sum(_NESTING.get(w) or _NESTING.get(f"{w} {n}", 0) for w, n in pairwise(words))
        if unmatched <= 0:
            return statements[at:]
    return statements[-1:]


def design(typed: Sequence[Typed]) -> str:
    """A script that builds it again, without what only looked at it."""
    in_transactions = any(each.verb in ("BT", "BEGIN") for each in typed)

    def has_effect(each: Typed) -> bool:
        if each.has_failed:  # it may have rolled back others, or have done a part of its work
            return in_transactions or each.verb == "CALL"
        return each.verb not in _LOOKS | _QUERIES or ";" in each.text[:-1]

    return "\n".join(each.text for each in typed if has_effect(each))
