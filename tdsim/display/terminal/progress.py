"""Says, on a terminal, that long work is still going on."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from rich.text import Text

from tdsim.dataclass import dataclass
from tdsim.display.terminal import theme
from tdsim.display.terminal.screen import Screen

_PATIENCE = 1.0  # seconds before anything is shown


@dataclass(frozen=True)
class _Stopwatch:
    """rich asks it for its text each time that the line is drawn."""

    doing: str
    started: float

    def __rich__(self) -> Text:
        return Text(f"{self.doing}, {time.monotonic() - self.started:.0f} s. Ctrl-C cancels.")


@contextmanager
def progress(screen: Screen, doing: str, since: float | None = None) -> Iterator[None]:
    """A status line that counts the seconds while its block runs, and is then wiped away."""
    if not screen.stream.isatty():
        yield
        return
    watch = _Stopwatch(doing, time.monotonic() if since is None else since)
    with ExitStack() as shown:

        def show() -> None:
            status = screen.console.status(watch, spinner="line", spinner_style=theme.QUIET)
            shown.enter_context(status)

        timer = threading.Timer(watch.started + _PATIENCE - time.monotonic(), show)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
