"""An EXPLAIN is a list of paragraphs. This fills them into the rows of its answer."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tdsim.dataclass import dataclass
from tdsim.explain.glossary import Fragment, fragments

WIDTH = 71
INDENT = " " * 5

# A line may break at a space, or just after the ( that opens a condition or a byte count.
_WORD = re.compile(r'(?<= )\((?="|[\d,]+ bytes\))|[^ ]+')


class Line(NamedTuple):
    """A row of EXPLAIN's answer: the margin, and then `text[start:stop]` of its paragraph."""

    margin: str
    start: int
    stop: int


@dataclass(frozen=True)
class Paragraph:
    """A step, or a remark about the whole plan."""

    label: str  # "3)" for a step, "->" for the ending, and "" for a remark or a step's sequel
    text: str
    depth: int = 1  # 2 within a step: for one of its parallel steps, or one of its bit maps
    wraps: bool = True  # not a statement that the reader may want to copy

    def fragments(self) -> list[Fragment]:
        """The text, cut where each phrase of the glossary begins and ends."""
        return fragments(self.text)

    def lines(self) -> Iterator[Line]:
        indent = INDENT * self.depth
        margin, start, stop = f"{self.label} ".rjust(len(indent)), 0, 0
        for word in _WORD.finditer(self.text):
            if self.wraps and stop > start and len(margin) + word.end() - start > WIDTH:
                yield Line(margin, start, stop)
                margin, start = indent, word.start()
            stop = word.end()
        yield Line(margin, start, stop)


def filled(paragraphs: Iterable[Paragraph]) -> list[str]:
    return [
        line.margin + paragraph.text[line.start : line.stop]
        for paragraph in paragraphs
        for line in paragraph.lines()
    ]


def counted(number: float, noun: str) -> str:
    whole = round(number)
    return f"{whole:,} {noun}{'' if whole == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.2f} seconds"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{counted(minutes, 'minute')} and {counted(rest, 'second')}"
    return f"{counted(minutes // 60, 'hour')} and {counted(minutes % 60, 'minute')}"
