"""The steps that change a table's rows. Each returns how many it changed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.amps.journal import RowsChanged
from tdsim.amps.rows import Amps, Ints, Rows, concatenate, distinct
from tdsim.amps.segment import LAST_KEY, PARTITION_SHIFT, Segment, storage_keys
from tdsim.amps.storage import hash_of
from tdsim.catalog.tables import ROWID_POSITION, Table
from tdsim.datatypes.hashing import own_hashes
from tdsim.executor import storing
from tdsim.executor.context import ExecutionContext
from tdsim.executor.identities import with_identities
from tdsim.executor.joins import columns_read, join_to
from tdsim.executor.profile import MergeCounts
from tdsim.executor.reading import read
from tdsim.executor.rejects import Screen
from tdsim.expressions.build import negate
from tdsim.expressions.nodes import Expr, columns_of
from tdsim.plan.logical import JoinKind
from tdsim.plan.sources import Match, OneRow, Source, TableSource
from tdsim.plan.spools import Capture
from tdsim.plan.steps import BuildIndex, Delete, Insert, Merge, Update, WritingStep


def computed(
    context: ExecutionContext, source: Source, exprs: Sequence[Expr]
) -> tuple[Amps, list[pa.Array]]:
    rows = read(context, source, columns_of(exprs))
    return rows.amps, [context.evaluate(expr, rows) for expr in exprs]


def capture(context: ExecutionContext, wanted: Capture | None, *parts: Segment) -> None:
    if wanted:
        context.fill(wanted.spool, concatenate([_captured(wanted, rows) for rows in parts]))


def _captured(wanted: Capture, rows: Segment) -> Rows:
    columns = {
        column: pa.array(rows.rowids) if at == ROWID_POSITION else rows.columns[at]
        for column, at in wanted.columns
    }
    return Rows(rows.amps, columns).in_amp_order()


def _check(
    context: ExecutionContext, step: WritingStep, amps: Amps, values: Sequence[pa.Array]
) -> None:
    """A row fails a CHECK only if the condition is false: unknown passes."""
    table = step.table
    for check in (*step.within, *table.checks):
        rows = Rows(amps, dict(zip(check.columns, values, strict=False)))
        if len(context.passing([negate(check.condition)], rows)):
            raise check.view_failure(table) if check in step.within else check.failure(table)


def _add(
    context: ExecutionContext,
    step: WritingStep,
    amps: Amps,
    values: Sequence[pa.Array],
    skip_duplicates: bool,
    fast: bool = False,
) -> Segment:
    _check(context, step, amps, values)
    rows = storing.add_rows(context, step.table, amps, values, skip_duplicates, fast=fast)
    storing.add_entries(context, step.table, step.table.secondary_indexes, rows, fast)
    return rows


def _screened(
    context: ExecutionContext, screen: Screen, table: Table, rows: Rows, exprs: Sequence[Expr]
) -> tuple[Amps, list[pa.Array]]:
    """Those of some new rows that can be stored."""
    trial = screen.computed(rows, exprs)
    trial.values = with_identities(context, table, trial.values + trial.arrival)[: len(exprs)]
    return trial.insertable()


def _arrival(step: WritingStep) -> list[Expr]:
    return [step.rejects.arrival] if step.rejects and step.rejects.arrival else []


def insert(context: ExecutionContext, step: Insert) -> int:
    table = step.table
    if step.rejects:
        given = read(context, step.source, columns_of((*step.values, *_arrival(step))))
        screen = Screen(context, step)
        amps, values = _screened(context, screen, table, given, step.values)
        screen.finish()
    else:
        amps, values = computed(context, step.source, step.values)
        values = values if step.moved else with_identities(context, table, values)
    if isinstance(step.source, OneRow) and table.primary_index:
        amps = context.bynet.address(hash_of(table, table.primary_index, dict(enumerate(values))))
    elif isinstance(step.source, OneRow):  # single rows go to each AMP in turn
        turn = len(context.storage.get(table)) % context.amp_count
        amps = context.bynet.address(own_hashes(context.amp_count)[[turn]])
    fast = context.counters.took_fast_path = _takes_fast_path(context, step)
    rows = _add(context, step, amps, values, step.skip_duplicates, fast)
    capture(context, step.added, rows)
    capture(context, step.transition, rows)
    return len(rows)


def _takes_fast_path(context: ExecutionContext, step: Insert) -> bool:
    """The table must be empty, or have only what the request's earlier INSERTs loaded so."""
    if not step.fast_path.allowed:
        return False
    if step.fast_path.continues and len(context.storage.stored(step.table)):
        changes = (entry for entry in reversed(context.journal) if isinstance(entry, RowsChanged))
        return not next(
            e for e in changes if e.table.id == step.table.id and not e.index
        ).row_by_row
    return not len(context.storage.stored(step.table))


def _positions(context: ExecutionContext, step: WritingStep, amps: Amps, ids: pa.Array) -> Ints:
    return context.storage.get(step.table).find(amps, ids.to_numpy())


def _require_once(positions: Ints) -> None:
    if len(distinct(positions)) < len(positions):
        raise errors.UPDATED_TWICE(
            hint="Give each target row one source row, with GROUP BY or QUALIFY."
        )


def update(context: ExecutionContext, step: Update) -> int:
    rows = read(context, step.source, columns_of([step.rowid, *(v for _, v in step.assignments)]))
    old, new = _update(context, step, rows)
    capture(context, step.removed, old)
    capture(context, step.added, new)
    return len(new)


