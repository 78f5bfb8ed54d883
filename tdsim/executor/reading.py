"""Reads a step's source: a spool, or a table by one of its access paths."""

from collections.abc import Sequence
from typing import assert_never

import numpy as np
import pyarrow as pa

from tdsim.amps.blocking import Blocking
from tdsim.amps.rows import Amps, Ints, Rows, distinct, expand
from tdsim.amps.segment import LAST_KEY, PARTITION_SHIFT, amps_of, partitions_of, storage_keys
from tdsim.amps.storage import combined, level_numbers, value_order
from tdsim.amps.subtable import Subtable
from tdsim.catalog.tables import ROWID_POSITION, SecondaryIndex
from tdsim.datatypes.hashing import ROWID_SHIFT, amp_of
from tdsim.datatypes.values import from_integers, to_arrow
from tdsim.executor.context import ExecutionContext
from tdsim.executor.join_filters import BloomFilter
from tdsim.expressions.nodes import Call, Column, Expr, columns_of
from tdsim.plan import costs
from tdsim.plan.sources import (
    AllRows,
    FirstRows,
    Match,
    OneRow,
    PartitionCounts,
    PartitionMatch,
    Probe,
    RowCounts,
    RowIdMatch,
    Source,
    SpooledRowIds,
    SpoolSource,
    TableSource,
    ValueRange,
)
from tdsim.plan.spools import Stored

_NO_POSITIONS = np.empty(0, np.int64)
_WITHOUT_A_HASH = FirstRows | AllRows | RowCounts | ValueRange | PartitionMatch
_ONE_ROW = Rows(np.zeros(1, np.int16), {})


def read(
    context: ExecutionContext,
    source: Source,
    wanted: frozenset[Column],
    driver: Rows | None = None,
    bloom_filter: BloomFilter | None = None,
) -> Rows:
    """The rows that meet the source's conditions. In a join, `driver` is the other side."""
    conditions = source.conditions
    match source:
        case OneRow():
            rows = Rows(amp_of(np.zeros(1, np.int64), context.amp_count), {})
        case SpoolSource(spool):
            rows = context.spools[spool]
            context.counters.spool(spool, rows, filled=False)
        case TableSource(lookup=PartitionCounts() as lookup):
            rows = TableReader(context, source).partition_counts(lookup)
        case TableSource():
            conditions = source.constraint + conditions  # other values may share a hash
            rows = TableReader(context, source).read(wanted | columns_of(conditions), driver)
            for values in costs.long_lists(conditions):
                context.counters.test_list(rows, values)
        case _:
            assert_never(source)
    if bloom_filter and bloom_filter.suits(rows):
        return context.each_batch(
            lambda b: filtered(context, bloom_filter.probed(b), conditions, wanted), rows
        )
    if not (conditions or context.deferred):
        return rows.only(wanted)
    return context.each_batch(lambda batch: filtered(context, batch, conditions, wanted), rows)


def filtered(
    context: ExecutionContext, rows: Rows, conditions: Sequence[Expr], wanted: frozenset[Column]
) -> Rows:
    if context.deferred:
        return context.deferred.filtered(rows, conditions, wanted)
    narrow = rows.only(wanted)
    if not conditions or not len(rows):
        return narrow
    kept = context.passing(conditions, rows)
    return narrow if len(kept) == len(rows) else narrow.take(kept)


def fetch(subtable: Subtable, columns: Stored, positions: Ints | None) -> Rows:
    values = subtable.selection(list({at for _, at in columns} - {ROWID_POSITION}), positions)
    if any(at == ROWID_POSITION for _, at in columns):
        values[ROWID_POSITION] = pa.array(subtable.rowids(positions))
    return Rows(subtable.amps(positions), {column: values[at] for column, at in columns})


def bit_map(context: ExecutionContext, sources: Sequence[TableSource], rowid: Column) -> Rows:
    """The row ids that several NUSIs all give."""
    rows, *others = (read(context, source, frozenset([rowid])) for source in sources)
    for other in others:
        common = np.isin(rows.columns[rowid].to_numpy(), other.columns[rowid].to_numpy())
        rows = rows.take(np.flatnonzero(common))
    return rows


