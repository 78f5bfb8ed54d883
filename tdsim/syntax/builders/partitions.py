"""RANGE_N and CASE_N, PARTITION BY, and the forms of ALTER TABLE that place rows anew."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.rules import node_rule, rule, written
from tdsim.syntax.lexer import Token
from tdsim.syntax.nodes import (
    AlterPlacement,
    ColumnLevel,
    Constant,
    Expression,
    Name,
    NewPrimaryIndex,
    NullPartitionHandler,
    ObjectName,
    PartitionBy,
    RangeChange,
    RangeSeries,
    RowLevel,
    Star,
)

Part = TypeVar("Part")
Names = tuple[Name, ...]
NewPartitions = PartitionBy | tuple[RangeChange, ...]

_OTHERS = re.compile(r"(NO \w+(, UNKNOWN| OR UNKNOWN)?|UNKNOWN)?")


def _with_others(span: Span, parts: Sequence[Part | str]) -> tuple[tuple[Part, ...], str]:
    """A list of ranges or conditions, and the words at its end for the rows that fit none."""
    listed = tuple(part for part in parts if not isinstance(part, str))
    words = [part for part in parts[len(listed) :] if isinstance(part, str)]
    if len(listed) + len(words) < len(parts) or not _OTHERS.fullmatch(", ".join(words)):
        message = "NO RANGE or NO CASE, and then UNKNOWN, come once each, at the end of the list."
        raise errors.SYNTAX(message, span=span)
    return listed, ", ".join(words)


@rule
def open_end(span: Span) -> Star:
    return Star(None, span=span)


@rule
def range_n(span: Span, subject: Expression, *parts: RangeSeries | str) -> nodes.RangeN:
    return nodes.RangeN(subject, *_with_others(span, parts), span=span)


@rule
def case_n(span: Span, *parts: Expression | str) -> nodes.CaseN:
    return nodes.CaseN(*_with_others(span, parts), span=span)


node_rule("range_series", RangeSeries)


# PARTITION BY


@rule
def row_level(span: Span, expression: Expression) -> RowLevel:
    return RowLevel(expression, written(span), span=span)


@rule
def level_with_add(_span: Span, level: RowLevel, spare: Constant) -> RowLevel:
    if not isinstance(spare.value, int):
        raise errors.SYNTAX("ADD takes a whole number of partitions.", span=spare.span)
    return replace(level, spare=spare.value)


@rule
def column_group(_span: Span, names: Names, *_compression: str) -> Names:
    return names


@rule
def column_groups(_span: Span, all_but: str | None, *groups: Names) -> tuple[object, ...]:
    return groups, bool(all_but)


@rule
def column_level(
    span: Span, compression: str | None, groups: tuple[tuple[Names, ...], bool] | None, *_: Constant
) -> ColumnLevel:
    return ColumnLevel(*groups or ((), True), compression != "NO AUTO COMPRESS", span=span)


@rule
def partitioning(span: Span, *levels: RowLevel | ColumnLevel) -> PartitionBy:
    return PartitionBy(levels, span=span)


# ALTER TABLE


@rule
def not_partitioned(span: Span) -> PartitionBy:
    return PartitionBy((), span=span)


@rule
def new_primary_index(
    span: Span, uniqueness: str | None, name: Name | None, columns: Names | None
) -> NewPrimaryIndex:
    return NewPrimaryIndex(uniqueness == "UNIQUE" if uniqueness else None, name, columns, span=span)


@rule
def no_new_primary_index(span: Span) -> NewPrimaryIndex:
    return NewPrimaryIndex(False, None, (), span=span)


def _change(span: Span, verb: str, word: Token) -> RangeChange:
    if not (found := re.fullmatch("RANGE(?:#L([1-9][0-9]?))?", word.upper())):
        raise errors.SYNTAX(f"Expected RANGE or RANGE#Ln after {verb}.", span=span)
    return RangeChange(verb == "ADD", int(found[1] or 1), span=span)


@rule
def range_change(
    span: Span, verb: str, word: Token, first: RangeSeries | str
) -> tuple[RangeChange, RangeSeries | str]:
    return _change(span, verb, word), first


@rule
def drop_ranges_where(span: Span, verb: str, word: Token, where: Expression) -> tuple[RangeChange]:
    if verb == "ADD":
        raise errors.SYNTAX("ADD RANGE takes BETWEEN, not WHERE.", span=span)
    return (replace(_change(span, verb, word), where=where),)


@rule
def range_changes(
    span: Span,
    *parts: tuple[RangeChange, *tuple[RangeSeries | str, ...]] | RangeSeries | str,
) -> tuple[RangeChange, ...]:
    lists: list[tuple[RangeChange, list[RangeSeries | str]]] = []
    for part in parts:
        if isinstance(part, tuple):
            lists.append((part[0], list(part[1:])))
        else:
            lists[-1][1].append(part)
    changes = []
    for change, listed in lists:
        ranges, others = _with_others(span, listed)
        changes.append(replace(change, ranges=ranges, others=others))
    return tuple(changes)


@rule
def null_handler(span: Span, saved_in: ObjectName | None = None) -> NullPartitionHandler:
    return NullPartitionHandler(saved_in, span=span)


@rule
def modify_placement(
    span: Span,
    name: ObjectName,
    index: NewPrimaryIndex | None,
    partitions: NewPartitions | None,
    null_handler: NullPartitionHandler | None,
) -> AlterPlacement:
    if isinstance(partitions, tuple):
        return AlterPlacement(name, null_handler, index, changes=partitions, span=span)
    return AlterPlacement(name, null_handler, index, partitions, span=span)


@rule
def modify_partitions(
    span: Span,
    name: ObjectName,
    partitions: NewPartitions,
    null_handler: NullPartitionHandler | None,
) -> AlterPlacement:
    return modify_placement(span, name, None, partitions, null_handler)


@rule
def to_current(
    span: Span, name: ObjectName, null_handler: NullPartitionHandler | None
) -> AlterPlacement:
    return AlterPlacement(name, null_handler, to_current=True, span=span)
