"""Gives the system to one request at a time, in a fixed order.

A request keeps its turn until it ends or must wait for a lock. When locks are freed, the requests
that get them join the line in the order in which they began to wait. So a script with several
sessions replays in the same way every time, although each waiting request has a thread.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tdsim.cancellation import CancelToken

_POLL_SECONDS = 0.05  # a signal handler can set a token, but cannot safely wake a thread


class Scheduler:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: deque[threading.Thread] = deque()  # the first has the turn

    @contextmanager
    def turn(self) -> Iterator[None]:
        thread = threading.current_thread()
        with self._changed:
            has_it = bool(self._line) and self._line[0] is thread
        if has_it:
            yield
            return
        try:
            self._join(thread)
            yield
        finally:
            self._leave(thread)

    def sleep(self, *tokens: CancelToken) -> None:
        """Give up the turn until this thread is woken or cancelled, and its turn has come again."""
        thread = threading.current_thread()
        self._leave(thread)
        try:
            with self._changed:
                while thread not in self._line and not any(token.is_set for token in tokens):
                    self._changed.wait(_POLL_SECONDS)
        finally:
            self._join(thread)

    def wake(self, thread: threading.Thread) -> None:
        with self._changed:
            if thread not in self._line:
                self._line.append(thread)
            self._changed.notify_all()

    def give_way(self) -> None:
        """Let every request that is ready go first."""
        with self._changed:
            self._line.rotate(-1)
            self._join(threading.current_thread())

    def start(self, work: Callable[[], None]) -> threading.Thread:
        """Run something in a new thread, as one turn. It is in the line when this returns."""

        def run() -> None:
            try:
                self._join(thread)
                work()
            finally:
                self._leave(thread)

        thread = threading.Thread(target=run, daemon=True)
        self.wake(thread)
        thread.start()
        return thread

    def settle(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Return when every request has ended or is waiting for a lock."""
        with self._changed:
            while self._line:
                meanwhile()
                self._changed.wait(_POLL_SECONDS)

    def _join(self, thread: threading.Thread) -> None:
        with self._changed:
            self.wake(thread)
            while self._line[0] is not thread:
                self._changed.wait()

    def _leave(self, thread: threading.Thread) -> None:
        with self._changed:
            if thread in self._line:
                self._line.remove(thread)
            self._changed.notify_all()
