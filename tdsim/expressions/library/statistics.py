"""Variance, correlation and their kin, worked out from sums of powers.

The textbook formula SUM(x*x) - SUM(x)*SUM(x)/n suits AMPs, since sums can be merged, but in
floating point it subtracts two nearly equal numbers and leaves noise. So every product is kept
exactly (see datatypes/sums.py), and nothing is rounded until the last step.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from tdsim.dataclass import dataclass
from tdsim.datatypes import exact, sums
from tdsim.datatypes.arrays import Vector, to_numpy, validity
from tdsim.datatypes.types import FLOAT
from tdsim.datatypes.values import from_floats, overflow, underflow
from tdsim.expressions.function import Function, Nulls, Rows
from tdsim.expressions.nodes import Call, Literal
from tdsim.expressions.signatures import gives

Powers = tuple[int, int]  # of x and of y

_ROOT_BITS = 128  # far more than a FLOAT keeps


@dataclass(frozen=True, eq=False)
class Ratio:
    """An exact fraction for each group. After a division by zero, the denominator stays 0."""

    numerator: Any  # Python's whole numbers: a vector of them, or one for all the groups
    denominator: Any = 1

    def __mul__(self, other: "Ratio") -> "Ratio":
        return Ratio(self.numerator * other.numerator, self.denominator * other.denominator)

    def __truediv__(self, other: "Ratio") -> "Ratio":
        return self * Ratio(other.denominator, other.numerator * (other.denominator != 0))

    def __sub__(self, other: "Ratio") -> "Ratio":
        return Ratio(
            self.numerator * other.denominator - other.numerator * self.denominator,
            self.denominator * other.denominator,
        )

    def __pow__(self, power: int) -> "Ratio":
        return Ratio(self.numerator**power, self.denominator**power)


def _root(square: Ratio, sign: Ratio | None = None) -> Ratio:
    """The root of a square that may itself be too large or too small for a FLOAT.

    That of a / b is the root of a * b, over b.
    """
    root = np.frompyfunc(math.isqrt, 1, 1)(square.numerator * square.denominator << 2 * _ROOT_BITS)
    if sign:
        root = np.where(sign.numerator * sign.denominator < 0, -root, root)
    return Ratio(root, abs(square.denominator) << _ROOT_BITS)


@dataclass(frozen=True)
class Sample:
    """Some groups: their counts, and their sums of each x**i * y**j, with x and y in one unit."""

    n: Vector
    totals: Mapping[Powers, Vector]
    unit: Ratio

    def mean(self, i: int, j: int) -> Ratio:
        return Ratio(self.totals[i, j], self.n) * self.unit

    def moment(self, i: int, j: int = 0) -> Ratio:
        """The mean of (x - mean x)**i * (y - mean y)**j, by the binomial theorem."""
        n, (x, y) = self.n, (-self.totals.get(powers, 0) for powers in _MEANS)
        terms = (
            math.comb(i, a) * math.comb(j, b) * x ** (i - a) * y ** (j - b) * n ** (a + b) * total
            for (a, b), total in {(0, 0): n, **self.totals}.items()
            if a <= i and b <= j
        )
        return Ratio(sum(terms), n ** (i + j + 1)) * self.unit ** (i + j)

    def unbiased(self, i: int, j: int = 0) -> Ratio:
        return self.moment(i, j) * Ratio(self.n, self.n - 1)

    def summed(self, i: int, j: int = 0) -> Ratio:
        return self.moment(i, j) * Ratio(self.n)

    def slope(self) -> Ratio:
        return self.moment(1, 1) / self.moment(2)

    def intercept(self) -> Ratio:
        return self.mean(0, 1) - self.slope() * self.mean(1, 0)

    def determination(self) -> Ratio:
        return self.moment(1, 1) ** 2 / (self.moment(2) * self.moment(0, 2))

    def correlation(self) -> Ratio:
        return _root(self.determination(), self.moment(1, 1))

    def skew(self) -> Ratio:
        n = self.n
        cubes = self.moment(3) * Ratio(n * n, (n - 1) * (n - 2))
        return _root(cubes**2 / self.unbiased(2) ** 3, cubes)

    def kurtosis(self) -> Ratio:
        n = self.n
        fourths = self.moment(4) * Ratio(n * n * (n + 1), n - 1) / self.unbiased(2) ** 2
        return (fourths - Ratio(3 * (n - 1) ** 2)) / Ratio((n - 2) * (n - 3))


@dataclass(frozen=True)
class Statistic:
    powers: tuple[Powers, ...]  # the sums that it needs
    fewest: int  # with fewer rows than this it is NULL, as it is if it would divide by zero
    formula: Callable[[Sample], Ratio]
    summary: str

    @property
    def is_of_pairs(self) -> bool:
        return any(j for _, j in self.powers)


_SQUARES = ((1, 0), (2, 0))
_CUBES = (*_SQUARES, (3, 0))
_MEANS = ((1, 0), (0, 1))
_PRODUCTS = (*_MEANS, (1, 1))
_LINE = (*_PRODUCTS, (2, 0))
_FIT = (*_LINE, (0, 2))

# fmt: off
STATISTICS = {
    "VAR_POP": Statistic(_SQUARES, 1, lambda s: s.moment(2), "The variance of a population"),
    "VAR_SAMP": Statistic(_SQUARES, 2, lambda s: s.unbiased(2), "The variance of a sample"),
    "STDDEV_POP": Statistic(_SQUARES, 1, lambda s: _root(s.moment(2)),
                            "The standard deviation of a population"),
    "STDDEV_SAMP": Statistic(_SQUARES, 2, lambda s: _root(s.unbiased(2)),
                             "The standard deviation of a sample"),
    "SKEW": Statistic(_CUBES, 3, Sample.skew, "How lopsided a sample is; 0 if symmetric"),
    "KURTOSIS": Statistic((*_CUBES, (4, 0)), 4, Sample.kurtosis,
                          "How heavy a sample's tails are; 0 for a normal distribution"),
    "COVAR_POP": Statistic(_PRODUCTS, 1, lambda s: s.moment(1, 1),
                           "The covariance of a population"),
    "COVAR_SAMP": Statistic(_PRODUCTS, 2, lambda s: s.unbiased(1, 1), "The covariance of a sample"),
    "CORR": Statistic(_FIT, 2, Sample.correlation, "Pearson's correlation, from -1 to 1"),
    "REGR_SLOPE": Statistic(_LINE, 2, Sample.slope, "The slope of the least-squares line"),
    "REGR_INTERCEPT": Statistic(_LINE, 2, Sample.intercept, "The line's y where x is 0"),
    "REGR_R2": Statistic(_FIT, 2, Sample.determination, "The square of the correlation"),
    "REGR_AVGX": Statistic(_MEANS, 2, lambda s: s.mean(1, 0), "The mean of x"),
    "REGR_AVGY": Statistic(_MEANS, 2, lambda s: s.mean(0, 1), "The mean of y"),
    "REGR_SXX": Statistic((*_MEANS, (2, 0)), 2, lambda s: s.summed(2),
                          "The sum of x's squared distances from its mean"),
    "REGR_SYY": Statistic((*_MEANS, (0, 2)), 2, lambda s: s.summed(0, 2),
                          "The sum of y's squared distances from its mean"),
    "REGR_SXY": Statistic(_PRODUCTS, 2, lambda s: s.summed(1, 1),
                          "The sum of the products of those distances"),
}
# fmt: on


def _exact_product(call: Call, rows: Rows) -> pa.Array:
    """x**i * y**j, as a sum that loses no digit. Both are FLOATs, or neither is."""
    x, y = (rows.column(arg) for arg in call.args[::2])
    i, j = (int(str(arg.value)) for arg in call.args[1::2] if isinstance(arg, Literal))
    factors = [sums.terms_of(x, call.args[0].type)] * i + [sums.terms_of(y, call.args[2].type)] * j
    product = reduce(exact.multiply, (factor.coefficients for factor in factors))
    numbers = [(product, reduce(np.add, (factor.exponents for factor in factors)))]
    if len(factors) % 2 == 0 and not (i and j):
        # Adding and taking away x changes no sum, but DISTINCT can then tell 2**2 from (-2)**2.
        own, exponents, _ = factors[0]
        numbers += [(own, exponents), (exact.multiply(own, np.array([-1])), exponents)]
    return sums.packed(numbers, validity(x, y), call.type)


def _finish(statistic: Statistic, call: Call, rows: Rows) -> pa.Array:
    """The arguments are the count, and then the sums."""
    count, *totals = call.args
    counts, answers = to_numpy(rows.column(count)), np.zeros(rows.length)
    valid = counts >= statistic.fewest
    rows, base = rows.subset(places := np.flatnonzero(valid)), sums.base_of(totals[0].type)
    found = {
        powers: sums.by_row(rows.column(total), total.type)
        for powers, total in zip(statistic.powers, totals, strict=True)
    }
    # Measured in units of base**lowest, x and y make every sum of their powers a whole number.
    lowest = min(exponent // sum(powers) for powers, (_, exponent) in found.items())
    wholes = {
        powers: whole.astype(object) * base ** (exponent - lowest * sum(powers))
        for powers, (whole, exponent) in found.items()
    }
    answer = statistic.formula(
        Sample(counts[places].astype(object), wholes, Ratio(1, base**-lowest))
    )
    valid[places] = is_defined = answer.denominator != 0
    numerator, denominator = (
        np.compress(is_defined, part) for part in (answer.numerator, answer.denominator)
    )
    try:
        answers[valid] = numerator / denominator
    except OverflowError:
        raise overflow(FLOAT) from None
    if np.count_nonzero(answers) < np.count_nonzero(numerator):
        raise underflow()
    return from_floats(answers, valid)


def _of_totals(name: str, statistic: Statistic) -> Function:
    count = 1 + len(statistic.powers)
    totals = ", ".join(f"{{{at}}}" for at in range(count))
    return Function(
        f"{name} OF TOTALS",
        (count, count),
        gives(FLOAT),
        partial(_finish, statistic),
        nulls=Nulls.SOMETIMES,
        written=(f"{name}({totals})",),
    )


FUNCTIONS = (
    Function(
        "EXACT PRODUCT",
        (4, 4),
        None,
        _exact_product,
        written=("({} ** {} * {} ** {})",),
    ),
    *(_of_totals(name, statistic) for name, statistic in STATISTICS.items()),
)
