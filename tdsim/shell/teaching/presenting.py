"""What comes before a statement in a replay: a lesson's cues, and the wait for a presenter."""

from dataclasses import replace

from tdsim import errors
from tdsim.classroom.checking import Attempt
from tdsim.classroom.designs import Design
from tdsim.classroom.lesson import Exercise, Expected, Kind, Pause, Prose, Quote, Title
from tdsim.classroom.predictions import Prediction
from tdsim.classroom.rewrites import Rewrite
from tdsim.classroom.trials import Runner
from tdsim.display.parts import Gap, Note, Posed, Statement, Warning
from tdsim.display.text import Style
from tdsim.shell import registry
from tdsim.shell.agenda import Entry
from tdsim.shell.context import Context, Keyboard
from tdsim.shell.lesson_state import LESSON_AMPS, Quotable
from tdsim.shell.splitter import Piece, PieceKind, split
from tdsim.shell.teaching import recording

_ATTEMPTS: dict[Kind, type[Attempt]] = {
    Kind.DESIGN: Design,
    Kind.REWRITE: Rewrite,
    Kind.PREDICTION: Prediction,
}
_AT_A_PAUSE = {"enter": "go on", "p": "prompt", "q": "quit"}
_AT_A_STATEMENT = {
    "enter": "run",
    "s": "skip",
    "e": "edit",
    "p": "prompt",
    "a": "run all",
    "q": "quit",
}


def present(context: Context, entry: Entry, run_confined: Runner) -> None:
    """`run_confined` is how an exercise will run its workloads."""
    lesson = context.lesson
    for at, cue in enumerate(entry.cues):
        if context.stopping or context.quitting:
            return
        later = entry.cues[at + 1 :]
        match cue:
            case Title():
                lesson.as_written = context.session.amp_count == LESSON_AMPS
                context.show(cue)
                if not lesson.as_written:
                    context.show(_other_amps(context.session.amp_count))
                lesson.quotable = Quotable()  # only now, or the warning would vouch for "8 AMPs"
            case Prose():
                context.show(_with_warnings(context, cue))
                _require_quotes(context, cue)
            case Pause():
                is_last = all(isinstance(each, Expected) for each in later)
                if (keyboard := _presenter(context)) and not (is_last and entry.pauses):
                    _ask(context, keyboard, _AT_A_PAUSE)
            case Exercise():
                more = [*later, *(c for e in context.agenda for c in e.cues)]
                goes_on = bool(entry.piece.text) or any(e.piece.text for e in context.agenda)
                goes_on |= any(isinstance(each, Exercise) for each in more)
                if not context.session.system.transactions:  # an exercise starts with one session
                    context.keep_only(context.client)
                if cue.number < lesson.skips_to:
                    continue
                lesson.skips_to = 0
                task, *hints = (_with_warnings(context, each) for each in (cue.task, *cue.hints))
                exercise = replace(cue, task=task, hints=tuple(hints))
                _pose(
                    context, _ATTEMPTS[cue.kind](exercise, context.session, run_confined), goes_on
                )


def _other_amps(amps: int) -> Warning:
    return Warning(
        f"lessons are written for {LESSON_AMPS} AMPs, and this system has {amps:,}. "
        "Where the words and the run differ, believe the run.",
        stands_apart=True,
    )


def _presenter(context: Context) -> Keyboard | None:
    """Whoever a script is to wait for. One script that waits is enough."""
    return None if context.lesson.waiting or context.lesson.skips_to else context.front.keyboard


def waits_at(context: Context, entry: Entry) -> Keyboard | None:
    """The presenter, if they are to say whether this statement runs."""
    is_due = (context.lesson.stepping or entry.pauses) and entry.echo and entry.piece.text
    return _presenter(context) if is_due else None


def may_run(context: Context, keyboard: Keyboard, statement: Statement) -> bool:
    """Ask the presenter. An edited statement is put on the agenda in place of this one."""
    while (key := _ask(context, keyboard, _AT_A_STATEMENT)) == "p":
        context.show(statement)
    if key == "e":
        text = keyboard.edit(context, statement.text)
        if text is None:
            return may_run(context, keyboard, statement)
        if text.strip() == statement.text.strip():
            return True
        context.agenda.insert(split(text, registry.names()))
    if key == "s":
        context.show(Note("Skipped.", Style.QUIET), Gap())
    context.lesson.stepping &= key != "a"
    context.lesson.as_written &= key not in ("s", "e")
    return key in ("enter", "a")


