"""Stops a request from any thread, at Ctrl-C or at a deadline.

Nothing interrupts a request where it stands, since that could leave shared state half changed. Its
token is set, and the long loops of the planner and the executor look at the token.
"""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tdsim import errors


class CancelToken:
    def __init__(self, seconds: float | None = None) -> None:
        self.reason: errors.Error | None = None
        self._seconds = seconds
        self._started = time.monotonic()

    def cancel(self, reason: errors.Error | None = None) -> None:
        self.reason = reason or errors.CANCELLED()

    @property
    def is_set(self) -> bool:
        if self._seconds is not None and time.monotonic() > self._started + self._seconds:
            self.cancel(errors.CANCELLED(hint=f"It passed its limit of {self._seconds:g} seconds."))
        return self.reason is not None


_token: ContextVar[CancelToken | None] = ContextVar("token", default=None)


def check_cancelled() -> None:
    """Fail if the request that this thread works for has been cancelled."""
    if (token := _token.get()) and token.is_set and token.reason:
        raise token.reason


@contextmanager
def cancellable(token: CancelToken) -> Iterator[None]:
    """Within the block, Ctrl-C only sets the token. If that comes too late, it is raised after."""
    pressed = False

    def press(*_: object) -> None:
        nonlocal pressed
        pressed = True
        token.cancel()

    # Only the main thread gets signals, and a program's own handler is left in charge.
    is_main = threading.current_thread() is threading.main_thread()
    takes_ctrl_c = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if takes_ctrl_c:
        signal.signal(signal.SIGINT, press)
    outer = _token.set(token)
    try:
        yield
    finally:
        _token.reset(outer)
        if takes_ctrl_c:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt
