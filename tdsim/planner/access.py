"""The access paths of one table: the ways to find the rows that meet its conditions.

For item (id, code, colour, size), with a UPI on id, a USI on code, and NUSIs on colour and size:

    WHERE id = 7                      one AMP: the row hash of 7 says where the row is
    WHERE code = 'K9'                 two AMPs: the one with the USI row, which has the row id
    WHERE colour = 'red'              all AMPs, each by its own NUSI subtable; or a scan
    WHERE colour = 'red' AND size = 3 also a bit map of the row ids that both NUSIs have
    WHERE colour = 'red' OR size = 3  also the row ids that either NUSI has

A path finds at least the rows wanted, and every condition is tested on what it finds, so all give
one answer. The first two are taken whenever they apply. The others compete on cost.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product, takewhile
from math import prod

from tdsim.catalog.tables import Positions, SecondaryIndex
from tdsim.expressions.nodes import (
    Call,
    Column,
    Expr,
    Literal,
    columns_of,
    conjuncts,
    has_parameters,
    in_order,
    is_random,
)
from tdsim.plan import costs
from tdsim.plan.logical import TableInput
from tdsim.plan.sources import (
    AllRows,
    Lookup,
    Match,
    Probe,
    RowCounts,
    RowIdMatch,
    SpooledRowIds,
    SpoolSource,
    TableSource,
    ValueRange,
)
from tdsim.plan.spools import AmpScope, Confidence, Estimate, Spool
from tdsim.plan.steps import BitMap
from tdsim.planner.candidates import Candidate, cheapest, spooled
from tdsim.planner.conditions import Restrictions, own_subject
from tdsim.planner.distribution import Distribution, HashKey, busiest, hash_source
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.partitions.elimination import eliminate
from tdsim.planner.trace import AccessRecord
from tdsim.planner.unions import in_one_spool

MAX_PROBES = 4096
MAX_ARMS = 64  # of an OR, each of which would take a step


class TableAccess:
    """One occurrence of a table, with the conditions on it and the columns wanted from it."""

    def __init__(
        self,
        estimator: Estimator,
        occurrence: TableInput,
        conditions: Sequence[Expr],
        wanted: frozenset[Column],
        record: AccessRecord | None = None,
    ) -> None:
        self.record = record
        self.occurrence = occurrence
        self.table = occurrence.table
        self.conditions = tuple(conditions)
        self.used = wanted | columns_of(conditions)
        self.estimator = estimator.with_table(occurrence, self.used, conditions)
        self.facts = estimator.facts(self.table)
        self.restrictions = Restrictions.of(conditions)
        self.even_share = 1 / estimator.amp_count
        self.primary_key = occurrence.at(self.table.primary_index)
        self.keys = self._index_keys() if self.table.query else occurrence.hash_keys
        positions = (occurrence.positions[column] for column in self.used)
        self.blocking = self.facts.blocking.of_columns(self.table, positions)
        self.survivors = eliminate(occurrence, conditions) if self.table.partition_count else None
        self.partitions = (
            len(self.survivors.numbers) if self.survivors else max(self.table.partition_count, 1)
        )

    @cached_property
    def estimate(self) -> Estimate:
        return self.estimator.in_partitions(self.facts, self.conditions, self.survivors)

    @cached_property
    def share(self) -> float:
        """Of the table's rows, on its fullest AMP. Only statistics can show a skew."""
        key = self.primary_key
        if not (key and self.facts.statistic(self.table.primary_index)):
            return self.even_share
        estimator = self.estimator.with_table(self.occurrence, key)
        return estimator.busiest_share(key, self.facts.size.rows)

    @cached_property
    def constants(self) -> dict[Expr, Expr]:
        """The columns that the conditions leave just one value."""
        return {
            column: next(iter(domain.values.values()))
            for (column, minds_case), domain in self.restrictions.domains.items()
            if isinstance(column, Column) and (column, minds_case) == own_subject(column)
            if domain.values and len(domain.values) == 1
        }

    def _busiest(self, rows: float) -> float:
        return busiest(rows, self.share)

    def _index_keys(self) -> tuple[HashKey, ...]:
        """An index with its table's primary index holds each ROWID on that row's own AMP."""
        query, keys = self.table.query, [self.primary_key]
        assert query is not None
        own = [query.items[at] for at in self.table.primary_index]
        for source in query.occurrences:
            base = self.estimator.tables.catalog.tables[source.table_id]
            if (
                source.rowid in query.items
                and base.primary_index
                and {source.columns[at] for at in base.primary_index} == {*own}
            ):
                keys.append((self.occurrence.columns[query.items.index(source.rowid)],))
        return tuple(keys)

    def paths(self) -> list[Candidate]:
        paths = self._paths()
        if self.record:
            self.record.paths = paths
        return paths

    def _paths(self) -> list[Candidate]:
        """Equality on the primary index or a USI is taken without costing, as in Teradata."""
        if self._is_unsatisfiable():
            return [
                self._read(Probe(()), self.conditions, 0.0, amp_scope=AmpScope.ONE, unique=True)
            ]
        primary = self._primary_probe()
        unique = (self._usi_probe(index) for index in self.table.secondary_indexes if index.unique)
        if primary and primary.at_most_one:
            return [primary]
        probes = [probe for probe in (*unique, primary) if probe]
        if certain := [probe for probe in probes if probe.amp_scope <= AmpScope.TWO]:
            return certain[:1]
        if self.record:
            self.record.costed = True
        paths = [self.scan(), *probes, *self._bit_mapped(), *self._by_union_of_row_ids()]
        if ranged := self._range(self.table.order_by_values):
            paths.append(self._read(*ranged, self._range_read_cost(*ranged)))
        for index in self.table.secondary_indexes:
            paths += self._secondary_index_paths(index)
        return paths

    def _is_unsatisfiable(self) -> bool:
        is_never = any(isinstance(term, Literal) and not term.value for term in self.conditions)
        return is_never or any(domain.values == {} for domain in self.restrictions.domains.values())

    def row_counts(self) -> Candidate:
        return self._read(RowCounts(), (), costs.ANY_BLOCK)

    def _read(
        self,
        lookup: Lookup,
        constraint: tuple[Expr, ...],
        cost: float,
        index: SecondaryIndex | None = None,
        covering: bool = False,
        amp_scope: AmpScope = AmpScope.ALL,
        unique: bool = False,
    ) -> Candidate:
        occurrence, applied = self.occurrence, set(constraint)
        source = TableSource(
            self.table,
            occurrence.alias,
            tuple((column, occurrence.positions[column]) for column in in_order(self.used)),
            lookup,
            index,
            covering,
            constraint,
            tuple(term for term in self.conditions if term not in applied),
            occurrence.before,
            None if index or isinstance(lookup, RowIdMatch | SpooledRowIds) else self.survivors,
            occurrence.view,
        )
        keys = (occurrence.at(index.columns),) if index and index.unique and covering else self.keys
        if amp_scope <= AmpScope.TWO:
            distribution = Distribution(keys, AmpScope.ONE, 1.0)
        else:
            distribution = Distribution(keys, amp_scope, self.share)
        estimate = Estimate(1, Confidence.HIGH) if unique else self.estimate
        for values in costs.long_lists(self.conditions):
            cost += costs.list_test(self._busiest(self._selected(constraint)), values)
        return Candidate(
            (), source, estimate, self.estimator, distribution, amp_scope, 0.0, cost, unique
        )

    def scan(self) -> Candidate:
        rows = self._busiest(self._scanned)
        if not self.survivors:
            return self._read(AllRows(), (), costs.scan(rows, self.blocking))
        numbers = self.survivors.numbers
        runs = len(numbers) - sum(b == a + 1 for a, b in pairwise(numbers))  # of neighbours
        return self._read(AllRows(), self.survivors.terms, self._search_cost(runs, rows))

    @property
    def _scanned(self) -> float:
        """Partitions are taken to be of one size, unless the conditions are known to keep more."""
        rows = self.facts.size.rows
        if not self.survivors:
            return rows
        if (share := self.facts.partition_share(self.survivors.numbers)) is not None:
            return rows * share
        even = rows * self.partitions / self.table.partition_count
        selected = self.estimator.filter(self.facts.size, self.survivors.terms)
        if selected.confidence is Confidence.NO:
            return even
        return selected.rows if self.survivors.whole else max(selected.rows, even)

    def _selected(self, constraint: Sequence[Expr]) -> float:
        return self.estimator.filter(self.facts.size, constraint).rows

    def _range_read_cost(
        self, lookup: Lookup, constraint: Sequence[Expr], index: SecondaryIndex | None = None
    ) -> float:
        """Every AMP reads the neighbouring rows, or index entries, that a constraint selects."""
        rows, places = self._busiest(self._selected(constraint)), 1
        if isinstance(lookup, Probe | ValueRange):
            places = len(lookup.keys if isinstance(lookup, Probe) else lookup.values) or 1
        return self._search_cost(places, rows, index)

    def _search_cost(
        self, places: float, rows: float, index: SecondaryIndex | None = None
    ) -> float:
        """For one AMP, in the table or in one of its indexes."""
        stored = self.facts.size.rows * self.even_share
        blocking = self.facts.sample(self.table, index).blocking if index else self.blocking
        return costs.search(places, rows, stored, blocking)

    def _fetch_cost(self, rows: float) -> float:
        """One AMP reads so many rows by their ids."""
        return self._search_cost(rows, rows)

    def _hash_cost(self, hashes: float, rows: float, partitions: int) -> float:
        """One AMP reads the rows with some row hashes, seeking each in so many partitions."""
        size, searches = self.facts.size.rows, hashes * partitions
        # Rows in value order cannot be searched by hash.
        if self.table.order_by_values is not None:
            return self._search_cost(1, self._busiest(size))
        if partitions > 1 and costs.scans_instead(searches * self.estimator.amp_count, size):
            return self._search_cost(1, self._busiest(self._scanned))
        return self._search_cost(searches, rows)

    def _probe(self, positions: Positions) -> tuple[Probe, tuple[Expr, ...]] | None:
        if found := self._parameter_probe(positions):
            return found
        subjects = [own_subject(column) for column in self.occurrence.at(positions)]
        domains = [self.restrictions.domains.get(subject) for subject in subjects]
        lists = [list(domain.values.values()) for domain in domains if domain and domain.values]
        if not positions or len(lists) < len(positions) or prod(map(len, lists)) > MAX_PROBES:
            if self.record:
                pairs = zip(positions, domains, strict=True)
                self.record.unpinned[positions] = tuple(a for a, d in pairs if not (d and d.values))
            return None
        terms = tuple(term for subject in subjects for term in self.restrictions.terms[subject])
        return Probe(tuple(product(*lists))), terms

    def _parameter_probe(self, positions: Positions) -> tuple[Probe, tuple[Expr, ...]] | None:
        """A key need not be known until the step runs: it is hashed then."""
        given = {
            hash_source(own): (value, term)
            for term in self.conditions
            if isinstance(term, Call) and term.name == "="
            for own, value in (term.args, term.args[::-1])
            if isinstance(value, Literal)
            or (has_parameters(value) and not (value.columns or is_random(value)))
        }
        pairs = [given[column] for column in self.occurrence.at(positions) if column in given]
        if len(pairs) < len(positions) or all(isinstance(value, Literal) for value, _ in pairs):
            return None
        key, terms = zip(*pairs, strict=True)
        return Probe((key,)), terms

    def _range(self, position: int | None) -> tuple[ValueRange, tuple[Expr, ...]] | None:
        if position is None:
            return None
        subject = own_subject(self.occurrence.columns[position])
        if (domain := self.restrictions.domains.get(subject)) is None:
            if self.record:
                self.record.unbounded.add(position)
            return None
        if domain.values:
            low, high = domain.values[min(domain.values)], domain.values[max(domain.values)]
            values = tuple(domain.values.values()) if len(domain.values) <= MAX_PROBES else ()
            return ValueRange(low, high, values), tuple(self.restrictions.terms[subject])
        first, last = (bound.literal if bound else None for bound in (domain.low, domain.high))
        return ValueRange(first, last), tuple(self.restrictions.terms[subject])

    def _probe_amp_scope(self, probe: Probe) -> AmpScope:
        return AmpScope.FEW if len(probe.keys) <= self.estimator.amp_count / 2 else AmpScope.ALL

    def _primary_probe(self) -> Candidate | None:
        if not (found := self._probe(self.table.primary_index)):
            return None
        probe, constraint = found
        count = len(probe.keys)
        hashes, unique = busiest(count, self.even_share), self.table.unique_primary_index
        rows = hashes if unique else self._selected(constraint) * hashes / count
        cost = self._hash_cost(hashes, rows, self.partitions)
        if count > 1:
            return self._read(probe, constraint, cost, amp_scope=self._probe_amp_scope(probe))
        return self._read(probe, constraint, cost, amp_scope=AmpScope.ONE, unique=unique)

    def _usi_probe(self, index: SecondaryIndex) -> Candidate | None:
        if not (found := self._probe(index.columns)):
            return None
        count = len(found[0].keys)
        rows = busiest(count, self.even_share)
        cost = self._search_cost(rows, rows, index) + self._fetch_cost(rows)
        if count > 1:
            return self._read(*found, cost, index, amp_scope=self._probe_amp_scope(found[0]))
        return self._read(*found, cost, index, amp_scope=AmpScope.TWO, unique=True)

    def _covers(self, index: SecondaryIndex) -> bool:
        # A NUSI keeps case-blind text in upper case, so it cannot supply the value as stored.
        supplied = {
            column
            for column in self.occurrence.at(index.columns)
            if index.unique
            or index.with_all
            or column.type.case_specific
            or not column.type.is_text
        }
        uncovered = self.used - supplied - {self.occurrence.rowid}
        if self.record:
            self.record.uncovered[index] = uncovered
        return not uncovered

    def _secondary_index_paths(self, index: SecondaryIndex) -> Iterator[Candidate]:
        covering = self._covers(index)
        by_hash = index.order_by_values is None
        if by_hash and not index.unique and (found := self._probe(index.hashed_columns)):
            cost = self._range_read_cost(*found, index)
            if not covering:
                cost += self._fetch_cost(self._busiest(self._selected(found[1])))
            yield self._read(*found, cost, index, covering)
        lookup, constraint = self._range(index.order_by_values) or (AllRows(), ())
        cost = self._range_read_cost(lookup, constraint, index)
        if covering:
            yield self._read(lookup, constraint, cost, index, covering=True)
            return
        indexed = frozenset(self.occurrence.at(index.columns))
        tested = [term for term in self.conditions if term.columns and term.columns <= indexed]
        if tested and not index.unique:
            yield self._by_row_ids(index, tested, lookup, constraint, cost)

    def _bit_mapped(self) -> Iterator[Candidate]:
        """NUSIs that are weak alone: only the rows that all of them list are fetched."""
        probed = [
            (index, *found)
            for index in self.table.secondary_indexes
            if not index.unique and index.order_by_values is None
            if (found := self._probe(index.hashed_columns))
        ]
        probed.sort(key=lambda entry: self._selected(entry[2]))
        rowid = self.occurrence.rowid
        for count in range(2, len(probed) + 1):
            (index, probe, constraint), *others = probed[:count]
            maps, seconds = [], costs.dispatch(AmpScope.ALL)
            for other, lookup, terms in others:
                entries = TableAccess(self.estimator, self.occurrence, terms, frozenset([rowid]))
                source = entries._read(lookup, terms, 0, other, covering=True).pending
                assert isinstance(source, TableSource)
                maps.append(source)
                seconds += self._range_read_cost(lookup, terms, other)
            tested = [term for _, _, terms in others for term in terms]
            spool, marked = Spool(AmpScope.ALL, 1), self.estimator.filter(self.facts.size, tested)
            seconds += costs.spool(self._busiest(marked.rows), spool.row_bytes)
            step = BitMap(tuple(maps), rowid, spool, estimate=marked, seconds=seconds)
            cost = self._range_read_cost(probe, constraint, index)
            cost += self._fetch_cost(self._busiest(self._selected([*constraint, *tested])))
            rows = self._read(probe, constraint, cost, index)
            assert isinstance(rows.pending, TableSource)
            source = replace(rows.pending, bit_map=SpooledRowIds(spool, rowid))
            yield replace(rows, steps=(step,), pending=source, finished_cost=seconds)

    def _by_row_ids(
        self,
        index: SecondaryIndex,
        tested: Sequence[Expr],
        lookup: Lookup,
        constraint: tuple[Expr, ...],
        cost: float,
    ) -> Candidate:
        """One step picks row ids out of the index, and the next fetches those rows."""
        rowid = self.occurrence.rowid
        entries = TableAccess(self.estimator, self.occurrence, tested, frozenset([rowid]))
        traversal = entries._read(lookup, constraint, cost, index, covering=True)
        return self._fetching(spooled(traversal, [rowid]))

    def _by_union_of_row_ids(self) -> Iterator[Candidate]:
        """An OR of which every arm has an index. A row that several arms find is fetched once."""
        rowid = self.occurrence.rowid
        for term in self.restrictions.others:
            if not (isinstance(term, Call) and term.name == "OR" and len(term.args) <= MAX_ARMS):
                continue
            arms = (
                TableAccess(self.estimator, self.occurrence, conjuncts(arm), frozenset([rowid]))
                for arm in term.args
            )
            searches = list(takewhile(bool, (list(arm._row_id_searches()) for arm in arms)))
            if len(searches) == len(term.args):
                parts = [cheapest(spooled(way, [rowid]) for way in ways) for ways in searches]
                yield self._fetching(in_one_spool(parts, self.estimator, distinct=True))

    def _row_id_searches(self) -> Iterator[Candidate]:
        """Each way to find, by one index, the ids of at least the rows that meet the conditions."""
        if self.table.order_by_values is None and (primary := self._primary_probe()):
            yield primary
        rowid = frozenset([self.occurrence.rowid])
        for index in self.table.secondary_indexes:
            by_value = index.order_by_values
            if index.unique:
                yield from filter(None, [self._usi_probe(index)])
            elif (
                found := self._probe(index.hashed_columns)
                if by_value is None
                else self._range(by_value)
            ):
                lookup, terms = found
                cost = self._range_read_cost(lookup, terms, index)
                entries = TableAccess(self.estimator, self.occurrence, terms, rowid)
                yield entries._read(lookup, terms, cost, index, covering=True)

    def _fetching(self, ids: Candidate) -> Candidate:
        assert isinstance(ids.pending, SpoolSource)
        rowid, cost = self.occurrence.rowid, ids.pending_cost + self._fetch_cost(ids.busiest)
        fetch = self._read(SpooledRowIds(ids.pending.spool, rowid), (), cost)
        return replace(fetch, steps=ids.steps, finished_cost=ids.finished_cost)

    # Reading in a join, driven by the other side's rows

    def matching(
        self,
        driver: Candidate,
        key: HashKey,
        index: SecondaryIndex | None = None,
        levels: tuple[Expr, ...] = (),
    ) -> Candidate:
        """Rows found by hash: in the table, or through a NUSI."""
        size = self.facts.size.rows
        positions = index.hashed_columns if index else self.table.primary_index
        values, _ = self.facts.distinct(positions) or (size, None)
        sought = driver.estimator.values_among(key, driver.estimate.rows)
        found = size * min(sought / values, 1)
        if index:  # every AMP has every key, and seeks it in its own part of the NUSI
            rows = self._busiest(found)
            cost = self._search_cost(sought, rows, index) + self._fetch_cost(rows)
        else:
            share = max(self.even_share, driver.distribution.amp_scope is AmpScope.ONE)
            hashes = busiest(sought, share)
            rows = min(found * hashes / sought, self._busiest(size))
            cost = self._hash_cost(hashes, rows, 1 if levels else self.partitions)
        return self._read(
            Match(key, levels), (), cost, index, amp_scope=driver.distribution.amp_scope
        )

    def by_row_id(self, driver: Candidate, rowid: Expr) -> Candidate:
        cost = self._fetch_cost(driver.busiest)
        return self._read(RowIdMatch(rowid), (), cost, amp_scope=driver.distribution.amp_scope)

    def usi_entries(self, driver: Candidate, key: HashKey, index: SecondaryIndex) -> Candidate:
        """The entries of a USI that match, which give row ids."""
        cost = self._search_cost(driver.busiest, driver.busiest, index)
        return self._read(Match(key), (), cost, index, True, driver.distribution.amp_scope)
