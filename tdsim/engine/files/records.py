"""The data files of the load utilities, in which fields go by position and not by a header.

VARTEXT     a line, cut at every delimiter
TEXT        a line, in which each field has a fixed width
UNFORMAT    fields as the database sends them, with nothing between records: see parcels.py
BINARY      the same, after two bytes of length
FASTLOAD    the same, and then a line feed
"""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.amps.rows import Ints
from tdsim.dataclass import dataclass
from tdsim.datatypes import formats
from tdsim.datatypes.arrays import TEXT
from tdsim.datatypes.types import INTEGER, DataType, Kind, varchar
from tdsim.explain.layout import counted

_USUAL_DELIMITERS = "|,;\t"


class FileKind(StrEnum):
    VARTEXT = "VARTEXT"
    TEXT = "TEXT"
    UNFORMAT = "UNFORMAT"
    BINARY = "BINARY"
    FASTLOAD = "FASTLOAD"


@dataclass(frozen=True)
class RecordFormat:
    kind: FileKind = FileKind.FASTLOAD
    delimiter: str = "|"
    quote: str | None = None  # that may stand round a field of VARTEXT
    trimmed: tuple[str, str] = ("", "")  # from the start and the end of each such field
    skips_malformed: bool = False  # NOSTOP
    indicators: bool = False  # a bit for each field says whether it is NULL
    first: int = 1  # the records that are wanted
    last: int | None = None

    @property
    def is_text(self) -> bool:
        return self.kind in (FileKind.VARTEXT, FileKind.TEXT)


@dataclass(frozen=True)
class Field:
    name: str
    type: DataType
    start: int | None = None  # from 0; None if it follows the field before


@dataclass(frozen=True)
class Records:
    file: str
    numbers: Ints  # of each in its file, from 1; in a text file, that is its line
    raw: pa.Array  # as they were read
    fields: Mapping[str, tuple[pa.Array, DataType]]  # by lower-case name
    warnings: tuple[str, ...] = ()
    malformed: int = 0  # records that were passed over

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints) -> "Records":
        fields = {name: (array.take(rows), kind) for name, (array, kind) in self.fields.items()}
        return replace(self, numbers=self.numbers[rows], raw=self.raw.take(rows), fields=fields)


def held_as(field: Field) -> DataType:
    """Text is in the client's character set, so only a column can refuse it.

    A DATE is read as its INTEGER, which may be no date. Times and intervals are sent as text.
    """
    kind = field.type
    if kind.kind is Kind.DATE:
        return INTEGER
    if kind.is_text or kind.is_temporal:
        return replace(varchar(kind.length or formats.width(kind)), unicode=True)
    return kind


def no_records(fields: Sequence[Field]) -> Records:
    columns = {f.name.lower(): (pa.nulls(0, held_as(f).arrow), held_as(f)) for f in fields}
    return Records("", np.zeros(0, np.int64), pa.nulls(0, TEXT), columns)


def read_text_records(file: str, text: str, fields: Sequence[Field], form: RecordFormat) -> Records:
    wanted = Kind.VARCHAR if form.kind is FileKind.VARTEXT else Kind.CHAR
    for field in fields:
        if field.type.kind is not wanted:
            hint = f"Make it {wanted}(n). It is converted when it is stored."
            message = f"A field of a {form.kind} file must be {wanted}, and {field.name} is not."
            raise errors.BAD_JOB(message, hint=hint)
    text = text.removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if form.kind is FileKind.TEXT:
        return _fixed_width(file, *_lines(text, form), fields)
    if form.quote:
        return _delimited(file, *_quoted_items(file, text, form), fields, form)
    numbers, lines = _lines(text, form)
    return _delimited(file, numbers, lines, pc.split_pattern(lines, form.delimiter), fields, form)


def _is_wanted(numbers: Ints, lines: pa.Array, form: RecordFormat) -> Ints:
    """A spreadsheet saves a blank row as its delimiters alone."""
    filler = " " + form.delimiter * (form.kind is FileKind.VARTEXT)
    is_filled = pc.binary_length(pc.utf8_ltrim(lines, filler)).to_numpy() > 0
    return np.flatnonzero(is_filled & (numbers >= form.first) & (numbers <= (form.last or np.inf)))


