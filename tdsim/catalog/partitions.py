"""How a table's rows are grouped on each AMP."""

from collections.abc import Sequence
from functools import cached_property
from math import prod

from tdsim.dataclass import dataclass
from tdsim.datatypes.types import INTEGER
from tdsim.expressions.build import call, literal
from tdsim.expressions.nodes import Column, Expr, Literal, columns_of, substitute

PARTITION_BITS = 20
MAX_PARTITIONS = (1 << PARTITION_BITS) - 1


@dataclass(frozen=True)
class Level:
    expr: Expr  # a number from 1 to `count`; anything else means that the row fits no partition
    count: int
    text: str
    dated: bool = False  # the text uses CURRENT_DATE, which `expr` has as a constant
    ansi_dates: bool = False  # the DATEFORM that `text` was written under, and is always read in
    ansi_mode: bool = False  # likewise, the session's mode


@dataclass(frozen=True)
class Partitioning:
    columns: tuple[Column, ...]  # one for each of the table's, which the levels are over
    levels: tuple[Level, ...]  # of rows; a table that is only columnar has none
    column_level: int | None = None  # if it is columnar, where COLUMN stands among the levels
    column_groups: tuple[tuple[int, ...], ...] = ()  # the columns that share a column partition
    auto_compress: bool = True

    @property
    def depth(self) -> int:
        return len(self.levels) + (self.column_level is not None)

    @cached_property
    def count(self) -> int:
        return prod(level.count for level in self.levels)

    @cached_property
    def positions(self) -> tuple[int, ...]:
        used = columns_of(level.expr for level in self.levels)
        return tuple(at for at, column in enumerate(self.columns) if column in used)

    def over(self, columns: Sequence[Column]) -> list[Expr]:
        """Each level's number, in terms of one occurrence of the table."""
        renamed = dict(zip(self.columns, columns, strict=False))
        return [substitute(level.expr, renamed) for level in self.levels]

    def row_level(self, number: int) -> int | None:
        """Where `levels` has the one that SQL calls #Ln, a count that includes COLUMN."""
        at = number - 1
        if at == self.column_level or at >= self.depth:
            return None
        return at - (self.column_level is not None and at > self.column_level)

    def numbered(self, number: int, columns: Sequence[Column]) -> Expr:
        """The column PARTITION#Ln."""
        at = self.row_level(number)
        return Literal(int(number <= self.depth), INTEGER) if at is None else self.over(columns)[at]

    def combined(self, columns: Sequence[Column]) -> Expr:
        """The PARTITION column: (p1 - 1) * d2 + p2 for two levels."""
        number, *others = self.over(columns) or [Literal(0, INTEGER)]
        for level, own in zip(self.levels[1:], others, strict=True):
            before = call("*", [call("-", [number, literal(1)]), literal(level.count)])
            number = call("+", [before, own])
        return number
