"""Numbers for rows, equal where the rows' values are. Joins and groupings work on these."""

from collections.abc import Sequence
from math import prod

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.amps.rows import Ints
from tdsim.datatypes.arrays import to_numpy
from tdsim.datatypes.selections import Lazy, has_few_values, materialized
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import comparison_key

_MAX_PRODUCT = 1 << 62
_EARLY_ROWS = 4_096
_SPARSENESS = 16  # how many possible codes for each row are worth a table of them all


def encode(values: pa.Array) -> tuple[Ints, pa.Array]:
    """Each value's number, by first appearance, and the values numbered. NULL is a value."""
    encoded = pc.dictionary_encode(values, null_encoding="encode")
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary


def narrow_span(values: pa.Array, most: int) -> tuple[int, int] | None:
    """The lowest of some whole numbers and the size of their range, if that is small.

    Such numbers can serve as their own codes, which is much quicker than hashing them.
    """
    if values.type != pa.int64() or values.null_count or not len(values):
        return None
    numbers = to_numpy(values)
    first, last = int(numbers.min()), int(numbers.max())
    return (first, last - first + 1) if last - first < most and abs(first) < _MAX_PRODUCT else None


def group_codes(parts: Sequence[tuple[Ints, int]]) -> tuple[Ints, int]:
    """As `combine`, for rows in order of the first part, such as their AMP.

    The codes keep that order, but those of one AMP's rows may come in any order. So where few
    combinations are possible, they are looked up in a table of them all, and none is hashed.
    """
    size = prod(part_size for _, part_size in parts)
    codes = parts[0][0]
    if size > _SPARSENESS * len(codes):
        return combine(parts, len(codes))
    for part, part_size in parts[1:]:
        codes = codes * part_size
        codes += part
    used = np.zeros(size, bool)
    used[codes] = True
    present = np.flatnonzero(used)
    if len(present) == size:
        return codes, size
    ranks = np.empty(size, np.int64)
    ranks[present] = np.arange(len(present))
    return ranks.take(codes), len(present)


def combine(parts: Sequence[tuple[Ints, int]], length: int) -> tuple[Ints, int]:
    """One code from several, each with its range: dense, and rising by first appearance."""
    codes, size = np.zeros(length, np.int64), 1
    for part, part_size in parts:
        if size * part_size >= _MAX_PRODUCT:
            codes, values = encode(pa.array(codes))
            size = len(values)
        codes, size = codes * part_size + part, size * part_size
    codes, values = encode(pa.array(codes))
    return codes, len(values)


def equality_codes(values: Lazy, kind: DataType, exact: bool = False) -> tuple[Ints, int]:
    """Codes that are equal where SQL's values are, and their range. `exact` minds spelling too."""
    return folded_codes(values, kind, exact)[:2]


def folded_codes(values: Lazy, kind: DataType, exact: bool) -> tuple[Ints, int, bool]:
    """As `equality_codes`, and whether any code stands for several spellings: 'Oak', 'OAK'."""
    if has_few_values(values):
        codes, size, is_folded = folded_codes(values.values, kind, exact)
        return codes.take(values.positions), size, is_folded
    values = materialized(values)
    if span := narrow_span(values, 1 << 31):
        return to_numpy(values) - span[0], span[1], False
    codes, spellings = encode(values)
    if exact or not kind.has_spellings:
        return codes, len(spellings), False
    folded, keys = encode(comparison_key(spellings, kind))
    if len(keys) == len(spellings):
        return codes, len(keys), False
    return folded[codes], len(keys), True


def exact_codes(columns: Sequence[pa.Array], length: int) -> tuple[Ints, int]:
    """Codes that are equal where rows are the same, byte for byte."""
    return combine([(codes, len(values)) for codes, values in map(encode, columns)], length)


def first_rows(codes: Ints, count: int) -> Ints:
    """The position where each code first appears."""
    firsts = np.full(count, len(codes))
    start, stop = 0, max(_SPARSENESS * count, _EARLY_ROWS)
    while start < len(codes):
        stop = min(stop, len(codes))
        np.minimum.at(firsts, codes[start:stop], np.arange(start, stop))
        if firsts.max() < len(codes):
            break  # a few codes have all appeared long before the end
        start, stop = stop, 4 * stop
    return firsts
