"""Chooses the order of a block's joins: by dynamic programming, or greedily if there are many.

    FROM a, b, c WHERE a.x = b.x AND b.y = c.y

    first   {a, b} and {b, c}, from the single tables; no condition links a to c
    then    {a, b, c}, from {a, b} with c, and from a with {b, c}

As in System R, the best plan of a set is built from the best plans of its parts. Both parts may be
joins, so plans can be bushy. A set of inputs is a bit mask. It keeps its cheapest plan for each
distribution, since one that suits a later join can save a redistribution.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import permutations
from math import inf
from operator import or_

from tdsim.cancellation import check_cancelled
from tdsim.catalog.tables import row_bytes
from tdsim.expressions.nodes import Column, Expr, columns_of
from tdsim.plan import costs
from tdsim.plan.logical import JoinKind
from tdsim.plan.spools import AmpScope, Confidence, Estimate
from tdsim.planner.candidates import Candidate, prune_dominated
from tdsim.planner.distribution import busiest
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.joins.methods import join_candidates
from tdsim.planner.joins.sides import PreparedSides
from tdsim.planner.joins.star import star_joins
from tdsim.planner.joins.task import JoinTask, Leaf, columns_needed, pairs_tested, split_keys
from tdsim.planner.trace import JoinOption

MAX_EXHAUSTIVE = 10
MAX_PAIRS = 1500  # eight tables in a star make fewer, and so do ten in a chain
_MAX_UNBOUNDED = 4  # with more inputs, a greedy plan is made first, as a bound


class JoinOrder:
    def __init__(
        self,
        estimator: Estimator,
        leaves: Sequence[Leaf],
        conditions: Sequence[Expr],
        wanted: frozenset[Column],
        pinned: dict[Expr, float],
        options: list[JoinOption] | None = None,
    ) -> None:
        self.options = options  # to be filled with all that is weighed
        self.estimator = estimator
        self.prepared: PreparedSides = {}
        self.wanted = wanted
        self.pinned = pinned  # how many values the conditions leave to each expression
        self.leaves = {1 << at: leaf for at, leaf in enumerate(leaves)}
        self.conditions = [(term, self._mask(term.columns)) for term in conditions]
        # The inner input of an outer join or a semijoin joins alone, as the right side, once all
        # that its ON names is joined.
        self.prerequisites = {
            bit: self._mask(columns_of(leaf.on)) & ~bit
            for bit, leaf in self.leaves.items()
            if leaf.kind is not JoinKind.INNER
        }
        self.plans = {bit: leaf.candidates for bit, leaf in self.leaves.items()}
        self.padded: dict[int, float] = {}  # of an outer join's rows, those without a match
        self._made_from: dict[tuple[int, int], tuple[Candidate, ...]] = {}  # what has been tried
        self._star_products: set[int] = set()
        self.columns = {bit: leaf.provides for bit, leaf in self.leaves.items()}
        self.estimates = {bit: leaf.candidates[0].estimate for bit, leaf in self.leaves.items()}

    def _mask(self, columns: frozenset[Column]) -> int:
        return reduce(or_, (b for b, leaf in self.leaves.items() if columns & leaf.provides), 0)

    def best(self, greedy: bool = False) -> list[Candidate]:
        everything = (1 << len(self.leaves)) - 1
        splits = {} if greedy or len(self.leaves) > MAX_EXHAUSTIVE else self._connected_splits()
        if everything not in splits or len(self.leaves) > _MAX_UNBOUNDED:
            self._greedy(list(self.leaves))
        for hub, small in dict.fromkeys(star_joins(self.leaves, self.conditions)):
            star = self._plan_star(hub, small)
            if everything not in splits:
                self._greedy([star, *(bit for bit in self.leaves if not bit & star)])
        if everything in splits:
            # Whatever already costs more than the greedy plan cannot be part of a better one.
            bound = self.plans[everything][0].cost if everything in self.plans else inf
            for pairs in splits.values():
                self._plan([pair for pair in pairs if self._lower_bound(*pair) < bound], bound)
        return self.plans[everything]

    def _lower_bound(self, left: int, right: int) -> float:
        """Of a join's cost. A lone table counts as 0, since an index join need not scan it."""
        if left not in self.plans or right not in self.plans:
            return inf
        sure = (part for part in (left, right) if part not in self.leaves)
        return sum(self.plans[part][0].cost for part in sure)

    def _connected_splits(self) -> dict[int, list[tuple[int, int]]]:
        """For each set that conditions link, its splits into two others; none if too many."""
        splits: dict[int, list[tuple[int, int]]] = {bit: [] for bit in self.leaves}
        count = 0
        for both in range(3, 1 << len(self.leaves)):
            left = (both - 1) & both  # the next smaller subset of `both`
            while left:
                pair = left, both ^ left
                are_connected = left in splits and pair[1] in splits
                if are_connected and self._legal(*pair) and self._linked(*pair):
                    splits.setdefault(both, []).append(pair)
                    count += 1
                left = (left - 1) & both
            if count > MAX_PAIRS:
                return {}
        return splits

    def _legal(self, left: int, right: int) -> bool:
        return left not in self.prerequisites and not self.prerequisites.get(right, 0) & ~left

    def _linked(self, left: int, right: int) -> bool:
        return right in self.prerequisites or bool(self._terms(left, right))

    def _terms(self, left: int, right: int) -> list[Expr]:
        """The conditions that can first be tested when these two sets meet."""
        return [
            term
            for term, mask in self.conditions
            if mask & right
            and not mask & ~(left | right)
            and (mask & left or right in self.prerequisites)
        ]

    def _plan_star(self, hub: int, small: Sequence[int]) -> int:
        """Join some tables to each other, and then to their hub. Gives the set of them all."""
        product = 0
        for bit in small:
            # Estimate the set as the other orders would, by adding one table at a time to the hub.
            self._estimate(hub | product, bit)
            if product:
                self._star_products.add(product | bit)
                self._plan([(product, bit), (bit, product)])
            product |= bit
        self._plan([(product, hub), (hub, product)])
        return product | hub

    def _greedy(self, parts: list[int]) -> None:
        """Again and again, make the join that gives the fewest rows."""
        ranks: dict[tuple[int, int], tuple[bool, float]] = {}
        while len(parts) > 1:
            pairs = [pair for pair in permutations(parts, 2) if self._legal(*pair)]
            for left, right in pairs:
                if (left, right) not in ranks:
                    linked = self._linked(left, right)
                    product = self.estimates[left].rows * self.estimates[right].rows
                    rows = self._estimate(left, right).rows if linked else product
                    ranks[left, right] = not linked, rows
            left, right = min(pairs, key=ranks.__getitem__)
            self._plan([pair for pair in ((left, right), (right, left)) if self._legal(*pair)])
            parts = [part for part in parts if part not in (left, right)] + [left | right]

    def _plan(self, pairs: Sequence[tuple[int, int]], bound: float = inf) -> None:
        """Plan one set, given the splits to make it from two others. This is branch and bound.

        A plan that costs more than the cheapest and a redistribution of its rows is of no use,
        wherever it leaves them. So none is built that is sure to, or to cost more than `bound`.
        """
        margin = None
        # If a join costs the same both ways round, the smaller side is put on the left.
        for left, right in sorted(
            pairs, key=lambda p: (self._lower_bound(*p), self.estimates[p[0]].rows)
        ):
            check_cancelled()
            made = (*self.plans[left], *self.plans[right])
            if self._made_from.get((left, right)) == made:
                continue
            self._made_from[left, right] = made
            kept, task = self.plans.get(left | right, []), None
            if margin is None:
                margin = _redistribution(task := self._task(left, right))
            limit = min(bound, kept[0].cost if kept else inf) + margin
            limits = (limit, margin) if self.options is None else (inf, inf)  # `.why` shows losers
            if self._lower_bound(left, right) > limits[0]:
                continue
            table = leaf.access if (leaf := self.leaves.get(right)) else None
            sides = self.plans[left], self.plans[right]
            task = task or self._task(left, right)
            found = list(join_candidates(task, *sides, table, self.prepared, *limits))
            if self.options is not None:
                self.options += (JoinOption(left, right, each) for each in found)
            if kept := prune_dominated([*kept, *found]):
                limit = min(bound, kept[0].cost) + margin
                if useful := [candidate for candidate in kept if candidate.cost <= limit]:
                    self.plans[left | right] = useful

    def _estimate(self, left: int, right: int) -> Estimate:
        return self.estimates.get(left | right) or self._task(left, right).estimate

    def _task(self, left: int, right: int) -> JoinTask:
        both, terms = left | right, self._terms(left, right)
        kind, matching, after = JoinKind.INNER, terms, list[Expr]()
        if right in self.prerequisites:
            kind, matching, after = self.leaves[right].kind, list(self.leaves[right].on), terms
        keys, on = split_keys(matching, self.columns[left], self.columns[right])
        sides: tuple[Estimate, Estimate] = self.estimates[left], self.estimates[right]
        if both not in self.estimates:
            # One estimate for a set, however it is made, so that no order wins by a lower guess.
            self.estimates[both] = self.estimator.join(kind, *sides, keys, on, self.pinned, after)
            self.columns[both] = self.columns[left] | self.columns[right]
            if kind is JoinKind.LEFT and right not in self.padded:
                matched = self.estimator.join(JoinKind.SEMI, *sides, keys, on, self.pinned)
                share = 1 - matched.rows / sides[0].rows
                noticeable = (
                    matched.confidence > Confidence.NO and share * self.estimator.amp_count > 1
                )
                self.padded[right] = share if noticeable else 0.0
        later = [term for term, mask in self.conditions if mask & ~both]
        later += [
            term for bit in self.prerequisites if not bit & both for term in self.leaves[bit].on
        ]
        wanted = self.wanted | columns_of(later)
        return JoinTask(
            kind,
            keys,
            on,
            tuple(after),
            columns_needed(matching + after, wanted, self.columns[left]),
            columns_needed(matching + after, wanted, self.columns[right]),
            wanted,
            self.estimates[both],
            self.estimator,
            {
                column: share
                for bit, share in self.padded.items()
                if share and bit & left
                for column in self.leaves[bit].provides
            },
            pairs_tested(self.estimator, sides, keys, on, self.pinned),
            for_star=not terms and both in self._star_products,
        )


def _redistribution(task: JoinTask) -> float:
    """The price of a further step that hashes a join's result anew, and sorts it."""
    columns = task.wanted.intersection((*task.left_columns, *task.right_columns))
    width = row_bytes(column.type for column in columns)
    rows = busiest(task.estimate.rows, 1 / task.estimator.amp_count)
    moving = costs.spool(rows, width) + costs.transfer(rows, width)
    return costs.dispatch(AmpScope.ALL) + 2 * moving + costs.sort(rows)
