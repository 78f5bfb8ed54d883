"""What differs between the ledgers of one workload under two designs."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property

from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.dictionary.show import show
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.answers import Difference, answers_difference, tables_difference
from tdsim.insight.history import fingerprint, readable
from tdsim.insight.indexes import Index, indexes_on
from tdsim.insight.ledger import Entry, Ledger


@dataclass(frozen=True)
class Pair:
    """A statement's two runs. It may have been added to the file, or taken out."""

    number: int | None  # in the later run
    before: Entry | None
    after: Entry | None

    @property
    def is_edited(self) -> bool:
        if not (self.before and self.after):
            return True
        one, other = self.before.measured.statement, self.after.measured.statement
        return (fingerprint(one.sql), one.weight) != (fingerprint(other.sql), other.weight)

    @property
    def is_checked(self) -> bool:
        return all(entry and not entry.measured.failure for entry in (self.before, self.after))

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
    return Redesign(
        tuple(_pairs(before, after)),
        tuple(index for text, index in new.items() if text not in old),
        tuple(index for text, index in old.items() if text not in new),
        tuple(redefined),
        tuple(each for name, table in now.items() for each in _statistics(was.get(name), table)),
        (before.space_of(names), after.space_of(names)),
        rows_before,
        None if rows_before else tables_difference(next(ends), next(ends), written),
    )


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
