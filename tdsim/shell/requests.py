"""Sends a request: once, or as .REPEAT said, with imported records if it has USING."""

import re
import time
from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from tdsim import errors
from tdsim.engine.result import Activity, Result
from tdsim.executor.profile import MergeCounts
from tdsim.insight.profiles import Effort, report
from tdsim.shell import interrupts, theme
from tdsim.shell.context import Context
from tdsim.shell.job import Repeat
from tdsim.shell.pictures import profiles
from tdsim.shell.progress import Progress
from tdsim.shell.status import counted
from tdsim.shell.vartext import Field, Import, Record
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse

MOST_FAILURES_IN_A_ROW = 1_000

_FAILURES_SHOWN = 5
_GROWTH = 8
_LARGEST_BATCH = 100_000  # records; between batches, progress is shown and Ctrl-C is heard
# These give only a count. Of anything more, a batch would keep just its last record's.
_SIMPLE_CHANGE = ast.InsertValues | ast.InsertSelect | ast.Update | ast.Delete
_USING = re.compile(r"USING\b", re.IGNORECASE)
_NO_IMPORT = "USING takes its values from a file: open one with .IMPORT VARTEXT FILE = path."


def run(context: Context, sql: str) -> None:
    earlier = context.last_answer
    try:
        _run(context, sql)
    except BaseException:
        if context.last_answer is earlier:
            context.last_answer = None  # or .save would write that of the query before
        raise


def _run(context: Context, sql: str) -> None:
    job = context.job
    repeat, job.repeat = job.repeat, Repeat()
    context.last_request = sql
    if _USING.match(sql):
        _with_records(context, sql, repeat)
        return
    if repeat.times is None:
        hint = "Give .REPEAT a number, or begin the request with USING."
        raise errors.MISUSE("Without USING, there is no file to repeat to the end of.", hint=hint)
    for _ in range(repeat.times):
        started = time.monotonic()
        try:
            with Progress(context.output.err):
                results = context.session.execute(sql)
        except (errors.Error, KeyboardInterrupt):
            context.history.note_failure(sql)
            raise
        seconds = time.monotonic() - started
        _report(context, sql, results, seconds)


def _report(context: Context, sql: str, results: Sequence[Result], seconds: float) -> None:
    """The request has run, so however its answers are cut short, the user learns what it did."""
    # After "SELECT ...; DELETE ..." the export is the only copy of the rows, so it is finished.
    is_only_copy = context.export and {bool(result.columns) for result in results} == {True, False}
    unreported = deque(results)
    try:
        with interrupts.put_off() if is_only_copy else nullcontext():
            context.history.note(sql, results, context.session.current)
            for result in results:
                context.job.succeeded(result)
                context.show(result, seconds)
                unreported.popleft()
                if context.profiling and result.plan and Effort.of(result.profile).seconds:
                    with context.picture() as canvas:
                        profiles.draw(canvas, sql, report(result.plan, result.profile))
    except (KeyboardInterrupt, errors.Error) as stop:
        if isinstance(stop, KeyboardInterrupt) and context.session.in_transaction:
            raise  # the transaction is about to be rolled back, and this request with it
        for result in unreported:
            context.output.activity(result)
            context.job.succeeded(result)
            context.last_answer = result if result.columns else context.last_answer
        if any(result.columns for result in unreported):
            context.output.note(
                "The answer was cut short. .save FILE writes all of it.", theme.HINT
            )
        raise


def _with_records(context: Context, sql: str, repeat: Repeat) -> None:
    source, pack = context.job.source, repeat.pack or context.job.pack
    try:
        request = parse(sql)
        if source is None:
            raise errors.PARAMETER_COUNT(hint=_NO_IMPORT)
    except errors.Error:
        context.session.rollback()  # as after any failed request
        raise
    records = source.take(repeat.records if repeat.times is None else repeat.times * pack)
    if not records:
        context.job.reset_status()
        context.output.note(f"Warning: {source.name} has no more records.", theme.HINT)
        return
    _Feed(context, sql, request, source, records, pack).run()


