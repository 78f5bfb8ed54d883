"""What a file of text is read into: named columns of cells, which know their lines."""

from collections.abc import Callable, Sequence
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.datatypes.arrays import TEXT

Place = Callable[[int], str]  # where a row is, in the user's terms: "orders.csv, line 7"


@dataclass(frozen=True)
class Cells:
    """One column's text, with NULL where a cell is empty."""

    name: str
    text: pa.Array
    place: Place
    written_as: Literal["string", "number"] | None = None  # JSON says which, and CSV does not

    def refuse(self, row: int, problem: str, hint: str | None = None) -> errors.Error:
        place = f"{self.place(row)}, column {self.name}"
        return errors.BAD_DATA(place, f"{excerpt(self.text[row].as_py())} {problem}", hint=hint)

    def require(self, holds: pa.Array, problem: str, hint: str | None = None) -> None:
        if (row := pc.index(holds, False).as_py()) >= 0:
            raise self.refuse(row, problem, hint)


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[Cells]
    heading: str  # where the columns' names are
    place: Place
    delimiter: str | None = None  # None if the file is not delimited
    notes: Sequence[str] = ()


def excerpt(text: str | None) -> str:
    text = text or ""
    return f"'{text}'" if len(text) <= 40 else f"'{text[:37]}...'"


def with_nulls(text: pa.Array, spellings: Sequence[str]) -> pa.Array:
    """NULL in place of each text that stands for it."""
    if not spellings:
        return text
    return pc.if_else(pc.is_in(text, pa.array(spellings, TEXT)), pa.scalar(None, TEXT), text)
