"""Why this plan: the planner's own records of what it weighed, put in order and into words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial

from tdsim import errors
from tdsim.cancellation import check_cancelled
from tdsim.catalog.tables import Positions, SecondaryIndex
from tdsim.dataclass import dataclass
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.layout import counted
from tdsim.expressions.nodes import Call, Column, columns_of, in_order
from tdsim.insight.staleness import (
    compares_columns,
    estimable_columns,
    missing_statistics,
    stale_statistics,
)
from tdsim.insight.step_summaries import (
    access_path,
    expressions,
    index_name,
    method_name,
    table_name,
)
from tdsim.plan import steps
from tdsim.plan.logical import Block, Input, JoinKind, TableInput, Union, ValueList
from tdsim.plan.sources import (
    Joining,
    JoinMethod,
    Match,
    PartitionMatch,
    Probe,
    RowIdMatch,
    Source,
    SpooledRowIds,
    SpoolSource,
    TableSource,
)
from tdsim.plan.spools import AmpScope, Confidence, Geography, Spool
from tdsim.planner.access import MAX_PROBES
from tdsim.planner.candidates import Candidate
from tdsim.planner.trace import WITH_INDEX, AccessRecord, JoinOption, JoinRecord, OptimizerTrace

MOST_JOIN_PLANS = 6
_CONVERSIONS = ("CONVERT", "COMPARED AS FLOAT")
_NAMES_LISTED = 5
_NOT_BY_COST = "the two are not compared: a dynamic plan is chosen before its cost is known"


class Verdict(Enum):
    CHOSEN = auto()
    COSTLIER = auto()
    UNUSABLE = auto()  # it could not serve at all
    SKIPPED = auto()  # another was taken without costing


@dataclass(frozen=True)
class Option:
    verdict: Verdict
    what: str
    seconds: float | None = None  # estimated
    reason: str = ""
    parts: tuple[tuple[str, float], ...] = ()  # what its seconds are spent on


@dataclass(frozen=True)
class Choice:
    topic: str
    detail: str
    options: tuple[Option, ...]
    others: int = 0  # that cost more still, and are not listed
    doubts: tuple[str, ...] = ()  # about the statistics behind its costs


@dataclass(frozen=True)
class Reasons:
    choices: tuple[Choice, ...]
    seconds: float  # estimated, for the whole plan


def trace_planning(session: Session, explain_request: str) -> OptimizerTrace:
    """Plan a request, on a copy so that even a failure leaves a transaction open."""
    scratch = session.scratch()
    scratch.diagnostics.scale = session.diagnostics.scale
    scratch.diagnostics.trace = records = OptimizerTrace()
    scratch.execute(explain_request)
    return records


def trace_as_it_would_run(session: Session, explain_request: str) -> OptimizerTrace:
    """The dynamic plan, if there would be one and its first fragment succeeds."""
    try:
        return trace_planning(session, f"DYNAMIC {explain_request}")
    except errors.Error:
        check_cancelled()
        return trace_planning(session, explain_request)  # which fails too, if the request is bad


def reasons(records: OptimizerTrace, state: Snapshot) -> Reasons:
    chosen = _ChosenPlan([step for plan in records.plans for step in plan.steps])
    choices = [*_fragment_choices(records)]
    choices += [*_index_choices(records, chosen), *_access_choices(records, chosen, state)]
    choices += [*_join_choices(records, chosen, state), *_other_choices(records, chosen)]
    choices += _write_choices(chosen)
    return Reasons(tuple(dict.fromkeys(choices)), sum(step.seconds for step in chosen.steps))


class _ChosenPlan:
    """Tells which of the things weighed are in the plan."""

    def __init__(self, chosen: Sequence[steps.Step]) -> None:
        self.steps = chosen
        self.sources = [s for step in chosen for s in step.sources() if isinstance(s, TableSource)]
        self.spools = _spools(chosen)
        self.joins = [step.joining for step in chosen if isinstance(step, steps.Join)]

    def has(self, candidate: Candidate) -> bool:
        """Whether the plan fills every spool that a partial plan does, and goes on as it would."""
        if not self.spools.issuperset(_spools(candidate.steps)):
            return False
        match pending := candidate.pending:
            case Joining():
                return any(_join_key(join) == _join_key(pending) for join in self.joins)
            case TableSource():
                return any(_reads_alike(source, pending) for source in self.sources)
        return True

    def source_of(self, occurrence: TableInput) -> TableSource | None:
        """The step that ends a path: any before it only find row ids."""
        sources = [s for s in reversed(self.sources) if _is_of(s, occurrence)]
        return max(sources, key=lambda source: bool(source.columns), default=None)


def _is_of(source: TableSource, occurrence: TableInput) -> bool:
    own = not source.columns or any(c in occurrence.provides for c, _ in source.columns)
    return own and source.table.id == occurrence.table.id


def _join_key(join: Joining) -> tuple[Source, Source, JoinMethod]:
    return join.left, join.right, join.method


def _reads_alike(taken: TableSource, weighed: TableSource) -> bool:
    """Later planning may give a source more columns and conditions, but not another path."""
    one, other = ((s.table.id, s.lookup, s.index, s.covering, s.bit_map) for s in (taken, weighed))
    return one == other and set(taken.columns) >= set(weighed.columns)


def _spools(made: Sequence[steps.Step]) -> set[Spool]:
    return {spool for step in made for spool in step.spools_filled()}


def _tables(part: Input) -> Iterator[TableInput]:
    if isinstance(part, TableInput):
        yield part
    elif isinstance(part, Block | Union):
        parts = part.parts if isinstance(part, Block) else part.branches
        yield from (table for inner in parts for table in _tables(inner))


def _listed(names: Iterable[str]) -> str:
    *others, last = names = list(names)
    if len(names) > _NAMES_LISTED:
        others, last = names[: _NAMES_LISTED - 1], f"{len(names) - _NAMES_LISTED + 1} more"
    return f"{', '.join(others)} and {last}" if others else last


def _weighed(what: str, rows: Candidate, won: bool, rivals: Iterable[Candidate]) -> Option:
    """The planner takes the cheapest whole plan, which need not have the cheapest of each part."""
    if not won:
        return Option(Verdict.COSTLIER, what, _price(rows))
    rival = min(rivals, key=_price)
    if _price(rival) >= _price(rows):
        return Option(Verdict.CHOSEN, what, _price(rows))
    reason = "dearer so far, but part of the cheapest whole plan"
    ours, theirs = rows.distribution, rival.distribution
    if ours.amp_scope < theirs.amp_scope:
        where = "one AMP" if ours.amp_scope <= AmpScope.TWO else "a few AMPs"
        reason += f"; its rows are on {where}"
    elif key := next((key for key in ours.keys if key and key not in theirs.keys), None):
        reason += f"; its rows are hashed on {expressions(key)}"
    return Option(Verdict.CHOSEN, what, _price(rows), reason)


def _price(rows: Candidate) -> float:
    """A join or a retrieval that has ended in a spool may be the last step, so none reads it."""
    last = rows.steps[-1] if rows.steps else None
    has_ended = isinstance(rows.pending, SpoolSource) and isinstance(
        last, steps.Retrieve | steps.Join
    )
    return rows.finished_cost if has_ended else rows.cost


def _doubts(
    state: Snapshot, occurrence: TableInput, columns: Iterable[Column], is_guess: bool
) -> Iterator[str]:
    """The real table is looked at, since under .scale the planner's has other statistics."""
    table = state.catalog.tables.get(occurrence.table.id)
    if table and not (table.read_only or table.query):
        positions = {occurrence.positions[c] for c in columns if c in occurrence.columns}
        yield from stale_statistics(table, positions, len(state.storage.stored(table)))
        yield from missing_statistics(table, positions) if is_guess else ()


