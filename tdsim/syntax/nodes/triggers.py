"""The parts of a trigger's definition."""

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.names import Name, Node, ObjectName
from tdsim.syntax.nodes.queries import Expression


@dataclass(frozen=True)
class Transition(Node):
    """One item of REFERENCING. It names the old values, the new ones, or both side by side."""

    name: Name
    is_table: bool
    old: Name | None  # what qualifies the columns that hold old values
    new: Name | None


@dataclass(frozen=True)
class RowAssignment(Node):
    row: Name | None
    column: Name
    value: Expression


@dataclass(frozen=True)
class SetRow(Node):
    """SET, with which a BEFORE trigger changes the row that is about to be stored."""

    assignments: tuple[RowAssignment, ...]


@dataclass(frozen=True)
class CreateTrigger(Node):
    name: ObjectName
    enabled: bool
    before: bool
    event: str  # INSERT, UPDATE or DELETE
    columns: tuple[Name, ...]  # UPDATE OF
    table: ObjectName
    order: int | None
    transitions: tuple[Transition, ...]
    for_each_row: bool
    when: Expression | None
    body: tuple[Node, ...]  # changes, ABORT, EXEC and SET
    text: str  # the whole statement as written, without its semicolon
    replace: bool = False


@dataclass(frozen=True)
class AlterTrigger(Node):
    name: ObjectName  # a trigger, or a table for all of its triggers
    enabled: bool | None  # None is TIMESTAMP
