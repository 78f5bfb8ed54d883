"""Predictions, rewrites, goals on methods, and the constraints that a design must keep."""

from functools import cache

import pytest

from tdsim import errors
from tdsim.engine.session import Session
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.loop import Script, Shell
from tdsim.shell.teaching.answers import mark

SETUP = """
CREATE TABLE p (g INTEGER NOT NULL, name CHAR(8)) UNIQUE PRIMARY INDEX (g);
INSERT INTO p SELECT day_of_calendar - 1, 'n' || TRIM(day_of_calendar - 1)
FROM Sys_Calendar.Calendar WHERE day_of_calendar <= 2000;
CREATE TABLE t (k INTEGER NOT NULL, g INTEGER REFERENCES WITH NO CHECK OPTION p (g),
  v INTEGER CHECK (v > 0), d DATE) UNIQUE PRIMARY INDEX (k);
INSERT INTO t SELECT day_of_calendar, day_of_calendar MOD 500, day_of_calendar, calendar_date
FROM Sys_Calendar.Calendar WHERE day_of_calendar <= 4000;
CREATE TABLE y AS (SELECT * FROM t) WITH DATA PRIMARY INDEX (k)
PARTITION BY RANGE_N(d BETWEEN DATE '1900-01-01' AND DATE '1911-12-31' EACH INTERVAL '1' YEAR);
COLLECT STATISTICS COLUMN (g) ON p;
COLLECT STATISTICS COLUMN (g), COLUMN (k) ON t;
"""
JOIN = "SELECT name, v FROM t JOIN p ON t.g = p.g;"
SCAN = "SELECT MAX(v) FROM t;"
BY_KEY = "SELECT v FROM t WHERE k = 9;"
CROSSING = """BT; UPDATE t SET v = 1 WHERE k = 1;
-- .session other
-- BT; UPDATE t SET v = 1 WHERE k = 2;
-- .session main
-- UPDATE t SET v = 1 WHERE k = 2;
-- .session other
-- UPDATE t SET v = 1 WHERE k = 1;"""


@cache
def system():
    context = Context(Session(), Unattended())
    Shell(context).run(Script("l.sql", SETUP))
    assert not context.failures
    return context.session


@cache
def posed(exercise):
    context = Context(system().scratch(), Unattended())
    Shell(context).run(Script("l.sql", f"--@lesson L\n{exercise}"))
    assert not context.failures
    return context.lesson.attempts[0]


def notes(exercise, answer):
    """Empty if it passes."""
    got = mark(posed(exercise), answer)
    assert (got.word == "pass") == (not got.notes)
    return " ".join(got.notes)


