"""`.compare`: two plans side by side, and what changed in work and space."""

from collections.abc import Callable, Iterator

from tdsim.display import amounts
from tdsim.display.figures import (
    Blank,
    Figure,
    ReportFigure,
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
from tdsim.explain.layout import counted
from tdsim.insight.answers import (
    Difference,
    answers_difference,
    order_differs,
    rows_changed,
    tables_difference,
)
from tdsim.insight.chance import chance_in
from tdsim.insight.history import Run
from tdsim.insight.step_summaries import constant_text

_ALIKE = 0.005  # a change smaller than this share is none


def change(before: float, after: float) -> Spans:
    """Less is better in everything that is compared."""
    if abs(after - before) <= _ALIKE * before:
        return quiet("same")
    tone = Style.GOOD if after < before else Style.BAD
    low, high = sorted((before, after))
    if not low:
        return styled("down to 0" if before else "new", tone)
    how_much = f"{abs(after / before - 1):.0%}" if high < 2 * low else amounts.times(high / low)
    return styled(f"{how_much} {'less' if after < before else 'more'}", tone)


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
    yield Blank()
    yield from _verdict(first, second, (titles[0].lower(), titles[1].lower()))


def _verdict(first: Run, second: Run, titles: tuple[str, str]) -> Iterator[Figure]:
    if first.results is None or second.results is None:
        yield sentences("The answers cannot be compared: one was too large to keep.")
        return
    found = answers_difference(first.results, second.results)
    written = first.written | second.written
    end_states = first.after and second.after and (first.after, second.after)
    if end_states and not found and first.written == second.written:
        found = tables_difference(*end_states, written)
    if found:
        same_clock = first.clock is not None and first.clock == second.clock
        if chance := chance_in([*first.results, *second.results], same_clock):
            yield sentences(f"The answers cannot be compared: they depend on {chance}.")
        else:
            yield from differing(found, titles)
        return
    if answers := [result for result in second.results if result.columns]:
        rows = counted(sum(answer.count for answer in answers), "row")
        order = ", but in another order" * order_differs(first.results, second.results)
        yield sentences(styled("The answers are the same", Style.GOOD), f": {rows}{order}.")
    if written:
        said = f"Both change {counted(rows_changed(second.results), 'row')}"
        if first.written != second.written:
            yield sentences(f"The results differ: they write different tables. {said}.")
        elif end_states:
            yield sentences(styled("The results are the same.", Style.GOOD), f" {said}.")
        else:
            yield sentences(f"{said}. Only the counts are compared.")


def differing(
    found: Difference, titles: tuple[str, str], label: str = ""
) -> Iterator[ReportFigure]:
    what = f"The rows left in {found.table} differ." if found.table else "The answers differ."
    one, other = (counted(count, found.what) for count in found.counts)
    said = (
        f"Each has {one}."
        if one == other
        else f"{titles[0].title()}: {one}. {titles[1].title()}: {other}."
    )
    yield sentences(styled(label + what, Style.BAD), f" {said}")
    rows = []
    for title, surplus in zip(titles, found.only_in, strict=True):
        if surplus.example is not None:
            pairs = zip(found.columns, map(constant_text, surplus.example), strict=True)
            example = ", ".join(f"{name} = {value}" for name, value in pairs)
            such_as = f"{surplus.rows:,} rows, such as " * (surplus.rows > 1)
            rows.append(
                (quiet(f"only {'in ' * (title in ('first', 'second'))}{title}"), such_as + example)
            )
    if rows:
        yield table((), rows, "=<")


def _steps(run: Run) -> Iterator[Sentences]:
    for step in (step for report in run.reports for step in report.steps):
        if not step.is_bookkeeping:
            time = quiet(f" ({amounts.time(step.seconds)})")
            yield sentences(summary(step), time, label=strong(f"{step.number} "))
