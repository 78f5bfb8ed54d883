"""Selectivity: the share of rows that conditions keep, from 0 to 1.

    WHERE town = 3 AND price > cost

If town's histogram puts 1% of the rows at 3, and nothing is known of price or cost, this keeps
0.01 * 0.20 of them: the second figure is the fixed guess for a range.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from math import isfinite, prod
from typing import NamedTuple

import numpy as np

from tdsim.catalog.statistics import Part
from tdsim.datatypes.values import comparable
from tdsim.expressions.nodes import Call, Column, Expr, Literal, walk
from tdsim.plan.logical import TableInput
from tdsim.plan.spools import Confidence
from tdsim.planner.conditions import Bound, Domain, Restrictions, Subject
from tdsim.planner.estimation import histogram_math
from tdsim.planner.estimation.column_estimates import (
    ColumnEstimates,
    Origin,
    Total,
    compare_alike,
    unconverted,
)

# Guesses, for when nothing is known
EQUALITY = 0.10
RANGE = 0.20
EACH_FURTHER = 0.75

_LEAST_SHARE_OF_GROUPS = 1e-5  # real sums are extreme more often than a normal curve says


class Selectivity(NamedTuple):
    kept: float
    confidence: Confidence
    is_guess: bool = False  # a fixed figure, which owes nothing to the data


def _guess(share: float) -> Selectivity:
    return Selectivity(min(share, 1), Confidence.NO, is_guess=True)


def selectivity(known: ColumnEstimates, conditions: Sequence[Expr]) -> Selectivity:
    """Conditions are taken to be independent, unless one statistic spans their columns."""
    if not conditions:
        return Selectivity(1, Confidence.HIGH)
    restrictions = Restrictions.of(conditions)
    domains = dict(restrictions.domains)
    shares = _take_column_groups(known, domains)
    for subject, domain in domains.items():
        shares.append(_domain(known, subject, domain, restrictions.terms[subject]))
    shares += (_other(known, term) for term in restrictions.others)
    # Guesses multiplied together would soon leave no rows, so only the strongest counts in full.
    guesses = sorted(share.kept for share in shares if share.is_guess)
    kept = prod(guesses[:1]) * prod(max(share, EACH_FURTHER) for share in guesses[1:])
    kept *= prod(share.kept for share in shares if not share.is_guess)
    ceiling = Confidence.LOW if len(shares) > 1 else Confidence.HIGH
    confidence = min([ceiling, *(share.confidence for share in shares)])
    return Selectivity(kept, confidence, len(guesses) == len(shares))


def origin_of(known: ColumnEstimates, subject: Subject) -> Origin | None:
    """A histogram has text as its column compares it, and serves no other comparison."""
    expr, minds_case = subject
    return known.origin(expr) if minds_case == expr.type.case_specific else None


def _take_column_groups(
    known: ColumnEstimates, domains: dict[Subject, Domain]
) -> list[Selectivity]:
    """Estimate conditions together where one statistic or index spans their columns.

    A statistic also serves conditions on just its first columns, since it is sorted by them.
    """
    restricted: dict[TableInput, dict[Part, Subject]] = {}
    for subject in domains:
        if origin := origin_of(known, subject):
            restricted.setdefault(origin.occurrence, {})[origin.part] = subject
    shares = []
    for occurrence, subjects in restricted.items():
        facts = known.facts(occurrence.table)
        groups = facts.column_groups
        for group in groups:
            if not subjects.keys() >= set(group):
                continue
            statistic, share = facts.statistic(group), None
            group = statistic.parts if statistic else group
            allowed = [domains[subjects[part]] for part in group]
            if statistic:
                kept = histogram_math.joint_share(statistic.histogram, allowed)
                share = None if kept is None else Selectivity(kept, Confidence.HIGH)
            elif all(each.values for each in allowed) and (count := facts.distinct(group)):
                keys = prod(len(each.values or ()) for each in allowed)
                share = Selectivity(min(keys / count.values, 1), count.confidence)
            if share:
                shares.append(share)
                for part in group:
                    del domains[subjects.pop(part)]
        for statistic in filter(None, map(facts.statistic, groups)):
            leading = list(takewhile(subjects.__contains__, statistic.parts))
            if len(leading) > 1 or (leading and not facts.statistic(leading)):
                allowed = [domains[subjects[part]] for part in leading]
                if (kept := histogram_math.leading_share(statistic.histogram, allowed)) is not None:
                    shares.append(Selectivity(kept, Confidence.LOW))
                    for part in leading:
                        del domains[subjects.pop(part)]
    return shares


def _domain(
    known: ColumnEstimates, subject: Subject, domain: Domain, terms: Sequence[Expr]
) -> Selectivity:
    origin, expr = origin_of(known, subject), unconverted(subject[0])
    derived = known.derived.get(expr) if isinstance(expr, Column) else None
    total = known.totals.get(expr) if isinstance(expr, Column) else None
    if derived and not (derived.is_guess or total) and domain.values is not None:
        # Grouping has evened out the frequencies that the histogram holds.
        return Selectivity(min(len(domain.values) / derived.values, 1), Confidence.LOW)
    if derived and origin and origin.statistic and origin.is_chronological:
        # A query asks for dates that its rows have, and not for the rest of the calendar.
        values = histogram_math.values_in(origin.statistic.histogram, domain)
        return Selectivity(min(values / derived.values, 1), Confidence.LOW)
    if origin and origin.statistic:
        return Selectivity(
            histogram_math.share_in(origin.statistic.histogram, domain), Confidence.HIGH
        )
    if origin and domain.values is not None and (count := origin.facts.distinct([origin.part])):
        return Selectivity(min(len(domain.values) / count.values, 1), Confidence.LOW)
    if total and (share := _of_groups(known, total, domain)):
        return share
    whole = terms[0] if len(terms) == 1 else Call("AND", tuple(terms), terms[0].type)
    guess = RANGE if domain.values is None else len(domain.values) * EQUALITY
    return _from_histogram_values(known, whole, Confidence.NO) or _guess(guess)


def _other(known: ColumnEstimates, term: Expr) -> Selectivity:
    match term:
        case Literal(value):
            return Selectivity(float(bool(value)), Confidence.HIGH)
        case Call("AND", parts):
            return selectivity(known, parts)
        case Call("OR", arms):
            return _either([selectivity(known, [arm]) for arm in arms])
        case Call("NOT", (inner,)):
            return _complement(known, inner)
        case Call("<>" | "IS NOT NULL" as name, args):
            return _complement(known, Call("=" if name == "<>" else "IS NULL", args, term.type))
        case Call("IS NULL", (value,)):
            if statistic := known.statistic(value):
                return Selectivity(
                    statistic.histogram.nulls / statistic.histogram.rows, Confidence.HIGH
                )
            return _guess(EQUALITY)
        case Call("LIKE", (value, Literal(str(pattern), kind), *_)):
            statistic, plain = known.statistic(value), re.fullmatch(r"([^%_]+)%", pattern)
            if statistic and plain and kind.case_specific <= value.type.case_specific:
                prefix = comparable(plain[1], value.type)
                ends = (Bound(k, True, Literal(k, kind)) for k in (prefix, f"{prefix!s}\uffff"))
                kept = histogram_math.share_in(statistic.histogram, Domain(None, *ends))
                return Selectivity(kept, Confidence.LOW)
            confidence = Confidence.LOW if statistic else Confidence.NO
            return _from_histogram_values(known, term, confidence) or _guess(EQUALITY)
        case Call("=" | "<" | "<=" | ">" | ">=" as name, (left, right)):
            found = _from_histogram_values(known, term, Confidence.NO) or _compared(
                known, name, left, right
            )
            return found or _guess(EQUALITY if name == "=" else RANGE)
    return _from_histogram_values(known, term, Confidence.NO) or _guess(EQUALITY)


def _either(arms: Sequence[Selectivity]) -> Selectivity:
    """Guesses add up, as Teradata's do. Other arms overlap as if they were independent."""
    guessed = sum(arm.kept for arm in arms if arm.is_guess)
    kept = guessed + 1 - prod(1 - arm.kept for arm in arms if not arm.is_guess)
    confidence = min(Confidence.LOW, *(arm.confidence for arm in arms))
    return Selectivity(min(kept, 1), confidence, all(arm.is_guess for arm in arms))


