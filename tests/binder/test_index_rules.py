"""Every form of join and hash index is accepted, and each broken rule is refused by name."""

import pytest
from sql import Sql
from stored import check_subtables

from tdsim import Error

JOINED = "FROM emp e JOIN dept d ON e.dno = d.dno"
OUTER = "FROM dept d LEFT JOIN emp e ON e.dno = d.dno"
TENS = "PARTITION BY RANGE_N(dno BETWEEN 0 AND 99 EACH 10, UNKNOWN)"


@pytest.fixture(scope="module")
def made():
    db, wide = Sql(), ", ".join(f"c{n} INT" for n in range(65))
    db.run(
        "CREATE TYPE euro AS DECIMAL(8,2) FINAL",
        "CT dept (dno INT NOT NULL, dname VARCHAR(9), cap INT) UNIQUE PRIMARY INDEX (dno)",
        "CT emp (eno INT NOT NULL, dno INT, pay INT, bonus euro, hired DATE, stay PERIOD(DATE))",
        f"CT parted (k INT, dno INT) PRIMARY INDEX (k) {TENS}",
        "CT heap (k INT, dno INT) NO PRIMARY INDEX",
        f"CT wide ({wide})",
        "CREATE VIEW v AS SELECT eno FROM emp",
        "CREATE VOLATILE TABLE vt (k INT)",
        "CREATE GLOBAL TEMPORARY TABLE gtt (k INT)",
        "INS dept (1, 'one', 50); INS dept (20, 'twenty', 5); INS dept (30, NULL, NULL)",
        "INS emp (1, 1, 10, 1.5, '2020-01-01', PERIOD(DATE '2020-01-01', DATE '2021-01-01'))",
        "INS emp (2, 20, 10, NULL, NULL, NULL); INS parted (1, 15); INS heap (1, 2)",
    )
    return db


@pytest.fixture
def db(made):
    db = Sql()
    db.commit_state(made.current)
    return db


def assert_works(db, kind, definition):
    """It is kept current, and SHOW makes it again."""
    db.run(f"CREATE {kind} INDEX x {definition}")
    db.run("INS emp (eno, dno, pay) VALUES (3, 30, 7); INS parted (2, NULL); INS heap (2, 2)")
    db.run(
        "UPDATE emp SET dno = 20 WHERE eno = 1; UPDATE parted SET dno = 95; DEL heap WHERE k = 1"
    )
    db.run("DELETE emp WHERE eno = 2")
    check_subtables(db)
    shown, columns = db.text(f"SHOW {kind} INDEX x"), db.column(f"HELP {kind} INDEX x")
    db.run(f"DROP {kind} INDEX x", shown)
    assert db.text(f"SHOW {kind} INDEX x") == shown
    assert db.column(f"HELP {kind} INDEX x") == columns != []


@pytest.mark.parametrize(
    "definition",
    [
        ", FALLBACK, CHECKSUM = DEFAULT AS SELECT * FROM emp",
        "AS SELECT eno, dno, ROWID FROM emp UNIQUE PRIMARY INDEX (eno), INDEX n ALL (dno)",
        "AS SELECT eno, pay * 2 AS twice, bonus, stay, BEGIN(stay) AS since FROM emp",
        "AS SELECT eno, hired FROM emp WHERE pay IN (7, 10) ORDER BY hired",
        "AS SELECT (dno), (eno, ROWID) FROM emp",
        f"AS SELECT dname, eno, e.ROWID AS er, d.ROWID AS dr {JOINED} AND pay < cap",
        f"AS SELECT (d.dno, dname), (eno, pay) {JOINED} ORDER BY d.dno",
        f"AS SELECT d.dno, dname, eno {OUTER}",
        "AS SELECT d.dno, eno FROM emp e RIGHT JOIN dept d ON e.dno = d.dno",
        f"AS SELECT dname, SUM(pay) (FLOAT) s, MIN(hired) a, MAX(pay) b {JOINED} GROUP BY 1",
        f"AS SELECT eno, dno FROM emp PRIMARY INDEX (eno) {TENS} INDEX (dno)",
        f"AS SELECT eno, dno FROM emp UNIQUE PRIMARY INDEX (eno, dno) {TENS}",
        f"AS SELECT d.dno, eno {OUTER} PRIMARY INDEX (eno) {TENS}",
        f"AS SELECT dno, SUM(pay) AS s FROM emp GROUP BY 1 PRIMARY INDEX (dno) {TENS}",
        "AS SELECT dno, RANGE_N(pay BETWEEN 0 AND 20 EACH 5) AS r, CASE_N(pay = 7) AS c FROM emp",
        "AS SELECT dno, ROWID AS r FROM parted",
        "AS SELECT dno, ROWID AS r FROM heap",
        "AS SELECT eno, dno, ROWID AS r FROM emp NO PRIMARY INDEX PARTITION BY COLUMN",
    ],
)
def test_a_form_of_join_index(db, definition):
    assert_works(db, "JOIN", definition)


