"""Renders parts as text: what each format of `.mode` prints, and on which stream.

The table format is for people, and the data formats are for other programs. BTEQ's log, in
shell/bteq/log.py, is one more kind of Transcript.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import assert_never

from tdsim.classroom.lesson import Prose, Title
from tdsim.display import exports, highlight, status
from tdsim.display.cells import first_rows
from tdsim.display.figures import Code
from tdsim.display.parts import (
    Answer,
    Blocked,
    Failure,
    FailureSummary,
    FormatChange,
    Gap,
    Help,
    Hint,
    Layout,
    Listing,
    Note,
    Outcome,
    Part,
    Picture,
    Plan,
    Posed,
    Resumed,
    Shortfalls,
    Statement,
    Verbatim,
    Verdicts,
    Warning,
)
from tdsim.display.terminal import failures, figures, grid, plans
from tdsim.display.terminal.screen import Pager, Screen
from tdsim.display.text import Spans, Style, plain, styled, visible, width_of
from tdsim.engine.result import Result
from tdsim.explain.layout import counted

_WRITERS: dict[str, Callable[[Result], Iterator[str]]] = {
    "csv": exports.csv_lines,
    "json": exports.json_lines,
    "markdown": exports.markdown_lines,
}
_LONGEST_REMINDER = 55  # characters of a statement that has been shown before


def _label(session: str) -> Spans:
    return styled(f"[{session}] ", Style.TITLE)


class Renderer(ABC):
    """What every format shares. Unless a format says otherwise, `out` gets only rows."""

    shows_lessons = False

    def __init__(self, out: Screen, err: Screen) -> None:
        self.out = out
        self.err = err

    @property
    def messages(self) -> Screen:
        """Where everything goes that is neither a row nor a failure."""
        return self.err

    def render(self, part: Part, pager: Pager | None = None) -> None:
        """With a pager, rows and help that are taller than the screen are shown in it."""
        paged = self.out.paged(pager) if pager else nullcontext()
        match part:
            case Statement():
                if part.source is None:
                    self.out.forget_gap()
                if part.echo:
                    self.echo(part.echo, part.session if part.among_several else "")
            case Blocked():
                self.note(part.text, Style.HINT)
            case Resumed():
                self.gap()
                start = highlight.first_words(part.text, _LONGEST_REMINDER)
                self.messages.prose(_label(f"{part.session}, {part.label}"), start)
            case Answer(is_exported=True):
                self.status(part)
            case Plan():
                self.plan(part, paged)
            case Answer():
                self.answer(part, paged)
            case Outcome(result):
                self.activity(result)
            case Listing(result, layout):
                with paged:
                    self.rows(result, layout)
            case Picture():
                self.gap()
                figures.draw(self.messages, part.figures)
            case Help():
                with paged:
                    figures.draw(self.messages, part.figures)
            case Code():
                figures.draw(self.messages, [part])
            case Note(text, style):
                self.note(text, style)
            case Warning(text, stands_apart=True):
                self.err.prose(styled(f"Warning: {text}", Style.HINT))
            case Warning(text):
                self.note(f"Warning: {text}", Style.HINT)
            case Verbatim(lines):
                self.messages.data(map(visible, lines))
            case Failure():
                self.failure(part)
            case FailureSummary():
                failures.summarize(self.err, part)
            case Gap():
                self.gap()
            case FormatChange():
                pass  # whoever holds this renderer takes another
            case Title() | Prose() | Posed() if not self.shows_lessons:
                pass
            case Title() | Prose() | Posed() | Hint() | Verdicts() | Shortfalls():
                self._lesson(part)
            case _:
                assert_never(part)

    def _lesson(self, part: Title | Prose | Posed | Hint | Verdicts | Shortfalls) -> None:
        from tdsim.display.terminal import lessons  # Markdown is slow to load

        match part:
            case Title(text):
                lessons.title(self.messages, text)
            case Prose(markdown):
                lessons.prose(self.messages, markdown)
                self._warn_of_quotes(part)
            case Posed(exercise):
                lessons.exercise(self.messages, part)
                self._warn_of_quotes(exercise.task)
            case Hint(number, of, prose):
                self.note(f"Hint {number} of {of}:", Style.HINT)
                lessons.prose(self.messages, prose.markdown, gap=False)
                self._warn_of_quotes(prose)
            case Verdicts():
                lessons.verdicts(self.messages, part)
            case Shortfalls(lists):
                lessons.missed(self.messages, lists)
            case _:
                assert_never(part)

    def _warn_of_quotes(self, prose: Prose) -> None:
        for warning in prose.warnings:
            self.note(warning, Style.HINT)
            self.gap()

    @abstractmethod
    def echo(self, written: str, session: str) -> None:
        """Show a statement that is about to run."""

    @abstractmethod
    def rows(self, result: Result, layout: Layout) -> None:
        """Show rows alone, without any word on the statement that made them."""

    @abstractmethod
    def gap(self) -> None:
        """Mark the end of one statement's output."""

    def plan(self, plan: Plan, paged: AbstractContextManager[None]) -> None:
        self.answer(plan, paged)

    def answer(self, answer: Answer, paged: AbstractContextManager[None]) -> None:
        if answer.result.columns:
            self.capped_rows(answer, paged)
        self.status(answer)

    def status(self, answer: Answer) -> None:
        """Say what a statement did, without its rows."""
        self.remarks(answer.result)

    def activity(self, result: Result) -> None:
        for line in status.activity(result):
            self.note(line)

    def remarks(self, result: Result) -> None:
        if result.note:
            self.note(result.note)

    def shown(self, answer: Answer) -> Result:
        return answer.shown

    def capped_rows(self, answer: Answer, paged: AbstractContextManager[None]) -> None:
        kept, hidden = first_rows(self.shown(answer), answer.layout.row_limit)
        with paged:
            self.rows(kept, answer.layout)
        if hidden:
            more = counted(hidden, "more row")
            self.note(f"... {more} not shown. .SET RETLIMIT * shows all.", Style.HINT)

    def note(self, message: str, style: Style = Style.PLAIN) -> None:
        self.messages.prose(styled(message, style))

    def failure(self, failure: Failure) -> None:
        failures.draw(self.messages if failure.is_expected else self.err, failure)
        if failure.is_expected:
            self.note("The lesson expects this failure.", Style.QUIET)


