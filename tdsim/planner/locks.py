"""Makes one plan of a request's statements: its table locks first, and one END TRANSACTION last.

    UPDATE stock SET units = 0 WHERE shelf = 3      lock stock for write, in a step of its own
    UPDATE stock SET units = 0 WHERE id = 7         no lock step: the UPDATE locks one row hash

A step on all AMPs needs its tables locked beforehand. A step on a few AMPs locks each row hash as
it reaches it (executor/locking.py), which no plan shows.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tdsim.catalog.changes import CatalogChange, means_the_same
from tdsim.catalog.dictionary import USER, Catalog, Database
from tdsim.catalog.objects import Trigger
from tdsim.catalog.tables import Table, Utility
from tdsim.plan.locks import LockingModifier, LockRequest, LockTarget, Severity
from tdsim.plan.requests import Plan, RequestPlan
from tdsim.plan.sources import TableSource
from tdsim.plan.spools import AmpScope
from tdsim.plan.steps import (
    BuildIndex,
    CreateSubtable,
    Delete,
    DropSubtable,
    EndTransaction,
    Insert,
    Lock,
    Merge,
    RewriteRows,
    SetFallback,
    Step,
    Update,
    UpdateDictionary,
    WritingStep,
)


class _TableLock(NamedTuple):
    table: Table
    severity: Severity
    partition: int | None = None  # if only this one is touched
    nowait: bool = False

    def __or__(self, other: "_TableLock") -> "_TableLock":
        partition = self.partition if self.partition == other.partition else None
        return _TableLock(
            self.table, max(self.severity, other.severity), partition, self.nowait or other.nowait
        )


def add_locks(
    catalog: Catalog,
    statements: Sequence[tuple[Plan, Sequence[LockingModifier]]],
    ends: bool,
    by_utility: bool = False,
) -> RequestPlan:
    """Each statement comes with its modifiers, of which a later one overrides an earlier."""
    needs: dict[int, _TableLock] = {}
    databases: list[LockRequest] = []
    plans = []
    for plan, modifiers in statements:
        locks = _StatementLocks(catalog, plan.static or plan)
        if plan.static:
            locks.allow_any_plan()
        for modifier in modifiers:
            locks.modify(modifier)
        if not by_utility:
            locks.require_no_load(plan.static or plan)
        for number, need in locks.tables.items():
            needs[number] = needs.get(number, need) | need
        databases += locks.databases
        plans.append(replace(plan, row_locks=locks.rows) if locks.rows else plan)
    steps = [step for plan in plans for step in plan.steps]
    opening = _lock_steps(databases, [needs[number] for number in sorted(needs)], _read_as(steps))
    alone = len(steps) == 1 and not opening and steps[0].amp_scope <= AmpScope.TWO
    return RequestPlan(
        opening, tuple(plans), EndTransaction() if ends and plans and not alone else None
    )


def _read_as(steps: Sequence[Step]) -> tuple[TableSource, ...]:
    """The first reading of each table. A table that gains rows is locked under its own name."""
    first: dict[int, TableSource] = {}
    for source in (source for step in steps for source in step.tables_read()):
        first.setdefault(source.table.id, source)
    filled = {step.table.id for step in steps if isinstance(step, Insert)}
    return tuple(source for number, source in first.items() if number not in filled)


def _lock_steps(
    databases: Sequence[LockRequest], needs: Sequence[_TableLock], read_as: tuple[TableSource, ...]
) -> tuple[Lock, ...]:
    """All requests queue for tables in the order of their ids, and so cannot cross."""
    locks = [(lock, False) for lock in dict.fromkeys(databases)]
    for table, severity, partition, nowait in needs:
        if not table.is_temporary:  # its rows are the session's own
            lock = LockRequest(LockTarget.of(table, partition), severity, nowait)
            locks.append((lock, bool(table.partition_count)))
    if not locks:
        return ()
    # ACCESS waits for EXCLUSIVE alone, and so needs no place in a table's queue.
    queued = (pair for pair in locks if pair[0].target.name and pair[0].severity > Severity.ACCESS)
    in_order = tuple(sorted((lock for lock, _ in locks), key=lambda lock: -lock.severity))
    proxies = (Lock((lock,), True, partitioned, read_as) for lock, partitioned in queued)
    return *proxies, Lock(in_order, False, read_as=read_as)


def _read_severity(table: Table) -> Severity:
    """Teradata defines the dictionary's views with LOCKING ... FOR ACCESS."""
    return Severity.ACCESS if table.read_only and table.database == USER else Severity.READ


