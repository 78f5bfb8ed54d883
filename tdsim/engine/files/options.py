"""What a user may say about a delimited file, where the file itself leaves doubt."""

from collections.abc import Sequence

from tdsim import errors
from tdsim.dataclass import dataclass

DATE_ORDERS = ("dmy", "mdy", "ymd", "ydm")


@dataclass(frozen=True)
class Options:
    delimiter: str | None = None
    skip: int = 0  # lines before the header
    header: bool | None = None  # None: there is one, unless it looks like data
    dates: str | None = None
    decimal: str | None = None
    null: Sequence[str] = ()
    text: Sequence[str] = ()  # columns of a new table that are text, whatever they look like
    encoding: str = "UTF-8"
    guard: bool = True  # whether an apostrophe before a formula is the guard that .save puts there
    blanks: str | None = None  # "skip" passes over a blank row, and "null" makes it a row of NULLs

    def __post_init__(self) -> None:
        mark = self.delimiter
        is_mark = isinstance(mark, str) and len(mark) == 1 and mark.isascii()
        rules = {
            "delimiter is one ASCII character, and not a quote or a line end": (
                mark is None or (is_mark and mark not in '"\r\n\0')
            ),
            "skip is a number of lines": type(self.skip) is int and self.skip >= 0,
            "header is yes or no (True or False)": self.header in (None, True, False),
            "guard is on or off (True or False)": self.guard in (True, False),
            "dates is dmy, mdy, ymd or ydm": self.dates in (None, *DATE_ORDERS),
            "blanks is skip or null": self.blanks in (None, "skip", "null"),
            "decimal is a point or a comma": self.decimal in (None, ".", ","),
            "null is a list of texts": _are_texts(self.null),
            "text is a list of column names": _are_texts(self.text),
            "encoding is a name such as cp1252 or utf-16": _is_encoding(self.encoding),
        }
        for rule, holds in rules.items():
            if not holds:
                raise errors.MISUSE(f"The option {rule}.")


def _are_texts(values: object) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(value, str) for value in values)


def _is_encoding(name: str) -> bool:
    try:
        "".encode(name)
    except (LookupError, ValueError, TypeError):
        return False
    return True
