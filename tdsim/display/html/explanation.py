"""EXPLAIN's paragraphs, which fit any width, with their phrases marked."""

from collections.abc import Sequence

from tdsim.display.html.markup import Content, Html, tag
from tdsim.explain.glossary import PHRASES, Fragment
from tdsim.explain.layout import Paragraph


class Explainer:
    """For one page, whose glossary lists the phrases that it has met."""

    def __init__(self) -> None:
        self._met: set[int] = set()

    def explanation(self, paragraphs: Sequence[Paragraph]) -> Html:
        steps = (
            tag(
                "div.nested" if each.depth > 1 else "div",
                tag("b", each.label.replace("->", "→")),
                tag("p", map(self._marked, each.fragments())),
            )
            for each in paragraphs
        )
        return tag("div.explanation", steps)

    def _marked(self, fragment: Fragment) -> Content:
        if not fragment.phrase:
            return tag("code", fragment.text) if fragment.is_quoted else fragment.text
        self._met.add(number := PHRASES.index(fragment.phrase))
        kind = f"span.phrase.{fragment.phrase.tone}"
        return tag(kind, fragment.text, tabindex=0, aria_describedby=f"meaning-{number}")

    def glossary(self) -> Html | None:
        if not self._met:
            return None
        entries = (
            tag("div", tag("dt", PHRASES[n].name), tag("dd", PHRASES[n].meaning, id=f"meaning-{n}"))
            for n in sorted(self._met)
        )
        return tag("section.glossary", tag("h2", "Phrases in these plans"), tag("dl", entries))
