"""Binds CREATE PROCEDURE and CREATE FUNCTION. Each is checked now, and kept as its text."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.columns import bind_declarations, bind_type
from tdsim.binder.expressions import located
from tdsim.binder.names import Context, same_parameters
from tdsim.binder.procedures.calls import definition_of
from tdsim.binder.procedures.compiler import Compiler
from tdsim.binder.procedures.statements import bind_value
from tdsim.binder.stored_text import edited, parsed_as
from tdsim.binder.trees import nodes_in
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.objects import Procedure, SqlFunction
from tdsim.catalog.tables import ColumnDefinition
from tdsim.expressions.nodes import Parameter
from tdsim.syntax import nodes as ast
from tdsim.syntax.compile_errors import compiler_message, not_compiled
from tdsim.syntax.keywords import quoted

MAX_PROCEDURE_PARAMETERS = 256
MAX_FUNCTION_PARAMETERS = 128

Define = Callable[[Context, ast.Definition], Catalog]

_NOT_IN_FUNCTION = ast.AnySubquery | ast.AggregateCall | ast.WindowCall | ast.Parameter


def _parameters(
    context: Context, nodes: Sequence[ast.RoutineParameter], most: int
) -> tuple[ColumnDefinition, ...]:
    if len(nodes) > most:
        raise errors.BAD_BODY(f"There can be at most {most} parameters.", span=nodes[most].span)
    declarations = [ast.Declaration(n.name, n.attributes, span=n.span) for n in nodes]
    return bind_declarations(context, declarations)


def bind_procedure(
    context: Context, node: ast.CreateProcedure, define: Define
) -> tuple[Catalog, str | None]:
    """The catalog that follows, and the compiler's warnings."""
    old = context.replaced(node.name, Procedure) if node.replace else None
    database = old.database if old else context.place_new(node.name, "CREATE PROCEDURE")
    try:
        parameters = _parameters(context, node.parameters, MAX_PROCEDURE_PARAMETERS)
    except errors.ProgrammingError as fault:
        raise not_compiled(context.text, node.span.start, [fault]) from None
    procedure = Procedure(
        database,
        old.name if old else node.name.name.text,
        node.text,
        context.database,
        parameters,
        old.comment if old else None,
        modes=tuple(parameter.mode for parameter in node.parameters),
        compiled_by=context.user,
        ansi_mode=context.ansi_mode,
        ansi_dates=context.ansi_dates,
    )
    try:
        return context.catalog.with_object(procedure), _compiled(context, procedure, define)
    except errors.Error as error:  # its place is in the procedure's own text
        start, end = error.span or (0, 0)
        error.span = errors.Span(node.span.start + start, node.span.start + end)
        raise


def bind_recompile(context: Context, node: ast.Recompile, define: Define) -> str | None:
    """A procedure is bound anew at each call, so this only checks it."""
    procedure = context.find_kind(node.name, ast.ObjectKind.PROCEDURE)
    assert isinstance(procedure, Procedure)
    try:
        return _compiled(replace(context, ansi_mode=procedure.ansi_mode), procedure, define)
    except errors.Error as error:
        error.span = node.name.span
        raise


def _compiled(context: Context, procedure: Procedure, define: Define) -> str | None:
    compiler = Compiler(context, procedure, define)
    start = definition_of(procedure).span.start
    if compiler.errors:
        raise not_compiled(procedure.text, start, compiler.errors)
    messages = (
        compiler_message(procedure.text, start, w, is_warning=True) for w in compiler.warnings
    )
    return " ".join(messages) or None


def bind_function(context: Context, node: ast.CreateFunction) -> SqlFunction:
    database, called = context.database_of(node.name), node.name.name.text
    parameters = _parameters(context, node.parameters, MAX_FUNCTION_PARAMETERS)
    types = [parameter.type for parameter in parameters]
    namesakes = context.catalog.functions_called(database, called)
    old = next((other for other in namesakes if same_parameters(other, types)), None)
    specific = node.specific_name.name if node.specific_name else None
    if old and not node.replace:
        raise errors.ROUTINE_EXISTS("function", called, span=node.name.span)
    if old and specific and specific.text.lower() != old.name.lower():
        raise errors.BAD_FUNCTION(f"its specific name is {old.name}.", span=specific.span)
    if not old:
        if not specific and any(other.name.lower() == called.lower() for other in namesakes):
            hint = f"Drop the other {called}, or give this one a name of its own with SPECIFIC."
            raise errors.ROUTINE_EXISTS("function", called, span=node.name.span, hint=hint)
        context.place_new(replace(node.name, name=specific or node.name.name), "CREATE FUNCTION")
    function = SqlFunction(
        database,
        old.name if old else specific.text if specific else called,
        node.text,
        context.database,
        parameters,
        old.comment if old else None,
        called=called,
        returns=bind_type(context, node.returns),
    )
    _check_body(context, node, function)
    return function


def _check_body(context: Context, node: ast.CreateFunction, function: SqlFunction) -> None:
    for part in nodes_in(node.body):
        if isinstance(part, _NOT_IN_FUNCTION):
            rule = "its body cannot hold a subquery, an aggregate, a window function or a ? mark."
            raise errors.BAD_FUNCTION(rule, span=part.span)
    values = {
        p.name.lower(): Parameter(p.name, p.type, at) for at, p in enumerate(function.columns)
    }
    # It is in the catalog already, so that a call of itself is found, however indirect.
    inside = replace(
        context,
        catalog=context.catalog.with_object(function),
        variables=values,
        bare_variables=True,
        within=(function,),
    )
    with located(node.body):
        bind_value(inside, node.body, function.returns)


def renamed_function(catalog: Catalog, old: SqlFunction, name: str, specific: bool) -> SqlFunction:
    """Its text takes the new name too, so that SHOW still creates it."""
    node = parsed_as(ast.CreateFunction, old.text)
    renames_both = node.specific_name is None
    written = ((specific and node.specific_name) or node.name).name
    new = replace(
        old,
        name=name if specific or renames_both else old.name,
        called=old.called if specific and not renames_both else name,
        text=edited(old.text, {written.span: quoted(name)}),
    )
    types = [parameter.type for parameter in old.columns]
    for other in catalog.functions_called(old.database, new.called):
        if other is not old and same_parameters(other, types):
            raise errors.ROUTINE_EXISTS("function", name)
    return new
