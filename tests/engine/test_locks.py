"""Locks, waits and deadlocks. The anomalies are those of Martin Kleppmann's Hermitage."""

import errno
import gc
import random
import threading

import pytest

import tdsim
from sessions import Client
from tdsim.engine.backups import backup, restore
from tdsim.engine.persistence.file import DatabaseFile
from tdsim.engine.system import System

ALL = "SELECT * FROM t"
DIRTY = f"LOCKING t FOR ACCESS {ALL}"


def one(id):
    return f"SELECT v FROM t WHERE id = {id}"


def put(id, v):
    return f"UPDATE t SET v = {v} WHERE id = {id}"


@pytest.fixture
def clients():
    """Three sessions, each in a transaction. A began first."""
    system = System.start()
    a, b, c = (Client(system, name) for name in "ABC")
    a.run(
        "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, v INTEGER)",
        "INSERT t (1, 10); INSERT t (2, 20)",
    )
    for client in a, b, c:
        client.run("BT")
    yield a, b, c
    for client in a, b, c:
        client.session.close()
    assert not system.locks.queue and not list(system.locks.held())


class TestAnomalies:
    def test_g0_write_cycles(self, clients):
        a, b, c = clients
        a.run(put(1, 11))
        second = b.blocked(put(1, 12))
        a.run(put(2, 21), "ET")
        assert not second.waiting
        b.run(put(2, 22), "ET")
        assert c.rows(ALL) == [(1, 12), (2, 22)]

    def test_g1a_aborted_reads(self, clients):
        a, b, c = clients
        a.run(put(1, 101))
        read = b.blocked(ALL)
        assert c.rows(DIRTY) == [(1, 101), (2, 20)]
        a.roll_back()
        assert read.rows == [(1, 10), (2, 20)]

    def test_g1b_intermediate_reads(self, clients):
        a, b, c = clients
        a.run(put(1, 101))
        read = b.blocked(one(1))
        assert c.rows(f"LOCKING ROW FOR ACCESS {one(1)}") == [(101,)]
        a.run(put(1, 11), "ET")
        assert read.rows == [(11,)]

    def test_g1c_circular_information_flow(self, clients):
        a, b, _ = clients
        a.run(put(1, 11))
        b.run(put(2, 22))
        assert a.rows(DIRTY) == b.rows(DIRTY) == [(1, 11), (2, 22)]
        read = a.blocked(one(2))
        assert b.send(one(1)).code == 2631
        assert read.rows == [(20,)]

    def test_otv_observed_transaction_vanishes(self, clients):
        a, b, c = clients
        a.run(put(1, 11), put(2, 19))
        b.blocked(put(1, 12))
        a.run("ET")
        assert c.rows(DIRTY) == [(1, 12), (2, 19)]
        read = c.blocked(ALL)
        b.run(put(2, 18), "ET")
        assert read.rows == [(1, 12), (2, 18)]

    def test_pmp_predicate_many_preceders(self, clients):
        a, b, c = clients
        assert a.rows(f"{ALL} WHERE v = 30") == c.rows(f"{DIRTY} WHERE v = 30") == []
        b.blocked("INSERT t (3, 30)")
        assert a.rows(f"{ALL} WHERE v MOD 3 = 0") == []
        a.run("ET")
        assert c.rows(f"{DIRTY} WHERE v = 30") == [(3, 30)]

    def test_p4_lost_update(self, clients):
        a, b, _ = clients
        assert a.rows(one(1)) == b.rows(one(1))
        first = a.blocked(put(1, 11))
        assert b.send(put(1, 11)).code == 2631
        assert first.results

    def test_p4_occurs_under_access(self, clients):
        a, b, c = clients
        assert a.rows(DIRTY) == b.rows(DIRTY)
        a.run(put(1, 10 + 1), "ET")
        b.run(put(1, 10 + 1), "ET")
        assert c.rows(one(1)) == [(11,)]

    def test_g_single_read_skew(self, clients):
        a, b, _ = clients
        assert a.rows(one(1)) == [(10,)]
        b.run(one(1), one(2))
        b.blocked(put(1, 12))
        assert a.rows(one(2)) == [(20,)]

    def test_g2_item_write_skew(self, clients):
        a, b, _ = clients
        for client in a, b:
            client.run(f"{ALL} WHERE id IN (1, 2)")
        a.blocked(put(1, 11))
        assert b.send(put(2, 21)).code == 2631

    def test_g2_anti_dependency_cycles(self, clients):
        a, b, _ = clients
        for client in a, b:
            assert client.rows(f"{ALL} WHERE v MOD 3 = 0") == []
        a.blocked("INSERT t (3, 30)")
        assert b.send("INSERT t (4, 42)").code == 2631


