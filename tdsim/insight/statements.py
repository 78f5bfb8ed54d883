"""Reads the statements that a command is given."""

import re

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse

_EXPLAIN = "EXPLAIN "
_PLANNED = ast.Query | ast.Change | ast.Execute
_PLANNED_START = re.compile(
    r"[\s(]*(?:SEL|SELECT|WITH|INS|INSERT|UPD|UPDATE|DEL|DELETE|MERGE|LOCK|LOCKING|EXPLAIN|EXEC"
    r"|EXECUTE)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class PlannedStatement:
    """A query, a change, or the EXEC of a macro."""

    sql: str
    only_reads: bool

    @property
    def explained(self) -> str:
        return _EXPLAIN + self.sql


def statements_in(text: str, strict: bool = True) -> list[PlannedStatement]:
    """An EXPLAIN in front is dropped. Other kinds are refused, or if not `strict` left out."""
    found, request = [], parse(text)
    for node in request.statements:
        while isinstance(node, ast.Explain):
            node = node.statement
        inner = node.statement if isinstance(node, ast.Locking) else node
        if isinstance(inner, _PLANNED) and not (request.using or request.parameter_count):
            start, end = node.span
            found.append(PlannedStatement(text[start:end], isinstance(inner, ast.Query)))
        elif strict:
            hint = "Give a SELECT, INSERT, UPDATE, DELETE, MERGE or EXEC, without parameters."
            raise errors.MISUSE("This is not a query or a change.", span=node.span, hint=hint)
    return found


def has_statement(text: str) -> bool:
    """Whether there is a query or a change. Text that does not parse is judged by its start."""
    try:
        return bool(statements_in(text, strict=False))
    except errors.Error:
        return bool(_PLANNED_START.match(text))
