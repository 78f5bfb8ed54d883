"""Partial GROUP BY: totals some tables before a join, so that fewer rows are joined. Cost-based.

    before  SELECT town, SUM(cents), COUNT(*) FROM sale JOIN shop ON sale.shop = shop.id GROUP BY 1
    after   SELECT town, SUM(s), SUM(n)
            FROM (SELECT shop, SUM(cents) AS s, COUNT(*) AS n FROM sale GROUP BY shop) AS p
            JOIN shop ON p.shop = shop.id GROUP BY 1

The rows of a subtotal agree in every column that is used later, so they would all have had the same
partners. It is an aggregate join index made on the spot, and is rolled up in the same way: see
roll_ups.py. The textbook calls this eager aggregation (Yan and Larson, 1995).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

from tdsim.expressions.build import is_nullable
from tdsim.expressions.nodes import (
    Aggregate,
    Call,
    Column,
    Expr,
    columns_of,
    in_order,
    transform,
    unchanged,
    walk,
)
from tdsim.plan import costs
from tdsim.plan.blocks import column_for
from tdsim.plan.logical import Block, Grouping, Input, JoinKind, TableInput
from tdsim.plan.spools import AmpScope
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.failures import may_fail
from tdsim.planner.joins.task import split_keys
from tdsim.planner.rewrite.roll_ups import rolled_up

_LEAST_REDUCTION = 2  # rows for each subtotal, below which a form is not worth planning
_MOST_FORMS = 3


class _Subtotals:
    """Some of a block's parts, and the totals that have been asked of them."""

    def __init__(self, block: Block, parts: Sequence[Input]) -> None:
        self.parts = tuple(parts)
        self.provides = frozenset[Column]().union(*(part.provides for part in parts))
        self.join = next((j for j in block.outer_or_semi_joins if j.input in parts), None)
        terms = self.join.on if self.join else block.conditions
        self.conditions = tuple(term for term in terms if self.holds(term))
        self.totals: dict[Aggregate, Column] = {}
        assert block.grouping is not None
        self._guarded = _guarded([total for _, total in block.grouping.aggregates])

    def holds(self, expr: Expr | Aggregate) -> bool:
        return bool(expr.columns) and expr.columns <= self.provides

    def total(self, aggregate: Aggregate) -> Column | None:
        if aggregate.distinct or (aggregate.argument and not self.holds(aggregate)):
            return None
        if aggregate.argument in self._guarded:
            return None  # it would be computed for the very rows that its CASE keeps from it
        name, nullable = f"Field_{len(self.totals) + 2}", bool(self.join or aggregate.argument)
        return self.totals.setdefault(aggregate, Column(name, aggregate.type, nullable))


def _guarded(aggregates: Sequence[Aggregate]) -> set[Expr]:
    """The expressions that may fail, and are computed only where a CASE leads to them."""
    arguments = {total.argument for total in aggregates if total.argument}
    calls = (part for argument in arguments for part in walk(argument) if isinstance(part, Call))
    arms = (arm for call in calls if call.name == "CASE" for arm in call.args)
    return {part for arm in arms for part in walk(arm) if may_fail(part)} - arguments


def grouped_early(block: Block, sets: Sequence[Sequence[Input]]) -> Block | None:
    """The block with a partial grouping in place of each set of its parts, if that is exact."""
    assert block.grouping is not None
    groups = [_Subtotals(block, parts) for parts in sets]
    unpadded = frozenset[Column]().union(*(source.provides for source in block.inputs))
    aggregates = []
    for column, aggregate in block.grouping.aggregates:
        argument = aggregate.argument
        if argument and not (argument.columns <= unpadded or is_nullable(argument)):
            return None  # an outer join may make it NULL after all
        # It is totalled with its own rows, and then multiplied by the count of each other set's.
        for group in sorted(groups, key=lambda group: not group.holds(aggregate)):
            if (rolled := rolled_up(aggregate, group.total, padded=bool(group.join))) is None:
                return None
            aggregate = rolled
        aggregates.append((column, aggregate))
    block = replace(block, grouping=replace(block.grouping, aggregates=tuple(aggregates)))
    for group in groups:
        if (changed := _with_subtotals(block, group)) is None:
            return None
        block = changed
    return block


