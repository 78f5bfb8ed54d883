"""How a design's definitions differ from those that it started with: what is new, and what lost."""

from collections.abc import Hashable, Iterator

from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.objects import StoredText
from tdsim.catalog.tables import Check, ForeignKey, Positions, Table
from tdsim.engine.snapshot import Snapshot
from tdsim.syntax.tokens import significant_tokens

_SECONDARY = ("USI", "NUSI")
_INDEXES = (*_SECONDARY, "join index", "hash index")
_OTHERS = ("statistics", "table", "table change", "view", "macro", "procedure", "function")
# The words for kinds of object that a goal may use, and what each takes in.
KINDS: dict[str, tuple[str, ...]] = {kind: (kind,) for kind in (*_INDEXES, *_OTHERS, "trigger")}
KINDS |= {"secondary index": _SECONDARY, "index": _INDEXES}


def added(design: Catalog, start: Catalog) -> list[tuple[str, str]]:
    """The kind and the name of each object that is new, or that has been replaced."""
    old = {(kind, name.lower(), what) for kind, name, what in _objects(start)}
    tables = {name for kind, name, _ in old if kind == "table"}
    return [
        (kind, name.partition(".")[2])
        for kind, name, what in _objects(design)
        if (kind, name.lower(), what) not in old
        and (kind != "table change" or name.lower() in tables)
    ]


def _objects(catalog: Catalog) -> Iterator[tuple[str, str, Hashable]]:
    """Each one's kind and name, and something that changes when it is defined anew."""
    for table in catalog.tables.values():
        if table.read_only:
            continue
        name = table.full_name
        yield table.kind, name, table.query and table.id
        if not table.query:
            yield "table change", name, _layout(table)
        for index in table.secondary_indexes:
            columns = ", ".join(table.names(index.columns))
            order = index.order_by_values is None, index.order_by_hash is None
            yield "USI" if index.unique else "NUSI", f"{name} ({columns})", order
        for statistic in table.statistics:
            yield "statistics", f"{name} ({table.label(statistic)})", statistic.collected
    for other in catalog.others.values():
        if isinstance(other, StoredText):
            yield other.kind, other.full_name, other.text


def _layout(table: Table) -> Hashable:
    columns = tuple((c.name.lower(), c.type, c.compress) for c in table.columns)
    parts = table.partitioning
    levels = parts and (*(each.text for each in parts.levels), parts.depth, parts.column_groups)
    options = table.multiset, table.fallback, frozenset(table.options.items())
    return columns, table.primary_index, levels, options


def lost_indexes(design: Snapshot, model: Snapshot, start: Snapshot) -> list[str]:
    """Of the start's indexes that the model keeps. One that is built again is not lost."""
    kept, old = set(_indexes(design)), dict(_indexes(start))
    return [name for name, what in _indexes(model) if name in old and (name, what) not in kept]


def _indexes(state: Snapshot) -> Iterator[tuple[str, Hashable]]:
    for table in state.catalog.tables.values():
        if table.query:  # the count of rows tells a sparse index from a whole one
            rows = state.storage.stored(table).rows_per_amp(state.storage.amp_count)
            yield f"{table.kind} {table.name}", (_layout(table), int(rows.sum()))
        for index in table.secondary_indexes:
            columns = ", ".join(table.names(index.columns))
            yield f"the index on {table.name} ({columns})", (index.unique, index.order_by_values)


def lost_constraints(design: Catalog, start: Catalog) -> list[str]:
    """In words. A table or a column that has gone is not spoken of here."""
    lost = list[str]()
    for old in start.tables.values():
        new = design.find(old.database, old.name)
        if isinstance(new, Table) and not (old.read_only or old.query or new.query):
            lost += _lost(new, design, old, start)
    return lost


def _lost(new: Table, design: Catalog, old: Table, start: Catalog) -> Iterator[str]:
    unique = [_names(new, key) for key in new.unique_keys]
    unique += (
        _names(index, index.primary_index)
        for index in design.join_indexes_on(new)
        if index.unique_primary_index and index.query and not index.query.conditions
    )
    for key in old.unique_keys:
        if not any(columns <= _names(old, key) for columns in unique):
            yield f"{old.name} is no longer unique on ({', '.join(old.names(key))})"
    nullable = {column.name.lower() for column in new.columns if column.nullable}
    for column in old.columns:
        if not column.nullable and column.name.lower() in nullable:
            yield f"{old.name}.{column.name} is no longer NOT NULL"
    for check in old.checks:
        if _condition(check) not in map(_condition, new.checks):
            yield f"{old.name} has lost CHECK ({check.text})"
    for foreign in old.foreign_keys:
        kept = (k for k in new.foreign_keys if k.enforced or not foreign.enforced)
        if _reference(foreign, old, start) not in (_reference(k, new, design) for k in kept):
            yield f"{old.name} has lost its foreign key ({', '.join(old.names(foreign.columns))})"


def _names(table: Table, columns: Positions) -> set[str]:
    return {name.lower() for name in table.names(columns)}


def _condition(check: Check) -> list[str]:
    return [t.text.lower() for t in significant_tokens(check.text) if t.text not in "()"]


def _reference(key: ForeignKey, table: Table, catalog: Catalog) -> tuple[set[str], str]:
    return _names(table, key.columns), catalog.tables[key.parent_id].full_name.lower()
