"""The named functions: against DuckDB where it has the same one, and else against the manuals."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import function_page
import pyarrow as pa
import pytest

import tdsim
from tdsim.expressions.registry import functions

WORDS = ["", " ", "a", "ab ba", "b,a,,ab", ",a, b,", "Éa bß", "a1b22", "AB", "abab ", "日a本"]


def sample():
    dice = random.Random(3)

    def column(draw, type=None):
        return pa.array([None if dice.random() < 0.1 else draw() for _ in range(400)], type)

    def day():
        return date(dice.randint(1901, 2099), 1, 1) + timedelta(
            dice.choice([dice.randint(-7, 7), dice.randint(0, 364)])
        )

    return pa.table(
        {
            "id": range(400),
            "n": column(lambda: dice.randint(0, 6), pa.int32()),
            "k": column(lambda: dice.randint(-300, 300), pa.int32()),
            "v": column(lambda: Decimal(dice.randint(-99999, 99999)) / 100, pa.decimal128(7, 2)),
            "f": column(lambda: dice.uniform(-0.99, 0.99)),
            "s": column(lambda: dice.choice(WORDS)),
            "p": column(lambda: dice.choice(["a", "b", "ab", ",", " ,"])),
            "d": column(day),
            "ts": column(
                lambda: (
                    datetime.fromordinal(day().toordinal()) + timedelta(0, dice.uniform(0, 86399))
                )
            ),
        }
    )


@pytest.fixture(scope="module")
def cursor():
    connection = tdsim.connect(amps=4)
    connection.cursor().execute(
        "CREATE TABLE t (id INTEGER, n INTEGER, k INTEGER, v DECIMAL(7,2), f FLOAT,"
        " s VARCHAR(9) CHARACTER SET UNICODE, p VARCHAR(2), d DATE, ts TIMESTAMP)"
    )
    connection.load("t", sample())
    return connection.cursor()


@pytest.fixture(scope="module")
def duck():
    connection = duckdb.connect(config={"threads": 1})
    connection.register("t", sample())
    return connection


def values(cursor, sql):
    cursor.execute(sql)
    return [value for (value,) in cursor.fetchall()]


SAME = [f"{name}(f)" for name in ("SIN", "COS", "TAN", "ASIN", "ACOS", "ATAN", "SINH", "COSH")]
SAME += [f"{name}(f)" for name in ("TANH", "ASINH", "ATANH", "DEGREES", "RADIANS", "SIGN")]
SAME += ["ACOSH(n + 1)", "SIGN(v)", "SIGN(n)", "ROUND(v, 1)", "LEFT(s, n)", "RIGHT(s, n)"]
SAME += ["RIGHT(s, 2)", "LEFT('abcd', n)", "REVERSE(s)", "INSTR(s, p)", "YEAR(d)", "MONTH(ts)"]
# fmt: off
OURS_AND_DUCKDBS = [
    *((sql, sql) for sql in SAME),
    ("ATAN2(f, k)", "atan2(k, f)"),
    ("WIDTH_BUCKET(k, -200, 100, 6)", "CASE WHEN k < -200 THEN 0 WHEN k >= 100 THEN 7 "
                                      "ELSE (k + 200) // 50 + 1 END"),
    ("BITAND(k, n)", "k & n"), ("BITOR(k, n)", "k | n"), ("BITXOR(k, n)", "xor(k, n)"),
    ("BITNOT(k)", "~k"),
    ("DECODE(n, 1, 'a', NULL, 'b', k MOD 3, 'c')",
     "CASE WHEN n = 1 THEN 'a' WHEN n IS NULL THEN 'b' WHEN n = k % 3 THEN 'c' END"),
    ("DECODE(n, k, 1, 0)", "CASE WHEN n IS NOT DISTINCT FROM k THEN 1 ELSE 0 END"),
    ("NVL2(s, k, v)", "CASE WHEN s IS NULL THEN v ELSE k END"),
    ("CONCAT(s, p, s)", "s || p || s"),
    ("STRTOK(s, p, n + 1)",
     "list_filter(regexp_split_to_array(s, '[' || p || ']'), lambda x: x <> '')"
     "[CASE WHEN p IS NOT NULL THEN n + 1 END]"),
    ("OTRANSLATE(s, 'ab,a', p)", "translate(s, 'ab,a', p)"),
    ("ASCII(s)", "nullif(ascii(s), 0)"),
    ("CHR(n + 65)", "chr(n + 65)"),
    ("OCTET_LENGTH(s)", "strlen(s)"),
    ("EDITDISTANCE(p, 'ba,')", "damerau_levenshtein(p, 'ba,')"),
    ("REGEXP_SUBSTR(s, '[[:alpha:]]+', 1, n + 1)", "regexp_extract_all(s, '[[:alpha:]]+')[n + 1]"),
    (r"REGEXP_REPLACE(s, '(a)(.)', '\2\1')", r"regexp_replace(s, '(a)(.)', '\2\1', 'g')"),
    ("REGEXP_SIMILAR(s, p || '.*', 'i')", "regexp_full_match(s, p || '.*', 'i')::INTEGER"),
    ("TRUNC(d, 'MM')", "date_trunc('month', d)::DATE"),
    ("TRUNC(ts, 'q')", "date_trunc('quarter', ts)::DATE"),
    ("TRUNC(ts, 'IW')", "date_trunc('week', ts)::DATE"),
    ("TRUNC(d, 'YY')", "date_trunc('year', d)::DATE"),
    ("TRUNC(d, 'IYYY')", "date_trunc('isoyear', d)::DATE"),
    ("TRUNC(d, 'DAY')", "d - dayofweek(d)::INTEGER"),
    ("TRUNC(ts)", "ts::DATE"),
    ("ROUND(ts)", "(ts + INTERVAL 12 HOUR)::DATE"),
    ("NEXT_DAY(d, 'sun')", "d + 7 - dayofweek(d)::INTEGER"),
    ("TD_WEEK_OF_YEAR(d)", "strftime(d, '%U')::INTEGER"),
    ("WEEKNUMBER_OF_YEAR(d, 'ISO')", "week(d)"),
    ("YEARNUMBER_OF_CALENDAR(ts, 'iso')", "isoyear(ts)"),
    ("DAYNUMBER_OF_WEEK(d, 'ISO')", "isodow(d)"),
    ("TD_MONTH_END(d)", "last_day(d)"),
    ("TD_QUARTER_BEGIN(ts)", "date_trunc('quarter', ts)"),
    ("TD_MONDAY(d)", "date_trunc('week', d)::DATE"),
    ("TO_CHAR(d, 'Dy DD Mon YYYY DDD IYYY-IW')", "strftime(d, '%a %d %b %Y %j %G-%V')"),
    ("TO_CHAR(ts, 'FMDay Month DD FMYY HH:MI:SS.FF6 AM HH24')",
     "strftime(ts, '%A %B %-d %y %I:%M:%S.%f %p %H')"),
    ("TO_CHAR(v, 'FM990.00')", "v::VARCHAR"),
    ("TO_CHAR(k * 1000, '999,999')", "lpad(format('{:,}', k * 1000), 8, ' ')"),
    ("TO_CHAR(k)", "k::VARCHAR"),
    ("TO_NUMBER(TO_CHAR(v))", "v"),
    ("TO_NUMBER(TO_CHAR(v * 10, '$9,999.9PR'), '$9,999.9PR')", "v * 10"),
    ("TO_DATE(TO_CHAR(d, 'Day DD RM YYYY'), 'Day DD RM YYYY')", "d"),
    ("TO_DATE(TO_CHAR(d, 'J'), 'J')", "d"),
    ("TO_TIMESTAMP(TO_CHAR(ts, 'YYYYDDD HHMISSFF6 PM'), 'YYYYDDD HHMISSFF6 PM')", "ts"),
    ("TO_TIMESTAMP(k)", "make_timestamp(k::BIGINT * 1000000)"),
    ("TRYCAST(SUBSTR(s, 4) AS INTEGER)",
     "CASE WHEN trim(s[4:]) = '' THEN 0 ELSE try_cast(s[4:] AS INTEGER) END"),
]
# fmt: on


@pytest.mark.parametrize(("ours", "theirs"), OURS_AND_DUCKDBS)
def test_columns_agree_with_duckdb(cursor, duck, ours, theirs):
    expected = values(duck, f"SELECT {theirs} FROM t ORDER BY id")
    if any(isinstance(value, float) for value in expected):
        expected = pytest.approx(expected)
    assert values(cursor, f"SELECT {ours} FROM t ORDER BY id") == expected


# fmt: off
ANSWERS = [
    ("SIGN(0E0)", 1), ("SIGN(0)", 0), ("TYPE(SIGN(2))", "NUMBER"),
    ("WIDTH_BUCKET(10, 10, 0, 5)", 1), ("WIDTH_BUCKET(0, 10, 0, 5)", 6),
    ("WIDTH_BUCKET(1E308, -1.5E308, 1.5E308, 3)", 3), ("WIDTH_BUCKET(NULL, 1, 1, 0)", None),
    ("INITCAP('o''NEIL-smith 1ST éa')", "O'Neil-Smith 1st Éa"),
    ("INSTR('CORPORATE FLOOR', 'OR', 3, 2)", 14), ("INSTR('CORPORATE FLOOR', 'OR', -3, 2)", 2),
    ("INSTR('aaa', 'aa', 1, 2)", 2), ("INSTR('aaa', 'a', -1, 4)", 0), ("INSTR('aaa', 'a', -9)", 0),
    ("INSTR('abc', 'B')", 0), ("INSTR('abc', 'c', -1)", 3),
    ("STRTOK(' a  b')", "a"), ("STRTOK('a^b]c', ']^', 3)", "c"), ("STRTOK(',,', ',')", None),
    ("OTRANSLATE('abc', NULL, 'x')", "abc"), ("OTRANSLATE('abc', 'a', NULL)", None),
    ("OTRANSLATE('abc', 'ab', 'ba')", "bac"),
    ("RIGHT(CAST('ab' AS CHAR(4)), 3)", "b  "), ("ASCII(CAST('' AS CHAR(1)))", 32),
    ("CHR(321)", "A"), ("'a' || CHR(32) || 'b'", "a b"),
    ("CHAR2HEXINT(CAST('é' AS CHAR(2)))", "E920"), ("CHAR2HEXINT('a日')", "006165E5"),
    ("CHAR2HEXINT('A')", "0041"),
    ("SOUNDEX('ashcraft')", "A261"), ("SOUNDEX('Pfister')", "P236"),
    ("SOUNDEX('Tymczak')", "T522"), ("SOUNDEX('Lee')", "L000"), ("SOUNDEX('Honeyman')", "H555"),
    ("EDITDISTANCE('PONY', 'PNOY')", 1), ("EDITDISTANCE('', 'abc')", 3),
    (r"REGEXP_SUBSTR('a=1;b=22', '(?<=b=)\d+')", "22"), ("REGEXP_SUBSTR('ab', '.', 3)", None),
    ("REGEXP_SUBSTR('aB', 'b', 1, 1, 'ic')", None), ("REGEXP_SUBSTR('ab', 'b', 1, 1, NULL)", "b"),
    ("REGEXP_SUBSTR('a]-[', '[^][:alpha:]]+')", "-["), (r"REGEXP_SUBSTR('a.*', '\Q.*\E\z')", ".*"),
    (r"REGEXP_SUBSTR('aA', '(?<x>\x{41})')", "A"), ("REGEXP_SUBSTR('ab', 'a b', 1, 1, 'x')", "ab"),
    (r"REGEXP_REPLACE('1/5/2020', '\b(\d)\b', '0\1')", "01/05/2020"),
    ("REGEXP_REPLACE('aaaa', 'a', 'b', 2, 2)", "aaba"), ("REGEXP_REPLACE('aba', 'a')", "b"),
    ("REGEXP_REPLACE('aba', 'a', NULL)", "b"), ("REGEXP_REPLACE('aba', 'a', 'x', 1, 3)", "aba"),
    ("REGEXP_INSTR('a12b3', '[0-9]+', 1, 1, 1)", 4), ("REGEXP_INSTR('abc', 'x')", 0),
    ("REGEXP_SIMILAR('abc', 'b')", 0), ("REGEXP_SIMILAR('A', 'a', 'iz')", 0),
    ("ROUND(DATE '2023-06-30', 'YYYY')", date(2023, 1, 1)),
    ("ROUND(DATE '2023-07-01', 'YYYY')", date(2024, 1, 1)),
    ("ROUND(DATE '2023-02-15', 'MM')", date(2023, 2, 1)),
    ("ROUND(DATE '2023-02-16', 'MM')", date(2023, 3, 1)),
    ("ROUND(DATE '2023-05-15', 'Q')", date(2023, 4, 1)),
    ("ROUND(DATE '2023-05-16', 'Q')", date(2023, 7, 1)),
    ("ROUND(DATE '2024-02-07', 'D')", date(2024, 2, 4)),
    ("ROUND(DATE '2024-02-08', 'D')", date(2024, 2, 11)),
    ("ROUND(DATE '2020-07-01', 'IYYY')", date(2021, 1, 4)),
    ("ROUND(DATE '1951-01-01', 'CC')", date(2001, 1, 1)),
    ("TRUNC(DATE '2000-06-01', 'CC')", date(1901, 1, 1)),
    ("TRUNC(DATE '2024-02-14', 'W')", date(2024, 2, 8)),
    ("TRUNC(DATE '2024-02-14', 'WW')", date(2024, 2, 12)), ("TRUNC(NULL, 'MM')", None),
    ("OADD_MONTHS(DATE '2008-02-29', 1)", date(2008, 3, 31)),
    ("OADD_MONTHS(DATE '2008-01-30', 1)", date(2008, 2, 29)),
    ("MONTHS_BETWEEN(DATE '2024-02-29', DATE '2024-04-30')", -2),
    ("ROUND(MONTHS_BETWEEN(DATE '1995-02-02', DATE '1995-01-01'), 8)", Decimal("1.03225806")),
    ("MONTHS_BETWEEN(TIMESTAMP '2024-01-16 12:00:00', TIMESTAMP '2024-01-01 00:00:00')", 0.5),
    ("TD_YEAR_END(TIMESTAMP '2012-01-15 10:00:00', 'ISO')", datetime(2012, 12, 30, 23, 59, 59)),
    ("TD_MONTH_END(DATE '2012-10-10', 'ISO')", date(2012, 10, 28)),
    ("WEEKNUMBER_OF_MONTH(DATE '1901-01-05', NULL)", 0),
    ("WEEKNUMBER_OF_YEAR(DATE '2023-01-08', 'COMPATIBLE')", 2),
    ("TO_CHAR(12345678, '99')", "###"), ("TO_CHAR(12345678, '99V9')", "####"),
    ("TO_CHAR(0.50)", ".5"), ("TO_CHAR(100.0)", "100"), ("TO_CHAR(0.0)", "0"),
    ("TO_CHAR(1E-1 + 2E-1)", ".3"), ("TO_CHAR(NULL)", None), ("TO_CHAR('a')", "a"),
    ("TO_CHAR(0, '99.99')", "   .00"), ("TO_CHAR(-0.2, '90.99')", " -0.20"),
    ("TO_CHAR(0, '9999')", "    0"), ("TO_CHAR(0, 'B9999')", "     "),
    ("TO_CHAR(2.5, '9')", " 3"), ("TO_CHAR(9.96, '9.9')", "####"), ("TO_CHAR(7, 'FM000')", "007"),
    ("TO_CHAR(5, '9,099')", "   005"), ("TO_CHAR(1.5, 'FM9.099')", "1.5"),
    ("TO_CHAR(-1234.5, 'L9G999D99')", "-$1,234.50"), ("TO_CHAR(12, 'S999')", " +12"),
    ("TO_CHAR(-12, '999MI')", " 12-"), ("TO_CHAR(-12, '999PR')", " <12>"),
    ("TO_CHAR(123.456, '9.9EEEE')", "  1.2E+02"), ("TO_CHAR(1.234, '9V99')", " 123"),
    ("TO_CHAR(255, 'FM0xxx')", "00ff"),
    ("TO_CHAR(DATE '2024-05-09')", "2024/05/09"),
    ("TO_CHAR(DATE '2024-05-09', 'MONTH|day|')", "MAY      |thursday |"),
    ("TO_CHAR(DATE '2024-05-09', '\"Q\"Q D W WW CC')", "Q2 5 2 19 21"),
    ("TO_CHAR(DATE '2024-05-09', 'DL')", "Thursday, May 09, 2024"),
    ("TO_CHAR(TIME '00:05:06.78', 'HH12:MI:SSFF a.m. SSSSS')", "12:05:06.78 a.m. 00306"),
    ("TO_NUMBER('')", None), ("TO_NUMBER('1,000')", None), ("TO_NUMBER(' -1.5e2 ')", -150),
    ("TO_NUMBER('1,000', '9G999')", 1000), ("TO_NUMBER('1234', '999')", None),
    ("TO_NUMBER('ff', 'XX')", 255), ("TO_NUMBER('5-', '99MI')", -5),
    ("TO_DATE('9-february-2024', 'DD-MON-YYYY')", date(2024, 2, 9)),
    ("TO_DATE('2024/02/09 ')", date(2024, 2, 9)),
    ("TO_DATE(20240209, 'YYYYMMDD')", date(2024, 2, 9)),
    ("TO_DATE('990209', 'RRMMDD')", date(1999, 2, 9)),
    ("TO_DATE('9 2 99', 'DD MM YY')", date(2099, 2, 9)),
    ("TO_DATE('2024-02', 'YYYY-MM')", date(2024, 2, 1)),
    ("TO_TIMESTAMP('2024-02-09 13:05:06')", datetime(2024, 2, 9, 13, 5, 6)),
    ("TO_TIMESTAMP('2024-02-09T12 am', 'YYYY-MM-DD\"T\"HH AM')", datetime(2024, 2, 9)),
    ("TRYCAST('' AS INTEGER)", 0), ("TRYCAST('300' AS BYTEINT)", None),
    ("TRYCAST('2023-02-29' AS DATE)", None),
]

FAILURES = [
    ("ASIN(1.1)", 9993), ("ACOSH(0)", 9993), ("ATANH(1)", 9993), ("ATAN2(0, 0)", 9993),
    ("SINH(1000)", 2616), ("WIDTH_BUCKET(1, 2, 2, 3)", 9993), ("WIDTH_BUCKET(1, 0, 2, 0)", 9993),
    ("RANDOM(5, 1)", 3706), ("RANDOM(1, n)", 3706), ("BITAND(1.5, 1)", 9881),
    ("NVL2(n, d, 2)", 3800), ("LEFT('a', -1)", 2662), ("STRTOK('a', ',', 0)", 9134),
    ("INSTR('a', 'a', 1, 0)", 9134), ("CHR(-1)", 9134), ("SOUNDEX('a b')", 9993),
    ("REGEXP_SUBSTR(s, '(')", 9134), ("REGEXP_SUBSTR(s, 'a', 0)", 9134),
    ("REGEXP_SUBSTR(s, '[:digit:]')", 9134), ("REGEXP_INSTR(s, 'a', 1, 1, 0, 'z')", 9134),
    (r"REGEXP_SUBSTR(s, '\k<a>')", 9990), ("REGEXP_REPLACE(LPAD(s, 9000), '.', 'xx')", 9134),
    ("TRUNC(d, 'fortnight')", 9134), ("ROUND(DATE '9999-12-31', 'MM')", 2665),
    ("NEXT_DAY(d, 'someday')", 9134), ("OADD_MONTHS(d, 2000000000)", 2665),
    ("TD_DAY_OF_WEEK(5)", 9881), ("TD_WEEK_BEGIN(d, 'Mayan')", 9134),
    ("TD_QUARTER_END(d, 'ISO')", 9990),
    ("TO_CHAR(d, 'YYYY-MM-DDBHH')", 9134), ("TO_CHAR(d, 'DDth')", 9990),
    ("TO_CHAR(k, 'ZZ9')", 9134),
    ("TO_DATE('2023-02-29')", 9134), ("TO_DATE('2024-11')", 9134), ("TO_DATE('24-02-09')", 9134),
    ("TO_DATE('')", 9134), ("TO_DATE('2024-02-09 x')", 9134), ("TO_DATE(d)", 9881),
    ("TO_DATE('2023 366', 'YYYY DDD')", 9134), ("TO_DATE('1', 'Q')", 9134),
    ("TO_DATE('2024-02-09 10:11', 'YYYY-MM-DD HH:MM')", 9134),
    ("TO_TIMESTAMP('01 PM', 'HH24 PM')", 9134), ("TO_CHAR(TIME '10:11:12', 'HH:MM')", 9134),
    ("NUMTODSINTERVAL(k, 'WEEK')", 9134),
    ("NUMTODSINTERVAL(10000, 'DAY')", 7453),
    ("TO_DATE('Mon 2024-02-09', 'Dy YYYY-MM-DD')", 9134),
    ("TO_TIMESTAMP('2024-02-09 13', 'YYYY-MM-DD HH')", 9134), ("TO_TIMESTAMP(999999999999)", 7454),
]
# fmt: on


@pytest.mark.parametrize(("sql", "expected"), ANSWERS)
def test_an_answer(cursor, sql, expected):
    assert values(cursor, f"SELECT {sql}") == [expected]


@pytest.mark.parametrize(("sql", "code"), FAILURES)
def test_a_failure(cursor, sql, code):
    with pytest.raises(tdsim.Error) as failure:
        cursor.execute(f"SELECT {sql} FROM t")
    assert failure.value.code == code


def test_the_calendar_functions_give_the_calendars_columns(cursor):
    cursor.execute(
        "SELECT * FROM Sys_Calendar.Calendar WHERE day_of_calendar MOD 53 = 1 ORDER BY 1"
    )
    expected = [row[1:] for row in cursor.fetchall()]
    calls = ", ".join(f"TD_{column[0]}(calendar_date)" for column in cursor.description[1:])
    where = "WHERE day_of_calendar MOD 53 = 1 ORDER BY calendar_date"
    cursor.execute(f"SELECT {calls} FROM Sys_Calendar.Calendar {where}")
    assert cursor.fetchall() == expected


def test_a_function_that_can_give_null_is_not_taken_for_not_null(cursor):
    cursor.execute("CREATE TABLE words (w VARCHAR(5) NOT NULL)")
    cursor.execute("INSERT INTO words VALUES ('')")
    calls = ["STRTOK(w)", "TO_NUMBER(w)", "REGEXP_SUBSTR(w, 'a')", "ASCII(w)"]
    cursor.execute(f"SELECT {', '.join(calls)} FROM words")
    assert cursor.fetchall() == [(None,) * 4]
    assert all(column[6] for column in cursor.description)


def test_random_draws_anew_for_each_row_and_each_call(cursor):
    cursor.execute("SELECT RANDOM(-1, 1), RANDOM(-1, 1) FROM t")
    assert set(cursor.fetchall()) == {(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1)}
    (kept,) = values(cursor, "SELECT COUNT(*) FROM t WHERE RANDOM(1, 2) = 1")
    assert 100 < kept < 300


def test_the_reference_page_is_current():
    stale = "Run python tests/support/function_page.py"
    page = function_page.PAGE.read_text(encoding="utf-8")
    assert page == function_page.refreshed(page), stale


def test_every_function_has_an_example():
    documented = {example.name for example in function_page.examples()}
    assert (
        documented == {function.name for function in functions()} | function_page.AGGREGATES.keys()
    )


@pytest.mark.parametrize("example", function_page.examples(), ids=lambda example: example.name)
def test_an_example_on_the_reference_page(cursor, example):
    if example.result in ("true", "false"):
        truth = f"CASE WHEN {example.sql} THEN 'true' WHEN NOT ({example.sql}) THEN 'false' END"
        assert values(cursor, f"SELECT {truth}") == [example.result]
        return
    source = f" FROM {function_page.POINTS}" if example.name in function_page.AGGREGATES else ""
    (found,) = values(cursor, f"SELECT {example.sql}{source}")
    if isinstance(found, float):
        found = f"{found:.5g}"
    elif isinstance(found, bytes):
        found = found.hex().upper()
    elif isinstance(found, str) and example.result.startswith("'"):
        found = f"'{found}'"
    assert ("NULL" if found is None else str(found)) == example.result
