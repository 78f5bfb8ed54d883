"""Builds HTML. Every plain string is escaped, so users' text cannot become markup by oversight."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.display.text import Spans, Style


@dataclass(frozen=True)
class Html:
    source: str


Content: TypeAlias = Html | str | Iterable["Content"] | None


def markup(content: Content) -> str:
    if isinstance(content, Html):
        return content.source
    if isinstance(content, str):
        return escape(content, quote=False)
    return "".join(map(markup, content or ()))


def tag(selector: str, *contents: Content, **attributes: str | int | bool | None) -> Html:
    """As in tag("p.note", words, aria_live="polite"). None or False leaves an attribute out."""
    name, *classes = selector.split(".")
    given = {"class": " ".join(filter(None, classes)) or None, **attributes}
    written = "".join(
        f' {key.replace("_", "-")}="{"" if value is True else escape(str(value))}"'
        for key, value in given.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{written}>{markup(contents)}</{name}>")


def styled(spans: Spans) -> list[Content]:
    """page.css has a class for each style."""
    return [
        text if style is Style.PLAIN else tag(f"span.as-{style}", text) for text, style in spans
    ]


def folded(selector: str, summary: Content, *contents: Content) -> Html:
    return tag(f"details.{selector}", tag("summary", summary), contents)
