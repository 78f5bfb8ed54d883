"""Joins in which the left side's rows search an index of a table, so that it is not scanned.

    SELECT ... FROM sale s JOIN item i ON s.item = i.id WHERE s.id = 7

The one sale is read, and its item's hash leads to the one AMP and row that can match. An index has
every row with a given key, so no match is missed. Each function below is for one kind of index.
"""

from collections.abc import Iterator
from dataclasses import replace

from tdsim.catalog.tables import SecondaryIndex
from tdsim.expressions.nodes import Column, in_order
from tdsim.plan.logical import JoinKind, TableInput
from tdsim.plan.sources import JoinKey, JoinMethod, TableSource
from tdsim.plan.spools import Geography
from tdsim.planner.access import TableAccess
from tdsim.planner.candidates import Candidate, destination
from tdsim.planner.distribution import HashKey
from tdsim.planner.joins.merge_join import merged
from tdsim.planner.joins.sides import Side, joined
from tdsim.planner.joins.task import JoinTask, matching_key
from tdsim.planner.partitions.partition_joins import matching_levels


def row_id_join(left: Side, table: TableAccess) -> Iterator[Candidate]:
    """The left rows hold the ids of their matches, as a join index with a ROWID does.

        RETRIEVE the index's rows into a spool, redistributed by their row ids
        JOIN the spool to the table, fetching each row by its id

    A row id begins with its row's hash, so it names the AMP as well as the row.
    """
    if key := _key_for(left, table, (table.occurrence.rowid,)):
        driver, route = _driver(left, key)
        rows = table.by_row_id(driver, key[0])
        yield joined(left.task, driver, rows, JoinMethod.ROW_ID, route=route, unique=True)


def primary_index_join(left: Side, table: TableAccess) -> Iterator[Candidate]:
    """The join gives the table's whole primary index.

        SELECT ... FROM sale s JOIN customer c ON s.buyer = c.id WHERE s.nr = 7

    The sale goes to the AMP that owns the hash of its buyer, where any match must be. One row is
    sent directly, in a two-AMP nested join. More are spooled in row-hash order, for a merge join
    that passes over the blocks which it does not need.
    """
    task, occurrence, definition = left.task, table.occurrence, table.table
    key = _key_for(left, table, occurrence.at(definition.primary_index))
    if key and definition.order_by_values is None:
        levels = matching_levels(definition, tuple(occurrence.positions.items()), task.keys)
        driver, route = _driver(left, key)
        rows = table.matching(
            driver, key, levels=tuple(filter(None, levels)) if all(levels) else ()
        )
        unique = definition.unique_primary_index
        if route:
            yield joined(task, driver, rows, JoinMethod.NESTED, route=route, unique=unique)
        else:
            yield merged(task, driver, rows, unique=unique)


def nusi_join(left: Side, table: TableAccess) -> Iterator[Candidate]:
    """A nested join through a NUSI.

        SELECT ... FROM customer c JOIN sale s ON s.buyer = c.id WHERE c.town = 3

        RETRIEVE the few customers into a spool, duplicated on all AMPs
        JOIN the spool to sale by way of its NUSI (buyer)

    A NUSI lists only its own AMP's rows, so every AMP must seek every key. Copies of the left side
    would repeat an outer join's unmatched rows, so the join must be an inner one.
    """
    for index, key in _secondary_keys(left, table):
        if not index.unique and left.task.kind is JoinKind.INNER:
            driver = left.spooled(Geography.DUPLICATED)
            rows = table.matching(driver, key, index)
            yield joined(left.task, driver, rows, JoinMethod.NESTED, rows.distribution)


def usi_join(left: Side, table: TableAccess) -> Iterator[Candidate]:
    """A nested join to a USI gives row ids, and a row id join then fetches the rows.

        SELECT ... FROM visit v JOIN customer c ON v.card = c.card

        JOIN the visits, redistributed by card, to the USI (card)
        JOIN the result, redistributed by row id, to customer

    It takes two steps because an entry lies on the AMP of its value, and its row on another.
    """
    for index, key in _secondary_keys(left, table):
        if index.unique and not any(pair.exact for pair in left.task.keys):
            yield _fetched(*_row_ids(left, table, index, key), left, table)


def _row_ids(
    left: Side, table: TableAccess, index: SecondaryIndex, key: HashKey
) -> tuple[Candidate, Column]:
    task, occurrence = left.task, table.occurrence
    kind = JoinKind.INNER if task.kind in (JoinKind.INNER, JoinKind.SEMI) else JoinKind.LEFT
    entries = replace(
        TableInput.of(occurrence.table, occurrence.alias, kind is JoinKind.LEFT),
        before=occurrence.before,
    )
    values, rowid = entries.at(index.columns), entries.rowid
    reader = TableAccess(task.estimator, entries, (), frozenset((*values, rowid)))
    # The second join tests the real keys, so this one need only drop other values' entries.
    pairs = tuple(JoinKey(*pair, False) for pair in zip(key, values, strict=True))
    carried = frozenset((*task.left_columns, rowid))
    first = JoinTask(
        kind, pairs, (), (), task.left_columns, (), carried, left.rows.estimate, reader.estimator
    )
    driver, route = _driver(replace(left, task=first), key)
    found = reader.usi_entries(driver, key, index)
    return joined(first, driver, found, JoinMethod.NESTED, route=route, unique=True), rowid


def _fetched(ids: Candidate, rowid: Column, left: Side, table: TableAccess) -> Candidate:
    occurrence, columns = table.occurrence, in_order((*left.columns, rowid))
    by_id = JoinKey(rowid, occurrence.rowid, False)
    task = replace(left.task, keys=(by_id, *left.task.keys), left_columns=columns)
    driver, _ = _driver(replace(left, task=task, rows=ids), (rowid,))
    fetcher = TableAccess(
        task.estimator, occurrence, table.conditions, table.used | {occurrence.rowid}
    )
    return joined(task, driver, fetcher.by_row_id(driver, rowid), JoinMethod.ROW_ID, unique=True)


def _key_for(left: Side, table: TableAccess, columns: HashKey) -> HashKey | None:
    """The left side's values for some of the table's columns. Constants may fill the gaps."""
    pairs = [(key.right, key.left) for key in left.task.keys]
    key = matching_key(columns, [*pairs, *table.constants.items()])
    return key if key and any(part.columns for part in key) else None


def _secondary_keys(left: Side, table: TableAccess) -> Iterator[tuple[SecondaryIndex, HashKey]]:
    for index in table.table.secondary_indexes:
        key = _key_for(left, table, table.occurrence.at(index.hashed_columns))
        if key and index.order_by_values is None:
            yield index, key


def _driver(left: Side, key: HashKey) -> tuple[Candidate, HashKey | None]:
    """The left rows on a key's AMPs. One row needs no spool, only the key to send it by."""
    rows = left.rows
    direct = isinstance(rows.pending, TableSource) and rows.at_most_one and not rows.computed
    if direct and not rows.distribution.is_hashed_on(key):
        return replace(rows, distribution=destination(rows, key)), key
    return left.hashed_on(key, sort=True), None
