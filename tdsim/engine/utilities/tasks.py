"""What a job script asks of MultiLoad or TPump, between its .BEGIN and its .END."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tdsim.amps.rows import Ints
from tdsim.binder.dml.load_changes import LoadStatement
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BIGINT, SMALLINT
from tdsim.engine.files.records import Records
from tdsim.engine.utilities.acquisition import Layout
from tdsim.syntax import nodes as ast

# These columns of an error table say which record and which statement met the error.
SEQUENCE_COLUMNS = {
    **dict.fromkeys(("ImportSeq", "DMLSeq", "SMTSeq", "ApplySeq"), SMALLINT),
    "SourceSeq": BIGINT,
}


@dataclass(frozen=True)
class Dml:
    """One statement of a .DML LABEL. An upsert counts as one."""

    sql: str
    node: LoadStatement
    label_number: int
    number: int  # within its label
    ignored: frozenset[str]  # such as DUPLICATE INSERT and MISSING UPDATE


class Apply(NamedTuple):
    statements: Sequence[Dml]
    condition: ast.Expression | None


@dataclass(frozen=True)
class Import:
    read: Callable[[], Records]  # a job that cannot read its file has already begun
    layout: Layout
    applies: Sequence[Apply]

    def statements(self) -> Iterator[tuple[int, Apply, Dml]]:
        """Each with the number of its APPLY, in the order in which they meet a record."""
        for number, apply in enumerate(self.applies, 1):
            for dml in apply.statements:
                yield number, apply, dml


@dataclass(frozen=True)
class ErrorLimit:
    records: int | None = None
    percent: int | None = None  # which then applies once so many records have been sent

    def reached_at(self, rejected: Ints) -> int | None:
        """Which of the rejected records stops the job, given their places in rising order."""
        if not self.records:
            return None
        counts = np.arange(1, len(rejected) + 1)
        reached = counts >= self.records
        if self.percent:
            reached = (rejected + 1 >= self.records) & (
                100 * counts > self.percent * (rejected + 1)
            )
        return int(reached.argmax()) if reached.any() else None


@dataclass
class Changes:
    """To one table."""

    inserts: int = 0
    updates: int = 0
    deletes: int = 0
