"""Valid SQL that seldom means what it says. Each of these adds a caution, and changes nothing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal

from tdsim.binder.names import Context
from tdsim.datatypes.types import Kind
from tdsim.expressions import cautions
from tdsim.expressions.nodes import Expr, Literal
from tdsim.syntax import nodes as ast

_THREE_NUMBERS = re.compile(r"(?<![\w.])([0-9]{1,4})\s*([-/])\s*([0-9]{1,2})\s*\2\s*([0-9]{1,4})\Z")
_LONGEST_DATE = 20  # characters, with blanks
_LIKELY_YEARS = frozenset((*range(1900, 2200), 9999))


def place(context: Context) -> str:
    """How a caution ends, if its cause is not in the text that the user sent."""
    return "".join(f" See the {s.kind} {s.name}." for s in context.within[-1:])


def arithmetic(context: Context, node: ast.Expression, beside_date: bool = False) -> None:
    """2025-01-31 is a subtraction, and 1/31/2025 a division."""
    match node:
        case ast.Operation("-" | "/", (ast.Operation("-" | "/"), ast.Constant(int()))):
            start, end = node.span
            found = _THREE_NUMBERS.search(context.text, max(start, end - _LONGEST_DATE), end)
        case _:
            return
    if not found:
        return
    written, (first, _, second, third) = found[0], found.groups()
    is_padded = any(number.startswith("0") for number in (first, second, third))
    is_tight = len(written.split()) == 1
    has_year = 4 in (len(first), len(third))
    if not (beside_date or is_padded or (has_year and is_tight)):
        return
    orders = [(first, second, third), (third, first, second), (third, second, first)]
    if days := [day for order in orders if (day := _date_of(*order))]:
        example = days[0] if len(set(days)) == 1 else "YYYY-MM-DD"
        note = f"{' '.join(written.split())} is arithmetic, not a date. Write DATE '{example}'."
        cautions.current().add(note + place(context))


def comparison(context: Context, nodes: Sequence[ast.Expression], args: Sequence[Expr]) -> None:
    """A date is compared with a number as (year - 1900) * 10000 + month * 100 + day."""
    if not any(arg.type.kind is Kind.DATE for arg in args):
        return
    for node, arg in zip(nodes, args, strict=True):
        arithmetic(context, node, beside_date=True)
        is_number = isinstance(arg, Literal) and isinstance(arg.value, int | Decimal)
        if is_number and isinstance(node, ast.Constant):
            digits = str(node.value)
            if len(digits) == 8 and (day := _date_of(digits[:4], digits[4:6], digits[6:])):
                note = f"{digits} is a number, and not the date {day}. Write DATE '{day}'."
            elif len(digits) == 4 and node.value in _LIKELY_YEARS:
                note = (
                    f"{digits} is a number, and not a year. Compare it with EXTRACT(YEAR FROM d)."
                )
            else:
                continue
            cautions.current().add(note + place(context))


def _date_of(year: str, month: str, day: str) -> date | None:
    with suppress(ValueError):
        full = int(year) + 2000 * (len(year) == 2)
        return date(full, int(month), int(day)) if full in _LIKELY_YEARS else None
    return None


def null_in_list(context: Context, name: str, args: Sequence[Expr], negated: bool) -> None:
    """NOT IN (1, NULL) means x <> 1 AND x <> NULL, and the second is unknown."""
    must_all_hold = negated != (name == "ALL OF")
    if must_all_hold and any(isinstance(arg, Literal) and arg.value is None for arg in args[1:]):
        word = "NOT IN" if name == "IN" else "ALL" if name == "ALL OF" else "NOT ... ANY"
        note = f"{word} is never true here, because its list has a NULL. Leave the NULL out."
        cautions.current().add(note + place(context))


def null_in_subquery(test: Expr, value: Expr, *, is_certain: bool) -> None:
    """`test` is true of a spooled row if the subquery of a NOT IN gave a NULL for `value`."""
    name = " or ".join(sorted(column.name for column in value.columns))
    effect = "is never true" if is_certain else "may drop rows"
    cautions.current().spool_tests[test] = (
        f"NOT IN (or ALL) {effect}: its subquery has a NULL in {name}. Add IS NOT NULL there."
    )


def beside_alias(context: Context, table: str, alias: str) -> None:
    """FROM Sale s WHERE Sale.Price > 5 reads Sale twice."""
    note = f"{table} is joined as a second table, since FROM calls it {alias}."
    cautions.current().add(f"{note} Write {alias} for {table}.{place(context)}")
