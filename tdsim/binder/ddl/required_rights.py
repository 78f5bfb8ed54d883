"""The rights that each definition needs. A query within it is checked as it is bound."""

from typing import assert_never

from tdsim.binder.columns import bind_type
from tdsim.binder.ddl.error_tables import error_table_name, find_error_table
from tdsim.binder.ddl.rename_and_comment import find_commented
from tdsim.binder.ddl.triggers import find_triggers
from tdsim.binder.names import Context, find_columns, same_parameters
from tdsim.binder.rights import holds, is_exempt, require, require_one_of
from tdsim.binder.trees import nodes_in
from tdsim.catalog.dictionary import Database, Object, is_volatile
from tdsim.catalog.objects import (
    TYPE_LIBRARY,
    DistinctType,
    Macro,
    Procedure,
    SqlFunction,
    Trigger,
    View,
)
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import Table
from tdsim.errors import REFUSALS, Error, Span
from tdsim.syntax import nodes as ast


def require_rights(context: Context, node: ast.Definition) -> None:
    if is_exempt(context):
        return
    catalog = context.catalog
    match node:
        case ast.CreateDatabase(name, parent):
            owner = context.find_database(parent or ast.Name(context.user, span=name.span))
            privilege = Privilege.CREATE_USER if node.is_user else Privilege.CREATE_DATABASE
            require(context, privilege, owner, (parent or name).span)
        case ast.ModifyDatabase(name, options):
            database = context.find_database(name)
            sets_space = options.perm or options.spool or options.temporary
            if sets_space or database.name != context.acting_user:
                _to_drop(context, database, name.span)
        case ast.DropDatabase(name) | ast.DeleteDatabase(name):
            _to_drop(context, context.find_database(name), name.span)
        case ast.CreateTable(name) | ast.CreateTableAs(name):
            if node.lifetime is not ast.Lifetime.VOLATILE:
                _to_create(context, Privilege.CREATE_TABLE, name)
            for key in node.foreign_keys:
                _to_refer(context, key)
            _to_use_types(context, node.columns)
        case ast.AlterTable(name, alterations):
            _to_drop(context, context.find_object(name), name.span)
            for change in alterations:
                match change:
                    case ast.AddConstraint(ast.ForeignKey() as key):
                        _to_refer(context, key)
            _to_use_types(context, alterations)
        case ast.AlterPlacement(name, null_handler):
            _to_drop(context, context.find_object(name), name.span)
            if null_handler and null_handler.saved_in:
                require(
                    context,
                    Privilege.INSERT,
                    context.find_table(null_handler.saved_in),
                    null_handler.span,
                )
        case ast.CreateErrorTable(table=table):
            _to_create(context, Privilege.CREATE_TABLE, error_table_name(context, node))
            _to_drop(context, context.find_table(table), table.span)  # it restricts the table's DDL
        case ast.DropErrorTable(name):
            _to_drop(context, find_error_table(context, node), name.span)
        case ast.ReleaseMload(names):
            changing = Privilege.INSERT, Privilege.UPDATE, Privilege.DELETE
            for name in names:
                loaded = context.find_table(name)
                require_one_of(context, ((each, loaded) for each in changing), name.span)
        case ast.CreateIndex(name) | ast.DropIndex(name):
            _to_index(context, context.find_object(name), name.span)
        case ast.CreateHashIndex(name, table=table):
            _to_create(context, Privilege.CREATE_TABLE, name)
            _to_index(context, context.find_table(table), table.span)
        case ast.CreateJoinIndex(name):  # and `require_base_tables`, once they are known
            _to_create(context, Privilege.CREATE_TABLE, name)
        case ast.CreateView(name):
            _to_create(context, Privilege.CREATE_VIEW, name, node.replace)
        case ast.CreateMacro(name):
            _to_create(context, Privilege.CREATE_MACRO, name, node.replace)
            for statement in node.body:
                if isinstance(statement, ast.Definition):
                    _to_put_in_macro(context, statement)
        case ast.CreateProcedure(name):
            _to_create(context, Privilege.CREATE_PROCEDURE, name, node.replace)
            database = catalog.database(context.database_of(name))
            if node.security == "OWNER" and database.name != context.user:
                require(context, Privilege.CREATE_OWNER_PROCEDURE, database, name.span)
        case ast.Recompile(name):
            found = context.find_kind(name, ast.ObjectKind.PROCEDURE)
            choices = (Privilege.ALTER_PROCEDURE, found), (Privilege.DROP_PROCEDURE, found)
            require_one_of(context, choices, name.span)
        case ast.CreateFunction(name):
            types = tuple(parameter.attributes for parameter in node.parameters)
            kinds = [bind_type(context, attributes) for attributes in types]
            database = catalog.database(context.database_of(name))
            namesakes = catalog.functions_called(database.name, name.name.text)
            if node.replace and (same := [f for f in namesakes if same_parameters(f, kinds)]):
                _to_drop(context, same[0], name.span)
            else:
                require(context, Privilege.CREATE_FUNCTION, database, name.span)
        case ast.CreateTrigger(name, table=table):
            old = _to_create(context, Privilege.CREATE_TRIGGER, name, node.replace)
            subject = context.find_table(table)
            if not (isinstance(old, Trigger) and old.table_id == subject.id):
                require(context, Privilege.CREATE_TRIGGER, subject, table.span)
            if node.transitions:  # through which it reads the table's rows
                require(context, Privilege.SELECT, subject, table.span)
        case ast.AlterTrigger(name):
            for trigger in find_triggers(context, name):
                _to_drop(context, trigger, name.span)
        case ast.CreateType(name):
            require(context, Privilege.UDTTYPE, catalog.database(TYPE_LIBRARY), name.span)
        case ast.Drop(kind, name):
            if not node.temporary:
                _to_drop(context, context.find_kind(name, kind), name.span)
        case ast.Rename(kind, name):
            found = context.find_kind(name, kind)
            _to_drop(context, found, name.span)
            if not is_volatile(found):
                database = catalog.database(found.database)
                require(context, Privilege[f"CREATE_{kind.split()[-1]}"], database, node.new.span)
        case ast.Comment(name=name):
            _to_drop(context, find_commented(context, node).owner, name.span)
        case ast.CollectStatistics(holder) | ast.DropStatistics(holder):
            if not holder.temporary:
                require(
                    context, Privilege.STATISTICS, context.find_object(holder.name), holder.span
                )
            match node:
                case ast.CollectStatistics(source=ast.CopiedStatistics(source)):
                    require_to_read(context, context.find_object(source.name), source.span)
        case ast.Grant() | ast.GrantRoles() | ast.CreateRole() | ast.DropRole():
            pass  # grants.py checks these, since what they need depends on what they name
        case _:
            assert_never(node)


