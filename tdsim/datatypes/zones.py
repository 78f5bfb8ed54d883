"""Time zones. Every TIME and TIMESTAMP is held in UTC, as Teradata holds it.

A value WITH TIME ZONE also keeps its displacement from UTC. The two are packed into one wide
number, the UTC ticks in its high half. Only those ticks count when values are compared or hashed,
so 12:00+02:00 equals 10:00+00:00, as 'Oak' equals 'OAK'.

A value without a zone is read and shown in the session's, which the binder puts in its type.
"""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from tdsim.datatypes import arrays
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.dates import FIRST_DAY, LAST_DAY
from tdsim.datatypes.times import DAY, EPOCH, TICK, UNITS
from tdsim.datatypes.types import WIDE, DataType, Kind
from tdsim.errors import DataError, Failure, near_name

INVALID_TIME_ZONE = Failure(7455, DataError, "Invalid Time Zone specified.")

MINUTE = UNITS["MINUTE"]
_WESTMOST, _EASTMOST = -(12 * 60 + 59), 14 * 60
_DISPLACEMENT = re.compile(r"(?:GMT(?=[-+]))?([-+]?)(\d\d?)(?::([0-5]\d))?", re.ASCII)

# Teradata's names for the zones that have daylight saving rules, and the tz database's.
_NAMED = {
    "Africa Egypt": "Africa/Cairo",
    "Africa Morocco": "Africa/Casablanca",
    "Africa Namibia": "Africa/Windhoek",
    "America Alaska": "America/Anchorage",
    "America Aleutian": "America/Adak",
    "America Argentina": "America/Argentina/Buenos_Aires",
    "America Atlantic": "America/Halifax",
    "America Brazil": "America/Sao_Paulo",
    "America Central": "America/Chicago",
    "America Chile": "America/Santiago",
    "America Cuba": "America/Havana",
    "America Eastern": "America/New_York",
    "America Mountain": "America/Denver",
    "America Newfoundland": "America/St_Johns",
    "America Pacific": "America/Los_Angeles",
    "America Paraguay": "America/Asuncion",
    "America Uruguay": "America/Montevideo",
    "Asia Gaza": "Asia/Gaza",
    "Asia Iran": "Asia/Tehran",
    "Asia Iraq": "Asia/Baghdad",
    "Asia Irkutsk": "Asia/Irkutsk",
    "Asia Israel": "Asia/Jerusalem",
    "Asia Jordan": "Asia/Amman",
    "Asia Kamchatka": "Asia/Kamchatka",
    "Asia Krasnoyarsk": "Asia/Krasnoyarsk",
    "Asia Lebanon": "Asia/Beirut",
    "Asia Magadan": "Asia/Magadan",
    "Asia Omsk": "Asia/Omsk",
    "Asia Syria": "Asia/Damascus",
    "Asia Vladivostok": "Asia/Vladivostok",
    "Asia West Bank": "Asia/Hebron",
    "Asia Yakutsk": "Asia/Yakutsk",
    "Asia Yekaterinburg": "Asia/Yekaterinburg",
    "Australia Central": "Australia/Adelaide",
    "Australia Eastern": "Australia/Sydney",
    "Australia Western": "Australia/Perth",
    "Europe Central": "Europe/Berlin",
    "Europe Eastern": "Europe/Athens",
    "Europe Kaliningrad": "Europe/Kaliningrad",
    "Europe Moscow": "Europe/Moscow",
    "Europe Samara": "Europe/Samara",
    "Europe Western": "Europe/London",
    "Indian Mauritius": "Indian/Mauritius",
    "Mexico Central": "America/Mexico_City",
    "Mexico Northwest": "America/Tijuana",
    "Mexico Pacific": "America/Mazatlan",
    "Pacific New Zealand": "Pacific/Auckland",
    "Pacific Samoa": "Pacific/Apia",
}
_KEYS = {name.upper(): key for name, key in _NAMED.items()}
_NAMES = {key: name for name, key in _NAMED.items()}


def displaced(minutes: int) -> timezone:
    if not _WESTMOST <= minutes <= _EASTMOST:
        raise INVALID_TIME_ZONE(hint="A displacement runs from -12:59 to +14:00.")
    return timezone(timedelta(minutes=minutes))


