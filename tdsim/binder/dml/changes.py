"""Binds INSERT, UPDATE, DELETE and ABORT."""

from dataclasses import replace
from typing import assert_never

from tdsim import errors
from tdsim.binder.dml.merges import bind_merge, bind_upsert
from tdsim.binder.dml.placement import bind_placement
from tdsim.binder.dml.targets import Target, bind_logging, bind_target, insert_target
from tdsim.binder.dml.values import assigned, inserted, listed, require_update, whole_row
from tdsim.binder.expressions import ExpressionBinder, located
from tdsim.binder.names import Context
from tdsim.binder.nesting import Nesting
from tdsim.binder.query.from_clause import FromBinder
from tdsim.binder.query.queries import outermost
from tdsim.binder.scope import Scope
from tdsim.binder.trees import and_terms, nodes_in
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import Positions, Table
from tdsim.expressions.nodes import Column
from tdsim.plan.blocks import product
from tdsim.plan.logical import Abort, Block, Change, Delete, InsertRow, InsertRows, Query, Update
from tdsim.syntax import nodes as ast


def bind_change(context: Context, node: ast.Change) -> Change:
    nesting = outermost(context)
    match node:
        case ast.InsertValues():
            return _insert_values(nesting, node)
        case ast.InsertSelect():
            target, query = insert_target(nesting, node.table), nesting.bind(node.query)
            positions = listed(target, node, len(query.outputs))
            with located(node.table):
                insert = insert_query(context, target.table, query, positions)
            logging = bind_logging(context, target.table, node.logging)
            placement = bind_placement(context, node, insert, query, positions)
            return replace(insert, within=target.within, logging=logging, placement=placement)
        case ast.Update():
            target, tables, binder = _tables_of(nesting, node, "UPDATE")
            require_update(target, node.assignments)
            terms = binder.row_condition(node.where)
            assignments = assigned(binder, target, node.assignments)
            tables.note_missing_joins(binder, terms)
            rows = binder.subqueries.joined(tables.rows, terms, (value for _, value in assignments))
            return Update(target.source, rows, assignments, within=target.within)
        case ast.Delete():
            target, tables, binder = _tables_of(nesting, node, "DELETE")
            target.require(Privilege.DELETE, (), node.target)
            terms = binder.row_condition(node.where)
            tables.note_missing_joins(binder, terms)
            return Delete(target.source, binder.subqueries.joined(tables.rows, terms))
        case ast.Upsert():
            return bind_upsert(nesting, node)
        case ast.Merge():
            return bind_merge(nesting, node)
        case _:
            assert_never(node)


def bind_abort(context: Context, node: ast.Rollback) -> Abort:
    """ABORT ... WHERE c is bound as SELECT 1 ... WHERE c, and fails if that has a row."""
    select = ast.Select(
        (ast.SelectItem(ast.Constant(1, span=node.span), None, span=node.span),),
        node.tables,
        node.where,
        span=node.span,
    )
    if _has_aggregate(node.where):
        terms = and_terms(node.where)
        where, having = ([t for t in terms if _has_aggregate(t) is late] for late in (False, True))
        select = replace(select, where=_all_of(where), having=_all_of(having))
    error = errors.ABORT_WITH_MESSAGE(node.message) if node.message else errors.USER_ABORT()
    return Abort(outermost(context).bind(select).block, error)


def _has_aggregate(node: ast.Expression | None) -> bool:
    """Those in subqueries do not count."""
    match node:
        case ast.Operation(args=parts) | ast.Quantified(operands=parts):
            return any(map(_has_aggregate, parts))
        case ast.Cast():
            return _has_aggregate(node.operand)
    return isinstance(node, ast.AggregateCall)


def _all_of(terms: list[ast.Expression]) -> ast.Expression | None:
    if terms[1:]:
        return ast.Operation("AND", tuple(terms), span=terms[0].span)
    return terms[0] if terms else None


def insert_query(
    context: Context, table: Table, query: Query, positions: Positions | None = None
) -> InsertRows:
    places = range(len(query.outputs)) if positions is None else positions
    given = {at: output.column for at, output in zip(places, query.outputs, strict=True)}
    rows = Block((query.block,), outputs=whole_row(context, table, given))
    return InsertRows(table, rows, skip_duplicates=not context.ansi_mode)


def _insert_values(nesting: Nesting, node: ast.InsertValues) -> InsertRow | InsertRows:
    target = insert_target(nesting, node.table)
    binder = ExpressionBinder(nesting.context, Scope(()), nesting)
    table, values = target.table, inserted(binder, target, node)
    if not binder.subqueries.occur_in(values):
        return InsertRow(table, values, within=target.within)
    outputs = tuple((Column(c.name, c.type), v) for c, v in zip(table.columns, values, strict=True))
    rows = replace(binder.subqueries.joined(Block(()), values=values), outputs=outputs)
    return InsertRows(table, rows, skip_duplicates=False, within=target.within)


def _tables_of(
    nesting: Nesting, node: ast.Update | ast.Delete, right: str
) -> tuple[Target, FromBinder, ExpressionBinder]:
    """The target is the table in FROM that goes by its name, or else one more."""
    if any(isinstance(item, ast.Join) for item in node.tables):
        message = f"{right} changes one table, and joins others to it only in WHERE."
        raise errors.SYNTAX(message, span=node.target.span)
    declared = next((item for item in node.tables if _declares(item, node.target)), node.target)
    assert isinstance(declared, ast.TableName)
    if declared is node.target:
        _require_own_name(node, right)
    target, tables = bind_target(nesting, declared, right), FromBinder(nesting)
    tables.add(target.relation, declared)
    tables.graph.add_table(target.relation, target.source)
    tables.bind([item for item in node.tables if item is not declared])
    tables.rows = product(target.rows, tables.rows)
    return target, tables, tables.expressions()


def _require_own_name(node: ast.Update | ast.Delete, verb: str) -> None:
    """In DELETE t FROM t AS x WHERE x.a = 1, nothing limits t: all of its rows would go."""
    if not node.tables:
        return
    named = {
        n.table.name.text.lower()
        for n in nodes_in(node)
        if isinstance(n, ast.ColumnName) and n.table
    }
    if node.target.name.name.text.lower() in named:
        return
    for item in node.tables:
        if (
            isinstance(item, ast.TableName)
            and item.alias
            and _declares(replace(item, alias=None), node.target)
        ):
            hint = f"FROM calls the table {item.alias.text}, so write {verb} {item.alias.text}."
            raise errors.ALIAS_MISUSED(span=node.target.span, hint=hint)


def _declares(item: ast.FromItem, target: ast.TableName) -> bool:
    if target.alias or not isinstance(item, ast.TableName):
        return False
    wanted, own = target.name, item.name
    databases = {name.database.text.lower() for name in (wanted, own) if name.database}
    return (item.alias or own.name).text.lower() == wanted.name.text.lower() and len(databases) < 2
