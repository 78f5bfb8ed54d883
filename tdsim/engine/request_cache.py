"""The request cache: plans that are kept, so that a request which comes again is not parsed again.

It holds steps, never rows: a cached plan runs in full each time. A plan is found by its request's
text and its session's settings. It is kept with all else that it was made from, and is spoiled
when any of that has changed. So nothing that changes the system has to tell the cache.
"""

from collections import OrderedDict
from collections.abc import Hashable, Sequence, Set
from typing import TypeAlias, TypeVar

from tdsim.amps.storage import Sample
from tdsim.binder.names import CLOCKS, Consulted, Context
from tdsim.catalog.changes import CatalogChange
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.objects import Macro, Procedure, View
from tdsim.catalog.rights import Grant
from tdsim.catalog.tables import SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.engine.preparation import Statement, steps_of
from tdsim.expressions.cautions import Cautions
from tdsim.plan.spools import AmpScope, Confidence, Estimate
from tdsim.plan.steps import Join
from tdsim.planner.estimation.table_statistics import Sampler
from tdsim.syntax import nodes as ast

CAPACITY = 600  # plans, as in Teradata by default
# Teradata caches a request only once its text comes again. To save real time, the plan of a long
# one is held "on trial" from its first run. Its second run uses that, but is charged as if parsed.
SLOW_TO_PLAN = 200  # characters
_MOST_ON_TRIAL = 32
LONGEST_TEXT = 64_000  # characters; a longer request's plan would take too much memory

Samples: TypeAlias = dict[tuple[Table, SecondaryIndex | None], Sample]

_Held = TypeVar("_Held")
_DML = ast.Query | ast.Change | ast.Rollback | ast.Locking | ast.NullStatement
_TRANSACTION_CONTROL = ast.BeginTransaction | ast.EndTransaction | ast.Commit
_ONE_ROW = Estimate(1, Confidence.HIGH)


@dataclass
class CachedPlan:
    statements: list[Statement]  # none, to remember that a request needs specific plans
    catalog: Catalog  # the latest in which it is known to hold
    consulted: Consulted
    samples: Samples
    system_state: Hashable  # the date, the AMPs, and which soft foreign keys hold
    cautions: Cautions  # what binding it found
    is_on_trial: bool = False  # its text has come only once: see SLOW_TO_PLAN

    def holds(self, context: Context, system_state: Hashable, sample: Sampler) -> bool:
        """Whether to plan the request again would give the same steps."""
        values = self.consulted.session_values
        return (
            system_state == self.system_state
            and not _is_spoiled(self.consulted.names, self.catalog, context.catalog)
            and all(context.current(*asked) == value for asked, value in values.items())
            and all(sample(*subtable) == seen for subtable, seen in self.samples.items())
        )


class RequestCache:
    """When it is full, the plan that was least recently used makes room."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self.capacity = capacity
        self._plans = OrderedDict[Hashable, CachedPlan]()
        self._on_trial = OrderedDict[Hashable, CachedPlan]()  # these push out no other plan
        self._seen = OrderedDict[Hashable, None]()

    def has_room_for(self, text: str) -> bool:
        return self.capacity > 0 and len(text) <= LONGEST_TEXT

    def has_seen(self, text: str) -> bool:
        """Most requests without parameters never come again, so only one that does is cached."""
        seen = hash(text) in self._seen
        _add(self._seen, hash(text), None, self.capacity)
        return seen

    def find(
        self, key: Hashable, context: Context, system_state: Hashable, sample: Sampler
    ) -> CachedPlan | None:
        plan = self._plans.pop(key, None) or self._on_trial.pop(key, None)
        if not (plan and plan.holds(context, system_state, sample)):
            return None
        plan.catalog = context.catalog
        _add(self._plans, key, plan, self.capacity)
        return plan

    def offer(self, key: Hashable, plan: CachedPlan) -> None:
        """DDL is not kept, nor a dynamic plan, nor a plan that has the time of day in it."""
        if not all(map(_may_run_again, plan.statements)):
            return
        if any(name in CLOCKS for name, _ in plan.consulted.session_values):
            return
        if _is_by_unique_index(plan.statements, plan.samples):
            plan.samples = {}
        if plan.is_on_trial:
            _add(self._on_trial, key, plan, _MOST_ON_TRIAL)
        else:
            _add(self._plans, key, plan, self.capacity)


def _add(held: OrderedDict[Hashable, _Held], key: Hashable, value: _Held, most: int) -> None:
    held[key] = value
    held.move_to_end(key)
    while len(held) > most:
        held.popitem(last=False)


def _may_run_again(statement: Statement) -> bool:
    is_dynamic = statement.plan and statement.plan.rest
    return isinstance(statement.node, _DML | _TRANSACTION_CONTROL) and not is_dynamic


def _is_by_unique_index(statements: Sequence[Statement], samples: Samples) -> bool:
    """A plan whose steps each go straight to one row was not chosen by any table's size."""
    steps = list(steps_of(statements))
    return (
        bool(steps)
        and not any(table.query for table, _ in samples)  # a join index competes on cost
        and not any(isinstance(step, Join) for step in steps)
        and all(step.estimate in (None, _ONE_ROW) for step in steps)
        and all(step.amp_scope <= AmpScope.TWO or not step.seconds for step in steps)
        and all(
            source.table.unique_primary_index or (source.index and source.index.unique)
            for step in steps
            for source in step.tables_read()
        )
    )


def _is_spoiled(names: Set[str], old: Catalog, new: Catalog) -> bool:
    """DDL spares a plan only if all that it changed are objects that the plan cannot involve."""
    if old is new:
        return False
    return any(
        found is not None and not _is_apart(found, names, catalog)
        for definition, *versions in CatalogChange.between(old, new).pairs(old)
        if definition.part != "creators"  # which change only with the object itself
        for catalog, found in zip((old, new), versions, strict=True)
    )


def _is_apart(definition: object, names: Set[str], catalog: Catalog) -> bool:
    match definition:
        case Grant(on=on):
            return bool(on.name) and on.name.lower() not in names
        case View() | Macro() | Procedure():
            return definition.name.lower() not in names
        case Table():
            return definition.name.lower() not in names and not _is_linked(definition, catalog)
    return False


def _is_linked(table: Table, catalog: Catalog) -> bool:
    """Whether a plan could read or write it without naming it."""
    return bool(
        table.query
        or table.data_table
        or table.foreign_keys
        or catalog.references_to(table)
        or catalog.join_indexes_on(table)
    )
