"""Renders parts as the blocks of a page: a lesson's prose, and each statement with what it gave."""

import re
from collections.abc import Sequence
from dataclasses import field
from typing import assert_never

from tdsim.classroom.lesson import Prose, Title
from tdsim.dataclass import dataclass
from tdsim.display import exports, status
from tdsim.display.cells import first_rows
from tdsim.display.figures import Code, Figure, StepTree
from tdsim.display.html import answers, diagram, figures, prose
from tdsim.display.html.document import document
from tdsim.display.html.explanation import Explainer
from tdsim.display.html.markup import Content, Html, folded, markup, styled, tag
from tdsim.display.html.profile import profile
from tdsim.display.parts import (
    Answer,
    Blocked,
    Failure,
    FailureSummary,
    FormatChange,
    Gap,
    Help,
    Hint,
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
from tdsim.display.text import Span, visible, visible_lines
from tdsim.executor.profile import StepProfile
from tdsim.insight.profiles import report

MOST_ROWS = 200  # of an answer, unless .SET RETLIMIT gives a number
MOST_PLANS = 300  # that nobody asked for with .profile; a long load would fill the page with them
_SWITCH = re.compile(r"\.session\s+[^\W\d]\w*[\s;]*", re.IGNORECASE)


@dataclass
class _Exchange:
    """A statement, and all that it gave."""

    statement: Statement
    output: list[Content] = field(default_factory=list)
    last_plan: tuple[StepProfile, int] | None = None  # its first step, and its place in `output`
    remark: str = ""  # beside its session's name
    has_failed: bool = False

    @property
    def only_changes_lane(self) -> bool:
        is_switch = _SWITCH.fullmatch(self.statement.text) is not None
        return is_switch and not (self.statement.comments or self.has_failed)

    def html(self, lanes: Sequence[str]) -> Html:
        """Each session has a lane. A statement that is for none of them spans the page."""
        session = self.statement.session if lanes else ""
        place = f"--lane:{lanes.index(session)};--lanes:{len(lanes)}" if session else None
        whose = self.statement.session if lanes or self.statement.among_several else ""
        name = tag("p.session", tag("b", whose), " ", self.remark) if whose else None
        script = "\n".join(filter(None, (self.statement.comments, self.statement.text)))
        return tag(
            f"section.exchange.{'lane' * bool(session)}.{'resumed' * bool(self.remark)}",
            name,
            prose.sql(script.rstrip()) if script else None,
            tag("div.output", self.output) if self.output else None,
            style=place,
        )


class Page:
    def __init__(self) -> None:
        self.title = ""  # that of the first lesson
        self._blocks: list[Html | _Exchange] = []
        self._explainer = Explainer()
        self._plans = 0

    def blocks(self) -> list[Html]:
        """All that has been rendered, without a page around it."""
        exchanges = [each for each in self._blocks if isinstance(each, _Exchange)]
        sessions = dict.fromkeys(filter(None, (each.statement.session for each in exchanges)))
        lanes = list(sessions) if len(sessions) > 1 else []
        return [
            each.html(lanes) if isinstance(each, _Exchange) else each
            for each in self._blocks
            if not (lanes and isinstance(each, _Exchange) and each.only_changes_lane)
        ]

    def document(self, untitled: str, *, is_whole: bool = True) -> str:
        """One self-contained file."""
        ending = None if is_whole else tag("p.stopped", "The replay stopped here.")
        page = document(self.title or untitled, (self.blocks(), ending), self._explainer.glossary())
        return visible_lines(page)  # marks that reorder text act on a page as on a terminal

    def framed(self) -> str:
        """The page as one element of another, such as a notebook, and safe from its styles."""
        title = self.title or "tdsim"
        page = document(title, self.blocks(), self._explainer.glossary(), is_framed=True)
        style = "width:100%;height:24rem;border:0"
        return markup(tag("iframe", srcdoc=visible_lines(page), title=title, style=style))

    def render(self, part: Part) -> None:
        match part:
            case Title(text) if self.title:
                self._blocks.append(tag("h1", text))
            case Title(text):
                self.title = text
            case Prose():
                self._blocks.append(prose.prose(part))
            case Posed():
                self._blocks.append(prose.exercise(part))
            case Statement():
                self._blocks.append(_Exchange(part))
            case Blocked():
                self._add(tag("p.said.blocked", part.text))
            case Resumed(session, text, line):
                again = Statement(text, "", None, line, session=session, among_several=True)
                self._blocks.append(_Exchange(again, remark=part.label))
            case Plan():
                diagrams = tag("div", map(diagram.expected, part.result.explained))
                self._add(tag("div.explained", self._explainer.explanation(part.steps), diagrams))
                self._add_status([part.result.note])
            case Answer():
                self._answer(part)
            case Outcome(result):
                self._add_status([*status.activity(result)])
            case Listing(result):
                self._add(answers.table(result.columns))
            case Picture(drawn) | Help(drawn):
                self._picture(drawn)
            case Code():
                self._add(figures.draw(part))
            case Note(text, style):
                self._add(tag("p.said", styled((Span(visible(text), style),))))
            case Warning(text, stands_apart=True):
                self._blocks.append(tag("p.warning", f"Warning: {text}"))
            case Warning(text):
                self._add(tag("p.said.hint", f"Warning: {text}"))
            case Verbatim(lines):
                self._add(tag("pre.said", "\n".join(lines)))
            case Failure():
                self._exchange.has_failed = True
                self._add(answers.failure(part))
            case Hint(number, of, hint):
                self._add((tag("p.hint", f"Hint {number} of {of}:"), prose.prose(hint)))
            case Verdicts():
                self._add(list(prose.verdicts(part)))
            case Shortfalls(lists):
                for heading, items in lists:
                    self._add((tag("p.subject", heading), tag("ul", [tag("li", i) for i in items])))
            case FailureSummary() | Gap() | FormatChange():
                pass  # these only help to read a terminal
            case _:
                assert_never(part)

    @property
    def _exchange(self) -> _Exchange:
        if not (self._blocks and isinstance(last := self._blocks[-1], _Exchange)):
            self._blocks.append(last := _Exchange(Statement("", "", None, 0)))
        return last

    def _add(self, content: Content) -> None:
        self._exchange.output.append(content)

    def _add_status(self, said: list[str | None], work: str | None = None) -> None:
        if words := " ".join(filter(None, said)):
            self._add(tag("p.status", tag("span", words), " ", work and tag("b", work)))

    def _answer(self, answer: Answer) -> None:
        result, row_limit = answer.shown, answer.layout.row_limit or MOST_ROWS
        if (definition := exports.as_text(result)) is not None:
            self._add(prose.sql(definition))
            self._add_status([result.note])
            return
        cut = None
        if result.columns and result.count:
            kept, hidden = first_rows(result, row_limit)
            self._add(answers.table(kept.columns))
            cut = f"The first {row_limit:,} are shown." if hidden else None
        self._add_status([*status.activity(result), cut, result.note], status.work(result))
        has_room = self._plans < MOST_PLANS
        if result.plan and has_room and (ran := profile(report(result.plan, result.profile))):
            self._plans += 1
            self._exchange.last_plan = result.profile.steps[0], len(self._exchange.output)
            self._add(folded("ran", "Step through the plan", ran))

    def _picture(self, drawn: tuple[Figure, ...]) -> None:
        exchange = self._exchange
        if exchange.last_plan:
            first_step, place = exchange.last_plan
            if any(isinstance(f, StepTree) and f.report.steps[0].did is first_step for f in drawn):
                exchange.output[place] = None  # or the plan would be there twice
        self._add(tag("div.picture", map(figures.draw, drawn)))
