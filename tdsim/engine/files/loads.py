"""Loads a file or an Arrow table into a table, which it creates if there is none."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.amps.pool import BATCH_ROWS, threads
from tdsim.catalog.tables import ColumnDefinition, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.arrays import TEXT
from tdsim.datatypes.types import DataType
from tdsim.engine.bad_rows import in_bulk
from tdsim.engine.files.arrow import ArrowColumn, read_parquet
from tdsim.engine.files.cells import LIKE_DATA, inferred_type, text_type, typed
from tdsim.engine.files.delimited import read_sheet
from tdsim.engine.files.json_rows import read_json
from tdsim.engine.files.numbers import LIKE_AN_AMOUNT, has_codes_with_e, matches
from tdsim.engine.files.options import Options
from tdsim.engine.files.sheets import Cells, Place, Sheet, excerpt
from tdsim.engine.loading import TypedRows
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.syntax.keywords import quoted

_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".md", ".jsonl", ".xml", ".zip", ".gz", ".sql")
# UTF-16 has NULs all over. Within quotes one is data, and so .save writes it.
_UP_TO_A_BARE_NUL = re.compile(r'(?:[^"\0]++|"[^"]*+"|")*+\0')
_NULL_WORDS = pa.array(["NULL", "null", "N/A", "#N/A", "\\N", "NaN"], TEXT)


@dataclass(frozen=True)
class Loaded:
    result: Result
    definition: str  # of the table, if it is new
    notes: Sequence[str]


def load(session: Session, name: str, source: Path | pa.Table, options: Options) -> Loaded:
    """All or nothing. Like any request, one that fails ends a transaction of Teradata mode."""
    try:
        return _load(session, name, source, options)
    except BaseException:
        session.fail_unsent_request()
        raise


def _load(session: Session, name: str, source: Path | pa.Table, options: Options) -> Loaded:
    def row_number(row: int) -> str:
        return f"{source}, row {row + 1}" if isinstance(source, Path) else f"row {row + 1}"

    content = _read(source, options, row_number) if isinstance(source, Path) else source
    table = session.load_target(name)
    if not (isinstance(content, Sheet) and content.delimiter):
        _require_no_layout(options)
    place: Place
    if isinstance(content, Sheet):
        data, place = _sheet_rows(content, table, options), content.place
        pairs = zip(content.columns, data.columns, strict=True)
        remarks = (_remarks(cells, not table) for cells, (*_, kind) in pairs if kind.is_text)
        notes = [*content.notes, *chain.from_iterable(remarks)]
    else:
        data, place, notes = _arrow_rows(content, table, options, row_number), row_number, []
    if table:
        _require_no_generated_value(table, data, place)
    definition = "" if table else _definition(name, data)
    before = session.current
    try:
        result = session.load(name, data, definition)
    except (errors.IntegrityError, errors.DataError) as error:
        raise _with_its_row(error, session.scratch(before), name, data, place) from None
    joins_rows = table is not None and table.normalized_on is not None
    if not joins_rows and (dropped := len(data) - result.count):
        notes.append(f"Duplicate rows left out, since it is a SET table: {dropped:,}.")
    return Loaded(result, definition, notes)


def _require_no_layout(options: Options) -> None:
    given = options.delimiter, options.skip, options.text, options.blanks
    if any(given) or options.header is not None:
        raise errors.MISUSE(
            "The options delimiter, skip, header, blanks and text are for CSV and TSV only."
        )


def _read(path: Path, options: Options, row_number: Place) -> Sheet | pa.Table:
    if path.suffix.lower() in _OTHER_FORMATS:
        reason = "only CSV, TSV, JSON and Parquet files can be loaded"
        raise errors.FILE_PROBLEM("read", path, reason, hint="Unpack it, or save it as CSV.")
    hint = "Name its encoding with the option encoding, such as encoding=cp1252 or encoding=utf-16."
    try:
        data = path.read_bytes()
        if path.suffix.lower() in (".parquet", ".pq"):
            return read_parquet(data, row_number)
        text = data.decode(options.encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        reason = f"line {line} is not {options.encoding}"
        raise errors.FILE_PROBLEM("read", path, reason, hint=hint) from None
    except (OSError, ValueError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise errors.FILE_PROBLEM("read", path, reason) from None
    if "\0" in text and (at := _UP_TO_A_BARE_NUL.match(text)):
        line = at[0].count("\n") + 1
        reason = f"line {line} has a NUL character, so it may not be {options.encoding} text"
        raise errors.FILE_PROBLEM("read", path, reason, hint=hint)
    read = read_json if path.suffix.lower() == ".json" else read_sheet
    return read(str(path), text.removeprefix("\ufeff"), options)


def _loosely(name: str) -> str:
    """Order Date is order_date."""
    return re.sub(r"[\s_-]+", "", name).lower()


def _columns_named(table: Table, names: Sequence[str]) -> list[ColumnDefinition | None]:
    known = {_loosely(column.name): column for column in table.columns}
    known |= {column.name.lower(): column for column in table.columns}
    return [known.get(name.lower()) or known.get(_loosely(name)) for name in names]


def _targets(
    table: Table | None, names: Sequence[str], heading: str, advice: str = ""
) -> list[tuple[str, DataType | None]]:
    """The name and type of the table's column for each name. A new table has no types yet."""
    found = _columns_named(table, names) if table else [None] * len(names)
    targets: dict[str, tuple[str, DataType | None]] = {}
    for name, column in zip(names, found, strict=True):
        if table and not column:
            hint = errors.near_name(name, (column.name for column in table.columns))
            hint = f"The name is in {heading}. {hint or ('' if any(found) else advice)}".rstrip()
            raise errors.NO_SUCH_COLUMN(name, table.full_name, hint=hint)
        if (key := (column.name if column else name).lower()) in targets:
            raise errors.BAD_DATA(heading, f"two columns are named {name}")
        targets[key] = (column.name, column.type.base) if column else (name, None)
    return list(targets.values())


