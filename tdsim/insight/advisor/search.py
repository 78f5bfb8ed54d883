"""Chooses the changes for a workload, within a budget of space.

1. Statistics are collected, since every estimate rests on them. Statements are rewritten, where
   that saves work or would let an index serve.
2. The statements that a proposal is meant for are planned as if it had been made. Most proposals
   are estimated to save too little, and go no further.
3. The rest are run, a kind at a time and the simplest kind first. The one that saves most for its
   space is adopted, and the others must then prove themselves on top of it.
4. A change that later ones have made needless is taken out again.

A change must save a good share of what some statement cost at first. So once a simple cure has got
most of the gain, there is too little left to justify an elaborate one.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import field, replace
from functools import cache
from itertools import chain
from math import inf

from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import full_name
from tdsim.insight.advisor import join_indexes, table_designs, what_if
from tdsim.insight.advisor.proposals import Access, Cure, Proposal, RefusedError, table_in
from tdsim.insight.advisor.rebuilding import obstacle
from tdsim.insight.advisor.remarks import Remarks
from tdsim.insight.advisor.rewrites import rewrites
from tdsim.insight.advisor.trials import Bench, Cost, Design, new_tables
from tdsim.insight.profiles import FEW_ROWS, is_skewed
from tdsim.planner.usage import Usage

# The proposals that are estimated in each round, those that could save most first. There is another
# round because an index on a fact table may pay only when one on a dimension is there.
MAX_PROPOSALS = (300, 40)
MAX_CHANGES = 20
_ESTIMATED_FOR = 3  # of the statements that a proposal is meant for
_QUICK_ROWS = 100_000  # a change to fewer is made in order to be estimated, which is more exact

# The share of a statement's first cost that a change must save.
_WORTHWHILE = {
    Cure.STATISTICS: 0.05,
    Cure.REWRITE: 0.1,
    Cure.LAYOUT: 0.2,
    Cure.SECONDARY_INDEX: 0.1,
    Cure.JOIN_INDEX: 0.25,
}
_PRICE_OF_SPACE = 0.2  # the further share that is asked of a change that doubles the space
_NOTICEABLE = 0.005  # of the whole workload's cost
_COSTLY = 0.1  # of a statement's first cost, for a table's steps to be worth a proposal
_DOUBT = 0.5  # a proposal is run if it is estimated to save this much of what it must
_PATIENCE = 3  # proposals of one kind for a table that fail in a row, before the rest are given up
_NEAR = 0.8
_VISIBLE = 0.98
HARMFUL_ROWS = 500  # on one AMP; a small index of totals may well be uneven
_SLOWER = 1.1  # the elapsed time may grow no more, as when all the work moves to one AMP
_PRICE_OF_A_CHANGE = 0.2  # of the budget: a change is a chore, however small it is

Working = Callable[[str], AbstractContextManager[None]]


@dataclass
class Candidate:
    proposal: Proposal
    meant_for: dict[int, float] = field(default_factory=dict)  # the most that each could save
    savings: dict[int, float] = field(default_factory=dict)  # by estimates, or by a run
    on: tuple[Cost, ...] = ()  # the costs from which those are savings
    size: float = 0  # in bytes


@dataclass(frozen=True)
class Adopted:
    proposal: Proposal
    helped: frozenset[int]
    touched: frozenset[int]  # the statements whose plans it may alter
    undo: tuple[str, ...]  # for a join index
    prepares: bool  # it saves too little by itself, and is kept in case later changes need it
    worth: float | None = None  # the AMP time that it then saves, with all of the others


class Search:
    def __init__(self, bench: Bench, budget: int, working: Working, remarks: Remarks) -> None:
        self._bench, self._budget, self._working, self._remarks = bench, budget, working, remarks
        self._space = int(bench.space(bench.original.state).sum())
        self.design = bench.original
        self.adopted: list[Adopted] = []
        self.candidates: dict[Proposal, Candidate] = {}  # as they were first estimated
        self.run: set[Proposal] = set()

    def choose(self, say: Callable[[str], None]) -> None:
        self._collect_statistics()
        self._rewrite()
        changed: set[int] = set(range(len(self.design.statements)))
        for most in MAX_PROPOSALS:
            if not changed or len(self.adopted) >= MAX_CHANGES:
                break
            candidates, earlier = self._candidates(changed)[:most], len(self.adopted)
            say(f"Proposals to estimate: {len(candidates)}.")
            self._estimate(candidates)
            promising = [each for each in candidates if self._merit(each)]
            say(f"Proposals that look promising: {len(promising)}.")
            for cure in Cure.LAYOUT, Cure.SECONDARY_INDEX, Cure.JOIN_INDEX:
                self._adopt_best([each for each in promising if each.proposal.cure is cure])
            changed = {at for each in self.adopted[earlier:] for at in each.helped}
            if changed:  # so that each of them is planned with all of the new indexes
                self.design = self._bench.measured(self.design, changed)
            # The cure for running out of spool may itself need more, for once.
            failing = {at for at, cost in enumerate(self.design.costs) if cost.lacks_spool}
            self._bench.lends_spool |= bool(failing)
            changed |= failing
        self._take_out_needless()

    # Statistics and rewrites take no space, and are few

    def _collect_statistics(self) -> None:
        """They are kept for now even if they save nothing, since an index may need them."""
        places = range(len(self.design.statements))
        uses = [use for at in places for _, use in self._bench.uses(self.design, at)]
        tables = {use.table.id: use.table for use in uses if use.table.statistics.defined}
        fresh = map(table_designs.fresh_statistics, tables.values())
        for proposal in (*filter(self._is_news, fresh), table_designs.missing_statistics(uses)):
            with self._working("Collecting statistics"), suppress(RefusedError):
                self._adopt(proposal, self._bench.tried(self.design, proposal))
                self.candidates[proposal] = Candidate(proposal)
                self.run.add(proposal)

    def _is_news(self, refresh: Proposal) -> bool:
        state = self.design.state
        try:
            return _statistics(state) != _statistics(self._bench.built(state, refresh.ddl(state)))
        except RefusedError:
            return False

    def _rewrite(self) -> None:
        for at in range(len(self.design.statements)):
            best: tuple[Proposal, Design] | None = None
            uses = [use for _, use in self._bench.uses(self.design, at)]
            for proposal in rewrites(at, self.design.statements[at].sql, uses):
                with self._working("Rewriting"), suppress(RefusedError):
                    after = self._bench.tried(self.design, proposal)
                    self.candidates[proposal] = Candidate(proposal)
                    self.run.add(proposal)
                    if self._is_worthwhile(proposal, self.design, after):
                        is_better = best is None or after.impact < best[1].impact * 0.95
                    else:
                        is_better = self._bares_a_key(at, best[1] if best else self.design, after)
                    if is_better and self._remarks.gives_same_answer(self.design, proposal):
                        best = proposal, after
            if best:
                self._adopt(*best)

    def _bares_a_key(self, at: int, before: Design, after: Design) -> bool:
        """Whether a rewrite leaves more columns by which an index could find rows."""

        def keys(design: Design) -> int:
            uses = (use for _, use in self._bench.uses(design, at))
            return sum(len({*use.pinned, *use.ranged}.union(*use.joined)) for use in uses)

        is_harmless = after.costs[at].impact <= _SLOWER * before.costs[at].impact
        return is_harmless and at not in self._remarks.pointless and keys(after) > keys(before)

    # Proposals, and their estimates

    def _candidates(self, statements: set[int]) -> list[Candidate]:
        bench, design = self._bench, self.design
        accesses: dict[Access, float] = {}
        for at in sorted(statements - self._remarks.pointless):
            cost, first = design.costs[at], bench.costs[at]
            for block, use in bench.uses(design, at):
                spent = cost.impact if cost.lacks_spool else cost.by_table[use.table.full_name]
                is_small = len(design.state.storage.stored(use.table)) < FEW_ROWS
                if spent >= max(_COSTLY * first.impact, self._noticeable) and not is_small:
                    accesses[Access(at, block, use, design.statements[at].weight > 1)] = spent
        found: dict[Proposal, Candidate] = {}
        for access, spent in accesses.items():
            for proposal in self._proposals(access, list(accesses)):
                found.setdefault(proposal, Candidate(proposal)).meant_for[access.statement] = spent
        taken = {each.proposal for each in self.adopted}
        candidates = [each for each in found.values() if each.proposal not in taken]
        return sorted(candidates, key=lambda each: -sum(each.meant_for.values()))

    def _proposals(self, access: Access, accesses: list[Access]) -> Iterator[Proposal]:
        bench, state, use = self._bench, self.design.state, access.use
        use = replace(
            use, occurrence=replace(use.occurrence, table=state.catalog.tables[use.table.id])
        )
        if access.statement not in self._remarks.unmatched:
            yield from self._layouts(use)
        yield from table_designs.secondary_indexes(use, bench.written)
        yield from table_designs.nested_join_indexes(access.block, access.use, bench.written)
        if not use.table.is_temporary:
            others = [other.use for other in accesses if other.use.table.id == use.table.id]
            yield from join_indexes.single_table_indexes(replace(access, use=use), others)
            yield from join_indexes.expression_indexes(access)
            yield from join_indexes.subtotal_indexes(access)
            yield from join_indexes.whole_block_indexes(access.block)

    def _layouts(self, use: Usage) -> Iterator[Proposal]:
        bench, state, table = self._bench, self.design.state, use.table
        readers = zip(bench.named, bench.costs, strict=True)
        count = sum(table.full_name in named and not cost.changes for named, cost in readers)
        layouts = chain(
            table_designs.primary_indexes(state, use, bench.session.user, count),
            table_designs.partitionings(state, use, bench.session.user),
        )
        first = bench.original.state  # an index that is only advised is not worth a remark
        if not obstacle(state, table):
            yield from layouts
        elif (why := obstacle(first, table_in(first, table))) and any(
            not each.objection for each in layouts
        ):
            self._remarks.note_obstacle(table, why)

    def _estimate(self, candidates: list[Candidate]) -> None:
        """An estimate is trusted only for the share that is saved. The cost itself was measured."""
        bench, design = self._bench, self.design

        @cache
        def expected(at: int) -> float:
            return bench.estimate(design.costs[at].before, design.statements[at])

        for number, candidate in enumerate(candidates, 1):
            proposal, meant_for = candidate.proposal, candidate.meant_for
            if proposal not in self.candidates or not self.candidates[proposal].savings:
                self.candidates[proposal] = candidate
            costliest = sorted(meant_for, key=lambda at: -meant_for[at])[:_ESTIMATED_FOR]
            made: dict[int, Snapshot] = {}
            candidate.on = design.costs
            with self._working(f"Estimating {number} of {len(candidates)}"), suppress(RefusedError):
                for at in costliest:
                    # On what the statement finds, with any tables that the workload has made.
                    before = design.costs[at].before
                    if id(before.catalog) not in made:
                        made[id(before.catalog)], candidate.size = self._to_plan_on(
                            before, proposal
                        )
                    state = replace(made[id(before.catalog)], database=before.database)
                    saved = expected(at) - bench.estimate(state, design.statements[at])
                    candidate.savings[at] = saved / (expected(at) or inf) * design.costs[at].impact

    def _to_plan_on(self, state: Snapshot, proposal: Proposal) -> tuple[Snapshot, float]:
        """The system with a change, and the bytes that this adds."""
        ddl, session = proposal.ddl(state), self._bench.session
        tables = [t for t in state.catalog.tables.values() if t.full_name in proposal.tables]
        if ddl and proposal.cure is not Cure.SECONDARY_INDEX:
            if proposal.cure is Cure.LAYOUT:
                unbuilt = what_if.with_layout(session, state, tables[0], ddl[0])
            else:
                unbuilt = what_if.with_join_index(session, state, ddl[0])
            if unbuilt.size > 2 * max(self._budget, self._space):
                raise RefusedError("it is expected to be far too large")
            if unbuilt.is_sound and sum(len(state.storage.stored(t)) for t in tables) > _QUICK_ROWS:
                return unbuilt.state, unbuilt.size
        after = self._bench.built(state, ddl)
        return after, self._added_bytes(state, after)

    # Runs

    def _adopt_best(self, candidates: list[Candidate]) -> None:
        """A change seldom gains by those before it. So only the leader need be run again."""
        failures = Counter[frozenset[str]]()  # in a row, for the same tables
        while len(self.adopted) < MAX_CHANGES:
            candidates = [c for c in candidates if failures[c.proposal.tables] < _PATIENCE]
            candidates = sorted(filter(self._merit, candidates), key=self._merit)
            if not candidates:
                break
            leader, before = candidates.pop(), self.design
            proposal, hoped = leader.proposal, self._merit(leader)
            failures[proposal.tables] += 1
            with self._working(f"Running, with {len(candidates)} to go"), suppress(RefusedError):
                after = self._bench.tried(before, proposal, leader.meant_for)
                self.run.add(proposal)
                if not self._is_worthwhile(proposal, before, after) or self.fault(
                    proposal, before, after
                ):
                    continue
                failures[proposal.tables] = 0
                pairs = enumerate(zip(before.costs, after.costs, strict=True))
                savings = {at: old.impact - new.impact for at, (old, new) in pairs}
                size = self._added_bytes(before.state, after.state)
                proved = Candidate(proposal, leader.meant_for, savings, before.costs, size)
                if candidates and self._merit(proved) < _NEAR * min(
                    hoped, self._merit(candidates[-1])
                ):
                    candidates.append(proved)
                else:
                    self._adopt(proposal, after)

    def _merit(self, candidate: Candidate) -> float:
        """What it may still save, for its space; or 0 if that is too little to be worth a run."""
        proposal, left = candidate.proposal, dict(candidate.savings)
        for at, saving in left.items():
            then, now = candidate.on[at], self.design.costs[at]
            was, still = (sum(cost.by_table[t] for t in proposal.tables) for cost in (then, now))
            if saving > 0 and still < _NEAR * was:  # another change has made that very saving
                saving = max(saving - (then.impact - now.impact), 0)
            left[at] = min(saving, now.impact)
        share = _DOUBT * _WORTHWHILE[proposal.cure]
        if proposal.objection or not any(
            saving > share * self._bench.costs[at].impact * (not self.design.costs[at].lacks_spool)
            for at, saving in left.items()
        ):
            return 0
        # The statements that were not estimated are taken to be like those that were.
        saving = sum(left.values()) * max(len(candidate.meant_for) / len(left), 1)
        return max(saving, 0) / (candidate.size + _PRICE_OF_A_CHANGE * self._budget + 1)

    def _adopt(self, proposal: Proposal, after: Design) -> None:
        pairs = list(enumerate(zip(self.design.costs, after.costs, strict=True)))
        touched = frozenset(at for at, (old, new) in pairs if new is not old)
        helped = frozenset(at for at, (old, new) in pairs if new.impact < 0.95 * old.impact)
        indexes = (table for table in new_tables(self.design.state, after.state) if table.query)
        undo = tuple(f"DROP {index.kind.upper()} {full_name(index)}" for index in indexes)
        prepares = proposal.cure <= Cure.REWRITE and not self._is_worthwhile(
            proposal, self.design, after
        )
        self.adopted.append(Adopted(proposal, helped, touched, undo, prepares))
        self.design = after

    def _take_out_needless(self) -> None:
        """The latest first. A join index can be dropped; any other means starting again."""
        bench = self._bench
        for change in self.adopted[::-1]:
            proposal, later = change.proposal, self.adopted[self.adopted.index(change) + 1 :]
            is_doubted = proposal.cure is Cure.STATISTICS or any(
                change.helped & each.helped for each in later
            )
            if not (change.prepares if proposal.cure is Cure.REWRITE else is_doubted):
                continue
            others = [each for each in self.adopted if each is not change]
            with self._working("Looking for needless changes"), suppress(RefusedError):
                state, statements = bench.original.state, list(self.design.statements)
                if (at := proposal.rewrites) is not None:
                    state, statements[at] = self.design.state, bench.statements[at]
                elif change.undo and all(each.undo for each in later):
                    state = bench.built(self.design.state, change.undo)
                else:
                    for each in others:
                        if ddl := each.proposal.ddl(state):
                            state = bench.built(state, ddl)
                without = Design(state, tuple(statements), self.design.costs)
                without = bench.measured(without, change.touched)
                if not self._is_worthwhile(proposal, without, self.design):
                    self.design, self.adopted = without, others
                elif change.prepares:
                    worth = without.amp_seconds - self.design.amp_seconds
                    self.adopted[self.adopted.index(change)] = replace(change, worth=worth)

    # Judging

    @property
    def _noticeable(self) -> float:
        """A statement that fails has no real cost, and must not make the others look small."""
        return _NOTICEABLE * sum(c.impact for c in self._bench.costs if not c.lacks_spool)

    def _added_bytes(self, before: Snapshot, after: Snapshot) -> int:
        """As if every AMP took as much as the fullest, since each has an equal share of PERM."""
        old, new = self._bench.space(before), self._bench.space(after)
        moves_rows = (new < old).any()
        return max(int(new.max() - old.max() if moves_rows else (new - old).max()), 0) * len(new)

    def _is_worthwhile(self, proposal: Proposal, before: Design, after: Design) -> bool:
        """What it costs the other statements, such as its upkeep, counts against it."""
        net, share = before.impact - after.impact, _WORTHWHILE[proposal.cure]
        growth = self._added_bytes(before.state, after.state) / max(self._space, 1)
        scale = before.costs if proposal.cure is Cure.STATISTICS else self._bench.costs
        return net >= self._noticeable * (proposal.cure is not Cure.STATISTICS) and any(
            old.impact - new.impact > share * first.impact
            and (old.lacks_spool or _is_quicker(old, new))
            and (old.lacks_spool or net >= (share + _PRICE_OF_SPACE * growth) * first.impact)
            for old, new, first in zip(before.costs, after.costs, scale, strict=True)
        )

    def fault(self, proposal: Proposal, before: Design, after: Design) -> str:
        """What rules a change out, whatever it saves."""
        if self._bench.space(after.state).sum() > self._space + self._budget:
            return "over the budget"
        for table in new_tables(before.state, after.state):
            if _is_too_uneven(table, before.state, after.state):
                return f"it would skew {'a whole join' if table.query else 'the table itself'}"
        pairs = zip(before.costs, after.costs, strict=True)
        changed = [(a, b) for a, b in pairs if a.impact != b.impact and not a.lacks_spool]
        old, new = (sum(pair[side].effort.seconds for pair in changed) for side in (0, 1))
        return "it takes longer" if new > _SLOWER * old else proposal.objection


def _is_quicker(old: Cost, new: Cost) -> bool:
    """The impact also falls if the same work only leaves more AMPs idle, which nobody would see."""
    was, now = old.effort, new.effort
    return now.amp_seconds < _VISIBLE * was.amp_seconds or now.seconds < _VISIBLE * was.seconds


def _is_too_uneven(table: Table, before: Snapshot, after: Snapshot) -> bool:
    """A table or a whole join must not become skewed. A narrower index may, at a price in space."""
    rows = after.storage.stored(table).rows_per_amp(after.storage.amp_count)
    if table.query:
        is_summary = table.query.is_aggregate and rows.max() < HARMFUL_ROWS
        return len(table.query.occurrences) > 1 and not is_summary and is_skewed(rows)
    was = before.storage.stored(table_in(before, table)).rows_per_amp(len(rows))
    return is_skewed(rows) and bool(rows.max() > was.max())


def _statistics(state: Snapshot) -> dict[int, object]:
    """What the optimizer has been told of each table, without the times of collection."""
    return {
        number: (summary.rows, [each.histogram for each in table.statistics])
        for number, table in state.catalog.tables.items()
        if (summary := table.statistics.summary)
    }