def _ranked(options: Iterable[Option]) -> tuple[Option, ...]:
    """The winner first, and of options that read alike only the best."""
    kept: dict[str, Option] = {}
    for option in sorted(options, key=lambda each: (each.verdict.value, each.seconds or 0)):
        kept.setdefault(option.what, option)
    return tuple(kept.values())


# Incremental planning


def _fragment_choices(records: OptimizerTrace) -> Iterator[Choice]:
    for plan in records.plans:
        if plan.static:
            dynamic, static = (sum(s.seconds for s in each.steps) for each in (plan, plan.static))
            reason = "what the first fragment found is used below as if it had been written"
            verdict = Verdict.COSTLIER if static >= dynamic else Verdict.SKIPPED
            options = (
                Option(Verdict.CHOSEN, "a dynamic plan", dynamic, reason),
                Option(verdict, "a static plan", static, _NOT_BY_COST * (static < dynamic)),
            )
            yield Choice("Planning", "in fragments, or all at once", options)


# Join and hash indexes


def _winner(candidates: Iterable[Candidate], chosen: _ChosenPlan) -> Candidate | None:
    kept = filter(chosen.has, candidates)
    return min(kept, key=lambda rows: (-len(rows.steps), rows.cost), default=None)


def _index_choices(records: OptimizerTrace, chosen: _ChosenPlan) -> Iterator[Choice]:
    weighed: set[str] = set()
    for record in records.blocks:
        written = [table for table in _tables(record.written) if not table.table.query]
        forms = [
            ([*_tables(form)], [t for t in _tables(form) if t.table.query], plans)
            for form, plans in record.forms.items()
        ]
        if not written or not any(indexes for _, indexes, _ in forms):
            continue
        every = [rows for plans in record.forms.values() for rows in plans]
        winner = _winner(every, chosen)
        options = []
        for tables, indexes, plans in forms:
            weighed.update(index.table.full_name for index in indexes)
            what = _listed(table_name(i.table) for i in indexes) if indexes else "no index"
            kept = {table.rowid for table in tables if not table.no_join_index}
            gone = [table.table.name for table in written if table.rowid not in kept]
            what += (
                f" in place of {_listed(gone)}" if 0 < len(gone) < len(written) and indexes else ""
            )
            back = [table.table.name for table in tables if table.no_join_index]
            what += f", joined back to {_listed(back)}" if indexes and back else ""
            rows = winner if winner and winner in plans else min(plans, key=_price)
            options.append(_weighed(what, rows, rows is winner, every))
        names = dict.fromkeys(table.table.name for table in written)
        yield Choice("Join and hash indexes", f"for {_listed(names)}", _ranked(options))
    # An index may be refused several times, since each table is also planned as a block of its
    # own. We give the first reason from the block with the most tables: that is the whole query.
    blocks = sorted(records.blocks, key=lambda record: -len(record.written.parts))
    refused = _ranked(
        Option(Verdict.UNUSABLE, each.index.partition(".")[2], reason=each.reason)
        for record in blocks
        for each in record.rejections
        if each.index not in weighed
    )
    if refused:
        yield Choice("Join and hash indexes", "that do not qualify", refused)


