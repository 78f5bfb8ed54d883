"""Keeps the unmatched rows of an outer-join index current, when its inner table changes.

    index   SELECT c.id, s.nr FROM customer c LEFT JOIN sale s ON s.buyer = c.id

    insert customer 7's first sale   delete (7, NULL), and insert (7, 100)
    delete that sale                 delete (7, 100), find no other row for 7, and insert (7, NULL)

An outer row has one NULL-padded row in the index exactly when it has no match. The index itself
shows which rows still have matches, so the inner table is not read.
"""

from collections.abc import Mapping
from dataclasses import replace

from tdsim.catalog.tables import IndexQuery, Occurrence, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.nodes import Call, Column, Expr, Literal, columns_of, substitute
from tdsim.plan.logical import Block, JoinKind, OuterOrSemiJoin, TableInput


@dataclass(frozen=True)
class Padding:
    """Builds the blocks that give an index's matched and NULL-padded rows."""

    index: Table
    inner: Occurrence
    outer_items: Mapping[int, Expr]  # the index's columns that the inner table has no part in

    @staticmethod
    def of(index: Table, query: IndexQuery, inner: Occurrence) -> "Padding | None":
        """None unless the index's own primary index finds all the rows of an outer row."""
        own = frozenset((*inner.columns, inner.rowid))
        others = [other for other in query.occurrences if other is not inner]
        elsewhere = [*query.conditions, *(term for o in others for term in o.outer_on or ())]
        if columns_of(elsewhere) & own or any(o.table_id == inner.table_id for o in others):
            return None
        items = {
            at: item
            for at, item in enumerate(query.items)
            if isinstance(item, Column | Call) and item.columns.isdisjoint(own)
        }
        # If the index stores the outer join columns, two outer rows that it cannot tell apart have
        # the same matches, so it is safe to treat them as one.
        stores_join = (columns_of(inner.outer_on or ()) - own).issubset(items.values())
        found_by_key = items.keys() >= set(index.primary_index) and index.order_by_values is None
        return Padding(index, inner, items) if stores_join and found_by_key else None

    def matched(self, rows: Block) -> Block:
        """The index's query without its padded rows."""
        join = self._join_in(rows)
        return rows.without_joins(join).with_input(join.input, join.on)

    def padded(self, rows: Block) -> Block:
        """The same rows, with NULL for whatever comes from the inner table."""
        nulls: dict[Column, Expr] = {
            column: Literal(None, column.type) for column in (*self.inner.columns, self.inner.rowid)
        }
        return replace(rows, outputs=tuple((c, substitute(e, nulls)) for c, e in rows.outputs))

    def missing(self, rows: Block) -> Block:
        """The padded rows of those outer rows that the index has no row for."""
        stored = replace(TableInput.of(self.index), no_join_index=True)
        pairs = ((item, stored.columns[at]) for at, item in self.outer_items.items())
        on = tuple(Call("SAME AS", pair, BOOLEAN) for pair in pairs)
        lacking = OuterOrSemiJoin(JoinKind.ANTI, stored, on)
        return self.padded(rows.without_joins(self._join_in(rows)).with_join(lacking))

    def _join_in(self, rows: Block) -> OuterOrSemiJoin:
        return next(join for join in rows.outer_or_semi_joins if join.on is self.inner.outer_on)
