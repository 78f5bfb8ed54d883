"""BTEQ's report, for `--format bteq` and .EXPORT REPORT."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from tdsim.datatypes import formats
from tdsim.datatypes.types import Kind
from tdsim.display.cells import reported, title_lines
from tdsim.display.exports import as_text
from tdsim.display.parts import Layout, Warning
from tdsim.display.status import counted
from tdsim.display.text import pad, visible_lines, width_of
from tdsim.engine.result import Result, ResultColumn

# A column is as wide as its format, up to here: a VARCHAR(64000) is not padded to its length.
_WIDEST_PADDING = 255


@dataclass(frozen=True)
class _Column:
    title: list[str]
    dashes: str
    cells: list[str]


class Report:
    """One answer's lines."""

    def __init__(self, result: Result, layout: Layout) -> None:
        self._result = result
        self._layout = layout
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
        layout, count = self._layout, len(self._result.columns)
        columns = [self._column(column) for column in self._result.columns]
        folds = [0, *(n for n in range(1, count) if n in layout.fold_after), count]
        groups = [columns[start:end] for start, end in pairwise(folds)]
        has_titles = any(column.title.strip() for column in self._result.columns)
        if has_titles and not layout.side_titles:
            for group in groups:
                for titles in zip_longest(*(column.title for column in group)):
                    yield layout.separator.join(
                        title or " " * len(column.dashes)
                        for column, title in zip(group, titles, strict=True)
                    )
                if layout.title_dashes:
                    yield layout.separator.join(column.dashes for column in group)
        for row in zip(*(column.cells for column in columns), strict=True):
            for start, end in pairwise(folds):
                yield layout.separator.join(row[start:end])

    def _column(self, column: ResultColumn) -> _Column:
        layout, title, right = self._layout, title_lines(column), column.type.is_numeric
        cells = [layout.null if cell is None else cell for cell in reported(column)]
        if layout.side_titles:
            room = max(width_of(" ".join(title_lines(other))) for other in self._result.columns)
            label = pad(" ".join(title), room if layout.fold_after else 0, right_aligned=True)
            return _Column(
                [], "", [f"{label} {cell.lstrip(' ') if right else cell}" for cell in cells]
            )
        width = max(_format_width(column), *map(width_of, [*title, *cells]))
        return _Column(
            [pad(line, width, right) for line in title],
            "-" * width,
            [pad(cell, width, right) for cell in cells],
        )


def _format_width(column: ResultColumn) -> int:
    if column.type.kind is Kind.DATE and column.type.format is None:
        return len("YYYY-MM-DD")
    width = formats.width(column.type)
    return width if width <= _WIDEST_PADDING else 0
