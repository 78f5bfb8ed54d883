"""Words what a statement did."""

from tdsim.display import amounts
from tdsim.engine.result import Activity, Result
from tdsim.engine.transaction import Rollback
from tdsim.explain.layout import counted

_MESSAGES = {
    Activity.SELECT: "Query completed. {rows} found. {columns} returned.",
    Activity.EXPLAIN: "Help information returned. {rows}.",
    Activity.HELP: "Help information returned. {rows}.",
    Activity.SHOW: "Text of DDL statement returned.",
    Activity.INSERT: "Insert completed. {rows} added.",
    Activity.UPDATE: "Update completed. {rows} changed.",
    Activity.DELETE: "Delete completed. {rows} removed.",
    Activity.MERGE: "Merge completed. {rows} affected.",
    Activity.ABORT_TEST: "Abort test completed. Nothing was rolled back.",
    Activity.CREATE_DATABASE: "Database has been created.",
    Activity.DROP_DATABASE: "Database has been dropped.",
    Activity.DELETE_DATABASE: "Database has been emptied.",
    Activity.CREATE_TABLE: "Table has been created.",
    Activity.DROP_TABLE: "Table has been dropped.",
    Activity.CREATE_INDEX: "Index has been created.",
    Activity.DROP_INDEX: "Index has been dropped.",
    Activity.COLLECT_STATISTICS: "Statistics have been collected.",
    Activity.DROP_STATISTICS: "Statistics have been dropped.",
    Activity.CREATE_USER: "User has been created.",
    Activity.COMMIT: "COMMIT done.",
    Activity.LOCKING: "Null statement accepted.",
    Activity.DROP_USER: "User has been dropped.",
    Activity.MODIFY_DATABASE: "Database/User has been modified.",
    Activity.QUERY_LOGGING: "Query logging statement accepted.",
    Activity.ALTER_TABLE: "Table has been modified.",
    Activity.CREATE_VIEW: "View has been created.",
    Activity.REPLACE_VIEW: "View has been replaced.",
    Activity.DROP_VIEW: "View has been dropped.",
    Activity.CREATE_MACRO: "Macro has been created.",
    Activity.REPLACE_MACRO: "Macro has been replaced.",
    Activity.DROP_MACRO: "Macro has been dropped.",
    Activity.CREATE_PROCEDURE: "Procedure has been created.",
    Activity.REPLACE_PROCEDURE: "Procedure has been replaced.",
    Activity.ALTER_PROCEDURE: "Procedure has been altered.",
    Activity.DROP_PROCEDURE: "Procedure has been dropped.",
    Activity.CALL: "Procedure has been executed.",
    Activity.CREATE_FUNCTION: "Function has been created.",
    Activity.REPLACE_FUNCTION: "Function has been replaced.",
    Activity.DROP_FUNCTION: "Function has been dropped.",
    Activity.CREATE_TRIGGER: "Trigger has been created.",
    Activity.REPLACE_TRIGGER: "Trigger has been replaced.",
    Activity.ALTER_TRIGGER: "Trigger has been altered.",
    Activity.DROP_TRIGGER: "Trigger has been dropped.",
    Activity.CREATE_TYPE: "Type has been created.",
    Activity.DROP_TYPE: "Type has been dropped.",
    Activity.GRANT: "Grant accepted.",
    Activity.REVOKE: "Revoke accepted.",
    Activity.CREATE_ROLE: "Role has been created.",
    Activity.DROP_ROLE: "Role has been dropped.",
    Activity.SET_ROLE: "Current role has been set.",
    Activity.RENAME: "Object has been renamed.",
    Activity.RELEASE_MLOAD: "MLoad has been released.",
    Activity.COMMENT: "Comment has been set.",
    Activity.SET_SESSION: "Set SESSION accepted.",
    Activity.SET_QUERY_BAND: "Set QUERY_BAND accepted.",
    Activity.NO_EFFECT: "Statement accepted.",
    Activity.DATABASE: "New default database accepted.",
    Activity.BEGIN_TRANSACTION: "Begin transaction accepted.",
    Activity.END_TRANSACTION: "End transaction accepted.",
}

_DATA_ACTIVITIES = frozenset(
    {Activity.SELECT, Activity.INSERT, Activity.UPDATE, Activity.DELETE, Activity.MERGE}
)


def activity(result: Result, *, commas: bool = True) -> list[str]:
    """BTEQ's status line, and for a MERGE the line under it."""

    def spelled(count: int, noun: str) -> str:
        number = f"{count:,}" if commas else count
        return {0: f"No {noun}s", 1: f"One {noun}"}.get(count, f"{number} {noun}s")

    line = _MESSAGES[result.activity].format(
        rows=spelled(result.count, "row"), columns=spelled(len(result.columns), "column")
    )
    if result.activity is not Activity.MERGE or result.counts is None:
        return [line]
    parts = (f"{spelled(count, 'row')} {done}" for done, count in result.counts._asdict().items())
    return [line, ", ".join(parts).capitalize() + "."]


def undone(rollback: Rollback) -> str:
    rows, time = counted(rollback.rows, "row"), amounts.time(rollback.seconds)
    return f"The rollback removed or restored {rows}, in {time} simulated."


def work(result: Result) -> str | None:
    """The line of counts after a query, a change, or any other statement that touched rows."""
    profile = result.profile
    written = profile.rows_written
    if not (result.activity in _DATA_ACTIVITIES or profile.rows_read or written):
        return None
    said = (
        f"{counted(profile.amps, 'AMP')} used, {counted(profile.rows_read, 'row')} read, "
        f"{counted(profile.rows_moved, 'row')} moved"
    )
    return f"{said}, {counted(written, 'row')} written." if written else f"{said}."
