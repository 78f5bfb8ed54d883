"""The definitions of stored procedures and SQL functions, and CALL."""

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.names import Name, Node, ObjectName
from tdsim.syntax.nodes.queries import Attributes, Expression


@dataclass(frozen=True)
class RoutineParameter(Node):
    name: Name
    attributes: Attributes
    mode: str = "IN"  # or OUT, or INOUT


@dataclass(frozen=True)
class CreateProcedure(Node):
    name: ObjectName
    parameters: tuple[RoutineParameter, ...]
    result_sets: int
    security: str  # DEFINER, INVOKER, CREATOR or OWNER
    data_access: str  # CONTAINS SQL, READS SQL DATA or MODIFIES SQL DATA
    body: Node  # one of the statements in procedure_bodies.py
    text: str  # the whole statement as written, without its semicolon
    replace: bool = False


@dataclass(frozen=True)
class Recompile(Node):
    """ALTER PROCEDURE ... COMPILE."""

    name: ObjectName


@dataclass(frozen=True)
class Call(Node):
    name: ObjectName
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class CreateFunction(Node):
    name: ObjectName
    specific_name: ObjectName | None  # tells apart the functions that share a name
    parameters: tuple[RoutineParameter, ...]
    returns: Attributes
    null_on_null_input: bool
    body: Expression
    text: str
    replace: bool = False


@dataclass(frozen=True)
class FunctionSignature(ObjectName):
    """f(INTEGER, DATE): one of the functions that share a name."""

    types: tuple[Attributes, ...]
