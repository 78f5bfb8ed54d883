"""Plans the statements that change rows, then the upkeep of join indexes and foreign keys."""

from dataclasses import replace
from typing import assert_never

from tdsim.catalog.tables import ROWID_POSITION, Table
from tdsim.datatypes.types import ROWID
from tdsim.expressions.build import is_nullable
from tdsim.expressions.nodes import Column, Expr, columns_of, is_random, substitute, unchanged
from tdsim.plan import logical
from tdsim.plan.logical import JoinKind
from tdsim.plan.requests import Plan
from tdsim.plan.sources import Joining, JoinMethod, OneRow, SpoolSource, TableSource
from tdsim.plan.spools import Capture
from tdsim.plan.steps import Delete, FastPath, Insert, Merge, Step, Update
from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import Candidate, placed_on, readable, retargeted, spooled
from tdsim.planner.dml import fast_paths
from tdsim.planner.dml.constraints import References, abort_steps
from tdsim.planner.dml.error_logging import ErrorLog
from tdsim.planner.dml.normalization import NormalizedWrite
from tdsim.planner.dml.write_costs import costed
from tdsim.planner.dml.writes import Delivery, deliver, deliver_as_asked
from tdsim.planner.join_indexes.maintenance import Maintenance
from tdsim.planner.joins.task import split_keys
from tdsim.planner.partitions.partition_joins import matching_levels
from tdsim.planner.queries import Planner
from tdsim.planner.rewrite.inner_to_inclusion import inner_joins_to_inclusions


def plan_change(planner: Planner, change: logical.Change) -> Plan:
    match change:
        case (
            logical.InsertRow(table)
            | logical.InsertRows(table)
            | logical.Update(logical.TableInput(table))
        ) if table.normalized_on is not None:
            return _normalize(planner, table, change)
        case logical.InsertRow(_, values):
            return _insert(planner, change, Delivery(planner.constant_row, OneRow(), ()), values)
        case logical.InsertRows():
            delivery = _new_rows(planner, change)
            return _insert(planner, change, delivery, delivery.values)
        case logical.Delete():
            return _delete(planner, change)
        case logical.Update(target, _, assignments):
            placing = target.table.placing_columns
            moves = any(at in placing and new is not target.columns[at] for at, new in assignments)
            return _move(planner, change) if moves else _update(planner, change)
        case logical.Merge():
            return _merge(planner, change)
        case logical.Abort():
            return Plan(abort_steps(planner, change))
        case _:
            assert_never(change)


class FollowUp:
    """What must follow a change to a table. `changed` holds the positions that it assigns."""

    def __init__(
        self,
        planner: Planner,
        table: Table,
        changed: frozenset[int] | None = None,
        in_place: logical.Update | logical.Delete | None = None,
        logging: logical.ErrorLogging | None = None,
    ) -> None:
        self.planner = planner
        self.upkeep = Maintenance(planner, table, changed, in_place)
        self.references = References(
            planner.catalog, table, changed, isinstance(in_place, logical.Delete)
        )
        self.log = ErrorLog(planner, table, logging) if logging else None
        self.rejects = self.log.rejects if self.log else None
        if logging and logging.table:
            self.references.logged = [key for key in self.references.own if key.enforced]

    def removed(self, rows: Candidate) -> Capture | None:
        return self.upkeep.capture_removed(rows, self.references.removed_positions)

    def added(self, rows: Candidate) -> Capture | None:
        return self.upkeep.capture_added(rows, self.references.added_positions)

    def plan(self, steps: tuple[Step, ...], counted: Step) -> Plan:
        steps += self.upkeep.steps()
        steps += tuple(self.references.steps(self.planner, self.upkeep.removed, self.upkeep.added))
        if self.log and (added := self.upkeep.added):
            for key in self.references.logged:
                steps += self.log.orphan_steps(added, key)
        plan = Plan(steps, counted=counted, rejections=tuple(self.planner.rejections))
        return self.log.finished(plan) if self.log else plan


