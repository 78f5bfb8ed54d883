"""Rewrites correlated subqueries as joins, so that none is run once for each outer row.

There are three ways, tried in order:

1. Its correlated conditions become the join's:
       EXISTS (SELECT * FROM s WHERE s.k = t.k)  is an inclusion join on  s.k = t.k.
2. Its totals are grouped by what it equates with outer values:
       (SELECT MAX(v) FROM s WHERE s.k = t.k)  joins  SELECT k, MAX(v) FROM s GROUP BY k.
3. It is joined to the distinct outer values that it uses, its domain, and carries them through to
   its result, where they are the join key. This always works (Neumann and Kemper, "Unnesting
   Arbitrary Queries", 2015).

The work goes from the top down: a subquery's own subqueries wait until it is planned.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from tdsim import errors
from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.build import call, cast
from tdsim.expressions.nodes import (
    Call,
    Column,
    Expr,
    columns_of,
    in_order,
    is_random,
    substitute,
    unchanged,
)
from tdsim.plan.blocks import column_for, or_zero, passed_on, replaced
from tdsim.plan.logical import (
    Block,
    Columns,
    CorrelationKey,
    FullJoin,
    Grouping,
    Input,
    JoinKind,
    OuterOrSemiJoin,
    Union,
    Windowed,
)
from tdsim.planner.rewrite.view_folding import merge_derived_tables

CorrelationKeys: TypeAlias = dict[Column, Column]  # an input's copy of each outer column


def subqueries_to_joins(block: Block) -> Block:
    if all(a.kind is JoinKind.LEFT and not a.input.free for a in block.outer_or_semi_joins):
        return block
    inputs, outer_or_semi_joins = list(block.inputs), list[OuterOrSemiJoin]()
    for join in block.outer_or_semi_joins:
        source, kind = join.input, join.kind
        if kind is JoinKind.SCALAR and not source.free:
            inputs.append(source)  # always one row
            continue
        if source.free or kind is not JoinKind.LEFT:
            # Folding the subquery's derived tables brings their conditions within reach.
            inner = merge_derived_tables(source if isinstance(source, Block) else _as_block(source))
            direct = _grouped(inner) if kind is JoinKind.SCALAR else _pulled_up(join, inner)
            if direct or not source.free:
                join = direct or join
            else:
                outer = Block(tuple(inputs), tuple(outer_or_semi_joins), block.conditions)
                join = _through_domain(join, inner, Domain.of(source.free, outer))
        outer_or_semi_joins.append(join)
    return merge_derived_tables(
        replace(block, inputs=tuple(inputs), outer_or_semi_joins=tuple(outer_or_semi_joins))
    )


def _as_block(source: Input) -> Block:
    return Block((source,), outputs=unchanged(source.provides))


def _apart(block: Block) -> tuple[Block, tuple[Expr, ...]]:
    """A block without its correlated conditions, and those conditions."""
    correlated = tuple(term for term in block.conditions if not term.columns <= block.visible)
    own = tuple(term for term in block.conditions if term.columns <= block.visible)
    return replace(block, conditions=own), correlated


def _pulled_up(join: OuterOrSemiJoin, inner: Block) -> OuterOrSemiJoin | None:
    if inner.grouping:
        return None
    inner, terms = _apart(inner)
    outputs = inner.outputs
    if join.kind is JoinKind.LEFT:
        terms += join.on
    else:
        terms += tuple(substitute(term, dict(outputs)) for term in join.on)
        outputs = ()
    outputs += unchanged((columns_of(terms) & inner.visible).difference(c for c, _ in outputs))
    inner = replace(inner, outputs=outputs)
    return None if inner.free else OuterOrSemiJoin(join.kind, inner, terms)


def _grouped(totals: Block) -> OuterOrSemiJoin | None:
    assert totals.grouping is not None
    rows, correlated = _apart(totals)
    keys, on = [], []
    for term in correlated:
        if term.columns.isdisjoint(rows.visible):
            on.append(term)
            continue
        if not (isinstance(term, Call) and term.name == "="):
            return None
        own, outer = sorted(term.args, key=lambda side: side.columns.isdisjoint(rows.visible))
        if not outer.columns.isdisjoint(rows.visible):
            return None
        if outer.type.case_specific:  # groups must be distinct as the join compares them
            own = cast(own, replace(own.type, case_specific=True))
        keys.append((Column(column_for(own).name, own.type), own))
        on.append(Call("=", (outer, keys[-1][0]), BOOLEAN))
    grouping = replace(totals.grouping, keys=tuple(keys))
    rows = replace(rows, grouping=grouping, outputs=unchanged(grouping.columns))
    return None if rows.free else OuterOrSemiJoin(JoinKind.LEFT, rows, tuple(on))


def _through_domain(join: OuterOrSemiJoin, inner: Block, domain: "Domain") -> OuterOrSemiJoin:
    if join.kind is JoinKind.SCALAR:
        source, correlation_keys = domain.through_groups(inner)
        return OuterOrSemiJoin(JoinKind.LEFT, source, _same(correlation_keys))
    keyed, correlation_keys = domain.through(inner)
    return OuterOrSemiJoin(join.kind, keyed, (*_same(correlation_keys), *join.on))


def _same(pairs: CorrelationKeys) -> tuple[Expr, ...]:
    return tuple(Call("SAME AS", pair, BOOLEAN) for pair in pairs.items())


def _paired(first: CorrelationKeys, second: CorrelationKeys) -> tuple[Expr, ...]:
    return _same({first[column]: second[column] for column in first})


@dataclass(frozen=True)
class Domain:
    """Some columns of an outer query, and rows in which all of their values occur."""

    columns: Sequence[Column]
    rows: Block

    @staticmethod
    def of(columns: Columns, outer: Block) -> "Domain":
        """Values that the outer query lacks would do no harm, so one input is enough."""
        if holder := next((i for i in outer.inputs if columns <= i.provides), None):
            rows = Block((holder,))
        else:
            padding = tuple(a for a in outer.outer_or_semi_joins if a.kind is JoinKind.LEFT)
            rows = Block(outer.inputs, padding)
        terms = [term for term in outer.conditions if term.columns <= rows.visible]
        return Domain(in_order(columns), rows.where(t for t in terms if not is_random(t)))

    def new_keys(self) -> CorrelationKeys:
        return {column: CorrelationKey(column.name, column.type) for column in self.columns}

    def values(self) -> tuple[Block, CorrelationKeys]:
        correlation_keys = self.new_keys()
        keys = tuple((key, column) for column, key in correlation_keys.items())
        return replace(
            self.rows, grouping=Grouping(keys, ()), outputs=passed_on(keys)
        ), correlation_keys

    def through(self, source: Input) -> tuple[Input, CorrelationKeys]:
        """An input's rows for every value of the domain, each with that value."""
        if isinstance(source, Block) or not source.free:
            return self._through_block(source if isinstance(source, Block) else _as_block(source))
        match source:
            case Windowed(inner, partition):
                inner, correlation_keys = self._through_block(inner)
                return replace(
                    source, input=inner, partition=(*correlation_keys.values(), *partition)
                ), correlation_keys
            case Union(branches):
                correlation_keys = self.new_keys()
                renamed = tuple(
                    Block(
                        (rows,),
                        outputs=(*passed_on(old.outputs), *_renaming(correlation_keys, own)),
                    )
                    for old in branches
                    for rows, own in [self._through_block(old)]
                )
                return replace(source, branches=renamed), correlation_keys
            case FullJoin():
                return self._through_full_join(source)
        raise errors.NOT_SIMULATED("TOP or SAMPLE inside a correlated subquery")

    def _through_full_join(self, join: FullJoin) -> tuple[Block, CorrelationKeys]:
        (left, ours), (right, theirs) = self.through(join.left), self.through(join.right)
        on = (*_paired(ours, theirs), *(substitute(term, ours) for term in join.on))
        correlation_keys = self.new_keys()
        either = tuple(
            (key, call("COALESCE", [ours[c], theirs[c]])) for c, key in correlation_keys.items()
        )
        outputs = (*unchanged(join.provides), *either)
        return Block((FullJoin(left, right, on),), outputs=outputs), correlation_keys

    def _through_block(self, block: Block) -> tuple[Block, CorrelationKeys]:
        if block.grouping is None:
            block, correlation_keys = self._through_rows(block)
            return replace(
                block, outputs=(*block.outputs, *unchanged(correlation_keys.values()))
            ), correlation_keys
        if block.grouping.keys:
            return self.through_groups(block)
        # Without GROUP BY each value gets a row of totals, even if it has no rows to total.
        old = block.grouping
        fresh = tuple((Column(c.name, c.type), total) for c, total in old.aggregates)
        totals = replace(
            block, grouping=Grouping((), fresh), outputs=unchanged(c for c, _ in fresh)
        )
        values: dict[Column, Expr] = {}
        for (column, total), (inner, _) in zip(old.aggregates, fresh, strict=True):
            values[column] = or_zero(inner) if total.function == "COUNT" else inner
        scalar = Block(
            (),
            (OuterOrSemiJoin(JoinKind.SCALAR, totals, ()),),
            tuple(substitute(term, values) for term in old.having),
            outputs=tuple((column, substitute(expr, values)) for column, expr in block.outputs),
        )
        return self._through_block(scalar)

    def through_groups(self, block: Block) -> tuple[Block, CorrelationKeys]:
        block, own = self._through_rows(block)
        assert block.grouping is not None
        correlation_keys = self.new_keys()
        grouping = replace(
            block.grouping,
            keys=(*_renaming(correlation_keys, own), *block.grouping.keys),
            having=tuple(substitute(term, correlation_keys) for term in block.grouping.having),
        )
        outputs = tuple(
            (column, substitute(expr, correlation_keys)) for column, expr in block.outputs
        )
        outputs += unchanged(correlation_keys.values())
        return replace(block, grouping=grouping, outputs=outputs), correlation_keys

    def _through_rows(self, block: Block) -> tuple[Block, CorrelationKeys]:
        """Only what comes before any grouping is rewritten."""
        inputs, found = [], []
        for source in block.inputs:
            if source.free:
                source, own = self.through(source)
                found.append(own)
            inputs.append(source)
        if not found:
            values, own = self.values()
            inputs.append(values)
            found.append(own)
        correlation_keys, *others = found
        block = replace(block, inputs=tuple(inputs))
        block = block.where(term for own in others for term in _paired(correlation_keys, own))
        return replaced(block, dict[Expr, Expr](correlation_keys.items())), correlation_keys


def _renaming(new: CorrelationKeys, old: CorrelationKeys) -> tuple[tuple[Column, Expr], ...]:
    return tuple((key, old[column]) for column, key in new.items())
