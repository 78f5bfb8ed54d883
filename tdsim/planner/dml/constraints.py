"""Steps that test foreign keys, and a new constraint against the rows that a table has."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import Check, ForeignKey, Table
from tdsim.expressions.build import call, negate
from tdsim.expressions.nodes import Column, Expr, substitute
from tdsim.plan.logical import Abort, Block, Input, JoinKind, OuterOrSemiJoin, TableInput
from tdsim.plan.steps import AbortTest, Step
from tdsim.planner.candidates import cheapest, readable
from tdsim.planner.join_indexes.maintenance import Delta
from tdsim.planner.queries import Planner
from tdsim.planner.rewrite.inner_to_inclusion import inner_joins_to_inclusions


def abort_steps(planner: Planner, abort: Abort) -> tuple[Step, ...]:
    candidates = planner.block(
        inner_joins_to_inclusions(replace(abort.rows, outputs=()), frozenset())
    )
    rows, source = readable(planner.estimator, cheapest(candidates), ())
    seconds = rows.cost - rows.finished_cost
    return *rows.steps, AbortTest(source, abort.error, amp_scope=rows.amp_scope, seconds=seconds)


def validation_steps(
    planner: Planner, table: Table, checks: Iterable[Check], foreign_keys: Iterable[ForeignKey]
) -> list[Step]:
    source, tests = TableInput.of(table), []
    for check in checks:
        condition = substitute(
            check.condition, dict(zip(check.columns, source.columns, strict=False))
        )
        tests.append(Abort(Block((source,), conditions=(negate(condition),)), check.failure(table)))
    for key in foreign_keys:
        if key.enforced:
            parent = table if key.parent_id == table.id else planner.catalog.tables[key.parent_id]
            tests.append(_orphans(source, source, parent, key, "the new constraint does not hold"))
    return [step for test in tests for step in abort_steps(planner, test)]


class References:
    """The foreign keys that a change to a table could break."""

    def __init__(self, catalog: Catalog, table: Table, changed: frozenset[int] | None) -> None:
        def affected(key: ForeignKey, columns: Sequence[int]) -> bool:
            return key.enforced and (changed is None or not changed.isdisjoint(columns))

        self.catalog = catalog
        self.table = table
        self.own = [key for key in table.foreign_keys if affected(key, key.columns)]
        self.children = [
            (child, key)
            for child, key in catalog.references_to(table)
            if affected(key, key.parent_columns)
        ]

    @property
    def added_positions(self) -> set[int]:
        return {at for key in self.own for at in key.columns}

    @property
    def removed_positions(self) -> set[int]:
        return {at for _, key in self.children for at in key.parent_columns}

    def steps(self, planner: Planner, removed: Delta | None, added: Delta | None) -> Iterator[Step]:
        """They come after the change, so that rows of one statement may refer to each other."""
        for key in self.own if added else ():
            assert added is not None
            parent, what = self.catalog.tables[key.parent_id], "invalid Foreign Key value"
            yield from abort_steps(planner, _orphans(added.spool, added.rows, parent, key, what))
        for table, key in self.children if removed else ():
            assert removed is not None
            child, what = TableInput.of(table), "cannot delete/update the Parent Key record"
            test = _orphans(child, child, self.table, key, what)
            gone = _equal(child.at(key.columns), removed.rows.at(key.parent_columns))
            rows = test.rows.with_join(OuterOrSemiJoin(JoinKind.SEMI, removed.spool, gone))
            yield from abort_steps(planner, replace(test, rows=rows))


def _equal(first: Sequence[Column], second: Sequence[Column]) -> tuple[Expr, ...]:
    return tuple(call("=", pair) for pair in zip(first, second, strict=True))


def _orphans(rows: Input, child: TableInput, table: Table, key: ForeignKey, what: str) -> Abort:
    """Fails on a row whose key has no NULL, and no parent."""
    parent, own = TableInput.of(table), child.at(key.columns)
    lacking = OuterOrSemiJoin(JoinKind.ANTI, parent, _equal(own, parent.at(key.parent_columns)))
    known = tuple(call("IS NOT NULL", [column]) for column in own if column.nullable)
    hint = (
        f"{child.table.name} ({', '.join(child.table.names(key.columns))}) must be found in "
        f"{table.name} ({', '.join(table.names(key.parent_columns))})."
    )
    return Abort(Block((rows,), (lacking,), known), errors.BAD_REFERENCE(what, hint=hint))
