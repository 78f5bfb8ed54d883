"""`.advise`: what to change, what that gained on a copy, and what it costs."""

from collections.abc import Iterator

from tdsim.display import amounts
from tdsim.display.figures import Blank, Cell, Code, Figure, Heading, sentences, table
from tdsim.display.pictures.comparisons import change
from tdsim.display.status import counted
from tdsim.display.text import Style, joined, quiet, strong, styled
from tdsim.insight.advisor import Advice, Outcome, Upkeep
from tdsim.insight.profiles import Effort

_INDENT = 3
_REJECTED_SHOWN = 5


def figures(advice: Advice) -> Iterator[Figure]:
    for number, outcome in enumerate(advice.adopted, 1):
        yield Blank()
        yield sentences(
            strong(outcome.proposal.title), label=styled(f"{number}.".ljust(_INDENT), Style.GOOD)
        )
        yield Blank()
        for ddl in outcome.proposal.ddl:
            yield Code(f"{ddl};", _INDENT, wraps=True)
        yield Blank()
        rows = _gains(outcome.before, outcome.after)
        rows.append([quiet("space"), _space(outcome.added_bytes)])
        rows += ([quiet("writes"), _writes(upkeep)] for upkeep in outcome.upkeep)
        for name, factor in outcome.skewed:
            rows.append(
                [quiet("skew"), styled(f"{name} has a skew factor of {factor:.0f}", Style.BAD)]
            )
        if outcome.proposal.caution:
            rows.append([quiet("note"), outcome.proposal.caution])
        yield table((), rows, "=<", _INDENT)
    if advice.adopted[1:]:
        yield Heading("Together")
        yield table((), _gains(advice.before, advice.after), "=<", _INDENT)
    if not advice.adopted:
        yield Blank()
        rows_now, time_now = counted(advice.before.rows, "row"), amounts.time(advice.before.seconds)
        yield sentences(strong("Nothing helps enough."), f" The work is {rows_now}, in {time_now}.")
    if shown := advice.rejected[:_REJECTED_SHOWN]:
        yield Blank()
        headings = ("", "also tried" if advice.adopted else "tried", "rows", "time", "space")
        yield table(headings, list(map(_rejected, shown)), "=<>>>", indent=0)
    yield Blank()
    yield sentences(
        quiet(
            f"{counted(advice.tried, 'proposal')} tried on a copy; the database is unchanged. "
            "Rows are those read, moved and written. Times are simulated."
        )
    )


def _gains(before: Effort, after: Effort) -> list[list[Cell]]:
    rows = f"{amounts.count(before.rows)} → {amounts.count(after.rows)}, "
    time = f"{amounts.time(before.seconds)} → {amounts.time(after.seconds)}, "
    return [
        [quiet("rows"), joined(rows, change(before.rows, after.rows))],
        [quiet("time"), joined(time, change(before.seconds, after.seconds))],
    ]


def _space(added: int) -> str:
    return f"{'+' if added > 0 else '-'}{amounts.size(abs(added))}" if added else "no more"


def _writes(upkeep: Upkeep) -> str:
    before, after = upkeep.before, upkeep.after
    if before.written == after.written and after.seconds < 1.05 * before.seconds:
        return f"an INSERT into {upkeep.table} costs no more"
    return (
        f"an INSERT into {upkeep.table} writes {before.written} → {after.written} rows, "
        f"in {amounts.time(before.seconds)} → {amounts.time(after.seconds)}"
    )


def _rejected(outcome: Outcome) -> list[Cell]:
    after = outcome.after
    numbers = amounts.count(after.rows), amounts.time(after.seconds), _space(outcome.added_bytes)
    return [quiet("·"), outcome.proposal.title, *numbers]
