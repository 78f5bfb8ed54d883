"""A plan as boxes and arrows, read downwards.

A step stands under its inputs. The largest branch keeps the left lane, and the others are set in
from it, so a plan of any size fits a phone:

    [3 Scan Order_Table]
     | Spool 2
     |  (Customer_Table)
     v   v
    [4 Merge join]
"""

from collections.abc import Iterator, Sequence

from tdsim.display import amounts
from tdsim.display.html import bars
from tdsim.display.html.markup import Content, Html, tag
from tdsim.executor.counters import StepCounters
from tdsim.executor.profile import Profile, StepProfile
from tdsim.explain.layout import counted
from tdsim.insight.profiles import PlanReport, StepReport, report
from tdsim.insight.step_summaries import table_name
from tdsim.plan import steps
from tdsim.plan.requests import Plan
from tdsim.plan.sources import TableSource
from tdsim.plan.spools import Confidence, Geography

MOST_STEPS = 200


def is_working(step: StepReport) -> bool:
    """Whether it takes time, which a lock or the end of a transaction does not."""
    return bool(step.step.seconds or step.seconds)


def summary(step: StepReport) -> str:
    """A line is not to break within "→ Spool 2"."""
    return step.summary.replace("→ ", "→\xa0").replace("Spool ", "Spool\xa0")


def geography(step: StepReport, reader: StepReport | None = None) -> Geography:
    """Where a step sends its rows. If it splits them, where it sends those that `reader` takes."""
    match step.step:
        case steps.Retrieve(target=target) | steps.Join(target=target):
            read = set(reader.step.spools_read()) if reader else set()
            parts = (target, *(split.target for split in target.splits))
            return next((part for part in parts if part.spool in read), target).geography
        case steps.Sum(is_global=True, grouping=grouping) if grouping.keys:
            return Geography.REDISTRIBUTED
        case steps.TakeTop():
            return Geography.REDISTRIBUTED
    return Geography.REDISTRIBUTED if step.did.rows_moved else Geography.LOCAL


def expected(plan: Plan) -> Html | None:
    """The diagram of a plan that has not run. None if there is too much to draw, or nothing."""
    idle = StepProfile(None, None, 0, 0, 0, StepCounters(1))
    outline = report(plan, Profile(steps=(idle,) * len(plan.steps)))
    if len(plan.steps) > MOST_STEPS or not any(map(is_working, outline.steps)):
        return None
    return Diagram(outline, has_run=False).html()


class Diagram:
    def __init__(self, plan: PlanReport, *, has_run: bool) -> None:
        """Of a plan that has not run, it shows the estimates alone."""
        self._plan, self._has_run = plan, has_run
        self._sizes: dict[StepReport, int] = {}
        self._starts: dict[StepReport, int] = {}  # where each step's branch begins in the plan
        for at, step in enumerate(plan.steps):
            self._starts[step] = min((self._starts[source] for source in step.inputs), default=at)
            self._sizes[step] = 1 + sum(self._sizes[source] for source in step.inputs)

    def html(self) -> Html:
        rows: list[Content] = []
        for root in sorted(self._plan.roots, key=self._starts.__getitem__):
            if is_working(root) or root.inputs:
                rows.append(tag("div.tree", self._branch(root, [])))
            else:
                rows.append(tag("p.bookkeeping", tag("b", root.number), " ", root.summary))
        return tag("div.diagram", rows)

    def _branch(self, step: StepReport, lanes: list[str]) -> list[Html]:
        """`lanes` are the lines that pass on the left."""
        inputs: list[StepReport | Html] = [
            *sorted(step.inputs, key=lambda source: -self._sizes[source]),
            *self._stored(step),
        ]
        rows: list[Html] = []
        arrows: list[str] = []
        for at, source in enumerate(inputs):
            passing = lanes + arrows[:1]
            if isinstance(source, StepReport):
                rows += self._branch(source, passing)
                line, label = geography(source, step).name.lower(), self._flow(source, step)
            else:
                rows.append(_row(passing, source))
                line, label = "local", []
            if 0 < at < len(inputs) - 1:  # there are two arrows at most, so it joins the first
                rows.append(_row([*passing, f"{line}.joining"], tag("span.flow", label)))
                continue
            arrows.append(line)
            if label:
                rows.append(_row([*passing, line], tag("span.flow", label)))
        if arrows:
            rows.append(_row([*lanes, *(f"{line}.arrow" for line in arrows)], None))
        return [*rows, _row(lanes, self._box(step))]

    def _stored(self, step: StepReport) -> Iterator[Html]:
        """Tables, and the spools whose arrows lead to an earlier reader."""
        for source in step.step.sources():
            if isinstance(source, TableSource):
                yield tag("span.table", table_name(source.table))
        drawn = {spool for source in step.inputs for spool in source.step.spools_filled()}
        for spool in dict.fromkeys(step.step.spools_read()):
            if spool not in drawn:
                yield tag("span.table.spool", self._plan.spool_name(spool))

    def _flow(self, step: StepReport, reader: StepReport) -> list[Content]:
        spools = set(step.step.spools_filled()) & set(reader.step.spools_read())
        names = ", ".join(sorted(map(self._plan.spool_name, spools)))
        way = geography(step, reader)
        return [tag("b", names), None if way is Geography.LOCAL else f" {way.name.lower()}"]

    def _box(self, step: StepReport) -> Html:
        title = tag("p.summary", tag("b", step.number), tag("span", summary(step)))
        if not self._has_run or not is_working(step):
            return tag("div.box", title, tag("p.figures", _estimates(step)))
        found = {each.kind for each in self._plan.findings if each.step is step}
        figures = tag("p.figures", _counts(step, found, amounts.time(step.seconds)))
        skyline = bars.skyline(step.did.work.busy_seconds)
        return tag("div.box", title, figures, skyline, data_step=step.number)


def _row(lanes: Sequence[str], content: Content) -> Html:
    return tag("div.row", (tag(f"i.{lane}") for lane in lanes), content)


def _estimates(step: StepReport) -> Iterator[Html]:
    if estimate := step.step.estimate:
        sure = estimate.confidence.name.lower().replace("_", " ")
        yield tag("span", f"{counted(estimate.rows, 'row')} expected")
        yield tag(
            "span.problem" if estimate.confidence is Confidence.NO else "span",
            f"{sure} confidence",
        )


def _counts(step: StepReport, findings: set[str], time: str) -> Iterator[Html]:
    did = step.did
    if did.actual_rows is not None:
        guess = "" if did.estimated_rows is None else f" ({did.estimated_rows:,} expected)"
        kind = "span.heavy" if "Bad estimate" in findings else "span"
        yield tag(kind, counted(did.actual_rows, "row") + guess)
    if did.rows_read:
        yield tag("span", f"{did.rows_read:,} read")
    if did.rows_moved:
        yield tag("span.moving", f"{did.rows_moved:,} moved")
    if blocks := did.work.whole_blocks:
        yield tag("span", counted(blocks, "block"))
    yield tag("span.heavy" if "Costliest" in findings else "span", time)
