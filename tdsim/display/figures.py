"""What a picture is made of. Each renderer fits these to its own width."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from tdsim.amps.rows import Ints
from tdsim.dataclass import dataclass
from tdsim.display.text import Spans, Style, Words, joined
from tdsim.explain.layout import counted
from tdsim.insight.profiles import PlanReport

Amounts: TypeAlias = npt.NDArray[np.int64] | npt.NDArray[np.float64]


@dataclass(frozen=True)
class Heading:
    title: str
    aside: str = ""


@dataclass(frozen=True)
class Subject:
    """A heading, followed by as much of a statement as fits on its line."""

    title: str
    sql: str


@dataclass(frozen=True)
class Blank:
    """A little space between two figures."""


@dataclass(frozen=True)
class Sentences:
    words: Spans
    label: Spans = ()  # such as a number or a tick, under which the other lines hang
    indent: int = 0


@dataclass(frozen=True)
class Code:
    """SQL for the reader to copy. It is never cut, nor broken inside a word or a quotation."""

    sql: str
    indent: int = 0
    wraps: bool = False  # whether a long line may be broken at all


@dataclass(frozen=True)
class Bar:
    share: float  # of the longest bar, from 0 to 1
    style: Style = Style.BLUE


Cell: TypeAlias = Words | Bar


@dataclass(frozen=True)
class Table:
    headings: tuple[str, ...]  # none, or one for each column
    rows: tuple[tuple[Spans | Bar, ...], ...]
    align: str  # a mark for each column: > right, = left, < left and wrapped if need be
    indent: int
    longest_bar: int  # in characters, where there is room


@dataclass(frozen=True)
class Excerpt:
    """The first rows of a table, with as many of its columns as fit."""

    table: Table
    rows_left_out: int

    def left_out(self, columns: int = 0) -> str:
        numbers = {"more row": self.rows_left_out, "more column": columns}
        rest = " and ".join(counted(number, noun) for noun, number in numbers.items() if number)
        return rest and f"… and {rest}"


@dataclass(frozen=True)
class CostedOption:
    """One of the optimizer's alternatives, with its cost in words and as a bar."""

    mark: Spans
    what: Spans
    cost: str
    bar: Bar


@dataclass(frozen=True)
class Side:
    title: str
    sql: str  # empty if both sides ran the same statement
    steps: tuple[Sentences, ...]


@dataclass(frozen=True)
class SideBySide:
    left: Side
    right: Side


@dataclass(frozen=True)
class Link:
    label: str
    value: Spans
    how: str = ""  # the value comes from the one before


@dataclass(frozen=True)
class Chain:
    """Values that each lead to the next, as a row hash leads to a bucket."""

    links: tuple[Link, ...]


@dataclass(frozen=True, eq=False)
class Skyline:
    """A bar chart that is one line tall."""

    amounts: Amounts
    caption: str


@dataclass(frozen=True, eq=False)
class AmpChart:
    """The rows on each AMP, where there are too many AMPs for a line each."""

    rows: Ints


@dataclass(frozen=True)
class StepTree:
    """A plan that has run, with each step's counts."""

    report: PlanReport


Figure: TypeAlias = (
    Heading
    | Subject
    | Blank
    | Sentences
    | Code
    | Table
    | Excerpt
    | CostedOption
    | SideBySide
    | Chain
    | Skyline
    | AmpChart
    | StepTree
)
# A report is made of these alone, so that it can also be written as Markdown.
ReportFigure: TypeAlias = Heading | Blank | Sentences | Code | Table


def sentences(*words: Words, label: Words = "", indent: int = 0) -> Sentences:
    return Sentences(joined(*words), joined(label), indent)


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    align: str,
    indent: int = 1,
    longest_bar: int = 16,
) -> Table:
    cells = tuple(tuple(c if isinstance(c, Bar) else joined(c) for c in row) for row in rows)
    return Table(tuple(headings), cells, align, indent, longest_bar)


def bar(value: float, most: float, style: Style = Style.BLUE) -> Bar:
    return Bar(value / most if value else 0, style)


def peaks(amounts: Amounts, bars: int) -> Amounts:
    """For so many bars at most. Neighbours show their greatest: an average would hide skew."""
    return np.maximum.reduceat(amounts, np.arange(0, len(amounts), ceil(len(amounts) / bars)))