def _complement(known: ColumnEstimates, term: Expr) -> Selectivity:
    """A NULL passes neither a comparison nor its opposite."""
    share, tested = selectivity(known, [term]), 1.0
    if isinstance(term, Call) and term.name in ("=", "IN", "LIKE", "<", "<=", ">", ">="):
        tested = known_share(known, term.args[:2])
    return share._replace(kept=max(tested - share.kept, 0))


def known_share(known: ColumnEstimates, exprs: Sequence[Expr]) -> float:
    """The share of rows in which statistics show none of some expressions to be NULL."""
    statistics = filter(None, map(known.statistic, exprs))
    return prod(1 - each.histogram.nulls / each.histogram.rows for each in statistics)


def _from_histogram_values(
    known: ColumnEstimates, term: Expr, confidence: Confidence
) -> Selectivity | None:
    """A condition on one column is tried on the values that the column's histogram holds."""
    if len(term.columns) != 1:
        return None
    (column,) = term.columns
    statistic = known.statistic(column)
    case_is_lost = column.type.is_text and not column.type.case_specific
    if not statistic or (case_is_lost and any(part.type.case_specific for part in walk(term))):
        return None
    kept = histogram_math.share_passing(statistic, term)
    return None if kept is None else Selectivity(kept, confidence)


