"""Binds a load utility's INSERT, UPDATE, DELETE or upsert as one change for many records.

    UPDATE hive SET kg = kg + :f_kg WHERE id = :f_id

Whatever depends on the record alone, here :f_id as an INTEGER and :f_kg as a number, becomes a
column of the work table. The change is then a MERGE of the work table into hive.
"""

from collections.abc import Mapping
from dataclasses import replace

from tdsim import errors
from tdsim.binder.dml.merges import alike, equated, merge_key, view_conditions
from tdsim.binder.dml.targets import Target, bind_target, insert_target
from tdsim.binder.dml.values import assigned, inserted, require_update, stored
from tdsim.binder.expressions import ExpressionBinder
from tdsim.binder.names import Context
from tdsim.binder.query.queries import outermost
from tdsim.binder.scope import Scope
from tdsim.binder.trees import nodes_in
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BIGINT, BOOLEAN
from tdsim.expressions.build import call
from tdsim.expressions.nodes import Call, Column, Expr, Items, columns_of, transform, unchanged
from tdsim.plan.logical import Block, ErrorLogging, InsertRows, Merge, SpoolInput
from tdsim.syntax import nodes as ast

LoadStatement = ast.InsertValues | ast.Update | ast.Delete | ast.Upsert


@dataclass(frozen=True)
class LoadChange:
    table: Table
    change: InsertRows | Merge
    source: SpoolInput
    work: Items  # each is named after the table's column that it is for
    arrival: Column
    # By position, the value in some columns of every row that a record reaches or makes.
    known: Mapping[int, Expr]


def load_target(context: Context, name: ast.ObjectName) -> Target:
    return insert_target(outermost(context), name)


def bind_load_change(context: Context, node: LoadStatement, logging: ErrorLogging) -> LoadChange:
    """The context's variables are the record's fields."""
    for part in nodes_in(node):
        if isinstance(part, ast.AnySubquery) or (
            isinstance(part, ast.Update | ast.Delete) and part.tables
        ):
            message = "A load statement changes one table, and may read no other."
            raise errors.BAD_JOB(message, span=part.span)
    work = _WorkTable(context, logging)
    if isinstance(node, ast.InsertValues):
        return work.insert(node)
    if isinstance(node, ast.Upsert):
        return work.merge(node.update, node.insert)
    return work.merge(node, None)


class _WorkTable:
    def __init__(self, context: Context, logging: ErrorLogging) -> None:
        self._context = context
        self._fields = columns_of(context.variables.values())
        self._columns: dict[Expr, Column] = {}
        self._arrival = Column("SourceSeq", BIGINT, False)
        self._logging = replace(logging, arrival=self._arrival)

    def _held(self, expr: Expr, name: str) -> Expr:
        """The expression, reading from the work table each part that needs only the record."""

        def column(part: Expr) -> Expr | None:
            if part.columns and part.columns <= self._fields and part.type != BOOLEAN:
                return self._columns.setdefault(part, Column(name, part.type))
            return None

        return transform(expr, column)

    def _new_row(self, target: Target, node: ast.InsertValues) -> tuple[Expr, ...]:
        return inserted(ExpressionBinder(self._context, Scope(())), target, node)

    def _held_row(self, table: Table, values: tuple[Expr, ...]) -> tuple[Expr, ...]:
        return tuple(map(self._held, values, table.names(range(len(values)))))

    def _source(self) -> tuple[SpoolInput, Items]:
        work = tuple((column, expr) for expr, column in self._columns.items())
        return SpoolInput(frozenset((*self._columns.values(), self._arrival))), work

    def insert(self, node: ast.InsertValues) -> LoadChange:
        target = load_target(self._context, node.table)
        table = target.table
        values = self._held_row(table, self._new_row(target, node))
        pairs = zip(table.columns, values, strict=True)
        source, work = self._source()
        rows = Block((source,), outputs=tuple((Column(c.name, c.type), v) for c, v in pairs))
        change = InsertRows(
            table, rows, False, self._arrival, within=target.within, logging=self._logging
        )
        known = {at: v for at, v in enumerate(values) if not table.columns[at].identity}
        return LoadChange(table, change, source, work, self._arrival, known)

    def merge(self, node: ast.Update | ast.Delete, insert: ast.InsertValues | None) -> LoadChange:
        updates = node.assignments if isinstance(node, ast.Update) else ()
        right = "UPDATE" if updates else "DELETE"
        target = bind_target(outermost(self._context), node.target, right)
        table, within, values = target.table, target.within, None
        require_update(target, updates)
        if not updates:
            target.require(Privilege.DELETE, (), node.target)
        binder = ExpressionBinder(self._context, Scope([target.relation]))
        on = tuple(_in_key_type(target, term) for term in binder.row_condition(node.where))
        assignments = assigned(binder, target, updates)
        if insert:
            other = load_target(self._context, insert.table)
            if other.table is not table:
                message = "The UPDATE and the INSERT of an upsert must name the same table."
                raise errors.BAD_JOB(message, span=insert.table.span)
            values, within = self._new_row(other, insert), (*within, *other.within)
        placing = ", ".join(dict.fromkeys(table.names(table.placing_columns)))
        if (
            merge_key(target, on, values) is None
            or dict(assignments).keys() & table.placing_columns
        ):
            hint = f"WHERE must equate ({placing}) with the record, and SET may not change them."
            hint += " The INSERT must give them the same values." * bool(insert)
            raise errors.MLOAD_NEEDS_KEY(span=(node.where or node).span, hint=hint)

        known = {
            at: self._held(value, table.columns[at].name)
            for at, value in _equated_values(target, on).items()
            if at in table.placing_columns or values is None or alike(value, values[at])
        }
        assignments = tuple((at, self._held(v, table.columns[at].name)) for at, v in assignments)
        values = values and self._held_row(table, values)
        on = tuple(self._held(term, _column_tested(target, term)) for term in on)
        source, work = self._source()
        change = Merge(
            target.source,
            Block((source,), outputs=unchanged(source.provides)),
            tuple(known[at] for at in table.primary_index),
            on + view_conditions(target),
            assignments,
            not updates,
            values,
            within=within,
            logging=self._logging,
        )
        known = {at: value for at, value in known.items() if at not in dict(assignments)}
        return LoadChange(table, change, source, work, self._arrival, known)


def _in_key_type(target: Target, term: Expr) -> Expr:
    """SQL compares text with a number as FLOATs. A key field becomes the column's own type."""
    for at in target.table.placing_columns:
        column = target.source.columns[at]
        match None if column.type.is_text else equated(term, column):
            case Call("COMPARED AS FLOAT" | "CONVERT", (text,)) if text.type.is_text:
                return call("=", [column, stored(text, target.table.columns[at], strict=False)])
    return term


def _equated_values(target: Target, on: tuple[Expr, ...]) -> dict[int, Expr]:
    return {
        at: stored(value, target.table.columns[at], strict=False)
        for at, column in enumerate(target.source.columns)
        for term in reversed(on)
        if (value := equated(term, column)) and value.columns.isdisjoint(target.source.provides)
    }


def _column_tested(target: Target, term: Expr) -> str:
    return next((c.name for c in target.source.columns if c in term.columns), "")