def _new_rows(planner: Planner, change: logical.InsertRows) -> Delivery:
    """A value that is generated or drawn at random must be known before its row can be placed."""
    if change.placement:
        return deliver_as_asked(planner, change.rows, change.placement)
    table, items = change.table, change.rows.outputs
    key = [(table.columns[at], items[at][1]) for at in table.primary_index]
    block = replace(change.rows, outputs=items + unchanged(filter(None, [change.arrival])))
    columns = block.columns
    in_turn = change.arrival and any(column.identity for column in table.columns)
    if not (in_turn or any(is_random(v) or (c.identity and is_nullable(v)) for c, v in key)):
        found = deliver(planner, block, table.primary_index)
        return replace(found, columns=columns[: len(table.columns)])
    rows = planner.spool(block)
    rows = replace(
        retargeted(rows, numbering=table), distribution=replace(rows.distribution, keys=())
    )
    placed = placed_on(rows, columns, tuple(columns[at] for at in table.primary_index))
    return Delivery(*placed, columns[: len(table.columns)])


def _insert(
    planner: Planner,
    change: logical.InsertRow | logical.InsertRows,
    delivery: Delivery,
    values: tuple[Expr, ...],
) -> Plan:
    table, follow_up = change.table, FollowUp(planner, change.table, logging=change.logging)
    step = Insert(
        delivery.source,
        table,
        values,
        isinstance(change, logical.InsertRows) and change.skip_duplicates,
        follow_up.added(delivery.rows),
        within=change.within,
        rejects=follow_up.rejects,
    )
    step = costed(step, delivery.rows)
    return follow_up.plan((*delivery.steps, step), step)


def _find_rows(
    planner: Planner, change: logical.Update | logical.Delete, values: list[Expr]
) -> Delivery:
    """The id of each row to change, and some values for it, on that row's AMP."""
    rowid = Column("ROWID", ROWID, False), change.target.rowid
    items = (rowid, *((Column(f"Field_{at}", v.type), v) for at, v in enumerate(values, 2)))
    return deliver(planner, replace(change.rows, outputs=items), [0])


def _delete(planner: Planner, change: logical.Delete) -> Plan:
    change = replace(change, rows=inner_joins_to_inclusions(change.rows, change.target.provides))
    target, is_whole_table = change.target, not change.rows.conditions
    if (scan := fast_paths.whole_scan(planner, change)) is None:
        return _delete_found(planner, change, _find_rows(planner, change, []), FastPath())
    found = Delivery(*readable(scan, ()), (target.rowid,))
    obstacle = fast_paths.obstacle_to_delete(planner, target.table, is_whole_table)
    plan = _delete_found(planner, change, found, FastPath(obstacle=obstacle))
    if obstacle:
        return plan
    if is_whole_table:
        return replace(plan, at_commit=fast_paths.full_table_deletion(planner, target.table))
    return replace(plan, at_commit=_delete_found(planner, change, found, fast_paths.TAKEN))


def _delete_found(
    planner: Planner, change: logical.Delete, found: Delivery, fast_path: FastPath
) -> Plan:
    table = change.target.table
    follow_up = FollowUp(planner, table, None, change)
    removed = follow_up.removed(found.rows)
    step = Delete(found.source, table, found.values[0], removed, fast_path=fast_path)
    step = costed(step, found.rows)
    return follow_up.plan((*found.steps, step), step)


def _update(planner: Planner, change: logical.Update) -> Plan:
    table, positions = change.target.table, [at for at, _ in change.assignments]
    found = _find_rows(planner, change, [value for _, value in change.assignments])
    rowid, *values = found.values
    follow_up = FollowUp(planner, table, frozenset(positions), change)
    step = Update(
        found.source,
        table,
        rowid,
        tuple(zip(positions, values, strict=True)),
        follow_up.removed(found.rows),
        follow_up.added(found.rows),
        within=change.within,
    )
    step = costed(step, found.rows)
    return follow_up.plan((*found.steps, step), step)


