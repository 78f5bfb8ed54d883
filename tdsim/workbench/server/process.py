"""The server's end of a worker: starts it, gives it jobs, and stops one that takes too much."""

import asyncio
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from tdsim.workbench.limits import MEGABYTE, Ration
from tdsim.workbench.messages import Begin, Done, Event, Job, Setup, Signal
from tdsim.workbench.worker.main import work

_TICK = 0.05  # seconds between looks at a busy worker
_GRACE = 5  # seconds that it has to heed a cancel, or to close its files
_HEADROOM = 200 * MEGABYTE  # beyond what it began with, so that a large table can still be dropped
_MACHINE_RESERVE = 500 * MEGABYTE

if sys.platform == "win32":
    _BELOW_NORMAL = psutil.BELOW_NORMAL_PRIORITY_CLASS
else:
    _BELOW_NORMAL = 5


class Ended(Exception):
    """The worker is no more. The message says why."""


class Process:
    def __init__(self, setup: Setup, ration: Ration, hear: Callable[[Event], None]) -> None:
        self._ration, self._hear = ration, hear
        self._loop = asyncio.get_running_loop()
        # Not a fork: Arrow's threads do not survive one, and Windows has none.
        spawning = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawning.Pipe()
        self._process = spawning.Process(target=work, args=(theirs, setup), daemon=True)
        self._process.start()
        theirs.close()
        self._meter = psutil.Process(self._process.pid)
        with suppress(psutil.Error):
            if setup.is_student:
                self._meter.nice(_BELOW_NORMAL)  # the server itself must always get its turn
        self._sender = ThreadPoolExecutor(1)  # a full pipe must not hold up the server
        self._done: asyncio.Future[Done | None] = self._loop.create_future()
        self._first_memory = 0
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    async def begin(self, job: Begin) -> Done:
        done = await self._answer(job, lambda: None)
        with suppress(psutil.Error):
            self._first_memory = self._meter.memory_info().rss
        return done

    async def ask(self, job: Job, is_cancelled: Callable[[], bool]) -> Done:
        most_seconds = self._ration.processor_seconds
        began, cancelled_at, was_too_long = self._seconds(), 0.0, False

        def watch() -> None:
            nonlocal cancelled_at, was_too_long
            self._require_memory()
            was_too_long |= bool(most_seconds and self._seconds() - began > most_seconds)
            if not cancelled_at and (was_too_long or is_cancelled()):
                cancelled_at = time.monotonic()
                self._send("cancel")
            if most_seconds and cancelled_at and time.monotonic() > cancelled_at + _GRACE:
                raise Ended("It did not stop when it was cancelled.")

        done = await self._answer(job, watch)
        if was_too_long:
            said = f"Stopped: a run may take {most_seconds:g} seconds of processor time."
            return Done(problem=said)
        return done

    async def stop(self) -> None:
        if self.is_alive:
            self._send("stop")
            await asyncio.to_thread(self._process.join, _GRACE)
        self._process.kill()
        await asyncio.to_thread(self._process.join)
        self._sender.shutdown(wait=False)

    async def _answer(self, job: Job, watch: Callable[[], None]) -> Done:
        self._done = self._loop.create_future()
        self._send(job)
        try:
            while not (await asyncio.wait([self._done], timeout=_TICK))[0] and self.is_alive:
                watch()
            if not (self._done.done() and (done := self._done.result())):
                raise Ended("Its process ended.")
        except Ended:
            self._process.kill()
            await self.stop()
            raise
        return done

    def _seconds(self) -> float:
        with suppress(psutil.Error):
            times = self._meter.cpu_times()
            return times.user + times.system
        return 0

    def _require_memory(self) -> None:
        if not (most := self._ration.memory_bytes):
            return
        with suppress(psutil.Error):
            used = self._meter.memory_info().rss
            if used < self._first_memory + min(_HEADROOM, most // 4):
                return
            if used > most:
                raise Ended(f"It took more than the {most // MEGABYTE:,} MB that each person has.")
            # A whole class may try the same product join at once.
            if psutil.virtual_memory().available < _MACHINE_RESERVE:
                raise Ended("It needed more memory than the teacher's machine has free.")

    def _send(self, message: Job | Signal) -> None:
        self._sender.submit(self._pipe.send, message)  # if that fails, `_listen` sees the end

    def _listen(self) -> None:
        with suppress(RuntimeError):  # the server has stopped
            with suppress(EOFError, OSError):
                while True:
                    self._loop.call_soon_threadsafe(self._receive, self._pipe.recv())
            self._loop.call_soon_threadsafe(self._receive, None)

    def _receive(self, message: Event | Done | None) -> None:
        if not isinstance(message, Done | None):
            self._hear(message)
        elif not self._done.done():
            self._done.set_result(message)
