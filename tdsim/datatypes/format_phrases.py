"""FORMAT phrases, compiled: each shows one number, date or time, and the last two read one too."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from tdsim.datatypes.exact import UNROUNDED, unscaled
from tdsim.datatypes.types import MAX_FRACTION, Kind
from tdsim.errors import Error, Failure, ProgrammingError

INVALID_FORMAT = Failure(3530, ProgrammingError, "Invalid FORMAT string '{}'.")

_WIDEST_NUMBER = 255


def _expanded(phrase: str) -> str:
    """9(3) is 999."""
    return re.sub(r"(.)\(([0-9]{1,5})\)", lambda match: match[1] * int(match[2]), phrase.upper())


def _invalid(phrase: str, subject: str, example: str) -> Error:
    return INVALID_FORMAT(phrase, hint=f"A format for {subject} looks like '{example}'.")


def text_width(phrase: str) -> int:
    picture = _expanded(phrase)
    if set(picture) != {"X"}:
        raise _invalid(phrase, "text", "X(20)")
    return len(picture)


# Numbers

_NUMBER = re.compile(
    r"""
    (?P<fixed> [-+$]{0,2}? )
    (?P<floating> (?P<symbol>[-+$]) (?:,?(?P=symbol))+ )?
    (?P<whole> (?:[9Z,B/:] (?:[9Z,B/:]|-(?=[9Z]))* )? )
    (?P<point> [.V]? ) (?P<fraction> (?<=[.V])[9Z]* )?
    (?: E (?P<exponent> [-+]?9+ ) )?
    (?P<suffix> B*[-+%]? )
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class NumberPicture:
    """'-$$,$$9.99' has the fixed sign '-', the floating '$', and 'Z,ZZ9' for the whole part."""

    fixed: str
    floating: str
    whole: str
    point: str
    places: int
    exponent: str
    suffix: str
    width: int

    @property
    def digits(self) -> int:
        return self.whole.count("9") + self.whole.count("Z")

    def show(self, number: Decimal) -> str:
        power = number.adjusted() + 1 - self.digits if self.exponent and number else 0
        rounded = unscaled(UNROUNDED.scaleb(number, -power), self.places)
        if self.exponent and abs(rounded) == 10 ** (self.digits + self.places):
            rounded, power = rounded // 10, power + 1
        whole, fraction = divmod(abs(rounded), 10**self.places)
        if whole >= 10**self.digits:
            return "*" * self.width

        tail = self.point + (str(fraction).zfill(self.places) if self.places else "")
        if self.exponent:
            sign = self.exponent.rstrip("9")
            power_digits = str(abs(power)).zfill(self.exponent.count("9"))
            tail += "E" + _symbols(sign, power < 0) + power_digits
        body = _symbols(self.floating, rounded < 0) + self._whole_part(whole)
        text = (
            _symbols(self.fixed, rounded < 0)
            + body.rjust(len(self.floating) + len(self.whole))
            + tail
            + _symbols(self.suffix, rounded < 0)
        )
        return text if len(text) == self.width else "*" * self.width

    def _whole_part(self, whole: int) -> str:
        """From the first digit that shows; what stands before it is left blank."""
        digits = iter(str(whole).zfill(self.digits))
        shown = ""
        for letter in self.whole:
            if letter in "9Z":
                digit = next(digits)
                if shown or letter == "9" or digit != "0":
                    shown += digit
            elif shown:
                shown += " " if letter == "B" else letter
        return shown or ("0" if self.digits and self.point and not self.places else "")


def _symbols(letters: str, negative: bool) -> str:
    signs = letters.replace("+", "-") if negative else letters.replace("-", " ")
    return signs.replace("B", " ")


def _grouped(letters: str) -> str:
    """With a comma between every three places of the whole part, as a leading G asks."""

    def with_commas(match: re.Match[str]) -> str:
        return match[1] + re.sub(r"(?<=.)(?=(?:...)+$)", ",", match[2])

    return re.sub(r"^([-+]\$|[-+$]?)([-+$]*[9Z]*)", with_commas, letters)


