"""Values and columns: from Python and back, and the keys by which SQL compares them."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes import arrays, exact, floating, periods, times, zones
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.types import (
    BIGINT,
    BYTEINT,
    DATE,
    FLOAT,
    INTEGER,
    INTEGER_BYTES,
    MAX_FRACTION,
    MAX_LEADING,
    MAX_PRECISION,
    NUMBER,
    SMALLINT,
    WIDE,
    WIDEST,
    DataType,
    Kind,
    decimal,
    interval,
    with_zones,
)
from tdsim.errors import (
    BAD_CHARACTER,
    DATETIME_OVERFLOW,
    INVALID_DATE,
    NUMERIC_OVERFLOW,
    DataError,
    Error,
    Failure,
)

# Intervals and periods are text, as in Teradata's own driver. A timedelta is only ever given.
Value: TypeAlias = int | Decimal | float | str | bytes | date | time | timedelta | None

UNUSABLE_VALUE = Failure(9992, DataError, "A Python {} is not a value of any Teradata type.")

_INTEGER_TYPES = (BYTEINT, SMALLINT, INTEGER, BIGINT)
_WIDE_TYPES = (WIDE, WIDEST)
CLOCK_TYPES = {Kind.TIME: pa.time64("us"), Kind.TIMESTAMP: pa.timestamp("us")}
DURATION = interval("DAY", "SECOND", MAX_LEADING)
NUMBER_LENGTH = MAX_PRECISION + len("-.E-130")  # the most characters that any NUMBER needs


def overflow(type: DataType) -> Error:
    match type.kind:
        case Kind.DATE:
            return INVALID_DATE(hint="Dates run from 0001-01-01 to 9999-12-31.")
        case Kind.TIME | Kind.TIMESTAMP:
            return DATETIME_OVERFLOW(hint=f"A value is outside the range of {type}.")
        case Kind.INTERVAL:
            return times.interval_overflow(type)
    return NUMERIC_OVERFLOW(hint=f"A value does not fit in {type}.")


def underflow() -> Error:
    return NUMERIC_OVERFLOW(hint="A value is not 0, but is too near it for a FLOAT.")


def limits(type: DataType) -> tuple[int, int]:
    """The least and greatest unscaled values of a type that is held as whole numbers."""
    if type.is_decimal:
        return 1 - 10**type.precision, 10**type.precision - 1
    if type.is_temporal:
        return times.tick_limits(type)
    half = 1 << (8 * INTEGER_BYTES.get(type.kind, 8) - 1)
    return -half, half - 1


def type_of(value: object) -> DataType:
    """The type of a literal: the smallest that holds it."""
    match value:
        case None:
            return INTEGER
        case bool():
            raise UNUSABLE_VALUE("bool", hint="Teradata has no BOOLEAN; use 1 and 0.")
        case int():
            fitting = (t for t in _INTEGER_TYPES if limits(t)[0] <= value <= limits(t)[1])
            return next(fitting, None) or _decimal_type(Decimal(value))
        case Decimal():
            return _decimal_type(value)
        case float():
            if math.isnan(value):
                raise NUMERIC_OVERFLOW(hint="A FLOAT cannot be NaN. For NULL, pass None.")
            if math.isinf(value):
                raise overflow(FLOAT)
            return FLOAT
        case str():
            return DataType(Kind.VARCHAR, len(value), unicode=max(value, default="") > "\xff")
        case bytes():
            return DataType(Kind.BYTE if value else Kind.VARBYTE, len(value))
        case datetime() | time():
            kind = Kind.TIME if isinstance(value, time) else Kind.TIMESTAMP
            fraction = times.fraction_needed(value.microsecond)
            return DataType(kind, fraction=fraction, zoned=value.utcoffset() is not None)
        case timedelta():
            return DURATION
        case date():
            return DATE
    raise UNUSABLE_VALUE(type(value).__name__)


def _decimal_type(value: Decimal) -> DataType:
    _, digits, exponent = value.as_tuple()
    if isinstance(exponent, int):
        scale = max(-exponent, 0)
        precision = max(len(digits) + max(exponent, 0), scale)
        if precision <= MAX_PRECISION:
            return decimal(precision, scale)
        if not any(digits[MAX_PRECISION:]):
            to_arrow([value], NUMBER)  # refuses what is out of range
            return NUMBER
    raise NUMERIC_OVERFLOW(hint=f"A number is finite, and has up to {MAX_PRECISION} digits.")


def to_arrow(values: Sequence[Any], type: DataType) -> pa.Array:
    """A column of values that already suit the type."""
    if type.is_temporal and type.kind is not Kind.DATE:
        return _from_times(values, type)
    if type.floating:
        texts = [None if number is None else str(number) for number in values]
        return floating.from_text(pa.array(texts, arrays.TEXT))
    if type.is_decimal:
        whole = [exact.unscaled(number or 0, type.scale) for number in values]
        if type.arrow in _WIDE_TYPES:
            valid = np.array([value is not None for value in values], bool)
            return from_integers(np.array(whole, object), valid, type)
        values = [None if value is None else n for value, n in zip(values, whole, strict=True)]
    if type.is_decimal or type.is_integer:
        (least, greatest), numbers = limits(type), [n for n in values if n is not None]
        if numbers and (min(numbers) < least or max(numbers) > greatest):
            raise overflow(type)
    if type.kind is Kind.FLOAT:
        values = [None if number is None else float(number) for number in values]
    try:
        array = pa.array(values, type.arrow)
    except OverflowError:
        raise overflow(type) from None
    except (pa.ArrowException, UnicodeError):
        raise BAD_CHARACTER(hint=f"A value cannot be held as {type}.") from None
    match type.kind:
        case Kind.FLOAT:
            return from_floats(arrays.to_numpy(array), arrays.validity(array))
        case Kind.CHAR:
            return arrays.without_trailing_blanks(array)
        case Kind.BYTE:
            return fit_bytes(array, type)
    return array


def _from_times(values: Sequence[Value], type: DataType) -> pa.Array:
    valid = np.array([value is not None for value in values], bool)
    if type.element:
        pairs = [(None, None) if v is None else periods.values_of(str(v), type) for v in values]
        element = periods.element_of(type)
        begins, ends = (_from_times([pair[at] for pair in pairs], element) for at in (0, 1))
        return from_bounds(begins, ends, element)
    ticks = [0 if value is None else times.ticks_of(value, type) for value in values]
    if type.zoned:
        displacements = np.array([zones.displacement_of(value) for value in values], np.int64)
        return from_instants(np.array(ticks, np.int64), displacements, valid, type)
    return from_integers(np.array(ticks, object), valid, type)


def from_instants(
    ticks: Vector, displacements: Vector, valid: Vector | None, type: DataType
) -> pa.Array:
    """Times or timestamps from their UTC ticks. Only a type WITH TIME ZONE keeps the zones."""
    if not type.zoned:
        return from_integers(ticks, valid, type)
    for each in (ticks, zones.moved(ticks, displacements, type.kind)):
        check_range(each if valid is None else each * valid, type)
    return zones.pack(ticks, displacements, valid)


def bounds_of(array: pa.Array, type: DataType) -> tuple[pa.Array, pa.Array]:
    """A period's beginnings and ends, as columns of their own type."""
    element, valid = periods.element_of(type), arrays.validity(array)
    displacements = periods.displacements_of(array) or [np.zeros(1)] * 2
    pairs = zip(periods.bounds(array), displacements, strict=True)
    begins, ends = (from_instants(*pair, valid, element) for pair in pairs)
    return begins, ends


