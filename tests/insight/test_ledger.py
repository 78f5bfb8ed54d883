"""`.profile FILE`, `.compare FILE`, and whether two answers are the same."""

from pathlib import Path

import pytest
from pictures import shell_fixture  # noqa: F401

from tdsim.engine.session import Session
from tdsim.engine.what_if import Scale
from tdsim.insight.answers import answers_difference, order_differs
from tdsim.insight.ledger import Ledger
from tdsim.insight.redesign import redesign
from tdsim.insight.workloads import Statement, Workload

DAYS = "FROM Sys_Calendar.CALENDAR WHERE day_of_calendar <= 8000"
FIND = "SELECT * FROM link WHERE b = 77"
LOAD = "INSERT INTO link SELECT a + 10000, b + 10000, note FROM link WHERE a <= 500"
BY_B = "CREATE JOIN INDEX by_b AS SELECT a, b, note FROM link PRIMARY INDEX (b)"


@pytest.fixture(scope="module")
def links():
    session = Session(4)
    session.execute("CREATE TABLE link (a INT, b INT, note CHAR(60)) UNIQUE PRIMARY INDEX (a)")
    session.execute(f"INSERT INTO link SELECT day_of_calendar, day_of_calendar / 2, 'x' {DAYS}")
    return session


def designed(links, *requests):
    session = links.scratch()
    for request in requests:
        session.execute(request)
    return session


def ledger(session, *texts, weight=1):
    return Ledger(session, Workload("day", tuple(Statement(text, weight) for text in texts)))


def logged_amp_time(session, sql):
    session.execute(sql)
    return session.system.log.requests[-1].cpu.total


def words(printed):
    return " ".join(printed.split())


def test_an_account_agrees_with_the_query_log_of_real_runs(links):
    (account,) = ledger(designed(links, BY_B), FIND, LOAD, weight=10).accounts()
    bare, indexed = links.scratch(), links.scratch()
    building = logged_amp_time(indexed, BY_B)
    gains = [logged_amp_time(bare, sql) - logged_amp_time(indexed, sql) for sql in (FIND, LOAD)]
    assert gains[0] > 0 > gains[1]
    assert (account.saved, account.upkeep, account.building) == pytest.approx(
        (10 * gains[0], -10 * gains[1], building)
    )
    size = "SELECT SUM(CurrentPerm) FROM DBC.TableSizeV WHERE TableName = 'by_b'"
    assert [(account.size,)] == list(designed(links, BY_B).execute(size)[0].rows())


@pytest.mark.parametrize(
    "change", ["UPDATE link SET note = 'y' WHERE a < 900", "DELETE FROM link WHERE a = 5"]
)
def test_keeping_an_index_current_is_not_reading_it(links, change):
    (account,) = ledger(designed(links, BY_B), change).accounts()
    assert (account.readers, account.saved) == ((), 0) and account.upkeep > 0


def test_a_procedure_reads_indexes_too(links):
    procedure = (
        "CREATE PROCEDURE p() BEGIN DECLARE n INT; SELECT MAX(a) INTO n FROM link WHERE b = 7; END"
    )
    (account,) = ledger(designed(links, BY_B, procedure), "CALL p()").accounts()
    assert account.readers == (1,) and account.saved > 0


def test_the_index_of_a_constraint_has_an_account(links):
    session = designed(
        links,
        "CREATE TABLE parent (id INT NOT NULL, k INT NOT NULL UNIQUE) PRIMARY INDEX (id)",
        "INSERT INTO parent SELECT a, a FROM link",
        "CREATE TABLE child (id INT, k INT REFERENCES parent (k))",
    )
    (account,) = ledger(session, "INSERT INTO child VALUES (1, 5)").accounts()
    assert account.is_referenced and account.readers == (1,)


def test_estimates_for_the_same_size_are_near_the_counts_and_grow_with_the_scale(links):
    session = designed(links, "COLLECT STATISTICS COLUMN (a), COLUMN (b) ON link")
    counted = ledger(session, FIND)
    session.diagnostics.scale = Scale(1, 4)
    assert ledger(session, FIND).total.amp_seconds == pytest.approx(counted.total.amp_seconds, 0.2)
    session.diagnostics.scale = Scale(1000, 100)
    large = ledger(session, FIND)
    assert large.total.amps == 100 and large.total.amp_seconds > 500 * counted.total.amp_seconds
    assert large.space_of(large.tables) == pytest.approx(
        1000 * counted.space_of(large.tables), 0.05
    )


def test_the_ledger_names_failures_and_unread_indexes_and_changes_nothing(shell, links):
    Path("day.sql").write_text(f".demo\n.REPEAT 30\n{FIND};\nSELECT nope FROM link;\nDELETE link")
    session = designed(links, "CREATE INDEX (note) ON link")
    said = words(shell(".profile day.sql", session=session))
    assert "3 statements, run 32 times, without its 1 dot command" in said
    assert "Statement 2, at line 4, failed with 5628" in said
    assert "Rows: 240,000 read" in said and "Nothing reads NUSI (note) of link." in said
    assert session.execute("SELECT a FROM link")[0].count == 8000


