"""The definitions and rows of a system at one moment, as one session sees them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from tdsim.amps.storage import Storage, SubtableKey
from tdsim.amps.subtable import Subtable
from tdsim.catalog.dictionary import CAPACITY, USER, Catalog, Database
from tdsim.catalog.objects import TYPE_LIBRARY
from tdsim.catalog.tables import BASE_ROWS
from tdsim.dataclass import dataclass
from tdsim.engine.dictionary.calendar import CALENDAR, calendar_rows
from tdsim.engine.dictionary.dbc import DBC_VIEWS, describing, view_rows
from tdsim.engine.dictionary.monitor_views import MONITOR_VIEWS


@dataclass(frozen=True)
class Snapshot:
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
        storage = Storage(amp_count, {(CALENDAR.id, BASE_ROWS): partial(calendar_rows, amp_count)})
        return Snapshot(catalog, describing(catalog, without_monitor_rows(storage)))

    def having(self, catalog: Catalog, storage: Storage) -> "Snapshot":
        if catalog is not self.catalog:
            storage = describing(catalog, storage)
        return Snapshot(catalog, storage, self.database, self.ansi_dates)


def without_monitor_rows(storage: Storage) -> Storage:
    """The views of the system at work have rows only while a request runs."""
    return replace(storage, subtables={**storage.subtables, **_empty_views(storage.amp_count)})


@cache
def _empty_views(amp_count: int) -> dict[SubtableKey, Callable[[], Subtable]]:
    return {(view.id, BASE_ROWS): partial(view_rows, view, (), amp_count) for view in MONITOR_VIEWS}
