"""Whether two systems hold, or answer with, the same data."""

from collections import Counter
from collections.abc import Sequence

from tdsim.catalog.tables import Table
from tdsim.datatypes.values import Value
from tdsim.engine.result import Activity, Result
from tdsim.engine.session import Session
from tdsim.syntax.keywords import quoted

_FLOAT_DIGITS = 10  # another plan adds the same numbers in another order
_COUNTED = (Activity.SELECT, Activity.INSERT, Activity.UPDATE, Activity.DELETE, Activity.MERGE)


def sql_name(table: Table) -> str:
    return f"{quoted(table.database)}.{quoted(table.name)}"


def answers_differ(got: Sequence[Result], wanted: Sequence[Result]) -> str | None:
    """Rows are compared in any order. Of a change, the activity count is compared."""
    got, wanted = ([r for r in results if r.activity in _COUNTED] for results in (got, wanted))
    if len(got) != len(wanted):
        return f"the number of answers is {len(got)}, not {len(wanted)}"
    for mine, right in zip(got, wanted, strict=True):
        if mine.count != right.count:
            return f"the row count is {mine.count:,}, not {right.count:,}"
        if wrong := (_bag(mine) - _bag(right)).total():
            return f"other values in {wrong:,} of {mine.count:,} rows"
    return None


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


def _bag(result: Result) -> Counter[tuple[Value, ...]]:
    return Counter(tuple(map(_comparable, row)) for row in result.rows())


def _comparable(value: Value) -> Value:
    if isinstance(value, float):
        return float(f"{value:.{_FLOAT_DIGITS}g}")
    return value.rstrip(" ") if isinstance(value, str) else value
