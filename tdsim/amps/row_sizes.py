"""The bytes that stored rows take on each AMP, by Teradata's formulas. See docs/space.md.

A segment is measured once and keeps the result, so a small change measures only the small segment
and the delete marks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.amps.blocking import Blocking
from tdsim.amps.codes import exact_codes, first_rows
from tdsim.amps.compression import Containers, block_compression
from tdsim.amps.rows import Ints
from tdsim.amps.segment import Segment
from tdsim.amps.subtable import Subtable
from tdsim.catalog import tables
from tdsim.catalog.block_options import BlockOptions
from tdsim.catalog.tables import (
    ROW_OVERHEAD,
    ColumnDefinition,
    ReferenceIndex,
    SecondaryIndex,
    Table,
)
from tdsim.dataclass import dataclass
from tdsim.datatypes import arrays
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import Value, to_arrow

_ROW_HEADER, _POINTER, _OFFSET = 12, 2, 2
_ROWID, _USI_ROW, _NUSI_ROW, _REFERENCE_ROW = 8, 28, 20, 25
_TWO_BYTE_PARTITIONS = 65_535
_WIDEST_IN_COLUMN_FORMAT = 256  # a wider column partition is stored as rows


def row_bytes(subtable: Subtable, table: Table, index: SecondaryIndex | None, amps: int) -> Ints:
    """For each AMP, the rows alone."""
    layout = _layout(table, index)
    main, deleted = subtable.main, subtable.deleted
    old, new = _measured(main, layout, amps), _measured(subtable.recent, layout.of_recent, amps)
    total = old.total + new.total
    if len(deleted) and not layout.columnar:  # a container's values are only marked as deleted
        total -= _per_amp(main, deleted, old.own[deleted], amps)
        if old.groups:
            groups, gone = np.unique(old.groups.of_row[deleted], return_counts=True)
            emptied = groups[gone == old.groups.members[groups]]
            total -= _per_amp(main, old.groups.firsts[emptied], old.groups.shared[emptied], amps)
    if layout.shared_by_key and new.groups:  # a value that is already listed is not stored again
        keys = subtable.recent.keys[new.groups.firsts]
        start, end = main.bounds(keys, keys)
        listed = end - start > deleted.searchsorted(end) - deleted.searchsorted(start)
        total -= _per_amp(
            subtable.recent, new.groups.firsts[listed], new.groups.shared[listed], amps
        )
    return total


def blocking(subtable: Subtable, table: Table, index: SecondaryIndex | None, amps: int) -> Blocking:
    """Measured on the larger segment. A subtable with no rows has only its definition to go by."""
    layout, segment = _layout(table, index), subtable.main
    if len(segment) < len(subtable.recent):
        layout, segment = layout.of_recent, subtable.recent
    if not len(segment) or not (layout in segment.measures or _fits(segment, table, index)):
        return expected_blocking(table, index)
    measure, options = _measured(segment, layout, amps), table.block_options
    if (found := measure.blockings.get(options)) is None:
        width, compression = max(int(measure.total.sum()) / len(segment), 1 / 8), 1.0
        if options.compressed and not index:  # a secondary index is never compressed
            compression = block_compression(
                segment, table.columns, measure.own, options.block_bytes
            )
        found = measure.blockings[options] = Blocking(
            width,
            options.block_bytes,
            compression,
            len(layout.columnar) or 1,
            measure.column_bytes,
        )
    return found


def _fits(segment: Segment, table: Table, index: SecondaryIndex | None) -> bool:
    """While ALTER TABLE is planned, the stored rows do not yet have the columns defined."""
    return [values.type for values in segment.columns] == [t.arrow for t in table.types_in(index)]


def expected_blocking(table: Table, index: SecondaryIndex | None) -> Blocking:
    """Of a subtable whose rows cannot be measured."""
    block_bytes = table.block_options.block_bytes
    if index or not table.is_columnar:
        return _plain_blocking(table.entry_bytes(index), block_bytes)
    widths = tuple(float(tables.row_bytes([c.type]) - ROW_OVERHEAD) for c in table.columns)
    partitions = len(table.column_partitions(range(len(widths))))
    return Blocking(sum(widths), block_bytes, 1.0, partitions, widths)


_plain_blocking = lru_cache(maxsize=256)(Blocking)


def each_row_bytes(rows: Segment, table: Table) -> Ints:
    """For each of a table's own rows, with its share of whatever it shares with others."""
    measure = _measure(rows, _layout(table, None), 0)
    if not (groups := measure.groups):
        return measure.own
    sizes = measure.own.copy()
    sizes[groups.firsts] += groups.shared
    return sizes


