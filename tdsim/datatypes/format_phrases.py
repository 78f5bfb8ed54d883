"""FORMAT phrases of text, dates and times, compiled. Those of numbers are in number_pictures.py."""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from tdsim.dataclass import dataclass
from tdsim.datatypes import zones
from tdsim.datatypes.types import MAX_FRACTION, Kind
from tdsim.errors import Error, Failure, ProgrammingError

INVALID_FORMAT = Failure(3530, ProgrammingError, "Invalid FORMAT string '{}'.")


def expanded(phrase: str) -> str:
    """9(3) is 999."""
    return re.sub(r"(.)\(([0-9]{1,5})\)", lambda match: match[1] * int(match[2]), phrase.upper())


def invalid_format(phrase: str, subject: str, example: str) -> Error:
    return INVALID_FORMAT(phrase, hint=f"A format for {subject} looks like '{example}'.")


def text_width(phrase: str) -> int:
    picture = expanded(phrase)
    if "YY" in picture:
        hint = f"To read text as a date, name the type too: (DATE, FORMAT '{phrase}')."
        raise INVALID_FORMAT(phrase, hint=hint)
    if set(picture) != {"X"}:
        raise invalid_format(phrase, "text", "X(20)")
    return len(picture)


# Dates and times

# Spelt out because the standard library's names follow the user's locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_SHORT_MONTHS = tuple(name[:3] for name in MONTHS)
_SHORT_WEEKDAYS = tuple(name[:3] for name in WEEKDAYS)

_NAMES = {
    "MMMM": MONTHS,
    "MMM": _SHORT_MONTHS,
    "EEEE": WEEKDAYS,
    "EEE": _SHORT_WEEKDAYS,
    "T": ("AM", "PM"),
}
_NUMERALS = ("YYYY", "YY", "MM", "DDD", "DD", "HH", "MI", "SS")
_OF_DATES = "MMMM|MMM|MM|EEEE|EEE|YYYY|YY|DDD|DD"
_OF_TIMES = r"[.D]?S\([0-6F]\)|HH|MI|SS|T"
_SEPARATORS = "[-/.,:' B]"
# For each kind: its fields, what may stand between them, and an example.
_LETTERS = {
    Kind.DATE: (_OF_DATES, _SEPARATORS, "YYYY-MM-DD"),
    Kind.TIME: (_OF_TIMES, f"{_SEPARATORS}|[HMSZ]", "HH:MI:SS"),
    Kind.TIMESTAMP: (f"{_OF_TIMES}|{_OF_DATES}", f"{_SEPARATORS}|[HMSZ]", "YYYY-MM-DDBHH:MI:SS"),
}
_PRINTED = {"B": " ", "H": "h", "M": "m", "S": "s"}
_ZONE = "+hh:mm"  # the part that Z becomes, if the value has a time zone


def _is_fraction(part: str) -> bool:
    """Three digits of a second are the part 'fff', or '.fff' with their point."""
    return part.endswith("f")