# Access paths


_SEARCHED = Match | RowIdMatch | PartitionMatch
_IN_A_JOIN = ", as part of a join"


def _access_choices(
    records: OptimizerTrace, chosen: _ChosenPlan, state: Snapshot
) -> Iterator[Choice]:
    # Each form of a block weighs a table's paths again, perhaps under other conditions.
    forms: dict[TableInput, list[AccessRecord]] = {}
    for each in records.accesses:
        forms.setdefault(each.occurrence, []).append(each)
    searches = _searches_in_joins(records)
    for occurrence, weighings in forms.items():
        taken = chosen.source_of(occurrence)
        # A table that an index replaced is still shown, since its paths are what the index beat.
        if occurrence.no_join_index or (occurrence.table.query and not taken):
            continue
        record = max(weighings, key=partial(_likeness, taken))
        options = [_path(record, path, taken) for path in record.paths]
        if taken and all(option.verdict is not Verdict.CHOSEN for option in options):
            how = _IN_A_JOIN * isinstance(taken.lookup, _SEARCHED)
            options.append(Option(Verdict.CHOSEN, access_path(taken) + how))
        name = table_name(occurrence.table) + (f" {occurrence.alias}" if occurrence.alias else "")
        where = f"where {expressions(record.conditions, ' AND ')}" if record.conditions else ""
        joined = [source for source in searches if _is_of(source, occurrence)]
        in_plan = [source for source in chosen.sources if _is_of(source, occurrence)]
        options += _other_paths(record, joined, in_plan)
        estimate, tested = record.paths[0].estimate, estimable_columns(record.conditions)
        is_guess = estimate.confidence < Confidence.HIGH
        doubts = [*_doubts(state, occurrence, tested, is_guess)] if record.costed else []
        if doubts:
            doubts.append(f"These costs are for about {counted(estimate.rows, 'row')}.")
        yield Choice(f"Reading {name}", where, _ranked(options), doubts=tuple(doubts))


