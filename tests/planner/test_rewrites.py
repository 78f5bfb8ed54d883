"""Rewrites that spare a join from making, or testing, every pair of rows."""

from collections import Counter
from itertools import product

import duckdb
import pytest
from plans import System

from tdsim import Error

NULL_SAFE = [
    "t.k = u.k OR (t.k IS NULL AND u.k IS NULL)",
    "(u.k IS NULL AND t.k IS NULL) OR u.k = t.k",
    "t.k = u.k OR COALESCE(t.k, u.k) IS NULL",
    "NOT (t.k <> u.k OR t.k IS NULL OR u.k IS NULL) OR (t.k IS NULL AND u.k IS NULL)",
    "CASE WHEN t.k = u.k THEN 1 WHEN t.k IS NULL AND u.k IS NULL THEN 1 ELSE 0 END = 1",
    "DECODE(t.k, u.k, 0, 1) = 0",
    "(t.k = u.k AND t.id > 0) OR (t.k IS NULL AND u.k IS NULL AND u.id > 0)",
]
QUERIES = {
    "inner": "SELECT t.id, u.id FROM t JOIN u ON {}",
    "left": "SELECT t.id, u.id FROM t LEFT JOIN u ON {}",
    "full": "SELECT t.id, u.id FROM t FULL JOIN u ON {}",
    "exists": "SELECT id FROM t WHERE EXISTS (SELECT * FROM u WHERE {})",
    "not exists": "SELECT id FROM t WHERE NOT EXISTS (SELECT * FROM u WHERE {})",
    "scalar": "SELECT id, (SELECT COUNT(*) FROM u WHERE {}) FROM t",
}


def filled(system, name, definition, rows):
    system.run(f"CREATE MULTISET TABLE {name} {definition}")
    system.run(*(f"INSERT INTO {name} VALUES ({row})" for row in rows))


def keyed(left, right, values, design=""):
    system = System(4)
    for name, kind, own in (("t", left, values[:-1]), ("u", right, values[1:])):
        rows = [f"{at}, {value}" for at, value in enumerate([*own, "NULL", "NULL"], 1)]
        filled(system, name, f"(id INTEGER, k {kind}) {design}", rows)
    return system


def untouched(condition):
    """The same condition, in a form that no rewrite looks into."""
    return f"CASE WHEN {condition} THEN 2 ELSE 0 END / 2 = 1"


@pytest.mark.parametrize(("condition", "query"), list(product(NULL_SAFE, QUERIES)))
def test_a_null_safe_join_has_a_key(condition, query):
    system, query = keyed("INTEGER", "INTEGER", "12234"), QUERIES[query]
    assert "product join" not in system.explain(query.format(condition))
    assert "product join" in system.explain(query.format(untouched(condition)))
    expected = Counter(system.rows(query.format(untouched(condition))))
    assert Counter(system.rows(query.format(condition))) == expected


TEXTS = ["'x'", "'oak'", "'OAK '", "''", "'y'"]
RANGES = "PARTITION BY RANGE_N(k BETWEEN 1 AND 3 EACH 1, NO RANGE, UNKNOWN)"


@pytest.mark.parametrize(
    ("left", "right", "values", "design", "pairs"),
    [
        ("VARCHAR(5)", "CHAR(9)", TEXTS, "", 9),
        ("VARCHAR(5)", "VARCHAR(5)", TEXTS, "PRIMARY INDEX (k)", 9),
        ("VARCHAR(5)", "VARCHAR(5) CASESPECIFIC", TEXTS, "PRIMARY INDEX (k)", 7),
        ("VARCHAR(5) CASESPECIFIC", "CHAR(5)", TEXTS, "INDEX (k)", 7),
        ("VARBYTE(3)", "BYTE(4)", ["'09'XB", "'01'XB", "'0100'XB", "'02'XB"], "", 8),
        ("BYTEINT", "DECIMAL(30)", "12234", "PRIMARY INDEX (k)", 9),
        ("INTEGER", "DECIMAL(7,2)", "12234", "", 9),
        ("INTEGER", "FLOAT", "12234", "INDEX (k)", 9),
        ("INTEGER", "INTEGER", "12234", f"PRIMARY INDEX (k) {RANGES}", 9),
        ("INTEGER", "INTEGER", "12234", f"PRIMARY INDEX (id) {RANGES}", 9),
    ],
)
def test_a_null_safe_key_compares_as_equals_does(left, right, values, design, pairs):
    system = keyed(left, right, values, design)
    assert len(system.rows(QUERIES["inner"].format(NULL_SAFE[0]))) == pairs
    for query in QUERIES.values():
        assert "product join" not in system.explain(query.format(NULL_SAFE[0]))
        expected = Counter(system.rows(query.format(untouched(NULL_SAFE[0]))))
        assert Counter(system.rows(query.format(NULL_SAFE[0]))) == expected


