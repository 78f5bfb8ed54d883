"""How a subtable's rows fill data blocks. A block holds whole rows, and takes whole sectors."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from math import ceil

import numpy as np

from tdsim.amps.rows import Ints
from tdsim.catalog.block_options import DEFAULT_BLOCK, SECTOR
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass

BLOCK_HEADER = 74
LEAST_COMPRESSED = 32 * SECTOR  # a smaller block is left as it is
CYLINDER_SECTORS = 23_232 - 128  # the rest hold two copies of its cylinder index


@dataclass(frozen=True)
class Blocking:
    """What the cost model needs to know of a subtable, to turn rows into blocks."""

    row_bytes: float  # on average, before the block is compressed
    block_bytes: int = DEFAULT_BLOCK
    compression: float = 1.0  # the share of its size that a full block keeps on disk
    # Only a columnar table has the rest.
    column_partitions: int = 1
    column_bytes: tuple[float, ...] = ()  # each column's part of `row_bytes`

    @cached_property
    def rows_per_block(self) -> int:
        """The blocking factor. A row that is longer than a block gets one of its own."""
        return max(int((self.block_bytes - BLOCK_HEADER) / self.row_bytes), 1)

    @cached_property
    def full_bytes(self) -> int:
        """Of a block that has all the rows that fit, before it is compressed."""
        return ceil(self.rows_per_block * self.row_bytes) + BLOCK_HEADER

    @cached_property
    def full_bytes_on_disk(self) -> int:
        return int(self.on_disk(np.array(self.full_bytes)))

    def of_columns(self, table: Table, positions: Iterable[int]) -> "Blocking":
        """For a step that wants only some columns. A columnar table need not read the others."""
        if not self.column_bytes:
            return self
        partitions = table.column_partitions(positions)
        values = sum(self.column_bytes[at] for partition in partitions for at in partition)
        marks = 1 / 8  # a bit says whether the row is deleted
        return replace(self, row_bytes=values + marks, column_partitions=len(partitions) or 1)

    def on_disk(self, sizes: Ints) -> Ints:
        """The room that blocks of some sizes take."""
        if self.compression < 1:
            saved = (sizes * (1 - self.compression)).astype(sizes.dtype)
            sizes = sizes - saved * (sizes >= LEAST_COMPRESSED)
        return -(-sizes // SECTOR) * SECTOR
