"""The tables of a FROM clause, and the columns that names in a query stand for."""

import re
from collections.abc import Collection, Iterable, Sequence

from tdsim import errors
from tdsim.binder.rights import ColumnRights
from tdsim.catalog.partitions import Partitioning
from tdsim.catalog.rights import Privilege
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.expressions.build import call, literal
from tdsim.expressions.nodes import Column, Expr
from tdsim.syntax import nodes as ast

PARTITION_COLUMN = re.compile("PARTITION(?:#L([1-9]|[1-5][0-9]|6[0-2]))?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Relation:
    """A table, view or derived table in a FROM clause."""

    name: str  # its alias, if it has one
    columns: dict[str, Column]  # by lower-case name
    titles: dict[Column, str]
    stored_as: tuple[str, str] | None = None  # the database and name of a table or view
    aliased: bool = True
    rowid: Column | None = None
    partitioning: Partitioning | None = None
    rights: ColumnRights | None = None  # None if there is nothing to check

    def require_select(self, columns: Collection[Column], node: ast.Node) -> None:
        if self.rights and columns:
            self.rights.require(Privilege.SELECT, columns, node.span)

    def answers_to(self, name: ast.ObjectName) -> bool:
        if name.name.text.lower() != self.name.lower():
            return False
        if name.database is None:
            return True
        return bool(self.stored_as and name.database.text.lower() == self.stored_as[0].lower())

    @property
    def label(self) -> str:
        return ".".join(self.stored_as) if self.stored_as and not self.aliased else self.name


@dataclass(frozen=True)
class Scope:
    """The tables whose columns an expression may name."""

    relations: Sequence[Relation]
    unjoined: Sequence[Relation] = ()  # in the FROM clause, but outside the join being bound
    with_rowids: bool = False

    @property
    def columns(self) -> frozenset[Column]:
        return frozenset(c for relation in self.relations for c in relation.columns.values())

    def lists(self, name: ast.ObjectName) -> bool:
        return any(relation.answers_to(name) for relation in (*self.relations, *self.unjoined))

    def relation(self, name: ast.ObjectName) -> Relation:
        found = [relation for relation in self.relations if relation.answers_to(name)]
        if len(found) > 1:
            raise errors.TABLE_TWICE(
                span=name.span, hint="Give each an alias, and then use only those."
            )
        if found:
            return found[0]
        if any(relation.answers_to(name) for relation in self.unjoined):
            raise self._out_of_reach(name)
        text = name.name.text
        hint = errors.near_name(text, (relation.name for relation in self.relations))
        for relation in self.relations:
            own = relation.stored_as
            if own and own[1].lower() == text.lower() and relation.aliased:
                hint = f"In this query it is called {relation.name}."
        raise errors.NO_SUCH_OBJECT(text, span=name.span, hint=hint or "Join it in FROM, with ON.")

    def _out_of_reach(self, name: ast.Node) -> errors.Error:
        names = " and ".join(relation.name for relation in self.relations)
        return errors.BAD_JOIN_REFERENCE(span=name.span, hint=f"Only {names} can be used here.")

    def find(self, name: ast.ColumnName) -> Column | None:
        if name.table and not self.lists(name.table):
            return None
        relations = [self.relation(name.table)] if name.table else self.relations
        key = name.name.text.lower()
        found = [(r, r.columns[key]) for r in relations if key in r.columns]
        if not found and key == "rowid":
            if not self.with_rowids:
                raise errors.SYNTAX("ROWID may be used only in CREATE JOIN INDEX.", span=name.span)
            found = [(relation, relation.rowid) for relation in relations if relation.rowid]
        if len(found) > 1:
            choices = " or ".join(f"{relation.name}.{column.name}" for relation, column in found)
            raise errors.AMBIGUOUS_COLUMN(name.name.text, span=name.span, hint=f"Write {choices}.")
        for relation, column in found:
            relation.require_select([column], name)
            return column
        return None

    def partition(self, name: ast.ColumnName) -> Expr | None:
        """PARTITION or PARTITION#Ln, which a table has unless a column takes the name."""
        found = PARTITION_COLUMN.fullmatch(name.name.text)
        relations = [self.relation(name.table)] if name.table else self.relations
        tables = [(relation, relation.rowid) for relation in relations if relation.rowid]
        if not (found and tables):
            return None
        if tables[1:]:
            choices = " or ".join(f"{relation.name}.{found[0]}" for relation, _ in tables)
            raise errors.AMBIGUOUS_COLUMN(name.name.text, span=name.span, hint=f"Write {choices}.")
        ((table, rowid),) = tables
        levels, columns = table.partitioning or Partitioning((), ()), list(table.columns.values())
        number = levels.numbered(int(found[1]), columns) if found[1] else levels.combined(columns)
        table.require_select([column for column in columns if column in number.columns], name)
        if rowid.nullable:  # a row that an outer join made up is in no partition
            return call("CASE", [call("IS NOT NULL", [rowid]), number, literal(None)])
        return number

    def missing(self, name: ast.ColumnName) -> errors.Error:
        text = name.name.text
        relations = [self.relation(name.table)] if name.table else self.relations
        if not name.table and any(text.lower() in other.columns for other in self.unjoined):
            return self._out_of_reach(name)
        hint = errors.near_name(text, (c.name for r in relations for c in r.columns.values()))
        if hint is None and name.name.span.end - name.name.span.start > len(text):
            hint = f"Double quotes make a name. For text, write '{text}'."
        if text.upper() == "SAMPLEID":
            hint = "Only a query with SAMPLE has a SAMPLEID."
        if name.table or not relations:
            written = f"{relations[0].label}.{text}" if relations else text
            return errors.NO_SUCH_QUALIFIED_COLUMN(written, span=name.span, hint=hint)
        owners = " or ".join(relation.label for relation in relations)
        return errors.NO_SUCH_COLUMN(text, owners, span=name.span, hint=hint)

    def title(self, column: Column) -> str:
        return next((r.titles[column] for r in self.relations if column in r.titles), column.name)


def table_scope(table: Table, columns: Iterable[Column]) -> Scope:
    """For an expression in a table's own definition."""
    named = {column.name.lower(): column for column in columns}
    return Scope([Relation(table.name, named, {}, (table.database, table.name), aliased=False)])
