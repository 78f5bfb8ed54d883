"""Conditions and values. Forms that mean the same are given one shape, so later stages see few."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax.builders.literals import interval_fields, qualifier
from tdsim.syntax.builders.rules import node_rule, rule, written
from tdsim.syntax.builders.types import attributes
from tdsim.syntax.nodes import (
    Attributes,
    Cast,
    ColumnName,
    Constant,
    Exists,
    Expression,
    Name,
    Operation,
    Quantified,
    Query,
    Subquery,
    Variable,
)

Values = tuple[Expression, ...]
Whens = tuple[tuple[Expression, Expression], ...]


# Conditions


def _chain(span: Span, connective: str, terms: Iterable[Expression]) -> Expression:
    """One flat AND or OR, so that a long condition is not a deep tree."""
    flat: list[Expression] = []
    for term in terms:
        flat += term.args if isinstance(term, Operation) and term.name == connective else (term,)
    return flat[0] if len(flat) == 1 else Operation(connective, tuple(flat), span=span)


def _quantify(
    span: Span, subject: Expression, operator: str, every: bool, rest: Values
) -> Operation:
    args = (subject, Constant(operator, span=span), *rest)
    return Operation("ALL OF" if every else "ANY OF", args, span=span)


def _negate_if(negated: str | None, condition: Expression) -> Expression:
    return negate(condition.span, condition) if negated else condition


@rule
def any_of(span: Span, *terms: Expression) -> Expression:
    return _chain(span, "OR", terms)


@rule
def all_of(span: Span, *terms: Expression) -> Expression:
    return _chain(span, "AND", terms)


@rule
def negate(span: Span, condition: Expression) -> Operation:
    return Operation("NOT", (condition,), span=span)


@rule
def not_equal(_span: Span) -> str:
    return "<>"


@rule
def membership(_span: Span, negated: str | None) -> str:
    """IN ANY is = ANY, and NOT IN ALL is <> ALL."""
    return "<>" if negated else "="


@rule
def compare_row(span: Span, left: Values, operator: str, query: Query) -> Quantified:
    return Quantified(left, operator, False, query, one_row=True, span=span)


@rule
def compare_with_list(
    span: Span, left: Expression, operator: str, quantifier: str, values: Values
) -> Expression:
    return _quantify(span, left, operator, quantifier == "ALL", values)


@rule
def compare_with_query(
    span: Span, left: Expression | Values, operator: str, quantifier: str, query: Query
) -> Quantified:
    operands = left if isinstance(left, tuple) else (left,)
    return Quantified(operands, operator, quantifier == "ALL", query, span=span)


@rule
def in_list(span: Span, left: Expression, negated: str | None, values: Values) -> Expression:
    return _negate_if(negated, Operation("IN", (left, *values), span=span))


@rule
def in_query(
    span: Span, left: Expression | Values, negated: str | None, query: Query
) -> Expression:
    return _negate_if(negated, compare_with_query(span, left, "=", "ANY", query))


@rule
def between(
    span: Span, value: Expression, negated: str | None, low: Expression, high: Expression
) -> Expression:
    return _negate_if(negated, Operation("BETWEEN", (value, low, high), span=span))


@rule
def like(
    span: Span,
    text: Expression,
    negated: str | None,
    pattern: Expression,
    escape: Expression | None,
) -> Expression:
    args = (text, pattern, escape) if escape else (text, pattern)
    return _negate_if(negated, Operation("LIKE", args, span=span))


@rule
def like_list(
    span: Span,
    text: Expression,
    negated: str | None,
    quantifier: str,
    patterns: Values,
    escape: Expression | None,
) -> Expression:
    """x NOT LIKE ALL (...) is NOT (x LIKE ANY (...))."""
    operator, rest = ("LIKE ESCAPE", (*patterns, escape)) if escape else ("LIKE", patterns)
    every = (quantifier == "ALL") != bool(negated)
    return _negate_if(negated, _quantify(span, text, operator, every, rest))


@rule
def like_query(
    span: Span,
    left: Expression | Values,
    negated: str | None,
    quantifier: str,
    query: Query,
    escape: Expression | None,
) -> Quantified:
    operator = "NOT LIKE" if negated else "LIKE"
    return replace(compare_with_query(span, left, operator, quantifier, query), escape=escape)


@rule
def relate_periods(
    span: Span, left: Expression, negated: str | None, relation: str, right: Expression
) -> Expression:
    return _negate_if(negated, binary(span, left, relation, right))


@rule
def overlap_pairs(span: Span, left: Values, negated: str | None, right: Values) -> Expression:
    if len(left) != 2 or len(right) != 2:
        raise errors.SYNTAX("Each side of OVERLAPS is a start and an end.", span=span)
    return _negate_if(negated, Operation("OVERLAPS", left + right, span=span))


@rule
def is_null(span: Span, value: Expression, negated: str | None) -> Operation:
    return Operation("IS NOT NULL" if negated else "IS NULL", (value,), span=span)


node_rule("exists", Exists)


# Operators


@rule
def binary(span: Span, left: Expression, operator: str, right: Expression) -> Operation:
    return Operation(operator, (left, right), span=span)


@rule
def signed(span: Span, sign: str, operand: Expression) -> Expression:
    match sign, operand:
        case "+", _:
            return operand
        case _, Constant(Decimal() as value):
            # Decimal's own minus would round to 28 digits.
            return Constant(value.copy_negate() if value else value, span=span)
        case _, Constant(int() | float() as value):
            return Constant(0 - value, span=span)
    return Operation("NEG", (operand,), span=span)


@rule
def time_difference(span: Span, difference: Expression, unit: Attributes) -> Cast:
    if not (isinstance(difference, Operation) and difference.name == "-"):
        word = written(unit.span)
        raise errors.SYNTAX(
            "Only a subtraction can be followed by the fields of an interval.",
            span=unit.span,
            hint=f'{word.upper()} is a reserved word. To use it as a name, write "{word}".'
            if word.isalpha()
            else "Write (later - earlier) DAY(4) TO SECOND.",
        )
    exact = Operation("TIME DIFFERENCE", difference.args + interval_fields(unit), span=span)
    return Cast(exact, unit, postfix=False, span=span)


@rule
def bare_difference(
    span: Span, left: Expression, sign: str, right: Expression, unit: Attributes
) -> Cast:
    return time_difference(span, binary(span, left, sign, right), unit)


# Operands


@rule
def column(span: Span, *names: Name) -> ColumnName:
    return ColumnName(qualifier(names[:-1]), names[-1], span=span)


@rule
def sample_id(span: Span) -> ColumnName:
    return column(span, Name("SAMPLEID", span=span))


@rule
def variable(span: Span, *names: Name) -> Variable:
    whole = Span(names[0].span.start, span.end)
    return Variable(Name(".".join(name.text for name in names), span=whole), span=span)


def _converted(conversion: Cast) -> Expression:
    """UPPERCASE applies to what the other phrases make, but leaves the result its heading."""
    phrases, span = conversion.attributes, conversion.span
    if not phrases.uppercase:
        return conversion
    heading = Attributes(title=phrases.title, named=phrases.named, span=phrases.span)
    rest = replace(phrases, uppercase=None, title=None, named=None)
    upper = Operation("UPPER", (replace(conversion, attributes=rest),), span=span)
    return Cast(upper, heading, postfix=True, span=span)


@rule
def cast(span: Span, operand: Expression, attributes: Attributes) -> Expression:
    return _converted(Cast(operand, attributes, postfix=False, span=span))


@rule
def local_zone(span: Span) -> Operation:
    return Operation("LOCAL", (), span=span)


@rule
def source_zone(span: Span, word: Name) -> Operation:
    if word.text.upper() != "SOURCE":
        raise errors.SYNTAX("Expected AT SOURCE TIME ZONE.", span=word.span)
    return Operation("SOURCE", (), span=span)


@rule
def at_time_zone(span: Span, moment: Expression, zone: Expression) -> Operation:
    return Operation("AT TIME ZONE", (moment, zone), span=span)


@rule
def cast_at_zone(
    span: Span, operand: Expression, first: Attributes, zone: Expression, *later: Attributes
) -> Expression:
    phrases = attributes(first.span, first, *later)
    return _converted(Cast(operand, phrases, postfix=False, zone=zone, span=span))


@rule
def try_cast(span: Span, operand: Expression, attributes: Attributes) -> Expression:
    return _converted(Cast(operand, attributes, postfix=False, null_on_error=True, span=span))


@rule
def postfix_cast(span: Span, operand: Expression, attributes: Attributes) -> Expression:
    return _converted(Cast(operand, attributes, postfix=True, span=span))


@rule
def searched_case(span: Span, whens: Whens, otherwise: Expression | None) -> Operation:
    branches = (part for when in whens for part in when)
    return Operation("CASE", (*branches, otherwise or Constant(None, span=span)), span=span)


@rule
def simple_case(
    span: Span, subject: Expression, whens: Whens, otherwise: Expression | None
) -> Operation:
    branches = searched_case(span, whens, otherwise).args
    return Operation("VALUED CASE", (subject, *branches), span=span)


node_rule("scalar_subquery", Subquery)
