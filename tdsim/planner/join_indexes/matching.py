"""View matching: decides whether a join or hash index can answer a block, and rewrites it so.

    index   SELECT e.id, e.dept, d.name, e.ROWID FROM emp e, dept d WHERE e.dept = d.id
    before  SELECT name, salary FROM dept JOIN emp ON dept.id = emp.dept WHERE dept.id = 8
    after   SELECT i.name, emp.salary FROM index i, emp WHERE i.dept = 8 AND emp.ROWID = i.ROWID

Each table of the index is paired with one of the query, and then come five tests.

1. The index has every row that the query needs: the query's conditions imply the index's. Here both
   have dept = id. A further table in the index must neither lose rows nor repeat them.
2. Its outer joins are the query's own, or else its unmatched rows can be filtered out.
3. If it has aggregates, the query's can be computed from them: see rewrite/roll_ups.py.
4. It covers the query: the remaining conditions (dept = 8) and the results can be computed from its
   columns. What it lacks (salary) is fetched by a join back to the table. A range of dates may be
   tested by a year and a month: see whole_months.py.
5. If it has several rows where the query wants one, the copies can be removed: see
   repeated_rows.py.

A missed match is only slow and a false one is wrong, so whatever is in doubt is refused, with its
reason. See Goldstein and Larson, "Optimizing Queries Using Materialized Views", 2001.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, product
from typing import TypeAlias

from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import IndexQuery, Occurrence, Table
from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.build import call, cast, is_nullable, negate
from tdsim.expressions.nodes import (
    Aggregate,
    Call,
    Column,
    Expr,
    Literal,
    columns_of,
    in_order,
    substitute,
    transform,
    walk,
)
from tdsim.expressions.sql_text import sql_text
from tdsim.plan.logical import Block, Grouping, JoinKind, OuterOrSemiJoin, TableInput
from tdsim.plan.requests import IndexRejection
from tdsim.planner.conditions import equal_pairs, interchangeable, restriction
from tdsim.planner.failures import may_fail
from tdsim.planner.implication import Premises
from tdsim.planner.join_indexes.repeated_rows import (
    Subqueries,
    as_inner_joins,
    ignores_copies,
    without_copies,
)
from tdsim.planner.join_indexes.whole_months import StoredMonths, compared_moment
from tdsim.planner.partitions.months import extracted_from
from tdsim.planner.rewrite.roll_ups import ROWS, rolled_up
from tdsim.planner.rewrite.uniqueness import Trust, matches_once, reference_terms

MAX_PAIRINGS = 64

Partner: TypeAlias = TableInput | OuterOrSemiJoin | None  # in the query, for a table of the index


class NoMatchError(Exception):
    """The index cannot answer the query. The message says why, for `.why` to show."""


def table_input(catalog: Catalog, occurrence: Occurrence, before: bool = False) -> TableInput:
    table = catalog.tables[occurrence.table_id]
    return TableInput(table, occurrence.alias, occurrence.columns, occurrence.rowid, before)


def rewrites_with(
    catalog: Catalog, trusts: Trust, block: Block, index: Table
) -> Iterator[Block | IndexRejection]:
    """One result for each way to pair the index's tables with the block's."""
    assert index.query is not None
    for form, subqueries in (*as_inner_joins(block, index.query), (block, Subqueries())):
        for pairing in islice(_pairings(form, index.query, subqueries), MAX_PAIRINGS):
            try:
                yield Matcher(catalog, trusts, form, index, pairing, subqueries).rewritten()
            except NoMatchError as refusal:
                yield IndexRejection(index.full_name, str(refusal))


def _pairings(
    block: Block, query: IndexQuery, subqueries: Subqueries
) -> Iterator[tuple[Partner, ...]]:
    occurrences = query.occurrences
    choices = [_partners(block, query, occurrence) for occurrence in occurrences]
    if not any(choices):
        return
    # A table of the index may lack a partner if the query has too few, or if it is outer-joined.
    for occurrence, partners in zip(occurrences, choices, strict=True):
        alike = sum(other.table_id == occurrence.table_id for other in occurrences)
        if len(partners) < alike or occurrence.outer_on is not None:
            partners.append(None)
    for pairing in product(*choices):
        paired = [partner for partner in pairing if partner is not None]
        # The index must join all of a subquery's tables to some table of the query around it.
        if len({*paired}) == len(paired) and {*paired} > {*subqueries.tables}:
            yield pairing


def _partners(block: Block, query: IndexQuery, occurrence: Occurrence) -> list[Partner]:
    """The block's occurrences of one of the index's tables."""

    def fits(source: object) -> bool:
        return (
            isinstance(source, TableInput)
            and source.table.id == occurrence.table_id
            and not source.no_join_index
        )

    partners: list[Partner] = [i for i in block.inputs if isinstance(i, TableInput) and fits(i)]
    aggregates_one_table = query.is_aggregate and len(query.occurrences) == 1
    if occurrence.outer_on is not None or (aggregates_one_table and block.grouping):
        kinds = (JoinKind.LEFT, JoinKind.ANTI) if occurrence.outer_on else (JoinKind.LEFT,)
        partners += [
            join for join in block.outer_or_semi_joins if join.kind in kinds and fits(join.input)
        ]
    return partners


def _table_of(partner: TableInput | OuterOrSemiJoin) -> TableInput:
    table = partner.input if isinstance(partner, OuterOrSemiJoin) else partner
    assert isinstance(table, TableInput)
    return table


def _searchable(index: Table) -> Iterator[int]:
    """The columns by which an index's rows can be found, the best last."""
    yield from (at for secondary in index.secondary_indexes for at in secondary.columns)
    yield from index.partitioning_columns
    if index.order_by_values is not None:
        yield index.order_by_values
    yield from index.primary_index


