"""What is one click away from a statement: its plan, profile, reasons, advice and comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from tdsim.display.cells import first_rows
from tdsim.display.html import answers
from tdsim.display.html.markup import markup
from tdsim.display.parts import Failure, Layout, Note, Part, Plan, picture
from tdsim.display.pictures import comparisons, profiles
from tdsim.display.text import Style, visible_lines
from tdsim.engine.dictionary.reports import explain_result
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.explain.wording import explain
from tdsim.insight.history import Run, dry_run
from tdsim.insight.space import footprint
from tdsim.insight.statements import statements_in
from tdsim.shell.agenda import Agenda, Entry
from tdsim.shell.loop import Shell
from tdsim.shell.splitter import Piece, PieceKind
from tdsim.workbench.messages import View
from tdsim.workbench.worker.cards import drawn, rows_at_once
from tdsim.workbench.worker.context import WebContext
from tdsim.workbench.worker.kept import Ran
from tdsim.workbench.worker.space import Space
from tdsim.workbench.worker.transcript import Aside

_CHANGED = Note("The design has changed since this ran. This is how things stand now.", Style.HINT)
_OTHER_ROWS = Note(
    "The rows have changed since this began. This is how things stand now.", Style.HINT
)
_NOTHING_BEFORE = Note(
    "There is nothing to compare it with yet. Change the design, as with an index or statistics, "
    "and come back here. Or run another statement, and compare that."
)


def draw(view: View, ran: Ran, earlier: Sequence[Run], space: Space) -> str:
    return drawn(_parts(view, ran, earlier, space))


def _parts(view: View, ran: Ran, earlier: Sequence[Run], space: Space) -> Iterator[Part]:
    run = ran.run
    match view:
        case "plan":  # the one that ran, whatever would be chosen now
            plans = [plan for plan, _ in run.parts]
            yield Plan(explain_result(explain(plans, range(1, len(plans) + 1)), plans), Layout())
        case "profile":
            yield picture(*(profiles.figures(run.sql, report) for report in run.reports))
        case "why" | "advice":
            session = _trial_session(ran, space)
            if not run.has_design_of(session.current):
                yield _CHANGED
            elif run.written or run.space != footprint(session.current, run.tables):
                yield _OTHER_ROWS
            yield from aside(space, session, "why" if view == "why" else "advise", run.sql)
        case "compare":
            yield _comparison(run, earlier, _trial_session(ran, space))
        case _:
            assert_never(view)


def _comparison(run: Run, earlier: Sequence[Run], session: Session) -> Part:
    if same := next((each for each in earlier if each.fingerprint == run.fingerprint), None):
        return picture(comparisons.figures(same, run, ("Before", "After")))
    # A change would not find the rows as it found them the first time.
    only_reads = all(each.only_reads for each in statements_in(run.sql, strict=False))
    if only_reads and not run.has_design_of(session.current):
        return picture(comparisons.figures(run, dry_run(session, run.sql), ("Then", "Now")))
    if earlier:
        return picture(comparisons.figures(earlier[0], run, ("Before", "This")))
    return _NOTHING_BEFORE


def _trial_session(ran: Ran, space: Space) -> Session:
    """A copy, so that looking costs nobody a lock or an open transaction."""
    clients = space.context.clients
    session = next((c for c in clients if c.name == ran.session), clients[0]).session
    trial = session.scratch(replace(session.scratch().current, database=ran.run.database))
    trial.diagnostics = session.diagnostics
    return trial


def aside(space: Space, session: Session, command: str, argument: str) -> list[Part]:
    """Run a dot command away from the transcript. If it fails, so does this."""
    front, setup = Aside(space.setup), space.setup
    context = WebContext(session, front, encoding=setup.encoding, keeps_to_uploads=True)
    piece = Piece(PieceKind.COMMAND, f".{command} {argument}", 1, name=command)
    Shell(context).work_through(Agenda([Entry(piece, None, echo=False)]))
    for part in front.parts:
        if isinstance(part, Failure):
            raise part.error
    return front.parts[1:]  # without the command itself


def rows(result: Result, start: int) -> str:
    columns = tuple(replace(c, values=c.values[max(start, 0) :]) for c in result.columns)
    rest = replace(result, columns=columns)
    return visible_lines(markup(answers.table(first_rows(rest, rows_at_once(rest))[0].columns)))
