"""Notes on SQL that runs, but seldom means what it says; and none on SQL that does."""

import re

import pytest
from command_line import run_fixture  # noqa: F401

import tdsim
from tdsim import errors, teradatasql
from tdsim.api.scripts import ScriptRunner
from tdsim.engine.session import Session

SETUP = """
CREATE TABLE sale (id INT NOT NULL, item INT, d DATE, who VARCHAR(20)) UNIQUE PRIMARY INDEX (id);
CREATE TABLE item (k INT NOT NULL, kind INT, name VARCHAR(20)) UNIQUE PRIMARY INDEX (k);
CREATE TABLE today (d DATE);
CREATE MULTISET TABLE short (id INT, name VARCHAR(5), born DATE, code CHAR(10));
INSERT INTO sale VALUES (1, 1, DATE '2025-01-31', 'Alexander');
INSERT INTO sale VALUES (2, NULL, DATE '2024-06-01', 'Bo');
INSERT INTO sale VALUES (3, 2, DATE '2023-06-01', 'Cy');
INSERT INTO item VALUES (1, 1, 'pen');
INSERT INTO item VALUES (2, 1, 'ink');
INSERT INTO item VALUES (3, 2, 'pad');
INSERT INTO today VALUES (DATE '2025-01-01');
INSERT INTO short (id, name) VALUES (1, 'Al');
CREATE VIEW late AS SELECT * FROM sale WHERE d > 2025-01-01;
CREATE VIEW pairs AS SELECT id, k FROM sale, item;
CREATE VIEW unsold AS SELECT k FROM item WHERE k NOT IN (SELECT item FROM sale);
CREATE MACRO greet (n VARCHAR(5)) AS (SELECT :n; SELECT 1;);
CREATE MACRO twice AS (SELECT s.id FROM sale s WHERE sale.id = 1;);
CREATE PROCEDURE copy_names () INSERT INTO short (id, name) SELECT id, who FROM sale;
CREATE PROCEDURE keep (n VARCHAR(20)) BEGIN DECLARE v VARCHAR(5); SET v = n; END;
CREATE VOLATILE TABLE v (a INT);
CREATE VOLATILE TABLE kept (a INT) ON COMMIT PRESERVE ROWS;
CREATE GLOBAL TEMPORARY TABLE g (a INT);
"""
ARITHMETIC = "is arithmetic, not a date"
CUT = "'Alexander' was cut to 'Alexa'"
NULL = "has a NULL"
UNJOINED = "No condition joins"
AS_TEXT = "YY/MM/DD"
MISLEADING = {
    "SELECT * FROM sale WHERE d > 2025-01-31": "Write DATE '2025-01-31'",
    "SELECT * FROM sale WHERE d BETWEEN 1/31/2025 AND DATE": "Write DATE '2025-01-31'",
    "SELECT * FROM sale WHERE d IN (1/2/2025)": "Write DATE 'YYYY-MM-DD'",
    "SELECT * FROM sale WHERE 2025 - 12 - 25 < d": ARITHMETIC,
    "SELECT * FROM sale WHERE d < 12/25/24": ARITHMETIC,
    "SELECT d - 2025-01-01 FROM sale": ARITHMETIC,
    "SELECT * FROM sale WHERE d > 20250131": "not the date 2025-01-31",
    "SELECT * FROM sale WHERE d >= 2025": "not a year",
    "SELECT * FROM late": "See the view late.",
    "DELETE FROM short WHERE born < 2025/01/01": ARITHMETIC,
    "EXPLAIN SELECT * FROM sale WHERE id IN (SELECT id FROM sale WHERE d = 2025-1-1)": ARITHMETIC,
    "SELECT s.id FROM sale s WHERE sale.id = 1": "Write s for sale.",
    "SELECT sale.* FROM sale AS s": "Write s for sale.",
    "SELECT * FROM (SELECT DBC.sale.id FROM sale s) AS t": "Write s for sale.",
    "UPDATE s FROM short s SET id = 1 WHERE short.id = 7": "Write s for short.",
    "WITH w AS (SELECT k FROM item) SELECT x.k FROM w x WHERE w.k = 1": "Write x for w.",
    "EXEC twice": "See the macro twice.",
    "SELECT * FROM sale, item": "No condition joins sale to item,",
    "SELECT COUNT(*) FROM sale s, item i WHERE s.id > 1 AND i.kind = 1": UNJOINED,
    "SELECT 1 FROM sale s, item i, item j WHERE s.item = i.k": "joins s to j,",
    "SELECT 1 FROM sale s JOIN item i ON s.item = s.item": UNJOINED,
    "SELECT 1 FROM sale s JOIN item i ON item = k LEFT JOIN item j ON item = i.k": "joins s to j,",
    "SELECT 1 FROM today, sale, item": "No condition joins sale to item,",
    "SELECT id FROM sale WHERE item.kind = 1": UNJOINED,
    "SELECT 1 FROM item WHERE k IN (SELECT a.id FROM sale a, sale b)": UNJOINED,
    "SELECT * FROM pairs": "See the view pairs.",
    "DELETE FROM sale WHERE item.kind = 9": UNJOINED,
    "UPDATE sale FROM item SET who = name WHERE kind = 9": UNJOINED,
    "SELECT * FROM item WHERE k NOT IN (SELECT item FROM sale)": "has a NULL in item",
    "SELECT * FROM item WHERE NOT (k IN (SELECT item + 1 FROM sale))": NULL,
    "SELECT * FROM item WHERE k <> ALL (SELECT item FROM sale)": NULL,
    "SELECT * FROM item WHERE k > ALL (SELECT item FROM sale)": NULL,
    "SELECT * FROM item WHERE kind = 9 OR k NOT IN (SELECT item FROM sale GROUP BY 1)": NULL,
    "SELECT * FROM item WHERE k NOT IN (SELECT item FROM sale WHERE id = k)": "may drop rows",
    "SELECT * FROM item WHERE (k, kind) NOT IN (SELECT item, id FROM sale)": "may drop rows",
    "SELECT * FROM item WHERE k NOT IN (1, NULL)": NULL,
    "SELECT * FROM item WHERE k <> ALL (1, NULL)": NULL,
    "SELECT COUNT(*) FROM unsold": NULL,
    "DELETE FROM item WHERE k NOT IN (SELECT item FROM sale)": NULL,
    "INSERT INTO short (name) VALUES ('Alexander')": f"{CUT}: name is VARCHAR(5).",
    "INSERT INTO short (id, name) SELECT id, who FROM sale": CUT,
    "INSERT INTO short (id, name) SELECT id, 'Alexander' FROM sale": CUT,
    "UPDATE short SET name = 'Alex' || 'ander'": CUT,
    "UPDATE short FROM sale SET name = who WHERE sale.id = short.id": CUT,
    "UPDATE short SET name = 'Alexander' WHERE id = 1 ELSE INSERT short (1, 'x', NULL, '')": CUT,
    "MERGE INTO short t USING sale s ON t.id = s.id WHEN MATCHED THEN UPDATE SET name = who": CUT,
    "SELECT name FROM short UNION SELECT who FROM sale": CUT,
    "SELECT 'first' FROM item UNION ALL SELECT 'Alexander' FROM item": CUT,
    "INSERT INTO short (code) SELECT id * 1000 FROM sale WHERE id = 1": "100': code is CHAR(10)",
    "SELECT CAST(12345 AS CHAR(3))": "'12345' was cut to '123'",
    "EXEC greet ('Alexander')": f"{CUT}: n is",
    "CALL copy_names()": CUT,
    "CALL keep('Alexander')": CUT,
    "INSERT INTO v VALUES (1)": "v was emptied by the commit",
    "INSERT INTO g SELECT id FROM sale": "ON COMMIT PRESERVE ROWS",
    "BT; INSERT INTO v VALUES (1); ET": "v was emptied",
    "SELECT * FROM sale WHERE CAST(d AS VARCHAR(10)) LIKE '2025%'": AS_TEXT,
    "SELECT d (CHAR(10)) FROM sale": AS_TEXT,
    "SELECT 'on ' || d FROM sale": AS_TEXT,
    "SELECT TRIM(d + 1) FROM sale": AS_TEXT,
    "SELECT CAST(DATE '2025-01-31' AS CHAR(10))": AS_TEXT,
    "INSERT INTO short (code) SELECT d FROM sale": AS_TEXT,
}
CORRECT = [
    "SELECT 2025 - 12 - 5, 100/10/2, 2025-13-40, id-1-1 FROM sale WHERE d > DATE '2025-01-01' - 1",
    "SELECT * FROM sale WHERE d > '2025-01-01' OR d = 1250101 OR id = 20250101",
    "SELECT sale.id FROM sale, sale s WHERE s.id = sale.item",
    "SELECT sale.id WHERE sale.item = item.k",
    "SELECT * FROM sale CROSS JOIN item",
    "SELECT * FROM sale JOIN item ON 1 = 1",
    "SELECT * FROM sale, today",
    "SELECT * FROM sale, item WHERE k = 2",
    "SELECT * FROM sale, item WHERE item = 1 AND kind = 1",
    "SELECT * FROM sale, item WHERE id < k OR who = name",
    "SELECT * FROM sale, (SELECT MAX(k) AS m FROM item) AS t, (SELECT TOP 1 k FROM item) AS u",
    "WITH t AS (SELECT MAX(k) AS m FROM item) SELECT * FROM sale, t, t AS u",
    "SELECT 1 FROM sale s, item i WHERE EXISTS (SELECT 1 FROM short t WHERE t.id = s.id + i.k)",
    "SELECT 1 FROM short t WHERE EXISTS (SELECT 1 FROM sale, item WHERE item=t.id AND kind=t.id)",
    "UPDATE sale FROM item SET who = who WHERE k = item",
    "SELECT * FROM item WHERE k NOT IN (SELECT item FROM sale WHERE item IS NOT NULL)",
    "SELECT * FROM item WHERE k NOT IN (SELECT item FROM sale WHERE id <> 2)",
    "SELECT * FROM sale WHERE item NOT IN (SELECT kind FROM item)",
    "SELECT * FROM item WHERE k IN (SELECT item FROM sale) OR k IN (1, NULL)",
    "SELECT * FROM item WHERE NOT EXISTS (SELECT 1 FROM sale WHERE item = k)",
    "INSERT INTO short (name) VALUES ('Alex      ')",
    "INSERT INTO short (id, name) SELECT id, who FROM sale WHERE id > 1",
    "INSERT INTO short (id, name) SELECT id, CAST(who AS VARCHAR(5)) FROM sale",
    "SELECT CAST(id AS CHAR(3)), SUBSTR(who, 1, 2), who (CHAR(1)) FROM sale",
    "INSERT INTO kept VALUES (1)",
    "INSERT INTO v VALUES (1); SELECT * FROM v",
    "SELECT TO_CHAR(d, 'YYYY-MM-DD'), d (FORMAT 'YYYY') (CHAR(4)) FROM sale",
    "SELECT CAST(CAST(d AS FORMAT 'YY/MM/DD') AS CHAR(8)), TRIM(CURRENT_TIMESTAMP) FROM sale",
]


