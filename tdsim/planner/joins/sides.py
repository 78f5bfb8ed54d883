"""Makes the two sides ready for a JOIN step, and puts them together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tdsim.catalog.tables import row_bytes
from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.nodes import Call, Column, Expr
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind
from tdsim.plan.steps import (
    AllRows,
    AmpScope,
    Geography,
    Joining,
    JoinMethod,
    Probe,
    SpoolSource,
    TableSource,
)
from tdsim.planner.candidates import Candidate, spooled
from tdsim.planner.conditions import rejected_nulls
from tdsim.planner.distribution import Distribution, HashKey
from tdsim.planner.joins.task import JoinTask

# The sides that have been spooled, by how. Many plans need one side in the same form.
PreparedSides: TypeAlias = dict[object, Candidate]


@dataclass(frozen=True)
class Side:
    """One plan for the left or the right input of a join."""

    task: JoinTask
    rows: Candidate
    is_left: bool
    prepared: PreparedSides

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.task.left_columns if self.is_left else self.task.right_columns

    @property
    def key(self) -> HashKey:
        return tuple(key.left if self.is_left else key.right for key in self.task.keys)

    def fits_in_memory(self, share: float) -> bool:
        width = row_bytes(column.type for column in self.columns)
        return self.rows.estimate.rows * share * width <= costs.HASH_MEMORY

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

    def spooled(self, geography: Geography, key: HashKey = (), sort: bool = False) -> Candidate:
        nullable = self._useless_if_null()
        request = (self.rows, self.columns, geography, key, sort, nullable)
        if request not in self.prepared:
            if (self.rows, nullable) not in self.prepared:
                self.prepared[self.rows, nullable] = _without_nulls(self.rows, nullable)
            rows = self.prepared[self.rows, nullable]
            self.prepared[request] = spooled(rows, self.columns, geography, key, sort)
        return self.prepared[request]

    def _useless_if_null(self) -> tuple[Column, ...]:
        """A NULL key matches nothing, and all NULLs would be redistributed to one AMP."""
        kind = self.task.kind
        if kind is JoinKind.FULL or (self.is_left and kind not in (JoinKind.INNER, JoinKind.SEMI)):
            return ()  # its unmatched rows are wanted
        keys = [key.left if self.is_left else key.right for key in self.task.keys if not key.exact]
        return tuple([key for key in keys if isinstance(key, Column) and key.nullable])


def _without_nulls(rows: Candidate, columns: Sequence[Column]) -> Candidate:
    if not (columns and isinstance(rows.pending, TableSource)):
        return rows
    tested = (*rows.pending.constraint, *rows.pending.conditions)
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
    else:
        scope = right.amp_scope if method is JoinMethod.NESTED else left.amp_scope
        if task.kind is JoinKind.INNER:
            distribution = distribution.joined(distribution, task.keys)
    work = costs.join(method, left.busiest, right.busiest, distribution.busiest(task.estimate.rows))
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
