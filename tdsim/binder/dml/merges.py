"""Binds MERGE and the upsert form of UPDATE.

Both must give the target's whole primary index, so that one AMP can do all that a row needs.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time

from tdsim import errors
from tdsim.binder.dml.targets import Target, bind_logging, bind_target, insert_target
from tdsim.binder.dml.values import assigned, inserted, require_update, stored
from tdsim.binder.expressions import ExpressionBinder
from tdsim.binder.nesting import Nesting
from tdsim.binder.query.from_clause import FromBinder
from tdsim.binder.scope import Scope
from tdsim.binder.trees import and_terms
from tdsim.catalog.rights import Privilege
from tdsim.datatypes.times import fraction_needed
from tdsim.datatypes.values import comparable
from tdsim.expressions.nodes import Call, Column, Expr, Literal, unchanged
from tdsim.plan.logical import Block, Merge
from tdsim.syntax import nodes as ast


def bind_merge(nesting: Nesting, node: ast.Merge) -> Merge:
    target, tables = bind_target(nesting, node.target, "UPDATE"), FromBinder(nesting)
    _require_primary_index(target, errors.MERGE_NEEDS_KEY, node.target)
    require_update(target, node.assignments)
    if node.deletes:
        target.require(Privilege.DELETE, (), node.target)
    tables.bind([node.source])
    own = Scope(list(tables.relations), unjoined=[target.relation])
    tables.add(target.relation, node.target)
    binder = ExpressionBinder(nesting.context, Scope(tables.relations))
    # Each term is bound alone, or a false one, as in AND 1 = 0, would swallow the key's.
    on = tuple(term for part in and_terms(node.on) for term in binder.row_condition(part))
    assignments = assigned(binder, target, node.assignments)
    values = None
    if node.insert:
        values = inserted(ExpressionBinder(nesting.context, own), target, node.insert)

    key = merge_key(target, on, values)
    if key is None:
        hint = f"ON must equate {_key_names(target)} with what INSERT gives."
        raise errors.MERGE_NEEDS_KEY(span=node.on.span, hint=hint)
    _require_key_unchanged(target, node.assignments, errors.MERGE_NEEDS_KEY)
    source = Block(tables.rows.inputs, outputs=unchanged(own.columns))
    on += view_conditions(target)
    skips = not nesting.context.ansi_mode
    if node.logging and any(t.enabled for t in nesting.context.catalog.triggers_on(target.table)):
        raise errors.NOT_SIMULATED("LOGGING ERRORS in a MERGE that fires triggers", span=node.span)
    return Merge(
        target.source,
        source,
        key,
        on,
        assignments,
        node.deletes,
        values,
        skips,
        within=target.within,
        logging=bind_logging(nesting.context, target.table, node.logging),
    )


def bind_upsert(nesting: Nesting, node: ast.Upsert) -> Merge:
    context, update = nesting.context, node.update
    target = bind_target(nesting, update.target, "UPDATE")
    _require_primary_index(target, errors.UPSERT_NEEDS_KEY, update.target)
    require_update(target, update.assignments)
    other = insert_target(nesting, node.insert.table)
    if update.tables or other.table is not target.table:
        hint = "UPDATE and INSERT must name the same one table."
        raise errors.UPSERT_NEEDS_KEY(span=node.insert.table.span, hint=hint)
    binder = ExpressionBinder(context, Scope([target.relation]))
    on = binder.row_condition(update.where)
    assignments = assigned(binder, target, update.assignments)
    values = inserted(ExpressionBinder(context, Scope(())), other, node.insert)

    key = merge_key(target, on, values)
    if key is None:
        hint = f"WHERE must give {_key_names(target)} the value that INSERT gives."
        raise errors.UPSERT_NEEDS_KEY(span=(update.where or update).span, hint=hint)
    _require_key_unchanged(target, update.assignments, errors.UPSERT_NEEDS_KEY)
    on, within = on + view_conditions(target), (*target.within, *other.within)
    return Merge(target.source, None, key, on, assignments, False, values, within=within)


def view_conditions(target: Target) -> tuple[Expr, ...]:
    if target.rows.outer_or_semi_joins:
        raise errors.NOT_SIMULATED("MERGE or an upsert into a view with a subquery")
    return target.rows.conditions


def _key_names(target: Target) -> str:
    table = target.table
    what = "primary index and partitioning columns" if table.partition_count else "primary index"
    return f"the {what} ({', '.join(table.names(_key_columns(target)))})"


def _key_columns(target: Target) -> tuple[int, ...]:
    """The columns that decide where a row is stored, the primary index first."""
    return tuple(dict.fromkeys(target.table.placing_columns))


def _require_primary_index(target: Target, failure: errors.Failure, node: ast.Node) -> None:
    if not target.table.primary_index:
        hint = f"{target.table.name} has no primary index. Use UPDATE and INSERT instead."
        raise failure(span=node.span, hint=hint)


def _require_key_unchanged(
    target: Target, assignments: Sequence[ast.Assignment], failure: errors.Failure
) -> None:
    positions = target.positions([assignment.column for assignment in assignments])
    for assignment, at in zip(assignments, positions, strict=False):
        if at in _key_columns(target):
            hint = f"UPDATE may not change {_key_names(target)} here."
            raise failure(span=assignment.column.span, hint=hint)


def merge_key(
    target: Target, on: Sequence[Expr], values: Sequence[Expr] | None
) -> tuple[Expr, ...] | None:
    """What ON equates each column of the primary index with, in that column's type."""
    key = []
    for at in _key_columns(target):
        definition = target.table.columns[at]
        found = [
            stored(_shortest(value), definition, strict=False)  # looking for a row assigns nothing
            for term in on
            if (value := equated(term, target.source.columns[at]))
            and value.columns.isdisjoint(target.source.provides)
        ]
        if values is not None:
            given = values[at]
            if isinstance(constant := _unconverted(given), Literal):  # it may be too long
                given = stored(constant, definition, strict=False)
            found = [value for value in found if alike(value, given)]
        if not found:
            return None
        key.append(found[0])
    return tuple(key[: len(target.table.primary_index)])


def _shortest(value: Expr) -> Expr:
    """Text that is compared with a time gets all six digits of a second, which its column lacks."""
    if isinstance(value, Literal) and isinstance(value.value, datetime | time):
        fraction = fraction_needed(value.value.microsecond)
        return replace(value, type=replace(value.type, fraction=fraction))
    return value


def equated(term: Expr, column: Column) -> Expr | None:
    if isinstance(term, Call) and term.name == "=":
        for own, other in (term.args, term.args[::-1]):
            # A number that is widened for the comparison still equals only its own value.
            if own is column or (_unconverted(own) is column and column.type.is_numeric):
                return other
    return None


def _unconverted(expr: Expr) -> Expr:
    while isinstance(expr, Call) and expr.name in ("CONVERT", "STRICT CONVERT", "RELABEL", "UPPER"):
        expr = expr.args[0]
    return expr


def alike(first: Expr, second: Expr) -> bool:
    if isinstance(first, Literal) and isinstance(second, Literal):
        return comparable(first.value, first.type) == comparable(second.value, second.type)
    return _unconverted(first) == _unconverted(second)
