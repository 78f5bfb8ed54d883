"""What each step of a plan did, and what in that deserves attention."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from math import sqrt

from tdsim.amps.rows import Ints
from tdsim.dataclass import dataclass
from tdsim.executor.profile import PlanOrigin, Profile, StepProfile
from tdsim.explain.layout import counted
from tdsim.explain.outline import step_numbers
from tdsim.explain.wording import spool_names
from tdsim.insight.step_summaries import Summarizer, expressions
from tdsim.plan import steps
from tdsim.plan.requests import Plan
from tdsim.plan.sources import JoinMethod, SpoolSource, TableSource
from tdsim.plan.spools import AmpScope, Confidence, Geography, Spool
from tdsim.plan.steps import Step

BAD_ESTIMATE = 10  # times too many or too few
FEW_ROWS = 100  # below which no estimate, skew or product does harm
MANY_COMPARISONS = 50  # for each new row, as when 100 rows have one primary index value
SKEWED = 1.5  # the fullest AMP, as a multiple of the average
_BY_CHANCE = 4  # standard deviations that an even hash may stray


@dataclass(frozen=True, eq=False)
class StepReport:
    number: str  # as in EXPLAIN
    summary: str  # in a line of plain words
    step: Step
    did: StepProfile
    inputs: tuple["StepReport", ...]  # the steps whose spools it is the first to read

    @property
    def seconds(self) -> float:
        return self.did.work.seconds

    @property
    def is_bookkeeping(self) -> bool:
        return not self.seconds

    @property
    def redistribution(self) -> Ints | None:
        """Rows by sending and receiving AMP, or by band of neighbouring AMPs."""
        return (
            None if _geography(self.step) is Geography.DUPLICATED else self.did.work.bynet.traffic
        )


@dataclass(frozen=True)
class Finding:
    kind: str
    step: StepReport
    text: str

    @property
    def is_warning(self) -> bool:
        return self.kind not in ("Costliest", "Fast path", "Journal", "Star join")


@dataclass(frozen=True)
class Effort:
    """The counted work and the simulated time of some statements, in all."""

    amps: int = 0
    read: int = 0
    moved: int = 0
    spooled: int = 0
    written: int = 0
    seconds: float = 0.0
    blocks: int = 0
    amp_seconds: float = 0.0  # the busy time of all AMPs together

    @staticmethod
    def of(profile: Profile) -> "Effort":
        work = [step.work for step in profile.steps]
        return Effort(
            profile.amps,
            profile.rows_read,
            profile.rows_moved,
            sum(int(each.spooled.sum()) for each in work),
            profile.rows_written,
            sum(each.seconds for each in work) + sum(each.seconds for each in profile.statements),
            sum(each.whole_blocks for each in work),
            sum(float(each.busy_seconds.sum()) for each in work),
        )

    def __add__(self, other: "Effort") -> "Effort":
        return Effort(
            max(self.amps, other.amps),
            self.read + other.read,
            self.moved + other.moved,
            self.spooled + other.spooled,
            self.written + other.written,
            self.seconds + other.seconds,
            self.blocks + other.blocks,
            self.amp_seconds + other.amp_seconds,
        )

    def __mul__(self, times: int) -> "Effort":
        return Effort(self.amps, *(amount * times for amount in astuple(self)[1:]))

    @property
    def rows(self) -> int:
        """The counted work."""
        return self.read + self.moved + self.written


@dataclass(frozen=True)
class PlanReport:
    steps: tuple[StepReport, ...]
    roots: tuple[StepReport, ...]  # those that feed no other step
    effort: Effort
    findings: tuple[Finding, ...]
    spool_name: Callable[[Spool], str]
    origin: PlanOrigin


def report(plan: Plan, profile: Profile) -> PlanReport:
    names, numbers = spool_names(plan), step_numbers(plan)
    summarizer, reports, roots = Summarizer(names.name), list[StepReport](), list[StepReport]()
    for step, did in zip(plan.steps, profile.steps, strict=True):
        wanted = set(step.spools_read())
        inputs = tuple(root for root in roots if wanted.intersection(root.step.spools_filled()))
        reports.append(StepReport(numbers[step], summarizer.step(step), step, did, inputs))
        roots = [*(root for root in roots if root not in inputs), reports[-1]]
    effort = Effort.of(profile)
    findings = [*_waits(reports), *_costliest(reports, effort)]
    for each in reports:
        spool = next(map(names.name, each.step.spools_filled()), "")
        findings += [*_product(each, reports), *_bad_estimate(each, reports), *_skewed(each, spool)]
        findings += _writing(each)
    return PlanReport(
        tuple(reports), tuple(roots), effort, tuple(findings), names.name, profile.plan
    )


def overload(counts: Ints) -> float:
    """An AMP with more rows than this has too many, and not just by luck."""
    mean = float(counts.mean())
    return max(SKEWED * mean, mean + _BY_CHANCE * (sqrt(mean) + 1))


def is_skewed(counts: Ints) -> bool:
    return int(counts.max()) > overload(counts)


def _geography(step: Step) -> Geography | None:
    return step.target.geography if isinstance(step, steps.Retrieve | steps.Join) else None


def _waits(reports: Sequence[StepReport]) -> Iterator[Finding]:
    for each in reports:
        if waits := each.did.waited_for:
            more = f" It waited for {counted(len(waits) - 1, 'more lock')}." * bool(waits[1:])
            yield Finding("Blocked", each, f"Step {each.number} waited for {waits[0]}.{more}")


def _costliest(reports: Sequence[StepReport], effort: Effort) -> Iterator[Finding]:
    if sum(not each.is_bookkeeping for each in reports) > 1:
        worst = max(reports, key=lambda each: each.seconds)
        share = worst.seconds / effort.seconds
        yield Finding("Costliest", worst, f"Step {worst.number} takes {share:.0%} of the time.")


def _misjudged(report: StepReport) -> bool:
    estimated, actual = report.did.estimated_rows, report.did.actual_rows
    if (
        estimated is None
        or actual is None
        or isinstance(report.step, steps.BitMap | steps.CountReferences)
    ):
        return False
    low, high = sorted((estimated, actual))
    return high >= FEW_ROWS and high >= BAD_ESTIMATE * max(low, 1)


def _upstream(report: StepReport, reports: Sequence[StepReport]) -> list[Step]:
    """The earlier steps whose rows reach this one."""
    wanted, found = set(report.step.spools_read()), []
    for each in reversed(reports[: reports.index(report)]):
        if wanted.intersection(each.step.spools_filled()):
            wanted.update(each.step.spools_read())
            found.append(each.step)
    return found


def _built_in_tables(read_by: Sequence[Step]) -> list[str]:
    sources = (source for step in read_by for source in step.sources())
    tables = (source.table for source in sources if isinstance(source, TableSource))
    return sorted({table.name for table in tables if table.read_only})


def _bad_estimate(report: StepReport, reports: Sequence[StepReport]) -> Iterator[Finding]:
    """Only where the error begins: later steps inherit it."""
    estimate = report.step.estimate
    if estimate and _misjudged(report) and not any(map(_misjudged, report.inputs)):
        text = (
            f"Step {report.number} expected {counted(estimate.rows, 'row')} and made "
            f"{report.did.actual_rows:,}."
        )
        sources, earlier = list(report.step.sources()), _upstream(report, reports)
        if any(isinstance(step, steps.WritingStep) for step in earlier):
            text += " Its rows depend on what a change did, of which statistics say little."
        elif any(isinstance(source, SpoolSource) and source.conditions for source in sources):
            text += " Statistics say nothing of values that the query computes."
        elif isinstance(report.step, steps.Join) and not report.step.joining.keys:
            text += " Statistics say little of a join without an equality."
        elif built_in := _built_in_tables([report.step, *earlier]):
            text += f" The optimizer guessed: a built-in table, {built_in[0]}, has no statistics"
            text += " and can be given none. A copy of it can."
        elif estimate.confidence is Confidence.NO:
            text += " The optimizer lacked statistics, and guessed."
        elif estimate.confidence is Confidence.HIGH:
            text += " Its statistics may be stale."
        yield Finding("Bad estimate", report, text)


def _fills_skewed_spool(report: StepReport) -> bool:
    counts = report.did.work.spooled
    spread = any(spool.amp_scope is AmpScope.ALL for spool in report.step.spools_filled())
    return spread and counts.sum() >= FEW_ROWS and is_skewed(counts)


def _skewed(report: StepReport, spool: str) -> Iterator[Finding]:
    step, counts = report.step, report.did.work.spooled
    moved = _geography(step) is Geography.REDISTRIBUTED
    if _fills_skewed_spool(report) and (moved or not any(map(_fills_skewed_spool, report.inputs))):
        text = (
            f"Step {report.number} puts {counts.max():,} of {spool}'s {counts.sum():,} rows on "
            f"AMP {counts.argmax()}, {counts.max() / counts.mean():.1f} times an even share."
        )
        if moved and isinstance(step, steps.Retrieve | steps.Join):
            keys, nulls = expressions(step.target.keys), report.did.work.null_keys
            if 2 * nulls > counts.max() - counts.mean():  # they are most of the excess
                text += f" In {nulls:,} rows {keys} is NULL, and all NULLs hash to one AMP."
            else:
                text += f" Rows with the same {keys} go to the same AMP."
        yield Finding("Skewed spool", report, text)


def _product(report: StepReport, reports: Sequence[StepReport]) -> Iterator[Finding]:
    """A product with one row is how a scalar subquery is joined, and does no harm."""
    step = report.step
    if not (isinstance(step, steps.Join) and step.joining.method is JoinMethod.PRODUCT):
        return
    join = step.joining
    sizes = [
        _rows_in(side.spool, reports) if isinstance(side, SpoolSource) else report.did.rows_read
        for side in (join.left, join.right)
    ]
    if min(sizes) < 2:
        return
    text = f"Step {report.number} pairs every row of one side with every row of the other"
    if join.for_star:
        text = f"Step {report.number} pairs small tables on purpose: one join to the large table"
        yield Finding("Star join", report, f"{text} then applies all of their filters.")
    elif join.keys or join.on:
        yield Finding("Product join", report, f"{text}: its condition has no equality to hash on.")
    else:
        yield Finding("Product join", report, f"{text}. Is a join condition missing?")


def _writing(report: StepReport) -> Iterator[Finding]:
    step, work, rows = report.step, report.did.work, report.did.actual_rows or 0
    if not isinstance(step, steps.WritingStep):
        return
    if work.compared >= max(MANY_COMPARISONS * rows, FEW_ROWS):
        text = (
            f"Step {report.number} reads {work.compared:,} rows to check {rows:,} for duplicates: "
            f"many rows of {step.table.name} have one primary index value. A MULTISET table, or "
            "one with a USI, needs no such check."
        )
        yield Finding("Duplicate checks", report, text)
    if rows >= FEW_ROWS and work.took_fast_path and not work.journaled:
        text = f"Step {report.number} handles whole blocks, and puts no row in the journal."
        yield Finding("Fast path", report, text)
    elif rows >= FEW_ROWS and work.journaled:
        text = f"Step {report.number} puts {work.journaled:,} rows in the transient journal."
        if step.fast_path.obstacle and not work.took_fast_path:
            text += f" It has no fast path, since {step.fast_path.obstacle}."
        yield Finding("Journal", report, text)


def _rows_in(spool: Spool, reports: Sequence[StepReport]) -> int:
    """Counting a duplicated row once."""
    return sum(
        (each.did.actual_rows or 0)
        // (each.did.work.amp_count if _geography(each.step) is Geography.DUPLICATED else 1)
        for each in reports
        if spool in each.step.spools_filled()
    )