def _likeness(taken: TableSource | None, record: AccessRecord) -> tuple[bool, int, bool]:
    """How well a record fits the way that the plan reads its table."""
    if taken is None:
        return False, 0, False
    fits = {*record.conditions} <= {*taken.constraint, *taken.conditions}
    has_path = any(_reads_alike(taken, _sources(path)[0]) for path in record.paths)
    return fits, len(record.conditions) * fits, has_path


def _sources(path: Candidate) -> list[TableSource]:
    """The one that ends a path, and then those that find its row ids."""
    sources = [path.pending, *(source for step in path.steps for source in step.sources())]
    return [source for source in sources if isinstance(source, TableSource)]


def _searches_in_joins(records: OptimizerTrace) -> list[TableSource]:
    """The tables and indexes that some join would have searched for the other side's rows."""
    found = {}
    for option in (option for record in records.joins for option in record.options):
        before = (source for step in option.candidate.steps[-1:] for source in step.sources())
        for source in (_joining(option).right, *before):
            if isinstance(source, TableSource) and isinstance(source.lookup, _SEARCHED):
                found[source.columns, source.index, type(source.lookup)] = source
    return list(found.values())


def _path(record: AccessRecord, path: Candidate, taken: TableSource | None) -> Option:
    source, *searches = _sources(path)
    what = access_path(source)
    if isinstance(source.lookup, SpooledRowIds) and searches[1:]:
        what = f"the row ids of {len(searches)} index searches, one for each arm of the OR"
    elif isinstance(source.lookup, SpooledRowIds) and searches[0].index:
        what = f"row ids picked from {index_name(source.table, searches[0].index)}"
    elif source.bit_map and searches[1:]:
        what += f" of {len(searches)} more"
    option = _weighed(what, path, bool(taken and _reads_alike(taken, source)), record.paths)
    if not record.costed and source.lookup != Probe(()):
        return replace(
            option, reason="a match on this index is taken without costing any other path"
        )
    if source.index and (lacking := record.uncovered.get(source.index)):
        fetched = f"rows are fetched from the table for {_columns(lacking)}"
        return replace(option, reason="; ".join(filter(None, (fetched, option.reason))))
    return option


def _columns(columns: Iterable[Column]) -> str:
    return _listed(column.name for column in in_order(columns))


def _other_paths(
    record: AccessRecord, joined: Sequence[TableSource], in_plan: Sequence[TableSource]
) -> Iterator[Option]:
    """What the table's own conditions give no path by. A join may still search it."""
    table = record.occurrence.table
    sources = [*in_plan, *(source for path in record.paths for source in _sources(path))]

    def verdict(what: str, uses: Callable[[TableSource], bool], reason: str) -> Iterator[Option]:
        if any(map(uses, sources)):
            return
        if search := next(filter(uses, joined), None):
            yield Option(Verdict.COSTLIER, access_path(search).removesuffix(" alone") + _IN_A_JOIN)
        else:
            yield Option(
                Verdict.UNUSABLE if reason else Verdict.SKIPPED, what, None, reason or "not weighed"
            )

    if table.primary_index and record.conditions and table.primary_index in record.unpinned:
        what = f"its primary index ({', '.join(table.names(table.primary_index))})"
        yield from verdict(what, _by_primary_index, _no_value(record, table.primary_index))
    if table.partition_count and record.costed:
        columns = _listed(table.names(table.partitioning_columns))
        reason = f"no condition on {columns} rules out a partition"
        yield from verdict("partition elimination", _by_partitions, reason)
    if table.order_by_values in record.unbounded:
        assert table.order_by_values is not None
        yield Option(
            Verdict.UNUSABLE, "a range of values", reason=_no_range(record, table.order_by_values)
        )
    for index in table.secondary_indexes:
        uses = partial(_by_index, index)
        if not any(map(uses, sources)):
            yield from verdict(index_name(table, index), uses, _unfit(record, index))