def _move(planner: Planner, change: logical.Update) -> Plan:
    """A row with a new primary index value or partition is deleted, and inserted in its place."""
    table, assigned = change.target.table, dict(change.assignments)
    row = [assigned.get(at, column) for at, column in enumerate(change.target.columns)]
    found = _find_rows(planner, change, row)
    rowid, *values = found.columns
    rows = found.rows
    if not isinstance(rows.pending, SpoolSource) or rows.computed or rows.pending.conditions:
        rows = spooled(rows, found.columns)
    old = Delivery(*placed_on(rows, found.columns, (rowid,)), found.columns)
    key = tuple(values[at] for at in table.primary_index)
    new = Delivery(*placed_on(replace(rows, steps=()), values, key), tuple(values))

    follow_up = FollowUp(planner, table, frozenset((*assigned, ROWID_POSITION)))
    removed, added = follow_up.removed(old.rows), follow_up.added(new.rows)
    delete = costed(Delete(old.source, table, rowid, removed, True), old.rows)
    insert = Insert(new.source, table, new.columns, False, added, True, within=change.within)
    insert = costed(insert, new.rows)
    return follow_up.plan((*old.steps, delete, *new.steps, insert), delete)


def _normalize(
    planner: Planner, table: Table, change: logical.InsertRow | logical.InsertRows | logical.Update
) -> Plan:
    write = NormalizedWrite(planner, table, change)
    old = deliver(planner, write.removed, [0])
    new = deliver(planner, write.added, table.primary_index)
    follow_up = FollowUp(planner, table, frozenset((*range(len(table.columns)), ROWID_POSITION)))
    removed, added = follow_up.removed(old.rows), follow_up.added(new.rows)
    delete = costed(Delete(old.source, table, old.values[0], removed, True), old.rows)
    skips = isinstance(change, logical.InsertRows) and change.skip_duplicates
    insert = costed(Insert(new.source, table, new.values, skips, added, True), new.rows)
    counted = write.given if isinstance(change, logical.Update) else insert
    return follow_up.plan((*write.steps, *old.steps, delete, *new.steps, insert), counted)


def _merge(planner: Planner, change: logical.Merge) -> Plan:
    target, table = change.target, change.target.table
    computed = (*change.on, *(value for _, value in change.assignments), *(change.values or ()))
    arrival = change.logging.arrival if change.logging else None
    used = columns_of((*computed, arrival) if arrival else computed)
    found, key = Delivery(planner.constant_row, OneRow(), ()), change.key
    if change.source is not None:
        named = tuple(
            (Column(table.columns[at].name, v.type), v)
            for at, v in zip(table.primary_index, key, strict=True)
        )
        outputs = (*named, *unchanged(used & change.source.provides))
        found = deliver(planner, replace(change.source, outputs=outputs), range(len(key)))
        key = found.values[: len(key)]

    def read(expr: Expr) -> Expr:
        return substitute(expr, found.rows.computed)

    terms = [read(term) for term in change.on]
    keys, on = split_keys(terms, columns_of(terms) - target.provides, target.provides)
    access = TableAccess(
        found.rows.estimator, target, (), (used & target.provides) | {target.rowid}
    )
    levels = matching_levels(table, tuple(target.positions.items()), keys)
    known = tuple(filter(None, levels)) if all(levels) else ()
    matches = access.matching(found.rows, key, levels=known).pending
    assert isinstance(matches, TableSource)
    only_updates = change.values is None and not change.deletes
    changed = frozenset(at for at, _ in change.assignments) if only_updates else None
    follow_up = FollowUp(planner, table, changed, logging=change.logging)
    rows = replace(found.rows, at_most_one=False)
    # With no WHEN MATCHED, only the source rows that have no match are of use.
    kind = JoinKind.LEFT if change.assignments or change.deletes else JoinKind.ANTI
    step = Merge(
        found.source,
        table,
        Joining(found.source, matches, kind, JoinMethod.MERGE, keys, on),
        target.rowid,
        tuple((at, read(value)) for at, value in change.assignments),
        change.deletes,
        change.values and tuple(map(read, change.values)),
        follow_up.removed(rows) if change.assignments or change.deletes else None,
        follow_up.added(rows) if change.assignments or change.values else None,
        is_upsert=change.source is None,
        skip_duplicates=change.skip_duplicates,
        rejects=follow_up.rejects,
        within=change.within,
    )
    step = costed(step, replace(found.rows, estimator=access.estimator))
    return follow_up.plan((*found.steps, step), step)
