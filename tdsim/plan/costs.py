"""The cost model: simulated seconds on the busiest AMP. See docs/explain.md."""

from math import e, log2
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from tdsim.plan.steps import AmpScope

# The planner prices estimates, and the executor prices each AMP's counts, by the same formulas.
Amount = TypeVar("Amount", float, npt.NDArray[np.floating[Any] | np.int64])

BLOCK_BYTES = 64 * 1024
HASH_MEMORY = 1024 * 1024  # what one AMP may give to a hash join's table

NEXT_BLOCK = 0.002  # reading or writing a block in sequence
ANY_BLOCK = 0.003  # seeking one
ROW = 2e-6  # examining a row
PAIR = 1e-6  # testing one pair of rows in a product join
COMPARE = 0.4e-6  # one comparison in a sort
MESSAGE_ROW = 6e-6  # sending or receiving a row
MESSAGE_BYTE = 20e-9
DISPATCH = {AmpScope.ONE: 0.0005, AmpScope.TWO: 0.001, AmpScope.FEW: 0.0015, AmpScope.ALL: 0.003}


def scan(rows: Amount, row_bytes: float) -> Amount:
    """Reading or writing rows in sequence."""
    return rows * (ROW + row_bytes / BLOCK_BYTES * NEXT_BLOCK)


def seek(searches: Amount, stored_rows: float, row_bytes: float) -> Amount:
    """Reaching scattered places in a subtable. A block that holds several is read once."""
    blocks = 1 + stored_rows * row_bytes / BLOCK_BYTES
    missed: Amount = e ** (searches * (-1 / blocks))
    return (1 - missed) * (blocks * ANY_BLOCK) + searches * ROW


def transfer(rows: Amount, row_bytes: float) -> Amount:
    """One end of a trip over the BYNET."""
    return rows * (MESSAGE_ROW + row_bytes * MESSAGE_BYTE)


def sort(rows: float) -> float:
    return rows * log2(rows + 1) * COMPARE
