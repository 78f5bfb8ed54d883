"""The commands that show where rows live, and how much room they take."""

from collections.abc import Iterator, Sequence

from tdsim import errors
from tdsim.amps.fallback import fallback_amp
from tdsim.binder.ddl.required_rights import may_read, require_any, require_to_read
from tdsim.catalog.tables import Table
from tdsim.display.figures import Blank, Figure, Heading, sentences
from tdsim.display.parts import Note, picture
from tdsim.display.pictures import objects, rows
from tdsim.display.pictures.blocks import way_to_row
from tdsim.display.pictures.reasons import what_if
from tdsim.display.text import quiet
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.layout import counted
from tdsim.insight import names, placement, space
from tdsim.insight.blocks import amp_blocks
from tdsim.insight.skew import scaled_skew, skew
from tdsim.shell.context import NO_TABLES, Context
from tdsim.shell.registry import NUMBER, InAnswers, Parts, Takes, command, placed, read

_ROWS_OF_ONE, _ROWS_OF_EACH = 10, 3


def _is_down(state: Snapshot, amp: int) -> str:
    stand_in = fallback_amp(amp, state.storage.amp_count)
    return f"It is down; AMP {stand_in} serves the rows that have FALLBACK."


def _what_if(context: Context) -> Iterator[Figure]:
    if scale := context.session.diagnostics.scale:
        yield from (Blank(), what_if("estimated", scale))


def _table(context: Context, name: str) -> Table:
    with placed(context, name):
        return names.find_stored(context.session.context(), name)


def _readable(context: Context, name: str) -> Table:
    table = _table(context, name)
    require_to_read(context.session.context(), table, None)
    return table


@command(
    "skew",
    usage="TABLE [(column, ...)]",
    example=".skew Order_Table (Customer_Number)",
    takes=Takes.TABLE,
    in_answers=InAnswers.SKIPPED,
)
def _skew(context: Context, argument: str) -> Parts:
    """Show how evenly a table's rows lie on the AMPs.

    With columns, show how they would lie if those were the primary index. The skew factor is
    100 - 100 * average / maximum: 0 is perfectly even.
    """
    pattern = rf"(?P<table>{names.OBJECT})(?:\s*\(\s*(?P<columns>{names.COLUMNS})\s*\))?"
    given, state = read(context, pattern, argument), context.session.inspected
    table = _readable(context, given["table"])
    with placed(context, given["columns"] or ""):
        key = names.find_positions(table, given["columns"] or "")
    found, scale = skew(state, table, key), context.session.diagnostics.scale
    found = scaled_skew(state, found, scale) if scale else found
    yield picture(rows.distribution(names.shown_name(state, table), found), _what_if(context))


@command(
    "locate",
    usage="TABLE value, ...",
    example=".locate Order_Table 104711",
    takes=Takes.TABLE,
    in_answers=InAnswers.SKIPPED,
)
def _locate(context: Context, argument: str) -> Parts:
    """Follow a primary index value to its AMP.

    Write the values as in SQL, one for each column of the primary index.
    """
    given = read(context, rf"(?P<table>{names.OBJECT})\s+(?P<values>.+)", argument)
    state, table = context.session.inspected, _readable(context, given["table"])
    place = _location(context, table, given["values"])
    figures = list(rows.location(names.shown_name(state, table), place))
    if place.amp in state.storage.down:
        figures.append(sentences(_is_down(state, place.amp), indent=1))
    yield picture(figures)


def _location(context: Context, table: Table, values: str) -> placement.Location:
    with placed(context, values, len("SELECT ")):
        answer, *others = context.session.scratch().execute(f"SELECT {values}")
    if others or answer.count != 1:
        raise errors.SYNTAX("one value is needed for each column of the primary index.")
    return placement.locate(context.session.inspected, table, answer.columns)