def _arrow_rows(data: pa.Table, table: Table | None, options: Options, place: Place) -> TypedRows:
    if not data.num_columns:
        raise errors.MISUSE("The data has no columns.")

    def fitted(
        given: pa.ChunkedArray, target: tuple[str, DataType | None]
    ) -> tuple[str, pa.Array, DataType]:
        name, kind = target
        return name, *ArrowColumn(name, given, place, options).fitted(kind)

    targets = _targets(table, data.column_names, "the data")
    if len(data) > BATCH_ROWS:
        return TypedRows(list(threads().map(fitted, data.columns, targets)))
    return TypedRows(list(map(fitted, data.columns, targets)))


def _sheet_rows(sheet: Sheet, table: Table | None, options: Options) -> TypedRows:
    names = [cells.name for cells in sheet.columns]
    if not names:  # JSON names its columns only in its rows
        if not table:
            raise errors.BAD_DATA(sheet.heading, "it names no columns for a new table")
        return TypedRows([(c.name, pa.nulls(0, c.type.arrow), c.type) for c in table.columns])
    if table and options.header is False:
        if len(names) > len(table.columns):
            problem = f"it has {len(names)} cells, and {table.name} has {len(table.columns)}"
            raise errors.BAD_DATA(sheet.heading, problem)
        names = [column.name for column in table.columns[: len(names)]]
    advice = ""
    if sheet.delimiter:
        advice = "If that line is not the header, use the option skip=n or header=no."
        if options.header is None and not (table and all(_columns_named(table, names))):
            _require_header(sheet, names)
    targets, texts = (
        _targets(table, names, sheet.heading, advice),
        set(map(str.lower, options.text)),
    )
    for unknown in () if table else sorted(texts - set(map(str.lower, names))):
        raise errors.NO_SUCH_COLUMN(unknown, sheet.heading, hint=errors.near_name(unknown, names))
    columns = []
    for cells, (name, kind) in zip(sheet.columns, targets, strict=True):
        if kind is None and name.lower() in texts:
            kind = text_type(cells.text)
        kind = kind or inferred_type(cells, options, sheet.delimiter)
        columns.append((name, typed(cells, kind, options, sheet.delimiter), kind))
    return TypedRows(columns)


