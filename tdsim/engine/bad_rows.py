"""Finds the row that made a bulk operation fail.

A kernel or a plan that fails on a million rows does not say which row was at fault. So the rows
are halved until that row is alone. With eight rows, of which row 5 is bad:

    0-7 fail    0-3 pass    4-7 fail    4-5 fail    4 passes    5 fails

Row 5 has then met just what it would have met had the rows gone one at a time, so its error is
the right one to report, even if the first attempt tripped over a later row.
"""

from collections.abc import Callable

from tdsim import errors


def in_bulk(attempt: Callable[[slice], object], stop: int, start: int = 0) -> None:
    """Apply `attempt` to all the rows, in order, or raise the first bad row's own error.

    The error's `row` says which that is. An attempt that fails must change nothing, unless it
    has found the row by itself.
    """
    try:
        attempt(slice(start, stop))
        return
    except errors.Error as error:
        if error.code in errors.INTERRUPTIONS or error.row is not None or start == stop:
            raise
        if stop - start == 1:
            error.row = start
            raise
    middle = (start + stop) // 2
    in_bulk(attempt, middle, start)
    in_bulk(attempt, stop, middle)