@lru_cache(maxsize=256)
def number_picture(phrase: str, whole_digits: int = 0, scale: int = 0) -> NumberPicture:
    letters = phrase.upper().replace("(I)", f"({whole_digits})").replace("(F)", f"({scale})")
    letters = _expanded(letters).replace("D", ".").replace("L", "$")
    if letters.startswith("G"):
        letters = _grouped(letters[1:])
    match = _NUMBER.fullmatch(letters) if len(letters) <= _WIDEST_NUMBER else None
    if match:
        parts = match.groupdict("")
        # The first of a run of floating symbols holds the symbol; the others can hold digits.
        whole = re.sub("[-+$]", "Z", parts["floating"][1:]) + parts["whole"]
        picture = NumberPicture(
            fixed=parts["fixed"],
            floating=parts["symbol"],
            whole=whole,
            point=parts["point"].replace("V", ""),
            places=len(parts["fraction"]),
            exponent=parts["exponent"],
            suffix=parts["suffix"],
            width=len(letters.replace("V", "")),
        )
        if picture.digits + picture.places:
            return picture
    raise _invalid(phrase, "a number", "-ZZZ,ZZ9.99")


# Dates and times

# Spelt out because the standard library's names follow the user's locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SHORT_MONTHS = tuple(name[:3] for name in MONTHS)
_SHORT_WEEKDAYS = tuple(name[:3] for name in _WEEKDAYS)

_NAMES = {
    "MMMM": MONTHS,
    "MMM": _SHORT_MONTHS,
    "EEEE": _WEEKDAYS,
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
_PRINTED = {"B": " ", "H": "h", "M": "m", "S": "s", "Z": ""}  # Z places a time zone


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
                return _NAMES[part][moment.weekday()]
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
        if _is_fraction(part):
            return part.rstrip("f") + f"{moment.microsecond:06}"[: part.count("f")]
        return part

    def read(self, text: str) -> datetime | None:
        match = self.pattern.fullmatch(text)
        if not match:
            return None
        found = dict(zip(self.parts, match.groups(), strict=True))
        numbers = {part: int(found[part]) for part in _NUMERALS if part in found}
        year = numbers.get("YYYY", 1900 + numbers.get("YY", 0))
        month, hour = numbers.get("MM", 1), numbers.get("HH", 0)
        if name := found.get("MMMM") or found.get("MMM"):
            month = _SHORT_MONTHS.index(name[:3].title()) + 1
        if "T" in found:
            if not 1 <= hour <= 12:
                return None
            hour = hour % 12 + 12 * _NAMES["T"].index(found["T"].upper())
        fraction = next((found[part] for part in found if _is_fraction(part)), "")
        microsecond = int(fraction.lstrip(".").ljust(MAX_FRACTION, "0"))
        clock = hour, numbers.get("MI", 0), numbers.get("SS", 0), microsecond
        try:
            if "DDD" not in numbers:
                return datetime(year, month, numbers.get("DD", 1), *clock)
            result = datetime(year, 1, 1, *clock) + timedelta(numbers["DDD"] - 1)
        except (ValueError, OverflowError):
            return None
        return result if result.year == year else None


def _date_pattern(part: str) -> str:
    if part in _NAMES:
        return "|".join(_NAMES[part])
    if _is_fraction(part):
        return re.escape(part.rstrip("f")) + rf"\d{{1,{part.count('f')}}}|"
    return r"\d" * len(part) if part in _NUMERALS else re.escape(part)


@lru_cache(maxsize=256)
def date_picture(phrase: str, kind: Kind = Kind.DATE, fraction: int = 0) -> DatePicture:
    fields, separators, example = _LETTERS[kind]
    letters = re.sub(
        r"([YMDE])([34])|([YMDEB])\(([1-9])\)",
        lambda match: (match[1] or match[3]) * int(match[2] or match[4]),
        phrase.upper(),
    )
    found = re.findall(f"{fields}|{separators}", letters)
    if "".join(found) != letters or not re.search(fields, letters):
        raise _invalid(phrase, f"a {kind.lower()}", example)

    def compiled(part: str) -> str:
        if not part.endswith(")"):
            return _PRINTED.get(part, part)
        digits = fraction if part[-2] == "F" else int(part[-2])
        if digits < fraction:
            raise INVALID_FORMAT(phrase, hint=f"The value has {fraction} digits of a second.")
        return ("" if part[0] == "S" or not digits else ".") + "f" * digits

    parts = tuple(map(compiled, found))
    pattern = "".join(f"({_date_pattern(part)})" for part in parts)
    return DatePicture(parts, re.compile(pattern, re.IGNORECASE | re.ASCII))
