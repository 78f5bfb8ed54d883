"""What one join must do, however it is done."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property

from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Call, Column, Expr, columns_of, in_order
from tdsim.plan.logical import JoinKind
from tdsim.plan.sources import JoinKey
from tdsim.plan.spools import Estimate
from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import Candidate
from tdsim.planner.distribution import HashKey, hash_source
from tdsim.planner.estimation.cardinality import Estimator


@dataclass(frozen=True)
class Leaf:
    """One input, already planned with the conditions that concern it alone."""

    provides: frozenset[Column]
    candidates: list[Candidate]
    access: TableAccess | None = None  # if it is a table, which other rows could search
    kind: JoinKind = JoinKind.INNER
    on: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class JoinTask:
    kind: JoinKind
    keys: tuple[JoinKey, ...]
    on: tuple[Expr, ...]
    conditions: tuple[Expr, ...]  # applied after unmatched rows are added
    left_columns: tuple[Column, ...]  # that the join needs
    right_columns: tuple[Column, ...]
    wanted: frozenset[Column]  # that are needed after it
    estimate: Estimate
    estimator: Estimator  # of the columns of both sides
    # The left side's columns that an earlier outer join has padded, and in what share of the rows.
    padded: Mapping[Expr, float] = field(default_factory=dict)
    pairs: float = 0  # for `costs.pair_tests`
    for_star: bool = False  # it pairs the small tables of a star join

    @cached_property
    def nullable_keys(self) -> tuple[tuple[Column, ...], ...]:
        """Those of the left side, and of the right, where NULL matches nothing."""
        sides = zip(*(key[:2] for key in self.keys if not key.exact), strict=True)
        found = (tuple(k for k in side if isinstance(k, Column) and k.nullable) for side in sides)
        return tuple(found) or ((), ())


def split_keys(
    terms: Sequence[Expr], left: frozenset[Column], right: frozenset[Column]
) -> tuple[tuple[JoinKey, ...], tuple[Expr, ...]]:
    """The equalities between the two sides, and the other terms."""

    def as_key(term: Expr) -> JoinKey | None:
        if isinstance(term, Call) and term.name in ("=", "SAME AS"):
            for first, second in (term.args, term.args[::-1]):
                if frozenset() < first.columns <= left and frozenset() < second.columns <= right:
                    return JoinKey(first, second, term.name == "SAME AS")
        return None

    keys = {term: as_key(term) for term in terms}
    return tuple(filter(None, keys.values())), tuple(term for term in keys if not keys[term])


def columns_needed(
    terms: Sequence[Expr], wanted: frozenset[Column], side: frozenset[Column]
) -> tuple[Column, ...]:
    return in_order((wanted | columns_of(terms)) & side)


def matching_key(key: HashKey, pairs: Sequence[tuple[Expr, Expr]]) -> HashKey | None:
    """What the other side must be hashed on, to meet rows that are hashed on this key."""
    mates = {hash_source(own): other for own, other in reversed(pairs)}
    return tuple(mates[part] for part in key) if mates.keys() >= set(key) else None


def pairs_tested(
    estimator: Estimator,
    sides: tuple[Estimate, Estimate],
    keys: Sequence[JoinKey],
    on: Sequence[Expr],
    pinned: Mapping[Expr, float],
) -> float:
    """A key with few values leaves nearly as many pairs to test as a product join has."""
    if not (keys and on):
        return 0
    pairs = estimator.join(JoinKind.INNER, *sides, keys, (), pinned).rows
    return max(pairs - max(side.rows for side in sides), 0)
