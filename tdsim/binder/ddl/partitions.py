"""Binds PARTITION BY, and checks the rules of partitioned and NoPI tables."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, date, datetime, time

from tdsim import errors
from tdsim.binder.expressions import ExpressionBinder
from tdsim.binder.functions.range_n import refuse, require_partition_limit
from tdsim.binder.names import NOT_OF_ONE_ROW, SESSION_VALUES, Context, find_columns
from tdsim.binder.scope import Scope, table_scope
from tdsim.binder.stored_text import edited, parsed_value
from tdsim.binder.trees import nodes_in
from tdsim.catalog.partitions import Level, Partitioning
from tdsim.catalog.tables import Table
from tdsim.datatypes.types import INTEGER
from tdsim.expressions.build import cast
from tdsim.expressions.library.partitions import cases_of
from tdsim.expressions.nodes import Call, Column, Expr
from tdsim.expressions.range_n import Ranges
from tdsim.expressions.sql_text import sql_text
from tdsim.plan.blocks import is_repeatable
from tdsim.plan.logical import TableInput
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted

MAX_LEVELS = 62
EXPRESSION_PARTITIONS = 65_535  # of a level that is neither RANGE_N nor CASE_N

_DATED = ("CURRENT_DATE", "CURRENT_TIMESTAMP")


def uses_current_date(tree: object) -> bool:
    return any(isinstance(n, ast.Operation) and n.name in _DATED for n in nodes_in(tree))


def varies_by_session(node: ast.Node) -> bool:
    return isinstance(node, ast.Operation) and node.name in {*SESSION_VALUES} - {*_DATED}


def on_date(context: Context, day: date | None = None) -> Context:
    """In a definition, CURRENT_DATE is a constant: the day on which it was last resolved.

    Times are in UTC there, so that where a row belongs depends on no session.
    """
    return replace(context, now=datetime.combine(day or context.today, time()), time_zone=UTC)


def with_partitioning(context: Context, table: Table, node: ast.PartitionBy) -> Table:
    if not node.levels:
        return replace(table, partitioning=None, resolved_on=None)
    if len(node.levels) > MAX_LEVELS:
        raise refuse(f"There are at most {MAX_LEVELS} levels.", node)
    partitioning = Partitioning(TableInput.of(table).columns, ())
    for at, level in enumerate(node.levels):
        if isinstance(level, ast.ColumnLevel):
            partitioning = with_column_level(table, partitioning, level, at)
            continue
        if level.spare and partitioning.levels:  # it would change the combined numbers
            raise errors.NOT_SIMULATED("ADD on a later level of rows", span=level.span)
        bound = _level(on_date(context), table, partitioning.columns, _with_zones(context, level))
        partitioning = replace(partitioning, levels=(*partitioning.levels, bound))
    check_levels(partitioning, node)
    dated = uses_current_date(node) or (table.query and table.query.dated_text)
    resolved_on = context.today if dated else None
    return replace(table, partitioning=partitioning, resolved_on=resolved_on)


def _with_zones(context: Context, level: ast.RowLevel) -> ast.RowLevel:
    """With the session's time zone written into each literal that would otherwise be in UTC."""
    if context.time_zone is UTC:
        return level
    edits, binder = {}, ExpressionBinder(context, Scope(()))
    for part in nodes_in(level.expression):
        if isinstance(part, ast.Operation) and part.name in ("TIME LITERAL", "TIMESTAMP LITERAL"):
            value = binder.value(part)
            edits[part.span] = sql_text(cast(value, replace(value.type, zoned=True)), str)
    if not edits:
        return level
    text = edited(level.text, edits, level.span.start)
    return replace(level, expression=parsed_value(text, level.span.start), text=text)


def check_levels(partitioning: Partitioning, node: ast.Node) -> None:
    require_partition_limit(partitioning.count, node)
    for level in partitioning.levels if partitioning.depth > 1 else ():
        if not is_range_n_or_case_n(level.expr):
            raise refuse("With several levels, each is one RANGE_N, CASE_N or COLUMN.", node)
        if level.count < 2 and partitioning.levels[1:]:
            raise refuse("With several levels, each needs at least two partitions.", node)


def is_range_n_or_case_n(expr: Expr) -> bool:
    return isinstance(expr, Call) and expr.name in ("RANGE_N", "CASE_N")


def _level(context: Context, table: Table, columns: Iterable[Column], node: ast.RowLevel) -> Level:
    for part in nodes_in(node.expression):
        if isinstance(part, NOT_OF_ONE_ROW):
            raise refuse("It cannot hold a subquery, an aggregate or a parameter.", part)
        if varies_by_session(part):
            raise refuse("Its only built-in values are CURRENT_DATE and CURRENT_TIMESTAMP.", part)
    expr = level_value(context, table, columns, node)
    if not is_repeatable(expr):
        raise refuse("It cannot use RANDOM, HASHAMP or HASHBAKAMP.", node)
    if not expr.columns:
        raise refuse("It must use a column.", node)
    if not expr.type.is_numeric:
        rule = f"It must give a partition's number, not a value of type {expr.type}."
        raise refuse(rule, node, "RANGE_N and CASE_N turn values into numbers.")
    return level_of(context, node, expr)


