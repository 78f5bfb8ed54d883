"""Moving between Arrow's columns and numpy's, without copies where that is possible."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

Vector: TypeAlias = npt.NDArray[Any]

TEXT = pa.large_string()
MOST_TEXT = 1 << 30  # bytes that a function may make of short values, in all of a batch's rows
_MOST_VIEWED = 2**31  # bytes of text, since a view has 32 bits for where its text starts
_NUMPY_TYPES = {
    pa.int64(): np.int64,
    pa.int32(): np.int32,
    pa.date32(): np.int32,
    pa.float64(): np.float64,
}


@lru_cache(maxsize=64)
def text_scalar(text: str) -> pa.Scalar:
    """Arrow takes ten times longer over a call if it must infer a bare Python value's type."""
    return pa.scalar(text, TEXT)


def _bits(buffer: pa.Buffer, array: pa.Array) -> Vector:
    skipped, first = divmod(array.offset, 8)
    packed = np.frombuffer(buffer, np.uint8)[skipped:]
    return np.unpackbits(packed, count=first + len(array), bitorder="little")[first:].view(bool)


def _packed(bits: Vector) -> pa.Buffer:
    return pa.py_buffer(np.packbits(bits, bitorder="little"))


def validity(*arrays: pa.Array) -> Vector | None:
    """Where none of the arrays is NULL; None if that is everywhere."""
    valid = None
    for array in arrays:
        if array.null_count:
            bits = _bits(array.buffers()[0], array)
            valid = bits if valid is None else valid & bits
    return valid


def anywhere(found: Vector, valid: Vector | None) -> bool:
    """Whether something was found in a row that is not NULL."""
    return bool((found if valid is None else found & valid).any())


def truths(array: pa.Array) -> Vector:
    """Where a condition is true, as against false or unknown."""
    if not len(array):
        return np.zeros(0, bool)
    bits, valid = _bits(array.buffers()[1], array), validity(array)
    return bits if valid is None else bits & valid


def to_numpy(array: pa.Array) -> Vector:
    """The values of a column of plain numbers or dates, with NULL as 0."""
    dtype = _NUMPY_TYPES[array.type]
    if not len(array):
        return np.zeros(0, dtype)
    values = np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]
    valid = validity(array)
    return values if valid is None else np.where(valid, values, 0)


def words(array: pa.Array) -> Vector:
    """A row for each wide value, with its 64-bit words from the lowest up, and NULL as 0."""
    each = array.type.byte_width // 8
    data = np.frombuffer(array.buffers()[1] or b"", np.int64, each * (array.offset + len(array)))
    rows, valid = data.reshape(-1, each)[array.offset :], validity(array)
    return rows if valid is None else rows * valid[:, np.newaxis]


def from_numpy(values: Vector, valid: Vector | None, arrow_type: pa.DataType) -> pa.Array:
    """Wrap values of a fixed width. `valid` may be one flag that stands for all the rows."""
    if arrow_type == pa.bool_():
        data = _packed(values)
    else:
        data = pa.py_buffer(np.ascontiguousarray(values, _NUMPY_TYPES.get(arrow_type)))
    mask = None if valid is None else _packed(np.broadcast_to(valid, len(values)))
    return pa.Array.from_buffers(arrow_type, len(values), [mask, data])


def take(array: pa.Array, positions: Vector, valid: Vector | None = None) -> pa.Array:
    return array.take(from_numpy(positions, valid, pa.int64()))


def shuffled(array: pa.Array, order: Vector) -> pa.Array:
    """As `take`, for many rows in no order, where nearly every read misses the processor's cache.

    Arrow tests each row for NULL, and for its text's length, and so waits for each read in turn.
    Plain values are read many at once. A view holds short text in its own 16 bytes.
    """
    is_text = array.type == TEXT and array.nbytes < _MOST_VIEWED
    if not (is_text or (array.null_count and array.type in _NUMPY_TYPES)):
        return take(array, order)
    fixed, valid = array.cast(pa.string_view()) if is_text else array, validity(array)
    _, values, *long_text = fixed.buffers()
    width = pa.binary(16 if is_text else array.type.byte_width)
    moved = take(pa.Array.from_buffers(width, len(fixed), [None, values], 0, fixed.offset), order)
    buffers = [None if valid is None else _packed(valid[order]), moved.buffers()[1], *long_text]
    return pa.Array.from_buffers(fixed.type, len(order), buffers).cast(array.type)


def sort_order(keys: Sequence[pa.Array], descending: Sequence[bool] = ()) -> Vector:
    """The positions of rows in the order of some columns, with NULL last. The sort is stable."""
    flags = enumerate(descending or [False] * len(keys))
    directions = [(str(at), "descending" if down else "ascending") for at, down in flags]
    batch = pa.record_batch(list(keys), [name for name, _ in directions])
    return np.asarray(pc.sort_indices(batch, directions).to_numpy(), np.int64)


def spread(array: pa.Array, length: int) -> pa.Array:
    """Repeat a constant, which is held as one row, for every row."""
    return array if len(array) == length else pa.repeat(array[0], length)


def map_distinct(array: pa.Array, change: Callable[[Any], Any], result: pa.DataType) -> pa.Array:
    """Apply a Python function once to each different value that is not NULL."""
    encoded = array.dictionary_encode()
    changed = pa.array([change(value) for value in encoded.dictionary.to_pylist()], result)
    return changed.take(encoded.indices)


def string_parts(array: pa.Array) -> tuple[Vector, Vector]:
    """The bytes of a text or binary column, and where in them each value starts and ends."""
    if not len(array):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    _, bounds, data = array.buffers()
    offsets = np.frombuffer(bounds, np.int64, array.offset + len(array) + 1)[array.offset :]
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def is_ascii(array: pa.Array) -> bool:
    return bool(string_parts(array)[0].max(initial=0) < 0x80)


def byte_ranges(array: pa.Array, starts: Vector, ends: Vector, valid: Vector | None) -> pa.Array:
    """Cut each value down to its own range of `string_parts`, which Arrow has no kernel for.

    The ranges and the gaps between them are read as one column, and every other row is kept.
    """
    data, _ = string_parts(array)
    bounds = np.append(np.column_stack([starts, ends]), len(data)).astype(np.int64)
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    pieces = pa.Array.from_buffers(array.type, 2 * len(array), buffers)
    return take(pieces, np.arange(0, len(pieces), 2), valid)


def fold_case(array: pa.Array) -> pa.Array:
    """One spelling for text that differs only in case, to compare and hash by.

    It is not UPPER: it is the same in both character sets, and joins ß with its rare capital.
    """
    return pc.ascii_upper(array) if is_ascii(array) else pc.utf8_upper(array)


def without_trailing_blanks(array: pa.Array) -> pa.Array:
    return pc.ascii_rtrim(array, " ")


def without_trailing_zeros(array: pa.Array) -> pa.Array:
    data, offsets = string_parts(array)
    possible_ends = np.append(0, np.flatnonzero(data) + 1)
    ends = possible_ends[np.searchsorted(possible_ends, offsets[1:], side="right") - 1]
    return byte_ranges(array, offsets[:-1], np.maximum(offsets[:-1], ends), validity(array))
