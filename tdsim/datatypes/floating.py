"""NUMBER without a scale: a floating decimal of 38 significant digits.

Each value is 18 bytes that sort as the numbers do, so it is compared, sorted, grouped and joined
like any other column. The exponent comes first, and then the digits, which never start with 0:

      12.5 = 1.25E1     order 0xC001   head 1250000000000000000   tail 0000000000000000000
      0                 order 0x8000   head 0                     tail 0
     -12.5              the bytes of 12.5 with every bit turned over, which reverses their order

Arithmetic is done on whole numbers, as for a DECIMAL. `unscaled` gives a column at the scale that
its values happen to need, and `rounded` turns an exact result back into NUMBERs.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes import arrays, exact
from tdsim.datatypes.arrays import TEXT, Vector, text_scalar
from tdsim.datatypes.types import FLOATING_DECIMAL, MAX_PRECISION
from tdsim.errors import NUMERIC_OVERFLOW

LEAST_EXPONENT, GREATEST_EXPONENT = -130, 125
PART_DIGITS = 19  # in the head, and in the tail: the most that 64 bits always hold

_RECORD = np.dtype([("order", ">u2"), ("head", ">u8"), ("tail", ">u8")])
_ZERO, _BIAS = 0x8000, 0xC000
_POWERS = 10 ** np.arange(PART_DIGITS + 1, dtype=np.uint64)
_SPELLING = r"^(?P<sign>[-+]?)(?P<whole>\d*)\.?(?P<fraction>\d*)[eE]?(?P<exponent>.*)$"


class Parts(NamedTuple):
    """Numbers in scientific notation. A head of 0 means zero."""

    negative: Vector
    exponent: Vector  # of the first digit
    head: Vector
    tail: Vector


def parts_of(array: pa.Array) -> Parts:
    """With NULL as 0."""
    data = array.buffers()[1] or b""
    records = np.frombuffer(data, _RECORD, array.offset + len(array))[array.offset :]
    order = records["order"].astype(np.int64)
    negative, valid = order < _ZERO, arrays.validity(array)
    flip = -negative.astype(np.int64)
    head, tail = (records[name] ^ flip.view(np.uint64) for name in ("head", "tail"))
    if valid is not None:
        negative, head, tail = negative & valid, head * valid, tail * valid
    return Parts(negative, np.where(head == 0, 0, ((order ^ flip) & 0xFFFF) - _BIAS), head, tail)


def _packed(parts: Parts, up: Vector, valid: Vector | None) -> pa.Array:
    """`up` says where the last digit is to be rounded up, which may carry all the way."""
    negative, exponent, head, tail = parts
    tail = tail + up
    head = head + tail // _POWERS[-1]
    carried = head == _POWERS[-1]
    exponent, head = exponent + carried, np.where(carried, _POWERS[-2], head)
    nonzero = head != 0
    if arrays.anywhere(nonzero & (exponent > GREATEST_EXPONENT), valid):
        raise NUMERIC_OVERFLOW(hint=f"A NUMBER is less than 1E{GREATEST_EXPONENT + 1} in size.")
    if arrays.anywhere(nonzero & (exponent < LEAST_EXPONENT), valid):
        raise NUMERIC_OVERFLOW(hint=f"A NUMBER is 0, or at least 1E{LEAST_EXPONENT} in size.")
    flip = -(negative & nonzero).astype(np.int64)
    records = np.empty(len(head), _RECORD)
    records["order"] = np.where(nonzero, exponent + _BIAS, _ZERO) ^ flip
    records["head"] = head ^ flip.view(np.uint64)
    records["tail"] = (tail % _POWERS[-1]) ^ flip.view(np.uint64)
    return arrays.from_numpy(records.view(np.uint8).reshape(-1, 18), valid, FLOATING_DECIMAL)


def coefficients(array: pa.Array) -> tuple[Vector, Vector]:
    """Each value as a whole number and a power of ten: 12.5 is 125 and -1."""
    negative, exponent, head, tail = parts_of(array)
    exponent = np.where(head == 0, 0, exponent - (PART_DIGITS - 1))
    is_long = tail != 0
    for zeros in (16, 8, 4, 2, 1):
        shorter = head // _POWERS[zeros]
        is_round = (shorter * _POWERS[zeros] == head) & (head != 0) & ~is_long
        head, exponent = np.where(is_round, shorter, head), exponent + zeros * is_round
    whole = head.astype(np.int64 if head.max(initial=0) <= exact.INT64_MAX else object)
    if is_long.any():
        whole = whole.astype(object)
        whole[is_long] = whole[is_long] * 10**PART_DIGITS + tail[is_long].astype(object)
    whole[negative] = -whole[negative]
    return whole, exponent - PART_DIGITS * is_long


def unscaled(array: pa.Array) -> tuple[Vector, int]:
    """Whole numbers, and one scale that loses no digit of any: 12.5 and 3 are 125 and 30 at 1."""
    whole, exponent = coefficients(array)
    scale = -int(exponent.min(initial=0))
    return exact.multiply(whole, exact.powers_of_ten(exponent + scale)), scale


def rounded(values: Vector, scale: Vector | int, valid: Vector | None) -> pa.Array:
    """Unscaled values as NUMBERs. Past 38 digits, halves go away from zero."""
    if exact.magnitude(values) <= exact.INT64_MAX:
        size = np.abs(values.astype(np.int64)).view(np.uint64)
        digits = np.searchsorted(_POWERS, size, "right")
        head, tail = size * _POWERS[PART_DIGITS - digits], np.zeros_like(size)
        up = np.zeros(len(size), bool)
    else:
        size = abs(values.astype(object))
        digits = exact.digit_counts(size)
        missing = MAX_PRECISION + 1 - digits  # one more digit decides the rounding
        size = size * exact.powers_of_ten(np.maximum(missing, 0))
        size //= exact.powers_of_ten(np.maximum(-missing, 0))
        up = size % 10 >= 5
        head = (size // 10 ** (PART_DIGITS + 1)).astype(np.uint64)
        tail = (size // 10 % 10**PART_DIGITS).astype(np.uint64)
    return _packed(Parts(values < 0, digits - 1 - scale, head, tail), up, valid)


def quotient(dividend: Vector, divisor: Vector, scale: int, valid: Vector | None) -> pa.Array:
    """Of whole numbers, with the point moved `scale` places to the left."""
    # With 39 digits of each quotient, those that are cut off cannot change how it rounds.
    places = MAX_PRECISION + 1 + len(str(exact.magnitude(divisor)))
    cut = exact.divide(exact.rescale(dividend, places), divisor, exact.Rounding.TOWARD_ZERO)
    return rounded(cut, scale + places, valid)


def from_text(text: pa.Array) -> pa.Array:
    """Every value must be spelled as a number, such as -12.5 or 1.25E+1."""
    found = pc.extract_regex(text.fill_null(text_scalar("0")), _SPELLING)
    sign, whole, fraction, power = found.flatten()
    digits = pc.ascii_ltrim(_joined(whole, fraction), "0")
    before_point = arrays.to_numpy(pc.binary_length(digits)) - arrays.to_numpy(
        pc.binary_length(fraction)
    )
    # Read as a FLOAT, an exponent of any length is merely out of range.
    stated = arrays.to_numpy(pc.ascii_lpad(power, 1, "0").cast(pa.float64())).clip(-1e9, 1e9)
    digits = pc.ascii_rpad(digits, MAX_PRECISION + 1, "0").view(pa.large_binary())
    head, tail, following = (
        pc.binary_slice(digits, start, min(start + PART_DIGITS, MAX_PRECISION + 1))
        .cast(pa.uint64())
        .to_numpy()
        for start in (0, PART_DIGITS, MAX_PRECISION)
    )
    negative = arrays.truths(pc.starts_with(sign, "-"))
    parts = Parts(negative, before_point - 1 + stated.astype(np.int64), head, tail)
    return _packed(parts, following >= 5, arrays.validity(text))


def to_text(array: pa.Array, most: int) -> pa.Array:
    """The digits that each value needs, as in -.05, or as -5E-2 if that is over `most` long."""
    negative, exponent, head, tail = parts_of(array)
    head_text, tail_text = (pa.array(part).cast(TEXT) for part in (head, tail))
    digits = pc.ascii_rtrim(_joined(head_text, pc.ascii_lpad(tail_text, PART_DIGITS, "0")), "0")
    count = arrays.to_numpy(pc.binary_length(digits))
    places = np.maximum(count - 1 - exponent, 0)
    length = negative + np.maximum(exponent + 1, 0) + (places > 0) + places
    is_long = length > most
    point = np.where(is_long, 1, exponent + 1)  # how many digits stand before it

    def repeated(text: str, times: Vector) -> pa.Array:
        return pc.binary_repeat(text_scalar(text), pa.array(np.maximum(times, 0), pa.int64()))

    _, offsets = arrays.string_parts(digits)
    starts, ends = offsets[:-1], offsets[1:]
    middles = np.clip(starts + point, starts, ends)
    power = _joined(text_scalar("E"), pa.array(exponent).cast(TEXT))
    return _joined(
        repeated("-", negative),
        arrays.byte_ranges(digits, starts, middles, arrays.validity(array)),
        repeated("0", point - count),
        repeated(".", count > point),
        repeated("0", -point),
        arrays.byte_ranges(digits, middles, ends, None),
        pc.if_else(pa.array(is_long), power, text_scalar("")),
    )


def _joined(*pieces: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, text_scalar(""))
