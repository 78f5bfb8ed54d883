"""The types themselves, and the Arrow type that holds each."""

import datetime
from dataclasses import replace
from decimal import Decimal
from enum import StrEnum
from functools import cached_property

import pyarrow as pa

from tdsim.dataclass import dataclass

MAX_PRECISION = 38
NARROW_PRECISION = 18  # the most digits that always fit in 64 bits
WIDE = pa.decimal128(MAX_PRECISION, 0)
# No user's column is wider than that. Running totals are, and one side of a comparison may be.
WORKING_PRECISION = 2 * MAX_PRECISION
WIDEST = pa.decimal256(WORKING_PRECISION, 0)
FLOATING_DECIMAL = pa.binary(18)
MAX_FRACTION = 6  # digits of a second
MAX_LEADING = 4  # digits of an interval's first field


class Kind(StrEnum):
    BYTEINT = "BYTEINT"
    SMALLINT = "SMALLINT"
    INTEGER = "INTEGER"
    BIGINT = "BIGINT"
    DECIMAL = "DECIMAL"
    NUMBER = "NUMBER"
    FLOAT = "FLOAT"
    CHAR = "CHAR"
    VARCHAR = "VARCHAR"
    BYTE = "BYTE"
    VARBYTE = "VARBYTE"
    DATE = "DATE"
    TIME = "TIME"
    TIMESTAMP = "TIMESTAMP"
    INTERVAL = "INTERVAL"
    PERIOD = "PERIOD"
    # No user's column has the last two: they type conditions and stored row ids.
    BOOLEAN = "BOOLEAN"
    ROWID = "ROWID"


INTEGER_BYTES = {Kind.BYTEINT: 1, Kind.SMALLINT: 2, Kind.INTEGER: 4, Kind.BIGINT: 8}
_DECIMAL_BYTES = ((2, 1), (4, 2), (9, 4), (NARROW_PRECISION, 8))

# The dictionary's code, the bytes in a row (0 if the declaration decides), and Python's class.
_KINDS: dict[Kind, tuple[str, int, type]] = {
    Kind.BYTEINT: ("I1", 1, int),
    Kind.SMALLINT: ("I2", 2, int),
    Kind.INTEGER: ("I", 4, int),
    Kind.BIGINT: ("I8", 8, int),
    Kind.DECIMAL: ("D", 0, Decimal),
    Kind.NUMBER: ("N", 18, Decimal),
    Kind.FLOAT: ("F", 8, float),
    Kind.CHAR: ("CF", 0, str),
    Kind.VARCHAR: ("CV", 0, str),
    Kind.BYTE: ("BF", 0, bytes),
    Kind.VARBYTE: ("BV", 0, bytes),
    Kind.DATE: ("DA", 4, datetime.date),
    Kind.TIME: ("AT", 6, datetime.time),
    Kind.TIMESTAMP: ("TS", 10, datetime.datetime),
    Kind.INTERVAL: ("", 0, str),
    Kind.PERIOD: ("", 0, str),
    Kind.BOOLEAN: ("I1", 1, bool),
    Kind.ROWID: ("BF", 10, int),
}
_PERIOD_CODES = {Kind.DATE: "PD", Kind.TIME: "PT", Kind.TIMESTAMP: "PS"}

# The 13 kinds of interval, by their first and last fields: the code and the bytes.
INTERVALS = {
    ("YEAR", "YEAR"): ("YR", 2),
    ("YEAR", "MONTH"): ("YM", 4),
    ("MONTH", "MONTH"): ("MO", 2),
    ("DAY", "DAY"): ("DY", 2),
    ("DAY", "HOUR"): ("DH", 4),
    ("DAY", "MINUTE"): ("DM", 8),
    ("DAY", "SECOND"): ("DS", 10),
    ("HOUR", "HOUR"): ("HR", 2),
    ("HOUR", "MINUTE"): ("HM", 4),
    ("HOUR", "SECOND"): ("HS", 8),
    ("MINUTE", "MINUTE"): ("MI", 2),
    ("MINUTE", "SECOND"): ("MS", 6),
    ("SECOND", "SECOND"): ("SC", 6),
}


