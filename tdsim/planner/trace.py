"""What the planner weighed, noted where each choice is made. It is kept only when asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import field

from tdsim.catalog.tables import Positions, SecondaryIndex
from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column, Expr
from tdsim.plan.logical import Block, TableInput
from tdsim.plan.requests import IndexRejection, Plan
from tdsim.planner.candidates import Candidate

AS_WRITTEN = "as written"
WITH_INDEX = "with a join or hash index"


@dataclass(eq=False)
class AccessRecord:
    """The ways to read one occurrence of a table, and the tests that its indexes failed."""

    occurrence: TableInput
    conditions: tuple[Expr, ...]
    paths: Sequence[Candidate] = ()
    costed: bool = False  # if not, one path was so good that no other was considered
    # For an index's columns, those that were given no value. None of them: too many values.
    unpinned: dict[Positions, Positions] = field(default_factory=dict)
    unbounded: set[int] = field(default_factory=set)  # ordering columns without a range
    uncovered: dict[SecondaryIndex, frozenset[Column]] = field(default_factory=dict)


@dataclass(frozen=True)
class JoinOption:
    """Each side is a bit mask of a block's parts."""

    left: int
    right: int
    candidate: Candidate


@dataclass(frozen=True, eq=False)
class JoinRecord:
    block: Block
    options: list[JoinOption] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class BlockRecord:
    """A block as written, and each form of it that was costed, with indexes or without."""

    written: Block
    forms: Mapping[Block, Sequence[Candidate]]
    rejections: dict[IndexRejection, None] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ChoiceRecord:
    """Some named ways to do one thing, such as the forms of a block or a window's geographies."""

    topic: str
    block: Block
    options: list[tuple[str, Candidate]]


@dataclass(frozen=True, eq=False)
class OptimizerTrace:
    choices: list[ChoiceRecord] = field(default_factory=list)
    blocks: list[BlockRecord] = field(default_factory=list)
    accesses: list[AccessRecord] = field(default_factory=list)
    joins: list[JoinRecord] = field(default_factory=list)
    plans: list[Plan] = field(default_factory=list)  # that won

    def clear(self) -> None:
        for records in self.choices, self.blocks, self.accesses, self.joins:
            records.clear()
