"""The PEP 249 interface."""

import multiprocessing
from datetime import date, datetime
from decimal import Decimal
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tdsim

INSERT = "INSERT INTO t (n) VALUES (?)"


@pytest.fixture
def cursor():
    with tdsim.connect(amps=4) as connection, connection.cursor() as cursor:
        yield cursor.execute(
            "CREATE TABLE t (n INTEGER NOT NULL, d DECIMAL(9,2), f FLOAT, s VARCHAR(5),"
            " b VARBYTE(2), day_ DATE) UNIQUE PRIMARY INDEX (n)"
        )


def numbers(cursor):
    return [n for (n,) in cursor.execute("SELECT n FROM t ORDER BY n")]


def test_module_attributes():
    assert (tdsim.apilevel, tdsim.paramstyle, tdsim.threadsafety) == ("2.0", "qmark", 1)
    assert all(hasattr(tdsim, name) for name in tdsim.__all__)


def test_values_come_back_as_they_went_in(cursor):
    row = (1, Decimal("12.50"), 0.25, "it's", tdsim.Binary(b"\0\xff"), tdsim.Date(2024, 2, 29))
    assert cursor.execute("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", row).rowcount == 1
    assert cursor.description is None
    assert cursor.execute("SELECT * FROM t").fetchall() == [row]
    codes = [column[1] for column in cursor.description]
    assert codes == [int, Decimal, float, str, bytes, date]
    assert codes == [tdsim.NUMBER] * 3 + [tdsim.STRING, tdsim.BINARY, tdsim.DATETIME]
    assert codes[0] != tdsim.STRING
    assert cursor.description[1] == ("d", Decimal, None, 4, 9, 2, True)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (np.int64(1), 1),
        (np.uint64(2**63), Decimal(2**63)),
        (np.float32(0.5), 0.5),
        (np.str_("a"), "a"),
        (bytearray(b"a"), b"a"),
        (memoryview(b"a"), b"a"),
        (IntEnum("Size", "SMALL").SMALL, 1),
        (np.datetime64("2024-02-29"), date(2024, 2, 29)),
        (np.datetime64("2024-02-29T01:02:03", "ns"), datetime(2024, 2, 29, 1, 2, 3)),
        (np.datetime64("NaT", "ns"), None),
        (np.timedelta64(10**9, "ns"), "0 00:00:01.000000"),
    ],
)
def test_values_of_data_libraries_are_parameters(cursor, given, stored):
    (got,) = cursor.execute("SELECT ?", [given]).fetchone()
    assert (got, type(got)) == (stored, type(stored))


@pytest.mark.parametrize(
    "value",
    [np.datetime64(1, "ns"), np.datetime64("12000-01-01"), np.timedelta64(1, "M"), np.True_],
)
def test_a_value_with_no_exact_equal_is_refused(cursor, value):
    with pytest.raises(tdsim.DataError):
        cursor.execute("SELECT ?", [value])


def test_rows_may_be_arrays_or_one_list_filled_again(cursor):
    def refilled(row):
        for row[0] in (3, 4):
            yield row

    cursor.executemany(INSERT, np.array([[1], [2]])).executemany(INSERT, refilled([0]))
    assert numbers(cursor) == [1, 2, 3, 4]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_threads_of_its_own(tmp_path):
    def load():
        assert tdsim.connect().load("t", tmp_path / "t.parquet") == 1

    pq.write_table(pa.table({name: [1] for name in "abcdefgh"}), tmp_path / "t.parquet")
    load()
    child = multiprocessing.get_context("fork").Process(target=load)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_the_fetch_methods_share_one_position(cursor):
    cursor.connection.load("t", pa.table({"n": range(5000)}))
    assert cursor.execute("SELECT n FROM t ORDER BY n").rowcount == 5000
    assert cursor.fetchone() == (0,)
    assert cursor.fetchmany() == [(1,)]
    assert cursor.fetchmany(2) == [(2,), (3,)]
    assert next(cursor) == (4,)
    assert cursor.fetchall() == [(n,) for n in range(5, 5000)]
    assert cursor.fetchone() is None


def test_nextset_walks_a_multi_statement_request(cursor):
    cursor.execute("INSERT INTO t (n) VALUES (7); SELECT n FROM t WHERE n = 7")
    assert (cursor.description, cursor.rowcount) == (None, 1)
    assert cursor.nextset()
    assert (cursor.fetchall(), cursor.profile.amps) == ([(7,)], 1)
    assert cursor.nextset() is None


def test_executemany_is_all_or_nothing(cursor):
    assert cursor.executemany(INSERT, ([n] for n in (1, 2))).rowcount == 2
    with pytest.raises(tdsim.IntegrityError) as raised:
        cursor.executemany(INSERT, [[3], [1]])
    assert raised.value.code == 2801
    with pytest.raises(tdsim.InterfaceError):
        cursor.executemany(INSERT, [[3], 4])
    assert numbers(cursor) == [1, 2]


def test_commit_and_rollback_end_an_open_transaction(cursor):
    connection = cursor.connection
    cursor.execute(INSERT, [1])
    connection.rollback()
    cursor.execute("BT").executemany(INSERT, [[2]])
    connection.rollback()
    cursor.execute("BT").execute("BT").execute(INSERT, [3])
    connection.commit()
    connection.rollback()
    assert numbers(cursor) == [1, 3]


def test_a_failure_leaves_no_stale_rows(cursor):
    cursor.execute("SELECT 1")
    with pytest.raises(tdsim.ProgrammingError):
        cursor.execute("SELECT * FROM missing")
    assert (cursor.description, cursor.rowcount, cursor.profile) == (None, -1, None)


def test_load_takes_parquet(cursor, tmp_path):
    pq.write_table(pa.table({"S": ["a", None], "N": [1, 2]}), tmp_path / "t.parquet")
    assert cursor.connection.load("t", tmp_path / "t.parquet") == 2
    assert cursor.execute("SELECT n, s FROM t ORDER BY n").fetchall() == [(1, "a"), (2, None)]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda cursor: cursor.fetchall(),
        lambda cursor: cursor.execute(b"SELECT 1"),
        lambda cursor: cursor.execute("SELECT ?", "a"),
        lambda cursor: cursor.execute("SELECT ?", {"a": 1}),
        lambda cursor: cursor.execute("SELECT 1").fetchmany(-1),
        lambda cursor: cursor.execute("SELECT 1").fetchmany("1"),
        lambda cursor: cursor.execute("SELECT ?", bytearray(b"a")),
        lambda cursor: cursor.connection.cursor().nextset(),
        lambda cursor: cursor.connection.load(pa.table({"n": [1]}), "t"),
        lambda cursor: cursor.connection.load("t", [1]),
        lambda cursor: cursor.connection.load("t", "t.csv", dates="soon"),
        lambda cursor: (cursor.close(), cursor.execute("SELECT 1")),
        lambda cursor: (cursor.connection.close(), cursor.execute("SELECT 1")),
        lambda cursor: tdsim.connect(amps=0),
    ],
)
def test_misuse(cursor, misuse):
    with pytest.raises(tdsim.InterfaceError):
        misuse(cursor)
