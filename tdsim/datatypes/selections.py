"""Late materialization: a column is not copied until something needs its values.

    values      'AIR', 'RAIL', 'SHIP'
    positions   2, 0, 0, 2                  stand for   'SHIP', 'AIR', 'AIR', 'SHIP'

A filter, a join or a redistribution only picks among the positions, which all the columns of one
table share. With few values, this is also dictionary encoding: work on a value is done only once.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes.arrays import Vector

MANY_ROWS = 2_000  # with fewer, the calls cost more than the copying that they save
_SAMPLED_ROWS = 1_000
_Key = TypeVar("_Key")


class Selection:
    """The rows of `values` at some positions. They are copied at most once, for `array`."""

    __slots__ = ("_array", "positions", "values")

    def __init__(
        self, values: pa.Array, positions: Vector | range, array: pa.Array | None = None
    ) -> None:
        self.values, self.positions, self._array = values, positions, array

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def array(self) -> pa.Array:
        if self._array is None:
            if isinstance(at := self.positions, range):
                self._array = self.values[at.start : at.stop]
            else:
                self._array = pc.array_take(self.values, pa.array(at))
        return self._array


Lazy: TypeAlias = pa.Array | Selection


def materialized(column: Lazy) -> pa.Array:
    return column.array if isinstance(column, Selection) else column


class Materialized(Mapping[_Key, pa.Array], Generic[_Key]):
    """Shows lazy columns as plain ones. Each is copied when it is first asked for."""

    def __init__(self, columns: Mapping[_Key, Lazy]) -> None:
        self._columns = columns

    def __getitem__(self, key: _Key) -> pa.Array:
        return materialized(self._columns[key])

    def __contains__(self, key: object) -> bool:
        return key in self._columns

    def __iter__(self) -> Iterator[_Key]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def source_of(column: Lazy) -> pa.Array:
    """The values that a column picks from, without a copy. Some may be in none of its rows."""
    return column.values if isinstance(column, Selection) else column


def selected(columns: Mapping[_Key, Lazy], rows: Vector | range) -> dict[_Key, Lazy]:
    """Some rows of each column. Columns that shared their positions go on sharing them."""
    chosen: dict[_Key, Lazy] = {}
    composed: dict[int, Vector | range] = {}
    for key, column in columns.items():
        if not len(rows):
            chosen[key] = source_of(column)[:0]
        elif isinstance(column, Selection):
            if (shared := id(column.positions)) not in composed:
                composed[shared] = _composed(column.positions, rows)
            chosen[key] = Selection(column.values, composed[shared])
        else:
            chosen[key] = Selection(column, rows)
    return chosen


def _composed(positions: Vector | range, rows: Vector | range) -> Vector | range:
    """`positions[rows]`, where either may be a range."""
    if isinstance(rows, range):
        return positions[rows.start : rows.stop]
    return rows + positions.start if isinstance(positions, range) else positions.take(rows)


def chained(parts: Sequence[Mapping[_Key, Lazy]], keys: Sequence[_Key]) -> dict[_Key, Lazy]:
    """Each column's parts, end to end. Parts that pick from the same values are not copied."""
    whole: dict[_Key, Lazy] = {}
    joined: dict[tuple[int, ...], Vector] = {}
    for key in keys:
        own = [part[key] for part in parts if len(part[key])] or [parts[0][key]]
        if all(isinstance(each, Selection) and each.values is source_of(own[0]) for each in own):
            if (shared := tuple(id(each.positions) for each in own)) not in joined:
                joined[shared] = np.concatenate([_listed(each.positions) for each in own])
            whole[key] = Selection(own[0].values, joined[shared])
        else:
            whole[key] = pa.concat_arrays([materialized(each) for each in own])
    return whole


def _listed(positions: Vector | range) -> Vector:
    if isinstance(positions, range):
        return np.arange(positions.start, positions.stop, positions.step)
    return positions


def has_few_values(column: Lazy) -> bool:
    """Whether it pays to work on a column's values, and then look up each row's result."""
    return isinstance(column, Selection) and len(column) >= max(MANY_ROWS, 2 * len(column.values))


def per_value(column: Lazy, compute: Callable[[pa.Array], Vector]) -> Vector:
    """A number for each row, which depends on that row's value alone."""
    if has_few_values(column):
        return compute(column.values).take(column.positions)
    return compute(materialized(column))


def dictionary_encoded(values: pa.Array) -> Lazy:
    """A stored column of text by its different values, if its first rows suggest there are few."""
    if len(values) < MANY_ROWS or len(pc.unique(values[:MANY_ROWS])) > MANY_ROWS // 4:
        return values
    encoded = pc.dictionary_encode(values, null_encoding="encode")
    narrow = np.min_scalar_type(len(encoded.dictionary))
    return Selection(encoded.dictionary, encoded.indices.to_numpy().astype(narrow), array=values)


def bytes_before(column: Lazy, rows: Vector) -> Vector:
    """Where some rows would start among the bytes of a text or binary column that is not empty."""
    values = source_of(column)
    ends = np.frombuffer(values.buffers()[1], np.int64, len(values) + 1, 8 * values.offset)
    if not isinstance(column, Selection):
        return ends.take(rows)
    at = _listed(column.positions)
    sizes = np.diff(ends).take(at) if len(values) <= len(at) else ends[1:].take(at) - ends.take(at)
    return np.append(0, sizes.cumsum()).take(rows)


def bytes_per_row(column: Lazy) -> float:
    """The memory that an average row takes, or would if it were copied.

    Text is judged by a sample of the rows, since its values may be much longer or shorter.
    """
    values = source_of(column)
    is_picked = isinstance(column, Selection) and len(column) > 0
    if not (is_picked and values.type in (pa.large_string(), pa.large_binary())):
        return float(values.nbytes / max(len(values), 1))
    sample = Selection(values, _listed(column.positions[:: 1 + len(column) // _SAMPLED_ROWS]))
    return 8 + int(bytes_before(sample, np.array(len(sample)))) / len(sample)  # with its offset
