"""The acquisition phase: records become rows of a work table, unless they cannot be converted."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tdsim import errors
from tdsim.amps.rows import Ints, Rows
from tdsim.binder.dml.load_changes import LoadChange
from tdsim.binder.expressions import ExpressionBinder
from tdsim.binder.names import Context
from tdsim.binder.scope import Scope
from tdsim.binder.trees import rewritten
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DATE, Kind
from tdsim.engine.files.records import Field, Records
from tdsim.engine.loading import Load
from tdsim.engine.requests import Request
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.executor.context import ExecutionContext
from tdsim.expressions.build import call, cast
from tdsim.expressions.nodes import Column, Expr, Literal
from tdsim.plan.logical import InsertRows
from tdsim.syntax import nodes as ast

# The utilities have numbers of their own for some errors.
_CODES = {2616: 2683, 2620: 2679, 2621: 2679, 3535: 2679, 3754: 2679, 3604: 2689}


@dataclass(frozen=True)
class Layout:
    """A record's fields. The other parts are by lower-case name, and name fields without colons."""

    fields: tuple[Field, ...]
    fillers: frozenset[str] = frozenset()  # which are not sent to the database
    null_if: Mapping[str, ast.Expression] = field(default_factory=dict)
    computed: Mapping[str, ast.Expression] = field(default_factory=dict)  # in place of what is read


class Fault(NamedTuple):
    """A record that went to an error table."""

    file: str
    record: int
    code: int
    column: str
    text: str  # the record, if its file is text

    @staticmethod
    def of(records: Records, at: int, code: int, column: str) -> "Fault":
        raw = records.raw[at].as_py()
        text = raw if isinstance(raw, str) else ""
        return Fault(records.file, int(records.numbers[at]), code, column, text)


@dataclass(frozen=True)
class Faults:
    records: Ints  # their places among those that were read
    codes: Ints
    columns: np.ndarray  # the name of the one at fault in each

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: Ints) -> "Faults":
        return Faults(self.records[rows], self.codes[rows], self.columns[rows])

    def merged(self, other: "Faults") -> "Faults":
        both = Faults(
            np.append(self.records, other.records),
            np.append(self.codes, other.codes),
            np.append(self.columns, other.columns),
        )
        return both.take(np.argsort(both.records, kind="stable"))

    def first_of(self, records: Records, count: int) -> list[Fault]:
        parts = self.records[:count].tolist(), self.codes[:count].tolist(), self.columns[:count]
        return [Fault.of(records, *fault) for fault in zip(*parts, strict=True)]


def load_codes(codes: Ints) -> Ints:
    return np.array([_CODES.get(code, code) for code in codes.tolist()], np.int64)


@dataclass(frozen=True)
class Rejected:
    """The rows that a change sent back: see `Rejects` in plan/spools.py."""

    row: Sequence[pa.Array]
    faults: Faults  # by arrival
    actions: np.ndarray


class Input:
    """A file's records, whose fields a statement may name."""

    def __init__(self, session: Session, records: Records, layout: Layout) -> None:
        self.records, self._context = records, session.context()
        state = session.current
        self._evaluator = ExecutionContext(state.catalog, state.storage)
        self._read = _fields_of(layout, records)
        arrays = {self._read[name]: array for name, (array, _) in records.fields.items()}
        self._rows = Rows(np.zeros(len(records), np.int16), arrays)
        self.variables = _variables_of(self._context, layout, self._read)

    def passing(self, condition: ast.Expression | None) -> Ints:
        binder = _binder(self._context, self._read)
        terms = binder.row_condition(condition and _with_variables(condition))
        return self._evaluator.passing(terms, self._rows)

    def values(self, expr: Expr) -> pa.Array:
        return self._evaluator.evaluate(expr, self._rows)

    def acquire(self, bound: LoadChange, wanted: Ints) -> tuple["WorkTable", Faults]:
        rows = self._rows if len(wanted) == len(self._rows) else self._rows.take(wanted)
        codes, names = np.zeros(len(rows), np.int64), np.empty(len(rows), object)

        def note(failed: Ints, name: str) -> None:
            first = np.flatnonzero((failed > 0) & (codes == 0))
            codes[first], names[first] = failed[first], name

        columns = {}
        for column, expr in bound.work:
            columns[column], failed = self._evaluator.evaluate_each(expr, rows)
            note(failed, column.name)
        work = Rows(rows.amps, columns)
        for at, value in bound.known.items() if isinstance(bound.change, InsertRows) else ():
            if not (required := bound.table.columns[at]).nullable:
                is_null = np.asarray(self._evaluator.evaluate(value, work).is_null())
                note(is_null * errors.NULL_IN_NOT_NULL.code, required.name)
        bad, table = np.flatnonzero(codes), WorkTable(bound, work, wanted, self._evaluator)
        faults = Faults(wanted[bad], load_codes(codes[bad]), names[bad])
        return table.take(np.flatnonzero(codes == 0)), faults


def _fields_of(layout: Layout, records: Records) -> dict[str, Column]:
    return {
        f.name.lower(): Column(f.name, records.fields[f.name.lower()][1]) for f in layout.fields
    }


def _variables_of(context: Context, layout: Layout, read: Mapping[str, Column]) -> dict[str, Expr]:
    binder, values = _binder(context, read), dict[str, Expr](read)
    for each in layout.fields:
        if each.type.kind is Kind.DATE:
            values[each.name.lower()] = cast(read[each.name.lower()], DATE)
    for name, node in layout.computed.items():
        values[name] = binder.row_value(_with_variables(node))
    for name, node in layout.null_if.items():
        terms, value = binder.row_condition(_with_variables(node)), values[name]
        holds = call("AND", terms) if terms[1:] else terms[0]
        values[name] = call("CASE", [holds, Literal(None, value.type), value])
    return {name: value for name, value in values.items() if name not in layout.fillers}


def _binder(context: Context, fields: Mapping[str, Column]) -> ExpressionBinder:
    return ExpressionBinder(replace(context, variables=fields), Scope(()))


def _with_variables(node: ast.Expression) -> ast.Expression:
    def variable(part: ast.Node) -> ast.Node:
        return ast.Variable(part.name, span=part.span) if isinstance(part, ast.ColumnName) else part

    return rewritten(node, variable)


@dataclass(frozen=True)
class WorkTable:
    """The converted values that one statement needs of each record."""

    bound: LoadChange
    rows: Rows
    records: Ints
    evaluator: ExecutionContext

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: Ints) -> "WorkTable":
        """The positions must rise."""
        if len(rows) == len(self):
            return self
        return replace(self, rows=self.rows.take(rows), records=self.records[rows])

    def hashes(self, positions: Sequence[int]) -> Ints:
        return self.evaluator.hashes([self.bound.known[at] for at in positions], self.rows)

    def apply(self, request: Request) -> tuple[Result, Rejected]:
        bound = self.bound
        values = {**self.rows.columns, bound.arrival: pa.array(self.records)}
        result, rows = request.apply(Load(bound.change, bound.source, values, len(self)))
        assert rows is not None
        order = np.argsort(rows.columns[bound.arrival].to_numpy(), kind="stable")
        *row, codes, fields, _, actions, records = rows.take(order).columns.values()
        names = np.array([None, *(column.name for column in bound.table.columns)], object)
        faults = Faults(records.to_numpy(), codes.to_numpy(), names[fields.to_numpy()])
        return result, Rejected(row, faults, np.array(actions.to_pylist(), object))
