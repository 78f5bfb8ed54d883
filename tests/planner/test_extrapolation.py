"""What the optimizer makes of statistics that a table has outgrown, and where they mislead."""

import re
from contextlib import closing
from datetime import date

import pytest
from sql import Sql

import tdsim

MARCH = "taken BETWEEN DATE '2022-03-01' AND DATE '2022-03-20'"
JUNE = "taken BETWEEN DATE '2022-06-01' AND DATE '2022-06-20'"


def load(db, first, last, state="n MOD 4"):
    """Twenty readings a day, from 1 January 2022."""
    db.run(
        f"""INSERT INTO reading SELECT day_of_calendar AS n, DATE '2022-01-01' + (n - 1) / 20 AS d,
            CAST(d AS TIMESTAMP(0)) + (n MOD 20) * INTERVAL '1' HOUR, {state}
            FROM Sys_Calendar.Calendar WHERE n BETWEEN {first} AND {last}"""
    )


def readings(rows, id_type="INTEGER", partitioning=""):
    db = Sql()
    db.run(
        f"""CREATE TABLE reading (id {id_type}, taken DATE, stamp TIMESTAMP(0) WITH TIME ZONE,
            state INTEGER) PRIMARY INDEX (id) {partitioning}"""
    )
    load(db, 1, rows)
    db.run("COLLECT STATISTICS COLUMN id, COLUMN taken, COLUMN stamp, COLUMN state ON reading")
    return db


def kept(db, condition="1 = 1"):
    plan = " ".join(db.text(f"EXPLAIN SELECT id FROM reading WHERE {condition}").split())
    return int(re.findall(r"confidence to be ([\d,]+)", plan)[-1].replace(",", ""))


def current(db):
    return {names: count for _, _, count, names in db.rows("HELP CURRENT STATISTICS reading")}


@pytest.fixture(scope="module")
def doubled():
    db = readings(2000)
    load(db, 2001, 4000)
    return db


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("1 = 1", 4000),
        ("state = 1", 1000),
        (MARCH, 400),
        (JUNE, 400),
        ("taken = DATE '2022-05-05'", 20),
        ("EXTRACT(MONTH FROM taken) IN (5, 6)", 1220),
        ("stamp BETWEEN TIMESTAMP '2022-06-01 00:00:00' AND TIMESTAMP '2022-06-21 00:00:00'", 400),
        ("id BETWEEN 3001 AND 3500", 500),
        ("id <= 500", 500),
        ("taken > DATE '2022-09-01'", 1),
    ],
)
def test_rolling_columns_gain_values_and_static_ones_rows(doubled, condition, rows):
    assert kept(doubled, condition) == pytest.approx(rows, rel=0.15)


def test_help_current_shows_what_the_optimizer_believes(doubled):
    counts = current(doubled)
    assert counts["*"] == kept(doubled)
    wanted = {"*": 4000, "id": 4000, "taken": 200, "stamp": 4000, "state": 4}
    assert counts == pytest.approx(wanted, rel=0.1)


def test_no_date_after_today_is_expected():
    db = readings(2000)
    load(db, 2001, 4000)
    db.system.today = date(2022, 4, 30)
    assert (kept(db, JUNE), current(db)["taken"]) == (1, 120)


def test_a_triggers_statement_is_estimated_on_the_same_day():
    db = readings(2000)
    load(db, 2001, 4000)
    db.run("CREATE TABLE bell (n INTEGER)")
    db.run(f"CREATE TRIGGER rung AFTER INSERT ON bell (DELETE FROM reading WHERE {JUNE};)")
    db.system.today = date(2022, 4, 30)
    plan = " ".join(db.text("EXPLAIN INSERT INTO bell VALUES (1)").split())
    assert re.findall(r"confidence to be ([\d,]+)", plan)[-1] == "1"


@pytest.mark.parametrize("id_type", ["SMALLINT", "DECIMAL(4,0)", "NUMBER", "BIGINT"])
def test_no_id_is_expected_that_its_type_cannot_hold(id_type):
    db = readings(2000, id_type)
    db.run("COLLECT SUMMARY STATISTICS ON reading VALUES (1000000)")
    assert kept(db, "id MOD 2 = 0") == pytest.approx(500_000, rel=0.3)
    assert (kept(db, "id > 40000") > 1) == (id_type in ("NUMBER", "BIGINT"))


@pytest.mark.parametrize(("before", "after"), [(2000, 2080), (40, 4000)])
def test_growth_that_the_sample_cannot_show_needs_a_summary(before, after):
    db = readings(before)
    load(db, before + 1, after)
    last_day = f"taken = DATE '2022-01-01' + {(after - 1) // 20}"
    assert (kept(db), kept(db, last_day), current(db)["*"]) == (before, 1, before)
    db.run("COLLECT SUMMARY STATISTICS ON reading")
    assert (kept(db), kept(db, last_day)) == (after, 20)


def test_new_codes_updates_and_deletes_still_mislead():
    db = readings(2000)
    load(db, 2001, 4000, state="9")
    assert kept(db, "state = 9") == 1
    db.run("DELETE FROM reading WHERE id > 100", "UPDATE reading SET state = 1")
    assert (kept(db), kept(db, "state = 1")) == (2000, 500)


def test_statistics_on_partition_do_not_call_new_partitions_empty():
    months = "DATE '2022-01-01' AND DATE '2022-12-31' EACH INTERVAL '1' MONTH"
    db = readings(2000, partitioning=f"PARTITION BY RANGE_N(taken BETWEEN {months})")
    db.run("COLLECT STATISTICS COLUMN PARTITION ON reading")
    load(db, 2001, 4000)
    assert kept(db, JUNE) == pytest.approx(400, rel=0.15)


def test_growth_is_seen_after_reopening_but_not_in_another_amps_share(tmp_path):
    def believed(amps, *requests):
        with closing(tdsim.connect(tmp_path / "file", amps=amps)) as connection:
            cursor = connection.cursor()
            for request in (*requests, "HELP CURRENT STATISTICS t"):
                cursor.execute(request)
            return cursor.fetchone()[2]

    fill = "INSERT INTO t SELECT day_of_calendar MOD 9 FROM Sys_Calendar.Calendar"
    fill += " WHERE day_of_calendar <= 900"
    create = "CREATE MULTISET TABLE t (k INTEGER) PRIMARY INDEX (k)"
    assert believed(2, create, fill, "COLLECT STATISTICS COLUMN k ON t") == 900
    assert [believed(amps) for amps in (1, 3, 4, 5, 6)] == [900] * 5
    assert believed(2, fill) == 1800
