"""The rows of an outer-join index that have no match, when its inner table changes.

A row's first match takes its padded version away, and the loss of its last brings that back. The
index itself shows which rows still have matches, so the inner table is not read.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tdsim.catalog.tables import IndexQuery, Occurrence, Table
from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.nodes import Call, Column, Expr, Literal, columns_of, substitute
from tdsim.plan.logical import Block, JoinKind, OuterOrSemiJoin, TableInput


@dataclass(frozen=True)
class Padding:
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
        # With the join's columns stored, outer rows that look alike also match alike.
        stores_join = (columns_of(inner.outer_on or ()) - own).issubset(items.values())
        found_by_key = items.keys() >= set(index.primary_index) and index.order_by_values is None
        return Padding(index, inner, items) if stores_join and found_by_key else None

    def matched(self, rows: Block) -> Block:
        """The index's query without its padded rows."""
        (join,) = (a for a in rows.outer_or_semi_joins if a.on is self.inner.outer_on)
        others = tuple(other for other in rows.outer_or_semi_joins if other is not join)
        return replace(rows, inputs=(*rows.inputs, join.input), outer_or_semi_joins=others).where(
            join.on
        )

    def padded(self, rows: Block) -> Block:
        """The same rows, with NULL for whatever comes from the inner table."""
        nulls: dict[Column, Expr] = {
            column: Literal(None, column.type) for column in (*self.inner.columns, self.inner.rowid)
        }
        return replace(rows, outputs=tuple((c, substitute(e, nulls)) for c, e in rows.outputs))

    def missing(self, rows: Block) -> Block:
        """The padded rows of those outer rows that the index has no row for."""
        others = tuple(a for a in rows.outer_or_semi_joins if a.on is not self.inner.outer_on)
        stored = replace(TableInput.of(self.index), settled=True)
        pairs = ((item, stored.columns[at]) for at, item in self.outer_items.items())
        on = tuple(Call("SAME AS", pair, BOOLEAN) for pair in pairs)
        lacking = OuterOrSemiJoin(JoinKind.ANTI, stored, on)
        return self.padded(replace(rows, outer_or_semi_joins=(*others, lacking)))
