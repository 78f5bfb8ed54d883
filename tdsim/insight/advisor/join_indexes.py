"""Proposals of join and hash indexes.

An index leaves out the conditions that pick rows by a constant, and holds their columns instead,
so that it also serves tomorrow's constants. Only a sparse index has some of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tdsim.catalog.tables import Positions, Table
from tdsim.dataclass import dataclass
from tdsim.engine.snapshot import Snapshot
from tdsim.explain.advice import column_list, full_name
from tdsim.expressions.nodes import (
    Aggregate,
    Call,
    Column,
    Expr,
    columns_of,
    in_order,
)
from tdsim.expressions.sql_text import sql_text
from tdsim.insight.advisor.proposals import (
    Access,
    Cure,
    Proposal,
    can_order,
    collect_missing,
    has_constant,
    listed,
    range_keys,
    search_keys,
    with_free_name,
)
from tdsim.plan.logical import Block, JoinKind, OuterOrSemiJoin, TableInput
from tdsim.planner.conditions import Restrictions, restriction
from tdsim.planner.usage import Usage, usages
from tdsim.syntax.keywords import quoted

_FLAG_VALUES = 10  # a column with no more is a status or the like, which queries test for good
_ROWS = Aggregate("COUNT", None)


@dataclass(frozen=True)
class _Index:
    """The parts of a CREATE JOIN INDEX, over the columns of a block."""

    tables: tuple[TableInput, ...]
    items: tuple[Expr, ...]
    hashed_on: tuple[Expr, ...] = ()
    in_order_of: Expr | None = None
    where: tuple[Expr, ...] = ()
    totals: tuple[Aggregate, ...] = ()
    outer_joins: tuple[OuterOrSemiJoin, ...] = ()  # their tables are among `tables`

    def text(self, expr: Expr) -> str:
        def name(column: Column) -> str:
            number = next(n for n, t in enumerate(self.tables, 1) if column in t.provides)
            own = "ROWID" if column is self.tables[number - 1].rowid else quoted(column.name)
            return f"t{number}.{own}" if self.tables[1:] else own

        return sql_text(expr, name)

    @property
    def labels(self) -> dict[Expr, str]:
        labels: dict[Expr, str] = {}
        for number, item in enumerate(self.items, 1):
            label = item.name if isinstance(item, Column) else "Key"
            taken = label.lower() in map(str.lower, labels.values())
            labels[item] = label if isinstance(item, Column) and not taken else f"{label}_{number}"
        return labels

    def lines(self) -> Iterator[str]:
        def table(source: object) -> str:
            assert isinstance(source, TableInput)
            alias = f" t{self.tables.index(source) + 1}" if self.tables[1:] else ""
            return full_name(source.table) + alias

        def all_of(terms: Iterable[Expr]) -> str:
            return " AND ".join(f"({t})" if " OR " in t else t for t in map(self.text, terms))

        labels = self.labels
        items = [
            self.text(item) + f" AS {quoted(label)}" * (getattr(item, "name", "") != label)
            for item, label in labels.items()
        ]
        for number, total in enumerate(self.totals, 1):
            argument = self.text(total.argument) if total.argument else "*"
            items.append(f"{total.function}({argument}) AS Total_{number}")
        outer = [join.input for join in self.outer_joins]
        yield f"SELECT {', '.join(items)}"
        yield f"FROM {', '.join(table(each) for each in self.tables if each not in outer)}"
        yield from (f"LEFT JOIN {table(j.input)} ON {all_of(j.on)}" for j in self.outer_joins)
        if self.where:
            yield f"WHERE {all_of(self.where)}"
        if self.totals:
            yield f"GROUP BY {', '.join(str(at + 1) for at in range(len(labels)))}"
        if self.in_order_of:
            yield f"ORDER BY {quoted(labels[self.in_order_of])}"
        if self.hashed_on:
            yield f"PRIMARY INDEX ({', '.join(quoted(labels[key]) for key in self.hashed_on)})"

    def proposal(
        self, what: str, ending: str, tested: Iterable[Expr], caution: str = ""
    ) -> Proposal:
        """`tested` are the items on which the optimizer will want statistics."""
        first, body, labels = self.tables[0], "\n".join(self.lines()), self.labels
        known = [item for item in dict.fromkeys(tested) if item in labels]
        # An index with a row for each of one table's rows has that table's statistics.
        inherits = not (self.tables[1:] or self.where or self.totals)
        inherited = [(first.positions[c],) for c in known if inherits and isinstance(c, Column)]
        own = [labels[item] for item in known if not (inherits and isinstance(item, Column))]

        def ddl(state: Snapshot) -> list[str]:
            name = full_name(with_free_name(state, first.table, ending))
            columns = ", ".join(f"COLUMN ({quoted(label)})" for label in own)
            return [
                f"CREATE JOIN INDEX {name} AS\n{body}",
                *collect_missing(state, first.table, inherited),
                *[f"COLLECT STATISTICS {columns} ON {name}"] * bool(own),
            ]

        def shown(key: Expr) -> str:
            return key.name if isinstance(key, Column) else self.text(key)

        title = f"{what} {' and '.join(dict.fromkeys(each.table.name for each in self.tables))}"
        if self.in_order_of:
            title += f", in order of {shown(self.in_order_of)}"
        elif self.hashed_on:
            title += f", hashed on ({', '.join(map(shown, self.hashed_on))})"
        tables = frozenset(each.table.full_name for each in self.tables)
        return Proposal(Cure.JOIN_INDEX, title, tables, ddl, body, caution=caution)


def single_table_indexes(access: Access, others: Sequence[Usage]) -> Iterator[Proposal]:
    """`others` are all the costly uses of the table. One wider index may serve several of them."""
    use, table = access.use, access.use.table
    at = use.occurrence.at

    def widths(alike: Iterable[Usage]) -> Iterable[Positions]:
        shared = {position for other in alike for position in other.used}
        return dict.fromkeys([use.used, tuple(sorted(shared.union(use.used)))])

    for key in filter(None, dict.fromkeys([*search_keys(use), use.grouped])):
        if set(key) != set(table.primary_index):
            ending = "By_" + "_".join(table.names(key))
            for used in widths(other for other in others if key in search_keys(other)):
                index = _Index((use.occurrence,), at(used), at(key))
                yield index.proposal("A join index of", ending, at(key))
            if set(key) <= set(use.pinned):
                yield _hash_index(table, key, ending)
    for key_at in range_keys(use):
        (column,) = at((key_at,))
        for used in widths(other for other in others if key_at in other.ranged):
            index = replace(_copy(use, used), in_order_of=column)
            yield index.proposal("A join index of", f"By_{column.name}", [column])
    narrow = _copy(use, use.used)  # without a PRIMARY INDEX clause, its first column places it
    is_new = narrow.hashed_on or use.used[:1] not in search_keys(use)
    if is_new and use.used and 2 * len(use.used) < len(table.columns):
        yield narrow.proposal("A narrow join index of", "Narrow", ())
    for where in _lasting_conditions(access):
        caution = "It serves only queries that have this condition."
        index = replace(_copy(use, use.used), where=where)
        for order in (None, *at(tuple(range_keys(use)))):
            sparse = replace(index, in_order_of=order)
            yield sparse.proposal("A sparse join index of", "Sparse", _tested(use), caution)


def _copy(use: Usage, used: Positions) -> _Index:
    """Hashed like the table if possible, so that it is as evenly spread, and joins as well."""
    key = use.table.primary_index if set(use.table.primary_index) <= set(used) else ()
    return _Index((use.occurrence,), use.occurrence.at(used), use.occurrence.at(key))


def _tested(use: Usage) -> tuple[Column, ...]:
    return use.occurrence.at((*use.tested, *(at for key in use.joined for at in key)))


def _lasting_conditions(access: Access) -> list[tuple[Expr, ...]]:
    """The sets of conditions that the statement is likely to have whenever it runs."""
    use = access.use

    def tests_flag(term: Expr) -> bool:
        found = restriction(term)
        if not (found and found[1].values and isinstance(column := found[0][0], Column)):
            return False
        known = use.table.statistics.by_parts.get(frozenset([use.occurrence.positions[column]]))
        return known is not None and known.histogram.distinct <= _FLAG_VALUES

    terms = [term for term in use.conditions if not (access.repeats and has_constant(term))]
    fixed = tuple(term for term in terms if not restriction(term))
    return list(filter(None, dict.fromkeys([fixed, (*fixed, *filter(tests_flag, terms))])))


def _hash_index(table: Table, key: Positions, ending: str) -> Proposal:
    """It is narrow, and is joined back for the other columns."""

    def ddl(state: Snapshot) -> list[str]:
        name, columns = full_name(with_free_name(state, table, ending)), column_list(table, key)
        create = f"CREATE HASH INDEX {name} {columns}\nON {full_name(table)}\n"
        create += f"BY {columns} ORDER BY HASH {columns}"
        return [create, *collect_missing(state, table, [key])]

    title = f"A hash index of {table.name}, hashed on {listed(table, key)}"
    return Proposal(Cure.JOIN_INDEX, title, frozenset([table.full_name]), ddl)


def expression_indexes(access: Access) -> Iterator[Proposal]:
    """No index on a column can find rows by a value that is computed from it."""
    source = access.use.occurrence
    caution = "It serves only queries that have this expression."
    widths = {
        "A join index of": source.at(access.use.used),
        "A join index of the row ids of": (source.rowid,),
    }
    for key, is_range in _computed_keys(access.block, access.use):
        for what, rest in widths.items():
            index = _Index((source,), (*key, *rest), hashed_on=key)
            if is_range:  # without a PRIMARY INDEX clause, the first column places the rows
                index = _Index((source,), (*rest, *key), in_order_of=key[0])
            yield index.proposal(what, "Computed", key, caution)


def _computed_keys(block: Block, use: Usage) -> Iterator[tuple[tuple[Expr, ...], bool]]:
    """The expressions by which rows are sought, and whether that is by a range."""
    domains = Restrictions.of(use.conditions).domains
    computed = {expr: d for (expr, _), d in domains.items() if isinstance(expr, Call)}
    pinned = tuple(expr for expr, domain in computed.items() if domain.values)
    joined = (
        side
        for term in (*block.conditions, *(t for join in block.outer_or_semi_joins for t in join.on))
        if isinstance(term, Call) and term.name == "=" and term not in use.conditions
        for side in term.args
        if isinstance(side, Call) and side.columns and side.columns <= use.occurrence.provides
    )
    for key in dict.fromkeys([pinned, *((expr,) for expr in (*pinned, *joined))]):
        if key:
            yield key, False
    for expr, domain in computed.items():
        if domain.values is None and can_order(expr.type):
            yield (expr,), True


def subtotal_indexes(access: Access) -> Iterator[Proposal]:
    """One table's share of a block's totals, for each value of its other columns that are used.

    A fact table's subtotals serve whichever dimensions are joined to them. The table of an EXISTS
    needs only its different values.
    """
    block, use, source = access.block, access.use, access.use.occurrence
    joins = block.outer_or_semi_joins
    is_tested = any(j.input is source and j.kind in (JoinKind.SEMI, JoinKind.ANTI) for j in joins)
    if not (is_tested or block.grouping):
        return
    keys = [key for _, key in block.grouping.keys] if block.grouping else []
    totals = [total for _, total in block.grouping.aggregates] if block.grouping else []
    own = [t for t in totals if t.columns <= source.provides and not t.distinct]
    terms = [*block.conditions, *(term for join in joins for term in join.on)]
    computed = [k for k in keys if isinstance(k, Call) and set() < k.columns <= source.provides]
    for where in [(), *_lasting_conditions(access)[:1]]:
        others = [*keys, *terms, *totals]
        used = columns_of(e for e in others if e not in (*computed, *where, *own))
        items: tuple[Expr, ...] = (*in_order(used & source.provides), *computed)
        index = _Index((source,), items, where=where, totals=tuple(dict.fromkeys(own or [_ROWS])))
        caution = "It serves only queries that have this condition." * bool(where)
        for placed in _placements(index, [use]):
            yield placed.proposal("An aggregate join index of", "Totals", items, caution)


def whole_block_indexes(block: Block) -> Iterator[Proposal]:
    """The join of all of a block's tables, or its totals."""
    uses, joins = list(usages(block)), block.outer_or_semi_joins
    tables = tuple(use.occurrence for use in uses)
    if (
        not 1 < len(uses) == len(block.parts)
        or block.free
        or any(use.table.is_temporary for use in uses)
        or any(join.kind is not JoinKind.LEFT for join in joins)
    ):
        return
    filters = {term for use in uses for term in use.conditions}
    linking = tuple(t for t in block.conditions if not (t in filters or has_constant(t)))
    picking = in_order(columns_of(term for term in block.conditions if term not in linking))
    if (grouping := block.grouping) and not joins:
        keys = (*(key for _, key in grouping.keys), *picking, *grouping.distinct_arguments)
        items = tuple(key for key in dict.fromkeys(keys) if key.columns)
        totals = [total for _, total in grouping.aggregates if not total.distinct] or [_ROWS]
        index = _Index(tables, items, where=linking, totals=tuple(dict.fromkeys(totals)))
        for placed in _placements(index, uses):
            yield placed.proposal("An aggregate join index of", "Totals", items)
    wanted = columns_of(block.results()).union(picking)
    # The table that is not joined by a key of its own gives the rows, and so an even spread.
    for use in uses:
        if not any(set(key) <= set(by) for key in use.table.unique_keys for by in use.joined):
            wanted |= set(use.occurrence.at(use.table.primary_index))
    for join in joins:  # an outer-join index must list these too
        assert isinstance(join.input, TableInput)
        wanted |= columns_of(join.on).union(join.input.at(join.input.table.primary_index))
    for placed in _placements(
        _Index(tables, in_order(wanted), where=linking, outer_joins=joins), uses
    ):
        yield placed.proposal("A join index of", "Joined", picking)


def _placements(index: _Index, uses: Sequence[Usage]) -> Iterator[_Index]:
    """Hashed for a search, or else for an even spread; and then also in order, for a range."""

    def held(keys: Iterable[tuple[Expr, ...]]) -> list[tuple[Expr, ...]]:
        return [key for key in keys if key and set(key) <= set(index.items)]

    pinned = held(use.occurrence.at(use.pinned) for use in uses)
    joined = held(use.occurrence.at(key) for use in uses for key in use.joined)
    primary = held(use.occurrence.at(use.table.primary_index) for use in uses)
    ranged = held(use.occurrence.at((at,)) for use in uses for at in range_keys(use))
    if index.items:
        even = (primary or joined or [index.items[:3]])[0]
        yield from (replace(index, hashed_on=key) for key in dict.fromkeys([*pinned[:2], even]))
        yield from (replace(index, hashed_on=even, in_order_of=key[0]) for key in ranged[:1])
