"""The command line. The engine is imported only once there is work, so --help is immediate."""

import argparse
import errno
import gc
import glob
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from tdsim import errors
from tdsim.files import Guard
from tdsim.shell import COMMAND_LINE, FORMATS, files
from tdsim.startup import keep_pandas_out
from tdsim.version import __version__

if TYPE_CHECKING:
    from tdsim.shell.console.frontend import Console
    from tdsim.shell.context import Context
    from tdsim.shell.loop import Script, Shell

SUCCESS, STATEMENT_FAILED, WRONG_CALL = 0, 1, 2
_USUAL_LIMIT, _LONGEST_LIMIT = 60, 86_400  # seconds for an answer that is being marked
_HOST, _PORT = "127.0.0.1", 8025  # Teradata listens on 1025

_EPILOG = """\
examples:
  tdsim --demo                 open the prompt on the sample database
  tdsim --serve --demo         the same in a browser; add --class FOLDER for a class
  tdsim tour.sql               replay the five-minute tour, from any folder
  tdsim -c .lesson             list the course; -c ".lesson 1" takes the first lesson
  tdsim --html a.html a.sql    replay a file, and write it as a page to hand out
  tdsim -i setup.sql           replay a file, then stay at the prompt
  tdsim --demo --format csv -c "SELECT * FROM Department_Table"

exit status: 0; 1 if a statement failed; 2 for a wrong call or unreadable file;
  or BTEQ's return code, if .QUIT or MAXERROR ended the script
"""


class _WrongCall(Exception):
    """Nothing can be run."""


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(argv)
    options.files = [found for name in options.files for found in _matching(name)]
    if argv is None:
        keep_pandas_out()
    shell = None
    try:
        _require_agreement(options)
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
    except _WrongCall as error:
        return _complain(str(error), WRONG_CALL)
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


def _matching(name: str) -> list[str]:
    """The files that a name with wildcards stands for, since Windows leaves that to programs."""
    return [name] if files.exists(Path(name)) else sorted(glob.glob(name)) or [name]  # noqa: PTH207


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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tdsim",
        description="Run Teradata SQL on virtual AMPs, and see how they do it.\n"
        "With nothing to run, tdsim opens a prompt or reads standard input.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # an abbreviation would break as soon as an option was added
    )
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="scripts to replay in order; - is standard input")
    add(
        "-c",
        dest="commands",
        action="append",
        default=[],
        metavar="TEXT",
        help="SQL or a dot command, run after any files; may be repeated",
    )
    add("-i", dest="interactive", action="store_true", help="stay at the prompt afterwards")
    add("--amps", type=int, metavar="N", help="AMPs, from 1 to 1024 (default: 8, or the file's)")
    add("--db", metavar="PATH", help="keep everything in this database file, new or old")
    add("--demo", action="store_true", help="load the sample database first")
    add(
        "--mode",
        choices=("teradata", "ansi"),
        default="teradata",
        help="of the session (default: teradata)",
    )
    add("--encoding", default="UTF-8", metavar="NAME", help="of the files read (default: UTF-8)")
    add(
        "--format",
        choices=FORMATS,
        default="table",
        help="of the results (default: table)",
    )
    add("--stop-on-error", action="store_true", help="stop at the first statement that fails")
    add("--step", action="store_true", help="wait before each statement of the files")
    add("--html", metavar="PATH", help="also write the replay as one self-contained page")
    add("--handout", metavar="PATH", help="write the students' copy of a lesson: .sql or .html")
    add(
        "--grade",
        metavar="LESSON",
        help="test this lesson's exercises, and mark each FILE as an answer",
    )
    add("--exercise", type=int, metavar="N", help="with --grade, mark only the Nth exercise")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="with --grade, for each answer (default: 60)",
    )
    add("--serve", action="store_true", help="open a workbench for a browser, and print its link")
    add("--port", type=int, metavar="N", help=f"with --serve (default: {_PORT}; 0 for any)")
    add("--host", metavar="H", help=f"with --serve, the address to listen on (default: {_HOST})")
    add(
        "--class",
        dest="class_folder",
        metavar="FOLDER",
        help="with --serve, give each student a system, and keep their work and marks here",
    )
    add("--version", action="version", version=f"tdsim {__version__}")
    return parser


