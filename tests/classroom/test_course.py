"""Every lesson in sessions/ replays as its transcript says, and its exercises can be solved.

To write a transcript, which you then read before you commit it:

    TDSIM_WRITE_TRANSCRIPTS=1 python -m pytest tests/classroom -k 01-hashing
"""

import html
import io
import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from command_line import run_fixture  # noqa: F401

from tdsim.classroom import course
from tdsim.classroom.lesson import Kind, Prose, is_quoted
from tdsim.display.html.renderer import Page
from tdsim.display.parts import Failure, Verdicts
from tdsim.shell.context import Context
from tdsim.shell.frontends import TextStreams
from tdsim.shell.loop import Script, Shell
from tdsim.shell.teaching.answers import mark, sections
from tdsim.workbench.messages import Setup
from tdsim.workbench.worker.kept import Kept
from tdsim.workbench.worker.lesson import Lesson
from tdsim.workbench.worker.space import Space

TRANSCRIPTS, CHEATS = (Path(__file__).parent / name for name in ("transcripts", "cheats"))
SHARES = 4
LESSONS = {lesson.path.stem: lesson.path for lesson in course.lessons()}


class Screen(io.StringIO):
    encoding = "utf-8"


class Replay(NamedTuple):
    name: str
    script: Script
    text: str  # as a terminal shows it
    page: str
    cards: str  # the workbench's
    failures: list
    attempts: list
    worked: list  # for each exercise, the parts that its checks and solution gave


def replays(share):
    """A fixture. Lessons are dealt out to several files, which pytest's workers run at once."""
    return pytest.fixture(
        _replay, scope="module", params=list(LESSONS)[share - 1 :: SHARES], name="replay"
    )


def _replay(request, tmp_path_factory):
    """The lesson, and then for each exercise: .check, every .hint, the solution and .check.

    All front ends draw the same parts, so one run serves them. The workbench makes it, since
    its way of stopping after each statement is the one that could change what happens.
    """
    path, screen, page, events, worked = LESSONS[request.param], Screen(), Page(), [], []
    script = Script(path.name, path.read_text(encoding="utf-8"), always_echo=True)
    space = Space("lesson", Setup(tmp_path_factory.mktemp("own")), Kept(), events.append, {})
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("FORCE_COLOR", raising=False)
        terminal = TextStreams(screen, screen)
        space.transcript.receive, terminal.receive = terminal.show, page.render
        (lesson := Lesson(path.name, Path(path.name), script.text, space)).rewind(0)
        while lesson.step():
            lesson.place()
        Shell(space.context).end_waits()
        attempts, failures = list(space.context.lesson.attempts), space.context.failures
        for attempt in attempts:
            worked.append(parts := [])
            terminal.receive = parts.append
            context = Context(attempt.start.scratch(), space.transcript, failures=failures)
            space.context, context.lesson.attempts = context, [attempt]
            Shell(context).run_to_end(Script(attempt.exercise.title, working(attempt), True))
        lesson.close()
    text = "".join(f"{line.rstrip()}\n" for line in screen.getvalue().rstrip().splitlines())
    cards = "".join(event.html for event in events)
    return Replay(request.param, script, text, page.document(""), cards, failures, attempts, worked)


def working(attempt):
    kind, solution = attempt.exercise.kind, attempt.solution()
    hints = ".hint\n" * len(attempt.exercise.hints)
    if kind is Kind.PREDICTION:
        return hints + solution
    count = sum(bool(entry.piece.text) for entry in Script("", solution).entries)
    last = f".check {count}" if kind is Kind.REWRITE and count > 1 else ".check"
    return f".check\n{hints}{solution}\n{last}"


