"""Partial plans, and how one is finished by writing its rows to a spool."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import lru_cache
from typing import Any

from tdsim.catalog.tables import row_bytes
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.nodes import Call, Column, Expr, Items, substitute
from tdsim.plan import costs
from tdsim.plan.logical import Block, Input, JoinKind, OverBlock, Shared, SortKey, Union
from tdsim.plan.sources import Joining, Source, SpoolSource, TableSource
from tdsim.plan.spools import AmpScope, Estimate, Geography, Split, Spool, Target
from tdsim.plan.steps import Join, Retrieve, Step
from tdsim.planner.conditions import rejected_nulls
from tdsim.planner.distribution import Distribution, HashKey, hash_source
from tdsim.planner.estimation.cardinality import Estimator

_MAX_KEPT = 4
_NOTICEABLE = 0.5  # of an AMP's even share of the rows


@dataclass(frozen=True, eq=False)
class Candidate:
    """Some finished steps, and a read or a join whose destination is still open.

    The consumer either reads `pending` in its own step, or has it spooled where it needs it.
    """

    steps: tuple[Step, ...]
    pending: Source | Joining
    estimate: Estimate
    estimator: Estimator  # what is known of its columns
    distribution: Distribution
    amp_scope: AmpScope  # of the step that will run `pending`
    finished_cost: float
    pending_cost: float
    at_most_one: bool = False
    computed: Mapping[Column, Expr] = field(default_factory=dict)  # from `pending`'s columns

    @property
    def cost(self) -> float:
        return self.finished_cost + self.reading_cost

    @property
    def reading_cost(self) -> float:
        """What the step that takes these rows spends before it has them."""
        return self.pending_cost + costs.dispatch(self.amp_scope)

    @property
    def busiest(self) -> float:
        return self.distribution.busiest(self.estimate.rows)

    def resolve(self, expr: Expr) -> Expr:
        return substitute(expr, self.computed)

    def where(self, conditions: Sequence[Expr], estimate: Estimate) -> "Candidate":
        if not conditions:
            return self
        terms = (*self.pending.conditions, *map(self.resolve, conditions))
        return replace(self, pending=replace(self.pending, conditions=terms), estimate=estimate)

    def fewer(self, share: float) -> "Candidate":
        """The same plan, expected to give a share of its rows."""
        return replace(
            self, estimate=self.estimate._replace(rows=max(self.estimate.rows * share, 1))
        )

    def filtered(self, conditions: Sequence[Expr]) -> "Candidate":
        return self.where(conditions, self.estimator.filter(self.estimate, conditions))

    def materializing(self, source: Input) -> "Candidate":
        """Note which view or derived table these rows are, for EXPLAIN to say of their spool."""
        rows, pending = source.rows if isinstance(source, Shared) else source, self.pending
        name = rows.name if isinstance(rows, Block | OverBlock | Union) else None
        if name and isinstance(pending, SpoolSource | Joining) and not pending.derived_table:
            return replace(self, pending=replace(pending, derived_table=name))
        return self

    def project(self, items: Items, estimator: Estimator) -> "Candidate":
        distribution = self.distribution.through(items)
        computed = {
            column: value for column, e in items if (value := self.resolve(e)) is not column
        }
        source = self.pending
        if isinstance(source, TableSource) and all(
            isinstance(e, Column) for e in computed.values()
        ):
            # New names for stored columns need no step, so the table can still be joined in place.
            positions: dict[Expr, int] = dict(source.columns)
            renamed = tuple((column, positions[expr]) for column, expr in computed.items())
            source, computed = replace(source, columns=source.columns + renamed), {}
        return replace(
            self, pending=source, estimator=estimator, distribution=distribution, computed=computed
        )


@lru_cache(maxsize=256)  # each way to make one join asks again
def width_of(columns: tuple[Column, ...]) -> int:
    return row_bytes(column.type for column in columns)


def cheapest(candidates: Iterable[Candidate]) -> Candidate:
    return min(candidates, key=lambda candidate: candidate.cost)


def prune_dominated(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The cheapest plan, and dearer ones whose distribution might save a later redistribution."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
        keys, amp_scope = set(candidate.distribution.keys), candidate.distribution.amp_scope
        if not any(
            keys.issubset(k.distribution.keys) and amp_scope >= k.distribution.amp_scope
            for k in kept
        ):
            kept.append(candidate)
    return kept[:_MAX_KEPT]


def from_spool(
    steps: tuple[Step, ...],
    spool: Spool,
    estimate: Estimate,
    estimator: Estimator,
    distribution: Distribution,
    cost: float,
    at_most_one: bool = False,
) -> Candidate:
    source, scope = SpoolSource(spool), distribution.amp_scope
    reading = costs.spool(distribution.busiest(estimate.rows), spool.row_bytes)
    return Candidate(
        steps, source, estimate, estimator, distribution, scope, cost, reading, at_most_one
    )


def followed_by(rows: Candidate, step: Step, spool: Spool, distribution: Distribution) -> Candidate:
    """Add the step that reads a candidate's pending rows. The result reads the spool it fills."""
    assert step.estimate is not None
    steps, cost = (*rows.steps, step), rows.finished_cost + step.seconds
    return from_spool(steps, spool, step.estimate, rows.estimator, distribution, cost)


