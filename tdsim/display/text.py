"""Styled text. It is made safe as it is built, so that users' values cannot act on a screen."""

import re
from enum import StrEnum, auto
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len, set_cell_size

# Control characters, the marks that reorder or break a line, and bytes that were not text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Style(StrEnum):
    """Each has its shade in terminal/theme.py and in html/page.css."""

    PLAIN = auto()
    STRONG = auto()
    QUIET = auto()
    NULL = auto()
    TITLE = auto()
    HINT = auto()
    FAILURE = auto()
    GOOD = auto()
    BAD = auto()
    KEYWORD = auto()
    COMMAND = auto()
    # These only tell things apart, such as the bars of a chart.
    BLUE = auto()
    GREEN = auto()
    ORANGE = auto()
    PURPLE = auto()
    RED = auto()
    TEAL = auto()


class Span(NamedTuple):
    text: str
    style: Style = Style.PLAIN


Spans: TypeAlias = tuple[Span, ...]
Words: TypeAlias = Spans | str


def visible(text: str) -> str:
    """One line, with whatever a terminal would obey spelled out, as in `\\x1b` and `\\n`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def visible_lines(text: str) -> str:
    """The same, for text whose line breaks and tabs are its layout."""
    return "\n".join(visible(line.expandtabs(4)) for line in text.split("\n"))


def styled(text: str, style: Style = Style.PLAIN) -> Spans:
    return (Span(visible(text), style),) if text else ()


def quiet(text: str) -> Spans:
    return styled(text, Style.QUIET)


def strong(text: str) -> Spans:
    return styled(text, Style.STRONG)


def joined(*words: Words, between: str = "") -> Spans:
    spans: list[Span] = []
    for at, each in enumerate(words):
        spans += styled(between) if at else ()
        spans += styled(each) if isinstance(each, str) else each
    return tuple(spans)


def plain(words: Words) -> str:
    return "".join(span.text for span in joined(words))


def width_of(text: str) -> int:
    """In a fixed-width font, where some characters take two cells."""
    return cell_len(text)


def pad(text: str, width: int, right_aligned: bool = False) -> str:
    blanks = " " * (width - cell_len(text))
    return blanks + text if right_aligned else text + blanks


def clipped(words: Words, width: int) -> Spans:
    """With an ellipsis in place of whatever does not fit."""
    spans = joined(words)
    if cell_len(plain(spans)) <= width:
        return spans
    kept, room = [], max(width - 1, 0)
    for text, style in spans:
        if cell_len(text) > room:
            kept.append(Span(set_cell_size(text, room) + "…", style))
            break
        kept.append(Span(text, style))
        room -= cell_len(text)
    return tuple(kept)
