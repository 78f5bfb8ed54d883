"""Turns a script into entries of the agenda. In a lesson, the comments become cues."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import count

from tdsim import errors
from tdsim.classroom import lesson
from tdsim.classroom.lesson import Comment, Exercise, Expected, Listing, Title
from tdsim.display.parts import Failure
from tdsim.shell.agenda import Entry
from tdsim.shell.failures import failure_of
from tdsim.shell.job_splitter import job_pieces
from tdsim.shell.splitter import Piece, PieceKind, split, starts_statement
from tdsim.syntax.parser import parse
from tdsim.syntax.tokens import tokenize


def entries(name: str | None, script: str, commands: Container[str], echo: bool) -> list[Entry]:
    """A lesson is read whole, so that none of a malformed one runs."""
    pieces = list(split(script, commands))
    if name and pieces and any(map(lesson.is_heading, comments_above(pieces[0]))):
        numbers = count(1)  # for the exercises
        return [_entry(piece, name, commands, not at, numbers) for at, piece in enumerate(pieces)]
    if job := job_pieces(script, typed=name is None):
        return [Entry(piece, name, bool(piece.text)) for piece in job]
    # What was just typed needs no echo, unless there are several answers to tell apart.
    echo = echo or sum(piece.kind is not PieceKind.COMMENT for piece in pieces) > 1
    found = [Entry(piece, name, echo) for piece in pieces]
    if name and "@lesson" in script.lower() and (line := _late_heading(pieces)):
        problem = "--@lesson comes after the first statement, so this is not run as a lesson"
        found[0] = replace(found[0], warning=f"{name}, line {line}: {problem}.")
    return found


def exercises(lesson_entries: Iterable[Entry]) -> list[Exercise]:
    return [cue for entry in lesson_entries for cue in entry.cues if isinstance(cue, Exercise)]


def _late_heading(pieces: list[Piece]) -> int | None:
    for piece in pieces:
        for comment in (*comments_above(piece), *_comments(piece.text + piece.after, piece.line)):
            if lesson.is_heading(comment):
                return comment.line
    return None


def _entry(
    piece: Piece, name: str, commands: Container[str], is_first: bool, numbers: Iterator[int]
) -> Entry:
    for comment in _comments(piece.text + piece.after, piece.line):
        if lesson.DIRECTIVE.match(comment.text):
            hint = "Give it a line of its own, and end the statement before it with a semicolon."
            problem = "a directive stands between statements"
            raise errors.BAD_LESSON(name, comment.line, problem, hint=hint)
    comments = comments_above(piece)
    if headings := [c for c in comments if lesson.is_heading(c)][is_first:]:
        raise errors.BAD_LESSON(name, headings[0].line, "a file has one @lesson")
    for listing in lesson.listings(comments, name):
        _require_sql(listing, name, commands)
    cues = [
        replace(cue, number=next(numbers)) if isinstance(cue, Exercise) else cue
        for cue in lesson.cues(comments, name)
    ]
    expected = next((cue.code for cue in cues if isinstance(cue, Expected)), None)
    if expected and piece.kind is PieceKind.COMMENT:
        line = next(c.line for c in comments if "@error" in c.text.lower())
        raise errors.BAD_LESSON(name, line, "no statement follows @error")
    cues.sort(key=lambda cue: not isinstance(cue, Title))
    others = "".join(text for _, text, _ in tokenize(piece.before) if not text.startswith("--"))
    return Entry(
        replace(piece, before=others),
        name,
        True,
        cues=tuple(cues),
        expected=expected,
        in_lesson=True,
    )


def _require_sql(listing: Listing, name: str, commands: Container[str]) -> None:
    """A replay runs no solution, so a slip in one would otherwise wait for a learner to find."""
    directive, prose = f"@{listing.directive}", listing.prose
    may_be_sql = prose.endswith(";") or starts_statement(prose)
    if may_be_sql and not _unparsed(f"{listing.script}\n{prose}", commands):
        problem = f"a blank line parts this SQL from the {directive} above"
        hint = "Begin the blank line with --."
        raise errors.BAD_LESSON(name, listing.prose_line, problem, hint=hint)
    if failure := _unparsed(listing.script, commands):
        problem = f"in the {directive}: {failure.error.message.removesuffix('.')}"
        hint = failure.error.hint or ""
        if failure.line > 1:
            hint += f" A {directive} takes the comment lines under it, up to a blank line."
        raise errors.BAD_LESSON(name, listing.line + failure.line - 1, problem, hint=hint.strip())


def _unparsed(script: str, commands: Container[str]) -> Failure | None:
    for piece in split(script, commands):
        try:
            if piece.kind is PieceKind.REQUEST:
                parse(piece.text)
            elif piece.name and piece.name not in commands:
                raise errors.SYNTAX(f".{piece.name} is not a command.")
        except errors.Error as error:
            return failure_of(error, piece)
    return None


def comments_above(piece: Piece) -> list[Comment]:
    return list(_comments(piece.before, piece.line - piece.before.count("\n")))


def _comments(text: str, line: int) -> Iterator[Comment]:
    for token in tokenize(text):
        if token.text.startswith("--"):
            yield Comment(line, token.text)
        line += token.text.count("\n")
