"""Uniqueness values: how they are handed out, and that only live rows use them up."""

import random

import numpy as np
import pyarrow as pa
import pytest
from sql import Sql
from stored import check_subtables

from tdsim.amps.segment import Segment
from tdsim.amps.subtable import Subtable
from tdsim.datatypes.types import BIGINT

MANY_PARTITIONS = "RANGE_N(p BETWEEN 1 AND 1000000 EACH 1)"  # 2,047 uniqueness values are left


def with_rows(subtable, keys):
    keys = np.array(sorted(keys), np.int64)
    return subtable.insert(Segment(keys, subtable.new_rowids(keys), [pa.array(keys)]))


def test_a_new_row_follows_the_highest_live_one():
    dice = random.Random(1)
    for _ in range(200):
        subtable = with_rows(Subtable.empty([BIGINT]), dice.choices(range(4), k=12))
        subtable = subtable.delete(np.array(dice.sample(range(12), dice.randint(1, 12))))
        live = subtable.rowids(subtable.every_position).tolist()
        expected = [max([n for n in live if n >> 31 == k], default=k << 31) + 1 for k in range(5)]
        assert subtable.new_rowids(np.arange(5)).tolist() == expected


def test_deleted_rows_are_passed_in_one_search(monkeypatch):
    subtable = with_rows(Subtable.empty([BIGINT]), [7] * 2000).delete(np.arange(1000, 2000))
    searches, is_deleted = [], Subtable._is_deleted
    monkeypatch.setattr(Subtable, "_is_deleted", lambda *a: searches.append(1) or is_deleted(*a))
    assert subtable.new_rowids(np.array([7])).tolist() == [(7 << 31) + 1001]
    assert len(searches) <= 1


@pytest.mark.parametrize("fallback", ["FALLBACK", "NO FALLBACK"])
def test_the_values_of_deleted_rows_are_used_again(fallback):
    session = Sql(3)
    session.run(
        f"CREATE MULTISET TABLE q, {fallback} (k INT, p INT, v INT) PRIMARY INDEX (k) "
        f"PARTITION BY {MANY_PARTITIONS} UNIQUE INDEX (v)",
        "CREATE JOIN INDEX j AS SELECT v, ROWID AS r FROM q",
    )
    add = "INSERT q SELECT 1, 1, day_of_calendar FROM Sys_Calendar.Calendar WHERE day_of_calendar"
    for low in range(0, 7000, 700):
        session.run(f"{add} BETWEEN {low + 1} AND {low + 700}; DELETE q WHERE v < {low}")
        check_subtables(session)
    assert session.column("SELECT v FROM q ORDER BY 1") == list(range(6300, 7001))
    session.run(f"{add} <= {2047 - 701}")
    assert session.failure("INSERT q (1, 1, -1)") == 9994


def test_a_nopi_table_has_more_uniqueness_values():
    session = Sql(1)
    session.run(
        "CREATE MULTISET TABLE t, FALLBACK (v INT, p INT) NO PRIMARY INDEX "
        f"PARTITION BY (COLUMN, {MANY_PARTITIONS}) UNIQUE INDEX (v)"
    )
    for low in (0, 3000):
        session.load("t", pa.table({"v": range(low, low + 3000), "p": [5] * 3000}))
    session.run("ALTER TABLE t ADD w INT DEFAULT 1", "UPDATE t SET w = 2 WHERE v = 5000")
    session.system.reconfigure(3)
    check_subtables(session)
    assert session.rows("SELECT p, w FROM t WHERE v = 5000") == [(5, 2)]
    assert session.rows("SELECT COUNT(*), SUM(w) FROM t WHERE p = 5") == [(6000, 6001)]