def test_a_comparison_is_with_the_design_before_however_often_it_is_asked_for(shell, links):
    Path("day.sql").write_text(f"{FIND};\n{LOAD};")
    scripts = ".profile day.sql", f"{BY_B};", ".profile day.sql", ".compare ./day.sql"
    said = words(shell(*scripts, session=links.scratch()))
    assert "What changed CREATE JOIN INDEX" in said and "It is dearer for statement 2." in said
    assert said.endswith("Every answer is the same.")


def test_a_rewrite_is_checked_by_its_answer_and_by_the_rows_that_it_leaves(links):
    update = "UPDATE link SET note = '{}' WHERE a = 1"
    before = ledger(links, FIND, "SELECT 1", update.format("y"))
    found = redesign(
        before, ledger(links, "SEL * FROM link WHERE a = 154", "SELECT 1", update.format("z"))
    )
    first, second, third = found.pairs
    assert first.difference.counts == (2, 1) and first.difference.only_in[0].example[0] == 155
    assert not (second.is_edited or second.difference or third.difference)
    assert [side.example[2].strip() for side in found.rows_after.only_in] == ["y", "z"]


def test_a_saved_report_keeps_users_text_as_text(shell, links):
    Path("day.sql").write_text("SELECT '<script>|*' FROM link WHERE a = 1;")
    shell(
        ".profile day.sql\n.save r.md\n.save r.html\nSELECT 5;\n.save a.md", session=links.scratch()
    )
    assert r"'\<script\>\|\*'" in Path("r.md").read_text()
    page = Path("r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script>|" not in page
    assert "Ledger" not in Path("a.md").read_text()
    assert ".html or .md" in shell(".profile day.sql\n.save r.csv", fails=True)


@pytest.mark.parametrize(
    ("text", "said"),
    [(".REPEAT 1,000\nSELECT 1;", "line 1 is not a count"), ("-- SELECT 1;", "no statement")],
)
def test_a_file_that_is_no_workload_is_refused(shell, text, said):
    Path("day.sql").write_text(text)
    assert said in shell(".profile day.sql", fails=True)


@pytest.mark.parametrize(
    ("one", "other", "counts"),
    [
        ("SELECT a FROM link", "SELECT CAST(a AS DECIMAL(9,2)) FROM link", None),
        ("SELECT note FROM link", "SELECT TRIM(note) FROM link", None),
        ("SELECT 0.1E0 + 0.2E0", "SELECT 0.3", None),
        ("SELECT b FROM link", "SELECT DISTINCT b FROM link", (8000, 4001)),
        ("SELECT a, b FROM link", "SELECT b, a FROM link", (8000, 8000)),
        ("SELECT CAST(NULL AS INT)", "SELECT 0", (1, 1)),
        ("SELECT 1, 2", "SELECT 1", (2, 1)),
    ],
)
def test_answers_are_compared_as_bags_of_values(links, one, other, counts):
    found = answers_difference(links.execute(one), links.execute(other))
    assert (found and found.counts) == counts


def test_order_counts_only_where_it_was_asked_for(links):
    up, down = (links.execute(f"SELECT a FROM link ORDER BY a {way}") for way in ("ASC", "DESC"))
    assert order_differs(up, down) and not order_differs(up, up)


def test_compare_shows_a_row_that_differs(shell):
    count = "SELECT COUNT(*) FROM Department_Table d WHERE"
    said = shell(
        f".compare {count} Dept_No NOT IN (SELECT Dept_No FROM Employee_Table); "
        f"{count} NOT EXISTS (SELECT 1 FROM Employee_Table e WHERE e.Dept_No = d.Dept_No);"
    )
    assert "only in first COUNT(*) = 0 only in second COUNT(*) = 1" in words(said)


def test_compare_looks_at_the_rows_that_two_changes_leave(shell, links):
    update = "UPDATE link SET b = {} WHERE a = 1;"
    said = shell(f".compare {update.format(8)} {update.format(9)}", session=links.scratch())
    assert "The rows left in link differ." in said


def test_compare_shows_no_row_that_the_user_may_not_read(shell, links):
    session = designed(
        links, "CREATE USER clerk AS PERM = 0, PASSWORD = x", "GRANT DELETE ON link TO clerk"
    )
    session.execute("REPLACE VIEW few AS SELECT a FROM link")
    session.execute("GRANT SELECT, DELETE ON few TO clerk")
    session.log_on("clerk")
    delete = "DELETE FROM DBC.few WHERE a = {};"
    said = shell(f".compare {delete.format(1)} {delete.format(2)}", session=session)
    assert "Only the counts are compared." in said and "note" not in said


def test_a_workload_sees_an_open_transaction_but_is_not_part_of_it(links):
    session = designed(links, "BT", "DELETE FROM link WHERE a > 10")
    found = ledger(session, "CREATE TABLE t (a INT)", "SELECT * FROM link")
    assert found.entries[1].once.read == 10 and session.in_transaction


def test_an_aggregate_index_is_priced_under_a_scale(links):
    session = designed(
        links, "CREATE JOIN INDEX n AS SELECT note, COUNT(*) AS c FROM link GROUP BY 1"
    )
    session.diagnostics.scale = Scale(1000, 100)
    (account,) = ledger(session, "SELECT note, COUNT(*) FROM link GROUP BY 1").accounts()
    assert account.saved > 0 and account.building > 0
