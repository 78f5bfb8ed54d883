"""`.compare`: two plans side by side, and what changed in work and space."""

from collections.abc import Callable, Iterator

from tdsim.display import amounts
from tdsim.display.figures import (
    Blank,
    Figure,
    Sentences,
    Side,
    SideBySide,
    Subject,
    bar,
    sentences,
    table,
)
from tdsim.display.pictures.profiles import summary
from tdsim.display.text import Spans, Style, quiet, strong, styled
from tdsim.insight.history import Run

_ALIKE = 0.005  # a change smaller than this share is none


def change(before: float, after: float) -> Spans:
    """Less is better in everything that is compared."""
    if abs(after - before) <= _ALIKE * before:
        return quiet("same")
    tone = Style.GOOD if after < before else Style.BAD
    low, high = sorted((before, after))
    if not low:
        return styled("down to 0" if before else "new", tone)
    if high < 2 * low:
        return styled(f"{abs(after / before - 1):.0%} {'less' if after < before else 'more'}", tone)
    return styled(f"{amounts.times(high / low)} {'less' if after < before else 'more'}", tone)


def figures(first: Run, second: Run, titles: tuple[str, str]) -> Iterator[Figure]:
    is_one_statement = first.fingerprint == second.fingerprint
    if is_one_statement:
        yield Subject("Compare", second.sql)
        yield Blank()
    left, right = (
        Side(title, "" if is_one_statement else run.sql, tuple(_steps(run)))
        for title, run in zip(titles, (first, second), strict=True)
    )
    yield SideBySide(left, right)
    yield Blank()

    a, b = first.effort, second.effort
    measures: list[tuple[str, float, float, Callable[[float], str]]] = [
        ("AMPs used", a.amps, b.amps, amounts.count),
        ("rows read", a.read, b.read, amounts.count),
        ("rows moved", a.moved, b.moved, amounts.count),
        ("rows spooled", a.spooled, b.spooled, amounts.count),
        ("rows written", a.written, b.written, amounts.count),
        ("simulated time", a.seconds, b.seconds, amounts.time),
        ("space, with indexes", first.space, second.space, amounts.size),
    ]
    rows = [
        (
            label,
            spell(old),
            bar(old, max(old, new), Style.QUIET),
            spell(new),
            bar(new, max(old, new)),
            change(old, new),
        )
        for label, old, new, spell in measures
        if old or new or label == "rows moved"
    ]
    headings = "", titles[0].lower(), "", titles[1].lower(), "", ""
    yield table(headings, rows, "<>=>=<", indent=0, longest_bar=8)


def _steps(run: Run) -> Iterator[Sentences]:
    for step in (step for report in run.reports for step in report.steps):
        if not step.is_bookkeeping:
            time = quiet(f" ({amounts.time(step.seconds)})")
            yield sentences(summary(step), time, label=strong(f"{step.number} "))
