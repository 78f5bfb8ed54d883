"""Plans the statements that change the catalog: CREATE, ALTER and DROP."""

from collections.abc import Iterator
from dataclasses import replace

from tdsim.binder.ddl import definitions as bound
from tdsim.binder.ddl.alter_table import Altered
from tdsim.binder.ddl.modify_primary_index import Reorganized
from tdsim.binder.ddl.statistics import Collection
from tdsim.catalog.tables import ReferenceIndex, SecondaryIndex, Table
from tdsim.expressions.nodes import Expr
from tdsim.plan import costs
from tdsim.plan.logical import Block, TableInput, Update
from tdsim.plan.requests import Plan
from tdsim.plan.spools import AmpScope
from tdsim.plan.steps import (
    BuildIndex,
    CreateSubtable,
    DropSubtable,
    Insert,
    RewriteRows,
    SetFallback,
    Step,
    UpdateDictionary,
)
from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import Candidate
from tdsim.planner.dml.changes import plan_change
from tdsim.planner.dml.constraints import validation_steps
from tdsim.planner.dml.write_costs import counting_cost, rebuilding_cost
from tdsim.planner.join_indexes.maintenance import index_block, insert_into_index
from tdsim.planner.join_indexes.matching import table_input
from tdsim.planner.queries import Planner
from tdsim.planner.statistics import plan_collection


def plan_definition(planner: Planner, definition: bound.Definition) -> Plan:
    steps: list[Step] = []
    match definition:
        case bound.NewTable(catalog, table, rows) if rows:
            planner.estimator.tables.note_empty(table)
            fill = plan_change(planner, rows)
            return replace(
                fill, steps=(CreateSubtable(table), UpdateDictionary(catalog), *fill.steps)
            )
        case bound.NewTable(_, table):
            steps += _create(planner, table)
        case bound.NewIndex(_, table, index):
            steps.append(_build(planner, table, index))
        case Altered():
            return Plan((*_alter(planner, definition), UpdateDictionary(definition.catalog)))
        case Reorganized():
            return Plan((*_reorganize(planner, definition), UpdateDictionary(definition.catalog)))
        case bound.Dropped(_, tables, index, keeps_definitions):
            steps += [DropSubtable(table, index) for table in tables]
            steps += [CreateSubtable(table) for table in tables if keeps_definitions]
        case bound.Redefined(catalog, warning):
            return Plan((UpdateDictionary(catalog, warning),))
        case Collection():
            return plan_collection(planner, definition)
    counted = next((step for step in steps if isinstance(step, Insert | BuildIndex)), None)
    return Plan((*steps, UpdateDictionary(definition.catalog)), counted=counted)


def _create(planner: Planner, table: Table) -> Iterator[Step]:
    yield CreateSubtable(table)
    if query := table.query:
        planner.estimator.tables.note_empty(table)
        inputs = {o: table_input(planner.catalog, o) for o in query.occurrences}
        yield from insert_into_index(planner, table, index_block(table, query, inputs))


def _alter(planner: Planner, change: Altered) -> Iterator[Step]:
    old, table = change.old.table, change.table
    before, after = _indexes_by_columns(old), _indexes_by_columns(table)
    yield from (DropSubtable(old, index) for key, index in before.items() if key not in after)
    if old.fallback != table.fallback:
        kept = tuple(index for index in old.secondary_indexes if _index_key(old, index) in after)
        yield _set_fallback(planner, replace(old, fallback=table.fallback, secondary_indexes=kept))
    if change.values:
        yield _rewrite(planner, change.old, table, change.values)
    yield from (_build(planner, table, index) for key, index in after.items() if key not in before)
    # The tests read the table as it now is, but an index that is not yet built has no sample.
    built = tuple(index for index in table.secondary_indexes if _index_key(table, index) in before)
    table = replace(table, secondary_indexes=built)
    tester = planner.fork(change.catalog.with_table(table))
    if old.normalized_on is None and table.normalized_on is not None:
        rows = TableInput.of(table)  # an UPDATE of every row, that assigns nothing, joins them
        yield from plan_change(tester, Update(rows, Block((rows,)), ())).steps
    # What was known of a soft key may not hold of its columns as they now are.
    retests = table.columns != old.columns
    soft = [key for key in table.foreign_keys if retests and not key.enforced]
    keys = dict.fromkeys((*change.foreign_keys, *soft))
    yield from validation_steps(tester, table, change.checks, keys)
    for child, key in tester.catalog.references_to(table):
        if retests and not key.enforced and child is not table:
            yield from validation_steps(tester, child, (), [key])


def _rewrite(
    planner: Planner, old: TableInput, new: Table, values: tuple[Expr, ...]
) -> RewriteRows:
    size = planner.estimator.facts(old.table).size
    seconds = rebuilding_cost(_all_rows(planner, old.table), new, None)
    return RewriteRows(new, old.table, old.columns, values, estimate=size, seconds=seconds)


def _all_rows(planner: Planner, table: Table) -> Candidate:
    """A scan of a table's own subtable."""
    source = TableInput.of(table)
    return TableAccess(planner.estimator, source, (), frozenset(source.columns)).scan()


def _reorganize(planner: Planner, change: Reorganized) -> Iterator[Step]:
    """A row id holds its partition's number, so whatever holds row ids is built again."""
    old, table = change.old, change.table
    for part in change.first:
        yield from plan_change(planner, part).steps
    kept = tuple(index for index in table.secondary_indexes if index in old.secondary_indexes)
    yield from (DropSubtable(old, index) for index in old.secondary_indexes if index not in kept)
    if change.moves_rows:
        source = TableInput.of(old)
        yield replace(_rewrite(planner, source, table, source.columns), new_rowids=True)
    for index in table.secondary_indexes:
        if change.moves_rows or index not in kept:
            yield _build(planner, table, index)
    catalog = change.catalog.with_table(replace(table, secondary_indexes=kept))
    filler = planner.fork(catalog)
    filler.stop_using_indexes()
    for join_index in change.refilled:
        yield from _create(filler, join_index)


def _set_fallback(planner: Planner, table: Table) -> SetFallback:
    seconds = costs.dispatch(AmpScope.ALL)
    if not table.fallback:
        return SetFallback(table, seconds=seconds)
    rows = _all_rows(planner, table)
    for index in table.subtables:
        blocking = planner.estimator.tables.sample(table, index).blocking
        seconds += costs.scan(rows.busiest, blocking)
        seconds += costs.transfer(2 * rows.busiest, table.entry_bytes(index))
        seconds += costs.write(float(blocking.column_partitions), rows.busiest, 0, blocking, True)
    return SetFallback(table, estimate=rows.estimate, seconds=seconds)


def _indexes_by_columns(table: Table) -> dict[tuple[int, tuple[str, ...]], SecondaryIndex]:
    return {_index_key(table, index): index for index in table.subtables if index}


def _index_key(table: Table, index: SecondaryIndex) -> tuple[int, tuple[str, ...]]:
    """Positions may shift in ALTER TABLE, but an indexed column keeps its name."""
    return index.number, table.names(index.columns)


def _build(planner: Planner, table: Table, index: SecondaryIndex) -> BuildIndex:
    rows = _all_rows(planner, table)
    if isinstance(index, ReferenceIndex):
        seconds = rows.reading_cost + counting_cost(rows, table, index, 1)
    else:
        seconds = rebuilding_cost(rows, table, index) + costs.sort(rows.busiest)
    return BuildIndex(table, index, estimate=rows.estimate, seconds=seconds)