def _require_agreement(options: argparse.Namespace) -> None:
    try:
        "".encode(options.encoding)
    except (LookupError, ValueError) as error:
        raise _WrongCall(f"--encoding {options.encoding} is not a known text encoding") from error
    _require_agreement_on_serving(options)
    if options.handout is not None:
        others = options.commands, options.interactive, options.step, options.serve
        if (
            len(options.files) != 1
            or any(others)
            or {options.db, options.html, options.grade} != {None}
        ):
            raise _WrongCall("--handout takes one lesson, as in --handout students.sql lesson.sql")
    if options.grade is None:
        if options.exercise is not None or options.time_limit is not None:
            raise _WrongCall("--exercise and --time-limit go with --grade")
    elif options.commands or options.interactive or options.step or options.db is not None:
        raise _WrongCall("--grade cannot go with -c, -i, --step or --db")
    elif options.html is not None:
        raise _WrongCall("--grade cannot go with --html")
    elif options.mode == "ansi":
        raise _WrongCall("--grade marks in Teradata mode, and cannot go with --mode ansi")
    elif options.time_limit is not None and not 0 < options.time_limit <= _LONGEST_LIMIT:
        raise _WrongCall(f"--time-limit must be above 0, and at most {_LONGEST_LIMIT:,} seconds")


def _require_agreement_on_serving(options: argparse.Namespace) -> None:
    if not options.serve:
        if (options.port, options.host, options.class_folder) != (None, None, None):
            raise _WrongCall("--port, --host and --class go with --serve")
    elif options.files or options.commands or options.interactive or options.step:
        raise _WrongCall("--serve runs no script, and cannot go with a FILE, -c, -i or --step")
    elif (options.grade, options.html) != (None, None):
        raise _WrongCall("--serve cannot go with --grade or --html")
    elif options.format != "table" or options.stop_on_error:
        raise _WrongCall("--serve cannot go with --format or --stop-on-error")
    elif options.class_folder is not None and options.db is not None:
        raise _WrongCall("--class cannot go with --db: each student has a file in the folder")
    elif "" in (options.host, options.class_folder):  # as from a variable that is not set
        raise _WrongCall("--host and --class cannot be empty")


def _serve(options: argparse.Namespace) -> int:
    from tdsim.workbench import serving

    folder, database = (
        None if name is None else files.path(name) for name in (options.class_folder, options.db)
    )
    port = _PORT if options.port is None else options.port
    system = database, options.amps, options.demo, options.mode == "ansi", options.encoding
    try:
        serving.serve(serving.Options(options.host or _HOST, port, folder, *system))
    except errors.Error as error:
        raise _wrong_call(error) from error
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
    try:
        seconds = options.time_limit or _USUAL_LIMIT
        grade(paper, options.files, seconds, Console(options.format), options.format)
    except errors.Error as error:
        raise _wrong_call(error) from error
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
    try:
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
    except errors.Error as error:
        raise _wrong_call(error) from error
    return Script(lesson.name, text, always_echo=True)


def _wrong_call(error: errors.Error) -> _WrongCall:
    return _WrongCall(f"{error.message} {error.hint or ''}".rstrip())


def _scripts(options: argparse.Namespace, guard: Guard) -> list["Script"]:
    """Everything to replay. All of it is read first, so that a wrong name runs nothing."""
    from tdsim.shell.loop import Script

    scripts = [_read(name, options.encoding, guard) for name in options.files]
    several = len(scripts) + len(options.commands) > 1
    scripts += [Script(COMMAND_LINE, text, always_echo=several) for text in options.commands]
    if not sys.stdin.isatty() and (options.interactive or not scripts):
        scripts.append(_read("-", options.encoding, guard))
    try:
        for script in scripts:
            script.entries  # noqa: B018 (a malformed lesson is found here)
    except errors.Error as error:
        raise _wrong_call(error) from error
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
        raise _wrong_call(error) from error


def _page(options: argparse.Namespace, guard: Guard) -> Path | None:
    if options.html is None:
        return None
    from tdsim.shell.publishing import require_writable

    page = files.path(options.html)
    try:
        guard.allow_replacing(page)
        require_writable(page)
    except errors.Error as error:
        raise _wrong_call(error) from error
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
        try:
            context.guard.allow_replacing(page)  # the replay may have read it since
            publisher.write(page, is_whole=is_whole)
        except errors.Error as error:
            raise _wrong_call(error) from error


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
        raise _WrongCall(f"--amps {options.amps}: {error.message}") from error
    try:
        session = Session(
            System.start(options.amps, None if options.db is None else files.path(options.db))
        )
    except errors.Error as error:
        raise _wrong_call(error) from error
    try:
        if options.demo:
            from tdsim import sample

            sample.load(session)
    except errors.Error as error:
        session.close()
        raise _wrong_call(error) from error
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
