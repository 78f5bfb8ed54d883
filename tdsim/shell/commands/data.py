"""The commands that bring a user's own data in, and take answers and backups out."""

import re
import time
from typing import Any

from tdsim import errors
from tdsim.display.figures import Code
from tdsim.display.parts import Note
from tdsim.display.text import Style
from tdsim.engine import backups
from tdsim.explain.layout import counted
from tdsim.shell import files, saving
from tdsim.shell.context import Context
from tdsim.shell.registry import NUMBER, QUOTED, Needs, Parts, Takes, command, read, unquoted
from tdsim.syntax.keywords import quoted

_FILE = rf"(?P<file>{QUOTED}|\S+)"
_NAME = r'(?:"(?:[^"]|"")+"|[\w$#]+)'
_OPTION = rf"\s+(\w+)\s*=\s*({QUOTED}|\S+)"
_UNQUOTED_NAME = re.compile(r""".+?\.(?:csv|tsv|txt|json|parquet)(?!\S)""", re.IGNORECASE)
_LOAD_OPTIONS = (
    "delimiter",
    "skip",
    "header",
    "dates",
    "decimal",
    "null",
    "text",
    "encoding",
    "guard",
    "blanks",
)
_SAVE = "SELECT * FROM Department_Table;\n.save departments.csv"
_BACKUP = ".backup Demo demo.tdsim"
_RESTORE = f"{_BACKUP}\nDELETE FROM Department_Table;\n.restore Demo demo.tdsim"


@command(
    "load",
    usage="FILE [TABLE] [option=value ...]",
    example=f"{_SAVE}\n.load departments.csv Dept_Copy",
    words=[f"{option}=" for option in _LOAD_OPTIONS],
    takes=Takes.PATH,
    needs=Needs.LOCKS,
)
def _load(context: Context, argument: str) -> Parts:
    r"""Load a CSV, TSV, JSON or Parquet file into a table, old or new.

    Columns match by the header. The table is named after the file unless you name it, and is
    created if there is none. A load is all or nothing. Where
    the file leaves doubt, say: delimiter=';' or '\t', skip=n lines, header=no, dates=dmy or mdy,
    decimal=',', null='N/A', text=column, encoding=cp1252, guard=off, blanks=null or skip.
    """
    from tdsim.engine.files.loads import load
    from tdsim.engine.files.options import Options

    pattern = rf"{_FILE}(?:\s+(?P<table>{_NAME}(?:\.{_NAME})?))?(?P<options>(?:{_OPTION})*)"
    named = _UNQUOTED_NAME.match(argument)  # as a file manager copies it, blanks and all
    if named and files.exists(context.find(named[0])):
        argument = "'" + named[0].replace("'", "''") + "'" + argument[named.end() :]
    call = read(context, pattern, argument)
    path = context.find(unquoted(call["file"]))
    table = call["table"] or quoted(re.sub(r"\W+", "_", path.stem).strip("_") or "Loaded")
    options = Options(**{"encoding": context.encoding, **_load_options(call["options"])})
    context.guard.note_input(path)
    started = time.monotonic()
    with context.front.working("Loading"):
        loaded = load(context.session, table, path, options)
    if loaded.definition:
        yield Code(loaded.definition)
    yield from context.answer(loaded.result, time.monotonic() - started)
    context.job.succeeded(loaded.result)
    for note in loaded.notes:
        yield Note(note, Style.HINT)


def _load_options(written: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name, spelling in re.findall(_OPTION, written):
        name, value = name.lower(), unquoted(spelling)
        match name:
            case "null" | "text":
                options[name] = [*options.get(name, ()), value]
            case "skip":
                options[name] = int(value) if re.fullmatch(NUMBER, value) else value
            case "header":
                options[name] = {"yes": True, "no": False}.get(value.lower(), value)
            case "guard":
                options[name] = {"on": True, "off": False}.get(value.lower(), value)
            case "delimiter":
                options[name] = "\t" if value.lower() in (r"\t", "tab") else value
            case _ if name in _LOAD_OPTIONS:
                options[name] = value.lower()
            case _:
                hint = errors.near_name(name, _LOAD_OPTIONS) or ".help load lists the options."
                raise errors.SYNTAX(f".load has no option {name}.", hint=hint)
    return options


@command(
    "save",
    usage="FILE [guard=off]",
    example=_SAVE,
    words=("guard=off",),
    takes=Takes.PATH,
    recorded=False,
)
def _save(context: Context, argument: str) -> Parts:
    """Write the last answer, all of it, to a .csv, .tsv, .parquet, .json or .md file.

    In CSV and TSV, text that a spreadsheet would run as a formula gets an apostrophe in front,
    unless you say guard=off. .load takes it off again. After .profile FILE, .compare FILE or
    .advise, it writes their report, to an .html or .md file.
    """
    call = read(context, rf"{_FILE}(?:\s+guard\s*=\s*(?:on|(?P<off>off)))?", argument)
    if report := context.workloads.report:
        path = context.to_replace(unquoted(call["file"]))
        replaces = files.exists(path)
        saving.save_report(*report, path)
        yield Note(f"Saved the report to {path}{', in place of the old file' * replaces}.")
        return
    if (result := context.last_answer) is None:
        raise errors.MISUSE("There is no answer to save.", hint="Run a query first.")
    path = context.to_replace(unquoted(call["file"]))
    replaces = files.exists(path)
    with context.front.working("Saving"):
        guarded = saving.save(result, path, guard=not call["off"])
    rows = counted(len(result.columns[0].values), "row")
    yield Note(f"Saved {rows} to {path}{', in place of the old file' * replaces}.")
    if guarded:
        yield Note(
            f"Put ' before {counted(guarded, 'cell')} that a spreadsheet would run as a formula. "
            ".load takes it off again; guard=off leaves it out.",
            Style.HINT,
        )


@command("backup", usage="DATABASE FILE", example=_BACKUP, takes=Takes.PATH, recorded=False)
def _backup(context: Context, argument: str) -> Parts:
    """Copy one database to a file: its definitions, statistics and rows.

    An earlier backup of the same database is replaced. The file also opens with --db.
    """
    name, file = _database_and_file(context, argument)
    path = context.to_replace(file, backup=True)
    with context.front.working("Backing up"):
        copied = backups.backup(context.session, name, path)
    yield from _report(f"Backed up {copied.database} to {path}", copied)


@command("restore", usage="DATABASE FILE", example=_RESTORE, takes=Takes.PATH)
def _restore(context: Context, argument: str) -> Parts:
    """Replace all that is in one database with what a backup or a database file holds.

    As in Teradata, join and hash indexes on its tables must be dropped first.
    """
    name, file = _database_and_file(context, argument)
    context.guard.require_not_open("read", path := context.front.path(file))
    with context.front.working("Restoring"):
        copied = backups.restore(context.session, name, path)
    yield from _report(f"Restored {copied.database} from {path}", copied)


def _database_and_file(context: Context, argument: str) -> tuple[str, str]:
    call = read(context, rf"(?P<database>{_NAME})\s+{_FILE}", argument)
    return unquoted(call["database"]), unquoted(call["file"])


def _report(done: str, copied: backups.Copied) -> Parts:
    yield Note(f"{done}: {counted(copied.objects, 'object')}, {counted(copied.rows, 'row')}.")
    for note in copied.notes:
        yield Note(note, Style.HINT)