def test_the_younger_transaction_is_the_victim_even_if_it_waited_first(clients):
    a, b, _ = clients
    a.run(put(1, 11))
    b.run(put(2, 22))
    victim = b.blocked(put(1, 12))
    assert a.rows(one(2)) == [(20,)]
    assert victim.code == 2631 and "B waits for A" in victim.error.hint
    assert b.session.last_rollback.rows > 0 and not b.session.in_transaction


def test_a_reader_queues_behind_a_waiting_writer_but_an_upgrade_does_not(clients):
    a, b, c = clients
    a.run(ALL)
    write, read = b.blocked("UPDATE t SET v = v + 1"), c.blocked(ALL)
    a.run("UPDATE t SET v = v * 2", "ET")
    assert write.results and read.waiting
    b.run("ET")
    assert read.rows == [(1, 21), (2, 41)]
    (waited,) = (text for step in read.results[0].profile.steps for text in step.waited_for)
    assert waited == "READ on the reserved row hash of DBC.t, behind B"


def test_a_rollback_leaves_the_rows_of_other_transactions(clients):
    a, b, c = clients
    a.run(put(1, 11), "INSERT t (3, 30)")
    b.run("DELETE t WHERE id = 2", "INSERT t (4, 40)")
    a.roll_back()
    b.run("ET")
    assert c.rows(ALL) == [(1, 10), (4, 40)]


def test_a_row_that_is_not_there_can_be_locked(clients):
    a, b, _ = clients
    assert a.rows(one(3)) == []
    b.blocked("INSERT t (3, 30)")


def test_a_usi_locks_its_value_and_the_row(clients):
    a, b, c = clients
    a.run("CREATE UNIQUE INDEX (v) ON t", "ET", "BT", "DELETE t WHERE v = 10")
    b.run(put(2, 21))
    taken = b.blocked("INSERT t (3, 10)")
    c.blocked(one(1))
    a.roll_back()
    assert taken.code == 2803


def test_partitions_are_locked_apart_even_through_a_join(clients):
    a, b, c = clients
    ranges = "PARTITION BY RANGE_N(p BETWEEN 1 AND 9 EACH 1)"
    a.run(
        f"CREATE TABLE p (k INTEGER, p INTEGER) {ranges}", "ET", "INSERT p (1, 1); INSERT p (2, 2)"
    )
    a.run("BT", "DELETE p WHERE p.p = t.id AND t.id = 1")
    assert b.rows("SELECT k FROM p WHERE p = 2") == [(2,)]
    b.run("INSERT p (3, 3)")
    c.blocked("INSERT p (4, 1)")


def test_an_aggregate_index_makes_changes_to_different_rows_wait(clients):
    a, b, _ = clients
    a.run("CREATE JOIN INDEX j AS SELECT SUM(v) AS total FROM t", "ET", "BT", put(1, 11))
    second = b.blocked(put(2, 22))
    a.roll_back()
    assert second.results and b.rows("SELECT SUM(v) FROM t") == [(32,)]


