"""Binds CREATE TABLE and secondary indexes, and checks their rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.columns import bind_column
from tdsim.binder.ddl.constraints import new_constraint_name, with_check, with_foreign_key
from tdsim.binder.ddl.partitions import check_placement, with_partitioning
from tdsim.binder.expressions import located
from tdsim.binder.names import USER, Context, find_columns, require_distinct
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import ColumnDefinition, Key, Lifetime, Positions, SecondaryIndex, Table
from tdsim.datatypes.types import DataType, Kind
from tdsim.syntax import nodes as ast

MAX_COLUMNS = 2048
MAX_INDEX_COLUMNS = 64
MAX_INDEXES = 32
INDEX_NUMBER_STEP = 4

VALUE_ORDER_RULE = "ORDER BY VALUES takes one numeric or DATE column of at most four bytes."


def orders_by_value(kind: DataType) -> bool:
    """Whether values of this type fit where a row hash would stand."""
    return (kind.is_exact or kind.kind is Kind.DATE) and kind.size <= 4 and not kind.distinct


def bind_table(context: Context, node: ast.CreateTable) -> Table:
    require_distinct([column.name for column in node.columns])
    columns = tuple(bind_column(context, column) for column in node.columns)
    return completed(context, blank_table(context, node, columns), node)


def blank_table(
    context: Context, node: ast.CreateTable | ast.CreateTableAs, columns: Sequence[ColumnDefinition]
) -> Table:
    """The table, as yet without indexes or constraints."""
    name, lifetime = node.name, Lifetime(node.lifetime)
    if lifetime is Lifetime.VOLATILE:
        name = replace(name, database=name.database or ast.Name(USER, span=name.span))
        if context.database_of(name) != USER:
            message = f"A volatile table is in the logon user's database, {USER}."
            raise errors.BAD_DEFINITION(message, span=name.span, hint="Leave the database out.")
    database = context.place_new(name)
    return Table(
        id=context.catalog.next_id,
        database=database,
        name=name.name.text,
        columns=tuple(columns),
        primary_index=() if node.partitioning and node.partitioning.is_columnar else (0,),
        unique_primary_index=False,
        multiset=bool(node.multiset),
        fallback=context.has_fallback(database, node.fallback),
        lifetime=lifetime,
        preserve_rows=node.preserve_rows,
        options=options_of(node.options),
    )


def options_of(nodes: Sequence[ast.TableOption]) -> dict[str, str]:
    """JOURNAL on its own speaks for both journals."""
    options = {}
    for node in nodes:
        both = node.subject == "JOURNAL"
        for subject in ("BEFORE JOURNAL", "AFTER JOURNAL") if both else (node.subject,):
            options[subject] = node.text.replace(node.subject, subject, 1)
    return options


def completed(context: Context, table: Table, node: ast.CreateTable | ast.CreateTableAs) -> Table:
    if node.partitioning:
        table = with_partitioning(context, table, node.partitioning)
    table = _with_indexes(context.catalog, table, node.indexes)
    if node.multiset is None and (table.is_columnar or not table.primary_index):
        table = replace(table, multiset=True)
    for check in node.checks:
        table = with_check(context, table, check)
    for key in node.foreign_keys:
        table = with_foreign_key(context, table, key)
    with located(node.name):
        check_table(table)
    return table


def _with_indexes(catalog: Catalog, table: Table, nodes: Sequence[ast.IndexDefinition]) -> Table:
    for second in [node for node in nodes if node.role is ast.IndexRole.PRIMARY_INDEX][1:]:
        raise errors.SYNTAX(f"A table has only one {second.role}.", span=second.span)
    roles = (ast.IndexRole.PRIMARY_INDEX, ast.IndexRole.PRIMARY_KEY, ast.IndexRole.UNIQUE)
    primary = next((node for role in roles for node in nodes if node.role is role), None)
    if primary and (primary.role is ast.IndexRole.PRIMARY_INDEX or not table.is_columnar):
        table = with_primary_index(table, primary)
    declared = [
        set(index_columns(table, node.columns))
        for node in nodes
        if node.role is ast.IndexRole.INDEX and node.unique
    ]
    for node in nodes:
        if node.role is ast.IndexRole.INDEX:
            table = with_secondary_index(catalog, table, node)
        elif node.role is not ast.IndexRole.PRIMARY_INDEX:
            table = with_key(table, node)
            columns = set(table.keys[-1].columns)
            if columns in declared:
                continue
            if columns == set(table.primary_index) and columns >= set(table.partitioning_columns):
                table = replace(table, unique_primary_index=True)
            elif columns not in map(set, table.unique_keys):
                table = with_secondary_index(catalog, table, node)
    return table


def with_key(table: Table, node: ast.IndexDefinition) -> Table:
    """Notes a PRIMARY KEY or UNIQUE constraint. The caller sees that it has an index."""
    columns, primary = index_columns(table, node.columns), node.role is ast.IndexRole.PRIMARY_KEY
    if primary and any(key.primary for key in table.keys):
        raise errors.SYNTAX(f"A table has only one {node.role}.", span=node.span)
    if any(table.columns[at].nullable for at in columns):
        raise errors.SYNTAX(f"{node.role} Column(s) must be NOT NULL.", span=node.span)
    key = Key(new_constraint_name(table, node.name), columns, primary)
    return replace(table, keys=(*table.keys, key))


def check_table(table: Table) -> None:
    """The rules that concern a table as a whole."""
    if len(table.columns) > MAX_COLUMNS:
        raise errors.TOO_COMPLEX(f"a table has at most {MAX_COLUMNS} columns.")
    for second in [column for column in table.columns if column.identity][1:]:
        raise errors.BAD_COLUMN(second.name, "A table has only one identity column.")
    for column in (table.columns[at] for at in table.primary_index):
        if column.compress is not None:
            raise errors.COMPRESSED_KEY(hint=f"{column.name} is in the primary index.")
        if column.type.kind is Kind.PERIOD:
            raise errors.BAD_COLUMN(column.name, "A PERIOD cannot be in the primary index.")
    check_placement(table)
    for what in _forbidden(table):
        raise errors.NOT_FOR_TEMPORARY(what, table.lifetime.lower())


def _forbidden(table: Table) -> Iterator[str]:
    if table.is_temporary and table.foreign_keys:
        yield "A foreign key"
    if table.is_temporary and any(column.identity for column in table.columns):
        yield "An identity column"
    if table.lifetime is not Lifetime.VOLATILE:
        return
    if table.checks:
        yield "CHECK"
    if any(column.default or column.session_default for column in table.columns):
        yield "DEFAULT"
    if any(column.title is not None for column in table.columns):
        yield "TITLE"
    names = {table.primary_index_name, *(index.name for index in table.secondary_indexes)}
    if names - {None, *(key.name for key in table.keys)}:
        yield "A named index"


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
    """It does not if it is ordered, adds uniqueness, or spares a search of every partition."""
    return (
        index.order_by_values is index.order_by_hash is None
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
