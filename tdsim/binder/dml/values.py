"""The values that a statement stores: conversions, defaults and identities."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.dml.targets import Target
from tdsim.binder.expressions import ExpressionBinder, located
from tdsim.binder.names import Context
from tdsim.binder.time_zones import converted_in_zone
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import ColumnDefinition, Positions, Table
from tdsim.expressions.build import call, cast, is_nullable
from tdsim.expressions.cautions import watch_for_cut
from tdsim.expressions.nodes import Column, Expr, Items, Literal
from tdsim.syntax import nodes as ast


def stored(value: Expr, column: ColumnDefinition, *, strict: bool) -> Expr:
    value = cast(value, column.type, strict=strict)
    return cast(call("UPPER", [value]), column.type) if column.uppercase else value


def _given(binder: ExpressionBinder, node: ast.Expression, column: ColumnDefinition) -> Expr:
    value = binder.row_value(_read_by_format(binder, node, column))
    if column.type.is_text:
        watch_for_cut(value := binder.in_date_form(value), column.type, column.name)
    return converted_in_zone(value, column.type, binder.context.time_zone)


def _read_by_format(
    binder: ExpressionBinder, node: ast.Expression, column: ColumnDefinition
) -> ast.Expression:
    """In :born (FORMAT 'DD/MM/YYYY'), the format says how text becomes the column's type."""
    match node:
        case ast.Cast(ast.Variable() as field, ast.Attributes(None, str(phrase), type_name=None)):
            converts = column.type.is_datetime or column.type.is_numeric
            if converts and binder.row_value(field).type.is_text and "X" not in phrase.upper():
                return replace(node, attributes=replace(node.attributes, type=column.type))
    return node


def listed(target: Target, node: ast.InsertValues | ast.InsertSelect, count: int) -> Positions:
    positions = target.positions(node.columns)
    target.require(Privilege.INSERT, positions, node.table)
    if count != len(positions):
        failure = errors.TOO_FEW_VALUES if count < len(positions) else errors.TOO_MANY_VALUES
        hint = f"{count} given for {len(positions)}: {', '.join(target.table.names(positions))}."
        raise failure(span=node.table.span, hint=hint)
    return positions


def _is_default(node: ast.Expression) -> bool:
    return isinstance(node, ast.Operation) and node.name == "DEFAULT"


def require_update(target: Target, nodes: Sequence[ast.Assignment]) -> None:
    for node in nodes if target.relation.rights else ():
        target.require(Privilege.UPDATE, target.positions([node.column]), node.column)


def assigned(
    binder: ExpressionBinder, target: Target, nodes: Sequence[ast.Assignment]
) -> tuple[tuple[int, Expr], ...]:
    positions = target.positions([node.column for node in nodes]) if nodes else ()
    pairs = []
    for at, node in zip(positions, nodes, strict=True):
        column = target.table.columns[at]
        if column.identity and column.identity.always:
            raise errors.IDENTITY_UPDATED(column.name, span=node.column.span)
        with located(node.value):
            if _is_default(node.value):
                value = binder.context.default_of(column) or Literal(None, column.type)
            else:
                value = _given(binder, node.value, column)
            pairs.append((at, stored(value, column, strict=binder.context.strict_text)))
    return tuple(pairs)


def inserted(binder: ExpressionBinder, target: Target, node: ast.InsertValues) -> tuple[Expr, ...]:
    table, given = target.table, {}
    positions = listed(target, node, len(node.values)) if node.values else ()  # DEFAULT VALUES
    if not positions:
        target.require(Privilege.INSERT, (), node.table)
    for at, value in zip(positions, node.values, strict=True):
        if value is not None and not _is_default(value):
            column = table.columns[at]
            with located(value):
                expr = _given(binder, value, column)
                given[at] = expr = cast(expr, column.type, strict=binder.context.strict_text)
            is_null = isinstance(expr, Literal) and expr.value is None
            if is_null and not (column.nullable or column.identity):
                raise errors.COLUMN_NEEDS_VALUE(column.name, span=value.span)
    with located(node.table):
        return tuple(value for _, value in whole_row(binder.context, table, given))


def whole_row(context: Context, table: Table, given: Mapping[int, Expr]) -> Items:
    """A value of the right type for every column. An identity is NULL until it is generated."""
    items = []
    for at, column in enumerate(table.columns):
        if at in given and not (column.identity and column.identity.always):
            value = converted_in_zone(given[at], column.type, context.time_zone)
            watch_for_cut(value, column.type, column.name)
            value = stored(value, column, strict=context.strict_text)
        elif default := context.default_of(column):
            value = stored(default, column, strict=context.strict_text)
        elif column.nullable or column.identity:
            value = Literal(None, column.type)
        else:
            raise errors.COLUMN_NEEDS_VALUE(column.name)
        items.append((Column(column.name, column.type, is_nullable(value)), value))
    return tuple(items)
