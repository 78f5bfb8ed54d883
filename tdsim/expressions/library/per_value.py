"""Kernels made from plain Python functions, for the work that Arrow and numpy cannot do."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from tdsim.cancellation import check_cancelled
from tdsim.datatypes import arrays
from tdsim.datatypes.values import to_arrow, to_python
from tdsim.expressions.function import Kernel, Rows
from tdsim.expressions.kernels.strings import require_room
from tdsim.expressions.nodes import Call


def per_value(function: Callable[..., Any], *, nullable: tuple[int, ...] = ()) -> Kernel:
    """Call a function once for each different combination of arguments.

    A NULL gives NULL, except at the `nullable` positions, where the function is handed None.
    """

    def kernel(call: Call, rows: Rows) -> pa.Array:
        operands = [rows.operand(arg) for arg in call.args]
        length = max(map(len, operands))
        firsts, combination = np.zeros(1, np.int64), np.zeros(length, np.int64)
        for operand in operands:
            if len(operand) > 1:
                codes = arrays.to_numpy(operand.dictionary_encode(null_encoding="encode").indices)
                _, firsts, combination = np.unique(
                    combination * length + codes, return_index=True, return_inverse=True
                )
        columns = [
            to_python(arrays.take(operand, firsts % len(operand)), arg.type)
            for operand, arg in zip(operands, call.args, strict=True)
        ]
        strict = [at for at in range(len(columns)) if at not in nullable]
        results = []
        for values in zip(*columns, strict=True):
            check_cancelled()
            results.append(None if any(values[at] is None for at in strict) else function(*values))
        if call.type.is_text:
            require_room(max(map(len, filter(None, results)), default=0), call)
        return arrays.take(to_arrow(results, call.type), combination)

    return kernel
