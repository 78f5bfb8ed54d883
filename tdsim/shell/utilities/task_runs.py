"""What the .END of a MultiLoad, TPump or FastExport task does, and what it reports."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from tdsim import errors
from tdsim.catalog.tables import Utility
from tdsim.datatypes.types import Kind
from tdsim.display.parts import Note, Warning
from tdsim.display.text import Style
from tdsim.engine.files.parcels import parcels
from tdsim.engine.files.records import FileKind, RecordFormat
from tdsim.engine.result import Result
from tdsim.engine.utilities import tpump
from tdsim.engine.utilities.acquisition import Fault
from tdsim.engine.utilities.multiload import MultiLoad
from tdsim.engine.utilities.restart_log import RestartLog
from tdsim.engine.utilities.tasks import Changes
from tdsim.explain.layout import counted
from tdsim.expressions.sql_text import value_text
from tdsim.files import is_same, replacing, write_text
from tdsim.insight.profiles import Effort
from tdsim.shell.context import Context
from tdsim.shell.load_job import LoadJob, Task
from tdsim.shell.registry import Parts
from tdsim.shell.utilities import reports
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted

_HEADING_HINT = "pass over it with FROM 2 in .IMPORT"


def has_run(context: Context, job: LoadJob) -> bool:
    """Count a step, and say whether a job that stopped has already done it."""
    job.steps += 1
    if job.log is None and job.log_table and job.utility is not Utility.FASTEXPORT:
        name = job.log_table  # a later DATABASE statement does not move it
        database = name.database or ast.Name(context.session.database, span=name.span)
        log = RestartLog(context.session, replace(name, database=database))
        try:
            progress = log.read()
        except errors.Error as error:
            error.span = None
            raise
        job.log, job.steps_done = log, progress.steps if progress else 0
    if job.steps <= job.steps_done:
        assert job.log is not None
        table = job.log.name.name.text
        said = f"Passed over: {table} says that this has run. Drop that table to start afresh."
        context.show(Note(said, Style.HINT))
    return job.steps <= job.steps_done


def run(context: Context, job: LoadJob, task: Task) -> Parts:
    job.variables["SYSRC"] = "0"  # a task that fails ends the job
    if has_run(context, job):
        _set_counts(job, 0, [], [], [])
        return
    if job.utility is Utility.FASTEXPORT:
        yield from _export(context, job, task)
        return
    if not (task.labels if task.deletes else task.imports):
        raise errors.BAD_JOB(f"This task has no {'DELETE' if task.deletes else '.IMPORT'}.")
    try:
        load = _multiload if job.utility is Utility.MULTILOAD else _tpump
        assert job.log is not None
        yield from load(context, job, task, job.log)
    except errors.Error as error:
        error.span = None  # it would be a place in some earlier command
        raise


def _multiload(context: Context, job: LoadJob, task: Task, log: RestartLog) -> Parts:
    deletion = next(iter(task.labels.values())).statements[0] if task.deletes else None
    load = MultiLoad(
        context.session, task.targets, log, job.steps, task.imports, task.limit, deletion
    )
    load.check()
    is_restart = load.begin()
    said = (
        "taking up a job that had stopped" if is_restart else "the work and error tables are made"
    )
    yield Note(f"Preliminary phase: {said}.")
    with context.front.working("Loading"):
        outcome = load.finish()
    if task.imports:
        yield Note(f"Acquisition phase: {counted(outcome.records, 'record')} read.")
    yield from reports.rejected(outcome.faults, _HEADING_HINT)
    _stop_at_limit(task, outcome.stopped_at, "Mend the file, and run the job again.")
    yield Note("Application phase:")
    yield from reports.changed(outcome.changes)
    yield from reports.worked(context, job, load.request_text("EXEC"), outcome.results)
    yield Note("Cleanup phase: the work tables and any empty error tables are dropped.")
    yield reports.error_rows(outcome.error_tables)
    rows = [count for _, count in outcome.error_tables]
    _set_counts(job, outcome.records, [*outcome.changes.values()], rows[::2], rows[1::2])


def _stop_at_limit(task: Task, fault: Fault | None, cure: str) -> None:
    if fault:
        hint = f"Record {fault.record} of {fault.file} reached ERRLIMIT. {cure}"
        raise errors.ERROR_LIMIT(task.limit.records, hint=hint)


def _set_counts(
    job: LoadJob, records: int, changes: Sequence[Changes], et: Sequence[int], uv: Sequence[int]
) -> None:
    """&SYSINSCNT and the like are of the first table, and &SYSINSCNT2 of the second."""
    job.variables["SYSRCDCNT"] = job.variables["SYSRCDCNT1"] = str(records)
    for name, counts in {
        "INS": [each.inserts for each in changes],
        "UPD": [each.updates for each in changes],
        "DEL": [each.deletes for each in changes],
        "ET": et,
        "UV": uv,
    }.items():
        job.variables[f"SYS{name}CNT"] = str(counts[0] if counts else 0)
        job.variables |= {f"SYS{name}CNT{n}": str(count) for n, count in enumerate(counts, 1)}


def _tpump(context: Context, job: LoadJob, task: Task, log: RestartLog) -> Parts:
    own_name = replace(log.name.name, text=f"{log.name.name.text}_ET")
    error_table = task.error_table or replace(log.name, name=own_name)
    options = task.limit, task.pack, task.appends, task.keeps_error_table
    pump = tpump.TPump(context.session, log, job.steps, error_table, task.imports, *options)
    pump.check()
    outcome, effort, last = tpump.Outcome(), Effort(), list[Result]()

    def watch(results: Sequence[Result]) -> None:
        nonlocal effort
        effort += reports.effort_of(results)
        last[:] = results[-1:] or last

    try:
        with context.front.working("Loading"):
            pump.run(outcome, watch)
    finally:  # what has been sent stands, however the task ends
        job.effort += effort
        if outcome.passed_over:
            context.show(Note(f"Restarted after {counted(outcome.passed_over, 'record')}."))
        if outcome.requests:
            sent = f"{counted(outcome.records, 'record')} in {counted(outcome.requests, 'request')}"
            context.show(Note(f"TPump sent {sent}."), *reports.changed(outcome.changes))
            context.show(*reports.rejected(outcome.faults, _HEADING_HINT))
            context.show(Note(f"{reports.work(effort)}.", Style.QUIET))
    _stop_at_limit(task, outcome.stopped_at, "Run the job again to go on after its request.")
    context.history.note("/* TPump's last statement */", last, context.session.current)
    yield reports.error_rows([(outcome.error_table, outcome.error_rows)])
    _set_counts(job, outcome.records, [*outcome.changes.values()], [outcome.error_rows], [])


def _export(context: Context, job: LoadJob, task: Task) -> Parts:
    if task.export is None or not task.queries:
        raise errors.BAD_JOB("A FastExport task needs an .EXPORT and a SELECT.")
    (name, form), sql = task.export, "\n".join(task.queries)
    path = context.to_replace(name)
    script = context.to_replace(task.script) if task.script else None
    if script and is_same(script, path):
        raise errors.BAD_JOB("MLSCRIPT and OUTFILE name the same file.")
    try:
        with context.front.working("Running"):
            results = [result for result in context.session.execute(sql) if result.columns]
    except errors.Error as error:
        error.span = None
        raise
    answers = [[(column.values, column.type) for column in result.columns] for result in results]
    ansi_dates = context.session.current.ansi_dates
    records = islice(chain(*(parcels(each, form, ansi_dates) for each in answers)), form.last)
    with replacing(path) as unfinished, unfinished.open("wb") as file:
        file.writelines(records)
    if script and results:
        write_text(script, _loading_script(name, form, results[0], ansi_dates))
    count = sum(result.count for result in results)
    job.variables["SYSRCDCNT"] = str(count := min(count, form.last or count))
    yield Note(f"{counted(count, 'record')} written to {path}.")
    is_text = all(kind.kind is Kind.CHAR for answer in answers for _, kind in answer)
    if form.kind is FileKind.TEXT and (form.indicators or not is_text):
        yield Warning(
            "The file has binary bytes: plain text needs MODE RECORD, and only CHAR columns."
        )
    yield from reports.worked(context, job, sql, results)


def _loading_script(file: str, form: RecordFormat, result: Result, ansi_dates: bool) -> str:
    """Its user fills in the table's name. It has no LOGON, and so no password."""
    names = [f"COL{number:03}" for number, _ in enumerate(result.columns, 1)]
    fields = (
        f".FIELD {name} * {column.type.base}; /* {quoted(column.name).replace('*/', '* /')} */"
        for name, column in zip(names, result.columns, strict=True)
    )
    lines = (
        ".LOGTABLE Load_Log;",
        *[".DATEFORM ANSIDATE;"] * ansi_dates,
        ".SET TARGET TO 'Target_Table';",
        ".BEGIN IMPORT MLOAD TABLES &TARGET;",
        f".LAYOUT exported{' INDICATORS' * form.indicators};",
        *fields,
        ".DML LABEL add_row;",
        f"INSERT INTO &TARGET VALUES ({', '.join(f':{name}' for name in names)});",
        f".IMPORT INFILE {value_text(file.replace('&', '&&'))} FORMAT {form.kind}",
        "  LAYOUT exported APPLY add_row;",
        ".END MLOAD;",
        ".LOGOFF;",
    )
    return "".join(f"{line}\n" for line in lines)
