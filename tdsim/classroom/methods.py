"""The ways of working that a goal or a question can name, as found in the plans that ran."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tdsim import errors
from tdsim.catalog.dictionary import Catalog
from tdsim.classroom.trials import Trial
from tdsim.executor.profile import PlanOrigin, Profile
from tdsim.plan import steps
from tdsim.plan.requests import Plan
from tdsim.plan.sources import (
    AllRows,
    JoinMethod,
    Match,
    PartitionMatch,
    Probe,
    Source,
    SpoolSource,
    TableSource,
)
from tdsim.plan.spools import Geography, Spool

# Each method's family, and then any name of its own.
_JOIN_NAMES = {
    JoinMethod.MERGE: ("merge join",),
    JoinMethod.ROWKEY_MERGE: ("merge join", "rowkey merge join"),
    JoinMethod.SLIDING_WINDOW: ("merge join", "sliding window join"),
    JoinMethod.HASH: ("hash join",),
    JoinMethod.DYNAMIC_HASH: ("hash join", "dynamic hash join"),
    JoinMethod.PARTITIONED_HASH: ("hash join", "partitioned hash join"),
    JoinMethod.PRODUCT: ("product join",),
    JoinMethod.NESTED: ("nested join",),
    JoinMethod.ROW_ID: ("row id join",),
}
JOINS = tuple(dict.fromkeys(names[0] for names in _JOIN_NAMES.values()))
ACCESS_PATHS = (
    *("full scan", "primary index", "partition elimination"),
    *("USI", "NUSI", "join index", "hash index"),
)
MOVES = {Geography.REDISTRIBUTED: "redistribution", Geography.DUPLICATED: "duplication"}
OF_TABLES = (
    *JOINS,
    *(name for names in _JOIN_NAMES.values() for name in names[1:]),
    *ACCESS_PATHS,
    *MOVES.values(),
    *("star join", "covering NUSI", "bit map", "skew handling", "fast path", "table lock"),
)
METHODS = (*OF_TABLES, "partial group by", "dynamic plan", "cached plan", "wait", "deadlock")


class Use(NamedTuple):
    method: str
    tables: Sequence[str] = ()
    account: str = "there is one"  # of it, for a learner who was to avoid it

    def is_of(self, table: str | None) -> bool:
        """The name may have its database and quotes. None is any table."""
        name = (table or "").rpartition(".")[2].strip('"').lower()
        return not table or name in map(str.lower, self.tables)


def uses(trial: Trial) -> Iterator[Use]:
    """In the order of the steps."""
    for result in trial.results:
        if result.profile.plan is PlanOrigin.CACHED:
            yield Use("cached plan")
        if result.plan:
            yield from _in_plan(result.plan, result.profile, trial.system.current.catalog)
    for piece in trial.pieces:
        if piece.wait:
            yield Use("wait", account=f"session {piece.session} was {piece.wait}")
        if piece.error and piece.error.code == errors.DEADLOCK.code:
            yield Use("deadlock", account=f"session {piece.session} was a deadlock's victim")


def _in_plan(plan: Plan, profile: Profile, catalog: Catalog) -> Iterator[Use]:
    unjoined: dict[Spool, list[str]] = {}  # the tables whose rows a spool has before any join

    def behind(*sources: Source) -> list[str]:
        spooled = (unjoined.get(s.spool, ()) for s in sources if isinstance(s, SpoolSource))
        read = [s.table.name for s in sources if isinstance(s, TableSource)]
        return read + [name for names in spooled for name in names]

    for step, did in zip(plan.steps, profile.steps, strict=True):
        tables = behind(*step.sources())
        for source in step.sources():
            if isinstance(source, TableSource):
                yield from _access(source, catalog)
        match step:
            case steps.Join(joining) | steps.Merge(search=joining):
                if joining.route:
                    yield Use("redistribution", behind(joining.left))
                names = _JOIN_NAMES[joining.method] + ("star join",) * joining.for_star
                yield from (Use(name, tables) for name in names)
                tables = []
            case steps.Sum(_, grouping, is_global):
                if grouping.partial:
                    yield Use("partial group by")
                if is_global and grouping.keys:
                    yield Use("redistribution", tables)
            case steps.StatFunction(geography=geography) if geography is not Geography.LOCAL:
                yield Use("redistribution", tables)
            case steps.BitMap():
                yield Use("bit map", tables)
            case steps.EndFragment():
                yield Use("dynamic plan")
            case steps.Lock(locks):
                locked = (lock.target for lock in locks if lock.target.level == "table")
                yield from (Use("table lock", [target.name or ""]) for target in locked)
        if isinstance(step, steps.Writing) and did.work.took_fast_path:
            yield Use("fast path", [step.table.name])
        if isinstance(step, steps.Retrieve | steps.Join):
            if step.target.geography in MOVES:
                yield Use(MOVES[step.target.geography], tables)
            if any(split.target.spool is not step.target.spool for split in step.target.splits):
                yield Use("skew handling", tables)
        for spool in step.spools_filled():
            unjoined[spool] = unjoined.get(spool, []) + tables


def _access(source: TableSource, catalog: Catalog) -> Iterator[Use]:
    table, lookup, own = source.table, source.lookup, [source.table.name]
    if table.query:
        yield Use(table.kind, own + [base.name for base in catalog.tables_behind(table)])
    is_pruned = source.partitions or isinstance(lookup, PartitionMatch)
    if source.index:
        yield Use("USI" if source.index.unique else "NUSI", own)
        if source.covering and not source.index.unique:
            yield Use("covering NUSI", own)
    elif isinstance(lookup, Probe | Match):
        yield Use("primary index", own)
    elif isinstance(lookup, AllRows) and not is_pruned:
        yield Use("full scan", own)
    if is_pruned:
        yield Use("partition elimination", own)