def _lines(text: str, form: RecordFormat) -> tuple[Ints, pa.Array]:
    lines = pc.split_pattern(pa.array([text], TEXT), "\n").flatten()
    wanted = _is_wanted(np.arange(1, len(lines) + 1), lines, form)
    return wanted + 1, lines.take(wanted)


def _quoted_items(file: str, text: str, form: RecordFormat) -> tuple[Ints, pa.Array, pa.Array]:
    """Here a record may run over several lines. It has the number of its first."""
    if len(form.delimiter) > 1:
        raise errors.NOT_SIMULATED("QUOTE with a delimiter of several characters")
    if form.delimiter == form.quote:
        raise errors.BAD_JOB("The quote and the delimiter must differ.")
    source = io.StringIO(text).readlines()
    reader = csv.reader(source, delimiter=form.delimiter, quotechar=form.quote, strict=True)
    starts, rows = [0], []
    try:
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error as error:
        hint = f"Inside quotes, write {form.quote} twice."
        problem = f"the quotes of line {starts[-1] + 1} do not close where a field ends"
        raise errors.BAD_DATA(file, problem, hint=hint) from error
    spans = pairwise(starts)
    lines = pa.array(["".join(source[a:b]).removesuffix("\n") for a, b in spans], TEXT)
    wanted = _is_wanted(numbers := np.array(starts[:-1], np.int64) + 1, lines, form)
    return numbers[wanted], lines.take(wanted), pa.array(rows, pa.list_(TEXT)).take(wanted)


def _delimited(
    file: str,
    numbers: Ints,
    lines: pa.Array,
    items: pa.Array,
    fields: Sequence[Field],
    form: RecordFormat,
) -> Records:
    flat, counts = items.flatten(), pc.list_value_length(items).to_numpy()
    starts = np.cumsum(counts) - counts
    warnings = [] if form.quote else oddities(file, numbers, lines, form.delimiter)
    if form.trimmed[0]:
        flat = pc.utf8_ltrim(flat, form.trimmed[0])
    if form.trimmed[1]:
        flat = pc.utf8_rtrim(flat, form.trimmed[1])
    is_miscounted = counts < len(fields)
    if (counts > len(fields)).any():
        # Empty items after the last field are trailing delimiters.
        owners = np.repeat(np.arange(len(counts)), counts)
        is_extra = np.arange(len(flat)) - starts[owners] >= len(fields)
        is_extra &= pc.binary_length(pc.utf8_ltrim(flat, " ")).to_numpy() > 0
        if is_extra.any() and len(counts) > 1 and (counts == counts[0]).all():
            warnings.append(f"{file} has {counts[0]} fields, and only {len(fields)} are defined.")
        else:
            is_miscounted[owners[is_extra]] = True
    columns, too_long = {}, np.full(len(counts), -1)
    for at, field in reversed(list(enumerate(fields))):
        values = flat.take(starts + np.minimum(at, counts - 1))
        sizes = pc.binary_length(values).to_numpy()
        if sizes.max(initial=0) > field.type.length:
            too_long[pc.utf8_length(pc.utf8_rtrim(values, " ")).to_numpy() > field.type.length] = at
            values = pc.utf8_slice_codeunits(values, 0, field.type.length)
        if not sizes.all():
            values = pc.if_else(pa.array(sizes == 0), pa.scalar(None, TEXT), values)
        columns[field.name.lower()] = values, held_as(field)
        if (form.quote or form.delimiter != ",") and (place := _decimal_comma(values)) is not None:
            said = f"{file}, line {numbers[place]}, has {values[place]} for {field.name}."
            warnings.append(f"{said} In a number, a comma is no decimal point.")

    records = Records(file, numbers, lines, columns, tuple(warnings))
    bad = np.flatnonzero(is_bad := is_miscounted | (too_long >= 0))
    if not len(bad):
        return records
    first, line = int(bad[0]), lines[int(bad[0])].as_py()
    if is_miscounted[first]:
        problem = f"has {counted(int(counts[first]), 'field')}, and {len(fields)} are defined"
        hint = miscount_hint(line, int(counts[first]), len(fields), form.delimiter, "VARTEXT")
    else:
        field = fields[too_long[first]]
        size = len(flat[starts[first] + too_long[first]].as_py())
        problem, hint = (
            f"has {size} characters for {field.name}, a {field.type}",
            "Widen the field.",
        )
    problem = f"line {numbers[first]} {problem}"
    if not form.skips_malformed:
        hint += " If it is a heading, start at the record after it." * (first == 0)
        raise errors.BAD_DATA(file, problem, hint=f"{hint} NOSTOP passes over such records.")
    said = f"NOSTOP passed over {counted(len(bad), 'record')} of {file}. For one, {problem}."
    records = replace(records, warnings=(*warnings, said), malformed=len(bad))
    return records.take(np.flatnonzero(~is_bad))


