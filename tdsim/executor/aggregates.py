"""The aggregate kernels. Each gives one total for each group, whatever the order of the rows."""

import numpy as np
import pyarrow as pa

from tdsim.amps.codes import encode
from tdsim.amps.rows import Ints
from tdsim.datatypes import exact, sums
from tdsim.datatypes.arrays import sort_order, to_numpy
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import comparison_key, from_integers, whole_numbers
from tdsim.expressions.nodes import Aggregate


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
    kind = aggregate.type
    if kind.is_exact:
        return from_integers(exact.group_sums(whole_numbers(values), groups, count), filled, kind)
    assert aggregate.argument is not None
    terms = sums.terms_of(values, aggregate.argument.type)
    return sums.group_sums(terms, groups, count, filled, kind)


def negated(values: pa.Array, kind: DataType) -> pa.Array:
    """The opposite of some sums or counts."""
    if not kind.is_exact:
        return sums.negated(values, kind)
    return from_integers(-whole_numbers(values).astype(object), np.asarray(values.is_valid()), kind)


def ranks_of(values: pa.Array, kind: DataType) -> Ints:
    """Numbers in the order of values that are not NULL. Equal spellings go by their characters."""
    if values.type in (pa.int64(), pa.float64(), pa.date32()):
        ranks: Ints = to_numpy(values)
    else:
        codes, distinct = encode(values)
        ranks = np.argsort(sort_order([comparison_key(distinct, kind), distinct]))[codes]
    return ranks


def extreme(values: pa.Array, kind: DataType, groups: Ints, count: int, largest: bool) -> pa.Array:
    """MIN or MAX of values that are not NULL."""
    chosen = extreme_rows(ranks_of(values, kind), groups, count, largest)
    return values.take(pa.array(chosen, mask=chosen < 0))


def extreme_rows(ranks: Ints, groups: Ints, count: int, largest: bool) -> Ints:
    """For each group, the position of a row with its least or greatest rank, or else -1."""
    best = np.zeros(count, ranks.dtype)
    best[groups] = ranks
    (np.maximum if largest else np.minimum).at(best, groups, ranks)
    winners = np.flatnonzero(ranks == best[groups])
    chosen = np.full(count, -1)
    chosen[groups[winners]] = winners
    return chosen
