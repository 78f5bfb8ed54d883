"""Exports the README's picture from tdsim's real output: `make picture`."""

import io
import sys
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console
from rich.markup import escape
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tdsim import sample
from tdsim.display.terminal.renderer import TableRenderer
from tdsim.display.terminal.screen import Screen
from tdsim.engine.session import Session
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.loop import Script, Shell

QUERY = """\
SELECT c.Customer_Name, SUM(o.Order_Total) AS Spent
FROM Customer_Table c JOIN Order_Table o
  ON o.Customer_Number = c.Customer_Number
GROUP BY c.Customer_Number, 1
HAVING Spent > 1000000;"""

# rich's own page fetches a web font, which an image in a README may not do.
PAGE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{
    font-family: Menlo, Consolas, "DejaVu Sans Mono", monospace;
    font-size: {char_height}px;
}}
.{unique_id}-title {{ font: bold 18px sans-serif; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


class Recording(Screen):
    """Sends everything through rich, which records it: even the answer grid, which would not."""

    def __init__(self) -> None:
        super().__init__(io.StringIO())
        self.console = Console(file=self.stream, record=True, width=80)

    def paint(self, text: str, style: str) -> str:
        return f"[{style}]{escape(text)}[/]"

    def painted(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.line(Text.from_markup(line))

    def gap(self) -> None:
        self.line()


def main(target: Path) -> None:
    sample.load(session := Session())
    parts = []
    Shell(Context(session, Unattended(parts.append))).run(Script("picture", f"{QUERY}\n.profile"))
    screen = Recording()
    for part in parts[:-1]:  # the last is a gap
        TableRenderer(screen, screen).render(part)
    console = screen.console
    colours = TerminalTheme((24, 24, 27), (225, 225, 225), [(0, 0, 0)] * 8)
    svg = console.export_svg(title="tdsim --demo", theme=colours, code_format=PAGE, unique_id="t")
    target.write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
