"""An exercise's goals as they are written: `rows moved = 0`, `no product join`, `fails`."""

import operator
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import TypeAlias

from tdsim.classroom.definitions import KINDS
from tdsim.classroom.methods import METHODS, OF_TABLES
from tdsim.dataclass import dataclass


class Measure(StrEnum):
    AMPS = "amps"
    ROWS_READ = "rows read"
    ROWS_MOVED = "rows moved"
    ROWS_SPOOLED = "rows spooled"
    ROWS_WRITTEN = "rows written"
    ROWS_JOURNALED = "rows journaled"
    BLOCKS = "blocks"
    SECONDS = "seconds"
    REQUESTS = "requests"
    PLANS_MADE = "plans made"
    ESTIMATE_ERROR = "estimate error"
    SKEW = "skew"
    BYTES = "bytes"
    BYTES_ADDED = "bytes added"

    @property
    def label(self) -> str:
        return {"amps": "AMPs used", "seconds": "simulated seconds"}.get(self, self.value)

    def figure(self, value: float) -> str:
        places = {"seconds": 4, "skew": 1}.get(self, int(value < 1000))
        text = f"{value:,.{places}f}"
        return text.rstrip("0").removesuffix(".") if places else text


_COMPARISONS = {
    "<=": (operator.le, "at most"),
    "<": (operator.lt, "under"),
    "=": (operator.eq, "exactly"),
    ">=": (operator.ge, "at least"),
    ">": (operator.gt, "over"),
}
_BOUND = rf"""[ ]?(?P<comparison>{"|".join(_COMPARISONS)})[ ]?
    (?P<amount>(?:[0-9]{{1,3}}(?:,[0-9]{{3}}){{1,5}}|[0-9]{{1,18}})(?:\.[0-9]+)?)"""
_LIMIT = re.compile(
    rf"""(?P<last>last[ ])? (?P<measure>{"|".join(Measure).replace(" ", "[ ]")})
    (?:[ ]of[ ](?P<subject>[^<=>]+?))? {_BOUND} [ ]?(?P<percent>%)?""",
    re.IGNORECASE | re.VERBOSE,
)
_NEW = re.compile(rf"new[ ](?P<kind>[^<=>]+?) {_BOUND}", re.IGNORECASE | re.VERBOSE)
_FAILS = re.compile(r"fails(?: (?P<code>[0-9]{4}))?", re.IGNORECASE)
_VERB = re.compile(r"(uses|adds|no use of|no new|no) (.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Limit:
    measure: Measure
    subject: str | None  # a table or a database
    comparison: str
    amount: float
    relative: bool  # the amount is a percentage of the measure when the exercise began
    line: int
    of_last: bool = False  # request, as against the whole run

    @property
    def is_of_storage(self) -> bool:
        """As against the work of a run."""
        return self.subject is not None or self.measure in (Measure.BYTES, Measure.BYTES_ADDED)

    @property
    def name(self) -> str:
        subject = f" of {self.subject}" if self.subject else ""
        return self.measure.label + subject + " in the last request" * self.of_last

    def bound(self, before: float) -> float:
        return self.amount * before / 100 if self.relative else self.amount

    def holds(self, value: float, before: float) -> bool:
        return bool(_COMPARISONS[self.comparison][0](value, self.bound(before)))

    def wanted(self, before: float) -> str:
        figure = self.measure.figure
        bound = f"{_COMPARISONS[self.comparison][1]} {figure(self.bound(before))}"
        return bound + (f" ({self.amount:g}% of {figure(before)})" if self.relative else "")


@dataclass(frozen=True)
class Uses:
    """The plans of a run must have a method, or must not."""

    method: str
    table: str | None
    is_required: bool = True

    @property
    def name(self) -> str:
        return self.method + (f" of {self.table}" if self.table else "")

    @property
    def wording(self) -> str:
        return f"{'uses' if self.is_required else 'no'} {self.name}"


@dataclass(frozen=True)
class Adds:
    """A bound on how many objects of some kinds a design adds."""

    wording: str
    kinds: frozenset[str]
    comparison: str = "="
    amount: float = 0

    def holds(self, count: int) -> bool:
        return bool(_COMPARISONS[self.comparison][0](count, self.amount))


@dataclass(frozen=True)
class Fails:
    """The last statement of a run must be refused."""

    code: int | None


Goal: TypeAlias = Limit | Uses | Adds


def read_goal(text: str, line: int) -> Goal | Fails:
    """Raises ValueError, with the reason."""
    text = " ".join(text.split())
    if found := _FAILS.fullmatch(text):
        return Fails(int(found["code"]) if found["code"] else None)
    if found := _LIMIT.fullmatch(text):
        return _limit(found, line)
    if found := _NEW.fullmatch(text):
        comparison, amount = found["comparison"], float(found["amount"].replace(",", ""))
        wording = f"new {found['kind']}: {_COMPARISONS[comparison][1]} {amount:g}"
        return Adds(wording, _kinds(found["kind"]), comparison, amount)
    if text.lower().endswith(" only"):
        allowed = _kinds(*re.split(",? and |,? or |, ", text[: -len(" only")]))
        return Adds(f"adds {text}", _kinds(*KINDS) - allowed)
    if found := _VERB.fullmatch(text):
        verb, what = found[1].lower(), found[2]
        if verb == "adds":
            return Adds(f"adds {what}", _kinds(what), ">=", 1)
        if verb == "no new" or (verb == "no" and _term(what, KINDS)):
            return Adds(f"adds no {what}", _kinds(what))
        return read_method(what, is_required=verb == "uses")
    raise ValueError(
        f"cannot read the goal '{text}'. Write one such as 'rows read <= 100', 'no join index' or "
        f"'fails 2801'; the measures are {', '.join(Measure)}"
    )


def read_method(text: str, *, is_required: bool = True) -> Uses:
    words, *table = re.split(" (?:of|on) ", text, maxsplit=1, flags=re.IGNORECASE)
    if not (method := _term(words, METHODS)):
        raise ValueError(f"'{words}' is not a method. There are {', '.join(METHODS)}")
    if table and method not in OF_TABLES:
        raise ValueError(f"a {method} is not 'of' a table")
    return Uses(method, table[0] if table else None, is_required)


def _limit(found: re.Match[str], line: int) -> Limit:
    measure, is_share = Measure(found["measure"].lower()), bool(found["percent"])
    if found["subject"] and measure not in (Measure.SKEW, Measure.BYTES):
        raise ValueError("only skew and bytes can be 'of' something")
    if is_share and measure in (Measure.SKEW, Measure.BYTES_ADDED):
        raise ValueError(f"a limit on {measure} is a plain number, without %")
    bound = found["comparison"], float(found["amount"].replace(",", ""))
    limit = Limit(measure, found["subject"], *bound, is_share, line, bool(found["last"]))
    if limit.of_last and limit.is_of_storage:
        raise ValueError("'last' is for the measures of a @run")
    return limit


def _kinds(*names: str) -> frozenset[str]:
    kinds = set[str]()
    for words in names:
        if not (kind := _term(words, KINDS)):
            raise ValueError(f"'{words}' is not a kind of object. There are {', '.join(KINDS)}")
        kinds.update(KINDS[kind])
    return frozenset(kinds)


def _term(words: str, terms: Iterable[str]) -> str | None:
    """The one that is meant, whatever the case, the article and the plural."""
    patterns = ((term, f"(?:an? |the )?{term}(?:e?s)?") for term in terms)
    return next((term for term, p in patterns if re.fullmatch(p, words, re.IGNORECASE)), None)
