"""The step that builds or drops a table's fallback copies, and what a down AMP forbids."""

import numpy as np

from tdsim import errors
from tdsim.amps.fallback import keepers
from tdsim.catalog.tables import Table
from tdsim.executor.context import ExecutionContext
from tdsim.plan.steps import SetFallback


def set_fallback(context: ExecutionContext, step: SetFallback) -> int | None:
    table = step.table
    if context.storage.down and not table.fallback:
        raise errors.FALLBACK_IN_USE(table.full_name, context.storage.down[0])
    for index in (None, *table.secondary_indexes):
        if table.fallback:
            subtable, row_bytes = context.storage.get(table, index), table.entry_bytes(index)
            context.counters.scan(subtable, row_bytes)
            own = subtable.amps(subtable.every_position)
            amps = keepers(own, context.amp_count)
            context.counters.send(own, amps, row_bytes)
            context.counters.write(subtable.emptied(), amps, np.unique(amps), row_bytes)
        context.rebuild(
            table, context.storage.put(table, index, context.storage.stored(table, index))
        )
    return len(context.storage.stored(table)) if table.fallback else None


def require_protected_indexes(context: ExecutionContext, table: Table) -> None:
    """An index that could miss a change stops all changes to its table."""
    for index in context.catalog.join_indexes_on(table) if context.storage.down else ():
        if not index.fallback:
            hint = f"{table.name} can change again when the AMP is up, or the index is dropped."
            raise errors.AMP_DOWN(context.storage.down[0], index.full_name, hint=hint)
