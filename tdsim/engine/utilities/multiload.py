"""MultiLoad: inserts, updates and deletes in tables that may hold rows.

The outcome must be that of applying the records one at a time, in order. But changes to different
rows cannot affect each other, since a target has no USI, trigger or foreign key. So they go in
rounds, each a MERGE step for each statement: first every key's first change, then its second.

    record   1  2  3  4  5
    key      7  9  7  4  7
    round    1  1  2  1  3

The preliminary phase is one transaction, which marks the targets. All the rest is another.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import NamedTuple

import numpy as np

from tdsim import errors
from tdsim.amps.rows import Ints
from tdsim.binder.ddl.error_tables import unconstrained
from tdsim.binder.dml.changes import bind_change
from tdsim.binder.dml.load_changes import LoadChange, bind_load_change, load_target
from tdsim.binder.rights import require_one_of
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import Loading, Table, Utility
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import INTEGER, Kind
from tdsim.datatypes.values import to_python
from tdsim.engine.files.records import no_records
from tdsim.engine.requests import Request
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.engine.utilities.acquisition import Fault, Faults, Input, Rejected, WorkTable
from tdsim.engine.utilities.fastload import FAULTS_SHOWN
from tdsim.engine.utilities.restart_log import Progress, RestartLog
from tdsim.engine.utilities.tables import (
    NAME,
    RECORD,
    LoadTables,
    as_parcels,
    columns,
    name_beside,
    require_loadable,
)
from tdsim.engine.utilities.tasks import SEQUENCE_COLUMNS, Changes, Dml, ErrorLimit, Import
from tdsim.expressions.build import literal
from tdsim.expressions.nodes import Expr
from tdsim.plan import logical
from tdsim.plan.logical import ErrorLogging, InsertRows
from tdsim.syntax import nodes as ast

MOST_TARGETS = 5

_ET_COLUMNS = SEQUENCE_COLUMNS | {"ErrorCode": INTEGER, "ErrorField": NAME, "HostData": RECORD}
_UV_COLUMNS = SEQUENCE_COLUMNS | {"Uniqueness": INTEGER, "DBCErrorCode": INTEGER}
_UV_COLUMNS |= {"DBCErrorField": NAME}
_UV_CODES = {errors.DUPLICATE_PRIMARY_KEY.code: 2794, errors.DUPLICATE_ROW.code: 2795}
_VERBS = {"I": "INSERT", "U": "UPDATE", "D": "DELETE"}


class Target(NamedTuple):
    """A name that is None is made from the table's."""

    name: ast.ObjectName
    work_table: ast.ObjectName | None = None
    acquisition_errors: ast.ObjectName | None = None
    application_errors: ast.ObjectName | None = None


class _Tables(NamedTuple):
    target: Table
    work: ast.ObjectName
    et: ast.ObjectName
    uv: ast.ObjectName


@dataclass
class Outcome:
    records: int = 0
    results: list[Result] = field(default_factory=list)  # of the changes to the targets
    changes: dict[str, Changes] = field(default_factory=dict)  # by full name
    error_tables: list[tuple[str, int]] = field(default_factory=list)  # each ET and UV, with rows
    faults: list[Fault] = field(default_factory=list)
    stopped_at: Fault | None = None  # the record that reached ERRLIMIT


@dataclass(frozen=True)
class _Stream:
    """The records of one file that one statement is applied to."""

    dml: Dml
    source: Input
    work: WorkTable
    unconverted: Faults
    import_number: int
    apply_number: int
    offset: int  # the records of earlier files

    def sequence(self, records: Ints) -> list[Ints]:
        numbers = self.import_number, self.dml.label_number, self.dml.number, self.apply_number
        return [*(np.full(len(records), n) for n in numbers), self.source.records.numbers[records]]


