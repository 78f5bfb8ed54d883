"""The commands that the utilities share: logging on, files, variables, conditions and plain SQL."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.catalog.tables import Utility
from tdsim.display.parts import Note, Verbatim, Warning
from tdsim.engine.files.parcels import read_parcels
from tdsim.engine.files.records import Field, RecordFormat, Records, read_text_records
from tdsim.files import append
from tdsim.shell.agenda import Entry
from tdsim.shell.bteq.job import WARNING
from tdsim.shell.context import Context
from tdsim.shell.failures import failure_of
from tdsim.shell.job_splitter import split_job
from tdsim.shell.load_job import LoadJob
from tdsim.shell.passwords import is_password_variable
from tdsim.shell.registry import Parts, unquoted
from tdsim.shell.utilities import reports
from tdsim.shell.utilities.words import Words
from tdsim.syntax.passwords import HIDDEN
from tdsim.version import __version__

Handler = Callable[[Context, LoadJob, Words], Parts | None]

MOST_FILES_RUN = 1_000
_LONGEST_VARIABLE = 64_000


def logon(context: Context, job: LoadJob, words: Words) -> Parts:
    """The splitter has left only the user's name."""
    name = context.session.current.catalog.user_for(unquoted(words.rest().partition(",")[0]))
    if name != context.session.user:
        context.session.log_on(name)
    job.variables["SYSUSER"] = name
    yield Note(f"{job.utility} has logged on to tdsim's own, simulated system.")


def connection_setting(context: Context, job: LoadJob, words: Words) -> None:
    """Sessions, retries and the way of logging on change nothing that is loaded."""
    words.rest()


def refused(context: Context, job: LoadJob, words: Words) -> None:
    name = context.agenda.current.piece.name.upper()
    hint = "A script may not run other programs." if name in ("OS", "SYSTEM") else None
    raise errors.NOT_SIMULATED(f"{job.utility}'s {name} command", hint=hint)


def version(context: Context, job: LoadJob, words: Words) -> Parts:
    yield Verbatim((f"tdsim {__version__}",))


def date_form(context: Context, job: LoadJob, words: Words) -> None:
    context.session.execute(f"SET SESSION DATEFORM = {words.expect('ANSIDATE', 'INTEGERDATE')}")


def run_file(context: Context, job: LoadJob, words: Words) -> None:
    """Unlike BTEQ, these utilities come back from a file that runs another."""
    words.take("FILE")
    path = context.find(words.path())
    job.files_run += 1
    if job.files_run > MOST_FILES_RUN:
        raise errors.TOO_COMPLEX(f"a job may run {MOST_FILES_RUN:,} files.")
    current, pieces = context.agenda.current, split_job(context.read_text(path), job.utility)
    context.agenda.put_first(
        Entry(piece, str(path), current.echo, current.chain, in_lesson=current.in_lesson)
        for piece in pieces
    )


def reader(
    context: Context, name: str, fields: Sequence[Field], form: RecordFormat
) -> Callable[[], Records]:
    path = context.find(name)

    def read() -> Records:
        if form.is_text:
            records = read_text_records(name, context.read_text(path), fields, form)
        else:
            records = read_parcels(name, context.read_bytes(path), fields, form, context.encoding)
        context.show(*map(Warning, records.warnings))
        if records.malformed and context.load_job:
            context.load_job.return_code = max(context.load_job.return_code, WARNING)
        return records

    return read


def execute(
    context: Context, job: LoadJob, sql: str, ignores: Callable[[errors.Error], bool]
) -> Parts:
    """Plain SQL. A failure that the utility ignores is shown, and does not count."""
    job.variables["SYSRC"] = "0"
    try:
        with context.front.working("Running"):
            results = context.session.execute(sql)
    except errors.Error as error:
        if not ignores(error):
            raise
        job.variables["SYSRC"] = str(error.code)
        entry = context.agenda.current
        yield replace(failure_of(error, entry.piece, entry.source), is_harmless=True)
        return
    job.effort += reports.effort_of(results)
    for result in results:
        yield context.on_screen(result)


