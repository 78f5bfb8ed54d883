"""The parts that steps share: what they read, how, and where the rows go."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tdsim.catalog.tables import ReferenceIndex, SecondaryIndex, Table
from tdsim.datatypes.types import BOOLEAN, ROWID
from tdsim.explain.layout import counted
from tdsim.explain.outline import Spools
from tdsim.expressions.nodes import Call, Column, Expr, Literal, Parameter, transform
from tdsim.expressions.sql_text import sql_text
from tdsim.plan import steps
from tdsim.plan.sources import (
    AllRows,
    FirstRows,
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
from tdsim.plan.spools import AmpScope, Estimate, Geography, Split, Spool, Target
from tdsim.plan.steps import Step

_STEP_SCOPES = {
    AmpScope.ONE: "a single-AMP",
    AmpScope.TWO: "a two-AMP",
    AmpScope.FEW: "a group-AMPs",
    AmpScope.ALL: "an all-AMPs",
}
SPOOL_SCOPES = {AmpScope.ONE: "one-amp", AmpScope.FEW: "group_amps", AmpScope.ALL: "all_amps"}


def label(source: TableSource) -> str:
    return f"{source.table.database}.{source.alias or source.table.name}"


def in_view(source: TableSource) -> str:
    return f" in view {source.view}" if source.view else ""


def partition_count(number: int) -> str:
    return "a single partition" if number == 1 else f"{number:,} partitions"


def partitions(source: TableSource) -> str:
    """As in "3 partitions of ", which goes before a table's name."""
    table, by_hash = source.table, isinstance(source.lookup, Probe | Match)
    rows = ""
    if source.partitions:
        rows = f"{partition_count(len(source.partitions.numbers))} of "
    elif table.partition_count and by_hash and not source.index:
        rows = "all partitions of "
    if not table.is_columnar or source.covering or isinstance(source.lookup, PartitionCounts):
        return rows
    # One more column partition holds the marks of deleted rows.
    columns = len(table.column_partitions(at for _, at in source.columns)) + 1
    return f"{counted(columns, 'column partition')} of {rows}"


def confidence(estimate: Estimate) -> str:
    name = estimate.confidence.name.lower().replace("_", " ")
    return f"estimated with {name} confidence to be {counted(estimate.rows, 'row')}"