@dataclass(frozen=True)
class DatePicture:
    parts: tuple[str, ...]
    pattern: re.Pattern[str]

    @property
    def width(self) -> int:
        return sum(max(map(len, _NAMES.get(part, [part]))) for part in self.parts)

    def show(self, moment: datetime) -> str:
        return "".join(self._shown(part, moment) for part in self.parts)

    def _shown(self, part: str, moment: datetime) -> str:
        match part:
            case "YYYY" | "YY":
                return f"{moment.year:04}"[-len(part) :]
            case "MMMM" | "MMM":
                return _NAMES[part][moment.month - 1]
            case "EEEE" | "EEE":
                return _NAMES[part][moment.isoweekday() % 7]
            case "MM":
                return f"{moment.month:02}"
            case "DDD":
                return f"{moment.timetuple().tm_yday:03}"
            case "DD":
                return f"{moment.day:02}"
            case "HH":
                return f"{(moment.hour - 1) % 12 + 1 if 'T' in self.parts else moment.hour:02}"
            case "MI":
                return f"{moment.minute:02}"
            case "SS":
                return f"{moment.second:02}"
            case "T":
                return _NAMES[part][moment.hour // 12]
        if part == _ZONE:
            return zones.displacement_text(zones.displacement_of(moment))
        if _is_fraction(part):
            return part.rstrip("f") + f"{moment.microsecond:06}"[: part.count("f")]
        return part

    def with_any_separators(self) -> "DatePicture":
        """As SQL reads a date: any separator does for another, and YY may be a whole year."""
        separator = "[-/.,:' ]"
        patterns = {part: separator for part in self.parts if re.fullmatch(separator, part)}
        if patterns:
            patterns["YY"] = r"\d{4}|\d\d"
        pattern = "".join(f"({patterns.get(part) or _date_pattern(part)})" for part in self.parts)
        return DatePicture(self.parts, re.compile(pattern, re.IGNORECASE | re.ASCII))

    def read(self, text: str) -> datetime | None:
        match = self.pattern.fullmatch(text)
        if not match:
            return None
        found = dict(zip(self.parts, match.groups(), strict=True))
        numbers = {part: int(found[part]) for part in _NUMERALS if part in found}
        year = numbers.get("YYYY", 1900 + numbers.get("YY", 0))
        if len(found.get("YY", "")) == len("YYYY"):
            year = numbers["YY"]
        month, hour = numbers.get("MM", 1), numbers.get("HH", 0)
        if name := found.get("MMMM") or found.get("MMM"):
            month = _SHORT_MONTHS.index(name[:3].title()) + 1
        if "T" in found:
            if not 1 <= hour <= 12:
                return None
            hour = hour % 12 + 12 * _NAMES["T"].index(found["T"].upper())
        fraction = next((found[part] for part in found if _is_fraction(part)), "")
        microsecond = int(fraction.lstrip(".").ljust(MAX_FRACTION, "0"))
        written = (found.get(_ZONE) or found.get("") or "").upper().replace("Z", "GMT")
        zone = zones.named(written) if written else None
        clock = hour, numbers.get("MI", 0), numbers.get("SS", 0), microsecond, zone
        try:
            if "DDD" not in numbers:
                return datetime(year, month, numbers.get("DD", 1), *clock)
            result = datetime(year, 1, 1, *clock) + timedelta(numbers["DDD"] - 1)
        except (ValueError, OverflowError):
            return None
        return result if result.year == year else None


def _date_pattern(part: str) -> str:
    if part in (_ZONE, ""):  # text may have a zone though its type keeps none
        return r" ?[-+]\d\d?:\d\d|Z|"
    if part in _NAMES:
        return "|".join(_NAMES[part])
    if _is_fraction(part):
        return re.escape(part.rstrip("f")) + rf"\d{{1,{part.count('f')}}}|"
    return r"\d" * len(part) if part in _NUMERALS else re.escape(part)


@lru_cache(maxsize=256)
def date_picture(
    phrase: str, kind: Kind = Kind.DATE, fraction: int = 0, zoned: bool = False
) -> DatePicture:
    fields, separators, example = _LETTERS[kind]
    letters = re.sub(
        r"([YMDE])([34])|([YMDEB])\(([1-9])\)",
        lambda match: (match[1] or match[3]) * int(match[2] or match[4]),
        phrase.upper(),
    )
    found = re.findall(f"{fields}|{separators}", letters)
    if "".join(found) != letters or not re.search(fields, letters):
        raise invalid_format(phrase, f"a {kind.lower()}", example)

    def compiled(part: str) -> str:
        if part == "Z":
            return _ZONE * zoned
        if not part.endswith(")"):
            return _PRINTED.get(part, part)
        digits = fraction if part[-2] == "F" else int(part[-2])
        if digits < fraction:
            raise INVALID_FORMAT(phrase, hint=f"The value has {fraction} digits of a second.")
        return ("" if part[0] == "S" or not digits else ".") + "f" * digits

    # With no digits of a second, S(F) leaves nothing, and the empty part is Z's alone.
    parts = tuple(compiled(part) for part in found if compiled(part) or part == "Z")
    pattern = "".join(f"({_date_pattern(part)})" for part in parts)
    return DatePicture(parts, re.compile(pattern, re.IGNORECASE | re.ASCII))
