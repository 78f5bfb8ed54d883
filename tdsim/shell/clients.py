"""The shell's end of each session: what it has sent, and what it has still to send."""

from collections.abc import Callable, Sequence
from dataclasses import field

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.display.parts import Blocked, Part
from tdsim.engine.lock_manager import Waiter
from tdsim.engine.session import Session
from tdsim.shell.agenda import Agenda, Entry
from tdsim.shell.bteq.job import Job


@dataclass(eq=False)
class Sent:
    """A piece that runs in a thread of its own, so that it can be left waiting for a lock."""

    entry: Entry
    hand_back: Callable[[], None]  # once it has ended, brings what it changed to the loop's context
    unshown: list[Part] = field(default_factory=list)
    ended: int | None = None  # a later piece to end has a higher number
    error: errors.Error | None = None
    reported_wait: Waiter | None = None
    is_interrupted: bool = False


@dataclass(eq=False)
class Client:
    """Like a real client, it has at most one request outstanding."""

    session: Session
    job: Job = field(default_factory=Job)  # as it was when the session was last current
    sent: Sent | None = None
    queue: Agenda = field(default_factory=Agenda)  # what was given to it in the meantime

    @property
    def name(self) -> str:
        return self.session.name

    @property
    def waiter(self) -> Waiter | None:
        return self.session.transaction.waiter if self.session.transaction else None

    def blocked(self) -> Blocked:
        waiter, locks = self.waiter, self.session.system.locks
        assert waiter is not None
        blockers = (
            (other.session, next(iter(locks.held_against(other, waiter.request)), None))
            for other in locks.blockers(waiter)
        )
        return Blocked(self.name, waiter.request, tuple(blockers))


def end_waits(clients: Sequence[Client], what_ended: str) -> None:
    """Fail every blocked request at once, so that none gets to run when another's locks go."""
    scheduler = clients[0].session.system.scheduler
    while any(client.sent and client.sent.ended is None for client in clients):
        with scheduler.turn():
            for client in clients:
                if waiter := client.waiter:
                    hint = f"It was {client.blocked().reason}."
                    client.session.cancel(errors.ENDED_BLOCKED(what_ended, client.name, hint=hint))
                    waiter.wake()
        scheduler.settle()
