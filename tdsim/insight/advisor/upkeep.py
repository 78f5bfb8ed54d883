"""What a change costs a writer, shown by one INSERT, for a workload that has none of its own."""

from datetime import date, timedelta
from decimal import Decimal

import pyarrow.compute as pc

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.values import Value, to_python
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import full_name
from tdsim.insight.advisor.proposals import table_in
from tdsim.insight.profiles import Effort
from tdsim.insight.workloads import reraise_if_fatal

_MARKS = "~0"  # to start a text key that is new; an index may need it to be a number


@dataclass(frozen=True)
class Upkeep:
    table: str
    efforts: tuple[Effort, Effort] | None  # before and after; None if no row that was tried fits


def insert_upkeep(session: Session, table: Table, old: Snapshot, new: Snapshot) -> Upkeep:
    keys = (*table.unique_keys, *table_in(new, table).unique_keys)
    sql = f"INSERT INTO {full_name(table)} VALUES ({', '.join('?' * len(table.columns))})"
    for mark in _MARKS if len(old.storage.stored(table)) else ():
        row = _new_row(old, table, {key[-1] for key in keys if key}, mark)
        try:
            before, after = (session.scratch(s).execute(sql, row)[0].profile for s in (old, new))
            return Upkeep(table.name, (Effort.of(before), Effort.of(after)))
        except errors.Error as error:  # a constraint or a trigger may forbid it
            reraise_if_fatal(error)
    return Upkeep(table.name, None)


def _new_row(state: Snapshot, table: Table, unique: set[int], mark: str) -> list[Value]:
    """A copy of a row, with a key that is new. So it has its parents, but no children yet."""
    subtable = state.storage.stored(table)
    positions = subtable.every_position
    last = subtable.keys(positions)[-1:]
    arrays = subtable.values(range(len(table.columns)), subtable.between(last, last)[:1])
    row = [to_python(a, column.type)[0] for a, column in zip(arrays, table.columns, strict=True)]
    for at in table.primary_index[-1:] if not unique else ():  # a key, though not declared one?
        if pc.count_distinct(*subtable.values([at], positions)).as_py() == len(subtable):
            unique = {at}
    for at in unique or ([] if table.multiset else [len(row) - 1]):
        if isinstance(value := row[at], str):
            row[at] = mark + value[1:]
        elif isinstance(value, int | float | Decimal | date):
            highest = pc.max(*subtable.values([at], positions)).as_py()
            row[at] = highest + (timedelta(days=1) if isinstance(value, date) else 1)
    return row
