"""Binds CREATE VIEW and CREATE MACRO. Each is checked now, and kept as its text."""

from dataclasses import replace
from typing import TypeVar

from tdsim import errors
from tdsim.binder.columns import bind_declarations, result_columns
from tdsim.binder.dml.changes import bind_abort, bind_change
from tdsim.binder.names import Context
from tdsim.binder.query.queries import bind_query
from tdsim.binder.rights import require
from tdsim.binder.star_expansion import without_stars
from tdsim.binder.stored_text import edited, parsed, parsed_as
from tdsim.binder.strictness import check_text
from tdsim.binder.trees import nodes_in
from tdsim.catalog.objects import Macro, StoredText, View
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import Table
from tdsim.errors import REFUSALS
from tdsim.expressions.nodes import Literal
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted

Stored = TypeVar("Stored", View, Macro)

# Errors that no value of a parameter could cure. CREATE MACRO reports these, and EXEC the rest.
_CREATION_ERRORS = {
    failure.code
    for failure in (
        errors.NO_SUCH_DATABASE,
        errors.NO_SUCH_OBJECT,
        errors.NO_SUCH_COLUMN,
        errors.NO_SUCH_QUALIFIED_COLUMN,
        errors.AMBIGUOUS_COLUMN,
        errors.NO_SUCH_PARAMETER,
        errors.TOO_FEW_VALUES,
        errors.TOO_MANY_VALUES,
        errors.NOT_GROUPED,
    )
}


def _blank(context: Context, node: ast.CreateView | ast.CreateMacro, kind: type[Stored]) -> Stored:
    """The new object, as yet without its columns or parameters."""
    for part in nodes_in(node):
        if isinstance(part, ast.Parameter):
            raise errors.SYNTAX(f"A {kind.kind} cannot hold a ? mark.", span=part.span)
    if node.replace and (old := context.replaced(node.name, kind)):
        return kind(old.database, old.name, node.text, context.database, (), old.comment)
    database = context.place_new(node.name, f"CREATE {kind.kind.upper()}")
    return kind(database, node.name.name.text, node.text, context.database, ())


def bind_view(context: Context, node: ast.CreateView) -> View:
    view = _blank(context, node, View)
    inside = replace(context, variables={}, within=(view,))
    columns = result_columns(bind_query(inside, node.query), node.query, node.columns, "view")
    starred: dict[int, tuple[str, ...]] = {}

    def note(name: ast.ObjectName) -> None:
        if isinstance(found := context.look_up(name), Table | View):
            starred[name.span.start] = tuple(column.name for column in found.columns)

    alone = parsed_as(ast.CreateView, node.text)  # places in the stored text, not in the request
    without_stars(alone.query, note)
    return replace(view, columns=columns, starred=starred)


def bind_macro(context: Context, node: ast.CreateMacro) -> Macro:
    macro = replace(
        _blank(context, node, Macro), columns=bind_declarations(context, node.parameters)
    )
    check_text(node)
    work = [s for s in node.body if not isinstance(s, ast.BeginTransaction | ast.EndTransaction)]
    unknown = {p.name.lower(): Literal(None, p.type) for p in macro.columns}
    inside = replace(context, variables=unknown)
    for statement in work:
        if isinstance(statement, ast.Call) and node.body[1:]:
            raise errors.CALL_NOT_ALONE(span=statement.span)
        if ast.must_come_last(statement) and len(work) > 1:
            raise errors.DDL_NOT_ALONE(span=statement.span)
        try:
            _check(inside, statement)
        except errors.Error as error:
            if error.code in _CREATION_ERRORS | REFUSALS:
                raise
    return macro


def _check(context: Context, node: ast.Statement) -> None:
    if isinstance(node, ast.Locking | ast.Explain):
        _check(context, node.statement)
    elif isinstance(node, ast.Query):
        bind_query(context, node)
    elif isinstance(node, ast.Change):
        bind_change(context, node)
    elif isinstance(node, ast.Rollback):
        bind_abort(context, node)
    elif isinstance(node, ast.Execute) and (macro := context.look_up(node.name)):
        require(context, Privilege.EXECUTE, macro, node.name.span)


def renamed(stored: StoredText, name: str) -> StoredText:
    """Its text takes the new name too, so that SHOW still creates it."""
    node = parsed(stored.text)
    assert isinstance(
        node, ast.CreateView | ast.CreateMacro | ast.CreateTrigger | ast.CreateProcedure
    )
    if isinstance(node, ast.CreateView) and node.recursive:
        raise errors.NOT_SIMULATED("renaming a recursive view")
    new = replace(stored, name=name, text=edited(stored.text, {node.name.name.span: quoted(name)}))
    if isinstance(new, View):
        shift = len(new.text) - len(stored.text)
        return replace(new, starred={at + shift: names for at, names in new.starred.items()})
    return new
