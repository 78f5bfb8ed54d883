"""`.profile CALL p()`: how often each statement of a procedure ran, and what it cost in all."""

from collections.abc import Iterator, Sequence

from tdsim.display import amounts
from tdsim.display.figures import Cell, Figure, Subject, bar, sentences, table
from tdsim.display.pictures.profiles import TOTALS, count_or_dot
from tdsim.display.text import Style, quiet, strong, styled, visible
from tdsim.executor.profile import StatementProfile
from tdsim.explain.layout import counted

_HEADINGS = ("line", "", "ran", "read", "moved", "written", "time", "")
_LONGEST_TEXT = 60
_MANY_REQUESTS = 20  # from which a loop is worth a remark
_FEW_ROWS = 4  # that a request reads and writes, if it serves one row and an index or two


def figures(sql: str, lines: Sequence[StatementProfile]) -> Iterator[Figure]:
    yield Subject("Profile", sql)
    most = max((line.seconds for line in lines), default=0)
    is_nested = len({line.procedure for line in lines}) > 1
    rows: list[list[Cell]] = []
    for line in lines:
        text = line.text if len(line.text) <= _LONGEST_TEXT else f"{line.text[:_LONGEST_TEXT]} ..."
        tone = Style.BAD if line.seconds == most else Style.PLAIN
        rows.append(
            [
                strong(visible(f"{line.procedure} " * is_nested + str(line.line))),
                visible(text),
                amounts.count(line.runs),
                *map(count_or_dot, (line.rows_read, line.rows_moved, line.rows_written)),
                styled(amounts.time(line.seconds), tone) if line.seconds else quiet("·"),
                bar(line.seconds, most),
            ]
        )
    counts = zip(*((s.rows_read, s.rows_moved, s.rows_written) for s in lines), strict=True)
    totals = [strong(amounts.count(sum(column))) for column in counts] or [()] * 3
    time = strong(amounts.time(sum(line.seconds for line in lines)))
    yield table(_HEADINGS, [*rows, ["", quiet(TOTALS), "", *totals, time, ""]], "><>>>>>=", 1, 8)
    for line in lines:
        is_row_by_row = line.rows_written <= _FEW_ROWS * line.requests
        if line.seconds == most and line.requests >= _MANY_REQUESTS and is_row_by_row:
            yield sentences(
                f"Line {line.line} sent {counted(line.requests, 'request')}, each waiting for the "
                "one before. One statement for the whole set of rows would be sent once, and all "
                "the AMPs would work on it together.",
                label=styled("Row by row  ", Style.BAD),
            )
            return
