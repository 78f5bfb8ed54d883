"""Reads JSON as `.save` writes it: one array, with an object for each row."""

import json
from typing import Any

import pyarrow as pa

from tdsim import errors
from tdsim.datatypes.arrays import TEXT
from tdsim.engine.files.options import Options
from tdsim.engine.files.sheets import Cells, Sheet, with_nulls


class _Number(str):
    """A number's digits, which json would otherwise round to a float."""


def read_json(name: str, text: str, options: Options) -> Sheet:
    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(row := dict(pairs)) < len(pairs):
            raise errors.BAD_DATA(name, "an object has two members with one name")
        return row

    def place(row: int) -> str:
        return f"{name}, row {row + 1}"

    numbers: dict[str, Any] = dict.fromkeys(("parse_int", "parse_float", "parse_constant"), _Number)
    try:
        rows = json.loads(text, object_pairs_hook=members, **numbers)
    except json.JSONDecodeError as error:
        raise errors.BAD_DATA(f"{name}, line {error.lineno}", f"bad JSON ({error.msg})") from None
    except RecursionError:
        rows = None
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise errors.BAD_DATA(name, "it is not one array with an object for each row")

    def column(key: str) -> Cells:
        values = [row.get(key) for row in rows]
        values = [_Number(int(value)) if isinstance(value, bool) else value for value in values]
        for at, value in enumerate(values):
            if problem := _problem(key) or _problem(value):
                raise errors.BAD_DATA(f"{place(at)}, column {ascii(key)[1:-1]}", problem)
        cells = with_nulls(pa.array(values, TEXT), options.null)
        is_number = all(type(value) is not str or value in options.null for value in values)
        return Cells(key, cells, place, "number" if is_number else "string")

    return Sheet(
        [column(key) for key in dict.fromkeys(k for row in rows for k in row)], name, place
    )


def _problem(value: object) -> str | None:
    if isinstance(value, list | dict):
        return "an array or an object does not go in a column"
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return "a \\u escape is half of a character"
    return None