@pytest.fixture(scope="module")
def prepared():
    session = Session(4)
    for statement in SETUP.strip().split("\n"):
        session.execute(statement)
    return session


@pytest.fixture
def session(prepared):
    return prepared.scratch()


def cautions(session, sql, parameters=()):
    return [note for result in session.execute(sql, parameters) for note in result.cautions]


@pytest.mark.parametrize("sql", MISLEADING)
def test_one_note_says_what_happened_also_from_a_cached_plan(session, sql):
    for _ in range(3):  # a plan is kept the second time, and used the third
        [note] = cautions(session, sql)
        assert MISLEADING[sql] in note


@pytest.mark.parametrize("sql", CORRECT)
def test_correct_sql_has_none(session, sql):
    assert cautions(session, sql) == []


def test_a_cached_plan_notes_only_what_happens_in_that_run(session):
    insert = "INSERT INTO short (id, name) VALUES (?, ?)"
    names = ["Bo", "Alexander", "Cy", "Alexander"]
    assert [len(cautions(session, insert, (1, name))) for name in names] == [0, 1, 0, 1]
    query = "SELECT * FROM item WHERE k NOT IN (SELECT item FROM sale)"
    assert all(cautions(session, query) for _ in range(3))
    session.execute("UPDATE sale SET item = 1 WHERE id = 2")
    assert cautions(session, query) == []


