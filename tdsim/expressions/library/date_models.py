"""The format models of TO_CHAR and TO_DATE, which have Oracle's letters and not FORMAT's."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tdsim.datatypes import arrays, zones
from tdsim.datatypes.arrays import TEXT, Vector, text_scalar
from tdsim.datatypes.format_phrases import MONTHS, WEEKDAYS
from tdsim.datatypes.times import SECOND
from tdsim.datatypes.types import MAX_FRACTION, DataType, Kind
from tdsim.datatypes.values import clock_readings
from tdsim.errors import NOT_SIMULATED
from tdsim.expressions.kernels.strings import LIBRARY_ERROR
from tdsim.expressions.library.calendar_math import (
    COUNTS,
    OfDays,
    days_and_ticks,
    iso_thursday,
    iso_week,
    months,
    weekday,
    year,
)

_JULIAN_1970 = 2_440_588
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")


def _last_digits(count: int, of: OfDays) -> tuple[int, OfDays]:
    return count, lambda days: of(days) % 10**count


# Each numeral's width, and how to find it from the days or from the seconds since midnight.
_OF_DAYS: dict[str, tuple[int, OfDays]] = {
    **{"YYYY"[:count]: _last_digits(count, year) for count in (1, 2, 3, 4)},
    **{"IYYY"[:n]: _last_digits(n, lambda days: year(iso_thursday(days))) for n in (1, 2, 3, 4)},
    "RR": _last_digits(2, year),
    "RRRR": (4, year),
    "CC": (2, lambda days: (year(days) + 99) // 100),
    "Q": (1, COUNTS["quarter_of_year"]),
    "MM": (2, COUNTS["month_of_year"]),
    "WW": (2, lambda days: (COUNTS["day_of_year"](days) + 6) // 7),
    "IW": (2, iso_week),
    "W": (1, COUNTS["weekday_of_month"]),
    "DDD": (3, COUNTS["day_of_year"]),
    "DD": (2, COUNTS["day_of_month"]),
    "D": (1, COUNTS["day_of_week"]),
    "J": (7, lambda days: days + _JULIAN_1970),
}
_OF_SECONDS: dict[str, tuple[int, OfDays]] = {
    **dict.fromkeys(("HH", "HH12"), (2, lambda seconds: (seconds // 3600 - 1) % 12 + 1)),
    "HH24": (2, lambda seconds: seconds // 3600),
    "MI": (2, lambda seconds: seconds // 60 % 60),
    "SS": (2, lambda seconds: seconds % 60),
    "SSSSS": (5, lambda seconds: seconds),
}
_NUMERALS = _OF_DAYS | _OF_SECONDS
# Each name's choices, and how to pick one from the days and the seconds.
_NAMES: dict[str, tuple[tuple[str, ...], Callable[[Vector, Vector], Vector]]] = {
    "MONTH": (MONTHS, lambda days, _: months(days) % 12),
    "MON": (tuple(name[:3] for name in MONTHS), lambda days, _: months(days) % 12),
    "RM": (_ROMAN, lambda days, _: months(days) % 12),
    "DAY": (WEEKDAYS, lambda days, _: weekday(days)),
    "DY": (tuple(name[:3] for name in WEEKDAYS), lambda days, _: weekday(days)),
    **dict.fromkeys(("AM", "PM"), (("AM", "PM"), lambda _, seconds: seconds // 43200)),
    **dict.fromkeys(("A.M.", "P.M."), (("A.M.", "P.M."), lambda _, seconds: seconds // 43200)),
    **dict.fromkeys(("AD", "BC"), (("AD",), lambda days, _: days * 0)),
    **dict.fromkeys(("A.D.", "B.C."), (("A.D.",), lambda days, _: days * 0)),
}
_SHORTHANDS = {"DL": "FMDay, Month FMDD, YYYY", "DS": "FMMM/DD/YYYYFM", "X": "."}
_UNSIMULATED = ("SYYYY", "SYEAR", "YEAR", "Y,YYY", "SCC", "SP", "TH", "TS", "TZ", "FX")
_FRACTIONS = ("FF", *(f"FF{digits}" for digits in range(1, 10)))
_MERIDIANS = ("AM", "PM", "A.M.", "P.M.")
_YEARS = ("Y", "YY", "YYY", "YYYY", "RR", "RRRR")
_MONTH_NAMES = ("MONTH", "MON", "RM")
# Reading takes at most one of each of these, since two could disagree.
_CONFLICTING = (
    (*_YEARS, "J"),
    ("MM", *_MONTH_NAMES, "J"),
    ("DD", "DDD", "J"),
    ("HH", "HH12", "HH24", "SSSSS"),
    ("HH24", *_MERIDIANS),
    ("MI", "SSSSS"),
    ("SS", "SSSSS"),
    _FRACTIONS,
)
_OF_ZONES = ("TZH", "TZM")
_ONLY_SHOWN = ("CC", "Q", "WW", "IW", "W", "I", "IY", "IYY", "IYYY")
_WORDS = (*_NUMERALS, *_NAMES, *_SHORTHANDS, *_UNSIMULATED, *_FRACTIONS, *_OF_ZONES, "FM")


class _Element(NamedTuple):
    word: str  # in capitals; empty for text that stands for itself
    written: str
    filled: bool  # with zeros or blanks, to its full width


def _scan(model: str) -> Iterator[_Element]:
    words = "|".join(map(re.escape, sorted(_WORDS, key=len, reverse=True)))
    filled = True
    for word, quoted, other in re.findall(rf'(?ais)({words})|"([^"]*)"|(.)', model):
        if other.isalnum() or other == '"':
            hint = "A model looks like 'YYYY-MM-DD HH24:MI:SS'. Other words go in double quotes."
            raise LIBRARY_ERROR(f"'{model[:40]}' is not a valid date format.", hint=hint)
        if word.upper() in _UNSIMULATED:
            raise NOT_SIMULATED(f"the date format element {word.upper()}")
        if word.upper() in _SHORTHANDS:
            yield from _scan(_SHORTHANDS[word.upper()])
        elif word.upper() == "FM":
            filled = not filled
        else:
            yield _Element(word.upper(), word or quoted or other, filled)


@lru_cache(maxsize=256)
def _elements(model: str) -> tuple[_Element, ...]:
    return tuple(_scan(model))


def _digits(numbers: Vector, width: int) -> pa.Array:
    return pc.ascii_lpad(arrays.from_numpy(numbers, None, pa.int64()).cast(TEXT), width, "0")


def _spelt(name: str, element: _Element) -> str:
    """MON gives JAN, Mon gives Jan and mon gives jan."""
    if element.written[0].islower():
        return name.lower()
    return name if element.written[1].islower() else name.upper()


def show(moments: pa.Array, type: DataType, model: str) -> pa.Array:
    ahead = zones.displacements_of(moments, type) if type.has_clock else None
    days, ticks = days_and_ticks(*clock_readings(moments, type))
    seconds, pieces = ticks // SECOND, [pa.repeat(text_scalar(""), len(moments))]
    after_point = False
    for element in _elements(model):
        word = element.word
        if type.kind is Kind.TIME and word in (*_OF_DAYS, *_MONTH_NAMES, "DAY", "DY"):
            raise LIBRARY_ERROR(f"A TIME has no {word}.", hint="Minutes are MI.")
        if word in _NUMERALS:
            width, find = _NUMERALS[word]
            numbers = find(days if word in _OF_DAYS else seconds)
            pieces.append(_digits(numbers, width if element.filled else 0))
        elif word in _NAMES:
            names, pick = _NAMES[word]
            width = max(map(len, names)) if element.filled else 0
            spelt = pa.array([_spelt(name, element).ljust(width) for name in names], TEXT)
            pieces.append(arrays.take(spelt, pick(days, seconds)))
        elif word in _OF_ZONES:
            if ahead is None:
                raise LIBRARY_ERROR(f"A DATE has no {word}.")
            zone = arrays.map_distinct(pa.array(ahead), zones.displacement_text, TEXT)
            pieces.append(pc.utf8_slice_codeunits(zone, *((0, 3) if word == "TZH" else (4, 6))))
        elif word in _FRACTIONS:
            count = int(word[2:] or type.fraction)
            if word == "FF" and count and not after_point:
                pieces.append(text_scalar("."))
            pieces.append(pc.utf8_slice_codeunits(_digits(ticks % SECOND * 1000, 9), 0, count))
        else:
            pieces.append(text_scalar(element.written))
        after_point = element.written == "."
    text = pc.binary_join_element_wise(*pieces, text_scalar(""))
    return pc.if_else(moments.is_valid(), text, pa.scalar(None, TEXT))


@lru_cache(maxsize=256)
def _reader(model: str) -> tuple[list[str], re.Pattern[str]]:
    """Punctuation need not match, and the text may stop before the time of day."""
    words, pattern = [], ""
    for word, written, _ in reversed(_elements(model)):
        if word in _ONLY_SHOWN:
            raise LIBRARY_ERROR(f"{word} can show a date, but cannot be used to read one.")
        if word in _NAMES:
            names = _NAMES[{"MON": "MONTH", "DY": "DAY"}.get(word, word)][0] + _NAMES[word][0]
            piece = f"({'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})"
        elif word in _NUMERALS:
            piece = r"(\d{4})" if word == "YYYY" else rf"(\d{{1,{_NUMERALS[word][0]}}}+)"
            if word in ("YY", "RR") and re.search(rf"(?i)\b{word}\b", model):
                piece = r"(\d{4}|\d{1,2}+)"  # where it stands apart, it takes a whole year too
        else:
            piece = r"(\d{1,9}+)" if word else r"\W*+".join(re.findall(r"\w+", written))
        if word in _OF_ZONES:
            piece = r"(\d\d?+)"
        pattern = rf"\W*+{piece}{pattern}"
        if word in _OF_SECONDS or word in _FRACTIONS:
            pattern = rf"(?:{pattern}|\W*+$)"
        words += [word] if word else []
    for conflicting in _CONFLICTING:
        if len(given := [word for word in words if word in conflicting]) > 1:
            hint = "MM is the month, and MI the minute." if given[0] == "MM" else None
            raise LIBRARY_ERROR(f"The format has both {given[1]} and {given[0]}.", hint=hint)
    return words[::-1], re.compile(pattern + r"\W*+", re.IGNORECASE | re.ASCII)


def _year(word: str, digits: str) -> int:
    """The digits that are left out are this year's. RR takes the century that is nearest."""
    now, given = date.today().year, int(digits)
    if len(digits) == 4:
        return given
    if word[0] == "R":
        return (now + 50) // 100 * 100 + given - (100 if given >= 50 else 0)
    return now - now % int(10 ** len(word)) + given


