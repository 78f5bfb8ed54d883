"""One call of RANDOM has one value. A second draw would break each rule here on many rows."""

import pytest

import tdsim

ROWS = 400


@pytest.fixture(scope="module")
def cursor():
    cursor = tdsim.connect(amps=4).cursor()
    cursor.execute("CREATE TABLE t (a INTEGER, b INTEGER)")
    cursor.executemany("INSERT t (?, ?)", [(n, n % 2) for n in range(ROWS)])
    return cursor


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        ("SELECT COUNT(*) FROM t WHERE RANDOM(1, 6) BETWEEN 4 AND 3", {0}),
        ("SELECT COUNT(*) FROM t WHERE RANDOM(1, 6) NOT BETWEEN 4 AND b", {ROWS}),
        ("SELECT COUNT(*) FROM t WHERE RANDOM(0, 1) IN (b, 1 - b)", {ROWS}),
        ("SELECT COUNT(*) FROM t WHERE RANDOM(0, 1) = ANY (0, 1)", {ROWS}),
        ("SELECT COUNT(*) FROM t WHERE RANDOM(0, 1) <> ALL (b, 1 - b)", {0}),
        ("SELECT COUNT(*) FROM t WHERE TRIM(RANDOM(0, 1)) LIKE ANY ('0', '1%')", {ROWS}),
        ("SELECT COUNT(*) FROM t WHERE TRIM(RANDOM(0, 1)) LIKE ALL ('0', '1') ESCAPE '!'", {0}),
        ("SELECT COUNT(*) FROM t WHERE TRIM(RANDOM(0, 1)) NOT LIKE ANY ('0', '1')", {ROWS}),
        ("SELECT COUNT(*) FROM t WHERE RANDOM(0, 1) IN (SELECT a FROM t WHERE a < 2)", {ROWS}),
        ("SELECT COUNT(*) FROM t WHERE RANDOM(0, 1) <> ALL (SELECT a FROM t WHERE a < 2)", {0}),
        (
            "SELECT COUNT(*) FROM t WHERE TRIM(RANDOM(0, 1)) LIKE ANY (SEL TRIM(b) FROM t)",
            {ROWS},
        ),
        ("SELECT CASE WHEN RANDOM(0, 1) IN (SELECT b FROM t) THEN 1 END FROM t", {1}),
        (
            "SELECT COUNT(*) FROM t WHERE RANDOM(1, 2) <> ANY (SEL a FROM t WHERE a IN (1, 2))",
            {ROWS},
        ),
        ("SELECT 1 FROM t GROUP BY a HAVING RANDOM(0, 1) NOT IN (SELECT b FROM t)", set()),
        ("SELECT NULLIF(RANDOM(0, 1), 0) FROM t", {None, 1}),
        ("SELECT NULLIFZERO(RANDOM(0, 1)) FROM t", {None, 1}),
        ("SELECT DECODE(RANDOM(1, 2), 1, 'a', 2, 'b') FROM t", {"a", "b"}),
        ("SELECT CASE RANDOM(0, 1) WHEN b THEN 'a' WHEN 1 - b THEN 'b' END FROM t", {"a", "b"}),
        ("SELECT RANDOM(1, 6) AS r FROM t WHERE r > 4", {5, 6}),
        ("SELECT r - r, RANDOM(1, 6) * 2 AS r FROM t", {0}),
        ("SELECT RANDOM(1, 6) AS r FROM t, t AS u WHERE t.a = u.a AND r < t.b + 2", {1, 2}),
        ("SELECT RANDOM(0, 6) AS r FROM t WHERE r IN (SELECT b FROM t)", {0, 1}),
        ("SELECT RANDOM(0, 6) AS r FROM t WHERE EXISTS (SELECT 1 FROM t u WHERE u.b = r)", {0, 1}),
        ("SELECT RANDOM(1, 6) AS r, COUNT(*) FROM t WHERE r > 4 GROUP BY r", {5, 6}),
        ("SELECT RANDOM(1, 6) AS r, a, COUNT(*) FROM t GROUP BY a HAVING r > 4", {5, 6}),
        ("SELECT RANDOM(1, 6) AS r FROM t QUALIFY RANK() OVER (ORDER BY r) = 1", {1}),
        ("SELECT TOP 9 RANDOM(1, 2) AS r FROM t ORDER BY -r", {2}),
        ("SELECT r - r, RANDOM(1, 1000000) AS r", {0}),
    ],
)
def test_a_number_is_drawn_once(cursor, sql, values):
    assert {row[0] for row in cursor.execute(sql).fetchall()} == values


@pytest.mark.parametrize(
    "test",
    [
        "RANDOM(1, 6) BETWEEN 2 AND 4",
        "RANDOM(1, 6) > ALL (2, 4)",
        "CHR(RANDOM(1, 6)) LIKE ANY ('a', 'b') ESCAPE '!'",
    ],
)
def test_explain_shows_the_call_as_it_was_written(cursor, test):
    lines = cursor.execute(f"EXPLAIN SELECT a FROM t WHERE {test}").fetchall()
    assert test in " ".join(" ".join(line for (line,) in lines).split())


def test_a_change_refuses_what_it_would_draw_for_each_row_of_a_subquery(cursor):
    with pytest.raises(tdsim.NotSupportedError, match="derived table"):
        cursor.execute("DELETE t WHERE RANDOM(0, 1) NOT IN (SELECT b FROM t)")
