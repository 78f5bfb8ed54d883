"""The files that .IMPORT opens. USING says what fields a record has, so each is cut when sent."""

import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.datatypes.arrays import TEXT
from tdsim.datatypes.types import Kind
from tdsim.datatypes.values import Value, to_python
from tdsim.engine.files.parcels import read_parcels
from tdsim.engine.files.records import Field, RecordFormat, miscount_hint, oddities
from tdsim.explain.layout import counted

_HEADING_LINES = 5


class Record(NamedTuple):
    line: int
    text: str  # in a binary file, a character for each byte


class Import(ABC):
    """An open file. Requests take their records from where the last one stopped."""

    def __init__(self, name: str, records: Sequence[Record]) -> None:
        self.name = name
        self._records = records
        self._taken = 0

    def take(self, count: int | None) -> Sequence[Record]:
        taken = self._records[self._taken : None if count is None else self._taken + count]
        self._taken += len(taken)
        return taken

    def put_back(self, count: int) -> None:
        """The last so many that were taken have not been sent."""
        self._taken -= count

    def may_be_heading(self, record: Record) -> bool:
        return record in self._records[:_HEADING_LINES] and not re.search(r"\d", record.text)

    def require_fit(self, fields: Sequence[Field]) -> None:  # noqa: B027
        """Fail if the file's layout cannot hold fields of these types."""

    def warnings(self, records: Sequence[Record]) -> list[str]:
        return []

    @abstractmethod
    def values(self, record: Record, fields: Sequence[Field]) -> Sequence[Value]: ...


def _lines(text: str, skip: int) -> list[Record]:
    lines = enumerate(re.split(r"\r\n?|\n", text.removesuffix("\x1a"))[skip:], skip + 1)
    return [Record(*line) for line in lines if line[1].strip(" ")]


def _require_kinds(fields: Sequence[Field], layout: str, *kinds: Kind) -> None:
    for field in fields:
        if field.type.kind not in kinds:
            hint = f"Make it {kinds[0]}(n). It is converted when it is stored."
            message = f"With {layout}, each field of USING is {kinds[0]}, and {field.name} is not."
            raise errors.BAD_JOB(message, hint=hint)


class Vartext(Import):
    """A record to a line, cut at every delimiter, with no quoting."""

    def __init__(self, name: str, text: str, delimiter: str, skip: int) -> None:
        self.delimiter, filled = delimiter, _lines(text, skip)
        # A spreadsheet saves a blank row as its delimiters alone.
        super().__init__(name, [record for record in filled if record.text.strip(" " + delimiter)])
        self.empty_records = len(filled) - len(self._records)

    def require_fit(self, fields: Sequence[Field]) -> None:
        _require_kinds(fields, "VARTEXT", Kind.VARCHAR, Kind.VARBYTE)

    def values(self, record: Record, fields: Sequence[Field]) -> list[Value]:
        """An empty item is NULL. Empty ones beyond the last field are trailing delimiters."""
        items = record.text.split(self.delimiter)
        if len(items) < len(fields) or any(map(str.strip, items[len(fields) :])):
            counts = len(items), len(fields)
            cure = miscount_hint(record.text, *counts, self.delimiter, ".IMPORT VARTEXT")
            hint = f"It has {counted(counts[0], 'field')}, and USING has {counts[1]}. {cure}"
            raise errors.BAD_RECORD(hint=hint)
        values: list[Value] = []
        for item, field in zip(items, fields, strict=False):
            length = field.type.length
            if len(item) > length and len(item.rstrip(" ")) > length:
                room = counted(length, "character")
                hint = f"USING gives {field.name} {room}, and it needs {len(item)}."
                raise errors.BAD_RECORD(hint=hint)
            values.append((item.encode() if field.type.kind is Kind.VARBYTE else item) or None)
        return values

    def warnings(self, records: Sequence[Record]) -> list[str]:
        numbers, lines = zip(*records, strict=True)
        return oddities(self.name, np.array(numbers), pa.array(lines, TEXT), self.delimiter)


class FixedWidth(Import):
    """The REPORT layout: a record to a line, in which each field takes its whole width."""

    def __init__(self, name: str, text: str, skip: int) -> None:
        super().__init__(name, _lines(text, skip))

    def require_fit(self, fields: Sequence[Field]) -> None:
        _require_kinds(fields, "REPORT", Kind.CHAR)

    def values(self, record: Record, fields: Sequence[Field]) -> list[Value]:
        values, at = list[Value](), 0
        for field in fields:
            values.append(record.text[at : (at := at + field.type.length)])
        if record.text[at:].strip(" "):
            hint = f"It has {len(record.text)} characters, and the fields of USING take {at}."
            raise errors.BAD_RECORD(hint=hint)
        return values


class Parcels(Import):
    """The DATA and INDICDATA layouts, which engine/files/parcels.py describes."""

    def __init__(self, name: str, data: bytes, skip: int, indicators: bool, encoding: str) -> None:
        self._form, self._encoding = RecordFormat(indicators=indicators), encoding
        records, at = list[Record](), 0
        while at < len(data):
            end = at + 3 + struct.unpack("<H", data[at : at + 2].ljust(2))[0]
            if data[end - 1 : end] not in (b"\n", b"\r"):
                problem = f"record {len(records) + 1} is not as .EXPORT DATA writes one"
                raise errors.BAD_DATA(name, problem, hint="For a text file, use .IMPORT VARTEXT.")
            records.append(Record(len(records) + 1, data[at : (at := end)].decode("latin-1")))
        super().__init__(name, records[skip:])

    def may_be_heading(self, record: Record) -> bool:
        return False

    def values(self, record: Record, fields: Sequence[Field]) -> list[Value]:
        data = record.text.encode("latin-1")
        try:
            read = read_parcels(self.name, data, fields, self._form, self._encoding)
        except errors.DataError as error:
            hint = "USING must have the types that were exported, and INDICDATA must match too."
            raise errors.BAD_RECORD(hint=hint) from error
        return [to_python(*held)[0] for held in read.fields.values()]
