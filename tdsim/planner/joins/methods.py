"""The ways to join two inputs: what moves, and by what method.

Rows can be joined only on one AMP. For `orders.customer = customer.id`, with each table hashed on
its own key, the choices are to redistribute orders by customer, or to duplicate either table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod, sqrt

from tdsim.catalog.tables import Positions, SecondaryIndex, row_bytes
from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.nodes import Call, Column, Expr, columns_of, in_order
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind, TableInput
from tdsim.plan.steps import (
    AllRows,
    AmpScope,
    Confidence,
    Estimate,
    Geography,
    Joining,
    JoinKey,
    JoinMethod,
    OneRow,
    PartitionMatch,
    Probe,
    SpoolSource,
    TableSource,
)
from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import Candidate, destination, spooled
from tdsim.planner.conditions import rejected_nulls
from tdsim.planner.distribution import Distribution, HashKey, hash_source
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.partitions.partition_joins import matching_levels, merge_method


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


def _counterpart(key: HashKey, pairs: Sequence[tuple[Expr, Expr]]) -> HashKey | None:
    """What the other side must be hashed on, to meet rows that are hashed on this key."""
    mates = {hash_source(own): other for own, other in reversed(pairs)}
    return tuple(mates[part] for part in key) if mates.keys() >= set(key) else None


def _in_hash_order(candidate: Candidate, key: HashKey) -> bool:
    source = candidate.pending
    if not isinstance(source, TableSource) or source.index or candidate.computed:
        return False
    positions: dict[Expr, int] = dict(source.columns)
    return (
        source.table.order_by_values is None
        and isinstance(source.lookup, AllRows | Probe)
        and {positions.get(part) for part in key} == set(source.table.primary_index)
        and bool(key)
    )


class Joiner:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self._prepared: dict[object, Candidate] = {}

    def candidates(self, task: JoinTask, left: Candidate, right: Candidate) -> Iterator[Candidate]:
        forward = [(key.left, key.right) for key in task.keys]
        backward = [(key.right, key.left) for key in task.keys]
        meetings = [
            (mate, k)
            for k in right.distribution.keys
            if (mate := _counterpart(k, backward)) is not None
        ]
        meetings += [
            (k, mate)
            for k in left.distribution.keys
            if (mate := _counterpart(k, forward)) is not None
        ]
        in_place = [
            (first, second)
            for first, second in meetings
            if left.distribution.is_hashed_on(first) and right.distribution.is_hashed_on(second)
        ]
        if not meetings and (task.keys or task.kind is JoinKind.FULL):
            meetings = [(tuple(k.left for k in task.keys), tuple(k.right for k in task.keys))]
        for left_key, right_key in in_place[:1] or dict.fromkeys(meetings):
            yield self._by_hash(task, left, right, left_key, right_key)
        # Sending many rows to every AMP, for a few that are on one, could never be right.
        lopsided = (
            left.distribution.amp_scope is AmpScope.ONE and left.estimate.rows < right.estimate.rows
        )
        if task.kind is JoinKind.INNER and lopsided:
            return
        if task.kind is not JoinKind.FULL and not in_place:
            # Duplicating the preserved side of an outer join would repeat its unmatched rows,
            # so only the right is ever duplicated. Inner joins are tried both ways round.
            yield self._by_duplication(task, left, right)
            if eliminating := self._eliminating(task, left, right):
                yield self._by_duplication(task, eliminating, right)

    def _eliminating(self, task: JoinTask, left: Candidate, right: Candidate) -> Candidate | None:
        """The left table, read only in the partitions that the right side's rows need."""
        source = left.pending
        if not (isinstance(source, TableSource) and source.lookup == AllRows() and task.keys):
            return None
        levels = matching_levels(source.table, source.columns, task.keys)
        drops_unmatched = task.kind in (JoinKind.INNER, JoinKind.SEMI)
        if source.index or left.computed or not (drops_unmatched and any(levels)):
            return None
        assert source.table.partitioning is not None
        pairs = zip(source.table.partitioning.levels, levels, strict=True)
        scattered = right.estimate.rows / prod(level.count for level, expr in pairs if expr)
        # A few of the keys, such as the days of a month, are taken to lie fairly close together.
        keys = self.estimator.distinct([key.left for key in task.keys])
        share = min(
            scattered, sqrt(right.estimate.rows / (keys.values if keys else left.estimate.rows))
        )
        if right.estimate.confidence is Confidence.NO:  # it is filtered, by no one knows how much
            share = min(share, 0.5)
        if share >= 0.9 or not self._fits_in_memory(right, task.right_columns, 1.0):
            return None
        return replace(
            left,
            pending=replace(source, lookup=PartitionMatch(levels)),
            estimate=left.estimate._replace(rows=max(left.estimate.rows * share, 1)),
            pending_cost=costs.ANY_BLOCK + (left.pending_cost - costs.ANY_BLOCK) * share,
        )

    def _prepare(
        self,
        task: JoinTask,
        candidate: Candidate,
        is_left: bool,
        geography: Geography = Geography.LOCAL,
        key: HashKey = (),
        sort: bool = False,
    ) -> Candidate:
        """Make a side readable by the JOIN step, spooling it only if need be."""
        plain = isinstance(candidate.pending, TableSource | SpoolSource) and not candidate.computed
        if plain and geography is Geography.LOCAL and not sort:
            return candidate
        columns = task.left_columns if is_left else task.right_columns
        # A NULL key matches nothing, and all NULLs would go to one AMP.
        expendable = task.kind in (JoinKind.INNER, JoinKind.SEMI) or (
            not is_left and task.kind is not JoinKind.FULL
        )
        sides = [k.left if is_left else k.right for k in task.keys if expendable and not k.exact]
        nullable = tuple(side for side in sides if isinstance(side, Column) and side.nullable)
        request = (candidate, columns, geography, key, sort, nullable)
        if request not in self._prepared:
            if isinstance(candidate.pending, TableSource):
                tested = (*candidate.pending.constraint, *candidate.pending.conditions)
                known = frozenset[Column]().union(*map(rejected_nulls, tested))
                nullable = tuple(c for c in nullable if candidate.resolve(c) not in known)
                tests = [Call("IS NOT NULL", (column,), BOOLEAN) for column in nullable]
                rows = candidate.estimate.rows * self.estimator.known_share(nullable)
                candidate = candidate.where(tests, candidate.estimate._replace(rows=max(rows, 1)))
            self._prepared[request] = spooled(
                self.estimator, candidate, columns, geography, key, sort
            )
        return self._prepared[request]

    def _to_key(
        self, task: JoinTask, candidate: Candidate, is_left: bool, key: HashKey, sort: bool
    ) -> Candidate:
        if not candidate.distribution.is_hashed_on(key):
            return self._prepare(task, candidate, is_left, Geography.REDISTRIBUTED, key, sort)
        sort = sort and not _in_hash_order(candidate, key) and not candidate.at_most_one
        return self._prepare(task, candidate, is_left, Geography.LOCAL, key if sort else (), sort)

    def _fits_in_memory(
        self, candidate: Candidate, columns: Sequence[Column], share: float
    ) -> bool:
        width = row_bytes(column.type for column in columns)
        return candidate.estimate.rows * share * width <= costs.HASH_MEMORY

    def _by_hash(
        self,
        task: JoinTask,
        left: Candidate,
        right: Candidate,
        left_key: HashKey,
        right_key: HashKey,
    ) -> Candidate:
        """Bring both sides to the AMPs that own the key. A side that is there already stays."""
        share = 1 / self.estimator.amp_count
        method = JoinMethod.MERGE
        if not task.keys:
            method = JoinMethod.PRODUCT
        elif not any(
            _in_hash_order(side, key) and side.distribution.is_hashed_on(key)
            for side, key in ((left, left_key), (right, right_key))
        ) and self._fits_in_memory(right, task.right_columns, share):
            method = JoinMethod.HASH
        sort = method is JoinMethod.MERGE
        left = self._to_key(task, left, True, left_key, sort)
        right = self._to_key(task, right, False, right_key, sort)
        return self._joined(task, left, right, method)

    def _by_duplication(self, task: JoinTask, left: Candidate, right: Candidate) -> Candidate:
        method, key = JoinMethod.PRODUCT, ()
        if task.keys and self._fits_in_memory(right, task.right_columns, 1.0):
            in_place = isinstance(left.pending, TableSource)
            method = JoinMethod.DYNAMIC_HASH if in_place else JoinMethod.HASH
        elif task.keys:
            method = JoinMethod.MERGE
        sort = method is JoinMethod.MERGE
        left_key, right_key = (
            zip(*((k.left, k.right) for k in task.keys), strict=True) if sort else (key, key)
        )
        left = self._prepare(task, left, True, Geography.LOCAL, left_key, sort)
        right = self._prepare(task, right, False, Geography.DUPLICATED, right_key, sort)
        return self._joined(task, left, right, method, left.distribution)

    # The left side's rows look for their matches in a table, which is not scanned.

    def lookups(self, task: JoinTask, left: Candidate, access: TableAccess) -> Iterator[Candidate]:
        backward = [(key.right, key.left) for key in task.keys]
        table, occurrence = access.table, access.occurrence

        def key_for(positions: Positions) -> HashKey | None:
            return _counterpart(occurrence.at(positions), backward)

        if by_id := _counterpart((occurrence.rowid,), backward):
            driver, route = self._driver(task, left, by_id)
            rows = access.by_row_id(driver, by_id[0])
            yield self._joined(task, driver, rows, JoinMethod.ROW_ID, route=route, unique=True)
        if table.order_by_values is None and (key := key_for(table.primary_index)):
            levels = matching_levels(table, tuple(occurrence.positions.items()), task.keys)
            known = tuple(filter(None, levels)) if all(levels) else ()
            driver, route = self._driver(task, left, key)
            method = JoinMethod.NESTED if route else JoinMethod.MERGE
            rows, unique = access.matching(driver, key, levels=known), table.unique_primary_index
            yield self._joined(task, driver, rows, method, route=route, unique=unique)
        for index in table.secondary_indexes:
            if index.order_by_values is not None or not (key := key_for(index.hashed_columns)):
                continue
            if index.unique and not any(pair.exact for pair in task.keys):
                yield self._through_usi(task, left, access, index, key)
            elif not index.unique and task.kind is JoinKind.INNER:
                driver = self._prepare(task, left, True, Geography.DUPLICATED)
                rows = access.matching(driver, key, index)
                yield self._joined(task, driver, rows, JoinMethod.NESTED, rows.distribution)

    def _driver(
        self, task: JoinTask, left: Candidate, key: HashKey
    ) -> tuple[Candidate, HashKey | None]:
        """Send the left rows to a key's AMPs. A row found by a unique index needs no spool."""
        direct = isinstance(left.pending, TableSource) and left.at_most_one and not left.computed
        if direct and not left.distribution.is_hashed_on(key):
            return replace(left, distribution=destination(self.estimator, left, key)), key
        return self._to_key(task, left, True, key, sort=True), None

    def _through_usi(
        self,
        task: JoinTask,
        left: Candidate,
        access: TableAccess,
        index: SecondaryIndex,
        key: HashKey,
    ) -> Candidate:
        """A nested join to the USI gives row ids, and a row id join then fetches the rows."""
        occurrence = access.occurrence
        kind = JoinKind.INNER if task.kind in (JoinKind.INNER, JoinKind.SEMI) else JoinKind.LEFT
        entries = replace(
            TableInput.of(occurrence.table, occurrence.alias, kind is JoinKind.LEFT),
            before=occurrence.before,
        )
        values, rowid = entries.at(index.columns), entries.rowid
        reader = TableAccess(self.estimator, entries, (), frozenset((*values, rowid)))
        # The second join tests the real keys, so this one need only drop other values' entries.
        pairs = tuple(
            JoinKey(mine, theirs, False) for mine, theirs in zip(key, values, strict=True)
        )
        carried = frozenset((*task.left_columns, rowid))
        first = JoinTask(kind, pairs, (), (), task.left_columns, (), carried, left.estimate)
        driver, route = self._driver(first, left, key)
        found = reader.usi_entries(driver, key, index)
        ids = self._joined(first, driver, found, JoinMethod.NESTED, route=route, unique=True)

        by_id = JoinKey(rowid, occurrence.rowid, False)
        second = replace(task, keys=(by_id, *task.keys), left_columns=in_order(carried))
        driver, _ = self._driver(second, ids, (rowid,))
        fetcher = TableAccess(
            self.estimator, occurrence, access.conditions, access.used | {occurrence.rowid}
        )
        return self._joined(
            second, driver, fetcher.by_row_id(driver, rowid), JoinMethod.ROW_ID, unique=True
        )

    def _joined(
        self,
        task: JoinTask,
        left: Candidate,
        right: Candidate,
        method: JoinMethod,
        distribution: Distribution | None = None,
        route: HashKey | None = None,
        unique: bool = False,
    ) -> Candidate:
        """`placement` is given when one side is duplicated, and is that of the other."""
        assert isinstance(left.pending, TableSource | SpoolSource | OneRow)
        assert isinstance(right.pending, TableSource | SpoolSource | OneRow)
        if distribution is None:
            amp_scope = AmpScope.TWO if route else _extent(task.kind, left, right)
            distribution = _met(task, left.distribution, right.distribution)
        else:
            amp_scope = right.amp_scope if method is JoinMethod.NESTED else left.amp_scope
            if task.kind is JoinKind.INNER:
                distribution = distribution.joined(distribution, task.keys)

        if method is JoinMethod.MERGE:
            method = merge_method(left.pending, right.pending, task.keys)
        if method is JoinMethod.SLIDING_WINDOW:  # the partitions must be merged with each other
            work = left.busiest * costs.ROW + costs.sort(left.busiest + right.busiest) / 4
        elif method is JoinMethod.PRODUCT:
            work = left.busiest * right.busiest * costs.PAIR
        elif method in (JoinMethod.HASH, JoinMethod.DYNAMIC_HASH):
            work = (left.busiest + 2 * right.busiest) * costs.ROW
        else:
            work = left.busiest * costs.ROW
        work += distribution.busiest(task.estimate.rows) * costs.ROW

        filters = task.kind in (JoinKind.SEMI, JoinKind.ANTI)
        single = left.at_most_one and (unique or filters or right.at_most_one)
        joining = Joining(
            left.pending,
            right.pending,
            task.kind,
            method,
            task.keys,
            task.on,
            task.conditions,
            route,
        )
        return Candidate(
            tuple(dict.fromkeys(left.steps + right.steps)),  # both may hold a WITH's steps
            joining,
            task.estimate,
            distribution.within(task.wanted),
            amp_scope,
            left.finished_cost + right.finished_cost,
            left.pending_cost + right.pending_cost + work,
            at_most_one=single and task.kind is not JoinKind.FULL,
        )


def _extent(kind: JoinKind, left: Candidate, right: Candidate) -> AmpScope:
    """An AMP need not look at its share of a spool if it has nothing to join that to."""
    if kind is JoinKind.FULL:
        return max(left.amp_scope, right.amp_scope)
    needed = min(left.amp_scope, right.amp_scope) if kind is JoinKind.INNER else left.amp_scope
    return max(
        [needed, *(s.amp_scope for s in (left, right) if isinstance(s.pending, TableSource))]
    )


def _met(task: JoinTask, left: Distribution, right: Distribution) -> Distribution:
    """Where rows are after a join of two sides that were hashed alike."""
    if task.kind is JoinKind.INNER:
        return min(left, right, key=lambda side: side.amp_scope).joined(
            max(right, left, key=lambda side: side.amp_scope), task.keys
        )
    if task.kind is JoinKind.FULL:
        # Padding puts NULL keys on any AMP, so the result is hashed on nothing.
        return Distribution((), AmpScope.ALL, max(left.share, right.share))
    return left


def columns_needed(
    terms: Sequence[Expr], wanted: frozenset[Column], side: frozenset[Column]
) -> tuple[Column, ...]:
    return in_order((wanted | columns_of(terms)) & side)
