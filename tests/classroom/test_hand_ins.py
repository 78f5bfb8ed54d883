"""What passes between a teacher and a learner: the handout, the hand-in, and the progress kept."""

from functools import cache
from pathlib import Path

import pytest
from command_line import run_fixture  # noqa: F401

from tdsim import errors
from tdsim.classroom import course, progress
from tdsim.classroom.progress import Progress, Standing
from tdsim.display.parts import Warning
from tdsim.engine.session import Session
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.loop import Script, Shell
from tdsim.shell.teaching.answers import mark, sections

USI = "CREATE UNIQUE INDEX (v) ON t;"
QUICK = "SELECT v FROM t WHERE k = 9;"
LESSON = f"""--@lesson Three
CREATE TABLE t (k INTEGER NOT NULL, v INTEGER) UNIQUE PRIMARY INDEX (k);
INSERT INTO t SELECT day_of_calendar, -day_of_calendar FROM Sys_Calendar.Calendar
WHERE day_of_calendar <= 900;
--@exercise Find it
--@run SELECT k FROM t WHERE v = -7;
--@vary 7 -> 654
--@goal amps <= 2
--@goal no join index
--@hint An index.
--@solution
-- CREATE UNIQUE INDEX secret (v) ON t;

-- The lesson goes on.
{QUICK}
CREATE VIEW w AS SELECT k FROM t;
--@predict How many?
--@run SELECT COUNT(*) FROM w;
--@ask amps
--@because The secret is a scan.
--@rewrite Quicker
--@run SELECT v FROM t WHERE k + 0 = 9;
--@vary 9 -> 654
--@change UPDATE t SET v = 654 WHERE k = 9;
--@goal amps = 1
--@solution SELECT v /* secret */ FROM t WHERE k = 9;
"""
ANSWERS = f"--@exercise 1\n{USI}\n--@exercise 2\n.answer 8\n--@exercise 3\n{QUICK}\n"


@cache
def posed(text=LESSON):
    context = Context(Session(), Unattended())
    Shell(context).run(script := Script("l.sql", text))
    assert not context.failures
    return script.entries, context.lesson.attempts


def marks(text, lesson=LESSON):
    entries, attempts = posed(lesson)
    parts = sections(text, entries)
    return [mark(attempt, parts.get(n)) for n, attempt in enumerate(attempts, 1)]


def words(text, lesson=LESSON):
    return " ".join(each.word for each in marks(text, lesson))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\n", "\r\n"),
        (";", ""),
        ("--@exercise ", "  -- @ Exercise: #"),
        ("--@exercise ", "--@exercise"),
        ("--@exercise 2", "--@predict 2. How many?"),
        ("--@exercise 1\n", ""),
        ("--@exercise 1\n", "-- Ann's answers\nDATABASE DBC;\n--@exercise 1\n"),
        (USI, "CREATE INDEX (v) ON t;\n.restart\n" + USI),
        (USI, USI + "\nSELECT 'not closed;"),
    ],
)
def test_one_file_answers_every_exercise(old, new):
    assert words(ANSWERS.replace(old, new)) == "pass pass pass"


def test_a_section_keeps_its_line_numbers_and_a_missing_one_fails():
    first, second, _ = marks(f"--@exercise 3\n{QUICK}\n--@exercise 1\nSELEC 1;")
    assert first.notes[0].startswith("Line 4 failed") and "no answer" in second.notes[0]


@pytest.mark.parametrize("heading", ["4", "0", "one", "1 and 2", "1.2", ""])
def test_a_heading_that_names_no_exercise_is_not_guessed_at(heading):
    with pytest.raises(errors.Error, match=r"Line 2: .* is not one of the lesson's"):
        marks(f"\n--@exercise {heading}\n{USI}")


def test_the_students_copy_has_no_secret_and_can_be_checked_and_handed_in(run):
    Path("l.sql").write_text(LESSON)
    assert run("--handout", "copy.sql", "l.sql").status == 0
    assert run("--handout", "copy.html", "l.sql").status == 0
    copy, page = Path("copy.sql").read_text(), Path("copy.html").read_text(encoding="utf-8")
    for text in copy, page.rpartition("<main")[2].partition("</main>")[0]:
        assert "An index." in text and "secret" not in text and "654" not in text
        assert ".answer" not in text
    assert words(ANSWERS, copy) == "pass pass pass"
    assert words(ANSWERS.replace(USI, USI + "DELETE t WHERE k = 1;"), copy) == "fail pass pass"
    assert words(ANSWERS.replace(QUICK, "SELECT -9;"), copy) == "pass pass fail"
    assert "has no solutions" in run("copy.sql", "-c", ".solution").err
    assert words(copy) == "fail fail fail"
    typed = copy.replace("-- The lesson goes", f"{USI}\n-- The lesson goes") + QUICK
    assert words(typed.replace("--@ask amps", "--@ask amps\n.answer 8")) == "pass pass pass"