def test_access_is_not_taken_for_the_tables_that_upkeep_reads(clients):
    a, b, _ = clients
    a.run(
        "CREATE TABLE u (id INTEGER)",
        "ET",
        "CREATE JOIN INDEX j AS SELECT u.id, v FROM u JOIN t ON u.id = t.id",
    )
    a.run("BT", put(1, 11))
    b.blocked("LOCKING t FOR ACCESS INSERT u (1)")


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("asked", ["t", "dirty"])
def test_access_on_one_table_does_not_spread_through_a_join_index(clients, indexed, asked):
    a, b, c = clients
    c.run("CREATE TABLE u (id INTEGER NOT NULL PRIMARY KEY, w INTEGER, pad CHAR(900))", "ET")
    c.run("INSERT u SELECT day_of_calendar n, 1, 'x' FROM Sys_Calendar.Calendar WHERE n < 3000")
    c.run("CREATE VIEW dirty AS LOCKING ROW FOR ACCESS SELECT * FROM t")
    query = f"SELECT SUM(w) FROM {asked} x JOIN u ON x.v = u.id"
    if indexed:
        c.run("CREATE JOIN INDEX j AS SELECT v, u.id, w FROM t JOIN u ON v = u.id")
        assert "DBC.j" in str(c.run(f"EXPLAIN {query}").rows)
    a.run("UPDATE u SET w = 777")
    assert b.rows(f"LOCKING t FOR ACCESS LOCKING u FOR ACCESS {query}") == [(1554,)]
    waiting = b.blocked("LOCKING t FOR ACCESS " * (asked == "t") + query)
    a.roll_back()
    assert waiting.rows == [(2,)]


def test_the_access_of_a_view_does_not_reach_a_direct_read(clients):
    a, b, c = clients
    c.run("CREATE VIEW dirty AS LOCKING ROW FOR ACCESS SELECT * FROM t", "ET")
    a.run(put(1, 777))
    assert b.rows("SELECT v FROM dirty") == [(20,), (777,)]
    waiting = b.blocked(f"{one(1)} UNION ALL SELECT v FROM dirty WHERE id = 2")
    a.roll_back()
    assert waiting.rows == [(10,), (20,)]


def test_a_lower_lock_than_a_change_needs_is_ignored(clients):
    a, b, c = clients
    a.run(f"LOCKING TABLE t FOR ACCESS {put(1, 11)}")
    b.run(put(2, 21))
    c.blocked(one(1))


def test_a_backup_holds_only_what_is_committed(clients, tmp_path):
    a, b, c = clients
    c.run("ET", "CREATE DATABASE d AS PERM = 1e6", "CREATE TABLE d.x (n INTEGER)", "INSERT d.x (1)")
    b.run("ET")
    a.run("UPDATE d.x SET n = 777")
    backup(c.session, "d", tmp_path / "d.bak")
    a.roll_back()
    restore(c.session, "d", tmp_path / "d.bak")
    assert c.rows("SELECT n FROM d.x") == [(1,)]


def test_a_user_who_is_logged_on_is_not_dropped(clients):
    a, b, _ = clients
    a.run("CREATE USER ann AS PERM = 0, PASSWORD = x", "ET")
    b.session.log_on("ann")
    assert a.send("DROP USER ann").code == 5313
    b.session.log_on()
    a.run("DROP USER ann")


def test_a_connection_that_is_dropped_unclosed_frees_its_locks():
    with tdsim.connect() as con:
        con.cursor().execute("CREATE TABLE t (n INTEGER)")
        con.session().cursor().execute("BT; INSERT t (1)")
        gc.collect()
        assert con.cursor().execute("SELECT * FROM t").fetchall() == []


def test_a_database_lock_covers_its_tables(clients):
    a, b, c = clients
    a.run("LOCKING DATABASE DBC FOR WRITE")
    assert c.rows(DIRTY)
    assert b.send(f"LOCKING ROW FOR READ NOWAIT {one(1)}").code == 7423


def test_a_request_that_waited_for_ddl_is_planned_again(clients):
    a, b, c = clients
    a.run("CREATE JOIN INDEX j AS SELECT v, COUNT(*) AS n FROM t GROUP BY 1")
    b.blocked("INSERT t (3, 10)")
    a.run("ET")
    b.run("ET")
    assert c.rows("SELECT v, COUNT(*) FROM t GROUP BY 1") == [(10, 2), (20, 1)]
    c.run("DROP JOIN INDEX j", "ET", "BT", "DROP TABLE t")
    read = a.blocked(ALL)
    c.run("ET")
    assert read.code == 3807


