"""How a running plan takes its locks.

A lock step asks for tables. Any other step asks for each row hash as it reaches it, unless its
transaction has the whole table. A step that is refused is discarded: the plan waits, and then tries
that step again on the rows as they then are.
"""

from collections.abc import Mapping
from typing import Protocol

from tdsim.amps.rows import Ints
from tdsim.amps.segment import LAST_KEY, partitions_of
from tdsim.amps.storage import Storage
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import BASE_ROWS, SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.plan.locks import LockRequest, LockTarget, LockWait, Severity


class LockConflictError(Exception):
    def __init__(self, request: LockRequest) -> None:
        self.request = request


class Locker(Protocol):
    """What a plan needs of its transaction."""

    def holds(self, request: LockRequest) -> bool: ...

    def lock(self, request: LockRequest) -> None:
        """Raises LockConflictError if it cannot be granted at once."""

    def define(self, old: Catalog, new: Catalog) -> None:
        """Take on a step's change to the catalog. That needs locks too."""

    def wait(self, request: LockRequest, storage: Storage) -> tuple[Storage, LockWait]:
        """Let others see this storage and go on. Gives the storage as it is when the lock comes."""


@dataclass(frozen=True)
class RowLocks:
    """Takes one statement's row-hash locks. A plan that runs on a private copy needs none."""

    locker: Locker | None
    requested: Mapping[int, LockRequest]

    def table(self, table: Table, partition: int | None = None) -> None:
        """For a step on a few AMPs that cannot find its rows by their hash."""
        if self.locker and (request := self._request(table, Severity.ACCESS)):
            self.locker.lock(request._replace(target=LockTarget.of(table, partition)))

    def rows(
        self,
        table: Table,
        index: SecondaryIndex | None,
        keys: Ints,
        least: Severity = Severity.ACCESS,
    ) -> None:
        """Each key is a row hash, with its partition unless it is wanted in all of them."""
        locker, request = self.locker, self._request(table, least) if self.locker else None
        if not (locker and request) or (index and not index.unique) or locker.holds(request):
            return  # a NUSI's entry is guarded by the lock on its row
        subtable = index.number if index else BASE_ROWS
        partitions, hashes = partitions_of(keys), keys & LAST_KEY
        for partition in set(partitions.tolist()):
            target = request.target._replace(subtable=subtable, partition=partition or None)
            if not locker.holds(request._replace(target=target)):
                for row in dict.fromkeys(hashes[partitions == partition].tolist()):
                    locker.lock(request._replace(target=target._replace(row=row)))

    def _request(self, table: Table, least: Severity) -> LockRequest | None:
        if table.is_temporary or table.read_only:
            return None
        request = self.requested.get(table.id) or LockRequest(LockTarget.of(table), Severity.READ)
        return request._replace(severity=max(request.severity, least))
