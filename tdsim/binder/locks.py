"""Binds the LOCKING modifier."""

from collections.abc import Iterable, Iterator

from tdsim.binder.names import Context, wrong_kind
from tdsim.binder.rights import require_to_lock
from tdsim.binder.trees import nodes_in
from tdsim.catalog.objects import View
from tdsim.catalog.tables import Table
from tdsim.plan.locks import LockingModifier, Severity
from tdsim.syntax import nodes as ast


def bind_locks(
    context: Context, nodes: Iterable[ast.LockRequest], view: ast.Query | None = None
) -> Iterator[LockingModifier]:
    """A lock on a view is one on its tables. So is LOCKING ROW in a view, whose query is given."""
    for node in nodes:
        subjects: Iterable[Table | str | None] = _tables_in(context, view) if view else [None]
        if node.table and node.whole_database:
            require_to_lock(context, database := context.find_database(node.table.name), node)
            subjects = [database.name]
        elif node.table:
            require_to_lock(context, found := context.find_any(node.table), node)
            if not isinstance(found, Table | View):
                raise wrong_kind(found, "table", node.table)
            subjects = _tables_named(context, node.table)
        for subject in dict.fromkeys(subjects):
            yield LockingModifier(subject, Severity[node.severity], node.nowait, node.table is None)


def _tables_named(context: Context, name: ast.ObjectName) -> Iterator[Table]:
    found = context.look_up(name)  # nothing, for a query of a WITH clause
    if isinstance(found, View):
        view = context.open_view(found, name)
        yield from _tables_in(view.context, view.query)
    elif isinstance(found, Table):
        yield found


def _tables_in(context: Context, query: ast.Query) -> Iterator[Table]:
    names = (node.name for node in nodes_in(query) if isinstance(node, ast.TableName))
    for name in names:
        if not any(context.look_up(name) is outer for outer in context.within):  # a recursive view
            yield from _tables_named(context, name)
