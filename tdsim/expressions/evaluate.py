"""Computing an expression over a batch of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from tdsim.cancellation import check_cancelled
from tdsim.datatypes.arrays import Vector, spread, take, truths
from tdsim.datatypes.values import to_arrow
from tdsim.errors import BUG, DataError
from tdsim.expressions.nodes import Column, Expr, Literal, Parameter, conjuncts
from tdsim.expressions.registry import lookup


def evaluate(
    expr: Expr, columns: Mapping[Column, pa.Array], length: int, amp_count: int
) -> pa.Array:
    return _Rows(columns, length, amp_count).column(expr)


def select(
    conditions: Sequence[Expr], columns: Mapping[Column, pa.Array], length: int, amp_count: int
) -> Vector:
    """The rising positions of the rows where every condition is true.

    Each condition sees only the rows that passed the ones before it. One that fails, as by
    dividing by zero, waits for the others: their order must not decide whether there is an error.
    """
    rows = _Rows(columns, length, amp_count)
    terms = [term for condition in conditions for term in conjuncts(condition)]
    while terms:
        failures, before = dict[Expr, DataError](), rows.length
        for term in terms:
            try:
                rows = rows.subset(np.flatnonzero(truths(rows.column(term))))
            except DataError as failure:
                failures[term] = failure
        terms = list(failures)
        if terms and rows.length == before:
            raise failures[terms[0]]
    return np.arange(length) if rows.positions is None else rows.positions


@lru_cache(maxsize=1024)
def _one_row(constant: Literal) -> pa.Array:
    return to_arrow([constant.value], constant.type)


@dataclass
class _Rows:
    """Some or all of a batch. A column is cut down to these rows only if something reads it."""

    batch: Mapping[Column, pa.Array]
    length: int
    amp_count: int
    positions: Vector | None = None
    taken: dict[Column, pa.Array] = field(default_factory=dict)

    def subset(self, positions: Vector) -> "_Rows":
        if len(positions) == self.length:
            return self
        in_batch = positions if self.positions is None else self.positions[positions]
        return _Rows(self.batch, len(positions), self.amp_count, in_batch)

    def over(self, columns: Mapping[Column, pa.Array]) -> "_Rows":
        return replace(self, batch=columns, positions=None, taken={})

    def column(self, expr: Expr) -> pa.Array:
        return spread(self.operand(expr), self.length)

    def operand(self, expr: Expr) -> pa.Array:
        if not self.length:
            return pa.nulls(0, expr.type.arrow)
        if isinstance(expr, Literal):
            return _one_row(expr)
        if isinstance(expr, Column):
            if self.positions is None:
                return self.batch[expr]
            if expr not in self.taken:
                self.taken[expr] = take(self.batch[expr], self.positions)
            return self.taken[expr]
        if isinstance(expr, Parameter):  # the planner may be trying a condition on a histogram
            raise DataError(BUG.code, f"{expr.name} has no value yet.")
        check_cancelled()
        kernel = lookup(expr.name).kernel
        if kernel is None:
            raise BUG(f"{expr.name} should have been rewritten")
        try:
            return kernel(expr, self)
        except MemoryError:
            raise
        except pa.ArrowException as error:
            raise BUG(f"{expr.name} failed: {error}") from error
