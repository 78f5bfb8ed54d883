"""The commands that show what a statement did, and why."""

import re
from decimal import Decimal

from tdsim import errors
from tdsim.display.figures import Figure
from tdsim.display.parts import Note, picture
from tdsim.display.pictures import calls, comparisons, profiles, reasons
from tdsim.display.text import Style
from tdsim.engine import what_if
from tdsim.explain.layout import counted
from tdsim.insight import why
from tdsim.insight.history import Run, dry_run
from tdsim.insight.statements import PlannedStatement, statements_in
from tdsim.shell import requests
from tdsim.shell.commands.ledger import names_file, show_ledger
from tdsim.shell.context import Context
from tdsim.shell.registry import (
    InAnswers,
    Needs,
    Parts,
    Takes,
    command,
    placed,
    read,
)

_ONE_CUSTOMER = "SELECT Order_Date FROM Order_Table WHERE Customer_Number = 12345;"
_DESIGN_CHANGED = "The design has changed since {}. .compare shows the difference."
_AS_OF_NOW = "These reasons are for the plan that it would get now."
_COUNT = r"[0-9][0-9,_]{0,24}(?:e[0-9]{1,2})?"


def given_statements(context: Context, argument: str) -> list[PlannedStatement]:
    """Those given, or else those of the last query or change."""
    with placed(context, argument):
        found = statements_in(argument or context.history.last_sql or "", strict=bool(argument))
    if not found:
        name = context.agenda.current.piece.name
        raise errors.MISUSE(
            "There is no statement yet.", hint=f"Run one, or write it after .{name}"
        )
    return found


@command(
    "profile",
    usage="[statement | FILE | on | off]",
    example=".profile SELECT COUNT(DISTINCT Customer_Number) FROM Order_Table;",
    takes=Takes.SQL,
    in_answers=InAnswers.RUNS,
    needs=Needs.LOCKS,
)
def _profile(context: Context, argument: str) -> Parts:
    """Show what each step of a statement did, or total a workload.

    A statement that is given is run, even if it changes data. Without one, the last run is shown
    and nothing runs again. After .profile on, every statement is shown so. For a CALL, it shows how
    often each statement of the procedure ran, and what it cost. A file is run on a copy, to show
    what each statement costs and what each index saves. In it, .REPEAT n says how often the next
    statement runs.
    """
    if argument.lower() in ("on", "off"):
        context.profiling = argument.lower() == "on"
        yield Note(f"Profiles are {argument.lower()}.")
        return
    if names_file(argument):
        yield from show_ledger(context, argument, compare=False)
        return
    if (built := context.history.last_definition) and not argument:
        yield picture(*(profiles.figures(built.sql, report) for report in built.reports))
        if context.history.last_run:
            yield Note(_DESIGN_CHANGED.format("the last query"))
        return
    if (call := context.history.last_call) and not argument:
        yield picture(calls.figures(call[0], call[1].statements))
        return
    run = context.history.last_run
    if run and not argument:
        yield picture(*(profiles.figures(run.sql, report) for report in run.reports))
        if not run.has_design_of(context.session.current):
            yield Note(_DESIGN_CHANGED.format("this run"))
        return
    sql = argument
    if not argument:
        if context.history.last_failed:
            hint = ".why shows its plan. To run it again, write it after .profile"
            raise errors.MISUSE("The last statement failed, so it has no profile.", hint=hint)
        explained = given_statements(context, "")
        if not all(statement.only_reads for statement in explained):
            hint = "To run it too, write it after .profile"
            raise errors.MISUSE("The last change was only explained.", hint=hint)
        sql = "; ".join(statement.sql for statement in explained)
    profiling, context.profiling = context.profiling, True
    try:
        with placed(context, sql):
            requests.run(context, sql)
    except errors.Error as error:
        context.job.failed(error)
        raise
    finally:
        context.profiling = profiling


