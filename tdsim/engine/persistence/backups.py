"""Copies one database to a file of the same format, and back."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from tdsim import errors
from tdsim.binder.ddl.definitions import Dropped, bind_definition
from tdsim.binder.names import USER, Context
from tdsim.catalog.dictionary import Catalog, Database
from tdsim.catalog.objects import TYPE_LIBRARY, DistinctType
from tdsim.catalog.tables import Table
from tdsim.engine.persistence.blocks import every_row, plain_rows
from tdsim.engine.persistence.entries import (
    Entry,
    entry_of,
    has_own_rows,
    kept_objects,
    named_tables,
)
from tdsim.engine.persistence.file import DatabaseFile
from tdsim.engine.persistence.rebuilding import find_table, rebuilt
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.syntax import nodes as ast

_NOWHERE = errors.Span(0, 0)


@dataclass(frozen=True)
class Copied:
    database: str
    objects: int
    rows: int
    left_out: Sequence[str]  # what leans on a table of another database


def backup(session: Session, name: str, path: Path) -> Copied:
    """An earlier backup of the same database is replaced, and nothing else."""
    _require_no_transaction(session)
    part, copied = _part(session.current, name)
    for table in part.catalog.tables.values():
        if has_own_rows(table):
            part.storage.get(table).require_up(None)
    with closing(DatabaseFile(path, session.amp_count)) as file:
        for owner in sorted(file.databases):
            if owner.lower() != name.lower() and owner != TYPE_LIBRARY:
                reason = f"it holds the database {owner}, which would be lost"
                raise errors.FILE_PROBLEM("write", path, reason, hint="Name a new file.")
        file.save(part)
    return copied


def restore(session: Session, name: str, path: Path) -> Copied:
    """The file's database takes the place of the one with its name, if there is one."""
    _require_no_transaction(session)
    with closing(DatabaseFile(path, session.amp_count, read_only=True)) as file:
        held = sorted(file.databases - {TYPE_LIBRARY})
        if name.lower() not in map(str.lower, held):
            hint = f"{path} holds {', '.join(held) or 'nothing'}."
            raise errors.NO_SUCH_DATABASE(name, hint=hint)
        part, copied = _part(file.snapshot, name)
    state = _emptied(session.current, copied.database)
    entries = []
    for found in kept_objects(part.catalog):
        if isinstance(found, Database) and found.name.lower() in state.catalog.databases:
            continue  # it keeps its place among the others, and its space
        if isinstance(found, DistinctType) and (
            own := state.catalog.find(TYPE_LIBRARY, found.name)
        ):
            if not (isinstance(own, DistinctType) and own.type == found.type):
                message = f"The type {found.name} in the backup is not the one that is here."
                raise errors.BAD_DEFINITION(message, hint="Drop this one first.")
            continue
        entries.append(entry_of(part.catalog, found))

    def rows_of(entry: Entry) -> pa.Table | None:
        table = find_table(part.catalog, entry.database, entry.name)
        rows = part.storage.get(table)
        return plain_rows(table, rows, every_row(rows)) if has_own_rows(table) else None

    state = rebuilt(state, entries, rows_of)
    catalog = state.catalog
    for table in part.catalog.tables.values():
        new = find_table(catalog, table.database, table.name)
        catalog = catalog.with_table(replace(new, statistics=table.statistics))
    session.commit_state(state.having(catalog, state.storage))
    return copied


def _require_no_transaction(session: Session) -> None:
    if session.in_transaction:
        raise errors.MISUSE("A transaction is open.", hint="End it with ET or ROLLBACK first.")


def _part(state: Snapshot, name: str) -> tuple[Snapshot, Copied]:
    """One database, with the types that it uses, able to stand alone."""
    catalog = state.catalog
    database = Context(catalog, USER).find_database(ast.Name(name, span=_NOWHERE))
    if database.built_in and database.name != USER:
        raise errors.NO_ACCESS("DUMP or RESTORE", database.name)
    part = Catalog().with_database(replace(database, owner=USER))
    left_out, objects, rows = [], 0, 0
    for found in kept_objects(catalog):
        if isinstance(found, Database | DistinctType) or found.database != database.name:
            continue
        outside = {t.id: t for t in named_tables(catalog, found) if t.database != database.name}
        if outside and (not isinstance(found, Table) or found.query):
            left_out.append(f"the {found.kind} {found.name}")
            continue
        if outside and isinstance(found, Table):
            left_out += [f"{found.name}'s foreign key to {t.full_name}" for t in outside.values()]
            keys = tuple(key for key in found.foreign_keys if key.parent_id not in outside)
            found = replace(found, foreign_keys=keys)
        for column in found.columns:
            if used := catalog.find(TYPE_LIBRARY, column.type.distinct or ""):
                part = part.with_object(used)
        part, objects = part.with_object(found), objects + 1
        rows += (
            len(state.storage.get(found)) if isinstance(found, Table) and has_own_rows(found) else 0
        )
    library = replace(catalog.databases[TYPE_LIBRARY.lower()], comment=None)
    part = part.with_database(library)
    return replace(state, catalog=part), Copied(database.name, objects, rows, left_out)


def _emptied(state: Snapshot, name: str) -> Snapshot:
    catalog, storage = state.catalog, state.storage
    if name.lower() not in catalog.databases:
        return state
    tables = [found for found in catalog.objects_in(name) if isinstance(found, Table)]
    if indexes := {index: None for table in tables for index in catalog.join_indexes_on(table)}:
        drops = " ".join(f"DROP {index.kind.upper()} {index.full_name};" for index in indexes)
        raise errors.TABLE_HAS_JOIN_INDEX(hint=f"First: {drops}")
    node = ast.DeleteDatabase(ast.Name(name, span=_NOWHERE), span=_NOWHERE)
    dropped = bind_definition(Context(catalog, USER), node)
    assert isinstance(dropped, Dropped)
    for table in dropped.tables:
        storage = storage.drop(table, None)
    return state.having(dropped.catalog, storage)
