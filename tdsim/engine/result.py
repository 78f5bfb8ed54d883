"""What a statement gives back."""

from collections.abc import Iterator
from enum import StrEnum

import pyarrow as pa

from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import Value, to_python
from tdsim.executor.profile import MergeCounts, Profile
from tdsim.explain.layout import Paragraph
from tdsim.plan.requests import Plan
from tdsim.syntax import nodes as ast


class Activity(StrEnum):
    """What a statement did, from which the shell words its status line."""

    SELECT = "SELECT"
    EXPLAIN = "EXPLAIN"
    SHOW = "SHOW"
    HELP = "HELP"
    INSERT = "INSERT"
    UPDATE = "UPDATE"
    DELETE = "DELETE"
    MERGE = "MERGE"
    ABORT_TEST = "ABORT"  # one whose condition did not hold
    CREATE_DATABASE = "CREATE DATABASE"
    DROP_DATABASE = "DROP DATABASE"
    DELETE_DATABASE = "DELETE DATABASE"
    CREATE_TABLE = "CREATE TABLE"
    DROP_TABLE = "DROP TABLE"
    CREATE_INDEX = "CREATE INDEX"  # join and hash indexes too
    DROP_INDEX = "DROP INDEX"
    COLLECT_STATISTICS = "COLLECT STATISTICS"
    DROP_STATISTICS = "DROP STATISTICS"
    CREATE_USER = "CREATE USER"
    DROP_USER = "DROP USER"
    MODIFY_DATABASE = "MODIFY DATABASE"  # or user
    QUERY_LOGGING = "QUERY LOGGING"
    ALTER_TABLE = "ALTER TABLE"
    CREATE_VIEW = "CREATE VIEW"
    REPLACE_VIEW = "REPLACE VIEW"
    DROP_VIEW = "DROP VIEW"
    CREATE_MACRO = "CREATE MACRO"
    REPLACE_MACRO = "REPLACE MACRO"
    DROP_MACRO = "DROP MACRO"
    CREATE_PROCEDURE = "CREATE PROCEDURE"
    REPLACE_PROCEDURE = "REPLACE PROCEDURE"
    ALTER_PROCEDURE = "ALTER PROCEDURE"
    DROP_PROCEDURE = "DROP PROCEDURE"
    CALL = "CALL"
    CREATE_FUNCTION = "CREATE FUNCTION"
    REPLACE_FUNCTION = "REPLACE FUNCTION"
    DROP_FUNCTION = "DROP FUNCTION"
    CREATE_TRIGGER = "CREATE TRIGGER"
    REPLACE_TRIGGER = "REPLACE TRIGGER"
    ALTER_TRIGGER = "ALTER TRIGGER"
    DROP_TRIGGER = "DROP TRIGGER"
    CREATE_TYPE = "CREATE TYPE"
    DROP_TYPE = "DROP TYPE"
    GRANT = "GRANT"
    REVOKE = "REVOKE"
    CREATE_ROLE = "CREATE ROLE"
    DROP_ROLE = "DROP ROLE"
    SET_ROLE = "SET ROLE"
    RENAME = "RENAME"
    RELEASE_MLOAD = "RELEASE MLOAD"
    COMMENT = "COMMENT"
    SET_SESSION = "SET SESSION"
    SET_QUERY_BAND = "SET QUERY_BAND"
    NO_EFFECT = "NO EFFECT"
    DATABASE = "DATABASE"
    BEGIN_TRANSACTION = "BT"
    END_TRANSACTION = "ET"
    COMMIT = "COMMIT"
    LOCKING = "LOCKING"  # with no statement


CHANGES = (Activity.INSERT, Activity.UPDATE, Activity.DELETE, Activity.MERGE)


