"""The request cache may save work, and change nothing else."""

import os
import random
import re
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from tdsim import errors
from tdsim.engine import requests
from tdsim.engine.request_cache import SLOW_TO_PLAN, RequestCache
from tdsim.engine.session import Session
from tdsim.explain.wording import explain

SCHEMA = [
    "CREATE TABLE dept (nr INTEGER NOT NULL, name VARCHAR(8)) UNIQUE PRIMARY INDEX (nr)",
    (
        "CREATE TABLE emp, FALLBACK (nr INTEGER NOT NULL, dept INTEGER, pay DECIMAL(6,2),"
        " name CHAR(4), hired DATE, FOREIGN KEY (dept) REFERENCES WITH NO CHECK OPTION dept (nr))"
        " UNIQUE PRIMARY INDEX (nr)"
    ),
    "CREATE MULTISET TABLE note (k INTEGER, v VARCHAR(6), at_time TIMESTAMP(0)) PRIMARY INDEX (k)",
    "CREATE VIEW shown AS SELECT k FROM note",
    "CREATE USER ann AS PERM = 1e7, PASSWORD = x",
    "CREATE ROLE reader",
    "GRANT reader TO ann",
    "GRANT SELECT ON emp TO reader",
    "CREATE TABLE ann.note (k INTEGER, v VARCHAR(6), at_time TIMESTAMP(0)) PRIMARY INDEX (v)",
    "CREATE PROCEDURE raise_pay (IN n INTEGER) UPDATE emp SET pay = pay + 1 WHERE nr = :n;",
    "INSERT INTO dept VALUES (1, 'one'); INSERT INTO dept VALUES (2, 'Two')",
    "INSERT INTO emp VALUES (1, 1, 5, 'a', DATE '2020-01-01')",
    "INSERT INTO note VALUES (1, 'a', TIMESTAMP '2020-01-01 23:00:00')",
]
LOOK_UP = "SELECT pay FROM emp WHERE nr = 1"
SCAN = "SELECT COUNT(*) FROM note WHERE v > ''"
FILL_NOTES = (
    "INSERT INTO note (k, v) SELECT day_of_calendar, 'n' FROM Sys_Calendar.Calendar"
    " WHERE day_of_calendar <= 200"
)


def started(capacity=600):
    session = Session(4)
    session.system.request_cache = RequestCache(capacity)
    for sql in SCHEMA:
        session.execute(sql)
    return session


@pytest.fixture
def session():
    return started()


def origin(session, sql, *values):
    return session.execute(sql, values)[-1].profile.plan


def warmed(session, sql):
    assert [origin(session, sql) for _ in range(3)] == ["new", "new", "cached"]


def test_a_cached_plan_is_not_parsed_and_reads_the_rows_as_they_now_are(session, monkeypatch):
    warmed(session, LOOK_UP)
    session.execute("UPDATE emp SET pay = 9")
    monkeypatch.setattr(requests, "parse", None)
    (result,) = Session(session.system).execute(LOOK_UP)
    assert (list(result.rows()), result.profile.plan) == ([(9,)], "cached")


def test_a_long_request_is_planned_once_and_reported_as_a_short_one_is(session, monkeypatch):
    sql = LOOK_UP.ljust(SLOW_TO_PLAN)
    assert origin(session, sql) == "new"
    monkeypatch.setattr(requests, "parse", None)
    assert [origin(session, sql) for _ in range(2)] == ["new", "cached"]
    first, second, third = (each.parser_seconds for each in list(session.system.log.requests)[-3:])
    assert first == second > third


def test_taking_up_another_state_keeps_the_query_band(session):
    session.execute("SET QUERY_BAND = 'job=7;' FOR SESSION")
    session.commit_state(session.current)
    assert session.query_band == "=S> job=7;"


