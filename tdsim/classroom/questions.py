"""What a prediction can ask. Each question has its words, and a way to find its answer in a run."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

from tdsim import errors
from tdsim.classroom import measures, methods
from tdsim.classroom.goals import Measure, read_method
from tdsim.classroom.methods import ACCESS_PATHS, JOINS, MOVES, Use
from tdsim.classroom.trials import Trial
from tdsim.dataclass import dataclass
from tdsim.plan import steps
from tdsim.plan.locks import Severity
from tdsim.plan.sources import TableSource

_NONE, _YES_OR_NO = "none", ("yes", "no")
_GEOGRAPHIES = {None: "local", "redistribution": "redistributed", "duplication": "duplicated"}
_LEVELS = ("row hash", "partition", "table")
_LOCKS = tuple(f"{each.name.lower()} {level}" for each in Severity for level in _LEVELS)
_ASK = re.compile(r"(?P<what>.+?)(?: (?:of|on) (?P<of>.+?))?(?: within (?P<near>[0-9]{1,3}) ?%)?")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|[-+]?\.[0-9]+")
_FILLER = {"a", "an", "the", "and", "on", "by", "lock", "level", "join", "session"}
_OTHER_NAMES = {
    "yes": "y",
    "no": "n",
    _NONE: "nothing|neither|nobody|no one",
    "row id": "rowid",
    "row hash": "rowhash|row(?! hash| id)",
    "access": "dirty read",
    "full scan": "fts|(?:full |all rows? )?(?:table )?scan",
    "primary index": "(?:n?u)?pi(?: access)?|(?:(?:non ?)?unique )?primary index(?: access)?",
    "partition elimination": "(?:partition )?(?:pruning|elimination)",
    "nusi": "non ?unique secondary index",
    "usi": "unique secondary index",
    "join index": "a?ji|stji",
    "nested": "nested loops?",
    "product": "cartesian(?: product)?|cross",
    "merge": "sort merge",
    "local": "locally|amp local|in place|stays?|nowhere",
    "redistributed": "redistribute|redistribution|rehashed",
    "duplicated": "duplicate|duplication|broadcast|replicated",
}
_SMALL_NUMBERS = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight")


@dataclass(frozen=True)
class Question:
    wording: str
    find: Callable[[Trial], str]  # raises ValueError, with the reason, if the run has no answer
    line: int
    choices: Sequence[str] = ()
    is_number: bool = False
    tolerance: int = 0  # percent
    is_of_amps: bool = False

    def in_figures(self, given: str, amp_count: int) -> str:
        """A number that is given in words, such as "one" or "all AMPs"."""
        words = re.sub(r"[ -]+(?:amps?|rows?)$", "", given.lower())
        if self.is_of_amps and words in ("all", "every", "all the"):
            return str(amp_count)
        is_small = self.is_number and words in _SMALL_NUMBERS
        return str(_SMALL_NUMBERS.index(words)) if is_small else given

    def understands(self, given: str) -> bool:
        if self.is_number:
            return _number(given) is not None
        return _words(given) in map(_words, self.choices) if self.choices else bool(given)

    def accepts(self, given: str, right: str) -> bool:
        mine, wanted = _number(given), _number(right)
        if mine is not None and wanted is not None:
            return abs(mine - wanted) * 100 <= abs(wanted) * self.tolerance
        return given.lower() == right.lower() or _words(given) == _words(right) != set()


def _number(text: str) -> Decimal | None:
    found = _NUMBER.fullmatch(re.sub(r"\s*(?:amps?|rows?)$", "", text, flags=re.IGNORECASE))
    return Decimal(found[0].replace(",", "")) if found else None


def _words(text: str) -> set[str]:
    """So that "a row-hash WRITE lock" is "write row hash". Digits keep their order."""
    text = " ".join(re.findall(r"[0-9][0-9:./-]*\w*|\w+", text.lower()))
    for name, others in _OTHER_NAMES.items():
        text = re.sub(rf"\b(?:{others})\b", name, text)
    return set(text.split()) - _FILLER


def read_question(text: str, line: int) -> Question:
    """Raises ValueError, with the reason."""
    found = _ASK.fullmatch(text := " ".join(text.split()))
    assert found is not None
    what, of, near = found["what"].lower(), found["of"], int(found["near"] or 0)
    within = f", to within {near}%" * bool(near)

    def number(words: str, find: Callable[[Trial], str]) -> Question:
        return Question(f"{words}{within}?", find, line, (), True, near, what.endswith("amps"))

    def choice(words: str, choices: Sequence[str], find: Callable[[Trial], str]) -> Question:
        return Question(f"{words}: {_listed(choices)}?", find, line, choices)

    def whether(words: str, test: Callable[[Trial], bool]) -> Question:
        return choice(words, _YES_OR_NO, lambda trial: "yes" if test(trial) else "no")

    if not of and (name := what.removeprefix("last ")) in set(Measure) - {"bytes", "bytes added"}:
        measure, of_last = Measure(name), name != what
        is_count = measure not in (Measure.SKEW, Measure.ESTIMATE_ERROR)
        words = f"{'How many' if is_count else 'What'} {measure.label}"
        return number(
            words + " in the last request" * of_last,
            lambda t: measure.figure(measures.of_work(measure, t.last if of_last else t)),
        )
    if what.startswith("uses "):
        goal = read_method(text[len("uses ") :])
        return whether(f"Is there any {goal.name}", lambda t: bool(_uses(t, [goal.method], of)))
    match what, bool(of):
        case "count", False:
            return number("How many rows are returned or changed", _count)
        case "value", False:
            return Question(
                f"What value does the last query give{within}?", _value, line, (), False, near
            )
        case _ if near:
            raise ValueError("'within' is for a question whose answer is a number")
        case "moves", False:
            return Question("Which tables move to be joined: their names, or none?", _moved, line)
        case "geography", True:
            words = f"Where do the rows of {of} go"
            return choice(words, list(_GEOGRAPHIES.values()), lambda t: _geography(t.last, of))
        case "join", _:
            words = f"How is {of} joined" if of else "Which join method"
            families = [family.removesuffix(" join") for family in JOINS]
            return choice(words, families, lambda t: _join(t.last, of))
        case "access", True:
            return choice(f"How is {of} read", ACCESS_PATHS, lambda t: _access(t.last, of))
        case "lock", True:
            severities = _listed([each.name.lower() for each in Severity])
            words = f"Which lock on {of}: {severities}, and on a {_listed(_LEVELS)}?"
            return Question(words, lambda t: _lock(t.last, of), line, _LOCKS)
        case "cached", False:
            words = "Is the last request's plan taken from the cache"
            return whether(words, lambda t: bool(_uses(t.last, ["cached plan"], None)))
        case "error", False:
            words = "Which error comes first: its number, or none?"
            return Question(words, lambda t: str(t.error.code) if t.error else _NONE, line)
        case "waits", _:
            words = f"Does {f'session {of}' if of else 'any request'} wait for a lock"
            return whether(words, lambda t: _waits(t, of))
        case "victim", False:
            words = "Which session is a deadlock's victim: its name, or none?"
            return Question(words, _victim, line)
    raise ValueError(
        f"cannot ask '{text}'. Ask for a measure, moves, geography of TABLE, join, "
        "access of TABLE, lock of TABLE, cached, value, count, error, waits, victim or "
        "uses METHOD"
    )


def _listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}"


def _uses(trial: Trial, names: Sequence[str], table: str | None) -> list[str]:
    return [use.method for use in methods.uses(trial) if use.method in names and use.is_of(table)]


def _count(trial: Trial) -> str:
    if not (results := trial.last.results):
        raise ValueError("no request reads or writes rows")
    return f"{results[-1].count:,}"


def _value(trial: Trial) -> str:
    answers = [result for result in trial.results if result.columns]
    if not (answers and (row := next(answers[-1].rows(0, 1), None))):
        raise ValueError("the last query gives no row")
    return "NULL" if row[0] is None else str(row[0]).strip()


def _moved(trial: Trial) -> str:
    found = list(methods.uses(trial.last))
    joined = {table for use in found if use.method in JOINS for table in use.tables}
    moved = {table for use in found if use.method in MOVES.values() for table in use.tables}
    return " and ".join(sorted(moved & joined)) or _NONE


def _geography(trial: Trial, table: str) -> str:
    _access(trial, table)
    moves = _uses(trial, list(MOVES.values()), table)
    return _GEOGRAPHIES[moves[-1] if moves else None]


def _join(trial: Trial, table: str | None) -> str:
    if not (joins := _uses(trial, JOINS, table)):
        raise ValueError(f"{table or 'nothing'} is {'not ' * bool(table)}joined")
    return joins[0 if table else -1].removesuffix(" join")


def _access(trial: Trial, table: str) -> str:
    if not (paths := _uses(trial, ACCESS_PATHS, table)):
        raise ValueError(f"{table} is not read by any of those paths")
    return paths[0]


def _lock(trial: Trial, name: str) -> str:
    """A lock step shows a table's lock. Without one, each row hash is locked as it is reached."""
    locks = list[tuple[bool, Severity, str]]()
    for plan in (result.plan for result in trial.results if result.plan):
        for step in plan.steps:
            if isinstance(step, steps.Lock):
                held = (
                    lock for lock in step.locks if Use("", [lock.target.name or ""]).is_of(name)
                )
                locks += ((True, lock.severity, lock.target.level) for lock in held)
            read = [s.table for s in step.sources() if isinstance(s, TableSource)]
            written = [step.table] if isinstance(step, steps.Writing) else []
            for table in (each for each in read + written if Use("", [each.name]).is_of(name)):
                asked = plan.row_locks.get(table.id)
                least = Severity.WRITE if table in written else Severity.ACCESS
                locks.append(
                    (False, max(asked.severity if asked else Severity.READ, least), "row hash")
                )
    if not locks:
        raise ValueError(f"{name} is not locked")
    _, severity, level = max(locks)
    return f"{severity.name.lower()} {level}"


def _waits(trial: Trial, session: str | None) -> bool:
    pieces = [p for p in trial.pieces if not session or p.session.lower() == session.lower()]
    if not pieces:
        raise ValueError(f"session {session} sends no request")
    return any(piece.wait for piece in pieces)


def _victim(trial: Trial) -> str:
    aborted = (p for p in trial.pieces if p.error and p.error.code == errors.DEADLOCK.code)
    return next((piece.session for piece in aborted), _NONE)
