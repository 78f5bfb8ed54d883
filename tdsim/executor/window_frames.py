"""Totals over moving frames. Row i's frame is the rows from low[i] up to, but not, high[i]."""

import numpy as np
import pyarrow as pa

from tdsim.amps.rows import Ints
from tdsim.datatypes import exact, sums
from tdsim.datatypes.values import from_integers, whole_numbers
from tdsim.executor.aggregates import ranks_of
from tdsim.expressions.nodes import Aggregate


def frame_totals(aggregate: Aggregate, values: pa.Array | None, low: Ints, high: Ints) -> pa.Array:
    if values is not None and values.null_count:
        known = np.flatnonzero(np.asarray(values.is_valid()))
        values, low, high = values.drop_null(), known.searchsorted(low), known.searchsorted(high)
    if values is None or aggregate.function == "COUNT":
        return pa.array(high - low)
    if aggregate.function != "SUM":
        ranks = ranks_of(values, aggregate.type)
        best = _best(ranks, low, high, aggregate.function == "MAX")
        return values.take(pa.array(best, mask=high == low))
    kind = aggregate.type
    if kind.is_exact:
        return from_integers(_differences(whole_numbers(values), low, high), high > low, kind)
    assert aggregate.argument is not None
    terms = sums.terms_of(values, aggregate.argument.type)
    whole, exponent = sums.added(terms, np.arange(len(values)), len(values), kind)
    return sums.packed([(_differences(whole, low, high), exponent)], high > low, kind)


def _differences(numbers: Ints, low: Ints, high: Ints) -> Ints:
    if exact.magnitude(numbers) * len(numbers) > exact.INT64_MAX:
        numbers = numbers.astype(object)
    running = np.concatenate([np.zeros(1, numbers.dtype), np.cumsum(numbers)])
    return np.asarray(running[high] - running[low])


def _best(ranks: Ints, low: Ints, high: Ints, largest: bool) -> Ints:
    """Where each frame's extreme is. Two runs of a power of two rows cover any frame."""

    def better(first: Ints, second: Ints) -> Ints:
        return np.where((ranks[first] > ranks[second]) == largest, first, second)

    sizes, found = high - low, np.zeros(len(low), np.int64)
    best, width = np.arange(len(ranks)), 1  # of the run of `width` rows that starts at each row
    while width <= sizes.max():
        fits = np.flatnonzero((sizes >= width) & (sizes < 2 * width))
        found[fits] = better(best[low[fits]], best[high[fits] - width])
        best, width = better(best[:-width], best[width:]), 2 * width
    return found
