"""The DBC views of space and of the sessions, and the X views, which are for one user's eyes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from tdsim.amps.rows import Ints
from tdsim.binder.rights import holds
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import Lifetime, Table
from tdsim.datatypes.types import (
    BIGINT,
    DATE,
    FLOAT,
    INTEGER,
    SMALLINT,
    DataType,
    Kind,
)
from tdsim.engine.dictionary import dbc, layouts
from tdsim.engine.dictionary.facts import Facts, database_facts
from tdsim.engine.dictionary.layouts import FLAG, NAME, all_of, text_type
from tdsim.engine.dictionary.log_views import LOG_VIEWS
from tdsim.engine.dictionary.monitor_data import (
    PARSER,
    MonitorData,
    MonitorView,
    ViewRows,
    storable,
)
from tdsim.engine.space import Account, Space, limit
from tdsim.expressions.library import query_bands

_FIRST_ID = -1000  # below those of the other views


# Space

_SUFFIXES = {Space.PERM: "Perm", Space.SPOOL: "Spool", Space.TEMPORARY: "Temp"}
_PLACE = {"Vproc": SMALLINT, "DatabaseName": NAME, "AccountName": NAME}
_AMOUNTS = all_of(
    BIGINT,
    """MaxPerm MaxSpool MaxTemp CurrentPerm CurrentSpool CurrentPersistentSpool CurrentTemp
    PeakPerm PeakSpool PeakPersistentSpool PeakTemp""",
)
_DISK = {
    **_PLACE,
    **_AMOUNTS,
    **all_of(BIGINT, "MaxProfileSpool MaxProfileTemp"),
    **all_of(NAME, "TrustUserName AppProxyUser"),
    **all_of(BIGINT, "AllocatedPerm AllocatedSpool AllocatedTemp"),
    **all_of(SMALLINT, "PermSkew SpoolSkew TempSkew"),
}


def _by_amp(facts: Facts, amounts: Mapping[str, Ints]) -> Iterator[Facts]:
    for amp, sizes in enumerate(zip(*(each.tolist() for each in amounts.values()), strict=True)):
        yield {
            "Vproc": amp,
            **dict.fromkeys(_AMOUNTS, 0),
            **facts,
            **dict(zip(amounts, sizes, strict=True)),
        }


def _table_sizes(data: MonitorData) -> Iterator[Facts]:
    catalog, ledger = data.catalog, data.ledger
    for table in catalog.tables.values():
        if not table.read_only and table.lifetime is not Lifetime.VOLATILE:
            names: Facts = {"DatabaseName": table.database, "TableName": table.name}
            sizes = {"CurrentPerm": ledger.perm_of(table), "PeakPerm": ledger.peak(table.id)}
            yield from _by_amp(names | {"AccountName": data.account(table.database)}, sizes)


def _disk_space(data: MonitorData) -> Iterator[Facts]:
    catalog, ledger = data.catalog, data.ledger
    for database in catalog.databases.values():
        amounts = {}
        for space, end in _SUFFIXES.items():
            account = Account(space, database.name)
            amounts[f"Max{end}"] = ledger.nothing + limit(catalog, account) // len(ledger.nothing)
            amounts[f"Current{end}"] = ledger.use(*account)
            amounts[f"Peak{end}"] = ledger.peak(account)
        names: Facts = {"DatabaseName": database.name, "AccountName": database.account}
        # No AMP may go beyond its even share, so all of that share counts as allocated.
        amounts |= {f"Allocated{end}": amounts[f"Max{end}"] for end in _SUFFIXES.values()}
        skews = {f"{end}Skew": 0 for end in _SUFFIXES.values()}
        yield from _by_amp({**names, **skews, "TableName": "All"}, amounts)


def _all_space(data: MonitorData) -> Iterator[Facts]:
    yield from _disk_space(data)
    yield from _table_sizes(data)


# Sessions

_SESSION = {
    "UserName": NAME,
    "AccountName": NAME,
    "SessionNo": INTEGER,
    "DefaultDatabase": NAME,
    "IFPNo": SMALLINT,
    "Partition": DataType(Kind.CHAR, length=16),
    "LogicalHostId": SMALLINT,
    "HostNo": SMALLINT,
    "CurrentCollation": FLAG,
    "LogonDate": DATE,
    "LogonTime": FLOAT,
    "LogonSource": text_type(128),
    "ExpiredPassword": FLAG,
    "TwoPCMode": FLAG,
    "Transaction_Mode": FLAG,
    "ProfileName": NAME,
    "LogonAcct": NAME,
    "AuditTrailId": NAME,
    "CurIsolationLevel": DataType(Kind.CHAR, length=2),
    "QueryBand": query_bands.TYPE,
    "CurrentRole": NAME,
    **all_of(NAME, "ProxyUser ProxyCurRole ClientProgramName ClientSystemUserId"),
    "ClientIpAddress": text_type(45),
}


def _sessions(data: MonitorData) -> Iterator[Facts]:
    for session in data.sessions:
        yield {
            "UserName": session.user,
            "AccountName": data.account(session.user),
            "SessionNo": session.number,
            "DefaultDatabase": session.database,
            "IFPNo": PARSER,
            "Partition": "DBC/SQL",
            "LogicalHostId": 1,
            "HostNo": 1,
            "CurrentCollation": "A",  # ASCII
            "LogonDate": session.logon.date(),
            "LogonTime": float(f"{session.logon:%H%M%S}"),
            "LogonSource": session.name,
            "ExpiredPassword": "N",
            "TwoPCMode": "N",
            "Transaction_Mode": "A" if session.ansi_mode else "T",
            "LogonAcct": data.account(session.user),
            "QueryBand": storable(session.query_band),
            "CurrentRole": session.role,
            "AuditTrailId": session.user,
            "CurIsolationLevel": "SR",
        }


_INSTANCE = {
    "HostNo": SMALLINT,
    "SessionNo": INTEGER,
    **all_of(NAME, "UserName B_DatabaseName B_TableName"),
    "E_TableId": DataType(Kind.BYTE, 6),
}


def _temporary_instances(data: MonitorData) -> Iterator[Facts]:
    """The global temporary tables in which each session has rows."""
    for session in data.sessions:
        storage = replace(data.storage, session=session.number)
        for table in data.catalog.temporary_tables:
            is_global = table.lifetime is Lifetime.GLOBAL_TEMPORARY
            if is_global and storage.has(table) and len(storage.stored(table)):
                yield {
                    "HostNo": 1,
                    "SessionNo": session.number,
                    "UserName": session.user,
                    "B_DatabaseName": table.database,
                    "B_TableName": table.name,
                    "E_TableId": (session.number % 2**16 << 32 | table.id).to_bytes(6),
                }


# What one user may see


def _users(data: MonitorData) -> Iterator[Facts]:
    """The user who asks, and those whom it owns."""
    catalog, asker = data.catalog, data.asker().user
    for user in catalog.databases.values():
        if user.is_user and any(owner.name == asker for owner in catalog.with_owners(user)):
            yield database_facts(catalog, user)


def _restricted(rows: ViewRows, data: MonitorData) -> Iterator[Facts]:
    """An X view: the rows about what the user owns or has some right on, or about the user."""
    asker, catalog = data.asker(), data.catalog

    def is_visible(row: Facts) -> bool:
        if "DatabaseName" not in row:
            return asker.user == (row.get("UserName") or row.get("Grantee") or row["CreatorName"])
        database = catalog.databases[str(row["DatabaseName"]).lower()]
        found = catalog.find(database.name, str(row.get("TriggerName") or row.get("TableName", "")))
        return holds(asker, None, found or database, column=None)

    return filter(is_visible, rows(data))


def _of_catalog(rows: Callable[[Catalog], Iterable[Facts]], data: MonitorData) -> Iterable[Facts]:
    return rows(data.catalog)


_TABLE = _PLACE | {"TableName": NAME}

_VIEWS: tuple[MonitorView, ...] = (
    (
        "TableSizeV TableSize",
        _TABLE | all_of(BIGINT, "CurrentPerm PeakPerm"),
        (1, 3),
        _table_sizes,
    ),
    ("DiskSpaceV DiskSpace", _DISK, (1,), _disk_space),
    ("AllSpaceV AllSpace", _TABLE | _AMOUNTS, (1, 3), _all_space),
    *LOG_VIEWS,
    ("SessionInfoV SessionInfo", _SESSION, (2,), _sessions),
    ("AllTempTablesV AllTempTables", _INSTANCE, (1,), _temporary_instances),
    ("UsersV Users", layouts.USERS, (0,), _users),
)
_X_VIEWS: tuple[MonitorView, ...] = (
    *(
        (f"{names.split()[0]}X", columns, key, partial(_restricted, rows))
        for names, columns, key, rows in _VIEWS
        if not names.startswith(("QryLog", "Users"))
    ),
    *(
        (
            f"{view.name}VX",
            view.columns,
            view.key,
            partial(_restricted, partial(_of_catalog, view.rows)),
        )
        for view in dbc.VIEWS
        if view.name not in ("DBCInfo", "Children", "Stats", "AllRoleRights", "ErrorMsgs")
    ),
)

MONITOR_VIEWS: Mapping[Table, ViewRows] = {
    dbc.view_table(_FIRST_ID - at, name, columns, key): rows
    for at, (name, columns, key, rows) in enumerate(
        (name, columns, key, rows)
        for names, columns, key, rows in (*_VIEWS, *_X_VIEWS)
        for name in names.split()
    )
}
