"""Incremental view maintenance: keeps join and hash indexes current from the changed rows alone.

    index   SELECT town, nr FROM customer JOIN sale ON buyer = id
    change  INSERT INTO sale ...,  whose step also spools the new rows: the delta
    upkeep  INSERT INTO index SELECT town, nr FROM customer JOIN delta ON buyer = id

A join distributes over a union: customer JOIN (sale + delta) is the old index plus customer JOIN
delta. So the index's own query, with the delta in place of the table, gives the index rows to add.
Removed rows give those to delete in the same way, and an UPDATE has both. In an aggregate index,
the delta's sums and counts are added to those of its groups, or subtracted from them.

If the table occurs twice, its occurrences are taken one at a time: those already done read the
table as it is now, and the rest as it was. That counts each pair of changed rows once.

A change to the inner table of an outer join may also add or remove NULL-padded rows: see
outer_join_deltas.py. Where that does not apply, the index rows of every outer row that the change
could match are made again.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from tdsim.catalog.tables import IndexQuery, Occurrence, Table, row_bytes
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.build import call, literal
from tdsim.expressions.nodes import Aggregate, Call, Expr, columns_of, substitute, unchanged
from tdsim.plan import logical
from tdsim.plan.logical import (
    Block,
    Grouping,
    Input,
    JoinKind,
    OuterOrSemiJoin,
    SpoolInput,
    TableInput,
)
from tdsim.plan.spools import Capture, Geography, Spool
from tdsim.plan.steps import DeleteCopies, Insert, MergeTotals, Step
from tdsim.planner.candidates import Candidate, from_spool, readable, spooled
from tdsim.planner.dml.write_costs import costed
from tdsim.planner.dml.writes import Delivery, deliver
from tdsim.planner.join_indexes.direct_maintenance import direct_step
from tdsim.planner.join_indexes.matching import table_input
from tdsim.planner.join_indexes.outer_join_deltas import Padding
from tdsim.planner.joins.task import split_keys
from tdsim.planner.queries import Planner
from tdsim.planner.rewrite.in_to_inner_join import distinct_values


def index_block(index: Table, query: IndexQuery, inputs: Mapping[Occurrence, Input]) -> Block:
    """The query that gives an index's rows, with an output for each of its columns."""
    columns = TableInput.of(index).columns
    block = Block(
        tuple(inputs[o] for o in query.occurrences if o.outer_on is None),
        tuple(
            OuterOrSemiJoin(JoinKind.LEFT, inputs[o], o.outer_on)
            for o in query.occurrences
            if o.outer_on
        ),
        query.conditions,
    )
    items = list(zip(columns, query.items, strict=True))
    plain = tuple((column, item) for column, item in items if not isinstance(item, Aggregate))
    if not query.is_aggregate:
        return replace(block, outputs=plain)
    totals = tuple((column, item) for column, item in items if isinstance(item, Aggregate))
    # 'Oak' and 'OAK' are stored as two groups, so that a query can still tell them apart.
    count = columns[query.items.index(Aggregate("COUNT", None))]
    not_empty = () if plain else (call(">", [count, literal(0)]),)
    grouping = Grouping(plain, totals, not_empty, exact=True)
    return replace(block, grouping=grouping, outputs=unchanged(columns))


@dataclass(frozen=True)
class Delta:
    """Rows of a table, as a step left them in a spool."""

    spool: SpoolInput
    rows: TableInput  # names their columns

    def in_place_of(self, occurrence: Occurrence) -> Block:
        own = (*occurrence.columns, occurrence.rowid)
        pairs = zip(own, (*self.rows.columns, self.rows.rowid), strict=True)
        return Block((self.spool,), outputs=tuple(p for p in pairs if p[1] in self.spool.provides))


