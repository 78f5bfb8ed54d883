"""The logical plan: queries and changes, as the binder gives them to the planner.

A Block is the textbook's select-project-join query block. It says what is joined, but not in what
order or how. Every input `provides` some columns. A correlated subquery also has `free` ones, its
outer references: those that it takes from the query around it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import field, replace
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import ClassVar, TypeAlias

from tdsim import errors
from tdsim.catalog.tables import ROWID_POSITION, Check, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import ROWID
from tdsim.expressions.nodes import Aggregate, Column, Expr, Items, Literal, columns_of
from tdsim.plan.table_functions import TableFunction

Columns: TypeAlias = frozenset[Column]


class JoinKind(StrEnum):
    INNER = "inner"
    LEFT = "left"
    FULL = "full"
    SEMI = "inclusion"
    ANTI = "exclusion"
    SCALAR = "scalar"  # one row of aggregates for each outer row, until it is decorrelated


class CorrelationKey(Column):
    """A subquery's copy of an outer value, by which the outer row finds its own result.

    A subquery could tell 'Oak' from 'OAK', so these stay two values even when they are grouped.
    """


@dataclass(frozen=True, eq=False)
class TableInput:
    """One occurrence of a table in a query."""

    table: Table
    alias: str | None
    columns: tuple[Column, ...]
    rowid: Column
    before: bool = False  # reads its rows as they were when the statement began
    no_join_index: bool = False  # no join index may take its place
    view: str | None = None  # through which the query named it
    free: ClassVar[Columns] = frozenset()

    @staticmethod
    def of(table: Table, alias: str | None = None, padded: bool = False) -> "TableInput":
        """A new occurrence of a table. An outer join may pad its columns with NULLs."""
        columns = tuple(
            Column(c.name, c.type, c.nullable or padded, table=table.name) for c in table.columns
        )
        return TableInput(table, alias, columns, Column("ROWID", ROWID, padded))

    @cached_property
    def positions(self) -> dict[Column, int]:
        return {c: at for at, c in enumerate(self.columns)} | {self.rowid: ROWID_POSITION}

    @cached_property
    def provides(self) -> frozenset[Column]:
        return frozenset(self.positions)

    @cached_property
    def by_name(self) -> dict[str, Column]:
        """The names are in lower case."""
        return {column.name.lower(): column for column in self.columns}

    def at(self, positions: tuple[int, ...]) -> tuple[Column, ...]:
        return tuple(self.columns[position] for position in positions)

    @property
    def hash_keys(self) -> tuple[tuple[Column, ...], ...]:
        """What a row's AMP can be computed from."""
        primary = self.at(self.table.primary_index)
        return (primary, (self.rowid,)) if primary else ((self.rowid,),)


@dataclass(frozen=True, eq=False)
class SpoolInput:
    """Rows that earlier steps have left in a spool: those that a statement changed, say."""

    provides: Columns
    free: ClassVar[Columns] = frozenset()


@dataclass(frozen=True, eq=False)
class ValueList(SpoolInput):
    """The different constants of a long IN list, as rows of one column."""

    values: tuple[Literal, ...]


@dataclass(frozen=True, eq=False)
class OuterOrSemiJoin:
    """An input of an outer, inclusion or exclusion join, whose two sides cannot be swapped."""

    kind: JoinKind
    input: "Input"
    on: tuple[Expr, ...]


@dataclass(frozen=True)
class Grouping:
    keys: Items
    aggregates: tuple[tuple[Column, Aggregate], ...]
    having: tuple[Expr, ...] = ()
    exact: bool = False  # spellings that differ in case or trailing blanks stay apart
    partial: bool = False  # its totals are subtotals, which a later grouping combines

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(column for column, _ in (*self.keys, *self.aggregates))

    @property
    def distinct_arguments(self) -> tuple[Expr, ...]:
        """What its DISTINCT totals are of."""
        arguments = (total.argument for _, total in self.aggregates if total.distinct)
        return tuple(dict.fromkeys(filter(None, arguments)))


