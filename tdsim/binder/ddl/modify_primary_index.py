"""Binds ALTER TABLE ... MODIFY of a primary index or of partitions, and TO CURRENT."""

from collections.abc import Iterator
from dataclasses import replace

from tdsim import errors
from tdsim.binder.ddl import tables
from tdsim.binder.ddl.constraints import require_parent_keys
from tdsim.binder.ddl.indexes import index_columns, repeats_primary, with_secondary_index
from tdsim.binder.ddl.join_indexes import with_current_date
from tdsim.binder.ddl.partitions import bound_again, is_range_n_or_case_n, with_partitioning
from tdsim.binder.ddl.range_changes import with_range_changes
from tdsim.binder.ddl.statistics import part_types
from tdsim.binder.ddl.triggers import require_disabled
from tdsim.binder.dml.changes import insert_query
from tdsim.binder.expressions import located
from tdsim.binder.functions.range_n import refuse
from tdsim.binder.names import Context, redefinable, writable
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.statistics import PARTITION
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.expressions.build import call, literal, negate
from tdsim.expressions.nodes import Expr, unchanged
from tdsim.plan.logical import Abort, Block, Change, Delete, Output, Query, TableInput
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class Reorganized:
    """A table with a new primary index or new partitions, and the work that its rows need."""

    catalog: Catalog
    old: Table
    table: Table
    first: tuple[Change, ...]  # tests of the old rows, and the removal of those that will not fit
    moves_rows: bool  # they get new row ids
    refilled: tuple[Table, ...]  # the join and hash indexes that are then made afresh


def bind_reorganization(context: Context, node: ast.AlterPlacement) -> Reorganized:
    old = redefinable(context.find_object(node.name), "ALTER TABLE", node.name)
    if old.query and (node.primary_index or node.partitioning or node.null_handler):
        rule = f"A {old.kind} allows only TO CURRENT, ADD RANGE and DROP RANGE, without WITH."
        raise errors.BAD_DEFINITION(rule, span=node.span, hint="Drop it and create it again.")
    table, only_if_empty = _redefined(context, old, node)
    table = _with_fitting_statistics(context, table)
    catalog = context.catalog.with_table(table)
    if old.query and node.to_current:
        return Reorganized(catalog, old, table, (), False, (table,))
    if not old.query:
        with located(node.name):
            tables.check_table(table)
        require_parent_keys(catalog, table, node.name)
    moves_rows = bool(only_if_empty) or table.partitioning != old.partitioning
    moves_rows |= table.unique_primary_index and not old.unique_primary_index  # to test each value
    first: tuple[Change, ...] = ()
    if only_if_empty:
        hint = "Copy the rows to a new table with CREATE TABLE ... AS."
        error = errors.BAD_DEFINITION(f"Only an empty table can {only_if_empty}.", hint=hint)
        if table.primary_index != old.primary_index:
            error = errors.PRIMARY_INDEX_ALTERED(hint=hint)
        first = (Abort(Block((TableInput.of(old),)), error),)
    elif (node.changes or node.to_current) and not old.query:
        first = tuple(_rows_without_partition(context, old, table, node.null_handler))
    refilled = (index for index in catalog.join_indexes_on(table) if _holds_rowids(index, table))
    return Reorganized(
        catalog, old, table, first, moves_rows, tuple(refilled) if moves_rows else ()
    )


def _with_fitting_statistics(context: Context, table: Table) -> Table:
    """Without those on PARTITION, if it is now a number of another type."""
    source = TableInput.of(table)
    kept = tuple(
        each
        for each in table.statistics
        if PARTITION not in each.parts or each.types == part_types(context, source, each.parts)
    )
    return replace(table, statistics=replace(table.statistics, defined=kept))


def _holds_rowids(index: Table, table: Table) -> bool:
    assert index.query is not None
    return any(
        source.table_id == table.id and source.rowid in index.query.columns
        for source in index.query.occurrences
    )


