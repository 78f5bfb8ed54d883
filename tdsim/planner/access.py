"""The ways to read one table, each with its cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import prod

from tdsim.catalog.tables import Positions, SecondaryIndex
from tdsim.expressions.nodes import Call, Column, Expr, Literal, columns_of, in_order
from tdsim.expressions.transitions import is_fixed_by_firing
from tdsim.plan import costs
from tdsim.plan.logical import TableInput
from tdsim.plan.steps import (
    AllRows,
    AmpScope,
    BitMap,
    Confidence,
    Estimate,
    Lookup,
    Match,
    Probe,
    RowCounts,
    RowIdMatch,
    Spool,
    SpooledRowIds,
    SpoolSource,
    TableSource,
    ValueRange,
)
from tdsim.planner.candidates import Candidate, spooled
from tdsim.planner.conditions import Restrictions, own_subject
from tdsim.planner.distribution import Distribution, HashKey, hash_source
from tdsim.planner.estimation.cardinality import Estimator
from tdsim.planner.partitions.elimination import eliminate
from tdsim.planner.trace import AccessRecord

MAX_PROBES = 4096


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
        self.estimator = estimator
        self.record = record
        self.occurrence = occurrence
        self.table = occurrence.table
        self.conditions = tuple(conditions)
        self.used = wanted | columns_of(conditions)
        self.facts = estimator.note_table(occurrence, self.used)
        self.restrictions = Restrictions.of(conditions)
        self.even_share = 1 / estimator.amp_count
        self.rows_per_amp = self.facts.size.rows * self.even_share
        self.primary_key = occurrence.at(self.table.primary_index)
        self.keys = self._index_keys() if self.table.query else occurrence.hash_keys
        self.row_bytes = self.facts.row_bytes
        if self.table.is_columnar:
            self.row_bytes = self.table.bytes_read(map(occurrence.positions.__getitem__, self.used))
        self.survivors = eliminate(occurrence, conditions) if self.table.partition_count else None
        self.partitions = (
            len(self.survivors.numbers) if self.survivors else max(self.table.partition_count, 1)
        )

    @cached_property
    def estimate(self) -> Estimate:
        return self.estimator.in_partitions(self.facts, self.conditions, self.survivors)

    def _index_keys(self) -> tuple[HashKey, ...]:
        """An index with its table's primary index holds each ROWID on that row's own AMP."""
        query, keys = self.table.query, [self.primary_key]
        assert query is not None
        own = [query.items[at] for at in self.table.primary_index]
        for source in query.occurrences:
            base = self.estimator.catalog.tables[source.table_id]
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
        paths = [self._scan(), *probes, *self._bit_mapped()]
        if ranged := self._range(self.table.order_by_values):
            paths.append(self._read(*ranged, self._run_cost(ranged[1], self.facts.row_bytes)))
        for index in self.table.secondary_indexes:
            paths += self._through(index)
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
            distribution = Distribution(keys, amp_scope, self.even_share)
        estimate = Estimate(1, Confidence.HIGH) if unique else self.estimate
        return Candidate((), source, estimate, distribution, amp_scope, 0.0, cost, unique)

    def _scan(self) -> Candidate:
        cost = costs.ANY_BLOCK + costs.scan(self.scanned_per_amp, self.row_bytes)
        return self._read(AllRows(), self.survivors.terms if self.survivors else (), cost)

    @property
    def scanned_per_amp(self) -> float:
        """Partitions are taken to be of one size, unless the conditions are known to keep more."""
        if not self.survivors:
            return self.rows_per_amp
        if (share := self.facts.partition_share(self.survivors.numbers)) is not None:
            return self.rows_per_amp * share
        even = self.rows_per_amp * self.partitions / self.table.partition_count
        selected = self.estimator.filter(self.facts.size, self.survivors.terms)
        if selected.confidence is Confidence.NO:
            return even
        kept = selected.rows * self.even_share
        return kept if self.survivors.whole else max(kept, even)

    def _selected(self, constraint: Sequence[Expr]) -> float:
        return self.estimator.filter(self.facts.size, constraint).rows

    def _run_cost(self, constraint: Sequence[Expr], row_bytes: float) -> float:
        """Finding, on every AMP, the neighbouring rows that a constraint selects."""
        return costs.ANY_BLOCK + costs.scan(self._selected(constraint) * self.even_share, row_bytes)

    def _fetch_cost(self, rows_per_amp: float) -> float:
        if self.table.is_columnar:  # each column of a row is in a block of its own
            columns = len(self.used) or 1
            return columns * costs.seek(rows_per_amp, self.rows_per_amp, self.row_bytes / columns)
        return costs.seek(rows_per_amp, self.rows_per_amp, self.row_bytes)

    def _probe(self, positions: Positions) -> tuple[Probe, tuple[Expr, ...]] | None:
        if found := self._transition_probe(positions):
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

    def _transition_probe(self, positions: Positions) -> tuple[Probe, tuple[Expr, ...]] | None:
        """In a row trigger, a key may come from the row for which it fires."""
        given = {
            hash_source(own): (value, term)
            for term in self.conditions
            if isinstance(term, Call) and term.name == "="
            for own, value in (term.args, term.args[::-1])
            if isinstance(value, Literal) or is_fixed_by_firing(value)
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

    def _probed_extent(self, probe: Probe) -> AmpScope:
        return AmpScope.FEW if len(probe.keys) <= self.estimator.amp_count / 2 else AmpScope.ALL

    def _primary_probe(self) -> Candidate | None:
        if not (found := self._probe(self.table.primary_index)):
            return None
        probe, constraint = found
        count = len(probe.keys)
        searches = max(count * self.even_share, 1)
        # Rows in value order cannot be searched by hash: the AMP reads all that it has.
        by_hash = self.table.order_by_values is None
        unique = self.table.unique_primary_index
        rows = self.rows_per_amp
        if by_hash:
            rows = searches if unique else self._selected(constraint) * searches / count
        cost = self._fetch_cost(searches * self.partitions) + costs.scan(rows, self.row_bytes)
        if count > 1:
            return self._read(probe, constraint, cost, amp_scope=self._probed_extent(probe))
        return self._read(probe, constraint, cost, amp_scope=AmpScope.ONE, unique=unique)

    def _usi_probe(self, index: SecondaryIndex) -> Candidate | None:
        if not (found := self._probe(index.columns)):
            return None
        count = len(found[0].keys)
        cost = 2 * self._fetch_cost(max(count * self.even_share, 1))
        if count > 1:
            return self._read(*found, cost, index, amp_scope=self._probed_extent(found[0]))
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

    def _through(self, index: SecondaryIndex) -> Iterator[Candidate]:
        covering, entry_bytes = self._covers(index), self.facts.entry_bytes(index)
        by_hash = index.order_by_values is None
        if by_hash and not index.unique and (found := self._probe(index.hashed_columns)):
            cost = self._run_cost(found[1], entry_bytes)
            if not covering:
                cost += self._fetch_cost(self._selected(found[1]) * self.even_share)
            yield self._read(*found, cost, index, covering)
        lookup, constraint = self._range(index.order_by_values) or (AllRows(), ())
        cost = self._run_cost(constraint, entry_bytes)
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
            maps, seconds = [], costs.DISPATCH[AmpScope.ALL]
            for other, lookup, terms in others:
                entries = TableAccess(self.estimator, self.occurrence, terms, frozenset([rowid]))
                source = entries._read(lookup, terms, 0, other, covering=True).pending
                assert isinstance(source, TableSource)
                maps.append(source)
                seconds += self._run_cost(terms, self.facts.entry_bytes(other))
            tested = [term for _, _, terms in others for term in terms]
            spool, marked = Spool(AmpScope.ALL, 1), self.estimator.filter(self.facts.size, tested)
            step = BitMap(tuple(maps), rowid, spool, estimate=marked, seconds=seconds)
            cost = self._run_cost(constraint, self.facts.entry_bytes(index))
            cost += self._fetch_cost(self._selected([*constraint, *tested]) * self.even_share)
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
        ids = spooled(self.estimator, traversal, [rowid])
        assert isinstance(ids.pending, SpoolSource)
        cost = ids.pending_cost + self._fetch_cost(ids.estimate.rows * self.even_share)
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
        positions = index.hashed_columns if index else self.table.primary_index
        values, _ = self.facts.distinct(positions) or (self.facts.size.rows, None)
        searches = min(driver.busiest, values)
        rows = min(searches * self.facts.size.rows / values, self.rows_per_amp)
        if index is None and self.table.order_by_values is not None:
            cost = costs.ANY_BLOCK + costs.scan(self.rows_per_amp, self.row_bytes)
        elif index is None:
            searches *= 1 if levels else self.partitions
            cost = self._fetch_cost(searches) + costs.scan(rows, self.row_bytes)
        else:
            cost = costs.seek(searches, self.rows_per_amp, self.facts.entry_bytes(index))
            cost += self._fetch_cost(rows * self.even_share)
        return self._read(
            Match(key, levels), (), cost, index, amp_scope=driver.distribution.amp_scope
        )

    def by_row_id(self, driver: Candidate, rowid: Expr) -> Candidate:
        cost = self._fetch_cost(driver.busiest)
        return self._read(RowIdMatch(rowid), (), cost, amp_scope=driver.distribution.amp_scope)

    def usi_entries(self, driver: Candidate, key: HashKey, index: SecondaryIndex) -> Candidate:
        """The entries of a USI that match, which give row ids."""
        cost = costs.seek(driver.busiest, self.rows_per_amp, self.facts.entry_bytes(index))
        return self._read(Match(key), (), cost, index, True, driver.distribution.amp_scope)
