"""What passes between a cursor and its program: parameters in, and rows out."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

from tdsim import errors

if TYPE_CHECKING:
    from tdsim.engine.result import Result, ResultColumn

Row = tuple[Any, ...]

_ROWS_PER_CONVERSION = 4096  # so that fetchone() does not turn a whole answer into Python objects
_PLAIN_CLASSES = {type(None), int, float, Decimal, str, bytes}
_PLAIN_CLASSES |= {datetime.date, datetime.time, datetime.datetime, datetime.timedelta}
_SINGLE_VALUES = (str, bytes, bytearray, memoryview)  # sequences, but not of parameters


class ColumnDescription(NamedTuple):
    name: str
    type_code: type  # of the column's Python values
    display_size: None
    internal_size: int
    precision: int | None
    scale: int | None
    null_ok: bool


def sql_text(operation: object) -> str:
    if not isinstance(operation, str):
        raise errors.MISUSE(f"SQL must be a str, not {type(operation).__name__}.")
    return operation


def plain_values(parameters: object) -> Sequence[Any]:
    if parameters is None:
        return ()
    if not isinstance(parameters, list | tuple):
        parameters = _listed(parameters)
    if _PLAIN_CLASSES.issuperset(map(type, parameters)):
        return tuple(parameters)  # a copy, since a generator may fill one list again for each row
    return tuple(map(_plain, parameters))


def _listed(parameters: object) -> list[Any]:
    import numpy as np

    if isinstance(parameters, np.ndarray) and parameters.ndim == 1:
        return list(parameters)
    if isinstance(parameters, Sequence) and not isinstance(parameters, _SINGLE_VALUES):
        return list(parameters)
    raise errors.MISUSE("Parameters must be a list or tuple, with a value for each ?.")


def _plain(value: Any) -> Any:
    """A buffer, an enum member, or a scalar of NumPy's or pandas', as Python's own value.

    One that has no exact equal stays as it is, for the engine to refuse.
    """
    import numpy as np

    match value:
        case bytearray() | memoryview():
            return bytes(value)
        case Enum() if isinstance(value, int | float | str):
            return value.value
        case np.timedelta64() if np.datetime_data(value.dtype)[0] in ("Y", "M"):
            return value  # no number of days equals a month
        case np.datetime64() | np.timedelta64():
            # In nanoseconds, item() would give a bare integer.
            coarse = value.astype(f"{value.dtype.char}8[us]")
            plain = coarse.item() if isinstance(value.item(), int) else value.item()
            is_exact = plain is None or (coarse == value and not isinstance(plain, int))
            return plain if is_exact else value
        case datetime.datetime() if hasattr(value, "to_datetime64") and (
            not value.tzinfo or int(getattr(value, "nanosecond", 0)) > 0
        ):
            return _plain(value.to_datetime64())  # pandas' Timestamp has nanoseconds, or is NaT
        case datetime.timedelta() if hasattr(value, "to_timedelta64"):
            return _plain(value.to_timedelta64())
        case np.generic():
            return value.item()
    return value


def rows_of(result: Result) -> Iterator[Row]:
    for start in range(0, len(result.columns[0].values), _ROWS_PER_CONVERSION):
        yield from result.rows(start, start + _ROWS_PER_CONVERSION)


def describe(column: ResultColumn) -> ColumnDescription:
    type_ = column.type
    is_decimal = type_.python_type is Decimal and not type_.floating
    return ColumnDescription(
        name=column.name,
        type_code=type_.python_type,
        display_size=None,
        internal_size=type_.size,
        precision=type_.precision if is_decimal else None,
        scale=type_.scale if is_decimal else None,
        null_ok=column.nullable,
    )
