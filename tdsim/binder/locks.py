"""Binds the LOCKING modifier."""

from collections.abc import Iterable

from tdsim.binder.names import Context
from tdsim.catalog.tables import Table
from tdsim.plan.logical import LockRequest, Severity
from tdsim.syntax import nodes as ast


def bind_locks(context: Context, requests: Iterable[ast.LockRequest]) -> tuple[LockRequest, ...]:
    locks = []
    for request in requests:
        table = None
        if request.table and request.whole_database:
            context.find_database(request.table.name)
        elif request.table and isinstance(found := context.find_any(request.table), Table):
            table = found
        locks.append(LockRequest(table, Severity[request.severity]))
    return tuple(locks)
