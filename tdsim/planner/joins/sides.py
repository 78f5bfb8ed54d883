"""Makes the two sides ready for a JOIN step, and puts them together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BOOLEAN, Kind
from tdsim.expressions.nodes import Call, Column, Expr, Literal
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind
from tdsim.plan.sources import AllRows, Joining, JoinMethod, Probe, SpoolSource, TableSource
from tdsim.plan.spools import AmpScope, Geography
from tdsim.planner.candidates import (
    Candidate,
    from_spool,
    null_share,
    retargeted,
    split,
    spooled,
    width_of,
)
from tdsim.planner.conditions import rejected_nulls
from tdsim.planner.distribution import Distribution, HashKey
from tdsim.planner.joins.task import JoinTask

_SKEWED = 2  # times an AMP's even share of the rows, for one value to have

# The sides that have been spooled, by how. Many plans need one side in the same form.
PreparedSides: TypeAlias = dict[object, Candidate]


@dataclass(frozen=True)
class Side:
    """One plan for the left or the right input of a join."""

    task: JoinTask
    rows: Candidate
    is_left: bool
    prepared: PreparedSides
    nulls_stay: bool = False  # rows with a NULL key are left out of any redistribution

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.task.left_columns if self.is_left else self.task.right_columns

    @property
    def _width(self) -> int:
        return width_of(self.columns)

    @property
    def key(self) -> HashKey:
        return tuple(key.left if self.is_left else key.right for key in self.task.keys)

    def hash_partitions(self, share: float) -> int:
        """How many pieces a share of these rows must be cut into, for each to fit in memory."""
        return ceil(self.rows.estimate.rows * share * self._width / costs.HASH_MEMORY)

    def fits_in_memory(self, share: float) -> bool:
        return self.hash_partitions(share) <= 1

    def least_cost(self, share: float) -> float:
        """Of reading it, and of sending the busiest AMP a share of its rows, by way of a spool."""
        rows = self.rows
        if share:
            received = self.without_nulls().estimate.rows * share
            trip = costs.transfer(received, self._width) + 2 * costs.spool(received, self._width)
            return rows.cost + trip
        if isinstance(rows.pending, Joining):  # which takes a step of its own wherever it goes
            return rows.cost
        return rows.finished_cost + rows.pending_cost

    def skewed_values(self, key: HashKey) -> list[Literal]:
        """Those that its histogram shows would overload an AMP, if it were redistributed."""
        estimator = self.rows.estimator
        if len(key) != 1 or not (statistic := estimator.frequencies(key[0])):
            return []
        histogram, kind = statistic.histogram, statistic.types[0]
        most = histogram.rows * min(_SKEWED / estimator.amp_count, 0.5)
        if histogram.mode[1] <= most or self.rows.distribution.is_hashed_on(key):
            return []
        hottest = self.rows.estimate.rows * histogram.mode[1] / histogram.rows
        if costs.transfer(hottest, 0) < costs.dispatch(AmpScope.ALL):
            return []  # a second join would cost more than sending them
        if not (kind.is_exact or kind.is_text or kind.kind is Kind.DATE):
            return []
        return [Literal(value, kind) for (value,), rows in histogram.biased.items() if rows > most]

    def null_share(self, key: Expr) -> float:
        """The share of its rows that an outer join keeps although this key is NULL."""
        own = (
            pair.left if self.is_left else pair.right for pair in self.task.keys if not pair.exact
        )
        if not self._keeps_unmatched or key not in own:
            return 0.0
        return max(null_share(self.rows, key), self.task.padded.get(key, 0.0))

    @property
    def _keeps_unmatched(self) -> bool:
        kind = self.task.kind
        return kind is JoinKind.FULL or (self.is_left and kind in (JoinKind.LEFT, JoinKind.ANTI))

    def in_hash_order(self, key: HashKey) -> bool:
        """A table's rows are stored in the order of their primary index's hash."""
        source = self.rows.pending
        if not isinstance(source, TableSource) or source.index or self.rows.computed:
            return False
        positions: dict[Expr, int] = dict(source.columns)
        return (
            source.table.order_by_values is None
            and isinstance(source.lookup, AllRows | Probe)
            and {positions.get(part) for part in key} == set(source.table.primary_index)
            and bool(key)
        )

    def in_place(self) -> Candidate:
        """Where it lies. It is spooled only if a step must first join or compute its rows."""
        is_stored = isinstance(self.rows.pending, TableSource | SpoolSource)
        return self.rows if is_stored and not self.rows.computed else self.spooled(Geography.LOCAL)

    def hashed_on(self, key: HashKey, sort: bool) -> Candidate:
        """On the AMPs that own a key, and if `sort`, in the order of its hash."""
        if not self.rows.distribution.is_hashed_on(key):
            return self.spooled(Geography.REDISTRIBUTED, key, sort)
        if sort and not (self.in_hash_order(key) or self.rows.at_most_one):
            return self.spooled(Geography.LOCAL, key, sort)
        return self.in_place()

    def spooled(
        self, geography: Geography, key: HashKey = (), sort: bool = False, partitions: int = 1
    ) -> Candidate:
        nullable = self._useless_if_null()
        how = geography, key, sort, partitions, self.nulls_stay
        request = self.rows, self.columns, nullable, how
        if request not in self.prepared:
            rows = self.without_nulls()
            spool = partial(
                spooled, columns=self.columns, hash_sorted=sort, hash_partitions=partitions
            )
            moves = geography is Geography.REDISTRIBUTED and len(key) == 1
            nulls = self.null_share(key[0]) if moves else 0.0
            if nulls and self.nulls_stay:
                keyed = spool(rows.fewer(1 - nulls), geography=geography, key=key, hot_share=0.0)
                made = _with_nulls_in_place(
                    rows, keyed, spool(rows.fewer(nulls)), Call("IS NULL", key, BOOLEAN)
                )
            else:
                made = spool(rows, geography=geography, key=key, hot_share=nulls or None)
            self.prepared[request] = made
        return self.prepared[request]

    def without_nulls(self) -> Candidate:
        request = self.rows, self._useless_if_null()
        if request not in self.prepared:
            self.prepared[request] = _without_nulls(*request)
        return self.prepared[request]

    def _useless_if_null(self) -> tuple[Column, ...]:
        """A NULL key matches nothing, and all NULLs would be redistributed to one AMP."""
        return () if self._keeps_unmatched else self.task.nullable_keys[not self.is_left]


def _with_nulls_in_place(
    rows: Candidate, keyed: Candidate, nulls: Candidate, is_null: Expr
) -> Candidate:
    """One spool with both. The NULLs are on any AMP, so it counts as hashed on nothing."""
    assert isinstance(keyed.pending, SpoolSource)
    spool = keyed.pending.spool
    made, _ = split(rows, keyed, [(is_null, retargeted(nulls, spool=spool, append=True), True)])
    spread = Distribution((), AmpScope.ALL, max(keyed.distribution.share, nulls.distribution.share))
    return from_spool(made.steps, spool, rows.estimate, rows.estimator, spread, made.finished_cost)


def _without_nulls(rows: Candidate, columns: Sequence[Column]) -> Candidate:
    tested = rows.pending.conditions
    if isinstance(rows.pending, TableSource):
        tested += rows.pending.constraint
    else:
        columns = [column for column in columns if null_share(rows, column)]
    if not columns:
        return rows
    known = frozenset[Column]().union(*map(rejected_nulls, tested))
    columns = [column for column in columns if rows.resolve(column) not in known]
    tests = [Call("IS NOT NULL", (column,), BOOLEAN) for column in columns]
    kept = rows.estimate.rows * rows.estimator.known_share(columns)
    return rows.where(tests, rows.estimate._replace(rows=max(kept, 1)))


def joined(
    task: JoinTask,
    left: Candidate,
    right: Candidate,
    method: JoinMethod,
    distribution: Distribution | None = None,
    route: HashKey | None = None,
    unique: bool = False,
) -> Candidate:
    """`distribution` is given when one side is duplicated, and is that of the other."""
    assert not isinstance(left.pending, Joining) and not isinstance(right.pending, Joining)
    if distribution is None:
        scope = AmpScope.TWO if route else _scope_of(task.kind, left, right)
        distribution = _distribution_after(task, left.distribution, right.distribution)
        if task.kind is JoinKind.LEFT and right.distribution.share > _SKEWED * distribution.share:
            # Matched rows are made where the right side's are, however even the left side is.
            matched = right.distribution.share * min(right.estimate.rows / task.estimate.rows, 1)
            distribution = replace(distribution, share=max(distribution.share, matched))
    else:
        scope = right.amp_scope if method is JoinMethod.NESTED else left.amp_scope
        if task.kind is JoinKind.INNER:
            distribution = distribution.joined(distribution, task.keys)
    work = costs.join(method, left.busiest, right.busiest, distribution.busiest(task.estimate.rows))
    if task.pairs:
        work += costs.pair_tests(distribution.busiest(task.pairs))
    filters = task.kind in (JoinKind.SEMI, JoinKind.ANTI)
    single = left.at_most_one and (unique or filters or right.at_most_one)
    return Candidate(
        tuple(dict.fromkeys(left.steps + right.steps)),  # both may hold a WITH's steps
        Joining(
            left.pending,
            right.pending,
            task.kind,
            method,
            task.keys,
            task.on,
            task.conditions,
            route,
            for_star=task.for_star,
        ),
        task.estimate,
        task.estimator,
        distribution.within(task.wanted),
        scope,
        left.finished_cost + right.finished_cost,
        left.pending_cost + right.pending_cost + work,
        at_most_one=single and task.kind is not JoinKind.FULL,
    )


def _scope_of(kind: JoinKind, left: Candidate, right: Candidate) -> AmpScope:
    """An AMP need not look at its share of a spool if it has nothing to join that to."""
    if kind is JoinKind.FULL:
        return max(left.amp_scope, right.amp_scope)
    needed = min(left.amp_scope, right.amp_scope) if kind is JoinKind.INNER else left.amp_scope
    return max(
        [needed, *(s.amp_scope for s in (left, right) if isinstance(s.pending, TableSource))]
    )


def _distribution_after(task: JoinTask, left: Distribution, right: Distribution) -> Distribution:
    """Where rows are after a join of two sides that were hashed alike."""
    if task.kind is JoinKind.INNER:
        # The side on fewer AMPs, or the more skewed one, says where the matches are.
        first, second = sorted((left, right), key=lambda side: (side.amp_scope, -side.share))
        return first.joined(second, task.keys)
    if task.kind is JoinKind.FULL:
        # Padding puts NULL keys on any AMP, so the result is hashed on nothing.
        return Distribution((), AmpScope.ALL, max(left.share, right.share))
    return left
