"""Places an error in its script."""

import re

from tdsim.display.parts import Failure
from tdsim.errors import Error
from tdsim.shell.splitter import Piece, PieceKind

_VARIABLE = re.compile(r"\$\{|(?<![\w$#])\$[A-Za-z_]")  # inside a name, $ is a letter
_VARIABLE_HINT = (
    "Like BTEQ, tdsim does not fill in shell variables. Have the shell do it first, "
    "as in: envsubst < job.btq | tdsim"
)


def failure_of(error: Error, piece: Piece, source: str | None = None) -> Failure:
    line = piece.line + piece.text.count("\n", 0, error.span.start if error.span else 0)
    return Failure(error, _hint(error, piece), piece.text, source, line)


def _hint(error: Error, piece: Piece) -> str | None:
    """A script cut from a shell's here-document fails wherever it has a variable."""
    span, suspects = error.span, [match.span() for match in _VARIABLE.finditer(piece.text)]
    if span:
        suspects = [(a, b) for a, b in suspects if a < span.end and span.start < b]
    is_placed = span is not None or piece.kind is PieceKind.COMMAND
    if suspects and is_placed:
        return _VARIABLE_HINT
    return " ".join(filter(None, (error.hint, *error.cautions))) or None