@dataclass(frozen=True)
class MultiLoad:
    session: Session
    targets: Sequence[Target]
    log: RestartLog
    step: int  # its place among those of its job, from 1
    imports: Sequence[Import]
    limit: ErrorLimit
    deletion: Dml | None = None  # the one statement of .BEGIN DELETE MLOAD

    def _tables(self) -> dict[int, _Tables]:
        found = {}
        for name, work, et, uv in self.targets:
            table = load_target(self.session.context(), name).table
            names = zip((work, et, uv), ("WT_", "ET_", "UV_"), strict=True)
            found[table.id] = _Tables(table, *(n or name_beside(table, p) for n, p in names))
        return found

    def request_text(self, verb: str) -> str:
        return f"{verb} MLOAD {', '.join(target.name.name.text for target in self.targets)}"

    def _bound(self, dml: Dml, source: Input) -> LoadChange:
        context = replace(self.session.context(dml.sql), variables=source.variables)
        verb = "DELETE" if isinstance(dml.node, ast.Delete) else "UPDATE"
        logging = ErrorLogging(None, marks_missing=f"MISSING {verb}" not in dml.ignored)
        bound = bind_load_change(context, dml.node, logging)
        self._require_target(bound.table)
        return bound

    def _require_target(self, table: Table) -> None:
        if table.id not in self._tables():
            raise errors.BAD_JOB(f"{table.full_name} is not among the TABLES of .BEGIN MLOAD.")

    def check(self) -> None:
        """Find what can be found before any table is made or marked."""
        catalog, variables = self.session.current.catalog, dict[str, Expr]()
        for table, *_ in self._tables().values():
            require_loadable(catalog, table, Utility.MULTILOAD)
        for each in self.imports:
            source = Input(self.session, no_records(each.layout.fields), each.layout)
            variables |= source.variables
            for _, apply, dml in each.statements():
                source.passing(apply.condition)
                self._bound(dml, source)
        if self.deletion:
            self._bound_deletion(self.deletion, variables)

    def _bound_deletion(self, dml: Dml, variables: Mapping[str, Expr]) -> logical.Delete:
        change = bind_change(replace(self.session.context(dml.sql), variables=variables), dml.node)
        assert isinstance(change, logical.Delete)
        self._require_target(change.target.table)
        return change

    def begin(self) -> bool:
        """The preliminary phase. Says whether it takes up a job that had stopped."""

        def run(request: Request) -> bool:
            tables, restarts = LoadTables(self.session, request), False
            for table, work, et, uv in self._tables().values():
                context = self.session.context()
                changing = Privilege.INSERT, Privilege.UPDATE, Privilege.DELETE
                require_one_of(context, ((each, table) for each in changing), work.span)
                require_loadable(context.catalog, table, Utility.MULTILOAD)
                names = tables.distinct_names((self.log.name, work, et, uv))
                if table.loading and table.loading.error_tables != names:
                    raise table.loading.refusal(table)
                restarts |= table.loading is not None
                own = unconstrained(table)
                for name, held, key in (
                    (work, own, table.primary_index),
                    (et, columns(_ET_COLUMNS), ()),
                    (uv, (*own, *columns(_UV_COLUMNS)), table.primary_index),
                ):
                    if tables.exists(name) and not table.loading:
                        raise tables.left_over(name)
                    tables.provide(name, held, key)
                tables.mark(table, Loading(Utility.MULTILOAD, names))
            self.log.write(request, Progress(self.step - 1))
            return restarts

        return self.session.request(self.request_text("BEGIN"), run)

    def finish(self) -> Outcome:
        """The phases of acquisition, application and cleanup."""
        files = [each.read() for each in self.imports]

        def run(request: Request) -> Outcome:
            tables, targets = LoadTables(self.session, request), self._tables()
            pairs = zip(files, self.imports, strict=True)
            sources = [Input(self.session, records, each.layout) for records, each in pairs]
            outcome = Outcome(sum(map(len, files)))
            outcome.changes = {each.target.full_name: Changes() for each in targets.values()}
            if self.deletion:
                self._delete(request, self.deletion, sources, outcome)
            else:
                streams = list(self._acquired(sources))
                self._log_unconverted(tables, streams, outcome)
                if outcome.stopped_at:
                    return outcome
                for table, _, _, uv in targets.values():
                    own = [stream for stream in streams if stream.work.bound.table is table]
                    for stream, work in _rounds(table, own):
                        result, rejected = work.apply(request)
                        _count(outcome, table, result)
                        _log_rejected(tables, uv, stream, rejected, outcome)
            for table, work_table, et, uv in targets.values():
                outcome.error_tables += [
                    (tables.find(n).full_name, tables.count(n)) for n in (et, uv)
                ]
                tables.mark(table, None)
                tables.drop_if_empty((work_table, et, uv))
            self.log.write(request, Progress(self.step))
            return outcome

        return self.session.request(self.request_text("EXEC"), run)

    def _delete(self, request: Request, dml: Dml, sources: list[Input], outcome: Outcome) -> None:
        """Its fields, if it has any, come from the first record."""
        variables = {
            name: literal(to_python(source.values(value)[:1], value.type)[0])
            for source in sources
            if len(source.records)
            for name, value in source.variables.items()
        }
        change = self._bound_deletion(dml, variables)
        outcome.results.append(result := request.delete(change))
        outcome.changes[change.target.table.full_name].deletes = result.count

    def _acquired(self, sources: Sequence[Input]) -> Iterator[_Stream]:
        offset = 0
        for number, (source, each) in enumerate(zip(sources, self.imports, strict=True), 1):
            for place, apply, dml in each.statements():
                acquired = source.acquire(self._bound(dml, source), source.passing(apply.condition))
                yield _Stream(dml, source, *acquired, number, place, offset)
            offset += len(source.records)

    def _log_unconverted(
        self, tables: LoadTables, streams: Sequence[_Stream], outcome: Outcome
    ) -> None:
        places = np.unique(np.concatenate([s.offset + s.unconverted.records for s in streams]))
        stop = self.limit.reached_at(places)
        for stream in streams:
            faults, records = stream.unconverted, stream.source.records
            if stop is not None:
                faults = faults.take(np.flatnonzero(stream.offset + faults.records <= places[stop]))
                last = faults.take(np.flatnonzero(stream.offset + faults.records == places[stop]))
                outcome.stopped_at = next(iter(last.first_of(records, 1)), outcome.stopped_at)
            parcels = as_parcels(records.raw.take(faults.records))
            values = [*stream.sequence(faults.records), faults.codes, faults.columns, parcels]
            tables.add(self._tables()[stream.work.bound.table.id].et, values)
            outcome.faults += faults.first_of(records, FAULTS_SHOWN - len(outcome.faults))


