"""Lays out each kind of figure in HTML."""

from typing import assert_never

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
    table,
)
from tdsim.display.html import bars, prose
from tdsim.display.html.markup import Content, Html, folded, styled, tag
from tdsim.display.html.profile import profile
from tdsim.display.pictures import profiles
from tdsim.display.text import Spans, Words, quiet, strong
from tdsim.insight.profiles import PlanReport

_LONGEST_SUBJECT, _LONGEST_ON_A_SIDE = 120, 400  # characters of a statement


def draw(figure: Figure) -> Content:
    match figure:
        case Heading(title, aside):
            return _heading(title, aside)
        case Subject(title, sql):
            return _heading(title, styled(highlight.first_words(sql, _LONGEST_SUBJECT)))
        case Blank():
            return None  # page.css spaces the figures
        case Sentences(words, label, indent):
            margin = " " * indent if indent > 1 else None  # one space is only the terminal's edge
            return tag(
                "p.sentences", tag("span", margin, styled(label)), tag("span", styled(words))
            )
        case Code(sql):
            return prose.sql(sql)
        case Table():
            return _table(figure)
        case Excerpt(shown):
            rest = figure.left_out()
            return _table(shown), tag("p.as-quiet", rest) if rest else None
        case CostedOption(mark, what, cost, bar):
            option = draw(Sentences(what, mark))
            return tag("div.scored", option, tag("span.number", cost), _bar("div", bar))
        case SideBySide(left, right):
            return tag("div.sides", _side(left), _side(right))
        case Chain(links):
            rows: list[tuple[Words, Words]] = []
            for link in links:
                rows += [("", quiet(f"↓ {link.how}"))] if link.how else []
                rows.append((strong(link.label), link.value))
            return _table(table((), rows, "><"))
        case Skyline(amounts, caption):
            return bars.strip(amounts, caption)
        case AmpChart(counts):
            return bars.chart(counts)
        case StepTree(report):
            return _step_tree(report)
        case _:
            assert_never(figure)


def _heading(title: str, aside: Content) -> Html:
    return tag("p.heading", tag("b", title), " ", tag("span", aside))


def _side(side: Side) -> Html:
    lines = [strong(side.title), highlight.first_words(side.sql, _LONGEST_ON_A_SIDE)]
    lines += (step.label + step.words for step in side.steps)
    return tag("div", (tag("p", styled(line)) for line in lines if line))


def _step_tree(report: PlanReport) -> Content:
    drawn: Content = profile(report)
    if not drawn:  # it has too many steps for a diagram, or none that works
        drawn = _table(profiles.steps_table(report)), _table(profiles.findings_table(report))
    traffic = list(map(draw, profiles.numbered_traffic(report)))
    return drawn, folded("traffic", "Rows sent from AMP to AMP", traffic) if traffic else None


def _bar(name: str, bar: Bar) -> Html:
    if not bar.share:
        return tag(name)
    return tag(f"{name}.bar", tag(f"span.as-{bar.style}"), style=f"--length:{bar.share:.1%}")


def _table(grid: Table) -> Html:
    kinds = [{">": "number", "=": "whole"}.get(mark, "") for mark in grid.align]

    def cell(content: Spans | Bar, kind: str) -> Html:
        if isinstance(content, Bar):
            return _bar("td", content)
        return tag(f"td.{kind}", styled(content))

    headings = (tag(f"th.{kind}", words) for words, kind in zip(grid.headings, kinds, strict=False))
    return tag(
        "div.scrolling",
        tag(
            "table.grid",
            tag("thead", tag("tr", headings)) if any(grid.headings) else None,
            tag("tbody", (tag("tr", map(cell, row, kinds)) for row in grid.rows)),
        ),
    )
