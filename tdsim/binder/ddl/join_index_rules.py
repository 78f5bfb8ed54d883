"""What the SELECT of a join index may hold. Each broken rule is refused by name.

Most are there so that the index can be kept current from the changed rows alone. An AVG or a
COUNT(DISTINCT) cannot be corrected from one new row, say, while a SUM and a COUNT can.
"""

from tdsim import errors
from tdsim.binder.ddl.indexes import MAX_INDEX_COLUMNS
from tdsim.binder.names import Context
from tdsim.binder.query.selects import SelectBinder
from tdsim.binder.scope import PARTITION_COLUMN
from tdsim.binder.trees import nodes_in
from tdsim.catalog.objects import View
from tdsim.catalog.tables import IndexQuery, Occurrence, Table
from tdsim.expressions.build import strict_columns
from tdsim.expressions.nodes import Aggregate, Call, Column, Expr, columns_of
from tdsim.syntax import nodes as ast

_AGGREGATES = ("SUM", "COUNT", "MIN", "MAX")
_COMPARISONS = frozenset(("=", "<", "<=", ">", ">="))


def broken_rule(rule: str, node: ast.Node, hint: str | None = None) -> errors.Error:
    return errors.BAD_JOIN_INDEX(rule, span=node.span, hint=hint)


def allowed_select(context: Context, query: ast.Query) -> ast.Select:
    if not isinstance(query, ast.Select):
        raise broken_rule("A set operator or WITH is not allowed.", query)
    clauses = {
        "TOP": query.top,
        "HAVING": query.having,
        "QUALIFY": query.qualify,
        "SAMPLE": query.sample,
        "EXPAND ON": query.expand,
        "NORMALIZE": query if query.normalize else None,
    }
    for name, clause in clauses.items():
        if clause:
            raise broken_rule(f"{name} is not allowed.", clause)
    if query.distinct:
        raise broken_rule("DISTINCT is not allowed.", query)
    if not query.tables:
        raise broken_rule("A FROM clause is required.", query)
    for node in nodes_in(query):
        match node:
            case ast.Subquery() | ast.Exists() | ast.Quantified() | ast.DerivedTable():
                raise broken_rule("A subquery or derived table is not allowed.", node)
            case ast.WindowCall() | ast.GroupingSets():
                raise broken_rule("A window function or grouping set is not allowed.", node)
            case ast.Operation("RANDOM" | "HASHAMP" | "HASHBAKAMP" as name):
                raise broken_rule(f"{name} is not allowed.", node)
            case ast.Parameter() | ast.Variable():
                raise broken_rule("A parameter is not allowed.", node)
            case ast.TableName(table) if isinstance(context.look_up(table), View):
                raise broken_rule("A view is not allowed.", node)
            case ast.Join(ast.JoinType.FULL | ast.JoinType.CROSS as kind):
                raise broken_rule(f"A {kind} JOIN is not allowed.", node)
            case ast.AggregateCall(name, _, distinct) if distinct or name not in _AGGREGATES:
                rule = "The aggregates are SUM, COUNT, MIN and MAX, without DISTINCT."
                hint = "Store the SUM: an index that has it also serves AVG."
                raise broken_rule(rule, node, hint if name == "AVG" else None)
    return query


def check_names(bound: SelectBinder) -> None:
    known = {*bound.binder.aliases, *(name for r in bound.scope.relations for name in r.columns)}
    for part in nodes_in(bound.node):
        name = part.name.text.lower() if isinstance(part, ast.ColumnName) else ""
        if PARTITION_COLUMN.fullmatch(name) and name not in known:
            raise broken_rule("The PARTITION column is not allowed.", part)


def check_items(index: Table, query: IndexQuery, select: ast.Select) -> None:
    items, fixed = query.items, index.fixed_columns
    if any(sum(i in o.columns for i in items) > MAX_INDEX_COLUMNS for o in query.occurrences):
        raise broken_rule(f"At most {MAX_INDEX_COLUMNS} columns may come from one table.", select)
    if fixed and query.is_aggregate:
        raise broken_rule("An aggregate index cannot be row-compressed.", select)
    if fixed and max(fixed, len(items) - fixed) > MAX_INDEX_COLUMNS:
        rule = f"The fixed and repeating parts have at most {MAX_INDEX_COLUMNS} columns each."
        raise broken_rule(rule, select)


def _tables_of(expr: Expr, query: IndexQuery) -> frozenset[Occurrence]:
    return frozenset(
        o for o in query.occurrences if not expr.columns.isdisjoint((*o.columns, o.rowid))
    )


def _equated(term: Expr, query: IndexQuery) -> frozenset[Occurrence]:
    """The two tables that an equality joins, if it is one."""
    if isinstance(term, Call) and term.name == "=":
        sides = [_tables_of(arg, query) for arg in term.args]
        if all(len(side) == 1 for side in sides) and sides[0] != sides[1]:
            return sides[0] | sides[1]
    return frozenset()


def _family(column: Column) -> str:
    return (
        "number" if column.type.is_numeric else "text" if column.type.is_text else column.type.kind
    )


def check_joins(query: IndexQuery, node: ast.Node) -> None:
    terms = [*query.conditions, *(term for o in query.occurrences for term in o.outer_on or ())]
    for term in terms:
        if len(_tables_of(term, query)) < 2:
            continue
        if not (isinstance(term, Call) and term.name in _COMPARISONS):
            raise broken_rule("Join conditions are =, <, <=, > or >=, joined by AND.", node)
        compared = [arg.columns for arg in term.args]
        if all(len(side) == 1 for side in compared) and len(set(map(_family, term.columns))) > 1:
            raise broken_rule("A join condition must compare columns of like types.", node)
    pairs = [pair for term in terms if (pair := _equated(term, query))]
    joined = set(query.occurrences[:1])
    while grown := [pair for pair in pairs if pair & joined and not pair <= joined]:
        joined.update(*grown)
    unjoined = any(
        not any(outer in _equated(term, query) for term in outer.outer_on)
        for outer in query.occurrences
        if outer.outer_on is not None
    )
    if unjoined or len(joined) < len(query.occurrences):
        raise broken_rule("Every table must be joined to the others by an equality.", node)


def check_outer_joins(context: Context, query: IndexQuery, node: ast.Node) -> None:
    for inner in query.occurrences:
        if inner.outer_on is None:
            continue
        table = context.catalog.tables[inner.table_id]
        if query.is_aggregate:
            raise broken_rule("An index with an outer join cannot aggregate.", node)
        joining = columns_of(term for term in inner.outer_on if _equated(term, query))
        for column in joining.difference(inner.columns, query.items):
            raise broken_rule(f"The outer table's join column {column.name} must be listed.", node)
        # Only a column that is never NULL in the table shows which index rows had no match.
        not_null = [c for c, d in zip(inner.columns, table.columns, strict=True) if not d.nullable]
        if not any(column in query.items for column in (*not_null, inner.rowid)):
            raise broken_rule(
                f"A NOT NULL column of the inner table {table.name} must be listed.", node
            )
        for item in query.items:
            if isinstance(item, Aggregate):
                continue
            if not (item.columns - strict_columns(item)).isdisjoint(inner.columns):
                raise broken_rule("CASE and COALESCE may not use an inner table's columns.", node)