def from_bounds(begins: pa.Array, ends: pa.Array, element: DataType) -> pa.Array:
    """The reverse of `bounds_of`."""
    valid = arrays.validity(begins, ends)
    if not element.zoned:
        return periods.pack(whole_numbers(begins), whole_numbers(ends), valid)
    displacements = [zones.displacements_of(each, element) for each in (begins, ends)]
    return periods.pack(
        zones.instants(begins, element), zones.instants(ends, element), valid, displacements
    )


def clock_readings(array: pa.Array, type: DataType) -> tuple[pa.Array, DataType]:
    """What a clock in each value's time zone shows, and a type that says nothing of zones.

    Both bounds of a period are read in the session's zone, so that they stay in order.
    """
    if not type.keeps_zones and type.zone is UTC:
        return array, type
    plain = replace(with_zones(type, False), zone=UTC)
    if type.element:
        return _period_moved(array, type, local=False), plain
    ticks = zones.moved(zones.instants(array, type), zones.displacements_of(array, type), type.kind)
    return from_integers(ticks, arrays.validity(array), plain), plain


def from_clock_readings(array: pa.Array, type: DataType) -> pa.Array:
    """The values for which a clock in the type's zone shows these."""
    if type.element:
        return _period_moved(array, type, local=True)
    ticks = arrays.to_numpy(array)
    displacements = zones.displacements(type.zone, ticks, type.kind, local=True)
    instants = zones.moved(ticks, -displacements, type.kind)
    return from_instants(instants, displacements, arrays.validity(array), type)


