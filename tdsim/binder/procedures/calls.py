"""Binds CALL, and says whose rights and default database a procedure runs with."""

from dataclasses import replace

from tdsim import errors
from tdsim.binder.columns import bind_type
from tdsim.binder.expressions import constant, located
from tdsim.binder.names import Context
from tdsim.binder.procedures.statements import as_query
from tdsim.binder.rights import require
from tdsim.binder.stored_text import parsed_as
from tdsim.catalog.objects import Procedure
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import ColumnDefinition
from tdsim.dataclass import dataclass
from tdsim.datatypes.values import Value
from tdsim.expressions.nodes import Expr, Literal, Parameter
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class BoundCall:
    """A CALL from outside any procedure."""

    context: Context
    procedure: Procedure
    inputs: tuple[Expr, ...]  # for each parameter; NULL for an OUT one
    outputs: tuple[tuple[int, ColumnDefinition], ...]  # each with its parameter's position
    span: errors.Span


def definition_of(procedure: Procedure) -> ast.CreateProcedure:
    return parsed_as(ast.CreateProcedure, procedure.text)


def inside_procedure(caller: Context, procedure: Procedure) -> Context:
    """SQL SECURITY says whose rights count. Under DEFINER both creator and owner need them."""
    creator, owner = procedure.compiled_by, procedure.database
    authorized, database = {
        "DEFINER": (tuple(dict.fromkeys((creator, owner))), procedure.default_database),
        "CREATOR": ((creator,), procedure.default_database),
        "OWNER": ((owner,), owner),
        "INVOKER": (caller.authorized, caller.session_database or caller.database),
    }[definition_of(procedure).security]
    return replace(
        caller,
        text=procedure.text,
        database=database,
        authorized=authorized,
        ansi_dates=procedure.ansi_dates,
        owner=None,
        within=(),
        session_database=None,
        parameters=(),
        variables={},
        peeks=True,
    )


def find_procedure(context: Context, node: ast.Call) -> Procedure:
    if node.name.name.text.lower() == "sysexecsql" and not context.look_up(node.name):
        hint = "Only a procedure can call DBC.SysExecSQL, with one argument."
        raise errors.BAD_CALL("this is dynamic SQL.", span=node.span, hint=hint)
    procedure = context.find_kind(node.name, ast.ObjectKind.PROCEDURE)
    assert isinstance(procedure, Procedure)
    require(context, Privilege.EXECUTE_PROCEDURE, procedure, node.name.span)
    if procedure.ansi_mode != context.ansi_mode:
        hint = f"It was created in {'ANSI' if procedure.ansi_mode else 'Teradata'} mode."
        raise errors.WRONG_SESSION_MODE(span=node.name.span, hint=hint)
    if len(node.arguments) != len(procedure.columns):
        pairs = zip(procedure.modes, procedure.columns, strict=True)
        hint = f"{procedure.name} takes ({', '.join(f'{m} {p.name}' for m, p in pairs)})."
        amount = "few" if len(node.arguments) < len(procedure.columns) else "many"
        raise errors.BAD_CALL(f"too {amount} arguments.", span=node.span, hint=hint)
    return procedure


def with_out_marks(context: Context, node: ast.Call) -> list[Value | Literal | Parameter]:
    """The ? that stands for an OUT parameter may be given no value."""
    filled = list(context.parameters)
    for argument, mode in zip(node.arguments, find_procedure(context, node).modes, strict=True):
        if mode == "OUT" and isinstance(argument, ast.Parameter):
            filled.insert(argument.position, None)
    return filled


def bind_call(context: Context, node: ast.Call) -> BoundCall:
    procedure = find_procedure(context, node)
    inputs, outputs = [], []
    for at, (argument, parameter) in enumerate(zip(node.arguments, procedure.columns, strict=True)):
        with located(argument):
            if procedure.modes[at] == "OUT":
                value: Expr = Literal(None, parameter.type)
                outputs.append((at, _placeholder(context, argument, parameter)))
            elif as_query(argument, is_condition=False):
                raise errors.NOT_SIMULATED("a subquery in a CALL outside a procedure")
            else:
                value = constant(context, argument)
            if procedure.modes[at] == "INOUT":
                outputs.append((at, _returned_as(argument, value, parameter)))
            inputs.append(context.assigned(value, parameter.type, parameter.name))
    return BoundCall(context, procedure, tuple(inputs), tuple(outputs), node.span)


def _placeholder(
    context: Context, argument: ast.Expression, parameter: ColumnDefinition
) -> ColumnDefinition:
    match argument:
        case ast.Parameter():
            return parameter
        case ast.ColumnName(None, name) | ast.Variable(name):
            return replace(parameter, name=name.text)
        case ast.Cast(operand, attributes):
            column = _placeholder(context, operand, parameter)
            name_given = attributes.named.text if attributes.named else column.name
            kind = bind_type(context, attributes, column.type)
            return replace(column, name=name_given, type=kind, title=attributes.title)
    raise errors.BAD_CALL(f"{parameter.name} is an OUT parameter.", hint="Write any name for it.")


def _returned_as(
    argument: ast.Expression, value: Expr, parameter: ColumnDefinition
) -> ColumnDefinition:
    """An INOUT value comes back in its argument's type, which for 9000 is SMALLINT."""
    given, declared = value.type, parameter.type
    is_alike = (given.is_numeric and declared.is_numeric) or (given.is_text and declared.is_text)
    is_untyped = isinstance(argument, ast.Parameter) or argument == ast.Constant(
        None, span=argument.span
    )
    return replace(parameter, type=given) if is_alike and not is_untyped else parameter
