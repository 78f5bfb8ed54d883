"""What can be locked, how severely, and which locks conflict."""

from collections.abc import Hashable
from enum import IntEnum, auto
from typing import NamedTuple

from tdsim.catalog.tables import BASE_ROWS, FIRST_REFERENCE_INDEX, Table
from tdsim.dataclass import dataclass


class Severity(IntEnum):
    ACCESS = auto()
    READ = auto()
    WRITE = auto()
    EXCLUSIVE = auto()

    def conflicts_with(self, other: "Severity") -> bool:
        lower, higher = sorted((self, other))
        return higher is Severity.EXCLUSIVE or (higher is Severity.WRITE and lower >= Severity.READ)


# Not real subtables: one stands for a table's reserved row hash, and one for definitions.
PROXY, DICTIONARY = -1, -2


class LockTarget(NamedTuple):
    """A database, a table, a partition or a row hash. A part that is None takes in all."""

    database: str
    name: str | None = None
    subtable: int | None = None
    partition: int | None = None
    row: Hashable | None = None  # a row hash, or the key of a definition

    @staticmethod
    def of(table: Table, partition: int | None = None) -> "LockTarget":
        return LockTarget(table.database, table.name, BASE_ROWS if partition else None, partition)

    @property
    def proxy(self) -> "LockTarget":
        """Where requests for this lock queue, on one AMP, so that no two get some AMPs each."""
        return self._replace(subtable=PROXY, row=0)

    @property
    def level(self) -> str:
        if self.row is not None:
            return {PROXY: "proxy", DICTIONARY: "definition"}.get(self.subtable or 0, "row hash")
        return "partition" if self.partition else "table" if self.name else "database"

    def __str__(self) -> str:
        table = f"{self.database}.{self.name}"
        rows = f"index # {self.subtable} of {table}" if self.subtable else table
        if (self.subtable or 0) >= FIRST_REFERENCE_INDEX:
            rows = f"a reference index of {table}"
        rows = f"partition {self.partition} of {rows}" if self.partition else rows
        match self.level:
            case "database":
                return f"the database {self.database}"
            case "definition":
                return f"the definition of {self.row}"
            case "proxy":
                return f"the reserved row hash of {table}"
            case "row hash":
                return f"row hash {self.row:08X} in {rows}"
        return rows


class LockRequest(NamedTuple):
    target: LockTarget
    severity: Severity
    nowait: bool = False

    def __str__(self) -> str:
        return f"{self.severity.name} on {self.target}"


@dataclass(frozen=True)
class LockingModifier:
    """LOCKING, before a request or in a view."""

    subject: Table | str | None  # a table, a database's name, or whatever the statement reads
    severity: Severity
    nowait: bool
    rows_only: bool  # LOCKING ROW, which locks a table only if the plan would anyway

    def covers(self, table: Table) -> bool:
        if isinstance(self.subject, Table):
            return self.subject.id == table.id
        return self.subject in (None, table.database)


class LockWait(NamedTuple):
    """What a step waited for, and the names of the sessions that were in its way."""

    request: LockRequest
    blockers: tuple[str, ...]
