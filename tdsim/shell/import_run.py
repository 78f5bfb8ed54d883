"""Runs a USING request for the records of BTEQ's .IMPORT."""

import time
from collections.abc import Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.columns import bind_declarations
from tdsim.binder.trees import nodes_in
from tdsim.display.parts import Note, Outcome, Warning, cautions_of
from tdsim.display.text import Style
from tdsim.engine.files.parcels import as_sent
from tdsim.engine.files.records import Field
from tdsim.engine.result import Activity, Result
from tdsim.engine.session import Session
from tdsim.executor.profile import MergeCounts
from tdsim.explain.layout import counted
from tdsim.shell.bteq.imports import Import, Record
from tdsim.shell.bteq.job import Repeat
from tdsim.shell.context import Context
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse

MOST_FAILURES_IN_A_ROW = 1_000

_FAILURES_SHOWN = 5
_GROWTH = 8
_LARGEST_BATCH = 100_000  # records; between batches, progress is shown and Ctrl-C is heard
# These give only a count. Of anything more, a batch would keep just its last record's.
_SIMPLE_CHANGE = ast.InsertValues | ast.InsertSelect | ast.Update | ast.Delete
_NO_IMPORT = "USING takes its values from a file: open one with .IMPORT VARTEXT FILE = path."


def run_with_records(context: Context, sql: str, repeat: Repeat) -> None:
    source, pack = context.job.source, repeat.pack or context.job.pack
    try:
        request = parse(sql)
        if source is None:
            raise errors.PARAMETER_COUNT(hint=_NO_IMPORT)
        declared = bind_declarations(context.session.context(sql), request.using)
        source.require_fit(fields := [Field(each.name, each.type) for each in declared])
    except errors.Error:
        context.session.fail_unsent_request()
        raise
    records = source.take(repeat.records if repeat.times is None else repeat.times * pack)
    if not records:
        context.job.reset_status()
        context.show(Warning(f"{source.name} has no more records."))
        return
    fields = as_sent(fields, context.session.current.ansi_dates)
    _ImportRun(context, sql, request, source, records, fields, pack).run()


