"""Records in the form in which the database and its clients exchange them.

Numbers are little-endian, and a DECIMAL is unscaled. A DATE is an INTEGER such as 1240301. A CHAR
is padded to its length, and a VARCHAR comes after two bytes of length. With indicators, a record
begins with a bit for each field, which is 1 for a NULL. Without them, a NULL is 0 or blanks.
"""

import codecs
import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.datatypes import formats
from tdsim.datatypes.arrays import TEXT
from tdsim.datatypes.types import DataType, Kind
from tdsim.datatypes.values import limits
from tdsim.engine.files.records import Field, FileKind, RecordFormat, Records, held_as

_LONGEST = 0xFFFF  # bytes in a record or a field
_ANSI_DATE = DataType(Kind.CHAR, length=10)


def as_sent(fields: Sequence[Field], ansi_dates: bool) -> list[Field]:
    """Under ANSIDATE, a date is sent as text."""
    return [
        replace(field, type=_ANSI_DATE) if ansi_dates and field.type.kind is Kind.DATE else field
        for field in fields
    ]


def _require_simulated(kind: DataType) -> None:
    if kind.kind in (Kind.NUMBER, Kind.PERIOD):
        hint = "CAST it to a long VARCHAR; a period of dates needs FORMAT 'YYYY-MM-DD' first."
        raise errors.NOT_SIMULATED(f"a {kind.kind} in a binary file", hint=hint)


def _width(kind: DataType) -> int:
    return kind.length if kind.is_text else kind.size


def read_parcels(
    file: str, data: bytes, fields: Sequence[Field], form: RecordFormat, encoding: str
) -> Records:
    fields = [
        replace(f, type=DataType(Kind.CHAR, length=formats.width(f.type)))
        if f.type.is_temporal and f.type.kind is not Kind.DATE
        else f
        for f in fields
    ]
    for field in fields:
        _require_simulated(field.type)
    reader = _Reader(file, fields, form, encoding)
    rows, raw, at = list[list[Any]](), [], 0
    if form.kind is FileKind.UNFORMAT and all(field.type.kind is Kind.CHAR for field in fields):
        data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
        _require_aligned_lines(file, data, sum(field.type.length for field in fields))
    while at < len(data) and len(rows) != form.last:
        row, end = reader.record(data, at, len(rows) + 1)
        rows.append(row)
        raw.append(data[at:end])
        at = end
    columns = {}
    for place, field in enumerate(fields):
        kind = held_as(field)
        columns[field.name.lower()] = pa.array([row[place] for row in rows], kind.arrow), kind
    records = Records(file, np.arange(len(rows)) + 1, pa.array(raw, pa.large_binary()), columns)
    return records.take(np.arange(form.first - 1, len(rows)))


def _require_aligned_lines(file: str, data: bytes, size: int) -> None:
    """A text file is read so with a last field for its line end, which Windows makes longer."""
    line = data.find(b"\n") + 1
    if line and line != size and (size % line or data[size - 1 : size] != b"\n"):
        problem = f"its first line takes {line} bytes with its end, and the fields take {size}"
        hint = "A line ends with 2 bytes on Windows, and 1 elsewhere. The TEXT format takes either."
        raise errors.BAD_DATA(file, problem, hint=hint)