def test_the_log_has_the_flag_and_the_cost_of_parsing(session):
    for sql, values in [("SELECT pay FROM emp WHERE nr = ?", [1])] * 2 + [
        ("SELECT pay FROM emp WHERE dept > ?", [1]),
        (LOOK_UP, []),
    ]:
        session.execute(sql, values)
    (log,) = session.execute(
        "SELECT CacheFlag, ParserCPUTime FROM DBC.QryLogV"
        " WHERE QueryText LIKE 'SELECT pay%' ORDER BY QueryID"
    )
    flags, seconds = zip(*log.rows(), strict=True)
    assert flags == ("G", "T", "S", None)
    assert 0 < seconds[1] * 10 < min(seconds[0], *seconds[2:])


@pytest.mark.parametrize(
    ("sql", "change", "after"),
    [
        (LOOK_UP, "ALTER TABLE emp ADD size INTEGER", "new"),
        (LOOK_UP, "COLLECT STATISTICS COLUMN (dept) ON emp", "new"),
        (LOOK_UP, "CREATE JOIN INDEX ji AS SELECT nr, pay FROM emp PRIMARY INDEX (pay)", "new"),
        (LOOK_UP, "INSERT INTO emp (nr, dept) VALUES (5, 77)", "new"),  # it breaks a soft key
        (LOOK_UP, "SET QUERY_BAND = 'a=b;' FOR SESSION", "new"),
        (LOOK_UP, "BT", "new"),
        (LOOK_UP, "CREATE TABLE other (n INTEGER)", "cached"),
        (LOOK_UP, "DROP TABLE note", "cached"),
        (LOOK_UP, "INSERT INTO emp (nr) SELECT day_of_calendar + 1 FROM Sys_Calendar.Calendar"
         " WHERE day_of_calendar < 99", "cached"),
        (SCAN, FILL_NOTES, "new"),
        (SCAN, "UPDATE emp SET pay = 0", "cached"),
    ],
)  # fmt: skip
def test_what_spoils_a_plan(session, sql, change, after):
    warmed(session, sql)
    session.execute(change)
    assert origin(session, sql) == after


def test_the_time_of_day_ddl_and_dynamic_plans_are_never_cached(session):
    session.execute("SET QUERY_BAND = 'DynamicPlan=SYSTEMX;' FOR SESSION")
    dynamic = "SELECT k FROM note WHERE k > (SELECT MIN(nr) FROM emp)"
    for sql in ("SELECT CURRENT_TIME", "COMMENT ON emp 'x'", dynamic):
        assert {origin(session, sql) for _ in range(4)} == {"new"}
    assert session.execute(dynamic)[0].plan.static


def test_the_least_recently_used_plan_makes_room():
    session = started(capacity=2)
    first, second, third = (f"SELECT {c} FROM emp WHERE nr = ?" for c in ("nr", "pay", "dept"))
    sent = [first, second, first, third, first, second]
    hits = [origin(session, sql, 1) == "cached" for sql in sent]
    assert hits == [False, False, True, False, True, False]


def test_a_procedure_keeps_its_plans_from_one_call_to_the_next(session):
    session.execute("CALL raise_pay(1)")
    session.execute("CALL raise_pay(2)")
    (log,) = session.execute(
        "SELECT CacheFlag FROM DBC.QryLogV WHERE QueryText LIKE 'UPDATE%' ORDER BY QueryID"
    )
    assert list(log.rows()) == [("G",), ("T",)]


def test_dynamic_sql_with_marks_keeps_its_plan_and_takes_each_calls_values(session):
    session.execute(
        """CREATE PROCEDURE rename_emp (IN n INTEGER, IN new_name VARCHAR(9)) BEGIN
          PREPARE s FROM 'UPDATE emp SET name = ? WHERE nr = ?';
          EXECUTE s USING new_name, n;
        END;"""
    )
    names = []
    for arguments in "1, 'b'", "2, 'c'", "1, NULL", "NULL, 'd'", "1, 'too long'":
        session.execute(f"CALL rename_emp({arguments})")
        names += session.execute("SELECT TRIM(name) FROM emp")[0].rows()
    assert names == [("b",), ("b",), (None,), (None,), ("too",)]
    (log,) = session.execute(
        "SELECT CacheFlag FROM DBC.QryLogV WHERE QueryText LIKE 'UPDATE%' ORDER BY QueryID"
    )
    assert list(log.rows()) == [("G",), *[("T",)] * 4]