def _all_text(texts: pa.Array) -> bytes:
    """At least theirs, run together, in which one quick search can spare a slow one."""
    return bytes(texts.buffers()[-1] or b"")


def _decimal_comma(values: pa.Array) -> int | None:
    """The first value that may have one."""
    if b"," not in _all_text(values):
        return None
    at: int = pc.index(pc.match_substring_regex(values, r"^ *-?[\d.]+,\d\d? *$"), True).as_py()
    return at if at >= 0 else None


def miscount_hint(line: str, found: int, wanted: int, delimiter: str, command: str) -> str:
    for other in _USUAL_DELIMITERS.replace(delimiter, ""):
        if other in line and (found == 1 or line.count(other) + 1 == wanted):
            return f"If they are separated by {other!r}, write {command} {other!r}."
    if found > wanted:
        return f"{delimiter!r} must not be in the data, since quotes do not protect it."
    return "A record must be on one line."


def oddities(file: str, numbers: Ints, lines: pa.Array, delimiter: str) -> list[str]:
    """VARTEXT reads these as they stand, which is seldom what the file's maker meant."""
    mark = "".join(rf"\x{{{ord(each):x}}}" for each in delimiter)
    patterns = {
        '"': (rf'(?:^|{mark})"[^{mark}]*"(?:{mark}|$)', "has quotes"),
        f"{delimiter} ": (
            rf"^[^{mark}]*(?:{mark} [^{mark}]*)+$",
            "has a blank after each delimiter",
        ),
    }
    found, everything = [], _all_text(lines)
    for sign, (pattern, oddity) in patterns.items():
        if sign.encode() in everything:
            at = pc.index(pc.match_substring_regex(lines, pattern), True).as_py()
            if at >= 0:
                found.append(f"{file}, line {numbers[at]}, {oddity}, which VARTEXT keeps as data.")
    return found


def _fixed_width(file: str, numbers: Ints, lines: pa.Array, fields: Sequence[Field]) -> Records:
    columns, end, widest, last = {}, 0, 0, 0
    for field in fields:
        start = end if field.start is None else field.start
        end = start + field.type.length
        widest, last = max(widest, end), max(last, start)
        columns[field.name.lower()] = pc.utf8_slice_codeunits(lines, start, end), held_as(field)
    # An editor may have trimmed the blanks at the end of the last field, but not all of that field.
    sizes = pc.utf8_length(lines).to_numpy()
    is_bad = sizes <= last
    if all(field.start is None for field in fields):
        is_bad |= pc.utf8_length(pc.utf8_rtrim(lines, " ")).to_numpy() > widest
    for at in np.flatnonzero(is_bad)[:1]:
        problem = f"line {numbers[at]} has {sizes[at]} characters, and the fields take {widest}"
        hint = "In TEXT each field has a fixed width. For delimited fields, use VARTEXT."
        raise errors.BAD_DATA(file, problem, hint=hint)
    return Records(file, numbers, lines, columns)
