"""A hand-in: which part of it answers which exercise, and the mark that each part earns.

A part keeps the line numbers that it has in the file, for the notes to quote.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from tdsim import errors
from tdsim.classroom.checking import Attempt, shortfalls
from tdsim.classroom.designs import Design
from tdsim.classroom.lesson import Exercise, Kind
from tdsim.classroom.predictions import Prediction
from tdsim.classroom.rewrites import Rewrite
from tdsim.classroom.trials import PieceRun
from tdsim.dataclass import dataclass
from tdsim.shell import registry
from tdsim.shell.agenda import Entry
from tdsim.shell.splitter import Piece, split
from tdsim.shell.teaching import reading, working
from tdsim.syntax.tokens import significant_tokens

_FAILURES_NOTED = 3
_LONGEST_NOTE = 400
_HEADING = re.compile(rf"[\s\ufeff\u200b]*--+\s*@\s*(?:{'|'.join(Kind)})(?![a-z])[\s:]*(.*)", re.I)
_NUMBER = re.compile(r"#?\s*(\d{1,9})(?![\d]|\.\d|\s*(?:,|-|&|and)\s*\d)")


@dataclass(frozen=True)
class Mark:
    word: str
    notes: tuple[str, ...] = ()
    met: int | None = None
    goals: int | None = None


def sections(text: str, lesson: Sequence[Entry]) -> dict[int, str]:
    """By exercise, from 1. Raises an error if a heading names none of the lesson's."""
    titles = [exercise.title for exercise in reading.exercises(lesson)]
    lines = re.split(r"\r\n?|\n", text)
    headings = {at: found[1] for at, line in enumerate(lines) if (found := _HEADING.match(line))}
    if not headings:
        return dict.fromkeys(range(1, len(titles) + 1), text)
    owners, number = [], 0  # of each line; 0 above the first heading
    for at in range(len(lines)):
        if at in headings:
            number = _number(headings[at], titles, number, at + 1)
        owners.append(number)
    parts = {
        n: "\n".join(
            line if owner == n and at not in headings else ""
            for at, (line, owner) in enumerate(zip(lines, owners, strict=True))
        ).rstrip()
        for n in sorted({0, *owners})
    }
    if any(_plain(heading) in map(_plain, titles) for heading in headings.values()):
        own = _statements_after_each(lesson)  # it is a handout
        parts = {n: _typed_into(part, own[n]) if n else "" for n, part in parts.items()}
    # What stands above the first heading answers exercise 1 or, if that has a heading, is for all.
    above = parts.pop(0)
    if not _pieces(above):
        return parts
    if 1 not in parts:
        return {1: above, **parts}
    return {n: above + part[above.count("\n") :] for n, part in parts.items()}


def _plain(title: str) -> str:
    return " ".join(title.casefold().split())


def _number(heading: str, titles: Sequence[str], last: int, line: int) -> int:
    if named := [n for n, title in enumerate(titles, 1) if _plain(title) == _plain(heading)]:
        return next((n for n in named if n > last), named[0])
    if (found := _NUMBER.match(heading)) and 1 <= int(found[1]) <= len(titles):
        return int(found[1])
    problem = f"Line {line}: '{heading.strip()[:40]}' is not one of the lesson's exercises."
    raise errors.MISUSE(problem, hint=f"Give one number, up to {len(titles)}: --@exercise 1")


def _pieces(script: str) -> list[Piece]:
    return [piece for piece in split(script, registry.names()) if piece.text]


def _statements_after_each(lesson: Sequence[Entry]) -> list[list[Piece]]:
    """The lesson's own, up to the next exercise. First come those before any."""
    stretches: list[list[Piece]] = [[]]
    for entry in lesson:
        stretches += ([] for cue in entry.cues if isinstance(cue, Exercise))
        stretches[-1] += [entry.piece] if entry.piece.text else []
    return stretches


def _typed_into(part: str, own: Sequence[Piece]) -> str:
    """An answer in a handout ends where the lesson's own statements begin again."""

    def backwards(pieces: Sequence[Piece]) -> list[str]:
        """From the end, since an answer may be the same as a statement that comes later."""
        words = (significant_tokens(piece.text.rstrip(";")) for piece in reversed(pieces))
        return [" ".join(token.text.lower() for token in tokens) for tokens in words]

    pieces = _pieces(part)
    matcher = SequenceMatcher(None, backwards(pieces), backwards(own), autojunk=False)
    if not (lessons := max(m.a + m.size if m.size else 0 for m in matcher.get_matching_blocks())):
        return part
    return "\n".join(part.split("\n")[: pieces[-lessons].line - 1])


def mark(attempt: Attempt, answer: str | None) -> Mark:
    if answer is None:
        return Mark("fail", ("The file has no answer to this exercise.",))
    ran: list[PieceRun] = []
    try:
        if isinstance(attempt, Design):
            ran = attempt.run(system := attempt.start.scratch(), _since_restart(answer))
            verdicts = attempt.check(system)
        elif isinstance(attempt, Rewrite):
            verdicts = attempt.check(_rewritten(_pieces(_since_restart(answer))))
        else:
            assert isinstance(attempt, Prediction)
            given = (piece.argument for piece in _pieces(answer) if piece.name == "answer")
            verdicts = attempt.check(next(given, ""))
    except errors.Error as error:
        if error.code == errors.MISUSE.code:
            return Mark("fail", (errors.with_hint(error)[:_LONGEST_NOTE],))
        if isinstance(attempt, Design) and not ran:  # it claims to be a lesson, and is unsound
            return Mark("unreadable", (error.message,))
        raise
    # The answer's own failures come first, since they are most often why a goal is missed.
    notes = [f"Line {r.line} failed: {r.error.code} {r.error.message}" for r in ran if r.error]
    if len(notes) > _FAILURES_NOTED:
        notes[_FAILURES_NOTED:] = [f"{len(notes) - _FAILURES_NOTED:,} more failed."]
    notes += (f"{where}: {'; '.join(missed)}." for where, missed in shortfalls(verdicts))
    met = sum(verdict.met for verdict in verdicts)
    word = "pass" if met == len(verdicts) else "fail"
    return Mark(word, tuple(note[:_LONGEST_NOTE] for note in notes), met, len(verdicts))


def takes_several(rewrite: Rewrite) -> bool:
    """Whether its original or its solution has more than one request."""
    return any(_pieces(script)[1:] for script in (rewrite.original.script, rewrite.solution()))


def _since_restart(answer: str) -> str:
    """What comes before the last .restart would only be undone."""
    restarts = [piece.line for piece in _pieces(answer) if piece.name == "restart"]
    if not restarts:
        return answer
    return "\n" * restarts[-1] + "\n".join(re.split(r"\r\n?|\n", answer)[restarts[-1] :])


def _rewritten(pieces: Sequence[Piece]) -> str:
    """The statements, or those of them that a closing .check would have tried."""
    statements = working.statements(map(working.as_typed, pieces))
    if pieces and pieces[-1].name == "check" and re.fullmatch("[0-9]{0,9}", pieces[-1].argument):
        return "\n".join(working.last(statements, int(pieces[-1].argument or 0)))
    return "\n".join(statements)
