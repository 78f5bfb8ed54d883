"""Definitions of tables and their indexes.

A join or hash index is a Table too, with the query that defines it. So every access path, and
every way to write rows, serves both.
"""

from collections.abc import Iterable, Mapping
from dataclasses import field
from datetime import UTC, date, datetime, tzinfo
from enum import StrEnum
from functools import cached_property
from typing import TypeAlias

from tdsim import errors
from tdsim.catalog.block_options import BlockOptions
from tdsim.catalog.partitions import Partitioning
from tdsim.catalog.statistics import Formula, Statistic, Statistics
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import INTEGER, DataType
from tdsim.expressions.nodes import Aggregate, Column, Expr, Literal, columns_of, substitute

Positions: TypeAlias = tuple[int, ...]  # of columns in a table, from 0

ROWID_POSITION = -1
BASE_ROWS = 0  # the subtable of a table's own rows; its indexes have subtables 4, 8, ...
FIRST_REFERENCE_INDEX = 1024  # beyond the number of any secondary index
ROW_OVERHEAD = 14  # a row's header, and its pointer in the block


def row_bytes(types: Iterable[DataType]) -> int:
    """The size of a row for planning, taking variable columns as half full."""
    return ROW_OVERHEAD + sum(t.size // 2 + 2 if t.is_variable else t.size for t in types)


@dataclass(frozen=True)
class Identity:
    always: bool  # as against BY DEFAULT
    start: int
    increment: int
    minimum: int
    maximum: int
    cycle: bool


@dataclass(frozen=True)
class SessionDefault:
    """A default such as USER or CURRENT_TIMESTAMP(0), which is known only when a row is made."""

    name: str
    precision: int | None = None

    def __str__(self) -> str:
        return self.name if self.precision is None else f"{self.name}({self.precision})"


class Normalizing(StrEnum):
    """A column's part in its table's NORMALIZE option. Rows must agree in the columns with none."""

    OVERLAPS = "OVERLAPS"  # the period, if only those that overlap are joined
    MEETS_OR_OVERLAPS = "MEETS OR OVERLAPS"
    IGNORED = "ALL BUT"


@dataclass(frozen=True)
class ColumnDefinition:
    name: str
    type: DataType
    nullable: bool = True
    default: Literal | None = None
    title: str | None = None
    declared: DataType | None = None  # an index declares its totals FLOAT, but holds them exactly
    session_default: SessionDefault | None = None
    identity: Identity | None = None
    uppercase: bool = False
    compress: tuple[Literal, ...] | None = None  # empty if only NULL is compressed
    comment: str | None = None
    normalizing: Normalizing | None = None

    @property
    def holds_exact_sums(self) -> bool:
        """Whether this is an index's SUM of FLOATs or NUMBERs, as datatypes/sums.py keeps it."""
        return self.declared is not None and self.declared.is_numeric and self.type.is_binary


@dataclass(frozen=True)
class Check:
    name: str | None
    columns: tuple[Column, ...]  # one for each of the table's, which `condition` is over
    condition: Expr
    text: str
    column: str | None  # if it is part of a column's definition
    ansi_dates: bool = False  # the DATEFORM that `text` was written under, and is always read in
    ansi_mode: bool = False  # likewise, the session's mode
    time_zone: tzinfo = UTC  # and its time zone

    def over(self, row: Iterable[Expr]) -> Expr:
        """Its condition, on these values for the table's columns."""
        return substitute(self.condition, dict(zip(self.columns, row, strict=False)))

    def failure(self, table: "Table") -> errors.Error:
        return errors.CHECK_FAILED(self._field(table), hint=f"A row fails CHECK ({self.text}).")

    def view_failure(self, table: "Table") -> errors.Error:
        """For the condition of a view that is WITH CHECK OPTION."""
        hint = f"The view {self.name} is WITH CHECK OPTION, and would not show the row."
        return errors.OUTSIDE_VIEW(self._field(table), hint=hint)

    def _field(self, table: "Table") -> str:
        """The message names a column, even if the condition uses none."""
        used = (column.name for column in self.columns if column in self.condition.columns)
        return f"{table.name}.{self.column or next(used, table.columns[0].name)}"


@dataclass(frozen=True)
class ForeignKey:
    name: str | None
    columns: Positions
    parent_id: int
    parent_columns: Positions
    enforced: bool
    batch: bool


@dataclass(frozen=True)
class Key:
    """A PRIMARY KEY or UNIQUE constraint. The unique index on its columns enforces it."""

    name: str | None
    columns: Positions
    primary: bool


@dataclass(frozen=True)
class Alteration:
    """The latest change to a definition."""

    user: str
    when: datetime
    version: int  # 1 is the definition as it was created


class Lifetime(StrEnum):
    PERMANENT = "PERMANENT"
    VOLATILE = "VOLATILE"
    GLOBAL_TEMPORARY = "GLOBAL TEMPORARY"


class Utility(StrEnum):
    FASTLOAD = "FastLoad"
    MULTILOAD = "MultiLoad"
    TPUMP = "TPump"
    FASTEXPORT = "FastExport"


@dataclass(frozen=True)
class Loading:
    """The mark of a load that has begun and not ended. It outlasts the job's session."""

    utility: Utility
    error_tables: tuple[str, ...]  # their full names
    checkpoint: int = 0  # records of the current file that a restart passes over
    # What has become of FastLoad's records so far.
    read: int = 0
    unconverted: int = 0
    repeated_keys: int = 0
    duplicates: int = 0

    def refusal(self, table: "Table") -> errors.Error:
        if self.utility is Utility.FASTLOAD:
            hint = "Run its FastLoad job as far as END LOADING, or drop the table."
            return errors.BEING_LOADED(table.full_name, hint=hint)
        hint = f"Run its MultiLoad job again, or give it up: RELEASE MLOAD {table.full_name};"
        return errors.BEING_MLOADED(table.full_name, hint=hint)


@dataclass(frozen=True)
class SecondaryIndex:
    number: int
    name: str | None
    columns: Positions
    unique: bool
    with_all: bool = False
    order_by_values: int | None = None
    order_by_hash: int | None = None

    @property
    def hashed_columns(self) -> Positions:
        return self.columns if self.order_by_hash is None else (self.order_by_hash,)

    @property
    def is_ordered(self) -> bool:
        return self.order_by_values is not None or self.order_by_hash is not None

    @property
    def places(self) -> int:
        """How many of a table's 32 index numbers it takes."""
        return 2 if self.is_ordered and len(self.columns) > 1 else 1


@dataclass(frozen=True)
class ReferenceIndex(SecondaryIndex):
    """The subtable of a foreign key: a row for each of its values, with a count of child rows.

    Like a USI's, each row lies on the AMP that owns its value.
    """


@dataclass(frozen=True, eq=False)
class Occurrence:
    """One table in the FROM clause of a join index."""

    table_id: int
    alias: str | None
    columns: tuple[Column, ...]
    rowid: Column
    outer_on: tuple[Expr, ...] | None = None  # its ON clause, if it is outer-joined


@dataclass(frozen=True)
class IndexQuery:
    """What a join or hash index holds. Inner-joined tables come before outer-joined ones."""

    occurrences: tuple[Occurrence, ...]
    conditions: tuple[Expr, ...]
    items: tuple[Expr | Aggregate, ...]  # one for each column of the index
    hash_columns: int | None = None  # in a hash index, how many of them its user listed
    dated_text: str | None = None  # the SELECT, if the rest has CURRENT_DATE as a constant
    ansi_dates: bool = False  # the DATEFORM that `dated_text` was written under
    ansi_mode: bool = False  # likewise, the session's mode

    @cached_property
    def is_aggregate(self) -> bool:
        return any(isinstance(item, Aggregate) for item in self.items)

    @cached_property
    def columns(self) -> frozenset[Column]:
        joins = [term for table in self.occurrences for term in table.outer_on or ()]
        return columns_of((*self.items, *self.conditions, *joins))

    def reads(self, table_id: int) -> bool:
        return any(occurrence.table_id == table_id for occurrence in self.occurrences)


@dataclass(frozen=True, eq=False)
class Table:
    id: int
    database: str
    name: str
    columns: tuple[ColumnDefinition, ...]
    primary_index: Positions  # empty for NO PRIMARY INDEX
    unique_primary_index: bool
    primary_index_name: str | None = None
    multiset: bool = False
    fallback: bool = False
    secondary_indexes: tuple[SecondaryIndex, ...] = ()
    statistics: Statistics = field(default_factory=Statistics)
    read_only: bool = False
    partitioning: Partitioning | None = None
    resolved_on: date | None = None  # what CURRENT_DATE means in its definition, if that uses it
    keys: tuple[Key, ...] = ()
    checks: tuple[Check, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    lifetime: Lifetime = Lifetime.PERMANENT
    preserve_rows: bool = False  # ON COMMIT PRESERVE ROWS
    options: Mapping[str, str] = field(default_factory=dict)  # as SHOW prints them, by subject
    comment: str | None = None
    created: datetime = field(default_factory=datetime.now)
    data_table: str | None = None  # if it is an error table, the full name of the table it is for
    loading: Loading | None = None
    altered: Alteration | None = None
    lenient: bool = False  # see binder/strictness.py
    # Only join and hash indexes have the rest.
    query: IndexQuery | None = None
    order_by_values: int | None = None
    fixed_columns: int = 0  # if row-compressed, how many leading columns are stored once

    @property
    def full_name(self) -> str:
        return f"{self.database}.{self.name}"

    @property
    def kind(self) -> str:
        if self.query is None:
            return "table"
        return "join index" if self.query.hash_columns is None else "hash index"

    @property
    def is_temporary(self) -> bool:
        return self.lifetime is not Lifetime.PERMANENT

    @cached_property
    def normalized_on(self) -> int | None:
        """The position of the period, if the table has the NORMALIZE option."""
        parts = () if self.query else (column.normalizing for column in self.columns)
        return next((at for at, p in enumerate(parts) if p and p is not Normalizing.IGNORED), None)

    @property
    def partition_count(self) -> int:
        """Of row partitions; 0 if it has none."""
        return self.partitioning.count if self.partitioning and self.partitioning.levels else 0

    @property
    def placing_columns(self) -> Positions:
        """Those that decide a row's AMP and partition, and so its row id."""
        return self.primary_index + self.partitioning_columns

    @property
    def partitioning_columns(self) -> Positions:
        return self.partitioning.positions if self.partitioning else ()

    @property
    def is_columnar(self) -> bool:
        return bool(self.partitioning and self.partitioning.column_level is not None)

    @cached_property
    def unique_keys(self) -> tuple[Positions, ...]:
        primary = (self.primary_index,) if self.unique_primary_index else ()
        return (*primary, *(index.columns for index in self.secondary_indexes if index.unique))

    def has_unique_index_on(self, columns: Iterable[int]) -> bool:
        return set(columns) in map(set, self.unique_keys)

    @property
    def primary_key(self) -> Positions:
        """What REFERENCES means if it lists no columns: the PRIMARY KEY, or else a UPI."""
        implied = self.primary_index if self.unique_primary_index else ()
        return next((key.columns for key in self.keys if key.primary), implied)

    @cached_property
    def row_bytes(self) -> int:
        return row_bytes(column.declared or column.type for column in self.columns)

    @cached_property
    def subtables(self) -> tuple[SecondaryIndex | None, ...]:
        """None stands for that of its own rows."""
        return None, *self.secondary_indexes, *self.reference_indexes.values()

    @cached_property
    def reference_indexes(self) -> dict[ForeignKey, ReferenceIndex]:
        """A key WITH CHECK OPTION, or WITH NO CHECK OPTION, has none."""
        keys = dict.fromkeys(key for key in self.foreign_keys if key.enforced and not key.batch)
        return {
            key: ReferenceIndex(number, None, key.columns, unique=True)
            for number, key in enumerate(keys, FIRST_REFERENCE_INDEX)
        }

    def types_in(self, index: SecondaryIndex | None) -> list[DataType]:
        """Those of the columns of one of its subtables."""
        columns = [self.columns[at] for at in index.columns] if index else self.columns
        return [column.type for column in columns] + [INTEGER] * isinstance(index, ReferenceIndex)

    @cached_property
    def block_options(self) -> BlockOptions:
        return BlockOptions.of(self.options)

    def is_journaled(self, index: SecondaryIndex | None) -> bool:
        """Whether a subtable's changes go into the transient journal.

        A NUSI is put right from its table's rows, and a temporary table may be NO LOG.
        """
        logs = not (self.is_temporary and self.options.get("LOG") == "NO LOG")
        return logs and (index is None or index.unique)

    def entry_bytes(self, index: SecondaryIndex | None) -> int:
        """As `row_bytes`, for a row of one of its subtables."""
        if index is None:
            return self.row_bytes
        return row_bytes(self.columns[at].type for at in index.columns) + ROW_OVERHEAD

    def column_partitions(self, positions: Iterable[int]) -> set[Positions]:
        """Those of a columnar table that hold some columns."""
        groups = self.partitioning.column_groups if self.partitioning else ()
        shared = {at: group for group in groups for at in group}
        return {shared.get(at, (at,)) for at in positions if at != ROWID_POSITION}

    def column_name(self, position: int) -> str:
        return "ROWID" if position == ROWID_POSITION else self.columns[position].name

    def label(self, statistic: Statistic) -> str:
        """A statistic's columns, as the dictionary lists them."""
        parts = statistic.parts
        return ",".join(p.text if isinstance(p, Formula) else self.column_name(p) for p in parts)

    def names(self, positions: Iterable[int]) -> tuple[str, ...]:
        return tuple(map(self.column_name, positions))
