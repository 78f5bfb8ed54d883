"""The commands of MultiLoad, TPump and FastExport that describe a task, from .BEGIN on."""

from collections.abc import Collection
from dataclasses import replace

from tdsim import errors
from tdsim.catalog.tables import Utility
from tdsim.engine.files.parcels import as_sent
from tdsim.engine.files.records import Field, FileKind, RecordFormat
from tdsim.engine.utilities.acquisition import Layout
from tdsim.engine.utilities.multiload import MOST_TARGETS, Target
from tdsim.engine.utilities.tasks import Apply, Dml, ErrorLimit, Import
from tdsim.shell.context import Context
from tdsim.shell.load_job import Label, LoadJob, Task
from tdsim.shell.registry import Parts
from tdsim.shell.utilities import formats, support, task_runs
from tdsim.shell.utilities.words import (
    EVERY_COLUMN,
    Words,
    condition,
    data_type,
    expression,
    with_values,
)
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted
from tdsim.syntax.parser import parse

_BEGINNINGS = {
    Utility.MULTILOAD: ("IMPORT MLOAD", "DELETE MLOAD", "MLOAD"),
    Utility.TPUMP: ("LOAD",),
    Utility.FASTEXPORT: ("EXPORT",),
}
# These options steer sessions, pace and restarts, and change nothing that is loaded.
_NUMBERED = ("SESSIONS", "CHECKPOINT", "TENACITY", "SLEEP", "RATE", "LATENCY", "RETRYTIMES")
_SWITCHES = ("SERIALIZE", "ROBUST", "ARRAYSUPPORT", "DATAENCRYPTION", "SERIALIZEERR")
_FLAGS = (
    *("NOMONITOR", "PACKMAXIMUM", "NOATOMICUPSERT", "NOTIMERPROCESS", "SPOOL", "NOSPOOL"),
    *("NOSPOOLONLY", "NOTIFY OFF", "AMPCHECK NONE", "AMPCHECK APPLY", "AMPCHECK ALL"),
)
_TPUMP_OPTIONS = ("PACK", "ERRORTABLE", "APPEND", "NODROP", "MACRODB")
_OPTION_WORDS = {
    *("TABLES", "WORKTABLES", "ERRORTABLES", "ERRLIMIT"),
    *(each.split()[0] for each in (*_NUMBERED, *_SWITCHES, *_FLAGS, *_TPUMP_OPTIONS)),
}
_DROPPED = {"BLANKS": "' '", "NULLS": "'00'XC"}
# A restart runs these again, since they change only the session.
_SETTINGS = ast.SetDatabase | ast.SetDateForm | ast.SetQueryBand | ast.SetTimeZone | ast.SetRole
_FIELD_OPTIONS = ("NULLIF", "DROP", "KEY")
_ERROR_KINDS = {
    "DUPLICATE": ("INSERT", "UPDATE"),
    "MISSING": ("UPDATE", "DELETE"),
    "EXTRA": ("UPDATE", "DELETE"),
}


def _task(job: LoadJob) -> Task:
    if job.task is None:
        raise errors.BAD_JOB("This command belongs to a task, between .BEGIN and .END.")
    return job.task


def _log_table(context: Context, job: LoadJob, words: Words) -> None:
    job.log_table = words.object_name()


def _begin(context: Context, job: LoadJob, words: Words) -> Parts:
    if words.peek() not in ("IMPORT", "DELETE", "MLOAD", "LOAD", "EXPORT"):
        yield from sql(context, job, words)
        return
    kind = words.expect(*_BEGINNINGS[job.utility])
    if job.task:
        raise errors.BAD_JOB(f"The task that begins at line {job.task.line} has no .END.")
    if job.log_table is None:
        hint = "Begin the script with .LOGTABLE name;"
        raise errors.BAD_JOB(f"{job.utility} needs a restart log table.", hint=hint)
    task = Task(context.agenda.current.piece.line, deletes=kind == "DELETE MLOAD")
    while not words.at_end:
        _option(job.utility, task, words)
    if job.utility is Utility.MULTILOAD and not 1 <= len(task.targets) <= MOST_TARGETS:
        raise errors.BAD_JOB(f"MultiLoad takes from 1 to {MOST_TARGETS} TABLES.")
    job.task = task


