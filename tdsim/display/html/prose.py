"""A lesson's own words: its Markdown, its exercises and the verdicts on a design."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from markdown_it import MarkdownIt

from tdsim import errors
from tdsim.classroom.checking import Verdict
from tdsim.classroom.lesson import Kind, Prose
from tdsim.display import highlight
from tdsim.display.html.markup import Html, folded, markup, styled, tag
from tdsim.display.parts import Posed, Verdicts

# Unicode keeps these two for a program's own use. They carry a place through the Markdown reader.
_STRIKE, _END_STRIKE = "\ufdd0", "\ufdd1"
_HEADING = re.compile("<h[1-6]>")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


def _highlight(code: str, language: str, _: str) -> str:
    return markup(styled(highlight.sql(code)) if language.lower() in ("", "sql") else code)


@cache
def _reader() -> MarkdownIt:
    # An image would have to be fetched, so it is left as a link.
    options = {"html": False, "highlight": _highlight}
    return _Markdown("commonmark", options).enable("table").disable("image")


def prose(words: Prose) -> Html:
    """A quote that the run did not bear out is struck through, and has its warning below."""
    markdown = words.markdown.translate({ord(_STRIKE): "\ufffd", ord(_END_STRIKE): "\ufffd"})
    for quote in reversed(words.unprinted):
        start, stop = quote.shown.start, quote.shown.stop
        markdown = markdown[:start] + _STRIKE + markdown[start:stop] + _END_STRIKE + markdown[stop:]
    html = _reader().render(markdown).replace(_STRIKE, "<s>").replace(_END_STRIKE, "</s>")
    if not words.unprinted:
        return tag("div.prose", Html(html))
    heading = _HEADING.search(html, html.rfind("</s>"))  # which begins another subject
    cut = heading.start() if heading else len(html)
    warning = tag("p.unprinted", " ".join(words.warnings))
    return tag("div.prose", Html(html[:cut]), warning, Html(html[cut:]))


def sql(script: str) -> Html:
    return tag("pre.sql", tag("code", styled(highlight.sql(script))))


def _workload(script: str) -> Html:
    return sql(script) if script else tag("p.subject", "The database")


def verdicts(checked: Verdicts) -> Iterator[Html]:
    def item(verdict: Verdict) -> Html:
        mark, words = checked.line(verdict)
        return tag("li", tag("b.as-good" if verdict.met else "b.as-failure", mark), " ", words)

    for (_, workload), group in groupby(checked.verdicts, lambda each: (each.run, each.workload)):
        subject = None if checked.of_prediction else _workload(workload)
        yield tag("div", subject, tag("ul.verdicts", map(item, group)))
    yield tag("p.as-good" if checked.is_solved else "p.as-hint", checked.conclusion)


def exercise(posed: Posed, *, with_help: bool = True) -> Html:
    task, hints = posed.exercise.task, posed.exercise.hints
    goals = (
        (
            _workload(workload),
            tag("ul.goals", (tag("li", goal) for goal in wanted)),
        )
        for workload, wanted in posed.goals
    )
    helps = (
        folded("help", f"Hint {number} of {len(hints)}", prose(hint))
        for number, hint in enumerate(hints, 1)
    )
    return tag(
        "section.exercise",
        tag("h2", tag("small", f"{posed.label} "), posed.exercise.title),
        prose(task),
        goals,
        (helps, _solution(posed)) if with_help else _in_a_workbench(posed),
    )


def _in_a_workbench(posed: Posed) -> Html | None:
    """How to answer, where the workbench's buttons do not show that."""
    if posed.exercise.kind is Kind.REWRITE:
        return tag("p.hint", posed.how_to_answer)
    several = "Give the answers in this order, with commas between them."
    return tag("p.hint", several) if posed.exercise.questions[1:] else None


def _solution(posed: Posed) -> Html | None:
    exercise = posed.exercise
    if exercise.is_withheld:
        return None
    title = "The answer" if exercise.kind is Kind.PREDICTION else "One solution"
    because = prose(exercise.because) if exercise.because else None
    try:
        return folded("help", title, (sql(posed.solution()), because))
    except errors.Error as flaw:  # a question that the run does not answer
        return tag("p.warning", flaw.message)
