"""Draws an error: its number and message, the place in the source, and the hint."""

from rich.cells import cell_len, set_cell_size

from tdsim.display.parts import Failure, FailureSummary
from tdsim.display.terminal.screen import Screen
from tdsim.display.text import Style, quiet, strong, styled, visible_lines
from tdsim.errors import Span
from tdsim.explain.layout import counted

_WIDTH_IN_A_LOG = 160
_NARROWEST = 20
_FAILURES_LISTED = 10


def draw(screen: Screen, failure: Failure) -> None:
    screen.prose(
        styled(f"Failure {failure.error.code} ", Style.FAILURE), strong(failure.error.message)
    )
    # Nobody need look for the place of a failure that is part of a lesson.
    if failure.source is not None and not failure.is_expected:
        screen.line(quiet(f"  at {failure.place}"))
    if failure.error.span is not None:
        _underline(screen, failure, failure.error.span)
    if failure.hint:
        screen.prose(styled("Hint: ", Style.HINT), failure.hint)
    for said in failure.consequences:
        screen.prose(styled(said, Style.HINT))


def summarize(screen: Screen, summary: FailureSummary) -> None:
    total = counted(summary.statements, "statement")
    screen.line(styled(f"{summary.failed:,} of {total} failed:", Style.FAILURE))
    for failure in summary.failures[:_FAILURES_LISTED]:
        screen.line(f"  {failure.place}: {failure.error.code} {failure.error.message}")
    if len(summary.failures) > _FAILURES_LISTED:
        screen.line(f"  and {len(summary.failures) - _FAILURES_LISTED:,} more")


def _underline(screen: Screen, failure: Failure, span: Span) -> None:
    line_start = failure.statement.rfind("\n", 0, span.start) + 1
    line = failure.statement[line_start:].partition("\n")[0].replace("\t", " ")
    first, last = span.start - line_start, span.end - line_start
    before, marked, after = map(visible_lines, (line[:first], line[first:last], line[last:]))

    gutter = f"  {failure.line} | "
    room = max((screen.width or _WIDTH_IN_A_LOG) - len(gutter), _NARROWEST)
    # A line too long for the screen is cut down to the part around the place.
    if cell_len(before + marked) > room - len("...") and cell_len(before) > room // 2:
        before = "..." + set_cell_size(before[::-1], room // 2 - len("..."))[::-1]
    shown = before + marked + after
    if cell_len(shown) > room:
        shown = set_cell_size(shown, room - len("...")) + "..."
    carets = "^" * max(min(cell_len(marked), room - cell_len(before)), 1)

    screen.line(quiet(gutter), shown)
    margin = quiet("| ".rjust(len(gutter)))
    screen.line(margin, " " * cell_len(before), styled(carets, Style.FAILURE))
