"""Parquet files and Arrow tables, whose columns have types of their own.

INSERT ... SELECT would convert them by Teradata's rules, which round and cut. A load keeps each
value or refuses it. Between like types, a value must convert back to what it was: 1.5 goes into a
DECIMAL(5,2), and 1.239 does not. Between unlike types it is written out and read as a cell of a
CSV file would be, so 1234567 goes into a VARCHAR(10) as '1234567'.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.amps.pool import threads
from tdsim.dataclass import dataclass
from tdsim.datatypes import arrays, types
from tdsim.datatypes.arrays import TEXT
from tdsim.datatypes.casts import convert
from tdsim.datatypes.foreign import compacted, from_foreign, unwrapped
from tdsim.datatypes.types import DataType, Kind
from tdsim.datatypes.values import iso_text, to_foreign
from tdsim.engine.bad_rows import in_bulk
from tdsim.engine.files.cells import LONGEST_VALUE, text_type, typed
from tdsim.engine.files.numbers import without_exponents
from tdsim.engine.files.options import Options
from tdsim.engine.files.sheets import Cells, Place, with_nulls

Made = TypeVar("Made")

_ROUND_IT = "Change it at its source, or load it into a new table and INSERT ... SELECT from there."


def read_parquet(data: bytes, place: Place) -> pa.Table:
    """A column at a time, so that the whole file is never held in Arrow's roomier types."""
    import pyarrow.parquet

    def read(name: str, unit: str) -> list[pa.ChunkedArray]:
        file = pyarrow.parquet.ParquetFile(
            pa.BufferReader(data), coerce_int96_timestamp_unit=unit, page_checksum_verification=True
        )
        return list(file.read([name], use_threads=False).columns)

    def columns(name: str) -> list[tuple[str, pa.ChunkedArray]]:
        found = read(name, "us")
        if name in int96 and pa.types.is_timestamp(found[0].type):
            # Spark's INT96 holds any year to the nanosecond, and no Arrow type does. In
            # nanoseconds a far year wraps round, but it wraps alike on both sides of this test.
            micros, nanos = (c.cast(pa.int64()) for c in (found[0], read(name, "ns")[0]))
            row = pc.index(pc.not_equal(pc.multiply(micros, 1000), nanos), True).as_py()
            if row >= 0:
                problem = "a TIMESTAMP has at most 6 digits of a second"
                raise errors.BAD_DATA(f"{place(row)}, column {name}", problem)
        return [(name, compacted(column)) for column in found]

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    int96 = {column.path for column in file.schema if column.physical_type == "INT96"}
    names = dict.fromkeys(file.schema_arrow.names)
    found = [pair for pairs in threads().map(columns, names) for pair in pairs]
    return pa.table([column for _, column in found], [name for name, _ in found])


@dataclass(frozen=True)
class ArrowColumn:
    name: str
    given: pa.ChunkedArray
    place: Place
    options: Options

    def fitted(self, target: DataType | None) -> tuple[pa.Array, DataType]:
        """The values in a column's type, or in the type that a new column should have."""
        values, source = self._located(self._own)
        if target is None:
            target = text_type(values) if source.is_text else source
            target = replace(target, length=min(target.length, LONGEST_VALUE))
        target = target.base
        if values.null_count == len(values):
            return pa.nulls(len(values), target.arrow), target
        if source == target:
            return values, target
        if source.is_binary or target.is_binary or _are_alike(source, target):
            return self._located(lambda part: _exactly(*self._own(part, target), target)), target
        if source.kind is Kind.FLOAT:
            values, _ = self._own(self.given, target)
        cells = Cells(self.name, _as_text(values, source), self.place)
        return typed(cells, target, self.options if source.is_text else Options()), target

    def _own(
        self, part: pa.ChunkedArray, target: DataType = types.FLOAT
    ) -> tuple[pa.Array, DataType]:
        if pa.types.is_floating((part := unwrapped(part)).type):
            part = _floats(part, self.options, target)
        values, source = from_foreign(part)
        return with_nulls(values, self.options.null) if source.is_text else values, source

    def _located(self, make: Callable[[pa.ChunkedArray], Made]) -> Made:
        """Make something of the whole column, or say which row stands in the way."""
        try:
            return make(self.given)
        except errors.Error as whole:
            error = whole
        try:
            in_bulk(lambda rows: make(self.given[rows]), len(self.given))
        except errors.Error as first:
            error = first
        row = "" if error.row is None else f"{self.place(error.row)}, "
        error.message = f"Cannot load {row}column {self.name}: {error.message}"
        raise error


def _floats(floats: pa.ChunkedArray, options: Options, target: DataType) -> pa.ChunkedArray:
    wide = floats.cast(pa.float64())
    if floats.type == pa.float32() and target.kind is not Kind.FLOAT:
        # In 32 bits, 1.1 is really 1.10000002384. Its owner means the digits that it prints as.
        printed = floats.cast(TEXT).cast(pa.float64())
        wide = pc.if_else(pc.equal(pc.floor(wide), wide), wide, printed)
    if "nan" in map(str.lower, options.null):
        return pc.if_else(pc.is_nan(wide), pa.scalar(None, wide.type), wide)
    if pc.any(pc.is_nan(wide)).as_py():
        raise _loss("NaN is not a number", "If it stands for NULL, use the option null='NaN'.")
    return wide


def _are_alike(source: DataType, target: DataType) -> bool:
    """Whether each converts to the other by its value, and not by its spelling."""
    if source.is_numeric and target.is_numeric:
        return not target.floating
    if source.kind is Kind.INTERVAL:
        return target.kind is Kind.INTERVAL and not target.counts_months
    kinds = {source.kind, target.kind}
    are_moments = kinds == {Kind.TIME} or kinds <= {Kind.DATE, Kind.TIMESTAMP}
    return are_moments and source.zoned == target.zoned


def _exactly(values: pa.Array, source: DataType, target: DataType) -> pa.Array:
    if values.null_count == len(values):
        return pa.nulls(len(values), target.arrow)
    if source.is_binary != target.is_binary:
        raise _loss(f"{source.kind} does not convert to {target}")
    if source.is_binary and source.length > target.length:
        raise errors.TEXT_TOO_LONG(hint=f"{source.length:,} bytes do not fit in {target}.")
    stored = convert(values, source, target)
    if source.is_binary or (source.is_exact and target.is_exact and source.scale <= target.scale):
        return stored
    # A DATE comes back as its midnight, whatever digits of a second the column has.
    back = convert(stored, replace(target, fraction=min(target.fraction, source.fraction)), source)
    if changed := np.flatnonzero(arrays.truths(pc.not_equal(back, values)))[:1].tolist():
        was, now = (
            _as_text(array.take(changed), kind)[0]
            for array, kind in ((values, source), (stored, target))
        )
        raise _loss(f"{was} would become {now} in {target}", _ROUND_IT)
    return stored


def _as_text(values: pa.Array, kind: DataType) -> pa.Array:
    if kind.is_datetime:
        return iso_text(values, kind)
    text = to_foreign(values, kind).cast(TEXT)
    return without_exponents(text) if kind.is_decimal else text


def _loss(problem: str, hint: str | None = None) -> errors.Error:
    return errors.DataError(errors.BAD_DATA.code, f"{problem}.", hint=hint)
