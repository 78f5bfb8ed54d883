"""`.sessions` and `.locks`: who is logged on, who holds what, and who waits for whom."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tdsim.display import highlight
from tdsim.display.figures import Figure, Heading, sentences, table
from tdsim.display.text import Style, Words, quiet, strong, styled
from tdsim.engine.dictionary.monitor_data import SessionStatus
from tdsim.engine.lock_manager import LockManager, LockOwner, Waiter
from tdsim.explain.layout import counted
from tdsim.plan.locks import LockRequest, LockTarget, Severity

_LISTED = 3  # locks of one kind on one table; more are only counted
_LONGEST_REQUEST = 60  # characters
_COLOURS = dict(zip(Severity, (Style.GREEN, Style.BLUE, Style.ORANGE, Style.RED), strict=True))


def sessions(
    statuses: Sequence[SessionStatus], locks: LockManager, current: str, queued: Mapping[str, int]
) -> Iterator[Figure]:
    waiters = {waiter.owner.session: waiter for waiter in locks.queue}

    def state(session: SessionStatus) -> Words:
        if waiter := waiters.get(session.name):
            names = ", ".join(other.session for other in locks.blockers(waiter))
            more = f"; {queued[session.name]:,} queued" if queued.get(session.name) else ""
            return styled(f"blocked by {names}{more}", Style.BAD)
        if session.request:
            return "active"
        return "idle, in a transaction" if session.in_transaction else quiet("idle")

    rows = (
        (
            strong(f"{'*' if each.name == current else ' '} {each.name}"),
            str(each.number),
            each.user,
            each.database,
            "ANSI" if each.ansi_mode else "Teradata",
            state(each),
        )
        for each in statuses
    )
    yield table(("  session", "number", "user", "database", "mode", "state"), rows, "=>===<", 0)
    for each in statuses:
        if each.request:
            sql = highlight.first_words(each.request, _LONGEST_REQUEST)
            yield sentences(sql, label=quiet(f"  {each.name} sent: "))


def figures(locks: LockManager) -> Iterator[Figure]:
    yield Heading("Locks", "each is held until its transaction ends")
    waiting = (
        (strong(w.owner.session), styled("waits for", Style.BAD), *_lock(w.request))
        for w in locks.queue
    )
    yield table((), [*_held(locks), *waiting], "===<")
    if not locks.queue:
        return
    yield Heading("Who waits for whom")
    edges = {waiter: locks.blockers(waiter) for waiter in locks.queue}
    blocked, drawn = {waiter.owner for waiter in edges}, set[Waiter]()
    # A deadlock is broken as it forms, so the graph has no cycle and every path ends at a root.
    for root in dict.fromkeys(o for owners in edges.values() for o in owners if o not in blocked):
        yield sentences(strong(root.session), styled("  root blocker", Style.FAILURE), indent=1)
        yield from _behind(root, edges, locks, drawn, "")


def _behind(
    blocker: LockOwner,
    edges: Mapping[Waiter, Sequence[LockOwner]],
    locks: LockManager,
    drawn: set[Waiter],
    stem: str,
) -> Iterator[Figure]:
    waiters = [waiter for waiter, blockers in edges.items() if blocker in blockers]
    for waiter in waiters:
        fork, below = ("└─ ", "   ") if waiter is waiters[-1] else ("├─ ", "│  ")
        why = f"{blocker.session} is ahead in the queue"
        if held := locks.held_against(blocker, waiter.request):
            worst = max(held, key=lambda lock: lock.severity)
            level = worst.target.level
            where = f"the whole {level}" if level in ("table", "database") else f"a {level}"
            where = "it" if worst.target == waiter.request.target else where
            why = f"{blocker.session} holds {worst.severity.name} on {where}"
        yield sentences(
            strong(waiter.owner.session),
            f" wants {waiter.request}; {why}",
            label=quiet(f" {stem}{fork}"),
        )
        if waiter not in drawn:  # one with several blockers stands under each, but branches once
            drawn.add(waiter)
            yield from _behind(waiter.owner, edges, locks, drawn, stem + below)


def _severity(severity: Severity) -> Words:
    return styled(severity.name, _COLOURS[severity])


def _lock(request: LockRequest) -> tuple[Words, Words]:
    lead = "the table " if request.target.level == "table" else ""
    return _severity(request.severity), f"{lead}{request.target}"


def _held(locks: LockManager) -> Iterator[tuple[Words, ...]]:
    kinds: dict[tuple[LockOwner, Severity, str, LockTarget], list[LockRequest]] = defaultdict(list)
    for owner, lock in locks.held():
        whole = LockTarget(*lock.target[:3])
        kinds[owner, lock.severity, lock.target.level, whole].append(lock)
    for (owner, severity, level, whole), alike in kinds.items():
        holder = strong(owner.session), "holds"
        if len(alike) <= _LISTED:
            yield from ((*holder, *_lock(lock)) for lock in alike)
            continue
        place = whole.database if level == "definition" else whole._replace(subtable=None)
        place = whole if level == "row hash" else place
        yield *holder, _severity(severity), f"{counted(len(alike), f'{level} lock')} in {place}"
