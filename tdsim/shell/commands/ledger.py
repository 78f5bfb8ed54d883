"""What `.profile` and `.compare` do with a file."""

import re

from tdsim import errors
from tdsim.display.figures import ReportFigure
from tdsim.display.parts import Note, picture
from tdsim.display.pictures import ledgers
from tdsim.display.text import Style
from tdsim.insight.ledger import Ledger
from tdsim.insight.redesign import redesign
from tdsim.shell.context import Context
from tdsim.shell.registry import Parts
from tdsim.shell.splitter import starts_statement
from tdsim.shell.workload_files import read_workload

_FILE = re.compile(
    r"""FILE\s*=.*|'.*'|".*"|.*\.sql|(?!(?:BT|ET|COMMIT|ROLLBACK|ABORT)$)[^\s(]+""", re.IGNORECASE
)


def names_file(argument: str) -> bool:
    return bool(_FILE.fullmatch(argument)) and not starts_statement(argument)


def show_ledger(context: Context, argument: str, *, compare: bool) -> Parts:
    if context.is_confined:
        raise errors.MISUSE("A file cannot be read here.")
    session, memory = context.session, context.workloads
    memory.report = None
    workload = read_workload(context, argument)
    figures: tuple[ReportFigure, ...]
    with context.front.working("Running the workload"), session.same_clock():
        ledger = Ledger(session, workload)
        accounts = list(ledger.accounts())
        earlier = memory.note(workload, ledger.state)
        if compare and earlier:
            before = Ledger(session, *earlier)
            figures = tuple(ledgers.comparison(before, ledger, redesign(before, ledger), accounts))
        else:
            figures = tuple(ledgers.figures(ledger, accounts))
    memory.report = f"Ledger of {workload.name}", figures
    yield picture(figures)
    if compare and not earlier:
        said = "The file has no earlier run. Change the design, and .compare it again."
        yield Note(said, Style.HINT)
