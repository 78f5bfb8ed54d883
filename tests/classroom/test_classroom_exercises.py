"""Any design that meets an exercise's goals passes, and no shortcut does. Then --grade."""

import csv
import io
from functools import cache
from pathlib import Path

import pytest
from command_line import Terminal, run_fixture  # noqa: F401

from tdsim import errors
from tdsim.classroom.varying import read_swaps, vary
from tdsim.engine.session import Session
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.loop import Script, Shell, run_confined

SETUP = """--@lesson Trial
CREATE TABLE t (k INTEGER NOT NULL, g INTEGER, v INTEGER, pad CHAR(60)) UNIQUE PRIMARY INDEX (k);
INSERT INTO t SELECT day_of_calendar, day_of_calendar MOD 500, day_of_calendar, 'x'
FROM Sys_Calendar.Calendar WHERE day_of_calendar <= 4000;
CREATE VIEW totals AS SELECT g MOD 5 AS h, SUM(v) AS total FROM t GROUP BY 1;
--@exercise E
"""
INDEX = "CREATE JOIN INDEX i AS SELECT g, v FROM t PRIMARY INDEX (g);"
LOOK_UP = f"--@run SELECT v FROM t WHERE g = 7;\n--@goal amps <= 2\n--@solution {INDEX}"
SUMS = "CREATE JOIN INDEX s AS SELECT g, SUM(v) AS total FROM t GROUP BY 1 PRIMARY INDEX (g);"
TOTALS = f"--@run SELECT * FROM totals;\n--@goal rows read <= 25%\n--@solution {SUMS}"


def rebuilt(query="SELECT * FROM t", kind=""):
    copy = f"CREATE {kind} TABLE n AS ({query}) WITH DATA PRIMARY INDEX (g);"
    return f"{copy} ALTER TABLE n ADD k NOT NULL; CREATE UNIQUE INDEX (k) ON n; DROP TABLE t;"


@cache
def posed(exercise):
    context = Context(Session(), Unattended())
    Shell(context).run(Script("l.sql", SETUP + exercise))
    assert not context.failures
    return context.lesson.attempts[0]


def verdicts(exercise, answer):
    system = posed(exercise).start.scratch()
    assert [ran.error for ran in run_confined(system, answer) if ran.error] == []
    before = system.current
    found = posed(exercise).check(system)
    assert system.current is before
    return found


def unmet(exercise, answer):
    return " ".join(f"{v.goal}: {v.found}" for v in verdicts(exercise, answer) if not v.met)


@pytest.mark.parametrize(
    "answer",
    [
        INDEX,
        "CREATE HASH INDEX h (g, v) ON t BY (g) ORDER BY HASH (g);",
        rebuilt() + "RENAME TABLE n TO t;",
        rebuilt("SELECT 1 AS extra, TRIM(pad) AS pad, v (BIGINT) AS v, g, k FROM t")
        + "RENAME TABLE n TO t;",
        INDEX + "\n.down 2\nDATABASE Sys_Calendar;",
    ],
)
def test_any_design_that_meets_the_goal_passes(answer):
    assert unmet(LOOK_UP, answer) == ""


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("", "AMPs used: at most 2: 8, which is 6 over"),
        (INDEX + "DELETE FROM t;", "the row count is 0, not 8"),
        (INDEX + "DELETE FROM t WHERE g <> 7;", "t differs: the row count is 8, not 4,000"),
        (
            INDEX + "UPDATE t SET pad = 'y' WHERE k = 1;",
            "t differs: wrong values in 1 of 4,000 rows",
        ),
        (INDEX + "UPDATE t SET v = 0 WHERE k = 7;", "wrong values in 1 of 8 rows"),
        (rebuilt("SELECT k, g, v FROM t") + "RENAME TABLE n TO t;", "no column pad"),
        (rebuilt() + "CREATE VIEW t AS SELECT * FROM n;", "it is now a view"),
        ("DROP TABLE t;", "it is gone"),
        (".amps 2", "the system has 8 AMPs"),
    ],
)
def test_a_shortcut_does_not(answer, words):
    assert words in unmet(LOOK_UP, answer)


