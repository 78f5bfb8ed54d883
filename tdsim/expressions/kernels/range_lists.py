"""A long OR of ranges of one column, by one binary search for each row.

    b BETWEEN 1 AND 5 OR b BETWEEN 4 AND 9 OR b = 20   holds in   [1, 9] and [20, 20]

Testing the arms one by one would take time for every arm and every row.
"""

from functools import lru_cache

import numpy as np
import pyarrow as pa

from tdsim.datatypes import arrays
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.types import BOOLEAN, Kind
from tdsim.expressions.function import Rows
from tdsim.expressions.kernels.logic import connective
from tdsim.expressions.nodes import Call, Column, Expr, Literal, conjuncts
from tdsim.expressions.range_n import key_of

_FEW_ARMS = 16
_LEAST, _GREATEST = -(2**63), 2**63 - 1
_arm_by_arm = connective(decided_by=True)


def disjunction(call: Call, rows: Rows) -> pa.Array:
    if len(call.args) <= _FEW_ARMS or (ranges := _ranges(call)) is None:
        return _arm_by_arm(call, rows)
    (column,), (lows, highest_so_far) = call.columns, ranges
    values = rows.column(column)
    keys = arrays.to_numpy(values)
    last = lows.searchsorted(keys, "right") - 1  # of the ranges that start at or below the value
    inside = (last >= 0) & (keys <= highest_so_far[last])
    return arrays.from_numpy(inside, arrays.validity(values), BOOLEAN.arrow)


@lru_cache(maxsize=16)
def _ranges(call: Call) -> tuple[Vector, Vector] | None:
    """The ranges' low ends in rising order, and the running maximum of their high ends."""
    found = [ends for arm in call.args if (ends := _range(arm))]
    if len(call.columns) != 1 or len(found) < len(call.args):
        return None
    if not (filled := sorted((low, high) for low, high in found if low <= high)):
        return None
    lows, highs = np.array(filled, np.int64).T
    return lows, np.maximum.accumulate(highs)


def _range(arm: Expr) -> tuple[int, int] | None:
    """The least and greatest whole number or day that an arm admits."""
    low, high = _LEAST, _GREATEST
    for term in conjuncts(arm):
        match term:
            case Call("=" | "<" | "<=" | ">" | ">=" as name, (Column(type=kind), Literal() as end)):
                integers = kind.is_integer and end.type.is_integer
                dates = kind.kind is end.type.kind is Kind.DATE
                if end.value is None or not (integers or dates):
                    return None
                if name[0] != "<":
                    low = max(low, key_of(end) + (name == ">"))
                if name[0] != ">":
                    high = min(high, key_of(end) - (name == "<"))
            case _:
                return None
    return low, high
