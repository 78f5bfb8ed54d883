"""`--format bteq`: renders parts as a log like BTEQ's, with failures beside their statements."""

import re
from contextlib import AbstractContextManager

from tdsim.display import status
from tdsim.display.parts import Answer, Caution, Failure, Layout, Part
from tdsim.display.terminal.renderer import Transcript
from tdsim.display.terminal.screen import Pager
from tdsim.display.text import Style, styled, visible, visible_lines
from tdsim.engine.result import Result
from tdsim.explain.layout import counted
from tdsim.shell.bteq.report import Report

_JOINING_SEMICOLON = re.compile(r"^[^\S\n]*;", re.MULTILINE)


class BteqLog(Transcript):
    def render(self, part: Part, pager: Pager | None = None) -> None:
        if isinstance(part, Caution):  # BTEQ's log has no such line, and programs read that log
            self.err.prose(styled(part.text, part.style))
        else:
            super().render(part, pager)

    def echo(self, written: str, session: str) -> None:
        self.out.data([visible_lines(written)])
        self.gap()

    def answer(self, answer: Answer, paged: AbstractContextManager[None]) -> None:
        self.status(answer)
        if answer.result.columns and answer.result.count:
            self.gap()
            self.capped_rows(answer, paged)

    def status(self, answer: Answer) -> None:
        self.activity(answer.result)
        self.remarks(answer.result)
        seconds = counted(max(round(answer.seconds), 1), "second")
        if answer.layout.shows_time:
            self.note(f"Total elapsed time was {seconds}.")

    def activity(self, result: Result) -> None:
        first, *others = status.activity(result, commas=False)
        self.note(first)
        self.out.data(f"     {line}" for line in others)

    def shown(self, answer: Answer) -> Result:
        return answer.result  # a report's headings and breaks may use a column that it omits

    def rows(self, result: Result, layout: Layout) -> None:
        self.out.data(report := Report(result, layout))
        for warning in report.warnings():
            self.render(warning)

    def note(self, message: str, style: Style = Style.PLAIN) -> None:
        self.out.data([f" *** {visible(message)}"])

    def failure(self, failure: Failure) -> None:
        error = failure.error
        self.note(f"Failure {error.code} {error.message}")
        before = failure.statement[: error.span.start if error.span else 0]
        number = len(_JOINING_SEMICOLON.findall(before)) + 1
        self.out.data([f"{'':16}Statement# {number}, Info =0"])
        if failure.source is not None:
            self.note(f"At {failure.place}.")
        if failure.hint:
            self.note(f"Hint: {failure.hint}")
        for said in failure.consequences:
            self.note(said)