def _option(utility: Utility, task: Task, words: Words) -> None:
    if utility is Utility.MULTILOAD and (
        which := words.take("TABLES", "WORKTABLES", "ERRORTABLES")
    ):
        _tables(task, which, words)
    elif words.take("ERRLIMIT"):
        task.limit = ErrorLimit(words.number(), words.number(1) if words.at_number else None)
    elif words.take(*_NUMBERED):
        while words.take("*") or (words.at_number and words.number() >= 0):
            pass
    elif words.take(*_SWITCHES):
        words.take("ON", "OFF")
    elif words.take(*_FLAGS):
        pass
    elif words.take("NOTIFY", "DECIMALDIGITS", "QUEUETABLE"):
        raise errors.NOT_SIMULATED("NOTIFY, DECIMALDIGITS or QUEUETABLE")
    elif utility is Utility.TPUMP and (which := words.take(*_TPUMP_OPTIONS)):
        task.appends |= which == "APPEND"
        task.keeps_error_table |= which == "NODROP"
        if which == "PACK":
            task.pack = words.number(1)
        elif which == "ERRORTABLE":
            task.error_table = words.object_name()
        elif which == "MACRODB":
            words.name()
    else:
        raise words.refusal(f"an option of {utility}", _OPTION_WORDS)


def _tables(task: Task, which: str, words: Words) -> None:
    at = 0
    while at == 0 or words.take(","):
        name = words.object_name()
        if which == "TABLES":
            task.targets.append(Target(name))
        elif at >= len(task.targets):
            raise errors.BAD_JOB(f"{which} has more entries than TABLES.", span=name.span)
        elif which == "WORKTABLES":
            task.targets[at] = task.targets[at]._replace(work_table=name)
        else:
            has_second = not words.at_end and words.peek() not in (",", *_OPTION_WORDS)
            second = words.object_name() if has_second else None
            target = task.targets[at]
            task.targets[at] = target._replace(acquisition_errors=name, application_errors=second)
        at += 1


def _layout(context: Context, job: LoadJob, words: Words) -> None:
    task, name = _task(job), words.name().text.lower()
    if name in task.layouts:
        raise errors.BAD_JOB(f"This task already has a layout {name}.")
    if words.take("CONTINUEIF"):
        raise errors.NOT_SIMULATED("CONTINUEIF")
    if words.take("INDICATORS"):
        task.with_indicators.add(name)
    task.layouts[name] = Layout(())


def _last_layout(job: LoadJob) -> tuple[str, Layout]:
    """The one that the next field joins."""
    if not (layouts := _task(job).layouts):
        raise errors.BAD_JOB("Fields come after a .LAYOUT.")
    name, layout = [*layouts.items()][-1]
    formats.require_room(len(layout.fields) + len(layout.computed))
    return name, layout


def _field(context: Context, job: LoadJob, words: Words) -> None:
    label, layout = _last_layout(job)
    is_filler = context.agenda.current.piece.name == "filler"
    is_unnamed = is_filler and (words.at_number or words.peek() == "*")
    name = f"filler {len(layout.fields)}" if is_unnamed else words.name().text
    if is_filler and name.lower() in _names(layout):
        name = f"filler {len(layout.fields)}"
    if (key := name.lower()) in _names(layout):
        raise errors.DUPLICATE_COLUMN(name)
    if words.at_number or words.peek() == "*":
        start = None if words.take("*") else words.number(1) - 1
        kind = data_type(context.session.context(), words.until(*_FIELD_OPTIONS))
        fields = as_sent([Field(name, kind, start)], context.session.current.ansi_dates)
        layout = replace(layout, fields=(*layout.fields, *fields))
    else:
        value = expression(words.until(*_FIELD_OPTIONS))
        layout = replace(layout, computed={**layout.computed, key: value})
    while option := words.take(*_FIELD_OPTIONS):
        if option == "NULLIF":
            test = condition(words.until(*_FIELD_OPTIONS))
            layout = replace(layout, null_if={**layout.null_if, key: test})
        elif option == "DROP":
            layout = replace(layout, computed={**layout.computed, key: _trimmed(name, words)})
    _task(job).layouts[label] = replace(
        layout, fillers=layout.fillers | ({key} if is_filler else set())
    )


def _names(layout: Layout) -> set[str]:
    return {*layout.computed, *(field.name.lower() for field in layout.fields)}


def _trimmed(name: str, words: Words) -> ast.Expression:
    """DROP LEADING BLANKS AND TRAILING NULLS."""
    text = quoted(name)
    for _ in range(2):
        side, what = words.expect("LEADING", "TRAILING"), words.expect("BLANKS", "NULLS")
        text = f"TRIM({side} {_DROPPED[what]} FROM {text})"
        if not words.take("AND"):
            break
    return expression(text)


def _table(context: Context, job: LoadJob, words: Words) -> None:
    label, layout = _last_layout(job)
    table = context.session.context().find_table(words.object_name())
    fields = as_sent(formats.fields_like(table, None), context.session.current.ansi_dates)
    _task(job).layouts[label] = replace(layout, fields=(*layout.fields, *fields))


