"""The statements of a stored procedure's body."""

from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.changes import Delete, Update
from tdsim.syntax.nodes.names import Name, Node
from tdsim.syntax.nodes.queries import Expression, Variable
from tdsim.syntax.nodes.statements import Declaration, Statement

Body: TypeAlias = tuple["BodyStatement", ...]

# SQL


@dataclass(frozen=True)
class Embedded(Node):
    """One request: an ordinary statement, or those of BEGIN REQUEST ... END REQUEST."""

    statements: tuple[Statement, ...]


@dataclass(frozen=True)
class SelectInto(Node):
    query: Statement  # a query, perhaps under LOCKING
    targets: tuple[Variable, ...]


@dataclass(frozen=True)
class Positioned(Node):
    """UPDATE or DELETE ... WHERE CURRENT OF."""

    change: Update | Delete
    cursor: Name


@dataclass(frozen=True)
class ExecuteImmediate(Node):
    text: Expression


@dataclass(frozen=True)
class Prepare(Node):
    name: Name
    text: Expression | None  # None is DEALLOCATE PREPARE


@dataclass(frozen=True)
class ExecutePrepared(Node):
    name: Name
    values: tuple[Expression, ...]


# Cursors


@dataclass(frozen=True)
class DeclareCursor(Node):
    name: Name
    source: Statement | Name  # a query, or a prepared statement
    scrolls: bool = False
    returns_to: str | None = None  # CALLER or CLIENT, if it is a result set
    return_only: bool = False
    for_update: bool | None = None  # None if it does not say


@dataclass(frozen=True)
class OpenCursor(Node):
    cursor: Name
    values: tuple[Expression, ...]


@dataclass(frozen=True)
class Fetch(Node):
    cursor: Name
    first: bool
    targets: tuple[Variable, ...]


@dataclass(frozen=True)
class CloseCursor(Node):
    cursor: Name


# Conditions


@dataclass(frozen=True)
class SqlState(Node):
    state: str


@dataclass(frozen=True)
class GenericCondition(Node):
    words: str  # SQLEXCEPTION, SQLWARNING or NOT FOUND


@dataclass(frozen=True)
class DeclareCondition(Node):
    name: Name
    state: SqlState | None


@dataclass(frozen=True)
class DeclareHandler(Node):
    exits: bool
    conditions: tuple[Name | SqlState | GenericCondition, ...]
    action: "BodyStatement"


@dataclass(frozen=True)
class Signal(Node):
    condition: Name | SqlState | None  # None: the one that is being handled
    items: tuple[tuple[Name, Expression], ...]
    resignals: bool = False


@dataclass(frozen=True)
class GetDiagnostics(Node):
    number: Expression | None  # of the condition; None asks about the statement
    items: tuple[tuple[Variable, Name], ...]


# Variables and control


@dataclass(frozen=True)
class DeclareVariables(Node):
    variables: tuple[Declaration, ...]


@dataclass(frozen=True)
class SetVariable(Node):
    target: Variable
    value: Expression


@dataclass(frozen=True)
class Branch(Node):
    test: Expression
    body: Body


@dataclass(frozen=True)
class Choice(Node):
    """IF or CASE."""

    branches: tuple[Branch, ...]
    otherwise: Body | None  # None in a CASE without ELSE, which must find a match
    subject: Expression | None = None  # of CASE x WHEN: each test is then a value


@dataclass(frozen=True)
class Compound(Node):
    """BEGIN ... END."""

    body: Body
    label: Name | None = None


@dataclass(frozen=True)
class Loop(Node):
    """WHILE tests before each round, REPEAT after it, and LOOP not at all."""

    body: Body
    while_: Expression | None = None
    until: Expression | None = None
    label: Name | None = None


@dataclass(frozen=True)
class ForLoop(Node):
    row: Name
    cursor: DeclareCursor
    body: Body
    label: Name | None = None


@dataclass(frozen=True)
class Jump(Node):
    """LEAVE or ITERATE."""

    label: Name
    iterates: bool


LocalDeclaration: TypeAlias = DeclareVariables | DeclareCondition | DeclareCursor | DeclareHandler
BodyStatement: TypeAlias = (
    LocalDeclaration
    | Embedded
    | SelectInto
    | Positioned
    | ExecuteImmediate
    | Prepare
    | ExecutePrepared
    | OpenCursor
    | Fetch
    | CloseCursor
    | Signal
    | GetDiagnostics
    | SetVariable
    | Choice
    | Compound
    | Loop
    | ForLoop
    | Jump
)
