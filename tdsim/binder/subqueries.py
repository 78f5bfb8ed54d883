"""Turns subqueries into inputs that are joined, so that none is run once for each row.

A subquery in an expression becomes totals: EXISTS is COUNT(*) > 0, and a scalar subquery is a MIN
with a COUNT that must not pass 1. Where such a test alone decides whether a row is kept, an
inclusion or exclusion join takes its place.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tdsim.expressions.build import call, is_nullable, literal, negate
from tdsim.expressions.nodes import (
    Aggregate,
    Call,
    Column,
    Expr,
    columns_of,
    conjuncts,
    substitute,
    transform,
    unchanged,
)
from tdsim.plan.blocks import column_for, or_zero, passed_on, recorrelated
from tdsim.plan.logical import Block, Columns, Grouping, JoinKind, OuterOrSemiJoin, Query

_ROWS = Aggregate("COUNT", None)
# If a comparison is true of any value, it is true of one of these.
_EXTREMES = {">": ["MIN"], ">=": ["MIN"], "<": ["MAX"], "<=": ["MAX"], "<>": ["MIN", "MAX"]}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def _unknown(test: Expr) -> list[Expr]:
    """The ways for a comparison to be neither true nor false."""
    operands = test.args if isinstance(test, Call) else ()
    if isinstance(test, Call) and test.name in ("AND", "OR", "NOT"):
        return [way for operand in operands for way in _unknown(operand)]
    if not operands:
        return [call("IS NULL", [literal(None)])] if is_nullable(test) else []
    return [call("IS NULL", [operand]) for operand in operands if is_nullable(operand)]


def _not_false(test: Expr) -> Expr:
    if isinstance(test, Call) and test.name in ("AND", "OR"):
        return call(test.name, [_not_false(part) for part in test.args])
    return _any([test, *_unknown(test)])


def _any(terms: Sequence[Expr]) -> Expr:
    return call("OR", terms) if terms[1:] else terms[0]


class Subqueries:
    """Those of one query block."""

    def __init__(self) -> None:
        self._totals: dict[Column, Block] = {}
        self._joins: dict[Expr, OuterOrSemiJoin] = {}  # by the condition that each can replace

    def _add(self, totals: Block) -> dict[Column, Expr]:
        assert totals.grouping is not None
        self._totals |= dict.fromkeys(totals.provides, totals)
        return {
            column: or_zero(column) if total.function == "COUNT" and totals.free else column
            for column, total in totals.grouping.aggregates
        }

    def _total(self, rows: Block, *wanted: Aggregate) -> list[Expr]:
        totals = tuple((Column(f"Field_{at}", a.type), a) for at, a in enumerate(wanted, 2))
        outputs = unchanged(column for column, _ in totals)
        block = replace(rows, grouping=Grouping((), totals), outputs=outputs)
        return list(self._add(block).values())

    def row(self, query: Query) -> list[Expr]:
        """The values of a subquery that may have one row at most."""
        block, columns = query.block, [output.column for output in query.outputs]
        if (grouping := block.grouping) and not grouping.keys and not grouping.having:
            totals = self._add(replace(block, outputs=unchanged(grouping.columns)))
            if totals:
                return [substitute(dict(block.outputs)[column], totals) for column in columns]
        least = (Aggregate("MIN", column) for column in columns)
        count, *values = self._total(Block((block,)), _ROWS, *least)
        return [call("SINGLE VALUE", [count, value]) for value in values]

    def exists(self, rows: Block, on: tuple[Expr, ...] = ()) -> Expr:
        (count,) = self._total(Block((rows,), conditions=on), _ROWS)
        test = call(">", [count, literal(0)])
        if rows.free or not columns_of(on) <= rows.provides:
            self._joins[test] = OuterOrSemiJoin(JoinKind.SEMI, rows, on)
            self._joins[negate(test)] = OuterOrSemiJoin(JoinKind.ANTI, rows, on)
        return test

    def some(self, rows: Block, test: Expr, unknown_counts: bool) -> Expr:
        """Whether a test is true of some row; or, if `unknown_counts`, whether it is not false.

        The second is what NOT IN denies: one NULL in the subquery leaves every answer unknown.
        """
        if unknown_counts and len(conjuncts(test)) > 1 and not rows.free:
            return self._some_row(rows, test)
        name, (outer, inner) = "", (test, test)
        if isinstance(test, Call) and len(test.args) == 2:
            name, (outer, inner) = test.name, test.args
            if not inner.columns & rows.provides:
                name, outer, inner = _MIRRORED.get(name, name), inner, outer
        is_simple = inner.columns and outer.columns.isdisjoint(rows.provides)
        has_extreme = name in _EXTREMES and outer.type.case_specific <= inner.type.case_specific
        if not (is_simple and (name == "=" or has_extreme)):
            return self.exists(rows, conjuncts(_not_false(test) if unknown_counts else test))

        extremes = _EXTREMES[name] if has_extreme else []
        wanted = [Aggregate(extreme, inner) for extreme in extremes]
        may_be_unknown = unknown_counts and _unknown(test)
        if may_be_unknown:
            wanted += [_ROWS, Aggregate("COUNT", inner)]
        totals = self._total(Block((rows,)), *wanted) if wanted else []
        if has_extreme:
            found = _any([call(name, [outer, total]) for total in totals[: len(extremes)]])
            ways = [call("AND", [call("IS NOT NULL", [totals[0]]), found])]
        else:
            ways = [self.exists(rows, (test,))]
        if may_be_unknown:
            count, known = totals[-2:]
            if is_nullable(inner):
                ways.append(call("<", [known, count]))
            if is_nullable(outer):
                ways.append(call("AND", [call("IS NULL", [outer]), call(">", [count, literal(0)])]))
        return _any(ways)

    def _some_row(self, rows: Block, test: Expr) -> Expr:
        """Rows without NULLs are matched by a key. Only the others meet every row opposite."""
        ways, unknown = [self.exists(rows, conjuncts(test))], _unknown(test)
        inner = [way for way in unknown if way.columns & rows.provides]
        for nulls in (inner, [way for way in unknown if way not in inner]):
            if nulls:
                # Grouped, it has columns of its own and so can be joined to the same block again.
                keys = tuple((column_for(column), column) for column, _ in rows.outputs)
                grouping = Grouping(keys, (), exact=True)
                again = Block((rows,), grouping=grouping, outputs=passed_on(keys))
                copies: dict[Column, Expr] = {column: copy for copy, column in keys}
                on = (_any(nulls), *conjuncts(_not_false(test)))
                ways.append(self.exists(again, tuple(substitute(term, copies) for term in on)))
        return _any(ways)

    def reach(self, columns: Columns) -> Columns:
        """The columns themselves, with those of subqueries replaced by what they depend on."""
        found = set(columns.difference(self._totals))
        for column in columns.intersection(self._totals):
            found |= self.reach(self._totals[column].free)
        return frozenset(found)

    def occur_in(self, exprs: Iterable[Expr | Aggregate]) -> bool:
        return bool(self._totals) and not columns_of(exprs).isdisjoint(self._totals)

    def joined(
        self,
        block: Block,
        conditions: Sequence[Expr] = (),
        values: Iterable[Expr | Aggregate] = (),
        keys: Mapping[Expr, Expr] | None = None,
    ) -> Block:
        """Add conditions to a block, and join the subqueries that they and some values use.

        In a grouped query, `keys` gives the column that stands for each grouping expression.
        """
        if not self._totals:
            return block.where(conditions)
        keys = keys or {}
        joins = [self._joins[term] for term in dict.fromkeys(conditions) if term in self._joins]
        terms = [term for term in conditions if term not in self._joins]
        used = columns_of((*terms, *values, *(term for join in joins for term in join.on)))
        for totals in self._needed(used - block.visible):
            if totals.provides.isdisjoint(block.visible):
                block = block.attach(
                    OuterOrSemiJoin(JoinKind.SCALAR, recorrelated(totals, keys), ())
                )
        for join in joins:
            on = tuple(transform(term, keys.get) for term in join.on)
            block = block.attach(OuterOrSemiJoin(join.kind, recorrelated(join.input, keys), on))
        return block.where(terms)

    def _needed(self, columns: Columns) -> list[Block]:
        """In the order that they were bound, which puts each after those that it uses."""
        wanted = set(columns)
        for column, totals in reversed(self._totals.items()):
            if column in wanted:
                wanted |= totals.free
        return list(dict.fromkeys(t for column, t in self._totals.items() if column in wanted))
