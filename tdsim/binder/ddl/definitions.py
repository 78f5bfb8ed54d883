"""Binds the statements that change the catalog. Each result holds the catalog that follows it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias, assert_never

from tdsim import errors
from tdsim.binder.columns import bind_type
from tdsim.binder.ddl.alter_table import Altered, bind_alteration
from tdsim.binder.ddl.automatic_rights import with_automatic_rights
from tdsim.binder.ddl.constraints import require_parent_keys
from tdsim.binder.ddl.create_table_as import bind_copy
from tdsim.binder.ddl.databases import bind_database
from tdsim.binder.ddl.dependencies import types_needed
from tdsim.binder.ddl.error_tables import (
    bind_error_table,
    bind_release,
    find_error_table,
    require_no_error_table,
    require_same_shape,
)
from tdsim.binder.ddl.grants import bind_grant, bind_role
from tdsim.binder.ddl.hash_indexes import bind_hash_index
from tdsim.binder.ddl.indexes import find_index, with_secondary_index
from tdsim.binder.ddl.join_indexes import bind_join_index
from tdsim.binder.ddl.modify_primary_index import Reorganized, bind_reorganization
from tdsim.binder.ddl.rename_and_comment import bind_comment, bind_rename
from tdsim.binder.ddl.required_rights import require_base_tables, require_rights
from tdsim.binder.ddl.routines import bind_function, bind_procedure, bind_recompile
from tdsim.binder.ddl.statistics import Collection, bind_collection, bind_drop_statistics
from tdsim.binder.ddl.tables import bind_table
from tdsim.binder.ddl.triggers import bind_trigger, bind_trigger_alteration, require_no_triggers
from tdsim.binder.ddl.views_and_macros import bind_macro, bind_view
from tdsim.binder.dml.changes import insert_query
from tdsim.binder.names import Context, redefinable, writable
from tdsim.catalog.dictionary import USER, Catalog, Database, Object, is_volatile
from tdsim.catalog.objects import TYPE_LIBRARY, DistinctType
from tdsim.catalog.tables import SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.plan.logical import InsertRows
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class NewTable:
    """A new table, join index or hash index."""

    catalog: Catalog
    table: Table
    rows: InsertRows | None = None  # for CREATE TABLE AS ... WITH DATA


@dataclass(frozen=True)
class NewIndex:
    catalog: Catalog
    table: Table
    index: SecondaryIndex


@dataclass(frozen=True)
class Dropped:
    """Tables with all their subtables, or one index of one table."""

    catalog: Catalog
    tables: tuple[Table, ...]
    index: SecondaryIndex | None = None
    keeps_definitions: bool = False  # DROP TEMPORARY TABLE


@dataclass(frozen=True)
class Redefined:
    """A change that touches no stored row."""

    catalog: Catalog
    warning: str | None = None


Definition: TypeAlias = (
    NewTable | NewIndex | Altered | Reorganized | Dropped | Redefined | Collection
)


def bind_definition(context: Context, node: ast.Definition) -> Definition:
    require_rights(context, node)
    bound = _bound(_altering(context, node), node)
    if isinstance(bound, Collection):
        return bound
    return replace(bound, catalog=with_automatic_rights(context, node, bound.catalog))


def _catalog_after(context: Context, node: ast.Definition) -> Catalog:
    bound = bind_definition(context, node)
    return context.catalog if isinstance(bound, Collection) else bound.catalog


def _altering(context: Context, node: ast.Definition) -> Context:
    """A table that the statement changes is marked so. Its expressions keep their leniency."""
    match node:
        case (
            ast.AlterTable(name)
            | ast.AlterPlacement(name)
            | ast.Rename(_, name)
            | ast.CreateIndex(name)
            | ast.DropIndex(name)
        ):
            if isinstance(table := context.look_up(name), Table) and not table.read_only:
                altered = replace(table, altered=context.alteration(table))
                return replace(
                    context, catalog=context.catalog.with_table(altered), lenient=table.lenient
                )
    return context


def _bound(context: Context, node: ast.Definition) -> Definition:
    catalog = context.catalog
    as_system = replace(context, trusted=True)  # indexing or moving rows needs no SELECT
    match node:
        case ast.CreateDatabase() | ast.ModifyDatabase():
            return Redefined(bind_database(context, node))
        case ast.DropDatabase(name):
            return Redefined(catalog.without_database(_droppable(context, name)))
        case ast.DeleteDatabase(name):
            objects = catalog.objects_in(context.find_database(name).name)
            return _drop(catalog, [found for found in objects if not _outlasts_delete(found)], name)
        case ast.CreateTable():
            return _new(catalog, bind_table(context, node))
        case ast.CreateTableAs():
            table, query = bind_copy(context, node)
            rows = insert_query(context, table, query) if node.with_data else None
            return NewTable(catalog.with_table(table), table, rows)
        case ast.AlterPlacement():
            placed = bind_reorganization(as_system, node)
            require_same_shape(catalog, placed.table, node.name)
            return placed
        case ast.AlterTable():
            altered = bind_alteration(context, node)
            require_same_shape(catalog, altered.table, node.name)
            return altered
        case ast.CreateErrorTable():
            return _new(catalog, bind_error_table(context, node))
        case ast.DropErrorTable(name):
            return _drop(catalog, [replace(find_error_table(context, node), data_table=None)], name)
        case ast.ReleaseMload():
            return Redefined(bind_release(context, node))
        case ast.CreateJoinIndex():
            join_index = bind_join_index(as_system, node)
            require_base_tables(context, join_index, node.query.span)
            return _new(catalog, join_index)
        case ast.CreateHashIndex(table=name):
            require_no_triggers(catalog, context.find_table(name), "given a hash index", name)
            return _new(catalog, bind_hash_index(as_system, node))
        case ast.CreateView():
            return Redefined(catalog.with_object(bind_view(context, node)))
        case ast.CreateMacro():
            return Redefined(catalog.with_object(bind_macro(context, node)))
        case ast.CreateProcedure():
            return Redefined(*bind_procedure(context, node, _catalog_after))
        case ast.Recompile():
            return Redefined(catalog, bind_recompile(context, node, _catalog_after))
        case ast.CreateFunction():
            return Redefined(catalog.with_object(bind_function(context, node)))
        case ast.CreateTrigger():
            return Redefined(catalog.with_object(bind_trigger(context, node)))
        case ast.AlterTrigger():
            return Redefined(bind_trigger_alteration(context, node))
        case ast.CreateType():
            return Redefined(catalog.with_object(_type(context, node)))
        case ast.Rename():
            return Redefined(bind_rename(context, node))
        case ast.Comment():
            return Redefined(bind_comment(context, node))
        case ast.Drop(_, name, temporary=True):
            return Dropped(catalog, (context.find_global_temporary(name),), keeps_definitions=True)
        case ast.Drop(kind, name):
            return _drop(catalog, [context.find_kind(name, kind)], name)
        case ast.CreateIndex(name, index):
            table = redefinable(context.find_object(name), "CREATE INDEX", name)
            table = with_secondary_index(catalog, table, index)
            return NewIndex(catalog.with_table(table), table, table.secondary_indexes[-1])
        case ast.DropIndex():
            return _drop_index(context, node)
        case ast.CollectStatistics():
            bound = bind_collection(context, node)
            return bound if isinstance(bound, Collection) else Redefined(bound)
        case ast.DropStatistics():
            return Redefined(bind_drop_statistics(context, node))
        case ast.Grant() | ast.GrantRoles():
            return Redefined(*bind_grant(context, node))
        case ast.CreateRole() | ast.DropRole():
            return Redefined(bind_role(context, node))
        case _:
            assert_never(node)


def _droppable(context: Context, name: ast.Name) -> Database:
    database = context.find_database(name)
    if database.built_in:
        raise errors.NO_ACCESS("The user", "DROP DATABASE", database.name, span=name.span)
    if database.name == context.user:
        raise errors.IN_USE(database.name, "dropped", "this session", span=name.span)
    if context.catalog.objects_in(database.name):
        hint = f"DELETE DATABASE {database.name}; drops all that is in it."
        raise errors.DATABASE_NOT_EMPTY(span=name.span, hint=hint)
    for child in context.catalog.databases.values():
        if child.owner == database.name:
            reason = f"{child.name}, which it owns,"
            raise errors.IN_USE(database.name, "dropped", reason, span=name.span)
    return database


def _outlasts_delete(found: Object) -> bool:
    """DELETE DATABASE leaves DBC's dictionary, and volatile tables, which are the session's."""
    is_dictionary = isinstance(found, Table) and found.read_only and found.database == USER
    return is_dictionary or is_volatile(found)


def _type(context: Context, node: ast.CreateType) -> DistinctType:
    library = ast.Name(TYPE_LIBRARY, span=node.name.span)
    name = replace(node.name, database=node.name.database or library)
    base, text = bind_type(context, node.attributes), name.name.text
    if context.place_new(name, "UDTTYPE") != TYPE_LIBRARY or base.distinct:
        message = f"A distinct type is kept in {TYPE_LIBRARY}, and based on a built-in type."
        raise errors.BAD_DEFINITION(message, span=node.span)
    return DistinctType(text, replace(base, distinct=text))


def _new(catalog: Catalog, table: Table) -> NewTable:
    return NewTable(catalog.with_table(table), table)


def _drop(catalog: Catalog, objects: Sequence[Object], name: ast.Node) -> Dropped:
    left = catalog.without(objects)
    tables = tuple(found for found in objects if isinstance(found, Table))
    for table in tables:
        writable(table, "DROP TABLE", name)
        require_no_triggers(left, table, "dropped", name)
        if not table.data_table or isinstance(name, ast.ObjectName):  # as against a whole database
            require_no_error_table(left, table, "dropped", name)
        if indexes := left.join_indexes_on(table):
            drops = " ".join(f"DROP {index.kind.upper()} {index.full_name};" for index in indexes)
            raise errors.TABLE_HAS_JOIN_INDEX(span=name.span, hint=f"First: {drops}")
        for child, _ in left.references_to(table):
            reason = f"a foreign key of {child.full_name}"
            raise errors.IN_USE(table.name, "dropped", reason, span=name.span)
    for kind in (found for found in objects if isinstance(found, DistinctType)):
        for user in left.objects():
            if kind.name.lower() in types_needed(user):
                raise errors.IN_USE(kind.name, "dropped", user.full_name, span=name.span)
    return Dropped(left, tables)


def _drop_index(context: Context, node: ast.DropIndex) -> Dropped:
    """A PRIMARY KEY or UNIQUE constraint goes with the index that enforced it."""
    old = redefinable(context.find_object(node.table), "DROP INDEX", node.table)
    dropped = find_index(old, node)
    kept = tuple(other for other in old.secondary_indexes if other is not dropped)
    table = replace(old, secondary_indexes=kept)
    keys = tuple(key for key in table.keys if table.has_unique_index_on(key.columns))
    require_parent_keys(context.catalog, table, node)
    return Dropped(context.catalog.with_table(replace(table, keys=keys)), (old,), dropped)
