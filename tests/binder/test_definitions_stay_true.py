"""No DDL leaves a definition that names what is gone, or rows that break a definition."""

import pytest
from sql import Sql

IS_POSITIVE = "CAST(v AS euro) > CAST(0 AS euro)"


@pytest.fixture
def session():
    return Sql(3)


@pytest.mark.parametrize(
    "use",
    [
        f"ALTER TABLE t ADD CHECK ({IS_POSITIVE})",
        "ALTER TABLE t ADD CHECK (v > CAST(CAST(0 AS sysudtlib.EURO) AS INTEGER))",
        f"ALTER TABLE t MODIFY PARTITION BY CASE_N({IS_POSITIVE}, NO CASE)",
        f"CREATE JOIN INDEX j AS SELECT id, v FROM t WHERE {IS_POSITIVE}",
        f"CREATE JOIN INDEX j AS SELECT id FROM t WHERE {IS_POSITIVE} AND d < CURRENT_DATE",
        "COLLECT STATISTICS COLUMN (CAST(CAST(v AS euro) AS INTEGER) + 1) AS s ON t",
    ],
)
def test_a_type_in_use_is_not_dropped(session, use):
    session.run("CREATE TYPE euro AS INTEGER FINAL", "CREATE TYPE yen AS INTEGER FINAL")
    session.run("CREATE TABLE t (id INT, v INT, d DATE)", use, "DROP TYPE yen")
    assert session.failure("DROP TYPE euro") == 5313
    assert session.failure("DELETE DATABASE SYSUDTLIB") == 5313


@pytest.mark.parametrize(
    "change",
    [
        "ADD s CASESPECIFIC",
        "ADD d FORMAT 'DD.MM.YYYY'",
        "DROP n, ADD n INT DEFAULT 0 CHECK (n > 0)",
    ],
)
def test_rows_are_tested_when_a_check_changes_its_meaning(session, change):
    session.run(
        "CREATE TABLE t (id INT, s VARCHAR(3), d DATE FORMAT 'YYYY', n INT CHECK (n > 0), "
        "CHECK (s = 'a'), CHECK (CAST(d AS CHAR(4)) = '2024'))",
        "INSERT t (1, 'A', DATE '2024-01-02', 1)",
    )
    assert session.failure(f"ALTER TABLE t {change}") == 5317
    session.run("ALTER TABLE t ADD s VARCHAR(9)", "DELETE t", f"ALTER TABLE t {change}")


def test_a_check_keeps_the_dateform_that_it_was_written_under(session):
    session.run(
        "SET SESSION DATEFORM = ANSIDATE",
        "CREATE TABLE t (id INT, ts TIMESTAMP, "
        "CHECK (CAST(CAST(ts AS DATE) AS CHAR(10)) LIKE '2024-%' AND ts < CURRENT_TIMESTAMP))",
        "SET SESSION DATEFORM = INTEGERDATE",
        "ALTER TABLE t ADD more INT",
    )
    assert session.run("INSERT t (1, TIMESTAMP '2024-01-02 00:00:00', 1)").count == 1
    assert session.failure("INSERT t (1, TIMESTAMP '2023-01-02 00:00:00', 1)") == 5317


def test_the_last_column_stays(session):
    session.run("CREATE MULTISET TABLE t (a INT, b INT) NO PRIMARY INDEX", "INSERT t (1, 2)")
    assert session.failure("ALTER TABLE t DROP a, DROP b") == 3558
    session.run("ALTER TABLE t DROP a, DROP b, ADD c INT DEFAULT 3")
    assert session.rows("SELECT * FROM t") == [(3,)]


def test_a_copy_does_not_drop_an_identity(session):
    session.run(
        "CREATE TABLE t (id INT GENERATED ALWAYS AS IDENTITY, a INT)", "INSERT t (a) VALUES (7)"
    )
    for source in ("t", "(SELECT * FROM t)", "(SELECT a, id AS n FROM t WHERE a > 0)"):
        assert session.failure(f"CREATE TABLE c AS {source} WITH NO DATA") == 5788
    session.run("CREATE TABLE c AS (SELECT * FROM (SELECT * FROM t) AS d) WITH DATA")
    session.run("CREATE TABLE d AS (SELECT a FROM t WHERE id = 1) WITH DATA")
    assert session.rows("SELECT * FROM c, d") == [(1, 7, 7)]


@pytest.mark.parametrize(
    "tables",
    [
        "a LEFT JOIN b ON b.id = a.k INNER JOIN c ON c.id = b.k",
        "c INNER JOIN (b RIGHT JOIN a ON b.id = a.k) ON c.id = b.k",
        "c, a LEFT JOIN b ON b.id = a.k WHERE c.id = b.k",
        "a LEFT JOIN b ON b.id = a.k LEFT JOIN c ON c.id = b.k",
    ],
)
def test_a_join_index_is_shown_as_text_that_creates_it(session, tables):
    for name in "abc":
        session.run(f"CREATE TABLE {name} (id INT NOT NULL, k INT) UNIQUE PRIMARY INDEX (id)")
    session.run(
        f"CREATE JOIN INDEX j AS SELECT a.id i, a.k, b.id bi, b.k bk, c.id ci FROM {tables}"
    )
    shown = session.text("SHOW JOIN INDEX j")
    session.run("DROP JOIN INDEX j", shown)
    assert session.text("SHOW JOIN INDEX j") == shown


def test_an_aggregate_index_without_groups_is_shown_as_text_that_creates_it(session):
    session.run("CREATE TABLE t (a INT, b INT)", "CREATE JOIN INDEX j AS SELECT SUM(b) s FROM t")
    shown = session.text("SHOW JOIN INDEX j")
    session.run("DROP JOIN INDEX j", shown)
    assert session.text("SHOW JOIN INDEX j") == shown


@pytest.mark.parametrize(
    "use",
    [
        "CREATE JOIN INDEX j AS SELECT a FROM t WHERE d < CURRENT_DATE AND TYPE(x) = 'INTEGER'",
        "ALTER TABLE t MODIFY PARTITION BY CASE_N(a > 0 AND TYPE(x) = 'INTEGER', NO CASE)",
    ],
)
def test_a_column_that_stored_text_names_stays(session, use):
    session.run("CREATE TABLE t (a INT, d DATE, x INT, y INT)", use, "ALTER TABLE t DROP y")
    for change in ("DROP x", "RENAME x TO z", "ADD x BIGINT"):
        assert session.failure(f"ALTER TABLE t {change}") == 3557
