"""A profile's steps as a tree that is read downwards, in the order that they ran."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np
from rich.text import Text

from tdsim.amps.rows import Ints
from tdsim.display.pictures import profiles
from tdsim.display.terminal import charts, theme
from tdsim.display.terminal.canvas import Canvas, padded
from tdsim.display.terminal.screen import to_text
from tdsim.display.text import Spans, quiet, strong
from tdsim.insight.profiles import SKEWED, PlanReport, StepReport
from tdsim.plan.steps import Lock

_WIDTHS = dict.fromkeys(profiles.HEADINGS, 8) | {"estimated": 9, "by AMP": 10, "time": 9}
_COUNTS_WIDTH = sum(_WIDTHS.values())
_SKYLINE = 8


def draw(canvas: Canvas, report: PlanReport) -> None:
    canvas.gap()
    _counts(canvas, "", {heading: quiet(heading) for heading in _WIDTHS})
    for is_lock, group in groupby(report.roots, lambda root: isinstance(root.step, Lock)):
        *others, last = roots = list(group)
        if is_lock and others:  # the last one takes the locks that the others queued for
            canvas.prose(quiet(last.summary), first=quiet(f"{others[0].number}-{last.number} "))
            continue
        for root in roots:
            _branch(canvas, report, root, "", "", "")
    canvas.line(" " * (canvas.width - _COUNTS_WIDTH), quiet("─" * _COUNTS_WIDTH))
    _counts(canvas, profiles.TOTALS, profiles.totals(report))
    for step, traffic in profiles.redistributions(report):
        heading, amps = profiles.traffic_heading(step), step.did.work.amp_count
        canvas.heading(heading.title, heading.aside)
        if amps > profiles.NUMBERED_AMPS:
            _shaded_traffic(canvas, traffic, amps)
        else:
            canvas.table(profiles.traffic_table(traffic))
    if report.findings:
        canvas.gap()
        canvas.table(profiles.findings_table(report))


def _branch(
    canvas: Canvas, report: PlanReport, step: StepReport, above: str, own: str, below: str
) -> None:
    """A step's inputs come first, and their lines lead down to it.

    The last three arguments are the tree's lines to the left of the inputs, of the step's first
    line, and of its other lines.
    """
    room = max(canvas.width - _COUNTS_WIDTH - 4, 0)
    for at, source in enumerate(step.inputs):
        stem, fork = ("│ ", "├─") if at else ("  ", "┌─")
        _branch(canvas, report, source, above + stem, above + fork, above + "│ ")
    own, below = (stem if len(stem) <= room else "…" + stem[-room:][1:] for stem in (own, below))
    if step.is_bookkeeping:
        canvas.prose(quiet(step.summary), first=quiet(f"{own}{step.number} "))
        return
    label = to_text(quiet(own), strong(step.number), " ")
    rest = padded(to_text(quiet(below)), label.cell_len)
    canvas.prose(profiles.summary(step), first=label, rest=rest)
    skyline = charts.skyline(step.did.work.busy_seconds, _SKYLINE)
    _counts(canvas, below, {**profiles.counts(report, step), "by AMP": skyline})


def _counts(canvas: Canvas, left: str, cells: Mapping[str, Text | Spans]) -> None:
    columns = (padded(to_text(cells.get(name, "")), width, True) for name, width in _WIDTHS.items())
    canvas.line(padded(to_text(quiet(left)), canvas.width - _COUNTS_WIDTH), *columns)


def _shaded_traffic(canvas: Canvas, traffic: Ints, amps: int) -> None:
    bands = len(traffic)
    firsts = [-(-band * amps // bands) for band in range(bands + 1)]
    groups = np.array_split(np.arange(bands), profiles.NUMBERED_AMPS)
    # Groups and bands differ in size, so each cell shows the rows between one pair of its AMPs.
    sizes = np.diff(firsts)
    sent = np.array([traffic[group].sum(axis=0) / sizes[group].sum() for group in groups]) / sizes
    width = 2 if canvas.width >= 2 * bands + 16 else 1
    tones = [theme.ORANGE if n > SKEWED * sent.mean() else theme.PURPLE for n in sent.mean(axis=0)]
    rows = []
    for group, row in zip(groups, sent, strict=True):
        first, last = firsts[group[0]], firsts[group[-1] + 1] - 1
        cells = (charts.shade(n, sent.max(), t, width) for n, t in zip(row, tones, strict=True))
        rows.append(
            [Text(f"from {first}" + f"-{last}" * (last > first), theme.QUIET), to_text(*cells)]
        )
    ticks = "".join(f"to {firsts[band]}".ljust(8) for band in range(0, bands, 8 // width))
    canvas.grid([[Text(), Text(ticks.rstrip(), theme.QUIET)], *rows], ">=", indent=1)
    canvas.line(quiet(f" {charts.SHADES_KEY}  from few rows to many"))