def _period_moved(array: pa.Array, type: DataType, *, local: bool) -> pa.Array:
    element, valid = periods.element_of(type), arrays.validity(array)

    def moved(ticks: Vector) -> Vector:
        displacements = zones.displacements(type.zone, ticks, element.kind, local=local)
        if element.kind is Kind.TIMESTAMP:  # UNTIL_CHANGED is the same in every zone
            displacements = displacements * (ticks != limits(element)[1])
        ticks = zones.moved(ticks, -displacements if local else displacements, element.kind)
        check_range(ticks, element)
        return ticks

    begins, ends = map(moved, periods.bounds(array))
    return periods.pack(begins, ends, valid)


def to_python(array: pa.Array, type: DataType) -> list[Value]:
    if type.zoned:
        read = time.fromisoformat if type.kind is Kind.TIME else datetime.fromisoformat
        return [text and read(text) for text in iso_text(array, type).to_pylist()]
    if type.floating:
        texts = floating.to_text(array, sys.maxsize).to_pylist()
        return [None if text is None else Decimal(text) for text in texts]
    if type.is_decimal and type.arrow not in _WIDE_TYPES:  # quicker than by Arrow's decimals
        exponent = f"E-{type.scale}"
        return [None if n is None else Decimal(f"{n}{exponent}") for n in array.to_pylist()]
    return list(to_foreign(array, type).to_pylist())


def to_foreign(array: pa.Array, type: DataType) -> pa.Array:
    """A column in the Arrow type that means the same to any other program, or else as text."""
    if type.floating:
        return floating.to_text(array, NUMBER_LENGTH)
    if type.precision > MAX_PRECISION:
        return array.view(pa.decimal256(WIDEST.precision, type.scale))
    if type.is_decimal:
        return array.cast(WIDE).view(pa.decimal128(MAX_PRECISION, type.scale))
    if type.zoned:  # Arrow has one zone for a whole column
        return iso_text(array, type)
    if type.kind in CLOCK_TYPES:
        return array.view(CLOCK_TYPES[type.kind])
    if type.kind is Kind.INTERVAL:
        return arrays.map_distinct(array, partial(times.show_interval, type=type), arrays.TEXT)
    if type.element:
        return period_text(array, type, iso_text)
    return padded(array, type)


def iso_text(array: pa.Array, type: DataType) -> pa.Array:
    """Dates, times or timestamps as in a literal, with the type's digits of a second."""
    if type.zoned:
        displacements = pa.array(zones.displacements_of(array, type))
        zone = arrays.map_distinct(displacements, zones.displacement_text, arrays.TEXT)
        clock = iso_text(*clock_readings(array, type))
        return pc.binary_join_element_wise(clock, zone, arrays.text_scalar(""))
    text = to_foreign(array, type).cast(arrays.TEXT)
    unwanted = MAX_FRACTION - type.fraction if type.fraction else MAX_FRACTION + len(".")
    if type.kind is Kind.DATE or not unwanted:
        return text
    return pc.utf8_slice_codeunits(text, 0, -unwanted)


def period_text(
    array: pa.Array, type: DataType, show: Callable[[pa.Array, DataType], pa.Array]
) -> pa.Array:
    begins, ends = (show(each, periods.element_of(type)) for each in bounds_of(array, type))
    opening, between, closing, nothing = map(arrays.text_scalar, ("('", "', '", "')", ""))
    return pc.binary_join_element_wise(opening, begins, between, ends, closing, nothing)


def padded(array: pa.Array, type: DataType) -> pa.Array:
    """A CHAR column with its trailing blanks put back; any other column as it is."""
    return pc.utf8_rpad(array, type.length) if type.kind is Kind.CHAR else array


def fit_bytes(array: pa.Array, type: DataType) -> pa.Array:
    """Cut to the type's length, and fill a BYTE up to it with zeros."""
    if type.kind is Kind.BYTE:
        zeros, nothing = pa.scalar(bytes(type.length), array.type), pa.scalar(b"", array.type)
        array = pc.binary_join_element_wise(array, zeros, nothing)
    _, offsets = arrays.string_parts(array)
    ends = np.minimum(offsets[1:], offsets[:-1] + type.length)
    return arrays.byte_ranges(array, offsets[:-1], ends, arrays.validity(array))


# Numbers


def integers(array: pa.Array) -> Vector | None:
    """An exact column's unscaled values, a DATE's days, or ticks, as int64 with NULL as 0.

    None if some value needs more than 64 bits.
    """
    if array.type not in _WIDE_TYPES:
        return arrays.to_numpy(array).astype(np.int64, copy=False)
    low, *others = arrays.words(array).T
    low = np.ascontiguousarray(low)
    if low.min(initial=0) >= 0:  # as most are
        return None if any(map(np.count_nonzero, others)) else low
    sign = low >> 63
    return low if all((word == sign).all() for word in others) else None


