"""`.blocks`: the three searches that lead from a row id to its row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from tdsim.amps.blocking import BLOCK_HEADER, CYLINDER_SECTORS
from tdsim.catalog.block_options import SECTOR
from tdsim.display import amounts, cells, figures
from tdsim.display.figures import Blank, Cell, Chain, Figure, Heading, Link, bar, sentences
from tdsim.display.pictures.rows import row_id
from tdsim.display.text import Spans, Style, clipped, joined, quiet, strong, styled
from tdsim.explain.layout import counted
from tdsim.insight.blocks import AmpBlocks

_AROUND = 2  # entries shown on each side of the one that is followed
_WIDEST_VALUE = 20


def way_to_row(name: str, held: AmpBlocks) -> Iterator[Figure]:
    yield Heading(f"Blocks of {name}", f"on AMP {held.amp}")
    yield from _summary(held)
    if not held.blocks:
        return
    if held.table.is_columnar:
        yield from _column_partitions(held)
    elif held.row < 0:
        yield sentences("No row has this value.", indent=1)
    else:
        yield Blank()
        yield _chain(held)
        yield from (*_master_index(held), *_cylinder_index(held), *_data_block(held))


def _summary(held: AmpBlocks) -> Iterator[Figure]:
    options, compression = held.table.block_options, held.blocking.compression
    said = "It has no rows there."
    if held.blocks:
        said = (
            f"{counted(len(held.row_ids), 'row')} of about {amounts.size(held.row_bytes.mean())} "
            f"in {amounts.size(held.sectors.sum() * SECTOR)}: "
            f"{counted(len(held.blocks), 'block')} and {counted(len(held.cylinders), 'cylinder')}."
        )
    said += f" A block holds up to {amounts.size(options.block_bytes)}."
    if compression < 1:
        said += f" Compression leaves a full one {compression:.0%} of that."
    elif options.compressed:
        said += " These are too small, or would shrink too little, to be compressed."
    if options.free_percent:
        said += f" {options.free_percent}% of each cylinder is left free."
    yield sentences(said, indent=1)


def _chain(held: AmpBlocks) -> Chain:
    def place(number: int, first: int, end: int) -> Spans:
        return joined(styled(f"{number - first + 1:,}", Style.GOOD), quiet(f" of {end - first:,}"))

    return Chain(
        (
            Link("row id", row_id(held.row_ids[held.row])),
            Link(
                "cylinder",
                place(held.cylinder, 0, len(held.cylinders)),
                "by the master index, which is in memory",
            ),
            Link(
                "block",
                place(held.block, *held.cylinders[held.cylinder]),
                "by that cylinder's index, which usually is too",
            ),
            Link(
                "row",
                place(held.row, *held.blocks[held.block]),
                "by that block's row reference array: the one read",
            ),
        )
    )


def _entries(
    headings: Sequence[str],
    align: str,
    span: tuple[int, int],
    chosen: int,
    entry: Callable[[int], list[Cell]],
) -> Figure:
    """A sorted list, of which only the entries near the chosen one are shown."""
    first, end = span
    shown = range(max(chosen - _AROUND, first), min(chosen + _AROUND + 1, end))
    rows: list[list[Cell]] = []
    gap: list[Cell] = ["", quiet("…"), *[""] * (len(headings) - 1)]
    for at in shown:
        mark, number = ("→", strong) if at == chosen else ("", styled)
        rows.append([styled(mark, Style.GOOD), number(f"{at - first + 1:,}"), *entry(at)])
    rows = [gap] * (shown.start > first) + rows + [gap] * (shown.stop < end)
    return figures.table(("", *headings), rows, f"=>{align}")


def _range(held: AmpBlocks, first: int, end: int) -> list[Cell]:
    """An entry has its lowest row id in full, but of its highest only the partition and hash."""
    last = held.row_ids[end - 1]
    return [
        row_id(held.row_ids[first]),
        f"{last.partition}:" * bool(last.partition) + f"{last.row_hash:08X}",
    ]


def _master_index(held: AmpBlocks) -> Iterator[Figure]:
    def entry(at: int) -> list[Cell]:
        first, end = held.cylinders[at]
        rows = _range(held, held.blocks[first].first, held.blocks[end - 1].end)
        used = held.sectors[first:end].sum()
        return [
            *rows,
            f"{end - first:,}",
            f"{used / CYLINDER_SECTORS:.0%}",
            bar(used, CYLINDER_SECTORS),
        ]

    yield Heading("Master index", "an entry for each cylinder")
    headings = "cylinder", "lowest row id", "highest hash", "blocks", "full", ""
    yield _entries(headings, "==>>=", (0, len(held.cylinders)), held.cylinder, entry)


def _cylinder_index(held: AmpBlocks) -> Iterator[Figure]:
    blocks = held.cylinders[held.cylinder]

    def entry(at: int) -> list[Cell]:
        (first, end), start = held.blocks[at], held.sectors[blocks.first : at].sum()
        return [
            *_range(held, first, end),
            f"{start:,}",
            f"{held.sectors[at]:,}",
            f"{end - first:,}",
        ]

    yield Heading(f"Index of cylinder {held.cylinder + 1}", "an entry for each block")
    headings = "block", "lowest row id", "highest hash", "first sector", "sectors", "rows"
    yield _entries(headings, "==>>>", blocks, held.block, entry)


def _data_block(held: AmpBlocks) -> Iterator[Figure]:
    rows = held.blocks[held.block]

    def entry(at: int) -> list[Cell]:
        offset = BLOCK_HEADER + held.row_bytes[rows.first : at].sum()
        values = (cells.shown(replace(c, values=c.values.slice(at, 1)))[0] for c in held.key)
        key = clipped(", ".join(values), _WIDEST_VALUE)
        return [row_id(held.row_ids[at]), f"{offset:,}", f"{held.row_bytes[at]:,}", key]

    number = held.block - held.cylinders[held.cylinder].first + 1
    yield Heading(f"Block {number}", "its row reference array, in row id order")
    headings = "row", "row id", "offset", "bytes", ", ".join(column.name for column in held.key)
    yield _entries(headings, "=>><", rows, held.row, entry)


def _column_partitions(held: AmpBlocks) -> Iterator[Figure]:
    table, widths, count = held.table, held.blocking.column_bytes, len(held.row_ids)
    groups = sorted(table.column_partitions(range(len(widths))))
    sizes = [sum(widths[at] for at in group) for group in groups]
    rows = [
        (
            ", ".join(table.names(group)),
            f"{size:,.2f}",
            amounts.size(size * count),
            bar(size, max(sizes)),
        )
        for group, size in zip(groups, sizes, strict=True)
    ]
    yield Heading("Column partitions", "no block holds a whole row")
    yield figures.table(("", "bytes a row", "size", ""), rows, "<>>=")
