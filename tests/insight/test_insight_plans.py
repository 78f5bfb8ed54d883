"""`.profile`, `.compare`, `.why` and `.scale`."""

import re

import pytest
from pictures import ask, demo, shell_fixture  # noqa: F401

from tdsim.insight import why
from tdsim.insight.history import dry_run

JOIN = (
    "SELECT c.State, COUNT(*) FROM Customer_Table c JOIN Order_Table o "
    "ON o.Customer_Number = c.Customer_Number WHERE o.Order_Total > 0 GROUP BY 1;"
)
MOVE = "CREATE TABLE c AS Order_Table WITH DATA PRIMARY INDEX (Customer_Number);"
ONE_CUSTOMER = "SELECT Order_Total FROM Order_Table WHERE Customer_Number = 12345;"
ORDERS = "SELECT COUNT(*) FROM Order_Table"


def explained(session, sql):
    return " ".join(" ".join(line for (line,) in ask(session, f"EXPLAIN {sql}")).split())


def findings(sql, *before):
    session = demo(8).scratch()
    for statement in before:
        session.execute(statement)
    return {found.kind for found in dry_run(session, sql).reports[0].findings} - {"Costliest"}


def test_the_traffic_is_where_hashamp_sends_each_row(shell):
    picture = shell(f".profile {MOVE}", amps=4)
    amp = "HASHAMP(HASHBUCKET(HASHROW({})))".format
    routes = f"{amp('Order_Number')}, {amp('Customer_Number')}"
    expected = ask(
        demo(4), f"SELECT {routes}, COUNT(*) FROM Order_Table GROUP BY 1, 2 ORDER BY 1, 2"
    )
    shown = [
        (int(sender), receiver, int(rows.replace(",", "")))
        for sender, line in re.findall(r"^ from (\d)(.*)", picture, re.M)
        for receiver, rows in enumerate(line.split())
    ]
    assert shown == expected


def test_steps_and_spools_have_the_numbers_that_explain_gives():
    text, (report,) = explained(demo(8), JOIN), dry_run(demo(8), JOIN).reports
    filling = [step for step in report.steps if "→" in step.summary]
    assert len(filling) > 2
    for step in filling:
        outer, _, inner = step.number.partition(".")
        paragraph = text.partition(f" {outer}) ")[2]
        paragraph = paragraph.partition(f" {inner}) ")[2] if inner else paragraph
        spool = re.search(r"The size of (Spool \d+)", paragraph)[1]
        assert step.summary.endswith(f"→ {spool}")


def test_a_profile_points_out_what_is_wrong_and_nothing_else():
    returned = "SELECT Order_Number FROM Order_Table WHERE Order_Status = 'R' AND Order_Total < 0"
    assert findings(returned) == {"Bad estimate"}
    assert findings(returned, "COLLECT STATISTICS COLUMN Order_Total ON Order_Table") == set()
    assert findings(MOVE) == {"Skewed spool", "Duplicate checks", "Fast path"}
    assert findings(MOVE.replace("Customer_Number", "Order_Date")) == {"Fast path"}
    assert findings("SELECT Dept_No, Product_No FROM Department_Table, Product_Table") == {
        "Product join"
    }
    scalar = (
        "SELECT 1 FROM Department_Table WHERE Budget > (SELECT AVG(Salary) FROM Employee_Table)"
    )
    assert findings(scalar) == set()


def test_a_change_is_run_once_by_profile_and_never_by_the_others(shell):
    session, change = demo(8).scratch(), "DELETE FROM Order_Table WHERE Order_Number < 100101;"
    before = session.current
    shell(f".why {change}", f".advise {change}", f".compare {change} {change}", session=session)
    assert session.current is before
    shell(f"EXPLAIN {change}", ".profile", session=session, fails=True)
    assert ask(session, ORDERS) == [(20_000,)]
    add = "INSERT INTO Order_Line_Item_Table VALUES (1, 1, 1, 1, 1, 1, 'x');"
    assert "Insert into" in shell(f".profile {add}", ".profile", session=session)
    assert ask(session, "SELECT COUNT(*) FROM Order_Line_Item_Table WHERE Order_Number = 1") == [
        (1,)
    ]


def test_a_statement_may_go_on_over_several_lines(shell):
    session = demo(8).scratch()
    shell(".profile DELETE FROM Order_Table\n\nWHERE Order_Number = 104711;", session=session)
    assert ask(session, ORDERS) == [(19_999,)]
    assert "12345" in shell(".why SELECT * FROM Order_Table\n WHERE Customer_Number = 12345;")
    assert "Query completed" in shell(f".why {ORDERS}\nSELECT 1;")


