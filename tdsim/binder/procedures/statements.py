"""The rules for a procedure's SQL that hold both when it is compiled and when it runs."""

from dataclasses import replace

from tdsim import errors
from tdsim.binder.expressions import ExpressionBinder, constant
from tdsim.binder.names import Context
from tdsim.binder.scope import Scope
from tdsim.binder.trees import has_subquery, nodes_in
from tdsim.catalog.tables import Table
from tdsim.datatypes.types import DataType
from tdsim.expressions.conditions import connect
from tdsim.expressions.nodes import Expr
from tdsim.syntax import nodes as ast

CONDITION_ITEMS = (
    *("MESSAGE_TEXT", "MESSAGE_LENGTH", "RETURNED_SQLSTATE", "CONDITION_IDENTIFIER"),
    *("CONDITION_NUMBER", "CLASS_ORIGIN", "SUBCLASS_ORIGIN"),
)
STATEMENT_ITEMS = ("COMMAND_FUNCTION", "MORE", "NUMBER", "ROW_COUNT", "TRANSACTION_ACTIVE")
SIGNAL_ITEMS = ("MESSAGE_TEXT", "CLASS_ORIGIN", "SUBCLASS_ORIGIN")

_GIVES_ROWS = (
    ast.Explain | ast.Show | ast.ShowRequest | ast.Help | ast.HelpStatistics | ast.ShowStatistics
)
_SETS_SESSION = (
    ast.SetDatabase
    | ast.SetTimeZone
    | ast.SetDateForm
    | ast.SetRole
    | ast.SetQueryLogging
    | ast.SetHelpStatistics
)


def unlocked(node: ast.Statement) -> ast.Statement:
    return node.statement if isinstance(node, ast.Locking) else node


def require_allowed(node: ast.Statement) -> None:
    """Of a statement that stands alone in a body, or is run as dynamic SQL."""
    node = unlocked(node)
    if isinstance(node, ast.Query):
        hint = "A SELECT needs INTO, or a cursor. One WITH RETURN gives its rows to the caller."
    elif isinstance(node, ast.Call):
        hint = "CALL stands alone in the body: not in dynamic SQL, BEGIN REQUEST or LOCKING."
    elif isinstance(node, ast.Execute):
        hint = "A procedure cannot run a macro."
    elif isinstance(node, _GIVES_ROWS) or (isinstance(node, ast.Comment) and node.text is None):
        hint = "Select from the dictionary's views, such as DBC.ColumnsV."
    elif isinstance(node, _SETS_SESSION):
        hint = "A procedure cannot change its session. Qualify names with their database."
    elif isinstance(node, ast.CreateProcedure | ast.Recompile):
        hint = "A procedure cannot compile another."
    elif isinstance(node, ast.CreateDatabase) and not node.parent:
        hint = "Name its owner, with FROM."
    else:
        return
    raise errors.NOT_IN_PROCEDURE(span=node.span, hint=hint)


def require_data_access(allowed: str, node: ast.Statement) -> None:
    node = unlocked(node)
    reads, writes = isinstance(node, ast.Query), isinstance(node, ast.Change | ast.Definition)
    if (reads and allowed == "CONTAINS SQL") or (writes and allowed != "MODIFIES SQL DATA"):
        raise errors.NOT_IN_PROCEDURE(span=node.span, hint=f"Its heading says {allowed}.")


def top_variables(tree: object) -> set[str]:
    """Those in TOP :n, whose values a plan must know."""
    counts = (node.count for node in nodes_in(tree) if isinstance(node, ast.Top))
    return {count.name.text.lower() for count in counts if isinstance(count, ast.Variable)}


def as_query(node: ast.Expression, *, is_condition: bool) -> ast.Select | None:
    """An expression with a subquery needs the AMPs, so it runs as a SELECT of one row or none."""
    if not has_subquery(node):
        return None
    shown, where = (ast.Constant(1, span=node.span), node) if is_condition else (node, None)
    return ast.Select((ast.SelectItem(shown, None, span=node.span),), (), where, span=node.span)


def bind_test(context: Context, node: ast.Expression) -> Expr:
    return connect("AND", ExpressionBinder(context, Scope(())).row_condition(node))


def bind_value(context: Context, node: ast.Expression, kind: DataType | None) -> Expr:
    """With a type, it is converted as an assignment would."""
    value = constant(context, node)
    if kind is None:
        return value
    value = context.in_date_form(value) if kind.is_text else value
    return context.assigned(value, kind)


# Updatable cursors


def is_updated(cursor: ast.DeclareCursor, body: ast.Node) -> bool:
    """Whether a WHERE CURRENT OF may name it."""
    named = (n.cursor.text.lower() for n in nodes_in(body) if isinstance(n, ast.Positioned))
    return bool(cursor.for_update) or cursor.name.text.lower() in named


def updatable_table(context: Context, cursor: ast.DeclareCursor) -> Table:
    """Each row of an updatable cursor is one row of one table."""
    if not context.ansi_mode:
        message = "A cursor can be updated only in ANSI session mode."
        raise errors.BAD_BODY(message, span=cursor.span, hint="Name the row by its key.")
    query = None if isinstance(cursor.source, ast.Name) else unlocked(cursor.source)
    if (
        isinstance(query, ast.Select)
        and (table := query.only_table)
        and not any(
            isinstance(n, ast.AggregateCall | ast.WindowCall) for n in nodes_in(query.items)
        )
        and cursor.for_update is not False
        and not cursor.returns_to
    ):
        if context.find_view(table.name):
            raise errors.NOT_SIMULATED("an updatable cursor on a view", span=table.name.span)
        return context.find_table(table.name)
    hint = "It must select from one table, without grouping, DISTINCT, ORDER BY or READ ONLY."
    raise errors.BAD_BODY("The cursor is not updatable.", span=cursor.span, hint=hint)


def with_columns(query: ast.Statement, names: tuple[str, ...]) -> ast.Statement:
    """An updatable cursor's query, with more of its table's columns at the end."""
    if isinstance(query, ast.Locking):
        return replace(query, statement=with_columns(query.statement, names))
    assert isinstance(query, ast.Select)
    span = query.span
    columns = (ast.ColumnName(None, ast.Name(name, span=span), span=span) for name in names)
    items = (ast.SelectItem(column, None, span=span) for column in columns)
    (table,) = query.tables
    assert isinstance(table, ast.TableName)
    owner = ast.ObjectName(None, table.alias, span=span) if table.alias else table.name
    # Beside other columns, * needs the name of its table.
    own = (
        replace(each, table=owner) if isinstance(each, ast.Star) else each for each in query.items
    )
    return replace(query, items=(*own, *items))
