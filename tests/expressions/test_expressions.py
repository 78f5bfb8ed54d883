"""Operators and predicates. The answers follow Teradata's manuals, or come from DuckDB."""

import random
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import combinations, product

import duckdb
import pytest
from answers import answer, examples, rows, system, truth

import tdsim

ARITHMETIC = """
    23 / 5, -23 / 5, 23 MOD -5, -23 MOD 5, 5.5 MOD 2               => 4|-4|3|-3|1.5
    -3 ** 2, 2 ** 3 ** 2, '7' / 2                                  => 9.0|64.0|3.5
    2.00 / 3.00 * 300, 5 / 3.0, 0.5 / 2, 1.5 / 2                   => 201.00|1.7|0.2|0.8
    TYPE(1 + 1), TYPE(1 + CAST(1 AS BIGINT)), TYPE(1 + 1E0)        => INTEGER|BIGINT|FLOAT
    TYPE(123.45 + 123.4), TYPE(123.45 * 123.4)                     => DECIMAL(6,2)|DECIMAL(9,3)
    TYPE(123.45 / 123.4), TYPE(123.45 * 2)                         => DECIMAL(38,2)|DECIMAL(38,2)
    2147483647 + 1                                                 => error 2616
    CAST(9223372036854775807 AS BIGINT) + 1                        => error 2616
    1E308 * 10                                                     => error 2616
    1 MOD 0                                                        => error 2618
    NULL / 0, 1 + NULL, CASE WHEN 1 = 0 THEN 1 / 0 ELSE 2 END      => NULL|NULL|2
    CAST(1 AS NUMBER) / 8, CAST(1.5 AS NUMBER) * CAST(1.5 AS NUMBER) => 0.125|2.25
    CAST(7 AS NUMBER(3)) / 2, CAST(7 AS NUMBER(3)) MOD 2.5, TYPE(CAST(7 AS NUMBER(3)) + 1)
                                                                   => 3.5|2|NUMBER
    7 MOD CAST(2.5 AS NUMBER(38,30)), 7 MOD CAST(NULL AS NUMBER(38,30)) => 2|NULL
    ROUND(CAST(9.95 AS NUMBER(3,2)), 1), ROUND(2.5), ROUND(-2.5)   => 10.00|3.0|-3.0
    COALESCE(1, 2.50), TYPE(COALESCE(1, 1000))                     => 1.00|SMALLINT
    '[' || COALESCE(7, 'none') || ']'                              => [   7]
    GREATEST(9, '10')                                              => error 9881
    COALESCE(DATE '2024-01-01', 'never')                           => error 3800
    COALESCE(INTERVAL '2' DAY, INTERVAL '3' HOUR)                  => 2 00
"""

