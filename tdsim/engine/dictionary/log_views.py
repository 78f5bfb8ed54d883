"""The DBC views of the query log: its requests, and their steps, text and objects."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from tdsim.catalog.tables import Lifetime
from tdsim.datatypes.types import (
    BIGINT,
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
from tdsim.engine.dictionary.facts import FIRST_COLUMN_ID, Facts
from tdsim.engine.dictionary.layouts import FLAG, NAME, all_of, char, text_type
from tdsim.engine.dictionary.monitor_data import (
    PARSER,
    MonitorData,
    MonitorView,
    storable,
)
from tdsim.engine.query_log import MAX_TEXT, LoggedStep, ObjectUse
from tdsim.errors import INTERRUPTIONS
from tdsim.executor.profile import PlanOrigin
from tdsim.expressions.library import query_bands
from tdsim.plan import steps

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
        end = request.start + timedelta(seconds=request.seconds)
        yield {
            "ProcID": PARSER,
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
            "ErrorText": storable(request.error_text),
            "StatementType": request.kind and request.kind.title(),
            "QueryText": storable(request.text),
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
            "QueryBand": storable(request.query_band),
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


_TEXT = _QUERY | {"SqlRowNo": INTEGER, "SqlTextInfo": text_type(MAX_TEXT)}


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
        "ProcID": PARSER,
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
            "ProcID": PARSER,
            "CollectTimeStamp": request.start,
            "QueryID": request.query_id,
        }
        uses = Counter[tuple[tuple[str, Value], ...]]()
        for use, times in request.objects.items():
            uses.update(dict.fromkeys(_objects_in(use), times))
        yield from ({**query, **dict(facts), "FreqofUse": times} for facts, times in uses.items())


LOG_VIEWS: tuple[MonitorView, ...] = (
    ("QryLogV QryLog DBQLogTbl", _REQUEST, (2,), _requests),
    ("QryLogStepsV QryLogSteps DBQLStepTbl", _STEP, (2,), lambda r: map(_step, r.log.steps)),
    ("QryLogSQLV QryLogSQL DBQLSqlTbl", _TEXT, (2,), _texts),
    ("QryLogObjectsV QryLogObjects DBQLObjTbl", _OBJECT, (2,), _objects),
)
