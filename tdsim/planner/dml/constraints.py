"""Steps that test foreign keys, and a new constraint against the rows that a table has.

Teradata takes a key WITH NO CHECK OPTION on trust, and gives wrong answers if it is broken. Here no
plan may change an answer, so such a soft key is tested like any other. A child without its parent
is then no error: the planner only stops relying on the key, until all of its rows pass again.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import Check, ForeignKey, SecondaryIndex, Table
from tdsim.expressions.build import call, negate
from tdsim.expressions.nodes import Column, Expr
from tdsim.plan.logical import (
    Abort,
    Block,
    Input,
    JoinKind,
    OuterOrSemiJoin,
    TableInput,
)
from tdsim.plan.sources import OneRow
from tdsim.plan.spools import AmpScope
from tdsim.plan.steps import AbortTest, ReferenceTest, Step
from tdsim.planner.candidates import Candidate, cheapest, readable
from tdsim.planner.dml.reference_indexes import count_references, probe_keys
from tdsim.planner.join_indexes.maintenance import Delta
from tdsim.planner.queries import Planner
from tdsim.planner.rewrite.inner_to_inclusion import inner_joins_to_inclusions


def abort_steps(planner: Planner, abort: Abort) -> tuple[Step, ...]:
    block = inner_joins_to_inclusions(replace(abort.rows, outputs=()), frozenset())
    return _abort_if_any(cheapest(planner.block(block)), abort.error)


def validation_steps(
    planner: Planner, table: Table, checks: Iterable[Check], foreign_keys: Iterable[ForeignKey]
) -> list[Step]:
    source, steps = TableInput.of(table), list[Step]()
    for check in checks:
        failing = Block((source,), conditions=(negate(check.over(source.columns)),))
        steps += abort_steps(planner, Abort(failing, check.failure(table)))
    for key in foreign_keys:
        parent = table if key.parent_id == table.id else planner.catalog.tables[key.parent_id]
        test = orphans(source, source, parent, key, "the new constraint does not hold")
        steps += _key_steps(planner, test, table, key, every_row=True)
    return steps


def _key_steps(
    planner: Planner, test: Abort, child: Table, key: ForeignKey, every_row: bool = False
) -> tuple[Step, ...]:
    if key.enforced:
        return abort_steps(planner, test)
    if planner.down:  # the test might need that AMP, and a soft key must stop no statement
        return (ReferenceTest(OneRow(), child, key, every_row, amp_scope=AmpScope.ONE),)
    rows, source = readable(cheapest(planner.block(replace(test.rows, outputs=()))), ())
    scope, seconds = rows.amp_scope, rows.reading_cost
    step = ReferenceTest(source, child, key, every_row, amp_scope=scope, seconds=seconds)
    return *rows.steps, step


class References:
    """The foreign keys that a change to a table could break."""

    def __init__(
        self, catalog: Catalog, table: Table, changed: frozenset[int] | None, only_deletes: bool
    ) -> None:
        def affected(columns: Sequence[int]) -> bool:
            return changed is None or not changed.isdisjoint(columns)

        self.catalog = catalog
        self.table = table
        self.only_deletes = only_deletes  # so that no key which went can have come back
        self.own = [key for key in table.foreign_keys if affected(key.columns)]
        self.logged: list[ForeignKey] = []  # their orphans go to an error table instead
        self.children = [
            (child, key)
            for child, key in catalog.references_to(table)
            if affected(key.parent_columns)
        ]

    @property
    def added_positions(self) -> set[int]:
        if self.logged:
            return set(range(len(self.table.columns)))
        return {at for key in self.own for at in key.columns}

    @property
    def removed_positions(self) -> set[int]:
        count_references = (key.columns for key in self.own if key in self.table.reference_indexes)
        return set().union(*count_references, *(key.parent_columns for _, key in self.children))

    def steps(self, planner: Planner, removed: Delta | None, added: Delta | None) -> Iterator[Step]:
        """They come after the change, so that rows of one statement may refer to each other."""
        for key in self.own:
            yield from self._child_steps(planner, key, removed, added)
        for table, key in self.children if removed else ():
            assert removed is not None
            yield from self._parent_steps(planner, table, key, removed)

    def _child_steps(
        self, planner: Planner, key: ForeignKey, removed: Delta | None, added: Delta | None
    ) -> Iterator[Step]:
        parent, what = self.catalog.tables[key.parent_id], "invalid Foreign Key value"
        tested = None if key in self.logged else added
        if (index := self.table.reference_indexes.get(key)) and (removed or added):
            values, named = count_references(
                planner, self.table, index, removed, added, bool(tested)
            )
            yield from values.steps
            if not tested:
                return
            values, own = replace(values, steps=()), named.at(key.columns)
            target, unique = TableInput.of(parent), _unique_index(parent, key)
            if lacking := probe_keys(
                values, own, JoinKind.ANTI, target, key.parent_columns, unique
            ):
                yield from _abort_if_any(lacking, _violation(self.table, parent, key, what))
                return
            tested = Delta(planner.spool_input(own, values), named)
        if tested:
            test = orphans(tested.spool, tested.rows, parent, key, what)
            yield from _key_steps(planner, test, self.table, key)

    def _parent_steps(
        self, planner: Planner, table: Table, key: ForeignKey, removed: Delta
    ) -> Sequence[Step]:
        child, what = TableInput.of(table), "cannot delete/update the Parent Key record"
        gone, index = removed.rows.at(key.parent_columns), table.reference_indexes.get(key)
        rows = planner.spools[removed.spool]
        if index and (wanted := probe_keys(rows, gone, JoinKind.SEMI, child, key.columns, index)):
            error = _violation(table, self.table, key, what)
            if self.only_deletes:
                return _abort_if_any(wanted, error)
            # Another row may now have the key.
            spool = planner.spool_input(gone, wanted)
            lacking = _without_parent(gone, self.table, key)
            return abort_steps(planner, Abort(Block((spool,), (lacking,)), error))
        test = orphans(child, child, self.table, key, what)
        join = OuterOrSemiJoin(JoinKind.SEMI, removed.spool, _equal(child.at(key.columns), gone))
        return _key_steps(planner, replace(test, rows=test.rows.with_join(join)), table, key)


def _unique_index(parent: Table, key: ForeignKey) -> SecondaryIndex | None:
    """The USI on a parent key, unless its primary index will do."""
    wanted = set(key.parent_columns)
    if wanted == set(parent.primary_index) and parent.unique_primary_index:
        return None
    return next(i for i in parent.secondary_indexes if i.unique and set(i.columns) == wanted)


def _abort_if_any(rows: Candidate, error: errors.Error) -> tuple[Step, ...]:
    rows, source = readable(rows, ())
    step = AbortTest(source, error, amp_scope=rows.amp_scope, seconds=rows.reading_cost)
    return *rows.steps, step


def _equal(first: Sequence[Column], second: Sequence[Column]) -> tuple[Expr, ...]:
    return tuple(call("=", pair) for pair in zip(first, second, strict=True))


def _without_parent(values: Sequence[Column], table: Table, key: ForeignKey) -> OuterOrSemiJoin:
    parent = TableInput.of(table)
    return OuterOrSemiJoin(JoinKind.ANTI, parent, _equal(values, parent.at(key.parent_columns)))


def orphans(rows: Input, child: TableInput, table: Table, key: ForeignKey, what: str) -> Abort:
    """Fails on a row whose key has no NULL, and no parent."""
    own = child.at(key.columns)
    lacking = _without_parent(own, table, key)
    known = tuple(call("IS NOT NULL", [column]) for column in own if column.nullable)
    return Abort(Block((rows,), (lacking,), known), _violation(child.table, table, key, what))


def _violation(child: Table, parent: Table, key: ForeignKey, what: str) -> errors.Error:
    hint = (
        f"{child.name} ({', '.join(child.names(key.columns))}) must be found in "
        f"{parent.name} ({', '.join(parent.names(key.parent_columns))})."
    )
    return errors.BAD_REFERENCE(what, hint=hint)
