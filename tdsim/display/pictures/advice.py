"""`.advise`: what to change, what that gained on a copy, and what it costs."""

from collections.abc import Iterator, Sequence

from tdsim.display import amounts
from tdsim.display.figures import Blank, Cell, Code, Heading, ReportFigure, sentences, table
from tdsim.display.pictures.comparisons import change
from tdsim.display.pictures.ledgers import listing
from tdsim.display.text import Spans, Style, joined, quiet, strong, styled
from tdsim.explain.layout import counted
from tdsim.insight.advisor.advice import Advice, Effect, Outcome, saving, totals
from tdsim.insight.advisor.proposals import Cure
from tdsim.insight.advisor.upkeep import Upkeep

_INDENT = 3
_NO_SPOOL = "out of spool"


def figures(advice: Advice) -> Iterator[ReportFigure]:
    if is_workload := len(advice.effects) > 1:
        yield Blank()
        yield listing((effect.number, effect.statement) for effect in advice.effects)
    for remark in advice.remarks:
        yield Blank()
        is_named = is_workload and remark.statement
        text = f"Statement {remark.statement}: {remark.text}" if is_named else remark.text
        yield sentences(text, label=styled("!".ljust(_INDENT), Style.BAD))
    for number, outcome in enumerate(advice.changes, 1):
        yield Blank()
        label = styled(f"{number}.".ljust(_INDENT - 1) + " ", Style.GOOD)
        yield sentences(strong(outcome.proposal.title), label=label)
        yield Blank()
        is_rewrite = outcome.proposal.cure is Cure.REWRITE
        for sql in [outcome.proposal.definition] if is_rewrite else outcome.ddl:
            yield Code(f"{sql.strip().removesuffix(';')};", _INDENT, wraps=True)
        yield Blank()
        yield table((), _account(outcome, is_workload), "=<", _INDENT)
    if not advice.changes:
        yield Blank()
        work = totals(advice.effects)[0]
        said = f" The work is {counted(work.rows, 'row')}, in {amounts.time(work.seconds)}."
        yield sentences(strong("Nothing helps enough."), said * bool(work.rows))
    elif is_workload or advice.changes[1:]:
        yield from _together(advice)
    if advice.also_tried:
        yield Blank()
        headings = ("", "also tried" if advice.changes else "tried", "AMP time", "space")
        yield table(headings, map(_also_tried, advice.also_tried), "=<>>", indent=0)
    yield Blank()
    applies = " .advise apply makes the changes" * any(each.ddl for each in advice.changes)
    applies += applies and (", but for the rewrites." if advice.as_written else ".")
    yield sentences(
        quiet(
            f"{counted(advice.estimated, 'proposal')} weighed, and {advice.run:,} run on a copy, "
            f"with {amounts.size(advice.budget)} to spend. The database is unchanged.{applies} "
            "Rows are those read, moved and written. Times are simulated."
        )
    )


def _account(outcome: Outcome, is_workload: bool) -> Iterator[list[Cell]]:
    proposal, effects = outcome.proposal, outcome.effects
    faster = [e for e in effects if e.after and (not e.before or saving([e]) > 0)]
    groups = {"helps": faster, "slows": [effect for effect in effects if effect not in faster]}
    if proposal.cure is Cure.REWRITE and not effects[1:]:
        groups = {"replaces": list(effects)}
    for label, chosen in groups.items():
        if chosen and is_workload:
            numbers = ", ".join(str(effect.number) for effect in chosen)
            yield [quiet(label), f"statement{'s' * (len(chosen) > 1)} {numbers}"]
    if outcome.worth is None or effects[1:]:
        yield from _gains(effects)
    if outcome.worth is not None:
        saves = f": with them it saves {amounts.time(outcome.worth)} of AMP time"
        said = (
            f"Alone it saves little, but the changes after it need it{saves * (outcome.worth > 0)}."
        )
        yield [quiet("why"), said]
    if proposal.cure is Cure.REWRITE:
        meaning = proposal.caution or "It means the same on any data."
        yield [quiet("answer"), f"The same, on today's data. {meaning}"]
    else:
        yield [quiet("space"), _space(outcome.added_bytes)]
        for text in _writes(outcome):
            yield [quiet("writes"), text]
        for text in _skews(outcome):
            yield [quiet("skew"), styled(text, Style.BAD)]
        if proposal.caution:
            yield [quiet("note"), proposal.caution]
    if rival := outcome.runner_up:
        saves = f"it saves {amounts.time(saving(rival.effects))} of AMP time"
        if saving(rival.effects) <= 0:
            saves = "it saves no AMP time"
        if any(each.before is None for each in effects):
            cures = all(each.after for each in rival.effects) and rival.effects
            saves = "it has spool enough too" if cures else f"it is still {_NO_SPOOL}"
        elif saving(effects) > 0:
            saves += f", against {amounts.time(saving(effects))}"
        prices = [
            f"space {_space(rival.added_bytes)}",
            *_writes(rival),
            *_skews(rival),
            rival.fault,
        ]
        yield [
            quiet("runner-up"),
            f"{rival.proposal.title}: {'; '.join(filter(None, [saves, *prices]))}",
        ]