def test_a_design_fitted_to_the_workloads_values_does_not():
    exercise = f"""--@run SELECT v FROM t WHERE g = 7;
        --@vary 7 -> 333
        --@goal rows read <= 1%
        --@solution {INDEX}"""
    fitted = INDEX.replace("FROM t", "FROM t WHERE g = 7")
    assert unmet(exercise.replace("--@vary 7 -> 333", "--@hint None."), fitted) == ""
    # It is told the same whether or not it holds the hidden value.
    said = {unmet(exercise, fitted.replace("= 7", values)) for values in ("= 7", "IN (7, 333)")}
    assert said == {
        "serves any value: with other values, i cannot serve: it holds only some values of g"
    }
    sparse = exercise.replace(INDEX, INDEX.replace("FROM t", "FROM t WHERE g < 400"))
    assert "with other values, 4,000, which is 3,960 over" in unmet(sparse, fitted)
    assert unmet(exercise, INDEX.replace("FROM t", "FROM t WHERE g IS NOT NULL")) == ""
    assert unmet(exercise, INDEX) == unmet(exercise, "CREATE INDEX (g, v) ON t;" + INDEX) == ""
    shown = str([posed(exercise).goals(), verdicts(exercise, fitted)])
    assert "also with other values for 7" in shown and "333" not in shown


def test_only_whole_values_vary_and_all_at_once():
    script = """SEL c7, "7", 17, 7.5, '7', 'it''s', 7, 8 /* 7 */ FROM t -- 7"""
    assert vary(script, read_swaps("7 -> 8, 8->7, 'it''s' -> 'a -> b, 7'")) == (
        """SEL c7, "7", 17, 7.5, '7', 'a -> b, 7', 8, 7 /* 7 */ FROM t -- 7"""
    )


def test_a_long_check_ends_with_the_goals_that_are_missed(run):
    runs = "--@run SELECT v FROM t WHERE k = 1;\n--@goal amps = 1\n" * 5
    Path("l.sql").write_text(SETUP + runs + LOOK_UP)
    assert run("l.sql", "-c", ".check").out.rstrip().splitlines()[-3:] == [
        "Not yet: 12 of 13 goals met.",
        "Run 6 (SELECT v FROM t WHERE g = 7;):",
        "  - AMPs used 8 (goal: at most 2)",
    ]


def test_a_precomputed_table_that_goes_stale_does_not_pass():
    copy = "CREATE TABLE c AS (SELECT * FROM totals) WITH DATA;"
    copy += "REPLACE VIEW totals AS SELECT * FROM c;"
    assert "after a DELETE on t" in unmet(TOTALS, copy)
    assert unmet(TOTALS, SUMS) == ""
    kept = """CREATE TRIGGER d AFTER DELETE ON t REFERENCING OLD AS o FOR EACH ROW
        (UPDATE c SET total = total - o.v WHERE h = o.g MOD 5;);"""
    assert unmet(TOTALS, copy + kept) == ""


def test_a_derived_column_must_be_kept_as_the_solution_keeps_it():
    column = "ALTER TABLE t ADD n INTEGER; UPDATE t SET n = 4000 WHERE k = 1;"
    trigger = "CREATE TRIGGER d AFTER DELETE ON t FOR EACH ROW (UPD t SET n = n - 1 WHERE k = 1;);"
    exercise = f"--@run SELECT n FROM t WHERE k = 1;\n--@solution {column} {trigger}"
    assert "after a DELETE" in unmet(exercise, column)
    assert unmet(exercise, column + trigger) == ""


def test_a_view_that_the_learner_writes_cannot_be_a_constant():
    view = "CREATE VIEW mine AS SELECT v FROM t WHERE k = 9;"
    exercise = f"--@run SELECT * FROM mine;\n--@goal amps = 1\n--@solution {view}"
    assert "3807" in unmet(exercise, "")
    assert unmet(exercise, view.replace("k = 9", "k IN (9)")) == ""
    assert "after a DELETE" in unmet(exercise, "CREATE VIEW mine AS SELECT 9 AS v;")


def test_a_workload_is_added_up():
    exercise = f"""--@run SELECT v FROM t WHERE k = 1; SELECT COUNT(*) FROM t WHERE v > 9;
        -- INSERT t (0, 1, 1, 'x');
        --@goal amps < 0
        --@goal rows written < 0
        --@goal seconds <= 100%
        --@solution {INDEX}"""
    _, amps, written, seconds, _ = verdicts(exercise, "")
    assert (amps.found, written.found) == ("8, which is 8 over", "1, which is 1 over")
    assert seconds.met and "written: under 0: 2," in unmet(exercise, INDEX)


def test_rows_moved_and_skew():
    by_g = rebuilt() + "RENAME TABLE n TO t;"
    exercise = f"""--@run SELECT g, MAX(v) FROM t GROUP BY 1;
        --@goal rows moved = 0
        --@goal skew <= 50
        --@goal skew of t <= 50
        --@solution {by_g}"""
    assert "rows moved" in unmet(exercise, "") and unmet(exercise, by_g) == ""
    lopsided = by_g.replace("(g)", "(pad)")
    assert "skew of t: at most 50: 87.5" in unmet(exercise, lopsided)  # one AMP of eight


