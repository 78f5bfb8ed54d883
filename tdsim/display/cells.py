"""Turns a result's values into text, a column at a time."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes.arrays import TEXT
from tdsim.datatypes.formats import formatted
from tdsim.datatypes.types import DataType, Kind
from tdsim.display.text import visible
from tdsim.engine.result import Activity, Result, ResultColumn


def exact(values: pa.Array, type: DataType) -> pa.Array:
    """Text with nothing lost: ISO dates, hex bytes, and numbers as any program reads them."""
    if type.is_integer or type.kind is Kind.DATE:
        return values.cast(TEXT)
    if type.kind is Kind.FLOAT:
        return pc.replace_substring_regex(values.cast(TEXT), r"^(-?\d+)$", r"\1.0")
    text = formatted(values, replace(type, format="YYYY-MM-DD" if _holds_dates(type) else None))
    if type.is_text:
        return text
    text = pc.ascii_trim(text, " ")
    if type.is_numeric:  # Teradata writes a half as .5, and a whole DECIMAL as 7.
        text = pc.ascii_rtrim(text, ".")
        text = pc.replace_substring_regex(text, r"^(-?)\.", r"\10.", max_replacements=1)
    return text


def shown(column: ResultColumn) -> list[str]:
    """For people, in its FORMAT if one was written. Text that reads NULL is quoted."""
    to_text = exact if column.type.format is None else formatted
    cells = _printable(to_text(column.values, column.type))
    return ["NULL" if cell is None else "'NULL'" if cell == "NULL" else cell for cell in cells]


def reported(column: ResultColumn) -> list[str | None]:
    """As BTEQ has it, in Teradata's default formats, except that plain dates are ISO."""
    is_plain_date = _holds_dates(column.type) and column.type.format is None
    return _printable((exact if is_plain_date else formatted)(column.values, column.type))


def title_lines(column: ResultColumn) -> list[str]:
    """In a TITLE phrase, // starts a new line."""
    lines = [column.title] if column.title == column.name else column.title.split("//")
    return [visible(line) for line in lines]


def first_rows(result: Result, cap: int | None) -> tuple[Result, int]:
    """The result cut down to `cap` rows, and how many that hides. Text is never cut."""
    hidden = len(result.columns[0].values) - cap if cap else 0
    if hidden <= 0 or result.activity in (Activity.EXPLAIN, Activity.SHOW):
        return result, 0
    columns = tuple(replace(column, values=column.values[:cap]) for column in result.columns)
    return replace(result, columns=columns), hidden


def _holds_dates(type: DataType) -> bool:
    return (type.element or type).kind is Kind.DATE


def _printable(text: pa.Array) -> list[str | None]:
    cells = pc.ascii_rtrim(text, " ").to_pylist()
    return [cell if cell is None or cell.isprintable() else visible(cell) for cell in cells]
