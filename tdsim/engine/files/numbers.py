"""Numbers as people write them in a file. Unlike CAST, nothing is skipped or rounded."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes import types
from tdsim.datatypes.arrays import TEXT, map_distinct
from tdsim.datatypes.exact import UNROUNDED
from tdsim.datatypes.types import MAX_PRECISION, DataType
from tdsim.engine.files.sheets import Cells

_GAPS = " \xa0\u202f'\u2019"  # besides the point or comma, these may part the thousands
_EXPONENT = r"(?:[eE][-+]?\d{1,3})?"
_MOST_PLACES = 12
_FLOAT_DIGITS = 15  # so many significant digits always survive in a FLOAT
_INTEGER_DIGITS = {types.INTEGER: 9, types.BIGINT: 18}


def _spelling(point: str, separators: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{separators}]\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)"
    # Accounts put a negative amount in brackets, or its sign last.
    return rf"^(?:[-+\x{{2212}}]?{digits}{_EXPONENT}|\({digits}\)|{digits}-)$"


_PLAIN = r"^-?\d+(?:\.\d+)?$"
_SPELLINGS = {".": _spelling(".", "," + _GAPS), ",": _spelling(",", "." + _GAPS)}
LIKE_A_NUMBER = "|".join(_SPELLINGS.values())
LIKE_AN_AMOUNT = r"^-?\p{Sc} ?-?\d[\d.,]*$|^-?\d[\d.,]* ?[%\p{Sc}]$"
# Postcodes, account and telephone numbers, and addresses such as 192.168.100.200.
LIKE_A_CODE = r"^0\d|^\+\d{8,}$|^\d{39,}$|^\d+( \d{3}){2,}$|^\d+(\.\d{3}){3}$"


def matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, pattern)


def has_codes_with_e(text: pa.Array) -> bool:
    """Such as 12E3. A column of measurements would have a point or a sign somewhere."""
    parts = text[:100], text  # the first few settle most columns
    bare = all(pc.all(matches(part, r"^\d+(?:[eE]\d+)?$"), min_count=0).as_py() for part in parts)
    return bare and bool(pc.any(matches(text, "[eE]")).as_py())


def plain_numbers(cells: Cells, point: str | None, delimiter: str | None) -> pa.Array:
    """Each number with a decimal point, and nothing between the thousands."""
    text = cells.text
    point = point or _evident_point(cells, delimiter)
    if point == "." and pc.all(matches(text, _PLAIN), min_count=0).as_py():
        return text
    cells.require(
        matches(text, _SPELLINGS[point]),
        "is not a number" + (" with a decimal comma" if point == "," else ""),
        "Mend the cell. If it stands for NULL, name it in the option null.",
    )
    text = pc.replace_substring_regex(text, f"[{_GAPS}{',' if point == '.' else '.'}]|^[+]", "")
    text = pc.replace_substring_regex(text, r"^\((.*)\)$|^(.*)-$", r"-\1\2")
    return pc.replace_substring(pc.replace_substring(text, ",", "."), "\u2212", "-")


def _evident_point(cells: Cells, delimiter: str | None) -> str:
    """A point, unless the column leaves room to think that a comma is meant."""
    text = cells.text
    # Semicolons are what spreadsheets write where 1.234 is over a thousand.
    suspect = pc.match_substring(text, ",") if delimiter != ";" else matches(text, "[.,]")
    if not pc.any(suspect).as_py():
        return "."
    as_point, as_comma = (matches(text, _SPELLINGS[point]) for point in ".,")
    hint = "Use the option decimal=',' if the file has decimal commas, or else decimal='.'."
    cells.require(pc.or_(as_point, pc.invert(as_comma)), "seems to have a decimal comma", hint)
    if not pc.any(pc.and_not(as_point, as_comma)).as_py():
        doubtful = pc.and_(suspect, as_point)
        cells.require(pc.invert(doubtful), "may be thousands or a fraction", hint)
    return "."


def without_exponents(numbers: pa.Array) -> pa.Array:
    if not pc.any(matches(numbers, "[eE]")).as_py():
        return numbers
    return map_distinct(numbers, lambda number: f"{Decimal(number):f}", TEXT)


def number_type(numbers: pa.Array) -> DataType | None:
    """An exact type where one will do, with room for larger values; None if no type holds them."""
    digits = pc.ascii_ltrim(without_exponents(numbers), "-0")
    length, point = pc.binary_length(digits), pc.find_substring(digits, ".")
    has_point = pc.greater_equal(point, 0)
    whole = pc.max(pc.if_else(has_point, point, length)).as_py()
    scale = pc.max(pc.if_else(has_point, pc.subtract(length, point), 1)).as_py() - 1
    for kind, most in _INTEGER_DIGITS.items():
        if not scale and whole <= most:
            return kind
    if scale > _MOST_PLACES and _are_printed_floats(numbers):
        return types.FLOAT
    if whole + scale > MAX_PRECISION:
        return types.FLOAT if pc.all(fit_in_floats(numbers)).as_py() else None
    narrow = whole + scale <= types.NARROW_PRECISION
    return types.decimal(types.NARROW_PRECISION if narrow else MAX_PRECISION, scale)


def _are_printed_floats(numbers: pa.Array) -> bool:
    """A program prints a float in the fewest digits that name it, as in 0.30000000000000004."""
    if pc.any(matches(numbers, rf"\.\d{{{_MOST_PLACES},}}0$")).as_py():
        return False  # only a decimal is padded with zeros
    printed = numbers.cast(pa.float64()).cast(TEXT)
    others = numbers.filter(pc.not_equal(numbers, printed)).unique().to_pylist()
    return all(Decimal(number) == Decimal(repr(float(number))) for number in others)


def fit_in_floats(numbers: pa.Array) -> pa.Array:
    """Where the nearest FLOAT, printed to as many digits as the number has, is that number."""

    def fits(text: str) -> bool:
        number, nearest = Decimal(text), float(text)
        digits = len(number.normalize(UNROUNDED).as_tuple().digits)
        return number in (Decimal(repr(nearest)), Decimal(f"{nearest:.{digits - 1}e}"))

    printed = pc.equal(numbers, numbers.cast(pa.float64()).cast(TEXT))
    sure = pc.or_(printed, matches(numbers, rf"^-?[\d.]{{1,{_FLOAT_DIGITS}}}$"))
    return map_distinct(
        pc.if_else(sure, pa.scalar(None, TEXT), numbers), fits, pa.bool_()
    ).fill_null(True)
