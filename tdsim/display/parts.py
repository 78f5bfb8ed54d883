"""What the loop sends out, in order. Every front end shows these, and nothing else.

A Statement is followed by all that it gave, and then by a Gap:

    SELECT 1;       Statement, Answer, Gap
    .skew Sale      Statement, Picture, Gap
    SELEC 1;        Statement, Failure, Gap

A statement that must wait for a lock ends with Blocked. The rest comes later, after a Resumed.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeAlias

from tdsim.classroom.checking import AS_WRITTEN, Attempt, Goals, Verdict
from tdsim.classroom.lesson import Exercise, Kind, Prose, Title
from tdsim.dataclass import dataclass
from tdsim.display import status
from tdsim.display.figures import Code, Figure
from tdsim.display.text import Style
from tdsim.engine.result import Result
from tdsim.engine.transaction import Rollback
from tdsim.errors import Error
from tdsim.explain.layout import Paragraph
from tdsim.plan.locks import LockRequest


@dataclass(frozen=True)
class Statement:
    """A request or a dot command is about to run. The splitter has taken out passwords."""

    text: str  # empty where a script ends with comments
    comments: str  # those above it that are not a lesson's prose
    source: str | None  # the script's name; None at the prompt
    line: int
    echo: str = ""  # all of it as it was written, if a transcript is to repeat it
    session: str = ""  # the one that it is for; none for a command such as .help
    among_several: bool = False  # sessions


@dataclass(frozen=True)
class Blocked:
    """A request has been parked until it gets a lock."""

    session: str
    lock: LockRequest
    blockers: tuple[tuple[str, LockRequest | None], ...]  # with None if only ahead in the queue

    @property
    def reason(self) -> str:
        def behind(name: str, held: LockRequest | None) -> str:
            if held is None:
                return f"{name}, which asked first"
            is_same = held.target == self.lock.target
            return f"{name}, which holds {held.severity.name if is_same else held}"

        blockers = ", and ".join(behind(*blocker) for blocker in self.blockers)
        return f"waiting for {self.lock}, behind {blockers}"

    @property
    def text(self) -> str:
        return f"Session {self.session} is {self.reason}."


@dataclass(frozen=True)
class Resumed:
    """The parts that follow are from an earlier statement, which was blocked or queued."""

    session: str
    text: str
    line: int
    was_queued: bool

    @property
    def label(self) -> str:
        return "from its queue" if self.was_queued else "after waiting"


ColumnNumbers: TypeAlias = range | frozenset[int]  # from 1


@dataclass(frozen=True)
class PageLayout:
    """How a report is cut into pages, after .SET FORMAT ON."""

    is_on: bool = False
    length: int = 55  # lines
    heading: str = "&DATE||||Page &PAGE"
    footing: str = ""
    breaks: ColumnNumbers = frozenset()  # a new value in one of these starts a page
    form_feed: str = ""  # between two pages, in a file
    full_year: bool = False


@dataclass(frozen=True)
class Layout:
    """What BTEQ's .SET has said about showing answers."""

    width: int | None = None
    separator: str = "  "
    null: str = "?"
    title_dashes: bool = True
    side_titles: bool = False
    fold_after: ColumnNumbers = frozenset()
    row_limit: int | None = None  # 0 for all rows; None leaves it to the front end
    column_limit: int | None = None
    omitted: ColumnNumbers = frozenset()
    suppressed: ColumnNumbers = frozenset()  # a value that repeats is left blank
    # A new value in one of these comes after a blank line, after two, or after a row of dashes.
    skip_line: ColumnNumbers = frozenset()
    skip_double: ColumnNumbers = frozenset()
    underlined: ColumnNumbers = frozenset()
    keeps_controls: bool = False  # or else a report has spaces for control characters
    is_quiet: bool = False  # an answer's rows are not shown
    shows_time: bool = True
    page: PageLayout = PageLayout()

    def shows(self, column: int) -> bool:
        return column not in self.omitted and column <= (self.column_limit or column)


@dataclass(frozen=True)
class Answer:
    """One statement's result, with the plan that ran and its profile."""

    result: Result
    layout: Layout
    seconds: float = 0
    is_exported: bool = False  # its rows went to a file

    @property
    def shown(self) -> Result:
        """Without the columns that .SET OMIT leaves out."""
        numbered = enumerate(self.result.columns, 1)
        kept = tuple(c for n, c in numbered if self.layout.shows(n) or self.result.explanation)
        return replace(self.result, columns=kept)


@dataclass(frozen=True)
class Plan(Answer):
    """The answer to an EXPLAIN."""

    @property
    def steps(self) -> tuple[Paragraph, ...]:
        """The text of each is made of phrases: see `Paragraph.fragments`."""
        return self.result.explanation


@dataclass(frozen=True)
class Outcome:
    """A status line alone: of a whole import, or of a statement whose answer was cut short."""

    result: Result


@dataclass(frozen=True)
class Listing:
    """Rows that a command made, which every format shows as it would a query's."""

    result: Result
    layout: Layout


