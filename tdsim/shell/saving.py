"""Writes an answer to a file, in the format that the file's name asks for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.datatypes.arrays import TEXT, without_trailing_blanks
from tdsim.datatypes.types import MAX_PRECISION, Kind
from tdsim.datatypes.values import to_foreign
from tdsim.display import exports, markdown
from tdsim.display.figures import ReportFigure
from tdsim.display.parts import Picture
from tdsim.engine.files.delimited import NULL_MARK
from tdsim.engine.files.formulas import guarded
from tdsim.engine.files.numbers import without_exponents
from tdsim.engine.result import Result, ResultColumn
from tdsim.files import replacing, write_text

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
# Cells that a load would otherwise cut in two, trim, refuse or take for NULL
_QUOTED = r'[",;|\t\r\n\x00]|\A[\s\pZ\p{Cf}]|[\s\pZ\p{Cf}]\z|\A\\N\z'
_TEXTS = {".json": exports.json_lines, ".md": exports.markdown_lines}


def save(result: Result, path: Path, guard: bool) -> int:
    """Returns how many cells were guarded. An old file stays until the new one is whole."""
    suffix, marks = path.suffix.lower(), 0
    if suffix not in (*_SEPARATORS, *_TEXTS, ".parquet"):
        hint = "End it with .csv, .tsv, .parquet, .json or .md."
        raise errors.FILE_PROBLEM("write", path, "its name does not tell the format", hint=hint)
    with replacing(path) as unfinished:
        if suffix == ".parquet":
            _write_parquet(result, unfinished)
        elif suffix in _TEXTS:
            _write_lines(_TEXTS[suffix](result), unfinished)
        else:
            lines, marks = _delimited(result, _SEPARATORS[suffix], guard)
            _write_lines(lines, unfinished)
    return marks


def save_report(title: str, figures: tuple[ReportFigure, ...], path: Path) -> None:
    if (suffix := path.suffix.lower()) == ".md":
        text = "\n".join(markdown.lines(figures))
    elif suffix in (".html", ".htm"):
        from tdsim.display.html.renderer import Page  # slow to load

        (page := Page()).render(Picture(figures))
        text = page.document(title)
    else:
        hint = "End it with .html or .md."
        raise errors.FILE_PROBLEM("write", path, "a report is a page or Markdown", hint=hint)
    write_text(path, text)


def _write_lines(lines: Iterable[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{line}\n" for line in lines)


def _write_parquet(result: Result, path: Path) -> None:
    import pyarrow.parquet

    def plain(column: ResultColumn) -> pa.Array:
        values, kind = to_foreign(column.values, column.type), column.type
        if kind.floating:
            return _as_decimals(values.cast(TEXT))
        if kind.is_integer:
            return values.cast(f"int{8 * kind.size}")
        if kind.is_decimal:
            return values.cast(pa.decimal128(kind.precision, kind.scale))
        return values

    table = pa.table(list(map(plain, result.columns)), exports.distinct_names(result))
    with path.open("wb") as file:
        pyarrow.parquet.write_table(table, file, write_page_checksum=True)


def _as_decimals(numbers: pa.Array) -> pa.Array:
    """Parquet has no floating decimal. So use one scale if any suits all, and otherwise text."""
    digits = without_exponents(numbers)
    places = pc.binary_length(pc.replace_substring_regex(digits, r"^[^.]*\.?", ""))
    whole = pc.binary_length(pc.replace_substring_regex(digits, r"^-?0*|\..*", ""))
    scale, room = (pc.max(lengths).as_py() or 0 for lengths in (places, whole))
    if scale + room > MAX_PRECISION:
        return numbers
    return digits.cast(pa.decimal128(MAX_PRECISION, scale))


def _delimited(result: Result, separator: str, guard: bool) -> tuple[Iterator[str], int]:
    """The lines, and how many cells were guarded."""
    names = pa.array(exports.distinct_names(result), TEXT)
    names, marks = guarded(names) if guard else (names, 0)
    columns = []
    for name, column in zip(names.to_pylist(), result.columns, strict=True):
        values, kind = column.values, column.type
        if kind.kind is Kind.CHAR:  # it loses its padding
            values, kind = without_trailing_blanks(values), replace(kind, kind=Kind.VARCHAR)
        if guard and kind.is_text:
            values, count = guarded(values)
            marks += count
        columns.append(replace(column, name=name, values=values, type=kind))
    result = replace(result, columns=tuple(columns))
    header = next(exports.csv_lines(result, separator, _QUOTED))
    respelled = {
        separator * (len(columns) - 1): separator.join(_null_row(columns)),
        header: next(exports.csv_lines(result, separator, special="^")),  # a row that is like it
    }
    return exports.csv_lines(result, separator, _QUOTED, respelled), marks


def _null_row(columns: Sequence[ResultColumn]) -> list[str]:
    """Empty cells alone would be a blank row, which a load passes over.

    Among numbers or dates "" can only mean NULL, to any program. Text needs a mark.
    """
    for at, column in enumerate(columns):
        kind, values = column.type, column.values
        if (kind.is_numeric or kind.is_datetime) and values.null_count < len(values):
            return ['""' * (place == at) for place in range(len(columns))]
    return [NULL_MARK] * len(columns)
