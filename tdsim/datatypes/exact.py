"""Whole-number arithmetic that never wraps.

Vectors are int64 while a result is sure to fit, and hold Python's own integers when it is not.
Both ways give the same answer, so it does not matter which rows share a batch.
"""

from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal
from enum import Enum, auto

import numpy as np

from tdsim.datatypes.arrays import Vector

INT64_MAX = 2**63 - 1
# Python's default context keeps 28 digits; this one keeps any FLOAT at any scale.
UNROUNDED = Context(prec=2000, rounding=ROUND_HALF_EVEN)


class Rounding(Enum):
    TOWARD_ZERO = auto()
    HALF_EVEN = auto()
    HALF_AWAY = auto()
    FLOOR = auto()
    CEILING = auto()


def magnitude(values: Vector) -> int:
    if values.size == 1:  # a constant, as often as not
        return abs(int(values.item()))
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def _with_room(bound: int, left: Vector, right: Vector) -> tuple[Vector, Vector]:
    return (left, right) if bound <= INT64_MAX else (left.astype(object), right.astype(object))


def add(left: Vector, right: Vector) -> Vector:
    left, right = _with_room(magnitude(left) + magnitude(right), left, right)
    return np.asarray(left + right)


def subtract(left: Vector, right: Vector) -> Vector:
    left, right = _with_room(magnitude(left) + magnitude(right), left, right)
    return np.asarray(left - right)


def multiply(left: Vector, right: Vector) -> Vector:
    left, right = _with_room(magnitude(left) * magnitude(right), left, right)
    return np.asarray(left * right)


def divide(dividend: Vector, divisor: Vector, rounding: Rounding) -> Vector:
    bound = 2 * max(magnitude(dividend), magnitude(divisor))
    dividend, divisor = _with_room(bound, dividend, divisor)
    negative = (dividend < 0) != (divisor < 0)
    dividend, divisor = abs(dividend), abs(divisor)
    quotient = dividend // divisor
    if rounding is not Rounding.TOWARD_ZERO:
        twice_left = 2 * (dividend - quotient * divisor)
        match rounding:
            case Rounding.HALF_EVEN:
                away = twice_left + (quotient & 1) > divisor
            case Rounding.HALF_AWAY:
                away = twice_left >= divisor
            case _:
                away = (twice_left > 0) & (negative == (rounding is Rounding.FLOOR))
        quotient = quotient + away.astype(np.int64)
    return np.where(negative, -quotient, quotient)


def remainder(dividend: Vector, divisor: Vector) -> Vector:
    """With the dividend's sign."""
    dividend, divisor = _with_room(max(magnitude(dividend), magnitude(divisor)), dividend, divisor)
    left = abs(dividend) % abs(divisor)
    return np.where(dividend < 0, -left, left)


def powers(base: int, exponents: Vector) -> Vector:
    table = [base**exponent for exponent in range(magnitude(exponents) + 1)]
    return np.asarray(np.array(table, np.int64 if table[-1] <= INT64_MAX else object)[exponents])


def powers_of_ten(exponents: Vector) -> Vector:
    return powers(10, exponents.astype(np.int64))


def digit_counts(sizes: Vector) -> Vector:
    """How many digits each has. None may be negative, and 0 has none."""
    return np.searchsorted(powers_of_ten(np.arange(len(str(magnitude(sizes))))), sizes, "right")


def group_sums(numbers: Vector, groups: Vector, count: int) -> Vector:
    """`groups` gives each number's group, and `count` says how many groups there are."""

    def added(part: Vector) -> Vector:
        sums = np.zeros(count, part.dtype)
        np.add.at(sums, groups, part)
        return sums

    if numbers.dtype == object or magnitude(numbers) * len(numbers) <= INT64_MAX:
        return added(numbers)
    # The two halves of 64-bit numbers can be added apart without overflow.
    return np.asarray((added(numbers >> 32).astype(object) << 32) + added(numbers & 0xFFFFFFFF))


def rescale(values: Vector, digits: int, rounding: Rounding = Rounding.HALF_EVEN) -> Vector:
    """Add decimal places to unscaled values, or drop them if `digits` is negative."""
    if not digits:
        return values
    factor = powers_of_ten(np.array([abs(digits)]))
    return multiply(values, factor) if digits > 0 else divide(values, factor, rounding)


def unscaled(number: Decimal | int, scale: int, rounding: Rounding = Rounding.HALF_EVEN) -> int:
    """12.5 at scale 2 is 1250. Halves go to the even neighbour, or else away from zero."""
    mode = ROUND_HALF_UP if rounding is Rounding.HALF_AWAY else ROUND_HALF_EVEN
    return int(UNROUNDED.scaleb(number, scale).to_integral_value(mode, UNROUNDED))


def to_floats(values: Vector, scale: int) -> Vector:
    """The nearest FLOAT to each unscaled value."""
    if not scale or (magnitude(values) <= 2**53 and scale <= 22):  # so both are exact as floats
        return np.asarray(values.astype(np.float64) / 10.0**scale)
    return np.asarray((values.astype(object) / 10**scale).astype(np.float64))
