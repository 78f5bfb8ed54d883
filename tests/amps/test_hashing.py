"""The row hash and the hash map, against published values and the rules that joins rely on."""

from collections import Counter

import numpy as np
import pytest
from answers import rows, system

from tdsim.datatypes.hashing import BUCKET_COUNT, fallback_map, hash_map


@pytest.fixture(scope="module")
def cursor():
    return system()


def hash_of(cursor, arguments):
    cursor.execute(f"SELECT HASHROW({arguments})")
    return cursor.fetchone()[0].hex().upper()


@pytest.mark.parametrize(
    ("arguments", "published"),
    [("1", "79B69E37"), ("'3'", "3FDD850D"), ("", "FFFFFFFF"), ("NULL", "00000000")],
)
def test_published_hashes(cursor, arguments, published):
    assert hash_of(cursor, arguments) == published


@pytest.mark.parametrize(
    "equals",
    [
        ["NULL", "0", "''", "'  '", "CAST(NULL AS DATE)", "CAST(NULL AS PERIOD(DATE))"],
        ["-7", "CAST(-7 AS BIGINT)", "CAST(-7 AS DECIMAL(38,0))", "CAST(-7 AS NUMBER)"],
        ["CAST(2.5 AS NUMBER)", "CAST(2.5 AS NUMBER(3,1))", "CAST(2.5 AS NUMBER(30,9))"],
        ["5.00", "500"],
        ["DATE '2024-03-09'", "1240309"],
        ["'Élan'", "'éLAN  '", "CAST('élan' AS CHAR(9))", "'Élan' (CASESPECIFIC)"],
        ["TIME '10:00:00'", "TIME '10:00:00.000'"],
        ["INTERVAL '1' DAY", "INTERVAL '24:00' HOUR TO MINUTE"],
        ["1, 'a'", "'a', 1", "'a', NULL, 1"],
    ],
)
def test_equal_values_hash_alike(cursor, equals):
    assert len({hash_of(cursor, arguments) for arguments in equals}) == 1


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("NUMBER", "INTEGER"),
        ("NUMBER(9,2)", "DECIMAL(9,2)"),
        ("NUMBER(9,1)", "DECIMAL(20,3)"),
        ("NUMBER(9,3)", "NUMBER"),
        ("DECIMAL(9,2)", "FLOAT"),
        ("VARCHAR(9)", "INTEGER"),
        ("INTERVAL DAY", "INTEGER"),
        ("INTERVAL DAY", "INTERVAL DAY(4)"),
    ],
)
def test_primary_indexes_of_different_types_join_and_are_found(left, right):
    cursor = system(f"CREATE TABLE a (k {left})", f"CREATE TABLE b (k {right})", amps=8)
    for table in "ab":
        cursor.executemany(f"INSERT INTO {table} VALUES (?)", [[n] for n in range(-20, 20)])
    assert rows(cursor, "SELECT COUNT(*) FROM a, b WHERE a.k = b.k") == ["40"]
    listed = ", ".join(f"CAST({n} AS {right})" for n in (-3, 5, 11))
    assert rows(cursor, f"SELECT COUNT(*) FROM a WHERE k IN ({listed})") == ["3"]


@pytest.mark.parametrize(
    "key",
    [
        "TIMESTAMP '2024-01-01 00:00:00' + n * INTERVAL '1' HOUR",
        "PERIOD(DATE '2024-01-01' + n)",
        "CAST(n AS NUMBER) / 4",
        "'C' || TRIM(n)",
    ],
)
def test_regular_keys_spread_over_all_amps(cursor, key):
    numbers = "SELECT day_of_calendar AS n FROM Sys_Calendar.Calendar WHERE n <= 4000"
    amps = Counter(rows(cursor, f"SELECT HASHAMP(HASHBUCKET(HASHROW({key}))) FROM ({numbers}) g"))
    assert len(amps) == 4
    assert max(amps.values()) < 1150


@pytest.mark.parametrize("amp_count", [1, 2, 4, 7, 16])
def test_the_map_is_what_adding_one_amp_at_a_time_gives(amp_count):
    owners = np.zeros(BUCKET_COUNT, int)
    for new in range(1, amp_count):
        for old in range(new):
            owners[np.flatnonzero(owners == old)[:: new + 1]] = new
    assert (hash_map(amp_count) == owners).all()
    assert amp_count == 1 or (fallback_map(amp_count) != owners).all()
