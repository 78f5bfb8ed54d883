"""Makes the objects that a file describes, and places their rows on this system's AMPs.

Rows go in as a bulk load does, so they are hashed, partitioned and indexed by the usual steps.
They were checked and numbered when first stored: no constraint, trigger or identity acts again.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, time
from typing import TypeVar

import pyarrow as pa

from tdsim.binder.ddl.columns import bind_declarations
from tdsim.binder.ddl.constraints import with_foreign_key
from tdsim.binder.ddl.definitions import NewTable, bind_definition
from tdsim.binder.names import USER, Context
from tdsim.catalog.dictionary import Catalog, Database, Object
from tdsim.catalog.objects import LAST_ORDER, DistinctType, Event, Macro, StoredText, Trigger, View
from tdsim.catalog.tables import ColumnDefinition, Table
from tdsim.engine.loading import bind_load, plan_load
from tdsim.engine.persistence.entries import Entry, type_from
from tdsim.engine.snapshot import Snapshot
from tdsim.executor.steps import run_plan
from tdsim.planner.definitions import plan_definition
from tdsim.planner.queries import Planner
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse

Node = TypeVar("Node")


def rebuilt(
    state: Snapshot, entries: Sequence[Entry], rows_of: Callable[[Entry], pa.Table | None]
) -> Snapshot:
    """Each kind of object needs only those before it; foreign keys wait for all the tables."""

    def of(*kinds: str) -> list[Entry]:
        return [entry for entry in entries if entry.kind in kinds]

    catalog, storage = state.catalog, state.storage
    for entry in of("database"):
        built_in = (old := catalog.databases.get(entry.name.lower())) is not None and old.built_in
        database = Database(entry.name, built_in=built_in, **entry.fields(Database))
        catalog = catalog.with_database(database)
    for entry in of("type"):
        kind = type_from(entry.details["type"])
        catalog = catalog.with_object(DistinctType(entry.name, kind, **entry.fields(DistinctType)))
    for entry in of("table") + of("join index", "hash index"):
        table = table_from(catalog, entry)
        planner = Planner(catalog, storage.sample, storage.amp_count)
        plan = plan_definition(planner, NewTable(catalog.with_table(table), table))
        storage = run_plan(plan, catalog, storage).storage
        catalog = catalog.with_table(table)
        if (rows := rows_of(entry)) is not None:
            bare = _unconstrained(table)
            alone = replace(catalog, tables={bare.id: bare}, others={})
            named = rows.rename_columns([column.name for column in table.columns])
            load = bind_load(Context(alone, USER), bare, named)
            plan, spools = plan_load(Planner(alone, storage.sample, storage.amp_count), load)
            storage = run_plan(plan, alone, storage, spools).storage
    for entry in of("table"):
        table = find_table(catalog, entry.database, entry.name)
        catalog = catalog.with_table(with_references(catalog, table, entry))
    for entry in of("view", "macro", "trigger"):
        catalog = catalog.with_object(_stored_text(catalog, entry))
    return state.having(
        replace(catalog, tables=dict(sorted(catalog.tables.items(), key=_age))), storage
    )


def _age(item: tuple[int, Table]) -> int:
    return 0 if item[1].read_only else item[0]


def find_table(catalog: Catalog, database: str, name: str) -> Table:
    table = catalog.find(database, name)
    assert isinstance(table, Table)
    return table


def _statement(entry: Entry, kind: type[Node]) -> Node:
    (node,) = parse(entry.sql).statements
    assert isinstance(node, kind)
    return node


def table_from(catalog: Catalog, entry: Entry) -> Table:
    """A table or index, as yet without foreign keys and statistics."""
    fields, details = entry.fields(Table), entry.details
    (node,) = parse(entry.sql).statements
    assert isinstance(node, ast.CreateTable | ast.CreateJoinIndex | ast.CreateHashIndex)
    if isinstance(node, ast.CreateTable):
        # SHOW spells out the FORMAT of a date even where none was written.
        columns = (
            replace(
                column, attributes=replace(column.attributes, format=kept["type"].get("format"))
            )
            for column, kept in zip(node.columns, details["columns"], strict=True)
        )
        node = replace(node, columns=tuple(columns), foreign_keys=())
    # The planner samples the AMP that a table's number picks, so the same number keeps its plans.
    if (number := details["table_number"]) not in catalog.tables:
        catalog = replace(catalog, next_id=number)
    context = Context(catalog, entry.database, entry.sql)
    if day := fields.get("resolved_on"):
        context = replace(context, now=datetime.combine(day, time()))
    bound = bind_definition(context, node)
    assert isinstance(bound, NewTable)
    table, numbers = bound.table, details["index_numbers"]
    shown = dict(zip(sorted(numbers), table.secondary_indexes, strict=True))
    indexes = tuple(replace(shown[number], number=number) for number in numbers)
    return replace(
        table, columns=_commented(table.columns, entry), secondary_indexes=indexes, **fields
    )


def with_references(catalog: Catalog, table: Table, entry: Entry) -> Table:
    if "REFERENCES" in entry.sql:  # most tables are spared a second parse
        for key in _statement(entry, ast.CreateTable).foreign_keys:
            table = with_foreign_key(Context(catalog, entry.database, entry.sql), table, key)
    return table


def _commented(columns: Sequence[ColumnDefinition], entry: Entry) -> tuple[ColumnDefinition, ...]:
    pairs = zip(columns, entry.details["columns"], strict=True)
    return tuple(replace(column, comment=kept["comment"]) for column, kept in pairs)


def _unconstrained(table: Table) -> Table:
    columns = tuple(replace(column, identity=None, uppercase=False) for column in table.columns)
    return replace(table, columns=columns, checks=(), multiset=True)


def _stored_text(catalog: Catalog, entry: Entry) -> Object:
    """These are not bound again, since the tables that they name may have changed or gone."""
    details = entry.details
    columns = [
        ColumnDefinition(kept["name"], type_from(kept["type"])) for kept in details["columns"]
    ]
    if entry.kind == "macro":
        parameters = _statement(entry, ast.CreateMacro).parameters
        declared = bind_declarations(Context(catalog, entry.database, entry.sql), parameters)
        columns = [replace(a, type=b.type) for a, b in zip(declared, columns, strict=True)]
    fields = entry.fields(StoredText)
    fields["columns"] = _commented(columns, entry)
    fields |= {"database": entry.database, "name": entry.name, "text": entry.sql}
    if entry.kind == "macro":
        return Macro(**fields)
    if entry.kind == "view":
        return View(**fields, starred={at: tuple(names) for at, names in details["stars"]})
    node = _statement(entry, ast.CreateTrigger)
    return Trigger(
        **fields,
        table_id=find_table(catalog, *details["table"]).id,
        event=Event(node.event),
        before=node.before,
        for_each_row=node.for_each_row,
        order=node.order or LAST_ORDER,
        enabled=node.enabled,
    )
