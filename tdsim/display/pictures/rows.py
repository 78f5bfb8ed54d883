"""`.skew`, `.locate` and `.amp`: where rows live."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from tdsim.datatypes.hashing import BUCKET_BITS
from tdsim.display import amounts, cells, figures
from tdsim.display.figures import (
    AmpChart,
    Blank,
    Cell,
    Chain,
    Excerpt,
    Figure,
    Heading,
    Link,
    bar,
    sentences,
)
from tdsim.display.text import Spans, Style, Words, clipped, joined, quiet, styled
from tdsim.explain.layout import counted
from tdsim.insight.placement import AmpContents, Location, RowId
from tdsim.insight.profiles import SKEWED, is_skewed
from tdsim.insight.skew import Skew, skew_factor
from tdsim.insight.step_summaries import constant_text, index_name

_BARRED_AMPS = 16  # more than this get a chart, and a bar only for a few
_FULLEST = 3
_WIDEST_VALUE = 20
_WIDEST_KEY = 40
_ROW_IDS_SHOWN = 3


def distribution(name: str, skew: Skew) -> Iterator[Figure]:
    rows, key = skew.rows, ", ".join(skew.table.names(skew.key))
    placed = f"by its primary index ({key})" if skew.key else "which has no primary index"
    yield Heading(
        f"Skew of {name}", f"as if its primary index were ({key})" if skew.as_if else placed
    )
    yield Blank()
    if not rows.any():
        yield sentences("It has no rows.", indent=1)
        return
    amps = list(range(len(rows)))
    if len(rows) > _BARRED_AMPS:
        yield AmpChart(rows)
        yield Blank()
        ranked = np.argsort(-rows, kind="stable").tolist()
        amps = [*ranked[:_FULLEST], ranked[len(ranked) // 2], ranked[-1]]
    notes = ["fullest", "", "", "median", "emptiest"] if len(amps) < len(rows) else [""] * len(amps)
    skewed = is_skewed(rows)
    lines: list[list[Cell]] = []
    for amp, note in zip(amps, notes, strict=True):
        tone = Style.ORANGE if skewed and rows[amp] > SKEWED * rows.mean() else Style.BLUE
        numbers = str(amp), f"{rows[amp]:,}", amounts.size(skew.bytes[amp])
        lines.append([quiet(note), *numbers, bar(rows[amp], rows.max(), tone)])
    first = 0 if any(notes) else 1
    headings = ["", "AMP", "rows", "size", ""]
    shown, longest = (line[first:] for line in lines), 40 if any(notes) else 50
    yield figures.table(headings[first:], shown, "=>>>="[first:], longest_bar=longest)
    yield Blank()
    yield from _verdict(skew, skewed)
    if skewed and skew.causes:
        yield Blank()
        causes = [
            (
                clipped(", ".join(map(constant_text, cause.values)), _WIDEST_KEY),
                f"{cause.rows:,}",
                f"{cause.rows / rows.sum():.1%}",
                str(cause.amp),
            )
            for cause in skew.causes
        ]
        yield figures.table((key, "rows", "share", "AMP"), causes, "<>>>")


def _verdict(skew: Skew, skewed: bool) -> Iterator[Figure]:
    rows, factor = skew.rows, skew_factor(skew.rows)
    said = f"The {counted(int(rows.sum()), 'row')} lie evenly."
    if skewed:
        said = (
            f"AMP {rows.argmax()} has {amounts.times(rows.max() / rows.mean())} an even share of "
            f"the {rows.sum():,} rows, and a scan waits for it."
        )
        if skew.has_too_few_values:
            values = counted(skew.distinct, "different value")
            said += f" With {values}, {counted(len(rows), 'AMP')} cannot be filled evenly."
        if skew.causes:
            said += " Equal values hash to the same AMP:"
    elif rows.max() > 1.2 * rows.mean():
        few = float(rows.mean()) < 1000 and not skew.causes
        said = f"AMP {rows.argmax()} has {amounts.times(rows.max() / rows.mean())} an even share."
        said += " With so few rows to an AMP, even a good hash strays this far." * few
    label = styled(f"Skew factor {factor:.1f}", Style.BAD if skewed else Style.GOOD)
    yield sentences(
        label, quiet(f" ({skew_factor(skew.bytes):.1f} by size)"), f". {said}", indent=1
    )


def row_id(rowid: RowId) -> Spans:
    partition = f"{rowid.partition}:" if rowid.partition else ""
    return styled(f"{partition}{rowid.row_hash:08X}-{rowid.uniqueness}", Style.TEAL)


def location(name: str, place: Location) -> Iterator[Figure]:
    table, digits = place.table, f"{place.row_hash:08X}"
    pairs = zip(table.names(table.primary_index), place.values, strict=True)
    yield Heading(f"Where {name} keeps a value")
    yield Blank()
    top = BUCKET_BITS // 4
    value = ", ".join(f"{column} = {constant_text(value)}" for column, value in pairs)
    links = [
        Link("value", styled(value)),
        Link("row hash", joined(styled(digits[:top], Style.TITLE), digits[top:]), "HASHROW"),
        Link(
            "bucket",
            joined(f"{place.bucket:,}", quiet(" = hex "), styled(digits[:top], Style.TEAL)),
            f"HASHBUCKET takes the first {BUCKET_BITS} bits",
        ),
        Link(
            "AMP",
            joined(styled(str(place.amp), Style.GOOD), quiet(f" of 0 to {place.amp_count - 1}")),
            "HASHAMP looks the bucket up in the hash map",
        ),
    ]
    if place.fallback_amp is not None:
        unused = "" if table.fallback else quiet(f", but the {table.kind} has NO FALLBACK")
        links.append(Link("fallback AMP", joined(str(place.fallback_amp), unused), "HASHBAKAMP"))
    yield Chain(tuple(links))
    yield Blank()
    said: list[Words] = [f"AMP {place.amp} has no row with this value; a new one would go there."]
    if place.rows:
        shown = joined(*map(row_id, place.rows[:_ROW_IDS_SHOWN]), between=", ")
        more = ", …" if len(place.rows) > _ROW_IDS_SHOWN else "."
        ids = "row id" if len(place.rows) == 1 else "row ids"
        said = [
            f"AMP {place.amp} has {counted(len(place.rows), 'such row')}, with {ids} ",
            shown,
            more,
        ]
    if place.synonyms:
        said.append(f" The same hash also leads to {counted(place.synonyms, 'other row')}.")
    yield sentences(*said, indent=1)


def amp_contents(name: str, held: AmpContents) -> Iterator[Figure]:
    table, index = held.table, held.index
    ordering = (index or table).order_by_values
    order = "row id" if ordering is None else table.column_name(ordering)
    order = "hash" if index and ordering is None else order
    amount = counted(held.stored_rows, "row")
    if held.entries != held.stored_rows:
        amount += f" holding {held.entries:,} {'row ids' if index else 'repeating parts'}"
    title = f"{index_name(table, index)} of {name}" if index else name
    kind = f"{table.kind}, " if table.query and not index else ""
    yield Heading(title, f"{kind}{amount}" + f", in order of {order}" * (held.stored_rows > 1))
    if not held.entries:
        return
    columns = _index_columns(held) if index else _table_columns(held)
    headings, values, sides = zip(*columns, strict=True)
    shown = figures.table(headings, zip(*values, strict=True), "".join(sides))
    yield Excerpt(shown, held.stored_rows - len(held.lengths))


_Column = tuple[str, list[Cell], str]  # a heading, cells and an alignment


def _values(held: AmpContents) -> Iterator[_Column]:
    for at, column in enumerate(held.columns):
        if at in held.pointers:
            ids = held.pointers[at]
            yield column.name, [row_id(each) if each.uniqueness else "NULL" for each in ids], "="
        else:
            shown = (styled(c, Style.NULL) if c == "NULL" else c for c in cells.shown(column))
            side = ">" if column.type.is_numeric else "="
            yield column.name, [clipped(cell, _WIDEST_VALUE) for cell in shown], side


def _stored_rows(held: AmpContents) -> Iterator[tuple[list[int], int]]:
    """The entries shown of each, and the number left out."""
    for head, group in groupby(range(len(held.row_numbers)), held.row_numbers.__getitem__):
        entries = list(group)
        yield entries, held.lengths[head] - len(entries)


def _table_columns(held: AmpContents) -> Iterator[_Column]:
    """A compressed row's fixed part is shown once, as it is stored."""
    ids: _Column = "row id", list(map(row_id, held.row_ids)), "="
    fixed = held.table.fixed_columns
    for at, (heading, values, side) in enumerate([ids, *_values(held)]):
        column: list[Cell] = []
        for entries, more in _stored_rows(held):
            column += [values[e] if at > fixed or e == entries[0] else "" for e in entries]
            column += [quiet(f"+{more:,} more" * (at == fixed + 1))] * bool(more)
        yield heading, column, side


def _index_columns(held: AmpContents) -> Iterator[_Column]:
    assert held.index is not None
    rows = list(_stored_rows(held))
    firsts = [entries[0] for entries, _ in rows]
    if held.index.order_by_values is None:
        yield "hash", [quiet(f"{held.keys[at]:08X}") for at in firsts], "="
    pointers: list[Cell] = []
    for entries, more in rows:
        ids = joined(*(row_id(held.row_ids[at]) for at in entries), between=" ")
        where = f" on AMP {held.row_amps[entries[0]]}" * held.index.unique
        pointers.append(joined(ids, quiet(where + f" +{more:,}" * bool(more))))
    for heading, values, side in _values(held):
        yield heading, [values[at] for at in firsts], side
    yield "→ the table's row" if held.index.unique else "→ its rows on this AMP", pointers, "<"