def null_share(candidate: Candidate, key: Expr) -> float:
    """The share of rows whose key is NULL, if statistics show enough to overload their one AMP."""
    estimator = candidate.estimator
    statistic = estimator.frequencies(key)
    share = statistic.histogram.nulls / statistic.histogram.rows if statistic else 0.0
    if share * estimator.amp_count < _NOTICEABLE:
        return 0.0
    # A copy has another name than the column that was tested, but the same origin.
    origin, tested = estimator.origin(key), map(rejected_nulls, _conditions_met(candidate))
    known = (column for columns in tested for column in columns)
    return 0.0 if any(c in key.columns or estimator.origin(c) == origin for c in known) else share


def _conditions_met(candidate: Candidate) -> Iterator[Expr]:
    joins = [step.joining for step in candidate.steps if isinstance(step, Join)]
    sources = [source for step in candidate.steps for source in step.sources()]
    if isinstance(candidate.pending, Joining):
        joins.append(candidate.pending)
        sources += candidate.pending.left, candidate.pending.right
    for part in (candidate.pending, *sources, *joins):
        yield from part.conditions
        if isinstance(part, TableSource):
            yield from part.constraint
        elif isinstance(part, Joining) and part.kind in (JoinKind.INNER, JoinKind.SEMI):
            yield from (Call("=", key[:2], BOOLEAN) for key in part.keys if not key.exact)


def destination(candidate: Candidate, key: HashKey, hot_share: float | None = None) -> Distribution:
    """Where redistribution on a key would leave a candidate's rows.

    `hot_share` is that of the commonest key, for a caller who knows better than the statistics.
    """
    estimator, rows = candidate.estimator, candidate.estimate.rows
    keys = (tuple(map(hash_source, key)),)
    if candidate.at_most_one or not key:
        return Distribution(keys, AmpScope.ONE, 1.0)
    few = candidate.distribution.amp_scope is not AmpScope.ALL and rows <= estimator.amp_count / 2
    share = 0.0
    if hot_share is None:
        share = estimator.busiest_share(key, rows)
        hot_share = null_share(candidate, key[0]) if len(key) == 1 else 0.0
    share = max(share, hot_share + (1 - hot_share) / estimator.amp_count)
    return Distribution(keys, AmpScope.FEW if few else AmpScope.ALL, min(share, 1))


