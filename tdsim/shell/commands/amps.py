"""Commands that take AMPs away, bring them back and change their number."""

from tdsim.amps.fallback import fallback_amp
from tdsim.display.parts import Note
from tdsim.engine.session import Session
from tdsim.explain.layout import counted
from tdsim.shell.context import Context
from tdsim.shell.registry import NUMBER, InAnswers, Parts, command, read


@command("down", usage="amp", example=".down 3\n.up 3", in_answers=InAnswers.RUNS)
def _down(context: Context, argument: str) -> Parts:
    """Take an AMP away, as if it had failed.

    Tables with FALLBACK stay readable and writable through their second copies. A request on any
    other table fails if it needs that AMP.
    """
    amp, session = int(read(context, NUMBER, argument)[0]), context.session
    session.system.take_down(amp)
    tables = session.current.catalog.tables.values()
    exposed = sum(not (table.fallback or table.read_only) for table in tables)
    yield Note(
        f"AMP {amp} is down. AMP {fallback_amp(amp, session.amp_count)} stands in for it."
        + (f" Tables and indexes without fallback: {exposed:,}." if exposed else "")
    )


@command("up", usage="amp", example=".down 5\n.up 5", in_answers=InAnswers.RUNS)
def _up(context: Context, argument: str) -> Parts:
    """Bring a down AMP back, and catch it up with the changes that it missed."""
    amp = int(read(context, NUMBER, argument)[0])
    with context.front.working("Catching up"):
        own, copies = context.session.system.bring_up(amp)
    yield Note(
        f"AMP {amp} is up. It caught up on {counted(own, 'row')} of its own "
        f"and {counted(copies, 'fallback row')}."
    )


@command("amps", usage="[count]", example=".amps 10\n.amps 8", in_answers=InAnswers.RUNS)
def _amps(context: Context, argument: str) -> Parts:
    """Change the number of AMPs, or say what it is.

    Each row goes to the AMP that the new hash map gives it. Most stay where they are when a few
    AMPs are added.
    """
    session = context.session
    if not argument:
        yield Note(f"The system has {describe(session)}.")
        return
    amps = int(read(context, NUMBER, argument)[0])
    with context.front.working("Moving rows"):
        moved, rows = session.system.reconfigure(amps)
    yield Note(
        f"The system has {describe(session)}. {moved:,} of {counted(rows, 'row')} moved"
        + (f" ({moved / rows:.0%})." if rows else ".")
    )


def describe(session: Session) -> str:
    down = session.current.storage.down
    text = counted(session.amp_count, "AMP")
    return f"{text} ({', '.join(f'AMP {amp}' for amp in down)} down)" if down else text
