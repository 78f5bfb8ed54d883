"""`.skew`, `.locate`, `.amp`, `.space` and `.describe`, against what SQL says of the same rows."""

import re

import pytest
from pictures import ask, demo, shell_fixture  # noqa: F401

from tdsim.insight import space
from tdsim.insight.names import find_stored

BY_CUSTOMER = """SELECT HASHAMP(HASHBUCKET(HASHROW(Customer_Number))), COUNT(*)
                 FROM Order_Table GROUP BY 1 ORDER BY 1"""


def bars(picture):
    found = re.findall(r"^ +(?:[a-z]+ +)?(\d+) +([\d,]+) +[\d.,]+ (?:bytes|KB|MB)", picture, re.M)
    return [(int(amp), int(rows.replace(",", ""))) for amp, rows in found]


@pytest.mark.parametrize("amps", [4, 8])
def test_skew_counts_what_hashamp_counts(shell, amps):
    picture = shell(".skew Order_Table (Customer_Number)", amps=amps)
    counts = ask(demo(amps), BY_CUSTOMER)
    assert bars(picture) == counts
    most = max(rows for _, rows in counts)
    assert f"Skew factor {100 - 100 * 20_000 / amps / most:.1f}" in picture
    [(rows, amp)] = ask(
        demo(amps),
        "SELECT COUNT(*), HASHAMP(HASHBUCKET(HASHROW(10001))) FROM Order_Table "
        "WHERE Customer_Number = 10001",
    )
    assert re.search(rf"10001 +{rows:,} +{rows / 20_000:.1%} +{amp}\n", picture)


def test_skew_as_if_is_the_skew_of_such_a_table(shell):
    copy = "CREATE TABLE c AS Order_Table WITH DATA PRIMARY INDEX (Promo_Code);"
    real, imagined = shell(copy, ".skew c"), shell(".skew Order_Table (promo_code)")
    assert real.partition(" AMP ")[2] == imagined.partition(" AMP ")[2] and "NULL" in real


def test_many_amps_fold_into_a_strip(shell):
    picture = shell(".skew Order_Table (Customer_Number)", amps=256)
    strip = "".join(re.findall(r"^ AMP \d+ +(\S+)$", picture, re.M))
    amp, rows = max(ask(demo(256), BY_CUSTOMER), key=lambda pair: pair[1])
    assert len(strip) == 256 and strip[amp] == "█" and bars(picture)[0] == (amp, rows)


def test_an_even_table_is_not_called_skewed(shell):
    assert "lie evenly" in shell(".skew Order_Table")
    assert "With so few" in shell(".skew Department_Table")


@pytest.mark.parametrize(
    ("column", "written", "meant"),
    [
        ("INTEGER", "7", "7"),
        ("DECIMAL(8,2)", "7", "7.00"),
        ("DATE", "'2024-02-29'", "DATE '2024-02-29'"),
        ("CHAR(8)", "'a, b'", "'A, B'"),
        ("INTEGER", "NULL", "NULL"),
    ],
)
def test_locate_follows_the_hash_functions(shell, column, written, meant):
    made = f"CREATE TABLE t (k {column}, v INT); INSERT INTO t VALUES ({meant}, 1);"
    picture = shell(made, f".locate t {written}")
    bucket = f"HASHBUCKET(HASHROW({meant}))"
    [(hashed, number, amp, keeper)] = ask(
        demo(8), f"SELECT HASHROW({meant}), {bucket}, HASHAMP({bucket}), HASHBAKAMP({bucket})"
    )
    digits = hashed.hex().upper()
    for line in (f"hash  {digits}", f"bucket  {number:,} ", f"  AMP  {amp} of", f"AMP  {keeper},"):
        assert line in picture
    assert f"1 such row, with row id {digits}-1." in picture


def test_an_amp_shows_its_rows_in_row_hash_order(shell):
    picture = shell(".amp 3 Department_Table")
    expected = ask(
        demo(8),
        "SELECT HASHROW(Dept_No), Dept_No FROM Department_Table "
        "WHERE HASHAMP(HASHBUCKET(HASHROW(Dept_No))) = 3 ORDER BY 1",
    )
    shown = re.findall(r"^ ([0-9A-F]{8})-1 +(\d+)", picture, re.M)
    assert shown and shown == [(hashed.hex().upper(), str(key)) for hashed, key in expected]


def test_an_amp_shows_index_rows_as_stored(shell):
    picture = shell(
        "CREATE TABLE t (k INT, u INT, n INT) UNIQUE PRIMARY INDEX (k) UNIQUE INDEX (u) INDEX (n);",
        *(f"INSERT INTO t VALUES ({k}, {k + 100}, 77);" for k in (1, 2)),
        "CREATE JOIN INDEX j AS SELECT (n), (k, ROWID) FROM t PRIMARY INDEX (n);",
        ".amp 0 t",
        amps=1,
    )
    one, two = (f"{h.hex().upper()}-1" for h in ask(demo(1), "SELECT HASHROW(1), HASHROW(2)")[0])
    assert re.search(rf"101 +{one} on AMP 0", picture)
    assert "1 row holding 2 row ids" in picture and re.search(rf"77 +{one} {two}", picture)
    packed = picture.partition("1 row holding 2 repeating parts")[2]
    assert len(re.findall(r" 77 ", packed)) == 1 and one in packed and two in packed