def _by_primary_index(source: TableSource) -> bool:
    return not source.index and isinstance(source.lookup, Probe | Match)


def _by_partitions(source: TableSource) -> bool:
    return bool(source.partitions) or isinstance(source.lookup, PartitionMatch)


def _by_index(index: SecondaryIndex, source: TableSource) -> bool:
    return source.index == index


def _unfit(record: AccessRecord, index: SecondaryIndex) -> str:
    """Empty if the planner never looked at it."""
    if (lacking := record.uncovered.get(index)) is None:
        return ""
    if index.order_by_values is None:
        search = _no_value(record, index.hashed_columns)
    else:
        search = _no_range(record, index.order_by_values)
    reason = f"{search}, and it does not cover {_columns(lacking)}"
    if lacking & set(record.occurrence.at(index.columns)):
        reason += " (without ALL, it keeps case-blind text in upper case)"
    return reason


def _no_value(record: AccessRecord, columns: Positions) -> str:
    if not (lacking := record.occurrence.at(record.unpinned[columns])):
        return f"the conditions list more than {MAX_PROBES:,} values"
    for term in (t for t in record.conditions if isinstance(t, Call) and t.columns & {*lacking}):
        if term.name == "OR" and len(term.columns) > 1:
            named = (column for column in lacking if column in term.columns)
            return f"{_columns(named)} is in an OR with other columns"
        for side in term.args if term.name in ("=", "IN") else ():
            match side:
                case Call(_, (Column() as own,)) if side.name in _CONVERSIONS and own in lacking:
                    return (
                        f"{own.name} is converted to {side.type} to be compared, which changes its "
                        f"hash: give a value of type {own.type}"
                    )
        if term.name == "=" and compares_columns(term) and {*term.args} & {*lacking}:
            return (
                f"{_columns(c for c in lacking if c in term.args)} is compared with another column"
            )
    if columns_of(record.conditions).issuperset(lacking):
        return f"a hash needs = or IN on {_columns(lacking)} itself"
    return f"no value is given for {_columns(lacking)}"


def _no_range(record: AccessRecord, position: int) -> str:
    return f"no range is given for {record.occurrence.columns[position].name}"


# Joins


def _join_choices(
    records: OptimizerTrace, chosen: _ChosenPlan, state: Snapshot
) -> Iterator[Choice]:
    places = {
        _join_key(_joining(option)): (record, option)
        for record in records.joins
        for option in record.options
    }
    for join in chosen.joins:
        if (found := places.get(_join_key(join))) is None:
            continue
        record, winner = found
        both, estimate = winner.left | winner.right, winner.candidate.estimate
        rivals = [option for option in record.options if option.left | option.right == both]
        plans = [option.candidate for option in rivals]
        options = _ranked(
            _weighed(_join_plan(record, option), option.candidate, option is winner, plans)
            for option in rivals
        )
        detail = f"about {counted(estimate.rows, 'row')}" + ", for a star join" * join.for_star
        keys = columns_of(side for key in join.keys for side in (key.left, key.right))
        is_guess = estimate.confidence < Confidence.LOW
        tables = (part for part in record.block.parts if isinstance(part, TableInput))
        doubts = (doubt for part in tables for doubt in _doubts(state, part, keys, is_guess))
        yield Choice(
            f"Joining {_listed(_names(record, both))}",
            detail,
            options[:MOST_JOIN_PLANS],
            max(len(options) - MOST_JOIN_PLANS, 0),
            tuple(dict.fromkeys(doubts)),
        )