def whole_numbers(array: pa.Array) -> Vector:
    """As `integers`, but with Python's integers where int64 is too small."""
    narrow = integers(array)
    if narrow is not None:
        return narrow
    *lower, highest = arrays.words(array).T
    values: Vector = highest.astype(object)
    for word in reversed(lower):
        values = (values << 64) + word.view(np.uint64).astype(object)
    return values


def unscaled_numbers(array: pa.Array, type: DataType) -> tuple[Vector, int]:
    """As `whole_numbers`, and their scale. That of a floating NUMBER depends on its values."""
    return floating.unscaled(array) if type.floating else (whole_numbers(array), type.scale)


def check_range(values: Vector, type: DataType) -> None:
    least, greatest = limits(type)
    if values.dtype != object and greatest >= exact.INT64_MAX:
        return
    if int(values.min(initial=0)) < least or int(values.max(initial=0)) > greatest:
        raise overflow(type)


def from_integers(values: Vector, valid: Vector | None, type: DataType) -> pa.Array:
    """The reverse of `whole_numbers`. Fails if a value is outside the type's range."""
    if valid is not None:
        values = np.where(valid, values, 0)
    check_range(values, type)
    arrow = type.arrow
    if arrow not in _WIDE_TYPES:
        return arrays.from_numpy(values, valid, arrow)
    count = arrow.byte_width // 8
    if values.dtype == object:
        words = np.empty((len(values), count), np.int64)
        for word in words.T[:-1]:
            word[:], values = (values & (2**64 - 1)).astype(np.uint64).view(np.int64), values >> 64
        words[:, -1] = values
    else:
        words = np.zeros((len(values), count), np.int64)
        words[np.flatnonzero(values < 0)] = -1  # the sign fills the higher words
        words[:, 0] = values
    return arrays.from_numpy(words, valid, arrow)


def from_floats(values: Vector, valid: Vector | None) -> pa.Array:
    if arrays.anywhere(~np.isfinite(values), valid):
        raise overflow(FLOAT)
    # Adding zero turns -0.0 into 0.0, which would otherwise hash and group apart.
    return arrays.from_numpy(values + 0.0, valid, pa.float64())


# Comparison


def comparison_key(array: pa.Array, type: DataType, case_specific: bool | None = None) -> pa.Array:
    """A column whose values are equal and ordered just as SQL finds the given ones to be."""
    if type.is_binary:
        return arrays.without_trailing_zeros(array)
    if type.zoned:
        return zones.pack(zones.instants(array, type), np.zeros(1), arrays.validity(array))
    if type.keeps_zones:
        return periods.pack(*periods.bounds(array), arrays.validity(array), [np.zeros(1)] * 2)
    if not type.is_text:
        return array
    if type.kind is Kind.VARCHAR:
        array = arrays.without_trailing_blanks(array)
    minds_case = type.case_specific if case_specific is None else case_specific
    return array if minds_case else arrays.fold_case(array)


def comparable(value: Value, type: DataType, case_specific: bool | None = None) -> Value:
    """As `comparison_key`, for one value."""
    if isinstance(value, bytes):
        return value.rstrip(b"\0")
    if value is not None and type.kind in (Kind.INTERVAL, Kind.PERIOD):
        return int(whole_numbers(comparison_key(to_arrow([value], type), type))[0])
    if type.zoned:
        return to_python(comparison_key(to_arrow([value], type), type), type)[0]
    if not isinstance(value, str):
        return value
    text = value.rstrip(" ")
    if type.case_specific if case_specific is None else case_specific:
        return text
    # Beyond ASCII, Python's capitals are not Arrow's: it makes SS of one German letter.
    return text.upper() if text.isascii() else str(arrays.fold_case(to_arrow([text], type))[0])


def comparison_keys(
    left: pa.Array, left_type: DataType, right: pa.Array, right_type: DataType
) -> tuple[pa.Array, pa.Array]:
    """The two sides of a comparison as keys of one Arrow type. Numbers must share a scale."""
    if left.type != right.type:
        left, right = _narrowed(left), _narrowed(right)
        wider = max(left.type, right.type, key=lambda type: type.byte_width)
        return left.cast(wider), right.cast(wider)
    minds_case = left_type.case_specific or right_type.case_specific
    left_key = comparison_key(left, left_type, minds_case)
    return left_key, comparison_key(right, right_type, minds_case)


def _narrowed(array: pa.Array) -> pa.Array:
    values = integers(array) if array.type in _WIDE_TYPES else None
    if values is None:
        return array
    return arrays.from_numpy(values, arrays.validity(array), pa.int64())
