"""Draws a lesson's prose, an exercise, and the verdicts on a design."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import groupby

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.text import Text
from rich.theme import Theme

from tdsim.classroom.checking import shortfalls
from tdsim.classroom.lesson import Kind
from tdsim.display import highlight
from tdsim.display.parts import Posed, Verdicts
from tdsim.display.terminal import theme
from tdsim.display.terminal.screen import Screen, to_text
from tdsim.display.text import Style, styled, visible, visible_lines

_WIDEST = 80
_A_SCREENFUL = 20  # lines
_MET = f"bold {theme.GREEN}"
_STYLES = Theme(
    {f"markdown.h{level}": f"bold {theme.TEAL}" for level in range(1, 7)}
    | dict.fromkeys(("markdown.code", "markdown.link_url"), theme.BLUE)
    | dict.fromkeys(("markdown.item.bullet", "markdown.item.number"), theme.TEAL)
    | {"markdown.block_quote": theme.HINT}
)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text
        yield Text("-" * min(self.text.cell_len, options.max_width), theme.TEAL)


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield to_text(highlight.sql(textwrap.indent(self.text.plain.rstrip(), "    ")))


class _Prose(Markdown):
    elements = Markdown.elements | {"heading_open": _Heading, "fence": _Code, "code_block": _Code}

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        # Read as HTML, words such as <table> would vanish.
        self.parsed = MarkdownIt("commonmark", {"html": False}).enable("table").parse(text)


def _width(screen: Screen) -> int:
    return max(min(screen.width or _WIDEST, _WIDEST), 20)


def prose(screen: Screen, markdown: str, *, gap: bool = True) -> None:
    console = Console(width=_width(screen), theme=_STYLES, file=screen.stream, force_jupyter=False)
    lines: list[Text] = []
    for segments in console.render_lines(_Prose(visible_lines(markdown)), pad=False):
        line = Text.assemble(*((visible(part.text), part.style or "") for part in segments))
        line.rstrip()
        if lines or line.plain:
            lines.append(line)
    screen.line(Text("\n").join(lines))
    if gap:
        screen.gap()


def title(screen: Screen, words: str) -> None:
    text = Text(visible(words), f"bold {theme.TEAL}")
    screen.prose(text)
    screen.line(Text("=" * min(text.cell_len, _width(screen)), theme.TEAL))
    screen.gap()


def exercise(screen: Screen, posed: Posed) -> None:
    title(screen, f"{posed.label}: {posed.exercise.title}")
    if posed.exercise.task.markdown:
        prose(screen, posed.exercise.task.markdown)
    kind = posed.exercise.kind
    mark = Text("  predict  " if kind is Kind.PREDICTION else "  goal     ", theme.TEAL)
    for workload, goals in posed.goals:
        _workload(screen, workload)
        for goal in goals:
            _item(screen, mark, goal)
        screen.gap()
    helps = ".hint helps" if posed.exercise.is_withheld else ".hint helps, and .solution shows one"
    if kind is Kind.DESIGN:
        screen.prose(f".check measures your design, {'and ' * posed.exercise.is_withheld}{helps}.")
    else:
        for line in posed.how_to_answer.splitlines():
            screen.prose(line)
        screen.prose(".hint helps." if kind is Kind.PREDICTION else f"{helps}.")
    screen.gap()


def verdicts(screen: Screen, checked: Verdicts) -> None:
    screen.gap()
    found = checked.verdicts
    lines = len(found)
    for (_, workload), group in groupby(found, lambda verdict: (verdict.run, verdict.workload)):
        if not checked.of_prediction:  # whose run is just above
            lines += workload.count("\n") + 2
            _workload(screen, workload)
        for each in group:
            mark, words = checked.line(each)
            _item(screen, Text(f"  {mark:9}", _MET if each.met else theme.FAILURE), words)
        screen.gap()
    screen.prose(styled(checked.conclusion, Style.GOOD if checked.is_solved else Style.HINT))
    if lines > _A_SCREENFUL:  # the first verdicts have scrolled away
        missed(screen, shortfalls(found))


def missed(screen: Screen, lists: Iterable[tuple[str, Sequence[str]]]) -> None:
    for heading, items in lists:
        screen.prose(Text(visible(f"{heading}:"), theme.HEADING))
        for words in items:
            _item(screen, Text("  - "), words)


def _workload(screen: Screen, script: str) -> None:
    screen.line(highlight.sql(script) if script else Text("The database:", theme.HEADING))


def _item(screen: Screen, mark: Text, words: str) -> None:
    lines = textwrap.wrap(visible(words), _width(screen) - len(mark))
    screen.line(Text.assemble(mark, f"\n{'':{len(mark)}}".join(lines)))
