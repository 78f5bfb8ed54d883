"""Proposals for a table itself: its statistics, primary index, partitions and secondary indexes."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from datetime import date

import pyarrow.compute as pc

from tdsim.catalog.tables import Positions, Table
from tdsim.datatypes.types import Kind
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import column_list, full_name
from tdsim.expressions.sql_text import value_text
from tdsim.insight.advisor.proposals import (
    Cure,
    Proposal,
    collect_missing,
    listed,
    range_keys,
    search_keys,
    table_in,
)
from tdsim.insight.advisor.rebuilding import rebuilt
from tdsim.insight.profiles import is_skewed
from tdsim.plan.logical import Block
from tdsim.planner.conditions import equal_columns
from tdsim.planner.usage import Usage, usages
from tdsim.syntax.keywords import quoted

_PARTITIONS = 100  # about, for a range of numbers
_DAILY = 100  # days; a longer history is partitioned by month
_ENOUGH_STATEMENTS = 3  # on a table, to show how it is used
_COPIED = "The table is copied, so nobody may change it meanwhile."


def fresh_statistics(table: Table) -> Proposal:
    title, ddl = f"Fresh statistics on {table.name}", f"COLLECT STATISTICS ON {full_name(table)}"
    return Proposal(Cure.STATISTICS, title, frozenset([table.full_name]), lambda _: [ddl])


def missing_statistics(uses: Sequence[Usage]) -> Proposal:
    """All at once, since the order of a join may change only when both sides are known."""
    tables = {use.table.full_name: use.table for use in uses}
    targets: dict[str, list[Positions]] = {name: [] for name in tables}
    for use in uses:
        targets[use.table.full_name] += [*((at,) for at in use.tested), *use.joined, use.pinned]

    def ddl(state: Snapshot) -> list[str]:
        return [sql for n, t in tables.items() for sql in collect_missing(state, t, targets[n])]

    title = "Statistics on the columns that are tested and joined"
    return Proposal(Cure.STATISTICS, title, frozenset(tables), ddl)


def secondary_indexes(use: Usage, written: Container[str]) -> Iterator[Proposal]:
    for key in search_keys(use):
        if set(key) != set(use.table.primary_index):
            yield from (_unique_index(use.table, key, written), _index(use.table, key))
    yield from (_index(use.table, (at,), ordered=True) for at in range_keys(use))


def nested_join_indexes(block: Block, use: Usage, written: Container[str]) -> Iterator[Proposal]:
    """A USI that finds one row, and a NUSI that finds its partners. Neither may pay alone."""
    pairs = [
        pair
        for both in filter(None, map(equal_columns, block.conditions))
        for pair in (both, both[::-1])
    ]

    def both(first: Proposal, second: Proposal) -> Proposal:
        return replace(
            first,
            title=f"{first.title}, with a{second.title.removeprefix('A')}",
            tables=first.tables | second.tables,
            ddl=lambda state: [*first.ddl(state), *second.ddl(state)],
        )

    for other in usages(block):
        mine, theirs = use.occurrence.positions, other.occurrence.provides
        key = tuple(sorted({mine[a] for a, b in pairs if a in mine and b in theirs}))
        is_new = other.pinned and other.pinned != other.table.primary_index
        if is_new and key and key != use.table.primary_index and other.table.id != use.table.id:
            yield both(_unique_index(other.table, other.pinned, written), _index(use.table, key))


def _unique_index(table: Table, key: Positions, written: Container[str]) -> Proposal:
    """That a change runs once without a duplicate is no proof that it always will."""
    index = _index(table, key, unique=True)
    if any(set(declared) <= set(key) for declared in table.unique_keys):
        return index
    return replace(
        index,
        caution="The values are unique now, and the unique index would refuse any duplicate.",
        objection="it could refuse the workload's changes" * (table.full_name in written),
    )


def _index(table: Table, key: Positions, unique: bool = False, ordered: bool = False) -> Proposal:
    columns = column_list(table, key)
    create = f"CREATE {'UNIQUE ' * unique}INDEX {columns}{f' ORDER BY VALUES {columns}' * ordered}"

    def ddl(state: Snapshot) -> list[str]:
        return [
            f"{create} ON {full_name(table)}",
            *collect_missing(state, table, [key] * (not unique)),
        ]

    kind = f"{'unique ' * unique}{'value-ordered ' * ordered}secondary index"
    return Proposal(
        Cure.SECONDARY_INDEX,
        f"A {kind} on {table.name} {listed(table, key)}",
        frozenset([table.full_name]),
        ddl,
    )


def primary_indexes(state: Snapshot, use: Usage, user: str, statements: int) -> Iterator[Proposal]:
    """`statements` is how many of the workload's read the table."""
    table, storage = use.table, state.storage
    spread = storage.stored(table).rows_per_amp(storage.amp_count)
    is_even = bool(table.primary_index) and not is_skewed(spread)
    old = listed(table, table.primary_index)
    loss = f" Other statements that search or join on {old} may become slower." * is_even

    def primary_index(key: Positions) -> Proposal:
        # A sound primary index was chosen for some statements, which may not be among these.
        is_sound = is_even and (table.unique_primary_index or key not in use.joined)
        is_rash = is_sound and statements < _ENOUGH_STATEMENTS
        objection = f"other statements may need {old}" * is_rash
        known = table.statistics.by_parts.get(frozenset(key))
        if known and known.histogram.distinct <= storage.amp_count:
            objection = "too few values for the AMPs"
        return Proposal(
            Cure.LAYOUT,
            f"{listed(table, key)} as the primary index of {table.name}",
            frozenset([table.full_name]),
            lambda now: rebuilt(now, table_in(now, table), user, key),
            caution=_COPIED + loss,
            objection=objection,
        )

    for key in filter(None, dict.fromkeys([*search_keys(use), use.grouped])):
        if set(key) != set(table.primary_index):
            yield primary_index(key)


