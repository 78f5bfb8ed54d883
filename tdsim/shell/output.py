"""The output formats: what each one prints, and on which stream."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TextIO

from rich.text import Text

from tdsim.engine.result import Activity, Result
from tdsim.shell import exports, failures, grid, highlight, status, theme
from tdsim.shell.failures import Failure
from tdsim.shell.report import Layout, Report
from tdsim.shell.screen import Screen, visible, visible_lines
from tdsim.shell.splitter import Piece

PROMPT_ROW_CAP = 100

_DATA_FORMATS: dict[str, Callable[[Result], Iterator[str]]] = {
    "csv": exports.csv_lines,
    "json": exports.json_lines,
    "markdown": exports.markdown_lines,
}
_JOINING_SEMICOLON = re.compile(r"^[^\S\n]*;", re.MULTILINE)


class Output:
    """What every format shares. Standard output is left to result rows."""

    def __init__(self, name: str, out: TextIO, err: TextIO, layout: Layout) -> None:
        self.name = name
        self.out = Screen(out)
        self.err = Screen(err)
        self.layout = layout
        self.at_prompt = False
        self.may_page = False

    @property
    def messages(self) -> Screen:
        """Where everything goes that is neither a row nor a failure."""
        return self.err

    def echo(self, piece: Piece) -> None:
        """Show a statement that is about to run."""

    def result(self, result: Result, seconds: float) -> None:
        if result.columns:
            self.capped_rows(result)
        self.remarks(result)

    def status(self, result: Result, seconds: float) -> None:
        """Say what a statement did, without its rows."""
        self.remarks(result)

    def activity(self, result: Result) -> None:
        for line in status.activity(result):
            self.note(line)

    def remarks(self, result: Result) -> None:
        if result.note:
            self.note(result.note)

    def rows(self, result: Result) -> None:
        """Show rows alone, without any word on the statement that made them."""
        raise NotImplementedError

    def capped_rows(self, result: Result) -> None:
        cap = self.layout.row_limit
        if cap is None and self.at_prompt:
            cap = PROMPT_ROW_CAP
        kept, hidden = first_rows(result, cap)
        with self.paged():
            self.rows(kept)
        if hidden:
            more = status.counted(hidden, "more row")
            self.note(f"... {more} not shown. .SET RETLIMIT * shows all.", theme.HINT)

    def write_report(self, result: Result, write: Callable[[Iterable[str]], None]) -> None:
        report = Report(result, self.layout)
        write(report)
        if report.cut:
            lines = status.counted(report.cut, "line")
            self.note(f"Warning: .SET WIDTH {self.layout.width} cut {lines} short.", theme.HINT)

    def note(self, message: str, style: str = "") -> None:
        self.messages.prose(Text(visible(message), style))

    def warn(self, message: str) -> None:
        self.err.prose(Text(visible(f"Warning: {message}"), theme.HINT))

    def failure(self, failure: Failure, *, expected: bool = False) -> None:
        if expected:  # it is part of the lesson, and nobody need look for its place
            failures.draw(self.messages, replace(failure, source=None))
            self.note("The lesson expects this failure.", theme.QUIET)
        else:
            failures.draw(self.err, failure)

    def separate(self) -> None:
        """Mark the end of one statement's output."""

    def paged(self) -> AbstractContextManager[None]:
        return self.out.paged() if self.may_page else nullcontext()


class DataOutput(Output):
    """For another program to read."""

    def rows(self, result: Result) -> None:
        self.out.data(_DATA_FORMATS[self.name](result))


class _Transcript(Output):
    """For people: statements, answers and messages stand together."""

    @property
    def messages(self) -> Screen:
        return self.out

    def separate(self) -> None:
        if self.at_prompt:  # where the prompt has written since the last gap
            self.out.painted([""])
        else:
            self.out.gap()


class TableOutput(_Transcript):
    def echo(self, piece: Piece) -> None:
        self.out.line(highlight.sql(_as_written(piece)))

    def result(self, result: Result, seconds: float) -> None:
        if (text := exports.as_text(result)) is not None:
            # Never paged: a plan should stay on the screen, to be compared with the next.
            colour = highlight.plan if result.activity is Activity.EXPLAIN else highlight.sql
            self.separate()
            self.out.line(colour(text))
            self.remarks(result)
            return
        if result.columns and result.count:
            self.separate()
            self.capped_rows(result)
            self.separate()
        self.status(result, seconds)

    def status(self, result: Result, seconds: float) -> None:
        self.activity(result)
        self.remarks(result)
        if result.activity in status.DATA_ACTIVITIES:
            self.note(status.work(result.profile), theme.QUIET)

    def rows(self, result: Result) -> None:
        grid.draw(self.out, result.columns, vertical=self.layout.side_titles)


class BteqOutput(_Transcript):
    """A log like BTEQ's, in which failures stand beside their statements."""

    def echo(self, piece: Piece) -> None:
        self.out.data([visible_lines(_as_written(piece))])
        self.separate()

    def result(self, result: Result, seconds: float) -> None:
        self.status(result, seconds)
        if result.columns and result.count:
            self.separate()
            self.capped_rows(result)

    def status(self, result: Result, seconds: float) -> None:
        self.activity(result)
        self.remarks(result)
        self.note(f"Total elapsed time was {status.counted(max(round(seconds), 1), 'second')}.")

    def activity(self, result: Result) -> None:
        first, *others = status.activity(result, commas=False)
        self.note(first)
        self.out.data(f"     {line}" for line in others)

    def rows(self, result: Result) -> None:
        self.write_report(result, self.out.data)

    def note(self, message: str, style: str = "") -> None:
        self.out.data([f" *** {visible(message)}"])

    def failure(self, failure: Failure, *, expected: bool = False) -> None:
        self.note(f"Failure {failure.error.code} {failure.error.message}")
        number = len(_JOINING_SEMICOLON.findall(failure.piece.text, 0, failure.offset)) + 1
        self.out.data([f"{'':16}Statement# {number}, Info =0"])
        if failure.source is not None:
            self.note(f"At {failure.place}.")
        if failure.error.hint:
            self.note(f"Hint: {failure.error.hint}")
        if failure.rolled_back:
            self.note("The open transaction was rolled back.")


def open_output(name: str, out: TextIO, err: TextIO, layout: Layout) -> Output:
    if isinstance(out, io.TextIOWrapper) and name in ("csv", "json") and not out.isatty():
        out.reconfigure(newline="\n")
    for stream in (out, err):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a file or a pipe in a code page that lacks most characters.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    kind = {"table": TableOutput, "bteq": BteqOutput}.get(name, DataOutput)
    return kind(name, out, err, layout)


def first_rows(result: Result, cap: int | None) -> tuple[Result, int]:
    """The result cut down to `cap` rows, and how many that hides. Text is never cut."""
    hidden = len(result.columns[0].values) - cap if cap else 0
    if hidden <= 0 or result.activity in (Activity.EXPLAIN, Activity.SHOW):
        return result, 0
    columns = tuple(replace(column, values=column.values[:cap]) for column in result.columns)
    return replace(result, columns=columns), hidden


def _as_written(piece: Piece) -> str:
    written = (piece.before + piece.text + piece.after).rstrip()
    # Blank lines in front are dropped, but the first line keeps its indentation.
    first_word = len(written) - len(written.lstrip())
    return written[written.rfind("\n", 0, first_word) + 1 :]
