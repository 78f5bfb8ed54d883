"""Binds RANGE_N and CASE_N."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest

import numpy as np

from tdsim import errors
from tdsim.binder.trees import nodes_in
from tdsim.catalog.partitions import MAX_PARTITIONS
from tdsim.datatypes.times import DAY
from tdsim.datatypes.types import BIGINT, DataType, Kind, timestamp
from tdsim.datatypes.values import from_instants, to_python
from tdsim.expressions.build import call, cast, literal
from tdsim.expressions.constant_folding import computed
from tdsim.expressions.nodes import Expr, Literal
from tdsim.expressions.range_n import (
    LEAST_CHARACTER,
    Key,
    Ranges,
    Series,
    after,
    granule,
    key_of,
)
from tdsim.expressions.sql_text import sql_text, value_text
from tdsim.plan.blocks import is_repeatable
from tdsim.syntax import nodes as ast

Bind = Callable[[ast.Expression], Expr]


def refuse(rule: str, node: ast.Node, hint: str | None = None) -> errors.Error:
    return errors.BAD_PARTITIONING(rule, span=node.span, hint=hint)


def require_partition_limit(count: int, node: ast.Node) -> None:
    if count > MAX_PARTITIONS:
        hint = f"This makes {count:,}. Use wider ranges."
        what = f"more than {MAX_PARTITIONS:,} partitions"
        raise errors.NOT_SIMULATED(what, span=node.span, hint=hint)


def bind_range_n_or_case_n(node: ast.RangeN | ast.CaseN, bind: Bind) -> Expr:
    if isinstance(node, ast.CaseN):
        for part in nodes_in(node):
            if isinstance(part, ast.Quantified):
                raise errors.NOT_SIMULATED("IN, ANY or ALL with a subquery in CASE_N")
        return call("CASE_N", [*map(bind, node.conditions), literal(node.others)])
    subject = bind(node.subject)
    kind = subject.type
    if kind.distinct or not (
        kind.is_integer or kind.is_text or kind.kind in (Kind.DATE, Kind.TIMESTAMP)
    ):
        rule = f"RANGE_N tests an integer, a DATE, a TIMESTAMP or text, not {kind}."
        raise refuse(rule, node.subject, "CAST it, or use CASE_N.")
    ranges = ranges_of(kind, bind_series(node.ranges, kind, bind), node.others, node)
    return call("RANGE_N", [subject, ranges])


def ranges_of(kind: DataType, series: Sequence[Series], others: str, node: ast.Node) -> Ranges:
    for earlier, later in pairwise(series):
        if earlier.stop is None or later.start is None or earlier.stop > later.start:
            raise refuse("The ranges must rise, and must not overlap.", node)
    text = literal(", ".join(filter(None, [*(_text(each, kind) for each in series), others])))
    ranges = Ranges(text.value, text.type, kind, tuple(series), others)
    require_partition_limit(ranges.count, node)
    return ranges


def bind_series(nodes: Sequence[ast.RangeSeries], kind: DataType, bind: Bind) -> list[Series]:
    def key(node: ast.Expression | ast.Star) -> Key | None:
        return None if isinstance(node, ast.Star) else _key(_constant(node, bind), kind, node)

    def rounded_up(key: Key | None) -> Key | None:
        return key + -key % granule(kind) if isinstance(key, int) else key

    found = []
    for node, following in zip_longest(nodes, nodes[1:]):
        if node.end:
            last = key(node.end)
            stop = None if last is None else after(last)
        elif following:
            stop = key(following.start)
        else:
            raise refuse("The last range needs an end.", node, "Add AND and a value, or AND *.")
        series = Series(rounded_up(key(node.start)), rounded_up(stop))
        is_open = series.start is None or series.stop is None
        if not is_open and series.start >= series.stop:
            raise refuse("The ranges must rise, and each must start before it ends.", node)
        if node.each and (is_open or kind.is_text):
            raise refuse("EACH cannot divide text, or a range with an open end.", node.each)
        if node.each:
            series = _divided(series, _constant(node.each, bind), kind, node.each)
        found.append(series)
    return found


def _constant(node: ast.Expression, bind: Bind) -> Literal:
    expr = bind(node)
    if expr.columns or not is_repeatable(expr) or (constant := computed(expr)).value is None:
        raise refuse("The bounds and the size of a range are constants, and not NULL.", node)
    return constant


def _key(constant: Literal, kind: DataType, node: ast.Node) -> Key:
    given = constant.type
    if kind.is_text:
        suits, target = given.is_text, given
    elif kind.is_integer:
        suits, target = given.is_text or (given.is_exact and not given.scale), BIGINT
    else:
        target = (
            kind
            if kind.kind is Kind.DATE
            else replace(timestamp(), format=kind.format, zone=kind.zone)
        )
        is_date_number = given.is_integer and kind.kind is Kind.DATE
        suits = given.is_text or given.kind in (Kind.DATE, kind.kind) or is_date_number
    if not suits:
        raise refuse(f"A range of {kind} values cannot have a bound of type {given}.", node)
    return key_of(computed(cast(constant, target)), kind.case_specific)


def _divided(series: Series, size: Literal, kind: DataType, node: ast.Node) -> Series:
    given, step = size.type, 0
    if given.is_integer and kind.kind is not Kind.TIMESTAMP:
        step = key_of(size)
    elif given.kind is Kind.INTERVAL and not kind.is_integer:
        unit = 1 if given.counts_months or kind.kind is Kind.TIMESTAMP else DAY
        step = 0 if key_of(size) % unit else key_of(size) // unit
    if step <= 0 or (not given.counts_months and step % granule(kind)):
        raise refuse(f"EACH takes a size above zero that can be added to {kind} values.", node)
    return replace(series, step=step, in_months=given.counts_months, each=sql_text(size, str))


def _text(series: Series, kind: DataType) -> str:
    def bound(key: Key | None) -> str:
        if key is None:
            return "*"
        if kind.is_datetime:
            (key,) = to_python(from_instants(np.array([key]), np.zeros(1, int), None, kind), kind)
        return value_text(key)

    start, stop = bound(series.start), series.stop
    if isinstance(stop, str):  # no text comes just before another, so there the end is left out
        return f"{start} AND {bound(stop[:-1])}" if stop.endswith(LEAST_CHARACTER) else start
    text = f"{start} AND {bound(None if stop is None else stop - granule(kind))}"
    return f"{text} EACH {series.each}" if series.step else text
