"""Sends a request: once, or as .REPEAT said, with imported records if it has USING."""

import re
import time
from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext

from tdsim import errors
from tdsim.display.parts import Note, Outcome, picture
from tdsim.display.pictures import calls, profiles
from tdsim.display.text import Style
from tdsim.engine.result import Activity, Result
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.profiles import Effort, report
from tdsim.shell import interrupts
from tdsim.shell.bteq.job import Repeat
from tdsim.shell.context import Context
from tdsim.shell.import_run import run_with_records

_USING = re.compile(r"USING\b", re.IGNORECASE)


def run(context: Context, sql: str) -> None:
    earlier = context.last_answer
    try:
        _run(context, sql)
    except BaseException:
        if context.last_answer is earlier:
            # or .save would write that of the query before
            context.last_answer = context.workloads.report = None
        raise


def _run(context: Context, sql: str) -> None:
    job = context.job
    repeat, job.repeat = job.repeat, Repeat()
    context.last_request = sql
    if _USING.match(sql):
        run_with_records(context, sql, repeat)
        return
    if repeat.times is None:
        hint = "Give .REPEAT a number, or begin the request with USING."
        raise errors.MISUSE("Without USING, there is no file to repeat to the end of.", hint=hint)
    for _ in range(repeat.times):
        before, started = context.session.inspected, time.monotonic()
        try:
            with context.front.working("Running"):
                results = context.session.execute(sql)
        except (errors.Error, KeyboardInterrupt):
            context.history.note_failure(sql, before)
            raise
        _report(context, sql, before, results, time.monotonic() - started)


def _report(
    context: Context, sql: str, before: Snapshot, results: Sequence[Result], seconds: float
) -> None:
    """The request has run, so however its answers are cut short, the user learns what it did."""
    # After "SELECT ...; DELETE ..." the export is the only copy of the rows, so it is finished.
    is_only_copy = context.export and {bool(result.columns) for result in results} == {True, False}
    unreported = deque(results)
    try:
        with interrupts.put_off() if is_only_copy else nullcontext():
            context.history.note(sql, results, context.session.current, before)
            for result in results:
                context.job.succeeded(result)
                context.show(*context.answer(result, seconds))
                unreported.popleft()
                if context.profiling and result.activity is Activity.CALL:
                    context.show(picture(calls.figures(sql, result.profile.statements)))
                if context.profiling and result.plan and Effort.of(result.profile).seconds:
                    did = report(result.plan, result.profile)
                    context.show(picture(profiles.figures(sql, did)))
    except (KeyboardInterrupt, errors.Error) as stop:
        if isinstance(stop, KeyboardInterrupt) and context.session.in_transaction:
            raise  # the transaction is about to be rolled back, and this request with it
        for result in unreported:
            context.show(Outcome(result))
            context.job.succeeded(result)
            context.last_answer = result if result.columns else context.last_answer
        if any(result.columns for result in unreported):
            context.show(Note("The answer was cut short. .save FILE writes all of it.", Style.HINT))
        raise
