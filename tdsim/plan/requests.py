"""The plan of a statement, and that of a whole request."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from enum import Enum, auto
from typing import NamedTuple

from tdsim.dataclass import dataclass
from tdsim.expressions.nodes import Literal
from tdsim.plan.locks import LockRequest
from tdsim.plan.spools import Spool, Target
from tdsim.plan.steps import EndFragment, EndTransaction, Lock, Repeat, Step


@dataclass(frozen=True)
class IndexRejection:
    """Why a join or hash index did not qualify."""

    index: str
    reason: str


MOST_ROWS_FED_BACK = 16
MOST_BYTES_FED_BACK = 32 * 1024


class Incremental(Enum):
    """Which plan EXPLAIN shows, of a statement that could be planned in fragments."""

    TOO_QUICK = auto()  # the static one, which is also the one that would run
    STATIC = auto()  # though a dynamic one would run
    DYNAMIC = auto()


class Finding(NamedTuple):
    """What a fragment of a dynamic plan has left in a spool."""

    size: int  # in rows
    rows: Sequence[tuple[Literal, ...]] | None  # if they are few enough to become constants


@dataclass(frozen=True)
class Plan:
    """The steps of one statement."""

    steps: tuple[Step, ...]
    answer: Target | None = None
    counted: Step | None = None  # the step whose rows are the activity count
    rejections: tuple[IndexRejection, ...] = ()
    merged: tuple[Step | None, ...] = ()  # the insert, update and delete of a MERGE that is split
    # By table id, how the row hashes that it reads are locked, if not simply for READ.
    row_locks: Mapping[int, LockRequest] = field(default_factory=dict)
    at_commit: "Plan | None" = None  # the fast-path DELETE to run instead, if a commit follows
    # The steps and spools of a request are numbered through all of its statements.
    steps_before: int = 0
    spools_before: int = 0
    # A dynamic plan has the static one that it replaces, and a way to plan its last fragment.
    static: "Plan | None" = None
    rest: "Callable[[Mapping[Spool, Finding]], Plan] | None" = None
    findings: Mapping[Spool, Finding] = field(default_factory=dict)
    written: frozenset[object] = frozenset()  # the statement's own constants, which EXPLAIN shows

    def __post_init__(self) -> None:
        # Parts of a plan may share steps. Those run once, when they are first needed.
        object.__setattr__(self, "steps", tuple(dict.fromkeys(self.steps)))

    def completed(self, findings: Mapping[Spool, Finding]) -> "Plan":
        """With its last fragment, now that the one before has run."""
        assert self.rest is not None
        rest = self.rest(findings)
        cut = next(at for at, step in enumerate(self.steps, 1) if isinstance(step, EndFragment))
        return replace(
            self,
            steps=(*self.steps[:cut], *rest.steps, *self.steps[cut:]),
            answer=rest.answer,
            counted=rest.counted,
            merged=rest.merged,
            rejections=rest.rejections,
            rest=None,
            findings=findings,
        )

    def last_uses(self) -> dict[Spool, Step]:
        """The step after which each spool can be released."""
        last: dict[Spool, Step] = {}
        for at, step in enumerate(self.steps):
            last |= dict.fromkeys(step.spools_read(), step)
            if isinstance(step, Repeat):
                loop = self.steps[self.steps.index(step.back_to) : at + 1]
                refilled = {spool for inner in loop for spool in inner.spools_filled()}
                last |= {
                    s: step for inner in loop for s in inner.spools_read() if s not in refilled
                }
        return last


@dataclass(frozen=True)
class RequestPlan:
    """All of a request's table locks, then each statement's steps, then one END TRANSACTION."""

    locks: tuple[Lock, ...]
    statements: tuple[Plan, ...]
    end: EndTransaction | None  # none if the transaction goes on, or a single step ends it itself

    def parts(self) -> list[Plan]:
        """The statements, with the locks before the first and the end after the last."""
        parts = list(self.statements)
        if self.locks:
            parts[0] = replace(parts[0], steps=(*self.locks, *parts[0].steps))
        if self.end:
            parts[-1] = replace(parts[-1], steps=(*parts[-1].steps, self.end))
        return parts
