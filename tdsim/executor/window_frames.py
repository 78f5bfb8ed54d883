"""Totals over moving frames. Row i's frame is the rows from low[i] up to, but not, high[i]."""

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.amps.rows import Ints
from tdsim.datatypes.values import from_integers, whole_numbers
from tdsim.executor.aggregates import DOUBLE, float_parts, ranks_of
from tdsim.expressions.nodes import FLOAT_SUM, Aggregate

_MANTISSA_BITS = 53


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
    if aggregate.type == FLOAT_SUM:
        return _float_sums(values, low, high)
    numbers = whole_numbers(values)
    largest = max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))
    if largest * len(numbers) >= 1 << 63:
        numbers = numbers.astype(object)
    return from_integers(_differences(numbers, low, high), high > low, aggregate.type)


def _differences(numbers: Ints, low: Ints, high: Ints) -> Ints:
    running = np.concatenate([np.zeros(1, numbers.dtype), np.cumsum(numbers)])
    sums: Ints = running[high] - running[low]
    return sums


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


def _float_sums(values: pa.Array, low: Ints, high: Ints) -> pa.Array:
    """Doubles are added as whole multiples of their smallest unit, so that nothing is rounded."""
    numbers, sizes = float_parts(values)
    fractions, exponents = np.frexp(numbers)
    unit = min(int(exponents.min(initial=0)) - _MANTISSA_BITS, 0)
    mantissas = np.ldexp(fractions, _MANTISSA_BITS).astype(np.int64).astype(object)
    whole = mantissas << (exponents - _MANTISSA_BITS - unit).astype(object)
    starts = np.append(0, np.cumsum(sizes))
    sums = _differences(whole, starts[low], starts[high]).tolist()
    parts = [_as_doubles(number, 1 << -unit) for number in sums]
    return pa.array(parts, FLOAT_SUM.arrow, mask=high == low)


def _as_doubles(number: int, scale: int) -> bytes:
    parts = []
    try:
        while part := number / scale:
            parts.append(part)
            above, below = part.as_integer_ratio()
            number -= above * scale // below
    except OverflowError:
        raise errors.NUMERIC_OVERFLOW() from None
    return np.array(parts, DOUBLE).tobytes()