def test_space_adds_up_to_the_dictionary():
    session = demo(8).scratch()
    session.execute("CREATE TABLE f, FALLBACK AS Order_Table WITH DATA")
    session.execute("CREATE INDEX (Order_Status) ON f")
    session.execute("CREATE JOIN INDEX j AS SELECT Customer_Number, Order_Total FROM f")
    parts = space.family_sizes(session.current, find_stored(session.context(), "f"))
    expected = ask(
        session,
        "SELECT Vproc, SUM(CurrentPerm) FROM DBC.TableSizeV WHERE TableName IN ('f', 'j') "
        "GROUP BY 1 ORDER BY 1",
    )
    assert sum(part.bytes for part in parts).tolist() == [size for _, size in expected]
    assert [part.is_fallback for part in parts] == [False, False, True, False]


def test_describe_names_all_that_a_table_has(shell):
    picture = shell(
        "CREATE TABLE t (k INT NOT NULL, d INT CHECK (d > 0)) PRIMARY INDEX (k) "
        "PARTITION BY RANGE_N(d BETWEEN 1 AND 9 EACH 3) UNIQUE INDEX (k);",
        "INSERT INTO t VALUES (1, 1);",
        "COLLECT STATISTICS COLUMN d ON t;",
        "INSERT INTO t VALUES (2, 8);",
        "CREATE VIEW v AS SELECT k FROM t; ",
        "CREATE VIEW unrelated AS SELECT 1 AS t;",
        "CREATE JOIN INDEX j AS SELECT d, k FROM t;",
        "CREATE TABLE child (k INT REFERENCES t (k));",
        ".describe T",
    )
    for words in ("2 rows", "USI (k)", "2 of 3 have rows", "stale: of 1 row", "CHECK (d > 0)"):
        assert words in picture
    users = re.findall(r"^ (?:join index|view|table) +(\w+)", picture.partition("Depend")[2], re.M)
    assert sorted(users) == ["child", "j", "v"]


@pytest.mark.parametrize(
    ("command", "code", "hint"),
    [
        (".skew Order_Tabel", 3807, "Order_Table"),
        (".skew Order_Table (Order_Dat)", 5628, "Order_Date"),
        (".describe Demo.Custmer_Table", 3807, "Customer_Table"),
        (".space Dmo.Order_Table", 3802, "Demo"),
        (".skew DBC.TablesV", 3853, "view"),
        (".amp 8", 9991, "0 to 7"),
        (".locate Order_Table 1, 2", 3813, "Order_Number"),
        (".locate Order_Table", 3706, "TABLE value"),
    ],
)
def test_a_slip_gets_a_numbered_error(shell, command, code, hint):
    failure = shell(command, fails=True)
    assert f"Failure {code}" in failure and hint in failure.partition("Hint")[2]


def test_values_cannot_act_on_the_terminal(shell):
    rows = "INSERT INTO t SELECT '\x1b[2J[red]', Col1 FROM Table_Wide_Column;"
    made = "CREATE TABLE t (k VARCHAR(20), v INT);", rows
    picture = shell(*made, ".skew t") + shell(*made, ".amp 0 t", amps=1)
    assert "\x1b" not in picture and picture.count("\\x1b[2J[red]") > 1


def test_mild_skew_in_a_large_table_is_not_put_down_to_chance(shell):
    rows = "SELECT CASE WHEN Order_Number MOD 25 = 0 THEN 0 ELSE Order_Number END AS k"
    made = f"CREATE MULTISET TABLE t AS ({rows} FROM Order_Table) WITH DATA;"
    picture = " ".join(shell(made, ".skew t").split())
    assert "1.3 times an even share." in picture and "so few" not in picture


def test_the_space_of_a_database(shell):
    design = """CREATE DATABASE Shop AS PERM = 1e8; CREATE DATABASE Vacant AS PERM = 1e6;
    CREATE TABLE Shop.Stock AS Product_Table WITH DATA;
    CREATE JOIN INDEX Shop.Own AS SELECT Category FROM Shop.Stock;
    CREATE JOIN INDEX Shop.Guest AS SELECT Budget FROM Department_Table;"""
    picture = shell(design, ".space shop")
    assert [picture.count(name) for name in ("Stock", "Own", "Guest", "_Table")] == [1, 1, 1, 0]
    assert "Vacant has no tables" in shell(design, ".space vacant")
    assert "Stock" not in shell(design, "CREATE TABLE Shop (a INT);", ".space shop")


@pytest.mark.parametrize(
    ("key", "too_few"),
    [
        ("Order_Number MOD 3", True),
        ("Order_Number MOD 9", True),
        ("CASE WHEN Order_Number MOD 3 = 0 THEN 1 ELSE Order_Number MOD 55 END", False),
    ],
)
def test_few_values_are_blamed_only_if_they_are_the_cause(shell, key, too_few):
    table = f"CREATE MULTISET TABLE t AS (SELECT {key} AS k FROM Order_Table) WITH DATA;"
    words = " ".join(shell(table, ".skew t").split())
    assert "Equal values" in words and ("cannot be filled" in words) == too_few


def test_space_says_why_there_are_more_fallback_rows(shell):
    table = "CREATE TABLE t, FALLBACK (a INT, b INT); INSERT t (1, 1);"
    picture = shell(table, "CREATE UNIQUE INDEX (b) ON t;", ".space t")
    assert re.search(r"fallback copies +2 ", picture) and "rows of secondary indexes" in picture
    assert "secondary" not in shell(table, ".space t")
