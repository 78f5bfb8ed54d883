"""Renders a report's figures as Markdown."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from tdsim.display.exports import markdown_fenced, markdown_table, markdown_text
from tdsim.display.figures import Bar, Blank, Code, Heading, ReportFigure, Sentences, Table
from tdsim.display.text import Spans, plain, visible


def lines(figures: Iterable[ReportFigure]) -> Iterator[str]:
    level = "#"
    for figure in figures:
        match figure:
            case Heading(title, aside):
                yield from (f"{level} {markdown_text(visible(title))}", "")
                yield from (f"*{markdown_text(visible(aside))}*", "") if aside else ()
                level = "##"
            case Sentences(words, label):
                mark = plain(label).strip()
                lead = f"**{markdown_text(mark)}{':' * mark[-1].isalnum()}** " if mark else ""
                yield from (lead + markdown_text(plain(words)), "")
            case Code(sql):
                yield from markdown_fenced(sql, "sql")
            case Table():
                yield from _table(figure)
            case Blank():
                pass
            case _:
                assert_never(figure)


def _table(grid: Table) -> Iterator[str]:
    """Bars are left out. A table without headings is a list, whose first column has its labels."""

    def text(cell: Spans | Bar) -> str:
        return "" if isinstance(cell, Bar) else plain(cell)

    rows = [list(map(text, row)) for row in grid.rows]
    if not grid.headings:
        for label, *rest in rows:
            yield f"- **{markdown_text(label)}:** {markdown_text(' '.join(rest))}"
        yield ""
        return
    columns = zip(zip(map(visible, grid.headings), *rows, strict=True), grid.align, strict=True)
    yield from markdown_table((cells, mark == ">") for cells, mark in columns if any(cells))
