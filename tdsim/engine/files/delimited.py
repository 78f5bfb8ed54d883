"""Cuts CSV or TSV text into named columns of text.

Arrow reads a tidy file. It is lenient in ways that lose data (an unclosed quote swallows the
rest) and strict where people are not (blanks before a quote, a separator too many), and it does
not count lines. So `_records` reads what is not tidy, and finds the line for a message.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import compress, filterfalse, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tdsim import errors
from tdsim.datatypes.arrays import TEXT, text_scalar, truths
from tdsim.engine.files.formulas import unguarded
from tdsim.engine.files.options import Options
from tdsim.engine.files.sheets import Cells, Sheet, with_nulls

# A row of empty cells is a blank row. So a row of NULLs may have this, unquoted, in every cell.
NULL_MARK = "\\N"

LARGEST_BLOCK = 2**31 - 1  # bytes
_DELIMITERS = ",;\t|"
_BLANKS = " \t\xa0\u202f\u200b\ufeff"
_SAMPLE = 100  # records, from which the delimiter and the header are judged
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_LINE_END = re.compile(r"\r\n?|\n")


class Record(NamedTuple):
    line: int
    cells: list[str | None]  # None if empty and not quoted
    end: int
    quoted: int  # how many of the cells are


def read_sheet(name: str, text: str, options: Options) -> Sheet:
    start, line = 0, options.skip + 1
    for found in islice(_LINE_END.finditer(text), min(options.skip, len(text))):
        start = found.end()
    text, delimiter = text[start:].rstrip("\x1a"), options.delimiter
    if stated := re.match(r'"?sep=([ -!#-~\t])"?(?:\r\n?|\n)', text, re.IGNORECASE):  # for Excel
        text, line, delimiter = text[stated.end() :], line + 1, delimiter or stated[1]
    delimiter = delimiter or _delimiter(name, text, line)

    # "" is empty text, unless the writer quotes even a plain name and so means nothing by it.
    quotes_all = re.match(r'\s*"\w([\w ]*\w)?"', text) is not None

    sample = list(islice(_filled(_records(name, text, delimiter, line)), _SAMPLE))
    if not sample:
        raise errors.BAD_DATA(name, "it has no header and no rows")
    first, has_header = sample[0], options.header is not False
    heading = f"{name}, line {first.line}"
    if has_header:
        names = _names(heading, sample)
        text, line = text[first.end :], line + len(_LINE_END.findall(text, 0, first.end))
    else:
        names = [f"Column{at + 1}" for at in range(max(_width(r.cells) for r in sample))]

    def is_row(record: Record) -> bool:
        is_meant = options.blanks == "null" or (not quotes_all and "" in record.cells)
        return any(record.cells) or (is_meant and len(record.cells) >= len(names))

    def row_records() -> Iterator[Record]:
        return filter(is_row, _records(name, text, delimiter, line))

    def place(row: int) -> str:
        return f"{name}, line {next(islice(row_records(), row, None)).line}"

    tidy = options.blanks != "null" and _tidy_columns(text, delimiter, len(names), quotes_all)
    columns, blank = tidy or _columns(
        name, _records(name, text, delimiter, line), len(names), is_row
    )
    doubles_line_ends = "\r\r\n" in text  # as Python's csv module often does on Windows
    if blank and len(names) == 1 and not (options.blanks or doubles_line_ends):
        _require_no_gap(name, _records(name, text, delimiter, line), is_row)
    if has_header:
        _require_one_header(name, columns, first, row_records())
    notes = [f"Blank rows passed over: {blank:,}."] if blank else []
    if options.guard:
        names = unguarded(pa.array(names, TEXT))[0].to_pylist()
        pairs = [unguarded(column) for column in columns]
        columns, marks = [column for column, _ in pairs], sum(count for _, count in pairs)
        if marks:
            notes.append(f"Apostrophes taken off formulas: {marks:,}; guard=off keeps them.")
    nulls = [*options.null, *[""] * quotes_all]
    cells = [Cells(n, with_nulls(c, nulls), place) for n, c in zip(names, columns, strict=True)]
    return Sheet(cells, heading, place, delimiter, notes)


def _filled(records: Iterator[Record]) -> Iterator[Record]:
    return (record for record in records if any(record.cells))


def _records(name: str, text: str, delimiter: str, line: int) -> Iterator[Record]:
    """Blanks around a cell are dropped; inside quotes they stay."""
    blanks, mark = _BLANKS.replace(delimiter, ""), re.escape(delimiter)
    cell = re.compile(
        rf'[{blanks}]*+(?:"((?:[^"]++|"")*+)"[{blanks}]*+|(?!")([^{mark}\r\n]*+))'
        rf"({mark}|\r\n?|\n|\Z)"
    )
    at = 0
    while at < len(text):
        cells: list[str | None] = []
        first, ending, quotes = line, delimiter, 0
        while ending == delimiter:
            if not (found := cell.match(text, at)):
                hint = 'A quoted cell ends with ", and a " inside it is written twice.'
                place = f"{name}, line {line}, column {len(cells) + 1}"
                raise errors.BAD_DATA(place, "a quote is not closed, or text follows it", hint=hint)
            quoted, bare, ending = found.groups()
            if quoted is None:
                cells.append(bare.rstrip(blanks) or None)
            else:
                cells.append(quoted.replace('""', '"'))
                line += len(_LINE_END.findall(quoted))
                quotes += 1
            at = found.end()
        line += 1
        yield Record(first, cells, at, quotes)


def _width(cells: Sequence[str | None]) -> int:
    """Without the empty cells at the end."""
    return max((at + 1 for at, cell in enumerate(cells) if cell), default=0)


def _delimiter(name: str, text: str, line: int) -> str:
    """The one that cuts the first line, and most others, into the same number of cells."""
    scores = {}
    for delimiter in _DELIMITERS:
        widths: list[int] = []
        with suppress(errors.DataError):
            records = islice(_filled(_records(name, text, delimiter, line)), _SAMPLE)
            widths.extend(len(record.cells) for record in records)
        # A delimiter that the first line lacks may still be that of a table under a title.
        cut = [width for width in widths if width > 1]
        if cut and (widths[0] > 1 or (len(cut) > 1 and 2 * len(cut) >= len(widths))):
            agreeing = widths.count(widths[0]) if widths[0] > 1 else 0
            scores[delimiter] = max(agreeing, max(Counter(cut).values()) - 1), widths[0] > 1
    usual = "\t" if name.lower().endswith((".tsv", ".tab")) else ","
    best = [mark for mark, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and not (usual == "\t" and usual in best):
        hint = f"Say which with the option {' or '.join(map(_delimiter_option, best))}."
        raise errors.BAD_DATA(f"{name}, line {line}", "the delimiter is in doubt", hint=hint)
    return best[0] if len(best) == 1 else usual


def _delimiter_option(mark: str) -> str:
    return "delimiter='\\t'" if mark == "\t" else f"delimiter='{mark}'"


def _names(heading: str, sample: Sequence[Record]) -> list[str]:
    header = sample[0].cells
    names = [" ".join((cell or "").split()) for cell in header[: _width(header)]]
    widths = [_width(record.cells) for record in sample[1:]]
    full = (r for r in sample[1:10] if all(r.cells[: max(widths)]) and len(r.cells) >= max(widths))
    likely = next(full, None)
    if all(names) and not (likely and _is_title(names, likely, widths)):
        return names  # a row that is too long is refused later, with its own line
    hint = "Give every column a name, or use the option header=no."
    if likely and sum(map(bool, names)) < max(widths):
        hint = f"If the header is line {likely.line}, use the option skip={likely.line - 1}. "
        hint += "Otherwise name every column, and quote cells that hold the delimiter."
    column = [*names, ""].index("") + 1
    problem = f"column {column} has no name, so this may be a title and not the header"
    raise errors.BAD_DATA(heading, problem, hint=hint)


def _is_title(names: Sequence[str], likely: Record, widths: Sequence[int]) -> bool:
    """Whether the rows agree better with a later line, which could itself be a header."""
    wider = sum(width > len(names) for width in widths)
    figures = [bool(_FIGURE.fullmatch(cell or "")) for cell in likely.cells]
    if len(names) == 1:  # a header's later cells may be years
        return 2 * wider >= len(widths) and not figures[0]
    return 2 * wider > len(widths) and not any(figures)


def _tidy_columns(
    text: str, delimiter: str, width: int, quotes_all: bool
) -> tuple[list[pa.Array], int] | None:
    """The columns, and how many blank rows there were; None if the text is not tidy."""
    mark = f"\\x{ord(delimiter):02x}"
    edge = f"[^{mark}\\r\\n{_BLANKS}"
    cell = f'(?:"(?:[^"]|"")*"|{edge}"](?:[^{mark}\\r\\n]*{edge}])?)?'
    whole = pa.array([text], TEXT)
    if whole.nbytes > LARGEST_BLOCK or f'"{NULL_MARK}"' in text:
        return None
    if not pc.match_substring_regex(whole, rf"\A(?:{cell}[{mark}\r\n])*{cell}\z")[0].as_py():
        return None
    names = [str(at) for at in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(whole[0].as_buffer()),
            # As one block: Arrow drops the LF of a quoted CRLF that straddles two.
            pyarrow.csv.ReadOptions(column_names=names, block_size=whole.nbytes),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=width > 1
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.combine_chunks() for column in table.columns]
    is_filled = (lambda c: pc.not_equal(c, text_scalar(""))) if quotes_all else pc.is_valid
    filled = np.logical_or.reduce([truths(is_filled(column)) for column in columns])
    if not filled.all():
        columns = [column.filter(filled) for column in columns]
    if NULL_MARK in text:
        marked = np.logical_and.reduce(
            [truths(pc.equal(c, text_scalar(NULL_MARK))) for c in columns]
        )
        columns = [pc.if_else(marked, pa.scalar(None, TEXT), column) for column in columns]
    return columns, int((~filled).sum())


def _columns(
    name: str, records: Iterator[Record], width: int, is_row: Callable[[Record], bool]
) -> tuple[list[pa.Array], int]:
    rows: list[Sequence[str | None]] = []
    blank = 0
    for record in records:
        line, cells = record.line, record.cells
        if not is_row(record):
            blank += len(cells) >= width
            continue
        if len(cells) < width or any(cells[width:]):
            count = len(cells) if len(cells) < width else _width(cells)
            hint = "Quote a cell that holds the delimiter, and remove notes and totals."
            problem = f"it has {count} cell{'s' * (count > 1)}, and the header has {width}"
            raise errors.BAD_DATA(f"{name}, line {line}", problem, hint=hint)
        is_null = not record.quoted and cells.count(NULL_MARK) == width
        rows.append([None] * width if is_null else cells)
    return [pa.array([row[at] for row in rows], TEXT) for at in range(width)], blank


def _require_no_gap(name: str, records: Iterator[Record], is_row: Callable[[Record], bool]) -> None:
    """Many programs write a lone NULL as a blank line, and people leave one between items."""
    gap = next(filterfalse(is_row, records), None)
    if gap and any(map(is_row, records)):
        hint = "Use the option blanks=null if it is, or blanks=skip to pass over blank lines."
        problem = "it is blank, which in a file of one column may be a NULL"
        raise errors.BAD_DATA(f"{name}, line {gap.line}", problem, hint=hint)


def _require_one_header(
    name: str, columns: Sequence[pa.Array], header: Record, rows: Iterator[Record]
) -> None:
    """Files that were joined end to end repeat it. A row is data if it alone is all in quotes."""
    pairs = zip(columns, header.cells, strict=False)
    same = np.logical_and.reduce([truths(pc.equal(c, pa.scalar(n, TEXT))) for c, n in pairs])
    if len(columns) > 1 and same.any():
        for row in compress(rows, same):
            if not header.quoted < row.quoted == len(columns):
                hint = "Remove that line, or load the parts one by one."
                raise errors.BAD_DATA(
                    f"{name}, line {row.line}", "the header comes again", hint=hint
                )
