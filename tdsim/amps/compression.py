"""How much smaller compression makes some stored rows. See docs/space.md.

Only sizes are worked out: in memory the rows stay as they are.
"""

import zlib
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from tdsim.amps.blocking import LEAST_COMPRESSED
from tdsim.amps.codes import encode
from tdsim.amps.rows import Ints, rank_in_runs
from tdsim.amps.segment import PARTITION_SHIFT, Segment
from tdsim.catalog.tables import ColumnDefinition
from tdsim.datatypes import arrays
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import integers

# Block-level compression

_WORTH_COMPRESSING = 0.8  # a block must shrink to this share of its size
_SAMPLE_BYTES = 128 * 1024


def block_compression(
    segment: Segment, columns: Sequence[ColumnDefinition], sizes: Ints, block_bytes: int
) -> float:
    """The share of its size that a block keeps, by running zlib on the fullest AMP's first one."""
    amp = np.bincount(segment.amps).argmax()
    first, end = segment.amps.searchsorted([amp, amp + 1])
    filled = np.cumsum(sizes[first:end])
    if filled[-1] < LEAST_COMPRESSED:
        return 1.0
    rows = first + np.arange(int(filled.searchsorted(min(block_bytes, _SAMPLE_BYTES))) or 1)
    fields = [_fields(segment.column(at, rows), c.type) for at, c in enumerate(columns)]
    headers = [rowid.to_bytes(8, "big") + bytes(6) for rowid in segment.rowids[rows].tolist()]
    block = b"".join(chain.from_iterable(zip(headers, *fields, strict=True)))
    share = len(zlib.compress(block)) / int(sizes[rows].sum())
    # To a hundredth, for builds of zlib differ by a few bytes.
    return max(round(share, 2), 0.01) if share <= _WORTH_COMPRESSING else 1.0


def _fields(values: pa.Array, kind: DataType) -> list[bytes]:
    """Each value as a row holds it."""
    if kind.is_text:
        width = 0 if kind.is_variable else kind.length
        encoding = "utf-16-le" if kind.unicode else "latin-1"
        return [(v or "").ljust(width).encode(encoding, "replace") for v in values.to_pylist()]
    if (numbers := _numbers(values)) is not None:
        return [
            number.to_bytes(8, "little", signed=True)[: kind.size] for number in numbers.tolist()
        ]
    if pa.types.is_float64(values.type):
        return [number.tobytes() for number in arrays.to_numpy(values)]
    if pa.types.is_decimal(values.type):
        return [words.tobytes() for words in arrays.words(values)]
    return [value or b"" for value in values.to_pylist()]


def _numbers(values: pa.Array) -> Ints | None:
    """Values that are held as whole numbers: those of DECIMAL, DATE and TIME are, too."""
    return integers(values) if values.type in (pa.int64(), pa.date32()) else None


# The containers of a columnar table

CONTAINER_BYTES, CONTAINER_HEADER = 8 * 1024, 14
_VALUES_AT_A_TIME = 8 * 1024  # for which one method is chosen


class Containers:
    """A container has one header for many values of a column, all of one AMP and row partition."""

    def __init__(self, segment: Segment) -> None:
        self.starts = np.flatnonzero(
            rank_in_runs(segment.keys >> PARTITION_SHIFT) % _VALUES_AT_A_TIME == 0
        )
        self.counts = np.diff(self.starts, append=len(segment))

    def total(self, amounts: Ints) -> Ints:
        return np.add.reduceat(amounts, self.starts)

    def headers(self, sizes: Ints) -> Ints:
        return -(-sizes // CONTAINER_BYTES) * CONTAINER_HEADER

    def autocompressed(self, values: pa.Array, kind: DataType, sizes: Ints) -> Ints:
        """Each stretch of values takes whichever method makes it smallest, or none."""
        plain, numbers = self.total(sizes), _numbers(values)
        known = np.asarray(values.is_valid())
        trimmed = np.minimum(sizes, self._trimmed(values, kind, numbers, sizes)) * known
        null_bits = -(-self.counts // 8) * (self.total(known.astype(np.int64)) < self.counts)
        codes, _ = encode(values)
        smallest: Ints = np.minimum.reduce(
            [
                plain,
                self.total(trimmed) + null_bits,
                self._run_lengths(codes, trimmed),
                self._value_list(codes, trimmed),
            ]
        )
        return smallest

    def _trimmed(self, values: pa.Array, kind: DataType, numbers: Ints | None, sizes: Ints) -> Ints:
        """Text loses its padding and becomes UTF-8; a number keeps its distance from the rest."""
        if kind.is_text:
            return np.diff(arrays.string_parts(values)[1]) + 1
        if numbers is None:
            return sizes
        spread = np.maximum.reduceat(numbers, self.starts).astype(float)
        spread -= np.minimum.reduceat(numbers, self.starts)
        return np.repeat(np.log2(spread + 1) // 8 + 1, self.counts).astype(np.int64)

    def _run_lengths(self, codes: Ints, sizes: Ints) -> Ints:
        """A value that repeats the one before it only adds to a count of two bytes."""
        begins = np.append(True, codes[1:] != codes[:-1])
        begins[self.starts] = True
        return self.total((sizes + 2) * begins)

    def _value_list(self, codes: Ints, sizes: Ints) -> Ints:
        """Each different value is listed once, and a row has a few bits that say which."""
        stretches = np.repeat(np.arange(len(self.starts)), self.counts)
        numbers, _ = encode(pa.array(stretches * len(codes) + codes))  # they rise as they appear
        is_first = np.diff(np.maximum.accumulate(numbers), prepend=-1)
        bits = np.ceil(np.log2(self.total(is_first) + 1)).astype(np.int64)
        return self.total(sizes * is_first) + -(-self.counts * bits // 8)
