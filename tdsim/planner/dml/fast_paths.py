"""The fast paths, which write or drop whole blocks and leave the transient journal out.

    INSERT INTO t SELECT ...    if t is empty: to undo it is just to empty t again
    DELETE FROM t               if the transaction ends with it: then it need never be undone

The same goes for a DELETE of whole partitions. Whether a DELETE is last depends on the rest of its
request, so it is planned both ways, and `with_fast_paths` chooses.
"""

from collections.abc import Sequence
from dataclasses import replace

from tdsim.catalog.tables import Table
from tdsim.plan import logical
from tdsim.plan.logical import TableInput
from tdsim.plan.requests import Plan
from tdsim.plan.sources import AllRows, TableSource
from tdsim.plan.steps import Delete, FastPath, Fire, Insert, Step, WritingStep
from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import Candidate
from tdsim.planner.dml.constraints import validation_steps
from tdsim.planner.dml.write_costs import costed
from tdsim.planner.queries import Planner

TAKEN = FastPath(expected=True, allowed=True)


def whole_scan(planner: Planner, change: logical.Delete) -> Candidate | None:
    """A scan of just the rows to delete, if they are a whole table or whole partitions of it."""
    target, conditions = change.target, change.rows.conditions
    if change.rows.parts != (target,) or (conditions and not target.table.partition_count):
        return None
    scan = TableAccess(planner.estimator, target, conditions, frozenset([target.rowid])).scan()
    return scan if not conditions or _is_whole_partitions(scan.pending) else None


def _is_whole_partitions(source: object) -> bool:
    if not isinstance(source, TableSource) or source.conditions or source.lookup != AllRows():
        return False
    return bool(source.partitions and source.partitions.whole and source.partitions.numbers)


def obstacle_to_delete(planner: Planner, table: Table, is_whole_table: bool) -> str:
    """What in the design makes a DELETE look at each row, if anything does."""
    for child, key in planner.catalog.references_to(table):
        if key.enforced:
            return f"a foreign key of {child.name} refers to {table.name}"
    if not is_whole_table:
        return f"{table.name} has a foreign key" * any(key.enforced for key in table.foreign_keys)
    for index in planner.catalog.join_indexes_on(table):
        assert index.query is not None
        if all(o.outer_on is not None for o in index.query.occurrences if o.table_id == table.id):
            return f"{table.name} is the inner table of an outer join in {index.name}"
    return ""


def full_table_deletion(planner: Planner, table: Table) -> Plan:
    """A join with an empty table is empty, so its join indexes lose all of their rows too."""
    steps: list[Step] = []
    for each in (table, *planner.catalog.join_indexes_on(table)):
        target = TableInput.of(each)
        rows = TableAccess(planner.estimator, target, (), frozenset([target.rowid])).scan()
        assert isinstance(rows.pending, TableSource)
        steps.append(costed(Delete(rows.pending, each, target.rowid, fast_path=TAKEN), rows))
    planner.stop_using_indexes()
    for child, key in planner.catalog.references_to(table):  # these keys are soft
        steps += validation_steps(planner, child, (), [key])
    return Plan(tuple(steps), counted=steps[0])


def with_fast_paths(plans: Sequence[Plan], ends_transaction: bool) -> list[Plan]:
    """A request's statements, with the fast paths that their places in it allow."""
    if len(plans) > 1 and _load_one_table(plans):
        return [plans[0], *(_continuing(plan, plans[0]) for plan in plans[1:])]
    return [
        _chosen_delete(plan, plan.at_commit, plans[at + 1 :], ends_transaction)
        if plan.at_commit
        else plan
        for at, plan in enumerate(plans)
    ]


def _chosen_delete(plan: Plan, fast: Plan, later: Sequence[Plan], ends_transaction: bool) -> Plan:
    step = fast.counted
    assert isinstance(step, Delete)
    if not ends_transaction:
        return _with_path(plan, FastPath(obstacle="its transaction goes on after this request"))
    emptied = {each.table.id for each in fast.steps if isinstance(each, Delete)}
    if step.empties_table and any(_uses(p, emptied) for p in later):
        return _with_path(plan, FastPath(obstacle=f"a later statement uses {step.table.name}"))
    return fast


def _uses(plan: Plan, table_ids: set[int]) -> bool:
    read = {source.table.id for step in plan.steps for source in step.tables_read()}
    written = {step.table.id for step in plan.steps if isinstance(step, WritingStep)}
    return not table_ids.isdisjoint(read | written)


def _load_one_table(plans: Sequence[Plan]) -> bool:
    """Whether the request is nothing but INSERT ... SELECTs, with one target and no triggers."""
    inserts = [plan.counted for plan in plans if isinstance(plan.counted, Insert)]
    return (
        len(inserts) == len(plans)
        and all(step.fast_path.allowed and step.table is inserts[0].table for step in inserts)
        and not any(isinstance(step, Fire) for plan in plans for step in plan.steps)
    )


def _continuing(plan: Plan, first: Plan) -> Plan:
    assert isinstance(first.counted, Insert)
    return _with_path(plan, first.counted.fast_path._replace(continues=True))


def _with_path(plan: Plan, fast_path: FastPath) -> Plan:
    assert isinstance(plan.counted, Insert | Delete)
    new = replace(plan.counted, fast_path=fast_path)
    steps = tuple(new if step is plan.counted else step for step in plan.steps)
    return replace(plan, steps=steps, counted=new, at_commit=None)
