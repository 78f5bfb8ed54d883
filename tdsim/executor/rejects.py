"""Sets aside the rows that a step cannot store, for LOGGING ERRORS and the load utilities.

An ordinary step fails at its first bad row. A step with `rejects` first tests its rows against each
rule in turn, and sends those that break one to a spool, with the number of the error that they
would have raised. The rest are then stored in the ordinary way.
"""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.amps.rows import Amps, Ints, Rows, concatenate, distinct
from tdsim.amps.segment import Segment, storage_keys
from tdsim.amps.storage import hash_of, level_numbers, row_keys, row_order
from tdsim.catalog.tables import SecondaryIndex
from tdsim.datatypes.arrays import sort_order
from tdsim.datatypes.hashing import amp_of
from tdsim.executor import storing
from tdsim.executor.context import ExecutionContext
from tdsim.executor.reading import read
from tdsim.expressions.build import cast, literal, negate
from tdsim.expressions.nodes import Expr, columns_of
from tdsim.plan.steps import Insert, LogErrors, Merge

_DROPPED = -1  # in place of an error: a SET table leaves the row out, and says nothing


class Screen:
    """Tests the rows of one step."""

    def __init__(self, context: ExecutionContext, step: Insert | Merge) -> None:
        assert step.rejects is not None
        self._context, self._step, self._rejects = context, step, step.rejects
        self._trials: list[Trial] = []

    def _trial(self, rows: Rows, values: Sequence[pa.Array], action: str) -> "Trial":
        self._trials.append(Trial(self._context, self._step, rows, values, action))
        return self._trials[-1]

    def _nulls(self, count: int) -> list[pa.Array]:
        return [pa.nulls(count, column.type.arrow) for column in self._step.table.columns]

    def computed(self, rows: Rows, exprs: Sequence[Expr]) -> "Trial":
        """Some new rows, without those in which a value cannot be computed."""
        trial = self._trial(rows, self._nulls(len(rows)), "I")
        for at, expr in enumerate(exprs):
            trial.assign(at, expr)
        return trial

    def updatable(
        self, rows: Rows, old: Segment, assignments: Sequence[tuple[int, Expr]], twice: Ints
    ) -> Rows:
        """Those of some matched rows whose update will succeed."""
        trial = self._trial(rows, old.columns, "U")
        for at, expr in assignments:
            trial.assign(at, expr)
        trial.reject(twice, errors.UPDATED_TWICE.code)
        trial.test(old.rowids)
        return rows.take(trial.passing)

    def missing(self, rows: Rows, action: str) -> None:
        """Source rows that found no row to update or delete."""
        trial = self._trial(rows, self._nulls(len(rows)), action)
        if self._rejects.marks_missing:
            trial.reject(np.arange(len(rows)), errors.MISSING_ROW.code)

    def finish(self) -> None:
        rejected = concatenate([trial.rejected() for trial in self._trials])
        self._context.fill(self._rejects.spool, rejected)


