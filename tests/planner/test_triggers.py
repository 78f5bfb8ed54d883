"""Triggers. Each expected answer is worked out by hand, or is a total that a query gives afresh."""

import random
import re
from contextlib import closing

import pyarrow as pa
import pytest
from sql import Sql
from stored import check_subtables

import tdsim

# The same tables under different physical designs, which no answer may depend on.
DESIGNS = {
    "one AMP": (1, "UNIQUE PRIMARY INDEX (k)", ()),
    "by key": (8, "UNIQUE PRIMARY INDEX (k)", ()),
    "by value": (5, "PRIMARY INDEX (v) UNIQUE INDEX (k)", ()),
    "partitioned": (
        4,
        "PRIMARY INDEX (k) PARTITION BY RANGE_N(v BETWEEN 0 AND 99 EACH 10, NO RANGE OR UNKNOWN)"
        " UNIQUE INDEX (k)",
        (),
    ),
    "no primary index": (4, "NO PRIMARY INDEX UNIQUE INDEX (k)", ()),
    "indexed": (
        7,
        "UNIQUE PRIMARY INDEX (k) INDEX (v)",
        (
            "CREATE JOIN INDEX t_by_v AS SELECT v, k, ROWID AS r FROM t PRIMARY INDEX (v)",
            "CREATE JOIN INDEX t_by_k AS SELECT k, v FROM t PRIMARY INDEX (k)",
            "CREATE JOIN INDEX logged AS SELECT a, COUNT(*) c, SUM(b) s FROM log_t GROUP BY a",
            "CREATE JOIN INDEX padded AS SELECT t.k, t.v, log_t.a, log_t.b FROM log_t"
            " LEFT JOIN t ON t.k = log_t.a",
        ),
    ),
}
ROW = "REFERENCING OLD AS o NEW AS n FOR EACH ROW"
NEW = "REFERENCING NEW AS n FOR EACH ROW"
OLD = "REFERENCING OLD AS o FOR EACH ROW"


def system(design="by key"):
    amps, keys, indexes = DESIGNS[design]
    sql = Sql(amps)
    sql.run(
        f"CREATE TABLE t (k INTEGER NOT NULL, v INTEGER) {keys}",
        "CREATE MULTISET TABLE log_t (a INTEGER, b INTEGER)",
        "CREATE TABLE src (k INTEGER, v INTEGER)",
        "INSERT t (1, 10); INSERT t (2, 20); INSERT t (3, 30)",
        "INSERT src (3, 33); INSERT src (4, 44); INSERT src (5, 55)",
        *indexes,
    )
    return sql


@pytest.fixture(params=DESIGNS)
def any_design(request):
    yield (sql := system(request.param))
    check_subtables(sql)


@pytest.fixture
def sql():
    return system()


def table(sql, name="t"):
    return sql.rows(f"SELECT * FROM {name} ORDER BY 1, 2")


def log(sql):
    return table(sql, "log_t")


def test_each_firing_sees_the_earlier_ones_in_order_of_values(any_design):
    any_design.run(
        f"CREATE TRIGGER g AFTER INSERT ON t {NEW} (INSERT log_t SELECT n.k, COUNT(*) FROM log_t;)"
    )
    assert any_design.run("INSERT t SELECT k + 10, 99 - v FROM src").count == 3
    assert log(any_design) == [(13, 0), (14, 1), (15, 2)]


def test_old_and_new_stay_paired_when_rows_move(any_design):
    any_design.run(f"CREATE TRIGGER g AFTER UPDATE ON t {ROW} (INSERT log_t (o.k, n.v);)")
    assert any_design.run("UPDATE t SET k = k + 1, v = 100 - v").count == 3
    assert log(any_design) == [(1, 90), (2, 80), (3, 70)]
    assert table(any_design) == [(2, 90), (3, 80), (4, 70)]


def test_a_row_that_a_join_reaches_twice_is_deleted_and_fires_once(any_design):
    any_design.run(f"CREATE TRIGGER g AFTER DELETE ON t {OLD} INSERT log_t (o.k, o.v)")
    assert any_design.run("DELETE t FROM src WHERE t.k < src.k - 2").count == 2
    assert log(any_design) == [(1, 10), (2, 20)]
    assert any_design.failure("UPDATE t FROM src SET v = src.v") == 7547