class _StatementLocks:
    def __init__(self, catalog: Catalog, plan: Plan) -> None:
        self.tables: dict[int, _TableLock] = {}
        self.rows: dict[int, LockRequest] = {}
        self.databases: list[LockRequest] = []
        self._catalog = catalog
        self._modifiers: list[LockingModifier] = []
        self._used: dict[int, Table] = {}
        # A lock cannot be lowered on a table that is written, or that is read to keep an index or
        # a constraint true: a dirty read there would outlast the statement.
        self._least: dict[int, Severity] = {}
        is_writing = False
        for step in plan.steps:
            for source in step.tables_read():
                self._read(step, source, is_writing)
            if isinstance(step, WritingStep):
                self._write(step, plan)
            elif isinstance(
                step, CreateSubtable | BuildIndex | DropSubtable | RewriteRows | SetFallback
            ):
                self._require(step.table, Severity.EXCLUSIVE)
            elif isinstance(step, UpdateDictionary):
                self._define(catalog, step.catalog)
            is_writing |= isinstance(step, WritingStep)
        for number, need in self.tables.items():
            self.tables[number] = need._replace(
                severity=max(need.severity, self._least.get(number, need.severity))
            )

    def allow_any_plan(self) -> None:
        """A dynamic plan's last fragment may read any part of its tables, or their indexes."""
        catalog = self._catalog
        used = list(self._used.values())
        used += [catalog.tables[o.table_id] for t in used if t.query for o in t.query.occurrences]
        for table in (*used, *(i for t in used for i in catalog.join_indexes_on(t))):
            self._at_least(table, Severity.ACCESS)
            self._lock_table(_TableLock(table, max(self._least[table.id], _read_severity(table))))

    def require_no_load(self, plan: Plan) -> None:
        """A table that is being loaded can be dropped and, under MultiLoad, read for ACCESS."""
        for number in self._used:
            if not ((table := self._catalog.tables.get(number)) and table.loading):
                continue
            after = (step.catalog for step in plan.steps if isinstance(step, UpdateDictionary))
            kept = next(after, self._catalog).tables.get(number)
            lock = self.tables.get(number) or self.rows.get(number)
            is_dirty_read = lock is not None and lock.severity is Severity.ACCESS
            may_read = is_dirty_read and table.loading.utility is Utility.MULTILOAD
            if kept and kept.loading and not may_read:
                raise table.loading.refusal(table)

    def _lock_table(self, need: _TableLock) -> None:
        self.tables[need.table.id] = self.tables.get(need.table.id, need) | need

    def _at_least(self, table: Table, severity: Severity) -> None:
        self._used[table.id] = table
        self._least[table.id] = max(self._least.get(table.id, severity), severity)

    def _require(self, table: Table, severity: Severity) -> None:
        self._at_least(table, severity)
        self._lock_table(_TableLock(table, severity))

    def _read(self, step: Step, source: TableSource, is_upkeep: bool) -> None:
        table = source.table
        severity = _read_severity(table)
        self._at_least(table, severity if is_upkeep else Severity.ACCESS)
        if step.amp_scope is AmpScope.ALL:
            self._lock_table(_TableLock(table, severity, source.only_partition))

    def _write(self, step: WritingStep, plan: Plan) -> None:
        table, partition = step.table, None
        self._at_least(table, Severity.WRITE)
        if isinstance(step, Update | Delete | Merge):
            # Two readers of a row that both go on to change it would deadlock.
            self.rows[table.id] = LockRequest(LockTarget.of(table), Severity.WRITE)
        if isinstance(step, Update | Delete):  # it changes only rows that the plan has read
            sources = (source for each in plan.steps for source in each.tables_read())
            read = {source.only_partition for source in sources if source.table is table}
            partition = read.pop() if len(read) == 1 else None
        if step.amp_scope is AmpScope.ALL:
            self._lock_table(_TableLock(table, Severity.WRITE, partition))

    def _define(self, old: Catalog, new: Catalog) -> None:
        """No request may run on a definition that is changing. Statistics only change its plan."""
        for _, before, after in CatalogChange.between(old, new).pairs(old):
            if isinstance(before, Database) and after is None:
                self.databases.append(LockRequest(LockTarget(before.name), Severity.EXCLUSIVE))
            if (
                isinstance(before, Table)
                and isinstance(after, Table)
                and means_the_same(before, after)
            ):
                continue
            for found, catalog in (before, old), (after, new):
                if isinstance(found, Trigger):
                    self._require(catalog.tables[found.table_id], Severity.EXCLUSIVE)
                if not isinstance(found, Table):
                    continue
                self._require(found, Severity.EXCLUSIVE)
                for source in found.query.occurrences if found.query else ():
                    severity = Severity.READ if after else Severity.EXCLUSIVE
                    self._require(catalog.tables[source.table_id], severity)
                for key in found.foreign_keys if after else ():
                    self._require(catalog.tables[key.parent_id], Severity.READ)

    def modify(self, modifier: LockingModifier) -> None:
        subject, nowait = modifier.subject, modifier.nowait
        tables = list(self._used.values())
        if isinstance(subject, str):
            self.databases.append(LockRequest(LockTarget(subject), modifier.severity, nowait))
            tables = [table for table in tables if table.database == subject]
        elif subject:  # and the indexes that are read in its place
            tables = [subject, *(t for t in tables if t.query and t.query.reads(subject.id))]
        self._modifiers.append(modifier)
        for table in tables:
            severity = modifier.severity
            if table.query and subject not in (table, None):
                # It holds rows of all its tables, so it is read dirty only if each may be.
                bases = (self._catalog.tables[each.table_id] for each in table.query.occurrences)
                severity = max(map(self._asked_for, bases))
            if severity < self._least.get(table.id, Severity.ACCESS):
                continue
            self.rows[table.id] = LockRequest(LockTarget.of(table), severity, nowait)
            if table is subject and not modifier.rows_only:
                self.tables[table.id] = _TableLock(table, severity, None, nowait)
            elif need := self.tables.get(table.id):
                self.tables[table.id] = need._replace(severity=severity, nowait=nowait)

    def _asked_for(self, table: Table) -> Severity:
        asked = (each.severity for each in reversed(self._modifiers) if each.covers(table))
        return next(asked, Severity.READ)
