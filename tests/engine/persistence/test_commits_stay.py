"""An acknowledged commit stays in the file, and a deleted value does not."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pyarrow as pa
import pytest
from command_line import run_fixture  # noqa: F401
from database_files import opened
from paths import ROOT

import tdsim
from tdsim.engine import backups

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows keeps an open file in its place")


@pytest.fixture
def path(tmp_path):
    with opened(tmp_path / "db") as session:
        session.run("CREATE TABLE t (a INTEGER)", "INSERT t (1)")
    return tmp_path / "db"


def test_a_file_opens_on_the_amps_that_it_last_had(path, run):
    def amps(**chosen):
        with tdsim.connect(path, **chosen) as connection:
            return connection.cursor().execute("SELECT HASHAMP() + 1").fetchone()[0]

    assert [amps(), amps(amps=16), amps(), amps(amps=8), amps()] == [4, 16, 16, 8, 8]
    run("--db", str(path), "-c", ".amps 3")
    assert "3 AMPs" in run("--db", str(path), "-c", ".amps").out


@posix_only
@pytest.mark.parametrize("how", [os.replace, shutil.copyfile, lambda _, path: path.unlink()])
def test_no_commit_goes_to_a_file_that_was_replaced(path, how):
    earlier = shutil.copy(path, path.with_name("earlier"))
    content = earlier.read_bytes()
    with opened(path) as session:
        session.run("INSERT t (2)")
        how(earlier, path)
        for request in ("INSERT t (3)", "DELETE t", "CREATE TABLE u (a INTEGER)"):
            assert session.failure(request) == 9992
        backups.backup(session, "DBC", path.with_name("rescued"))
    assert not path.exists() or path.read_bytes() == content
    with opened(path.with_name("rescued")) as session:
        assert session.column("SELECT a FROM t ORDER BY 1") == [1, 2]


def test_reading_the_file_does_not_let_a_second_session_in(path):
    program = [sys.executable, "-c", "import sys, tdsim; tdsim.connect(sys.argv[1])", path]
    with opened(path) as session:
        path.read_bytes()
        with pytest.raises(tdsim.OperationalError, match="another session"):
            tdsim.connect(path)
        second = subprocess.run(program, capture_output=True, text=True, cwd=ROOT)
        assert "another session" in second.stderr
        session.run("INSERT t (2)")
    with opened(path) as session:
        assert session.column("SELECT a FROM t ORDER BY 1") == [1, 2]


def test_other_programs_and_tdsim_keep_each_other_out(path):
    holder = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1], timeout=0)\n"
        "db.execute('BEGIN EXCLUSIVE'); print('held', flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", holder, path]
    with opened(path):
        assert b"locked" in subprocess.run(command, input=b"", capture_output=True).stderr
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline().startswith(b"held")
        with pytest.raises(tdsim.OperationalError, match="another session"):
            tdsim.connect(path)


def traces(path):
    """The file's bytes, and its blocks as they are when decompressed."""
    with closing(sqlite3.connect(path)) as db:
        blocks = [data for (data,) in db.execute("SELECT data FROM blocks")]
    rows = [pa.ipc.open_stream(block).read_all().to_pylist() for block in blocks]
    return path.read_bytes() + repr(rows).encode()


@pytest.mark.parametrize("others", [1, 9, 3000])
@pytest.mark.parametrize(
    "removal",
    [
        "DELETE p WHERE id = -1",
        "UPDATE p SET code = 'masked' WHERE id = -1",
        "UPDATE p SET code = NULLIF(code, code) WHERE id = -1",
        "ALTER TABLE p DROP code",
        "DROP TABLE p",
    ],
)
def test_a_closed_file_has_no_deleted_value(tmp_path, others, removal):
    path, backup = tmp_path / "db", tmp_path / "backup"
    with opened(path, 1) as session:
        session.run("CREATE TABLE p (id INTEGER, code VARCHAR(20))")
        codes = ["PRIVATE", *["x"] * others]
        session.load("p", pa.table({"id": range(-1, others), "code": codes}))
        backups.backup(session, "DBC", backup)
    assert b"PRIVATE" in traces(path) and b"PRIVATE" in traces(backup)
    with opened(path, 1) as session:
        session.run(removal)
        backups.backup(session, "DBC", backup)
    assert b"PRIVATE" not in traces(path) + traces(backup)
    assert sorted(tmp_path.iterdir()) == [backup, path]


