"""Frames a plan with its lock steps and END TRANSACTION."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tdsim.catalog.tables import Table
from tdsim.plan.logical import LockRequest, Severity
from tdsim.plan.steps import (
    AmpScope,
    BuildIndex,
    CreateSubtable,
    Delete,
    DropSubtable,
    EndTransaction,
    Lock,
    Plan,
    RewriteRows,
    SetFallback,
    Step,
    TableLock,
    TableSource,
    Update,
    UpdateDictionary,
    WritingStep,
)


def _table_locks(step: Step) -> Iterator[TableLock]:
    """A step on a few AMPs locks row hashes as it goes, which no plan shows."""
    if isinstance(step, CreateSubtable | BuildIndex | DropSubtable | RewriteRows | SetFallback):
        yield TableLock(step.table, Severity.EXCLUSIVE)
    elif step.amp_scope is AmpScope.ALL:
        read = [source for source in step.sources() if isinstance(source, TableSource)]
        if isinstance(step, WritingStep):
            in_place = isinstance(step, Update | Delete) and read and read[0].table is step.table
            yield TableLock(step.table, Severity.WRITE, _partition(read[0]) if in_place else None)
        yield from (TableLock(source.table, Severity.READ, _partition(source)) for source in read)


def _partition(source: TableSource) -> int | None:
    numbers = source.partitions.numbers if source.partitions else ()
    return numbers[0] if len(numbers) == 1 else None


def _covered(request: LockRequest, locked: list[Table]) -> list[Table]:
    """A lock that is asked for on a table also goes for the indexes that are read in its place."""
    if request.table is None:
        return locked
    indexes = (table for table in locked if table.query and table.query.reads(request.table.id))
    return [request.table, *indexes]


def add_locks(plan: Plan, in_transaction: bool, requested: Sequence[LockRequest] = ()) -> Plan:
    held: dict[int, TableLock] = {}
    for step in plan.steps:
        for lock in _table_locks(step):
            other = held.get(lock.table.id, lock)
            partition = lock.partition if lock.partition == other.partition else None
            held[lock.table.id] = TableLock(
                lock.table, max(lock.severity, other.severity), partition
            )
    for step in plan.steps:
        if isinstance(step, WritingStep) and (lock_held := held.get(step.table.id)):
            severity = max(lock_held.severity, Severity.WRITE)
            held[step.table.id] = lock_held._replace(severity=severity)
    for request in (*plan.locks, *requested):
        for table in _covered(request, [lock.table for lock in held.values()]):
            needed = held[table.id].severity if table.id in held else Severity.READ
            # LOCKING may raise any lock, but lower only a READ lock.
            if needed <= Severity.READ or request.severity > needed:
                held[table.id] = TableLock(table, request.severity)
    locks = tuple(sorted(held.values(), key=lambda lock: -lock.severity))
    # An ACCESS lock cannot deadlock, so it needs no turn on a reserved row hash.
    opening = [Lock((lock,), True) for lock in locks if lock.severity is not Severity.ACCESS]
    if locks:
        opening.append(Lock(locks, reserved_row_hash=False))
    first, *others = plan.steps
    alone = (
        not (others or locks)
        and first.amp_scope <= AmpScope.TWO
        and not isinstance(first, UpdateDictionary)
    )
    closing = () if alone or in_transaction else (EndTransaction(),)
    return replace(plan, steps=(*opening, *plan.steps, *closing))