def level_value(
    context: Context, table: Table, columns: Iterable[Column], node: ast.RowLevel
) -> Expr:
    return ExpressionBinder(replace(context, in_design=True), table_scope(table, columns)).value(
        node.expression
    )


def level_of(context: Context, node: ast.RowLevel, expr: Expr) -> Level:
    # Without the table's name, the text suits a copy or a renamed table too.
    parts = nodes_in(node.expression)
    names = (part for part in parts if isinstance(part, ast.ColumnName) and part.table)
    text = edited(node.text, {n.span: quoted(n.name.text) for n in names}, node.span.start)
    dated = uses_current_date(node)
    return Level(
        cast(expr, INTEGER), _count(expr), text, dated, context.ansi_dates, context.ansi_mode
    )


def _count(expr: Expr) -> int:
    match expr:
        case Call("RANGE_N", (_, Ranges() as ranges)):
            return ranges.count
        case Call("CASE_N"):
            conditions, others = cases_of(expr)
            return max(len(conditions), *others)
    return EXPRESSION_PARTITIONS


def with_column_level(
    table: Table, partitioning: Partitioning, node: ast.ColumnLevel, at: int
) -> Partitioning:
    if partitioning.column_level is not None:
        raise refuse("Only one level can be COLUMN.", node)
    names = [name for group in node.groups for name in group]
    listed = find_columns(names, table.columns, table.full_name)
    groups = [find_columns(group, table.columns, table.full_name) for group in node.groups]
    if not node.all_but:
        groups.append(tuple(sorted(set(range(len(table.columns))).difference(listed))))
    return replace(
        partitioning,
        column_level=at,
        column_groups=tuple(group for group in groups if group[1:]),
        auto_compress=node.auto_compress,
    )


def bound_again(context: Context, table: Table, model: Table, day: date | None) -> Table:
    """The table with the partitioning of one that has the same columns, as of some day."""
    old = model.partitioning
    if old is None:
        return table
    columns = TableInput.of(table).columns
    names = {was: quoted(now.name) for was, now in zip(old.columns, columns, strict=True)}
    levels = []
    for level in old.levels:
        renamed = any(quoted(column.name) != names[column] for column in level.expr.columns)
        text = sql_text(level.expr, names.__getitem__) if renamed else level.text
        expression = parsed_value(text)
        node = ast.RowLevel(expression, text, span=expression.span)
        ansi_mode = level.ansi_mode and not renamed  # sql_text writes for Teradata mode
        as_written = replace(
            on_date(context, day), ansi_dates=level.ansi_dates, ansi_mode=ansi_mode
        )
        try:
            levels.append(_level(as_written, table, columns, node))
            check_levels(replace(old, levels=tuple(levels)), node)
        except errors.Error as error:
            error.span = None  # it is a place in the stored text
            raise
    dated = any(level.dated for level in levels)
    return replace(
        table,
        partitioning=replace(old, columns=columns, levels=tuple(levels)),
        resolved_on=day if dated else table.resolved_on,
    )


def with_altered_columns(table: Table, dropped: int | None = None) -> Table:
    """A table's partitioning, renumbered after ALTER TABLE has changed columns that it ignores."""
    if (old := table.partitioning) is None:
        return table
    used = {old.columns[at].name: old.columns[at] for at in old.positions}
    columns = tuple(used.get(column.name, column) for column in TableInput.of(table).columns)
    groups = old.column_groups
    if dropped is not None:
        kept = (tuple(at - (at > dropped) for at in group if at != dropped) for group in groups)
        groups = tuple(group for group in kept if group[1:])
    return replace(table, partitioning=replace(old, columns=columns, column_groups=groups))


def check_partitioning(table: Table) -> None:
    """The rules that tie partitioning, the primary index and the kind of table together."""
    failure = errors.BAD_JOIN_INDEX if table.query else errors.BAD_PARTITIONING
    if not table.multiset and (table.is_columnar or not table.primary_index):
        rule = "A NO PRIMARY INDEX or column-partitioned table must be MULTISET."
        raise errors.BAD_DEFINITION(rule, hint="Write CREATE MULTISET TABLE.")
    if table.is_columnar and table.is_temporary:
        raise errors.NOT_FOR_TEMPORARY("PARTITION BY COLUMN", table.lifetime.lower())
    if table.partitioning and not (table.primary_index or table.is_columnar):
        raise failure("Without a primary index, one level must be COLUMN.")
    for at in table.partitioning_columns:
        name = table.columns[at].name
        if table.columns[at].compress is not None:
            raise errors.COMPRESSED_KEY(hint=f"Nor on a partitioning column, such as {name}.")
        if table.unique_primary_index and at not in table.primary_index:
            rule = f"A unique primary index must include every partitioning column, such as {name}."
            hint = None if table.query else "Use a non-unique one, and add a UNIQUE INDEX."
            raise failure(rule, hint=hint)
