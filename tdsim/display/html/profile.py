"""A plan that has run: its diagram, and the counts from which scene.js draws the rows moving."""

import json

import numpy as np

from tdsim.amps.rows import Ints
from tdsim.display import amounts
from tdsim.display.html.diagram import MOST_STEPS, Diagram, geography, is_working, summary
from tdsim.display.html.markup import Html, tag
from tdsim.explain.layout import counted
from tdsim.insight.profiles import FEW_ROWS, PlanReport, StepReport, overload
from tdsim.insight.step_summaries import table_name
from tdsim.plan import steps
from tdsim.plan.sources import TableSource
from tdsim.plan.spools import Geography, Spool


def profile(plan: PlanReport) -> Html | None:
    working = [step for step in plan.steps if is_working(step)]
    if not working or len(plan.steps) > MOST_STEPS:
        return None
    effort = plan.effort
    totals = (
        f"In all: {counted(effort.amps, 'AMP')} used, {counted(effort.read, 'row')} read, "
        f"{effort.moved:,} moved, {counted(effort.blocks, 'block')}, "
        f"{amounts.time(effort.seconds)} simulated."
    )
    findings = (
        tag("li", tag("b.heavy" if each.is_warning else "b", f"{each.kind}: "), each.text)
        for each in plan.findings
    )
    scenes = [_scene(plan, step) for step in working]
    return tag(
        "div.profile",
        tag(
            "div.outline",
            Diagram(plan, has_run=True).html(),
            tag("p.key", "The small bars show how long each AMP was busy."),
            tag("p.totals", totals),
            tag("ul.findings", findings),
        ),
        # In an attribute, JSON is escaped like any other text, and no script holds users' words.
        data_scenes=json.dumps(scenes, separators=(",", ":")),
    )


def _scene(plan: PlanReport, step: StepReport) -> dict[str, object]:
    work = step.did.work
    traffic = work.bynet.traffic if step.did.rows_moved else None
    return {
        "number": step.number,
        "summary": summary(step),
        "motion": _motion(step),
        "above": _taken(plan, step),
        "below": _made(plan, step),
        "traffic": None if traffic is None else traffic.tolist(),
        "messages": work.bynet.messages,
        "milliseconds": np.round(work.busy_seconds * 1000, 2).tolist(),
    }


def _series(label: str, verb: str | None, rows: Ints) -> dict[str, object]:
    """`verb` is what an AMP did with its rows; None if not all of them are counted."""
    is_spread = rows.sum() >= FEW_ROWS and np.count_nonzero(rows) > 1
    hot = np.flatnonzero((rows > overload(rows)) & is_spread)
    return {"label": label, "verb": verb, "rows": rows.tolist(), "hot": hot.tolist()}


def _taken(plan: PlanReport, step: StepReport) -> dict[str, object]:
    rows, parts = step.did.work.read.copy(), []
    verb: str | None = "read"
    tables = [s.table for s in step.step.sources() if isinstance(s, TableSource)]
    if tables or rows.any():
        names = " and ".join(dict.fromkeys(map(table_name, tables)))
        parts.append(counted(int(rows.sum()), "row") + " read" + f" in {names}" * bool(names))
    for spool in dict.fromkeys(step.step.spools_read()):
        if spool in step.step.spools_filled():  # a window's own sorted copy
            continue
        if (held := _held(plan, step, spool)) is None:
            parts.append(f"{plan.spool_name(spool)} (not drawn)")
            verb = None
        else:
            parts.append(f"{counted(int(held.sum()), 'row')} in {plan.spool_name(spool)}")
            rows += held
    return _series(" + ".join(parts) or "No table is read", verb, rows)


def _held(plan: PlanReport, reader: StepReport, spool: Spool) -> Ints | None:
    """None if it is not known: a step's count covers all of its rounds."""
    if any(isinstance(each.step, steps.Repeat | steps.Fire) for each in plan.steps):
        return None
    held = np.zeros_like(reader.did.work.read)
    for each in plan.steps[: plan.steps.index(reader)]:
        held += each.did.work.filled.get(spool, 0)
    return held


def _made(plan: PlanReport, step: StepReport) -> dict[str, object]:
    work, spools = step.did.work, list(step.step.spools_filled())
    if work.written.any() or isinstance(step.step, steps.WritingStep):
        return _series(f"{counted(int(work.written.sum()), 'row')} written", "wrote", work.written)
    rows = counted(int(work.spooled.sum()), "row")
    if isinstance(step.step, steps.Retrieve) and step.step.direct:
        return _series(
            f"{counted(step.did.actual_rows or 0, 'row')} returned", "returned", work.spooled
        )
    names = " and ".join(map(plan.spool_name, spools))
    return _series(
        f"{rows} into {names}" if names else "No spool is filled", "spooled", work.spooled
    )


def _motion(step: StepReport) -> str:
    moved, bynet = step.did.rows_moved, step.did.work.bynet
    if moved and geography(step) is Geography.DUPLICATED:
        each = counted(moved // bynet.amp_count, "row")
        return f"Every AMP gets a copy of {each}: {moved:,} cross the BYNET."
    if moved:
        return f"The BYNET carries {counted(moved, 'row')}."
    if bynet.messages:
        return f"No row is redistributed. The BYNET carries {counted(bynet.messages, 'message')}."
    return "No row changes AMP."
