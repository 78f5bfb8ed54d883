"""Binds the definition of one column, or of a parameter: its type, default and other phrases."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, tzinfo

from tdsim import errors
from tdsim.binder.expressions import constant, located, with_attributes
from tdsim.binder.names import SESSION_VALUES, Context, require_distinct
from tdsim.binder.time_zones import converted_in_zone
from tdsim.catalog.tables import ColumnDefinition, Identity, SessionDefault
from tdsim.datatypes.formats import check_format
from tdsim.datatypes.number_pictures import require_letters_that_agree
from tdsim.datatypes.types import BIGINT, INTEGER, DataType, in_zone
from tdsim.datatypes.values import limits
from tdsim.expressions.build import cast
from tdsim.expressions.constant_folding import computed
from tdsim.expressions.kernels.zones import zone_of
from tdsim.expressions.nodes import Literal
from tdsim.plan.logical import Query
from tdsim.syntax import nodes as ast

MAX_COMPRESSED = 255


def bind_type(context: Context, attributes: ast.Attributes, given: DataType = INTEGER) -> DataType:
    with located(attributes):
        kind = with_attributes(given, context.resolve_type(attributes))
        check_format(kind)
        if kind.is_numeric and attributes.format and not context.lenient:
            require_letters_that_agree(attributes.format)
    return kind


def bind_column(
    context: Context, node: ast.ColumnDefinition, base: ColumnDefinition | None = None
) -> ColumnDefinition:
    """What the definition does not mention stays as it is in `base`."""
    if base is None and not (node.attributes.type or node.attributes.type_name):
        raise errors.SYNTAX(f"The column {node.name.text} needs a type.", span=node.name.span)
    base = base or ColumnDefinition(node.name.text, INTEGER)
    kind = bind_type(context, node.attributes, base.type)
    if base.type.format and node.attributes.format is None and kind.kind is base.type.kind:
        kind = replace(kind, format=base.type.format)
    if node.uppercase and not kind.is_text:
        raise errors.SYNTAX("Only text can be UPPERCASE.", span=node.span)
    column = replace(
        base,
        type=kind,
        nullable=node.null or (base.nullable and not node.not_null),
        title=base.title if node.attributes.title is None else node.attributes.title,
        uppercase=node.uppercase or base.uppercase,
        default=base.default and computed(cast(base.default, kind)),
        compress=base.compress and tuple(computed(cast(value, kind)) for value in base.compress),
    )
    if node.default:
        column = _with_default(context, column, node.default)
    if node.compress is not None or node.no_compress:
        column = replace(column, compress=_compressed(context, column, node))
    if node.identity:
        column = replace(column, identity=_identity(column, node.identity))
    return column


def bind_declarations(
    context: Context, nodes: Sequence[ast.Declaration]
) -> tuple[ColumnDefinition, ...]:
    require_distinct([node.name for node in nodes])
    return tuple(
        bind_column(
            context, ast.ColumnDefinition(n.name, n.attributes, n.not_null, n.default, span=n.span)
        )
        for n in nodes
    )


def result_columns(
    query: Query, node: ast.Query, names: Sequence[ast.Name], owner: str
) -> tuple[ColumnDefinition, ...]:
    """The columns of a view or new table that a query defines."""
    outputs, body = query.outputs, node.query if isinstance(node, ast.With) else node
    if query.order and not (isinstance(body, ast.Select) and body.top):
        raise errors.SYNTAX("ORDER BY is not allowed in subqueries.", span=node.span)
    if names and len(names) != len(outputs):
        failure = errors.TOO_FEW_VALUES if len(names) > len(outputs) else errors.TOO_MANY_VALUES
        raise failure(span=names[0].span, hint=f"{len(outputs)} given for {len(names)} columns.")
    for output in () if names else outputs:
        if not output.named:
            message = f"All expressions in a {owner} must have an explicit name."
            raise errors.SYNTAX(message, span=node.span, hint=f"Name {output.title} with AS.")
    names = names or [ast.Name(output.column.name, span=node.span) for output in outputs]
    require_distinct(names)
    return tuple(
        ColumnDefinition(name.text, _holding(output.column.type))
        for name, output in zip(names, outputs, strict=True)
    )


def _holding(kind: DataType) -> DataType:
    """No column has a session's time zone, or can be as short as the literal ''."""
    kind = in_zone(kind, UTC)
    return replace(kind, length=1) if (kind.is_text or kind.is_binary) and not kind.length else kind


def _stored(context: Context, column: ColumnDefinition, node: ast.Expression) -> Literal:
    """A constant as the column would hold it, which must lose none of its text."""
    with located(node):
        given = computed(constant(context, node))
        text = given.value
        if column.type.is_text and isinstance(text, str) and text[column.type.length :].strip(" "):
            raise errors.BAD_DEFAULT(column.name, hint=f"It is too long for {column.type}.")
        return computed(cast(converted_in_zone(given, column.type, context.time_zone), column.type))


def session_default(node: ast.Expression) -> SessionDefault | None:
    if not (isinstance(node, ast.Operation) and node.name in SESSION_VALUES):
        return None
    digits = [arg.value for arg in node.args if isinstance(arg, ast.Constant)]
    return SessionDefault(node.name, *(n for n in digits if isinstance(n, int)))


def _with_default(
    context: Context, column: ColumnDefinition, node: ast.Expression
) -> ColumnDefinition:
    if wanted := session_default(node):
        column = replace(column, default=None, session_default=wanted)
        with located(node):
            computed(context.default_of(column) or constant(context, node))  # fails if unfit
        return column
    default = _stored(context, column, node)
    return replace(column, default=None if default.value is None else default, session_default=None)


def _compressed(
    context: Context, column: ColumnDefinition, node: ast.ColumnDefinition
) -> tuple[Literal, ...] | None:
    if node.compress is None:
        return None
    values = [_stored(context, column, value) for value in node.compress]
    values = [value for value in values if value.value is not None]  # NULL always is compressed
    if len(set(values)) < len(values) or len(values) > MAX_COMPRESSED:
        rule = f"COMPRESS takes up to {MAX_COMPRESSED} different values."
        raise errors.BAD_COLUMN(column.name, rule, span=node.span)
    return tuple(values)


def _identity(column: ColumnDefinition, node: ast.Identity) -> Identity:
    def require(holds: bool, rule: str) -> None:
        if not holds:
            raise errors.BAD_COLUMN(column.name, f"An identity {rule}.", span=node.span)

    kind = column.type
    require(kind.is_exact and not kind.scale, "column holds whole numbers")
    plain = not (column.default or column.session_default) and column.compress is None
    require(plain, "column takes no DEFAULT or COMPRESS")
    greatest = min(limits(kind)[1], limits(BIGINT)[1])
    minimum = -greatest if node.minimum is None else node.minimum
    maximum = greatest if node.maximum is None else node.maximum
    require(node.increment != 0, "cannot have an increment of 0")
    in_order = -greatest - 1 <= minimum <= node.start <= maximum <= greatest
    require(in_order, f"must start between its MINVALUE and MAXVALUE, within {kind}")
    return Identity(node.always, node.start, node.increment, minimum, maximum, node.cycle)


def chosen_zone(context: Context, node: ast.SetTimeZone) -> tzinfo:
    """LOCAL is the system's zone and USER the user's, which are both UTC."""
    if isinstance(node.zone, ast.Operation) and node.zone.name in ("LOCAL", "USER"):
        return UTC
    with located(node.zone):
        given = computed(constant(context, node.zone))
        return zone_of(given.value, given.type)