def _dml(context: Context, job: LoadJob, words: Words) -> None:
    task, ignored, marked, is_upsert = _task(job), set[str](), set[str](), False
    words.expect("LABEL")
    name = words.name().text
    if name.lower() in task.labels:
        raise errors.BAD_JOB(f"This task already has a label {name}.")
    while not words.at_end:
        option = words.expect(
            "MARK", "IGNORE", "DO INSERT FOR", "SERIALIZEON", "USE", "ARRAYSUPPORT"
        )
        if option in ("MARK", "IGNORE"):
            kind = words.expect(*_ERROR_KINDS)
            verbs = [verb] if (verb := words.take(*_ERROR_KINDS[kind])) else _ERROR_KINDS[kind]
            (marked if option == "MARK" else ignored).update(f"{kind} {verb}" for verb in verbs)
            words.take("ROWS")
            if option == "MARK" and kind == "EXTRA":
                raise errors.NOT_SIMULATED("MARK EXTRA ROWS")
        elif option == "DO INSERT FOR":
            words.expect("MISSING UPDATE ROWS", "MISSING UPDATE", "ROWS")
            is_upsert = True
        elif option == "ARRAYSUPPORT":
            words.take("ON", "OFF")
        else:  # lists of fields that spare TPump work
            words.expect("(")
            words.until(")")
            words.expect(")")
    ignored |= {"MISSING UPDATE"} if is_upsert else set()
    task.labels[name.lower()] = Label(
        name, len(task.labels) + 1, frozenset(ignored - marked), is_upsert
    )


def _add_statement(context: Context, task: Task, text: str) -> None:
    if task.deletes and not task.labels:
        task.labels[""] = Label("", 1, frozenset(), False)
    if not task.labels:
        raise errors.BAD_JOB("Within a task, SQL comes after a .DML LABEL.")
    label = [*task.labels.values()][-1]
    if star := EVERY_COLUMN.search(text):
        words = Words(text[: star.start()])
        words.take("INSERT INTO", "INS INTO", "INSERT", "INS")
        columns = context.session.context().find_table(words.object_name()).columns
        text = with_values(text, (column.name for column in columns))
    for node in parse(text).statements:
        allowed = ast.Delete if task.deletes else ast.InsertValues | ast.Update | ast.Delete
        if not isinstance(node, allowed) or (task.deletes and label.statements):
            wanted = "one DELETE" if task.deletes else "INSERT ... VALUES, UPDATE and DELETE"
            raise errors.BAD_JOB(f"This task takes {wanted}.", span=node.span)
        assert isinstance(node, ast.InsertValues | ast.Update | ast.Delete)
        label.statements.append(
            Dml(text, node, label.number, len(label.statements) + 1, label.ignored)
        )


def _statements(label: Label) -> list[Dml]:
    if not label.statements:
        raise errors.BAD_JOB(f"No statement follows the label {label.name}.")
    if not label.is_upsert:
        return label.statements
    match [dml.node for dml in label.statements]:
        case ast.Update() as update, ast.InsertValues() as insert:
            upsert = ast.Upsert(update, insert, span=update.span)
            return [replace(label.statements[0], node=upsert)]
    raise errors.BAD_JOB(f"{label.name} is an upsert, so it needs an UPDATE and then an INSERT.")


def _import(context: Context, job: LoadJob, words: Words) -> None:
    task, form, name, applies = _task(job), RecordFormat(), "", []
    if job.utility is Utility.FASTEXPORT:
        raise errors.NOT_SIMULATED("FastExport's .IMPORT")
    words.expect("INFILE")
    file = words.path()
    while not words.at_end:
        option = words.expect(
            "FORMAT", "LAYOUT", "APPLY", "FROM", "FOR", "THRU", "HOLD", "FREE", "INMOD", "AXSMOD"
        )
        if option == "FORMAT":
            form = formats.text_options(
                words, replace(form, kind=FileKind(words.expect(*FileKind)))
            )
        elif option == "LAYOUT":
            name = _known(words, task.layouts, "layout")
        elif option == "APPLY":
            label = task.labels[_known(words, task.labels, "label")]
            test = condition(words.until("APPLY")) if words.take("WHERE") else None
            applies.append(Apply(_statements(label), test))
        elif option == "FROM":
            form = replace(form, first=words.number(1))
        elif option in ("FOR", "THRU"):
            form = replace(form, last=words.number(1) + (form.first - 1) * (option == "FOR"))
        elif option in ("INMOD", "AXSMOD"):
            raise errors.NOT_SIMULATED(f"{option} routines")
    if not name or not (applies or task.deletes):
        raise errors.SYNTAX(".IMPORT needs a LAYOUT and an APPLY.")
    layout, form = task.layouts[name], replace(form, indicators=name in task.with_indicators)
    if not layout.fields:
        raise errors.BAD_JOB(f"The layout {name} has no .FIELD.")
    task.imports.append(Import(support.reader(context, file, layout.fields, form), layout, applies))


