"""Cautions: notes on SQL that Teradata runs without a word, but that seldom means what it says.

They never change an answer. Each request has one collection, which any stage can add to:

    the binder     sees most in the text (binder/pitfalls.py), and says what to watch for in the run
    a conversion   sees that text was cut
    a spool        shows the NULL that a NOT IN will meet
    a commit       empties a temporary table (engine/cautions.py)

So nothing is read or run for the sake of a caution.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import field
from typing import NamedTuple

import pyarrow as pa

from tdsim.dataclass import dataclass
from tdsim.datatypes.casts import first_cut, may_be_cut
from tdsim.datatypes.types import DataType
from tdsim.expressions.nodes import Expr, Literal

_LONGEST_QUOTED = 24  # characters


class Unjoined(NamedTuple):
    """Some tables of a FROM clause that no condition links to the others."""

    name: str
    table_id: int | None  # if it is one stored table, which may turn out to have just one row


@dataclass
class Cautions:
    notes: dict[Hashable, str] = field(default_factory=dict)  # by subject: one for each is enough
    # For a conversion from one type to another, the names of what receives the text.
    narrowings: dict[tuple[DataType, DataType], tuple[str, ...]] = field(default_factory=dict)
    spool_tests: dict[Expr, str] = field(default_factory=dict)  # a note, if a spooled row passes
    products: dict[tuple[Unjoined, ...], str] = field(default_factory=dict)  # and where each is

    def __bool__(self) -> bool:
        return bool(self.notes or self.narrowings or self.spool_tests or self.products)

    def add(self, note: str, subject: Hashable = None) -> None:
        self.notes.setdefault(subject or note, note)

    def include(self, other: "Cautions") -> None:
        """Those that were kept with a cached plan."""
        self.notes |= other.notes
        self.narrowings |= other.narrowings
        self.spool_tests |= other.spool_tests
        self.products |= other.products


active: ContextVar[Cautions | None] = ContextVar("cautions", default=None)


def current() -> Cautions:
    """Outside a request, as when a database file is opened, what is added is lost."""
    found = active.get()
    return Cautions() if found is None else found


@contextmanager
def set_apart() -> Iterator[Cautions]:
    """What the block adds goes to a collection of its own."""
    token = active.set(found := Cautions())
    try:
        yield found
    finally:
        active.reset(token)


def watch_for_cut(value: Expr, target: DataType, receiver: str) -> None:
    """The value is about to be converted for a column, say, and none of it is meant to be lost."""
    if may_be_cut(value.type, target):
        watched, key = current().narrowings, (value.type, target)
        others = () if isinstance(value, Literal) else watched.get(key, ())
        watched[key] = tuple(dict.fromkeys((*others, receiver)))


def note_cut(array: pa.Array, source: DataType, target: DataType, *, trim: bool) -> None:
    """These values are being converted to text."""
    found = active.get()
    receivers = found.narrowings.get((source, target)) if found else None
    if not (found and receivers) or receivers in found.notes:
        return
    if (text := first_cut(array, source, target, trim=trim)) is not None:
        cut = f"{_quoted(text)} was cut to {_quoted(text[: target.length])}"
        found.add(f"{cut}: {' or '.join(receivers)} is {target}.", receivers)


def _quoted(text: str) -> str:
    half = _LONGEST_QUOTED // 2
    return repr(text if len(text) <= _LONGEST_QUOTED + 3 else f"{text[:half]}...{text[-half:]}")
