"""The words that a part shows, which are what a lesson's prose may quote."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from tdsim.classroom.lesson import Prose, Title
from tdsim.display import exports, status
from tdsim.display.cells import first_rows, shown
from tdsim.display.figures import (
    AmpChart,
    Bar,
    Blank,
    Chain,
    Code,
    CostedOption,
    Excerpt,
    Figure,
    Heading,
    Sentences,
    SideBySide,
    Skyline,
    StepTree,
    Subject,
    Table,
)
from tdsim.display.parts import (
    Answer,
    Blocked,
    Failure,
    FailureSummary,
    FormatChange,
    Gap,
    Help,
    Hint,
    Listing,
    Note,
    Outcome,
    Part,
    Picture,
    Plan,
    Posed,
    Resumed,
    Shortfalls,
    Statement,
    Verbatim,
    Verdicts,
    Warning,
)
from tdsim.display.pictures import profiles
from tdsim.display.text import Words, plain
from tdsim.engine.result import Result

_ROWS_QUOTABLE = 1_000


def passages(part: Part) -> Iterator[str]:
    """A quote must lie within one of these. What the lesson itself says is not among them."""
    match part:
        case Plan():
            yield from _status(part.result)
            yield " ".join(f"{step.label} {step.text}" for step in part.steps)
        case Answer(result):
            yield from _status(result)
            yield exports.as_text(result) or " | ".join(map(" ".join, _rows(result)))
        case Outcome(result):
            yield from status.activity(result)
        case Listing(result):
            yield " ".join(column.title for column in result.columns)
            yield " | ".join(map(" ".join, _rows(result)))
        case Picture(figures) | Help(figures):
            yield _in_order(figures)
        case Code():
            yield _in_order([part])
        case Note(text):
            yield text
        case Warning(text):
            yield f"Warning: {text}"
        case Verbatim(lines):
            yield " ".join(lines)
        case Failure():
            yield f"Failure {part.error.code} {part.error.message} {part.hint or ''}"
            yield from part.consequences
        case Blocked():
            yield part.text
        case Hint(prose=prose):
            yield prose.markdown
        case Verdicts(verdicts):
            yield from (" ".join(part.line(each)) for each in verdicts)
            yield part.conclusion
        case Statement() | Resumed() | Title() | Prose() | Posed():
            pass
        case FailureSummary() | Shortfalls() | Gap() | FormatChange():
            pass
        case _:
            assert_never(part)


def _status(result: Result) -> Iterator[str]:
    yield from (*status.activity(result), result.note or "", status.work(result) or "")


def _rows(result: Result) -> Iterator[tuple[str, ...]]:
    columns = first_rows(result, _ROWS_QUOTABLE)[0].columns if result.columns else ()
    return zip(*map(shown, columns), strict=True)


def _in_order(figures: Iterable[Figure]) -> str:
    return " ".join(plain(words) for figure in figures for words in _words(figure))


def _words(figure: Figure) -> Iterator[Words]:
    match figure:
        case Heading(title, rest) | Subject(title, rest):
            yield from (title, *rest.split())
        case Sentences(words, label):
            yield from (label, words)
        case Code(sql):
            yield from sql.split()
        case Table(headings, rows):
            yield from headings
            yield from (cell for row in rows for cell in row if not isinstance(cell, Bar))
        case Excerpt(table):
            yield from (*_words(table), figure.left_out())
        case CostedOption(mark, what, cost):
            yield from (mark, what, cost)
        case SideBySide(left, right):
            for side in (left, right):
                yield from (side.title, *side.sql.split(), _in_order(side.steps))
        case Chain(links):
            yield from (words for link in links for words in (link.how, link.label, link.value))
        case Skyline(caption=caption):
            yield caption
        case StepTree(report):
            tables = profiles.steps_table(report), *profiles.numbered_traffic(report)
            yield _in_order([*tables, profiles.findings_table(report)])
        case Blank() | AmpChart():
            pass
        case _:
            assert_never(figure)
