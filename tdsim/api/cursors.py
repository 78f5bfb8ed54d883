"""What tdsim's own cursor and the driver's have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Generic, Self, SupportsIndex, TypeVar

from tdsim import errors

if TYPE_CHECKING:
    from tdsim.engine.result import Result
    from tdsim.executor.profile import Profile

_Row = TypeVar("_Row")


class BaseCursor(ABC, Generic[_Row]):
    """Stands on the result of one statement at a time."""

    arraysize = 1
    _closed = False
    _result: Result | None

    @property
    def profile(self) -> Profile | None:
        """What the statement really did: AMPs used, rows read and moved, and each step."""
        return None if self._result is None else self._result.profile

    @property
    def tables_read(self) -> tuple[str, ...]:
        """The names of the tables, join indexes and hash indexes that the statement's plan read."""
        steps = self._result.plan.steps if self._result and self._result.plan else ()
        return tuple(dict.fromkeys(s.table.name for step in steps for s in step.tables_read()))

    def fetchone(self) -> _Row | None:
        return next(iter(self._fetch(1)), None)

    def fetchmany(self, size: int | None = None) -> list[_Row]:
        size = self.arraysize if size is None else size
        if not isinstance(size, SupportsIndex) or size < 0:
            raise errors.MISUSE("The number of rows to fetch is a whole number, 0 or more.")
        return self._fetch(size)

    def fetchall(self) -> list[_Row]:
        return self._fetch(None)

    def setinputsizes(self, sizes: object) -> None:
        """Required by PEP 249; does nothing."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Required by PEP 249; does nothing."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _Row:
        if (row := self.fetchone()) is None:
            raise StopIteration
        return row

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _fetch(self, most: int | None) -> list[_Row]: ...
