"""Generates the values of an identity column."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.datatypes.arrays import sort_order
from tdsim.datatypes.values import from_integers
from tdsim.executor.context import ExecutionContext


def with_identities(
    context: ExecutionContext, table: Table, values: Sequence[pa.Array]
) -> list[pa.Array]:
    """Some new rows of a table, with a number wherever the identity is NULL.

    After the table's columns may come one more: the order in which the rows were sent.
    """
    row = list(values)
    at = next((at for at, column in enumerate(table.columns) if column.identity), None)
    if at is None or not row[at].null_count:
        return row
    column, issued = table.columns[at], context.storage.identities.get(table.id, 0)
    identity, lacking, count = column.identity, row[at].is_null(), row[at].null_count
    assert identity is not None
    # Otherwise numbers go out in the order of the rows' values, so that no design changes them.
    keys = row[len(table.columns) :] or row
    turns = np.argsort(sort_order([key.filter(lacking) for key in keys])).astype(object) + issued
    first, last = identity.minimum, identity.maximum
    if identity.increment < 0:
        first, last = last, first
    room = (last - identity.start) // identity.increment + 1
    if turns.max() >= room and not identity.cycle:
        raise errors.IDENTITY_EXHAUSTED(f"{table.name}.{column.name}")
    later = first + (turns - room) % ((last - first) // identity.increment + 1) * identity.increment
    numbers = np.where(turns < room, identity.start + turns * identity.increment, later)
    row[at] = pc.replace_with_mask(row[at], lacking, from_integers(numbers, None, column.type))
    context.storage = context.storage.with_identities(table, issued + count)
    if len(lacking) == 1:
        context.generated_keys[table.id] = int(numbers[0])
    return row