class _ImportRun:
    """Runs a USING request for many records.

    To BTEQ each pack of records is a request that stands or falls alone. Sent one by one they
    would be slow, so we send ever larger batches of packs. A batch that fails changes nothing,
    and its error says which record is at fault. The packs before that one are sent again, and the
    import goes on from there. The outcome is the same.
    """

    def __init__(
        self,
        context: Context,
        sql: str,
        request: ast.Request,
        source: Import,
        records: Sequence[Record],
        fields: Sequence[Field],
        pack: int,
    ) -> None:
        self._context, self._session, self._sql = context, context.session, sql
        self._source, self._records, self._fields = source, records, fields
        self._sent = 0  # the records whose requests have ended, well or not
        is_simple = all(isinstance(node, _SIMPLE_CHANGE) for node in request.statements)
        self._pack = pack if is_simple else 1
        self._in_batches = is_simple and not _commits_matter(self._session, request)
        self._started = time.monotonic()
        self._totals: dict[tuple[int, Activity], Result] = {}
        self._accepted = self._refused = self._failures = 0

    @property
    def _failure_ends_transaction(self) -> bool:
        """In ANSI mode it undoes only its own request, and the import can go on."""
        return self._session.in_transaction and self._session.failure_ends_transaction

    def run(self) -> None:
        in_transaction = self._session.in_transaction or not self._session.autocommit
        try:
            self._send_all()
        except (KeyboardInterrupt, errors.Error) as stop:
            undone = isinstance(stop, KeyboardInterrupt) or not self._session.in_transaction
            if in_transaction and undone:
                self._accepted, self._sent, self._totals = 0, 0, {}
            raise
        finally:
            self._source.put_back(len(self._records) - self._sent)
            self._sum_up()

    @property
    def _may_batch(self) -> bool:
        """A batch locks more than its packs would one by one, which other sessions could notice."""
        system = self._session.system
        return self._in_batches and not (system.sessions[1:] and system.transactions)

    def _send_all(self) -> None:
        context, pack, end = self._context, self._pack, len(self._records)
        start, size, next_fault, in_a_row = 0, pack, 0, 0
        while start < end:
            batch = self._records[start : start + size]
            in_transaction = self._failure_ends_transaction
            if (failure := self._attempt(batch)) is None:
                start, in_a_row = start + size, 0
                size = max(min(size * _GROWTH, _LARGEST_BATCH) // pack, 1) * pack
                size = size if self._may_batch and start != next_fault else pack
                continue
            at, error = failure
            good = at // pack * pack  # records, in the packs before the one at fault
            if good and not in_transaction:
                size, next_fault = good, start + good
                continue
            if isinstance(error, errors.ProgrammingError | errors.InternalError):
                raise error  # any record would meet it
            self._refuse(batch[good : good + pack], batch[at], error, in_transaction)
            start, size, in_a_row = start + pack, pack, in_a_row + 1
            # The rest would be stored outside the transaction that was meant to hold them.
            stop = in_transaction or context.job.repeat_stop or context.job.past_max_error
            if stop or context.stopping or in_a_row == MOST_FAILURES_IN_A_ROW:
                return

    def _attempt(self, batch: Sequence[Record]) -> tuple[int, errors.Error] | None:
        """If a record fails, give its place in the batch, and its error."""
        started = time.monotonic()
        doing = f"Record {self._accepted + self._refused + 1:,} of {len(self._records):,}"
        try:
            with self._context.front.working(doing, since=self._started):
                results = self._send(batch)
                self._count(batch, results)  # at once, since Ctrl-C may come at any moment
        except errors.Error as error:
            if error.row is None:
                raise
            return error.row, error
        for result in results:
            if result.columns:
                self._context.show(*self._context.answer(result, time.monotonic() - started))
        return None

    def _count(self, batch: Sequence[Record], results: Sequence[Result]) -> None:
        self._accepted += len(batch)
        self._sent += len(batch)
        for number, result in enumerate(results):
            if not result.columns:
                key = number, result.activity  # an upsert updates some records and inserts others
                result = self._totals[key] = _added(result, self._totals.get(key))
            self._context.job.succeeded(result)

    def _send(self, batch: Sequence[Record]) -> list[Result]:
        rows = []
        try:
            for record in batch:
                rows.append(self._source.values(record, self._fields))
        except errors.Error as error:
            if self._failure_ends_transaction:  # the first failure does, which may be earlier
                self._session.execute_many(self._sql, rows[: len(rows) // self._pack * self._pack])
                self._session.rollback()
            error.row = len(rows)
            raise
        return self._session.execute_many(self._sql, rows)

    def _refuse(
        self, pack: Sequence[Record], record: Record, error: errors.Error, rolled_back: bool
    ) -> None:
        self._failures += 1
        self._refused += len(pack)
        self._sent += len(pack)
        if rolled_back:
            self._accepted, self._sent, self._totals = 0, len(self._records), {}
        shown = self._failures <= _FAILURES_SHOWN
        if shown:
            error.hint = f"{self._whereabouts(pack, record)} {error.hint or ''}".strip()
            if self._source.may_be_heading(record):
                error.hint += " If it is a heading, pass over it with SKIP in .IMPORT."
        self._context.job.failed(error)
        undone = self._session.last_rollback if rolled_back else None
        self._context.fail(error, rolled_back=rolled_back, undone=undone, shown=shown)

    def _whereabouts(self, pack: Sequence[Record], record: Record) -> str:
        text = record.text if len(record.text) <= 60 else record.text[:57] + "..."
        place = f"The record is {self._source.name}, line {record.line}: {text!r}."
        if len(pack) == 1:
            return place
        lines = f"lines {pack[0].line} to {pack[-1].line}"
        return f"{place} PACK makes {lines} one request, so none of them was stored."

    def _sum_up(self) -> None:
        show = self._context.show
        for total in self._totals.values():
            show(Outcome(total), *cautions_of(total))
        if self._accepted or self._refused:
            for warning in self._source.warnings(self._records):
                show(Warning(warning))
        unsent = len(self._records) - self._accepted - self._refused
        if len(self._records) == 1 or not (self._accepted or self._refused):
            return
        parts = [f"{counted(self._accepted, 'record')} of {self._source.name} accepted"]
        if self._refused:
            parts.append(f"{self._refused:,} refused")
        if unsent:
            parts.append(f"{unsent:,} left out when the import stopped")
        show(Note(", ".join(parts) + ".", Style.HINT if len(parts) > 1 else Style.PLAIN))
        if 0 < self._sent < len(self._records):
            skip = self._records[self._sent].line - 1
            said = "The next USING request goes on from there. So does a new .IMPORT with"
            show(Note(f"{said} SKIP = {skip}.", Style.HINT))
        if self._failures > _FAILURES_SHOWN:
            show(Note(f"The first {_FAILURES_SHOWN} of {self._failures:,} failures are shown."))


def _commits_matter(session: Session, request: ast.Request) -> bool:
    """Whether each pack's commit empties a temporary table that the request names."""
    temporary = session.current.catalog.temporary_tables
    emptied = {table.name.lower() for table in temporary if not table.preserve_rows}
    named = {
        n.name.text.lower() for n in nodes_in(request.statements) if isinstance(n, ast.ObjectName)
    }
    return session.autocommit and not session.in_transaction and not emptied.isdisjoint(named)


def _added(result: Result, total: Result | None) -> Result:
    if total is None:
        return result
    counts = result.counts
    if counts and total.counts:
        counts = MergeCounts(*map(sum, zip(counts, total.counts, strict=True)))
    cautions = total.cautions or result.cautions
    return replace(result, count=result.count + total.count, counts=counts, cautions=cautions)
