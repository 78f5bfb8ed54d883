"""Rows as the file holds them: blocks of plain values, each either added or removed.

A block says nothing of AMPs, hashes or row ids. A table's rows are those of its added blocks less
those of its removed ones, counting duplicates, so the order of the blocks does not matter.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.amps.codes import exact_codes
from tdsim.amps.rows import Ints, rank_in_runs
from tdsim.amps.subtable import Subtable
from tdsim.catalog.tables import Table
from tdsim.datatypes.arrays import truths
from tdsim.datatypes.types import Kind
from tdsim.datatypes.values import to_foreign

_BLOCK_BYTES = 16 << 20
_WORTH_COMPRESSING = 4096


class Change(NamedTuple):
    removed: Ints  # positions in the old subtable
    added: Ints  # and in the new one


def every_row(subtable: Subtable) -> Ints:
    positions = subtable.every_position
    return np.arange(len(subtable)) if positions is None else positions


def change_between(old: Subtable, new: Subtable) -> Change:
    """While two versions share their large segment, only the small parts need be compared."""
    if old.main is new.main:
        before, after = (
            np.append(
                np.setdiff1d(other.deleted, own.deleted, assume_unique=True),
                len(own.main) + np.arange(len(own.recent)),
            )
            for own, other in ((old, new), (new, old))
        )
    else:
        before, after = every_row(old), every_row(new)
    found = new.locate(old.keys(before), old.rowids(before))
    same = np.flatnonzero(np.isin(found, after))
    for column in range(len(old.main.columns)) if len(same) else ():
        (was,), (now,) = old.values([column], before[same]), new.values([column], found[same])
        same = same[truths(pc.equal(was, now)) | truths(pc.and_(was.is_null(), now.is_null()))]
    return Change(np.delete(before, same), after[~np.isin(after, found[same])])


def plain_rows(table: Table, subtable: Subtable, positions: Ints) -> pa.Table:
    """Columns go by number, so that renaming one rewrites nothing."""
    values = subtable.values(range(len(table.columns)), positions)
    columns = [
        array if column.type.kind is Kind.CHAR else to_foreign(array, column.type)
        for column, array in zip(table.columns, values, strict=True)
    ]
    return pa.table(columns, [str(at + 1) for at in range(len(columns))])


def encoded(rows: pa.Table) -> Iterator[tuple[int, bytes]]:
    """Blocks of a size that SQLite handles well, each with its number of rows."""
    size = rows.nbytes
    options = pa.ipc.IpcWriteOptions(compression="zstd" if size > _WORTH_COMPRESSING else None)
    step = max(len(rows) * _BLOCK_BYTES // max(size, _BLOCK_BYTES), 1)
    for start in range(0, len(rows), step):
        part, sink = rows.slice(start, step).combine_chunks(), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema, options=options) as writer:
            writer.write_table(part)
        yield len(part), sink.getvalue().to_pybytes()


def decoded(blocks: Iterable[bytes]) -> pa.Table:
    rows = pa.concat_tables(pa.ipc.open_stream(block).read_all() for block in blocks)
    rows.validate(full=True)
    return rows


def remaining(blocks: Sequence[tuple[int, bytes]]) -> pa.Table:
    """The rows that some blocks leave. A removed block has a negative number of rows."""
    rows = decoded(data for _, data in blocks)
    counts = np.array([count for count, _ in blocks])
    is_removed = np.repeat(counts < 0, np.abs(counts))
    if not is_removed.any():
        return rows
    codes, count = exact_codes([column.combine_chunks() for column in rows.columns], len(rows))
    added = np.flatnonzero(~is_removed)
    added = added[np.argsort(codes[added], kind="stable")]
    removals = np.bincount(codes[is_removed], minlength=count)
    return rows.take(np.sort(added[rank_in_runs(codes[added]) >= removals[codes[added]]]))
