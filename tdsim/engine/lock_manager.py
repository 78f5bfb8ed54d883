"""Who holds which locks, who waits for whom, and which transaction is a deadlock's victim.

    A: UPDATE account ... WHERE id = 1      gets WRITE on one row hash
    B: UPDATE account ... WHERE id = 2      gets WRITE on another
    A: UPDATE account ... WHERE id = 2      waits for B
    B: UPDATE account ... WHERE id = 1      waits for A: a cycle, so the younger of them is aborted

Teradata looks for such cycles every few minutes. Here each new wait is tested at once.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeAlias

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.plan.locks import LockRequest, LockTarget, Severity


@dataclass(frozen=True, eq=False)
class LockOwner:
    """A transaction, as the lock manager knows it."""

    session: str
    number: int  # a younger transaction has a higher one


@dataclass(eq=False)
class Waiter:
    owner: LockOwner
    request: LockRequest
    wake: Callable[[], None]
    behind: Sequence["Waiter"] = ()  # the earlier waiters that it may not pass
    granted: bool = False
    failure: errors.Error | None = None


# An owner's locks on one database or table, by row hash (None for wider locks) and then by target.
_Held: TypeAlias = dict[Hashable, dict[LockTarget, Severity]]
_Object: TypeAlias = tuple[str, str | None]


def _object(target: LockTarget) -> _Object:
    return target.database.lower(), target.name and target.name.lower()


def _overlap(first: LockTarget, second: LockTarget) -> bool:
    """So a lock on a row hash is in the way of one on its table, but not of one on another hash."""
    pairs = zip((*_object(first), *first[2:]), (*_object(second), *second[2:]), strict=True)
    return all(ours is None or theirs is None or ours == theirs for ours, theirs in pairs)


def _conflict(first: LockRequest, second: LockRequest) -> bool:
    return first.severity.conflicts_with(second.severity) and _overlap(first.target, second.target)


class LockManager:
    """Locks last until their transaction ends: strict two-phase locking."""

    def __init__(self) -> None:
        self._held: dict[LockOwner, dict[_Object, _Held]] = {}
        self.queue: list[Waiter] = []  # in order of arrival

    def held(self) -> Iterator[tuple[LockOwner, LockRequest]]:
        for owner, objects in self._held.items():
            for locks in (locks for rows in objects.values() for locks in rows.values()):
                yield from ((owner, LockRequest(*lock)) for lock in locks.items())

    def holds(self, owner: LockOwner, request: LockRequest) -> bool:
        """Whether it has this lock, or one that is as severe and takes in at least as much."""
        wanted = request.target
        return any(
            severity >= request.severity
            and (target.name is None or wanted.name is not None)
            and all(
                ours in (None, theirs) for ours, theirs in zip(target[2:], wanted[2:], strict=True)
            )
            for target, severity, _ in self._near(owner, wanted, wider_only=True)
        )

    def try_lock(self, owner: LockOwner, request: LockRequest) -> bool:
        is_free = not (
            self._holders_against(owner, request) or self._waiters_against(owner, request)
        )
        if is_free:
            self._grant(owner, request)
        return is_free or self.holds(owner, request)

    def enqueue(self, owner: LockOwner, request: LockRequest, wake: Callable[[], None]) -> Waiter:
        waiter = Waiter(owner, request, wake, self._waiters_against(owner, request))
        self.queue.append(waiter)
        return waiter

    def break_deadlocks(self, waiter: Waiter) -> None:
        """Any new cycle in the wait-for graph goes through the newest waiter."""
        while waiter in self.queue and (cycle := self._path(waiter, waiter.owner)):
            victim = max(cycle, key=lambda each: each.owner.number)
            waits = (
                f"{each.owner.session} waits for {other.owner.session} ({each.request})"
                for each, other in zip(cycle, [*cycle[1:], cycle[0]], strict=True)
            )
            hint = f"{', and '.join(waits)}. The transaction of {victim.owner.session} began last, "
            hint += "so it gave way. Run it again."
            victim.failure = errors.DEADLOCK(hint=hint)
            if victim is not waiter:
                victim.wake()
            self.withdraw(victim)

    def withdraw(self, waiter: Waiter) -> None:
        if waiter in self.queue:
            self.queue.remove(waiter)
            self._serve_queue()

    def release(self, owner: LockOwner) -> None:
        if self._held.pop(owner, None):
            self._serve_queue()

    def blockers(self, waiter: Waiter) -> list[LockOwner]:
        """Its edges in the wait-for graph: the holders, and those ahead in the queue."""
        ahead = (other.owner for other in waiter.behind if other in self.queue)
        return list(dict.fromkeys([*self._holders_against(waiter.owner, waiter.request), *ahead]))

    def in_the_way(self, owner: LockOwner, request: LockRequest) -> list[LockOwner]:
        return self.blockers(
            Waiter(owner, request, lambda: None, self._waiters_against(owner, request))
        )

    def held_against(self, holder: LockOwner, request: LockRequest) -> list[LockRequest]:
        """Those of a transaction's locks that keep a request from being granted."""
        return [lock for lock in self._near(holder, request.target) if _conflict(lock, request)]

    def _serve_queue(self) -> None:
        for waiter in list(self.queue):
            if not self.blockers(waiter):
                self.queue.remove(waiter)
                self._grant(waiter.owner, waiter.request)
                waiter.granted = True
                waiter.wake()

    def _grant(self, owner: LockOwner, request: LockRequest) -> None:
        target, severity, _ = request
        locks = (
            self._held.setdefault(owner, {})
            .setdefault(_object(target), {})
            .setdefault(target.row, {})
        )
        locks[target] = max(severity, locks.get(target, severity))

    def _near(
        self, owner: LockOwner, target: LockTarget, wider_only: bool = False
    ) -> Iterator[LockRequest]:
        """Those of an owner's locks that could overlap a target."""
        objects, (database, name) = self._held.get(owner, {}), _object(target)
        keys = (
            [(database, None), (database, name)]
            if name
            else [k for k in objects if k[0] == database]
        )
        for rows in filter(None, map(objects.get, keys)):
            every = target.row is None and not wider_only
            for row in rows if every else dict.fromkeys((target.row, None)):
                yield from (LockRequest(*lock) for lock in rows.get(row, {}).items())

    def _holders_against(self, owner: LockOwner, request: LockRequest) -> list[LockOwner]:
        return [
            other
            for other in self._held
            if other is not owner
            and any(_conflict(lock, request) for lock in self._near(other, request.target))
        ]

    def _waiters_against(self, owner: LockOwner, request: LockRequest) -> list[Waiter]:
        """First come, first served. But an upgrade passes those who are waiting for its owner."""
        return [w for w in self.queue if _conflict(w.request, request) and not self._path(w, owner)]

    def _path(
        self, waiter: Waiter, goal: LockOwner, seen: set[Waiter] | None = None
    ) -> list[Waiter]:
        """Waiters, if any, of which each waits for the next and the last for the goal."""
        seen = seen or set()
        seen.add(waiter)
        blockers = self.blockers(waiter)
        if goal in blockers:
            return [waiter]
        for other in self.queue:
            if (
                other.owner in blockers
                and other not in seen
                and (rest := self._path(other, goal, seen))
            ):
                return [waiter, *rest]
        return []