def _with_subtotals(block: Block, group: _Subtotals) -> Block | None:
    assert block.grouping is not None
    is_alone = len(block.parts) == len(group.parts)
    computed = [e for _, e in block.grouping.keys if group.holds(e) and not group.join]
    keys: dict[Expr, Expr] = {expr: column_for(expr) for expr in computed}
    block = replace(
        block,
        conditions=tuple(term for term in block.conditions if group.join or not group.holds(term)),
        outer_or_semi_joins=tuple(
            replace(join, on=tuple(term for term in join.on if not group.holds(term)))
            if join.input in group.parts
            else join
            for join in block.outer_or_semi_joins
        ),
    ).map_rows(lambda expr: transform(expr, keys.get))
    used = columns_of(block.row_expressions())
    keys |= {
        column: Column(column.name, column.type, column.nullable or bool(group.join))
        for column in in_order(used & group.provides)
    }
    if not (keys or is_alone):
        return None  # there would be one subtotal even of no rows
    grouping = Grouping(
        tuple((key, expr) for expr, key in keys.items() if isinstance(key, Column)),
        tuple((column, total) for total, column in group.totals.items() if column in used),
        exact=any(key.type.is_text or key.type.is_binary for key in keys),
        partial=True,
    )
    if not grouping.columns:
        return None
    rows = Block(group.parts, (), group.conditions, grouping, unchanged(grouping.columns))
    inputs = tuple(source for source in block.inputs if source not in group.parts)
    return replace(
        block,
        inputs=inputs if group.join else (rows, *inputs),
        outer_or_semi_joins=tuple(
            replace(join, input=rows) if join.input in group.parts else join
            for join in block.outer_or_semi_joins
        ),
    ).map_rows(lambda expr: transform(expr, keys.get))


def partial_groupings(block: Block, known: Estimator) -> Iterator[Block]:
    """The forms in which statistics promise that subtotals are far fewer than their rows."""
    outer_joined = (j.input for j in block.outer_or_semi_joins if j.kind is JoinKind.LEFT)
    tables = [part for part in (*block.inputs, *outer_joined) if isinstance(part, TableInput)]
    if len(block.parts) < 2 or not tables:
        return
    sizes = {table: known.facts(table.table).size for table in tables}
    rows = {t: known.filter(sizes[t], _Subtotals(block, [t]).conditions).rows for t in tables}
    tables.sort(key=lambda table: -rows[table])
    if costs.transfer(rows[tables[0]] / known.amp_count, 0) < costs.dispatch(AmpScope.ALL):
        return  # a further step would cost more than moving every row

    def shrinks(parts: Sequence[Input], count: float) -> bool:
        form = grouped_early(block, [parts])
        made = [p for p in form.parts if p not in block.parts] if form else []
        if not (made and isinstance(made[0], Block) and made[0].grouping):
            return False
        subtotals = known.values_among([key for _, key in made[0].grouping.keys], count)
        return subtotals * _LEAST_REDUCTION <= count

    singles = [[table] for table in tables[:_MOST_FORMS] if shrinks([table], rows[table])]
    choices = [singles[:1]] + [singles] * (len(singles) > 1) if singles else []
    # Or the largest table is totalled after the joins that filter it, and before the others.
    if (largest := max(tables, key=lambda table: sizes[table].rows)) in block.inputs:
        filters = [
            t for t in tables if t in block.inputs and t is not largest and rows[t] < sizes[t].rows
        ]
        filters = [
            t for t in filters if split_keys(block.conditions, largest.provides, t.provides)[0]
        ]
        count = rows[largest] * prod(rows[table] / sizes[table].rows for table in filters)
        if 0 < len(filters) < len(block.parts) - 1 and shrinks([largest, *filters], count):
            choices.append([[largest, *filters]])
    yield from filter(None, (grouped_early(block, sets) for sets in choices))