def _names(record: JoinRecord, mask: int) -> list[str]:
    names = [] if record.block.inputs else ["a row of constants"]
    for part in record.block.parts:
        tables = [*_tables(part)]
        if isinstance(part, TableInput):
            names.append(part.alias or part.table.name)
        elif isinstance(part, ValueList):
            names.append("an IN list")
        elif isinstance(part, Block) and part.grouping and part.grouping.partial and tables:
            names.append(f"subtotals of {_listed(table.table.name for table in tables)}")
        else:
            names.append(f"a subquery on {tables[0].table.name}" if tables else "a subquery")
    return [name for at, name in enumerate(names) if mask >> at & 1]


def _joining(option: JoinOption) -> Joining:
    """A split join is finished already. Its last step joins the rows that are not skewed."""
    if isinstance(option.candidate.pending, Joining):
        return option.candidate.pending
    last = option.candidate.steps[-1]
    assert isinstance(last, steps.Join)
    return last.joining


def _join_plan(record: JoinRecord, option: JoinOption) -> str:
    join = _joining(option)
    targets = {
        step.target.spool: step.target
        for step in option.candidate.steps
        if isinstance(step, steps.Retrieve | steps.Join)
    }
    sides = []
    for source, mask in ((join.left, option.left), (join.right, option.right)):
        names = _names(record, mask)
        side = f"({' + '.join(names)})" if names[1:] else names[0]
        target = targets.get(source.spool) if isinstance(source, SpoolSource) else None
        if target and target.geography is not Geography.LOCAL:
            side += f" {target.geography.name.lower()}"
        elif isinstance(source, TableSource) and isinstance(source.lookup, _SEARCHED):
            side += f" by {access_path(source)}"
        else:
            side += " in place"
        for split in target.splits if target else ():
            if target and split.target.spool is target.spool:
                side += " but for its NULL keys"
            elif split.is_skewed:
                side += " but for its skewed values"
        sides.append(side)
    if join.kind is JoinKind.INNER and option.left > option.right:  # its mirror reads the same
        sides.reverse()
    return f"{method_name(join)}: {sides[0]}, {sides[1]}"


# Writes

_WRITE_PARTS = {
    steps.WritePart.ROWS: "its blocks",
    steps.WritePart.DUPLICATE_CHECK: "the duplicate row check",
    steps.WritePart.JOURNAL: "the transient journal",
    steps.WritePart.INDEXES: "its indexes",
    steps.WritePart.FALLBACK: "its fallback copies",
}


def _write_choices(chosen: _ChosenPlan) -> Iterator[Choice]:
    """The fast path is taken whenever it may be, so there is only one way to price."""
    for step in chosen.steps:
        if isinstance(step, steps.CountReferences):
            counts = Option(Verdict.CHOSEN, "a count for each value", step.seconds)
            yield Choice(
                f"Keeping {index_name(step.table, step.index)}", f"of {step.table.name}", (counts,)
            )
        if not isinstance(step, steps.WritingStep) or not step.estimate:
            continue
        path = step.fast_path
        parts = tuple(
            (name, step.prices[p]) for p, name in _WRITE_PARTS.items() if p in step.prices
        )
        way = "the fast path" if path.expected else "row by row"
        options = [Option(Verdict.CHOSEN, way, sum(step.prices.values()), parts=parts)]
        if path.obstacle:
            options.append(Option(Verdict.UNUSABLE, "the fast path", reason=path.obstacle))
        detail = f"about {counted(step.estimate.rows, 'row')}"
        yield Choice(f"Writing {table_name(step.table)}", detail, tuple(options))


# Rewrites, windows and TOP


def _other_choices(records: OptimizerTrace, chosen: _ChosenPlan) -> Iterator[Choice]:
    for record in records.choices:
        # Forms that differ only in their indexes are listed with the indexes.
        if len({name for name, _ in record.options} - {WITH_INDEX}) < 2:
            continue
        every = [rows for _, rows in record.options]
        winner = _winner(every, chosen)
        if winner and (names := dict.fromkeys(t.table.name for t in _tables(record.block))):
            options = (_weighed(name, rows, rows is winner, every) for name, rows in record.options)
            yield Choice(record.topic, f"over {_listed(names)}", _ranked(options))
