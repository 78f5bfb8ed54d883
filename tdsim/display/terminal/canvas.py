"""Collects the lines of one picture, fitted to one width."""

import re
from collections.abc import Sequence
from functools import cache

from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from tdsim.display.figures import Bar, Table
from tdsim.display.terminal import charts
from tdsim.display.terminal.screen import Screen, to_text
from tdsim.display.text import Words, quiet, strong

GAP = 2  # between columns

_WIDTH_IN_A_PIPE = 80
_NARROWEST, _WIDEST = 40, 100
_NARROWEST_COLUMN = 8
_NARROWEST_BESIDE_BARS = 24
_SHORTEST_BAR = 4
_UNBREAKABLE = re.compile(r"(?:→ )?Spool \d+|\d (?:ms|s|KB|MB|GB)\b")
# Stands for a space until lines have been wrapped, since rich would break even at a no-break
# space. No user's text has it: `visible` spells it out.
_TIE = "\ud800"
_ASCII = str.maketrans("─│┌├└▏▁▂▃▄▅▆▇█░▒▓·…→✓✗\xd7", "-|++`|_.:-=+##:+*.~>*xx")


@cache
def _measurer() -> Console:
    return Console(legacy_windows=False, force_jupyter=False)


def _tied(text: Text) -> Text:
    tied = text.copy()
    tied.plain = _UNBREAKABLE.sub(lambda found: found[0].replace(" ", _TIE), text.plain)
    return tied


def wrapped(text: Text, width: int) -> list[Text]:
    if text.cell_len <= width:
        return [text]
    lines = list(_tied(text).wrap(_measurer(), max(width, _NARROWEST_COLUMN)))
    for line in lines:
        line.rstrip()
    return lines


def padded(text: Text, width: int, right: bool = False) -> Text:
    blanks = " " * (width - text.cell_len)
    return Text.assemble(blanks, text) if right else Text.assemble(text, blanks)


class Canvas:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._lines: list[Text] = []
        self.width = max(min(screen.width or _WIDTH_IN_A_PIPE, _WIDEST), _NARROWEST)

    def line(self, *pieces: Text | Words) -> None:
        self._lines.append(to_text(*pieces))

    def gap(self) -> None:
        if self._lines and self._lines[-1].plain:
            self.line()

    def heading(self, title: str, aside: str) -> None:
        self.gap()
        if len(title) + GAP + len(aside) <= self.width:
            self.prose(strong(title), quiet(f"  {aside}"))
        else:
            self.prose(strong(title))
            self.prose(quiet(aside), first=" ")

    def prose(
        self, *pieces: Text | Words, first: Text | Words = "", rest: Text | None = None
    ) -> None:
        """Sentences after a label, under which the other lines hang."""
        margin = to_text(first).cell_len
        for number, line in enumerate(wrapped(to_text(*pieces), self.width - margin)):
            self.line((rest or " " * margin) if number else first, line)

    def table(self, table: Table) -> None:
        # Bars get the room that the words leave, so the words are measured first.
        rows = [[Text() if isinstance(c, Bar) else to_text(c) for c in row] for row in table.rows]
        headings = [[to_text(quiet(h)) for h in table.headings]] if any(table.headings) else []
        needed = _least_widths(headings + rows, table.align, _NARROWEST_BESIDE_BARS)
        spare = self.width - table.indent - _total(needed)
        barred = {at for row in table.rows for at, c in enumerate(row) if isinstance(c, Bar)}
        longest = min(table.longest_bar, spare // max(len(barred), 1))
        for row, cells in zip(rows, table.rows, strict=True):
            for at in barred:
                if isinstance(cell := cells[at], Bar) and longest >= _SHORTEST_BAR:
                    row[at] = charts.bar(cell, longest)
        self.grid(headings + rows, table.align, table.indent)

    def grid(self, rows: Sequence[Sequence[Text]], align: str, indent: int) -> None:
        """`align` is as in a Table."""
        if not rows:
            return
        # rich would cut a figure short to fit; we would rather overrun the screen.
        least = _least_widths(rows, align, _NARROWEST_COLUMN)
        least[-1] = max(least[-1], 1)  # rich gives an empty last column one cell
        columns = (
            Column(justify="right" if mark == ">" else "left", no_wrap=mark != "<", overflow="fold")
            for mark in align[: len(least)]
        )
        grid = RichTable.grid(*columns, padding=(0, GAP, 0, 0), collapse_padding=False)
        for row in rows:
            grid.add_row(*map(_tied, row))
        options = _measurer().options.update_width(max(self.width - indent, _total(least)))
        for segments in _measurer().render_lines(grid, options, pad=False):
            self.line(" " * indent, Text.assemble(*((s.text, s.style or "") for s in segments)))

    def show(self) -> None:
        for line in self._lines:
            line.plain = line.plain.replace(_TIE, " ")
            line.rstrip()
            if not self._screen.is_unicode:
                line.plain = line.plain.translate(_ASCII)
        self._screen.line(Text("\n").join(self._lines))


def _least_widths(rows: Sequence[Sequence[Text]], align: str, wrapped_to: int) -> list[int]:
    widths = (max(cell.cell_len for cell in column) for column in zip(*rows, strict=True))
    pairs = zip(widths, align, strict=False)
    return [min(width, wrapped_to) if mark == "<" else width for width, mark in pairs]


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)