# Random histories

VALUES = [1, 2, 3, 300, -1, 2**40, None, Decimal("1.00"), Decimal("2.555"), 2.0, 1.5, 1200101]
VALUES += ["1", "a", "A ", "much too long", "2020-01-01", "é", "Ж", "", b"1"]
VALUES += [date(2020, 1, 1), datetime(2020, 1, 1, 23)]
REQUESTS = [
    LOOK_UP,
    SCAN,
    "SELECT * FROM note WHERE k = 1",
    "SELECT * FROM shown",
    "SELECT * FROM DBC.emp WHERE dept = 1",
    "SELECT e.nr FROM emp e JOIN dept d ON e.dept = d.nr",
    "SELECT e.nr, d.name FROM emp e JOIN dept d ON e.dept = d.nr WHERE d.name = 'TWO'",
    "SELECT CURRENT_DATE, USER, DATABASE, SESSION, ROLE, GETQUERYBAND()",
    "SELECT CAST(hired AS VARCHAR(12)), CAST(DATE '2020-02-03' AS VARCHAR(12)) FROM emp",
    "SELECT k FROM note WHERE at_time = TIMESTAMP '2020-01-01 23:00:00'",
    "SELECT TableName FROM DBC.TablesV WHERE TableName IN ('ji', 'other')",
    "SELECT * FROM scratch",
    "EXEC tally",
    "INSERT INTO scratch (n) VALUES (1)",
    "INSERT INTO note VALUES (1, 'b', NULL)",
    "INSERT INTO note (k, v) SELECT nr, name FROM emp",
    "INSERT INTO emp (nr, dept) VALUES (7, 2)",
    "UPDATE emp SET dept = 3 - dept WHERE nr = 1",
    "DELETE FROM emp WHERE nr = 7",
    "DELETE FROM dept WHERE nr = 2",
    "DELETE FROM note",
    "CALL raise_pay(1)",
    "SELECT * FROM emp WHERE nr = ?",
    "SELECT * FROM emp WHERE nr = 1 AND pay >= ?",
    "SELECT * FROM emp WHERE nr = 9 AND hired = ?",
    "SELECT * FROM emp WHERE nr = 1 AND ? <> name",
    "SELECT * FROM note WHERE k = ? AND at_time < ?",
    "SELECT * FROM ann.note WHERE v = ?",
    "SELECT ?, TYPE(?) FROM emp WHERE nr = 1",
    "USING (n SMALLINT) SELECT * FROM emp WHERE nr = :n",
    "USING (n INTEGER, t VARCHAR(3)) INSERT INTO note (k, v) VALUES (:n, :t)",
    "INSERT INTO emp (nr, dept) VALUES (?, ?)",
    "INSERT INTO note VALUES (2, ?, ?)",
    "UPDATE emp SET pay = pay + ? WHERE nr = 1",
    "UPDATE emp SET name = ? WHERE nr = ?",
    "UPDATE emp SET hired = ? WHERE nr = 1 ELSE INSERT INTO emp (nr) VALUES (1)",
    "DELETE FROM note WHERE k = ?",
]
CHANGES = [
    FILL_NOTES,
    "INSERT INTO emp (nr, dept) VALUES (8, 77)",
    "DELETE FROM emp WHERE nr = 8",
    "ALTER TABLE emp ADD size INTEGER DEFAULT 4",
    "ALTER TABLE emp DROP size",
    "CREATE INDEX (v) ON note",
    "DROP INDEX (v) ON note",
    "CREATE JOIN INDEX ji AS SELECT e.nr, d.name FROM emp e JOIN dept d ON e.dept = d.nr"
    " PRIMARY INDEX (name)",
    "DROP JOIN INDEX ji",
    "ALTER TABLE dept ADD floor_nr INTEGER",
    "COLLECT STATISTICS COLUMN (k) ON note",
    "COLLECT STATISTICS COLUMN (dept) ON emp",
    "REPLACE VIEW shown AS SELECT v FROM note",
    "REPLACE MACRO tally AS (SELECT COUNT(*) FROM shown;)",
    "REPLACE MACRO tally AS (SELECT COUNT(*) FROM emp;)",
    "CREATE TRIGGER echo AFTER INSERT ON emp FOR EACH ROW (INSERT INTO note (k) VALUES (0);)",
    "DROP TRIGGER echo",
    "CREATE TABLE other (n INTEGER)",
    "CREATE VOLATILE TABLE scratch (n INTEGER) ON COMMIT PRESERVE ROWS",
    "CREATE VOLATILE TABLE scratch (n FLOAT, m DATE)",
    "CREATE VOLATILE TABLE note (k INTEGER)",
    "DROP TABLE scratch",
    "GRANT SELECT ON DBC TO ann",
    "REVOKE SELECT ON DBC FROM ann",
    "REVOKE SELECT ON emp FROM reader",
    "GRANT ALL ON emp TO ann",
    "REVOKE ALL ON emp FROM ann",
    "SET ROLE reader",
    "SET ROLE NONE",
    "DATABASE ann",
    "DATABASE DBC",
    "SET SESSION DATEFORM = ANSIDATE",
    "SET TIME ZONE -5",
    "SET QUERY_BAND = 'DynamicPlan=SYSTEMX;' FOR SESSION",
    "BT",
    "ET",
    "ROLLBACK",
    lambda s: setattr(s.system, "today", (s.system.today or date(2020, 1, 1)) + timedelta(1)),
    lambda s: s.system.bring_up(0) if s.system.live.down else s.system.take_down(0),
    lambda s: s.system.reconfigure(7 - s.amp_count),
    lambda s: s.log_on("ann"),
    lambda s: s.log_on("DBC"),
    lambda s: s.log_on("DBC", ansi_mode=not s.ansi_mode),
]


