"""Expressions as SQL again, for EXPLAIN and SHOW."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import NamedTuple

from tdsim.dataclass import dataclass
from tdsim.datatypes.exact import UNROUNDED
from tdsim.datatypes.formats import format_of
from tdsim.datatypes.times import interval_literal_type
from tdsim.datatypes.types import MAX_PRECISION, DataType, Kind, in_zone
from tdsim.datatypes.values import Value, iso_text, to_arrow
from tdsim.errors import Error
from tdsim.expressions.build import call, literal
from tdsim.expressions.function import Precedence
from tdsim.expressions.nodes import Call, Column, Expr, Literal, Parameter
from tdsim.expressions.registry import lookup

_IMPLICIT = ("CONVERT", "RELABEL", "COMPARED AS FLOAT")
_TRUTHS: dict[Value, str] = {True: "1=1", False: "1=0", None: "1 = NULL"}


def sql_text(expr: Expr, name_of: Callable[[Column], str], shows_floats: bool = False) -> str:
    """SQL that means the same when it is read back in Teradata mode.

    A constant on its own shows only its value. EXPLAIN `shows_floats`: where text meets a number,
    it writes out the conversions to FLOAT that were only implied.
    """
    if isinstance(expr, Literal) and expr.type.kind is not Kind.BOOLEAN:
        return _literal_text(expr)
    return _Writer(name_of, shows_floats).write(expr).text


def value_text(value: Value) -> str:
    match value:
        case None:
            return "NULL"
        case str():
            return "'" + value.replace("'", "''") + "'"
        case bytes():
            return f"'{value.hex().upper()}'XB"
        case datetime() | time():
            return _literal_text(literal(value))
        case date():
            return f"DATE '{value.isoformat()}'"
        case float():
            return repr(value).upper() if "e" in repr(value) else f"{value!r}E0"
        case Decimal():
            written = _writable(value)
            if not isinstance(written, Decimal):
                return value_text(written)
            return f"{written:f}" if "." in f"{written:f}" else f"{written:f}."
    return str(value)


def _writable(value: Decimal) -> Decimal | float | str:
    """A decimal literal has at most 38 digits. A longer number is a FLOAT, or else a string."""
    for number in (value, value.normalize(UNROUNDED)):
        if len(f"{number:f}".lstrip("-0").replace(".", "")) <= MAX_PRECISION:
            return number
    return float(number) if Decimal(repr(float(number))) == number else f"{number:E}"


def _literal_text(constant: Literal) -> str:
    value, type = constant.value, constant.type
    if value is None or not type.is_temporal or type.kind is Kind.DATE:
        return value_text(value)
    if type.kind is Kind.PERIOD:
        return "PERIOD '" + str(value).replace("'", "") + "'"
    if type.kind is Kind.INTERVAL:
        sign = "-" if str(value).startswith("-") else ""
        unit = type.start if type.has_one_field else f"{type.start} TO {type.end}"
        return f"INTERVAL {sign}'{str(value).removeprefix(sign)}' {unit}"
    return f"{type.kind} '{iso_text(to_arrow([value], type), type)[0]}'"


def _as_read(constant: Literal) -> Literal:
    """With the type that its text alone would have."""
    value, type = constant.value, constant.type
    if value is None or not type.is_temporal:
        return literal(_writable(value) if isinstance(value, Decimal) else value)
    if type.kind is Kind.INTERVAL:
        return Literal(value, interval_literal_type(str(value), type.start, type.end))
    return Literal(value, replace(type.base, format=None))


class _Written(NamedTuple):
    text: str
    precedence: Precedence = Precedence.ATOM


@dataclass(frozen=True)
class _Writer:
    name_of: Callable[[Column], str]
    shows_floats: bool

    def write(self, expr: Expr) -> _Written:
        if isinstance(expr, Column):
            return _Written(self.name_of(expr))
        if isinstance(expr, Literal):
            return _constant(expr)
        if isinstance(expr, Parameter):
            return _Written(expr.name)
        if expr.name == "WITH SUBJECT" and isinstance(function := expr.args[0], Literal):
            return self.write(Call(str(function.value), expr.args[2:], expr.type))
        if expr.name == "RELABEL" and in_zone(expr.args[0].type, expr.type.zone) == expr.type:
            return self.write(expr.args[0])  # only the session's time zone was added
        if expr.name.startswith("STRICT "):  # the session's mode says so, and SQL cannot
            return self.write(replace(expr, name=expr.name.removeprefix("STRICT ")))
        if expr.name == "CONVERT" and expr.type.precision > MAX_PRECISION:
            return self.write(expr.args[0])  # SQL has no such type, and a comparison needs none
        if expr.name in ("ANY OF", "ALL OF"):
            return _Written(self._quantified(expr), Precedence.PREDICATE)
        if expr.name in ("RANGE_N", "CASE_N"):
            return _Written(self._numbering(expr))
        if difference := self._difference(expr):
            return _Written(difference, Precedence.PHRASE)
        if expr.name in ("CAST", "TRYCAST") or (
            expr.name in _IMPLICIT and expr.type.distinct != expr.args[0].type.distinct
        ):
            name = "TRYCAST" if expr.name == "TRYCAST" else "CAST"
            phrases = " ".join(_phrases(expr.args[0].type, expr.type, with_type=True))
            return _Written(f"{name}({self.write(expr.args[0]).text} AS {phrases})")
        if expr.name in _IMPLICIT:
            (operand,) = expr.args
            phrases = ", ".join(_phrases(operand.type, expr.type, with_type=expr.name != "RELABEL"))
            return _Written(
                f"{self.within(operand, Precedence.ATOM)} ({phrases})", Precedence.PHRASE
            )
        return _Written(self._call(expr), lookup(expr.name).precedence)

    def within(self, expr: Expr, weakest: int) -> str:
        """In brackets, if it binds less tightly than its place needs."""
        text, precedence = self.write(expr)
        return text if precedence >= weakest else f"({text})"

    def _quantified(self, expr: Call) -> str:
        """The second argument is the operator."""
        subject, _, *listed = (self.within(arg, Precedence.CONCATENATION) for arg in expr.args)
        assert isinstance(expr.args[1], Literal)
        operator, _, has_escape = str(expr.args[1].value).partition(" ")
        escape = f" ESCAPE {listed.pop()}" if has_escape else ""
        return f"{subject} {operator} {expr.name.removesuffix(' OF')} ({', '.join(listed)}){escape}"

    def _numbering(self, expr: Call) -> str:
        """The last argument of RANGE_N or CASE_N is the SQL that ends it."""
        *args, last = expr.args
        assert isinstance(last, Literal)
        parts = [*(self.write(arg).text for arg in args), str(last.value)]
        separator = " BETWEEN " if expr.name == "RANGE_N" else ", "
        return f"{expr.name}({separator.join(filter(None, parts))})"

    def _difference(self, expr: Call) -> str | None:
        """(a - b) DAY(4), whose digits may come from a cast around it."""
        inner = expr.args[0] if expr.name in ("CAST", "CONVERT") else expr
        if not isinstance(inner, Call) or inner.name != "TIME DIFFERENCE":
            return None
        if (inner.type.start, inner.type.end) != (expr.type.start, expr.type.end):
            return None
        later, earlier = (self.within(arg, Precedence.PRODUCT) for arg in inner.args[:2])
        return f"({later} - {earlier}) {str(expr.type.base).removeprefix('INTERVAL ')}"

    def _call(self, expr: Call) -> str:
        function, args = lookup(expr.name), _as_written(expr)
        if self.shows_floats and any(map(_is_text_as_float, expr.args)):
            args = [own if own.columns else arg for own, arg in zip(expr.args, args, strict=True)]
        match expr.name:
            case "AND" | "OR":
                *terms, last = (self.write(term).text for term in args)
                opened = "".join(f"({term}) {expr.name} (" for term in terms)
                return opened + last + ")" * len(terms)
            case "CASE" | "VALUED CASE":
                *branches, otherwise = (self.write(arg).text for arg in args)
                opening = "CASE" if expr.name == "CASE" else f"CASE {branches.pop(0)}"
                pairs = zip(branches[::2], branches[1::2], strict=True)
                whens = " ".join(f"WHEN {when} THEN {then}" for when, then in pairs)
                return f"{opening} {whens} ELSE {otherwise} END"
            case "IN":
                subject, *listed = (self.within(arg, Precedence.CONCATENATION) for arg in args)
                return f"{subject} IN ({', '.join(listed)})"
            case "TRANSLATE" | "TRANSLATE_CHK":
                words = " ".join(str(arg.value) for arg in args[1:] if isinstance(arg, Literal))
                return f"{expr.name}({self.write(args[0]).text} USING {words})"
        if not function.written:
            return f"{expr.name}({', '.join(self.write(arg).text for arg in args)})"
        template = function.written[len(args) - function.arity[0]]
        return template.format(*self._operands(expr, args))

    def _operands(self, expr: Call, args: Sequence[Expr]) -> list[str]:
        own = lookup(expr.name).precedence
        if expr.name == "NOT":
            return [self.write(args[0]).text]
        if own is Precedence.ATOM or own <= Precedence.PREDICATE:
            return [self.within(arg, Precedence.CONCATENATION) for arg in args]
        # Operators group to the left. Two minus signs in a row would start a comment.
        first = own + 1 if own is Precedence.SIGN else own
        return [self.within(args[0], first), *(self.within(arg, own + 1) for arg in args[1:])]


def _constant(constant: Literal) -> _Written:
    if constant.type.kind is Kind.BOOLEAN:
        return _Written(_TRUTHS[constant.value], Precedence.PREDICATE)
    text, plain = _literal_text(constant), _as_read(constant)
    if constant.type != plain.type and constant.type.precision <= MAX_PRECISION:
        phrases = " ".join(_phrases(plain.type, constant.type, with_type=True))
        return _Written(f"CAST({text} AS {phrases})")
    return _Written(text, Precedence.SIGN if text.startswith("-") else Precedence.ATOM)


def _phrases(source: DataType, target: DataType, *, with_type: bool) -> list[str]:
    if target.distinct and with_type:
        return [target.distinct]
    phrases = []
    if with_type or source.unicode != target.unicode:
        character_set = "UNICODE" if target.unicode else "LATIN"
        is_stated = target.is_text and (target.unicode or source.unicode)
        phrases.append(f"{target} CHARACTER SET {character_set}" if is_stated else str(target))
    stated_anew = bool(phrases)
    if target.is_text and (
        source.case_specific != target.case_specific or (stated_anew and target.case_specific)
    ):
        phrases.append("CASESPECIFIC" if target.case_specific else "NOT CASESPECIFIC")
    if target.format is not None if stated_anew else source.format != target.format:
        phrases.append(f"FORMAT {value_text(format_of(target))}")
    return phrases


def _as_written(expr: Call) -> Sequence[Expr]:
    """The arguments without the conversions that reading the SQL back would put in again."""
    plain_constants = [_plain(arg) for arg in expr.args]
    unconverted = [_unconverted(arg) for arg in plain_constants]
    for args in (unconverted, plain_constants):
        if args == list(expr.args) or _reads_back(expr, args):
            return args
    return expr.args


def _plain(arg: Expr) -> Expr:
    if isinstance(arg, Literal) and arg.type.kind is not Kind.BOOLEAN:
        return _as_read(arg)
    return arg


def _unconverted(arg: Expr) -> Expr:
    return arg.args[0] if isinstance(arg, Call) and arg.name in _IMPLICIT else arg


def _is_text_as_float(arg: Expr) -> bool:
    return arg.type.kind is Kind.FLOAT and _unconverted(arg).type.is_text


def _reads_back(expr: Call, args: Sequence[Expr]) -> bool:
    def meaning(arg: Expr) -> object:
        if isinstance(arg, Literal):
            return arg.value, arg.type.case_specific
        return arg

    try:
        again = call(expr.name, args)
    except Error:
        return False
    return (
        isinstance(again, Call)
        and (again.name, again.type) == (expr.name, expr.type)
        and list(map(meaning, again.args)) == list(map(meaning, expr.args))
    )
