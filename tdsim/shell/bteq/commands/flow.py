"""BTEQ's commands that begin, steer and end a job."""

import re

from tdsim import errors
from tdsim.catalog.dictionary import USER
from tdsim.display.parts import Note, Verbatim, Warning
from tdsim.explain.layout import counted
from tdsim.shell import COMMAND_LINE, files
from tdsim.shell.agenda import opens_block
from tdsim.shell.bteq.conditions import holds
from tdsim.shell.bteq.job import Job
from tdsim.shell.context import Context
from tdsim.shell.registry import (
    FILE,
    NUMBER,
    SKIP,
    InAnswers,
    Needs,
    Parts,
    Takes,
    command,
    names,
    read,
    unquoted,
)
from tdsim.shell.splitter import Piece
from tdsim.shell.teaching.reading import entries

LONGEST_CHAIN = 1_000

_STATUS_VALUES = tuple(Job().status_values)
_JUMP = """\
SELECT 1 FROM Department_Table WHERE Dept_No = 5;
.IF ACTIVITYCOUNT = 0 THEN .GOTO missing
.REMARK 'There is a department 5.'
.LABEL missing"""


@command(
    "quit",
    "exit",
    usage="[n | ERRORCODE | ERRORLEVEL]",
    example=".quit 0",
    words=_STATUS_VALUES,
    in_answers=InAnswers.RUNS,
    recorded=False,
    needs=Needs.NO_WAITS,
)
def _quit(context: Context, argument: str) -> None:
    """Leave tdsim. So does Ctrl-D.

    In a script file, it ends that script: later files still run unless a code other than 0 is
    given. The exit status is that code, or else the script's worst severity, as in BTEQ.
    """
    try:
        word = read(context, "|".join(("", NUMBER, *_STATUS_VALUES)), argument)[0].upper()
    except errors.Error:
        context.stopping = True
        raise
    named = {"": context.job.worst_failure, **context.job.status_values}
    code = named[word] if word in named else int(word)
    source = context.agenda.current.source
    if source is None:
        context.quitting = True
        context.return_code = code if word else context.return_code
        return
    context.quitting = source == COMMAND_LINE
    context.stopping = bool(word and code)
    context.end_job(code)


@command(
    "logon",
    usage="host/user,password",
    example=".LOGON demo/dbc,dbc",
    bteq=True,
    in_answers=InAnswers.RUNS,
)
def _logon(context: Context, user: str) -> Parts:
    """Accepted without connecting to anything.

    The password is never shown or saved, and the prompt asks for a missing one. If the user was
    made by CREATE USER, the session has its rights, defaults and limits. Any other user is DBC.
    """
    if context.is_typed and (keyboard := context.front.keyboard):
        for question in context.agenda.current.piece.lacks:
            answer = keyboard.ask(question, secret=question == "Password")
            user = answer.partition(",")[0].strip() if question == "UserId" else user
    name = context.session.current.catalog.user_for(unquoted(user))
    context.job.has_begun = True
    changes_mode = context.job.ansi_mode not in (None, context.session.ansi_mode)
    if name != context.session.user or changes_mode:
        context.log_off()
    if name != USER:
        context.session.log_on(name)
    yield Note("Logon successfully completed.")
    yield Note("tdsim connects to no server: this is its own, simulated system.")


@command("logoff", example=".LOGOFF", bteq=True, in_answers=InAnswers.RUNS)
def _logoff(context: Context, argument: str) -> Parts:
    """End the session, keeping the permanent tables.

    An open transaction is rolled back, volatile tables go, and temporary tables are emptied.
    """
    context.log_off()
    yield Note("You are now logged off.")


@command(
    "if",
    usage="condition THEN command or SQL",
    example=_JUMP,
    words=(*_STATUS_VALUES, "THEN"),
    bteq=True,
    in_answers=InAnswers.RUNS,
    recorded=False,
    needs=Needs.NOTHING,
)
def _if(context: Context, argument: str) -> None:
    """Act on ERRORCODE, ERRORLEVEL or ACTIVITYCOUNT.

    ERRORCODE and ACTIVITYCOUNT are the last request's; ERRORLEVEL is the worst severity so far.
    There are also WARNINGCODE, BTEQRETURNCODE, and a MERGE's INSERTCOUNT, UPDATECOUNT and
    DELETECOUNT. Compare them with numbers, and join comparisons with AND, OR and NOT. Without
    THEN, .IF opens a block, which may have .ELSEIF and .ELSE, and ends at .ENDIF.
    """
    agenda, piece = context.agenda, context.agenda.current.piece
    if not opens_block(piece):
        if not piece.then:
            raise errors.SYNTAX("nothing follows THEN.")
        if _holds(context, argument[: -len("THEN")]):
            agenda.insert(piece.then)
        return
    while piece.name in ("if", "elseif"):
        try:
            if _holds(context, piece.argument):
                return
        except errors.Error:
            # No branch is known to be right. A forgotten THEN opened no block, and skips nothing.
            if agenda.has("endif"):
                agenda.skip_block("endif")
            raise
        piece = _skip_block(context, "elseif", "else", "endif")


