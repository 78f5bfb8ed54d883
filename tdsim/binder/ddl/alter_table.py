"""Binds ALTER TABLE. Whatever names a column by its position is renumbered with the table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import assert_never

from tdsim import errors
from tdsim.binder.columns import bind_column
from tdsim.binder.ddl import constraints, tables
from tdsim.binder.ddl.indexes import index_columns, with_secondary_index
from tdsim.binder.ddl.partitions import with_altered_columns
from tdsim.binder.expressions import located
from tdsim.binder.names import Context, find_columns, redefinable
from tdsim.binder.stored_text import column_names, parsed, parsed_value
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import (
    Check,
    ColumnDefinition,
    ForeignKey,
    Key,
    Normalizing,
    Occurrence,
    Positions,
    Table,
)
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import limits
from tdsim.expressions.build import call, cast
from tdsim.expressions.nodes import Expr, Literal
from tdsim.plan.logical import TableInput
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class Altered:
    """A table after ALTER TABLE, and the work that its stored rows need."""

    catalog: Catalog
    old: TableInput
    table: Table
    values: tuple[Expr, ...] | None  # each new column from the old ones, if rows are rewritten
    checks: tuple[Check, ...]  # these two are new, so the stored rows must be tested
    foreign_keys: tuple[ForeignKey, ...]


def bind_alteration(context: Context, node: ast.AlterTable) -> Altered:
    only_fallback = node == ast.AlterTable(node.name, (), node.fallback, span=node.span)
    if only_fallback and (index := context.find_object(node.name)).query:
        new = replace(index, fallback=bool(node.fallback))
        return Altered(context.catalog.with_table(new), TableInput.of(index), new, None, (), ())
    table = redefinable(context.find_table(node.name), "ALTER TABLE", node.name)

    alteration = _Alteration(context, table)
    for change in node.alterations:
        with located(change):
            alteration.apply(change)
    with located(node.name):
        return alteration.finish(node)


class _Alteration:
    """Applies the changes of one ALTER TABLE in turn, each to the result of the last."""

    def __init__(self, context: Context, table: Table) -> None:
        self.context = context
        self.id = table.id
        self.old = TableInput.of(table)
        self.values: list[Expr] = list(self.old.columns)
        self.rewrites = False

    @property
    def table(self) -> Table:
        return self.context.catalog.tables[self.id]

    def _save(self, table: Table) -> None:
        self.context = replace(self.context, catalog=self.context.catalog.with_table(table))

    def _position(self, name: ast.Name) -> int:
        return find_columns([name], self.table.columns, self.table.full_name)[0]

    def _has(self, name: ast.Name) -> bool:
        return any(column.name.lower() == name.text.lower() for column in self.table.columns)

    def apply(self, change: ast.Alteration) -> None:
        match change:
            case ast.AddColumn(column) if column.identity:
                rule = "ALTER TABLE cannot add an identity."
                raise errors.BAD_COLUMN(column.name.text, rule)
            case ast.AddColumn(column) if self._has(column.name):
                self._modify(self._position(column.name), column)
            case ast.AddColumn(column):
                self._add(bind_column(self.context, column))
            case ast.DropColumn(name, identity_only=True):
                at = self._position(name)
                if not self.table.columns[at].identity:
                    raise errors.BAD_ALTERATION(name.text, hint="It is not an identity column.")
                self._set(at, replace(self.table.columns[at], identity=None))
            case ast.DropColumn(name):
                self._drop(self._position(name))
            case ast.RenameColumn(old, new):
                self._rename(self._position(old), new)
            case ast.AddConstraint(constraint, replaces):
                if replaces and isinstance(constraint, ast.Check):
                    before = ast.DropConstraint(
                        constraint.name, None, constraint.column, span=change.span
                    )
                    self._drop_constraint(before)
                self._add_constraint(constraint)
            case ast.Normalize(column):
                if bool(column) == (self.table.normalized_on is not None):
                    hint = f"It has {'a' if column else 'no'} NORMALIZE option."
                    raise errors.BAD_ALTERATION(self.table.name, hint=hint)
                self._save(tables.with_normalize(self.table, change))
            case ast.DropConstraint():
                self._drop_constraint(change)
            case _:
                assert_never(change)

    def finish(self, node: ast.AlterTable) -> Altered:
        old, table = self.old.table, self.table
        if node.preserve_rows is not None and not table.is_temporary:
            raise errors.BAD_DEFINITION("ON COMMIT is only for temporary tables.")
        table = replace(
            table,
            fallback=table.fallback if node.fallback is None else node.fallback,
            preserve_rows=table.preserve_rows if node.preserve_rows is None else node.preserve_rows,
            options={**table.options, **tables.checked_options(node.options, table.lifetime)},
        )
        if not table.columns:
            hint = "A table needs at least one column. DROP TABLE removes it altogether."
            raise errors.BAD_ALTERATION(old.columns[-1].name, hint=hint)
        tables.check_table(table)
        self._save(table := constraints.with_checks_bound_again(self.context, table))
        constraints.require_parent_keys(self.context.catalog, table, node.name)
        adds_references = any(
            isinstance(change, ast.AddConstraint) and isinstance(change.constraint, ast.ForeignKey)
            for change in node.alterations
        )
        return Altered(
            self.context.catalog,
            self.old,
            table,
            tuple(self.values) if self.rewrites else None,
            tuple(check for check in table.checks if not self._known_to_hold(check)),
            table.foreign_keys if adds_references else (),
        )

    def _known_to_hold(self, check: Check) -> bool:
        """A new type can change what a CHECK means, as CASESPECIFIC does for s = 'a'."""
        unchanged = {
            column.name.lower()
            for column, value in zip(self.table.columns, self.values, strict=True)
            if value in self.old.columns
        }
        return constraints.checked_columns(check) <= unchanged and any(
            (old.text, old.ansi_dates, old.ansi_mode, old.time_zone)
            == (check.text, check.ansi_dates, check.ansi_mode, check.time_zone)
            for old in self.old.table.checks
        )

    # Columns

    def _add(self, column: ColumnDefinition) -> None:
        value = self.context.default_of(column) or Literal(None, column.type)
        self.values.append(cast(call("UPPER", [value]), column.type) if column.uppercase else value)
        self._set(len(self.table.columns), column)
        self.rewrites = True

    def _modify(self, at: int, node: ast.ColumnDefinition) -> None:
        old = self.table.columns[at]
        new = bind_column(self.context, node, old)
        retyped = replace(new.type, format=old.type.format) != old.type
        if retyped or new.nullable != old.nullable:
            self._require_unused(at, "modified", with_statistics=retyped)
            self.rewrites = True
        if new.uppercase != old.uppercase or not _may_become(old.type, new.type):
            hint = "A type can only grow. Copy the values to a new column, if they all fit it."
            raise errors.BAD_ALTERATION(old.name, hint=hint)
        if new.type != old.type:
            self._require_no_join_index(at, "modified")
            self._require_not_partitioning(at, "modified")
        self.values[at] = cast(self.values[at], new.type)
        self._set(at, new)

    def _rename(self, at: int, name: ast.Name) -> None:
        column = self.table.columns[at]
        if self._has(name) and self._position(name) != at:
            raise errors.DUPLICATE_COLUMN(name.text, span=name.span)
        self._require_unused(at, "renamed", with_statistics=False)
        self._require_unchecked(column, "renamed")
        self._set(at, replace(column, name=name.text))

    def _drop(self, at: int) -> None:
        column = self.table.columns[at]
        self._require_unused(at, "dropped", with_statistics=True)
        if self.table.normalized_on is not None and column.normalizing is not Normalizing.IGNORED:
            hint = "DROP NORMALIZE first, and ADD it again afterwards."
            raise errors.IN_USE(column.name, "dropped", "the NORMALIZE option", hint=hint)
        kept = tuple(check for check in self.table.checks if check.column != column.name)
        self._save(replace(self.table, checks=kept))
        self._require_unchecked(column, "dropped")
        del self.values[at]
        self.rewrites = True
        for table in _without_column(self.context.catalog, self.table, at):
            self._save(table)
        self._save(with_altered_columns(self.table, dropped=at))
        self._update_join_indexes(at, None)

    def _set(self, at: int, column: ColumnDefinition) -> None:
        columns = self.table.columns
        table = replace(self.table, columns=(*columns[:at], column, *columns[at + 1 :]))
        self._save(with_altered_columns(table))
        self._update_join_indexes(at, column)

    def _update_join_indexes(self, at: int, column: ColumnDefinition | None) -> None:
        """A join index lists all the columns of its tables, even those that it does not use."""
        for index in self.context.catalog.join_indexes_on(self.table):
            query = index.query
            assert query is not None

            def updated(source: Occurrence, used: frozenset[Expr] = query.columns) -> Occurrence:
                old = source.columns
                if source.table_id != self.id or not used.isdisjoint(old[at : at + 1]):
                    return source
                padded = source.outer_on is not None
                new = TableInput.of(self.table, padded=padded).columns[at : at + bool(column)]
                return replace(source, columns=(*old[:at], *new, *old[at + 1 :]))

            occurrences = tuple(map(updated, query.occurrences))
            self._save(replace(index, query=replace(query, occurrences=occurrences)))

    def _require_unused(self, at: int, verb: str, with_statistics: bool) -> None:
        table, name = self.table, self.table.columns[at].name
        if at in table.primary_index or any(at in i.columns for i in table.secondary_indexes):
            raise errors.INDEX_COLUMN(name, verb)
        self._require_no_join_index(at, verb)
        self._require_not_partitioning(at, verb)
        children = [table for key in table.foreign_keys if at in key.columns]
        references = self.context.catalog.references_to(table)
        for child in children + [child for child, key in references if at in key.parent_columns]:
            raise errors.IN_USE(name, verb, f"a foreign key of {child.full_name}")
        is_part = any(at in statistic.parts for statistic in table.statistics)
        if (with_statistics and is_part) or (
            (with_statistics or verb == "renamed") and table.statistics.in_formula(name)
        ):
            raise errors.COLUMN_HAS_STATISTICS(name, hint="First use DROP STATISTICS.")

    def _require_not_partitioning(self, at: int, verb: str) -> None:
        levels = self.table.partitioning.levels if self.table.partitioning else ()
        name = self.table.columns[at].name
        if any(name.lower() in column_names(parsed_value(level.text)) for level in levels):
            hint = "The table is partitioned by it."
            raise errors.INDEX_COLUMN(name, verb, hint=hint)

    def _require_no_join_index(self, at: int, verb: str) -> None:
        for index in self.context.catalog.join_indexes_on(self.table):
            assert index.query is not None
            own = (o.columns[at] for o in index.query.occurrences if o.table_id == self.id)
            text, name = index.query.dated_text, self.table.columns[at].name
            is_named = text and name.lower() in column_names(parsed(text))
            if is_named or not index.query.columns.isdisjoint(own):
                hint = f"The {index.kind} {index.full_name} uses it."
                raise errors.INDEX_COLUMN(name, verb, hint=hint)

    def _require_unchecked(self, column: ColumnDefinition, verb: str) -> None:
        for check in self.table.checks:
            is_named = column.name.lower() in constraints.checked_columns(check)
            if is_named or column.name == check.column:
                raise errors.IN_USE(column.name, verb, f"CHECK ({check.text})")

    # Constraints

    def _add_constraint(self, node: ast.Constraint) -> None:
        match node:
            case ast.Check():
                self._save(constraints.with_checks(self.context, self.table, [node]))
            case ast.ForeignKey():
                self._save(constraints.with_foreign_key(self.context, self.table, node))
            case ast.IndexDefinition():
                table = tables.with_key(self.table, node)
                if not table.has_unique_index_on(table.keys[-1].columns):
                    table = with_secondary_index(self.context.catalog, table, node)
                self._save(table)
            case _:
                assert_never(node)

    def _drop_constraint(self, node: ast.DropConstraint) -> None:
        table, dropped = self.table, list(self._matching_constraints(node))
        if not dropped:
            name = node.name.text if node.name else ""
            raise errors.NO_SUCH_CONSTRAINT(
                hint=errors.near_name(name, constraints.constraint_names(table))
            )
        keys = [set(key.columns) for key in dropped if isinstance(key, Key)]
        if table.unique_primary_index and set(table.primary_index) in keys:
            raise errors.IN_USE("The constraint", "dropped", "the primary index")
        indexes = (i for i in table.secondary_indexes if not (i.unique and set(i.columns) in keys))
        self._save(
            replace(
                table,
                secondary_indexes=tuple(indexes),
                keys=tuple(key for key in table.keys if set(key.columns) not in keys),
                checks=tuple(check for check in table.checks if check not in dropped),
                foreign_keys=tuple(key for key in table.foreign_keys if key not in dropped),
            )
        )

    def _matching_constraints(self, node: ast.DropConstraint) -> Iterator[Key | Check | ForeignKey]:
        table = self.table
        if node.name:
            for group in (table.keys, table.checks, table.foreign_keys):
                yield from (c for c in group if (c.name or "").lower() == node.name.text.lower())
        elif isinstance(node.described, ast.ForeignKey):
            wanted = constraints.bind_foreign_key(
                self.context, table, replace(node.described, enforced=False)
            )
            for key in table.foreign_keys:
                if replace(key, name=None, enforced=False, batch=wanted.batch) == wanted:
                    yield key
        elif node.described:
            columns = set(index_columns(table, node.described.columns))
            primary = node.described.role is ast.IndexRole.PRIMARY_KEY
            for own in table.keys:
                if own.primary == primary and columns in (set(), set(own.columns)):
                    yield own
        else:
            column = node.column and table.columns[self._position(node.column)].name
            yield from (c for c in table.checks if c.column == column and not c.name)


def _may_become(old: DataType, new: DataType) -> bool:
    """Whether every stored value stays what it is, as Teradata requires."""
    if old.distinct != new.distinct or old.unicode != new.unicode:
        return False
    if old.is_integer and new.is_integer:
        return old.size <= new.size
    if old.kind is new.kind and old.is_decimal and new.is_decimal:
        return old.scale == new.scale and limits(old)[1] <= limits(new)[1]
    length = min(old.length, new.length) if old.is_variable else new.length
    return old == replace(new, length=length, format=old.format, case_specific=old.case_specific)


def _without_column(catalog: Catalog, table: Table, gone: int) -> Iterator[Table]:
    """The table and its children, with the columns after a dropped one moved up."""

    def moved(positions: Positions) -> Positions:
        return tuple(at - (at > gone) for at in positions)

    def one(at: int | None) -> int | None:
        return at and moved((at,))[0]

    def with_renumbered_references(child: Table) -> Table:
        keys = (
            replace(key, parent_columns=moved(key.parent_columns))
            if key.parent_id == table.id
            else key
            for key in child.foreign_keys
        )
        return replace(child, foreign_keys=tuple(keys))

    yield from (with_renumbered_references(child) for child, _ in catalog.references_to(table))
    indexes = (
        replace(
            index,
            columns=moved(index.columns),
            order_by_values=one(index.order_by_values),
            order_by_hash=one(index.order_by_hash),
        )
        for index in table.secondary_indexes
    )
    table = with_renumbered_references(table)
    yield replace(
        table,
        columns=table.columns[:gone] + table.columns[gone + 1 :],
        primary_index=moved(table.primary_index),
        secondary_indexes=tuple(indexes),
        statistics=table.statistics.without_column(gone),
        keys=tuple(replace(key, columns=moved(key.columns)) for key in table.keys),
        foreign_keys=tuple(replace(key, columns=moved(key.columns)) for key in table.foreign_keys),
    )