class TableReader:
    def __init__(self, context: ExecutionContext, source: TableSource) -> None:
        self.context = context
        self.source = source
        self.storage = context.before if source.before else context.storage
        if not self.storage.has(source.table, source.index):  # another transaction is dropping it
            context.row_locks.table(source.table)
        self.searched = self.storage.get(source.table, source.index)
        self.every_amp = np.arange(context.amp_count, dtype=np.int16)
        self.blocking = self._blocking(source.index)
        self.is_partitioned = bool(source.table.partition_count) and not source.index

    def _blocking(self, index: SecondaryIndex | None) -> Blocking:
        table, positions = self.source.table, (at for _, at in self.source.columns)
        return self.storage.blocking(table, index).of_columns(table, positions)

    def read(self, wanted: frozenset[Column], driver: Rows | None) -> Rows:
        source, index = self.source, self.source.index
        columns = tuple((column, at) for column, at in source.columns if column in wanted)
        # A join whose other side is empty has nothing to look for.
        found = _NO_POSITIONS if driver is not None and not len(driver) else self._search(driver)
        if index is None:
            return fetch(self.searched, columns, found)
        if source.covering:
            inside = {at: place for place, at in enumerate(index.columns)}
            return fetch(self.searched, tuple((c, inside.get(at, at)) for c, at in columns), found)
        rowids, amps = self.searched.rowids(found), self.searched.amps(found)
        if index.unique:  # its entry may be on any AMP, and passes the row id on
            amps = self.context.bynet.address(rowids >> ROWID_SHIFT)
        if source.bit_map:
            ids = self.context.spools[source.bit_map.spool].columns[source.bit_map.rowid]
            marked = np.isin(rowids, ids.to_numpy())
            rowids, amps = rowids[marked], amps[marked]
        table = self.storage.get(source.table)
        return fetch(table, columns, self._by_rowid(table, amps, rowids))

    def _search(self, driver: Rows | None) -> Ints | None:
        if isinstance(self.source.lookup, _WITHOUT_A_HASH) or (
            self.source.index and not self.source.index.unique
        ):
            self.context.row_locks.table(self.source.table, self.source.only_partition)
        match self.source.lookup:
            case AllRows() if self.is_partitioned and self.source.partitions:
                return self._whole(self.partitions())
            case AllRows():
                self.context.counters.scan(self.searched, self.blocking)
                return self.searched.every_position
            case RowCounts():
                self.context.counters.scan(self.searched, self.blocking, reads_rows=False)
                return self.searched.every_position
            case PartitionCounts():
                raise AssertionError("it gives entries, and not the positions of rows")
            case FirstRows(count, one_amp):
                return self._first_rows(count, one_amp)
            case ValueRange(values=values) if values:
                places = np.concatenate([value_order(to_arrow([v.value], v.type)) for v in values])
                return self._between(
                    (storage_keys(self.every_amp, 0)[:, None] | distinct(places)).ravel()
                )
            case ValueRange(low, high):
                first, last = (
                    int(value_order(to_arrow([bound.value], bound.type))[0]) if bound else open_end
                    for bound, open_end in ((low, 0), (high, LAST_KEY))
                )
                return self._between(storage_keys(self.every_amp, first), max(last - first, 0))
            case Probe(()):
                return _NO_POSITIONS
            case Probe(keys):
                hashes = distinct(
                    np.concatenate([self.context.hashes(key, _ONE_ROW) for key in keys])
                )
                if self.source.index and not self.source.index.unique:
                    return self._everywhere(hashes)
                return self._with_hashes(amp_of(hashes, self.context.amp_count), hashes)
            case Match(key, levels):
                assert driver is not None
                hashes = self.context.hashes(key, driver)
                if driver.duplicated:
                    return self._everywhere(distinct(hashes))
                if levels:
                    numbers = combined(*zip(*self._numbers(levels, driver), strict=True))
                    order = (numbers << PARTITION_SHIFT) | hashes
                    self.context.row_locks.rows(self.source.table, None, order)
                    return self._between(distinct(storage_keys(driver.amps, order)))
                return self._with_hashes(driver.amps, hashes)
            case PartitionMatch(levels):
                assert driver is not None
                return self._whole(self._reached(levels, driver))
            case RowIdMatch(rowid):
                assert driver is not None
                rowids = self.context.evaluate(rowid, driver).fill_null(0).to_numpy()
                return self._by_rowid(self.searched, driver.amps, rowids)
            case SpooledRowIds(spool, rowid):
                ids = self.context.spools[spool]
                return self._by_rowid(self.searched, ids.amps, ids.columns[rowid].to_numpy())
            case unknown:
                assert_never(unknown)

    def _first_rows(self, count: int, one_amp: bool) -> Ints:
        """Each AMP's cylinder index says how many rows it can give."""
        stored = self.searched.rows_per_amp(self.context.amp_count)
        taken = np.minimum(stored, 0 if one_amp else count // self.context.amp_count)
        spare = stored - taken
        taken += np.clip(count - taken.sum() - (spare.cumsum() - spare), 0, spare)
        found = expand(stored.cumsum() - stored, taken)
        if (positions := self.searched.every_position) is not None:
            found = positions[found]
        self.searched.require_up(None if len(found) < count else self.every_amp[taken > 0])
        self.context.counters.search(self.searched, self.every_amp[taken > 0], found, self.blocking)
        return found

    def _between(self, keys: Ints, span: int = 0, sought: Ints | None = None) -> Ints:
        """The rows with some rising keys, or with any up to `span` above each."""
        found = self.searched.between(keys, keys + span)
        places = amps_of(keys if sought is None else sought)
        self.context.counters.search(self.searched, places, found, self.blocking)
        return found

    def _with_hashes(self, amps: Amps, hashes: Ints) -> Ints:
        if self.source.index is None and self.source.table.order_by_values is not None:
            self.context.row_locks.table(self.source.table)
            return self._between(storage_keys(np.unique(amps), 0), LAST_KEY)  # not in hash order
        locked = hashes | (self.source.only_partition or 0) << PARTITION_SHIFT
        self.context.row_locks.rows(self.source.table, self.source.index, locked)
        keys = distinct(storage_keys(amps, hashes))
        if not self.is_partitioned:
            return self._between(keys)
        # A hash may be in any partition, so each is searched in turn.
        partitions = self.partitions()
        if costs.scans_instead(len(keys) * len(partitions), len(self.searched)):
            return self._whole(partitions, np.unique(amps))  # as a sliding-window join does
        return self._between(np.sort((keys[:, None] | partitions << PARTITION_SHIFT).ravel()))

    def _everywhere(self, hashes: Ints) -> Ints:
        return self._with_hashes(
            self.every_amp.repeat(len(hashes)), np.tile(hashes, self.context.amp_count)
        )

    def _by_rowid(self, table: Subtable, amps: Amps, rowids: Ints) -> Ints:
        self.context.row_locks.rows(self.source.table, None, rowids >> ROWID_SHIFT)
        found = table.find(amps, rowids)
        found = distinct(found[found >= 0])
        self.context.counters.search(table, amps, found, self._blocking(None))
        return found[np.argsort(table.amps(found), kind="stable")]

    # Partitions

    def partition_counts(self, lookup: PartitionCounts) -> Rows:
        """What the cylinder indexes know, which comes from where the rows are stored."""
        table, subtable = self.source.table, self.searched
        assert table.partitioning is not None
        self.context.row_locks.table(table, self.source.only_partition)
        places = subtable.keys(subtable.every_position) & ~LAST_KEY  # the AMP and the partition
        if self.source.partitions:
            places = places[np.isin(partitions_of(places), self.source.partitions.numbers)]
        places, counts = np.unique(places, return_counts=True)
        self.context.counters.cylinder_index_scan(subtable, amps := amps_of(places))
        sizes = [level.count for level in table.partitioning.levels]
        numbers = np.unravel_index(partitions_of(places) - 1, sizes)
        columns = {
            level: from_integers(own + 1, None, level.type)
            for level, own in zip(lookup.levels, numbers, strict=True)
        }
        return Rows(amps, {**columns, lookup.rows: from_integers(counts, None, lookup.rows.type)})

    def partitions(self) -> Ints:
        """Those that have rows, and that the conditions have not ruled out."""
        survivors, present = self.source.partitions, self.searched.partitions
        return present[np.isin(present, survivors.numbers)] if survivors else present

    def _whole(self, partitions: Ints, amps: Amps | None = None) -> Ints:
        amps = self.every_amp if amps is None else amps
        self.context.counters.busy[amps] = True
        keys = storage_keys(amps, 0)[:, None] | partitions << PARTITION_SHIFT
        # A partition that follows the one just read need not be sought.
        starts = np.diff(self.searched.partitions.searchsorted(partitions), prepend=-2) > 1
        return self._between(keys.ravel(), LAST_KEY, keys[:, starts].ravel())

    def _numbers(self, levels: Sequence[Expr | None], driver: Rows) -> list[tuple[Ints, int]]:
        """For each level that the other side fixes, its rows' numbers, and the level's size."""
        assert self.source.table.partitioning is not None
        return [
            (level_numbers(self._level_of(expr, driver), level.count), level.count)
            for expr, level in zip(levels, self.source.table.partitioning.levels, strict=True)
            if expr is not None
        ]

    def _level_of(self, expr: Expr, driver: Rows) -> pa.Array:
        """NULL where a value makes the expression fail: no stored row can have such a value."""
        return self.context.evaluate(Call("NULL ON ERROR", (expr,), expr.type), driver)

    def _reached(self, levels: Sequence[Expr | None], driver: Rows) -> Ints:
        """Dynamic elimination: the partitions in which some row of the other side could match."""
        assert self.source.table.partitioning is not None
        present = self.partitions()
        sizes = [own.count for own in self.source.table.partitioning.levels]
        theirs, counts = zip(*self._numbers(levels, driver), strict=True)
        apart = zip(np.unravel_index(present - 1, sizes), levels, strict=True)
        ours = [numbers + 1 for numbers, expr in apart if expr is not None]
        return present[np.isin(combined(ours, counts), combined(theirs, counts))]
