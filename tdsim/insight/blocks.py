"""One AMP's data blocks and cylinders for a table, worked out from the rows that it has."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdsim.amps.blocking import BLOCK_HEADER, CYLINDER_SECTORS, Blocking
from tdsim.amps.row_sizes import each_row_bytes
from tdsim.amps.rows import Ints
from tdsim.catalog.block_options import SECTOR
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.result import ResultColumn
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.placement import Location, RowId, row_ids, shown_column


class Run(NamedTuple):
    """Some neighbours: the rows of a block, or the blocks of a cylinder."""

    first: int
    end: int


@dataclass(frozen=True)
class AmpBlocks:
    """The rows, blocks and cylinders are each numbered from 0, in stored order."""

    table: Table
    amp: int
    blocking: Blocking
    row_ids: list[RowId]
    row_bytes: Ints
    key: tuple[ResultColumn, ...]  # the primary index, or else the first column
    blocks: list[Run]
    sectors: Ints  # of each block
    cylinders: list[Run]
    row: int  # the one to be found; -1 if there is none

    @property
    def block(self) -> int:
        return _holding(self.blocks, self.row)

    @property
    def cylinder(self) -> int:
        return _holding(self.cylinders, self.block)


def _holding(runs: list[Run], member: int) -> int:
    return next(at for at, run in enumerate(runs) if member < run.end)


def amp_blocks(state: Snapshot, table: Table, wanted: Location | None) -> AmpBlocks:
    """With the first row that has a value; given none, the middle row of the fullest AMP."""
    subtable, blocking = state.storage.stored(table), state.storage.blocking(table)
    amp = wanted.amp if wanted else int(subtable.rows_per_amp(state.storage.amp_count).argmax())
    rows = subtable.packed()
    rows = rows.take(np.flatnonzero(rows.amps == amp))
    ids, sizes = row_ids(subtable, rows.rowids), each_row_bytes(rows, table)
    row = len(rows) // 2 if len(rows) else -1
    if wanted:
        row = ids.index(wanted.rows[0]) if wanted.rows else -1

    blocks = list(_packed(sizes, blocking.block_bytes - BLOCK_HEADER))
    filled = np.array([sizes[first:end].sum() for first, end in blocks], np.int64)
    sectors = blocking.on_disk(filled + BLOCK_HEADER) // SECTOR
    room = CYLINDER_SECTORS * (100 - table.block_options.free_percent) // 100
    key = tuple(
        shown_column(table.columns[at], rows.column(at)) for at in table.primary_index or [0]
    )
    cylinders = list(_packed(sectors, room))
    return AmpBlocks(table, amp, blocking, ids, sizes, key, blocks, sectors, cylinders, row)


def _packed(sizes: Ints, room: int) -> Iterator[Run]:
    """As a first load does: each takes as many as fit, and at least one."""
    ends, first = np.cumsum(sizes), 0
    while first < len(sizes):
        end = max(int(ends.searchsorted(ends[first] - sizes[first] + room, "right")), first + 1)
        yield Run(first, end)
        first = end