def spooled(
    candidate: Candidate,
    columns: Sequence[Column],
    geography: Geography = Geography.LOCAL,
    key: HashKey = (),
    hash_sorted: bool = False,
    order: tuple[SortKey, ...] = (),
    hot_share: float | None = None,
    hash_partitions: int = 1,
) -> Candidate:
    """Finish the pending step. The result reads the spool that it fills."""
    estimate, width = candidate.estimate, width_of(tuple(columns))
    distribution, reported = candidate.distribution, estimate
    if geography is Geography.REDISTRIBUTED:
        distribution = destination(candidate, key, hot_share)
    elif geography is Geography.DUPLICATED:
        distribution = Distribution((), AmpScope.ALL, 1.0)
        reported = Estimate(
            round(estimate.rows) * candidate.estimator.amp_count, estimate.confidence
        )

    received = distribution.busiest(estimate.rows)
    seconds = candidate.reading_cost + costs.spool(received, width)
    if geography is not Geography.LOCAL:
        seconds += costs.transfer(candidate.busiest + received, width)
    if hash_sorted or order:
        seconds += costs.sort(received)
    if hash_partitions > 1:
        seconds += costs.fan_out(received, hash_partitions)

    spool = Spool(distribution.amp_scope, width)
    items = tuple((column, candidate.computed.get(column, column)) for column in columns)
    keys = tuple(map(candidate.resolve, key))
    target = Target(
        spool, items, geography, keys, hash_sorted, order, hash_partitions=hash_partitions
    )
    pending, amp_scope = candidate.pending, candidate.amp_scope
    step = (
        Join(pending, target, amp_scope=amp_scope, estimate=reported, seconds=seconds)
        if isinstance(pending, Joining)
        else Retrieve(pending, target, amp_scope=amp_scope, estimate=reported, seconds=seconds)
    )
    steps, cost = (*candidate.steps, step), candidate.finished_cost + seconds
    return from_spool(
        steps, spool, estimate, candidate.estimator, distribution, cost, candidate.at_most_one
    )


def retargeted(rows: Candidate, **changes: Any) -> Candidate:
    """Change where the step that `spooled` has just made puts its rows."""
    *steps, last = rows.steps
    assert isinstance(last, Retrieve | Join)
    target = replace(last.target, **changes)
    finished = (*steps, replace(last, target=target))
    return replace(rows, steps=finished, pending=SpoolSource(target.spool))


def split(
    rows: Candidate, rest: Candidate, parts: Sequence[tuple[Expr, Candidate, bool]]
) -> list[Candidate]:
    """Make one step of several that `spooled` has made, each for some of the same rows.

    A part comes with the condition that picks its rows, and whether they are the skewed ones. The
    result reads the spool of the rest, and then that of each part.
    """
    last = rest.steps[-1]
    assert isinstance(last, Retrieve | Join) and last.estimate
    splits, seconds, count = [], last.seconds, last.estimate.rows
    for condition, part, is_skewed in parts:
        own = part.steps[-1]
        assert isinstance(own, Retrieve | Join) and own.estimate
        splits.append(Split(rows.resolve(condition), own.target, own.estimate, is_skewed))
        seconds, count = seconds + own.seconds - rows.reading_cost, count + own.estimate.rows
    target, estimate = (
        replace(last.target, splits=tuple(splits)),
        last.estimate._replace(rows=count),
    )
    steps = (*rows.steps, replace(last, target=target, estimate=estimate, seconds=seconds))
    readers = (rest, *(part for _, part, _ in parts))
    return [replace(r, steps=steps, finished_cost=rows.finished_cost + seconds) for r in readers]


def readable(candidate: Candidate, columns: Sequence[Column]) -> tuple[Candidate, Source]:
    """A candidate that another step can read as its source. A join must be spooled first."""
    if isinstance(candidate.pending, Joining):
        candidate = spooled(candidate, columns)
    assert not isinstance(candidate.pending, Joining)
    return candidate, candidate.pending


def placed_on(
    candidate: Candidate, columns: Sequence[Column], key: HashKey
) -> tuple[Candidate, Source]:
    """As `readable`, with every row on the AMP that owns a key. With none, rows stay put."""
    if key and not candidate.distribution.is_hashed_on(key):
        candidate = spooled(candidate, columns, Geography.REDISTRIBUTED, key, True)
    return readable(candidate, columns)