class _Reader:
    def __init__(
        self, file: str, fields: Sequence[Field], form: RecordFormat, encoding: str
    ) -> None:
        self._file, self._fields, self._form, self._encoding = file, fields, form, encoding
        self._indicator_bytes = (len(fields) + 7) // 8 * form.indicators

    def record(self, data: bytes, at: int, number: int) -> tuple[list[Any], int]:
        """The values of the record that starts here, and where it ends."""
        kind = self._form.kind
        try:
            if kind is FileKind.UNFORMAT:
                return self._values(data, at)
            (size,) = struct.unpack_from("<H", data, at)
            values, end = self._values(data, at + 2)
            ending = data[end : end + 1] if kind is FileKind.FASTLOAD else b""
            if end == at + 2 + size and (ending in (b"\n", b"\r") or kind is FileKind.BINARY):
                return values, end + len(ending)
        except (struct.error, OverflowError):
            pass
        except UnicodeError as error:
            hint = "Name its encoding with --encoding. The lengths of its fields are in bytes."
            problem = f"record {number} is not {self._encoding}"
            raise errors.BAD_DATA(self._file, problem, hint=hint) from error
        hint = "For a text file, choose VARTEXT or TEXT. Else compare the fields and INDICATORS."
        problem = f"record {number} does not match the fields, in the {kind} format"
        raise errors.BAD_DATA(self._file, problem, hint=hint)

    def _values(self, data: bytes, start: int) -> tuple[list[Any], int]:
        values, at = list[Any](), start + self._indicator_bytes
        nulls, start, end = data[start:at], at, at
        for place, field in enumerate(self._fields):
            kind, size = field.type, _width(field.type)
            at = at if field.start is None else start + field.start
            if kind.is_variable:
                (size,), at = struct.unpack_from("<H", data, at), at + 2
            (raw,) = struct.unpack_from(f"{size}s", data, at)
            is_null = nulls and nulls[place // 8] & 0x80 >> place % 8
            values.append(None if is_null else self._value(raw, kind))
            end = max(end, at := at + size)
        return values, end

    def _value(self, raw: bytes, kind: DataType) -> Any:
        """Bytes can spell more than a type holds, and a field of a column's type is never cast."""
        value: Any
        if kind.is_text:
            value = raw.decode(self._encoding)
            value, fits = value[: kind.length], not value[kind.length :].strip(" ")
        elif kind.is_binary:
            value, fits = raw, len(raw) <= kind.length
        elif kind.kind is Kind.FLOAT:
            value = struct.unpack("<d", raw)[0] or 0.0  # SQL has no minus zero
            fits = math.isfinite(value)
        else:
            value = int.from_bytes(raw, "little", signed=True)
            fits = not kind.is_decimal or abs(value) <= limits(kind)[1]
        if not fits:
            raise OverflowError
        return value


def parcels(
    columns: Sequence[tuple[pa.Array, DataType]], form: RecordFormat, ansi_dates: bool
) -> Iterator[bytes]:
    """Each row as a record. Text is UTF-8."""
    columns = [
        (array.cast(TEXT), _ANSI_DATE) if ansi_dates and kind.kind is Kind.DATE else (array, kind)
        for array, kind in columns
    ]
    fields = [_encoded(array, kind, form) for array, kind in columns]
    nulls = np.packbits(np.stack([np.asarray(array.is_null()) for array, _ in columns], 1), 1)
    for row, bits in zip(zip(*fields, strict=True), nulls, strict=True):
        record = bits.tobytes() * form.indicators + b"".join(row)
        if form.kind in (FileKind.BINARY, FileKind.FASTLOAD):
            record = _after_its_length(record)
        yield record + b"\n" * (form.kind in (FileKind.FASTLOAD, FileKind.TEXT))


def _after_its_length(data: bytes) -> bytes:
    if len(data) > _LONGEST:
        raise errors.BAD_JOB(f"A record or a field of this format has at most {_LONGEST:,} bytes.")
    return struct.pack("<H", len(data)) + data


def _encoded(array: pa.Array, kind: DataType, form: RecordFormat) -> list[bytes]:
    _require_simulated(kind)
    if kind.is_temporal and kind.kind is not Kind.DATE:
        kind = replace(kind, format=None)
        array, kind = (
            formats.formatted(array, kind),
            DataType(Kind.CHAR, length=formats.width(kind)),
        )
    values, size = array.to_pylist(), _width(kind)
    if kind.kind is Kind.CHAR:
        return [_padded(value or "", size, form) for value in values]
    if kind.is_variable:
        return [_after_its_length(v.encode() if type(v) is str else v or b"") for v in values]
    if kind.is_binary:
        return [(value or b"").ljust(size, b"\0") for value in values]
    if kind.kind is Kind.FLOAT:
        return [struct.pack("<d", value or 0) for value in values]
    return [_whole(value).to_bytes(size, "little", signed=True) for value in values]


def _whole(value: Any) -> int:
    if isinstance(value, date):
        return (value.year - 1900) * 10_000 + value.month * 100 + value.day
    return int(value or 0)


def _padded(text: str, size: int, form: RecordFormat) -> bytes:
    if form.kind is FileKind.TEXT:
        return text.ljust(size).encode()
    if len(data := text.encode()) > size:
        hint = "CAST it to a wider CHAR, or to a VARCHAR."
        raise errors.BAD_JOB(f"{text!r} takes over {size} bytes in UTF-8.", hint=hint)
    return data.ljust(size)
