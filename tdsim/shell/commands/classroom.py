"""The commands for taking a lesson, working at its exercise, and recording one."""

import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from tdsim import errors
from tdsim.classroom import course, progress
from tdsim.classroom.checking import Attempt
from tdsim.classroom.course import Listed
from tdsim.classroom.designs import Design
from tdsim.classroom.predictions import Prediction
from tdsim.classroom.progress import Standing
from tdsim.classroom.rewrites import Rewrite
from tdsim.display.figures import Blank, Code, Figure, sentences
from tdsim.display.parts import (
    Answer,
    Gap,
    Help,
    Hint,
    Layout,
    Note,
    Part,
    Posed,
    Verdicts,
    Warning,
)
from tdsim.display.text import Style, quiet, strong, styled, visible
from tdsim.explain.layout import counted
from tdsim.files import write_text
from tdsim.shell import files
from tdsim.shell.context import Context, ending_word
from tdsim.shell.lesson_state import Quotable
from tdsim.shell.registry import InAnswers, Needs, Parts, Takes, command, read, unquoted
from tdsim.shell.teaching import answers, recording, working
from tdsim.shell.teaching.presenting import start_again

_A_FEW_ROWS = Layout(row_limit=10, shows_time=False)
_ALONE = " Each stands alone, on a scratch system."
_IN_A_LESSON = ".RUN FILE = 01-hashing.sql\n"


@command(
    "lesson",
    usage="[number[.exercise] | name | path]",
    example=".lesson",
    takes=Takes.PATH,
    recorded=False,
    needs=Needs.NOTHING,
)
def _lesson(context: Context, argument: str) -> Parts:
    """List the course with your progress, or take a lesson.

    A lesson runs on a scratch system of its own, a statement at a time. Your tables are as you
    left them when it ends. A word that names no lesson lists those that have it in their title.
    `.lesson 21.3` goes straight to the third exercise of lesson 21.
    """
    wanted, exercise = unquoted(argument), 0
    if (place := re.fullmatch(r"([0-9]+)\.([0-9]{1,3})", wanted)) and (
        of := course.named(place[1])
    ):
        wanted, exercise = place[1], int(place[2])
        if not 1 <= exercise <= len(of.exercises):
            raise errors.MISUSE(f"Lesson {of.number} has exercises 1 to {len(of.exercises)}.")
    if not wanted:
        yield from _list(context, course.lessons())
    elif path := _find(context, wanted):
        if context.lesson.label:
            raise errors.MISUSE("A lesson is under way.", hint="Leave it first, with .quit.")
        name = path.name if files.is_bundled(path) else str(path)
        context.lesson_to_take = name, context.read_text(path), exercise
    elif matching := course.about(wanted):
        yield from _list(context, matching)
    else:
        near = errors.near_name(wanted, (each.name for each in course.lessons()))
        hint = near or ".lesson lists the course."
        raise errors.MISUSE(f"There is no lesson or file named {wanted}.", hint=hint)


def _list(context: Context, lessons: list[Listed]) -> Parts:
    standings = _standings(context)
    coming = progress.coming(course.lessons(), standings)
    width = max(len(each.title) for each in lessons) + 2
    lines: list[Figure] = []
    for part, group in groupby(lessons, lambda each: each.part):
        lines += (*[Blank()] * bool(lines), sentences(strong(part)))
        for lesson in group:
            passed = progress.passed(lesson, standings)
            state = quiet(counted(len(passed), "exercise"))
            if any(passed):
                share = "" if all(passed) else f"{sum(passed)} of {len(passed)} "
                state = styled(f"{share}passed", Style.GOOD)
            pointer = styled("  <- next" * (lesson == coming and bool(standings)), Style.HINT)
            label = strong(f"{lesson.number:2}  ")
            lines.append(sentences(lesson.title.ljust(width), state, pointer, label=label))
    yield Help(tuple(lines))
    yield Gap()
    every = [each for lesson in lessons for each in progress.passed(lesson, standings)]
    if any(every):
        yield Note(f"You have passed {sum(every)} of these {counted(len(every), 'exercise')}.")
    if coming in lessons and coming:
        starts = f"comes next: {coming.title}" if standings else "starts the first"
        yield Note(f".lesson {coming.number} {starts}." + _ALONE * (not standings))


def _standings(context: Context) -> list[Standing]:
    try:
        return context.lesson.progress.standings() if context.lesson.progress else []
    except errors.Error as error:
        context.show(Warning(error.message))
        return []


def _find(context: Context, wanted: str) -> Path | None:
    if lesson := course.named(wanted):
        return lesson.path
    path = files.or_bundled(context.find(wanted))
    return path if files.exists(path) else None