def _holds(context: Context, condition: str) -> bool:
    context.require_unblocked("The outcome of its request is not known")
    return holds(condition, context.job.status_values)


@command(
    "else",
    "elseif",
    "endif",
    usage="[condition]",
    example=".IF ERRORCODE = 0\n.REMARK 'fine'\n.ELSE\n.REMARK 'failed'\n.ENDIF",
    bteq=True,
    in_answers=InAnswers.RUNS,
    recorded=False,
    needs=Needs.NOTHING,
)
def _else(context: Context, argument: str) -> None:
    """Continue or end an .IF that has no THEN."""
    # Met in the course of running, an .ELSE is the end of the branch that was taken.
    if context.agenda.current.piece.name != "endif":
        _skip_block(context, "endif")


def _skip_block(context: Context, *ends: str) -> Piece:
    if entry := context.agenda.skip_block(*ends):
        return entry.piece
    raise errors.SYNTAX("this block has no .ENDIF, so the rest of the script was skipped.")


@command(
    "goto",
    usage="name",
    example=_JUMP,
    bteq=True,
    in_answers=InAnswers.RUNS,
    recorded=False,
    needs=Needs.NOTHING,
)
def _goto(context: Context, argument: str) -> None:
    """Skip forward to .LABEL name."""
    if not context.agenda.skip_to_label(read(context, r"\S+", argument)[0]):
        raise errors.SYNTAX(
            f"no .LABEL {argument} follows, so the rest of the script was skipped.",
            hint=".GOTO only goes forward.",
        )


@command(
    "label",
    usage="name",
    example=_JUMP,
    bteq=True,
    in_answers=InAnswers.RUNS,
    recorded=False,
    needs=Needs.NOTHING,
)
def _label(context: Context, argument: str) -> None:
    """Mark a place for .GOTO."""
    read(context, r"\S+", argument)


@command(
    "remark",
    usage="'text'",
    example=".REMARK 'Loading//the orders'",
    bteq=True,
    in_answers=InAnswers.SKIPPED,
    needs=Needs.NOTHING,
)
def _remark(context: Context, argument: str) -> Parts:
    """Print the text, in which // starts a new line."""
    yield Verbatim(tuple(unquoted(argument).split("//")))


@command(
    "run",
    usage="FILE = path [SKIP = n] | QUIT",
    example=".RUN FILE = tour.sql",
    words=("FILE",),
    takes=Takes.PATH,
    bteq=True,
    needs=Needs.NOTHING,
)
def _run(context: Context, argument: str) -> Parts:
    """Replay a file, and then carry on.

    As in BTEQ, a .RUN inside that file chains to the next file and does not come back.
    There, .RUN QUIT leaves the file.
    """
    if argument.upper() in ("QUIT", "RESET"):
        context.agenda.chain([])
        return
    call = read(context, FILE + SKIP, argument)
    if context.agenda.current.chain >= LONGEST_CHAIN:
        raise errors.TOO_COMPLEX(f".RUN may chain {LONGEST_CHAIN:,} files, one to the next.")
    path = context.find(unquoted(call["file"]))
    lines = re.split(r"\r\n?|\n", context.read_text(files.or_bundled(path)))
    skip = min(int(call["skip"] or 0), len(lines))
    script = "\n" * skip + "\n".join(lines[skip:])  # the lines keep their numbers
    if given_up := context.agenda.chain(entries(str(path), script, names(), echo=True)):
        yield Warning(
            f".RUN does not return to a run file, so the {counted(given_up, 'statement')} "
            "after it will not run."
        )


@command(
    "hang",
    usage="[seconds]",
    example=".HANG 60",
    bteq=True,
    in_answers=InAnswers.SKIPPED,
    needs=Needs.NOTHING,
)
def _hang(context: Context, argument: str) -> None:
    """Accepted without waiting: nothing happens between statements."""
    read(context, f"|{NUMBER}", argument)


@command("os", usage="command", example="", bteq=True)
def _os(context: Context, argument: str) -> None:
    """Refused: a script may not run other programs."""
    raise errors.NOT_SIMULATED(
        "BTEQ's .OS command", hint="A script may not run other programs. Nothing was run."
    )
