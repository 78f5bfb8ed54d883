"""A system as the planner would see it if the tables were larger. It has no rows to run on.

The planner knows tables only by statistics and samples, so those are all that has to grow.
A larger table has more customers, but no more days or status codes: the values of a column
multiply if it identifies something, and otherwise each value just has more rows.
"""

from collections.abc import Sequence
from dataclasses import replace

from tdsim import errors
from tdsim.amps.storage import Sample, Storage
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.extrapolation import current_rows
from tdsim.catalog.histograms import Histogram, Interval
from tdsim.catalog.statistics import Part, Statistics
from tdsim.catalog.table_map import TableMap
from tdsim.catalog.tables import Positions, SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.engine.snapshot import Snapshot
from tdsim.expressions.nodes import Aggregate
from tdsim.planner.estimation.table_statistics import Sampler

MAX_ROWS = 10**12
MAX_AMPS = 4096
_IDENTIFYING = 10  # rows for each value, at most
_FEW_VALUES = 100  # so few are codes, unless nearly every row has its own
HOT = 4  # a value with this many times the average rows keeps its share of the table


@dataclass(frozen=True)
class Scale:
    factor: int
    amps: int

    def __str__(self) -> str:
        amps = f"{self.amps:,} AMP{'s' * (self.amps > 1)}"
        if self.factor == 1:
            return f"the tables were on {amps}"
        return f"the tables had {self.factor:,} times their rows, on {amps}"


def largest_table(state: Snapshot) -> int:
    tables = (table for table in state.catalog.tables.values() if not table.read_only)
    return max((len(state.storage.stored(table)) for table in tables if not table.query), default=0)


def check(state: Snapshot, scale: Scale) -> None:
    most = MAX_ROWS // max(largest_table(state), 1)
    if not 1 <= scale.factor <= most:
        hint = f"No table may come to more than {MAX_ROWS:,} rows."
        raise errors.MISUSE(f"The factor must be from 1 to {most:,}.", hint=hint)
    if not 1 <= scale.amps <= MAX_AMPS:
        raise errors.MISUSE(f"The number of AMPs must be from 1 to {MAX_AMPS:,}.")


def scaled(catalog: Catalog, storage: Storage, scale: Scale) -> tuple[Catalog, Sampler]:
    growth = _Growth(catalog, storage, scale)
    tables = {
        number: replace(table, statistics=growth.statistics(table))
        for number, table in catalog.tables.items()
    }
    return replace(catalog, tables=TableMap(tables)), growth.sample


def growth(state: Snapshot, table: Table, scale: Scale) -> int:
    """How many times its rows a table or a join index would have."""
    return _Growth(state.catalog, state.storage, scale).factor(table)


def multiplies(state: Snapshot, table: Table, key: Positions, values: int, scale: Scale) -> bool:
    """Whether some columns, which now have so many values, would gain values with rows."""
    rows = len(state.storage.stored(table))
    return _Growth(state.catalog, state.storage, scale).multiplies(table, key, values, rows)


class _Growth:
    def __init__(self, catalog: Catalog, storage: Storage, scale: Scale) -> None:
        self._catalog, self._storage, self._scale = catalog, storage, scale
        self._key_names = {
            table.column_name(key[0]).lower()
            for table in catalog.tables.values()
            for key in table.unique_keys
            if len(key) == 1 and not table.read_only
        }

    def factor(self, table: Table) -> int:
        # An aggregate index has a row for each value. One that is only being planned has none yet.
        if table.query and table.query.is_aggregate and self._storage.has(table):
            sources = (self._catalog.tables[o.table_id] for o in table.query.occurrences)
            rows = max(len(self._storage.stored(source)) for source in sources)
            keys = [
                at for at, item in enumerate(table.query.items) if not isinstance(item, Aggregate)
            ]
            if not self.multiplies(table, keys, len(self._storage.stored(table)), rows):
                return 1
        return 1 if table.read_only else self._scale.factor

    def multiplies(self, table: Table, parts: Sequence[Part], values: float, rows: int) -> bool:
        positions = [part for part in parts if isinstance(part, int)]
        if any(set(key) <= set(positions) for key in table.unique_keys):
            return True
        referring = {at for key in table.foreign_keys for at in key.columns}
        return any(
            values >= max(rows / _IDENTIFYING, min(rows * 2 / 3, _FEW_VALUES))
            or at in referring
            or table.column_name(at).lower() in self._key_names
            for at in positions
            if not table.columns[at].type.is_datetime
        )

    def statistics(self, table: Table) -> Statistics:
        if (summary := table.statistics.summary) is None:
            return table.statistics
        factor, defined = self.factor(table), []
        for each in table.statistics:
            old = each.histogram
            more = self.multiplies(table, each.parts, old.distinct, old.rows - old.nulls)
            defined.append(replace(each, histogram=_grown(old, factor, more and factor > 1)))
        sampled = self._storage.sample(table, None).rows if summary.sampled_rows else 0
        rows = current_rows(summary, sampled, table.id, self._storage.amp_count)
        summary = replace(summary, rows=rows * factor, sampled_rows=None)
        return Statistics(summary, tuple(defined))

    def sample(self, table: Table, index: SecondaryIndex | None) -> Sample:
        real, factor = self._storage.sample(table, index), self.factor(table)
        keys = values = float(real.keys)
        if index and not index.unique and real.keys * 2 < real.rows:  # each is on every AMP
            values /= self._storage.amp_count
            keys = values * self._scale.amps
        more = self.multiplies(
            table, index.columns if index else table.primary_index, values, real.rows
        )
        rows, times = real.rows * factor, factor if more else 1
        return Sample(rows, min(round(keys * times), rows), real.blocking)


def _grown(old: Histogram, factor: int, more_values: bool) -> Histogram:
    biased, intervals = old.biased, old.intervals
    if more_values and not intervals:  # so few values that all were kept, frequent or not
        usual = HOT * (old.rows - old.nulls) / max(old.distinct, 1)
        biased = {key: rows for key, rows in old.biased.items() if rows > usual}
        rest = ((key, rows) for key, rows in old.biased.items() if rows <= usual)
        intervals = tuple(Interval(key, key, rows, rows, 0, 0) for key, rows in rest)

    def grown(each: Interval) -> Interval:
        mode_rows = each.mode_rows * (1 if more_values else factor)
        values = (each.other_values + 1) * (factor if more_values else 1) - 1
        others = each.rows * factor - mode_rows
        return replace(each, mode_rows=mode_rows, other_values=values, other_rows=others)

    return replace(
        old,
        rows=old.rows * factor,
        nulls=old.nulls * factor,
        distinct=old.distinct * (factor if more_values else 1),
        biased={key: rows * factor for key, rows in biased.items()},
        intervals=tuple(map(grown, intervals)),
    )
