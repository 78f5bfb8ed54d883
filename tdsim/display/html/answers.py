"""A statement's rows, or its failure."""

from collections.abc import Sequence

from tdsim.display.cells import shown, title_lines
from tdsim.display.html.markup import Content, Html, tag
from tdsim.display.parts import Failure
from tdsim.engine.result import ResultColumn

_AROUND_A_FAULT = 60  # characters
_SHOWN_WHOLE = 30  # rows; a longer answer scrolls in a box


def _breakable(title: str) -> Content:
    """A long name may fold after an underscore, so that more columns fit a phone."""
    first, *others = title.split("_")
    return first, [(Html("_<wbr>"), word) for word in others]


def table(columns: Sequence[ResultColumn]) -> Html:
    kinds = ["number" if column.type.is_numeric else "" for column in columns]
    titles = (
        tag(f"th.{kind}", _breakable("\n".join(title_lines(column))))
        for column, kind in zip(columns, kinds, strict=True)
    )

    def cell(text: str, kind: str) -> Html:
        return tag(f"td.{kind}.{'null' * (text == 'NULL')}.{'long' * (len(text) > 40)}", text)

    rows = zip(*map(shown, columns), strict=True)
    body = tag("tbody", (tag("tr", map(cell, row, kinds)) for row in rows))
    whole, count = tag("table", tag("thead", tag("tr", titles)), body), len(columns[0].values)
    if count <= _SHOWN_WHOLE:
        return tag("div.scrolling.rows", whole)
    cue = tag("p.more", f"Scroll the table to see its {count:,} rows.")
    return tag("div", tag("div.scrolling.rows.tall", whole), cue)


def failure(failed: Failure) -> Html:
    message, hint, statement, place = failed.error.message, failed.hint, failed.statement, None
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
        (tag("p.hint", said) for said in failed.consequences),
        tag("p.status", "This failure is expected.") if failed.is_harmless else None,
    )
