"""TPump: sends ordinary SQL for each record, so that every index and trigger is kept up.

PACK statements make one request and one transaction. That also notes in the log table how far the
job has come, so that a job which stops can be run again without applying a record twice.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.binder.dml.changes import bind_change
from tdsim.binder.dml.load_changes import load_target
from tdsim.binder.dml.targets import Target
from tdsim.binder.names import Context
from tdsim.binder.trees import rewritten
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import INTEGER, varchar
from tdsim.datatypes.values import to_python
from tdsim.engine.files.records import no_records
from tdsim.engine.preparation import Statement
from tdsim.engine.requests import Request
from tdsim.engine.result import Activity, Result
from tdsim.engine.session import Session
from tdsim.engine.utilities.acquisition import Fault, Input
from tdsim.engine.utilities.fastload import FAULTS_SHOWN
from tdsim.engine.utilities.restart_log import Progress, RestartLog
from tdsim.engine.utilities.tables import RECORD, LoadTables, as_parcels, columns
from tdsim.engine.utilities.tasks import SEQUENCE_COLUMNS, Changes, Dml, ErrorLimit, Import
from tdsim.executor.profile import PlanOrigin
from tdsim.expressions.nodes import Parameter
from tdsim.syntax import nodes as ast

_MESSAGE = replace(varchar(255), unicode=True)
_ERROR_COLUMNS = SEQUENCE_COLUMNS | {"ErrorCode": INTEGER, "ErrorMsg": _MESSAGE, "HostData": RECORD}


@dataclass
class Outcome:
    records: int = 0
    passed_over: int = 0  # before the checkpoint
    requests: int = 0
    changes: dict[str, Changes] = field(default_factory=dict)  # by full name
    error_table: str = ""
    error_rows: int = 0
    faults: list[Fault] = field(default_factory=list)
    stopped_at: Fault | None = None  # the record that reached ERRLIMIT


@dataclass(frozen=True)
class _Send:
    """One statement, for one record."""

    record: int
    apply_number: int
    dml: Dml


@dataclass(frozen=True)
class TPump:
    session: Session
    log: RestartLog
    step: int  # its place among those of its job, from 1
    error_table: ast.ObjectName
    imports: Sequence[Import]
    limit: ErrorLimit
    pack: int
    appends: bool  # to an error table that exists
    keeps_error_table: bool

    def check(self) -> None:
        """Bind each statement, so that a slip in one is found before any record is sent."""
        for each in self.imports:
            source = Input(self.session, no_records(each.layout.fields), each.layout)
            for _, apply, dml in each.statements():
                source.passing(apply.condition)
                context = replace(self.session.context(dml.sql), variables=source.variables)
                for part in _parts(dml):
                    bind_change(context, part)

    def run(self, outcome: Outcome, watch: Callable[[Sequence[Result]], None]) -> None:
        """`watch` is given the results of each request as it commits."""
        sources = [Input(self.session, each.read(), each.layout) for each in self.imports]
        begin = partial(self._begin, earlier=self.log.read())
        outcome.passed_over = self.session.request("BEGIN LOAD", begin)
        offset, rejected = 0, list[int]()
        for number, (source, each) in enumerate(zip(sources, self.imports, strict=True), 1):
            pump = _Pump(self, source, number, offset)
            for pack in pump.packs(each, outcome.passed_over - offset):
                results, faults = pump.send(pack)
                outcome.requests += 1
                outcome.records = offset + pack[-1].record + 1 - outcome.passed_over
                for table, result in results:
                    _count(outcome.changes.setdefault(table, Changes()), result)
                watch([result for _, result in results])
                outcome.faults += [*faults.values()][: FAULTS_SHOWN - len(outcome.faults)]
                rejected += [offset + record for record in faults]
                if faults and self.limit.reached_at(np.array(rejected)) is not None:
                    outcome.stopped_at = [*faults.values()][-1]
                    return
            offset += len(source.records)
        outcome.records = max(offset - outcome.passed_over, 0)
        outcome.error_table, outcome.error_rows = self.session.request("END LOAD", self._end)

    def _begin(self, request: Request, earlier: Progress | None) -> int:
        tables = LoadTables(self.session, request)
        done = earlier.records if earlier and earlier.steps == self.step - 1 else 0
        tables.distinct_names((self.log.name, self.error_table))
        if tables.exists(self.error_table) and not (
            self.appends or (earlier and (done or not tables.count(self.error_table)))
        ):
            raise tables.left_over(self.error_table)
        tables.provide(self.error_table, columns(_ERROR_COLUMNS))
        self.log.write(request, Progress(self.step - 1, done))
        return done

    def _end(self, request: Request) -> tuple[str, int]:
        tables = LoadTables(self.session, request)
        found = tables.find(self.error_table).full_name, tables.count(self.error_table)
        self.log.write(request, Progress(self.step))
        tables.drop_if_empty([] if self.keeps_error_table else [self.error_table])
        return found


def _count(changes: Changes, result: Result) -> None:
    changes.inserts += result.count * (result.activity is Activity.INSERT)
    changes.updates += result.count * (result.activity is Activity.UPDATE)
    changes.deletes += result.count * (result.activity is Activity.DELETE)


class _Pump:
    """Sends one file."""

    def __init__(self, task: TPump, source: Input, number: int, offset: int) -> None:
        self._task, self._source, self._number, self._offset = task, source, number, offset
        self._key = object()  # for its plans in the request cache
        fields = source.variables
        self._values = [to_python(source.values(value), value.type) for value in fields.values()]
        self._variables = {
            name: Parameter(f":{name}", value.type, at)
            for at, (name, value) in enumerate(fields.items())
        }

    def packs(self, of: Import, first: int) -> Iterator[list[_Send]]:
        """A record's statements stay together."""
        sends = [
            _Send(record, number, dml)
            for number, apply, dml in of.statements()
            for record in self._source.passing(apply.condition).tolist()
            if record >= first
        ]
        pack: list[_Send] = []
        for _, own in groupby(sorted(sends, key=lambda s: s.record), lambda s: s.record):
            pack += own
            if len(pack) >= self._task.pack:
                yield pack
                pack = []
        if pack:
            yield pack

    def send(self, pack: Sequence[_Send]) -> tuple[list[tuple[str, Result]], dict[int, Fault]]:
        """Each change with its table, and the first fault of each record that has one."""
        task, records = self._task, self._source.records

        def run(request: Request) -> tuple[list[tuple[str, Result]], dict[int, Fault]]:
            results, faults, logged = [], dict[int, Fault](), list[tuple[Any, ...]]()

            def change(send: _Send, node: ast.Change) -> int:
                values = [column[send.record] for column in self._values]
                context = replace(task.session.context(send.dml.sql), parameters=values)
                plan = partial(self._planned, request, node)
                statements = request.cached(
                    (self._key, id(node)), context, plan, PlanOrigin.GENERIC
                )
                with request.attempt():
                    (result,) = request.run(statements)
                results.append((_target(context, node).table.full_name, result))
                return result.count

            for send in pack:
                number = int(records.numbers[send.record])
                for error in _errors(send.dml, partial(change, send)):
                    faults.setdefault(send.record, Fault.of(records, send.record, error.code, ""))
                    places = self._number, send.dml.label_number, send.dml.number, send.apply_number
                    logged.append((*places, number, error.code, error.message[:255], send.record))
            if logged:
                *facts, raw = map(pa.array, zip(*logged, strict=True))
                parcels = as_parcels(records.raw.take(raw))
                LoadTables(task.session, request).add(task.error_table, [*facts, parcels])
            done = self._offset + pack[-1].record + 1
            task.log.write(request, Progress(task.step - 1, done))
            return results, faults

        return task.session.request(pack[0].dml.sql, run)

    def _planned(self, request: Request, node: ast.Change, context: Context) -> list[Statement]:
        keyed = rewritten(node, partial(_in_key_type, _target(context, node)))
        return request.plan(replace(context, variables=self._variables, peeks=False), [keyed])


