"""Where the second copy of a row is kept: on the AMP that HASHBAKAMP names, its fallback AMP."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt

from tdsim.amps.rows import Amps, Ints
from tdsim.amps.segment import Segment, amps_of, rehoused


def fallback_amps(amps: Amps, amp_count: int) -> Amps:
    return (amps + amp_count // 2) % amp_count


def fallback_amp(amp: int, amp_count: int) -> int:
    return int(fallback_amps(np.array([amp], np.int16), amp_count)[0])


def cluster(amp: int, amp_count: int) -> list[int]:
    """The AMPs that keep one another's copies: a pair, or all of an odd number."""
    return list(range(amp_count)) if amp_count % 2 else sorted({amp, fallback_amp(amp, amp_count)})


def on_fallback_amps(amounts: Ints) -> Ints:
    """An amount for each AMP, moved to its fallback AMP."""
    moved = np.empty_like(amounts)
    moved[fallback_amps(np.arange(len(amounts), dtype=np.int16), len(amounts))] = amounts
    return moved


def hand_over(amounts: npt.NDArray[Any], down: Sequence[int]) -> None:
    """Count each down AMP's amount on its fallback AMP, which stands in for it."""
    for amp in down:
        amounts[fallback_amp(amp, len(amounts))] += amounts[amp]
        amounts[amp] = 0


def with_two_copies(amps: Amps, amp_count: int, down: Sequence[int]) -> Ints:
    """Which of some rows have both of their AMPs up."""
    if not down:
        return np.arange(len(amps))
    return np.flatnonzero(~(np.isin(amps, down) | np.isin(fallback_amps(amps, amp_count), down)))


def copy_keys(keys: Ints, amp_count: int) -> Ints:
    return rehoused(keys, fallback_amps(amps_of(keys), amp_count))


def copied(rows: Segment, amp_count: int, down: Sequence[int]) -> Segment:
    """The second copies of some rows, in the order of their fallback AMPs."""
    copies = replace(rows, keys=copy_keys(rows.keys, amp_count))
    if len(rows) < 2 and not down:
        return copies
    kept = with_two_copies(rows.amps, amp_count, down)
    return copies.take(kept[np.argsort(copies.amps[kept], kind="stable")])
