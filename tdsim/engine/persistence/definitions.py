"""Turns an entry back into a definition.

CREATE applied its rules when the object was made, and none is applied again: they may have become
stricter, and ALTER can reach definitions that CREATE would refuse. SHOW spells everything out, so
the statement is simply read off. Only its expressions are bound, on the date, under the DATEFORM
and in the mode and time zone that the entry records.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from tdsim import errors
from tdsim.binder.columns import session_default
from tdsim.binder.ddl.constraints import bind_check
from tdsim.binder.ddl.hash_indexes import bind_hash_index
from tdsim.binder.ddl.join_indexes import bind_select, unindexed, with_compression
from tdsim.binder.ddl.partitions import level_of, level_value, on_date, with_column_level
from tdsim.binder.ddl.tables import options_of, with_normalize
from tdsim.binder.expressions import constant
from tdsim.binder.names import Context, find_columns
from tdsim.binder.stored_text import edited
from tdsim.binder.trees import nodes_in
from tdsim.catalog.dictionary import Catalog, Object
from tdsim.catalog.objects import (
    LAST_ORDER,
    TYPE_LIBRARY,
    Event,
    Macro,
    Procedure,
    SqlFunction,
    StoredText,
    Trigger,
    View,
)
from tdsim.catalog.partitions import Partitioning
from tdsim.catalog.tables import (
    Check,
    ColumnDefinition,
    ForeignKey,
    Identity,
    Key,
    Lifetime,
    Positions,
    SecondaryIndex,
    Table,
)
from tdsim.dataclass import dataclass
from tdsim.datatypes import zones
from tdsim.engine.persistence.entries import Entry, type_from
from tdsim.expressions.build import cast
from tdsim.expressions.constant_folding import computed
from tdsim.expressions.nodes import FALSE, Literal
from tdsim.plan.logical import TableInput
from tdsim.syntax import nodes as ast
from tdsim.syntax.parser import parse

Node = TypeVar("Node")


@dataclass(frozen=True)
class Shortfall:
    """A part of an entry that could not be made as it was. No row is ever among them."""

    what: str
    outcome: str
    cause: str
    is_rule: bool = False  # a constraint or a trigger, as against physical design
    sql: str = ""

    def __str__(self) -> str:
        told = f"{self.what[0].upper()}{self.what[1:]} {self.outcome}. {self.cause}"
        return f"{told} It was: {' '.join(self.sql.split())}" if self.sql else told


def cause_of(error: Exception) -> str:
    return error.message if isinstance(error, errors.Error) else f"{error!r}."


def _statement(entry: Entry, kind: type[Node]) -> Node:
    (node,) = parse(entry.sql).statements
    assert isinstance(node, kind)
    return node


def _text(name: ast.Name | None) -> str | None:
    return name.text if name else None


class TableReader:
    """Reads a table, join index or hash index.

    Format 1 does not record the DATEFORM, so there `ansi_dates` says which to try.
    """

    def __init__(self, catalog: Catalog, entry: Entry, ansi_dates: bool = False) -> None:
        self.shortfalls: list[Shortfall] = []
        self._entry, self._ansi_dates = entry, ansi_dates
        self._fields = entry.fields(Table)
        self.node = self._without_dropped_types(catalog)
        catalog = replace(catalog, next_id=table_number(catalog, entry))
        context = Context(catalog, entry.database, self._entry.sql, lenient=self._fields["lenient"])
        self._context = on_date(context, self._fields.get("resolved_on"))

    def _without_dropped_types(self, catalog: Catalog) -> ast.Statement:
        """Format 1 let a type be dropped while a CAST named it, and kept no trace of the type."""
        (node,) = parse(sql := self._entry.sql).statements
        for part in nodes_in(node) if "ansi_dates" not in self._entry.details else ():
            name = isinstance(part, ast.Cast) and part.attributes.type_name
            if (
                isinstance(part, ast.Cast)
                and name
                and not catalog.find(TYPE_LIBRARY, name.name.text)
            ):
                operand = f"({sql[slice(*part.operand.span)]})"
                self._entry = replace(self._entry, sql=edited(sql, {part.span: operand}))
                outcome = f"no longer casts to {name.name.text}"
                shortfall = Shortfall(self._entry.label, outcome, "That type was dropped.")
                self.shortfalls += [shortfall] * (shortfall not in self.shortfalls)
                return self._without_dropped_types(catalog)
        return node

    def _as_written(self, text: str, part: str) -> Context:
        recorded = self._entry.details.get("ansi_dates")
        # Format 2 names a part by its text.
        ansi_dates = self._ansi_dates if recorded is None else part in recorded or text in recorded
        ansi_mode = part in self._entry.details.get("ansi_mode", ())
        zone = zones.named(self._entry.details.get("time_zones", {}).get(part, "GMT"))
        return replace(self._context, ansi_dates=ansi_dates, ansi_mode=ansi_mode, time_zone=zone)

    def table(self, *, partitioned: bool = True) -> Table:
        """As yet without foreign keys and statistics."""
        match node := self.node:
            case ast.CreateTable():
                table = self._with_indexes(self._base_table(node), node.indexes)
                checks = (self._check(table, c, n) for n, c in enumerate(node.checks, 1))
                table = replace(table, checks=tuple(checks))
                table = with_normalize(table, node.normalize) if node.normalize else table
                if partitioned:
                    table = self._with_partitioning(table, node.partitioning)
            case ast.CreateJoinIndex():
                table = self._join_index(node)
            case ast.CreateHashIndex():
                table = bind_hash_index(self._context, node)
            case _:
                raise errors.BUG(f"{self._entry.label} is not defined by CREATE")
        return replace(table, columns=_commented(table.columns, self._entry), **self._fields)

    def _base_table(self, node: ast.CreateTable) -> Table:
        bare = bare_table(self._context.catalog, self._entry)
        pairs = zip(bare.columns, node.columns, strict=True)
        return replace(
            bare,
            columns=tuple(_column(self._context, *pair) for pair in pairs),
            multiset=bool(node.multiset),
            fallback=bool(node.fallback),
            lifetime=Lifetime(node.lifetime),
            preserve_rows=node.preserve_rows,
            options=options_of(node.options),
        )

    def _join_index(self, node: ast.CreateJoinIndex) -> Table:
        assert isinstance(node.query, ast.Select)
        context = self._as_written("SELECT", "SELECT")
        bound = bind_select(context, node.query)
        index = unindexed(context, self._entry.database, node, bound)
        index = self._with_partitioning(self._with_indexes(index, node.indexes), node.partitioning)
        assert index.query is not None
        if (lists := self._entry.details.get("compress")) is None:
            return with_compression(context, index, index.query)
        columns = (
            column if text is None else replace(column, compress=_values(context, column, text))
            for column, text in zip(index.columns, lists, strict=True)
        )
        return replace(index, columns=tuple(columns))

    def _with_indexes(self, table: Table, nodes: Sequence[ast.IndexDefinition]) -> Table:
        keys, shown = [], []
        for node in nodes:
            name, columns = _text(node.name), _positions(table, node.columns)
            if node.role is ast.IndexRole.PRIMARY_INDEX:
                table = replace(table, primary_index=columns, primary_index_name=name)
                table = replace(table, unique_primary_index=node.unique)
            elif node.role is ast.IndexRole.INDEX:
                index = SecondaryIndex(0, name, columns, node.unique, node.with_all)
                if node.ordering:
                    (key,) = _positions(table, node.ordering.columns)
                    index = replace(
                        index,
                        order_by_hash=key if node.ordering.by_hash else None,
                        order_by_values=None if node.ordering.by_hash else key,
                    )
                shown.append(index)
            else:
                keys.append(Key(name, columns, node.role is ast.IndexRole.PRIMARY_KEY))
        numbers = self._entry.details["index_numbers"]
        by_number = dict(zip(sorted(numbers), shown, strict=True))
        indexes = tuple(replace(by_number[number], number=number) for number in numbers)
        return replace(table, keys=tuple(keys), secondary_indexes=indexes)

    def _with_partitioning(self, table: Table, node: ast.PartitionBy | None) -> Table:
        if node is None:
            return table
        partitioning = Partitioning(TableInput.of(table).columns, ())
        for at, level in enumerate(node.levels):
            if isinstance(level, ast.ColumnLevel):
                partitioning = with_column_level(table, partitioning, level, at)
            else:
                context = self._as_written(level.text, f"LEVEL {len(partitioning.levels) + 1}")
                value = level_value(context, table, partitioning.columns, level)
                levels = (*partitioning.levels, level_of(context, level, value))
                partitioning = replace(partitioning, levels=levels)
        return replace(table, partitioning=partitioning)

    def _check(self, table: Table, node: ast.Check, number: int) -> Check:
        context = self._as_written(node.text, f"CHECK {number}")
        try:
            check = bind_check(context, TableInput.of(table), node.condition, node.text)
        except errors.Error as error:
            check = Check(None, TableInput.of(table).columns, FALSE, node.text, None)
            check = replace(
                check,
                ansi_dates=context.ansi_dates,
                ansi_mode=context.ansi_mode,
                time_zone=context.time_zone,
            )
            what = f"CHECK ({node.text}) of {table.full_name}"
            outcome = "passes no new row until it is dropped"
            self.shortfalls.append(Shortfall(what, outcome, cause_of(error), is_rule=True))
        return replace(check, name=_text(node.name), column=_text(node.column))


def table_number(catalog: Catalog, entry: Entry) -> int:
    """The planner samples the AMP that a table's number picks, so the same one keeps its plans."""
    number: int = entry.details["table_number"]
    return catalog.next_id if number in catalog.tables else number


