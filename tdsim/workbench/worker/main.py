"""A worker's three threads: one listens, one speaks, and the main one does the jobs.

Cancel is Ctrl-C, sent to the main thread. The loop and the engine already know what that means,
and the other two threads keep it from ever cutting a message in half.
"""

import _thread
import gc
import os
import signal
import threading
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import TYPE_CHECKING

from tdsim import errors
from tdsim.startup import keep_pandas_out
from tdsim.workbench.messages import Done, Event, Job, Setup

if TYPE_CHECKING:
    from tdsim.workbench.worker.desk import Desk


def work(pipe: Connection, setup: Setup) -> None:
    _ignore_ctrl_c()
    keep_pandas_out()
    jobs, events = SimpleQueue[Job | None](), SimpleQueue[Event | Done]()
    threading.Thread(target=_listen, args=(pipe, jobs), daemon=True).start()
    threading.Thread(target=_speak, args=(pipe, events), daemon=True).start()

    gc.disable()  # all that is loaded now lives until the end
    import pyarrow as pa

    from tdsim.syntax.parser import parse
    from tdsim.workbench.worker.desk import Desk

    parse("SELECT 1")  # loads the parser's tables
    gc.freeze()
    gc.enable()
    desk = Desk(setup, events.put)
    while job := jobs.get():
        done = _attempt(desk, job)
        desk.report()
        events.put(done)
        pa.default_memory_pool().release_unused()  # a class's idle workers would hoard it
    desk.close()


def _attempt(desk: "Desk", job: Job) -> Done:
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return Done(desk.do(job))
        finally:
            _ignore_ctrl_c()
    except KeyboardInterrupt:
        _ignore_ctrl_c()
        return Done(problem="Cancelled.")
    except errors.Error as error:
        return Done(problem=errors.with_hint(error))
    except Exception as bug:
        return Done(problem=errors.BUG(repr(bug)).message)


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, lambda *_: None)


def _listen(pipe: Connection, jobs: SimpleQueue[Job | None]) -> None:
    while True:
        try:
            message = pipe.recv()
        except (EOFError, OSError):
            os._exit(1)  # the server was killed, and its successor will want the database file
        if message in ("cancel", "stop"):
            _thread.interrupt_main()
        if message != "cancel":
            jobs.put(None if message == "stop" else message)


def _speak(pipe: Connection, events: SimpleQueue[Event | Done]) -> None:
    try:
        while True:
            pipe.send(events.get())
    except OSError:
        os._exit(1)
