"""`--html`: watches a replay, and writes it as a page in the shell's own words and formats."""

import os.path
from dataclasses import dataclass, field
from pathlib import Path

from tdsim import errors, files
from tdsim.classroom.events import Answer, Event, Failed, Pictured, Posed, Printed, Statement
from tdsim.classroom.lesson import Prose, Title
from tdsim.classroom.pages import answers, diagram, pictures, prose
from tdsim.classroom.pages.document import DOCTYPE, document
from tdsim.classroom.pages.explanation import Explainer
from tdsim.classroom.pages.markup import Content, Html, folded, tag
from tdsim.classroom.pages.profile import profile
from tdsim.classroom.parts import Part, Spans
from tdsim.engine.result import Activity, Result
from tdsim.executor.profile import StepProfile
from tdsim.insight.profiles import PlanReport, report
from tdsim.shell import COMMAND_LINE, cells, exports, highlight, status
from tdsim.shell.output import first_rows
from tdsim.shell.pictures import charts
from tdsim.shell.pictures.sketch import spans
from tdsim.shell.screen import visible_lines

MOST_ROWS = 200  # of an answer, unless .SET RETLIMIT gives a number
MOST_PLANS = 300  # that nobody asked for with .profile; a long load would fill the page with them


def require_writable(path: Path) -> None:
    """Asked before the replay, so that a wrong name runs nothing and overwrites no script."""
    with files.worded("write", path):
        if path.exists():
            with path.open("rb") as file:
                is_page = DOCTYPE.encode().startswith(file.read(len(DOCTYPE)).lower())
            if not is_page and path.suffix.lower() not in (".html", ".htm"):
                hint = "Name the page first, as in --html page.html lesson.sql."
                raise errors.FILE_PROBLEM("write", path, "it exists, and is not a page", hint=hint)
        folder = Path(os.path.realpath(path)).parent
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise errors.FILE_PROBLEM("write", path, "its folder is missing or read-only")


def _colour(sql: str) -> Spans:
    return spans(highlight.sql(sql))


@dataclass
class _Exchange:
    """A statement, and all that it gave."""

    statement: Statement
    output: list[Content] = field(default_factory=list)
    last_plan: tuple[StepProfile, int] | None = None  # its first step, and its place in `output`

    def html(self) -> Html:
        script = "\n".join(filter(None, (self.statement.comments, self.statement.text)))
        return tag(
            "section.exchange",
            prose.sql(script.rstrip(), _colour) if script else None,
            tag("div.output", self.output) if self.output else None,
        )


class Publisher:
    def __init__(self) -> None:
        self._title = self._source = ""
        self._blocks: list[Html | _Exchange] = []
        self._explainer = Explainer()
        self._plans = 0
        self._picture: tuple[Part, ...] = ()  # whose Printed event comes next

    def write(self, path: Path, *, is_whole: bool) -> None:
        blocks = [each.html() if isinstance(each, _Exchange) else each for each in self._blocks]
        if not is_whole:
            blocks.append(tag("p.stopped", "The replay stopped here."))
        title = self._title or Path(self._source).name or "tdsim"
        page = document(title, blocks, self._explainer.glossary())
        # Marks that reorder text act on a page as they do on a terminal.
        files.write_text(path, visible_lines(page))

    @property
    def _exchange(self) -> _Exchange:
        if not (self._blocks and isinstance(last := self._blocks[-1], _Exchange)):
            self._blocks.append(last := _Exchange(Statement("", "", "", None, 0)))
        return last

    def __call__(self, event: Event) -> None:
        picture, self._picture = self._picture, ()
        match event:
            case Title(text) if self._title:
                self._blocks.append(tag("h1", text))
            case Title(text):
                self._title = text
            case Prose(markdown):
                self._blocks.append(prose.prose(markdown, _colour))
            case Posed():
                self._blocks.append(prose.exercise(event, _colour))
            case Statement(source=source):
                self._source = self._source or ("" if source == COMMAND_LINE else source or "")
                self._blocks.append(_Exchange(event))
            case Answer(result, row_limit):
                self._answer(result, row_limit or MOST_ROWS)
            case Pictured(parts):
                self._picture = parts
            case Printed(text) if picture:
                self._draw(picture, text)
            case Printed(text):
                self._exchange.output.append(pictures.printed(text))
            case Failed():
                exchange = self._exchange
                exchange.output.append(answers.failure(event, exchange.statement.text))

    def _answer(self, result: Result, row_limit: int) -> None:
        output, text = self._exchange.output, exports.as_text(result)
        said = status.activity(result) if text is None else []
        if text is not None and result.activity is Activity.EXPLAIN:
            words = self._explainer.explanation(result.explanation)
            diagrams = tag("div", map(diagram.expected, result.explained))
            output.append(tag("div.explained", words, diagrams))
        elif text is not None:
            output.append(prose.sql(text, _colour))
        elif result.columns and result.count:
            kept, hidden = first_rows(result, row_limit)
            columns = [
                answers.Column("\n".join(cells.title_lines(c)), cells.shown(c), c.type.is_numeric)
                for c in kept.columns
            ]
            output.append(answers.table(columns))
            said += [f"The first {row_limit:,} are shown."] if hidden else []
        said += [result.note] if result.note else []
        work = status.work(result.profile) if result.activity in status.DATA_ACTIVITIES else None
        if said:
            output.append(
                tag("p.status", tag("span", " ".join(said)), " ", work and tag("b", work))
            )
        if result.plan and self._plans < MOST_PLANS:
            ran = profile(report(result.plan, result.profile), charts.time)
            if ran:
                self._plans += 1
                self._exchange.last_plan = result.profile.steps[0], len(output)
                output.append(folded("ran", "Step through the plan", ran))

    def _draw(self, parts: tuple[Part, ...], text: Spans) -> None:
        exchange, drawn = self._exchange, list[Content]()
        plans = [part for part in parts if isinstance(part, PlanReport)]
        profiles = [profile(plan, charts.time) for plan in plans]
        if not plans:
            drawn += pictures.picture(parts)
        elif not all(profiles):
            drawn.append(pictures.printed(text))
        else:
            drawn += (profiles, folded("text", "As the terminal shows it", pictures.printed(text)))
            if exchange.last_plan and exchange.last_plan[0] is plans[0].steps[0].did:
                exchange.output[exchange.last_plan[1]] = None  # or it would be there twice
        exchange.output.append(tag("div.picture", drawn))
