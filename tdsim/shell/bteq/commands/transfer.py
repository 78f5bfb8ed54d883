"""BTEQ's commands that move rows in from a file, and out to one."""

import re

from tdsim import errors
from tdsim.display.parts import Note
from tdsim.display.status import counted
from tdsim.shell import files
from tdsim.shell.bteq.job import Repeat
from tdsim.shell.bteq.vartext import Import
from tdsim.shell.context import Context
from tdsim.shell.registry import (
    FILE,
    NUMBER,
    SKIP,
    InAnswers,
    Parts,
    Takes,
    command,
    read,
    unquoted,
)
from tdsim.shell.splitter import Piece, PieceKind

_DELIMITER = r"""(?:(?P<delimiter>'.'|''''|"."|'\\t')|'(?P<hex>[0-9A-F]{2})'XB)?"""
_OTHER_LAYOUT = re.compile(r"(?:DATA|INDICDATA|DIF|REPORT)\b", re.IGNORECASE)
_EXPORT = """\
.SET TITLEDASHES OFF
.EXPORT REPORT FILE = departments.txt
SELECT TRIM(Dept_No) || '|' || TRIM(Department_Name) (TITLE '')
FROM Department_Table;
.EXPORT RESET"""
_IMPORT = f"""\
{_EXPORT}
CREATE MULTISET TABLE Dept_Copy (Dept_No INTEGER, Name VARCHAR(40));
.IMPORT VARTEXT '|' FILE = departments.txt
.REPEAT *
USING (a VARCHAR(11), b VARCHAR(40)) INSERT INTO Dept_Copy VALUES (:a, :b);"""


@command(
    "import",
    usage="VARTEXT ['c'] FILE = path [SKIP = n]",
    example=_IMPORT,
    words=("VARTEXT", "FILE", "SKIP"),
    takes=Takes.PATH,
    bteq=True,
)
def _import(context: Context, argument: str) -> Parts:
    """Open a delimited file, for the USING of later requests.

    Each line is a record, cut at every c, which is | unless you say otherwise. An empty field is
    NULL, and quotes are part of the data. SKIP passes over lines, such as a header.
    """
    # Closed first, so that a request is never fed the file before the one that was meant.
    context.job.source = None
    if argument.upper() == "RESET":
        return
    if layout := _OTHER_LAYOUT.match(argument):
        raise errors.NOT_SIMULATED(f".IMPORT {layout[0].upper()}", hint="Use .IMPORT VARTEXT.")
    call = read(context, rf"VARTEXT\s*{_DELIMITER}[\s,]*{FILE}{SKIP}", argument)
    delimiter = chr(int(call["hex"], 16)) if call["hex"] else unquoted(call["delimiter"] or "|")
    path = context.find(unquoted(call["file"]))
    text = context.read_text(path)
    delimiter = delimiter.replace(r"\t", "\t")
    context.job.source = Import(str(path), text, delimiter, int(call["skip"] or 0))
    if empty := context.job.source.empty_records:
        yield Note(f"Passing over {counted(empty, 'line')} with only empty fields.")


@command(
    "repeat",
    usage="n | * | RECS n [PACK n]",
    example=_IMPORT,
    words=("RECS", "PACK"),
    bteq=True,
    short_forms=("=",),
    in_answers=InAnswers.RUNS,
)
def _repeat(context: Context, argument: str) -> None:
    """Run the next request n times, or for each imported record.

    A record that fails is reported with its line, and the rest carry on. With PACK n, n records
    make one request, and so are stored or refused together. After a request, =n runs it n more
    times.
    """
    if context.agenda.current.piece.name == "=":
        _again(context, argument)
        return
    call = read(
        context,
        rf"(?:(?P<times>{NUMBER})|(?P<all>\*|RECS\s*(?P<records>{NUMBER})))?"
        rf"(?:\s*PACK\s*(?P<pack>{NUMBER}))?(?:\s+REQBUFLEN\s+{NUMBER})?",
        argument,
    )
    context.job.repeat = Repeat(
        None if call["all"] else int(call["times"] or 1) or 1,
        (int(call["pack"]) or 1) if call["pack"] else None,
        int(call["records"]) if call["records"] else None,
    )


def _again(context: Context, times: str) -> None:
    if (request := context.job.last_request) is None:
        raise errors.MISUSE("There is no request yet for = to repeat.")
    times, line = read(context, f"|{NUMBER}", times)[0] or "1", context.agenda.current.piece.line
    repeat = Piece(PieceKind.COMMAND, f".REPEAT {times}", line, name="repeat")
    context.agenda.insert([repeat, request])


@command(
    "export",
    usage="REPORT FILE = path | RESET",
    example=_EXPORT,
    words=("REPORT", "FILE", "RESET"),
    takes=Takes.PATH,
    bteq=True,
    recorded=False,
)
def _export(context: Context, argument: str) -> Parts:
    """Send answers to a file as reports, until .EXPORT RESET.

    As in BTEQ, a file that exists is added to. .SET shapes the report.
    """
    context.export = None
    if argument.upper() == "RESET":
        return
    if (layout := _OTHER_LAYOUT.match(argument)) and layout[0].upper() != "REPORT":
        raise errors.NOT_SIMULATED(f".EXPORT {layout[0].upper()}", hint="Use .EXPORT REPORT.")
    call = read(context, rf"(?:REPORT(?:WIDE)?\s+)?{FILE}(?:[\s,]+(?:OPEN|CLOSE))?", argument)
    name = unquoted(call["file"])
    if name == call["file"] and "," in name:
        raise errors.NOT_SIMULATED("options of .EXPORT", hint="Quote a file name with a comma.")
    path = context.to_write(name)
    context.guard.allow_appending(path)
    context.export, existed = path, files.exists(path)
    context.add_to_export([])
    if existed:
        yield Note(f"{context.export} exists. As in BTEQ, answers are added to its end.")
