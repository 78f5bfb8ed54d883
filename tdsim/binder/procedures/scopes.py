"""The variables, conditions and cursors that a statement of a procedure can name."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property

from tdsim import errors
from tdsim.binder.columns import bind_declarations
from tdsim.binder.names import Context
from tdsim.catalog.objects import Procedure
from tdsim.catalog.tables import ColumnDefinition
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import SMALLINT, DataType, Kind, decimal
from tdsim.expressions.nodes import Parameter
from tdsim.syntax import nodes as ast


@dataclass(frozen=True, eq=False)
class Variable:
    """It equals only itself, so an inner block's variable may hide an outer one of its name."""

    definition: ColumnDefinition
    role: str = "local variable"

    @property
    def type(self) -> DataType:
        return self.definition.type


SQLCODE = Variable(ColumnDefinition("SQLCODE", SMALLINT), "status variable")
SQLSTATE = Variable(ColumnDefinition("SQLSTATE", DataType(Kind.CHAR, length=5)), "status variable")
ACTIVITY_COUNT = Variable(ColumnDefinition("ACTIVITY_COUNT", decimal(18, 0)), "status variable")

_ASSIGNABLE = ("local variable", "OUT parameter", "INOUT parameter")


@dataclass(frozen=True, eq=False)
class Cursor:
    node: ast.DeclareCursor
    scope: "Scope"  # its query means what it does where it was declared


@dataclass(frozen=True, eq=False)
class Scope:
    """All names are in lower case. A variable of a labelled block is also "label.name"."""

    variables: Mapping[str, Variable]
    own: tuple[Variable, ...]  # those that the innermost block, loop or heading declares
    conditions: Mapping[str, ast.DeclareCondition] = field(default_factory=dict)
    cursors: Mapping[str, Cursor] = field(default_factory=dict)

    @staticmethod
    def of(procedure: Procedure) -> "Scope":
        pairs = zip(procedure.columns, procedure.modes, strict=True)
        parameters = [Variable(column, f"{mode} parameter") for column, mode in pairs]
        status = Scope({}, ()).with_variables([SQLCODE, SQLSTATE, ACTIVITY_COUNT], [""])
        return status.with_variables(parameters, [""])

    def with_variables(self, new: Sequence[Variable], prefixes: Sequence[str]) -> "Scope":
        named = {f"{prefix}{v.definition.name}".lower(): v for v in new for prefix in prefixes}
        return replace(self, variables={**self.variables, **named}, own=tuple(new))

    def in_block(self, context: Context, node: ast.Compound) -> "Scope":
        declared = [
            each for s in node.body if isinstance(s, ast.DeclareVariables) for each in s.variables
        ]
        variables = [Variable(column) for column in bind_declarations(context, declared)]
        scope = self.with_variables(variables, ["", f"{node.label.text}."] if node.label else [""])
        conditions = {
            s.name.text.lower(): s for s in node.body if isinstance(s, ast.DeclareCondition)
        }
        scope = replace(scope, conditions={**self.conditions, **conditions})
        cursors = {
            s.name.text.lower(): Cursor(s, scope)
            for s in node.body
            if isinstance(s, ast.DeclareCursor)
        }
        return replace(scope, cursors={**self.cursors, **cursors})

    def in_for_loop(
        self, node: ast.ForLoop, cursor: Cursor, columns: Sequence[tuple[str, DataType]]
    ) -> "Scope":
        row = [Variable(ColumnDefinition(*column), "column of a FOR loop") for column in columns]
        scope = self.with_variables(row, [f"{node.row.text}."])
        return replace(scope, cursors={**self.cursors, node.cursor.name.text.lower(): cursor})

    @cached_property
    def readable(self) -> tuple[Variable, ...]:
        """In the order of their Parameter nodes' numbers."""
        return tuple(v for v in dict.fromkeys(self.variables.values()) if v.role != "OUT parameter")

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        numbers = {variable: at for at, variable in enumerate(self.readable)}
        return {
            name: Parameter(f":{variable.definition.name}", variable.type, numbers[variable])
            for name, variable in self.variables.items()
            if variable in numbers
        }

    def over(self, context: Context) -> Context:
        """The context in which a statement binds to a plan that serves any values."""
        return replace(context, variables=self.parameters, bare_variables=True, peeks=False)

    def target(self, node: ast.Expression) -> Variable:
        """The variable that SET, INTO or an OUT argument names."""
        if (name := variable_name(node)) is None:
            raise errors.BAD_BODY("An OUT or INOUT argument must be a variable.", span=node.span)
        if (variable := self.variables.get(name)) is None:
            hint = errors.near_name(name, self.variables)
            raise errors.BAD_BODY(f"{name} has not been declared.", span=node.span, hint=hint)
        if variable.role not in _ASSIGNABLE:
            message = f"The {variable.role} {variable.definition.name} cannot be set."
            raise errors.BAD_BODY(message, span=node.span, hint="Copy it to a local variable.")
        return variable

    def cursor(self, name: ast.Name) -> Cursor:
        if cursor := self.cursors.get(name.text.lower()):
            return cursor
        hint = errors.near_name(name.text, self.cursors)
        message = f"The cursor {name.text} has not been declared."
        raise errors.BAD_BODY(message, span=name.span, hint=hint)

    def condition(self, name: ast.Name) -> ast.DeclareCondition:
        if condition := self.conditions.get(name.text.lower()):
            return condition
        hint = errors.near_name(name.text, self.conditions)
        message = f"The condition {name.text} has not been declared."
        raise errors.BAD_BODY(message, span=name.span, hint=hint)


def variable_name(node: ast.Node) -> str | None:
    """What the variable would be called, if the node is one."""
    match node:
        case ast.Variable(name) | ast.ColumnName(None, name):
            return name.text.lower()
        case ast.ColumnName(ast.ObjectName(None, qualifier), name):
            return f"{qualifier.text}.{name.text}".lower()
    return None
