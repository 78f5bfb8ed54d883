"""FastLoad: fills one empty table, and leaves out duplicate rows.

BEGIN LOADING marks the table, and no other request may use it until END LOADING. Between them each
INSERT loads one file, in one transaction. The mark keeps the counts, so that a job that has paused
can be taken up by another, even after the database file was closed.
"""

from dataclasses import replace

import numpy as np

from tdsim import errors
from tdsim.binder.ddl.error_tables import unconstrained
from tdsim.binder.dml.load_changes import bind_load_change
from tdsim.binder.names import writable
from tdsim.binder.rights import require
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import Loading, Table, Utility
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import INTEGER
from tdsim.engine.files.records import Records
from tdsim.engine.requests import Request
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.engine.utilities.acquisition import (
    Fault,
    Faults,
    Input,
    Layout,
    Rejected,
    WorkTable,
    load_codes,
)
from tdsim.engine.utilities.tables import (
    NAME,
    RECORD,
    LoadTables,
    as_parcels,
    columns,
    require_loadable,
)
from tdsim.plan.logical import ErrorLogging
from tdsim.syntax import nodes as ast

FAULTS_SHOWN = 5

_FIRST_ERROR_TABLE = {"ErrorCode": INTEGER, "ErrorFieldName": NAME, "DataParcel": RECORD}
_REPEATS = errors.DUPLICATE_ROW.code, errors.DUPLICATE_PRIMARY_KEY.code


@dataclass(frozen=True)
class Loaded:
    """What became of one file."""

    result: Result
    passed_over: int  # records before the checkpoint
    read: int
    faults: list[Fault]  # the first few
    stopped_at: int | None  # the record that reached ERRLIMIT


@dataclass(frozen=True)
class FastLoad:
    session: Session
    target: ast.ObjectName
    error_tables: tuple[ast.ObjectName, ast.ObjectName]
    checkpoint: int = 0  # records from one to the next

    def begin(self) -> bool:
        """Says whether it takes up a job that had paused."""

        def run(request: Request) -> bool:
            context, tables = self.session.context(), LoadTables(self.session, request)
            table = writable(tables.find(self.target), "INSERT", self.target)
            require(context, Privilege.INSERT, table, self.target.span, column=None)
            require_loadable(context.catalog, table, Utility.FASTLOAD)
            names = tables.distinct_names(self.error_tables)
            if table.loading and table.loading.error_tables != names:
                hint = f"The job that paused has {' and '.join(table.loading.error_tables)}."
                raise errors.ERROR_TABLE_EXISTS(table.name, hint=hint)
            if not table.loading:
                tables.mark(table, Loading(Utility.FASTLOAD, names))  # which locks it first
                if tables.count(self.target):
                    hint = (
                        f"First: DELETE FROM {table.full_name}; MultiLoad adds to a table's rows."
                    )
                    raise errors.NOT_EMPTY(table.name, span=self.target.span, hint=hint)
                for name in filter(tables.exists, self.error_tables):
                    hint = f"Look at what it holds, and then: DROP TABLE {tables.full_name(name)};"
                    raise errors.ERROR_TABLE_EXISTS(table.name, span=name.span, hint=hint)
            tables.provide(self.error_tables[0], columns(_FIRST_ERROR_TABLE))
            tables.provide(self.error_tables[1], unconstrained(table), table.primary_index)
            return table.loading is not None

        return self.session.request(f"BEGIN LOADING {self.target.name.text}", run)

    def _marked(self, tables: LoadTables) -> tuple[Table, Loading]:
        table = tables.find(self.target)
        if table.loading is None:
            raise errors.BAD_JOB(f"Another job has ended the load of {table.full_name}.")
        return table, table.loading

    def insert(
        self, sql: str, node: ast.InsertValues, records: Records, layout: Layout, limit: int
    ) -> Loaded:
        def run(request: Request) -> Loaded:
            tables, source = LoadTables(self.session, request), Input(self.session, records, layout)
            table, mark = self._marked(tables)
            context = replace(self.session.context(sql), variables=source.variables)
            bound = bind_load_change(context, node, ErrorLogging(None, whole_rows=True))
            if bound.table is not table:
                message = f"BEGIN LOADING named {table.full_name}, so INSERT must too."
                raise errors.BAD_JOB(message, span=node.table.span)
            start, end = min(mark.checkpoint, len(records)), len(records)
            work, unconverted = source.acquire(bound, np.arange(start, end))
            with request.attempt() as undo:
                result, rejected, faults = _applied(request, work, unconverted)
                stop = int(faults.records[limit - 1]) if len(faults) >= limit else None
                if stop is not None:  # only the records up to the last checkpoint stay
                    undo()
                    end = max(stop - stop % self.checkpoint, start) if self.checkpoint else start
                    faults, kept = faults.take(np.arange(limit)), np.flatnonzero(work.records < end)
                    result, rejected = work.take(kept).apply(request)

            codes = rejected.faults.codes
            keys = np.flatnonzero(codes == errors.DUPLICATE_PRIMARY_KEY.code)
            parcels = as_parcels(records.raw.take(faults.records))
            tables.add(self.error_tables[0], [faults.codes, faults.columns, parcels])
            tables.add(self.error_tables[1], [values.take(keys) for values in rejected.row])
            mark = replace(
                mark,
                checkpoint=0 if stop is None else end,
                read=mark.read + end - start,
                unconverted=mark.unconverted + int((faults.records < end).sum()),
                repeated_keys=mark.repeated_keys + len(keys),
                duplicates=mark.duplicates + int((codes == errors.DUPLICATE_ROW.code).sum()),
            )
            tables.mark(table, mark)
            shown = faults.merged(rejected.faults.take(keys)).first_of(records, FAULTS_SHOWN)
            stopped_at = None if stop is None else int(records.numbers[stop])
            return Loaded(result, start, end - start, shown, stopped_at)

        return self.session.request(sql, run)

    def end(self) -> Loading:
        def run(request: Request) -> Loading:
            table, mark = self._marked(tables := LoadTables(self.session, request))
            tables.mark(table, None)
            tables.drop_if_empty(self.error_tables)
            return mark

        return self.session.request("END LOADING", run)


def _applied(
    request: Request, work: WorkTable, unconverted: Faults
) -> tuple[Result, Rejected, Faults]:
    """The faults are all that belongs in the first error table."""
    result, rejected = work.apply(request)
    broken = rejected.faults.take(np.flatnonzero(~np.isin(rejected.faults.codes, _REPEATS)))
    return result, rejected, unconverted.merged(replace(broken, codes=load_codes(broken.codes)))
