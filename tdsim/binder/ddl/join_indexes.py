"""Binds CREATE JOIN INDEX: its columns, its order, its partitions and its own indexes."""

from collections.abc import Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.ddl.indexes import (
    VALUE_ORDER_RULE,
    orders_by_value,
    require_room,
    with_primary_index,
    with_secondary_index,
)
from tdsim.binder.ddl.join_index_rules import (
    allowed_select,
    broken_rule,
    check_items,
    check_joins,
    check_names,
    check_outer_joins,
)
from tdsim.binder.ddl.partitions import (
    check_partitioning,
    on_date,
    uses_current_date,
    with_partitioning,
)
from tdsim.binder.ddl.tables import index_options
from tdsim.binder.expressions import located
from tdsim.binder.names import Context, writable
from tdsim.binder.query.queries import outermost
from tdsim.binder.query.selects import Item, SelectBinder
from tdsim.binder.stored_text import edited, parsed_as
from tdsim.binder.trees import nodes_in
from tdsim.catalog.tables import ColumnDefinition, IndexQuery, Occurrence, Table
from tdsim.datatypes.types import FLOAT, Kind
from tdsim.expressions.build import is_nullable
from tdsim.expressions.nodes import Aggregate, Expr, Literal
from tdsim.expressions.sql_text import sql_text
from tdsim.plan.logical import TableInput
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted


def bind_join_index(context: Context, node: ast.CreateJoinIndex) -> Table:
    database = context.place_new(node.name)
    select = allowed_select(context, node.query)
    bound = bind_select(on_date(context), select)
    check_names(bound)
    table = unindexed(context, database, node, bound)
    query = table.query
    assert query is not None
    for source in query.occurrences:
        require_room(context.catalog, context.catalog.tables[source.table_id], 1, node.name)
    check_joins(query, select)
    check_outer_joins(context, query, select)
    check_items(table, query, select)
    if node.partitioning:
        table = _partitioned(context, table, query, node.partitioning)
    table = _with_indexes(context, table, query, node.indexes)
    has_plain_items = not all(isinstance(item, Aggregate) for item in query.items)
    if has_plain_items and not (table.primary_index or table.is_columnar):
        raise broken_rule("NO PRIMARY INDEX needs PARTITION BY COLUMN.", node.indexes[0])
    with located(node.partitioning or node.name):
        check_partitioning(table)
    return with_compression(context, table, query)


def bind_select(context: Context, select: ast.Select) -> SelectBinder:
    return SelectBinder(outermost(replace(context, in_design=True)), select, with_rowids=True)


def unindexed(
    context: Context, database: str, node: ast.CreateJoinIndex, bound: SelectBinder
) -> Table:
    """The index that a SELECT defines, as yet without partitions or indexes of its own."""
    occurrences = _occurrences(bound, node)
    items, columns = _items(bound)
    text = _self_contained(context, bound) if uses_current_date(bound.node) else None
    query = IndexQuery(occurrences, bound.rows.conditions, items, None, text)
    if text:
        query = replace(query, ansi_dates=context.ansi_dates, ansi_mode=context.ansi_mode)
    fixed_nodes = bound.node.items[: node.fixed_items or 0]
    fixed = sum(any(item.node is each for each in fixed_nodes) for item in bound.items)
    plain = [at for at, item in enumerate(items) if not isinstance(item, Aggregate)]
    return Table(
        id=context.catalog.next_id,
        database=database,
        name=node.name.name.text,
        columns=columns,
        primary_index=tuple(plain[:1]),
        unique_primary_index=False,
        multiset=True,
        fallback=context.has_fallback(database, node.fallback),
        options=index_options(node.options),
        query=query,
        order_by_values=_ordering(bound, items, fixed),
        fixed_columns=fixed,
        resolved_on=context.today if text else None,
    )


def with_compression(context: Context, index: Table, query: IndexQuery) -> Table:
    """A column keeps its table's COMPRESS, unless it decides where the index's rows lie."""
    lists: dict[object, tuple[Literal, ...] | None] = {
        column: definition.compress
        for o in query.occurrences
        for column, definition in zip(
            o.columns, context.catalog.tables[o.table_id].columns, strict=True
        )
    }
    placing = {*index.placing_columns, index.order_by_values}
    columns = (
        column if at in placing else replace(column, compress=lists.get(query.items[at]))
        for at, column in enumerate(index.columns)
    )
    return replace(index, columns=tuple(columns))


