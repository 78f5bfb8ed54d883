"""Binds RENAME and COMMENT, which change only what the dictionary says of an object."""

from dataclasses import replace

from tdsim import errors
from tdsim.binder.ddl.error_tables import require_no_error_table
from tdsim.binder.ddl.routines import renamed_function
from tdsim.binder.ddl.triggers import require_no_triggers
from tdsim.binder.ddl.views_and_macros import renamed
from tdsim.binder.expressions import located
from tdsim.binder.names import Context, find_columns, redefinable
from tdsim.catalog.dictionary import Catalog, Database, Object
from tdsim.catalog.objects import (
    DistinctType,
    Macro,
    Procedure,
    SqlFunction,
    StoredText,
    Trigger,
    View,
)
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.syntax import nodes as ast

MAX_COMMENT = 255


def bind_rename(context: Context, node: ast.Rename) -> Catalog:
    catalog, old = context.catalog, context.find_kind(node.old, node.kind)
    database = ast.Name(old.database, span=node.new.span)
    if context.place_new(replace(node.new, database=node.new.database or database)) != old.database:
        message = "RENAME cannot move an object to another database."
        raise errors.BAD_DEFINITION(message, span=node.new.span)
    name = node.new.name.text
    if isinstance(old, SqlFunction):
        is_specific = node.kind is ast.ObjectKind.SPECIFIC_FUNCTION
        return catalog.without([old]).with_object(renamed_function(catalog, old, name, is_specific))
    if isinstance(old, View | Macro | Procedure | Trigger):
        with located(node.old):
            new = renamed(old, name)
        assert isinstance(new, View | Macro | Procedure | Trigger)
        return catalog.without([old]).with_object(new)
    assert isinstance(old, Table)
    require_no_triggers(catalog, old, "renamed", node.old)
    require_no_error_table(catalog, old, "renamed", node.old)
    for index in catalog.join_indexes_on(redefinable(old, "RENAME", node.old)):
        reason = f"the {index.kind} {index.full_name}"
        raise errors.IN_USE(old.name, "renamed", reason, span=node.old.span)
    return catalog.with_table(replace(old, name=name))


@dataclass(frozen=True)
class Commented:
    owner: Object | Database
    column: int | None = None

    @property
    def comment(self) -> str | None:
        if self.column is None:
            return self.owner.comment
        assert isinstance(self.owner, Table | StoredText)
        return self.owner.columns[self.column].comment


def find_commented(context: Context, node: ast.Comment) -> Commented:
    """Without a kind, a name is tried as an object, and then as a database or a column."""
    name, column, databases = node.name, node.column, context.catalog.databases
    if node.kind in ("DATABASE", "USER"):
        return Commented(context.find_database(name.name))
    if node.kind not in (None, "COLUMN"):
        return Commented(context.find_kind(name, ast.ObjectKind(node.kind)))
    if not column and name.database and name.database.text.lower() not in databases:
        name, column = ast.ObjectName(None, name.database, span=name.database.span), name.name
    is_database = not (column or name.database) and name.name.text.lower() in databases
    if is_database and not context.look_up(name):
        return Commented(context.find_database(name.name))
    owner = context.find_any(name)
    if column is None:
        return Commented(owner)
    columns = () if isinstance(owner, DistinctType) else owner.columns
    return Commented(owner, *find_columns([column], columns, owner.full_name))


def bind_comment(context: Context, node: ast.Comment) -> Catalog:
    target, text = find_commented(context, node), node.text or None
    owner = target.owner
    if text and len(text) > MAX_COMMENT:
        message = f"A comment has at most {MAX_COMMENT} characters."
        raise errors.BAD_DEFINITION(message, span=node.span)
    if isinstance(owner, Database):
        return context.catalog.with_database(replace(owner, comment=text))
    if isinstance(owner, Table):
        redefinable(owner, "COMMENT", node.name)
    if target.column is None or isinstance(owner, DistinctType):
        return context.catalog.with_object(replace(owner, comment=text))
    columns = list(owner.columns)
    columns[target.column] = replace(columns[target.column], comment=text)
    return context.catalog.with_object(replace(owner, columns=tuple(columns)))
