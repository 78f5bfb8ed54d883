"""The steps of a plan. This one list is both worded by EXPLAIN and run by the AMPs.

Most steps read a source (sources.py), and send its rows to a target (spools.py).
"""

from collections.abc import Iterator, Mapping
from dataclasses import field
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from tdsim import errors
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.objects import Trigger
from tdsim.catalog.statistics import Options, Statistic
from tdsim.catalog.tables import Check, ForeignKey, ReferenceIndex, SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column, Expr, Items, Literal
from tdsim.plan.locks import LockRequest
from tdsim.plan.logical import Grouping, SortKey, WindowFunction
from tdsim.plan.sources import Joining, Source, SpooledRowIds, SpoolSource, TableSource
from tdsim.plan.spools import AmpScope, Capture, Estimate, Geography, Rejects, Spool, Target
from tdsim.plan.table_functions import TableFunction


@dataclass(frozen=True, eq=False, kw_only=True)
class _Step:
    """What every step has: the AMPs that it involves, and what the planner expects of it."""

    amp_scope: AmpScope = AmpScope.ALL
    estimate: Estimate | None = None
    seconds: float = 0.0

    def sources(self) -> Iterator[Source]:
        yield from ()

    def tables_read(self) -> Iterator[TableSource]:
        return (source for source in self.sources() if isinstance(source, TableSource))

    def spools_read(self) -> Iterator[Spool]:
        for source in self.sources():
            if isinstance(source, SpoolSource):
                yield source.spool
            elif isinstance(source, TableSource) and isinstance(source.lookup, SpooledRowIds):
                yield source.lookup.spool
            elif isinstance(source, TableSource) and source.bit_map:
                yield source.bit_map.spool

    def spools_filled(self) -> list[Spool]:
        parts = list(vars(self).values())
        if type(target := vars(self).get("target")) is Target and target.splits:
            parts += (s.target for s in target.splits if s.target.spool is not target.spool)
        return [
            p if type(p) is Spool else p.spool
            for p in parts
            if type(p) in (Spool, Target, Capture, Rejects)
        ]


@dataclass(frozen=True, eq=False)
class Reading(_Step):
    source: Source

    def sources(self) -> Iterator[Source]:
        yield self.source


@dataclass(frozen=True, eq=False)
class Retrieve(Reading):
    target: Target
    direct: bool = False  # its one row goes straight to the user


@dataclass(frozen=True, eq=False)
class Repeat(Retrieve):
    """Ends a round of a recursion. If it finds rows, the plan goes back to an earlier step."""

    back_to: "Step" = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Feedback(Retrieve):
    """Fills a spool whose rows, or their number, the rest of a dynamic plan is made from."""


@dataclass(frozen=True, eq=False)
class EndFragment(_Step):
    """Hands the spools of the Feedback steps to the planner. The steps after it are then added."""

    spools: tuple[Spool, ...]

    def spools_read(self) -> Iterator[Spool]:
        yield from self.spools


@dataclass(frozen=True, eq=False)
class Join(_Step):
    joining: Joining
    target: Target

    def sources(self) -> Iterator[Source]:
        yield from (self.joining.left, self.joining.right)


@dataclass(frozen=True, eq=False)
class SpoolList(_Step):
    """Makes rows of an IN list's constants, each on the AMP that owns its hash."""

    column: Column
    values: tuple[Literal, ...]
    spool: Spool


@dataclass(frozen=True, eq=False)
class BitMap(_Step):
    """Keeps the row ids that several NUSIs have in common."""

    indexes: tuple[TableSource, ...]
    rowid: Column
    spool: Spool

    def sources(self) -> Iterator[Source]:
        yield from self.indexes


@dataclass(frozen=True, eq=False)
class Sum(Reading):
    grouping: Grouping
    is_global: bool  # a group's rows may lie on several AMPs
    spool: Spool


@dataclass(frozen=True, eq=False)
class TakeTop(Reading):
    order: tuple[SortKey, ...]
    items: Items
    count: int | Decimal
    percent: bool
    with_ties: bool
    spool: Spool


@dataclass(frozen=True, eq=False)
class StatFunction(Reading):
    columns: tuple[Column, ...]
    partition: tuple[Column, ...]
    order: tuple[SortKey, ...]
    functions: tuple[tuple[Column, WindowFunction], ...]
    geography: Geography  # that brings each partition's rows together, or into order
    spool: Spool
    sorted_spool: Spool  # where the rows are brought together and sorted, before the functions

    def spools_read(self) -> Iterator[Spool]:
        yield from super().spools_read()
        yield self.sorted_spool


