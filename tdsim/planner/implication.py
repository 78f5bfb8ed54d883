"""Whether one condition follows from others. A sparse join index may be read only if it does.

    index   WHERE total > 100
    query   WHERE total BETWEEN 500 AND 900     every row wanted is in the index
    query   WHERE total > 50                    some may not be

Each condition is turned into the set of values that it allows, and one set must contain the other.
When in doubt the answer is no, which costs only the use of the index.
"""

from collections.abc import Iterable
from datetime import date
from functools import cached_property
from typing import Any

from tdsim.datatypes.types import Kind
from tdsim.expressions.constant_folding import is_null_literal
from tdsim.expressions.nodes import Call, Column, Expr, Literal, conjuncts, substitute
from tdsim.planner.conditions import (
    Bound,
    Domain,
    Restrictions,
    Subject,
    canonical,
    equal_columns,
    equivalence_classes,
    interchangeable,
    own_subject,
    rejected_nulls,
    restriction,
)

MAX_ORS = 16  # on one column, whose arms are tried one by one


def _excluded(term: Expr) -> tuple[Subject, frozenset[Any]] | None:
    """The values that <> or NOT IN rules out."""
    if not (isinstance(term, Call) and term.name in ("<>", "NOT")):
        return None
    opposite = Call("=", term.args, term.type) if term.name == "<>" else term.args[0]
    found = restriction(opposite)
    if not (found and found[1].values and isinstance(opposite, Call) and opposite.name != "OR"):
        return None
    # With a NULL in its list, NOT IN is never true.
    return (
        None if any(map(is_null_literal, opposite.args)) else (found[0], frozenset(found[1].values))
    )


def _years_as_dates(subject: Subject, domain: Domain) -> tuple[Subject, Domain] | None:
    """EXTRACT(YEAR FROM d) >= 2024 is d >= DATE '2024-01-01'. A list of years gives its span."""
    match subject[0]:
        case Call("EXTRACT YEAR", (Column() as day,)) if day.type.kind is Kind.DATE:
            years = domain.closed(subject[0].type)
        case _:
            return None
    ends = [bound.key if bound else None for bound in (years.low, years.high)]
    if years.values is not None:
        ends = [min(years.values, default=0), max(years.values, default=0)]
    if not all(year is None or (isinstance(year, int) and 1 <= year <= 9999) for year in ends):
        return None
    first, last = (
        Bound(date(year, *when), True, Literal(date(year, *when), day.type)) if year else None
        for year, when in zip(ends, ((1, 1), (12, 31)), strict=True)
    )
    return own_subject(day), Domain(low=first, high=last)


class Premises:
    """Conditions known to be true, which can be asked whether another follows from them.

        a = b AND b > 5   implies   a >= 3

    When unsure it says no, which can cost a plan but never an answer.
    """

    def __init__(self, conditions: Iterable[Expr]) -> None:
        self.terms = tuple(conditions)
        self.classes = equivalence_classes(self.terms)
        self._representatives: dict[Column, Expr] = {
            column: next(other for other in members if other.type == column.type)
            for column, members in self.classes.items()
            if interchangeable(column)
        }
        self._known = {self.normal(term) for term in self.terms}
        self._domains: dict[Subject, Domain] = {}
        domains = list(Restrictions.of(self.terms).domains.items())
        for subject, domain in (
            *domains,
            *filter(None, (_years_as_dates(*each) for each in domains)),
        ):
            key = self._subject(subject)
            self._domains[key] = self._domains.get(key, Domain()) & domain

    def normal(self, expr: Expr) -> Expr:
        """The same for expressions that these premises make identical."""
        return canonical(substitute(expr, self._representatives))

    def _subject(self, subject: Subject) -> Subject:
        """One member stands for a whole equivalence class."""
        expr, case_specific = subject
        if isinstance(expr, Column) and subject == own_subject(expr):
            return self.classes.get(expr, (expr,))[0], case_specific
        return self.normal(expr), case_specific

    def imply(self, term: Expr) -> bool:
        """A term also follows from an OR, if it follows from every arm."""
        return self._imply_directly(term) or any(
            all(arm._imply_directly(term) for arm in arms)
            for column in term.columns
            for arms in self._ors_by_column.get(column, ())
        )

    @cached_property
    def _ors_by_column(self) -> dict[Column, list[list["Premises"]]]:
        """The arms of the first few ORs that name each column."""
        found: dict[Column, list[list[Premises]]] = {}
        for term in self.terms:
            if isinstance(term, Call) and term.name == "OR":
                arms = [Premises(conjuncts(arm)) for arm in term.args]
                for column in term.columns:
                    if len(found.setdefault(column, [])) < MAX_ORS:
                        found[column].append(arms)
        return found

    @cached_property
    def _excluded_values(self) -> dict[Subject, set[Any]]:
        excluded: dict[Subject, set[Any]] = {}
        for subject, values in filter(None, map(_excluded, self.terms)):
            excluded.setdefault(self._subject(subject), set()).update(values)
        return excluded

    @cached_property
    def _not_null(self) -> frozenset[Column]:
        return frozenset[Column]().union(*map(rejected_nulls, self.terms))

    def _confines(self, subject: Subject, wanted: Domain) -> bool:
        known, kind = self._domains.get(self._subject(subject)), subject[0].type
        return known is not None and known.closed(kind).within(wanted.closed(kind))

    def _imply_directly(self, term: Expr) -> bool:
        if self.normal(term) in self._known:
            return True
        if pair := equal_columns(term):
            return pair[1] in self.classes.get(pair[0], ())
        if restricted := restriction(term):
            is_one_range = len(restricted[1].values or ()) < 2
            days = _years_as_dates(*restricted) if is_one_range else None
            return self._confines(*restricted) or bool(days and self._confines(*days))
        if excluded := _excluded(term):
            subject, values = self._subject(excluded[0]), excluded[1]
            left = values.difference(self._excluded_values.get(subject, ()))
            known = self._domains.get(subject)
            return not left or (known is not None and not any(map(known.admits, left)))
        match term:
            case Call("<=" | ">=" | "<>" as name, args):
                stronger = ("<", ">") if name == "<>" else (name[0], "=")
                return any(self._imply_directly(Call(op, args, term.type)) for op in stronger)
            case Call("IS NOT NULL", (Column() as column,)):
                return not column.nullable or column in self._not_null
            case Call("OR", arms):
                return any(map(self._imply_directly, arms))
            case Call("AND", parts):
                return all(map(self._imply_directly, parts))
        return False