def _partitioned(context: Context, table: Table, query: IndexQuery, node: ast.PartitionBy) -> Table:
    if table.fixed_columns:
        raise broken_rule("A row-compressed index cannot be partitioned.", node)
    if table.order_by_values is not None:
        raise broken_rule("An index with ORDER BY cannot be partitioned.", node)
    aggregates = {column.name.lower() for column in table.columns if column.declared}
    for part in nodes_in(node):
        if isinstance(part, ast.ColumnName) and part.name.text.lower() in aggregates:
            raise broken_rule("The partitioning must come from the grouping columns.", part)
    table = with_partitioning(context, table, node)
    if not table.is_columnar:
        return table
    if query.occurrences[1:] or query.is_aggregate or query.occurrences[0].rowid not in query.items:
        raise broken_rule(
            "A column-partitioned index has one table, its ROWID and no aggregate.", node
        )
    return replace(table, primary_index=())


def _self_contained(context: Context, bound: SelectBinder) -> str:
    """The SELECT, written so that no default database or new column can change its meaning."""
    select, relations, edits = bound.node, bound.scope.relations, {}
    names = {c: f"{quoted(r.name)}.{quoted(c.name)}" for r in relations for c in r.columns.values()}
    for part in nodes_in(replace(select, order_by=())):
        match part:
            case ast.TableName(name):
                edits[name.span] = f"{quoted(context.database_of(name))}.{quoted(name.name.text)}"
            case ast.ColumnName(None, name) if relations[1:]:
                owned = [c for r in relations if (c := r.columns.get(name.text.lower()))]
                edits |= {part.span: names[owned[0]]} if len(owned) == 1 else {}
            case ast.Star() if listed := [i.expr for i in bound.items if i.node is part]:
                edits[part.span] = ", ".join(sql_text(c, names.__getitem__) for c in listed)
    return edited(context.text[slice(*select.span)], edits, select.span.start)


def with_current_date(context: Context, index: Table) -> Table:
    """With today as the CURRENT_DATE of its query."""
    if not (index.query and index.query.dated_text):
        return index
    text = f"CREATE JOIN INDEX {quoted(index.name)} AS {index.query.dated_text}"
    node = parsed_as(ast.CreateJoinIndex, text)
    assert isinstance(node.query, ast.Select)
    as_written = replace(
        context, ansi_dates=index.query.ansi_dates, ansi_mode=index.query.ansi_mode
    )
    bound = bind_select(replace(on_date(as_written), text=text), node.query)
    query = replace(
        index.query,
        occurrences=_occurrences(bound, node),
        conditions=bound.rows.conditions,
        items=_items(bound)[0],
    )
    return replace(index, query=query, resolved_on=context.today)


def _occurrences(bound: SelectBinder, node: ast.CreateJoinIndex) -> tuple[Occurrence, ...]:
    inputs = [(i, None) for i in bound.rows.inputs] + [
        (a.input, a.on) for a in bound.rows.outer_or_semi_joins
    ]
    occurrences = []
    for source, on in inputs:
        if not isinstance(source, TableInput):
            what = "a join index with a join on the inner side of an outer join"
            raise errors.NOT_SIMULATED(what, span=node.query.span)
        if source.table.is_temporary:
            raise broken_rule("A temporary table is not allowed.", node.query)
        writable(source.table, "INDEX", node.query)
        occurrences.append(
            Occurrence(source.table.id, source.alias, source.columns, source.rowid, on)
        )
    return tuple(occurrences)


def _stored(bound: SelectBinder, item: Item) -> Expr | Aggregate:
    """What the index holds for an item of the select list."""
    if not item.named:
        raise broken_rule("An expression needs a name: add AS and an alias.", item.node)
    if not bound.binder.has_aggregate(item.expr):
        if not item.expr.columns:
            raise broken_rule("An expression must use a column.", item.node)
        return item.expr
    assert isinstance(item.node, ast.SelectItem)
    inner = item.node.expression
    while isinstance(inner, ast.Cast):
        if inner.attributes.type not in (None, FLOAT):
            raise broken_rule("The type of an aggregate column must be FLOAT.", inner)
        inner = inner.operand
    if not isinstance(inner, ast.AggregateCall):
        raise broken_rule("An aggregate cannot be part of an expression.", inner)
    return next(
        aggregate for aggregate, c in bound.binder.aggregates.items() if c in item.expr.columns
    )


