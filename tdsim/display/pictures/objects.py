"""`.space` and `.describe`."""

from collections.abc import Iterator, Sequence

import numpy as np

from tdsim.catalog.dictionary import Object
from tdsim.catalog.objects import DistinctType
from tdsim.catalog.tables import ColumnDefinition, ReferenceIndex, Table
from tdsim.display import amounts, figures
from tdsim.display.figures import Blank, Cell, Code, Figure, Heading, Skyline, bar, sentences
from tdsim.display.text import Spans, Style, joined, quiet, strong, styled
from tdsim.engine.dictionary.show import compressed_text, default_text, partitioning_text, show
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.layout import counted
from tdsim.insight.descriptions import dependants, rows_per_partition
from tdsim.insight.names import is_dictionary_view, kind_of, shown_name
from tdsim.insight.skew import skew_factor
from tdsim.insight.space import SubtableSize, own_sizes
from tdsim.insight.staleness import is_stale
from tdsim.insight.step_summaries import index_name

_HIGH_SKEW = 33


def _tone(part: SubtableSize) -> Style:
    if part.is_fallback:
        return Style.QUIET
    return Style.PURPLE if part.table.query else Style.TEAL if part.index else Style.BLUE


def _label(state: Snapshot, part: SubtableSize, root: Table) -> str:
    whose = "" if part.table is root else f" of {part.table.name}"
    if part.is_fallback:
        return f"fallback copies{whose}"
    if part.index:
        return index_name(part.table, part.index) + whose
    return f"{part.table.kind} " * bool(part.table.query) + shown_name(state, part.table)


def space(state: Snapshot, families: Sequence[Sequence[SubtableSize]]) -> Iterator[Figure]:
    """Each family is a table's own rows, and then all that is kept for them."""
    most, rows = max(part.size for family in families for part in family), list[list[Cell]]()
    for own, *others in sorted(families, key=lambda family: -sum(part.size for part in family)):
        others.sort(key=lambda part: -part.size)
        for part in (own, *others):
            stem = "" if part is own else "└ " if part is others[-1] else "├ "
            label, factor = _label(state, part, own.table), skew_factor(part.bytes)
            rows.append(
                [
                    joined(quiet(stem), strong(label) if part is own else label),
                    amounts.count(part.rows),
                    amounts.size(part.size),
                    styled(f"{factor:.0f}", Style.BAD if factor > _HIGH_SKEW else Style.PLAIN),
                    bar(part.size, most, _tone(part)),
                ]
            )
    # A join index of several tables is listed under each.
    once = {(p.table.id, p.index, p.is_fallback): p for family in families for p in family}
    total, own_rows = sum(p.size for p in once.values()), sum(family[0].size for family in families)
    if len(once) > 1:
        rows.append([strong("in all"), "", strong(amounts.size(total)), "", ""])
    yield figures.table(("", "rows", "size", "skew", ""), rows, "<>>>=")
    if total > own_rows > 0:
        yield Blank()
        yield sentences(f"Indexes and fallback copies add {total / own_rows - 1:.0%}.", indent=1)
    if any(part.is_fallback and part.table.secondary_indexes for part in once.values()):
        yield sentences("Fallback copies include the rows of secondary indexes.", indent=1)


def description(state: Snapshot, found: Object) -> Iterator[Figure]:
    if isinstance(found, Table) and not is_dictionary_view(found):
        yield from _table(state, found)
    else:
        yield Heading(found.full_name, kind_of(found))
        yield from _comment(found)
        if not isinstance(found, DistinctType) and found.columns:
            yield from _columns(found.columns, [""] * len(found.columns))
        if not is_dictionary_view(found):
            yield from _definition(state, found)
    if users := list(dependants(state.catalog, found)):
        yield Heading("Dependants")
        rows = [(quiet(u.found.kind), shown_name(state, u.found), quiet(u.how)) for u in users]
        yield figures.table((), rows, "=<<")


def _comment(found: Object) -> Iterator[Figure]:
    if found.comment:
        yield sentences(found.comment)


def _definition(state: Snapshot, found: Object) -> Iterator[Figure]:
    yield Heading("Definition")
    yield Code("\n".join(show(state.catalog, found)), 1)