def test_bytes_are_the_dictionarys_and_cannot_be_hidden():
    smaller = "ALTER TABLE t ADD pad COMPRESS 'x';"
    home = Session().database
    exercise = f"--@goal bytes of t <= 50%\n--@goal bytes of {home} <= 50%\n--@solution {smaller}"
    total = posed(exercise).start.scratch().execute("SEL SUM(CurrentPerm) FROM DBC.TableSizeV")
    assert verdicts(exercise, "")[0].found.startswith(f"{int(next(total[0].rows())[0]):,}, which")
    assert unmet(exercise, smaller) == ""
    elsewhere = smaller + "CREATE DATABASE o AS PERM = 9000000;"
    assert "bytes of t" in unmet(exercise, elsewhere + INDEX.replace(" i ", " o.i "))
    assert f"bytes of {home}" in unmet(exercise, elsewhere + "CREATE TABLE o.c AS t WITH DATA;")
    budget = f"--@goal bytes added <= 1,000\n--@solution {smaller}"
    assert unmet(budget, "") == "" and "bytes added" in unmet(budget, INDEX)


def test_a_statement_that_must_fail():
    exercise = """--@run INSERT t (0, 1, 1, 'x');
        --@goal fails 2803
        --@run INSERT t (0, 1, 0, 'x');
        --@solution CREATE UNIQUE INDEX (v) ON t;"""
    assert "it succeeds" in unmet(exercise, "")
    assert unmet(exercise, "CREATE UNIQUE INDEX (g, v) ON t;") == ""
    assert "right rows: it fails with 5317" in unmet(exercise, "ALTER TABLE t ADD CHECK (k > 0);")


def test_a_table_that_must_outlast_an_amp():
    exercise = "--@run\n-- .down 3\n-- SELECT SUM(v) FROM t;\n--@solution ALTER TABLE t, FALLBACK;"
    assert "AMP 3 is down" in unmet(exercise, "")
    assert unmet(exercise, "ALTER TABLE t, FALLBACK;\n.down 3") == ""


@pytest.mark.parametrize(
    ("exercise", "words"),
    [
        ("--@run SELECT 1;\n--@solution DROP TABLE u;", "line 6: the @solution fails with 3807"),
        ("--@run SELECT * FROM u;\n--@solution SELECT 1;", "line 6: after the @solution"),
        ("--@goal bytes of u < 1\n--@solution SELECT 1;", "line 7: the goal fails"),
    ],
)
def test_a_flaw_in_the_exercise_is_not_blamed_on_the_learner(exercise, words):
    with pytest.raises(errors.Error, match=words):
        verdicts(exercise, "")


def test_hints_come_by_degrees_and_restart_brings_the_data_back(run):
    Path("l.sql").write_text(SETUP + "--@hint Mild.\n--@hint Strong.\n" + LOOK_UP)
    typed = ".hint\n.hint\n.hint\n.solution\nDROP TABLE t;\n.restart\n.check\n" + INDEX + "\n.check"
    out = run("l.sql", "-c", typed).out
    words = ("Mild.", "Strong.", "no more hints", INDEX, "Not yet: 2 of 3", "Solved")
    assert sorted(words, key=out.index) == list(words)


def test_a_class_is_marked_whatever_its_answers_do(run):
    Path("l.sql").write_text(SETUP + LOOK_UP)
    Path("theirs.sql").write_text(INDEX)
    answers = {
        "good.sql": "\ufeff" + INDEX + "\r\n.check\r\n.quit",
        "drops.sql": "DROP TABLE t;",
        "endless.sql": ".REPEAT 999999999\nSELECT 1;",
        "=slip.sql": "SELEC 1;\n" + INDEX,
        "copies.sql": ".RUN FILE = theirs.sql\n.IF 1 = 1 THEN .run file = theirs.sql",
        "writes.sql": ".EXPORT REPORT FILE = a\nSEL 1;\n.save b.csv\n.record c\n.backup DBC d",
        "open.sql": "BT;\n" + INDEX,
        "empty.sql": "",
    }
    for name, text in answers.items():
        Path(name).write_text(text, encoding="utf-8")
    Path("binary.sql").write_bytes(b"\xff\0")
    before = set(Path().iterdir())
    names = [*answers, "binary.sql", "missing.sql"]
    done = run("--grade", "l.sql", "--format", "csv", "--time-limit", "5", *names)
    rows = {row["Answer"]: row for row in csv.DictReader(io.StringIO(done.out))}
    assert done.status == 0 and "2 of 10 answers passed" in done.err
    assert [row["Mark"] for row in rows.values()] == [
        *("pass", "fail", "stopped", "pass", "fail", "fail", "fail", "fail"),
        *("unreadable", "unreadable"),
    ]
    assert "Line 1 failed: 3706" in rows["'=slip.sql"]["Notes"]
    assert ".run is not allowed" in rows["copies.sql"]["Notes"]
    assert set(Path().iterdir()) == before


