"""Carries a dimension's filter over to the range of keys that a fact table has.

    FROM sale JOIN calendar ON sale.day_key = calendar.day_key WHERE calendar.year = 2001

The calendar has 200 years, and the sales 5. Taken as independent, the filter keeps one sale in 200.
But the histogram of year shows that 2001 has the rows from 50.5% to 51% of the way through the
calendar, and the keys that far through are among the few that sales have. That is hardly chance.
So year is taken to rise with the key, and the sales' own histogram says how many have those keys.

A rank is such a place in a column's order, from 0 to 1.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from tdsim.catalog.histograms import Histogram
from tdsim.catalog.statistics import Statistic
from tdsim.dataclass import dataclass
from tdsim.expressions.conditions import connect
from tdsim.expressions.nodes import Call, Expr, conjuncts
from tdsim.planner.conditions import Domain, Restrictions, restriction
from tdsim.planner.estimation.column_estimates import ColumnEstimates, Origin, compare_alike
from tdsim.planner.estimation.histogram_math import Floats, share_passing
from tdsim.planner.estimation.selectivity import origin_of, selectivity

Ranks: TypeAlias = list[tuple[float, float]]  # stretches that do not overlap, in rising order

_NARROW = 1 / 3  # of the dimension's keys; any filter might fall in a wider range by chance
_NEARLY_ALL = 0.9
_MOST_VALUES = 1000


def share_with_partner(known: ColumnEstimates, fact: Origin, dimension: Origin) -> float | None:
    """The share of a fact table's rows whose key finds a row that passes the dimension's filter.

    None if the filter shows no sign of following the key.
    """
    keys, used = dimension.statistic, fact.statistic
    if not (dimension.conditions and keys and used and keys.is_nearly_unique):
        return None
    if not (used.histogram.lowest and compare_alike(keys.types[0], used.types[0])):
        return None
    ranks, shares = _shares_by_rank(used, keys)
    if ranks[-1] - ranks[0] > (1 if dimension.facts.is_calendar else _NARROW):
        return None
    # The fact table's own conditions may have left it only some of its keys.
    left, own = [(0.0, 1.0)], known.scanning(fact)
    for subject, domain in Restrictions.of(fact.conditions).domains.items():
        if origin_of(own, subject) == fact:
            left = _ranks(keys.histogram, domain)
    facts = _KeyRange(known.scanning(dimension), dimension, used, ranks, shares, left)
    if not facts.share_in(left):
        return None
    return facts.share_passing(dimension.conditions)


@dataclass(frozen=True)
class _KeyRange:
    """Where a fact table's rows lie among the keys of a dimension."""

    known: ColumnEstimates  # of the dimension's columns
    key: Origin
    used: Statistic  # on the fact table's key
    ranks: Floats
    shares: Floats  # of the fact table's rows, up to each of those ranks
    left: Ranks

    def share_in(self, ranks: Ranks) -> float:
        ends = np.interp(np.array(ranks).reshape(-1, 2), self.ranks, self.shares)
        return float((ends[:, 1] - ends[:, 0]).sum())

    def share_passing(self, conditions: Sequence[Expr]) -> float | None:
        restrictions = Restrictions.of(conditions)
        ranks, share, independent = self.left, 1.0, list[Expr]()
        others = list(restrictions.others)
        for subject, domain in restrictions.domains.items():
            chosen = self._ranks_chosen(origin_of(self.known, subject), domain)
            if chosen is None:
                others.append(connect("AND", restrictions.terms[subject]))
            else:
                ranks = _common(ranks, chosen)
        for term in others:
            if (kept := self._share_passing_term(term)) is None:
                independent += conjuncts(term)
            else:
                share *= kept
        if len(independent) == len(conditions):
            return None
        share *= self.share_in(ranks) / self.share_in(self.left)
        return share * selectivity(self.known, independent).kept

    def _share_passing_term(self, term: Expr) -> float | None:
        if [self.known.origin(column) for column in term.columns] == [self.key]:
            return share_passing(self.used, term)
        if not (isinstance(term, Call) and term.name == "OR") or restriction(term):
            return None
        shares = [self.share_passing(list(conjuncts(arm))) for arm in term.args]
        known = [share for share in shares if share is not None]
        return min(sum(known), 1) if len(known) == len(shares) else None

    def _ranks_chosen(self, column: Origin | None, domain: Domain) -> Ranks | None:
        """The keys that a condition leaves, if its column seems to rise with the key."""
        if not (column and column.statistic) or len(domain.values or ()) > _MOST_VALUES:
            return None
        ranks = _ranks(column.statistic.histogram, domain)
        # Text such as 'Jan 2024' names a month, but does not sort as months do.
        if column == self.key or (
            column.is_chronological and not column.statistic.types[0].is_text
        ):
            return ranks
        first, last = self.ranks[0], self.ranks[-1]
        inside = _length(_common(ranks, [(first, last)]))
        is_aimed = last - first <= _NARROW and inside > _NEARLY_ALL * _length(ranks)
        return ranks if is_aimed else None


@lru_cache(maxsize=256)
def _shares_by_rank(used: Statistic, keys: Statistic) -> tuple[Floats, Floats]:
    """Some ranks among a dimension's keys, and the share of a fact table's rows up to each."""
    facts, dimension = used.histogram, keys.histogram
    assert facts.lowest
    known = sorted({facts.lowest, *facts.biased, *(each.highest for each in facts.intervals)})
    edges = [(key, inclusive) for key in known for inclusive in (False, True)]
    ranks = np.array([dimension.rows_below(*edge) for edge in edges]) / dimension.rows
    rows = np.array([facts.rows_below(*edge) for edge in edges])
    # Rows whose keys lie beyond the dimension's find no partner.
    rows -= np.cumsum(np.diff(rows, prepend=0) * (np.diff(ranks, prepend=ranks[0]) <= 0))
    return np.maximum.accumulate(ranks), np.maximum.accumulate(rows) / facts.rows


def _ranks(histogram: Histogram, domain: Domain) -> Ranks:
    def rank(key: object, inclusive: bool) -> float:
        return histogram.rows_below((key,), inclusive) / histogram.rows

    if domain.values is not None:
        return [(rank(key, False), rank(key, True)) for key in sorted(domain.values)]
    low, high = domain.low, domain.high
    start = rank(low.key, not low.closed) if low else 0.0
    return [(start, max(rank(high.key, high.closed) if high else 1.0, start))]


def _common(one: Ranks, other: Ranks) -> Ranks:
    """A merge of the two lists."""
    common, mine, theirs = Ranks(), 0, 0
    while mine < len(one) and theirs < len(other):
        (start, end), (other_start, other_end) = one[mine], other[theirs]
        if max(start, other_start) < min(end, other_end):
            common.append((max(start, other_start), min(end, other_end)))
        mine, theirs = (mine + 1, theirs) if end < other_end else (mine, theirs + 1)
    return common


def _length(ranks: Ranks) -> float:
    return sum(end - start for start, end in ranks)
