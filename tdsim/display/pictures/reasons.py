"""`.why`: each choice that the optimizer had, with the winner first."""

from collections.abc import Iterator

from tdsim.display import amounts
from tdsim.display.figures import (
    Blank,
    CostedOption,
    Figure,
    Heading,
    Sentences,
    Subject,
    bar,
    sentences,
)
from tdsim.display.text import Style, clipped, joined, plain, quiet, strong, styled
from tdsim.engine.what_if import Scale
from tdsim.insight.why import Choice, Reasons, Verdict

_MARKS = {
    Verdict.CHOSEN: ("✓", Style.GOOD),
    Verdict.COSTLIER: ("·", Style.QUIET),
    Verdict.UNUSABLE: ("✗", Style.RED),
    Verdict.SKIPPED: ("·", Style.QUIET),
}
_MARGIN = 3  # the width of a mark
_LONGEST_DETAIL = 150


def figures(sql: str, reasons: Reasons, scale: Scale | None) -> Iterator[Figure]:
    yield Subject("Why", sql)
    if scale:
        yield what_if("planned", scale)
    for choice in reasons.choices:
        yield from _choice(choice)
    yield Blank()
    if not reasons.choices:
        yield sentences("There was nothing to choose: no table has to be searched.")
        return
    whole = amounts.time(reasons.seconds)
    yield sentences(
        quiet(f"✓ chosen  · not taken  ✗ cannot serve.  Estimated for the whole plan: {whole}.")
    )


def what_if(done: str, scale: Scale) -> Sentences:
    return sentences(styled("What-if:", Style.BAD), f" {done} as if {scale}.")


def _choice(choice: Choice) -> Iterator[Figure]:
    yield Heading(choice.topic, plain(clipped(choice.detail, _LONGEST_DETAIL)))
    costs = [option.seconds for option in choice.options if option.seconds is not None]
    for option in choice.options:
        chosen = option.verdict is Verdict.CHOSEN
        mark = joined(" ", styled(*_MARKS[option.verdict]), " ")
        what = strong(option.what) if chosen else styled(option.what)
        if option.seconds is None:
            yield sentences(what, quiet(f": {option.reason}" * bool(option.reason)), label=mark)
            continue
        tone = Style.GREEN if chosen else Style.QUIET
        length = bar(option.seconds if costs[1:] else 0, max(costs), tone)
        yield CostedOption(mark, what, amounts.time(option.seconds), length)
        spent = ", ".join(f"{amounts.time(seconds)} for {part}" for part, seconds in option.parts)
        reason = option.reason or spent
        if reason:
            yield sentences(quiet(reason), indent=_MARGIN)
    if choice.others:
        yield sentences(quiet(f"and {choice.others:,} dearer"), indent=_MARGIN)
    if choice.doubts:
        yield sentences(" ".join(choice.doubts), label=joined(" ", styled("!", Style.BAD), " "))
