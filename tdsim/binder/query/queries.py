"""Binds a query of any kind."""

from typing import assert_never

from tdsim.binder.names import Context
from tdsim.binder.nesting import Nesting
from tdsim.binder.query.selects import SelectBinder
from tdsim.binder.query.set_operations import bind_set_operation
from tdsim.binder.query.with_clause import WithBinder
from tdsim.plan.logical import Query
from tdsim.syntax import nodes as ast


def outermost(context: Context) -> Nesting:
    return Nesting(context, _bind, named=context.transition_tables)


def bind_query(context: Context, node: ast.Query) -> Query:
    return outermost(context).bind(node)


def _bind(nesting: Nesting, node: ast.Query) -> Query:
    match node:
        case ast.Select():
            return SelectBinder(nesting, node).bind()
        case ast.SetOperation():
            return bind_set_operation(nesting, node)
        case ast.With():
            return WithBinder(nesting, node).bind()
        case _:
            assert_never(node)
