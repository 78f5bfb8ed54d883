"""BTEQ's commands that move rows in from a file, and out to one."""

import re

from tdsim import errors
from tdsim.display.parts import Note
from tdsim.engine.files.records import RecordFormat
from tdsim.explain.layout import counted
from tdsim.files import append
from tdsim.shell import files
from tdsim.shell.bteq.exports import Export
from tdsim.shell.bteq.imports import FixedWidth, Parcels, Vartext
from tdsim.shell.bteq.job import Repeat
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
_DIF = re.compile(r"DIF\b", re.IGNORECASE)
_EXPORT_FORM = (
    rf"(?:(?P<layout>REPORT(?:WIDE)?|DATA|INDICDATA)\s+)?{FILE}"
    rf"(?P<options>(?:[\s,]+(?:OPEN|CLOSE|BOM|NOBOM|LIMIT\s*=?\s*{NUMBER}(?:\s*,\s*{NUMBER})?))*)"
)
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
    usage="{VARTEXT ['c'] | REPORT | DATA | INDICDATA} FILE = path [SKIP = n]",
    example=_IMPORT,
    words=("VARTEXT", "FILE", "SKIP"),
    takes=Takes.PATH,
    bteq=True,
)
def _import(context: Context, argument: str) -> Parts:
    """Open a file, for the USING of later requests.

    In VARTEXT each line is a record, cut at every c, which is | unless you say otherwise. An empty
    field is NULL, and quotes are part of the data. REPORT has fields of fixed widths, and the DATA
    layouts are those that .EXPORT writes. SKIP passes over records, such as a header.
    """
    # Closed first, so that a request is never fed the file before the one that was meant.
    context.job.source = None
    if argument.upper() == "RESET":
        return
    if _DIF.match(argument):
        raise errors.NOT_SIMULATED(".IMPORT DIF", hint="Use .IMPORT VARTEXT.")
    layouts = rf"(?:VARTEXT\s*{_DELIMITER}|(?P<layout>DATA|INDICDATA|REPORT)\b)"
    call = read(context, rf"{layouts}[\s,]*{FILE}{SKIP}", argument)
    path, skip = context.find(unquoted(call["file"])), int(call["skip"] or 0)
    match (call["layout"] or "").upper():
        case "REPORT":
            context.job.source = FixedWidth(str(path), context.read_text(path), skip)
        case "DATA" | "INDICDATA" as layout:
            _require_usual_records(context)
            data, indicators = context.read_bytes(path), layout == "INDICDATA"
            context.job.source = Parcels(str(path), data, skip, indicators, context.encoding)
        case _:
            mark = chr(int(call["hex"], 16)) if call["hex"] else unquoted(call["delimiter"] or "|")
            source = Vartext(str(path), context.read_text(path), mark.replace(r"\t", "\t"), skip)
            context.job.source = source
            if empty := source.empty_records:
                yield Note(f"Passing over {counted(empty, 'line')} with only empty fields.")


def _require_usual_records(context: Context) -> None:
    for setting in sorted(context.job.record_settings):
        raise errors.NOT_SIMULATED(f"the DATA layouts under .SET {setting}")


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
    usage="{REPORT | DATA | INDICDATA} FILE = path [LIMIT = n] | RESET",
    example=_EXPORT,
    words=("REPORT", "FILE", "RESET"),
    takes=Takes.PATH,
    bteq=True,
    recorded=False,
)
def _export(context: Context, argument: str) -> Parts:
    """Send answers to a file, until .EXPORT RESET.

    As in BTEQ, a file that exists is added to. .SET shapes the report. DATA writes binary
    records, and INDICDATA keeps their NULLs too.
    """
    context.export = None
    if argument.upper() == "RESET":
        return
    if _DIF.match(argument):
        raise errors.NOT_SIMULATED(".EXPORT DIF", hint="Use .EXPORT REPORT, or .save")
    call = read(context, _EXPORT_FORM, argument)
    name, options = unquoted(call["file"]), call["options"].upper()
    if name == call["file"] and re.search(r",|\s\w+\s*=", name):
        raise errors.NOT_SIMULATED("this option of .EXPORT", hint="Quote such a file name.")
    layout = (call["layout"] or "").upper()
    records = RecordFormat(indicators=layout == "INDICDATA") if "DATA" in layout else None
    if records:
        _require_usual_records(context)
    path = context.to_write(name)
    context.guard.allow_appending(path)
    existed = files.exists(path)
    wants_mark = re.search(r"\bBOM\b", options) and not records
    append(path, ["\ufeff"] if wants_mark and not (existed and path.stat().st_size) else [])
    context.export = Export(path, records, *map(int, re.findall(NUMBER, options)[:2]))
    if existed:
        yield Note(f"{path} exists. As in BTEQ, answers are added to its end.")