def _redefined(context: Context, old: Table, node: ast.AlterPlacement) -> tuple[Table, str | None]:
    """The table as it will be, and any part of the change that a table with rows cannot take."""
    table, only_if_empty = old, None
    if node.to_current:
        if old.resolved_on is None:
            rule = f"{old.name} has no CURRENT_DATE or CURRENT_TIMESTAMP to bring up to date."
            raise errors.BAD_DEFINITION(rule, span=node.name.span)
        table = bound_again(context, with_current_date(context, old), old, context.today)
    elif node.partitioning:
        table = with_partitioning(context, old, node.partitioning)
        only_if_empty = (
            "take a new partitioning" if old.partitioning or table.partitioning else None
        )
    elif node.changes:
        if old.partitioning is None:
            raise refuse(f"{old.name} is not partitioned.", node.name)
        partitioning, at_ends = with_range_changes(context, old.partitioning, node.changes)
        table = replace(old, partitioning=partitioning)
        only_if_empty = None if at_ends else "lose all its ranges, or change them in the middle"
    if node.primary_index:
        table = _with_primary_index(table, node.primary_index)
    if table.primary_index != old.primary_index:
        only_if_empty = "take a new primary index"
    if table.primary_index != old.primary_index or node.partitioning:
        for index in context.catalog.join_indexes_on(old):
            if index.kind == "hash index":
                reason = f"the hash index {index.full_name}"
                raise errors.IN_USE(old.name, "placed anew", reason, span=node.name.span)
        table = replace(
            table, multiset=old.multiset or table.is_columnar or not table.primary_index
        )
    return _with_fitting_indexes(context, table, node), only_if_empty


def _with_primary_index(old: Table, node: ast.NewPrimaryIndex) -> Table:
    columns = old.primary_index if node.columns is None else index_columns(old, node.columns)
    unique = old.unique_primary_index if node.unique is None else node.unique
    name = node.name.text if node.name else old.primary_index_name
    if not columns and (unique or node.name):
        raise errors.BAD_DEFINITION("Name the columns of the primary index.", span=node.span)
    if node.name and any(
        index.name and index.name.lower() == node.name.text.lower()
        for index in old.secondary_indexes
    ):
        raise errors.INDEX_EXISTS(span=node.name.span)
    name = name if columns else None
    return replace(old, primary_index=columns, unique_primary_index=unique, primary_index_name=name)


def _with_fitting_indexes(context: Context, table: Table, node: ast.Node) -> Table:
    """Without the indexes whose work the primary index now does, and with any that a key lacks."""
    kept = (index for index in table.secondary_indexes if not repeats_primary(table, index))
    table = replace(table, secondary_indexes=tuple(kept))
    for key in table.keys:
        if not table.has_unique_index_on(key.columns):
            names = tuple(ast.Name(text, span=node.span) for text in table.names(key.columns))
            index = ast.IndexDefinition(ast.IndexRole.INDEX, None, names, True, span=node.span)
            table = with_secondary_index(context.catalog, table, index)
    return table


def _rows_without_partition(
    context: Context, old: Table, new: Table, node: ast.NullPartitionHandler | None
) -> Iterator[Change]:
    """What happens to the rows for which the new table has no partition."""
    source = TableInput.of(old)
    rows = Block((source,), conditions=(_has_no_partition(source, new),))
    if node is None:
        hint = "Rows would be left without a partition. Add WITH DELETE, or WITH INSERT INTO t."
        yield Abort(rows, errors.NO_PARTITION(old.full_name, hint=hint))
        return
    require_disabled(context.catalog, old, "ALTER TABLE ... WITH DELETE or WITH INSERT")
    if node.saved_in:
        saved = writable(context.find_table(node.saved_in), "INSERT", node.saved_in)
        if saved is old or len(saved.columns) != len(old.columns):
            rule = f"WITH INSERT needs another table, with as many columns as {old.name}."
            raise errors.BAD_DEFINITION(rule, span=node.saved_in.span)
        require_disabled(context.catalog, saved, "ALTER TABLE ... WITH INSERT")
        outputs = tuple(Output(column, column.name, True) for column in source.columns)
        query = Query(replace(rows, outputs=unchanged(source.columns)), outputs)
        with located(node.saved_in):
            yield insert_query(context, saved, query)
    yield Delete(source, rows)


def _has_no_partition(source: TableInput, table: Table) -> Expr:
    assert table.partitioning is not None
    tests = []
    numbers = table.partitioning.over(source.columns)
    for level, number in zip(table.partitioning.levels, numbers, strict=True):
        tests.append(call("IS NULL", [number]))
        if not is_range_n_or_case_n(level.expr):
            tests.append(negate(call("BETWEEN", [number, literal(1), literal(level.count)])))
    return call("OR", tests)
