"""Gives a request's cautions to its last result or its failure. See expressions/cautions.py."""

from collections.abc import Callable
from dataclasses import replace

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.engine.result import Result
from tdsim.engine.snapshot import Snapshot
from tdsim.expressions import cautions
from tdsim.expressions.cautions import Cautions
from tdsim.plan.requests import Plan

MOST_CAUTIONS = 5  # of one request


def with_cautions(work: Callable[[], list[Result]], state: Callable[[], Snapshot]) -> list[Result]:
    token = cautions.active.set(found := Cautions())
    try:
        results = work()
    except errors.Error as error:
        if found and error.code not in errors.INTERRUPTIONS:  # a caution may be the cause
            error.cautions = _worded(found, state)
        raise
    finally:
        cautions.active.reset(token)
    if results and (found.notes or found.products):
        results[-1] = replace(results[-1], cautions=_worded(found, state))
    return results


def _worded(found: Cautions, state: Callable[[], Snapshot]) -> tuple[str, ...]:
    def has_one_row(table_id: int | None) -> bool:
        now = state()
        table = now.catalog.tables.get(table_id) if table_id else None
        return table is not None and len(now.storage.stored(table)) == 1

    notes = list(found.notes.values())
    for parts, place in found.products.items():
        names = [part.name for part in parts if not has_one_row(part.table_id)]
        if names[1:]:
            sides = f"{names[0]} to {' or '.join(names[1:])}"
            notes.append(f"No condition joins {sides}, so every pair of rows is made.{place}")
    return tuple(notes[:MOST_CAUTIONS])


class EmptiedTables:
    """A session's temporary tables that lack ON COMMIT PRESERVE ROWS.

    To fill one and read it in one transaction is what they are for. So there is a caution only if
    the rows go unread, or if a query then looks for them.
    """

    def __init__(self) -> None:
        self._read: set[int] = set()  # table ids, since each was last emptied
        self._emptied_silently: set[int] = set()

    def before(self, plan: Plan, state: Snapshot) -> None:
        for table in (source.table for step in plan.steps for source in step.tables_read()):
            if not table.is_temporary or table.preserve_rows:
                continue
            if len(state.storage.stored(table)):
                self._read.add(table.id)
            elif plan.answer and table.id in self._emptied_silently:
                self._caution(table, "an earlier commit")

    def emptied(self, table: Table) -> None:
        if table.id in self._read:
            self._read.remove(table.id)
            self._emptied_silently.add(table.id)
        else:
            self._caution(table, "the commit")

    def _caution(self, table: Table, cause: str) -> None:
        self._emptied_silently.discard(table.id)
        note = f"{table.name} was emptied by {cause}. Create it with ON COMMIT PRESERVE ROWS."
        cautions.current().add(note)
