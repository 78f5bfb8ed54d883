"""The cost model: for each operator, one function from counts to simulated seconds.

The planner calls these with its estimates for the busiest AMP, and the executor with what it has
counted on every AMP. An operator ends when its busiest AMP does, and a step takes as long as its
operators together. So an estimated time is wrong only where a count was misjudged.
"""

from collections.abc import Iterable
from math import ceil, log2
from typing import Any, TypeVar, assert_never

import numpy as np
import numpy.typing as npt

from tdsim.amps.blocking import Blocking
from tdsim.catalog.block_options import DEFAULT_BLOCK
from tdsim.expressions.nodes import Call, Expr
from tdsim.plan.sources import JoinMethod
from tdsim.plan.spools import AmpScope

# A count for one AMP, or one for each.
Amount = TypeVar("Amount", float, npt.NDArray[np.floating[Any] | np.int64])

HASH_MEMORY = 1024 * 1024  # what one AMP may give to a hash join's table
MAX_HASH_PARTITIONS = 50
LONG_LIST = 500  # values, from which an IN list may be spooled
WINDOW_PARTITIONS = 32  # of which an AMP's cache holds a block each, in a sliding-window join

BLOCK = 0.0005  # asking the disk for a block, of any size
DISK_BYTE = 26.7e-9  # so a block of the default size takes 4 ms in all
SEEK = 0.001  # more, for a block that does not follow the last one
ANY_BLOCK = 0.003  # the least that such a block takes, however small
UNZIP_BYTE = 5e-9  # expanding a compressed block, or compressing one
ROW = 2e-6  # examining a row
PAIR = 1e-6  # testing one pair of rows in a join
COMPARE = 0.4e-6  # one comparison in a sort
MESSAGE_ROW = 6e-6  # sending or receiving a row
MESSAGE_BYTE = 20e-9
DISPATCH = {AmpScope.ONE: 0.0005, AmpScope.TWO: 0.001, AmpScope.FEW: 0.0015, AmpScope.ALL: 0.003}
CACHE_SEARCH = 0.0001
PARSE_CHARACTER = 20e-6  # reading a request, and resolving its names
PLAN_STEP = 0.002  # optimizing, for each step of the plan that is chosen
_FEW_SEARCHES = 100_000
_SPOOL_BYTE = DISK_BYTE + BLOCK / DEFAULT_BLOCK
JOURNAL_HEADER = 24  # with the id of the row


def parsing(characters: int, steps: int, *, cached: bool) -> float:
    """The parsing engine's work. A plan from the request cache needs only to be found."""
    return CACHE_SEARCH + (0 if cached else characters * PARSE_CHARACTER + steps * PLAN_STEP)


def dispatch(scope: AmpScope) -> float:
    """Sending a step to its AMPs, and hearing that they have finished."""
    return DISPATCH[scope]


def spool(rows: Amount, row_bytes: float) -> Amount:
    """Filling a spool, or reading one."""
    return rows * (ROW + row_bytes * _SPOOL_BYTE)


def scan(rows: Amount, blocking: Blocking) -> Amount:
    """Finding the start of a subtable, and reading all of it in sequence."""
    blocks: Amount = rows / blocking.rows_per_block
    seconds: Amount = _disk(1.0, blocks, blocking) + rows * ROW
    return seconds


def cylinder_index_scan(entries: Amount) -> Amount:
    """Finding a subtable in the cylinder index, and examining an entry for each partition."""
    return ANY_BLOCK + entries * ROW


def search(places: Amount, rows: Amount, stored_rows: float, blocking: Blocking) -> Amount:
    """Seeking some places in a subtable, and reading the rows there."""
    sought = blocks_hit(places, stored_rows, blocking)
    read = _larger(sought * _fullness(stored_rows, blocking), rows / blocking.rows_per_block)
    return _disk(sought, read, blocking) + (places + rows) * ROW


def blocks_hit(places: Amount, stored_rows: float, blocking: Blocking) -> Amount:
    """A block that holds several of the places is sought once (Cardenas's formula).

    In a columnar table, each column partition has blocks of its own.
    """
    blocks = _blocks_of_a_partition(stored_rows, blocking)
    missed: Amount = (1 - 1 / blocks) ** places
    return (1 - missed) * (blocks * blocking.column_partitions)


def _blocks_of_a_partition(rows: float, blocking: Blocking) -> int:
    return ceil(rows / blocking.rows_per_block / blocking.column_partitions) or 1


def _fullness(rows: float, blocking: Blocking) -> float:
    """A block is only as long as its rows need, so that of a small subtable is short."""
    blocks = _blocks_of_a_partition(rows, blocking) * blocking.column_partitions
    return rows / blocking.rows_per_block / blocks


