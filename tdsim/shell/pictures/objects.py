"""`.space` and `.describe`."""

from collections.abc import Iterator, Sequence

import numpy as np
from rich.text import Text

from tdsim.catalog.dictionary import Object
from tdsim.catalog.objects import DistinctType
from tdsim.catalog.tables import ColumnDefinition, Table
from tdsim.engine.dictionary.show import compressed_text, default_text, partitioning_text, show
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.descriptions import dependants, rows_per_partition
from tdsim.insight.names import is_dictionary_view, kind_of, shown_name
from tdsim.insight.readings import index_name
from tdsim.insight.skew import skew_factor
from tdsim.insight.space import Part, own_parts
from tdsim.shell import theme
from tdsim.shell.pictures import charts
from tdsim.shell.pictures.canvas import BAD, Canvas, Cell, joined, quiet, strong, text
from tdsim.shell.status import counted

_BAR = 16
_HIGH_SKEW = 33
_PARTITION_CELLS = 60


def _tone(part: Part) -> str:
    if part.is_fallback:
        return theme.GREY
    return theme.PURPLE if part.table.query else theme.TEAL if part.index else theme.BLUE


def _label(state: Snapshot, part: Part, root: Table) -> str:
    if part.is_fallback:
        return "fallback copies" + f" of {part.table.name}" * (part.table is not root)
    if part.index:
        return index_name(part.table, part.index) + f" of {part.table.name}" * (
            part.table is not root
        )
    return f"{part.table.kind} " * bool(part.table.query) + shown_name(state, part.table)


def draw_space(canvas: Canvas, state: Snapshot, families: Sequence[Sequence[Part]]) -> None:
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
                    charts.count(part.rows),
                    charts.size(part.size),
                    text(f"{factor:.0f}", BAD if factor > _HIGH_SKEW else ""),
                    charts.bar(part.size, most, _BAR, _tone(part)),
                ]
            )
    # A join index of several tables is listed under each.
    once = {(p.table.id, p.index, p.is_fallback): p for family in families for p in family}
    total, own_rows = sum(p.size for p in once.values()), sum(family[0].size for family in families)
    if len(once) > 1:
        rows.append([strong("in all"), "", strong(charts.size(total)), "", ""])
    canvas.table(("", "rows", "size", "skew", ""), rows, "<>>>=")
    if total > own_rows > 0:
        canvas.gap()
        canvas.prose(f"Indexes and fallback copies add {total / own_rows - 1:.0%}.", first=" ")
    if any(part.is_fallback and part.table.secondary_indexes for part in once.values()):
        canvas.prose("Fallback copies include the rows of secondary indexes.", first=" ")


def draw_description(canvas: Canvas, state: Snapshot, found: Object) -> None:
    if isinstance(found, Table) and not is_dictionary_view(found):
        _table(canvas, state, found)
    else:
        canvas.title(found.full_name, kind_of(found))
        _comment(canvas, found)
        if not isinstance(found, DistinctType) and found.columns:
            _columns(canvas, found.columns, [""] * len(found.columns))
        if not is_dictionary_view(found):
            _definition(canvas, state, found)
    if users := list(dependants(state.catalog, found)):
        canvas.title("Dependants")
        rows = [(quiet(u.found.kind), shown_name(state, u.found), quiet(u.how)) for u in users]
        canvas.table((), rows, "=<<")


def _comment(canvas: Canvas, found: Object) -> None:
    if found.comment:
        canvas.prose(found.comment)


def _definition(canvas: Canvas, state: Snapshot, found: Object) -> None:
    canvas.title("Definition")
    canvas.code("\n".join(show(state.catalog, found)), 1)