def test_before_triggers_set_the_row_in_turn(any_design):
    any_design.run(
        f"CREATE TRIGGER b BEFORE INSERT ON t ORDER 2 {NEW} WHEN (n.v > 50) SET n.v = n.v * 2",
        f"CREATE TRIGGER a BEFORE INSERT ON t ORDER 1 {NEW} BEGIN ATOMIC"
        " SET n.k = n.k + (SELECT MAX(k) FROM t); SET n.v = n.v + n.k; END",
        f"CREATE TRIGGER c AFTER INSERT ON t {NEW} (INSERT log_t (n.k, n.v))",
        "INSERT t SELECT * FROM src",
        "INSERT t (1, NULL)",
    )
    assert log(any_design) == [(6, 39), (7, 102), (8, 126), (9, None)]
    assert table(any_design)[3:] == log(any_design)


def test_set_can_move_an_updated_row_and_does_not_fire_update_of(any_design):
    any_design.run(
        f"CREATE TRIGGER a BEFORE UPDATE OF v ON t {ROW} (SET n.k = o.k + n.v;)",
        f"CREATE TRIGGER b AFTER UPDATE OF (k) ON t {ROW} (INSERT log_t (o.k, n.k);)",
        "UPDATE t SET v = 100 WHERE k > 1",
        "UPDATE t SET k = k WHERE k = 1",
    )
    assert table(any_design) == [(1, 10), (102, 100), (103, 100)]
    assert log(any_design) == [(1, 1)]


def test_statement_triggers_fire_once_even_for_no_rows(any_design):
    any_design.run(
        "CREATE TRIGGER g AFTER UPDATE ON t REFERENCING OLD_TABLE AS was NEW TABLE now_t"
        " (INSERT log_t SELECT COUNT(*), SUM(now_t.v - was.v) FROM was, now_t"
        " WHERE was.k = now_t.k;)",
        "UPDATE t SET v = v * 2",
        "UPDATE t SET v = 0 WHERE k = 9",
    )
    assert log(any_design) == [(0, None), (3, 60)]


def test_transition_tables_in_when_self_joins_and_row_triggers(any_design):
    any_design.run(
        "CREATE TRIGGER g AFTER DELETE ON t REFERENCING OLD TABLE AS gone OLD ROW AS o FOR EACH ROW"
        " WHEN (1 < (SELECT COUNT(*) FROM gone))"
        " (INSERT log_t SELECT o.k, COUNT(*) FROM gone x, gone y WHERE x.k < y.k AND y.k <= o.k;"
        " DELETE src WHERE src.k = gone.k;)",
        "DELETE t",
        "INSERT t (4, 4); DELETE t",
    )
    assert log(any_design) == [(1, 0), (2, 1), (3, 3)]
    assert table(any_design, "src") == [(4, 44), (5, 55)]


def test_old_new_table(any_design):
    any_design.run(
        "CREATE TRIGGER g AFTER UPDATE ON t REFERENCING OLD_NEW_TABLE AS pairs (was, now_is)"
        " FOR EACH STATEMENT (INSERT log_t SELECT was.k, now_is.k FROM pairs WHERE was.v > 10;)",
        "UPDATE t SET k = -k",
    )
    assert log(any_design) == [(2, -2), (3, -3)]


def test_merge_and_upsert_fire_for_what_they_do(any_design):
    any_design.run(
        f"CREATE TRIGGER i AFTER INSERT ON log_t {NEW} (UPDATE src SET v = v + 1 WHERE k = n.a"
        " ELSE INSERT src (n.a, 0);)",
        f"CREATE TRIGGER b BEFORE INSERT ON src {NEW} (SET n.v = n.k * 100;)",
        f"CREATE TRIGGER u AFTER UPDATE ON src {ROW} (UPDATE t SET v = n.v WHERE k = o.k;)",
    )
    result = any_design.run("INSERT log_t SELECT k, 0 FROM t WHERE k > 1")
    assert (result.count, result.counts) == (2, None)
    assert table(any_design) == [(1, 10), (2, 20), (3, 34)]
    result = any_design.run(
        "MERGE INTO src USING t ON src.k = t.k WHEN MATCHED THEN UPDATE SET v = t.v + 1"
        " WHEN NOT MATCHED THEN INSERT (t.k, t.v)"
    )
    assert (result.count, result.counts) == (3, (1, 2, 0))
    assert table(any_design, "src") == [(1, 100), (2, 21), (3, 35), (4, 44), (5, 55)]
    assert table(any_design) == [(1, 10), (2, 21), (3, 35)]