def _ask(context: Context, keyboard: Keyboard, choices: dict[str, str]) -> str:
    key = keyboard.choose(choices)
    if key == "p":
        before = context.session.current
        _hold(context, keyboard, "Try anything here. .next goes back to the script.")
        after = context.session.current
        context.lesson.as_written &= before.catalog is after.catalog
        context.lesson.as_written &= before.storage is after.storage
    context.stopping |= key == "q"
    return "q" if context.quitting else key


def _hold(context: Context, keyboard: Keyboard, invitation: str) -> None:
    """Open the prompt, and come back at .next."""
    lesson = context.lesson
    held = context.agenda, context.at_prompt, lesson.quotable
    lesson.waiting, lesson.quotable = True, None
    try:
        context.show(Note(invitation, Style.HINT))
        keyboard.interact(context)
    finally:
        context.quitting |= lesson.waiting  # left by Ctrl-D
        context.agenda, context.at_prompt, lesson.quotable = held
        lesson.waiting = context.stopping = False


def _pose(context: Context, attempt: Attempt, goes_on: bool) -> None:
    lesson, exercise, keyboard = context.lesson, attempt.exercise, _presenter(context)
    try:
        if any(client.session.in_transaction for client in context.clients):
            raise errors.BAD_LESSON(exercise.source, exercise.line, "a transaction is still open")
        posed = Posed.of(attempt)
    except errors.Error as error:
        _fail(context, error, exercise.line)
        return
    lesson.attempts.append(attempt)
    choices = _AT_A_PAUSE | {"enter": "exercise"}
    if keyboard and lesson.stepping and _ask(context, keyboard, choices) == "q":
        return
    context.show(posed)
    for prose in (exercise.task, *exercise.hints):
        _require_quotes(context, prose)
    if keyboard and (lesson.stepping or lesson.label):
        how = (
            "give your .answer"
            if exercise.kind is Kind.PREDICTION
            else "type SQL. .restart starts again"
        )
        _hold(context, keyboard, f"Your turn: {how}, and .next goes on.")
        if context.session.system.file:  # what was typed there is the user's to keep
            lesson.as_written = False
        elif goes_on and not context.quitting and start_again(context, attempt):
            said = "The lesson goes on without the exercise's changes."
            context.show(Note(said, Style.QUIET), Gap())


def start_again(context: Context, attempt: Attempt) -> bool:
    """Put the system back as it was when the exercise was posed. False if it already is."""
    start = attempt.start
    context.keep_only(next((c for c in context.clients if c.name == start.name), context.client))
    recording.flush(context)
    session = context.session
    session.rollback()
    session.system.today = start.system.today
    if session.current == start.current:
        return False
    session.commit_state(start.current)
    return True


def _unprinted(context: Context, prose: Prose) -> tuple[Quote, ...]:
    quotable = context.lesson.quotable
    return tuple(quote for quote in prose.quotes if quotable and not quotable.supports(quote))


def _quotes_must_hold(context: Context) -> bool:
    return context.lesson.as_written and not context.front.keyboard and context.format == "table"


def _with_warnings(context: Context, prose: Prose) -> Prose:
    if _quotes_must_hold(context):  # then a failure follows instead
        return prose
    return replace(prose, unprinted=_unprinted(context, prose))


def _require_quotes(context: Context, prose: Prose) -> None:
    if not _quotes_must_hold(context):
        return
    lesson, unprinted = context.lesson, _unprinted(context, prose)
    # Set aside, since a complaint has the quoted words in it, and would vouch for them later.
    quotable, lesson.quotable = lesson.quotable, None
    for quote in unprinted:
        where = "nothing before it" if quote.earlier else "no statement just above it"
        problem = f"the prose quotes '{quote.text}', which {where} printed"
        _fail(context, errors.LESSON_UNTRUE(problem), quote.line)
    lesson.quotable = quotable


def _fail(context: Context, error: errors.Error, line: int) -> None:
    entry = context.agenda.current
    context.agenda.current = replace(entry, piece=Piece(PieceKind.COMMENT, "", line), expected=None)
    context.fail(error)
    context.agenda.current = entry
