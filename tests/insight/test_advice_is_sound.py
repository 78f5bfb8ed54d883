"""Advice must not break a workload, change an answer, or claim a saving that is not there."""

import re
from pathlib import Path

import pytest
from pictures import ask, shell_fixture  # noqa: F401

from tdsim.engine.session import Session

BY_REF = "SELECT * FROM ev WHERE ref = 77;"
BY_DAY = "SELECT * FROM ev WHERE d < DATE '2000-02-01';"
HEARTBEAT = f".REPEAT 500\n{BY_REF}\n.REPEAT 20\nINSERT INTO ev (id, ref) VALUES (1, 0);"


@pytest.fixture(scope="module")
def events():
    session = Session(4)
    session.execute(
        "CREATE MULTISET TABLE ev (id INT, ref INT, code VARCHAR(9), d DATE, pad CHAR(80)) "
        "PRIMARY INDEX (id)"
    )
    session.execute(
        "INSERT INTO ev SELECT day_of_calendar AS i, i, TRIM(i), DATE '2000-01-01' + i, 'x' "
        "FROM Sys_Calendar.CALENDAR WHERE i <= 5000"
    )
    return session


@pytest.fixture
def say(shell, events):
    def run(*lines, **options):
        return " ".join(shell(*lines, session=run.session, **options).split())

    run.session = events.scratch()
    return run


def copy(primary_index, columns="*"):
    return f"CREATE TABLE t AS (SEL {columns} FROM ev) WITH DATA PRIMARY INDEX ({primary_index});"


def test_no_unique_index_is_advised_for_a_table_that_is_written(say):
    Path("day.sql").write_text(HEARTBEAT)
    assert "Made 1 change" in say(".advise day.sql", ".advise apply")
    say(HEARTBEAT.replace("500", "1"))
    assert ask(say.session, "SELECT COUNT(*) FROM ev WHERE ref = 0") == [(20,)]


def test_a_comparison_finds_a_change_that_can_no_longer_be_repeated(say):
    Path("day.sql").write_text(HEARTBEAT)
    said = say(".profile day.sql", "CREATE UNIQUE INDEX (ref) ON ev;", ".compare day.sql")
    assert "Statement 2 now fails when it is repeated, with 2803" in said
    assert "Every answer is the same" not in said
    assert "now fails" not in say("CREATE INDEX (d) ON ev;", ".compare day.sql")


@pytest.mark.parametrize(("spelling", "is_advised"), [("077", False), ("066", True)])
def test_a_rewrite_of_the_log_is_checked_with_every_constant(say, spelling, is_advised):
    say(copy("code"), f"INSERT INTO t (code) VALUES ('{spelling}');")
    say.session = say.session.scratch()  # with an empty log
    said = say("SEL id FROM t WHERE code = 77;", "SEL id FROM t WHERE code = 88;", ".advise log")
    assert ("1. A rewrite" in said) is is_advised
    wrong = "it gives 1 row in place of 2. That is for SEL id FROM t WHERE code = 77."
    assert (wrong in said) is not is_advised


def test_statistics_that_change_only_an_estimate_save_nothing(say):
    say("COLLECT STATISTICS COLUMN (d) ON ev;")
    said = say("DELETE FROM ev WHERE d < DATE '2008-01-01';", ".advise")
    assert "its cost is an estimate" in said and "COLLECT STATISTICS ON" not in said


def test_both_runs_see_one_clock_which_does_not_stand_still(say):
    say("CREATE TABLE seen (id INT, ts TIMESTAMP(6) DEFAULT CURRENT_TIMESTAMP(6));")
    add = "INSERT INTO seen (id) SELECT id FROM ev WHERE id + 1 = 78;"
    assert "1. A rewrite" in say(f".advise {add}")
    Path("day.sql").write_text("INSERT INTO seen (id) VALUES (1);\n" * 2)
    assert say(".profile day.sql", ".compare day.sql").endswith("Every answer is the same.")
    now = "SELECT CURRENT_TIMESTAMP;"
    assert "The answers are the same" in say(f".compare {now} {now}")
    assert say.session.clock is None


def test_answers_that_depend_on_chance_cannot_be_compared(say):
    say("CREATE VIEW luck AS SELECT id, RANDOM(1, 1000000000) r FROM ev;", copy("id", "id, ref"))
    Path("day.sql").write_text(
        "SEL id FROM ev SAMPLE 50;\nINSERT INTO t SEL * FROM luck;\nSEL * FROM t;\nSEL id FROM ev;"
    )
    said = say(".profile day.sql", ".compare day.sql")
    unsure = re.findall(r"Statement (\d) cannot be compared: its answer depends on (\w+)", said)
    assert unsure == [("1", "SAMPLE"), ("3", "RANDOM")] and "differ" not in said
    said = say(".advise SELECT RANDOM(1, 1000000000) FROM ev WHERE id + 1 = 78;")
    assert "cannot be compared" in said and "wrong" not in said
    assert "depend on RANDOM" in say(".compare SEL * FROM luck; SEL * FROM luck;")


