"""Binds a FROM clause: tables, views, derived tables and joins."""

from collections.abc import Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.binder import pitfalls
from tdsim.binder.expressions import ExpressionBinder, unordered
from tdsim.binder.locks import bind_locks
from tdsim.binder.names import require_distinct
from tdsim.binder.nesting import Nesting
from tdsim.binder.query.join_graph import JoinGraph
from tdsim.binder.query.pivots import pivoted, unpivoted
from tdsim.binder.query.split_to_table import split_to_table
from tdsim.binder.rights import ColumnRights, column_rights, require
from tdsim.binder.scope import Relation, Scope
from tdsim.binder.star_expansion import tables_of
from tdsim.binder.stored_text import in_text_of
from tdsim.catalog.rights import Privilege
from tdsim.expressions import cautions
from tdsim.expressions.nodes import Column, Expr, is_random, unchanged
from tdsim.plan.blocks import as_input, named, product
from tdsim.plan.logical import Block, FullJoin, JoinKind, OuterOrSemiJoin, Output, Query, TableInput
from tdsim.syntax import nodes as ast


def with_names(query: Query, alias: ast.Name, names: Sequence[ast.Name]) -> Query:
    """Give a query that stands for a table its own columns: those listed, or its outputs'."""
    if names and len(names) != len(query.outputs):
        few = len(names) > len(query.outputs)
        raise (errors.TOO_FEW_VALUES if few else errors.TOO_MANY_VALUES)(span=alias.span)
    if not names and not all(output.named for output in query.outputs):
        message = "All expressions in a derived table must have an explicit name."
        raise errors.SYNTAX(message, span=alias.span, hint="Name each with AS.")
    names = names or [ast.Name(o.column.name, span=alias.span) for o in query.outputs]
    require_distinct(names)
    items, outputs = [], []
    for name, output in zip(names, query.outputs, strict=True):
        column = Column(name.text, output.column.type, output.column.nullable)
        items.append((column, output.column))
        outputs.append(Output(column, output.title if output.titled else name.text, True))
    return Query(named(Block((query.block,), outputs=tuple(items)), alias.text), tuple(outputs))


def table_relation(source: TableInput, rights: ColumnRights | None = None) -> Relation:
    table, columns = source.table, source.by_name
    titles = {c: d.title for c, d in zip(source.columns, table.columns, strict=True) if d.title}
    name, stored_as = source.alias or table.name, (table.database, table.name)
    aliased = bool(source.alias)
    return Relation(
        name, columns, titles, stored_as, aliased, source.rowid, table.partitioning, rights
    )