@dataclass(frozen=True, eq=False)
class Block:
    """Joins its inputs, makes its other joins in order, filters, groups, and then projects."""

    inputs: tuple["Input", ...]
    outer_or_semi_joins: tuple[OuterOrSemiJoin, ...] = ()
    conditions: tuple[Expr, ...] = ()
    grouping: Grouping | None = None
    outputs: Items = ()
    name: str | None = None  # of the view or derived table that it is

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(column for column, _ in self.outputs)

    @cached_property
    def provides(self) -> frozenset[Column]:
        return frozenset(self.columns)

    @cached_property
    def parts(self) -> tuple["Input", ...]:
        return (*self.inputs, *(join.input for join in self.outer_or_semi_joins))

    @cached_property
    def visible(self) -> Columns:
        """The columns of a joined row."""
        return _union(part.provides for part in self.parts)

    @cached_property
    def free(self) -> Columns:
        used = columns_of(self.row_expressions()) | _union(part.free for part in self.parts)
        if self.grouping is None:
            return used - self.visible
        after = columns_of((*self.grouping.having, *(expr for _, expr in self.outputs)))
        return (used - self.visible) | after.difference(self.grouping.columns)

    def where(self, conditions: Iterable[Expr]) -> "Block":
        added = tuple(conditions)
        return replace(self, conditions=self.conditions + added) if added else self

    def with_join(self, join: OuterOrSemiJoin) -> "Block":
        return replace(self, outer_or_semi_joins=(*self.outer_or_semi_joins, join))

    def without_joins(self, *joins: OuterOrSemiJoin) -> "Block":
        kept = tuple(join for join in self.outer_or_semi_joins if join not in joins)
        return replace(self, outer_or_semi_joins=kept)

    def with_input(self, source: "Input", on: Iterable[Expr]) -> "Block":
        """Inner-joined to one more input."""
        return replace(self, inputs=(*self.inputs, source), conditions=(*self.conditions, *on))

    def results(self) -> Iterator[Expr]:
        """What is computed from each joined row."""
        if self.grouping is None:
            yield from (expr for _, expr in self.outputs)
        else:
            yield from (expr for _, expr in self.grouping.keys)
            arguments = (aggregate.argument for _, aggregate in self.grouping.aggregates)
            yield from (argument for argument in arguments if argument is not None)

    def row_expressions(self) -> Iterator[Expr]:
        """Every expression over the inputs' columns."""
        yield from self.conditions
        yield from (term for join in self.outer_or_semi_joins for term in join.on)
        yield from self.results()

    def map_rows(self, change: Callable[[Expr], Expr]) -> "Block":
        """Rewrite each of the row expressions."""
        outputs, grouping = self.outputs, self.grouping
        if grouping is None:
            outputs = tuple((column, change(expr)) for column, expr in outputs)
        else:
            grouping = replace(
                grouping,
                keys=tuple((column, change(expr)) for column, expr in grouping.keys),
                aggregates=tuple(
                    (c, aggregate.map(change)) for c, aggregate in grouping.aggregates
                ),
            )
        outer_or_semi_joins = tuple(
            replace(join, on=tuple(map(change, join.on))) for join in self.outer_or_semi_joins
        )
        conditions = tuple(dict.fromkeys(map(change, self.conditions)))
        return Block(self.inputs, outer_or_semi_joins, conditions, grouping, outputs, self.name)


@dataclass(frozen=True, eq=False)
class FullJoin:
    left: "Input"
    right: "Input"
    on: tuple[Expr, ...]

    @cached_property
    def provides(self) -> frozenset[Column]:
        return self.left.provides | self.right.provides

    @cached_property
    def free(self) -> Columns:
        return (self.left.free | self.right.free | columns_of(self.on)) - self.provides


@dataclass(frozen=True)
class SortKey:
    column: Column
    descending: bool = False
    nulls_first: bool = True


@dataclass(frozen=True, eq=False)
class OverBlock:
    """An operation that needs many of a block's rows at once."""

    input: Block
    name: str | None = field(default=None, kw_only=True)  # as a block's

    @property
    def provides(self) -> Columns:
        return self.input.provides

    @property
    def free(self) -> Columns:
        return self.input.free


@dataclass(frozen=True, eq=False)
class Top(OverBlock):
    """TOP n: the first rows in an order."""

    order: tuple[SortKey, ...]
    count: int | Decimal
    percent: bool
    with_ties: bool


@dataclass(frozen=True, eq=False)
class Sampled(OverBlock):
    sizes: tuple[tuple[int | Decimal, ...], ...]  # numbers of rows or fractions, for each stratum
    with_replacement: bool
    sample_id: Column
    stratum: Column | None  # says which sizes a row is drawn for

    @cached_property
    def provides(self) -> Columns:
        return self.input.provides | {self.sample_id}


@dataclass(frozen=True, eq=False)
class Applied(OverBlock):
    """A table function of each row. A row is repeated beside each row that it gives."""

    function: TableFunction

    @cached_property
    def provides(self) -> Columns:
        return self.input.provides.union(self.function.makes)


@dataclass(frozen=True)
class WindowFunction:
    """A ranking; an aggregate over a frame; FIRST_VALUE or LAST_VALUE of a frame; or XMLAGG.

    The frame is given as offsets from the current row, and None is the partition's end.
    """

    name: str
    argument: Expr | None = None
    start: int | None = None
    end: int | None = None
    nth_known: int | None = None  # IGNORE NULLS: which of the frame's non-NULL values to take


