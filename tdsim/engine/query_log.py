"""The query log: what the most recent requests really did. Its times are simulated."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import field
from datetime import datetime
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from tdsim import errors
from tdsim.catalog.tables import ROWID_POSITION, Positions, SecondaryIndex, Table
from tdsim.dataclass import dataclass
from tdsim.executor.profile import PlanOrigin
from tdsim.executor.spool_guard import SpoolGuard, StepRun
from tdsim.explain.outline import in_parallel
from tdsim.plan.requests import Plan
from tdsim.plan.sources import TableSource
from tdsim.plan.spools import Spool
from tdsim.plan.steps import EndFragment, EndTransaction, Lock, Step, Writing
from tdsim.syntax.passwords import masked

MAX_REQUESTS = 5_000
MAX_STEPS = 50_000
MAX_TEXT = 10_000


class Spread(NamedTuple):
    """Of an amount over the AMPs."""

    total: float = 0
    most: float = 0
    least: float = 0
    busiest: int | None = None

    @staticmethod
    def of(amounts: npt.NDArray[np.float64]) -> "Spread":
        busiest = int(amounts.argmax())  # quicker than max(), for few AMPs or many
        most, least = amounts.item(busiest), amounts.item(amounts.argmin())
        return Spread(float(np.add.reduce(amounts)), most, least, busiest if most else None)


class LoggedStep(NamedTuple):
    query_id: int
    start: datetime  # of its request
    statement: int
    number: int
    place: int  # among steps that run in parallel; otherwise 0
    kind: type[Step]
    estimated_rows: float | None
    estimated_seconds: float
    rows: int | None
    amps: int
    offset: float  # from the start of its request, in seconds
    seconds: float
    cpu: Spread
    blocks: Spread
    spool_bytes: int


class ObjectUse(NamedTuple):
    """A step's reading of a table or an index, or its writing of a table."""

    table: Table  # which may be a join or hash index
    secondary: SecondaryIndex | None = None  # the index of it that is read
    columns: Positions = ()
    writes: bool = False


def objects_used(plan: Plan) -> list[ObjectUse]:
    """Keeping an index current is no use of it, though that too may read it."""
    uses: list[ObjectUse] = []
    kept_by: dict[Spool, set[Table | None]] = {}  # the indexes that a spool is for; None for others
    for step in reversed(plan.steps):
        if isinstance(step, Lock | EndTransaction):
            continue
        if isinstance(step, Writing):
            serves: set[Table | None] = {step.table if step.table.query else None}
            uses += [] if step.table.query else [ObjectUse(step.table, writes=True)]
        else:
            fills = (kept_by.get(spool, {None}) for spool in step.spools_filled())
            serves = {index for each in fills for index in each} or {None}
        for spool in step.spools_read():
            kept_by.setdefault(spool, set()).update(serves)
        for source in step.sources():
            if not isinstance(source, TableSource) or source.table.read_only:
                continue
            if source.index or serves != {source.table}:
                columns = tuple(at for _, at in source.columns if at != ROWID_POSITION)
                uses.append(ObjectUse(source.table, source.index, columns))
    return uses[::-1]


@dataclass
class LoggedRequest:
    query_id: int
    session_id: int
    start: datetime
    text: str
    database: str
    user: str
    query_band: str | None
    kind: str | None = None  # of its last statement; None if that could not be read
    statements: int = 0
    steps: int = 0
    rows: int = 0
    estimated_rows: float = 0
    estimated_seconds: float = 0
    most_estimated_rows: float = 0  # of any one step
    most_estimated_seconds: float = 0
    seconds: float = 0
    amps: int = 0
    cpu: Spread = field(default_factory=Spread)
    blocks: Spread = field(default_factory=Spread)
    spool: Spread = field(default_factory=Spread)
    fragments: int | None = None  # of a dynamic plan
    origin: PlanOrigin = PlanOrigin.NEW
    parser_seconds: float = 0
    objects: Counter[ObjectUse] = field(default_factory=Counter)
    error_code: int = 0
    error_text: str | None = None


