"""Changes of design that might help a query block. Whether one does is found by trying it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import count

import pyarrow.compute as pc

from tdsim.catalog.tables import Positions, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import DataType, Kind
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import collect_text, column_list, full_name
from tdsim.expressions.nodes import Call, Column, Expr, columns_of, in_order
from tdsim.expressions.sql_text import sql_text, value_text
from tdsim.insight.profiles import is_skewed
from tdsim.insight.rebuilding import can_rebuild, rebuilt
from tdsim.plan.logical import Block, JoinKind, TableInput
from tdsim.planner.conditions import Restrictions, restriction
from tdsim.planner.usage import Usage, lacks_statistics, usages
from tdsim.syntax.keywords import quoted

_PARTITIONS = 100  # about, for a range of numbers
_DAILY = 100  # days; a longer history is partitioned by month
_LONGEST_STEM = 60


@dataclass(frozen=True)
class Proposal:
    title: str
    tables: frozenset[str]  # full names
    ddl: tuple[str, ...]
    caution: str = ""
    risky: bool = False  # it may slow down statements that are not in the workload
    refreshes: bool = False  # it only collects statistics again


def proposals(state: Snapshot, block: Block) -> Iterator[Proposal]:
    """From the least to the most intrusive, which settles a tie."""
    uses = list(usages(block))
    designer = _Designer(state)
    yield from _statistics(uses)
    for use in uses:
        yield from _secondary_indexes(use)
    for use in uses:
        if not use.table.is_temporary:
            yield from designer.single_table_indexes(use)
            yield from designer.expression_indexes(block, use)
    plain = len(uses) == len(block.parts) and not any(use.table.is_temporary for use in uses)
    if uses and plain and all(each.kind is JoinKind.LEFT for each in block.outer_or_semi_joins):
        yield from designer.whole_block_indexes(block, uses)
    for use in uses:
        if can_rebuild(state, use.table):
            yield from designer.new_layouts(use)


def _names(table: Table, columns: Positions) -> str:
    return f"({', '.join(table.names(columns))})"


def _collect(table: Table, targets: Iterable[Positions]) -> tuple[str, ...]:
    lacking = [t for t in dict.fromkeys(targets) if t and lacks_statistics(table, t)]
    return (collect_text(table, *lacking),) if lacking else ()


def _statistics(uses: Sequence[Usage]) -> Iterator[Proposal]:
    ddl: list[str] = []
    for use in uses:
        ddl += _collect(use.table, [*((at,) for at in use.tested), *use.joined, use.pinned])
        if use.table.statistics.defined and not use.table.read_only:
            title = f"Fresh statistics on {use.table.name}"
            refresh = f"COLLECT STATISTICS ON {full_name(use.table)}"
            yield Proposal(title, frozenset([use.table.full_name]), (refresh,), refreshes=True)
    if ddl:
        tables = frozenset(use.table.full_name for use in uses)
        yield Proposal(
            "Statistics on the columns that are tested", tables, tuple(dict.fromkeys(ddl))
        )


def _keys(use: Usage) -> list[Positions]:
    """The columns by which rows are sought."""
    singles = ((at,) for at in use.pinned)
    return list(filter(None, dict.fromkeys([use.pinned, *singles, *use.joined])))


def _can_order(kind: DataType) -> bool:
    return (kind.is_exact or kind.kind is Kind.DATE) and kind.size <= 4


def _orderable(use: Usage) -> list[int]:
    return [at for at in use.ranged if _can_order(use.table.columns[at].type)]


def _computed_keys(block: Block, use: Usage) -> Iterator[tuple[tuple[Expr, ...], bool]]:
    """The expressions by which rows are sought, and whether that is by a range."""
    domains = Restrictions.of(use.conditions).domains
    computed = {expr: d for (expr, _), d in domains.items() if isinstance(expr, Call)}
    pinned = tuple(expr for expr, domain in computed.items() if domain.values)
    joined = (
        side
        for term in (
            *block.conditions,
            *(term for each in block.outer_or_semi_joins for term in each.on),
        )
        if isinstance(term, Call) and term.name == "=" and term not in use.conditions
        for side in term.args
        if isinstance(side, Call) and side.columns and side.columns <= use.occurrence.provides
    )
    for key in dict.fromkeys([pinned, *((expr,) for expr in (*pinned, *joined))]):
        if key:
            yield key, False
    for expr, domain in computed.items():
        if domain.values is None and _can_order(expr.type):
            yield (expr,), True


def _secondary_indexes(use: Usage) -> Iterator[Proposal]:
    table, own = use.table, frozenset([use.table.full_name])
    on = f"ON {full_name(table)}"
    for key in _keys(use):
        if set(key) != set(table.primary_index):
            columns, where = column_list(table, key), f"on {table.name} {_names(table, key)}"
            caution = "The values are unique now, and this index would keep them so."
            ddl = f"CREATE UNIQUE INDEX {columns} {on}"
            yield Proposal(f"A unique secondary index {where}", own, (ddl,), caution)
            ddl = f"CREATE INDEX {columns} {on}"
            yield Proposal(f"A secondary index {where}", own, (ddl, *_collect(table, [key])))
    for at in _orderable(use):
        columns = column_list(table, (at,))
        ddl = f"CREATE INDEX {columns} ORDER BY VALUES {columns} {on}"
        title = f"A value-ordered secondary index on {table.name} {_names(table, (at,))}"
        yield Proposal(title, own, (ddl, *_collect(table, [(at,)])))


class _Designer:
    def __init__(self, state: Snapshot) -> None:
        self._state = state

    def _free_name(self, table: Table, ending: str) -> Table:
        """The table under a name that nothing has yet."""
        stem = f"{table.name.removesuffix('_Table')}_{ending}"[:_LONGEST_STEM]
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        free = next(name for name in names if not self._state.catalog.find(table.database, name))
        return replace(table, name=free)

    def single_table_indexes(self, use: Usage) -> Iterator[Proposal]:
        table, own = use.table, frozenset([use.table.full_name])
        items = ", ".join(map(quoted, table.names(use.used)))

        def join_index(ending: str, *clauses: str) -> str:
            name = full_name(self._free_name(table, ending))
            return "\n".join(
                [
                    f"CREATE JOIN INDEX {name} AS",
                    f"SELECT {items}",
                    f"FROM {full_name(table)}",
                    *clauses,
                ]
            )

        for key in filter(None, dict.fromkeys([*_keys(use), use.grouped])):
            if set(key) == set(table.primary_index):
                continue
            ending, columns = "By_" + "_".join(table.names(key)), column_list(table, key)
            placed = f"{table.name}, hashed on {_names(table, key)}"
            ddl = join_index(ending, f"PRIMARY INDEX {columns}")
            yield Proposal(f"A join index of {placed}", own, (ddl, *_collect(table, [key])))
            if set(key) <= set(use.pinned):  # narrow, and joined back for the other columns
                name = full_name(self._free_name(table, ending))
                ddl = f"CREATE HASH INDEX {name} {columns}\nON {full_name(table)}\n"
                ddl += f"BY {columns} ORDER BY HASH {columns}"
                yield Proposal(f"A hash index of {placed}", own, (ddl, *_collect(table, [key])))
        # Hashed like the table if possible, so that the index is as evenly spread.
        even = table.primary_index if set(table.primary_index) <= set(use.used) else ()
        placing = [f"PRIMARY INDEX {column_list(table, even)}"] if even else []
        for at in _orderable(use):
            column = table.column_name(at)
            ddl = join_index(f"By_{column}", f"ORDER BY {quoted(column)}", *placing)
            title = f"A join index of {table.name}, in order of {column}"
            yield Proposal(title, own, (ddl, *_collect(table, [(at,)])))
        if fixed := [term for term in use.conditions if not restriction(term)]:
            ddl = join_index("Sparse", f"WHERE {_all_of(fixed, {})}", *placing)
            caution = "It serves only queries that have this condition."
            yield Proposal(f"A sparse join index of {table.name}", own, (ddl,), caution)
        is_new = even or use.used[:1] not in _keys(use)  # its first column is its primary index
        if is_new and use.used and 2 * len(use.used) < len(table.columns):
            title = f"A join index of just the columns used from {table.name}"
            yield Proposal(title, own, (join_index("Narrow", *placing),))

    def expression_indexes(self, block: Block, use: Usage) -> Iterator[Proposal]:
        """No index on a column can find rows by a value that is computed from it."""
        table, own = use.table, frozenset([use.table.full_name])
        name, used = full_name(self._free_name(table, "Computed")), use.occurrence.at(use.used)
        for key, is_range in _computed_keys(block, use):
            labels = _labels([*key, *used])
            items = ", ".join(_item(expr, labels[expr], {}) for expr in key)
            listed = ", ".join(quoted(labels[expr]) for expr in key)
            shown = ", ".join(_text(expr, {}) for expr in key)
            placed = f"in order of {shown}" if is_range else f"hashed on ({shown})"
            clause = f"ORDER BY {listed}" if is_range else f"PRIMARY INDEX ({listed})"
            covering = ", ".join(_item(column, labels[column], {}) for column in used)
            for what, rest in ((table.name, covering), (f"{table.name}'s row ids", "ROWID")):
                # Without a PRIMARY INDEX clause, the first column places the rows.
                selected = f"{rest}, {items}" if is_range else f"{items}, {rest}"
                ddl = f"CREATE JOIN INDEX {name} AS\nSELECT {selected}\n"
                ddl += f"FROM {full_name(table)}\n{clause}"
                caution = "It serves only queries that have this expression."
                yield Proposal(f"A join index of {what}, {placed}", own, (ddl,), caution)

    def whole_block_indexes(self, block: Block, uses: Sequence[Usage]) -> Iterator[Proposal]:
        """The block's join, or its totals, without the conditions that pick rows by a constant."""
        own, first = frozenset(use.table.full_name for use in uses), uses[0].table
        many, listed = len(uses) > 1, " and ".join(dict.fromkeys(u.table.name for u in uses))
        aliases = {use.occurrence: f"t{number}" for number, use in enumerate(uses, 1)}
        names = {
            column: f"{alias}." * many + quoted(column.name)
            for source, alias in aliases.items()
            for column in source.columns
        }
        linking = [
            term
            for term in block.conditions
            if term.columns and not any(term in use.conditions for use in uses)
        ]
        picking = columns_of(term for term in block.conditions if term not in linking)
        if not columns_of(block.row_expressions()) <= names.keys():
            return
        source = _from_clause(block, aliases, names, linking)
        pinned: list[tuple[Expr, ...]] = [
            use.occurrence.at(use.pinned) for use in uses if use.pinned
        ]
        shared = [use.occurrence.at(use.table.primary_index) for use in uses]

        def index(
            ending: str, keys: Sequence[Expr], totals: Sequence[str]
        ) -> Iterator[tuple[str, str]]:
            labels = _labels(keys)
            items = [_item(key, labels[key], names) for key in keys]
            items += (f"{total} AS Total_{number}" for number, total in enumerate(totals, 1))
            grouping = [f"GROUP BY {', '.join(str(at + 1) for at in range(len(keys)))}"] * bool(
                totals
            )
            held = [key for key in shared if key and set(key) <= labels.keys()]
            for key in dict.fromkeys([*pinned, *held[:1]] or [tuple(keys[:2])]):
                columns = ", ".join(quoted(labels[part]) for part in key)
                name = full_name(self._free_name(first, ending))
                head = [f"CREATE JOIN INDEX {name} AS", f"SELECT {', '.join(items)}", *source]
                yield (
                    f"hashed on ({columns})",
                    "\n".join([*head, *grouping, f"PRIMARY INDEX ({columns})"]),
                )

        if (grouping := block.grouping) and not block.outer_or_semi_joins:
            counted = (total.argument for _, total in grouping.aggregates if total.distinct)
            keys = [*(key for _, key in grouping.keys), *in_order(picking), *filter(None, counted)]
            totals = [
                f"{total.function}({_text(total.argument, names) if total.argument else '*'})"
                for _, total in grouping.aggregates
                if not total.distinct
            ]
            if keys := [key for key in dict.fromkeys(keys) if key.columns]:
                for placed, ddl in index("Totals", keys, [*dict.fromkeys(totals or ["COUNT(*)"])]):
                    yield Proposal(f"An aggregate join index of {listed}, {placed}", own, (ddl,))
        if many:
            wanted = columns_of(block.results()) | picking
            for each in block.outer_or_semi_joins:  # an outer-join index must list these too
                assert isinstance(each.input, TableInput)
                wanted |= columns_of(each.on)
                wanted |= set(each.input.at(each.input.table.primary_index))
            for placed, ddl in index("Joined", in_order(wanted), ()) if wanted else ():
                yield Proposal(f"A join index of {listed}, {placed}", own, (ddl,))

    def new_layouts(self, use: Usage) -> Iterator[Proposal]:
        table, own = use.table, frozenset([use.table.full_name])
        spare = self._free_name(table, "New")
        caution = "The table is copied, so nobody may change it meanwhile."
        storage, old_key = self._state.storage, _names(table, table.primary_index)
        spread = storage.stored(table).rows_per_amp(storage.amp_count)
        is_sound = bool(table.primary_index) and not is_skewed(spread)
        loss = f" Other statements that search or join on {old_key} may become slower."
        for key in filter(None, dict.fromkeys([*_keys(use), use.grouped])):
            if set(key) != set(table.primary_index) and not table.partitioning:
                title = f"{_names(table, key)} as the primary index of {table.name}"
                ddl = rebuilt(table, spare, key, None)
                yield Proposal(title, own, ddl, caution + loss * is_sound, risky=is_sound)
        for at in _orderable(use) if table.primary_index and not table.partitioning else ():
            if ranges := self._ranges(table, at):
                title = f"{table.name} partitioned by {table.column_name(at)}"
                yield Proposal(
                    title, own, rebuilt(table, spare, table.primary_index, (at, ranges)), caution
                )

    def _ranges(self, table: Table, position: int) -> str | None:
        """A RANGE_N over the values that there are, with room for any others."""
        subtable, column = self._state.storage.stored(table), table.columns[position]
        if not (column.type.is_integer or column.type.kind is Kind.DATE):
            return None
        low, high = (
            pc.min_max(*subtable.values([position], subtable.every_position)).as_py().values()
        )
        if low is None or low == high:
            return None
        if not isinstance(low, date):
            step = str(max((high - low + 1) // _PARTITIONS, 1))
        elif (high - low).days <= _DAILY:
            step = "INTERVAL '1' DAY"
        else:
            low, high, step = low.replace(day=1), date(high.year, 12, 31), "INTERVAL '1' MONTH"
        bounds = f"BETWEEN {value_text(low)} AND {value_text(high)}"
        return f"RANGE_N({quoted(column.name)}\n  {bounds}\n  EACH {step}, NO RANGE OR UNKNOWN)"


def _text(expr: Expr, names: dict[Column, str]) -> str:
    return sql_text(expr, lambda column: names.get(column) or quoted(column.name))


def _all_of(terms: Sequence[Expr], names: dict[Column, str]) -> str:
    texts = (_text(term, names) for term in terms)
    return " AND ".join(f"({text})" if " OR " in text else text for text in texts)


def _labels(keys: Sequence[Expr]) -> dict[Expr, str]:
    labels: dict[Expr, str] = {}
    for number, key in enumerate(keys, 1):
        label = key.name if isinstance(key, Column) else "Key"
        taken = label.lower() in map(str.lower, labels.values())
        labels[key] = label if isinstance(key, Column) and not taken else f"{label}_{number}"
    return labels


def _item(key: Expr, label: str, names: dict[Column, str]) -> str:
    plain = isinstance(key, Column) and key.name == label
    return _text(key, names) + ("" if plain else f" AS {quoted(label)}")


def _from_clause(
    block: Block, aliases: dict[TableInput, str], names: dict[Column, str], linking: Sequence[Expr]
) -> list[str]:
    def table(source: object) -> str:
        assert isinstance(source, TableInput)
        return full_name(source.table) + (f" {aliases[source]}" if len(aliases) > 1 else "")

    lines = [f"FROM {', '.join(map(table, block.inputs))}"]
    lines += (
        f"LEFT JOIN {table(a.input)} ON {_all_of(a.on, names)}" for a in block.outer_or_semi_joins
    )
    return [*lines, f"WHERE {_all_of(linking, names)}"] if linking else lines
