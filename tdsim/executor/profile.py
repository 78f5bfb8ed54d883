"""What a request really did, as `cursor.profile` gives it."""

from dataclasses import field
from enum import StrEnum
from typing import NamedTuple

from tdsim.dataclass import dataclass
from tdsim.executor.counters import StepCounters


class PlanOrigin(StrEnum):
    """How a request came by its plan."""

    NEW = "new"
    CACHED = "cached"
    GENERIC = "generic"  # new, and for any values of its parameters
    SPECIFIC = "specific"  # new, and for just the values that it was given


class MergeCounts(NamedTuple):
    inserted: int
    updated: int
    deleted: int


@dataclass(frozen=True)
class StepProfile:
    """One EXPLAIN step. The row counts are None for a step that makes no rows."""

    estimated_rows: int | None
    actual_rows: int | None
    amps: int
    rows_read: int
    rows_moved: int
    work: StepCounters = field(repr=False, compare=False)  # AMP by AMP; not public

    @property
    def waited_for(self) -> tuple[str, ...]:
        """Each lock that the step had to wait for, and who was in its way."""
        return tuple(f"{lock}, behind {', '.join(names)}" for lock, names in self.work.waits)


@dataclass(frozen=True)
class StatementProfile:
    """One statement of a stored procedure, over all the times that a CALL ran it."""

    procedure: str
    line: int
    text: str
    runs: int
    requests: int  # that it sent to the AMPs
    rows_read: int
    rows_moved: int
    rows_written: int
    seconds: float  # simulated
    plans_made: int  # for the requests that found none in the cache


@dataclass(frozen=True)
class Profile:
    amps: int = 0  # that searched, read or wrote
    rows_read: int = 0  # in tables and index subtables, not in spools
    rows_moved: int = 0  # redistributed or duplicated
    steps: tuple[StepProfile, ...] = ()
    statements: tuple[StatementProfile, ...] = ()  # for a CALL, in place of steps
    plan: PlanOrigin = field(default=PlanOrigin.NEW, compare=False)
    # For a CALL, all the steps of each procedure added up; not public.
    called: tuple[StepCounters, ...] = field(default=(), repr=False, compare=False)

    @property
    def work(self) -> list[StepCounters]:
        """AMP by AMP, of its own steps and of the procedures that it called; not public."""
        return [*(step.work for step in self.steps), *self.called]

    @property
    def rows_written(self) -> int:
        """In tables and index subtables, not in spools."""
        return sum(int(each.written.sum()) for each in self.work)

    @property
    def was_planned(self) -> bool:
        """It has steps, and they did not come from the request cache."""
        return bool(self.steps) and self.plan is not PlanOrigin.CACHED