def _compared(known: ColumnEstimates, name: str, left: Expr, right: Expr) -> Selectivity | None:
    """Two columns, or a column and a value that is not yet known, such as a subquery's."""
    one, other = map(known.statistic, (right, left) if name[0] == ">" else (left, right))
    if one and other and compare_alike(one.types[0], other.types[0]):
        if name == "=":
            return Selectivity(histogram_math.share_equal(one, other), Confidence.LOW)
        return Selectivity(
            histogram_math.share_less(one, other, name.endswith("=")), Confidence.LOW
        )
    if name == "=" and (statistic := one or other):
        return Selectivity(1 / max(statistic.histogram.distinct, 1), Confidence.NO)
    return None


def _of_groups(known: ColumnEstimates, total: Total, domain: Domain) -> Selectivity | None:
    """HAVING. A sum over a group of a given size is about normally distributed."""
    aggregate, mean, variance = total.aggregate, 1.0, 0.0
    argument = known.statistic(aggregate.argument) if aggregate.argument else None
    origins = [known.origin(key) for key in total.keys]
    if aggregate.function in ("MIN", "MAX") or aggregate.distinct or aggregate.merging:
        return None
    if not origins or not all(origin and origin.statistic for origin in origins):
        return None
    if aggregate.function == "SUM":
        if not (argument and argument.types[0].is_numeric and aggregate.type.is_exact):
            return None
        mean, variance = histogram_math.moments(argument)
    by_key = origins[0].statistic if origins[0] and len(origins) == 1 else None
    sizes, weights = histogram_math.group_sizes(by_key) if by_key else (np.ones(1), np.ones(1))
    if not (weights.sum() and sizes.any() and isfinite(variance)):
        return None
    scale = total.rows_per_group / np.average(sizes, weights=weights)
    # Where a filter or a join has changed the sizes, chance spreads them further.
    chance = min(abs(1 - scale), 1) if by_key else 1
    sizes = sizes * scale
    variances = sizes * variance + np.maximum(sizes - 1, 0) * chance * mean**2
    kept = histogram_math.normal_share(sizes * mean, variances, weights, domain)
    return Selectivity(max(kept, _LEAST_SHARE_OF_GROUPS), Confidence.NO)
