"""The driver's interface, and the fixtures that put it in the real one's place."""

import sys
from datetime import date
from decimal import Decimal
from types import ModuleType

import pandas as pd
import pytest

import tdsim
from tdsim import pytest_plugin, teradatasql
from tdsim.pytest_plugin import tdsim_db  # noqa: F401

pytestmark = pytest.mark.usefixtures("tdsim_db")


@pytest.fixture(scope="module")
def tdsim_template():
    con = tdsim.connect(amps=4)
    con.run("CREATE TABLE t (n INTEGER NOT NULL, s VARCHAR(9)) UNIQUE PRIMARY INDEX (n);")
    return con


@pytest.fixture
def cur():
    with teradatasql.connect('{"host": "a", "user": "guest"}', password="x") as con:
        yield con.cursor()


def refusal(work, *arguments, **keywords):
    with pytest.raises(teradatasql.OperationalError) as raised:
        work(*arguments, **keywords)
    return str(raised.value)


def test_a_host_name_chooses_a_system(monkeypatch):
    monkeypatch.undo()
    one, same, other = (teradatasql.connect(host=h).cursor() for h in ("here", "HERE", "there"))
    one.execute("CREATE TABLE only_here (n INTEGER)")
    assert same.execute("SELECT * FROM only_here").fetchall() == []
    assert "3807" in refusal(other.execute, "SELECT * FROM only_here")


def test_rows_batches_and_result_sets(cur):
    assert cur.execute("INSERT INTO t (?, ?)", [[1, "a"], [2, None]]).rowcount == 2
    assert (cur.fetchall(), cur.description, cur.activitytype) == ([], None, 2)
    cur.execute("INSERT INTO t (?, ?)", pd.DataFrame({"n": [3], "s": [float("nan")]}))
    assert cur.executemany("INSERT INTO t (?, ?)", []).rowcount == 0
    cur.execute("SELECT * FROM t WHERE n = ?; SELECT COUNT(*), COUNT(s) FROM t", [1])
    assert (cur.columntypename, cur.profile.amps) == (["INTEGER", "VARCHAR"], 1)
    assert [list(cur), cur.nextset(), cur.fetchone(), cur.nextset()] == [
        [[1, "a"]],
        True,
        [3, 1],
        None,
    ]


def test_errors(cur):
    assert "] [Teradata Database] [Error 3807] Object 'u' does not exist." in refusal(
        cur.execute, "DROP TABLE u", ignoreErrors=[3802]
    )
    cur.execute("DROP TABLE u", ignoreErrors=3807)
    assert "2801" in refusal(cur.execute, "INSERT INTO t (?, ?)", [[1, "a"], [1, "b"]])
    assert cur.execute("SELECT * FROM t").fetchall() == []
    assert "Did you mean tmode?" in refusal(teradatasql.connect, host="a", tmod="ANSI")
    assert "3802" in refusal(teradatasql.connect, host="a", database="none")
    assert "simulate the connection parameter partition" in refusal(
        teradatasql.connect, host="a", partition="MONITOR"
    )


@pytest.mark.parametrize("mode", ["TERA", "ANSI"])
def test_autocommit_is_on_in_either_mode(mode):
    con = teradatasql.connect(host="a", tmode=mode)
    assert con.nativeSQL("{fn teradata_provide(transaction_mode)}") == mode
    (cur := con.cursor()).execute("INSERT INTO t (1, 'a')")
    con.rollback()
    cur.execute("{fn teradata_nativesql}{fn teradata_autocommit_off}")
    cur.execute("INSERT INTO t (2, 'b')")
    con.rollback()
    assert cur.execute("SELECT n FROM t").fetchall() == [[1]]


def test_a_known_user_has_its_rights(cur):
    cur.execute("CREATE USER ann AS PERM = 0, PASSWORD = x")
    ann = teradatasql.connect(host="a", user="ann").cursor()
    assert "3523" in refusal(ann.execute, "SELECT * FROM DBC.t")


def test_a_request_that_waits_can_time_out(cur):
    cur.connection.autocommit = False
    cur.execute("DELETE FROM t")
    other = teradatasql.connect(host="a").cursor()
    assert "3110" in refusal(other.execute, "{fn teradata_request_timeout(1)}SELECT * FROM t")


def test_procedures(cur):
    cur.execute("CREATE PROCEDURE p (IN a INTEGER, INOUT b INTEGER) BEGIN SET b = a + b; END;")
    assert cur.callproc("p", [20, 4]).fetchall() == [[24]]
    assert cur.execute("{call p(1, ?)}", [2]).fetchall() == [[3]]


@pytest.mark.parametrize(
    "sql, value",
    [
        ("SELECT {d '2024-02-29'} + 1", date(2024, 3, 1)),
        ("SELECT {fn HOUR({ts '2024-02-29 13:14:15.5'})} + {fn SECOND({t '01:02:03'})}", 16),
        ("SELECT '{d x}' /* { */", "{d x}"),
        ("SELECT {fn UCASE({fn CONCAT('a,', SUBSTR('xb', 2, 1))})}", "A,B"),
        ("SELECT {fn ATAN2(0, 1)} + {fn LOG10(100)} + {fn MOD(4 + 3, 4)}", 5),
        ("SELECT {fn CONVERT('1.5', SQL_DECIMAL(3, 1))}", Decimal("1.5")),
        ("SELECT 1 WHERE 'a%' LIKE 'a!%' {escape '!'}", 1),
        ("{fn teradata_values_off}SELECT 0.50", "0.50"),
        ("{fn teradata_nativesql}{fn teradata_amp_count} AMPs", "4 AMPs"),
        ("SELECT CAST('CA' AS CHAR(2) CHARACTER SET LATIN)", "CA  "),
    ],
)
def test_escape_clauses_and_values(cur, sql, value):
    assert cur.execute(sql).fetchall() == [[value]]