def test_a_batch_has_one_note_for_a_column(session):
    rows = [(n, "Alexander") for n in range(20)]
    [result] = session.execute_many("INSERT INTO short (id, name) VALUES (?, ?)", rows)
    assert result.cautions == (f"{CUT}: name is VARCHAR(5).",)


def test_rows_that_were_read_are_missed_only_by_a_later_query(session):
    for sql in ("BT", "INSERT INTO v VALUES (1)", "SELECT * FROM v", "ET", "DELETE FROM v"):
        assert cautions(session, sql) == []
    assert "emptied by an earlier commit" in cautions(session, "SELECT * FROM v")[0]
    assert cautions(session, "SELECT * FROM v") == []


def test_a_table_created_with_data_is_emptied(session):
    assert cautions(session, "CREATE VOLATILE TABLE w AS (SELECT id FROM sale) WITH DATA")


def test_ansi_dates_become_text_as_expected(session):
    session.execute("SET SESSION DATEFORM = ANSIDATE")
    assert cautions(session, "SELECT 'on ' || (d + 1), CAST(DATE AS CHAR(10)) FROM sale") == []


def test_the_dictionary_has_none(session):
    views = [each for each in session.current.catalog.objects() if each.kind == "view"]
    built_in = [view.full_name for view in views if view.name not in ("late", "pairs", "unsold")]
    assert [name for name in built_in if cautions(session, f"EXPLAIN SELECT * FROM {name}")] == []


