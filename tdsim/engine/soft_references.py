"""Whether a foreign key holds, so that the planner may leave out a join.

Teradata takes a key WITH NO CHECK OPTION on trust, and gives wrong answers if it is broken. Here
no plan may change an answer, so such a key is tested first, once for each version of its tables.
"""

from dataclasses import replace

from tdsim import errors
from tdsim.amps.storage import Storage
from tdsim.amps.subtable import Subtable
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import ForeignKey, Table
from tdsim.executor.steps import run_plan
from tdsim.plan.steps import Plan
from tdsim.planner.dml.constraints import validation_steps
from tdsim.planner.queries import Planner


class SoftKeys:
    def __init__(self) -> None:
        self._tested: dict[tuple[int, ForeignKey], tuple[Subtable, Subtable, bool]] = {}

    def holds(self, catalog: Catalog, storage: Storage, child: Table, key: ForeignKey) -> bool:
        if key.enforced:
            return True
        rows, parents = storage.get(child), storage.get(catalog.tables[key.parent_id])
        tested = self._tested.get((child.id, key))
        if tested is None or tested[0] is not rows or tested[1] is not parents:
            planner = Planner(catalog, storage.sample, storage.amp_count)
            steps = validation_steps(planner, child, (), [replace(key, enforced=True)])
            try:
                run_plan(Plan(tuple(steps)), catalog, storage)
                tested = rows, parents, True
            except (errors.IntegrityError, errors.OperationalError):
                tested = rows, parents, False
            self._tested[child.id, key] = tested
        return tested[2]
