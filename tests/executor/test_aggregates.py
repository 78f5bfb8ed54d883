"""Aggregates against DuckDB and exact arithmetic, on one AMP and on many."""

import math
import random
import statistics
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

import tdsim

SINGLE = ["SUM", "AVG", "MIN", "MAX", "COUNT", "VAR_POP", "VAR_SAMP", "STDDEV_POP", "STDDEV_SAMP"]
SINGLE += ["SKEW", "KURTOSIS"]
PAIRED = ["CORR", "COVAR_POP", "COVAR_SAMP", "REGR_COUNT", "REGR_SLOPE", "REGR_INTERCEPT"]
PAIRED += ["REGR_R2", "REGR_AVGX", "REGR_AVGY", "REGR_SXX", "REGR_SYY", "REGR_SXY"]


def sample():
    dice = random.Random(7)

    def column(draw, type=None):
        return pa.array([None if dice.random() < 0.1 else draw() for _ in range(300)], type)

    return pa.table(
        {
            "id": range(300),
            "g": [row % 5 for row in range(300)],
            "i": column(lambda: dice.randint(-9, 30), pa.int32()),
            "v": column(lambda: Decimal(dice.randint(-999, 9999)) / 100, pa.decimal128(7, 2)),
            "f": column(lambda: dice.expovariate(0.1)),
        }
    )


def loaded(amps):
    connection = tdsim.connect(amps=amps)
    columns = "id INTEGER, g INTEGER, i INTEGER, v DECIMAL(7,2), f FLOAT"
    connection.cursor().execute(f"CREATE TABLE t ({columns})")
    connection.load("t", sample())
    return connection


@pytest.fixture(scope="module", params=[1, 7])
def con(request):
    return loaded(request.param)


@pytest.fixture(scope="module")
def duck():
    connection = duckdb.connect(config={"threads": 1})
    connection.register("t", sample())
    return connection


def rows(con, sql):
    cursor = con.cursor()
    cursor.execute(sql)
    return cursor.fetchall()


def agree(con, duck, sql):
    def flat(found):
        return [math.nan if value is None else float(value) for row in found for value in row]

    expected = duck.execute(sql.replace("SKEW(", "skewness(")).fetchall()
    assert flat(rows(con, sql)) == pytest.approx(flat(expected), rel=1e-9, abs=1e-9, nan_ok=True)


def of_values(call, type, values, amps=4):
    """The aggregate over rows of x, or of (y, x)."""
    con = tdsim.connect(amps=amps)
    cursor = con.cursor()
    cursor.execute(f"CREATE TABLE p (id INTEGER, y {type}, x {type})")
    for at, value in enumerate(values):
        pair = value if isinstance(value, tuple) else (value, value)
        cursor.execute("INSERT INTO p VALUES (?, ?, ?)", [at, *pair])
    return rows(con, f"SELECT {call} FROM p")[0]


@pytest.mark.parametrize("name", SINGLE)
def test_an_aggregate_of_one_column(con, duck, name):
    calls = ", ".join(f"{name}({column})" for column in "ivf")
    agree(con, duck, f"SELECT {calls} FROM t")
    agree(con, duck, f"SELECT g, {calls} FROM t GROUP BY g ORDER BY g")
    agree(con, duck, f"SELECT {calls} FROM t WHERE id < 0")


@pytest.mark.parametrize("name", SINGLE)
def test_distinct_counts_each_value_once_and_tells_its_signs_apart(con, duck, name):
    calls = ", ".join(f"{name}(DISTINCT {column})" for column in "ivf")
    agree(con, duck, f"SELECT g, {calls}, {name}(i) FROM t GROUP BY g ORDER BY g")


@pytest.mark.parametrize("name", PAIRED)
def test_an_aggregate_of_pairs_skips_a_row_with_either_null(con, duck, name):
    calls = ", ".join(f"{name}({pair})" for pair in ("i, v", "f, i", "v, f", "v, v"))
    agree(con, duck, f"SELECT g, {calls} FROM t GROUP BY g ORDER BY g")
    agree(con, duck, f"SELECT {calls} FROM t WHERE id < 0")


@pytest.mark.parametrize("call", ["AVG(v)", "STDDEV_SAMP(f)", "VAR_POP(i)", "COVAR_SAMP(v, f)"])
@pytest.mark.parametrize("frame", ["", "ORDER BY id ROWS BETWEEN 5 PRECEDING AND 1 FOLLOWING"])
def test_over_a_window(con, duck, call, frame):
    agree(con, duck, f"SELECT id, {call} OVER (PARTITION BY g {frame}) FROM t ORDER BY id")


def test_the_number_of_amps_changes_no_bit_of_an_answer():
    calls = [f"{name}(f)" for name in SINGLE] + [f"{name}(f, v)" for name in PAIRED]
    answers = set()
    for amps in (1, 3, 64):
        answers.update(rows(loaded(amps), f"SELECT {', '.join(calls)} FROM t"))
    assert len(answers) == 1