def require_to_describe(context: Context, node: ast.Statement) -> None:
    """HELP and SHOW need any right at all on the object. Statistics' values need SELECT."""
    match node:
        case ast.Help(ast.HelpTopic.DATABASE | ast.HelpTopic.USER, ast.ObjectName() as name):
            require(context, None, context.find_database(name.name), name.span)
        case ast.Help(ast.HelpTopic.FUNCTION, ast.ObjectName() as name) | ast.Show(
            ast.ObjectKind.FUNCTION, name
        ):
            require_any(context, context.find_function(name), name.span)
        case ast.Help(name=ast.ObjectName() as name) | ast.Show(name=name):
            if found := context.look_up(name):
                require_any(context, found, name.span)
        case ast.ShowStatistics(holder, values=True):
            require_to_read(context, context.find_object(holder.name), holder.span)
        case ast.ShowStatistics(holder) | ast.HelpStatistics(holder):
            require_any(context, context.find_object(holder.name), holder.span)


def require_any(context: Context, found: Object, span: Span | None) -> None:
    subject = context.catalog.tables[found.table_id] if isinstance(found, Trigger) else found
    require(context, None, subject, span, column=None)


def require_base_tables(context: Context, index: Table, span: Span) -> None:
    for table in context.catalog.base_tables(index):
        _to_index(context, table, span)


def require_to_read(context: Context, table: Table, span: Span | None) -> None:
    """For what shows stored values without a query."""
    for base, column in _shown_by(context, table):
        require(context, Privilege.SELECT, base, span, column)


def may_read(context: Context, table: Table) -> bool:
    return all(holds(context, Privilege.SELECT, *shown) for shown in _shown_by(context, table))


def _shown_by(context: Context, table: Table) -> list[tuple[Table, str]]:
    """An index holds the values of its base tables."""
    bases = context.catalog.base_tables(table) or [table]
    return [(base, column.name) for base in bases for column in base.columns]


def _to_create(
    context: Context, privilege: Privilege, name: ast.ObjectName, replaces: bool = False
) -> Object | None:
    """To replace an object is to drop it. Gives the object that would be replaced."""
    database = context.catalog.database(context.database_of(name))
    old = context.catalog.find(database.name, name.name.text) if replaces else None
    if old:
        _to_drop(context, old, name.span)
    else:
        require(context, privilege, database, name.span)
    return old


def _to_put_in_macro(context: Context, node: ast.Definition) -> None:
    """What the statement names need not exist until the macro runs."""
    try:
        require_rights(context, node)
    except Error as error:
        if error.code in REFUSALS:
            raise


def _to_drop(context: Context, found: Object | Database, span: Span) -> None:
    """The right to drop a thing is also the right to alter, rename and comment on it."""
    match found:
        case Database():
            privilege = Privilege.DROP_USER if found.is_user else Privilege.DROP_DATABASE
        case Table():
            privilege = Privilege.DROP_TABLE
        case View() | Macro() | Procedure() | SqlFunction():
            privilege = Privilege[f"DROP_{found.kind.upper()}"]
        case Trigger():
            privilege, found = Privilege.DROP_TRIGGER, context.catalog.tables[found.table_id]
        case DistinctType():
            privilege, found = Privilege.UDTTYPE, context.catalog.database(TYPE_LIBRARY)
        case _:
            assert_never(found)
    require(context, privilege, found, span)


def _to_index(context: Context, table: Table, span: Span) -> None:
    tables = table, *context.catalog.base_tables(table)
    privileges = Privilege.INDEX, Privilege.DROP_TABLE
    require_one_of(context, ((p, each) for each in tables for p in privileges), span)


def _to_refer(context: Context, key: ast.ForeignKey) -> None:
    parent = context.look_up(key.parent)
    if isinstance(parent, Table):  # a new table may be its own parent
        listed = find_columns(key.parent_columns, parent.columns, parent.full_name)
        for name in parent.names(listed or parent.primary_key):
            require(context, Privilege.REFERENCES, parent, key.parent.span, name)


def _to_use_types(context: Context, definitions: object) -> None:
    for part in nodes_in(definitions):
        if isinstance(part, ast.Attributes) and part.type_name:
            kind = context.find_type(part.type_name)
            choices = (Privilege.UDTUSAGE, kind), (Privilege.UDTTYPE, kind)
            require_one_of(context, choices, part.span)
