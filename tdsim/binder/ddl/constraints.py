"""Binds the definitions of CHECK constraints and foreign keys."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tdsim import errors
from tdsim.binder.expressions import ExpressionBinder
from tdsim.binder.names import NOT_OF_ONE_ROW, Context, find_columns
from tdsim.binder.scope import table_scope
from tdsim.binder.stored_text import column_names, edited, parsed_condition
from tdsim.binder.trees import nodes_in
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import Check, ForeignKey, Table
from tdsim.expressions.conditions import connect
from tdsim.plan.logical import TableInput
from tdsim.syntax import nodes as ast


def constraint_names(table: Table) -> Iterator[str]:
    for group in (table.keys, table.checks, table.foreign_keys):
        yield from (constraint.name for constraint in group if constraint.name)


def new_constraint_name(table: Table, name: ast.Name | None) -> str | None:
    if name and name.text.lower() in map(str.lower, constraint_names(table)):
        raise errors.BAD_CONSTRAINT(f"the name {name.text} is taken.", span=name.span)
    return name.text if name else None


def with_checks(context: Context, table: Table, nodes: Iterable[ast.Check]) -> Table:
    source = TableInput.of(table)
    for node in nodes:
        check = _new_check(context, source, node)
        check = replace(check, name=new_constraint_name(table, node.name))
        table = replace(table, checks=(*table.checks, check))
    return table


def _new_check(context: Context, source: TableInput, node: ast.Check) -> Check:
    for part in nodes_in(node.condition):
        if isinstance(part, NOT_OF_ONE_ROW):
            rule = "a CHECK holds no subquery, aggregate or parameter."
            raise errors.BAD_CONSTRAINT(rule, span=part.span)
    check = bind_check(context, source, node.condition, _unqualified(context, node))
    table, column = source.table, None
    if node.column:
        (at,) = find_columns([node.column], table.columns, table.full_name)
        column = table.columns[at].name
        if check.condition.columns - {check.columns[at]}:
            rule = f"a CHECK on {column} may use no other column."
            hint = "Put a comma before CHECK to make it the table's."
            raise errors.BAD_CONSTRAINT(rule, span=node.span, hint=hint)
    return replace(check, column=column)


def bind_check(context: Context, source: TableInput, condition: ast.Expression, text: str) -> Check:
    # In CHECK (born <= CURRENT_DATE) the date is that of each change, not of CREATE TABLE.
    generic = replace(context, peeks=False, in_check=True)
    binder = ExpressionBinder(generic, table_scope(source.table, source.columns))
    whole = connect("AND", binder.row_condition(condition))
    return Check(
        None,
        source.columns,
        whole,
        text,
        None,
        context.ansi_dates,
        context.ansi_mode,
        context.time_zone,
    )


def _unqualified(context: Context, node: ast.Check) -> str:
    """The condition without the table's name, so that it suits a copy or a renamed table."""
    names = (n for n in nodes_in(node.condition) if isinstance(n, ast.ColumnName) and n.table)
    if not (edits := {errors.Span(n.span.start, n.name.span.start): "" for n in names}):
        return node.text
    return edited(node.text, edits, context.text.rindex(node.text, *node.span))


def checked_columns(check: Check) -> set[str]:
    return column_names(parsed_condition(check.text))


def with_checks_bound_again(context: Context, table: Table) -> Table:
    source = TableInput.of(table)
    checks = tuple(check_bound_again(context, source, old) for old in table.checks)
    return replace(table, checks=checks)


def check_bound_again(context: Context, source: TableInput, old: Check) -> Check:
    context = replace(
        context, ansi_dates=old.ansi_dates, ansi_mode=old.ansi_mode, time_zone=old.time_zone
    )
    new = bind_check(context, source, parsed_condition(old.text), old.text)
    return replace(new, name=old.name, column=old.column)


def bind_foreign_key(context: Context, table: Table, node: ast.ForeignKey) -> ForeignKey:
    def refuse(rule: str, hint: str | None = None) -> errors.Error:
        return errors.BAD_CONSTRAINT(rule, span=node.span, hint=hint)

    # A table may be its own parent.
    parent = replace(context, catalog=context.catalog.with_table(table)).find_table(node.parent)
    if parent.is_temporary:
        raise errors.NOT_FOR_TEMPORARY("A foreign key", parent.lifetime.lower(), span=node.span)
    columns = find_columns(node.columns, table.columns, table.full_name)
    wanted = find_columns(node.parent_columns, parent.columns, parent.full_name)
    if not (wanted := wanted or parent.primary_key):
        raise refuse(f"{parent.name} has no primary key.", "Name the parent's columns.")
    if len(columns) != len(wanted):
        raise refuse("a foreign key and its parent key must have as many columns.")
    for own, other in zip(columns, wanted, strict=True):
        child, key = table.columns[own], parent.columns[other]
        if child.type.code != key.type.code or child.type.case_specific != key.type.case_specific:
            hint = f"One is {child.type} and the other {key.type}."
            raise refuse(f"{child.name} and {key.name} must be alike in type and case.", hint)
    if node.enforced and not parent.has_unique_index_on(wanted):
        raise refuse(f"({', '.join(parent.names(wanted))}) is not a unique index of {parent.name}.")
    return ForeignKey(None, columns, parent.id, wanted, node.enforced, node.batch)


def with_foreign_key(context: Context, table: Table, node: ast.ForeignKey) -> Table:
    key = replace(
        bind_foreign_key(context, table, node), name=new_constraint_name(table, node.name)
    )
    return replace(table, foreign_keys=(*table.foreign_keys, key))


def require_parent_keys(catalog: Catalog, table: Table, node: ast.Node) -> None:
    """A unique index must stay while a foreign key relies on it."""
    for child, key in catalog.references_to(table):
        if key.enforced and not table.has_unique_index_on(key.parent_columns):
            reason = f"a foreign key of {child.full_name}"
            raise errors.IN_USE("The index", "dropped", reason, span=node.span)
