"""Puts an SQL function's body in place of its call, as Teradata's INLINE TYPE 1 says.

    CREATE FUNCTION edge (a INTEGER, b INTEGER) RETURNS INTEGER ... RETURN 2 * a + 2 * b
    edge(wide + 1, deep)        becomes        2 * (wide + 1) + 2 * deep

So the planner and the executor never meet a user's function.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.names import Context
from tdsim.binder.rights import require
from tdsim.binder.stored_text import blamed_on, parsed_as
from tdsim.binder.trees import has_subquery, nodes_in
from tdsim.catalog.objects import FUNCTION_LIBRARY, SqlFunction
from tdsim.catalog.rights import Privilege
from tdsim.datatypes.types import INTEGER_BYTES, DataType, Kind
from tdsim.expressions.build import WRONG_ARGUMENTS, call, cast
from tdsim.expressions.nodes import Expr, Literal, is_random
from tdsim.expressions.signatures import is_untyped_null
from tdsim.syntax import nodes as ast

MAX_NESTING = 16

# An argument fits a parameter of its own kind, or of one further along its line.
_WIDENINGS = (
    (*INTEGER_BYTES, Kind.DECIMAL, Kind.NUMBER, Kind.FLOAT),
    (Kind.CHAR, Kind.VARCHAR),
    (Kind.BYTE, Kind.VARBYTE),
)
_NARROWING = 100  # a worse fit than any widening


def functions_named(context: Context, node: ast.Operation) -> list[SqlFunction]:
    """They are looked for in the default database, then in SYSLIB, and only then built in."""
    if not node.by_name:
        return []
    databases = [node.database] if node.database else [context.database, FUNCTION_LIBRARY]
    found = [context.catalog.functions_called(database, node.name) for database in databases]
    if node.database and not found[0]:
        raise errors.NO_SUCH_FUNCTION(f"{node.database}.{node.name}")
    if any(found) and context.in_table_definition:
        message = "A user's function cannot be part of a table, an index or a statistic."
        raise errors.BAD_DEFINITION(message, hint="Write its expression out.")
    return next(filter(None, found), [])


def inlined(
    context: Context,
    node: ast.Operation,
    functions: Sequence[SqlFunction],
    args: Sequence[Expr],
    bind: Callable[[Context, ast.Expression], Expr],
) -> Expr:
    function = _best_fit(functions, args)
    require(context, Privilege.EXECUTE_FUNCTION, function, node.span)
    if sum(isinstance(outer, SqlFunction) for outer in context.within) >= MAX_NESTING:
        raise errors.TOO_COMPLEX(f"functions nest at most {MAX_NESTING} deep.")
    if has_subquery(node.args):
        raise errors.BAD_CALL("an argument of an SQL function cannot be a subquery.")
    definition = parsed_as(ast.CreateFunction, function.text)
    values = {
        parameter.name.lower(): context.assigned(arg, parameter.type, parameter.name)
        for parameter, arg in zip(function.columns, args, strict=True)
    }
    for name in (name for name, value in values.items() if is_random(value)):
        if _uses(definition.body, name) + definition.null_on_null_input > 1:
            raise errors.BAD_CALL(f"{name} is used twice, so its argument cannot be random.")
    with blamed_on(node, function):
        inside = replace(context.inside(function, node), variables=values, bare_variables=True)
        body = context.assigned(bind(inside, definition.body), function.returns)
    if not (definition.null_on_null_input and values):
        return body
    null = Literal(None, function.returns)
    arms = [part for value in values.values() for part in (call("IS NULL", [value]), null)]
    return cast(call("CASE", [*arms, body]), function.returns)


def _uses(body: ast.Expression, name: str) -> int:
    names = (n.name for n in nodes_in(body) if isinstance(n, ast.ColumnName | ast.Variable))
    return sum(each.text.lower() == name for each in names)


def _best_fit(functions: Sequence[SqlFunction], args: Sequence[Expr]) -> SqlFunction:
    """Of those that can take the arguments, the nearest in type, judged from the left."""
    fitting = []
    for function in (each for each in functions if len(each.columns) == len(args)):
        distances = [_distance(a, p.type) for a, p in zip(args, function.columns, strict=True)]
        if None not in distances:
            fitting.append((distances, function.name, function))
    if not fitting:
        given = ", ".join(str(arg.type) for arg in args)
        wanted = " or ".join(f"({', '.join(str(p.type) for p in f.columns)})" for f in functions)
        raise WRONG_ARGUMENTS(functions[0].called, hint=f"It takes {wanted}, not ({given}).")
    return min(fitting)[-1]


def _distance(arg: Expr, wanted: DataType) -> int | None:
    given = arg.type
    if is_untyped_null(arg) or (given.kind, given.distinct) == (wanted.kind, wanted.distinct):
        return 0
    for line in () if given.distinct or wanted.distinct else _WIDENINGS:
        if given.kind in line and wanted.kind in line:
            steps = line.index(wanted.kind) - line.index(given.kind)
            # CHAR and VARCHAR fit each other, as do the numbers that can have a fraction.
            narrows = steps < 0 and not wanted.is_integer
            return steps if steps > 0 else _NARROWING - steps if narrows else None
    return None
