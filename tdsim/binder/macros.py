"""Gives values to a macro's parameters, and to the fields of USING."""

from collections.abc import Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.columns import bind_declarations
from tdsim.binder.expressions import constant, located
from tdsim.binder.names import Context, find_columns
from tdsim.binder.rights import require
from tdsim.binder.stored_text import parsed_as
from tdsim.catalog.objects import Macro
from tdsim.catalog.rights import Privilege
from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Expr, Literal, Parameter
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class Invocation:
    macro: Macro
    statements: tuple[tuple[Context, ast.Statement], ...]


def with_using(
    context: Context, fields: Sequence[ast.Declaration], values: Sequence[Expr] | None
) -> Context:
    """With no values, as in EXPLAIN USING without data, each field is a parameter of its type."""
    variables: dict[str, Expr] = {}
    for at, (node, field) in enumerate(
        zip(fields, bind_declarations(context, fields), strict=True)
    ):
        with located(node):
            value = values[at] if values else Parameter(f":{field.name}", field.type, at)
            # The text is in the client's character set, so only a column can refuse it.
            unicode = field.type.unicode or (field.type.is_text and value.type.unicode)
            kind = replace(field.type, unicode=unicode)
            variables[field.name.lower()] = context.assigned(value, kind, field.name)
    return replace(context, variables=variables)


def invoke(context: Context, node: ast.Execute) -> Invocation:
    macro = context.find_kind(node.name, ast.ObjectKind.MACRO)
    assert isinstance(macro, Macro)
    require(context, Privilege.EXECUTE, macro, node.name.span)
    definition = parsed_as(ast.CreateMacro, macro.text)
    inside = replace(context.inside(macro, node), variables=_arguments(context, macro, node))
    # Teradata qualifies a macro's names when it is created, but leaves those in DDL until now.
    for_ddl = replace(inside, database=context.database)
    statements = (
        (for_ddl if isinstance(s, ast.Definition) else inside, s) for s in definition.body
    )
    return Invocation(macro, tuple(statements))


def _arguments(context: Context, macro: Macro, node: ast.Execute) -> dict[str, Expr]:
    parameters, count = macro.columns, len(node.arguments)
    if not node.names and count not in (0, len(parameters)):
        failure = errors.TOO_FEW_ARGUMENTS if count < len(parameters) else errors.TOO_MANY_ARGUMENTS
        hint = f"{macro.name} takes ({', '.join(parameter.name for parameter in parameters)})."
        raise failure(span=node.span, hint=hint)
    positions = find_columns(node.names, parameters, macro.full_name) or range(count)
    given = dict(zip(positions, node.arguments, strict=True))
    values = {}
    for at, parameter in enumerate(parameters):
        argument = given.get(at)
        with located(argument or node):
            value = constant(context, argument) if argument else context.default_of(parameter)
            value = context.assigned(
                value or Literal(None, parameter.type), parameter.type, parameter.name
            )
            if not parameter.nullable and isinstance(value, Literal) and value.value is None:
                raise errors.COLUMN_NEEDS_VALUE(parameter.name)
        values[parameter.name.lower()] = value
    return values
