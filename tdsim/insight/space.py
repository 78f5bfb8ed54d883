"""The room that a table takes, with everything that is kept for it."""

from collections.abc import Container, Iterator

import numpy as np

from tdsim.amps.fallback import on_fallback_amps
from tdsim.amps.row_sizes import row_bytes
from tdsim.amps.rows import Ints
from tdsim.amps.sizes import TABLE_HEADER, subtable_bytes, table_bytes
from tdsim.catalog.tables import SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.engine import what_if
from tdsim.engine.snapshot import Snapshot
from tdsim.engine.what_if import Scale
from tdsim.insight.skew import scaled_skew, skew


@dataclass(frozen=True)
class SubtableSize:
    """One subtable, or the fallback copies of all that one table or join index has."""

    table: Table
    index: SecondaryIndex | None
    is_fallback: bool
    rows: int
    bytes: Ints  # on each AMP

    @property
    def size(self) -> int:
        return int(self.bytes.sum())


def own_sizes(state: Snapshot, table: Table, scale: Scale | None = None) -> Iterator[SubtableSize]:
    """They add up to the table's CurrentPerm. Its header is counted with its rows."""
    storage, rows = state.storage, 0
    total = np.zeros(scale.amps if scale else storage.amp_count, np.int64)
    for index in table.subtables:
        count, sizes = len(storage.stored(table, index)), subtable_bytes(storage, table, index)
        if scale:
            count, sizes = _scaled(state, table, index, scale)
        rows, total = rows + count, total + sizes
        yield SubtableSize(table, index, False, count, sizes if index else sizes + TABLE_HEADER)
    if table.fallback:
        yield SubtableSize(table, None, True, rows, on_fallback_amps(total))


def _scaled(
    state: Snapshot, table: Table, index: SecondaryIndex | None, scale: Scale
) -> tuple[int, Ints]:
    """Rows and bytes. A NUSI lies as its table does, and a USI by its own hash."""
    subtable, factor = state.storage.stored(table, index), what_if.growth(state, table, scale)
    size = int(row_bytes(subtable, table, index, state.storage.amp_count).sum()) * factor
    spread = np.ones(scale.amps, np.int64)
    if len(subtable) and not (index and index.unique):
        spread = scaled_skew(state, skew(state, table), scale).rows
    return len(subtable) * factor, np.rint(spread / spread.sum() * size).astype(np.int64)


def family(state: Snapshot, table: Table) -> list[Table]:
    """A table, with its join and hash indexes."""
    return [table, *state.catalog.join_indexes_on(table)]


def tables_in(state: Snapshot, database: str) -> list[Table]:
    """A database's tables, and those of its join indexes that belong to none of them."""
    own = [t for t in state.catalog.tables.values() if t.database == database and not t.read_only]
    kept = {index.id for table in own for index in state.catalog.join_indexes_on(table)}
    return [table for table in own if table.id not in kept]


def family_sizes(state: Snapshot, table: Table, scale: Scale | None = None) -> list[SubtableSize]:
    return [part for member in family(state, table) for part in own_sizes(state, member, scale)]


def families(state: Snapshot, names: Container[str]) -> set[Table]:
    """The tables with these full names, and their join and hash indexes."""
    return {each for table in state.catalog.tables_named(names) for each in family(state, table)}


def footprint(state: Snapshot, names: Container[str]) -> int:
    """The bytes of the tables with these full names, and of all their indexes."""
    return sum(int(table_bytes(state.storage, each).sum()) for each in families(state, names))