def test_upsert_and_merge_delete(sql):
    sql.run(
        "CREATE TRIGGER i AFTER INSERT ON t (INSERT log_t (1, 0);)",
        f"CREATE TRIGGER d AFTER DELETE ON t {OLD} (INSERT log_t (2, o.v);)",
    )
    upsert = "UPDATE t SET v = 7 WHERE k = 9 ELSE INSERT t (9, 0)"
    assert [sql.run(upsert).activity for _ in range(2)] == ["INSERT", "UPDATE"]
    merge = "MERGE INTO t USING src ON t.k = src.k WHEN MATCHED THEN DELETE"
    assert sql.run(merge).counts == (0, 0, 1)
    assert log(sql) == [(1, 0), (2, 30)]
    sql.run("INSERT src (9, 1); INSERT src (9, 2)")
    assert sql.failure(merge) == 7547


def test_a_trigger_may_fire_itself_sixteen_deep(any_design):
    any_design.run(
        f"CREATE TRIGGER g AFTER INSERT ON t {NEW} WHEN (n.v > 0)"
        " (INSERT t (n.k + 1, n.v - 1); INSERT log_t SELECT n.v, COUNT(*) FROM log_t;)"
    )
    assert any_design.failure("INSERT t (100, 17)") == 5434
    any_design.run("INSERT t (100, 16)")
    assert table(any_design)[3:] == [(100 + at, 16 - at) for at in range(17)]
    assert log(any_design) == [(at + 1, at) for at in range(16)]


def test_a_branching_cycle_has_a_short_plan_and_deletes_a_tree(sql):
    sql.run(
        "DELETE t; INSERT t SELECT day_of_calendar, day_of_calendar / 2"
        " FROM Sys_Calendar.Calendar WHERE day_of_calendar < 32",
        f"CREATE TRIGGER g AFTER DELETE ON t {OLD}"
        " (DELETE t WHERE v = o.k AND k MOD 2 = 0; DELETE t WHERE v = o.k;)",
    )
    result = sql.run("DELETE t WHERE k = 2")
    assert result.count == 1 and len(result.profile.steps) < 20
    assert sql.column("SELECT k FROM t ORDER BY 1") == [1, 3, 6, 7, 12, 13, 14, 15, *range(24, 32)]


def test_only_stored_rows_fire_and_they_have_their_identities(sql):
    sql.run(
        "CREATE TABLE u (id INTEGER GENERATED ALWAYS AS IDENTITY, v INTEGER)",
        f"CREATE TRIGGER a AFTER INSERT ON u {NEW} (INSERT log_t (n.id, n.v);)",
        f"CREATE TRIGGER b BEFORE INSERT ON u {NEW} (SET n.v = -n.v;)",
        f"CREATE TRIGGER c AFTER INSERT ON src {NEW} (INSERT u (v) VALUES (n.v);)",
        "INSERT src SELECT k, v + k FROM t UNION ALL SELECT * FROM src",
    )
    assert log(sql) == [(1, -11), (2, -22)]


def test_every_type_reaches_the_trigger_unchanged(sql):
    sql.run(
        "CREATE TABLE u (a CHAR(3), b DECIMAL(20,3), c DATE, d TIMESTAMP(3), e FLOAT, f VARBYTE(2),"
        " g INTERVAL DAY TO MINUTE, h PERIOD(DATE), i VARCHAR(5), j TIME(0))",
        "CREATE TABLE w AS u WITH NO DATA",
        f"CREATE TRIGGER b BEFORE INSERT ON u {NEW} (SET n.i = n.a || '!', n.g = n.g, n.h = n.h;)",
        f"CREATE TRIGGER a AFTER INSERT ON u {NEW}"
        " (INSERT w (n.a, n.b, n.c, n.d, n.e, n.f, n.g, n.h, n.i, n.j);)",
        "INSERT u SELECT CASE k WHEN 1 THEN 'x' END, k / 8.0, DATE '2020-02-29',"
        " TIMESTAMP '2020-01-01 01:02:03.456', 1E-3, '0A'XB, INTERVAL '3 04:05' DAY TO MINUTE,"
        " PERIOD(DATE '2020-01-01', DATE '2021-01-01'), NULL, TIME '01:02:03' FROM t",
    )
    assert table(sql, "w") == table(sql, "u")
    assert sql.column("SELECT i FROM w ORDER BY b") == ["x  !", None, None]


def test_a_failure_in_a_trigger_undoes_the_request(any_design):
    any_design.run(
        f"CREATE TRIGGER a BEFORE DELETE ON t {OLD} (ABORT 'kept' WHERE o.k = 3;)",
        f"CREATE TRIGGER b AFTER UPDATE ON t {ROW} (INSERT log_t (n.k, 1 / (n.k - 3));)",
        "CREATE TABLE child (p INTEGER REFERENCES t (k))",
        f"CREATE TRIGGER c AFTER INSERT ON src {NEW} (INSERT child (n.k);)",
    )
    assert any_design.failure("INSERT log_t (0, 0); DELETE t") == 3513
    assert any_design.failure("UPDATE t SET v = 0") == 2618
    assert any_design.failure("INSERT src (9, 9)") == 2700
    assert any_design.run("DELETE t WHERE k < 3").count == 2