@command(
    "next", example=".help .next", in_answers=InAnswers.SKIPPED, recorded=False, needs=Needs.NOTHING
)
def _next(context: Context, argument: str) -> None:
    """Go on with the lesson or script that is waiting."""
    if not context.lesson.waiting:
        raise errors.MISUSE("No lesson is waiting.", hint=".lesson lists the course.")
    context.lesson.waiting = False


def _attempt(context: Context) -> Attempt:
    if not context.lesson.attempts:
        hint = ".next goes on to it." if context.lesson.waiting else ".lesson lists the course."
        raise errors.MISUSE("No exercise has been set.", hint=hint)
    return context.lesson.attempts[-1]


@command(
    "check",
    usage="[N]",
    example=_IN_A_LESSON + ".check",
    in_answers=InAnswers.SKIPPED,
    recorded=False,
    needs=Needs.NOTHING,
)
def _check(context: Context, argument: str) -> Parts:
    """Say which of the exercise's goals are met, and by how much.

    The exercise's statements run on a copy, so nothing changes. In a rewrite, your last statement
    is tried, with the whole transaction if it ends one, or else your last N.
    """
    attempt = _attempt(context)
    if isinstance(attempt, Prediction):
        if not attempt.verdicts:
            raise errors.MISUSE("This is a prediction.", hint="Type .answer, and then yours.")
        yield Verdicts(tuple(attempt.verdicts), of_prediction=True)
        return
    may_be_part = False
    with context.front.working("Checking"):
        if isinstance(attempt, Rewrite):
            count = int(read(context, "[1-9][0-9]{0,8}", argument)[0]) if argument else 0
            tried = working.last(working.statements(attempt.typed), count)
            verdicts = attempt.check(answer := "\n".join(tried))
            may_be_part = not count and len(tried) == 1 and answers.takes_several(attempt)
        else:
            assert isinstance(attempt, Design)
            _require_whole_design(context, argument)
            answer, verdicts = working.design(attempt.typed), attempt.check(context.session)
    checked = Verdicts(tuple(verdicts))
    yield from _marked(context, attempt, checked, answer)
    if may_be_part and not checked.is_solved:
        yield Note("Only your last statement was tried. To try your last N, give .check N.")
    if any(verdict.is_loss for verdict in verdicts) and not context.session.system.file:
        yield Note(".restart brings the data back.")
    if context.lesson.waiting and checked.is_solved:
        own = ", and .solution shows the lesson's own" * (not attempt.exercise.is_withheld)
        yield Note(f".next goes on{own}.")


def _marked(context: Context, attempt: Attempt, checked: Verdicts, answer: str) -> Parts:
    """Show the verdicts, and keep them. An answer is kept only if it would pass as a hand-in."""
    yield checked
    attempt.is_settled |= checked.is_solved or checked.of_prediction
    if not (context.lesson.progress and context.earns_mark(attempt.exercise.source)):
        return
    with context.front.working("Checking"):
        is_whole = checked.is_solved and answers.mark(attempt, answer).word == "pass"
    try:
        context.lesson.progress.record(attempt, checked.verdicts, answer if is_whole else None)
    except errors.Error as error:
        yield Warning(error.message)
    if checked.is_solved and not is_whole:
        said = "The SQL that you typed here does not build this design alone, so .submit lacks it."
        yield Note(said, Style.QUIET)


def _require_whole_design(context: Context, argument: str) -> None:
    if argument:
        raise errors.MISUSE("A design is checked as a whole.", hint="Give .check alone.")
    for session in (client.session for client in context.clients if client.session.in_transaction):
        whose = f" in session {session.name}" * context.has_several_sessions
        hint = f"End it with {ending_word(session)}, and then .check."
        raise errors.MISUSE(f"A transaction is open{whose}.", hint=hint)


@command(
    "answer",
    usage="ANSWER, ...",
    example=".help .answer",
    in_answers=InAnswers.SKIPPED,
    needs=Needs.NOTHING,
)
def _answer(context: Context, argument: str) -> Parts:
    """Give your prediction, and then see the run.

    The run is made on a copy, so nothing changes. Only your first answer counts.
    """
    attempt = _attempt(context)
    if not isinstance(attempt, Prediction):
        raise errors.MISUSE("This exercise is no prediction.", hint="Type SQL, and then .check.")
    parts: list[Part] = []
    with context.front.working("Running"):
        checked = Verdicts(tuple(attempt.check(argument)), of_prediction=True)
        attempt.run(attempt.start.scratch(), attempt.script, watch=parts.append)
    is_first = not attempt.verdicts
    if is_first:
        attempt.verdicts = list(checked.verdicts)
    yield Gap()
    printed = Quotable()
    for part in parts:
        printed.add(part)
        yield replace(part, layout=_A_FEW_ROWS) if type(part) is Answer else part
    if is_first:
        yield from _marked(context, attempt, checked, f".answer {argument}")
    else:
        yield from (checked, Note("Only your first answer counts.", Style.QUIET))
    if because := attempt.exercise.because:
        yield Gap()
        yield replace(
            because, unprinted=tuple(q for q in because.quotes if not printed.supports(q))
        )