class _Feed:
    """Runs a USING request for many records.

    To BTEQ each pack of records is a request that stands or falls alone. Sent one by one they
    would be slow, so we send ever larger batches of packs. A batch that fails changes nothing,
    and is halved until the pack at fault is alone. The outcome is the same.
    """

    def __init__(
        self,
        context: Context,
        sql: str,
        request: ast.Request,
        source: Import,
        records: Sequence[Record],
        pack: int,
    ) -> None:
        self._context, self._session, self._sql = context, context.session, sql
        self._source, self._records = source, records
        self._fields = [_field(declaration) for declaration in request.using]
        self._in_batches = all(isinstance(node, _SIMPLE_CHANGE) for node in request.statements)
        self._pack = pack if self._in_batches else 1
        self._started = time.monotonic()
        self._totals: dict[tuple[int, Activity], Result] = {}
        self._accepted = self._refused = self._failures = 0

    def run(self) -> None:
        in_transaction = self._session.in_transaction
        try:
            self._send_all()
        except (KeyboardInterrupt, errors.Error) as stop:
            undone = isinstance(stop, KeyboardInterrupt) or not self._session.in_transaction
            if in_transaction and undone:
                self._accepted, self._totals = 0, {}
            raise
        finally:
            self._sum_up()

    def _send_all(self) -> None:
        context, pack, end = self._context, self._pack, len(self._records)
        start, size, fault_before, in_a_row = 0, pack, 0, 0
        while start < end:
            if start < fault_before:
                size = max((fault_before - start) // pack // 2, 1) * pack
            batch, in_transaction = (
                self._records[start : start + size],
                self._session.in_transaction,
            )
            error = self._attempt(batch)
            if error is None:
                start, in_a_row = start + size, 0
                size = max(min(size * _GROWTH, _LARGEST_BATCH) // pack, 1) * pack
                size = size if self._in_batches else 1
            elif len(batch) > pack and not in_transaction:
                fault_before = start + size
            else:
                self._refuse(batch, error, in_transaction)
                start, size, fault_before, in_a_row = start + size, pack, 0, in_a_row + 1
                # The rest would be stored outside the transaction that was meant to hold them.
                stop = in_transaction or context.job.repeat_stop or context.job.past_max_error
                if stop or context.stopping or in_a_row == MOST_FAILURES_IN_A_ROW:
                    return

    def _attempt(self, batch: Sequence[Record]) -> errors.Error | None:
        """Give the error if a record is at fault. Raise one that any record would meet."""
        started = time.monotonic()
        doing = f"Record {self._accepted + self._refused + 1:,} of {len(self._records):,}"
        try:
            with Progress(self._context.output.err, doing, since=self._started):
                results = self._send(batch)
                self._count(batch, results)  # at once, since Ctrl-C may come at any moment
        except errors.Error as error:
            caused_by_data = isinstance(error, errors.DataError | errors.IntegrityError)
            if caused_by_data or error.code == errors.USER_ABORT.code:
                return error
            raise
        for result in results:
            if result.columns:
                self._context.show(result, time.monotonic() - started)
        return None

    def _count(self, batch: Sequence[Record], results: Sequence[Result]) -> None:
        self._accepted += len(batch)
        for number, result in enumerate(results):
            if not result.columns:
                key = number, result.activity  # an upsert updates some records and inserts others
                result = self._totals[key] = _added(result, self._totals.get(key))
            self._context.job.succeeded(result)

    def _send(self, batch: Sequence[Record]) -> list[Result]:
        try:
            rows = [self._source.values(record, self._fields) for record in batch]
        except errors.Error:
            self._session.rollback()
            raise
        return self._session.execute_many(self._sql, rows)

    def _refuse(self, batch: Sequence[Record], error: errors.Error, rolled_back: bool) -> None:
        self._failures += 1
        self._refused += len(batch)
        if rolled_back:
            self._accepted, self._totals = 0, {}
        shown = self._failures <= _FAILURES_SHOWN
        if shown:
            error.hint = f"{self._whereabouts(batch, error)} {error.hint or ''}".strip()
            if self._source.may_be_heading(batch[0]):
                error.hint += " If it is a heading, pass over it with SKIP in .IMPORT."
        self._context.job.failed(error)
        self._context.fail(error, rolled_back=rolled_back, shown=shown)

    def _whereabouts(self, batch: Sequence[Record], error: errors.Error) -> str:
        lines = f"lines {batch[0].line} to {batch[-1].line}"
        record = self._culprit(batch, error)
        if record is None:
            return f"The record is in {self._source.name}, {lines}."
        text = record.text if len(record.text) <= 60 else record.text[:57] + "..."
        place = f"The record is {self._source.name}, line {record.line}: {text!r}."
        if len(batch) == 1 or self._pack == 1:
            return place
        return f"{place} PACK makes {lines} one request, so none of them was stored."

    def _culprit(self, batch: Sequence[Record], error: errors.Error) -> Record | None:
        """The first record that fails so, found by trials that are all rolled back."""
        good, bad, code = 0, len(batch), None if len(batch) > 1 else error.code
        trial = bad
        while code is None or bad - good > 1:
            self._session.execute("BT")
            try:
                self._send(batch[:trial])
                good = trial
            except errors.Error as raised:
                if raised.code == errors.CANCELLED.code:
                    raise
                bad, code = trial, raised.code
            finally:
                self._session.rollback()
            if good == len(batch):  # it failed only on rows that its transaction had added
                return None
            trial = (good + bad) // 2
        return batch[good] if code == error.code else None

    def _sum_up(self) -> None:
        output = self._context.output
        for total in self._totals.values():
            output.activity(total)
        if self._accepted or self._refused:
            for warning in self._source.warnings(self._records):
                output.note(warning, theme.HINT)
        unsent = len(self._records) - self._accepted - self._refused
        if len(self._records) == 1 or not (self._accepted or self._refused):
            return
        parts = [f"{counted(self._accepted, 'record')} of {self._source.name} accepted"]
        if self._refused:
            parts.append(f"{self._refused:,} refused")
        if unsent:
            parts.append(f"{unsent:,} left out when the import stopped")
        output.note(", ".join(parts) + ".", theme.HINT if len(parts) > 1 else "")
        if self._failures > _FAILURES_SHOWN:
            output.note(f"The first {_FAILURES_SHOWN} of {self._failures:,} failures are shown.")


def _added(result: Result, total: Result | None) -> Result:
    if total is None:
        return result
    counts = result.counts
    if counts and total.counts:
        counts = MergeCounts(*map(sum, zip(counts, total.counts, strict=True)))
    return replace(result, count=result.count + total.count, counts=counts)


def _field(declaration: ast.Declaration) -> Field:
    type_ = declaration.attributes.type
    return Field(declaration.name.text, type_.length if type_ and type_.is_text else None)
