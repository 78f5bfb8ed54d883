"""Trigonometry, buckets and random numbers."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from tdsim.datatypes import exact, floating
from tdsim.datatypes.arrays import Vector, anywhere
from tdsim.datatypes.types import FLOAT, INTEGER, NUMBER, Kind
from tdsim.datatypes.values import from_floats, from_integers, limits
from tdsim.errors import SYNTAX
from tdsim.expressions.function import Function, Rows, Signature
from tdsim.expressions.kernels.numbers import Operands, operands, vectors
from tdsim.expressions.kernels.strings import BAD_ARGUMENT
from tdsim.expressions.nodes import Call, Expr, Literal
from tdsim.expressions.signatures import as_float, as_integer, as_number, gives

Domain = tuple[Callable[..., Vector], str]  # a test of the arguments, and what it asks for

_UNIT: Domain = (lambda x: abs(x) <= 1, "x must be from -1 to 1")


def _of_floats(
    usage: str, operation: Callable[..., Vector], summary: str, domain: Domain | None = None
) -> Function:
    name, count = usage.partition("(")[0], usage.count(",") + 1

    def kernel(call: Call, rows: Rows) -> pa.Array:
        values, valid = vectors(call, rows)
        if domain and anywhere(~domain[0](*values), valid):
            raise BAD_ARGUMENT(name, domain[1])
        with np.errstate(all="ignore"):
            return from_floats(operation(*values), valid)

    return Function(name, (count, count), gives(FLOAT, as_float, as_float), kernel, usage, summary)


def _sign(call: Call, rows: Rows) -> pa.Array:
    (values,), valid = vectors(call, rows)
    positive = values >= 0 if call.args[0].type.kind is Kind.FLOAT else values > 0
    signs = positive.astype(np.int64) - (values < 0)
    return floating.rounded(signs, 0, valid)


def _bucketed(args: Sequence[Expr]) -> Signature:
    types = [as_number(arg) for arg in args[:3]]
    if any(type.kind is Kind.FLOAT for type in types):
        types = [as_float(arg) for arg in args[:3]]
    return Signature([*types, as_integer(args[3])], INTEGER)


def _width_bucket(call: Call, rows: Rows) -> pa.Array:
    (*values, count), scales, valid = operands(call, rows)
    is_float = call.args[0].type.kind is Kind.FLOAT
    value, low, high = values if is_float else Operands(values, scales[:3], valid).at_one_scale()[0]
    if anywhere((low == high) | (count < 1), valid):
        raise BAD_ARGUMENT(call.name, "the bounds must differ, and the count be above 0")
    # Multiplying before dividing keeps a value on a boundary exact.
    if is_float:
        with np.errstate(all="ignore"):
            _, size = np.frexp(np.maximum(abs(low), abs(high)))  # scaled by this, all is finite
            value, low, high = (np.ldexp(each, -size) for each in values)
            buckets = np.nan_to_num(np.floor(count * (value - low) / (high - low)))
    else:
        width = np.where(low == high, 1, exact.subtract(high, low))
        distance = exact.multiply(count, exact.subtract(value, low))
        buckets = exact.divide(distance, width, exact.Rounding.FLOOR)
    return from_integers(np.clip(buckets, -1, count).astype(np.int64) + 1, valid, call.type)


def _bounds(args: Sequence[Expr]) -> Signature:
    least, greatest = limits(INTEGER)
    low, high = (arg.value if isinstance(arg, Literal) else None for arg in args)
    if not (isinstance(low, int) and isinstance(high, int) and least <= low <= high <= greatest):
        hint = "For a range that varies, write low + RANDOM(0, 999999) MOD size."
        raise SYNTAX("RANDOM takes two INTEGER constants, the lower one first.", hint=hint)
    return Signature([arg.type for arg in args], INTEGER)


def _random(call: Call, rows: Rows) -> pa.Array:
    (low, high), _ = vectors(call, rows)
    drawn = np.random.default_rng().integers(low[0], high[0], rows.length, endpoint=True)
    return from_integers(drawn, None, call.type)


# fmt: off
FUNCTIONS = (
    Function("SIGN", (1, 1), gives(NUMBER, as_number), _sign,
             "SIGN(x)", "-1, 0 or 1; a FLOAT zero gives 1"),
    Function("WIDTH_BUCKET", (4, 4), _bucketed,
             _width_bucket, "WIDTH_BUCKET(x, low, high, n)",
             "Which of n equal ranges holds x; 0 before them and n + 1 after"),
    Function("RANDOM", (2, 2), _bounds, _random,
             "RANDOM(low, high)", "A new INTEGER for each row, both bounds included",
             foldable=False),
    _of_floats("SIN(x)", np.sin, "The sine of an angle in radians"),
    _of_floats("COS(x)", np.cos, "The cosine"),
    _of_floats("TAN(x)", np.tan, "The tangent"),
    _of_floats("ASIN(x)", np.arcsin, "The angle with this sine", _UNIT),
    _of_floats("ACOS(x)", np.arccos, "The angle with this cosine", _UNIT),
    _of_floats("ATAN(x)", np.arctan, "The angle with this tangent"),
    _of_floats("ATAN2(x, y)", lambda x, y: np.arctan2(y, x), "The angle of a point; x comes first",
               (lambda x, y: (x != 0) | (y != 0), "x and y cannot both be 0")),
    _of_floats("SINH(x)", np.sinh, "The hyperbolic sine"),
    _of_floats("COSH(x)", np.cosh, "The hyperbolic cosine"),
    _of_floats("TANH(x)", np.tanh, "The hyperbolic tangent"),
    _of_floats("ASINH(x)", np.arcsinh, "The inverse of SINH"),
    _of_floats("ACOSH(x)", np.arccosh, "The inverse of COSH",
               (lambda x: x >= 1, "x must be at least 1")),
    _of_floats("ATANH(x)", np.arctanh, "The inverse of TANH",
               (lambda x: abs(x) < 1, "x must be above -1 and below 1")),
    _of_floats("DEGREES(x)", np.degrees, "Radians as degrees"),
    _of_floats("RADIANS(x)", np.radians, "Degrees as radians"),
)
# fmt: on
