"""From a value to its AMP: row hash, hash bucket, hash map.

Teradata does not publish its hash. For whole numbers and for combining columns, this one gives the
values that the books print (HASHROW(1) is 79B69E37); for text and bytes it is our own.
"""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes import arrays, character_sets, floating, periods, zones
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.dates import date_numbers
from tdsim.datatypes.selections import Lazy, materialized, per_value
from tdsim.datatypes.types import MAX_PRECISION, DataType, Kind
from tdsim.datatypes.values import comparison_key, whole_numbers

BUCKET_BITS = 20
BUCKET_COUNT = 1 << BUCKET_BITS
ROWID_SHIFT = 31  # a row id is the row hash, then this many bits of uniqueness

_PRIME = 2**32 - 5
_MULTIPLIER = 0x9E3779B6
_FEW_ROWS = 16  # up to here, a Python loop is quicker than numpy's calls
_BLOCK_ROWS = 1 << 16  # so many stay in the processor's cache through all the arithmetic


def row_hash(columns: Sequence[tuple[Lazy, DataType]]) -> Vector:
    """The 32-bit hash of each row, as int64. Values that `=` finds equal hash alike."""
    if len(columns) == 1 and columns[0][1].kind is Kind.ROWID:
        return arrays.to_numpy(materialized(columns[0][0])) >> ROWID_SHIFT
    count = len(columns[0][0])
    if count > _BLOCK_ROWS and not any(type.is_text or type.is_binary for _, type in columns):
        hashes, plain = np.empty(count, np.int64), [(materialized(c), t) for c, t in columns]
        for start in range(0, count, _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            hashes[block] = row_hash([(array[block], type) for array, type in plain])
        return hashes
    keys: list[Any] = [per_value(column, partial(_keys, type=type)) for column, type in columns]
    if len(keys[0]) == 1:  # Python's own integers are quicker than arrays of one
        keys = [int(key[0]) for key in keys]
    combined, *others = (_reduced(key * _MULTIPLIER) for key in keys)
    for hashed in others:
        # Symmetric, and 0 changes nothing: neither column order nor a NULL alters the result.
        combined = _reduced(combined * hashed + combined + hashed)
    return np.atleast_1d(np.asarray(_swapped(combined), np.uint64)).view(np.int64)


def _reduced(number: Any) -> Any:
    # numpy divides by a constant several times faster than it takes a remainder.
    return number - number // _PRIME * _PRIME


def _swapped(number: Any) -> Any:
    return (number & 0xFFFF) << 16 | number >> 16


def _keys(array: pa.Array, type: DataType) -> Vector:
    """Each value as a uint64 below the prime, with NULL as 0."""
    if type.is_text or type.is_binary:
        if len(array) <= _FEW_ROWS:
            return _string_keys(array, type)
        encoded = array.dictionary_encode(null_encoding="encode")
        return np.asarray(_string_keys(encoded.dictionary, type)[arrays.to_numpy(encoded.indices)])
    if type.kind is Kind.FLOAT:
        return np.asarray(_reduced(arrays.to_numpy(array).view(np.uint64).byteswap()))
    if type.floating:
        return _floating_keys(array)
    if type.element and type.keeps_zones:
        array = periods.pack(*periods.bounds(array), arrays.validity(array))
    numbers = zones.instants(array, type) if type.zoned else whole_numbers(array)
    if type.kind is Kind.DATE:
        valid = arrays.validity(array)
        numbers = date_numbers(numbers) * (1 if valid is None else valid)
    keys = np.asarray(_reduced(numbers)).astype(np.uint64)
    if type.kind is Kind.NUMBER:
        # Dividing the scale out, modulo the prime, gives 5, 5.0 and 5.00 one key.
        return np.asarray(_reduced(keys * pow(10, -type.scale, _PRIME)))
    return keys


def _floating_keys(array: pa.Array) -> Vector:
    """The value modulo the prime, as for any other NUMBER, so that 5 hashes as an INTEGER does."""
    negative, exponents, head, tail = floating.parts_of(array)
    digits = _reduced(_reduced(head) * (10**floating.PART_DIGITS % _PRIME) + _reduced(tail))
    distinct, which = np.unique(exponents - (MAX_PRECISION - 1), return_inverse=True)
    powers = np.array([pow(10, each, _PRIME) for each in distinct.tolist()], np.uint64)
    keys = _reduced(digits * powers[which])
    return np.asarray(np.where(negative, _reduced(_PRIME - keys), keys))


def _string_keys(array: pa.Array, type: DataType) -> Vector:
    if array.null_count:
        array = array.fill_null(pa.scalar(b"", array.type))
    array = comparison_key(array, type, case_specific=False)
    if type.is_text:
        array = character_sets.lower(array)
    codes, offsets = arrays.string_parts(array)
    lengths = np.diff(offsets)
    if type.is_text and not arrays.is_ascii(array):
        codes = np.frombuffer(codes.tobytes().decode().encode("utf-32-le"), np.uint32)
        lengths = arrays.to_numpy(pc.utf8_length(array))
    return _fold(codes, lengths)


def _fold(codes: Vector, lengths: Vector) -> Vector:
    """Mix in every string's first character, then every second one, and so on."""

    def mix(key: Any, code: Any) -> Any:
        return _reduced(_swapped(_reduced(key * _MULTIPLIER)) + code)

    keys = np.zeros(len(lengths), np.uint64)
    ends = np.cumsum(lengths)
    rows = np.flatnonzero(lengths)
    places, mixed = (ends - lengths)[rows], keys[rows]
    while len(rows) > _FEW_ROWS:
        for _ in range(int((ends[rows] - places).min())):
            mixed = mix(mixed, codes[places])
            places += 1
        keys[rows] = mixed
        unfinished = places < ends[rows]
        rows, places, mixed = rows[unfinished], places[unfinished], mixed[unfinished]
    for row, place, key in zip(rows.tolist(), places.tolist(), mixed.tolist(), strict=True):
        for code in codes[place : ends[row]].tolist():
            key = mix(key, code)
        keys[row] = key
    return keys


def bucket_of(hashes: Vector) -> Vector:
    return hashes >> (32 - BUCKET_BITS)


def amp_of(hashes: Vector, amp_count: int) -> Vector:
    """The AMP that owns each row hash, as int16."""
    return hash_map(amp_count).take(bucket_of(hashes))


@lru_cache(maxsize=16)
def hash_map(amp_count: int) -> Vector:
    """The AMP that owns each bucket.

    All buckets start on AMP 0. As AMP n joins, each older AMP hands it the buckets at positions
    0, n + 1, 2(n + 1), ... of its own rising list.
    """
    # Small systems repeat a short pattern.
    period = min(math.lcm(*range(1, amp_count + 1)), BUCKET_COUNT)

    # Who takes a bucket from AMP n depends only on its position in the list that n began with,
    # and the takers for n - 1 are those for n with n's own turns put in between. 0 is nobody.
    takers = [np.zeros(period // amp_count + amp_count, np.int16)]
    for amp in range(amp_count - 1, 0, -1):
        takers.append(np.insert(takers[-1], np.arange(0, len(takers[-1]), amp), amp))

    owners = np.zeros(period, np.int16)
    for amp in range(amp_count - 1):
        buckets = np.flatnonzero(owners == amp)
        owners[buckets] = np.maximum(takers.pop()[: len(buckets)], amp)
    owners = np.tile(owners, -(-BUCKET_COUNT // period))[:BUCKET_COUNT]
    owners.flags.writeable = False
    return owners


@lru_cache(maxsize=16)
def own_hashes(amp_count: int) -> Vector:
    """A hash that each AMP owns, for the row ids of rows that no primary index placed."""
    _, buckets = np.unique(hash_map(amp_count), return_index=True)
    return buckets << (32 - BUCKET_BITS)


@lru_cache(maxsize=16)
def fallback_map(amp_count: int) -> Vector:
    """The AMP that keeps the second copy of each bucket: the one halfway round the system."""
    amps: Vector = (hash_map(amp_count) + amp_count // 2) % amp_count
    amps.flags.writeable = False
    return amps