def partitionings(state: Snapshot, use: Usage, user: str) -> Iterator[Proposal]:
    """A join column counts too: a filtered calendar eliminates partitions as the join runs."""
    table = use.table

    def partitioning(at: int, ranges: str) -> Proposal:
        def ddl(now: Snapshot) -> Sequence[str]:
            old = table_in(now, table)
            return (
                () if old.partitioning else rebuilt(now, old, user, old.primary_index, (at, ranges))
            )

        title = f"{table.name} partitioned by {table.column_name(at)}"
        key = listed(table, table.primary_index)
        loss = f" A search on {key} alone must look in every partition, or use a USI."
        caution = _COPIED + loss * (at not in table.primary_index)
        return Proposal(Cure.LAYOUT, title, frozenset([table.full_name]), ddl, caution=caution)

    dates = (at for at in use.tested if table.columns[at].type.kind is Kind.DATE)
    joined = (key[0] for key in use.joined if len(key) == 1 and key != table.primary_index)
    for at in dict.fromkeys([*use.ranged, *dates, *joined]):
        if table.primary_index and (ranges := _ranges(state, table, at)):
            yield partitioning(at, ranges)


def _ranges(state: Snapshot, table: Table, position: int) -> str | None:
    """A RANGE_N over the values that there are, with room for any others."""
    subtable, column = state.storage.stored(table), table.columns[position]
    if not (column.type.is_integer or column.type.kind is Kind.DATE):
        return None
    low, high = pc.min_max(*subtable.values([position], subtable.every_position)).as_py().values()
    if low is None or low == high:
        return None
    if not isinstance(low, date):
        step = str(max((high - low + 1) // _PARTITIONS, 1))
    elif (high - low).days <= _DAILY:
        step = "INTERVAL '1' DAY"
    else:
        end = date(min(high.year + 1, date.max.year), 12, 31)  # for the loads to come
        low, high, step = low.replace(day=1), end, "INTERVAL '1' MONTH"
    bounds = f"BETWEEN {value_text(low)} AND {value_text(high)}"
    return f"RANGE_N({quoted(column.name)}\n  {bounds}\n  EACH {step}, NO RANGE OR UNKNOWN)"