@dataclass(frozen=True)
class DataType:
    kind: Kind
    length: int = 0  # characters or bytes
    precision: int = 0  # the digits of a number, or of an interval's first field
    scale: int = 0
    case_specific: bool = False
    unicode: bool = False
    format: str | None = None  # a FORMAT phrase that was written; None for the default
    fraction: int = 0  # digits of a second, in a time, a timestamp or an interval
    start: str = ""  # an interval's first field
    end: str = ""  # and its last
    floating: bool = False  # a NUMBER that was declared without a scale
    element: "DataType | None" = None  # the type of a period's bounds
    distinct: str | None = None  # the name of a distinct type; the rest describes its base
    zoned: bool = False  # WITH TIME ZONE
    # The session's time zone. Like a FORMAT, it changes no value, but steers conversions.
    zone: datetime.tzinfo = datetime.UTC

    @cached_property
    def is_integer(self) -> bool:
        return self.kind in INTEGER_BYTES

    @cached_property
    def is_decimal(self) -> bool:
        """Whether this has a fixed number of decimal places."""
        return self.kind in (Kind.DECIMAL, Kind.NUMBER) and not self.floating

    @cached_property
    def is_exact(self) -> bool:
        """Whether this is held as whole numbers, at the type's scale."""
        return self.is_integer or self.is_decimal

    @cached_property
    def is_numeric(self) -> bool:
        return self.is_exact or self.floating or self.kind is Kind.FLOAT

    @cached_property
    def is_text(self) -> bool:
        return self.kind in (Kind.CHAR, Kind.VARCHAR)

    @cached_property
    def is_binary(self) -> bool:
        return self.kind in (Kind.BYTE, Kind.VARBYTE)

    @cached_property
    def is_variable(self) -> bool:
        return self.kind in (Kind.VARCHAR, Kind.VARBYTE)

    @cached_property
    def is_datetime(self) -> bool:
        return self.kind in _PERIOD_CODES

    @cached_property
    def has_clock(self) -> bool:
        """Whether this is a TIME, a TIMESTAMP or a period of them, which time zones bear on."""
        return (self.element or self).kind in (Kind.TIME, Kind.TIMESTAMP)

    @cached_property
    def keeps_zones(self) -> bool:
        """Whether this is WITH TIME ZONE, or is a period whose bounds are."""
        return (self.element or self).zoned

    @cached_property
    def has_spellings(self) -> bool:
        """Whether equal values can print differently: 'Oak' and 'OAK ', or one instant's zones."""
        return self.is_text or self.is_binary or self.keeps_zones

    @cached_property
    def is_temporal(self) -> bool:
        return self.is_datetime or self.kind in (Kind.INTERVAL, Kind.PERIOD)

    @cached_property
    def counts_months(self) -> bool:
        """Whether this is an interval of years or months, which no number of days equals."""
        return self.start in ("YEAR", "MONTH")

    @cached_property
    def has_one_field(self) -> bool:
        """Whether this is an interval that converts to and from a number."""
        return self.kind is Kind.INTERVAL and self.start == self.end

    @cached_property
    def base(self) -> "DataType":
        return replace(self, distinct=None) if self.distinct else self

    @cached_property
    def code(self) -> str:
        """The letters that the dictionary has for it in ColumnType."""
        if self.distinct:
            return "UT"
        if self.keeps_zones:
            codes = ("PZ", "PM") if self.element else ("TZ", "SZ")
            return codes[(self.element or self).kind is Kind.TIMESTAMP]
        if self.element:
            return _PERIOD_CODES[self.element.kind]
        return INTERVALS[self.start, self.end][0] if self.start else _KINDS[self.kind][0]

    @cached_property
    def python_type(self) -> type:
        return _KINDS[self.kind][2]

    @cached_property
    def size(self) -> int:
        """The most bytes that a value takes in a Teradata row."""
        if self.kind is Kind.DECIMAL:
            return next((size for digits, size in _DECIMAL_BYTES if self.precision <= digits), 16)
        if self.element:
            return 2 * self.element.size
        if self.start:
            return INTERVALS[self.start, self.end][1]
        return _KINDS[self.kind][1] + 2 * self.zoned or self.length * (2 if self.unicode else 1)

    @cached_property
    def arrow(self) -> pa.DataType:
        """How a column of this type is held.

        A DECIMAL is held unscaled, as Teradata holds it: 12.50 in a DECIMAL(9,2) is 1250.
        A CHAR is held without its trailing blanks, and padded again where they would show.
        Times, timestamps and intervals count microseconds, or months. A period has its
        beginning in the high half of a wide number and its end in the low half.
        A NUMBER without a scale is bytes that sort as the numbers do: see floating.py.
        A value WITH TIME ZONE is a wide number too: see zones.py.
        """
        if self.is_text:
            return pa.large_string()
        if self.is_binary:
            return pa.large_binary()
        if self.keeps_zones:
            return WIDEST if self.element else WIDE
        match self.kind:
            case Kind.FLOAT:
                return pa.float64()
            case Kind.DATE:
                return pa.date32()
            case Kind.BOOLEAN:
                return pa.bool_()
            case Kind.PERIOD:
                return WIDE
            case Kind.NUMBER if self.floating:
                return FLOATING_DECIMAL
        if self.precision > MAX_PRECISION:
            return WIDEST
        return WIDE if self.precision > NARROW_PRECISION else pa.int64()

    def __str__(self) -> str:
        if self.distinct:
            return self.distinct
        match self.kind:
            case Kind.DECIMAL | Kind.NUMBER if not self.floating:
                # SQL has no name for the wider types that the engine works in.
                return f"{self.kind}({min(self.precision, MAX_PRECISION)},{self.scale})"
            case Kind.TIME | Kind.TIMESTAMP:
                return f"{self.kind}({self.fraction}){' WITH TIME ZONE' * self.zoned}"
            case Kind.PERIOD:
                return f"PERIOD({self.element})"
            case Kind.INTERVAL if self.start == "SECOND":
                return f"INTERVAL SECOND({self.precision},{self.fraction})"
            case Kind.INTERVAL:
                last = f"SECOND({self.fraction})" if self.end == "SECOND" else self.end
                first = f"INTERVAL {self.start}({self.precision})"
                return first if self.start == self.end else f"{first} TO {last}"
        return f"{self.kind}({self.length})" if self.is_text or self.is_binary else str(self.kind)


