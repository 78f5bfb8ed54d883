"""Whether two runs gave the same answers, and if not, a row that shows it."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import pyarrow as pa

from tdsim.cancellation import check_cancelled
from tdsim.catalog.tables import Positions, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.values import Value
from tdsim.engine.result import CHANGES, Activity, Result
from tdsim.engine.snapshot import Snapshot
from tdsim.executor.profile import Profile
from tdsim.insight.placement import shown_column

_FLOAT_DIGITS = 10  # another plan adds the same numbers in another order
_BATCH = 50_000  # rows; Ctrl-C is heard between batches
Row = tuple[Value, ...]


@dataclass(frozen=True)
class Surplus:
    """The rows that one side has and the other lacks. A repeated row counts each time."""

    rows: int = 0
    example: Row | None = None


@dataclass(frozen=True)
class Difference:
    """Between two answers, or between the rows that a table was left with."""

    what: str  # is counted, such as "row" or "column"
    counts: tuple[int, int]
    only_in: tuple[Surplus, Surplus] = (Surplus(), Surplus())
    columns: tuple[str, ...] = ()
    table: str | None = None


def answers_difference(first: Sequence[Result], second: Sequence[Result]) -> Difference | None:
    """Rows are compared in any order. Of a change, the activity count is compared."""
    queries = [[result for result in results if result.columns] for results in (first, second)]
    if len(queries[0]) != len(queries[1]):
        return Difference("answer", (len(queries[0]), len(queries[1])))
    if found := next(filter(None, map(_rows_difference, *queries)), None):
        return found
    changed = rows_changed(first), rows_changed(second)
    return Difference("changed row", changed) if changed[0] != changed[1] else None


def rows_changed(results: Sequence[Result]) -> int:
    return sum(result.count for result in results if result.activity in CHANGES)


def order_differs(first: Sequence[Result], second: Sequence[Result]) -> bool:
    """Of equal answers. Without ORDER BY on either side, the order means nothing."""
    pairs = zip((r for r in first if r.columns), (r for r in second if r.columns), strict=True)
    return any(
        [*map(_comparable, one.rows())] != [*map(_comparable, other.rows())]
        for one, other in pairs
        if any(each.plan and each.plan.answer and each.plan.answer.order for each in (one, other))
        if _as_table(one) != _as_table(other)
    )


def tables_difference(
    first: Snapshot, second: Snapshot, names: Container[str]
) -> Difference | None:
    """Of the tables with these full names that both systems have."""
    ours, theirs = (
        {t.full_name: t for t in s.catalog.tables_named(names)} for s in (first, second)
    )
    for name in sorted(ours.keys() & theirs.keys()):
        if found := _rows_difference(
            stored_rows(first, ours[name]), stored_rows(second, theirs[name])
        ):
            return replace(found, table=ours[name].name)
    return None


def stored_rows(state: Snapshot, table: Table, positions: Positions | None = None) -> Result:
    """Some columns of a table, or all, as an answer. Rows on a down AMP are there too."""
    positions = positions or tuple(range(len(table.columns)))
    subtable = state.storage.stored(table)
    arrays = subtable.values(positions, subtable.every_position)
    columns = tuple(map(shown_column, (table.columns[at] for at in positions), arrays))
    return Result(Activity.SELECT, len(subtable), columns, Profile())


def unmatched_rows(
    first: Sequence[Result], second: Sequence[Result]
) -> tuple[Counter[Row], Counter[Row]]:
    """EXCEPT ALL, each way. The rows of each side's answers are taken together."""
    if len(first) == len(second) and all(map(_are_identical, first, second)):
        return Counter(), Counter()
    ours, theirs = (Counter(map(_comparable, _rows(side))) for side in (first, second))
    return ours - theirs, theirs - ours


def _rows_difference(one: Result, other: Result) -> Difference | None:
    if len(one.columns) != len(other.columns):
        return Difference("column", (len(one.columns), len(other.columns)))
    ours, theirs = unmatched_rows([one], [other])
    if not (ours or theirs):
        return None
    only_in = _surplus(one, ours), _surplus(other, theirs)
    return Difference("row", (one.count, other.count), only_in, tuple(c.name for c in one.columns))


def _as_table(result: Result) -> pa.Table:
    return pa.table({str(at): column.values for at, column in enumerate(result.columns)})


def _are_identical(one: Result, other: Result) -> bool:
    """The usual case, settled without making a Python value of every cell."""
    if [column.type for column in one.columns] != [column.type for column in other.columns]:
        return False
    ours, theirs = _as_table(one), _as_table(other)
    if len(ours) != len(theirs):
        return False
    order = [(name, "ascending") for name in ours.column_names]
    with suppress(pa.ArrowException):  # some types cannot be sorted
        return bool(ours.equals(theirs) or ours.sort_by(order).equals(theirs.sort_by(order)))
    return False


def _rows(results: Sequence[Result]) -> Iterator[Row]:
    for result in (each for each in results if each.columns):
        for start in range(0, result.count, _BATCH):
            check_cancelled()
            yield from result.rows(start, start + _BATCH)


def _surplus(result: Result, rows: Counter[Row]) -> Surplus:
    if not rows:
        return Surplus()
    return Surplus(rows.total(), next(row for row in _rows([result]) if _comparable(row) in rows))


def _comparable(row: Row) -> Row:
    def value(cell: Value) -> Value:
        if isinstance(cell, float):
            return Decimal(f"{cell:.{_FLOAT_DIGITS}g}")
        return cell.rstrip(" ") if isinstance(cell, str) else cell

    return tuple(map(value, row))
