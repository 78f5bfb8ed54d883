"""Runs a kernel over batches of whole AMPs."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache

from tdsim.amps.rows import Ints, Rows, concatenate
from tdsim.datatypes.arrays import shuffled
from tdsim.datatypes.selections import Selection

DEFAULT_AMPS = 8
MAX_AMPS = 1024
BATCH_ROWS = 200_000  # below this, one call for all AMPs beats any number of threads


def threads() -> ThreadPoolExecutor:
    return _pool(os.getpid())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child inherits a pool but none of its threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="amps")


def rearranged(rows: Rows, order: Ints) -> Rows:
    """As `take`. A large spool's plain columns are copied at once, with a thread for each."""
    moved = rows.take(order)
    if len(order) < BATCH_ROWS:
        return moved
    plain = {c: values for c, values in rows.lazy.items() if not isinstance(values, Selection)}
    copies = threads().map(lambda values: shuffled(values, order), plain.values())
    return Rows(moved.amps, {**moved.lazy, **dict(zip(plain, copies, strict=True))})


def in_batches(kernel: Callable[..., Rows], amp_count: int, *inputs: Rows) -> Rows:
    """Give the kernel the same AMPs' share of each input, and put its results together."""
    spread = sum(len(rows) for rows in inputs if not rows.duplicated)
    copied = sum(len(rows) for rows in inputs if rows.duplicated)
    # Each batch prepares a duplicated input anew, so batches must be large beside it.
    batches = min(amp_count, spread // max(BATCH_ROWS, 2 * copied))
    if batches < 2:
        return kernel(*inputs)

    def run(batch: int) -> Rows:
        first, stop = batch * amp_count // batches, (batch + 1) * amp_count // batches
        return kernel(*(rows.on_amps(first, stop) for rows in inputs))

    # A copy of this thread's context gives each batch the request's cancel token.
    started = [threads().submit(copy_context().run, run, batch) for batch in range(batches)]
    try:
        return concatenate([batch.result() for batch in started])
    finally:
        for batch in started:
            batch.cancel()