_ACTIVITIES: dict[type[ast.Node], Activity] = {
    ast.Select: Activity.SELECT,
    ast.SetOperation: Activity.SELECT,
    ast.InsertValues: Activity.INSERT,
    ast.InsertSelect: Activity.INSERT,
    ast.Update: Activity.UPDATE,
    ast.Delete: Activity.DELETE,
    ast.With: Activity.SELECT,
    ast.Upsert: Activity.UPDATE,
    ast.Merge: Activity.MERGE,
    ast.Rollback: Activity.ABORT_TEST,
    ast.CreateDatabase: Activity.CREATE_DATABASE,
    ast.ModifyDatabase: Activity.MODIFY_DATABASE,
    ast.SetQueryLogging: Activity.QUERY_LOGGING,
    ast.DropDatabase: Activity.DROP_DATABASE,
    ast.DeleteDatabase: Activity.DELETE_DATABASE,
    ast.CreateTable: Activity.CREATE_TABLE,
    ast.CreateIndex: Activity.CREATE_INDEX,
    ast.CreateJoinIndex: Activity.CREATE_INDEX,
    ast.CreateHashIndex: Activity.CREATE_INDEX,
    ast.DropIndex: Activity.DROP_INDEX,
    ast.CollectStatistics: Activity.COLLECT_STATISTICS,
    ast.DropStatistics: Activity.DROP_STATISTICS,
    ast.CreateTableAs: Activity.CREATE_TABLE,
    ast.CreateErrorTable: Activity.CREATE_TABLE,
    ast.DropErrorTable: Activity.DROP_TABLE,
    ast.ReleaseMload: Activity.RELEASE_MLOAD,
    ast.AlterTable: Activity.ALTER_TABLE,
    ast.AlterPlacement: Activity.ALTER_TABLE,
    ast.CreateView: Activity.CREATE_VIEW,
    ast.CreateMacro: Activity.CREATE_MACRO,
    ast.CreateProcedure: Activity.CREATE_PROCEDURE,
    ast.Recompile: Activity.ALTER_PROCEDURE,
    ast.Call: Activity.CALL,
    ast.CreateFunction: Activity.CREATE_FUNCTION,
    ast.CreateTrigger: Activity.CREATE_TRIGGER,
    ast.AlterTrigger: Activity.ALTER_TRIGGER,
    ast.CreateType: Activity.CREATE_TYPE,
    ast.CreateRole: Activity.CREATE_ROLE,
    ast.DropRole: Activity.DROP_ROLE,
    ast.SetRole: Activity.SET_ROLE,
    ast.Rename: Activity.RENAME,
    ast.Comment: Activity.COMMENT,
    ast.SetHelpStatistics: Activity.SET_SESSION,
    ast.SetQueryBand: Activity.SET_QUERY_BAND,
    ast.SetDateForm: Activity.SET_SESSION,
    ast.SetTimeZone: Activity.SET_SESSION,
    ast.SetDatabase: Activity.DATABASE,
    ast.BeginTransaction: Activity.BEGIN_TRANSACTION,
    ast.EndTransaction: Activity.END_TRANSACTION,
    ast.Commit: Activity.COMMIT,
    ast.NullStatement: Activity.LOCKING,
}


def activity_of(statement: ast.Statement) -> Activity:
    match statement:
        case ast.Locking(_, locked):
            return activity_of(locked)
        case ast.Drop(kind):
            return Activity(f"DROP {kind.split()[-1]}")
        case ast.Grant(revokes=revokes) | ast.GrantRoles(revokes=revokes):
            return Activity.REVOKE if revokes else Activity.GRANT
        case ast.CreateView(replace=True):
            return Activity.REPLACE_VIEW
        case ast.CreateMacro(replace=True):
            return Activity.REPLACE_MACRO
        case ast.CreateProcedure(replace=True):
            return Activity.REPLACE_PROCEDURE
        case ast.CreateFunction(replace=True):
            return Activity.REPLACE_FUNCTION
        case ast.CreateTrigger(replace=True):
            return Activity.REPLACE_TRIGGER
        case ast.CreateDatabase(is_user=True):
            return Activity.CREATE_USER
        case ast.DropDatabase(is_user=True):
            return Activity.DROP_USER
    return _ACTIVITIES[type(statement)]


@dataclass(frozen=True)
class ResultColumn:
    name: str
    title: str  # the heading: a TITLE phrase, or else the name
    type: DataType
    nullable: bool
    values: pa.Array


@dataclass(frozen=True)
class Result:
    activity: Activity
    count: int  # the activity count
    columns: tuple[ResultColumn, ...]  # none, if the statement returns no rows
    profile: Profile
    note: str | None = None  # something that the user should be told
    counts: MergeCounts | None = None  # of a MERGE or an upsert
    plan: Plan | None = None  # that ran; `profile` has an entry for each of its steps
    explained: tuple[Plan, ...] = ()  # what an EXPLAIN worded
    explanation: tuple[Paragraph, ...] = ()  # its words, from which its rows were filled
    generated_key: int | None = None  # the identity number that an INSERT gave its one row
    cautions: tuple[str, ...] = ()  # of the whole request, on its last result; only for people

    def rows(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[Value, ...]]:
        columns = (to_python(column.values[start:stop], column.type) for column in self.columns)
        return zip(*columns, strict=True)
