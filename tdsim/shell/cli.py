"""The `tdsim` command. The engine is imported only once there is work, so --help is quick."""

import argparse
import errno
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from tdsim import errors
from tdsim.files import Guard
from tdsim.shell import COMMAND_LINE, files
from tdsim.shell.options import HOST, PORT, USUAL_LIMIT, UsageError, read_options
from tdsim.startup import keep_pandas_out

if TYPE_CHECKING:
    from tdsim.shell.console.frontend import Console
    from tdsim.shell.context import Context
    from tdsim.shell.loop import Script, Shell

SUCCESS, STATEMENT_FAILED, WRONG_CALL = 0, 1, 2


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        keep_pandas_out()
    shell = None
    try:
        options = read_options(argv)
        if options.serve:
            return _serve(options)
        if argv is None:  # the process is our own
            _load()
        if options.grade is not None:
            return _grade(options)
        guard = Guard()
        guard.database = None if options.db is None else files.path(options.db).absolute()
        scripts = _scripts(options, guard)
        if options.handout is not None:
            scripts = [_students_copy(options, scripts[0], guard)]
            if options.html is None:
                return SUCCESS
        page = _page(options, guard)
        shell, console = _start(options, guard)
        with _publishing(shell.context, console, page) if page else nullcontext():
            _run(shell, console, scripts, options)
    except UsageError as error:
        return _complain(str(error), WRONG_CALL)
    except errors.Error as error:  # not a statement's, which the loop reports itself
        return _complain(errors.with_hint(error), WRONG_CALL)
    except KeyboardInterrupt:
        return _complain("interrupted", STATEMENT_FAILED)
    except OSError as error:
        _discard_output()
        # A reader such as head has had enough. Windows calls that an invalid argument.
        if not (isinstance(error, BrokenPipeError) or error.errno == errno.EINVAL):
            return _complain(f"cannot write the output: {error.strerror}", STATEMENT_FAILED)
    except Exception as bug:
        return _complain(str(errors.BUG(repr(bug))), STATEMENT_FAILED)
    finally:
        if shell:
            shell.context.close()
    return _status(shell.context) if shell else SUCCESS


