"""Spools: their size, as it is estimated, and how a step sends its rows to one."""

from enum import Enum, IntEnum, auto
from typing import NamedTuple, TypeAlias

from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column, Expr, Items
from tdsim.plan.logical import SortKey

Stored: TypeAlias = tuple[tuple[Column, int], ...]  # columns, each with its position in a table


class AmpScope(IntEnum):
    """How many AMPs a step involves. ONE is a certainty; FEW is an estimate."""

    ONE = auto()
    TWO = auto()
    FEW = auto()
    ALL = auto()


class Confidence(IntEnum):
    NO = auto()
    INDEX_JOIN = auto()
    LOW = auto()
    HIGH = auto()


class Estimate(NamedTuple):
    rows: float
    confidence: Confidence


@dataclass(frozen=True, eq=False)
class Spool:
    """A temporary subtable. EXPLAIN numbers spools; here each is known by its identity."""

    amp_scope: AmpScope
    row_bytes: int


class Geography(Enum):
    LOCAL = auto()
    REDISTRIBUTED = auto()
    DUPLICATED = auto()
    BY_VALUE = auto()  # each AMP gets one range of a sort key


@dataclass(frozen=True)
class Target:
    spool: Spool
    items: Items
    geography: Geography = Geography.LOCAL
    keys: tuple[Expr, ...] = ()  # to redistribute or sort by; none sends all rows to one AMP
    hash_sorted: bool = False
    order: tuple[SortKey, ...] = ()
    append: bool = False  # the spool keeps the rows that it has
    distinct: bool = False
    numbering: Table | None = None  # the items are a row of this table, whose identity is filled
    hash_partitions: int = 1  # that each AMP cuts its rows into, for a hash join
    splits: "tuple[Split, ...]" = ()  # the rows that go elsewhere


@dataclass(frozen=True)
class Split:
    """Rows that are kept out of a redistribution, since they would all go to a few AMPs."""

    condition: Expr
    target: Target  # for NULL keys, which need no partners, this has the same spool as the rest
    estimate: Estimate
    is_skewed: bool  # or else they are the partners of the other side's skewed rows


@dataclass(frozen=True)
class Capture:
    """A spool that receives the rows which a step removes or adds, on the AMPs that hold them."""

    spool: Spool
    columns: Stored


@dataclass(frozen=True)
class Rejects:
    """A spool for the rows that a step cannot store. `logical.ErrorLogging` explains the flags."""

    spool: Spool
    row: tuple[Column, ...]  # as it would have been stored
    code: Column  # of its error
    field: Column  # the column at fault, from 1; or 0
    index: Column  # the number of the USI at fault, or 0
    action: Column  # I, U or D
    arrival: Column | None
    whole_rows: bool
    marks_missing: bool
