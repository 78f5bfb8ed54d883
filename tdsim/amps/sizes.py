"""The room that subtables take on each AMP, in whole blocks. See docs/space.md."""

import numpy as np

from tdsim.amps.blocking import BLOCK_HEADER
from tdsim.amps.fallback import on_fallback_amps
from tdsim.amps.row_sizes import row_bytes
from tdsim.amps.rows import Ints
from tdsim.amps.storage import Storage
from tdsim.catalog.tables import SecondaryIndex, Table

TABLE_HEADER = 512  # on every AMP, however few rows the table has


def subtable_bytes(storage: Storage, table: Table, index: SecondaryIndex | None = None) -> Ints:
    """For each AMP, the blocks of a table's rows or of one index, without their fallback copy."""
    rows = row_bytes(storage.stored(table, index), table, index, storage.amp_count)
    blocking = storage.blocking(table, index)
    full, rest = np.divmod(rows, blocking.full_bytes - BLOCK_HEADER)
    sizes: Ints = full * blocking.full_bytes_on_disk
    return sizes + blocking.on_disk(rest + BLOCK_HEADER * (rest > 0))


def table_bytes(storage: Storage, table: Table) -> Ints:
    """For each AMP, a table's header, rows and indexes, and the copies of other AMPs' rows."""
    own = subtable_bytes(storage, table)
    for index in table.subtables[1:]:
        own += subtable_bytes(storage, table, index)
    return TABLE_HEADER + (own + on_fallback_amps(own) if table.fallback else own)
