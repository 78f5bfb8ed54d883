"""The wording of the steps that write rows."""

from collections.abc import Iterator
from dataclasses import replace

from tdsim.datatypes.types import BOOLEAN
from tdsim.explain.phrases import Phrases, confidence, label, partition_count
from tdsim.expressions.nodes import Call, Expr
from tdsim.plan import steps
from tdsim.plan.sources import (
    AllRows,
    Match,
    OneRow,
    Probe,
    SpoolSource,
    TableSource,
)


def _gives_key(term: Expr, step: steps.Merge) -> bool:
    indexed = step.table.names(step.table.primary_index)
    is_equality = isinstance(term, Call) and term.name == "="
    return is_equality and [column.name in indexed for column in term.columns] == [True]


def _merge(say: Phrases, step: steps.Merge, origin: str) -> Iterator[str]:
    search, name = step.search, step.table.full_name
    terms = [*(Call("=", (key.right, key.left), BOOLEAN) for key in search.keys), *search.on]
    if step.is_upsert:
        assert isinstance(search.right, TableSource) and isinstance(search.right.lookup, Match)
        key = search.right.lookup.key
        rest = tuple(term for term in terms if not _gives_key(term, step))
        row = replace(search.right, lookup=Probe((key,)), conditions=rest)
        yield f"do {say.opening('UPDATE', with_map=False)} from {say.source(row)}."
        yield f"If the row cannot be found, then we do an INSERT into {name}."
        return
    source = step.source
    if isinstance(source, TableSource) and not (source.constraint or source.conditions):
        origin = label(source)
    parts = {
        "matched updates": step.assignments,
        "matched deletes": step.deletes,
        "unmatched inserts": step.values,
    }
    action = say.opening(f"merge with {' and '.join(p for p in parts if parts[p])}", with_map=False)
    yield f"do {action} into {name} from {origin} with a condition of {say.condition(terms)}."


def write_sentences(say: Phrases, step: steps.WritingStep) -> Iterator[str]:
    source, table = step.source, step.table
    if isinstance(source, TableSource) and source.table is table:
        source = replace(source, covering=False)  # the rows are reached in order to change them
    origin = say.source(source)
    if isinstance(source, SpoolSource) and not source.conditions:
        origin = say.used(source.spool)
    indexes = table.secondary_indexes
    then = ""
    if isinstance(step, steps.Insert) and step.transition:
        then = f" followed by an insert in {say.spools.name(step.transition.spool)}"
    match step:
        case steps.Merge():
            yield from _merge(say, step, origin)
        case steps.Insert() if isinstance(source, OneRow):
            yield f"do an INSERT step into {table.full_name}{then}."
        case steps.Insert():
            yield f"do {say.opening('MERGE step')} into {table.full_name} from {origin}{then}."
        case steps.Delete() if step.empties_table:
            assert isinstance(source, TableSource)
            deletion = say.opening("DELETE", with_map=False)
            yield f"do {deletion} from {label(source)} by way of full table deletion."
        case steps.Delete() if (
            isinstance(source, TableSource)
            and source.table is table
            and source.lookup == AllRows()
            and source.partitions
            and source.partitions.whole
            and not source.conditions
        ):
            whole = partition_count(len(source.partitions.numbers))
            yield (
                f"do {say.opening('DELETE', with_map=False)} of {whole} from {label(source)} "
                f"with a condition of {say.condition(source.constraint)}."
            )
        case steps.Update() | steps.Delete() if (
            isinstance(source, TableSource) and source.table is table
        ):
            action = "UPDATE" if isinstance(step, steps.Update) else "DELETE"
            yield f"do {say.opening(action, with_map=False)} from {origin}."
        case _:
            action = "DELETE" if isinstance(step, steps.Delete | steps.DeleteCopies) else "Update"
            merge = say.opening(f"MERGE {action}", with_map=False)
            yield f"do {merge} to {table.full_name} from {origin}."
    if step.rejects:
        yield f"Rows in error are placed in {say.spools.name(step.rejects.spool)}."
    if isinstance(step, steps.LogErrors):
        limit = f"a limit of {step.limit:,}" if step.limit else "no limit"
        yield f"Errors are logged with {limit}."
    if isinstance(step, steps.DeleteCopies) and step.every_copy:
        yield "These are unmatched rows, which now have a match."
    if isinstance(step, steps.MergeTotals):
        how = "subtracted from" if step.subtract else "added to"
        yield f"Its totals are {how} those of each group."
    yield from _write_path(step)
    if isinstance(step, steps.Update):
        indexes = tuple(i for i in indexes if any(at in i.columns for at, _ in step.assignments))
    if isinstance(step, steps.Delete) and step.empties_table and table.reference_indexes:
        yield "Each reference index is emptied too."
    if indexes:
        yield f"We also maintain {' and '.join(f'index # {index.number}' for index in indexes)}."
    if table.fallback:
        yield "We also change the fallback copies."
    yield from _captures(say, step)
    if step.estimate and not isinstance(source, OneRow):
        yield f"The size is {confidence(step.estimate)}."


def _write_path(step: steps.WritingStep) -> Iterator[str]:
    if step.fast_path.expected and isinstance(step, steps.Insert):
        yield "If the table is empty, we take the fast path, with no transient journal."
    elif step.fast_path.expected:
        yield "We take the fast path, with no transient journal."
    if steps.WritePart.DUPLICATE_CHECK in step.prices:
        yield "Each row gets a duplicate row check."


def _captures(say: Phrases, step: steps.WritingStep) -> Iterator[str]:
    if isinstance(step, steps.Update | steps.Delete | steps.Merge) and step.removed:
        yield f"The old rows are kept in {say.spools.name(step.removed.spool)}."
    if isinstance(step, steps.Update | steps.Insert | steps.Merge) and step.added:
        yield f"The new rows are kept in {say.spools.name(step.added.spool)}."
    if isinstance(step, steps.MergeTotals) and step.lost:
        yield f"Groups that lose their MIN or MAX are moved to {say.spools.name(step.lost.spool)}."