class _Field(NamedTuple):
    position: int
    type: DataType
    compress: tuple[Value, ...] | None


class _Part(NamedTuple):
    """Some columns that are stored together."""

    constant: int  # bytes that do not depend on the values
    fields: tuple[_Field, ...]  # the columns whose sizes do
    even: bool = False


class _ColumnPartition(NamedTuple):
    columns: tuple[tuple[int, DataType, _Part], ...]
    as_rows: bool
    autocompressed: bool


@dataclass(frozen=True, eq=False)
class _Layout:
    own: _Part  # what each row has to itself
    shared: _Part | None = None  # what a NUSI or a compressed index stores once for many rows
    shared_by_key: bool = False
    columnar: tuple[_ColumnPartition, ...] = ()

    @cached_property
    def of_recent(self) -> "_Layout":
        """The latest rows wait in containers that are not yet full, and so not yet compressed."""
        plain = tuple(partition._replace(autocompressed=False) for partition in self.columnar)
        return self if plain == self.columnar else replace(self, columnar=plain)


# Each version of a table's definition gets the same layout, and so finds its segments measured.
_layout_of = lru_cache(maxsize=1024)(_Layout)


_LAYOUTS = WeakKeyDictionary[Table, dict[SecondaryIndex | None, _Layout]]()


def _layout(table: Table, index: SecondaryIndex | None) -> _Layout:
    known = _LAYOUTS.setdefault(table, {})
    if index not in known:
        known[index] = _new_layout(table, index)
    return known[index]


def _new_layout(table: Table, index: SecondaryIndex | None) -> _Layout:
    count = table.partition_count
    partition = 0 if not count else 2 if count <= _TWO_BYTE_PARTITIONS else 8
    if index:
        value = dict(enumerate(table.columns[at] for at in index.columns))
        if isinstance(index, ReferenceIndex):
            return _layout_of(_part(_REFERENCE_ROW + _presence_and_offsets(value), value, False))
        if index.unique:
            return _layout_of(_part(_USI_ROW + partition, value, compresses=False))
        listing = _part(_NUSI_ROW, value, compresses=False)
        return _layout_of(_Part(_ROWID + partition, ()), listing, index.places == 1)
    columns = list(enumerate(table.columns))
    if table.is_columnar:
        groups = sorted(table.column_partitions(range(len(columns))))
        partitions = tuple(_column_partition(table, group) for group in groups)
        return _layout_of(_part(0, dict(columns)), None, False, partitions)
    if fixed := table.fixed_columns:
        return _layout_of(_part(0, dict(columns[fixed:])), _row(partition, dict(columns[:fixed])))
    return _layout_of(_row(partition, dict(columns)))


def _column_partition(table: Table, positions: Sequence[int]) -> _ColumnPartition:
    assert table.partitioning is not None
    columns = [(at, table.columns[at]) for at in positions]
    as_rows = tables.row_bytes(c.type for _, c in columns) > _WIDEST_IN_COLUMN_FORMAT + ROW_OVERHEAD
    return _ColumnPartition(
        tuple((at, column.type, _part(0, {at: column})) for at, column in columns),
        as_rows,
        table.partitioning.auto_compress and not as_rows,
    )


def _row(partition_bytes: int, columns: Mapping[int, ColumnDefinition]) -> _Part:
    overhead = _ROW_HEADER + partition_bytes + _presence_and_offsets(columns) + _POINTER
    return _part(overhead, columns)._replace(even=True)


def _presence_and_offsets(columns: Mapping[int, ColumnDefinition]) -> int:
    presence = sum(c.nullable + (c.compress is not None) for c in columns.values()) // 8
    variable = sum((c.declared or c.type).is_variable for c in columns.values())
    return presence + (_OFFSET * (variable + 1) if variable else 0)


def _part(overhead: int, columns: Mapping[int, ColumnDefinition], compresses: bool = True) -> _Part:
    fields = []
    for at, column in columns.items():
        kind = column.declared or column.type
        if compresses and column.compress is not None:
            fields.append(_Field(at, kind, tuple(value.value for value in column.compress)))
        elif kind.is_variable:
            fields.append(_Field(at, kind, None))
        else:
            overhead += kind.size
    return _Part(overhead, tuple(fields))