@pytest.mark.parametrize(
    "definition",
    [
        "(dno) ON emp",
        ", FALLBACK (dno, pay) ON emp BY (dno) ORDER BY HASH (dno)",
        "(dno, hired) ON emp BY (dno) ORDER BY VALUES (hired)",
        "(dno) ON emp ORDER BY VALUES",
        "(dno) ON parted ORDER BY VALUES (dno)",
        "(k, dno) ON parted ORDER BY HASH (k)",
    ],
)
def test_a_form_of_hash_index(db, definition):
    assert_works(db, "HASH", definition)


def refusal(db, request):
    with pytest.raises(Error) as raised:
        db.run(request)
    return raised.value


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ("SELECT TOP 1 eno FROM emp", "TOP"),
        ("SELECT eno FROM emp SAMPLE 1", "SAMPLE"),
        ("SELECT DISTINCT eno FROM emp", "DISTINCT"),
        ("SELECT dno, SUM(pay) AS s FROM emp GROUP BY 1 HAVING s > 1", "HAVING"),
        ("SELECT eno FROM emp QUALIFY RANK() OVER (ORDER BY pay) = 1", "QUALIFY"),
        ("SELECT eno, SUM(pay) OVER () AS s FROM emp", "window function"),
        ("SELECT dno, SUM(pay) AS s FROM emp GROUP BY ROLLUP (dno)", "grouping set"),
        ("SELECT eno FROM emp UNION SELECT dno FROM dept", "set operator"),
        ("SELECT eno FROM emp WHERE dno IN (SELECT dno FROM dept)", "subquery"),
        ("SELECT eno FROM (SELECT eno FROM emp) AS x", "derived table"),
        ("SELECT eno FROM emp e FULL JOIN dept d ON e.dno = d.dno", "FULL JOIN"),
        ("SELECT eno FROM emp CROSS JOIN dept", "CROSS JOIN"),
        ("SELECT eno FROM emp WHERE RANDOM(1, 2) = 1", "RANDOM"),
        ("SELECT eno, HASHAMP(eno) AS a FROM emp", "HASHAMP"),
        ("SELECT k, PARTITION AS p FROM parted", "PARTITION column"),
        ("SELECT k FROM parted WHERE PARTITION#L1 = 1", "PARTITION column"),
        ("SELECT k FROM parted p JOIN dept d ON p.PARTITION = d.dno", "PARTITION column"),
        ("SELECT eno FROM v", "view"),
        ("SELECT k FROM vt", "temporary"),
        ("SELECT k FROM gtt", "temporary"),
        ("SELECT eno, pay + 1 FROM emp", "needs a name"),
        ("SELECT eno, 1 AS one FROM emp", "must use a column"),
        (f"SELECT e.dno, d.dno {JOINED}", "aliases"),
        ("SELECT * FROM wide", "At most 64"),
        ("SELECT stay, eno FROM emp", "PERIOD"),
        (f"SELECT eno {JOINED} UNIQUE PRIMARY INDEX (eno)", "UPI"),
        ("SELECT (eno), (pay) FROM emp UNIQUE PRIMARY INDEX (eno)", "UPI"),
        ("SELECT eno FROM emp ORDER BY eno UNIQUE PRIMARY INDEX (eno)", "UPI"),
        ("SELECT (dno), (eno) FROM emp PRIMARY INDEX (eno)", "fixed part"),
        ("SELECT (dno), (eno) FROM emp NO PRIMARY INDEX", "PARTITION BY COLUMN"),
        ("SELECT (dno), (eno) FROM emp ORDER BY eno", "fixed part"),
        ("SELECT eno FROM emp ORDER BY eno DESC", "ascending"),
        ("SELECT dno, dname FROM dept ORDER BY dname", "four bytes"),
        ("SELECT eno FROM emp e JOIN dept d ON e.dno < d.dno", "equality"),
        (f"SELECT eno {JOINED} OR pay = cap", "joined by AND"),
        (f"SELECT eno {JOINED} AND pay <> cap", "joined by AND"),
        ("SELECT eno FROM emp JOIN dept ON pay = dname", "like types"),
        (f"SELECT dname, eno {OUTER}", "join column"),
        (f"SELECT d.dno, pay {OUTER}", "NOT NULL column"),
        (f"SELECT d.dno, eno, COALESCE(pay, 0) AS p {OUTER}", "COALESCE"),
        (f"SELECT d.dno, SUM(pay) AS s {OUTER} GROUP BY 1", "cannot aggregate"),
        ("SELECT dno, AVG(pay) AS a FROM emp GROUP BY 1", "SUM, COUNT, MIN and MAX"),
        ("SELECT dno, COUNT(DISTINCT pay) AS a FROM emp GROUP BY 1", "without DISTINCT"),
        ("SELECT dno, SUM(pay) (INTEGER) AS s FROM emp GROUP BY 1", "FLOAT"),
        ("SELECT dno, SUM(pay) + 1 AS s FROM emp GROUP BY 1", "part of an expression"),
        ("SELECT dno, SUM(pay) AS s FROM emp GROUP BY 1 PRIMARY INDEX (s)", "grouping columns"),
        ("SELECT dno, SUM(pay) AS s FROM emp GROUP BY 1 PARTITION BY s", "grouping columns"),
        (f"SELECT (dno), (eno) FROM emp PRIMARY INDEX (dno) {TENS}", "cannot be partitioned"),
        (f"SELECT dno FROM emp ORDER BY 1 PRIMARY INDEX (dno) {TENS}", "cannot be partitioned"),
        (f"SELECT eno, dno FROM emp UNIQUE PRIMARY INDEX (eno) {TENS}", "partitioning column"),
        ("SELECT eno FROM emp NO PRIMARY INDEX", "PARTITION BY COLUMN"),
        ("SELECT eno FROM emp PARTITION BY COLUMN", "ROWID"),
    ],
)
def test_a_broken_rule_of_join_indexes(db, definition, words):
    error = refusal(db, f"CREATE JOIN INDEX x AS {definition}")
    assert (error.code, words in error.message) == (5464, True), error


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ("(dno) ON emp BY (dno)", "needs an ORDER BY"),
        ("(dno) ON emp BY (pay) ORDER BY VALUES (dno)", "not in the index"),
        ("(dname) ON dept ORDER BY VALUES (dname)", "four bytes"),
        ("(dno, pay) ON emp BY (dno) ORDER BY HASH (pay)", "distributed by"),
        ("(stay) ON emp", "PERIOD"),
        ("(dno) ON parted", "partitioned table"),
        ("(dno) ON parted ORDER BY VALUES", "partitioned table"),
        ("(dno) ON heap", "NO PRIMARY INDEX"),
        ("(k) ON vt", "temporary"),
    ],
)
def test_a_broken_rule_of_hash_indexes(db, definition, words):
    assert words in refusal(db, f"CREATE HASH INDEX x {definition}").message