class Trial:
    """Rows as they would be stored, each with the first rule that it has broken, if any."""

    def __init__(
        self,
        context: ExecutionContext,
        step: Insert | Merge,
        rows: Rows,
        values: Sequence[pa.Array],
        action: str,
    ) -> None:
        assert step.rejects is not None
        self._context, self._step, self._rejects = context, step, step.rejects
        self._table, self._rows, self._action = step.table, rows, action
        self.values = list(values)
        self._codes, self._fields, self._indexes = np.zeros((3, len(rows)), np.int64)

    @property
    def passing(self) -> Ints:
        return np.flatnonzero(self._codes == 0)

    @property
    def arrival(self) -> list[pa.Array]:
        """The order in which the rows were sent, if that is known."""
        return [self._rows.columns[self._rejects.arrival]] if self._rejects.arrival else []

    def reject(self, rows: Ints, code: int | Ints, column: int = -1, index: int = 0) -> None:
        is_first = self._codes[rows] == 0
        rows, codes = rows[is_first], np.broadcast_to(code, len(is_first))[is_first]
        self._codes[rows], self._fields[rows], self._indexes[rows] = codes, column + 1, index

    def assign(self, position: int, expr: Expr) -> None:
        self.values[position], codes = self._context.evaluate_each(expr, self._rows)
        self.reject(failed := np.flatnonzero(codes), codes[failed], position)

    def insertable(self) -> tuple[Amps, list[pa.Array]]:
        self.test(None)
        return self._taken(self.passing)

    def _taken(self, rows: Ints) -> tuple[Amps, list[pa.Array]]:
        if len(rows) == len(self._rows):
            return self._rows.amps, self.values
        return self._rows.amps[rows], [array.take(rows) for array in self.values]

    def test(self, rowids: Ints | None) -> None:
        """`rowids` are those of the stored rows, if these are their new values."""
        table = self._table
        for at, (column, array) in enumerate(zip(table.columns, self.values, strict=True)):
            if array.null_count and not column.nullable:
                self.reject(np.flatnonzero(array.is_null()), errors.NULL_IN_NOT_NULL.code, at)
        for check in (*self._step.within, *table.checks):
            amps, values = self._taken(left := self.passing)
            rows = Rows(amps, dict(zip(check.columns, values, strict=False)))
            failure = errors.OUTSIDE_VIEW if check in self._step.within else errors.CHECK_FAILED
            used = (at for at, c in enumerate(check.columns) if c in check.condition.columns)
            failing = self._context.passing([negate(check.condition)], rows)
            self.reject(left[failing], failure.code, next(used, -1))
        if partitioning := table.partitioning:
            for level in partitioning.levels:
                amps, values = self._taken(left := self.passing)
                rows = Rows(amps, dict(zip(partitioning.columns, values, strict=False)))
                numbers = level_numbers(self._context.evaluate(level.expr, rows), level.count)
                self.reject(left[numbers == 0], errors.NO_PARTITION.code)
        # A row whose update is refused keeps its old values, which another may now repeat.
        while self._test_uniqueness(rowids) and rowids is not None:
            pass

    def _test_uniqueness(self, rowids: Ints | None) -> bool:
        """As in executor/storing.py. Says whether any row was refused."""
        table, before = self._table, len(self.passing)
        skips = rowids is None and self._step.skip_duplicates and not table.multiset
        is_set = not table.multiset and not table.unique_keys
        if (skips or is_set or self._rejects.whole_rows) and table.primary_index:
            repeats = self._repeats(None, range(len(table.columns)), rowids)
            self.reject(repeats, _DROPPED if skips else errors.DUPLICATE_ROW.code)
        if table.unique_primary_index and rowids is None:
            repeats = self._repeats(None, table.primary_index, None)
            self.reject(repeats, errors.DUPLICATE_PRIMARY_KEY.code)
        for index in table.secondary_indexes:
            if index.unique:
                repeats = self._repeats(index, range(len(index.columns)), rowids)
                self.reject(repeats, errors.DUPLICATE_SECONDARY_KEY.code, index=index.number)
        return len(self.passing) < before

    def _repeats(
        self, index: SecondaryIndex | None, columns: Sequence[int], rowids: Ints | None
    ) -> Ints:
        """The rows that equal a stored row, or one that comes before them, in some columns."""
        table, amp_count, left = self._table, self._context.amp_count, self.passing
        amps, values = self._taken(left)
        types = [column.type for column in table.columns]
        if index:
            hashes = row_order(table, index, dict(enumerate(values)))
            keys = storage_keys(amp_of(hashes, amp_count), hashes)
            values = [values[at] for at in index.columns]
            types = [types[at] for at in index.columns]
        else:
            keys = row_keys(table, amps, values, amp_count)
        turns = self.arrival[0].to_numpy()[left] if self.arrival else _ranks(self._taken(left)[1])
        rows = Segment(keys, left, values).take(np.lexsort((turns, keys)))
        subtable, sought = self._context.storage.get(table, index), distinct(rows.keys)
        stored = subtable.between(sought, sought)
        if rowids is not None:
            stored = stored[~np.isin(subtable.rowids(stored), rowids[left])]
        return rows.rowids[storing.repeats(subtable, stored, rows, types, columns, in_order=True)]

    def rejected(self) -> Rows:
        rejects, failed = self._rejects, np.flatnonzero(self._codes > 0)
        amps, values = self._taken(failed)
        columns = dict(zip(rejects.row, values, strict=True))
        for column, numbers in (
            (rejects.code, self._codes),
            (rejects.field, self._fields),
            (rejects.index, self._indexes),
        ):
            columns[column] = pa.array(numbers[failed], column.type.arrow)
        columns[rejects.action] = pa.array([self._action] * len(failed), rejects.action.type.arrow)
        if rejects.arrival:
            columns[rejects.arrival] = self.arrival[0].take(failed)
        return Rows(amps, columns)


def _ranks(values: Sequence[pa.Array]) -> Ints:
    """Each row's place in the order of the values, which no design changes."""
    return np.argsort(sort_order(values))


def log_errors(context: ExecutionContext, step: LogErrors) -> int:
    """Store rejected rows in an error table. Then fail the request, or mark it as complete."""
    table = step.table
    rows = read(context, step.source, columns_of(step.values))
    if not len(rows):
        return 0
    values = [context.evaluate(value, rows) for value in step.values]
    named = {column.name: at for at, column in enumerate(table.columns)}

    def put(row: list[pa.Array], name: str, value: Expr) -> None:
        constant = cast(value, table.columns[named[name]].type)
        row[named[name]] = context.evaluate(constant, Rows(rows.amps[: len(row[0])], {}))

    ranks = _ranks(values)
    values[named["ETC_ErrSeq"]] = pa.array(ranks + 1, values[named["ETC_ErrSeq"]].type)
    put(values, "ETC_DBQL_QID", literal(context.query_id))
    put(values, "ETC_TimeStamp", literal(datetime.now().replace(microsecond=0)))
    kept = np.flatnonzero(ranks < (step.limit or len(rows)))
    logged = storing.add_rows(context, table, rows.amps[kept], [v.take(kept) for v in values])
    context.logged_errors.append((table, logged))

    where = f"They are in {table.full_name}, where ETC_DBQL_QID = {context.query_id}."
    if step.limit and len(rows) >= step.limit:
        raise errors.ERROR_LIMIT(step.limit, hint=f"{where} WITH NO LIMIT logs them all.")
    if values[named["ETC_IdxErrType"]].null_count < len(rows):
        raise errors.INDEX_VIOLATIONS(table.full_name, context.query_id)

    marker = [pa.nulls(1, array.type) for array in values]
    for name in "ETC_DBQL_QID", "ETC_TimeStamp":
        marker[named[name]] = values[named[name]][:1]
    put(marker, "ETC_ErrorCode", literal(0))
    put(marker, "ETC_ErrSeq", literal(len(rows)))
    amps = rows.amps[:1]
    if table.primary_index:
        amps = context.bynet.address(hash_of(table, table.primary_index, dict(enumerate(marker))))
    storing.add_rows(context, table, amps, marker)
    context.warning = f"Warning: {len(rows):,} of the rows could not be stored. {where}"
    return len(rows)
