"""Plans query blocks: rewrites, then index matches, joins and grouping, all by one cost."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import assert_never

from tdsim import errors
from tdsim.cancellation import check_cancelled
from tdsim.catalog.dictionary import Catalog
from tdsim.expressions.nodes import (
    Aggregate,
    Column,
    Expr,
    columns_of,
    in_order,
    is_random,
    unchanged,
)
from tdsim.plan.logical import (
    Applied,
    Block,
    FullJoin,
    Grouping,
    Input,
    JoinKind,
    OuterOrSemiJoin,
    Query,
    Recursion,
    Sampled,
    Shared,
    SpoolInput,
    TableInput,
    Top,
    Union,
    ValueList,
    Windowed,
)
from tdsim.plan.requests import IndexRejection, Plan
from tdsim.plan.sources import OneRow, SpoolSource
from tdsim.plan.spools import AmpScope, Confidence, Estimate
from tdsim.plan.steps import Join, Retrieve
from tdsim.planner.access import TableAccess
from tdsim.planner.aggregation import distinct_by_sort, group_by_sum_step
from tdsim.planner.candidates import Candidate, cheapest, prune_dominated, spooled
from tdsim.planner.cylinder_index import by_cylinder_index
from tdsim.planner.distribution import ON_ONE_AMP
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.estimation.table_statistics import Sampler, StatisticsCatalog
from tdsim.planner.join_indexes.search import IndexSearch
from tdsim.planner.joins.methods import join_candidates
from tdsim.planner.joins.order import MAX_EXHAUSTIVE, JoinOrder
from tdsim.planner.joins.task import JoinTask, Leaf, columns_needed, pairs_tested, split_keys
from tdsim.planner.rewrite.grouping_elimination import eliminate_grouping
from tdsim.planner.rewrite.join_elimination import eliminate_joins
from tdsim.planner.rewrite.predicate_pushdown import picks_groups, push_down
from tdsim.planner.rewrite.rules import alternatives, early_groupings, rewrite
from tdsim.planner.rewrite.union_all import gives_no_rows
from tdsim.planner.rewrite.uniqueness import Trust
from tdsim.planner.stat_functions import plan_sample, plan_top, plan_window
from tdsim.planner.table_functions import plan_table_function
from tdsim.planner.trace import (
    AS_WRITTEN,
    WITH_INDEX,
    AccessRecord,
    BlockRecord,
    ChoiceRecord,
    JoinRecord,
    OptimizerTrace,
)
from tdsim.planner.unions import last_round, plan_recursion, plan_union, plan_value_list

MAX_JOINED = 128
MAX_REWRITTEN = 100  # blocks that are tried in other forms, whose number doubles as subqueries nest


class Planner:
    """Plans one statement."""

    def __init__(
        self, catalog: Catalog, sample: Sampler, amp_count: int, trace: OptimizerTrace | None = None
    ) -> None:
        self.trace = trace
        self.catalog = catalog
        self.estimator = Estimator(StatisticsCatalog(catalog, sample, amp_count))  # no columns yet
        self.indexes = catalog.join_indexes  # those that may be read
        self.down: tuple[int, ...] = ()  # the AMPs that are down
        self.trusts: Trust = lambda _, key: key.enforced
        self.spools: dict[SpoolInput, Candidate] = {}
        self.rejections: dict[IndexRejection, None] = {}
        self._blocks = 0
        self._shared: dict[Block | Recursion, Candidate] = {}
        self._planned: dict[
            tuple[Input, tuple[Expr, ...], frozenset[Column], bool], list[Candidate]
        ] = {}

    @property
    def constant_row(self) -> Candidate:
        one = Estimate(1, Confidence.HIGH)
        return Candidate((), OneRow(), one, self.estimator, ON_ONE_AMP, AmpScope.ONE, 0, 0, True)

    def fork(self, catalog: Catalog) -> "Planner":
        """A planner for a statement within this one, which shares no step with it."""
        tables = self.estimator.tables
        planner = Planner(catalog, tables.sample, tables.amp_count)
        planner.down, planner.estimator.tables.today = self.down, tables.today
        return planner

    def spool_input(self, columns: Iterable[Column], rows: Candidate) -> SpoolInput:
        """Let later blocks read some rows that are in a spool."""
        self.spools[source := SpoolInput(frozenset(columns))] = rows
        return source

    def spool(self, block: Block) -> Candidate:
        """The cheapest plan that leaves a block's rows in a spool, on whichever AMPs."""
        return cheapest(spooled(rows, block.columns) for rows in self.block(block))

    def stop_using_indexes(self) -> None:
        """In the midst of a change, indexes may be out of date and foreign keys may not hold."""
        self.indexes = ()
        self.trusts = lambda _, key: False
        self._planned.clear()

    def query(self, query: Query) -> Plan:
        columns = query.block.columns
        answer = cheapest(
            _as_answer(candidate, query) or spooled(candidate, columns, order=query.order)
            for candidate in self.block(query.block)
        )
        *steps, last = answer.steps
        assert isinstance(last, Retrieve | Join)
        if answer.at_most_one and isinstance(last, Retrieve):
            last = replace(last, direct=not isinstance(last.source, SpoolSource))
        target = replace(last.target, items=tuple((c, answer.resolve(c)) for c in columns))
        return Plan((*steps, last), target, None, tuple(self.rejections))

    def block(self, block: Block, outer_joined: bool = False) -> list[Candidate]:
        """Plan each form of a block: as written, rewritten, with indexes, and grouped early."""
        check_cancelled()
        written = rewrite(block)
        self._blocks += 1
        is_thorough = self._blocks <= MAX_REWRITTEN
        forms = {AS_WRITTEN: written} | (alternatives(written) if is_thorough else {})
        names = {eliminate_joins(form, self.trusts): name for name, form in forms.items()}
        rejections, ways = self.rejections, list[tuple[str, Candidate]]()
        planned: dict[Block, list[Candidate]] = {}
        if self.trace:
            self.trace.blocks.append(record := BlockRecord(written, planned))
            self.trace.choices.append(ChoiceRecord("Rewriting", written, ways))
            rejections = record.rejections

        # An index or a subtotal that stands for several tables must not make the search a long one.
        is_large = len(next(iter(names)).parts) > MAX_EXHAUSTIVE

        def plan(form: Block, greedy: bool = False) -> list[Candidate]:
            planned[form] = self._plan_form(form, greedy or is_large)
            ways.extend((names.get(form, WITH_INDEX), candidate) for candidate in planned[form])
            return planned[form]

        for form in names:
            plan(form)
        if self.indexes:
            search = IndexSearch(self.estimator, self.trusts, list(names), rejections)
            search.plan_all(search.qualified(self.indexes, outer_joined, self.down), plan)
        if written.grouping and is_thorough:
            best = min(planned, key=lambda form: cheapest(planned[form]).cost)
            for form in dict.fromkeys((next(iter(names)), best)):
                name = names.get(form, WITH_INDEX)
                for rule, early in early_groupings(form, planned[form][0].estimator):
                    planned[form] += (candidates := self._plan_form(early, is_large))
                    both = rule if name == AS_WRITTEN else f"{name}, and {rule}"
                    ways += ((both, candidate) for candidate in candidates)
        return prune_dominated(candidate for _, candidate in ways)

    def _weighed(
        self, topic: str, node: Top | Windowed, ways: Iterable[tuple[str, Candidate]]
    ) -> list[Candidate]:
        options = list(ways)
        if self.trace:
            self.trace.choices.append(ChoiceRecord(topic, node.input, options))
        return prune_dominated(candidate for _, candidate in options)

    def _plan_form(self, block: Block, greedy: bool) -> list[Candidate]:
        """Plan one form of a block: its joins, its grouping, and its outputs."""
        block = eliminate_grouping(block)
        candidates = self._plan_joins(block, greedy)
        if grouping := block.grouping:
            is_distinct = grouping.keys and not grouping.aggregates
            ways = [group_by_sum_step, distinct_by_sort] if is_distinct else [group_by_sum_step]
            groups = candidates[0].estimator.groups(candidates[0].estimate, grouping, block)
            counted = by_cylinder_index(block, candidates[0], *groups)
            candidates = [way(rows, grouping, *groups) for rows in candidates for way in ways]
            candidates += counted
        best, filtered = candidates[0], None if grouping else block
        estimator = best.estimator.with_outputs(block.outputs, best.estimate.rows, filtered)
        return [candidate.project(block.outputs, estimator) for candidate in candidates]

    def _plan_joins(self, block: Block, greedy: bool) -> list[Candidate]:
        """Plan each input with the conditions that concern it alone, and then the joins."""
        if len(block.parts) > MAX_JOINED:
            raise errors.TOO_COMPLEX(f"a query block joins at most {MAX_JOINED} tables.")
        wanted, conditions = columns_of(block.results()), list(block.conditions)
        own: list[tuple[Expr, ...]] = []
        for source in block.inputs or (None,):
            provides = source.provides if source else frozenset()
            own.append(tuple(term for term in conditions if term.columns <= provides))
            conditions = [term for term in conditions if not term.columns <= provides]
        joining = [
            t for a in block.outer_or_semi_joins for t in a.on if not t.columns <= a.input.provides
        ]
        needed = wanted | columns_of(conditions + joining)

        leaves = [
            self._leaf(source, terms, needed)
            for source, terms in zip(block.inputs, own, strict=False)
        ]
        if not leaves:
            row = self.constant_row
            leaves = [Leaf(frozenset(), [row.where(own[0], row.estimate)])]
        leaves += [self._inner_leaf(join, needed) for join in block.outer_or_semi_joins]
        if len(leaves) == 1:
            access = leaves[0].access
            counts_all = access and not block.conditions and _only_counts(block.grouping)
            return [access.row_counts()] if access and counts_all else leaves[0].candidates
        estimator = self.estimator.joined(leaf.candidates[0].estimator for leaf in leaves)
        pinned = estimator.values_left(block.conditions)
        options = None
        if self.trace:
            self.trace.joins.append(record := JoinRecord(block))
            options = record.options
        return JoinOrder(estimator, leaves, conditions, wanted, pinned, options).best(greedy)

    def _leaf(self, source: Input, conditions: tuple[Expr, ...], needed: frozenset[Column]) -> Leaf:
        wanted = needed & source.provides
        if isinstance(source, TableInput):
            record = AccessRecord(source, conditions) if self.trace else None
            if self.trace and record:
                self.trace.accesses.append(record)
            access = TableAccess(self.estimator, source, conditions, wanted, record)
            return Leaf(source.provides, prune_dominated(access.paths()), access)
        return Leaf(source.provides, self._input(source, conditions, wanted))

    def _inner_leaf(self, join: OuterOrSemiJoin, needed: frozenset[Column]) -> Leaf:
        source = join.input
        own = tuple(term for term in join.on if term.columns <= source.provides)
        wanted, access = needed & source.provides, None
        if isinstance(source, TableInput):
            access = TableAccess(self.estimator, source, own, wanted)
        candidates = self._input(source, own, wanted, outer_joined=True)
        if (
            join.kind in (JoinKind.SEMI, JoinKind.ANTI)
            and wanted
            and self._has_aggregate_join_index(source)
        ):
            # Only the different values matter, and an aggregate index may have them.
            values = Grouping(unchanged(wanted), (), exact=True)
            groups = Block((source,), conditions=own, grouping=values, outputs=unchanged(wanted))
            candidates = [*candidates, *self._input(groups, (), wanted, outer_joined=True)]
        on = tuple(term for term in join.on if not term.columns <= source.provides)
        return Leaf(source.provides, candidates, access, join.kind, on)

    def _has_aggregate_join_index(self, source: Input) -> bool:
        return isinstance(source, TableInput) and any(
            index.query and index.query.is_aggregate and index in self.indexes
            for index in self.catalog.join_indexes_on(source.table)
        )

    def _input(
        self,
        source: Input,
        conditions: tuple[Expr, ...],
        wanted: frozenset[Column],
        outer_joined: bool = False,
    ) -> list[Candidate]:
        """Plan an input apart from its parent, once however many ways the parent is planned."""
        request = source, conditions, wanted, outer_joined
        if request not in self._planned:
            if isinstance(source, TableInput):
                source = Block((source,), outputs=unchanged(wanted | columns_of(conditions)))
            if isinstance(source, Block):
                candidates = self.block(push_down(source, conditions, wanted), outer_joined)
            elif isinstance(source, Union) and not source.distinct:
                candidates = [self._union(source, conditions, wanted)]
            elif isinstance(source, Applied):
                candidates = self._applied(source, conditions, wanted)
            else:
                if isinstance(source, Windowed):
                    early = tuple(t for t in conditions if picks_groups(t, source.partition))
                    source = replace(source, input=push_down(source.input, early, source.provides))
                    conditions = tuple(term for term in conditions if term not in early)
                candidates = [
                    candidate.filtered(conditions)
                    for candidate in self._without_pushdown(source, wanted | columns_of(conditions))
                ]
            self._planned[request] = [rows.materializing(source) for rows in candidates]
        return self._planned[request]

    def _union(
        self, union: Union, conditions: tuple[Expr, ...], wanted: frozenset[Column]
    ) -> Candidate:
        blocks = [push_down(branch, conditions, wanted) for branch in union.branches]
        needed = [block for block in blocks if not gives_no_rows(rewrite(block))] or blocks[:1]
        return plan_union(
            self.estimator, [*map(self.block, needed)], in_order(wanted), union.distinct
        )

    def _applied(
        self, node: Applied, conditions: tuple[Expr, ...], wanted: frozenset[Column]
    ) -> list[Candidate]:
        """A condition on the repeated columns alone is tested before the rows are repeated."""
        given = node.input.provides
        early = tuple(t for t in conditions if t.columns <= given and not is_random(t))
        late = tuple(term for term in conditions if term not in early)
        repeated = (wanted | columns_of(late)) & given
        block = push_down(node.input, early, repeated.union(node.function.reads))
        return prune_dominated(
            plan_table_function(rows, node.function, in_order(repeated)).filtered(late)
            for rows in self.block(block)
        )

    def _spooled_once(self, rows: Block | Recursion) -> Candidate:
        if rows in self._shared:
            return self._shared[rows]
        if isinstance(rows, Block):
            columns = in_order(rows.provides)
            made = cheapest(
                c if _is_whole_spool(c, columns) else spooled(c, columns) for c in self.block(rows)
            )
        else:
            seed = self._union(rows.seed, (), rows.seed.provides)
            previous = self.spools[rows.previous] = last_round(self.estimator, seed)
            again = self._union(rows.step, (), rows.step.provides)
            made = plan_recursion(seed, previous, again, in_order(rows.seed.provides))
        return self._shared.setdefault(rows, made)

    def _without_pushdown(
        self,
        source: SpoolInput | FullJoin | Top | Sampled | Windowed | Union | Shared,
        wanted: frozenset[Column],
    ) -> Sequence[Candidate]:
        """Inputs that no condition can be pushed into."""
        match source:
            case ValueList():
                return [plan_value_list(self.estimator, source)]
            case SpoolInput():
                return [self.spools[source]]
            case Top():
                ways = (way for rows in self.block(source.input) for way in plan_top(rows, source))
                return self._weighed("TOP", source, ways)
            case Sampled():
                return [cheapest(plan_sample(c, source) for c in self.block(source.input))]
            case Windowed():
                ways = (
                    way for rows in self.block(source.input) for way in plan_window(rows, source)
                )
                return self._weighed("Windows", source, ways)
            case Union():
                return [self._union(source, (), source.provides)]
            case Shared(rows, renamed):
                made = self._spooled_once(rows)
                known = made.estimator.with_outputs(renamed, made.estimate.rows)
                return [made.project(renamed, known)]
            case FullJoin(left, right, terms):
                keys, on = split_keys(terms, left.provides, right.provides)
                columns = [columns_needed(terms, wanted, side.provides) for side in (left, right)]
                lefts = self._input(left, (), frozenset(columns[0]), outer_joined=True)
                rights = self._input(right, (), frozenset(columns[1]), outer_joined=True)
                estimator = lefts[0].estimator.joined([rights[0].estimator])
                sides = lefts[0].estimate, rights[0].estimate
                estimate = estimator.join(JoinKind.FULL, *sides, keys, on, {})
                task = JoinTask(
                    JoinKind.FULL, keys, on, (), columns[0], columns[1], wanted, estimate, estimator
                )
                task = replace(task, pairs=pairs_tested(estimator, sides, keys, on, {}))
                return prune_dominated(join_candidates(task, lefts, rights, None, {}))
            case _:
                assert_never(source)


def _as_answer(rows: Candidate, query: Query) -> Candidate | None:
    """The rows themselves, if their last step has just left the whole answer in a spool."""
    last, values = rows.steps[-1] if rows.steps else None, map(rows.resolve, query.block.provides)
    if query.order or not (type(last) is Retrieve or type(last) is Join):
        return None
    source = rows.pending
    is_all = isinstance(source, SpoolSource) and source.spool is last.target.spool
    is_all = is_all and not source.conditions
    if not is_all or rows.at_most_one or not all(isinstance(value, Column) for value in values):
        return None
    return replace(rows, pending_cost=0.0)


def _is_whole_spool(rows: Candidate, columns: Sequence[Column]) -> bool:
    source = rows.pending
    stored = all(isinstance(rows.resolve(column), Column) for column in columns)
    return isinstance(source, SpoolSource) and not source.conditions and stored


def _only_counts(grouping: Grouping | None) -> bool:
    if grouping is None or grouping.keys:
        return False
    return all(total == Aggregate("COUNT", None) for _, total in grouping.aggregates)
