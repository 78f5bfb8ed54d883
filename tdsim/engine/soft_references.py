"""Tests soft foreign keys afresh, for rows that came from a file and not through a plan."""

from tdsim.amps.storage import Storage
from tdsim.catalog.dictionary import Catalog
from tdsim.executor.context import ExecutionContext
from tdsim.executor.plans import run_plan
from tdsim.plan.requests import Plan
from tdsim.planner.dml.constraints import validation_steps
from tdsim.planner.queries import Planner


def with_keys_tested(catalog: Catalog, storage: Storage) -> Storage:
    for table in catalog.tables.values():
        if keys := [key for key in table.foreign_keys if not key.enforced]:
            planner = Planner(catalog, storage.sample, storage.amp_count)
            planner.down = storage.down
            plan = Plan(tuple(validation_steps(planner, table, (), keys)))
            run_plan(plan, context := ExecutionContext(catalog, storage))
            storage = context.storage
    return storage
