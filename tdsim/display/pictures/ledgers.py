"""`.profile FILE` and `.compare FILE`: the accounts of a workload, and of a change of design."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import ceil

from tdsim.display import amounts, highlight
from tdsim.display.figures import Blank, Cell, Code, Heading, ReportFigure, bar, sentences, table
from tdsim.display.pictures.comparisons import change, differing
from tdsim.display.pictures.reasons import what_if
from tdsim.display.text import Spans, Style, Words, quiet, strong, styled
from tdsim.explain.layout import counted
from tdsim.insight.ledger import Account, Entry, Ledger
from tdsim.insight.redesign import Pair, Redesign
from tdsim.insight.workloads import Statement

_LONGEST_STATEMENT = 220
_MOST_NUMBERS = 8
_SLOWER = 1.1  # times


def figures(ledger: Ledger, accounts: Sequence[Account]) -> Iterator[ReportFigure]:
    yield from _opening("Ledger of", ledger)
    most = max(entry.effort.amp_seconds for entry in ledger.entries)
    counts = () if ledger.scale else ("read", "moved", "written")

    def line(number: int, entry: Entry) -> list[Cell]:
        start: list[Cell] = [strong(str(number)), amounts.count(entry.measured.statement.weight)]
        if (once := entry.once) is None:
            return [*start, "", *("" for _ in counts), _unpriced(entry), "", ""]
        rows = (amounts.count(getattr(once, name)) for name in counts)
        total = entry.effort.amp_seconds
        times = amounts.time(once.seconds), amounts.time(total)
        return [*start, f"{once.amps:,}", *rows, *times, bar(total, most)]

    headings = "", "runs", "AMPs", *counts, "time", "AMP time", ""
    lines = [line(*each) for each in enumerate(ledger.entries, 1)]
    yield table(headings, lines, ">" * (len(headings) - 1) + "=")
    yield sentences(
        quiet("Times are simulated. AMP time is for all runs, and the rest is for one."), indent=1
    )
    yield Blank()
    total = ledger.total
    times = amounts.time(total.amp_seconds), amounts.time(total.seconds)
    said = "{} of AMP time, or {} end to end. ".format(*times)
    if counts:
        rows = (f"{amounts.count(getattr(total, name))} {name}" for name in counts)
        said += f"Rows: {', '.join(rows)}. "
    space = f"Its tables take {amounts.size(ledger.space_of(ledger.tables))}, with their indexes."
    yield sentences(said, space, label=strong("In all  "))
    yield from _failures(ledger)
    yield from _indexes(accounts)


def _opening(title: str, ledger: Ledger) -> Iterator[ReportFigure]:
    workload = ledger.workload
    runs = sum(statement.weight for statement in workload.statements)
    aside = counted(len(workload.statements), "statement")
    aside += f", run {runs:,} times" * (runs > len(workload.statements))
    aside += f", without its {counted(workload.commands, 'dot command')}" * bool(workload.commands)
    yield Heading(f"{title} {workload.name}", aside)
    if ledger.scale:
        yield what_if("estimated", ledger.scale)
    yield Blank()
    yield listing(enumerate(workload.statements, 1))
    yield Blank()


def listing(statements: Iterable[tuple[int, Statement]]) -> ReportFigure:
    """With the numbers by which the rest of a report knows them."""
    first_words = partial(highlight.first_words, width=_LONGEST_STATEMENT)
    return table((), ((strong(str(n)), first_words(each.sql)) for n, each in statements), "><")


def _unpriced(entry: Entry) -> Spans:
    return styled("failed", Style.BAD) if entry.measured.failure else quiet("no plan")


def _failures(ledger: Ledger) -> Iterator[ReportFigure]:
    for number, entry in enumerate(ledger.entries, 1):
        error, line = entry.measured.failure, entry.measured.statement.line
        if entry.once is None:
            what = f"failed with {error.code}: {error.message}" if error else "cannot be explained."
            place = f", at line {line}," if line else ""
            label = styled("Not counted  ", Style.BAD)
            yield sentences(f"Statement {number}{place} {what}", label=label)


def _numbers(numbers: Sequence[int]) -> str:
    shown = ", ".join(map(str, numbers[:_MOST_NUMBERS]))
    return shown + f" and {len(numbers) - _MOST_NUMBERS:,} more" * (len(numbers) > _MOST_NUMBERS)


def _statements(numbers: Sequence[int]) -> str:
    return f"statement{'s' * (len(numbers) > 1)} {_numbers(numbers)}"


def _signed(seconds: float) -> Spans:
    if seconds < 0:
        return styled(f"-{amounts.time(-seconds)}", Style.BAD)
    return styled(amounts.time(seconds)) if seconds else quiet("·")


def _indexes(accounts: Sequence[Account]) -> Iterator[ReportFigure]:
    if not accounts:
        yield Blank()
        yield sentences("Its tables have no secondary, join or hash index.")
        return
    yield Heading("Indexes", "in AMP time, against the same design without each")
    rows = [
        (
            each.index.name,
            _numbers(each.readers) or styled("nothing", Style.BAD),
            *("?" if each.is_referenced else _signed(n) for n in (each.saved, each.upkeep)),
            "?" if each.building is None else amounts.time(each.building),
            amounts.size(each.size),
        )
        for each in accounts
    ]
    yield table(("", "read by", "saved", "upkeep", "to build", "space"), rows, "<<>>>>")
    yield Blank()
    yield table((), map(_judgement, accounts), "=<", indent=0)


def _judgement(account: Account) -> tuple[Words, str]:
    name, net = account.index.name, account.saved - account.upkeep
    duty = " It does keep its values unique." * account.index.is_unique
    if account.is_referenced:
        return styled("Needed", Style.GOOD), f"A foreign key refers to {name}."
    if account.needed_by:
        failing = _statements(account.needed_by)
        return styled("Needed", Style.GOOD), f"Without {name}, {failing} would fail."
    if not account.readers:
        return styled("Unread", Style.BAD), f"Nothing reads {name}.{duty}"
    name = name[0].upper() + name[1:]
    if net <= 0:
        loss = f"costs {amounts.time(-net)} more than it saves" if net else "saves nothing"
        return styled("Loses", Style.BAD), f"{name} {loss}.{duty}"
    said = f"{name} saves {amounts.time(net)} more than its upkeep."
    if account.building is not None:
        said += f" Building it is repaid {_repaid(account.building, net)}."
    return styled("Pays", Style.GOOD), said


def _repaid(cost: float, gain: float) -> str:
    runs = ceil(cost / gain)
    return "within one run of the workload" if runs <= 1 else f"in {runs:,} runs of the workload"


# Two designs


def comparison(
    before: Ledger, after: Ledger, found: Redesign, accounts: Sequence[Account]
) -> Iterator[ReportFigure]:
    yield from _opening("Compare", after)
    yield from _changes(before, after, found)
    yield Heading("AMP time", "simulated, for all runs together")
    both = [(p.before, p.after) for p in found.pairs if p.before and p.after]
    priced = [(one.effort, other.effort) for one, other in both if one.once and other.once]
    old, new = (sum(pair[side].amp_seconds for pair in priced) for side in (0, 1))
    rows = [_compared(pair) for pair in found.pairs]
    rows.append([strong("in all"), "", amounts.time(old), amounts.time(new), change(old, new), ""])
    rows.append([strong("space"), "", *map(amounts.size, found.space), change(*found.space), ""])
    yield table(("", "runs", "before", "after", "", "answer"), rows, ">>>>=<")
    if len(priced) < len(found.pairs):
        yield sentences(quiet("The total is of the statements that have both figures."), indent=1)
    yield from _failures(after)
    yield from _indexes(accounts)
    yield Heading("Conclusion")
    yield sentences(*_gain(old, new, found, accounts))
    yield from _answers(found)


def _changes(before: Ledger, after: Ledger, found: Redesign) -> Iterator[ReportFigure]:
    said = [f"Dropped: {index.name}." for index in found.dropped]
    for done in "collected", "dropped":
        if which := [name for what, name in found.statistics if what == done]:
            said.append(f"Statistics {done}: {', '.join(which)}.")
    old, new = before.state.storage.amp_count, after.state.storage.amp_count
    said += [f"AMPs: {new:,}, in place of {old:,}."] * (old != new)
    if rewritten := [pair.number for pair in found.pairs if pair.number and pair.is_edited]:
        said.append(f"Edited in the file: {_statements(rewritten)}.")
    ddl = [*found.redefined, *(index.definition(after.state) for index in found.added)]
    yield Heading("What changed", "" if ddl or said else "nothing in the design of these tables")
    yield from (Code(text, 1, wraps=True) for text in ddl)
    yield from (sentences(text, indent=1) for text in said)


def _compared(pair: Pair) -> list[Cell]:
    def spent(entry: Entry | None) -> Words:
        if entry is None:
            return quiet("absent")
        return amounts.time(entry.effort.amp_seconds) if entry.once else _unpriced(entry)

    one, other = pair.before, pair.after
    entry = other or one
    assert entry is not None
    cells: list[Cell] = [
        strong(str(pair.number or "")),
        amounts.count(entry.measured.statement.weight),
    ]
    cells += spent(one), spent(other)
    if not (one and other and one.once and other.once):
        return [*cells, "", ""]
    answer = styled("differs", Style.BAD) if pair.difference else quiet("same" * pair.is_checked)
    if pair.repeat_failure:
        answer = styled("fails", Style.BAD)
    return [*cells, change(one.effort.amp_seconds, other.effort.amp_seconds), answer]


def _gain(old: float, new: float, found: Redesign, accounts: Iterable[Account]) -> Iterator[Words]:
    yield f"The workload takes {amounts.time(new)} of AMP time, where it took {amounts.time(old)}: "
    yield from (change(old, new), ".")
    if added_bytes := found.space[1] - found.space[0]:
        way = "more" if added_bytes > 0 else "less"
        yield f" It needs {amounts.size(abs(added_bytes))} {way} space."
    building = sum(each.building or 0 for each in accounts if each.index in found.added)
    if building and old > new and not found.redefined:  # what a new table took is not known
        yield f" Building what is new takes {amounts.time(building)}, "
        yield f"and is repaid {_repaid(building, old - new)}."
    if slower := [
        pair.number
        for pair in found.pairs
        if pair.number and pair.before and pair.before.once and pair.after and pair.after.once
        if pair.after.once.amp_seconds > _SLOWER * pair.before.once.amp_seconds
    ]:
        yield f" It is dearer for {_statements(slower)}."


def _answers(found: Redesign) -> Iterator[ReportFigure]:
    titles = "before", "after"
    if found.rows_before:
        changed = f"The rows of {found.rows_before.table} have changed between the two runs"
        yield sentences(styled(f"{changed}, so the design is not all that differs.", Style.BAD))
    differences = [(f"Statement {p.number}: ", p.difference) for p in found.pairs if p.difference]
    differences += [("At the end: ", found.rows_after)] if found.rows_after else []
    for label, difference in differences:
        yield from differing(difference, titles, label)
    for pair in found.pairs:
        if error := pair.repeat_failure:
            fails = f"Statement {pair.number} now fails when it is repeated"
            yield sentences(styled(fails, Style.BAD), f", with {error.code}: {error.message}")
        if pair.chance:
            why = f"its answer depends on {pair.chance}"
            yield sentences(f"Statement {pair.number} cannot be compared: {why}.")
    if lacking := sum(not (pair.is_checked or pair.chance) for pair in found.pairs):
        yield sentences(f"Not compared, for want of two answers: {counted(lacking, 'statement')}.")
    unchecked = sum(not pair.is_checked or bool(pair.repeat_failure) for pair in found.pairs)
    if not differences and unchecked < len(found.pairs):
        yield sentences(
            styled(f"Every {'other ' * bool(unchecked)}answer is the same.", Style.GOOD)
        )
