"""Second copies, down AMPs and changes to the number of AMPs."""

import random
from dataclasses import replace

import duckdb
import pytest
from command_line import run_fixture  # noqa: F401
from sql import Sql
from stored import check_subtables, table_named

from tdsim import Error
from tdsim.engine import system

AMP = "HASHAMP(HASHBUCKET(HASHROW({})))"
NUMBERS = "(SELECT day_of_calendar AS n FROM Sys_Calendar.Calendar WHERE n <= {}) AS g"


def filled(amps=8, protection="FALLBACK", rows=400):
    db = Sql(amps)
    db.run(
        f"CREATE TABLE t, {protection} (k INTEGER NOT NULL, u INTEGER, v INTEGER)"
        " UNIQUE PRIMARY INDEX (k) UNIQUE INDEX (u) INDEX (v)",
        f"INSERT INTO t SELECT n, -n, n MOD 7 FROM {NUMBERS.format(rows)}",
    )
    return db


def keys_on(db, amp, place="k"):
    return db.column(f"SELECT k FROM t WHERE {AMP.format(place)} = {amp} ORDER BY 1")


DESIGNS = {
    "plain": "UNIQUE PRIMARY INDEX (k) UNIQUE INDEX (u) INDEX (v) ORDER BY VALUES (v)",
    "partitioned": "PRIMARY INDEX (v) PARTITION BY RANGE_N(k BETWEEN 1 AND 9999 EACH 500)"
    " UNIQUE INDEX (k)",
    "nopi": "NO PRIMARY INDEX UNIQUE INDEX (k) INDEX (v)",
}


class Twins:
    """The same random changes, here and in DuckDB."""

    def __init__(self, amps, design):
        self.db, self.peer, self.dice = Sql(amps), duckdb.connect(), random.Random(amps)
        columns = "(k INTEGER NOT NULL, u INTEGER, v INTEGER)"
        self.peer.execute(f"CREATE TABLE t {columns}")
        self.db.run(
            "MODIFY USER DBC AS FALLBACK",
            f"CREATE MULTISET TABLE t {columns} {DESIGNS[design]}",
            "CREATE JOIN INDEX totals AS SELECT v, SUM(u) AS s, MAX(k) AS m FROM t GROUP BY 1",
            "CREATE JOIN INDEX lists AS SELECT (v), (k, ROWID) FROM t PRIMARY INDEX (v)",
            "CREATE JOIN INDEX ordered AS SELECT u, v FROM t ORDER BY v PRIMARY INDEX (u)",
        )
        self.last = 0
        self.insert(1200)

    def insert(self, count):
        keys = range(self.last + 1, self.last + count + 1)
        self.peer.execute(
            f"INSERT INTO t SELECT n, -n, n % 9 FROM range({keys[0]}, {keys.stop}) g(n)"
        )
        self.db.execute_many("INSERT INTO t VALUES (?, ?, ?)", [(n, -n, n % 9) for n in keys])
        self.last += count

    def change(self):
        low = self.dice.randrange(self.last)
        self.insert(self.dice.choice([1, 30, 300]))
        for sql in (
            f"UPDATE t SET v = v + 1 WHERE k BETWEEN {low} AND {low + 40}",
            f"UPDATE t SET u = u - 100000 WHERE k = {low + 1}",
            f"DELETE FROM t WHERE k BETWEEN {low + 30} AND {low + 60}",
        ):
            self.db.run(sql)
            self.peer.execute(sql)
        self.db.run("BT", "DELETE FROM t WHERE v = 3")
        self.db.rollback()

    def check(self):
        check_subtables(self.db)
        for query in (
            "SELECT * FROM t ORDER BY k",
            "SELECT v, SUM(u), MAX(k) FROM t GROUP BY 1 ORDER BY 1",
            "SELECT k, u FROM t WHERE v = 4 ORDER BY k",
        ):
            assert self.db.rows(query) == self.peer.execute(query).fetchall()


@pytest.mark.parametrize(("amps", "design"), [(4, "plain"), (3, "partitioned"), (2, "nopi")])
def test_each_amp_goes_down_in_turn_and_no_row_is_lost(amps, design):
    twins = Twins(amps, design)
    for amp in range(amps):
        twins.change()
        twins.db.system.take_down(amp)
        twins.check()
        twins.change()
        twins.check()
        assert sum(twins.db.system.bring_up(amp)) > 0
    twins.check()


def test_one_amp_of_every_cluster_may_be_down():
    twins = Twins(4, "plain")
    for step, amp in [("take_down", 0), ("take_down", 3), ("bring_up", 0), ("bring_up", 3)]:
        getattr(twins.db.system, step)(amp)
        twins.change()
        twins.check()


@pytest.mark.parametrize("design", DESIGNS)
def test_the_number_of_amps_changes_no_answer(design):
    twins = Twins(4, design)
    for amps in (7, 1, 6):
        twins.db.system.reconfigure(amps)
        twins.check()
        twins.change()
    twins.db.system.take_down(2)
    twins.check()


