"""Takes an AMP away, and brings it back. See docs/fallback.md.

A down AMP's share of each protected subtable is put aside, and the fallback copies take that place,
under the down AMP's number. So plans run as they always do, and its fallback AMP does the work.
Unprotected rows have no copies to come from: they stay where they are, and cannot be reached.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.amps.codes import exact_codes
from tdsim.amps.fallback import cluster, copied, fallback_amp
from tdsim.amps.segment import Segment, merged, rehoused
from tdsim.amps.storage import Disk, Storage
from tdsim.amps.subtable import Subtable
from tdsim.catalog.tables import BASE_ROWS


class CatchUp(NamedTuple):
    """The rows of tables and join indexes that were added, changed or removed on an AMP."""

    own: int
    copies: int


def taken_down(storage: Storage, amp: int) -> Storage:
    _require_spare(storage, amp)
    stand_in = fallback_amp(amp, storage.amp_count)
    subtables, copies, offline = dict(storage.subtables), {}, dict(storage.offline)
    for key, second in storage.copies.items():
        first = subtables[key]
        assert isinstance(first, Subtable)
        own, kept = first.packed(), second.packed()
        offline[key] = {**offline.get(key, {}), amp: Disk(_on(own, amp), _on(kept, amp))}
        spare = _on(kept, stand_in)
        spare = replace(spare, keys=rehoused(spare.keys, np.full(len(spare), amp, np.int16)))
        subtables[key] = first.holding(merged(_off(own, amp), spare))
        copies[key] = second.holding(_off(kept, amp, stand_in))
    down = tuple(sorted((*storage.down, amp)))
    return replace(storage, subtables=subtables, copies=copies, down=down, offline=offline)


def brought_up(storage: Storage, amp: int) -> tuple[Storage, CatchUp]:
    _require_amp(storage, amp)
    if amp not in storage.down:
        raise errors.MISUSE(f"AMP {amp} is not down.")
    down = tuple(other for other in storage.down if other != amp)
    copies, offline, own_count, copy_count = {}, {}, 0, 0
    for key, second in storage.copies.items():
        first = storage.subtables[key]
        assert isinstance(first, Subtable)
        own = first.packed()
        copies[key] = second.holding(copied(own, storage.amp_count, down))
        disks = dict(storage.offline.get(key, {}))
        disk = disks.pop(amp, None)  # none, if the subtable was made while the AMP was away
        if disks:
            offline[key] = disks
        if key[1] == BASE_ROWS:
            own_count += _changes(disk.own if disk else None, _on(own, amp))
            copy_count += _changes(disk.copies if disk else None, _on(copies[key].main, amp))
    caught_up = replace(storage, copies=copies, down=down, offline=offline)
    return caught_up, CatchUp(own_count, copy_count)


def _require_amp(storage: Storage, amp: int) -> None:
    if not 0 <= amp < storage.amp_count:
        hint = f"The AMPs are numbered from 0 to {storage.amp_count - 1}."
        raise errors.MISUSE(f"There is no AMP {amp}.", hint=hint)


def _require_spare(storage: Storage, amp: int) -> None:
    _require_amp(storage, amp)
    if storage.amp_count == 1:
        raise errors.MISUSE("The only AMP cannot be taken down.")
    if amp in storage.down:
        raise errors.MISUSE(f"AMP {amp} is already down.")
    for other in set(storage.down).intersection(cluster(amp, storage.amp_count)):
        hint = f"Two AMPs down in one cluster would stop the system. First: .up {other}"
        raise errors.MISUSE(f"AMP {amp} shares a cluster with the down AMP {other}.", hint=hint)


def _on(rows: Segment, amp: int) -> Segment:
    return rows.take(np.flatnonzero(rows.amps == amp))


def _off(rows: Segment, *amps: int) -> Segment:
    return rows.take(np.flatnonzero(~np.isin(rows.amps, amps)))


def _changes(stale: Segment | None, current: Segment) -> int:
    """How many row ids lead to a different row in one than in the other, or to none."""
    if stale is None:
        return len(current)
    rowids = np.concatenate([stale.rowids, current.rowids])
    columns = (
        pa.concat_arrays([stale.column(at), current.column(at)]) for at in range(len(stale.columns))
    )
    codes, _ = exact_codes([pa.array(rowids), *columns], len(rowids))
    return len(np.unique(rowids[np.bincount(codes)[codes] == 1]))