@pytest.mark.parametrize(
    ("run", "ask", "right", "wrong"),
    [
        (BY_KEY, "amps", "1 AMP", "8"),
        (SCAN, "amps", "all AMPs", "one"),
        (SCAN, "access of t", "full table scan", "unique secondary index"),
        (SCAN, "access of t", "an all-rows scan", "non-unique secondary index"),
        (BY_KEY, "access of t", "unique primary index", "scan"),
        (BY_KEY, "lock of t", "row-level read lock", "write row"),
        (JOIN, "geography of t", "redistribution", "broadcast"),
        (SCAN, "rows read", "4,000", "4001"),
        (SCAN, "rows read within 10%", "3600", "3599"),
        (JOIN + BY_KEY, "last rows read", "1", "6001"),
        (JOIN, "moves", "T", "t and p"),
        (JOIN, "geography of t", "redistributed", "local"),
        (JOIN, "geography of p", "local", "duplicated"),
        ("SELECT t.v FROM t JOIN p ON t.k = p.g;", "moves", "none", "p"),
        ("SELECT t.v FROM t JOIN p ON t.k = p.g;", "join", "a merge join", "hash"),
        ("SELECT t.k FROM t JOIN p ON t.k < p.g AND p.g < 3;", "join of p", "product", "merge"),
        (BY_KEY, "access of t", "Primary Index", "full scan"),
        (
            "SELECT * FROM y WHERE d < DATE '1901-01-01';",
            "access of y",
            "partition elimination",
            "PI",
        ),
        (BY_KEY, "lock of t", "read row hash", "read table"),
        (JOIN, "lock of t", "a table-level READ lock", "read row hash"),
        ("LOCKING ROW FOR ACCESS " + BY_KEY, "lock of t", "access rowhash", "read row hash"),
        ("BT; DELETE t WHERE k = 1; ET;", "lock of t", "write row hash", "write table"),
        (BY_KEY, "cached", "no", "yes"),
        (BY_KEY * 3, "cached", "yes", "no"),
        (BY_KEY, "value", "9.0", "-9"),
        ("SELECT d FROM t WHERE k = 32;", "value", "'1900-02-01'", "1900-01-02"),
        ("SELECT name FROM p WHERE g = 3;", "value", "N3", "n4"),
        ("UPDATE t SET v = 1 WHERE g = 7;", "count", "8", "1"),
        ("INSERT t (1, 1, 1, NULL);", "error", "2801", "none"),
        (BY_KEY, "waits", "no", "yes"),
        (CROSSING, "waits of main", "yes", "no"),
        (CROSSING, "victim", "other", "main"),
        (SCAN, "uses full scan of t", "yes", "no"),
        (SCAN, "rows read\n--@ask amps", "4,000, 8", "4000,1"),
    ],
)
def test_a_prediction_is_marked_by_the_run(run, ask, right, wrong):
    exercise = f"--@predict P\n--@run {run}\n--@ask {ask}"
    assert notes(exercise, f".answer {right}") == notes(exercise, posed(exercise).solution()) == ""
    assert "you said" in notes(exercise, f".answer {wrong}\n.answer {right}")


def test_an_answer_that_cannot_be_read_gives_nothing_away_and_only_the_first_counts():
    parts = []
    context = Context(system().scratch(), Unattended(parts.append))
    lesson = f"--@lesson L\n--@predict P\n--@run {BY_KEY}\n--@ask amps\n--@because [[1 AMP]] [[zz]]"
    Shell(context).run(Script("l.sql", lesson))
    Shell(context).run(Script(None, ".answer few\n.solution\n.check"))
    assert len(context.failures) == 3 and not any(hasattr(part, "result") for part in parts)
    Shell(context).run(Script(None, ".answer 2\n.answer 1"))
    assert not context.lesson.attempts[0].verdicts[0].met
    assert [quote.text for quote in parts[-2].unprinted] == ["zz"]


YEAR = """--@rewrite R
--@run SELECT SUM(v) FROM y WHERE d / 10000 + 1900 = 1905;
--@vary 1905 -> 1902, 1906 -> 1903
--@goal rows read <= 20%
--@solution SELECT SUM(v) FROM y WHERE d BETWEEN DATE '1905-01-01' AND DATE '1905-12-31';"""
IN_1905 = "d >= DATE '1905-01-01' AND d < DATE '1906-01-01'"
NOT_IN = """--@rewrite R
--@run SELECT g FROM p WHERE g NOT IN (SELECT g FROM t) ORDER BY 1;
--@change INSERT t (0, NULL, 1, NULL);
--@solution SELECT g FROM p WHERE g NOT IN (SELECT DISTINCT g FROM t) ORDER BY 1;"""
CURSOR = """CREATE PROCEDURE slow () FOR r AS SELECT k FROM t WHERE g = 7 DO
  UPDATE t SET v = v + 1 WHERE k = r.k; END FOR;
--@rewrite R
--@run CALL slow();
--@goal requests <= 3
--@solution UPDATE t SET v = v + 1 WHERE g = 7;"""
DEADLOCK = """--@rewrite R
--@before .session other
-- BT; UPDATE t SET v = 5 WHERE k = 1;
-- .session main
--@run BT; UPDATE t SET v = v + 1 WHERE k = 2; UPDATE t SET v = v + 1 WHERE k = 1; ET;
--@after .session other
-- UPDATE t SET v = 5 WHERE k = 2;
-- ET;
--@goal no deadlock
--@solution BT; UPDATE t SET v = v + 1 WHERE k = 1; UPDATE t SET v = v + 1 WHERE k = 2; ET;"""


