"""Binds CREATE TABLE, and checks the rules that concern a table as a whole."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.columns import bind_column
from tdsim.binder.ddl.constraints import new_constraint_name, with_checks, with_foreign_key
from tdsim.binder.ddl.indexes import index_columns, with_primary_index, with_secondary_index
from tdsim.binder.ddl.partitions import check_partitioning, with_partitioning
from tdsim.binder.expressions import located
from tdsim.binder.names import Context, find_columns, require_distinct
from tdsim.catalog.block_options import (
    COMPRESSION_MODES,
    LARGEST_BLOCK,
    MOST_FREE_PERCENT,
    SMALLEST_BLOCK,
    block_size,
    number_in,
)
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import ColumnDefinition, Key, Lifetime, Normalizing, Table
from tdsim.datatypes.types import Kind
from tdsim.syntax import nodes as ast

MAX_COLUMNS = 2048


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
        name = replace(name, database=name.database or ast.Name(context.user, span=name.span))
        if context.database_of(name) != context.user:
            message = f"A volatile table is in the logon user's database, {context.user}."
            raise errors.BAD_DEFINITION(message, span=name.span, hint="Leave the database out.")
    database = context.place_new(name)
    return Table(
        id=context.catalog.next_id,
        database=database,
        name=name.name.text,
        columns=tuple(columns),
        primary_index=() if node.partitioning and node.partitioning.is_columnar else (0,),
        unique_primary_index=False,
        multiset=context.ansi_mode if node.multiset is None else node.multiset,
        fallback=context.has_fallback(database, node.fallback),
        lifetime=lifetime,
        preserve_rows=node.preserve_rows,
        options=checked_options(node.options, lifetime),
    )


def options_of(nodes: Sequence[ast.TableOption]) -> dict[str, str]:
    """JOURNAL on its own speaks for both journals."""
    options = {}
    for node in nodes:
        both = node.subject == "JOURNAL"
        for subject in ("BEFORE JOURNAL", "AFTER JOURNAL") if both else (node.subject,):
            options[subject] = node.text.replace(node.subject, subject, 1)
    return options


def checked_options(nodes: Sequence[ast.TableOption], lifetime: Lifetime) -> dict[str, str]:
    for node in nodes:
        if rule := _broken_rule(node):
            raise errors.BAD_DEFINITION(f"{node.subject} must be {rule}.", span=node.span)
        is_ratio = node.subject == "MERGEBLOCKRATIO" and number_in(node.text) is not None
        if is_ratio and lifetime is not Lifetime.PERMANENT:
            raise errors.NOT_FOR_TEMPORARY(node.subject, lifetime.lower(), span=node.span)
    return options_of(nodes)


def index_options(nodes: Sequence[ast.TableOption]) -> dict[str, str]:
    """Of the options that shape blocks, a join or hash index has only this one."""
    own = [node for node in nodes if node.subject == "BLOCKCOMPRESSION"]
    return checked_options(own, Lifetime.PERMANENT)


def _broken_rule(node: ast.TableOption) -> str | None:
    match node.subject:
        case "DATABLOCKSIZE" if not SMALLEST_BLOCK <= block_size(node.text) <= LARGEST_BLOCK:
            return f"from {SMALLEST_BLOCK:,} to {LARGEST_BLOCK:,} bytes"
        case "FREESPACE" if number_in(node.text) not in range(MOST_FREE_PERCENT + 1):
            return f"a whole number from 0 to {MOST_FREE_PERCENT} percent"
        case "MERGEBLOCKRATIO" if number_in(node.text) not in (None, *range(1, 101)):
            return "a whole number from 1 to 100 percent"
        case "BLOCKCOMPRESSION" if node.text.split()[-1] not in COMPRESSION_MODES:
            return f"one of {', '.join(COMPRESSION_MODES)}"
    return None


def completed(context: Context, table: Table, node: ast.CreateTable | ast.CreateTableAs) -> Table:
    """A table that has only its columns, with the rest of its CREATE TABLE added."""
    if node.partitioning:
        table = with_partitioning(context, table, node.partitioning)
    table = _with_indexes(context.catalog, table, node.indexes)
    if node.multiset is None and (table.is_columnar or not table.primary_index):
        table = replace(table, multiset=True)
    table = with_normalize(table, node.normalize) if node.normalize else table
    table = with_checks(context, table, node.checks)
    for key in node.foreign_keys:
        table = with_foreign_key(context, table, key)
    with located(node.name):
        check_table(table)
    return table


def with_normalize(table: Table, node: ast.Normalize) -> Table:
    parts: dict[int, Normalizing] = {}
    if node.column:
        at, *ignored = find_columns([node.column, *node.ignored], table.columns, table.full_name)
        if table.columns[at].type.kind is not Kind.PERIOD:
            raise errors.BAD_COLUMN(node.column.text, "NORMALIZE needs a PERIOD.", span=node.span)
        parts = {at: Normalizing(node.joins), **dict.fromkeys(ignored, Normalizing.IGNORED)}
    columns = (
        replace(column, normalizing=parts.get(at)) for at, column in enumerate(table.columns)
    )
    return replace(table, columns=tuple(columns))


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
            elif not table.has_unique_index_on(columns):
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
    check_partitioning(table)
    for what in _forbidden(table):
        raise errors.NOT_FOR_TEMPORARY(what, table.lifetime.lower())


def _forbidden(table: Table) -> Iterator[str]:
    """What the definition has that a temporary table may not."""
    if table.is_temporary and table.foreign_keys:
        yield "A foreign key"
    if table.is_temporary and any(column.identity for column in table.columns):
        yield "An identity column"
    if table.lifetime is not Lifetime.VOLATILE:
        return
    if table.checks:
        yield "CHECK"
    if table.normalized_on is not None:
        yield "NORMALIZE"
    if any(column.default or column.session_default for column in table.columns):
        yield "DEFAULT"
    if any(column.title is not None for column in table.columns):
        yield "TITLE"
    names = {table.primary_index_name, *(index.name for index in table.secondary_indexes)}
    if names - {None, *(key.name for key in table.keys)}:
        yield "A named index"
