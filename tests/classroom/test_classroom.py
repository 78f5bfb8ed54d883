"""The lesson format, its replay, its events and .record."""

import re
from pathlib import Path

import pytest
from command_line import run_fixture  # noqa: F401
from paths import ROOT

from tdsim.classroom.lesson import is_quoted
from tdsim.display.parts import Gap
from tdsim.engine.session import Session
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.loop import Script, Shell

HEAD = "--@lesson Trial\n"
TABLE = "CREATE TABLE t (k INTEGER, v INTEGER) UNIQUE PRIMARY INDEX (k);\nINSERT t (1, 1234);\n"
EXERCISE = "--@exercise E\n--@run SELECT 1;\n"
SOLUTION = "--@solution SELECT 1;\n"


@pytest.fixture
def replay(run):
    def replay(text, *options):
        Path("l.sql").write_text(text, encoding="utf-8", newline="")
        return run("l.sql", *options)

    return replay


def test_prose_is_drawn_and_other_comments_stay_with_the_sql(replay):
    done = replay(HEAD + "-- Some **bold**\n-- words.\n/* kept */\nSELECT 1; -- too\n-- The end.")
    assert done.status == 0
    assert done.out.startswith("Trial\n=====\n\nSome bold words.\n\n/* kept */\nSELECT 1; -- too\n")
    assert done.out.endswith("\nThe end.\n\n")


def test_the_marks_mean_nothing_in_an_ordinary_script(replay):
    done = replay("--@error 3807\n-- @nonsense [[7 rows\nSELECT 1;\n--@lesson late\nSELECT 2;")
    assert done.status == 0 and "-- @nonsense [[7 rows" in done.out
    assert "Warning: l.sql, line 4: --@lesson comes after the first statement" in done.err
    assert replay("SELECT '--@lesson'; /* --@lesson */").err == ""


def test_a_lesson_can_begin_at_an_exercise(run):
    done = run("-c", ".lesson 22.2")
    assert done.status == 0 and done.out.split("=\n")[1].startswith("\nRewrite: Look, then charge")
    assert "exercises 1 to 3" in run("-c", ".lesson 22.4").err


def test_a_lesson_is_found_by_number_and_read_whatever_the_encoding(run):
    whole = run("01-hashing.sql")
    assert whole.status == 0 and run("1", "--encoding", "utf-16") == whole
    assert run("--encoding", "utf-16", "-c", ".RUN FILE = 01-hashing.sql").status == 0
    Path("1").write_text("SELECT 'my own';")
    assert "my own" in run("1").out


def test_prose_may_follow_an_exercise_even_if_it_begins_like_sql(replay):
    done = replay(HEAD + EXERCISE + SOLUTION + "\n-- Select a few rows, and see what happens;")
    assert done.status == 0 and "Select a few rows" in done.out


def test_a_lesson_saved_on_windows_or_typed_loosely_reads_the_same(replay):
    clean = HEAD + "-- One\n-- two\n--@error 3807\nSELECT * FROM t;\n" + EXERCISE + SOLUTION
    loose = "\ufeff" + clean.replace("--@lesson", "  -- @LESSON:").replace("--@", "-- @")
    assert replay(loose.replace("\n", "\r\n")) == replay(clean)
    assert replay(clean).status == 0


def test_prose_stays_text(replay):
    out = replay(HEAD + "-- <table> [red]x[/red] \x1b[2J &#27;[2J").out
    assert "<table> [red]x[/red] \\x1b[2J" in out and "\x1b" not in out


