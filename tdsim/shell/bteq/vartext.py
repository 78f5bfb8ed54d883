"""BTEQ's VARTEXT files: a record to a line, cut at every delimiter, with no quoting."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tdsim import errors
from tdsim.display.status import counted

_USUAL_DELIMITERS = "|,;\t"
_HEADING_LINES = 5


class Record(NamedTuple):
    line: int
    text: str


class Field(NamedTuple):
    """What USING declares."""

    name: str
    length: int | None  # if it is text


class Import:
    """An open file. Requests take their records from where the last one stopped."""

    def __init__(self, name: str, text: str, delimiter: str, skip: int) -> None:
        self.name = name
        self.delimiter = delimiter
        lines = enumerate(re.split(r"\r\n?|\n", text.removesuffix("\x1a"))[skip:], skip + 1)
        filled = [Record(*line) for line in lines if line[1].strip(" ")]
        # A spreadsheet saves a blank row as its delimiters alone.
        self._records = [record for record in filled if record.text.strip(" " + delimiter)]
        self.empty_records = len(filled) - len(self._records)
        self._taken = 0

    def take(self, count: int | None) -> list[Record]:
        taken = self._records[self._taken : None if count is None else self._taken + count]
        self._taken += len(taken)
        return taken

    def may_be_heading(self, record: Record) -> bool:
        return record in self._records[:_HEADING_LINES] and not re.search(r"\d", record.text)

    def values(self, record: Record, fields: Sequence[Field]) -> list[str | None]:
        """An empty item is NULL. Empty ones beyond the last field are trailing delimiters."""
        items = record.text.split(self.delimiter)
        if len(items) < len(fields) or any(map(str.strip, items[len(fields) :])):
            raise errors.BAD_RECORD(hint=self._why_miscounted(record, len(items), len(fields)))
        values: list[str | None] = []
        for item, (name, length) in zip(items, fields, strict=False):
            if length is not None and len(item) > length and len(item.rstrip(" ")) > length:
                hint = (
                    f"USING gives {name} {counted(length, 'character')}, and it needs {len(item)}."
                )
                raise errors.BAD_RECORD(hint=hint)
            values.append(item or None)
        return values

    def warnings(self, records: Sequence[Record]) -> list[str]:
        """BTEQ reads these as they stand, which is seldom what the file's maker meant."""
        mark = re.escape(self.delimiter)
        oddities = {
            rf'(?:^|{mark})"[^{mark}]*"(?:{mark}|$)': "has quotes, which VARTEXT keeps as data",
            rf"^[^{mark}]*(?:{mark} [^{mark}]*)+$": "has a blank after each delimiter, which "
            "VARTEXT keeps as data",
        }
        return [
            f"{self.name}, line {line}, {oddity}."
            for pattern, oddity in oddities.items()
            if (line := _first_line(records, re.compile(pattern)))
        ]

    def _why_miscounted(self, record: Record, found: int, wanted: int) -> str:
        hint = f"It has {counted(found, 'field')}, and USING has {wanted}."
        for other in _USUAL_DELIMITERS.replace(self.delimiter, ""):
            if found == 1 and other in record.text:
                return (
                    f"{hint} If they are separated by {other!r}, write .IMPORT VARTEXT {other!r}."
                )
        if found > wanted:
            return f"{hint} VARTEXT has no quoting, so {self.delimiter!r} must not be in the data."
        return f"{hint} A record must be on one line."


def _first_line(records: Sequence[Record], pattern: re.Pattern[str]) -> int | None:
    return next((line for line, text in records if pattern.search(text)), None)