def test_a_failed_command_leaves_a_transaction_open(shell):
    session = demo(8).scratch()
    failure = shell("BT;", ".why SELECT nothing FROM Order_Table", session=session, fails=True)
    source, carets = failure.splitlines()[2:4]
    assert session.in_transaction and source.index("nothing") == carets.index("^")


def test_profile_on_follows_every_statement(shell):
    assert "Scan and filter Order_Table" in shell(".profile on", ONE_CUSTOMER)
    assert "Scan" not in shell(".profile on", ".profile off", ONE_CUSTOMER)


@pytest.mark.parametrize("again", [[], [ONE_CUSTOMER.lower().replace(" ", "  ")]])
def test_compare_shows_the_loop_of_tuning(shell, again):
    index = "CREATE JOIN INDEX j AS SELECT Customer_Number, Order_Total FROM Order_Table;"
    picture = shell(ONE_CUSTOMER, index, *again, ".compare")
    [(rows,)] = ask(demo(8), f"{ORDERS} WHERE Customer_Number = 12345")
    assert re.search(rf"rows read +20,000 +\S+ +{rows} ", picture)
    assert re.search(r"Scan and filter Order_Table.*│.*join index j", picture)
    assert re.search(r"space, with indexes.*% more", picture)


def test_compare_needs_two_runs(shell):
    assert "no earlier run" in shell(ONE_CUSTOMER, ".compare", fails=True)
    assert "no statement yet" in shell(".compare", fails=True)


def options(session, sql):
    reasons = why.reasons(why.trace_planning(session, f"EXPLAIN {sql}"), session.current)
    return [option for choice in reasons.choices for option in choice.options]


ORDER = "FROM Order_Table"
SINGLE = f"CREATE JOIN INDEX ix AS SELECT Customer_Number, Order_Total {ORDER}"
TOTALS = f"CREATE JOIN INDEX ix AS SELECT Customer_Number, SUM(Order_Total) AS s {ORDER} GROUP BY 1"
OUTER = "FROM Employee_Table e LEFT JOIN Department_Table d ON e.Employee_No = d.Mgr_No"
INNER = "FROM Employee_Table e JOIN Department_Table d ON e.Dept_No = d.Dept_No"
# An index; a query; the reason given; and the words whose replacement removes that obstacle.
OBSTACLES = [
    (
        f"CREATE JOIN INDEX ix AS SELECT e.Salary, d.Budget {INNER}",
        f"SELECT Salary, Budget {INNER.replace('JOIN', 'LEFT JOIN')}",
        "inner-joins Department_Table",
        ("LEFT JOIN", "JOIN"),
    ),
    (
        SINGLE,
        f"SELECT Order_Date {ORDER} WHERE Customer_Number = 5",
        "lacks Order_Table.Order_Date",
        ("Order_Date", "Order_Total"),
    ),
    (
        f"{SINGLE} WHERE Order_Total > 500",
        f"SELECT Customer_Number {ORDER} WHERE Order_Total > 499",
        "does not imply its condition Order_Total > 500",
        ("499", "501"),
    ),
    (
        TOTALS,
        f"SELECT Order_Date, SUM(Order_Total) {ORDER} GROUP BY 1",
        "Order_Date is not one of its grouping",
        ("Order_Date", "Customer_Number"),
    ),
    (
        TOTALS,
        f"SELECT SUM(Sales_Rep_No) {ORDER}",
        "does not hold SUM(Sales_Rep_No)",
        ("Sales_Rep_No", "Order_Total"),
    ),
    (
        TOTALS,
        f"SELECT Customer_Number, 1 {ORDER}",
        "wants single rows",
        (f"1 {ORDER}", f"COUNT(*) {ORDER} GROUP BY 1"),
    ),
    (
        f"CREATE JOIN INDEX ix AS SELECT e.Salary, d.Budget {INNER}",
        "SELECT Salary FROM Employee_Table e",
        "Department_Table",
        ("FROM Employee_Table e", INNER),
    ),
    (
        "CREATE INDEX (Customer_Number, Order_Date) ON Order_Table",
        f"SELECT * {ORDER} WHERE 1 = 1",
        "no value is given for Customer_Number and Order_Date",
        ("1 = 1", "Customer_Number = 5 AND Order_Date = DATE '2024-01-01'"),
    ),
    (
        "CREATE INDEX (Customer_Number) ON Order_Table",
        f"SELECT Order_Date {ORDER}",
        "does not cover Order_Date",
        ("Order_Date", "Customer_Number"),
    ),
    (
        "CREATE UNIQUE INDEX (Soc_Security) ON Employee_Table",
        "SELECT * FROM Employee_Table WHERE Soc_Security LIKE '1%'",
        "needs = or IN on Soc_Security",
        ("LIKE", "="),
    ),
    (
        "CREATE INDEX (Order_Date) ORDER BY VALUES ON Order_Table",
        f"SELECT * {ORDER} WHERE 1 = 1",
        "no range is given for Order_Date",
        ("1 = 1", "Order_Date < DATE '2023-01-03'"),
    ),
    (
        "CREATE INDEX (Ship_Method) ON Order_Table",
        f"SELECT Ship_Method {ORDER}",
        "without ALL",
        ("INDEX (", "INDEX ALL ("),
    ),
]


