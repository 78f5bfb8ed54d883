"""`.skew`, `.locate` and `.amp`: where rows live."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from rich.text import Text

from tdsim.amps.rows import Ints
from tdsim.catalog.tables import Table
from tdsim.classroom.parts import Grid, Spans
from tdsim.datatypes.hashing import BUCKET_BITS
from tdsim.datatypes.values import Value
from tdsim.expressions.sql_text import value_text
from tdsim.insight.profiles import SKEWED, is_skewed
from tdsim.insight.readings import index_name
from tdsim.insight.skew import Skew, skew_factor
from tdsim.insight.stored import Holding, Location, RowId
from tdsim.shell import cells, theme
from tdsim.shell.pictures import charts
from tdsim.shell.pictures.canvas import (
    BAD,
    GOOD,
    Canvas,
    Cell,
    clipped,
    joined,
    quiet,
    strong,
    text,
)
from tdsim.shell.pictures.sketch import spans
from tdsim.shell.status import counted

_BARRED_AMPS = 16  # more than this fold into a strip
_FULLEST = 3
_WIDEST_VALUE = 20
_ROW_IDS_SHOWN = 3
# An AMP's rows as a multiple of an even share: up to, shape, style and meaning.
_HEAT = (
    (0, "·", theme.QUIET, "none"),
    (1 / SKEWED, "░", theme.BLUE, "few"),
    (SKEWED, "▒", theme.BLUE, "about even"),
    (3, "▓", theme.ORANGE, f"over {SKEWED} times"),
    (np.inf, "█", theme.RED, "over 3 times"),
)


def _listed(table: Table, positions: Sequence[int]) -> str:
    return ", ".join(table.names(positions))


def draw_skew(canvas: Canvas, name: str, skew: Skew) -> None:
    rows, key = skew.rows, _listed(skew.table, skew.key)
    placed = f"by its primary index ({key})" if skew.key else "which has no primary index"
    canvas.title(
        f"Skew of {name}", f"as if its primary index were ({key})" if skew.as_if else placed
    )
    canvas.gap()
    if not rows.any():
        canvas.line(" It has no rows.")
        return
    amps = list(range(len(rows)))
    if len(rows) > _BARRED_AMPS:
        with canvas.standing_for(skew):
            _heat_strip(canvas, rows)
        ranked = np.argsort(-rows, kind="stable").tolist()
        amps = [*ranked[:_FULLEST], ranked[len(ranked) // 2], ranked[-1]]
    notes = ["fullest", "", "", "median", "emptiest"] if len(amps) < len(rows) else [""] * len(amps)
    room = canvas.width - (40 if any(notes) else 30)
    skewed = is_skewed(rows)
    lines: list[list[Cell]] = []
    for amp, note in zip(amps, notes, strict=True):
        tone = theme.ORANGE if skewed and rows[amp] > SKEWED * rows.mean() else theme.BLUE
        figures = str(amp), f"{rows[amp]:,}", charts.size(skew.bytes[amp])
        lines.append([quiet(note), *figures, charts.bar(rows[amp], rows.max(), room, tone)])
    first = 0 if any(notes) else 1
    headings = ["", "AMP", "rows", "size", ""]
    canvas.table(headings[first:], [line[first:] for line in lines], "=>>>="[first:])
    canvas.gap()
    _verdict(canvas, skew, skewed)
    if skewed and skew.causes:
        canvas.gap()
        causes = [
            (
                clipped(", ".join(map(_constant, cause.values)), canvas.width // 2),
                f"{cause.rows:,}",
                f"{cause.rows / rows.sum():.1%}",
                str(cause.amp),
            )
            for cause in skew.causes
        ]
        canvas.table((key, "rows", "share", "AMP"), causes, "<>>>")


def _constant(value: Value) -> str:
    return value_text(value.rstrip(" ") if isinstance(value, str) else value)


def _heat_strip(canvas: Canvas, rows: Ints) -> None:
    across = 64 if canvas.width >= 76 else 32
    levels = np.searchsorted([limit for limit, *_ in _HEAT], rows / rows.mean())
    for first in range(0, len(rows), across):
        strip = Text.assemble(*(_HEAT[level][1:3] for level in levels[first : first + across]))
        canvas.line(quiet(f" AMP {first:<4} "), strip)
    key = (joined(text(shape, tone), quiet(f" {word}  ")) for _, shape, tone, word in _HEAT)
    canvas.prose(*key, first=" " * 10)
    canvas.gap()


def _verdict(canvas: Canvas, skew: Skew, skewed: bool) -> None:
    rows, factor = skew.rows, skew_factor(skew.rows)
    said = f"The {counted(int(rows.sum()), 'row')} lie evenly."
    if skewed:
        said = (
            f"AMP {rows.argmax()} has {charts.times(rows.max() / rows.mean())} an even share of "
            f"the {rows.sum():,} rows, and a scan waits for it."
        )
        if skew.has_too_few_values:
            values = counted(skew.distinct, "different value")
            said += f" With {values}, {counted(len(rows), 'AMP')} cannot be filled evenly."
        if skew.causes:
            said += " Equal values hash to the same AMP:"
    elif rows.max() > 1.2 * rows.mean():
        few = float(rows.mean()) < 1000 and not skew.causes
        said = f"AMP {rows.argmax()} has {charts.times(rows.max() / rows.mean())} an even share."
        said += " With so few rows to an AMP, even a good hash strays this far." * few
    label = text(f"Skew factor {factor:.1f}", BAD if skewed else GOOD)
    canvas.prose(label, quiet(f" ({skew_factor(skew.bytes):.1f} by size)"), f". {said}", first=" ")


def _row_id(rowid: RowId) -> Text:
    partition = f"{rowid.partition}:" if rowid.partition else ""
    return text(f"{partition}{rowid.row_hash:08X}-{rowid.uniqueness}", theme.TEAL)


def _chain(canvas: Canvas, stages: Sequence[tuple[str, Cell, str]]) -> None:
    """Each stage has a label, a value, and how that comes from the one before."""
    grid: list[tuple[Spans, Spans]] = []
    for label, value, how in stages:
        grid += [((), spans(quiet(f"↓ {how}")))] if how else []
        grid.append((spans(strong(label)), spans(value)))
    with canvas.standing_for(Grid(("", ""), tuple(grid), "><")):
        for label, value, how in stages:
            if how:
                canvas.prose(quiet(how), first=quiet(f"{'':15}│ "))
            canvas.prose(value, first=strong(f"{label:>13}  "))


def draw_location(canvas: Canvas, name: str, place: Location) -> None:
    table, digits = place.table, f"{place.row_hash:08X}"
    pairs = zip(table.names(table.primary_index), place.values, strict=True)
    canvas.title(f"Where {name} keeps a value")
    canvas.gap()
    top = BUCKET_BITS // 4
    stages: list[tuple[str, Cell, str]] = [
        ("value", ", ".join(f"{column} = {_constant(value)}" for column, value in pairs), ""),
        ("row hash", joined(text(digits[:top], f"bold {theme.TEAL}"), digits[top:]), "HASHROW"),
        (
            "bucket",
            joined(f"{place.bucket:,}", quiet(" = hex "), text(digits[:top], theme.TEAL)),
            f"HASHBUCKET takes the first {BUCKET_BITS} bits",
        ),
        (
            "AMP",
            joined(text(str(place.amp), GOOD), quiet(f" of 0 to {place.amp_count - 1}")),
            "HASHAMP looks the bucket up in the hash map",
        ),
    ]
    if place.fallback_amp is not None:
        unused = "" if table.fallback else quiet(f", but the {table.kind} has NO FALLBACK")
        stages.append(("fallback AMP", joined(str(place.fallback_amp), unused), "HASHBAKAMP"))
    _chain(canvas, stages)
    canvas.gap()
    said: list[Cell] = [f"AMP {place.amp} has no row with this value; a new one would go there."]
    if place.rows:
        shown = Text(", ").join(map(_row_id, place.rows[:_ROW_IDS_SHOWN]))
        more = ", …" if len(place.rows) > _ROW_IDS_SHOWN else "."
        ids = "row id" if len(place.rows) == 1 else "row ids"
        said = [
            f"AMP {place.amp} has {counted(len(place.rows), 'such row')}, with {ids} ",
            shown,
            more,
        ]
    if place.synonyms:
        said.append(f" The same hash also leads to {counted(place.synonyms, 'other row')}.")
    canvas.prose(*said, first=" ")


def draw_holding(canvas: Canvas, name: str, held: Holding) -> None:
    table, index = held.table, held.index
    ordering = (index or table).order_by_values
    order = "row id" if ordering is None else table.column_name(ordering)
    order = "hash" if index and ordering is None else order
    amount = counted(held.stored_rows, "row")
    if held.entries != held.stored_rows:
        amount += f" holding {held.entries:,} {'row ids' if index else 'repeating parts'}"
    title = f"{index_name(table, index)} of {name}" if index else name
    kind = f"{table.kind}, " if table.query and not index else ""
    canvas.title(title, f"{kind}{amount}" + f", in order of {order}" * (held.stored_rows > 1))
    if not held.entries:
        return
    columns = list(_index_columns(held) if index else _table_columns(held))
    room, fitting = canvas.width - 1, 0
    for heading, values, _ in columns:
        room -= max(cell.cell_len for cell in (text(heading), *map(text, values))) + 2
        fitting += room >= -2 or fitting < 2
    headings, values_by_column, sides = zip(*columns[:fitting], strict=True)
    canvas.table(headings, list(zip(*values_by_column, strict=True)), "".join(sides))
    left_out = [
        counted(number, f"more {noun}")
        for number, noun in (
            (held.stored_rows - len(held.lengths), "row"),
            (len(columns) - fitting, "column"),
        )
        if number
    ]
    if left_out:
        canvas.prose(quiet(f"… and {' and '.join(left_out)}"), first=" ")


_Column = tuple[str, list[Cell], str]  # a heading, cells and an alignment


def _values(held: Holding) -> Iterator[_Column]:
    for at, column in enumerate(held.columns):
        if at in held.pointers:
            ids = held.pointers[at]
            yield column.name, [_row_id(each) if each.uniqueness else "NULL" for each in ids], "="
        else:
            shown = (text(cell, theme.NULL * (cell == "NULL")) for cell in cells.shown(column))
            side = ">" if column.type.is_numeric else "="
            yield column.name, [clipped(cell, _WIDEST_VALUE) for cell in shown], side


def _stored_rows(held: Holding) -> Iterator[tuple[list[int], int]]:
    """The entries shown of each, and the number left out."""
    for head, group in groupby(range(len(held.heads)), held.heads.__getitem__):
        entries = list(group)
        yield entries, held.lengths[head] - len(entries)


def _table_columns(held: Holding) -> Iterator[_Column]:
    """A compressed row's fixed part is shown once, as it is stored."""
    ids: _Column = "row id", list(map(_row_id, held.row_ids)), "="
    fixed = held.table.fixed_columns
    for at, (heading, values, side) in enumerate([ids, *_values(held)]):
        column: list[Cell] = []
        for entries, more in _stored_rows(held):
            column += [values[e] if at > fixed or e == entries[0] else "" for e in entries]
            column += [quiet(f"+{more:,} more" * (at == fixed + 1))] * bool(more)
        yield heading, column, side


def _index_columns(held: Holding) -> Iterator[_Column]:
    assert held.index is not None
    rows = list(_stored_rows(held))
    firsts = [entries[0] for entries, _ in rows]
    if held.index.order_by_values is None:
        yield "hash", [quiet(f"{held.keys[at]:08X}") for at in firsts], "="
    pointers: list[Cell] = []
    for entries, more in rows:
        ids = Text(" ").join(_row_id(held.row_ids[at]) for at in entries)
        where = f" on AMP {held.row_amps[entries[0]]}" * held.index.unique
        pointers.append(joined(ids, quiet(where + f" +{more:,}" * bool(more))))
    first, *others = ((h, [values[at] for at in firsts], s) for h, values, s in _values(held))
    yield from (first, *others)
    yield "→ the table's row" if held.index.unique else "→ its rows on this AMP", pointers, "<"