def _rounds(table: Table, streams: Sequence[_Stream]) -> Iterator[tuple[_Stream, WorkTable]]:
    streams = [stream for stream in streams if len(stream.work)]
    inserts = np.array([isinstance(s.work.bound.change, InsertRows) for s in streams], bool)
    if len(streams) < 2 and inserts.all():
        yield from ((stream, stream.work) for stream in streams)
        return
    # Two changes cannot meet if they differ in a column that every statement fixes.
    fixed = set.intersection(*(set(stream.work.bound.known) for stream in streams))
    fixed &= set(table.primary_index) if table.unique_primary_index else fixed
    key = [at for at in sorted(fixed) if table.columns[at].type.kind is not Kind.PERIOD]
    hashes = np.concatenate([stream.work.hashes(key) for stream in streams])
    owners = np.repeat(np.arange(len(streams)), [len(stream.work) for stream in streams])
    places = np.concatenate([np.arange(len(stream.work)) for stream in streams])
    arrival = np.concatenate([stream.offset + stream.work.records for stream in streams])
    order = np.lexsort((owners, arrival, hashes))
    hashes, owners, places = hashes[order], owners[order], places[order]
    is_first = np.append(True, hashes[1:] != hashes[:-1])
    # One step can insert many rows of a key, since it tests them in the order of their records.
    shares_round = np.append(False, owners[1:] == owners[:-1]) & inserts[owners]
    steps = np.cumsum(~shares_round | is_first)
    turns = (steps - np.maximum.accumulate(steps * is_first)) * len(streams) + owners
    order = np.lexsort((places, turns))
    for part in np.split(order, np.flatnonzero(np.diff(turns[order])) + 1):
        stream = streams[owners[part[0]]]
        yield stream, stream.work.take(places[part])


def _count(outcome: Outcome, table: Table, result: Result) -> None:
    changes = outcome.changes[table.full_name]
    inserted, updated, deleted = result.counts or (result.count, 0, 0)
    changes.inserts += inserted
    changes.updates += updated
    changes.deletes += deleted
    outcome.results.append(result)


def _log_rejected(
    tables: LoadTables, uv: ast.ObjectName, stream: _Stream, rejected: Rejected, outcome: Outcome
) -> None:
    ignored = [f"DUPLICATE {_VERBS[action]}" in stream.dml.ignored for action in rejected.actions]
    is_duplicate = rejected.faults.codes == errors.DUPLICATE_ROW.code
    kept = np.flatnonzero(~(is_duplicate & np.array(ignored, bool)))
    faults = rejected.faults.take(kept)
    codes = np.array([_UV_CODES.get(code, code) for code in faults.codes.tolist()], np.int64)
    own = [*stream.sequence(faults.records), np.zeros(len(kept), np.int64), codes, faults.columns]
    tables.add(uv, [*(values.take(kept) for values in rejected.row), *own])
    room = FAULTS_SHOWN - len(outcome.faults)
    outcome.faults += replace(faults, codes=codes).first_of(stream.source.records, room)
