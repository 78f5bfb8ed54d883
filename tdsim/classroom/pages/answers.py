"""A statement's rows, or its failure."""

from collections.abc import Sequence
from typing import NamedTuple

from tdsim.classroom.events import Failed
from tdsim.classroom.pages.markup import Content, Html, tag

_AROUND_A_FAULT = 60  # characters
_SHOWN_WHOLE = 30  # rows; a longer answer scrolls in a box


class Column(NamedTuple):
    title: str
    cells: Sequence[str]
    is_numeric: bool


def _breakable(title: str) -> Content:
    """A long name may fold after an underscore, so that more columns fit a phone."""
    first, *others = title.split("_")
    return first, [(Html("_<wbr>"), word) for word in others]


def table(columns: Sequence[Column]) -> Html:
    kinds = ["number" if column.is_numeric else "" for column in columns]
    titles = (
        tag(f"th.{kind}", _breakable(c.title)) for c, kind in zip(columns, kinds, strict=True)
    )

    def cell(text: str, kind: str) -> Html:
        return tag(f"td.{kind}.{'null' * (text == 'NULL')}.{'long' * (len(text) > 40)}", text)

    rows = zip(*(column.cells for column in columns), strict=True)
    body = tag("tbody", (tag("tr", map(cell, row, kinds)) for row in rows))
    whole, count = tag("table", tag("thead", tag("tr", titles)), body), len(columns[0].cells)
    if count <= _SHOWN_WHOLE:
        return tag("div.scrolling.rows", whole)
    cue = tag("p.more", f"Scroll the table to see its {count:,} rows.")
    return tag("div", tag("div.scrolling.rows.tall", whole), cue)


def failure(failed: Failed, statement: str) -> Html:
    message, hint, place = failed.error.message, failed.error.hint, None
    if span := failed.error.span:
        before = statement[: span.start].rpartition("\n")[2][-_AROUND_A_FAULT:]
        marked, newline, _ = statement[span.start : span.end].partition("\n")
        after = "" if newline else statement[span.end :].partition("\n")[0][:_AROUND_A_FAULT]
        place = tag("pre.said", before.lstrip(), tag("mark", marked or " "), after)
    return tag(
        "div.failure",
        tag("p", tag("b", f"Failure {failed.error.code}"), " ", message),
        place,
        tag("p", tag("b.hint", "Hint:"), " ", hint) if hint else None,
        tag("p.status", "This failure is expected.") if failed.expected else None,
    )