@pytest.mark.parametrize(
    ("condition", "pairs"),
    [
        ("({k} OR {no_k}) AND ({j} OR {no_j})", 9),
        ("({k} AND {j}) OR ({no_k} AND {no_j})", 5),
        ("({k} AND {j}) OR ({no_k} AND u.j = t.j)", 6),
    ],
)
def test_a_null_safe_join_on_two_columns(condition, pairs):
    system, rows = System(4), [", ".join(row) for row in product(["1", "2", "NULL"], repeat=2)]
    for name in "tu":
        filled(system, name, "(k INTEGER, j INTEGER)", rows)
    terms = {c: f"t.{c} = u.{c}" for c in "kj"}
    terms |= {f"no_{c}": f"(t.{c} IS NULL AND u.{c} IS NULL)" for c in "kj"}
    query = f"SELECT COUNT(*) FROM t LEFT JOIN u ON {condition.format(**terms)}"
    assert "product join" not in system.explain(query)
    assert system.rows(query.replace("LEFT ", "")) == [(pairs,)]


@pytest.mark.parametrize(
    ("condition", "pairs"),
    [
        ("t.k = u.k OR t.k IS NULL", 5 + 2 * 6),
        ("t.k = u.k OR (t.k IS NULL AND u.k IS NULL) OR t.id = 1", 9 + 6),
        ("NOT (t.k = u.k OR (t.k IS NULL AND u.k IS NULL))", 4 * 4 - 5),
        ("CASE WHEN t.k = u.k OR (t.k IS NULL AND u.k IS NULL) THEN 1 ELSE 0 END = 0", 36 - 9),
    ],
)
def test_other_conditions_on_nulls_keep_their_meaning(condition, pairs):
    system = keyed("INTEGER", "INTEGER", "12234")
    assert len(system.rows(QUERIES["inner"].format(condition))) == pairs


def crowded(count=20_000, design=""):
    """Every row of t matches every row of u, and of v."""
    system = System(8)
    for name in "tuv":
        system.table(f"{name} (id INTEGER, g INTEGER) {design}", "n, 1", count)
    return system


@pytest.mark.parametrize(
    "where",
    ["t.g = u.g", "t.g = u.g AND t.g = v.g", "t.g = u.g AND u.g = v.g", "u.g = 1 AND v.id > 5"],
)
def test_a_joined_delete_does_not_make_every_match(where):
    assert crowded().run(f"DELETE FROM t WHERE {where}").count == 20_000


def test_nor_does_it_with_a_trigger_and_a_join_index():
    system = crowded()
    system.run(
        "CREATE MULTISET TABLE gone (id INTEGER)",
        "CREATE TRIGGER noted AFTER DELETE ON t REFERENCING OLD_TABLE AS o FOR EACH STATEMENT "
        "(INSERT INTO gone SELECT id FROM o;)",
        "DELETE FROM t WHERE t.g = u.g AND t.id > 10",
        "DROP TRIGGER noted",
        "CREATE JOIN INDEX totals AS SELECT g, COUNT(*) AS n FROM v GROUP BY g",
        "DELETE FROM v WHERE v.g = u.g AND v.id > 7",
    )
    assert system.rows("SELECT COUNT(*), MIN(id) FROM gone") == [(19_990, 11)]
    assert system.rows("SELECT g, COUNT(*) FROM v GROUP BY g") == [(1, 7)]


def test_nor_does_an_abort():
    with pytest.raises(Error, match="they match"):
        crowded().run("ABORT 'they match' FROM t, u WHERE t.g = u.g")


def test_nor_does_a_merge_that_only_inserts():
    system = crowded(design="PRIMARY INDEX (g)")
    system.run("INSERT INTO u VALUES (0, 2)")
    merge = "MERGE INTO t USING u ON t.g = u.g WHEN NOT MATCHED THEN INSERT (u.id, u.g)"
    assert system.run(merge).count == 1
    assert system.rows("SELECT * FROM t WHERE g = 2") == [(0, 2)]


@pytest.mark.parametrize(
    "where",
    [
        "t.g = u.g AND u.h = v.h AND v.id > 9",
        "t.g = u.g AND t.h < u.h AND v.g = t.h",
        "t.g = u.id AND u.g = v.g AND v.h = 2",
        "t.g + u.g = v.g AND u.h = 1 AND v.id = 4",
        "t.g = u.g AND (u.id = 3 OR v.h = t.id)",
        "t.g = u.g AND u.h = (SELECT MAX(x.h) FROM v AS x WHERE x.g = t.h) AND v.id = 1",
        "t.g = u.g AND u.h IN (SELECT x.h FROM v AS x WHERE x.id = t.id) AND v.id = u.h",
        "t.g = u.g AND NOT EXISTS (SELECT * FROM v AS x WHERE x.id = u.id + t.id) AND v.g = u.g",
        "t.id = (SELECT COUNT(*) FROM t AS x WHERE x.g = v.g) AND u.h = v.h AND u.g = t.g",
        "t.g = u.g AND v.h > 99",
    ],
)
def test_a_joined_delete_deletes_what_another_engine_does(where):
    system, other = System(4), duckdb.connect()
    for shift, name in enumerate("tuv"):
        rows = [f"{n}, {(n + shift) % 5 or 'NULL'}, {n % (3 + shift)}" for n in range(1, 16)]
        columns = "(id INTEGER NOT NULL PRIMARY KEY, g INTEGER, h INTEGER)"
        filled(system, name, columns, rows)
        other.execute(f"CREATE TABLE {name} {columns}")
        other.execute(f"INSERT INTO {name} VALUES ({'), ('.join(rows)})")
    system.run(f"DELETE t FROM u, v WHERE {where}")
    other.execute(f"DELETE FROM t USING u, v WHERE {where}")
    query = "SELECT id FROM t ORDER BY id"
    assert system.rows(query) == other.execute(query).fetchall()
