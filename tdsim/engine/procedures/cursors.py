"""An open cursor. OPEN has run its query, so FETCH only walks through the answer."""

from collections.abc import Iterator
from dataclasses import field, replace
from typing import TypeAlias

from tdsim.binder.procedures.scopes import Cursor
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.values import Value
from tdsim.engine.result import Result
from tdsim.engine.transaction import Transaction
from tdsim.errors import Span
from tdsim.syntax import nodes as ast

MAX_OPEN = 15
_ROWS_PER_CONVERSION = 1024

Row: TypeAlias = tuple[Value, ...]


def locators(table: Table) -> tuple[str, ...]:
    """What finds a row again: the primary index names its AMP, and ROWID the row."""
    return *table.names(table.primary_index), "ROWID"


@dataclass(eq=False)
class OpenCursor:
    declared: Cursor
    result: Result
    transaction: Transaction | None  # in which it was opened, unless that ended with the OPEN
    table: Table | None = None  # if it is updatable; its last columns are then the `locators`
    position: int = 0  # the rows that have been fetched
    current: Row | None = None
    _rows: Iterator[Row] = field(init=False)

    def __post_init__(self) -> None:
        self.width = len(self.result.columns) - (len(locators(self.table)) if self.table else 0)
        self.rewind()

    def rewind(self) -> None:
        starts = range(0, self.result.count, _ROWS_PER_CONVERSION)
        self._rows = (r for at in starts for r in self.result.rows(at, at + _ROWS_PER_CONVERSION))
        self.position = 0

    def fetch(self) -> Row | None:
        self.current = next(self._rows, None)
        self.position += self.current is not None
        return self.current

    def unread(self) -> Result:
        """As a result set. Its plan is a part of the CALL, which has its own profile."""
        columns = (replace(c, values=c.values[self.position :]) for c in self.result.columns)
        count = self.result.count - self.position
        return replace(self.result, columns=tuple(columns), count=count, plan=None)

    def at_current_row(self, span: Span, qualifier: str) -> ast.Expression:
        """WHERE CURRENT OF, as a condition on variables named qualifier.column."""
        assert self.table is not None and self.current is not None
        terms: list[ast.Expression] = []
        for name, value in zip(locators(self.table), self.current[self.width :], strict=True):
            column = ast.ColumnName(None, ast.Name(name, span=span), span=span)
            variable = ast.Variable(ast.Name(f"{qualifier}.{name}", span=span), span=span)
            test = ("IS NULL", (column,)) if value is None else ("=", (column, variable))
            terms.append(ast.Operation(*test, span=span))
        return ast.Operation("AND", tuple(terms), span=span) if terms[1:] else terms[0]
