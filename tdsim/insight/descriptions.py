"""All that the dictionary knows of one object."""

from collections.abc import Iterator

import numpy as np

from tdsim import errors
from tdsim.amps.segment import partitions_of
from tdsim.binder.names import Context
from tdsim.binder.stored_text import parsed
from tdsim.catalog.dictionary import Catalog, Object
from tdsim.catalog.objects import StoredText, Trigger
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.snapshot import Snapshot
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class Dependant:
    found: Object
    how: str


def rows_per_partition(state: Snapshot, table: Table) -> dict[int, int]:
    """Of those that have any."""
    subtable = state.storage.stored(table)
    numbers = partitions_of(subtable.keys(subtable.every_position))
    return dict(
        zip(*(part.tolist() for part in np.unique(numbers, return_counts=True)), strict=True)
    )


def dependants(catalog: Catalog, found: Object) -> Iterator[Dependant]:
    if isinstance(found, Table):
        for index in catalog.join_indexes_on(found):
            yield Dependant(index, f"hashed on ({', '.join(index.names(index.primary_index))})")
        for child, key in catalog.references_to(found):
            yield Dependant(child, f"refers to it by ({', '.join(child.names(key.columns))})")
    for other in catalog.others.values():
        if isinstance(other, Trigger) and isinstance(found, Table) and other.table_id == found.id:
            when = f"fires {'BEFORE' if other.before else 'AFTER'} {other.event}"
            yield Dependant(other, when if other.enabled else "disabled")
        elif isinstance(other, StoredText) and other is not found and _names(catalog, other, found):
            yield Dependant(other, "names it")


def _names(catalog: Catalog, user: StoredText, found: Object) -> bool:
    context = Context(catalog, user.default_database)
    for name in _object_names(parsed(user.text)):
        try:
            if context.look_up(name) is found:
                return True
        except errors.Error:  # its database has been dropped since
            continue
    return False


def _object_names(tree: ast.Node) -> Iterator[ast.ObjectName]:
    pending: list[object] = [tree]
    while pending:
        match part := pending.pop():
            case ast.ObjectName():
                yield part
            case ast.Node():
                pending += vars(part).values()
            case tuple():
                pending += part