BYTEINT = DataType(Kind.BYTEINT)
SMALLINT = DataType(Kind.SMALLINT)
INTEGER = DataType(Kind.INTEGER)
BIGINT = DataType(Kind.BIGINT)
FLOAT = DataType(Kind.FLOAT)
DATE = DataType(Kind.DATE)
BOOLEAN = DataType(Kind.BOOLEAN)
ROWID = DataType(Kind.ROWID)
# The running totals of FLOATs and of floating NUMBERs: see sums.py.
FLOAT_SUM = DataType(Kind.VARBYTE, length=8)
NUMBER_SUM = DataType(Kind.VARBYTE, length=18)


def decimal(precision: int, scale: int) -> DataType:
    return DataType(Kind.DECIMAL, precision=precision, scale=scale)


def varchar(length: int) -> DataType:
    return DataType(Kind.VARCHAR, length=length)


def number(precision: int | None = None, scale: int | None = None) -> DataType:
    """NUMBER(p, s). None stands for * or for what was left out."""
    if precision is None and scale is None:
        return DataType(Kind.NUMBER, precision=MAX_PRECISION, floating=True)
    return DataType(Kind.NUMBER, precision=precision or MAX_PRECISION, scale=scale or 0)


def time(precision: int = MAX_FRACTION) -> DataType:
    return DataType(Kind.TIME, fraction=precision)


def timestamp(precision: int = MAX_FRACTION) -> DataType:
    return DataType(Kind.TIMESTAMP, fraction=precision)


def interval(start: str, end: str, precision: int = 2, fraction: int = MAX_FRACTION) -> DataType:
    """The fields are a key of INTERVALS. The fraction counts only if the last is SECOND."""
    fraction = fraction if end == "SECOND" else 0
    return DataType(Kind.INTERVAL, precision=precision, fraction=fraction, start=start, end=end)


def period(element: DataType) -> DataType:
    bounds = DataType(element.kind, fraction=element.fraction, zoned=element.zoned)
    return DataType(Kind.PERIOD, element=bounds, zone=element.zone)


def with_zones(type: DataType, zoned: bool) -> DataType:
    """A time, timestamp or period of them, WITH TIME ZONE or without."""
    if type.element:
        return replace(type, element=replace(type.element, zoned=zoned))
    return replace(type, zoned=zoned)


def in_zone(type: DataType, zone: datetime.tzinfo) -> DataType:
    return replace(type, zone=zone) if type.has_clock and type.zone != zone else type


NUMBER = number()