def test_an_index_s_partitions_bind_its_table(db):
    db.run(f"CREATE JOIN INDEX x AS SELECT eno, dno FROM emp PRIMARY INDEX (eno) {TENS}")
    assert db.failure("INS emp (eno, dno) VALUES (9, 100)") == 5728
    db.run(
        "ALTER TABLE x MODIFY ADD RANGE BETWEEN 100 AND 109", "INS emp (eno, dno) VALUES (9, 100)"
    )
    check_subtables(db)


def test_a_join_index_inherits_compression_and_a_hash_index_does_not(db):
    db.run("CT c (k INT, a INT COMPRESS (1), b INT COMPRESS (2))", "CREATE HASH INDEX h (b) ON c")
    db.run("CREATE JOIN INDEX x AS SELECT a, b FROM c")
    listed = "SELECT TableName, ColumnName FROM DBC.ColumnsV WHERE Compressible = 'C'"
    assert db.rows(f"{listed} AND TableName <> 'c'") == [("x", "b")]


def test_what_cannot_be_done_to_an_index(db):
    db.run("CREATE JOIN INDEX x AS SELECT eno, dno FROM emp", "CREATE HASH INDEX h (pay) ON emp")
    for request, words in {
        "CREATE UNIQUE INDEX (dno) ON x": "no unique secondary index",
        "CREATE INDEX (pay) ON h": "no secondary index",
        "ALTER TABLE x MODIFY PRIMARY INDEX (dno)": "allows only TO CURRENT",
        "ALTER TABLE x TO CURRENT": "no CURRENT_DATE",
        "ALTER TABLE emp MODIFY PRIMARY INDEX (dno)": "hash index DBC.h",
    }.items():
        assert words in refusal(db, request).message
