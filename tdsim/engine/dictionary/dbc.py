"""The DBC views. Each is a read-only table whose rows are made from the catalog when first read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from tdsim.amps.segment import Segment, storage_keys, stored_order
from tdsim.amps.storage import Storage, SubtableKey, hash_of
from tdsim.amps.subtable import Subtable
from tdsim.catalog.dictionary import USER, Catalog, Object
from tdsim.catalog.granting import securable
from tdsim.catalog.tables import BASE_ROWS, ColumnDefinition, Lifetime, Table
from tdsim.datatypes.hashing import amp_of
from tdsim.datatypes.types import DATE, FLOAT, INTEGER, SMALLINT, DataType, Kind, timestamp, varchar
from tdsim.datatypes.values import to_arrow
from tdsim.engine.dictionary import facts, rights
from tdsim.engine.dictionary.facts import Facts
from tdsim.engine.dictionary.statistics import statistics_facts

RELEASE = "17.20.00.00"  # of Teradata, whose behaviour is simulated


def _char(length: int) -> DataType:
    return DataType(Kind.CHAR, length=length)


def text_type(length: int) -> DataType:
    return replace(varchar(length), unicode=True)


NAME, _COMMENT, _FLAG, _CODE, _WHEN = (
    text_type(128),
    text_type(255),
    _char(1),
    _char(2),
    timestamp(0),
)
_OLD_NAME = _char(30)  # the views without a V date from when names were this short
_OWNED = {"DatabaseName": NAME, "TableName": NAME}
_RIGHT = {**_OWNED, "ColumnName": NAME, "AccessRight": _CODE}


@dataclass(frozen=True)
class _View:
    name: str
    columns: dict[str, DataType]
    rows: Callable[[Catalog], Iterable[Facts]]
    key: tuple[int, ...] = (0, 1)


def _listed(catalog: Catalog) -> Iterator[Object]:
    """A volatile table is known only to its session."""
    for found in catalog.objects():
        if not (isinstance(found, Table) and found.lifetime is Lifetime.VOLATILE):
            yield found


def _with_creator(catalog: Catalog, found: Object, rows: Iterable[Facts]) -> Iterator[Facts]:
    creator = catalog.creator(securable(found))
    return (row | {"CreatorName": creator} for row in rows)


def _partitioning(catalog: Catalog) -> Iterator[Facts]:
    for found in _listed(catalog):
        yield from _with_creator(catalog, found, facts.partitioning_facts(found))


def _columns(catalog: Catalog) -> Iterator[Facts]:
    for found in _listed(catalog):
        yield from _with_creator(catalog, found, facts.column_facts(found))


def _indices(catalog: Catalog) -> Iterator[Facts]:
    for found in _listed(catalog):
        if isinstance(found, Table) and not found.read_only:
            yield from _with_creator(catalog, found, facts.index_facts(found))
            yield from facts.join_index_facts(catalog, found)


def _statistics(catalog: Catalog) -> Iterator[Facts]:
    tables = (found for found in _listed(catalog) if isinstance(found, Table))
    return (row for table in tables for row in statistics_facts(table))


def _information(_: Catalog) -> Iterator[Facts]:
    data = {"LANGUAGE SUPPORT MODE": "Standard", "RELEASE": RELEASE, "VERSION": RELEASE}
    return ({"InfoKey": key, "InfoData": text} for key, text in data.items())


_VIEWS = (
    _View(
        "Databases",
        {
            "DatabaseName": NAME,
            "CreatorName": NAME,
            "OwnerName": NAME,
            "AccountName": NAME,
            "ProtectionType": _FLAG,
            "JournalFlag": _CODE,
            "PermSpace": FLOAT,
            "SpoolSpace": FLOAT,
            "TempSpace": FLOAT,
            "CommentString": _COMMENT,
            "CreateTimeStamp": _WHEN,
            "DBKind": _FLAG,
        },
        lambda catalog: (facts.database_facts(catalog, d) for d in catalog.databases.values()),
        key=(0,),
    ),
    _View(
        "Tables",
        {
            **_OWNED,
            "Version": SMALLINT,
            "TableKind": _FLAG,
            "ProtectionType": _FLAG,
            "JournalFlag": _CODE,
            "CreatorName": NAME,
            "RequestText": text_type(12500),
            "CommentString": _COMMENT,
            "ParentCount": SMALLINT,
            "ChildCount": SMALLINT,
            "PrimaryKeyIndexId": SMALLINT,
            "CreateTimeStamp": _WHEN,
            "CommitOpt": _FLAG,
            "CheckOpt": _FLAG,
            "PIColumnCount": SMALLINT,
            "PartitioningLevels": SMALLINT,
        },
        lambda catalog: (facts.object_facts(catalog, found) for found in _listed(catalog)),
    ),
    _View(
        "Columns",
        {
            **_OWNED,
            "ColumnName": NAME,
            "ColumnFormat": text_type(128),
            "ColumnTitle": text_type(256),
            "ColumnType": _CODE,
            "ColumnUDTName": NAME,
            "ColumnLength": INTEGER,
            "DefaultValue": text_type(1024),
            "Nullable": _FLAG,
            "CommentString": _COMMENT,
            "DecimalTotalDigits": SMALLINT,
            "DecimalFractionalDigits": SMALLINT,
            "ColumnId": SMALLINT,
            "UpperCaseFlag": _FLAG,
            "Compressible": _FLAG,
            "ColumnConstraint": text_type(8192),
            "CreatorName": NAME,
            "CreateTimeStamp": _WHEN,
            "CharType": SMALLINT,
            "IdColType": _CODE,
            "CompressValueList": text_type(8192),
            "PartitioningColumn": _FLAG,
        },
        _columns,
    ),
    _View(
        "Indices",
        {
            **_OWNED,
            "IndexNumber": SMALLINT,
            "IndexType": _FLAG,
            "UniqueFlag": _FLAG,
            "IndexName": NAME,
            "ColumnName": NAME,
            "ColumnPosition": SMALLINT,
            "CreatorName": NAME,
        },
        _indices,
    ),
    _View(
        "Stats",
        {
            **_OWNED,
            "ColumnName": text_type(12500),
            "StatsName": NAME,
            "ValidStats": _FLAG,
            "StatsId": INTEGER,
            "ExpressionCount": SMALLINT,
            "SampleSizePct": FLOAT,
            "MaxIntervals": SMALLINT,
            "MaxValueLength": INTEGER,
            **dict.fromkeys(("RowCount", "UniqueValueCount", "NullCount", "HighModeFreq"), FLOAT),
            "LastCollectTimeStamp": _WHEN,
        },
        _statistics,
    ),
    _View(
        "PartitioningConstraints",
        {
            **_OWNED,
            "IndexName": NAME,
            "IndexNumber": SMALLINT,
            "ConstraintType": _FLAG,
            "ConstraintText": text_type(16000),
            "CreatorName": NAME,
            "PartitioningLevels": SMALLINT,
            "ColumnPartitioningLevel": SMALLINT,
            "ResolvedCurrent_Date": DATE,
        },
        _partitioning,
    ),
    _View(
        "DBCInfo", {"InfoKey": varchar(30), "InfoData": text_type(16384)}, _information, key=(0,)
    ),
    _View(
        "AllRights",
        {
            "UserName": NAME,
            **_RIGHT,
            "GrantAuthority": _FLAG,
            "GrantorName": NAME,
            "AllnessFlag": _FLAG,
            "CreatorName": NAME,
        },
        rights.user_rights,
    ),
    _View("AllRoleRights", {"RoleName": NAME, **_RIGHT, "GrantorName": NAME}, rights.role_rights),
    _View(
        "RoleInfo",
        {
            "RoleName": NAME,
            "CreatorName": NAME,
            "CommentString": _COMMENT,
            "CreateTimeStamp": _WHEN,
            "ExtRole": _FLAG,
        },
        rights.roles,
        key=(0,),
    ),
    _View(
        "RoleMembers",
        {
            "RoleName": NAME,
            "Grantee": NAME,
            "GranteeKind": varchar(4),
            "Grantor": NAME,
            "WhenGranted": _WHEN,
            "DefaultRole": _FLAG,
            "WithAdmin": _FLAG,
        },
        rights.role_members,
    ),
)


def view_table(
    table_id: int, name: str, types: Mapping[str, DataType], key: tuple[int, ...]
) -> Table:
    columns = (
        ColumnDefinition(column, _OLD_NAME if kind is NAME and not name.endswith("V") else kind)
        for column, kind in types.items()
    )
    return Table(table_id, USER, name, tuple(columns), key, False, multiset=True, read_only=True)


# The positive ids are left to tables with rows of their own.
_TABLES = {
    view_table(-at, view.name + suffix, view.columns, view.key): view
    for at, (view, suffix) in enumerate(((v, suffix) for v in _VIEWS for suffix in ("V", "")), 1)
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
    hashes = hash_of(table, table.primary_index, dict(enumerate(columns)))
    keys = storage_keys(amp_of(hashes, amp_count), hashes)
    placed = Segment(keys, keys, columns).take(stored_order(keys, keys))
    empty = Subtable.empty([column.type for column in table.columns])
    return empty.insert(Segment(placed.keys, empty.new_rowids(placed.keys), placed.columns))
