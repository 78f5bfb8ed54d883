"""Conversions as calls. The target is the call's own type."""

import pyarrow as pa

from tdsim.datatypes.casts import convert, strict_convert, try_convert
from tdsim.datatypes.values import comparison_key
from tdsim.errors import BAD_IMPLICIT_CONVERSION, DataError
from tdsim.expressions.cautions import note_cut
from tdsim.expressions.function import Kernel, Rows
from tdsim.expressions.nodes import Call


def converter(*, trim: bool, strict: bool = False) -> Kernel:
    conversion = strict_convert if strict else convert

    def kernel(call: Call, rows: Rows) -> pa.Array:
        (arg,) = call.args
        converted = conversion(values := rows.operand(arg), arg.type, call.type, trim=trim)
        if call.type.is_text and not strict:
            note_cut(values, arg.type, call.type, trim=trim)
        return converted

    return kernel


def trial_converter(*, strict: bool) -> Kernel:
    def kernel(call: Call, rows: Rows) -> pa.Array:
        (arg,) = call.args
        return try_convert(rows.operand(arg), arg.type, call.type, strict=strict)

    return kernel


def relabel(call: Call, rows: Rows) -> pa.Array:
    return rows.operand(call.args[0])


def as_compared(call: Call, rows: Rows) -> pa.Array:
    """One spelling for all the values that are equal."""
    return comparison_key(rows.operand(call.args[0]), call.type)


def compared_as_float(call: Call, rows: Rows) -> pa.Array:
    (arg,) = call.args
    text = rows.operand(arg)
    try:
        return convert(text, arg.type, call.type)
    except DataError as error:
        reason = "Text that is compared with a number is read as one."
        raise BAD_IMPLICIT_CONVERSION(hint=f"{reason} {error.hint}") from None
