"""Typing rules: what each function's arguments become, and what it gives."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC

from tdsim.datatypes import sums
from tdsim.datatypes.formats import width
from tdsim.datatypes.periods import element_of
from tdsim.datatypes.times import FIELDS, UNITS, tick_limits
from tdsim.datatypes.types import (
    BIGINT,
    BOOLEAN,
    DATE,
    FLOAT,
    INTEGER,
    MAX_LEADING,
    MAX_PRECISION,
    NUMBER,
    DataType,
    Kind,
    decimal,
    interval,
    period,
    varchar,
)
from tdsim.datatypes.values import limits
from tdsim.errors import (
    BAD_DATE_OPERATION,
    CASE_TYPE_MISMATCH,
    NOT_SIMULATED,
    NUMERIC_OVERFLOW,
    Failure,
    ProgrammingError,
)
from tdsim.expressions.function import Signature, Typing, WrongArguments
from tdsim.expressions.nodes import Expr, Literal

LIKE_NEEDS_TEXT = Failure(
    3544, ProgrammingError, "Partial string matching requires character operands."
)

LONGEST_TEXT = 64000
ROW_HASH = DataType(Kind.BYTE, 4)


def is_untyped_null(expr: Expr) -> bool:
    """A bare NULL is an INTEGER, but takes any type that its place calls for."""
    return isinstance(expr, Literal) and expr.value is None and expr.type == INTEGER


def digits(type: DataType) -> int:
    """The precision of a DECIMAL, or of the one that would hold an integer type."""
    return type.precision or len(str(limits(type)[1]))


def capped_decimal(precision: int, scale: int) -> DataType:
    return decimal(min(precision, MAX_PRECISION), scale)


# What an argument becomes where one kind of value is needed


def as_number(arg: Expr) -> DataType:
    if arg.type.is_numeric:
        return arg.type
    if arg.type.is_text:
        return FLOAT
    if arg.type.kind is Kind.DATE:
        return INTEGER
    raise WrongArguments


def as_integer(arg: Expr) -> DataType:
    """No wider than INTEGER, so that kernels can add such arguments without overflow."""
    type = as_number(arg)
    return type if type.is_integer and type.size <= INTEGER.size else INTEGER


def as_text(arg: Expr) -> DataType:
    if arg.type.is_text:
        return arg.type
    if arg.type.is_numeric or arg.type.is_temporal:
        return varchar(0 if is_untyped_null(arg) else width(arg.type))
    raise WrongArguments


def as_string(arg: Expr) -> DataType:
    return arg.type if arg.type.is_binary else as_text(arg)


def as_date(arg: Expr) -> DataType:
    if arg.type.kind is Kind.DATE:
        return arg.type
    if arg.type.is_text or arg.type.kind is Kind.TIMESTAMP or is_untyped_null(arg):
        return DATE
    raise WrongArguments


def as_float(arg: Expr) -> DataType:
    return arg.type if arg.type.kind is as_number(arg).kind is Kind.FLOAT else FLOAT


def as_bytes(arg: Expr) -> DataType:
    if arg.type.is_binary:
        return arg.type
    if is_untyped_null(arg):
        return ROW_HASH
    raise WrongArguments


def _converted(args: Sequence[Expr], *rules: Callable[[Expr], DataType]) -> list[DataType]:
    return [rule(arg) for arg, rule in zip(args, rules, strict=False)]


def gives(result: DataType, *rules: Callable[[Expr], DataType]) -> Typing:
    """A fixed result. Without rules, the arguments stay as they are."""
    return lambda args: Signature(
        _converted(args, *rules) if rules else [arg.type for arg in args], result
    )


# Numbers and dates


def _arithmetic(
    args: Sequence[Expr], of_decimals: Callable[[DataType, DataType], DataType]
) -> Signature:
    left, right = types = [as_number(arg) for arg in args]
    kinds = (left.kind, right.kind)
    if Kind.FLOAT in kinds:
        return Signature([as_float(arg) for arg in args], FLOAT)
    if Kind.NUMBER in kinds:
        return Signature(types, NUMBER)
    if Kind.DECIMAL not in kinds:
        return Signature(types, BIGINT if Kind.BIGINT in kinds else INTEGER)
    if left.is_integer or right.is_integer:
        precision = max(MAX_PRECISION, left.precision, right.precision)  # more, for a running total
        return Signature(types, decimal(precision, max(left.scale, right.scale)))
    return Signature(types, of_decimals(left, right))


def _decimal_sum(left: DataType, right: DataType) -> DataType:
    scale = max(left.scale, right.scale)
    whole = max(left.precision - left.scale, right.precision - right.scale)
    return capped_decimal(1 + whole + scale, scale)


def _decimal_product(left: DataType, right: DataType) -> DataType:
    if left.scale + right.scale > MAX_PRECISION:
        raise NUMERIC_OVERFLOW(hint=f"The product has over {MAX_PRECISION} decimal places.")
    return capped_decimal(left.precision + right.precision, left.scale + right.scale)


def _decimal_quotient(left: DataType, right: DataType) -> DataType:
    return decimal(MAX_PRECISION, max(left.scale, right.scale))


def addition(args: Sequence[Expr]) -> Signature:
    is_date = [arg.type.kind is Kind.DATE for arg in args]
    if all(is_date):
        raise BAD_DATE_OPERATION(hint="Add a number of days to a date, not another date.")
    if any(is_date):
        rules = (as_date if dated else as_integer for dated in is_date)
        return Signature(_converted(args, *rules), DATE)
    return _arithmetic(args, _decimal_sum)


def subtraction(args: Sequence[Expr]) -> Signature:
    left, right = (arg.type for arg in args)
    if left.kind is not Kind.DATE:
        return _arithmetic(args, _decimal_sum)
    if right.kind is Kind.DATE:
        return Signature([left, right], INTEGER)
    return Signature([left, as_integer(args[1])], DATE)


def multiplication(args: Sequence[Expr]) -> Signature:
    return _arithmetic(args, _decimal_product)


def modulus(args: Sequence[Expr]) -> Signature:
    return _arithmetic(args, _decimal_quotient)


def division(args: Sequence[Expr]) -> Signature:
    types, result = _arithmetic(args, _decimal_quotient)
    dividend, divisor = types
    if dividend.kind is Kind.DECIMAL and divisor.is_integer:
        result = decimal(dividend.precision, dividend.scale)
    return Signature(types, result)


def same_number(args: Sequence[Expr]) -> Signature:
    types = _converted(args, as_number, as_integer)
    result = replace(types[0], format=None)
    return Signature(types, INTEGER if result.kind in (Kind.BYTEINT, Kind.SMALLINT) else result)


def rounded_sum(args: Sequence[Expr]) -> Signature:
    return Signature([args[0].type], sums.ROUNDED_TYPES[args[0].type])


def truncated_number(args: Sequence[Expr]) -> Signature:
    if args[0].type.kind is Kind.DATE:
        raise NOT_SIMULATED("rounding or truncating a date")
    return same_number(args)


def rounded_number(args: Sequence[Expr]) -> Signature:
    """Rounding 9.9 up needs one more digit."""
    types, result = truncated_number(args)
    if result.is_decimal:
        result = replace(result, precision=min(result.precision + 1, MAX_PRECISION))
    return Signature(types, result)


# Text


def _varying_string(types: Sequence[DataType], length: int) -> DataType:
    """The type of a string that is made from others."""
    if types[0].is_binary:
        return DataType(Kind.VARBYTE, length)
    return DataType(
        Kind.VARCHAR,
        length,
        case_specific=any(type.case_specific for type in types),
        unicode=any(type.unicode for type in types),
    )


def concatenation(args: Sequence[Expr]) -> Signature:
    rule = as_bytes if any(arg.type.is_binary for arg in args) else as_text
    types = [rule(arg) for arg in args]
    length = min(sum(type.length for type in types), LONGEST_TEXT)
    return Signature(types, _varying_string(types, length))


def same_text(args: Sequence[Expr]) -> Signature:
    type = as_text(args[0])
    return Signature([type], type)


def trimmed(args: Sequence[Expr]) -> Signature:
    types = [as_text(arg) for arg in args]
    return Signature(types, _varying_string(types[:1], types[0].length))


def substring(args: Sequence[Expr]) -> Signature:
    types = _converted(args, as_string, as_integer, as_integer)
    return Signature(types, _varying_string(types[:1], _stated_length(args[2:], types[0].length)))


def _with_added_text(types: Sequence[DataType], length: int) -> DataType:
    """Text like the first argument, in a character set that also holds the third."""
    return replace(
        _varying_string(types[:1], length), unicode=any(type.unicode for type in types[::2])
    )


def padded_text(args: Sequence[Expr]) -> Signature:
    types = _converted(args, as_text, as_integer, as_text)
    return Signature(types, _with_added_text(types, _stated_length(args[1:], LONGEST_TEXT)))


def _stated_length(args: Sequence[Expr], most: int) -> int:
    if args and isinstance(args[0], Literal) and isinstance(args[0].value, int):
        return min(max(args[0].value, 0), most)
    return most


def replaced_text(args: Sequence[Expr]) -> Signature:
    types = [as_text(arg) for arg in args]
    length = types[0].length
    growth = max(types[2].length, 1) if len(types) > 2 else 1
    return Signature(
        types, _with_added_text(types, max(min(length * growth, LONGEST_TEXT), length))
    )


def like(args: Sequence[Expr]) -> Signature:
    if not all(arg.type.is_text or is_untyped_null(arg) for arg in args):
        hint = "Make it text first: CAST(x AS VARCHAR(40))."
        if any(arg.type.kind is Kind.DATE for arg in args):  # a plain CAST would give YY/MM/DD
            hint = "Write TO_CHAR(d, 'YYYY-MM-DD') LIKE ..., or d >= DATE '2025-01-01'."
        raise LIKE_NEEDS_TEXT(hint=hint)
    return Signature([as_text(arg) for arg in args], BOOLEAN)


# Choices between values


def common_time_type(types: Sequence[DataType]) -> DataType | None:
    """The time type that has the fields and digits of all these, if they are of one family."""
    first, fraction = types[0], max(type.fraction for type in types)
    if any((type.kind, type.counts_months) != (first.kind, first.counts_months) for type in types):
        return None
    if first.element:
        element = common_time_type([element_of(type) for type in types])
        return element and period(element)
    if first.kind is not Kind.INTERVAL:
        zone = next((type.zone for type in types if type.zone is not UTC), UTC)
        zoned = any(type.zoned for type in types)
        return DataType(first.kind, fraction=fraction, zoned=zoned, zone=zone)
    start = min((type.start for type in types), key=FIELDS.index)
    end = max((type.end for type in types), key=FIELDS.index)
    leading = max(tick_limits(type)[1] for type in types) // UNITS[start]
    return interval(start, end, min(len(str(leading)), MAX_LEADING), fraction)


def conversion_hint(types: Sequence[DataType]) -> str:
    """A plain CAST to text would write a date as YY/MM/DD, and could cut a number short."""
    if not any(type.is_text for type in types):
        return "CAST them to one type."
    if any(type.kind is Kind.DATE for type in types):
        return "CAST the text to DATE, or write TO_CHAR(d, 'YYYY-MM-DD')."
    return "CAST them to one type, such as a VARCHAR that is long enough for both."


def common_type(values: Sequence[Expr]) -> DataType:
    """The type that holds any of the values, as a CASE needs."""
    types = [value.type for value in values if not is_untyped_null(value)] or [INTEGER]
    if len(set(types)) == 1:
        return types[0]
    kinds = {type.kind for type in types}
    names = " and ".join(sorted({type.distinct or type.kind for type in types}))
    mismatch = CASE_TYPE_MISMATCH(hint=f"The values mix {names}. {conversion_hint(types)}")
    if len({type.distinct for type in types}) > 1:
        raise mismatch
    if all(type.is_text for type in types) or all(type.is_binary for type in types):
        result = _varying_string(types, max(type.length for type in types))
        return replace(result, kind=types[0].kind) if len(kinds) == 1 else result
    if types[0].is_temporal and (spanned := common_time_type(types)):
        return spanned
    if not all(type.is_numeric or type.is_text for type in types):
        raise mismatch
    if any(type.is_text for type in types):
        return _varying_string(
            types, max(type.length if type.is_text else width(type) for type in types)
        )
    if Kind.FLOAT in kinds:
        return FLOAT
    if Kind.NUMBER in kinds:
        return NUMBER
    if Kind.DECIMAL not in kinds:
        return DataType(max(types, key=digits).kind)
    scale = max(type.scale for type in types)
    return capped_decimal(max(digits(type) - type.scale for type in types) + scale, scale)


def one_of(args: Sequence[Expr]) -> Signature:
    result = common_type(args)
    return Signature([result] * len(args), result)


def one_of_like(args: Sequence[Expr]) -> Signature:
    """For a choice made by comparing, in which numbers must not turn into text."""
    if len({arg.type.is_text for arg in args if not is_untyped_null(arg)}) > 1:
        raise WrongArguments
    return one_of(args)


def case(args: Sequence[Expr]) -> Signature:
    result = common_type([*args[1::2], args[-1]])
    return Signature([BOOLEAN, result] * (len(args) // 2) + [result], result)


def last_argument(args: Sequence[Expr]) -> Signature:
    return Signature([arg.type for arg in args], args[-1].type)
