"""PIVOT, UNPIVOT, XMLAGG and STRTOK_SPLIT_TO_TABLE, with DuckDB's answers."""

import duckdb
import pytest
from answers import failure, rows, system

COLUMNS = (
    "(id INTEGER, town INTEGER, season VARCHAR(6), mm INTEGER, days INTEGER, tags VARCHAR(20))"
)
DATA = [
    (
        n,
        None if n % 11 == 0 else n % 4,
        ("wet", "dry", "mild", None)[n * n % 7 % 4],
        None if n % 5 == 0 else n * 7 % 31,
        None if n % 3 == 0 else n % 9,
        (None, "", ";", "a", "a;b,c", ";;x;;y;")[n % 6],
    )
    for n in range(60)
]
TOKENS = "RETURNS (k INTEGER, n INTEGER, token VARCHAR(20) CHARACTER SET UNICODE)"
SPLIT = (
    "(SELECT id AS k, unnest(l) AS token, generate_subscripts(l, 1) AS n FROM (SELECT id,"
    " list_filter(regexp_split_to_array(tags, '[;,]'), lambda x: x <> '') AS l FROM rain)) d"
)


@pytest.fixture(scope="module")
def duck():
    connection = duckdb.connect()
    connection.execute(f"CREATE TABLE rain {COLUMNS}")
    connection.executemany("INSERT INTO rain VALUES (?, ?, ?, ?, ?, ?)", DATA)
    return connection


@pytest.fixture(scope="module", params=[(1, "id"), (7, "town")])
def cursor(request):
    amps, key = request.param
    cursor = system(f"CREATE TABLE rain {COLUMNS} PRIMARY INDEX ({key})", amps=amps)
    cursor.executemany("INSERT rain (?, ?, ?, ?, ?, ?)", DATA)
    return cursor


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            "SELECT * FROM (SELECT town, season, mm, days FROM rain) r PIVOT"
            " (SUM(mm) AS s, COUNT(days) AS c FOR season IN ('wet', 'dry' AS arid)) AS p",
            None,
        ),
        (
            "SELECT * FROM (SELECT town, season FROM rain) r"
            " PIVOT (COUNT(*) FOR (town, season) IN ((1, 'dry'), (2, NULL))) p",
            "SELECT COUNT(*) FILTER (town = 1 AND season = 'dry'),"
            " COUNT(*) FILTER (town = 2 AND season IS NULL) FROM rain",
        ),
        ("SELECT * FROM rain UNPIVOT (v FOR what IN (mm, days AS 'd')) AS u", None),
        ("SELECT id, what, v FROM rain UNPIVOT INCLUDE NULLS (v FOR what IN (mm, days)) u", None),
        ("SELECT SUM(v) FROM rain UNPIVOT (v FOR w IN (mm, days)) u WHERE id < 9 AND v > 2", None),
        ("SELECT COUNT(*) FROM rain UNPIVOT INCLUDE NULLS (v FOR w IN (mm, days)) u", None),
        (
            "SELECT w, a, b FROM TD_UNPIVOT(ON rain USING VALUE_COLUMNS('a', 'b')"
            " UNPIVOT_COLUMN('w') COLUMN_LIST('mm, days', 'town,id')) AS u",
            "SELECT 'mm_days', mm, days FROM rain WHERE COALESCE(mm, days) IS NOT NULL"
            " UNION ALL SELECT 'town_id', town, id FROM rain",
        ),
        (
            "SELECT id, (SELECT MAX(v) FROM (SELECT mm, days FROM rain b WHERE b.town = a.id) x"
            " UNPIVOT (v FOR w IN (mm, days)) u) FROM rain a",
            "SELECT id, (SELECT MAX(GREATEST(mm, days)) FROM rain b WHERE town = a.id) FROM rain a",
        ),
        (
            "SELECT town, COUNT(*), XMLAGG(season || ',' ORDER BY mm DESC, id) (VARCHAR(200)),"
            " CAST(XMLAGG(id ORDER BY id) AS VARCHAR(9)) FROM rain GROUP BY 1",
            "SELECT town, COUNT(*), string_agg(season || ',', ' ' ORDER BY mm DESC NULLS LAST, id),"
            " string_agg(id, ' ' ORDER BY id)[:9] FROM rain GROUP BY 1",
        ),
        (
            "SELECT town, TD_SYSFNLIB.XMLAGG(season) (VARCHAR(400)) FROM rain"
            " GROUP BY ROLLUP (town)",
            "SELECT town, string_agg(season, ' ' ORDER BY season) FROM rain GROUP BY ROLLUP (town)",
        ),
        ("SELECT XMLAGG(season) (VARCHAR(9)) FROM rain WHERE id < 0", "SELECT NULL"),
        (
            f"SELECT * FROM TABLE (STRTOK_SPLIT_TO_TABLE(rain.id, rain.tags, ';,') {TOKENS}) AS d",
            f"SELECT k, n, token FROM {SPLIT}",
        ),
        (
            "WITH w AS (SELECT id, tags FROM rain WHERE mm > 9) SELECT k, token FROM"
            f" TABLE (TD_SYSFNLIB.STRTOK_SPLIT_TO_TABLE(w.id, w.tags, ';,') {TOKENS}) d"
            " WHERE n = 2",
            f"SELECT k, token FROM rain JOIN {SPLIT} ON id = k WHERE mm > 9 AND n = 2",
        ),
        (
            f"SELECT mm, token FROM TABLE (STRTOK_SPLIT_TO_TABLE(r.id, r.tags, ';,') {TOKENS}) d,"
            " rain r WHERE k = id",
            f"SELECT mm, token FROM rain JOIN {SPLIT} ON id = k",
        ),
        (
            "SELECT r.mm, d.token FROM rain r LEFT JOIN"
            f" TABLE (STRTOK_SPLIT_TO_TABLE(r.id, tags, ';,') {TOKENS}) AS d ON d.k = r.id",
            f"SELECT mm, token FROM rain LEFT JOIN {SPLIT} ON id = k",
        ),
    ],
)
def test_answers(cursor, duck, ours, theirs):
    expected = duck.execute(theirs or ours).fetchall()
    assert sorted(cursor.execute(ours).fetchall(), key=str) == sorted(expected, key=str)


