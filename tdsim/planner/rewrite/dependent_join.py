"""Decorrelates any subquery, by joining it to the distinct outer values that it uses.

    before  SELECT (SELECT COUNT(*) FROM s WHERE s.v < t.v) FROM t
    after   SELECT COALESCE(n, 0) FROM t LEFT JOIN
              (SELECT d.v, COUNT(*) AS n FROM (SELECT DISTINCT v FROM t) AS d, s
               WHERE s.v < d.v GROUP BY d.v) AS x ON t.v SAME AS x.v

A subquery's result depends only on the outer values that it reads. So it can be computed for all of
those values at once, and each outer row then looks its own result up. The distinct values are the
domain, d. The join to it is pushed down through each operator of the subquery, and each carries the
domain's columns up again: a GROUP BY groups by them too, and a window is partitioned by them.

See Neumann and Kemper, "Unnesting Arbitrary Queries", 2015, where this is a dependent join.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias, assert_never

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.build import call
from tdsim.expressions.nodes import Call, Column, Expr, in_order, is_random, substitute, unchanged
from tdsim.plan.blocks import as_block, or_zero, passed_on, replaced
from tdsim.plan.logical import (
    Applied,
    Block,
    Columns,
    CorrelationKey,
    FullJoin,
    Grouping,
    Input,
    JoinKind,
    OuterOrSemiJoin,
    Sampled,
    Shared,
    SpoolInput,
    TableInput,
    Top,
    Union,
    Windowed,
)

CorrelationKeys: TypeAlias = dict[Column, Column]  # an input's copy of each outer column


def join_through_domain(join: OuterOrSemiJoin, inner: Block, domain: "Domain") -> OuterOrSemiJoin:
    if join.kind is JoinKind.SCALAR:
        source, copies = domain.push_into_grouping(inner)
        return OuterOrSemiJoin(JoinKind.LEFT, source, _same_values(copies))
    keyed, copies = domain.push_into(inner)
    return OuterOrSemiJoin(join.kind, keyed, (*_same_values(copies), *join.on))


def _same_values(pairs: CorrelationKeys) -> tuple[Expr, ...]:
    return tuple(Call("SAME AS", pair, BOOLEAN) for pair in pairs.items())


def _same_copies(first: CorrelationKeys, second: CorrelationKeys) -> tuple[Expr, ...]:
    return _same_values({first[column]: second[column] for column in first})


@dataclass(frozen=True)
class Domain:
    """The outer columns that a subquery reads, and rows in which all of their values occur."""

    columns: Sequence[Column]
    rows: Block

    @staticmethod
    def of(columns: Columns, outer: Block) -> "Domain":
        """Values that no outer row has would only give results that nobody looks up.

        So if one input has all the columns, the outer query's other joins are left out.
        """
        if holder := next((i for i in outer.inputs if columns <= i.provides), None):
            rows = Block((holder,))
        else:
            outer_joins = tuple(
                join for join in outer.outer_or_semi_joins if join.kind is JoinKind.LEFT
            )
            rows = Block(outer.inputs, outer_joins)
        terms = [term for term in outer.conditions if term.columns <= rows.visible]
        return Domain(in_order(columns), rows.where(t for t in terms if not is_random(t)))

    def new_keys(self) -> CorrelationKeys:
        return {column: CorrelationKey(column.name, column.type) for column in self.columns}

    def values(self) -> tuple[Block, CorrelationKeys]:
        """The domain itself: SELECT DISTINCT columns FROM rows."""
        copies = self.new_keys()
        keys = tuple((key, column) for column, key in copies.items())
        return replace(self.rows, grouping=Grouping(keys, ()), outputs=passed_on(keys)), copies

    def push_into(self, source: Input) -> tuple[Input, CorrelationKeys]:
        """An input's rows for every value of the domain, each with a copy of that value."""
        if not source.free:
            return self._push_into_block(as_block(source))
        match source:
            case Block() | TableInput() | SpoolInput() | Shared():
                return self._push_into_block(as_block(source))
            case Windowed(inner, partition):
                inner, copies = self._push_into_block(inner)
                partition = (*copies.values(), *partition)
                return replace(source, input=inner, partition=partition), copies
            case Applied(inner):
                inner, copies = self._push_into_block(inner)
                return replace(source, input=inner), copies
            case Union(branches):
                copies = self.new_keys()
                renamed = tuple(
                    Block((rows,), outputs=(*passed_on(old.outputs), *_renaming(copies, own)))
                    for old in branches
                    for rows, own in [self._push_into_block(old)]
                )
                return replace(source, branches=renamed), copies
            case FullJoin():
                return self._push_into_full_join(source)
            case Top() | Sampled():
                raise errors.NOT_SIMULATED("TOP or SAMPLE inside a correlated subquery")
            case _:
                assert_never(source)

    def _push_into_full_join(self, join: FullJoin) -> tuple[Block, CorrelationKeys]:
        (left, ours), (right, theirs) = self.push_into(join.left), self.push_into(join.right)
        on = (*_same_copies(ours, theirs), *(substitute(term, ours) for term in join.on))
        copies = self.new_keys()
        either = tuple((key, call("COALESCE", [ours[c], theirs[c]])) for c, key in copies.items())
        outputs = (*unchanged(join.provides), *either)
        return Block((FullJoin(left, right, on),), outputs=outputs), copies

    def _push_into_block(self, block: Block) -> tuple[Block, CorrelationKeys]:
        if block.grouping is None:
            block, copies = self._push_into_joins(block)
            return replace(block, outputs=(*block.outputs, *unchanged(copies.values()))), copies
        if block.grouping.keys:
            return self.push_into_grouping(block)
        # Without GROUP BY, a value with no rows still gets one row of aggregates. Grouping by the
        # domain would lose that row, so the aggregates are outer-joined to the domain instead.
        old = block.grouping
        fresh = tuple((Column(c.name, c.type), aggregate) for c, aggregate in old.aggregates)
        subquery = replace(
            block, grouping=Grouping((), fresh), outputs=unchanged(c for c, _ in fresh)
        )
        values: dict[Column, Expr] = {}
        for (column, aggregate), (inner, _) in zip(old.aggregates, fresh, strict=True):
            values[column] = or_zero(inner) if aggregate.function == "COUNT" else inner
        scalar = Block(
            (),
            (OuterOrSemiJoin(JoinKind.SCALAR, subquery, ()),),
            tuple(substitute(term, values) for term in old.having),
            outputs=tuple((column, substitute(expr, values)) for column, expr in block.outputs),
        )
        return self._push_into_block(scalar)

    def push_into_grouping(self, block: Block) -> tuple[Block, CorrelationKeys]:
        block, own = self._push_into_joins(block)
        assert block.grouping is not None
        copies = self.new_keys()
        grouping = replace(
            block.grouping,
            keys=(*_renaming(copies, own), *block.grouping.keys),
            having=tuple(substitute(term, copies) for term in block.grouping.having),
        )
        outputs = tuple((column, substitute(expr, copies)) for column, expr in block.outputs)
        outputs += unchanged(copies.values())
        return replace(block, grouping=grouping, outputs=outputs), copies

    def _push_into_joins(self, block: Block) -> tuple[Block, CorrelationKeys]:
        """Join the domain to a block's inputs, and put its copies for the outer columns."""
        inputs, found = [], []
        for source in block.inputs:
            if source.free:
                source, own = self.push_into(source)
                found.append(own)
            inputs.append(source)
        if not found:
            values, own = self.values()
            inputs.append(values)
            found.append(own)
        copies, *others = found
        block = replace(block, inputs=tuple(inputs))
        block = block.where(term for own in others for term in _same_copies(copies, own))
        return replaced(block, dict[Expr, Expr](copies.items())), copies


def _renaming(new: CorrelationKeys, old: CorrelationKeys) -> tuple[tuple[Column, Expr], ...]:
    return tuple((key, old[column]) for column, key in new.items())
