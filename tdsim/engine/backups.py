"""Copies one database to a file of the same format, and back."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from tdsim import errors, files
from tdsim.amps.reference_index import with_reference_indexes
from tdsim.binder.ddl.definitions import Dropped, bind_definition
from tdsim.binder.ddl.dependencies import types_named, types_needed
from tdsim.binder.names import Context, find_columns
from tdsim.binder.rights import require
from tdsim.binder.stored_text import parsed
from tdsim.catalog import granting
from tdsim.catalog.dictionary import USER, Catalog, Database, Object
from tdsim.catalog.objects import TYPE_LIBRARY, DistinctType, StoredText, Trigger, View
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import ForeignKey, Table
from tdsim.dataclass import dataclass
from tdsim.engine.dictionary.calendar import CALENDAR
from tdsim.engine.dictionary.show import foreign_key_text
from tdsim.engine.persistence import blocks, records
from tdsim.engine.persistence.container import Container, Header
from tdsim.engine.persistence.entries import (
    entry_of,
    has_own_rows,
    kept_objects,
    named_tables,
    type_from,
)
from tdsim.engine.persistence.file import is_backup, worded_reading
from tdsim.engine.persistence.rebuilding import rebuilt
from tdsim.engine.persistence.records import Record, read_records
from tdsim.engine.persistence.rights import ACCESS_KINDS
from tdsim.engine.persistence.statistics import without_deleted_values
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted

_NOWHERE = errors.Span(0, 0)


@dataclass(frozen=True)
class Copied:
    database: str
    objects: int
    rows: int
    notes: Sequence[str]


def _copied(state: Snapshot, database: str, notes: Sequence[str]) -> Copied:
    objects = _objects_in(state.catalog, database)
    tables = (found for found in objects if isinstance(found, Table) and has_own_rows(found))
    rows = sum(len(state.storage.stored(table)) for table in tables)
    return Copied(database, len(objects), rows, notes)


def _objects_in(catalog: Catalog, database: str) -> list[Object]:
    objects = (found for found in kept_objects(catalog) if isinstance(found, Object))
    return [found for found in objects if found.database.lower() == database.lower()]


def _require_no_transaction(session: Session) -> None:
    if session.in_transaction:
        hint = f"End it with {'COMMIT' if session.ansi_mode else 'ET'} or ROLLBACK first."
        raise errors.MISUSE("A transaction is open.", hint=hint)


def _require_own(database: Database | None) -> None:
    if database and database.built_in and database.name != USER:
        raise errors.NO_ACCESS("The user", "DUMP or RESTORE", database.name)


# Backing up


def backup(session: Session, name: str, path: Path) -> Copied:
    """A new file, which may take the place of an earlier backup of the same database only."""
    _require_no_transaction(session)
    state = session.scratch().current  # without the work of other sessions' open transactions
    context = session.context()
    database = context.find_database(ast.Name(name, span=_NOWHERE))
    _require_own(database)
    require(context, Privilege.DUMP, database, None)
    _require_earlier_backup(database.name, path)
    with (
        files.replacing(path, earlier_backup=True) as unfinished,
        closing(Container(unfinished, shown_as=path)) as container,
    ):
        container.clear()
        notes = list(_write(container, state, database))
        container.commit(Header(state.storage.amp_count, backup_of=database.name))
    return _copied(state, database.name, notes)


def _require_earlier_backup(name: str, path: Path) -> None:
    """Fail if there is a file at the path, unless it is a backup of this database."""
    with files.worded("write", path):
        if not path.is_file() or not path.stat().st_size:
            return
    with closing(Container(path, read_only=True)) as container, worded_reading(container):
        others = {record.entry.database.lower(): record for record in read_records(container)}
        others.pop(name.lower(), None)
        others.pop(TYPE_LIBRARY.lower(), None)
        if not is_backup(container):
            reason = "it is a working database and not a backup, and its tables would be lost"
        elif others:
            other = next(iter(others.values())).entry.database
            reason = f"it holds the database {other}, which would be lost"
        else:
            return
        raise container.problem("write", reason, "Name a new file.")


def _write(container: Container, state: Snapshot, database: Database) -> Iterator[str]:
    """Write the database with the types that it uses, and give the notes for the user."""
    catalog, objects = state.catalog, _objects_in(state.catalog, database.name)
    types = [kind for name in _types_used(objects) if (kind := catalog.find(TYPE_LIBRARY, name))]
    records.write_entry(
        container, None, entry_of(catalog, replace(database, owner=USER, default_role=None))
    )
    for found in (*types, *objects):
        number = records.write_entry(container, None, entry_of(catalog, found, state.storage))
        for other in dict.fromkeys(named_tables(catalog, found)):
            if other.database != database.name:
                is_key = isinstance(found, Table) and not found.query
                what = (
                    f"{found.name}'s foreign key to"
                    if is_key
                    else f"The {found.kind} {found.name} on"
                )
                yield f"{what} {other.full_name} can be restored only where that table is."
        if isinstance(found, Table):
            yield from _write_contents(container, number, state, found)


def _write_contents(
    container: Container, number: int, state: Snapshot, table: Table
) -> Iterator[str]:
    rows = state.storage.get(table)
    if has_own_rows(table):
        rows.require_up(None)
        plain = blocks.plain_rows(table, rows, blocks.every_row(rows))
        records.write_blocks(container, number, plain)
    collected = without_deleted_values(state.catalog, table, rows, state.storage.amp_count)
    records.write_statistics(container, number, collected)
    if collected is not table.statistics:
        yield f"Statistics of {table.name} held values that are gone, so the backup has fresh ones."


def _types_used(objects: Sequence[Object]) -> list[str]:
    names: set[str] = set()
    for found in objects:
        names |= types_needed(found)
        if isinstance(found, StoredText):
            names |= types_named(parsed(found.text))
    return sorted(names)


# Restoring


def restore(session: Session, name: str, path: Path) -> Copied:
    """The file's database takes the place of the one with its name, if there is one."""
    _require_no_transaction(session)
    live = session.current
    _require_own(here := live.catalog.databases.get(name.lower()))
    privilege = Privilege.RESTORE if here else Privilege.CREATE_DATABASE
    require(session.context(), privilege, here or live.catalog.databases[USER.lower()], None)
    with closing(Container(path, read_only=True)) as container:
        with worded_reading(container):
            held = [r for r in read_records(container) if r.entry.kind not in ACCESS_KINDS]
        database = _database_in(held, name, path)
        state = _emptied(live, database)
        wanted = list(_wanted(state.catalog, held, database))
        with worded_reading(container):
            state, shortfalls = rebuilt(state, wanted)
        # A backup of format 1 left out every key and trigger that needs another database.
        is_partial = container.format == 1 and {r.entry.database for r in held} <= {
            database,
            TYPE_LIBRARY,
        }
    for shortfall in shortfalls:
        if shortfall.is_rule:
            reason = f"{shortfall.what} cannot be made again. {shortfall.cause.rstrip('.')}"
            hint = "Restore what it needs first, or open the file with --db and back that up."
            raise errors.FILE_PROBLEM("restore", path, reason, hint=hint)
    if is_partial:
        state = state.having(_with_live_rules(state.catalog, live.catalog, database), state.storage)
    catalog = _with_live_rights(state.catalog, live.catalog, database, session.context().user)
    state = state.having(catalog, with_reference_indexes(state.storage, catalog.tables.values()))
    _require_parents(session, state, database)
    session.commit_state(state)
    return _copied(state, database, list(map(str, shortfalls)))