def _known(words: Words, known: Collection[str], what: str) -> str:
    name = words.name()
    if name.text.lower() not in known:
        hint = errors.near_name(name.text, known)
        raise errors.BAD_JOB(f"This task has no {what} {name.text}.", span=name.span, hint=hint)
    return name.text.lower()


def _export(context: Context, job: LoadJob, words: Words) -> None:
    task, form = _task(job), RecordFormat(indicators=True)
    if job.utility is not Utility.FASTEXPORT or task.export:
        raise errors.BAD_JOB("A FastExport task has one .EXPORT, and no other task has any.")
    words.expect("OUTFILE")
    file = words.path()
    while not words.at_end:
        option = words.expect(
            "MODE", "FORMAT", "OUTLIMIT", "BLOCKSIZE", "MLSCRIPT", "OUTMOD", "AXSMOD"
        )
        if option == "MODE":
            form = replace(form, indicators=words.expect("RECORD", "INDICATOR") == "INDICATOR")
        elif option == "FORMAT":
            form = replace(
                form, kind=FileKind(words.expect("FASTLOAD", "BINARY", "TEXT", "UNFORMAT"))
            )
        elif option == "OUTLIMIT":
            form = replace(form, last=words.number(1))
        elif option == "MLSCRIPT":
            task.script = words.path()
        elif option == "BLOCKSIZE":
            words.number(1)
        else:
            raise errors.NOT_SIMULATED(f"FastExport's {option}")
    task.export = file, form


def _end(context: Context, job: LoadJob, words: Words) -> Parts:
    if words.peek() not in ("MLOAD", "LOAD", "EXPORT"):
        yield from sql(context, job, words)
        return
    words.expect(_BEGINNINGS[job.utility][-1])
    words.end()
    task, job.task = _task(job), None
    yield from task_runs.run(context, job, task)


def _set(context: Context, job: LoadJob, words: Words) -> Parts:
    if words.text.startswith(".") and words.peek() not in ("QUERY_BAND", "SESSION"):
        support.set_variable(context, job, words)
    else:
        yield from sql(context, job, words)


def _route(context: Context, job: LoadJob, words: Words) -> None:
    words.expect("MESSAGES")
    hint = "Redirect tdsim's output instead."
    raise errors.NOT_SIMULATED(".ROUTE MESSAGES", hint=hint)


def sql(context: Context, job: LoadJob, words: Words) -> Parts:
    """Outside a task, a failure is shown and sets &SYSRC, and the job goes on."""
    text = words.as_sql()
    if job.task and job.utility is not Utility.FASTEXPORT:
        _add_statement(context, job.task, text)
        return
    nodes = [n.statement if isinstance(n, ast.Locking) else n for n in parse(text).statements]
    if job.task and all(isinstance(node, ast.Query | ast.NullStatement) for node in nodes):
        job.task.queries.append(text)
    elif job.task:
        raise errors.BAD_JOB("Within a FastExport task, all SQL must be SELECT.")
    elif any(isinstance(n, ast.Query | ast.BeginTransaction | ast.EndTransaction) for n in nodes):
        hint = "Put it in a BTEQ script, and run the files in turn: tdsim job after.sql"
        raise errors.BAD_JOB(f"{job.utility} has no SELECT, BT or ET outside a task.", hint=hint)
    elif all(isinstance(n, _SETTINGS) for n in nodes) or not task_runs.has_run(context, job):
        yield from support.execute(context, job, text, _is_ignored)


def _is_ignored(error: errors.Error) -> bool:
    is_ours = isinstance(error, errors.NotSupportedError | errors.InternalError)
    return not is_ours and error.code not in errors.INTERRUPTIONS


COMMANDS: dict[str, support.Handler] = {
    "accept": support.accept,
    "begin": _begin,
    "dateform": support.date_form,
    "display": support.display,
    "dml": _dml,
    "else": support.otherwise,
    "end": _end,
    "endif": support.end_if,
    "export": _export,
    "field": _field,
    "filler": _field,
    "if": support.if_then,
    "import": _import,
    "layout": _layout,
    "logon": support.logon,
    "logtable": _log_table,
    "route": _route,
    "run": support.run_file,
    "set": _set,
    "table": _table,
    "version": support.version,
    **dict.fromkeys(("logmech", "logdata", "name"), support.connection_setting),
    **dict.fromkeys(("system", "pause", "partition"), support.refused),
}