@lru_cache(maxsize=256)
def named(text: str) -> tzinfo:
    """The zone of a string such as '-05:00', 'GMT+1' or 'Europe Central'."""
    name = text.strip(" ").upper()
    if name == "GMT":
        return UTC
    if found := _DISPLACEMENT.fullmatch(name):
        minutes = int(found[2]) * 60 + int(found[3] or 0)
        return displaced(-minutes if found[1] == "-" else minutes)
    if name in _KEYS:
        return ZoneInfo(_KEYS[name])
    hint = f"Teradata calls it '{_NAMES[text]}'." if text in _NAMES else near_name(text, _NAMED)
    raise INVALID_TIME_ZONE(hint=hint or "Write one such as '-05:00', 'GMT' or 'Europe Central'.")


def name_of(zone: tzinfo) -> str:
    """The reverse of `named`."""
    if isinstance(zone, ZoneInfo):
        return _NAMES[zone.key]
    return displacement_text(displacement_of(EPOCH.replace(tzinfo=zone)))


def displacement_text(ticks: int) -> str:
    hours, minutes = divmod(abs(ticks) // MINUTE, 60)
    return f"{'-' if ticks < 0 else '+'}{hours:02}:{minutes:02}"


def displacement_of(value: object) -> int:
    """That of a Python value, in ticks. One without a zone is in UTC."""
    offset = getattr(value, "utcoffset", lambda: None)() or timedelta()
    minutes, rest = divmod(offset, timedelta(minutes=1))
    if rest:
        raise INVALID_TIME_ZONE(hint="A displacement is a whole number of minutes.")
    displaced(minutes)
    return minutes * MINUTE


def displacements(zone: tzinfo, ticks: Vector, kind: Kind, *, local: bool = False) -> Vector:
    """A zone's displacement at each moment, which is in UTC or, with `local`, on its own clock."""
    if not isinstance(zone, ZoneInfo):
        return np.full(len(ticks), displacement_of(EPOCH.replace(tzinfo=zone)))

    def at(minute: int) -> int:
        moment = (EPOCH + timedelta(minutes=minute)).replace(tzinfo=zone)
        return ((moment if local else zone.fromutc(moment)).utcoffset() or timedelta()) // TICK

    if kind is Kind.TIME:  # it has no date, so it follows today's rule
        ticks = np.full(len(ticks), (datetime.now() - EPOCH) // TICK // DAY * DAY + DAY // 2)
    ticks = ticks.clip((FIRST_DAY + 2) * DAY, (LAST_DAY - 2) * DAY)
    # Clocks change on few days, so only those are looked at minute by minute.
    days, day_of = np.unique(ticks // DAY, return_inverse=True)
    first, last = (
        np.array([at(day * 1440 + minute) for day in days.tolist()], np.int64)[day_of]
        for minute in (0, 1439)
    )
    changing = np.flatnonzero(first != last)
    first[changing] = [at(minute) for minute in (ticks[changing] // MINUTE).tolist()]
    return np.asarray(first // MINUTE * MINUTE)


def pack(ticks: Vector, displacement: Vector, valid: Vector | None) -> pa.Array:
    # Adding a day keeps the low half positive.
    halves = np.broadcast_arrays(displacement.astype(np.int64) + DAY, ticks.astype(np.int64))
    return arrays.from_numpy(np.column_stack(halves), valid, WIDE)


def instants(array: pa.Array, type: DataType) -> Vector:
    """The UTC ticks of times or timestamps, with NULL as 0."""
    return arrays.words(array)[:, 1] if type.zoned else arrays.to_numpy(array)


def displacements_of(array: pa.Array, type: DataType) -> Vector:
    """Each value's own displacement, or else the one that its type's zone gives it."""
    if not type.zoned:
        return displacements(type.zone, arrays.to_numpy(array), type.kind)
    low = arrays.words(array)[:, 0]
    return np.where(low == 0, 0, low - DAY)


def moved(ticks: Vector, displacement: Vector, kind: Kind) -> Vector:
    """A TIME goes round midnight."""
    return np.asarray((ticks + displacement) % DAY if kind is Kind.TIME else ticks + displacement)
