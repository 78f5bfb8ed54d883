"""The table that a statement changes, which it may name through views."""

from collections.abc import Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder.expressions import ExpressionBinder
from tdsim.binder.names import Context, OpenView, find_columns, writable
from tdsim.binder.nesting import Nesting
from tdsim.binder.query.from_clause import table_relation
from tdsim.binder.rights import column_rights, require
from tdsim.binder.scope import Relation, Scope
from tdsim.binder.stored_text import in_text_of
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import Check, Positions, Table
from tdsim.dataclass import dataclass
from tdsim.expressions.build import call, literal
from tdsim.expressions.nodes import Column
from tdsim.plan.logical import Block, ErrorLogging, TableInput
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class Target:
    source: TableInput
    relation: Relation  # the names by which the statement knows its columns
    rows: Block  # those that the views show
    within: tuple[Check, ...] = ()

    @property
    def table(self) -> Table:
        return self.source.table

    def require(self, privilege: Privilege, positions: Positions, node: ast.Node) -> None:
        """The right on these columns of the table, at each view that leads to it."""
        if rights := self.relation.rights:
            rights.require(privilege, (self.source.columns[at] for at in positions), node.span)

    def positions(self, names: Sequence[ast.Name]) -> Positions:
        """Where the table has some columns; with none named, every one that is shown."""
        shown = [self.source.positions[column] for column in self.relation.columns.values()]
        if not names:
            return tuple(shown)
        pairs = zip(self.relation.columns, shown, strict=True)
        columns = ((name, self.table.columns[at]) for name, at in pairs)
        renamed = [c if c.name.lower() == name else replace(c, name=name) for name, c in columns]
        return tuple(shown[at] for at in find_columns(names, renamed, self.relation.label))


def bind_target(nesting: Nesting, item: ast.TableName, right: str) -> Target:
    context, alias = nesting.context, item.alias.text if item.alias else None
    view = context.find_view(item.name)
    if view is None:
        source = TableInput.of(writable(context.find_table(item.name), right, item.name), alias)
        rights = column_rights(context, source.table, source.columns)
        return Target(source, table_relation(source, rights), Block((source,)))
    select = view.query
    if not (isinstance(select, ast.Select) and (base := select.only_table)):
        raise _read_only(view, item)
    inside = nesting.inside(view.context)
    with in_text_of(f"view {item.name.name.text}", item.name):
        target = bind_target(inside, base, right)
        # The view's owner needs rights only on the columns that the statement goes on to use.
        unchecked = replace(target.relation, rights=None)
        binder = ExpressionBinder(view.context, Scope([unchecked]), inside)
        terms = binder.row_condition(select.where)
        values = [
            value
            for shown in select.items
            for value in (
                target.relation.columns.values()
                if isinstance(shown, ast.Star)
                else [binder.value(shown.expression)]
            )
        ]
    columns = [v for v in values if isinstance(v, Column) and v in target.source.provides]
    if len(set(columns)) < len(values):
        raise _read_only(view, item)

    within = target.within
    rows = binder.subqueries.joined(target.rows, terms)
    if view.check_option and rows.outer_or_semi_joins:
        raise errors.NOT_SIMULATED("WITH CHECK OPTION on a view with a subquery", span=item.span)
    if view.check_option:
        # Unlike a table's CHECK, the condition must be true: with a NULL the row would vanish.
        for term in rows.conditions:
            holds = call("=", [call("CASE", [term, literal(1), literal(0)]), literal(1)])
            within += (Check(view.name, target.source.columns, holds, "", None),)
    names = dict(zip((name.lower() for name in view.columns), columns, strict=True))
    rights = column_rights(context, view.stored, columns, target.relation.rights)
    name = alias or item.name.name.text
    relation = Relation(name, names, {}, view.stored_as, bool(alias), rights=rights)
    return Target(target.source, relation, rows, within)


def insert_target(nesting: Nesting, name: ast.ObjectName) -> Target:
    return bind_target(nesting, ast.TableName(name, None, span=name.span), "INSERT")


def _read_only(view: OpenView, item: ast.TableName) -> errors.Error:
    hint = "Only a view of one table's own columns, without grouping, can be changed."
    return errors.READ_ONLY_VIEW(view.stored_as[1], span=item.span, hint=hint)


def bind_logging(
    context: Context, table: Table, node: ast.LoggingErrors | None
) -> ErrorLogging | None:
    if node is None:
        return None
    log = context.catalog.error_table_of(table)
    # They differ only if one was restored without the other.
    wanted = [(column.name, column.type.base) for column in table.columns]
    if log is None or [(c.name, c.type.base) for c in log.columns[: len(wanted)]] != wanted:
        hint = f"First: CREATE ERROR TABLE FOR {table.full_name};"
        raise errors.NO_ERROR_TABLE(table.name, span=node.span, hint=hint)
    require(context, Privilege.INSERT, log, node.span)
    return ErrorLogging(log, node.limit)