def test_csv_holds_only_the_rows(replay):
    done = replay(HEAD + "-- Prose\nSELECT 1 AS a;\n" + EXERCISE + SOLUTION, "--format", "csv")
    assert (done.status, done.out, done.err) == (0, "a\n1\n", "")


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("--@paws", 3, "Did you mean @pause?"),
        ("--@pause 3", 3, "stands alone"),
        ("--@error\nSELECT 1;", 3, "number"),
        ("--@error 2801\n--@error 2802\nSELECT 1;", 4, "one @error"),
        ("--@error 2801\n", 3, "no statement follows"),
        ("SELECT 1\n--@error 2801\nSELECT 2;", 4, "semicolon"),
        ("SELECT 1; --@pause", 3, "line of its own"),
        ("--@lesson Again", 3, "one @lesson"),
        ("-- fine\n-- [[open", 4, "then ]]"),
        ("-- [[5|15 rows]]", 3, "must be part of"),
        ("--@hint Alone", 3, "must follow @exercise"),
        (EXERCISE, 3, "one @solution"),
        ("--@exercise E\n" + SOLUTION, 3, "a @run or a @goal"),
        ("--@exercise E\n--@goal amps = 1\n" + SOLUTION, 4, "needs a @run"),
        (EXERCISE + "--@goal fast\n" + SOLUTION, 5, "the measures are"),
        (EXERCISE + "--@goal seconds < 0,5\n" + SOLUTION, 5, "cannot read"),
        (EXERCISE + "--@goal amps of t = 1\n" + SOLUTION, 5, "only skew and bytes"),
        (EXERCISE + "--@goal skew < 5%\n" + SOLUTION, 5, "without %"),
        (EXERCISE + "--@hint\n" + SOLUTION, 5, "is empty"),
        ("--@exercise E\n--@run SELEC 1;\n" + SOLUTION, 4, "in the @run: Syntax error"),
        ("--@exercise E\n--@run\n-- .dwon 3\n" + SOLUTION, 5, ".dwon is not a command"),
        (EXERCISE + "--@solution\n--\n-- SELECT 1\n-- FROM FROM t;", 8, "in the @solution"),
        (EXERCISE + SOLUTION + "-- That's all.", 6, "up to a blank line"),
        (EXERCISE + SOLUTION + "\n-- SELECT 2;", 7, "a blank line parts"),
        (EXERCISE + "--@solution SELECT 1\n\n-- FROM t;", 7, "a blank line parts"),
        (EXERCISE + "\n-- SELECT 2;\n" + SOLUTION, 6, "from the @run above"),
        (EXERCISE + "--@vary 1 = 2\n" + SOLUTION, 5, "@vary takes"),
        (EXERCISE + "--@vary 11 -> 2\n" + SOLUTION, 5, "has no value 11"),
        ("--@exercise E\n--@vary 1 -> 2\n" + SOLUTION, 4, "needs a @run"),
    ],
)
def test_a_malformed_comment_is_placed_and_nothing_runs(replay, text, line, words):
    done = replay(HEAD + "SELECT 'ran';\n" + text)
    assert (done.status, done.out) == (2, "")
    assert f"l.sql, line {line}: " in done.err and words in done.err


def test_run_and_lesson_report_a_malformed_file_too(run):
    Path("l.sql").write_text(HEAD + "SELECT 'ran';\n--@paws")
    for call in (".run file = l.sql", ".lesson l.sql"):
        done = run("-c", call)
        assert done.status == 1 and "l.sql, line 3: " in done.err and "ran" not in done.out


def test_an_expected_error_is_no_failure(replay):
    script = HEAD + TABLE + ".SET MAXERROR 0\n--@error 2801\nINSERT t (1, 2);\nSELECT 'on';\n.QUIT"
    done = replay(script, "--stop-on-error")
    assert (done.status, done.err) == (0, "")
    assert "Failure 2801" in done.out and "SELECT 'on'" in done.out


@pytest.mark.parametrize(
    ("sql", "words"), [("SELECT 1;", "there was none"), ("SELECT * FROM u;", "Failure 3807")]
)
def test_an_expected_error_must_happen(replay, sql, words):
    done = replay(HEAD + "--@error 2801\n" + sql)
    assert done.status == 1 and words in done.err


@pytest.mark.parametrize(
    ("quote", "holds"),
    [
        ("[[1 AMP used]]", True),
        ("[[1,234]]", True),
        ("[[1|1\n-- row read]]", True),
        ("[[UPI k]]", True),
        ("[[^one row added]]", True),
        ("[[one row added]]", False),
        ("[[234]]", False),
        ("[[2|2 AMPs used]]", False),
        ("\\[[not a quote]]", True),
    ],
)
def test_a_quote_is_checked_against_the_run(replay, quote, holds):
    done = replay(f"{HEAD}{TABLE}-- Next.\nSELECT v FROM t WHERE k = 1;\n.tables\n-- See {quote}.")
    assert done.status == (0 if holds else 1)
    assert ("at l.sql, line 7" in done.err) != holds
    assert "|" not in done.out and "^" not in done.out


def test_part_of_a_number_is_no_quote():
    assert not any(is_quoted(words, "12.5 of 20,000") for words in ("12", "5", "20", "000", "2.5"))
    assert is_quoted("rows read 20,000 7", "rows read  20,000  ▇▇▇▇▇▇▇▇   7  ▏")


def test_with_other_amps_a_quote_is_only_a_warning(replay):
    done = replay(HEAD + TABLE + "SELECT * FROM t;\n-- [[8 AMPs used]]", "--amps", "4")
    assert done.status == 0 and "This run did not print '8 AMPs used'" in done.out