def test_marks_fit_a_screen_and_the_notes_follow(run):
    view = "CREATE VIEW mine AS SELECT v FROM t WHERE k = 9;"
    second = f"\n--@exercise Café\n--@run SELECT * FROM mine;\n--@goal amps = 1\n--@solution {view}"
    Path("l.sql").write_text(SETUP + LOOK_UP + second, encoding="utf-8")
    Path("again.sql").write_text(f"DROP TABLE t;\n.restart\n{INDEX}{view}", encoding="utf-16")
    Path("slip.sql").write_text(INDEX + "\nCREATE VEIW mine;", encoding="utf-16")
    names = "again.sql", "slip.sql", "missing.sql"
    done = run("--grade", "l.sql", "--encoding", "utf-16", *names, stream=Terminal)
    lines = done.out.rstrip().splitlines()
    assert [" ".join(line.replace("│", "").split()) for line in lines[2:8]] == [
        *("again.sql 1 pass 3 of 3", "again.sql 2 pass 3 of 3"),
        *("slip.sql 1 pass 3 of 3", "slip.sql 2 fail 1 of 3"),
        *("missing.sql 1 unreadable", "missing.sql 2 unreadable"),
    ]
    notes = " ".join(done.out.partition("slip.sql, exercise 2:")[2].split())
    assert notes.startswith("- Line 2 failed: 3706") and "succeeds" not in notes
    assert "Run 1 (SELECT * FROM mine;): it fails with 3807" in notes
    assert max(map(len, lines)) <= 80 and lines[-3:] == [
        "Exercise 1 (E): 2 of 3 answers passed.",
        "Exercise 2 (Café): 1 of 3 answers passed.",
        "Every exercise: 1 of 3 answers passed.",
    ]


def test_with_no_answers_the_lesson_is_tested(run):
    free = LOOK_UP.replace("<= 2", "<= 8")
    Path("l.sql").write_text(f"{SETUP}{LOOK_UP}\n--@exercise Free\n{free}")
    done = run("--grade", "l.sql")
    assert done.status == 0 and "Exercise 1 (E): its solution passes." in done.out
    assert done.err == "Warning: an empty answer passes exercise 2 (Free).\n"


@pytest.mark.parametrize(
    ("lesson", "options", "words"),
    [
        ("SELECT 1;", ["a.sql"], "has no exercise"),
        ("SELECT 1;\n" + SETUP + LOOK_UP, [], "line 2: --@lesson comes after"),
        (SETUP + LOOK_UP, ["a.sql", "--exercise", "2"], "no exercise 2. Give 1 (E)."),
        (SETUP + LOOK_UP, ["a.sql", "--time-limit", "nan"], "above 0"),
        (SETUP + LOOK_UP, ["a.sql", "-i"], "cannot go with"),
        (SETUP + LOOK_UP.replace("<= 2", "= 0"), ["a.sql"], "line 6: the @solution does not pass"),
    ],
)
def test_a_wrong_call_marks_nothing(run, lesson, options, words):
    Path("l.sql").write_text(lesson)
    done = run("--grade", "l.sql", *options)
    assert (done.status, done.out) == (2, "") and words in done.err


def test_the_second_process_marks_a_prediction(run):
    Path("l.sql").write_text("--@lesson L\n\n--@predict P\n--@run SELECT 1;\n--@ask cached\n")
    Path("ann.sql").write_text(".answer no\n")
    assert "ann.sql,1,pass" in run("--grade", "l.sql", "--format", "csv", "ann.sql").out


@pytest.mark.parametrize(
    "change", ["UPDATE t SET b = 2", "UPDATE t SET b = 2 WHERE a = 1", "DELETE t"]
)
def test_a_restart_undoes_a_change_of_rows_alone(run, tmp_path, change):
    (lesson := tmp_path / "rows.sql").write_text(
        "--@lesson Rows\nCREATE TABLE t (a INTEGER, b INTEGER);\n"
        "INSERT INTO t SELECT day_of_calendar, 1 FROM Sys_Calendar.Calendar\n"
        "WHERE day_of_calendar < 8;\n"
        "--@exercise E\n--@run SELECT a FROM t WHERE b = 1;\n--@goal amps = 1\n"
        "--@solution CREATE JOIN INDEX j AS SELECT a, b FROM t PRIMARY INDEX (b);\n"
    )
    done = run(str(lesson), "-c", change, "-c", ".restart", "-c", "SELECT SUM(b) * 111 FROM t")
    assert done.status == 0 and "777" in done.out