@pytest.mark.parametrize(
    ("exercise", "answer", "words"),
    [
        (YEAR, "", "rows read 4,000 (goal: at most 800 (20% of 4,000))"),
        (YEAR, f"EXPLAIN SELECT 1; SELECT SUM(v) FROM y WHERE {IN_1905} -- no semicolon", ""),
        (YEAR, f"SELECT * FROM y;\n.restart\nSELECT SUM(v) FROM y WHERE {IN_1905};", ""),
        (YEAR, f"SELECT * FROM y; SELECT SUM(v) FROM y WHERE {IN_1905};\n.check", ""),
        (YEAR, "SELECT 733285;", "not with other values (wrong values in 1 of 1 rows)"),
        (
            YEAR,
            "SELECT SUM(v) FROM y WHERE d BETWEEN 50101 AND 51231;",
            "It must hold 1905 as the task writes",
        ),
        (
            YEAR,
            "SELECT CASE 1905 WHEN 1900 + 5 THEN 733285 ELSE 333245 END;",
            "after a DELETE on y",
        ),
        (YEAR, "SELECT 1;", "it has (1) where (733285) is expected"),
        (
            YEAR,
            f"DELETE p WHERE g = 1999; SEL SUM(v) FROM y WHERE {IN_1905};",
            "p differs afterwards",
        ),
        (NOT_IN, "SEL g FROM p WHERE g NOT IN (SEL g FROM t GROUP BY 1) ORDER BY g;", ""),
        (NOT_IN, "SEL g FROM p WHERE g NOT IN (SEL g FROM t);", "not sorted"),
        (
            NOT_IN,
            "SEL g FROM p WHERE NOT EXISTS (SEL 1 FROM t WHERE g = p.g) ORDER BY 1;",
            "on changed",
        ),
        (
            "--@rewrite R\n--@run DELETE y WHERE k + 0 = 1;\n--@goal no full scan\n"
            "--@solution DELETE y WHERE k = 1;",
            "CREATE PROCEDURE hide () DELETE y WHERE k + 0 = 1; CALL hide();",
            "full scan cannot be seen inside a procedure",
        ),
        (CURSOR, "", "requests"),
        (CURSOR, "REPLACE PROCEDURE slow () UPDATE t SET v = v + 1 WHERE g = 7; CALL slow();", ""),
        (CURSOR, "UPDATE t SET v = v + 2 WHERE g = 7;", "t differs afterwards"),
        (DEADLOCK, "", "was a deadlock's victim (goal: no deadlock)"),
        (
            DEADLOCK,
            "UPDATE t SET v = v + 1 WHERE k IN (1, 2) AND k < 2; UPD t SET v = v + 1 WHERE k = 2;",
            "",
        ),
        (DEADLOCK, "SELECT 1;", "t differs afterwards"),
    ],
)
def test_a_rewrite_must_do_the_same_for_less(exercise, answer, words):
    said = notes(exercise, answer)
    assert words in said and bool(words) == bool(said)
    assert notes(exercise, posed(exercise).solution()) == ""


FIRST, SECOND = (f"UPDATE t SET v = v + 1 WHERE k = {k};" for k in (1, 2))


