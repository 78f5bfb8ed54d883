"""One paragraph for each step."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from tdsim.datatypes.types import BOOLEAN
from tdsim.explain.layout import Paragraph, counted, duration
from tdsim.explain.outline import Spools, in_parallel, skips_a_spool
from tdsim.explain.phrases import (
    SPOOL_SCOPES,
    Phrases,
    in_view,
    index_label,
    label,
)
from tdsim.explain.triggers import trigger_paragraphs, trigger_sentences
from tdsim.explain.writes import write_sentences
from tdsim.expressions.build import is_nullable
from tdsim.expressions.nodes import Call
from tdsim.plan import steps
from tdsim.plan.locks import LockRequest, Severity
from tdsim.plan.logical import JoinKind
from tdsim.plan.requests import Plan
from tdsim.plan.sources import (
    FirstRows,
    JoinMethod,
    OneRow,
    PartitionMatch,
    SpoolSource,
    TableSource,
)
from tdsim.plan.spools import Geography, Target
from tdsim.plan.steps import TriggerStep
from tdsim.plan.table_functions import Expanding, Splitting, Unpivoting

_METHODS = {
    JoinMethod.MERGE: "merge join",
    JoinMethod.ROWKEY_MERGE: "rowkey-based merge join",
    JoinMethod.SLIDING_WINDOW: "sliding-window merge join",
    JoinMethod.HASH: "single partition hash join",
    JoinMethod.DYNAMIC_HASH: "dynamic hash join",
    JoinMethod.PARTITIONED_HASH: "hash join",
    JoinMethod.PRODUCT: "product join",
    JoinMethod.NESTED: "nested join",
    JoinMethod.ROW_ID: "row id join",
}
_SEVERITIES = {s: s.name.lower() for s in Severity} | {Severity.EXCLUSIVE: "exclusive use"}
_UNTIMED = steps.TakeTop | steps.StatFunction | steps.Sampling | steps.EndFiring


def explain(parts: Sequence[Plan], statements: Sequence[int]) -> list[Paragraph]:
    """A request's steps, and then how each of its numbered statements ends."""
    spools = [Spools(plan) for plan in parts]
    found = [each for pair in zip(parts, spools, strict=True) for each in _worded(*pair)]
    endings = list(map(_ending, parts, spools, statements))
    if seconds := sum(step.seconds for plan in parts for step in plan.steps):
        endings[-1] += f"  The total estimated time is {duration(seconds)}."
    return [*found, *(Paragraph("" if at else "->", text) for at, text in enumerate(endings))]


def spool_names(plan: Plan) -> Spools:
    """As EXPLAIN numbers them, which is in the order that it mentions them."""
    _worded(plan, spools := Spools(plan))
    return spools


def _worded(plan: Plan, spools: Spools) -> list[Paragraph]:
    found: list[Paragraph] = []
    for number, group in enumerate(in_parallel(plan.steps), plan.steps_before + 1):
        opening = {1: "First, we", 2: "Next, we"}.get(number, "We")
        if isinstance(group[0], steps.EndTransaction):
            opening = "Finally, we"
        if len(group) == 1:
            found += _paragraph(Phrases(group[0], spools), number, opening)
            continue
        found.append(Paragraph(f"{number})", f"{opening} execute the following steps in parallel."))
        for place, step in enumerate(group, 1):
            found += _paragraph(Phrases(step, spools), place, "We", depth=2)
    return found


def _ending(plan: Plan, spools: Spools, statement: int) -> str:
    if plan.answer is None:
        what = "No rows are returned"
    elif any(isinstance(step, steps.Retrieve) and step.direct for step in plan.steps):
        what = "The row is sent directly back"
    else:
        what = f"The contents of {spools.name(plan.answer.spool)} are sent back"
    return f"{what} to the user as the result of statement {statement}."


