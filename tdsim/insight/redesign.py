"""What differs between the ledgers of one workload under two designs."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property

from tdsim import errors
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.dictionary.show import show
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.answers import Difference, answers_difference, tables_difference
from tdsim.insight.chance import chance_in
from tdsim.insight.history import fingerprint, readable
from tdsim.insight.indexes import Index, indexes_on
from tdsim.insight.ledger import Entry, Ledger
from tdsim.insight.workloads import Measurement, Workload, measure


@dataclass(frozen=True)
class Pair:
    """A statement's two runs. It may have been added to the file, or taken out."""

    number: int | None  # in the later run
    before: Entry | None
    after: Entry | None
    chance: str | None = None  # such as RANDOM, if that may be why the answers are not the same
    repeat_failure: errors.Error | None = None  # of its second run, under the new design alone

    @property
    def is_edited(self) -> bool:
        if not (self.before and self.after):
            return True
        one, other = self.before.measured.statement, self.after.measured.statement
        return (fingerprint(one.sql), one.weight) != (fingerprint(other.sql), other.weight)

    @property
    def is_checked(self) -> bool:
        both_ran = all(entry and not entry.measured.failure for entry in (self.before, self.after))
        return both_ran and not self.chance

    @cached_property
    def difference(self) -> Difference | None:
        if not (self.before and self.after and self.is_checked):
            return None
        return answers_difference(self.before.measured.results, self.after.measured.results)


@dataclass(frozen=True)
class Redesign:
    pairs: tuple[Pair, ...]
    added: tuple[Index, ...]
    dropped: tuple[Index, ...]
    redefined: tuple[str, ...]  # the new definitions of tables
    statistics: tuple[tuple[str, str], ...]  # what was done, and to which
    space: tuple[int, int]  # of the tables that either run used
    rows_before: Difference | None  # in the tables, before the workload ran
    rows_after: Difference | None  # in those that it wrote


def redesign(before: Ledger, after: Ledger) -> Redesign:
    names = before.tables | after.tables
    old, new = (
        {i.definition(s): i for i in indexes_on(s, names)} for s in (before.state, after.state)
    )
    was, now = (_tables(state, names) for state in (before.state, after.state))
    redefined = [
        "\n".join(_definition(after.state, table))
        for name, table in now.items()
        if name not in was
        or _definition(before.state, was[name]) != _definition(after.state, table)
    ]
    uses = (use for ledger in (before, after) for e in ledger.entries for use in e.measured.uses)
    ends = (ledger.entries[-1].measured.after for ledger in (before, after))
    rows_before = tables_difference(before.state, after.state, names)
    written = readable(after.session, {use.table.full_name for use in uses if use.writes})
    pairs, by_chance = [], dict[str, str]()  # the tables whose rows chance has had a part in
    for pair in _pairs(before, after):
        pairs.append(_judged(pair, after.session, by_chance))
    written -= by_chance.keys()
    return Redesign(
        tuple(pairs),
        tuple(index for text, index in new.items() if text not in old),
        tuple(index for text, index in old.items() if text not in new),
        tuple(redefined),
        tuple(each for name, table in now.items() for each in _statistics(was.get(name), table)),
        (before.space_of(names), after.space_of(names)),
        rows_before,
        None if rows_before else tables_difference(next(ends), next(ends), written),
    )


def _judged(pair: Pair, session: Session, by_chance: dict[str, str]) -> Pair:
    if not (pair.before and pair.after):
        return pair
    old, new = pair.before.measured, pair.after.measured
    inherited = (by_chance[name] for name in sorted(new.run.tables & by_chance.keys()))
    if chance := chance_in([*old.results, *new.results]) or next(inherited, None):
        by_chance |= dict.fromkeys(old.run.written | new.run.written, chance)
        pair = replace(pair, chance=chance) if pair.difference else pair
    # One that could never run twice stands for many, with other constants.
    if (failure := _repeat_failure(session, new)) and not _repeat_failure(session, old):
        return replace(pair, repeat_failure=failure)
    return pair


def _repeat_failure(session: Session, first: Measurement) -> errors.Error | None:
    """A change is measured once, but a unique index may refuse it only the second time."""
    if first.statement.weight == 1 or not any(use.writes for use in first.uses):
        return None
    (second,) = measure(session, Workload("", (first.statement,)), first.after)
    return second.failure


def _tables(state: Snapshot, names: set[str]) -> dict[str, Table]:
    return {t.full_name: t for t in state.catalog.tables_named(names)}


def _definition(state: Snapshot, table: Table) -> list[str]:
    return show(state.catalog, replace(table, secondary_indexes=()))


def _statistics(old: Table | None, new: Table) -> Iterator[tuple[str, str]]:
    was = {old.label(each): each.histogram for each in old.statistics} if old else {}
    now = {new.label(each): each.histogram for each in new.statistics}
    for label, histogram in now.items():
        if was.get(label) != histogram:
            yield "collected", f"{new.name} ({label})"
    yield from (("dropped", f"{new.name} ({label})") for label in was if label not in now)


def _pairs(before: Ledger, after: Ledger) -> Iterator[Pair]:
    """A statement that stands where another stood is taken for a rewrite of it."""
    old, new = ([fingerprint(s.sql) for s in each.workload.statements] for each in (before, after))
    for _, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        was, now = before.entries[start:end], list(enumerate(after.entries, 1))[first:last]
        if len(was) != len(now):
            yield from (Pair(None, entry, None) for entry in was)
            yield from (Pair(number, None, entry) for number, entry in now)
            continue
        for earlier, (number, entry) in zip(was, now, strict=True):
            yield Pair(number, earlier, entry)
