"""Computing an expression over a batch of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from tdsim.cancellation import check_cancelled
from tdsim.dataclass import dataclass
from tdsim.datatypes import selections
from tdsim.datatypes.arrays import MOST_TEXT, Vector, spread, truths
from tdsim.datatypes.selections import Lazy, Selection, has_few_values, materialized, selected
from tdsim.datatypes.types import BIGINT, BOOLEAN
from tdsim.datatypes.values import to_arrow
from tdsim.errors import BAD_SUBSCRIPT, BUG, IN_A_COLUMN, DataError, Error
from tdsim.expressions import cautions
from tdsim.expressions.nodes import Call, Column, Expr, Literal, Parameter, conjuncts, is_random
from tdsim.expressions.registry import lookup

MAX_FAILING_VALUES = 5_000  # each is found by halving the rows, which is slow
_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "IS NOT NULL")
_DIVISIONS = ("/", "MOD")
_CONVERSIONS = ("CAST", "CONVERT", "COMPARED AS FLOAT")

Failures: TypeAlias = list[tuple[Vector, DataError]]  # the positions of rows, and their error


def evaluate(expr: Expr, columns: Mapping[Column, Lazy], length: int, amp_count: int) -> pa.Array:
    return _Rows(columns, length, amp_count).column(expr)


def attempt(
    expr: Expr, columns: Mapping[Column, Lazy], length: int, amp_count: int
) -> tuple[pa.Array, "Failures"]:
    """As `evaluate`, but the rows on which it fails are listed, and their values mean nothing."""
    rows = _TolerantRows(columns, length, amp_count)
    return rows.column(expr), rows.failures


def select(
    conditions: Sequence[Expr], columns: Mapping[Column, Lazy], length: int, amp_count: int
) -> Vector:
    """The rising positions of the rows where every condition is true.

    Each condition sees only the rows that passed the ones before it, unless it is quicker to test
    them all. One that fails, as by dividing by zero, waits for the others: their order must not
    decide whether there is an error.
    """
    rows = _Rows(columns, length, amp_count)
    terms = [term for condition in conditions for term in conjuncts(condition)]
    kept: Vector | None = None  # a mask of the rows that have passed, until they are picked out
    while terms:
        failures, before = dict[Expr, DataError](), rows.length
        for at, term in enumerate(terms, 1):
            try:
                passed = truths(rows.column(term))
                kept = passed if kept is None else kept & passed
            except DataError as failure:
                failures[term] = failure
            if kept is not None and not (at < len(terms) and _is_quicker_for_all(terms[at], kept)):
                rows, kept = rows.subset(kept.nonzero()[0]), None
        terms = list(failures)
        if terms and rows.length == before:
            raise failures[terms[0]]
    return np.arange(length) if rows.positions is None else rows.positions


def _is_quicker_for_all(term: Expr, kept: Vector) -> bool:
    """To compare numbers in every row takes less time than to pick out over an eighth of them.

    Such a comparison cannot fail, so it does no harm to test rows that are already ruled out.
    """
    return (
        isinstance(term, Call)
        and term.name in _COMPARISONS
        and all(not (isinstance(arg, Call) or arg.type.is_text) for arg in term.args)
        and 8 * int(np.count_nonzero(kept)) > len(kept)
    )


def _traced(error: DataError, call: Call) -> Error:
    """Teradata names the column whose text would not convert or be cut, under another number."""
    subject = call.args[0] if call.args else None
    reads_text = call.name == "SUBSTR" if error.code == BAD_SUBSCRIPT.code else not call.args[1:]
    if isinstance(subject, Column) and subject.table and subject.type.is_text and reads_text:
        failure = IN_A_COLUMN.get(error.code)
        return failure(f"{subject.table}.{subject.name}", hint=error.hint) if failure else error
    return error


@lru_cache(maxsize=1024)
def _one_row(constant: Literal) -> pa.Array:
    return to_arrow([constant.value], constant.type)


@dataclass
class _Rows:
    """Some or all of a batch. A column is cut down to these rows only if something reads it."""

    batch: Mapping[Column, Lazy]  # a column with one value stands for all the rows
    length: int
    amp_count: int
    positions: Vector | None = None
    taken: dict[Column, Lazy] = field(default_factory=dict)

    def subset(self, positions: Vector) -> "_Rows":
        if len(positions) == self.length:
            return self
        return _Rows(self.batch, len(positions), self.amp_count, self._in_batch(positions))

    def _in_batch(self, positions: Vector) -> Vector:
        return positions if self.positions is None else self.positions[positions]

    def over(self, columns: Mapping[Column, pa.Array]) -> "_Rows":
        return _Rows(columns, self.length, self.amp_count)

    def column(self, expr: Expr) -> pa.Array:
        return spread(self.operand(expr), self.length)

    def operand(self, expr: Expr) -> pa.Array:
        if not self.length:
            return pa.nulls(0, expr.type.arrow)
        if isinstance(expr, Literal):
            return _one_row(expr)
        if isinstance(expr, Column):
            return materialized(self._lazy(expr))
        if isinstance(expr, Parameter):  # the planner may be trying a condition on a histogram
            raise DataError(BUG.code, f"{expr.name} has no value yet.")
        check_cancelled()
        if self.length >= selections.MANY_ROWS and (values := self._per_value(expr)) is not None:
            return values
        kernel = lookup(expr.name).kernel
        if kernel is None:
            raise BUG(f"{expr.name} should have been rewritten")
        try:
            return kernel(expr, self)
        except DataError as error:
            raise _traced(error, expr) from None
        except MemoryError:
            raise
        except pa.ArrowException as error:
            raise BUG(f"{expr.name} failed: {error}") from error

    def _lazy(self, column: Column) -> Lazy:
        whole = self.batch[column]
        if self.positions is None or len(whole) == 1:
            return whole
        if column not in self.taken:
            self.taken |= selected({column: whole}, self.positions)
        return self.taken[column]

    def _per_value(self, call: Call) -> pa.Array | None:
        """An expression of one column that has few different values is computed once for each.

        Some of those values may be in none of these rows, and must cause no error and no caution.
        None means that the rows themselves have to be computed.
        """
        if len(call.columns) != 1:
            return None
        (column,) = call.columns
        if not has_few_values(lazy := self._lazy(column)) or is_random(call):
            return None
        if cautions.current().narrowings:
            return None
        try:
            values = evaluate(call, {column: lazy.values}, len(lazy.values), self.amp_count)
        except (Error, MemoryError):
            return None
        if values.nbytes * self.length > MOST_TEXT * len(values):  # the kernel may refuse so much
            return None
        return Selection(values, lazy.positions).array


@dataclass
class _TolerantRows(_Rows):
    """A kernel fails for a whole batch. This finds the rows at fault, and computes the others."""

    failures: Failures = field(default_factory=list)

    def subset(self, positions: Vector) -> "_TolerantRows":
        return replace(self, length=len(positions), positions=self._in_batch(positions), taken={})

    def operand(self, expr: Expr) -> pa.Array:
        try:
            return super().operand(expr)
        except DataError as error:
            if len(self.failures) > MAX_FAILING_VALUES or not isinstance(expr, Call):
                raise
            failing = self._sure_to_fail(expr)
            if failing.any():
                self.failures.append((self._in_batch(np.flatnonzero(failing)), error))
                values = self.subset(np.flatnonzero(~failing)).column(expr)
                return values.take(pa.array(np.cumsum(~failing) - 1, mask=failing))
        halves = np.array_split(np.arange(self.length), 2)
        return pa.concat_arrays([self.subset(half).column(expr) for half in halves])

    def _sure_to_fail(self, call: Call) -> Vector:
        """The common failures are found in one pass, however many rows have them."""
        if self.length == 1 or not call.columns:
            return np.ones(self.length, bool)
        if call.name in _DIVISIONS and call.args[1].type.is_numeric:
            zero = Call("CONVERT", (Literal(0, BIGINT),), call.args[1].type)
            sign: Expr = Call("=", (call.args[1], zero), BOOLEAN)
        elif call.name in _CONVERSIONS:
            sign = Call("IS NULL", (Call("TRYCAST", call.args, call.type),), BOOLEAN)
        else:
            return np.zeros(self.length, bool)
        known: Vector = np.asarray(self.column(call.args[0]).is_valid())
        return truths(self.column(sign)) & known