@dataclass(frozen=True, eq=False)
class Sampling(Reading):
    sizes: tuple[tuple[int | Decimal, ...], ...]  # for each stratum
    with_replacement: bool
    sample_id: Column
    target: Target
    stratum: Column | None


@dataclass(frozen=True, eq=False)
class ApplyFunction(Reading):
    """Spools the rows that a table function makes, each on the AMP of the row that it came from."""

    function: TableFunction
    arguments: Items  # the columns that the function reads
    target: Target  # its items are the columns that are repeated


@dataclass(frozen=True, eq=False)
class AbortTest(Reading):
    """Fails the request if its source has a row."""

    error: errors.Error


@dataclass(frozen=True, eq=False)
class ReferenceTest(Reading):
    """Notes that a foreign key WITH NO CHECK OPTION is broken, if its source has a row.

    Such a key refuses nothing, but no plan may rely on it while a child lacks its parent.
    """

    table: Table
    key: ForeignKey
    every_row: bool  # the whole table is tested, and not just what a statement changed


class WritePart(Enum):
    """What the time of a write is spent on."""

    ROWS = auto()
    DUPLICATE_CHECK = auto()
    JOURNAL = auto()
    INDEXES = auto()
    FALLBACK = auto()


class FastPath(NamedTuple):
    """Whether a step may write or drop whole blocks, with no row in the transient journal."""

    expected: bool = False
    allowed: bool = False  # an INSERT takes it only if it finds its table empty
    obstacle: str = ""  # why it is not expected, in a statement of a kind that can take it
    continues: bool = False  # from the INSERT before, so that the table need not be empty


@dataclass(frozen=True, eq=False)
class Writing(Reading):
    table: Table
    within: tuple[Check, ...] = field(default=(), kw_only=True)  # views' WITH CHECK OPTION
    rejects: Rejects | None = field(default=None, kw_only=True)
    fast_path: FastPath = field(default=FastPath(), kw_only=True)
    prices: Mapping[WritePart, float] = field(default_factory=dict, kw_only=True)  # in `seconds`

    def captures(self) -> Iterator[Capture]:
        return (part for part in vars(self).values() if isinstance(part, Capture))


@dataclass(frozen=True, eq=False)
class Insert(Writing):
    """Stores rows on the AMPs where they are. A row of constants is first sent to its AMP."""

    values: tuple[Expr, ...]
    skip_duplicates: bool = False
    added: Capture | None = None
    moved: bool = False  # part of an UPDATE, so that a NULL identity stays NULL
    transition: Capture | None = None  # the new rows again, for triggers


@dataclass(frozen=True, eq=False)
class LogErrors(Insert):
    """Stores rejected rows in an error table, where no rollback removes them.

    It then fails the request if they reach the limit, or if one broke a USI or a foreign key.
    """

    limit: int | None = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Update(Writing):
    rowid: Expr
    assignments: tuple[tuple[int, Expr], ...]
    removed: Capture | None = None
    added: Capture | None = None


@dataclass(frozen=True, eq=False)
class Delete(Writing):
    rowid: Expr
    removed: Capture | None = None
    only_once: bool = False  # part of an UPDATE, which may not reach a row twice

    @property
    def empties_table(self) -> bool:
        """Whether it is a fast-path DELETE of every partition."""
        source = self.source
        return self.fast_path.allowed and isinstance(source, TableSource) and not source.partitions


@dataclass(frozen=True, eq=False)
class Merge(Writing):
    """Each source row is on the AMP that has its matches, and that would store it."""

    search: Joining  # of the source, as `left`, for the table's rows
    rowid: Column
    assignments: tuple[tuple[int, Expr], ...]
    deletes: bool
    values: tuple[Expr, ...] | None
    removed: Capture | None = None
    added: Capture | None = None
    is_upsert: bool = False
    skip_duplicates: bool = False

    def sources(self) -> Iterator[Source]:
        yield from (self.source, self.search.right)


@dataclass(frozen=True, eq=False)
class DeleteCopies(Writing):
    """Deletes one equal row of a join index for each row read."""

    values: tuple[Expr, ...]
    every_copy: bool = False  # or else all that are equal, which may be none


@dataclass(frozen=True, eq=False)
class MergeTotals(Writing):
    """Adds totals to the groups of an aggregate index, or takes them away.

    A group that loses its MIN or MAX is deleted and noted in `lost`, for later steps to rebuild.
    """

    values: tuple[Expr, ...]
    subtract: bool
    lost: Capture | None = None