def _moment(found: dict[str, str]) -> datetime:
    """What is not given is this year, this month, the first day and midnight."""
    today = date.today()
    years = [_year(word, digits) for word, digits in found.items() if word in _YEARS]
    years.append(today.year)
    month = int(found.get("MM", today.month))
    for word in found.keys() & _MONTH_NAMES:
        names = _ROMAN if word == "RM" else [name[:3].upper() for name in MONTHS]
        month = names.index(found[word] if word == "RM" else found[word][:3]) + 1
    if "J" in found:
        day = date(1970, 1, 1) + timedelta(int(found["J"]) - _JULIAN_1970)
    elif "DDD" in found:
        day = date(years[0], 1, 1) + timedelta(int(found["DDD"]) - 1)
        if day.year != years[0]:
            raise ValueError("the year has no such day")
        if day.month != month and found.keys() & {"MM", *_MONTH_NAMES}:
            raise ValueError("that day of the year is in another month")
    else:
        day = date(years[0], month, int(found.get("DD", 1)))
    for word in found.keys() & {"DAY", "DY"}:
        if found[word][:3] != WEEKDAYS[day.isoweekday() % 7][:3].upper():
            raise ValueError("that date is another day of the week")

    hour = int(found.get("HH24", 0))
    for word in found.keys() & {"HH", "HH12"}:
        if not 1 <= int(found[word]) <= 12:
            raise ValueError("HH runs from 1 to 12, and HH24 from 0 to 23")
        halves = [found[half] for half in found.keys() & _MERIDIANS]
        hour = int(found[word]) % 12 + 12 * (halves[0][0] == "P") if halves else int(found[word])
    minute, second = int(found.get("MI", 0)), int(found.get("SS", 0))
    if "SSSSS" in found:
        hour, rest = divmod(int(found["SSSSS"]), 3600)
        minute, second = divmod(rest, 60)
    fraction = "".join(found.get(word, "") for word in _FRACTIONS).ljust(MAX_FRACTION, "0")
    if fraction[MAX_FRACTION:].strip("0"):
        raise ValueError(f"a second has at most {MAX_FRACTION} digits after its point")
    return datetime(day.year, day.month, day.day, hour, minute, second, int(fraction[:6]))


def read(text: str, model: str, *, zoned: bool = False) -> datetime:
    words, pattern = _reader(model)
    if not zoned and set(words) & set(_OF_ZONES):
        raise LIBRARY_ERROR("The format has a time zone.", hint="Use TO_TIMESTAMP_TZ.")
    match = pattern.fullmatch(text)
    if not match or not any(match.groups()):
        raise LIBRARY_ERROR(f"'{text[:40]}' does not match the format '{model[:40]}'.")
    found = {word: part.upper() for word, part in zip(words, match.groups(), strict=True) if part}
    zone = None
    if "TZH" in found:  # its sign was taken for punctuation
        sign = "-" if text[: match.start(words.index("TZH") + 1)].endswith("-") else "+"
        zone = zones.named(f"{sign}{found['TZH']}:{found.get('TZM', '0'):0>2}")
    try:
        return _moment(found).replace(tzinfo=zone)
    except (ValueError, OverflowError) as error:
        raise LIBRARY_ERROR(f"'{text[:40]}' is not a valid date: {error}.") from None
