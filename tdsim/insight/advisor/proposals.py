"""A change that might help a workload, and the facts from which such changes are drawn."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import field, replace
from enum import IntEnum, auto
from itertools import count

from tdsim.catalog.tables import Positions, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType, Kind
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import collect_text
from tdsim.expressions.nodes import Expr, Literal, walk
from tdsim.plan.logical import Block
from tdsim.planner.usage import Usage, lacks_statistics

_LONGEST_STEM = 60


class RefusedError(Exception):
    """A proposal cannot be carried out, or would be of no use. The message says why."""


class Cure(IntEnum):
    """The kinds of change, in the order in which a DBA tries them: the simplest first."""

    STATISTICS = auto()
    REWRITE = auto()
    LAYOUT = auto()  # the primary index, or partitions
    SECONDARY_INDEX = auto()
    JOIN_INDEX = auto()  # or a hash index


@dataclass(frozen=True)
class Proposal:
    cure: Cure
    title: str
    tables: frozenset[str]  # full names
    # Its DDL depends on the changes before it, which may have taken a name or rebuilt a table.
    ddl: Callable[[Snapshot], Sequence[str]] = field(default=lambda _: (), compare=False)
    definition: str = ""  # tells apart two of one title; for a rewrite, the new statement
    rewrites: int | None = None  # the statement's place in the workload
    caution: str = field(default="", compare=False)
    objection: str = field(default="", compare=False)  # why it is only shown, and never advised


@dataclass(frozen=True)
class Access:
    """A statement's use of a table on which it spends much of its time."""

    statement: int  # its place in the workload
    block: Block
    use: Usage
    repeats: bool  # the statement stands for many, whose constants may differ


def table_in(state: Snapshot, table: Table) -> Table:
    """The table of that name as it now is."""
    found = state.catalog.find(table.database, table.name)
    if not isinstance(found, Table):
        raise RefusedError(f"{table.name} is one that the workload itself makes")
    return found


def with_free_name(state: Snapshot, table: Table, ending: str) -> Table:
    stem = f"{table.name.removesuffix('_Table')}_{ending}"[:_LONGEST_STEM]
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return replace(table, name=next(n for n in names if not state.catalog.find(table.database, n)))


def collect_missing(state: Snapshot, table: Table, targets: Iterable[Positions]) -> list[str]:
    table = table_in(state, table)
    wanted = {frozenset(t): t for t in targets if t and lacks_statistics(table, t)}
    return [collect_text(table, *wanted.values())] if wanted else []


def listed(table: Table, columns: Positions) -> str:
    return f"({', '.join(table.names(columns))})"


def search_keys(use: Usage) -> list[Positions]:
    """The columns by which rows are sought."""
    singles = ((at,) for at in use.pinned)
    return list(filter(None, dict.fromkeys([use.pinned, *singles, *use.joined])))


def has_constant(term: Expr) -> bool:
    return any(isinstance(part, Literal) for part in walk(term))


def can_order(kind: DataType) -> bool:
    """Whether an index may be in order of such values."""
    return (kind.is_exact or kind.kind is Kind.DATE) and kind.size <= 4


def range_keys(use: Usage) -> list[int]:
    return [at for at in use.ranged if can_order(use.table.columns[at].type)]