def test_a_down_amps_rows_come_only_from_the_copies():
    db = filled()
    own, storage = len(keys_on(db, 2)), db.current.storage
    copies = {key: copy.emptied() for key, copy in storage.copies.items()}
    db.commit_state(replace(db.current, storage=replace(storage, copies=copies)))
    db.system.take_down(2)
    assert own and db.column("SELECT COUNT(*) FROM t") == [400 - own]


def test_the_fallback_amp_does_a_down_amps_work():
    db = filled()
    own, keepers = len(keys_on(db, 2)), len(keys_on(db, 6))
    db.system.take_down(2)
    profile = db.run("SELECT * FROM t").profile
    read = sum(step.work.read for step in profile.steps)
    assert (profile.amps, read[2], read[6]) == (7, 0, own + keepers)


def test_fallback_writes_each_row_twice():
    def written(protection):
        steps = filled(protection=protection).run("INSERT INTO t VALUES (1000, 1, 1)").profile.steps
        return sum(step.work.written.sum() for step in steps)

    assert (written("NO FALLBACK"), written("FALLBACK")) == (3, 6)


def test_an_amp_catches_up_on_just_what_it_missed():
    db = filled()
    own, kept, other = keys_on(db, 1), keys_on(db, 5), keys_on(db, 0)
    db.system.take_down(1)
    db.run(
        f"UPDATE t SET v = 99 WHERE k IN ({own[0]}, {own[1]}, {kept[0]}, {other[0]})",
        f"DELETE FROM t WHERE k = {own[2]}",
    )
    assert db.system.bring_up(1) == (3, 1)
    db.system.take_down(1)
    assert db.system.bring_up(1) == (0, 0)


def test_an_unprotected_table_fails_only_where_it_needs_the_amp():
    db = filled(protection="NO FALLBACK")
    lost, safe = keys_on(db, 3)[0], sorted(set(keys_on(db, 4)) - set(keys_on(db, 3, "u")))[0]
    entry_lost = sorted(set(keys_on(db, 3, "u")) - set(keys_on(db, 3)))[0]
    db.system.take_down(3)
    assert db.column(f"SELECT u FROM t WHERE k = {safe}") == [-safe]
    assert db.column(f"SELECT k FROM t WHERE u = {-safe}") == [safe]
    assert db.run(f"DELETE FROM t WHERE k = {safe}").count == 1
    for request in (
        f"SELECT * FROM t WHERE k = {lost}",
        f"SELECT * FROM t WHERE u = {-lost}",
        f"DELETE FROM t WHERE k = {entry_lost}",
        f"INSERT INTO t VALUES ({lost}, 5, 5)",
        "SELECT COUNT(*) FROM t",
        "SELECT * FROM t WHERE v = 1",
        "DELETE FROM t",
        "ALTER TABLE t, FALLBACK",
        "ALTER TABLE t ADD w INTEGER, FALLBACK",
    ):
        assert db.failure(request) == 9980, request
    assert db.column("SELECT COUNT(*) FROM DBC.TableSizeV") == [8]
    db.system.bring_up(3)
    assert db.column("SELECT COUNT(*) FROM t") == [399]


@pytest.mark.parametrize(
    "definition",
    [
        "JOIN INDEX i{} AS SELECT v, k FROM t PRIMARY INDEX (v)",
        "HASH INDEX i{} (v, k) ON t BY (v) ORDER BY HASH (v)",
    ],
)
def test_an_unprotected_index_is_left_out_and_blocks_changes(definition):
    db, query = filled(rows=5000), "SELECT k FROM t WHERE v = 1"
    db.run("CREATE " + definition.format(""))
    assert "DBC.i " in db.text(f"EXPLAIN {query}").replace("\n", " ")
    db.system.take_down(0)
    result = db.run(query)
    assert result.count == 715 and "no fallback" in result.plan.rejections[0].reason
    assert db.failure("UPDATE t SET u = 0 WHERE k = 1") == 9980
    db.run(f"DROP {definition[:10]} i", "CREATE " + definition.format(", FALLBACK"))
    assert db.run("DELETE FROM t WHERE k = 1").count == 1
    assert "DBC.i " in db.text(f"EXPLAIN {query}").replace("\n", " ")


def test_a_triggers_statements_leave_an_unprotected_index_out_too():
    db = filled(rows=5000)
    db.run("CREATE JOIN INDEX i AS SELECT v, COUNT(*) AS n FROM t GROUP BY 1")
    db.run("CT a, FALLBACK (x INTEGER)", "CT b, FALLBACK (v INTEGER, n INTEGER)")
    db.run("CREATE TRIGGER g AFTER INSERT ON a (INS b SEL v, COUNT(*) FROM t GROUP BY 1;)")
    assert "DBC.i " in db.text("EXPLAIN INS a (1)").replace("\n", " ")
    db.system.take_down(0)
    db.run("INS a (1)")
    assert db.column("SELECT SUM(n) FROM b") == [5000]


