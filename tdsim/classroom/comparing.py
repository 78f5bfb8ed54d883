"""Tells a learner how their answers, or their tables, differ from the right ones."""

import operator
from collections import Counter
from collections.abc import Sequence

from tdsim.catalog.tables import Table
from tdsim.datatypes.values import Value
from tdsim.engine.result import CHANGES, Activity, Result
from tdsim.engine.session import Session
from tdsim.explain.advice import full_name
from tdsim.insight.answers import Row, stored_rows, unmatched_rows
from tdsim.syntax.keywords import quoted

_COUNTED = (Activity.SELECT, *CHANGES)
_LONGEST_VALUE = 24  # characters, in a row that is given as an example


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
    extra, missing = unmatched_rows(got, wanted)
    if not (extra or missing):
        return None
    if extra and missing:
        wrong = next(iter(extra))
        # Of the rows that are missing, show the one that is most like the wrong one.
        meant = max(missing, key=lambda row: sum(map(operator.eq, row, wrong)))
        if len(wrong) != len(meant):
            return f"the number of columns is {len(wrong)}, not {len(meant)}"
        if _unordered(extra) == _unordered(missing):
            return "the columns are in another order"
        example = f"it has {_shown(wrong)} where {_shown(meant)} is expected"
    else:
        example = f"{_shown(next(iter(extra or missing)))} is {'extra' if extra else 'missing'}"
    mine, right = (sum(each.count for each in side if each.columns) for side in (got, wanted))
    problem = f"the row count is {mine:,}, not {right:,}"
    if mine == right:
        problem = f"wrong values in {extra.total():,} of {mine:,} rows"
    return f"{problem}: {example}" if with_example else problem


def deletions(table: Table, names: Sequence[str], one_in: int) -> tuple[str, str]:
    """Statements that delete some of a table's rows, chosen by these columns, and all of them."""
    everything = f"DELETE FROM {full_name(table)}"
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
    if missing := [name for name in names if name.lower() not in _column_names(found)]:
        return f"it has no column {missing[0]}"
    untouched = design.current.storage.stored(found) is model.current.storage.stored(table)
    if not names or (untouched and found.columns == table.columns):
        return None
    return rows_differ([_rows_in(design, found, names)], [_rows_in(model, table, names)])


def _column_names(table: Table) -> list[str]:
    return [column.name.lower() for column in table.columns]


def _rows_in(system: Session, table: Table, names: Sequence[str]) -> Result:
    positions = tuple(_column_names(table).index(name.lower()) for name in names)
    state = system.scratch().current  # without what other sessions have not committed
    return stored_rows(state, table, positions)


def _unordered(rows: Counter[Row]) -> Counter[frozenset[tuple[Value, int]]]:
    return Counter(frozenset(Counter(row).items()) for row in rows.elements())


def _shown(row: Row) -> str:
    def shown(value: Value) -> str:
        text = "NULL" if value is None else str(value)
        text = text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."
        return f"'{text}'" if isinstance(value, str) else text

    return f"({', '.join(map(shown, row))})"