def test_macros_views_and_other_databases(sql):
    sql.run(
        "CREATE MACRO note (x INTEGER) AS (INSERT log_t (:x, :x + 1);)",
        f"CREATE TRIGGER g AFTER INSERT ON t {NEW} (EXEC note (n.k);)",
        "CREATE VIEW small AS SELECT * FROM t WHERE v < 9 WITH CHECK OPTION",
        "CREATE DATABASE other AS PERM = 1E6",
        "DATABASE other",
        "INSERT DBC.small (7, 7)",
    )
    assert sql.failure("INSERT DBC.small (8, 10)") == 3564
    assert table(sql, "DBC.log_t") == [(7, 8)]


def test_each_row_of_executemany_is_a_statement_and_a_load_is_refused(sql):
    sql.run("CREATE TRIGGER g AFTER INSERT ON t (INSERT log_t SELECT COUNT(*), 0 FROM t;)")
    assert sql.execute_many("INSERT t (?, ?)", [(7, 0), (8, 0)])[0].count == 2
    with pytest.raises(tdsim.Error, match=r"ALTER TRIGGER DBC.t DISABLED"):
        sql.load("t", pa.table({"k": [9]}))
    sql.run("ALTER TRIGGER t DISABLED")
    assert sql.load("t", pa.table({"k": [9]})).count == 1
    assert log(sql) == [(4, 0), (5, 0)]


def test_totals_kept_by_triggers_survive_random_changes(any_design):
    take = "UPDATE log_t SET b = b - o.v WHERE a = o.k MOD 3;"
    give = "UPDATE log_t SET b = b + n.v WHERE a = n.k MOD 3 ELSE INSERT log_t (n.k MOD 3, n.v);"
    any_design.run(
        "DELETE t",
        f"CREATE TRIGGER i AFTER INSERT ON t {NEW} ({give})",
        f"CREATE TRIGGER u AFTER UPDATE ON t {ROW} ({take} {give})",
        f"CREATE TRIGGER d AFTER DELETE ON t {OLD} ({take})",
    )
    dice = random.Random(1)
    for turn in range(1, 5):
        any_design.run(
            f"INSERT t SELECT k + {turn * 100}, v + {dice.randrange(9)} FROM src",
            f"UPDATE t SET k = k + 1, v = v * 2 WHERE v < {dice.randrange(99)} OR k MOD 100 > 3",
            f"DELETE t WHERE k MOD 5 = {dice.randrange(5)}",
        )
        totals = any_design.rows("SELECT k MOD 3, SUM(v) FROM t GROUP BY 1 ORDER BY 1")
        assert totals and [row for row in log(any_design) if row[1]] == totals


def test_the_plan_shows_the_loop_and_the_profile_has_every_step(sql):
    sql.run(
        f"CREATE TRIGGER g AFTER INSERT ON log_t {NEW} WHEN (n.b > 40)"
        " (UPDATE t SET v = n.b WHERE k = n.a - 3;)"
    )
    request = "INSERT log_t SELECT * FROM src"
    lines = sql.column(f"EXPLAIN {request}")
    numbered = [line for line in lines if re.match(r" *\d+\) ", line)]
    text = " ".join(" ".join(lines).split())
    assert "  5) <BEGIN ROW TRIGGER LOOP>" in lines
    assert re.search(r"MERGE step .* into DBC.log_t .* followed by an insert in Spool", text)
    assert 'single-AMP UPDATE from DBC.t by way of the unique primary index "DBC.t.k = ' in text
    assert "8) <END ROW TRIGGER LOOP> for step 5." in text
    profile = sql.run(request).profile
    assert [step.actual_rows for step in profile.steps[3:7]] == [3, 3, None, 2]
    assert len(sql.run(f"{request} WHERE v < 0").profile.steps) == len(numbered) == 9


