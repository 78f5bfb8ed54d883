"""Values in the driver's forms: rows for the program, and the files that it reads and writes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors, files
from tdsim.api.driver.settings import RequestSettings
from tdsim.api.rows import Row, rows_of
from tdsim.datatypes.arrays import TEXT
from tdsim.datatypes.types import Kind, varchar
from tdsim.display.cells import exact
from tdsim.display.exports import as_text
from tdsim.engine.files.arrow import read_parquet
from tdsim.engine.files.delimited import LARGEST_BLOCK
from tdsim.engine.result import Activity, Result, ResultColumn
from tdsim.syntax.tokens import significant_tokens

# The export width: in a UTF8 session, the bytes that are set aside for each character of a CHAR.
_LATIN_BYTES, _UNICODE_BYTES = 2, 3


def text_result(result: Result, name: str, text: str) -> Result:
    column = ResultColumn(name, name, varchar(len(text)), False, pa.array([text], TEXT))
    return replace(result, count=1, columns=(column,))


def as_sent(result: Result, settings: RequestSettings) -> Result:
    """SHOW gives one value, whose lines end with a carriage return."""
    if result.activity is Activity.SHOW and (text := as_text(result)):
        return text_result(result, result.columns[0].name, text.replace("\n", "\r"))
    return replace(result, columns=tuple(_as_sent(each, settings) for each in result.columns))


def _as_sent(column: ResultColumn, settings: RequestSettings) -> ResultColumn:
    values, kind = column.values, column.type
    if kind.kind is Kind.CHAR:
        width = kind.length * (_UNICODE_BYTES if kind.unicode else _LATIN_BYTES)
        blanks = pc.max_element_wise(pc.subtract(width, pc.binary_length(values)), 0)
        filling = pc.binary_repeat(pa.scalar(" ", TEXT), blanks)
        values = pc.binary_join_element_wise(values, filling, pa.scalar("", TEXT))
    elif kind.kind is Kind.PERIOD:
        values = pc.replace_substring_regex(exact(values, kind), r"\('(.*)', '(.*)'\)", r"\1,\2")
    elif not settings.teradata_values and (kind.is_datetime or kind.python_type is Decimal):
        values = exact(values, kind)
    else:
        return column
    return replace(column, values=values, type=varchar(kind.size))


def period_text(value: Any) -> Any:
    """The driver's 'begin,end' as the database reads it."""
    return "('{}', '{}')".format(*value.partition(",")[::2]) if isinstance(value, str) else value


def table_rows(table: pa.Table) -> list[Row]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def read_rows(format: str, path: Path, sql: str, settings: RequestSettings) -> list[Row]:
    """A row of parameters for each record. Columns go by their order, and not by their names."""
    import pyarrow.csv

    with files.worded("read", path):
        data = path.read_bytes()
    try:
        if format == "parquet":
            return table_rows(read_parquet(data, lambda row: f"{path}, row {row + 1}"))
        _require_marks(settings)
        names = [str(token.start) for token in significant_tokens(sql) if token.text == "?"]
        if not names:
            raise errors.MISUSE("teradata_read_csv needs a ? for each column of the file.")
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            # As one block: Arrow drops the LF of a quoted CRLF that straddles two.
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=min(len(data) + 1, LARGEST_BLOCK)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=settings.field_sep,
                quote_char=settings.field_quote,
                newlines_in_values=True,
                ignore_empty_lines=len(names) > 1,  # a lone NULL is written as one
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except (pa.ArrowException, OSError, ValueError) as error:
        raise errors.FILE_PROBLEM("read", path, str(error).rstrip(".")) from None
    return table_rows(table[1:])  # the first is the header


def write_csv(path: Path, results: Sequence[Result], settings: RequestSettings) -> None:
    """The second answer goes to name_1.csv, and so on."""
    _require_marks(settings)
    for at, result in enumerate(results):
        if any(column.type.is_binary for column in result.columns):
            raise errors.MISUSE("A column of bytes cannot be written to a CSV file.")
        with files.replacing(path.with_stem(f"{path.stem}_{at}") if at else path) as unfinished:
            text = "".join(_csv_lines(result, settings))
            unfinished.write_text(text, encoding="utf-8", newline="")


def _csv_lines(result: Result, settings: RequestSettings) -> Iterator[str]:
    """NULL is an empty field and empty text is "", which the csv module cannot keep apart."""
    separator, quote = settings.field_sep, settings.field_quote
    needs_quotes = re.compile(rf"\A\Z|[\r\n{re.escape(separator + quote)}]")

    def field(value: object) -> str:
        if value is None:
            return ""
        text = str(value)
        return quote + text.replace(quote, quote * 2) + quote if needs_quotes.search(text) else text

    rows = rows_of(as_sent(result, replace(settings, teradata_values=False)))
    for row in ([column.name for column in result.columns], *rows):
        yield separator.join(map(field, row)) + "\r\n"


def _require_marks(settings: RequestSettings) -> None:
    marks = {settings.field_sep, settings.field_quote} - {"\r", "\n"}
    if [len(mark) for mark in marks] != [1, 1]:
        raise errors.MISUSE("field_sep and field_quote are two different single characters.")
