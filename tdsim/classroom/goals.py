"""An exercise's goals as they are written: `rows moved = 0`, `bytes of Sales <= 60%`, `fails`."""

import operator
import re
from enum import StrEnum

from tdsim.dataclass import dataclass


class Measure(StrEnum):
    AMPS = "amps"
    ROWS_READ = "rows read"
    ROWS_MOVED = "rows moved"
    ROWS_SPOOLED = "rows spooled"
    ROWS_WRITTEN = "rows written"
    SECONDS = "seconds"
    SKEW = "skew"
    BYTES = "bytes"
    BYTES_ADDED = "bytes added"


_COMPARISONS = {
    "<=": (operator.le, "at most"),
    "<": (operator.lt, "under"),
    "=": (operator.eq, "exactly"),
    ">=": (operator.ge, "at least"),
    ">": (operator.gt, "over"),
}
_LIMIT = re.compile(
    rf"""(?P<measure>{"|".join(Measure).replace(" ", "[ ]")}) (?:[ ]of[ ](?P<subject>[^<=>]+?))?
    [ ]?(?P<comparison>{"|".join(_COMPARISONS)})[ ]?
    (?P<amount>(?:[0-9]{{1,3}}(?:,[0-9]{{3}}){{1,5}}|[0-9]{{1,18}})(?:\.[0-9]+)?)
    [ ]?(?P<percent>%)?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FAILS = re.compile(r"fails(?: (?P<code>[0-9]{4}))?", re.IGNORECASE)


@dataclass(frozen=True)
class Limit:
    measure: Measure
    subject: str | None  # a table or a database
    comparison: str
    amount: float
    relative: bool  # the amount is a percentage of the measure when the exercise began
    line: int

    @property
    def is_of_storage(self) -> bool:
        """As against the work of a run."""
        return self.subject is not None or self.measure in (Measure.BYTES, Measure.BYTES_ADDED)

    @property
    def name(self) -> str:
        own = {Measure.AMPS: "AMPs used", Measure.SECONDS: "simulated seconds"}
        return own.get(self.measure, self.measure) + (f" of {self.subject}" if self.subject else "")

    def bound(self, before: float) -> float:
        return self.amount * before / 100 if self.relative else self.amount

    def holds(self, value: float, before: float) -> bool:
        return bool(_COMPARISONS[self.comparison][0](value, self.bound(before)))

    def wording(self, before: float) -> str:
        return f"{self.name}: {self.wanted(before)}"

    def wanted(self, before: float) -> str:
        bound = f"{_COMPARISONS[self.comparison][1]} {self.figure(self.bound(before))}"
        share = f" ({self.amount:g}% of {self.figure(before)})" if self.relative else ""
        return bound + share

    def figure(self, value: float) -> str:
        places = {Measure.SECONDS: 4, Measure.SKEW: 1}.get(self.measure, int(value < 1000))
        text = f"{value:,.{places}f}"
        return text.rstrip("0").removesuffix(".") if places else text


@dataclass(frozen=True)
class Fails:
    """The last statement of a run must be refused."""

    code: int | None


def read_goal(text: str, line: int) -> Limit | Fails:
    """Raises ValueError, with the reason."""
    text = " ".join(text.split())
    if found := _FAILS.fullmatch(text):
        return Fails(int(found["code"]) if found["code"] else None)
    if not (found := _LIMIT.fullmatch(text)):
        raise ValueError(
            f"cannot read the goal '{text}'. Write one such as 'rows read <= 100' or 'fails 2801'; "
            f"the measures are {', '.join(Measure)}"
        )
    measure = Measure(found["measure"].lower())
    if found["subject"] and measure not in (Measure.SKEW, Measure.BYTES):
        raise ValueError("only skew and bytes can be 'of' something")
    if found["percent"] and measure in (Measure.SKEW, Measure.BYTES_ADDED):
        raise ValueError(f"a limit on {measure} is a plain number, without %")
    amount = float(found["amount"].replace(",", ""))
    return Limit(
        measure, found["subject"], found["comparison"], amount, bool(found["percent"]), line
    )
