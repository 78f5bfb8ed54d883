"""SET SESSION DATEFORM = ANSIDATE gives its format to new columns and to computed dates."""

import pytest

import tdsim


@pytest.fixture
def cursor():
    cursor = tdsim.connect(amps=4).cursor()
    cursor.execute("CREATE TABLE t (a INTEGER, d DATE, s VARCHAR(10))")
    cursor.execute("INSERT t (1, DATE '2024-02-03', '')")
    cursor.execute("CREATE VIEW v AS SELECT d, d + 1 AS e FROM t")
    cursor.execute("SET SESSION DATEFORM = ANSIDATE")
    return cursor


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT CAST(d AS VARCHAR(10)) FROM t", "24/02/03"),  # the column is older
        ("SELECT CAST(d + 1 AS VARCHAR(10)) FROM t", "2024-02-04"),
        ("SELECT (d + 1) (CHAR(10)) FROM t", "2024-02-04"),
        ("SELECT (d + 1) (FORMAT 'DD.MM') (CHAR(5)) FROM t", "04.02"),
        ("SELECT '>' || LAST_DAY(d) FROM t", ">2024-02-29"),
        ("SELECT CONCAT('>', DATE '2024-02-03')", ">2024-02-03"),
        ("SELECT CHARACTER_LENGTH(CURRENT_DATE)", 10),
        ("SELECT FORMAT(d - 1) FROM t", "YYYY-MM-DD"),
        ("SELECT TRIM(MAX(d + 1)) FROM t", "2024-02-04"),
        ("SELECT d || ' ' || e FROM v", "24/02/03 2024-02-04"),
        ("SELECT TRIM(e) FROM (SELECT d + 1 AS e FROM t GROUP BY d + 1) x", "2024-02-04"),
        ("SELECT TRIM(PERIOD(d)) FROM t", "('2024-02-03', '2024-02-04')"),
        ("SELECT COUNT(*) FROM t WHERE d + 1 IN (SELECT DISTINCT d + 1 FROM t)", 1),
    ],
)
def test_dates_as_text(cursor, sql, value):
    assert cursor.execute(sql).fetchall() == [(value,)]


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE t SET a = 2, s = d + 1",
        "INSERT t (2, NULL, DATE '2024-02-04')",
        "INSERT t SELECT 2, d, d + 1 FROM t",
    ],
)
def test_dates_stored_as_text(cursor, sql):
    cursor.execute(sql)
    assert cursor.execute("SELECT s FROM t WHERE a = 2").fetchall() == [("2024-02-04",)]


def test_a_computed_date_can_still_order_distinct_rows(cursor):
    assert len(cursor.execute("SELECT DISTINCT d + 1 FROM t ORDER BY d + 1").fetchall()) == 1


def test_integerdate_brings_the_old_format_back(cursor):
    cursor.execute("SET SESSION DATEFORM = INTEGERDATE")
    assert cursor.execute("SELECT TRIM(d + 1) FROM t").fetchall() == [("24/02/04",)]