class Maintenance:
    """Plans the upkeep of every join and hash index on one table, for one statement."""

    def __init__(
        self,
        planner: Planner,
        table: Table,
        changed: frozenset[int] | None = None,
        change: logical.Update | logical.Delete | None = None,
    ) -> None:
        """`changed` holds the positions that an UPDATE assigns.

        `change` is given if the statement leaves its rows where they are, and so might be run
        directly on an index: see direct_maintenance.py.
        """
        self.planner = planner
        self.table = table
        self.removed: Delta | None = None
        self.added: Delta | None = None
        self.positions: set[int] = set()  # of the columns that any index needs
        self.work: list[tuple[Table, IndexQuery, Occurrence]] = []
        self.direct: list[Step] = []
        for index in planner.catalog.join_indexes_on(table):
            assert index.query is not None
            for occurrence in index.query.occurrences:
                if occurrence.table_id == table.id:
                    positions = table_input(planner.catalog, occurrence).positions
                    used = {at for column, at in positions.items() if column in index.query.columns}
                    if changed is not None and not used & changed:
                        continue
                    task = index, index.query, occurrence
                    if change and (step := direct_step(planner, change, *task)):
                        self.direct.append(step)
                    else:
                        self.positions |= used
                        self.work.append(task)

    def capture_removed(self, rows: Candidate, also: set[int]) -> Capture | None:
        """`also` holds the positions that steps other than these will need."""
        if not (self.work or also):
            return None
        capture, self.removed = self._capture(self.table, self.positions | also, rows)
        return capture

    def capture_added(self, rows: Candidate, also: set[int]) -> Capture | None:
        if not (self.work or also):
            return None
        capture, self.added = self._capture(self.table, self.positions | also, rows)
        return capture

    def _capture(self, table: Table, positions: set[int], rows: Candidate) -> tuple[Capture, Delta]:
        named = TableInput.of(table)
        stored = tuple((column, at) for column, at in named.positions.items() if at in positions)
        source = SpoolInput(frozenset(column for column, _ in stored))
        estimator = self.planner.estimator.with_table(named, source.provides)
        distribution = replace(rows.distribution, keys=named.hash_keys).within(source.provides)
        spool = Spool(distribution.amp_scope, row_bytes(column.type for column in source.provides))
        self.planner.spools[source] = from_spool(
            (), spool, rows.estimate, estimator, distribution, 0, rows.at_most_one
        )
        return Capture(spool, stored), Delta(source, named)

    def steps(self) -> tuple[Step, ...]:
        self.planner.stop_using_indexes()  # until these steps have run, they are out of date
        return *self.direct, *(step for task in self.work for step in self._maintain(*task))

    def _maintain(self, index: Table, query: IndexQuery, occurrence: Occurrence) -> Iterator[Step]:
        catalog, turn = self.planner.catalog, query.occurrences.index(occurrence)
        inputs = {
            other: table_input(catalog, other, before=other.table_id == self.table.id and at > turn)
            for at, other in enumerate(query.occurrences)
        }

        def rows_with(source: Input) -> Block:
            return index_block(index, query, {**inputs, occurrence: source})

        if occurrence.outer_on is not None and (padding := Padding.of(index, query, occurrence)):
            yield from self._update_padding(padding, rows_with)
        elif occurrence.outer_on is not None:
            old, new = (
                rows_with(table_input(catalog, occurrence, before)) for before in (True, False)
            )
            yield from self._recompute(index, occurrence, old, new)
        elif query.is_aggregate:
            # Adding first spares a group from being rebuilt when its MIN or MAX merely improves.
            if self.added:
                yield from self._add_totals(index, rows_with(self.added.in_place_of(occurrence)))
            if self.removed:
                removed = rows_with(self.removed.in_place_of(occurrence))
                yield from self._subtract_totals(
                    index, query, removed, rows_with(inputs[occurrence])
                )
        else:
            if self.removed:
                yield from self._delete(index, rows_with(self.removed.in_place_of(occurrence)))
            if self.added:
                yield from insert_into_index(
                    self.planner, index, rows_with(self.added.in_place_of(occurrence))
                )

    def _delete(self, index: Table, block: Block, every_copy: bool = False) -> Iterator[Step]:
        rows = _deliver(self.planner, index, block)
        yield from rows.steps
        yield costed(DeleteCopies(rows.source, index, rows.values, every_copy), rows.rows)

    def _update_padding(
        self, padding: Padding, rows_with: Callable[[Input], Block]
    ) -> Iterator[Step]:
        """Upkeep for the inner table of an outer join, as outer_join_deltas.py describes it."""
        index, inner = padding.index, padding.inner
        if self.removed:
            gone = rows_with(self.removed.in_place_of(inner))
            yield from self._delete(index, padding.matched(gone))
        if self.added:
            new = padding.matched(rows_with(self.added.in_place_of(inner)))
            yield from self._delete(index, padding.padded(new), every_copy=True)
            yield from insert_into_index(self.planner, index, new)
        if self.removed:
            touched = gone.with_input(*_key_values(self.removed, inner))
            yield from insert_into_index(self.planner, index, padding.missing(touched))

    def _add_totals(self, index: Table, block: Block) -> Iterator[Step]:
        rows = _deliver(self.planner, index, block)
        yield from rows.steps
        yield costed(MergeTotals(rows.source, index, rows.values, False), rows.rows)

    def _subtract_totals(
        self, index: Table, query: IndexQuery, removed: Block, whole: Block
    ) -> Iterator[Step]:
        """A MIN or MAX cannot be subtracted.

        So a group that may have lost its least or greatest value is computed again from the tables.
        """
        rows = _deliver(self.planner, index, removed)
        yield from rows.steps
        step = costed(MergeTotals(rows.source, index, rows.values, True), rows.rows)
        if not any(isinstance(i, Aggregate) and i.function in ("MIN", "MAX") for i in query.items):
            yield step
            return
        keys = {at: item for at, item in enumerate(query.items) if not isinstance(item, Aggregate)}
        capture, lost = self._capture(index, set(keys), rows.rows)
        yield costed(replace(step, lost=capture), rows.rows)
        same = tuple(
            Call("SAME AS", (key, lost.rows.columns[at]), BOOLEAN) for at, key in keys.items()
        )
        yield from insert_into_index(self.planner, index, whole.with_input(lost.spool, same))

    def _recompute(self, index: Table, inner: Occurrence, old: Block, new: Block) -> Iterator[Step]:
        """Replace the index rows of the outer rows whose join key a changed row has."""
        deltas = [delta for delta in (self.removed, self.added) if delta]

        def touched(block: Block, at: int) -> Block:
            block = block.with_input(*_key_values(deltas[at], inner))
            if at:  # an UPDATE may have a key among both its old rows and its new ones
                done = _key_values(deltas[0], inner)
                block = block.with_join(OuterOrSemiJoin(JoinKind.ANTI, *done))
            return block

        for at in range(len(deltas)):
            yield from self._delete(index, touched(old, at))
            yield from insert_into_index(self.planner, index, touched(new, at))


def _key_values(delta: Delta, inner: Occurrence) -> tuple[Block, tuple[Expr, ...]]:
    """The distinct join keys of some changed rows, and the terms that join outer rows to them."""
    renamed = dict(delta.in_place_of(inner).outputs)
    on, own = inner.outer_on or (), frozenset((*inner.columns, inner.rowid))
    keys, _ = split_keys(on, columns_of(on) - own, own)
    pairs = ((key.left, substitute(key.right, renamed)) for key in keys)
    return distinct_values(Block((delta.spool,)), pairs)


def _deliver(planner: Planner, index: Table, block: Block) -> Delivery:
    rows = deliver(planner, block, index.primary_index)
    if index.primary_index or index.is_columnar:
        return rows
    # Without GROUP BY an aggregate index is one row, which is always on the same AMP.
    sent = spooled(rows.rows, rows.columns, Geography.REDISTRIBUTED)
    return Delivery(*readable(sent, rows.columns), rows.columns)


def insert_into_index(planner: Planner, index: Table, block: Block) -> Iterator[Step]:
    rows = _deliver(planner, index, block)
    yield from rows.steps
    yield costed(Insert(rows.source, index, rows.values), rows.rows)
