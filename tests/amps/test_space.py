"""Sizes by Teradata's formulas, worked out by hand here, and the limits on them."""

import random

import pytest
from command_line import run_fixture  # noqa: F401
from sql import Sql
from stored import table_named

from tdsim import Error
from tdsim.amps import row_sizes
from tdsim.amps.fallback import on_fallback_amps
from tdsim.executor import spool_guard

NUMBERS = "(SELECT day_of_calendar AS n FROM Sys_Calendar.Calendar WHERE n <= {}) AS g"


def row_bytes(db, name, index=None):
    table = table_named(db, name)
    index = None if index is None else table.secondary_indexes[index]
    subtable = db.current.storage.get(table, index)
    return row_sizes.row_bytes(subtable, table, index, db.amp_count)


def perm(db, name, column="CurrentPerm"):
    return db.column(
        f"SELECT {column} FROM DBC.TableSizeV WHERE TableName = '{name}' ORDER BY Vproc"
    )


@pytest.mark.parametrize(
    ("definition", "values", "size"),
    [
        ("(a INTEGER, b DECIMAL(10,2))", "1, 2", 12 + 4 + 8 + 2),
        ("(a INTEGER, b BYTEINT)", "1, 2", 12 + 5 + 1 + 2),
        ("(a INTEGER, b CHAR(10))", "1, NULL", 12 + 14 + 2),
        ("(a INTEGER, b VARCHAR(90), c VARCHAR(9))", "1, 'café', NULL", 12 + 6 + 4 + 4 + 2),
        ("(a INTEGER, b VARCHAR(90) CHARACTER SET UNICODE)", "1, 'café'", 12 + 4 + 4 + 8 + 2),
        ("(a INTEGER, b CHAR(10) COMPRESS ('x', 'y'))", "1, 'y'", 12 + 4 + 2),
        ("(a INTEGER, b CHAR(10) COMPRESS ('x', 'y'))", "1, 'z'", 12 + 14 + 2),
        ("(a INTEGER, b DATE COMPRESS, c DECIMAL(8,2) COMPRESS 0)", "1, NULL, 0", 12 + 4 + 2),
        ("(a INTEGER, b VARCHAR(9) COMPRESS 'long')", "1, 'long'", 12 + 4 + 4 + 2),
        (f"({', '.join(f'c{n} SMALLINT' for n in range(8))})", "1," * 7 + "1", 12 + 1 + 16 + 1 + 2),
        ("(a INTEGER) PRIMARY INDEX (a) PARTITION BY RANGE_N(a BETWEEN 1 AND 9 EACH 1)", "1", 20),
    ],
)
def test_the_size_of_a_row(definition, values, size):
    db = Sql(1)
    db.run(f"CREATE TABLE t {definition}", f"INSERT INTO t VALUES ({values})")
    assert row_bytes(db, "t").tolist() == [size]


@pytest.fixture
def db():
    db = Sql(4)
    db.run(
        "CREATE TABLE t (k INTEGER, u INTEGER, v SMALLINT) UNIQUE PRIMARY INDEX (k)"
        " UNIQUE INDEX (u) INDEX (v)",
        f"INSERT INTO t SELECT n, -n, n MOD 10 FROM {NUMBERS.format(4000)}",
    )
    return db


def test_the_sizes_of_indexes(db):
    db.run("CREATE JOIN INDEX flat AS SELECT v, k FROM t PRIMARY INDEX (v)")
    db.run("CREATE JOIN INDEX packed AS SELECT (v), (k, ROWID) FROM t PRIMARY INDEX (v)")
    assert row_bytes(db, "t", 0).sum() == 4000 * (4 + 28)
    assert row_bytes(db, "t", 1).sum() == 4000 * 8 + 10 * (2 + 20) * 4
    assert row_bytes(db, "flat").sum() == 4000 * (6 + 14)
    assert row_bytes(db, "packed").sum() == 10 * (2 + 14 + 14 * 400)  # U * (F + O + R * A)


def test_compressed_rows_split_until_the_index_is_rebuilt(db):
    create = "CREATE JOIN INDEX packed AS SELECT (v), (u) FROM t PRIMARY INDEX (v)"
    db.run(create)
    before = row_bytes(db, "packed").sum()
    db.run("UPDATE t SET u = 1 WHERE k = 1", "UPDATE t SET u = 11 WHERE k = 11")
    assert row_bytes(db, "packed").sum() == before + 2 * (2 + 14)
    db.run("UPDATE t SET u = u - 9000 WHERE k > 2000")  # enough to merge the segments
    assert row_bytes(db, "packed").sum() == before + 12 * (2 + 14)
    db.run("DROP JOIN INDEX packed", create)
    assert row_bytes(db, "packed").sum() == before


