"""`.advise`: its DDL, taken from the picture and run, must do what the picture says."""

import re
from collections import Counter
from pathlib import Path

import pytest
from pictures import demo, shell_fixture  # noqa: F401

from tdsim.shell.splitter import split

ORDERS_BY = "CREATE TABLE Orders AS Order_Table WITH DATA {};".format
BAD_DESIGNS = {
    "a primary index of four values": (
        [ORDERS_BY("PRIMARY INDEX (Order_Status)")],
        ["SELECT * FROM Orders WHERE Order_Number = 104711;"],
    ),
    "no primary index, and a range of dates": (
        [ORDERS_BY("NO PRIMARY INDEX").replace("CREATE", "CREATE MULTISET")],
        [
            "SELECT Order_Number, Order_Total FROM Orders "
            "WHERE Order_Date BETWEEN DATE '2024-03-01' AND DATE '2024-03-31';"
        ],
    ),
    "tables that are hashed apart": (
        [
            "CREATE TABLE Items AS Order_Line_Item_Table WITH DATA PRIMARY INDEX (Product_No);",
            ORDERS_BY("PRIMARY INDEX (Order_Date)"),
        ],
        [
            "SELECT o.Order_Date, i.Line_Total FROM Orders o JOIN Items i "
            "ON i.Order_Number = o.Order_Number WHERE o.Customer_Number = 12345;"
        ],
    ),
    "a report with no summary": (
        [],
        [
            "SELECT p.Category, SUM(i.Line_Total), AVG(i.Quantity) FROM Order_Line_Item_Table i, "
            "Product_Table p WHERE p.Product_No = i.Product_No GROUP BY 1;"
        ],
    ),
    "look-ups by everything but the key": (
        ["DROP STATISTICS ON Employee_Table;"],
        [
            "SELECT Last_Name FROM Employee_Table WHERE Soc_Security = '123-99-8888';",
            "SELECT LeftId, Remark FROM TheRelationshipTable WHERE RightId = 10000;",
            "SELECT Promo_Code, Order_Total FROM Order_Table WHERE Promo_Code IS NOT NULL;",
            "UPDATE Employee_Table SET Salary = Salary WHERE Soc_Security = '123-99-8888';",
        ],
    ),
}


def ddl_in(picture):
    blocks = re.findall(r"^   ((?:CREATE|COLLECT|DROP|RENAME) .*?;)$", picture, re.M | re.S)
    return [piece.text for piece in split("\n".join(blocks))]


def measure(session, workload):
    results = [session.scratch().execute(sql)[0] for sql in workload]
    work = sum(result.profile.rows_read + result.profile.rows_moved for result in results)
    return work, [(result.count, Counter(result.rows())) for result in results]


@pytest.mark.parametrize("name", BAD_DESIGNS)
def test_advice_cuts_the_work_tenfold_and_keeps_the_answers(shell, name):
    design, workload = BAD_DESIGNS[name]
    session = demo(8).scratch()
    for statement in design:
        session.execute(statement)
    Path("work.sql").write_text("\n".join(["DATABASE Demo;", ".tables", *workload]))
    state, (work, answers) = session.current, measure(session, workload)
    picture = shell(".advise work.sql", session=session)
    assert session.current is state
    for statement in ddl_in(picture):
        session.execute(statement)
    new_work, new_answers = measure(session, workload)
    assert new_answers == answers and new_work * 10 <= work
    if len(workload) == 1:
        assert f"→ {new_work:,}, " in picture


@pytest.mark.parametrize(
    "query",
    ["SELECT * FROM Order_Table WHERE Order_Number = 104711;", "SELECT * FROM Product_Table;"],
)
def test_it_says_when_nothing_helps(shell, query):
    picture = shell(query, ".advise")
    assert "Nothing helps" in picture and not ddl_in(picture)


def test_a_new_primary_index_keeps_what_was_unique(shell):
    session = demo(8).scratch()
    picture = shell(".advise SELECT * FROM Order_Table WHERE Order_Date >= DATE '2025-12-01';")
    assert "PARTITION BY RANGE_N" in picture
    for statement in ddl_in(picture):
        session.execute(statement)
    columns = "Order_Number, Customer_Number, Order_Date"
    again = f"INSERT INTO Order_Table ({columns}) VALUES (104711, 1, DATE '1999-01-01');"
    assert "Failure 2803" in shell(again, session=session, fails=True)


def test_the_cost_of_writes_is_measured(shell):
    picture = shell(".advise SELECT * FROM Employee_Table WHERE Soc_Security = '123-99-8888';")
    assert "an INSERT into Employee_Table writes 1 → 2 rows" in picture


def test_advice_inside_a_transaction(shell):
    session = demo(8).scratch()
    query = "SELECT * FROM Order_Table WHERE Customer_Number = 12345;"
    assert ddl_in(shell("BT;", query, ".advise", session=session)) and session.in_transaction


def test_a_fault_in_a_workload_is_given_its_line(shell):
    Path("work.sql").write_text("SELECT 1;\n\nSELECT * FROM Order_Tabel;\n")
    assert "work.sql, line 3" in shell(".advise work.sql", fails=True)
    assert "Failure 9992" in shell(".advise missing.sql", fails=True)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM Order_Table WHERE TRIM(Customer_Number) = '12345';",
        "SELECT Salary FROM Employee_Table WHERE SUBSTR(Soc_Security, 8) IN ('8888', '1234');",
        "SELECT * FROM Order_Table WHERE EXTRACT(YEAR FROM Order_Date) = 2024 "
        "AND EXTRACT(MONTH FROM Order_Date) = 3;",
        "SELECT Order_Total FROM Order_Table WHERE Order_Number MOD 1000 BETWEEN 5 AND 9;",
    ],
)
def test_an_expression_that_is_tested_gets_an_index(shell, query):
    session = demo(8).scratch()
    work, answers = measure(session, [query])
    picture = shell(f".advise {query}")
    for statement in ddl_in(picture):
        session.execute(statement)
    new_work, new_answers = measure(session, [query])
    assert "this expression" in picture and new_answers == answers and new_work * 5 <= work


def test_fresh_statistics_are_tried_only_where_the_rows_have_changed(shell):
    collect = "COLLECT STATISTICS COLUMN Category ON Product_Table;"
    change, advise = "UPDATE Product_Table SET Category = 'x';", ".advise SEL * FROM Product_Table;"
    assert "Fresh statistics" in shell(collect, change, advise)
    assert "Fresh statistics" not in shell(change, collect, advise)


def test_an_expression_that_is_joined_is_tried_too(shell):
    picture = shell(
        ".advise SELECT o.Order_Total FROM Order_Table o JOIN Customer_Table c "
        "ON o.Customer_Number + 1 = c.Customer_Number WHERE c.Customer_Number = 12346;"
    )
    assert "(Customer_Number + 1)" in picture
