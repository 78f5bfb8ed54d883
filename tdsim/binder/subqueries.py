"""Turns subqueries into inputs that are joined, so that none is run once for each row.

A subquery in an expression becomes a block of aggregates, which always has exactly one row:

    EXISTS (SELECT ...)       COUNT(*) > 0
    (SELECT v ...)            MIN(v), and an error if COUNT(*) > 1
    x > ANY (SELECT v ...)    x > MIN(v)

Where EXISTS or IN alone decides whether a row is kept, an inclusion or exclusion join takes its
place. The planner's decorrelation then removes any references to the outer query.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tdsim.binder import pitfalls
from tdsim.expressions.build import call, is_nullable, literal, negate
from tdsim.expressions.conditions import MIRRORED, connect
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
from tdsim.plan.blocks import column_for, or_zero, passed_on, with_outer_references
from tdsim.plan.logical import Block, Columns, Grouping, JoinKind, OuterOrSemiJoin, Query

_ROWS = Aggregate("COUNT", None)
# If a comparison is true of any value, it is true of one of these.
_EXTREMES = {">": ["MIN"], ">=": ["MIN"], "<": ["MAX"], "<=": ["MAX"], "<>": ["MIN", "MAX"]}


def _unknown(test: Expr) -> list[Expr]:
    """Conditions, one of which holds whenever a comparison is unknown: its operands are NULL."""
    operands = test.args if isinstance(test, Call) else ()
    if isinstance(test, Call) and test.name in ("AND", "OR", "NOT"):
        return [way for operand in operands for way in _unknown(operand)]
    if not operands:
        return [call("IS NULL", [literal(None)])] if is_nullable(test) else []
    return [call("IS NULL", [operand]) for operand in operands if is_nullable(operand)]


def _not_false(test: Expr) -> Expr:
    if isinstance(test, Call) and test.name in ("AND", "OR"):
        return call(test.name, [_not_false(part) for part in test.args])
    return connect("OR", [test, *_unknown(test)])


class Subqueries:
    """Collects the subqueries of one query block as they are bound, and then joins them to it."""

    def __init__(self) -> None:
        self._scalars: dict[Column, Block] = {}
        self._joins: dict[Expr, OuterOrSemiJoin] = {}  # by the condition that each can replace

    def _add_scalar(self, aggregated: Block) -> dict[Column, Expr]:
        """Note a one-row block of aggregates, and give the expression to read for each of them."""
        assert aggregated.grouping is not None
        self._scalars |= dict.fromkeys(aggregated.provides, aggregated)
        return {
            column: or_zero(column) if aggregate.function == "COUNT" and aggregated.free else column
            for column, aggregate in aggregated.grouping.aggregates
        }

    def _aggregate(self, rows: Block, *wanted: Aggregate) -> list[Expr]:
        aggregated = tuple((Column(f"Field_{at}", a.type), a) for at, a in enumerate(wanted, 2))
        outputs = unchanged(column for column, _ in aggregated)
        block = replace(rows, grouping=Grouping((), aggregated), outputs=outputs)
        return list(self._add_scalar(block).values())

    def row(self, query: Query) -> list[Expr]:
        """The values of a subquery that may have one row at most."""
        block, columns = query.block, [output.column for output in query.outputs]
        if (grouping := block.grouping) and not grouping.keys and not grouping.having:
            aggregated = self._add_scalar(replace(block, outputs=unchanged(grouping.columns)))
            if aggregated:
                return [substitute(dict(block.outputs)[column], aggregated) for column in columns]
        least = (Aggregate("MIN", column) for column in columns)
        count, *values = self._aggregate(Block((block,)), _ROWS, *least)
        return [call("SINGLE VALUE", [count, value]) for value in values]

    def exists(self, rows: Block, on: tuple[Expr, ...] = ()) -> Expr:
        (count,) = self._aggregate(Block((rows,), conditions=on), _ROWS)
        test = call(">", [count, literal(0)])
        if rows.free or not columns_of(on) <= rows.provides:
            self._joins[test] = OuterOrSemiJoin(JoinKind.SEMI, rows, on)
            self._joins[negate(test)] = OuterOrSemiJoin(JoinKind.ANTI, rows, on)
        return test

    def any_row(self, rows: Block, test: Expr, unknown_counts: bool) -> Expr:
        """Whether a test is true of some row; or, if `unknown_counts`, whether it is not false.

        The second is what NOT IN denies: one NULL in the subquery leaves every answer unknown.
        """
        if unknown_counts and len(conjuncts(test)) > 1 and not rows.free:
            return self._any_row_by_several_columns(rows, test)
        name, (outer, inner) = "", (test, test)
        if isinstance(test, Call) and len(test.args) == 2:
            name, (outer, inner) = test.name, test.args
            if not inner.columns & rows.provides:
                name, outer, inner = MIRRORED.get(name, name), inner, outer
        is_simple = inner.columns and outer.columns.isdisjoint(rows.provides)
        has_extreme = name in _EXTREMES and outer.type.case_specific <= inner.type.case_specific
        if not (is_simple and (name == "=" or has_extreme)):
            return self.exists(rows, conjuncts(_not_false(test) if unknown_counts else test))

        extremes = _EXTREMES[name] if has_extreme else []
        wanted = [Aggregate(extreme, inner) for extreme in extremes]
        may_be_unknown = unknown_counts and _unknown(test)
        if may_be_unknown:
            wanted += [_ROWS, Aggregate("COUNT", inner)]
        aggregated = self._aggregate(Block((rows,)), *wanted) if wanted else []
        if has_extreme:
            found = connect(
                "OR", [call(name, [outer, aggregate]) for aggregate in aggregated[: len(extremes)]]
            )
            ways = [call("AND", [call("IS NOT NULL", [aggregated[0]]), found])]
        else:
            ways = [self.exists(rows, (test,))]
        if may_be_unknown:
            count, known = aggregated[-2:]
            if is_nullable(inner):
                ways.append(call("<", [known, count]))
                # A correlated subquery's counts are read through COALESCE, but spooled bare.
                spooled = call("<", [*known.columns, *count.columns])
                pitfalls.null_in_subquery(spooled, inner, is_certain=not rows.free)
            if is_nullable(outer):
                ways.append(call("AND", [call("IS NULL", [outer]), call(">", [count, literal(0)])]))
        return connect("OR", ways)

    def _any_row_by_several_columns(self, rows: Block, test: Expr) -> Expr:
        """(a, b) NOT IN (SELECT ...), where a NULL on either side can make the test unknown.

        Rows without NULLs are joined by a key. Only those with NULLs need a product join.
        """
        ways, unknown = [self.exists(rows, conjuncts(test))], _unknown(test)
        inner = [way for way in unknown if way.columns & rows.provides]
        for nulls in (inner, [way for way in unknown if way not in inner]):
            if nulls:
                # Grouped, it has columns of its own and so can be joined to the same block again.
                keys = tuple((column_for(column), column) for column, _ in rows.outputs)
                grouping = Grouping(keys, (), exact=True)
                again = Block((rows,), grouping=grouping, outputs=passed_on(keys))
                copies: dict[Column, Expr] = {column: copy for copy, column in keys}
                on = (connect("OR", nulls), *conjuncts(_not_false(test)))
                for way in inner if nulls is inner else ():
                    pitfalls.null_in_subquery(substitute(way, copies), way, is_certain=False)
                ways.append(self.exists(again, tuple(substitute(term, copies) for term in on)))
        return connect("OR", ways)

    def depends_on(self, columns: Columns) -> Columns:
        """The columns themselves, with those of subqueries replaced by what they depend on."""
        found = set(columns.difference(self._scalars))
        for column in columns.intersection(self._scalars):
            found |= self.depends_on(self._scalars[column].free)
        return frozenset(found)

    def occur_in(self, exprs: Iterable[Expr | Aggregate]) -> bool:
        return bool(self._scalars) and not columns_of(exprs).isdisjoint(self._scalars)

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
        if not self._scalars:
            return block.where(conditions)
        keys = keys or {}
        joins = [self._joins[term] for term in dict.fromkeys(conditions) if term in self._joins]
        terms = [term for term in conditions if term not in self._joins]
        used = columns_of((*terms, *values, *(term for join in joins for term in join.on)))
        for aggregated in self._needed(used - block.visible):
            if aggregated.provides.isdisjoint(block.visible):
                block = block.with_join(
                    OuterOrSemiJoin(JoinKind.SCALAR, with_outer_references(aggregated, keys), ())
                )
        for join in joins:
            on = tuple(transform(term, keys.get) for term in join.on)
            block = block.with_join(
                OuterOrSemiJoin(join.kind, with_outer_references(join.input, keys), on)
            )
        return block.where(terms)

    def _needed(self, columns: Columns) -> list[Block]:
        """In the order that they were bound, which puts each after those that it uses."""
        wanted = set(columns)
        for column, aggregated in reversed(self._scalars.items()):
            if column in wanted:
                wanted |= aggregated.free
        return list(dict.fromkeys(t for column, t in self._scalars.items() if column in wanted))