def _table(state: Snapshot, table: Table) -> Iterator[Figure]:
    parts = list(own_sizes(state, table))
    kind = table.kind if table.query else f"{'MULTISET' if table.multiset else 'SET'} table"
    kind = f"{table.lifetime} " * table.is_temporary + kind
    facts = [kind, "FALLBACK" if table.fallback else "NO FALLBACK", counted(parts[0].rows, "row")]
    yield Heading(table.full_name, ", ".join([*facts, amounts.size(sum(p.size for p in parts))]))
    yield from _comment(table)
    yield from _columns(
        table.columns, [" ".join(_roles(table, at)) for at in range(len(table.columns))]
    )

    yield Heading("Indexes")
    key = ", ".join(table.names(table.primary_index))
    primary = f"{'UPI' if table.unique_primary_index else 'NUPI'} ({key})"
    primary = primary if table.primary_index else "no primary index"
    rows = []
    for part in (part for part in parts if not part.is_fallback):
        index = part.index
        if isinstance(index, ReferenceIndex):
            values = quiet(counted(part.rows, "value"))
            rows.append((index_name(table, index), amounts.size(part.size), values))
            continue
        name = index.name if index else table.primary_index_name
        order = (index or table).order_by_values
        notes = [f"index # {index.number}" if index else "the table's own rows", name]
        notes.append(None if order is None else f"in order of {table.column_name(order)}")
        label = index_name(table, index) if index else primary
        rows.append((label, amounts.size(part.size), quiet(", ".join(filter(None, notes)))))
    yield figures.table((), rows, "<><")
    if partitioning := partitioning_text(table):
        yield from _partitions(state, table, partitioning)
    yield from _statistics(table, parts[0].rows)
    if constraints := list(_constraints(state, table)):
        yield Heading("Constraints")
        for constraint in constraints:
            yield sentences(constraint, indent=1)
    if table.query:
        yield from _definition(state, table)


def _roles(table: Table, position: int) -> Iterator[str]:
    if position in table.primary_index:
        yield "UPI" if table.unique_primary_index else "NUPI"
    if position in table.partitioning_columns:
        yield "PARTITION"
    indexes = (index for index in table.secondary_indexes if position in index.columns)
    yield from dict.fromkeys("USI" if index.unique else "NUSI" for index in indexes)


def _columns(columns: Sequence[ColumnDefinition], roles: Sequence[str]) -> Iterator[Figure]:
    def attributes(column: ColumnDefinition) -> Iterator[str]:
        yield from ["NOT NULL"] * (not column.nullable)
        yield from ["CASESPECIFIC"] * (column.type.is_text and column.type.case_specific)
        yield from ["IDENTITY"] * bool(column.identity)
        if default := default_text(column):
            yield f"DEFAULT {default}"
        if column.compress is not None:
            yield f"COMPRESS {compressed_text(column) or ''}".rstrip()

    yield Heading("Columns")
    rows = [
        (
            c.name,
            styled(str(c.declared or c.type), Style.BLUE),
            styled(role, Style.GREEN),
            " ".join(attributes(c)),
        )
        for c, role in zip(columns, roles, strict=True)
    ]
    yield figures.table((), rows, "<<<<")


def _partitions(state: Snapshot, table: Table, definition: str) -> Iterator[Figure]:
    filled = rows_per_partition(state, table) if table.partition_count else {}
    aside = f"{len(filled):,} of {table.partition_count:,} have rows" * bool(table.partition_count)
    yield Heading("Partitions", aside)
    yield sentences(" ".join(definition.split()), indent=1)
    if filled:
        counts = np.zeros(table.partition_count, np.int64)
        counts[np.array(list(filled)) - 1] = list(filled.values())
        yield Skyline(counts, f"up to {counted(int(counts.max()), 'row')}")


def _statistics(table: Table, rows_now: int) -> Iterator[Figure]:
    yield Heading("Statistics", "" if table.statistics.defined else "none")
    rows = []
    for each in table.statistics:
        then = each.histogram
        stale: Cell = ""
        if is_stale(each, rows_now):
            stale = styled(f"stale: of {counted(then.rows, 'row')}", Style.BAD)
        numbers = f"{then.distinct:,}", f"{then.nulls:,}", f"{each.collected:%Y-%m-%d %H:%M}"
        rows.append((table.label(each), *numbers, stale))
    if rows:
        yield figures.table(("", "values", "nulls", "collected", ""), rows, "<>>=<")


def _constraints(state: Snapshot, table: Table) -> Iterator[Spans]:
    for key in table.keys:
        role = "PRIMARY KEY" if key.primary else "UNIQUE"
        yield styled(f"{role} ({', '.join(table.names(key.columns))})")
    yield from (styled(f"CHECK ({check.text})") for check in table.checks)
    for reference in table.foreign_keys:
        parent = shown_name(state, state.catalog.tables[reference.parent_id])
        words = f"FOREIGN KEY ({', '.join(table.names(reference.columns))}) REFERENCES {parent}"
        yield joined(words, quiet("" if reference.enforced else ", not enforced"))
