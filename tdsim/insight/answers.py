"""Whether two runs gave the same answers, and if not, a row that shows it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import repeat

import pyarrow as pa
import pyarrow.compute as pc

from tdsim.cancellation import check_cancelled
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.values import Value
from tdsim.engine.result import Activity, Result, ResultColumn
from tdsim.engine.snapshot import Snapshot
from tdsim.executor.profile import Profile

_FLOAT_DIGITS = 10  # another plan adds the same numbers in another order
_BATCH = 50_000  # rows; Ctrl-C is heard between batches
_Row = tuple[Value, ...]


@dataclass(frozen=True)
class Surplus:
    """The rows that one side has and the other lacks. A repeated row counts each time."""

    rows: int = 0
    example: _Row | None = None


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
    changes = Activity.INSERT, Activity.UPDATE, Activity.DELETE, Activity.MERGE
    return sum(result.count for result in results if result.activity in changes)


def order_differs(first: Sequence[Result], second: Sequence[Result]) -> bool:
    """Of equal answers. Without ORDER BY on either side, the order means nothing."""
    pairs = zip((r for r in first if r.columns), (r for r in second if r.columns), strict=True)
    return any(
        [*map(_comparable, one.rows())] != [*map(_comparable, other.rows())]
        for one, other in pairs
        if any(each.plan and each.plan.answer and each.plan.answer.order for each in (one, other))
        if _as_table(one) != _as_table(other)
    )


def tables_difference(first: Snapshot, second: Snapshot, names: Iterable[str]) -> Difference | None:
    """Of the tables with these full names that both systems have."""
    ours, theirs = ({t.full_name: t for t in s.catalog.tables.values()} for s in (first, second))
    for name in sorted(ours.keys() & theirs.keys() & set(names)):
        if found := _rows_difference(_rows_of(first, ours[name]), _rows_of(second, theirs[name])):
            return replace(found, table=ours[name].name)
    return None


def _rows_of(state: Snapshot, table: Table) -> Result:
    subtable = state.storage.stored(table)
    arrays = subtable.values(range(len(table.columns)), subtable.every_position)
    columns = (
        ResultColumn(column.name, column.name, column.type, column.nullable, values)
        for column, values in zip(table.columns, arrays, strict=True)
    )
    return Result(Activity.SELECT, len(subtable), tuple(columns), Profile())


def _rows_difference(one: Result, other: Result) -> Difference | None:
    if len(one.columns) != len(other.columns):
        return Difference("column", (len(one.columns), len(other.columns)))
    if one.count == other.count and _are_identical(one, other):
        return None
    ours, theirs = _bag(one), _bag(other)
    if ours == theirs:
        return None
    only_in = _surplus(one, ours - theirs), _surplus(other, theirs - ours)
    return Difference("row", (one.count, other.count), only_in, tuple(c.name for c in one.columns))


def _as_table(result: Result) -> pa.Table:
    return pa.table({str(at): column.values for at, column in enumerate(result.columns)})


def _are_identical(one: Result, other: Result) -> bool:
    """The usual case, settled without making a Python value of every cell."""
    if [column.type for column in one.columns] != [column.type for column in other.columns]:
        return False
    tables = _as_table(one), _as_table(other)
    if any(pa.types.is_nested(kind) for kind in tables[0].schema.types):  # Arrow cannot sort them
        return False
    keys = list(zip(tables[0].column_names, repeat("ascending")))
    ours, theirs = (table.take(pc.sort_indices(table, keys)) for table in tables)
    return bool(ours.equals(theirs))


def _bag(result: Result) -> Counter[_Row]:
    bag = Counter[_Row]()
    for start in range(0, result.count, _BATCH):
        check_cancelled()
        bag.update(map(_comparable, result.rows(start, start + _BATCH)))
    return bag


def _surplus(result: Result, rows: Counter[_Row]) -> Surplus:
    if not rows:
        return Surplus()
    batches = (result.rows(start, start + _BATCH) for start in range(0, result.count, _BATCH))
    example = next(row for batch in batches for row in batch if _comparable(row) in rows)
    return Surplus(rows.total(), example)


def _comparable(row: _Row) -> _Row:
    def value(cell: Value) -> Value:
        if isinstance(cell, float):
            return Decimal(f"{cell:.{_FLOAT_DIGITS}g}")
        return cell.rstrip(" ") if isinstance(cell, str) else cell

    return tuple(map(value, row))
