"""Estimates from histograms: the selectivity of a range, an expression, a join or a HAVING.

A share is a selectivity, from 0 to 1. Inside an interval, values are taken to be spread evenly.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from math import erf, prod, sqrt
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from tdsim import errors
from tdsim.catalog.histograms import Histogram
from tdsim.catalog.statistics import Statistic
from tdsim.expressions.evaluate import evaluate
from tdsim.expressions.nodes import Call, Expr, walk
from tdsim.expressions.registry import lookup
from tdsim.planner.conditions import Domain

Floats: TypeAlias = npt.NDArray[np.float64]

_MOST_LOOKUPS = 1000
_FEWEST_INTERVALS = 3


def share_in(histogram: Histogram, domain: Domain) -> float:
    """The share of rows whose value is in a list or a range."""
    if domain.values is not None:
        rows = sum(histogram.rows_equal((key,)) for key in domain.values)
    else:
        low, high, known = domain.low, domain.high, histogram.rows - histogram.nulls
        rows = histogram.rows_below((high.key,), high.closed) if high else known
        rows -= histogram.rows_below((low.key,), not low.closed) if low else 0
    return min(max(rows / histogram.rows, 0), 1)


def values_in(histogram: Histogram, domain: Domain) -> float:
    """How many distinct values lie in a list or a range."""
    if domain.values is not None:
        return len(domain.values)
    biased = [rows for (key,), rows in histogram.biased.items() if domain.admits(key)]
    others = histogram.rows - histogram.nulls - sum(histogram.biased.values())
    rows = share_in(histogram, domain) * histogram.rows - sum(biased)
    return len(biased) + (histogram.distinct - len(histogram.biased)) * rows / max(others, 1)


def joint_share(histogram: Histogram, domains: Sequence[Domain]) -> float | None:
    """The share of rows in a domain for each column. None if it is too small for any interval."""
    lists = [domain.values for domain in domains if domain.values is not None]
    if len(lists) == len(domains) and prod(map(len, lists)) <= _MOST_LOOKUPS:
        return min(sum(map(histogram.rows_equal, product(*lists))) / histogram.rows, 1)
    keys, rows = histogram.representatives
    admitted = np.array([all(map(Domain.admits, domains, key)) for key in keys], bool)
    if histogram.intervals and not admitted.any():
        return None
    return min(float(rows[admitted].sum()) / histogram.rows, 1)


def leading_share(histogram: Histogram, domains: Sequence[Domain]) -> float | None:
    """The same for just the first columns. None if too few intervals have such rows to tell."""
    keys, rows = histogram.representatives
    admitted = np.array([all(map(Domain.admits, domains, key)) for key in keys], bool)
    if not keys or (histogram.intervals and admitted.sum() < _FEWEST_INTERVALS):
        return None
    return float(rows[admitted].sum() / rows.sum())


@lru_cache(maxsize=256)
def evaluated_on_sample(statistic: Statistic, expr: Expr) -> pa.Array | None:
    """An expression of one column, computed for a sample of that column's values.

    The sample is the histogram's own: each biased value, and the mode of each interval.
    """
    (column,) = expr.columns
    if any(isinstance(part, Call) and not lookup(part.name).foldable for part in walk(expr)):
        return None
    if column.type.arrow != statistic.types[0].arrow:
        return None
    values = statistic.representatives
    try:
        return evaluate(expr, {column: values}, len(values), 1)
    except (errors.DataError, errors.ProgrammingError):  # the query may never meet that value
        return None


def share_passing(statistic: Statistic, term: Expr) -> float | None:
    """The share of rows that meet a condition, going by which of the sampled values do."""
    if (results := evaluated_on_sample(statistic, term)) is None:
        return None
    histogram = statistic.histogram
    passed = results.fill_null(False).to_numpy(zero_copy_only=False)
    rows, exact = histogram.representatives[1], len(histogram.biased)
    total = float(rows[passed].sum())
    if histogram.intervals and passed[exact:].sum() <= 1:
        # Too rare for the sample to measure. Take the geometric mean of one value's rows and one
        # interval's.
        height = float(rows[exact:].mean())
        values = max((histogram.distinct - exact) / len(histogram.intervals), 1)
        total = float(rows[:exact][passed[:exact]].sum()) + height / sqrt(values)
    return min(total / histogram.rows, 1)


@lru_cache(maxsize=256)
def share_equal(one: Statistic, other: Statistic) -> float:
    """The selectivity of an equijoin: 1 / max(distinct values), apart from the biased values.

    Each of those is counted exactly, so a value that is frequent on both sides gives many pairs.
    """
    pair = one.histogram, other.histogram
    pairs = 0.0
    rest = [float(histogram.rows - histogram.nulls) for histogram in pair]
    values = [float(histogram.distinct) for histogram in pair]
    for key in {**pair[0].biased, **pair[1].biased}:
        counts = [histogram.rows_equal(key) for histogram in pair]
        pairs += prod(counts)
        for side, count in enumerate(counts):
            rest[side], values[side] = max(rest[side] - count, 0), values[side] - bool(count)
    return min((pairs + prod(rest) / max(*values, 1)) / (pair[0].rows * pair[1].rows), 1)


@lru_cache(maxsize=256)
def share_less(one: Statistic, other: Statistic, or_equal: bool) -> float:
    """The selectivity of a join on `one < other`."""
    keys, rows = other.histogram.representatives
    below = [one.histogram.rows_below(key, or_equal) for key in keys]
    return min(float(np.dot(below, rows)) / one.histogram.rows / other.histogram.rows, 1)


@lru_cache(maxsize=256)
def moments(statistic: Statistic) -> tuple[float, float]:
    """The mean and variance of a column of numbers."""
    keys, rows = statistic.histogram.representatives
    if not rows.sum():
        return 0.0, 0.0
    values = np.array([float(key[0]) for key in keys])
    with np.errstate(all="ignore"):
        mean = np.average(values, weights=rows)
        return float(mean), float(np.average((values - mean) ** 2, weights=rows))


@lru_cache(maxsize=256)
def group_sizes(statistic: Statistic) -> tuple[Floats, Floats]:
    """How many rows a value may have, and for each such number, how many values have it."""
    found = [(float(rows), 1.0) for rows in statistic.histogram.biased.values()]
    for interval in statistic.histogram.intervals:
        values, low, high = interval.other_values + 1, interval.fewest_rows, interval.mode_rows
        mean = interval.rows / values
        # A third of the values are put at the two ends, in shares that keep the mean.
        upper = min(max((mean - low) / (high - low), 0), 1) if high > low else 0.5
        found += [(low, values * (1 - upper) / 3), (high, values * upper / 3)]
        found.append((round(mean, 1), values * 2 / 3))
    sizes, weights = np.array(found or [(1.0, 1.0)]).T
    sizes, which = np.unique(sizes, return_inverse=True)
    return sizes, np.bincount(which, weights).astype(np.float64)


def normal_share(means: Floats, variances: Floats, weights: Floats, domain: Domain) -> float:
    """Of a mixture of normal distributions, the share that lies in a domain."""
    deviations = np.sqrt(2 * variances) + 1e-9

    def below(key: float, inclusive: bool) -> float:
        # The nudge decides for a distribution that has just one value.
        distances = (key - means + (1e-6 if inclusive else -1e-6)) / deviations
        return float(np.average([(1 + erf(each)) / 2 for each in distances], weights=weights))

    if domain.values is not None:
        keys = map(float, domain.values)
        return min(sum(below(key + 0.5, False) - below(key - 0.5, False) for key in keys), 1)
    low, high = domain.low, domain.high
    share = below(float(high.key), high.closed) if high else 1.0
    return max(share - (below(float(low.key), not low.closed) if low else 0), 0)
