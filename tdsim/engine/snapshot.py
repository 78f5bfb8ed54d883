"""The whole state of a system, and what a commit or a logoff does to temporary tables."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from tdsim import errors
from tdsim.amps.reconfiguration import Moves, reconfigured
from tdsim.amps.storage import Storage
from tdsim.catalog.dictionary import CAPACITY, USER, Catalog, Database
from tdsim.catalog.objects import TYPE_LIBRARY
from tdsim.catalog.tables import BASE_ROWS, Lifetime, Table
from tdsim.engine.dictionary.calendar import CALENDAR, calendar_rows
from tdsim.engine.dictionary.dbc import DBC_VIEWS, describing, view_rows
from tdsim.engine.dictionary.monitor_views import MONITOR_VIEWS


@dataclass(frozen=True)
class Snapshot:
    """Everything that a request can change. To roll back is to keep an old one."""

    catalog: Catalog
    storage: Storage
    database: str = USER
    ansi_dates: bool = False

    @staticmethod
    def empty(amp_count: int) -> "Snapshot":
        catalog = Catalog()
        for table in (CALENDAR, *DBC_VIEWS, *MONITOR_VIEWS):
            catalog = catalog.with_table(table)
        catalog = catalog.with_database(Database(USER, CAPACITY, built_in=True, is_user=True))
        for name in (CALENDAR.database, TYPE_LIBRARY):
            catalog = catalog.with_database(Database(name, built_in=True))
        subtables = {(CALENDAR.id, BASE_ROWS): partial(calendar_rows, amp_count)}
        for view in MONITOR_VIEWS:  # they have rows only while a monitor runs a request
            subtables[view.id, BASE_ROWS] = partial(view_rows, view, (), amp_count)
        return Snapshot(catalog, describing(catalog, Storage(amp_count, subtables)))

    def having(self, catalog: Catalog, storage: Storage) -> "Snapshot":
        if catalog is not self.catalog:
            storage = describing(catalog, storage)
        return Snapshot(catalog, storage, self.database, self.ansi_dates)

    def with_amps(self, amp_count: int) -> tuple["Snapshot", Moves]:
        if self.storage.down:
            hint = f"First: .up {self.storage.down[0]}"
            raise errors.MISUSE("The number of AMPs cannot change while one is down.", hint=hint)
        tables = (table for table in self.catalog.tables.values() if not table.read_only)
        storage, moves = reconfigured(self.storage, tables, Snapshot.empty(amp_count).storage)
        return replace(self, storage=describing(self.catalog, storage)), moves

    def committed(self) -> "Snapshot":
        tables = self.catalog.temporary_tables
        return self._emptied(table for table in tables if not table.preserve_rows)

    def logged_off(self) -> "Snapshot":
        """Volatile tables go, and global temporary ones lose their rows."""
        tables = self.catalog.temporary_tables
        volatile = [table for table in tables if table.lifetime is Lifetime.VOLATILE]
        storage = self._emptied(tables).storage
        for table in volatile:
            storage = storage.drop(table, None)
        left = self.having(self.catalog.without(volatile), storage)
        return replace(left, database=USER, ansi_dates=False)

    def _emptied(self, tables: Iterable[Table]) -> "Snapshot":
        storage = self.storage
        for table in tables:
            for index in (None, *table.secondary_indexes) if len(storage.get(table)) else ():
                storage = storage.put(table, index, storage.stored(table, index).emptied())
        return self if storage is self.storage else replace(self, storage=storage)
