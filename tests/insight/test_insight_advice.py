"""`.advise`: its DDL, taken from the picture and run, must do what the picture says."""

import re
from collections import Counter
from pathlib import Path

import pytest
from pictures import ask, demo, shell_fixture  # noqa: F401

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
def test_advice_cuts_the_work_threefold_and_keeps_the_answers(shell, name):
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
    assert new_answers == answers and new_work * 3 <= work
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
        "SELECT * FROM Order_Table WHERE ABS(Customer_Number) = 12345;",
        "SELECT Salary FROM Employee_Table WHERE SUBSTR(Soc_Security, 8) IN ('8888', '1234');",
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


def said(picture):
    return " ".join(picture.split())


def designs(session):
    tables = session.current.catalog.tables.values()
    return {(t.id, t.name, t.secondary_indexes, len(t.statistics.defined)) for t in tables}


BY_NUMBER = "SELECT Last_Name FROM Employee_Table WHERE Soc_Security = '123-99-8888';"
BY_RIGHT = "SELECT LeftId, Remark FROM TheRelationshipTable WHERE RightId = 10000;"
DECEMBER = "SELECT * FROM Order_Table WHERE Order_Date >= DATE '2025-12-01';"


def test_the_simpler_cure_wins_and_the_runner_up_has_its_price(shell):
    picture = shell(f".advise {BY_NUMBER}")
    assert ddl_in(picture) == ["CREATE UNIQUE INDEX (Soc_Security) ON Demo.Employee_Table;"]
    assert re.search(r"runner-up A join index .*? saves .*?; space \+\d", said(picture))


def test_the_budget_is_kept(shell):
    assert "CREATE JOIN INDEX" in shell(f".advise {BY_RIGHT}")
    picture = shell(f".advise within 10% {BY_RIGHT.replace(' FROM', chr(10) + 'FROM')}")
    assert "over the budget" in said(picture) and not ddl_in(picture)
    assert "within 600 KB" in shell(f".advise within lots {BY_RIGHT}", fails=True)


@pytest.mark.parametrize(("reads", "is_advised"), [(1, False), (500, True)])
def test_upkeep_is_set_against_reads_by_their_weights(shell, reads, is_advised):
    load = (
        "INSERT INTO TheRelationshipTable (LeftId, RightId, Remark) "
        "SELECT Order_Number + 900000, Order_Number, 'x' FROM Order_Table "
        "WHERE Order_Number < 103000;"
    )
    Path("day.sql").write_text(
        f".REPEAT {reads}\n{BY_RIGHT}\n{BY_RIGHT.replace('Right', 'Left')}\n{load}"
    )
    picture = shell(".advise day.sql")
    assert ("JOIN INDEX" in picture) is is_advised
    assert ("slows statement 3" in said(picture)) is is_advised


def test_a_new_dimension_row_has_no_facts_to_maintain(shell):
    picture = shell(
        ".advise SELECT Category, Warehouse, SUM(Quantity) FROM Order_Line_Item_Table l "
        "JOIN Product_Table p ON l.Product_No = p.Product_No GROUP BY 1, 2;"
    )
    assert "INSERT into Product_Table writes 1 row," in said(picture)


def test_the_log_weighs_statements_and_prices_an_insert_that_cannot_run_again(shell):
    others = (BY_NUMBER.replace("8888", str(number)) for number in range(3))
    add = "INSERT INTO Department_Table (Dept_No, Department_Name) VALUES (9876, 'x');"
    picture = said(shell("\n".join([*others, BY_NUMBER, add]), ".advise log"))
    assert "2 statements, 5 runs" in picture and "INDEX (Soc_Security)" in picture
    assert "its cost is an estimate" in picture


def test_views_and_macros_are_seen_through(shell):
    view = "CREATE VIEW Staff AS SELECT Last_Name, Soc_Security AS Id FROM Employee_Table;"
    macro = "CREATE MACRO Who (n CHAR(11)) AS (SELECT Last_Name FROM Staff WHERE Id = :n;);"
    assert "INDEX (Soc_Security)" in shell(view, macro, ".advise EXEC Who('123-99-8888');")


def test_apply_makes_the_changes_once(shell):
    session = demo(8).scratch()
    work, answers = measure(session, [DECEMBER, BY_NUMBER])
    assert "Made 2 changes" in shell(
        f".advise {DECEMBER} {BY_NUMBER}", ".advise apply", session=session
    )
    new_work, new_answers = measure(session, [DECEMBER, BY_NUMBER])
    assert new_answers == answers and new_work * 10 < work
    assert "no advice" in shell(f".advise {BY_NUMBER}", *[".advise apply"] * 2, fails=True)


def test_apply_makes_no_change_if_a_later_one_fails(shell):
    session = demo(8).scratch()
    before = designs(session)
    twin = "UPDATE Employee_Table SET Soc_Security = '1';"
    failure = shell(
        f".advise {DECEMBER} {BY_NUMBER}", twin, ".advise apply", session=session, fails=True
    )
    assert "No change was made" in said(failure) and "CREATE UNIQUE INDEX" in said(failure)
    assert designs(session) == before and ask(session, "SEL COUNT(*) FROM Order_Table") == [
        (20_000,)
    ]


