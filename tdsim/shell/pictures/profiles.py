"""`.profile`: the steps as a tree that is read downwards, in the order that they ran."""

from itertools import groupby

import numpy as np
from rich.text import Text

from tdsim.amps.rows import Ints
from tdsim.insight.profiles import PlanReport, StepReport
from tdsim.plan.steps import Lock
from tdsim.shell import theme
from tdsim.shell.pictures import charts
from tdsim.shell.pictures.canvas import BAD, Canvas, Cell, joined, padded, quiet, strong, text
from tdsim.shell.status import counted

_HEADINGS = {"estimated": 9, "actual": 9, "read": 9, "moved": 9, "by AMP": 10, "time": 9}
_FIGURES = sum(_HEADINGS.values())
_SKYLINE = 8
_MATRICES = 3
_NUMBERED_AMPS = 8  # beyond this, traffic is shaded
_PHRASES = {
    r"^Scan\b|a full scan": theme.ORANGE,
    r"its primary index|N?USI\b|(?:join|hash) index|row id|[\d,]+ partitions? of": theme.GREEN,
    r"redistributed?|copy to every AMP|send to one AMP|across AMPs": theme.PURPLE,
    r"[Pp]roduct join": theme.RED,
    r"Spool \d+": theme.BLUE,
}


def reading(words: str) -> Text:
    """In the colours that EXPLAIN has for the same things."""
    coloured = text(words)
    for phrase, style in _PHRASES.items():
        coloured.highlight_regex(phrase, style)
    return coloured


def draw(canvas: Canvas, sql: str, report: PlanReport) -> None:
    canvas.subject("Profile", sql)
    with canvas.standing_for(report):
        _report(canvas, report)


def _report(canvas: Canvas, report: PlanReport) -> None:
    canvas.gap()
    _figures(canvas, "", [quiet(heading) for heading in _HEADINGS])
    for is_lock, group in groupby(report.roots, lambda root: isinstance(root.step, Lock)):
        *others, last = roots = list(group)
        if is_lock and others:  # the last one takes the locks that the others queued for
            canvas.prose(quiet(last.reading), first=quiet(f"{others[0].number}-{last.number} "))
            continue
        for root in roots:
            _branch(canvas, report, root, "", "", "")
    effort = report.effort
    totals = ["", "", charts.count(effort.read), charts.count(effort.moved)]
    totals += [counted(effort.amps, "AMP"), charts.time(effort.seconds)]
    canvas.line(" " * (canvas.width - _FIGURES), quiet("─" * _FIGURES))
    _figures(canvas, "", [strong(total) for total in totals], "In all, simulated")

    moving = [step for step in report.steps if step.redistribution is not None]
    largest = sorted(moving, key=lambda step: -step.did.rows_moved)[:_MATRICES]
    for step in moving:
        if step in largest and _fills_a_table(step) and step.redistribution is not None:
            _traffic(canvas, step, step.redistribution)
    if report.findings:
        canvas.gap()
        rows = [
            (text(found.kind, theme.HEADING if found.kind == "Costliest" else BAD), found.text)
            for found in report.findings
        ]
        canvas.table((), rows, "<<", indent=0)


def _branch(
    canvas: Canvas, report: PlanReport, step: StepReport, above: str, own: str, below: str
) -> None:
    """A step's inputs come first, and their lines lead down to it."""
    room = max(canvas.width - _FIGURES - 4, 0)
    for at, source in enumerate(step.inputs):
        stem, fork = ("│ ", "├─") if at else ("  ", "┌─")
        _branch(canvas, report, source, above + stem, above + fork, above + "│ ")
    own, below = (stem if len(stem) <= room else "…" + stem[-room:][1:] for stem in (own, below))
    if step.is_bookkeeping:
        canvas.prose(quiet(step.reading), first=quiet(f"{own}{step.number} "))
        return
    label = joined(quiet(own), strong(step.number), " ")
    canvas.prose(reading(step.reading), first=label, rest=padded(quiet(below), label.cell_len))
    did = step.did
    flagged = {found.kind for found in report.findings if found.step is step}
    guess = BAD if "Bad estimate" in flagged else ""
    cells = [
        text("" if did.estimated_rows is None else charts.count(did.estimated_rows), guess),
        text("" if did.actual_rows is None else charts.count(did.actual_rows), guess),
        charts.count(did.rows_read) if did.rows_read else quiet("·"),
        text(charts.count(did.rows_moved), theme.PURPLE) if did.rows_moved else quiet("·"),
        charts.skyline(did.work.busy_seconds, _SKYLINE),
        text(charts.time(step.seconds), BAD if "Costliest" in flagged else ""),
    ]
    _figures(canvas, below, cells)


def _figures(canvas: Canvas, stem: str, cells: list[Cell] | list[Text], label: str = "") -> None:
    columns = (padded(c, width, True) for c, width in zip(cells, _HEADINGS.values(), strict=True))
    canvas.line(padded(quiet(stem + label), canvas.width - _FIGURES), *columns)


def _fills_a_table(step: StepReport) -> bool:
    """With fewer rows than cells, a table of traffic says no more than the count does."""
    return step.did.rows_moved >= min(step.did.work.amp_count, _NUMBERED_AMPS) ** 2


def _traffic(canvas: Canvas, step: StepReport, traffic: Ints) -> None:
    amps = step.did.work.amp_count
    canvas.title(f"Step {step.number}", "rows sent over the BYNET, from AMP to AMP")
    if amps > _NUMBERED_AMPS:
        _shaded_traffic(canvas, traffic, amps)
        return
    received = traffic.sum(axis=0)
    tones = [theme.ORANGE if total > 1.5 * received.mean() else "" for total in received]

    def counts(row: Ints) -> list[Cell]:
        pairs = zip(row.tolist(), tones, strict=True)
        return [text(charts.count(rows), tone) if rows else quiet("·") for rows, tone in pairs]

    rows = [[quiet(f"from {amp}"), *counts(row)] for amp, row in enumerate(traffic)]
    rows.append([strong("in all"), *counts(received)])
    canvas.table(["", *(f"to {amp}" for amp in range(amps))], rows, ">" * (amps + 1))


def _shaded_traffic(canvas: Canvas, traffic: Ints, amps: int) -> None:
    bands = len(traffic)
    firsts = [-(-band * amps // bands) for band in range(bands + 1)]
    groups = np.array_split(np.arange(bands), _NUMBERED_AMPS)
    # Groups and bands differ in size, so each cell shows the rows between one pair of its AMPs.
    sizes = np.diff(firsts)
    sent = np.array([traffic[group].sum(axis=0) / sizes[group].sum() for group in groups]) / sizes
    width = 2 if canvas.width >= 2 * bands + 16 else 1
    tones = [theme.ORANGE if n > 1.5 * sent.mean() else theme.PURPLE for n in sent.mean(axis=0)]
    rows = []
    for group, row in zip(groups, sent, strict=True):
        first, last = firsts[group[0]], firsts[group[-1] + 1] - 1
        cells = (charts.shade(n, sent.max(), t, width) for n, t in zip(row, tones, strict=True))
        rows.append([quiet(f"from {first}" + f"-{last}" * (last > first)), joined(*cells)])
    ticks = "".join(f"to {firsts[band]}".ljust(8) for band in range(0, bands, 8 // width))
    canvas.table(["", ticks.rstrip()], rows, ">=")
    canvas.line(quiet(f" {charts.SHADES_KEY}  from few rows to many"))