@pytest.mark.parametrize(
    ("typed", "is_solved", "suggests"),
    [
        (f"DELETE p;\nBT;\n{FIRST}\n{SECOND}\nET;\n.check", True, False),
        (f"BEGIN TRANSACTION;\n{FIRST}\nBT;\n{SECOND}\nET;\nEND TRANSACTION;\n.check", True, False),
        (f"BT;\nSELECT 1 / 0;\nBT;\n{FIRST}\n{SECOND}\nET;\n.check", True, False),
        (f"{FIRST}\n{SECOND}\n.check", False, True),
        (f"{FIRST}\nET;\n.check", False, True),
        (f"{FIRST}\n{SECOND}\n.check 1", False, False),
    ],
)
def test_a_check_takes_a_whole_transaction_or_suggests_a_count(typed, is_solved, suggests):
    parts = []
    context = Context(system().scratch(), Unattended(parts.append))
    Shell(context).run(Script("l.sql", f"--@lesson L\n{DEADLOCK}"))
    Shell(context).run(Script(None, typed))
    assert context.lesson.attempts[0].is_settled == is_solved
    assert any(".check N" in getattr(part, "text", "") for part in parts) == suggests
    assert (notes(DEADLOCK, typed) == "") == is_solved


USI = "CREATE UNIQUE INDEX (v) ON t;"
INDEX = "CREATE JOIN INDEX i AS SELECT v, k FROM t PRIMARY INDEX (v);"
STATISTICS = "COLLECT STATISTICS COLUMN (v) ON t;"


@pytest.mark.parametrize(
    ("goal", "meets", "misses"),
    [
        ("uses a USI", USI, INDEX),
        ("uses join index on T", INDEX, USI),
        ("no full scan of t", INDEX, STATISTICS),
        ("no use of USI", "CREATE UNIQUE INDEX (d) ON t;", USI),
        ("no table locks", USI, ""),
        ("no join index", USI, INDEX.replace("(v)", "(k)")),
        ("no indexes", STATISTICS, USI),
        ("no new table", INDEX, "CREATE VOLATILE TABLE n (a INTEGER);"),
        ("statistics only", STATISTICS, STATISTICS + "ALTER TABLE y ADD v COMPRESS 1;"),
        ("statistics and NUSIs only", "CREATE INDEX (v) ON t;", "CREATE VIEW w AS SELECT 1 a;"),
        ("adds statistics", "COLLECT STATISTICS ON p;", ""),
        ("new statistics <= 1", STATISTICS, STATISTICS + STATISTICS.replace("(v)", "(d)")),
        ("estimate error <= 2", STATISTICS, ""),
    ],
)
def test_a_goal_requires_or_forbids_a_method(goal, meets, misses):
    exercise = (
        f"--@exercise E\n--@run SEL k FROM t WHERE v = 9;\n--@goal {goal}\n--@solution {meets}"
    )
    assert notes(exercise, meets) == "" and "(goal: " in notes(exercise, misses)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("", "", ""),
        (" UNIQUE INDEX (k)", "", "t is no longer unique on (k)"),
        ("INDEX (k)", "INDEX (k, v)", "t is no longer unique on (k)"),
        ("NOT NULL", "", "t.k is no longer NOT NULL"),
        ("V>0", "v >= 0", "t has lost CHECK (v > 0)"),
        ("REFERENCES WITH NO CHECK OPTION p (g)", "", "t has lost its foreign key (g)"),
    ],
)
def test_a_design_keeps_its_constraints_unless_the_solution_drops_them(old, new, words):
    rebuilt = """CREATE TABLE n (k INT NOT NULL, g INT REFERENCES WITH NO CHECK OPTION p (g),
        v INT, d DATE, CHECK (V>0)) PRIMARY INDEX (v) UNIQUE INDEX (k);
        INSERT n SELECT * FROM t; DROP TABLE t; RENAME TABLE n TO t;""".replace("\n", "")
    exercise = "--@exercise E\n--@run SEL k FROM t WHERE v = 9;\n--@goal amps = 1\n--@solution "
    said = notes(exercise + INDEX, changed := rebuilt.replace(old, new))
    assert words in said and bool(words) == bool(said)
    assert notes(exercise + changed, changed) == ""


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("name, g FROM p WHERE g < 3", "the columns are in another order"),
        (
            "g, NULLIF(name, 'n1') n FROM p WHERE g < 3",
            "it has (1, NULL) where (1, 'n1') is expected",
        ),
        ("g, name FROM p WHERE g < 2", "the row count is 2, not 3: (2, 'n2') is missing"),
        ("g, name FROM p WHERE g < 4", "(3, 'n3') is extra"),
        ("g FROM p WHERE g < 3", "the number of columns is 1, not 2"),
    ],
)
def test_a_wrong_answer_is_told_how(query, words):
    view = "CREATE VIEW w AS SELECT g, name FROM p WHERE g < 3;"
    exercise = f"--@exercise E\n--@run SELECT * FROM w;\n--@solution {view}"
    assert words in notes(exercise, f"CREATE VIEW w AS SELECT {query};")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("DELETE y WHERE k IN (8)", ""),
        ("DELETE y WHERE k = 9", "y differs afterwards: wrong values in 1 of 3,999 rows"),
        ("DELETE t WHERE k = 8", "t differs afterwards: the row count is 3,999, not 4,000"),
    ],
)
def test_a_design_must_leave_the_rows_that_its_run_should(change, words):
    macro = "CREATE MACRO job AS ({};);"
    exercise = f"--@exercise E\n--@run EXEC job;\n--@solution {macro.format('DEL y WHERE k = 8')}"
    said = notes(exercise, macro.format(change))
    assert words in said and bool(words) == bool(said)


