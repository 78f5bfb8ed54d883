"""Binds primary and secondary indexes, and checks their rules."""

from collections.abc import Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.names import find_columns
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import Positions, SecondaryIndex, Table
from tdsim.datatypes.types import DataType, Kind
from tdsim.syntax import nodes as ast

MAX_INDEX_COLUMNS = 64
MAX_INDEXES = 32
INDEX_NUMBER_STEP = 4
VALUE_ORDER_RULE = "ORDER BY VALUES takes one numeric or DATE column of at most four bytes."


def orders_by_value(kind: DataType) -> bool:
    """Whether values of this type fit where a row hash would stand."""
    return (kind.is_exact or kind.kind is Kind.DATE) and kind.size <= 4 and not kind.distinct


def index_columns(table: Table, names: Sequence[ast.Name]) -> Positions:
    if len(names) > MAX_INDEX_COLUMNS:
        hint = f"The most is {MAX_INDEX_COLUMNS}."
        raise errors.TOO_MANY_INDEX_COLUMNS(span=names[MAX_INDEX_COLUMNS].span, hint=hint)
    return find_columns(names, table.columns, table.full_name)


def with_primary_index(table: Table, node: ast.IndexDefinition) -> Table:
    if node.ordering or node.with_all:
        raise errors.SYNTAX("ALL and ORDER BY are for secondary indexes.", span=node.span)
    return replace(
        table,
        primary_index=index_columns(table, node.columns),
        unique_primary_index=node.unique,
        primary_index_name=node.name.text if node.name else None,
    )


def require_room(catalog: Catalog, table: Table, places: int, node: ast.Node) -> None:
    used = sum(index.places for index in table.secondary_indexes)
    if used + len(catalog.join_indexes_on(table)) + places > MAX_INDEXES:
        hint = f"A table has {MAX_INDEXES} places for them."
        raise errors.TOO_MANY_INDEXES(table.full_name, span=node.span, hint=hint)


def _described(
    table: Table, names: Sequence[ast.Name], ordering: ast.Ordering | None
) -> SecondaryIndex:
    """An index on some columns in some order, as yet unnumbered."""
    index = SecondaryIndex(0, None, index_columns(table, names), unique=False)
    if ordering is None:
        return index
    key, *others = index_columns(table, ordering.columns) or index.columns[:1]
    if others:
        raise errors.BAD_SECONDARY_INDEX("ORDER BY takes one column.", span=ordering.span)
    if key not in index.columns:
        message = "Order by field does not belong to the index."
        raise errors.BAD_SECONDARY_INDEX(message, span=ordering.span)
    if ordering.by_hash:
        return replace(index, order_by_hash=key) if len(index.columns) > 1 else index
    if not orders_by_value(table.columns[key].type):
        raise errors.BAD_SECONDARY_INDEX(VALUE_ORDER_RULE, span=ordering.span)
    return replace(index, order_by_values=key)


def _alike(first: SecondaryIndex, second: SecondaryIndex) -> bool:
    return (
        set(first.columns) == set(second.columns)
        and first.order_by_values == second.order_by_values
        and first.order_by_hash == second.order_by_hash
    )


def repeats_primary(table: Table, index: SecondaryIndex) -> bool:
    """Whether a secondary index would add nothing to the primary one.

    On the same columns it can still add an order, add uniqueness, or spare a search of every
    partition.
    """
    return (
        not index.is_ordered
        and set(index.columns) == set(table.primary_index) >= set(table.partitioning_columns)
        and (table.unique_primary_index or not index.unique)
    )


def with_secondary_index(catalog: Catalog, table: Table, node: ast.IndexDefinition) -> Table:
    """The table with a new index, which comes last."""
    if table.kind == "hash index" or (table.query and node.unique):
        what = "unique secondary" if table.kind == "join index" else "secondary"
        raise errors.BAD_SECONDARY_INDEX(f"A {table.kind} has no {what} index.", span=node.span)
    if node.unique and (node.ordering or node.with_all):
        raise errors.BAD_SECONDARY_INDEX("ALL and ORDER BY are for NUSIs only.", span=node.span)
    index = _described(table, node.columns, node.ordering)
    if any(table.columns[at].declared for at in index.columns):
        raise errors.NOT_SIMULATED("an index on an aggregate column", span=node.span)
    if any(table.columns[at].type.kind is Kind.PERIOD for at in index.columns):
        raise errors.BAD_SECONDARY_INDEX("A PERIOD column cannot be indexed.", span=node.span)
    name = node.name.text if node.name else None
    names = [table.primary_index_name, *(other.name for other in table.secondary_indexes)]
    if (
        any(_alike(index, other) for other in table.secondary_indexes)
        or repeats_primary(table, replace(index, unique=node.unique))
        or (name and name.lower() in (other.lower() for other in names if other))
    ):
        raise errors.INDEX_EXISTS(span=node.span)
    require_room(catalog, table, index.places, node)
    taken = {
        other.number // INDEX_NUMBER_STEP + offset
        for other in table.secondary_indexes
        for offset in range(other.places)
    }
    place = next(
        n for n in range(1, 2 * MAX_INDEXES) if taken.isdisjoint(range(n, n + index.places))
    )
    number = place * INDEX_NUMBER_STEP
    index = replace(index, number=number, name=name, unique=node.unique, with_all=node.with_all)
    return replace(table, secondary_indexes=(*table.secondary_indexes, index))


def find_index(table: Table, node: ast.DropIndex) -> SecondaryIndex:
    indexes = table.secondary_indexes
    if node.name:
        found = [i for i in indexes if i.name and i.name.lower() == node.name.text.lower()]
        hint = errors.near_name(node.name.text, (index.name for index in indexes if index.name))
    else:
        wanted = _described(table, node.columns, node.ordering)
        found = [index for index in indexes if _alike(index, wanted)]
        if not found and not node.ordering:
            found = [index for index in indexes if set(index.columns) == set(wanted.columns)]
        is_primary = set(wanted.columns) == set(table.primary_index)
        hint = "A primary index cannot be dropped." if is_primary else None
    if not found:
        raise errors.NO_SUCH_INDEX(span=node.span, hint=hint)
    return found[0]
