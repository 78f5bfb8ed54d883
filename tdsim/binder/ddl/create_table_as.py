"""Binds CREATE TABLE AS."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tdsim import errors
from tdsim.binder.columns import bind_column, result_columns
from tdsim.binder.ddl.constraints import with_checks_bound_again
from tdsim.binder.ddl.partitions import bound_again
from tdsim.binder.ddl.tables import blank_table, completed
from tdsim.binder.names import Context
from tdsim.binder.query.queries import bind_query
from tdsim.catalog.histograms import Histogram
from tdsim.catalog.objects import View
from tdsim.catalog.statistics import Part, Statistics, Summary
from tdsim.catalog.tables import ColumnDefinition, Lifetime, Table
from tdsim.plan.logical import Query, TableInput
from tdsim.syntax import nodes as ast


def bind_copy(context: Context, node: ast.CreateTableAs) -> tuple[Table, Query]:
    """The new table, and the query that gives its rows."""
    for key in node.foreign_keys:
        hint = "Add it afterwards with ALTER TABLE."
        raise errors.BAD_CONSTRAINT("a copy cannot have a foreign key.", span=key.span, hint=hint)
    select, model = node.source, None
    if isinstance(select, ast.ObjectName):
        if not isinstance(context.look_up(select), View):
            model = context.find_table(select)
        span = select.span
        tables = (ast.TableName(select, None, span=span),)
        select = ast.Select((ast.Star(None, span=span),), tables, span=span)
    query = bind_query(context, select)
    _require_no_identity(query, node)
    columns = result_columns(query, select, [column.name for column in node.columns], "new table")
    if model:
        pairs = zip(model.columns, columns, strict=True)
        columns = tuple(_copied(old, new.name, node) for old, new in pairs)
    if node.columns:
        columns = tuple(map(partial(bind_column, context), node.columns, columns))
    table = blank_table(context, node, columns)
    if model:
        table = _with_design_of(context, table, model, node)
    table = completed(context, table, node)
    if node.with_statistics:
        statistics = _statistics(context, table, select)
        if statistics.summary and not node.with_data:
            zeroed = (replace(each, histogram=Histogram()) for each in statistics)
            statistics = Statistics(Summary(0), tuple(zeroed))
        table = replace(table, statistics=statistics)
    return table, query


def _require_no_identity(query: Query, node: ast.CreateTableAs) -> None:
    """The copy would not number its new rows. Through a derived table or a view it is a value."""
    selected = {expr for _, expr in query.block.outputs}
    for source in query.block.parts:
        if isinstance(source, TableInput) and not source.view:
            for column, definition in zip(source.columns, source.table.columns, strict=True):
                if definition.identity and column in selected:
                    hint = (
                        f"For a plain copy of {column.name}, select it from a derived table. To "
                        "keep the numbering, create the table from SHOW TABLE, and INSERT."
                    )
                    raise errors.IDENTITY_COPIED(span=node.source.span, hint=hint)


def _copied(column: ColumnDefinition, name: str, node: ast.CreateTableAs) -> ColumnDefinition:
    column = replace(column, name=name, comment=None)
    if node.lifetime is ast.Lifetime.VOLATILE:
        return replace(column, default=None, session_default=None, title=None, normalizing=None)
    return column


def _with_design_of(context: Context, table: Table, model: Table, node: ast.CreateTableAs) -> Table:
    """A copy is like its model in all that its own definition leaves unsaid."""
    volatile, context = table.lifetime is Lifetime.VOLATILE, replace(context, lenient=model.lenient)
    table = replace(
        table,
        lenient=model.lenient,
        multiset=model.multiset if node.multiset is None else node.multiset,
        fallback=model.fallback if node.fallback is None else node.fallback,
        options=table.options
        if model.is_temporary or volatile
        else {**model.options, **table.options},
    )
    if not (volatile or node.columns or node.checks):
        table = with_checks_bound_again(context, replace(table, checks=model.checks))
    if node.indexes or node.partitioning:
        return table
    table = bound_again(context, table, model, model.resolved_on)
    return replace(
        table,
        primary_index=model.primary_index,
        unique_primary_index=model.unique_primary_index,
        primary_index_name=None if volatile else model.primary_index_name,
        secondary_indexes=tuple(
            replace(index, name=None) if volatile else index for index in model.secondary_indexes
        ),
        keys=model.keys,
    )


def _statistics(context: Context, table: Table, select: ast.Query) -> Statistics:
    """They hold only for columns that are copied, unchanged, from every row of one table."""
    if not (isinstance(select, ast.Select) and select.only_table) or select.where:
        return Statistics()
    source = context.look_up(select.only_table.name)
    if not isinstance(source, Table) or (source.multiset and not table.multiset):
        return Statistics()
    places: dict[Part, int] = {
        old: new
        for new, old in enumerate(_origins(source, select.items))
        if old is not None and source.columns[old].type == table.columns[new].type
    }
    moved = (
        replace(each, parts=tuple(places[part] for part in each.parts))
        for each in source.statistics
        if places.keys() >= set(each.parts)
    )
    summary = source.statistics.summary
    return Statistics(summary and replace(summary, sampled_rows=None), tuple(moved))


def _origins(source: Table, items: Sequence[ast.SelectItem | ast.Star]) -> list[int | None]:
    known = {column.name.lower(): at for at, column in enumerate(source.columns)}
    origins: list[int | None] = []
    for item in items:
        match item:
            case ast.Star():
                origins += known.values()
            case ast.SelectItem(ast.ColumnName(_, name)):
                origins.append(known.get(name.text.lower()))
            case _:
                origins.append(None)
    return origins
