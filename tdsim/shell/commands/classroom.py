"""The commands for taking a lesson, working at its exercise, and recording one."""

from pathlib import Path

from rich.text import Text

from tdsim import errors
from tdsim.classroom import course
from tdsim.classroom.checking import Attempt
from tdsim.engine.session import Session
from tdsim.shell import files, theme
from tdsim.shell.commands.registry import Takes, command, unquoted
from tdsim.shell.context import Context
from tdsim.shell.output import open_output
from tdsim.shell.progress import Progress
from tdsim.shell.report import Layout
from tdsim.shell.teaching import recording
from tdsim.shell.teaching.stage import Stage

_IN_A_LESSON = ".RUN FILE = 01-hashing.sql\n"


@command("lesson", usage="[number | name | path]", example=".lesson", takes=Takes.PATH)
def _lesson(context: Context, argument: str) -> None:
    """List the course, or take a lesson.

    A lesson runs on a scratch system of its own, a statement at a time. Your tables are as you
    left them when it ends. A word that names no lesson lists those that have it in their title.
    """
    wanted = unquoted(argument)
    if not wanted:
        _list(context, course.lessons())
    elif path := _find(context, wanted):
        if context.stage.label:
            raise errors.MISUSE("A lesson is under way.", hint="Leave it first, with .quit.")
        text = context.read_text(path)
        _take(context, path.name if files.is_bundled(path) else str(path), text)
    elif matching := course.about(wanted):
        _list(context, matching)
    else:
        near = errors.near_name(wanted, (each.name for each in course.lessons()))
        hint = near or ".lesson lists the course."
        raise errors.MISUSE(f"There is no lesson or file named {wanted}.", hint=hint)


def _list(context: Context, lessons: list[course.Listed]) -> None:
    width = max(len(each.title) for each in lessons)
    for each in lessons:
        number, file = (f"{each.number:2}  ", theme.HEADING), (each.path.name, theme.QUIET)
        context.output.messages.line(Text.assemble(number, each.title.ljust(width + 1), file))
    context.output.messages.line()
    first = lessons[0].number
    context.output.note(
        f".lesson {first} starts the first. Each stands alone, on a scratch system."
    )


def _find(context: Context, wanted: str) -> Path | None:
    if lesson := course.named(wanted):
        return lesson.path
    path = files.or_bundled(context.find(wanted))
    return path if files.exists(path) else None


def _take(context: Context, name: str, text: str) -> None:
    from tdsim.shell.loop import Script, Shell
    from tdsim.shell.teaching.presenting import LESSON_AMPS

    old, attended = context.output, context.stage.attended
    output = open_output(old.name, old.out.stream, old.err.stream, Layout())
    stage = Stage(stepping=attended, attended=attended, label=f"lesson {Path(name).stem}")
    scratch = Context(Session(LESSON_AMPS), output, context.encoding, context.stop_on_error)
    scratch.stage, scratch.observers, scratch.guard = stage, context.observers, context.guard
    old.separate()
    context.tell()
    Shell(scratch).run(Script(name, text, always_echo=True))
    if not old.at_prompt:
        context.failures += scratch.failures
        context.job.worst_failure = max(context.job.worst_failure, scratch.job.worst_failure)
    context.stopping |= scratch.was_cancelled
    old.note("The lesson is over, and you are back on your own system.", theme.HINT)


@command("next", example=".help .next")
def _next(context: Context, argument: str) -> None:
    """Go on with the lesson or script that is waiting."""
    if not context.stage.waiting:
        raise errors.MISUSE("No lesson is waiting.", hint=".lesson lists the course.")
    context.stage.waiting = False


def _attempt(context: Context) -> Attempt:
    if not context.stage.attempts:
        hint = ".next goes on to it." if context.stage.waiting else ".lesson lists the course."
        raise errors.MISUSE("No exercise has been set.", hint=hint)
    return context.stage.attempts[-1]


@command("check", example=_IN_A_LESSON + ".check")
def _check(context: Context, argument: str) -> None:
    """Say which of the exercise's goals are met, and by how much.

    The exercise's statements run on a copy, so nothing changes.
    """
    from tdsim.shell.teaching import drawing

    attempt = _attempt(context)
    if context.session.in_transaction:
        raise errors.MISUSE("A transaction is open.", hint="End it with ET, and then .check.")
    with Progress(context.output.err, "Checking"):
        verdicts = attempt.check(context.session)
    drawing.verdicts(context.output.messages, verdicts)
    if any(verdict.is_loss for verdict in verdicts) and not context.session.file:
        context.output.note(".restart brings the data back.")
    if context.stage.waiting and all(verdict.met for verdict in verdicts):
        context.output.note(".next goes on, and .solution shows the lesson's own design.")


@command("hint", example=_IN_A_LESSON + ".hint")
def _hint(context: Context, argument: str) -> None:
    """Give the exercise's next hint."""
    from tdsim.shell.teaching import drawing

    attempt = _attempt(context)
    hints, given = attempt.exercise.hints, attempt.hints_given
    if given == len(hints):
        context.output.note("There are no more hints. .solution shows a design.")
        return
    attempt.hints_given += 1
    context.output.note(f"Hint {given + 1} of {len(hints)}:", theme.HINT)
    drawing.prose(context.output.messages, hints[given].markdown, gap=False)


@command("solution", example=_IN_A_LESSON + ".solution")
def _solution(context: Context, argument: str) -> None:
    """Show one design that solves the exercise, without running it."""
    from tdsim.shell.teaching import drawing

    solution = _attempt(context).exercise.solution
    context.output.note("One solution, from the start of the exercise. It has not been run.")
    context.output.messages.line()
    context.output.messages.line(drawing.sql(solution))


@command("restart", example=_IN_A_LESSON + ".restart")
def _restart(context: Context, argument: str) -> None:
    """Undo everything since the exercise was set, and show it again."""
    from tdsim.classroom.events import Posed
    from tdsim.shell.teaching import drawing
    from tdsim.shell.teaching.presenting import start_again

    attempt = _attempt(context)
    if context.session.file:
        hint = "Take the lesson with .lesson, which gives it a scratch system."
        raise errors.MISUSE(".restart would undo work in your database file.", hint=hint)
    start_again(context, attempt)
    drawing.exercise(context.output.messages, Posed(attempt.exercise, attempt.goals()))
    context.output.note("The system is back as it was when the exercise was set.")


@command(
    "record",
    usage="[path | off]",
    example=".record class.sql\nSELECT COUNT(*) FROM Order_Table;\n.record off",
    words=("off",),
    takes=Takes.PATH,
)
def _record(context: Context, argument: str) -> None:
    """Save what is typed from now on, as a new file that replays it.

    Comments become the lesson's prose, and a statement that fails is marked as expected to.
    Passwords are left out.
    """
    stage = context.stage
    if argument and argument.lower() != "off":
        path = context.to_write(unquoted(argument))
        if files.exists(path):
            raise errors.FILE_PROBLEM("record to", path, "it exists", hint="Choose another name.")
        recording.begin(context, path)
        context.output.note(f"Recording to {path}. .record off stops.")
        if context.last_request or context.session.file:
            context.output.note("What was done before now is not in the file.", theme.HINT)
    elif not stage.recording:
        context.output.note("Nothing is being recorded.")
    elif argument:
        context.output.note(f"Saved. To replay it: tdsim {stage.recording}")
        stage.recording = None
    else:
        context.output.note(f"Recording to {stage.recording}.")