@command(
    "hint",
    example=_IN_A_LESSON + ".hint",
    in_answers=InAnswers.SKIPPED,
    recorded=False,
    needs=Needs.NOTHING,
)
def _hint(context: Context, argument: str) -> Parts:
    """Give the exercise's next hint."""
    attempt = _attempt(context)
    hints, given = attempt.exercise.hints, attempt.hints_given
    if given == len(hints):
        is_there = attempt.exercise.solution
        yield Note("There are no more hints." + " .solution shows an answer." * bool(is_there))
        return
    attempt.hints_given += 1
    yield Hint(given + 1, len(hints), hints[given])


@command(
    "solution",
    example=_IN_A_LESSON + ".solution",
    in_answers=InAnswers.SKIPPED,
    recorded=False,
    needs=Needs.NOTHING,
)
def _solution(context: Context, argument: str) -> Parts:
    """Show one answer that solves the exercise, without running it."""
    attempt = _attempt(context)
    if isinstance(attempt, Prediction) and not attempt.verdicts:
        raise errors.MISUSE("Say what you expect first.", hint=".answer then shows the run.")
    if not (solution := attempt.solution()):
        raise errors.MISUSE("This copy of the lesson has no solutions.", hint="Try .hint.")
    yield Note("One solution, from the start of the exercise. It has not been run.")
    yield Gap()
    yield Code(solution, indent=4)


@command(
    "restart",
    example=_IN_A_LESSON + ".restart",
    in_answers=InAnswers.SKIPPED,  # an answer is run only from its last .restart on
    needs=Needs.NOTHING,
)
def _restart(context: Context, argument: str) -> Parts:
    """Undo everything since the exercise was set, and show it again."""
    attempt = _attempt(context)
    if context.session.system.file:
        hint = "Take the lesson with .lesson, which gives it a scratch system."
        raise errors.MISUSE(".restart would undo work in your database file.", hint=hint)
    start_again(context, attempt)
    yield Posed.of(attempt)
    yield Note("The system is back as it was when the exercise was set.")


@command(
    "submit",
    usage="path",
    example=".help .submit",
    takes=Takes.PATH,
    in_answers=InAnswers.SKIPPED,
    recorded=False,
    needs=Needs.NOTHING,
)
def _submit(context: Context, argument: str) -> Parts:
    """Write your answers that have passed to a file, to hand in.

    They are those of the lesson under way, or else of the one that you last worked at.
    """
    name = unquoted(read(context, ".+", argument)[0])
    standings, attempts = _standings(context), context.lesson.attempts
    latest = max(standings, key=lambda each: each.checked_at, default=None)
    lesson = Path(attempts[-1].exercise.source).name if attempts else latest and latest.lesson
    own = {each.exercise: each for each in standings if each.lesson == lesson}
    if not (passed := {n: each for n, each in own.items() if each.answer is not None}):
        raise errors.MISUSE("There is no answer to hand in.", hint="One is kept once it passes.")
    sections = (
        f"--@exercise {n}\n-- ({visible(e.title)})\n{e.answer}\n" for n, e in passed.items()
    )
    path = context.to_replace(name)
    write_text(path, "\n".join((f"-- Answers to {visible(str(lesson))}\n", *sections)))
    numbers = f"exercise{'s' * (len(passed) > 1)} {', '.join(map(str, passed))}"
    yield Note(f"Wrote {path}, which answers {numbers} of {lesson}.")


@command(
    "record",
    usage="[path | off]",
    example=".record class.sql\nSELECT COUNT(*) FROM Order_Table;\n.record off",
    words=("off",),
    takes=Takes.PATH,
    recorded=False,
    needs=Needs.NOTHING,
)
def _record(context: Context, argument: str) -> Parts:
    """Save what is typed from now on, as a new file that replays it.

    Comments become the lesson's prose, and a statement that fails is marked as expected to.
    Passwords are left out.
    """
    lesson = context.lesson
    if argument and argument.lower() != "off":
        path = context.to_write(unquoted(argument))
        if files.exists(path):
            raise errors.FILE_PROBLEM("record to", path, "it exists", hint="Choose another name.")
        recording.begin(context, path)
        yield Note(f"Recording to {path}. .record off stops.")
        if context.last_request or context.session.system.file:
            yield Note("What was done before now is not in the file.", Style.HINT)
    elif not lesson.recording:
        yield Note("Nothing is being recorded.")
    elif argument:
        recording.flush(context)
        yield Note(f"Saved. To replay it: tdsim {lesson.recording}")
        lesson.recording = None
    else:
        yield Note(f"Recording to {lesson.recording}.")
