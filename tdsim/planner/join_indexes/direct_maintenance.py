"""Direct maintenance: an UPDATE or DELETE is run on a join index as if it were the table.

    index   SELECT buyer, nr, cents FROM sale PRIMARY INDEX (buyer)
    change  UPDATE sale  SET cents = cents + 1 WHERE buyer = 7
    upkeep  UPDATE index SET cents = cents + 1 WHERE buyer = 7

The index stores every column that the statement reads, so the same condition picks the copies of
the same rows. Nothing is spooled, and no other table is read.

The condition must find the index rows by one of the index's own keys. The change must not move
them, nor alter a column that decides which rows the index holds. A DELETE of every row qualifies
too.
"""

from collections.abc import Mapping
from dataclasses import replace

from tdsim.catalog.tables import IndexQuery, Occurrence, Table
from tdsim.expressions.nodes import (
    Aggregate,
    Column,
    Expr,
    columns_of,
    is_random,
    substitute,
    transform,
)
from tdsim.plan import logical
from tdsim.plan.logical import TableInput
from tdsim.plan.sources import Probe, TableSource
from tdsim.plan.steps import Delete, Step, Update
from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import cheapest
from tdsim.planner.dml.write_costs import costed
from tdsim.planner.implication import Premises
from tdsim.planner.queries import Planner


def direct_step(
    planner: Planner,
    change: logical.Update | logical.Delete,
    index: Table,
    query: IndexQuery,
    occurrence: Occurrence,
) -> Step | None:
    target, conditions = change.target, change.rows.conditions
    alone = sum(other.table_id == occurrence.table_id for other in query.occurrences) == 1
    empties = isinstance(change, logical.Delete) and not conditions
    if change.rows.parts != (target,) or not alone or occurrence.outer_on:
        return None
    if query.is_aggregate and not empties:
        return None
    renamed = dict(zip(target.columns, occurrence.columns, strict=True))
    pairs = change.assignments if isinstance(change, logical.Update) else ()
    assigned = {occurrence.columns[at]: substitute(value, renamed) for at, value in pairs}
    joining = [*query.conditions, *(t for other in query.occurrences for t in other.outer_on or ())]
    if not columns_of(joining).isdisjoint(assigned):
        return None

    source = replace(TableInput.of(index), no_join_index=True)
    items = {at: item for at, item in enumerate(query.items) if not isinstance(item, Aggregate)}
    premises = Premises(query.conditions)
    stored = {premises.normal(item): source.columns[at] for at, item in items.items()}
    terms = [_over_index(substitute(term, renamed), stored, premises) for term in conditions]
    values = {
        at: _over_index(substitute(item, assigned), stored, premises)
        for at, item in items.items()
        if not item.columns.isdisjoint(assigned)
    }
    exprs = [*terms, *values.values()]
    moves = not values.keys().isdisjoint((*index.placing_columns, index.order_by_values))
    if moves or not columns_of(exprs) <= source.provides or any(map(is_random, exprs)):
        return None

    wanted = columns_of(values.values()) | {source.rowid}
    rows = cheapest(TableAccess(planner.estimator, source, terms, wanted).paths())
    path = rows.pending
    if rows.steps or not isinstance(path, TableSource):
        return None
    if not (empties or isinstance(path.lookup, Probe)):
        return None
    if isinstance(change, logical.Delete):
        return costed(Delete(path, index, source.rowid), rows)
    return costed(Update(path, index, source.rowid, tuple(values.items())), rows)


def _over_index(expr: Expr, stored: Mapping[Expr, Column], premises: Premises) -> Expr:
    def held(part: Expr) -> Expr | None:
        column = stored.get(premises.normal(part))
        return column if column and column.type == part.type else None

    return transform(expr, held)
