"""Keeps rights in step with a definition: they come with an object, follow it, and go with it."""

from tdsim.binder.ddl.error_tables import error_table_name, find_error_table
from tdsim.binder.names import Context
from tdsim.catalog import granting
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.objects import TYPE_LIBRARY, View
from tdsim.syntax import nodes as ast


def with_automatic_rights(context: Context, node: ast.Definition, after: Catalog) -> Catalog:
    """`context` has the catalog from before the statement."""
    before = context.catalog
    match node:
        case ast.CreateDatabase(name):
            return granting.after_create(after, after.database(name.text), context.acting_user)
        case ast.DropDatabase(name):
            database = context.find_database(name)
            return granting.without_grantee(granting.after_drop(after, [database]), database.name)
        case ast.DeleteDatabase(name):
            objects = before.objects_in(name.text)
            return granting.after_drop(
                after, (old for old in objects if not after.find(old.database, old.name))
            )
        case ast.Drop(kind, target, temporary=False):
            return granting.after_drop(after, [context.find_kind(target, kind)])
        case ast.DropErrorTable():
            return granting.after_drop(after, [find_error_table(context, node)])
        case ast.CreateErrorTable():
            target = error_table_name(context, node)
            return _created(context, after, context.database_of(target), target.name.text)
        case ast.Rename(kind, old, new):
            found = context.find_kind(old, kind)
            if not after.find(found.database, found.name):  # a function may keep its specific name
                return granting.after_rename(after, found, new.name.text)
        case ast.AlterTable(target, alterations):
            table = context.find_object(target)
            names = {column.name.lower(): column.name for column in table.columns}
            for change in alterations:
                names = _renamed(names, change)
            return granting.after_column_changes(after, table, names)
        case ast.CreateTable() | ast.CreateTableAs() if node.lifetime is ast.Lifetime.VOLATILE:
            return after
        case ast.CreateFunction(target):
            for function in after.functions_called(context.database_of(target), target.name.text):
                after = _created(context, after, function.database, function.name)
        case ast.CreateType(target):
            return _created(context, after, TYPE_LIBRARY, target.name.text)
        case (
            ast.CreateTable(target)
            | ast.CreateTableAs(target)
            | ast.CreateJoinIndex(target)
            | ast.CreateHashIndex(target)
            | ast.CreateView(target)
            | ast.CreateMacro(target)
            | ast.CreateProcedure(target)
            | ast.CreateTrigger(target)
        ):
            return _created(context, after, context.database_of(target), target.name.text)
    return after


def _created(context: Context, after: Catalog, database: str, name: str) -> Catalog:
    """REPLACE keeps the rights that there were, and gives no new ones."""
    new = after.find(database, name)
    assert new is not None
    if not context.catalog.find(database, name):
        return granting.after_create(after, new, context.acting_user)
    if isinstance(new, View):
        names = {column.name.lower(): column.name for column in new.columns}
        return granting.after_column_changes(after, new, names)
    return after


def _renamed(names: dict[str, str], change: ast.Alteration) -> dict[str, str]:
    match change:
        case ast.DropColumn(name, identity_only=False):
            return {key: now for key, now in names.items() if now.lower() != name.text.lower()}
        case ast.RenameColumn(old, new):
            wanted = old.text.lower()
            return {key: new.text if now.lower() == wanted else now for key, now in names.items()}
    return names
