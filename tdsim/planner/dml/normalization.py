"""Finds what an INSERT or UPDATE really writes in a table that has the NORMALIZE option.

1. The new rows are spooled, and tested against the CHECKs as they were given.
2. So are their neighbours: the stored rows that agree with one, and whose period touches its own.
3. The neighbours are deleted, and what NORMALIZE makes of both spools is inserted.

Stored rows do not touch each other, so a run can reach no further than those neighbours. Unique
indexes are tested only on what is inserted, so a new row may repeat the key of one that it joins.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.catalog.tables import Normalizing, Table
from tdsim.expressions.build import call, is_nullable, negate
from tdsim.expressions.nodes import Column, Expr, Items, Literal, conjuncts
from tdsim.plan import logical
from tdsim.plan.blocks import column_for, null_safe_equal
from tdsim.plan.logical import Block, JoinKind, OuterOrSemiJoin, SpoolInput, TableInput, Union
from tdsim.plan.normalization import normalized
from tdsim.plan.steps import Step
from tdsim.planner.candidates import retargeted
from tdsim.planner.dml.constraints import abort_steps
from tdsim.planner.queries import Planner

Write = logical.InsertRow | logical.InsertRows | logical.Update


class NormalizedWrite:
    """After `steps`, the rows with the ids in `removed` go, and those of `added` are inserted."""

    def __init__(self, planner: Planner, table: Table, change: Write) -> None:
        if change.logging or (isinstance(change, logical.InsertRows) and change.placement):
            raise errors.NOT_SIMULATED("error logging or HASH BY with a table that is normalized")
        assert table.normalized_on is not None
        self._planner, self._table, self._period = planner, table, table.normalized_on
        self._meeting = table.columns[self._period].normalizing is Normalizing.MEETS_OR_OVERLAPS
        self.steps: list[Step] = []

        rows, values = _new_rows(change)
        new = [Column(c.name, c.type) for c in table.columns]
        stored = TableInput.of(table)
        updated = column_for(stored.rowid)
        outputs: Items = tuple(zip(new, values, strict=True))
        if isinstance(change, logical.Update):
            outputs += ((updated, change.target.rowid),)
        generates = not isinstance(change, logical.Update) and any(
            c.identity for c in table.columns
        )
        given = self._spool(replace(rows, outputs=outputs), numbering=generates)
        self.given = self.steps[-1]  # it counts the rows that the statement names
        for check in (*change.within, *table.checks):
            broken = negate(check.over(new))
            failure = check.failure(table) if check in table.checks else check.view_failure(table)
            self.steps += abort_steps(
                planner, logical.Abort(Block((given,), (), (broken,)), failure)
            )

        neighbours = Block((stored,))
        if all(isinstance(value, Literal) for value in values) and not generates:
            neighbours = neighbours.where(self._touching(stored.columns, values))
        else:
            on = tuple(self._touching(stored.columns, new))
            neighbours = neighbours.with_join(OuterOrSemiJoin(JoinKind.SEMI, given, on))
        if isinstance(change, logical.Update):  # an updated row's old values join nothing
            again = column_for(updated)
            ids = Block((given,), outputs=((again, updated),))
            is_updated = (call("=", [stored.rowid, again]),)
            neighbours = neighbours.with_join(OuterOrSemiJoin(JoinKind.ANTI, ids, is_updated))
        *old, old_id = copies = [column_for(c) for c in (*stored.columns, stored.rowid)]
        outputs = tuple(zip(copies, (*stored.columns, stored.rowid), strict=True))
        found = self._spool(replace(neighbours, outputs=outputs))

        gone = [(found, [old_id])] + [(given, [updated])] * isinstance(change, logical.Update)
        self.removed = _union(gone)
        both = _union([(given, new), (found, old)])
        columns = both.columns
        pairs = zip(columns, table.columns, strict=True)
        ignored = [column for column, own in pairs if own.normalizing is Normalizing.IGNORED]
        self.added = normalized(both, columns[self._period], meeting=self._meeting, ignored=ignored)

    def _spool(self, block: Block, numbering: bool = False) -> SpoolInput:
        rows = self._planner.spool(block)
        if numbering:
            rows = retargeted(rows, numbering=self._table)
            rows = replace(rows, distribution=replace(rows.distribution, keys=()))
        self.steps += rows.steps
        return self._planner.spool_input(block.provides, replace(rows, steps=(), finished_cost=0))

    def _touching(self, stored: Sequence[Column], new: Sequence[Expr]) -> Iterator[Expr]:
        for own, other, column in zip(stored, new, self._table.columns, strict=True):
            if column.normalizing:
                continue
            if isinstance(other, Literal) and other.value is None:
                yield call("IS NULL", [own])
            elif is_nullable(own) and is_nullable(other):
                yield null_safe_equal(own, other)
            else:
                yield call("=", [own, other])
        pair = stored[self._period], new[self._period]
        for first, second in (pair, pair[::-1]):
            bounds = [call("BEGIN", [first]), call("END", [second])]
            yield from conjuncts(call("<=" if self._meeting else "<", bounds))


def _new_rows(change: Write) -> tuple[Block, Sequence[Expr]]:
    if isinstance(change, logical.InsertRow):
        return Block(()), change.values
    if isinstance(change, logical.InsertRows):
        return change.rows, [value for _, value in change.rows.outputs]
    assigned = dict(change.assignments)
    return change.rows, [assigned.get(*pair) for pair in enumerate(change.target.columns)]


def _union(parts: Iterable[tuple[SpoolInput, Sequence[Column]]]) -> Block:
    """UNION ALL of some columns of each spool."""
    (_, model), *_ = parts = list(parts)
    columns = [Column(column.name, column.type) for column in model]
    branches = tuple(
        Block((spool,), outputs=tuple(zip(columns, own, strict=True))) for spool, own in parts
    )
    if not branches[1:]:
        return branches[0]
    return Block((Union(branches),), outputs=tuple((column, column) for column in columns))