def _text(expr: Expr) -> str:
    return sql_text(expr, lambda column: column.name)


class Matcher:
    """Tests one pairing of an index's tables with a block's."""

    def __init__(
        self,
        catalog: Catalog,
        trusts: Trust,
        block: Block,
        index: Table,
        pairing: tuple[Partner, ...],
        subqueries: Subqueries,
    ) -> None:
        query = index.query
        assert query is not None
        self.subqueries = subqueries
        self.catalog = catalog
        self.trusts = trusts
        self.block = block
        self.query = query
        self.pairs = dict(zip(query.occurrences, pairing, strict=True))
        # An aggregate index may take the place of the inner table of the query's outer join.
        self.outer = (
            pairing[0] if query.is_aggregate and isinstance(pairing[0], OuterOrSemiJoin) else None
        )
        self.index = TableInput.of(index, padded=bool(self.outer))
        # From here on, the index's definition is written in the query's own columns.
        self.renamed: dict[Column, Expr] = {}
        for occurrence, partner in self.pairs.items():
            if partner is not None:
                table = _table_of(partner)
                own, theirs = (*occurrence.columns, occurrence.rowid), (*table.columns, table.rowid)
                self.renamed.update(zip(own, theirs, strict=True))
        self.replaced = columns_of(self.renamed.values())
        inner_joined = (o for o, partner in self.pairs.items() if isinstance(partner, TableInput))
        holds = [*query.conditions, *(term for o in inner_joined for term in o.outer_on or ())]
        self.derived: dict[Expr, Expr] = {}  # an inner table's join column, from the outer's
        self.premises = Premises(map(self._in_query, holds))
        self.stored: dict[Expr | Aggregate, Column] = {}
        # Of columns that a join makes equal, the one by which the index is searched must win.
        for at in (*range(len(query.items)), *_searchable(index)):
            item = query.items[at]
            held = item.map(self._in_query) if isinstance(item, Aggregate) else self._in_query(item)
            self.stored[self._normal(held)] = self.index.columns[at]
        self.date_fields: dict[Expr, dict[str, Column]] = {}  # the years and months that it holds
        for held, column in self.stored.items():
            if isinstance(held, Call) and (moment := extracted_from(held)):
                self.date_fields.setdefault(moment, {})[held.name] = column

    def _in_query(self, expr: Expr) -> Expr:
        return substitute(expr, self.renamed)

    def _normal(self, item: Expr | Aggregate) -> Expr | Aggregate:
        return (
            item.map(self.premises.normal)
            if isinstance(item, Aggregate)
            else self.premises.normal(item)
        )

    def rewritten(self) -> Block:
        block = self.block
        asked = Premises(self.outer.on if self.outer else block.conditions)
        for term in self._index_conditions():
            if not asked.imply(term):
                raise NoMatchError(f"the query does not imply its condition {_text(term)}")
        matched_only = [
            term for pair in self.pairs.items() for term in self._check_outer_join(*pair)
        ]
        partners = set(self.pairs.values())
        if outer := self.outer:
            on = tuple(term for term in outer.on if not self.premises.imply(term))
            instead = OuterOrSemiJoin(outer.kind, self.index, on)
            joins = tuple(instead if join is outer else join for join in block.outer_or_semi_joins)
            block = replace(block, outer_or_semi_joins=joins)
        else:
            block = replace(
                block,
                inputs=(self.index, *(source for source in block.inputs if source not in partners)),
                outer_or_semi_joins=tuple(
                    join for join in block.outer_or_semi_joins if join not in partners
                ),
                conditions=(
                    *matched_only,
                    *self._residual_conditions(),
                    *self._primary_index_conditions(),
                ),
            )
        if cause := self._cause_of_copies():
            return self._without_copies(block, cause)
        if self.query.is_aggregate:
            if block.grouping is None:
                raise NoMatchError("it holds totals, and the query wants single rows")
            block = replace(block, grouping=self._rolled_up(block.grouping))
        return self._joined_back(block.map_rows(self._over_index))

    def _index_conditions(self) -> list[Expr]:
        """What the query must imply: the index's conditions, less its lossless joins."""
        terms = list(self.query.conditions)
        inner = [o for o in self.query.occurrences if o.outer_on is None]
        while extras := [occurrence for occurrence in inner if self.pairs[occurrence] is None]:
            for parent in extras:
                children = [occurrence for occurrence in inner if occurrence is not parent]
                if (rest := self._without_lossless_join(parent, children, terms)) is not None:
                    terms, inner = rest, children
                    break
            else:
                name = self.catalog.tables[extras[0].table_id].name
                verb = "inner-joins" if inner[1:] else "outer-joins from"
                raise NoMatchError(
                    f"it {verb} {name}, which the query does not, and no foreign key shows "
                    "that this join keeps every row"
                )
        matched = (o for o, partner in self.pairs.items() if isinstance(partner, TableInput))
        terms += [term for occurrence in matched for term in occurrence.outer_on or ()]
        return list(map(self._in_query, terms))

    def _without_lossless_join(
        self, occurrence: Occurrence, children: list[Occurrence], terms: list[Expr]
    ) -> list[Expr] | None:
        """The terms without a join to a parent, if a foreign key shows that it is lossless."""
        parent = table_input(self.catalog, occurrence)
        own = {term for term in terms if not term.columns.isdisjoint(parent.provides)}
        for child in (table_input(self.catalog, other) for other in children):
            for key in child.table.foreign_keys:
                links = reference_terms(key, child, parent, own)
                if links and set(links) == own and self.trusts(child.table, key):
                    # A row whose key is NULL has no parent, so the index lacks it.
                    nullable = (column for column in child.at(key.columns) if column.nullable)
                    known = [Call("IS NOT NULL", (column,), BOOLEAN) for column in nullable]
                    return [*known, *(term for term in terms if term not in own)]
        return None

    def _check_outer_join(self, occurrence: Occurrence, partner: Partner) -> list[Expr]:
        """Test one outer join of the index, and give the filter that the query then needs.

        An inner join wants only the index's matched rows, an exclusion join only its unmatched
        ones, and an outer join both.
        """
        if occurrence.outer_on is None or partner is None:
            return []
        table = self.catalog.tables[occurrence.table_id]
        pairs = zip(occurrence.columns, table.columns, strict=True)
        required = (column for column, definition in pairs if not definition.nullable)
        # A column that is never NULL in the table is NULL in the index just where nothing matched.
        witness = next(c for c in (*required, occurrence.rowid) if c in self.query.items)
        matched = Call(
            "IS NOT NULL", (self.index.columns[self.query.items.index(witness)],), BOOLEAN
        )
        if not isinstance(partner, OuterOrSemiJoin):
            return [matched]
        on = [self._in_query(term) for term in occurrence.outer_on]
        # WHERE's conditions on the other tables hold of every row that matters.
        where = [t for t in self.block.conditions if t.columns.isdisjoint(partner.input.provides)]
        for given, wanted in ((on, partner.on), (partner.on, on)):
            if not all(map(Premises((*given, *where)).imply, wanted)):
                raise NoMatchError(f"its outer join to {table.name} has another ON clause")
        # With ON t.k = u.k, an index that stores only t.k still gives u.k: t.k if matched, or NULL.
        for own, outer in equal_pairs(on):
            if own in partner.input.provides and interchangeable(own):
                value = self._over_index(outer)
                if value.columns <= self.index.provides:
                    either = [matched, cast(value, own.type), Literal(None, own.type)]
                    self.derived[own] = cast(call("CASE", either), own.type)
        return [negate(matched)] if partner.kind is JoinKind.ANTI else []

    def _cause_of_copies(self) -> str | None:
        """The join, if any, that gives the index several rows where the query wants one."""
        for table in self.subqueries.repeating:
            return f"its join to {table.table.name}"
        for occurrence, partner in self.pairs.items():
            if partner is None and occurrence.outer_on is not None:
                table = table_input(self.catalog, occurrence)
                if not matches_once(table, occurrence.outer_on):
                    return f"its outer join to {table.table.name}"
        return None

    def _without_copies(self, block: Block, cause: str) -> Block:
        if ignores_copies(block):
            return self._joined_back(block.map_rows(self._over_index))
        for table in self.subqueries.repeating:
            tests = (term for term in block.conditions if term.columns & table.provides)
            if lacking := in_order(columns_of(map(self._over_index, tests)) - self.index.provides):
                raise NoMatchError(f"it lacks {lacking[0].name}, which the subquery tests")
        key: list[Expr] = []
        alike: set[Expr] = set()  # in all copies of a row
        for partner in self.pairs.values():
            excluded = isinstance(partner, OuterOrSemiJoin) and partner.kind is JoinKind.ANTI
            if partner is None or excluded or partner in self.subqueries.repeating:
                continue
            if (links := self._join_back_keys(table := _table_of(partner))) is None:
                raise NoMatchError(
                    f"{cause} may repeat rows, and it has neither the ROWID nor a NOT NULL unique "
                    f"key of {table.table.name} to tell the copies by"
                )
            key += links
            alike.update(map(self._over_index, table.provides))
        # If the copies have one primary index value, grouping by it too shows that none must move.
        if alike.issuperset(primary := self.index.at(self.index.table.primary_index)):
            key += primary
        block = self._joined_back(block.map_rows(self._over_index))
        return without_copies(block, self.index, columns_of(key))

    def _residual_conditions(self) -> list[Expr]:
        """The query's conditions that the index's rows do not already meet."""
        terms = [term for term in self.block.conditions if not self.premises.imply(term)]
        testable = [t for t in terms if self._over_index(t).columns.isdisjoint(self.replaced)]
        if len(testable) == len(terms):
            return terms
        # A term that follows from those on the index's columns needs no join back to the table.
        known, kept = Premises((*self.premises.terms, *testable)), set(testable)
        return [term for term in terms if term in kept or not known.imply(term)]

    def _primary_index_conditions(self) -> list[Expr]:
        """Equalities on the index's primary index, kept although the index implies them.

        Every row of an index WHERE k = 5 meets k = 5, but the condition still says which AMP to
        read.
        """
        key = set(self.index.at(self.index.table.primary_index))
        return [
            term
            for term in self.block.conditions
            if (found := restriction(term)) and found[1].values and self.premises.imply(term)
            if self._over_index(found[0][0]) in key
        ]

    def _over_index(self, expr: Expr) -> Expr:
        """An expression, with the index's columns in place of each part that the index stores."""

        def stored(part: Expr) -> Expr | None:
            if part.columns.isdisjoint(self.replaced):
                return part
            if (column := self.stored.get(self._normal(part))) and column.type == part.type:
                return column
            if isinstance(part, Column) and interchangeable(part):
                for equal in self.premises.classes.get(part, ()):
                    if column := self.stored.get(self._normal(equal)):
                        return cast(column, part.type)
            if isinstance(part, Call) and (months := self._stored_months(part)):
                return months.instead_of(part)
            return self.derived.get(part)

        return transform(expr, stored)

    def _stored_months(self, term: Expr) -> StoredMonths | None:
        """For a test of a date that the index lacks, the year and month that it holds instead."""
        if not (self.date_fields and (moment := compared_moment(term))):
            return None
        if self._over_index(moment).columns.isdisjoint(self.replaced):
            return None
        return StoredMonths.among(self.date_fields.get(self.premises.normal(moment), {}))

    def _stored_aggregate(self, aggregate: Aggregate) -> Column | None:
        """The index's column for an aggregate. COUNT of what is never NULL is COUNT(*)."""
        if (
            aggregate.function == "COUNT"
            and aggregate.argument
            and not (aggregate.distinct or aggregate.merging)
        ):
            # The query's own outer join may pad a column that is never NULL in the table.
            own = {theirs: ours for ours, theirs in self.renamed.items()}
            in_table = aggregate.columns <= self.replaced
            # What the index has summed is known not to fail.
            is_summed = self._normal(Aggregate("SUM", aggregate.argument)) in self.stored
            is_safe = is_summed or not may_fail(aggregate.argument)
            if in_table and is_safe and not is_nullable(transform(aggregate.argument, own.get)):
                aggregate = ROWS
        return self.stored.get(self._normal(aggregate))

    def _rolled_up(self, grouping: Grouping) -> Grouping:
        tables = (partner for partner in self.pairs.values() if isinstance(partner, TableInput))
        lost = self.replaced.difference(*(t.provides for t in tables if self._join_back_keys(t)))
        aggregates = []
        for column, aggregate in grouping.aggregates:
            found = rolled_up(aggregate, self._stored_aggregate, bool(self.outer))
            if found is None or found.map(self._over_index).columns & lost:
                assert aggregate.argument is not None
                argument = "DISTINCT " * aggregate.distinct + _text(aggregate.argument)
                raise NoMatchError(f"it does not hold {aggregate.function}({argument})")
            aggregates.append((column, found))
        return replace(grouping, aggregates=tuple(aggregates))

    def _joined_back(self, block: Block) -> Block:
        """Join the index back to each table of which it lacks a column."""
        missing = columns_of(block.row_expressions()) & self.replaced
        for occurrence, partner in self.pairs.items():
            if partner is None or not (lacking := in_order(missing & _table_of(partner).provides)):
                continue
            table = _table_of(partner)
            name = f"{table.table.name}.{lacking[0].name}"
            links = None if occurrence.outer_on or self.outer else self._join_back_keys(table)
            if links is None:
                self._refuse_part_months(block, table)
            if links is None and self.query.is_aggregate:
                raise NoMatchError(f"{name} is not one of its grouping columns")
            if links is None:
                raise NoMatchError(f"it lacks {name}, and cannot join back for it")
            terms = (Call("=", pair, BOOLEAN) for pair in links.items())
            block = block.with_input(replace(table, no_join_index=True), terms)
        return block

    def _refuse_part_months(self, block: Block, table: TableInput) -> None:
        for term in (part for expr in block.row_expressions() for part in walk(expr)):
            if term.columns <= table.provides and (months := self._stored_months(term)):
                unit = months.unit
                raise NoMatchError(f"it holds whole {unit}s, and {_text(term)} splits one")

    def _join_back_keys(self, table: TableInput) -> Mapping[Expr, Expr] | None:
        """The index's copy of a row's id, or of a unique key that is never NULL."""
        definitions = table.table.columns
        keys = [
            key
            for key in table.table.unique_keys
            if not any(definitions[at].nullable for at in key)
        ]
        for columns in ((table.rowid,), *map(table.at, keys)):
            links: dict[Expr, Expr] = {self._over_index(column): column for column in columns}
            if len(links) == len(columns) and columns_of(links).isdisjoint(self.replaced):
                return links
        return None
