"""Draws each kind of figure in lines of text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import assert_never

import numpy as np
from rich.text import Text

from tdsim.amps.rows import Ints
from tdsim.display import highlight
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
    Side,
    SideBySide,
    Skyline,
    StepTree,
    Subject,
    Table,
)
from tdsim.display.terminal import charts, profiles, theme
from tdsim.display.terminal.canvas import GAP, Canvas, padded, wrapped
from tdsim.display.terminal.screen import Screen, to_text
from tdsim.display.text import plain, quiet, strong, width_of
from tdsim.insight.profiles import SKEWED
from tdsim.syntax.tokens import Kind, tokenize

_COST, _COST_BAR = 11, 12  # widths
_LONGEST_SKYLINE = 60
_CHAIN_LABEL = 13
# An AMP's rows as a multiple of an even share: up to, shape, style and meaning.
_HEAT = (
    (0, "·", theme.QUIET, "none"),
    (1 / SKEWED, "░", theme.BLUE, "few"),
    (SKEWED, "▒", theme.BLUE, "about even"),
    (3, "▓", theme.ORANGE, f"over {SKEWED} times"),
    (np.inf, "█", theme.RED, "over 3 times"),
)


def draw(screen: Screen, figures: Iterable[Figure]) -> None:
    canvas = Canvas(screen)
    for figure in figures:
        _draw(canvas, figure)
    canvas.show()


def _draw(canvas: Canvas, figure: Figure) -> None:
    match figure:
        case Heading(title, aside):
            canvas.heading(title, aside)
        case Subject(title, sql):
            canvas.gap()
            start = highlight.first_words(sql, canvas.width - len(title) - GAP)
            canvas.line(strong(title), " " * GAP, start)
        case Blank():
            canvas.gap()
        case Sentences(words, label, indent):
            canvas.prose(words, first=to_text(" " * indent, label))
        case Code(sql, indent, wraps):
            text = to_text(highlight.sql(_rewrapped(sql, canvas.width - indent) if wraps else sql))
            for line in text.split(allow_blank=True):
                canvas.line(" " * indent, line)
        case Table():
            canvas.table(figure)
        case Excerpt():
            _excerpt(canvas, figure)
        case CostedOption():
            _costed_option(canvas, figure)
        case SideBySide(left, right):
            half = (canvas.width - len(" │ ")) // 2
            for one, other in zip_longest(_side(left, half), _side(right, half), fillvalue=Text()):
                canvas.line(padded(one, half), quiet(" │ "), other)
        case Chain(links):
            for link in links:
                if link.how:
                    canvas.prose(quiet(link.how), first=quiet(f"{'':{_CHAIN_LABEL}}  │ "))
                canvas.prose(link.value, first=strong(f"{link.label:>{_CHAIN_LABEL}}  "))
        case Skyline(amounts, caption):
            chart = charts.skyline(amounts, min(_LONGEST_SKYLINE, canvas.width - 24))
            canvas.prose(chart, quiet(f"  {caption}"), first=" ")
        case AmpChart(rows):
            _heat_strip(canvas, rows)
        case StepTree(report):
            profiles.draw(canvas, report)
        case _:
            assert_never(figure)


def _rewrapped(sql: str, width: int) -> str:
    """Long lines are broken between words, but never inside quotes."""
    lines = [""]
    for space, word in _words(sql):
        if "\n" in space:
            lines.append(space.rpartition("\n")[2] + word)
        elif lines[-1] and len(lines[-1] + space + word) > width:
            lines.append(f"  {word}")
        else:
            lines[-1] += space + word
    return "\n".join(lines)


def _words(sql: str) -> Iterator[tuple[str, str]]:
    """Each run of tokens that touch, with the white space before it."""
    space = word = ""
    for token in tokenize(sql):
        if token.kind is Kind.BLANK:
            yield space, word
            space, word = token.text, ""
        else:
            word += token.text
    yield space, word


def _excerpt(canvas: Canvas, excerpt: Excerpt) -> None:
    table = excerpt.table
    room, fitting = canvas.width - table.indent + GAP, 0
    for column in zip(table.headings, *table.rows, strict=True):
        room -= max(width_of(plain(cell)) for cell in column if not isinstance(cell, Bar)) + GAP
        fitting += room >= 0 or fitting < 2
    rows = tuple(row[:fitting] for row in table.rows)
    canvas.table(replace(table, headings=table.headings[:fitting], rows=rows))
    if rest := excerpt.left_out(columns=len(table.headings) - fitting):
        canvas.prose(quiet(rest), first=" ")


def _costed_option(canvas: Canvas, option: CostedOption) -> None:
    margin = to_text(option.mark).cell_len
    room = canvas.width - margin - _COST - 1 - _COST_BAR
    first, *others = wrapped(to_text(option.what), room)
    bar = charts.bar(option.bar, _COST_BAR)
    canvas.line(option.mark, padded(first, room), f"{option.cost:>{_COST}} ", bar)
    for line in others:
        canvas.line(" " * margin, line)


def _side(side: Side, width: int) -> Iterator[Text]:
    yield to_text(strong(side.title))
    if side.sql:
        yield to_text(highlight.first_words(side.sql, width))
    for step in side.steps:
        margin = to_text(step.label).cell_len
        for at, line in enumerate(wrapped(to_text(step.words), width - margin)):
            yield to_text(" " * margin if at else step.label, line)


def _heat_strip(canvas: Canvas, rows: Ints) -> None:
    across = 64 if canvas.width >= 76 else 32
    levels = np.searchsorted([limit for limit, *_ in _HEAT], rows / rows.mean())
    for first in range(0, len(rows), across):
        strip = Text.assemble(*(_HEAT[level][1:3] for level in levels[first : first + across]))
        canvas.line(quiet(f" AMP {first:<4} "), strip)
    key = (to_text(Text(shape, tone), quiet(f" {word}  ")) for _, shape, tone, word in _HEAT)
    canvas.prose(*key, first=" " * 10)