def test_blocks_header_and_fallback():
    db = Sql(2)
    db.run("CREATE MULTISET TABLE t (k INTEGER, c CHAR(82))")
    assert perm(db, "t") == [512, 512]
    db.run(f"INSERT INTO t SELECT 0, 'x' FROM {NUMBERS.format(1000)}")
    blocks = 196 * 512  # 100,000 bytes of rows and three block headers, in whole sectors
    assert perm(db, "t") == [512, 512 + blocks]
    db.run("ALTER TABLE t, FALLBACK")
    assert perm(db, "t") == [512 + blocks] * 2
    db.run("DELETE FROM t")
    assert (perm(db, "t"), perm(db, "t", "PeakPerm")) == ([512] * 2, [512 + blocks] * 2)


def test_sizes_after_small_changes_are_those_of_the_rows_measured_afresh():
    db, dice = Sql(3), random.Random(1)
    db.run(
        "CT t, FALLBACK (k INTEGER, v INTEGER, s VARCHAR(30) COMPRESS 'x') INDEX (v) INDEX (s)",
        f"INSERT INTO t SELECT n, n MOD 40, TRIM(n) FROM {NUMBERS.format(100)}",
    )
    table = table_named(db, "t")
    for _ in range(30):
        k, v, s = dice.randrange(100), dice.randrange(45), "x" * dice.randrange(4)
        db.run(f"DEL t WHERE v = {v}", f"UPD t SET v = {k // 2}, s = '{s}' WHERE k = {k}")
        for index in (None, *table.secondary_indexes):
            rows, copies = (
                db.current.storage.get(table, index),
                db.current.storage.copy_of(table, index),
            )
            size = row_sizes.row_bytes(rows, table, index, 3)
            assert (size == row_sizes.row_bytes(rows.holding(rows.packed()), table, index, 3)).all()
            assert (on_fallback_amps(size) == row_sizes.row_bytes(copies, table, index, 3)).all()


def test_a_small_change_does_not_measure_the_table_again(db, monkeypatch):
    measured, measure = [], row_sizes._measure
    monkeypatch.setattr(
        row_sizes, "_measure", lambda s, *a: measured.append(len(s)) or measure(s, *a)
    )
    db.run("INSERT INTO t VALUES (0, 0, 0)", "DELETE FROM t WHERE k = 7")
    assert max(measured) == 1


def test_the_usual_skew_query(db):
    db.run("CREATE TABLE lumpy AS (SELECT 0 AS z, k FROM t) WITH DATA PRIMARY INDEX (z)")
    even, lumpy = db.rows(
        """SELECT TableName, SUM(CurrentPerm) / 1024.00 / 1024 AS MB,
        (100 - (AVG(CurrentPerm) / NULLIFZERO(MAX(CurrentPerm)) * 100)) AS SkewFactor
        FROM DBC.TableSize WHERE DatabaseName = 'dbc' GROUP BY 1 ORDER BY SkewFactor"""
    )
    assert even[2] < 5 and 74 < lumpy[2] < 75 and 0 < lumpy[1] < 1


def test_the_views_agree(db):
    total = "SELECT SUM(CurrentPerm) FROM DBC.{}"
    tables, disks, both = (
        db.column(total.format(v))[0] for v in ("TableSizeV", "DiskSpaceV", "AllSpaceV")
    )
    assert tables == disks == both / 2 > 0
    db.run("CREATE DATABASE d AS PERM = 1e6", "BT", "DELETE FROM t")
    assert perm(db, "t") == [512] * 4
    db.rollback()
    assert sum(perm(db, "t")) == tables
    query = "SELECT MaxPerm, CurrentPerm FROM DBC.DiskSpaceV WHERE DatabaseName = 'd'"
    assert db.rows(query) == [(250_000, 0)] * 4


def test_skew_fills_a_database_that_has_room(db):
    db.run("CREATE DATABASE d AS PERM = 120000")
    copy = "CREATE TABLE d.c AS (SELECT k, 0 AS z FROM t) WITH DATA PRIMARY INDEX ({})"
    assert db.failure(copy.format("z")) == 2644
    db.run(copy.format("k"))
    for request in ("ALTER TABLE d.c, FALLBACK", "CREATE UNIQUE INDEX (k, z) ON d.c"):
        assert db.failure(request) == 2644
    db.run("MODIFY DATABASE d AS PERM = 1000", "DELETE FROM d.c WHERE k < 2000")
    assert db.failure("INSERT INTO d.c SELECT k, 1 FROM t") == 2644
    assert db.failure("CREATE TABLE d.e (a INTEGER)") == 2644
    db.run("MODIFY DATABASE d AS PERM = 1e6", "ALTER TABLE d.c, FALLBACK")