def test_too_few_rows_give_null():
    calls = "VAR_POP(x), VAR_SAMP(x), SKEW(x), KURTOSIS(x), COVAR_POP(y, x), REGR_AVGX(y, x)"
    known = [
        [value is not None for value in of_values(calls, "INTEGER", [None, *range(count)])]
        for count in range(5)
    ]
    assert [column.index(True) for column in zip(*known, strict=True)] == [1, 2, 3, 4, 1, 2]


def test_a_constant_column_has_no_variance_and_so_no_shape_or_line():
    calls = "STDDEV_SAMP(x), SKEW(x), KURTOSIS(x), CORR(y, x), REGR_SLOPE(y, x), REGR_R2(y, x)"
    pairs = [(float(y), 0.1) for y in range(5)]
    assert of_values(calls, "FLOAT", pairs) == (0, None, None, None, None, None)


@pytest.mark.parametrize(
    ("type", "base"),
    [("FLOAT", 1e15), ("BIGINT", 2**63 - 20), ("DECIMAL(38,2)", Decimal(10**25) + Decimal(".25"))],
)
def test_a_small_spread_of_huge_values_is_not_lost(type, base):
    calls = "VAR_SAMP(x), SKEW(x), KURTOSIS(x), CORR(y, x)"
    found = of_values(calls, type, [base + step for step in (4, 7, 13, 16)])
    assert found == (30, 0, pytest.approx(-3.3), 1)


@pytest.mark.parametrize("size", [1e-100, 1e100])
def test_floats_of_extreme_size(size):
    values = [size, 2 * size, 7 * size]
    found = of_values("STDDEV_POP(x), CORR(y, x)", "FLOAT", values)
    assert found == pytest.approx((statistics.pstdev(values), 1), abs=0, rel=1e-14)


@pytest.mark.parametrize(
    ("call", "type", "values", "code"),
    [
        ("SUM(x)", "INTEGER", [2**31 - 1, 1], 2616),
        ("SUM(x)", "FLOAT", [1.7e308, 1.7e308], 2616),
        ("VAR_POP(x)", "FLOAT", [1e200, -1e200], 2616),
        ("STDDEV_POP(x)", "VARCHAR(3)", ["1", "two"], 2621),
        ("SUM(x)", "TIMESTAMP", [], 5407),
        ("VAR_POP(x)", "BYTE(2)", [], 3532),
        ("AVG(x)", "DATE", [], 9990),
        ("SUM(x)", "INTERVAL DAY(4)", ["9999", "1"], 7453),
    ],
)
def test_what_cannot_be_totalled_fails(call, type, values, code):
    with pytest.raises(tdsim.Error) as failure:
        of_values(call, type, values)
    assert failure.value.code == code


def test_result_types():
    calls = "TYPE(SUM(x)), TYPE(AVG(x)), TYPE(STDDEV_POP(x)), TYPE(REGR_COUNT(y, x))"
    assert of_values(calls, "BYTEINT", [1]) == ("INTEGER", "FLOAT", "FLOAT", "INTEGER")
    assert of_values("TYPE(SUM(x))", "DECIMAL(5,2)", [1]) == ("DECIMAL(38,2)",)
    assert of_values("SUM(x), TYPE(SUM(x))", "NUMBER", [1, Decimal(".5")]) == (1.5, "NUMBER")
    assert of_values("VAR_POP(x)", "NUMBER", [1, 2]) == (0.25,)
    assert of_values("SUM(x), VAR_POP(x)", "VARCHAR(3)", ["1", " 3"]) == (4, 1)


def test_intervals_add_and_average():
    found = of_values("SUM(x), AVG(x)", "INTERVAL HOUR TO MINUTE", ["90:30", None, "20:45"])
    assert found == ("111:15", "55:37")
    assert of_values("SUM(x), AVG(x)", "INTERVAL YEAR TO MONTH", []) == (None, None)


@pytest.mark.parametrize("spread", [1, 60, 1000])
def test_a_sum_of_floats_is_the_exact_sum_rounded_once(spread):
    dice = random.Random(spread)
    halfway = [2.0**53, 1.0]  # which rounds to even, unless the least thing more is added
    groups = [halfway, [*halfway, 2.0**-900], [*halfway, -(2.0**-900)], [5e-324] * 3, [1e40, -1e40]]
    groups += [
        [math.ldexp(dice.uniform(-1, 1), dice.randint(-spread, spread)) for _ in range(1 + g % 7)]
        for g in range(300)
    ]
    if spread == 1:  # and so many to a group that those with one exponent are added first
        groups = [[dice.uniform(-9, 99) for _ in range(50_000)] for _ in range(2)]
    rows = [(g, value) for g, values in enumerate(groups) for value in values]
    connection = tdsim.connect()
    cursor = connection.cursor().execute("CREATE MULTISET TABLE t (f FLOAT, g INTEGER)")
    connection.load("t", pa.table({"g": [g for g, _ in rows], "f": [f for _, f in rows]}))
    cursor.execute("SELECT SUM(f) FROM t GROUP BY g ORDER BY g")
    assert [total for (total,) in cursor.fetchall()] == [math.fsum(values) for values in groups]
