"""Which statistics are missing or out of date."""

from collections.abc import Collection, Iterable, Iterator

from tdsim.catalog.statistics import Statistic
from tdsim.catalog.tables import Table
from tdsim.explain.layout import counted
from tdsim.expressions.nodes import Call, Column, Expr, columns_of
from tdsim.planner.usage import lacks_statistics

_NOTICED_ROWS, _NOTICED_SHARE = 100, 0.1


def compares_columns(term: Expr) -> bool:
    return (
        isinstance(term, Call) and term.name != "OR" and sum(bool(a.columns) for a in term.args) > 1
    )


def estimable_columns(conditions: Iterable[Expr]) -> frozenset[Column]:
    """Those whose statistics would tell how many rows meet the conditions."""
    return columns_of(term for term in conditions if not compares_columns(term))


def is_stale(statistic: Statistic, rows_now: int) -> bool:
    """A small load is enough, for its rows may all have one new value, such as a date.

    Only the number of rows is looked at, so an UPDATE goes unnoticed.
    """
    then = statistic.histogram.rows
    return abs(rows_now - then) > min(then * _NOTICED_SHARE, _NOTICED_ROWS - 1)


def stale_statistics(table: Table, columns: Collection[int], rows_now: int) -> Iterator[str]:
    """In a sentence for each size that the table had when some of these columns were collected."""
    labels: dict[int, list[str]] = {}
    for each in table.statistics:
        if set(each.parts) <= set(columns) and is_stale(each, rows_now):
            labels.setdefault(each.histogram.rows, []).append(table.label(each))
    for then, names in labels.items():
        yield (
            f"The statistics on {' and on '.join(names)} are stale: {table.name} had "
            f"{counted(then, 'row')} when they were collected, and has {rows_now:,}."
        )


def missing_statistics(table: Table, columns: Collection[int]) -> Iterator[str]:
    """In one sentence. A unique column needs none to say how many rows a value has."""
    lacking = [
        at
        for at in sorted(columns)
        if lacks_statistics(table, (at,)) and (at,) not in table.unique_keys
    ]
    if lacking:
        yield f"{table.name} has no statistics on {' or '.join(table.names(lacking))}."
