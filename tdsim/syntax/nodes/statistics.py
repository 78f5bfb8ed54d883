"""COLLECT, DROP, SHOW and HELP STATISTICS."""

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.names import Name, Node, ObjectName
from tdsim.syntax.nodes.queries import Constant, Expression


@dataclass(frozen=True)
class StatisticsHolder(Node):
    name: ObjectName
    temporary: bool


@dataclass(frozen=True)
class ColumnTarget(Node):
    """A lone name may also be that of a statistic."""

    parts: tuple[Expression, ...]
    name: Name | None


@dataclass(frozen=True)
class IndexTarget(Node):
    name: Name | None
    columns: tuple[Name, ...]


StatisticsTarget = ColumnTarget | IndexTarget


@dataclass(frozen=True)
class CollectOption(Node):
    words: str  # without the number: SAMPLE PERCENT, NO SAMPLE, THRESHOLD DAYS, ...
    number: Constant | None
    for_current: bool  # it holds for this collection only


@dataclass(frozen=True)
class CopiedStatistics(Node):
    table: StatisticsHolder
    targets: tuple[StatisticsTarget, ...]


@dataclass(frozen=True)
class ImportedStatistics(Node):
    values: tuple[Expression, ...]


@dataclass(frozen=True)
class CollectStatistics(Node):
    table: StatisticsHolder
    targets: tuple[StatisticsTarget, ...]  # none: refresh those already defined
    options: tuple[CollectOption, ...] = ()
    source: CopiedStatistics | ImportedStatistics | None = None  # None: the table's rows
    summary: bool = False


@dataclass(frozen=True)
class DropStatistics(Node):
    table: StatisticsHolder
    targets: tuple[StatisticsTarget, ...]  # none: all


@dataclass(frozen=True)
class HelpStatistics(Node):
    table: StatisticsHolder
    current: bool


@dataclass(frozen=True)
class ShowStatistics(Node):
    table: StatisticsHolder
    targets: tuple[StatisticsTarget, ...]  # none: all
    summary: bool
    values: bool
