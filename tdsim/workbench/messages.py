"""What the server and a worker say to each other.

The server sends one job at a time. The worker answers with any number of events, and then `Done`.
"""

from dataclasses import field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from tdsim.classroom.progress import FILE_NAME, Progress
from tdsim.dataclass import dataclass

# A person has a system of their own, and a scratch system for the lesson that they are taking.
SpaceName: TypeAlias = Literal["own", "lesson"]
View: TypeAlias = Literal["plan", "profile", "why", "advice", "compare"]
Coming: TypeAlias = Literal["statement", "exercise", "prose", "end"]  # next in a lesson
Reply: TypeAlias = dict[str, Any]  # goes to the browser as JSON


@dataclass(frozen=True)
class Setup:
    folder: Path  # the person's own, for their uploads and their work in a lesson
    database: Path | None = None
    amps: int | None = None
    demo: bool = False
    ansi_mode: bool = False
    encoding: str = "UTF-8"
    class_lessons: Path | None = None  # the folder of the teacher's own
    is_confined: bool = False  # to the files that they have uploaded
    is_student: bool = False  # so solutions and hidden values are withheld
    shared_progress: Path | None = None  # outside a class, the file that the terminal uses too

    @property
    def progress(self) -> Progress:
        return Progress(self.shared_progress or self.folder / FILE_NAME)

    @property
    def uploads(self) -> Path:
        return self.folder / "uploads"


# Jobs that a browser may ask for


@dataclass(frozen=True)
class Run:
    space: SpaceName
    session: str
    text: str
    cursor: int = -1  # if not -1, only the statement there is run


@dataclass(frozen=True)
class CloseSession:
    space: SpaceName
    session: str


@dataclass(frozen=True)
class OpenLesson:
    key: str


@dataclass(frozen=True)
class Step:
    to_exercise: bool = False


@dataclass(frozen=True)
class Inspect:
    card: str
    view: View


@dataclass(frozen=True)
class Rows:
    answer: str
    start: int


@dataclass(frozen=True)
class Complete:
    space: SpaceName
    session: str
    before: str
    after: str


@dataclass(frozen=True)
class ListTables:
    space: SpaceName


@dataclass(frozen=True)
class Preview:
    file: str
    table: str
    options: str = ""


# Jobs that only the server makes


@dataclass(frozen=True)
class Begin:
    """A worker's first job, with the place in a lesson that its forerunner had reached."""

    lesson: str = ""
    visit: str = ""
    steps: int = 0
    hints_given: int = 0


@dataclass(frozen=True)
class Save:
    answer: str
    path: Path


@dataclass(frozen=True)
class Vet:
    """Try a teacher's lesson before the class gets it."""

    path: Path  # where it is to be kept
    text: str


Job: TypeAlias = (
    Run
    | CloseSession
    | OpenLesson
    | Step
    | Inspect
    | Rows
    | Complete
    | ListTables
    | Preview
    | Begin
    | Save
    | Vet
)
Signal: TypeAlias = Literal["cancel", "stop"]  # heard even while a job runs


# Events


@dataclass(frozen=True)
class Card:
    """One block of a transcript: a statement with all that it gave, or a stretch of a lesson."""

    space: SpaceName
    html: str
    key: str = ""  # for `Inspect`
    views: tuple[View, ...] = ()
    session: str = ""
    typed: str = ""  # the statement, if it was the person's own
    error: str = ""


@dataclass(frozen=True)
class Cleared:
    space: SpaceName


@dataclass(frozen=True)
class SessionState:
    name: str
    database: str
    state: Literal["idle", "in a transaction", "blocked"]


@dataclass(frozen=True)
class SpaceState:
    sessions: tuple[SessionState, ...]
    amps: str
    locks: str  # HTML; empty if there are none
    edition: str  # changes whenever the tables may have


@dataclass(frozen=True)
class Place:
    """How far a lesson has got."""

    key: str
    title: str
    visit: str  # changes each time that a lesson is opened
    steps: int
    of_steps: int
    coming: Coming
    statement: str  # the one that is coming, as HTML
    has_exercise_ahead: bool
    exercise: int  # the one under way, or 0
    kind: str  # of that exercise: its directive
    is_settled: bool  # it has been passed, or its prediction made
    hints: int
    hints_given: int


@dataclass(frozen=True)
class Status:
    spaces: dict[SpaceName, SpaceState]
    place: Place | None


@dataclass(frozen=True)
class Done:
    reply: Reply = field(default_factory=dict)
    problem: str = ""


Event: TypeAlias = Card | Cleared | Status
