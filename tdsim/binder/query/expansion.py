"""Binds EXPAND ON, which cuts each row's period into pieces and gives a row for each."""

from dataclasses import replace

from tdsim import errors
from tdsim.binder.expressions import ExpressionBinder, located
from tdsim.binder.time_zones import localized
from tdsim.datatypes import times
from tdsim.datatypes.format_phrases import WEEKDAYS
from tdsim.datatypes.periods import element_of
from tdsim.datatypes.times import DAY, SECOND, UNITS
from tdsim.datatypes.types import DataType, Kind
from tdsim.datatypes.values import clock_readings, to_arrow
from tdsim.expressions.build import cast
from tdsim.expressions.nodes import Column, Expr, Items, Literal, columns_of, unchanged
from tdsim.expressions.range_n import key_of
from tdsim.plan.blocks import column_for
from tdsim.plan.logical import Applied, Block
from tdsim.plan.table_functions import Expanding, Series
from tdsim.syntax import nodes as ast

_CLOCK_ANCHORS = {
    "ANCHOR_MILLISECOND": SECOND // 1000,
    **{f"ANCHOR_{field}": UNITS[field] for field in ("SECOND", "MINUTE", "HOUR")},
}
_MONTHS = {"MONTH": 1, "QUARTER": 3, "YEAR": 12}
# In days. The first Sunday of 1970 was its fourth day.
_DAY_ANCHORS = {
    "DAY": Series(1, anchor=0),
    "WEEK_BEGIN": Series(7, anchor=3),
    "WEEK_END": Series(7, anchor=2),
    **{day.upper(): Series(7, anchor=3 + at) for at, day in enumerate(WEEKDAYS)},
    **{f"{unit}_BEGIN": Series(months, True, 0) for unit, months in _MONTHS.items()},
    **{f"{unit}_END": Series(months, True, -1) for unit, months in _MONTHS.items()},
}


class Expansion:
    """The clause of one SELECT. Its alias can be used once this is made."""

    def __init__(self, binder: ExpressionBinder, node: ast.Expand) -> None:
        self.node = node
        period = _period(binder, node.period)
        kind = period.type
        periods = [period]
        if node.within:
            with located(node.within):
                periods.append(cast(_period(binder, node.within), kind))
        self.arguments: Items = tuple((column_for(each), each) for each in periods)
        subject, *within = (column for column, _ in self.arguments)
        with located(node.by or node):
            series = _series(binder, node.by, element_of(kind))
        piece = binder.expanded = Column(node.alias.text, kind)
        self.function = Expanding(subject, within[0] if within else None, series, piece)

    def before(self, items: Items) -> Items:
        """Of some outputs, what can be computed before the rows are expanded."""
        piece = self.function.piece
        early = tuple(item for item in items if piece not in item[1].columns)
        late = columns_of(expr for _, expr in items if piece in expr.columns)
        return (*early, *unchanged(late - {piece}))

    def over(self, rows: Block, items: Items) -> Block:
        """`rows` has the outputs that `before` gave."""
        piece = self.function.piece
        if piece in rows.free:
            message = f"Only the select list and ORDER BY can use {piece.name}, outside aggregates."
            hint = "Put the query with EXPAND ON in a derived table."
            raise errors.SYNTAX(message, span=self.node.alias.span, hint=hint)
        outputs = tuple(
            (column, expr if piece in expr.columns else column)
            for column, expr in items
            if column not in self.function.reads
        )
        return Block((Applied(rows, self.function),), outputs=outputs)


def _period(binder: ExpressionBinder, node: ast.Expression) -> Expr:
    period = binder.value(node)
    if period.type.element is None:
        hint = (
            f"EXPAND ON takes a period, as in PERIOD(first_day, last_day + 1), not {period.type}."
        )
        raise errors.BAD_DATE_OPERATION(span=node.span, hint=hint)
    return localized(period, binder.context.time_zone)


def _series(
    binder: ExpressionBinder, by: ast.Expression | ast.Anchor | None, element: DataType
) -> Series:
    if by is None:
        return Series(times.granule(element))
    if isinstance(by, ast.Anchor):
        return replace(_anchored(binder, by, element), whole_periods=by.whole_periods)
    size = binder.value(by)
    if not (isinstance(size, Literal) and size.type.kind is Kind.INTERVAL and key_of(size) > 0):
        raise errors.SYNTAX("BY takes an interval above zero, such as INTERVAL '1' DAY.")
    if not set(times.fields(size.type)) <= set(times.fields(element)):
        raise errors.BAD_DATE_OPERATION(hint=f"{element} lacks a field of {size.type}.")
    if size.type.counts_months:
        return Series(key_of(size), in_months=True)
    return Series(_in_granules(key_of(size), element))


def _in_granules(ticks: int, element: DataType) -> int:
    """A length of time as the period's bounds count it."""
    if ticks % (DAY if element.kind is Kind.DATE else times.granule(element)):
        raise errors.BAD_DATE_OPERATION(hint=f"This is finer than a {element} can be.")
    return ticks // DAY if element.kind is Kind.DATE else ticks


def _anchored(binder: ExpressionBinder, anchor: ast.Anchor, element: DataType) -> Series:
    name = anchor.name.text.upper()
    if name not in _CLOCK_ANCHORS | _DAY_ANCHORS:
        hint = errors.near_name(name, _CLOCK_ANCHORS | _DAY_ANCHORS)
        raise errors.SYNTAX(f"There is no anchor {name}.", span=anchor.name.span, hint=hint)
    if element.kind is Kind.TIME or (anchor.time and element.kind is Kind.DATE):
        what = "AT" if element.kind is Kind.DATE else "An anchor"
        raise errors.BAD_DATE_OPERATION(hint=f"{what} does not suit a period of {element}.")
    at = 0 if name in _CLOCK_ANCHORS or name.endswith("_BEGIN") else DAY - times.granule(element)
    if anchor.time:
        time = binder.value(anchor.time)
        if not (isinstance(time, Literal) and time.type.kind is Kind.TIME):
            raise errors.SYNTAX("AT takes a time, such as TIME '09:00:00'.", span=anchor.time.span)
        local = replace(time.type, zoned=False, zone=element.zone)
        reading, _ = clock_readings(to_arrow([time.value], local), local)
        at = _in_granules(reading[0].as_py(), element)
    if name in _CLOCK_ANCHORS:
        return Series(_in_granules(_CLOCK_ANCHORS[name], element), anchor=at)
    series = _DAY_ANCHORS[name]
    if element.kind is Kind.DATE:
        return series
    step = series.step if series.in_months else series.step * DAY
    return replace(series, step=step, anchor=(series.anchor or 0) * DAY + at)