@pytest.mark.parametrize(("index", "query", "reason", "remedy"), OBSTACLES)
def test_without_the_obstacle_that_why_names_the_index_qualifies(index, query, reason, remedy):
    def verdicts(index, query):
        session = demo(8).scratch()
        session.execute(index)
        return [o for o in options(session, query) if re.search(r"\bix\b|USI", o.what)]

    (refusal,) = verdicts(index, query)
    assert refusal.verdict is why.Verdict.UNUSABLE and reason in refusal.reason
    in_query = remedy[0] in query
    cured = (
        verdicts(index, query.replace(*remedy))
        if in_query
        else verdicts(index.replace(*remedy), query)
    )
    assert cured and all(option.seconds for option in cured)


@pytest.mark.parametrize(("value", "chosen"), [(12345, "NUSI"), (10001, "a full scan")])
def test_why_marks_the_path_that_explain_takes(value, chosen):
    session = demo(8).scratch()
    session.execute("CREATE INDEX (Customer_Number) ON Order_Table")
    query = f"SELECT * {ORDER} WHERE Customer_Number = {value}"
    winner, *others = (option for option in options(session, query) if option.seconds)
    assert winner.verdict is why.Verdict.CHOSEN and winner.what.startswith(chosen)
    assert others and all(winner.seconds < other.seconds for other in others)
    assert ("index # 4" in explained(session, query)) == (chosen == "NUSI")


def test_why_lists_the_join_plans():
    plans = [option for option in options(demo(8), JOIN) if " join: " in option.what]
    (winner,) = (plan for plan in plans if plan.verdict is why.Verdict.CHOSEN)
    assert len(plans) > 1 and ("duplicated" in winner.what) == (
        "duplicated" in explained(demo(8), JOIN)
    )


def test_scale_changes_what_explain_shows_and_not_what_runs(shell):
    query = f"SELECT Last_Name, Budget {INNER};"
    real, imagined = shell(f"EXPLAIN {query}"), shell(".scale 1,000,000 4096", f"EXPLAIN {query}")
    assert "duplicated" in real and "WHAT-IF" not in real
    assert "duplicated" not in imagined and "WHAT-IF" in imagined
    assert "What-if" in shell(".scale 1000", f".why {query}")
    assert shell(".scale 1000 64", ".scale off", f"EXPLAIN {query}") == real
    assert shell(".scale 1000 64", f".profile {query}") == shell(f".profile {query}")


@pytest.mark.parametrize(
    ("condition", "factor"),
    [
        ("1 = 1", 1000),
        ("Order_Date < DATE '2024-01-01'", 1000),
        ("Customer_Number = 10001", 1000),  # a fifth of all orders, still
        ("Customer_Number = 12345", 1),  # there are more customers, not more orders for each
    ],
)
def test_scaled_estimates(shell, condition, factor):
    def rows(*before):
        text = shell(*before, f"EXPLAIN SELECT * {ORDER} WHERE {condition};")
        return int(re.search(r"to\s+be\s+([\d,]+)\s+row", text)[1].replace(",", ""))

    assert rows(".scale 1e3 100") == pytest.approx(rows() * factor, rel=0.01, abs=2)


@pytest.mark.parametrize("argument", ["0", "20000000", "10 4097", "10 0", "many"])
def test_scale_has_limits(shell, argument):
    assert "Failure" in shell(f".scale {argument}", fails=True)


def test_helpstats_lists_what_is_missing_until_it_is_collected():
    session = demo(8).scratch()
    assert "RECOMMENDED" not in explained(session, JOIN)
    session.execute("DIAGNOSTIC HELPSTATS ON FOR SESSION")
    lines = [line for (line,) in session.execute(f"EXPLAIN {JOIN}")[0].rows()]
    wanted = re.findall(r'"(COLLECT .*)"', "\n".join(lines))
    assert sorted(re.findall(r"\((\w+)\)", " ".join(wanted))) == ["Order_Total", "State"]
    session.execute(wanted[0])
    assert sum("COLLECT" in line for (line,) in session.execute(f"EXPLAIN {JOIN}")[0].rows()) == 1
    session.execute("DIAGNOSTIC HELPSTATS NOT ON FOR SESSION")
    assert not any("COLLECT" in line for (line,) in session.execute(f"EXPLAIN {JOIN}")[0].rows())


