"""Secondary, join and hash indexes as one kind of thing, that can be sized, dropped and built."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from tdsim.catalog.tables import SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.engine.dictionary.show import secondary_index_text, show
from tdsim.engine.query_log import ObjectUse
from tdsim.engine.snapshot import Snapshot
from tdsim.engine.what_if import Scale
from tdsim.explain.advice import full_name
from tdsim.insight.space import own_sizes
from tdsim.insight.step_summaries import index_name, table_name


@dataclass(frozen=True)
class Index:
    table: Table  # the join or hash index itself, or the table that a secondary index is on
    secondary: SecondaryIndex | None = None

    @property
    def name(self) -> str:
        if self.secondary is None:
            return table_name(self.table)
        return f"{index_name(self.table, self.secondary)} of {self.table.name}"

    @property
    def is_unique(self) -> bool:
        return self.secondary.unique if self.secondary else bool(self.table.unique_keys)

    def definition(self, state: Snapshot) -> str:
        if self.secondary is None:
            return "\n".join(show(state.catalog, self.table))
        text = secondary_index_text(self.table, self.secondary)
        return f"CREATE {text} ON {full_name(self.table)};"

    def size(self, state: Snapshot, scale: Scale | None) -> int:
        """With its fallback copy, and a join index with its own secondary indexes."""
        parts = list(own_sizes(state, self.table, scale))
        if self.secondary is None:
            return sum(part.size for part in parts)
        return next(p.size for p in parts if p.index == self.secondary) * (1 + self.table.fallback)

    def is_read_by(self, use: ObjectUse) -> bool:
        return use.table.id == self.table.id and self.secondary in (None, use.secondary)

    def is_kept_by(self, use: ObjectUse) -> bool:
        """Whether a write may have to be repeated in the index."""
        query = self.table.query
        return use.writes and (
            query.reads(use.table.id) if query else use.table.id == self.table.id
        )

    def is_referenced(self, state: Snapshot) -> bool:
        """Whether a foreign key finds its parents by it, so that it cannot be taken away."""
        keys = (set(key.parent_columns) for _, key in state.catalog.references_to(self.table))
        return bool(self.secondary and self.secondary.unique and {*self.secondary.columns} in keys)

    def dropped_from(self, state: Snapshot) -> Snapshot | None:
        """None if it is gone, or must stay. No DROP is run: a constraint's index would refuse."""
        table = state.catalog.tables.get(self.table.id)
        if table is None or self.secondary not in (None, *table.secondary_indexes):
            return None
        if self.is_referenced(state):
            return None
        others = tuple(each for each in table.secondary_indexes if each != self.secondary)
        catalog = (
            state.catalog.with_table(replace(table, secondary_indexes=others))
            if self.secondary
            else state.catalog.without([table])
        )
        return state.having(catalog, state.storage.drop(table, self.secondary))


def indexes_on(state: Snapshot, tables: Collection[str]) -> Iterator[Index]:
    """Of the tables with these full names."""
    catalog = state.catalog
    for table in catalog.tables.values():
        if any(base.full_name in tables for base in catalog.tables_behind(table)):
            yield from [Index(table)] * bool(table.query)
            yield from (Index(table, each) for each in table.secondary_indexes)
