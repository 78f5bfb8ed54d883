"""Sums of FLOATs and of floating NUMBERs, with nothing rounded and no limit on their size.

In floating point, (1E40 + 1) - 1E40 is 0, but (1E40 - 1E40) + 1 is 1. The order in which AMPs add,
or an index subtracts, must not change an answer. So a sum is kept as a list of terms, each a whole
number times a power of the base, and is rounded once, when a query asks for its value:

    1E40 + 1   is held as   1 * 10**0,  10000 * 10**36

The base is 2 in a FLOAT_SUM and 10 in a NUMBER_SUM. A list is the bytes of one VARBYTE value.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tdsim.datatypes import arrays, exact, floating
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.types import FLOAT, FLOAT_SUM, NUMBER, NUMBER_SUM, DataType
from tdsim.datatypes.values import from_floats, whole_numbers

_TERM = np.dtype([("coefficient", "<i8"), ("exponent", "<i2")])
_MANTISSA_BITS = 53
_MANY_TERMS = 50  # for each group and exponent
# The base, and how many digits in that base one term has room for.
_BASES = {FLOAT_SUM: (2, 62), NUMBER_SUM: (10, 18)}
ROUNDED_TYPES = {FLOAT_SUM: FLOAT, NUMBER_SUM: NUMBER}


class Terms(NamedTuple):
    coefficients: Vector
    exponents: Vector
    counts: Vector  # how many of them each row has


def terms_of(array: pa.Array, type: DataType) -> Terms:
    """The terms in a column of sums. A number is one term."""
    if type in _BASES:
        data, offsets = arrays.string_parts(array)
        terms, counts = data.view(_TERM), np.diff(offsets) // _TERM.itemsize
        return Terms(terms["coefficient"].copy(), terms["exponent"].astype(np.int64), counts)
    ones = np.ones(len(array), np.int64)
    if type.floating:
        return Terms(*floating.coefficients(array), ones)
    if type.is_exact:
        return Terms(whole_numbers(array), ones * -type.scale, ones)
    fractions, exponents = np.frexp(arrays.to_numpy(array))
    mantissas = np.ldexp(fractions, _MANTISSA_BITS).astype(np.int64)
    return Terms(mantissas, exponents.astype(np.int64) - _MANTISSA_BITS, ones)


def packed(
    numbers: Sequence[tuple[Vector, Vector | int]], valid: Vector | None, type: DataType
) -> pa.Array:
    """For each row, the sum of some numbers, which are coefficients of any size and exponents."""
    base, digits = _BASES[type]
    rows, coefficients, exponents = [], [], []
    for whole, given in numbers:
        at = np.flatnonzero(whole)
        sign = np.where(whole[at] < 0, -1, 1)
        size, exponent = exact.multiply(whole[at], sign), np.broadcast_to(given, len(whole))[at]
        while True:
            rows.append(at)
            coefficients.append((size % base**digits).astype(np.int64) * sign)
            exponents.append(exponent)
            more = size >= base**digits
            if not more.any():
                break
            at, sign, size = at[more], sign[more], size[more] // base**digits
            exponent = exponent[more] + digits
    owners, terms = np.concatenate(rows), np.empty(sum(map(len, rows)), _TERM)
    terms["coefficient"], terms["exponent"] = map(np.concatenate, (coefficients, exponents))
    kept = np.flatnonzero(terms["coefficient"])
    kept = kept[np.argsort(owners[kept], kind="stable")]
    counts = np.bincount(owners[kept], minlength=len(numbers[0][0]))
    return _from_terms(terms[kept], counts, valid, type)


def _from_terms(terms: Vector, counts: Vector, valid: Vector | None, type: DataType) -> pa.Array:
    offsets = np.append(0, np.cumsum(counts)).astype(np.int64) * _TERM.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(terms.tobytes())]
    sums = pa.Array.from_buffers(type.arrow, len(counts), buffers)
    return sums if valid is None else arrays.take(sums, np.arange(len(counts)), valid)


def negated(sums: pa.Array, type: DataType) -> pa.Array:
    coefficients, exponents, counts = terms_of(sums, type)
    terms = np.empty(len(coefficients), _TERM)
    terms["coefficient"], terms["exponent"] = -coefficients, exponents
    return _from_terms(terms, counts, arrays.validity(sums), type)


def added(terms: Terms, groups: Vector, count: int, type: DataType) -> tuple[Vector, int]:
    """The total of each group of rows, as whole numbers, and the exponent that they share."""
    base, digits = _BASES[type]
    coefficients, exponents, groups = *terms[:2], groups.repeat(terms.counts)
    lowest = int(exponents.min(initial=0)) // digits * digits
    whole = exact.multiply(coefficients, exact.powers(base, exponents - lowest))
    return exact.group_sums(whole, groups, count), lowest


def group_sums(
    terms: Terms, groups: Vector, count: int, valid: Vector | None, type: DataType
) -> pa.Array:
    """The sum of each group of rows."""
    digits, signs, lowest = _long_addition(terms, groups, count, type)
    owners, places = np.nonzero(digits.T)
    kept = np.empty(len(owners), _TERM)
    kept["coefficient"] = digits[places, owners] * signs[owners]
    kept["exponent"] = lowest + places * _BASES[type][1]
    return _from_terms(kept, np.bincount(owners, minlength=count), valid, type)


def _long_addition(
    terms: Terms, groups: Vector, count: int, type: DataType
) -> tuple[Vector, Vector, int]:
    """Add as on paper, in columns of half a term's digits, which leaves room for the carries.

    Each coefficient is cut into pieces of that size, which are shifted by its exponent and added
    to their group's columns. The carries are made once, at the end.

    Gives each total's size, with a row for each term's worth of digits from the lowest up; each
    total's sign; and the exponent of the lowest row.
    """
    base, digits = _BASES[type]
    half = digits // 2
    radix, (coefficients, exponents, counts) = base**half, terms
    if len(groups) != len(coefficients) or not counts.all():  # else each row has just one term
        groups = groups.repeat(counts)
    # Starting from a multiple of a term's digits gives equal totals the same bytes.
    lowest = int(exponents.min(initial=0)) // digits * digits
    shifts = exponents - lowest
    span = int(shifts.max(initial=0)) + 1
    if _MANY_TERMS * count * span < len(groups):  # terms with one exponent add up more quickly
        coefficients = exact.group_sums(coefficients, groups * span + shifts, count * span)
        groups, shifts = np.divmod(np.arange(count * span), span)
    places = shifts // half
    scales = (base ** np.arange(half)).take(shifts - places * half)
    pieces, rest = list[Vector](), coefficients
    while not pieces or exact.magnitude(rest) > 1:  # a DECIMAL may be wider than a term
        above = rest // radix
        pieces.append((rest - above * radix).astype(np.int64, copy=False))
        rest = above
    height = (int(places.max(initial=0)) + len(pieces)) // 2 * 2 + 4  # even, with room to carry
    columns = np.zeros((height, count), np.int64)
    cells, carried = places * count + groups, 0
    for at, piece in enumerate([*pieces, rest.astype(np.int64, copy=False)]):
        piece = piece * scales + carried
        carried = piece // radix if at < len(pieces) else 0
        np.add.at(columns[at:].reshape(-1), cells, piece - carried * radix)
    signs = np.where(_carry(columns, radix) < 0, -1, 1)
    if (signs < 0).any():  # a negative total is in complement form, and its size is wanted
        columns *= signs
        _carry(columns, radix)
    return columns[::2] + columns[1::2] * radix, signs, lowest


def _carry(columns: Vector, radix: int) -> Vector:
    """Leaves every column below the radix. Gives the highest, which has the sign."""
    for own, higher in pairwise(columns):
        carried = own // radix
        own -= carried * radix
        higher += carried
    return np.asarray(columns[-1])


def by_row(sums: pa.Array, type: DataType) -> tuple[Vector, int]:
    """The exact value of each sum, as `added` gives it."""
    return added(terms_of(sums, type), np.arange(len(sums)), len(sums), type)


def base_of(type: DataType) -> int:
    return _BASES[type][0]


def rounded(sums: pa.Array, type: DataType) -> pa.Array:
    """The nearest FLOAT or NUMBER to each sum."""
    valid, rows = arrays.validity(sums), np.arange(len(sums))
    if type == NUMBER_SUM:
        whole, exponent = by_row(sums, type)
        return floating.rounded(whole, -exponent, valid)
    digits, signs, lowest = _long_addition(terms_of(sums, type), rows, len(sums), type)
    bits, is_used = _BASES[type][1], digits > 0
    top = len(digits) - 1 - is_used[::-1].argmax(axis=0)
    high, low = digits[top, rows], digits[top - 1, rows] * (top > 0)
    # The leading 62 bits round as the whole does, if the last is set for any that were dropped.
    used = np.minimum(np.frexp(high.astype(np.float64))[1], bits).astype(np.int64)
    leading = high << (bits - used) | low >> used
    leading |= (low >> used << used != low) | (is_used.sum(axis=0) > 1 + (low > 0))
    with np.errstate(over="ignore"):
        sizes = np.ldexp(
            leading.astype(np.float64), (lowest + bits * (top - 1) + used).astype(np.int32)
        )
    return from_floats(sizes * signs, valid)
