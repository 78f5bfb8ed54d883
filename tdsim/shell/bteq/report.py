"""BTEQ's report, for `--format bteq` and .EXPORT REPORT."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise, zip_longest

import pyarrow.compute as pc

from tdsim.dataclass import dataclass
from tdsim.datatypes import formats
from tdsim.datatypes.types import Kind
from tdsim.display.cells import reported, title_lines
from tdsim.display.exports import as_text
from tdsim.display.parts import Layout, Warning
from tdsim.display.text import pad, visible_lines, width_of
from tdsim.engine.result import Result, ResultColumn
from tdsim.explain.layout import counted

# A column is as wide as its format, up to here: a VARCHAR(64000) is not padded to its length.
_WIDEST_PADDING = 255
_PAGE_WIDTH = 75
_CONTROLS = r"[\x00-\x1f\x7f-\x9f]"


@dataclass(frozen=True)
class _Column:
    number: int  # in the answer, from 1
    title: list[str]
    dashes: str
    cells: list[str]


class Report:
    """One answer's lines. Only one that goes to a file may hold control characters."""

    def __init__(self, result: Result, layout: Layout, *, to_file: bool = False) -> None:
        self._result = result
        self._layout = layout
        self._keeps_controls = layout.keeps_controls and to_file
        self._form_feed = layout.page.form_feed * to_file
        self._cut = 0

    def warnings(self) -> list[Warning]:
        """To be asked once the lines have been read."""
        lines = counted(self._cut, "line")
        return [Warning(f".SET WIDTH {self._layout.width} cut {lines} short.")] if self._cut else []

    def __iter__(self) -> Iterator[str]:
        if (text := as_text(self._result)) is not None:
            yield visible_lines(text)
            return
        width = self._layout.width
        for line in self._lines():
            line = line.rstrip(" ")
            self._cut += width is not None and len(line) > width
            yield line[:width]

    def _lines(self) -> Iterator[str]:
        layout, answer = self._layout, self._result.columns
        every = [self._column(number, column) for number, column in enumerate(answer, 1)]
        shown = [column for column in every if layout.shows(column.number)]
        if not shown:
            return
        ends = (n for n, column in enumerate(shown[:-1], 1) if column.number in layout.fold_after)
        groups = [shown[start:end] for start, end in pairwise([0, *ends, len(shown)])]
        has_titles = any(answer[column.number - 1].title.strip() for column in shown)
        titles = list(self._titles(groups)) if has_titles and not layout.side_titles else []
        if layout.page.is_on:
            yield from self._pages(every, groups, titles)
            return
        yield from titles
        for row in range(len(every[0].cells)):
            yield from self._break_before(row, every, groups)
            yield from self._row(row, groups, row == 0)

    def _titles(self, groups: Sequence[Sequence[_Column]]) -> Iterator[str]:
        for group in groups:
            for titles in zip_longest(*(column.title for column in group)):
                yield self._layout.separator.join(
                    title or " " * len(column.dashes)
                    for column, title in zip(group, titles, strict=True)
                )
            if self._layout.title_dashes:
                yield self._layout.separator.join(column.dashes for column in group)

    def _row(self, row: int, groups: Sequence[Sequence[_Column]], is_first: bool) -> Iterator[str]:
        def cell(column: _Column) -> str:
            text = column.cells[row]
            repeats = column.number in self._layout.suppressed and text == column.cells[row - 1]
            return " " * width_of(text) if repeats and not is_first else text

        return (self._layout.separator.join(map(cell, group)) for group in groups)

    def _break_before(
        self, row: int, every: Sequence[_Column], groups: Sequence[Sequence[_Column]]
    ) -> list[str]:
        layout = self._layout
        if not (row and (layout.underlined or layout.skip_line or layout.skip_double)):
            return []
        changed = _changed(every, row)
        rule = layout.separator.join(column.dashes for column in groups[0])
        blanks = int(any(n in layout.skip_line for n in changed))
        blanks = 2 if any(n in layout.skip_double for n in changed) else blanks
        return ["-" * len(rule)] * any(n in layout.underlined for n in changed) + [""] * blanks

    def _pages(
        self, every: Sequence[_Column], groups: Sequence[Sequence[_Column]], titles: list[str]
    ) -> Iterator[str]:
        """Each page has its heading, the titles, at least one row, and its footing."""
        page, count, row, number = self._layout.page, len(every[0].cells), 0, 0
        while row < count:
            number += 1
            lines = [*self._margin(page.heading, every, row, number), *[""] * bool(page.heading)]
            lines += [*titles, *self._row(row, groups, True)]
            room = page.length - page.footing.count("//") - 2 * bool(page.footing)
            for row in range(row + 1, count + 1):  # noqa: B020
                if row == count or any(n in page.breaks for n in _changed(every, row)):
                    break
                more = [*self._break_before(row, every, groups), *self._row(row, groups, False)]
                if len(lines) + len(more) > room:
                    break
                lines += more
            lines += [
                *[""] * bool(page.footing),
                *self._margin(page.footing, every, row - 1, number),
            ]
            if number > 1:
                yield self._form_feed
            yield from lines

    def _margin(self, text: str, every: Sequence[_Column], row: int, page: int) -> Iterator[str]:
        """A heading or a footing. // starts a line, and || parts its left, middle and right."""
        now, width = datetime.now(), self._layout.width or _PAGE_WIDTH
        known = {str(column.number): column.cells[row].strip() for column in every}
        known["DATE"] = now.strftime("%Y/%m/%d" if self._layout.page.full_year else "%y/%m/%d")
        known |= {"TIME": now.strftime("%H:%M"), "PAGE": str(page)}
        for line in text.split("//") if text else ():
            parts = [
                re.sub(r"(?i)&(DATE|TIME|PAGE|\d+)", lambda m: known.get(m[1].upper(), m[0]), part)
                for part in line.split("||", 2)
            ]
            left, middle, right = {1: ["", *parts, ""], 2: [*parts, ""]}.get(len(parts), parts)
            start = left.ljust(max((width - len(middle)) // 2, len(left) + bool(left)))
            yield start + middle + right.rjust(max(width - len(start + middle), len(right) + 1))

    def _cells(self, column: ResultColumn) -> list[str | None]:
        if not column.type.is_text or (self._layout.keeps_controls and not self._keeps_controls):
            return reported(column)
        if self._keeps_controls:
            return list(
                pc.ascii_rtrim(formats.formatted(column.values, column.type), " ").to_pylist()
            )
        spaced = pc.replace_substring_regex(column.values, _CONTROLS, " ")
        return reported(replace(column, values=spaced))

    def _column(self, number: int, column: ResultColumn) -> _Column:
        layout, title, right = self._layout, title_lines(column), column.type.is_numeric
        cells = [layout.null if cell is None else cell for cell in self._cells(column)]
        if layout.side_titles:
            room = max(width_of(" ".join(title_lines(other))) for other in self._result.columns)
            label = pad(" ".join(title), room if layout.fold_after else 0, right_aligned=True)
            cells = [f"{label} {cell.lstrip(' ') if right else cell}" for cell in cells]
            return _Column(number, [], "", cells)
        width = max(_format_width(column), *map(width_of, [*title, *cells]))
        return _Column(
            number,
            [pad(line, width, right) for line in title],
            "-" * width,
            [pad(cell, width, right) for cell in cells],
        )


def _changed(columns: Sequence[_Column], row: int) -> list[int]:
    """The numbers of those whose value differs from the row before's."""
    return [column.number for column in columns if column.cells[row] != column.cells[row - 1]]


def _format_width(column: ResultColumn) -> int:
    if column.type.kind is Kind.DATE and column.type.format is None:
        return len("YYYY-MM-DD")
    width = formats.width(column.type)
    return width if width <= _WIDEST_PADDING else 0