def test_a_run_may_store_what_is_never_the_same_twice():
    exercise = """CREATE TABLE diary (k INT, noted TIMESTAMP(6));\n--@exercise E
        --@run INSERT diary (1, CURRENT_TIMESTAMP);\n--@solution CREATE INDEX (noted) ON diary;"""
    assert notes(exercise, "CREATE INDEX (noted) ON diary;") == ""


CHANGE = "UPDATE t SET v = v + 1 WHERE g IN (SELECT g FROM p WHERE name = 'n7');"
OPENED = f"BEGIN DECLARE c CURSOR WITH RETURN ONLY FOR {JOIN} OPEN c; END;"


@pytest.mark.parametrize(
    ("sql", "body", "measures"),
    [
        (CHANGE, CHANGE, ["blocks", "rows journaled", "rows spooled", "skew"]),
        (JOIN, f"DYNAMIC RESULT SETS 1 {OPENED}", ["rows read", "blocks", "seconds", "plans made"]),
    ],
)
def test_a_statement_measures_the_same_inside_a_procedure(sql, body, measures):
    asks = "".join(f"\n--@ask {measure}" for measure in measures)
    alone = posed(f"--@predict P\n--@run {sql}{asks}").solution()
    called = posed(f"CREATE PROCEDURE job () {body}\n--@predict P\n--@run CALL job();{asks}")
    assert called.solution() == alone and "0" not in alone.replace(",", " ").split()


def test_a_design_must_follow_a_hidden_change():
    view = "CREATE VIEW w AS SELECT COUNT(*) n FROM t;"
    exercise = f"""--@exercise E\n--@run SELECT n FROM w;
        --@change INSERT t (0, NULL, 1, NULL);\n--@solution {view}"""
    assert notes(exercise, view) == "" and "on changed" in notes(exercise, view.replace("*", "g"))


@pytest.mark.parametrize(
    ("exercise", "words"),
    [
        ("--@predict P\n--@run SEL 1;", "@predict needs an @ask"),
        ("--@predict P\n--@run SEL 1;\n--@ask colour", "line 4: cannot ask 'colour'"),
        ("--@predict P\n--@run SEL 1;\n--@ask join", "line 4: the @ask has no answer"),
        ("--@predict P\n--@run SEL 1;\n--@goal amps = 1", "@goal has no place in @predict"),
        ("--@rewrite R\n--@run SEL 1;\n--@run SEL 2;\n--@solution SEL 1;", "needs one @run"),
        ("--@exercise E\n--@run SEL 1;\n--@goal uses magic", "'magic' is not a method"),
        ("--@exercise E\n--@goal luck only", "'luck' is not a kind of object"),
    ],
)
def test_an_authors_slip_is_named(exercise, words):
    with pytest.raises(errors.Error, match=words):
        posed(exercise).solution()
