"""FastLoad's commands. Each takes effect at once."""

from dataclasses import replace

from tdsim import errors
from tdsim.binder.trees import nodes_in
from tdsim.display.parts import Note, Verbatim
from tdsim.engine.files.parcels import as_sent
from tdsim.engine.files.records import Field, FileKind, RecordFormat
from tdsim.engine.utilities.acquisition import Layout
from tdsim.engine.utilities.fastload import FastLoad
from tdsim.explain.layout import counted
from tdsim.expressions.sql_text import value_text
from tdsim.shell.context import Context
from tdsim.shell.load_job import LoadJob
from tdsim.shell.registry import Parts
from tdsim.shell.utilities import formats, reports, support
from tdsim.shell.utilities.words import EVERY_COLUMN, Words, condition, data_type, with_values
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted
from tdsim.syntax.parser import parse

_KINDS = {"FORMATTED": FileKind.FASTLOAD, "UNFORMATTED": FileKind.UNFORMAT}
_KINDS |= {str(kind): kind for kind in (FileKind.BINARY, FileKind.TEXT, FileKind.VARTEXT)}
_SQL = ast.CreateTable | ast.CreateTableAs | ast.Delete | ast.SetDatabase | ast.SetQueryBand


def _set(context: Context, job: LoadJob, words: Words) -> Parts:
    if words.take("SESSION CHARSET"):
        words.rest()
        yield Note(f"Files are still read as {context.encoding}; --encoding changes that.")
    elif words.take("RECORD"):
        form = formats.text_options(words, RecordFormat(_KINDS[words.expect(*_KINDS)]))
        kept = job.form
        job.form = replace(form, first=kept.first, last=kept.last, indicators=kept.indicators)
    elif words.peek() == "QUERY_BAND":
        yield from sql(context, job, words)
    else:
        raise words.refusal("RECORD, SESSION CHARSET or QUERY_BAND")


def _record(context: Context, job: LoadJob, words: Words) -> None:
    first = words.number(1) if words.at_number else 1
    last = words.number(first) if words.take("THRU") else None
    job.form = replace(job.form, first=first, last=last)


def _error_limit(context: Context, job: LoadJob, words: Words) -> None:
    job.error_limit = words.number(1)


def _define(context: Context, job: LoadJob, words: Words) -> None:
    """Several DEFINE commands add up to one record."""
    while not words.at_end:
        if words.take("FILE =", "DDNAME ="):
            job.file = words.path()
        elif words.take("INMOD ="):
            raise errors.NOT_SIMULATED("INMOD routines")
        elif not words.take(","):
            _define_field(context, job, words)


def _define_field(context: Context, job: LoadJob, words: Words) -> None:
    name = words.name()
    if name.text.upper() == "FILE" and words.peek() != "(":
        job.file = words.path()
        return
    if any(field.name.lower() == name.text.lower() for field in job.fields):
        hint = "Before another file's fields, write CLEAR;"
        raise errors.DUPLICATE_COLUMN(name.text, span=name.span, hint=hint)
    formats.require_room(len(job.fields))
    words.expect("(")
    kind = data_type(context.session.context(), words.until(",", ")", "NULLIF"))
    if words.take(", NULLIF", "NULLIF"):
        words.take("=")
        value = value_text(words.string()) if words.at_string else words.until(")")
        value = value_text(value) if kind.is_text and not value.startswith("'") else value
        job.null_if[name.text.lower()] = condition(f"{quoted(name.text)} = {value}")
    words.expect(")")
    job.fields.append(Field(name.text, kind))


def _clear(context: Context, job: LoadJob, words: Words) -> None:
    job.fields, job.null_if, job.file = [], {}, None


def _show(context: Context, job: LoadJob, words: Words) -> Parts:
    if words.take("VERSIONS", "VERSION"):
        yield from support.version(context, job, words)
        return
    yield Verbatim((f"FILE = {job.file or ''}", *(f"{f.name} {f.type}" for f in job.fields)))


def _help(context: Context, job: LoadJob, words: Words) -> None:
    """HELP TABLE defines a field for each column."""
    words.expect("TABLE")
    _define_from(context, job, words.object_name())


def _define_from(context: Context, job: LoadJob, name: ast.ObjectName) -> None:
    table = context.session.context().find_table(name)
    job.fields, job.null_if = formats.fields_like(table, job.form), {}


def _begin(context: Context, job: LoadJob, words: Words) -> Parts:
    words.expect("LOADING")
    if job.load:
        raise errors.BAD_JOB("One table is loaded at a time.", hint="First: END LOADING;")
    target = words.object_name()
    words.expect("ERRORFILES")
    first = words.object_name()
    words.take(",")
    error_tables, checkpoint = (first, words.object_name()), 0
    while option := words.take("CHECKPOINT", "INDICATORS", "NODROP", "DATAENCRYPTION"):
        if option == "CHECKPOINT":
            checkpoint = words.number()
        elif option == "INDICATORS":
            job.form = replace(job.form, indicators=True)
        elif option == "NODROP":
            raise errors.NOT_SIMULATED("NODROP")
        else:
            words.expect("ON", "OFF")
    words.end()
    load = FastLoad(context.session, target, error_tables, checkpoint)
    is_restart, job.load = load.begin(), load
    yield Note(
        "FastLoad is taking up a job that had paused." if is_restart else "BEGIN LOADING COMPLETE"
    )