@pytest.mark.parametrize(
    "sql, name",
    [
        ("{fn teradata_require_fastload}INSERT INTO t (1, 'a')", "teradata_require_fastload"),
        ("CREATE TABLE v (a VECTOR)", "VECTOR"),
        ("CREATE FUNCTION f (INTEGER) RETURNS INTEGER LANGUAGE C EXTERNAL NAME 'f'", "external"),
    ],
)
def test_what_is_not_simulated_is_refused_by_name(cur, sql, name):
    assert "[Error 9990]" in (said := refusal(cur.execute, sql)) and name in said


def test_csv_files_keep_null_and_empty_text_apart(cur, tmp_path):
    file, given = tmp_path / "ann's--rows.csv", [[1, ""], [2, None], [3, 'a,"\nb']]
    cur.execute("INSERT INTO t (?, ?)", given)
    cur.execute(f"{{fn teradata_write_csv({file})}}SELECT * FROM t ORDER BY 1; DELETE FROM t")
    assert file.read_bytes() == b'n,s\r\n1,""\r\n2,\r\n3,"a,""\nb"\r\n'
    assert "needs a ?" in refusal(cur.execute, f"{{fn teradata_read_csv({file})}}SELECT 1")
    cur.execute(f"{{fn teradata_read_csv({file})}}INSERT INTO t (?, ?)")
    assert cur.execute("SELECT * FROM t ORDER BY 1").fetchall() == given


def test_the_fixture_replaces_a_real_driver_for_one_test(tdsim_template, monkeypatch):
    real, program = ModuleType("teradatasql"), ModuleType("program")
    real.connect = program.connect = type("TeradataConnection", (), {"__module__": "teradatasql"})
    monkeypatch.setitem(sys.modules, "teradatasql", real)
    monkeypatch.setitem(sys.modules, "program", program)
    with pytest.MonkeyPatch.context() as one_test:
        pytest_plugin._replace_everywhere(real, one_test)
        assert real.connect is program.connect is teradatasql.connect
        program.connect(host="production").cursor().execute("INSERT INTO t (1, 'a')")
    assert program.connect is not teradatasql.connect
    assert tdsim_template.cursor().execute("SELECT * FROM t").fetchall() == []


def test_a_batch_of_queries_has_a_result_set_for_each_row(cur):
    cur.execute("INSERT INTO t (?, ?)", [[1, "a"], [2, "b"]])
    cur.execute("SELECT s FROM t WHERE n = ?", [[2], [3], [1]])
    answers = [(cur.rowcount, cur.fetchall(), cur.nextset()) for _ in range(3)]
    assert answers == [(1, [["b"]], True), (0, [], True), (1, [["a"]], None)]


def test_a_parameter_that_is_nan_is_refused_by_name(cur):
    assert "NaN" in refusal(cur.execute, "INSERT INTO t (?, 'a')", [float("nan")])


@pytest.mark.parametrize(
    "sql, code",
    [
        pytest.param(f"{{fn teradata_request_timeout({'9' * 400})}}SELECT 1", 0, id="timeout"),
        pytest.param(f"{{fn teradata_parameter({'9' * 5000}, DATE)}}SELECT 1", 0, id="place"),
        pytest.param("SELECT " + "{fn ABS(" * 101 + "1" + ")}" * 101, 3710, id="nesting"),
        pytest.param("{fn teradata_nativesql}SELECT \ud800", 0, id="surrogate"),
    ],
)
def test_bad_escape_clauses_are_refused(cur, sql, code):
    assert f"[Error {code or tdsim.errors.MISUSE.code}]" in refusal(cur.execute, sql)


def test_a_batch_without_a_statement_is_refused(cur):
    assert "[Error 3939]" in refusal(cur.execute, "{fn teradata_values_off}", [[1], [2]])


def test_a_csv_file_keeps_a_lone_null_and_every_line_end(cur, tmp_path):
    """Over a megabyte of CRLF, so that one of the two texts has it across Arrow's usual blocks."""
    cur.execute("CREATE MULTISET TABLE notes (s VARCHAR(64000))")
    for text in ("\r\n" * 30_000, "a" + "\r\n" * 30_000):
        cur.execute("DELETE notes").execute("INSERT notes (?)", [[None], *[[text]] * 18])
        cur.execute(f"{{fn teradata_write_csv({tmp_path}/a.csv)}}SELECT * FROM notes; DELETE notes")
        cur.execute(f"{{fn teradata_read_csv({tmp_path}/a.csv)}}INSERT notes (?)")
        cur.execute("SELECT CHARACTER_LENGTH(s), COUNT(*) FROM notes GROUP BY 1 ORDER BY 1")
        assert cur.fetchall() == [[None, 1], [len(text), 18]]


def test_a_transaction_left_open_fails_a_test_and_does_not_hang_it(cur, tdsim_db):  # noqa: F811
    system = tdsim_db._open_session().system
    system.longest_wait /= 1000
    tdsim_db.cursor().execute("BT; DELETE FROM t")
    assert "seconds behind main" in refusal(cur.execute, "SELECT * FROM t")
    tdsim_db.commit()
    assert cur.execute("SELECT * FROM t").fetchall() == []
