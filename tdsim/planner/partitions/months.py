"""The days that can meet a condition on a date's year and month.

    EXTRACT(YEAR FROM d) = 2024 AND EXTRACT(MONTH FROM d) IN (2, 3)
    gives   d: [2024-02-01, 2024-04-01)

Such a condition has one answer for a whole month. So it is computed for each month of the calendar,
however it is written, and the months that pass are joined into spans of days.
"""

from collections.abc import Sequence
from datetime import UTC
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa

from tdsim.datatypes import arrays
from tdsim.datatypes.times import DAY
from tdsim.datatypes.types import INTEGER, Kind
from tdsim.datatypes.values import from_integers
from tdsim.errors import DataError
from tdsim.expressions.evaluate import evaluate
from tdsim.expressions.nodes import Call, Column, Expr, transform
from tdsim.planner.partitions.value_sets import ANYTHING, Region, Values, subject_of

_FIELDS = {"EXTRACT YEAR": Column("YEAR", INTEGER), "EXTRACT MONTH": Column("MONTH", INTEGER)}
_MONTHS = 9999 * 12
# "Every March" would be 9,999 spans. Outside these years, the gaps between them are filled in.
_FIRST_EXACT_YEAR, _LAST_EXACT_YEAR = 1900, 2199


def extracted_from(expr: Expr) -> Expr | None:
    """The date or timestamp of which an expression is the year or the month."""
    if isinstance(expr, Call) and expr.name in _FIELDS:
        moment = subject_of(expr.args[0])[0][0]
        kind = moment.type
        # In any other time zone, a month does not begin at the midnight that is stored.
        if kind.kind in (Kind.DATE, Kind.TIMESTAMP) and kind.zone is UTC and not kind.zoned:
            return moment
    return None


def on_months(term: Expr) -> tuple[Column, Expr] | None:
    """If a condition sees just the year and month of one column: it, and the condition on those."""
    if len(term.columns) != 1:
        return None
    (column,) = term.columns

    def field(part: Expr) -> Expr | None:
        is_field = isinstance(part, Call) and extracted_from(part) is column
        return _FIELDS[part.name] if isinstance(part, Call) and is_field else None

    condition = transform(term, field)
    return None if column in condition.columns else (column, condition)


def within_months(region: Region, terms: Sequence[Expr]) -> Region:
    """The part of a region that is left by the conditions on years and months among some terms."""
    by_column: dict[Column, list[Expr]] = {}
    for column, condition in filter(None, map(on_months, terms)):
        by_column.setdefault(column, []).append(condition)
    result = dict(region)
    for column, conditions in by_column.items():
        subject, unit = subject_of(column)[0], 1 if column.type.kind is Kind.DATE else DAY
        result[subject] = _passing(tuple(conditions), unit) & region.get(subject, ANYTHING)
    return result


@cache
def _calendar() -> dict[Column, pa.Array]:
    """A row for each month, and a last one for NULL."""
    years, months = np.divmod(np.arange(_MONTHS + 1), 12)
    known = np.arange(_MONTHS + 1) < _MONTHS
    values = (from_integers(numbers + 1, known, INTEGER) for numbers in (years, months))
    return dict(zip(_FIELDS.values(), values, strict=True))


@lru_cache(maxsize=256)
def _passing(conditions: tuple[Expr, ...], keys_a_day: int) -> Values:
    try:
        truths = [arrays.truths(evaluate(c, _calendar(), _MONTHS + 1, 1)) for c in conditions]
    except DataError:  # in some month, which the table may not have
        return ANYTHING
    passes = np.logical_and.reduce(truths)
    months = passes[:_MONTHS].copy()
    for distant in months[: (_FIRST_EXACT_YEAR - 1) * 12], months[_LAST_EXACT_YEAR * 12 :]:
        if len(found := np.flatnonzero(distant)):
            distant[found[0] : found[-1]] = True
    edges = np.flatnonzero(np.diff(months, prepend=False, append=False))
    days = (np.datetime64("0001-01") + edges).astype("datetime64[D]").astype(np.int64)
    keys = (days * keys_a_day).tolist()
    return Values(list(zip(keys[::2], keys[1::2], strict=True)), null=bool(passes[_MONTHS]))