class FromBinder:
    """Turns a FROM clause into a Block without outputs, and lists the relations in it."""

    def __init__(self, nesting: Nesting, aliases: dict[str, ast.Expression] | None = None) -> None:
        self._aliases = aliases or {}  # of the select list, which ON may use too
        self.nesting = nesting
        self.context = nesting.context
        self.relations: list[Relation] = []
        self._written: list[ast.TableName | ast.DerivedTable] = []
        self._listed: list[tuple[Relation, ast.TableName | ast.DerivedTable]] = []
        self.rows = Block(())
        self.graph = JoinGraph()

    def bind(self, items: Sequence[ast.FromItem]) -> None:
        self._written += tables_of(items)
        for item in items:
            self.rows = product(self.rows, self._item(item, self.nesting.padded))

    def expressions(self, with_rowids: bool = False) -> ExpressionBinder:
        scope = Scope(self.relations, with_rowids=with_rowids or self.nesting.context.with_rowids)
        binder = ExpressionBinder(self.context, scope, self.nesting)
        binder.aliases = self._aliases
        if self.nesting.outer is None and not with_rowids:
            binder.join_unlisted = self._join_unlisted
        return binder

    def _join_unlisted(self, name: ast.ObjectName) -> None:
        """Teradata adds a table that FROM leaves out, which is how stray product joins arise."""
        if self._named(name) or self.context.look_up(name):
            alias = self._alias_of(name)
            self.bind([ast.TableName(name, None, span=name.span)])
            if alias:
                pitfalls.beside_alias(self.context, name.name.text, alias)
                self._allow_product(self.relations)  # one caution is enough

    def _alias_of(self, name: ast.ObjectName) -> str | None:
        """What FROM already calls a table, a view or a WITH query."""
        if self._named(name):
            tables = (item for item in self._written if isinstance(item, ast.TableName))
            same = (t for t in tables if t.name.name.text.lower() == name.name.text.lower())
            return next((table.alias.text for table in same if table.alias), None)
        found = self.context.look_up(name)
        stored_as = found and (found.database, found.name)
        return next((each.name for each in self.relations if each.stored_as == stored_as), None)

    def _allow_product(self, relations: Sequence[Relation]) -> None:
        """Their product gets no note on a missing join condition."""
        self.graph.link(Scope(relations).columns)

    def note_missing_joins(self, binder: ExpressionBinder, terms: Sequence[Expr]) -> None:
        """`terms` are the conditions that follow the FROM clause."""
        if len(self.relations) < 2:
            return
        self._add_to_graph(binder, terms)
        if len(parts := self.graph.unjoined()) > 1:
            cautions.current().products[parts] = pitfalls.place(self.context)

    def _add_to_graph(self, binder: ExpressionBinder, terms: Sequence[Expr]) -> None:
        for term in terms:
            self.graph.add_condition(term, binder.subqueries.depends_on(term.columns))

    def add(self, relation: Relation, node: ast.Node) -> None:
        if any(other.label.lower() == relation.label.lower() for other in self.relations):
            hint = "Give each its own alias, and join them by a condition on those."
            raise errors.TABLE_TWICE(span=node.span, hint=hint)
        self.relations.append(relation)

    def _named(self, name: ast.ObjectName) -> bool:
        return not name.database and name.name.text.lower() in self.nesting.named

    def _item(self, item: ast.FromItem, padded: bool) -> Block:
        if isinstance(item, ast.Join):
            return self._join(item, padded)
        block = self._table(item, padded)
        self._listed.append((self.relations[-1], item))
        self.graph.add_table(self.relations[-1], block.inputs[0])
        if isinstance(item, ast.SplitToTable):  # its arguments join it to the tables before it
            self._allow_product(self.relations)
        return block

    def _derived(self, nesting: Nesting, item: ast.DerivedTable) -> Query:
        if isinstance(item, ast.SplitToTable):
            return split_to_table(nesting, item, self._written, self._listed)
        query = unordered(nesting, item.query)
        if isinstance(item, ast.Pivot):
            return pivoted(nesting, item, with_names(query, item.source_name, ()))
        if isinstance(item, ast.Unpivot):
            return unpivoted(nesting, item, with_names(query, item.alias, ()))
        return query

    def _table(self, item: ast.TableName | ast.DerivedTable, padded: bool) -> Block:
        nesting, view = replace(self.nesting, padded=padded), None
        if isinstance(item, ast.DerivedTable):
            name = item.alias
            query = with_names(self._derived(nesting, item), name, item.columns)
        elif self._named(item.name):
            name = item.alias or item.name.name
            query = nesting.named[item.name.name.text.lower()](nesting)
        elif view := self.context.find_view(item.name):
            name = item.alias or item.name.name
            require(self.context, Privilege.SELECT, view.stored, item.name.span, column=None)
            with in_text_of(f"view {item.name.name.text}", item.name):
                locks = tuple(bind_locks(view.context, view.locks, view.query))
                self.context.view_locks.asked.extend(locks)
                inside = replace(view.context, inside_locks=self.context.inside_locks + locks)
                names = [ast.Name(column, span=name.span) for column in view.columns]
                query = with_names(nesting.inside(inside).bind(view.query), name, names)
        else:
            alias = item.alias.text if item.alias else None
            source = TableInput.of(self.context.find_table(item.name), alias, padded)
            if not any(lock.covers(source.table) for lock in self.context.inside_locks):
                self.context.view_locks.read_outside.append(source.table)
            if views := [outer for outer in self.context.within if outer.kind == "view"]:
                source = replace(source, view=views[0].full_name)
            require(self.context, Privilege.SELECT, source.table, item.name.span, column=None)
            rights = column_rights(self.context, source.table, source.columns)
            self.add(table_relation(source, rights), item)
            return Block((source,))

        renamed = {
            o: replace(o.column, nullable=True) if padded else o.column for o in query.outputs
        }
        columns = {column.name.lower(): column for column in renamed.values()}
        titles = {column: output.title for output, column in renamed.items()}
        stored_as, aliased = view.stored_as if view else None, bool(item.alias)
        rights = column_rights(self.context, view.stored, columns.values()) if view else None
        self.add(Relation(name.text, columns, titles, stored_as, aliased, rights=rights), name)
        outputs = tuple((column, output.column) for output, column in renamed.items())
        padded_rows = Block((query.block,), outputs=outputs, name=query.block.name)
        return Block((padded_rows if padded else query.block,))

    def _join(self, join: ast.Join, padded: bool) -> Block:
        first, full = len(self.relations), join.type is ast.JoinType.FULL
        left = self._item(join.left, padded or full or join.type is ast.JoinType.RIGHT)
        right = self._item(join.right, padded or full or join.type is ast.JoinType.LEFT)
        scope = Scope(self.relations[first:], unjoined=self.relations[:first])
        binder = ExpressionBinder(self.context, scope, self.nesting)
        binder.aliases = self._aliases
        on, subqueries = binder.row_condition(join.on), binder.subqueries
        self._add_to_graph(binder, on)
        if not on:  # CROSS JOIN, or ON 1 = 1
            self._allow_product(scope.relations)
        if any(map(is_random, binder.used_aliases)):
            hint = "Select the random number in a derived table, and join on its column."
            raise errors.NOT_SIMULATED("the alias of RANDOM in ON", span=join.span, hint=hint)
        if join.type in (ast.JoinType.INNER, ast.JoinType.CROSS):
            return subqueries.joined(product(left, right), on)
        if full:
            return _full_join(binder, left, right, on)
        preserved, other = (left, right) if join.type is ast.JoinType.LEFT else (right, left)
        # A term of ON that has a subquery only limits which inner rows can match. So it is moved
        # into the inner side, as a correlated condition.
        with_subquery = [term for term in on if subqueries.occur_in([term])]
        source = as_input(subqueries.joined(other, with_subquery), other.visible)
        plain = tuple(term for term in on if term not in with_subquery)
        return preserved.with_join(OuterOrSemiJoin(JoinKind.LEFT, source, plain))


def _full_join(binder: ExpressionBinder, left: Block, right: Block, on: tuple[Expr, ...]) -> Block:
    """Each subquery in ON is joined to the side that it depends on."""
    sides, subqueries = [left, right], binder.subqueries
    for column, _ in unchanged(c for term in on for c in term.columns):
        if subqueries.occur_in([column]):
            uses = [not subqueries.depends_on(column.columns).isdisjoint(s.visible) for s in sides]
            if all(uses):
                raise errors.NOT_SIMULATED("a subquery on both sides of a FULL JOIN")
            sides[uses[1]] = subqueries.joined(sides[uses[1]], values=[column])
    return Block((FullJoin(as_input(sides[0]), as_input(sides[1]), on),))
