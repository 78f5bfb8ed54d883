"""Looks inside a session, to check that every subtable holds what it should, where it should."""

from collections import Counter

from tdsim.amps.storage import hash_of
from tdsim.datatypes.hashing import ROWID_SHIFT, amp_of, fallback_map, own_hashes
from tdsim.executor.context import ExecutionContext
from tdsim.executor.plans import run_plan
from tdsim.executor.storing import rows_at
from tdsim.plan.logical import Query
from tdsim.planner.join_indexes.maintenance import index_block
from tdsim.planner.join_indexes.matching import table_input
from tdsim.planner.queries import Planner


def stored(session, table, index=None):
    subtable = session.current.storage.get(table, index)
    return rows_at(subtable, subtable.every_position)


def table_named(session, name):
    return session.current.catalog.find(session.database, name)


def bag(columns):
    return Counter(zip(*(column.to_pylist() for column in columns), strict=True))


def definition_afresh(session, index):
    catalog, storage = session.current.catalog, session.current.storage
    planner = Planner(catalog, storage.sample, session.amp_count)
    planner.stop_using_indexes()
    inputs = {source: table_input(catalog, source) for source in index.query.occurrences}
    block = index_block(index, index.query, inputs)
    answer = run_plan(planner.query(Query(block, ())), ExecutionContext(catalog, storage)).answer
    return bag(answer.columns[column] for column, _ in block.outputs)


def check_subtables(session):
    for table in session.current.catalog.tables.values():
        if table.read_only:
            continue
        rows = stored(session, table)
        values = dict(enumerate(rows.columns))
        hashes = rows.rowids >> ROWID_SHIFT
        if table.primary_index:
            hashes = hash_of(table, table.primary_index, values)
        homes = amp_of(hashes, session.amp_count)
        assert rows.amps.tolist() == homes.tolist(), f"{table.name} has a row on the wrong AMP"
        places = list(zip(rows.keys.tolist(), rows.rowids.tolist(), strict=True))
        assert places == sorted(set(places)), f"{table.name} is not in row-id order"
        check_copies(session, table)
        if table.query:
            assert bag(rows.columns) == definition_afresh(session, table), f"{table.name} is stale"
        for index in table.reference_indexes.values():
            check_counts(session, table, index, values)
        for index in table.secondary_indexes:
            amps = rows.amps
            if index.unique:
                amps = amp_of(hash_of(table, index.columns, values), session.amp_count)
            entries = stored(session, table, index)
            found = _entries(entries.amps, entries.rowids, entries.columns)
            assert found == _entries(amps, rows.rowids, [values[at] for at in index.columns])


def check_counts(session, table, index, values):
    def folded(key):
        return tuple(part.rstrip().upper() if isinstance(part, str) else part for part in key)

    wanted, entries = Counter(), stored(session, table, index)
    for key, count in bag(values[at] for at in index.columns).items():
        wanted[folded(key)] += count * (None not in key)
    found = [(folded(key), count) for *key, count in bag(entries.columns).elements()]
    assert Counter(found) == Counter((+wanted).items()), f"{table.name} has wrong reference counts"
    hashes = hash_of(table, index.columns, dict(zip(index.columns, entries.columns, strict=False)))
    assert entries.amps.tolist() == amp_of(hashes, session.amp_count).tolist()


def check_copies(session, table):
    """Each row has a second copy where HASHBAKAMP says, unless one of its two AMPs is down."""
    storage, count = session.current.storage, session.amp_count
    keepers = fallback_map(count)[own_hashes(count) >> 12].tolist()
    for index in table.subtables:
        copy = storage.copy_of(table, index)
        assert (copy is not None) == table.fallback
        if table.fallback:
            rows, copies = stored(session, table, index), rows_at(copy, copy.every_position)
            wanted = {
                (keepers[amp], *rest): times
                for (amp, *rest), times in _entries(rows.amps, rows.rowids, rows.columns).items()
                if not {amp, keepers[amp]} & set(storage.down)
            }
            assert _entries(copies.amps, copies.rowids, copies.columns) == wanted


def _entries(amps, rowids, columns):
    lists = (amps.tolist(), rowids.tolist(), *(column.to_pylist() for column in columns))
    return Counter(zip(*lists, strict=True))