def _table(canvas: Canvas, state: Snapshot, table: Table) -> None:
    parts = list(own_parts(state, table))
    kind = table.kind if table.query else f"{'MULTISET' if table.multiset else 'SET'} table"
    kind = f"{table.lifetime} " * table.is_temporary + kind
    facts = [kind, "FALLBACK" if table.fallback else "NO FALLBACK", counted(parts[0].rows, "row")]
    canvas.title(table.full_name, ", ".join([*facts, charts.size(sum(p.size for p in parts))]))
    _comment(canvas, table)
    _columns(
        canvas, table.columns, [" ".join(_roles(table, at)) for at in range(len(table.columns))]
    )

    canvas.title("Indexes")
    key = ", ".join(table.names(table.primary_index))
    primary = f"{'UPI' if table.unique_primary_index else 'NUPI'} ({key})"
    rows = []
    for part in (part for part in parts if not part.is_fallback):
        index = part.index
        name = index.name if index else table.primary_index_name
        order = (index or table).order_by_values
        notes = [f"index # {index.number}" if index else "the table's own rows", name]
        notes.append(None if order is None else f"in order of {table.column_name(order)}")
        label = (
            index_name(table, index)
            if index
            else primary
            if table.primary_index
            else "no primary index"
        )
        rows.append((label, charts.size(part.size), quiet(", ".join(filter(None, notes)))))
    canvas.table((), rows, "<><")
    if partitioning := partitioning_text(table):
        _partitions(canvas, state, table, partitioning)
    _statistics(canvas, table, parts[0].rows)
    if constraints := list(_constraints(state, table)):
        canvas.title("Constraints")
        for constraint in constraints:
            canvas.prose(constraint, first=" ")
    if table.query:
        _definition(canvas, state, table)


def _roles(table: Table, position: int) -> Iterator[str]:
    if position in table.primary_index:
        yield "UPI" if table.unique_primary_index else "NUPI"
    if position in table.partitioning_columns:
        yield "PARTITION"
    indexes = (index for index in table.secondary_indexes if position in index.columns)
    yield from dict.fromkeys("USI" if index.unique else "NUSI" for index in indexes)


def _columns(canvas: Canvas, columns: Sequence[ColumnDefinition], roles: Sequence[str]) -> None:
    def attributes(column: ColumnDefinition) -> Iterator[str]:
        yield from ["NOT NULL"] * (not column.nullable)
        yield from ["CASESPECIFIC"] * (column.type.is_text and column.type.case_specific)
        yield from ["IDENTITY"] * bool(column.identity)
        if default := default_text(column):
            yield f"DEFAULT {default}"
        if column.compress is not None:
            yield f"COMPRESS {compressed_text(column) or ''}".rstrip()

    canvas.title("Columns")
    rows = [
        (
            c.name,
            text(str(c.declared or c.type), theme.BLUE),
            text(role, theme.GREEN),
            " ".join(attributes(c)),
        )
        for c, role in zip(columns, roles, strict=True)
    ]
    canvas.table((), rows, "<<<<")


def _partitions(canvas: Canvas, state: Snapshot, table: Table, definition: str) -> None:
    filled = rows_per_partition(state, table) if table.partition_count else {}
    aside = f"{len(filled):,} of {table.partition_count:,} have rows" * bool(table.partition_count)
    canvas.title("Partitions", aside)
    canvas.prose(" ".join(definition.split()), first=" ")
    if filled:
        counts = np.zeros(table.partition_count, np.int64)
        counts[np.array(list(filled)) - 1] = list(filled.values())
        fullest = quiet(f"  up to {counted(int(counts.max()), 'row')}")
        canvas.prose(
            charts.skyline(counts, min(_PARTITION_CELLS, canvas.width - 24)), fullest, first=" "
        )


def _statistics(canvas: Canvas, table: Table, rows_now: int) -> None:
    canvas.title("Statistics", "" if table.statistics.defined else "none")
    rows = []
    for each in table.statistics:
        then = each.histogram
        stale: Cell = ""
        if abs(then.rows - rows_now) > then.rows / 10:
            stale = text(f"stale: of {counted(then.rows, 'row')}", BAD)
        figures = f"{then.distinct:,}", f"{then.nulls:,}", f"{each.collected:%Y-%m-%d %H:%M}"
        rows.append((table.label(each), *figures, stale))
    if rows:
        canvas.table(("", "values", "nulls", "collected", ""), rows, "<>>=<")


def _constraints(state: Snapshot, table: Table) -> Iterator[Text]:
    for key in table.keys:
        role = "PRIMARY KEY" if key.primary else "UNIQUE"
        yield text(f"{role} ({', '.join(table.names(key.columns))})")
    yield from (text(f"CHECK ({check.text})") for check in table.checks)
    for reference in table.foreign_keys:
        parent = shown_name(state, state.catalog.tables[reference.parent_id])
        words = f"FOREIGN KEY ({', '.join(table.names(reference.columns))}) REFERENCES {parent}"
        yield joined(words, quiet("" if reference.enforced else ", not enforced"))