def _update(context: ExecutionContext, step: Update | Merge, rows: Rows) -> tuple[Segment, Segment]:
    table, changed = step.table, {at: context.evaluate(v, rows) for at, v in step.assignments}
    positions = _positions(context, step, rows.amps, context.evaluate(step.rowid, rows))
    _require_once(positions)
    old = storing.rows_at(context.storage.get(table), positions)
    values = list((dict(enumerate(old.columns)) | changed).values())
    _check(context, step, rows.amps, values)
    indexes = [index for index in table.secondary_indexes if changed.keys() & index.columns]
    new = storing.update_rows(context, table, positions, old, values)
    storing.remove_entries(context, table, indexes, old)
    storing.add_entries(context, table, indexes, new)
    return old, new


def delete(context: ExecutionContext, step: Delete) -> int:
    if step.fast_path.allowed:
        return fast_delete(context, step)
    amps, (ids,) = computed(context, step.source, [step.rowid])
    positions = _positions(context, step, amps, ids)
    if step.only_once:
        _require_once(positions)
    return _delete(context, step, distinct(positions))


def fast_delete(context: ExecutionContext, step: Delete) -> int:
    """Whole blocks go. Teradata waits for the commit to drop them; here a failure restores them."""
    table, source = step.table, step.source
    assert isinstance(source, TableSource)
    subtable = context.storage.get(table)
    if source.partitions is None:
        for index in table.subtables:
            counts = context.storage.get(table, index).rows_per_amp(context.amp_count)
            storing.release(context, table, index, counts)
            context.empty(table, index)
        return len(subtable)
    if table.secondary_indexes or step.removed:  # their entries are found from the rows
        read(context, source, frozenset())
    amps = storage_keys(np.arange(context.amp_count, dtype=np.int16), 0)
    numbers = np.intersect1d(subtable.partitions, source.partitions.numbers).astype(np.int64)
    firsts = (amps[:, None] | numbers << PARTITION_SHIFT).ravel()
    old = storing.rows_at(subtable, positions := subtable.between(firsts, firsts + LAST_KEY))
    storing.release(context, table, None, np.bincount(old.amps, minlength=context.amp_count))
    context.delete(table, None, positions, old, row_by_row=False)
    storing.remove_entries(context, table, table.secondary_indexes, old)
    capture(context, step.removed, old)
    return len(old)


def _delete(context: ExecutionContext, step: Delete | Merge, positions: Ints) -> int:
    old = storing.rows_at(context.storage.get(step.table), positions)
    storing.remove_rows(context, step.table, positions, old)
    storing.remove_entries(context, step.table, step.table.secondary_indexes, old)
    capture(context, step.removed, old)
    return len(positions)


def merge(context: ExecutionContext, step: Merge) -> int:
    """Matches are found in the table as it was, before any row of this step changes it."""
    search = step.search
    assert isinstance(search.right, TableSource) and isinstance(search.right.lookup, Match)
    key = search.right.lookup.key
    wanted = columns_of([step.rowid, *(v for _, v in step.assignments), *(step.values or ())])
    wanted |= columns_of(_arrival(step))
    rows = read(context, step.source, columns_read(search, wanted) | columns_of(key))
    if isinstance(step.source, OneRow):
        rows = Rows(context.bynet.address(context.hashes(key, rows)), rows.columns)
    rows = join_to(context, search, rows, wanted)
    found = np.zeros(len(rows), bool)
    if search.kind is JoinKind.LEFT:
        found = np.asarray(rows.columns[step.rowid].is_valid())
    matched, unmatched = rows.take(np.flatnonzero(found)), rows.take(np.flatnonzero(~found))

    screen = Screen(context, step) if step.rejects else None
    if screen:
        matched = _updatable(context, step, screen, matched) if step.assignments else matched
        screen.missing(unmatched, "D" if step.deletes else "U")

    added, inserted, updated, deleted = [], 0, 0, 0
    if step.deletes:
        positions = _positions(context, step, matched.amps, matched.columns[step.rowid])
        _require_once(positions)
        deleted = _delete(context, step, distinct(positions))
    elif step.assignments:
        old, new = _update(context, step, matched)
        capture(context, step.removed, old)
        added, updated = [new], len(new)
    if step.values is not None:
        if screen:
            amps, values = _screened(context, screen, step.table, unmatched, step.values)
        else:
            values = [context.evaluate(value, unmatched) for value in step.values]
            amps, values = unmatched.amps, with_identities(context, step.table, values)
        added.append(_add(context, step, amps, values, step.skip_duplicates))
        inserted = len(added[-1])
    if screen:
        screen.finish()
    capture(context, step.added, *added)
    context.merged = MergeCounts(inserted, updated, deleted)
    return sum(context.merged)


def _updatable(context: ExecutionContext, step: Merge, screen: Screen, matched: Rows) -> Rows:
    """Where several source rows reach one row, none of them changes it."""
    positions = _positions(context, step, matched.amps, matched.columns[step.rowid])
    _, places, counts = np.unique(positions, return_inverse=True, return_counts=True)
    old = storing.rows_at(context.storage.get(step.table), positions)
    return screen.updatable(matched, old, step.assignments, np.flatnonzero(counts[places] > 1))


def build_index(context: ExecutionContext, step: BuildIndex) -> int:
    subtable = context.storage.get(step.table)
    context.counters.scan(subtable, context.storage.blocking(step.table))
    context.counters.sort(Rows(subtable.amps(subtable.every_position), {}))
    context.rebuild(step.table, context.storage.create(step.table, step.index))
    rows = storing.rows_at(subtable, subtable.every_position)
    storing.add_entries(context, step.table, [step.index], rows, fast=True)
    return len(subtable)
