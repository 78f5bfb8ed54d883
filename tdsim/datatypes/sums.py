"""Sums of FLOATs and of floating NUMBERs, with nothing rounded and no limit on their size.

In floating point, (1E40 + 1) - 1E40 is 0, but (1E40 - 1E40) + 1 is 1. The order in which AMPs add,
or an index subtracts, must not change an answer. So a sum is kept as a list of terms, each a whole
number times a power of the base, and is rounded once, when a query asks for its value:

    1E40 + 1   is held as   1 * 10**0,  10000 * 10**36

The base is 2 in a FLOAT_SUM and 10 in a NUMBER_SUM. A list is the bytes of one VARBYTE value.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tdsim.datatypes import arrays, exact, floating
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.types import FLOAT, FLOAT_SUM, NUMBER, NUMBER_SUM, DataType
from tdsim.datatypes.values import from_floats, overflow, whole_numbers

_TERM = np.dtype([("coefficient", "<i8"), ("exponent", "<i2")])
_MANTISSA_BITS = 53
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
    # Starting from a multiple of a term's digits gives equal totals the same bytes.
    lowest = int(exponents.min(initial=0)) // digits * digits
    shifts = exponents - lowest
    span = int(shifts.max(initial=0)) + 1
    if count * span < len(groups):  # terms with one exponent add up in 64 bits, which is quicker
        coefficients = exact.group_sums(coefficients, groups * span + shifts, count * span)
        groups, shifts = np.divmod(np.arange(count * span), span)
    whole = exact.multiply(coefficients, exact.powers(base, shifts))
    return exact.group_sums(whole, groups, count), lowest


def by_row(sums: pa.Array, type: DataType) -> tuple[Vector, int]:
    """The exact value of each sum, as `added` gives it."""
    return added(terms_of(sums, type), np.arange(len(sums)), len(sums), type)


def base_of(type: DataType) -> int:
    return _BASES[type][0]


def rounded(sums: pa.Array, type: DataType) -> pa.Array:
    """The nearest FLOAT or NUMBER to each sum."""
    (whole, exponent), valid = by_row(sums, type), arrays.validity(sums)
    if type == NUMBER_SUM:
        return floating.rounded(whole, -exponent, valid)
    try:
        return from_floats((whole.astype(object) / 2**-exponent).astype(np.float64), valid)
    except OverflowError:
        raise overflow(FLOAT) from None
