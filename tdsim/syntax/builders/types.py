"""Data types and their phrases."""

from dataclasses import fields, replace

from tdsim import errors
from tdsim.datatypes import types
from tdsim.datatypes.types import FLOAT, MAX_PRECISION, DataType, Kind, decimal, varchar
from tdsim.errors import Span
from tdsim.syntax.builders.rules import rule
from tdsim.syntax.lexer import Token
from tdsim.syntax.nodes import Attributes, Constant, Name, ObjectName

_MOST_BYTES = 64000
_MANTISSA_BITS = 54
_DEFAULT_PRECISION = 5
_DEFAULT_LEADING = 2
_KINDS = {"REAL": Kind.FLOAT, "DOUBLE PRECISION": Kind.FLOAT, "CHAR VARYING": Kind.VARCHAR}


def _kind(words: str) -> Kind:
    return _KINDS.get(words) or Kind(words)


def _within(size: Constant, low: int, high: int, what: str) -> int:
    if isinstance(size.value, int) and low <= size.value <= high:
        return size.value
    raise errors.SYNTAX(f"{what} must be a whole number from {low} to {high}.", span=size.span)


@rule
def plain_type(span: Span, words: str) -> Attributes:
    return Attributes(DataType(_kind(words)), span=span)


@rule
def float_type(span: Span, bits: Constant) -> Attributes:
    _within(bits, 1, _MANTISSA_BITS, "The precision of a FLOAT")
    return Attributes(FLOAT, span=span)


@rule
def decimal_type(
    span: Span, precision: Constant | None = None, scale: Constant | None = None
) -> Attributes:
    digits = _DEFAULT_PRECISION
    if precision:
        digits = _within(precision, 1, MAX_PRECISION, "The precision of a DECIMAL")
    places = _within(scale, 0, digits, "The scale of this DECIMAL") if scale else 0
    return Attributes(decimal(digits, places), span=span)


@rule
def string_type(span: Span, words: str, size: Constant | None) -> Attributes:
    kind = _kind(words)
    length = _within(size, 1, _MOST_BYTES, f"The length of a {kind}") if size else 1
    return Attributes(DataType(kind, length), span=span)


@rule
def long_varchar(span: Span) -> Attributes:
    return Attributes(varchar(_MOST_BYTES), span=span)


@rule
def number_type(
    span: Span, precision: Constant | None = None, scale: Constant | None = None
) -> Attributes:
    digits = places = None
    if precision:
        digits = _within(precision, 1, MAX_PRECISION, "The precision of a NUMBER")
    if scale:
        places = _within(scale, 0, digits or MAX_PRECISION, "The scale of this NUMBER")
    return Attributes(types.number(digits, places), span=span)


def fraction(size: Constant | None) -> int:
    """The digits of a second."""
    most = types.MAX_FRACTION
    return _within(size, 0, most, "The precision of the seconds") if size else most


@rule
def clock_type(span: Span, word: str, size: Constant | None, zone: str | None) -> Attributes:
    make = types.time if word == "TIME" else types.timestamp
    return Attributes(replace(make(fraction(size)), zoned=bool(zone)), span=span)


@rule
def interval_type(
    span: Span,
    start: str,
    sizes: tuple[Constant, ...] | None,
    end: str | None = None,
    end_size: Constant | None = None,
) -> Attributes:
    if end and (start == end or (start, end) not in types.INTERVALS):
        hint = "An interval is YEAR TO MONTH, or runs down through DAY, HOUR, MINUTE and SECOND."
        raise errors.SYNTAX(f"There is no interval {start} TO {end}.", span=span, hint=hint)
    end, sizes = end or start, sizes or ()
    if (len(sizes) == 2 and start != "SECOND") or (end_size and end != "SECOND"):
        raise errors.SYNTAX("Only SECOND has a fractional precision.", span=span)
    leading = _DEFAULT_LEADING
    if sizes:
        leading = _within(sizes[0], 1, types.MAX_LEADING, "The precision of an INTERVAL")
    places = fraction(sizes[1] if len(sizes) == 2 else end_size)
    return Attributes(types.interval(start, end, leading, places), span=span)


@rule
def period_type(span: Span, element: Attributes) -> Attributes:
    if not (element.type and element.type.is_datetime):
        raise errors.SYNTAX("A PERIOD is of DATE, TIME or TIMESTAMP.", span=element.span)
    return Attributes(types.period(element.type), span=span)


@rule
def named_type(span: Span, name: ObjectName) -> Attributes:
    return Attributes(type_name=name, span=span)


@rule
def uppercase_phrase(span: Span) -> Attributes:
    return Attributes(uppercase=True, span=span)


@rule
def format_phrase(span: Span, text: Token) -> Attributes:
    return Attributes(format=text.value, span=span)


@rule
def title_phrase(span: Span, text: Token) -> Attributes:
    return Attributes(title=text.value, span=span)


@rule
def named_phrase(span: Span, name: Name) -> Attributes:
    return Attributes(named=name, span=span)


@rule
def case_phrase(span: Span, negated: str | None) -> Attributes:
    return Attributes(case_specific=not negated, span=span)


@rule
def character_set_phrase(span: Span, character_set: str) -> Attributes:
    return Attributes(unicode=character_set == "UNICODE", span=span)


@rule
def attributes(span: Span, *phrases: Attributes) -> Attributes:
    """Several phrases as one. Each may be given once, so that none is silently overruled."""
    given = {}
    for phrase in phrases:
        for field in fields(phrase):
            value = getattr(phrase, field.name)
            if field.name == "span" or value is None:
                continue
            if field.name in given:
                raise errors.SYNTAX("This attribute has already been given.", span=phrase.span)
            given[field.name] = value
    return Attributes(**given, span=span)
