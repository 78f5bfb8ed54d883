"""Comparisons, three-valued logic, and choices between values."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes import arrays
from tdsim.datatypes.arrays import Vector, truths, validity
from tdsim.datatypes.types import BOOLEAN, MAX_FRACTION, WORKING_PRECISION, DataType, Kind, decimal
from tdsim.datatypes.values import comparison_key, comparison_keys, to_arrow
from tdsim.errors import SUBQUERY_HAS_MANY_ROWS, DataError
from tdsim.expressions.function import Kernel, Rows
from tdsim.expressions.nodes import Call, Column, Expr, Literal, transform

Comparison = Callable[[pa.Array, pa.Array], pa.Array]


def _compare(comparison: Comparison, left: pa.Array, right: pa.Array) -> pa.Array:
    if len(left) == len(right):
        return comparison(left, right)
    return comparison(left[0], right) if len(left) == 1 else comparison(left, right[0])


def comparer(comparison: Comparison) -> Kernel:
    def kernel(call: Call, rows: Rows) -> pa.Array:
        left, right = call.args
        keys = comparison_keys(rows.operand(left), left.type, rows.operand(right), right.type)
        return _compare(comparison, *keys)

    return kernel


def same_as(call: Call, rows: Rows) -> pa.Array:
    left, right = (rows.operand(arg) for arg in call.args)
    if left.type != right.type:
        left, right = comparison_keys(left, call.args[0].type, right, call.args[1].type)
    both_null = truths(left.is_null()) & truths(right.is_null())
    same = truths(_compare(pc.equal, left, right)) | both_null
    return arrays.from_numpy(same, None, BOOLEAN.arrow)


@lru_cache(maxsize=64)
def _listed(call: Call) -> tuple[pa.Array, DataType]:
    subject, *listed = call.args
    if subject.type.kind in (Kind.INTERVAL, Kind.PERIOD):  # each one's text needs its own type
        values = [to_arrow([item.value], item.type) for item in listed if isinstance(item, Literal)]
        return pa.concat_arrays(values), subject.type
    type = decimal(WORKING_PRECISION, subject.type.scale) if subject.type.is_exact else subject.type
    if type.kind in (Kind.TIME, Kind.TIMESTAMP):
        type = replace(type, fraction=MAX_FRACTION)
    if type.is_binary:
        type = replace(type, length=max(item.type.length for item in listed))
    return to_arrow([item.value for item in listed if isinstance(item, Literal)], type), type


def is_in(call: Call, rows: Rows) -> pa.Array:
    subject = call.args[0]
    keys, listed = comparison_keys(rows.operand(subject), subject.type, *_listed(call))
    found = truths(pc.is_in(keys, listed, skip_nulls=True))
    # With a NULL in the list, whatever is not found might have been that one.
    return arrays.from_numpy(found, found if listed.null_count else validity(keys), BOOLEAN.arrow)


def is_null(call: Call, rows: Rows) -> pa.Array:
    return rows.operand(call.args[0]).is_null()


def is_not_null(call: Call, rows: Rows) -> pa.Array:
    return rows.operand(call.args[0]).is_valid()


def invert(call: Call, rows: Rows) -> pa.Array:
    return pc.invert(rows.operand(call.args[0]))


def connective(*, decided_by: bool) -> Kernel:
    """AND is decided by a false term and OR by a true one. Later terms skip the decided rows."""

    def kernel(call: Call, rows: Rows) -> pa.Array:
        undecided, unknown = np.ones(rows.length, bool), np.zeros(rows.length, bool)
        for term in call.args:
            positions = np.flatnonzero(undecided)
            if not len(positions):
                break
            value = rows.subset(positions).column(term)
            deciding = truths(value if decided_by else pc.invert(value))
            undecided[positions] = ~deciding
            if (valid := validity(value)) is not None:
                unknown[positions] |= ~valid
        return arrays.from_numpy(undecided != decided_by, ~(undecided & unknown), BOOLEAN.arrow)

    return kernel


def _merged(parts: Sequence[tuple[Vector, pa.Array]], length: int) -> pa.Array:
    """One column from pieces, each with the positions of its rows and perhaps just one value."""
    sources, start = np.empty(length, np.int64), 0
    for positions, values in parts:
        sources[positions] = np.arange(start, start + len(values))
        start += len(values)
    return arrays.take(pa.concat_arrays([values for _, values in parts]), sources)


def case(call: Call, rows: Rows) -> pa.Array:
    """Each branch sees only its own rows, so that a test can guard a division."""
    remaining, parts = np.arange(rows.length), []
    for condition, value in zip(call.args[:-1:2], call.args[1::2], strict=True):
        chosen = truths(rows.subset(remaining).column(condition))
        positions, remaining = remaining[chosen], remaining[~chosen]
        parts.append((positions, rows.subset(positions).operand(value)))
    parts.append((remaining, rows.subset(remaining).operand(call.args[-1])))
    return _merged(parts, rows.length)


def with_subject(call: Call, rows: Rows) -> pa.Array:
    """Compute the first argument once, and then the template that uses it several times."""
    _, template, first, *rest = call.args
    subject = Column("subject", first.type)
    args = (subject, *rest)

    def argument(part: Expr) -> Expr | None:
        match part:
            case Call("ARGUMENT", (Literal(int(at)),)):
                return args[at]
        return None

    filled = transform(template, argument)
    columns = {each: rows.column(first if each is subject else each) for each in filled.columns}
    return rows.over(columns).operand(filled)


def coalesce(call: Call, rows: Rows) -> pa.Array:
    result = rows.column(call.args[0])
    for arg in call.args[1:]:
        if not result.null_count:
            break
        missing = result.is_null()
        rest = rows.subset(np.flatnonzero(truths(missing)))
        result = pc.replace_with_mask(result, missing, rest.column(arg))
    return result


def extreme(beats: Comparison) -> Kernel:
    def kernel(call: Call, rows: Rows) -> pa.Array:
        best, *others = (rows.column(arg) for arg in call.args)
        for other in others:
            wins = beats(comparison_key(other, call.type), comparison_key(best, call.type))
            best = pc.if_else(wins, other, best)
        return best

    return kernel


def null_on_error(call: Call, rows: Rows) -> pa.Array:
    """NULL for each row that the argument fails on. Those are found by halving the batch."""
    try:
        return rows.column(call.args[0])
    except DataError:
        if rows.length == 1:
            return pa.nulls(1, call.type.arrow)
    halves = np.array_split(np.arange(rows.length), 2)
    return pa.concat_arrays([null_on_error(call, rows.subset(half)) for half in halves])


def single_value(call: Call, rows: Rows) -> pa.Array:
    count, value = call.args
    if (arrays.to_numpy(rows.operand(count)) > 1).any():
        raise SUBQUERY_HAS_MANY_ROWS(hint="Use IN for several values, or an aggregate for one.")
    return rows.operand(value)