def outcome(session, action, values=()):
    """All that a client can see, and the shape of each plan."""
    try:
        if callable(action):
            return action(session) and None
        results = session.execute(action, values)
    except errors.Error as error:
        assert error.code != errors.BUG.code, error.message
        return error.code, error.message
    return [
        (
            result.count,
            [(c.name, c.title, c.type, c.nullable) for c in result.columns],
            sorted(map(repr, result.rows())),
            None if values or "CALL" in action else shape(result.plan),
        )
        for result in results
    ]


def shape(plan):
    return plan and [(type(step), step.amp_scope, step.estimate) for step in plan.steps]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TDSIM_CACHE_HISTORIES", "4"))))
def test_any_history_is_the_same_with_the_cache_on_and_off(seed, monkeypatch):
    monkeypatch.setattr(requests, "SLOW_TO_PLAN", 0 if seed % 2 else SLOW_TO_PLAN)
    choose = random.Random(seed)
    on, off = started(), started(capacity=0)
    favourites = choose.sample(REQUESTS, 6)
    later = [choose.choice(CHANGES if choose.random() < 0.2 else favourites) for _ in range(80)]
    for action in favourites * 3 + later:
        count = 0 if callable(action) else len(re.findall(r"\?|:[nt]", action))
        values = [choose.choice(VALUES[: choose.choice((3, None))]) for _ in range(count)]
        assert outcome(on, action, values) == outcome(off, action, values), (action, values)
    for sql in ("SELECT * FROM DBC.emp", "SELECT * FROM DBC.note", "SELECT * FROM DBC.ji"):
        assert outcome(on, sql) == outcome(off, sql)
    assert any(request.origin == "cached" for request in on.system.log.requests)
    assert not any(request.origin == "cached" for request in off.system.log.requests)


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        ("SELECT pay FROM emp WHERE nr = ?", [1]),
        ("SELECT nr FROM emp WHERE pay > ?", [1]),
        ("USING (n INTEGER) DELETE FROM note WHERE k = :n", [5]),
    ],
)
def test_explain_shows_the_generic_plan_if_that_would_run(session, sql, values):
    (explained,) = session.execute(f"EXPLAIN {sql}", values)
    (ran,) = session.execute(sql, values)
    assert explain(explained.explained, [1]) == explain([ran.plan], [1])