def _database_in(held: Sequence[Record], name: str, path: Path) -> str:
    names = sorted({record.entry.database for record in held} - {TYPE_LIBRARY, CALENDAR.database})
    for found in names:
        if found.lower() == name.lower():
            return found
    raise errors.NO_SUCH_DATABASE(name, hint=f"{path} holds {', '.join(names) or 'nothing'}.")


def _wanted(catalog: Catalog, held: Sequence[Record], database: str) -> Iterator[Record]:
    """The database's records, as they fit among the objects that are here."""
    own = [record for record in held if record.entry.database == database]
    here = catalog.databases.get(database.lower())
    for record in own:
        entry = record.entry
        if entry.kind == "database":
            if not here:  # otherwise it keeps its place among the others, and its space
                yield replace(
                    record,
                    entry=replace(
                        entry, details={**entry.details, "owner": USER, "default_role": None}
                    ),
                )
        elif catalog.find(database, entry.name):  # such as a volatile table
            raise errors.TABLE_EXISTS(entry.name, hint="Drop it first.")
        else:
            yield replace(record, entry=replace(entry, database=here.name)) if here else record
    types = [record for record in held if record.entry.kind == "type"]
    used = _types_in(own) if types else set()
    for record in types:
        name = record.entry.name
        if name.lower() not in used:
            continue
        if not (kind := catalog.find(TYPE_LIBRARY, name)):
            yield record
        elif not (
            isinstance(kind, DistinctType) and kind.type == type_from(record.entry.details["type"])
        ):
            message = f"The type {name} in the backup is not the one that is here."
            raise errors.BAD_DEFINITION(message, hint="Drop this one first.")


