"""Draws a result as a table, or a record at a time if the table would be too wide.

The lines are built here, since rich's Table measures and wraps every cell, which takes minutes
on a large answer, and squeezes a wide one until it cannot be read.
"""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from tdsim.dataclass import dataclass
from tdsim.display.cells import shown, title_lines
from tdsim.display.terminal import theme
from tdsim.display.terminal.screen import Screen
from tdsim.display.text import pad
from tdsim.engine.result import ResultColumn

_GAP = len(" | ")
_NARROWEST_FOLD = 24
_WIDEST_RULE = 40


@dataclass
class _Column:
    title: list[str]
    cells: list[str]
    width: int
    right_aligned: bool


def draw(screen: Screen, columns: Sequence[ResultColumn], *, vertical: bool = False) -> None:
    measured = [_measure(column) for column in columns]
    layout = _records if vertical or not _make_fit(measured, screen.width) else _table
    screen.painted(layout(screen, measured))


def _measure(column: ResultColumn) -> _Column:
    title, cells = title_lines(column), shown(column)
    return _Column(title, cells, max(map(cell_len, [*title, *cells])), column.type.is_numeric)


def _make_fit(columns: list[_Column], room: int | None) -> bool:
    """Whether the table fits, if need be by folding its one widest column."""
    excess = 0 if room is None else sum(column.width + _GAP for column in columns) - 1 - room
    if excess <= 0:
        return True
    widest = max(columns, key=lambda column: column.width)
    if widest.right_aligned or widest.width - excess < _NARROWEST_FOLD:
        return False
    widest.width -= excess
    return True


def _fold(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    # textwrap breaks between words, but takes every character to be one cell wide.
    return [part for line in textwrap.wrap(text, width) for part in chop_cells(line, width)]


def _table(screen: Screen, columns: list[_Column]) -> Iterator[str]:
    bar, dash, cross = "│─┼" if screen.is_unicode else "|-+"
    divider = screen.paint(f" {bar} ", theme.QUIET)

    def lines(cells: Sequence[str], style: str = "") -> Iterator[str]:
        folded = (_fold(cell, column.width) for column, cell in zip(columns, cells, strict=True))
        for line in zip_longest(*folded, fillvalue=""):
            parts = []
            for column, cell, part in zip(columns, cells, line, strict=True):
                if column.right_aligned or column is not columns[-1]:
                    part = pad(part, column.width, column.right_aligned)
                if style or cell == "NULL":
                    part = screen.paint(part, style or theme.NULL)
                parts.append(part)
            yield " " + divider.join(parts)

    for titles in zip_longest(*(column.title for column in columns), fillvalue=""):
        yield from lines(titles, theme.HEADING)
    yield screen.paint(cross.join(dash * (column.width + 2) for column in columns), theme.QUIET)
    for cells in zip(*(column.cells for column in columns), strict=True):
        yield from lines(cells)


def _records(screen: Screen, columns: list[_Column]) -> Iterator[str]:
    bar, dash = "│─" if screen.is_unicode else "|-"
    divider = screen.paint(f" {bar} ", theme.QUIET)
    titles = [" ".join(column.title) for column in columns]
    left, right = max(map(cell_len, titles)), max(column.width for column in columns)
    if screen.width is not None:
        left = max(min(left, screen.width // 2), 2)
        right = max(min(right, screen.width - left - _GAP - 1), 2)
    for number, cells in enumerate(zip(*(column.cells for column in columns), strict=True), 1):
        rule = f"{dash} Row {number:,} ".ljust(left + _GAP + min(right, _WIDEST_RULE) + 1, dash)
        yield screen.paint(rule, theme.QUIET)
        for title, cell in zip(titles, cells, strict=True):
            for label, part in zip_longest(_fold(title, left), _fold(cell, right), fillvalue=""):
                value = screen.paint(part, theme.NULL) if cell == "NULL" else part
                yield " " + screen.paint(pad(label, left), theme.HEADING) + divider + value
