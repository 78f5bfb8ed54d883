"""Runs a piece so that, if it must wait for a lock, it can be parked while the script goes on.

The piece gets a thread, and a copy of the context that collects its parts. The scheduler runs one
thread at a time, and the loop reads on only when each has ended or is waiting. So nothing depends
on timing, and a script gives the same transcript every time.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from itertools import count
from pathlib import Path

from tdsim import errors
from tdsim.shell import interrupts
from tdsim.shell.agenda import Agenda
from tdsim.shell.clients import Client, Sent
from tdsim.shell.context import Context, FrontEnd
from tdsim.shell.frontends import Unattended

_endings = count()


class _Background(Unattended):
    """Keeps a piece's parts for the loop to show."""

    def __init__(self, sent: Sent, front: FrontEnd) -> None:
        super().__init__(sent.unshown.append)
        self._sent, self._front = sent, front

    def working(self, doing: str, since: float | None = None) -> AbstractContextManager[None]:
        if self._sent.is_interrupted:  # between two requests, where there was none to cancel
            raise KeyboardInterrupt
        return nullcontext()

    def path(self, name: str) -> Path:
        return self._front.path(name)


def send(context: Context, attempt: Callable[[Context], errors.Error | None]) -> None:
    """Run the current piece in the current session, until it ends or is blocked."""
    client, own, export = context.client, copy(context), context.export
    crashes: list[BaseException] = []

    def run() -> None:
        try:
            sent.error = attempt(own)
        except BaseException as crash:  # for the loop's own thread to raise
            crashes.append(crash)
        sent.ended = next(_endings)

    def hand_back() -> None:
        if crashes:
            raise crashes[0]
        _hand_back(own, context, client)
        if own.last_answer or sent.error:
            context.last_answer = own.last_answer
        if context.export == export:  # it is closed if it could not be written
            context.export = own.export

    sent = client.sent = Sent(context.agenda.current, hand_back)
    own.front, own.agenda = _Background(sent, context.front), Agenda([sent.entry])
    own.agenda.advance()
    own.job, own.failures, own.last_answer = copy(context.job), [], None
    own.lesson = replace(context.lesson, quotable=None, skips_to=0)  # the loop sees to both
    settle(context, run)


def settle(context: Context, new_work: Callable[[], None] | None = None) -> None:
    """Wait until every piece has ended or is blocked. Ctrl-C cancels those that are running."""

    def heed_ctrl_c() -> None:
        for client in context.clients if pressed.is_set() else ():
            if client.sent and not client.waiter:
                client.sent.is_interrupted = True
                client.session.cancel()

    scheduler = context.session.system.scheduler
    with interrupts.held() as pressed, context.front.working("Running"):
        if new_work:  # only now, or an early Ctrl-C would leave it running
            scheduler.start(new_work)
        scheduler.settle(heed_ctrl_c)
    context.stopping |= pressed.is_set()


def _hand_back(own: Context, context: Context, client: Client) -> None:
    client.job = own.job
    if client is context.client:
        context.job.take_session_state(own.job)
    context.job.take_failures(own.job)
    context.failures += own.failures
    context.last_request = own.last_request
    context.stopping |= own.stopping
    context.was_cancelled |= own.was_cancelled