def bare_table(catalog: Catalog, entry: Entry) -> Table:
    """Just the columns' names and types, for which no SQL need be read."""
    number, columns = table_number(catalog, entry), _commented(_typed_columns(entry), entry)
    table = Table(number, entry.database, entry.name, columns, (), False, multiset=True)
    return replace(table, **entry.fields(Table))


def _positions(table: Table, names: Sequence[ast.Name]) -> Positions:
    return find_columns(names, table.columns, table.full_name)


def _typed_columns(entry: Entry) -> Iterator[ColumnDefinition]:
    for kept in entry.details["columns"]:
        yield ColumnDefinition(kept["name"], type_from(kept["type"]))


def _commented(
    columns: Iterator[ColumnDefinition] | Sequence[ColumnDefinition], entry: Entry
) -> tuple[ColumnDefinition, ...]:
    pairs = zip(columns, entry.details["columns"], strict=True)
    return tuple(replace(column, comment=kept["comment"]) for column, kept in pairs)


def _column(
    context: Context, typed: ColumnDefinition, node: ast.ColumnDefinition
) -> ColumnDefinition:
    column = replace(
        _with_default(context, typed, node.default),
        nullable=not node.not_null,
        title=node.attributes.title,
        uppercase=node.uppercase,
    )
    if node.compress is not None:
        column = replace(column, compress=tuple(_value(context, typed, v) for v in node.compress))
    if given := node.identity:
        assert given.minimum is not None and given.maximum is not None
        bounds = given.start, given.increment, given.minimum, given.maximum
        column = replace(column, identity=Identity(given.always, *bounds, given.cycle))
    return column


