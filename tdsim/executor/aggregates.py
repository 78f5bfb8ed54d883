"""The aggregate kernels. Each gives one total for each group, whatever the order of the rows."""

from math import fsum

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.amps.codes import encode
from tdsim.amps.rows import Ints
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import comparison_key, from_integers, whole_numbers
from tdsim.expressions.nodes import FLOAT_SUM, Aggregate

DOUBLE = np.dtype("<f8")


def total(aggregate: Aggregate, values: pa.Array | None, groups: Ints, count: int) -> pa.Array:
    """`groups` gives each row's group, and `count` says how many groups there are."""
    all_filled = len(groups) > 0  # every group has rows, unless there are none at all
    if values is not None and values.null_count:
        all_filled = False
        groups, values = groups[np.asarray(values.is_valid())], values.drop_null()
    if values is None or (aggregate.function == "COUNT" and not aggregate.merging):
        return pa.array(np.bincount(groups, minlength=count))
    if aggregate.function in ("MIN", "MAX"):
        return extreme(values, aggregate.type, groups, count, aggregate.function == "MAX")
    never_null = all_filled or aggregate.function == "COUNT"
    filled = None if never_null else np.bincount(groups, minlength=count) > 0
    if aggregate.type == FLOAT_SUM:
        return _float_sums(values, groups, count)
    return from_integers(_exact_sums(whole_numbers(values), groups, count), filled, aggregate.type)


def negated(values: pa.Array, kind: DataType) -> pa.Array:
    """The opposite of some sums or counts."""
    if kind != FLOAT_SUM:
        return from_integers(
            -whole_numbers(values).astype(object), np.asarray(values.is_valid()), kind
        )
    states = values.to_pylist()
    return pa.array(
        [state and (-np.frombuffer(state, DOUBLE)).tobytes() for state in states], kind.arrow
    )


def _exact_sums(numbers: Ints, groups: Ints, count: int) -> Ints:
    def added(part: Ints) -> Ints:
        sums = np.zeros(count, part.dtype)
        np.add.at(sums, groups, part)
        return sums

    if numbers.dtype == object:
        return added(numbers)
    largest = max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))
    if largest * len(numbers) < 1 << 63:
        return added(numbers)
    # The two halves of 64-bit numbers can be added apart without overflow.
    sums: Ints = (added(numbers >> 32).astype(object) << 32) + added(numbers & 0xFFFFFFFF)
    return sums


def float_parts(values: pa.Array) -> tuple[npt.NDArray[np.float64], Ints]:
    """The doubles in some floats or sums of floats, and how many each row has."""
    if values.type != FLOAT_SUM.arrow:
        return values.to_numpy(), np.ones(len(values), np.int64)
    states = values.to_pylist()
    sizes = np.array([len(state) // DOUBLE.itemsize for state in states], np.int64)
    return np.frombuffer(b"".join(states), DOUBLE), sizes


def _float_sums(values: pa.Array, groups: Ints, count: int) -> pa.Array:
    numbers, sizes = float_parts(values)
    members = groups.repeat(sizes)
    ordered = numbers[np.argsort(members, kind="stable")].tolist()
    ends = np.cumsum(np.bincount(members, minlength=count)).tolist()
    filled = np.bincount(groups, minlength=count).tolist()
    bounds = zip([0, *ends], ends, filled, strict=False)
    sums = [_expansion(ordered[start:end]) if rows else None for start, end, rows in bounds]
    return pa.array(sums, FLOAT_SUM.arrow)


def _expansion(numbers: list[float]) -> bytes:
    """The rounded sum, then the rounded sum of what that left out, and so on until it is exact."""
    parts = []
    try:
        while part := fsum(numbers):
            parts.append(part)
            numbers.append(-part)
    except OverflowError:
        raise errors.NUMERIC_OVERFLOW() from None
    return np.array(parts, DOUBLE).tobytes()


def ranks_of(values: pa.Array, kind: DataType) -> Ints:
    """Numbers in the order of values that are not NULL. Equal spellings go by their characters."""
    if values.type in (pa.int64(), pa.float64()):
        ranks: Ints = values.to_numpy()
    else:
        codes, distinct = encode(values)
        keys = pa.table({"key": comparison_key(distinct, kind), "spelling": distinct})
        order = pc.sort_indices(keys, [("key", "ascending"), ("spelling", "ascending")]).to_numpy()
        ranks = np.argsort(order)[codes]
    return ranks


def extreme(values: pa.Array, kind: DataType, groups: Ints, count: int, largest: bool) -> pa.Array:
    """MIN or MAX of values that are not NULL."""
    ranks = ranks_of(values, kind)
    best = np.zeros(count, ranks.dtype)
    best[groups] = ranks
    (np.maximum if largest else np.minimum).at(best, groups, ranks)
    winners = np.flatnonzero(ranks == best[groups])
    chosen = np.full(count, -1)
    chosen[groups[winners]] = winners
    return values.take(pa.array(chosen, mask=chosen < 0))