def _together(advice: Advice) -> Iterator[ReportFigure]:
    yield Heading("Together")
    added = sum(outcome.added_bytes for outcome in advice.changes)
    space = f"{amounts.size(advice.space)} → {amounts.size(advice.space + added)}, "
    rows = list(_gains(advice.effects))
    rows.append([quiet("space"), joined(space, change(advice.space, advice.space + added))])
    if advice.as_written and any(outcome.ddl for outcome in advice.changes):
        before, after = totals(advice.as_written)
        fall = _fall(before.amp_seconds, after.amp_seconds)
        rows.append([quiet("no rewrites"), joined("AMP time ", fall)])
    yield table((), rows, "=<", _INDENT)
    if advice.effects[1:]:
        yield Blank()
        lines = [
            _statement(effect)
            for effect in advice.effects
            if not effect.before or effect.before.amp_seconds
        ]
        yield table(("statement", "runs", "AMP time before", "after", ""), lines, ">>>><", _INDENT)


def _statement(effect: Effect) -> list[Cell]:
    before, after = effect.before, effect.after
    times = (amounts.time(each.amp_seconds) if each else "no spool" for each in (before, after))
    fall = change(before.amp_seconds, after.amp_seconds) if before and after else ""
    return [strong(str(effect.number)), amounts.count(effect.statement.weight), *times, fall]


def _fall(before: float, after: float) -> Spans:
    return joined(f"{amounts.time(before)} → {amounts.time(after)}, ", change(before, after))


def _gains(effects: Sequence[Effect]) -> Iterator[list[Cell]]:
    for effect in effects:
        if effect.after and not effect.before:
            runs = f"{_NO_SPOOL} → it runs, in {amounts.time(effect.after.seconds)}"
            yield [quiet("spool"), styled(runs, Style.GOOD)]
    before, after = totals(effects)
    if before.rows or after.rows:  # an estimate has none
        rows = f"{amounts.count(before.rows)} → {amounts.count(after.rows)}, "
        yield [quiet("rows"), joined(rows, change(before.rows, after.rows))]
    if before.seconds:
        yield [quiet("AMP time"), _fall(before.amp_seconds, after.amp_seconds)]
        yield [quiet("time"), _fall(before.seconds, after.seconds)]


def _space(added: int) -> str:
    return f"{'+' if added > 0 else '-'}{amounts.size(abs(added))}" if added else "no more"


def _writes(outcome: Outcome) -> Iterator[str]:
    before, after = totals([effect for effect in outcome.effects if effect.changes])
    if before.seconds:
        times = f"{amounts.time(before.amp_seconds)} → {amounts.time(after.amp_seconds)}"
        yield f"the workload's changes take {times} of AMP time"
    yield from map(_insert, outcome.upkeep)


def _insert(upkeep: Upkeep) -> str:
    if upkeep.efforts is None:
        return f"no trial row could be inserted into {upkeep.table}, so its upkeep is not known"
    before, after = upkeep.efforts
    if before.written == after.written and after.seconds < 1.05 * before.seconds:
        return f"an INSERT into {upkeep.table} costs no more"
    was = f"{before.written} → " * (before.written != after.written)
    return (
        f"an INSERT into {upkeep.table} writes {was}{counted(after.written, 'row')}, "
        f"in {amounts.time(before.seconds)} → {amounts.time(after.seconds)}"
    )


def _skews(outcome: Outcome) -> Iterator[str]:
    return (f"{name} has a skew factor of {factor:.0f}" for name, factor in outcome.skewed)


def _also_tried(outcome: Outcome) -> list[Cell]:
    gain, title = saving(outcome.effects), outcome.proposal.title
    skews = (f"skew factor {factor:.0f}" for _, factor in outcome.skewed)
    if flaws := "; ".join(filter(None, [outcome.fault, *skews])):
        title += f": {flaws}"
    saved = f"{'-' if gain > 0 else '+'}{amounts.time(abs(gain))}"
    if any(effect.before is None for effect in outcome.effects):
        saved = "runs" if all(effect.after for effect in outcome.effects) else "no spool"
    elif abs(gain) < 0.00005:
        saved = "same"
    return [quiet("·"), title, saved, _space(outcome.added_bytes)]
