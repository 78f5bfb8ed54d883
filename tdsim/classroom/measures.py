"""The numbers that goals set limits on."""

from collections.abc import Iterator, Sequence

import numpy as np

from tdsim import errors
from tdsim.amps.sizes import table_bytes
from tdsim.catalog.tables import Table
from tdsim.classroom.goals import Limit, Measure
from tdsim.classroom.trials import Trial
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.insight.names import user_tables
from tdsim.insight.profiles import Effort, profiles_of
from tdsim.insight.skew import skew_factor
from tdsim.plan.steps import BitMap, CountReferences

_FEW_ROWS = 10  # to expect 1 row and get 5 is not worth calling a fivefold error


def of_work(measure: Measure, trial: Trial) -> float:
    profiles = profiles_of(trial.results)
    effort = sum(map(Effort.of, profiles), Effort())
    work = [each for profile in profiles for each in profile.work]
    match measure:
        case Measure.AMPS:
            return effort.amps
        case Measure.ROWS_READ:
            return effort.read
        case Measure.ROWS_MOVED:
            return effort.moved
        case Measure.ROWS_SPOOLED:
            return effort.spooled
        case Measure.ROWS_WRITTEN:
            return effort.written
        case Measure.ROWS_JOURNALED:
            return sum(each.journaled for each in work)
        case Measure.BLOCKS:
            return effort.blocks
        case Measure.SECONDS:
            return round(effort.seconds, 4)
        case Measure.REQUESTS:
            nested = sum(line.requests for profile in profiles for line in profile.statements)
            return nested + sum(bool(piece.results) for piece in trial.measured)
        case Measure.PLANS_MADE:
            nested = sum(line.plans_made for profile in profiles for line in profile.statements)
            requests = (profiles_of(piece.results) for piece in trial.measured)
            return nested + sum(any(p.was_planned for p in each) for each in requests)
        case Measure.ESTIMATE_ERROR:
            return round(max((f for r in trial.results for f in _misestimates(r)), default=1), 1)
    busy = [each.busy_seconds for each in work]
    return round(skew_factor(np.sum(busy, axis=0)), 1) if busy else 0


def _misestimates(result: Result) -> Iterator[float]:
    for step, did in zip(
        result.plan.steps if result.plan else (), result.profile.steps, strict=False
    ):
        counts = [n for n in (did.estimated_rows, did.actual_rows) if n is not None]
        if len(counts) == 2 and not isinstance(step, BitMap | CountReferences):
            yield max(*counts, _FEW_ROWS) / max(min(counts), _FEW_ROWS)


def of_storage(limit: Limit, design: Session, start: Session) -> float:
    """Raises an error if the design has no such table or database."""
    storage = design.current.storage
    if limit.measure is Measure.BYTES_ADDED:
        return _bytes(design, user_tables(design.current)) - _bytes(
            start, user_tables(start.current)
        )
    if limit.subject is None:
        return _bytes(design, user_tables(design.current))
    database = limit.subject.strip('"').lower()
    if limit.measure is Measure.BYTES and database in start.current.catalog.databases:
        # What a design keeps in some other database counts too.
        elsewhere = {
            t.full_name for t in user_tables(start.current) if t.database.lower() != database
        }
        return _bytes(
            design, [t for t in user_tables(design.current) if t.full_name not in elsewhere]
        )
    table = _named(limit.subject, design, start)
    if limit.measure is Measure.SKEW:
        return round(skew_factor(storage.stored(table).rows_per_amp(storage.amp_count)), 1)
    return _bytes(design, [table, *design.current.catalog.join_indexes_on(table)])


def _named(name: str, design: Session, start: Session) -> Table:
    # The name means what it did at the start, so that no volatile table can stand in for it.
    if old := start.load_target(name):
        found = design.current.catalog.find(old.database, old.name)
    else:
        found = design.load_target(name)
    if not isinstance(found, Table):
        raise errors.NO_SUCH_OBJECT(name)
    return found


def _bytes(system: Session, tables: Sequence[Table]) -> int:
    return sum(int(table_bytes(system.current.storage, table).sum()) for table in tables)