def test_a_product_with_any_dictionary_table_runs(session):
    tables = [each for each in session.current.catalog.objects() if each.kind == "table"]
    for table in tables:
        assert (
            len(cautions(session, f"SELECT 1 FROM {table.full_name} t, item i WHERE i.k > 9")) < 2
        )


def test_the_shell_keeps_notes_from_data_and_from_the_exit_status(run):
    for form in ("csv", "bteq"):
        done = run("--format", form, "-c", "SELECT 2025-01-01 AS d;", "-c", ".QUIT ERRORCODE")
        assert done.status == 0 and "2023" in done.out
        assert ARITHMETIC in done.err and ARITHMETIC not in done.out


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("SELECT 1 FROM sale WHERE d LIKE '2025%'", "TO_CHAR(d, 'YYYY-MM-DD')"),
        ("SELECT d::text FROM sale", "TO_CHAR(d, 'YYYY-MM-DD')"),
        ("SELECT who FROM sale UNION SELECT d FROM sale", "TO_CHAR(d, 'YYYY-MM-DD')"),
        ("SELECT DATE(2025-01-01)", "DATE '2025-01-31'"),
        ("CREATE TEMP TABLE w (a INT)", "ON COMMIT PRESERVE ROWS"),
        ("CREATE VOLATILE TABLE w AS SELECT 1 AS a", "ON COMMIT PRESERVE ROWS"),
        ("CREATE VOLATILE TABLE w AS (SELECT 1 AS a)", "ON COMMIT PRESERVE ROWS"),
        ("SELECT 1 FROM sale, sale", "join them"),
        ("EXPLAIN ANALYZE SELECT 1", ".profile"),
        ("EXPLAIN (ANALYZE) SELECT 1", ".profile"),
    ],
)
def test_no_hint_leads_into_a_trap(session, sql, advice):
    with pytest.raises(errors.ProgrammingError) as failure:
        session.execute(sql)
    assert advice in failure.value.hint


def test_a_failure_has_the_note_that_explains_it(session):
    session.execute("CREATE SET TABLE t (id INT, name VARCHAR(5))")
    session.execute("INSERT INTO t VALUES (1, 'Alexandra')")
    for sql, note in (
        ("INSERT INTO t VALUES (1, 'Alexander')", CUT),
        ("INSERT INTO today VALUES (2025-01-01)", ARITHMETIC),
    ):
        (error,) = (output := ScriptRunner(session).run(sql, stop_on_error=False)).errors
        assert re.search(f"Hint: .*{note}", " ".join(repr(output).split()))
        assert not re.search(note, str(error))  # which is all that a program sees


@pytest.mark.filterwarnings("error")
def test_programs_get_no_warning():
    assert tdsim.connect().cursor().execute("SELECT 2025-01-01").fetchall() == [(2023,)]
    cursor = teradatasql.connect(host="any").cursor()
    cursor.execute("SELECT 2025-01-01")
    cursor.execute("{fn teradata_nativesql}{fn teradata_get_warnings}")
    assert cursor.fetchall() == [[""]]