def test_the_dictionary(sql):
    body = "AFTER DELETE ON t (INSERT log_t SELECT {}, COUNT(*) FROM log_t;)"
    sql.run(f"CREATE TRIGGER a {body.format(1)}", f"CREATE TRIGGER b disabled {body.format(2)}")
    sql.run("ALTER TRIGGER b ENABLED", "ALTER TRIGGER a TIMESTAMP", "RENAME TRIGGER b TO c")
    sql.run("COMMENT ON TRIGGER c IS 'first'", "DELETE t")
    assert log(sql) == [(1, 1), (2, 0)]
    assert sql.text("SHOW TRIGGER c") == f"CREATE TRIGGER c ENABLED {body.format(2)};"
    sql.run(f"REPLACE TRIGGER a DISABLED BEFORE INSERT ON t ORDER 5 {NEW} ABORT")
    assert [row[:3] + row[4:] for row in sql.rows("HELP TRIGGER t")] == [
        ("a", "B", 5, "I", "R", "N", None),
        ("c", "A", 32767, "D", "S", "Y", "first"),
    ]
    kind_g = "SELECT TableName FROM DBC.TablesV WHERE TableKind = 'G' ORDER BY 1"
    assert sql.column(kind_g) == ["a", "c"]
    for request in ("DROP TABLE t", "RENAME TABLE t TO u", "CREATE HASH INDEX h (v) ON t"):
        assert sql.failure(request) == 5313
    assert sql.failure(f"CREATE TRIGGER a {body.format(1)}") == 5431
    sql.run("DROP TABLE log_t")
    assert sql.failure("DELETE t") == 3807
    sql.run("DROP TRIGGER a", "DROP TRIGGER c", "DROP TABLE t")


def test_a_trigger_that_has_lost_its_column_fails_and_is_not_skipped(sql):
    sql.run("CREATE TRIGGER g AFTER UPDATE OF v ON src DELETE t", "ALTER TABLE src RENAME v TO w")
    assert sql.failure("UPDATE src SET w = 0") == 5628


def test_a_database_file_keeps_the_order_and_state_of_triggers(tmp_path):
    note = "AFTER INSERT ON t (INSERT log_t SELECT {}, COUNT(*) FROM log_t;)"
    requests = (
        "CREATE TABLE t (k INTEGER)",
        "CREATE TABLE log_t (a INTEGER, b INTEGER)",
        *(f"CREATE TRIGGER g{number} {note.format(number)}" for number in (1, 2, 3)),
        "ALTER TRIGGER g1 TIMESTAMP",
        "RENAME TRIGGER g2 TO h",
        "ALTER TRIGGER g3 DISABLED",
    )
    with closing(tdsim.connect(tmp_path / "shop.tdsim")) as first:
        for request in requests:
            first.cursor().execute(request)
    with closing(tdsim.connect(tmp_path / "shop.tdsim", amps=3)) as second:
        cursor = second.cursor()
        cursor.execute("INSERT t (1)")
        cursor.execute("SELECT * FROM log_t ORDER BY 1")
        assert cursor.fetchall() == [(1, 1), (2, 0)]


@pytest.mark.parametrize(
    ("definition", "code"),
    [
        ("BEFORE INSERT ON t ABORT", 5430),
        (f"BEFORE INSERT ON t {NEW} DELETE src", 5430),
        (f"AFTER INSERT ON t {NEW} SET n.v = 1", 5430),
        (f"BEFORE UPDATE ON t {ROW} SET o.v = 1", 5430),
        ("AFTER INSERT ON seen ABORT", 5430),
        ("AFTER INSERT ON t DELETE seen", 5430),
        ("AFTER INSERT ON t INSERT scratch (1)", 5430),
        ("AFTER INSERT ON t EXEC report", 5430),
        (f"AFTER INSERT ON t {OLD} ABORT", 5423),
        (f"AFTER DELETE ON t {NEW} ABORT", 5423),
        ("AFTER INSERT ON t REFERENCING NEW AS n ABORT", 5423),
        ("AFTER UPDATE ON t REFERENCING NEW n OLD n FOR EACH ROW ABORT", 5423),
        (f"AFTER INSERT ON t {NEW} DELETE src AS n", 5423),
        ("BEFORE INSERT ON t REFERENCING NEW_TABLE n FOR EACH ROW ABORT", 5423),
        (f"AFTER INSERT ON t {NEW} INSERT src (n.k, n.nope)", 3810),
        ("AFTER UPDATE OF nope ON t ABORT", 5628),
        ("AFTER INSERT ON t (CALL p (1);)", 9990),
        ("AFTER INSERT ON nope ABORT", 3807),
        ("AFTER INSERT ON t DELETE nope", 3807),
        ("AFTER INSERT ON t ORDER 40000 ABORT", 3706),
        ("AFTER INSERT ON Sys_Calendar.Calendar ABORT", 3523),
    ],
)
def test_what_a_trigger_may_not_be(sql, definition, code):
    sql.run(
        "CREATE VIEW seen AS SELECT * FROM t",
        "CREATE VOLATILE TABLE scratch (a INTEGER)",
        "CREATE MACRO report AS (SELECT 1;)",
    )
    assert sql.failure(f"CREATE TRIGGER g {definition}") == code