def _load() -> None:
    """All that is loaded lives until the end, so the garbage collector need never look at it."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we never use those threads
    gc.disable()
    import tdsim.shell.loop  # noqa: F401
    from tdsim.syntax.parser import parse

    parse("SELECT 1")  # loads the parser's tables
    gc.freeze()
    gc.enable()


def _status(context: "Context") -> int:
    # A status is one byte, in which 256 would read as success.
    failed = context.return_code or context.job.worst_failure
    return context.return_code % 256 or (STATEMENT_FAILED if failed else SUCCESS)


def _serve(options: argparse.Namespace) -> int:
    from tdsim.workbench import serving

    folder, database = (
        None if name is None else files.path(name) for name in (options.class_folder, options.db)
    )
    port = PORT if options.port is None else options.port
    system = database, options.amps, options.demo, options.mode == "ansi", options.encoding
    serving.serve(serving.Options(options.host or HOST, port, folder, *system))
    return SUCCESS


def _grade(options: argparse.Namespace) -> int:
    from tdsim.amps.pool import DEFAULT_AMPS
    from tdsim.shell.console.frontend import Console
    from tdsim.shell.grading.marker import Paper, grade

    # --encoding is that of the answers, which other people's editors have saved.
    lesson = _read(
        options.grade, "UTF-8", Guard(), "With --grade, --encoding is only for the answers."
    )
    amps = DEFAULT_AMPS if options.amps is None else options.amps
    paper = Paper(lesson, amps, options.demo, options.encoding, options.exercise)
    seconds = options.time_limit or USUAL_LIMIT
    grade(paper, options.files, seconds, Console(options.format), options.format)
    return SUCCESS


def _students_copy(options: argparse.Namespace, lesson: "Script", guard: Guard) -> "Script":
    """Write it or, if a page is wanted, leave it to be replayed as for --html."""
    from tdsim.classroom.lesson import is_handout
    from tdsim.files import write_text
    from tdsim.shell.grading.marker import Paper, posed
    from tdsim.shell.lesson_state import LESSON_AMPS
    from tdsim.shell.loop import Script
    from tdsim.shell.teaching.handout import students_copy

    path = files.path(options.handout)
    guard.allow_replacing(path)
    if path.suffix.lower() in (".html", ".htm"):
        options.html = options.handout
    elif path.exists() and not is_handout(files.read_text(path, "UTF-8")):
        hint = "Name the copy first, as in --handout students.sql lesson.sql."
        raise errors.FILE_PROBLEM("write", path, "it exists, and is no such copy", hint=hint)
    paper = Paper(lesson, options.amps or LESSON_AMPS, options.demo, options.encoding, None)
    text = students_copy(str(lesson.name), lesson.text, list(posed(paper).values()))
    if options.html is None:
        write_text(path, text)
    return Script(lesson.name, text, always_echo=True)


def _scripts(options: argparse.Namespace, guard: Guard) -> list["Script"]:
    """Everything to replay. All of it is read first, so that a wrong name runs nothing."""
    from tdsim.shell.loop import Script

    scripts = [_read(name, options.encoding, guard) for name in options.files]
    several = len(scripts) + len(options.commands) > 1
    scripts += [Script(COMMAND_LINE, text, always_echo=several) for text in options.commands]
    if not sys.stdin.isatty() and (options.interactive or not scripts):
        scripts.append(_read("-", options.encoding, guard))
    for script in scripts:
        script.entries  # noqa: B018 (a malformed lesson is found here)
    return scripts


def _read(name: str, encoding: str, guard: Guard, if_not_text: str = files.NAME_IT) -> "Script":
    from tdsim.shell.loop import Script

    try:
        if name == "-":
            name = "standard input"
            return Script(name, files.decode(sys.stdin.buffer.read(), encoding, name), True)
        path = files.or_bundled(files.path(name))
        name = name if path == files.path(name) else path.name
        guard.note_input(path)
        return Script(name, files.read_text(path, encoding), always_echo=True)
    except errors.Error as error:
        if error.hint == files.NAME_IT:
            error.hint = if_not_text
        raise


def _page(options: argparse.Namespace, guard: Guard) -> Path | None:
    if options.html is None:
        return None
    from tdsim.shell.publishing import require_writable

    page = files.path(options.html)
    guard.allow_replacing(page)
    require_writable(page)
    return page


@contextmanager
def _publishing(context: "Context", console: "Console", page: Path) -> Iterator[None]:
    """The page is written even if the replay ends early, with as much as ran."""
    from tdsim.shell.publishing import Publisher

    publisher = Publisher()
    console.receive = publisher.receive
    is_whole = False
    try:
        yield
        is_whole = not context.stopping
    finally:
        context.guard.allow_replacing(page)  # the replay may have read it since
        publisher.write(page, is_whole=is_whole)


def _start(options: argparse.Namespace, guard: Guard) -> tuple["Shell", "Console"]:
    from tdsim.engine.session import Session
    from tdsim.engine.system import System, require_amp_count
    from tdsim.shell.console.frontend import Console
    from tdsim.shell.context import Context
    from tdsim.shell.loop import Shell

    try:
        if options.amps is not None:
            require_amp_count(options.amps)
    except errors.InterfaceError as error:
        raise UsageError(f"--amps {options.amps}: {error.message}") from error
    database = None if options.db is None else files.path(options.db)
    session = Session(System.start(options.amps, database))
    try:
        if options.demo:
            from tdsim import sample

            sample.load(session)
    except errors.Error:
        session.close()
        raise
    session.set_mode(ansi_mode=options.mode == "ansi")
    console = Console(options.format)
    settings = options.format, options.encoding, options.stop_on_error
    return Shell(Context(session, console, *settings, session.database, guard)), console


def _run(
    shell: "Shell", console: "Console", scripts: list["Script"], options: argparse.Namespace
) -> None:
    from tdsim.classroom.progress import FILE_NAME, Progress
    from tdsim.display.parts import Note, Warning
    from tdsim.files import state_file

    file = shell.context.session.system.file
    for note in file.notes if file else ():
        console.show(Warning(note, stands_apart=True))
    lesson, attended = shell.context.lesson, console.keyboard is not None
    lesson.stepping = options.step and attended
    lesson.progress = Progress(state_file(FILE_NAME) if attended else None)
    if options.step and not attended:
        console.err.line("--step needs a terminal, so the replay will not wait.")
    for script in scripts:
        shell.context.job.has_begun &= script.name == COMMAND_LINE
        if not shell.run(script):
            break
    lesson.stepping = False
    stays = sys.stdin.isatty() and (options.interactive or not scripts)
    if not stays:
        shell.end_waits()
    shell.sum_up()
    if stays and not shell.context.quitting:
        console.open_prompt(shell.context)
        shell.end_waits()
    elif lesson.attempts and attended and not (options.step or options.commands):
        console.show(Note("To work at the exercise, replay the lesson with -i or --step."))
    shell.context.close_other_sessions()
    shell.context.log_off()


def _complain(message: str, status: int) -> int:
    from tdsim.display.text import visible

    print(f"tdsim: {visible(message)}", file=sys.stderr)
    return status


def _discard_output() -> None:
    """Python flushes standard output as it exits, and would report the same error again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