def _paragraph(say: Phrases, number: int, opening: str, depth: int = 1) -> Iterator[Paragraph]:
    step, sentences = say.step, list(_sentences(say))
    if step.seconds and not isinstance(step, _UNTIMED):
        sentences.append(f"The estimated time for this step is {duration(step.seconds)}.")
    if isinstance(step, TriggerStep):
        yield from trigger_paragraphs(step, f"{number})", "  ".join(sentences))
    elif isinstance(step, steps.BitMap):  # its indexes are listed a line each
        yield Paragraph(f"{number})", f"{opening} {sentences[0]}")
        for place, index in enumerate(step.indexes, 1):
            yield Paragraph(f"{place})", f"The bit map built for {say.bit_map(index)}.", 2)
        yield Paragraph("", "  ".join(sentences[1:]))
    else:
        yield Paragraph(f"{number})", f"{opening} {'  '.join(sentences)}", depth)


def _sentences(say: Phrases) -> Iterator[str]:
    """The first sentence lacks its "We"."""
    match step := say.step:
        case steps.Lock():
            yield _lock(step)
        case steps.EndTransaction():
            yield "send out an END TRANSACTION step to all AMPs involved in processing the request."
        case steps.Feedback(source, target):
            reading = f"do {say.opening('FEEDBACK RETRIEVE step')} from {say.source(source)}"
            yield f"{reading} {say.delivery(target)}"
            if found := say.spools.findings.get(target.spool):
                size = counted(found.size * target.spool.row_bytes, "byte")
                name = say.spools.name(target.spool)
                yield f"The actual size of {name} is {counted(found.size, 'row')} ({size})."
                if found.rows is None:
                    yield "Dynamically switched to statistics feedback."
        case steps.EndFragment():
            yield "send an END PLAN FRAGMENT step for plan fragment 1."
        case steps.Retrieve(source, target, direct):
            reading = f"do {say.opening('RETRIEVE step')} from {say.source(source)}"
            yield f"{reading}." if direct else f"{reading} {say.delivery(target)}"
            if isinstance(step, steps.Repeat):
                yield (
                    f"If one or more rows are inserted into {say.spools.name(target.spool)}, "
                    f"then go to step {say.spools.steps[step.back_to]}."
                )
        case steps.Join():
            yield from _join(say, step)
        case steps.SpoolList(column, values, spool):
            target = Target(spool, (), Geography.REDISTRIBUTED, (column,))
            listed = f"the {counted(len(values), 'value')} of an IN list"
            yield f"do {say.opening('INSERT step')} of {listed} into {say.destination(target)}"
            yield say.size(spool)
        case steps.BitMap(spool=spool):
            yield (
                "do a BMSMS (bit map set manipulation) step that intersects the following row id "
                "bit maps:"
            )
            yield f"The resulting bit map is placed in {say.spools.name(spool)}."
        case steps.Sum():
            yield from _sum(say, step)
        case steps.TakeTop():
            yield from _top(say, step)
        case steps.StatFunction():
            yield from _stat_function(say, step)
        case steps.Sampling(source, sizes, target=target):
            reading = f"do {say.opening('SAMPLING step')} from {say.source(source)}"
            yield f"{reading} into {say.destination(target)}"
            measure = "number" if isinstance(sizes[0][0], int) else "fraction"
            yield f"Samples are specified as a {measure} of rows."
        case steps.ApplyFunction():
            yield from _table_function(say, step)
        case steps.AbortTest(source):
            yield f"do {say.opening('ABORT test', with_map=False)} from {say.source(source)}."
        case steps.ReferenceTest(source, table, key):
            name = f"the soft foreign key {table.full_name} ({', '.join(table.names(key.columns))})"
            yield f"do {say.opening('test', with_map=False)} of {name} from {say.source(source)}."
            yield "If there is a row, the optimizer stops relying on that key."
        case steps.Fire() | steps.When() | steps.SetValues() | steps.EndFiring():
            yield from trigger_sentences(say, step)
        case (
            steps.Insert()
            | steps.Update()
            | steps.Delete()
            | steps.Merge()
            | steps.DeleteCopies()
            | steps.MergeTotals()
        ):
            yield from write_sentences(say, step)
        case steps.CountReferences(table, index, changes, new_values):
            rows = " and ".join(say.used(each.source.spool) for each in changes)
            update = say.opening("update", with_map=False)
            yield f"do {update} of {index_label(table, index)} on {table.full_name} from {rows}."
            if new_values:
                yield f"Values that are new to it are kept in {say.spools.name(new_values.spool)}."
        case steps.CreateSubtable(table):
            yield f"create the table header for {table.full_name} on all AMPs."
        case steps.RewriteRows(table, new_rowids=True):
            yield f"store every row of {table.full_name} under its new row id, on all AMPs."
        case steps.RewriteRows(table):
            yield f"rewrite every row of {table.full_name} with its new columns, on all AMPs."
        case steps.BuildIndex(table, index):
            where = "redistributed by their hash code" if index.unique else "kept on the same AMPs"
            yield (
                f"create the subtable of {index_label(table, index)} on {table.full_name} "
                f"by way of an all-rows scan.  Its rows are {where}."
            )
        case steps.SetFallback(table):
            verb = "create" if table.fallback else "drop"
            yield f"{verb} the fallback subtables of {table.full_name} on all AMPs."
        case steps.DropSubtable(table, index):
            part = "the header and the rows"
            if index:
                part = f"the subtable of {index_label(table, index)}"
            yield f"drop {part} of {table.full_name} on all AMPs."
        case steps.SaveStatistics(source, table, wanted):
            what = f"summary statistics on {table.full_name}"
            if wanted:
                what = f"statistics on {table.full_name} ({table.label(wanted.statistic)})"
            yield f"save the {what} from {say.source(source)} in the dictionary."
            yield "Its rows are redistributed to a single AMP."
        case steps.UpdateDictionary():
            yield "update the dictionary, and spoil the parser's dictionary cache."
        case _:
            assert_never(step)


