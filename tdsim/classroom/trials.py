"""A script's run on a throw-away copy of a system, and what it gave."""

from collections.abc import Callable
from dataclasses import field, replace
from typing import Any, Protocol

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.result import CHANGES, Activity, Result
from tdsim.engine.session import Session
from tdsim.plan.sources import TableSource


@dataclass
class PieceRun:
    """What one request or command of a script gave."""

    line: int
    text: str
    session: str
    results: list[Result] = field(default_factory=list)
    error: errors.Error | None = None
    wait: str = ""  # if it was blocked: "waiting for" which lock, and behind whom


class Runner(Protocol):
    """The shell's way to run a script unseen. `watch` is given all that it would have shown."""

    def __call__(
        self, session: Session, script: str, *, watch: Callable[[Any], object] | None = None
    ) -> list[PieceRun]: ...


@dataclass(frozen=True)
class Trial:
    system: Session  # as the script left it
    pieces: list[PieceRun]
    measured: list[PieceRun]  # all of them, unless some only set the scene

    @staticmethod
    def of(run: Runner, system: Session, script: str) -> "Trial":
        pieces = run(copy := system.scratch(), script)
        return Trial(copy, pieces, pieces)

    @property
    def results(self) -> list[Result]:
        return [result for piece in self.measured for result in piece.results]

    @property
    def error(self) -> errors.Error | None:
        return first_error(self.pieces)

    @property
    def last(self) -> "Trial":
        """Only the last request that reads or writes rows is measured."""
        wanted = (Activity.SELECT, Activity.CALL, *CHANGES)
        working = [p for p in self.measured if any(r.activity in wanted for r in p.results)]
        return replace(self, measured=working[-1:])

    def sources(self) -> list[Table]:
        """The tables, join indexes and hash indexes that its steps read."""
        steps = (step for result in self.results if result.plan for step in result.plan.steps)
        return [s.table for step in steps for s in step.sources() if isinstance(s, TableSource)]

    def tables_read(self) -> set[str]:
        """To read a join index is to read its tables."""
        catalog = self.system.current.catalog
        tables = (table for source in self.sources() for table in catalog.tables_behind(source))
        return {table.full_name.lower() for table in tables if not table.read_only}


def first_error(pieces: list[PieceRun]) -> errors.Error | None:
    return next((piece.error for piece in pieces if piece.error), None)


def worded(error: errors.Error) -> str:
    return f"{error.code} {error.message.removesuffix('.')}"