@pytest.mark.parametrize(
    "since",
    ["CREATE INDEX (Promo_Code) ON Order_Table;", "GRANT SELECT ON Order_Table TO PUBLIC;"],
)
def test_apply_does_not_copy_a_table_that_has_gained_something_since(shell, since):
    assert "has changed since" in shell(f".advise {DECEMBER}", since, ".advise apply", fails=True)


CODES = (
    "CREATE TABLE ch (k CHAR(6) NOT NULL, v INT) UNIQUE PRIMARY INDEX (k);"
    "\nINSERT INTO ch SELECT TRIM(Order_Number), 1 FROM Order_Table WHERE Order_Number < 105000;"
)
NULLABLE = (
    "CREATE TABLE a AS (SEL NULLIF(Order_Number, 0) k FROM Order_Table) WITH DATA;"
    "\nCREATE TABLE b AS (SEL k FROM a WHERE k MOD 9 > 0) WITH DATA PRIMARY INDEX (k);"
)
NOT_IN = "SELECT COUNT(*) FROM a WHERE k NOT IN (SELECT k FROM b);"


@pytest.mark.parametrize(
    ("setup", "statement", "rewritten"),
    [
        (CODES, "SELECT * FROM ch WHERE k = 104711;", "WHERE k = '104711';"),
        (CODES, "DELETE FROM ch WHERE k IN (104711, 2);", "WHERE k IN ('104711', '2');"),
        ("", "SEL * FROM Order_Table WHERE TRIM(Order_Number) = '104711';", "Number = 104711;"),
        ("", "SEL * FROM Order_Table WHERE 104712 = Order_Number + 1;", "Number = 104712 - 1;"),
        (NULLABLE, NOT_IN, "NOT EXISTS (SELECT 1 FROM b WHERE k = a.k);"),
        (
            "",
            "SEL Order_Number FROM Order_Table UNION SEL Customer_Number FROM Customer_Table;",
            "Order_Table UNION ALL SEL",
        ),
    ],
)
def test_a_rewrite_is_given_in_full(shell, setup, statement, rewritten):
    picture = said(shell(setup, f".advise {statement}"))
    assert "1. A rewrite" in picture and rewritten in picture and "on today's data" in picture


@pytest.mark.parametrize(
    ("setup", "statement"),
    [
        (f"{CODES}\nINSERT INTO ch VALUES ('007', 1);", "SELECT * FROM ch WHERE k = 7;"),
        (f"{NULLABLE}\nINSERT INTO b VALUES (NULL);", NOT_IN),
    ],
)
def test_a_rewrite_that_changes_the_answer_is_not_advised(shell, setup, statement):
    picture = said(shell(setup, f".advise {statement}"))
    assert "quicker, but is wrong" in picture and ". A rewrite:" not in picture


def test_a_condition_that_matches_nothing_gets_a_remark_and_no_index(shell):
    picture = shell(
        ".advise SELECT SUM(Order_Total) FROM Order_Table "
        "WHERE CAST(Order_Date AS CHAR(10)) LIKE '2025-12%';"
    )
    assert re.search(r"No row of Order_Table .* such as '\d\d/\d\d/\d\d'", said(picture))
    assert not ddl_in(picture)


def test_a_statement_that_runs_out_of_spool_is_cured(shell):
    session, limit = demo(8).scratch(), "MODIFY USER DBC AS SPOOL = {};".format
    query = (
        "SELECT State, Order_Status, MAX(Ship_Address) FROM Order_Table o "
        "JOIN Customer_Table c ON o.Customer_Number = c.Customer_Number GROUP BY 1, 2;"
    )
    assert "Failure 2646" in shell(limit("4e5"), query, session=session, fails=True)
    picture = shell(f".advise {query}", session=session)
    assert "out of spool → it runs" in picture and "needs more SPOOL" in picture
    assert "Query completed" in shell(limit("1e8"), *ddl_in(picture), limit("4e5"), query)


def test_a_large_table_is_estimated_unbuilt_and_gets_the_same_advice(shell, monkeypatch):
    advise = f".advise {DECEMBER} {BY_RIGHT}"
    built = ddl_in(shell(advise))
    monkeypatch.setattr("tdsim.insight.advisor.search._QUICK_ROWS", 0)
    assert ddl_in(shell(advise)) == built and "JOIN INDEX" in built[-1]


def test_advice_is_saved_as_a_report(shell):
    shell(f".advise {BY_NUMBER}", ".save advice.md", ".save advice.html")
    assert "```sql\nCREATE UNIQUE INDEX" in Path("advice.md").read_text(encoding="utf-8")
    assert "runner-up" in Path("advice.html").read_text(encoding="utf-8")