@dataclass(frozen=True)
class Picture:
    """It is never paged: it should stay on the screen, to be compared with the next."""

    figures: tuple[Figure, ...]


@dataclass(frozen=True)
class Help:
    """Something to look up, which may be paged."""

    figures: tuple[Figure, ...]


@dataclass(frozen=True)
class Note:
    text: str
    style: Style = Style.PLAIN


@dataclass(frozen=True)
class Caution(Note):
    """The statement before it has run, but may not mean what it says."""


def cautions_of(result: Result) -> list[Caution]:
    return [Caution(f"Note: {text}", Style.HINT) for text in result.cautions]


@dataclass(frozen=True)
class Warning:
    text: str
    stands_apart: bool = False  # it is about a whole script or file, and no part of a transcript


@dataclass(frozen=True)
class Verbatim:
    """Lines that no format adds to or wraps, such as a .REMARK's."""

    lines: tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    error: Error
    hint: str | None  # the error's own, or a better one
    statement: str  # the text that the error's span is in
    source: str | None  # the script's name; None at the prompt
    line: int  # of the place, in the script
    rolled_back: bool = False  # it ended an open transaction
    is_expected: bool = False  # a lesson said that it would come
    is_harmless: bool = False  # it has severity 0
    undone: Rollback | None = None
    stays_open: bool = False  # its transaction, as in ANSI mode

    @property
    def consequences(self) -> list[str]:
        said = ["The open transaction was rolled back."] * self.rolled_back
        said += ["Only this request was undone. The transaction is still open."] * self.stays_open
        return [*said, status.undone(self.undone)] if self.undone and self.undone.rows else said

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.line}"


@dataclass(frozen=True)
class FailureSummary:
    """The failures of a replay again, since in a long one they have scrolled away."""

    failed: int
    statements: int
    failures: tuple[Failure, ...]


@dataclass(frozen=True)
class Gap:
    """The end of what one statement gave, or of a stretch of it."""


@dataclass(frozen=True)
class FormatChange:
    """From here on, text is to be in this format of `.mode`."""

    name: str


@dataclass(frozen=True)
class Posed:
    """An exercise, as it is put to the learner."""

    exercise: Exercise
    goals: Goals
    solution: Callable[[], str]  # that of a prediction takes a run to find

    @staticmethod
    def of(attempt: Attempt) -> "Posed":
        return Posed(attempt.exercise, attempt.goals(), attempt.solution)

    @property
    def label(self) -> str:
        return {Kind.REWRITE: "Rewrite", Kind.PREDICTION: "Predict"}.get(
            self.exercise.kind, "Exercise"
        )

    @property
    def how_to_answer(self) -> str:
        if self.exercise.kind is Kind.PREDICTION:
            several = ", with commas between the answers" * (len(self.exercise.questions) > 1)
            return f"Type .answer and your prediction{several}. Then you will see the run."
        if self.exercise.kind is Kind.REWRITE:
            how = "Run your answer, and then .check. To try your last N statements, give .check N."
            return how + f"\n{AS_WRITTEN}" * bool(self.exercise.workloads[0].varied)
        return ""


@dataclass(frozen=True)
class Hint:
    number: int
    of: int
    prose: Prose


@dataclass(frozen=True)
class Verdicts:
    """How a design stands against each goal of an exercise."""

    verdicts: tuple[Verdict, ...]
    of_prediction: bool = False

    def line(self, verdict: Verdict) -> tuple[str, str]:
        """Its mark, and its words."""
        if self.of_prediction:
            return "right" if verdict.met else "WRONG", f"{verdict.goal} {verdict.found}."
        found = f". Now: {verdict.found}" if verdict.found else ""
        return "met" if verdict.met else "NOT MET", verdict.goal + found

    @property
    def is_solved(self) -> bool:
        return all(verdict.met for verdict in self.verdicts)

    @property
    def conclusion(self) -> str:
        met = sum(verdict.met for verdict in self.verdicts)
        if self.of_prediction:
            wrong = f"Not as you said: {met} of {len(self.verdicts)} right."
            return "Solved: it ran as you said." if self.is_solved else wrong
        if self.is_solved:
            return "Solved: every goal is met."
        return f"Not yet: {met} of {len(self.verdicts)} goals met."


@dataclass(frozen=True)
class Shortfalls:
    """What is wrong with a design, as lists under headings."""

    lists: tuple[tuple[str, tuple[str, ...]], ...]


Part: TypeAlias = (
    Statement
    | Blocked
    | Resumed
    | Plan
    | Answer
    | Outcome
    | Listing
    | Picture
    | Help
    | Code
    | Note
    | Warning
    | Verbatim
    | Failure
    | FailureSummary
    | Gap
    | FormatChange
    | Title
    | Prose
    | Posed
    | Hint
    | Verdicts
    | Shortfalls
)


def picture(*stretches: Iterable[Figure]) -> Picture:
    return Picture(tuple(figure for stretch in stretches for figure in stretch))