def _with_default(
    context: Context, column: ColumnDefinition, node: ast.Expression | None
) -> ColumnDefinition:
    if node is None:
        return column
    if wanted := session_default(node):
        return replace(column, session_default=wanted)
    value = _value(context, column, node)
    return replace(column, default=None if value.value is None else value)


def _values(context: Context, column: ColumnDefinition, listed: str) -> tuple[Literal, ...]:
    items = nodes_in(parse(f"SELECT {listed}").statements) if listed else ()
    nodes = (item.expression for item in items if isinstance(item, ast.SelectItem))
    return tuple(_value(context, column, node) for node in nodes)


def _value(context: Context, column: ColumnDefinition, node: ast.Expression) -> Literal:
    given, kind = computed(constant(context, node)), column.type
    if kind.is_text and given.type.is_text:  # whether or not its character set would take it today
        return replace(computed(cast(given, replace(kind, unicode=True))), type=kind)
    return computed(cast(given, kind))


def with_foreign_keys(
    catalog: Catalog, table: Table, nodes: Sequence[ast.ForeignKey], shortfalls: list[Shortfall]
) -> Table:
    for node in nodes:
        try:
            parent = Context(catalog, table.database).find_table(node.parent)
            own, other = _positions(table, node.columns), _positions(parent, node.parent_columns)
        except errors.Error as error:
            what = f"{table.full_name}'s foreign key to {node.parent.name.text}"
            shortfalls.append(Shortfall(what, "is left out", cause_of(error), is_rule=True))
            continue
        key = ForeignKey(_text(node.name), own, parent.id, other, node.enforced, node.batch)
        table = replace(table, foreign_keys=(*table.foreign_keys, key))
    return table


def stored_text(catalog: Catalog, entry: Entry) -> Object:
    """A view, macro, routine or trigger. Its body is not bound: its tables may have changed."""
    details, columns = entry.details, _commented(_typed_columns(entry), entry)
    fields = entry.fields(StoredText)
    fields |= {"database": entry.database, "name": entry.name, "text": entry.sql}
    if entry.kind == "view":
        starred = {at: tuple(names) for at, names in details["stars"]}
        return View(**fields, columns=columns, starred=starred)
    if entry.kind == "procedure":
        fields |= entry.fields(Procedure) | {"modes": tuple(details["modes"])}
        return Procedure(**fields, columns=columns)
    if entry.kind == "function":
        fields |= entry.fields(SqlFunction)
        return SqlFunction(**fields, columns=columns, returns=type_from(details["returns"]))
    context = Context(catalog, entry.database, entry.sql, lenient=fields["lenient"])
    if entry.kind == "macro":
        parameters = (
            replace(
                _with_default(context, column, node.default),
                nullable=not node.not_null,
                title=node.attributes.title,
            )
            for column, node in zip(
                columns, _statement(entry, ast.CreateMacro).parameters, strict=True
            )
        )
        return Macro(**fields, columns=tuple(parameters))
    node = _statement(entry, ast.CreateTrigger)
    table = catalog.find(*details["table"])
    if not isinstance(table, Table) or table.query:
        raise errors.NO_SUCH_OBJECT(".".join(details["table"]))
    return Trigger(
        **fields,
        columns=columns,
        table_id=table.id,
        event=Event(node.event),
        before=node.before,
        for_each_row=node.for_each_row,
        order=node.order or LAST_ORDER,
        enabled=node.enabled,
    )
