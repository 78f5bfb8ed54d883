"""Conversion of a column from one type to another, by Teradata's rules."""

from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes import arrays, dates, exact, floating, times
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.character_sets import require_latin
from tdsim.datatypes.exact import Rounding
from tdsim.datatypes.formats import check_format, formatted, width, written_picture
from tdsim.datatypes.number_pictures import PLAIN_NUMBER, plain_numbers
from tdsim.datatypes.time_casts import check_time_conversion, convert_times, read_times
from tdsim.datatypes.types import (
    BIGINT,
    FLOAT,
    INTEGER,
    MAX_FRACTION,
    MAX_PRECISION,
    NARROW_PRECISION,
    WIDE,
    DataType,
    Kind,
    decimal,
)
from tdsim.datatypes.values import (
    fit_bytes,
    from_floats,
    from_integers,
    limits,
    overflow,
    padded,
    to_foreign,
    underflow,
    unscaled_numbers,
    whole_numbers,
)
from tdsim.errors import BAD_CHARACTER, SYNTAX, TEXT_TOO_LONG, DataError, Failure, ProgrammingError

BYTES_DO_NOT_CONVERT = Failure(
    3532, ProgrammingError, "Conversion between BYTE data and other types is illegal."
)
DISTINCT_TYPE_MISMATCH = Failure(9989, ProgrammingError, "{} and {} are different types.")


@lru_cache(maxsize=1024)
def differ_only_in_attributes(source: DataType, target: DataType) -> bool:
    """Whether only FORMAT, case, name or zone changes, or LATIN becomes UNICODE: values stay."""
    attributes = replace(
        source,
        format=target.format,
        case_specific=target.case_specific,
        unicode=source.unicode or target.unicode,
        distinct=target.distinct,
        zone=target.zone,
    )
    return attributes == target


def check_conversion(source: DataType, target: DataType) -> None:
    """Refuse a conversion that no value could survive."""
    check_format(target)
    if source.is_binary != target.is_binary:
        raise BYTES_DO_NOT_CONVERT()
    if source.kind is not target.kind and {source.kind, target.kind} & {Kind.BOOLEAN, Kind.ROWID}:
        raise SYNTAX(f"{source} cannot be converted to {target}.")
    if source.distinct and target.distinct and source.distinct != target.distinct:
        raise DISTINCT_TYPE_MISMATCH(source, target, hint=f"CAST to {source.base} first.")
    if (source.is_temporal or target.is_temporal) and not (source.is_text or target.is_text):
        check_time_conversion(source, target)


def convert(array: pa.Array, source: DataType, target: DataType, *, trim: bool = False) -> pa.Array:
    """With `trim`, as in the ANSI CAST, a number loses the blanks that its format gave it, and
    text must be in the very FORMAT of the date or time that it becomes.
    """
    if differ_only_in_attributes(source, target):
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), target.arrow)
    check_conversion(source, target)
    if target.is_binary:
        return fit_bytes(array, target)
    if target.is_text:
        return _to_text(array, source, target, trim)
    if source.is_text:
        return (
            read_times(array, target, by_format=trim)
            if target.is_temporal
            else _read(array, target)
        )
    if source.is_temporal and target.is_temporal:
        return convert_times(array, source, target)
    if target.kind is Kind.TIME:
        return read_times(formatted(array, source), target)

    valid = arrays.validity(array)
    if source.kind is Kind.INTERVAL:
        counts = whole_numbers(array) // times.granule(source)
        number = decimal(NARROW_PRECISION, source.fraction)
        return convert(from_integers(counts, valid, number), number, target)
    if target.kind is Kind.INTERVAL:
        return _to_interval(array, source, target)
    if target.kind is Kind.DATE:
        numbers = whole_numbers(convert(array, source, INTEGER))
        return from_integers(dates.days_of_numbers(numbers, valid), valid, target)
    if source.kind is Kind.FLOAT and target.floating:
        return floating.from_text(array.cast(arrays.TEXT))  # the fewest digits that name the FLOAT
    if source.kind is Kind.FLOAT:
        return from_integers(_round_floats(arrays.to_numpy(array), target), valid, target)
    if source.floating and target.kind is Kind.FLOAT:
        return to_foreign(array, source).cast(FLOAT.arrow)
    if _holds_every_value(source, target):
        return array
    numbers, scale = unscaled_numbers(array, source)
    if source.kind is Kind.DATE:
        numbers = dates.date_numbers(numbers)
    if target.kind is Kind.FLOAT:
        return from_floats(exact.to_floats(numbers, scale), valid)
    return from_unscaled(numbers, scale, valid, target)


