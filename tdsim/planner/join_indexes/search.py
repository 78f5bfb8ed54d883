"""Looks for the join and hash indexes, alone or together, that make a block cheapest.

With an index i on tables a and b, and j on table c, the block FROM a, b, c is costed as FROM i, c,
as FROM a, b, j, and as FROM i, j. matching.py says which of those give the same answer.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from operator import itemgetter
from typing import TypeAlias

from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.plan.logical import Block
from tdsim.plan.requests import IndexRejection
from tdsim.planner.candidates import Candidate, cheapest
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.join_indexes.matching import rewrites_with
from tdsim.planner.rewrite.uniqueness import Trust

MAX_WEIGHED = 10  # indexes for each table, as in Teradata
MAX_ALTERNATIVES = 48  # blocks planned in search of the best combination
MAX_COMBINED = 6  # tables in a block, beyond which indexes are added one at a time

# Plans a block; if told to, with a greedy join order.
BlockPlanner: TypeAlias = Callable[[Block, bool], list[Candidate]]


@dataclass(frozen=True)
class IndexSearch:
    estimator: Estimator
    trusts: Trust
    forms: Sequence[Block]  # that all mean the same
    rejections: dict[IndexRejection, None]

    def _rewrites(self, block: Block, index: Table) -> Iterator[Block | IndexRejection]:
        return rewrites_with(self.estimator.tables.catalog, self.trusts, block, index)

    def _refuse(self, index: Table, reason: str) -> None:
        self.rejections[IndexRejection(index.full_name, reason)] = None

    def qualified(
        self, indexes: Sequence[Table], outer_joined: bool, down: Sequence[int]
    ) -> list[Table]:
        found = []
        for index in indexes:
            results = [result for form in self.forms for result in self._rewrites(form, index)]
            refusals = [result for result in results if isinstance(result, IndexRejection)]
            if len(refusals) == len(results):
                self.rejections.update(dict.fromkeys(refusals))
            elif down and not index.fallback:
                self._refuse(index, f"it has no fallback, and AMP {down[0]} is down")
            elif outer_joined and index.fixed_columns:
                self._refuse(index, "it is row-compressed, and its table is outer-joined or tested")
            else:
                found.append(index)
        return found if len(found) <= MAX_WEIGHED else self._smallest(found)

    def _smallest(self, indexes: Sequence[Table]) -> list[Table]:
        def size(index: Table) -> float:
            facts = self.estimator.facts(index)
            return facts.size.rows * facts.blocking.row_bytes

        kept, counts = [], Counter[int]()
        for index in sorted(indexes, key=size):
            assert index.query is not None
            tables = {occurrence.table_id for occurrence in index.query.occurrences}
            if any(counts[table] >= MAX_WEIGHED for table in tables):
                self._refuse(index, f"only a table's {MAX_WEIGHED} smallest indexes are weighed")
            else:
                counts.update(tables)
                kept.append(index)
        return kept

    def plan_all(self, indexes: Sequence[Table], plan: BlockPlanner) -> None:
        if len(self.forms[0].parts) > MAX_COMBINED:
            self._one_at_a_time(indexes, plan)
        else:
            self._combinations(indexes, plan)

    def _one_at_a_time(self, indexes: Sequence[Table], plan: BlockPlanner) -> None:
        """Start from the index that is best alone, and keep each further one that saves more.

        Join orders are greedy meanwhile. Only the block that wins gets a full search.
        """

        def costed(block: Block, index: Table) -> list[tuple[float, Block, Table]]:
            results = (each for each in self._rewrites(block, index) if isinstance(each, Block))
            return [(cheapest(plan(result, True)).cost, result, index) for result in results]

        alone = [each for form in self.forms for index in indexes for each in costed(form, index)]
        if not alone:
            return
        best, *others = sorted(alone, key=itemgetter(0))
        for _, _, index in others[:MAX_ALTERNATIVES]:
            best = min([best, *costed(best[1], index)], key=itemgetter(0))
        plan(best[1], False)

    def _combinations(self, indexes: Sequence[Table], plan: BlockPlanner) -> None:
        """A block that reads one index may take another for its other tables, cheapest first."""
        queue = [(0.0, at - len(self.forms), 0, form) for at, form in enumerate(self.forms)]
        planned = 0
        while queue and planned < MAX_ALTERNATIVES:
            _, _, first, block = heappop(queue)
            for at, index in enumerate(indexes[first:], first):
                for result in self._rewrites(block, index):
                    if isinstance(result, Block):
                        planned += 1
                        heappush(queue, (cheapest(plan(result, False)).cost, planned, at, result))