def test_alter_table_builds_and_drops_the_copies():
    db = filled(protection="NO FALLBACK")
    db.run("CREATE JOIN INDEX i AS SELECT v, k FROM t PRIMARY INDEX (v)")
    assert "create the fallback subtables" in db.text("EXPLAIN ALTER TABLE t, FALLBACK")
    db.run("ALTER TABLE t, FALLBACK, ADD w INTEGER DEFAULT 5", "ALTER TABLE i, FALLBACK")
    check_subtables(db)
    db.system.take_down(0)
    db.run("ALTER TABLE t DROP w", "CREATE INDEX (u, v) ON t", "DELETE FROM t WHERE k > 300")
    assert db.failure("ALTER TABLE t, NO FALLBACK") == 9981
    db.system.bring_up(0)
    check_subtables(db)
    db.run("ALTER TABLE t, NO FALLBACK", "DROP JOIN INDEX i")
    assert not db.current.storage.copies


def test_a_database_gives_its_tables_their_default():
    db = Sql()
    db.run("CREATE DATABASE d AS PERM = 1e6, FALLBACK", "DATABASE d", "CT a (x INTEGER)")
    db.run("CT b, NO FALLBACK (x INTEGER)", "CREATE TABLE c AS b WITH NO DATA")
    db.run("MODIFY DATABASE d AS NO FALLBACK", "CT e (x INTEGER)")
    assert [table_named(db, name).fallback for name in "abce"] == [True, False, False, False]


@pytest.mark.parametrize(
    ("amps", "before", "action", "number", "reason"),
    [
        (8, [1], "take_down", 5, "cluster"),
        (5, [1], "take_down", 2, "cluster"),
        (8, [1], "take_down", 1, "already"),
        (8, [], "take_down", 8, "no AMP 8"),
        (1, [], "take_down", 0, "only AMP"),
        (8, [], "bring_up", 1, "not down"),
        (8, [1], "reconfigure", 4, "while one is down"),
        (8, [], "reconfigure", 0, "from 1 to"),
    ],
)
def test_what_is_refused(amps, before, action, number, reason):
    db = Sql(amps)
    for amp in before:
        db.system.take_down(amp)
    state = db.current
    with pytest.raises(Error, match=reason):
        getattr(db.system, action)(number)
    assert db.current is state


def test_the_amps_do_not_change_inside_a_transaction():
    db = filled()
    db.run("BT", "DELETE FROM t")
    with pytest.raises(Error, match="transaction"):
        db.system.take_down(1)
    db.rollback()
    assert db.column("SELECT COUNT(*) FROM t") == [400]


def test_only_the_rows_whose_amp_changes_are_counted_as_moved():
    db, places = filled(), f"SELECT {AMP.format('k')} FROM t ORDER BY k"
    before, moves = db.column(places), db.system.reconfigure(10)
    moved = sum(old != new for old, new in zip(before, db.column(places), strict=True))
    assert moves == (moved, 400) and 50 < moved < 110  # a fifth of the buckets change hands


def test_the_commands(run):
    script = """CT t, FALLBACK (k INTEGER); INS t (0);
    .down 7
    .amps
    DEL t;
    .up 7
    INS t (0);
    .amps 9
    """
    done = run(stdin=script.encode())
    text = " ".join((done.out + done.err).split())
    assert done.status == 0, text
    assert "AMP 7 is down. AMP 3 stands in for it." in text and "8 AMPs (AMP 7 down)" in text
    assert "caught up on 1 row of its own and 0 fallback rows" in text
    assert "The system has 9 AMPs. 1 of 1 row moved (100%)." in text
    assert "The form is .down amp" in run("-c", ".down x").err


def test_a_database_file_keeps_limits_and_loses_nothing_to_a_down_amp(tmp_path):
    db = Sql(system.System.start(4, tmp_path / "a.db"))
    db.run("CREATE DATABASE d AS PERM = 1e6, FALLBACK", "CREATE USER u FROM d AS PERM = 4e5")
    db.run("MODIFY USER DBC AS SPOOL = 1e9", "MODIFY USER u AS TEMPORARY = 7", "DATABASE d")
    for name, protection in (("t", ""), ("bare", ", NO FALLBACK")):
        db.run(f"CT {name}{protection} (k INTEGER)")
        db.run(f"INSERT INTO {name} SELECT n FROM {NUMBERS.format(100)}")
    db.run("CREATE HASH INDEX h, NO FALLBACK (k) ON bare")
    db.system.reconfigure(6)
    db.system.take_down(1)
    db.run("DELETE FROM t WHERE k > 90")
    limits = "SELECT * FROM DBC.DatabasesV ORDER BY 1"
    before = db.rows(limits)
    db.close()

    db = Sql(system.System.start(3, tmp_path / "a.db"))
    assert db.rows(limits) == before
    assert db.column("SELECT COUNT(*) FROM d.bare") == [100]
    db.system.take_down(0)
    assert db.column("SELECT COUNT(*) FROM d.t") == [90]
    db.system.bring_up(0)
    check_subtables(db)
    assert db.column("SELECT ProtectionType FROM DBC.TablesV WHERE TableName = 'h'") == ["N"]
    db.close()