def strict_convert(
    array: pa.Array, source: DataType, target: DataType, *, trim: bool = False
) -> pa.Array:
    """To text, by ANSI mode's rule that only blanks may be cut off."""
    if (text := first_cut(array, source, target, trim=trim)) is not None:
        shown = text if len(text) <= 40 else f"{text[:40]}..."
        hint = f"'{shown}' is too long for {target}. In ANSI mode, only blanks are cut off."
        raise TEXT_TOO_LONG(hint=hint)
    return convert(array, source, target, trim=trim)


def first_cut(array: pa.Array, source: DataType, target: DataType, *, trim: bool) -> str | None:
    """The first value, as text, that would lose more than blanks on its way to a text type."""
    if source.is_text and len(array) == 1:  # Arrow is slow for one value
        text = (array[0].as_py() or "").rstrip(" ")
        return text if len(text) > target.length else None
    if not source.is_text:
        whole = replace(target, kind=Kind.VARCHAR, length=width(source))
        array = convert(array, source, whole, trim=trim)
    array = arrays.without_trailing_blanks(array)
    at = pc.index(pc.greater(pc.utf8_length(array), target.length), True).as_py()
    return str(array[at]) if at >= 0 else None


def may_be_cut(source: DataType, target: DataType) -> bool:
    return target.is_text and target.length < (source.length if source.is_text else width(source))


def from_unscaled(values: Vector, scale: int, valid: Vector | None, target: DataType) -> pa.Array:
    """Whole numbers at any scale as a column of any numeric type but FLOAT."""
    if target.floating:
        return floating.rounded(values, scale, valid)
    rescaled = exact.rescale(values, target.scale - scale, rounding_of(target))
    return from_integers(rescaled, valid, target)


def try_convert(
    array: pa.Array, source: DataType, target: DataType, *, strict: bool = False
) -> pa.Array:
    """As CAST, but with NULL for each value that would fail."""

    def attempt(values: pa.Array) -> pa.Array:
        try:
            return (strict_convert if strict else convert)(
                values, source, target, trim=target.is_text
            )
        except DataError:
            if len(values) == 1:
                return pa.nulls(1, target.arrow)
        half = len(values) // 2
        return pa.concat_arrays([attempt(values[:half]), attempt(values[half:])])

    if source.is_text and target.is_numeric:  # the usual failures need no search
        is_number = pc.match_substring_regex(
            plain_numbers(array, written_picture(target)), PLAIN_NUMBER
        )
        array = pc.if_else(is_number, array, pa.scalar(None, array.type))
    encoded = array.dictionary_encode()
    return attempt(encoded.dictionary).take(encoded.indices)


def rounding_of(target: DataType) -> Rounding:
    """What becomes of the digits that an exact type has no room for."""
    if target.is_integer:
        return Rounding.TOWARD_ZERO
    return Rounding.HALF_AWAY if target.kind is Kind.NUMBER else Rounding.HALF_EVEN


def _to_interval(array: pa.Array, source: DataType, target: DataType) -> pa.Array:
    """A number counts the interval's one field, and only seconds keep a fraction."""
    if target.start == "SECOND":
        ticks = whole_numbers(convert(array, source, decimal(MAX_PRECISION, MAX_FRACTION)))
    else:
        counts = whole_numbers(convert(array, source, BIGINT))
        ticks = exact.multiply(counts, np.array([times.granule(target)]))
    try:
        return from_integers(times.truncated(ticks, target), arrays.validity(array), target)
    except DataError as error:
        error.hint = (
            f"{error.hint} To compare two dates, write a > b + 30 or a > ADD_MONTHS(b, 12)."
        )
        raise


