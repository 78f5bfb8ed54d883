"""Tables large enough for encoded text, batches and nested loops, against DuckDB."""

import random

import duckdb
import pyarrow as pa
import pytest

import tdsim
from tdsim.amps import pool
from tdsim.executor import spool_guard

ROWS = 5_000


@pytest.fixture(scope="module")
def engines():
    dice = random.Random(3)
    sale = pa.table(
        {
            "id": range(ROWS),
            "item": [dice.choice([None, *range(1, 30)]) for _ in range(ROWS)],
            "kind": [dice.choice(["1", "2", "3", None]) if n % 2 else "none" for n in range(ROWS)],
            "wide": [dice.randrange(-ROWS, ROWS) ** 3 for _ in range(ROWS)],
            "remark": [f"remark {dice.randrange(ROWS)}" for _ in range(ROWS)],
        }
    )
    item = pa.table(
        {"nr": range(25), "label": [f"label {n % 6}" if n % 9 else None for n in range(25)]}
    )
    ours, theirs = tdsim.connect(amps=2), duckdb.connect()
    theirs.execute("SET integer_division = true")
    for name, rows in ("sale", sale), ("item", item):
        ours.load(name, rows)
        theirs.register(name, rows)
    return ours.cursor(), theirs


@pytest.mark.parametrize("batch_rows", [500, 200_000])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT kind, COUNT(*), MIN(remark) FROM sale WHERE id > 10 GROUP BY 1",
        "SELECT id, remark FROM sale WHERE COALESCE(kind, '3') IN ('3', 'none')",
        # Both would fail on a value that is in the dictionary, but in none of the rows that pass.
        "SELECT SUM(CAST(kind AS INTEGER)) FROM sale WHERE id MOD 2 = 1",
        "SELECT COUNT(100 / nr) FROM sale JOIN item ON item = nr",
        "SELECT label, kind, COUNT(*) FROM sale JOIN item ON item = nr GROUP BY 1, 2",
        "SELECT id, label || kind FROM sale LEFT JOIN item ON item = nr AND kind <> '2'",
        "SELECT id, nr, label FROM sale JOIN item ON item BETWEEN nr AND nr + 1 OR label < kind",
        "SELECT id, nr FROM sale LEFT JOIN item ON item > nr AND label LIKE '%' || kind",
        "SELECT id FROM sale WHERE NOT EXISTS (SELECT 1 FROM item WHERE nr * 2 = sale.item + 7)",
        "SELECT id FROM sale WHERE remark LIKE '%k 12%4' OR remark LIKE '%9rem%'",
        "SELECT a.id, b.id FROM sale a JOIN sale b ON a.wide = b.wide",
        "SELECT id FROM sale WHERE id > 9 AND id < 4000 AND item <> 7 AND 21 / (item - 7) > 1",
        "SELECT kind FROM sale WHERE id < 9 UNION ALL SELECT kind FROM sale WHERE id > 4000",
    ],
)
def test_the_answer_is_duckdbs(engines, monkeypatch, batch_rows, sql):
    monkeypatch.setattr(pool, "BATCH_ROWS", batch_rows)
    ours, theirs = engines
    wanted = theirs.execute(sql.replace(" MOD ", " % ")).fetchall()
    assert wanted
    assert sorted(ours.execute(sql).fetchall(), key=repr) == sorted(wanted, key=repr)


def test_a_value_that_no_row_has_brings_no_refusal_and_no_note():
    con = tdsim.connect(amps=2)
    con.load("t", pa.table({"id": range(ROWS), "s": [r"\H, too long", "a"] * (ROWS // 2)}))
    odd = "FROM t WHERE id MOD 2 = 1"
    matches = con.cursor().execute(f"SELECT SUM(REGEXP_SIMILAR('a', s)) {odd}")
    assert matches.fetchall() == [(ROWS // 2,)]
    con.run("CREATE MULTISET TABLE u (id INTEGER, s VARCHAR(3));")
    assert "was cut" not in str(con.run(f"INSERT INTO u SELECT id, s {odd};"))
    assert "was cut" in str(con.run("INSERT INTO u SELECT id, s FROM t;"))


def test_text_too_large_for_memory_is_refused_though_it_has_few_values():
    con = tdsim.connect(amps=1)
    con.load("t", pa.table({"id": range(20_000), "s": ["a"] * 20_000}))
    with pytest.raises(tdsim.Error, match="2646"):
        con.cursor().execute("SELECT MAX(LPAD(s, 60000)) FROM t")


def test_a_constant_is_hashed_with_each_row():
    con = tdsim.connect(amps=1)
    con.load("t", pa.table({"id": range(70_000), "one": [1] * 70_000}))
    same = "HASHROW(1, id) = HASHROW(one, id) AND HASHROW(id, 1) = HASHROW(id, one)"
    assert con.cursor().execute(f"SELECT COUNT(*) FROM t WHERE {same}").fetchall() == [(70_000,)]


def test_a_joins_memory_is_judged_by_its_rows_and_not_by_their_dictionary(monkeypatch):
    monkeypatch.setattr(spool_guard, "STEP_MEMORY", 1 << 20)
    con = tdsim.connect(amps=1)
    long = "x" * 10_000
    con.load("n", pa.table({"id": range(ROWS)}))
    con.load("few", pa.table({"id": range(ROWS), "s": ["a"] * (ROWS - 1) + [long]}))
    con.load("many", pa.table({"id": range(ROWS), "s": [*map(str, range(ROWS - 1)), long]}))
    joined = con.cursor().execute("SELECT few.s, n.id FROM few JOIN n ON few.id = n.id + 1")
    assert len(joined.fetchall()) == ROWS - 1
    with pytest.raises(tdsim.Error, match="2646"):
        con.cursor().execute("SELECT s, n.id FROM many CROSS JOIN n WHERE s LIKE 'x%'")
