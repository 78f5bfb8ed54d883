"""How evenly a table's rows lie on the AMPs, and which values are to blame."""

from dataclasses import replace

import numpy as np
import numpy.typing as npt

from tdsim.amps.codes import combine, equality_codes, first_rows
from tdsim.amps.row_sizes import row_bytes
from tdsim.amps.rows import Amps, Ints
from tdsim.amps.segment import Segment, storage_keys
from tdsim.amps.sizes import TABLE_HEADER, subtable_bytes
from tdsim.amps.storage import hash_of
from tdsim.amps.subtable import Subtable
from tdsim.catalog.tables import Positions, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.hashing import amp_of
from tdsim.datatypes.values import Value, to_python
from tdsim.engine import what_if
from tdsim.engine.snapshot import Snapshot
from tdsim.engine.what_if import Scale
from tdsim.executor.storing import rows_at

MOST_CAUSES = 5
_NOTABLE = 0.25  # of an AMP's even share, that one value must have to be named
_ENOUGH_VALUES = 10  # for each AMP


@dataclass(frozen=True)
class Cause:
    values: tuple[Value, ...]
    rows: int
    amp: int


@dataclass(frozen=True)
class Skew:
    table: Table
    key: Positions
    as_if: bool
    rows: Ints
    bytes: Ints
    distinct: int  # values of the key, with NULL as one
    causes: tuple[Cause, ...]

    @property
    def has_too_few_values(self) -> bool:
        """Whether that is why the fullest AMP is full, and not that some values are common."""
        rows = self.rows
        if not 0 < self.distinct < _ENOUGH_VALUES * len(rows):
            return False
        usual = rows.sum() / self.distinct
        excess = sum(c.rows - usual for c in self.causes if c.amp == rows.argmax())
        return self.distinct < len(rows) or bool(2 * excess < rows.max() - rows.mean())


def skew_factor(amounts: npt.NDArray[np.number]) -> float:
    """The usual measure: 100 - 100 * average / maximum."""
    return float(100 - 100 * amounts.mean() / amounts.max()) if amounts.any() else 0.0


def skew(state: Snapshot, table: Table, key: Positions = ()) -> Skew:
    storage = state.storage
    amp_count, subtable = storage.amp_count, storage.stored(table)
    rows = rows_at(subtable, subtable.every_position)
    as_if = bool(key) and set(key) != set(table.primary_index)
    if as_if:
        hashes = hash_of(table, key, dict(enumerate(rows.columns)))
        keys = storage_keys(amp_of(hashes, amp_count), hashes)
        rows = Segment(keys, rows.rowids, rows.columns).take(np.argsort(keys, kind="stable"))
        subtable = Subtable.empty([column.type for column in table.columns]).insert(rows)
        storage = storage.put(replace(table, fallback=False), None, subtable)
    key = key or table.primary_index
    distinct, causes = _commonest(table, key, rows, rows.amps, len(rows) / amp_count)
    sizes = TABLE_HEADER + subtable_bytes(storage, table)
    return Skew(table, key, as_if, subtable.rows_per_amp(amp_count), sizes, distinct, causes)


def scaled_skew(state: Snapshot, real: Skew, scale: Scale) -> Skew:
    """As the rows would lie in a larger system, by the rules of engine/what_if.py."""
    table, key, factor = real.table, real.key, what_if.growth(state, real.table, scale)
    subtable = state.storage.stored(table)
    rows, total = rows_at(subtable, subtable.every_position), len(subtable) * factor
    spread = np.diff(np.arange(scale.amps + 1) * total // scale.amps)
    distinct, causes = real.distinct, real.causes
    if key and total:
        hashes = hash_of(table, key, dict(enumerate(rows.columns)))
        codes, limit = _codes(table, key, rows)
        counts = np.bincount(codes, minlength=limit)
        stays = np.ones(len(rows), bool)  # the rows whose value only gets more rows
        if factor > 1 and what_if.multiplies(state, table, key, distinct, scale):
            nulls = np.all([np.asarray(rows.columns[at].is_null()) for at in key], axis=0)
            stays = nulls | (counts[codes] > what_if.HOT * len(rows) / distinct)
        amps = amp_of(hashes, scale.amps)
        spread = np.bincount(amps[stays], minlength=scale.amps) * factor
        # Each other value becomes many, which hash to AMPs as if by chance.
        chance, evenly = np.random.default_rng(0), np.full(scale.amps, 1 / scale.amps)
        sizes, values = np.unique(counts[np.unique(codes[~stays])], return_counts=True)
        for size, number in zip(sizes.tolist(), values.tolist(), strict=True):
            spread += size * chance.multinomial(number * factor, evenly)
        distinct += int(values.sum()) * (factor - 1)
        kept = rows.take(np.flatnonzero(stays))
        _, found = _commonest(table, key, kept, amps[stays], len(rows) / scale.amps)
        causes = tuple(replace(cause, rows=cause.rows * factor) for cause in found)
    width = row_bytes(subtable, table, None, state.storage.amp_count).sum() / max(len(subtable), 1)
    sizes = TABLE_HEADER + (spread * width).astype(np.int64)
    return replace(real, rows=spread, bytes=sizes, distinct=distinct, causes=causes)


def _codes(table: Table, key: Positions, rows: Segment) -> tuple[Ints, int]:
    """A number for each row that equal keys share, and a limit above all the numbers."""
    parts = [equality_codes(rows.columns[at], table.columns[at].type) for at in key]
    return combine(parts, len(rows))


def _commonest(
    table: Table, key: Positions, rows: Segment, amps: Amps, even_share: float
) -> tuple[int, tuple[Cause, ...]]:
    if not key or not len(rows):
        return 0, ()
    columns = [(rows.columns[at], table.columns[at].type) for at in key]
    codes, limit = _codes(table, key, rows)
    counts = np.bincount(codes, minlength=limit)
    top = np.argsort(-counts, kind="stable")[:MOST_CAUSES]
    top = top[counts[top] >= max(_NOTABLE * even_share, 2)]
    firsts = first_rows(codes, limit)[top]
    values = zip(*(to_python(array.take(firsts), kind) for array, kind in columns), strict=True)
    causes = map(Cause, values, counts[top].tolist(), amps[firsts].tolist())
    return int(np.count_nonzero(counts)), tuple(causes)
