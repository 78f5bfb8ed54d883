"""Writes an answer to a file, in the format that the file's name asks for."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.datatypes.arrays import TEXT, text_scalar, without_trailing_blanks
from tdsim.datatypes.types import Kind
from tdsim.datatypes.values import to_foreign
from tdsim.engine.result import Result, ResultColumn
from tdsim.files import replacing
from tdsim.shell import exports

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_TEXTS = {".json": exports.json_lines, ".md": exports.markdown_lines}


def save(result: Result, path: Path, guard: bool) -> int:
    """Returns how many cells were guarded. An old file stays until the new one is whole."""
    suffix, guarded = path.suffix.lower(), 0
    if suffix not in (*_SEPARATORS, *_TEXTS, ".parquet"):
        hint = "End it with .csv, .tsv, .parquet, .json or .md."
        raise errors.FILE_PROBLEM("write", path, "its name does not tell the format", hint=hint)
    with replacing(path) as unfinished:
        if suffix == ".parquet":
            _write_parquet(result, unfinished)
        elif suffix in _TEXTS:
            _write_lines(_TEXTS[suffix](result), unfinished)
        else:
            pairs = [_for_spreadsheets(column, guard) for column in result.columns]
            result = replace(result, columns=tuple(column for column, _ in pairs))
            guarded = sum(count for _, count in pairs)
            lines = exports.csv_lines(
                result, _SEPARATORS[suffix], r'[",;|\t\r\n]|\A[\s\pZ]|[\s\pZ]\z'
            )
            _write_lines(lines, unfinished)
    return guarded


def _write_lines(lines: Iterable[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{line}\n" for line in lines)


def _write_parquet(result: Result, path: Path) -> None:
    import pyarrow.parquet

    def plain(column: ResultColumn) -> pa.Array:
        values, kind = to_foreign(column.values, column.type), column.type
        if kind.is_integer:
            return values.cast(f"int{8 * kind.size}")
        if kind.is_decimal:
            return values.cast(pa.decimal128(kind.precision, kind.scale))
        return values

    table = pa.table(list(map(plain, result.columns)), exports.distinct_names(result))
    with path.open("wb") as file:
        pyarrow.parquet.write_table(table, file)


def _for_spreadsheets(column: ResultColumn, guard: bool) -> tuple[ResultColumn, int]:
    """A CHAR loses its padding, and formulas are guarded."""
    if column.type.kind is Kind.CHAR:
        unpadded = without_trailing_blanks(column.values)
        column = replace(column, type=replace(column.type, kind=Kind.VARCHAR), values=unpadded)
    if not guard:
        return column, 0
    name, in_name = _guarded(pa.array([column.name], TEXT))
    values, in_values = _guarded(column.values) if column.type.is_text else (column.values, 0)
    return replace(column, name=name[0].as_py(), values=values), in_name + in_values


def _guarded(text: pa.Array) -> tuple[pa.Array, int]:
    runs = pc.match_substring_regex(text, r"^(\s*[-=+@]|[\t\r])")
    runs = pc.and_not(runs, pc.match_substring_regex(text, r"^\s*[-+]?\d*\.?\d+\s*$"))
    marked = pc.binary_join_element_wise(text_scalar("'"), text, text_scalar(""))
    return pc.if_else(runs, marked, text), runs.true_count