class DataRenderer(Renderer):
    """For another program to read."""

    def __init__(self, out: Screen, err: Screen, format: str) -> None:
        super().__init__(out, err)
        self._lines = _WRITERS[format]

    def echo(self, written: str, session: str) -> None:
        pass

    def rows(self, result: Result, layout: Layout) -> None:
        self.out.data(self._lines(result))

    def gap(self) -> None:
        pass


class Transcript(Renderer):
    """For people: statements, answers and messages stand together."""

    shows_lessons = True

    @property
    def messages(self) -> Screen:
        return self.out

    def gap(self) -> None:
        self.out.gap()


class TableRenderer(Transcript):
    def echo(self, written: str, session: str) -> None:
        label = _label(session) if session else ()
        margin = " " * width_of(plain(label))
        self.out.line(label, highlight.sql(written.replace("\n", f"\n{margin}")))

    def plan(self, plan: Plan, paged: AbstractContextManager[None]) -> None:
        # Never paged: a plan should stay on the screen, to be compared with the next.
        self.gap()
        self.out.line(plans.coloured(plan.steps))
        self.remarks(plan.result)

    def answer(self, answer: Answer, paged: AbstractContextManager[None]) -> None:
        result = answer.result
        if (definition := exports.as_text(result)) is not None:
            self.gap()
            self.out.line(highlight.sql(definition))
            self.remarks(result)
            return
        if result.columns and result.count:
            self.gap()
            self.capped_rows(answer, paged)
            self.gap()
        self.status(answer)

    def status(self, answer: Answer) -> None:
        self.activity(answer.result)
        self.remarks(answer.result)
        if work := status.work(answer.result):
            self.note(work, Style.QUIET)

    def rows(self, result: Result, layout: Layout) -> None:
        grid.draw(self.out, result.columns, vertical=layout.side_titles)