def _lock(step: steps.Lock) -> str:
    names: dict[tuple[str, str | None], str] = {
        (source.table.database, source.table.name): label(source) + in_view(source)
        for source in step.read_as
    }

    def locking(lock: LockRequest) -> str:
        database, name = lock.target[:2]
        table = names.get((database, name), f"{database}.{name}")
        subject = f"{table} in TD_MAP1" if name else f"data base {database}"
        return f"lock {subject} for {_SEVERITIES[lock.severity]}"

    if step.reserved_row_hash:
        (lock,) = step.locks
        where = " in a single partition" if lock.target.partition else " in all partitions"
        where *= step.partitioned
        return f"{locking(lock)} on a reserved RowHash{where} to prevent global deadlock."
    *others, last = (
        locking(lock) + " on a single partition" * bool(lock.target.partition)
        for lock in step.locks
    )
    return f"{', we '.join(others)}, and we {last}." if others else f"{last}."


def _join(say: Phrases, step: steps.Join) -> Iterator[str]:
    join = step.joining
    left, right = join.left, join.right
    assert not isinstance(left, OneRow) and not isinstance(right, OneRow)
    merging = _METHODS[join.method].endswith("merge join")
    yield (
        f"do {say.opening('JOIN step')} from {say.source(left, merging)}, "
        f"which is joined to {say.source(right, merging)}."
    )
    how, method = "joined using a", _METHODS[join.method]
    if join.method is JoinMethod.SLIDING_WINDOW:
        method += " (contexts = {}, {})".format(*join.contexts)
    elif join.method is JoinMethod.PARTITIONED_HASH:
        assert isinstance(right, SpoolSource)
        method += f" of {say.spools.targets[right.spool].hash_partitions} partitions"
    if join.kind in (JoinKind.LEFT, JoinKind.FULL):
        how = f"{join.kind} outer {how}"
    elif join.kind is not JoinKind.INNER:
        how, method = f"joined using an {join.kind}", method.removeprefix("single partition ")
    if isinstance(left, TableSource) and isinstance(left.lookup, PartitionMatch):
        method += " enhanced by dynamic partition elimination"
    keys = [
        Call("SAME AS" if exact and is_nullable(a) and is_nullable(b) else "=", (a, b), BOOLEAN)
        for a, b, exact in join.keys
    ]
    # In an outer join, a condition on the preserved side alone only decides which rows are padded.
    padding = [t for t in join.on if join.kind is JoinKind.LEFT and t.columns <= say.columns(left)]
    if padding:
        unmatched = say.condition(padding)
        method += f", with condition(s) used for non-matching on left table {unmatched}"
    matching = [*keys, *(term for term in join.on if term not in padding)]
    yield (
        f"{say.name(left)} and {say.name(right)} are {how} {method}, "
        f"with a join condition of {say.condition(matching)}."
    )
    if join.conditions:
        yield f"The joined rows must also meet a condition of {say.condition(join.conditions)}."
    delivery = say.delivery(step.target)
    yield f"The result {'is' if delivery.startswith('split') else 'goes'} {delivery}"