@pytest.mark.parametrize("ddl", ["DROP TABLE t", "ALTER TABLE t DROP v", "DROP INDEX (id, v) ON t"])
def test_uncommitted_ddl_disturbs_no_other_session(clients, ddl):
    a, b, c = clients
    a.run("CREATE TABLE u (n INTEGER)", "ET")
    if "INDEX" in ddl:
        a.run("CREATE INDEX (id, v) ON t")
    a.run("BT", ddl)
    c.run("INSERT u (1)", "SELECT * FROM DBC.TableSizeV")
    assert {each.name: each.rows for each in c.session.objects()} == {"t": 2, "u": 1}
    change = b.blocked(put(1, 11))
    a.roll_back()
    assert change.code == 0 and b.rows(one(1)) == [(11,)]


def test_uncommitted_definitions_are_private_and_commit_apart(clients):
    a, b, c = clients
    a.run("CREATE TABLE x (n INTEGER)")
    b.run("CREATE VIEW y AS SELECT 1 AS n")
    clash = c.blocked("CREATE VIEW x AS SELECT 2 AS n")
    b.run("ET")
    a.run("ET")
    assert clash.code == 3803
    assert c.rows("SELECT n FROM y UNION ALL SELECT n FROM x") == [(1,)]


def test_temporary_tables_belong_to_their_session(clients):
    a, b, _ = clients
    a.run("CREATE GLOBAL TEMPORARY TABLE g (n INTEGER) ON COMMIT PRESERVE ROWS", "ET")
    b.run("ET")
    for n, client in enumerate((a, b)):
        client.run("CREATE VOLATILE TABLE own (n INTEGER) ON COMMIT PRESERVE ROWS")
        client.run(f"INSERT own ({n}); INSERT g ({n})")
    assert [client.rows("SELECT * FROM own, g") for client in (a, b)] == [[(0, 0)], [(1, 1)]]
    assert a.send("DROP TABLE g").code == 5313
    b.session.log_on()
    a.run("DELETE g", "ALTER TABLE g ADD m INTEGER")
    assert b.send("SELECT * FROM own").code == 3807
    assert b.rows("INSERT g (1, 2); SELECT * FROM g") == [(1, 2)]


@pytest.mark.parametrize("ddl", ["ALTER TABLE g DROP b", "CREATE INDEX (b) ON g", "DROP TABLE g"])
def test_a_temporary_table_that_was_filled_meanwhile_keeps_its_definition(clients, ddl):
    a, b, _ = clients
    a.run("CREATE GLOBAL TEMPORARY TABLE g (a INT, b INT, c INT) ON COMMIT PRESERVE ROWS", "ET")
    a.run("BT", ddl)
    b.run("INSERT g (1, 2, 3)", "ET")
    assert a.send("ET").code == 5313
    assert b.rows("SELECT * FROM g") == [(1, 2, 3)]
    assert a.rows("INSERT g (4, 5, 6); SELECT * FROM g") == [(4, 5, 6)]


def test_a_restore_leaves_the_temporary_tables_of_other_sessions(clients, tmp_path):
    a, b, c = clients
    for client in a, b, c:
        client.run("ET")
    a.run("CREATE DATABASE d AS PERM = 1e6")
    a.run("CREATE GLOBAL TEMPORARY TABLE d.g (a INT, b INT) ON COMMIT PRESERVE ROWS")
    backup(a.session, "d", tmp_path / "d.bak")
    a.run("ALTER TABLE d.g RENAME b TO c")
    b.run("INSERT d.g (1, 2)")
    with pytest.raises(tdsim.Error, match="the session B"):
        restore(a.session, "d", tmp_path / "d.bak")
    assert b.rows("SELECT a, c FROM d.g") == [(1, 2)]


@pytest.mark.parametrize("drop_first", [False, True])
def test_a_type_is_not_dropped_under_a_new_table(clients, drop_first):
    a, b, c = clients
    c.run("CREATE TYPE money AS INTEGER FINAL", "ET")
    first, second = ["CREATE TABLE x (n INTEGER, m money)", "DROP TYPE money"][
        :: -1 if drop_first else 1
    ]
    a.run(first)
    waiting = b.blocked(second)
    a.run("ET")
    assert waiting.error and "money" in waiting.error.message