def test_a_rewrite_is_advised_together_with_the_index_that_it_lets_serve(say):
    query = "SELECT * FROM ev WHERE code = 77;"
    said = say(f".advise {query}")
    assert "code = '77'; why Alone it saves little" in said and re.search(r"2\. .*\(code\)", said)
    assert "(FLOAT)" not in said
    assert "Nothing helps enough" in say(f".advise within 1 KB {query}")


def test_days_are_moved_to_the_other_side_of_a_date_but_not_of_a_number(say):
    assert "d = DATE '2000-03-01' - 1;" in say(
        copy("d"), ".advise SELECT id FROM t WHERE d + 1 = DATE '2000-03-01';"
    )
    assert "rewrite" not in say(".advise SELECT id FROM t WHERE d + 1 = 1000301;")


def test_an_aggregate_index_must_have_fewer_rows_than_its_table(say):
    assert "aggregate" not in say(".advise SELECT ref, d, SUM(id) FROM ev GROUP BY 1, 2;")
    assert "1. An aggregate" in say(".advise SELECT pad, SUM(id) FROM ev GROUP BY 1;")


def test_a_new_layout_keeps_rights_and_comments_and_names_an_unread_index(say):
    say(
        "CREATE ROLE readers;\nCREATE USER ann AS PERM = 0, PASSWORD = x;",
        "GRANT SELECT ON ev TO readers;\nGRANT INSERT ON ev TO PUBLIC;",
        "GRANT UPDATE (pad), DELETE ON ev TO ann WITH GRANT OPTION;",
        "COMMENT ON ev IS 'It''s all here';\nCOMMENT ON COLUMN ev.d IS 'When';",
        "CREATE INDEX (pad) ON ev;",
    )
    facts = [
        "SEL UserName, AccessRight, ColumnName, GrantAuthority FROM DBC.AllRightsV",
        "SEL RoleName, AccessRight FROM DBC.AllRoleRightsV",
        "SEL CommentString FROM DBC.TablesV",
        "SEL ColumnName, CommentString FROM DBC.ColumnsV",
    ]

    def known():
        return [set(ask(say.session, f"{sql} WHERE TableName = 'ev'")) for sql in facts]

    before, said = known(), say(f".advise {BY_DAY}")
    assert say(f".advise {BY_DAY}", ".advise apply") == "Made 1 change."
    assert "1. ev partitioned by d" in said and "Nothing here reads NUSI (pad) of ev" in said
    assert all(before) and known() == before


def test_apply_does_not_grant_again_what_has_been_revoked(say):
    say("GRANT SELECT ON ev TO PUBLIC;")
    since = "REVOKE SELECT ON ev FROM PUBLIC;"
    assert "has changed since" in say(f".advise {BY_DAY}", since, ".advise apply", fails=True)


def test_it_says_why_a_table_cannot_be_laid_out_anew(say):
    say("CREATE TRIGGER guard AFTER DELETE ON ev (ABORT;);")
    assert "partitioning is tried for ev, which has a trigger" in say(f".advise {BY_DAY}")


@pytest.mark.parametrize("key", ["CAST(id AS FLOAT)", "code"])
def test_upkeep_is_shown_whatever_the_type_of_the_key(say, key):
    said = say(copy("k", f"{key} AS k, pad"), ".advise SELECT COUNT(*) FROM t WHERE k + 1 = 78;")
    assert "writes an INSERT into t writes 1 → 2 rows" in said


def test_no_table_is_rebuilt_for_a_query_that_matches_no_row(say):
    query = "SELECT * FROM ev WHERE d > DATE '2099-01-01';"
    Path("day.sql").write_text(f".REPEAT 9\n{query}")
    assert "CREATE" not in say(f".advise {query}")
    said = say(".advise day.sql")
    assert "No row of ev meets" in said and "CREATE TABLE" not in said


def test_saved_advice_has_whole_statements_under_the_numbers_of_the_ledger(say):
    join = "SELECT a.pad, b.id FROM ev a JOIN t b ON a.id = b.id WHERE b.id = a.id AND a.ref = 77"
    Path("day.sql").write_text(f"-- by day\nDATABASE DBC;\n\n.REPEAT 9\n{join};")
    say(copy("ref"), ".advise day.sql", ".save a.md", ".profile day.sql", ".save l.md")
    advice, ledger = (Path(name).read_text(encoding="utf-8") for name in ("a.md", "l.md"))
    assert f"- **2:** {join}" in advice and f"- **2:** {join}" in ledger
    assert "**1.** " in advice and "**helps:** statement 2" in advice
    assert not re.search(r"hashed on \(id\\?_\d", advice)
