"""Binds UNION, INTERSECT and MINUS. The first SELECT gives the columns their names and types."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from tdsim import errors
from tdsim.binder.expressions import located, top_of, unordered
from tdsim.binder.functions.windows import ordering
from tdsim.binder.nesting import Nesting
from tdsim.binder.query.selects import by_position
from tdsim.binder.time_zones import converted_in_zone
from tdsim.datatypes.types import INTEGER, DataType, Kind
from tdsim.expressions.build import cast
from tdsim.expressions.cautions import watch_for_cut
from tdsim.expressions.nodes import Column, Expr, Literal, unchanged
from tdsim.expressions.signatures import conversion_hint
from tdsim.plan.blocks import distinct, null_safe_equal, passed_on
from tdsim.plan.logical import (
    Block,
    JoinKind,
    OuterOrSemiJoin,
    Output,
    Query,
    SortKey,
    Union,
    Windowed,
    WindowFunction,
)
from tdsim.syntax import nodes as ast


def bind_set_operation(nesting: Nesting, node: ast.SetOperation) -> Query:
    queries = [bind_branch(nesting, branch) for branch in node.branches]
    outputs, zone = common_outputs(queries, node.branches), nesting.context.time_zone
    columns = [output.column for output in outputs]
    if node.operator == "UNION":
        pairs = zip(queries, node.branches, strict=True)
        union = Union(
            tuple(conformed(*pair, columns, zone) for pair in pairs), not node.keep_duplicates
        )
        block = Block((union,), outputs=unchanged(columns))
    else:
        block = conformed(queries[0], node.branches[0], columns, zone)
        for query, branch in zip(queries[1:], node.branches[1:], strict=True):
            other = conformed(query, branch, [Column(c.name, c.type) for c in columns], zone)
            block = _intersect_or_minus(node, block, other)
        block = block if node.keep_duplicates else distinct(block)
    return Query(block, outputs, tuple(_sort_key(key, columns) for key in node.order_by))


def bind_branch(nesting: Nesting, node: ast.Query) -> Query:
    if top := top_of(node):
        raise errors.BAD_TOP("Top N option is not supported in a set operation.", span=top.span)
    query = unordered(nesting, node)
    if isinstance(node, ast.Select) and not node.tables and not _reads_a_table(query.block):
        hint = "Write SELECT * FROM (SELECT 1 AS x) AS t."
        raise errors.BRANCH_NEEDS_TABLE(span=node.span, hint=hint)
    return query


def _reads_a_table(block: Block) -> bool:
    return any(not isinstance(part, Block) or _reads_a_table(part) for part in block.parts)


def common_outputs(queries: Sequence[Query], nodes: Sequence[ast.Query]) -> tuple[Output, ...]:
    first = queries[0].outputs
    for query, node in zip(queries, nodes, strict=True):
        if len(query.outputs) != len(first):
            hint = f"The first has {len(first)}, and this one has {len(query.outputs)}."
            raise errors.UNEQUAL_SELECT_LISTS(span=node.span, hint=hint)
    outputs = []
    for alike in zip(*(query.outputs for query in queries), strict=True):
        nullable = any(output.column.nullable for output in alike)
        kind = alike[0].column.type
        if kind.is_text:  # Teradata's literals are UNICODE, so a first 'abc' must not refuse 'Жук'
            kind = replace(kind, unicode=any(output.column.type.unicode for output in alike))
        column = Column(alike[0].column.name, kind, nullable)
        outputs.append(replace(alike[0], column=column))
    return tuple(outputs)


def _family(kind: DataType) -> object:
    if kind.is_numeric or kind.kind is Kind.DATE:
        return Kind.INTEGER
    return Kind.CHAR if kind.is_text else Kind.BYTE if kind.is_binary else kind.kind


def conformed(query: Query, node: ast.Query, columns: Sequence[Column], zone: tzinfo) -> Block:
    """A branch, with its values converted to the types of some columns."""
    items, definitions = [], dict(query.block.outputs)
    for output, column in zip(query.outputs, columns, strict=True):
        value: Expr = output.column
        if isinstance(given := definitions[output.column], Literal) and given.value is None:
            value = Literal(None, column.type)
        elif _family(value.type) != _family(column.type):
            hint = f"{column.name} is {column.type} in the first SELECT, and {value.type} here."
            hint += f" {conversion_hint([column.type, value.type])}"
            raise errors.UNLIKE_SELECT_LISTS(span=node.span, hint=hint)
        watch_for_cut(value, column.type, "that column of the first SELECT")
        with located(node):
            items.append((column, cast(converted_in_zone(value, column.type, zone), column.type)))
    return Block((query.block,), outputs=tuple(items))


def _intersect_or_minus(node: ast.SetOperation, left: Block, right: Block) -> Block:
    """The left rows that the right has, or lacks. Here NULL equals NULL."""
    outputs = passed_on(left.outputs)
    if node.keep_duplicates:  # the nth copy of a row is matched only by the nth copy
        left, right = _numbered(left), _numbered(right)
    pairs = zip(left.outputs, right.outputs, strict=True)
    on = tuple(null_safe_equal(a, b) for (a, _), (b, _) in pairs)
    kind = JoinKind.SEMI if node.operator == "INTERSECT" else JoinKind.ANTI
    return Block((left,), (OuterOrSemiJoin(kind, right, on),), outputs=outputs)


def _numbered(block: Block) -> Block:
    copy, columns = Column("Field_1", INTEGER, False), tuple(c for c, _ in block.outputs)
    window = Windowed(block, columns, (), ((copy, WindowFunction("ROW_NUMBER")),))
    return Block((window,), outputs=(*passed_on(block.outputs), (copy, copy)))


def _sort_key(key: ast.OrderItem, columns: Sequence[Column]) -> SortKey:
    at = by_position(key.expression, len(columns), errors.BAD_ORDER_POSITION)
    if at is None:
        hint = "After UNION, INTERSECT or MINUS, write a column's position, as in ORDER BY 1."
        raise errors.ORDER_NEEDS_POSITIONS(span=key.span, hint=hint)
    return SortKey(columns[at], *ordering(columns[at], key)[1:])