@pytest.mark.parametrize(
    "second", ["CREATE DATABASE f FROM d AS PERM = 8e5", "MODIFY DATABASE d AS PERM = 1e5"]
)
def test_the_same_space_is_not_given_twice(clients, second):
    a, b, c = clients
    c.run("CREATE DATABASE d AS PERM = 1e6", "ET")
    a.run("CREATE DATABASE e FROM d AS PERM = 8e5")
    waiting = b.blocked(second)
    a.run("ET")
    assert not waiting.waiting
    assert c.rows("SELECT MIN(PermSpace) FROM DBC.DatabasesV") == [(0,)]


def test_a_commit_that_cannot_be_written_is_rolled_back_in_ansi_mode(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with tdsim.connect(tmp_path / "a.tdsim", mode="ansi") as con:
        cursor = con.cursor().execute("CREATE TABLE t (n INTEGER); COMMIT")
        cursor.execute("INSERT t (1)")
        with monkeypatch.context() as patch, pytest.raises(tdsim.Error):
            patch.setattr(DatabaseFile, "save", full)
            con.commit()
        assert cursor.execute("SELECT COUNT(*) FROM t").fetchall() == [(0,)]


def test_abort_ends_a_wait_or_an_idle_transaction(clients):
    a, b, c = clients
    a.run(put(1, 11))
    first, second = b.blocked(one(1)), c.blocked(one(1))
    b.session.abort()
    assert first.code == 3134 and second.waiting
    a.session.abort()
    a.session.system.scheduler.settle()
    assert second.rows == [(10,)]
    assert a.send(put(2, 0)).code == 3134  # it must not go on as if its transaction stood


@pytest.mark.parametrize("stop", ["cancel", "close"])
def test_another_thread_can_end_a_wait(stop):
    con = tdsim.connect()
    con.cursor().execute("CREATE TABLE t (v INTEGER)").execute("BT").execute("DELETE t")
    other, codes = con.session(), []

    def read():
        with pytest.raises(tdsim.OperationalError) as raised:
            other.cursor().execute(ALL)
        codes.append(raised.value.code)

    (thread := threading.Thread(target=read)).start()
    while not con._session.system.locks.queue:
        thread.join(0.001)
    getattr(other, stop)()
    thread.join()
    assert codes == [3110 if stop == "cancel" else 3134]


def test_a_deadline_stops_a_wait(clients):
    a, b, _ = clients
    a.run(put(1, 11))
    b.session.time_limit = 0.01
    with pytest.raises(tdsim.OperationalError, match="3110"):
        b.session.execute(one(1))


def test_eight_threads_moving_money_keep_the_total(tmp_path):
    con = tdsim.connect(tmp_path / "bank.tdsim")
    cur = con.cursor().execute("CREATE TABLE purse (id INTEGER NOT NULL PRIMARY KEY, v INTEGER)")
    cur.executemany("INSERT purse (?, 100)", [(n,) for n in range(6)])
    totals, moves = [], []

    def work(seed):
        dice, own = random.Random(seed), con.session()
        own.autocommit, cur = False, own.cursor()
        for _ in range(15):
            source, target = dice.sample(range(6), 2)
            try:
                (had,) = cur.execute("SELECT v FROM purse WHERE id = ?", [source]).fetchone()
                cur.execute("UPDATE purse SET v = ? WHERE id = ?", [had - 7, source])
                cur.execute("UPDATE purse SET v = v + 7 WHERE id = ?", [target])
                own.commit()
                moves.append((source, target))
                totals.append(cur.execute("SELECT SUM(v) FROM purse").fetchone()[0])
                own.commit()
            except tdsim.OperationalError as error:
                totals.append(600 if error.code == 2631 else error)
        own.close()

    threads = [threading.Thread(target=work, args=[seed]) for seed in range(8)]
    for act in threading.Thread.start, threading.Thread.join:
        list(map(act, threads))
    con.close()
    assert totals == [600] * 120 and moves
    expected = [(n, 100 + 7 * sum((to == n) - (of == n) for of, to in moves)) for n in range(6)]
    with tdsim.connect(tmp_path / "bank.tdsim") as con:
        assert con.cursor().execute("SELECT * FROM purse ORDER BY 1").fetchall() == expected
