"""Binds PIVOT, which is a grouping, and UNPIVOT, which is its reverse.

    rain PIVOT (SUM(mm) FOR season IN ('wet', 'dry')) AS p

is bound as

    (SELECT town, SUM(CASE WHEN season = 'wet' THEN mm END) AS wet,
                  SUM(CASE WHEN season = 'dry' THEN mm END) AS dry FROM rain GROUP BY town) AS p
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.expressions import constant, located
from tdsim.binder.names import require_distinct
from tdsim.binder.nesting import Nesting
from tdsim.binder.stored_text import column_names
from tdsim.datatypes.types import INTEGER
from tdsim.expressions.build import call, cast, common_type, is_nullable, literal
from tdsim.expressions.constant_folding import computed
from tdsim.expressions.nodes import Column, Expr, unchanged
from tdsim.expressions.signatures import conversion_hint
from tdsim.plan.logical import Applied, Block, Output, Query
from tdsim.plan.table_functions import Unpivoting
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import MAX_NAME_LENGTH


def _column(source: Query, name: ast.Name, operator: str) -> Column:
    columns = [output.column for output in source.outputs]
    for column in columns:
        if column.name.lower() == name.text.lower():
            return column
    hint = errors.near_name(name.text, (column.name for column in columns))
    raise errors.NO_SUCH_COLUMN(name.text, f"the input of {operator}", span=name.span, hint=hint)


def pivoted(nesting: Nesting, node: ast.Pivot, source: Query) -> Query:
    """Every column that the PIVOT does not name is a grouping column."""
    used = {
        _column(source, name, "PIVOT").name.lower() for p in node.pivotings for name in p.columns
    }
    used |= column_names(tuple(pivoting.measures for pivoting in node.pivotings))
    span = node.span
    keys = tuple(
        ast.ColumnName(None, ast.Name(output.column.name, span=span), span=span)
        for output in source.outputs
        if output.column.name.lower() not in used
    )
    items = [ast.SelectItem(key, None, span=span) for key in keys]
    items += (item for pivoting in node.pivotings for item in _cells(nesting, pivoting))
    # The rows are bound already. A blank name is one that no table can have.
    rows = ast.ObjectName(None, ast.Name("", span=span), span=span)
    tables = (ast.TableName(rows, node.source_name, span=span),)
    inside = replace(nesting, named={**nesting.named, "": lambda _: source})
    return inside.bind(ast.Select(tuple(items), tables, group_by=keys, span=span))


def _cells(nesting: Nesting, node: ast.Pivoting) -> Iterator[ast.SelectItem]:
    for second in [measure for measure in node.measures if not measure.alias][1:]:
        raise errors.SYNTAX("All but one of PIVOT's aggregates need an alias.", span=second.span)
    for listed in node.values:
        span = listed.span
        if len(listed.values) != len(node.columns):
            raise errors.SYNTAX("Give one value for each column after FOR.", span=span)
        values = [computed(constant(nesting.context, value)).value for value in listed.values]
        tests = tuple(
            ast.Operation("IS NULL", (column,), span=span)
            if value is None
            else ast.Operation("=", (column, written), span=span)
            for name, written, value in zip(node.columns, listed.values, values, strict=True)
            for column in [ast.ColumnName(None, name, span=name.span)]
        )
        spelt = "_".join("NULL" if value is None else str(value).rstrip() for value in values)
        for measure in node.measures:
            parts = listed.alias.text if listed.alias else spelt or "''", measure.alias
            name = f"{parts[0]}_{parts[1].text}" if parts[1] else parts[0]
            total = _only_where(measure.expression, ast.Operation("AND", tests, span=span))
            yield ast.SelectItem(total, ast.Name(name[:MAX_NAME_LENGTH], span=span), span=span)


def _only_where(total: ast.Expression, test: ast.Expression) -> ast.AggregateCall:
    """An aggregate passes over NULLs, so the other rows give it those."""
    span = total.span
    if not isinstance(total, ast.AggregateCall):
        raise errors.SYNTAX("PIVOT takes aggregates, such as SUM(x).", span=span)
    arms = test, total.argument or ast.Constant(1, span=span), ast.Constant(None, span=span)
    return replace(total, argument=ast.Operation("CASE", arms, span=test.span))


def unpivoted(nesting: Nesting, node: ast.Unpivot, source: Query) -> Query:
    """The table is read once. Each row is repeated, and each copy picks one group of columns."""
    for group in node.groups:
        if len(group.columns) != len(node.value_columns):
            message = f"Each item after IN needs {len(node.value_columns)} of the table's columns."
            raise errors.SYNTAX(message, span=group.span)
    own = [ast.Name(output.column.name, span=node.span) for output in source.outputs]
    require_distinct([*own, node.label_column, *node.value_columns])
    groups = [[_column(source, name, "UNPIVOT") for name in group.columns] for group in node.groups]
    number = Column("Field_1", INTEGER, False)

    def picked(name: ast.Name, choices: Sequence[Expr]) -> tuple[Column, Expr]:
        with located(name):
            kind = common_type(choices)
        if len({choice.type.is_text for choice in choices}) > 1 and name is not node.label_column:
            hint = f"The columns for {name.text} mix text and numbers. "
            hint += conversion_hint([choice.type for choice in choices])
            raise errors.CASE_TYPE_MISMATCH(span=name.span, hint=hint)
        *others, last = (cast(choice, kind, trim=True) for choice in choices)
        arms = [
            x for at, each in enumerate(others) for x in (call("=", [number, literal(at)]), each)
        ]
        value = call("CASE", [*arms, last]) if arms else last
        return Column(name.text, kind, is_nullable(value)), value

    label = picked(node.label_column, [constant(nesting.context, g.label) for g in node.groups])
    values = [
        picked(*pair) for pair in zip(node.value_columns, zip(*groups, strict=True), strict=True)
    ]
    listed = {column for group in groups for column in group}
    kept = [output for output in source.outputs if output.column not in listed]
    has_value = call("OR", [call("IS NOT NULL", [value]) for _, value in values])
    block = Block(
        (Applied(source.block, Unpivoting(len(groups), number)),),
        conditions=() if node.include_nulls else (has_value,),
        outputs=(*unchanged(output.column for output in kept), label, *values),
    )
    made = (Output(column, column.name, True) for column, _ in (label, *values))
    return Query(block, (*kept, *made))