def _sum(say: Phrases, step: steps.Sum) -> Iterator[str]:
    keys = [expr for _, expr in step.grouping.keys]
    grouping = f", grouping by field1 {say.listed(keys)}" if keys else ""
    name = "partial SUM step" if step.grouping.partial else "SUM step"
    yield f"do {say.opening(name)} to aggregate from {say.source(step.source)}{grouping}."
    if len(step.grouping.distinct_arguments) > 1:
        distinct = sum(total.distinct for _, total in step.grouping.aggregates)
        others = counted(len(step.grouping.aggregates) - distinct, "other aggregate")
        yield f"It computes {counted(distinct, 'distinct aggregate')} and {others}."
    if skips_a_spool(step):
        say.spools.skip()
    where, spool = "globally" if step.is_global else "locally", say.spools.filled(step.spool)
    yield f"Aggregate Intermediate Results are computed {where}, then placed in {spool}."
    yield say.size(step.spool)


def _top(say: Phrases, step: steps.TakeTop) -> Iterator[str]:

    yield f"do {say.opening('STAT FUNCTION step')} from {say.source(step.source)}."
    amount = (
        f"{step.count} percent of the rows" if step.percent else counted(int(step.count), "row")
    )
    order = f" by {say.listed(key.column for key in step.order)}" if step.order else ""
    yield f"This step is used to retrieve the TOP {amount}{order}{', with ties' * step.with_ties}."
    if isinstance(step.source, TableSource) and isinstance(lookup := step.source.lookup, FirstRows):
        yield f"{'Single AMP' if lookup.one_amp else 'Load distribution'} optimization is used."
        yield "If an AMP has too few rows, the next one gives more."
    yield (
        f"The result rows are put into {say.spools.filled(step.spool)} (one-amp), "
        "which is redistributed to a single AMP in TD_Map1."
    )
    yield say.size(step.spool, named=False)


def _table_function(say: Phrases, step: steps.ApplyFunction) -> Iterator[str]:
    match step.function:
        case Expanding():
            doing = f"with an EXPAND ON {say.listed([step.arguments[0][1]])}"
        case Splitting():
            doing = "executing table function TD_SYSFNLIB.STRTOK_SPLIT_TO_TABLE"
        case Unpivoting():
            doing = "executing table operator TD_SYSFNLIB.TD_UNPIVOT"
        case _:
            assert_never(step.function)
    origin = "" if isinstance(step.source, OneRow) else f" from {say.source(step.source)}"
    yield f"do {say.opening('RETRIEVE step')}{origin} {doing} into {say.destination(step.target)}"
    yield say.size(step.target.spool)


def _stat_function(say: Phrases, step: steps.StatFunction) -> Iterator[str]:

    motion = "built locally on the AMPs"
    if step.geography is Geography.BY_VALUE:
        motion = "redistributed by value to all AMPs in TD_Map1"
    elif step.geography is Geography.REDISTRIBUTED and step.partition:
        motion = "redistributed by hash code to all AMPs in TD_Map1"
    elif step.geography is Geography.REDISTRIBUTED:
        motion = "redistributed to a single AMP in TD_Map1"
    yield (
        f"do {say.opening('STAT FUNCTION step')} from {say.source(step.source)} "
        f"into {say.spools.name(step.sorted_spool)} (Last Use), which is {motion}."
    )
    yield (
        f"The result rows are put into {say.spools.filled(step.spool)} "
        f"({SPOOL_SCOPES[step.spool.amp_scope]}), which is built locally on the AMPs."
    )
    yield say.size(step.spool, named=False)
