"""A join in a statement that has deferred an error: see deferred_errors.py.

    SELECT ... FROM a JOIN b ON 100 / a.weight = b.id

A row whose key is unknown could match any row, so it is duplicated to every AMP and paired with all
of the other side. A match is in doubt if its condition is, or if the right row is marked. A left
row that has only such matches may also have none, so it is given both ways, marked.
"""

from dataclasses import replace
from types import UnionType
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tdsim.amps.rows import FAULT, Ints, Rows, concatenate
from tdsim.datatypes.arrays import to_numpy
from tdsim.datatypes.types import BIGINT, BOOLEAN
from tdsim.executor.context import ExecutionContext
from tdsim.executor.deferred_errors import DeferredErrors, faults_of, marked
from tdsim.executor.grouping import group
from tdsim.executor.joins import columns_read, joined_rows
from tdsim.executor.reading import read
from tdsim.expressions.nodes import Call, Column, Expr, unchanged
from tdsim.plan.blocks import column_for
from tdsim.plan.logical import Grouping, JoinKind
from tdsim.plan.sources import (
    AllRows,
    Joining,
    JoinKey,
    Match,
    PartitionMatch,
    RowIdMatch,
    Source,
    TableSource,
)

MAX_PAIRS = 5_000_000  # of rows with unknown keys; with more, their error is raised at once


class _Side(NamedTuple):
    """Its rows carry their own numbers, their faults and their keys, in columns of their own."""

    rows: Rows
    number: Column
    fault: Column
    keys: tuple[Column, ...]
    unknown_keys: Ints  # the fault of each row whose key is unknown

    def having(self, known_key: bool) -> Rows:
        return self.rows.take(np.flatnonzero((self.unknown_keys == 0) == known_key))

    def faults(self, pairs: Rows) -> Ints:
        return to_numpy(pairs.columns[self.fault])

    def positions(self, pairs: Rows) -> Ints:
        return to_numpy(pairs.columns[self.number])


def doubtful_join(
    context: ExecutionContext, errors: DeferredErrors, joining: Joining, wanted: frozenset[Column]
) -> Rows:
    needed, kind = columns_read(joining, wanted), joining.kind
    left_rows = read(context, _in_full(joining.left, PartitionMatch), needed)
    if joining.route is not None:
        left_rows = context.redistribute(left_rows, context.hashes(joining.route, left_rows))
    left = _side(errors, left_rows, [key.left for key in joining.keys])
    if left.unknown_keys.any() or kind is JoinKind.FULL:
        right_rows = read(context, _in_full(joining.right, Match | RowIdMatch), needed)
    else:
        right_rows = read(context, joining.right, needed, left_rows)
    if kind in (JoinKind.SEMI, JoinKind.ANTI) and not right_rows.duplicated:  # repeats add nothing
        right_rows = group(
            context, right_rows, Grouping(unchanged(right_rows.columns), (), (), True)
        )
    right = _side(errors, right_rows, [key.right for key in joining.keys])

    pairs = _pairs(context, errors, joining, left, right)
    pairs = marked(pairs, errors.merged(left.faults(pairs), right.faults(pairs)))
    equalities = [
        Call("SAME AS" if k.exact else "=", (k.left, k.right), BOOLEAN) for k in joining.keys
    ]
    kept, doubts = errors.test([*equalities, *joining.on], pairs)
    pairs = pairs.take(kept)
    pairs = marked(pairs, errors.merged(faults_of(pairs), doubts))

    left_doubts = np.maximum(doubts, right.faults(pairs))
    if kind in (JoinKind.SEMI, JoinKind.ANTI):
        rows = _by_matches(errors, left, pairs, left_doubts, matched=kind is JoinKind.SEMI)
    else:
        parts = [pairs]
        if kind is not JoinKind.INNER:
            parts.append(_padded(_by_matches(errors, left, pairs, left_doubts, False), pairs))
        if kind is JoinKind.FULL:
            right_doubts = np.maximum(doubts, left.faults(pairs))
            parts.append(_padded(_by_matches(errors, right, pairs, right_doubts, False), pairs))
        rows = concatenate(parts)
    rows = errors.filtered(rows, joining.conditions, wanted)
    context.counters.join(joining.method, left_rows, right_rows, rows)
    return rows


def _in_full(source: Source, searches: type | UnionType) -> Source:
    """An unknown key cannot be searched for."""
    if isinstance(source, TableSource) and isinstance(source.lookup, searches):
        return replace(source, lookup=AllRows(), index=source.index if source.covering else None)
    return source


def _side(errors: DeferredErrors, rows: Rows, keys: list[Expr]) -> _Side:
    number, fault = Column("Number", BIGINT), Column("Fault", BIGINT)
    columns = {c: values for c, values in rows.columns.items() if c is not FAULT}
    columns |= {number: pa.array(np.arange(len(rows))), fault: pa.array(faults_of(rows))}
    names, unknown = tuple(map(column_for, keys)), np.zeros(len(rows), np.int64)
    for name, key in zip(names, keys, strict=True):
        columns[name], faults = errors.evaluate(key, rows)
        unknown = np.maximum(unknown, faults)
    return _Side(Rows(rows.amps, columns, rows.duplicated), number, fault, names, unknown)


def _pairs(
    context: ExecutionContext, errors: DeferredErrors, joining: Joining, left: _Side, right: _Side
) -> Rows:
    """All that may match: those with equal keys, and those in which a key is unknown."""
    exact = (key.exact for key in joining.keys)
    by_keys = replace(joining, kind=JoinKind.INNER, on=())
    by_keys = replace(by_keys, keys=tuple(map(JoinKey, left.keys, right.keys, exact)))
    columns = frozenset((*left.rows.columns, *right.rows.columns))
    parts = [joined_rows(context, by_keys, left.having(True), right.having(True), columns)]
    for side, others in (left, right.rows), (right, left.having(True)):
        unknown = side.having(False)
        if len(unknown) * len(others) > MAX_PAIRS:
            errors.raise_any(side.unknown_keys)
        if len(unknown) and not (unknown.duplicated or others.duplicated):
            unknown = context.duplicate(unknown)
        parts.append(joined_rows(context, replace(by_keys, keys=()), unknown, others, columns))
    return concatenate(parts)


def _by_matches(
    errors: DeferredErrors, side: _Side, pairs: Rows, doubts: Ints, matched: bool
) -> Rows:
    """A side's rows that may have a match, or that may have none."""
    positions = side.positions(pairs)
    is_sure, doubt = np.zeros(len(side.rows), bool), np.zeros(len(side.rows), np.int64)
    doubt[positions] = doubts
    is_sure[positions[doubts == 0]] = True
    doubt[is_sure] = 0
    rows = marked(
        side.rows, errors.merged(side.faults(side.rows), errors.changed(doubt, lambda _: ()))
    )
    return rows.take(np.flatnonzero(is_sure | (doubt > 0) if matched else ~is_sure))


def _padded(rows: Rows, pairs: Rows) -> Rows:
    nulls = {column: pa.nulls(len(rows), values.type) for column, values in pairs.columns.items()}
    return Rows(rows.amps, {**nulls, **rows.columns})
