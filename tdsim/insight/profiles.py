"""What each step of a plan did, and what in that deserves attention."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple
from itertools import islice
from math import sqrt

from tdsim.amps.rows import Ints
from tdsim.catalog.tables import ROWID_POSITION, Table
from tdsim.dataclass import dataclass
from tdsim.engine.result import Activity, Result
from tdsim.executor.profile import PlanOrigin, Profile, StepProfile
from tdsim.explain.layout import counted
from tdsim.explain.outline import step_numbers
from tdsim.explain.wording import spool_names
from tdsim.expressions.nodes import Column, Expr, columns_of
from tdsim.insight.staleness import (
    compares_columns,
    estimable_columns,
    missing_statistics,
    stale_statistics,
)
from tdsim.insight.step_summaries import Summarizer, constant_text, expressions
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
        return self.kind not in ("Costliest", "Fast path", "Journal", "Star join", "Skew avoided")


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
        work = profile.work
        return Effort(
            profile.amps,
            profile.rows_read,
            profile.rows_moved,
            sum(int(each.spooled.sum()) for each in work),
            profile.rows_written,
            sum(each.seconds for each in work),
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
        findings += [*_product(each, reports), *_bad_estimate(each, reports)]
        findings += [*_skewed(each, reports, names.name), *_nulls_kept(each), *_writing(each)]
    return PlanReport(
        tuple(reports), tuple(roots), effort, tuple(findings), names.name, profile.plan
    )


def profiles_of(results: Iterable[Result]) -> list[Profile]:
    """To be added up. A procedure's result set has no plan, and its work is in the CALL's."""
    return [each.profile for each in results if each.plan or each.activity is not Activity.SELECT]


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


def _upstream(report: StepReport, reports: Sequence[StepReport]) -> list[StepReport]:
    """The earlier steps whose rows reach this one."""
    wanted, found = set(report.step.spools_read()), []
    for each in reversed(reports[: reports.index(report)]):
        if wanted.intersection(each.step.spools_filled()):
            wanted.update(each.step.spools_read())
            found.append(each)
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
        sources, upstream = list(report.step.sources()), _upstream(report, reports)
        step, earlier = report.step, [each.step for each in upstream]
        on = step.joining.on if isinstance(step, steps.Join) else ()
        if any(isinstance(step, steps.WritingStep) for step in earlier):
            text += " Its rows depend on what a change did, of which statistics say little."
        elif any(isinstance(source, SpoolSource) and source.conditions for source in sources):
            text += " Statistics say nothing of values that the query computes."
        elif isinstance(report.step, steps.Join) and not report.step.joining.keys:
            text += " Statistics say little of a join without an equality."
        elif built_in := _built_in_tables([report.step, *earlier]):
            text += f" The optimizer guessed: a built-in table, {built_in[0]}, has no statistics"
            text += " and can be given none. A copy of it can."
        elif faults := _faults_of_statistics(report, upstream):
            text += "".join(f" {fault}" for fault in dict.fromkeys(faults))
        elif pairing := [term for term in (*_filters(step), *on) if compares_columns(term)]:
            text += (
                f" Statistics say little of how two columns compare: {expressions(pairing[:1])}."
            )
        elif estimate.confidence is Confidence.NO:
            text += " The optimizer lacked statistics, and guessed."
        else:
            text += "".join(f" {doubt}" for doubt in _doubts(report.step))
        yield Finding("Bad estimate", report, text)


def _filters(step: Step) -> list[Expr]:
    tables = [source for source in step.sources() if isinstance(source, TableSource)]
    return [term for each in tables for term in (*each.constraint, *each.conditions)]


def _keys(step: Step) -> list[Expr]:
    """What it joins or groups by."""
    if isinstance(step, steps.Join):
        return [side for key in step.joining.keys for side in (key.left, key.right)]
    return [key for _, key in step.grouping.keys] if isinstance(step, steps.Sum) else []


def _positions(step: Step, columns: frozenset[Column]) -> Iterator[tuple[Table, set[int]]]:
    """Of those columns that a step reads from a table. A join index may borrow statistics."""
    for source in step.sources():
        if isinstance(source, TableSource) and not source.table.query:
            yield source.table, {at for c, at in source.columns if c in columns} - {ROWID_POSITION}


def _faults_of_statistics(report: StepReport, upstream: Sequence[StepReport]) -> list[str]:
    """Those of the step's filters come first, since a join or a total is estimated from them."""
    step, faults = report.step, list[str]()
    for columns in estimable_columns(_filters(step)), columns_of(_keys(step)):
        for each in (report, *upstream):
            for table, positions in _positions(each.step, columns):
                faults += stale_statistics(table, positions, each.did.work.table_rows.get(table, 0))
                if step.estimate and step.estimate.confidence < Confidence.HIGH:
                    faults += missing_statistics(table, positions)
        if faults:
            break
    return faults


