"""What a query inherits from the statement around it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from itertools import count
from typing import Protocol

from tdsim import errors
from tdsim.binder.names import Context
from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column, Expr
from tdsim.plan.logical import Query
from tdsim.syntax import nodes as ast

MAX_NESTING = 128
MAX_QUERIES = 2_048  # a chain of views that each read the last one twice doubles at each link


class Outer(Protocol):
    """The query around a subquery."""

    def find(self, name: ast.ColumnName) -> Column | None: ...

    def partition(self, name: ast.ColumnName) -> Expr | None: ...

    def is_column(self, expr: Expr) -> bool: ...

    def alias(self, key: str) -> Expr | None: ...

    def aggregate(self, node: ast.AggregateCall) -> Expr: ...


@dataclass(frozen=True)
class Nesting:
    context: Context
    binder: Callable[["Nesting", ast.Query], Query]  # passed in, since queries hold one another
    outer: Outer | None = None
    # The queries of a WITH clause, by lower-case name. Each use of one gets columns of its own.
    named: Mapping[str, Callable[["Nesting"], Query]] = field(default_factory=dict)
    padded: bool = False  # an outer join may fill this query's columns with NULLs
    depth: int = 0
    query_count: Iterator[int] = field(default_factory=count)  # in the whole statement

    def bind(self, node: ast.Query) -> Query:
        if self.depth >= MAX_NESTING:
            raise errors.TOO_COMPLEX(f"queries and views nest at most {MAX_NESTING} deep.")
        if next(self.query_count) >= MAX_QUERIES:
            raise errors.TOO_COMPLEX(f"with its views, it has over {MAX_QUERIES:,} queries.")
        return self.binder(replace(self, depth=self.depth + 1), node)

    def inside(self, context: Context) -> "Nesting":
        """For the text of a view, which sees no names from the query that uses it."""
        return replace(self, context=context, outer=None, named={})
