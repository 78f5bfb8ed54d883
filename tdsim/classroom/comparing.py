"""Whether two systems hold, or answer with, the same data."""

import operator
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

import pyarrow as pa

from tdsim.catalog.tables import Table
from tdsim.classroom.trials import CHANGES
from tdsim.datatypes.values import Value
from tdsim.engine.result import Activity, Result
from tdsim.engine.session import Session
from tdsim.syntax.keywords import quoted

_FLOAT_DIGITS = 10  # another plan adds the same numbers in another order
_COUNTED = (Activity.SELECT, *CHANGES)
_LONGEST_VALUE = 24  # characters, in a row that is given as an example
_Row: TypeAlias = tuple[Value, ...]


def sql_name(table: Table) -> str:
    return f"{quoted(table.database)}.{quoted(table.name)}"


def answers_differ(
    got: Sequence[Result], wanted: Sequence[Result], *, with_example: bool = True
) -> str | None:
    """Rows are compared in any order. Of a change, the activity count is compared."""
    got, wanted = ([r for r in results if r.activity in _COUNTED] for results in (got, wanted))
    if len(got) != len(wanted):
        return f"the number of answers is {len(got)}, not {len(wanted)}"
    for mine, right in zip(got, wanted, strict=True):
        if problem := rows_differ([mine], [right], with_example=with_example):
            return problem
        if mine.count != right.count:
            return f"the row count is {mine.count:,}, not {right.count:,}"
    return None


def rows_differ(
    got: Sequence[Result], wanted: Sequence[Result], *, with_example: bool = True
) -> str | None:
    """The rows of each side's answers are taken together."""
    if len(got) == len(wanted) and all(map(_plainly_equal, got, wanted)):
        return None
    mine, right = _bag(got), _bag(wanted)
    extra, missing = mine - right, right - mine
    if not (extra or missing):
        return None
    if extra and missing:
        wrong = next(iter(extra))
        # Of the rows that are missing, show the one that is most like the wrong one.
        meant = max(missing, key=lambda row: sum(map(operator.eq, row, wrong)))
        if len(wrong) != len(meant):
            return f"the number of columns is {len(wrong)}, not {len(meant)}"
        if _unordered(mine) == _unordered(right):
            return "the columns are in another order"
        example = f"it has {_shown(wrong)} where {_shown(meant)} is expected"
    else:
        example = f"{_shown(next(iter(extra or missing)))} is {'extra' if extra else 'missing'}"
    problem = f"the row count is {mine.total():,}, not {right.total():,}"
    if mine.total() == right.total():
        problem = f"other values in {extra.total():,} of {mine.total():,} rows"
    return f"{problem}: {example}" if with_example else problem


def deletions(table: Table, names: Sequence[str], one_in: int) -> tuple[str, str]:
    """Statements that delete some of a table's rows, chosen by these columns, and all of them."""
    everything = f"DELETE FROM {sql_name(table)}"
    row_hash = f"HASHROW({', '.join(map(quoted, names[:3]))})"
    return f"{everything} WHERE HASHBUCKET({row_hash}) MOD {one_in} = 0;", f"{everything};"


def table_differs(design: Session, model: Session, table: Table, names: list[str]) -> str | None:
    """Compare these columns of one of the model's tables with the design's table of that name."""
    found = design.current.catalog.find(table.database, table.name)
    if found is None:
        return "it is gone"
    if not isinstance(found, Table) or found.query:
        return f"it is now a {found.kind}"
    if found.lifetime is not table.lifetime:
        return f"it is now {found.lifetime.lower()}"
    own = [column.name.lower() for column in found.columns]
    if missing := [name for name in names if name.lower() not in own]:
        return f"it has no column {missing[0]}"
    untouched = design.current.storage.stored(found) is model.current.storage.stored(table)
    if not names or (untouched and found.columns == table.columns):
        return None
    query = f"SELECT {', '.join(map(quoted, names))} FROM {sql_name(table)}"
    return answers_differ(_all_up(design).execute(query), _all_up(model).execute(query))


def _all_up(system: Session) -> Session:
    copy = system.scratch()
    for amp in copy.current.storage.down:
        copy.system.bring_up(amp)
    return copy


def _plainly_equal(one: Result, other: Result) -> bool:
    """A quick test that spares us making a Python object of every value."""
    if [column.type for column in one.columns] != [column.type for column in other.columns]:
        return False
    first, second = (
        pa.table({str(at): column.values for at, column in enumerate(result.columns)})
        for result in (one, other)
    )
    if first.equals(second):
        return True
    order = [(name, "ascending") for name in first.column_names]
    with suppress(pa.ArrowException):  # some types cannot be sorted
        return bool(first.sort_by(order).equals(second.sort_by(order)))
    return False


def _bag(results: Sequence[Result]) -> Counter[_Row]:
    return Counter(tuple(map(_comparable, row)) for result in results for row in result.rows())


def _unordered(rows: Counter[_Row]) -> Counter[frozenset[tuple[Value, int]]]:
    return Counter(frozenset(Counter(row).items()) for row in rows.elements())


def _shown(row: _Row) -> str:
    def shown(value: Value) -> str:
        text = "NULL" if value is None else str(value)
        text = text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."
        return f"'{text}'" if isinstance(value, str) else text

    return f"({', '.join(map(shown, row))})"


def _comparable(value: Value) -> Value:
    if isinstance(value, float):
        return float(f"{value:.{_FLOAT_DIGITS}g}")
    return value.rstrip(" ") if isinstance(value, str) else value
