"""Why this plan: the planner's own records of what it weighed, put in order and into words."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto

from tdsim import errors
from tdsim.cancellation import check_cancelled
from tdsim.catalog.tables import Positions, SecondaryIndex
from tdsim.dataclass import dataclass
from tdsim.engine.session import Session
from tdsim.explain.layout import counted
from tdsim.expressions.nodes import Call, Column, columns_of, in_order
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
    FirstRows,
    Joining,
    Match,
    PartitionCounts,
    PartitionMatch,
    RowCounts,
    RowIdMatch,
    SpooledRowIds,
    SpoolSource,
    TableSource,
)
from tdsim.plan.spools import Geography, Spool
from tdsim.planner.access import MAX_PROBES
from tdsim.planner.candidates import Candidate, cheapest
from tdsim.planner.trace import WITH_INDEX, AccessRecord, JoinOption, JoinRecord, OptimizerTrace

MOST_JOIN_PLANS = 6
_CONVERSIONS = ("CONVERT", "COMPARED AS FLOAT")
_NAMES_LISTED = 5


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


def reasons(records: OptimizerTrace) -> Reasons:
    chosen = _ChosenPlan([step for plan in records.plans for step in plan.steps])
    choices = [*_fragment_choices(records)]
    choices += [*_index_choices(records, chosen), *_access_choices(records, chosen)]
    choices += [*_join_choices(records, chosen), *_other_choices(records, chosen)]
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
        """Whether the plan fills every spool that a partial plan does."""
        return self.spools.issuperset(_spools(candidate.steps))

    def source_of(self, occurrence: TableInput) -> TableSource | None:
        """The step that ends a path: any before it only find row ids."""
        for source in reversed(self.sources):
            own = not source.columns or any(c in occurrence.provides for c, _ in source.columns)
            if own and source.table.id == occurrence.table.id:
                return source
        return None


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
            options = (
                Option(Verdict.CHOSEN, "a dynamic plan", dynamic, reason),
                Option(Verdict.COSTLIER, "a static plan", static),
            )
            yield Choice("Planning", "in fragments, or all at once", options)


# Join and hash indexes


def _index_choices(records: OptimizerTrace, chosen: _ChosenPlan) -> Iterator[Choice]:
    weighed: set[str] = set()
    for record in records.blocks:
        written = [table for table in _tables(record.written) if not table.table.query]
        forms = [
            ([*_tables(form)], [t for t in _tables(form) if t.table.query], cheapest(plans).cost)
            for form, plans in record.forms.items()
        ]
        if not written or not any(indexes for _, indexes, _ in forms):
            continue
        used = [form for form in forms if all(map(chosen.source_of, form[0]))]
        winner = min(used, key=lambda form: (-len(form[1]), form[2]), default=None)
        options = []
        for form in forms:
            tables, indexes, seconds = form
            weighed.update(index.table.full_name for index in indexes)
            what = _listed(table_name(i.table) for i in indexes) if indexes else "no index"
            kept = {table.rowid for table in tables if not table.no_join_index}
            gone = [table.table.name for table in written if table.rowid not in kept]
            what += (
                f" in place of {_listed(gone)}" if 0 < len(gone) < len(written) and indexes else ""
            )
            back = [table.table.name for table in tables if table.no_join_index]
            what += f", joined back to {_listed(back)}" if indexes and back else ""
            options.append(
                Option(Verdict.CHOSEN if form is winner else Verdict.COSTLIER, what, seconds)
            )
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


_WITHOUT_A_JOIN = RowCounts | PartitionCounts | FirstRows


def _access_choices(records: OptimizerTrace, chosen: _ChosenPlan) -> Iterator[Choice]:
    seen: set[TableInput] = set()
    for record in records.accesses:
        occurrence = record.occurrence
        taken = chosen.source_of(occurrence)
        # A table that an index replaced is still shown, since its paths are what the index beat.
        if occurrence in seen or occurrence.no_join_index or (occurrence.table.query and not taken):
            continue
        seen.add(occurrence)
        options = [_path(record, path, taken) for path in record.paths]
        if taken and all(option.verdict is not Verdict.CHOSEN for option in options):
            how = "" if isinstance(taken.lookup, _WITHOUT_A_JOIN) else ", as part of a join"
            options.append(Option(Verdict.CHOSEN, access_path(taken) + how))
        name = table_name(occurrence.table) + (f" {occurrence.alias}" if occurrence.alias else "")
        where = f"where {expressions(record.conditions, ' AND ')}" if record.conditions else ""
        unfit = _unusable_paths(record, taken)
        yield Choice(f"Reading {name}", where, _ranked([*options, *unfit]))


def _index_of(path: Candidate) -> SecondaryIndex | None:
    """The index that a path begins with."""
    sources = [path.pending, *(source for step in path.steps for source in step.sources())]
    return next((s.index for s in sources if isinstance(s, TableSource) and s.index), None)


def _path(record: AccessRecord, path: Candidate, taken: TableSource | None) -> Option:
    source = path.pending
    assert isinstance(source, TableSource)
    what = access_path(source)
    if isinstance(source.lookup, SpooledRowIds) and (index := _index_of(path)):
        what = f"row ids picked from {index_name(source.table, index)}"
    if isinstance(source.lookup, SpooledRowIds) and len(path.steps) > 1:
        what = f"the row ids of {len(path.steps)} index searches, one for each arm of the OR"
    same = taken is not None and (taken.lookup, taken.index, taken.bit_map) == (
        source.lookup,
        source.index,
        source.bit_map,
    )
    reason = (
        "" if record.costed else "a match on this index is taken without costing any other path"
    )
    if source.index and (lacking := record.uncovered.get(source.index)):
        reason = f"rows are fetched from the table for {_columns(lacking)}"
    return Option(Verdict.CHOSEN if same else Verdict.COSTLIER, what, path.cost, reason)


def _columns(columns: Iterable[Column]) -> str:
    return _listed(column.name for column in in_order(columns))


def _unusable_paths(record: AccessRecord, taken: TableSource | None) -> Iterator[Option]:
    table = record.occurrence.table
    in_join = taken is not None and isinstance(taken.lookup, Match)
    if table.primary_index in record.unpinned and not (in_join and taken and not taken.index):
        what = f"its primary index ({', '.join(table.names(table.primary_index))})"
        if table.primary_index and record.conditions:
            yield Option(Verdict.UNUSABLE, what, reason=_no_value(record, table.primary_index))
    sources = [path.pending for path in record.paths if isinstance(path.pending, TableSource)]
    dynamic = taken is not None and isinstance(taken.lookup, PartitionMatch)
    if (
        table.partition_count
        and record.costed
        and not (dynamic or any(s.partitions for s in sources))
    ):
        columns = _listed(table.names(table.partitioning_columns))
        reason = f"no condition on {columns} rules out a partition"
        yield Option(Verdict.UNUSABLE, "partition elimination", reason=reason)
    if table.order_by_values in record.unbounded:
        assert table.order_by_values is not None
        yield Option(
            Verdict.UNUSABLE, "a range of values", reason=_no_range(record, table.order_by_values)
        )
    serving = {_index_of(path) for path in record.paths} | {taken and taken.index}
    for index in table.secondary_indexes:
        if index in serving:
            continue
        if index not in record.uncovered:
            yield Option(Verdict.SKIPPED, index_name(table, index), reason="not weighed")
            continue
        if index.order_by_values is None:
            search = _no_value(record, index.hashed_columns)
        else:
            search = _no_range(record, index.order_by_values)
        lacking = record.uncovered[index]
        reason = f"{search}, and it does not cover {_columns(lacking)}"
        if lacking & set(record.occurrence.at(index.columns)):
            reason += " (without ALL, it keeps case-blind text in upper case)"
        yield Option(Verdict.UNUSABLE, index_name(table, index), reason=reason)


def _no_value(record: AccessRecord, columns: Positions) -> str:
    if not (lacking := record.occurrence.at(record.unpinned[columns])):
        return f"the conditions list more than {MAX_PROBES:,} values"
    for term in (t for t in record.conditions if isinstance(t, Call) and t.columns & {*lacking}):
        if term.name == "OR" and len(term.columns) > 1:
            return f"{_columns(lacking)} is in an OR with other columns"
        for side in term.args if term.name in ("=", "IN") else ():
            match side:
                case Call(_, (Column() as own,)) if side.name in _CONVERSIONS and own in lacking:
                    return (
                        f"{own.name} is converted to {side.type} to be compared, which changes its "
                        f"hash: give a value of type {own.type}"
                    )
    if columns_of(record.conditions).issuperset(lacking):
        return f"a hash needs = or IN on {_columns(lacking)} itself"
    return f"no value is given for {_columns(lacking)}"


def _no_range(record: AccessRecord, position: int) -> str:
    return f"no range is given for {record.occurrence.columns[position].name}"


# Joins


def _join_choices(records: OptimizerTrace, chosen: _ChosenPlan) -> Iterator[Choice]:
    places = {
        (join.left, join.right, join.method): (record, option)
        for record in records.joins
        for option in record.options
        for join in [_joining(option)]
    }
    for join in chosen.joins:
        if (found := places.get((join.left, join.right, join.method))) is None:
            continue
        record, winner = found
        both = winner.left | winner.right
        options = _ranked(
            Option(
                Verdict.CHOSEN if option is winner else Verdict.COSTLIER,
                _join_plan(record, option),
                option.candidate.cost,
            )
            for option in record.options
            if option.left | option.right == both
        )
        detail = f"about {counted(winner.candidate.estimate.rows, 'row')}"
        detail += ", for a star join" * join.for_star
        hidden = max(len(options) - MOST_JOIN_PLANS, 0)
        yield Choice(
            f"Joining {_listed(_names(record, both))}", detail, options[:MOST_JOIN_PLANS], hidden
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


_SEARCHED = Match | RowIdMatch | PartitionMatch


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
        kept = [candidate for _, candidate in record.options if chosen.has(candidate)]
        winner = min(kept, key=lambda rows: (-len(rows.steps), rows.cost), default=None)
        if names := dict.fromkeys(table.table.name for table in _tables(record.block)):
            options = (
                Option(Verdict.CHOSEN if rows is winner else Verdict.COSTLIER, name, rows.cost)
                for name, rows in record.options
            )
            if winner:
                yield Choice(record.topic, f"over {_listed(names)}", _ranked(options))