def _require_plain(column: str, value: ast.Expression | None) -> None:
    """FastLoad converts a field, but computes nothing from one."""
    while isinstance(value, ast.Cast):
        value = value.operand
    if value is None or isinstance(value, ast.Variable):
        return
    if any(isinstance(part, ast.Variable) for part in nodes_in(value)):
        hint = "Use MultiLoad, or load a staging table and compute it in an INSERT ... SELECT."
        raise errors.FASTLOAD_EXPRESSION(column, span=value.span, hint=hint)


def _insert(context: Context, job: LoadJob, words: Words) -> Parts:
    if job.load is None:
        raise errors.BAD_JOB("FastLoad's INSERT comes after BEGIN LOADING.")
    if EVERY_COLUMN.search(text := words.as_sql()):
        _define_from(context, job, job.load.target)
        text = with_values(text, (field.name for field in job.fields))
    match parse(text).statements:
        case (ast.InsertValues() as node,):
            pass
        case _:
            raise errors.BAD_JOB("FastLoad's INSERT takes VALUES, from the fields of a record.")
    table = context.session.context().find_table(job.load.target)
    columns = [name.text for name in node.columns] or [column.name for column in table.columns]
    for column, value in zip(columns, node.values, strict=False):
        _require_plain(column, value)
    if job.file is None or not job.fields:
        raise errors.BAD_JOB("DEFINE must give the fields and the FILE before the INSERT.")
    fields = as_sent(job.fields, context.session.current.ansi_dates)
    records = support.reader(context, job.file, fields, job.form)()
    layout = Layout(tuple(fields), null_if=job.null_if)
    with context.front.working("Loading"):
        loaded = job.load.insert(text, node, records, layout, job.error_limit)
    job.form = replace(job.form, first=1, last=None)  # RECORD is for one file
    if loaded.passed_over:
        yield Note(f"Restarting after the checkpoint at {counted(loaded.passed_over, 'record')}.")
    yield Note(
        f"Phase 1, acquisition: {counted(loaded.read, 'record')} of {job.file} sent to the AMPs."
    )
    yield from reports.rejected(loaded.faults, "pass over it with RECORD 2;")
    yield from reports.worked(context, job, text, [loaded.result])
    if loaded.stopped_at:
        first = job.load.error_tables[0].name.text
        hint = f"Record {loaded.stopped_at} reached it: see {first}. Mend the file, and rerun."
        raise errors.ERROR_LIMIT(job.error_limit, hint=hint)


def _end(context: Context, job: LoadJob, words: Words) -> Parts:
    words.expect("LOADING")
    if job.load is None:
        raise errors.BAD_JOB("END LOADING comes after BEGIN LOADING.")
    done, job.load = job.load.end(), None
    rejected = done.unconverted + done.repeated_keys + done.duplicates
    yield Note("Phase 2, application: END LOADING COMPLETE")
    yield reports.totals(
        {
            "Total Records Read": done.read,
            "Total Error Table 1": done.unconverted,
            "Total Error Table 2": done.repeated_keys,
            "Total Inserts Applied": done.read - rejected,
            "Total Duplicate Rows": done.duplicates,
        }
    )


def sql(context: Context, job: LoadJob, words: Words) -> Parts:
    text = words.as_sql()
    nodes = parse(text).statements
    drops = all(isinstance(n, ast.Drop) and n.kind is ast.ObjectKind.TABLE for n in nodes)
    if not (drops or all(isinstance(node, _SQL) for node in nodes)):
        hint = "Put it in a BTEQ script, and run the files in turn: tdsim before.sql job after.sql"
        message = "Of SQL, FastLoad has CREATE TABLE, DROP TABLE, DELETE, DATABASE and its INSERT."
        raise errors.BAD_JOB(message, hint=hint)
    yield from support.execute(
        context, job, text, lambda error: drops and error.code == errors.NO_SUCH_OBJECT.code
    )


COMMANDS: dict[str, support.Handler] = {
    "begin": _begin,
    "clear": _clear,
    "dateform": support.date_form,
    "def": _define,
    "define": _define,
    "end": _end,
    "errlimit": _error_limit,
    "help": _help,
    "ins": _insert,
    "insert": _insert,
    "logon": support.logon,
    "record": _record,
    "run": support.run_file,
    "set": _set,
    "show": _show,
    **dict.fromkeys(
        ("sessions", "tenacity", "sleep", "logmech", "logdata"), support.connection_setting
    ),
    **dict.fromkeys(("os", "axsmod", "notify"), support.refused),
}