def _holds_every_value(source: DataType, target: DataType) -> bool:
    same_form = source.arrow == target.arrow and source.scale == target.scale
    return same_form and limits(source)[1] <= limits(target)[1]


def _round_floats(values: Vector, target: DataType) -> Vector:
    largest = float(np.abs(values).max())
    if largest >= 10.0**MAX_PRECISION:
        raise overflow(target)
    if target.is_integer:
        if largest < 2.0**63:
            return values.astype(np.int64)
        return np.array([int(value) for value in values.tolist()], object)
    scaled = values * 10.0**target.scale
    rounded = np.rint(scaled)
    # Where the product's own rounding error could tip the result, go by the decimal digits.
    doubtful = 0.5 - np.abs(scaled - rounded) <= np.abs(scaled) * 2.0**-50
    result = np.where(doubtful, 0, rounded).astype(np.int64)
    if doubtful.any():
        result = result.astype(object)
        numbers = (Decimal(repr(value)) for value in values[doubtful].tolist())
        whole = [exact.unscaled(number, target.scale, rounding_of(target)) for number in numbers]
        result[doubtful] = np.array(whole, object)
    return result


def _to_text(array: pa.Array, source: DataType, target: DataType, trim: bool) -> pa.Array:
    if source.unicode and not target.unicode:
        require_latin(array)
    if not source.is_text:
        array = formatted(array, source)
        # An interval keeps its blanks if there is room, and is never cut short.
        is_interval = source.kind is Kind.INTERVAL
        if width(source) > target.length if is_interval else trim:
            array = pc.ascii_trim(array, " ")
        if is_interval and (arrays.to_numpy(pc.utf8_length(array)) > target.length).any():
            raise TEXT_TOO_LONG(hint=f"{source} needs {width(source)} characters.")
    elif target.kind is Kind.VARCHAR:
        array = padded(array, source)
    if not source.is_text or source.length > target.length:
        array = pc.utf8_slice_codeunits(array, 0, target.length)
    return arrays.without_trailing_blanks(array) if target.kind is Kind.CHAR else array


def _read(array: pa.Array, target: DataType) -> pa.Array:
    """Text as numbers."""
    valid = arrays.validity(array)
    places = target.scale if target.is_exact else NARROW_PRECISION
    plain = rf"^-?\d{{1,{min(MAX_PRECISION - target.scale, NARROW_PRECISION) or 1}}}"
    plain += rf"(\.\d{{1,{places}}})?$" if places else "$"
    picture = written_picture(target)
    is_plain = target.scale < MAX_PRECISION and not (picture and picture.implied_places)
    is_plain = is_plain and _first_mismatch(array, plain) is None
    text = array if is_plain else plain_numbers(array, picture)
    if not is_plain and (wrong := _first_mismatch(text, PLAIN_NUMBER)) is not None:
        raise BAD_CHARACTER(hint=f"'{str(array[wrong])[:40]}' is not a number.")
    if target.floating:
        return floating.from_text(text)
    if target.kind is Kind.FLOAT:
        floats = arrays.to_numpy(text.cast(FLOAT.arrow))
        zeros = arrays.take(text, np.flatnonzero(floats == 0))
        if pc.match_substring_regex(zeros, "^[^eE]*[1-9]").true_count:
            raise underflow()
        return from_floats(floats, valid)
    if is_plain:
        wide = text.cast(pa.decimal128(MAX_PRECISION, target.scale)).view(WIDE)
        return from_integers(whole_numbers(wide), valid, target)

    def read(digits: str) -> int:
        number = Decimal(digits)
        if number.copy_abs() >= 10 ** (MAX_PRECISION - target.scale):
            raise overflow(target)
        if target.is_integer:
            return int(number)
        return exact.unscaled(number, target.scale, rounding_of(target))

    encoded = text.dictionary_encode()
    numbers = np.array([read(digits) for digits in encoded.dictionary.to_pylist()], object)
    return from_integers(numbers, None, target).take(encoded.indices)


def _first_mismatch(array: pa.Array, pattern: str) -> int | None:
    wrong = arrays.truths(pc.invert(pc.match_substring_regex(array, pattern)))
    return int(wrong.argmax()) if wrong.any() else None