def _types_in(held: Sequence[Record]) -> set[str]:
    names: set[str] = set()
    for record in held:
        entry = record.entry
        names |= {c["type"].get("distinct", "").lower() for c in entry.details.get("columns", ())}
        parts = (p for s in (record.statistics or {}).get("statistics", ()) for p in s["columns"])
        formulas = [f"SELECT {part['text']}" for part in parts if isinstance(part, dict)]
        for text in filter(None, (entry.sql, *formulas)):
            with suppress(errors.Error):  # rebuilding tells of text that cannot be read
                names |= types_named(parsed(text))
    return names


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


def _outside_keys(catalog: Catalog, table: Table) -> list[ForeignKey]:
    return [k for k in table.foreign_keys if catalog.tables[k.parent_id].database != table.database]


def _with_live_rules(catalog: Catalog, live: Catalog, database: str) -> Catalog:
    """The keys and triggers that needed another database before the restore stay in force."""
    for old in _objects_in(live, database):
        new = catalog.find(database, old.name)
        if isinstance(old, Trigger) and live.tables[old.table_id].database != old.database:
            if new and not isinstance(new, Trigger):
                raise errors.TRIGGER_EXISTS(old.name, hint="Drop it first.")
            catalog = catalog.with_object(new or old)
        elif isinstance(old, Table) and isinstance(new, Table):
            for key in _outside_keys(live, old):
                names = [ast.Name(name, span=_NOWHERE) for name in old.names(key.columns)]
                key = replace(key, columns=find_columns(names, new.columns, new.full_name))
                new = replace(new, foreign_keys=(*new.foreign_keys, key))
            catalog = catalog.with_table(new)
    return catalog


def _with_live_rights(catalog: Catalog, live: Catalog, database: str, user: str) -> Catalog:
    """A backup holds no rights. What was here keeps its own, and what is new is the restorer's."""
    catalog = replace(catalog, grants=live.grants, creators=live.creators)
    before = {(old.kind, old.name.lower()): old for old in _objects_in(live, database)}
    after = {(new.kind, new.name.lower()): new for new in _objects_in(catalog, database)}
    catalog = granting.after_drop(catalog, (before[key] for key in before.keys() - after.keys()))
    if database.lower() not in live.databases:
        if database.lower() in live.roles:
            raise errors.DATABASE_EXISTS(hint=f"First: DROP ROLE {quoted(database)};")
        catalog = granting.after_create(catalog, catalog.databases[database.lower()], user)
    for key, found in after.items():
        if key not in before:
            catalog = granting.after_create(catalog, found, user)
        elif isinstance(found, Table | View):
            names = {column.name.lower(): column.name for column in found.columns}
            catalog = granting.after_column_changes(catalog, found, names)
    return catalog


def _require_parents(session: Session, state: Snapshot, database: str) -> None:
    """A parent in another database may have changed. Adding the key afresh tests the rows."""
    catalog = state.catalog
    for table in _objects_in(catalog, database):
        if isinstance(table, Table):
            for key in _outside_keys(catalog, table):
                without = catalog.with_table(replace(table, foreign_keys=()))
                name = f"{quoted(table.database)}.{quoted(table.name)}"
                text = foreign_key_text(catalog, table, key)
                try:
                    trial = session.scratch(state.having(without, state.storage))
                    trial.trusted = True  # the key is the system's to test
                    trial.execute(f"ALTER TABLE {name} ADD {text}")
                except errors.Error as error:
                    error.span = None  # it is a place in a statement that the user did not type
                    error.hint = f"Nothing was restored, since {name} would break its {text}."
                    raise