TIMES = """
    DATE '2024-02-27' + 3, DATE '2024-02-27' - DATE '2023-12-31', DATE '2024-02-27' / 100
                                                                   => 2024-03-01|58|12402
    DATE '9999-12-31' + 1                                          => error 2665
    INTERVAL '1' YEAR + DATE '2023-05-30', DATE '2023-05-31' - INTERVAL '31' DAY
                                                                   => 2024-05-30|2023-04-30
    DATE '2023-05-31' + INTERVAL '1' MONTH                         => error 2665
    DATE '2023-05-31' + INTERVAL '1' HOUR                          => error 5407
    ADD_MONTHS(TIMESTAMP '1960-01-31 10:00:00', 1)                 => 1960-02-29 10:00:00
    ADD_MONTHS('1999-06-30', 1), ADD_MONTHS('1999-01-01 23:59:59', 1)
        => 1999-07-30|1999-02-01 23:59:59
    ADD_MONTHS(TIMESTAMP '1960-01-31 10:00:00', 2000000000)        => error 7454
    TIME '23:30:00' + INTERVAL '45' MINUTE, TIME '00:10:00' - INTERVAL '1' HOUR => 00:15:00|23:10:00
    TYPE(TIME '23:30:00' + INTERVAL '0.25' SECOND)                 => TIME(2)
    TIMESTAMP '9999-12-31 23:59:59' + INTERVAL '1' SECOND          => error 7454
    TIMESTAMP '2024-03-09 10:00:00' + 1                            => error 5407
    TIMESTAMP '2024-03-09 10:00:00' + NULL                         => NULL
    TIMESTAMP '2024-03-09 10:00:00' - TIMESTAMP '2024-03-08 10:00:00' => error 5407
    (TIMESTAMP '2024-03-09 10:00:00' - TIMESTAMP '2024-03-01 11:30:15') DAY(4) TO SECOND
                                                                   => 7 22:29:45.000000
    (TIMESTAMP '2024-03-09 00:01:00' - TIMESTAMP '2024-03-08 23:59:00') DAY => 1
    (TIME '08:00:00' - TIME '09:30:00') HOUR TO MINUTE             => -1:30
    (DATE '2006-02-03' - DATE '2005-02-03') DAY                    => error 7453
    (DATE '2006-02-03' - DATE '2005-02-03') DAY(3)                 => 365
    (DATE '2006-02-01' - DATE '2004-12-31') YEAR TO MONTH          => 1-02
    (DATE '2006-02-03' - DATE '2005-02-03') HOUR(4)                => error 5407
    INTERVAL '3-07' YEAR TO MONTH * 4, 2 * INTERVAL -'30' DAY      => 14-04|-60
    INTERVAL '7' DAY / 2, INTERVAL '1:00' HOUR TO MINUTE * 1.5, INTERVAL '10' HOUR * 3E-1
                                                                   => 3|1:30|3
    INTERVAL '1' DAY - INTERVAL '90' MINUTE, -INTERVAL '2' DAY, ABS(INTERVAL -'2' DAY)
                                                                   => 0 22:30|-2|2
    INTERVAL '9999' DAY + INTERVAL '1' DAY                         => error 7453
    INTERVAL '1' DAY * 1E300                                       => error 7453
    INTERVAL '1' DAY + INTERVAL '1' MONTH                          => error 5407
    INTERVAL '1' DAY / 0                                           => error 2618
    EXTRACT(SECOND FROM TIME '10:20:30.40'), EXTRACT(SECOND FROM TIME '10:20:30') => 30.40|30
    EXTRACT(HOUR FROM INTERVAL '100:05' HOUR TO MINUTE)            => 100
    EXTRACT(MONTH FROM INTERVAL -'2-06' YEAR TO MONTH)             => -6
    EXTRACT(YEAR FROM '2024-03-09'), EXTRACT(MINUTE FROM '10:20:30') => 2024|20
    EXTRACT(HOUR FROM DATE '2024-03-09')                           => error 5326
    LAST(PERIOD '(2024-01-01, 2024-03-01)'), LAST(PERIOD '(08:00:00.0, 09:00:00.0)')
                                                                   => 2024-02-29|08:59:59.900000
    NEXT(DATE '2024-02-28'), PRIOR(TIME '10:00:00')                => 2024-02-29|09:59:59
    PERIOD '(2024-01-01, 2024-03-01)' + INTERVAL '1' MONTH         => ('2024-02-01', '2024-04-01')
    PERIOD '(2024-01-01, UNTIL_CHANGED)' + INTERVAL '1' DAY        => ('2024-01-02', '9999-12-31')
    PERIOD(DATE '2024-01-01', DATE '2024-01-01')                   => error 9103
    END(PERIOD(TIMESTAMP '2024-01-01 10:00:00', UNTIL_CHANGED))    => 9999-12-31 23:59:59
    PERIOD(DATE '2024-01-01', NULL)                                => NULL
    PERIOD(DATE '2024-01-01', TIME '10:00:00')                     => error 5407
"""

CONDITIONS = """
    'a' = 'A  '                                                    => True
    'a' (CASESPECIFIC) = 'A'                                       => False
    '' = ' '                                                       => True
    CAST('plum' AS CHAR(8)) LIKE 'plum'                            => False
    '0058' = 58                                                    => True
    1 IN (2, NULL)                                                 => None
    NULL = NULL OR 1 = 1                                           => True
    DATE '2024-03-09' = 1240309                                    => True
    TIMESTAMP '2024-03-09 10:00:00' = DATE '2024-03-09'            => True
    TIMESTAMP '2024-03-09 10:00:00' < '2024-03-09 10:00:00.5'      => True
    TIME '10:00:00' = TIME '10:00:00.000'                          => True
    INTERVAL '1' DAY = INTERVAL '24' HOUR                          => True
    INTERVAL '1-00' YEAR TO MONTH > INTERVAL '11' MONTH            => True
    INTERVAL '3' DAY > 2.5                                         => True
    CAST(2.5 AS NUMBER) = 2.50                                     => True
    (DATE '2024-01-05', DATE '2024-01-01') OVERLAPS (DATE '2024-01-04', INTERVAL '3' DAY) => True
    (TIME '08:00:00', TIME '09:00:00') OVERLAPS (TIME '09:00:00', TIME '10:00:00') => False
    (NULL, TIME '08:30:00') OVERLAPS (TIME '08:00:00', TIME '09:00:00') => True
    (TIME '07:00:00', NULL) OVERLAPS (TIME '08:00:00', TIME '09:00:00') => None
"""

