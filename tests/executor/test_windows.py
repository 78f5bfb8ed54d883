"""Teradata's own window functions and defaults. Each answer has a value for the ids 1 to 5."""

import pytest
from answers import examples
from staff import outcome, staff

COLUMNS = """
    SUM(id) OVER (ORDER BY id) => 15 15 15 15 15
    LAST_VALUE(sal IGNORE NULLS) OVER (ORDER BY id) => 100.00 200.00 200.00 200.00 50.00
    RANK() OVER (ORDER BY nm) => 2 2 4 5 1
    RANK() OVER (ORDER BY nm WITH TIES LOW) => 2 2 4 5 1
    RANK() OVER (ORDER BY nm WITH TIES HIGH) => 3 3 4 5 1
    RANK() OVER (ORDER BY nm WITH TIES AVG) => 2.5 2.5 4.0 5.0 1.0
    RANK() OVER (ORDER BY nm WITH TIES DENSE) => 2 2 3 4 1
    PERCENT_RANK() OVER (ORDER BY nm) => 0.25 0.25 0.75 1.0 0.0
    CUME_DIST() OVER (ORDER BY nm) => 0.6 0.6 0.8 1.0 0.2
    COUNT(*) OVER (PARTITION BY nm) => 2 2 1 1 1
    MEDIAN(sal) OVER (PARTITION BY d) => 150.00 150.00 200.00 200.00 50.00
    MEDIAN(id) OVER () => 3 3 3 3 3
    SUM(id) OVER (ORDER BY id RESET WHEN sal IS NULL ROWS UNBOUNDED PRECEDING) => 1 3 6 4 9
    ROW_NUMBER() OVER (ORDER BY id RESET WHEN sal <= LAG(sal) OVER (ORDER BY id)) => 1 2 1 2 3
    CSUM(id, id DESC) => 15 14 12 9 5
    MSUM(sal, 2, id) => 100.00 300.00 400.00 200.00 50.00
    MAVG(id, 2, id) => 1.0 1.5 2.5 3.5 4.5
    MDIFF(h, 1, id) => NULL 3 6 NULL NULL
    RANK(sal) => 3 1 1 5 4
    RANK(sal ASC) => 3 4 4 1 2
    QUANTILE(4, id) => 0 0 1 2 3
    ROW_NUMBER() OVER () => error 3706
    COUNT(DISTINCT d) OVER () => error 3706
    SUM(RANK(id)) OVER () => error 5480
"""
QUERIES = """
    SEL id FROM e GROUP BY d QUALIFY RANK(id) = 1 => 2 4 5
    SEL DISTINCT d FROM e QUALIFY RANK() OVER (ORDER BY id) < 3 => 10
    SEL SUM(id), SUM(SUM(id)) OVER () FROM e GROUP BY d => 3|15 5|15 7|15
    SEL RANK(id) AS r FROM e WHERE r = 1 => error 5479
    SEL d FROM e GROUP BY RANK(id) => error 5481
    SEL d FROM e GROUP BY d HAVING RANK() OVER (ORDER BY d) = 1 => error 5876
"""


@pytest.fixture(scope="module")
def cursor():
    return staff()


@pytest.mark.parametrize(("function", "expected"), examples(COLUMNS))
def test_values(cursor, function, expected):
    assert outcome(cursor, f"SEL {function} FROM e ORDER BY id") == expected


@pytest.mark.parametrize(("sql", "expected"), examples(QUERIES))
def test_place_among_the_clauses(cursor, sql, expected):
    assert outcome(cursor, sql) == expected
