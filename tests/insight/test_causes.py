"""Findings and reasons name their true causes, and pictures follow `.scale`."""

import re

import numpy as np
import pytest
from golden import FOLDER, MARK, with_schema
from pictures import ask, demo, shell_fixture  # noqa: F401
from why_audit import untruths

from tdsim.engine.what_if import Scale
from tdsim.insight.skew import scaled_skew, skew
from tdsim.insight.statements import statements_in

LOAD = """INSERT INTO Order_Table (Order_Number, Customer_Number, Order_Date)
SELECT Order_Number + 900000, Customer_Number, DATE '2026-06-01' FROM Order_Table
WHERE Order_Number MOD 40 = 0;"""
TONIGHT = """SELECT COUNT(b.Promo_Code) FROM Order_Table a JOIN Order_Table b
ON a.Order_Number = b.Order_Number
WHERE a.Order_Date = DATE '2026-06-01';"""


def words(printed):
    return " ".join(printed.split())


@pytest.mark.parametrize("name", ["access_paths", "joins", "join_indexes", "rewrites"])
def test_why_agrees_with_the_plan(name):
    script = re.sub(rf"(?m)^{re.escape(MARK)}.*\n", "", (FOLDER / f"{name}.sql").read_text("utf-8"))
    session = with_schema().scratch()
    for request in filter(str.strip, re.split(r"(?<=;\n)", script)):
        for statement in statements_in(request, strict=False)[:1]:
            assert list(untruths(session, statement.sql)) == [], statement.sql
        session.execute(request)


def test_a_dearer_last_join_claims_no_later_step(shell):
    said = shell(
        ".why SELECT Last_Name, Salary, Budget FROM Employee_Table E JOIN Department_Table D "
        "ON E.Dept_No = D.Dept_No WHERE E.Dept_No = 400;"
    )
    assert "part of the cheapest whole plan; its rows are on one AMP" in words(said)


@pytest.mark.parametrize(
    "query",
    [
        "Order_Table WHERE Customer_Number = 12345 OR Order_Number = 100001",
        "Order_Table o JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number "
        "WHERE City = 'x'",
    ],
)
def test_an_index_that_was_costed_is_not_called_unusable(shell, query):
    said = shell("CREATE INDEX (Customer_Number) ON Order_Table;", f".why SELECT * FROM {query};")
    assert "✗ NUSI" not in said and "✗ its primary index" not in said


def test_why_names_missing_statistics_until_they_are_collected(shell):
    query = ".why SELECT * FROM BMV_Table WHERE License_Plate LIKE 'TeraT%';"
    assert "BMV_Table has no statistics on License_Plate." in shell(query)
    assert "statistics" not in shell("COLLECT STATS COLUMN (License_Plate) ON BMV_Table;", query)


@pytest.mark.parametrize("command", [".why", ".profile"])
def test_a_small_load_makes_statistics_stale(shell, command):
    said = words(shell(LOAD, TONIGHT, command))
    assert "statistics on Order_Date are stale: Order_Table had 20,000 rows" in said


def test_sampled_statistics_are_not_stale(shell):
    collect = "COLLECT STATS USING SAMPLE 3 PERCENT COLUMN (Order_Total) ON Order_Table;"
    assert "stale" not in shell(collect, ".describe Order_Table")


@pytest.mark.parametrize("key", ["Customer_Number", "Promo_Code"])
def test_a_skewed_spool_names_its_commonest_value(shell, key):
    top = f"SELECT TOP 1 {key}, COUNT(*) FROM Order_Table GROUP BY 1 ORDER BY 2 DESC"
    ((value, rows),) = ask(demo(8), top)
    copy = f"CREATE MULTISET TABLE c AS Order_Table WITH DATA PRIMARY INDEX ({key});"
    said = words(shell(copy, ".profile"))
    assert (f"{rows:,} have {value}." if value else f"In {rows:,} rows {key} is NULL") in said


@pytest.mark.parametrize("column", ["Customer_Number", "Order_Status", "Promo_Code"])
def test_skew_at_another_number_of_amps_is_what_such_a_system_has(column):
    def of(session):
        table = session.current.catalog.find("Demo", "Order_Table")
        return skew(session.current, table, (table.names(range(9)).index(column),))

    assert np.array_equal(
        scaled_skew(demo(8).current, of(demo(8)), Scale(1, 3)).rows, of(demo(3)).rows
    )


def test_a_hot_value_keeps_its_share_of_a_larger_table(shell):
    said = words(shell(".scale 1000 128", ".skew Order_Table (Customer_Number)"))
    assert "10001 3,997,000 20.0%" in said and "on 128 AMPs" in said
    assert "Order_Table 20.0 M 1.7 GB" in words(shell(".scale 1000 128", ".space Order_Table"))


def test_profile_shows_the_ddl_before_it(shell):
    assert "Build NUSI (City)" in shell("CREATE INDEX (City) ON Customer_Table;", ".profile")


def test_the_log_has_the_indexes_that_were_read():
    session = demo(8).scratch()
    session.execute("CREATE UNIQUE INDEX (Soc_Security) ON Employee_Table")
    session.execute("CREATE INDEX (Last_Name) ON Employee_Table")
    session.execute("SELECT Salary FROM Employee_Table WHERE Soc_Security = '123-99-8888'")
    (found,) = session.execute(
        "SELECT TRIM(ObjectType), ObjectTableName, ObjectColumnName, FreqofUse "
        "FROM DBC.QryLogObjectsV WHERE QueryID = 3 ORDER BY 1, 3"
    )
    assert list(found.rows()) == [
        ("Col", "Employee_Table", "Salary", 1),
        ("Col", "Employee_Table", "Soc_Security", 1),
        ("DB", None, None, 1),
        ("Idx", "Employee_Table", "Soc_Security", 1),
        ("Tab", "Employee_Table", None, 1),
    ]


def test_the_hot_values_amp_is_the_fullest_of_thousands(shell):
    said = words(shell(".scale 1000 4096", ".skew Order_Table (Order_Status)"))
    assert f"91.3% {re.search(r'fullest ([0-9]+)', said)[1]} " in said


def test_a_load_that_adds_nothing_blames_no_primary_index(shell):
    said = shell(
        "CREATE TABLE again AS Order_Table WITH DATA;\n"
        ".profile INSERT INTO again SELECT * FROM Order_Table;"
    )
    assert "20,000" in said and "for duplicates" not in words(said)


def test_why_names_every_obstacle_and_only_the_columns_in_an_or(shell):
    load = "INSERT INTO z SELECT Order_Number, 0, 0 FROM Order_Table;"
    said = shell(
        "CREATE TABLE z (a INTEGER, b INTEGER COMPRESS 0, c INTEGER) INDEX (b, c);\n"
        f"{load}\n.why {load}\n.why SELECT a FROM z WHERE a = 1 OR b = 2;"
    )
    assert "z is not empty, and has COMPRESS columns" in words(said)
    assert " b is in an OR" in words(said)
