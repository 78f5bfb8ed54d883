"""A kernel gives each row the same value, however the columns of its operands are held."""

from functools import cache
from itertools import product

import function_page
import numpy as np
import pytest

import tdsim
from tdsim.datatypes import selections
from tdsim.datatypes.selections import Selection
from tdsim.datatypes.values import to_arrow
from tdsim.expressions import constant_folding
from tdsim.expressions.evaluate import evaluate
from tdsim.expressions.nodes import Call, Column

ROWS = 6
CONSTANTS_ONLY = ("CASE_N", "RANGE_N", "TD_")  # after their first argument


@pytest.fixture(scope="module")
def calls():
    """Those that are made in folding the constants of the reference page's examples."""
    seen, cursor = {}, tdsim.connect(amps=1).cursor()

    def recording(expr, *args, **options):
        if isinstance(expr, Call) and expr.args:
            seen[expr.name, len(expr.args)] = expr
        return evaluate(expr, *args, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constant_folding, "evaluate", recording)
        cursor.execute("SELECT HASHROW(1, 'a', 2.5)")
        for example in function_page.examples():
            if example.name not in function_page.AGGREGATES:
                is_condition = example.result in ("true", "false")
                cursor.execute(f"SELECT {'1 WHERE ' * is_condition}{example.sql}")
    return list(seen.values())


def forms(constant):
    """Columns, each with its rows' values: one row for all, a slice, and a selection."""
    value, kind = constant.value, constant.type
    yield to_arrow([value], kind), [value] * ROWS
    listed = [value, None, value] * 2
    yield to_arrow([None, value, None, *listed], kind)[3:], listed
    positions = np.array([1, 1, 0, 1, 0, 1], np.uint8)
    yield (
        Selection(to_arrow([None, value], kind), positions),
        [value if at else None for at in positions],
    )


def check(call):
    varied = call.args[: 1 if call.name.startswith(CONSTANTS_ONLY) else 3]
    columns = [Column("operand", constant.type) for constant in varied]
    expr = Call(call.name, (*columns, *call.args[len(varied) :]), call.type)

    @cache
    def alone(*row):
        given = {column: to_arrow([v], column.type) for column, v in zip(columns, row, strict=True)}
        return evaluate(expr, given, 1, 1)[0].as_py()

    for chosen in product(*map(forms, varied)):
        held, listed = zip(*chosen, strict=True)
        found = evaluate(expr, dict(zip(columns, held, strict=True)), ROWS, 1)
        assert found.to_pylist() == list(map(alone, *listed)), call.name


def test_rows_together_get_what_each_gets_alone(calls, monkeypatch):
    monkeypatch.setattr(selections, "MANY_ROWS", 2)
    assert len(calls) > 100
    for call in calls:
        check(call)
