"""Binds the LOCKING modifier."""

from collections.abc import Iterable

from tdsim.binder.names import Context
from tdsim.binder.rights import require_to_lock
from tdsim.catalog.tables import Table
from tdsim.plan.logical import LockRequest, Severity
from tdsim.syntax import nodes as ast


def bind_locks(context: Context, requests: Iterable[ast.LockRequest]) -> tuple[LockRequest, ...]:
    locks = []
    for request in requests:
        table = None
        if request.table and request.whole_database:
            require_to_lock(context, context.find_database(request.table.name), request)
        elif request.table:
            require_to_lock(context, found := context.find_any(request.table), request)
            table = found if isinstance(found, Table) else None
        locks.append(LockRequest(table, Severity[request.severity]))
    return tuple(locks)
