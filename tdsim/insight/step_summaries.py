"""Steps in plain words: a line each, where EXPLAIN takes a paragraph."""

from collections.abc import Callable, Iterable
from typing import assert_never

from tdsim.catalog.tables import ReferenceIndex, SecondaryIndex, Table
from tdsim.datatypes.values import Value
from tdsim.explain.layout import counted
from tdsim.expressions.nodes import Expr
from tdsim.expressions.sql_text import sql_text, value_text
from tdsim.plan import steps
from tdsim.plan.logical import JoinKind
from tdsim.plan.sources import (
    AllRows,
    FirstRows,
    Joining,
    Match,
    OneRow,
    PartitionCounts,
    PartitionMatch,
    Probe,
    RowCounts,
    RowIdMatch,
    Source,
    SpooledRowIds,
    SpoolSource,
    TableSource,
    ValueRange,
)
from tdsim.plan.spools import Geography, Spool, Target
from tdsim.plan.steps import Step
from tdsim.plan.table_functions import Expanding, Splitting

_LONGEST_CONSTANT = 60
_KINDS = {
    JoinKind.LEFT: "left outer ",
    JoinKind.FULL: "full outer ",
    JoinKind.SEMI: "inclusion ",
    JoinKind.ANTI: "exclusion ",
}


def expressions(exprs: Iterable[Expr], between: str = ", ") -> str:
    return between.join(sql_text(expr, lambda column: column.name) for expr in exprs)


def constant_text(value: Value) -> str:
    """As SQL would have it, without padding, and cut short if it is long."""
    text = value_text(value.rstrip(" ") if isinstance(value, str) else value)
    return text if len(text) <= _LONGEST_CONSTANT else f"{text[: _LONGEST_CONSTANT - 1]}…"


def index_name(table: Table, index: SecondaryIndex) -> str:
    kind = "USI" if index.unique else "NUSI"
    if isinstance(index, ReferenceIndex):
        kind = "reference index"
    return f"{kind} ({', '.join(table.names(index.columns))})"


def table_name(table: Table) -> str:
    return f"{table.kind} {table.name}" if table.query else table.name


def method_name(joining: Joining) -> str:
    return f"{_KINDS.get(joining.kind, '')}{joining.method.replace('_', ' ')} join"


def access_path(source: TableSource) -> str:
    """How rows are found, to follow "by"."""
    table, lookup = source.table, source.lookup
    if source.index:
        name = index_name(table, source.index)
        if isinstance(lookup, AllRows | ValueRange):
            name = f"a {'scan' if isinstance(lookup, AllRows) else 'range'} of {name}"
        return name + (" and a bit map" if source.bit_map else " alone" * source.covering)
    match lookup:
        case RowCounts():
            return "its row counts"
        case PartitionCounts():
            return "the row counts of its partitions"
        case FirstRows():
            return "its first blocks"
        case Probe(()):
            return "no search, since no row can qualify"
        case Probe() | Match():
            return "its primary index"
        case ValueRange():
            return "a range of values"
        case RowIdMatch() | SpooledRowIds():
            return "row id"
        case PartitionMatch():
            return "matching partitions"
    if source.partitions:
        return f"{len(source.partitions.numbers):,} of its {table.partition_count:,} partitions"
    return "a full scan"