class ChildRows(NamedTuple):
    source: SpoolSource
    key: tuple[Column, ...]
    change: int  # to the count of each one's value: 1 if they were added, -1 if removed


@dataclass(frozen=True, eq=False)
class CountReferences(_Step):
    """Keeps a reference index current. Only the values that are new to it need a parent found."""

    table: Table
    index: ReferenceIndex
    changes: tuple[ChildRows, ...]
    new_values: Capture | None

    def sources(self) -> Iterator[Source]:
        yield from (rows.source for rows in self.changes)


@dataclass(frozen=True, eq=False)
class CreateSubtable(_Step):
    table: Table


@dataclass(frozen=True, eq=False)
class BuildIndex(_Step):
    table: Table
    index: SecondaryIndex


@dataclass(frozen=True, eq=False)
class RewriteRows(_Step):
    table: Table
    old: Table
    columns: tuple[Column, ...]  # those that it had
    values: tuple[Expr, ...]  # for those that it has now
    new_rowids: bool = False  # its primary index or its partitions have changed


@dataclass(frozen=True, eq=False)
class SetFallback(_Step):
    """Builds or drops the second copies of a table's subtables, as the table now says."""

    table: Table


@dataclass(frozen=True, eq=False)
class DropSubtable(_Step):
    table: Table
    index: SecondaryIndex | None = None


@dataclass(frozen=True)
class StatisticToCollect:
    statistic: Statistic  # as it will be defined, with the options that stay in force
    options: Options  # for this collection
    values: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class SaveStatistics(Reading):
    table: Table
    wanted: StatisticToCollect | None  # None saves only the summary
    values: tuple[Expr, ...]  # of its columns, and then the number of rows that have them


@dataclass(frozen=True, eq=False)
class UpdateDictionary(_Step):
    catalog: Catalog
    warning: str | None = None


@dataclass(frozen=True, eq=False)
class Lock(_Step):
    locks: tuple[LockRequest, ...]
    reserved_row_hash: bool  # it takes only the proxy lock that comes before one of them
    partitioned: bool = False  # the table of that lock
    read_as: tuple[TableSource, ...] = ()  # these give the alias and the view of a locked table


@dataclass(frozen=True, eq=False)
class EndTransaction(_Step):
    pass


# The steps that decide when, and how often, a trigger's own steps run. A plan holds each trigger's
# steps once, between the first Fire that names it and its EndFiring.

MAX_CASCADE = 16


@dataclass(frozen=True, eq=False)
class Routine:
    """How a trigger's steps know the changed rows, whichever statement changed them."""

    trigger: Trigger
    columns: tuple[Column, ...]  # old values, then new ones
    row: Mapping[Expr, Column]
    table: Spool | None


@dataclass(frozen=True, eq=False)
class Fire(Reading):
    routine: Routine
    columns: tuple[Column, ...]  # of the source, one for each of the routine's
    again: bool  # the trigger's steps are earlier in the plan
    needs_rows: bool = False  # even a statement trigger does not fire without them
    result: Spool | None = None  # the source's rows, as SET has left them


@dataclass(frozen=True, eq=False)
class When(Reading):
    """Ends this firing, unless its source has a row."""

    routine: Routine


@dataclass(frozen=True, eq=False)
class SetValues(Reading):
    assignments: tuple[tuple[Column, Expr], ...]  # to columns of the routine


@dataclass(frozen=True, eq=False)
class EndFiring(_Step):
    """Its time is that of all the firings after the first."""

    routine: Routine


TriggerStep: TypeAlias = Fire | When | SetValues | EndFiring

# The steps that write rows.
WritingStep: TypeAlias = Insert | Update | Delete | Merge | DeleteCopies | MergeTotals

# A new kind of step goes here. The type checker then finds each match that lacks it.
Step: TypeAlias = (
    Lock
    | Retrieve
    | Join
    | EndFragment
    | SpoolList
    | BitMap
    | Sum
    | TakeTop
    | StatFunction
    | Sampling
    | ApplyFunction
    | AbortTest
    | ReferenceTest
    | CountReferences
    | WritingStep
    | TriggerStep
    | CreateSubtable
    | BuildIndex
    | RewriteRows
    | SetFallback
    | DropSubtable
    | SaveStatistics
    | UpdateDictionary
    | EndTransaction
)