SAMPLES = {
    "INTEGER": "3",
    "DECIMAL(5,2)": "1.25",
    "NUMBER": "2.5",
    "FLOAT": "2E0",
    "VARCHAR(30)": "'4'",
    "DATE": "DATE '2024-03-09'",
    "TIME(1)": "TIME '10:20:30.4'",
    "TIMESTAMP(2)": "TIMESTAMP '2024-03-09 10:20:30.45'",
    "INTERVAL MONTH": "INTERVAL '2' MONTH",
    "INTERVAL HOUR TO SECOND(1)": "INTERVAL -'1:02:03.4' HOUR TO SECOND",
    "PERIOD(DATE)": "PERIOD '(2024-03-01, 2024-04-01)'",
}


@pytest.fixture(scope="module")
def cursor():
    return system()


@pytest.mark.parametrize(("sql", "expected"), examples(ARITHMETIC + TIMES))
def test_values(cursor, sql, expected):
    assert answer(cursor, sql) == expected


@pytest.mark.parametrize(("sql", "expected"), examples(CONDITIONS))
def test_conditions(cursor, sql, expected):
    assert str(truth(cursor, sql)) == expected


def test_timestamp_arithmetic_agrees_with_duckdb():
    dice = random.Random(7)
    data = []
    for id in range(200):
        start = datetime(1965, 1, 1) + timedelta(microseconds=dice.randrange(3 * 10**14))
        end = start + timedelta(seconds=dice.randrange(-(10**7), 10**7))
        data.append((id, start, end if id % 9 else None, dice.randrange(-99, 99)))
    create = "CREATE TABLE t (id INTEGER, a TIMESTAMP, b TIMESTAMP, n INTEGER)"
    ours, theirs = system(create), duckdb.connect().execute(create)
    for each in (ours, theirs):
        each.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", data)
    fields = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE")
    spellings = {
        **{f"EXTRACT({field} FROM b)": f"{field}(b)" for field in fields},
        **{
            f"CAST((b - a) {field}(4) AS INTEGER)": (
                f"date_diff('{field}', date_trunc('{field}', a), date_trunc('{field}', b))"
            )
            for field in fields[:4]
        },
        "a + ((b - a) DAY(4) TO SECOND)": "b",
        "b - n * INTERVAL '1:30' HOUR TO MINUTE": "b - to_minutes(90 * n)",
        "ADD_MONTHS(b, n)": "b + to_months(n)",
        "CAST(b AS DATE)": "b::DATE",
        "CAST(b AS TIME)": "b::TIME",
        "b (FORMAT 'E3BDDBM4BY4BHH:MIBT') (VARCHAR(40))": "strftime(b, '%a %d %B %Y %I:%M %p')",
    }
    ours.execute(f"SELECT {', '.join(spellings)} FROM t ORDER BY id")
    theirs.execute(f"SELECT {', '.join(spellings.values())} FROM t ORDER BY id")
    assert ours.fetchall() == theirs.fetchall()