def _require_header(sheet: Sheet, names: Sequence[str]) -> None:
    if (at := pc.index(matches(pa.array(names, TEXT), LIKE_DATA), True).as_py()) >= 0:
        hint = "Use the option header=no if the file has no header, or else header=yes."
        problem = f"'{names[at]}' looks like data, not like the name of a column"
        raise errors.BAD_DATA(sheet.heading, problem, hint=hint)


def _require_no_generated_value(table: Table, data: TypedRows, place: Place) -> None:
    """INSERT would put the next number in its place, and say nothing."""
    generated = {c.name for c in table.columns if c.identity and c.identity.always}
    for name, values, _ in data.columns:
        if name in generated and (row := pc.index(values.is_valid(), True).as_py()) >= 0:
            hint = "Leave the column out of the data, or declare it GENERATED BY DEFAULT."
            problem = "the column is GENERATED ALWAYS, so its value would be replaced"
            raise errors.BAD_DATA(f"{place(row)}, column {name}", problem, hint=hint)


def _remarks(cells: Cells, is_new: bool) -> Iterator[str]:
    """On a column of text, where its owner may have expected something else."""
    if (row := pc.index(pc.is_in(cells.text, _NULL_WORDS), True).as_py()) >= 0:
        word = f"'{cells.text[row]}'"
        yield f"{word} in {cells.name} is text. The option null={word} would make it NULL."
    if pc.all(matches(cells.text[:100], LIKE_AN_AMOUNT)).as_py():
        yield f"{cells.name} is text: its numbers keep their currency or per cent sign."
    if has_codes_with_e(cells.text):
        code = cells.text.filter(matches(cells.text, "[eE]"))[0]
        yield f"{cells.name} is text: '{code}' is taken for a code, and not for a number."
    elif is_new and pc.all(matches(cells.text[:100], r"^-?[\d.]+([eE][-+]?\d+)?$")).as_py():
        row = pc.index(matches(cells.text, r"[\d.]{39}|\d[eE]"), True).as_py()
        if row >= 0:
            number = excerpt(cells.text[row].as_py())
            yield f"{cells.name} is text: no type holds all of its numbers, such as {number}."


def _definition(name: str, data: TypedRows) -> str:
    """MULTISET, so that every row of the file is kept."""

    def spelled(kind: DataType) -> str:
        return f"{kind} CHARACTER SET UNICODE" if kind.unicode else str(kind)

    lines = ",\n".join(f"  {quoted(column)} {spelled(kind)}" for column, _, kind in data.columns)
    return (
        f"CREATE MULTISET TABLE {name} (\n{lines}\n) PRIMARY INDEX ({quoted(data.columns[0][0])});"
    )


def _with_its_row(
    error: errors.Error, trial: Session, name: str, data: TypedRows, place: Place
) -> errors.Error:
    """The error of the first row that breaks a constraint, found on copies that are thrown away."""
    table = trial.load_target(name)
    if table is None or error.code == errors.COLUMN_NEEDS_VALUE.code:
        return error

    def attempt(rows: slice) -> None:
        nonlocal trial
        (copy := trial.scratch()).load(name, data[rows])
        trial = copy

    try:
        in_bulk(attempt, len(data))
    except errors.Error as first:
        # Within one load a row may refer to a later one, so a part of the rows proves nothing.
        refers_to_itself = any(key.parent_id == table.id for key in table.foreign_keys)
        if refers_to_itself and first.code == errors.BAD_REFERENCE.code:
            return error
        if first.row is not None:
            first.hint = f"See {place(first.row)}. {first.hint or ''}".rstrip()
        return first
    return error