def test_perm_comes_out_of_the_owners():
    db = Sql()
    query = "SEL PermSpace FROM DBC.DatabasesV WHERE DatabaseName IN ('a', 'b') ORDER BY 1 DESC"
    db.run("CREATE DATABASE a AS PERM = 1000", "CREATE DATABASE b FROM a AS PERM = 300")
    assert db.column(query) == [700, 300]
    assert db.failure("MODIFY DATABASE b AS PERM = 1001") == 3541
    assert db.failure("MODIFY USER DBC AS PERM = 5") == 3541
    db.run("MODIFY DATABASE a AS PERM = 800", "MODIFY DATABASE b AS PERM = 100")
    assert db.column(query) == [1000, 100]
    db.run("DROP DATABASE b")
    assert db.column(query) == [1100]
    assert db.failure("MODIFY DATABASE b AS PERM = 1") == 3802
    assert db.failure("MODIFY DATABASE a AS SPOOL = 1, SPOOL = 2") == 3706


def test_an_amount_may_be_worked_out():
    db = Sql(5)
    db.run(
        "CREATE USER u FROM DBC AS PERM = 2e6 * (HASHAMP() + 1) BYTES PASSWORD = secret,"
        " SPOOL = 1024 * 1024 * 1024 * 8, DEFAULT DATABASE = DBC"
    )
    query = "SELECT PermSpace, SpoolSpace, TempSpace FROM DBC.DatabasesV WHERE DatabaseName = 'u'"
    assert db.rows(query) == [(1e7, 2**33, 1e15)]
    assert db.current.catalog.databases["u"].default_database == "DBC"
    for amount, code in (
        ("(-1)", 5342),
        ("(NULL)", 5342),
        ("1e30", 2616),
        ("(x)", 3810),
        ("5 + 3", 9990),
    ):
        assert db.failure(f"MODIFY USER u AS SPOOL = {amount}") == code


def test_a_skewed_spool_fails_where_an_even_one_fits(db):
    db.run("MODIFY USER DBC AS SPOOL = 400000")
    joined = "SELECT a.k, b.k FROM t a LEFT JOIN t b ON b.k = a.{}"
    assert db.run(joined.format("u")).count == 4000
    with pytest.raises(Error, match=r"2646.*AMP 3 needs.*100,000 bytes"):
        db.run(joined.format("v * 0"))
    assert db.column("SELECT u FROM t WHERE k = 1") == [-1]


def test_a_spool_holds_the_values_and_not_their_declared_lengths():
    db = Sql(1)
    db.run("CT t (s VARCHAR(9000))", "INS t ('abc')", "INS t ('de')", "SELECT s FROM t")
    assert db.column("SELECT TOP 1 SpoolUsage FROM DBC.QryLogV ORDER BY QueryID DESC") == [
        2 * 16 + 5
    ]


def test_a_runaway_join_fails_before_it_makes_its_rows(db):
    huge = "SELECT * FROM Sys_Calendar.Calendar a, Sys_Calendar.Calendar b"
    assert db.failure(huge) == 2646
    db.run("MODIFY USER DBC AS SPOOL = 1e7")
    with pytest.raises(Error, match="at least 16,000,000 rows"):
        db.run("SELECT a.k, b.k FROM t a, t b")


def test_joins_whose_spools_are_held_share_the_memory(db, monkeypatch):
    monkeypatch.setattr(spool_guard, "REQUEST_MEMORY", 3_000_000)
    join = "SELECT a.k, b.k FROM t a, t b WHERE a.k <= 10"
    assert db.run(join).count == 40_000
    assert db.failure(" UNION ALL ".join([join] * 3)) == 2646


def test_volatile_tables_take_spool_and_global_ones_temporary_space(db):
    rest = "(k INTEGER) ON COMMIT PRESERVE ROWS"
    db.run(f"CREATE VOLATILE TABLE v {rest}", f"CREATE GLOBAL TEMPORARY TABLE g {rest}")
    db.run("INSERT INTO v SELECT k FROM t", "INSERT INTO g SELECT k FROM t")
    query = "SELECT SUM(CurrentSpool), SUM(CurrentTemp) FROM DBC.DiskSpaceV"
    ((spool, temporary),) = db.rows(query)
    assert spool == temporary > 4000 * 18 and (perm(db, "v"), perm(db, "g")) == ([], [512] * 4)
    db.run("MODIFY USER DBC AS TEMPORARY = 100000")
    with pytest.raises(Error, match="No more temporary space"):
        db.run("INSERT INTO g SELECT u FROM t")
    db.run("MODIFY USER DBC AS SPOOL = 120000")
    assert db.failure("SELECT k FROM t") == 2646
    db.log_on()
    assert db.rows(query) == [(0, 0)] and db.run("SELECT k FROM t").count == 4000


def test_a_logon_brings_the_users_limits(run):
    query = "SELECT * FROM Sys_Calendar.Calendar;"
    user = "CREATE USER ann AS PERM = 0, PASSWORD = x, SPOOL = 1e5;"
    assert "No more spool space in ann." in run("-c", user, "-c", ".LOGON h/ann,x", "-c", query).err