def _doubts(step: Step) -> Iterator[str]:
    """What is left, when each column has statistics and the table has kept its size."""
    for table, positions in _positions(step, estimable_columns(_filters(step))):
        names = ", ".join(table.names(sorted(positions)))
        if len(positions) > 1 and frozenset(positions) not in table.statistics.by_parts:
            yield f"No statistics say how the values of ({names}) go together in {table.name}."
        elif positions and step.estimate and step.estimate.confidence is Confidence.HIGH:
            yield f"If values of {names} have changed, its statistics may be stale."


def _skewed_spool(report: StepReport) -> tuple[Spool, Ints] | None:
    spools = report.did.work.filled.items()
    spread = ((s, n) for s, n in spools if s.amp_scope is AmpScope.ALL and n.sum() >= FEW_ROWS)
    return next(((spool, counts) for spool, counts in spread if is_skewed(counts)), None)


def _skewed(
    report: StepReport, reports: Sequence[StepReport], name: Callable[[Spool], str]
) -> Iterator[Finding]:
    """Only where the skew begins: later steps inherit it."""
    hot = report.did.work.hot
    if not (found := _skewed_spool(report)):
        return
    if not hot and any(map(_skewed_spool, _upstream(report, reports))):
        return
    spool, counts = found
    amp, excess = int(counts.argmax()), counts.max() - counts.mean()
    text = (
        f"Step {report.number} puts {counts.max():,} of {name(spool)}'s {counts.sum():,} rows on "
        f"AMP {amp}, {counts.max() / counts.mean():.1f} times an even share."
    )
    if hot and hot.amp == amp:
        keys = expressions(hot.key)
        if hot.values == (None,):
            text += f" In {hot.rows:,} rows {keys} is NULL, and all NULLs hash to one AMP."
        else:
            values = ", ".join(map(constant_text, hot.values))
            text += f" Rows with the same {keys} go to the same AMP"
            if 2 * hot.rows > excess:
                text += f", and {hot.rows:,} have {values}."
            else:
                text += ". No one value is to blame: "
                text += f"the commonest there, {values}, has {hot.rows:,} rows."
    elif _geography(report.step) is Geography.LOCAL:
        for table, _ in islice(_positions(report.step, frozenset()), 1):
            text += f" They are on the AMPs that hold them in {table.name}."
    yield Finding("Skewed spool", report, text)


def _nulls_kept(report: StepReport) -> Iterator[Finding]:
    step, rows = report.step, report.did.work.nulls_kept
    if rows >= FEW_ROWS and isinstance(step, steps.Retrieve | steps.Join):
        text = (
            f"In {rows:,} rows {expressions(step.target.keys)} is NULL. Step {report.number} "
            "leaves them in place, since all NULLs would hash to one AMP."
        )
        yield Finding("Skew avoided", report, text)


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
    if work.compared >= max(MANY_COMPARISONS * work.checked, FEW_ROWS):
        text = (
            f"Step {report.number} reads {work.compared:,} rows to check {work.checked:,} for "
            f"duplicates: many rows of {step.table.name} have one primary index value. "
            "A MULTISET table, or one with a USI, needs no such check."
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