def test_pivot_names_its_columns_by_value_and_aggregate(cursor):
    cursor.execute(
        "SELECT * FROM (SELECT town, season, mm FROM rain) r"
        " PIVOT (SUM(r.mm), MAX(mm) top_mm FOR season IN ('wet', 'dry' d)) p"
    )
    names = [column.name for column in cursor.description]
    assert names == ["town", "wet", "wet_top_mm", "d", "d_top_mm"]


def test_each_aggregate_of_a_pivot_keeps_its_own_subquery():
    cursor = system("CREATE TABLE t (s CHAR(1), a INT, b INT)", "INSERT t ('x', 1, 10)")
    sums = "SUM(a + (SELECT MAX(a) FROM t)) p, SUM(b + (SELECT MAX(b) FROM t)) q"
    found = cursor.execute(f"SELECT * FROM t PIVOT ({sums} FOR s IN ('x')) z").fetchall()
    assert found == [(2, 20)]


def test_a_view_of_a_pivot_keeps_its_grouping_when_the_table_grows():
    cursor = system(
        "CREATE TABLE t (k INTEGER, pivot CHAR(1), v INTEGER)",
        "INSERT t (1, 'a', 5)",
        "CREATE VIEW w AS SELECT * FROM t PIVOT (SUM(v) FOR pivot IN ('a', 'b')) unpivot",
        "ALTER TABLE t ADD extra INTEGER",
        "INSERT t (1, 'b', 6, 9)",
    )
    assert rows(cursor, "SELECT * FROM w") == ["1|5|6"]


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("rain PIVOT (SUM(mm), MAX(mm) FOR town IN (1)) p", 3706),
        ("rain PIVOT (ABS(mm) FOR town IN (1)) p", 3706),
        ("rain PIVOT (SUM(mm) FOR nowhere IN (1)) p", 5628),
        ("rain PIVOT (SUM(mm) FOR season IN ('wet', 'WET')) p", 3515),
        ("rain PIVOT (SUM(mm) FOR town IN (SELECT id FROM rain)) p", 9990),
        ("rain UNPIVOT (id FOR w IN (mm, days)) u", 3515),
        ("rain UNPIVOT (v FOR w IN (mm, season)) u", 3800),
        ("rain UNPIVOT ((a, b) FOR w IN (mm)) u", 3706),
        (f"TABLE (STRTOK_SPLIT_TO_TABLE(1, 'a') {TOKENS}) d", 3706),
        (f"TABLE (mine(1, 'a', 'b') {TOKENS}) d", 9990),
        ("TABLE (mine(1)) d", 9990),
        ("(SELECT XMLAGG(season) AS x FROM rain) d", 9990),
    ],
)
def test_errors(cursor, source, code):
    assert failure(cursor, f"SELECT * FROM {source}") == code
