"""What one session sees: the committed definitions with its own laid over them, and all rows.

Its own definitions are its volatile tables, and whatever its open transaction has defined.
"""

from collections.abc import Sequence
from dataclasses import replace
from operator import is_

from tdsim.amps.storage import Storage
from tdsim.catalog.changes import CatalogChange
from tdsim.catalog.dictionary import Catalog, is_volatile
from tdsim.catalog.tables import Table
from tdsim.engine.dictionary.dbc import describing
from tdsim.engine.snapshot import Snapshot
from tdsim.engine.system import System
from tdsim.engine.transaction import Settings

NO_CHANGE = CatalogChange()


class SessionView:
    def __init__(self, system: System) -> None:
        self.volatile = NO_CHANGE
        self._system = system
        # Each result is kept with what it was made from, since most requests change neither.
        self._catalog: tuple[tuple[object, ...], Catalog] | None = None
        self._state: tuple[tuple[object, ...], Snapshot] | None = None
        self._empty: tuple[object, Storage] = None, system.live

    def state(self, own: CatalogChange, settings: Settings, session: int) -> Snapshot:
        catalog, storage = self._catalog_with(own if own.new else NO_CHANGE), self._system.live
        sources = catalog, storage, settings
        if not (self._state and all(map(is_, sources, self._state[0]))):
            storage = storage if storage.session == session else replace(storage, session=session)
            storage = self._materialized(storage, catalog.temporary_tables)
            state = Snapshot(
                catalog, describing(catalog, storage), settings.database, settings.ansi_dates
            )
            self._state = sources, state
        return self._state[1]

    def _materialized(self, storage: Storage, tables: Sequence[Table]) -> Storage:
        """With new subtables for each temporary table that has no rows in this session.

        Any that it had may be laid out by a definition that another session has since changed.
        """
        unused = [
            table for table in tables if not (storage.has(table) and len(storage.stored(table)))
        ]
        if not unused:
            return storage
        blank = Storage(storage.amp_count, down=storage.down, session=storage.session)
        if self._empty[0] != (wanted := (unused, blank)):
            for table in unused:
                for index in (None, *table.secondary_indexes):
                    blank = blank.create(table, index)
            self._empty = wanted, blank
        empty = self._empty[1]
        copies = {key: copy for key, copy in storage.copies.items() if key not in empty.subtables}
        return replace(
            storage,
            subtables={**storage.subtables, **empty.subtables},
            copies={**copies, **empty.copies},
        )

    def _catalog_with(self, own: CatalogChange) -> Catalog:
        committed, next_id = self._system.committed.catalog, self._system.next_table_id
        sources = committed, self.volatile, own
        if not (
            self._catalog
            and all(map(is_, sources, self._catalog[0]))
            and self._catalog[1].next_id >= next_id
        ):
            self._catalog = (
                sources,
                self.volatile.then(own).applied_to(committed).numbering_from(next_id),
            )
        return self._catalog[1]

    def divided(self, change: CatalogChange) -> tuple[CatalogChange, CatalogChange]:
        """The part of a change that is the system's, and the volatile tables that it leaves."""
        if not change.new:
            return change, self.volatile
        shared, volatile = {}, dict(self.volatile.new)
        for key, found in change.new.items():
            if is_volatile(found):
                volatile[key] = found
            elif volatile.pop(key, None) is None:
                shared[key] = found
        return CatalogChange(shared), CatalogChange(volatile)
