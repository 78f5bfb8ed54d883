"""Draws a card with the renderer of the replay pages. Only answers and exercises differ."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from tdsim.classroom.lesson import Title
from tdsim.display import exports, status
from tdsim.display.cells import first_rows
from tdsim.display.html import answers, prose
from tdsim.display.html.markup import markup, tag
from tdsim.display.html.renderer import Page
from tdsim.display.parts import Answer, Part, Posed
from tdsim.display.text import visible_lines
from tdsim.engine.result import Result
from tdsim.workbench.limits import CARD_BYTES

ROWS_AT_ONCE = 30  # the grid asks for the rest as it is scrolled
_TOO_LARGE = tag("p.said.hint", "What this gave is too large to show.")


def drawn(parts: Iterable[Part], keep: Callable[[Result], str] | None = None) -> str:
    """`keep` holds on to an answer, and gives the key by which the browser asks for more of it."""
    page = _CardPage(keep)
    for part in parts:
        page.render(part)
    html = page.html()
    return html if len(html) <= CARD_BYTES else markup(_TOO_LARGE)


class _CardPage(Page):
    def __init__(self, keep: Callable[[Result], str] | None) -> None:
        super().__init__()
        self._keep = keep

    def html(self) -> str:
        return visible_lines(markup((self.blocks(), self._explainer.glossary())))

    def render(self, part: Part) -> None:
        match part:
            case Title(text):
                self._blocks.append(tag("h1", text))
            case Posed():  # a hint or the solution is sent only when it is asked for
                self._blocks.append(prose.exercise(part, with_help=False))
            case _:
                super().render(part)

    def _answer(self, answer: Answer) -> None:
        result = answer.result
        if not (result.columns and result.count) or exports.as_text(result) is not None:
            super()._answer(replace(answer, result=replace(result, plan=None)))  # that is a view
            return
        shown, hidden = first_rows(result, answer.layout.row_limit)
        count, key = len(shown.columns[0].values), self._keep and self._keep(result)
        first, _ = first_rows(shown, rows_at_once(result))
        self._add(tag("div.answer", answers.table(first.columns), data_answer=key, data_rows=count))
        cut = f"The first {count:,} are shown." if hidden else None
        self._add_status([*status.activity(result), cut, result.note], status.work(result))


def rows_at_once(result: Result) -> int:
    """Fewer if they are very wide, so that a card stays within its size."""
    values = [column.values[:ROWS_AT_ONCE] for column in result.columns]
    size = sum(each.nbytes + 40 * len(each) for each in values)  # with the tags of each cell
    return max(1, min(ROWS_AT_ONCE, ROWS_AT_ONCE * CARD_BYTES // (2 * size or 1)))