def test_a_backup_has_no_deleted_value_in_its_statistics(tmp_path):
    with opened(tmp_path / "db") as session:
        session.run(
            "CREATE TABLE p (id INTEGER, code VARCHAR(20))",
            "INSERT p (1, 'PRIVATE'); INSERT p (2, 'b'); INSERT p (3, NULL)",
            "CREATE JOIN INDEX j AS SELECT code, id FROM p",
            "COLLECT STATISTICS COLUMN id, COLUMN (id, code), COLUMN (code || '!') AS loud ON p",
            "COLLECT STATISTICS COLUMN code ON j",
            "UPDATE p SET code = 'masked' WHERE id = 1; INSERT p (4, 'b')",
        )
        assert len(backups.backup(session, "DBC", tmp_path / "backup").notes) == 2
    assert b"PRIVATE" not in traces(tmp_path / "backup")
    with opened(tmp_path / "backup") as session:
        collected = session.current.catalog.find("DBC", "p").statistics
        assert [each.histogram.rows for each in collected] == [3, 4, 4]  # the first stays stale


def test_a_backup_never_replaces_a_working_database(path, run):
    before = path.read_bytes()
    assert "working database" in " ".join(run("-c", f".backup DBC '{path}'").err.split())
    assert path.read_bytes() == before
    assert run("--db", str(path), "-c", ".backup DBC copy").status == 0
    assert run("--db", "copy", "--amps", "2", "-c", "SELECT * FROM t").status == 0
    assert run("--db", str(path), "-c", ".backup DBC copy").status == 0
    assert run("--db", "copy", "-c", "INSERT t (2)").status == 0  # which makes it a working one
    assert "working database" in " ".join(run("-c", ".backup DBC copy").err.split())


LEANING = (
    "CREATE TYPE euro AS INTEGER FINAL",
    "CREATE DATABASE shop AS PERM = 1e6",
    "CREATE TABLE item (k INTEGER NOT NULL PRIMARY KEY)",
    "CREATE TABLE trail (k INTEGER)",
    "INSERT item (1)",
    "CREATE TABLE shop.sale (k INT REFERENCES item (k), CHECK (CAST(k AS euro) > CAST(0 AS euro)))",
    "INSERT shop.sale (1)",
    "CREATE TRIGGER shop.noted AFTER INSERT ON item REFERENCING NEW AS n FOR EACH ROW "
    "(INSERT trail (n.k);)",
    "CREATE JOIN INDEX shop.trails AS SELECT k FROM trail",
)


def test_a_restore_brings_back_what_needs_another_database(tmp_path):
    with opened(tmp_path / "db") as session:
        session.run(*LEANING)
        backups.backup(session, "shop", tmp_path / "backup")
        session.run("DELETE DATABASE shop", "DROP TYPE euro")
        assert backups.restore(session, "shop", tmp_path / "backup").objects == 3
    with opened(tmp_path / "db") as session:
        session.run("INSERT item (2)")
        assert session.column("SELECT k FROM trail") == [2]
        assert session.failure("INSERT shop.sale (99)") == 2700
    with opened(tmp_path / "backup") as session:
        assert len(session.system.file.notes) == 3
        assert session.column("SELECT k FROM shop.sale") == [1]


@pytest.mark.parametrize(
    "since",
    [
        ["DELETE item"],
        ["DROP TABLE item"],
        ["DROP TABLE item", "CREATE TABLE item (k INTEGER)", "INSERT item (1)"],
    ],
)
def test_a_restore_that_would_break_a_key_is_refused(tmp_path, since):
    with opened(tmp_path / "db") as session:
        session.run(*LEANING)
        backups.backup(session, "shop", tmp_path / "backup")
        session.run("DELETE DATABASE shop", "CREATE TABLE shop.newer (a INTEGER)", *since)
        before = session.current
        with pytest.raises(tdsim.Error, match="item"):
            backups.restore(session, "shop", tmp_path / "backup")
        assert session.current is before


def test_a_restored_table_does_not_inherit_the_rows_of_one_with_its_number(path):
    with opened(path.with_name("other")) as session:
        session.run("CREATE GLOBAL TEMPORARY TABLE g (a INTEGER) ON COMMIT PRESERVE ROWS")
    with opened(path) as session:
        backups.restore(session, "DBC", path.with_name("other"))
    with opened(path) as session:
        assert session.rows("SELECT * FROM g") == []