def _items(
    bound: SelectBinder,
) -> tuple[tuple[Expr | Aggregate, ...], tuple[ColumnDefinition, ...]]:
    named: dict[str, tuple[str, Expr | Aggregate]] = {}
    for item in bound.items:
        if item.name.lower() in named:
            raise broken_rule(f"Two columns are called {item.name}: give them aliases.", item.node)
        named[item.name.lower()] = item.name, _stored(bound, item)
    stored = list(named.values())
    if bound.keys or bound.binder.aggregates:
        for item in bound.items:
            bound.over_groups(item.expr, item.node)
        if not bound.keys.keys() <= {item.expr for item in bound.items}:
            raise broken_rule(
                "Every grouping column must be in the select list.", bound.node.group_by[0]
            )
        # Counts tell when a group has lost its last row, and when a sum is NULL again.
        sums = [a.argument for a in bound.binder.aggregates if a.function == "SUM" and a.argument]
        counts = [("CountStar", Aggregate("COUNT", None))]
        counts += [
            ("CountOf", Aggregate("COUNT", summed)) for summed in sums if is_nullable(summed)
        ]
        if not bound.binder.context.lenient:  # Teradata moves the count of rows to the front
            stored.sort(key=lambda pair: pair[1] != Aggregate("COUNT", None))
        for stem, count in counts:
            if all(count != item for _, item in stored):
                taken = {name.lower() for name, _ in stored}
                names = (f"{stem}{number or ''}" for number in range(len(stored) + 1))
                name = next(name for name in names if name.lower() not in taken)
                stored.insert(0 if count.argument is None else len(stored), (name, count))
    return tuple(item for _, item in stored), tuple(index_column(*pair) for pair in stored)


def index_column(name: str, item: Expr | Aggregate) -> ColumnDefinition:
    if not isinstance(item, Aggregate):
        return ColumnDefinition(name, item.type, is_nullable(item))
    numeric = item.function == "SUM" or item.type.is_numeric
    return ColumnDefinition(name, item.type, declared=FLOAT if numeric else item.type)


def _ordering(bound: SelectBinder, items: Sequence[Expr | Aggregate], fixed: int) -> int | None:
    if not bound.node.order_by:
        return None
    key, *others = bound.node.order_by
    expr = bound.order_key(key.expression)
    if others or key.descending:
        raise broken_rule("ORDER BY takes one column, in ascending order.", key)
    if expr not in items[: fixed or None]:
        where = "the fixed part" if fixed else "the select list, and not an aggregate"
        raise broken_rule(f"The ORDER BY column must be in {where}.", key)
    if not orders_by_value(expr.type):
        raise broken_rule(VALUE_ORDER_RULE, key)
    return items.index(expr)


def _with_indexes(
    context: Context, table: Table, query: IndexQuery, nodes: Sequence[ast.IndexDefinition]
) -> Table:
    primaries = [node for node in nodes if node.role is ast.IndexRole.PRIMARY_INDEX]
    for second in primaries[1:]:
        raise broken_rule("An index has only one primary index.", second)
    for node in primaries:
        table = with_primary_index(table, node)
        if any(isinstance(query.items[at], Aggregate) for at in table.primary_index):
            raise broken_rule("The primary index must come from the grouping columns.", node)
        if table.fixed_columns and any(at >= table.fixed_columns for at in table.primary_index):
            raise broken_rule("The primary index must come from the fixed part.", node)
        ordered = table.order_by_values is not None
        if node.unique and (len(query.occurrences) > 1 or table.fixed_columns or ordered):
            rule = "Only an uncompressed single-table index with no ORDER BY may have a UPI."
            raise broken_rule(rule, node)
    if any(table.columns[at].type.kind is Kind.PERIOD for at in table.primary_index):
        rule = "A PERIOD cannot be in the primary index, which by default is the first column."
        raise errors.BAD_JOIN_INDEX(rule, span=primaries[0].span if primaries else None)
    if len(table.primary_index) > 1 and any(
        table.columns[at].type.kind is Kind.ROWID for at in table.primary_index
    ):
        raise broken_rule("ROWID cannot be one of several primary index columns.", primaries[0])
    for node in nodes:
        if node.role is not ast.IndexRole.PRIMARY_INDEX:
            table = with_secondary_index(context.catalog, table, node)
    return table
