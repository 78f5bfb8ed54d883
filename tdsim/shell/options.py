"""The options of the `tdsim` command, and which of them go together."""

import argparse
import glob
from collections.abc import Sequence
from pathlib import Path

from tdsim.shell import FORMATS, files
from tdsim.version import __version__

USUAL_LIMIT, _LONGEST_LIMIT = 60, 86_400  # seconds for an answer that is being marked
HOST, PORT = "127.0.0.1", 8025  # Teradata listens on 1025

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


class UsageError(Exception):
    """Nothing can be run."""


def read_options(argv: Sequence[str] | None) -> argparse.Namespace:
    options = _parser().parse_intermixed_args(argv)
    options.files = [found for name in options.files for found in _matching(name)]
    _require_agreement(options)
    return options


def _matching(name: str) -> list[str]:
    """The files that a name with wildcards stands for, since Windows leaves that to programs."""
    return [name] if files.exists(Path(name)) else sorted(glob.glob(name)) or [name]  # noqa: PTH207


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
    add("--port", type=int, metavar="N", help=f"with --serve (default: {PORT}; 0 for any)")
    add("--host", metavar="H", help=f"with --serve, the address to listen on (default: {HOST})")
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
        raise UsageError(f"--encoding {options.encoding} is not a known text encoding") from error
    _require_agreement_on_serving(options)
    if options.handout is not None:
        others = options.commands, options.interactive, options.step, options.serve
        if (
            len(options.files) != 1
            or any(others)
            or {options.db, options.html, options.grade} != {None}
        ):
            raise UsageError("--handout takes one lesson, as in --handout students.sql lesson.sql")
    if options.grade is None:
        if options.exercise is not None or options.time_limit is not None:
            raise UsageError("--exercise and --time-limit go with --grade")
    elif options.commands or options.interactive or options.step or options.db is not None:
        raise UsageError("--grade cannot go with -c, -i, --step or --db")
    elif options.html is not None:
        raise UsageError("--grade cannot go with --html")
    elif options.mode == "ansi":
        raise UsageError("--grade marks in Teradata mode, and cannot go with --mode ansi")
    elif options.time_limit is not None and not 0 < options.time_limit <= _LONGEST_LIMIT:
        raise UsageError(f"--time-limit must be above 0, and at most {_LONGEST_LIMIT:,} seconds")


def _require_agreement_on_serving(options: argparse.Namespace) -> None:
    if not options.serve:
        if (options.port, options.host, options.class_folder) != (None, None, None):
            raise UsageError("--port, --host and --class go with --serve")
    elif options.files or options.commands or options.interactive or options.step:
        raise UsageError("--serve runs no script, and cannot go with a FILE, -c, -i or --step")
    elif (options.grade, options.html) != (None, None):
        raise UsageError("--serve cannot go with --grade or --html")
    elif options.format != "table" or options.stop_on_error:
        raise UsageError("--serve cannot go with --format or --stop-on-error")
    elif options.class_folder is not None and options.db is not None:
        raise UsageError("--class cannot go with --db: each student has a file in the folder")
    elif "" in (options.host, options.class_folder):  # as from a variable that is not set
        raise UsageError("--host and --class cannot be empty")
