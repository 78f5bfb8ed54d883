"""ADD RANGE and DROP RANGE: a level's new list of ranges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from tdsim import errors
from tdsim.binder.ddl.partitions import check_levels
from tdsim.binder.expressions import ExpressionBinder
from tdsim.binder.functions.range_n import bind_series, ranges_of, refuse
from tdsim.binder.names import Context
from tdsim.binder.scope import Relation, Scope
from tdsim.catalog.partitions import Level, Partitioning
from tdsim.datatypes.types import INTEGER, DataType
from tdsim.datatypes.values import from_integers
from tdsim.expressions.build import call
from tdsim.expressions.evaluate import select
from tdsim.expressions.nodes import Call, Column, Expr
from tdsim.expressions.range_n import Key, Ranges, Series
from tdsim.expressions.sql_text import sql_text
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted


def with_range_changes(
    context: Context, old: Partitioning, changes: Sequence[ast.RangeChange]
) -> tuple[Partitioning, bool]:
    """The new partitioning, and whether every level changed only at its ends."""
    levels, at_ends = list(old.levels), True
    for number in dict.fromkeys(change.level for change in changes):
        own = [change for change in changes if change.level == number]
        if (at := old.row_level(number)) is None:
            raise refuse(f"Level {number} is not a level of rows.", own[0], "Write RANGE#Ln.")
        subject, before = _range_n(levels[at], own[0])
        edit = _LevelEdit(context, before, is_alone=old.depth == 1)
        for change in own:
            edit.apply(change)
        after = edit.finish(own[-1])
        expr = call("RANGE_N", [subject, after])
        levels[at] = Level(expr, after.count, sql_text(expr, lambda column: quoted(column.name)))
        at_ends &= _only_at_ends(before, after)
    new = replace(old, levels=tuple(levels))
    check_levels(new, changes[-1])
    return new, at_ends


def _range_n(level: Level, node: ast.Node) -> tuple[Expr, Ranges]:
    if level.dated:
        hint = "ALTER TABLE ... TO CURRENT moves them."
        raise refuse("Ranges that use CURRENT_DATE cannot be added or dropped.", node, hint)
    match level.expr:
        case Call("RANGE_N", (subject, Ranges() as ranges)):
            if subject.type.is_text:
                raise errors.NOT_SIMULATED("adding or dropping ranges of text", span=node.span)
            return subject, ranges
    raise refuse("Only a RANGE_N level has ranges to add or drop.", node)


def _only_at_ends(before: Ranges, after: Ranges) -> bool:
    old, new = list(before.bounds()), list(after.bounds())
    kept = set(old).intersection(new)
    return all(
        sum(is_kept for is_kept, _ in groupby(bounds, kept.__contains__)) == 1
        for bounds in (old, new)
    )


class _LevelEdit:
    def __init__(self, context: Context, ranges: Ranges, is_alone: bool) -> None:
        self.context = context
        self.ranges = ranges
        self.is_alone = is_alone
        self.dropped: set[int] = set()  # by their numbers before the statement
        self.added: list[Series] = []
        self.added_words: list[str] = []
        listed = filter(None, ranges.words.split(", "))
        self.words = {words: number for number, words in enumerate(listed, ranges.listed + 1)}

    def apply(self, change: ast.RangeChange) -> None:
        binder = ExpressionBinder(self.context, Scope(()))
        series = bind_series(change.ranges, self.ranges.subject, binder.row_value)
        words = list(filter(None, change.others.split(", ")))
        if change.adds:
            self.added += series
            self.added_words += words
            return
        for node, each in zip(change.ranges, series, strict=True):
            self.dropped |= self._within(each, node)
        for absent in set(words).difference(self.words):
            raise refuse(f"The level has no partition called {absent}.", change)
        self.dropped.update(map(self.words.__getitem__, words))
        if change.where:
            self.dropped |= self._where(change, change.where)

    def _within(self, series: Series, node: ast.Node) -> set[int]:
        low, high = _comparable(series.start, series.stop)
        found = set()
        for number, bounds in enumerate(self.ranges.bounds(), 1):
            start, stop = _comparable(*bounds)
            if low <= start and stop <= high:
                found.add(number)
            elif start < high and low < stop:
                raise refuse("DROP RANGE cannot drop a part of a range.", node)
        if not found:
            raise refuse("The level has no such range to drop.", node, "SHOW TABLE lists them.")
        return found

    def _where(self, change: ast.RangeChange, condition: ast.Expression) -> set[int]:
        column, count = Column("PARTITION", INTEGER, False), self.ranges.count
        names = [f"partition#l{change.level}", *["partition"] * self.is_alone]
        scope = Scope([Relation("DROP RANGE", dict.fromkeys(names, column), {})])
        terms = ExpressionBinder(self.context, scope).row_condition(condition)
        numbers = from_integers(np.arange(1, count + 1), None, INTEGER)
        if not len(found := select(terms, {column: numbers}, count, 1)):
            raise refuse("No partition meets the condition.", condition)
        return set((found + 1).tolist())

    def finish(self, node: ast.Node) -> Ranges:
        kind = self.ranges.subject
        series = sorted((*self._kept(), *self.added), key=lambda s: _comparable(s.start, s.stop))
        if not series:
            raise refuse("At least one range must remain.", node)
        kept = (words for words, number in self.words.items() if number not in self.dropped)
        others = ", ".join(sorted((*kept, *self.added_words)))
        if others.count("NO RANGE") > 1 or others.count("UNKNOWN") > 1:
            raise refuse("The level has that NO RANGE or UNKNOWN partition already.", node)
        checked = ranges_of(kind, series, others, node)
        return ranges_of(kind, _coalesced(checked.series, kind), others, node)

    def _kept(self) -> Iterator[Series]:
        kind, first = self.ranges.subject, 1
        for series in self.ranges.series:
            edges = [*series.starts(kind), series.stop]
            gone = [first + at in self.dropped for at in range(len(edges) - 1)]
            first += len(gone)
            for is_gone, run in groupby(range(len(gone)), gone.__getitem__):
                places = list(run)
                part = replace(series, start=edges[places[0]], stop=edges[places[-1] + 1])
                if is_gone:
                    continue
                if part.starts(kind) == [edges[at] for at in places]:
                    yield part
                else:  # months counted from 28 February are not those counted from 31 January
                    yield from (Series(edges[at], edges[at + 1]) for at in places)


def _comparable(start: Key | None, stop: Key | None) -> tuple[Key, Key]:
    """A range whose open ends are infinities, so that it can be compared."""
    return -np.inf if start is None else start, np.inf if stop is None else stop


def _coalesced(series: Sequence[Series], kind: DataType) -> list[Series]:
    """Merge neighbouring series, so that adding a month at a time does not lengthen the text."""
    joined = [series[0]]
    for later in series[1:]:
        earlier = joined[-1]
        both = replace(earlier, stop=later.stop)
        if (
            earlier.step
            and earlier.stop == later.start
            and later.stop is not None
            and both.count(kind) == earlier.count(kind) + later.count(kind)
            and both.starts(kind) == earlier.starts(kind) + later.starts(kind)
        ):
            joined[-1] = both
        else:
            joined.append(later)
    return joined
