"""Puts Ctrl-C off, for work that must not be left half done."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def held() -> Iterator[threading.Event]:
    """Within the block, Ctrl-C raises nothing: it sets the event."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield pressed
        return
    usual = signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)


@contextmanager
def put_off() -> Iterator[None]:
    """A Ctrl-C within the block takes effect when the block ends."""
    with held() as pressed:
        yield
    if pressed.is_set():
        raise KeyboardInterrupt
