"""Spares the join kernel the pairs that cannot change an inclusion or exclusion join's rows."""

import numpy as np
import pyarrow as pa

from tdsim.amps.rows import Ints, Rows
from tdsim.datatypes.types import DataType
from tdsim.executor.aggregates import extreme_rows, ranks_of
from tdsim.executor.context import ExecutionContext
from tdsim.executor.join_codes import JoinCodes
from tdsim.expressions.nodes import Call, Expr
from tdsim.plan.sources import Joining

_INEQUALITIES = ("<", "<=", ">", ">=", "<>")


def pruned(
    context: ExecutionContext, joining: Joining, left: Rows, right: Rows, codes: JoinCodes
) -> JoinCodes:
    """The codes again, with -1 for each row that need not be paired."""
    if not (len(left) and len(right)):
        return codes
    left_codes, right_codes, size = codes
    own = [term for term in joining.on if term.columns <= left.columns.keys()]
    if own and not joining.keys:
        left_codes = _only(left_codes, context.passing(own, left))
    if compared := _compared(joining, left, right):
        values = context.evaluate(compared, right)
        right_codes = _only(right_codes, _extremes(values, compared.type, right_codes, size))
    return JoinCodes(left_codes, right_codes, size)


def _only(codes: Ints, positions: Ints) -> Ints:
    kept = np.full_like(codes, -1)
    kept[positions] = codes[positions]
    return kept


def _compared(joining: Joining, left: Rows, right: Rows) -> Expr | None:
    """The right side's operand, if the whole condition is one inequality between the sides."""
    term, *others = joining.on
    if others or not (isinstance(term, Call) and term.name in _INEQUALITIES):
        return None
    for ours, theirs in (term.args, term.args[::-1]):
        apart = ours.columns <= left.columns.keys() and theirs in right.columns
        if apart and (theirs.type.is_numeric or theirs.type.is_datetime):
            return theirs
    return None


def _extremes(values: pa.Array, kind: DataType, codes: Ints, size: int) -> Ints:
    """If an inequality holds of any value, it holds of the least or the greatest."""
    known = np.flatnonzero(np.asarray(values.is_valid()) & (codes >= 0))
    ranks, codes = ranks_of(values.take(known), kind), codes[known]
    ends = np.concatenate([extreme_rows(ranks, codes, size, largest) for largest in (False, True)])
    return np.asarray(known[ends[ends >= 0]])
