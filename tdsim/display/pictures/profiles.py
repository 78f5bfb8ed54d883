"""`.profile`: what each step of a plan did, in the order that the steps ran."""

import re
from collections.abc import Iterator

from tdsim.amps.rows import Ints
from tdsim.display import amounts
from tdsim.display.figures import Figure, Heading, StepTree, Subject, Table, table
from tdsim.display.text import Span, Spans, Style, quiet, strong, styled, visible
from tdsim.executor.profile import PlanOrigin
from tdsim.explain.layout import counted
from tdsim.insight.profiles import SKEWED, PlanReport, StepReport

HEADINGS = ("estimated", "actual", "read", "moved", "blocks", "by AMP", "time")
TOTALS = "In all, simulated"
NUMBERED_AMPS = 8  # the most for which traffic is given in numbers

_BUSIEST_STEPS = 3
# The colours that EXPLAIN has for the same things.
_COLOURS = {
    r"^Scan\b|a full scan": Style.ORANGE,
    r"its primary index|N?USI\b|(?:join|hash) index|row id|[\d,]+ partitions? of": Style.GREEN,
    r"redistributed?|copy to every AMP|send to one AMP|across AMPs": Style.PURPLE,
    r"[Pp]roduct join": Style.RED,
    r"Spool \d+": Style.BLUE,
}
_COLOURED = re.compile("|".join(f"({words})" for words in _COLOURS))


def figures(sql: str, report: PlanReport) -> Iterator[Figure]:
    is_new = report.origin is PlanOrigin.NEW
    yield Subject("Profile" if is_new else f"Profile of a {report.origin} plan", sql)
    yield StepTree(report)


def summary(step: StepReport) -> Spans:
    # Splitting gives plain words, then a place for each group of the pattern, and so on round.
    pieces, styles = _COLOURED.split(visible(step.summary)), [Style.PLAIN, *_COLOURS.values()]
    return tuple(Span(text, styles[at % len(styles)]) for at, text in enumerate(pieces) if text)


def counts(report: PlanReport, step: StepReport) -> dict[str, Spans]:
    """By heading. What goes under "by AMP" is a chart, which each renderer draws its own way."""
    did, flagged = step.did, {found.kind for found in report.findings if found.step is step}
    guess = Style.BAD if "Bad estimate" in flagged else Style.PLAIN

    def rows(number: float | None) -> Spans:
        return () if number is None else styled(amounts.count(number), guess)

    return {
        "estimated": rows(did.estimated_rows),
        "actual": rows(did.actual_rows),
        "read": count_or_dot(did.rows_read),
        "moved": count_or_dot(did.rows_moved, Style.PURPLE),
        "blocks": count_or_dot(did.work.whole_blocks),
        "time": styled(
            amounts.time(step.seconds), Style.BAD if "Costliest" in flagged else Style.PLAIN
        ),
    }


def totals(report: PlanReport) -> dict[str, Spans]:
    effort = report.effort
    return {
        "read": strong(amounts.count(effort.read)),
        "moved": strong(amounts.count(effort.moved)),
        "blocks": strong(amounts.count(effort.blocks)),
        "by AMP": strong(counted(effort.amps, "AMP")),
        "time": strong(amounts.time(effort.seconds)),
    }


def steps_table(report: PlanReport) -> Table:
    """The tree's words and counts, for where it is not drawn."""

    def in_order(cells: dict[str, Spans]) -> list[Spans]:
        return [cells.get(heading, ()) for heading in HEADINGS]

    rows = [
        [strong(s.number), summary(s), *in_order({} if s.is_bookkeeping else counts(report, s))]
        for s in report.steps
    ]
    rows.append([(), quiet(TOTALS), *in_order(totals(report))])
    return table(("", "", *HEADINGS), rows, "=<" + ">" * len(HEADINGS))


def findings_table(report: PlanReport) -> Table:
    rows = (
        (styled(found.kind, Style.BAD if found.is_warning else Style.STRONG), found.text)
        for found in report.findings
    )
    return table((), rows, "<<", indent=0)


def redistributions(report: PlanReport) -> Iterator[tuple[StepReport, Ints]]:
    """The steps that move the most rows, each with its rows by sending and receiving AMP."""
    moving = [step for step in report.steps if step.redistribution is not None]
    busiest = sorted(moving, key=lambda step: -step.did.rows_moved)[:_BUSIEST_STEPS]
    for step in moving:
        # With fewer rows than cells, a table of traffic says no more than the count does.
        cells = min(step.did.work.amp_count, NUMBERED_AMPS) ** 2
        if step in busiest and step.did.rows_moved >= cells and step.redistribution is not None:
            yield step, step.redistribution


def traffic_heading(step: StepReport) -> Heading:
    return Heading(f"Step {step.number}", "rows sent over the BYNET, from AMP to AMP")


def traffic_table(traffic: Ints) -> Table:
    received = traffic.sum(axis=0)
    tones = [Style.ORANGE if n > SKEWED * received.mean() else Style.PLAIN for n in received]
    rows = [
        [quiet(f"from {amp}"), *map(count_or_dot, row, tones)] for amp, row in enumerate(traffic)
    ]
    rows.append([strong("in all"), *map(count_or_dot, received, tones)])
    headings = ["", *(f"to {amp}" for amp in range(len(traffic)))]
    return table(headings, rows, ">" * len(headings))


def numbered_traffic(report: PlanReport) -> Iterator[Heading | Table]:
    for step, traffic in redistributions(report):
        if step.did.work.amp_count <= NUMBERED_AMPS:
            yield from (traffic_heading(step), traffic_table(traffic))


def count_or_dot(rows: int, style: Style = Style.PLAIN) -> Spans:
    return styled(amounts.count(rows), style) if rows else quiet("·")