def test_a_copy_that_cannot_know_the_rows_still_passes_the_solution(run):
    fix = "UPDATE t SET v = 0 WHERE k = 1;"
    Path("l.sql").write_text(LESSON.replace("secret (v) ON t;", f"(v) ON t; {fix}"))
    run("--handout", "copy.sql", "l.sql")
    copy = Path("copy.sql").read_text()
    assert copy.count("--@withheld rows") == 1
    assert words(USI + fix, copy).startswith("pass") and words(fix, copy).startswith("fail")


def test_a_handout_replaces_no_lesson(run):
    Path("l.sql").write_text(LESSON)
    Path("other.sql").write_text(LESSON)
    for arguments in ("l.sql", "l.sql"), ("other.sql", "l.sql"), ("l.sql",):
        assert run("--handout", *arguments).status == 2
    assert Path("l.sql").read_text() == Path("other.sql").read_text() == LESSON


def work(scripts, kept):
    """Type each script at its exercise."""
    parts = []
    for attempt, script in zip(posed()[1], scripts, strict=False):
        context = Context(attempt.start.scratch(), Unattended(parts.append))
        context.lesson.attempts = [type(attempt)(attempt.exercise, attempt.start, attempt.run)]
        context.lesson.progress = kept
        Shell(context).run(Script(None, script))
    return parts


def test_submit_writes_what_passed_even_in_a_later_run(run, tmp_path):
    design = f"""DROP TABLE t;\n.restart\nSELEC 1; SELECT * FROM t; BT; DELETE t; SELEC 2;
        {USI[:-1]} -- no semicolon\n.check\nDROP TABLE t;\n.check"""
    rewrite = f"SELECT * FROM t; {QUICK} EXPLAIN SELECT 1;\n.check"
    work([design, ".answer 8", rewrite], Progress(tmp_path / "kept"))
    context = Context(Session(), Unattended())
    context.lesson.progress = Progress(tmp_path / "kept")
    Shell(context).run(Script(None, ".submit mine.sql"))
    assert words(Path("mine.sql").read_text()) == "pass pass pass"


def test_a_design_that_needs_a_file_is_not_submitted_as_if_it_were_whole(run):
    Path("n.csv").write_text("a\n1\n")
    Path("l.sql").write_text(
        "--@lesson L\n--@exercise E\n--@run SEL a FROM n;\n--@solution CT n (a INT); INS n (1);"
    )
    done = run("l.sql", "-c", ".load n.csv n\n.check\n.submit mine.sql")
    assert "Solved" in done.out and "no answer to hand in" in done.err


def test_advice_that_was_applied_is_submitted_as_its_statements(run):
    query = "SELECT Order_Total FROM Order_Table WHERE Customer_Number = 12345;"
    exercise = f"--@exercise E\n--@run {query}\n--@goal rows read <= 50%\n--@solution SELECT 1;"
    Path("l.sql").write_text(f"--@lesson L\n.demo\n{exercise}")
    run("l.sql", "-c", f".advise {query}\n.advise apply\n.check\n.submit mine.sql")
    assert "CREATE" in Path("mine.sql").read_text()


def test_record_keeps_restart(run):
    work([f".record f.sql\nCREATE INDEX (v) ON t;\n.restart\n{USI}\n.check\n.record off"], None)
    assert marks(Path("f.sql").read_text())[0] == marks(USI)[0]


def test_a_damaged_progress_file_is_named_and_left_alone(tmp_path):
    (path := tmp_path / "kept").write_text("not a database, but long enough to be read as one" * 9)
    warnings = [p for p in work([f"{USI}\n.check"], Progress(path)) if isinstance(p, Warning)]
    assert "kept" in warnings[0].text and path.read_text().startswith("not a database")


def test_the_next_lesson_is_the_first_with_work_left_from_where_one_was():
    lessons = [course.listed(Path(f"{n}.sql"), LESSON, n) for n in (1, 2, 3)]

    def coming(*tried):
        standings = [
            Standing(f"{lesson}.sql", n, lessons[0].exercises[n - 1], 0, 0, 0, 1, at, passed, None)
            for at, (lesson, n, passed) in enumerate(tried)
        ]
        return progress.coming(lessons, standings).number

    assert coming() == 1 and coming((2, 1, 1.0)) == 2
    assert coming((2, 1, 1.0), (2, 2, None), (2, 3, 1.0)) == 3  # a wrong prediction is behind one
    assert coming((2, 1, None), (2, 2, 1.0), (2, 3, 1.0)) == 2
    assert coming((3, 1, 1.0), (3, 2, 1.0), (3, 3, 1.0)) == 1
