"""The DBC views. Each is a read-only table whose rows are made from the catalog when first read."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import pyarrow as pa

from tdsim import errors
from tdsim.amps.segment import Segment, storage_keys
from tdsim.amps.storage import Storage, SubtableKey, hash_of
from tdsim.amps.subtable import Subtable
from tdsim.catalog.dictionary import USER, Catalog, Object, is_volatile
from tdsim.catalog.objects import SqlFunction
from tdsim.catalog.tables import BASE_ROWS, ColumnDefinition, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.hashing import amp_of
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import to_arrow
from tdsim.engine.dictionary import facts, layouts, rights
from tdsim.engine.dictionary.facts import RELEASE, Facts
from tdsim.engine.dictionary.layouts import NAME, char
from tdsim.engine.dictionary.statistics import statistics_facts

_OLD_NAME = char(30)  # the views without a V date from when names were this short
# These are only ever logged, in a load's error tables.
_LOAD_ERRORS = {
    2679: "The format or data contains a bad character.",
    2683: "Numeric overflow occurred during computation.",
    2689: "Non-nullable field was NULL.",
    2794: "UPI is an exact duplicate.",
    2795: "Duplicate row disallowed.",
    2797: "MLOAD mark missing update or delete operation.",
    2818: "The row to update or delete is missing.",
}


@dataclass(frozen=True)
class _View:
    name: str
    columns: layouts.Layout
    rows: Callable[[Catalog], Iterable[Facts]]
    key: tuple[int, ...] = (0, 1)
    suffixes: tuple[str, ...] = ("V", "")


def _listed(catalog: Catalog) -> Iterator[Object]:
    """A volatile table is known only to its session."""
    for found in catalog.objects():
        if not is_volatile(found):
            yield found


def _tables(catalog: Catalog) -> Iterator[Table]:
    """Those that users made, and their join and hash indexes."""
    return (found for found in _listed(catalog) if isinstance(found, Table) and not found.read_only)


def _with_history(catalog: Catalog, found: Object, rows: Iterable[Facts]) -> Iterator[Facts]:
    history = facts.history_facts(catalog, found)
    return (history | row for row in rows)


def _of_tables(rows: Callable[[Table], Iterable[Facts]], catalog: Catalog) -> Iterator[Facts]:
    for table in _tables(catalog):
        yield from _with_history(catalog, table, rows(table))


def _columns(catalog: Catalog, typed: bool = False) -> Iterator[Facts]:
    for found in _listed(catalog):
        yield from _with_history(catalog, found, facts.column_facts(found, typed))


def _indices(catalog: Catalog) -> Iterator[Facts]:
    for table in _tables(catalog):
        yield from _with_history(catalog, table, facts.index_facts(table))
        yield from facts.join_index_facts(catalog, table)


def _join_indices(catalog: Catalog) -> Iterator[Facts]:
    for index in catalog.join_indexes:
        for table in dict.fromkeys(catalog.base_tables(index)):
            yield {
                "DatabaseName": table.database,
                "TableName": table.name,
                "JoinIdxDatabaseName": index.database,
                "JoinIdxName": index.name,
                "IndexType": facts.join_index_code(index),
            }


def _triggers(catalog: Catalog) -> Iterator[Facts]:
    for trigger in catalog.triggers:
        table = catalog.tables[trigger.table_id]
        yield (
            facts.object_facts(catalog, trigger)
            | facts.trigger_facts(trigger)
            | {
                "SubjectTableDatabaseName": table.database,
                "TableName": table.name,
                "TriggerName": trigger.name,
                "EnabledFlag": facts.flag(trigger.enabled),
                "OrderNumber": trigger.order,
                "TriggerComment": trigger.comment,
            }
        )


def _foreign_keys(catalog: Catalog) -> Iterator[Facts]:
    return _of_tables(partial(facts.foreign_key_facts, catalog), catalog)


def _databases(catalog: Catalog) -> Iterator[Facts]:
    return (facts.database_facts(catalog, database) for database in catalog.databases.values())


def _children(catalog: Catalog) -> Iterator[Facts]:
    """Each database, with every one above it."""
    for database in catalog.databases.values():
        for owner in list(catalog.with_owners(database))[1:]:
            yield {"Child": database.name, "Parent": owner.name}


def _information(_: Catalog) -> Iterator[Facts]:
    data = {"LANGUAGE SUPPORT MODE": "Standard", "RELEASE": RELEASE, "VERSION": RELEASE}
    return ({"InfoKey": key, "InfoData": text} for key, text in data.items())


def _functions(catalog: Catalog) -> Iterator[Facts]:
    for found in catalog.objects():
        if isinstance(found, SqlFunction):
            yield {
                "DatabaseName": found.database,
                "TableName": found.name,
                "FunctionName": found.called,
                "SpecificName": found.name,
                "NumParameters": len(found.columns),
                "ParameterDataTypes": "".join(each.type.code.ljust(2) for each in found.columns),
                "FunctionType": "F",  # scalar
                "SrcFileLanguage": "S",  # SQL
            }


def _error_tables(catalog: Catalog) -> Iterator[Facts]:
    for table in _tables(catalog):
        if log := catalog.error_table_of(table):
            yield facts.history_facts(catalog, log) | {
                "DatabaseName": log.database,
                "TableName": log.name,
                "ErrTblDbName": log.database,
                "ErrTblName": log.name,
                "BaseTblDbName": table.database,
                "BaseTblName": table.name,
            }


def _error_messages(_: Catalog) -> Iterator[Facts]:
    """A number that has several wordings shows the first. Teradata writes a blank as %VSTR."""
    texts = {f.code: re.sub("{.*?}", "%VSTR", f.template) for f in reversed(errors.Failure.ALL)}
    return ({"ErrorCode": code, "ErrorText": text} for code, text in (_LOAD_ERRORS | texts).items())


VIEWS = (
    _View("Databases", layouts.DATABASES, _databases, key=(0,)),
    _View("Children", layouts.CHILDREN, _children, suffixes=("V",)),
    _View("Tables", layouts.TABLES, lambda c: (facts.object_facts(c, each) for each in _listed(c))),
    _View("Columns", layouts.COLUMNS, _columns),
    _View("ColumnsQ", layouts.COLUMNS, partial(_columns, typed=True), suffixes=("V",)),
    _View("Indices", layouts.INDICES, _indices),
    _View("JoinIndices", layouts.JOIN_INDICES, _join_indices, suffixes=("V",)),
    _View("Triggers", layouts.TRIGGERS, _triggers, key=(0, 3)),
    _View("All_RI_Children", layouts.FOREIGN_KEYS, _foreign_keys, key=(2, 3)),
    _View("All_RI_Parents", layouts.FOREIGN_KEYS, _foreign_keys, key=(5, 6)),
    _View("Table_LevelConstraints", layouts.TABLE_CHECKS, partial(_of_tables, facts.check_facts)),
    _View(
        "PartitioningConstraints",
        layouts.PARTITIONING,
        partial(_of_tables, facts.partitioning_facts),
    ),
    _View(
        "Stats",
        layouts.STATISTICS,
        lambda c: chain.from_iterable(map(statistics_facts, _tables(c))),
    ),
    _View("DBCInfo", layouts.INFORMATION, _information, key=(0,)),
    _View("AllRights", layouts.USER_RIGHTS, rights.user_rights),
    _View("AllRoleRights", layouts.ROLE_RIGHTS, rights.role_rights),
    _View("RoleInfo", layouts.ROLES, rights.roles, key=(0,)),
    _View("RoleMembers", layouts.ROLE_MEMBERS, rights.role_members),
    _View("Functions", layouts.FUNCTIONS, _functions),
    _View("ErrorTbls", layouts.ERROR_TABLES, _error_tables, suffixes=("V",)),
    _View("ErrorMsgs", layouts.ERROR_MESSAGES, _error_messages, key=(0,), suffixes=("",)),
)

_column = cache(ColumnDefinition)  # the views share most of theirs


def view_table(
    table_id: int, name: str, types: Mapping[str, DataType], key: tuple[int, ...]
) -> Table:
    columns = (
        _column(column, _OLD_NAME if kind is NAME and not name.endswith(("V", "VX")) else kind)
        for column, kind in types.items()
    )
    return Table(table_id, USER, name, tuple(columns), key, False, multiset=True, read_only=True)


# The positive ids are left to tables with rows of their own.
_TABLES = {
    view_table(-at, view.name + suffix, view.columns, view.key): view
    for at, (view, suffix) in enumerate(((v, suffix) for v in VIEWS for suffix in v.suffixes), 1)
}
DBC_VIEWS = tuple(_TABLES)


def describing(catalog: Catalog, storage: Storage) -> Storage:
    """The storage in which the views show this catalog."""
    shown = storage.subtables.get((DBC_VIEWS[0].id, BASE_ROWS))
    if isinstance(shown, _Lazy) and shown.catalog is catalog:
        return storage
    views: dict[SubtableKey, _Lazy] = {
        (table.id, BASE_ROWS): _Lazy(table, catalog, storage.amp_count) for table in DBC_VIEWS
    }
    return replace(storage, subtables={**storage.subtables, **views})


@dataclass(eq=False)
class _Lazy:
    table: Table
    catalog: Catalog
    amp_count: int
    made: Subtable | None = None

    def __call__(self) -> Subtable:
        if self.made is None:
            rows = _TABLES[self.table].rows(self.catalog)
            self.made = view_rows(self.table, rows, self.amp_count)
        return self.made


def view_rows(table: Table, given: Iterable[Facts], amp_count: int) -> Subtable:
    rows, columns = list(given), []
    for column in table.columns:
        values = (row.get(column.name) for row in rows)
        most = column.type.length or None
        cut = [v[:most] if isinstance(v, str) else v for v in values]
        columns.append(to_arrow(cut, column.type))
    return placed_rows(table, columns, amp_count)


def placed_rows(table: Table, columns: Sequence[pa.Array], amp_count: int) -> Subtable:
    """A built-in table, with each row on the AMP that its primary index picks."""
    hashes = hash_of(table, table.primary_index, dict(enumerate(columns)))
    keys = storage_keys(amp_of(hashes, amp_count), hashes)
    placed = Segment(keys, keys, columns).sorted()
    empty = Subtable.empty([column.type for column in table.columns])
    return empty.insert(replace(placed, rowids=empty.new_rowids(placed.keys)))
