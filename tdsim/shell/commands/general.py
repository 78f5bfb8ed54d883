"""tdsim's own commands for everyday work."""

from collections.abc import Sequence
from datetime import date

import pyarrow as pa

from tdsim import errors, sample
from tdsim.datatypes.types import BIGINT, DataType, varchar
from tdsim.display.parts import FormatChange, Listing, Note
from tdsim.engine.dictionary.reports import ObjectSummary
from tdsim.engine.result import Activity, Result, ResultColumn
from tdsim.executor.profile import Profile
from tdsim.explain.layout import counted
from tdsim.shell import FORMATS
from tdsim.shell.context import NO_TABLES, Context
from tdsim.shell.registry import InAnswers, Needs, Parts, command, read

_TEXT = varchar(64_000)


@command("tables", example=".tables", in_answers=InAnswers.SKIPPED, needs=Needs.NOTHING)
def _tables(context: Context, argument: str) -> Parts:
    """List the tables, join indexes and hash indexes."""
    objects = context.session.objects()
    if not objects:
        yield Note(NO_TABLES)
        return
    default = context.session.database
    qualified = [o.name if o.database == default else f"{o.database}.{o.name}" for o in objects]
    listing = _listing(
        _column("Name", _TEXT, qualified),
        _column("Kind", _TEXT, [o.kind for o in objects]),
        _column("Rows", BIGINT, [o.rows for o in objects]),
        _column("Primary index", _TEXT, [_primary_index(o) for o in objects]),
        _column("Secondary", BIGINT, [o.secondary_indexes for o in objects]),
    )
    yield Listing(listing, context.layout)


@command("demo", example=".demo", in_answers=InAnswers.RUNS, needs=Needs.LOCKS)
def _demo(context: Context, argument: str) -> Parts:
    """Load the sample database and make it the default."""
    with context.front.working("Loading"):
        is_new = sample.load(context.session)
    if not is_new:
        yield Note(f"The sample database {sample.DATABASE} is already loaded; kept as is.")
        return
    yield from sample_loaded(context)


def sample_loaded(context: Context) -> Parts:
    tables = [o for o in context.session.objects() if o.database == sample.DATABASE]
    yield Note(
        f"Loaded the sample database {sample.DATABASE}: {counted(len(tables), 'table')}, "
        f"{counted(sum(table.rows for table in tables), 'row')}."
    )


@command(
    "mode",
    usage=f"[{' | '.join(FORMATS)}]",
    example=".mode markdown\nSELECT TOP 3 * FROM Department_Table;\n.mode table",
    words=FORMATS,
    in_answers=InAnswers.SKIPPED,
    needs=Needs.NOTHING,
)
def _mode(context: Context, argument: str) -> Parts:
    """Choose the format of answers, or say which it is.

    A table that is too wide for the screen is shown a row at a time; .SET SIDETITLES ON shows
    every table so.
    """
    if not argument:
        yield Note(f"The format is {context.format}. The choices are {', '.join(FORMATS)}.")
        return
    context.format = read(context, "|".join(FORMATS), argument)[0].lower()
    yield FormatChange(context.format)


@command(
    "date",
    usage="[YYYY-MM-DD | today]",
    example=".date 2030-01-01\nSELECT CURRENT_DATE;\n.date today",
    words=("today",),
    in_answers=InAnswers.RUNS,
)
def _date(context: Context, argument: str) -> Parts:
    """Set the simulated date, or say what it is.

    CURRENT_DATE and CURRENT_TIMESTAMP follow it. A join index or a partitioning that uses them
    keeps its own date until ALTER TABLE ... TO CURRENT.
    """
    session = context.session
    if argument:
        day = read(context, "([0-9]{4}-[0-9]{2}-[0-9]{2})|today", argument)[1]
        try:
            session.system.today = date.fromisoformat(day) if day else None
        except ValueError:
            raise errors.INVALID_DATE(hint=f"The calendar has no {day}.") from None
    yield Note(f"The date is {session.system.today or date.today()}.")


@command("edit", example=".edit", recorded=False, needs=Needs.NOTHING)
def _edit(context: Context, argument: str) -> None:
    """Open the last statement in your editor.

    The editor is the one named in VISUAL or EDITOR. What you save comes back to the prompt, where
    Enter runs it.
    """
    if not context.at_prompt:
        raise errors.MISUSE(".edit works only at the prompt.")
    context.editing = True


def _primary_index(summary: ObjectSummary) -> str:
    if not summary.primary_index:
        return "none"
    return f"{'UPI' if summary.unique else 'NUPI'} {', '.join(summary.primary_index)}"


def _column(name: str, type_: DataType, values: Sequence[str | int]) -> ResultColumn:
    return ResultColumn(name, name, type_, False, pa.array(values, type_.arrow))


def _listing(*columns: ResultColumn) -> Result:
    """A command's answer as a result, so that every output format can show it."""
    return Result(Activity.HELP, len(columns[0].values), columns, Profile())