def _target(context: Context, node: ast.Change) -> Target:
    assert isinstance(node, ast.InsertValues | ast.Update | ast.Delete)
    return load_target(
        context, node.table if isinstance(node, ast.InsertValues) else node.target.name
    )


def _in_key_type(target: Target, node: ast.Node) -> ast.Node:
    """SQL compares text with a number as FLOATs, which would scan the table for each record."""
    match node:
        case ast.Operation("=", (ast.ColumnName() as name, ast.Variable() as value)):
            pass
        case ast.Operation("=", (ast.Variable() as value, ast.ColumnName() as name)):
            pass
        case _:
            return node
    column = target.relation.columns.get(name.name.text.lower())
    keys = target.source.at(target.table.placing_columns)
    if column is None or column not in keys or column.type.is_text:
        return node
    typed = ast.Cast(value, ast.Attributes(column.type, span=value.span), False, span=value.span)
    return ast.Operation("=", (name, typed), span=node.span)


def _parts(dml: Dml) -> tuple[ast.Change, ...]:
    node = dml.node
    return (node.update, node.insert) if isinstance(node, ast.Upsert) else (node,)


def _errors(dml: Dml, change: Callable[[ast.Change], int]) -> Iterator[errors.Error]:
    """Apply a statement to one record, and give what the label does not IGNORE."""
    for part in _parts(dml):
        verb = {ast.Update: "UPDATE", ast.Delete: "DELETE"}.get(type(part), "INSERT")
        try:
            if change(part):
                return
        except (errors.DataError, errors.IntegrityError) as error:
            if error.code != errors.DUPLICATE_ROW.code or f"DUPLICATE {verb}" not in dml.ignored:
                yield error
            return
        if f"MISSING {verb}" not in dml.ignored:
            yield errors.NO_ROW_CHANGED()