@dataclass(frozen=True)
class _Groups:
    of_row: Ints
    firsts: Ints
    members: Ints
    shared: Ints


@dataclass(frozen=True)
class _Measure:
    total: Ints  # for each AMP
    own: Ints  # for each row
    groups: _Groups | None = None
    column_bytes: tuple[float, ...] = ()  # for each column of a columnar table, in an average row
    blockings: dict[BlockOptions, Blocking] = field(default_factory=dict)


def _measured(segment: Segment, layout: _Layout, amps: int) -> _Measure:
    if (found := segment.measures.get(layout)) is None:
        found = segment.measures[layout] = _measure(segment, layout, amps)
    assert isinstance(found, _Measure)
    return found


def _measure(segment: Segment, layout: _Layout, amps: int) -> _Measure:
    if not len(segment):
        return _Measure(np.zeros(amps, np.int64), segment.keys)
    if layout.columnar:
        return _measure_containers(segment, layout.columnar, amps)
    own = _sizes(segment, layout.own, None)
    total = _per_amp(segment, slice(None), own, amps)
    if layout.shared is None:
        return _Measure(total, own)
    if segment.heads is not None:
        of_row = segment.heads
    elif layout.shared_by_key:
        of_row = np.cumsum(np.append(0, segment.keys[1:] != segment.keys[:-1]))
    else:
        of_row, _ = exact_codes([pa.array(segment.keys), *segment.columns], len(segment))
    members = np.bincount(of_row)
    firsts = first_rows(of_row, len(members))
    groups = _Groups(of_row, firsts, members, _sizes(segment, layout.shared, firsts))
    return _Measure(total + _per_amp(segment, firsts, groups.shared, amps), own, groups)


def _measure_containers(
    segment: Segment, partitions: Sequence[_ColumnPartition], amps: int
) -> _Measure:
    containers, by_column = Containers(segment), {}
    for columns, as_rows, autocompressed in partitions:
        for at, kind, part in columns:
            each = _sizes(segment, part, None)
            if autocompressed:
                by_column[at] = containers.autocompressed(segment.column(at), kind, each)
            else:
                by_column[at] = containers.total(each)
        values = np.sum([by_column[at] for at, _, _ in columns], axis=0)
        headers = containers.counts * ROW_OVERHEAD if as_rows else containers.headers(values)
        by_column[columns[0][0]] += headers
    sizes = np.sum(list(by_column.values()), axis=0)
    # Each row is given an even share of its containers, in whole bytes that add up to them.
    own = np.diff(
        np.cumsum(np.repeat(sizes / containers.counts, containers.counts)).round(), prepend=0
    )
    widths = tuple(int(by_column[at].sum()) / len(segment) for at in sorted(by_column))
    total = _per_amp(segment, containers.starts, sizes, amps)
    return _Measure(total, own.astype(np.int64), None, widths)


def _sizes(segment: Segment, part: _Part, rows: Ints | None) -> Ints:
    count = len(segment if rows is None else rows)
    if not part.fields:
        return np.broadcast_to(part.constant + part.constant % 2 * part.even, count)
    sizes = np.full(count, part.constant)
    for at, kind, compress in part.fields:
        values = segment.column(at, rows)
        own = _lengths(values, kind) if kind.is_variable else kind.size
        sizes += own if compress is None else own * ~_is_compressed(values, kind, compress)
    return sizes + (sizes & 1) if part.even else sizes


def _lengths(values: pa.Array, kind: DataType) -> Ints:
    if (kind.is_text and not arrays.is_ascii(values)) or values.null_count:
        lengths = arrays.to_numpy((pc.utf8_length if kind.is_text else pc.binary_length)(values))
    else:
        lengths = np.diff(arrays.string_parts(values)[1])
    return lengths * 2 if kind.unicode else lengths


def _is_compressed(values: pa.Array, kind: DataType, listed: Sequence[Value]) -> arrays.Vector:
    return arrays.truths(pc.is_in(values, to_arrow([*listed, None], kind)))


def _per_amp(segment: Segment, rows: Ints | slice, sizes: Ints, amps: int) -> Ints:
    return np.bincount(segment.amps[rows], sizes, amps).astype(np.int64)