SPOOL_HOG = "SELECT * FROM Employee_Table a JOIN Employee_Table b ON a.Dept_No = b.Dept_No;"


def test_the_last_statement_may_be_one_that_failed(shell):
    before = ONE_CUSTOMER, "MODIFY USER DBC AS SPOOL = 1e5;", ".SET ERRORLEVEL 2646 SEVERITY 0"
    assert "Why  SELECT * FROM Employee_Table a" in shell(*before, SPOOL_HOG, ".why")
    assert "failed, so it has no profile" in shell(*before, SPOOL_HOG, ".profile", fails=True)
    assert "runs out of spool under every design" in shell(*before, SPOOL_HOG, ".advise")
    assert "Order_Table" in shell(*before, SPOOL_HOG, ONE_CUSTOMER, ".profile")


@pytest.mark.parametrize("command", [".why", ".advise", ".compare"])
@pytest.mark.parametrize(
    ("slip", "code"), [("SELECT x FROM Order_Table;", 5628), ("SELECT 1 1;", 3706)]
)
def test_a_faulty_query_is_not_passed_over_for_an_older_one(shell, command, slip, code):
    assert shell(ONE_CUSTOMER, slip, command, fails=True).count(f"Failure {code}") == 2


def test_a_faulty_definition_leaves_the_last_query_alone(shell):
    slips = "CREATE INDEX (x) ON Order_Table;", "CREATE INDEX x x;"
    expected = ".SET ERRORLEVEL UNKNOWN SEVERITY 0"
    assert "12345" in shell(ONE_CUSTOMER, expected, *slips, ".why")


EMPTY_COPY = "CREATE TABLE t AS Department_Table WITH NO DATA;"
TEMPORARY_COPY = "TABLE t AS Department_Table WITH NO DATA ON COMMIT PRESERVE ROWS;"
FILL = "INSERT t SELECT * FROM Department_Table;"


@pytest.mark.parametrize(
    "before",
    [
        [EMPTY_COPY],
        [EMPTY_COPY, FILL, "BT;", "DELETE t;"],
        [f"CREATE VOLATILE {TEMPORARY_COPY}"],
        [f"CREATE GLOBAL TEMPORARY {TEMPORARY_COPY}"],
    ],
)
def test_a_change_is_explained_on_the_rows_that_it_found(shell, before):
    foretold = shell(*before, f".why {FILL}")
    assert "is not empty" not in foretold
    assert shell(*before, FILL, ".why", ".why") == foretold
    assert "t is not empty" in shell(*before, FILL, f"EXPLAIN {FILL}", ".why")


@pytest.mark.parametrize("last", [ONE_CUSTOMER, f"EXPLAIN {ONE_CUSTOMER}"])
@pytest.mark.parametrize(
    "change",
    [
        "CREATE INDEX (Customer_Number) ON Order_Table;",
        "COLLECT STATISTICS COLUMN (Customer_Number) ON Order_Table;",
    ],
)
def test_why_says_when_it_is_of_another_design(shell, last, change):
    assert shell(last, change, ".why").startswith("The design has changed. These reasons are for")
    assert shell(last, change, last, ".why").startswith("\nWhy")


def bad_estimates(session, sql):
    return [f.text for f in dry_run(session, sql).reports[0].findings if f.kind == "Bad estimate"]


def test_fresh_statistics_are_not_blamed_for_the_upkeep_of_an_index():
    session = demo(8).scratch()
    session.execute(
        "CREATE JOIN INDEX j AS SELECT Dept_No, Salary FROM Employee_Table WHERE Salary > 900000"
    )
    texts = bad_estimates(session, "UPDATE Employee_Table SET Salary = 999999")
    assert texts and all("what a change did" in text for text in texts)


def test_a_built_in_table_is_not_blamed_for_lacking_statistics():
    sql = "SELECT * FROM Sys_Calendar.Calendar WHERE day_of_calendar MOD 30000 = day_of_week"
    (text,) = bad_estimates(demo(8), sql)
    assert "built-in table, Calendar" in text and "lacked" not in text


def test_a_few_moved_rows_get_no_table_of_traffic(shell):
    few = MOVE.replace("Order_Table", "(SELECT * FROM Order_Table WHERE Order_Number < 100020)")
    picture = shell(f".profile {few}")
    assert "redistribute" in picture and "BYNET" not in picture


def test_an_outer_join_with_another_on_clause_is_not_taken_from_an_index():
    session = demo(8).scratch()
    session.execute(f"CREATE JOIN INDEX ix AS SELECT e.Employee_No, d.Department_Name {OUTER}")
    (result,) = session.execute(f"SELECT Department_Name {OUTER} AND Budget < 0")
    assert set(result.rows()) == {(None,)}
