"""The DBC views of space, of the query log and of the sessions, and those for one user's eyes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from tdsim.amps.rows import Ints
from tdsim.amps.storage import Storage
from tdsim.binder.names import Context
from tdsim.binder.rights import holds
from tdsim.catalog.dictionary import USER, Catalog, Database
from tdsim.catalog.tables import Lifetime, Table
from tdsim.datatypes.types import (
    BIGINT,
    DATE,
    FLOAT,
    INTEGER,
    SMALLINT,
    DataType,
    Kind,
    decimal,
    interval,
    timestamp,
)
from tdsim.datatypes.values import Value
from tdsim.engine.dictionary import dbc, layouts
from tdsim.engine.dictionary.facts import FIRST_COLUMN_ID, Facts, database_facts
from tdsim.engine.dictionary.layouts import FLAG, NAME, all_of, char, text_type
from tdsim.engine.query_log import MAX_TEXT, LoggedStep, ObjectUse, QueryLog
from tdsim.engine.space import Account, Ledger, Space, limit
from tdsim.errors import INTERRUPTIONS
from tdsim.executor.profile import PlanOrigin
from tdsim.expressions.library import query_bands
from tdsim.plan import steps

_FIRST_ID = -1000  # below those of the other views
_PARSER = 30719  # the ProcID of a system's first parsing engine


class SessionStatus(NamedTuple):
    name: str
    number: int
    user: str
    database: str
    ansi_mode: bool
    logon: datetime
    in_transaction: bool
    request: str | None  # the text of the one that is running or waiting
    role: str | None
    query_band: str | None


class MonitorData(NamedTuple):
    catalog: Catalog
    ledger: Ledger
    log: QueryLog
    sessions: Sequence[SessionStatus]
    storage: Storage  # as the session that asks sees it

    def account(self, name: str) -> str:
        return self.catalog.databases.get(name.lower(), Database(USER)).account

    def asker(self) -> Context:
        session = next((s for s in self.sessions if s.number == self.storage.session), None)
        user, role = (session.user, session.role) if session else (USER, None)
        return Context(self.catalog, user, user=user, role=role)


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


# The query log

_WHEN, _ELAPSED = timestamp(6), interval("HOUR", "SECOND", precision=4)
_DIGITS = 6  # of a second
_MOST_SECONDS = 9999 * 3600
_QUERY = {"ProcID": decimal(5, 0), "CollectTimeStamp": _WHEN, "QueryID": decimal(18, 0)}

_REQUEST = _QUERY | {
    "UserName": NAME,
    "DefaultDatabase": NAME,
    **all_of(NAME, "AcctString ExpandAcctString"),
    "SessionID": INTEGER,
    "LogicalHostID": SMALLINT,
    "QueryBand": query_bands.TYPE,
    **all_of(char(30), "AppID ClientID ProfileID"),
    "StartTime": _WHEN,
    "FirstStepTime": _WHEN,
    "FirstRespTime": _WHEN,
    "ElapsedTime": _ELAPSED,
    "NumSteps": INTEGER,
    "NumResultRows": FLOAT,
    "TotalIOCount": FLOAT,
    "AMPCPUTime": FLOAT,
    "ParserCPUTime": FLOAT,
    "DelayTime": FLOAT,
    "ErrorCode": INTEGER,
    "ErrorText": text_type(1024),
    "StatementType": DataType(Kind.CHAR, length=20),
    "QueryText": text_type(MAX_TEXT),
    "NumOfActiveAMPs": INTEGER,
    "MaxAMPCPUTime": FLOAT,
    "MaxCPUAmpNumber": SMALLINT,
    "MinAmpCPUTime": FLOAT,
    "MaxAmpIO": FLOAT,
    "MaxIOAmpNumber": SMALLINT,
    "MinAmpIO": FLOAT,
    "SpoolUsage": BIGINT,
    "EstResultRows": FLOAT,
    "EstProcTime": FLOAT,
    "EstMaxRowCount": FLOAT,
    "EstMaxStepTime": FLOAT,
    "Statements": INTEGER,
    "NumFragments": INTEGER,
    "StatementGroup": text_type(128),
    **all_of(FLAG, "AbortFlag CacheFlag WarningOnly"),
    **all_of(FLOAT, "TotalFirstRespTime ReqIOKB ReqPhysIO ReqPhysIOKB"),
    **all_of(FLOAT, "AMPCPUTimeNorm MaxAMPCPUTimeNorm MinAmpCPUTimeNorm ParserCPUTimeNorm"),
    "ReqMaxSpool": BIGINT,
}
_CACHE_FLAGS = {PlanOrigin.CACHED: "T", PlanOrigin.GENERIC: "G", PlanOrigin.SPECIFIC: "S"}


def _elapsed(seconds: float) -> timedelta:
    return timedelta(seconds=min(seconds, _MOST_SECONDS))


def _requests(data: MonitorData) -> Iterator[Facts]:
    for request in data.log.requests:
        end, text = (
            request.start + timedelta(seconds=request.seconds),
            request.text,
        )
        yield {
            "ProcID": _PARSER,
            "CollectTimeStamp": request.start,
            "QueryID": request.query_id,
            "UserName": request.user,
            "DefaultDatabase": request.database,
            "SessionID": request.session_id,
            "StartTime": request.start,
            "FirstStepTime": request.start,
            "FirstRespTime": end,
            "ElapsedTime": _elapsed(request.seconds),
            "NumSteps": request.steps,
            "NumResultRows": request.rows,
            "TotalIOCount": request.blocks.total,
            "AMPCPUTime": round(request.cpu.total, _DIGITS),
            "ParserCPUTime": round(request.parser_seconds, _DIGITS),
            "CacheFlag": _CACHE_FLAGS.get(request.origin),
            "ErrorCode": request.error_code,
            "ErrorText": _storable(request.error_text),
            "StatementType": request.kind and request.kind.title(),
            "QueryText": _storable(text),
            "NumOfActiveAMPs": request.amps,
            "MaxAMPCPUTime": round(request.cpu.most, _DIGITS),
            "MaxCPUAmpNumber": request.cpu.busiest,
            "MinAmpCPUTime": round(request.cpu.least, _DIGITS),
            "MaxAmpIO": request.blocks.most,
            "MaxIOAmpNumber": request.blocks.busiest,
            "MinAmpIO": request.blocks.least,
            "SpoolUsage": round(request.spool.total),
            "ReqMaxSpool": round(request.spool.most),
            **dict.fromkeys(("AcctString", "ExpandAcctString"), data.account(request.user)),
            "LogicalHostID": 1,
            "QueryBand": _storable(request.query_band),
            "Statements": request.statements,
            "NumFragments": request.fragments,
            "AbortFlag": "T" if request.error_code in INTERRUPTIONS else None,
            "TotalFirstRespTime": round(request.seconds, _DIGITS),
            "ReqPhysIO": request.blocks.total,  # there is no cache of blocks
            # Normalizing evens out nodes of different speeds, and there is only one speed.
            "AMPCPUTimeNorm": round(request.cpu.total, _DIGITS),
            "MaxAMPCPUTimeNorm": round(request.cpu.most, _DIGITS),
            "MinAmpCPUTimeNorm": round(request.cpu.least, _DIGITS),
            "ParserCPUTimeNorm": round(request.parser_seconds, _DIGITS),
            "EstMaxRowCount": round(request.most_estimated_rows),
            "EstMaxStepTime": round(request.most_estimated_seconds, _DIGITS),
            "EstResultRows": round(request.estimated_rows),
            "EstProcTime": round(request.estimated_seconds, _DIGITS),
        }


def _storable(text: str | None) -> str | None:
    """A request that was refused for a broken character must not make the log unreadable."""
    return text and text.encode(errors="replace").decode()


def _texts(data: MonitorData) -> Iterator[Facts]:
    for request in _requests(data):
        yield {**request, "SqlRowNo": 1, "SqlTextInfo": request["QueryText"]}


_STEP = _QUERY | {
    "StatementNum": INTEGER,
    "StepLev1Num": INTEGER,
    "StepLev2Num": INTEGER,
    "StepName": DataType(Kind.CHAR, length=6),
    "StepStartTime": _WHEN,
    "StepStopTime": _WHEN,
    "ElapsedTime": _ELAPSED,
    "EstProcTime": FLOAT,
    "CPUTime": FLOAT,
    "IOCount": FLOAT,
    "EstRowCount": FLOAT,
    "RowCount": FLOAT,
    "NumOfActiveAMPs": INTEGER,
    "MaxAmpCPUTime": FLOAT,
    "MaxCPUAmpNumber": SMALLINT,
    "MinAmpCPUTime": FLOAT,
    "MaxAmpIO": FLOAT,
    "MaxIOAmpNumber": SMALLINT,
    "MinAmpIO": FLOAT,
    "SpoolUsage": BIGINT,
}

_STEP_NAMES: dict[type, str] = {
    steps.Lock: "MLK",
    steps.EndTransaction: "EDT",
    steps.Retrieve: "RET",
    steps.Join: "JIN",
    steps.Sum: "SUM",
    steps.BitMap: "BMS",
    steps.TakeTop: "STATFN",
    steps.StatFunction: "STATFN",
    steps.Sampling: "SAMP",
    steps.ApplyFunction: "RET",
    steps.AbortTest: "ABT",
    steps.Insert: "INS",
    steps.Update: "UPD",
    steps.Delete: "DEL",
    steps.DeleteCopies: "MRD",
    steps.Merge: "MRM",
    steps.MergeTotals: "MRU",
    steps.CreateSubtable: "CTH",
    steps.BuildIndex: "CIX",
    steps.DropSubtable: "DTB",
    steps.UpdateDictionary: "SPL",
    object: "OTHER",
}


def _step(step: LoggedStep) -> Facts:
    start = step.start + timedelta(seconds=step.offset)
    return {
        "ProcID": _PARSER,
        "CollectTimeStamp": step.start,
        "QueryID": step.query_id,
        "StatementNum": step.statement,
        "StepLev1Num": step.number,
        "StepLev2Num": step.place,
        "StepName": next(_STEP_NAMES[kind] for kind in step.kind.__mro__ if kind in _STEP_NAMES),
        "StepStartTime": start,
        "StepStopTime": start + timedelta(seconds=step.seconds),
        "ElapsedTime": _elapsed(step.seconds),
        "EstProcTime": round(step.estimated_seconds, _DIGITS),
        "CPUTime": round(step.cpu.total, _DIGITS),
        "IOCount": step.blocks.total,
        "EstRowCount": step.estimated_rows and round(step.estimated_rows),
        "RowCount": step.rows,
        "NumOfActiveAMPs": step.amps,
        "MaxAmpCPUTime": round(step.cpu.most, _DIGITS),
        "MaxCPUAmpNumber": step.cpu.busiest,
        "MinAmpCPUTime": round(step.cpu.least, _DIGITS),
        "MaxAmpIO": step.blocks.most,
        "MaxIOAmpNumber": step.blocks.busiest,
        "MinAmpIO": step.blocks.least,
        "SpoolUsage": round(step.spool_bytes),
    }


_OBJECT = _QUERY | {
    **all_of(NAME, "ObjectDatabaseName ObjectTableName ObjectColumnName"),
    "ObjectID": DataType(Kind.BYTE, 4),
    "ObjectNum": INTEGER,
    "ObjectType": DataType(Kind.CHAR, length=3),
    "FreqofUse": INTEGER,
}
_OBJECT_TYPES = {
    "join index": "JIx",
    "hash index": "HIx",
    Lifetime.VOLATILE: "Vol",
    Lifetime.GLOBAL_TEMPORARY: "Tmp",
}


def _objects_in(use: ObjectUse) -> Iterator[tuple[tuple[str, Value], ...]]:
    """The database, the table, each column, and the index once for each of its columns."""
    table = use.table
    database = ("ObjectDatabaseName", table.database)
    named = database, ("ObjectTableName", table.name), ("ObjectID", table.id.to_bytes(4))
    yield database, ("ObjectType", "DB")
    yield (
        *named,
        ("ObjectType", _OBJECT_TYPES.get(table.kind if table.query else table.lifetime, "Tab")),
    )
    parts = [("Col", at, FIRST_COLUMN_ID + at) for at in dict.fromkeys(use.columns)]
    parts += (
        [("Idx", at, use.secondary.number) for at in use.secondary.columns] if use.secondary else []
    )
    for kind, at, number in parts:
        column = ("ObjectColumnName", table.column_name(at))
        yield *named, column, ("ObjectNum", number), ("ObjectType", kind)


def _objects(data: MonitorData) -> Iterator[Facts]:
    for request in data.log.requests:
        query: Facts = {
            "ProcID": _PARSER,
            "CollectTimeStamp": request.start,
            "QueryID": request.query_id,
        }
        uses = Counter[tuple[tuple[str, Value], ...]]()
        for use, times in request.objects.items():
            uses.update(dict.fromkeys(_objects_in(use), times))
        yield from ({**query, **dict(facts), "FreqofUse": times} for facts, times in uses.items())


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
            "IFPNo": _PARSER,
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
            "QueryBand": _storable(session.query_band),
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

_Rows = Callable[[MonitorData], Iterable[Facts]]


def _users(data: MonitorData) -> Iterator[Facts]:
    """The user who asks, and those whom it owns."""
    catalog, asker = data.catalog, data.asker().user
    for user in catalog.databases.values():
        if user.is_user and any(owner.name == asker for owner in catalog.with_owners(user)):
            yield database_facts(catalog, user)


def _restricted(rows: _Rows, data: MonitorData) -> Iterator[Facts]:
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
_TEXT = _QUERY | {"SqlRowNo": INTEGER, "SqlTextInfo": text_type(MAX_TEXT)}

# Each view's names, columns, primary index and rows
_Definition = tuple[str, Mapping[str, DataType], tuple[int, ...], _Rows]
_VIEWS: tuple[_Definition, ...] = (
    (
        "TableSizeV TableSize",
        _TABLE | all_of(BIGINT, "CurrentPerm PeakPerm"),
        (1, 3),
        _table_sizes,
    ),
    ("DiskSpaceV DiskSpace", _DISK, (1,), _disk_space),
    ("AllSpaceV AllSpace", _TABLE | _AMOUNTS, (1, 3), _all_space),
    ("QryLogV QryLog DBQLogTbl", _REQUEST, (2,), _requests),
    ("QryLogStepsV QryLogSteps DBQLStepTbl", _STEP, (2,), lambda r: map(_step, r.log.steps)),
    ("QryLogSQLV QryLogSQL DBQLSqlTbl", _TEXT, (2,), _texts),
    ("QryLogObjectsV QryLogObjects DBQLObjTbl", _OBJECT, (2,), _objects),
    ("SessionInfoV SessionInfo", _SESSION, (2,), _sessions),
    ("AllTempTablesV AllTempTables", _INSTANCE, (1,), _temporary_instances),
    ("UsersV Users", layouts.USERS, (0,), _users),
)
_X_VIEWS: tuple[_Definition, ...] = (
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

MONITOR_VIEWS: Mapping[Table, _Rows] = {
    dbc.view_table(_FIRST_ID - at, name, columns, key): rows
    for at, (name, columns, key, rows) in enumerate(
        (name, columns, key, rows)
        for names, columns, key, rows in (*_VIEWS, *_X_VIEWS)
        for name in names.split()
    )
}