@command(
    "blocks",
    usage="TABLE [value, ...]",
    example=".blocks Order_Table 104711",
    takes=Takes.TABLE,
    in_answers=InAnswers.SKIPPED,
)
def _blocks(context: Context, argument: str) -> Parts:
    """Follow a row from master index to cylinder, block and row.

    Give its primary index value as in SQL, or none for a row in the middle of the fullest AMP.
    """
    given = read(context, rf"(?P<table>{names.OBJECT})(?:\s+(?P<values>.+))?", argument)
    state, table = context.session.inspected, _readable(context, given["table"])
    wanted = _location(context, table, given["values"]) if given["values"] else None
    held = amp_blocks(state, table, wanted)
    yield picture(way_to_row(names.shown_name(state, table), held))


@command(
    "amp",
    usage="N [OBJECT]",
    example=".amp 3 Department_Table",
    takes=Takes.TABLE,
    in_answers=InAnswers.SKIPPED,
)
def _amp(context: Context, argument: str) -> Parts:
    """Show what one AMP holds, in stored order.

    A table is shown with its secondary, join and hash indexes. Each shows its first few rows;
    .SET RETLIMIT changes how many.
    """
    given = read(context, rf"(?P<amp>{NUMBER})(?:\s+(?P<table>{names.OBJECT}))?", argument)
    state, amp, limit = context.session.inspected, int(given["amp"]), context.layout.row_limit
    if amp >= state.storage.amp_count:
        hint = f"They run from 0 to {state.storage.amp_count - 1}."
        raise errors.MISUSE(f"There is no AMP {amp}.", hint=hint)
    if given["table"]:
        tables = space.family(state, _readable(context, given["table"]))
    elif not (tables := names.user_tables(state)):
        yield Note(NO_TABLES)
        return
    readable = [table for table in tables if may_read(context.session.context(), table)]
    if limit is None:
        limit = _ROWS_OF_ONE if given["table"] else _ROWS_OF_EACH
    yield picture(_amp_figures(state, amp, readable, limit))
    if hidden := len(tables) - len(readable):
        yield Note(f"Not shown, for want of the SELECT right: {counted(hidden, 'table')}.")


def _amp_figures(
    state: Snapshot, amp: int, tables: Sequence[Table], limit: int
) -> Iterator[Figure]:
    yield Heading(f"AMP {amp}", f"of 0 to {state.storage.amp_count - 1}")
    if amp in state.storage.down:
        yield sentences(_is_down(state, amp))
    for table in tables:
        for held in placement.amp_contents(state, table, amp, limit):
            yield from rows.amp_contents(names.shown_name(state, table), held)
    yield Blank()
    partition = "partition:" * any(table.partition_count for table in tables)
    yield sentences(quiet(f"A row id is {partition}row hash-uniqueness value."))


@command(
    "space",
    usage="[OBJECT | DATABASE]",
    example=".space Order_Table",
    takes=Takes.TABLE,
    in_answers=InAnswers.SKIPPED,
)
def _space(context: Context, argument: str) -> Parts:
    """Show the room that tables, indexes and fallback copies take."""
    state = context.session.inspected
    if argument:
        name = read(context, names.OBJECT, argument)[0]
        if (database := names.only_database(context.session.context(), name)) is None:
            tables = [_table(context, name)]
        elif not (tables := space.tables_in(state, database)):
            yield Note(f"{database} has no tables that take room.")
            return
    elif not (tables := [table for table in names.user_tables(state) if not table.query]):
        yield Note(NO_TABLES)
        return
    families = [space.family_sizes(state, t, context.session.diagnostics.scale) for t in tables]
    yield picture(objects.space(state, families), _what_if(context))


@command(
    "describe",
    usage="OBJECT",
    example=".describe Order_Table",
    takes=Takes.TABLE,
    in_answers=InAnswers.SKIPPED,
)
def _describe(context: Context, argument: str) -> Parts:
    """Show an object's columns, indexes, statistics and dependants."""
    state, name = context.session.inspected, read(context, names.OBJECT, argument)[0]
    with placed(context, name):
        found = names.find_any(context.session.context(), name)
    require_any(context.session.context(), found, None)
    yield picture(objects.description(state, found))
