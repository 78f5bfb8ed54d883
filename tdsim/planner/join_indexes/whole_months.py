"""Tests a date by the year and month that an index holds, where a range ends between two months.

    index   SELECT EXTRACT(YEAR FROM d) AS y, EXTRACT(MONTH FROM d) AS m, SUM(v) ... GROUP BY 1, 2
    before  d >= DATE '2024-04-01'                      d <= DATE '2024-12-31'
    after   y > 2024 OR (y = 2024 AND m >= 4)           y < 2025

Each comparison is replaced by one that is true, false and unknown for the very same rows. So it may
stand anywhere: under OR or NOT, in an ON clause or in a CASE.
"""

from collections.abc import Mapping
from datetime import date, timedelta

from tdsim.dataclass import dataclass
from tdsim.datatypes.times import DAY
from tdsim.datatypes.types import DataType, Kind
from tdsim.expressions.build import call, literal
from tdsim.expressions.constant_folding import is_null_literal
from tdsim.expressions.nodes import Call, Column, Expr
from tdsim.expressions.range_n import granule
from tdsim.planner.partitions.value_sets import HIGHEST, LOWEST, tested

_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class StoredMonths:
    """An index's columns for the year of a date or timestamp, and perhaps for its month."""

    year: Column
    month: Column | None

    @staticmethod
    def among(fields: Mapping[str, Column]) -> "StoredMonths | None":
        year = fields.get("EXTRACT YEAR")
        return StoredMonths(year, fields.get("EXTRACT MONTH")) if year else None

    @property
    def unit(self) -> str:
        return "month" if self.month else "year"

    def instead_of(self, term: Call) -> Expr | None:
        """None if the answer differs within a month, or within a year if that is all there is."""
        if term.name in ("IS NULL", "IS NOT NULL"):
            return call(term.name, [self.year])
        (moment, _), values = tested(term)
        if any(map(is_null_literal, term.args)):
            return None
        ranges = []
        for start, stop in values.spans:
            edges = [(">=", start)] * (start is not LOWEST) + [("<", stop)] * (stop is not HIGHEST)
            ends = [end for name, key in edges if (end := self._compared(name, key, moment.type))]
            if len(ends) < len(edges):
                return None
            ranges.append(call("AND", ends) if ends[1:] else ends[0])
        return call("OR", ranges) if ranges[1:] else ranges[0]

    def _compared(self, operator: str, key: int, kind: DataType) -> Expr | None:
        """The date is >= or < the first moment of a month."""
        key += -key % granule(kind)  # in whole seconds, 23:59:59 is followed by midnight
        days, time_of_day = divmod(key, DAY if kind.kind is Kind.TIMESTAMP else 1)
        if time_of_day:
            return None
        if days > (date.max - _EPOCH).days:  # as after DATE '9999-12-31'
            return call(operator, [self.year, literal(date.max.year + 1)])
        first = _EPOCH + timedelta(days)
        year: list[Expr] = [self.year, literal(first.year)]
        if (first.month, first.day) == (1, 1):
            return call(operator, year)
        if first.day > 1 or self.month is None:
            return None
        rest = call("AND", [call("=", year), call(operator, [self.month, literal(first.month)])])
        return call("OR", [call(operator[0], year), rest])


def compared_moment(term: Expr) -> Expr | None:
    """What a condition compares with a constant, or tests for NULL."""
    tests = ("<", "<=", ">", ">=", "=", "<>", "IN", "IS NULL", "IS NOT NULL")
    if not (isinstance(term, Call) and term.name in tests):
        return None
    moment = tested(term)[0][0]
    return moment if moment.type.kind in (Kind.DATE, Kind.TIMESTAMP) else None
