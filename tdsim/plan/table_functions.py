"""Table functions: each makes any number of rows from one row, on the AMP that holds it."""

from typing import TypeAlias

from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Column


@dataclass(frozen=True)
class Unpivoting:
    """UNPIVOT: numbered copies of a row, each of which then picks its own columns."""

    count: int
    number: Column  # from 0

    @property
    def reads(self) -> tuple[Column, ...]:
        return ()

    @property
    def makes(self) -> tuple[Column, ...]:
        return (self.number,)


@dataclass(frozen=True)
class Splitting:
    """STRTOK_SPLIT_TO_TABLE: a row for each token of a string."""

    text: Column
    delimiters: Column
    number: Column  # from 1
    token: Column

    @property
    def reads(self) -> tuple[Column, ...]:
        return self.text, self.delimiters

    @property
    def makes(self) -> tuple[Column, ...]:
        return self.number, self.token


@dataclass(frozen=True)
class Series:
    """Moments at equal steps, in a period's own ticks or in months.

    Without an anchor they start at each period's beginning. With one they are the same for all
    periods, and lie so many ticks after each multiple of the step: MONTH_END is a day before
    each month starts, and MONDAY is 4 days into each week, since 1970 began on a Thursday.
    """

    step: int
    in_months: bool = False
    anchor: int | None = None
    whole_periods: bool = False  # it also takes the anchor that comes before the beginning


@dataclass(frozen=True)
class Expanding:
    """EXPAND ON: a row for each piece of a period."""

    period: Column
    within: Column | None  # only the part that lies in this period is expanded
    series: Series
    piece: Column

    @property
    def reads(self) -> tuple[Column, ...]:
        return (self.period, self.within) if self.within else (self.period,)

    @property
    def makes(self) -> tuple[Column, ...]:
        return (self.piece,)


TableFunction: TypeAlias = Unpivoting | Splitting | Expanding
