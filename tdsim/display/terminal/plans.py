"""EXPLAIN's steps, in the lines that its answer has, with their phrases coloured."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from tdsim.display.terminal import theme
from tdsim.display.text import visible_lines
from tdsim.explain.layout import Paragraph


def coloured(steps: Iterable[Paragraph]) -> Text:
    return Text("\n").join(line for step in steps for line in _lines(step))


def _lines(step: Paragraph) -> Iterator[Text]:
    phrases, end = list[tuple[int, int, str]](), 0
    for fragment in step.fragments():
        start, end = end, end + len(fragment.text)
        phrases.append((start, end, theme.PHRASES[fragment.phrase.tone] if fragment.phrase else ""))
    for line in step.lines():
        text = Text.assemble((line.margin, theme.HEADING if line.margin.strip() else ""))
        for start, end, style in phrases:
            # A phrase may run over a line break, so each line takes its own share of it.
            if share := step.text[max(start, line.start) : min(end, line.stop)]:
                text.append(visible_lines(share), style)
        yield text
