"""The recommendation. Every figure in it is from a run of just the statements that it prints."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from tdsim.dataclass import dataclass
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.advisor.proposals import Cure, Proposal, RefusedError
from tdsim.insight.advisor.remarks import Remark, Remarks
from tdsim.insight.advisor.search import HARMFUL_ROWS, Adopted, Candidate, Search, Working
from tdsim.insight.advisor.trials import Bench, Cost, Design, new_tables
from tdsim.insight.advisor.upkeep import Upkeep, insert_upkeep
from tdsim.insight.profiles import Effort, is_skewed
from tdsim.insight.skew import skew_factor
from tdsim.insight.workloads import Statement

_ALSO_TRIED = 4
_RIVALS = 3  # that are run to find the runner-up, if there is only one change
_ALIKE = 0.02  # a query's cost that changes by less has not changed; any upkeep counts


@dataclass(frozen=True)
class Effect:
    """On one statement, for all the times that it runs. None is for running out of spool."""

    number: int
    statement: Statement
    before: Effort | None
    after: Effort | None
    changes: bool  # it writes


@dataclass(frozen=True)
class Outcome:
    """What one change did, on top of the changes before it."""

    proposal: Proposal
    ddl: tuple[str, ...]
    effects: tuple[Effect, ...]  # on the statements whose cost it alters
    added_bytes: int
    skewed: tuple[tuple[str, float], ...]  # what it builds unevenly, with the skew factor
    upkeep: tuple[Upkeep, ...]  # for the tables of which none of those is a writer
    fault: str  # what rules it out
    runner_up: "Outcome | None" = None
    worth: float | None = None  # in AMP time, if it pays only with the changes after it


@dataclass(frozen=True)
class Advice:
    state: Snapshot  # that it is for
    changes: tuple[Outcome, ...]
    also_tried: tuple[Outcome, ...]  # each alone, on the design as it is
    effects: tuple[Effect, ...]  # of all the changes, on every statement
    as_written: tuple[Effect, ...]  # the same without the rewrites, if there are any
    space: int  # of the workload's tables and their indexes
    budget: int
    remarks: tuple[Remark, ...]
    estimated: int
    run: int


def totals(effects: Sequence[Effect]) -> tuple[Effort, Effort]:
    """Of the statements that run both before and after."""
    pairs = [(each.before, each.after) for each in effects if each.before and each.after]
    return sum((old for old, _ in pairs), Effort()), sum((new for _, new in pairs), Effort())


def saving(effects: Sequence[Effect]) -> float:
    """In AMP time."""
    before, after = totals(effects)
    return before.amp_seconds - after.amp_seconds


def advise(bench: Bench, budget: int, working: Working, say: Callable[[str], None]) -> Advice:
    """`working` is told of each trial, and `say` of each stage."""
    remarks = Remarks(bench)
    search = Search(bench, budget, working, remarks)
    search.choose(say)
    if search.adopted:
        say(f"Changes to measure one by one, each beside its runner-up: {len(search.adopted)}.")
    report, design, changes = _Report(bench, search), bench.original, []
    for number, change in enumerate(search.adopted, 1):
        with working(f"Proving {number} of {len(search.adopted)}"), suppress(RefusedError):
            after = bench.tried(design, change.proposal, change.helped)
            outcome = report.outcome(change.proposal, design, after)
            rival = None if change.prepares else report.runner_up(change, design, after)
            changes.append(replace(outcome, runner_up=rival, worth=change.worth))
            design = after
    with working("Running the whole workload"):
        everything = range(len(design.statements))
        final = bench.measured(design, everything) if changes else design
        as_written: tuple[Effect, ...] = ()
        if design.statements != bench.original.statements:
            with suppress(RefusedError):
                unchanged = replace(design, statements=bench.original.statements)
                as_written = _effects(
                    bench, bench.original, bench.measured(unchanged, everything), everything
                )
        also_tried = report.also_tried()
    remarks.note_uncured(final)
    remarks.note_unread(final)
    return Advice(
        bench.original.state,
        tuple(changes),
        also_tried,
        _effects(bench, bench.original, final, everything),
        as_written,
        int(bench.space(bench.original.state).sum()),
        budget,
        tuple(remarks.found),
        len(search.candidates),
        len(search.run),
    )


class _Report:
    def __init__(self, bench: Bench, search: Search) -> None:
        self._bench, self._search = bench, search
        self._shown = {each.proposal.title for each in search.adopted}

    def outcome(self, proposal: Proposal, before: Design, after: Design) -> Outcome:
        bench, pairs = self._bench, enumerate(zip(before.costs, after.costs, strict=True))
        altered = [
            at
            for at, (a, b) in pairs
            if at == proposal.rewrites
            or abs(a.impact - b.impact) > _ALIKE * a.impact * (not a.changes) + 1e-9
        ]
        written = {name for at in altered for name in before.costs[at].written}
        unwritten = proposal.tables - written if proposal.cure > Cure.REWRITE else frozenset()
        tables = (t for t in before.state.catalog.tables.values() if t.full_name in unwritten)
        upkeep = (insert_upkeep(bench.session, t, before.state, after.state) for t in tables)
        if (ddl := tuple(proposal.ddl(before.state))) in bench.lent_spool:
            caution = (
                f"Making it needs more SPOOL than {bench.session.user} has: raise that meanwhile."
            )
            proposal = replace(proposal, caution=f"{caution} {proposal.caution}".strip())
        return Outcome(
            proposal,
            ddl,
            _effects(bench, before, after, altered if before.costs[1:] else [0]),
            int((bench.space(after.state) - bench.space(before.state)).sum()),
            tuple(_newly_skewed(before.state, after.state)),
            tuple(upkeep),
            self._search.fault(proposal, before, after),
        )

    def runner_up(self, change: Adopted, before: Design, after: Design) -> Outcome | None:
        """In its place, for the statement that it helps most."""
        gains = [a.impact - b.impact for a, b in zip(before.costs, after.costs, strict=True)]
        at = gains.index(max(gains))
        rivals = [each for each in self._search.candidates.values() if each.savings.get(at, 0) > 0]
        rivals.sort(key=lambda each: -each.savings[at])
        tries = 1 if self._search.adopted[1:] else _RIVALS
        outcomes = islice(self._outcomes(rivals, before), tries)
        best = max(outcomes, key=lambda each: saving(each.effects), default=None)
        if best:
            self._shown.add(best.proposal.title)
        return best

    def also_tried(self) -> tuple[Outcome, ...]:
        """Not for a long recommendation, whose runners-up say enough."""
        if len(self._search.adopted) > _ALSO_TRIED:
            return ()
        candidates = self._search.candidates.values()
        others = [each for each in candidates if each.savings or not each.meant_for]
        others = [each for each in others if each.proposal.cure is not Cure.REWRITE]
        others.sort(key=lambda each: -sum(each.savings.values()))
        design = self._bench.original
        for change in self._search.adopted:  # the others need such a rewrite just as much
            if change.prepares and change.proposal.cure is Cure.REWRITE:
                with suppress(RefusedError):
                    design = self._bench.tried(design, change.proposal)
        outcomes = self._outcomes(others, design)
        return tuple(sorted(islice(outcomes, _ALSO_TRIED), key=lambda each: -saving(each.effects)))

    def _outcomes(self, candidates: Sequence[Candidate], design: Design) -> Iterator[Outcome]:
        seen = set(self._shown)
        for candidate in candidates:
            if candidate.proposal.title not in seen:
                try:
                    after = self._bench.tried(design, candidate.proposal, candidate.meant_for)
                except RefusedError:
                    continue
                seen.add(candidate.proposal.title)
                self._search.run.add(candidate.proposal)
                yield self.outcome(candidate.proposal, design, after)


def _effects(
    bench: Bench, before: Design, after: Design, places: Iterable[int]
) -> tuple[Effect, ...]:
    def effort(cost: Cost) -> Effort | None:
        return None if cost.lacks_spool else cost.effort

    return tuple(
        Effect(
            bench.numbers[at],
            before.statements[at],
            effort(old),
            effort(after.costs[at]),
            old.changes,
        )
        for at in places
        for old in [before.costs[at]]
    )


def _newly_skewed(old: Snapshot, new: Snapshot) -> Iterator[tuple[str, float]]:
    for table in new_tables(old, new):
        rows = new.storage.stored(table).rows_per_amp(new.storage.amp_count)
        if rows.max() >= HARMFUL_ROWS and is_skewed(rows):
            yield table.name, skew_factor(rows)