class Summarizer:
    def __init__(self, name_of: Callable[[Spool], str]) -> None:
        self._spool = name_of

    def step(self, step: Step) -> str:
        words = self._words(step)
        return words[0].upper() + words[1:]

    def _words(self, step: Step) -> str:
        match step:
            case steps.Lock(locks, reserved):
                names = ", ".join(
                    dict.fromkeys(lock.target.name or lock.target.database for lock in locks)
                )
                return f"queue for the lock on {names}" if reserved else f"lock {names}"
            case steps.ReferenceTest(source, table):
                return f"test a soft foreign key of {table.name} on {self._source(source)}"
            case steps.EndTransaction():
                return "end the transaction"
            case steps.Retrieve(TableSource(table=table, lookup=Probe(()))):
                return f"read nothing, since no row of {table.name} can meet the conditions"
            case steps.Retrieve(source, _, True):
                return f"{self._read(source)}, and return the row"
            case steps.Feedback(source, target):
                return f"{self._read(source)}{self._into(target)}, for the optimizer"
            case steps.EndFragment():
                return "plan the rest with what was found"
            case steps.Repeat(source, target):
                return f"{self._read(source)}{self._into(target)}; repeat while there are rows"
            case steps.Retrieve(source, target):
                return self._read(source) + self._into(target)
            case steps.Join(joining, target):
                sides = f"{self._source(joining.left)} to {self._source(joining.right)}"
                return f"{method_name(joining)} {sides}{self._into(target)}"
            case steps.SpoolList(_, values, spool):
                return f"list {counted(len(values), 'value')} of an IN → {self._spool(spool)}"
            case steps.BitMap(indexes, _, spool):
                return f"intersect row ids of {indexes[0].table.name} → {self._spool(spool)}"
            case steps.Sum(source, grouping, is_global, spool):
                keys = expressions(expr for _, expr in grouping.keys)
                where = "across AMPs" if is_global else "on each AMP"
                by = f" for each {keys}," if keys else ""
                verb = "subtotal" if grouping.partial else "total"
                return f"{verb} {self._source(source)}{by} {where} → {self._spool(spool)}"
            case steps.TakeTop():
                amount = f"{step.count}{' percent' * step.percent} of {self._source(step.source)}"
                return f"take the top {amount} → {self._spool(step.spool)}"
            case steps.StatFunction():
                moved = ", redistributed" * (step.geography is not Geography.LOCAL)
                by = f" by {expressions(step.partition)}" if step.partition else ""
                by = " by value" if step.geography is Geography.BY_VALUE else by
                rows = f"{self._source(step.source)}{moved}{by}"
                return f"compute windows over {rows} → {self._spool(step.spool)}"
            case steps.Sampling():
                return f"sample {self._source(step.source)}{self._into(step.target)}"
            case steps.ApplyFunction(source, function, _, target):
                verb = {Expanding: "expand", Splitting: "split"}.get(type(function), "unpivot")
                return f"{verb} the rows of {self._source(source)}{self._into(target)}"
            case steps.AbortTest(source):
                return f"fail if {self._source(source)} has such a row"
            case steps.Fire(source, routine):
                return f"fire the trigger {routine.trigger.name} for {self._source(source)}"
            case steps.When():
                return "test the trigger's WHEN condition"
            case steps.SetValues():
                return "set values in the new row"
            case steps.EndFiring(routine):
                return f"end the trigger {routine.trigger.name}"
            case (
                steps.Insert()
                | steps.Update()
                | steps.Delete()
                | steps.Merge()
                | steps.DeleteCopies()
                | steps.MergeTotals()
            ):
                return self._change(step)
            case steps.CountReferences(table, index, _, new_values):
                new = f", new values → {self._spool(new_values.spool)}" if new_values else ""
                return f"keep the counts in {index_name(table, index)} of {table.name}{new}"
            case steps.CreateSubtable(table):
                return f"create {table_name(table)}"
            case steps.BuildIndex(table, index):
                return f"build {index_name(table, index)} on {table.name}"
            case steps.RewriteRows(table):
                return f"rewrite every row of {table.name}"
            case steps.DropSubtable(table, index):
                return f"drop {index_name(table, index) if index else table_name(table)}"
            case steps.SaveStatistics():
                return f"save statistics on {step.table.name}"
            case steps.SetFallback(table):
                return (
                    f"{'build' if table.fallback else 'drop'} the fallback copies of {table.name}"
                )
            case steps.UpdateDictionary():
                return "update the dictionary"
            case _:
                assert_never(step)

    def _source(self, source: Source) -> str:
        if isinstance(source, SpoolSource):
            return self._spool(source.spool)
        if not isinstance(source, TableSource):
            return "a row of constants"
        name = table_name(source.table)
        if source.partitions and source.lookup == AllRows() and not source.index:
            return f"{counted(len(source.partitions.numbers), 'partition')} of {name}"
        return name if _is_scan(source) else f"{name} by {access_path(source)}"

    def _read(self, source: Source) -> str:
        verb = "scan" if _is_scan(source) else "read"
        return f"{verb}{' and filter' * bool(source.conditions)} {self._source(source)}"

    def _into(self, target: Target) -> str:
        doing = []
        if target.geography is Geography.DUPLICATED:
            doing.append("copy to every AMP")
        elif target.geography is Geography.REDISTRIBUTED:
            keys = expressions(target.keys)
            doing.append(f"redistribute by {keys}" if keys else "send to one AMP")
        for split in target.splits:
            if split.target.spool is target.spool:
                doing.append("but keep NULL keys in place")
            else:
                what = "keep skewed rows" if split.is_skewed else "copy the partners of skewed rows"
                doing.append(f"{what} in {self._spool(split.target.spool)}")
        if target.hash_partitions > 1:
            doing.append(f"cut into {target.hash_partitions} partitions")
        if target.distinct or target.order:
            doing.append("drop duplicates" if target.distinct else "sort")
        return "".join(f", {verb}" for verb in doing) + f" → {self._spool(target.spool)}"

    def _change(self, step: steps.WritingStep) -> str:
        source, name = step.source, table_name(step.table)
        verb = {
            steps.Insert: "insert into",
            steps.LogErrors: "log errors in",
            steps.Update: "update",
            steps.Delete: "delete from",
            steps.DeleteCopies: "delete from",
            steps.MergeTotals: "adjust the totals in",
        }.get(type(step), "merge into")
        if isinstance(source, OneRow):
            return f"{verb} {name} one row"
        if isinstance(step, steps.Delete) and step.fast_path.expected:
            return f"drop the blocks of {self._source(source)}"
        if isinstance(source, TableSource) and source.table is step.table:
            return f"{verb} {name} by {access_path(source)}"
        return f"{verb} {name}, from {self._source(source)}"


def _is_scan(source: Source) -> bool:
    return (
        isinstance(source, TableSource)
        and isinstance(source.lookup, AllRows)
        and not (source.index or source.partitions)
    )