class Phrases:
    """For one step. A table's columns are qualified, and a spool's are bare."""

    def __init__(self, step: Step, spools: Spools) -> None:
        self.step = step
        self.spools = spools
        self._tables = list(step.tables_read())
        self._names = {
            column: f"{label(source)}.{source.table.column_name(at)}"
            for source in self._tables
            for column, at in source.columns
        }

    def expression(self, expr: Expr) -> str:
        def name(column: Column) -> str:
            return self._names.get(column) or ("Field_1" if column.type == ROWID else column.name)

        if (shown := self.spools.shown) is not None:
            expr = transform(expr, lambda part: _masked(part, shown))
        return sql_text(expr, name, shows_floats=True)

    def listed(self, exprs: Iterable[Expr]) -> str:
        return f"({', '.join(map(self.expression, exprs))})"

    def _all_of(self, terms: Sequence[Expr]) -> str:
        return self.expression(terms[0] if len(terms) == 1 else Call("AND", tuple(terms), BOOLEAN))

    def condition(self, terms: Sequence[Expr]) -> str:
        return f'("{self._all_of(terms) if terms else "(1=1)"}")'

    def opening(self, action: str, with_map: bool = True) -> str:
        """As in "an all-AMPs SUM step in TD_MAP1"."""
        where = " in TD_MAP1" if self._tables else " in TD_Map1"
        named = with_map and self.step.amp_scope > AmpScope.TWO
        return f"{_STEP_SCOPES[self.step.amp_scope]} {action}{where if named else ''}"

    def columns(self, source: TableSource | SpoolSource) -> frozenset[Column]:
        if isinstance(source, TableSource):
            return frozenset(column for column, _ in source.columns)
        target = self.spools.targets.get(source.spool)
        return frozenset(column for column, _ in target.items) if target else frozenset()

    def used(self, spool: Spool) -> str:
        last = self.spools.last_uses[spool] is self.step
        return self.spools.name(spool) + (" (Last Use)" if last else "")

    def name(self, source: TableSource | SpoolSource) -> str:
        return label(source) if isinstance(source, TableSource) else self.spools.name(source.spool)

    def source(self, source: Source, merging: bool = False) -> str:
        """What is read and by what path. A merge join reads both sides in row-hash order."""
        scan = "by way of a RowHash match scan" if merging else "by way of an all-rows scan"
        tested = (
            f" with a condition of {self.condition(source.conditions)}" if source.conditions else ""
        )
        if isinstance(source, OneRow):
            return f"a row of constants{tested}"
        if isinstance(source, SpoolSource):
            return f"{self.used(source.spool)} {scan}{tested}"
        table = partitions(source) + label(source) + in_view(source)
        table += " (as it was before this statement)" if source.before else ""
        if source.lookup == Probe(()):
            never = self.condition(source.constraint)
            return f"{label(source)} without reading a row, since {never} cannot be true"
        if source.partitions and source.lookup == AllRows() and not merging:
            rest = self.condition(source.conditions)
            tested = f" with a residual condition of {rest}" if source.conditions else ""
            return f"{table} with a condition of {self.condition(source.constraint)}{tested}"
        if source.partitions and isinstance(source.lookup, AllRows | PartitionMatch):
            terms = source.constraint + source.conditions
            return f"{table} {scan} with a condition of {self.condition(terms)}"
        path = self._path(source, scan)
        searched = source.constraint or not isinstance(source.lookup, AllRows | RowIdMatch)
        searched = searched and not isinstance(source.lookup, PartitionCounts)
        if source.conditions and searched and path != scan:
            tested = f" with a residual condition of {self.condition(source.conditions)}"
        return f"{table} {path}{tested or ' with no residual conditions'}"

    def bit_map(self, source: TableSource) -> str:
        return f"{label(source)} {self._path(replace(source, covering=False), '')}"

    def _path(self, source: TableSource, scan: str) -> str:
        index, lookup = source.index, source.lookup
        primary = (
            f"by way of the {'unique ' if source.table.unique_primary_index else ''}primary index"
        )
        by_index = (
            f"by way of {'unique ' if index.unique else ''}index # {index.number}" if index else ""
        )
        if isinstance(index, ReferenceIndex):
            by_index = "by way of the reference index"
        alone = " without accessing the base table" if source.covering else ""
        picks_ids = (
            index and isinstance(self.step, steps.Retrieve) and _is_row_ids(self.step.target)
        )
        only_ids = " extracting row ids only" if picks_ids and source.covering else ""
        match lookup:
            case RowCounts() | PartitionCounts():
                return "by way of a cylinder index scan"
            case FirstRows():
                return "by way of its first data blocks"
            case SpooledRowIds(spool):
                return f"by way of row ids from {self.used(spool)}"
            case Probe(keys) if source.bit_map:
                bit_map = self.used(source.bit_map.spool)
                return f"{by_index} {self._probes(source, keys)} and the bit map in {bit_map}"
            case Probe(keys):
                return f"{by_index or primary} {self._probes(source, keys)}{only_ids or alone}"
            case Match(key, _) if index or self.step.amp_scope is AmpScope.TWO:
                return f"{by_index or primary} {self._probes(source, [key])}{alone}"
            case ValueRange() | AllRows() if index or source.constraint:
                parts = [f"by way of a traversal of index # {index.number}"] if index else []
                if source.constraint:
                    parts.append(f"with a range constraint of {self.condition(source.constraint)}")
                return " ".join(parts) + (only_ids or alone)
        return scan

    def _probes(self, source: TableSource, keys: Iterable[tuple[Expr, ...]]) -> str:
        positions = source.index.hashed_columns if source.index else source.table.primary_index
        names = [f"{label(source)}.{name}" for name in source.table.names(positions)]
        pairs = (zip(names, map(self.expression, key), strict=True) for key in keys)
        return " OR ".join(f'"{", ".join(f"{n} = {v}" for n, v in pair)}"' for pair in pairs)

    def delivery(self, target: Target) -> str:
        """Where a step's rows go, from "into" on, and how many they are."""
        assert self.step.estimate is not None
        apart = [split for split in target.splits if split.target.spool is not target.spool]
        if not apart:
            staying = [
                f"Rows with {self.condition([split.condition])} can match nothing, "
                "and stay on their AMPs."
                for split in target.splits
            ]
            return "  ".join(
                [f"into {self.destination(target)}", *staying, self.size(target.spool)]
            )
        spools = [
            f"{self._spool(split.target)} with a condition of {self._skewed(split)} "
            "to qualify "
            + (
                "skewed rows"
                if split.is_skewed
                else "rows matching skewed rows of the skewed relation"
            )
            for split in apart
        ]
        rest = self.step.estimate.rows - sum(split.estimate.rows for split in apart)
        parts = [(split.target, split.estimate) for split in apart]
        sentences = [
            f"split into {', '.join(spools)} and {self._spool(target)} with remaining rows."
        ]
        for own, estimate in (*parts, (target, self.step.estimate._replace(rows=rest))):
            sentences.append(f"{self.spools.name(own.spool)} is {self._placing(own)}")
            sentences.append(self.size(own.spool, estimate))
        return "  ".join(sentences)

    def _skewed(self, split: Split) -> str:
        return self.condition([transform(split.condition, _masked)])

    def destination(self, target: Target) -> str:
        count = target.hash_partitions
        fanned = f" fanned out into {count} hash join partitions" if count > 1 else ""
        return f"{self._spool(target)}{fanned}, which is {self._placing(target)}"

    def _spool(self, target: Target) -> str:
        spool = target.spool
        scope = (
            min(spool.amp_scope, AmpScope.FEW) if spool is self.spools.answer else spool.amp_scope
        )
        return f"{self.spools.filled(spool)} ({SPOOL_SCOPES[scope]})"

    def _placing(self, target: Target) -> str:
        spool, name = target.spool, self.spools.name(target.spool)
        text = f"{self._geography(target)}."
        by_rowid = [key.type for key in target.keys] == [ROWID]
        if target.distinct:
            order = "the sort key in spool field1 eliminating duplicate rows"
        elif target.order:
            order = f"the sort key in spool field1 {self._order(target)}"
        elif not target.hash_sorted or spool.amp_scope is AmpScope.ONE:
            return text
        elif by_rowid:
            order = "the sort key in spool field1"
        elif target.geography is Geography.REDISTRIBUTED:
            order = "row hash"
        else:
            order = f"the hash code of {self.listed(target.keys)}"
        return f"{text}  Then we do a SORT to order {name} by {order}."

    def _order(self, target: Target) -> str:
        values = dict(target.items)
        return self.listed(values[key.column] for key in target.order)

    def _geography(self, target: Target) -> str:
        if target.geography is Geography.LOCAL:
            where = "that AMP" if self.step.amp_scope is AmpScope.ONE else "the AMPs"
            return f"built locally on {where}"
        if target.geography is Geography.DUPLICATED:
            return "duplicated on all AMPs in TD_Map1"
        if not target.keys:
            return "redistributed to a single AMP in TD_Map1"
        how = "rowkey" if [key.type for key in target.keys] == [ROWID] else "hash code"
        amps = "all" if target.spool.amp_scope is AmpScope.ALL else "few"
        return f"redistributed by the {how} of {self.listed(target.keys)} to {amps} AMPs in TD_Map1"

    def size(self, spool: Spool, estimate: Estimate | None = None, named: bool = True) -> str:
        estimate = estimate or self.step.estimate
        assert estimate is not None
        size = counted(round(estimate.rows) * spool.row_bytes, "byte")
        of = f" of {self.spools.name(spool)}" if named else ""
        return f"The size{of} is {confidence(estimate)} ({size})."


def _masked(expr: Expr, shown: frozenset[object] = frozenset()) -> Expr | None:
    """A value that comes from the data is hidden: the user may have no right to see it."""
    hides = isinstance(expr, Literal) and expr.value not in shown and expr.type != BOOLEAN
    return Parameter(":*", expr.type) if hides else None


def _is_row_ids(target: Target) -> bool:
    return [column.type for column, _ in target.items] == [ROWID]


def index_label(table: Table, index: SecondaryIndex) -> str:
    if isinstance(index, ReferenceIndex):
        return f"the reference index for ({', '.join(table.names(index.columns))})"
    return f"index # {index.number}"
