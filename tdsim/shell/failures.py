"""Draws an error: its number and message, the place in the source, and the hint."""

import re
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from tdsim.errors import Error
from tdsim.shell import theme
from tdsim.shell.screen import Screen, visible, visible_lines
from tdsim.shell.splitter import Piece, PieceKind

_WIDTH_IN_A_LOG = 160
_NARROWEST = 20
_VARIABLE = re.compile(r"\$\{|(?<![\w$#])\$[A-Za-z_]")  # inside a name, $ is a letter
_VARIABLE_HINT = (
    "Like BTEQ, tdsim does not fill in shell variables. Have the shell do it first, "
    "as in: envsubst < job.btq | tdsim"
)


@dataclass(frozen=True)
class Failure:
    error: Error
    piece: Piece
    source: str | None  # the script's name; None at the prompt
    rolled_back: bool

    @property
    def line(self) -> int:
        return self.piece.line + self.piece.text.count("\n", 0, self.offset)

    @property
    def offset(self) -> int:
        return self.error.span.start if self.error.span else 0

    @property
    def place(self) -> str:
        return visible(f"{self.source}, line {self.line}")

    @property
    def hint(self) -> str | None:
        """A script cut from a shell's here-document fails wherever it has a variable."""
        text, span = self.piece.text, self.error.span
        suspects = [match.span() for match in _VARIABLE.finditer(text)]
        if span:
            suspects = [(a, b) for a, b in suspects if a < span.end and span.start < b]
        is_placed = span is not None or self.piece.kind is PieceKind.COMMAND
        return _VARIABLE_HINT if suspects and is_placed else self.error.hint


def draw(screen: Screen, failure: Failure) -> None:
    error = failure.error
    heading = (f"Failure {error.code} ", theme.FAILURE)
    screen.prose(Text.assemble(heading, (visible(error.message), theme.HEADING)))
    if failure.source is not None:
        screen.line(Text(f"  at {failure.place}", theme.QUIET))
    if error.span is not None:
        _underline(screen, failure, error.span.end)
    if hint := failure.hint:
        screen.prose(Text.assemble(("Hint: ", theme.HINT), visible(hint)))
    if failure.rolled_back:
        screen.prose(Text("The open transaction was rolled back.", theme.HINT))


def _underline(screen: Screen, failure: Failure, end: int) -> None:
    text, start = failure.piece.text, failure.offset
    line_start = text.rfind("\n", 0, start) + 1
    line = text[line_start:].partition("\n")[0].replace("\t", " ")
    first, last = start - line_start, end - line_start
    before, marked, after = map(visible_lines, (line[:first], line[first:last], line[last:]))

    gutter = f"  {failure.line} | "
    room = max((screen.width or _WIDTH_IN_A_LOG) - len(gutter), _NARROWEST)
    # A line too long for the screen is cut down to the part around the place.
    if cell_len(before + marked) > room - len("...") and cell_len(before) > room // 2:
        before = "..." + set_cell_size(before[::-1], room // 2 - len("..."))[::-1]
    shown = before + marked + after
    if cell_len(shown) > room:
        shown = set_cell_size(shown, room - len("...")) + "..."
    carets = "^" * max(min(cell_len(marked), room - cell_len(before)), 1)

    screen.line(Text.assemble((gutter, theme.QUIET), shown))
    margin = "| ".rjust(len(gutter))
    screen.line(
        Text.assemble((margin, theme.QUIET), " " * cell_len(before), (carets, theme.FAILURE))
    )
