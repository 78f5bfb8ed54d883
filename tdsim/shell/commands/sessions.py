"""The commands that open sessions, show their locks, and abort them."""

import re

from tdsim import errors
from tdsim.display import status
from tdsim.display.parts import Note, picture
from tdsim.display.pictures import locks
from tdsim.display.text import Style
from tdsim.engine.session import Session
from tdsim.shell.bteq.commands.settings import change_setting
from tdsim.shell.clients import Client
from tdsim.shell.context import Context
from tdsim.shell.registry import InAnswers, Needs, Parts, Takes, command, read

MOST_SESSIONS = 120  # as for one of Teradata's parsing engines

_NAME = r"[^\W\d]\w{0,29}"
_BTEQ_SETTING = re.compile(
    r"[0-9=]|TRANS\w*\W|(?:TRANS|TRANSACTION|CHARSET|SQLFLAG|\w*RESPBUFLEN|TWORESPBUFS)\b", re.I
)
_BLOCKED = """\
BT;
UPDATE Department_Table SET Budget = Budget + 1 WHERE Dept_No = 100;
.session reader
SELECT SUM(Budget) FROM Department_Table;
{}
.session main
ET;"""


def _named(context: Context, name: str) -> Client | None:
    return next((c for c in context.clients if c.name.lower() == name.lower()), None)


@command(
    "session",
    usage="[NAME]",
    example=_BLOCKED.replace("{}\n", ""),
    takes=Takes.SESSION,
    in_answers=InAnswers.RUNS,
    needs=Needs.NOTHING,
)
def _session(context: Context, argument: str) -> Parts:
    """Go to another session, which a new name opens.

    The first is named main. A new one begins with the user, mode and default database of the one
    that you were in, and has its own transaction and temporary tables. A request that must wait
    for a lock is parked, and its answer appears when it has run.
    """
    if _BTEQ_SETTING.match(argument):
        context.require_unblocked("Its settings cannot change")
        yield from change_setting(context, f"SESSION {argument}")
        return
    if not argument:
        yield Note(f"This is session {context.session.name}. .session NAME opens another.")
        return
    name, old = read(context, _NAME, argument)[0], context.session
    if not (client := _named(context, name)):
        if len(context.clients) >= MOST_SESSIONS:
            raise errors.MISUSE(f"At most {MOST_SESSIONS} sessions can be open.")
        new = Session(old.system, name=name, ansi_mode=old.ansi_mode)
        new.user = old.user
        new.use_database(old.database)
        context.clients.append(client := Client(new))
        yield Note(f"Opened session {name}. .session {old.name} goes back.")
    context.switch_to(client)


@command(
    "sessions",
    usage="[n]",
    example=_BLOCKED.format(".sessions"),
    in_answers=InAnswers.SKIPPED,
    needs=Needs.NOTHING,
)
def _sessions(context: Context, argument: str) -> Parts:
    """List the sessions, and what each is doing.

    With a number it is BTEQ's .SET SESSIONS, which has no effect.
    """
    if argument:
        yield from change_setting(context, f"SESSIONS {argument}")
        return
    system, queued = context.session.system, {c.name: len(c.queue) for c in context.clients}
    with system.scheduler.turn():
        statuses = [session.status() for session in system.sessions]
        drawn = picture(locks.sessions(statuses, system.locks, context.session.name, queued))
    yield drawn


@command(
    "locks", example=_BLOCKED.format(".locks"), in_answers=InAnswers.SKIPPED, needs=Needs.NOTHING
)
def _locks(context: Context, argument: str) -> Parts:
    """Show who holds which locks, and who waits for whom.

    A root blocker is in the way of others and waits for no one. They go on when its transaction
    ends, or when you .abort it.
    """
    system = context.session.system
    with system.scheduler.turn():
        is_locked = any(system.locks.held())
        drawn = picture(locks.figures(system.locks))
    yield drawn if is_locked else Note("Nothing is locked. Locks last until a transaction ends.")


@command(
    "abort",
    usage="NAME",
    example="BT;\nDELETE FROM Department_Table;\n.session other\n.abort main",
    takes=Takes.SESSION,
    in_answers=InAnswers.RUNS,
    needs=Needs.NOTHING,
)
def _abort(context: Context, argument: str) -> Parts:
    """Roll back a session's transaction, and so free its locks.

    Its waiting request fails with 3134, and what was queued behind that is dropped. If it was
    idle, its next request fails instead, so that it cannot go on unaware.
    """
    if not (client := _named(context, read(context, _NAME, argument)[0])):
        names = [each.name for each in context.clients]
        hint = errors.near_name(argument, names) or ".sessions lists them."
        raise errors.MISUSE(f"There is no session named {argument}.", hint=hint)
    session = client.session
    if not session.in_transaction:
        yield Note(f"Session {client.name} has no transaction to abort.")
        return
    session.abort()
    yield Note(f"Aborted the transaction of session {client.name}.")
    if not client.sent:  # or its request's failure will say so
        if session.last_rollback.rows:
            yield Note(status.undone(session.last_rollback))
        yield Note("Its next request will fail with 3134, to tell it so.", Style.QUIET)
