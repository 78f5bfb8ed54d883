"""Every lesson in sessions/ replays as its transcript says, and its exercises can be solved.

To write a transcript, which you then read before you commit it:

    TDSIM_WRITE_TRANSCRIPTS=1 python -m pytest tests/classroom/test_course.py -k 01-hashing
"""

import io
import os
import re
from functools import cache
from pathlib import Path

import pytest

from tdsim.classroom import course
from tdsim.classroom.comparing import sql_name
from tdsim.classroom.measures import own_tables
from tdsim.engine.session import Session
from tdsim.shell.context import Context
from tdsim.shell.frontends import TextStreams, Unattended
from tdsim.shell.loop import Script, Shell, run_confined

TRANSCRIPTS = Path(__file__).parent / "transcripts"
LESSONS = {lesson.path.stem: lesson.path for lesson in course.lessons()}


class Page(io.StringIO):
    encoding = "utf-8"


@pytest.fixture(scope="module", params=LESSONS)
def replay(request):
    """The lesson, and then for each exercise: .check, every .hint, the solution and .check."""
    path, page = LESSONS[request.param], Page()
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("FORCE_COLOR", raising=False)
        context = Context(Session(8), TextStreams(page, page))
        Shell(context).run(Script(path.name, path.read_text(encoding="utf-8"), always_echo=True))
        attempts = list(context.lesson.attempts)
        for attempt in attempts:
            exercise = attempt.exercise
            context.session, context.lesson.attempts = attempt.start.scratch(), [attempt]
            script = ".check\n" + ".hint\n" * len(exercise.hints) + f"{exercise.solution}\n.check"
            Shell(context).run(Script(exercise.title, script, always_echo=True))
    text = "".join(f"{line.rstrip()}\n" for line in page.getvalue().rstrip().splitlines())
    return request.param, text, context.failures, attempts


@cache
def solved(attempt):
    system = attempt.start.scratch()
    run_confined(system, attempt.exercise.solution)
    return system


def unmet(attempt, system):
    return [f"{v.goal}: {v.found}" for v in attempt.check(system) if not v.met]


def test_nothing_fails_and_every_quote_holds(replay):
    _, _, failures, _ = replay
    assert [f"{failure.place}: {failure.error}" for failure in failures] == []


def test_it_replays_as_its_transcript(replay):
    name, text, failures, _ = replay
    path = TRANSCRIPTS / f"{name}.txt"
    if os.environ.get("TDSIM_WRITE_TRANSCRIPTS") and not failures:
        path.write_text(text, encoding="utf-8", newline="\n")
    assert text == path.read_text(encoding="utf-8")


def test_each_exercise_fails_before_its_solution_and_passes_after(replay):
    *_, attempts = replay
    assert attempts
    for attempt in attempts:
        assert attempt.exercise.hints
        assert unmet(attempt, attempt.start)
        assert unmet(attempt, solved(attempt)) == []


def test_deleting_the_data_solves_nothing(replay):
    *_, attempts = replay
    for attempt in attempts:
        system = solved(attempt).scratch()
        for amp in system.current.storage.down:
            system.system.bring_up(amp)
        tables = [table for table in own_tables(system) if not table.query]
        run_confined(system, "".join(f"DELETE FROM {sql_name(table)};\n" for table in tables))
        assert unmet(attempt, system)


def test_the_lesson_and_its_checks_fit_80_columns(replay):
    name, text, *_ = replay
    lines = LESSONS[name].read_text(encoding="utf-8").splitlines()
    checks = re.findall(r"^\.check$.*?(?=^\.hint$|^Solved)", text, re.MULTILINE | re.DOTALL)
    assert checks
    assert [line for line in lines + "".join(checks).splitlines() if len(line) > 80] == []


def test_an_index_of_one_customer_does_not_solve_the_challenge():
    context = Context(Session(8), Unattended())
    Shell(context).run(Script("l.sql", LESSONS["18-challenge"].read_text(encoding="utf-8")))
    [attempt] = context.lesson.attempts
    system = solved(attempt).scratch()
    fitted = """DROP JOIN INDEX Orders_Of; CREATE JOIN INDEX One AS
        SELECT * FROM Order_Table WHERE Customer_Number = 12345 PRIMARY INDEX (Customer_Number);"""
    assert not any(ran.error for ran in run_confined(system, fitted))
    [missed] = unmet(attempt, system)
    assert missed.startswith("rows read: at most 20: with other values, 20,000")


def test_no_transcript_is_left_over():
    assert {path.stem for path in TRANSCRIPTS.glob("*.txt")} <= set(LESSONS)