def test_a_lesson_comes_out_as_parts_in_order():
    parts = []
    text = f"{HEAD}-- Words\n--@pause\n{TABLE}.tables\n--@error 2801\nINSERT t (1, 2);\nSEL x;\n"
    context = Context(Session(), Unattended(parts.append))
    Shell(context).run(Script("l.sql", text + EXERCISE + SOLUTION))
    parts = [part for part in parts if not isinstance(part, Gap)]
    assert [type(part).__name__ for part in parts] == [
        *("Title", "Prose", "Statement", "Answer", "Statement", "Answer"),
        *("Statement", "Listing", "Statement", "Failure", "Statement", "Failure", "Posed"),
    ]
    assert list(parts[7].result.rows()) == [("t", "table", 1, "UPI k", 0)]
    assert (parts[9].is_expected, parts[11].is_expected) == (True, False)


def test_a_complaint_about_a_quote_does_not_vouch_for_it(replay):
    done = replay(HEAD + "SELECT 1;\n-- [[77 rows]]\nSELECT 2;\n-- [[^77 rows]]")
    assert "which no statement just above it" in done.err and "which nothing before it" in done.err


def test_a_quote_does_not_depend_on_where_lines_break(replay):
    plan = 'EXPLAIN SELECT * FROM t WHERE v = 7;\n-- [[with a condition of ("DBC.t.v = 7")]]\n'
    profile = ".profile SELECT COUNT(*) FROM t WHERE v > 0\n-- [[In all, simulated 1]]\n"
    done = replay(HEAD + TABLE + plan + profile)
    assert done.status == 0, done.err


def test_a_lesson_leaves_the_users_system_alone(run):
    Path("l.sql").write_text(HEAD + "CREATE TABLE t (other DATE);\nDROP TABLE t;\n.QUIT")
    done = run("--format", "csv", "-c", TABLE, "-c", ".lesson l.sql", "-c", "SELECT v FROM t")
    assert (done.status, done.out) == (0, "v\n1234\n")


def test_the_course_is_listed_and_a_near_name_is_offered(run):
    listed = run("-c", ".lesson").out.splitlines()
    assert listed[0] == "Part 1: physical design" and listed[1].startswith(" 1  Hashing and AMPs")
    assert max(map(len, listed)) <= 80
    matching = run("-c", ".lesson JOIN").out
    assert " 7  Join" in matching and "13  Sparse" in matching and "Hashing" not in matching
    assert "Did you mean hashing?" in run("-c", ".lesson hasing").err


@pytest.mark.parametrize("name", ["check", "hint", "solution", "restart", "next"])
def test_the_commands_say_when_there_is_no_lesson(run, name):
    done = run("-c", f".{name}")
    assert done.status == 1 and ".lesson lists" in done.err


def test_step_without_a_terminal_does_not_wait(replay):
    done = replay(HEAD + "--@pause\nSELECT 1;", "--step")
    assert done.status == 0 and "One row found" in done.out and "needs a terminal" in done.err


def test_the_manuals_lesson_is_sound(replay):
    page = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    lesson = re.search(r"```sql orders.sql\n(--@lesson.*?)```", page, re.DOTALL)[1]
    solution = lesson.partition("--@solution\n")[2].replace("-- ", "")
    done = replay(lesson, "-c", solution, "-c", ".check")
    assert done.status == 0 and "Solved" in done.out


def test_a_recording_replays_to_the_same_state(run):
    typed = [
        "-- [[odd]]\n--@words\n" + TABLE,
        "BT; INSERT t (2, 2); INSERT t (1, 9);",
        "INSERT t (3, 3) -- no semicolon",
        "SELECT 'open",
        ".IF ERRORCODE <> 0 THEN INSERT t (4, 4);",
        ".LOGON host/me,secret",
        "CREATE USER u AS PERM = 0, PASSWORD = secret",
        ".nonsense",
        ".record off",
        "INSERT t (5, 5)",
    ]
    run("-c", ".record r.sql", *(part for text in typed for part in ("-c", text)))
    done = run("--format", "csv", "r.sql", "-c", "SELECT k FROM t ORDER BY 1")
    assert (done.status, done.out) == (0, "k\n1\n3\n4\n")
    assert "secret" not in Path("r.sql").read_text()
    assert "[[odd]] @words" in run("r.sql").out


def test_a_recording_overwrites_nothing(run):
    Path("r.sql").write_text("mine")
    assert "it exists" in run("-c", ".record r.sql", "-c", "SELECT 1").err
    assert Path("r.sql").read_text() == "mine"
    assert "Cannot write" in run("-c", ".record no/such/folder.sql").err
