"""What the shell remembers of the lesson under way."""

from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING

from tdsim.classroom.checking import Attempt
from tdsim.classroom.lesson import Prose, Quote, Title, is_quoted
from tdsim.dataclass import dataclass
from tdsim.display.parts import Failure, Part, Statement
from tdsim.display.quoting import passages
from tdsim.errors import Error
from tdsim.shell.agenda import Entry

if TYPE_CHECKING:
    from tdsim.classroom.progress import Progress

LESSON_AMPS = 8  # the system that a lesson's quotes are about


class Quotable:
    """What a lesson's run has shown, for its prose to quote."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._recent = 0  # where the statements above the latest prose begin
        self._after_prose = False

    def add(self, part: Part) -> None:
        if isinstance(part, Prose):
            self._after_prose = True
        elif isinstance(part, Statement) and part.text and self._after_prose:
            self._recent, self._after_prose = len(self._texts), False
        self._texts += passages(part)

    def supports(self, quote: Quote) -> bool:
        texts = self._texts if quote.earlier else self._texts[self._recent :]
        return any(is_quoted(quote.text, text) for text in texts)


@dataclass
class Unrecorded:
    entry: Entry
    has_ended: bool = False
    error: Error | None = None


@dataclass
class LessonState:
    stepping: bool = False  # wait before each statement of a script
    skips_to: int = 0  # the exercise up to which the lesson runs unseen
    waiting: bool = False  # a script is held while the prompt is open
    as_written: bool = True  # nothing has been skipped, edited or added, so quotes must hold
    label: str = ""  # of a lesson on a scratch system, for the toolbar
    quotable: Quotable | None = None  # None outside a lesson
    attempts: list[Attempt] = field(default_factory=list)  # the last is the current one
    progress: "Progress | None" = None  # None where no marks are kept
    recording: Path | None = None
    # A piece is written with its outcome, and in order. So one that is blocked holds up the rest.
    unrecorded: list[Unrecorded] = field(default_factory=list)

    def hides(self, part: Part) -> bool:
        is_news = isinstance(part, Title) or (isinstance(part, Failure) and not part.is_harmless)
        return bool(self.skips_to) and not is_news
