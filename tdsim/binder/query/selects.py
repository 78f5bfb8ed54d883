"""Binds one SELECT. Its clauses apply in this order, each over a block made of the ones before:

FROM, WHERE, GROUP BY, HAVING, window functions, QUALIFY, EXPAND ON, DISTINCT, SAMPLE, TOP,
NORMALIZE, ORDER BY.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from tdsim import errors
from tdsim.binder.functions.windows import Windows, ordering
from tdsim.binder.nesting import Nesting
from tdsim.binder.query.expansion import Expansion
from tdsim.binder.query.from_clause import FromBinder
from tdsim.binder.query.grouping_sets import KeySet, by_sets, key_sets
from tdsim.binder.query.samples import sampled, stratum_of
from tdsim.binder.strictness import require_lone_star
from tdsim.binder.trees import nodes_in
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import INTEGER
from tdsim.expressions.build import is_nullable, literal
from tdsim.expressions.nodes import (
    Column,
    Expr,
    Items,
    Literal,
    columns_of,
    in_order,
    is_random,
    transform,
    unchanged,
)
from tdsim.plan.blocks import column_for, distinct, passed_on
from tdsim.plan.logical import Block, Grouping, Output, Query, Shared, SortKey, Top
from tdsim.plan.normalization import normalized
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class Item:
    """One column of the select list."""

    expr: Expr
    name: str
    title: str
    named: bool
    node: ast.SelectItem | ast.Star


def _attributes(expression: ast.Expression) -> Iterator[ast.Attributes]:
    while isinstance(expression, ast.Cast):
        yield expression.attributes
        expression = expression.operand


def alias_of(item: ast.SelectItem) -> ast.Name | None:
    return item.alias or next((a.named for a in _attributes(item.expression) if a.named), None)


def by_position(node: ast.Expression, count: int, failure: errors.Failure) -> int | None:
    """The place in the select list, from 0, that a number in GROUP BY or ORDER BY stands for."""
    if not (isinstance(node, ast.Constant) and isinstance(node.value, int)):
        return None
    if not 1 <= node.value <= count:
        raise failure(span=node.span, hint=f"The select list ends at {count}.")
    return node.value - 1


class SelectBinder:
    def __init__(self, nesting: Nesting, node: ast.Select, with_rowids: bool = False) -> None:
        self.node = node
        self.text = nesting.context.text
        if not nesting.context.lenient:
            require_lone_star(node)
        aliases: dict[str, ast.Expression] = {}
        for item in node.items:
            if isinstance(item, ast.SelectItem) and (alias := alias_of(item)):
                aliases.setdefault(alias.text.lower(), item.expression)
        self._tables = FromBinder(nesting, aliases)
        self._tables.bind(node.tables)
        self._listed = list(self._tables.relations)
        self.binder = self._tables.expressions(with_rowids)
        self.scope = self.binder.scope
        if node.sample:
            self.binder.sample_id = Column("SampleId", INTEGER, False)
        if "RANDOM" in self.text[slice(*node.span)].upper():  # few queries need the search
            self.binder.draws = dict.fromkeys((*_named_draws(node), *_compared_draws(node)))
        self._expansion = Expansion(self.binder, node.expand) if node.expand else None
        self.items = [bound for item in node.items for bound in self._items(item)]
        self._where = self.binder.row_condition(node.where)
        self._stratum: Column | None = None
        self.keys: dict[Expr, Column] = {}
        self._sets = key_sets(node.group_by, self._group_key)
        if self._sets[1:]:
            self.keys = {e: Column(column.name, column.type) for e, column in self.keys.items()}

    @property
    def rows(self) -> Block:
        subqueries, draws = self.binder.subqueries, self._row_draws()
        if not draws:
            return subqueries.joined(self._tables.rows, self._where)
        later = [
            term for term in self._where if subqueries.depends_on(term.columns) & dict(draws).keys()
        ]
        first = [term for term in self._where if term not in later]
        return subqueries.joined(_drawn(subqueries.joined(self._tables.rows, first), draws), later)

    def _row_draws(self) -> Items:
        """The random numbers that each row draws. Any others are drawn for each group."""
        binder = self.binder
        draws = tuple(filter(None, binder.draws.values()))
        if not (draws and self._is_grouped()):
            return draws
        used = columns_of(
            (*self._where, *self.keys, *binder.aggregates, *binder.medians.operands())
        )
        return tuple(draw for draw in draws if draw[0] in binder.subqueries.depends_on(used))

    def _is_grouped(self) -> bool:
        if self.binder.windows.has_old_form:
            return False
        return bool(self.node.group_by or self.binder.aggregate_columns or self.node.having)

    def _items(self, item: ast.SelectItem | ast.Star) -> list[Item]:
        if isinstance(item, ast.Star):
            if item.table and self.binder.join_unlisted and not self.scope.lists(item.table):
                self.binder.join_unlisted(item.table)
            relations = [self.scope.relation(item.table)] if item.table else self._listed
            if not relations:
                raise errors.SYNTAX("SELECT * must have a FROM clause.", span=item.span)
            for relation in relations:
                relation.require_select(relation.columns.values(), item)
            columns = [column for relation in relations for column in relation.columns.values()]
            return [Item(c, c.name, self.scope.title(c), True, item) for c in columns]
        expr, inner = self.binder.value(item.expression), item.expression
        while isinstance(inner, ast.Cast):
            inner = inner.operand
        name = title = " ".join(self.text[slice(*item.expression.span)].split())
        alias = alias_of(item)
        if alias:
            name = title = alias.text
        elif isinstance(inner, ast.ColumnName):
            column = self.scope.find(inner)
            name = column.name if column else inner.name.text
            title = self.scope.title(column) if column else name
        title = next((a.title for a in _attributes(item.expression) if a.title is not None), title)
        return [Item(expr, name, title, bool(alias) or isinstance(inner, ast.ColumnName), item)]

    def _listed_or_bound(self, node: ast.Expression, failure: errors.Failure) -> Expr:
        """A key of GROUP BY or ORDER BY: a position in the select list, or an expression."""
        at = by_position(node, len(self.items), failure)
        return self.binder.value(node) if at is None else self.items[at].expr

    def _group_key(self, node: ast.Expression) -> Expr:
        expr = self._listed_or_bound(node, errors.BAD_GROUP_POSITION)
        if self.binder.has_window(expr):
            raise errors.WINDOW_IN_GROUP_BY(span=node.span)
        if self.binder.has_aggregate(expr):
            raise errors.AGGREGATE_IN_GROUP_BY(span=node.span)
        self.keys.setdefault(expr, column_for(expr))
        return expr

    def order_key(self, node: ast.Expression) -> Expr:
        """Here an output's name wins over a column's."""
        if isinstance(node, ast.ColumnName) and not node.table:
            named = self._items_by_name.get(node.name.text.lower(), set())
            if len(named) == 1:
                return next(iter(named))
        return self._listed_or_bound(node, errors.BAD_ORDER_POSITION)

    @cached_property
    def _items_by_name(self) -> dict[str, set[Expr]]:
        found: dict[str, set[Expr]] = {}
        for item in self.items:
            if item.named:
                found.setdefault(item.name.lower(), set()).add(item.expr)
        return found

    def over_groups(self, expr: Expr, node: ast.Node) -> Expr:
        """An expression in terms of the grouping columns, which are all that it may use."""
        grouped = transform(expr, self.keys.get)
        self._require_grouped(grouped.columns, node)
        return grouped

    def _require_grouped(self, used: frozenset[Column], node: ast.Node) -> None:
        for ungrouped in in_order(used & self._tables.rows.visible.union(dict(self._row_draws()))):
            place = self.binder.spans.get(ungrouped, node.span)
            inside = node.span.start <= place.start < node.span.end
            hint = f"Add {ungrouped.name} to GROUP BY, or put it inside an aggregate."
            if ungrouped.name.lower() in self.binder.aliases:
                hint += f" Here {ungrouped.name} is the column, which wins over the alias."
            raise errors.NOT_GROUPED(span=place if inside else node.span, hint=hint)

    def bind(self) -> Query:
        node, binder = self.node, self.binder
        having, qualify = binder.condition(node.having), binder.condition(node.qualify)
        linking = (*having, *qualify)
        if node.having and any(map(binder.has_window, having)):
            raise errors.WINDOW_IN_HAVING(span=node.having.span, hint="Use QUALIFY.")
        computed: list[tuple[Column, Expr, ast.Node]] = [
            (Column(item.name, expr.type, self._nullable(expr)), expr, item.node)
            for item in self.items
            for expr in [binder.in_date_form(item.expr)]
        ]
        shown = zip(computed, self.items, strict=True)
        outputs = tuple(Output(column, item.title, item.named) for (column, _, _), item in shown)
        listed = zip(self.items, computed, strict=True)
        columns = {item.expr: column for item, (column, _, _) in reversed([*listed])}
        order = tuple(self._sort_key(key, columns, computed) for key in node.order_by)
        sorted_by = len(computed) - len(outputs)
        if node.sample and node.sample.conditions:
            stratum = stratum_of(binder, node.sample)
            self._require_selected(stratum, "SAMPLE", node.sample)
            self._stratum = Column("Field_1", stratum.type, False)
            computed.append((self._stratum, stratum, node.sample))
        hidden = computed[len(outputs) : len(outputs) + sorted_by] if node.normalize else []
        computed = [each for each in computed if each not in hidden]
        if self._expansion:
            computed += [(c, expr, self._expansion.node) for c, expr in self._expansion.arguments]
        if node.qualify and not binder.windows.columns:
            raise errors.QUALIFY_NEEDS_WINDOW(span=node.qualify.span, hint="Use WHERE or HAVING.")

        if binder.windows.has_old_form and (binder.aggregate_columns or node.having):
            message = "CSUM, MSUM, MAVG, MDIFF, QUANTILE and RANK(x) do not mix with aggregates."
            raise errors.SYNTAX(message, span=node.span, hint="Write the function with OVER.")
        if self._is_grouped():
            items = tuple((c, self.over_groups(expr, place)) for c, expr, place in computed)
            having, qualify = (
                tuple(self.over_groups(term, place or node) for term in terms)
                for terms, place in ((having, node.having), (qualify, node.qualify))
            )
            block = self._grouped(having, qualify, items)
        else:
            items = tuple((column, expr) for column, expr, _ in computed)
            block = self._after_grouping(self.rows, qualify, items, {})
        if node.top:
            count = _top_count(binder.value(node.top.count), node.top)
            block = Block((_top(node, node.top, count, block, order),), outputs=passed_on(items))
        if node.normalize:
            selected = {expr: c for expr, c in columns.items() if c in block.provides}
            keys = tuple((column, transform(expr, selected.get)) for column, expr, _ in hidden)
            block = Block((_normalized(node, block),), outputs=(*passed_on(block.outputs), *keys))
        self._tables.note_missing_joins(binder, (*self._where, *linking))
        return Query(block, outputs, order)

    def _require_selected(self, expr: Expr, clause: str, node: ast.Node) -> None:
        if not (self.node.distinct or self.node.normalize):
            return
        selected = dict.fromkeys((item.expr for item in self.items), literal(None))
        if transform(expr, selected.get).columns:
            word = "DISTINCT" if self.node.distinct else "NORMALIZE"
            message = f"With {word}, {clause} may use only what is selected."
            raise errors.SYNTAX(message, span=node.span)

    def _nullable(self, expr: Expr) -> bool:
        return is_nullable(transform(expr, self.keys.get))

    def _sort_key(
        self,
        key: ast.OrderItem,
        columns: dict[Expr, Column],
        computed: list[tuple[Column, Expr, ast.Node]],
    ) -> SortKey:
        """A key that the select list lacks is added to what is computed, as a hidden column."""
        expr = self.order_key(key.expression)
        if expr not in columns:
            self._require_selected(expr, "ORDER BY", key)
            columns[expr] = Column(column_for(expr).name, expr.type)
            computed.append((columns[expr], expr, key))
        return SortKey(columns[expr], *ordering(expr, key)[1:])

    def _grouped(self, having: tuple[Expr, ...], qualify: tuple[Expr, ...], items: Items) -> Block:
        binder, subqueries = self.binder, self.binder.subqueries
        keys = tuple((column, expr) for expr, column in self.keys.items())
        grouping = Grouping(
            keys, tuple((c, aggregate) for aggregate, c in binder.aggregates.items())
        )
        if not binder.grouping_flags.keys() <= self.keys.keys():
            raise errors.SYNTAX("GROUPING takes a grouping column.", span=self.node.span)
        arguments = [aggregate.argument for aggregate in binder.aggregates if aggregate.argument]
        used = [*self.keys, *arguments]
        rows = self._rows_to_group(frozenset(self.keys), used)

        draws = tuple(d for d in binder.draws.values() if d and d not in self._row_draws())
        later = (*having, *(expr for _, expr in items))
        if self._sets[1:] or binder.grouping_flags:
            sets = [frozenset(self.keys[key] for key in keys) for keys in self._sets]
            flags = {flag: self.keys[key] for key, flag in binder.grouping_flags.items()}
            # Each set ranks its own groups' rows for a percentile.
            inputs = [
                self._rows_to_group(s, used) if binder.medians.columns else rows for s in self._sets
            ]
            block = Block((by_sets(inputs, grouping, sets, flags),))
        elif (
            binder.windows.columns
            or subqueries.occur_in(later)
            or draws
            or self.node.sample
            or self.node.expand
        ):
            block = Block((replace(rows, grouping=grouping, outputs=unchanged(grouping.columns)),))
        else:
            block = replace(rows, grouping=replace(grouping, having=having), outputs=items)
            return self._with_distinct(block)
        renamed = dict[Expr, Expr](self.keys)
        block = subqueries.joined(_drawn(block, draws) if draws else block, having, keys=renamed)
        block = self._after_grouping(block, qualify, items, renamed)
        self._require_grouped(block.free, self.node)  # those that subqueries and windows use
        return block

    def _with_distinct(self, block: Block) -> Block:
        block = _spooled_if_random(block)
        return distinct(block) if self.node.distinct else block

    def _rows_to_group(self, keys: KeySet, used: Sequence[Expr]) -> Block:
        rows = self._with_windows(self.rows, self.binder.medians, used, {}, keys)
        return self.binder.subqueries.joined(rows, values=used)

    def _with_windows(
        self,
        block: Block,
        windows: Windows,
        later: Sequence[Expr],
        keys: dict[Expr, Expr],
        partition: KeySet,
    ) -> Block:
        if not windows.columns:
            return block
        subqueries = self.binder.subqueries
        operands = [transform(expr, keys.get) for expr in windows.operands()]
        used = subqueries.depends_on(columns_of((*later, *operands, *self.keys)))
        return windows.stages(
            block,
            (used | columns_of(keys.values())) & block.visible,
            tuple(key for key in self.keys if key in partition),
            lambda expr: transform(expr, keys.get),
            lambda rows, values: subqueries.joined(rows, values=values, keys=keys),
        )

    def _after_grouping(
        self, block: Block, qualify: tuple[Expr, ...], items: Items, keys: dict[Expr, Expr]
    ) -> Block:
        """From the window functions to SAMPLE."""
        sample, sample_id = self.node.sample, self.binder.sample_id
        # What reads SAMPLEID is computed after the sample is drawn, and all else before.
        late = tuple((column, expr) for column, expr in items if sample_id in expr.columns)
        early = tuple(item for item in items if item not in late)
        early += unchanged(columns_of(expr for _, expr in late) - {sample_id})
        first = self._expansion.before(early) if self._expansion else early
        values = [expr for _, expr in first]
        block = self._with_windows(
            block, self.binder.windows, [*qualify, *values], keys, frozenset(self.keys)
        )
        block = replace(self.binder.subqueries.joined(block, qualify, values, keys), outputs=first)
        if self._expansion:
            block = self._expansion.over(_spooled_if_random(block), early)
            items = tuple(item for item in items if item[0] not in self._expansion.function.reads)
        block = self._with_distinct(block)
        if not (sample and sample_id):
            return block
        if sample_id in block.free or self._stratum in dict(late):
            raise errors.SYNTAX("SAMPLEID goes in the select list or ORDER BY.", span=sample.span)
        outputs = tuple(item if item in late else (item[0], item[0]) for item in items)
        outputs = tuple(item for item in outputs if item[0] is not self._stratum)
        drawn = sampled(sample, block, sample_id, self._stratum)
        return _spooled_if_random(Block((drawn,), outputs=outputs), always=True)


def _spooled_if_random(block: Block, always: bool = False) -> Block:
    """A random value must not be drawn again wherever its column is used."""
    if not (always or any(is_random(expr) for _, expr in block.outputs)):
        return block
    if block.free:
        raise errors.NOT_SIMULATED("RANDOM or SAMPLE in a correlated subquery")
    outputs = passed_on(block.outputs)
    return Block((Shared(block, outputs),), outputs=outputs)


def _named_draws(node: ast.Select) -> Iterator[errors.Span]:
    """The calls of RANDOM in each item whose alias is used, and must mean one value throughout."""
    for item in node.items:
        if not (isinstance(item, ast.SelectItem) and (alias := alias_of(item))):
            continue
        calls = _random_calls(item)
        if calls and any(
            isinstance(part, ast.ColumnName)
            and not part.table
            and part.name.text.lower() == alias.text.lower()
            for part in nodes_in(node)
        ):
            yield from calls


def _compared_draws(node: ast.Select) -> Iterator[errors.Span]:
    """The calls of RANDOM whose one value is compared with each row of a subquery."""
    for part in nodes_in(node):
        if isinstance(part, ast.Quantified):
            yield from _random_calls(part.operands)


def _random_calls(tree: object) -> list[errors.Span]:
    return [n.span for n in nodes_in(tree) if isinstance(n, ast.Operation) and n.name == "RANDOM"]


def _drawn(block: Block, draws: Items) -> Block:
    """A block that has no outputs yet, spooled with some random columns more."""
    return replace(
        _spooled_if_random(replace(block, outputs=(*unchanged(block.visible), *draws))), outputs=()
    )


def _normalized(node: ast.Select, block: Block) -> Block:
    period = next((column for column, _ in block.outputs if column.type.element), None)
    if period is None:
        raise errors.SYNTAX("NORMALIZE needs a period in the select list.", span=node.span)
    return normalized(block, period, meeting=node.normalize != "OVERLAPS")


def _top_count(given: Expr, top: ast.Top) -> int | Decimal:
    if not isinstance(given, Literal):
        hint = "Write QUALIFY ROW_NUMBER() OVER (ORDER BY ...) <= n."
        raise errors.NOT_SIMULATED("TOP n where n is unknown to the plan", span=top.span, hint=hint)
    if not isinstance(given.value, int | Decimal) or given.value < 0:
        message = "N must be an integer or a decimal, and not negative."
        raise errors.BAD_TOP(message, span=top.count.span)
    return given.value


def _top(
    node: ast.Select, top: ast.Top, count: int | Decimal, block: Block, order: tuple[SortKey, ...]
) -> Top:
    clauses = {"DISTINCT option": node.distinct, "QUALIFY clause": bool(node.qualify)}
    clauses |= {"EXPAND ON clause": bool(node.expand), "NORMALIZE": bool(node.normalize)}
    for name, present in (*clauses.items(), ("SAMPLE clause", node.sample)):
        if present:
            raise errors.BAD_TOP(f"Top N option is not supported with {name}.", span=top.span)
    if top.percent and count > 100:
        raise errors.BAD_TOP("A percentage must lie between 0 and 100.", span=top.span)
    if not top.percent and count != int(count):
        raise errors.BAD_TOP("The number of rows must be a whole number.", span=top.span)
    return Top(block, order, count, top.percent, top.with_ties and bool(order))
