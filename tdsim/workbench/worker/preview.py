"""Loads an upload into a throw-away copy, to show its types and each choice of primary index."""

from tdsim import errors
from tdsim.display.figures import Code
from tdsim.display.html import answers
from tdsim.display.html.markup import markup
from tdsim.display.parts import Answer, Note
from tdsim.display.text import visible_lines
from tdsim.explain.layout import counted
from tdsim.insight.skew import skew
from tdsim.syntax.keywords import quoted
from tdsim.workbench.messages import Reply
from tdsim.workbench.worker.space import Space
from tdsim.workbench.worker.tables import spread
from tdsim.workbench.worker.views import aside

_MOST_COLUMNS = 100  # that are tried as the primary index
_ROWS_SHOWN = 4


def preview(space: Space, file: str, table: str, options: str) -> Reply:
    """Each choice comes with the script that would load the file so."""
    if not table.strip():
        raise errors.MISUSE("Give the table a name.")
    trial, name = space.client("").session.scratch(), quoted(table.strip())
    argument = " ".join(f"{file} {name} {options}".split("\n")).strip()
    parts = aside(space, trial, "load", argument)
    notes = [part.text for part in parts if isinstance(part, Note)]
    loaded = trial.load_target(name)
    assert loaded is not None
    [sample] = trial.execute(f"SELECT TOP {_ROWS_SHOWN} * FROM {name}")
    count = next(part.result.count for part in parts if isinstance(part, Answer))
    shown = visible_lines(markup(answers.table(sample.columns)))
    reply = {"rows": counted(count, "row"), "notes": notes, "sample": shown}
    definition = next((part.sql for part in parts if isinstance(part, Code)), None)
    if definition is None:  # the table is there already, and so is its primary index
        return {**reply, "choices": [], "script": f".load {argument}"}
    columns = definition.rpartition("\n) PRIMARY INDEX")[0]
    choices = []
    for position, column in enumerate(loaded.columns[:_MOST_COLUMNS]):
        found = skew(trial.current, loaded, (position,))
        index = f"PRIMARY INDEX ({quoted(column.name)})"
        choices.append(
            {
                "name": column.name,
                "type": str(column.type),
                "values": f"{found.distinct:,}",
                "script": f"{columns}\n) {index};\n.load {argument}",
                **spread(found.rows),
            }
        )
    return {**reply, "choices": choices}