# The variables and conditions of MultiLoad, TPump and FastExport


def first_variables(context: Context) -> dict[str, str]:
    now = context.session.context().now
    dates = {"SYSDATE": "%y/%m/%d", "SYSDATE4": "%Y/%m/%d", "SYSTIME": "%H:%M:%S", "SYSDAY": "%a"}
    known = {name: now.strftime(form).upper() for name, form in dates.items()}
    return known | {"SYSRC": "0", "SYSUSER": context.session.user, "SYSJOBNAME": "tdsim"}


def with_variables(job: LoadJob, text: str) -> str:
    """A dot may end a variable's name, and && is one &."""

    def value(found: re.Match[str]) -> str:
        return job.variables.get(found[1].upper(), found[0]) if found[1] else "&"

    return text if job.utility is Utility.FASTLOAD else re.sub(r"&(?:&|(\w+)\.?)", value, text)


def _value_of(context: Context, text: str) -> str:
    try:
        result = context.session.execute(f"SELECT {text}")[0]
    except errors.Error as error:
        error.span = None
        raise
    return str(next(result.rows(), [""])[0])


def return_code(context: Context, words: Words) -> int:
    """What follows LOGOFF: nothing, or a number, which may be computed."""
    text = words.rest()
    value = _value_of(context, text) if text and not text.isdecimal() else text or "0"
    if not re.fullmatch("[0-9]{1,18}", value):
        raise errors.SYNTAX("LOGOFF takes a whole number.")
    return int(value)


def set_variable(context: Context, job: LoadJob, words: Words) -> None:
    name = words.name().text.upper()
    words.take("TO", "=")
    job.variables[name] = _value_of(context, words.rest())


def accept(context: Context, job: LoadJob, words: Words) -> None:
    """The values are the words of the file's first line."""
    names = [words.name().text.upper()]
    while words.take(","):
        names.append(words.name().text.upper())
    words.take("FROM")
    if words.take("ENVIRONMENT", "ENV"):
        raise errors.NOT_SIMULATED(
            ".ACCEPT from the environment", hint="Use .ACCEPT ... FROM FILE."
        )
    words.expect("FILE")
    path = context.find(words.path())
    line = context.read_text(path).partition("\n")[0][:_LONGEST_VARIABLE]
    values = re.findall(r"'(?:[^']|'')*'|\S+", line)
    if len(values) < len(names):
        raise errors.BAD_DATA(path, f"its first line has too few values for {', '.join(names)}")
    for name, value in zip(names, values, strict=False):
        job.variables[name] = HIDDEN if is_password_variable(name) else unquoted(value)


def display(context: Context, job: LoadJob, words: Words) -> Parts:
    text = words.string()
    if words.at_end:
        yield Verbatim((text,))
        return
    words.expect("TO FILE", "FILE")
    name = words.path()
    if name.upper() in ("SYSOUT", "SYSPRINT", "/DEV/STDOUT"):
        yield Verbatim((text,))
        return
    context.guard.allow_appending(path := context.to_write(name))
    append(path, [f"{text}\n"])


def if_then(context: Context, job: LoadJob, words: Words) -> None:
    tested = words.until("THEN")
    words.expect("THEN")
    if _value_of(context, f"CASE WHEN {tested} THEN 1 ELSE 0 END") == "0":
        _skip(context, "else", "endif")


def otherwise(context: Context, job: LoadJob, words: Words) -> None:
    """Met in the course of running, an .ELSE is the end of the branch that was taken."""
    _skip(context, "endif")


def end_if(context: Context, job: LoadJob, words: Words) -> None:
    pass


def _skip(context: Context, *ends: str) -> None:
    if not context.agenda.has("endif") or not context.agenda.skip_block(*ends):
        raise errors.SYNTAX("this .IF has no .ENDIF.")