class Checks:
    """Each test_course_N.py makes these of its share of the lessons."""

    def test_nothing_fails_and_every_quote_holds(self, replay):
        assert [f"{failure.place}: {failure.error}" for failure in replay.failures] == []
        prose = [part for parts in replay.worked for part in parts if isinstance(part, Prose)]
        assert [warning for part in prose for warning in part.warnings] == []
        for attempt, parts in zip(replay.attempts, replay.worked, strict=True):
            if "error" not in str(
                attempt.goals()
            ):  # or a slip in a prediction's run would not show
                codes = [part.error.code for part in parts if isinstance(part, Failure)]
                assert not {3706, 3707, 3807, 5628}.intersection(codes), attempt.exercise.title

    def test_a_note_on_misleading_sql_is_one_that_the_lesson_quotes(self, replay):
        source = LESSONS[replay.name].read_text(encoding="utf-8").replace("\n--", "")
        quotes = re.findall(r"\[\[\^?(?:[^]|]*\|)?([^]]* [^]]*)]]", source)  # of two words or more
        notes = re.findall(r"^Note: .*", replay.text, re.MULTILINE)
        assert [note for note in notes if not any(is_quoted(quote, note) for quote in quotes)] == []

    def test_it_replays_as_its_transcript(self, replay):
        path = TRANSCRIPTS / f"{replay.name}.txt"
        if os.environ.get("TDSIM_WRITE_TRANSCRIPTS") and not replay.failures:
            path.write_text(replay.text, encoding="utf-8", newline="\n")
        assert replay.text == path.read_text(encoding="utf-8")

    def test_a_page_and_the_workbench_show_all_the_prose_and_every_exercise(self, replay):
        cues = [cue for entry in replay.script.entries for cue in entry.cues]
        prose = [cue for cue in cues if isinstance(cue, Prose)] + [
            a.exercise.task for a in replay.attempts
        ]
        quoted = [
            each.markdown[q.shown.start : q.shown.stop] for each in prose for q in each.quotes
        ]
        for shown in replay.page, replay.cards:
            assert shown.count('<div class="prose">') >= len(prose)
            assert shown.count('<section class="exercise">') == len(replay.attempts)
            assert 'class="unprinted"' not in shown and "too large to show" not in shown
            text = " ".join(html.unescape(re.sub("<[^>]*>", "", shown)).split())
            assert [words for words in quoted if words.replace("`", "") not in text] == []
        assert replay.page.count('</summary><pre class="sql">') >= len(replay.attempts)

    def test_the_workbench_says_whose_statement_it_is_as_the_terminal_does(self, replay):
        labels = re.findall(r'<p class="session"><b>(\w+)</b> ([^<]*)</p>', replay.cards)
        on_cards = [", ".join(filter(None, label)) for label in labels]
        assert on_cards == re.findall(r"^\[(\w+(?:, [a-z ]+)?)\] ", replay.text, re.MULTILINE)

    def test_each_exercise_fails_before_its_solution_and_passes_after(self, replay):
        assert replay.attempts
        for attempt, parts in zip(replay.attempts, replay.worked, strict=True):
            exercise = attempt.exercise
            *before, after = (part for part in parts if isinstance(part, Verdicts))
            assert exercise.hints, exercise.title
            assert [f"{v.goal}: {v.found}" for v in after.verdicts if not v.met] == []
            if exercise.kind is Kind.PREDICTION:
                assert mark(attempt, "").word == "fail"
            else:
                assert not before[0].is_solved, exercise.title

    def test_cheats_fail_and_honest_answers_pass(self, replay):
        path, wrong = CHEATS / f"{replay.name}.sql", []
        if not path.exists():
            pytest.skip("it has no cheats")
        for number, part in sections(
            path.read_text(encoding="utf-8"), replay.script.entries
        ).items():
            _, *cut = re.split(r"^--@(fails|passes) ([^|\n]*)\|?(.*)$", part, flags=re.MULTILINE)
            assert cut, number
            for verb, title, words, answer in zip(*[iter(cut)] * 4, strict=True):
                got = mark(replay.attempts[number - 1], answer)
                notes = " ".join(got.notes)
                has_slip = re.search(r"Line \d+ failed|fails with 370[67]", notes) and not words
                if got.word != verb[:4] or words.strip() not in notes or has_slip:
                    wrong.append(f"Exercise {number}, {title.strip()}: {got.word}. {notes}")
        assert not wrong, "\n".join(wrong)

    def test_the_lesson_and_its_checks_fit_80_columns(self, replay):
        lines = replay.script.text.splitlines()
        checks = re.findall(
            r"^\.check\b.*?(?=^\.hint$|^Solved)", replay.text, re.MULTILINE | re.DOTALL
        )
        assert [line for line in lines + "".join(checks).splitlines() if len(line) > 80] == []


def test_no_file_is_left_over():
    assert {path.stem for path in (*TRANSCRIPTS.iterdir(), *CHEATS.glob("*"))} <= set(LESSONS)


def test_every_share_has_its_file():
    files = [Path(__file__).with_name(f"test_course_{n}.py") for n in range(1, SHARES + 1)]
    assert all(f"replays({n})" in file.read_text() for n, file in enumerate(files, 1))


@pytest.mark.parametrize("number", ["18", "21"])  # with the query log, and with several sessions
def test_a_run_without_stops_gives_the_same_transcript(run, number):
    done, path = run(number), TRANSCRIPTS / f"{course.named(number).path.stem}.txt"
    assert done.status == 0
    kept = iter(path.read_text(encoding="utf-8").splitlines())
    assert all(line.rstrip() in kept for line in done.out.rstrip().splitlines())
