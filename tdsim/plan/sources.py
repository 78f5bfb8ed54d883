"""What a step reads: a table by some access path, a spool, or the join of two of those."""

from enum import StrEnum, auto
from typing import NamedTuple, TypeAlias

from tdsim.catalog.tables import SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column, Expr, Literal
from tdsim.plan.logical import JoinKind
from tdsim.plan.spools import Spool, Stored

# Access paths: how rows are found in a subtable


@dataclass(frozen=True)
class AllRows:
    pass


@dataclass(frozen=True)
class RowCounts:
    """Each AMP knows how many rows it has without reading them."""


@dataclass(frozen=True)
class PartitionCounts:
    """In place of the rows, one entry for each partition that has some on an AMP."""

    levels: tuple[Column, ...]  # its number at each level
    rows: Column  # how many it has there


@dataclass(frozen=True)
class FirstRows:
    """For TOP without ORDER BY: any so many rows, from the first blocks."""

    count: int
    one_amp: bool  # if not, each AMP gives a share; either way, the next makes up any shortfall


@dataclass(frozen=True)
class Probe:
    """The rows with the hash of any of some keys. With no keys, nothing is read."""

    keys: tuple[tuple[Expr, ...], ...]  # of constants


@dataclass(frozen=True)
class ValueRange:
    low: Literal | None
    high: Literal | None
    values: tuple[Literal, ...] = ()  # if only these are sought within it


@dataclass(frozen=True)
class Match:
    """In a join, the rows with the hash of some value from the other side, on the same AMP."""

    key: tuple[Expr, ...]
    levels: tuple[Expr, ...] = ()  # the partition too, if the other side gives it


@dataclass(frozen=True)
class PartitionMatch:
    """In a join, the partitions that the other side's rows fall in. None leaves a level open."""

    levels: tuple[Expr | None, ...]


@dataclass(frozen=True)
class RowIdMatch:
    """In a join, the rows whose ids the other side holds."""

    rowid: Expr


@dataclass(frozen=True)
class SpooledRowIds:
    spool: Spool
    rowid: Column


Lookup: TypeAlias = (
    AllRows
    | RowCounts
    | PartitionCounts
    | FirstRows
    | Probe
    | ValueRange
    | Match
    | PartitionMatch
    | RowIdMatch
    | SpooledRowIds
)


# Sources


@dataclass(frozen=True)
class SurvivingPartitions:
    numbers: tuple[int, ...]  # combined partition numbers, rising
    terms: tuple[Expr, ...]  # the conditions that ruled the others out
    whole: bool = False  # every row of these partitions meets those conditions


@dataclass(frozen=True, eq=False)
class TableSource:
    table: Table
    alias: str | None
    columns: Stored
    lookup: Lookup
    index: SecondaryIndex | None = None  # the subtable that is searched, if not the table's own
    covering: bool = False  # the index has every column, so base rows are not read
    constraint: tuple[Expr, ...] = ()  # the conditions that the lookup serves
    conditions: tuple[Expr, ...] = ()  # the rest
    before: bool = False  # reads the rows as they were when the statement began
    partitions: SurvivingPartitions | None = None
    view: str | None = None  # through which the query named it
    bit_map: SpooledRowIds | None = None  # a NUSI's row ids count only if they are here too

    @property
    def only_partition(self) -> int | None:
        numbers = self.partitions.numbers if self.partitions else ()
        return numbers[0] if len(numbers) == 1 else None


@dataclass(frozen=True, eq=False)
class SpoolSource:
    spool: Spool
    conditions: tuple[Expr, ...] = ()
    derived_table: str | None = None  # or the view, whose rows the spool holds


@dataclass(frozen=True, eq=False)
class OneRow:
    """The single row, without columns, over which constants are computed."""

    conditions: tuple[Expr, ...] = ()


Source: TypeAlias = TableSource | SpoolSource | OneRow


class JoinMethod(StrEnum):
    MERGE = auto()
    ROWKEY_MERGE = auto()
    SLIDING_WINDOW = auto()
    HASH = auto()
    DYNAMIC_HASH = auto()
    PARTITIONED_HASH = auto()
    PRODUCT = auto()
    NESTED = auto()
    ROW_ID = auto()


class JoinKey(NamedTuple):
    left: Expr
    right: Expr
    exact: bool  # NULL matches NULL, and text must be spelt alike


@dataclass(frozen=True, eq=False)
class Joining:
    left: Source
    right: Source
    kind: JoinKind
    method: JoinMethod
    keys: tuple[JoinKey, ...]
    on: tuple[Expr, ...]  # what else a match needs
    conditions: tuple[Expr, ...] = ()  # applied after unmatched rows are added
    route: tuple[Expr, ...] | None = None  # a two-AMP join sends its left row to this key's AMP
    derived_table: str | None = None  # or the view, whose rows the join makes
    contexts: tuple[int, int] = (1, 1)  # the partitions that a sliding window holds of each side
    for_star: bool = False  # it pairs small tables that a later join links to a large one
