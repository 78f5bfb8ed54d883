"""Names and constants."""

import math
import re
from datetime import date
from decimal import Decimal

from tdsim import errors
from tdsim.datatypes.types import BIGINT, BYTEINT, INTEGER, MAX_PRECISION, SMALLINT
from tdsim.errors import Span
from tdsim.syntax.builders.rules import rule
from tdsim.syntax.keywords import MAX_NAME_LENGTH
from tdsim.syntax.lexer import Token, hexadecimal
from tdsim.syntax.nodes import Attributes, Cast, Constant, Name, ObjectName, Operation, Parameter


@rule
def name(span: Span, token: Token) -> Name:
    text = token.value if token.type == "QUOTED_NAME" else str(token)
    if not text.strip():
        raise errors.SYNTAX("A name cannot be blank.", span=span, hint="An empty string is ''.")
    if len(text) > MAX_NAME_LENGTH:
        raise errors.SYNTAX(f"A name has at most {MAX_NAME_LENGTH} characters.", span=span)
    return Name(text, span=span)


@rule
def rowid(span: Span) -> Name:
    return Name("ROWID", span=span)


@rule
def object_name(span: Span, *names: Name) -> ObjectName:
    return ObjectName(names[0] if len(names) == 2 else None, names[-1], span=span)


def qualifier(names: tuple[Name, ...]) -> ObjectName | None:
    """The table, if any, that is written before a column or a star."""
    return object_name(Span(names[0].span.start, names[-1].span.end), *names) if names else None


@rule
def number(span: Span, token: Token) -> Constant:
    text = token.upper()
    if "E" in text:
        is_zero = not text.partition("E")[0].strip("0.")
        if math.isinf(float(text)) or not (float(text) or is_zero):
            raise errors.BAD_IMPLICIT_CONVERSION(span=span)
        return Constant(float(text), span=span)
    digits = text.lstrip("0")
    if len(digits.replace(".", "")) > MAX_PRECISION:
        raise errors.SYNTAX(f"A number has at most {MAX_PRECISION} digits.", span=span)
    return Constant(Decimal(text) if "." in text else int(digits or "0"), span=span)


@rule
def string(span: Span, *segments: Token) -> Constant:
    return Constant("".join(segment.value for segment in segments), span=span)


@rule
def hex_bytes(span: Span, token: Token) -> Constant:
    return Constant(hexadecimal(token, span), span=span)


@rule
def hex_integer(span: Span, token: Token) -> Cast:
    """'FF'XI1 is -1: the digits are the bits of an integer of that many bytes, or else of four."""
    _, digits, suffix = token.split("'")
    kind = {"1": BYTEINT, "2": SMALLINT, "8": BIGINT}.get(suffix[-1], INTEGER)
    if not 1 <= len(digits) <= 2 * kind.size:
        raise errors.SYNTAX(f"A hexadecimal {kind} has 1 to {2 * kind.size} digits.", span=span)
    value = int.from_bytes(hexadecimal(f"'{digits.zfill(2 * kind.size)}'", span), signed=True)
    return Cast(Constant(value, span=span), Attributes(kind, span=span), postfix=False, span=span)


@rule
def date_literal(span: Span, token: Token) -> Constant:
    fields = re.fullmatch(r" *([0-9]{4})-([0-9]{2})-([0-9]{2}) *", token.value)
    if not fields:
        raise errors.INVALID_DATE(span=span, hint="Write a date as DATE 'YYYY-MM-DD'.")
    try:
        return Constant(date(*map(int, fields.groups())), span=span)
    except ValueError:
        raise errors.INVALID_DATE(span=span, hint="The calendar has no such day.") from None


@rule
def typed_literal(span: Span, kind: str, text: Constant) -> Operation:
    return Operation(f"{kind} LITERAL", (text,), span=span)


def interval_fields(qualifier: Attributes) -> tuple[Constant, Constant]:
    assert qualifier.type is not None
    start, end = qualifier.type.start, qualifier.type.end
    return Constant(start, span=qualifier.span), Constant(end, span=qualifier.span)


@rule
def interval_literal(
    span: Span, sign: str | None, text: Constant, qualifier: Attributes
) -> Operation:
    """The sign may stand on either side of the quote, and is moved inside."""
    if sign == "-":
        digits = str(text.value).strip()
        negated = digits[1:] if digits.startswith("-") else "-" + digits.removeprefix("+")
        text = Constant(negated, span=text.span)
    return Operation("INTERVAL LITERAL", (text, *interval_fields(qualifier)), span=span)


@rule
def null(span: Span) -> Constant:
    return Constant(None, span=span)


@rule
def parameter(span: Span, token: Token) -> Parameter:
    return Parameter(token.value, span=span)