def boundary_rows(functions: Iterable[tuple[Column, WindowFunction]]) -> int:
    """What one range of a partition must know of the next: its totals, and the frames' reach."""
    return 1 + max((abs(f.start or 0) + abs(f.end or 0) for _, f in functions), default=0)


@dataclass(frozen=True, eq=False)
class Windowed(OverBlock):
    partition: tuple[Column, ...]
    order: tuple[SortKey, ...]
    functions: tuple[tuple[Column, WindowFunction], ...]

    @cached_property
    def provides(self) -> Columns:
        return self.input.provides.union(column for column, _ in self.functions)


@dataclass(frozen=True, eq=False)
class Union:
    """Each branch has the same output columns."""

    branches: tuple[Block, ...]
    distinct: bool = False
    name: str | None = None  # as a block's

    @property
    def provides(self) -> Columns:
        return self.branches[0].provides

    @cached_property
    def free(self) -> Columns:
        return _union(branch.free for branch in self.branches)


@dataclass(frozen=True, eq=False)
class Recursion:
    seed: Union
    previous: SpoolInput  # the rows that the last round made
    step: Union


@dataclass(frozen=True, eq=False)
class Shared:
    """One use of rows that are spooled only once: a WITH query, or rows with random values."""

    rows: Block | Recursion
    renamed: Items
    free: ClassVar[Columns] = frozenset()

    @cached_property
    def provides(self) -> Columns:
        return frozenset(column for column, _ in self.renamed)


Input: TypeAlias = (
    TableInput | SpoolInput | Block | FullJoin | Top | Sampled | Applied | Windowed | Union | Shared
)


def _union(sets: Iterable[Columns]) -> Columns:
    return frozenset[Column]().union(*sets)


@dataclass(frozen=True)
class Output:
    """A column of a query's answer."""

    column: Column
    title: str
    named: bool  # by an alias or a table, and not just by its expression's text

    @property
    def titled(self) -> bool:
        return self.title != self.column.name


@dataclass(frozen=True)
class Query:
    block: Block  # its outputs are the answer's columns, then any that only the order needs
    outputs: tuple[Output, ...]
    order: tuple[SortKey, ...] = ()


@dataclass(frozen=True)
class ErrorLogging:
    """A row that cannot be stored is set aside, and the change goes on with the others."""

    table: Table | None  # the error table; a load utility has the rows sent back instead
    limit: int | None = None
    arrival: Column | None = None  # the rows' order, which decides which of two is the repeat
    whole_rows: bool = False  # a duplicate row is set aside, even by a MULTISET table
    marks_missing: bool = False  # so is a source row that finds nothing to change


@dataclass(frozen=True, kw_only=True)
class Write:
    logging: ErrorLogging | None = None
    within: tuple[Check, ...] = ()  # the conditions of views that are WITH CHECK OPTION


@dataclass(frozen=True)
class InsertRow(Write):
    table: Table
    values: tuple[Expr, ...]


@dataclass(frozen=True)
class RowPlacement:
    """HASH BY and LOCAL ORDER BY. `keys` computes their columns from `row`, which is a new row."""

    row: tuple[Column, ...]
    keys: Items
    hash_by: tuple[Column, ...]
    order: tuple[SortKey, ...]


@dataclass(frozen=True)
class InsertRows(Write):
    table: Table
    rows: Block  # with an output for each column of the table
    skip_duplicates: bool = True  # what a SET table does with a row that it already has
    arrival: Column | None = None  # the rows' places in a batch, in which order they are numbered
    placement: RowPlacement | None = None  # only for a table without a primary index


@dataclass(frozen=True)
class Update(Write):
    target: TableInput
    rows: Block  # the target, any other tables and the conditions
    assignments: tuple[tuple[int, Expr], ...]


@dataclass(frozen=True)
class Delete:
    target: TableInput
    rows: Block


@dataclass(frozen=True)
class Merge(Write):
    """An upsert is a merge without a source."""

    target: TableInput
    source: Block | None
    key: tuple[Expr, ...]  # the primary index value that a source row looks for
    on: tuple[Expr, ...]
    assignments: tuple[tuple[int, Expr], ...]
    deletes: bool
    values: tuple[Expr, ...] | None  # of the row to insert when nothing matches
    skip_duplicates: bool = False  # as in InsertRows


@dataclass(frozen=True)
class Abort:
    """Fails if a block has any row."""

    rows: Block
    error: errors.Error


Change: TypeAlias = InsertRow | InsertRows | Update | Delete | Merge | Abort
