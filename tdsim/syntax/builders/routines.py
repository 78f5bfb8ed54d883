"""The definitions of stored procedures and SQL functions, and CALL."""

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.rules import node_rule, rule, written
from tdsim.syntax.builders.types import attributes
from tdsim.syntax.nodes import Attributes, Constant, Expression, ObjectName, RoutineParameter
from tdsim.syntax.passwords import masked

MAX_RESULT_SETS = 15

_SECURITY_OPTIONS = ("DEFINER", "INVOKER", "CREATOR", "OWNER")
_REQUIRED_TRAITS = ("CONTAINS SQL", "COLLATION INVOKER", "INLINE TYPE 1")


@rule
def procedure_parameter(span: Span, mode: str | None, node: nodes.Declaration) -> RoutineParameter:
    if node.default or node.not_null:
        raise errors.SYNTAX("A routine's parameter takes no DEFAULT or NOT NULL.", span=span)
    return RoutineParameter(node.name, node.attributes, mode or "IN", span=span)


@rule
def create_procedure(
    span: Span,
    words: str,
    name: ObjectName,
    parameters: tuple[RoutineParameter, ...],
    traits: tuple[str | Constant, ...],
    body: nodes.BodyStatement,
) -> nodes.CreateProcedure:
    result_sets, security, data_access = 0, "DEFINER", "MODIFIES SQL DATA"
    for trait in traits:
        if isinstance(trait, Constant):
            if not isinstance(trait.value, int) or trait.value > MAX_RESULT_SETS:
                message = f"DYNAMIC RESULT SETS takes a number from 0 to {MAX_RESULT_SETS}."
                raise errors.SYNTAX(message, span=trait.span)
            result_sets = trait.value
        elif trait in _SECURITY_OPTIONS:
            security = trait
        elif trait != "LANGUAGE SQL":
            data_access = trait
    text, replaces = masked(written(span)), "REPLACE" in words
    return nodes.CreateProcedure(
        name, parameters, result_sets, security, data_access, body, text, replaces, span=span
    )


@rule
def help_attributes(span: Span, kind: str, name: ObjectName) -> nodes.Help:
    if kind != "PROCEDURE":
        raise errors.SYNTAX(f"HELP {kind} does not take ATTRIBUTES.", span=span)
    return nodes.Help(nodes.HelpTopic.PROCEDURE_ATTRIBUTES, name, span=span)


@rule
def procedure_call(
    span: Span, name: ObjectName, values: tuple[Expression, ...] | None
) -> nodes.Call:
    return nodes.Call(name, values or (), span=span)


@rule
def call_by_name(_span: Span, _name: ObjectName, given: tuple[nodes.Assignment, ...]) -> None:
    raise errors.NAMED_ARGUMENTS(span=given[0].span, hint="Give the values in order.")


@rule
def create_function(
    span: Span,
    words: str,
    name: ObjectName,
    parameters: tuple[nodes.Declaration, ...],
    returns: Attributes,
    traits: tuple[Attributes | ObjectName | str | None, ...],
    body: Expression,
) -> nodes.CreateFunction:
    if missing := [trait for trait in _REQUIRED_TRAITS if trait not in traits]:
        hint = f"Before RETURN, write {' '.join(_REQUIRED_TRAITS)}."
        raise errors.SYNTAX(f"An SQL function needs {missing[0]}.", span=name.span, hint=hint)
    phrases = (trait for trait in traits if isinstance(trait, Attributes))
    return nodes.CreateFunction(
        name,
        next((trait for trait in traits if isinstance(trait, ObjectName)), None),
        tuple(procedure_parameter(each.span, None, each) for each in parameters),
        attributes(returns.span, returns, *phrases),
        "RETURNS NULL ON NULL INPUT" in traits,
        body,
        masked(written(span)),
        "REPLACE" in words,
        span=span,
    )


@rule
def function_signature(span: Span, name: ObjectName, *types: Attributes) -> nodes.FunctionSignature:
    return nodes.FunctionSignature(name.database, name.name, types, span=span)


node_rule("recompile", nodes.Recompile)