def test_period_operators_agree_with_sets_of_days():
    days = [date(1969, 12, 29) + timedelta(n) for n in range(5)]
    spans = list(combinations(range(5), 2))
    cursor = system("CREATE TABLE t (b INTEGER, e INTEGER, p PERIOD(DATE))")
    for b, e in spans:
        cursor.execute("INSERT INTO t VALUES (?, ?, PERIOD(?, ?))", [b, e, days[b], days[e]])
    cursor.execute("INSERT INTO t VALUES (9, 9, NULL)")
    pairs = [(set(range(*p)), set(range(*q))) for p, q in product(spans, spans)]
    of_pairs = "FROM t AS x, t AS y WHERE x.b < 9 AND y.b < 9 ORDER BY x.b, x.e, y.b, y.e"

    relations = {
        "x.p OVERLAPS y.p": lambda p, q: bool(p & q),
        "x.p CONTAINS y.p": lambda p, q: p >= q,
        "x.p PRECEDES y.p": lambda p, q: max(p) < min(q),
        "x.p SUCCEEDS y.p": lambda p, q: min(p) > max(q),
        "x.p MEETS y.p": lambda p, q: max(p) + 1 == min(q) or max(q) + 1 == min(p),
        "x.p CONTAINS BEGIN(y.p)": lambda p, q: min(q) in p,
        "LAST(x.p) PRECEDES y.p": lambda p, q: max(p) < min(q),
        "x.p PRECEDES BEGIN(y.p)": lambda p, q: max(p) < min(q),
        "(BEGIN(x.p), END(x.p)) OVERLAPS (END(y.p), BEGIN(y.p))": lambda p, q: bool(p & q),
    }
    for sql, holds in relations.items():
        found = rows(cursor, f"SELECT CASE WHEN {sql} THEN 1 ELSE 0 END {of_pairs}")
        assert found == [str(int(holds(p, q))) for p, q in pairs], sql
        unknown = f"SELECT x.b FROM t AS x, t AS y WHERE x.b = 9 AND ({sql} OR NOT ({sql}))"
        assert rows(cursor, unknown) == [], sql

    parts = {
        "P_INTERSECT": lambda p, q: p & q,
        "LDIFF": lambda p, q: p & q and {day for day in p if day < min(q)},
        "RDIFF": lambda p, q: p & q and {day for day in p if day > max(q)},
    }
    for operator, part in parts.items():
        expected = [
            f"('{days[min(left)]}', '{days[max(left) + 1]}')" if (left := part(p, q)) else "NULL"
            for p, q in pairs
        ]
        assert rows(cursor, f"SELECT x.p {operator} y.p {of_pairs}") == expected


@pytest.mark.parametrize(
    "template",
    [
        "{a} + {b}",
        "{a} - {b}",
        "{a} * {b}",
        "{a} / {b}",
        "COALESCE({a}, {b})",
        "CAST({a} AS {type})",
        "CASE WHEN {a} < {b} THEN 1 ELSE 0 END",
    ],
)
def test_columns_and_constants_of_any_two_types_give_one_answer(template):
    columns = {type: f"c{at}" for at, type in enumerate(SAMPLES)}
    cursor = system(
        f"CREATE TABLE t ({', '.join(f'{name} {type}' for type, name in columns.items())})",
        f"INSERT INTO t VALUES ({', '.join(SAMPLES.values())})",
        f"INSERT INTO t VALUES ({', '.join(['NULL'] * len(SAMPLES))})",
        amps=1,
    )

    def outcome(a, b, type):
        sql = f"SELECT {template.format(a=a, b=b, type=type)} FROM t ORDER BY c0"
        with suppress(tdsim.DataError, tdsim.ProgrammingError, tdsim.NotSupportedError):
            return rows(cursor, sql)[1]
        return "refused"

    for left, right in product(SAMPLES, SAMPLES):
        a, b = (f"CAST({SAMPLES[type]} AS {type})" for type in (left, right))
        expected = outcome(a, b, right)
        assert outcome(columns[left], b, right) == expected, (left, right)
        assert outcome(columns[left], columns[right], right) == expected, (left, right)


@pytest.mark.parametrize(
    "condition",
    [
        "ts > TIMESTAMP '2024-03-09 10:00:00.50'",
        "d + INTERVAL -'1-06' YEAR TO MONTH < DATE '2024-03-09'",
        "((ts - ts) HOUR(3) TO MINUTE) > INTERVAL '1' DAY",
        "EXTRACT(HOUR FROM ts) = 3",
        "END(p P_INTERSECT PERIOD '(2024-01-01, 2024-02-01)') = d",
        "TRYCAST(s AS INTEGER) = 3",
    ],
)
def test_explain_writes_a_condition_as_it_was_typed(condition):
    cursor = system("CREATE TABLE t (s VARCHAR(9), d DATE, ts TIMESTAMP(2), p PERIOD(DATE))")
    text = " ".join(" ".join(rows(cursor, f"EXPLAIN SELECT s FROM t WHERE {condition}")).split())
    assert f'("{condition}")' in text.replace("DBC.t.", "")
