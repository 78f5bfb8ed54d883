"""Reads the VALUES of COLLECT STATISTICS, in the order that SHOW STATISTICS VALUES prints them."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from itertools import pairwise

from tdsim import errors
from tdsim.binder.expressions import constant, located
from tdsim.binder.names import Context
from tdsim.catalog.histograms import Histogram, Interval, Key, as_keys
from tdsim.catalog.statistics import Statistic, Statistics, Summary
from tdsim.datatypes.types import DataType
from tdsim.datatypes.values import to_arrow
from tdsim.expressions.constant_folding import cast, computed
from tdsim.syntax import nodes as ast

_MOST_ROWS = 10**15
_HINT = "SHOW STATISTICS VALUES prints the layout."


class _Reader:
    def __init__(self, context: Context, node: ast.ImportedStatistics) -> None:
        self.context, self.node, self.at = context, node, 0

    def _next(self) -> ast.Expression:
        self.at += 1
        return self.node.values[self.at - 1]

    def require(self, count: int, at_least: bool = False) -> None:
        given = len(self.node.values)
        if given < count or (given > count and not at_least):
            reason = f"{count} values are needed, and {given} were given."
            raise errors.BAD_STATISTICS(reason, span=self.node.values[-1].span, hint=_HINT)

    def number(self, most: int, whole: bool = False) -> Decimal:
        node = self._next()
        value = computed(constant(self.context, node)).value
        if not isinstance(value, int | float | Decimal) or not 0 <= value <= most:
            reason = f"this must be a number from 0 to {most}."
            raise errors.BAD_STATISTICS(reason, span=node.span, hint=_HINT)
        if whole and value % 1:
            raise errors.BAD_STATISTICS("a count is a whole number.", span=node.span, hint=_HINT)
        return Decimal(str(value))

    def count(self) -> int:
        return int(self.number(_MOST_ROWS, whole=True))

    def skip(self, count: int) -> None:
        self.at += count

    def key(self, types: tuple[DataType, ...]) -> Key:
        parts = []
        for kind in types:
            with located(node := self._next()):
                wanted = replace(kind, unicode=kind.is_text)  # the capital of µ is not in LATIN
                value = computed(cast(constant(self.context, node), wanted)).value
            if value is None:
                reason = "NULL is counted in NumOfNulls, and is not a value."
                raise errors.BAD_STATISTICS(reason, span=node.span)
            parts += as_keys(to_arrow([value], kind), kind)
        return tuple(parts)


def read_summary(context: Context, old: Statistics, node: ast.ImportedStatistics) -> Statistics:
    reader = _Reader(context, node)
    reader.require(1)
    return replace(old, summary=Summary(reader.count()))


def read_histogram(
    context: Context, old: Statistics, statistic: Statistic, node: ast.ImportedStatistics
) -> Statistics:
    reader, types, width = _Reader(context, node), statistic.types, len(statistic.types)
    heading = 7 + 3 * width
    reader.require(heading, at_least=True)
    biased_count, interval_count = reader.count(), reader.count()
    reader.require(heading + biased_count * (width + 1) + interval_count * (2 * width + 4))
    percent, nulls = reader.number(100), reader.count()
    lowest = reader.key(types) if biased_count or interval_count else None
    # MaxVal, ModeVal and HighModeFreq follow from the lists.
    reader.skip((2 if lowest else 3) * width + 1)
    distinct, rows = reader.count(), reader.count()
    biased = sorted((reader.key(types), reader.count()) for _ in range(biased_count))
    intervals = tuple(
        Interval(reader.key(types), reader.key(types), *(reader.count() for _ in range(4)))
        for _ in range(interval_count)
    )
    listed = [key for key, _ in biased] + [interval.highest for interval in intervals]
    rules = {
        "NumOfNulls is more than NumOfRows.": nulls > rows,
        "a biased value is listed twice.": len(dict(biased)) < len(biased),
        "the intervals must rise.": any(a.highest >= b.highest for a, b in pairwise(intervals)),
    }
    for reason in (reason for reason, broken in rules.items() if broken):
        raise errors.BAD_STATISTICS(reason, span=node.span)
    histogram = Histogram(
        rows, nulls, distinct, lowest and min(lowest, *listed), dict(biased), intervals
    )
    statistic = replace(
        statistic, histogram=histogram, sampled_percent=percent or None, collected=datetime.now()
    )
    return replace(old.having(statistic), summary=Summary(rows))
