"""A result's rows as lines of CSV, JSON or Markdown."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from rich.cells import cell_len

from tdsim.datatypes.arrays import TEXT, map_distinct, text_scalar
from tdsim.datatypes.types import DataType
from tdsim.display.cells import exact, shown, title_lines
from tdsim.display.text import pad, visible_lines
from tdsim.engine.result import Activity, Result

_ROWS_PER_BATCH = 50_000
_MARKDOWN_SYNTAX = re.compile(r"[\\`*|<>\[\]&~]|(?<![^\W_])_|_(?![^\W_])")
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def as_text(result: Result) -> str | None:
    """What EXPLAIN or SHOW returned, as one text; None for an answer that is a table."""
    if result.activity not in (Activity.EXPLAIN, Activity.SHOW):
        return None
    return "\n".join(str(line) for (line,) in result.rows())


def csv_lines(
    result: Result,
    separator: str = ",",
    special: str = r'[",\r\n]',
    respelled: Mapping[str, str] | None = None,
) -> Iterator[str]:
    """NULL is an empty field and empty text is "", which the csv module cannot keep apart.

    `respelled` has other spellings for whole rows that a reader would mistake.
    """
    names = pa.array([column.name for column in result.columns], TEXT)
    yield separator.join(_csv_quoted(names, special).to_pylist())
    for fields in _batches(result, partial(_csv_fields, special=special)):
        rows = pc.binary_join_element_wise(*fields, text_scalar(separator))
        for line, instead in (respelled or {}).items():
            rows = pc.if_else(pc.equal(rows, text_scalar(line)), text_scalar(instead), rows)
        yield "\n".join(rows.to_pylist())


def json_lines(result: Result) -> Iterator[str]:
    """One array of objects, a row to a line."""
    first, *others = map(_to_json, distinct_names(result))
    keys = [f"  {{{first}: ", *(f", {key}: " for key in others)]
    remaining = len(result.columns[0].values)
    yield "["
    for values in _batches(result, _json_values):
        parts = (part for k, v in zip(keys, values, strict=True) for part in (text_scalar(k), v))
        rows = _joined(*parts, text_scalar("}")).to_pylist()
        remaining -= len(rows)
        yield ",\n".join(rows) + ("," if remaining else "")
    yield "]"


def markdown_lines(result: Result) -> Iterator[str]:
    if (text := as_text(result)) is not None:
        return markdown_fenced(text)
    return markdown_table(
        ([" ".join(title_lines(column)), *shown(column)], column.type.is_numeric)
        for column in result.columns
    )


def markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def markdown_fenced(text: str, language: str = "") -> Iterator[str]:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    yield from (fence + language, visible_lines(text), fence, "")


def markdown_table(given: Iterable[tuple[Sequence[str], bool]]) -> Iterator[str]:
    """Each column is its heading and cells, and whether they are aligned on the right."""
    columns = []
    for texts, right in given:
        cells = list(map(markdown_text, texts))
        width = max(3, *map(cell_len, cells))
        heading, *cells = (pad(cell, width, right) for cell in cells)
        columns.append([heading, "-" * (width - 1) + (":" if right else "-"), *cells])
    for line in zip(*columns, strict=True):
        yield f"| {' | '.join(line)} |"
    yield ""


def _batches(
    result: Result, to_text: Callable[[pa.Array, DataType], pa.Array]
) -> Iterator[list[pa.Array]]:
    """A batch at a time, so that the text of a large answer is never all in memory."""
    for start in range(0, len(result.columns[0].values), _ROWS_PER_BATCH):
        yield [to_text(c.values.slice(start, _ROWS_PER_BATCH), c.type) for c in result.columns]


def _joined(*parts: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*parts, text_scalar(""))


def _csv_fields(values: pa.Array, type: DataType, special: str) -> pa.Array:
    text = exact(values, type)
    return (text if type.is_numeric else _csv_quoted(text, special)).fill_null(text_scalar(""))


def _csv_quoted(text: pa.Array, special: str) -> pa.Array:
    quote = text_scalar('"')
    quoted = _joined(quote, pc.replace_substring(text, '"', '""'), quote)
    return pc.if_else(pc.match_substring_regex(text, rf"{special}|\A\z"), quoted, text)


def _json_values(values: pa.Array, type: DataType) -> pa.Array:
    # Numbers are written out as they are, since json would take a decimal through a float.
    text = exact(values, type)
    if not type.is_numeric:
        text = map_distinct(text, _to_json, TEXT)
    return text.fill_null(text_scalar("null"))


def distinct_names(result: Result) -> list[str]:
    """A JSON reader keeps only one of two members that share a name, so number the repeats."""
    taken = {column.name for column in result.columns}
    names: list[str] = []
    for column in result.columns:
        name, number = column.name, 1
        while name in names or (number > 1 and name in taken):
            number += 1
            name = f"{column.name}_{number}"
        names.append(name)
    return names
