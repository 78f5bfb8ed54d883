"""Builds an equal-height histogram from the distinct values of some columns, and their counts.

    values and rows   1: 60   2: 10   3: 10   4: 10   5: 10   6: 10
    two intervals     2 to 4: 30 rows   5 to 6: 20 rows   and the biased value 1: 60 rows

A value with more rows than an interval's share is kept exactly. The others are sorted, and cut into
intervals of about as many rows each.
"""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.catalog.histograms import Counts, Histogram, Interval, Key, as_keys
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import comparison_key


def build_histogram(
    columns: Sequence[tuple[pa.Array, DataType]], counts: Counts, rows: int, most_intervals: int
) -> Histogram:
    """Summarize the distinct values of some columns, given the number of rows with each.

    If the counts come to less than `rows`, they are those of a sample, and are scaled up.
    """
    keys = pa.table({str(at): comparison_key(*column) for at, column in enumerate(columns)})
    known = np.logical_and.reduce([np.asarray(array.is_valid()) for array, _ in columns])
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
    order = order[known[order]]
    if not (seen := int(counts.sum())):
        return Histogram()
    scale, nulls = rows / seen, round(int(counts[~known].sum()) * rows / seen)
    if not len(order):
        return Histogram(rows, nulls)

    def values(positions: npt.NDArray[np.intp]) -> list[Key]:
        parts = [as_keys(array.take(positions), kind) for array, kind in columns]
        return list(zip(*parts, strict=True))

    distinct = _estimated_distinct(counts[order], scale)
    is_frequent = counts[order] * most_intervals > counts[order].sum()
    # A value that a sample met once is no sign of skew, however small the sample.
    is_biased = (is_frequent & (counts[order] > 1)) | (len(order) == distinct <= most_intervals)
    biased, rest = order[is_biased], order[~is_biased]
    intervals: list[Interval] = []
    if len(rest):
        heights = counts[rest]
        running = np.cumsum(heights)
        ends = np.unique(running.searchsorted(np.linspace(0, running[-1], most_intervals + 1)[1:]))
        starts = np.concatenate([[0], ends[:-1] + 1])
        # Ties are broken by chance, so that the modes are a fair sample of the values.
        ranks = heights * len(rest) + _shuffled(len(rest))
        best = np.repeat(np.maximum.reduceat(ranks, starts), ends - starts + 1)
        modes = np.flatnonzero(ranks == best)
        values_per_seen = (distinct - len(biased)) / len(rest)
        numbers = zip(
            values(rest[ends]),
            values(rest[modes]),
            heights[modes].tolist(),
            np.minimum.reduceat(heights, starts).tolist(),
            (ends - starts + 1).tolist(),
            np.add.reduceat(heights, starts).tolist(),
            strict=True,
        )
        for highest, mode, most, fewest, size, total in numbers:
            most, fewest = (
                max(round(count * scale / values_per_seen), 1) for count in (most, fewest)
            )
            others = round(size * values_per_seen) - 1, round(total * scale) - most
            intervals.append(Interval(highest, mode, most, fewest, *others))
    frequencies = [round(count * scale) for count in counts[biased].tolist()]
    exact = dict(zip(values(biased), frequencies, strict=True))
    return Histogram(rows, nulls, distinct, values(order[:1])[0], exact, tuple(intervals))


def _shuffled(count: int) -> npt.NDArray[np.intp]:
    """The numbers below `count`, in a shuffled order that is the same every time."""
    return np.random.default_rng(0).permutation(count)


def _estimated_distinct(counts: Counts, scale: float) -> int:
    """Haas and Stokes's estimate: the more values a sample met just once, the more it missed."""
    seen, once = int(counts.sum()), int((counts == 1).sum())
    return round(len(counts) * seen / (seen - once + once / scale))
