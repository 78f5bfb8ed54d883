"""PARTITION BY, and the forms of ALTER TABLE that place rows anew."""

from tdsim.dataclass import dataclass
from tdsim.syntax.nodes.names import Name, Node, ObjectName
from tdsim.syntax.nodes.queries import Expression, RangeSeries


@dataclass(frozen=True)
class RowLevel(Node):
    expression: Expression
    text: str  # the expression as written
    spare: int = 0  # ADD n


@dataclass(frozen=True)
class ColumnLevel(Node):
    groups: tuple[tuple[Name, ...], ...]
    all_but: bool  # the columns not listed are stored one by one, and not as one more group
    auto_compress: bool


@dataclass(frozen=True)
class PartitionBy(Node):
    levels: tuple[RowLevel | ColumnLevel, ...]  # none for NOT PARTITIONED

    @property
    def is_columnar(self) -> bool:
        return any(isinstance(level, ColumnLevel) for level in self.levels)


@dataclass(frozen=True)
class NewPrimaryIndex(Node):
    """What is None stays as it is."""

    unique: bool | None
    name: Name | None
    columns: tuple[Name, ...] | None  # empty for NO PRIMARY INDEX


@dataclass(frozen=True)
class RangeChange(Node):
    """ADD RANGE or DROP RANGE."""

    adds: bool
    level: int
    ranges: tuple[RangeSeries, ...] = ()
    others: str = ""  # as in RangeN
    where: Expression | None = None


@dataclass(frozen=True)
class NullPartitionHandler(Node):
    """What becomes of the rows that are left without a partition."""

    saved_in: ObjectName | None  # None for WITH DELETE


@dataclass(frozen=True)
class AlterPlacement(Node):
    """ALTER TABLE ... MODIFY of the primary index or the partitions, or TO CURRENT."""

    name: ObjectName
    null_handler: NullPartitionHandler | None
    primary_index: NewPrimaryIndex | None = None
    partitioning: PartitionBy | None = None
    changes: tuple[RangeChange, ...] = ()
    to_current: bool = False
