"""Writes styled lines to a stream, and keeps users' text from acting on the terminal."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TextIO

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tdsim.shell import interrupts

# Control characters, the marks that reorder or break a line, and bytes that were not text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LINES_BELOW_AN_ANSWER = 3  # a blank one, the prompt and the toolbar
# Show colours, leave the last page on the screen, and say how to get out.
_LESS = "-FRX -Ps?eThe end:Space shows more., and q goes back to the prompt$ "
_CANNOT_START = (126, 127, 9009)  # what sh and cmd return for a command that they cannot run


def visible(text: str) -> str:
    """One line, with whatever a terminal would obey spelled out, as in `\\x1b` and `\\n`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def visible_lines(text: str) -> str:
    """The same, for text whose line breaks and tabs are its layout."""
    return "\n".join(visible(line.expandtabs(4)) for line in text.split("\n"))


def pad(text: str, width: int, right_aligned: bool = False) -> str:
    """Fill out to a width on the screen, where some characters take two cells."""
    blanks = " " * (width - cell_len(text))
    return blanks + text if right_aligned else text + blanks


def _page(text: str) -> bool:
    """Show text in the user's pager, or in less. False if there is none, or it cannot start."""
    command = os.environ.get("PAGER") or (shutil.which("less") and "less")
    if not command:
        return False
    settings = os.environ | {"LESS": _LESS + os.environ.get("LESS", "")}
    with (
        subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, env=settings) as pager,
        interrupts.held(),
    ):
        # Ctrl-C is the pager's: it has the terminal, and must be the one to give it back.
        pager.communicate(text.encode(errors="backslashreplace"))
    return pager.returncode not in _CANNOT_START


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # rich would exit on the spot; the command decides its own exit status.
        raise BrokenPipeError


class Screen:
    """A stream that may be a terminal. Nothing written to it is read as markup."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self._console = _Console(file=stream, markup=False, emoji=False, highlight=False)
        self._escapes = cache(self._find_escapes)
        self._held: list[str] | None = None
        self._after_gap = False
        self.listener: Callable[[str, str], None] | None = None  # told of each text and its style

    @property
    def width(self) -> int | None:
        """None for a pipe or a file, where lines may be any length."""
        return self._console.width if self.stream.isatty() else None

    @property
    def is_unicode(self) -> bool:
        return self._console.encoding.startswith("utf")

    def line(self, text: Text | str = "") -> None:
        """Write text with its own line breaks and no others."""
        self._print(text, soft_wrap=True)

    def prose(self, text: Text) -> None:
        """Write sentences, broken between words to fit a terminal."""
        self._print(text, soft_wrap=self.width is None)

    def gap(self) -> None:
        """A blank line, unless one has just been written."""
        if not self._after_gap:
            self._write(["\n"])
        self._after_gap = True

    def paint(self, text: str, style: str) -> str:
        """Text in a style, for `painted`. This is a hundred times quicker than `line`."""
        start, end = self._escapes(style)
        return start + text + end

    def painted(self, lines: Iterable[str]) -> None:
        """Write lines that are already safe to show."""
        self._write(f"{line}\n" for line in lines)

    def data(self, lines: Iterable[str]) -> None:
        """Write lines for another program: exactly as they are, unless a terminal is reading."""
        self.painted(map(visible_lines, lines) if self.stream.isatty() else lines)

    @contextmanager
    def paged(self) -> Iterator[None]:
        """Hold back what is written, and open the pager on it if it is taller than the screen."""
        if not self._console.is_terminal or self._console.is_dumb_terminal:
            yield
            return
        self._held = []
        try:
            yield
        finally:
            text, self._held = "".join(self._held), None
        is_tall = text.count("\n") + _LINES_BELOW_AN_ANSWER > self._console.height
        if not (is_tall and _page(text)):
            self._write([text])

    def _find_escapes(self, style: str) -> tuple[str, str]:
        if self._console.legacy_windows:
            return "", ""
        with self._console.capture() as captured:
            self._console.print(Text("\0", style), end="")
        start, _, end = captured.get().partition("\0")
        return start, end

    def _repeat(self, text: Text) -> None:
        assert self.listener is not None
        for part in text.render(self._console):
            self.listener(part.text, str(part.style) if part.style else "")

    def _print(self, text: Text | str, soft_wrap: bool) -> None:
        if self.listener:
            self._repeat(Text.assemble(text, "\n"))
        self._after_gap = False
        if self._held is None:
            self._console.print(text, soft_wrap=soft_wrap)
            return
        with self._console.capture() as captured:
            self._console.print(text, soft_wrap=soft_wrap)
        self._held.append(captured.get())

    def _write(self, texts: Iterable[str]) -> None:
        if self.listener:
            texts = list(texts)
            for line in "".join(texts).splitlines():
                self._repeat(Text.assemble(Text.from_ansi(line), "\n"))
        self._after_gap = False
        if self._held is not None:
            self._held.extend(texts)
            return
        self.stream.writelines(texts)
        self.stream.flush()
