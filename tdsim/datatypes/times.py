"""Times, timestamps and intervals as ticks: microseconds, or months in a year-month interval.

A TIME counts from midnight and a TIMESTAMP from 1970. Ticks do not depend on a type's precision,
so values of different precisions compare and hash alike with no conversion.
"""

import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache

import numpy as np

from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.dates import FIRST_DAY, LAST_DAY
from tdsim.datatypes.types import MAX_FRACTION, MAX_LEADING, DataType, Kind, interval
from tdsim.errors import INTERVAL_OVERFLOW, DataError, Error, Failure

INVALID_TIME = Failure(6761, DataError, "Invalid time.")
INVALID_INTERVAL = Failure(7452, DataError, "Invalid interval.")

SECOND: int = 10**MAX_FRACTION
DAY = 86400 * SECOND
UNITS: dict[str, int] = {
    "YEAR": 12,
    "MONTH": 1,
    "DAY": DAY,
    "HOUR": 3600 * SECOND,
    "MINUTE": 60 * SECOND,
    "SECOND": SECOND,
}
FIELDS = tuple(UNITS)

EPOCH = datetime(1970, 1, 1)
TICK = timedelta(microseconds=1)
_SEPARATORS = {"MONTH": "-", "HOUR": " ", "MINUTE": ":", "SECOND": ":"}
_SPANS = {
    Kind.DATE: ("YEAR", "DAY"),
    Kind.TIME: ("HOUR", "SECOND"),
    Kind.TIMESTAMP: ("YEAR", "SECOND"),
}


def fields(type: DataType) -> tuple[str, ...]:
    start, end = _SPANS.get(type.kind, (type.start, type.end))
    return FIELDS[FIELDS.index(start) : FIELDS.index(end) + 1]


def granule(type: DataType) -> int:
    """The step from one value to the next. A DATE is held as days."""
    if type.kind is Kind.DATE:
        return 1
    return UNITS[fields(type)[-1]] // int(10**type.fraction)


def tick_limits(type: DataType) -> tuple[int, int]:
    match type.kind:
        case Kind.DATE:
            return FIRST_DAY, LAST_DAY
        case Kind.TIME:
            return 0, DAY - granule(type)
        case Kind.TIMESTAMP:
            return FIRST_DAY * DAY, (LAST_DAY + 1) * DAY - granule(type)
    longest = 10**type.precision * UNITS[type.start] - granule(type)
    return -longest, longest


def truncated(ticks: Vector, type: DataType) -> Vector:
    """Drop what is finer than the last field: 90 minutes as an INTERVAL HOUR is 1 hour."""
    step = granule(type)
    return np.asarray(np.sign(ticks) * (abs(ticks) // step * step))


def fraction_needed(ticks: Vector | int) -> int:
    """The fewest digits of a second that lose nothing."""
    steps = (10 ** (MAX_FRACTION - digits) for digits in range(MAX_FRACTION + 1))
    return next(digits for digits, step in enumerate(steps) if not np.any(ticks % step))


def ticks_of(value: object, type: DataType) -> int:
    """A Python value as it is held, which is in UTC."""
    match value:
        case datetime():
            return (value.replace(tzinfo=None) - EPOCH - (value.utcoffset() or timedelta())) // TICK
        case date():
            return (value - EPOCH.date()).days * (1 if type.kind is Kind.DATE else DAY)
        case time():
            return ticks_of(datetime.combine(EPOCH, value), type) % DAY
        case timedelta():
            return value // TICK
    return read_interval(str(value), type)


def moment_of(ticks: int, type: DataType) -> datetime:
    """A date, time or timestamp in full. A TIME falls on the first day of 1970."""
    return EPOCH + ticks * (DAY if type.kind is Kind.DATE else 1) * TICK


# Intervals as text


def interval_overflow(type: DataType) -> Error:
    if type.precision < MAX_LEADING:
        hint = f"{type} is too small; {type.start}({MAX_LEADING}) holds the most."
    else:
        hint = f"No interval holds more than 9999 {type.start.lower()}s."
    return INTERVAL_OVERFLOW(hint=hint)


def interval_format(type: DataType) -> str:
    first, *rest = fields(type)
    letters = "".join(_SEPARATORS[field] + field[0].lower() * 2 for field in rest)
    fraction = f".s({type.fraction})" if type.fraction else ""
    return f"-{first[0].lower()}({type.precision}){letters}{fraction}"


def show_interval(ticks: int, type: DataType) -> str:
    """As in a literal: '-3 04:05' is a DAY TO MINUTE."""
    text, left = "-" if ticks < 0 else "", abs(ticks)
    for field in fields(type):
        count, left = divmod(left, UNITS[field])
        text += str(count) if field == type.start else f"{_SEPARATORS[field]}{count:02}"
    return f"{text}.{left:06}"[: len(text) + 1 + type.fraction] if type.fraction else text


@lru_cache(maxsize=16)
def _interval_pattern(start: str, end: str) -> re.Pattern[str]:
    rest = "".join(rf"{_SEPARATORS[field]}(\d\d?)" for field in fields(interval(start, end))[1:])
    fraction = rf"(?:\.(\d{{0,{MAX_FRACTION}}}))?" if end == "SECOND" else "()"
    return re.compile(rf" *([-+]?) *(\d{{1,18}}){rest}{fraction} *", re.ASCII)


def _interval_parts(text: str, type: DataType) -> tuple[str, list[str], str]:
    """The sign, the digits of each field, and those of the fraction."""
    if match := _interval_pattern(type.start, type.end).fullmatch(text):
        sign, *counts, fraction = match.groups("")
        names = fields(type)
        later = zip(counts[1:], names[1:], names, strict=False)
        if all(int(count) * UNITS[name] < UNITS[above] for count, name, above in later):
            return sign, counts, fraction
    example = show_interval(sum(UNITS[field] for field in fields(type)), type)
    raise INVALID_INTERVAL(hint=f"'{text[:40]}' is not of the form '{example}'.")


def read_interval(text: str, type: DataType) -> int:
    sign, counts, fraction = _interval_parts(text, type)
    if int(counts[0]) >= 10**type.precision:
        raise interval_overflow(type)
    ticks = sum(int(count) * UNITS[name] for count, name in zip(counts, fields(type), strict=True))
    ticks += int(fraction[: type.fraction].ljust(MAX_FRACTION, "0"))
    return -ticks if sign == "-" else ticks


def interval_literal_type(text: str, start: str, end: str) -> DataType:
    """A literal has as many digits as it was written with."""
    _, counts, fraction = _interval_parts(text, interval(start, end, fraction=0))
    return interval(start, end, min(len(counts[0]), MAX_LEADING), len(fraction))