class QueryLog:
    def __init__(self) -> None:
        self._is_on = True
        self._is_on_for: dict[str, bool] = {}  # the users who have been named
        self.requests: deque[LoggedRequest] = deque(maxlen=MAX_REQUESTS)
        self.steps: deque[LoggedStep] = deque(maxlen=MAX_STEPS)
        self._count = 0

    def switch(self, on: bool, users: Sequence[str]) -> None:
        """With no users, for all."""
        if users:
            self._is_on_for |= dict.fromkeys(users, on)
        else:
            self._is_on, self._is_on_for = on, {}

    def logs(self, user: str) -> bool:
        return self._is_on_for.get(user, self._is_on)

    def open(
        self, text: str, session: int, user: str, database: str, band: str | None, amp_count: int
    ) -> "LogEntry":
        self._count += 1
        request = LoggedRequest(
            self._count,
            session,
            datetime.now(),
            masked(text[:MAX_TEXT], will_run=False),
            database,
            user,
            band,
        )
        return LogEntry(self, request, amp_count)


class LogEntry:
    """A request that is under way. It joins the log when it ends."""

    def __init__(self, log: QueryLog, request: LoggedRequest, amp_count: int) -> None:
        self.request = request
        self._log = log
        self._steps: deque[LoggedStep] = deque(maxlen=MAX_STEPS)
        self._cpu, self._blocks, self._spool = np.zeros((3, amp_count))

    def add(self, plan: Plan, spool_guard: SpoolGuard) -> None:
        """The steps of a statement that ran, if only in part."""
        if not self._log.logs(self.request.user):
            return
        request = self.request
        request.statements += 1
        request.steps += len(plan.steps)
        request.objects.update(objects_used(plan))
        if plan.static:
            request.fragments = 1 + sum(isinstance(step, EndFragment) for step in plan.steps)
        self._spool = np.maximum(self._spool, spool_guard.peak)
        for number, group in enumerate(in_parallel(plan.steps), plan.steps_before + 1):
            for place, step in enumerate(group, int(len(group) > 1)):
                request.estimated_seconds += step.seconds
                request.most_estimated_seconds = max(request.most_estimated_seconds, step.seconds)
                if step.estimate:
                    request.most_estimated_rows = max(
                        request.most_estimated_rows, step.estimate.rows
                    )
                    request.estimated_rows = step.estimate.rows
                if ran := spool_guard.steps.get(step):
                    ran.work.hand_over()  # a step that failed has not done so
                    self._add_step(number, place, step, ran)

    def _add_step(self, number: int, place: int, step: Step, ran: StepRun) -> None:
        request, work = self.request, ran.work
        cpu = blocks = Spread()
        if amps := int(np.count_nonzero(work.busy)):
            whole_blocks = np.ceil(work.blocks)
            cpu, blocks = Spread.of(work.busy_seconds), Spread.of(whole_blocks)
            self._cpu += work.busy_seconds
            self._blocks += whole_blocks
        seconds = work.seconds
        self._steps.append(
            LoggedStep(
                request.query_id,
                request.start,
                request.statements,
                number,
                place,
                type(step),
                step.estimate.rows if step.estimate else None,
                step.seconds,
                ran.rows,
                amps,
                request.seconds,
                seconds,
                cpu,
                blocks,
                ran.spool_bytes,
            )
        )
        request.seconds += seconds

    def close(self, error: errors.Error | None, rollback_seconds: float = 0) -> None:
        if not self._log.logs(self.request.user):
            return
        request = self.request
        request.seconds += rollback_seconds
        if error:
            request.error_code, request.error_text, request.rows = error.code, error.message, 0
        if self._steps:
            request.amps = int(np.count_nonzero(self._cpu))
            request.cpu, request.blocks = Spread.of(self._cpu), Spread.of(self._blocks)
            request.spool = Spread.of(self._spool)
        self._log.requests.append(request)
        self._log.steps.extend(self._steps)