def _disk(sought: Amount | float, full_blocks: Amount, blocking: Blocking) -> Amount:
    """Reading or writing as much as so many full blocks hold, with some seeks on the way."""
    size = blocking.full_bytes
    each = BLOCK + size * (
        blocking.compression * DISK_BYTE + (blocking.compression < 1) * UNZIP_BYTE
    )
    return _larger(full_blocks * each + sought * SEEK, sought * ANY_BLOCK)


def _larger(first: Amount, second: Amount | float) -> Amount:
    larger: Amount = (first + second + abs(first - second)) / 2  # for numbers and arrays alike
    return larger


def write(
    blocks: Amount, rows: Amount, stored_rows: float, blocking: Blocking, adds: bool
) -> Amount:
    """Changing the rows that lie in so many of a subtable's blocks, or adding rows to those.

    A block is written back whole, however little of it changes. It has been read already, unless
    the rows are new.
    """
    touched, own = blocks * _fullness(stored_rows, blocking), rows / blocking.rows_per_block
    amount: Amount = 2 * touched + own if adds else _larger(touched, own)
    seconds: Amount = _disk(blocks, amount, blocking) + rows * ROW
    return seconds


def duplicate_check(comparisons: Amount) -> Amount:
    """Comparing new rows with those of the same row hash, in blocks that the write reads anyway."""
    return comparisons * ROW


def journal(rows: Amount, image_bytes: float) -> Amount:
    """Noting changes in the transient journal: each row's id and, unless it is new, how it was."""
    return spool(rows, JOURNAL_HEADER + image_bytes)


def release(rows: Amount, blocking: Blocking) -> Amount:
    """A fast-path DELETE reads no block. It strikes each from the cylinder index."""
    return ANY_BLOCK + rows / blocking.rows_per_block * ROW


def scans_instead(searches: float, stored_rows: float) -> bool:
    """Whether to read partitions whole, sooner than seek each of many row hashes in each."""
    return searches > max(stored_rows, _FEW_SEARCHES)


def transfer(rows: Amount, row_bytes: float) -> Amount:
    """One end of a trip over the BYNET."""
    return rows * (MESSAGE_ROW + row_bytes * MESSAGE_BYTE)


def long_lists(conditions: Iterable[Expr]) -> list[int]:
    """The sizes of the IN lists that are too long to be tested for nothing."""
    tests = (
        term.args[0] if term.name == "NOT" else term
        for term in conditions
        if isinstance(term, Call)
    )
    return [
        len(t.args) - 1
        for t in tests
        if isinstance(t, Call) and t.name == "IN" and len(t.args) > LONG_LIST
    ]


def list_test(rows: Amount, values: int) -> Amount:
    """Every AMP is sent the whole list with its step, and searches it for each row."""
    return rows * (log2(values) * COMPARE) + values * MESSAGE_ROW


def sort(rows: Amount) -> Amount:
    comparisons: Amount = rows * (
        np.log2(rows + 1) if isinstance(rows, np.ndarray) else log2(rows + 1)
    )
    return comparisons * COMPARE


def fan_out(rows: Amount, partitions: int) -> Amount:
    """Dealing a spool's rows into the partitions of a hash join, each in blocks of its own."""
    return rows * ROW + partitions * ANY_BLOCK


def windows(partitions: float) -> int:
    """How often a sliding-window join reads the other side, to meet so many partitions."""
    return max(ceil(partitions / WINDOW_PARTITIONS), 1)


def aggregate(rows: Amount) -> Amount:
    """Adding each row to its group's totals."""
    return rows * ROW


def pair_tests(pairs: Amount) -> Amount:
    """Testing the rest of a join's condition on the further pairs of a many-to-many key.

    One test for each row of the larger side is part of the price of reading it.
    """
    return pairs * PAIR


def join(method: JoinMethod, left: Amount, right: Amount, result: Amount) -> Amount:
    """Pairing two sides. Comparing a row's key is part of the price of reading it."""
    making = result * ROW
    match method:
        case JoinMethod.HASH | JoinMethod.DYNAMIC_HASH | JoinMethod.PARTITIONED_HASH:
            return making + right * ROW  # the right side becomes a hash table
        case JoinMethod.PRODUCT:
            return making + left * right * PAIR
        case JoinMethod.SLIDING_WINDOW:  # the partitions must also be merged with each other
            return making + sort(left + right) / 4
        case JoinMethod.MERGE | JoinMethod.ROWKEY_MERGE | JoinMethod.NESTED | JoinMethod.ROW_ID:
            return making
        case _:
            assert_never(method)
