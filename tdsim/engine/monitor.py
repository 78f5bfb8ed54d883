"""Runs plans within the limits on space, and keeps the records that no rollback undoes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from tdsim.amps.rows import Rows
from tdsim.amps.storage import Storage
from tdsim.amps.subtable import Subtable
from tdsim.catalog.tables import BASE_ROWS, Table
from tdsim.engine.dictionary.dbc import view_rows
from tdsim.engine.dictionary.monitor_views import MONITOR_VIEWS, Records
from tdsim.engine.query_log import QueryLog
from tdsim.engine.snapshot import Snapshot
from tdsim.engine.space import Account, Ledger, Space, limit
from tdsim.executor.spool_guard import SpoolGuard
from tdsim.executor.steps import Outcome, run_plan
from tdsim.plan.steps import Plan, Spool


class Monitor:
    def __init__(self, amp_count: int) -> None:
        self.log = QueryLog()
        self.ledger = Ledger(amp_count)
        self._views = {(view.id, BASE_ROWS): partial(self._rows, view) for view in MONITOR_VIEWS}
        self._made: dict[Table, Subtable] = {}

    def start_request(self, text: str, state: Snapshot) -> None:
        self._made = {}
        self.log.open(text, state.database, state.storage.amp_count)

    def storage(self, state: Snapshot) -> Storage:
        """The storage in which the views of space and of the log show this state."""
        self._state = state
        if len(self.ledger.nothing) != state.storage.amp_count:
            user, self.ledger = self.ledger.user, Ledger(state.storage.amp_count)
            self.ledger.user, self._made = user, {}
        return replace(state.storage, subtables={**state.storage.subtables, **self._views})

    def _rows(self, view: Table) -> Subtable:
        if view not in self._made:
            catalog, storage = self._state.catalog, self._state.storage
            self.ledger.follow(catalog, storage)
            facts = MONITOR_VIEWS[view](Records(catalog, self.ledger, self.log))
            self._made[view] = view_rows(view, facts, storage.amp_count)
        return self._made[view]

    def run(self, plan: Plan, state: Snapshot, spools: Mapping[Spool, Rows] | None) -> Outcome:
        catalog, storage, ledger = state.catalog, self.storage(state), self.ledger
        spool = Account(Space.SPOOL, ledger.user)
        meter = SpoolGuard(storage.amp_count, storage.down, ledger.user, limit(catalog, spool))
        if catalog.temporary_tables:
            ledger.follow(catalog, state.storage)
            meter.volatile = ledger.use(*spool)
        try:
            outcome = run_plan(plan, catalog, storage, spools, meter)
        finally:
            self.log.add(plan, meter)
            ledger.note_peak(spool, meter.peak + meter.volatile)
        if outcome.storage is storage:
            outcome = replace(outcome, storage=state.storage)
        if outcome.storage is not state.storage or outcome.catalog is not catalog:
            self._made = {}
            ledger.follow(catalog, state.storage)
            ledger.follow(outcome.catalog, outcome.storage, within_limits=True)
        return outcome