@command(
    "why",
    usage="[statement]",
    example=f".why {_ONE_CUSTOMER}",
    takes=Takes.SQL,
    in_answers=InAnswers.SKIPPED,
)
def _why(context: Context, argument: str) -> Parts:
    """Show what the optimizer weighed, and why the rest lost.

    Each access path, index and join plan is listed with its cost, or with the reason that it could
    not serve. The statement is not run, but for the first fragment of a dynamic plan. Without one,
    the last is planned again on the rows that it found; or, if the design has changed since, as
    things stand now.
    """
    session, statements = context.session, given_statements(context, argument)
    if argument:
        context.history.mention(argument, session.inspected)
    elif (planning := context.history.last_planning) and planning.has_design_of(session.current):
        session = session.scratch(planning.before)
        session.diagnostics = context.session.diagnostics
    else:
        yield Note("The design has changed. " * bool(planning) + _AS_OF_NOW, Style.HINT)
    figures: list[Figure] = []
    for statement in statements:
        with placed(context, statement.sql, len(statement.explained) - len(statement.sql)):
            records = why.trace_as_it_would_run(session, statement.explained)
        figures += reasons.figures(
            statement.sql, why.reasons(records, session.inspected), session.diagnostics.scale
        )
    yield picture(figures)


@command(
    "compare",
    usage="[statement [; statement] | FILE]",
    example=f"{_ONE_CUSTOMER}\nCREATE INDEX (Customer_Number) ON Order_Table;\n.compare",
    takes=Takes.SQL,
    in_answers=InAnswers.SKIPPED,
)
def _compare(context: Context, argument: str) -> Parts:
    """Show a statement beside its previous run, or two side by side.

    If the design has changed since the last statement ran, it is run again for the comparison.
    Whatever is run here is run on a copy, so no data changes. It says whether the answers are the
    same. A file is set beside its last run, under the design before.
    """
    if names_file(argument):
        yield from show_ledger(context, argument, compare=True)
        return
    history, statements = context.history, given_statements(context, argument)
    titles = ("First", "Second") if argument and statements[1:] else ("Before", "After")
    if argument and statements[2:]:
        raise errors.MISUSE("At most two statements can be compared.")
    runs: list[Run | None] = []
    if argument or not history.last_run:
        with context.front.working("Running"), context.session.same_clock():
            for statement in statements[:2]:
                with placed(context, statement.sql):
                    runs.append(dry_run(context.session, statement.sql))
    elif history.last_run.has_design_of(context.session.current):
        runs.append(history.last_run)
    else:
        with context.front.working("Running"), placed(context, ""):
            runs.append(dry_run(context.session, history.last_run.sql))
    second = runs[-1]
    assert second is not None
    if (first := runs[0] if runs[1:] else history.previous(second)) is None:
        hint = "Run it, change the design, then use .compare; or give two statements."
        raise errors.MISUSE("The statement has no earlier run to be compared with.", hint=hint)
    yield picture(comparisons.figures(first, second, titles))


@command(
    "scale",
    usage="[ROWS_FACTOR [AMPS] | off]",
    example=f".scale 1000000 512\n.why {_ONE_CUSTOMER}\n.scale off",
    words=("off",),
    in_answers=InAnswers.SKIPPED,
)
def _scale(context: Context, argument: str) -> Parts:
    """Plan as if the tables were larger, on more AMPs.

    EXPLAIN and .why then show the plan that a warehouse would choose, for up to a trillion rows on
    4,096 AMPs. .skew, .space and the ledger of a file estimate that system too. Statements still
    run on the real rows, by the real plan.
    """
    session = context.session
    if argument:
        given = read(context, rf"off|(?P<factor>{_COUNT})x?(?:\s+(?P<amps>{_COUNT}))?", argument)
        scale = None
        if given["factor"]:
            texts = given["factor"], given["amps"] or str(session.amp_count)
            scale = what_if.Scale(*(int(Decimal(re.sub("[,_]", "", text))) for text in texts))
            what_if.check(session.inspected, scale)
        session.diagnostics.scale = scale
    if session.diagnostics.scale is None:
        yield Note("Plans are for the tables as they are.")
        return
    scale = session.diagnostics.scale
    rows = counted(what_if.largest_table(session.inspected) * scale.factor, "row")
    largest = f" The largest table would have {rows}." if scale.factor > 1 else ""
    yield Note(f"What-if: EXPLAIN and .why plan as if {scale}.{largest} .scale off ends it.")
